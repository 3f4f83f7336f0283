//! Backups must be of this world and dimension, and the newest of them wins.

use std::io::Write;

use super::*;

/// A world with this seed, whose chunk 0,0 is damaged.
fn damaged_world(seed: i64) -> Sandbox {
    let sandbox = Sandbox::new();
    write_dat(&sandbox, "world/level.dat", &level_of(seed, 1000));
    sandbox.write(REGION, region_with(vec![broken(), saved_at(1000, 1).record()], &[]));
    sandbox
}

fn back_up(sandbox: &Sandbox, folder: &str, seed: i64, time: i64) {
    write_dat(sandbox, &format!("{folder}/level.dat"), &level_of(seed, time));
    sandbox.dimension(folder, [saved_at(time, 0), saved_at(time, 1)]);
}

fn zip_up(sandbox: &Sandbox, folder: &str, name: &str) {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (inner, bytes) in files_below(&sandbox.path(folder)) {
        zip.start_file(format!("world/{inner}"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    sandbox.write(name, zip.finish().unwrap().into_inner());
}

#[test]
fn the_newest_of_a_folder_of_worlds_and_zips_wins_and_the_rest_are_named() {
    let sandbox = damaged_world(1);
    back_up(&sandbox, "backups/backup-monday/world", 1, 100);
    back_up(&sandbox, "backups/stranger", 2, 900);
    back_up(&sandbox, "tuesday", 1, 200);
    zip_up(&sandbox, "tuesday", "backups/2014/6/Backup-tuesday.zip");
    sandbox.write("backups/cut-off.zip", &sandbox.read("backups/2014/6/Backup-tuesday.zip")[..99]);
    let report = mend(&sandbox, 0, "--from backups");
    assert_holds(&sandbox, &[saved_at(200, 0), saved_at(1000, 1)]);
    assert_has(&report["notes"], "stranger was not used: its seed");
    assert_has(&report["notes"], "cut-off.zip");
}

#[test]
fn without_a_seed_the_biomes_decide_even_if_the_header_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.write(REGION, region_with(vec![], &[saved_at(5, 0), saved_at(5, 1)]));
    let desert = |x| Column { biomes: vec![2; 256], ..saved_at(900, x) };
    sandbox.dimension("stranger", [desert(0), desert(1), desert(2)]);
    write_dat(&sandbox, "stranger/level.dat", &level_of(2, 900));
    sandbox.dimension("backup", [saved_at(1, 0), saved_at(1, 3)]);
    let report = mend(&sandbox, 0, "--from stranger --from backup");
    assert_has(&report["notes"], "stranger was not used: no seed can be compared");
    assert_holds(&sandbox, &[saved_at(5, 0), saved_at(5, 1), saved_at(1, 3)]);
}

#[test]
fn a_world_that_shares_no_terrain_gives_neither_chunks_nor_its_level_dat() {
    let sandbox = Sandbox::new();
    sandbox.write(REGION, region_with(vec![], &Vec::from_iter((0..20).map(|x| Column::new(x, 0)))));
    sandbox.write("world/level.dat", []);
    for (folder, x) in [("saves/same-file", 25), ("saves/other-file", 99)] {
        sandbox.dimension(folder, [stone(x, 0)]);
        write_dat(&sandbox, &format!("{folder}/level.dat"), &level_of(2, 900));
    }
    assert_eq!(actions(&sandbox.json(1, "repair world --from saves")), ["rebuild-header"]);

    // Terrain shows which seed is right, and that rules out a newer level.dat with no terrain.
    back_up(&sandbox, "saves/ours", 1, 100);
    write_dat(&sandbox, "saves/bare/level.dat", &level_of(2, 900));
    mend(&sandbox, 0, "--from saves");
    assert_eq!(read_dat(&sandbox, "world/level.dat"), level_of(1, 100));
}

#[test]
fn another_dimension_of_the_same_world_is_no_backup() {
    let sandbox = damaged_world(1);
    write_dat(&sandbox, "backup/level.dat", &level_of(1, 500));
    let hell = |x| Column { biomes: vec![8; 256], ..saved_at(500, x) };
    sandbox.dimension("backup/DIM-1", [hell(0), hell(1)]);
    sandbox.write("loose/r.0.0.mca", sandbox.read("backup/DIM-1/region/r.0.0.mca"));
    for from in ["backup", "backup/DIM-1", "loose/r.0.0.mca"] {
        assert_eq!(actions(&mend(&sandbox, 1, &format!("--from {from}"))), [""; 0], "{from}");
    }
}

#[test]
fn lost_regions_and_mods_files_come_from_the_newest_backup_that_has_them_sound() {
    let sandbox = damaged_world(1);
    let packed = |time| save::gzip(&save::nbt(&save::compound([("time", Value::Long(time))])));
    for (folder, time) in [("saves/a", 100), ("saves/b", 300), ("saves/c", 200)] {
        back_up(&sandbox, folder, 1, time);
        for name in ["data/villages.dat", "Quests/players.dat", "Mod/sound.dat"] {
            sandbox.write(&format!("{folder}/{name}"), packed(time));
        }
        sandbox.write(&format!("{folder}/Mod/log.txt"), "text");
    }
    sandbox.write("saves/b/Quests/players.dat", &packed(300)[..20]);
    for name in [REGION, "world/data/villages.dat", "world/Mod/log.txt"] {
        sandbox.write(name, []);
    }
    sandbox.write("world/Quests/players.dat", [0; 4096]);
    sandbox.write("world/Mod/sound.dat", packed(1000));
    let report = mend(&sandbox, 0, "--from saves");
    let files = json!([["Quests/players.dat"], ["data/villages.dat"], ["region/r.0.0.mca"]]);
    let mut changed = rows(&report["files"], ["file"]);
    changed.as_array_mut().unwrap().sort_by_key(ToString::to_string);
    assert_eq!(changed, files);
    assert_eq!(sandbox.read("world/data/villages.dat"), packed(300));
    assert_eq!(sandbox.read("world/Quests/players.dat"), packed(200));
    assert_holds(&sandbox, &[saved_at(300, 0), saved_at(300, 1)]);
}
