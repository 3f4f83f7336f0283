//! `--top`, `--ignore` and the `/tp` commands, which `audit` and `doctor` share.

use serde_json::json;

use super::with_tile;
use crate::support::*;

fn with_tiles(x: i32, kinds: &[(&str, i32)]) -> Column {
    let mut column = stone(x, 0);
    for (z, &(id, count)) in (0..).zip(kinds) {
        for y in 0..count {
            column.add_tile(id, [16 * x, y, z], []);
        }
    }
    column
}

#[test]
fn top_ranks_by_each_measure() {
    let mut tall = stone(0, 0);
    tall.set([8, 99, 8], 1, 0);
    let heavy = [tall, with_tile(1, "Chest", noise(9000)), with_tiles(2, &[("Hopper", 9)])];
    let many = (3..600).map(|x| Column::new(x, 0));
    let sandbox = Sandbox::with_world(heavy.into_iter().chain(many));
    for (by, x) in [("payload", 0), ("stored", 1), ("tile-entities", 2)] {
        let top = &sandbox.json(0, &format!("audit world --top 2 --by {by}"))["top"];
        assert_eq!((top.as_array().unwrap().len(), &top[0]["x"]), (2, &x.into()), "{by}");
    }
    sandbox.run("audit world --top 1").says("/tp 8 100 8");
}

#[test]
fn ignored_ids_are_not_counted_and_a_chunk_that_weighs_nothing_is_not_ranked() {
    let sandbox = Sandbox::with_world([
        with_tiles(0, &[("GT_TileEntity_Ores", 12)]),
        with_tiles(1, &[("GT_TileEntity_Ores", 5), ("Hopper", 3)]),
        stone(2, 0),
    ]);
    for command in ["audit", "doctor"] {
        let line = format!("{command} world --top 9 --by tile-entities");
        let ranked = |options: &str| {
            let report = sandbox.json(0, &format!("{line} {options}"));
            let rows = report["top"].as_array().unwrap().iter();
            json!(Vec::from_iter(rows.map(|row| [&row["x"], &row["value"], &row["commonest"]])))
        };
        let ore = "GT_TileEntity_Ores";
        assert_eq!(ranked("--ignore none"), json!([[0, 12, ore], [1, 8, ore]]), "{command}");
        assert_eq!(ranked(""), json!([[1, 3, "Hopper"]]), "{command}");
        assert_eq!(ranked("--ignore '*ores'"), json!([[1, 3, "Hopper"]]), "{command}");
        sandbox.run(&format!("{line} --ignore '*ores'")).says("match *ores: 17 in all");
        sandbox.run(&format!("{line} --ignore ore")).says("No id matches ore");
    }
}

#[test]
fn entities_and_ticks_can_be_ignored_too_and_the_findings_stay() {
    let sandbox = Sandbox::with_fixtures();
    let usual = sandbox.json(1, "doctor fixtures/sick/world");
    for by in ["entities", "ticks"] {
        let line = format!("doctor fixtures/sick/world --top 1 --by {by}");
        let first = &sandbox.json(1, &line)["top"][0];
        let commonest = first["commonest"].as_str().unwrap();
        let without = sandbox.json(1, &format!("{line} --ignore '{commonest}'"));
        assert!(without["top"][0]["value"].as_u64() < first["value"].as_u64(), "{by}");
        assert_ne!(without["top"][0]["commonest"], commonest);
        assert_eq!(without["findings"], usual["findings"]);
    }
}

#[test]
fn nobody_is_sent_within_view_of_a_chunk_that_crashes_or_kicks() {
    // `audit` does not report this crash, and must know of it all the same.
    let mut crashes = stone(0, 0);
    crashes.add_tile("Furnace", [-40, 4, -40], []);
    for harmful in [crashes, with_tile(0, "Drive", noise(40_000))] {
        let ranked = [with_tiles(10, &[("Hopper", 3)]), with_tiles(11, &[("Hopper", 2)])];
        let sandbox = Sandbox::with_world(ranked.into_iter().chain([harmful]));
        for command in ["audit", "doctor"] {
            // The harmful chunk counts even if it is not selected.
            for area in ["", "--chunk 10,0..11,0"] {
                let line = format!("{command} world --top 2 --by tile-entities {area}");
                let run = sandbox.run(&line).says("not safe: chunk 0,0 is in view");
                assert_eq!(run.says("/tp 184 16 8").stdout.matches("/tp").count(), 1, "{line}");
            }
        }
        sandbox.write("server.properties", "view-distance=11\n");
        assert!(!sandbox.run("audit world --top 3").stdout.contains("/tp"));
    }
}
