//! How two versions of one chunk differ.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::HandlerChange;
use super::contents::ContentsDiff;
use crate::chunk::{BlockId, BlockNames, BlockPos, ChunkPos};
use crate::payload::Case;
use crate::support::words;

/// A chunk keeps this many of its differing values.
const KEPT_CELLS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Changed,
    OnlyInA,
    OnlyInB,
}

#[derive(Debug, Default, Serialize)]
pub struct ChunkDiff {
    pub dimension: String,
    #[serde(flatten)]
    pub pos: ChunkPos,
    /// Against a case folder, a chunk has one of these for each case that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) case: Option<Case>,
    pub status: Status,
    /// Those whose bytes differ.
    pub handlers: Vec<HandlerChange>,
    pub sections: Vec<SectionDiff>,
    /// How many values differ in all.
    pub values: u64,
    /// The first of them.
    #[serde(rename = "blocks")]
    pub cells: Vec<CellDiff>,
    /// What differs besides its blocks, where that was compared.
    #[serde(flatten)]
    pub contents: Option<ContentsDiff>,
    /// How many cells went from one id to another.
    #[serde(skip)]
    pub(super) replaced: FxHashMap<[BlockId; 2], u64>,
}

/// How many cells of a section differ, by field.
#[derive(Debug, Serialize)]
pub struct SectionDiff {
    pub y: u8,
    pub status: Status,
    pub ids: u32,
    pub metadata: u32,
    pub block_light: u32,
    pub sky_light: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Field {
    Id,
    Metadata,
    BlockLight,
    SkyLight,
    /// Of the whole column; its `y` is 0.
    Biome,
}

#[derive(Debug, Serialize)]
pub struct CellDiff {
    #[serde(flatten)]
    pub pos: BlockPos,
    pub field: Field,
    pub old: i64,
    pub new: i64,
    /// The block there on each side; empty for a biome.
    pub old_name: String,
    pub new_name: String,
    #[serde(skip)]
    ids: Option<[BlockId; 2]>,
}

impl Status {
    /// `None` for what is on neither side.
    pub(super) fn of<T>(sides: &[Option<T>; 2]) -> Option<Self> {
        match sides {
            [Some(_), Some(_)] => Some(Self::Changed),
            [Some(_), None] => Some(Self::OnlyInA),
            [None, Some(_)] => Some(Self::OnlyInB),
            [None, None] => None,
        }
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Id => "id",
            Self::Metadata => "metadata",
            Self::BlockLight => "block light",
            Self::SkyLight => "sky light",
            Self::Biome => "biome",
        })
    }
}

impl ChunkDiff {
    pub(super) fn new(pos: ChunkPos, status: Status) -> Self {
        Self { pos, status, ..Self::default() }
    }

    pub(super) fn label(&mut self, dimension: &str, [old, new]: [&BlockNames; 2]) {
        self.dimension = dimension.into();
        for cell in &mut self.cells {
            if let Some([a, b]) = cell.ids {
                (cell.old_name, cell.new_name) = (old.label(a).into(), new.label(b).into());
            }
        }
    }

    /// Whether its handlers' bytes are all that is known to differ.
    pub(crate) fn differs_only_in_bytes(&self) -> bool {
        self.status == Status::Changed
            && self.values == 0
            && self.contents.is_none()
            && !self.handlers.is_empty()
    }

    /// For a world on side A and a stream on side B.
    pub(crate) fn summary(&self) -> String {
        if self.status != Status::Changed {
            return "the world has no such chunk".into();
        }
        match self.cells.first() {
            Some(CellDiff { field, old, new, .. }) => {
                let all = words::count(self.values, "difference");
                format!("{field} is {old} in the world and {new} in the stream; {all} in all")
            }
            None => format!("the stream differs in {}", words::list(&self.handlers)),
        }
    }

    /// Notes the value if it differs, and returns how many did: 1 or 0.
    pub(super) fn compare(
        &mut self,
        pos: BlockPos,
        field: Field,
        [old, new]: [i64; 2],
        ids: Option<[BlockId; 2]>,
    ) -> u32 {
        if old == new {
            return 0;
        }
        if self.cells.len() < KEPT_CELLS {
            let (old_name, new_name) = (String::new(), String::new());
            self.cells.push(CellDiff { pos, field, old, new, old_name, new_name, ids });
        }
        if let (Field::Id, Some(ids)) = (field, ids) {
            *self.replaced.entry(ids).or_default() += 1;
        }
        self.values += 1;
        1
    }
}
