//! Following a connection: the login, dimensions, tile entities, and where the bytes went.

use chunkpkt::{ClientWorld, PacketReader, Profile, Registry};
use serde_json::{Value, json};

use crate::join::wire::{self, custom, description, frame, join, respawn};
use crate::support::*;

fn vanilla(sandbox: &Sandbox, what: &str) -> Vec<u8> {
    sandbox.run(&format!("encode {what} --profile vanilla -o part.bin")).exits(0);
    sandbox.read("part.bin")
}

#[track_caller]
fn decode(sandbox: &Sandbox, code: i32, packets: &[Vec<u8>], options: &str) -> Value {
    sandbox.write("in.bin", packets.concat());
    sandbox.json(code, &format!("decode in.bin --profile vanilla {options}"))
}

fn gzipped_tag(blob: Vec<u8>) -> Vec<u8> {
    save::gzip(&save::nbt(&save::compound([
        ("id", save::text("Drive")),
        ("blob", save::bytes(blob)),
    ])))
}

fn tile(pos: [i32; 3], gzipped: &[u8]) -> Vec<u8> {
    frame(0x35, &[&description(pos, gzipped)])
}

/// A world with chunk 0,0 in the overworld, and another chunk 0,0 in the Nether.
fn two_dimensions() -> Sandbox {
    let sandbox = Sandbox::with_world([stone(0, 0), stone(1, 0)]);
    save::write_level(&sandbox.path("world"), &save::level("A", &[], &[], &[]));
    let mut nether = stone(0, 0);
    nether.set([1, 2, 3], 87, 0);
    sandbox.dimension("world/DIM-1", [nether]);
    sandbox
}

#[test]
fn a_stream_may_begin_with_the_login_and_tells_who_played_what_where() {
    let packets = [
        wire::hello("Alex"),
        wire::welcome("Alex"),
        wire::server_hello(300),
        wire::mod_list(&[("zed", "2"), ("Forge", "10")]),
        join(44),
        wire::kick(r#"{"text":"Too ","extra":[{"text":"slow\u001b[2J"}]}"#),
    ];
    let sandbox = Sandbox::new();
    for skipped in [0, 1] {
        let report = decode(&sandbox, 0, &packets[skipped..], "");
        assert_eq!(
            json!([report["player"], report["dimension"], report["disconnect"]]),
            json!(["Alex", 300, "Too slow\u{1b}[2J"])
        );
        assert_eq!(
            rows(&report["mods"], ["id", "version"]),
            json!([["Forge", "10"], ["zed", "2"]])
        );
        assert_eq!(report["bandwidth"]["bytes"], packets[2..].concat().len());
    }
    assert!(!sandbox.run("decode in.bin").exits(0).says("Too slow").stdout.contains('\u{1b}'));
    let refusal = frame(0, &[&wire::string("\"Banned\"")]);
    assert_eq!(decode(&sandbox, 0, &[refusal], "")["disconnect"], "Banned");
    let kick = wire::kick(r#"{"text":"Every byte of this is printable"}"#);
    assert_eq!(decode(&sandbox, 0, &[kick], "")["disconnect"], "Every byte of this is printable");
}

#[test]
fn the_dimension_is_hodgepodges_or_else_forges_or_else_the_games() {
    let wide = frame(1, &[&join(44)[2..], &556i32.to_be_bytes()]);
    let cases = [
        (vec![join(-1)], -1),
        (vec![wire::server_hello(0), join(7)], 7),
        (vec![wire::server_hello(300), wide], 556),
        (vec![wire::server_hello(300), join(44), respawn(-70_000)], -70_000),
    ];
    for (packets, dimension) in cases {
        assert_eq!(decode(&Sandbox::new(), 0, &packets, "")["dimension"], dimension);
    }
}

#[test]
fn a_portal_empties_the_world_and_moves_the_comparison_with_it() {
    let sandbox = two_dimensions();
    let [overworld, nether] =
        ["0", "-1"].map(|dim| vanilla(&sandbox, &format!("world --dim {dim}")));
    let died = decode(&sandbox, 0, &[join(0), overworld.clone(), respawn(0)], "--against world");
    assert_eq!(died["against"]["equal"], 2);

    let trip = [join(0), overworld, respawn(-1), nether];
    for options in ["", "--chunk 0,0"] {
        let report = decode(&sandbox, 0, &trip, &format!("--against world {options}"));
        assert_eq!(
            (&report["loaded"], &report["against"]["equal"]),
            (&json!([{"x": 0, "z": 0}]), &json!(1))
        );
        sandbox.run(&format!("diff world in.bin --profile vanilla {options}")).exits(0);
    }
    decode(&sandbox, 1, &trip, "--against world --dim 0");

    let (registry, mut client) =
        (Registry::new(Profile::named("vanilla").unwrap()), ClientWorld::default());
    let stream = trip.concat();
    let mut reader = PacketReader::new(&registry, &stream[..]);
    reader.by_ref().for_each(|packet| client.apply(&registry, &packet.unwrap()).unwrap());
    assert_eq!((client.chunks().len(), reader.connection().dimension()), (1, Some(-1)));

    assert_has(
        &decode(&sandbox, 2, &[join(7), trip[3].clone()], "--against world")["error"],
        "no dimension 7, which the stream ends in",
    );
}

#[test]
fn verifying_nothing_is_no_pass() {
    let sandbox = two_dimensions();
    let chunk = vanilla(&sandbox, "world --chunk 0,0");
    let cases = [
        (vec![], ""),
        (vec![wire::keep_alive()], ""),
        (vec![chunk.clone(), wire::chunk(0, 0, &[])], ""),
        (vec![join(0), chunk.clone(), respawn(-1)], ""),
        (vec![chunk], "--chunk 1,0"),
    ];
    for (packets, options) in cases {
        decode(&sandbox, 2, &packets, &format!("--against world {options}"));
        sandbox
            .run(&format!("decode in.bin --profile vanilla --against world {options}"))
            .says("nothing was verified");
    }
}

#[test]
fn an_unload_is_one_whatever_data_it_carries() {
    let sandbox = two_dimensions();
    let chunks = vanilla(&sandbox, "world --dim 0");
    for data in [vec![], save::zlib(&[]), save::zlib(&[0; 256]), noise(9)] {
        let report = decode(&sandbox, 0, &[chunks.clone(), wire::chunk(0, 0, &data)], "");
        assert_eq!(report["loaded"], json!([{"x": 1, "z": 0}]));
    }
}

#[test]
fn every_byte_of_play_is_in_one_row_and_tile_entities_get_their_blocks_names() {
    let mut column = stone(0, 0);
    column.set([3, 4, 5], 1200, 0);
    let sandbox = Sandbox::with_world([column]);
    let (small, large) = (gzipped_tag(noise(10)), gzipped_tag(noise(900)));
    let entry = [
        &(description([1, 1, 1], &small).len() as u32).to_be_bytes()[..],
        &description([1, 1, 1], &small),
    ]
    .concat();
    let (ids, drive) =
        (wire::id_map(&[("Demo:drive", 1200), ("Demo:lamp", 1201)]), tile([3, 4, 5], &large));
    let (chatter, batch) = (
        custom("Demo", &noise(40_000)),
        custom("hodgepodge", &[vec![1], entry.repeat(2)].concat()),
    );
    let packets = [
        ids.clone(),
        join(0),
        vanilla(&sandbox, "world"),
        drive.repeat(7),
        vanilla(&sandbox, "--block 1,1,1=1201:0"),
        batch.clone(),
        chatter.repeat(3),
        tile([99, 1, 1], &small),
        wire::chunk(0, 0, &[]),
        frame(0x70, &[]),
    ];
    let report = decode(&sandbox, 0, &packets, "--explain");
    let spent = &report["bandwidth"];
    let of_packets =
        spent["packets"].as_array().unwrap().iter().map(|row| row["bytes"].as_u64().unwrap());
    assert_eq!([&spent["bytes"], &of_packets.sum::<u64>().into()], [packets.concat().len(); 2]);
    assert_eq!(
        rows(&spent["packets"], ["id", "name", "count"])[1],
        json!([0x35, "UpdateTileEntity", 8])
    );
    assert_eq!(
        rows(&spent["channels"], ["name", "count", "bytes"]),
        json!([
            ["Demo", 3, 3 * chatter.len()],
            ["hodgepodge", 1, batch.len()],
            ["FML|HS", 1, ids.len()]
        ])
    );
    assert_eq!(
        rows(&spent["tile_entities"], ["x", "count", "bytes", "block", "id"]),
        json!([
            [3, 7, 7 * drive.len(), "Demo:drive", "Drive"],
            [1, 2, 2 * entry.len(), "Demo:lamp", "Drive"],
            [99, 1, packets[7].len(), null, "Drive"]
        ])
    );
    assert_has(&report["explained"], "\"name\":\"Demo:lamp\"");

    sandbox.write("in.bin", packets[..5].concat());
    sandbox
        .run("diff world in.bin --profile vanilla")
        .exits(1)
        .says("minecraft:stone -> Demo:lamp");
}

#[test]
fn a_packet_that_a_client_would_die_on_is_damage_unless_hodgepodge_lifts_the_limit() {
    let (wide, deep) = (gzipped_tag(noise(40_000)), gzipped_tag(vec![0; 2 << 20]));
    let mut trailing = description([3, 4, 5], &gzipped_tag(noise(9)));
    trailing.push(0);
    let sandbox = Sandbox::new();
    for (packet, cause) in [
        (tile([3, 4, 5], &wide), "past the limit of 32,767"),
        (tile([3, 4, 5], &deep), "limit of 2 MiB"),
        (tile([3, 4, 5], &noise(30)), "cannot be inflated"),
        (frame(0x35, &[&trailing]), "has a length of"),
    ] {
        let report = decode(&sandbox, 1, &[packet], "");
        let place = &finding(&report, "packet-damaged")["places"][0];
        assert_eq!(place["block"], json!({"x": 3, "y": 4, "z": 5}));
        assert_has(place, cause);
    }
    let overlong = frame(7, &[&respawn(1)[2..], &[0]]);
    assert_has(&decode(&sandbox, 1, &[join(0), overlong], "")["findings"], "1 bytes are left over");

    let escaped = [
        &description([3, 4, 5], &[])[..11],
        &[0x7f, 0xff],
        &(wide.len() as u32).to_be_bytes(),
        &wide,
    ]
    .concat();
    decode(&sandbox, 0, &[frame(0x35, &[&escaped])], "");
    let hodgepodge = |version| wire::mod_list(&[("hodgepodge", version)]);
    decode(&sandbox, 0, &[hodgepodge("2.10.0"), tile([3, 4, 5], &deep)], "");
    decode(&sandbox, 1, &[hodgepodge("2.4.5"), tile([3, 4, 5], &deep)], "");
    let long = custom("Demo", &vec![0; 3 << 20]);
    decode(&sandbox, 0, &[hodgepodge("2.4.6"), long.clone()], "");
    decode(&sandbox, 1, &[hodgepodge("2.4.5"), long.clone()], "");
    // Without a mod list, a batch proves a late version, and the channel alone does not.
    decode(&sandbox, 0, &[custom("hodgepodge", &[1]), long.clone()], "");
    decode(&sandbox, 1, &[custom("hodgepodge", &[0, 1]), long.clone()], "");
    assert_has(&decode(&sandbox, 1, &[long], "")["findings"], "limit of 2,097,151");
}

#[test]
fn the_limit_of_2_mib_counts_4_more_bytes_for_each_tag() {
    // Besides its data, the document has 12 bytes and two tags.
    for (data_bytes, code) in [((2 << 20) - 20, 0), ((2 << 20) - 19, 1)] {
        let document = save::nbt(&save::compound([("a", save::bytes(vec![0; data_bytes]))]));
        assert_eq!(document.len(), data_bytes + 12);
        decode(&Sandbox::new(), code, &[tile([3, 4, 5], &save::gzip(&document))], "");
    }
}

#[test]
fn explain_shows_a_tile_entitys_nbt() {
    let sandbox = Sandbox::new();
    let nbt = save::gzip(&save::nbt(&save::compound([("id", save::text("Drive"))])));
    let report = decode(&sandbox, 0, &[tile([3, 4, 5], &nbt)], "--explain");
    let expected = json!([{"x": 3, "y": 4, "z": 5, "nbt": "{\n  id: \"Drive\"\n}"}]);
    assert_eq!(report["explained"][0]["tile_entities"], expected);
    sandbox.write("body", description([3, 4, 5], &nbt));
    sandbox.run("decode body --body s35 --explain").exits(0).says("3 4 5: { id: \"Drive\" }");
}

#[test]
fn the_mod_list_decides_between_profiles_that_fit_alike() {
    let sandbox = Sandbox::new();
    let block = vanilla(&sandbox, "--block 1,2,3=4:5");
    for (mods, profile) in [(("Forge", "10"), "vanilla"), (("notenoughIDs", "1.4.6"), "neid1")] {
        sandbox.write("in.bin", [wire::mod_list(&[mods]), block.clone()].concat());
        assert_eq!(sandbox.json(0, "decode in.bin --profile auto")["profile"], profile);
    }
}

#[test]
fn a_wrong_sky_flag_is_called_that() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for (profile, flag_at) in [("vanilla", 7), ("foundation", 11), ("chunkapi", 11)] {
        for sky in ["--sky", "--no-sky"] {
            sandbox
                .run(&format!("encode world --packet bulk --profile {profile} {sky} -o in.bin"))
                .exits(0);
            let mut packet = sandbox.read("in.bin");
            let prefix = if packet[0] < 0x80 { 1 } else { 2 };
            packet[prefix + flag_at] ^= 1;
            sandbox.write("in.bin", [join(0), packet].concat());
            sandbox
                .run(&format!("decode in.bin --profile {profile}"))
                .exits(1)
                .says("its sky flag is wrong");
        }
    }
}

#[test]
fn chunk_narrows_explain_to_its_packets_and_its_part_of_a_bulk() {
    let sandbox = Sandbox::with_world([stone(0, 0), stone(1, 0), stone(2, 0)]);
    let packets = [
        join(0),
        vanilla(&sandbox, "world --packet bulk"),
        vanilla(&sandbox, "--block 16,0,0=1:0 --block 0,0,0=1:0"),
        tile([17, 0, 0], &gzipped_tag(Vec::new())),
    ];
    let explained = &decode(&sandbox, 0, &packets, "--explain --chunk 1,0")["explained"];
    assert_eq!(rows(explained, ["id"]), json!([[0x26], [0x23], [0x35]]));
    assert_eq!(explained[0]["chunks"], json!([{"x": 1, "z": 0, "offset": 10_496}]));
    let sizes = rows(&explained[0]["payload"], ["bytes"]);
    assert_eq!(sizes, json!([[4096], [2048], [2048], [2048], [256]]));
    sandbox
        .run("decode in.bin --profile vanilla --explain --chunk 9,9")
        .says("No packet is about chunk 9,9");
}
