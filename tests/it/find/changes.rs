//! `diff --items`.

use std::collections::BTreeMap;

use fastnbt::{Value, nbt};
use fastrand::Rng;
use serde_json::json;

use crate::support::*;

fn gzipped(root: &Value) -> Vec<u8> {
    save::gzip(&save::nbt(root))
}

const HOLDERS: [&str; 5] = ["Chest", "Trap", "MinecartChest", "player Digger", "file bags/a.dat"];

/// Saves a world in which each of `HOLDERS` has these numbers of diamonds and of bags, cut into
/// stacks at random. The bag's id, and the places of the cart and the player, are random too.
fn save_holding(sandbox: &Sandbox, world: &str, amounts: &[[i8; 2]; 5], rng: &mut Rng) {
    let bag_id = rng.i16(4100..4103);
    let stacks = amounts.map(|amounts| {
        let mut stacks = Vec::new();
        for (id, amount) in [DIAMOND, bag_id].into_iter().zip(amounts) {
            let first = rng.i8(0..=amount);
            let counts = [first, amount - first].into_iter().filter(|&count| count > 0);
            stacks.extend(counts.map(|count| save::stack(id, count, None)));
        }
        rng.shuffle(&mut stacks);
        stacks
    });
    let [chest, trap, cart, carried, in_file] = stacks;
    let mut columns = [stone(0, 0), stone(40, 0)];
    columns[0].add_tile("Chest", [1, 2, 3], [("Items", Value::List(chest))]);
    columns[1].add_tile("Trap", [641, 2, 3], [("Items", Value::List(trap))]);
    let column = &mut columns[rng.usize(..2)];
    let pos = [f64::from(column.pos[0] * 16) + rng.f64() * 9.0, 20.0, 3.0];
    column.entities.push(nbt!({
        "id": "MinecartChest", "Pos": Vec::from(pos), "UUIDMost": 1_i64, "UUIDLeast": 2_i64, "Items": cart,
    }));
    sandbox.dimension(world, columns);
    let items = [("Mod:bag", bag_id.into()), ("minecraft:diamond", DIAMOND.into())];
    let level =
        save::with_items(save::level("Test", &[("Mod:machine", MACHINE)], &[], &[]), &items);
    save::write_level(&sandbox.path(world), &level);
    sandbox
        .write(&format!("{world}/playerdata/{UUID}.dat"), gzipped(&save::player(0, pos, carried)));
    sandbox.write(&format!("{world}/bags/a.dat"), gzipped(&nbt!({"Items": in_file})));
    sandbox.write("usernamecache.json", format!("{{\"{UUID}\": \"Digger\"}}"));
}

#[test]
fn only_the_amounts_count_and_not_slots_places_or_ids() {
    for seed in 0..12 {
        let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(seed));
        let before = [(); 5].map(|()| [rng.i8(0..60), rng.i8(0..60)]);
        let (mut after, mut expected) = (before, BTreeMap::new());
        for _ in 0..seed % 4 {
            after[rng.usize(..5)][rng.usize(..2)] = rng.i8(0..60);
        }
        for (holder, (old, new)) in HOLDERS.iter().zip(before.iter().zip(after)) {
            for (name, change) in
                [("minecraft:diamond", new[0] - old[0]), ("Mod:bag", new[1] - old[1])]
            {
                if change != 0 {
                    expected.insert((holder.to_string(), name.to_string()), i64::from(change));
                }
            }
        }
        save_holding(&sandbox, "a", &before, &mut rng);
        save_holding(&sandbox, "b", &after, &mut rng);

        let report = sandbox.json((!expected.is_empty()).into(), "diff a b --items");
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        let changes = report["item_changes"].as_array().unwrap().iter();
        let changes = changes.map(|row| {
            ((text(&row["holder"]), text(&row["name"])), row["change"].as_i64().unwrap())
        });
        assert_eq!(BTreeMap::from_iter(changes), expected, "seed {seed}");
        let totals = report["item_totals"].as_array().unwrap().iter();
        let total: i64 = totals.map(|row| row["change"].as_i64().unwrap()).sum();
        assert_eq!(total, expected.values().sum::<i64>());
    }
}

#[test]
fn what_one_side_cannot_read_is_no_theft_and_a_player_can_be_picked_out() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    save_holding(&sandbox, "a", &[[9, 0], [9, 0], [0, 0], [1, 0], [9, 0]], &mut rng);
    save_holding(&sandbox, "b", &[[2, 0], [9, 0], [0, 0], [8, 0], [9, 0]], &mut rng);
    sandbox.write("b/region/r.1.0.mca", save::region([([40, 0], noise(99))]));
    sandbox.write("b/bags/a.dat", &sandbox.read("b/bags/a.dat")[..25]);

    let changes = |line| rows(&sandbox.json(1, line)["item_changes"], ["holder", "change"]);
    assert_eq!(changes("diff a b --items"), json!([["Chest", -7], ["player Digger", 7]]));
    assert_eq!(changes("diff a b --items --player digger"), json!([["player Digger", 7]]));
    sandbox.run("diff a b --items").says("were left out: 2");
    sandbox.run("diff a b --items --player diger").exits(2).says("did you mean Digger?");
}

#[test]
fn files_are_paired_whichever_side_knows_their_player_or_wrote_them_last() {
    let (sandbox, holding) =
        (Sandbox::new(), gzipped(&nbt!({"Items": [save::stack(DIAMOND, 5, None)]})));
    for (world, newer) in [("old/world", 0), ("new/world", 1)] {
        save_holding(&sandbox, world, &[[0; 2]; 5], &mut Rng::with_seed(1));
        sandbox.write(&format!("{world}/playerdata/Digger.baub"), &holding);
        sandbox.write(&format!("{world}/EnderStorage/data{}.dat", newer + 1), &holding);
        sandbox.write(&format!("{world}/EnderStorage/lock.dat"), [newer]);
    }
    std::fs::rename(sandbox.path("usernamecache.json"), sandbox.path("new/usernamecache.json"))
        .unwrap();
    sandbox.run("diff old/world new/world --items").exits(0);
    sandbox.run("diff old/world new/world --items --player Digger").exits(0);
}
