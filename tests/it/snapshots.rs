//! Whole outputs, against `tests/golden/cli`. `UPDATE_GOLDEN=1` rewrites them; read the diff.

use std::fs;

use crate::support::*;

const CASES: [(&str, &str); 10] = [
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
];

#[test]
fn reports_read_as_they_did() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.run("encode --block 4,71,4=300:1 --block 5,71,4=0:0 -o blocks.bin").exits(0);
    for (name, line) in CASES {
        let mut transcript = String::new();
        for format in ["table", "json", "csv"] {
            let run = sandbox.run(&format!("{line} --format {format}"));
            transcript += &format!(
                "$ chunkpkt {line} --format {format}\n{}[exit {}]\n\n",
                run.stdout, run.code
            );
        }
        let (path, transcript) =
            (project(&format!("tests/golden/cli/{name}.txt")), transcript.replace('\\', "/"));
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            fs::write(&path, &transcript).unwrap();
        }
        assert!(
            fs::read_to_string(&path).unwrap() == transcript,
            "{} differs from:\n{transcript}",
            path.display()
        );
    }
}

#[test]
fn the_demo_world_is_what_its_generator_writes() {
    let sandbox = Sandbox::new();
    crate::demo::generate(&sandbox.path("demo"));
    let files = files_below(&project("fixtures/demo"));
    assert!(files == files_below(&sandbox.path("demo")), "run `cargo run --example generate-demo`");
    assert!(files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() < 1_000_000);
}
