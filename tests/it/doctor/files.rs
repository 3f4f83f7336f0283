//! Whole files: regions, `level.dat`, players and all the others; and what was not checked.

use fastnbt::Value;
use serde_json::json;

use crate::support::*;

const REGION: &str = "world/region/r.0.0.mca";

fn row_of_chunks(len: i32) -> Sandbox {
    modded_world((0..len).map(|x| stone(x, 0)))
}

#[track_caller]
fn assert_is_quiet(sandbox: &Sandbox) {
    let report = sandbox.json(0, "doctor world");
    assert_eq!(codes(&report), [""; 0]);
    assert_has(&report["verdict"], "Nothing was found");
}

#[test]
fn an_unaligned_region_says_how_many_chunks_the_game_will_lose_or_has() {
    let sandbox = row_of_chunks(9);
    let mut file = sandbox.read(REGION);
    // Ten zeros erase two locations, and only the top half of the third, which is zero anyway.
    file.extend([0; 10]);
    sandbox.write(REGION, &file);
    let report = sandbox.json(1, "doctor world");
    assert_has(finding(&report, "region-unaligned"), "will lose 2 of its 9 chunks");
    assert_eq!(finding(&report, "region-unaligned")["effect"], "lost-work");
    assert_eq!(sandbox.json(0, "audit world")["chunks"], 9);

    file[..10].fill(0);
    sandbox.write(REGION, &file);
    let report = sandbox.json(1, "doctor world");
    assert_eq!(codes(&report), ["region-unaligned"]);
    assert_has(&report["findings"][0], "will lose 0 of its 7 chunks, and has unlisted 2 more");

    // The game does not count a last sector that is not whole.
    sandbox.write(REGION, &row_of_chunks(9).read(REGION)[..10 * 4096 + 4000]);
    sandbox.run("doctor world").exits(1).says("will lose 9 of its 9 chunks");
}

#[test]
fn an_empty_region_is_an_error_only_in_a_world_of_1_7_10_or_before() {
    let sandbox = row_of_chunks(1);
    sandbox.write("world/region/r.1.0.mca", "");
    assert_eq!(codes(&sandbox.json(1, "doctor world")), ["region-empty"]);
    let later = save::compound([("Data", save::compound([("BorderSize", Value::Double(6e7))]))]);
    save::write_level(&sandbox.path("world"), &later);
    assert_is_quiet(&sandbox);
    std::fs::remove_file(sandbox.path("world/level.dat")).unwrap();
    assert_eq!(finding(&sandbox.json(0, "doctor world"), "region-empty")["level"], "note");
}

#[test]
fn a_chunk_is_unlisted_if_its_timestamp_and_its_record_are_left() {
    let sandbox = row_of_chunks(4);
    let mut file = sandbox.read(REGION);
    file[..12].fill(0);
    file[2 * 4096..4 * 4096].fill(0);
    sandbox.write(REGION, file);
    let report = sandbox.json(0, "doctor world");
    assert_has(finding(&report, "chunks-unlisted"), "chunk 2,0 is intact, of 3 slots emptied");
}

#[test]
fn level_dat_must_be_gzipped_but_its_checksum_is_never_read() {
    let sandbox = row_of_chunks(1);
    let mut sound = sandbox.read("world/level.dat");
    let checksum = sound.len() - 8;
    sound[checksum] ^= 1;
    sandbox.write("world/level.dat", &sound);
    assert_is_quiet(&sandbox);
    sandbox.write("world/level.dat", save::nbt(&modded_level(&[])));
    sandbox.write("world/level.dat_old", &sound);
    let report = sandbox.json(1, "doctor world");
    assert_has(finding(&report, "level-damaged"), "not gzipped");
    assert_eq!(finding(&report, "level-damaged")["effect"], "lost-work");
}

#[test]
fn a_missing_level_dat_is_damage_only_in_a_world_that_was_played() {
    for sign in ["session.lock", "playerdata/Digger.baub"] {
        let sandbox = Sandbox::with_world([stone(0, 0)]);
        sandbox.run("doctor world").exits(0).says("not checked: the id map");
        sandbox.write(&format!("world/{sign}"), "12345678");
        assert_eq!(codes(&sandbox.json(1, "doctor world")), ["level-damaged"], "{sign}");
    }
}

#[test]
fn a_blocked_id_breaks_the_map_and_a_dimensions_copy_is_offered() {
    let sandbox = row_of_chunks(1);
    let level = |blocked| save::level("A", &[("Mod:machine", MACHINE)], &[], &[blocked]);
    save::write_level(&sandbox.path("world"), &level(999));
    assert_is_quiet(&sandbox);
    save::write_level(&sandbox.path("world/DIM7"), &level(999));
    save::write_level(&sandbox.path("world"), &level(MACHINE as i32));
    let run = sandbox.run("doctor world").exits(1);
    run.says("id 700, which level.dat also lists as blocked").says("map in DIM7/level.dat");

    let blocks = |bag_id| [("Mod:machine", MACHINE), ("Mod:bag", bag_id)];
    save::write_level(&sandbox.path("world/DIM7"), &save::level("A", &blocks(801), &[], &[]));
    save::write_level(&sandbox.path("world"), &save::level("A", &blocks(800), &[], &[700]));
    sandbox.run("doctor world").exits(1).says("a backup may have one");
}

#[test]
fn ids_that_differ_from_the_last_save_are_shifted_but_new_and_broken_ones_are_not() {
    let sandbox = row_of_chunks(1);
    let with_old = |blocks: &[(&str, u32)], items: &[(&str, i32)]| {
        let old = save::with_items(save::level("A", blocks, &[], &[]), items);
        sandbox.write("world/level.dat_old", save::gzip(&save::nbt(&old)));
    };
    with_old(&[("Gone:ore", 900)], &[("Mod:bag", -1)]);
    assert_is_quiet(&sandbox);
    with_old(&[("Mod:machine", 701)], &[]);
    let report = sandbox.json(1, "doctor world");
    assert_has(finding(&report, "id-map-shifted"), "Mod:machine had id 701, and has 700");
}

#[test]
fn any_other_file_is_damaged_by_broken_gzip_or_zeros() {
    let gzip = save::gzip(&noise(900));
    for (name, bytes) in [("data/villages.dat", &gzip[..500]), ("Quests/a/b.json", &[0; 64])] {
        let sandbox = row_of_chunks(1);
        sandbox.write(&format!("world/{name}"), bytes);
        assert_has(finding(&sandbox.json(1, "doctor world"), "file-damaged"), name);
    }
    let sandbox = row_of_chunks(1);
    for (name, bytes) in [("data/a.dat", &gzip[..]), ("b.dat", &[]), ("c.dat", &[0; 63])] {
        sandbox.write(&format!("world/{name}"), bytes);
    }
    for name in ["level.dat_old", "playerdata/a.dat.tmp", "Quests/backup/a.dat"] {
        sandbox.write(&format!("world/{name}"), &gzip[..500]);
    }
    assert_is_quiet(&sandbox);
    assert_eq!(sandbox.json(0, "doctor world")["other_files"], 3);
}

#[test]
fn cut_off_tickets_stop_the_start_and_unreadable_ones_are_only_lost() {
    let tickets = save::nbt(&save::compound([("TicketList", Value::List(Vec::new()))]));
    let cases = [
        ("world", &tickets[..9], "no-start"),
        ("world/DIM7", &tickets[..9], "crash"),
        ("world", &save::gzip(&tickets), "lost-work"),
        ("world", &[], "lost-work"),
    ];
    for (folder, bytes, effect) in cases {
        let sandbox = row_of_chunks(1);
        sandbox.write(&format!("{folder}/forcedchunks.dat"), &tickets);
        assert_is_quiet(&sandbox);
        sandbox.write(&format!("{folder}/forcedchunks.dat"), bytes);
        assert_eq!(finding(&sandbox.json(1, "doctor world"), "file-damaged")["effect"], effect);
    }
    let sandbox = row_of_chunks(1);
    sandbox.write("world/forcedchunks.dat", &tickets[..9]);
    assert_eq!(codes(&sandbox.json(1, "inspect world")), ["file-damaged"]);
}

#[test]
fn a_players_file_must_be_gzipped_but_its_checksum_is_never_read() {
    let sandbox = row_of_chunks(1);
    let player = save::player(0, [1.0, 20.0, 1.0], vec![]);
    let (file, gzip) = (format!("world/playerdata/{UUID}.dat"), save::gzip(&save::nbt(&player)));
    sandbox.write(&file, [&gzip[..gzip.len() - 8], &[0; 8]].concat());
    assert_is_quiet(&sandbox);
    sandbox.write(&file, save::nbt(&player));
    assert_eq!(codes(&sandbox.json(1, "doctor world")), ["player-damaged"]);
}

#[test]
fn a_player_who_is_not_a_number_is_stuck_and_is_given_no_position() {
    let sandbox = row_of_chunks(1);
    save_player(&sandbox, &save::player(0, [f64::NAN, 20.0, 1.0], vec![]));
    let report = sandbox.json(1, "doctor world --player Digger");
    assert_has(finding(&report, "player-stuck"), "their position is NaN 20.0 1.0");
    assert_eq!((&report["player"], &report["players"]), (&json!(null), &json!(1)));

    let Value::Compound(mut tags) = save::player(0, [1.0; 3], vec![]) else { panic!() };
    tags.insert("HealF".into(), Value::Float(f32::NAN));
    save_player(&sandbox, &Value::Compound(tags));
    assert_has(finding(&sandbox.json(1, "doctor world"), "player-stuck"), "their health is NaN");
}

#[test]
fn an_all_clear_names_what_it_left_out() {
    let sandbox = row_of_chunks(2);
    sandbox.run("doctor world").exits(0).says("not checked: what the world has lost");
    sandbox.copy_over(&sandbox.path("world"), "backup");
    assert_eq!(sandbox.json(0, "doctor world --from backup")["not_checked"], json!([]));
    sandbox.run("doctor world --chunk 0,0").exits(0).says("not checked: the rest of the world");
    save_player(&sandbox, &save::player(7, [1.0; 3], vec![]));
    sandbox.run("doctor world").exits(0).says("not checked: the chunks around 1 player");
    sandbox.write("world/region/r.1.0.mca", "");
    sandbox.run("doctor world --allow region-empty").exits(0).says("silenced (region-empty)");
}

#[test]
fn there_is_no_all_clear_without_a_chunk() {
    let sandbox = row_of_chunks(1);
    sandbox.write(REGION, [0; 8192]);
    assert_has(&sandbox.json(0, "doctor world")["verdict"], "No chunk was found");
    let diagnosis = chunkpkt::doctor(
        &chunkpkt::Input::open(sandbox.path("world")).unwrap(),
        &Default::default(),
    );
    assert!(diagnosis.findings.is_empty() && !diagnosis.is_all_clear());
}

#[test]
fn a_zip_that_cannot_be_unpacked_here_is_not_checked_and_gets_no_command() {
    let sandbox = row_of_chunks(1);
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    writer.start_file(REGION, zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut writer, &sandbox.read(REGION)).unwrap();
    writer.start_file("world/level.dat", zip::write::SimpleFileOptions::default()).unwrap();
    let sound = writer.finish().unwrap().into_inner();
    let listing = sound.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    // In the region's listing: the flag for a password, and the method LZMA.
    for (offset, value) in [(8, 1), (10, 14)] {
        let mut zip = sound.clone();
        zip[listing + offset] = value;
        sandbox.write("world.zip", zip);
        for command in ["doctor", "audit", "repair"] {
            let report = sandbox.json(2, &format!("{command} world.zip"));
            assert_has(&report, "r.0.0.mca");
            assert!(!report.to_string().contains("\"command\""), "{report}");
        }
        assert_has(&sandbox.json(2, "doctor world.zip")["verdict"], "Not checked");
    }
}

#[test]
fn cut_off_json_is_damage_and_a_compass_bitmap_of_zeros_is_not() {
    let sandbox = row_of_chunks(1);
    sandbox.write("world/AE2/compass/2_0_0.dat", vec![0; 1 << 16]);
    sandbox.write("world/quests/Progress.json", r#"{"done": [1, 2]}"#);
    assert_is_quiet(&sandbox);
    sandbox.write("world/quests/Progress.json", r#"{"done": [1, "#);
    assert_has(finding(&sandbox.json(1, "doctor world"), "file-damaged"), "its JSON is cut off");
}

#[test]
fn no_command_calls_a_sound_file_of_another_kind_damaged() {
    let sandbox = row_of_chunks(1);
    let nbt = save::nbt(&save::player(0, [1.0; 3], vec![]));
    let files = [
        (&*format!("world/playerdata/{UUID}.dat"), save::gzip(&nbt), "a player's file"),
        ("house.schematic", save::gzip(&nbt), "a schematic"),
        ("world/mod.dat", nbt, "a file of NBT"),
        ("world/quests.json", b"{}".to_vec(), "text"),
        ("world/AE2/compass/0.dat", vec![0; 1 << 16], "other binary data"),
    ];
    for (name, bytes, kind) in files {
        sandbox.write(name, bytes);
        for command in ["doctor", "audit", "find block stone", "repair", "doctor world --from"] {
            let run = sandbox.run(&format!("{command} {name}")).exits(2);
            assert!(!(run.stdout.clone() + &run.stderr).contains("damaged"), "{command} {name}");
            run.says(&format!("it is {kind}, and neither"));
        }
        assert_eq!(codes(&sandbox.json(0, &format!("doctor world {name}"))), ["files-skipped"]);
    }
}

#[test]
fn block_coordinates_that_were_given_as_a_chunk_are_converted_in_the_finding() {
    let sandbox = modded_world([stone(0, 0), stone(40, -3)]);
    sandbox.run("doctor world --chunk 0,0 --chunk 645,-40").says("that is in chunk 40,-3");
}
