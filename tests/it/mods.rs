//! Handlers as mods really write them: unknown, absent, nested, ordered, and in block packets.

use chunkpkt::{PacketReader, Registry};
use fastnbt::{IntArray, Value};
use serde_json::json;

use crate::join::wire::{frame, string};
use crate::support::*;

const LIGHTING_MOD: &str = r#"
extends = "chunkapi"
disable = ["minecraft:blocklight", "minecraft:skylight"]

[[handler]]
name = "a:heat"
path = ["mymod", "heat", "Heat"]
per = "section"
max_bytes = 32768
order = 1000

[[handler]]
name = "b:fluids"
tag = "Fluids"
per = "section"
max_bytes = 128

[[block_handler]]
name = "b:fluids"
bytes = 4
"#;

/// One section with a mod's nested array and another's int array; `r.toml` sends both.
fn modded() -> Sandbox {
    let heat = save::compound([("heat", save::compound([("Heat", save::bytes([7; 64]))]))]);
    let section_tags =
        vec![("mymod", heat), ("Fluids", Value::IntArray(IntArray::new(vec![1, 2])))];
    let sandbox = Sandbox::with_world([Column { section_tags, ..stone(0, 0) }]);
    sandbox.write("r.toml", LIGHTING_MOD);
    sandbox
}

fn named_payload(slices: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let word = |len: usize| (len as u32).to_le_bytes();
    let slice = |(name, bytes): &(&str, Vec<u8>)| {
        [&word(name.len()), name.as_bytes(), &word(bytes.len()), bytes].concat()
    };
    word(slices.len()).into_iter().chain(slices.iter().flat_map(slice)).collect()
}

#[test]
fn a_registry_file_disables_nests_orders_and_sends_ints() {
    let sandbox = modded();
    sandbox.run("encode world --registry r.toml -o out.bin").exits(0);
    let (registry, stream) =
        (Registry::from_file(sandbox.path("r.toml")).unwrap(), sandbox.read("out.bin"));
    let packet = PacketReader::new(&registry, &stream[..]).next().unwrap().unwrap();
    let expected = named_payload(&[
        ("b:fluids", vec![0, 0, 0, 1, 0, 0, 0, 2]),
        ("minecraft:biome", vec![1; 256]),
        ("minecraft:blockid", [vec![0; 2], vec![1; 4096]].concat()),
        ("minecraft:metadata", vec![0; 2048]),
        ("a:heat", vec![7; 64]),
    ]);
    assert!(packet.payloads()[0].bytes() == expected);
    assert_eq!(
        codes(&sandbox.json(0, "decode out.bin --registry r.toml --against world")),
        [""; 0]
    );
    assert_eq!(codes(&sandbox.json(0, "audit world --registry r.toml")), [""; 0]);
}

#[test]
fn unknown_slices_are_measured_and_labelled_and_absent_ones_are_not_compared() {
    let sandbox = modded();
    sandbox.run("encode world --registry r.toml -o out.bin").exits(0);
    let report = sandbox.json(0, "decode out.bin --profile chunkapi --explain --against world");
    let handlers = rows(&report["handlers"], ["name", "bytes"]);
    assert_eq!(handlers.as_array().unwrap()[5..], [json!(["b:fluids", 8]), json!(["a:heat", 64])]);
    let names = "b:fluidsminecraft:biomeminecraft:blockidminecraft:metadataa:heat";
    assert_eq!(report["framing_bytes"], 4 + 5 * 8 + names.len());
    assert_has(&report["explained"], "a:heat: the slice of an unknown handler");
    assert_eq!(
        rows(&report["findings"], ["code", "level", "count"]),
        json!([["handler-unknown", "note", 2], ["handler-unknown", "note", 2]])
    );
    assert_has(&report["findings"][1], "minecraft:skylight");
    assert!(report["sky"].is_null());
}

#[test]
fn foundations_slices_are_labelled_even_when_their_count_is_wrong() {
    let sandbox = Sandbox::with_fixtures();
    sandbox
        .run("encode fixtures/demo --chunk 0,0 --registry fixtures/heat.toml -o out.bin")
        .exits(0);
    sandbox
        .run("decode out.bin --explain")
        .exits(2)
        .says("has 7 handlers")
        .says("slice 7: length = 5120");
}

#[test]
fn an_unknown_block_handler_is_empty_or_else_named() {
    let sandbox = modded();
    for blocks in ["--block 1,2,3=4:5", "--block 1,2,3=4:5 --block 2,2,3=4:5"] {
        sandbox.run(&format!("encode {blocks} --registry r.toml -o out.bin")).exits(0);
        let record =
            [&[0, 0, 0, 3][..], &string("b:fluids"), &[0; 4], &string("minecraft:blockid")]
                .concat();
        assert!(sandbox.read("out.bin").windows(record.len()).any(|bytes| bytes == record));
        sandbox.run("decode out.bin --registry r.toml").exits(0);
        sandbox
            .run("decode out.bin --profile chunkapi")
            .exits(2)
            .says("handler b:fluids")
            .says("--registry");

        sandbox.run(&format!("encode {blocks} --profile gtnh -o out.bin")).exits(0);
        assert_has(
            finding(&sandbox.json(0, "decode out.bin --profile endlessids"), "handler-unknown"),
            "gregtech:clientmeta",
        );
    }
}

/// The sizes are from the log of a bot on a GT New Horizons server, CnLiser/mineflayer-GTNH.
#[test]
fn gtnh_has_a_real_servers_packet_sizes_and_takes_any_client_metadata() {
    let sandbox = Sandbox::new();
    for (blocks, bytes) in
        [("--block 1,64,1=1:0", 1 + 78), ("--block 1,64,1=1:0 --block 2,64,1=1:0", 2 + 152)]
    {
        let report = sandbox.json(0, &format!("encode {blocks} --profile gtnh"));
        assert_eq!(report["block_packets"][0]["wire_bytes"], bytes);
    }
    let payload = named_payload(&[
        ("minecraft:skylight", vec![0; 2048]),
        ("gregtech:clientmeta", noise(777)),
        ("endlessids:metadata", [vec![0, 0, 0, 1], vec![0; 2048]].concat()),
        ("endlessids:blockid", vec![0; 4 + 4096]),
        ("endlessids:biome", vec![0; 512]),
        ("minecraft:blocklight", vec![0; 2048]),
    ]);
    let deflated = save::zlib(&payload);
    let lengths = [payload.len(), deflated.len()].map(|len| (len as u32).to_be_bytes()).concat();
    sandbox.write("in.bin", frame(0x21, &[&[0; 8], &[1, 0, 1], &lengths, &deflated]));
    let report = sandbox.json(0, "decode in.bin --profile auto");
    assert_eq!((&report["profile"], codes(&report)), (&"gtnh".into(), vec![]));
    assert_eq!(
        rows(&report["handlers"], ["name", "budget", "bytes"])[5],
        json!(["gregtech:clientmeta", 655_360, 777])
    );
}

/// The order is the one that the same bot saw in that server's chunk packets.
#[test]
fn gtnh_sends_gregtechs_slice_last() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.run("encode world --profile gtnh --slices out").exits(0);
    assert!(sandbox.read("out/0.0.bin").ends_with(b"gregtech:clientmeta\0\0\0\0"));
}

#[test]
fn auto_goes_by_the_mod_list_and_else_by_what_is_stored() {
    let cases: [(&[(&str, &str)], _); 5] = [
        (&[("notenoughIDs", "1.4.6")], "neid1"),
        (&[("neid", "1.4.3.4")], "neid1"),
        (&[("neid", "2.1.10")], "neid"),
        (&[("chunkapi", "0.6"), ("endlessids", "1.7")], "endlessids"),
        (&[("endlessids", "1.7"), ("gregtech", "MC1710")], "gtnh"),
    ];
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for (mods, profile) in cases {
        save::write_level(&sandbox.path("world"), &save::level("A", &[], mods, &[]));
        assert_eq!(sandbox.json(0, "encode world --profile auto")["profile"], profile);
    }
    let wide_ids = vec![("Blocks16", save::bytes([0x75, 0x30].repeat(4096)))];
    let sandbox = Sandbox::with_world([Column { section_tags: wide_ids, ..stone(0, 0) }]);
    let report = sandbox.json(0, "encode world --profile auto");
    assert_eq!(
        json!([report["profile"], report["budget"], report["payload_bytes"]]),
        json!(["neid1", 229_632, 8192 + 3 * 2048 + 256])
    );
    sandbox.run("encode world").exits(1).says("`--profile neid1`");
}

#[test]
fn the_safe_budget_is_sixteen_of_the_largest_single_section() {
    let mut column = stone(0, 0);
    (1..4).for_each(|y| column.set([0, 16 * y, 0], 1, 0));
    // Only the section with this block has an `Add` array.
    column.set([0, 0, 0], 300, 0);
    let sandbox = Sandbox::with_world([column]);
    let handler = r#"{name = "z", tag = "Add", per = "section", max_bytes = 1024}"#;
    sandbox.write("r.toml", format!("extends = \"chunkapi\"\nhandler = [{handler}]"));
    let report = sandbox.json(1, "audit world --budget --registry r.toml");
    assert_eq!(rows(&report["handlers"], ["peak_bytes", "safe_budget"])[5], json!([2048, 32_768]));
}

#[test]
fn a_handler_that_never_finds_its_tag_is_told_the_nearest_paths() {
    let sandbox = modded();
    sandbox.write(
        "r.toml",
        LIGHTING_MOD.replace(r#"path = ["mymod", "heat", "Heat"]"#, r#"tag = "heat""#),
    );
    for command in ["audit", "encode"] {
        let run = sandbox.run(&format!("{command} world --registry r.toml")).exits(0);
        run.says(r#"The nearest that exist are `path = ["mymod", "heat", "Heat"]` per section"#);
    }
}

#[test]
fn errors_in_the_later_keys_name_their_line() {
    let sandbox = Sandbox::new();
    for (from, to, message) in [
        (
            "minecraft:skylight",
            "skylight",
            ":3: there is no handler \"skylight\" to disable; there are",
        ),
        ("chunkapi", "neid1", ":3: the neid1 profile has no framing"),
        (
            "order = 1000",
            "tag = \"Heat\"",
            ":5: the handler a:heat needs exactly one of `tag`, `path`, `bytes` and `opaque = \
             true`",
        ),
        (r#""mymod", "heat", "Heat""#, "", ":5: the handler a:heat has an empty tag or path"),
        ("bytes = 4", "bytes = -4", ":20: invalid value"),
    ] {
        sandbox.write("r.toml", LIGHTING_MOD.replace(from, to));
        sandbox.run("audit --budget --registry r.toml").exits(2).says(&format!("r.toml{message}"));
    }
}

#[test]
fn golden_files_keep_the_later_keys_in_version_2() {
    let sandbox = modded();
    sandbox.run("golden write world --registry r.toml -o w.golden").exits(0);
    assert!(sandbox.read_text("w.golden").starts_with("chunkpkt-golden 2\n"));
    sandbox.run("golden check world w.golden").exits(0);
    sandbox.run("golden write world --like w.golden -o again.golden").exits(0);
    assert_eq!(sandbox.read_text("again.golden"), sandbox.read_text("w.golden"));
    sandbox.write("r.toml", LIGHTING_MOD.replace("bytes = 4", "bytes = 2"));
    sandbox
        .run("golden check world w.golden --registry r.toml")
        .exits(1)
        .says("and are b:fluids (2 bytes)");
}
