//! Finding worlds, and what odd input gets.

use chunkpkt::{ChunkPos, Input};
use fastnbt::{IntArray, Value};

use crate::support::*;

/// A registry whose handler sends the tag `a`, however large it is.
const SENDS_A: &str =
    "extends = 'chunkapi'\n[[handler]]\nname = 'a'\ntag = 'a'\nper = 'chunk'\nmax_bytes = 50000000";

fn with_level_tag(name: &'static str, value: Value) -> Vec<u8> {
    Column { level_tags: vec![(name, value)], ..stone(0, 0) }.record()
}

fn with_section_tag(name: &'static str, value: Value) -> Vec<u8> {
    Column { section_tags: vec![(name, value)], ..stone(0, 0) }.record()
}

/// A chunk with these raw bytes as the last entry of `Level`.
fn with_raw_tag(tag: &[u8]) -> Vec<u8> {
    let nbt = stone(0, 0).nbt();
    save::record(2, &save::zlib(&[&nbt[..nbt.len() - 2], tag, &[0, 0]].concat()))
}

/// A chunk with a byte array `a` of this length.
fn with_zeros(len: usize) -> Vec<u8> {
    with_raw_tag(&[&b"\x07\0\x01a"[..], &(len as u32).to_be_bytes(), &vec![0; len]].concat())
}

fn lz4(data: &[u8]) -> Vec<u8> {
    let block = |token: u8, packed: &[u8], raw: &[u8]| {
        let checksum = if raw.is_empty() {
            0
        } else {
            twox_hash::XxHash32::oneshot(0x9747_b28c, raw) & 0x0fff_ffff
        };
        [
            &b"LZ4Block"[..],
            &[token],
            [packed.len() as u32, raw.len() as u32, checksum].map(u32::to_le_bytes).as_flattened(),
            packed,
        ]
        .concat()
    };
    let (head, tail) = data.split_at(100);
    [block(0x16, head, head), block(0x26, &lz4_flex::compress(tail), tail), block(0x16, &[], &[])]
        .concat()
}

fn dimensions(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let report = sandbox.json(0, &format!("audit {line}"));
    let describe = |d: &serde_json::Value| {
        format!("{} {} {} {}", d["name"], d["chunks"], d["sky"], d["sky_reason"]).replace('"', "")
    };
    report["dimensions"].as_array().unwrap().iter().map(describe).collect()
}

fn dark(x: i32, z: i32) -> Column {
    Column { section_tags: vec![("SkyLight", save::bytes([0; 2048]))], ..stone(x, z) }
}

#[test]
fn every_compression_gives_the_same_chunk() {
    let nbt = stone(0, 0).nbt();
    for (scheme, data) in
        [(1, save::gzip(&nbt)), (2, save::zlib(&nbt)), (3, nbt.clone()), (4, lz4(&nbt))]
    {
        for record in [save::record(scheme, &data), save::record(scheme + 128, &[])] {
            let sandbox = Sandbox::with_record(record);
            sandbox.write("c.0.0.mcc", &data);
            sandbox.dimension("clean", [stone(0, 0), stone(1, 0)]);
            sandbox.run("diff r.0.0.mca clean").exits(0).says("No difference in the 2 chunks");
        }
    }
}

#[test]
fn one_damaged_chunk_names_its_cause_and_costs_no_other() {
    let (good, nbt) = (stone(0, 0).record(), stone(0, 0).nbt());
    let flipped = |mut data: Vec<u8>, at: usize| {
        data[at] ^= 1;
        data
    };
    let cases = [
        (flipped(good.clone(), good.len() - 1), "fails its checksum"),
        (save::record(2, &good[5..60]), "cut off after 55 bytes"),
        (save::record(4, &flipped(lz4(&nbt), 50)), "fails its checksum"),
        (save::record(9, &good[5..]), "unknown compression type 9"),
        (save::record(130, &[]), "should be in c.0.0.mcc"),
        ([&[0x7f, 0xff, 0xff, 0xff], &good[4..]].concat(), "past the end of the file"),
        (vec![0; 5], "its length is 0"),
        (save::record(3, &nbt[..5000]), "malformed NBT"),
        (save::record(3, b"\x0a\0\0\0"), "no Level tag"),
        (with_section_tag("Blocks", save::bytes([1; 100])), "Blocks holds 100 values, not 4096"),
        (with_section_tag("Y", Value::Byte(16)), "Y is 16"),
        (with_level_tag("Biomes", save::bytes([1; 3])), "Biomes holds 3 values"),
        (with_raw_tag(b"\x09\0\x01a\0\x7f\0\0\0"), "impossible length"),
        (with_raw_tag(b"\x0b\0\x01a\x7f\xff\xff\xff"), "impossible length"),
        (with_raw_tag(&b"\x0a\0\x01a".repeat(200_000)), "limit of 512"),
    ];
    for (record, cause) in cases {
        let report = Sandbox::with_record(record).json(1, "audit r.0.0.mca");
        let place = &finding(&report, "chunk-damaged")["places"][0];
        assert_eq!(
            (&report["chunks"], &place["file"], &place["chunk"]["x"]),
            (&1.into(), &"r.0.0.mca".into(), &0.into())
        );
        assert_has(&place["detail"], cause);
    }
}

#[test]
fn a_chunk_may_outgrow_the_reused_buffer_but_not_the_limit() {
    assert_eq!(Sandbox::with_record(with_zeros(9 << 20)).json(0, "audit r.0.0.mca")["chunks"], 2);
    Sandbox::with_record(with_zeros(256 << 20))
        .run("audit r.0.0.mca")
        .exits(1)
        .says("limit of 256 MiB");
}

#[cfg(target_os = "linux")]
#[test]
fn huge_chunks_cost_the_memory_of_one_however_many_threads_there_are() {
    let huge = with_zeros(40 << 20);
    let (sandbox, small) = (Sandbox::new(), stone(0, 0).record());
    let records = (0..720)
        .map(|slot| ([slot % 32, slot / 32], if slot % 60 == 0 { &huge } else { &small }.clone()));
    sandbox.write("r.0.0.mca", save::region(records));
    sandbox.write("r.toml", SENDS_A);
    for line in ["audit r.0.0.mca --registry r.toml", "diff r.0.0.mca r.0.0.mca"] {
        sandbox
            .run_under("ulimit -d 400000", &format!("{line} --threads 12"))
            .exits(0)
            .says("720 chunks");
    }
}

#[test]
fn a_chunk_whose_handlers_send_more_than_a_packet_takes_costs_no_other() {
    let huge = with_zeros(17 << 20);
    let sandbox = Sandbox::new();
    sandbox.write("r.0.0.mca", save::region([([0, 0], huge), ([1, 0], stone(1, 0).record())]));
    sandbox.write("r.toml", SENDS_A);
    let run = |line: &str| sandbox.run(&format!("{line} --registry r.toml"));
    run("diff r.0.0.mca r.0.0.mca").exits(1).says("past the limit of 16 MiB");
    for job in ["traffic", "encode", "encode --packet bulk"] {
        run(&format!("{job} r.0.0.mca -o out.bin")).exits(1).says("past the limit of 16 MiB");
        run("decode out.bin --against r.0.0.mca").exits(0).says("1 of 1 chunk");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn many_handlers_on_one_large_array_are_refused_within_a_gibibyte() {
    let sandbox = Sandbox::with_record(with_zeros(12 << 20));
    let handlers = (0..200)
        .map(|n| format!("[[handler]]\nname = 'h{n}'\ntag = 'a'\nper = 'chunk'\nmax_bytes = 10\n"));
    sandbox.write("r.toml", format!("extends = 'chunkapi'\n{}", String::from_iter(handlers)));
    for job in ["audit", "compare", "encode", "golden write -o out.golden"] {
        let line = format!("{job} r.0.0.mca --registry r.toml --threads 2");
        sandbox.run_under("ulimit -v 1048576", &line).exits(1).says("past the limit of 16 MiB");
    }
}

#[test]
fn other_formats_are_named_and_never_read_as_air() {
    let root = |entries: Vec<(&str, Value)>| save::record(3, &save::nbt(&save::compound(entries)));
    let ints = |values: &[i32]| Value::IntArray(IntArray::new(values.into()));
    let cases = [
        (
            root(vec![("DataVersion", Value::Int(3465)), ("sections", Value::List(Vec::new()))]),
            "1.13 or later (DataVersion 3465)",
        ),
        (
            root(vec![("DataVersion", Value::Int(3465)), ("Position", ints(&[0, 0]))]),
            "an entities file",
        ),
        (root(vec![("Sections", save::compound([]))]), "a poi file"),
        (with_section_tag("Palette", ints(&[1])), "JustEnoughIDs"),
        (with_level_tag("Blocks", save::bytes([0; 32_768])), "McRegion"),
    ];
    for (record, format) in cases {
        let sandbox = Sandbox::with_record(record);
        assert_has(finding(&sandbox.json(1, "audit r.0.0.mca"), "chunk-unsupported"), format);
        sandbox.run("audit r.0.0.mca --chunk 0,0").exits(2).says(format);
        assert_eq!(sandbox.json(0, "inspect r.0.0.mca")["chunks"], 2);
    }
    let sandbox = Sandbox::new();
    sandbox.write("pocket/level.dat", "");
    sandbox.write("pocket/db/CURRENT", "");
    sandbox.run("audit pocket").exits(2).says("chunk-unsupported").says("Bedrock");
}

#[test]
fn a_file_that_is_no_region_is_told_what_it_seems_to_be() {
    let cases = [
        (b"<!DOCTYPE html>".repeat(900), "an HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "a Git LFS pointer"),
        (save::gzip(&noise(9000)), "gzip data"),
        (noise(9000), "other binary data"),
        (
            save::region([([0, 0], stone(0, 0).record())])[..5000].to_vec(),
            "cut off after 5000 bytes",
        ),
    ];
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for (bytes, seems) in cases {
        sandbox.write("x.mca", bytes);
        sandbox.run("encode x.mca -o out.bin").exits(2).says(seems);
        assert!(!sandbox.path("out.bin").exists());
        assert_eq!(sandbox.json(1, "audit x.mca world")["chunks"], 1);
    }
    for empty in [0, 8192] {
        sandbox.write("x.mca", vec![0; empty]);
        assert_eq!(sandbox.json(0, "audit x.mca")["chunks"], 0);
    }
}

#[test]
fn misplaced_overlapping_and_incomplete_chunks_are_read_with_a_warning() {
    let sandbox = Sandbox::new();
    let mut file = save::region([([0, 0], stone(0, 0).record())]);
    file.copy_within(0..4, 4);
    sandbox.write("r.0.0.mca", &file);
    let report = sandbox.json(0, "audit r.0.0.mca");
    assert_eq!(
        (&report["chunks"], &finding(&report, "sectors-overlap")["count"]),
        (&2.into(), &2.into())
    );
    assert_has(
        finding(&report, "chunk-misplaced"),
        r#""chunk":{"x":1,"z":0},"detail":"it says 0,0""#,
    );

    let only_y =
        with_level_tag("Sections", Value::List(vec![save::compound([("Y", Value::Byte(3))])]));
    assert_has(
        finding(&Sandbox::with_record(only_y).json(0, "audit r.0.0.mca"), "chunk-incomplete"),
        "section 3 has no Blocks",
    );
}

#[test]
fn the_last_section_of_a_height_wins() {
    let section = |id| save::compound([("Y", Value::Byte(0)), ("Blocks", save::bytes([id; 4096]))]);
    let column = Column {
        level_tags: vec![("Sections", Value::List(vec![section(1), section(4)]))],
        ..stone(0, 0)
    };
    assert_eq!(load(&column).block(chunkpkt::BlockPos::default()).id.0, 4);
}

#[test]
fn every_kind_of_path_finds_its_dimensions_and_their_skies() {
    let sandbox = Sandbox::new();
    save::write_level(&sandbox.path("server/world"), &save::level("A", &[], &[], &[]));
    sandbox.dimension("server/world", [dark(0, 0), dark(40, 0)]);
    sandbox.dimension("server/world/DIM-1", [stone(0, 0)]);
    sandbox.dimension("server/world/DIM7", [dark(0, 0)]);
    // Its one island must be found among the void, from any of its files.
    sandbox.dimension(
        "server/world/Sky Land",
        (0..300).map(|x| if x == 277 { stone(x, 0) } else { Column::new(x, 0) }),
    );
    sandbox.dimension("server/world/mod/DIM9", [Column::new(0, 0)]);
    sandbox.dimension("server/backups/old/world", [stone(0, 0)]);
    let region = sandbox.read("server/world/region/r.0.0.mca");
    for stray in ["r.0.0.mca.bak", "r.0.0 (1).mca", "._r.0.0.mca", "r.0.0.mcr"] {
        sandbox.write(&format!("server/world/region/{stray}"), &region);
    }
    sandbox.write("loose/мой.mca", &region);

    let all = [
        "overworld 2 true vanilla",
        "DIM-1 1 false vanilla",
        "DIM7 1 false inferred",
        "DIM9 1 true unknown",
        "Sky Land 300 true inferred",
    ];
    let all = all.map(|row| row.replace("DIM9", "mod/DIM9"));
    for path in [
        "server",
        "server/world",
        "server/world/level.dat",
        "server/world server/world/region server/world/DIM7",
    ] {
        assert_eq!(dimensions(&sandbox, path), all, "{path}");
    }
    let one = [
        ("server/world/region", "overworld 2 true vanilla"),
        ("server/world/DIM-1", "DIM-1 1 false vanilla"),
        ("server --dim -1", "DIM-1 1 false vanilla"),
        ("server --dim nether --sky", "DIM-1 1 true given"),
        ("server --dim 7", "DIM7 1 false inferred"),
        ("server --chunk 40,0", "overworld 1 true vanilla"),
        ("'server/world/Sky Land/region/r.0.0.mca'", "Sky Land 32 true inferred"),
        ("loose", "мой.mca 1 false inferred"),
    ];
    for (line, expected) in one {
        assert_eq!(dimensions(&sandbox, line), [expected], "{line}");
    }
    sandbox
        .run("audit server --dim 5")
        .exits(2)
        .says("no dimension 5; the input has: overworld, DIM-1");
    sandbox.run("encode server -o out.bin").exits(2).says("choose one with --dim");
    assert_has(
        finding(&sandbox.json(0, "encode server --chunk 0,0 --chunk -9,9"), "chunk-absent"),
        r#"{"x":-9,"z":9}"#,
    );
}

#[test]
fn without_a_path_the_world_comes_from_the_environment_or_the_folder() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.dimension("world/DIM1", [stone(0, 0)]);
    sandbox.dimension("other", [stone(0, 0)]);
    sandbox.run("audit").exits(0).says("2 chunks");
    Run::of(sandbox.command("audit").current_dir(sandbox.path("world/DIM1/region")))
        .exits(0)
        .says("2 chunks");
    Run::of(
        sandbox.command("audit").env("CHUNKPKT_WORLD", "other").env("CHUNKPKT_PROFILE", "neid"),
    )
    .says("1 chunk with the neid profile");
    Sandbox::new().run("audit").exits(2).says("no world was given");
}

#[test]
fn dimensions_that_nobody_has_entered_are_not_in_the_way() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    std::fs::create_dir_all(sandbox.path("world/DIM1/region")).unwrap();
    sandbox.run("encode world -o out.bin").exits(0);
    save::write_level(&sandbox.path("new"), &save::level("Just made", &[], &[], &[]));
    sandbox.run("inspect new").exits(0).says("Just made");
}

#[test]
fn a_damaged_level_dat_costs_names_only() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.write("world/level.dat", &save::gzip(&noise(500))[..200]);
    let report = sandbox.json(0, "audit world");
    assert_eq!(report["chunks"], 1);
    assert_has(finding(&report, "names-unavailable"), "cut off");
}

#[test]
fn names_come_from_the_id_maps_of_1_7_10_and_1_12() {
    let ids =
        Value::List(vec![save::compound([("K", save::text("mod:ore")), ("V", Value::Int(300))])]);
    let modern = save::compound([(
        "FML",
        save::compound([(
            "Registries",
            save::compound([("minecraft:blocks", save::compound([("ids", ids)]))]),
        )]),
    )]);
    for level in [modern, save::level("A", &[("mod:ore", 300)], &[], &[])] {
        let sandbox = Sandbox::with_world([stone(0, 0)]);
        save::write_level(&sandbox.path("world"), &level);
        let names = Input::open(sandbox.path("world")).unwrap().dimensions()[0].block_names();
        assert_eq!(["mod:ore", "minecraft:bed"].map(|name| names.id(name).unwrap().0), [300, 26]);
    }
}

#[test]
fn a_chunk_that_a_running_server_has_moved_is_read_from_its_new_place() {
    let sandbox = Sandbox::with_world([stone(0, 0), stone(1, 0)]);
    let input = Input::open(sandbox.path("world")).unwrap();
    let mut reader = input.dimensions()[0].reader();
    assert!(reader.read(ChunkPos::new(0, 0)).unwrap().is_some());

    // The reader has the old header, and the chunk's old sector now holds nonsense.
    let mut grown = stone(1, 0);
    grown.set([0, 99, 0], 4, 0);
    sandbox.write(
        "world/region/r.0.0.mca",
        save::region([
            ([0, 0], stone(0, 0).record()),
            ([2, 0], noise(99)),
            ([1, 0], grown.record()),
        ]),
    );
    assert_eq!(reader.read(ChunkPos::new(1, 0)).unwrap().unwrap().sections().count(), 2);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_a_file_that_cannot_be_opened_costs_no_other() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.dimension("disk/nether", [stone(0, 0)]);
    symlink(sandbox.path("disk/nether"), sandbox.path("world/DIM-1")).unwrap();
    symlink(sandbox.path("world"), sandbox.path("world/loop")).unwrap();
    symlink("gone", sandbox.path("world/region/r.1.0.mca")).unwrap();
    let report = sandbox.json(1, "audit world");
    assert_eq!(report["chunks"], 2);
    assert_has(finding(&report, "chunk-damaged"), "r.1.0.mca");
}

#[test]
fn biomes16_wins_over_biomes_with_its_first_half_and_loses_to_biomes16v2() {
    let old = ("Biomes16", save::bytes((0..=255).chain([9; 256])));
    let biome_in = |layout| {
        let column = Column { layout, level_tags: vec![old.clone()], ..stone(0, 0) };
        load(&column).biome(chunkpkt::BlockPos::new(3, 0, 2))
    };
    assert_eq!([biome_in(Layout::Vanilla), biome_in(Layout::EndlessIds)], [35, 1]);
}
