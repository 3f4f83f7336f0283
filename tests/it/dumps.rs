//! `decode` on what people paste: hex text, and payloads from a debugger.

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
        ("05 00\n[INFO] 01".into(), "in:2: this is text, but `I` is no hex digit"),
        ("05 00 0".into(), "in:1: the number of hex digits is odd"),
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
