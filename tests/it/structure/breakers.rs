//! Block breakers, saved and planned.

use chunkpkt::{BlockFacts, BlockId};
use fastnbt::Value;
use serde_json::json;

use super::{MACHINE, MARBLE, world_of};
use crate::demo::FRAME;
use crate::support::*;

const BORE: &str = "structure 0 70 0 --then -1,70,1 --empty --plan fixtures/plans/bore.txt";
/// Each side in the game's order, and where it leads from 8 20 8.
const NEIGHBOURS: [(&str, [i32; 3]); 6] = [
    ("down", [8, 19, 8]),
    ("up", [8, 21, 8]),
    ("north", [8, 20, 7]),
    ("south", [8, 20, 9]),
    ("west", [7, 20, 8]),
    ("east", [9, 20, 8]),
];

#[test]
fn a_breaker_breaks_opposite_its_saved_side_and_a_planned_one_on_its_face() {
    for (side, (face, [x, y, z])) in NEIGHBOURS.into_iter().enumerate() {
        for (meta, word) in [(0, "breaker"), (12, "diamond-breaker")] {
            let mut column = Column::new(0, 0);
            for (_, pos) in NEIGHBOURS {
                column.set(pos, 1, 0);
            }
            column.set([8, 20, 8], MACHINE, meta);
            column.add_tile("breaker", [8, 20, 8], [("rot", Value::Byte((side as i8 ^ 1) << 2))]);
            let sandbox = world_of([column]);
            for edit in [String::new(), format!("--set 8,20,8={word}:{face}")] {
                let line = format!("structure 8 20 8 --push {face} --steps 2 {edit}");
                let run = &sandbox.json(0, &line)["run"];
                assert_eq!(rows(&run["broken"], ["step", "x", "y", "z"]), json!([[1, x, y, z]]));
                assert_eq!((&run["steps"], &run["crushed"]), (&json!(2), &json!([])));
            }
        }
    }
}

#[test]
fn of_all_vanilla_blocks_a_breaker_spares_only_the_unbreakable_and_obsidian() {
    let unbreakable = [
        "bedrock",
        "piston_extension",
        "portal",
        "end_portal",
        "end_portal_frame",
        "command_block",
    ];
    let all = (1..256).filter_map(|id| BlockFacts::of(BlockId(id)));
    let names = Vec::from_iter(all.map(|facts| facts.name.trim_start_matches("minecraft:")));
    let sandbox = Sandbox::new();
    for (word, also_spared) in [("breaker", "obsidian"), ("diamond-breaker", "")] {
        let mut plan =
            format!("0,9,0..0,9,{0} = frame\n1,9,0..1,9,{0} = {word}:east\n", names.len());
        for (z, name) in names.iter().enumerate() {
            plan += &format!("2,9,{z} = {name}\n");
        }
        sandbox.write("plan.txt", plan);
        let report =
            sandbox.json(0, "structure 0 9 0 --empty --plan plan.txt --push east --steps 1");
        let breaks = |name: &&&str| !unbreakable.contains(name) && **name != also_spared;
        let expected = names.iter().filter(breaks).map(|name| [format!("minecraft:{name}")]);
        assert_eq!(rows(&report["run"]["broken"], ["name"]), json!(Vec::from_iter(expected)));
    }
}

#[test]
fn the_bore_plan_digs_a_clean_tunnel_until_it_meets_obsidian() {
    let sandbox = Sandbox::with_fixtures();
    let run = &sandbox.json(0, &format!("{BORE} --steps 100"))["run"];
    assert_eq!((&run["steps"], &run["end"]), (&json!(100), &json!("moves")));
    for list in ["picked_up", "left", "crushed"] {
        assert_eq!(run[list], json!([]), "{list}");
    }
    // The breakers also fire before the second motor's step, though that does not move them.
    let mut broken = super::cells(&run["broken"]);
    broken.sort_unstable();
    let layer = |x| (69..=71).flat_map(move |y| (0..=2).map(move |z| [x, y, z]));
    assert_eq!(broken, Vec::from_iter((3..=53).flat_map(layer)));

    let with_obsidian = format!("{BORE} --steps 100 --set 20,70,1=obsidian");
    sandbox.run(&with_obsidian).says("blocked at step 35: minecraft:obsidian at 20 70 1");
    sandbox
        .run(&format!("{with_obsidian} --set 2,70,1=diamond-breaker:east"))
        .says("makes 100 steps");
}

#[test]
fn only_carried_breakers_fire_and_only_in_a_run() {
    let sandbox = Sandbox::new();
    let line = "structure 0 9 0 --empty --push east --set 0,9,0=breaker:east --set 1,9,0=stone \
                --set 0,10,0=breaker:up --set 0,11,0=dirt";
    sandbox.run(line).says("blocked: minecraft:stone").says("`--steps 1`");
    let run = &sandbox.json(0, &format!("{line} --steps 1"))["run"];
    assert_eq!(rows(&run["broken"], ["name"]), json!([["minecraft:stone"]]));
    sandbox.run(&format!("{line} --steps 1 --format csv")).says("1,broken,1,9,0,minecraft:stone");
}

#[test]
fn the_report_says_that_a_modded_block_is_only_taken_to_break() {
    let sandbox = super::machine([([8, 10, 8], FRAME), ([10, 10, 8], 1), ([11, 10, 8], MARBLE)]);
    let line = "structure 8 10 8 --push east --steps 2 --set 8,9,8=air --set 9,10,8=breaker:east";
    let broken = &sandbox.json(0, line)["run"]["broken"];
    assert_eq!(rows(broken, ["x", "assumed"]), json!([[10, null], [11, true]]));
    sandbox.run(line).says("assumed to break the 1 modded block");
}

#[test]
fn a_breaker_can_break_its_own_machine() {
    let sandbox = Sandbox::new();
    let rail =
        "structure 0 9 0 --empty --steps 9 --set 0,9,0=motor:up:east --set -5,10,0..0,10,0=frame";
    // It hangs beside the motor's path, and faces it after two steps.
    let line = format!("{rail} --set -2,9,1..-2,10,1=frame --set -2,9,1=breaker:north");
    let run = &sandbox.json(0, &line)["run"];
    assert_eq!((&run["steps"], &run["end"]), (&json!(2), &json!("destroyed")));
    assert_eq!(run["motors"][0]["end"], json!(null));
    sandbox
        .run(&format!("{line} --map"))
        .says("destroyed at step 3: a block breaker breaks the motor");

    // It cuts the frame that holds it, and so is not moved.
    let run = &sandbox.json(0, &format!("{rail} --set -5,11,0=breaker:down"))["run"];
    assert_eq!(rows(&run["broken"], ["step", "x", "y"]), json!([[1, -5, 10]]));
    assert_eq!((&run["steps"], &run["left"]), (&json!(5), &json!([])));
}
