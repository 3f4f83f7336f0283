//! Mending, moving and restoring players, the owner inside `level.dat` too.

use std::collections::BTreeMap;

use super::files::remove_from_file;
use super::patch::{Patch, Remarks};
use crate::chunk::BlockPos;
use crate::finding::{PlayerRequest, Request};
use crate::jobs::belongings::Belongings;
use crate::jobs::repair::action::{Action, Change, FileReason, Holder, Note, PlayerReason, Spot};
use crate::jobs::repair::edit::entities::{lost_with, remove_mounts};
use crate::jobs::repair::edit::player::PlayerEdit;
use crate::jobs::repair::edit::stacks::StackRemovals;
use crate::jobs::repair::error::{Refusal, RepairError};
use crate::jobs::repair::holdings::{Holdings, LostContents};
use crate::jobs::repair::recover::recover_dat;
use crate::jobs::repair::survey::copies::{BackupCopies, BackupPlayer};
use crate::jobs::repair::survey::entities::{EntityPlace, FoundEntity};
use crate::nbt::{Compound, Splice};
use crate::region::MAX_INFLATED_BYTES;
use crate::store::StorePath;
use crate::world::{Input, LevelDat, Player, World, file_damage};

/// Each with its index among all requests.
type PlayerRequests<'r> = [(usize, &'r PlayerRequest)];

pub struct PlayerDraft<'a, 'c, 'p> {
    pub world: &'a World,
    /// As it will be after the repair.
    pub level: &'a LevelDat,
    /// The entities that requests name, of which some may be players' mounts.
    pub entities: &'a [FoundEntity],
    pub copies: &'a mut BackupCopies<'c>,
    pub patch: &'a mut Patch<'p>,
}

impl PlayerDraft<'_, '_, '_> {
    /// Mends every player, brings back the `lost` ones, and carries out the requests for players.
    /// `is_only_world` says that a player who is asked for can be in no other.
    pub fn run(
        mut self,
        requests: &[Request],
        lost: &[Player],
        is_only_world: bool,
    ) -> Result<(), RepairError> {
        let mut players = self.world.players(self.level, &mut Vec::new());
        players.extend(lost.iter().cloned());
        for request in requests {
            if let Request::Player(name, PlayerRequest::Restore) = request
                && is_only_world
                && !players.iter().any(|player| player.is_called(name))
            {
                let player = self.copies.player_called(name, self.world);
                players.push(player.ok_or_else(|| Refusal::PlayerInNoBackup(name.clone()))?);
            }
        }
        for player in players {
            let theirs = requests.iter().enumerate().filter_map(|(index, request)| match request {
                Request::Player(name, request) if player.is_called(name) => Some((index, request)),
                _ => None,
            });
            let theirs = Vec::from_iter(theirs);
            if let Some(&(index, _)) = theirs.iter().find(|(_, it)| **it == PlayerRequest::Restore)
            {
                self.restore_on_request(&player, index)?;
            } else if player.is_owner() {
                // They can be read, or `level.dat` would not have had them.
            } else if lost.iter().any(|lost| lost.file.path() == player.file.path()) {
                self.restore_lost(&player)?;
            } else if player.read(|_| ()).is_err() {
                self.mend_damaged(&player)?;
            }
            self.remove_named_mounts(&player)?;
            self.edit(&player, &theirs)?;
            for &(index, _) in theirs.iter().filter(|(_, it)| **it == PlayerRequest::RestoreItems) {
                self.restore_items(&player, index)?;
            }
        }
        Ok(())
    }

    fn mend_damaged(&mut self, player: &Player) -> Result<(), RepairError> {
        if let Some((nbt, fixes)) = recover_dat(&player.file) {
            // What 1.7.10 cannot read may be quite right in a later world.
            if self.level.is_after_1_7 && !fixes.removed_tags.is_empty() {
                return Ok(());
            }
            let change = Change::MendPlayerFile { player: player.label().into(), fixes };
            let action = Action::on_file(change, LostContents::NOTHING);
            return self.patch.put_nbt(&player.file, &nbt, vec![action]);
        }
        if let Some(copy) = self.copies.damaged_player(player) {
            self.restore(player, &copy, PlayerReason::Unreadable)?;
        }
        Ok(())
    }

    /// Their other files come back too, unless the world still has them.
    fn restore_lost(&mut self, player: &Player) -> Result<(), RepairError> {
        let Some(copy) = self.copies.player(player) else { return Ok(()) };
        self.restore(player, &copy, PlayerReason::Gone)?;
        self.restore_other_files(player, &copy, |file| file.is_missing()).map(drop)
    }

    fn restore_on_request(&mut self, player: &Player, request: usize) -> Result<(), RepairError> {
        let Some(copy) = self.copies.player(player) else {
            let what = format!("the player {}", player.label());
            return Err(Refusal::NoCopy { what, hints: String::new() }.into());
        };
        let is_restored = self.restore(player, &copy, PlayerReason::Asked)?;
        if self.restore_other_files(player, &copy, |_| true)? || is_restored {
            self.patch.remarks.matched.insert(request);
        }
        for file in player.other_files(self.world) {
            if copy.other_files.iter().all(|source| source.name() != file.name()) {
                let (file, backup) = (file.to_string(), copy.origin.name.clone());
                self.patch.remarks.notes.push(Note::NotInBackup { file, backup });
            }
        }
        Ok(())
    }

    /// Returns whether that changes anything.
    fn restore(
        &mut self,
        player: &Player,
        copy: &BackupPlayer,
        reason: PlayerReason,
    ) -> Result<bool, RepairError> {
        if player.read(|root| root.to_document() == copy.nbt).unwrap_or(false) {
            return Ok(false);
        }
        let (name, origin) = (player.label().into(), copy.origin.clone());
        let change = Change::RestorePlayer { player: name, origin, reason };
        let cannot_edit = |cause| RepairError::editing_file(&player.file, cause);
        let restored = Compound::parse(&copy.nbt).map_err(cannot_edit)?;
        let loses = |before: Holdings| before.missing_from(&Holdings::of_document(restored));
        if player.is_owner() {
            self.edit_tags(player, |splice, own, _| {
                splice.replace_compound(own, restored.document_parts()[1]);
                vec![Action::on_file(change, loses(Holdings::of_document(own)))]
            })?;
        } else if let Some(file) = &copy.file {
            self.patch.copy(&player.file, file, change)?;
        } else {
            let action = Action::on_file(change, loses(Holdings::of_file(&player.file)));
            self.patch.put_nbt(&player.file, &copy.nbt, vec![action])?;
        }
        Ok(true)
    }

    /// Restores those whose files in the world `is_wanted` accepts. Returns whether any changes.
    fn restore_other_files(
        &mut self,
        player: &Player,
        copy: &BackupPlayer,
        is_wanted: impl Fn(&StorePath) -> bool,
    ) -> Result<bool, RepairError> {
        let folder =
            if player.is_owner() { self.world.players_folder() } else { player.file.parent() };
        let contents = |file: &StorePath| file.read(MAX_INFLATED_BYTES).ok();
        let mut has_changed = false;
        for source in &copy.other_files {
            let file = folder.join(source.name());
            if !is_wanted(&file) || contents(source) == contents(&self.patch.current(&file)) {
                continue;
            }
            if matches!(file_damage(source), Ok(None)) {
                let reason = FileReason::OfPlayer(player.label().into());
                let change = Change::RestoreFile { origin: copy.origin.clone(), reason };
                self.patch.copy(&file, source, change)?;
                has_changed = true;
            } else {
                self.patch.remarks.notes.push(Note::DamagedCopy(source.to_string()));
            }
        }
        Ok(has_changed)
    }

    fn restore_items(&mut self, player: &Player, request: usize) -> Result<(), RepairError> {
        // The plan may have mended or restored their file already.
        let mut mended = player.clone();
        mended.file = self.patch.current(&player.file);
        let belongings = Belongings::read(self.world, &mended, &mut Vec::new())
            .map_err(|_| Refusal::PlayerUnreadable(player.label().into()))?;
        let Some((restoration, origin)) = self.copies.lacking_stacks(&belongings) else {
            let what = format!("the player {}", player.label());
            return Err(Refusal::NoCopy { what, hints: String::new() }.into());
        };
        let left_out = restoration.left_out.iter().cloned();
        self.patch.remarks.notes.extend(left_out.map(Note::StackLeftOut));
        if restoration.given.is_empty() {
            return Ok(());
        }
        let stacks = restoration.given.iter().map(|given| given.stack.clone()).collect();
        let change = Change::RestoreItems { player: player.label().into(), origin, stacks };
        let edited = self.edit_tags(player, |splice, nbt, remarks| {
            restoration.give_back(splice, nbt);
            remarks.matched.insert(request);
            vec![Action::on_file(change, LostContents::NOTHING)]
        });
        edited.map(drop)
    }

    fn remove_named_mounts(&mut self, player: &Player) -> Result<(), RepairError> {
        let place = EntityPlace::MountOf(player.file.path().into());
        let named = Vec::from_iter(self.entities.iter().filter(|found| found.place == place));
        if named.is_empty() {
            return Ok(());
        }
        let edited = self.edit_tags(player, |splice, nbt, remarks| {
            let mut actions = Vec::new();
            remove_mounts(nbt, splice, |mount| {
                let Some(found) = named.iter().find(|found| found.is(&mount)) else { return false };
                remarks.matched.insert(found.request);
                let change = Change::RemoveEntity { id: mount.id().into(), exact: mount.exact };
                actions.push(Action::on_file(change, lost_with(mount)));
                true
            });
            actions
        });
        edited.map(drop)
    }

    /// Mends what is not a number, and makes the changes that were asked for.
    fn edit(&mut self, player: &Player, requests: &PlayerRequests) -> Result<(), RepairError> {
        let (world, level) = (self.world, self.level);
        let mut destination = None;
        let mut clears_effects = None;
        let mut own_stacks = StackRemovals::default();
        let mut other_stacks = BTreeMap::<String, (StorePath, StackRemovals)>::new();
        for &(index, request) in requests {
            match request {
                PlayerRequest::ToSpawn => destination = Some((index, spawn(world, level)?)),
                &PlayerRequest::MoveTo { dimension_id, pos } => {
                    destination = Some((index, Spot { dimension_id, pos }));
                }
                PlayerRequest::RemoveItem(path) => match world.locate_item(Some(player), path) {
                    Some(at) if !at.is_own_save => {
                        let of_file = other_stacks.entry(at.file.name());
                        let (_, stacks) = of_file.or_insert((at.file, StackRemovals::default()));
                        stacks.add(index, at.tag_path);
                    }
                    _ => own_stacks.add(index, path),
                },
                PlayerRequest::ClearEffects => clears_effects = Some(index),
                PlayerRequest::Restore | PlayerRequest::RestoreItems => {}
            }
        }
        let holder = Holder::Player(player.label().into());
        let is_readable = self.edit_tags(player, |splice, nbt, Remarks { matched, .. }| {
            let mut changes = own_stacks.apply(splice, nbt, &holder, level, matched);
            let mut edit = PlayerEdit { splice, nbt, player: player.label() };
            let mut harmless =
                edit.mend_and_move(destination.map(|(_, spot)| spot), || spawn(world, level).ok());
            matched.extend(destination.map(|(index, _)| index));
            if let Some(index) = clears_effects
                && let Some(change) = edit.clear_effects()
            {
                matched.insert(index);
                harmless.push(change);
            }
            changes.extend(harmless.into_iter().map(|change| (change, LostContents::NOTHING)));
            changes.into_iter().map(|(change, loses)| Action::on_file(change, loses)).collect()
        })?;
        if !is_readable && !requests.is_empty() {
            return Err(Refusal::PlayerUnreadable(player.label().into()).into());
        }
        for (name, (file, stacks)) in other_stacks {
            if !remove_from_file(&file, holder.clone(), &stacks, level, self.patch)? {
                return Err(Refusal::NoSuchFile(name).into());
            }
        }
        Ok(())
    }

    /// Lets `edit` splice a player's own tags. Returns whether they could be read.
    fn edit_tags(
        &mut self,
        player: &Player,
        edit: impl for<'n> FnOnce(&mut Splice<'n>, Compound<'n>, &mut Remarks) -> Vec<Action>,
    ) -> Result<bool, RepairError> {
        self.patch.edit_nbt(&player.file, |splice, root, remarks| {
            let own =
                if player.is_owner() { root.compound("Data")?.compound("Player")? } else { root };
            Some(edit(splice, own, remarks))
        })
    }
}

/// The spawn point, on top of the blocks there, since `SpawnY` is usually 64 whatever the terrain.
fn spawn(world: &World, level: &LevelDat) -> Result<Spot, Refusal> {
    let spawn = level.spawn.ok_or_else(|| Refusal::NoSpawn(world.level_file().path().into()))?;
    // The overworld may not be among the dimensions that were selected.
    let surface = || {
        let whole = Input::open(world.folder.path()).ok()?;
        let overworld = whole.dimensions().iter().find(|dimension| dimension.id() == Some(0))?;
        let chunk = overworld.reader().read(spawn.chunk()).ok().flatten()?;
        (0..256).rev().find(|&y| !chunk.block(BlockPos { y, ..spawn }).is_air())
    };
    let pos = surface().map_or(spawn, |top| BlockPos { y: top + 1, ..spawn });
    Ok(Spot { dimension_id: 0, pos })
}
