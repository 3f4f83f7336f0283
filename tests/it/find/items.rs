//! True item counts, holders and tag paths.

use fastnbt::{Value, nbt};
use serde_json::json;

use crate::support::*;

fn diamonds(count: i8) -> Value {
    save::stack(DIAMOND, count, None)
}

fn save_mod_file(sandbox: &Sandbox, name: &str, stack: Value) {
    let root = nbt!({"Baubles.Inventory": [stack]});
    sandbox.write(&format!("world/playerdata/{name}"), save::gzip(&save::nbt(&root)));
}

#[test]
fn holders_are_ranked_by_what_a_player_would_count() {
    let mut column = stone(0, 0);
    column.add_tile("Chest", [1, 2, 3], [("Items", nbt!([diamonds(64), diamonds(0)]))]);
    let storage = nbt!({"current_item": diamonds(0), "amount": 561});
    column.add_tile("Barrel", [4, 5, 6], [("storage", storage)]);
    column.add_tile("Odd", [7, 8, 9], [("Sample", diamonds(0))]);
    column.add_tile("Bus", [9, 9, 9], [("config", nbt!({"#0": diamonds(1)}))]);
    let sandbox = modded_world([column]);

    let report = sandbox.json(0, "find item diamond world");
    assert_eq!(
        report["summary"],
        json!([{
            "name": "minecraft:diamond", "count": 4, "items": 625, "unknown_amounts": 2,
            "metas": [{"meta": 0, "count": 4, "items": 625, "unknown_amounts": 2}],
        }])
    );
    assert_eq!(
        rows(&report["holders"], ["holder", "x", "items"]),
        json!([["Barrel", 4, 561], ["Chest", 1, 64], ["Odd", 7, null]])
    );
    assert_eq!(
        rows(&report["matches"], ["path", "items"]),
        json!([
            ["Items[0]", 64],
            ["Items[1]", null],
            ["storage.current_item", 561],
            ["Sample", null]
        ])
    );
    sandbox
        .run("find item diamond world")
        .says("625+")
        .says("an unknown amount in Odd")
        .says("Not counted: 1 stack that nobody has");
}

#[test]
fn a_players_other_files_are_theirs_and_their_copies_are_not() {
    let sandbox = modded_world([stone(0, 0)]);
    save_player(&sandbox, &save::player(0, [1.0, 20.0, 1.0], vec![diamonds(2)]));
    save_mod_file(&sandbox, "Digger.baub", diamonds(1));
    save_mod_file(&sandbox, "Digger.baubback", diamonds(1));
    save_mod_file(&sandbox, "Forgotten.baub", diamonds(7));
    sandbox.write("world/playerdata/Digger.txt", "notes");

    let report = sandbox.json(0, "find item diamond world");
    assert_eq!(
        rows(&report["holders"], ["holder", "x", "items"]),
        json!([["player Forgotten", null, 7], ["player Digger", 1, 3]])
    );
    assert_eq!(report["matches"][1]["path"], "Digger.baub:Baubles.Inventory[0]");
    assert_eq!(rows(&report["records"], ["file"]), json!([["playerdata/Digger.baubback"]]));
    assert_has(finding(&report, "files-skipped"), "Digger.txt");
}

#[test]
fn a_file_named_after_an_offline_player_is_theirs_without_a_cache() {
    let sandbox = modded_world([stone(0, 0)]);
    // What an offline server calls Notch.
    let file = "world/playerdata/b50ad385-829d-3141-a216-7e7d7539ba7f.dat";
    sandbox.write(file, save::gzip(&save::nbt(&save::player(0, [1.0, 20.0, 1.0], vec![]))));
    save_mod_file(&sandbox, "Notch.baub", diamonds(7));
    let report = sandbox.json(0, "find item diamond world");
    assert_eq!(rows(&report["holders"], ["holder", "x"]), json!([["player Notch", 1]]));
}

#[test]
fn every_nbt_file_is_a_holder_and_snapshots_and_spare_copies_are_records() {
    let sandbox = modded_world([stone(0, 0)]);
    let holding = |count| save::nbt(&nbt!({"Items": [diamonds(count)]}));
    let files = [
        ("backpacks/a.dat", 1),
        ("backpacks/a.dat_old", 2),
        ("EnderStorage/data1.dat", 3),
        ("EnderStorage/data2.dat", 4),
        ("data/inventory-Digger-2014-06-26_10.00.00-death-0.dat", 5),
    ];
    for (name, count) in files {
        sandbox.write(&format!("world/{name}"), save::gzip(&holding(count)));
    }
    sandbox.write("world/EnderStorage/lock.dat", [1]);
    sandbox.write("world/plain.nbt", holding(6));
    sandbox.write("world/notes.txt", "\nIt starts with the byte of a compound.");
    sandbox.write("world/log.gz", save::gzip(b"text"));
    sandbox.write("world/cut.dat", &save::gzip(&holding(9))[..30]);

    let report = sandbox.json(0, "find item diamond world");
    assert_eq!(
        rows(&report["matches"], ["file", "path", "items"]),
        json!([
            ["EnderStorage/data2.dat", "Items[0]", 4],
            ["backpacks/a.dat", "Items[0]", 1],
            ["plain.nbt", "Items[0]", 6],
        ])
    );
    assert_eq!(rows(&report["records"], ["items"]), json!([[5], [3], [2]]));
    let skipped = finding(&report, "files-skipped");
    assert_eq!(skipped["count"], 1);
    assert_has(skipped, "cut.dat");
    assert_eq!(sandbox.json(0, "find item diamond world --chunk 0,0")["count"], 0);
}

#[test]
fn one_name_is_totalled_by_damage() {
    let stack = |damage: i16, count: i8| nbt!({"id": BAG, "Damage": damage, "Count": count});
    let columns =
        [(0, [stack(7, 5), stack(9, 2)]), (1, [stack(9, 8), stack(7, 1)])].map(|(x, items)| {
            let mut column = stone(x, 0);
            column.add_tile("Chest", [16 * x, 2, 3], [("Items", Value::List(items.into()))]);
            column
        });
    let sandbox = modded_world(columns);
    let metas = &sandbox.json(0, "find item mod:bag world")["summary"][0]["metas"];
    assert_eq!(rows(metas, ["meta", "items"]), json!([[9, 10], [7, 6]]));
    sandbox.run("find item mod:bag world").says("2 10 Mod:bag:9 2 6 Mod:bag:7");
}

#[test]
fn a_position_that_is_not_a_number_is_not_invented() {
    let mut column = stone(0, 0);
    column.entities = vec![save::dropped(diamonds(1), [f64::NAN, 20.0, 5.0])];
    let sandbox = modded_world([column]);
    save_player(&sandbox, &save::player(0, [1.0, f64::INFINITY, 1.0], vec![]));
    for what in ["entity item", "item diamond", "player digger"] {
        let line = format!("find {what} world");
        let matches = &sandbox.json(0, &line)["matches"];
        assert_eq!(rows(matches, ["x", "y", "z"]), json!([[null, null, null]]));
        assert!(!sandbox.run(&line).says("is not a number").stdout.contains("/tp"));
    }
}
