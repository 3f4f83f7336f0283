//! A machine over many steps. As in the game, each step searches for the structure afresh.

use std::iter;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::warnings::MoveWarnings;
use super::{Drive, Evidence, Member, Move, Overlay, Search, SearchError, Side, Verdict, Why};
use crate::chunk::{Block, BlockPos};
use crate::finding::Finding;

const TICKS_PER_MOVE: u64 = 16;

/// What a machine did, from [`Search::run`].
#[non_exhaustive]
pub struct Run<'a> {
    /// How many moves were made.
    pub steps: usize,
    /// What stopped it; [`Verdict::Moves`] if nothing did.
    pub end: Verdict,
    /// The last firing, as things stood before it: the one that was refused, or else the last move.
    pub last: Move,
    /// The blocks of the last move, where they ended up. Static ones are not among them.
    pub blocks: Vec<Member>,
    /// Each motor once, in the order given.
    pub motors: Vec<MotorRun>,
    /// The blocks that a motor moved, and had not held in its move before.
    pub picked_up: Vec<RunEvent>,
    /// The blocks that a motor had held in its move before, and held no longer.
    pub left: Vec<RunEvent>,
    /// Everything destroyed on the way: soft fronts, and static blocks that were overwritten.
    pub crushed: Vec<RunEvent>,
    /// The world afterwards.
    pub world: Overlay<'a>,
    /// About the last firing.
    pub(crate) why: Vec<Why>,
    warnings: MoveWarnings,
}

/// One motor's part in a [`Run`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MotorRun {
    /// Where it was at first.
    pub start: BlockPos,
    /// Where the others have carried it; `None` if it was destroyed.
    pub end: Option<BlockPos>,
    /// Where it moves its load.
    pub direction: Side,
    /// By how many blocks it has.
    pub distance: usize,
    /// Whether it is a push, and no motor: `start` and `end` are then those of the pushed block.
    #[serde(rename = "push", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_push: bool,
}

/// Something that happened to a block in a [`Run`]. A machine that goes to and fro gets it listed
/// only the first time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunEvent {
    /// In which step, from 1.
    pub step: usize,
    /// Where the block was before that step.
    pub pos: BlockPos,
    /// What it was.
    pub block: Block,
    /// For a block that was crushed because it was inferred to be soft, what that went by.
    pub evidence: Option<Evidence>,
}

impl Run<'_> {
    /// The number of the last firing, from 1.
    pub fn last_step(&self) -> usize {
        self.steps + usize::from(self.last.verdict != Verdict::Moves)
    }

    /// The least that it takes in the game, which has 20 ticks a second.
    pub fn ticks(&self) -> u64 {
        self.steps as u64 * TICKS_PER_MOVE
    }

    /// The [findings](super::Structure::findings) of all its steps.
    pub fn findings(&self) -> Vec<Finding> {
        self.warnings.findings()
    }
}

impl<'a> Search<'a> {
    /// Fires the motor at `first` and then those at `others`, round and round, until `steps` moves
    /// are made or a verdict is not [`Verdict::Moves`]. A motor is followed as it is carried;
    /// excluded cells stay where they are. With no steps, the first firing is only judged.
    ///
    /// ```
    /// use chunkpkt::{BlockPos, Input, LatchConfig, Search, StickRules, WorldBlocks};
    ///
    /// let input = Input::open("fixtures/demo")?;
    /// let overworld = input.main_dimension()?;
    /// let rules = StickRules::new(overworld.block_names(), &LatchConfig::discover(overworld)?);
    /// let blocks = WorldBlocks::new(overworld);
    ///
    /// let (push, pull) = (BlockPos::new(-12, 63, 40), BlockPos::new(-13, 63, 41));
    /// let run = Search::new(&blocks, &rules).run(push, &[pull], 10)?;
    /// assert_eq!(run.motors[0].end, Some(BlockPos::new(-7, 63, 40)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn run(
        &self,
        first: BlockPos,
        others: &[BlockPos],
        steps: usize,
    ) -> Result<Run<'a>, SearchError> {
        self.run_and_explain(Drive::motor(first), others, steps, &[])
    }

    /// [`Search::run`], which also says why each of `asked` is in the last structure or not.
    pub(crate) fn run_and_explain(
        &self,
        first: Drive,
        others: &[BlockPos],
        steps: usize,
        asked: &[BlockPos],
    ) -> Result<Run<'a>, SearchError> {
        let mut log =
            RunLog::new(self, iter::once(first).chain(others.iter().copied().map(Drive::motor)))?;
        let (mut world, mut warnings) = (Overlay::new(self.blocks), MoveWarnings::default());
        let mut drive = first;
        loop {
            let search = self.on(&world);
            let attempt = search.fire(drive)?;
            warnings.merge(&attempt.structure.warnings);
            let is_made = attempt.verdict == Verdict::Moves && log.steps < steps;
            if is_made {
                log.record(&attempt);
            }
            let mut end = attempt.verdict;
            if is_made && log.steps < steps {
                if let Some(next) = log.next_motor() {
                    drive = next;
                    world.apply(&attempt);
                    continue;
                }
                end = Verdict::Destroyed;
            }
            let why = search.without_motor(drive).explain(&attempt.structure, asked);
            if is_made {
                world.apply(&attempt);
            }
            return Ok(Run {
                steps: log.steps,
                end,
                last: attempt,
                blocks: log.last_moved(),
                motors: log.motors.iter().map(|motor| motor.run).collect(),
                picked_up: log.picked_up.events,
                left: log.left.events,
                crushed: log.crushed,
                world,
                why,
                warnings,
            });
        }
    }
}

/// What has happened in a run so far.
#[derive(Default)]
struct RunLog {
    motors: Vec<FollowedMotor>,
    /// Indices of `motors`; one may fire more than once in a round.
    firing_order: Vec<usize>,
    steps: usize,
    picked_up: DistinctEvents,
    left: DistinctEvents,
    crushed: Vec<RunEvent>,
}

struct FollowedMotor {
    /// Where it was at first.
    drive: Drive,
    run: MotorRun,
    /// What it held in its last move, where that is now; `None` before its first.
    load: Option<Vec<Member>>,
}

impl RunLog {
    fn new(search: &Search, drives: impl Iterator<Item = Drive>) -> Result<Self, SearchError> {
        let mut log = Self::default();
        for drive in drives {
            let known = log.motors.iter().position(|motor| motor.drive == drive);
            log.firing_order.push(known.unwrap_or(log.motors.len()));
            if known.is_none() {
                let direction = match drive.push {
                    Some(direction) => direction,
                    None => search.orientation(drive.pos)?.1,
                };
                let (start, is_push) = (drive.pos, drive.push.is_some());
                let run = MotorRun { start, end: Some(start), direction, distance: 0, is_push };
                log.motors.push(FollowedMotor { drive, run, load: None });
            }
        }
        Ok(log)
    }

    /// The index of the motor that fires after `steps` moves.
    fn motor_after(&self, steps: usize) -> usize {
        self.firing_order[steps % self.firing_order.len()]
    }

    /// The motor that fires next, where it is now; `None` if it is destroyed.
    fn next_motor(&self) -> Option<Drive> {
        let motor = &self.motors[self.motor_after(self.steps)];
        Some(Drive { pos: motor.run.end?, ..motor.drive })
    }

    fn last_moved(&self) -> Vec<Member> {
        let Some(step) = self.steps.checked_sub(1) else { return Vec::new() };
        let load = self.motors[self.motor_after(step)].load.iter().flatten();
        load.filter(|member| !member.is_static).copied().collect()
    }

    fn record(&mut self, made: &Move) {
        let (fired, members) = (self.motor_after(self.steps), made.structure.members());
        self.steps += 1;
        if let Some(before) = self.motors[fired].load.replace(members.to_vec()) {
            self.compare_loads(&before, made);
        }
        if members.iter().any(|member| !member.is_static) {
            self.motors[fired].run.distance += 1;
        }

        let mut destroyed = FxHashSet::default();
        for front in made.crushed.iter().chain(&made.overwritten) {
            destroyed.insert(front.pos);
            let (step, pos, evidence) = (self.steps, front.pos, front.evidence);
            self.crushed.extend(front.block.map(|block| RunEvent { step, pos, block, evidence }));
        }
        for motor in &mut self.motors {
            let survivor = motor.run.end.filter(|pos| !destroyed.contains(pos));
            motor.run.end = survivor.map(|pos| made.destination(pos));
            if let Some(load) = &mut motor.load {
                load.retain(|member| !destroyed.contains(&member.pos));
                for member in load {
                    member.pos = made.destination(member.pos);
                }
            }
        }
    }

    fn compare_loads(&mut self, before: &[Member], made: &Move) {
        let (members, mut kept) = (made.structure.members(), before.len());
        for member in before.iter().filter(|member| !made.structure.contains(member.pos)) {
            self.left.add(self.steps, member);
            kept -= 1;
        }
        // Most steps pick nothing up, and need no set.
        if members.len() > kept {
            let held: FxHashSet<_> = before.iter().map(|member| member.pos).collect();
            for member in members.iter().filter(|member| !held.contains(&member.pos)) {
                self.picked_up.add(self.steps, member);
            }
        }
    }
}

/// Events without their repeats, so that they cannot outgrow the cells that were touched.
#[derive(Default)]
struct DistinctEvents {
    events: Vec<RunEvent>,
    seen: FxHashSet<(BlockPos, Block)>,
}

impl DistinctEvents {
    fn add(&mut self, step: usize, &Member { pos, block, .. }: &Member) {
        if self.seen.insert((pos, block)) {
            self.events.push(RunEvent { step, pos, block, evidence: None });
        }
    }
}
