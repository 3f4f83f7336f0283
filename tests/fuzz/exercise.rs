//! What the fuzzers and the seeded mutation tests do with their bytes: use them as a user would.
//!
//! Each function must return, whatever the input. It also checks what must hold of any result, and
//! says whether the input was accepted.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use chunkpkt::{
    Block, BlockNames, BlockPos, Chunk, ClientWorld, Code, Compound, Input, LatchConfig, Request,
};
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
        let (input, workers) = (Input::open(path).unwrap(), Workers::new(1));
        let registry = Registry::new(Profile::all()[data.len() % Profile::all().len()]);
        let report = audit(&input, &registry, &workers);
        assert!(report.findings.iter().all(|finding| finding.code != Code::RoundTripMismatch));

        // Every payload has the framing of an empty one.
        let dimension = input.main_dimension().unwrap();
        let framing = registry.encode(&Chunk::default(), Request::unload()).framing_bytes() as u64;
        let handler_bytes: u64 = report.usage.handlers.iter().map(|handler| handler.bytes).sum();
        assert_eq!(handler_bytes + framing * report.usage.chunks, report.usage.payload_bytes);
        let rules = StickRules::new(BlockNames::default(), &LatchConfig::default());
        drop(Search::new(&WorldBlocks::new(dimension), &rules).structure(BlockPos::new(0, 0, 0)));
        !report.has_errors()
    })
}

pub fn nbt(data: &[u8]) -> bool {
    if let Ok(root) = Compound::parse(data) {
        assert!(root.to_string().starts_with('{'));
        // Whatever passes the structural check must be safe to give to fastnbt.
        drop(root.deserialize::<fastnbt::Value>());
    }
    with_file("level.dat", data, |path| {
        Input::open(path).map(|input| Profile::detect(&input)).unwrap()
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

fn chunk_packet(profile: &str, fields: &[u8; 5], payload: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(payload).unwrap();
    let (deflated, length) = (encoder.finish().unwrap(), (payload.len() as u32).to_be_bytes());
    let after_mask =
        if matches!(profile, "chunkapi" | "endlessids") { &length[..] } else { &fields[3..] };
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

pub fn registry(data: &[u8]) -> bool {
    Registry::from_reader(Path::new("registry.toml"), data)
        .map(|registry| chunkpkt::Audit::of_registry(&registry))
        .is_ok()
}
