//! A `repair` command as it is typed, made from the options that `repair` takes.

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use super::shell::{option, quoted, quoted_path};
use crate::chunk::BlockPos;
use crate::finding::{PlayerRequest, Request};
use crate::jobs::repair::RepairOptions;
use crate::support::disk::is_inside;
use crate::world::{ChunkArea, Input, Sky, SkyReason};

/// Stands in a command for a path that only the user knows.
pub const BACKUP: &str = "BACKUP";

/// Displays the command that prints a plan.
pub struct RepairCommand<'a> {
    /// `None` for the default world.
    pub path: Option<&'a Path>,
    /// As `--dim` takes it.
    pub dimension: Option<&'a str>,
    pub has_sky: Option<bool>,
    pub options: &'a RepairOptions,
}

impl Display for RepairCommand<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let RepairOptions { backups, allowed, requests, chunks, cells, .. } = self.options;
        let mut words = vec![String::from("chunkpkt repair")];
        words.extend(self.path.map(quoted_path));
        words.extend(self.dimension.map(|name| option("--dim", name)));
        words.extend(self.has_sky.map(|sky| if sky { "--sky" } else { "--no-sky" }.into()));
        words.extend(backups.iter().map(|path| format!("--from {}", quoted_path(path))));
        for (is_allowed, word) in [
            (allowed.salvage, "--salvage"),
            (allowed.relocate, "--relocate"),
            (allowed.drop_lost, "--drop-lost"),
        ] {
            if is_allowed {
                words.push(word.into());
            }
        }
        words.extend(requests.iter().find_map(|request| match request {
            Request::Player(name, _) => Some(option("--player", name)),
            _ => None,
        }));
        words.extend(requests.iter().map(option_for));
        words.extend(cells.map(|cells| option("--box", &cells.to_string())));
        if let Some(chunks) = chunks {
            words.extend(chunks.named.iter().map(|pos| option("--chunk", &pos.to_string())));
            words.extend(chunks.areas.iter().map(|area| match area {
                ChunkArea::Rectangle { min, max } => option("--chunk", &format!("{min}..{max}")),
                ChunkArea::List(_) => {
                    format!("--chunks {}", quoted_path(area.file().unwrap_or(Path::new("FILE"))))
                }
            }));
        }
        f.write_str(&words.join(" "))
    }
}

/// The command that plans one request for a player.
pub fn command_for_player(
    path: Option<&Path>,
    player: &str,
    request: PlayerRequest,
    backups: &[PathBuf],
) -> String {
    let requests = vec![Request::Player(player.into(), request)];
    let options = &RepairOptions { backups: backups.into(), requests, ..RepairOptions::default() };
    RepairCommand { path, dimension: None, has_sky: None, options }.to_string()
}

/// Whether `input` has a sky, if the user has said so.
pub fn given_sky(input: &Input) -> Option<bool> {
    match input.dimensions().first()?.sky() {
        Sky { has_sky, reason: SkyReason::Given } => Some(has_sky),
        _ => None,
    }
}

/// A request as it is typed. One for a player needs `--player` too.
pub fn option_for(request: &Request) -> String {
    let block = |BlockPos { x, y, z }: &BlockPos| format!("{x},{y},{z}");
    let with_path = |option: String, path: &str| format!("{option} {}", quoted(path));
    match request {
        Request::RecoverUnlisted => "--recover-unlisted".into(),
        Request::RestoreLost => "--restore-lost".into(),
        Request::IdsFrom(file) => format!("--ids-from {}", quoted_path(file)),
        Request::RemoveBlock(pos) => option("--remove-block", &block(pos)),
        Request::RemoveBlocks(pattern) => option("--remove-blocks", pattern.text()),
        Request::RemoveBlockItem(pos, path) => {
            with_path(option("--remove-block-item", &block(pos)), path)
        }
        Request::RemoveEntity(key) => option("--remove-entity", &key.to_string()),
        Request::RemoveEntityItem(key, path) => {
            with_path(option("--remove-entity-item", &key.to_string()), path)
        }
        Request::RemoveFileItem(file, path) => {
            with_path(format!("--remove-file-item {}", quoted(file)), path)
        }
        Request::RemoveMatchingEntities(pattern) => option("--remove-entities", pattern.text()),
        Request::ClearPendingTicks => "--clear-ticks".into(),
        Request::RestoreChunks | Request::RestoreCells => "--restore".into(),
        Request::DeleteChunks => "--delete".into(),
        Request::Player(_, request) => match request {
            PlayerRequest::ToSpawn => "--to-spawn".into(),
            PlayerRequest::MoveTo { pos, .. } => option("--move-to", &block(pos)),
            PlayerRequest::RemoveItem(path) => option("--remove-item", path),
            PlayerRequest::ClearEffects => "--clear-effects".into(),
            PlayerRequest::RestoreItems => "--restore-items".into(),
            PlayerRequest::Restore => "--restore".into(),
        },
    }
}

/// A name for a patch that is not taken, and is outside every input.
pub fn patch_folder(input: &Input, backups: &[PathBuf]) -> PathBuf {
    let inputs = || input.folders().chain(backups.iter().map(PathBuf::as_path));
    let mut above = PathBuf::new();
    for _ in 0..8 {
        let names = (1..100).map(|n| if n == 1 { "patch".into() } else { format!("patch-{n}") });
        let free = names.map(|name: String| above.join(name)).find(|path| !path.exists());
        match free {
            Some(path) if !inputs().any(|folder| is_inside(&path, folder)) => return path,
            _ => above.push(".."),
        }
    }
    "patch".into()
}
