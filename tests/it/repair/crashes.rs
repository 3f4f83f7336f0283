//! Seeded worlds, damaged as crashes damage them, lose no readable chunk in a repair.

use std::ops::Range;

use fastrand::Rng;

use super::*;

/// A chunk, and where its record lies in the file.
struct Stored {
    column: Column,
    bytes: Range<usize>,
}

/// Chunks of one to four sectors in random slots, with older copies of some in free sectors.
fn generate(rng: &mut Rng) -> (Vec<u8>, Vec<Stored>) {
    let mut slots = Vec::from_iter(0..1024);
    rng.shuffle(&mut slots);
    let mut column = |slot: i32, tick: i64| {
        let filler = save::bytes((0..rng.usize(..14_000)).map(|_| rng.u8(..)));
        let level_tags = vec![("LastUpdate", Value::Long(tick)), ("ModData", filler)];
        Column { level_tags, ..Column::new(slot % 32, slot / 32) }
    };
    let columns: Vec<_> = slots[..12].iter().map(|&slot| column(slot, 1000)).collect();
    let mut file = save::region(columns.iter().map(|column| (column.pos, column.record())));
    let stored = (columns.into_iter().zip(&slots))
        .map(|(column, &slot)| {
            let entry = u32::from_be_bytes(file[4 * slot as usize..][..4].try_into().unwrap());
            let start = 4096 * (entry >> 8) as usize;
            Stored { bytes: start..start + column.record().len(), column }
        })
        .collect();
    let older: Vec<_> = slots[..4].iter().map(|&slot| column(slot, 10)).collect();
    file.extend(&region_with(vec![], &older)[8192..]);
    (file, stored)
}

fn damage(file: &mut Vec<u8>, stored: &[Stored], rng: &mut Rng) {
    match rng.u8(..4) {
        0 => file.truncate(rng.usize(file.len().min(8192)..=file.len())),
        1 => {
            let start = 4096 * rng.usize(2..=file.len() / 4096);
            let end = file.len().min(start + 4096 * rng.usize(1..4));
            file[start..end].fill(0);
        }
        2 => file[..4096 * rng.usize(1..=2)].fill(0),
        _ => {
            let [a, b] = [(); 2].map(|()| {
                let [x, z] = rng.choice(stored).unwrap().column.pos;
                4 * (x + 32 * z) as usize
            });
            (0..4).for_each(|byte| file.swap(a + byte, b + byte));
        }
    }
}

#[test]
fn every_intact_record_is_back_in_its_slot_and_a_second_repair_has_nothing_to_do() {
    let mut mended = 0;
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let (original, stored) = generate(&mut rng);
        let mut file = original.clone();
        (0..rng.u8(1..4)).for_each(|_| damage(&mut file, &stored, &mut rng));
        let sandbox = Sandbox::new();
        sandbox.write(REGION, &file);

        mended += usize::from(!actions(&mend(&sandbox, 0, "--drop-lost")).is_empty());
        let (chunks, failed) = read_by_others(&sandbox.read(REGION));
        assert_eq!(failed, 0, "seed {seed}");
        for (index, Stored { column, bytes }) in stored.iter().enumerate() {
            let now = chunks.get(&column.pos);
            if file.get(bytes.clone()) == original.get(bytes.clone()) {
                assert!(now == Some(&column.nbt()), "seed {seed}: {:?}", column.pos);
            } else {
                assert!(now.is_none() || index < 4, "seed {seed}: {:?} is made up", column.pos);
            }
        }
        assert_eq!(actions(&sandbox.json(0, "repair world --drop-lost")), [""; 0], "seed {seed}");
    }
    assert!(mended > 100);
}

#[test]
fn with_a_backup_every_chunk_is_back() {
    for seed in 1000..1060 {
        let mut rng = Rng::with_seed(seed);
        let (mut file, stored) = generate(&mut rng);
        let sandbox = Sandbox::new();
        sandbox.write("backup/region/r.0.0.mca", &file);
        (0..rng.u8(1..4)).for_each(|_| damage(&mut file, &stored, &mut rng));
        sandbox.write(REGION, &file);
        mend(&sandbox, 0, "--from backup");
        assert_holds(&sandbox, &Vec::from_iter(stored.into_iter().map(|stored| stored.column)));
    }
}
