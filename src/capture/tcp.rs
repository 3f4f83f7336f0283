//! One direction of a TCP connection, put back in order.

use std::collections::BTreeMap;
use std::io;

use super::link::Segment;

/// Once this much waits behind missing bytes, they count as lost. Linux's largest window is 6 MiB.
const MAX_HELD_BYTES: usize = 16 << 20;
/// What it costs to hold a segment, besides its data.
const SEGMENT_OVERHEAD_BYTES: usize = 96;

/// Turns sequence numbers, which wrap, into offsets from the first that it saw.
#[derive(Default)]
pub(super) struct Sequence {
    last: Option<(u32, i64)>,
}

impl Sequence {
    /// `None` for a segment that says nothing of where the data is.
    pub fn place(&mut self, segment: &Segment) -> Option<i64> {
        if segment.is_reset || segment.data.is_empty() && !segment.is_syn && !segment.is_fin {
            return None;
        }
        let offset = self.offset_of(segment.sequence);
        self.last = Some((segment.sequence, offset));
        Some(offset)
    }

    pub fn offset_of(&self, number: u32) -> i64 {
        self.last.map_or(0, |(last, offset)| offset + i64::from(number.wrapping_sub(last) as i32))
    }
}

/// Hands bytes on in order, each once and with its offset. A jump in the offsets is a hole.
///
/// The default does not know where the bytes start, and so holds them.
#[derive(Default)]
pub(super) struct Reassembly {
    next: Option<i64>,
    held: BTreeMap<i64, Vec<u8>>,
    held_bytes: usize,
}

impl Reassembly {
    pub fn starting_at(offset: i64) -> Self {
        Self { next: Some(offset), ..Self::default() }
    }

    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    pub fn push(
        &mut self,
        offset: i64,
        data: &[u8],
        mut sink: impl FnMut(i64, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.is_due(offset) {
            self.deliver(offset, data, &mut sink)?;
        } else {
            self.hold(offset, data);
        }
        self.release(MAX_HELD_BYTES, sink)
    }

    /// Of two segments at one offset, the longer is kept.
    pub fn hold(&mut self, offset: i64, data: &[u8]) {
        if data.len() > self.held.get(&offset).map_or(0, Vec::len) {
            self.held_bytes += cost(data);
            self.held_bytes -= self.held.insert(offset, data.to_vec()).map_or(0, |old| cost(&old));
        }
    }

    pub fn finish(mut self, sink: impl FnMut(i64, &[u8]) -> io::Result<()>) -> io::Result<()> {
        self.release(0, sink)
    }

    /// The held bytes in order, split wherever there is a hole.
    pub fn into_runs(self) -> Vec<Vec<u8>> {
        let (mut runs, mut end) = (Vec::<Vec<u8>>::new(), i64::MIN);
        for (offset, data) in self.held {
            let data_end = offset + data.len() as i64;
            match runs.last_mut() {
                Some(run) if offset <= end => run.extend(data.iter().skip((end - offset) as usize)),
                _ => runs.push(data),
            }
            end = end.max(data_end);
        }
        runs
    }

    /// Hands on what is due, and more until at most `most_bytes` are held.
    fn release(
        &mut self,
        most_bytes: usize,
        mut sink: impl FnMut(i64, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        while let Some((&offset, _)) = self.held.first_key_value()
            && (self.is_due(offset) || self.held_bytes > most_bytes)
            && let Some((_, data)) = self.held.pop_first()
        {
            self.held_bytes -= cost(&data);
            self.deliver(offset, &data, &mut sink)?;
        }
        Ok(())
    }

    fn is_due(&self, offset: i64) -> bool {
        self.next.is_some_and(|next| offset <= next)
    }

    fn deliver(
        &mut self,
        offset: i64,
        data: &[u8],
        sink: &mut impl FnMut(i64, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let start = self.next.map_or(offset, |next| next.max(offset));
        let end = offset + data.len() as i64;
        if end <= start {
            return Ok(());
        }
        self.next = Some(end);
        sink(start, &data[(start - offset) as usize..])
    }
}

fn cost(data: &[u8]) -> usize {
    data.len() + SEGMENT_OVERHEAD_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn held_segments_join_into_runs_without_their_overlaps() {
        let mut reassembly = Reassembly::default();
        for (offset, data) in [(9, "xy"), (2, "cde"), (0, "abc"), (3, "d")] {
            reassembly.hold(offset, data.as_bytes());
        }
        assert_eq!(reassembly.into_runs(), [&b"abcde"[..], b"xy"]);
    }

    #[test]
    fn what_waits_behind_a_hole_is_handed_on_at_the_limit() {
        let (mut reassembly, mut delivered) = (Reassembly::starting_at(0), Vec::new());
        let segment = vec![7; 1 << 20];
        for index in 1..=20 {
            let note = |offset, _: &[u8]| {
                delivered.push(offset >> 20);
                Ok(())
            };
            reassembly.push(index << 20, &segment, note).unwrap();
            assert!(reassembly.held_bytes() <= MAX_HELD_BYTES);
        }
        assert_eq!(delivered, Vec::from_iter(1..=20_i64));
    }
}
