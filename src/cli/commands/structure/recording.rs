//! A run as the page plays it: what each step changes, and no copy of what it does not.
//!
//! Blocks are numbered in the order in which they come near the machine, and keep their number when
//! they move. A block has never moved before it gets its number, so it is stored once, where it
//! stood at the start. A step lists the blocks that its motor has gained and lost since it last
//! fired, and the page moves that load itself. Why one block holds another depends only on their
//! kinds and the side between them, so each such contact is stored once too.

use std::iter;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::chunk::{Block, BlockBox, BlockPos};
use crate::frame::{Front, Member, Moment, Part, Search, Side, Solidity, Verdict, block_at};
use crate::support::words::Grouped;

/// Past either of these, the steps are left out up to the last. That one takes less than
/// 1 MB, which keeps a page under 5 MB.
const MAX_STEPS: usize = 5_000;
const MAX_STEP_BYTES: usize = 3_500_000;
/// The most blocks of a structure that are shown, and the most fronts of each sort.
const MAX_MEMBERS: usize = 10_000;
/// Once a step has brought this many blocks, it brings only those that touch the structure.
const MAX_BLOCKS_OF_A_STEP: u32 = 100_000;
/// Terrain is shown this many cells around a small structure, and one fewer around a large one.
const TERRAIN_RADIUS: i32 = 3;
const SMALL_STRUCTURE: usize = 256;

#[derive(Default)]
pub struct Recording {
    /// The first steps; and the last by itself, if some are left out.
    clips: Vec<Clip>,
    /// The first and the last step that are left out.
    skipped: Option<[usize; 2]>,
    /// The size of the last structure, if only some of it is shown.
    cut_structure: Option<usize>,
}

/// Steps that follow one another.
#[derive(Default, Serialize)]
pub struct Clip {
    /// Each is a [`Step`]. They are serialised at once, so that their size is known.
    steps: Vec<Box<RawValue>>,
    #[serde(skip)]
    bytes: usize,
    #[serde(skip)]
    known: Known,
}

/// What the page will know once it has played a clip's steps.
#[derive(Default)]
struct Known {
    kinds: FxHashMap<(Option<Block>, Option<Part>), u32>,
    /// By where they are now.
    blocks: FxHashMap<BlockPos, Numbered>,
    block_count: u32,
    last_added: BlockPos,
    /// The cells that have been looked at, whether they held a block or not.
    read: FxHashSet<BlockPos>,
    /// The cells whose surroundings have been read.
    surveyed: FxHashSet<BlockPos>,
    contacts: FxHashSet<ContactKey>,
    /// The blocks that each motor last held.
    loads: FxHashMap<usize, FxHashSet<u32>>,
    has_partial_terrain: bool,
}

#[derive(Clone, Copy)]
struct Numbered {
    number: u32,
    kind: u32,
}

/// `machine/data.js` has the same fields. A list of blocks is sorted, and has each number as its
/// difference from the one before.
#[derive(Default, Serialize)]
struct Step {
    number: usize,
    motor_index: usize,
    /// The motor, or the block that is pushed.
    motor: Option<u32>,
    /// The block from which the structure was searched.
    start: Option<u32>,
    direction: Option<Side>,
    moves: bool,
    #[serde(flatten)]
    lists: FxHashMap<&'static str, Vec<u32>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    new_kinds: Vec<Kind>,
    /// Four numbers a block: its kind, and its x, y and z as differences from the block before.
    /// They are most of a long run's page, so they are packed by [`push_packed`].
    #[serde(skip_serializing_if = "String::is_empty")]
    new_blocks: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    new_contacts: Vec<Contact>,
}

#[derive(Serialize)]
struct Kind {
    /// `None` for a front that is outside the world, or in an absent chunk.
    name: Option<String>,
    meta: u16,
    part: Option<Part>,
    is_soft: bool,
    is_static: bool,
}

/// What happens when a block of the kind `from` reaches for one of the kind `to`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
struct ContactKey {
    from: u32,
    side: Side,
    to: u32,
    is_excluded: bool,
}

#[derive(Serialize)]
struct Contact {
    #[serde(flatten)]
    key: ContactKey,
    holds: bool,
    because: String,
}

impl Recording {
    pub fn add(&mut self, moment: &Moment) {
        let member_count = moment.structure.members().len();
        let is_cut = member_count > MAX_MEMBERS;
        if self.clips.is_empty() {
            self.clips.push(Clip::default());
        }
        if self.skipped.is_none() && !is_cut && self.clips[0].add_within_limits(moment) {
            return;
        }
        if moment.is_last {
            let mut clip = Clip::default();
            let step = clip.known.record(moment);
            clip.steps.extend(to_raw_value(&step));
            self.clips.retain(|clip| !clip.steps.is_empty());
            self.clips.push(clip);
            self.cut_structure = is_cut.then_some(member_count);
        } else {
            self.skipped.get_or_insert([moment.step; 2])[1] = moment.step;
        }
    }

    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// A sentence for each thing that the page leaves out.
    pub fn omissions(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Some([first, last]) = self.skipped.map(|steps| steps.map(Grouped)) {
            sentences.push(format!(
                "Steps {first} to {last} are left out. A page plays up to {} steps of up to {} \
                 blocks, as far as they fit in 5 MB, and then shows the last step.",
                Grouped(MAX_STEPS),
                Grouped(MAX_MEMBERS)
            ));
        }
        if let Some(member_count) = self.cut_structure {
            sentences.push(format!(
                "Only the {} blocks nearest the start are shown, of {}.",
                Grouped(MAX_MEMBERS),
                Grouped(member_count)
            ));
        }
        if self.clips.iter().any(|clip| clip.known.has_partial_terrain) {
            sentences
                .push("In places, only the terrain that touches the structure is shown.".into());
        }
        sentences
    }
}

impl Clip {
    /// False if the step does not fit. The clip can then take no other.
    fn add_within_limits(&mut self, moment: &Moment) -> bool {
        if self.steps.len() == MAX_STEPS {
            return false;
        }
        let Ok(step) = to_raw_value(&self.known.record(moment)) else { return false };
        self.bytes += step.get().len();
        let fits = self.bytes <= MAX_STEP_BYTES;
        if fits {
            self.steps.push(step);
        }
        fits
    }
}

impl Known {
    fn record(&mut self, moment: &Moment) -> Step {
        let &Moment { step: number, motor_index, attempt, .. } = moment;
        let step = Step { number, motor_index, ..Step::default() };
        let mut recorder =
            StepRecorder { first_number: self.block_count, known: self, moment, step };
        let all_members = moment.structure.members();
        let members = &all_members[..all_members.len().min(MAX_MEMBERS)];

        recorder.record_broken();
        recorder.record_load(members);
        if let Some(attempt) = attempt {
            recorder.step.motor = recorder.add_cell(attempt.motor).map(|motor| motor.number);
            recorder.step.direction = Some(attempt.direction);
            recorder.step.moves =
                attempt.verdict == Verdict::Moves && members.len() == all_members.len();
            recorder.record_fronts("obstacles", attempt.obstacles.iter());
            recorder.record_fronts("unknown", attempt.unknown.iter());
            recorder.record_fronts("crushed", attempt.crushed.iter().chain(&attempt.overwritten));
        }
        recorder.record_contacts(members);
        recorder.record_terrain(members);

        let step = recorder.step;
        if let Some(attempt) = attempt.filter(|_| step.moves) {
            self.follow_move(members, attempt.direction);
        }
        step
    }

    /// What the move destroys is replaced by the block that runs into it.
    fn follow_move(&mut self, members: &[Member], direction: Side) {
        let moving = members.iter().filter(|member| !member.is_static);
        let lifted: Vec<_> = moving
            .filter_map(|member| Some((direction.of(member.pos), self.blocks.remove(&member.pos)?)))
            .collect();
        self.blocks.extend(lifted);
    }
}

struct StepRecorder<'a> {
    known: &'a mut Known,
    moment: &'a Moment<'a>,
    step: Step,
    /// The number of the first block that the step brings.
    first_number: u32,
}

impl StepRecorder<'_> {
    fn record_broken(&mut self) {
        let mut numbers = Vec::new();
        for event in self.moment.broken {
            // The block is already gone from the world, so a new one is known only from the event.
            if !self.known.blocks.contains_key(&event.pos) {
                self.add_block(event.pos, Some(event.block));
            }
            numbers.extend(self.known.blocks.remove(&event.pos).map(|block| block.number));
        }
        self.set_list("broken", numbers);
    }

    fn record_load(&mut self, members: &[Member]) {
        let numbers: Vec<_> =
            members.iter().filter_map(|member| Some(self.add_cell(member.pos)?.number)).collect();
        self.step.start = numbers.first().copied();
        let load = FxHashSet::from_iter(numbers);
        let before = self.known.loads.remove(&self.step.motor_index).unwrap_or_default();
        self.set_list("joined", load.difference(&before).copied().collect());
        self.set_list("left", before.difference(&load).copied().collect());
        self.known.loads.insert(self.step.motor_index, load);

        let excluded = &self.moment.search.excluded;
        let numbers = excluded.iter().filter_map(|&pos| Some(self.add_cell(pos)?.number)).collect();
        self.set_list("excluded", numbers);
    }

    fn record_fronts<'f>(&mut self, name: &'static str, fronts: impl Iterator<Item = &'f Front>) {
        let mut number =
            |pos| self.add_cell(pos).unwrap_or_else(|| self.add_block(pos, None)).number;
        let numbers = fronts.take(MAX_MEMBERS).map(|front| number(front.pos)).collect();
        self.set_list(name, numbers);
    }

    fn record_contacts(&mut self, members: &[Member]) {
        let search = &self.moment.search;
        for member in members {
            let Some(&from) = self.known.blocks.get(&member.pos) else { continue };
            for side in Side::ALL {
                let pos = side.of(member.pos);
                let Some(to) = self.add_neighbour(pos) else { continue };
                let is_excluded = search.excluded.contains(&pos);
                let key = ContactKey { from: from.kind, side, to: to.kind, is_excluded };
                if self.known.contacts.insert(key) {
                    let reason = search.reason(side, pos);
                    let (holds, because) = (reason.rule.is_some(), reason.because);
                    self.step.new_contacts.push(Contact { key, holds, because });
                }
            }
        }
    }

    fn record_terrain(&mut self, members: &[Member]) {
        let radius = TERRAIN_RADIUS - i32::from(members.len() > SMALL_STRUCTURE);
        let motor = self.moment.attempt.map(|attempt| attempt.motor);
        for centre in members.iter().map(|member| member.pos).chain(motor) {
            if self.known.block_count - self.first_number > MAX_BLOCKS_OF_A_STEP {
                self.known.has_partial_terrain = true;
                return;
            }
            if !self.known.surveyed.insert(centre) {
                continue;
            }
            let corner = |by| {
                let [x, y, z] = [centre.x, centre.y, centre.z].map(|at| at.saturating_add(by));
                BlockPos::new(x, y, z)
            };
            for pos in BlockBox::new(corner(-radius), corner(radius)).cells() {
                self.add_neighbour(pos);
            }
        }
    }

    /// [`Self::add_cell`], except for the members that are past the limit, which are not terrain.
    fn add_neighbour(&mut self, pos: BlockPos) -> Option<Numbered> {
        match self.known.blocks.get(&pos) {
            Some(&block) => Some(block),
            None if self.moment.structure.contains(pos) => None,
            None => self.add_cell(pos),
        }
    }

    /// The block at `pos`, which gets a number if it has none yet; `None` if there is no block.
    fn add_cell(&mut self, pos: BlockPos) -> Option<Numbered> {
        if let Some(&block) = self.known.blocks.get(&pos) {
            return Some(block);
        }
        if !self.known.read.insert(pos) {
            return None;
        }
        let Search { rules, blocks, .. } = self.moment.search;
        let block = block_at(blocks, pos).filter(|&block| !rules.is_air(blocks, pos, block))?;
        Some(self.add_block(pos, Some(block)))
    }

    fn add_block(&mut self, pos: BlockPos, block: Option<Block>) -> Numbered {
        let numbered = Numbered { number: self.known.block_count, kind: self.kind(pos, block) };
        let last = std::mem::replace(&mut self.known.last_added, pos);
        let offset = [(pos.x, last.x), (pos.y, last.y), (pos.z, last.z)]
            .map(|(to, from)| i64::from(to) - i64::from(from));
        for number in iter::once(numbered.kind.into()).chain(offset) {
            push_packed(&mut self.step.new_blocks, number);
        }
        self.known.block_count += 1;
        self.known.blocks.insert(pos, numbered);
        numbered
    }

    fn kind(&mut self, pos: BlockPos, block: Option<Block>) -> u32 {
        let Search { rules, blocks, .. } = self.moment.search;
        let part = block.and_then(|block| rules.part(blocks, pos, block));
        let next = self.known.kinds.len() as u32;
        *self.known.kinds.entry((block, part)).or_insert_with(|| {
            self.step.new_kinds.push(Kind {
                name: block.map(|block| rules.names().label(block.id).into()),
                meta: block.map_or(0, |block| block.meta),
                part,
                is_soft: block.is_some_and(|block| rules.solidity(block) == Some(Solidity::Soft)),
                is_static: block.is_some_and(|block| rules.is_static(block)),
            });
            next
        })
    }

    fn set_list(&mut self, name: &'static str, mut numbers: Vec<u32>) {
        if numbers.is_empty() {
            return;
        }
        numbers.sort_unstable();
        let mut last = 0;
        let differences =
            numbers.into_iter().map(|number| number - std::mem::replace(&mut last, number));
        self.step.lists.insert(name, differences.collect());
    }
}

/// Writes a number with its sign in the lowest bit, five bits to a character and the lowest first.
/// The characters start at `?`, and each but the last has 32 added.
fn push_packed(text: &mut String, number: i64) {
    let mut rest = number.unsigned_abs() << 1 | u64::from(number < 0);
    while rest >= 32 {
        text.push(char::from(b'?' + 32 + (rest & 31) as u8));
        rest >>= 5;
    }
    text.push(char::from(b'?' + rest as u8));
}
