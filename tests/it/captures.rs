//! `decode` on captures: link types, TCP, gaps, and several connections.

use std::io::Write;
use std::process::Stdio;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::join::wire::{self, Link, Segment, Tcp, capture, frame};
use crate::support::*;

/// Chunks 0,0 onwards, each a packet of some 600 bytes.
fn chunks(count: i32) -> Vec<Vec<u8>> {
    let deflated = save::zlib(&[noise(500), vec![1; 9996]].concat());
    (0..count).map(|x| wire::chunk(x, 1, &deflated)).collect()
}

fn login(player: &str, count: i32) -> Vec<u8> {
    [wire::welcome(player), wire::join(0), chunks(count).concat()].concat()
}

fn player_at(port: u16, player: &str, count: i32) -> Vec<Segment> {
    let tcp = Tcp { client: ([192, 0, 2, 7], port).into(), ..Tcp::default() };
    tcp.connection(&wire::hello(player), &login(player, count))
}

fn decode(bytes: &[u8], options: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("in", bytes);
    sandbox.run(&format!("decode in --profile vanilla {options}"))
}

#[track_caller]
fn report(bytes: &[u8], options: &str) -> Value {
    serde_json::from_str(&decode(bytes, &format!("{options} --format json")).exits(0).stdout)
        .unwrap()
}

fn loaded(report: &Value) -> Vec<i64> {
    report["loaded"].as_array().unwrap().iter().map(|pos| pos["x"].as_i64().unwrap()).collect()
}

#[track_caller]
fn assert_whole(bytes: &[u8], count: i64) {
    let report = report(bytes, "");
    assert_eq!((loaded(&report), codes(&report)), (Vec::from_iter(0..count), vec![]));
    assert_eq!(rows(&report["connections"], ["player"]), json!([["Alex"]]));
}

#[test]
fn every_link_type_is_read_in_both_formats_and_byte_orders() {
    let links =
        [Link::Ethernet, Link::Vlan, Link::Loopback, Link::Raw, Link::Cooked, Link::Cooked2];
    let (client, server) =
        ("[2001:db8::7]:4000".parse().unwrap(), "[2001:db8::1]:80".parse().unwrap());
    let v6 = Tcp { client, server, ..Tcp::default() };
    let orders: [fn(u32) -> [u8; 4]; 2] = [u32::to_le_bytes, u32::to_be_bytes];
    for (tcp, word) in [Tcp::default(), v6].into_iter().zip(orders) {
        // The last segment is short enough for Ethernet to pad it.
        let sent = login("Alex", 9);
        let segments =
            Tcp { segment_bytes: sent.len() / 7, ..tcp }.connection(&wire::hello("Alex"), &sent);
        links
            .iter()
            .for_each(|&link| assert_whole(&wire::pcap(link, &segments, usize::MAX, word), 9));
        assert_whole(&wire::pcapng(&links, &segments, word), 9);
    }
}

#[test]
fn segments_may_be_split_repeated_overlapping_out_of_order_and_wrap() {
    let (hello, sent) = (wire::hello("Alex"), login("Alex", 20));
    for (seed, segment_bytes) in (0..).zip([1, 7, 100, 1400, 9000]) {
        let mut rng = Rng::with_seed(seed);
        let tcp = Tcp { sequence: u32::MAX - rng.u32(..12_000), segment_bytes, ..Tcp::default() };
        let mut segments = tcp.connection(&hello, &sent);
        let resent = Tcp { segment_bytes: 333, ..tcp }.connection(&hello, &sent);
        segments.extend(resent.into_iter().filter(|_| rng.bool()));
        // Until the sample of a side is full, its order does not matter at all.
        match segment_bytes {
            ..100 => segments.chunks_mut(50).for_each(|nearby| rng.shuffle(nearby)),
            _ => rng.shuffle(&mut segments),
        }
        assert_whole(&capture(&segments), 20);
    }
}

#[test]
fn a_hole_costs_just_the_packets_that_it_touches() {
    let (packets, sent) = (chunks(30), login("Alex", 30));
    let (size, first) = (packets[0].len(), sent.len() - packets.concat().len());
    for segment_bytes in [100, 1400] {
        let tcp = Tcp { segment_bytes, ..Tcp::default() };
        let segments = tcp.connection(&wire::hello("Alex"), &sent);
        for missing in 2..9 {
            let mut kept = segments.clone();
            kept.remove(3 + missing);
            let packet_at = |offset: usize| ((offset - first) / size) as i64;
            let lost =
                packet_at(missing * segment_bytes)..=packet_at((missing + 1) * segment_bytes - 1);
            let report = report(&capture(&kept), "");
            assert_eq!(loaded(&report), Vec::from_iter((0..30).filter(|x| !lost.contains(x))));
            let (from, bytes) = (first + *lost.start() as usize * size, lost.count() * size);
            assert_eq!(
                (codes(&report), &report["lost_bytes"]),
                (vec!["capture-gap"], &bytes.into())
            );
            assert_has(finding(&report, "capture-gap"), &format!("lost from byte {from} of"));
        }
    }
}

#[test]
fn a_late_start_resumes_at_the_first_whole_packet_wherever_it_begins() {
    let packets = chunks(8).into_iter().map(|chunk| [chunk, wire::keep_alive()].concat());
    let sent = Vec::from_iter(packets.flatten());
    let size = sent.len() / 8;
    for skipped in (0..2 * size).step_by(37) {
        let mut segments = Tcp::default().late(&sent[skipped..]);
        segments.swap(0, 1);
        let report = report(&capture(&segments), "");
        assert_eq!(loaded(&report), Vec::from_iter(skipped.div_ceil(size) as i64..8), "{skipped}");
        assert_has(finding(&report, "capture-gap"), "starts mid-connection");
    }
}

#[test]
fn a_late_start_inside_a_long_packet_is_still_found() {
    let sent = [wire::custom("Big", &noise(1_500_000)), chunks(3).concat()].concat();
    assert_eq!(loaded(&report(&capture(&Tcp::default().late(&sent[9..])), "")), [0, 1, 2]);
}

#[test]
fn a_capture_that_stops_early_or_keeps_too_little_has_gaps_and_no_damage() {
    let segments = player_at(1, "Alex", 20);
    let file = capture(&segments[..6]);
    for (bytes, said) in
        [(&file[..], "lost from byte"), (&file[..file.len() - 5], "cut off inside a record")]
    {
        decode(bytes, "").exits(0).says("capture-gap").says(said);
    }
    let snapped = wire::pcap(Link::Ethernet, &segments, 1200, u32::to_le_bytes);
    decode(&snapped, "").exits(0).says("capture with no snap length");
    decode(&[file, vec![0x7f; 99]].concat(), "").exits(1).says("past the limit of 1 MiB");
}

#[test]
fn of_several_connections_the_largest_is_decoded_unless_one_is_picked() {
    let other = |port, request: &[u8], answer: &[u8]| {
        Tcp { client: ([192, 0, 2, 9], port).into(), ..Tcp::default() }.connection(request, answer)
    };
    let [alex, sam] = [player_at(1, "Alex", 3), player_at(2, "Sam", 7)];
    let mut segments = [
        other(1, &wire::handshake(5, 1), &frame(0, &[&wire::string("{\"a\":1}")])),
        other(2, b"\xfe\x01", b"\xff\0\0"),
        other(3, b"GET / HTTP/1.1\r\n\r\n", &noise(90_000)),
    ]
    .concat();
    (0..sam.len())
        .for_each(|at| segments.extend(alex.get(at).into_iter().chain(&sam[at..=at]).cloned()));
    let file = capture(&segments);

    let listed = rows(&report(&file, "")["connections"], ["player", "client", "server", "decoded"]);
    let server = "192.0.2.1:25565";
    assert_eq!(
        listed,
        json!([["Alex", "192.0.2.7:1", server, false], ["Sam", "192.0.2.7:2", server, true]])
    );
    for (pick, count) in [("1", 3), ("2", 7), ("alex", 3), ("192.0.2.7:1", 3), (server, 7)] {
        assert_eq!(loaded(&report(&file, &format!("--connection {pick}"))).len(), count, "{pick}");
    }
    decode(&file, "--connection 3").exits(2).says("there are 1 (Alex from 192.0.2.7:1 to");
    decode(&login("Alex", 1), "--connection 1").exits(2).says("is not a capture");

    let sandbox = Sandbox::new();
    sandbox.write("in", &file);
    let diff = sandbox.json(1, "diff in in --connection Alex --connection Sam --profile auto");
    assert_eq!([&diff["equal"], &diff["only_in_b"]], [3, 4]);
}

#[test]
fn a_port_that_is_used_again_is_another_connection() {
    let mut first = player_at(1, "Alex", 5);
    let again = Tcp { client: first[0].ends[0], sequence: 900, ..Tcp::default() };
    let second = again.connection(&wire::hello("Sam"), &login("Sam", 2));
    let file = capture(&[first.clone(), second].concat());
    assert_eq!(rows(&report(&file, "")["connections"], ["player"]), json!([["Alex"], ["Sam"]]));
    assert_eq!(loaded(&report(&file, "--connection Sam")), [0, 1]);

    first.last_mut().unwrap().flags |= wire::FIN;
    let file = capture(&[first, player_at(1, "Sam", 2)].concat());
    assert_eq!(loaded(&report(&file, "--connection 2")), [0, 1]);
}

#[test]
fn other_traffic_with_a_chance_run_of_frames_is_passed_over() {
    let table = [noise(5000), wire::keep_alive().repeat(9), vec![0; 90_000]].concat();
    assert_whole(&capture(&[Tcp::default().late(&table), player_at(1, "Alex", 2)].concat()), 2);
}

#[test]
fn a_flood_of_other_connections_does_not_hide_the_game() {
    let game = player_at(1, "Alex", 9);
    let scan = (2..30_000).map(|port| {
        Tcp { client: ([192, 0, 2, 9], port).into(), ..Tcp::default() }
            .connection(&[], &[])
            .remove(0)
    });
    assert_whole(&capture(&[&game[..5], &Vec::from_iter(scan), &game[5..]].concat()), 9);
}

#[test]
fn an_encrypted_connection_says_so_and_gives_way_to_a_plain_one() {
    let request = frame(1, &[&[0, 0, 162], &noise(162), &[0, 4, 1, 2, 3, 4]]);
    let sent = [request, noise(9000)].concat();
    let front = Tcp::default().connection(&wire::hello("Alex"), &sent);
    for bytes in [capture(&front), sent] {
        decode(&bytes, "").exits(2).says("is encrypted").says("offline-mode");
    }
    let both = report(&capture(&[front, player_at(1, "Alex", 2)].concat()), "");
    assert_eq!(
        rows(&both["connections"], ["encrypted", "decoded"]),
        json!([[true, false], [false, true]])
    );
}

#[test]
fn a_capture_with_nothing_to_decode_says_why() {
    let mut wireless = capture(&player_at(1, "Alex", 1));
    wireless[20] = 127;
    let cases = [
        (capture(&[]), "it has no TCP at all"),
        (capture(&[])[..9].to_vec(), "header is damaged or cut off"),
        (capture(&Tcp::default().late(&noise(50_000))), "online-mode connection is encrypted"),
        (
            capture(&Tcp::default().connection(&wire::handshake(47, 2), &[3, 3, 0x80, 2])),
            "protocol 47",
        ),
        (capture(&Tcp::default().connection(&wire::hello("Alex"), &[])), "capture both directions"),
        (save::gzip(&wireless), "it is a gzipped capture"),
        (wireless, "its link type, 127, is not"),
    ];
    for (bytes, cause) in cases {
        decode(&bytes, "").exits(2).says(cause);
    }
}

#[test]
fn a_piped_capture_is_decoded_even_after_the_interrupt_that_stops_tcpdump() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("decode - --format json");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    // No pipe holds this much, so the child is reading by the time that it has all been written.
    pipe.write_all(&capture(&player_at(1, "Alex", 2000))).unwrap();
    #[cfg(unix)]
    {
        let script = format!("kill -INT {}", child.id());
        assert!(std::process::Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }
    drop(pipe);
    let report: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(loaded(&report).len(), 2000);
}

#[test]
fn the_demo_capture_is_what_its_generator_writes() {
    let sandbox = Sandbox::new();
    crate::join::generate(&project("fixtures/demo"), &sandbox.path("join.pcap"));
    let committed = std::fs::read(project("fixtures/join.pcap")).unwrap();
    assert!(sandbox.read("join.pcap") == committed, "run `cargo run --example generate-demo`");
}
