//! The `structure` command.

mod breakers;
mod light;
mod page;
mod run;
pub mod schematics;
mod whatif;

use fastnbt::Value;

use crate::demo::{BLOCKS, FRAME, MOTOR};
use crate::support::*;

const MARBLE: u32 = 1201;
const MACHINE: u32 = 600;

/// With the demo's blocks, and ProjectRed's machine.
fn world_of(columns: impl IntoIterator<Item = Column>) -> Sandbox {
    let sandbox = Sandbox::with_world(columns);
    let blocks =
        [&BLOCKS[..], &[("ProjRed|Expansion:projectred.expansion.machine2", MACHINE)]].concat();
    save::write_level(&sandbox.path("world"), &save::level("A", &blocks, &[], &[]));
    sandbox
}

/// Chunk 0,0 with these blocks, and at 8 9 8 a motor that faces up and moves east.
fn motor_column(blocks: impl IntoIterator<Item = ([i32; 3], u32)>) -> Column {
    let mut column = Column::new(0, 0);
    column.set([8, 9, 8], MOTOR, 0);
    column.add_tile("motor", [8, 9, 8], [("orient", Value::Byte(1))]);
    for (pos, id) in blocks {
        column.set(pos, id, 0);
    }
    column
}

fn machine(blocks: impl IntoIterator<Item = ([i32; 3], u32)>) -> Sandbox {
    world_of([motor_column(blocks)])
}

fn cells(rows: &serde_json::Value) -> Vec<[i64; 3]> {
    let cell = |row: &serde_json::Value| ["x", "y", "z"].map(|axis| row[axis].as_i64().unwrap());
    rows.as_array().unwrap().iter().map(cell).collect()
}

#[test]
fn coordinates_are_taken_as_pasted() {
    let sandbox = Sandbox::with_fixtures();
    let cases = [
        ("'(4,70,4)'", [4, 70, 4]),
        ("4.5 70 -3.2", [4, 70, -4]),
        ("-33, 3, -32", [-33, 3, -32]),
        ("'-33.5 / 3 / -32'", [-34, 3, -32]),
    ];
    for (typed, expected) in cases {
        let report = sandbox.json(0, &format!("structure {typed} --world fixtures/demo"));
        assert_eq!(cells(&report["blocks"])[0], expected);
    }
    sandbox.run("structure 4 70 --world fixtures/demo").exits(2).says("`4 70` is no position");
}

#[test]
fn an_own_frame_can_stick_out_and_in_on_different_sides() {
    let sandbox = machine([([3, 20, 3], FRAME), ([3, 21, 3], 35), ([3, 22, 3], 1)]);
    for (sides, count) in [("up", 1), ("down", 2), ("up/down", 3), ("none/all", 2), ("all/none", 1)]
    {
        let report = sandbox.json(0, &format!("structure 3 20 3 --frame wool={sides}"));
        assert_eq!(report["count"], count, "{sides}");
    }
}

#[test]
fn odd_starts_say_what_is_odd() {
    let sandbox = Sandbox::with_fixtures();
    let cases = [
        ("0 200 0", 0, "0 200 0 is air"),
        ("0 -1 0 --map", 0, "outside the world"),
        ("2147483647 9 -2147483648 --map", 0, "structure-incomplete"),
        ("4 71 4 --motor", 2, "the block there is MCFrames:mcframes.frame"),
        ("4 71 4 --max-blocks 5", 2, "limit of 5; --max-blocks raises it"),
        ("4 71 4 --frame wol", 2, "Did you mean minecraft:wool?"),
        ("4 71 4 --frame wool=left", 2, "`left` is not a side"),
    ];
    for (line, code, message) in cases {
        sandbox.run(&format!("structure {line} --world fixtures/demo")).exits(code).says(message);
    }
    std::fs::remove_file(sandbox.path("fixtures/demo/level.dat")).unwrap();
    sandbox
        .run("structure 4 71 4 --world fixtures/demo")
        .exits(0)
        .says("This world has no block names")
        .says("#500");
}

#[test]
fn exclusions_and_own_frames_change_the_structure() {
    let sandbox = Sandbox::with_fixtures();
    let count = |options: &str| {
        let line = format!("structure 4 70 4 fixtures/demo --motor {options}");
        sandbox.json(0, &line)["count"].clone()
    };
    assert_eq!(count("--exclude 5,72,4"), 11);
    // The fence is a frame of the user's, and takes the torch on top of it along.
    assert_eq!(
        sandbox.json(0, "structure 7 71 6 --world fixtures/demo --frame fence=up")["count"],
        2
    );
    // As a frame, the bed's head also grabs the torch in front of it.
    assert_eq!(count("--frame bed"), 14);
}

#[test]
fn a_structure_crosses_regions_and_says_where_it_could_not_look() {
    let framed = |x| {
        let mut column = Column::new(x, 0);
        for x in 0..16 {
            column.set([x, 9, 5], FRAME, 0);
        }
        column
    };
    let sandbox = world_of([-1, 0].map(framed));
    let report = sandbox.json(0, "structure -3 9 5");
    assert_eq!(
        (&report["count"], &finding(&report, "structure-incomplete")["count"]),
        (&32.into(), &2.into())
    );
    sandbox.run("structure -16 9 5 --why 15,9,5").says("15 more steps");

    sandbox.write("world/region/r.0.0.mca", save::region([([0, 0], noise(50))]));
    let report = sandbox.json(1, "structure -3 9 5");
    assert_eq!(
        (&report["count"], codes(&report)),
        (&16.into(), vec!["chunk-damaged", "structure-incomplete"])
    );
}
