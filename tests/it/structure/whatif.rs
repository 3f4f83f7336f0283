//! `--set`, `--plan`, `--empty` and `--push`.

use fastnbt::Value;
use fastrand::Rng;
use serde_json::json;

use super::{MACHINE, MARBLE, cells, machine, world_of};
use crate::demo::{FRAME, MOTOR, MULTIPART};
use crate::support::*;

const SIDES: [&str; 6] = ["down", "up", "north", "south", "west", "east"];
/// For each orientation byte, where the game's motor moves its load.
const DIRECTIONS: [usize; 24] =
    [2, 5, 3, 4, 2, 4, 3, 5, 0, 4, 1, 5, 0, 5, 1, 4, 0, 3, 1, 2, 0, 2, 1, 3];
const INCHWORM: &str = "structure 0 70 0 --then -1,70,1 --empty --steps 99";

/// One block, as it is typed and as it is saved.
#[derive(Clone)]
struct Part {
    typed: String,
    id: u32,
    meta: u16,
    tile: Option<(&'static str, &'static str, Value)>,
}

fn random_motor(rng: &mut Rng) -> Part {
    let orientation = rng.usize(..24);
    let (face, direction) = (SIDES[(orientation / 4) ^ 1], SIDES[DIRECTIONS[orientation]]);
    let byte = Value::Byte(orientation as i8);
    if rng.u8(..4) == 0 {
        let tile = Some(("tile.projectred.expansion.machine2|9", "rot", byte));
        Part { typed: format!("actuator:{face}"), id: MACHINE, meta: 9, tile }
    } else {
        let tile = Some(("tile.mcframes.motor|0", "orient", byte));
        Part { typed: format!("motor:{face}:{direction}"), id: MOTOR, meta: 0, tile }
    }
}

fn random_part(rng: &mut Rng) -> Part {
    let plain = |typed: &str, id, meta| Part { typed: typed.into(), id, meta, tile: None };
    match rng.u8(..12) {
        0..3 => plain("air", 0, 0),
        3..6 => plain("frame", FRAME, 0),
        6 => plain("woolm14", 35, 14),
        7 => plain("torch", 50, 0),
        8 => plain("bed", 26, 0),
        9 => plain("Demo:marblem2", MARBLE, 2),
        10 => random_motor(rng),
        _ => {
            let covered = [rng.usize(..3), rng.usize(3..6)];
            let mut parts = vec![save::compound([("id", save::text("rfmp_frame"))])];
            for side in covered {
                let shape = Value::Byte(16 + side as i8);
                parts.push(save::compound([("id", save::text("mcr_face")), ("shape", shape)]));
            }
            let typed = format!("frame:{},{}", SIDES[covered[0]], SIDES[covered[1]]);
            let tile = Some(("savedMultipart", "parts", Value::List(parts)));
            Part { typed, id: MULTIPART, meta: 0, tile }
        }
    }
}

/// Small boxes around 8 9 8. A later one replaces an earlier one.
fn random_boxes(rng: &mut Rng, count: usize) -> Vec<([i32; 3], [i32; 3], Part)> {
    let mut boxes = Vec::new();
    for _ in 0..count {
        let low = [rng.i32(6..10), rng.i32(7..11), rng.i32(6..10)];
        let high = low.map(|start| start + rng.i32(0..2));
        boxes.push((low, high, random_part(rng)));
    }
    boxes
}

fn saved_with(boxes: &[([i32; 3], [i32; 3], Part)]) -> Sandbox {
    let mut parts = std::collections::BTreeMap::new();
    for (low, high, part) in boxes {
        for x in low[0]..=high[0] {
            for y in low[1]..=high[1] {
                for z in low[2]..=high[2] {
                    parts.insert([x, y, z], part);
                }
            }
        }
    }
    let mut column = Column::new(0, 0);
    for (pos, part) in parts {
        column.set(pos, part.id, part.meta);
        if let Some((id, name, value)) = part.tile.clone() {
            column.add_tile(id, pos, [(name, value)]);
        }
    }
    world_of([column])
}

#[test]
fn edits_give_the_same_run_as_a_world_that_was_saved_with_those_blocks() {
    let mut moves_made = 0;
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let (built, mut edits) = (random_boxes(rng, 5), random_boxes(rng, 9));
        let second = [rng.i32(6..8), rng.i32(7..11), rng.i32(6..10)];
        edits.push((second, second, random_motor(rng)));
        edits.push(([8, 9, 8], [8, 9, 8], random_motor(rng)));
        let mut line = "structure 8 9 8 --steps 6 --soft Demo:marble --why 9,10,8".to_owned();
        if seed % 3 == 0 {
            line += &format!(" --then {},{},{}", second[0], second[1], second[2]);
        }

        let mut plan = String::new();
        for ([x, y, z], [x2, y2, z2], part) in &edits {
            plan += &format!("{x2},{y},{z2}..{x},{y2},{z} = {}\n", part.typed);
        }
        let before = saved_with(&built);
        before.write("plan.txt", plan);
        let mut edited = before.json(0, &format!("{line} --plan plan.txt"));
        assert!(edited.as_object_mut().unwrap().remove("edited").is_some());
        let saved = saved_with(&[built, edits].concat()).json(0, &line);
        assert_eq!(edited, saved, "seed {seed}");
        moves_made += saved["run"]["steps"].as_u64().unwrap();
    }
    assert!(moves_made >= 20, "only {moves_made} moves were compared");
}

#[test]
fn a_later_edit_wins_whichever_option_gave_it() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.txt", "0,9,0..2,9,0 = frame\n");
    for (edits, count) in
        [("--plan plan.txt --set 1,9,0=air", 1), ("--set 1,9,0=air --plan plan.txt", 3)]
    {
        let report = sandbox.json(0, &format!("structure 0 9 0 --empty {edits}"));
        assert_eq!([&report["count"], &report["edited"]], [count, 3]);
    }
}

#[test]
fn the_inchworm_plan_walks_to_its_wall_however_the_file_is_saved() {
    let sandbox = Sandbox::with_fixtures();
    for bytes in as_people_save(&sandbox.read_text("fixtures/plans/inchworm.txt")) {
        sandbox.write("plan.txt", bytes);
        let run = &sandbox.json(0, &format!("{INCHWORM} --plan plan.txt"))["run"];
        assert_eq!((&run["steps"], &run["end"]), (&json!(8), &json!("blocked")));
        assert_eq!(cells(&run["last"]["obstacles"]), [[5, 70, 1], [5, 71, 1]]);
    }
}

#[test]
fn a_push_follows_its_block_from_step_to_step() {
    let sandbox = machine([([3, 20, 3], FRAME), ([3, 20, 4], 1), ([3, 20, 8], 1)]);
    let report = sandbox.json(0, "structure 3 20 3 world --push south --steps 9");
    assert_eq!((&report["run"]["steps"], &report["run"]["end"]), (&json!(3), &json!("blocked")));
    assert_eq!(cells(&report["run"]["blocks"]), [[3, 20, 6], [3, 20, 7]]);
    assert_eq!(report["move"]["motor"], json!(null));
    sandbox.run("structure 3 30 3 --push up").exits(0).says("idle: there is only air at 3 30 3");
}

#[test]
fn the_map_marks_the_edited_cells_that_the_machine_touches() {
    let sandbox = machine([([8, 10, 8], FRAME), ([9, 10, 8], 1), ([10, 10, 8], 1)]);
    let edits =
        "--set 10,10,8=air --set 7,10,8=frame --set 9,9,8=dirt --set 11,10,8..40,40,8=stone";
    sandbox
        .run(&format!("structure 8 9 8 --motor --map {edits}"))
        .says("x runs from 7 to 10")
        .says(". MU= . #+# a .+")
        .says("leaves out 930 blocks that you set");
}

#[test]
fn the_map_shows_facings_and_covers_as_the_last_step_begins() {
    let sandbox = Sandbox::with_fixtures();
    let line = "structure 0 70 0 --then -1,70,1 --empty --plan fixtures/plans/inchworm.txt --map";
    for (steps, rows, frame) in [(3, ". Mv . . z 1 a^b", "1 70 1"), (99, ". Mv= ", "4 70 1")] {
        let run = sandbox.run(&format!("{line} --steps {steps}"));
        run.says(rows)
            .says("v follows a block that faces south")
            .says(&format!("east: at {frame}"));
    }
}

#[test]
fn the_map_of_a_step_that_moves_one_motor_shows_the_rest_of_the_machine() {
    let line =
        "structure 0 70 0 --then -1,70,1 --empty --plan fixtures/plans/bore.txt --steps 100 --map";
    Sandbox::with_fixtures().run(line).says("x runs from 49 to 52").says("M^% % %>");
}

#[test]
fn a_mistyped_part_is_not_taken_for_a_modded_block() {
    let sandbox = Sandbox::new();
    for (block, message) in [
        ("braker:east", "Did you mean breaker?"),
        ("diamond_breaker:up", "Did you mean diamond-breaker?"),
        ("moter:up:east", "Did you mean motor?"),
        ("fram:up,north", "Did you mean frame?"),
        ("drill:east", "can only follow one of"),
        ("paste:lift.schematic", "`schematic:`"),
        ("breaker", "`breaker:up`"),
        ("schematic:", "`schematic:lift.schematic`"),
    ] {
        sandbox.run(&format!("structure 0 9 0 --empty --set 0,9,0={block}")).exits(2).says(message);
    }
}

#[test]
fn an_empty_world_takes_any_modded_name_and_any_config() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.txt", "Mod:pipe -> Mod:pipe\nOther:thing -> stone\n");
    let line = "structure 0 9 0 --empty --config rules.txt --push east --set 0,9,0..1,9,0=Mod:pipe \
                --set 2,9,0=Mod:wallm3";
    let report = sandbox.json(0, line);
    assert_eq!((&report["count"], codes(&report)), (&json!(2), vec![]));
    assert_eq!(rows(&report["move"]["unknown"], ["name", "meta"]), json!([["Mod:wall", 3]]));
    assert_eq!(sandbox.json(0, &format!("{line} --solid Mod:wall"))["move"]["verdict"], "blocked");
}

#[test]
fn a_mistake_names_its_line_and_the_way_out() {
    let sandbox = machine([]);
    for (edit, message) in [
        ("1,70 = frame", "`1,70` is no position"),
        ("1,70,0 frame", "expected PLACE=BLOCK"),
        ("1,70,0 =", "write `air`"),
        ("1,256,0 = frame", "y 256 is outside the world"),
        ("1,70,0 = fram", "Did you mean frame?"),
        ("1,70,0 = Demo:marbel", "Did you mean Demo:marble?"),
        ("1,70,0 = wool:14", "write metadata as `woolm14`"),
        ("1,70,0 = woolm70000", "more than 65,535"),
        ("1,70,0 = motor:up", "`motor:up:east`"),
        ("1,70,0 = motor:up:down", "moves its load sideways"),
        ("1,70,0 = frame:left", "`left` is not a side"),
        ("-2147483648,0,-2147483648..2147483647,255,2147483647 = air", "--max-blocks raises it"),
    ] {
        sandbox.write("plan.txt", format!("# A lift\n0,70,0 = frame\n{edit}\n"));
        sandbox.run("structure 0 70 0 --plan plan.txt").exits(2).says("plan.txt:3: ").says(message);
    }
}

#[test]
fn a_plan_without_edits_is_named_as_the_cause_of_a_missing_motor() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.txt", "# 0,9,0 = motor:up:east\n");
    sandbox.run("structure 0 9 0 --motor --empty --plan plan.txt").exits(2).says("has no edits");
}

#[test]
fn the_world_may_follow_the_position_and_must_be_a_world() {
    let sandbox = Sandbox::with_fixtures();
    let expected = sandbox.json(0, "structure 4 71 4 --world fixtures/demo");
    for typed in ["4 71 4", "4,71,4", "'(4, 71, 4)'"] {
        assert_eq!(sandbox.json(0, &format!("structure {typed} fixtures/demo")), expected);
    }
    sandbox.write("lift.schematic", sandbox.read("fixtures/demo/level.dat"));
    for (world, message) in [
        ("lift.schematic", "is a schematic, not a world"),
        ("fixtures/plans/inchworm.txt", "is not a world or a region file"),
        ("fixtures/demo --empty", "--empty uses no world"),
        ("fixtures/demo --world fixtures/demo", "given twice"),
    ] {
        let run = sandbox.run(&format!("structure 4 71 4 {world}")).exits(2).says(message);
        assert_eq!((run.stdout.as_str(), run.stderr.lines().count()), ("", 1));
    }
}
