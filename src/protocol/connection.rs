//! What the packets so far have said about a connection.

use super::event::Message;
use super::{
    Event, Opening, Packet, PacketDecoder, RawPacket, StreamError, StreamErrorKind, Trace,
};
use crate::chunk::BlockNames;
use crate::world::{Mod, ServerFeatures};

/// Who plays, where, and with which mods, as far as the server's packets have told.
#[derive(Clone, Debug, Default)]
pub struct Connection {
    player: Option<String>,
    /// The dimension of the client's world.
    dimension: Option<i32>,
    /// What FML's ServerHello said, which comes before there is a world.
    announced_dimension: Option<i32>,
    pub(crate) mods: Vec<Mod>,
    block_names: Option<BlockNames>,
    disconnect: Option<String>,
    /// Whether a packet had something that Hodgepodge sends only from 2.4.6 on. A capture that
    /// starts late has no mod list to tell.
    has_seen_extension: bool,
}

impl Connection {
    /// The player's name, if the stream has the login.
    pub fn player(&self) -> Option<&str> {
        self.player.as_deref()
    }

    /// The number of the dimension that the player is in.
    pub fn dimension(&self) -> Option<i32> {
        self.dimension.or(self.announced_dimension)
    }

    /// The id and version of each of the server's mods, ordered by id.
    pub fn mods(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.mods.iter().map(|entry| (entry.id.as_str(), entry.version.as_str()))
    }

    /// The names of the blocks, if the server has sent its id map.
    pub fn block_names(&self) -> Option<&BlockNames> {
        self.block_names.as_ref()
    }

    /// Why the server kicked the player, or refused the login.
    pub fn disconnect(&self) -> Option<&str> {
        self.disconnect.as_deref()
    }

    /// Decodes the next frame, and follows it.
    pub(crate) fn read(
        &mut self,
        decoder: &mut PacketDecoder,
        frame: &RawPacket,
        trace: Option<&mut Trace>,
    ) -> Result<Packet, StreamError> {
        let decoded = decoder.decode(frame, trace)?;
        match self.follow(decoded.event.as_ref(), frame.excess_length()) {
            Ok(Some(dimension)) => Ok(Packet::NewWorld { id: decoded.packet.id(), dimension }),
            Ok(None) => Ok(decoded.packet),
            Err(kind) => Err(StreamError { offset: frame.offset, kind }),
        }
    }

    /// Takes in the next packet: what it tells, and its length if that is past the game's limit.
    ///
    /// Returns the new dimension if the client drops its world, and fails where the client would.
    pub(crate) fn follow(
        &mut self,
        event: Option<&Event>,
        excess_length: Option<usize>,
    ) -> Result<Option<i32>, StreamErrorKind> {
        let new_world = event.and_then(|event| self.record(event));
        if let Some(length) = excess_length
            && !self.lifts_packet_limits()
        {
            return Err(StreamErrorKind::Oversized(length));
        }
        for tile in event.into_iter().flat_map(Event::tiles) {
            if let Some(cause) = tile.fault(tile.is_escaped || self.lifts_packet_limits()) {
                return Err(StreamErrorKind::TileEntity { pos: tile.pos, cause });
            }
        }
        Ok(new_world)
    }

    fn record(&mut self, event: &Event) -> Option<i32> {
        match event {
            &Event::Join { dimension, wide_dimension } => {
                self.has_seen_extension |= wide_dimension.is_some();
                // Forge prefers its own number to the game's byte, unless that number is 0.
                let announced = self.announced_dimension.take().filter(|&number| number != 0);
                let dimension = wide_dimension.or(announced).unwrap_or(dimension.into());
                return self.dimension.replace(dimension).map(|_| dimension);
            }
            &Event::Respawn(dimension) => {
                let is_other = self.dimension.replace(dimension) != Some(dimension);
                return is_other.then_some(dimension);
            }
            Event::Opening(Opening::Start(name) | Opening::Success(name)) => {
                self.player = Some(name.clone());
            }
            Event::Opening(Opening::Refusal(reason)) | Event::Disconnect(reason) => {
                self.disconnect = Some(reason.clone());
            }
            Event::Opening(Opening::Handshake { .. } | Opening::Encryption) => {}
            Event::Tile(tile) => self.has_seen_extension |= tile.is_escaped,
            Event::Custom { message, is_escaped, .. } => {
                // Hodgepodge's channel is older than its larger limits, so only a batch proves
                // them.
                self.has_seen_extension |= *is_escaped || matches!(message, Message::Tiles(_));
                self.record_message(message);
            }
        }
        None
    }

    fn record_message(&mut self, message: &Message) {
        match message {
            &Message::ServerHello(dimension) => self.announced_dimension = Some(dimension),
            Message::ModList(mods) => {
                self.mods.clone_from(mods);
                self.mods.sort_by_cached_key(|entry| entry.id.to_lowercase());
            }
            Message::IdMap(names) => self.block_names = Some(names.clone()),
            Message::Tiles(_) | Message::Other => {}
        }
    }

    fn lifts_packet_limits(&self) -> bool {
        match Mod::find(&self.mods, "hodgepodge") {
            Some(_) => ServerFeatures::of(&self.mods).lifts_packet_limits,
            None => self.has_seen_extension,
        }
    }
}
