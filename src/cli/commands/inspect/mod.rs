//! `inspect`.

mod chunk;
mod nbt;
mod player;
mod region;
mod world;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::capture::{Stream, StreamOptions};
use crate::chunk::{BlockPos, ChunkPos};
use crate::cli::lost_player::refuse_if_only_in_a_backup;
use crate::cli::shell::quoted_path;
use crate::cli::source::SelectionArgs;
use crate::cli::wire::WireArgs;
use crate::cli::{Console, parse};
use crate::finding::{Finding, Findings};
use crate::jobs::backups::Backups;
use crate::jobs::inspect::{
    inspect_block, inspect_chunk, inspect_player, inspect_region, inspect_worlds,
};
use crate::store::{PathKind, StorePath, identify};
use crate::support::words::Grouped;
use crate::world::{Input, Selection, World};
use nbt::{NbtReport, NbtSource};
use player::PlayerReport;

/// The most chunks of an area that are described at once. All are held in memory.
const MOST_CHUNKS: usize = 1024;

/// Show what a world, a region file, a chunk, a block or a player holds
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt inspect world                          Dimensions, storage layouts and mods
  chunkpkt inspect world/region/r.0.0.mca         A map of the file, and its sectors
  chunkpkt inspect world --chunk -1,4             What is in a chunk, and where its bytes are
  chunkpkt inspect world --block 4,70,4           One block and its tile entity
  chunkpkt inspect world --chunk -1,4 --nbt       The chunk as SNBT, of any game version
  chunkpkt inspect world --player Al --from old   What a player has, and what they have lost
  chunkpkt inspect world/level.dat_old            Any file of NBT, gzipped or not")]
pub struct InspectArgs {
    /// A world, a dimension, a region file, or any file of NBT [default: the nearest world]
    path: Option<PathBuf>,
    /// Show this block and its tile entity
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, allow_hyphen_values = true)]
    #[arg(conflicts_with = "chunks")]
    block: Option<BlockPos>,
    /// List the items that this player has
    #[arg(long, value_name = "NAME|UUID", conflicts_with_all = ["block", "chunks", "nbt", "dim"])]
    player: Option<String>,
    /// With --player: what could each backup give back? A world, a zip, or a folder of them;
    /// repeatable
    #[arg(long = "from", value_name = "BACKUP", requires = "player")]
    backups: Vec<PathBuf>,
    /// Print the NBT as text: of a chunk, of every chunk in a region file, or of level.dat
    #[arg(long)]
    nbt: bool,
    /// Show long arrays and lists in full
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

impl InspectArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        if let Some(player) = &self.player {
            return self.show_player(player, console);
        }
        let (fold, workers) = (!self.full, &console.workers);
        let selection = self.chunks.selection();
        let is_whole = self.block.is_none() && selection.chunk_set().is_none();
        let is_file = match self.path.as_deref().and_then(|path| identify(path).ok()) {
            Some((file, PathKind::Nbt)) if is_whole => {
                return show_nbt(NbtSource::Files(vec![file]), fold, Vec::new(), console);
            }
            Some((file, PathKind::Other)) if holds_packets(file.path()) => bail!(
                "{file} holds packets as they are sent, and is no part of a world; \
                 `chunkpkt decode {}` reads it",
                quoted_path(file.path())
            ),
            None | Some((_, PathKind::Folder | PathKind::LevelDat)) => false,
            Some(_) => true,
        };
        let input = self.chunks.dimension.open(self.path.as_slice())?;
        console.keep_findings_for_error(input.findings());
        if let Some(pos) = self.block {
            let (info, findings) = inspect_block(input.main_dimension()?, pos, fold)?;
            return console.finish(&info, findings.into_iter().chain(input.findings()).collect());
        }
        let (chunks, of_files) = chunks_to_show(&selection, &input)?;
        if self.nbt {
            let source = match &chunks[..] {
                [] if is_file => NbtSource::Region(&input),
                [] => {
                    let files: Vec<_> =
                        input.worlds().map(World::level_file).filter(StorePath::is_file).collect();
                    ensure!(
                        !files.is_empty(),
                        "there is no level.dat to show; name a region file, or use --chunk"
                    );
                    NbtSource::Files(files)
                }
                chunks => NbtSource::Chunks(&input, chunks),
            };
            return show_nbt(source, fold, of_files, console);
        }
        if !chunks.is_empty() {
            let (dimension, registry) = (input.main_dimension()?, self.profile.for_world(&input)?);
            let (mut infos, mut findings) = (Vec::new(), Findings::new(workers));
            findings.extend(input.findings().chain(of_files));
            for &pos in &chunks {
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

    fn show_player(&self, wanted: &str, console: &Console) -> Result<ExitCode> {
        let input = self.chunks.dimension.open(self.path.as_slice())?;
        refuse_if_only_in_a_backup(wanted, &input, &self.backups)?;
        let mut info = inspect_player(&input, wanted, &Backups::open(&self.backups, &input)?)?;
        let findings = std::mem::take(&mut info.findings);
        let path = input.paths().first().map(PathBuf::as_path);
        let report = PlayerReport::new(info, path, &self.backups, !self.full);
        if report.is_unreadable() {
            return console.give_up(&report, findings, "that player's file cannot be read");
        }
        console.finish(&report, findings)
    }
}

/// The chunks that were named, and then those that are stored in the areas that were given. With
/// them comes a finding for each region file of those areas that cannot be opened.
fn chunks_to_show(selection: &Selection, input: &Input) -> Result<(Vec<ChunkPos>, Vec<Finding>)> {
    let (mut chunks, mut findings) = (selection.chunks.clone(), Vec::new());
    let Some(set) = selection.chunk_set().filter(|set| !set.areas.is_empty()) else {
        return Ok((chunks, findings));
    };
    let dimension = input.main_dimension()?;
    let is_in_area = |path: &Path| {
        let file = dimension.files.iter().find(|file| file.location.path() == path);
        file.and_then(|file| file.pos).is_none_or(|region| set.touches(region))
    };
    for stored in dimension.chunks() {
        match stored {
            Ok(pos) if set.contains(&pos) && !set.named.contains(&pos) => chunks.push(pos),
            Err(error) if is_in_area(error.file()) => {
                findings.push(error.finding(Some(dimension.name())));
            }
            _ => {}
        }
        ensure!(
            chunks.len() <= MOST_CHUNKS,
            "that area has more than the limit of {} chunks for `inspect`; give a smaller one",
            Grouped(MOST_CHUNKS)
        );
    }
    if chunks.is_empty() {
        match findings.first().and_then(|finding| finding.places.first()) {
            Some(place) => bail!("{place}"),
            None => bail!("none of {set} is stored in {}", dimension.name()),
        }
    }
    Ok((chunks, findings))
}

/// Whether a file starts with a chunk packet, as those of `encode -o` do.
fn holds_packets(path: &Path) -> bool {
    let Ok(stream) = Stream::open(path, &StreamOptions::default()) else { return false };
    let first = stream.frames(0).next();
    stream.capture.is_none() && matches!(first, Some(Ok(packet)) if packet.kind().is_some())
}

fn show_nbt(
    source: NbtSource,
    fold: bool,
    mut findings: Vec<Finding>,
    console: &Console,
) -> Result<ExitCode> {
    let report = NbtReport { source, fold };
    findings.extend(report.check()?);
    console.finish(&report, findings)
}

/// How many rows of a long list to show.
fn most_rows(fold: bool, folded: usize) -> usize {
    if fold { folded } else { usize::MAX }
}
