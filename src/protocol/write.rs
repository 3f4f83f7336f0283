//! Building framed packets from payloads and block changes.

use super::PacketKind;
use crate::chunk::BlockPos;
use crate::payload::envelope::{AfterMask, BlockCount, Envelope, MAX_FRAME_BYTES};
use crate::payload::{BlockChange, EncodeError, Payload, Registry, check_inflated, push_var_int};
use crate::support::compress::{Deflater, REUSED_BYTES};

/// The game puts this many chunks in one S26.
pub(crate) const BULK_CHUNKS: usize = 5;

/// Builds packets exactly as they are framed on a 1.7.10 connection, reusing its buffers.
///
/// Each method appends one packet to `out`, or nothing if it fails.
pub struct PacketWriter<'r> {
    registry: &'r Registry,
    deflater: Deflater,
    body: Vec<u8>,
    payloads: Vec<u8>,
}

impl<'r> PacketWriter<'r> {
    /// A writer for the profile of `registry`.
    pub fn new(registry: &'r Registry) -> Self {
        Self { registry, deflater: registry.deflater(), body: Vec::new(), payloads: Vec::new() }
    }

    /// S21: one chunk, full or partial. A full one with no sections unloads the chunk.
    pub fn chunk(&mut self, payload: &Payload, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        check_inflated(payload.bytes.len())?;
        let (envelope, header) = (self.start(PacketKind::S21), payload.header);
        self.body.extend([header.pos.x, header.pos.z].map(i32::to_be_bytes).as_flattened());
        self.body.push(header.full.into());
        self.body.extend(header.sections.0.to_be_bytes());
        match envelope.after_mask {
            AfterMask::AddMask | AfterMask::Zero => {
                self.body.extend(header.add_sections.0.to_be_bytes())
            }
            AfterMask::InflatedLength => self.body.extend(length(&payload.bytes)),
        }
        let deflated = self.deflater.zlib(&payload.bytes);
        self.body.extend(length(deflated));
        self.body.extend_from_slice(deflated);
        self.finish(out)
    }

    /// S26: full chunks that agree on the sky, deflated together. The game sends up to five.
    pub fn bulk(&mut self, payloads: &[Payload], out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let has_sky = payloads.first().is_none_or(|first| first.header.has_sky);
        if !payloads.iter().all(|payload| payload.header.full && payload.header.has_sky == has_sky)
        {
            return Err(EncodeError::Mismatched(
                "a bulk packet holds full chunks that agree on the sky",
            ));
        }
        let count = i16::try_from(payloads.len())
            .map_err(|_| EncodeError::Mismatched("a bulk packet holds at most 32,767 chunks"))?;
        check_inflated(payloads.iter().map(|payload| payload.bytes.len()).sum())?;
        let envelope = self.start(PacketKind::S26);
        self.body.extend(count.to_be_bytes());
        for payload in payloads {
            if envelope.bulk_lengths {
                self.body.extend(length(&payload.bytes));
            }
            self.payloads.extend_from_slice(&payload.bytes);
        }
        let deflated = self.deflater.zlib(&self.payloads);
        self.body.extend(length(deflated));
        self.body.push(has_sky.into());
        self.body.extend_from_slice(deflated);
        for Payload { header, .. } in payloads {
            self.body.extend([header.pos.x, header.pos.z].map(i32::to_be_bytes).as_flattened());
            self.body.extend(header.sections.0.to_be_bytes());
            if envelope.after_mask != AfterMask::InflatedLength {
                self.body.extend(header.add_sections.0.to_be_bytes());
            }
        }
        self.finish(out)
    }

    /// S23: one block. A value that is too wide for its field wraps, as in the game.
    pub fn block(&mut self, change: &BlockChange, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let (envelope, pos) = (self.start(PacketKind::S23), change.pos);
        let is_packable = [pos.x, pos.z].iter().all(|axis| (-(1 << 25)..1 << 25).contains(axis));
        if !pos.is_in_world() || envelope.packed_position && !is_packable {
            return Err(EncodeError::BadPosition(pos));
        }
        if envelope.packed_position {
            let packed =
                i64::from(pos.x) << 38 | i64::from(pos.y) << 26 | i64::from(pos.z) & 0x3ff_ffff;
            self.body.extend(packed.to_be_bytes());
        } else {
            self.body.extend(pos.x.to_be_bytes());
            self.body.push(pos.y as u8);
            self.body.extend(pos.z.to_be_bytes());
        }
        self.registry.block_record(true).encode(change, &mut self.body);
        self.finish(out)
    }

    /// S22: blocks of one chunk, in the order given. The game sends 2 to 63 this way.
    pub fn blocks(
        &mut self,
        changes: &[BlockChange],
        out: &mut Vec<u8>,
    ) -> Result<(), EncodeError> {
        let chunk = changes.first().map(|first| first.pos.chunk()).unwrap_or_default();
        let is_one_chunk = changes.iter().all(|change| change.pos.chunk() == chunk);
        let (Ok(count), true) = (u16::try_from(changes.len()), is_one_chunk) else {
            return Err(EncodeError::Mismatched(
                "a multi-block packet holds up to 65,535 blocks of one chunk",
            ));
        };
        let envelope = self.start(PacketKind::S22);
        for change in changes {
            let BlockPos { x, y, z } = change.pos;
            let y = u8::try_from(y).map_err(|_| EncodeError::BadPosition(change.pos))?;
            self.payloads.extend([(x << 4 | z & 15) as u8, y]);
            self.registry.block_record(false).encode(change, &mut self.payloads);
        }
        self.body.extend([chunk.x, chunk.z].map(i32::to_be_bytes).as_flattened());
        match envelope.block_count {
            BlockCount::ShortAndLength => {
                self.body.extend(count.to_be_bytes().into_iter().chain(length(&self.payloads)))
            }
            BlockCount::Int => self.body.extend(i32::from(count).to_be_bytes()),
            BlockCount::VarInt => push_var_int(&mut self.body, count.into()),
        }
        self.body.extend_from_slice(&self.payloads);
        self.finish(out)
    }

    fn start(&mut self, kind: PacketKind) -> Envelope {
        for buffer in [&mut self.body, &mut self.payloads] {
            buffer.clear();
            buffer.shrink_to(REUSED_BYTES);
        }
        push_var_int(&mut self.body, kind.id().0);
        self.registry.profile().envelope
    }

    fn finish(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        if self.body.len() > MAX_FRAME_BYTES {
            return Err(EncodeError::TooLarge(self.body.len()));
        }
        push_var_int(out, self.body.len() as i32);
        out.extend_from_slice(&self.body);
        Ok(())
    }
}

fn length(bytes: &[u8]) -> [u8; 4] {
    (bytes.len() as u32).to_be_bytes()
}
