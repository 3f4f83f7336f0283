//! The eight cases of each chunk: in folders, in golden files and in `diff`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

const HANDLERS: &str = r#"extends = "chunkapi"
[[handler]]
name = "glow"
tag = "Glow"
per = "section"
mask = true
sky = true
max_bytes = 200
[[handler]]
name = "wind"
tag = "Wind"
per = "chunk"
max_bytes = 4
"#;

/// Each case's name, whether it is full, its requested mask, and whether it has a sky.
fn cases() -> Vec<(String, bool, u16, bool)> {
    let packets = [
        ("full", true, 0xffff),
        ("update-5555", false, 0x5555),
        ("update-aaaa", false, 0xaaaa),
        ("unload", true, 0),
    ];
    let with_sky = |ending, has_sky| {
        packets.map(|(name, full, mask)| (format!("{name}{ending}"), full, mask, has_sky))
    };
    [with_sky("", true), with_sky("-no-sky", false)].concat()
}

/// A `world` of two chunks with sections 0 to 2, of which the last is empty; and its `w.golden`.
fn recorded() -> Sandbox {
    let sandbox = Sandbox::with_world([0, 1].map(|x| {
        let mut column = stone(x, 0);
        column.set([0, 16, 0], 1, 0);
        column.set([0, 32, 0], 0, 0);
        column.section_tags.push(("Glow", save::bytes(noise(10))));
        column.level_tags.push(("Wind", save::bytes(noise(4))));
        column
    }));
    sandbox.write("r.toml", HANDLERS);
    sandbox.run("golden write world --registry r.toml --cases -o w.golden").exits(0);
    sandbox
}

/// Writes a case folder as a mod's test would, with the mistake `bug` in its handlers.
fn write_mine(sandbox: &Sandbox, bug: &str) {
    for (case, full, requested, has_sky) in cases() {
        let skips_empty = bug == "skips empty" || full && bug != "sends empty";
        let stored: u16 = if skips_empty { 0b011 } else { 0b111 };
        let mask = if bug == "mask" { stored } else { stored & requested };
        let mut glow = Vec::new();
        if has_sky || bug == "sky" {
            glow = [mask.to_be_bytes().to_vec(), noise(10).repeat(mask.count_ones() as usize)]
                .concat();
        }
        let has_wind =
            bug == "wind in updates" || full && (requested != 0 || bug != "no wind in unloads");
        for x in 0..2 {
            sandbox.write(&format!("mine/{case}/{x}.0.glow.bin"), &glow);
            sandbox.write(&format!("mine/{case}/{x}.0.wind.bin"), noise(4 * usize::from(has_wind)));
        }
    }
}

fn cases_in(list: &Value) -> BTreeSet<&str> {
    list.as_array().unwrap().iter().map(|row| row["case"].as_str().unwrap()).collect()
}

#[test]
fn a_right_handler_passes_and_encode_writes_the_same_files() {
    let sandbox = recorded();
    write_mine(&sandbox, "none");
    sandbox.run("encode world --registry r.toml --slices expected --cases").exits(0);
    for (name, bytes) in files_below(&sandbox.path("mine")) {
        assert_eq!(sandbox.read(&format!("expected/{name}")), bytes, "{name}");
    }
    for subject in ["mine", "expected", "world"] {
        let run = sandbox.run(&format!("golden check {subject} w.golden")).exits(0);
        run.says("2 chunks").says("All eight cases were checked.");
    }
    for sides in ["world mine --like w.golden", "expected world --like w.golden", "mine mine"] {
        sandbox.run(&format!("diff {sides}")).exits(0).says("in all eight cases");
    }
    sandbox.run("golden write world --like w.golden -o again.golden").exits(0);
    assert_eq!(sandbox.read_text("again.golden"), sandbox.read_text("w.golden"));
}

#[test]
fn each_typical_bug_fails_in_its_own_cases_and_the_report_says_what_they_share() {
    let sandbox = recorded();
    for (bug, failing, in_common) in [
        (
            "sky",
            "full-no-sky update-5555-no-sky update-aaaa-no-sky unload-no-sky",
            "only without a sky",
        ),
        (
            "mask",
            "update-5555 update-aaaa unload",
            "only where the mask leaves sections out, and only with a sky",
        ),
        ("sends empty", "full", "only in full packets, and only with a sky"),
        ("skips empty", "update-5555", "only in updates, and only with a sky"),
        ("no wind in unloads", "unload unload-no-sky", "only in unloads"),
        (
            "wind in updates",
            "update-5555 update-aaaa update-5555-no-sky update-aaaa-no-sky",
            "only in updates",
        ),
    ] {
        write_mine(&sandbox, bug);
        for (command, list) in [
            ("golden check mine w.golden", "mismatches"),
            ("diff world mine --like w.golden --limit 1", "differences"),
        ] {
            let report = sandbox.json(1, command);
            assert_eq!(cases_in(&report[list]), BTreeSet::from_iter(failing.split(' ')), "{bug}");
            assert_eq!(report["in_common"], in_common);
            sandbox.run(command).says("2 chunks").says(&format!("It fails {in_common}: "));
        }
    }
}

#[test]
fn a_case_that_the_test_left_out_is_missing() {
    let sandbox = recorded();
    write_mine(&sandbox, "none");
    std::fs::remove_dir_all(sandbox.path("mine/unload")).unwrap();
    std::fs::remove_file(sandbox.path("mine/full-no-sky/1.0.glow.bin")).unwrap();
    assert_eq!(
        rows(&sandbox.json(1, "golden check mine w.golden")["mismatches"], ["x", "case", "status"]),
        json!([[0, "unload", "missing"], [1, "unload", "missing"], [1, "full-no-sky", "missing"]])
    );
    sandbox.run("diff world mine --like w.golden").exits(1).says("case unload: no file");
    sandbox.run("golden check mine/full w.golden").exits(1).says("a folder for none of them");
}

#[test]
fn full_packets_alone_are_never_taken_for_all_cases() {
    let sandbox = recorded();
    write_mine(&sandbox, "none");
    sandbox.run("encode world --registry r.toml -o sent.bin").exits(0);
    sandbox.run("golden write world --registry r.toml -o full.golden").exits(0);
    for files in ["sent.bin w.golden", "mine/full full.golden", "world full.golden"] {
        sandbox
            .run(&format!("golden check {files}"))
            .exits(0)
            .says("Only full packets were checked.");
    }
    sandbox.run("golden check mine full.golden").exits(2).says("records only full packets");
    for other in ["sent.bin", "mine/full"] {
        sandbox
            .run(&format!("diff {other} mine --like w.golden"))
            .exits(2)
            .says("its folder `full`");
    }
}

#[test]
fn a_world_fails_on_a_change_that_only_an_update_sends_or_on_another_sky() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.run("golden write world/region/r.0.0.mca --cases -o w.golden").exits(0);
    let mut column = stone(0, 0);
    column.set([0, 16, 0], 0, 0);
    sandbox.dimension("changed", [column]);
    let report = sandbox.json(1, "golden check changed w.golden");
    assert_eq!(report["failing_cases"], json!(["update-aaaa", "update-aaaa-no-sky"]));
    sandbox.run("encode world --no-sky -o sent.bin").exits(0);
    sandbox.run("golden check sent.bin w.golden").exits(1).says("skylight (-2,048 bytes)");
}

#[test]
fn a_folder_with_a_world_that_is_named_like_a_case_is_no_case_folder() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.dimension("backups/full", [stone(0, 0)]);
    sandbox.run("diff backups world").exits(0).says("1 chunk");
}

#[test]
fn recording_says_what_the_chunks_leave_untested() {
    let sandbox = recorded();
    let untested = |world: &str| {
        let line = format!("golden write {world} --registry r.toml --cases -o new.golden");
        sandbox.json(0, &line)["untested"].clone()
    };
    assert_eq!(
        untested("world"),
        json!([
            "There is no section without the array of glow.",
            "There is no chunk without the array of wind."
        ])
    );
    sandbox.dimension("low", [stone(0, 0)]);
    let of_low = untested("low");
    assert_eq!(of_low.as_array().unwrap().len(), 2);
    assert_has(&of_low[0], "no empty section");
    assert_has(&of_low[1], "no section of an odd number");
}

#[test]
fn a_golden_file_that_lacks_a_case_is_refused_at_that_line() {
    let sandbox = recorded();
    let text = sandbox.read_text("w.golden");
    let lines = Vec::from_iter(text.lines());
    for index in (0..lines.len()).filter(|&index| lines[index].starts_with("case")) {
        sandbox.write("cut.golden", [&lines[..index], &lines[index + 1..]].concat().join("\n"));
        sandbox.run("golden check world cut.golden").exits(2).says("cut.golden:");
    }
}

#[test]
fn a_check_of_slices_reports_the_overruns_that_recording_did() {
    let mut column = stone(0, 0);
    column.section_tags.push(("Glow", save::bytes(noise(5000))));
    let sandbox = Sandbox::with_world([column]);
    sandbox.write("r.toml", HANDLERS.replace("chunkapi", "foundation"));
    for (folder, cases) in [("plain", ""), ("cases", "--cases")] {
        sandbox.run(&format!("encode world --registry r.toml --slices {folder} {cases}")).exits(1);
        let written =
            sandbox.json(1, &format!("golden write world --registry r.toml -o w.golden {cases}"));
        let checked = sandbox.json(1, &format!("golden check {folder} w.golden"));
        assert_eq!(checked["mismatches"], json!([]));
        for code in ["handler-over-budget", "client-buffer-overflow"] {
            assert_eq!(finding(&checked, code)["places"], finding(&written, code)["places"]);
        }
    }
}

#[test]
fn the_java_examples_world_and_golden_file_are_what_their_sources_give() {
    let sandbox = Sandbox::with_fixtures();
    super::heat::generate(&sandbox.path("world"));
    assert!(
        files_below(&sandbox.path("world")) == files_below(&project("fixtures/java/tests/world")),
        "run `cargo run --example generate-demo`"
    );
    let line = "golden write world --registry fixtures/java/handlers.toml --cases -o new.golden";
    assert_eq!(sandbox.json(0, line)["untested"], json!([]));
    assert_eq!(
        sandbox.read_text("new.golden"),
        sandbox.read_text("fixtures/java/tests/world.golden")
    );
}
