//! Saves from real games. Opt in with `CHUNKPKT_CORPUS=FOLDER cargo test -- --ignored`.

use crate::support::*;

const HEALTHY: [(&str, u64, &str); 6] = [
    ("bukkit-1.7.2", 1875, "vanilla"),
    ("forge-1.7.10", 3826, "vanilla"),
    ("forge-1.12", 35, "vanilla"),
    ("neid-only", 1457, "neid"),
    ("neid-with-legacy", 104, "neid1"),
    ("vanilla-1.8", 51, "vanilla"),
];

fn corpus(name: &str) -> String {
    let folder = std::env::var("CHUNKPKT_CORPUS")
        .expect("CHUNKPKT_CORPUS must name the folder of real saves");
    format!("'{}'", std::path::absolute(folder).unwrap().join(name).display())
}

#[test]
#[ignore = "needs CHUNKPKT_CORPUS"]
fn healthy_worlds_have_no_errors_in_the_profile_that_saved_them() {
    for (name, chunks, profile) in HEALTHY {
        let report = Sandbox::new().json(0, &format!("audit {} --profile auto", corpus(name)));
        assert_eq!(
            (&report["chunks"], &report["profile"]),
            (&chunks.into(), &profile.into()),
            "{name}"
        );
        assert!(codes(&report).iter().all(|&code| code == "block-unregistered"), "{name}");
    }
}

#[test]
#[ignore = "needs CHUNKPKT_CORPUS"]
fn healthy_worlds_equal_their_own_streams_and_golden_files() {
    let sandbox = Sandbox::new();
    for (world, chunks, _) in HEALTHY.map(|(name, chunks, profile)| (corpus(name), chunks, profile))
    {
        sandbox
            .run(&format!("encode {world} --dim 0 --profile auto --packet bulk -o out.bin"))
            .exits(0);
        sandbox.run(&format!("diff {world} out.bin --profile auto")).exits(0);
        sandbox.run(&format!("golden write {world} --profile endlessids -o w.golden")).exits(0);
        assert_eq!(sandbox.json(0, &format!("golden check {world} w.golden"))["chunks"], chunks);
        assert_eq!(sandbox.json(0, &format!("inspect {world}"))["chunks"], chunks);
    }
}

#[test]
#[ignore = "needs CHUNKPKT_CORPUS"]
fn a_real_servers_packet_is_written_again_to_the_byte() {
    let body = std::fs::read(corpus("packets/vanilla-s26-body.bin").trim_matches('\'')).unwrap();
    let real = crate::join::wire::frame(0x26, &[&body]);
    let mut registry = chunkpkt::Registry::new(chunkpkt::Profile::named("vanilla").unwrap());
    registry.set_exact_deflate(true);
    let packet = chunkpkt::PacketReader::new(&registry, &real[..]).next().unwrap().unwrap();
    let mut client = chunkpkt::ClientWorld::default();
    client.apply(&registry, &packet).unwrap();
    let encode_again = |payload: &chunkpkt::Payload| {
        let header = payload.header();
        registry.encode(client.chunk(header.pos).unwrap(), chunkpkt::Request::full(header.has_sky))
    };
    let (payloads, mut ours) =
        (Vec::from_iter(packet.payloads().iter().map(encode_again)), Vec::new());
    chunkpkt::PacketWriter::new(&registry).bulk(&payloads, &mut ours).unwrap();
    assert!(payloads.len() == 5 && ours == real);
}

#[test]
#[ignore = "needs CHUNKPKT_CORPUS"]
fn odd_and_foreign_files_get_their_findings() {
    let cases = [
        ("odd/crlf-damaged", 1, "chunk-damaged"),
        ("odd/mapwriter", 0, "chunk-incomplete"),
        ("odd/wrong-location", 0, "sectors-overlap"),
        ("other/lz4", 2, "chunk-unsupported"),
        ("other/mcregion", 2, "McRegion"),
        ("forge-1.7.10", 0, "belonged to a removed mod"),
    ];
    for (name, code, text) in cases {
        Sandbox::new().run(&format!("audit {}", corpus(name))).exits(code).says(text);
    }
}

#[test]
#[ignore = "needs CHUNKPKT_CORPUS"]
fn doctor_raises_no_alarm_on_healthy_worlds_and_repair_has_nothing_to_do() {
    for (name, chunks, _) in HEALTHY {
        let report = Sandbox::new().json(0, &format!("doctor {}", corpus(name)));
        assert_eq!(report["chunks"], chunks);
        for finding in report["findings"].as_array().unwrap() {
            assert!(
                finding["level"] == "note" || finding["code"] == "block-unregistered",
                "{finding}"
            );
        }
        let plan = Sandbox::new().json(0, &format!("repair {}", corpus(name)));
        assert_eq!(plan["actions"], serde_json::json!([]));
    }
}

#[test]
#[ignore = "needs CHUNKPKT_CORPUS"]
fn damaged_saves_go_through_repair_to_a_clean_doctor() {
    // The first two are unaligned, and the game has zeroed many of their entries.
    for (name, option, gained) in [
        ("crlf-damaged", "--drop-lost", 500),
        // Five of its readable slots hold stray copies of other chunks, and are emptied.
        ("wrong-location", "--relocate", 230 - 5),
        ("mapwriter", "--drop-lost", 0),
    ] {
        let sandbox = Sandbox::new();
        let source = corpus(&format!("odd/{name}"));
        sandbox.copy_over(source.trim_matches('\'').as_ref(), "world");
        let readable = sandbox.json(1, "doctor world")["chunks"].as_i64().unwrap();
        sandbox.run(&format!("repair world {option} -o patch")).exits(0);
        sandbox.copy_over(&sandbox.path("patch"), "world");
        let after = sandbox.json(0, "doctor world");
        assert_eq!(
            (codes(&after), &after["chunks"]),
            (vec![], &(readable + gained).into()),
            "{name}"
        );
    }
}
