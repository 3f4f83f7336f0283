//! Mending, moving and restoring players, the owner inside `level.dat` too.

use std::collections::BTreeMap;

use super::action::{Action, ActionKind};
use super::backup::Backups;
use super::edit::{remove_stacks, stack_removal};
use super::patch::Patch;
use super::recover::recover_dat;
use super::requests::stack_at;
use super::{Options, RepairError, RepairNotes, files};
use crate::chunk::{BlockPos, ChunkObject};
use crate::finding::{PlayerRequest, Request};
use crate::nbt::{Compound, Splice, Tag, kind};
use crate::region::MAX_INFLATED_BYTES;
use crate::store::StorePath;
use crate::support::words::{excerpt, nearest};
use crate::world::{Input, LevelDat, Player, World, file_damage, read_gzipped_document};

const FULL_HEALTH: i16 = 20;

/// Whether `wanted` is their name or UUID, or stands for an owner whose name is not known.
fn is_called(player: &Player, wanted: &str) -> bool {
    player.is_called(wanted) || player.key() == wanted
}

/// Fails unless just one player is called `wanted`. With `may_be_lost`, a single world may
/// have none.
pub(super) fn check_name(
    input: &Input,
    wanted: &str,
    may_be_lost: bool,
) -> Result<(), RepairError> {
    let mut found = 0;
    let mut known = Vec::new();
    for world in input.worlds() {
        for player in world.players(&world.level(), &mut Vec::new()) {
            found += usize::from(is_called(&player, wanted));
            known.push(player.key().to_owned());
        }
    }
    match found {
        1 => Ok(()),
        0 if may_be_lost && input.worlds().count() == 1 => Ok(()),
        0 => {
            let near = nearest(wanted, known.iter().map(String::as_str));
            let hint = near.map(|name| format!("; did you mean {name}?")).unwrap_or_default();
            Err(RepairError::NoSuchPlayer { wanted: wanted.into(), hint })
        }
        _ => Err(RepairError::SeveralPlayers(wanted.into())),
    }
}

pub(super) struct PlayerRepair<'a, 'p> {
    pub world: &'a World,
    /// As it will be after the repair.
    pub level: &'a LevelDat,
    pub backups: &'a Backups<'a>,
    pub options: &'a Options,
    pub patch: &'a mut Patch<'p>,
    pub noted: &'a mut RepairNotes,
}

impl PlayerRepair<'_, '_> {
    /// `is_only_world` says that a player who is asked for can be in no other.
    pub fn run(mut self, is_only_world: bool) -> Result<(), RepairError> {
        let mut players = self.world.players(self.level, &mut Vec::new());
        for request in &self.options.requests {
            if let Request::Player(name, PlayerRequest::Restore) = request
                && is_only_world
                && !players.iter().any(|player| is_called(player, name))
            {
                players.push(self.lost_player(name)?);
            }
        }
        for player in players {
            let mut requests = Vec::new();
            for (index, request) in self.options.requests.iter().enumerate() {
                match request {
                    Request::Player(name, request) if is_called(&player, name) => {
                        requests.push((index, request));
                    }
                    _ => {}
                }
            }
            let is_restore =
                |(_, request): &&(usize, &PlayerRequest)| matches!(request, PlayerRequest::Restore);
            if let Some(&(index, _)) = requests.iter().find(is_restore) {
                self.restore_on_request(&player, index)?;
            } else if !self.is_owner(&player) && player.read(|_| ()).is_err() {
                self.mend_damaged(&player)?;
            }
            self.edit(&player, &requests)?;
        }
        Ok(())
    }

    /// A player whose file is gone, as a backup knows them.
    fn lost_player(&self, name: &str) -> Result<Player, RepairError> {
        let folder = self.world.players_folder();
        let found = self.backups.find_map(|_, theirs| {
            let players = theirs.players(&LevelDat::default(), &mut Vec::new());
            players.into_iter().find(|player| is_called(player, name))
        })?;
        let Some(mut player) = found else {
            let hint = ", and no backup has one to restore; try their UUID".into();
            return Err(RepairError::NoSuchPlayer { wanted: name.into(), hint });
        };
        if !folder.is_folder() {
            return Err(RepairError::NoPlayersFolder(self.world.folder.path().into()));
        }
        player.file = folder.join(player.file.name());
        Ok(player)
    }

    fn is_owner(&self, player: &Player) -> bool {
        player.file.path() == self.world.level_file().path()
    }

    fn mend_damaged(&mut self, player: &Player) -> Result<(), RepairError> {
        if let Some((nbt, fixes)) = recover_dat(&player.file) {
            // What 1.7.10 cannot read may be quite right in a later world.
            if self.level.is_after_1_7 && !fixes.removed_tags.is_empty() {
                return Ok(());
            }
            let action = files::mend_action(&format!("the file of {}", player.label()), &fixes);
            return self.patch.put_nbt(&player.file, &nbt, vec![action]);
        }
        match self.newest_copy(player)? {
            Some(copy) => {
                self.restore(player, &copy, ", because their file cannot be read").map(drop)
            }
            None => Ok(()),
        }
    }

    /// From the newest backup in which they can be read, and have only items whose ids fit.
    fn newest_copy(&mut self, player: &Player) -> Result<Option<PlayerCopy>, RepairError> {
        let level = self.level;
        let is_owner = self.is_owner(player);
        self.backups.find_map(|backup, theirs| {
            let their_players = theirs.players(&theirs.read_level(), &mut Vec::new());
            let mut copy =
                their_players.into_iter().find(|copy| match (&copy.uuid, &player.uuid) {
                    (None, None) => copy.file.name() == player.file.name(),
                    (uuid, own_uuid) => uuid == own_uuid,
                })?;
            let nbt = copy.read(|root| root.to_document()).ok()?;
            // The backup may lack the cache of names by which their other files are known.
            copy.name = player.name.clone().or(copy.name);
            let other_files = copy.other_files(theirs);
            for file in other_files.iter().chain([&copy.file]) {
                if !backup.accepts_file((theirs, file), level, player.place(), self.noted) {
                    return None;
                }
            }
            let is_own_file = copy.file.path() != theirs.level_file().path();
            let file = if is_own_file && !is_owner { Some(copy.file) } else { None };
            let origin = backup.source.name();
            let caveats = backup.caveats(level);
            Some(PlayerCopy { nbt, file, other_files, origin, caveats })
        })
    }

    /// Returns whether that changes anything. `because` ends the sentence.
    fn restore(
        &mut self,
        player: &Player,
        copy: &PlayerCopy,
        because: &str,
    ) -> Result<bool, RepairError> {
        if player.read(|root| root.to_document() == copy.nbt).unwrap_or(false) {
            return Ok(false);
        }
        let what = format!("Restore the player {} from {}{because}.", player.label(), copy.origin);
        let cost = format!(
            "They are back where they were then, with what they had then; anything that they got \
             since is lost.{}",
            copy.caveats
        );
        let action = Action::new(ActionKind::RestorePlayer, what, cost);
        if let Some(file) = &copy.file {
            self.patch.copy(&player.file, file, action)?;
        } else if self.is_owner(player) {
            let Ok(restored) = Compound::parse(&copy.nbt) else { return Ok(false) };
            self.edit_file(&player.file, true, |_, splice, root| {
                splice.replace_compound(root, restored.document_parts()[1]);
                Ok(vec![action])
            })?;
        } else {
            self.patch.put_nbt(&player.file, &copy.nbt, vec![action])?;
        }
        Ok(true)
    }

    fn restore_on_request(&mut self, player: &Player, request: usize) -> Result<(), RepairError> {
        let Some(copy) = self.newest_copy(player)? else {
            return Err(self.noted.no_copy_of(format!("the player {}", player.label())));
        };
        let mut has_changed = self.restore(player, &copy, "")?;
        for source in &copy.other_files {
            let file = self.world.players_folder().join(source.name());
            let contents = |file: &StorePath| file.read(MAX_INFLATED_BYTES).ok();
            let is_sound = matches!(file_damage(source), Ok(None));
            if !is_sound {
                self.noted.notes.push(format!("{source} is damaged, so it was not restored."));
            } else if contents(source) != contents(&file) {
                let what = format!("Restore this file of {} from {}.", player.label(), copy.origin);
                let cost = "What changed in it since that backup is lost.";
                self.patch.copy(&file, source, Action::new(ActionKind::RestoreFile, what, cost))?;
                has_changed = true;
            }
        }
        for file in player.other_files(self.world) {
            if copy.other_files.iter().all(|source| source.name() != file.name()) {
                self.noted
                    .notes
                    .push(format!("{file} is not in {}, and stays as it is.", copy.origin));
            }
        }
        if has_changed {
            self.noted.matched.insert(request);
        }
        Ok(())
    }

    /// Mends what is not a number, and moves them and takes stacks from them as was asked.
    fn edit(
        &mut self,
        player: &Player,
        requests: &[(usize, &PlayerRequest)],
    ) -> Result<(), RepairError> {
        let mut destination = None;
        // By the name of one of their other files, or `None` for their own.
        let mut stacks = BTreeMap::<Option<String>, Vec<(usize, &str)>>::new();
        for &(index, request) in requests {
            match request {
                PlayerRequest::ToSpawn => destination = Some((0, self.spawn()?)),
                &PlayerRequest::MoveTo { dimension_id, pos } => {
                    destination = Some((dimension_id, pos))
                }
                PlayerRequest::RemoveItem(path) => {
                    let (file, path) = split_file_name(path, &player.other_files(self.world));
                    stacks.entry(file).or_default().push((index, path));
                    continue;
                }
                PlayerRequest::Restore => continue,
            }
            self.noted.matched.insert(index);
        }
        let own_stacks = stacks.remove(&None).unwrap_or_default();
        let is_readable =
            self.edit_file(&player.file, self.is_owner(player), |this, splice, root| {
                let mut actions = this.take_stacks(player, &own_stacks, splice, root);
                actions.extend(heal(player, splice, root));
                if !ChunkObject::entity(root).is_finite() && destination.is_none() {
                    destination = this.spawn().ok().map(|spawn| (0, spawn));
                }
                actions.extend(
                    destination.map(|destination| move_to(player, destination, splice, root)),
                );
                Ok(actions)
            })?;
        if !is_readable && !requests.is_empty() {
            return Err(RepairError::PlayerUnreadable(player.label().into()));
        }
        for (name, paths) in stacks {
            let file = self.world.players_folder().join(name.unwrap_or_default());
            self.edit_file(&file, false, |this, splice, root| {
                Ok(this.take_stacks(player, &paths, splice, root))
            })?;
        }
        Ok(())
    }

    /// Lets `edit` splice the root of a gzipped file, or with `is_level` the player in it, and
    /// keeps the result if that returns any action. Returns whether the file could be read.
    fn edit_file(
        &mut self,
        file: &StorePath,
        is_level: bool,
        edit: impl for<'n> FnOnce(
            &mut Self,
            &mut Splice<'n>,
            Compound<'n>,
        ) -> Result<Vec<Action>, RepairError>,
    ) -> Result<bool, RepairError> {
        let nbt = read_gzipped_document(&self.patch.current(file), |nbt| Ok(nbt.to_vec()))
            .unwrap_or_default();
        let mut root = Compound::parse(&nbt).ok();
        if is_level {
            root = root.and_then(|root| root.compound("Data")?.compound("Player"));
        }
        let Some(root) = root else { return Ok(false) };
        let mut splice = Splice::new(&nbt);
        let actions = edit(self, &mut splice, root)?;
        if !actions.is_empty() {
            self.patch.put_nbt(file, &splice.finish(), actions)?;
        }
        Ok(true)
    }

    /// `paths` has the index of each request too.
    fn take_stacks<'n>(
        &mut self,
        player: &Player,
        paths: &[(usize, &str)],
        splice: &mut Splice<'n>,
        root: Compound<'n>,
    ) -> Vec<Action> {
        let mut stacks = Vec::new();
        let mut actions = Vec::new();
        for &(request, path) in paths {
            if let Some(stack) = stack_at(root, path) {
                self.noted.matched.insert(request);
                actions.push(stack_removal(&stack, path, &excerpt(player.label()), self.level));
                stacks.push((stack, path));
            }
        }
        remove_stacks(splice, root, &stacks);
        actions
    }

    /// On top of the blocks there, since `SpawnY` is usually 64 whatever the terrain.
    fn spawn(&self) -> Result<BlockPos, RepairError> {
        let no_spawn = || RepairError::NoSpawn(self.world.level_file().path().into());
        let spawn = self.level.spawn.ok_or_else(no_spawn)?;
        // The overworld may not be among the dimensions that were selected.
        let surface = || {
            let whole = Input::open(self.world.folder.path()).ok()?;
            let overworld =
                whole.dimensions().iter().find(|dimension| dimension.id() == Some(0))?;
            let chunk = overworld.reader().read(spawn.chunk()).ok().flatten()?;
            (0..256).rev().find(|&y| !chunk.block(BlockPos { y, ..spawn }).is_air())
        };
        Ok(surface().map_or(spawn, |top| BlockPos { y: top + 1, ..spawn }))
    }
}

/// A player as a backup has them.
struct PlayerCopy {
    nbt: Vec<u8>,
    /// Their file, if that can be copied as it is.
    file: Option<StorePath>,
    other_files: Vec<StorePath>,
    origin: String,
    caveats: String,
}

/// Splits `Steve.baub:Inventory[0]` into the name of one of `files` and the tag path in it.
fn split_file_name<'a>(path: &'a str, files: &[StorePath]) -> (Option<String>, &'a str) {
    match path.split_once(':') {
        Some((name, rest)) if files.iter().any(|file| file.name() == name) => {
            (Some(name.into()), rest)
        }
        _ => (None, path),
    }
}

fn is_not_finite(root: Compound, name: &str) -> bool {
    matches!(root.get(name), Some(Tag::Float(value)) if !value.is_finite())
}

fn heal(player: &Player, splice: &mut Splice, root: Compound) -> Option<Action> {
    if !is_not_finite(root, "HealF") && !is_not_finite(root, "Health") {
        return None;
    }
    for name in ["HealF", "Health"] {
        match root.get(name) {
            Some(Tag::Float(_)) => {
                splice.set(root, name, kind::FLOAT, &f32::from(FULL_HEALTH).to_be_bytes())
            }
            Some(_) => splice.set(root, name, kind::SHORT, &FULL_HEALTH.to_be_bytes()),
            None => {}
        }
    }
    // The next damage would otherwise carry it over into their health.
    if is_not_finite(root, "AbsorptionAmount") {
        splice.set(root, "AbsorptionAmount", kind::FLOAT, &0f32.to_be_bytes());
    }
    let what =
        format!("Set the health of {}, which is not a number, to {FULL_HEALTH}.", player.label());
    Some(Action::new(ActionKind::MendPlayer, what, Action::FREE))
}

/// Puts them in the middle of a block, at rest.
fn move_to(
    player: &Player,
    (dimension_id, pos): (i32, BlockPos),
    splice: &mut Splice,
    root: Compound,
) -> Action {
    let middle = [f64::from(pos.x) + 0.5, f64::from(pos.y), f64::from(pos.z) + 0.5];
    splice.set_list(root, "Pos", kind::DOUBLE, &middle.map(f64::to_be_bytes));
    if root.get("Motion").is_some() {
        splice.set_list(root, "Motion", kind::DOUBLE, &[0f64.to_be_bytes(); 3]);
    }
    if root.get("FallDistance").is_some() {
        splice.set(root, "FallDistance", kind::FLOAT, &0f32.to_be_bytes());
    }
    let old_dimension = root.int("Dimension").unwrap_or(0);
    let entity = ChunkObject::entity(root);
    if old_dimension != dimension_id {
        splice.set_int(root, "Dimension", dimension_id);
        // Bukkit goes by these where they are there.
        for name in ["WorldUUIDMost", "WorldUUIDLeast"] {
            splice.remove_entry(root, name);
        }
    }
    let what = format!("Move {} to {pos} in dimension {dimension_id}.", player.label());
    let cost = if entity.is_finite() {
        format!(
            "They keep all that they carry, and were at {} in dimension {old_dimension}.",
            entity.pos()
        )
    } else {
        "They keep all that they carry; their position was not a number.".into()
    };
    Action::new(ActionKind::MovePlayer, what, cost)
}
