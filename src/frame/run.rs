//! A machine over many steps. As in the game, each step searches for the structure afresh.

use std::iter;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::warnings::MoveWarnings;
use super::{
    Drive, Evidence, Member, Move, Overlay, Search, SearchError, Side, Structure, Verdict,
};
use crate::chunk::{Block, BlockPos};
use crate::finding::Finding;

const TICKS_PER_MOVE: u64 = 16;

/// What a machine did, from [`Search::run`].
#[non_exhaustive]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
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
    /// What the machine's block breakers broke. They fire before every step, a refused one too.
    pub broken: Vec<RunEvent>,
    /// The world afterwards.
    pub world: Overlay<'a>,
    /// Where all the blocks that the motors held in their last moves ended up.
    pub(crate) loads: Vec<BlockPos>,
    warnings: MoveWarnings,
}

/// A machine just before a motor fires, or a structure that has no motor.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) struct Moment<'m> {
    /// The search that found the structure, in the world as it is now.
    pub search: Search<'m>,
    pub structure: &'m Structure,
    pub attempt: Option<&'m Move>,
    /// The number of the step, from 1.
    pub step: usize,
    /// Which of [`Run::motors`] fires.
    pub motor_index: usize,
    /// What the block breakers have just broken.
    pub broken: &'m [RunEvent],
    pub is_last: bool,
}

impl<'m> Moment<'m> {
    /// The only moment of something that is not run.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn single(search: Search<'m>, structure: &'m Structure, attempt: Option<&'m Move>) -> Self {
        Self { search, structure, attempt, step: 1, motor_index: 0, broken: &[], is_last: true }
    }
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
    /// Before each step, every ProjectRed block breaker that the machine carries fires. A modded
    /// block is taken to break, since a save does not say how hard it is.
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
        self.run_and_watch(Drive::motor(first), others, steps, &mut |_| ())
    }

    /// [`Search::run`], which also shows each firing to `watch`.
    pub(crate) fn run_and_watch(
        &self,
        first: Drive,
        others: &[BlockPos],
        steps: usize,
        watch: &mut dyn FnMut(&Moment),
    ) -> Result<Run<'a>, SearchError> {
        let mut log =
            RunLog::new(self, iter::once(first).chain(others.iter().copied().map(Drive::motor)))?;
        let (mut world, mut warnings) = (Overlay::new(self.blocks), MoveWarnings::default());
        let mut drive = first;
        loop {
            let (step, motor_index) = (log.steps + 1, log.motor_after(log.steps));
            let mut attempt = self.on(&world).fire(drive)?;
            let mut broken = Vec::new();
            if step <= steps {
                let breakers = self.rules.carried_breakers(log.carried(&attempt));
                broken = self.rules.fire_breakers(&mut world, &breakers, step);
            }
            if !broken.is_empty() {
                log.record_broken(&broken);
                attempt = match log.next_motor() {
                    Some(_) => self.on(&world).fire(drive)?,
                    None => attempt.with_motor_destroyed(),
                };
            }
            warnings.merge(&attempt.structure.warnings);
            let is_made = attempt.verdict == Verdict::Moves && step <= steps;
            if is_made {
                log.record(&attempt);
            }
            let goes_on = is_made && step < steps;
            let next = if goes_on { log.next_motor() } else { None };
            watch(&Moment {
                search: self.on(&world).without_motor(drive),
                structure: &attempt.structure,
                attempt: Some(&attempt),
                step,
                motor_index,
                broken: &broken,
                is_last: next.is_none(),
            });
            if is_made {
                world.apply(&attempt);
            }
            if let Some(next) = next {
                drive = next;
                continue;
            }
            return Ok(Run {
                steps: log.steps,
                end: if goes_on { Verdict::Destroyed } else { attempt.verdict },
                last: attempt,
                blocks: log.last_moved(),
                motors: log.motors.iter().map(|motor| motor.run).collect(),
                loads: log
                    .motors
                    .iter()
                    .flat_map(|motor| motor.load.iter().flatten())
                    .map(|member| member.pos)
                    .collect(),
                picked_up: log.picked_up.events,
                left: log.left.events,
                crushed: log.crushed,
                broken: log.broken,
                world,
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
    broken: Vec<RunEvent>,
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

    /// What the machine carries as `next` is fired: its structure, and what else the other motors
    /// held in their last moves.
    fn carried<'m>(&'m self, next: &'m Move) -> impl Iterator<Item = &'m Member> {
        let firing = self.motor_after(self.steps);
        let others = self.motors.iter().enumerate().filter(move |&(index, _)| index != firing);
        let waiting = others
            .flat_map(|(_, motor)| motor.load.iter().flatten())
            .filter(|member| !next.structure.contains(member.pos));
        next.structure.members().iter().chain(waiting)
    }

    fn record_broken(&mut self, broken: &[RunEvent]) {
        self.broken.extend(broken);
        self.forget(&broken.iter().map(|event| event.pos).collect());
    }

    /// Stops following the motors and the loads in these cells.
    fn forget(&mut self, destroyed: &FxHashSet<BlockPos>) {
        for motor in &mut self.motors {
            motor.run.end = motor.run.end.filter(|pos| !destroyed.contains(pos));
            if let Some(load) = &mut motor.load {
                load.retain(|member| !destroyed.contains(&member.pos));
            }
        }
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
        self.forget(&destroyed);
        for motor in &mut self.motors {
            motor.run.end = motor.run.end.map(|pos| made.destination(pos));
            for member in motor.load.iter_mut().flatten() {
                member.pos = made.destination(member.pos);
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
