//! Seeded mutations of good input: a quick share of what the fuzzers in `tests/fuzz` do at length.

use chunkpkt::{Profile, Registry, Request};
use fastrand::Rng;

use crate::exercise;
use crate::join::wire::{self, Link, Tcp};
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
    for (index, profile) in (0..).zip(PROFILES) {
        let packets =
            ["--packet bulk", "--update 1", "--block 0,0,0", "--block 0,0,0 --block 1,1,1"].map(
                |what| {
                    sandbox
                        .run(&format!("encode world {what} --profile {profile} -o part.bin"))
                        .exits(0);
                    sandbox.read("part.bin")
                },
            );
        mutate(&[vec![index], packets.concat()].concat(), exercise::any_stream);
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
    mutate(&read("tests/golden/version-1.golden"), exercise::golden);
    mutate(&read("fixtures/java/handlers.toml"), exercise::registry);
    mutate(&read("fixtures/java/tests/world.golden"), exercise::golden);
}

#[test]
fn connections_captures_and_hex() {
    let tag = save::gzip(&save::nbt(&save::compound([("id", save::text("Sign"))])));
    let sent = [
        wire::welcome("Alex"),
        wire::server_hello(0),
        wire::mod_list(&[("Forge", "10")]),
        wire::id_map(&[("Demo:marble", 1200)]),
        wire::join(0),
        wire::respawn(1),
        wire::respawn(0),
        wire::chunk(0, 1, &save::zlib(&[1; 10_496])),
        wire::frame(0x35, &[&wire::description([1, 2, 3], &tag)]),
        wire::kick("\"Bye\""),
    ]
    .concat();
    mutate(&sent, exercise::connection);
    let segments =
        Tcp { segment_bytes: 100, ..Tcp::default() }.connection(&wire::hello("Alex"), &sent);
    mutate(&wire::capture(&segments), exercise::source);
    mutate(
        &wire::pcapng(&[Link::Vlan, Link::Cooked2], &segments, u32::to_be_bytes),
        exercise::source,
    );
    mutate(::hex::encode(&sent).as_bytes(), exercise::hex);
}

#[test]
fn zips() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("world/region/r.0.0.mca", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut zip, &save::region([([0, 0], chunk().record())])).unwrap();
    mutate(&zip.finish().unwrap().into_inner(), exercise::zip);
}

#[test]
fn crash_reports() {
    mutate(
        &std::fs::read(project("fixtures/sick/crash-reports/crash.txt")).unwrap(),
        exercise::crash,
    );
}

#[test]
fn schematics() {
    mutate(&crate::structure::schematics::sample(), exercise::schematic);
}
