//! Random disasters strike a generated world. With a whole backup, the printed commands alone must
//! bring everything back, and `undo` must give the wreck back.

use std::fs;

use fastrand::Rng;

use super::*;

const PLAYED_TICKS: i64 = 900_000;
const REGIONS: [&str; 4] =
    ["region/r.0.0.mca", "region/r.1.0.mca", "DIM7/region/r.0.0.mca", "DIM7/region/r.1.0.mca"];
const QUESTS: &str = "quests/progress.json";

/// A chunk of one or two sectors, with biomes and bedrock of its own.
fn terrain(pos: [i32; 2], last_update: i64, inhabited: i64, rng: &mut Rng) -> Column {
    let mut column = stone(pos[0], pos[1]);
    column.biomes.fill(rng.u16(..200));
    column.set([rng.i32(0..16), 1, rng.i32(0..16)], 7, 0);
    column.level_tags = vec![
        ("LastUpdate", Value::Long(last_update)),
        ("InhabitedTime", Value::Long(inhabited)),
        ("ModData", save::bytes((0..rng.usize(..6000)).map(|_| rng.u8(..)))),
    ];
    column
}

/// Writes `backup`, and returns the positions of each region's chunks.
fn back_up(sandbox: &Sandbox, rng: &mut Rng) -> Vec<Vec<[i32; 2]>> {
    write_dat(sandbox, "backup/level.dat", &level_of(1, PLAYED_TICKS));
    write_dat(sandbox, "backup/data/villages.dat", &save::compound([]));
    sandbox.write(&format!("backup/{QUESTS}"), r#"{"progress": {"0": true}}"#);
    let mut all = Vec::new();
    for (file, first_x) in REGIONS.into_iter().zip([0, 32, 0, 32]) {
        let slots = rng.choose_multiple(0..96, 12);
        let positions = Vec::from_iter(slots.iter().map(|slot| [first_x + slot % 32, slot / 32]));
        let record = |&pos: &[i32; 2]| (pos, terrain(pos, PLAYED_TICKS, 72_000, rng).record());
        sandbox.write(&format!("backup/{file}"), save::region(positions.iter().map(record)));
        all.push(positions);
    }
    let [x, z] = all[0][0].map(|chunk| f64::from(16 * chunk + 8));
    let player = save::player(0, [x, 20.0, z], vec![save::stack(DIAMOND, 5, None)]);
    write_dat(sandbox, &format!("backup/playerdata/{UUID}.dat"), &player);
    all
}

/// Returns what happened.
fn strike_a_region(sandbox: &Sandbox, chunks: &[Vec<[i32; 2]>], rng: &mut Rng) -> String {
    let index = rng.usize(..REGIONS.len());
    let name = format!("world/{}", REGIONS[index]);
    let mut file = sandbox.read(&name);
    let other = sandbox.read(&format!("world/{}", REGIONS[index ^ 1]));
    let sector = 4096 * rng.usize(2..file.len() / 4096 - 2);
    let disaster = rng.u8(..14);
    match disaster {
        0 => file.clear(),
        1 => file.truncate(rng.usize(100..file.len())),
        2 => file.truncate(sector),
        3 => file[..4096 * rng.usize(1..=2)].fill(0),
        4 => file[128 * rng.usize(..3)..][..128].fill(0),
        5 => file[sector..][..8192].fill(0),
        6 => file = b"[Server thread/INFO]: Saving chunks\n".repeat(999),
        7 => file = other,
        8 => {
            let len = 4096 * rng.usize(1..6);
            file[..len].copy_from_slice(&other[..len]);
        }
        9 => file[..8192].fill_with(|| rng.u8(..)),
        10 => drop(file.remove(sector)),
        11 | 12 => {
            // The header of any other region. Its entries may all but one miss the records' starts.
            let starts_a_record = |sector: usize| file[4096 * sector..][..2] == [0, 0];
            let sectors =
                (2..file.len() / 4096).filter(|&it| disaster == 11 || !starts_a_record(it));
            let entries = rng.usize(..24);
            let sectors = [vec![2], rng.choose_multiple(sectors, entries)].concat();
            file[..4096].fill(0);
            for (slot, sector) in rng.choose_multiple(0..128, 24).into_iter().zip(sectors) {
                file[4 * slot..][..4].copy_from_slice(&((sector << 8 | 2) as u32).to_be_bytes());
            }
        }
        _ => {
            // The file goes, or with it the whole folder of its dimension.
            fs::remove_file(sandbox.path(&name)).unwrap();
            if index == 2 {
                fs::remove_dir_all(sandbox.path("world/DIM7")).unwrap();
            }
            return format!("{name} was deleted");
        }
    }
    // The server is started, and generates some of the chunks that the header no longer lists.
    let offset = |[x, z]: [i32; 2]| 4 * (x % 32 + 32 * z) as usize;
    let is_whole = file.len() >= 8192 && file.len().is_multiple_of(4096);
    let is_unlisted = |&&pos: &&[i32; 2]| is_whole && file[offset(pos)..][..4] == [0; 4];
    let wanted = [0, 0, 1, 9][rng.usize(..4)];
    let generated = Vec::from_iter(chunks[index].iter().filter(is_unlisted).take(wanted));
    for &&pos in &generated {
        let record = terrain(pos, PLAYED_TICKS + 100, 0, rng).record();
        let entry = ((file.len() / 4096) << 8 | record.len().div_ceil(4096)) as u32;
        file[offset(pos)..][..4].copy_from_slice(&entry.to_be_bytes());
        file.extend(record);
        file.resize(file.len().next_multiple_of(4096), 0);
    }
    sandbox.write(&name, file);
    format!("disaster {disaster} in {name}, then {generated:?} was generated")
}

fn strike_other_files(sandbox: &Sandbox, rng: &mut Rng) -> String {
    let player = format!("world/playerdata/{UUID}.dat");
    let disasters = [rng.u8(..10), rng.u8(..8)];
    match disasters[0] {
        0 => fs::remove_dir_all(sandbox.path("world/playerdata")).unwrap(),
        1 => sandbox.write(&player, [0; 900]),
        2 => sandbox.write(&format!("world/{QUESTS}"), r#"{"progress": {"#),
        3 => sandbox.write(&format!("world/{QUESTS}"), ""),
        4 => sandbox.write("world/data/villages.dat", ""),
        _ => {}
    }
    match disasters[1] {
        0 => fs::remove_file(sandbox.path("world/level.dat")).unwrap(),
        1 => sandbox.write("world/level.dat", ""),
        2 => {
            // The game has dealt out other ids, and has saved twice.
            let level = save::level("Test", &[("Mod:machine", MACHINE + 1)], &[], &[]);
            let level = save::with_items(level, &[("Mod:bag", DIAMOND.into())]);
            let level = with_tag(level, &["Data", "RandomSeed"], Value::Long(5));
            for name in ["world/level.dat", "world/level.dat_old"] {
                write_dat(
                    sandbox,
                    name,
                    &with_tag(level.clone(), &["Data", "Time"], Value::Long(600)),
                );
            }
        }
        _ => {}
    }
    format!("disasters {disasters:?} in other files")
}

fn world_without_lock(sandbox: &Sandbox) -> Vec<(String, Vec<u8>)> {
    let mut files = files_below(&sandbox.path("world"));
    files.retain(|(name, _)| name != "session.lock");
    files
}

fn drill(seed: u64) {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(seed));
    let chunks = back_up(&sandbox, &mut rng);
    sandbox.copy_over(&sandbox.path("backup"), "world");
    // Shown only if the test fails.
    println!("seed {seed}: {}", strike_a_region(&sandbox, &chunks, &mut rng));
    println!("seed {seed}: {}", strike_other_files(&sandbox, &mut rng));
    // This makes the files old, as they are after a server has stopped.
    sandbox.copy_over(&sandbox.path("world"), "world");
    let wreck = world_without_lock(&sandbox);

    let mut undo_files = Vec::new();
    loop {
        let run = sandbox.run("doctor world --from backup --format json");
        if run.code == 0 {
            break;
        }
        assert!(undo_files.len() < 4, "{}", run.stdout);
        let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        let errors =
            report["findings"].as_array().unwrap().iter().filter(|it| it["level"] == "error");
        let commands = Vec::from_iter(errors.filter_map(|error| error["command"].as_str()));
        let command = rng.choice(commands).expect(&run.stdout);
        let applied = carry_out(&sandbox, command);
        println!("{command}: {}", rows(&applied["actions"], ["what"]));
        undo_files.push(applied["undo"].as_str().expect(&run.stdout).to_owned());
    }
    for (name, expected) in files_below(&sandbox.path("backup")) {
        let now = sandbox.read(&format!("world/{name}"));
        if name.ends_with(".mca") {
            let [(now, unreadable), (expected, _)] = [now, expected].map(|it| read_by_others(&it));
            let differs = |pos: &&[i32; 2]| now.get(*pos) != expected.get(*pos);
            let wrong = Vec::from_iter(now.keys().chain(expected.keys()).filter(differs));
            assert_eq!((wrong.len(), unreadable), (0, 0), "{name}: {wrong:?}");
        } else if name == "level.dat" {
            let at_one_time =
                |name| with_tag(read_dat(&sandbox, name), &["Data", "Time"], Value::Long(0));
            assert_eq!(at_one_time("world/level.dat"), at_one_time("backup/level.dat"));
        } else {
            assert!(now == expected, "{name}");
        }
    }
    for file in undo_files.iter().rev() {
        sandbox.run(&format!("undo {}", shlex::try_quote(file).unwrap())).exits(0);
    }
    assert!(world_without_lock(&sandbox) == wreck);
}

#[test]
fn the_printed_commands_bring_everything_back_and_undo_gives_the_wreck_back() {
    let seeds = std::env::var("CHUNKPKT_DRILLS").unwrap_or("0..40".into());
    let (first, end) = seeds.split_once("..").expect("a range such as 0..500");
    (first.parse().unwrap()..end.parse().unwrap()).for_each(drill);
}
