//! What a world has lost: from the world alone, and with `--from` its backups.

use std::io::{Cursor, Write};

use fastnbt::Value;
use fastrand::Rng;
use serde_json::json;

use crate::support::*;

const MINUTE: i64 = 1200;
const NOW: i64 = 900_000;

/// A `level.dat` with these tags in its `Data`.
pub fn with_data<const N: usize>(mut level: Value, tags: [(&str, Value); N]) -> Value {
    let Value::Compound(root) = &mut level else { panic!("not a level") };
    let Some(Value::Compound(data)) = root.get_mut("Data") else { panic!("no Data") };
    data.extend(tags.map(|(name, tag)| (name.to_owned(), tag)));
    level
}

fn write_level(sandbox: &Sandbox, folder: &str, seed: i64, time: i64) {
    let tags = [
        ("RandomSeed", Value::Long(seed)),
        ("Time", Value::Long(time)),
        ("LevelName", save::text("world")),
    ];
    save::write_level(&sandbox.path(folder), &with_data(modded_level(&[]), tags));
}

fn chunk(x: i32, inhabited: i64, saved: i64) -> Column {
    let level_tags =
        vec![("InhabitedTime", Value::Long(inhabited)), ("LastUpdate", Value::Long(saved))];
    Column { level_tags, ..Column::new(x, 0) }
}

fn visited(x: i32) -> Column {
    chunk(x, 10 * MINUTE, NOW)
}

fn save_world(sandbox: &Sandbox, folder: &str, columns: impl IntoIterator<Item = Column>) {
    sandbox.dimension(folder, columns);
    write_level(sandbox, folder, 1, NOW);
}

/// `world` and an equal `backup`, with these chunks.
fn backed_up(columns: impl IntoIterator<Item = Column>) -> Sandbox {
    let sandbox = Sandbox::new();
    save_world(&sandbox, "world", columns);
    sandbox.copy_over(&sandbox.path("world"), "backup");
    sandbox
}

fn zipped(files: Vec<(String, Vec<u8>)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each finding's code and level.
fn levels(report: &serde_json::Value) -> serde_json::Value {
    rows(&report["findings"], ["code", "level"])
}

#[test]
fn the_chunks_that_are_reported_lost_are_those_that_were_deleted_or_generated_anew() {
    for seed in 0..25 {
        let rng = &mut Rng::with_seed(seed);
        let (mut before, mut after) = (Vec::new(), vec![visited(-1)]);
        // For each of three files: how many are gone, gone and visited, and generated anew.
        let mut expected = [[0; 3]; 3];
        for x in (0..96).step_by(7) {
            let inhabited = *rng.choice(&[0, MINUTE - 1, MINUTE, 50 * MINUTE]).unwrap();
            let [gone, gone_and_visited, anew] = &mut expected[x as usize / 32];
            before.push(chunk(x, inhabited, NOW - 9));
            match rng.u8(..8) {
                0 => {
                    *gone += 1;
                    *gone_and_visited += i32::from(inhabited >= MINUTE);
                }
                1 => {
                    after.push(chunk(x, 0, NOW));
                    *anew += i32::from(inhabited >= MINUTE);
                }
                2..5 => after.push(chunk(x, inhabited + rng.i64(0..9 * MINUTE), NOW)),
                _ => after.push(chunk(x, inhabited, NOW - 9)),
            }
        }
        let sandbox = Sandbox::new();
        save_world(&sandbox, "backups/older", before);
        // The loss has been backed up since.
        save_world(&sandbox, "world", after);
        sandbox.write("backups/newer.zip", zipped(files_below(&sandbox.path("world"))));

        let has_error = expected.iter().any(|[_, visited, anew]| visited + anew > 0);
        let report = sandbox.json(has_error.into(), "doctor world --from backups");
        let mut found = [[0; 3]; 3];
        for finding in report["findings"].as_array().unwrap() {
            assert_eq!(finding["code"], "chunks-lost");
            for place in finding["places"].as_array().unwrap() {
                let detail = place["detail"].as_str().unwrap().replace("chunks", "chunk");
                let number_before = |words| {
                    let Some((start, _)) = detail.split_once(words) else { return 0 };
                    start.rsplit([' ', '(']).next().unwrap().parse().unwrap()
                };
                let counts = [" chunk gone", " visited", " chunk generated"].map(number_before);
                assert_eq!(finding["level"] == "error", counts[1] + counts[2] > 0, "seed {seed}");
                found[place["chunk"]["x"].as_u64().unwrap() as usize / 32] = counts;
            }
        }
        assert_eq!(found, expected, "seed {seed}");
    }
}

#[test]
fn a_folder_that_is_gone_is_lost_but_not_what_was_left_out_of_the_check() {
    let sandbox = backed_up([visited(0), visited(40)]);
    sandbox.run("doctor world --from backup").exits(0).says("compared with 1 backup.");
    sandbox.dimension("backup/DIM7", [visited(0)]);
    std::fs::remove_file(sandbox.path("world/region/r.1.0.mca")).unwrap();
    let report = sandbox.json(1, "doctor world --from backup");
    assert_eq!(
        rows(&report["findings"][0]["places"], ["dimension"]),
        json!([["overworld"], ["DIM7"]])
    );
    assert_has(&report["verdict"], "Work has been lost");
    for part in ["world --chunk 0,0", "world/region/r.0.0.mca"] {
        assert_eq!(codes(&sandbox.json(0, &format!("doctor {part} --from backup"))), [""; 0]);
    }
    std::fs::remove_dir_all(sandbox.path("world/region")).unwrap();
    assert_eq!(finding(&sandbox.json(1, "doctor world --from backup"), "chunks-lost")["count"], 3);
}

#[test]
fn lost_players_emptied_files_and_shifted_ids_show_only_against_a_backup() {
    let sandbox = backed_up([visited(0)]);
    let player = save::gzip(&save::nbt(&save::player(0, [1.0; 3], vec![])));
    sandbox.write(&format!("backup/playerdata/{UUID}.dat"), &player);
    for (name, bytes) in [("a.dat", &player[..]), ("b.json", b"[1]"), ("log.txt", b"text")] {
        sandbox.write(&format!("backup/{name}"), bytes);
        sandbox.write(&format!("world/{name}"), "");
    }
    let moved = save::level("world", &[("Mod:machine", MACHINE + 1)], &[], &[]);
    save::write_level(&sandbox.path("backup"), &with_data(moved, [("RandomSeed", Value::Long(1))]));
    assert_eq!(codes(&sandbox.json(0, "doctor world")), [""; 0]);
    let report = sandbox.json(1, "doctor world --from backup");
    let expected = json!([["id-map-shifted", 1], ["file-damaged", 2], ["player-lost", 1]]);
    assert_eq!(rows(&report["findings"], ["code", "count"]), expected);
    assert_has(&report["findings"][0]["command"], "--ids-from");
}

#[test]
fn an_all_clear_names_what_the_backups_lack_or_have_only_damaged() {
    let sandbox = backed_up([visited(0), visited(40)]);
    sandbox.copy_over(&sandbox.path("backup"), "sound");
    let not_checked = |more| {
        sandbox.json(0, &format!("doctor world --from backup {more}"))["not_checked"].clone()
    };
    let file = sandbox.read("backup/region/r.1.0.mca");
    for damaged in
        [file[..100].to_vec(), [&[0; 8192], &file[8192..]].concat(), b"log\n".repeat(9000)]
    {
        sandbox.write("backup/region/r.1.0.mca", damaged);
        assert_has(&not_checked("")[0], "what 1 region file lost");
        assert_eq!(not_checked("--from sound"), json!([]));
    }
    sandbox.dimension("world/DIM7", [visited(0)]);
    assert_eq!(not_checked("--from sound"), json!(["what DIM7 lost, as no backup has it"]));
}

#[cfg(unix)]
#[test]
fn chunks_behind_a_link_that_leads_nowhere_are_not_taken_to_be_lost() {
    for folder in ["region", "DIM7", "DIM7/region"] {
        let sandbox = backed_up([visited(0)]);
        for world in ["world", "backup"] {
            sandbox.dimension(&format!("{world}/DIM7"), [visited(0)]);
        }
        let link = sandbox.path(&format!("world/{folder}"));
        std::fs::remove_dir_all(&link).unwrap();
        std::os::unix::fs::symlink(sandbox.path("unmounted"), link).unwrap();
        assert_eq!(codes(&sandbox.json(1, "doctor world --from backup")), ["chunk-damaged"]);
        let plan = sandbox.json(1, "repair world --from backup --restore-lost");
        assert_eq!(plan["actions"], json!([]), "{folder}");
    }
}

#[test]
fn data_files_that_are_gone_are_named_once_but_no_snapshot_or_log() {
    let sandbox = backed_up([visited(0)]);
    let nbt = save::gzip(&save::nbt(&save::compound([])));
    for name in ["backpacks/1.dat", "kept.dat", "data/inventory-Al-1.dat", "kept.dat_old"] {
        sandbox.write(&format!("backup/{name}"), &nbt);
    }
    sandbox.write("backup/quests.json", "{}");
    sandbox.write("backup/log.txt", "text");
    sandbox.write("world/kept.dat", &nbt);
    sandbox.write("older.zip", zipped(files_below(&sandbox.path("backup"))));
    let report = sandbox.json(0, "doctor world --from backup --from older.zip");
    assert_eq!(rows(&report["findings"], ["code", "count"]), json!([["files-gone", 2]]));
    assert_has(&report["findings"][0]["places"][0]["file"], "1.dat");
    assert_has(&report["findings"][0]["places"][1]["file"], "quests.json");
    assert_has(&report["verdict"], "data files that are gone");
}

#[test]
fn asking_about_a_player_whom_only_a_backup_has_gives_the_command_that_restores_them() {
    let sandbox = backed_up([visited(0)]);
    let player = save::gzip(&save::nbt(&save::player(0, [1.0; 3], vec![])));
    sandbox.write(&format!("backup/playerdata/{UUID}.dat"), &player);
    sandbox.write("world.zip", zipped(files_below(&sandbox.path("world"))));
    for world in ["world", "world.zip"] {
        for command in ["inspect", "doctor", "repair --restore-items"] {
            let run = sandbox.run(&format!("{command} {world} --player {UUID} --from backup"));
            let stderr = run.exits(2).stderr;
            let (_, printed) = stderr.trim().split_once("run: chunkpkt ").expect(&stderr);
            let plan = sandbox.json(0, printed);
            assert_eq!(rows(&plan["actions"], ["action"]), json!([["restore-player"]]));
        }
    }
}

#[test]
fn no_ground_under_a_player_is_a_warning_unless_a_backup_has_it() {
    let sandbox = backed_up([visited(0)]);
    save_player(&sandbox, &save::player(0, [645.0, 20.0, 5.0], vec![]));
    assert_eq!(levels(&sandbox.json(0, "doctor world")), json!([["chunks-lost", "warning"]]));
    sandbox.dimension("backup", [visited(40)]);
    let report = sandbox.json(1, "doctor world --from backup");
    assert_eq!(levels(&report), json!([["chunks-lost", "error"]]));
}

#[test]
fn chunks_that_lost_their_timestamps_too_are_a_warning_if_they_were_visited() {
    for (inhabited, level) in [(MINUTE, "warning"), (MINUTE - 1, "note")] {
        let sandbox = backed_up((0..5).map(|x| chunk(x, inhabited, NOW)));
        let mut file = sandbox.read("world/region/r.0.0.mca");
        file[4..4096].fill(0);
        file[4100..8192].fill(0);
        sandbox.write("world/region/r.0.0.mca", file);
        let report = sandbox.json(0, "doctor world");
        assert_eq!(levels(&report), json!([["chunks-unlisted", level]]));
        assert_has(&report["findings"][0], "4 intact chunks");
        assert_has(&report["verdict"], "list");
    }
}

#[test]
fn level_dat_looks_reset_by_the_share_of_chunks_that_are_later_than_it() {
    let hour_later = 500 + 60 * MINUTE;
    for (later, level) in
        [(9, None), (10, Some("warning")), (18, Some("warning")), (19, Some("error"))]
    {
        let sandbox = Sandbox::new();
        sandbox.dimension("world", (0..20).map(|x| chunk(x, 0, hour_later + i64::from(x < later))));
        write_level(&sandbox, "world", 2, 500);
        let report = sandbox.json((level == Some("error")).into(), "doctor world");
        assert_eq!(levels(&report), json!(Vec::from_iter(level.map(|it| ["level-reset", it]))));
    }
}

#[test]
fn a_reset_world_knows_its_backup_by_the_terrain_even_if_it_is_young_or_damaged() {
    let terrain = |seed: u16, x: i32| {
        let biomes = (0..256).map(|column| u16::from(column < seed * 50 + x as u16)).collect();
        Column { biomes, ..chunk(x, 0, 100) }
    };
    let sandbox = Sandbox::new();
    for (folder, seed) in [("world", 1), ("saves/ours", 1), ("saves/stranger", 2)] {
        sandbox.dimension(folder, [0, 1, 32, 33, 64].map(|x| terrain(seed, x)));
        write_level(&sandbox, folder, seed.into(), 2000);
    }
    write_level(&sandbox, "world", 3, 500);
    sandbox.run("doctor world").exits(0);
    sandbox.write("world/region/r.0.0.mca", "a log\n".repeat(9000));
    sandbox.write("world/region/r.2.0.mca", sandbox.read("world/region/r.1.0.mca"));
    let report = sandbox.json(1, "doctor world --from saves");
    assert_eq!(finding(&report, "level-reset")["level"], "error");
    assert_has(finding(&report, "level-reset"), "ours has the same terrain and another seed");
    assert_has(finding(&report, "backup-unused"), "its seed is not this world's");
}

#[test]
fn a_flat_stranger_and_a_backup_made_after_a_reset_are_not_of_this_world() {
    for time in [NOW, 500] {
        let sandbox = backed_up([visited(0), visited(1)]);
        write_level(&sandbox, "backup", 2, time);
        let report = sandbox.json(1, "doctor world --from backup");
        assert_eq!(levels(&report), json!([["backup-unused", "error"]]));
    }
}

#[test]
fn a_flat_world_accepts_another_seed_only_for_a_save_that_just_that_clock_has_reached() {
    // The world's time and its chunk's tick, the same for the backup, and whether that is used.
    for ([time, saved], [their_time, their_saved], is_used) in [
        ([0, 1], [0, 1], false),
        ([500, NOW], [NOW, NOW - 1], false),
        ([500, NOW], [NOW, NOW], true),
        ([500, 900], [900, 900], true),
    ] {
        let sandbox = Sandbox::new();
        sandbox.dimension("world", [chunk(0, 0, saved)]);
        write_level(&sandbox, "world", 2, time);
        sandbox.dimension("backup", [chunk(0, 0, their_saved)]);
        write_level(&sandbox, "backup", 1, their_time);
        let report = sandbox.json(1, "doctor world --from backup");
        assert_eq!(
            report["backups"],
            u8::from(is_used),
            "{time} {saved} {their_time} {their_saved}"
        );
    }
}

#[test]
fn neither_the_world_itself_nor_an_undo_file_nor_its_nether_is_a_backup() {
    let sandbox = backed_up([visited(0)]);
    sandbox.run("doctor world --from world").exits(1).says("it is the world itself");
    sandbox.dimension("undone", [visited(0), visited(1)]);
    sandbox.write("undone/chunkpkt-undo.json", "{}");
    sandbox.write("undo.zip", zipped(files_below(&sandbox.path("undone"))));
    let report = sandbox.json(0, "doctor world --from .");
    assert_eq!((&report["backups"], &report["findings"][0]["count"]), (&json!(1), &json!(2)));

    sandbox.dimension("world_nether/DIM-1", [visited(0)]);
    let tags = [("RandomSeed", Value::Long(1)), ("LevelName", save::text("world_nether"))];
    save::write_level(&sandbox.path("world_nether"), &with_data(modded_level(&[]), tags));
    sandbox.run("doctor world world_nether --from backup").exits(0).says("what world_nether lost");
}

/// The worlds of a Bukkit server: each one's name, its seed, and the folder of its dimension.
const BUKKIT_WORLDS: [(&str, i64, &str); 4] = [
    ("world", 1, ""),
    ("world_nether", 1, "/DIM-1"),
    ("world_the_end", 1, "/DIM1"),
    ("creative", 2, ""),
];

fn bukkit_server() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, seed, dimension) in BUKKIT_WORLDS {
        sandbox.dimension(&format!("server/{name}{dimension}"), [visited(0)]);
        let tags = [
            ("RandomSeed", Value::Long(seed)),
            ("Time", Value::Long(NOW)),
            ("LevelName", save::text(name)),
        ];
        let level = with_data(modded_level(&[]), tags);
        save::write_level(&sandbox.path(&format!("server/{name}")), &level);
    }
    sandbox
}

#[test]
fn no_world_of_a_server_goes_unnoticed_and_copying_it_back_mends_that() {
    for (name, seed, _) in BUKKIT_WORLDS {
        for backup in ["backups/monday", "backups/monday.zip"] {
            let (sandbox, folder) = (bukkit_server(), format!("server/{name}"));
            sandbox.copy_over(&sandbox.path("server"), "copy");
            if backup.ends_with(".zip") {
                sandbox.write(backup, zipped(files_below(&sandbox.path("server"))));
            } else {
                sandbox.copy_over(&sandbox.path("server"), backup);
            }
            sandbox.run("doctor server/world --from backups --deny warnings").exits(0);
            for (file, _) in files_below(&sandbox.path(&folder)) {
                std::fs::remove_file(sandbox.path(&folder).join(file)).unwrap();
            }
            sandbox.run("doctor server --from backups --deny warnings").exits(1).says(name);

            std::fs::remove_dir_all(sandbox.path(&folder)).unwrap();
            // A world of its own may have been deleted on purpose.
            let (code, level) = if seed == 1 { (1, "error") } else { (0, "warning") };
            for command in ["doctor", "repair"] {
                let report = sandbox.json(code, &format!("{command} server --from backups"));
                assert_eq!(levels(&report), json!([["backup-unused", level]]), "{command} {name}");
                assert_has(&report["findings"][0]["places"][0]["file"], name);
            }
            sandbox.copy_over(&sandbox.path(&format!("copy/{name}")), &folder);
            assert_eq!(codes(&sandbox.json(0, "doctor server --from backups")), [""; 0]);
        }
    }
}

#[test]
fn each_part_of_a_bukkit_world_is_missed_also_if_it_has_a_zip_of_its_own() {
    let parts = ["world", "world_nether", "world_the_end"];
    for gone in parts {
        let sandbox = bukkit_server();
        for name in parts {
            let files = files_below(&sandbox.path(&format!("server/{name}")));
            sandbox.write(&format!("backups/{name}/monday.zip"), zipped(files));
        }
        assert_eq!(codes(&sandbox.json(0, "doctor server --from backups")), [""; 0]);
        std::fs::remove_dir_all(sandbox.path(&format!("server/{gone}"))).unwrap();
        let report = sandbox.json(1, "doctor server --from backups");
        assert_eq!(levels(&report), json!([["backup-unused", "error"]]), "{gone}");
    }
}

#[test]
fn of_a_single_world_only_its_nether_and_end_are_missed_and_only_if_nothing_is_left_of_them() {
    let sandbox = bukkit_server();
    sandbox.copy_over(&sandbox.path("server"), "monday");
    std::fs::remove_dir_all(sandbox.path("server/creative")).unwrap();
    std::fs::remove_file(sandbox.path("server/world_nether/level.dat")).unwrap();
    sandbox.run("doctor server/world --from monday --deny warnings").exits(0);
    std::fs::remove_dir_all(sandbox.path("server/world_nether")).unwrap();
    let run = sandbox.run("doctor server/world --from monday");
    run.exits(0).says("Work may have been lost: a backup has a world that is gone");
}

#[test]
fn a_copy_of_a_world_that_went_its_own_way_is_no_backup_of_it() {
    let sandbox = Sandbox::new();
    save_world(&sandbox, "saves/Base", [visited(0), visited(1)]);
    save_world(&sandbox, "saves/Copy", [chunk(0, 99 * MINUTE, NOW + 1), visited(2)]);
    sandbox.copy_over(&sandbox.path("saves"), "monday");
    sandbox.write("monday.zip", zipped(files_below(&sandbox.path("saves"))));
    for (world, backup) in [
        ("saves", "monday"),
        ("saves", "monday.zip"),
        ("saves", "monday/Base"),
        ("saves", "monday/Copy"),
        ("saves/Base", "monday"),
        ("saves/Copy", "monday.zip"),
    ] {
        sandbox.run(&format!("doctor {world} --from {backup} --deny warnings")).exits(0);
        let plan = sandbox.json(0, &format!("repair {world} --from {backup} --restore-lost"));
        assert_eq!(plan["actions"], json!([]), "{world} from {backup}");
    }
    // It is one if the user says so, as when a repair is tried on a copy first.
    for backup in ["monday/Base", "saves/Base", "saves"] {
        sandbox.run(&format!("doctor saves/Copy --from {backup}")).exits(1).says("chunks-lost");
    }
}

#[test]
fn a_server_is_no_backup_of_itself_and_an_all_clear_names_an_overworld_that_is_not_there() {
    let sandbox = bukkit_server();
    sandbox.run("doctor server --from server").exits(1).says("it is the world itself");
    sandbox.write("old/cut.zip", &zipped(files_below(&sandbox.path("server")))[..100]);
    let report = sandbox.json(1, "doctor server --from old");
    assert!(!report["verdict"].as_str().unwrap().contains("()"), "{report}");

    assert_eq!(sandbox.json(0, "doctor server")["not_checked"].as_array().unwrap().len(), 1);
    std::fs::remove_dir_all(sandbox.path("server/world/region")).unwrap();
    assert_has(
        &sandbox.json(0, "doctor server")["verdict"],
        "the overworld of world, as it has no",
    );
}

#[cfg(unix)]
#[test]
fn hundreds_of_zips_need_few_open_files() {
    let sandbox = backed_up([visited(0), visited(1)]);
    sandbox.write("saves/0.zip", zipped(files_below(&sandbox.path("backup"))));
    sandbox.dimension("world", [visited(0)]);
    let since = zipped(files_below(&sandbox.path("world")));
    for day in 1..200 {
        sandbox.write(&format!("saves/{day}.zip"), &since);
    }
    let run =
        sandbox.run_under("ulimit -n 100", "doctor world --from saves --format json").exits(1);
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((&report["backups"], codes(&report)), (&json!(200), vec!["chunks-lost"]));
}
