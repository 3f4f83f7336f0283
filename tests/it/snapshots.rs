//! Whole outputs, against `tests/golden/cli`. `SNAPSHOTS=overwrite` rewrites them; read the diff.

use std::panic::AssertUnwindSafe;

use snapbox::{Assert, Data};

use crate::support::*;

const CASES: &[(&str, &str)] = &[
    ("compare", "compare fixtures/demo --dim nether"),
    ("audit", "audit fixtures/demo --budget --registry fixtures/heat.toml"),
    ("audit-alone", "audit --budget"),
    ("audit-findings", "audit fixtures/demo"),
    ("encode", "encode fixtures/demo --dim nether --profile endlessids"),
    ("decode", "decode blocks.bin --explain"),
    ("structure", "structure 4 70 4 --motor --world fixtures/demo --map --why 6,72,6 --why 7,71,6"),
    ("inspect-world", "inspect fixtures/demo"),
    ("inspect-chunk", "inspect fixtures/demo --chunk 0,0"),
    ("inspect-block", "inspect fixtures/demo --block 7,71,5"),
    ("diff", "diff fixtures/demo blocks.bin --chunk 0,0"),
    ("doctor", "doctor fixtures/sick/world"),
    ("doctor-healthy", "doctor fixtures/demo --top 3 --by tile-entities"),
    ("repair", "repair fixtures/sick/world --from fixtures/sick/backup"),
    ("find-block", "find block 'demo:*' fixtures/demo --limit 3"),
    ("find-item", "find item '*' fixtures/sick/backup --limit 3"),
    ("find-motor", "find motor fixtures/demo"),
    ("latches", "latches fixtures/config"),
    ("traffic", "traffic fixtures/demo --view-distance 3 --to 64,0 --exact"),
    ("golden", "golden check fixtures/demo demo.golden --registry fixtures/heat.toml"),
];

#[test]
fn reports_read_as_they_did() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.run("encode --block 4,71,4=300:1 --block 5,71,4=0:0 -o blocks.bin").exits(0);
    sandbox.run("golden write fixtures/demo --chunk 0,0 --chunk 3,3 -o demo.golden").exits(0);
    let mut changed = Vec::new();
    for (name, line) in CASES {
        let mut transcript = String::new();
        for format in ["table", "json", "csv"] {
            let run = sandbox.run(&format!("{line} --format {format}"));
            if format == "json" {
                serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap();
            }
            transcript += &format!(
                "$ chunkpkt {line} --format {format}\n{}[exit {}]\n\n",
                run.stdout, run.code
            );
        }
        let file = project(&format!("tests/golden/cli/{name}.txt"));
        // Raw, or snapbox would take the backslashes of JSON for those of paths.
        let mut expected = Data::read_from(&file, None).raw();
        if cfg!(windows) {
            expected = Data::text(portable(&std::fs::read_to_string(file).unwrap())).raw();
            transcript = portable(&transcript);
        }
        let assert = Assert::new().action_env("SNAPSHOTS").normalize_paths(false);
        if std::panic::catch_unwind(AssertUnwindSafe(|| assert.eq(transcript, expected))).is_err() {
            changed.push(name);
        }
    }
    assert!(changed.is_empty(), "{changed:?} differ from their snapshots");
}

#[test]
fn the_demo_worlds_are_what_their_generator_writes() {
    let sandbox = Sandbox::new();
    crate::demo::generate(&sandbox.path("demo"));
    crate::sick::generate(&sandbox.path("sick"));
    crate::robbed::generate(&sandbox.path("robbed"));
    for name in ["demo", "robbed", "sick"] {
        let files = files_below(&project("fixtures").join(name));
        assert!(
            files == files_below(&sandbox.path(name)),
            "run `cargo run --example generate-demo`"
        );
        assert!(files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() < 1_000_000);
    }
}
