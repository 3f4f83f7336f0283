//! What a file that is no region seems to be.

pub(crate) const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";

const ARCHIVES: &[(usize, &[u8], &str)] = &[
    (257, b"ustar", "a tar archive"),
    (0, b"7z\xbc\xaf", "a 7z archive"),
    (0, b"Rar!", "a RAR archive"),
    (0, b"\xfd7zXZ", "an xz archive"),
    (0, b"\x28\xb5\x2f\xfd", "a zstd archive"),
    (4, b"1AY&SY", "a bzip2 archive"),
];

const SIGNATURES: &[(&[u8], &str)] = &[
    (GZIP_SIGNATURE, "gzip data, such as a level.dat, a schematic or a .tar.gz"),
    (b"PK\x03\x04", "a zip"),
    (
        b"\xc3\xff\x13\x18\x3c\xca\x9d\x9a",
        "a region in the Linear format; convert it to Anvil first",
    ),
    (b"\x89PNG", "a PNG image"),
    (b"version https://git-lfs", "a Git LFS pointer; run `git lfs pull`"),
    (b"<!DOCTYPE", "an HTML page, perhaps from a failed download"),
    (b"<!doctype", "an HTML page, perhaps from a failed download"),
    (b"<html", "an HTML page, perhaps from a failed download"),
];

/// Names the format that `head`, the start of a file, belongs to.
pub(crate) fn recognise(head: &[u8]) -> Option<&'static str> {
    let is_text = || head.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace());
    let known = SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature));
    known
        .map(|&(_, name)| name)
        .or(archive(head))
        .or_else(|| (is_text() && head.first().is_some_and(u8::is_ascii)).then_some("text"))
}

/// Names the kind of archive that `head` is the start of, unless that is a zip.
pub(super) fn archive(head: &[u8]) -> Option<&'static str> {
    let has = |at: usize, signature| head.get(at..).is_some_and(|rest| rest.starts_with(signature));
    ARCHIVES.iter().find(|&&(at, signature, _)| has(at, signature)).map(|&(_, _, name)| name)
}
