//! What a server sends when blocks change.

use serde::Serialize;

use super::JobError;
use super::ledger::{Ledger, Measure};
use crate::chunk::{Block, BlockId, BlockPos, Chunk, ChunkPos, EditError};
use crate::finding::{Code, CodeSet, Finding, Findings, Place};
use crate::payload::{BlockChange, Payload, Profile, Registry, Request};
use crate::protocol::{PacketKind, PacketWriter};
use crate::world::Dimension;

/// From this many changes in a chunk on, the game sends the sections that they touch.
const SECTION_THRESHOLD: usize = 64;

/// A block that changed, with its new id and metadata unless the world holds them.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    pub pos: BlockPos,
    pub state: Option<(BlockId, i32)>,
}

#[derive(Debug, Serialize)]
pub struct ChangePacket {
    pub packet: PacketKind,
    pub chunk: ChunkPos,
    pub blocks: Vec<BlockChange>,
    #[serde(skip)]
    pub bytes: Vec<u8>,
    pub wire_bytes: usize,
}

/// One packet for each chunk that `edits` touch, in the order given.
///
/// Without a dimension every edit needs its state, and sections are sent as if the rest were air.
pub fn encode_changes(
    registry: &Registry,
    dimension: Option<&Dimension>,
    has_sky: bool,
    edits: &[Edit],
) -> Result<(Vec<ChangePacket>, Vec<Finding>), JobError> {
    let mut reader = dimension.map(Dimension::reader);
    let (mut writer, mut findings) = (PacketWriter::new(registry), Findings::unbounded());
    let mut ledger = dimension
        .map(|dimension| Ledger::new(registry, std::slice::from_ref(dimension), &findings));
    let mut packets = Vec::new();
    for (pos, edits) in by_chunk(edits)? {
        let needs_chunk =
            edits.len() >= SECTION_THRESHOLD || edits.iter().any(|edit| edit.state.is_none());
        let mut chunk = Chunk::new(pos);
        if needs_chunk && let Some(reader) = &mut reader {
            let mut seen = Vec::new();
            let stored = reader.visit(pos, &mut seen, |visit| visit.chunk.clone().into_owned())?;
            let absent = || JobError::Refused(format!("chunk {pos} is not stored in the world"));
            chunk = stored.ok_or_else(absent)?;
            findings.extend(seen);
        }
        let change = |edit: &Edit| match edit.state {
            Some((id, meta)) => Ok(BlockChange { pos: edit.pos, id, meta }),
            None if dimension.is_some() => Ok(BlockChange::new(edit.pos, chunk.block(edit.pos))),
            None => Err(JobError::Refused(format!(
                "the block at {} needs a state, or a world to read it from",
                edit.pos
            ))),
        };
        let blocks = edits.iter().map(change).collect::<Result<Vec<_>, _>>()?;

        let mut bytes = Vec::new();
        let packet = match &blocks[..] {
            [single] => writer.block(single, &mut bytes).map(|()| PacketKind::S23)?,
            few if few.len() < SECTION_THRESHOLD => {
                writer.blocks(few, &mut bytes).map(|()| PacketKind::S22)?
            }
            many => {
                let touched =
                    many.iter().filter_map(|change| change.pos.cell()).map(|(y, _)| y).collect();
                apply(registry, many, &mut chunk, &mut findings)?;
                let mut payload = Payload::default();
                let request = Request::update(touched, has_sky);
                let mut measure = Measure::encode(registry, &chunk, request, &mut payload)?;
                measure.judge_as_s21(registry);
                if let Some(ledger) = &mut ledger {
                    ledger.record(0, &measure, &mut CodeSet::default());
                }
                writer.chunk(&payload, &mut bytes).map(|()| PacketKind::S21)?
            }
        };
        let sent_singly = if blocks.len() < SECTION_THRESHOLD { &blocks[..] } else { &[] };
        for change in sent_singly {
            let received = registry.as_received(change, blocks.len() == 1);
            let received = received.map_err(|error| JobError::Refused(error.to_string()))?;
            report_changed(registry, change, &received, &mut findings);
        }
        packets.push(ChangePacket { packet, chunk: pos, blocks, wire_bytes: bytes.len(), bytes });
    }
    if let Some(ledger) = ledger {
        ledger.finish(&mut findings);
    }
    Ok((packets, findings.finish()))
}

/// A block that is named twice keeps its first place in the order, and gets its last state.
fn by_chunk(edits: &[Edit]) -> Result<Vec<(ChunkPos, Vec<Edit>)>, EditError> {
    let mut chunks: Vec<(ChunkPos, Vec<Edit>)> = Vec::new();
    for &edit in edits {
        if !edit.pos.is_in_world() {
            return Err(EditError::OutsideWorld(edit.pos.y));
        }
        match chunks.iter_mut().find(|(pos, _)| *pos == edit.pos.chunk()) {
            Some((_, known)) => match known.iter_mut().find(|known| known.pos == edit.pos) {
                Some(same) => *same = edit,
                None => known.push(edit),
            },
            None => chunks.push((edit.pos.chunk(), vec![edit])),
        }
    }
    Ok(chunks)
}

/// Sets the blocks, with 0 for a value that the profile's chunk packets cannot carry.
fn apply(
    registry: &Registry,
    changes: &[BlockChange],
    chunk: &mut Chunk,
    findings: &mut Findings,
) -> Result<(), EditError> {
    let [id_bits, meta_bits, _] = registry.profile().bits();
    let narrow = |value: u32, bits: u32| if value >> bits == 0 { value } else { 0 };
    for change in changes {
        let block =
            Block::new(narrow(change.id.0, id_bits), narrow(change.meta as u32, meta_bits) as u16);
        report_changed(registry, change, &BlockChange::new(change.pos, block), findings);
        chunk.set_block(change.pos, block)?;
    }
    Ok(())
}

fn report_changed(
    registry: &Registry,
    sent: &BlockChange,
    received: &BlockChange,
    findings: &mut Findings,
) {
    let values = [
        (Code::IdTruncated, "block id", i64::from(sent.id.0), i64::from(received.id.0)),
        (Code::MetadataTruncated, "metadata value", sent.meta.into(), received.meta.into()),
    ];
    let widest = Profile::widest();
    for ((code, noun, sent_value, received_value), bits) in values.into_iter().zip(widest.bits()) {
        if sent_value == received_value {
            continue;
        }
        let message = format!(
            "A {noun} does not fit its field in the {} profile, so a different value arrives.",
            registry.profile().name()
        );
        let place = Place::default()
            .at_block(sent.pos)
            .with_detail(format_args!("{sent_value} arrives as {received_value}"));
        let finding = Finding::new(code, message).at(place);
        let fitting_profile = (0..1 << bits).contains(&sent_value).then_some(widest.name());
        findings.push(Finding { fitting_profile, ..finding });
    }
}
