//! The options that say which chunks to read, and what they lead to.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use super::parse;
use crate::chunk::ChunkPos;
use crate::world::{Input, Selection, find_world};

#[derive(Debug, Args)]
pub struct DimensionArgs {
    /// Only this dimension: 0, -1, nether, DIM7 or a folder's name
    #[arg(long, value_name = "ID|NAME", allow_negative_numbers = true)]
    pub dim: Option<String>,
    /// Send sky light, whatever the dimension
    #[arg(long, overrides_with = "no_sky")]
    sky: bool,
    /// Send no sky light
    #[arg(long)]
    no_sky: bool,
}

impl DimensionArgs {
    pub fn has_sky(&self) -> Option<bool> {
        (self.sky || self.no_sky).then_some(self.sky)
    }

    pub fn selection(&self, chunks: &[ChunkPos]) -> Selection {
        Selection { dimension: self.dim.clone(), has_sky: self.has_sky(), chunks: chunks.to_vec() }
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<Input> {
        open(paths, &self.selection(&[]))
    }
}

#[derive(Debug, Args)]
pub struct ChunkArgs {
    #[command(flatten)]
    pub dimension: DimensionArgs,
    /// Only this chunk, of the overworld unless --dim says otherwise; repeatable
    #[arg(long = "chunk", value_name = "X,Z", value_parser = parse::chunk, allow_hyphen_values = true)]
    pub chunks: Vec<ChunkPos>,
}

impl ChunkArgs {
    pub fn selection(&self) -> Selection {
        self.dimension.selection(&self.chunks)
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<Input> {
        open(paths, &self.selection())
    }
}

/// Opens `paths`, or without any the default world.
pub fn open(paths: &[PathBuf], selection: &Selection) -> Result<Input> {
    let mut input = match paths {
        [] => Input::open(default_world().context(
            "no world was given, and there is none at or above this folder, in ./world or in CHUNKPKT_WORLD",
        )?),
        paths => Input::open_all(paths),
    }?;
    selection.apply(&mut input)?;
    Ok(input)
}

pub fn default_world() -> Option<PathBuf> {
    let from_env = env::var_os("CHUNKPKT_WORLD").filter(|path| !path.is_empty());
    from_env.map(PathBuf::from).or_else(|| find_world(Path::new(".")))
}
