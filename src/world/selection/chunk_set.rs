//! A set of chunks, which holds a rectangle of any size without listing it.
//!
//! A selection file of MCA Selector has one entry a line, and names no dimension:
//!
//! ```text
//! inverted       only as the first line: every chunk that is not listed
//! -1;0           all of region -1,0
//! 0;1;5;40       in region 0,1, the chunk 5,40
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::chunk::{ChunkPos, RegionPos};
use crate::support::text::{self, FileError};
use crate::support::words::{excerpt, list};

const INVERTED: &str = "inverted";

/// A bit for each chunk of a region: a word for each z, and in it a bit for each x.
type RegionBits = [u32; 32];
const WHOLE_REGION: RegionBits = [u32::MAX; 32];

/// The chunks that were asked for. The default is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChunkSet {
    /// Those that were named one by one. Only these are expected to exist.
    pub named: BTreeSet<ChunkPos>,
    pub areas: Vec<ChunkArea>,
}

/// Many chunks at once. As text it is one line, which parses back to the same chunks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChunkArea {
    /// Both corners are part of it.
    Rectangle {
        min: ChunkPos,
        max: ChunkPos,
    },
    List(ChunkList),
}

/// The entries of a selection file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChunkList {
    file: Option<PathBuf>,
    is_inverted: bool,
    regions: BTreeMap<RegionPos, RegionBits>,
}

impl ChunkSet {
    pub fn contains(&self, pos: &ChunkPos) -> bool {
        self.named.contains(pos) || self.areas.iter().any(|area| area.contains(*pos))
    }

    /// Whether it has any chunk of `region`.
    pub fn touches(&self, region: RegionPos) -> bool {
        let (first, last) = (region.chunk(0), region.chunk(1023));
        self.named.range(first..=last).any(|&pos| RegionPos::of(pos) == region)
            || self.areas.iter().any(|area| area.touches(region))
    }

    /// Whether it may have a chunk that is stored in this slot of some region.
    pub fn may_have_slot(&self, slot: u16) -> bool {
        !self.areas.is_empty() || self.named.iter().any(|pos| pos.slot() == slot)
    }

    /// The selection files that it was read from.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.areas.iter().filter_map(ChunkArea::file)
    }
}

/// Each chunk counts as named.
impl FromIterator<ChunkPos> for ChunkSet {
    fn from_iter<I: IntoIterator<Item = ChunkPos>>(chunks: I) -> Self {
        Self { named: chunks.into_iter().collect(), areas: Vec::new() }
    }
}

/// For messages: `chunk 1,2, chunks 0,0..5,5, the chunks in base.csv`.
impl Display for ChunkSet {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let named = self.named.iter().map(|pos| format!("chunk {pos}"));
        let areas = self.areas.iter().map(|area| match area.file() {
            Some(file) => format!("the chunks in {}", file.display()),
            None => format!("chunks {}", excerpt(&area.to_string())),
        });
        f.write_str(&list(named.chain(areas)))
    }
}

impl ChunkArea {
    /// The rectangle with these opposite corners.
    pub fn between(a: ChunkPos, b: ChunkPos) -> Self {
        Self::Rectangle {
            min: ChunkPos::new(a.x.min(b.x), a.z.min(b.z)),
            max: ChunkPos::new(a.x.max(b.x), a.z.max(b.z)),
        }
    }

    /// Reads a selection file of MCA Selector.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn from_file(path: &Path) -> Result<Self, FileError> {
        let mut chunks = ChunkList { file: Some(path.to_owned()), ..ChunkList::default() };
        text::for_each_line(path, text::open(path)?, |_, line| chunks.add_entry(line))?;
        Ok(Self::List(chunks))
    }

    /// The selection file that it was read from.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Rectangle { .. } => None,
            Self::List(chunks) => chunks.file.as_deref(),
        }
    }

    fn contains(&self, pos: ChunkPos) -> bool {
        match self {
            Self::Rectangle { min, max } => {
                (min.x..=max.x).contains(&pos.x) && (min.z..=max.z).contains(&pos.z)
            }
            Self::List(chunks) => {
                let bits = chunks.regions.get(&RegionPos::of(pos));
                bits.is_some_and(|bits| has_slot(bits, pos.slot())) != chunks.is_inverted
            }
        }
    }

    fn touches(&self, region: RegionPos) -> bool {
        match self {
            Self::Rectangle { min, max } => {
                let (min, max) = (RegionPos::of(*min), RegionPos::of(*max));
                (min.x..=max.x).contains(&region.x) && (min.z..=max.z).contains(&region.z)
            }
            Self::List(chunks) => match chunks.regions.get(&region) {
                Some(&WHOLE_REGION) => !chunks.is_inverted,
                Some(_) => true,
                None => chunks.is_inverted,
            },
        }
    }
}

/// `0,0..5,5`, or the entries of a selection file with spaces between them.
impl Display for ChunkArea {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Rectangle { min, max } => write!(f, "{min}..{max}"),
            Self::List(chunks) => f.write_str(&chunks.entries().join(" ")),
        }
    }
}

impl FromStr for ChunkArea {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((first, last)) = text.split_once("..") {
            return match (numbers(first, ',').as_deref(), numbers(last, ',').as_deref()) {
                (Some(&[x, z]), Some(&[last_x, last_z])) => {
                    Ok(Self::between(ChunkPos::new(x, z), ChunkPos::new(last_x, last_z)))
                }
                _ => Err(format!("`{}` is not a rectangle of chunks", excerpt(text))),
            };
        }
        let mut chunks = ChunkList::default();
        for entry in text.split_whitespace() {
            chunks.add_entry(entry)?;
        }
        Ok(Self::List(chunks))
    }
}

impl ChunkList {
    fn add_entry(&mut self, line: &str) -> Result<(), String> {
        // A spreadsheet may quote the cells, pad short rows with empty ones, and put commas or tabs
        // between them. Two numbers and nothing else could also be a chunk, so they need the `;`.
        let mut line = line.replace('"', "");
        if !line.contains(';') && line.matches([',', '\t']).count() >= 3 {
            line = line.replace([',', '\t'], ";");
        }
        let entry = line.trim().trim_end_matches(';');
        if entry.is_empty() || entry.starts_with("sep=") {
            return Ok(());
        }
        if entry.eq_ignore_ascii_case(INVERTED) {
            if self.is_inverted || !self.regions.is_empty() {
                return Err(format!("`{INVERTED}` can only be the first line"));
            }
            self.is_inverted = true;
            return Ok(());
        }
        match numbers(entry, ';').as_deref() {
            Some(&[x, z]) => {
                self.regions.insert(RegionPos { x, z }, WHOLE_REGION);
            }
            Some(&[region_x, region_z, x, z]) => {
                let (region, pos) = (RegionPos { x: region_x, z: region_z }, ChunkPos::new(x, z));
                if RegionPos::of(pos) != region {
                    return Err(format!("chunk {pos} is not in region {region_x},{region_z}"));
                }
                self.regions.entry(region).or_default()[(z & 31) as usize] |= 1 << (x & 31);
            }
            _ => {
                return Err(format!(
                    "`{}` is not a line of an MCA Selector selection; expected \
                     `REGION_X;REGION_Z;CHUNK_X;CHUNK_Z`, or `REGION_X;REGION_Z` for a region",
                    excerpt(entry)
                ));
            }
        }
        Ok(())
    }

    fn entries(&self) -> Vec<String> {
        let mut entries = Vec::new();
        if self.is_inverted {
            entries.push(INVERTED.into());
        }
        for (region, bits) in &self.regions {
            if *bits == WHOLE_REGION {
                entries.push(format!("{};{}", region.x, region.z));
            } else {
                let slots = (0..1024).filter(|&slot| has_slot(bits, slot));
                entries.extend(slots.map(|slot| selection_entry(region.chunk(slot))));
            }
        }
        entries
    }
}

/// The line of a selection file that lists one chunk.
pub fn selection_entry(pos: ChunkPos) -> String {
    let region = RegionPos::of(pos);
    format!("{};{};{};{}", region.x, region.z, pos.x, pos.z)
}

fn has_slot(bits: &RegionBits, slot: u16) -> bool {
    bits[usize::from(slot / 32)] >> (slot % 32) & 1 == 1
}

fn numbers(text: &str, separator: char) -> Option<Vec<i32>> {
    text.split(separator).map(|field| field.trim().parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set_of(area: &str) -> ChunkSet {
        ChunkSet { areas: vec![area.parse().unwrap()], ..ChunkSet::default() }
    }

    fn has(set: &ChunkSet, chunks: &[(i32, i32)]) -> Vec<bool> {
        chunks.iter().map(|&(x, z)| set.contains(&ChunkPos::new(x, z))).collect()
    }

    fn touches(set: &ChunkSet, regions: &[(i32, i32)]) -> Vec<bool> {
        regions.iter().map(|&(x, z)| set.touches(RegionPos { x, z })).collect()
    }

    #[test]
    fn a_rectangle_includes_its_corners_in_either_order() {
        let set = set_of("32,-1..-2,3");
        assert_eq!(has(&set, &[(-2, -1), (32, 3), (33, 3), (0, -2)]), [true, true, false, false]);
        assert_eq!(touches(&set, &[(-1, -1), (1, 0), (2, 0), (0, 1)]), [true, true, false, false]);
        let all = set_of("-2147483648,-2147483648..2147483647,2147483647");
        assert_eq!(has(&all, &[(i32::MIN, i32::MAX), (0, 0)]), [true, true]);
    }

    #[test]
    fn a_named_chunk_touches_only_its_own_region() {
        let set = ChunkSet::from_iter([ChunkPos::new(5, 40), ChunkPos::new(-1, -1)]);
        assert_eq!(touches(&set, &[(0, 1), (-1, -1), (0, 0), (1, 1)]), [true, true, false, false]);
    }

    #[test]
    fn a_list_has_chunks_and_whole_regions_and_inverted_has_all_the_others() {
        let (chunks, regions) = ([(-32, 31), (5, 40), (6, 40), (0, 0)], [(-1, 0), (0, 1), (0, 0)]);
        let set = set_of("-1;0 0;1;5;40");
        assert_eq!(has(&set, &chunks), [true, true, false, false]);
        assert_eq!(touches(&set, &regions), [true, true, false]);
        let set = set_of("inverted -1;0 0;1;5;40");
        assert_eq!(has(&set, &chunks), [false, false, true, true]);
        assert_eq!(touches(&set, &regions), [false, true, true]);
    }

    #[test]
    fn an_area_is_written_as_it_is_read() {
        for text in ["-2,-1..32,3", "inverted -1;-1;-32;-1 -1;0 0;1;5;40", "inverted", ""] {
            assert_eq!(text.parse::<ChunkArea>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_spreadsheet_may_put_commas_or_tabs_between_the_cells() {
        for separator in [",", "\t"] {
            let mut chunks = ChunkList::default();
            for line in ["sep=;", "inverted;;;", "-1;0;;", "0;1;5;40"] {
                chunks.add_entry(&line.replace(';', separator)).unwrap();
            }
            assert_eq!(chunks.entries(), ["inverted", "-1;0", "0;1;5;40"]);
        }
    }

    #[test]
    fn a_line_that_could_mean_other_chunks_is_refused() {
        for (text, cause) in [
            ("3,4", "not a line of an MCA Selector selection"),
            ("0;0;1", "not a line of an MCA Selector selection"),
            ("0;0;40;1", "chunk 40,1 is not in region 0,0"),
            ("0;0 inverted", "only be the first line"),
        ] {
            assert!(text.parse::<ChunkArea>().unwrap_err().contains(cause), "{text}");
        }
    }
}
