//! Usage, health findings, rankings and selections.

mod areas;
mod ranking;

use fastrand::Rng;
use serde_json::json;

use crate::support::*;

fn with_tile(x: i32, id: &str, data: Vec<u8>) -> Column {
    let mut column = stone(x, 0);
    column.add_tile(id, [x * 16 + 3, 4, 5], [("blob", save::bytes(data))]);
    column
}

#[test]
fn usage_counts_every_byte_and_both_asymmetries() {
    let zero_add = Column { section_tags: vec![("Add", save::bytes([0; 2048]))], ..stone(1, 0) };
    let mut tall = stone(2, 0);
    tall.set([0, 255, 0], 300, 0);
    let sandbox = Sandbox::with_world([stone(0, 0), zero_add, tall]);
    sandbox.dimension("world/DIM-1", [stone(0, 0), stone(1, 0)]);

    let report = sandbox.json(0, "audit world --budget");
    let bytes: Vec<_> = report["handlers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|handler| handler["bytes"].as_u64().unwrap())
        .collect();
    assert_eq!(bytes, [6 * 4096, 6 * 2048, 6 * 2048, 4 * 2048, 5 * 2 + 2 * 2048, 5 * 256]);
    assert_eq!(report["payload_bytes"], bytes.iter().sum::<u64>() + 5 * 28);
    assert_eq!(
        report["handlers"][0]["peak_chunk"],
        json!({"dimension": "overworld", "x": 2, "z": 0})
    );
    assert_eq!(codes(&report), ["skylight-asymmetry", "msb-asymmetry"]);
    assert_has(finding(&report, "skylight-asymmetry"), "its 2 sections in 2 chunks");
    assert_has(
        finding(&report, "msb-asymmetry"),
        "2 of 6 sections also send an Add array. 1 of those",
    );
    assert_eq!(codes(&sandbox.json(0, "audit world --profile chunkapi")), [""; 0]);
}

#[test]
fn deny_and_allow_decide_the_exit_code() {
    let sandbox = Sandbox::with_fixtures();
    let cases = [
        ("", 0),
        ("--deny msb-asymmetry", 1),
        ("--deny warnings", 1),
        ("--deny warnings --allow skylight-asymmetry --allow tile-entity-oversized", 0),
        ("--registry fixtures/heat.toml", 1),
        ("--registry fixtures/heat.toml --allow handler-over-budget", 0),
        ("--deny no-such-code", 2),
    ];
    for (options, code) in cases {
        sandbox.run(&format!("audit fixtures/demo {options}")).exits(code);
    }
}

#[test]
fn truncation_leads_with_the_profile_that_fits() {
    let wide = |layout, id, meta, biome| {
        let mut column = Column { layout, ..stone(0, 0) };
        column.set([1, 2, 3], id, meta);
        column.biomes[0] = biome;
        Sandbox::with_world([column])
    };
    let cases = [
        (wide(Layout::NotEnoughIds, 5000, 0, 1), "id-truncated", "NotEnoughIds", "neid"),
        (wide(Layout::NotEnoughIds, 1, 16, 1), "metadata-truncated", "NotEnoughIds", "neid"),
        (wide(Layout::EndlessIds, 1, 0, 300), "biome-truncated", "EndlessIDs", "endlessids"),
    ];
    for (sandbox, code, saved_with, profile) in cases {
        let message =
            finding(&sandbox.json(1, "audit world"), code)["message"].as_str().unwrap().to_owned();
        let start = format!("Use `--profile {profile}`. This world was saved with {saved_with}");
        assert!(message.starts_with(&start), "{message}");
        assert_eq!(sandbox.json(0, "audit world --profile auto")["profile"], profile);
    }
    let sandbox = wide(Layout::NotEnoughIds, 40_000, 0, 1);
    sandbox
        .run("encode world --profile neid")
        .exits(1)
        .says("--profile endlessids")
        .says("block 1 2 3");
    let compared = sandbox.json(0, "compare world");
    assert!(
        compared["profiles"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["lost_ids"])
            .eq(&[1, 1, 1, 1, 0, 1, 0])
    );
}

#[test]
fn auto_goes_by_the_mod_list_where_the_storage_is_vanilla() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for (mods, profile) in [
        (&["Forge"][..], "vanilla"),
        (&["chunkapi"], "chunkapi"),
        (&["chunkapi", "endlessids"], "endlessids"),
    ] {
        let mods: Vec<_> = mods.iter().map(|&id| (id, "1")).collect();
        save::write_level(&sandbox.path("world"), &save::level("A", &[], &mods, &[]));
        assert_eq!(sandbox.json(0, "encode world --profile auto")["profile"], profile);
    }
}

#[test]
fn a_tile_entity_is_judged_by_its_gzipped_size() {
    let sandbox = Sandbox::with_world([
        with_tile(0, "Zeros", vec![0; 900_000]),
        with_tile(1, "Fits", noise(32_000)),
        with_tile(2, "Drive", noise(32_800)),
    ]);
    let report = sandbox.json(0, "audit world");
    let oversized = finding(&report, "tile-entity-oversized");
    assert_eq!(
        (&oversized["count"], &oversized["places"][0]["block"]),
        (&1.into(), &json!({"x": 35, "y": 4, "z": 5}))
    );
    assert_has(oversized, "Drive, 32,");
    assert_has(oversized, "If its mod sends all that it saves");
}

#[test]
fn an_oversized_chunk_names_its_heaviest_tags() {
    let sizes = [(0, 225), (1, 231), (2, 400)];
    let sandbox =
        Sandbox::with_world(sizes.map(|(x, sectors)| with_tile(x, "Chest", noise(sectors * 4096))));
    let run = sandbox.run("audit world --allow tile-entity-oversized").exits(0).says("2 warnings");
    run.says("chunk 1,0: 232 sectors")
        .says("chunk 2,0: 401 sectors")
        .says("heaviest tags: Level.TileEntities[Chest].blob");
}

#[test]
fn unregistered_ids_are_counted_exactly_in_every_layout() {
    for seed in 0..18 {
        let mut rng = Rng::with_seed(seed);
        let layout = [Layout::Vanilla, Layout::NotEnoughIds, Layout::EndlessIds][seed as usize % 3];
        // With and without a gap below 256, which the census treats differently.
        let missing = [
            if seed % 2 == 0 { 200 } else { 256 },
            1234,
            if layout == Layout::Vanilla { 4095 } else { 5000 },
        ];
        let known: Vec<_> = (165..2000)
            .filter(|id| !missing.contains(id))
            .map(|id| (format!("mod:b{id}"), id))
            .collect();
        let (mut column, mut expected) = (Column { layout, ..stone(0, 0) }, [0; 3]);
        for cell in column.sections.values_mut().flatten() {
            cell.id = match rng.usize(..400) {
                kind @ 0..3 => missing[kind],
                3..40 => rng.choice(&known).unwrap().1,
                _ => 1,
            };
            if let Some(kind) = missing.iter().position(|&id| id == cell.id) {
                expected[kind] += 1;
            }
        }
        let sandbox = Sandbox::with_world([column]);
        let known: Vec<_> = known.iter().map(|(name, id)| (&**name, *id)).collect();
        save::write_level(&sandbox.path("world"), &save::level("A", &known, &[], &[1234]));

        let report = sandbox.json(0, "audit world --profile endlessids");
        assert_eq!(codes(&report), ["block-unregistered"; 3]);
        for ((id, count), why) in missing.iter().zip(expected).zip([
            "is not in",
            "belonged to a removed mod",
            "is not in",
        ]) {
            assert_has(&report["findings"], &format!("Id {id} ({count} blocks) {why}"));
        }
    }
}

#[test]
fn the_verdict_comes_first_and_errors_come_before_notes() {
    let sandbox = Sandbox::with_fixtures();
    let text = sandbox.run("audit fixtures/demo --registry fixtures/heat.toml").exits(1).stdout;
    let verdict = "The audit of 146 chunks with the foundation profile found errors: handler-over";
    assert!(text.starts_with(verdict), "{text}");
    assert!(text.find("error[").unwrap() < text.find("note[").unwrap());
    let sound = sandbox.json(0, "audit fixtures/demo");
    assert_has(&sound["verdict"], "146 chunks with the foundation profile, and found no errors");
    let nothing = sandbox.json(0, "audit fixtures/demo --chunk 90,90..99,99");
    assert_has(&nothing["verdict"], "no packet was checked");
}

#[test]
fn one_paragraph_covers_every_dimension_without_a_sky_and_json_has_a_finding_for_each() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.dimension("world/DIM-1", [stone(0, 0), stone(1, 0)]);
    sandbox.dimension("world/DIM1", [stone(0, 0)]);
    let run = sandbox.run("audit world").exits(0);
    let run = run.says("DIM-1 2 sections in 2 chunks DIM1 1 section in 1 chunk");
    assert_eq!(run.stdout.matches("NullPointerException").count(), 1);
    let report = sandbox.json(0, "audit world");
    assert_eq!(codes(&report), ["skylight-asymmetry", "skylight-asymmetry", "msb-asymmetry"]);
    assert_eq!(report["findings"][1]["places"][0]["dimension"], "DIM1");
}

#[test]
fn a_registry_alone_has_both_asymmetries_as_notes() {
    let report = Sandbox::new().json(0, "audit --budget --deny warnings");
    assert_eq!(codes(&report), ["skylight-asymmetry", "msb-asymmetry"]);
    assert_eq!(codes(&Sandbox::new().json(0, "audit --budget --profile chunkapi")), [""; 0]);
}

#[test]
fn a_selection_has_the_flagged_chunks_of_one_dimension() {
    let sandbox = Sandbox::with_world([stone(0, 0), with_tile(-33, "Drive", noise(40_000))]);
    sandbox.write("world/region/r.1.1.mca", save::region([([34, 33], noise(99))]));
    sandbox.run("audit world --selection bad.csv").exits(1).says("1 with chunk-damaged");
    assert_eq!(sandbox.read_text("bad.csv"), "-2;0;-33;0\n1;1;34;33\n");
    sandbox.run("audit world --selection bad.csv --allow chunk-damaged").exits(0);
    assert_eq!(sandbox.read_text("bad.csv"), "-2;0;-33;0\n");

    sandbox.dimension("world/DIM1", [with_tile(0, "Drive", noise(40_000))]);
    sandbox.run("audit world --selection both.csv").exits(2).says("choose one with --dim");
    assert!(!sandbox.path("both.csv").exists());
}
