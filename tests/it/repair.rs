//! `repair`: each mend, read back with fastanvil and fastnbt.

mod advice;
mod applying;
mod backups;
mod crashes;
mod drill;
mod level;
mod losses;
mod own_data;
mod requests;

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use fastnbt::Value;
use serde_json::json;

use crate::support::*;

const REGION: &str = "world/region/r.0.0.mca";

/// The NBT of each slot that fastanvil and fastnbt can read, and how many they cannot.
fn read_by_others(file: &[u8]) -> (BTreeMap<[i32; 2], Vec<u8>>, usize) {
    let mut region = fastanvil::Region::from_stream(Cursor::new(file)).unwrap();
    let (mut chunks, mut failed) = (BTreeMap::new(), 0);
    for (x, z) in (0..1024).map(|slot| (slot % 32, slot / 32)) {
        match region.read_chunk(x, z) {
            Ok(None) => {}
            Ok(Some(nbt)) if fastnbt::from_bytes::<Value>(&nbt).is_ok() => {
                chunks.insert([x as i32, z as i32], nbt);
            }
            _ => failed += 1,
        }
    }
    (chunks, failed)
}

/// Repairs `world`, and copies the patch over it.
#[track_caller]
fn mend(sandbox: &Sandbox, code: i32, options: &str) -> serde_json::Value {
    let before = files_below(&sandbox.path("world"));
    let report = sandbox.json(code, &format!("repair world {options} -o patch"));
    assert!(before == files_below(&sandbox.path("world")), "the world was written to");
    sandbox.copy_over(&sandbox.path("patch"), "world");
    std::fs::remove_dir_all(sandbox.path("patch")).unwrap();
    report
}

/// Runs a finding's command, which must only print a plan, and then the command that the plan ends
/// with. Returns the last report.
#[track_caller]
fn carry_out(sandbox: &Sandbox, command: &str) -> serde_json::Value {
    let report_of = |command: &str| {
        let run =
            sandbox.run(&format!("{} --format json", command.strip_prefix("chunkpkt ").unwrap()));
        assert!(run.code < 2, "{command}: {}", run.stderr);
        serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()
    };
    let plan = report_of(command);
    assert!(plan["undo"].is_null() && plan["output"].is_null(), "{command}");
    plan["apply"].as_str().map_or(plan.clone(), report_of)
}

#[track_caller]
fn assert_holds(sandbox: &Sandbox, columns: &[Column]) {
    let expected = columns.iter().map(|column| (column.pos, column.nbt())).collect();
    assert!(read_by_others(&sandbox.read(REGION)) == (expected, 0));
}

fn actions(report: &serde_json::Value) -> Vec<&str> {
    let actions = report["actions"].as_array().unwrap().iter();
    actions.map(|action| action["action"].as_str().unwrap()).collect()
}

fn saved_at(tick: i64, x: i32) -> Column {
    let mods_own = ("ModData", save::bytes(noise(40)));
    Column { level_tags: vec![("LastUpdate", Value::Long(tick)), mods_own], ..stone(x, 0) }
}

/// A region of these records from slot 0,0 on, with `unlisted` in free sectors after them.
fn region_with(records: Vec<Vec<u8>>, unlisted: &[Column]) -> Vec<u8> {
    let mut file = save::region((0..).zip(records).map(|(x, record)| ([x, 0], record)));
    for column in unlisted {
        file.extend(column.record());
        file.resize(file.len().next_multiple_of(4096), 0);
    }
    file
}

/// A `.dat` file, read by fastnbt.
fn read_dat(sandbox: &Sandbox, name: &str) -> Value {
    let mut nbt = Vec::new();
    flate2::read::GzDecoder::new(&sandbox.read(name)[..]).read_to_end(&mut nbt).unwrap();
    fastnbt::from_bytes(&nbt).unwrap()
}

fn write_dat(sandbox: &Sandbox, name: &str, root: &Value) {
    sandbox.write(name, save::gzip(&save::nbt(root)));
}

/// `root` with the tag at `path` set.
fn with_tag(mut root: Value, path: &[&str], value: Value) -> Value {
    let mut tag = &mut root;
    for &name in path {
        let Value::Compound(entries) = tag else { panic!("{name} is in no compound") };
        tag = entries.entry(name.into()).or_insert(Value::Byte(0));
    }
    *tag = value;
    root
}

/// The level of [`modded_world`], with a seed and a tick count.
fn level_of(seed: i64, time: i64) -> Value {
    let level = with_tag(modded_level(&[]), &["Data", "RandomSeed"], Value::Long(seed));
    with_tag(level, &["Data", "Time"], Value::Long(time))
}

fn broken() -> Vec<u8> {
    save::record(2, &noise(99))
}

#[test]
fn a_healthy_world_has_nothing_to_mend_and_a_deleted_chunk_stays_deleted() {
    let sandbox = modded_world([]);
    sandbox.write(REGION, region_with(vec![stone(0, 0).record()], &[stone(1, 0)]));
    assert_eq!(actions(&mend(&sandbox, 0, "")), [""; 0]);
    sandbox.write(REGION, region_with(vec![stone(0, 0).record(), broken()], &[stone(2, 0)]));
    assert_eq!(actions(&mend(&sandbox, 1, "")), [""; 0]);
    assert_eq!(actions(&mend(&sandbox, 0, "--drop-lost")), ["drop-chunk"]);
    assert_holds(&sandbox, &[stone(0, 0)]);
}

#[test]
fn a_lost_header_is_rebuilt_from_the_newest_record_of_each_slot() {
    let sandbox = modded_world([]);
    let records = [saved_at(5, 0), saved_at(9, 0), saved_at(7, 0), saved_at(1, 1)];
    sandbox.write(REGION, region_with(vec![], &records));
    assert_eq!(actions(&mend(&sandbox, 0, "")), ["rebuild-header"]);
    assert_holds(&sandbox, &[saved_at(9, 0), saved_at(1, 1)]);
}

#[test]
fn a_lost_header_names_the_chunks_that_are_gone_or_older_than_their_timestamps() {
    let sandbox = modded_world([]);
    let records = vec![saved_at(90_000, 0).record(), broken(), broken()];
    let mut file = region_with(records, &[saved_at(5, 1)]);
    file[..4096].fill(0);
    sandbox.write(REGION, file);
    let action = &mend(&sandbox, 0, "")["actions"][0];
    assert_has(action, "No intact copy is left of 1 chunk (2,0)");
    assert_has(action, "Of 1 chunk (1,0), only a copy older than its timestamp");
}

#[test]
fn unlisted_chunks_outlive_a_repair_and_come_back_on_request() {
    let sandbox = modded_world([stone(0, 0), stone(1, 0), stone(2, 0)]);
    let mut file = sandbox.read(REGION);
    file[..8].fill(0);
    sandbox.write(REGION, &file);
    mend(&sandbox, 0, "--remove-block 32,0,0");
    assert!(sandbox.read(REGION)[4096..].starts_with(&file[4096..]));
    assert_eq!(actions(&mend(&sandbox, 0, "--recover-unlisted")), ["relist-chunks"]);
    let (chunks, _) = read_by_others(&sandbox.read(REGION));
    assert!(chunks[&[0, 0]] == stone(0, 0).nbt() && chunks[&[1, 0]] == stone(1, 0).nbt());
}

#[test]
fn an_unaligned_file_is_padded_and_only_what_the_game_zeroed_is_listed_again() {
    let columns = [0, 1, 2, 3].map(|x| stone(x, 0));
    for (zeroed, expected) in [(0..0, &columns[..]), (0..12, &columns[..]), (0..4, &columns[1..])] {
        let sandbox = modded_world(columns.clone());
        let mut file = [sandbox.read(REGION), vec![0; 12]].concat();
        file[zeroed].fill(0);
        sandbox.write(REGION, file);
        assert_eq!(actions(&mend(&sandbox, 0, "")), ["pad-file"]);
        assert_eq!(sandbox.read(REGION).len() % 4096, 0);
        assert_holds(&sandbox, expected);
    }
}

#[test]
fn chunks_that_a_dropped_byte_has_shifted_are_found() {
    let columns = [stone(0, 0), stone(1, 0), stone(2, 0)];
    let sandbox = modded_world(columns.clone());
    let mut file = sandbox.read(REGION);
    file.remove(3 * 4096 - 1);
    sandbox.write(REGION, file);
    mend(&sandbox, 0, "");
    assert_holds(&sandbox, &columns);
}

#[test]
fn a_renamed_region_is_to_be_renamed_and_what_is_no_region_is_never_emptied() {
    let sandbox = modded_world([]);
    let elsewhere = save::region([32, 33].map(|x| ([x, 0], stone(x, 0).record())));
    let without_header = [&[0; 8192], &elsewhere[8192..]].concat();
    for file in [&elsewhere, &without_header] {
        sandbox.write(REGION, file);
        let report = mend(&sandbox, 1, "--drop-lost --salvage");
        assert_eq!(actions(&report), [""; 0]);
        assert_has(&report["notes"], "rename it to r.1.0.mca");
        assert!(sandbox.json(1, "doctor world")["findings"][0]["command"].is_null());
    }
    let later = save::nbt(&save::compound([("DataVersion", Value::Int(3465))]));
    let later = region_with(vec![save::record(2, &save::zlib(&later)), broken()], &[]);
    for file in [save::gzip(&elsewhere), sandbox.read("world/level.dat"), noise(20_000), later] {
        sandbox.write(REGION, file);
        let run = sandbox.run("repair world --drop-lost --salvage --format json");
        let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        assert!(run.code > 0 && actions(&report).is_empty(), "{report}");
    }
}

#[test]
fn a_damaged_chunk_gets_the_newest_copy_of_the_file_and_all_backups() {
    let sandbox = modded_world([]);
    let records = vec![broken(), broken(), saved_at(100_000, 2).record()];
    sandbox.write(REGION, region_with(records, &[saved_at(50, 0), saved_at(50, 1)]));
    for (backup, ticks) in [("old", [10, 60]), ("new", [40, 76_000])] {
        sandbox.dimension(backup, [saved_at(ticks[0], 0), saved_at(ticks[1], 1), saved_at(1, 2)]);
        save::write_level(&sandbox.path(backup), &modded_level(&[]));
    }
    let stamps = sandbox.read(REGION)[4096..8192].to_vec();
    let report = mend(&sandbox, 0, "--from old --from new");
    assert_holds(&sandbox, &[saved_at(50, 0), saved_at(76_000, 1), saved_at(100_000, 2)]);
    assert_has(&report["actions"][1], "20 minutes");
    assert_eq!(sandbox.read(REGION)[4096..8192], stamps);
}

#[test]
fn a_backups_chunk_is_refused_only_if_its_own_ids_mean_something_else() {
    let mut modded = stone(1, 0);
    modded.set([0, 0, 0], MACHINE, 0);
    let sandbox = modded_world([]);
    sandbox.write(REGION, region_with(vec![broken(), broken()], &[]));
    sandbox.dimension("backup", [stone(0, 0), modded]);
    let other_map = save::level("Test", &[("Other:ore", MACHINE)], &[], &[]);
    save::write_level(&sandbox.path("backup"), &other_map);
    let report = mend(&sandbox, 1, "--from backup");
    assert_eq!(rows(&report["actions"], ["chunk"]), json!([[{"x": 0, "z": 0}]]));
    assert_has(finding(&report, "id-map-differs"), "Other:ore");

    // Advice to drop a chunk that no backup has would drop the refused one too.
    sandbox.write(REGION, region_with(vec![stone(0, 0).record(), broken(), broken()], &[]));
    let report = sandbox.json(1, "doctor world --from backup");
    assert!(finding(&report, "chunk-damaged")["command"].is_null(), "{report}");
}

/// A chunk with a chest, a pig and a pending tick.
fn furnished(x: i32) -> Column {
    let mut column = saved_at(1, x);
    column.add_tile("Chest", [16 * x + 1, 2, 3], [("Mod", save::text("kept"))]);
    column.entities.push(save::entity("Pig", [f64::from(16 * x) + 0.25, 20.0, 1.0]));
    let tick = [("i", 8), ("x", 16 * x + 5), ("y", 1), ("z", 1)];
    let tick = save::compound(tick.map(|(name, value)| (name, Value::Int(value))));
    column.level_tags.push(("TileTicks", Value::List(vec![tick])));
    column
}

#[test]
fn contents_that_fit_the_slot_stay_in_place_when_a_chunk_is_relocated() {
    for damaged_x in [1, -32_512, i32::MIN] {
        let sandbox = modded_world([]);
        let damaged = Column { pos: [damaged_x, 0], ..furnished(0) };
        sandbox.write(REGION, region_with(vec![damaged.record()], &[]));
        assert_eq!(actions(&mend(&sandbox, 0, "--relocate")), ["relocate-chunk"]);
        assert_holds(&sandbox, &[furnished(0)]);
    }
}

#[test]
fn a_relocated_chunk_takes_its_contents_along() {
    let sandbox = modded_world([]);
    sandbox.write(REGION, region_with(vec![furnished(-40).record()], &[]));
    sandbox.run("repair world").exits(1).says("--relocate");
    assert_eq!(actions(&mend(&sandbox, 0, "--relocate")), ["relocate-chunk"]);
    assert_holds(&sandbox, &[furnished(0)]);
}

#[test]
fn removals_change_nothing_else_in_any_layout() {
    let layouts =
        [(Layout::Vanilla, 4000), (Layout::NotEnoughIds, 30_000), (Layout::EndlessIds, 1 << 20)];
    for (layout, id) in layouts {
        let mut clean = Column { layout, ..saved_at(1, 0) };
        clean.set([3, 2, 3], id, 9);
        clean.set([2, 2, 3], 0, 0);
        clean.add_tile("Kept", [3, 2, 3], []);
        clean.entities.push(save::entity("Cow", [1.0; 3]));
        let mut sick = clean.clone();
        sick.set([2, 2, 3], id, 9);
        sick.add_tile("Asked", [2, 2, 3], []);
        sick.add_tile("Outside", [99, 2, 3], []);
        sick.entities.extend([save::entity("Item", [1.0; 3]), save::entity("Cow", [f64::NAN; 3])]);
        let neighbour =
            Column { entities: vec![save::entity("Item", [17.0, 1.0, 1.0])], ..stone(1, 0) };

        let sandbox = Sandbox::with_world([sick, neighbour.clone()]);
        mend(&sandbox, 0, "--remove-block 2,2,3 --remove-entities item --chunk 0,0");
        assert_holds(&sandbox, &[clean, neighbour]);
    }
}

#[test]
fn ticks_are_cleared_and_other_compression_becomes_zlib() {
    let busy = Column { level_tags: vec![ticks(8, 2000)], ..stone(0, 0) };
    let sandbox = modded_world([]);
    sandbox
        .write(REGION, region_with(vec![busy.record(), save::record(3, &stone(1, 0).nbt())], &[]));
    assert_eq!(
        actions(&mend(&sandbox, 0, "--clear-ticks --chunk 0,0")),
        ["recompress", "clear-ticks"]
    );
    assert_eq!(codes(&sandbox.json(0, "doctor world")), [""; 0]);
    assert!(read_by_others(&sandbox.read(REGION)).0[&[1, 0]] == stone(1, 0).nbt());
}

#[test]
fn an_oversized_chunk_stays_whole_and_the_report_says_what_it_needs() {
    let huge = Column { level_tags: vec![("Blob", save::bytes(noise(1_100_000)))], ..stone(0, 0) };
    let sandbox = modded_world([]);
    let records = vec![save::record(3, &huge.nbt()), broken(), stone(2, 0).record()];
    sandbox.write(REGION, region_with(records, &[stone(1, 0)]));
    assert_has(&mend(&sandbox, 0, "")["actions"], "needs Hodgepodge");
    assert_holds(&sandbox, &[huge, stone(1, 0), stone(2, 0)]);
}

#[test]
fn restore_never_replaces_a_file_that_was_not_read() {
    let sandbox = Sandbox::with_world([saved_at(9, 0), saved_at(9, 32), saved_at(9, 33)]);
    sandbox.dimension("backup", [0, 32, 64].map(|x| saved_at(1, x)));
    let line = format!("repair {REGION} --from backup --restore --chunk 32,0 -o patch");
    sandbox.run(&line).exits(2).says("another region file");

    let report = mend(&sandbox, 0, "--from backup --restore --chunk 0,0 --chunk 64,0");
    let files = json!([["region/r.0.0.mca", false], ["region/r.2.0.mca", true]]);
    assert_eq!(rows(&report["files"], ["file", "is_new"]), files);
    assert_holds(&sandbox, &[saved_at(1, 0)]);
    sandbox
        .run("repair world --from backup --restore --chunk 5,5")
        .exits(2)
        .says("nor a backup has");
}

#[test]
fn the_output_is_a_new_or_empty_folder_outside_every_input() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.write("full/note.txt", "mine");
    let before = files_below(&sandbox.path(""));
    let cases = [
        ("fixtures/sick/world/patch", "is an input"),
        ("fixtures/sick/backup/patch", "is an input"),
        ("full", "not an empty folder"),
        ("missing/patch", "is not there"),
    ];
    for (output, cause) in cases {
        let line = format!("repair fixtures/sick/world --from fixtures/sick/backup -o {output}");
        sandbox.run(&line).exits(2).says(cause);
    }
    sandbox.run("repair fixtures/sick/world").exits(1).says("Nothing was written");
    assert!(before == files_below(&sandbox.path("")));
}

#[cfg(target_os = "linux")]
fn drafts(sandbox: &Sandbox) -> Vec<std::ffi::OsString> {
    let names = sandbox.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name != "world").collect()
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_or_an_interrupt_leaves_no_output() {
    let sandbox = Sandbox::new();
    let lost = region_with(vec![], &Vec::from_iter((0..32).map(|x| stone(x, 0))));
    sandbox.write(REGION, &lost);
    sandbox.run_under("ulimit -f 64", "repair world -o patch").exits(2).says("cannot write");
    assert_eq!(drafts(&sandbox), [""; 0]);

    // Enough work that the run is still going when its folder is seen.
    (1..400).for_each(|x| sandbox.write(&format!("world/DIM{x}/region/r.0.0.mca"), &lost));
    let mut child = sandbox.command("repair world -o patch --quiet").spawn().unwrap();
    while drafts(&sandbox).iter().all(|draft| {
        sandbox.path("").join(draft).read_dir().map_or(true, |mut it| it.next().is_none())
    }) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    let kill = format!("kill -TERM {}", child.id());
    Run::of(std::process::Command::new("sh").args(["-c", &kill])).exits(0);
    assert!(!child.wait().unwrap().success());
    assert_eq!(drafts(&sandbox), [""; 0]);
}
