//! The latch config: its syntax, its lints and where it is found.

use crate::support::*;

const BED: &str = "structure 6 72 5 --world fixtures/demo";

fn forge(lines: &[&str]) -> String {
    let items: String = lines.iter().map(|line| format!("        {line}\n")).collect();
    format!(
        "# Configuration file\n\n\"Latched Sets\" {{\n    S:\"latch registry\" <\n{items}     \
         >\n}}\n\n\
         other {{\n    inner {{ }}\n    B:on=true\n}}\n"
    )
}

#[test]
fn a_config_reads_the_same_however_it_is_saved() {
    let sandbox = Sandbox::with_fixtures();
    for text in [
        forge(&["bed->bed", "bed -> MCFrames:mcframes.frame"]),
        "# mine\n\nbed->bed # both halves\n    bed -> MCFrames:mcframes.frame\n".into(),
    ] {
        // The game discards a file with a space after `<`.
        let is_valid = |bytes: &Vec<u8>| !bytes.windows(2).any(|pair| pair == b"< ");
        for bytes in as_people_save(&text).into_iter().filter(is_valid) {
            sandbox.write("my.cfg", bytes);
            let report = sandbox.json(0, &format!("{BED} --config my.cfg"));
            assert_eq!((&report["count"], codes(&report)), (&12.into(), vec![]));
        }
    }
}

#[test]
fn each_lint_has_its_line_and_a_fix() {
    let cases = [
        ("", 1, "latch-crashes-game", "Delete the line"),
        ("# doors", 1, "latch-crashes-game", "Move it above the list"),
        ("stone wool", 1, "latch-crashes-game", "not `key -> value`"),
        ("MCFrames:mcframes.frame -> stone", 1, "latch-crashes-game", "can only be a value"),
        ("mod:Demo -> stone", 0, "latch-no-effect", "Name each block"),
        ("35 -> stone", 0, "latch-no-effect", "Write minecraft:wool"),
        ("Stonem1 -> stone", 0, "latch-no-effect", "Did you mean minecraft:stonem1?"),
        ("stone -> demo:marbel", 0, "latch-no-effect", "Did you mean Demo:marble?"),
        ("bedm3 -> stone", 0, "latch-shadowed", "hides the key minecraft:bed of line 5"),
    ];
    let sandbox = Sandbox::with_fixtures();
    for (line, exit, code, fix) in cases {
        sandbox.write("my.cfg", forge(&["bed -> bed", line]));
        let report = sandbox.json(exit, &format!("{BED} --config my.cfg"));
        assert_eq!((codes(&report), &report["count"]), (vec![code], &2.into()), "{line}");
        assert_has(finding(&report, code), r#""file":"my.cfg","line":6"#);
        assert_has(finding(&report, code), fix);
    }
    sandbox.write("my.cfg", forge(&[]));
    sandbox
        .run(&format!("{BED} --config my.cfg"))
        .exits(1)
        .says("empty latch list")
        .says("my.cfg:4");
}

#[test]
fn an_exact_key_hides_the_wildcard_even_if_its_value_matches_nothing() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.write("my.cfg", "bed -> bed\nbedm0 -> nothing\n");
    let run = sandbox.run(&format!("{BED} --config my.cfg --why 6,72,6")).exits(0);
    run.says("a structure of 1 block").says("the exact key on line 2 hides the latch on line 1");
}

#[test]
fn a_real_name_that_ends_like_metadata_gets_split() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    save::write_level(&sandbox.path("world"), &save::level("A", &[("Mod:system1", 300)], &[], &[]));
    sandbox.write("my.cfg", "stone -> Mod:system1\nstone -> Mod:system1m0\n");
    sandbox
        .run("structure 5 5 5 --config my.cfg")
        .says("reads `Mod:system1` as `Mod:syste` with metadata 1")
        .says("my.cfg:1");
    assert_eq!(codes(&sandbox.json(0, "structure 5 5 5 --config my.cfg")).len(), 1);
}

#[test]
fn a_malformed_config_is_an_error_with_its_line() {
    let good = forge(&["bed -> bed"]);
    let cases = [
        (good.replace("     >\n", "").into_bytes(), ":4: this list is never closed"),
        (good.replace("<\n", "< \n").into_bytes(), ":4: nothing may follow `<` on its line"),
        (good.replace(">\n}", ">\n}}").into_bytes(), ":7: this `}` closes no category"),
        (good.replace("Sets\"", "Sets").into_bytes(), ":3: a quote is never closed"),
        (good.replace("B:on=true", "B:on true").into_bytes(), ":11: expected `{`, `=` or `<`"),
        (b"I:x=1\n".to_vec(), ":1: \"x\" is outside any category"),
        (b"bed -> bed\nbed bed\n".to_vec(), ":2: expected `key -> value`"),
        (
            good.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            ":1: the file is binary, or UTF-16 without a byte-order mark",
        ),
    ];
    let sandbox = Sandbox::with_fixtures();
    for (bytes, message) in cases {
        sandbox.write("my.cfg", bytes);
        sandbox.run(&format!("{BED} --config my.cfg")).exits(2).says(&format!("my.cfg{message}"));
    }
}

#[test]
fn configs_are_found_beside_a_servers_and_a_clients_world() {
    let (sandbox, motor) =
        (Sandbox::with_fixtures(), "structure 4 70 4 --motor --world fixtures/demo");
    std::fs::remove_dir_all(sandbox.path("fixtures/config")).unwrap();
    sandbox.run(motor).says("the game's defaults").says("13 blocks");
    sandbox.write("config/MCFrames.cfg", forge(&["bed -> bed"]));
    sandbox.run(motor).says("12 blocks");
    sandbox.write("fixtures/config/MCFrames.cfg", forge(&["stone -> stone"]));
    sandbox.run(motor).says("11 blocks");
    sandbox.run(&format!("{motor} --config config")).says("12 blocks");

    sandbox.write("fixtures/config/ForgeRelocation.cfg", "General {\n    I:moveLimit=10\n}\n");
    sandbox.run(motor).exits(0).says("too-large: 11 blocks are more than the moveLimit of 10");
    sandbox.write("fixtures/config/ForgeRelocation.cfg", "General {\n    I:moveLimit=lots\n}\n");
    sandbox.run(motor).exits(2).says("ForgeRelocation.cfg:2: moveLimit must be a whole number");
}

#[test]
fn a_given_config_must_be_one() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.write("other/notes.cfg", "General {\n    B:on=true\n}\n");
    sandbox.write("other/empty.cfg", "");
    let cases = [
        ("other/notes.cfg", "this is no latch config"),
        ("other/empty.cfg", "this is no latch config"),
        ("other", "there is no MCFrames.cfg or ForgeRelocation.cfg in this folder"),
        ("gone.cfg", "gone.cfg"),
    ];
    for (path, message) in cases {
        sandbox.run(&format!("{BED} --config {path}")).exits(2).says(message);
    }
    sandbox.write("other/ForgeRelocation.cfg", "General {\n    I:moveLimit=5\n}\n");
    let report = sandbox.json(0, &format!("{BED} --config other"));
    assert_eq!((&report["move_limit"], report["config"].is_null()), (&5.into(), true));
}

#[test]
fn settings_are_read_as_forge_reads_them() {
    let cases = [
        ("General {\nI:moveLimit=5\n", 0, 5, vec![]),
        ("General {\nI:moveLimit =5\n}", 0, 5, vec![]),
        ("general {\nI:moveLimit=5\n}", 0, 2048, vec!["config-ignored"]),
        ("General {\nI:movelimit=5\n}", 0, 2048, vec!["config-ignored"]),
        ("Other {\nGeneral {\nI:moveLimit=5\n}", 0, 2048, vec!["config-ignored"]),
        ("General {\nI:moveLimit = 5\n}", 1, 5, vec!["config-crashes-game"]),
    ];
    let sandbox = Sandbox::with_fixtures();
    for (text, exit, limit, expected) in cases {
        sandbox.write("fixtures/config/ForgeRelocation.cfg", text);
        let report = sandbox.json(exit, BED);
        assert_eq!((&report["move_limit"], codes(&report)), (&limit.into(), expected), "{text}");
    }

    std::fs::remove_file(sandbox.path("fixtures/config/ForgeRelocation.cfg")).unwrap();
    sandbox.write("my.cfg", forge(&["stone -> stone"]).replace("Sets", "sets"));
    let report = sandbox.json(0, &format!("{BED} --config my.cfg"));
    assert_eq!((&report["count"], codes(&report)), (&2.into(), vec!["config-ignored"]));
}

#[test]
fn a_config_is_listed_and_checked_without_a_world() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.write("pack/config/MCFrames.cfg", forge(&["woolm14->Demo:marbel", "35 -> stone"]));
    let movers = "\"Tile Movers\" {\nS:\"mover registry\" <\nmod:Pipes -> saveload\n\
                  mod:Pipes -> static\nbedm8 -> static\n>\n}\n";
    sandbox.write("pack/config/ForgeRelocation.cfg", movers);
    for path in ["pack", "pack/config/MCFrames.cfg", "pack/config/ForgeRelocation.cfg"] {
        let report = sandbox.json(0, &format!("latches {path}"));
        assert_eq!(
            rows(&report["latches"], ["line", "key", "key_meta", "value", "problem"]),
            serde_json::json!([
                [5, "minecraft:wool", 14, "Demo:marbel", null],
                [6, "minecraft:35", null, "minecraft:stone", "latch-no-effect"]
            ])
        );
        assert_eq!(
            rows(&report["movers"], ["line", "key", "value"]),
            serde_json::json!([[4, "mod:Pipes", "static"], [5, "minecraft:bed", "static"]])
        );
        assert_eq!(codes(&report), ["latch-no-effect"]);
    }
    sandbox.run("latches pack --deny warnings").exits(1);
    sandbox
        .run("latches pack --world fixtures/demo")
        .says("Did you mean Demo:marble?")
        .says("no block of a mod `Pipes`");

    sandbox.write("pack/config/MCFrames.cfg", forge(&["bed -> bed", "no arrow"]));
    sandbox.run("latches pack").exits(1).says("The game crashes at start-up with this config.");
    sandbox.run("latches").exits(2).says("there is no MCFrames.cfg");
}
