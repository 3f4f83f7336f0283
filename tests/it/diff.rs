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
        let chunk = report["differences"].as_array().unwrap().last().unwrap();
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
    sandbox.run("diff world notes.txt").exits(2).says("neither a region nor a packet stream");
}
