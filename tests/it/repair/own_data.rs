//! A chunk is mended from its own data before any older copy, and salvaged only on request.

use super::*;

/// Two sections, a chest and a pig.
fn home() -> Column {
    let mut column = saved_at(900, 0);
    column.set([1, 20, 1], MACHINE, 3);
    let items = Value::List(vec![save::stack(DIAMOND, 64, None)]);
    column.add_tile("Chest", [1, 20, 1], [("Items", items), ("Name", save::text("smile ....."))]);
    column.entities.push(save::entity("Pig", [2.0, 16.0, 2.0]));
    column
}

fn replaced(nbt: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = nbt.windows(old.len()).position(|window| window == old).unwrap();
    [&nbt[..at], new, &nbt[at + old.len()..]].concat()
}

fn zlib_record(nbt: &[u8]) -> Vec<u8> {
    save::record(2, &save::zlib(nbt))
}

/// A world with `record` at 0,0, and with an older copy of that chunk if `has_copy`.
fn world_with(record: Vec<u8>, has_copy: bool) -> Sandbox {
    let sandbox = modded_world([]);
    let copies = if has_copy { vec![saved_at(1, 0)] } else { Vec::new() };
    sandbox.write(REGION, region_with(vec![record, stone(1, 0).record()], &copies));
    sandbox
}

fn level_tags(nbt: &[u8]) -> std::collections::HashMap<String, Value> {
    let Value::Compound(mut root) = fastnbt::from_bytes(nbt).unwrap() else { panic!("no root") };
    let Some(Value::Compound(level)) = root.remove("Level") else { panic!("no Level") };
    level
}

fn stored_nbt(sandbox: &Sandbox) -> Vec<u8> {
    read_by_others(&sandbox.read(REGION)).0.remove(&[0, 0]).unwrap()
}

#[test]
fn a_record_with_a_wrong_length_or_compression_byte_gets_its_own_tags_back() {
    let (nbt, sound) = (home().nbt(), home().record());
    let with_start = |start: &[u8]| [start, &sound[start.len()..]].concat();
    let records = [
        with_start(&[0; 4]),
        with_start(&[0xff; 4]),
        with_start(&[0, 0, 0, 40]),
        save::record(0, &save::zlib(&nbt)),
        save::record(1, &save::zlib(&nbt)),
        save::record(2, &save::gzip(&nbt)),
        save::record(2, &nbt),
    ];
    for record in records {
        let sandbox = world_with(record, true);
        assert_eq!(actions(&mend(&sandbox, 0, "")), ["mend-chunk"]);
        assert!(stored_nbt(&sandbox) == nbt);
    }
}

#[test]
fn an_emoji_is_written_as_java_does_and_a_long_array_goes() {
    let nbt = home().nbt();
    let emoji = replaced(&nbt, b"\x0bsmile .....", "\x0asmile \u{1f600}".as_bytes());
    let sandbox = world_with(zlib_record(&emoji), true);
    mend(&sandbox, 0, "");
    let as_java = replaced(&nbt, b"\x0bsmile .....", b"\x0csmile \xed\xa0\xbd\xed\xb8\x80");
    assert!(stored_nbt(&sandbox) == as_java);

    let mut later = home();
    later.level_tags.push(("Later", Value::LongArray(fastnbt::LongArray::new(vec![1]))));
    let sandbox = world_with(later.record(), true);
    assert_has(&mend(&sandbox, 0, "")["actions"], "This is lost: Later");
    assert!(stored_nbt(&sandbox) == nbt);
}

#[test]
fn heights_light_and_biomes_are_made_anew_and_long_arrays_are_cut() {
    let mut sick = home();
    sick.level_tags.extend([("HeightMap", save::text("")), ("Biomes", save::bytes([1; 9]))]);
    sick.section_tags
        .extend([("SkyLight", save::bytes([])), ("BlockLight", save::bytes([0; 3000]))]);
    let sandbox = world_with(sick.record(), true);
    assert_eq!(actions(&mend(&sandbox, 0, "")), ["mend-chunk"]);

    let mut lit = home();
    for (column, y) in (0..256).flat_map(|column| (0..32).map(move |y| (column, y))) {
        let is_open = y >= lit.height(column as usize);
        lit.cell([column % 16, y, column / 16]).sky_light = if is_open { 15 } else { 0 };
    }
    for y in 16..20 {
        lit.cell([1, y, 1]).sky_light = 14;
    }
    lit.level_tags.push(("LightPopulated", Value::Byte(0)));
    let mut expected = level_tags(&lit.nbt());
    expected.remove("Biomes");
    assert!(level_tags(&stored_nbt(&sandbox)) == expected);
}

#[test]
fn lost_block_light_is_worked_out_from_torches_and_the_plan_says_what_stays_dark() {
    const TORCH: u32 = 50;
    let mut sick = home();
    sick.set([8, 16, 8], TORCH, 5);
    sick.section_tags.push(("BlockLight", save::bytes([])));
    let sandbox = world_with(sick.record(), true);
    let report = mend(&sandbox, 0, "");
    assert_has(&report["actions"][0], "modded blocks or neighbouring chunks lit may stay dark");
    assert!(!report["actions"].to_string().contains("Nothing is lost"));

    let nbt = stored_nbt(&sandbox);
    let level = chunkpkt::Compound::parse(&nbt).unwrap().compound("Level").unwrap();
    let light = level.compounds("Sections").nth(1).unwrap().byte_array("BlockLight").unwrap();
    // The row of the torch, from x 0 to 15, with the even cell in the low half of each byte.
    assert_eq!(light[64..72], [0x76, 0x98, 0xba, 0xdc, 0xde, 0xbc, 0x9a, 0x78]);
}

#[test]
fn a_garbled_chunk_is_salvaged_as_populated_with_one_section_for_each_y_and_true_heights() {
    let nbt = home().nbt();
    let garblings: [(&[u8], &[u8], &[i64]); 5] = [
        (b"TerrainPopulated\x01", b"TerrainPopulated\x00", &[0, 1]),
        (b"TerrainPopulated", b"TerrainPopulatex", &[0, 1]),
        (b"\x01\0\x01Y\x01", b"\x01\0\x01Y\x00", &[0]),
        (b"\x01\0\x01Y\x01", b"\x01\0\x01Z\x01", &[0]),
        (b"Sections\x0a\0\0\0\x02", b"Sections\x0a\0\0\0\x01", &[0]),
    ];
    for (old, new, kept) in garblings {
        let mut record = zlib_record(&replaced(&nbt, old, new));
        *record.last_mut().unwrap() ^= 1;
        let sandbox = world_with(record, false);
        assert_has(&mend(&sandbox, 0, "--salvage")["actions"][0], "parts may be missing");

        let nbt = stored_nbt(&sandbox);
        let level = chunkpkt::Compound::parse(&nbt).unwrap().compound("Level").unwrap();
        let ys = level.compounds("Sections").map(|section| section.integer("Y").unwrap());
        assert_eq!(Vec::from_iter(ys), kept);
        assert_eq!(level.integer("TerrainPopulated"), Some(1));
        let top = level.int_array("HeightMap").unwrap().max();
        assert_eq!(top, Some(if kept.len() == 2 { 21 } else { 16 }));
    }
}

#[test]
fn salvage_keeps_the_whole_parts_before_a_cut_and_says_what_it_does_not() {
    let nbt = home().nbt();
    let in_chest = nbt.windows(5).position(|window| window == b"smile").unwrap();
    let record = zlib_record(&nbt[..in_chest]);
    let sandbox = world_with(record.clone(), true);
    assert_eq!(actions(&mend(&sandbox, 0, "--salvage")), ["restore-chunk"]);

    let sandbox = world_with(record, false);
    assert_eq!(actions(&mend(&sandbox, 1, "")), [""; 0]);
    sandbox.run("repair world --drop-lost").exits(0).says("Salvaging it would lose less");
    let report = mend(&sandbox, 0, "--salvage --drop-lost");
    assert_has(&report["actions"][0], "Kept: 2 sections (Y 0, 1), 0 tile entities and 1 entity");
    assert_has(&report["actions"][0], "Not kept: the rest of its tile entities");
    let (kept, whole) = (level_tags(&stored_nbt(&sandbox)), level_tags(&nbt));
    for tag in ["Sections", "Entities", "ModData", "xPos", "zPos", "TerrainPopulated"] {
        assert!(kept[tag] == whole[tag], "{tag}");
    }
}

#[test]
fn data_that_fails_its_checksum_is_never_called_whole() {
    // The NBT ends before the data does, so the game's reader would not reach the checksum.
    let mut garbled = home();
    garbled.level_tags.push(("HeightMap", save::text("")));
    let with_wrong_checksum = |nbt: &[u8]| {
        let mut data = save::zlib(&[nbt, &noise(30_000)].concat());
        *data.last_mut().unwrap() ^= 1;
        save::record(2, &data)
    };
    let sandbox = world_with(with_wrong_checksum(&garbled.nbt()), true);
    assert_eq!(actions(&mend(&sandbox, 0, "")), ["restore-chunk"]);
    let sandbox = world_with(with_wrong_checksum(&garbled.nbt()), false);
    assert_has(&mend(&sandbox, 0, "--salvage")["actions"], "fails its checksum");

    // Nor is it taken for a sound copy, however new it says that it is.
    let sandbox = world_with(broken(), true);
    let mut file = [sandbox.read(REGION), with_wrong_checksum(&home().nbt())].concat();
    file.resize(file.len().next_multiple_of(4096), 0);
    sandbox.write(REGION, file);
    mend(&sandbox, 0, "");
    assert!(stored_nbt(&sandbox) == saved_at(1, 0).nbt());
}

#[test]
fn a_chunk_is_mended_in_any_slot_of_a_file_whose_name_gives_no_position() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..12 {
        let [own, slot] = [(); 2].map(|()| [rng.i32(-40..40), rng.i32(-1..2)]);
        let sound = Column::new(own[0], own[1]);
        let sick = Column { entities: vec![save::entity("Cow", [f64::NAN; 3])], ..sound.clone() };
        let sandbox = Sandbox::new();
        sandbox.write("region.mca", save::region([(slot, sick.record())]));
        let plan = sandbox.json(0, "repair region.mca -o patch");
        assert_eq!(plan["actions"][0]["loses"]["entities"], 1, "{own:?} in the slot of {slot:?}");
        assert_eq!(sandbox.json(0, "find entity * patch/region.mca")["count"], 0);
    }
}

#[test]
fn garbled_data_behind_another_files_header_is_counted_as_lost_if_it_can_be_read_at_all() {
    let full = save::compound([("Y", Value::Byte(1)), ("Blocks", save::bytes([1; 4096]))]);
    let sections = Value::List(vec![save::compound([("Y", Value::Byte(0))]), full]);
    let garbled = save::compound([("Level", save::compound([("Sections", sections)]))]);
    for has_backup in [false, true] {
        // Each entry leads to the next slot's chunk, and the last to data that gives no position.
        let mut records = Vec::from_iter((0..6).map(|x| ([x, 1], stone(x + 1, 1).record())));
        records.push(([9, 1], save::record(2, &save::zlib(&save::nbt(&garbled)))));
        let sandbox = Sandbox::with_world([stone(9, 1)]);
        sandbox.copy_over(&sandbox.path("world"), "backup");
        sandbox.write("world/region/r.0.0.mca", save::region(records));
        let from = if has_backup { "--from backup" } else { "" };
        let plan = sandbox.json(0, &format!("repair world {from}"));
        let is_for_it = |action: &&serde_json::Value| match has_backup {
            true => action["chunk"] == json!({"x": 9, "z": 1}),
            false => action["action"] == "drop-stray",
        };
        let action = plan["actions"].as_array().unwrap().iter().find(is_for_it).unwrap();
        // The backup's chunk has as much stone as the garbled data.
        assert_eq!(action["loses"]["blocks"], if has_backup { 0 } else { 4096 }, "{plan}");
    }
}
