//! `decode` on streams that others wrote.

use crate::join::wire;
use crate::support::*;

/// A vanilla S21 for the lowest section of chunk 0,0, around this zlib data.
fn chunk_packet(deflated: &[u8]) -> Vec<u8> {
    wire::chunk(0, 1, deflated)
}

fn stone_payload(has_sky: bool) -> Vec<u8> {
    [vec![1; 4096], vec![0; 4096], vec![0xff; 2048 * usize::from(has_sky)], vec![1; 256]].concat()
}

#[test]
fn other_ids_are_skipped_and_the_sky_is_inferred() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for has_sky in [true, false] {
        let keep_alive = [5, 0, 1, 2, 3, 4];
        sandbox.write(
            "in.bin",
            [&keep_alive[..], &chunk_packet(&save::zlib(&stone_payload(has_sky))), &keep_alive]
                .concat(),
        );
        let report = sandbox.json(0, "decode in.bin --profile vanilla");
        assert_eq!(
            (&report["packets"]["other"]["0"], &report["sky"]),
            (&2.into(), &has_sky.into())
        );
        sandbox.run("decode in.bin --profile vanilla").says("inferred from the lengths");
        sandbox.run("decode in.bin --profile vanilla --against world").exits((!has_sky).into());
    }
    sandbox
        .run("decode in.bin --profile vanilla --sky")
        .exits(2)
        .says("its chunks have no sky; leave out --sky");
}

#[test]
fn a_stream_of_another_profile_names_the_one_that_fits() {
    let sandbox = Sandbox::with_world([stone(0, 0), stone(1, 0)]);
    for (written, packet) in
        PROFILES.into_iter().flat_map(|profile| [(profile, "chunk"), (profile, "bulk")])
    {
        sandbox
            .run(&format!("encode world --profile {written} --packet {packet} -o in.bin"))
            .exits(0);
        assert_eq!(sandbox.json(0, "decode in.bin --profile auto")["profile"], written);
        // These two differ by one named slice, which is only a note.
        let is_kin =
            |read| [read, written].iter().all(|name| ["endlessids", "gtnh"].contains(name));
        for read in PROFILES.into_iter().filter(|&read| read != written && !is_kin(read)) {
            sandbox
                .run(&format!("decode in.bin --profile {read}"))
                .exits(2)
                .says(&format!("use `--profile {written}`"));
        }
    }
}

#[test]
fn the_kinds_of_bad_zlib_data_are_told_apart_and_cost_one_packet() {
    let (payload, sandbox) = (stone_payload(true), Sandbox::new());
    let deflated = save::zlib(&payload);
    let good = chunk_packet(&deflated);
    let data_at = good.len() + 19;
    let cases = [
        ([&[0x78, 0x9c, 0xff], &deflated[3..]].concat(), "invalid zlib data near byte".to_owned()),
        (deflated[..30].to_vec(), format!("cut-off zlib data: it stops at byte {}", data_at + 30)),
        (
            save::zlib(&payload[..10_400]),
            format!("short zlib data: from byte {data_at} it inflates to 10400 bytes"),
        ),
        (
            save::zlib(&[&payload[..], &[0; 9]].concat()),
            format!("overlong zlib data: from byte {data_at} it inflates to 10505 bytes"),
        ),
        (
            [&deflated[..], &[1, 2, 3]].concat(),
            format!(
                "overlong zlib data: 3 more bytes follow its end at byte {}",
                data_at + deflated.len()
            ),
        ),
        (
            save::zlib(&vec![0; 17 << 20]),
            format!(
                "overlong zlib data: from byte {} it inflates to more than the limit of 16 MiB",
                data_at + 2
            ),
        ),
    ];
    for (data, cause) in cases {
        sandbox.write("in.bin", [good.clone(), chunk_packet(&data), good.clone()].concat());
        let report = sandbox.json(1, "decode in.bin --profile vanilla");
        assert_eq!(report["packets"]["chunk"], 2);
        assert_has(
            finding(&report, "packet-damaged"),
            &format!("the packet at byte {}: {cause}", good.len()),
        );
    }
}

#[test]
fn broken_framing_ends_the_stream() {
    let (good, sandbox) =
        (chunk_packet(&save::zlib(&stone_payload(true))), Sandbox::with_world([stone(0, 0)]));
    for (tail, cause) in [
        (&good[..9], "cut off after 8 of its"),
        (&[0xff, 0xff, 0xff, 0x01], "limit of 2,097,151"),
        (&[0], "its length is 0"),
    ] {
        sandbox.write("in.bin", [&good[..], tail].concat());
        sandbox
            .run("decode in.bin --profile vanilla")
            .exits(1)
            .says(cause)
            .says("loaded at the end 1 chunk");
    }
    sandbox.run("decode world/region/r.0.0.mca").exits(2).says("not a packet stream");
}

#[test]
fn explain_labels_every_byte_once() {
    let sandbox = Sandbox::with_fixtures();
    for profile in PROFILES {
        let mut stream =
            [wire::join(0), wire::mod_list(&[("Forge", "10")]), vec![2, 0x09, 7]].concat();
        for what in [
            "--chunk 0,0",
            "--chunk 1,1 --chunk 2,1 --packet bulk",
            "--block 1,2,3",
            "--block 1,2,3 --block 1,2,4",
        ] {
            sandbox
                .run(&format!("encode fixtures/demo {what} --profile {profile} -o part.bin"))
                .exits(0);
            stream.extend(sandbox.read("part.bin"));
        }
        sandbox.write("in.bin", &stream);
        let report = sandbox.json(0, &format!("decode in.bin --profile {profile} --explain"));
        let end_of = |runs: &serde_json::Value, start| {
            runs.as_array().unwrap().iter().fold(start, |offset, run| {
                assert!(
                    run["offset"] == offset && run["label"] != "not understood",
                    "{profile}: {run}"
                );
                offset + run["bytes"].as_u64().unwrap()
            })
        };
        let packets = report["explained"].as_array().unwrap();
        assert_eq!(
            packets.iter().fold(0, |offset, packet| end_of(&packet["fields"], offset)),
            stream.len() as u64
        );
        assert_eq!(
            report["payload_bytes"],
            packets.iter().map(|packet| end_of(&packet["payload"], 0)).sum::<u64>()
        );
    }
}

#[test]
fn a_stream_can_come_through_a_pipe() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    let encoded = sandbox.command("encode world -o -").output().unwrap();
    assert!(String::from_utf8(encoded.stderr).unwrap().contains("block-lsb"));
    let piped = std::process::Stdio::piped;
    let mut diff = sandbox.command("diff world -").stdin(piped()).stdout(piped()).spawn().unwrap();
    std::io::Write::write_all(&mut diff.stdin.take().unwrap(), &encoded.stdout).unwrap();
    let output = diff.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert!(String::from_utf8(output.stdout).unwrap().contains("No difference in the 1 chunk"));
}
