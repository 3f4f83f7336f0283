//! Golden files.

mod cases;
mod extract;
#[path = "../../fixtures/generator/heat.rs"]
mod heat;
mod slices;

use crate::support::*;

fn in_project(sandbox: &Sandbox, file: &str) -> Run {
    sandbox.run(&format!("golden check fixtures/demo '{}'", project(file).display()))
}

#[test]
fn the_demo_world_matches_its_golden_file_in_every_profile() {
    let sandbox = Sandbox::with_fixtures();
    for profile in PROFILES {
        in_project(&sandbox, &format!("tests/golden/profiles/{profile}.golden"))
            .exits(0)
            .says(&format!("146 chunks with the {profile} profile"));
    }
}

/// Neither this file nor this world may ever be regenerated: users have stored files like it.
#[test]
fn a_version_1_file_still_checks() {
    let mut column = Column { section_tags: vec![("Heat", save::bytes([7; 8]))], ..stone(-1, 2) };
    column.set([0, 40, 0], 300, 5);
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.dimension("world/DIM-1", [column, stone(0, 0), stone(5, 5)]);
    let file = project("tests/golden/version-1.golden");
    sandbox
        .run(&format!("golden check world '{}'", file.display()))
        .exits(0)
        .says("2 chunks with the chunkapi profile");
}

#[test]
fn one_flipped_nibble_in_any_plane_fails_the_check_and_names_its_handler() {
    type Flip = fn(&mut Column);
    let flips: [(Flip, [&str; 5]); 6] = [
        (
            |c| c.cell([1, 2, 3]).id ^= 2,
            ["block-lsb", "block-lsb", "block-id", "minecraft:blockid", "endlessids:blockid"],
        ),
        (
            |c| c.cell([1, 2, 3]).id ^= 0x200,
            ["block-msb", "block-msb", "block-id", "minecraft:blockid", "endlessids:blockid"],
        ),
        (
            |c| c.cell([1, 2, 3]).meta ^= 1,
            ["metadata", "metadata", "metadata", "minecraft:metadata", "endlessids:metadata"],
        ),
        (
            |c| c.cell([1, 2, 3]).block_light ^= 1,
            [
                "block-light",
                "block-light",
                "block-light",
                "minecraft:blocklight",
                "minecraft:blocklight",
            ],
        ),
        (
            |c| c.cell([1, 2, 3]).sky_light ^= 1,
            ["skylight", "skylight", "skylight", "minecraft:skylight", "minecraft:skylight"],
        ),
        (|c| c.biomes[9] ^= 2, ["biome", "biome", "biome", "minecraft:biome", "endlessids:biome"]),
    ];
    let mut column = stone(0, 0);
    column.set([0, 0, 0], 300, 0);
    let sandbox = Sandbox::with_world([column.clone()]);
    for (index, profile) in PROFILES.into_iter().take(5).enumerate() {
        sandbox.run(&format!("golden write world -o w.golden --profile {profile}")).exits(0);
        for (flip, handlers) in flips {
            let mut changed = column.clone();
            flip(&mut changed);
            sandbox.dimension("changed", [changed]);
            let report = sandbox.json(1, "golden check changed w.golden");
            assert_eq!(
                report["mismatches"][0]["handlers"],
                serde_json::json!([{"name": handlers[index], "change": 0}])
            );
        }
    }
}

#[test]
fn a_failure_names_each_chunk_and_a_command_that_accepts_it() {
    let mut taller = stone(0, 0);
    taller.set([0, 20, 0], 1, 0);
    for options in ["--profile neid", "--no-sky --dim 0", "--registry fixtures/heat.toml"] {
        let sandbox = Sandbox::with_fixtures();
        sandbox.dimension("my world", [stone(0, 0), stone(1, 0)]);
        sandbox.run(&format!("golden write 'my world' -o w.golden {options}")).exits(0);
        let settings = |text: String| text.split("\n\n").next().unwrap().to_owned();
        let before = settings(sandbox.read_text("w.golden"));
        sandbox.dimension("my world", [taller.clone(), stone(2, 0)]);

        let run = sandbox
            .run("golden check 'my world' w.golden")
            .exits(1)
            .says("block-light (+2,048 bytes)")
            .says("mask 0x0001 -> 0x0003");
        let run = run
            .says("changed overworld chunk 0,0")
            .says("missing overworld chunk 1,0")
            .says("new overworld chunk 2,0");
        sandbox
            .run(run.stdout.lines().last().unwrap().trim().strip_prefix("chunkpkt ").unwrap())
            .exits(0);
        sandbox.run("golden check 'my world' w.golden").exits(0);
        assert_eq!(settings(sandbox.read_text("w.golden")), before);
    }
}

#[test]
fn handlers_that_are_reordered_added_removed_or_renamed_fail_the_check() {
    let section_tags = vec![("A", save::bytes(*b"a")), ("B", save::bytes(*b"bb"))];
    let sandbox = Sandbox::with_world([Column { section_tags, ..stone(0, 0) }]);
    // Each is a handler's name, and then its tag.
    let write_registry = |handlers: &[&str]| {
        let tables = handlers.iter().map(|handler| {
            let (name, tag) = handler.split_at(1);
            format!(
                "[[handler]]\nname = {name:?}\ntag = {tag:?}\nper = \"section\"\nmax_bytes = 64\n"
            )
        });
        sandbox.write("r.toml", format!("extends = \"foundation\"\n{}", String::from_iter(tables)));
    };
    write_registry(&["aA", "bB"]);
    sandbox.run("golden write world --registry r.toml -o w.golden").exits(0);
    for (handlers, said) in [
        (
            &["bB", "aA"][..],
            "biome, a, b, and is block-lsb, metadata, block-light, skylight, block-msb, biome, b, \
             a",
        ),
        (&["aA", "bB", "cC"], "c was added"),
        (&["aA"], "b was removed"),
        (
            &["aA", "cB"],
            "recorded ones. Only full packets were checked. handlers b was renamed to c",
        ),
        (&["aA", "cA"], "b was removed handlers c was added"),
    ] {
        write_registry(handlers);
        sandbox.run("golden check world w.golden --registry r.toml").exits(1).says(said);
    }
}

#[test]
fn the_file_depends_on_no_path_thread_count_or_way_of_saving() {
    let sandbox = Sandbox::with_fixtures();
    let region = sandbox.read("fixtures/demo/region/r.0.0.mca");
    sandbox.write("a/r.0.0.mca", &region);
    sandbox.write("b/renamed.mca", &region);
    sandbox.run("golden write a -o a.golden --threads 1").exits(0);
    sandbox.run("golden write b/renamed.mca -o b.golden --threads 5").exits(0);
    assert_eq!(sandbox.read_text("a.golden"), sandbox.read_text("b.golden"));
    for bytes in as_people_save(&sandbox.read_text("a.golden")) {
        sandbox.write("saved.golden", bytes);
        sandbox.run("golden check fixtures/demo/region/r.0.0.mca saved.golden").exits(0);
    }
}

#[test]
fn a_bad_file_is_an_error_with_its_line() {
    let sandbox = Sandbox::with_world([stone(0, 0), stone(1, 0)]);
    sandbox.run("golden write world -o w.golden").exits(0);
    let good = sandbox.read_text("w.golden");
    let cases = [
        (
            good.replace("golden 1", "golden 5"),
            ":1: the file is in format version 5, from a newer chunkpkt",
        ),
        (good.replace("chunk 1,0", "<<<<<<< HEAD\nchunk 1,0"), ":7: a merge-conflict marker"),
        (good.replace("chunk 1,0", "chunk 0,0"), ":7: chunk 0,0 is already on line 6"),
        (good.replace("\nend\n", ""), ":7: the file is truncated"),
        (good[..good.len() - 9].into(), ":7: a malformed or truncated `chunk` line"),
        ("hello\n".into(), ":1: not a golden file"),
        (String::new(), ":1: the file is empty"),
    ];
    for (text, message) in cases {
        sandbox.write("bad.golden", text);
        sandbox.run("golden check world bad.golden").exits(2).says(&format!("bad.golden{message}"));
    }
}

#[test]
fn github_annotations_point_at_the_line_and_are_escaped() {
    let sandbox = Sandbox::with_world([stone(0, 0), stone(1, 0)]);
    sandbox.run("golden write world -o 'a,b%.golden'").exits(0);
    sandbox.dimension("world", [stone(0, 0)]);
    let run = sandbox.run("golden check world 'a,b%.golden' --format github").exits(1);
    run.says("::error file=a%2Cb%25.golden,line=7,title=missing chunk::overworld chunk 1,0")
        .says("%0ATo accept: chunkpkt golden write");
}
