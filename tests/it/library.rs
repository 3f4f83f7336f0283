//! What the library offers for reading whole worlds, and mods' own data in them.

use chunkpkt::{
    Chunk, ChunkHandler, ChunkPos, Code, DecodeError, DecodeErrorKind, Dimension, Header, Input,
    Outgoing, Reader, Registry, Request, Workers,
};
use fastnbt::{IntArray, LongArray, Value};

use crate::support::*;

/// Chunks 0,0 to 299,0, and a file that is no region after them.
fn long_world() -> Sandbox {
    let sandbox = Sandbox::with_world((0..300).map(|x| Column::new(x, 0)));
    sandbox.write("world/region/r.20.0.mca", noise(9000));
    sandbox
}

#[test]
fn a_dimension_lists_its_chunks_and_the_files_that_it_cannot() {
    let sandbox = long_world();
    sandbox.write("any.mca", save::region([([-40, 70], stone(-40, 70).record())]));
    let input = Input::open_all(["world", "any.mca"].map(|path| sandbox.path(path))).unwrap();
    let [overworld, loose] = input.dimensions() else { panic!("{input:?}") };
    let mut listed: Vec<_> = overworld.chunks().collect();
    assert!(listed.pop().unwrap().unwrap_err().file().ends_with("r.20.0.mca"));
    assert!(listed.into_iter().map(Result::unwrap).eq((0..300).map(|x| ChunkPos::new(x, 0))));
    assert!(loose.chunks().map(Result::unwrap).eq([ChunkPos::new(-40, 70)]));
}

#[test]
fn a_scan_delivers_in_order_returns_damage_and_stops_at_the_first_error() {
    let sandbox = long_world();
    let input = Input::open(sandbox.path("world")).unwrap();
    let scan = |visit_fails_from, collect_fails_from| {
        let mut seen = Vec::new();
        let visit = |_: &Dimension, chunk: &Chunk| match chunk.pos().x {
            x if x >= visit_fails_from => Err(("visit", x)),
            x => Ok(x),
        };
        let outcome = input.scan(&Workers::new(7), visit, |x| {
            if x >= collect_fails_from {
                return Err(("collect", x));
            }
            seen.push(x);
            Ok(())
        });
        (seen, outcome.map(|findings| Vec::from_iter(findings.iter().map(|f| f.code))))
    };
    assert_eq!(scan(300, 300), (Vec::from_iter(0..300), Ok(vec![Code::ChunkDamaged])));
    assert_eq!(scan(100, 300), (Vec::from_iter(0..100), Err(("visit", 100))));
    assert_eq!(scan(100, 70), (Vec::from_iter(0..70), Err(("collect", 70))));
}

#[test]
fn a_chunk_and_its_sections_lend_their_raw_tags_and_arrays() {
    let own = save::compound([
        ("ints", Value::IntArray(IntArray::new(vec![-1, 70_000]))),
        ("longs", Value::LongArray(LongArray::new(vec![i64::MIN, 1]))),
    ]);
    let chunk = load(&Column {
        level_tags: vec![("Mod", own)],
        section_tags: vec![("Heat", save::bytes([1, 255]))],
        ..stone(3, 4)
    });
    let (level, section) = (chunk.nbt().unwrap(), chunk.section(0).unwrap().nbt().unwrap());
    let own = level.compound("Mod").unwrap();
    assert_eq!(level.integer("zPos"), Some(4));
    assert!(own.int_array("ints").unwrap().eq([-1, 70_000]));
    assert!(own.long_array("longs").unwrap().eq([i64::MIN, 1]));
    assert_eq!(section.byte_array("Heat"), Some(&[1, 255][..]));
    assert!(own.byte_array("ints").is_none() && own.int_array("longs").is_none());
    assert!(Chunk::new(chunk.pos()).nbt().is_none());
}

/// Sends this many bytes, counting up from 0x80, and reads 22.
struct Numbers(u8);

impl ChunkHandler for Numbers {
    fn name(&self) -> &str {
        "numbers"
    }

    fn max_bytes(&self) -> usize {
        self.0.into()
    }

    fn encode(&self, _: &Outgoing, out: &mut Vec<u8>) {
        out.extend(0x80..0x80 + self.0);
    }

    fn decode(&self, input: &mut Reader, _: &Header, _: &mut Chunk) -> Result<(), DecodeError> {
        assert_eq!(input.u16_le("short")?, 0x8180);
        assert_eq!(input.i32_le("int")?, 0x8584_8382_u32 as i32);
        assert_eq!(input.i64("long")?, 0x8687_8889_8a8b_8c8d_u64 as i64);
        assert_eq!(input.i64_le("last")?, 0x9594_9392_9190_8f8e_u64 as i64);
        Ok(())
    }
}

#[test]
fn a_handler_reads_little_endian_and_64_bit_numbers() {
    let decode = |bytes| {
        let mut registry = Registry::foundation();
        registry.register(Numbers(bytes)).unwrap();
        let empty = Chunk::new(ChunkPos::new(0, 0));
        let payload = registry.encode(&empty, Request::full(true));
        registry.decode(&payload, &mut empty.clone()).map_err(|error| error.kind)
    };
    assert_eq!(decode(22), Ok(()));
    assert_eq!(
        decode(21),
        Err(DecodeErrorKind::Truncated { what: "last".into(), needed: 8, left: 7 })
    );
}

#[test]
fn a_visitors_panic_reaches_the_caller_from_any_thread() {
    let sandbox = Sandbox::with_world((0..700).map(|x| Column::new(x, 0)));
    for (threads, fatal) in [(1, 300), (2, 0), (2, 699), (8, 100), (8, 400)] {
        let scan = || {
            let visit = |_: &chunkpkt::Dimension, chunk: &chunkpkt::Chunk| {
                assert_ne!(chunk.pos().x, fatal);
                Ok::<_, ()>(())
            };
            let input = chunkpkt::Input::open(sandbox.path("world")).unwrap();
            input.scan(&chunkpkt::Workers::new(threads), visit, Ok)
        };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(scan)).is_err());
    }
}
