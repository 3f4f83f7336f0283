//! The options of `repair` that allow a loss or ask for a change, and what they stand for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{ArgGroup, Args};
use uuid::Uuid;

use crate::chunk::{BlockBox, BlockPos, EditError};
use crate::cli::lost_player::refuse_if_only_in_a_backup;
use crate::cli::parse;
use crate::cli::repair_command::BACKUP;
use crate::cli::source::SelectionArgs;
use crate::finding::{EntityKey, PlayerRequest, Request};
use crate::jobs::repair::{Allowed, RepairOptions};
use crate::support::Pattern;
use crate::support::words::list;
use crate::world::{Input, PlayerLookupError, file_stem};

const BRINGING_BACK: &str = "Bringing back what is damaged or gone";
const LEAVE: &str = "Where no sound copy is left, in order of least loss";
const ONE_THING: &str = "Removing one thing";
const AREA: &str = "Changing an area, which --chunk, --chunks or --box selects";
const PLAYER: &str = "Changing one player";

#[derive(Debug, Args)]
#[command(
    group = ArgGroup::new("for_chunks").multiple(true).requires("chunks"),
    group = ArgGroup::new("for_player").multiple(true).requires("player")
)]
pub struct RequestArgs {
    /// Mend damage with copies from a world, a zip, or a folder of backups; repeatable
    #[arg(long = "from", value_name = "BACKUP", help_heading = BRINGING_BACK)]
    backups: Vec<PathBuf>,
    /// Also take from the backups what the world no longer has: chunks, players, its level.dat
    ///
    /// A region file that has lost no visited chunk counts as pruned, and stays as it is.
    #[arg(long, requires = "backups", help_heading = BRINGING_BACK)]
    restore_lost: bool,
    /// List again the chunks that still lie in a region file, without any backup
    #[arg(long, help_heading = BRINGING_BACK)]
    recover_unlisted: bool,
    /// Take the id map from another level.dat, and keep the rest
    #[arg(long, value_name = "FILE", help_heading = BRINGING_BACK)]
    ids_from: Option<PathBuf>,

    /// Keep what can be read of a damaged chunk
    #[arg(long, help_heading = LEAVE)]
    salvage: bool,
    /// Move a misplaced chunk to the slot that it lies in
    #[arg(long, help_heading = LEAVE)]
    relocate: bool,
    /// Give up the chunks and the ids that nothing else mends
    ///
    /// The game generates those chunks anew, and Forge gives out new ids.
    #[arg(long, help_heading = LEAVE)]
    drop_lost: bool,

    /// Turn the one block at this place to air, and remove its tile entity; repeatable
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::block, help_heading = ONE_THING)]
    #[arg(allow_hyphen_values = true)]
    remove_block: Vec<BlockPos>,
    /// Remove the one entity with this UUID, or the nearest within a block; repeatable
    ///
    /// It is looked for in the whole dimension, or in the selected chunks if there are any. Of
    /// two entities with one UUID, UUID@X,Y,Z picks the nearer.
    #[arg(long, value_name = "UUID|X,Y,Z", value_parser = entity, help_heading = ONE_THING)]
    #[arg(allow_hyphen_values = true)]
    remove_entity: Vec<EntityKey>,
    /// Remove one item stack from a block, such as a chest; repeatable
    ///
    /// PATH is the tag path that `find item` and `doctor` print, such as Items[0].
    #[arg(long, num_args = 2, value_names = ["X,Y,Z", "PATH"], help_heading = ONE_THING)]
    #[arg(allow_hyphen_values = true)]
    remove_block_item: Vec<String>,
    /// Remove one item stack from an entity, such as a mob or a minecart; repeatable
    #[arg(long, num_args = 2, value_names = ["UUID|X,Y,Z", "PATH"], help_heading = ONE_THING)]
    #[arg(allow_hyphen_values = true)]
    remove_entity_item: Vec<String>,
    /// Remove one item stack from a mod's file below the world, such as a backpack; repeatable
    #[arg(long, num_args = 2, value_names = ["FILE", "PATH"], help_heading = ONE_THING)]
    #[arg(allow_hyphen_values = true)]
    remove_file_item: Vec<String>,

    /// Only these blocks, corners included, for --restore and --remove-blocks
    #[arg(long = "box", value_name = "X,Y,Z..X,Y,Z", value_parser = block_box, help_heading = AREA)]
    #[arg(allow_hyphen_values = true, conflicts_with = "chunks")]
    cells: Option<BlockBox>,
    /// Roll the area, or the whole --player, back to the newest backup, damaged or not
    #[arg(long, requires = "backups", help_heading = AREA)]
    restore: bool,
    /// Turn every block whose name fits this pattern to air; repeatable
    #[arg(long, visible_alias = "remove-matching-blocks", value_name = "PATTERN")]
    #[arg(help_heading = AREA)]
    remove_blocks: Vec<Pattern>,
    /// Remove every entity whose id fits this pattern; repeatable
    #[arg(long, visible_alias = "remove-matching-entities", value_name = "PATTERN")]
    #[arg(group = "for_chunks", help_heading = AREA)]
    remove_entities: Vec<Pattern>,
    /// Clear the pending block updates
    #[arg(long, group = "for_chunks", help_heading = AREA)]
    clear_ticks: bool,
    /// Delete the chunks, so that the game generates them anew
    #[arg(long, group = "for_chunks", help_heading = AREA)]
    #[arg(conflicts_with_all = ["restore", "remove_blocks", "remove_entities", "clear_ticks"])]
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
    /// Give back only the stacks that they had in a backup and lack now; nothing is rolled back
    ///
    /// They come from the newest backup that has any. `inspect --player` shows what each has.
    #[arg(long, group = "for_player", requires = "backups", help_heading = PLAYER)]
    #[arg(conflicts_with_all = ["restore", "remove_item"])]
    restore_items: bool,
    /// Remove their potion effects
    #[arg(long, group = "for_player", help_heading = PLAYER)]
    clear_effects: bool,
}

impl RequestArgs {
    /// `input` has been narrowed to the dimension that `selection` names, if it names one.
    pub fn options(&self, input: &Input, selection: &SelectionArgs) -> Result<RepairOptions> {
        ensure!(
            self.backups.iter().all(|path| path != Path::new(BACKUP) || path.exists()),
            "put the path of a backup in place of {BACKUP}: a world, a zip, or a folder of them. If \
             you have none, leave --from out to see what else can be done"
        );
        let has_dim = selection.dimension.dim.is_some();
        let Self { salvage, relocate, drop_lost, cells, .. } = *self;
        let options = RepairOptions {
            backups: self.backups.clone(),
            allowed: Allowed { salvage, relocate, drop_lost },
            requests: self.requests(input, has_dim)?,
            dimension: None,
            chunks: selection.chunk_set(),
            cells,
        };
        self.check_area(&options)?;
        let dimensions = input.dimensions().iter().filter(|dimension| !dimension.files.is_empty());
        let has_file = options.chunks.as_ref().is_some_and(|set| set.files().next().is_some());
        ensure!(
            !(self.delete && has_file) || has_dim || dimensions.clone().count() < 2,
            "a selection file does not say which dimension it is for, so --delete needs --dim; \
             this world has {}",
            list(dimensions.map(|dimension| dimension.name()))
        );
        Ok(options)
    }

    /// Every request for an area needs one, and an area needs such a request.
    fn check_area(&self, options: &RepairOptions) -> Result<()> {
        let has_area = options.chunks.is_some() || options.cells.is_some();
        let is_for_area = options.requests.iter().any(Request::is_for_selected_chunks);
        let names_an_entity = !self.remove_entity.is_empty() || !self.remove_entity_item.is_empty();
        ensure!(
            !(self.restore && self.player.is_some() && has_area),
            "--restore is either for a --player or for an area; run the two one after the other"
        );
        ensure!(
            has_area || self.remove_blocks.is_empty(),
            "--remove-blocks needs --box, --chunk or --chunks"
        );
        ensure!(has_area || !is_for_area, "--restore needs --box, --chunk, --chunks or --player");
        if let Some(cells) = options.cells {
            ensure!(is_for_area, "--box selects the blocks for --restore or --remove-blocks");
            let [low, high] = cells.corners();
            ensure!(low.y < 256 && high.y >= 0, EditError::OutsideWorld(low.y));
        }
        ensure!(
            !has_area || is_for_area || names_an_entity,
            "--chunk and --chunks select the chunks for --restore, --remove-blocks, \
             --remove-entities, --clear-ticks, --delete or --remove-entity; damage is mended \
             everywhere without them"
        );
        Ok(())
    }

    fn requests(&self, input: &Input, has_dim: bool) -> Result<Vec<Request>> {
        let restores_area = self.restore && self.player.is_none();
        let mut requests = those_given([
            (self.restore_lost, Request::RestoreLost),
            (self.recover_unlisted, Request::RecoverUnlisted),
            (self.clear_ticks, Request::ClearPendingTicks),
            (restores_area && self.cells.is_none(), Request::RestoreChunks),
            (restores_area && self.cells.is_some(), Request::RestoreCells),
            (self.delete, Request::DeleteChunks),
        ]);
        requests.extend(self.ids_from.clone().map(Request::IdsFrom));
        requests.extend(self.remove_block.iter().copied().map(Request::RemoveBlock));
        requests.extend(self.remove_blocks.iter().cloned().map(Request::RemoveBlocks));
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
        for [file, path] in self.remove_file_item.as_chunks().0 {
            requests.push(Request::RemoveFileItem(file.clone(), path.clone()));
        }
        if let Some(player) = &self.player {
            if !self.restore && self.remove_item.is_empty() {
                refuse_if_only_in_a_backup(player, input, &self.backups)?;
            }
            let for_player = self.player_requests(input, has_dim)?.into_iter();
            requests.extend(for_player.map(|request| for_player_or_file(input, player, request)));
        }
        Ok(requests)
    }

    fn player_requests(&self, input: &Input, has_dim: bool) -> Result<Vec<PlayerRequest>> {
        let mut requests = those_given([
            (self.restore, PlayerRequest::Restore),
            (self.restore_items, PlayerRequest::RestoreItems),
            (self.to_spawn, PlayerRequest::ToSpawn),
            (self.clear_effects, PlayerRequest::ClearEffects),
        ]);
        requests.extend(self.remove_item.iter().cloned().map(PlayerRequest::RemoveItem));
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
            "--player needs --to-spawn, --move-to, --remove-item, --clear-effects, --restore-items \
             or --restore"
        );
        Ok(requests)
    }
}

/// `find item` calls the holder of `Steve.baub` the player Steve, even if no save is known to be
/// his. A stack can then only be taken from that file.
fn for_player_or_file(input: &Input, player: &str, request: PlayerRequest) -> Request {
    if let PlayerRequest::RemoveItem(path) = &request
        && let Err(PlayerLookupError::Unknown { .. }) = input.find_player(player)
        && let Some(at) = input.worlds().find_map(|world| world.locate_item(None, path))
        && file_stem(&at.file).eq_ignore_ascii_case(player)
    {
        let file = format!("{}/{}", at.file.parent().name(), at.file.name());
        return Request::RemoveFileItem(file, at.tag_path.into());
    }
    Request::Player(player.into(), request)
}

fn those_given<T>(flags: impl IntoIterator<Item = (bool, T)>) -> Vec<T> {
    flags.into_iter().filter(|&(is_given, _)| is_given).map(|(_, request)| request).collect()
}

fn block_box(text: &str) -> Result<BlockBox, String> {
    let (a, b) = text.split_once("..").ok_or("expected two corners, as X,Y,Z..X,Y,Z")?;
    Ok(BlockBox::new(parse::block(a)?, parse::block(b)?))
}

/// `UUID`, `X,Y,Z`, or `UUID@X,Y,Z`.
fn entity(text: &str) -> Result<EntityKey, String> {
    let uuid = |text: &str| Uuid::try_parse(text.trim()).ok();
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
