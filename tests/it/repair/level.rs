//! `level.dat` and its id map.

use super::*;

const LEVEL: &str = "world/level.dat";

fn with_ids(time: i64, items: &[(&str, i32)]) -> Value {
    save::with_items(level_of(1, time), items)
}

fn world_with(level: &Value) -> Sandbox {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    write_dat(&sandbox, LEVEL, level);
    sandbox
}

#[test]
fn only_the_broken_entries_change_and_only_from_a_map_that_agrees_on_the_others() {
    let sound = [("Mod:saw", 4300), ("Mod:axe", 4301), ("Mod:file", 4302)];
    let broken = [("Mod:saw", -1), ("Mod:axe", 4302), ("Mod:file", 4302), ("New:pick", 4400)];
    for donor in ["world/level.dat_old", "world/DIM7/level.dat", "backup/level.dat"] {
        let sandbox = world_with(&with_ids(9000, &broken));
        write_dat(&sandbox, "backup/level.dat", &with_ids(1, &[]));
        write_dat(
            &sandbox,
            "world/DIM1/level.dat",
            &with_ids(1, &[("Mod:saw", 1), ("New:pick", 2)]),
        );
        write_dat(&sandbox, donor, &with_ids(100, &sound));
        assert_eq!(actions(&mend(&sandbox, 0, "--from backup")), ["mend-ids"; 2]);
        let expected = with_ids(9000, &[&sound[..], &[("New:pick", 4400)]].concat());
        assert_eq!(read_dat(&sandbox, LEVEL), expected, "{donor}");
    }
}

#[test]
fn an_entry_with_no_known_id_goes_only_on_request_and_is_named() {
    let sandbox = world_with(&with_ids(9000, &[("Mod:saw", -1), ("Mod:axe", 4301)]));
    assert_eq!(actions(&mend(&sandbox, 1, "")), [""; 0]);
    assert_has(&mend(&sandbox, 0, "--drop-lost")["actions"][0]["cost"], "Mod:saw");
    assert_eq!(read_dat(&sandbox, LEVEL), with_ids(9000, &[("Mod:axe", 4301)]));
}

#[test]
fn an_id_that_an_earlier_map_gave_out_is_no_longer_blocked() {
    let blocking = |ids: &[i32]| {
        let ids = Value::IntArray(fastnbt::IntArray::new(ids.into()));
        with_tag(with_ids(9000, &[("Mod:saw", 4300)]), &["FML", "BlockedItemIds"], ids)
    };
    let sandbox = world_with(&blocking(&[4300, 4999]));
    write_dat(&sandbox, "world/level.dat_old", &blocking(&[]));
    mend(&sandbox, 0, "");
    assert_eq!(read_dat(&sandbox, LEVEL), blocking(&[4999]));
}

#[test]
fn a_shifted_map_is_taken_from_a_file_and_does_not_come_back_from_level_dat_old() {
    let (right, shifted) = ([("Mod:saw", 4300)], [("Mod:saw", 4301), ("New:pick", 4300)]);
    let sandbox = world_with(&with_ids(9000, &shifted));
    write_dat(&sandbox, "world/level.dat_old", &with_ids(8000, &shifted));
    write_dat(&sandbox, "backup/level.dat", &with_ids(100, &right));
    assert_has(&mend(&sandbox, 0, "--ids-from backup/level.dat")["actions"][0], "New:pick");
    assert_eq!(read_dat(&sandbox, LEVEL), with_ids(9000, &right));
    assert_eq!(read_dat(&sandbox, "world/level.dat_old"), with_ids(8000, &right));

    write_dat(&sandbox, "backup/level.dat", &with_ids(100, &[("Mod:saw", -1)]));
    sandbox.run("repair world --ids-from backup").exits(2).says("its own map is broken");
}

#[test]
fn a_damaged_level_dat_gets_the_newest_sound_copy_that_has_a_map() {
    let sandbox = world_with(&level_of(1, 0));
    sandbox.write(LEVEL, []);
    sandbox.run("repair world").exits(1).says("--from BACKUP");
    let vanilla = with_tag(level_of(1, 900), &["FML"], save::compound([]));
    let player = save::player(0, [0.0; 3], vec![]);
    let newest = with_tag(level_of(1, 500), &["Data", "Player"], player);
    write_dat(&sandbox, "world/level.dat_old", &level_of(1, 400));
    for (name, level) in
        [("a", level_of(1, 100)), ("b", newest), ("c", vanilla), ("d", level_of(2, 999))]
    {
        write_dat(&sandbox, &format!("saves/{name}/level.dat"), &level);
    }
    assert_has(&mend(&sandbox, 0, "--from saves")["actions"][0]["cost"], "inventory");
    assert_eq!(sandbox.read(LEVEL), sandbox.read("saves/b/level.dat"));
}

#[test]
fn a_level_dat_that_is_only_not_gzipped_loses_nothing() {
    let sandbox = world_with(&level_of(1, 0));
    sandbox.write(LEVEL, save::nbt(&level_of(1, 9000)));
    write_dat(&sandbox, "world/level.dat_old", &level_of(1, 100));
    assert_eq!(actions(&mend(&sandbox, 0, "")), ["mend-file"]);
    assert_eq!(read_dat(&sandbox, LEVEL), level_of(1, 9000));
}
