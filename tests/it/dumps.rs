//! `decode` on what people paste: hex text, and payloads from a debugger.

use serde_json::json;

use crate::join::wire;
use crate::support::*;

/// Its last row has characters that look like hex.
fn packets() -> Vec<u8> {
    [wire::join(0), wire::custom("Demo", b"some more bytes to fill a row abcdef")].concat()
}

fn digits(bytes: &[u8], spell: impl Fn(u8) -> String, between: &str) -> String {
    Vec::from_iter(bytes.iter().map(|&byte| spell(byte))).join(between)
}

fn plain(bytes: &[u8], between: &str) -> String {
    digits(bytes, |byte| format!("{byte:02x}"), between)
}

fn dump(row: impl Fn(usize, &[u8], &str) -> String) -> String {
    let shown =
        |byte: u8| if byte.is_ascii_graphic() { char::from(byte).into() } else { ".".into() };
    let line =
        |(index, bytes): (usize, &[u8])| row(16 * index, bytes, &digits(bytes, shown, "")) + "\n";
    packets().chunks(16).enumerate().map(line).collect()
}

fn wireshark() -> String {
    dump(|offset, bytes, text| format!("{offset:04x}   {:47}   {text}", plain(bytes, " ")))
}

#[test]
fn hex_is_read_however_it_is_spelled() {
    let grouped = |bytes: &[u8], size, inside, between| {
        Vec::from_iter(bytes.chunks(size).map(|group| plain(group, inside))).join(between)
    };
    let netty_head =
        "     +-------+\n     |  0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f |\n+---+---+\n";
    let bytes = packets();
    let spellings = [
        plain(&bytes, ""),
        plain(&bytes, ":").to_uppercase(),
        grouped(&bytes, 4, "", " \t\r\n"),
        Vec::from_iter(plain(&bytes, "").chars().map(String::from)).join("\n"),
        format!("0x{}", plain(&bytes, "")),
        format!("{{{}}};", digits(&bytes, |byte| format!("{byte:#x}"), ", ")),
        format!("\"{}\"", digits(&bytes, |byte| format!("\\x{byte:02x}"), "")),
        wireshark(),
        dump(|offset, bytes, text| {
            format!("{offset:08x}: {:39}  {text}", grouped(bytes, 2, "", " "))
        }),
        dump(|offset, bytes, text| {
            format!("    {offset:08X}  {:48}  {text}", grouped(bytes, 8, " ", "  "))
        }),
        dump(|offset, bytes, text| {
            format!("{offset:08x}  {:48}  |{text}|", grouped(bytes, 8, " ", "  "))
        }) + &format!("{:08x}\n", bytes.len()),
        netty_head.to_owned()
            + &dump(|offset, bytes, text| {
                format!("|{offset:08x}| {:47} |{text}|", plain(bytes, " "))
            }),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("in", &bytes);
    let expected = sandbox.json(0, "decode in --explain");
    let saved = as_people_save(&wireshark()).into_iter().filter(|text| !text.ends_with(b"\xe9\n"));
    for text in spellings.map(String::into_bytes).into_iter().chain(saved) {
        sandbox.write("in", &text);
        assert_eq!(sandbox.json(0, "decode in --explain"), expected, "{}", text.escape_ascii());
    }
}

#[test]
fn bad_hex_is_an_error_with_its_line() {
    let sandbox = Sandbox::new();
    for (text, message) in [
        ("05 00\n[INFO] 01".into(), "in:2: this is text, but `I` is not a hex digit"),
        ("05 00 0, 01".into(), "in:1: the number of hex digits is odd"),
        (wireshark().replace("0010 ", "0020 "), "in:2: the row's offset should be 0x10"),
        (wireshark().replace("0010 ", "*\n0010 "), "in:2: the dump leaves out repeated rows"),
    ] {
        sandbox.write("in", text);
        sandbox.run("decode in").exits(2).says(message);
    }
}

#[test]
fn a_bare_payload_may_be_inflated_zlib_or_hex_in_any_profile() {
    // Obsidian is the digit 1.
    let mut column = stone(2, 3);
    column.sections.values_mut().flatten().for_each(|cell| cell.id = 49);
    column.set([0, 40, 0], 300, 5);
    let (chunk, sandbox) = (load(&column), Sandbox::with_world([column]));
    for profile in PROFILES {
        let registry = chunkpkt::Registry::new(chunkpkt::Profile::named(profile).unwrap());
        let payload = registry.encode(&chunk, chunkpkt::Request::full(true));
        let words = Vec::from_iter(payload.bytes().chunks(2).map(|word| plain(word, ""))).join(" ");
        let mask = if profile == "vanilla" { "0x0005+0x0004" } else { "0x0005" };
        for bytes in [payload.bytes().to_vec(), save::zlib(payload.bytes()), words.into_bytes()] {
            sandbox.write("in", bytes);
            let report = sandbox.json(
                0,
                &format!("decode in --payload {mask} --profile auto --against world --chunk 2,3"),
            );
            assert_eq!(
                (&report["profile"], &report["payload_bytes"]),
                (&profile.into(), &payload.bytes().len().into())
            );
        }
        sandbox
            .run(&format!("decode in --payload 0x00ff --profile {profile}"))
            .exits(2)
            .says("remain");
    }
}

#[test]
fn a_payload_whose_first_blocks_look_like_zlib_is_still_inflated() {
    let sandbox = Sandbox::new();
    sandbox.write("in", [vec![0x78], vec![1; 10_495]].concat());
    assert_eq!(sandbox.json(0, "decode in --payload 1 --profile vanilla")["payload_bytes"], 10_496);
}

#[test]
fn javas_lists_of_bytes_are_read_out_of_a_log() {
    let list = |bytes: &[u8]| format!("{:?}", Vec::from_iter(bytes.iter().map(|&it| it as i8)));
    let bytes = [wire::join(-1), wire::custom("Demo", &noise(50))];
    let log = format!(
        "[12:00:01] [Server thread/INFO] [mod]: at [1, 64, 3] sent {}\nother\n\x1b[32m{} done\n",
        list(&bytes[0]),
        list(&bytes[1]).replace(", 4", ",\n 4")
    );
    let sandbox = Sandbox::new();
    sandbox.write("in", bytes.concat());
    let expected = sandbox.json(0, "decode in --explain");
    for text in as_people_save(&log) {
        sandbox.write("in", &text);
        assert_eq!(sandbox.json(0, "decode in --explain"), expected, "{}", text.escape_ascii());
    }
    for (text, message) in [
        ("x\n[5, 0, 0, 0, 0, ...]", "in:2: a list of bytes has `...`"),
        ("[5, 0, 0, 0, 0", "in: the last list of bytes is cut off"),
    ] {
        sandbox.write("in", text);
        sandbox.run("decode in").exits(2).says(message);
    }
}

#[test]
fn a_body_without_its_frame_is_named_and_then_read_by_decode_and_diff() {
    let mut column = stone(0, 0);
    for (cell, light) in column.sections.values_mut().flatten().zip(noise(4096)) {
        (cell.meta, cell.block_light, cell.sky_light) =
            (u16::from(light % 16), light / 16, light % 7);
    }
    let sandbox = Sandbox::with_world([column]);
    for (options, body) in [
        ("", "s21"),
        ("--packet bulk", "s26"),
        ("--block 1,1,1 --block 2,1,1", "s22"),
        ("--block 1,1,1", "s23"),
    ] {
        sandbox.run(&format!("encode world --profile neid {options} -o framed")).exits(0);
        let framed = sandbox.read("framed");
        let length_bytes = framed.iter().position(|&byte| byte < 0x80).unwrap() + 1;
        sandbox.write("in", &framed[length_bytes + 1..]);
        for command in ["decode in", "diff world in"] {
            sandbox.run(command).exits(2).says(&format!("use `--body {body}`"));
        }
        let other = if body == "s21" { "s26" } else { "s21" };
        sandbox
            .run(&format!("decode in --body {other}"))
            .exits(2)
            .says(&format!("`--body {body}`"));
        let report = sandbox.json(0, &format!("decode in --body {body} --against world"));
        assert_eq!(json!([report["profile"], report["against"]["equal"]]), json!(["neid", 1]));
        sandbox.run(&format!("diff world in --body {body}")).exits(0);
    }
}

#[test]
fn a_payload_takes_its_mask_from_the_save_and_the_suggested_diff_works() {
    let mut column = stone(2, 3);
    column.set([0, 40, 0], 300, 5);
    let sandbox = Sandbox::with_world([column, stone(0, 0)]);
    sandbox.run("encode world --profile vanilla --slices out").exits(0);
    let decode = "decode out/2.3.bin --payload auto --profile auto --against world --chunk 2,3";
    sandbox.run(decode).exits(0).says("with the vanilla profile");
    sandbox.run("decode out/2.3.bin --payload auto").exits(2).says("give a world and --chunk");

    let mut payload = sandbox.read("out/2.3.bin");
    payload[0] = 0;
    sandbox.write("out/2.3.bin", payload);
    let run = sandbox.run(decode).exits(1);
    let command = run.stdout.lines().last().unwrap().trim().strip_prefix("chunkpkt ").unwrap();
    sandbox.run(command).exits(1).says("32 0 48: id 1 -> 0");
}

#[test]
fn what_is_not_read_is_named_for_what_it_is() {
    let sandbox = Sandbox::with_fixtures();
    let capture = sandbox.read("fixtures/join.pcap");
    let zipped = |names: &[&str]| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for name in names {
            zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            std::io::Write::write_all(&mut zip, &capture).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    for (bytes, message) in [
        (zipped(&["join.pcap"]), "it is a zip; unpack it"),
        (zipped(&["logs/join.pcap", "logs/notes.txt"]), "it is a zip; unpack it"),
        ([b"7z\xbc\xaf\x27\x1c", &capture[..]].concat(), "a 7z archive"),
        ([b"\x34\xcd\xb2\xa1", &capture[4..]].concat(), "in the modified pcap format"),
        ([b"GMBU\0\x02", &capture[..]].concat(), "in the Microsoft Network Monitor format"),
        (b"0000000 0005 0000 0100\n0000006\n".to_vec(), "plain `hexdump`"),
    ] {
        sandbox.write("in", bytes);
        for command in ["decode in", "diff fixtures/demo in"] {
            sandbox.run(command).exits(2).says(message);
        }
    }
}

/// The labels of a packet's inflated bytes, each with its offset and length.
fn payload_labels(report: &serde_json::Value) -> Vec<serde_json::Value> {
    let labels = rows(&report["explained"][0]["payload"], ["offset", "bytes", "label"]);
    labels.as_array().unwrap().clone()
}

#[test]
fn a_paste_that_is_cut_off_anywhere_has_the_labels_of_the_whole_as_far_as_it_goes() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut column = stone(0, 0);
    for cell in column.sections.values_mut().flatten() {
        (cell.id, cell.meta, cell.block_light) = (rng.u32(1..256), rng.u16(..16), rng.u8(..16));
    }
    let sandbox = Sandbox::with_world([column]);
    for profile in ["foundation", "vanilla", "chunkapi", "endlessids"] {
        sandbox.run(&format!("encode world --profile {profile} -o whole.bin")).exits(0);
        let whole = payload_labels(&sandbox.json(0, "decode whole.bin --explain --profile auto"));
        let packet = sandbox.read("whole.bin");
        // The frame's length has two bytes, and the id one.
        for (bytes, options) in [(&packet[..], ""), (&packet[3..], "--body s21 --chunk 0,0")] {
            let decimal = format!("{:?}", Vec::from_iter(bytes.iter().map(|&byte| byte as i8)));
            for text in [hex::encode(bytes), decimal] {
                sandbox.write("in", &text[..rng.usize(text.len() / 8..text.len() - 100)]);
                let report = sandbox.json(2, &format!("decode in --explain {options}"));
                assert_eq!(report["profile"], profile);
                assert!(codes(&report).iter().all(|&code| code == "packet-damaged"));
                let labels = payload_labels(&report);
                let (last, before) = labels.split_last().unwrap();
                assert_eq!(before, &whole[..before.len()], "{profile} {options}");
                let label = whole[before.len()][2].as_str().unwrap();
                assert_has(&last[2], label.split(" = ").next().unwrap());
            }
        }
        sandbox.write("in", &packet[3..2000]);
        sandbox.run("decode in").exits(2).says("use `--body s21`");
    }
}

#[test]
fn a_cut_off_s26_or_payload_is_labelled_up_to_the_handler_in_which_it_ends() {
    let mut column = stone(0, 0);
    for (cell, value) in column.sections.values_mut().flatten().zip(noise(4096)) {
        cell.meta = u16::from(value & 15);
    }
    let sandbox = Sandbox::with_world([column]);
    sandbox.run("encode world --packet bulk -o bulk.bin").exits(0);
    sandbox.write("in", &sandbox.read("bulk.bin")[..1000]);
    sandbox.run("decode in --explain").exits(2).says("metadata: its bytes, cut off (2,048 bytes");

    sandbox.run("encode world --slices out").exits(0);
    let payload = sandbox.read("out/0.0.bin");
    for bytes in [&payload[..5000], &save::zlib(&payload)[..1000]] {
        sandbox.write("in", bytes);
        let run = sandbox.run("decode in --payload 1 --explain").exits(2);
        run.says("block-lsb: section 0 Blocks").says("metadata: section 0 Data, cut off");
    }
}

#[test]
fn half_a_byte_after_whole_packets_is_not_dropped_silently() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "05 00 00 00 00 07 0");
    sandbox.run("decode in").exits(1).says("the number of hex digits is odd");
}
