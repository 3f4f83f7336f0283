//! Users' handlers: in registry files, and in Rust.

mod client;
mod keys;

use chunkpkt::{
    Block, BlockChange, BlockHandler, BlockPos, Chunk, ChunkHandler, Code, DecodeError, Header,
};
use chunkpkt::{ChunkPos, Golden, RegistryChange, Request, Stream, StreamOptions};
use chunkpkt::{
    Input, Outgoing, PacketReader, PacketWriter, Profile, Reader, Registry, RegistryError, Workers,
    audit,
};

use crate::support::*;

fn registry_file(extends: &str, tag: &str, per: &str, max_bytes: usize) -> String {
    format!(
        "extends = \"{extends}\"\n\n[[handler]]\nname = \"extra\"\ntag = \"{tag}\"\nper = \
         \"{per}\"\nmax_bytes = {max_bytes}\n"
    )
}

/// A world of one chunk with this many sections, each with an `Add` array and a mod's own.
fn world(sections: i32, array_bytes: usize) -> Sandbox {
    let mut column = stone(0, 0);
    (0..sections).for_each(|y| column.set([0, 16 * y, 0], 300, 0));
    column.section_tags.push(("Mine", save::bytes(noise(array_bytes))));
    column.level_tags.push(("Mine", save::bytes(noise(array_bytes))));
    Sandbox::with_world([column])
}

#[test]
fn a_low_budget_gets_its_peak_its_worst_chunk_and_the_safe_figure() {
    let sandbox = world(3, 1000);
    sandbox.write("r.toml", registry_file("foundation", "Mine", "section", 2500));
    let report = sandbox.json(1, "audit world --budget --registry r.toml");
    let handler = &report["handlers"][6];
    assert_eq!(
        [&handler["budget"], &handler["peak_bytes"], &handler["safe_budget"]],
        [2500, 3000, 16_000]
    );
    assert_has(finding(&report, "handler-over-budget"), "(at overworld 0,0)");
}

#[test]
fn overflows_are_errors_for_a_chunk_at_hand_and_warnings_for_the_worst_case() {
    // One section leaves 14,336 - 12,288 - 34 bytes in the client's buffer.
    let cases = [
        (16, 10, "section", 160, Some("error"), None),
        (15, 10, "section", 160, Some("warning"), None),
        (1, 2014, "section", 16 * 2014, Some("warning"), None),
        (2, 2015, "section", 16 * 2015, Some("warning"), Some("error")),
        (1, 2014, "section", 16 * 2015, Some("warning"), Some("warning")),
        // The game sends a full chunk only in S26.
        (1, 9000, "chunk", 9000, Some("warning"), None),
    ];
    for (sections, bytes, per, budget, sender, client) in cases {
        let sandbox = world(sections, bytes);
        sandbox.write("r.toml", registry_file("foundation", "Mine", per, budget));
        let report = sandbox.json(
            [sender, client].contains(&Some("error")).into(),
            "audit world --registry r.toml",
        );
        let level = |code| {
            codes(&report)
                .contains(&code)
                .then(|| finding(&report, code)["level"].as_str().unwrap())
        };
        assert_eq!(
            [level("buffer-overflow"), level("client-buffer-overflow")],
            [sender, client],
            "{sections} {bytes}"
        );

        sandbox.write("r.toml", registry_file("chunkapi", "Mine", per, budget));
        assert_eq!(codes(&sandbox.json(0, "audit world --registry r.toml")), [""; 0]);
    }
}

#[test]
fn a_declared_handler_is_sent_decoded_and_verified() {
    for (extends, per) in
        [("foundation", "section"), ("chunkapi", "chunk"), ("endlessids", "section")]
    {
        let sandbox = world(3, 100);
        sandbox.write("r.toml", registry_file(extends, "Mine", per, 1600));
        sandbox.run("encode world --registry r.toml -o out.bin").exits(0);
        sandbox.run("decode out.bin --registry r.toml --against world").exits(0);
        sandbox
            .run(&format!("decode out.bin --profile {extends}"))
            .exits(if extends == "foundation" { 2 } else { 0 })
            .says("--registry");
        let other = world(3, 101);
        let against = format!(
            "decode out.bin --registry r.toml --against '{}'",
            other.path("world").display()
        );
        sandbox.run(&against).exits(1).says("the stream differs in extra");
    }
}

#[test]
fn a_handler_whose_tag_is_never_there_is_noted() {
    let sandbox = world(1, 10);
    sandbox.write("r.toml", registry_file("chunkapi", "mine", "section", 160));
    assert_eq!(codes(&sandbox.json(0, "audit world --registry r.toml")), ["handler-unused"]);
}

#[test]
fn a_chunk_too_large_for_a_packet_is_left_out_alone() {
    let huge = Column { level_tags: vec![("Mine", save::bytes(noise(2_200_000)))], ..stone(1, 0) };
    let sandbox = Sandbox::with_world([stone(0, 0), huge, stone(2, 0)]);
    sandbox.write("r.toml", registry_file("chunkapi", "Mine", "chunk", 3_000_000));
    for packet in ["chunk", "bulk"] {
        sandbox
            .run(&format!("encode world --registry r.toml --packet {packet} -o out.bin"))
            .exits(1)
            .says("limit of 2,097,151");
        sandbox.run("decode out.bin --registry r.toml").exits(0).says("loaded at the end 2 chunks");
    }
}

#[test]
fn five_chunks_that_only_fit_a_packet_each_are_an_error() {
    let large =
        |x| Column { level_tags: vec![("Mine", save::bytes(noise(450_000)))], ..stone(x, 0) };
    let sandbox = Sandbox::with_world((0..5).map(large));
    sandbox.write("r.toml", registry_file("chunkapi", "Mine", "chunk", 450_000));
    for command in ["encode world --packet bulk", "traffic world"] {
        let report = sandbox.json(1, &format!("{command} --registry r.toml -o out.bin"));
        assert_has(finding(&report, "bulk-oversized"), "with 1,0, 2,0, 3,0, 4,0: a packet of");
        sandbox.run("decode out.bin --registry r.toml").exits(0).says("loaded at the end 5 chunks");
    }
    sandbox.run("encode world --registry r.toml --wire").exits(0);
}

#[test]
fn registry_errors_name_their_line() {
    let good = registry_file("foundation", "Mine", "section", 16);
    let cases = [
        (good.replace("foundation", "fundation"), ":1: unknown profile"),
        (good.replace("foundation", "vanilla"), ":3: the vanilla profile has no framing"),
        (good.replace("extra", "biome"), ":3: there is already a handler called biome"),
        (good.replace("extra", "two words"), ":3: the handler name"),
        (good.replace("tag =", "tagg ="), ":5: unknown field `tagg`"),
        (good.replace("section", "block"), ":6: unknown variant `block`"),
        (good.replace("16", "-1"), ":7: invalid value"),
        (good.replace("16", "2147483647"), ":3: a registry is limited"),
        (good.replace("max_bytes = 16", ""), ":3: missing field `max_bytes`"),
        (good.replace("\"Mine\"", "\"Mine"), ":5:"),
        (format!("x = [{}]", "1,".repeat(1 << 20)), ":1: the settings are past the limit of 1 MiB"),
        (format!("#{}", " ".repeat(16 << 20)), ": the file is larger than the limit of 16 MiB"),
    ];
    let sandbox = Sandbox::new();
    for (text, message) in cases {
        sandbox.write("r.toml", text);
        sandbox.run("audit --budget --registry r.toml").exits(2).says(&format!("r.toml{message}"));
    }
    for bytes in as_people_save(&good) {
        sandbox.write("r.toml", bytes);
        assert_eq!(sandbox.json(0, "audit --budget --registry r.toml")["budget"], 196_896 + 16);
    }
}

/// Sends a section count, and on decoding may trample a block that another handler sent.
struct Census {
    tramples: bool,
}

impl ChunkHandler for Census {
    fn name(&self) -> &str {
        "mod:census"
    }

    fn max_bytes(&self) -> usize {
        1
    }

    fn encode(&self, chunk: &Outgoing, out: &mut Vec<u8>) {
        out.push(chunk.sections().count() as u8);
    }

    fn decode<'a>(
        &self,
        input: &mut Reader<'a>,
        _: &Header,
        chunk: &mut Chunk<'a>,
    ) -> Result<(), DecodeError> {
        if self.tramples {
            chunk
                .set_block(BlockPos::default(), Block::new(7, 0))
                .map_err(|error| input.invalid(error))?;
        }
        input.u8("sections").map(drop)
    }
}

#[test]
fn the_audit_catches_a_rust_handler_that_breaks_the_round_trip() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for tramples in [false, true] {
        let mut registry = Registry::foundation();
        registry.register(Census { tramples }).unwrap();
        let report =
            audit(&Input::open(sandbox.path("world")).unwrap(), &registry, &Workers::new(2));
        let mismatch =
            report.findings.iter().find(|finding| finding.code == Code::RoundTripMismatch);
        assert_eq!(
            mismatch.map(|finding| finding.places[0].to_string().contains("block-lsb")),
            tramples.then_some(true)
        );
    }
}

#[test]
fn golden_files_and_streams_are_checked_with_rust_handlers() {
    let (sandbox, workers) = (world(1, 0), Workers::new(2));
    let open = || Input::open(sandbox.path("world")).unwrap();
    let mut registry = Registry::foundation();
    registry.register(Census { tramples: false }).unwrap();
    let mut text = Vec::new();
    Golden::record(&open(), &registry, &workers).golden.write(&mut text).unwrap();
    let golden = Golden::from_reader("w.golden", &text[..]).unwrap();
    assert!(golden.check(open(), &registry, &workers).unwrap().passes());
    let without = golden.check(open(), &Registry::foundation(), &workers).unwrap();
    assert_eq!(without.handler_changes, [RegistryChange::Removed { handler: "mod:census".into() }]);
    sandbox.write("w.golden", text);
    sandbox.run("golden check world w.golden").exits(2).says("mod:census is written in Rust");

    let mut sent = Vec::new();
    let chunk = open().dimensions()[0].reader().read(ChunkPos::new(0, 0)).unwrap().unwrap();
    PacketWriter::new(&registry)
        .chunk(&registry.encode(&chunk, Request::full(true)), &mut sent)
        .unwrap();
    let stream = Stream::from_reader("sent", &sent[..], &StreamOptions::default()).unwrap();
    assert!(!stream.verify(&open(), &registry, &workers).unwrap().has_errors());
    assert!(stream.verify(&open(), &Registry::foundation(), &workers).is_err());

    let mut taller = stone(0, 0);
    taller.set([0, 20, 0], 1, 0);
    sandbox.dimension("world", [taller]);
    let changed = golden.check(open(), &registry, &workers).unwrap();
    assert!(!changed.passes() && changed.mismatches[0].to_string().contains("mod:census"));
    let verified = stream.verify(&open(), &registry, &workers).unwrap();
    assert_eq!((verified.chunks, verified.equal, verified.has_errors()), (1, 0, true));
}

#[test]
fn named_profiles_sort_added_handlers_and_bare_ones_refuse_them() {
    let mut registry = Registry::new(Profile::named("endlessids").unwrap());
    registry.register(Census { tramples: false }).unwrap();
    assert!(registry.handlers().map(|handler| handler.name()).is_sorted());
    assert_eq!(registry.budget_bytes(), 393_871 + 1 + 8 + "mod:census".len());
    let refused =
        Registry::new(Profile::named("neid").unwrap()).register(Census { tramples: false });
    assert_eq!(refused, Err(RegistryError::NotExtensible("neid")));
}

#[test]
fn a_block_handler_adds_its_bytes_to_every_block() {
    struct HighMeta;
    impl BlockHandler for HighMeta {
        fn name(&self) -> &str {
            "high-meta"
        }

        fn encode(&self, change: &BlockChange, out: &mut Vec<u8>) {
            out.push((change.meta >> 8) as u8);
        }

        fn decode(&self, input: &mut Reader, change: &mut BlockChange) -> Result<(), DecodeError> {
            change.meta |= i32::from(input.u8("high byte")?) << 8;
            Ok(())
        }
    }
    let (mut registry, mut stream) = (Registry::foundation(), Vec::new());
    registry.register_block_handler(HighMeta).unwrap();
    let changes = [BlockChange::new(BlockPos::new(1, 2, 3), Block::new(4, 300)); 2];
    PacketWriter::new(&registry).blocks(&changes, &mut stream).unwrap();
    assert_eq!(
        PacketReader::new(&registry, &stream[..]).next().unwrap().unwrap().changes(),
        changes
    );
}
