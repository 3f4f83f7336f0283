//! `inspect`.

mod chunk;
mod nbt;
mod region;
mod world;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use crate::chunk::{BlockPos, ChunkPos};
use crate::cli::source::DimensionArgs;
use crate::cli::wire::WireArgs;
use crate::cli::{Console, parse};
use crate::finding::Findings;
use crate::jobs::inspect::{inspect_block, inspect_chunk, inspect_region, inspect_worlds};
use crate::store::{PathKind, StorePath, identify};
use crate::world::World;
use nbt::{NbtReport, Subject};

/// Show what a world, a region file, a chunk or a block holds
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt inspect world                          Dimensions, storage layouts and mods
  chunkpkt inspect world/region/r.0.0.mca         A map of the file, and its sectors
  chunkpkt inspect world --chunk -1,4             What is in a chunk, and where its bytes are
  chunkpkt inspect world --block 4,70,4           One block and its tile entity
  chunkpkt inspect world --chunk -1,4 --nbt       The chunk as SNBT, of any game version
  chunkpkt inspect world/level.dat_old            Any file of NBT, gzipped or not")]
pub struct InspectArgs {
    /// A world, a dimension, a region file, or any file of NBT [default: as for `audit`]
    path: Option<PathBuf>,
    /// Look at this chunk, of the overworld unless --dim says otherwise; repeatable
    #[arg(long = "chunk", value_name = "X,Z", value_parser = parse::chunk, allow_hyphen_values = true)]
    chunks: Vec<ChunkPos>,
    /// Look at this block
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true, conflicts_with = "chunks")]
    block: Option<BlockPos>,
    /// Print SNBT: of the chunk, of every chunk in a region file, or of a world's level.dat
    #[arg(long)]
    nbt: bool,
    /// Fold neither long arrays nor long lists
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    dimension: DimensionArgs,
}

impl InspectArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let (fold, workers) = (!self.full, &console.workers);
        let is_whole = self.block.is_none() && self.chunks.is_empty();
        let is_file = match self.path.as_deref().and_then(|path| identify(path).ok()) {
            Some((file, PathKind::Nbt)) if is_whole => {
                return show_nbt(Subject::Files(vec![file]), fold, console);
            }
            None | Some((_, PathKind::Folder | PathKind::LevelDat)) => false,
            Some(_) => true,
        };
        let input = self.dimension.open(self.path.as_slice())?;
        console.keep_clues(input.findings());
        if let Some(pos) = self.block {
            let (info, findings) = inspect_block(input.main_dimension()?, pos, fold)?;
            return console.finish(&info, findings.into_iter().chain(input.findings()).collect());
        }
        if self.nbt {
            let subject = match &self.chunks[..] {
                [] if is_file => Subject::Region(&input),
                [] => {
                    let files: Vec<_> =
                        input.worlds().map(World::level_file).filter(StorePath::is_file).collect();
                    ensure!(
                        !files.is_empty(),
                        "there is no level.dat to show; name a region file, or a chunk with --chunk"
                    );
                    Subject::Files(files)
                }
                chunks => Subject::Chunks(&input, chunks),
            };
            return show_nbt(subject, fold, console);
        }
        if !self.chunks.is_empty() {
            let (dimension, registry) = (input.main_dimension()?, self.profile.for_world(&input)?);
            let (mut infos, mut findings) = (Vec::new(), Findings::new(workers));
            findings.extend(input.findings());
            for &pos in &self.chunks {
                let (info, seen) = inspect_chunk(dimension, pos, &registry)?;
                infos.extend(info);
                findings.extend_once(seen);
            }
            let report = chunk::ChunksReport { infos, fold };
            if report.infos.is_empty() {
                return console.give_up(&report, findings.finish(), super::NOTHING_READABLE);
            }
            return console.finish(&report, findings.finish());
        }
        if is_file {
            let mut info = inspect_region(&input, workers)?;
            let findings = std::mem::take(&mut info.findings);
            return console.finish(&info, findings);
        }
        let mut info = inspect_worlds(&input, workers);
        let findings = std::mem::take(&mut info.findings);
        console.finish(&world::WorldsReport { info, fold }, findings)
    }
}

fn show_nbt(subject: Subject, fold: bool, console: &Console) -> Result<ExitCode> {
    let report = NbtReport { subject, fold };
    console.finish(&report, report.check()?)
}

/// How many rows of a long list to show.
fn most_rows(fold: bool, folded: usize) -> usize {
    if fold { folded } else { usize::MAX }
}
