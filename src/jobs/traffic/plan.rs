//! Which chunks a server sends and unloads, tick by tick.

use std::collections::{BTreeSet, VecDeque};

use crate::chunk::ChunkPos;
use crate::protocol::BULK_CHUNKS;

pub const TICKS_PER_SECOND: u64 = 20;
/// The watched square follows the player after this many blocks.
const FOLLOW_BLOCKS: f64 = 8.0;

/// One packet's worth of work.
#[derive(Debug)]
pub(super) struct Step {
    pub tick: u64,
    pub is_travel: bool,
    pub is_unload: bool,
    pub chunks: Vec<ChunkPos>,
}

/// The square of `2 * radius + 1` chunks a side, in the game's spiral: +x, +z, -x, -z, in runs of
/// 1, 1, 2, 2 and so on.
pub(super) fn spiral(centre: ChunkPos, radius: u8) -> impl Iterator<Item = ChunkPos> {
    let turns = [(1, 0), (0, 1), (-1, 0), (0, -1)].into_iter().cycle();
    let steps = turns.enumerate().flat_map(|(turn, step)| std::iter::repeat_n(step, turn / 2 + 1));
    let walk = steps.scan(centre, |pos, (dx, dz)| {
        *pos = ChunkPos::new(pos.x + dx, pos.z + dz);
        Some(*pos)
    });
    std::iter::once(centre).chain(walk).take((2 * usize::from(radius) + 1).pow(2))
}

/// The chunk that the square is centred on for a player at x and z. The game truncates a position
/// towards zero, so where that is negative it can be the next chunk.
fn centre_at(position: [f64; 2]) -> ChunkPos {
    let [x, z] = position.map(|axis| axis as i32 >> 4);
    ChunkPos::new(x, z)
}

/// The same for a player in the middle of a block.
pub(super) fn centre_on(block: [i32; 2]) -> ChunkPos {
    centre_at(block.map(|axis| f64::from(axis) + 0.5))
}

/// Each new centre of the square on a straight trip, with its tick; and the tick of arrival.
pub(super) fn route(
    from: [i32; 2],
    to: [i32; 2],
    blocks_per_second: f64,
) -> (Vec<(u64, ChunkPos)>, u64) {
    let [dx, dz] = [0, 1].map(|axis| f64::from(to[axis]) - f64::from(from[axis]));
    let (distance, per_tick) = (dx.hypot(dz), blocks_per_second / TICKS_PER_SECOND as f64);
    let arrival = (distance / per_tick).ceil() as u64;
    let ticks_to_follow = (FOLLOW_BLOCKS / per_tick).ceil() as u64;
    let mut centres = Vec::new();
    let (mut tick, mut followed_at, mut centre) = (0, 0.0, centre_on(from));
    while tick < arrival {
        tick = (tick + ticks_to_follow).min(arrival);
        let travelled = (tick as f64 * per_tick).min(distance);
        let along = |start: i32, delta: f64| f64::from(start) + 0.5 + delta * travelled / distance;
        let here = centre_at([along(from[0], dx), along(from[1], dz)]);
        // The tolerance is for speeds whose steps add up to exactly 8.
        if travelled - followed_at >= FOLLOW_BLOCKS - 1e-6 {
            followed_at = travelled;
            if std::mem::replace(&mut centre, here) != here {
                centres.push((tick, here));
            }
        }
    }
    (centres, arrival)
}

/// The server's side of one player.
pub(super) struct Plan<F> {
    radius: u8,
    can_send: F,
    queue: VecDeque<ChunkPos>,
    pub loaded: BTreeSet<ChunkPos>,
    pub steps: Vec<Step>,
    pub tick: u64,
    pub is_travel: bool,
}

impl<F: Fn(ChunkPos) -> bool> Plan<F> {
    pub fn new(radius: u8, can_send: F) -> Self {
        Self {
            radius,
            can_send,
            queue: VecDeque::new(),
            loaded: BTreeSet::new(),
            steps: Vec::new(),
            tick: 0,
            is_travel: false,
        }
    }

    /// Moves the square. Chunks that leave it are unloaded at once, even if they were only queued.
    pub fn watch(&mut self, centre: ChunkPos) {
        let is_outside = |pos: &ChunkPos| pos.distance_to(centre) > self.radius.into();
        let leaving: BTreeSet<_> =
            self.loaded.iter().chain(&self.queue).copied().filter(is_outside).collect();
        for pos in leaving {
            self.loaded.remove(&pos);
            let (tick, is_travel) = (self.tick, self.is_travel);
            self.steps.push(Step { tick, is_travel, is_unload: true, chunks: vec![pos] });
        }
        self.queue = spiral(centre, self.radius)
            .filter(|pos| !self.loaded.contains(pos) && (self.can_send)(*pos))
            .collect();
    }

    /// Sends one bulk packet a tick, until the queue is empty or `end` has come.
    pub fn send_until(&mut self, end: u64) {
        while self.tick < end && !self.queue.is_empty() {
            let chunks: Vec<_> = self.queue.drain(..self.queue.len().min(BULK_CHUNKS)).collect();
            self.loaded.extend(&chunks);
            let (tick, is_travel) = (self.tick, self.is_travel);
            self.steps.push(Step { tick, is_travel, is_unload: false, chunks });
            self.tick += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spiral_turns_in_the_games_order_and_fills_its_square() {
        let first: Vec<_> = spiral(ChunkPos::new(0, 0), 1).map(|pos| (pos.x, pos.z)).collect();
        assert_eq!(
            first,
            [(0, 0), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]
        );
        let all: BTreeSet<_> = spiral(ChunkPos::new(-7, 3), 12).collect();
        assert_eq!(all.len(), 625);
        assert!(all.iter().all(|pos| (pos.x + 7).abs() <= 12 && (pos.z - 3).abs() <= 12));
    }

    #[test]
    fn the_square_follows_only_after_eight_blocks() {
        assert_eq!(route([12, 0], [19, 0], 20.0), (vec![], 7));
        assert_eq!(route([12, 0], [20, 0], 20.0), (vec![(8, ChunkPos::new(1, 0))], 8));
    }
}
