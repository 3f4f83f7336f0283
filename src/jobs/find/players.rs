//! Finding players, and the item stacks that lie outside the chunks: in players' saves and in the
//! files that mods keep.

use std::ops::ControlFlow;
use std::sync::Mutex;

use super::finder::Finder;
use super::matcher::{Matcher, OpenHolder};
use super::matches::{Match, MatchList};
use super::totals::{Record, Tally};
use crate::nbt::Compound;
use crate::world::{
    FileItems, ItemFile, LevelDat, Player, PlayerDimensions, PlayerHolder, SavedPlace, World,
};

impl Finder<'_, '_> {
    pub(super) fn players(&mut self) {
        let dimensions = PlayerDimensions::new(self.input);
        for world in self.input.worlds() {
            for player in world.players(&world.level(), &mut self.findings) {
                self.known_names.insert(player.label().into());
                let Some(place) = self.read_player(&player, |_, root| SavedPlace::of(root)) else {
                    continue;
                };
                let Some(dimension) = dimensions.covering(world, &place) else { continue };
                if !self.is_wanted(&player) {
                    continue;
                }
                // Items go wherever their player goes, so only this search selects their chunk.
                if let Some((index, chunk)) = dimensions.index_of(world, &place).zip(place.chunk())
                {
                    (self.listener.on_chunk)(index, chunk);
                }
                let (name, uuid) = (player.label().into(), player.uuid);
                self.add(Match { name, uuid, ..Match::at(&dimension, place.pos) });
            }
        }
    }

    fn is_wanted(&self, player: &Player) -> bool {
        let pattern = &self.query.pattern;
        player.is_called(pattern.text())
            || pattern.matches(player.label())
            || player.uuid.is_some_and(|uuid| pattern.matches(&uuid.to_string()))
    }

    /// `None`, with a finding, if their save cannot be read.
    fn read_player<T>(
        &mut self,
        player: &Player,
        use_root: impl FnOnce(&mut Self, Compound) -> T,
    ) -> Option<T> {
        let read = player.read(|root| use_root(self, root));
        match &read {
            Ok(_) => self.players_read += 1,
            Err(damage) => self.findings.push(player.finding(damage)),
        }
        read.ok()
    }

    pub(super) fn items_outside_chunks(&mut self) {
        let seen_names = Mutex::default();
        let matcher = &mut Matcher::new(self.query, &seen_names);
        let (input, dimensions) = (self.input, PlayerDimensions::new(self.input));
        for world in input.worlds() {
            if self.listener.go_on().is_err() {
                return;
            }
            for holder in world.player_holders(&mut self.findings) {
                self.search_player(world, &holder, &dimensions, matcher);
            }
            // A file lies in no chunk, so it is no part of any selection.
            if input.is_whole {
                let level = &world.level();
                for file in input.item_files(world) {
                    let name = &file.holder_name();
                    let mut holder = OpenHolder::new(name, Match::UNKNOWN_DIMENSION, None);
                    holder.file = Some(&file.name);
                    self.search_file(&file, &mut holder, level, matcher);
                    holder.close(&mut self.tally);
                }
            }
        }
    }

    fn search_player(
        &mut self,
        world: &World,
        PlayerHolder { name, player, files }: &PlayerHolder,
        dimensions: &PlayerDimensions,
        matcher: &mut Matcher,
    ) {
        let level = &world.level();
        let mut search = |finder: &mut Self, save: Option<Compound>, dimension: &str, pos| {
            let mut holder = OpenHolder::new(name, dimension, pos);
            if let Some(root) = save {
                let (tally, list) = (&mut finder.tally, &mut finder.listener.list);
                matcher.search_stacks(root, "", &mut holder, level, tally, list);
            }
            for file in files {
                finder.search_file(file, &mut holder, level, matcher);
            }
            holder.close(&mut finder.tally);
        };
        let read = player.as_ref().and_then(|player| {
            self.read_player(player, |finder, root| {
                let place = SavedPlace::of(root);
                if let Some(dimension) = dimensions.covering(world, &place) {
                    search(finder, Some(root), &dimension, place.pos);
                }
            })
        });
        // Without their save, nothing says where they are.
        if read.is_none() && self.input.is_whole {
            search(self, None, Match::UNKNOWN_DIMENSION, None);
        }
    }

    /// Adds the stacks in `file` to `holder`, or else to the list of records.
    fn search_file(
        &mut self,
        file: &ItemFile,
        holder: &mut OpenHolder,
        level: &LevelDat,
        matcher: &mut Matcher,
    ) {
        let (tally, list) = (&mut self.tally, &mut self.listener.list);
        let read = file.read(|items| match items {
            FileItems::Held(root) => {
                tally.of_items.files += 1;
                matcher.search_stacks(root, &file.path_prefix(), holder, level, tally, list);
            }
            FileItems::Record(root) => {
                let mut record = OpenHolder::new(&file.name, Match::UNKNOWN_DIMENSION, None);
                let on_match = &mut |_| ControlFlow::Break(());
                let no_list = &mut MatchList { wanted: 0, on_match };
                matcher.search_stacks(root, "", &mut record, level, &mut Tally::default(), no_list);
                if record.sum.count > 0 {
                    let record = Record { file: file.name.clone(), sum: record.sum };
                    tally.of_items.records.push(record);
                }
            }
        });
        self.findings.extend(read.err().map(|finding| *finding));
    }
}
