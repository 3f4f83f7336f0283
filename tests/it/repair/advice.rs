//! Each finding's command mends that finding, and changes nothing that it does not announce.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

/// Everything that a world holds, by where it is: a file, or a chunk in one.
type Holdings = BTreeMap<(String, Option<[i32; 2]>), Vec<u8>>;

fn holdings(sandbox: &Sandbox, world: &str) -> Holdings {
    let mut holdings = Holdings::new();
    for (name, bytes) in files_below(&sandbox.path(world)) {
        if !name.ends_with(".mca") {
            holdings.insert((name, None), bytes);
        } else if bytes.len() >= 8192 {
            let (chunks, _) = read_by_others(&bytes);
            holdings.extend(chunks.into_iter().map(|(pos, nbt)| ((name.clone(), Some(pos)), nbt)));
        }
    }
    holdings
}

/// How many entities and tile entities there are in a chunk. Unlike theirs, an item's id is a number.
fn count_objects(tag: &Value) -> u64 {
    match tag {
        Value::Compound(entries) => {
            u64::from(matches!(entries.get("id"), Some(Value::String(_))))
                + entries.values().map(count_objects).sum::<u64>()
        }
        Value::List(elements) => elements.iter().map(count_objects).sum(),
        _ => 0,
    }
}

/// Checks the plan's own check, with another reader.
#[track_caller]
fn assert_only_announced_changes(before: &Holdings, after: &Holdings, report: &serde_json::Value) {
    for ((file, chunk), old) in before {
        let new = after.get(&(file.clone(), *chunk));
        if new == Some(old) {
            continue;
        }
        let at = chunk.map(|[x, z]| json!({"x": x, "z": z})).unwrap_or_default();
        let all = report["actions"].as_array().unwrap().iter();
        let here =
            Vec::from_iter(all.filter(|action| action["file"] == **file && action["chunk"] == at));
        assert!(!here.is_empty(), "{file} {chunk:?} changed unannounced");
        if chunk.is_some() && !here.iter().any(|action| action["action"] == "restore-chunk") {
            let lost =
                |kind: &str| here.iter().map(|it| it["loses"][kind].as_u64().unwrap()).sum::<u64>();
            let objects = |nbt: &Vec<u8>| count_objects(&fastnbt::from_bytes(nbt).unwrap());
            let gone = objects(old) - new.map_or(0, objects);
            assert_eq!(gone, lost("entities") + lost("tile_entities"), "{file} {chunk:?}");
        }
    }
}

/// Runs the command of each finding on a fresh copy of `source`, which holds `world` and `backup`.
/// Returns the codes of those findings.
fn try_every_command(source: &Sandbox) -> BTreeSet<String> {
    let (before, diagnosis) = (holdings(source, "world"), source.run("doctor world --format json"));
    let diagnosis: serde_json::Value = serde_json::from_str(&diagnosis.stdout).unwrap();
    let mut by_command = BTreeMap::<&str, Vec<&serde_json::Value>>::new();
    for finding in diagnosis["findings"].as_array().unwrap() {
        if let Some(command) = finding["command"].as_str() {
            by_command.entry(command).or_default().push(finding);
        } else {
            assert_ne!(finding["level"], "error", "{finding} has no command");
        }
    }
    let mut tried = BTreeSet::new();
    for (command, findings) in by_command {
        let sandbox = Sandbox::new();
        sandbox.copy_over(&source.path(""), ".");
        let report = carry_out(&sandbox, &command.replace("BACKUP", "backup"));
        assert_only_announced_changes(&before, &holdings(&sandbox, "world"), &report);

        let after = sandbox.run("doctor world --places all --format json");
        let after: serde_json::Value = serde_json::from_str(&after.stdout).unwrap();
        for finding in findings {
            for left in after["findings"].as_array().unwrap() {
                let is_left = |place| left["places"].as_array().unwrap().contains(place);
                let mut places = finding["places"].as_array().unwrap().iter();
                assert!(
                    left["code"] != finding["code"] || !places.any(is_left),
                    "{command}: {left}"
                );
            }
            tried.insert(finding["code"].as_str().unwrap().to_owned());
        }
    }
    tried
}

#[test]
fn for_every_finding_of_the_sick_world() {
    let sandbox = Sandbox::new();
    sandbox.copy_over(&project("fixtures/sick"), ".");
    assert!(try_every_command(&sandbox).len() >= 12);
}

#[test]
fn the_commands_of_one_report_work_one_after_another_whatever_the_names_hold() {
    let sandbox = Sandbox::new();
    let server = "-It's a $erver";
    sandbox.copy_over(&project("fixtures/sick"), server);
    let line = format!("doctor \"./{server}/world\" --from \"./{server}/backup\"");
    for finding in sandbox.json(1, &line)["findings"].as_array().unwrap() {
        if let Some(command) = finding["command"].as_str() {
            carry_out(&sandbox, command);
        }
    }
    sandbox.run(&line).exits(0);
}

fn heavy_bag() -> Value {
    save::stack(BAG, 1, Some(save::compound([("Data", save::bytes(noise(34_000)))])))
}

/// A chest, a dropped diamond and three villagers, none of which is at fault.
fn village(x: i32) -> Column {
    let (mut column, middle) = (saved_at(500, x), f64::from(16 * x + 8));
    column.set([1, 2, 1], 54, 0);
    let items = Value::List(vec![save::stack(DIAMOND, 9, None)]);
    column.add_tile("Chest", [16 * x + 1, 2, 1], [("Items", items)]);
    column.entities =
        Vec::from([1.0, 2.0, 3.0].map(|z| save::entity("Villager", [middle, 16.0, z])));
    column.entities.push(save::dropped(save::stack(DIAMOND, 1, None), [middle, 16.0, 9.0]));
    column
}

fn damaged_record(x: i32, rng: &mut Rng) -> Vec<u8> {
    let (mut column, middle) = (village(x), f64::from(16 * x + 8));
    match rng.u8(..14) {
        0 => column
            .entities
            .extend((0..rng.i32(1..14)).map(|z| save::entity("Villager", [900.0, 9.0, z.into()]))),
        1 => column.entities.push(save::entity("Villager", [f64::NAN; 3])),
        2 => column.entities.push(save::dropped(heavy_bag(), [middle, 16.0, 9.5])),
        3 => {
            let equipment = Value::List(vec![heavy_bag(), save::stack(DIAMOND, 1, None)]);
            column.entities.push(with_tag(
                save::entity("Zombie", [middle, 16.0, 1.5]),
                &["Equipment"],
                equipment,
            ));
        }
        4 => {
            let items = Value::List(vec![save::stack(DIAMOND, 1, None), heavy_bag(), heavy_bag()]);
            column.set([2, 2, 2], 54, 0);
            column.add_tile("Chest", [16 * x + 2, 2, 2], [("Items", items)]);
        }
        5 => {
            let id = rng.choice(["XPOrb", "Chicken"]).unwrap();
            column.entities.extend(vec![save::entity(id, [middle, 16.0, 5.0]); 500]);
        }
        6 => column.level_tags.push(ticks(8, 1001)),
        7 => column.add_tile("Furnace", [-99, 2, 2], []),
        8 => column.level_tags.push(("HeightMap", save::text(""))),
        9 => return village(x + 40).record(),
        10 => return broken(),
        11 => return save::record(2, &save::zlib(&column.nbt()[..column.nbt().len() - 70])),
        12 => return save::record(rng.u8(3..6), &save::zlib(&column.nbt())),
        _ => {
            let mount = save::entity("Horse", [-900.0, 16.0, 1.0]);
            column.entities.push(with_tag(
                save::entity("Zombie", [middle, 16.0, 7.0]),
                &["Riding"],
                mount,
            ));
        }
    }
    column.record()
}

fn damage_a_file(sandbox: &Sandbox, rng: &mut Rng) {
    let with_saw = |id| save::with_items(level_of(1, 500), &[("Mod:saw", id)]);
    let (player, mut region) = (format!("world/playerdata/{UUID}.dat"), sandbox.read(REGION));
    match rng.u8(..11) {
        0 => write_dat(sandbox, "world/level.dat", &with_saw(-1)),
        1 => {
            write_dat(sandbox, "world/level.dat", &with_saw(4301));
            write_dat(sandbox, "world/level.dat_old", &with_saw(4300));
        }
        2 => sandbox.write("world/level.dat", [0; 99]),
        3 => sandbox.write(&player, []),
        4 => write_dat(sandbox, &player, &save::player(0, [f64::NAN; 3], vec![])),
        5 => write_dat(sandbox, &player, &save::player(0, [1.0; 3], vec![heavy_bag()])),
        6 => sandbox.write("world/data/villages.dat", [0; 99]),
        7 => region.clear(),
        8 => region.extend([0; 7]),
        9 => region[..4096].fill(0),
        _ => region[16..20].fill(0),
    }
    sandbox.write(REGION, region);
}

#[test]
fn for_every_finding_of_seeded_damage() {
    let mut tried = BTreeSet::new();
    for seed in 0..30 {
        let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(seed));
        write_dat(
            &sandbox,
            "world/level.dat",
            &save::with_items(level_of(1, 500), &[("Mod:saw", 4300)]),
        );
        write_dat(&sandbox, "world/data/villages.dat", &save::compound([]));
        save_player(&sandbox, &save::player(0, [1.0; 3], vec![]));
        for dimension in ["world", "world/DIM7"] {
            sandbox.dimension(dimension, (0..5).map(village));
        }
        sandbox.copy_over(&sandbox.path("world"), "backup");
        for file in [REGION, "world/DIM7/region/r.0.0.mca"] {
            let record = |x| if x < 2 { damaged_record(x, &mut rng) } else { village(x).record() };
            sandbox.write(file, region_with((0..5).map(record).collect(), &[]));
        }
        damage_a_file(&sandbox, &mut rng);
        // Shown only if the test fails.
        println!("seed {seed}");
        tried.extend(try_every_command(&sandbox));
    }
    assert!(tried.len() >= 17, "{tried:?}");
}

#[test]
fn one_command_mends_more_strays_than_the_report_lists_and_no_villager_at_home() {
    let mut column = village(0);
    column
        .entities
        .extend((0..25).map(|z| save::entity("Villager", [900.0, 9.0, f64::from(z / 2)])));
    let sandbox = modded_world([column]);
    let report = sandbox.json(0, "doctor world");
    let command = finding(&report, "entity-misplaced")["command"].as_str().unwrap();
    mend(&sandbox, 0, command.strip_prefix("chunkpkt repair world").unwrap());
    assert_holds(&sandbox, &[village(0)]);
}
