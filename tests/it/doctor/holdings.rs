//! What only the whole world shows: tile entities of the wrong kind, the blocks and items of removed
//! mods, and one name with several saves.

use fastnbt::Value;

use crate::support::*;

const HAMMER: i16 = 4300;

fn items(stacks: impl IntoIterator<Item = Value>) -> [(&'static str, Value); 1] {
    [("Items", Value::List(stacks.into_iter().collect()))]
}

#[test]
fn a_tile_entity_is_mismatched_only_if_the_rest_of_the_world_says_so() {
    const CHEST: u32 = 54;
    // How many machines, chests, and machines' tile entities on chests there are.
    for (counts, is_mismatched) in [
        ([10, 10, 1], true),
        ([10, 10, 2], true),
        ([10, 10, 3], false),
        ([9, 10, 1], false),
        ([10, 9, 1], false),
    ] {
        let mut columns = [stone(0, 0), stone(1, 0)];
        let kinds = [(MACHINE, "Machine"), (CHEST, "Chest"), (CHEST, "Machine")];
        for (y, ((block, tile), count)) in (1..).zip(kinds.into_iter().zip(counts)) {
            for z in 0..count {
                let column = &mut columns[z as usize % 2];
                let pos = [16 * column.pos[0], y, z];
                column.set(pos, block, 0);
                column.add_tile(tile, pos, []);
            }
        }
        let report = modded_world(columns).json(0, "doctor world");
        assert_eq!(codes(&report).contains(&"tile-mismatched"), is_mismatched, "{counts:?}");
        if is_mismatched {
            assert_eq!(report["findings"][0]["count"], counts[2]);
            assert_has(&report["findings"][0], "Machine on minecraft:chest");
        }
    }
}

#[test]
fn a_tile_entity_without_an_id_is_skipped_wherever_it_lies() {
    let tile_entities = vec![save::compound([("y", Value::Int(-5))])];
    let sandbox = modded_world([Column { tile_entities, ..stone(3, 3) }]);
    assert_eq!(codes(&sandbox.json(0, "doctor world")), ["tile-orphaned"]);
}

#[test]
fn unregistered_items_are_totalled_and_named_by_any_earlier_map() {
    let hammers = |count| save::stack(HAMMER, count, None);
    let mut column = stone(0, 0);
    column.set([5, 5, 5], 701, 0);
    let bag = save::stack(BAG, 1, Some(save::compound(items([hammers(2)]))));
    column.add_tile("Chest", [1, 2, 3], items([bag, hammers(3), save::stack(DIAMOND, 9, None)]));
    // A spawner only remembers its stack, and an enchantment's `id` is no item's.
    column.add_tile("MobSpawner", [2, 2, 3], [("SpawnData", save::compound(items([hammers(50)])))]);
    let enchantment = save::compound([("id", Value::Short(4301)), ("lvl", Value::Short(1))]);
    column.add_tile("Altar", [3, 2, 3], items([enchantment]));
    column.entities.push(save::dropped(hammers(5), [1.0, 20.0, 1.0]));
    let sandbox = modded_world([column]);
    save_player(&sandbox, &save::player(0, [1.0, 20.0, 1.0], vec![hammers(7)]));
    let nameless = finding(&sandbox.json(0, "doctor world"), "item-unregistered").clone();
    assert_eq!((&nameless["level"], &nameless["count"]), (&"note".into(), &2.into()));
    assert_has(&nameless, "the ids of 17 items: 17 of id 4300.");

    let earlier = save::level("world", &[("Mod:machine", MACHINE), ("Gone:ore", 701)], &[], &[]);
    let earlier = save::with_items(earlier, &[("Gone:hammer", HAMMER.into())]);
    sandbox.copy_over(&sandbox.path("world"), "backup");
    save::write_level(&sandbox.path("backup"), &earlier);
    let by_backup = sandbox.json(0, "doctor world --from backup");
    sandbox.write("world/level.dat_old", sandbox.read("backup/level.dat"));
    for report in [by_backup, sandbox.json(0, "doctor world")] {
        let named = finding(&report, "item-unregistered");
        assert_eq!(named["level"], "warning");
        assert_has(named, "17 items of the mod Gone: 17 of Gone:hammer.");
        assert_has(
            finding(&report, "block-unregistered"),
            "1 block of the mod Gone: 1 of Gone:ore.",
        );
    }
}

#[test]
fn one_name_with_two_saves_gives_each_uuid_and_what_it_holds() {
    // What a server in offline mode calls Notch.
    const OFFLINE: &str = "b50ad385-829d-3141-a216-7e7d7539ba7f";
    let sandbox = modded_world([stone(0, 0)]);
    save_player(&sandbox, &save::player(0, [1.0; 3], vec![save::stack(DIAMOND, 9, None); 2]));
    let empty_handed = save::gzip(&save::nbt(&save::player(0, [1.0; 3], vec![])));
    sandbox.write(&format!("world/playerdata/{OFFLINE}.dat"), empty_handed);
    assert_eq!(codes(&sandbox.json(0, "doctor world")), [""; 0]);
    sandbox.write("usernamecache.json", format!(r#"{{"{UUID}": "Notch"}}"#));
    let report = sandbox.json(0, "doctor world");
    for part in [&format!("Notch has {UUID}, saved 20"), &format!("with 2 stacks; and {OFFLINE}")] {
        assert_has(finding(&report, "player-duplicated"), part);
    }
}

#[test]
fn the_owner_of_a_single_player_world_sees_as_far_as_their_client_draws() {
    let sandbox = Sandbox::new();
    sandbox.dimension("saves/world", [stone(0, 0)]);
    let owner = save::player(0, [1.0; 3], vec![]);
    let level = super::losses::with_data(modded_level(&[]), [("Player", owner)]);
    save::write_level(&sandbox.path("saves/world"), &level);
    let distance =
        || sandbox.json(0, "doctor saves/world --player owner")["player"]["view_distance"].clone();
    assert_eq!(distance(), 12);
    sandbox.write("options.txt", "fov:0.0\r\nrenderDistance:16\r\n");
    assert_eq!(distance(), 16);
}
