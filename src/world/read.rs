//! The one read path. Every job gets its chunks here, and with them the same findings.

use std::io;
use std::sync::Arc;

use super::{Dimension, Parsed, intact_in_free_sectors, loader, parse_chunk};
use crate::chunk::{BlockPos, Chunk, ChunkPos};
use crate::finding::{Code, Effect, Finding, Place};
use crate::region::{
    ChunkError, Damage, HeaderEntry, Record, RecordReader, Region, RegionFile, SlotSet,
};

/// A chunk that was read, on loan from the reader's buffers.
pub(crate) struct Visit<'a> {
    pub dimension: &'a Dimension,
    pub region: &'a Region,
    pub record: Record<'a>,
    pub chunk: &'a Chunk<'a>,
    pub parsed: &'a Parsed<'a>,
}

impl Visit<'_> {
    pub fn pos(&self) -> ChunkPos {
        self.chunk.pos()
    }

    /// Where the game takes it to be.
    pub fn own_pos(&self) -> ChunkPos {
        self.parsed.own_pos.unwrap_or_default()
    }

    pub fn has_sky(&self) -> bool {
        self.dimension.sky().has_sky
    }

    pub fn place(&self) -> Place {
        Place {
            file: Some(self.region.location.to_string()),
            ..self.dimension.place(Some(self.pos()))
        }
    }
}

/// Opens a region file. One whose header is lost is an error, not an empty region.
pub(crate) fn open_region(file: &RegionFile) -> Result<Region, ChunkError> {
    let region = Region::open(file)?;
    if region.has_lost_its_header() {
        let mut intact = SlotSet::default();
        let records = &mut RecordReader::new(Arc::default());
        intact.extend(intact_in_free_sectors(&region, records).map(|(pos, _)| pos.slot()));
        let damage = Damage::HeaderLost { intact_chunks: intact.len() };
        return Err(ChunkError::of_file(file.location.path(), damage));
    }
    Ok(region)
}

/// Reads a slot for `use_chunk`, and adds to `findings` whatever is wrong with it, the error too.
///
/// If it is stored just as `twin` is, that chunk is lent again, and nothing is inflated.
pub(crate) fn read_slot<T>(
    records: &mut RecordReader,
    dimension: &Dimension,
    (region, entry): (&Region, HeaderEntry),
    twin: Option<&Visit>,
    findings: &mut Vec<Finding>,
    mut use_chunk: impl FnMut(&Visit) -> T,
) -> Result<T, ChunkError> {
    let slot_pos = region.chunk_pos(entry);
    let place = |pos| Place { file: Some(region.location.to_string()), ..dimension.place(pos) };
    let mut pos = slot_pos;
    let mut lend = |record: Record, parsed: &Parsed| {
        pos = Some(parsed.chunk.pos());
        findings.extend(oddities(parsed, dimension, || place(pos)));
        use_chunk(&Visit { dimension, region, record, chunk: &parsed.chunk, parsed })
    };
    let outcome = match twin {
        Some(twin)
            if slot_pos == Some(twin.pos()) && records.is_same(region, entry, &twin.record) =>
        {
            Ok(lend(Record { entry, ..twin.record }, twin.parsed))
        }
        _ => records.read(region, entry, |record| {
            let parsed = parse_chunk(record.nbt, slot_pos)?;
            if let Some(fault) = &parsed.sky_light_fault
                && dimension.sky().has_sky
            {
                return Err(fault.clone().into());
            }
            if parsed.own_pos != Some(parsed.chunk.pos())
                && region.rewritten(record.entry).is_some()
            {
                return Err(io::Error::other("the file is being rewritten").into());
            }
            Ok(lend(record, &parsed))
        }),
    };
    if let Some(other) = region.overlap(entry) {
        let message = "Chunks share sectors of their region file, so saving one overwrites the \
                       other. Each needs sectors of its own.";
        let detail = match region.chunk_pos(other) {
            Some(other) => format!("shares sectors with chunk {other}"),
            None => format!("shares sectors with slot {}", other.slot),
        };
        findings
            .push(Finding::new(Code::SectorsOverlap, message).at(place(pos).with_detail(detail)));
    }
    outcome.map_err(|error| {
        let error = loader::with_outcome(error, records, (region, entry), dimension);
        findings.push(error.finding(Some(dimension.name())));
        error
    })
}

fn oddities(parsed: &Parsed, dimension: &Dimension, place: impl Fn() -> Place) -> Vec<Finding> {
    let mut findings = Vec::new();
    // A missing position reads as 0,0 in the game.
    if parsed.own_pos.unwrap_or_default() != parsed.chunk.pos() {
        let detail = match parsed.own_pos {
            Some(own) => format!("it says {own}"),
            None => "it has no xPos and zPos".into(),
        };
        findings.push(misplaced(parsed, dimension).at(place().with_detail(detail)));
    }
    if let Some((y, plane)) = parsed.incomplete {
        let message = "A section lacks arrays that the game always saves, as in the files of map \
                       tools. They were read as zeros. A server crashes on any that it needs.";
        let detail = format!("section {y} has no {}", plane.tag());
        findings.push(Finding::new(Code::ChunkIncomplete, message).at(place().with_detail(detail)));
    }
    findings
}

fn misplaced(Parsed { chunk, own_pos, .. }: &Parsed, dimension: &Dimension) -> Finding {
    if dimension.level().features.relocates_misplaced_chunks {
        let message = "A chunk's own position disagrees with its slot. This server is Crucible, \
                       which moves such a chunk to its slot; plain Forge would save it over the \
                       chunk at its own position.";
        return Finding { effect: None, ..Finding::new(Code::ChunkMisplaced, message) };
    }
    let message = "A chunk's own position disagrees with its slot. The game keeps the stored \
                   position, and saves the chunk over the one that is there; this report goes by \
                   the slot. Keep players away from both places until it is mended.";
    // Forge shifts each tile entity to the slot, and the chunk then measures it from its own
    // corner.
    let own = own_pos.unwrap_or_default().block(0, 0, 0);
    let slot = chunk.pos().block(0, 0, 0);
    let offset =
        |at: i32, own: i32, slot: i32| at.wrapping_sub(own).wrapping_add(slot).wrapping_sub(own);
    let throws = |BlockPos { x, y, z }| {
        chunk.lookup_throws([offset(x, own.x, slot.x), y, offset(z, own.z, slot.z)])
    };
    if chunk.tiles().any(|tile| tile.stored_id().is_some() && throws(tile.pos())) {
        let crash =
            "Forge also moves its tile entities out of it, which crashes the server as it loads.";
        Finding::new(Code::ChunkMisplaced, format!("{message} {crash}")).in_view(Effect::Crash)
    } else {
        Finding::new(Code::ChunkMisplaced, message)
    }
}
