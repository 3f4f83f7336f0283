//! Where a server's bytes went: whole frames of play, by packet, by channel and by tile entity.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::Sum;

use serde::Serialize;

use super::history::Histories;
use super::tiles::Tiles;
use super::{Replay, TileUse};
use crate::protocol::{Event, PacketId};
use crate::support::FileError;

/// Channels past this many share one row.
const MAX_CHANNELS: usize = 4096;
const OTHER_CHANNELS: &str = "(others)";

/// Each list has its largest first.
#[derive(Debug, Default, Serialize)]
pub struct Bandwidth {
    pub bytes: u64,
    /// They add up to `bytes`.
    pub packets: Vec<PacketUse>,
    /// Those of S3F.
    pub channels: Vec<ChannelUse>,
    /// Those that sent most, in S35 or in Hodgepodge's batches.
    pub tile_entities: Vec<TileUse>,
    /// With those that are not listed.
    pub all_tile_entities: Spent,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Spent {
    pub count: u64,
    pub bytes: u64,
}

#[derive(Debug, Serialize)]
pub struct PacketUse {
    /// `None` for frames that have no valid one.
    pub id: Option<PacketId>,
    pub name: &'static str,
    #[serde(flatten)]
    pub spent: Spent,
}

#[derive(Debug, Serialize)]
pub struct ChannelUse {
    pub name: String,
    #[serde(flatten)]
    pub spent: Spent,
}

impl Spent {
    pub(super) fn add(&mut self, bytes: u64) {
        self.count += 1;
        self.bytes += bytes;
    }
}

impl Sum for Spent {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            count: sum.count + part.count,
            bytes: sum.bytes + part.bytes,
        })
    }
}

#[derive(Default)]
pub(super) struct BandwidthCounter {
    packets: BTreeMap<Option<PacketId>, Spent>,
    channels: BTreeMap<String, Spent>,
    tiles: Tiles,
}

impl BandwidthCounter {
    pub fn add_packet(&mut self, id: Option<PacketId>, bytes: u64) {
        self.packets.entry(id).or_default().add(bytes);
    }

    /// `bytes` are those of its frame.
    pub fn add_event(
        &mut self,
        event: &Event,
        bytes: u64,
        dimension: Option<i32>,
        world: &Histories,
    ) {
        if let Event::Custom { channel, .. } = event {
            let has_row = self.channels.len() < MAX_CHANNELS || self.channels.contains_key(channel);
            let name = if has_row { channel } else { OTHER_CHANNELS };
            self.channels.entry(name.into()).or_default().add(bytes);
        }
        for tile in event.tiles() {
            self.tiles.add(tile, dimension, world.origin(tile.pos));
        }
    }

    pub fn finish(self, replay: &Replay) -> Result<Bandwidth, FileError> {
        let packet = |(id, spent): (Option<PacketId>, _)| PacketUse {
            id,
            name: id.and_then(PacketId::name).unwrap_or("unknown"),
            spent,
        };
        let mut packets = Vec::from_iter(self.packets.into_iter().map(packet));
        packets.sort_by_key(|row| Reverse(row.spent.bytes));
        let channel = |(name, spent)| ChannelUse { name, spent };
        let mut channels = Vec::from_iter(self.channels.into_iter().map(channel));
        channels.sort_by_key(|row| Reverse(row.spent.bytes));
        Ok(Bandwidth {
            bytes: packets.iter().map(|row| row.spent.bytes).sum(),
            packets,
            channels,
            all_tile_entities: self.tiles.total,
            tile_entities: self.tiles.finish(replay)?,
        })
    }
}
