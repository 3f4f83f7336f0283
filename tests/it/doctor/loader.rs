//! One fault in each chunk, and what the game's loader does with it.

use fastnbt::{IntArray, LongArray, Value};

use crate::support::*;

const CRASH: Option<&str> = Some("crash");
const GENERATED_ANEW: Option<&str> = Some("lost-work");
const GARBLED: Option<&str> = Some("unplayable");
const LOADS: Option<&str> = None;

/// Large enough that its end is not inflated in the game's first read.
fn sound() -> Column {
    Column { level_tags: vec![("Extra", save::bytes(noise(3000)))], ..stone(0, 0) }
}

fn stored(nbt: &[u8]) -> Vec<u8> {
    save::record(2, &save::zlib(nbt))
}

fn with_section_tag(name: &'static str, value: Value) -> Vec<u8> {
    Column { section_tags: vec![(name, value)], ..sound() }.record()
}

fn with_level_tag(name: &'static str, value: Value) -> Vec<u8> {
    Column { level_tags: vec![(name, value)], ..sound() }.record()
}

/// With an entry that no NBT library would write, last in `Level`.
fn with_raw_entry(entry: &[u8]) -> Vec<u8> {
    let nbt = sound().nbt();
    stored(&[&nbt[..nbt.len() - 2], entry, &[0, 0]].concat())
}

fn renamed(from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut nbt = sound().nbt();
    let at = nbt.windows(from.len()).position(|window| window == from).unwrap();
    nbt[at..][..to.len()].copy_from_slice(to);
    stored(&nbt)
}

fn flipped(mut data: Vec<u8>, from_the_end: usize) -> Vec<u8> {
    let index = data.len() - from_the_end;
    data[index] ^= 1;
    data
}

fn zeros(len: usize) -> Value {
    save::bytes(vec![0; len])
}

fn heights(len: usize) -> Value {
    Value::IntArray(IntArray::new(vec![16; len]))
}

/// The effects of the errors in a world with this file in `folder`.
fn effects(folder: &str, file: Vec<u8>) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("{folder}/region/r.0.0.mca"), file);
    let report: serde_json::Value =
        serde_json::from_str(&sandbox.run("doctor world --format json").stdout).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let errors = findings.filter(|finding| finding["level"] == "error");
    errors.map(|finding| finding["effect"].as_str().unwrap_or("none").to_owned()).collect()
}

#[track_caller]
fn assert_outcomes(folder: &str, cases: Vec<(&str, Vec<u8>, Option<&str>)>) {
    for (what, record, outcome) in cases {
        let file = save::region([([0, 0], record)]);
        assert_eq!(effects(folder, file), Vec::from_iter(outcome), "{what}");
    }
}

#[test]
fn a_fault_in_the_stream_crashes_unless_the_game_meets_it_first_or_never() {
    let nbt = sound().nbt();
    let (zlib, gzip) = (save::zlib(&nbt), save::gzip(&nbt));
    let cases = vec![
        ("no checksum", save::record(2, &zlib[..zlib.len() - 4]), LOADS),
        ("a wrong gzip checksum", save::record(1, &flipped(gzip.clone(), 6)), LOADS),
        ("a wrong zlib checksum", save::record(2, &flipped(zlib.clone(), 1)), CRASH),
        ("cut off late", save::record(2, &zlib[..zlib.len() - 40]), CRASH),
        ("cut off at once", save::record(2, &zlib[..2]), GENERATED_ANEW),
        ("a wrong header", save::record(2, &flipped(zlib.clone(), zlib.len())), GENERATED_ANEW),
        ("gzip marked as zlib", save::record(2, &gzip), GENERATED_ANEW),
        ("zlib marked as gzip", save::record(1, &zlib), GENERATED_ANEW),
        ("not compressed", save::record(3, &nbt), GENERATED_ANEW),
        ("not compressed, and cut off", save::record(3, &nbt[..900]), GENERATED_ANEW),
    ];
    assert_outcomes("world", cases);
}

#[test]
fn nbt_is_read_as_the_game_reads_it() {
    let long_array = Value::LongArray(LongArray::new(vec![1]));
    let cases = vec![
        ("cut off", stored(&sound().nbt()[..5000]), CRASH),
        ("the root is a byte", stored(b"\x01\0\0\x07"), GENERATED_ANEW),
        ("a long array", with_level_tag("Longs", long_array), CRASH),
        ("an empty list of long arrays", with_raw_entry(b"\x09\0\x01a\x0c\0\0\0\0"), LOADS),
        ("a list of negative length", with_raw_entry(b"\x09\0\x01a\x01\xff\xff\xff\xff"), LOADS),
        ("a list of End tags", with_raw_entry(b"\x09\0\x01a\0\0\0\0\x03"), LOADS),
        ("an array of negative length", with_raw_entry(b"\x07\0\x01a\xff\xff\xff\xff"), CRASH),
        ("a second Sections", with_raw_entry(b"\x08\0\x08Sections\0\0"), GENERATED_ANEW),
        ("no Level", renamed(b"Level", b"X"), GENERATED_ANEW),
    ];
    assert_outcomes("world", cases);
}

#[test]
fn a_short_array_crashes_and_a_long_one_garbles_if_it_is_sent() {
    let two_faults = [("Blocks", zeros(5000)), ("Data", zeros(1))];
    let cases = vec![
        ("short Data", with_section_tag("Data", zeros(100)), CRASH),
        ("long Data", with_section_tag("Data", zeros(3000)), GARBLED),
        ("long and short", Column { section_tags: two_faults.into(), ..sound() }.record(), CRASH),
        ("long SkyLight", with_section_tag("SkyLight", zeros(3000)), GARBLED),
        ("SkyLight of text", with_section_tag("SkyLight", save::text("")), CRASH),
        ("Add of text", with_section_tag("Add", save::text("")), LOADS),
        ("Biomes of text", with_level_tag("Biomes", save::text("")), LOADS),
        ("long Biomes", with_level_tag("Biomes", zeros(300)), GARBLED),
        ("long HeightMap", with_level_tag("HeightMap", heights(300)), LOADS),
        ("short HeightMap", with_level_tag("HeightMap", heights(200)), CRASH),
        ("no Y", renamed(b"\x01\0\x01Y", b"\x01\0\x01y"), LOADS),
        ("Y of 16", with_section_tag("Y", Value::Byte(16)), CRASH),
    ];
    assert_outcomes("world", cases);
}

#[test]
fn sky_light_does_not_matter_without_a_sky() {
    let faults = [zeros(0), zeros(3000), save::text("")];
    let cases = faults.map(|value| ("SkyLight", with_section_tag("SkyLight", value), LOADS));
    assert_outcomes("world/DIM-1", cases.into());
}

#[test]
fn an_entry_that_claims_sectors_past_the_end_makes_a_whole_chunk_missing() {
    let mut file = save::region([([0, 0], sound().record())]);
    assert_eq!(effects("world", file.clone()), [""; 0]);
    file[3] += 1;
    assert_eq!(effects("world", file), ["lost-work"]);
}

#[test]
fn every_command_reads_what_the_game_loads() {
    let zlib = save::zlib(&sound().nbt());
    let sandbox = Sandbox::with_record(save::record(2, &zlib[..zlib.len() - 4]));
    assert_eq!(sandbox.json(0, "audit r.0.0.mca")["chunks"], 2);
    assert_eq!(sandbox.json(0, "find block stone r.0.0.mca")["count"], 2 * 4096);
}
