//! The text of a golden file. `docs/golden-files.md` describes it.
//!
//! This is stored data: every later release must read what version 1 says.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::Path;

use super::{Entries, Entry, Golden};
use crate::chunk::{ChunkPos, SectionMask};
use crate::payload::Registry;
use crate::support::text::{self, FileError};
use crate::support::words::excerpt;
use crate::world::Selection;

const MAGIC: &str = "chunkpkt-golden";
const VERSION: u32 = 1;
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "=======", ">>>>>>>", "|||||||"];

impl Golden {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{MAGIC} {VERSION}")?;
        writeln!(
            out,
            "# Each chunk: its section mask, then every handler's length and XXH3-64 digest."
        )?;
        writeln!(out, "profile {}", self.registry.profile().name())?;
        for spec in &self.registry.declared {
            writeln!(out, "handler {}", serde_json::to_string(spec)?)?;
        }
        if let Some(dimension) = &self.selection.dimension {
            writeln!(out, "only-dimension {}", serde_json::to_string(dimension)?)?;
        }
        for pos in self.selection.chunks.iter().collect::<std::collections::BTreeSet<_>>() {
            writeln!(out, "only-chunk {pos}")?;
        }
        if let Some(has_sky) = self.selection.has_sky {
            writeln!(out, "sky {has_sky}")?;
        }
        for (name, chunks) in &self.dimensions {
            writeln!(out, "\ndimension {}", serde_json::to_string(name)?)?;
            for (pos, entry) in chunks {
                write!(out, "chunk {pos} {}", entry.sections)?;
                if !entry.add_sections.is_empty() {
                    write!(out, "+{}", entry.add_sections)?;
                }
                for (handler, (len, digest)) in self.registry.handlers().zip(&entry.slices) {
                    write!(out, " {}={len}:{digest:016x}", handler.name())?;
                }
                writeln!(out)?;
            }
        }
        writeln!(out, "\nend")
    }

    pub fn from_file(path: &Path) -> Result<Self, FileError> {
        Self::from_reader(path, text::open(path)?)
    }

    pub fn from_reader(path: &Path, source: impl Read) -> Result<Self, FileError> {
        let mut parser = Parser::default();
        let mut last_line = 1;
        text::for_each_line(path, source, |number, line| {
            last_line = number;
            parser.line(number, line.trim())
        })?;
        let Parser { registry, selection, dimensions, has_version, has_ended, .. } = parser;
        let cause = match registry {
            Some(registry) if has_ended => return Ok(Self { registry, selection, dimensions }),
            _ if !has_version => "the file is empty; `golden write` makes one",
            _ => "the file is truncated: it stops here, without its `end` line",
        };
        Err(FileError::new(path, Some(last_line), cause))
    }
}

#[derive(Default)]
struct Parser {
    has_version: bool,
    has_ended: bool,
    registry: Option<Registry>,
    selection: Selection,
    dimensions: BTreeMap<String, Entries>,
    dimension: Option<String>,
}

impl Parser {
    fn line(&mut self, number: usize, line: &str) -> Result<(), String> {
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        if CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker)) {
            return Err(
                "a merge-conflict marker; resolve the conflict, or run `golden write` again".into(),
            );
        }
        let (keyword, rest) = line
            .split_once(char::is_whitespace)
            .map_or((line, ""), |(first, rest)| (first, rest.trim()));
        if !self.has_version {
            self.has_version = true;
            return check_version(keyword, rest);
        }
        let malformed = || format!("a malformed or truncated `{keyword}` line");
        let in_head = self.dimension.is_none();
        match (keyword, &mut self.registry) {
            _ if self.has_ended => return Err("text after the `end` line".into()),
            ("profile", None) => self.registry = Some(Registry::by_name(rest)?),
            (_, None) => {
                return Err("the `profile` line must come first; is the file truncated?".into());
            }
            ("handler", Some(registry)) if in_head => {
                registry.declare(serde_json::from_str(rest).map_err(|_| malformed())?)?
            }
            ("only-dimension", _) if in_head => {
                self.selection.dimension =
                    Some(serde_json::from_str(rest).map_err(|_| malformed())?)
            }
            ("only-chunk", _) if in_head => {
                self.selection.chunks.push(position(rest).ok_or_else(malformed)?)
            }
            ("sky", _) if in_head => {
                self.selection.has_sky = Some(rest.parse().map_err(|_| malformed())?)
            }
            ("dimension", _) => {
                self.dimension = Some(serde_json::from_str(rest).map_err(|_| malformed())?)
            }
            ("chunk", Some(registry)) if !in_head => {
                let (pos, entry) = chunk(registry, rest, number).ok_or_else(malformed)?;
                let chunks =
                    self.dimensions.entry(self.dimension.clone().unwrap_or_default()).or_default();
                if let Some(line) = chunks.insert(pos, entry).and_then(|earlier| earlier.line) {
                    return Err(format!("chunk {pos} is already on line {line}"));
                }
            }
            ("end", _) => self.has_ended = true,
            _ => {
                return Err(format!(
                    "`{}` is unknown, out of place or truncated",
                    excerpt(keyword)
                ));
            }
        }
        Ok(())
    }
}

fn check_version(keyword: &str, rest: &str) -> Result<(), String> {
    match rest.parse::<u32>() {
        Ok(VERSION) if keyword == MAGIC => Ok(()),
        Ok(version) if keyword == MAGIC && version > VERSION => Err(format!(
            "the file is in format version {version}, from a newer chunkpkt; this one reads version {VERSION}. Upgrade it"
        )),
        _ => Err(format!("not a golden file: it does not start with `{MAGIC} {VERSION}`")),
    }
}

fn position(text: &str) -> Option<ChunkPos> {
    let (x, z) = text.split_once(',')?;
    Some(ChunkPos::new(x.parse().ok()?, z.parse().ok()?))
}

fn chunk(registry: &Registry, text: &str, line: usize) -> Option<(ChunkPos, Entry)> {
    let mask = |text: &str| u16::from_str_radix(text.strip_prefix("0x")?, 16).ok().map(SectionMask);
    let mut words = text.split_whitespace();
    let (pos, masks) = (position(words.next()?)?, words.next()?);
    let (sections, add_sections) = masks.split_once('+').unwrap_or((masks, "0x0"));
    let slice = |handler: &dyn crate::payload::ChunkHandler| {
        let (len, digest) =
            words.next()?.strip_prefix(handler.name())?.strip_prefix('=')?.split_once(':')?;
        if digest.len() != 16 {
            return None;
        }
        let digest = u64::from_str_radix(digest, 16).ok()?;
        Some((len.parse::<u32>().ok()? as usize, digest))
    };
    let slices = registry.handlers().map(slice).collect::<Option<_>>()?;
    let entry = Entry {
        sections: mask(sections)?,
        add_sections: mask(add_sections)?,
        slices,
        line: Some(line),
    };
    words.next().is_none().then_some((pos, entry))
}
