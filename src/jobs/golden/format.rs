//! The text of a golden file. `docs/golden-files.md` describes it.
//!
//! This is stored data: every later release must read what each version says. Each version only
//! adds lines and keys, and a file is written in the earliest version that has all that it needs.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::Path;
use std::str::SplitWhitespace;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Golden, RecordedChunk, RecordedPacket};
use crate::chunk::{ChunkPos, SectionMask};
use crate::payload::{
    BlockDeclaration, BuiltInHandler, Case, ChunkHandler, Declaration, OpaqueBlockHandler, Registry,
};
use crate::support::text::{self, FileError};
use crate::support::words::excerpt;

const MAGIC: &str = "chunkpkt-golden";
const LEGEND: &str =
    "# Each chunk: its section mask, then every handler's length and XXH3-64 digest.";
const LATEST_VERSION: u32 = 4;
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "=======", ">>>>>>>", "|||||||"];

/// A handler that is written in Rust. Only its place among the others can be recorded.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct RustHandler {
    name: String,
    order: i32,
}

impl Golden {
    /// Writes the text of its file.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "{MAGIC} {}", self.version())?;
        writeln!(out, "{LEGEND}")?;
        writeln!(out, "profile {}", self.registry.profile().name())?;
        self.write_handlers(&mut out)?;
        if let Some(dimension) = &self.selection.dimension {
            write_json(&mut out, "only-dimension", dimension)?;
        }
        for pos in self.selection.chunks.iter().collect::<BTreeSet<_>>() {
            writeln!(out, "only-chunk {pos}")?;
        }
        for area in &self.selection.areas {
            writeln!(out, "only-area {area}")?;
        }
        if let Some(has_sky) = self.selection.has_sky {
            writeln!(out, "sky {has_sky}")?;
        }
        if self.has_cases {
            writeln!(out, "cases")?;
        }
        let columns = columns(&self.registry);
        for (name, chunks) in &self.dimensions {
            write_json(&mut out, "\ndimension", name)?;
            for (pos, chunk) in chunks {
                write!(out, "chunk {pos} ")?;
                write_packet(&mut out, &columns, &chunk.full)?;
                for (case, packet) in &chunk.cases {
                    write!(out, "case {case} ")?;
                    write_packet(&mut out, &columns, packet)?;
                }
            }
        }
        writeln!(out, "\nend")
    }

    fn version(&self) -> u32 {
        let registry = &self.registry;
        let of_profile = if self.has_cases {
            4
        } else if !self.selection.areas.is_empty() || !registry.changed_budgets().is_empty() {
            3
        } else if registry.added_blocks().next().is_some() || registry.disabled().next().is_some() {
            2
        } else {
            1
        };
        let of_handler = |handler: &dyn ChunkHandler| {
            handler.declaration().map_or(2, Declaration::golden_version)
        };
        registry.added().map(of_handler).fold(of_profile, u32::max)
    }

    fn write_handlers(&self, out: &mut impl Write) -> io::Result<()> {
        let in_rust = |name: &str, order| RustHandler { name: name.into(), order };
        for name in self.registry.disabled() {
            write_json(out, "disable", name)?;
        }
        for (name, bytes) in self.registry.changed_budgets() {
            writeln!(out, "budget {name} {bytes}")?;
        }
        for handler in self.registry.added() {
            match handler.declaration() {
                Some(declared) => write_json(out, "handler", declared)?,
                None => write_json(out, "rust-handler", in_rust(handler.name(), handler.order()))?,
            }
        }
        for it in self.registry.added_blocks() {
            match self.declaration_of(it) {
                Some(declared) => write_json(out, "block-handler", declared)?,
                None => write_json(out, "rust-block-handler", in_rust(it.name(), it.order()))?,
            }
        }
        Ok(())
    }

    /// Reads a golden file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_reader(path.as_ref(), text::open(path.as_ref())?)
    }

    /// Reads the text of a golden file. `path` is only for messages.
    pub fn from_reader(path: impl AsRef<Path>, source: impl Read) -> Result<Self, FileError> {
        let (path, mut parser, mut last_line) = (path.as_ref(), Parser::default(), 1);
        text::for_each_line(path, source, |number, line| {
            last_line = number;
            parser.line(number, line.trim())
        })?;
        let cause = match parser.golden {
            Some(golden) if parser.has_ended => return Ok(golden),
            None if !parser.has_version => "the file is empty; `golden write` makes one",
            _ => "the file is truncated: it stops here, without its `end` line",
        };
        Err(FileError::new(path, Some(last_line), cause))
    }

    /// Takes in a line that comes before the first dimension.
    fn read_setting(&mut self, keyword: &str, rest: &str) -> Result<(), String> {
        let Self { registry, selection, .. } = self;
        match keyword {
            "disable" => {
                let name: String = json(keyword, rest)?;
                registry.disable(&name).map_err(|error| error.to_string())?;
            }
            "budget" => {
                let (name, bytes) = rest.split_once(' ').ok_or_else(|| malformed(keyword))?;
                registry.set_budget(name, json(keyword, bytes)?)?;
            }
            "handler" => registry.declare(json(keyword, rest)?)?,
            "block-handler" => registry.declare_block(json(keyword, rest)?)?,
            "rust-handler" => {
                let RustHandler { name, order } = json(keyword, rest)?;
                let stand_in = BuiltInHandler::opaque(&name, 0, order);
                self.stand_ins.push(name);
                registry.register(stand_in).map_err(|error| error.to_string())?;
            }
            "rust-block-handler" => {
                let RustHandler { name, order } = json(keyword, rest)?;
                self.block_stand_ins.push(name.clone());
                let stand_in =
                    OpaqueBlockHandler(BlockDeclaration { name, bytes: 0, order: Some(order) });
                registry.register_block_handler(stand_in).map_err(|error| error.to_string())?;
            }
            "only-dimension" => selection.dimension = Some(json(keyword, rest)?),
            "only-chunk" => {
                selection.chunks.push(position(rest).ok_or_else(|| malformed(keyword))?)
            }
            "only-area" => selection.areas.push(rest.parse()?),
            "sky" => selection.has_sky = Some(json(keyword, rest)?),
            "cases" if rest.is_empty() => self.has_cases = true,
            _ => return Err(out_of_place(keyword)),
        }
        Ok(())
    }
}

#[derive(Default)]
struct Parser {
    has_version: bool,
    has_ended: bool,
    golden: Option<Golden>,
    dimension: Option<String>,
    /// Known from the first dimension on.
    columns: Vec<(usize, String)>,
    /// The last chunk, with the case whose line must come next, until it has them all.
    next_case: Option<(ChunkPos, Case)>,
}

impl Parser {
    fn line(&mut self, number: usize, line: &str) -> Result<(), String> {
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        if CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker)) {
            let cause =
                "a merge-conflict marker; resolve the conflict, or run `golden write` again";
            return Err(cause.into());
        }
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let rest = rest.trim();
        if !self.has_version {
            self.has_version = true;
            return check_version(keyword, rest);
        }
        if self.has_ended {
            return Err("text after the `end` line".into());
        }
        if let Some((pos, case)) = self.next_case {
            return self.read_case(pos, case, number, line);
        }
        match (keyword, &mut self.golden, &self.dimension) {
            ("profile", None, _) => self.golden = Some(Golden::empty(Registry::by_name(rest)?)),
            (_, None, _) => {
                return Err("the `profile` line must come first; is the file truncated?".into());
            }
            ("dimension", Some(golden), _) => {
                self.dimension = Some(json(keyword, rest)?);
                self.columns = columns(&golden.registry);
            }
            ("end", ..) => self.has_ended = true,
            (_, Some(golden), None) => golden.read_setting(keyword, rest)?,
            ("chunk", Some(golden), Some(dimension)) => {
                let mut words = rest.split_whitespace();
                let pos = words.next().and_then(position).ok_or_else(|| malformed(keyword))?;
                let full =
                    packet(&self.columns, words, number).ok_or_else(|| malformed(keyword))?;
                let chunks = golden.dimensions.entry(dimension.clone()).or_default();
                let earlier = chunks.insert(pos, RecordedChunk::without_cases(full));
                if let Some(line) = earlier.and_then(|earlier| earlier.full.line) {
                    return Err(format!("chunk {pos} is already on line {line}"));
                }
                if golden.has_cases {
                    self.next_case = Some((pos, Case::ALL[0]));
                }
            }
            _ => return Err(out_of_place(keyword)),
        }
        Ok(())
    }

    /// Takes in the line that must be `case` of the chunk at `pos`.
    fn read_case(
        &mut self,
        pos: ChunkPos,
        case: Case,
        number: usize,
        line: &str,
    ) -> Result<(), String> {
        let mut words = line.split_whitespace();
        if (words.next(), words.next()) != (Some("case"), Some(case.name())) {
            return Err(format!("chunk {pos} lacks its line `case {case}`, which belongs here"));
        }
        let packet = packet(&self.columns, words, number).ok_or_else(|| malformed("case"))?;
        if let (Some(golden), Some(dimension)) = (&mut self.golden, &self.dimension)
            && let Some(chunk) =
                golden.dimensions.get_mut(dimension).and_then(|it| it.get_mut(&pos))
        {
            chunk.cases.push((case, packet));
            self.next_case = Case::ALL.get(chunk.cases.len()).map(|&next| (pos, next));
        }
        Ok(())
    }
}

fn check_version(keyword: &str, rest: &str) -> Result<(), String> {
    match rest.parse::<u32>() {
        Ok(1..=LATEST_VERSION) if keyword == MAGIC => Ok(()),
        Ok(version @ 1..) if keyword == MAGIC => Err(format!(
            "the file is in format version {version}, from a newer chunkpkt; this one reads up to \
             version {LATEST_VERSION}. Upgrade it"
        )),
        _ => Err(format!("not a golden file: it does not start with `{MAGIC}` and a version")),
    }
}

/// The end of a `chunk` or `case` line.
fn write_packet(
    out: &mut impl Write,
    columns: &[(usize, String)],
    packet: &RecordedPacket,
) -> io::Result<()> {
    write!(out, "{}", packet.sections)?;
    if !packet.add_sections.is_empty() {
        write!(out, "+{}", packet.add_sections)?;
    }
    for (index, label) in columns {
        let (len, digest) = packet.slices[*index];
        write!(out, " {label}={len}:{digest:016x}")?;
    }
    writeln!(out)
}

fn write_json(out: &mut impl Write, keyword: &str, value: impl Serialize) -> io::Result<()> {
    writeln!(out, "{keyword} {}", serde_json::to_string(&value)?)
}

fn json<T: DeserializeOwned>(keyword: &str, text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|_| malformed(keyword))
}

fn malformed(keyword: &str) -> String {
    format!("a malformed or truncated `{keyword}` line")
}

fn out_of_place(keyword: &str) -> String {
    format!("`{}` is unknown, out of place or truncated", excerpt(keyword))
}

/// Each handler's index in the registry and its label, in the order of a `chunk` line.
///
/// That is the registry's order, but with 0 as the `order` of all the profile's own handlers. Files
/// were stored that way before `gregtech:clientmeta` was known to come last, and they stay valid.
fn columns(registry: &Registry) -> Vec<(usize, String)> {
    let mut handlers = Vec::from_iter(registry.handlers().enumerate());
    if registry.profile().names_slices() {
        handlers.sort_by_key(|&(_, handler)| {
            let order = if registry.is_added(handler) { handler.order() } else { 0 };
            (order, handler.name())
        });
    }
    // A label is one word. Only a handler that is written in Rust can have spaces in its name.
    let label = |name: &str| name.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
    handlers.into_iter().map(|(index, handler)| (index, label(handler.name()))).collect()
}

fn position(text: &str) -> Option<ChunkPos> {
    let (x, z) = text.split_once(',')?;
    Some(ChunkPos::new(x.parse().ok()?, z.parse().ok()?))
}

/// Reads the end of a `chunk` or `case` line.
fn packet(
    columns: &[(usize, String)],
    mut words: SplitWhitespace,
    line: usize,
) -> Option<RecordedPacket> {
    let mask = |text: &str| u16::from_str_radix(text.strip_prefix("0x")?, 16).ok().map(SectionMask);
    let masks = words.next()?;
    let (sections, add_sections) = masks.split_once('+').unwrap_or((masks, "0x0"));
    let mut slices = vec![(0, 0); columns.len()];
    for (index, label) in columns {
        let (len, digest) =
            words.next()?.strip_prefix(label)?.strip_prefix('=')?.split_once(':')?;
        if digest.len() != 16 {
            return None;
        }
        slices[*index] = (len.parse::<u32>().ok()? as usize, u64::from_str_radix(digest, 16).ok()?);
    }
    let (sections, add_sections) = (mask(sections)?, mask(add_sections)?);
    let packet = RecordedPacket { sections, add_sections, slices, line: Some(line) };
    words.next().is_none().then_some(packet)
}
