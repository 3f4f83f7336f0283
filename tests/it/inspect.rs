//! `inspect`.

use fastnbt::Value;
use serde_json::json;

use crate::support::*;

#[test]
fn the_rows_of_a_chunk_add_up_to_its_size_and_lead_with_the_heaviest() {
    let sandbox = Sandbox::with_fixtures();
    for (chunk, heaviest) in
        [("-1,0", "Level.TileEntities[Chest].Items[].tag.Disk"), ("3,3", "Level.Sections[].Blocks")]
    {
        let info =
            &sandbox.json(0, &format!("inspect fixtures/demo --chunk {chunk}"))["inspected"][0];
        assert_eq!(
            info["nbt_bytes"],
            info["tags"]
                .as_array()
                .unwrap()
                .iter()
                .map(|tag| tag["bytes"].as_u64().unwrap())
                .sum::<u64>()
        );
        assert_eq!(info["tags"][0]["path"], heaviest);
    }
}

#[test]
fn a_chunk_without_sections_is_not_counted_as_vanilla() {
    let columns = [stone(0, 0), stone(1, 0), Column::new(2, 0)];
    let sandbox = Sandbox::with_world(
        columns.map(|column| Column { layout: Layout::NotEnoughIds, ..column }),
    );
    sandbox.run("inspect world").exits(0).says("2 NotEnoughIds, 1 void");
}

#[test]
fn wide_blocks_have_their_names_and_values() {
    let mut column = Column { layout: Layout::EndlessIds, ..stone(-1, -1) };
    *column.cell([-2, 7, -3]) = Cell { id: 70_000, meta: 300, block_light: 5, sky_light: 6 };
    column.biomes.fill(400);
    let sandbox = Sandbox::with_world([column]);
    save::write_level(&sandbox.path("world"), &save::level("A", &[("mod:wide", 70_000)], &[], &[]));
    let block = sandbox.json(0, "inspect world --block -2,7,-3");
    assert_eq!(
        ["id", "meta", "block_light", "sky_light", "biome"].map(|key| &block[key]),
        [70_000, 300, 5, 6, 400]
    );
    assert!(block["name"] == "mod:wide" && block["facts"].is_null() && block["state_id"].is_null());
    sandbox.run("inspect world --chunk -1,-1").says("1 70000 mod:wide").says("EndlessIDs");
    sandbox.run("inspect world --chunk 5,5").exits(2).says("chunk 5,5 is not stored");
}

#[test]
fn a_mount_is_an_entity_and_a_position_that_is_no_number_is_not_invented() {
    let at = |id: &str, x: f64| {
        let pos = Value::List([x, 17.0, 2.5].map(Value::Double).into());
        vec![("id", save::text(id)), ("Pos", pos)]
    };
    let mut jockey = at("Skeleton", 1.5);
    jockey.push(("Riding", save::compound(at("Spider", 1.5))));
    let mut column = stone(0, 0);
    column.entities = vec![save::compound(jockey), save::compound(at("Cow", f64::NAN))];
    let sandbox = Sandbox::with_world([column]);
    assert_eq!(sandbox.json(0, "inspect world")["dimensions"][0]["entities"], 3);
    let report = sandbox.json(0, "inspect world --chunk 0,0");
    let places = report["inspected"][0]["entity_places"].as_array().unwrap();
    let listed = Vec::from_iter(places.iter().map(|place| [&place["id"], &place["x"]]));
    assert_eq!(json!(listed), json!([["Skeleton", 1], ["Spider", 1], ["Cow", null]]));
    sandbox.run("inspect world --chunk 0,0").says("Spider 1 17 2").says("Cow (not a number)");
}

#[test]
fn a_capture_and_a_stream_are_named_for_what_they_are() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.run("encode fixtures/demo --dim nether -o nether.bin").exits(0);
    for (file, kind) in [("fixtures/join.pcap", "a network capture"), ("nether.bin", "packets")] {
        let decode = format!("decode {file}");
        sandbox.run(&format!("inspect {file}")).exits(2).says(kind).says(&decode);
        sandbox.run(&decode).exits(0);
    }
    sandbox.run("doctor fixtures/join.pcap").exits(2).says("a network capture");
}

#[test]
fn a_region_counts_its_wasted_sectors() {
    let sandbox = Sandbox::new();
    let mut file = save::region([0, 1, 2].map(|x| ([x, 0], stone(x, 0).record())));
    file[4..8].fill(0);
    sandbox.write("r.0.0.mca", file);
    let info = sandbox.json(0, "inspect r.0.0.mca");
    assert_eq!(["chunks", "used_sectors", "wasted_sectors"].map(|key| &info[key]), [2, 4, 1]);
}

#[test]
fn snbt_shows_any_version_and_folds_long_arrays_unless_asked() {
    let root = save::compound([
        ("DataVersion", Value::Int(3465)),
        ("xPos", Value::Int(7)),
        ("zPos", Value::Int(-7)),
        ("a b", Value::List(vec![Value::Float(1.0), Value::Float(-0.5)])),
        ("long", save::bytes([255; 40])),
        ("say", save::text("\"hi\"\n")),
    ]);
    let sandbox = Sandbox::new();
    sandbox.write("later.mca", save::region([([7, -7], save::record(3, &save::nbt(&root)))]));
    let expected = format!(
        "{{\n  DataVersion: 3465,\n  \"a b\": [1.0f, -0.5f],\n  long: [B; {}],\n  \
         say: \"\\\"hi\\\"\\n\",\n  xPos: 7,\n  zPos: -7\n}}\n",
        ["-1b"; 40].join(", ")
    );
    assert_eq!(
        sandbox.run("inspect later.mca --chunk 7,-7 --nbt --full").exits(0).stdout,
        expected
    );
    sandbox.run("inspect later.mca --nbt").exits(0).says("// chunk 7,-7").says("-1b, ... 24 more]");
    sandbox
        .run("inspect later.mca --chunk 7,-7")
        .exits(0)
        .says("note[chunk-unsupported]")
        .says("total, inflated");
}
