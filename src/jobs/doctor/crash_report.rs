//! A crash report of 1.7.10, and the one thing in a world that it points at.
//!
//! After `Description: ...` come sections, each a line `-- Title --` and then `Key: value` lines.
//! The innermost step of the crash has the first section. `Level dimension` is always 0, and is
//! not read.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::stack_trace::StackTrace;
use crate::chunk::{BlockId, BlockPos};
use crate::support::words::excerpt;
use crate::support::{FileError, text};

const HEADING: &str = "---- Minecraft Crash Report ----";
/// Launchers and core mods write some lines above the heading.
const HEADING_WITHIN_BYTES: u64 = 8192;

/// A crash report of 1.7.10, for [`explain_crash`](crate::explain_crash).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CrashReport {
    #[serde(skip)]
    pub(crate) path: PathBuf,
    /// Its `Description` line, such as `Ticking block entity`.
    pub description: String,
    /// Where it happened, if the report says.
    pub block: Option<BlockPos>,
    /// The first class in its stack trace that belongs to a mod, and not to Java, the game, Forge or
    /// their libraries.
    pub suspect: Option<String>,
    #[serde(skip)]
    pub(super) trace: StackTrace,
    /// What was at that block.
    #[serde(skip)]
    pub(super) subject: Option<Subject>,
    /// `None` in a client's report, which does not know it.
    #[serde(skip)]
    pub(super) seed: Option<i64>,
    #[serde(skip)]
    pub(super) is_clients: bool,
}

/// An id is `None` where the report has `null`, or failed to write it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Subject {
    TileEntity {
        id: Option<String>,
        block: Option<BlockId>,
    },
    Block(Option<BlockId>),
    /// A player has a name and no id.
    Entity {
        id: Option<String>,
        name: Option<String>,
        exact: Option<[f64; 3]>,
    },
    /// One that failed to load.
    Chunk,
}

struct Section<'a> {
    title: &'a str,
    details: Vec<(&'a str, &'a str)>,
}

impl CrashReport {
    /// Whether the file at `path` is one, going by its start.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn is_at(path: &Path) -> bool {
        // Opening a pipe would wait for its writer.
        if !path.is_file() {
            return false;
        }
        let Ok(file) = text::open(path) else { return false };
        let start = text::read(path, file.take(HEADING_WITHIN_BYTES));
        start
            .is_ok_and(|start| with_plain_spaces(&start).contains(HEADING) && !start.contains('\0'))
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn read(path: &Path) -> Result<Self, FileError> {
        Self::from_reader(path, text::open(path)?)
    }

    /// Reads a report, or a log that holds one. `path` is only what messages call it.
    pub fn from_reader(path: impl AsRef<Path>, source: impl Read) -> Result<Self, FileError> {
        let path = path.as_ref();
        let cause = "this is not a crash report: it has no `Description:` line";
        Self::parse(path, &text::read(path, source)?).ok_or(FileError::new(path, None, cause))
    }

    fn parse(path: &Path, text: &str) -> Option<Self> {
        let text = with_plain_spaces(text);
        // A log may hold other text, and several reports; the last is the one that ended it.
        let text = text.rsplit(HEADING).next()?;
        let description = text.lines().find_map(|line| line.trim().strip_prefix("Description:"))?;
        let sections = sections(text);
        let (block, subject) = sections.iter().find_map(Section::subject).unzip();
        let level = sections.iter().find(|section| section.title == "Affected level");
        let level_detail = |key| level.and_then(|level| level.get(key));
        let is_clients = level_detail("Level name") == Some("MpServer");
        let seed = if is_clients { None } else { level_detail("Level seed") };
        let trace = StackTrace::of(text);
        Some(Self {
            path: path.to_owned(),
            description: excerpt(description.trim()),
            block,
            suspect: trace.first_mod_class.clone(),
            trace,
            subject,
            seed: seed.and_then(|seed| seed.parse().ok()),
            is_clients,
        })
    }

    /// What the game was doing with the block or the entity.
    pub(super) fn activity(&self) -> &'static str {
        if self.description.starts_with("Rendering") { "drawing" } else { "updating" }
    }
}

/// Forums turn spaces into non-breaking ones, which are no valid UTF-8 once saved in a code page.
fn with_plain_spaces(text: &str) -> String {
    text.replace(['\u{a0}', char::REPLACEMENT_CHARACTER], " ")
}

fn sections(text: &str) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    for line in text.lines().map(str::trim) {
        if let Some(title) = line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")) {
            sections.push(Section { title, details: Vec::new() });
        } else if let Some(section) = sections.last_mut()
            && let Some(detail) = line.split_once(": ")
        {
            section.details.push(detail);
        }
    }
    sections
}

impl<'a> Section<'a> {
    fn get(&self, key: &str) -> Option<&'a str> {
        let &(_, value) = self.details.iter().find(|(own, _)| *own == key)?;
        if value.starts_with("~~ERROR~~") { None } else { Some(value) }
    }

    fn subject(&self) -> Option<(BlockPos, Subject)> {
        let (location_key, subject) = match self.title {
            "Block entity being ticked" | "Block Entity Details" => {
                let id = self.id("Name", " // ");
                ("Block location", Subject::TileEntity { id, block: self.block_id() })
            }
            "Block being ticked" | "Block being updated" | "Block being collided with" => {
                ("Block location", Subject::Block(self.block_id()))
            }
            "Entity being ticked" | "Player being ticked" | "Entity being rendered" => {
                let entity = Subject::Entity {
                    id: self.id("Entity Type", " ("),
                    name: self.get("Entity Name").map(String::from),
                    exact: self.get("Entity's Exact location").and_then(exact_position),
                };
                ("Entity's Block location", entity)
            }
            "Requested block coordinates" => ("Location", Subject::Chunk),
            _ => return None,
        };
        Some((block_position(self.get(location_key)?)?, subject))
    }

    /// The value is an id, `separator`, and a Java class.
    fn id(&self, key: &str, separator: &str) -> Option<String> {
        let value = self.get(key)?;
        let id = value.rsplit_once(separator).map_or(value, |(id, _)| id);
        if id == "null" { None } else { Some(id.into()) }
    }

    /// From `ID #712 (tile.drive // demo.BlockDrive)`.
    fn block_id(&self) -> Option<BlockId> {
        let number = self.get("Block type")?.strip_prefix("ID #")?.split(' ').next()?;
        number.parse().ok().map(BlockId)
    }
}

/// From `World: (12,64,-30), Chunk: ...`.
fn block_position(location: &str) -> Option<BlockPos> {
    let (numbers, _) = location.strip_prefix("World: (")?.split_once(')')?;
    let mut axes = numbers.split(',').map(|axis| axis.trim().parse().ok());
    Some(BlockPos::new(axes.next()??, axes.next()??, axes.next()??))
}

/// From `167.50, 56.00, -570.78`. In many locales Java writes `167,50` instead.
fn exact_position(location: &str) -> Option<[f64; 3]> {
    let mut axes = location.split(", ").map(|axis| axis.replace(',', ".").parse().ok());
    Some([axes.next()??, axes.next()??, axes.next()??])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(sections: &str) -> CrashReport {
        let text = format!("{HEADING}\nDescription: Ticking\n\n{sections}");
        CrashReport::parse(Path::new("crash.txt"), &text).unwrap()
    }

    #[test]
    fn the_innermost_section_with_a_position_is_the_subject() {
        let report = parse(
            "-- Head --\n-- Block being updated --\nDetails:\n\tSource block type: ID #1 (a // b)\n\
             \tBlock type: ID #712 (a // b)\n\tBlock location: World: (-5,64,7), Chunk: (at 1)\n\
             -- Block entity being ticked --\n\tBlock location: World: (1,2,3), Chunk: (at 1)",
        );
        assert_eq!(report.block, Some(BlockPos::new(-5, 64, 7)));
        assert_eq!(report.subject, Some(Subject::Block(Some(BlockId(712)))));
    }

    #[test]
    fn decimal_commas_null_ids_and_failed_values_are_understood() {
        let report = parse(
            "-- Entity being ticked --\n\tEntity Type: null (a.B)\n\tEntity Name: ~~ERROR~~ X\n\
             \tEntity's Exact location: -73,67, -1883,88, 165,30\n\
             \tEntity's Block location: World: (-74,-1884,165), Chunk: (at 6)",
        );
        let exact = Some([-73.67, -1883.88, 165.3]);
        assert_eq!(report.subject, Some(Subject::Entity { id: None, name: None, exact }));
    }

    #[test]
    fn the_spawn_point_is_not_the_place_of_the_crash() {
        let report = parse(
            "-- Affected level --\n\tLevel name: MpServer\n\tLevel seed: 0\n\
             \tLevel spawn location: World: (8,64,8), Chunk: (at 8)",
        );
        assert_eq!((report.block, report.seed, report.is_clients), (None, None, true));
    }
}
