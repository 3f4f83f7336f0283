//! What the fuzzers and the seeded mutation tests do with their bytes: use them as a user would.
//!
//! Each function must return, whatever the input. It also checks what must hold of any result, and
//! says whether the input was accepted.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use chunkpkt::RepairError::{CannotEdit, FailedCheck};
use chunkpkt::{Block, BlockNames, BlockPos, ClientWorld, Code, Compound, Input, LatchConfig};
use chunkpkt::{BlockId, Overlay, RepairOptions, Schematic};
use chunkpkt::{Golden, PacketWriter, Stream, StreamOptions, Usage};
use chunkpkt::{PacketReader, Profile, Registry, Search, StickRules, Workers, WorldBlocks, audit};

fn with_file<T>(name: &str, data: &[u8], use_file: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, data).unwrap();
    use_file(&path)
}

pub fn region(data: &[u8]) -> bool {
    let name = if data.len().is_multiple_of(2) { "r.0.0.mca" } else { "region.mca" };
    with_file(name, data, |path| {
        // Bytes that start as an archive does are taken for one.
        let Ok(input) = Input::open(path) else { return false };
        let workers = Workers::new(1);
        let registry = Registry::new(Profile::all()[data.len() % Profile::all().len()]);
        let report = audit(&input, &registry, &workers);
        assert!(report.findings.iter().all(|finding| finding.code != Code::RoundTripMismatch));

        assert_eq!(
            handler_bytes(&report.usage) + framing_bytes(&registry) * report.usage.chunks,
            report.usage.payload_bytes
        );

        assert!(chunkpkt::doctor(&input, &workers).chunks >= report.usage.chunks);

        // Whatever the damage, the mends must do just what they announce.
        let mut options = RepairOptions::default();
        let allows =
            |bit: usize| data.iter().map(|&byte| usize::from(byte)).sum::<usize>() & bit > 0;
        options.allowed.salvage = allows(1);
        options.allowed.relocate = allows(2);
        options.allowed.drop_lost = allows(4);
        if let Err(error) = chunkpkt::repair(&input, &options, &workers) {
            assert!(!matches!(error, FailedCheck(_) | CannotEdit { .. }), "{error}");
        }

        let Ok(dimension) = input.main_dimension() else { return false };
        let rules = StickRules::new(BlockNames::default(), &LatchConfig::default());
        drop(Search::new(&WorldBlocks::new(dimension), &rules).structure(BlockPos::new(0, 0, 0)));
        !report.has_errors()
    })
}

fn handler_bytes(usage: &Usage) -> u64 {
    usage.handlers.iter().map(|handler| handler.bytes).sum()
}

/// That of one payload, from the wire format. The library's own figure is whatever the handlers
/// leave over, so a sum with that could never be wrong.
fn framing_bytes(registry: &Registry) -> u64 {
    let names = registry.handlers().map(|handler| handler.name().len() as u64);
    match registry.profile().name() {
        "vanilla" | "neid" | "neid1" => 0,
        "foundation" => 4 + 4 * names.count() as u64,
        _ => 4 + names.map(|len| 8 + len).sum::<u64>(),
    }
}

pub fn zip(data: &[u8]) -> bool {
    with_file("world.zip", data, |path| {
        Input::open(path).is_ok_and(|input| {
            let report = audit(&input, &Registry::new(Profile::detect(&input)), &Workers::new(1));
            report.usage.chunks > 0 && !report.has_errors()
        })
    })
}

pub fn nbt(data: &[u8]) -> bool {
    if let Ok(root) = Compound::parse(data) {
        assert!(root.to_string().starts_with('{'));
        // Whatever passes the structural check must be safe to give to fastnbt.
        drop(root.deserialize::<fastnbt::Value>());
    }
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(data).unwrap();
    with_file("level.dat", &encoder.finish().unwrap(), |path| {
        std::fs::write(path.with_file_name("forcedchunks.dat"), data).unwrap();
        drop(Input::open(path).map(|input| chunkpkt::doctor(&input, &Workers::new(1))));
    });
    let mut file = vec![0; 8192];
    file[..4].copy_from_slice(&[0, 0, 2, 255]);
    file.extend((data.len() as u32 + 1).to_be_bytes());
    file.push(3);
    file.extend(data);
    region(&file)
}

/// A first byte of 0 stands for a sound S21 around the rest, which a mutation of zlib data would
/// never reach: then come the full flag, the section mask and the add mask, and the payload.
pub fn stream(profile: &str, data: &[u8]) -> bool {
    let registry = Registry::new(Profile::named(profile).unwrap());
    let wrapped = match data.split_first_chunk::<6>() {
        Some((&[0, ref fields @ ..], payload)) => chunk_packet(profile, fields, payload),
        _ => data.to_vec(),
    };
    let mut client = ClientWorld::default();
    let mut is_sound = true;
    for packet in PacketReader::new(&registry, &wrapped[..]) {
        match packet {
            Ok(packet) => {
                client.apply(&registry, &packet).expect("a packet that was read must apply")
            }
            Err(_) => is_sound = false,
        }
    }
    is_sound
}

/// The first byte chooses the profile.
pub fn any_stream(data: &[u8]) -> bool {
    let profiles = Profile::all();
    data.split_first().is_some_and(|(&first, rest)| {
        let profile = profiles[usize::from(first) % profiles.len()];
        // This also reads a last packet that is cut off, and judges packets as the game would.
        drop(verify(rest, &Registry::new(profile)));
        stream(profile.name(), rest)
    })
}

/// A capture, hex text, or whatever else `decode` takes, compared with a world of no chunks.
pub fn source(data: &[u8]) -> bool {
    verify(data, &Registry::new(Profile::named("vanilla").unwrap())).is_some_and(|verified| {
        assert_eq!(handler_bytes(&verified.usage), verified.usage.payload_bytes);
        verified.findings.iter().all(|finding| finding.code == Code::RoundTripMismatch)
    })
}

fn verify(data: &[u8], registry: &Registry) -> Option<chunkpkt::Verification> {
    let stream = Stream::from_reader("input", data, &StreamOptions::default()).ok()?;
    with_file("r.0.0.mca", &[], |path| {
        stream.verify(&Input::open(path).unwrap(), registry, &Workers::new(1)).ok()
    })
}

/// Besides reading `data` as text, it spells `data` as hex, which must read as the bytes do.
pub fn hex(data: &[u8]) -> bool {
    let registry = Registry::new(Profile::named("vanilla").unwrap());
    let mut bytes = Vec::new();
    let change = chunkpkt::BlockChange::default();
    PacketWriter::new(&registry).block(&change, &mut bytes).unwrap();
    bytes.extend(data);
    let text = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x} ")));
    assert_eq!(source(text.as_bytes()), source(&bytes));
    source(data)
}

/// A server's side of a connection, from the login on.
pub fn connection(data: &[u8]) -> bool {
    source(data);
    stream("vanilla", data)
}

pub fn golden(data: &[u8]) -> bool {
    let Ok(golden) = Golden::from_reader("a.golden", data) else { return false };
    let written = |golden: &Golden| {
        let mut text = Vec::new();
        golden.write(&mut text).map(|()| text).unwrap()
    };
    let text = written(&golden);
    let again = Golden::from_reader("a.golden", &text[..]).expect("what was written must read");
    assert!(written(&again) == text);
    with_file("r.0.0.mca", &[], |path| {
        let check =
            golden.check(Input::open(path).unwrap(), &Registry::foundation(), &Workers::new(1));
        // Every recorded chunk is missing: once, or in each of its eight cases.
        if let Ok(check) = check {
            let has_cases = check.mismatches.iter().any(|mismatch| mismatch.case().is_some());
            assert_eq!(
                check.mismatches.len(),
                golden.chunk_count() * if has_cases { 8 } else { 1 }
            );
        }
    });
    true
}

fn chunk_packet(profile: &str, fields: &[u8; 5], payload: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(payload).unwrap();
    let (deflated, length) = (encoder.finish().unwrap(), (payload.len() as u32).to_be_bytes());
    let after_mask = if matches!(profile, "chunkapi" | "endlessids" | "gtnh") {
        &length[..]
    } else {
        &fields[3..]
    };
    let body = [
        &[0x21; 1][..],
        &[0; 8],
        &fields[..3],
        after_mask,
        &(deflated.len() as u32).to_be_bytes(),
        &deflated,
    ]
    .concat();
    let len = body.len();
    [&[len as u8 | 0x80, (len >> 7) as u8 | 0x80, (len >> 14) as u8 & 0x7f][..], &body].concat()
}

pub fn config(data: &[u8]) -> bool {
    let Ok(config) = LatchConfig::from_reader("MCFrames.cfg", data) else { return false };
    let rules = StickRules::new(BlockNames::default(), &config);
    let blocks: HashMap<_, _> =
        (0..4).map(|x| (BlockPos::new(x, 0, 0), Block::new(26, x as u16))).collect();
    assert!(
        Search::new(&blocks, &rules).structure(BlockPos::new(0, 0, 0)).unwrap().members().len()
            <= 4
    );
    true
}

/// A registry that is accepted must be able to send a chunk, in a packet that it reads again.
pub fn registry(data: &[u8]) -> bool {
    let Ok(registry) = Registry::from_reader(Path::new("registry.toml"), data) else {
        return false;
    };
    let alone = chunkpkt::Audit::of_registry(&registry);
    let declared_bytes = alone.usage.handlers.iter().map(|handler| handler.worst_case_bytes);
    if declared_bytes.max() > Some(1 << 20) {
        return true;
    }
    let mut chunk = chunkpkt::Chunk::new(chunkpkt::ChunkPos::new(0, 0));
    chunk.set_block(BlockPos::new(0, 0, 0), Block::new(300, 1)).unwrap();
    chunk.set_array("Heat", vec![7; 100]).unwrap();
    for has_sky in [true, false] {
        let mut sent = Vec::new();
        let payload = registry.encode(&chunk, chunkpkt::Request::full(has_sky));
        if PacketWriter::new(&registry).chunk(&payload, &mut sent).is_ok() {
            assert!(PacketReader::new(&registry, &sent[..]).all(|packet| packet.is_ok()));
            drop(verify(&sent, &registry));
        }
    }
    true
}

pub fn crash(data: &[u8]) -> bool {
    let Ok(report) = chunkpkt::CrashReport::from_reader("crash.txt", data) else { return false };
    with_file("r.0.0.mca", &[0; 8192], |path| {
        let input = Input::open(path).unwrap();
        let mut diagnosis = chunkpkt::doctor(&input, &Workers::new(1));
        chunkpkt::explain_crash(&mut diagnosis, &input, &report);
        // A world of no chunks holds nothing that a report could name.
        let codes: Vec<_> = diagnosis.findings.iter().map(|finding| finding.code).collect();
        assert_eq!(codes, [Code::CrashUnexplained]);
    });
    report.block.is_some()
}

pub fn schematic(data: &[u8]) -> bool {
    let Ok(schematic) = Schematic::read(data, 10_000) else { return false };
    let mut names = BlockNames::default();
    names.insert(BlockId(500), "MCFrames:mcframes.motor");
    names.insert(BlockId(501), "ForgeMultipart:block");
    let (air, corner) = (HashMap::<BlockPos, Block>::new(), BlockPos::new(0, 0, 0));
    let mut world = Overlay::new(&air);
    let is_pasted = schematic.paste(&mut world, corner, &names).is_ok();
    let cells = schematic.size().into_iter().map(usize::from).product();
    assert_eq!(world.touched().len(), if is_pasted { cells } else { 0 });

    let rules = StickRules::new(names, &LatchConfig::default());
    drop(Search::new(&world, &rules).run(corner, &[], 3));
    is_pasted
}
