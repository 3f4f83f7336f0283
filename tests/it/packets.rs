//! Every profile and packet: round trips, and bytes that chunkpkt did not write.

use chunkpkt::{
    Block, BlockChange, BlockPos, Chunk, ChunkPos, ClientWorld, Packet, PacketReader, PacketWriter,
};
use chunkpkt::{Plane, Profile, Registry, Request, SectionMask};
use fastrand::Rng;

use crate::support::*;

fn registry(name: &str) -> Registry {
    Registry::new(Profile::named(name).unwrap())
}

fn replay(registry: &Registry, stream: &[u8]) -> ClientWorld {
    let mut client = ClientWorld::default();
    PacketReader::new(registry, stream)
        .for_each(|packet| client.apply(registry, &packet.unwrap()).unwrap());
    client
}

fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<_> = text.bytes().filter(|byte| *byte != b' ').collect();
    digits
        .chunks(2)
        .map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap())
        .collect()
}

/// What a client must hold: worked out cell by cell, with no code of the library's.
fn narrowed(column: &Column, profile: &str, has_sky: bool) -> (Column, [u64; 3]) {
    let bits = match profile {
        "neid" => [15, 16, 8],
        "neid1" => [15, 4, 8],
        "endlessids" | "gtnh" => [24, 16, 16],
        _ => [12, 4, 8],
    };
    let (mut column, mut lost) = (column.clone(), [0; 3]);
    let mut fit = |kind: usize, value: u32| {
        lost[kind] += u64::from(value >> bits[kind] != 0);
        if value >> bits[kind] == 0 { value } else { 0 }
    };
    column.sections.values_mut().flatten().for_each(|cell| cell.id = fit(0, cell.id));
    column.sections.retain(|_, cells| cells.iter().any(|cell| cell.id != 0));
    for cell in column.sections.values_mut().flatten() {
        (cell.meta, cell.sky_light) =
            (fit(1, cell.meta.into()) as u16, if has_sky { cell.sky_light } else { 0 });
    }
    column.biomes.iter_mut().for_each(|biome| *biome = fit(2, (*biome).into()) as u16);
    (column, lost)
}

fn cells(chunk: &Chunk, y: u8) -> Vec<Cell> {
    let cell = |index: usize| {
        let pos = chunk.pos().block(
            index as u8 & 15,
            y << 4 | (index >> 8) as u8,
            (index >> 4) as u8 & 15,
        );
        let Block { id, meta } = chunk.block(pos);
        Cell {
            id: id.0,
            meta,
            block_light: chunk.block_light(pos).unwrap(),
            sky_light: chunk.sky_light(pos).unwrap(),
        }
    };
    (0..4096).map(cell).collect()
}

#[test]
fn every_layout_round_trips_through_every_profile_and_chunk_packet() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let layout = [Layout::Vanilla, Layout::NotEnoughIds, Layout::EndlessIds][seed as usize % 3];
        let (column, has_sky) = (random_column(&mut rng, layout), rng.bool());
        let chunk = load(&column);
        for profile in PROFILES {
            let (registry, (expected, lost)) =
                (registry(profile), narrowed(&column, profile, has_sky));
            let payload = registry.encode(&chunk, Request::full(has_sky));
            let losses = payload.losses();
            assert_eq!(
                [losses.ids.count, losses.metadata.count, losses.biomes.count],
                lost,
                "seed {seed}, {profile}"
            );
            assert!(payload.bytes().len() <= registry.budget_bytes());

            // The same chunk three ways: S21; S26; and an empty chunk that two partial S21 fill.
            let [mut single, mut bulk, mut parts] = [const { Vec::new() }; 3];
            let mut writer = PacketWriter::new(&registry);
            writer.chunk(&payload, &mut single).unwrap();
            let other = registry.encode(&Chunk::new(ChunkPos::new(99, 99)), Request::full(has_sky));
            writer.bulk(&[other, payload.clone()], &mut bulk).unwrap();
            writer
                .bulk(
                    &[registry.encode(&Chunk::new(chunk.pos()), Request::full(has_sky))],
                    &mut parts,
                )
                .unwrap();
            let (sent, half) = (payload.header().sections.0, rng.u16(..));
            for mask in [sent & half, sent & !half] {
                writer
                    .chunk(
                        &registry.encode(&chunk, Request::update(SectionMask(mask), has_sky)),
                        &mut parts,
                    )
                    .unwrap();
            }

            for (stream, is_full) in [(single, true), (bulk, true), (parts, false)] {
                let client = replay(&registry, &stream);
                let Some(received) = client.chunk(chunk.pos()) else {
                    assert!(expected.sections.is_empty(), "only an all-air S21 unloads");
                    continue;
                };
                let sections = received.sections().map(|(y, _)| (y, cells(received, y))).collect();
                assert!(expected.sections == sections, "seed {seed}, {profile}");
                let biomes = (0..=255)
                    .map(|index| received.biome(chunk.pos().block(index & 15, 0, index >> 4)));
                assert!(
                    !is_full || biomes.eq(expected.biomes.iter().copied()),
                    "seed {seed}, {profile}"
                );
            }
        }
    }
}

#[test]
fn block_packets_round_trip_in_every_profile() {
    let mut rng = Rng::with_seed(7);
    for profile in PROFILES.into_iter().cycle().take(200) {
        let (registry, chunk) = (
            registry(profile),
            ChunkPos::new(rng.i32(-2_000_000..2_000_000), rng.i32(-2_000_000..2_000_000)),
        );
        let change = |_| {
            BlockChange::new(
                chunk.block(rng.u8(..16), rng.u8(..), rng.u8(..16)),
                Block::new(rng.u32(..4096), rng.u16(..16)),
            )
        };
        let changes: Vec<_> = (0..63).map(change).collect();
        let (mut writer, mut stream) = (PacketWriter::new(&registry), Vec::new());
        writer.block(&changes[0], &mut stream).unwrap();
        writer.blocks(&changes, &mut stream).unwrap();
        let packets: Vec<Packet> =
            PacketReader::new(&registry, &stream[..]).map(Result::unwrap).collect();
        assert_eq!(
            [packets[0].changes(), packets[1].changes()],
            [&changes[..1], &changes[..]],
            "{profile}"
        );
    }
}

#[test]
fn a_foundation_payload_is_these_bytes() {
    let mut column = Column::new(0, 0);
    *column.cell([1, 16, 0]) = Cell { id: 0x234, meta: 5, block_light: 6, sky_light: 7 };
    column.cell([0, 48, 0]).block_light = 9;
    let padded = |start: &[u8], len: usize| {
        [&(len as u32).to_be_bytes()[..], start, &vec![0; len - start.len()]].concat()
    };
    let slices = [
        padded(&[0, 0x34], 4096),
        padded(&[0x50], 2048),
        padded(&[0x60], 2048),
        padded(&[0x70], 2048),
        padded(&[0, 2, 0x20], 2050),
        padded(&[1; 256], 256),
    ];
    let payload = Registry::foundation().encode(&load(&column), Request::full(true));
    assert!(payload.bytes() == [vec![0, 0, 0, 6], slices.concat()].concat());
    assert_eq!((payload.header().sections, payload.framing_bytes()), (SectionMask(2), 28));
}

#[test]
fn block_packets_are_these_bytes() {
    let named = |name: &str| {
        format!(
            "{:02x}{}",
            name.len(),
            name.bytes().map(|byte| format!("{byte:02x}")).collect::<String>()
        )
    };
    let chunkapi = format!(
        "23 ffffffc103fffffe 00000002 {} 012c {} 0f",
        named("minecraft:blockid"),
        named("minecraft:metadata")
    );
    let cases = [
        ("foundation", 0, "-1,64,300=40000:200", "23 ffffffff 40 0000012c c0b802 c8"),
        ("foundation", 1, "0,0,0=1:-1", "23 00000000 00 00000000 01 ff"),
        (
            "foundation",
            0,
            "-1,64,2=300:15 --block -16,255,15=1:0",
            "22 ffffffff 00000000 00000002 f240 ac020f 0fff 0100",
        ),
        (
            "vanilla",
            1,
            "0,1,2=4097:15 --block 3,4,5=1:0",
            "22 00000000 00000000 0002 00000008 0201 001f 3504 0010",
        ),
        (
            "neid",
            0,
            "0,1,2=30000:300 --block 3,4,5=1:0",
            "22 00000000 00000000 0002 0000000c 0201 7530 012c 3504 0001 0000",
        ),
        (
            "neid1",
            0,
            "0,1,2=30000:15 --block 3,4,5=1:0",
            "22 00000000 00000000 0002 0000000a 0201 7530 0f 3504 0001 00",
        ),
        ("neid1", 0, "1,2,3=30000:15", "23 00000001 02 00000003 b0ea01 0f"),
        ("chunkapi", 0, "-1,64,-2=300:15", &chunkapi),
        ("chunkapi", 1, "-1,64,-2=4396:31", &chunkapi),
    ];
    let sandbox = Sandbox::new();
    for (profile, code, blocks, body) in cases {
        sandbox.run(&format!("encode --profile {profile} -o out.bin --block {blocks}")).exits(code);
        assert_eq!(
            sandbox.read("out.bin"),
            [vec![hex(body).len() as u8], hex(body)].concat(),
            "{profile} {blocks}"
        );
    }
    sandbox
        .run("encode --block 0,0,0=1:300")
        .exits(1)
        .says("metadata-truncated")
        .says("300 arrives as 44")
        .says("Use `--profile endlessids`");
    sandbox.run("encode --block 0,0,0=1:300 --profile endlessids").exits(0);
    for value in ["1:70000", "1:-1", "1:70000 --profile endlessids"] {
        let run = sandbox.run(&format!("encode --block 0,0,0={value}")).exits(1);
        assert!(!run.stdout.contains("--profile"), "no profile carries {value}");
    }
    sandbox.run("encode --block 0,256,0=1:0").exits(2).says("outside the world");
}

#[test]
fn the_number_of_changes_chooses_the_packet() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for (count, packet) in [(1, "S23"), (2, "S22"), (63, "S22"), (64, "S21")] {
        let blocks: String =
            (0..count).map(|index| format!(" --block {},3,{}", index % 16, index / 16)).collect();
        let report = sandbox.json(0, &format!("encode world -o out.bin{blocks}"));
        assert_eq!(report["block_packets"][0]["packet"], packet);
        sandbox.run("decode out.bin --against world").exits(0).says("verified 1 of 1 chunk");
        sandbox.run(&format!("encode world -o out.bin{blocks} --block 0,3,0=4:0")).exits(0);
        sandbox
            .run("decode out.bin --against world")
            .exits(1)
            .says("block 0 3 0: id is 1 in the world and 4 in the stream");
    }
}

#[test]
fn an_add_array_goes_stale_on_a_partial_packet_except_in_chunkapi() {
    let with = |id| {
        let mut chunk = Chunk::new(ChunkPos::new(0, 0));
        chunk.set_block(BlockPos::new(0, 0, 0), Block::new(id, 0)).unwrap();
        chunk
    };
    for (profile, after_partial) in
        [("foundation", 0x302), ("vanilla", 0x302), ("chunkapi", 2), ("endlessids", 2)]
    {
        let registry = registry(profile);
        let requests = [
            (0x301, Request::full(true)),
            (2, Request::update(SectionMask(1), true)),
            (2, Request::full(true)),
        ];
        let payloads = requests.map(|(id, request)| registry.encode(&with(id), request));
        let mut chunk = with(1);
        chunk.set_block(BlockPos::new(0, 200, 0), Block::new(1, 0)).unwrap();
        let seen = payloads.each_ref().map(|payload| {
            registry.decode(payload, &mut chunk).unwrap();
            chunk.block(BlockPos::new(0, 0, 0)).id.0
        });
        assert_eq!(seen, [0x301, after_partial, 2], "{profile}");
        assert!(
            chunk.section(0).unwrap().plane(Plane::Add).is_none() && chunk.section(12).is_none()
        );
    }
}

#[test]
fn an_unload_removes_the_chunk_and_later_changes_to_it_are_ignored() {
    let (registry, chunk) = (Registry::foundation(), load(&stone(0, 0)));
    let (mut writer, mut stream) = (PacketWriter::new(&registry), Vec::new());
    let change = BlockChange::new(BlockPos::new(1, 99, 1), Block::new(300, 2));
    writer.chunk(&registry.encode(&chunk, Request::full(true)), &mut stream).unwrap();
    writer.block(&change, &mut stream).unwrap();
    assert_eq!(
        replay(&registry, &stream).chunk(chunk.pos()).unwrap().block(change.pos),
        Block::new(300, 2)
    );

    let unload = registry.encode(&chunk, Request::unload());
    assert_eq!(unload.bytes().len(), 28 + 2 + 256);
    writer.chunk(&unload, &mut stream).unwrap();
    writer.block(&change, &mut stream).unwrap();
    assert_eq!(replay(&registry, &stream).chunks().len(), 0);
}

#[test]
fn bulk_packets_are_full_across_region_files() {
    let sandbox = Sandbox::with_world((0..133).map(|x| stone(x * 3, 0)));
    assert_eq!(sandbox.json(0, "encode world --packet bulk -o out.bin")["packets"], 27);
    assert_eq!(sandbox.json(0, "decode out.bin --against world")["against"]["equal"], 133);
}

#[test]
fn exact_packets_have_zlibs_own_bytes_in_every_command_that_writes_them() {
    let sandbox = Sandbox::with_fixtures();
    for command in ["encode fixtures/demo --chunk 0,0", "traffic fixtures/demo --view-distance 3"] {
        for (flag, is_exact) in [("--exact", true), ("", false)] {
            sandbox.run(&format!("{command} {flag} -o out.bin")).exits(0);
            let (stream, registry) = (sandbox.read("out.bin"), Registry::foundation());
            let packet = PacketReader::new(&registry, &stream[..]).next().unwrap().unwrap();
            let payloads = Vec::from_iter(packet.payloads().iter().map(|payload| payload.bytes()));
            let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(6));
            std::io::Write::write_all(&mut zlib, &payloads.concat()).unwrap();
            let deflated = zlib.finish().unwrap();
            assert_eq!(stream.windows(deflated.len()).any(|bytes| bytes == deflated), is_exact);
        }
    }
}
