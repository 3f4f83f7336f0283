//! What an action loses is counted, and what the world has lost comes back.

use super::*;

fn lost(report: &serde_json::Value) -> [u64; 4] {
    let actions = report["actions"].as_array().unwrap();
    ["blocks", "tile_entities", "entities", "items"]
        .map(|kind| actions.iter().map(|action| action["loses"][kind].as_u64().unwrap()).sum())
}

fn lived_in(x: i32, last_update: i64, inhabited: i64) -> Column {
    let mut column = saved_at(last_update, x);
    column.level_tags.push(("InhabitedTime", Value::Long(inhabited)));
    column
}

/// A barrel of 561 diamonds, and a zombie with 3 that rides a minecart with 7.
fn with_belongings() -> Column {
    let mut column = lived_in(0, 9, 72_000);
    column.set([1, 20, 1], MACHINE, 0);
    let storage = [("current_item", save::stack(DIAMOND, 0, None)), ("amount", Value::Int(561))];
    column.add_tile("Barrel", [1, 20, 1], [("storage", save::compound(storage))]);
    let holding = |id, y, tag, count| {
        let stacks = Value::List(vec![save::stack(DIAMOND, count, None)]);
        with_tag(save::entity(id, [5.0, y, 5.0]), &[tag], stacks)
    };
    let minecart = holding("Minecart", 20.0, "Items", 7);
    column.entities.push(with_tag(holding("Zombie", 23.0, "Equipment", 3), &["Riding"], minecart));
    column
}

#[test]
fn each_removal_counts_what_goes_with_it() {
    let sandbox = modded_world([with_belongings(), stone(1, 0)]);
    sandbox.dimension("backup", [stone(0, 0)]);
    let cases = [
        ("--remove-block 1,20,1", [1, 1, 0, 561]),
        ("--remove-blocks mod:* --chunk 0,0", [1, 1, 0, 561]),
        ("--remove-blocks stone --box 14,0,0..17,1,0", [8, 0, 0, 0]),
        ("--remove-block-item 1,20,1 storage.current_item", [0, 0, 0, 561]),
        ("--remove-block-item 1,20,1 storage.current_item --remove-block 1,20,1", [1, 1, 0, 561]),
        ("--remove-entity 5,23,5", [0, 0, 1, 3]),
        ("--remove-entities * --chunk 0,0", [0, 0, 2, 10]),
        ("--remove-entity-item 5,23,5 Riding.Items[0]", [0, 0, 0, 7]),
        ("--restore --from backup --box 0,0,0..9,99,9", [1, 1, 0, 561]),
        ("--restore --from backup --chunk 0,0", [1, 1, 2, 571]),
        ("--delete --chunk 0,0", [4097, 1, 2, 571]),
    ];
    for (options, expected) in cases {
        assert_eq!(
            lost(&sandbox.json(0, &format!("repair world {options}"))),
            expected,
            "{options}"
        );
    }
}

#[test]
fn a_stack_in_a_mods_file_is_removed_and_the_file_keeps_its_form() {
    let holding = |stacks| save::nbt(&save::compound([("Items", Value::List(stacks))]));
    let (bag, diamonds) = (save::stack(BAG, 1, None), save::stack(DIAMOND, 9, None));
    let sandbox = modded_world([stone(0, 0)]);
    sandbox.write("world/Ender/data1.dat", holding(vec![bag.clone(), diamonds]));
    assert_eq!(lost(&mend(&sandbox, 0, "--remove-file-item Ender/data1.dat Items[1]"))[3], 9);
    assert!(sandbox.read("world/Ender/data1.dat") == holding(vec![bag]));
    for file in ["Ender/data2.dat", "../world/Ender/data1.dat", "region/r.0.0.mca"] {
        let run = sandbox.run(&format!("repair world --remove-file-item {file} Items[0]"));
        run.exits(2).says("no file of NBT");
    }
}

#[test]
fn deleting_says_what_is_at_stake_and_a_selection_file_needs_its_dimension() {
    let sandbox = modded_world([lived_in(0, 1, 720_000), lived_in(1, 1, 9), stone(2, 0)]);
    sandbox.dimension("world/DIM1", [stone(0, 0)]);
    let mut player = save::player(0, [20.0; 3].map(|axis| axis - 16.0), vec![]);
    for (name, at) in [("SpawnX", 20), ("SpawnY", 20), ("SpawnZ", 4)] {
        player = with_tag(player, &[name], Value::Int(at));
    }
    save_player(&sandbox, &player);
    sandbox.write("end.csv", "0;0;0;0\n0;0;1;0\n");
    sandbox.run("repair world --delete --chunks end.csv").exits(2).says("--dim");
    let line = "repair world --delete --chunks end.csv --dim";
    let expected = json!({
        "dimension": "overworld", "chunks": 2, "visited": 1, "unreadable": 0,
        "longest_inhabited_ticks": 720_000, "players": ["Digger"], "beds": ["Digger"],
    });
    assert_eq!(sandbox.json(0, &format!("{line} 0"))["deletes"], expected);
    sandbox.run(&format!("{line} 0")).says("2 chunks of the overworld").says("up to 10 hours");
    assert_eq!(sandbox.json(0, &format!("{line} 1"))["deletes"]["beds"], json!([]));
}

#[test]
fn lost_chunks_come_from_the_backup_that_has_them_lived_in_and_a_pruned_file_stays_pruned() {
    let sandbox = modded_world([lived_in(0, 900, 0), lived_in(2, 900, 5000)]);
    let monday = [lived_in(0, 100, 9000), lived_in(1, 100, 0), lived_in(2, 100, 4000)];
    sandbox.dimension("saves/monday", monday.iter().cloned().chain([lived_in(32, 100, 9)]));
    sandbox.dimension("saves/tuesday", [lived_in(0, 800, 0)]);
    for (day, time) in [("monday", 100), ("tuesday", 800)] {
        write_dat(&sandbox, &format!("saves/{day}/level.dat"), &level_of(1, time));
    }
    write_dat(&sandbox, "world/level.dat", &level_of(1, 900));
    assert_eq!(actions(&mend(&sandbox, 1, "--from saves")), [""; 0]);
    let report = mend(&sandbox, 0, "--from saves --restore-lost");
    assert_eq!(rows(&report["files"], ["file"]), json!([["region/r.0.0.mca"]]));
    assert_holds(&sandbox, &[monday[0].clone(), monday[1].clone(), lived_in(2, 900, 5000)]);
    let again = sandbox.run("repair world --from saves --restore-lost");
    again.exits(0).says("`--restore-lost` found nothing to change");
}

#[test]
fn an_earlier_level_dat_gets_the_time_of_the_newest_chunk() {
    let sandbox = modded_world([saved_at(900_000, 0)]);
    sandbox.write("world/level.dat", []);
    write_dat(&sandbox, "backup/level.dat", &level_of(1, 100));
    mend(&sandbox, 0, "--from backup");
    assert_eq!(read_dat(&sandbox, "world/level.dat"), level_of(1, 900_000));
}

#[test]
fn a_sound_old_file_beside_a_damaged_one_comes_before_any_backup() {
    let saved = |time| save::gzip(&save::nbt(&save::compound([("time", Value::Long(time))])));
    for (beside, expected) in [(saved(2), saved(2)), (saved(2)[..20].to_vec(), saved(1))] {
        let sandbox = modded_world([stone(0, 0)]);
        sandbox.copy_over(&sandbox.path("world"), "backup");
        sandbox.write("backup/maze.dat", saved(1));
        sandbox.write("world/maze.dat", []);
        sandbox.write("world/maze.dat_old", beside);
        let run = sandbox.run("repair world --from backup -o patch");
        assert!(run.code < 2 && sandbox.read("patch/maze.dat") == expected, "{}", run.stdout);
    }
}

#[test]
fn a_stray_copy_goes_unasked_and_a_chunk_that_only_claims_anothers_place_stays() {
    let mut other = stone(1, 0);
    other.set([3, 1, 3], 7, 0);
    let later = Column { level_tags: vec![("LastUpdate", Value::Long(9))], ..stone(1, 0) };
    for (misplaced, is_stray) in [(stone(1, 0), true), (other, false), (later, false)] {
        let sandbox = modded_world([]);
        sandbox.write(REGION, region_with(vec![misplaced.record(), stone(1, 0).record()], &[]));
        if is_stray {
            assert_eq!(actions(&mend(&sandbox, 0, "")), ["drop-stray"]);
            assert_holds(&sandbox, &[stone(1, 0)]);
        } else {
            let report = mend(&sandbox, 1, "");
            let command = &finding(&report, "chunk-misplaced")["command"];
            assert_eq!(
                (actions(&report).len(), command),
                (0, &json!("chunkpkt repair world --relocate"))
            );
        }
    }
}

#[test]
fn a_chunk_whose_end_was_overwritten_comes_back_even_if_the_game_would_load_it() {
    // In a stream that is stored without compression, zeros are read as End tags.
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
    let nbt = with_belongings().nbt();
    std::io::Write::write_all(&mut zlib, &[nbt.clone(), vec![0; 9000]].concat()).unwrap();
    let whole = zlib.finish().unwrap();
    let amount = whole.windows(6).position(|window| window == b"amount").unwrap();
    let mut loaded_by_the_game = [0, 0];
    let starts = (amount - 30..amount + 60).step_by(7);
    for (start, has_noise) in starts.flat_map(|start| [(start, false), (start, true)]) {
        let mut data = whole.clone();
        data[start..].fill(0);
        if has_noise {
            data[start + 300..].copy_from_slice(&noise(whole.len() - start - 300));
        }
        let sandbox = modded_world([with_belongings(), stone(1, 0)]);
        sandbox.copy_over(&sandbox.path("world"), "backup");
        sandbox.write(REGION, region_with(vec![save::record(2, &data), stone(1, 0).record()], &[]));
        let diagnosis = sandbox.json(1, "doctor world");
        let message = finding(&diagnosis, "chunk-damaged")["message"].as_str().unwrap();
        loaded_by_the_game[usize::from(has_noise)] +=
            usize::from(message.contains("without noticing"));
        mend(&sandbox, 0, "--from backup");
        assert_holds(&sandbox, &[with_belongings(), stone(1, 0)]);
    }
    assert!(!loaded_by_the_game.contains(&0), "{loaded_by_the_game:?}");
}

#[test]
fn inside_a_dimensions_folder_the_plan_and_its_command_mean_the_same_dimension() {
    let sandbox = modded_world([stone(0, 0), stone(1, 0)]);
    sandbox.dimension("world/DIM-1", [stone(0, 0), stone(1, 0)]);
    sandbox.copy_over(&sandbox.path("world"), "world");
    let in_nether = |line: &str| {
        let mut command = sandbox.command(&format!("{line} --format json"));
        let run = Run::of(command.current_dir(sandbox.path("world/DIM-1"))).exits(0);
        serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()
    };
    let plan = in_nether("repair --delete --chunk 1,0");
    let done = in_nether(plan["apply"].as_str().unwrap().strip_prefix("chunkpkt ").unwrap());
    for report in [plan, done] {
        assert_eq!(rows(&report["files"], ["file"]), json!([["DIM-1/region/r.0.0.mca"]]));
    }
}

#[test]
fn a_file_that_starts_as_its_neighbour_does_is_whole_again_after_one_repair() {
    let large = |x| Column { level_tags: vec![("Blob", save::bytes(noise(5000)))], ..stone(x, 0) };
    let own = Vec::from_iter((0..12).map(large));
    for sectors in 1..8 {
        let sandbox = modded_world(own.iter().cloned().chain((46..62).map(large)));
        sandbox.copy_over(&sandbox.path("world"), "backup");
        let mut file = sandbox.read(REGION);
        let len = 4096 * sectors;
        file[..len].copy_from_slice(&sandbox.read("world/region/r.1.0.mca")[..len]);
        sandbox.write(REGION, file);
        mend(&sandbox, 0, "--from backup");
        assert_holds(&sandbox, &own);
    }
}

#[test]
fn another_files_header_is_known_without_a_backup_however_few_of_its_entries_meet_a_record() {
    let large = |x| Column { level_tags: vec![("Blob", save::bytes(noise(5000)))], ..stone(x, 0) };
    let own = Vec::from_iter((0..12).map(large));
    for (at_starts, in_middles) in [(1, 0), (2, 0), (0, 1), (0, 9), (1, 9), (2, 1), (5, 5)] {
        let sandbox = modded_world(own.iter().cloned());
        let mut file = sandbox.read(REGION);
        file[..4096].fill(0);
        // Each record has two sectors.
        let sectors = (0..at_starts).map(|n| 2 + 2 * n).chain((0..in_middles).map(|n| 3 + 2 * n));
        for (entry, sector) in file[400..].as_chunks_mut().0.iter_mut().zip(sectors) {
            *entry = u32::to_be_bytes(sector << 8 | 2);
        }
        sandbox.write(REGION, file);
        mend(&sandbox, 0, "");
        assert_holds(&sandbox, &own);
    }
}

#[test]
fn a_chunk_behind_a_wrong_entry_is_not_moved_if_a_backup_or_other_wrong_entries_show_its_place() {
    let own = Vec::from_iter((0..12).map(|x| stone(x, 0)));
    let cases = [(0, "--from backup", false), (3, "", false), (2, "", true)];
    for (other_wrong_entries, from, is_moved) in cases {
        let sandbox = modded_world(own.iter().cloned());
        sandbox.copy_over(&sandbox.path("world"), "backup");
        let mut file = sandbox.read(REGION);
        // Slots that were empty lead to the first chunks, and the very first has lost its entry.
        file.copy_within(..4 * (1 + other_wrong_entries), 400);
        file[..4].fill(0);
        sandbox.write(REGION, file);
        let report = mend(&sandbox, 0, &format!("--relocate {from}"));
        assert_eq!(actions(&report).contains(&"relocate-chunk"), is_moved, "{report}");
        if !is_moved {
            assert_holds(&sandbox, &own);
        }
    }
}

#[test]
fn wherever_a_file_is_cut_no_entry_reaches_past_its_end_afterwards() {
    let columns = [0, 1, 2]
        .map(|x| Column { level_tags: vec![("Blob", save::bytes(noise(6000)))], ..stone(x, 0) });
    let whole = region_with(columns.iter().map(Column::record).collect(), &[]);
    for len in (4 * 4096..whole.len() - 4096).step_by(2048) {
        let sandbox = modded_world([]);
        sandbox.write(REGION, &whole[..len]);
        assert_eq!(actions(&mend(&sandbox, 1, "")), ["pad-file"], "{len}");
        let file = sandbox.read(REGION);
        for entry in file[..12].as_chunks().0.iter().map(|&entry| u32::from_be_bytes(entry)) {
            assert!(entry != 0 && 4096 * ((entry >> 8) + (entry & 255)) as usize <= file.len());
        }
        assert_eq!(actions(&mend(&sandbox, 1, "")), [""; 0], "{len}");
    }
}
