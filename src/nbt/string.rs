//! Java's modified UTF-8, which may hold lone surrogates that Rust strings cannot.

use std::borrow::Cow;

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    cesu8::from_java_cesu8(bytes).unwrap_or_else(|_| {
        let mut repaired = bytes.to_vec();
        repair(&mut repaired);
        Cow::Owned(cesu8::from_java_cesu8(&repaired).unwrap_or_default().into_owned())
    })
}

/// Whether Java's `readUTF` takes these bytes. It checks only the shape of each sequence of up to
/// three bytes.
pub(super) fn java_accepts(mut rest: &[u8]) -> bool {
    loop {
        rest = match rest {
            [] => return true,
            [..=0x7f, rest @ ..]
            | [0xc0..=0xdf, 0x80..=0xbf, rest @ ..]
            | [0xe0..=0xef, 0x80..=0xbf, 0x80..=0xbf, rest @ ..] => rest,
            _ => return false,
        };
    }
}

/// Makes a string decodable without changing its length: a lone surrogate becomes U+FFFD, and any
/// other stray byte a question mark.
pub(super) fn repair(mut rest: &mut [u8]) {
    if rest.is_ascii() || cesu8::from_java_cesu8(rest).is_ok() {
        return;
    }
    while let Some(&first) = rest.first() {
        let len = match rest {
            [0x01..=0x7f, ..] => 1,
            [0xc0, 0x80, ..] | [0xc2..=0xdf, 0x80..=0xbf, ..] => 2,
            [0xed, 0xa0..=0xaf, 0x80..=0xbf, 0xed, 0xb0..=0xbf, 0x80..=0xbf, ..] => 6,
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..] => {
                rest[..3].copy_from_slice("\u{fffd}".as_bytes());
                3
            }
            [_, second @ 0x80..=0xbf, 0x80..=0xbf, ..]
                if (0xe1..=0xef).contains(&first) || (first == 0xe0 && *second >= 0xa0) =>
            {
                3
            }
            _ => {
                rest[0] = b'?';
                1
            }
        };
        rest = &mut rest[len..];
    }
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn pairs_and_nul_decode_and_lone_surrogates_are_replaced() {
        assert_eq!(decode(b"a\xc0\x80\xed\xa0\xbd\xed\xb8\x80"), "a\0\u{1f600}");
        assert_eq!(decode(b"\xed\xa0\xbdx\xed\xa0\xbd\xed\xb8\x80"), "\u{fffd}x\u{1f600}");
        assert_eq!(decode(b"caf\xe9 \xc3\xa9\xe4\xb8\x96"), "caf? é世");
    }
}
