//! Coordinates as people paste them.

use serde_json::json;

use crate::support::*;

#[test]
fn a_position_is_taken_from_crash_reports_logs_and_the_debug_screen() {
    let sandbox = Sandbox::with_world([stone(0, -2)]);
    for text in [
        "(12,4,-30)",
        "Block location: World: (12,4,-30), Chunk: (at 12,0,2 in 0,-2; contains blocks 0,0,-32)",
        "Entity's Exact location: 12.50, 4.00, -29.30",
        "12,50, 4,00, -29,30",
        "XYZ: 12.500 / 4.00000 / -29.300",
        "12,500 / 4,000 / -29,300",
        "x=12, y=4, z=-30",
        "x = 12, y = 4, z = -30",
        "x: 12.9 y: 4.9 z: -29.1",
        "[12.5d, 4.0d, -29.3d]",
        "/tp Steve 12 4 \u{2212}30",
        "block 12 4 -30",
    ] {
        let block = sandbox.json(0, &format!("inspect world --block \"{text}\""));
        assert_eq!([&block["x"], &block["y"], &block["z"]], [12, 4, -30], "{text}");
    }
}

#[test]
fn every_option_that_takes_a_position_takes_a_pasted_one() {
    let sandbox = Sandbox::with_world([stone(-1, -2)]);
    for words in ["(-4, 3, -30)", "-3.5 3 -29.5", "-4,3,-30", "'x=-4 y=3 z=-30'"] {
        let report = sandbox.json(0, &format!("structure {words}"));
        assert_eq!(report["start"], json!({"x": -4, "y": 3, "z": -30}), "{words}");
    }
    for (line, pasted, plain) in [
        ("encode world --chunk", "[-1, -2]", "-1,-2"),
        ("encode world --block", "x=-4, y=3, z=-30", "-4,3,-30"),
        ("encode --block", "x=-4, y=3, z=-30=5:1", "-4,3,-30=5:1"),
        ("traffic world --at", "(-3.5, 70.0, -29.5)", "-4,-30"),
        ("repair world --remove-block", "World: (-4,3,-30)", "-4,3,-30"),
    ] {
        let [pasted, plain] = [pasted, plain].map(|at| sandbox.json(0, &format!("{line} '{at}'")));
        assert_eq!(pasted, plain, "{line}");
    }
}

#[test]
fn what_is_no_position_is_refused_and_not_guessed_at() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for text in ["1,2", "1,2,3,4", "1,2,3=5", "1,two,3,4", "~ ~1 ~", "1,2,3e10"] {
        sandbox.run(&format!("inspect world --block '{text}'")).exits(2).says("expected X,Y,Z");
    }
    for text in ["NaN 16.0 20.5", "O,64,30", "x12 64 30"] {
        sandbox.run(&format!("traffic world --at '{text}'")).exits(2).says("expected X,Z");
    }
    sandbox.run("inspect world --chunk 8.5,8.5").exits(2).says("block coordinates divided by 16");
}
