//! The files of a world besides its regions, `level.dat` and its players' saves: the game's, such
//! as `data/villages.dat`, and those of mods.
//!
//! Their formats are not known, and sound ones may be empty or hold anything. So only what no
//! program means to write counts as damage.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;
use rustc_hash::FxHashSet;
use serde::de::IgnoredAny;

use super::files::{looks_like_region, set_aside};
use super::loader::{ReadFailure, read_failure};
use super::{Player, World};
use crate::region::MAX_INFLATED_BYTES;
use crate::store::sniff::GZIP_SIGNATURE;
use crate::store::{OpenFile, StorePath};
use crate::support::compress::{Inflater, REUSED_BYTES, Wrapper};

/// Some mods write a few zeros on purpose. This many are what a crash of the machine leaves.
const LEAST_ZEROED_BYTES: u64 = 64;
/// A JSON file is held in memory to be checked.
const MAX_JSON_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FileDamage {
    #[error("it starts as gzip, and is cut off")]
    CutOff,
    #[error("it starts as gzip, and does not inflate or fails its checksum")]
    Invalid,
    #[error("it holds nothing but zeros")]
    Zeroed,
    #[error("its JSON is cut off")]
    JsonCutOff,
    /// Only a comparison with the backups finds this.
    #[error("it is empty, and a backup has data in it")]
    Emptied,
    /// Of `forcedchunks.dat`.
    #[error("it is not the uncompressed NBT that Forge reads")]
    Tickets(ReadFailure),
}

impl World {
    /// In the order of their paths. Backups, hidden folders and the copies that the game makes as
    /// it saves are left out, since nothing reads them.
    pub fn other_files(&self) -> Vec<StorePath> {
        let players_folder = self.players_folder();
        let level_file = self.level_file();
        let mut files = Vec::new();
        // A link to a folder above the world would bring in everything beside it.
        let mut visited: FxHashSet<_> =
            self.folder.resolved().ancestors().skip(1).map(Into::into).collect();
        let mut waiting = vec![self.folder.clone()];
        while let Some(folder) = waiting.pop() {
            if !visited.insert(folder.resolved()) {
                continue;
            }
            let holds_players = folder.path() == players_folder.path();
            // The sweep reports a folder that cannot be listed, and a dangling link.
            for child in folder.children().unwrap_or_default() {
                let (name, path) = (child.location.name(), child.location);
                if !child.is_plain_file && path.is_folder() {
                    if set_aside(&name).is_none() {
                        waiting.push(path);
                    }
                    continue;
                }
                let is_checked_elsewhere = looks_like_region(&name)
                    || path.path() == level_file.path()
                    || (holds_players && Player::of_file(path.clone()).is_some());
                let is_spare_copy = name == "level.dat_old" || name.ends_with(".tmp");
                let is_file = child.is_plain_file || path.is_file();
                if is_file && !is_checked_elsewhere && !is_spare_copy {
                    files.push(path);
                }
            }
        }
        files.sort_by(|a, b| a.path().cmp(b.path()));
        files
    }
}

/// What is wrong with one of [`World::other_files`], if anything. Most are judged by their first
/// bytes. One that inflates past the limit is an error of the kind `FileTooLarge`.
pub(crate) fn file_damage(file: &StorePath) -> io::Result<Option<FileDamage>> {
    let name = file.name();
    if name == "forcedchunks.dat" {
        return Ok(read_failure(&file.read(MAX_INFLATED_BYTES)?).map(FileDamage::Tickets));
    }
    // Applied Energistics keeps raw bitmaps of where meteorites lie, which may be all zeros.
    if file.parent().path().ends_with("AE2/compass") {
        return Ok(None);
    }
    if name.to_lowercase().ends_with(".json")
        && read_json(&file.read(MAX_JSON_BYTES)?) == Json::CutOff
    {
        return Ok(Some(FileDamage::JsonCutOff));
    }
    let contents = file.open()?;
    if is_small_sound_gzip(&contents)? {
        return Ok(None);
    }
    damage_in(BufReader::new(contents.into_reader()))
}

/// Whether it is in a format that a program writes something in, even if it has nothing to save.
pub(crate) fn is_gzip_or_json(file: &StorePath) -> bool {
    starts_as_gzip(file) || file.read(MAX_JSON_BYTES).is_ok_and(|it| read_json(&it) == Json::Whole)
}

pub(crate) fn starts_as_gzip(file: &StorePath) -> bool {
    let start = file.open().and_then(|contents| contents.read_up_to(0, GZIP_SIGNATURE.len()));
    start.is_ok_and(|start| start == GZIP_SIGNATURE)
}

#[derive(Debug, PartialEq, Eq)]
enum Json {
    Whole,
    /// An object or an array that ends too soon, or goes on as zeros.
    CutOff,
    /// Anything else, such as the JSON with comments that mods' lenient readers accept.
    Other,
}

fn read_json(stored: &[u8]) -> Json {
    let mut decoder =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stored);
    let mut decoded = Vec::new();
    let text =
        if stored.first().is_none_or(u8::is_ascii) || decoder.read_to_end(&mut decoded).is_err() {
            stored
        } else {
            &decoded
        };
    let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let text = text[..end].trim_ascii_start();
    if !matches!(text.first(), Some(b'{' | b'[')) {
        return Json::Other;
    }
    // A number that is cut off after its sign or its point would count as a wrong one.
    let unfinished = text.iter().rev().take_while(|byte| b"+-.eE".contains(byte)).count();
    let check = |text| serde_json::from_slice::<IgnoredAny>(text);
    match check(text) {
        Ok(_) => Json::Whole,
        Err(error) if error.is_eof() => Json::CutOff,
        Err(_) if check(&text[..text.len() - unfinished]).is_err_and(|it| it.is_eof()) => {
            Json::CutOff
        }
        Err(_) => Json::Other,
    }
}

/// Nearly every gzip file of a world is one, and inflating it at once is faster than streaming it.
fn is_small_sound_gzip(contents: &OpenFile) -> io::Result<bool> {
    let size_bytes = contents.size_bytes()?;
    if size_bytes > REUSED_BYTES as u64
        || contents.read_up_to(0, GZIP_SIGNATURE.len())? != GZIP_SIGNATURE
    {
        return Ok(false);
    }
    let stored = contents.read_up_to(0, size_bytes as usize)?;
    Ok(Inflater::default().inflate(Wrapper::Gzip, &stored, REUSED_BYTES, || ()).is_ok())
}

fn damage_in(mut contents: impl BufRead) -> io::Result<Option<FileDamage>> {
    if contents.fill_buf()?.starts_with(GZIP_SIGNATURE) {
        let limit_bytes = MAX_INFLATED_BYTES as u64;
        let mut inflated = GzDecoder::new(contents).take(limit_bytes + 1);
        return match io::copy(&mut inflated, &mut io::sink()) {
            Ok(len) if len > limit_bytes => Err(io::ErrorKind::FileTooLarge.into()),
            Ok(_) => Ok(None),
            Err(error) => match error.kind() {
                io::ErrorKind::UnexpectedEof => Ok(Some(FileDamage::CutOff)),
                io::ErrorKind::InvalidInput => Ok(Some(FileDamage::Invalid)),
                _ => Err(error),
            },
        };
    }
    let mut zeros = 0;
    for byte in contents.bytes() {
        if byte? != 0 {
            return Ok(None);
        }
        zeros += 1;
    }
    Ok(if zeros >= LEAST_ZEROED_BYTES { Some(FileDamage::Zeroed) } else { None })
}

#[cfg(test)]
mod tests {
    use flate2::bufread::GzEncoder;

    use super::*;

    #[test]
    fn json_is_cut_off_wherever_it_ends_early_and_however_it_is_saved() {
        let text = r#"{"a:9": [-1.5e+3, true, null, {"b": "\u00e9 \" é"}], "c": {}}"#;
        let with_mark = [b"\xef\xbb\xbf", text.as_bytes()].concat();
        let wide =
            Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
        for (stored, step) in [(text.as_bytes(), 1), (&with_mark, 1), (&wide, 2)] {
            assert_eq!(read_json(stored), Json::Whole);
            for len in (4..stored.len()).step_by(step) {
                assert_eq!(read_json(&stored[..len]), Json::CutOff, "{len}");
                assert_eq!(read_json(&[&stored[..len], &[0; 8]].concat()), Json::CutOff, "{len}");
            }
        }
        for lenient in ["", " \n", "{a: 1}", "// note\n{}", "{\"a\": 1,}", "{}\n{}", "[INFO] text"]
        {
            assert_eq!(read_json(lenient.as_bytes()), Json::Other, "{lenient}");
        }
    }

    #[test]
    fn only_broken_gzip_and_long_runs_of_zeros_are_damage() {
        let judge = |bytes: &[u8]| damage_in(bytes).unwrap();
        let mut gzip = Vec::new();
        GzEncoder::new(&[7; 900][..], flate2::Compression::fast()).read_to_end(&mut gzip).unwrap();
        for sound in [&gzip[..], b"", &[0; 63], b"\x1f text", &[&[0; 9000][..], &[1]].concat()] {
            assert_eq!(judge(sound), None);
        }
        assert_eq!(judge(&[0; 64]), Some(FileDamage::Zeroed));
        assert_eq!(judge(&gzip[..14]), Some(FileDamage::CutOff));
        gzip[10] = 0xff;
        assert_eq!(judge(&gzip), Some(FileDamage::Invalid));
    }
}
