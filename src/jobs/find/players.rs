//! Finding players, and the item stacks in their saves and in the files that mods keep for them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::finder::Finder;
use super::matcher::{Matcher, OpenHolder, position_of};
use super::matches::{Kind, Match};
use super::totals::Sum;
use crate::chunk::{BlockPos, ChunkObject};
use crate::finding::{Code, Finding, Place};
use crate::nbt::Compound;
use crate::store::StorePath;
use crate::world::{LevelDat, Player, World, file_stem, read_document};

/// Files with these endings are earlier copies, such as Baubles' `NAME.baubback`.
const COPY_ENDINGS: [&str; 5] = ["back", "backup", "bak", "old", "tmp"];

/// The files that mods keep in the players' folder, by the name or UUID that they start with.
type ModFiles = BTreeMap<String, Vec<StorePath>>;

impl Finder<'_, '_> {
    pub(super) fn players(&mut self) {
        let seen_names = Mutex::default();
        let mut matcher = Matcher::new(self.query, &seen_names);
        for world in self.input.worlds() {
            if self.listener.go_on().is_err() {
                return;
            }
            let level = &world.level();
            let players = world.players(level, &mut self.findings);
            let mut mod_files = ModFiles::new();
            if self.query.kind == Kind::Item {
                mod_files = list_mod_files(world);
            }
            for player in players {
                let read = player.read(|root| {
                    let files = take_files_of(&player, &mut mod_files);
                    self.search_player(world, &player, root, &files, &mut matcher);
                });
                match read {
                    Ok(()) => self.players_read += 1,
                    Err(damage) => self.findings.push(player.finding(&damage)),
                }
                if self.query.kind == Kind::Player {
                    self.known_names.insert(player.label().into());
                }
            }
            // The rest are of players whose name is not cached, or whose save cannot be read.
            if self.input.is_whole {
                for files in mod_files.values() {
                    let name = &format!("player {}", file_stem(&files[0]));
                    let (dimension, sum) = (Match::UNKNOWN_DIMENSION, Sum::default());
                    let holder = OpenHolder { name, dimension, pos: None, sum };
                    self.search_mod_files(files, holder, level, &mut matcher);
                }
            }
        }
    }

    fn search_player(
        &mut self,
        world: &World,
        player: &Player,
        root: Compound,
        mod_files: &[StorePath],
        matcher: &mut Matcher,
    ) {
        let (id, pos) =
            (root.int("Dimension").unwrap_or(0), position_of(&ChunkObject::entity(root)));
        let chunk = pos.map(BlockPos::chunk);
        let Some(dimension) = &self.input.covering(world, id, chunk.unwrap_or_default()) else {
            return;
        };
        if self.query.kind == Kind::Item {
            let (name, level) = (&format!("player {}", player.label()), &world.level());
            let mut holder = OpenHolder { name, dimension, pos, sum: Sum::default() };
            let (tally, list) = (&mut self.tally, &mut self.listener.list);
            matcher.search_stacks(root, "", &mut holder, level, tally, list);
            self.search_mod_files(mod_files, holder, level, matcher);
        } else if self.is_wanted(player) {
            // Items go wherever their player goes, so only this search selects a player's chunk.
            if let (Some(index), Some(chunk)) = (self.input.dimension_of(world, id), chunk) {
                (self.listener.on_chunk)(index, chunk);
            }
            let (name, uuid) = (player.label().into(), player.uuid.map(|uuid| uuid.to_string()));
            self.add(Match { name, uuid, ..Match::at(dimension, pos) });
        }
    }

    fn is_wanted(&self, player: &Player) -> bool {
        let pattern = &self.query.pattern;
        player.is_called(pattern.text())
            || pattern.matches(player.label())
            || player.uuid.is_some_and(|uuid| pattern.matches(&uuid.to_string()))
    }

    /// Adds the stacks in `files` to `holder`, and closes it.
    fn search_mod_files(
        &mut self,
        files: &[StorePath],
        mut holder: OpenHolder,
        level: &LevelDat,
        matcher: &mut Matcher,
    ) {
        for file in files {
            let (tally, list) = (&mut self.tally, &mut self.listener.list);
            let read = read_document(file, |document| {
                let (root, prefix) = (Compound::parse(document)?, format!("{}:", file.name()));
                matcher.search_stacks(root, &prefix, &mut holder, level, tally, list);
                Ok(())
            });
            if let Err(damage) = read {
                let message = "A file that a mod keeps for a player cannot be read as NBT, so it \
                               was not searched for items.";
                let finding = if damage.is_unchecked() {
                    Finding::not_checked()
                } else {
                    Finding::new(Code::FilesSkipped, message)
                };
                self.findings.push(finding.at(Place::in_file(file.path()).with_detail(damage)));
            }
        }
        holder.close(&mut self.tally);
    }
}

fn list_mod_files(world: &World) -> ModFiles {
    let mut files = ModFiles::new();
    for file in world.files_beside_players() {
        let name = file.name().to_lowercase();
        if !COPY_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            files.entry(file_stem(&file).to_lowercase()).or_default().push(file);
        }
    }
    files
}

fn take_files_of(player: &Player, mod_files: &mut ModFiles) -> Vec<StorePath> {
    let stems = player.file_stems();
    stems.filter_map(|stem| mod_files.remove(&stem.to_lowercase())).flatten().collect()
}
