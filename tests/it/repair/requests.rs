//! One entity, one item, one player, one area.

use super::*;

fn player_file(world: &str) -> String {
    format!("{world}/playerdata/{UUID}.dat")
}

fn with_uuid(entity: Value, number: i64) -> Value {
    let entity = with_tag(entity, &["UUIDMost"], Value::Long(0));
    with_tag(entity, &["UUIDLeast"], Value::Long(number))
}

fn holding(entities: Vec<Value>) -> Column {
    Column { entities, ..stone(0, 0) }
}

#[test]
fn one_entity_goes_and_its_rider_or_its_mount_stays() {
    let entity = |id, y| save::entity(id, [1.0, y, 1.0]);
    let riding = |rider, mount| with_tag(rider, &["Riding"], mount);
    let (top, middle, bottom) =
        (entity("Skeleton", 24.0), entity("Spider", 22.0), entity("Boat", 20.0));
    let all = riding(top.clone(), riding(middle.clone(), bottom.clone()));
    let cases = [
        ("--remove-entity 1,24.5,1", riding(middle.clone(), bottom.clone())),
        ("--remove-entities spider --chunk 0,0", riding(top.clone(), bottom)),
        ("--remove-entity 1,20,1", riding(top, middle)),
    ];
    for (options, left) in cases {
        let sandbox = Sandbox::with_world([holding(vec![all.clone()])]);
        mend(&sandbox, 0, options);
        assert_holds(&sandbox, &[holding(vec![left])]);
    }
}

#[test]
fn two_entities_that_fit_equally_are_refused_and_a_request_that_fits_none_says_so() {
    let cow = |number| with_uuid(save::entity("Cow", [1.0, 20.0, 1.0]), number);
    let sandbox = Sandbox::with_world([holding(vec![cow(1), cow(2)])]);
    let second = "00000000-0000-0000-0000-000000000002";
    sandbox.run("repair world --remove-entity 1,20,1").exits(2).says(second);
    for request in ["--remove-entity 1,22,1", "--remove-block 1,99,1", "--recover-unlisted"] {
        let run = sandbox.run(&format!("repair world {request}"));
        run.exits(0).says(&format!("`{request}` found nothing to change"));
    }
    mend(&sandbox, 0, &format!("--remove-entity {second}"));
    assert_holds(&sandbox, &[holding(vec![cow(1)])]);
}

#[test]
fn advice_tells_a_stray_from_its_twin_with_the_same_uuid() {
    let villager = |x| with_uuid(save::entity("Villager", [x, 20.0, 1.0]), 7);
    let sandbox = Sandbox::with_world([holding(vec![villager(1.0), villager(900.25)])]);
    let report = sandbox.json(0, "doctor world");
    let command = finding(&report, "entity-misplaced")["command"].as_str().unwrap();
    mend(&sandbox, 0, command.strip_prefix("chunkpkt repair world").unwrap());
    assert_holds(&sandbox, &[holding(vec![villager(1.0)])]);
}

#[test]
fn a_mobs_other_equipment_keeps_its_places() {
    let zombie = |hand| {
        let equipment = Value::List(vec![hand, save::stack(DIAMOND, 1, None)]);
        with_tag(save::entity("Zombie", [1.0, 20.0, 1.0]), &["Equipment"], equipment)
    };
    let sandbox = modded_world([holding(vec![zombie(save::stack(BAG, 1, None))])]);
    mend(&sandbox, 0, "--remove-entity-item 1,20,1 Equipment[0]");
    assert_holds(&sandbox, &[holding(vec![zombie(save::compound([]))])]);
}

#[test]
fn an_area_is_restored_as_far_as_the_backups_have_it() {
    let sandbox = Sandbox::with_world((0..4).map(|x| saved_at(9, x)));
    sandbox.dimension("backup", [0, 1, 3].map(|x| saved_at(1, x)));
    let report = mend(&sandbox, 0, "--from backup --restore --chunk 1,0..9,9");
    assert_has(&report["notes"], "1 selected chunk");
    assert_holds(&sandbox, &[saved_at(9, 0), saved_at(1, 1), saved_at(9, 2), saved_at(1, 3)]);
}

#[test]
fn deleting_gives_the_space_back_and_counts_the_unlisted_chunks_that_it_discards() {
    let sandbox = modded_world([]);
    let records = (0..3).map(|x| stone(x, 0).record()).collect();
    sandbox.write(REGION, region_with(records, &[stone(7, 0)]));
    sandbox.write("none.csv", "");
    assert_eq!(actions(&mend(&sandbox, 0, "--delete --chunks none.csv")), [""; 0]);
    sandbox.run("repair world --delete").exits(2).says("--chunk");
    let report = mend(&sandbox, 0, "--delete --chunk 1,0..5,5");
    assert_has(&report["actions"][0], "discards 1 unlisted chunk");
    assert_eq!(sandbox.read(REGION).len(), 3 * 4096);
    assert_holds(&sandbox, &[stone(0, 0)]);
}

#[test]
fn a_player_is_moved_with_all_that_they_carry() {
    let at = |dimension, pos| save::player(dimension, pos, vec![save::stack(DIAMOND, 3, None)]);
    let sandbox = modded_world([stone(0, 0)]);
    sandbox.dimension("world/DIM-1", [stone(0, 0)]);
    save_player(&sandbox, &at(7, [500.0; 3]));
    mend(&sandbox, 0, "--player digger --to-spawn");
    assert_eq!(read_dat(&sandbox, &player_file("world")), at(0, [0.5, 16.0, 0.5]));
    mend(&sandbox, 0, "--player Digger --move-to -4,70,9 --dim nether");
    assert_eq!(read_dat(&sandbox, &player_file("world")), at(-1, [-3.5, 70.0, 9.5]));
    sandbox.run("repair world --player Diger --to-spawn").exits(2).says("did you mean Digger");
    sandbox.run("repair world --player Digger").exits(2).says("--player needs");
}

#[test]
fn the_owner_inside_level_dat_is_mended_and_the_rest_of_it_stays() {
    let level = |pos, health, inventory| {
        let player = with_tag(save::player(0, pos, inventory), &["HealF"], Value::Float(health));
        with_tag(level_of(1, 9000), &["Data", "Player"], player)
    };
    let (bag, diamond) = (save::stack(BAG, 1, None), save::stack(DIAMOND, 1, None));
    let sandbox = modded_world([stone(0, 0)]);
    let stuck = level([f64::NAN; 3], f32::NAN, vec![bag, diamond.clone()]);
    write_dat(&sandbox, "world/level.dat", &stuck);
    mend(&sandbox, 0, "--player owner --remove-item Inventory[0]");
    assert_eq!(read_dat(&sandbox, "world/level.dat"), level([0.5, 16.0, 0.5], 20.0, vec![diamond]));
}

#[test]
fn a_player_is_restored_with_their_other_files_even_if_their_own_is_gone() {
    let carrying = |count| save::player(0, [1.0; 3], vec![save::stack(DIAMOND, count, None)]);
    let sandbox = modded_world([stone(0, 0)]);
    save_player(&sandbox, &carrying(64));
    write_dat(&sandbox, "world/playerdata/Digger.baub", &carrying(2));
    sandbox.copy_over(&sandbox.path("world"), "backup");
    save_player(&sandbox, &carrying(1));
    mend(&sandbox, 0, "--player Digger --remove-item Digger.baub:Inventory[0]");
    let worn = read_dat(&sandbox, "world/playerdata/Digger.baub");
    assert_eq!(worn, save::player(0, [1.0; 3], vec![]));
    for _ in 0..2 {
        mend(&sandbox, 0, "--player Digger --restore --from backup");
        assert!(files_below(&sandbox.path("world")) == files_below(&sandbox.path("backup")));
        std::fs::remove_file(sandbox.path(&player_file("world"))).unwrap();
    }
}

#[test]
fn a_mount_moves_with_its_rider_and_no_number_stays_that_is_not_finite() {
    let rider = |pos, mount_pos, yaw: f32| {
        let rotation = Value::List(vec![Value::Float(yaw), Value::Float(9.0)]);
        let player = with_tag(save::player(0, pos, vec![]), &["Rotation"], rotation);
        with_tag(player, &["Riding"], save::entity("Horse", mount_pos))
    };
    let (far, spawn) = ([9.0, 70.0, 9.0], [0.5, 16.0, 0.5]);
    let cases = [
        (rider(far, far, 1.0), "--player Digger --to-spawn", rider(spawn, spawn, 1.0)),
        (rider([f64::NAN; 3], far, 1.0), "", rider(spawn, spawn, 1.0)),
        (rider(far, [f64::NAN; 3], f32::INFINITY), "", rider(far, far, 0.0)),
    ];
    for (saved, options, expected) in cases {
        let sandbox = modded_world([stone(0, 0)]);
        save_player(&sandbox, &saved);
        mend(&sandbox, 0, options);
        assert_eq!(read_dat(&sandbox, &player_file("world")), expected);
    }
}

#[test]
fn what_a_player_rides_is_an_entity_of_their_dimension() {
    let on_foot = save::player(0, [1.0, 21.0, 1.0], vec![]);
    let sandbox = modded_world([stone(0, 0)]);
    sandbox.dimension("world/DIM7", [stone(0, 0)]);
    let horse = save::entity("Horse", [1.0, 20.0, 1.0]);
    save_player(&sandbox, &with_tag(on_foot.clone(), &["Riding"], horse));
    assert_eq!(actions(&mend(&sandbox, 0, "--remove-entity 1,20,1 --dim 7")), [""; 0]);
    assert_eq!(mend(&sandbox, 0, "--remove-entity 1,20,1")["actions"][0]["loses"]["entities"], 1);
    assert_eq!(read_dat(&sandbox, &player_file("world")), on_foot);
}

#[test]
fn potion_effects_go_with_the_modifiers_that_they_gave() {
    let modified_by = |names: &[&str]| {
        let modifiers = names.iter().map(|name| save::compound([("Name", save::text(name))]));
        let attribute = save::compound([("Modifiers", Value::List(modifiers.collect()))]);
        with_tag(save::player(0, [1.0; 3], vec![]), &["Attributes"], Value::List(vec![attribute]))
    };
    let effects = Value::List(vec![save::compound([("Id", Value::Byte(1))])]);
    let player =
        with_tag(modified_by(&["potion.moveSpeed 0", "Boots"]), &["ActiveEffects"], effects);
    let sandbox = modded_world([stone(0, 0)]);
    save_player(&sandbox, &player);
    assert_eq!(actions(&mend(&sandbox, 0, "--player Digger --clear-effects")), ["clear-effects"]);
    assert_eq!(read_dat(&sandbox, &player_file("world")), modified_by(&["Boots"]));
    sandbox.run("repair world --player Digger --clear-effects").says("found nothing to change");
}

#[test]
fn an_area_and_its_request_need_each_other() {
    let sandbox = modded_world([stone(0, 0)]);
    sandbox.copy_over(&sandbox.path("world"), "backup");
    let cases = [
        ("--remove-blocks stone", "needs --box"),
        ("--box 0,0,0..1,1,1", "--box selects"),
        ("--box 0,0,0..1,1,1 --delete", "--chunk"),
        ("--box 0,300,0..1,400,1 --remove-blocks stone", "300"),
        ("--from backup --restore --chunk 640,-320", "divided by 16"),
    ];
    for (options, cause) in cases {
        sandbox.run(&format!("repair world {options}")).exits(2).says(cause);
    }
}
