//! `find`.

mod belongings;
mod changes;
mod items;
mod pruning;
mod stress;

use std::collections::BTreeMap;

use fastnbt::Value;
use fastrand::Rng;
use serde_json::json;

use crate::support::*;

fn places(report: &serde_json::Value) -> serde_json::Value {
    rows(&report["matches"], ["x", "y", "z", "name"])
}

#[test]
fn blocks_of_every_layout_are_counted_and_placed_as_a_plain_loop_does() {
    for (seed, layout) in
        (0..12).zip([Layout::Vanilla, Layout::NotEnoughIds, Layout::EndlessIds].iter().cycle())
    {
        let mut column = random_column(&mut Rng::with_seed(seed), *layout);
        column.set([3, 3, 3], 1, 0);
        let mut cells = BTreeMap::<u32, Vec<_>>::new();
        for (&y, section) in &column.sections {
            for (index, cell) in (0..).zip(section).filter(|(_, cell)| cell.id != 0) {
                let [x, z] = column.pos.map(|chunk| 16 * chunk);
                let pos = [x + index % 16, 16 * i32::from(y) + index / 256, z + index / 16 % 16];
                cells.entry(cell.id).or_default().push(pos);
            }
        }
        let sandbox = Sandbox::with_world([column]);
        let census = sandbox.json(0, "find block '*' world");
        assert_eq!(census["count"], cells.values().map(Vec::len).sum::<usize>(), "{seed}");
        assert_eq!(census["summary"].as_array().unwrap().len(), cells.len(), "{seed}");
        for (id, expected) in
            [cells.first_key_value(), cells.last_key_value()].into_iter().flatten()
        {
            let report = sandbox.json(0, &format!("find block {id} world --limit all"));
            assert_eq!(rows(&report["matches"], ["x", "y", "z"]), json!(expected), "{seed}");
        }
    }
}

#[test]
fn a_pattern_ignores_case_and_needs_no_vanilla_prefix() {
    let mut column = stone(-1, 0);
    column.set([-3, 40, 5], MACHINE, 2);
    column.set([-2, 40, 5], MACHINE, 3);
    column.set([-1, 41, 5], 54, 0);
    let sandbox = modded_world([column, stone(0, 0)]);
    let found = |what: &str| places(&sandbox.json(0, &format!("find block {what} world")));
    assert_eq!(found("CHEST"), json!([[-1, 41, 5, "minecraft:chest"]]));
    assert_eq!(found("'mod:*' --meta 3"), json!([[-2, 40, 5, "Mod:machine"]]));
    assert_eq!(found("'*mach*' --limit 1"), json!([[-3, 40, 5, "Mod:machine"]]));
    assert_eq!(found("chest --chunk 0,0"), json!([]));

    let census = sandbox.json(0, "find block '*' world");
    assert_eq!(rows(&census["mods"], ["name", "count"]), json!([["minecraft", 8193], ["Mod", 2]]));
    sandbox.run("find block 'mod:*' world --selection hits.csv").exits(0);
    assert_eq!(sandbox.read_text("hits.csv"), "-1;0;-1;0\n");
}

#[test]
fn a_misspelt_name_gets_a_suggestion_and_an_absent_one_does_not() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    let level = save::level("A", &[("chisel:cobblestone", 600), ("Mod:machine", 601)], &[], &[]);
    save::write_level(&sandbox.path("world"), &level);
    let cases = [
        ("cobelstone", json!("minecraft:cobblestone")),
        ("mod:mashine", json!("Mod:machine")),
        ("mod:machine", json!(null)),
    ];
    for (typed, suggestion) in cases {
        assert_eq!(sandbox.json(0, &format!("find block {typed} world"))["suggestion"], suggestion);
    }
}

#[test]
fn each_world_of_a_server_is_searched_by_its_own_names() {
    let sandbox = Sandbox::new();
    for (world, id) in [("one", 600), ("two", 601)] {
        let mut column = stone(0, 0);
        column.set([1, 20, 0], 600, 0);
        column.set([2, 20, 0], 601, 0);
        sandbox.dimension(&format!("server/{world}"), [column]);
        let level = save::level(world, &[("Mod:ore", id)], &[], &[]);
        save::write_level(&sandbox.path(&format!("server/{world}")), &level);
    }
    assert_eq!(
        rows(&sandbox.json(0, "find block mod:ore server")["matches"], ["x"]),
        json!([[1], [2]])
    );
}

#[test]
fn items_are_found_at_any_depth_with_what_holds_them() {
    let diamonds = |count| save::stack(DIAMOND, count, None);
    let bag =
        |stack| save::stack(BAG, 1, Some(save::compound([("Inner", Value::List(vec![stack]))])));
    let mut column = stone(0, 0);
    column.add_tile("Loader", [1, 2, 3], [("Slots", save::compound([("a", bag(diamonds(5)))]))]);
    column.entities = vec![save::dropped(diamonds(7), [4.5, 20.0, 5.5])];
    let sandbox = modded_world([column]);
    save_player(&sandbox, &save::player(-1, [-0.5, 64.0, 9.0], vec![bag(bag(diamonds(9)))]));

    let report = sandbox.json(0, "find item diamond world");
    let expected = json!([
        [1, 5, "Loader > Mod:bag"],
        [4, 7, "Item"],
        [-1, 9, "player Digger > Mod:bag > Mod:bag"]
    ]);
    assert_eq!(rows(&report["matches"], ["x", "items", "holder"]), expected);
    assert_eq!(rows(&report["summary"], ["count", "items"]), json!([[3, 21]]));
    assert_eq!(sandbox.json(0, "find item diamond world --dim 0")["count"], 2);

    let found = |what: &str| places(&sandbox.json(0, &format!("find {what} world")));
    assert_eq!(found("tile '*load*'"), json!([[1, 2, 3, "Loader"]]));
    assert_eq!(found("entity item"), json!([[4, 20, 5, "Item"]]));
    assert_eq!(found("player 'dig*'"), json!([[-1, 64, 9, "Digger"]]));
    assert_eq!(found(&format!("player {UUID}")), found("player Digger"));
}

#[test]
fn limit_all_lists_more_than_is_kept_in_memory() {
    let sandbox = Sandbox::with_world((0..3).map(|x| stone(x, 0)));
    let listed = |option: &str| {
        let report = sandbox.json(0, &format!("find block stone world {option}"));
        assert_eq!(report["count"], 3 * 4096);
        report["matches"].as_array().unwrap().len()
    };
    assert_eq!(["", "--limit 11000", "--limit all"].map(listed), [100, 11_000, 3 * 4096]);
    let csv = sandbox.run("find block stone world --limit all --format csv").exits(0).stdout;
    assert_eq!(csv.lines().count(), 1 + 3 * 4096);
}

#[test]
fn damage_is_reported_beside_what_was_found() {
    let report = Sandbox::with_record(noise(99)).json(1, "find block stone r.0.0.mca");
    assert_eq!((codes(&report), &report["count"]), (vec!["chunk-damaged"], &json!(4096)));
}

#[test]
fn a_motor_is_found_with_the_verdict_that_structure_gives() {
    let sandbox = Sandbox::with_fixtures();
    let report = sandbox.json(0, "find motor fixtures/demo");
    let motors = report["matches"].as_array().unwrap();
    assert!(motors.len() >= 3);
    for motor in motors {
        let line = format!(
            "structure {} {} {} --motor --world fixtures/demo",
            motor["x"], motor["y"], motor["z"]
        );
        let judged = &sandbox.json(0, &line)["move"];
        assert_eq!(
            [&motor["verdict"], &motor["direction"]],
            [&judged["verdict"], &judged["direction"]]
        );
    }
}

/// More worlds than a scan keeps the id maps of.
#[test]
fn each_of_many_worlds_names_its_own_blocks() {
    let sandbox = Sandbox::new();
    let names = Vec::from_iter((10..55).map(|number| format!("Mod:block{number}")));
    for (index, name) in names.iter().enumerate() {
        let world = sandbox.path(&format!("backups/{index:02}"));
        let mut column = stone(0, 0);
        column.set([1, 40, 1], 600, 0);
        save::write_dimension(&world, [column]);
        save::write_level(&world, &save::level("A", &[(name, 600)], &[], &[]));
    }
    let expected = json!(Vec::from_iter(names.iter().map(|name| json!([name, 1]))));
    for threads in [1, 32] {
        let report = sandbox.json(0, &format!("find block 'mod:*' backups --threads {threads}"));
        assert_eq!(rows(&report["summary"], ["name", "count"]), expected, "{threads}");
    }
}

#[test]
fn no_teleport_leads_within_view_of_a_chunk_that_kicks() {
    let chest_at = |x: i32| {
        let mut column = stone(x, 0);
        column.add_tile("Loader", [16 * x, 2, 0], []);
        column
    };
    let mut kicks = stone(0, 0);
    kicks.add_tile("Drive", [1, 2, 3], [("Disk", save::bytes(noise(40_000)))]);
    let sandbox = modded_world([kicks, chest_at(10), chest_at(11)]);
    save_player(&sandbox, &save::player(0, [20.0, 20.0, 1.0], vec![]));
    let run = sandbox.run("find tile loader world --chunk 10,0..11,0");
    let run = run.says("overworld 160 2 0 is not safe: chunk 0,0").says("overworld /tp 176 2 0");
    assert_eq!(run.stdout.matches("/tp").count(), 1);
    assert!(!sandbox.run("find player digger world").says("not safe").stdout.contains("/tp"));
}

#[test]
fn a_ranking_by_tile_entities_leaves_out_ores_unless_told_what_to_ignore() {
    let mut columns = [stone(0, 0), stone(1, 0)];
    for y in 0..5 {
        columns[0].add_tile("GT_TileEntity_Ores", [0, y, 0], []);
    }
    columns[1].add_tile("Furnace", [16, 0, 0], []);
    let sandbox = modded_world(columns);
    let line = "doctor world --top 5 --by tile-entities";
    assert_eq!(rows(&sandbox.json(0, line)["top"], ["x", "value"]), json!([[1, 1]]));
    sandbox.run(line).says("leave out 5 ores");
    let all = sandbox.json(0, &format!("{line} --ignore none"));
    assert_eq!(rows(&all["top"], ["x", "value"]), json!([[0, 5], [1, 1]]));
}
