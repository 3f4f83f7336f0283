//! The options that say which chunks to read, and opening the input that they describe.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{ArgGroup, Args};

use super::parse;
use super::shell::{quoted, quoted_path};
use crate::capture::{MAGIC_BYTES, is_capture};
use crate::chunk::ChunkPos;
use crate::store::{PathKind, identify};
use crate::world::{ChunkArea, ChunkSet, Input, Selection, find_world};

#[derive(Debug, Args)]
pub struct DimensionArgs {
    /// Only this dimension: 0, -1, nether, DIM7 or a folder's name
    #[arg(long, value_name = "ID|NAME", allow_negative_numbers = true)]
    pub dim: Option<String>,
    /// Treat every dimension as having a sky, and so sky light
    #[arg(long, overrides_with = "no_sky")]
    sky: bool,
    /// Treat every dimension as having no sky
    #[arg(long)]
    no_sky: bool,
}

impl DimensionArgs {
    pub fn has_sky(&self) -> Option<bool> {
        if self.sky || self.no_sky { Some(self.sky) } else { None }
    }

    /// Every chunk of the dimensions that were asked for.
    pub fn all_chunks(&self) -> Selection {
        Selection { dimension: self.dim.clone(), has_sky: self.has_sky(), ..Selection::default() }
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<Input> {
        open(paths, &self.all_chunks())
    }
}

// Other options refer to `--chunk` and `--chunks` together by the id `chunks`.
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("chunks").args(["chunk", "chunk_files"]).multiple(true))]
pub struct SelectionArgs {
    #[command(flatten)]
    pub dimension: DimensionArgs,
    /// Only this chunk, or the rectangle X,Z..X,Z; repeatable
    ///
    /// Chunk coordinates are block coordinates divided by 16. A rectangle includes both corners.
    /// The chunks are those of the overworld, unless --dim names another dimension.
    #[arg(long, value_name = "X,Z", value_parser = chunk_or_rectangle, allow_hyphen_values = true)]
    chunk: Vec<ChunkOrRectangle>,
    /// Only the chunks in this selection file from MCA Selector; repeatable
    ///
    /// The file names no dimension: its chunks are those of the overworld, unless --dim names
    /// another.
    #[arg(long = "chunks", value_name = "FILE")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| ChunkArea::from_file(&path)))]
    chunk_files: Vec<ChunkArea>,
}

#[derive(Clone, Debug)]
enum ChunkOrRectangle {
    Chunk(ChunkPos),
    Rectangle(ChunkArea),
}

fn chunk_or_rectangle(text: &str) -> Result<ChunkOrRectangle, String> {
    Ok(match text.split_once("..") {
        Some((a, b)) => {
            ChunkOrRectangle::Rectangle(ChunkArea::between(parse::chunk(a)?, parse::chunk(b)?))
        }
        None => ChunkOrRectangle::Chunk(parse::chunk(text)?),
    })
}

impl SelectionArgs {
    pub fn selection(&self) -> Selection {
        let mut selection = self.dimension.all_chunks();
        for given in &self.chunk {
            match given {
                ChunkOrRectangle::Chunk(pos) => selection.chunks.push(*pos),
                ChunkOrRectangle::Rectangle(area) => selection.areas.push(area.clone()),
            }
        }
        selection.areas.extend(self.chunk_files.iter().cloned());
        selection
    }

    /// `None` if neither option was given. An empty selection file gives a set with no chunks.
    pub fn chunk_set(&self) -> Option<ChunkSet> {
        self.selection().chunk_set()
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<Input> {
        open(paths, &self.selection())
    }
}

/// Opens `paths`, or the default world if there are none. In that world, the dimension whose folder
/// this runs in takes the place of the overworld as the default.
pub fn open(paths: &[PathBuf], selection: &Selection) -> Result<Input> {
    let mut input = if paths.is_empty() {
        let world = default_world().context(
            "no world was given, and there is none at or above this folder, in ./world or in \
             CHUNKPKT_WORLD",
        )?;
        let mut input = Input::open(world)?;
        input.prefer_dimension_around(Path::new("."));
        input
    } else {
        for path in paths {
            refuse_capture(path)?;
        }
        Input::open_all(paths)?
    };
    selection.apply(&mut input)?;
    Ok(input)
}

/// A region file may have any name, so a capture would be taken for a badly damaged one.
fn refuse_capture(path: &Path) -> Result<()> {
    // What else is wrong with the path is reported when it is opened.
    let Ok((file, PathKind::Other)) = identify(path) else { return Ok(()) };
    let mut head = [0; MAGIC_BYTES];
    let is_read = file.open().and_then(|opened| opened.fill(0, &mut head)).is_ok();
    if is_read && is_capture(&head) {
        let first = if file.path().is_file() { "" } else { "unpack it, and " };
        let name = if first.is_empty() { quoted_path(path) } else { quoted(&file.name()) };
        bail!(
            "{file} is a network capture, and no part of a world; {first}`chunkpkt decode {name}` \
             reads it"
        );
    }
    Ok(())
}

pub fn default_world() -> Option<PathBuf> {
    let from_env = env::var_os("CHUNKPKT_WORLD").filter(|path| !path.is_empty());
    from_env.map(PathBuf::from).or_else(|| find_world(Path::new(".")))
}
