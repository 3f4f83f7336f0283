//! One region file as a container, whatever version its chunks are.

use std::sync::Arc;

use serde::Serialize;

use super::{Tally, tally};
use crate::chunk::ChunkPos;
use crate::finding::{Finding, Findings};
use crate::jobs::JobError;
use crate::nbt::Compound;
use crate::region::{HeaderEntry, Record, RecordReader, Region, SECTOR_BYTES};
use crate::support::Workers;
use crate::world::{Dimension, Input, Visit, open_region, own_position, scan};

#[derive(Debug, Serialize)]
pub struct RegionInfo {
    pub file: String,
    /// How many it holds, readable or not.
    pub chunks: usize,
    pub size_bytes: u64,
    /// In the whole file; the header's two count as used.
    pub sectors: u64,
    pub used_sectors: u64,
    /// Those that no chunk occupies.
    pub wasted_sectors: u64,
    /// What the chunks leave unfilled in their own sectors.
    pub padding_bytes: u64,
    pub compression: Vec<Tally>,
    pub slots: Vec<SlotInfo>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct SlotInfo {
    pub slot: u16,
    pub chunk: Option<ChunkPos>,
    pub first_sector: u32,
    pub sectors: u32,
    /// Seconds since 1970.
    pub timestamp: u32,
    /// This and the sizes are `None` where there is no sound NBT.
    pub compression: Option<&'static str>,
    pub stored_bytes: Option<usize>,
    pub nbt_bytes: Option<usize>,
}

fn open_first(input: &Input) -> Result<(&Dimension, Region), JobError> {
    let dimension = input.main_dimension()?;
    let no_file = || JobError::Refused("there is no region file".into());
    let file = dimension.files.first().ok_or_else(no_file)?;
    Ok((dimension, Region::open(file)?))
}

fn position(region: &Region, record: &Record, root: Compound) -> Option<ChunkPos> {
    region.chunk_pos(record.entry).or_else(|| own_position(root))
}

/// Describes the one file of `input`.
pub fn inspect_region(input: &Input, workers: &Workers) -> Result<RegionInfo, JobError> {
    let (_, region) = open_first(input)?;
    let mut findings = Findings::new(workers);
    scan(input, workers, &mut findings, || |_: &Visit| (), |_, _, _| ());

    let mut reader = RecordReader::new(Arc::default());
    let describe = |&entry: &HeaderEntry| {
        let mut slot = SlotInfo {
            slot: entry.slot,
            chunk: region.chunk_pos(entry),
            first_sector: entry.first_sector,
            sectors: region.sector_count(entry),
            timestamp: entry.timestamp,
            compression: None,
            stored_bytes: None,
            nbt_bytes: None,
        };
        // The scan has reported those that cannot be read.
        let _ = reader.read(&region, entry, |record| {
            slot.chunk = position(&region, &record, Compound::parse(record.nbt)?);
            slot.compression = Some(record.storage());
            slot.stored_bytes = Some(record.stored.len());
            slot.nbt_bytes = Some(record.nbt.len());
            Ok(())
        });
        slot
    };
    let slots: Vec<SlotInfo> = region.entries.iter().map(describe).collect();

    let sectors = region.size_bytes.div_ceil(SECTOR_BYTES as u64);
    let (mut used_sectors, mut reach) = (sectors.min(2), 2);
    for (start, end, _) in region.extents() {
        let end = u64::from(end).min(sectors);
        used_sectors += end.saturating_sub(reach.max(start.into()));
        reach = reach.max(end);
    }
    let padding = |slot: &SlotInfo| {
        let room = u64::from(slot.sectors) * SECTOR_BYTES as u64;
        Some(room.saturating_sub(slot.stored_bytes? as u64 + 5))
    };
    Ok(RegionInfo {
        file: region.location.to_string(),
        chunks: slots.len(),
        size_bytes: region.size_bytes,
        sectors,
        used_sectors,
        wasted_sectors: sectors - used_sectors,
        padding_bytes: slots.iter().filter_map(padding).sum(),
        compression: tally(slots.iter().filter_map(|slot| Some((slot.compression?, None)))),
        slots,
        findings: super::with_other_formats_as_notes(findings.finish()),
    })
}

/// Shows `each` the slot, position and NBT of every chunk in the one file of `input`, and returns
/// the findings for those that have none.
pub fn for_each_nbt(
    input: &Input,
    mut each: impl FnMut(u16, Option<ChunkPos>, Compound),
) -> Result<Vec<Finding>, JobError> {
    let (dimension, region) = open_first(input)?;
    if region.has_lost_its_header() {
        open_region(&dimension.files[0])?;
    }
    let (mut reader, mut findings) = (RecordReader::new(Arc::default()), Findings::unbounded());
    for &entry in &region.entries {
        let outcome = reader.read(&region, entry, |record| {
            let root = Compound::parse(record.nbt)?;
            each(entry.slot, position(&region, &record, root), root);
            Ok(())
        });
        findings.extend(outcome.err().map(|error| error.finding(Some(dimension.name()))));
    }
    Ok(findings.finish())
}
