//! `find unvisited` and `find ticket`.

use fastnbt::{Value, nbt};
use serde_json::json;

use crate::support::*;

fn inhabited(x: i32, z: i32, ticks: i64) -> Column {
    Column { level_tags: vec![("InhabitedTime", Value::Long(ticks))], ..stone(x, z) }
}

/// The x of each unvisited chunk.
fn unvisited(sandbox: &Sandbox, code: i32, arguments: &str) -> Vec<i64> {
    let report = sandbox.json(code, &format!("find unvisited {arguments}"));
    let matches = report["matches"].as_array().unwrap();
    matches.iter().map(|found| found["chunk"]["x"].as_i64().unwrap()).collect()
}

fn save_tickets(sandbox: &Sandbox) {
    let anchor = nbt!({"ModData": {"xCoord": 1650, "yCoord": 12, "zCoord": 1600}});
    let cart = nbt!({"ModId": "Carts", "Player": "Digger", "chunkX": 107, "chunkZ": 100});
    let list = nbt!([
        {"Owner": "Anchors", "Tickets": [anchor, {"Type": 0_i8}]},
        {"Owner": "Forge", "Tickets": [cart]}
    ]);
    sandbox.write("world/forcedchunks.dat", save::nbt(&nbt!({"TicketList": list})));
}

#[test]
fn a_margin_is_kept_around_visited_chunks_even_outside_the_selection() {
    let row = (100..107).map(|x| inhabited(x, 100, if x == 100 { 1200 } else { 1199 }));
    let sandbox = modded_world(row);
    assert_eq!(unvisited(&sandbox, 0, "world"), [103, 104, 105, 106]);
    assert_eq!(unvisited(&sandbox, 0, "world --margin 5"), [106]);
    assert_eq!(unvisited(&sandbox, 0, "world --minutes 0.5"), [0; 0]);
    assert_eq!(unvisited(&sandbox, 0, "world --chunk 102,100..104,100"), [103, 104]);
    sandbox.run("find unvisited world").says("would free 16.0 KiB");
    sandbox.run("find unvisited world --minutes 2").says("No chunk of overworld counts as visited");
}

#[test]
fn players_chunk_loaders_and_spawn_chunks_are_kept() {
    let far = (100..112).map(|x| inhabited(x, 100, 0));
    let sandbox = modded_world(far.chain([-9, -8, 7, 8].map(|x| inhabited(x, 0, 0))));
    save_tickets(&sandbox);
    save_player(&sandbox, &save::player(0, [1790.0, 64.0, 1600.0], vec![]));
    assert_eq!(unvisited(&sandbox, 0, "world --margin 1"), [-9, 8, 100, 101, 105, 109]);
}

#[test]
fn beds_and_the_area_of_a_chicken_chunks_loader_are_kept() {
    let mut row: Vec<_> = (100..112).map(|x| inhabited(x, 100, 0)).collect();
    row[2].add_tile("ChickenChunkLoader", [1640, 2, 1600], [("radius", Value::Byte(2))]);
    row[6].add_tile("ChickenSpotLoader", [1700, 2, 1600], []);
    let sandbox = modded_world(row);
    sandbox.dimension("world/DIM7", [inhabited(200, 0, 0), inhabited(201, 0, 0)]);
    let player = nbt!({
        "Pos": [0.0, 9.0, 0.0], "SpawnX": 1750, "SpawnY": 9, "SpawnZ": 1600,
        "Spawns": [{"Dim": 7, "SpawnX": 3200, "SpawnY": 9, "SpawnZ": 0}],
    });
    save_player(&sandbox, &player);
    assert_eq!(
        unvisited(&sandbox, 0, "world --margin 0"),
        [100, 104, 105, 107, 108, 110, 111, 201]
    );
    assert_has(
        &sandbox.json(0, "find unvisited world --margin 0")["warnings"],
        "counts as visited",
    );
}

#[test]
fn a_dimension_whose_tickets_cannot_be_read_has_no_unvisited_chunk() {
    let sandbox = modded_world([inhabited(100, 100, 0)]);
    sandbox.dimension("world/DIM-1", [inhabited(50, 50, 0)]);
    sandbox.write("world/forcedchunks.dat", [10, 0, 0, 9]);
    assert_eq!(unvisited(&sandbox, 1, "world"), [50]);
    assert_has(&sandbox.json(1, "find unvisited world")["warnings"], "Every chunk of overworld");
}

#[test]
fn what_cannot_be_judged_is_kept_with_its_margin() {
    let sandbox = modded_world([]);
    let record = |x| match x {
        33 => noise(99),
        37 => stone(x, 40).record(),
        41 => inhabited(x, 40, -5).record(),
        45 => inhabited(x + 100, 40, 0).record(),
        _ => inhabited(x, 40, 0).record(),
    };
    let records = (32..48).chain([62, 63]).map(|x| ([x, 40], record(x)));
    sandbox.write("world/region/r.1.1.mca", save::region(records));
    assert_eq!(unvisited(&sandbox, 1, "world --margin 1"), [35, 39, 43, 47, 62, 63]);

    // A base may lie at the edge of a region that was not given, or that cannot be read.
    sandbox.dimension("world", [inhabited(64, 40, 9999)]);
    assert_eq!(unvisited(&sandbox, 1, "world/region/r.1.1.mca --margin 1"), [35, 39, 43, 47, 62]);
    sandbox.write("world/region/r.2.1.mca", noise(100));
    assert_eq!(unvisited(&sandbox, 1, "world --margin 1"), [35, 39, 43, 47, 62]);
}

#[test]
fn the_printed_command_deletes_the_selection_in_its_own_dimension() {
    let sandbox = modded_world([inhabited(50, 50, 9999)]);
    sandbox.dimension("world/DIM-1", [inhabited(50, 50, 0), inhabited(60, 50, 9999)]);
    let report = sandbox.json(0, "find unvisited world --selection far.csv");
    let command = report["command"].as_str().unwrap().strip_prefix("chunkpkt ").unwrap();
    assert_eq!(command, "repair world --dim DIM-1 --chunks far.csv --delete");
    assert_eq!(sandbox.read_text("far.csv"), "1;1;50;50\n");

    sandbox.dimension("world", [inhabited(50, 50, 0)]);
    let run = sandbox.run("find unvisited world --selection both.csv").exits(2).says("--dim");
    assert!(!run.stdout.contains("--delete") && !sandbox.path("both.csv").exists());
}

#[test]
fn tickets_are_listed_with_their_mod_player_and_place() {
    let sandbox = modded_world([stone(0, 0)]);
    save_tickets(&sandbox);
    let report = sandbox.json(0, "find ticket world");
    assert_eq!(
        rows(&report["matches"], ["name", "player", "x", "chunk"]),
        json!([
            ["Anchors", null, 1650, {"x": 103, "z": 100}],
            ["Anchors", null, null, null],
            ["Carts", "Digger", null, {"x": 107, "z": 100}]
        ])
    );
    for (pattern, count) in [("'*'", 3), ("anchors", 2), ("digger", 1)] {
        assert_eq!(sandbox.json(0, &format!("find ticket {pattern} world"))["count"], count);
    }
    sandbox.write("world/forcedchunks.dat", [10, 0, 0, 9]);
    assert_eq!(codes(&sandbox.json(1, "find ticket world")), ["file-damaged"]);
}
