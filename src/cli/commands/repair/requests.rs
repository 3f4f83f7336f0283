//! The options of `repair` that ask for a change, and the requests that they stand for.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{ArgGroup, Args};

use crate::chunk::{BlockPos, EditError};
use crate::cli::parse;
use crate::finding::{EntityKey, PlayerRequest, Request};
use crate::support::Pattern;
use crate::world::Input;

const DAMAGE: &str = "Damage that the world's own data cannot mend";
const ONE_THING: &str = "Removing one thing";
const CHUNKS: &str = "For the chunks that --chunk and --chunks select";
const PLAYER: &str = "For one player";

#[derive(Debug, Args)]
#[command(
    group = ArgGroup::new("for_chunks").multiple(true).requires("chunks"),
    group = ArgGroup::new("for_player").multiple(true).requires("player")
)]
pub struct RequestArgs {
    /// Take sound copies from a world, a zip, or a folder of backups; repeatable
    #[arg(long = "from", value_name = "BACKUP", help_heading = DAMAGE)]
    pub backups: Vec<PathBuf>,
    /// Keep what can be read of a chunk that has no sound copy
    #[arg(long, help_heading = DAMAGE)]
    salvage: bool,
    /// Give up the chunks and the ids that nothing else mends
    ///
    /// The game generates those chunks anew, and Forge gives out new ids.
    #[arg(long, help_heading = DAMAGE)]
    drop_lost: bool,
    /// Move a misplaced chunk to its slot, if the slot's own chunk has no copy
    #[arg(long, help_heading = DAMAGE)]
    relocate: bool,
    /// Bring back the intact chunks that a header no longer lists
    #[arg(long, help_heading = DAMAGE)]
    recover_unlisted: bool,
    /// Take the id map from another level.dat, and keep the rest
    #[arg(long, value_name = "FILE", help_heading = DAMAGE)]
    ids_from: Option<PathBuf>,

    /// Turn this block to air, and remove its tile entity; repeatable
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, help_heading = ONE_THING)]
    #[arg(allow_hyphen_values = true)]
    remove_block: Vec<BlockPos>,
    /// Remove this entity, or the nearest one within a block; repeatable
    ///
    /// It is looked for in the whole dimension, or in the selected chunks if there are any. Of
    /// two entities with one UUID, UUID@X,Y,Z picks the nearer.
    #[arg(long, value_name = "UUID|X,Y,Z", value_parser = entity, help_heading = ONE_THING)]
    #[arg(allow_hyphen_values = true)]
    remove_entity: Vec<EntityKey>,
    /// Remove one item stack from a block, such as a chest; repeatable
    ///
    /// PATH is the tag path that `find item` and `doctor` print, such as 'Items[0]'.
    #[arg(long, num_args = 2, value_names = ["X,Y,Z", "PATH"], help_heading = ONE_THING)]
    #[arg(allow_hyphen_values = true)]
    remove_block_item: Vec<String>,
    /// Remove one item stack from an entity, such as a mob or a minecart; repeatable
    #[arg(long, num_args = 2, value_names = ["UUID|X,Y,Z", "PATH"], help_heading = ONE_THING)]
    #[arg(allow_hyphen_values = true)]
    remove_entity_item: Vec<String>,

    /// Remove the entities whose id fits this pattern; repeatable
    #[arg(long, value_name = "PATTERN", group = "for_chunks", help_heading = CHUNKS)]
    remove_entities: Vec<Pattern>,
    /// Clear the pending block updates
    #[arg(long, group = "for_chunks", help_heading = CHUNKS)]
    clear_ticks: bool,
    /// Take the chunks, or the --player, from the backups, whatever their state
    #[arg(long, requires = "backups", help_heading = CHUNKS)]
    restore: bool,
    /// Delete the chunks, so that the game generates them anew
    #[arg(long, group = "for_chunks", help_heading = CHUNKS)]
    #[arg(conflicts_with_all = ["restore", "remove_entities", "clear_ticks"])]
    delete: bool,

    /// The player that the options below, or --restore, apply to
    #[arg(long, value_name = "NAME|UUID", help_heading = PLAYER)]
    player: Option<String>,
    /// Move them to the world's spawn point
    #[arg(long, group = "for_player", conflicts_with = "move_to", help_heading = PLAYER)]
    to_spawn: bool,
    /// Move them to this block, in the overworld or in --dim
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, help_heading = PLAYER)]
    #[arg(group = "for_player", allow_hyphen_values = true)]
    move_to: Option<BlockPos>,
    /// Take one item stack from them, by the tag path that `find item` prints; repeatable
    #[arg(long, value_name = "PATH", group = "for_player", help_heading = PLAYER)]
    remove_item: Vec<String>,
}

impl RequestArgs {
    /// `input` has been narrowed to one dimension if `has_dim`.
    pub fn requests(&self, input: &Input, has_dim: bool, has_chunks: bool) -> Result<Vec<Request>> {
        let mut requests = Vec::new();
        for (is_given, request) in [
            (self.salvage, Request::Salvage),
            (self.drop_lost, Request::DropLost),
            (self.relocate, Request::Relocate),
            (self.recover_unlisted, Request::RecoverUnlisted),
            (self.clear_ticks, Request::ClearPendingTicks),
            (self.restore && self.player.is_none(), Request::RestoreChunks),
            (self.delete, Request::DeleteChunks),
        ] {
            if is_given {
                requests.push(request);
            }
        }
        requests.extend(self.ids_from.clone().map(Request::IdsFrom));
        requests.extend(self.remove_block.iter().copied().map(Request::RemoveBlock));
        requests.extend(self.remove_entity.iter().copied().map(Request::RemoveEntity));
        requests.extend(self.remove_entities.iter().cloned().map(Request::RemoveMatchingEntities));
        for [pos, path] in self.remove_block_item.as_chunks().0 {
            let pos =
                parse::block(pos).map_err(|cause| anyhow!("--remove-block-item {pos}: {cause}"))?;
            requests.push(Request::RemoveBlockItem(pos, path.clone()));
        }
        for [key, path] in self.remove_entity_item.as_chunks().0 {
            let key =
                entity(key).map_err(|cause| anyhow!("--remove-entity-item {key}: {cause}"))?;
            requests.push(Request::RemoveEntityItem(key, path.clone()));
        }
        if let Some(player) = &self.player {
            ensure!(
                !(self.restore && has_chunks),
                "--restore is either for a --player or for chunks; run the two one after the other"
            );
            let for_player = self.player_requests(input, has_dim)?.into_iter();
            requests.extend(for_player.map(|request| Request::Player(player.clone(), request)));
        } else {
            ensure!(!self.restore || has_chunks, "--restore needs --chunk, --chunks or --player");
        }
        let names_an_entity = !self.remove_entity.is_empty() || !self.remove_entity_item.is_empty();
        ensure!(
            !has_chunks || names_an_entity || requests.iter().any(Request::is_for_selected_chunks),
            "--chunk and --chunks select the chunks for --remove-entities, --clear-ticks, \
             --restore, --delete or --remove-entity; damage is mended everywhere without them"
        );
        Ok(requests)
    }

    fn player_requests(&self, input: &Input, has_dim: bool) -> Result<Vec<PlayerRequest>> {
        let mut requests =
            Vec::from_iter(self.remove_item.iter().cloned().map(PlayerRequest::RemoveItem));
        if self.restore {
            requests.push(PlayerRequest::Restore);
        }
        if self.to_spawn {
            requests.push(PlayerRequest::ToSpawn);
        }
        if let Some(pos) = self.move_to {
            ensure!(pos.y >= 0, EditError::OutsideWorld(pos.y));
            let dimension_id = if has_dim { input.main_dimension()?.id() } else { Some(0) };
            let dimension_id = dimension_id.context(
                "the name of that dimension's folder does not tell its number, which a player's \
                 file needs",
            )?;
            requests.push(PlayerRequest::MoveTo { dimension_id, pos });
        }
        ensure!(
            !requests.is_empty(),
            "--player needs --to-spawn, --move-to, --remove-item or --restore"
        );
        Ok(requests)
    }
}

/// `UUID`, `X,Y,Z`, or `UUID@X,Y,Z`.
fn entity(text: &str) -> Result<EntityKey, String> {
    let uuid = |text: &str| {
        let digits = text.trim().replace('-', "");
        if digits.len() == 32 { u128::from_str_radix(&digits, 16).ok() } else { None }
    };
    let position = |text: &str| {
        let axes = <[f64; 3]>::try_from(parse::numbers(text)?).ok();
        axes.filter(|axes| axes.iter().all(|axis| axis.is_finite()))
    };
    let key = match text.split_once('@') {
        Some((id, near)) => {
            uuid(id).zip(position(near)).map(|(id, near)| EntityKey::Uuid(id, Some(near)))
        }
        None => {
            uuid(text).map(|id| EntityKey::Uuid(id, None)).or(position(text).map(EntityKey::Near))
        }
    };
    key.ok_or("expected a UUID, X,Y,Z in numbers, or UUID@X,Y,Z".into())
}
