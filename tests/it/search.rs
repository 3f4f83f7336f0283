//! The structure search, on blocks in memory.

mod run;

use std::collections::{BTreeSet, HashMap};
use std::sync::Barrier;
use std::thread;

use chunkpkt::{
    Block, BlockId, BlockNames, BlockPos, Blocks, Code, Faces, FrameRule, Input, Interaction,
};
use chunkpkt::{
    LatchConfig, Search, SearchError, Side, Sides, StickRules, Structure, Tile, Verdict,
    WorldBlocks,
};
use fastrand::Rng;

use crate::demo::{BLOCKS, FRAME, MOTOR, MULTIPART};
use crate::support::*;

const MACHINE: u32 = 600;
const MOVING: u32 = 601;
const MODDED: u32 = 602;
const WOOL: u32 = 35;

fn rules(latches: &str) -> StickRules {
    let mut names = BlockNames::default();
    let more = [
        ("ProjRed|Expansion:projectred.expansion.machine2", MACHINE),
        ("ForgeRelocation:relocation.blockmovingrow", MOVING),
        ("mod:thing", MODDED),
    ];
    for (name, id) in BLOCKS.into_iter().chain(more) {
        names.insert(BlockId(id), name);
    }
    StickRules::new(names, &LatchConfig::from_reader("test.cfg", latches.as_bytes()).unwrap())
}

#[derive(Clone, Default)]
struct Spot {
    id: u32,
    meta: u16,
    orientation: u8,
    /// Each part's id and shape.
    parts: Vec<(&'static str, u8)>,
}

#[derive(Default)]
struct Scene(HashMap<BlockPos, Spot>);

impl Scene {
    fn with(mut self, [x, y, z]: [i32; 3], id: u32, meta: u16, orientation: u8) -> Self {
        self.0.insert(BlockPos::new(x, y, z), Spot { id, meta, orientation, parts: Vec::new() });
        self
    }

    fn spot(&self, pos: BlockPos) -> Spot {
        self.0.get(&pos).cloned().unwrap_or_default()
    }
}

impl Blocks for Scene {
    fn block(&self, pos: BlockPos) -> Option<Block> {
        Some(Block::new(self.spot(pos).id, self.spot(pos).meta))
    }

    fn tile(&self, pos: BlockPos) -> Option<Tile> {
        let spot = self.0.get(&pos)?;
        Some(
            spot.parts.iter().fold(
                Tile::new("test").with_orientation(spot.orientation),
                |tile, &(id, shape)| tile.with_part(id, shape),
            ),
        )
    }
}

fn positions(structure: &Structure) -> BTreeSet<BlockPos> {
    structure.members().iter().map(|member| member.pos).collect()
}

type Half = (u32, Option<u16>);

/// The rules as the manual states them, applied again and again until nothing more joins.
fn naive(
    scene: &Scene,
    latches: &[(Half, Half)],
    start: BlockPos,
    excluded: BlockPos,
) -> BTreeSet<BlockPos> {
    // For a frame: whether it sticks out, and in, on side s.
    let faces = |spot: &Spot, s: u8| match (spot.id, spot.meta) {
        (FRAME, _) => Some((true, true)),
        (MOTOR, _) | (MACHINE, 8 | 9) => {
            Some((s == spot.orientation >> 2 ^ 1, s != spot.orientation >> 2 ^ 1))
        }
        (MULTIPART, _) if spot.parts.iter().any(|part| part.0 == "rfmp_frame") => {
            let is_open = !spot
                .parts
                .iter()
                .any(|&(id, shape)| ["mcr_face", "mcr_hllw"].contains(&id) && shape == 16 + s);
            Some((is_open, is_open))
        }
        (WOOL, 2) => Some((s == 1 || s == 4, s == 1 || s == 4)),
        _ => None,
    };
    let sticks = |p: &Spot, s: u8, q: &Spot| match faces(p, s) {
        Some((true, _)) => faces(q, s ^ 1).is_none_or(|(_, sticks_in)| sticks_in),
        _ => {
            let has_exact = latches.iter().any(|(key, _)| *key == (p.id, Some(p.meta)));
            let key = (p.id, if has_exact { Some(p.meta) } else { None });
            latches.contains(&(key, (q.id, Some(q.meta)))) || latches.contains(&(key, (q.id, None)))
        }
    };
    let mut found = BTreeSet::from([start]);
    loop {
        let steps = found
            .iter()
            .flat_map(|&p| (0..6).map(move |s| (p, s, Side::ALL[usize::from(s)].of(p))));
        let joins = |&(p, s, q): &(BlockPos, u8, BlockPos)| {
            let spot = scene.spot(q);
            let is_air = spot.id == 0 || spot.id == MULTIPART && spot.parts.is_empty();
            !found.contains(&q)
                && q != excluded
                && !is_air
                && spot.id != MOVING
                && sticks(&scene.spot(p), s, &spot)
        };
        let new: Vec<_> = steps.filter(joins).map(|(_, _, q)| q).collect();
        if new.is_empty() {
            return found;
        }
        found.extend(new);
    }
}

#[test]
fn the_search_agrees_with_a_naive_one() {
    let mut largest = 0;
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let anywhere = |rng: &mut Rng| BlockPos::new(rng.i32(-3..2), rng.i32(0..5), rng.i32(-3..2));
        let mut scene = Scene::default();
        for _ in 0..200 {
            let id = rng
                .choice([
                    FRAME, FRAME, FRAME, MOTOR, MACHINE, MULTIPART, MULTIPART, MOVING, WOOL, WOOL,
                    1, 0,
                ])
                .unwrap();
            let part = |rng: &mut Rng| {
                (
                    rng.choice(["rfmp_frame", "rfmp_frame", "mcr_face", "mcr_hllw", "mcr_cnr"])
                        .unwrap(),
                    rng.u8(1..3) << 4 | rng.u8(..6),
                )
            };
            let parts = (0..rng.u8(..5)).map(|_| part(&mut rng)).collect();
            let spot = Spot {
                id,
                meta: if id == MACHINE { rng.u16(7..10) } else { rng.u16(..3) },
                orientation: rng.u8(..24),
                parts,
            };
            scene.0.insert(anywhere(&mut rng), spot);
        }
        let mut half =
            || (rng.choice([1, WOOL, MULTIPART, FRAME]).unwrap(), rng.bool().then(|| rng.u16(..3)));
        let latches: Vec<_> = (0..8).map(|_| (half(), half())).collect();
        let names = rules("").names().clone();
        let spell = |&(id, meta): &Half| {
            format!(
                "{}{}",
                names.label(BlockId(id)),
                meta.map_or(String::new(), |meta| format!("m{meta}"))
            )
        };
        let mut rules = rules(
            &latches
                .iter()
                .map(|(key, value)| format!("{} -> {}\n", spell(key), spell(value)))
                .collect::<String>(),
        );
        rules.add_interaction(FrameRule::parse("woolm2=up,4", &names).unwrap());

        let (start, excluded) = (anywhere(&mut rng), anywhere(&mut rng));
        let structure = Search::new(&scene, &rules).exclude([excluded]).structure(start).unwrap();
        assert_eq!(positions(&structure), naive(&scene, &latches, start, excluded), "seed {seed}");
        assert_eq!(positions(&structure).len(), structure.members().len());
        let last = structure.members().last().unwrap().pos;
        let chain = structure.chain(last);
        assert!(
            chain[0].pos == start
                && chain.windows(2).all(|pair| pair[1].grabbed_by() == Some(pair[0].pos))
        );
        largest = largest.max(structure.members().len());
    }
    assert!(largest > 50, "the scenes are too loose to test much");
}

fn row_of(id: u32, z: i32, len: i32) -> impl Iterator<Item = (BlockPos, Block)> {
    (0..len).map(move |x| (BlockPos::new(x, 9, z), Block::new(id, 0)))
}

#[test]
fn an_interaction_can_run_a_search_inside_a_search() {
    /// Wool is a frame if the row of frames ten blocks south of it has at least five.
    struct Remote(StickRules, HashMap<BlockPos, Block>);
    impl Interaction for Remote {
        fn faces(&self, _: &dyn Blocks, pos: BlockPos, block: Block) -> Option<Faces> {
            let inner =
                Search::new(&self.1, &self.0).structure(BlockPos { z: pos.z + 10, ..pos }).unwrap();
            let is_frame = block.id.0 == WOOL && inner.members().len() >= 5;
            if is_frame { Some(Faces::both(Sides::ALL)) } else { None }
        }
    }
    let blocks: HashMap<_, _> = row_of(WOOL, 0, 20).chain(row_of(FRAME, 10, 7)).collect();
    let mut outer = rules("");
    outer.add_interaction(Remote(rules(""), blocks.clone()));
    let structure = Search::new(&blocks, &outer).structure(BlockPos::new(0, 9, 0)).unwrap();
    assert_eq!(positions(&structure), row_of(WOOL, 0, 8).map(|(pos, _)| pos).collect());
}

#[test]
fn threads_share_one_search_and_one_small_cache() {
    let lengths = [300, 17, 250, 1, 128, 299];
    let columns = (0..20).map(|chunk_x| {
        let mut column = Column::new(chunk_x, 0);
        let cells = (0..).zip(lengths).flat_map(|(row, len)| row_of(FRAME, 2 * row + 1, len));
        for (pos, _) in cells.filter(|(pos, _)| pos.x >> 4 == chunk_x) {
            column.set([pos.x, pos.y, pos.z], FRAME, 0);
        }
        column
    });
    let sandbox = Sandbox::with_world(columns);
    let (input, rules) = (Input::open(sandbox.path("world")).unwrap(), rules(""));
    let blocks = WorldBlocks::with_cache_bytes(&input.dimensions()[0], 50_000);
    let (search, barrier) = (&Search::new(&blocks, &rules), &Barrier::new(lengths.len()));
    thread::scope(|scope| {
        for (row, len) in (0..).zip(lengths) {
            scope.spawn(move || {
                barrier.wait();
                for _ in 0..10 {
                    let structure = search.structure(BlockPos::new(0, 9, 2 * row + 1)).unwrap();
                    assert_eq!(structure.members().len(), len as usize);
                }
            });
        }
    });
    assert!(blocks.loaded_chunks() <= 4);
}

#[test]
fn the_moving_filter_and_the_limit_stop_the_search() {
    let (blocks, rules): (HashMap<_, _>, _) = (
        row_of(FRAME, 0, 10).chain([(BlockPos::new(0, 10, 0), Block::new(MOVING, 0))]).collect(),
        rules(""),
    );
    let (search, start) = (Search::new(&blocks, &rules), BlockPos::new(0, 9, 0));
    assert_eq!(
        search.clone().moving(&|pos| pos.x == 4).structure(start).unwrap().members().len(),
        4
    );
    assert_eq!(
        search.clone().max_blocks(9).structure(start).unwrap_err(),
        SearchError::TooManyBlocks(9)
    );
    assert_eq!(
        search.max_blocks(10).structure(start).unwrap().findings()[0].code,
        Code::StructureMoving
    );
}

#[test]
fn motors_turn_with_their_rotation_and_actuators_push() {
    let direction = |id, meta, orientation| {
        let (scene, rules) = (Scene::default().with([0, 9, 0], id, meta, orientation), rules(""));
        Search::new(&scene, &rules)
            .motor(BlockPos::new(0, 9, 0))
            .map(|attempt| attempt.direction)
            .ok()
    };
    use Side::*;
    assert_eq!([0, 1, 2, 3].map(|o| direction(MOTOR, 0, o)), [North, East, South, West].map(Some));
    assert_eq!(
        [20, 21, 22, 23].map(|o| direction(MACHINE, 8, o)),
        [Down, North, Up, South].map(Some)
    );
    assert_eq!(
        [direction(MACHINE, 9, 21), direction(MACHINE, 7, 0), direction(MOTOR, 0, 24)],
        [Some(West), None, None]
    );
}

#[test]
fn the_first_verdict_that_applies_counts() {
    // The motor carries wool east, into whatever is at 1 10 0.
    let motor = || Scene::default().with([0, 9, 0], MOTOR, 0, 1);
    let facing = |id| motor().with([0, 10, 0], WOOL, 0, 0).with([1, 10, 0], id, 0, 0);
    let at_the_top =
        Scene::default().with([0, 254, 0], MACHINE, 9, 0).with([0, 255, 0], WOOL, 0, 0);
    let cases = [
        (motor(), 9, 2048, Verdict::Idle, [0, 0]),
        (facing(1), 9, 0, Verdict::TooLarge, [1, 0]),
        (facing(1), 9, 1, Verdict::Blocked, [1, 0]),
        (facing(MACHINE), 9, 1, Verdict::Blocked, [1, 0]),
        (at_the_top, 254, 1, Verdict::Blocked, [1, 0]),
        (facing(MODDED), 9, 1, Verdict::Unknown, [0, 0]),
        (facing(54), 9, 1, Verdict::Moves, [0, 1]),
        (facing(MOVING), 9, 1, Verdict::Moves, [0, 1]),
        (facing(MULTIPART), 9, 1, Verdict::Moves, [0, 0]),
    ];
    for (scene, y, limit, verdict, fronts) in cases {
        let rules = StickRules::new(
            rules("").names().clone(),
            &LatchConfig::default().with_move_limit(limit),
        );
        let attempt = Search::new(&scene, &rules).motor(BlockPos::new(0, y, 0)).unwrap();
        assert_eq!(
            (attempt.verdict, [attempt.obstacles.len(), attempt.crushed.len()]),
            (verdict, fronts)
        );
    }
}
