//! Nothing under a path is dropped silently, and every command reports the same damage.

use serde_json::{Value, json};

use crate::support::*;

/// Each reads chunk 0,0 of `world` and its neighbours.
const COMMANDS: [&str; 10] = [
    "audit world",
    "doctor world",
    "diff world world",
    "traffic world --at 0,0",
    "inspect world --chunk 0,0 --chunk -1,0 --chunk -1,1",
    "structure 0 20 15 --world world",
    "find block stone world",
    "compare world",
    "encode world",
    "golden write world -o out.golden",
];

/// A frame at 0 20 15 whose structure reaches towards chunks -1,0 and -1,1, which are `west`.
fn world_with(west: &[u8]) -> Sandbox {
    let mut columns = [stone(0, 0), stone(0, 1)];
    columns[0].set([0, 20, 15], 200, 0);
    columns[1].set([0, 20, 16], 200, 0);
    let sandbox = Sandbox::with_world(columns);
    let level = save::level("A", &[("MCFrames:mcframes.frame", 200)], &[], &[]);
    save::write_level(&sandbox.path("world"), &level);
    sandbox.write("world/region/r.-1.0.mca", west);
    sandbox
}

fn west(first: Vec<u8>) -> Vec<u8> {
    save::region([([-1, 0], first), ([-1, 1], stone(-1, 1).record())])
}

/// As `file: detail`.
fn places(report: &Value, code: &str) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    let places =
        findings.filter(|f| f["code"] == code).flat_map(|f| f["places"].as_array().unwrap());
    let text = |value: &Value| value.as_str().unwrap().replace('\\', "/");
    places.map(|place| format!("{}: {}", text(&place["file"]), text(&place["detail"]))).collect()
}

#[track_caller]
fn assert_every_command_reports_once(sandbox: &Sandbox, code: &str, place: &str) {
    for line in COMMANDS {
        let run = sandbox.run(&format!("{line} --deny {code} --format json")).exits(1);
        let report = serde_json::from_str(&run.stdout).unwrap();
        let places = places(&report, code);
        assert!(matches!(&places[..], [only] if only.starts_with(place)), "{line}: {places:?}");
        assert_eq!(finding(&report, code)["count"], 1, "{line}");
    }
}

#[test]
fn every_command_reports_the_same_damage_once() {
    let sound = west(stone(-1, 0).record());
    let cases = [
        (west(save::record(9, b"?")), "chunk-damaged", "unknown compression type 9"),
        (west(stone(7, 19).record()), "chunk-misplaced", "it says 7,19"),
        (sound[..5000].to_vec(), "chunk-damaged", "the file is cut off after 5000 bytes"),
        (
            [&[0; 8192], &sound[8192..]].concat(),
            "region-header-lost",
            "its header lists no chunk, yet it holds 2 intact chunks",
        ),
    ];
    for (file, code, detail) in cases {
        let place = format!("world/region/r.-1.0.mca: {detail}");
        assert_every_command_reports_once(&world_with(&file), code, &place);
    }
}

#[test]
fn every_command_reports_what_is_left_alone_or_in_cubic_chunks() {
    let sandbox = world_with(&west(stone(-1, 0).record()));
    sandbox.dimension("world/backup", [stone(0, 0)]);
    let place = "world/backup/region: r.0.0.mca: in a backup";
    assert_every_command_reports_once(&sandbox, "files-skipped", place);
    sandbox.write("world/region3d/0.0.0.3dr", noise(99));
    assert_every_command_reports_once(
        &sandbox,
        "chunk-unsupported",
        "world/region3d: saved as Cubic Chunks",
    );
}

#[cfg(unix)]
#[test]
fn a_dangling_link_to_a_dimension_or_its_regions_is_an_error() {
    for link in ["world/DIM-1", "world/DIM1/region"] {
        let sandbox = world_with(&west(stone(-1, 0).record()));
        std::fs::create_dir(sandbox.path("world/DIM1")).unwrap();
        std::os::unix::fs::symlink("unmounted", sandbox.path(link)).unwrap();
        for line in ["audit world", "doctor world", "diff world world", "inspect world"] {
            let places = places(&sandbox.json(1, line), "chunk-damaged");
            let expected = format!("{link}: it is a link to unmounted");
            assert!(matches!(&places[..], [only] if only.starts_with(&expected)), "{places:?}");
        }
    }
}

#[cfg(unix)]
#[test]
fn the_nether_does_not_answer_for_an_overworld_that_cannot_be_reached() {
    let sandbox = Sandbox::new();
    sandbox.dimension("world/DIM-1", [stone(0, 0)]);
    std::os::unix::fs::symlink("unmounted", sandbox.path("world/region")).unwrap();
    sandbox.run("inspect world --block 0,0,0").exits(2).says("overworld");
    for line in ["encode world --chunk 0,0", "audit world --dim 0"] {
        sandbox.run(line).exits(2).says("it is a link to unmounted");
    }
}

#[test]
fn regions_that_the_game_would_not_read_are_listed_with_the_reason() {
    let cases = [
        ("world/r.0.0.mca", "beside a region folder, not in it"),
        ("world/DIM1/r.0.0.mca", "beside a region folder, not in it"),
        ("world/DIM-1/r.0.0.mca", "not in a region folder"),
        ("world/DIM1/DIM1/region/r.0.0.mca", "nested in a dimension, or too deep below the path"),
        ("world/region/r.0.0.mca.bak", "not named as the game names its regions"),
        ("World Backup/region/r.0.0.mca", "in a backup"),
        ("world/DIM1.old/region/r.0.0.mca", "in a backup"),
        ("world/##MCEDIT.TEMP##/region/r.0.0.mca", "in an editor's scratch folder"),
        (".trash/world/region/r.0.0.mca", "in a hidden folder"),
        ("lost+found/r.0.0.mca", "recovered by a disk check"),
    ];
    for (path, reason) in cases {
        let sandbox = Sandbox::new();
        sandbox.dimension("server/world", [stone(0, 0), stone(1, 0)]);
        sandbox.dimension("server/world/DIM1", [stone(0, 0)]);
        sandbox
            .write(&format!("server/{path}"), sandbox.read("server/world/DIM1/region/r.0.0.mca"));
        let (report, (folder, name)) =
            (sandbox.json(0, "audit server"), path.rsplit_once('/').unwrap());
        assert_eq!(report["chunks"], 3, "{path}");
        assert_eq!(
            places(&report, "files-skipped"),
            [format!("server/{folder}: {name}: {reason}")]
        );
        assert_eq!(sandbox.json(0, &format!("audit \"server/{path}\""))["chunks"], 1, "{path}");
    }
}

#[test]
fn a_folder_with_only_backups_says_where_they_are() {
    let sandbox = Sandbox::new();
    sandbox.dimension("a/backup", [stone(0, 0)]);
    sandbox.run("audit a").exits(2).says("no world in this folder").says("r.0.0.mca: in a backup");
    sandbox.run("audit a/backup").exits(0).says("1 chunk");
    sandbox.write("b/monday.zip", "");
    sandbox.run("audit b").exits(2).says("a zip is read when it is named").says("monday.zip");
}

#[test]
fn a_finding_lists_as_many_places_as_are_asked_for_and_counts_all() {
    let sandbox = Sandbox::with_world([stone(32, 0)]);
    let damaged = (0..16).map(|x| ([x, 0], save::record(9, b"?")));
    sandbox.write("world/region/r.0.0.mca", save::region(damaged));
    for line in ["audit world", "doctor world", "diff world world", "find tile '*' world"] {
        for (option, listed) in [("", 10), ("--places 2", 2), ("--places all", 16)] {
            let report = sandbox.json(1, &format!("{line} {option}"));
            assert_eq!(places(&report, "chunk-damaged").len(), listed, "{line} {option}");
            assert_eq!(finding(&report, "chunk-damaged")["count"], 16, "{line} {option}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn sixteen_threads_need_no_more_than_128_open_files() {
    let sandbox = Sandbox::with_world((0..900).map(|n| Column::new(n % 30 * 32, n / 30 * 32)));
    sandbox.run("golden write world -o out.golden").exits(0);
    for line in [
        "audit world",
        "doctor world",
        "diff world world --all",
        "inspect world",
        "compare world",
        "golden check world out.golden",
    ] {
        sandbox.run_under("ulimit -n 128", &format!("{line} --threads 16")).exits(0).says("900");
    }
    sandbox
        .run_under("ulimit -n 128", "traffic world --at 0,0 --to 9000,9000 --threads 16")
        .exits(0);
}

#[test]
fn the_servers_text_files_are_read_as_people_save_them() {
    let sandbox = Sandbox::with_fixtures();
    let uuid = "00000000-0000-3000-8000-000000000001";
    let chunks_in_view = |name: &str| {
        let run = sandbox.run(&format!("doctor fixtures/sick --player {name} --format json"));
        serde_json::from_str::<Value>(&run.stdout).unwrap()["chunks"].clone()
    };
    for bytes in as_people_save("#view-distance=9\nview-distance = 4\nmotd=A\n") {
        sandbox.write("fixtures/sick/server.properties", bytes);
        assert_eq!(chunks_in_view(uuid), 10);
    }
    let caches = [
        ("usercache.json", "Alex", format!("[{{\"name\": \"Alex\",\n\"uuid\": \"{uuid}\"}}]\n")),
        ("usernamecache.json", "Steve", format!("{{\n    \"{uuid}\": \"Steve\"\n}}\n")),
    ];
    sandbox.write("fixtures/sick/usernamecache.json", "{}");
    for (file, name, text) in caches {
        // JSON has no comments.
        for bytes in as_people_save(&text).into_iter().filter(|bytes| !bytes.contains(&b'#')) {
            sandbox.write(&format!("fixtures/sick/{file}"), bytes);
            assert_eq!(chunks_in_view(name), 10, "{file}");
        }
    }
    sandbox.write("fixtures/sick/server.properties", "view-distance=\"4\"\n");
    sandbox.run("doctor fixtures/sick").says("taken to be 10").says("view-distance is `\"4\"`");
}

#[test]
fn an_error_that_ends_a_job_comes_with_the_damage_behind_it() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    let mut file = sandbox.read("world/region/r.0.0.mca");
    file[..8192].fill(0);
    sandbox.write("world/region/r.0.0.mca", file);
    for line in ["structure 0 0 0 --motor --world world", "inspect world --block 0,0,0"] {
        assert_eq!(codes(&sandbox.json(2, line)), ["region-header-lost"], "{line}");
    }
    assert_has(&sandbox.json(2, "structure")["error"], "were not provided: <X>");
}

#[test]
fn void_chunks_do_not_settle_the_sky_of_a_dimension_that_has_more() {
    let mut unlit = Column::new(40, 0);
    unlit.set([0, 0, 0], 1, 0);
    let sandbox = Sandbox::new();
    sandbox.dimension("world/DIM7", [Column::new(0, 0), unlit]);
    sandbox.dimension("world/DIM8", [Column::new(0, 0)]);
    let cases = [
        ("world --dim 8", "unknown"),
        ("world --dim 7", "inferred"),
        ("world --dim 7 --chunk 0,0", "inferred"),
        ("world/DIM7/region/r.0.0.mca", "inferred"),
    ];
    for (subject, reason) in cases {
        let report = sandbox.json(0, &format!("audit {subject}"));
        assert_eq!(report["dimensions"][0]["sky_reason"], reason, "{subject}");
    }
}

#[test]
fn a_world_that_is_named_like_a_dimension_is_still_a_world() {
    let sandbox = Sandbox::new();
    for name in ["dim100", "DIM200"] {
        sandbox.dimension(&format!("server/{name}"), [stone(0, 0)]);
        sandbox.dimension(&format!("server/{name}/DIM-1"), [stone(0, 0)]);
        save::write_level(&sandbox.path(&format!("server/{name}")), &modded_level(&[]));
        let report = sandbox.json(0, &format!("audit server/{name}"));
        assert_eq!(rows(&report["dimensions"], ["name"]), json!([["overworld"], ["DIM-1"]]));
    }
    assert_eq!(sandbox.json(0, "audit server")["chunks"], 4);
    // Cauldron gives each dimension a level.dat.
    sandbox.dimension("DIM-1", [stone(0, 0)]);
    save::write_level(&sandbox.path("DIM-1"), &modded_level(&[]));
    assert_eq!(sandbox.json(0, "audit DIM-1")["dimensions"][0]["name"], "DIM-1");
}
