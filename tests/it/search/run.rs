//! Runs of many steps, against a simulator that rewrites a plain map at each.

use std::collections::{BTreeMap, BTreeSet};

use chunkpkt::{BlockPos, Blocks, LatchConfig, RunEvent, Search, Side, StickRules, Verdict};
use fastrand::Rng;

use super::{MACHINE, MODDED, MOVING, Scene, Spot, naive, rules};
use crate::demo::{FRAME, MOTOR, MULTIPART};

const STONE: u32 = 1;
const GLASS: u32 = 20;
const TORCH: u32 = 50;
const MOVE_LIMIT: usize = 14;

/// Glass is static, and so is stone with metadata 1.
fn rules_with_movers() -> StickRules {
    let text = format!(
        "General {{\nI:moveLimit={MOVE_LIMIT}\n}}\n\"Tile Movers\" {{\nS:\"mover registry\" <\n\
         glass -> static\nstonem1 -> static\n>\n}}\n"
    );
    let config = LatchConfig::default().with_relocation("test.cfg", text.as_bytes()).unwrap();
    StickRules::new(rules("").names().clone(), &config)
}

/// Blocks are told apart by the cell that they started in.
#[derive(Default)]
struct Simulator {
    scene: Scene,
    origins: BTreeMap<BlockPos, BlockPos>,
    /// By motor, what it held in its last move.
    loads: BTreeMap<BlockPos, BTreeSet<BlockPos>>,
    steps: usize,
    moved: BTreeSet<BlockPos>,
    crushed: BTreeSet<(usize, BlockPos)>,
    picked_up: Sightings,
    left: Sightings,
}

/// The first step for each cell, id and metadata.
type Sightings = BTreeMap<(BlockPos, u32, u16), usize>;

impl Simulator {
    fn new(scene: &Scene) -> Self {
        let origins = scene.0.keys().map(|&pos| (pos, pos)).collect();
        Self { scene: Scene(scene.0.clone()), origins, ..Self::default() }
    }

    fn find(&self, origin: BlockPos) -> Option<BlockPos> {
        self.origins.iter().find(|(_, from)| **from == origin).map(|(&pos, _)| pos)
    }

    fn fire(&mut self, motor: BlockPos) -> Verdict {
        let Some(pos) = self.find(motor) else { return Verdict::Destroyed };
        let (face, direction) = face_and_direction(&self.scene.spot(pos));
        if self.scene.spot(face.of(pos)).id == 0 {
            return Verdict::Idle;
        }
        let held = naive(&self.scene, &[], face.of(pos), pos);
        let fronts = held.iter().map(|&pos| direction.of(pos)).filter(|pos| !held.contains(pos));
        let fronts = Vec::from_iter(fronts);
        let is_solid =
            |pos: &BlockPos| pos.y < 0 || [STONE, MACHINE].contains(&self.scene.spot(*pos).id);
        if held.len() > MOVE_LIMIT {
            return Verdict::TooLarge;
        } else if fronts.iter().any(is_solid) {
            return Verdict::Blocked;
        } else if fronts.iter().any(|&pos| self.scene.spot(pos).id == MODDED) {
            return Verdict::Unknown;
        }
        self.steps += 1;
        self.compare_load(motor, &held);
        self.moved.clear();
        for front in fronts {
            self.move_row(front, direction, &held);
        }
        Verdict::Moves
    }

    fn compare_load(&mut self, motor: BlockPos, held: &BTreeSet<BlockPos>) {
        let now: BTreeSet<_> = held.iter().map(|pos| self.origins[pos]).collect();
        let Some(before) = self.loads.insert(motor, now.clone()) else { return };
        for &origin in now.symmetric_difference(&before) {
            let Some(pos) = self.find(origin) else { continue };
            let Spot { id, meta, .. } = self.scene.spot(pos);
            let list = if now.contains(&origin) { &mut self.picked_up } else { &mut self.left };
            list.entry((pos, id, meta)).or_insert(self.steps);
        }
    }

    /// As the game does it: the front goes, then each block advances, the leading one first.
    fn move_row(&mut self, front: BlockPos, direction: Side, held: &BTreeSet<BlockPos>) {
        self.destroy(front);
        let mut pos = direction.opposite().of(front);
        while held.contains(&pos) {
            let (spot, ahead) = (self.scene.spot(pos), direction.of(pos));
            if spot.id != GLASS && (spot.id, spot.meta) != (STONE, 1) {
                self.destroy(ahead);
                self.scene.0.remove(&pos);
                self.scene.0.insert(ahead, spot);
                let origin = self.origins.remove(&pos).unwrap();
                self.origins.insert(ahead, origin);
                self.moved.insert(ahead);
            }
            pos = direction.opposite().of(pos);
        }
    }

    fn destroy(&mut self, pos: BlockPos) {
        self.origins.remove(&pos);
        if self.scene.0.remove(&pos).is_some() {
            self.crushed.insert((self.steps, pos));
        }
    }
}

fn face_and_direction(motor: &Spot) -> (Side, Side) {
    let by_rotation = ["2534", "2435", "0415", "0514", "0312", "0213"];
    let (side, rotation) =
        (usize::from(motor.orientation >> 2), usize::from(motor.orientation & 3));
    let turned = Side::ALL[usize::from(by_rotation[side].as_bytes()[rotation] - b'0')];
    let face = Side::ALL[side ^ 1];
    (face, if (motor.id, motor.meta) == (MACHINE, 9) { face } else { turned })
}

/// An inchworm drive, a motor under a rail, or motors anywhere; and clutter around them.
fn random_machine(rng: &mut Rng) -> (Scene, Vec<BlockPos>) {
    let at = BlockPos::new;
    let (mut scene, mut motors) = (Scene::default(), Vec::new());
    let kind = rng.u8(..3);
    let (length, amount) = if kind == 2 { (2, 40) } else { (14, rng.u8(..40)) };
    for _ in 0..amount {
        let kinds =
            [FRAME, FRAME, FRAME, MULTIPART, MOTOR, STONE, GLASS, TORCH, TORCH, MODDED, MOVING];
        let (id, meta, orientation) = (rng.choice(kinds).unwrap(), rng.u16(..2), rng.u8(..24));
        let parts = vec![("rfmp_frame", 0), ("mcr_face", 16 + rng.u8(..6))];
        let pos = at(rng.i32(-3..length), rng.i32(0..4), rng.i32(-1..3));
        scene.0.insert(pos, Spot { id, meta, orientation, parts });
    }
    if kind == 0 {
        scene = scene.with([0, 1, 0], MOTOR, 0, 11).with([0, 1, 1], FRAME, 0, 0);
        scene = scene.with([-1, 1, 1], MACHINE, 8, 13);
        motors = vec![at(0, 1, 0), at(-1, 1, 1)];
    } else if kind == 1 {
        scene = (-6..=0).fold(scene, |scene, x| scene.with([x, 1, 0], FRAME, 0, 0));
        scene = scene.with([0, 0, 0], MOTOR, 0, 1);
        motors.push(at(0, 0, 0));
    }
    while motors.is_empty() || rng.u8(..4) == 0 {
        let [x, y, z] = [rng.i32(-3..2), rng.i32(1..4), rng.i32(-1..3)];
        let (id, meta) = rng.choice([(MOTOR, 0), (MACHINE, 8), (MACHINE, 9)]).unwrap();
        scene = scene.with([x, y, z], id, meta, rng.u8(..24));
        motors.push(at(x, y, z));
    }
    (scene, motors)
}

fn sightings(events: &[RunEvent]) -> Sightings {
    events
        .iter()
        .map(|event| ((event.pos, event.block.id.0, event.block.meta), event.step))
        .collect()
}

#[test]
fn a_run_agrees_with_a_naive_simulator() {
    let rules = rules_with_movers();
    let (mut ends, mut longest, mut events) = (BTreeSet::new(), 0, [0; 4]);
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let ((scene, motors), steps) = (random_machine(&mut rng), rng.usize(1..30));
        let run = Search::new(&scene, &rules).run(motors[0], &motors[1..], steps).unwrap();

        let mut simulator = Simulator::new(&scene);
        let mut verdicts = motors.iter().cycle().take(steps).map(|&motor| simulator.fire(motor));
        let end = verdicts.find(|&verdict| verdict != Verdict::Moves).unwrap_or(Verdict::Moves);
        assert_eq!((run.steps, run.end), (simulator.steps, end), "seed {seed}");
        let moved = run.blocks.iter().map(|member| member.pos);
        assert_eq!(BTreeSet::from_iter(moved), simulator.moved, "seed {seed}");
        let crushed = run.crushed.iter().map(|event| (event.step, event.pos));
        assert_eq!(BTreeSet::from_iter(crushed), simulator.crushed, "seed {seed}");
        assert_eq!(sightings(&run.picked_up), simulator.picked_up, "seed {seed}");
        assert_eq!(sightings(&run.left), simulator.left, "seed {seed}");
        assert!(run.motors.iter().all(|motor| motor.end == simulator.find(motor.start)));

        let touched = run.world.touched().map(|(pos, _)| pos);
        let contents =
            |blocks: &dyn Blocks, pos| format!("{:?}", (blocks.block(pos), blocks.tile(pos)));
        for pos in touched.chain(scene.0.keys().chain(simulator.scene.0.keys()).copied()) {
            assert_eq!(contents(&run.world, pos), contents(&simulator.scene, pos), "seed {seed}");
        }

        ends.insert(end.to_string());
        longest = longest.max(run.steps);
        // Nothing but being overwritten destroys stone.
        let overwritten = run.crushed.iter().filter(|event| event.block.id.0 == STONE).count();
        let counts = [run.picked_up.len(), run.left.len(), run.crushed.len(), overwritten];
        for (total, count) in events.iter_mut().zip(counts) {
            *total += count;
        }
    }
    assert_eq!(ends.len(), 6, "{ends:?}");
    assert!(longest > 20 && events.iter().all(|&total| total > 20), "{longest} {events:?}");
}

#[test]
fn a_machine_that_goes_to_and_fro_keeps_no_more_than_the_cells_it_touched() {
    let scene = Scene::default().with([0, 9, 0], MOTOR, 0, 1).with([1, 9, 0], MOTOR, 0, 3);
    let (scene, rules) = (scene.with([0, 10, 0], STONE, 0, 0), rules(""));
    let (east, west) = (BlockPos::new(0, 9, 0), BlockPos::new(1, 9, 0));
    let run = Search::new(&scene, &rules).run(east, &[west], 1001).unwrap();
    assert_eq!((run.steps, run.ticks(), run.world.touched().len()), (1001, 16_016, 2));
    assert_eq!(run.blocks[0].pos, BlockPos::new(1, 10, 0));

    let judged = Search::new(&scene, &rules).run(east, &[], 0).unwrap();
    assert_eq!((judged.steps, judged.end, judged.world.touched().len()), (0, Verdict::Moves, 0));
}
