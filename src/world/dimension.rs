//! A dimension: its region files, and whether it has a sky.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use serde::Serialize;

use super::reader::Index;
use super::{ChunkReader, Input, LevelDat, World, sample};
use crate::chunk::{BlockNames, ChunkPos};
use crate::finding::Place;
use crate::region::RegionFile;
use crate::store::StorePath;

/// The region files of one dimension of one world, or some that belong to none.
#[derive(Debug)]
pub struct Dimension {
    pub(crate) name: String,
    pub(crate) kind: DimensionKind,
    pub(crate) world: Option<Arc<World>>,
    /// The folder that holds the files.
    pub(crate) folder: StorePath,
    pub(crate) files: Vec<RegionFile>,
    pub(super) sky: OnceLock<Sky>,
    pub(super) index: OnceLock<Index>,
    /// Shared by all the readers of an input, so that they read very large chunks one at a time.
    pub(crate) large_chunk_lock: Arc<Mutex<()>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DimensionKind {
    Overworld,
    /// `DIM-1`, `DIM7`.
    Numbered(i32),
    /// `MiddleEarth`.
    Named,
    /// Files outside any `region` folder.
    Loose,
}

/// Whether a dimension has a sky, and how that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Sky {
    /// Whether sky light is sent.
    #[serde(rename = "sky")]
    pub has_sky: bool,
    /// Why.
    #[serde(rename = "sky_reason")]
    pub reason: SkyReason,
}

/// How it is known whether a dimension has a sky.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SkyReason {
    /// The overworld has one, and the Nether and the End have none.
    Vanilla,
    /// From a sample of the stored sky light: there is no sky if it is all zero.
    Inferred,
    /// There is no section to judge by, so it changes no payload.
    Unknown,
    /// The caller said so.
    Given,
}

impl Sky {
    pub(crate) const UNKNOWN: Self = Self { has_sky: true, reason: SkyReason::Unknown };
}

impl DimensionKind {
    /// The kind of the dimension in a folder of this name.
    pub fn of_folder(name: &str) -> Self {
        let number = name.to_ascii_uppercase().strip_prefix("DIM").and_then(|it| it.parse().ok());
        number.map_or(Self::Named, Self::Numbered)
    }

    /// The numbered dimension that a path is in, going by its last steps.
    pub fn of_path(path: &Path) -> Option<Self> {
        let mut steps =
            path.iter().rev().take(2).map(|step| Self::of_folder(&step.to_string_lossy()));
        steps.find(|&kind| kind != Self::Named)
    }

    /// The kind that a user means by an id, a usual name or a folder name.
    pub fn of_request(request: &str) -> Self {
        match request.to_lowercase().as_str() {
            "overworld" | "0" | "dim0" => Self::Overworld,
            "nether" | "the_nether" => Self::Numbered(-1),
            "end" | "the_end" => Self::Numbered(1),
            other => other.parse().map_or_else(|_| Self::of_folder(other), Self::Numbered),
        }
    }

    pub fn vanilla_sky(&self) -> Option<Sky> {
        let has_sky = match self {
            Self::Overworld => true,
            Self::Numbered(-1 | 1) => false,
            _ => return None,
        };
        Some(Sky { has_sky, reason: SkyReason::Vanilla })
    }
}

impl Dimension {
    /// `overworld`, or its folder's name; the world's name comes first where two would be the same.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has a sky. For a modded dimension, the first call reads a sample of its chunks.
    pub fn sky(&self) -> Sky {
        *self.sky.get_or_init(|| self.kind.vanilla_sky().unwrap_or_else(|| sample::infer_sky(self)))
    }

    /// The paths of its region files. In a zip, each is the zip's path and then the member's.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.location.path())
    }

    /// Reads the block names from its world's `level.dat`; vanilla names only if that has none.
    pub fn block_names(&self) -> BlockNames {
        self.level().block_names().clone()
    }

    /// A reader for single chunks. Make one for each thread.
    pub fn reader(&self) -> ChunkReader<'_> {
        ChunkReader::new(self)
    }

    pub(crate) fn world(&self) -> Option<&World> {
        self.world.as_deref()
    }

    pub(crate) fn is_in(&self, world: &World) -> bool {
        self.world().is_some_and(|own| own.folder.path() == world.folder.path())
    }

    /// Whether it has all the region files of its folder, and not only some that were named.
    pub(crate) fn has_all_files(&self, input: &Input) -> bool {
        !self.is_loose() && !self.files().any(|file| input.paths().iter().any(|it| it == file))
    }

    pub(crate) fn level(&self) -> Arc<LevelDat> {
        self.world().map(World::level).unwrap_or_default()
    }

    pub(crate) fn is_loose(&self) -> bool {
        self.kind == DimensionKind::Loose
    }

    /// The number that players' files and packets know it by, where its folder's name tells.
    pub(crate) fn id(&self) -> Option<i32> {
        match self.kind {
            DimensionKind::Overworld => Some(0),
            DimensionKind::Numbered(id) => Some(id),
            // As in `DIM_MYST5` and `PERSONAL_DIM_180`.
            DimensionKind::Named if self.name.contains("DIM") => {
                let prefix = self.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
                self.name[prefix.len()..].parse().ok()
            }
            DimensionKind::Named | DimensionKind::Loose => None,
        }
    }

    pub(crate) fn place(&self, chunk: Option<ChunkPos>) -> Place {
        Place { dimension: Some(self.name.clone()), chunk, ..Place::default() }
    }
}
