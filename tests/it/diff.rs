//! `diff`.

use serde_json::json;

use crate::support::*;

#[test]
fn reordering_and_recompressing_is_no_difference() {
    let sandbox = Sandbox::with_world([stone(0, 0), stone(1, 0)]);
    let records = [1, 0].map(|x| ([x, 0], save::record(1, &save::gzip(&stone(x, 0).nbt()))));
    sandbox.write("copy.mca", save::region(records));
    sandbox.run("diff world copy.mca").exits(0).says("No difference in the 2 chunks");
}

#[test]
fn worlds_regions_and_streams_all_differ_down_to_the_block() {
    let mut changed = stone(-1, 2);
    *changed.cell([1, 2, 3]) = Cell { id: 35, meta: 14, block_light: 9, sky_light: 0 };
    changed.set([0, 100, 0], 4, 0);
    changed.biomes[17] = 8;
    let sandbox = Sandbox::with_world([stone(-1, 2), stone(-2, 2), stone(-3, 2)]);
    sandbox.dimension("new", [changed, stone(-2, 2), stone(-4, 2)]);
    sandbox.run("encode world -o old.bin").exits(0);
    sandbox.run("encode new --packet bulk -o new.bin").exits(0);

    for sides in ["world new", "world/region/r.-1.0.mca new.bin", "old.bin new", "old.bin new.bin"]
    {
        let report = sandbox.json(1, &format!("diff {sides}"));
        assert_eq!(
            ["equal", "changed", "only_in_a", "only_in_b"].map(|key| &report[key]),
            [&1; 4],
            "{sides}"
        );
        assert_eq!(
            (&report["handlers"][0]["change"], &report["handlers"][5]["change"]),
            (&4096.into(), &0.into())
        );
        let chunk = &report["differences"][0];
        let blocks: Vec<_> = chunk["blocks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|b| json!([b["x"], b["y"], b["z"], b["field"], b["old"], b["new"]]))
            .collect();
        let expected = json!([
            [-15, 2, 35, "id", 1, 35],
            [-15, 2, 35, "metadata", 0, 14],
            [-15, 2, 35, "block-light", 0, 9],
            [-15, 2, 35, "sky-light", 15, 0],
            [-16, 100, 32, "id", 0, 4],
            [-15, 0, 33, "biome", 1, 8]
        ]);
        assert_eq!(json!(blocks), expected, "{sides}");
        sandbox
            .run(&format!("diff {sides}"))
            .says("id 1 -> 35 (minecraft:stone -> minecraft:wool)")
            .says("section 6 (only in B): 1 id");
    }
}

#[test]
fn two_saves_name_a_handler_only_where_no_block_has_changed() {
    let (mut lit, mut built) = (stone(0, 0), stone(1, 0));
    lit.cell([1, 2, 3]).block_light = 9;
    built.set([1, 2, 3], 35, 0);
    let sandbox = Sandbox::with_world([stone(0, 0), stone(1, 0)]);
    sandbox.dimension("new", [lit, built]);
    let run = sandbox.run("diff world new");
    run.exits(1).says("chunk 0,0: block-light").says("chunk 1,0: changed");
}

#[test]
fn worlds_differ_in_what_the_profile_cannot_carry_but_a_stream_does_not() {
    let wide = |id| {
        let mut column = Column { layout: Layout::NotEnoughIds, ..stone(0, 0) };
        column.set([0, 0, 0], id, 0);
        [column]
    };
    let sandbox = Sandbox::with_world(wide(5000));
    sandbox.dimension("new", wide(6000));
    sandbox.run("diff world new").exits(1).says("id 5000 -> 6000");
    sandbox.run("encode new -o new.bin").exits(1);
    sandbox.run("diff world new.bin").exits(0).says("1 value that the profile cannot carry");
}

#[test]
fn an_all_air_chunk_equals_its_own_unload_and_a_dropped_chunk_does_not() {
    let sandbox = Sandbox::with_world([stone(0, 0), Column::new(1, 0)]);
    sandbox.run("encode world -o all.bin").exits(0).says("reads as an unload: 1 chunk");
    sandbox.run("diff world all.bin").exits(0);
    sandbox.dimension("solid", [stone(0, 0), stone(1, 0)]);
    sandbox.run("diff solid all.bin").exits(1).says("chunk 1,0: only in A");
    sandbox.run("decode all.bin --against solid").exits(0);
}

#[test]
fn dimensions_are_paired_by_name_and_damage_is_an_error() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.dimension("new", [stone(0, 0)]);
    sandbox.dimension("new/DIM1", [stone(0, 0)]);
    sandbox.run("diff world new").exits(1).says("DIM1 chunk 0,0: only in B");
    sandbox.write("world/region/r.1.0.mca", save::region([([32, 0], noise(50))]));
    sandbox.run("diff world new --dim 0").exits(1).says("chunk-damaged");
    sandbox.write("notes.txt", "hello");
    sandbox.run("diff world notes.txt").exits(2).says("notes.txt:1: this is text");
}

#[test]
fn all_sees_what_no_packet_carries_and_plain_diff_says_that_it_did_not_look() {
    let column = |energy: i32, cows: usize, pending: i32, has_furnace: bool| {
        let mut column = stone(0, 0);
        let tank = save::compound([("Energy", fastnbt::Value::Int(energy))]);
        column.add_tile("Machine", [1, 2, 3], [("Tank", tank)]);
        if has_furnace {
            column.add_tile("Furnace", [4, 5, 6], []);
        }
        column.entities = vec![save::entity("Cow", [1.0, f64::from(energy), 1.0]); cows];
        column.level_tags.push(ticks(8, pending));
        [column]
    };
    let sandbox = Sandbox::with_world(column(10, 2, 0, true));
    sandbox.dimension("new", column(20, 5, 3, false));
    sandbox.run("diff world new").exits(0).says("--all");
    sandbox.run("diff world world --all").exits(0);

    let report = sandbox.json(1, "diff world new --all");
    let totals = |field: &str| rows(&report[field], ["name", "removed", "added", "changed"]);
    assert_eq!(totals("tile_entity_totals"), json!([["Furnace", 1, 0, 0], ["Machine", 0, 0, 1]]));
    assert_eq!(totals("entity_totals"), json!([["Cow", 0, 3, 0]]));
    assert_eq!(totals("tick_totals"), json!([["minecraft:flowing_water", 0, 3, 0]]));
    assert_has(&report["differences"][0], r#"{"new":"20","old":"10","path":"Tank.Energy"}"#);
}

#[test]
fn totals_by_name_and_changed_chunks_come_before_those_on_one_side() {
    let mut changed = stone(30, 0);
    (0..3).for_each(|x| changed.set([x, 0, 0], 4, 0));
    let sandbox = Sandbox::with_world((0..=30).map(|x| stone(x, 0)));
    sandbox.dimension("new", [changed]);
    let report = sandbox.json(1, "diff world new");
    assert_eq!(
        rows(&report["block_totals"], ["name", "removed", "added"]),
        json!([["minecraft:cobblestone", 0, 3], ["minecraft:stone", 3, 0]])
    );
    assert_eq!(report["differences"][0]["status"], "changed");
}

#[test]
fn maps_that_name_a_stored_id_differently_are_a_warning() {
    let mut column = stone(0, 0);
    column.set([0, 0, 0], MACHINE, 0);
    let sandbox = modded_world([column.clone()]);
    sandbox.dimension("new", [column]);
    let with_map = |blocks: &[(&str, u32)]| {
        save::write_level(&sandbox.path("new"), &save::level("B", blocks, &[], &[]));
        sandbox.json(0, "diff world new")
    };
    assert_has(finding(&with_map(&[("Other:ore", MACHINE)]), "id-map-differs"), "Other:ore");
    assert_eq!(codes(&with_map(&[("Mod:machine", MACHINE), ("Other:ore", 701)])), [""; 0]);
    assert_has(&sandbox.json(1, "diff world new --all")["id_changes"], "Other:ore");
}

#[test]
fn equal_chunks_have_the_sizes_that_encoding_them_gives() {
    let mut rng = fastrand::Rng::with_seed(9);
    let columns = [Layout::Vanilla, Layout::NotEnoughIds, Layout::EndlessIds]
        .map(|layout| random_column(&mut rng, layout));
    let sandbox = Sandbox::with_world(columns.clone());
    sandbox.dimension("world/DIM-1", columns);
    for profile in chunkpkt::Profile::all().iter().map(|profile| profile.name()) {
        let encoded =
            sandbox.run(&format!("encode world --profile {profile} --format json")).stdout;
        let encoded: serde_json::Value = serde_json::from_str(&encoded).unwrap();
        let report = sandbox.json(0, &format!("diff world world --profile {profile}"));
        let sizes = rows(&report["handlers"], ["bytes_a"]);
        assert_eq!(sizes, rows(&encoded["handlers"], ["bytes"]), "{profile}");
    }
}
