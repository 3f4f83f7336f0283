//! Seeded mutations of good input: a quick share of what the fuzzers in `tests/fuzz` do at length.

use chunkpkt::{Profile, Registry, Request};
use fastrand::Rng;

use crate::exercise;
use crate::support::*;

/// The seed must be accepted, and some of its mutants must not be.
fn mutate(seed: &[u8], exercise: impl Fn(&[u8]) -> bool) {
    assert!(exercise(seed));
    let mut rng = Rng::with_seed(seed.len() as u64);
    // Long runs of one byte are array contents and padding, where a change teaches nothing.
    let edges: Vec<_> = (0..seed.len())
        .filter(|&at| {
            seed[at.saturating_sub(4)..seed.len().min(at + 4)].iter().any(|&byte| byte != seed[at])
        })
        .collect();
    let mutant = |_| {
        let mut data = seed.to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.choice(&edges).unwrap().min(&data.len().saturating_sub(1)).to_owned();
            match rng.u8(..8) {
                _ if data.is_empty() => {}
                0 => data.truncate(at),
                1 => data.insert(at, rng.u8(..)),
                2 => data = [&data[..at], &data[at + 1..]].concat(),
                3 | 4 => data[at] = rng.choice([0, 1, 9, 10, 0x7f, 0x80, 0xff]).unwrap(),
                _ => data[at] ^= 1 << rng.u8(..8),
            }
        }
        data
    };
    assert!((0..400).map(mutant).filter(|data| !exercise(data)).count() > 20);
}

fn chunk() -> Column {
    let mut column = stone(0, 0);
    column.set([0, 0, 0], 300, 1);
    column.add_tile(
        "Chest",
        [0, 0, 0],
        [("Items", fastnbt::Value::List(vec![save::compound([("id", save::text("é"))])]))],
    );
    column
}

#[test]
fn regions() {
    mutate(
        &save::region([
            ([0, 0], chunk().record()),
            ([1, 0], save::record(1, &save::gzip(&stone(1, 0).nbt()))),
        ]),
        exercise::region,
    );
}

#[test]
fn nbt() {
    mutate(
        &Column { level_tags: vec![("HeightMap", fastnbt::Value::Byte(0))], ..chunk() }.nbt(),
        exercise::nbt,
    );
}

#[test]
fn streams() {
    let sandbox = Sandbox::with_world([chunk()]);
    for profile in PROFILES {
        let packets =
            ["--packet bulk", "--update 1", "--block 0,0,0", "--block 0,0,0 --block 1,1,1"].map(
                |what| {
                    sandbox
                        .run(&format!("encode world {what} --profile {profile} -o part.bin"))
                        .exits(0);
                    sandbox.read("part.bin")
                },
            );
        mutate(&packets.concat(), |data| exercise::stream(profile, data));
        let payload = Registry::new(Profile::named(profile).unwrap())
            .encode(&load(&stone(0, 0)), Request::full(true));
        mutate(&[&[0, 1, 0, 1, 0, 0], payload.bytes()].concat(), |data| {
            exercise::stream(profile, data)
        });
    }
}

#[test]
fn text_files() {
    let read = |path| std::fs::read(project(path)).unwrap();
    mutate(&read("fixtures/config/MCFrames.cfg"), exercise::config);
    mutate(&read("fixtures/heat.toml"), exercise::registry);
    let sandbox = Sandbox::new();
    sandbox.dimension("world/DIM-1", [stone(0, 0)]);
    mutate(&read("tests/golden/version-1.golden"), |data| {
        sandbox.write("a.golden", data);
        let code = sandbox.run("golden check world a.golden").code;
        assert!(code <= 2);
        code < 2
    });
}
