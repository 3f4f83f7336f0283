//! What a player holds, and what a backup can give back to them.

use fastnbt::{Value, nbt};
use fastrand::Rng;
use serde_json::json;

use crate::support::*;

const PICKAXE: i16 = 278;
const DYE: i16 = 351;
const DISK: i16 = 4101;
const HAMMER: i16 = 4102;

fn in_slot(slot: i8, id: i16, count: i8) -> Value {
    nbt!({"Slot": slot, "id": id, "Count": count, "Damage": 0_i16})
}

fn with(mut stack: Value, name: &str, tag: Value) -> Value {
    let Value::Compound(tags) = &mut stack else { panic!("not a stack") };
    tags.insert(name.into(), tag);
    stack
}

fn bag(slot: i8, id: i16, contents: Vec<Value>) -> Value {
    with(in_slot(slot, id, 1), "tag", nbt!({"Items": contents}))
}

/// `modded` are the ids of the world's modded items.
fn save_world(sandbox: &Sandbox, world: &str, modded: &[(&str, i16)], inventory: Vec<Value>) {
    let vanilla = [
        ("minecraft:diamond", DIAMOND),
        ("minecraft:diamond_pickaxe", PICKAXE),
        ("minecraft:dye", DYE),
    ];
    let items: Vec<_> = vanilla.iter().chain(modded).map(|&(name, id)| (name, id.into())).collect();
    let level = save::level("Test", &[("Mod:machine", MACHINE)], &[], &[]);
    save::write_level(&sandbox.path(world), &save::with_items(level, &items));
    sandbox.dimension(world, [stone(0, 0)]);
    let player = save::player(0, [1.0, 20.0, 1.0], inventory);
    sandbox.write(&format!("{world}/playerdata/{UUID}.dat"), save::gzip(&save::nbt(&player)));
    sandbox.write("usernamecache.json", format!("{{\"{UUID}\": \"Digger\"}}"));
}

const MODDED: [(&str, i16); 3] = [("Mod:bag", BAG), ("Mod:disk", DISK), ("Tools:hammer", HAMMER)];
/// The bag and the disk have changed places, and the hammer is gone.
const SHIFTED: [(&str, i16); 2] = [("Mod:bag", DISK), ("Mod:disk", BAG)];

fn robbed(then: Vec<Value>, now: Vec<Value>, ids_now: &[(&str, i16)]) -> Sandbox {
    let sandbox = Sandbox::new();
    save_world(&sandbox, "backup", &MODDED, then);
    save_world(&sandbox, "world", ids_now, now);
    sandbox
}

/// The stacks that would be given back, and those that would be left out.
fn lacking(sandbox: &Sandbox) -> serde_json::Value {
    let row = &sandbox.json(0, "inspect world --player digger --from backup")["history"][0];
    json!([rows(&row["stacks"], ["name", "items"]), rows(&row["left_out"], ["name", "reason"])])
}

#[test]
fn what_they_still_have_anywhere_is_not_lacking() {
    let diamonds = |slot, count| in_slot(slot, DIAMOND, count);
    let damaged = |id, damage: i16| with(in_slot(0, id, 1), "Damage", nbt!(damage));
    let cases = [
        (vec![diamonds(0, 64)], vec![diamonds(5, 30), diamonds(6, 34)], json!([[], []])),
        (vec![diamonds(0, 64)], vec![diamonds(0, 10)], json!([[["minecraft:diamond", 54]], []])),
        (vec![diamonds(0, 9)], vec![bag(0, BAG, vec![diamonds(0, 9)])], json!([[], []])),
        (
            vec![diamonds(1, 9), bag(0, BAG, vec![diamonds(0, 9)])],
            vec![bag(0, BAG, vec![diamonds(0, 9)])],
            json!([[["minecraft:diamond", 9]], []]),
        ),
        (
            vec![diamonds(1, 9), bag(0, BAG, vec![diamonds(0, 5)])],
            vec![diamonds(1, 9)],
            json!([[["Mod:bag", 1]], []]),
        ),
        (
            vec![damaged(PICKAXE, 3)],
            vec![damaged(PICKAXE, 90)],
            json!([[], [["minecraft:diamond_pickaxe", "may-have-changed"]]]),
        ),
        (vec![damaged(DYE, 3)], vec![damaged(DYE, 4)], json!([[["minecraft:dye", 1]], []])),
    ];
    for (then, now, expected) in cases {
        assert_eq!(lacking(&robbed(then.clone(), now, &MODDED)), expected, "{then:?}");
    }
}

#[test]
fn what_cannot_be_given_back_safely_is_named_with_its_reason() {
    let tagged = |tag| vec![with(in_slot(0, BAG, 1), "tag", tag)];
    let left_out = |name, reason| json!([[], [[name, reason]]]);
    let cases = [
        (vec![in_slot(0, HAMMER, 1)], left_out("Tools:hammer", "item-is-gone")),
        (vec![in_slot(0, 5000, 1)], left_out("#5000", "uncertain-ids")),
        (tagged(nbt!({"storedItemId": DISK})), left_out("Mod:bag", "uncertain-ids")),
        (
            tagged(nbt!({"Data": save::bytes(noise(40_000))})),
            left_out("Mod:bag", "too-large-to-send"),
        ),
        (tagged(nbt!({"ench": [{"id": DISK, "lvl": 1_i16}]})), json!([[["Mod:bag", 1]], []])),
        (
            vec![bag(0, BAG, vec![in_slot(0, HAMMER, 1)])],
            json!([[["Mod:bag", 1]], [["Tools:hammer", "item-is-gone"]]]),
        ),
    ];
    for (then, expected) in cases {
        assert_eq!(lacking(&robbed(then, vec![], &SHIFTED)), expected);
    }
    let full = (0..36).map(|slot| in_slot(slot, DYE, 1)).collect();
    let sandbox = robbed(vec![in_slot(0, DIAMOND, 1)], full, &MODDED);
    assert_eq!(lacking(&sandbox), left_out("minecraft:diamond", "no-free-slot"));
}

/// Carries out a repair, by way of a patch, and returns its report.
fn repair(sandbox: &Sandbox, options: &str) -> serde_json::Value {
    let run = sandbox.run(&format!("repair world {options} -o patch --format json"));
    // Where the ids differ from the backup's, that finding remains.
    let code = i32::from(run.stdout.contains("id-map-shifted"));
    let report = serde_json::from_str(&run.exits(code).stdout).unwrap();
    if sandbox.path("patch").exists() {
        sandbox.copy_over(&sandbox.path("patch"), "world");
        std::fs::remove_dir_all(sandbox.path("patch")).unwrap();
    }
    report
}

const RESTORE_ITEMS: &str = "--player digger --restore-items --from backup";

fn saved_player(sandbox: &Sandbox) -> serde_json::Value {
    let stored = sandbox.read(&format!("world/playerdata/{UUID}.dat"));
    let root: Value = fastnbt::from_reader(flate2::read::GzDecoder::new(&stored[..])).unwrap();
    serde_json::to_value(root).unwrap()
}

#[test]
fn whatever_was_taken_comes_back_once_under_todays_ids() {
    for seed in 0..10 {
        let mut rng = Rng::with_seed(seed);
        // Each stack under the backup's ids, and under today's.
        let mut stacks = Vec::new();
        for slot in (0..rng.i8(1..12)).chain([100]) {
            let (count, kind) = (rng.i8(1..=64), rng.u8(..4));
            stacks.push([(BAG, DISK), (DISK, BAG)].map(|(bag_id, disk_id)| match kind {
                0 => in_slot(slot, DIAMOND, count),
                1 => in_slot(slot, disk_id, count),
                _ => bag(slot, bag_id, vec![in_slot(0, disk_id, count), in_slot(1, DIAMOND, 1)]),
            }));
        }
        let then = stacks.iter().map(|[then, _]| then.clone()).collect();
        let kept = stacks.iter().skip(1).filter(|_| rng.bool()).map(|[_, now]| now.clone());
        let sandbox = robbed(then, kept.collect(), &SHIFTED);

        let report = repair(&sandbox, RESTORE_ITEMS);
        assert_has(&report["actions"][0]["cost"], "may still hold the originals");
        let mut now = saved_player(&sandbox)["Inventory"].as_array().unwrap().clone();
        now.sort_by_key(|stack| stack["Slot"].as_i64());
        let expected = stacks.iter().map(|[_, now]| serde_json::to_value(now).unwrap());
        assert_eq!(now, Vec::from_iter(expected), "seed {seed}");
        assert_eq!(repair(&sandbox, RESTORE_ITEMS)["actions"], json!([]), "seed {seed}");
    }
}

#[test]
fn the_ender_chest_and_baubles_come_back_into_free_slots() {
    let sandbox = robbed(vec![], vec![in_slot(0, DYE, 1)], &MODDED);
    let inventory = vec![in_slot(0, DIAMOND, 5), in_slot(4, HAMMER, 1)];
    let then = with(save::player(0, [9.0; 3], inventory), "EnderItems", nbt!([in_slot(7, BAG, 1)]));
    sandbox.write(&format!("backup/playerdata/{UUID}.dat"), save::gzip(&save::nbt(&then)));
    let baubles = save::gzip(&save::nbt(&nbt!({"Inventory": [in_slot(0, DISK, 1)]})));
    sandbox.write("backup/playerdata/Digger.baub", baubles);
    save_world(&sandbox, "world", &MODDED[..2], vec![in_slot(0, DYE, 1)]);

    assert_has(&repair(&sandbox, RESTORE_ITEMS), "Not given back: 1 Tools:hammer");
    let now = saved_player(&sandbox);
    assert_eq!(rows(&now["Inventory"], ["Slot", "id"]), json!([[0, DYE], [1, DISK], [2, DIAMOND]]));
    assert_eq!(rows(&now["EnderItems"], ["Slot", "id"]), json!([[7, BAG]]));
    assert_eq!(now["Pos"], json!([1.0, 20.0, 1.0]));
}

#[test]
fn every_path_that_find_prints_can_be_removed_from_every_kind_of_holder() {
    let holding = |count| nbt!({"Inventory": [in_slot(0, DIAMOND, count)]});
    let carried = vec![in_slot(0, DIAMOND, 1), bag(1, BAG, vec![in_slot(0, DIAMOND, 2)])];
    let sandbox = robbed(vec![], carried, &MODDED);
    let mut column = stone(0, 0);
    let slots = nbt!([{}, {"Item": DIAMOND, "Meta": 0_i16, "Count": 561}]);
    column.add_tile("Drawer", [1, 2, 3], [("Slots", slots)]);
    column.add_tile("Bus", [4, 2, 3], [("extra:2", holding(3))]);
    let equipment = nbt!([in_slot(0, DIAMOND, 4), {}]);
    column.entities.push(with(save::entity("Zombie", [5.0, 20.0, 5.0]), "Equipment", equipment));
    sandbox.dimension("world", [column]);
    for (file, count) in [("playerdata/Digger.baub", 5), ("playerdata/Nameless.baub", 6)] {
        sandbox.write(&format!("world/{file}"), save::gzip(&save::nbt(&holding(count))));
    }
    sandbox.write("world/bags/plain.dat", save::nbt(&holding(7)));

    for left in (1..=8).rev() {
        let found = sandbox.json(0, "find item diamond world");
        assert_eq!(found["count"], left);
        let stack = &found["matches"][0];
        let holder = stack["holder"].as_str().unwrap().split(" > ").next().unwrap();
        let place = format!("{},{},{}", stack["x"], stack["y"], stack["z"]);
        let option = match holder.split_once(' ') {
            Some(("player", name)) => format!("--player {name} --remove-item"),
            Some(_) => format!("--remove-file-item {}", stack["file"]),
            None if holder == "Zombie" => format!("--remove-entity-item {place}"),
            None => format!("--remove-block-item {place}"),
        };
        let report = repair(&sandbox, &format!("{option} {}", stack["path"]));
        assert_eq!(report["actions"][0]["loses"]["items"], stack["items"], "{stack}");
    }
    assert_eq!(sandbox.json(0, "find item diamond world")["count"], 0);
}

#[test]
fn a_players_stacks_are_listed_with_their_paths() {
    let sandbox = robbed(vec![], vec![bag(3, BAG, vec![in_slot(0, DIAMOND, 7)])], &MODDED);
    let baubles = save::gzip(&save::nbt(&nbt!({"Inventory": [in_slot(0, DISK, 1)]})));
    sandbox.write("world/playerdata/Digger.baub", baubles);
    assert_eq!(
        rows(
            &sandbox.json(0, "inspect world --player digger")["stacks"],
            ["path", "name", "items"]
        ),
        json!([
            ["Inventory[0]", "Mod:bag", 1],
            ["Inventory[0].tag.Items[0]", "minecraft:diamond", 7],
            ["Digger.baub:Inventory[0]", "Mod:disk", 1],
        ])
    );
    sandbox.run("inspect world --player diger").exits(2).says("did you mean Digger?");
    sandbox.write(&format!("world/playerdata/{UUID}.dat"), "");
    sandbox.run("inspect world --player digger").exits(2).says("player-damaged");
}

#[test]
fn on_bukkit_a_players_dimension_is_the_one_with_their_uid() {
    let sandbox = modded_world([stone(0, 0)]);
    sandbox.dimension("world/plots", [stone(0, 0)]);
    sandbox.write("world/uid.dat", 1_u128.to_be_bytes());
    sandbox.write("world/plots/uid.dat", 2_u128.to_be_bytes());
    let player = save::player(0, [1.0, 20.0, 1.0], vec![]);
    save_player(
        &sandbox,
        &with(with(player, "WorldUUIDMost", nbt!(0_i64)), "WorldUUIDLeast", nbt!(2_i64)),
    );
    assert_eq!(sandbox.json(0, "inspect world --player digger")["dimension"], "plots");
    assert_eq!(sandbox.json(0, "find player digger world")["matches"][0]["dimension"], "plots");
    assert_eq!(sandbox.json(0, "find player digger world --dim 0")["count"], 0);
}
