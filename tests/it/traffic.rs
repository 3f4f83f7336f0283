//! `traffic`.

use chunkpkt::{PacketReader, Registry};
use fastnbt::Value;

use crate::support::*;

/// Chunks -3 to 9 by -3 to 3, but for one that is absent and one that is not lit.
fn strip() -> Sandbox {
    let columns = (-3..=9)
        .flat_map(|x| (-3..=3).map(move |z| stone(x, z)))
        .filter(|column| column.pos != [-3, 3]);
    let sandbox = Sandbox::with_world(columns.map(|mut column| {
        column
            .level_tags
            .extend((column.pos == [-3, -3]).then_some(("LightPopulated", Value::Byte(0))));
        column
    }));
    save::write_level(&sandbox.path("world"), &save::level("A", &[], &[], &[]));
    sandbox
}

#[test]
fn a_join_arrives_in_a_spiral_five_to_a_tick() {
    let sandbox = strip();
    let report = sandbox.json(0, "traffic world --view-distance 3 -o join.bin");
    let (join, stream) = (&report["join"], sandbox.read("join.bin"));
    assert_eq!(
        [&join["loaded"], &join["packets"], &join["area"]["unfinished"], &join["area"]["absent"]],
        [47, 10, 1, 1]
    );
    assert_eq!([&join["wire_bytes"], &join["peak_bytes_per_second"]], [stream.len(); 2]);
    assert_eq!(
        (&join["seconds"], &report["spawn_chunks"]["chunks"], &report["spawn_chunks"]["ready"]),
        (&0.5.into(), &625.into(), &89.into())
    );

    let first = PacketReader::new(&Registry::foundation(), &stream[..]).next().unwrap().unwrap();
    assert!(
        first
            .payloads()
            .iter()
            .map(|payload| payload.header().pos.to_string())
            .eq(["0,0", "1,0", "1,1", "0,1", "-1,1"])
    );
    assert_eq!(
        sandbox.json(0, "traffic world --view-distance 3 --include-unfinished")["join"]["loaded"],
        48
    );
}

#[test]
fn a_join_with_nothing_in_view_names_the_nearest_stored_chunk() {
    let sandbox = strip();
    sandbox.run("traffic world --at 5000,-20").exits(0).says("use `--at 152,-24`");
    assert!(sandbox.json(0, "traffic world --at 152,-24")["nearest_stored"].is_null());
}

#[test]
fn a_trip_replays_to_the_same_final_chunks_at_any_speed() {
    let sandbox = strip();
    for (profile, speed) in PROFILES.into_iter().zip([0.1, 4.317, 10.0, 160.0, 1000.0, 5.6, 30.0]) {
        let trip = format!("--view-distance 3 --to 104,0 --speed {speed} --profile {profile}");
        let report = sandbox.json(0, &format!("traffic world {trip} -o trip.bin"));
        let replayed =
            sandbox.json(0, &format!("decode trip.bin --profile {profile} --against world"));
        assert_eq!(report["loaded"], replayed["loaded"]);
        assert_eq!(
            (report["loaded"].as_array().unwrap().len(), &report["loaded"][0]["x"]),
            (49, &3.into()),
            "{speed}"
        );
        assert_eq!(report["travel"]["unloaded"], replayed["packets"]["unload"]);
    }
    let walk = &sandbox.json(0, "traffic world --view-distance 3 --to 104,0")["travel"];
    assert_eq!([&walk["loaded"], &walk["unloaded"], &walk["packets"]], [42, 40, 52]);
    assert!(
        walk["peak_bytes_per_second"].as_u64().unwrap() < walk["wire_bytes"].as_u64().unwrap() / 5
    );
    sandbox.run("traffic world --to 2000000,0").exits(2).says("limit of 100,000 blocks");
}

#[test]
fn the_view_distance_is_the_servers_own_unless_one_is_given() {
    let sandbox = strip();
    assert_eq!(sandbox.json(0, "traffic world")["view_distance"], 10);
    sandbox.write("server.properties", "motd=A\nview-distance=4\n");
    assert_eq!(sandbox.json(0, "traffic world")["join"]["area"]["chunks"], 81);
    assert_eq!(sandbox.json(0, "traffic world --view-distance 3")["join"]["area"]["chunks"], 49);
}

#[test]
fn the_server_keeps_16_or_17_spawn_chunks_a_side() {
    let sandbox = strip();
    for (x, z, kept) in [(0, 0, 16 * 16), (8, 9, 17 * 16), (-8, 8, 17 * 17)] {
        let data = save::compound([("SpawnX", Value::Int(x)), ("SpawnZ", Value::Int(z))]);
        save::write_level(&sandbox.path("world"), &save::compound([("Data", data)]));
        let report = sandbox.json(0, "traffic world --view-distance 3");
        assert_eq!(
            [&report["spawn_chunks"]["chunks"], &report["kept_spawn_chunks"]["chunks"]],
            [625, kept]
        );
    }
}

#[test]
fn the_square_is_centred_on_the_position_truncated_towards_zero() {
    let sandbox = strip();
    for (x, last) in [(-1, 3), (-2, 2), (-17, 2), (-18, 1)] {
        let report = sandbox.json(0, &format!("traffic world --view-distance 3 --at {x},0"));
        assert_eq!(report["loaded"].as_array().unwrap().last().unwrap()["x"], last, "{x}");
    }
}

#[test]
fn a_queued_chunk_that_leaves_the_square_is_unloaded_too() {
    let report = strip().json(0, "traffic world --view-distance 3 --to 400,0 --speed 1000");
    let (join, travel) = (&report["join"], &report["travel"]);
    let count = |phase: &serde_json::Value, field: &str| phase[field].as_u64().unwrap();
    assert!(count(travel, "loaded") < 42);
    assert_eq!(count(travel, "unloaded"), count(join, "loaded") + 42);
}
