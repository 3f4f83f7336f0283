//! A mod's own bytes, as a slice folder or a stream, against a golden file and a world.

use serde_json::json;

use crate::support::*;

const HEAT: &str = r#"extends = "foundation"
[[handler]]
name = "mod:heat"
tag = "Heat"
per = "section"
mask = true
max_bytes = 1602
"#;
const HEAT_FILE: &str = "mod%3Aheat.bin";

/// Sections 0 and 3, each with 100 bytes of heat.
fn warm(x: i32, heat: Vec<u8>) -> Column {
    let mut column = Column { section_tags: vec![("Heat", save::bytes(heat))], ..stone(x, 0) };
    column.set([0, 50, 0], 1, 0);
    column
}

fn heat_slice() -> Vec<u8> {
    [vec![0, 0b1001], noise(100), noise(100)].concat()
}

/// A `world` of this many chunks, `r.toml`, `w.golden`, and in `mine` each chunk's right heat.
fn recorded(chunks: i32) -> Sandbox {
    let sandbox = Sandbox::with_world((0..chunks).map(|x| warm(x, noise(100))));
    sandbox.write("r.toml", HEAT);
    sandbox.run("golden write world --registry r.toml -o w.golden").exits(0);
    for x in 0..chunks {
        sandbox.write(&format!("mine/{x}.0.{HEAT_FILE}"), heat_slice());
    }
    sandbox
}

fn flip(sandbox: &Sandbox, file: &str, offset: usize) {
    let mut bytes = sandbox.read(file);
    bytes[offset] ^= 0x40;
    sandbox.write(file, bytes);
}

/// The command in the output that starts with `start`, with the world in its place.
fn printed_command(run: &Run, start: &str) -> String {
    let line = run.stdout.lines().find(|line| line.trim().starts_with(start)).unwrap();
    line.trim().replace("chunkpkt ", "").replace("WORLD", "world")
}

#[test]
fn encode_writes_each_slice_and_the_payload_into_a_new_or_empty_folder() {
    let sandbox = recorded(1);
    std::fs::create_dir(sandbox.path("out")).unwrap();
    sandbox.run("encode world --registry r.toml --no-sky --slices out").exits(0);
    let names =
        ["block-lsb", "metadata", "block-light", "skylight", "block-msb", "biome", "mod%3Aheat"];
    let mut payload = 7_i32.to_be_bytes().to_vec();
    for slice in names.map(|name| sandbox.read(&format!("out/0.0.{name}.bin"))) {
        payload.extend((slice.len() as i32).to_be_bytes());
        payload.extend(slice);
    }
    assert!(sandbox.read("out/0.0.bin") == payload && payload.ends_with(&heat_slice()));
    assert_eq!(sandbox.read("out/0.0.skylight.bin"), [0; 0]);

    sandbox.run("encode world --slices out").exits(2).says("not an empty folder");
    sandbox.run("encode world --slices world/out").exits(2).says("is an input");
    sandbox.dimension("world/DIM-1", [stone(0, 0)]);
    sandbox.run("encode world --slices both").exits(2).says("--dim");
    assert!(!sandbox.path("both").exists());
}

#[test]
fn a_wrong_byte_fails_the_check_whose_command_then_shows_it() {
    let sandbox = recorded(8);
    sandbox.run("golden check mine w.golden").exits(0).says("Handlers checked: mod:heat.");
    for x in 1..8 {
        flip(&sandbox, &format!("mine/{x}.0.{HEAT_FILE}"), 150);
    }
    let run = sandbox.run("golden check mine w.golden").exits(1).says(
        "w.golden does not match: 7 chunks are changed. Only full packets were checked. \
         Handlers checked: mod:heat. changed mod:heat differs in 7 chunks: overworld 1,0, \
         overworld 2,0, overworld 3,0 and 4 more",
    );
    let (command, right) = (printed_command(&run, "chunkpkt diff"), heat_slice()[150]);
    assert_eq!(
        sandbox.json(1, &command)["differences"][0]["handlers"][0]["first_difference"],
        json!({"offset": 150, "section": 3, "a": right, "b": right ^ 0x40})
    );
    let table = sandbox.run(&command).says("mod:heat differs in 7 chunks, first in overworld");
    let table = table.says(&format!("{:02x} [{:02x}]", heat_slice()[149], right ^ 0x40));
    assert!(!table.stdout.contains("chunk 2,0") && !table.stdout.contains("which arrays"));
}

#[test]
fn the_command_for_the_wrong_byte_keeps_the_registry_that_the_check_was_given() {
    let sandbox = recorded(1);
    sandbox.write("new.toml", HEAT.replace("mod:heat", "mod:warmth"));
    sandbox.run("encode world --registry new.toml -o sent.bin").exits(0);
    let check = sandbox.run("golden check sent.bin w.golden --registry new.toml").exits(1);
    let command = printed_command(&check, "chunkpkt diff");
    assert!(command.ends_with("--like w.golden --registry new.toml"), "{command}");
    sandbox.run(&command).exits(0);
}

#[test]
fn a_slice_that_is_too_short_differs_where_it_ends_and_a_mask_is_in_no_section() {
    let sandbox = recorded(2);
    sandbox.write(&format!("mine/0.0.{HEAT_FILE}"), &heat_slice()[..30]);
    flip(&sandbox, &format!("mine/1.0.{HEAT_FILE}"), 1);
    let report = sandbox.json(1, "diff mine world --registry r.toml");
    let first = |chunk: usize| &report["differences"][chunk]["handlers"][0]["first_difference"];
    assert_eq!(first(0), &json!({"offset": 30, "section": 0, "a": null, "b": heat_slice()[30]}));
    assert_eq!(first(1), &json!({"offset": 1, "section": null, "a": 0x49, "b": 9}));
}

#[test]
fn a_test_that_wrote_too_little_too_much_or_under_another_name_never_passes() {
    let sandbox = recorded(2);
    sandbox.write("mine/0.0.biome.bin", [1; 256]);
    sandbox.write(&format!("mine/5.5.{HEAT_FILE}"), []);
    sandbox.write("mine/heat.bin", []);
    let report = sandbox.json(1, "golden check mine w.golden");
    assert_eq!(rows(&report["mismatches"], ["x", "status"]), json!([[1, "missing"], [5, "new"]]));
    assert_has(finding(&report, "files-skipped"), "heat.bin");
    sandbox.run("diff world mine --like w.golden").exits(1).says("chunk 1,0: no file");

    for x in 0..2 {
        sandbox.write(&format!("typo/{x}.0.haet.bin"), heat_slice());
    }
    sandbox.run("golden check typo w.golden").exits(1).says("haet was added");
    sandbox.run("diff world typo --like w.golden").exits(2).says("it has slices of haet");
    sandbox.write("empty/.gitkeep", []);
    sandbox.run("golden check empty w.golden").exits(2).says("no slices named like");
}

#[test]
fn whole_payloads_are_checked_in_every_profile_even_beside_right_slices() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for profile in PROFILES {
        sandbox.run(&format!("golden write world --profile {profile} -o w.golden")).exits(0);
        sandbox.run(&format!("encode world --profile {profile} --slices {profile}")).exits(0);
        let (check, file) =
            (format!("golden check {profile} w.golden"), format!("{profile}/0.0.bin"));
        let diff = format!("diff world {profile} --like w.golden");
        sandbox.run(&check).exits(0);
        sandbox.run(&diff).exits(0);

        let right = sandbox.read(&file);
        flip(&sandbox, &file, 1000);
        let name = sandbox.json(1, &check)["mismatches"][0]["handlers"][0]["name"].clone();
        assert!(name.as_str().unwrap().contains("block"), "{profile}: {name}");
        assert_eq!(sandbox.json(1, &diff)["differences"][0]["handlers"][0]["name"], name);

        sandbox.write(&file, [&right[..], &[7]].concat());
        sandbox.run(&check).exits(1).says("(payload) (+1 byte)");
        sandbox.run(&diff).exits(1).says("is past the end in A, and 0x07 in B");
    }
}

#[test]
fn two_folders_compare_the_handlers_that_both_have_without_any_registry() {
    let sandbox = recorded(2);
    sandbox.run("encode world --registry r.toml --slices expected").exits(0);
    sandbox.run("diff expected expected").exits(0);
    sandbox.run("diff expected mine").exits(0).says("only: mod:heat. In one folder only");
    flip(&sandbox, &format!("mine/1.0.{HEAT_FILE}"), 7);
    sandbox.run("diff expected mine").exits(1).says("byte 7 is");
    sandbox.write("other/0.0.cold.bin", []);
    sandbox.run("diff mine other").exits(2).says("no handler in common");
}

#[test]
fn a_folder_or_a_stream_is_one_of_the_recorded_dimensions() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.run("golden write fixtures/demo -o w.golden").exits(0);
    sandbox.run("encode fixtures/demo --dim nether --slices mine").exits(0);
    sandbox.run("golden check mine w.golden --dim nether").exits(0).says("25 chunks of DIM-1");
    sandbox.run("golden check mine w.golden").exits(1).says("96 chunks are missing");
    sandbox.run("golden check mine w.golden --dim end").exits(2).says("DIM-1, overworld");

    sandbox.run("encode fixtures/demo --dim nether -o chunks.bin").exits(0);
    sandbox.write("sent.bin", [crate::join::wire::join(-1), sandbox.read("chunks.bin")].concat());
    sandbox.run("golden check sent.bin w.golden").exits(0).says("25 chunks of DIM-1");
}

#[test]
fn a_capture_is_checked_in_the_recorded_chunks() {
    let sandbox = Sandbox::with_fixtures();
    let write = "golden write fixtures/demo --profile vanilla -o w.golden --chunk";
    sandbox.run(&format!("{write} 0,0..1,1")).exits(0);
    assert!(sandbox.read_text("w.golden").starts_with("chunkpkt-golden 3\n"));
    sandbox.run("golden check fixtures/join.pcap w.golden").exits(0).says("4 chunks");
    sandbox.run(&format!("{write} 0,0..3,0")).exits(0);
    sandbox.run("golden check fixtures/join.pcap w.golden").exits(1).says("1 chunk is missing");
}

#[test]
fn a_stream_fails_on_other_bytes_or_handlers_and_not_on_a_chunk_of_air() {
    let sandbox = recorded(1);
    let mut heat = noise(100);
    heat[5] ^= 1;
    sandbox.dimension("changed", [warm(0, heat)]);
    sandbox.run("encode changed --registry r.toml -o sent.bin").exits(0);
    let run = sandbox.run("golden check sent.bin w.golden").exits(1).says("mod:heat (same length");
    sandbox.run(&printed_command(&run, "chunkpkt diff")).exits(1).says("byte 7 (section 0)");
    let decode = "decode sent.bin --registry r.toml --against world";
    sandbox.run(decode).exits(1).says("byte 7 (section 0)").says("in the stream");
    let report = sandbox.json(1, decode);
    assert_eq!(report["against"]["differences"][0]["handlers"][0]["first_difference"]["offset"], 7);

    sandbox.dimension("world", [warm(0, noise(100)), Column::new(1, 0)]);
    sandbox.run("golden write world --profile chunkapi -o w.golden").exits(0);
    sandbox.run("encode world --profile chunkapi -o sent.bin").exits(0);
    sandbox.run("golden check sent.bin w.golden").exits(0).says("2 chunks");
    sandbox.write("r.toml", HEAT.replace("foundation", "chunkapi"));
    sandbox.run("encode world --registry r.toml -o sent.bin").exits(0);
    sandbox.run("golden check sent.bin w.golden").exits(1).says("mod:heat was added");
}
