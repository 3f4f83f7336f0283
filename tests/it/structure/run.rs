//! `--steps`, `--then`, tile movers, and what goes wrong though a motor runs.

use fastnbt::Value;
use serde_json::json;

use super::{MACHINE, MARBLE, cells, machine, world_of};
use crate::demo::{FRAME, MOTOR};
use crate::support::*;

const INCHWORM: &str = "structure -12 63 40 --then -13,63,41 --world fixtures/demo";

fn movers(lines: &[&str]) -> String {
    format!("\"Tile Movers\" {{\n    S:\"mover registry\" <\n{}\n     >\n}}\n", lines.join("\n"))
}

#[test]
fn the_demo_inchworm_walks_to_the_shore() {
    let sandbox = Sandbox::with_fixtures();
    assert_eq!(sandbox.json(0, INCHWORM)["run"]["steps"], 2);
    let report = sandbox.json(0, &format!("{INCHWORM} --steps 500"));
    let run = &report["run"];
    assert_eq!(
        [&run["steps"], &run["end"], &run["ticks"]],
        [&json!(52), &json!("blocked"), &json!(832)]
    );
    assert_eq!(run["motors"][0]["end"], json!({"x": 14, "y": 63, "z": 40}));
    assert_eq!(cells(&run["last"]["obstacles"]), [[15, 63, 42], [16, 63, 41]]);
    // The rest of the report is about the machine as it was saved.
    assert_eq!((&report["move"]["verdict"], &report["count"]), (&json!("moves"), &json!(2)));
    sandbox
        .run(&format!("{INCHWORM} --steps 500 --why 15,63,41 --map"))
        .says("In step 53, minecraft:sand at 15 63 41 moves, because")
        .says("As step 53 begins");
}

#[test]
fn a_run_says_what_it_picked_up_and_destroyed() {
    let rail = (2..=8).map(|x| ([x, 10, 8], FRAME));
    let sandbox = machine(rail.chain([([9, 10, 8], 1), ([11, 10, 8], 50), ([10, 11, 8], 35)]));
    let csv = sandbox.run("structure 8 9 8 --steps 3 --format csv").exits(0).stdout;
    assert_eq!(
        csv.lines().take(4).collect::<Vec<_>>(),
        [
            "step,event,x,y,z,name,id,meta,likely",
            "2,crushed,11,10,8,minecraft:torch,50,0,",
            "3,picked-up,10,11,8,minecraft:wool,35,0,",
            "3,ended,9,10,8,MCFrames:mcframes.frame,500,0,",
        ]
    );
    let sandbox = machine((6..=8).map(|x| ([x, 10, 8], FRAME)));
    sandbox.run("structure 8 9 8 --steps 9 --map").says("idle at step 4").says(". # # #");
}

#[test]
fn a_run_stops_where_the_save_ends_and_when_its_motor_is_gone() {
    let sandbox = machine((0..=8).map(|x| ([x, 10, 8], FRAME)));
    let report = sandbox.json(0, "structure 8 9 8 --steps 20");
    assert_eq!((&report["run"]["steps"], &report["run"]["end"]), (&json!(7), &json!("unknown")));
    assert_eq!(codes(&report), ["structure-incomplete"]);

    let sandbox = machine([[8, 10, 8], [7, 10, 8], [7, 9, 8]].map(|pos| (pos, FRAME)));
    sandbox.run("structure 8 9 8 --steps 5").exits(0).says("destroyed at step 2");
    sandbox
        .run("structure 8 9 8 --then 7,9,8 --steps 1")
        .exits(2)
        .says("no motor or actuator at 7 9 8");
    sandbox.run("structure 8 9 8 --steps 100001").exits(2).says("100000");
}

#[test]
fn a_static_block_stays_and_is_overwritten_by_the_next_of_its_row() {
    let sandbox = machine([([8, 10, 8], FRAME), ([9, 10, 8], MARBLE), ([8, 11, 8], MARBLE)]);
    sandbox.write("config/ForgeRelocation.cfg", movers(&["Demo:marble -> static"]));
    let report = sandbox.json(0, "structure 8 9 8 --steps 1 --why 8,11,8");
    assert_eq!(
        (&report["count"], &finding(&report, "mover-static")["count"]),
        (&json!(3), &json!(2))
    );
    assert_eq!(cells(&report["run"]["blocks"]), [[9, 10, 8]]);
    assert_eq!(cells(&report["run"]["crushed"]), [[9, 10, 8]]);
    assert_eq!([&report["why"][0]["moves"], &report["blocks"][1]["static"]], [false, true]);
    sandbox
        .run("structure 8 9 8 --motor")
        .says("1 block would go east, without 2 static blocks, and destroy 1 block");
}

#[test]
fn the_most_particular_mover_counts_and_bad_lines_are_reported() {
    let sandbox = machine([
        ([8, 10, 8], FRAME),
        ([8, 11, 8], MARBLE),
        ([8, 10, 9], 1),
        ([8, 10, 7], MACHINE),
    ]);
    let cases: [(&[&str], &[u32], Option<&str>); 11] = [
        (&["mod:minecraft -> coordpush", "mod:Gone -> coordpush"], &[], None),
        (&["default -> static"], &[FRAME, MARBLE, 1], None),
        (&["default -> static", "mod:Demo -> saveload", "stone -> FMP"], &[FRAME], None),
        (&["mod:ProjRed|Expansion -> static"], &[MACHINE], None),
        (&["Demo:marblem0 -> static", "Demo:marble -> saveload"], &[MARBLE], None),
        (&["Demo:marblem1 -> static", "stone -> static", "stone -> saveload"], &[], None),
        (&["mod:minecraft -> static"], &[], Some("no mod has the id `minecraft`")),
        (&["stone -> Static"], &[], Some("`Static` is no mover")),
        (&["Demo:marbel -> static"], &[], Some("Did you mean Demo:marble?")),
        (&["mod:demo -> static"], &[], Some("no block of a mod `demo`")),
        (&["# mine", "stone -> static"], &[1], Some("crashes at start-up")),
    ];
    for (lines, expected, message) in cases {
        sandbox.write("config/ForgeRelocation.cfg", movers(lines));
        let exit = i32::from(message == Some("crashes at start-up"));
        let report = sandbox.json(exit, "structure 8 10 8");
        let blocks = report["blocks"].as_array().unwrap().iter();
        let staying = blocks.filter(|block| block["static"] == true).map(|block| &block["id"]);
        assert_eq!(json!(Vec::from_iter(staying)), json!(expected), "{lines:?}");
        match message {
            Some(message) => assert_has(&report["findings"], message),
            None => assert!(codes(&report).iter().all(|&code| code == "mover-static"), "{lines:?}"),
        }
    }
}

#[test]
fn from_256_rows_a_move_disconnects_players() {
    for (rows, expected) in [(255, vec![]), (256, vec!["move-disconnects"])] {
        let wall = (0..rows).map(|n| ([8, 10 + n / 8, 8 - n % 8], FRAME));
        assert_eq!(codes(&machine(wall).json(0, "structure 8 9 8 --steps 2")), expected);
    }
}

#[test]
fn only_a_projectred_machine_can_be_uncharged() {
    for (id, charged, expected) in
        [(MACHINE, 0, vec!["motor-uncharged"]), (MACHINE, 1, vec![]), (MOTOR, 0, vec![])]
    {
        let mut column = Column::new(0, 0);
        column.set([8, 9, 8], id, 8);
        column.add_tile("motor", [8, 9, 8], [("ch", Value::Byte(charged))]);
        assert_eq!(codes(&world_of([column]).json(0, "structure 8 9 8 --motor")), expected);
    }
}
