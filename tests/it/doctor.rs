//! `doctor`: each finding beside its nearest harmless case, then players and rankings.

mod crash;
mod files;
mod holdings;
mod loader;
mod losses;

use fastnbt::Value;
use serde_json::json;

use crate::support::*;

fn blob(data: Vec<u8>) -> [(&'static str, Value); 1] {
    [("Data", save::bytes(data))]
}

fn machine(x: i32, id: &str, data: Vec<u8>) -> Column {
    let mut column = stone(x, 0);
    column.add_tile(id, [16 * x + 1, 2, 3], blob(data));
    column
}

fn heavy_bag() -> Value {
    save::stack(BAG, 1, Some(save::compound(blob(noise(33_000)))))
}

/// The x of each chunk that a finding lists.
#[track_caller]
fn chunks_with(report: &serde_json::Value, code: &str) -> Vec<i64> {
    let places = finding(report, code)["places"].as_array().unwrap();
    places.iter().map(|place| place["chunk"]["x"].as_i64().unwrap()).collect()
}

#[test]
fn a_healthy_world_with_a_nether_has_no_finding_and_says_what_was_checked() {
    let sandbox = Sandbox::with_fixtures();
    let report = sandbox.json(0, "doctor fixtures/demo");
    assert_eq!((codes(&report), &report["chunks"]), (vec![], &json!(146)));
    assert_has(&report["verdict"], "146 chunks");
}

#[test]
fn findings_come_in_the_order_of_what_will_happen() {
    let report = Sandbox::with_fixtures().json(1, "doctor fixtures/sick/world");
    assert_has(&report["verdict"], "The server will not start");
    let findings = report["findings"].as_array().unwrap().iter();
    let mut effects: Vec<_> = findings.filter_map(|finding| finding["effect"].as_str()).collect();
    effects.dedup();
    assert_eq!(effects, ["no-start", "crash", "lost-work", "kick", "lag"]);
}

#[test]
fn a_damaged_level_says_whether_the_old_one_is_sound() {
    let sandbox = modded_world([stone(0, 0)]);
    let sound = sandbox.read("world/level.dat");
    sandbox.write("world/level.dat", &sound[..sound.len() / 2]);
    sandbox.run("doctor world").exits(1).says("level-damaged").says("no sound level.dat_old");
    sandbox.write("world/level.dat_old", &sound);
    sandbox.run("doctor world").exits(1).says("level.dat_old, which is sound");
    std::fs::remove_file(sandbox.path("world/level.dat")).unwrap();
    sandbox.run("doctor world").exits(1).says("it is missing");
    std::fs::remove_file(sandbox.path("world/level.dat_old")).unwrap();
    sandbox.run("doctor world").exits(0);
}

#[test]
fn an_id_map_is_broken_by_a_negative_or_shared_id_but_not_by_a_block_and_its_item() {
    let sandbox = modded_world([stone(0, 0)]);
    let cases = [
        (("Mod:saw", -1), 1, "the item Mod:saw has id -1"),
        (("Mod:saw", BAG.into()), 1, "both have id 4100"),
        (("Mod:machine", MACHINE as i32), 0, "Nothing was found"),
    ];
    for (item, code, text) in cases {
        save::write_level(&sandbox.path("world"), &save::with_items(modded_level(&[]), &[item]));
        sandbox.run("doctor world").exits(code).says(text);
    }
}

#[test]
fn a_misplaced_chunk_is_an_error_only_here_and_nobody_is_sent_to_it() {
    let sandbox = Sandbox::with_record(stone(7, 7).record());
    let report = sandbox.json(1, "doctor r.0.0.mca");
    assert_has(finding(&report, "chunk-misplaced"), "Keep players away");
    assert_eq!(finding(&sandbox.json(0, "audit r.0.0.mca"), "chunk-misplaced")["level"], "warning");
}

#[test]
fn crucible_mends_a_misplaced_chunk_itself() {
    let sandbox = modded_world([stone(0, 0)]);
    sandbox.write("world/region/r.0.0.mca", save::region([([0, 0], stone(7, 7).record())]));
    save::write_level(&sandbox.path("world"), &modded_level(&[("Crucible", "5.4")]));
    let report = sandbox.json(0, "doctor world --selection errors.csv");
    assert_eq!(finding(&report, "chunk-misplaced")["level"], "warning");
    assert_eq!(sandbox.read_text("errors.csv"), "");
}

#[test]
fn each_limit_that_hodgepodge_changes_has_its_own_version() {
    let mut column = stone(0, 0);
    column.level_tags.push(("Extra", save::bytes(noise(1_100_000))));
    column.add_tile("Furnace", [1, 300, 1], []);
    let sandbox = modded_world([column]);
    let cases = [
        ("2.4.22", "warning", "lost-work"),
        ("2.4.23", "note", "lost-work"),
        ("2.5.4", "note", "crash"),
    ];
    for (version, of_size, of_tile) in cases {
        save::write_level(&sandbox.path("world"), &modded_level(&[("hodgepodge", version)]));
        let report = sandbox.json(1, "doctor world");
        assert_eq!(finding(&report, "chunk-oversized")["level"], of_size, "{version}");
        assert_eq!(finding(&report, "tile-outside-chunk")["effect"], of_tile, "{version}");
    }
}

#[test]
fn forge_counts_four_more_bytes_for_each_tag() {
    let with_cells = |x: i32, len: usize| {
        let mut column = stone(x, 0);
        column.add_tile(
            "Drive",
            [16 * x, 2, 3],
            [("Cells", Value::List(vec![Value::Byte(0); len]))],
        );
        column
    };
    let sandbox = modded_world([with_cells(0, 419_000), with_cells(1, 420_000)]);
    assert_eq!(chunks_with(&sandbox.json(0, "doctor world"), "tile-entity-oversized"), [1]);
}

#[test]
fn a_mount_is_an_entity_and_its_equipment_kicks_on_sight() {
    let with_tag = |entity: Value, name: &str, tag: Value| {
        let Value::Compound(mut tags) = entity else { panic!() };
        tags.insert(name.into(), tag);
        Value::Compound(tags)
    };
    let equipment = Value::List(vec![heavy_bag()]);
    let mount = with_tag(save::entity("Spider", [900.0, 20.0, 1.0]), "Equipment", equipment);
    let rider = with_tag(save::entity("Skeleton", [1.0, 20.0, 1.0]), "Riding", mount);
    let sandbox = modded_world([Column { entities: vec![rider], ..stone(0, 0) }]);
    save_player(&sandbox, &save::player(0, [1.0, 20.0, 1.0], vec![]));
    let report = sandbox.json(0, "doctor world");
    assert_eq!(codes(&report), ["item-oversized", "player-at-risk", "entity-misplaced"]);
    assert_has(&report["findings"][0], "held by Spider at Equipment[0]");
}

#[test]
fn falling_sand_and_gravel_are_no_pile() {
    for block in [12, 13] {
        let sandbox =
            modded_world([Column { level_tags: vec![ticks(block, 1100)], ..stone(0, 0) }]);
        assert_eq!(codes(&sandbox.json(0, "doctor world")), [""; 0]);
    }
}

#[test]
fn a_chunk_that_only_the_game_cannot_read_is_unloadable() {
    let renamed = |from: &[u8], to: &[u8]| {
        let mut column = stone(0, 0);
        column.level_tags.push(("Name", save::text("wxyz")));
        let mut nbt = column.nbt();
        let at = nbt.windows(from.len()).position(|window| window == from).unwrap();
        nbt[at..][..to.len()].copy_from_slice(to);
        save::record(2, &save::zlib(&nbt))
    };
    let cases = [
        (save::record(3, &stone(0, 0).nbt()), "its compression is none"),
        (renamed(b"HeightMap", b"X"), "it has no HeightMap"),
        (renamed(b"BlockLight", b"X"), "section 0 has no BlockLight"),
        (renamed(b"wxyz", "\u{1f600}".as_bytes()), "a string that Java cannot read"),
    ];
    for (record, cause) in cases {
        let report = Sandbox::with_record(record).json(1, "doctor r.0.0.mca");
        assert_has(finding(&report, "chunk-unloadable"), cause);
    }
    let lone_surrogate = renamed(b"wxyz", b"\xed\xa0\x80");
    for record in [lone_surrogate, save::record(1, &save::gzip(&stone(0, 0).nbt()))] {
        assert_eq!(codes(&Sandbox::with_record(record).json(0, "doctor r.0.0.mca")), [""; 0]);
    }
}

#[test]
fn tile_entities_are_judged_by_where_they_are() {
    let with_tiles = |x: i32, places: &[[i32; 3]]| {
        let mut column = stone(x, 0);
        places.iter().for_each(|&pos| column.add_tile("Furnace", pos, []));
        column
    };
    let sandbox = modded_world([
        with_tiles(-1, &[[-16, 0, 0], [-1, 15, 15]]),
        with_tiles(0, &[[16, 1, 0]]),
        with_tiles(1, &[[16, 256, 0]]),
        with_tiles(2, &[[32, 1, -1]]),
        with_tiles(3, &[[48, 200, 0]]),
        with_tiles(4, &[[64, 1, 0], [64, 1, 0]]),
    ]);
    let report = sandbox.json(1, "doctor world --selection errors.csv");
    let mut outside = Vec::new();
    for finding in report["findings"].as_array().unwrap() {
        if finding["code"] == "tile-outside-chunk" {
            outside.extend(chunks_with(&json!({ "findings": [finding] }), "tile-outside-chunk"));
        }
    }
    outside.sort_unstable();
    assert_eq!((outside, chunks_with(&report, "tile-orphaned")), (vec![0, 1, 2], vec![3, 4]));
    assert_eq!(sandbox.read_text("errors.csv"), "0;0;0;0\n0;0;1;0\n0;0;2;0\n");
}

#[test]
fn an_entity_may_stand_one_block_outside_its_chunk() {
    let with_pig = |x: i32, at: f64| Column {
        entities: vec![save::entity("Pig", [at, 20.0, 8.0])],
        ..stone(x, 0)
    };
    let near = modded_world([with_pig(0, -0.9), with_pig(1, 32.9), with_pig(2, 49.1)]);
    assert_eq!(chunks_with(&near.json(0, "doctor world"), "entity-misplaced"), [2]);
    modded_world([with_pig(0, f64::INFINITY)]).run("doctor world").says("not a finite number");
}

#[test]
fn piles_start_at_500_entities_and_1001_ticks() {
    let piled = |x: i32, entities: usize, pending: i32| Column {
        entities: vec![save::entity("XPOrb", [f64::from(16 * x), 20.0, 8.0]); entities],
        level_tags: vec![ticks(8, pending)],
        ..stone(x, 0)
    };
    let report = modded_world([piled(0, 499, 1001), piled(1, 500, 1000)]).json(0, "doctor world");
    assert_eq!(["entity-pileup", "tick-pileup"].map(|code| chunks_with(&report, code)), [[1], [0]]);
    assert_has(finding(&report, "entity-pileup"), "500 of them XPOrb");
    assert_has(finding(&report, "tick-pileup"), "minecraft:flowing_water");
}

#[test]
fn both_limits_of_the_wire_apply_but_not_to_chests_nor_with_hodgepodge() {
    let sandbox = modded_world([
        machine(0, "Chest", noise(40_000)),
        machine(1, "Drive", noise(40_000)),
        machine(2, "Drive", vec![0; 2 << 20]),
        machine(3, "Drive", vec![0; 2_000_000]),
    ]);
    for (version, level) in [("2.4.5", "warning"), ("2.4.6", "note"), ("2.10.0", "note")] {
        save::write_level(&sandbox.path("world"), &modded_level(&[("hodgepodge", version)]));
        for command in ["doctor", "audit"] {
            let report = sandbox.json(0, &format!("{command} world"));
            assert_eq!(chunks_with(&report, "tile-entity-oversized"), [1, 2]);
            assert_eq!(finding(&report, "tile-entity-oversized")["level"], level, "{version}");
        }
    }
}

#[test]
fn an_oversized_item_says_who_is_kicked_and_when() {
    let mut stored = stone(0, 0);
    stored.add_tile("Chest", [1, 2, 3], [("Items", Value::List(vec![heavy_bag()]))]);
    modded_world([stored]).run("doctor world").says("Whoever opens").says("Mod:bag");

    let dropped = vec![save::dropped(heavy_bag(), [1.0, 20.0, 1.0])];
    modded_world([Column { entities: dropped, ..stone(0, 0) }])
        .run("doctor world")
        .says("come near");

    let sandbox = modded_world([stone(0, 0)]);
    save_player(&sandbox, &save::player(0, [1.0, 20.0, 1.0], vec![heavy_bag()]));
    sandbox.run("doctor world").exits(0).says("kicked at every login").says("held by Digger");
}

#[test]
fn a_player_is_at_risk_within_the_servers_own_view_distance() {
    let sandbox = modded_world([stone(0, 0), machine(5, "Drive", noise(40_000))]);
    save_player(&sandbox, &save::player(0, [1.0, 20.0, 1.0], vec![]));
    for (distance, is_at_risk) in [(5, true), (4, false)] {
        for text in as_people_save(&format!("level-name=world\nview-distance={distance}\n")) {
            sandbox.write("server.properties", text);
            assert_eq!(
                codes(&sandbox.json(0, "doctor world")).contains(&"player-at-risk"),
                is_at_risk
            );
        }
        for who in ["digger", UUID] {
            let report = sandbox.json(0, &format!("doctor world --player {who}"));
            assert_eq!(codes(&report).contains(&"tile-entity-oversized"), is_at_risk);
            assert_eq!(report["chunks"], 1 + u8::from(is_at_risk));
        }
    }
    sandbox.run("doctor world --player Diger").exits(2).says("did you mean Digger?");
}

#[test]
fn a_players_file_that_cannot_be_read_is_an_error() {
    let sandbox = modded_world([stone(0, 0)]);
    save_player(&sandbox, &save::player(0, [0.0; 3], vec![]));
    assert_eq!(sandbox.json(0, "doctor world")["players"], 1);
    sandbox.write(&format!("world/playerdata/{UUID}.dat"), [0; 300]);
    for line in ["doctor world", "doctor world --player Digger"] {
        assert_has(finding(&sandbox.json(1, line), "player-damaged"), "Digger");
    }
}

#[test]
fn top_ranks_by_each_measure_and_names_the_commonest() {
    let at = |x: i32| [f64::from(16 * x), 20.0, 1.0];
    let mut hoppers = stone(1, 0);
    (0..5).for_each(|y| hoppers.add_tile("Hopper", [16, y, 0], []));
    let litter = vec![save::dropped(save::stack(DIAMOND, 1, None), at(3)); 4];
    let sandbox = modded_world([
        Column { level_tags: vec![ticks(8, 6)], ..stone(0, 0) },
        hoppers,
        Column { entities: vec![save::entity("Cow", at(2)); 7], ..stone(2, 0) },
        Column { entities: litter, ..stone(3, 0) },
        Column { level_tags: vec![("InhabitedTime", Value::Long(900))], ..stone(4, 0) },
    ]);
    let cases = [
        ("ticks", 0, 6, "minecraft:flowing_water"),
        ("tile-entities", 1, 5, "Hopper"),
        ("entities", 2, 7, "Cow"),
        ("items", 3, 4, "minecraft:diamond"),
        ("inhabited", 4, 900, "/tp 72 16 8"),
    ];
    for (by, x, value, text) in cases {
        let line = format!("doctor world --top 1 --by {by}");
        assert_eq!(
            rows(&sandbox.json(0, &line)["top"], ["x", "value"]),
            json!([[x, value]]),
            "{by}"
        );
        sandbox.run(&line).says(text);
    }
}

#[test]
fn a_teleport_goes_by_the_blocks_and_has_no_height_over_the_void() {
    let empty_map = ("HeightMap", Value::IntArray(fastnbt::IntArray::new(vec![0; 256])));
    let sandbox =
        modded_world([Column { level_tags: vec![empty_map], ..stone(0, 0) }, Column::new(1, 0)]);
    sandbox.run("doctor world --top 2 --by stored").says("/tp 8 16 8").says("/tp 24 ~ 8");
}

#[test]
fn inspect_shows_ticks_tickets_and_any_nbt_file() {
    let sandbox = Sandbox::with_fixtures();
    let overworld = &sandbox.json(1, "inspect fixtures/sick/world")["dimensions"][0];
    assert_eq!(rows(&overworld["tickets"], ["name", "count"]), json!([["Demo", 2]]));
    assert_eq!(overworld["hardly_visited_chunks"], 2);
    let farm = sandbox.run("inspect fixtures/sick/world --chunk 1,1");
    farm.says("minecraft:flowing_water").says("Sheep").says("20 16 20");
    sandbox.run("inspect fixtures/sick/world/forcedchunks.dat").exits(0).says("Owner: \"Demo\"");
    sandbox.run("inspect fixtures/sick/world/level.dat_old").exits(0).says("LevelName: \"Sick\"");
}
