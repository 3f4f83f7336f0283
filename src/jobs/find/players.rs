//! Finding players, and the item stacks that they carry.

use std::sync::Mutex;

use super::things::Matcher;
use super::{Finder, Kind, Match};
use crate::chunk::{ChunkObject, ChunkPos};
use crate::world::{Player, World};

impl Finder<'_, '_> {
    /// Returns how many players' files were read.
    pub(super) fn players(&mut self) -> u64 {
        let (input, query, met) = (self.input, self.query, Mutex::default());
        let (mut matcher, mut read) = (Matcher::new(query, &met), 0);
        for world in input.worlds() {
            let level = &world.level();
            for player in world.players(level, &mut self.findings) {
                let mut matches = Vec::new();
                let saved_at = player.read(|root| {
                    let pos = ChunkObject::entity(root).pos();
                    if query.kind == Kind::Item {
                        let holder = format!("player {}", player.label());
                        matcher.stacks(root, &holder, pos, level, &mut matches);
                    } else if self.fits(&player) {
                        let (name, uuid) = (player.label().into(), player.uuid.clone());
                        matches.push(Match { pos, name, uuid, ..Match::default() });
                    }
                    (root.int("Dimension").unwrap_or(0), pos.chunk())
                });
                match saved_at {
                    Ok((id, chunk)) => {
                        read += 1;
                        self.add_of_player(world, id, chunk, matches);
                    }
                    Err(damage) => self.findings.push(player.finding(&damage)),
                }
                if query.kind == Kind::Player {
                    self.known.insert(player.label().into());
                }
            }
        }
        read
    }

    fn fits(&self, player: &Player) -> bool {
        let pattern = &self.query.pattern;
        let names = [Some(player.label()), player.uuid.as_deref()];
        player.is_called(pattern.text())
            || names.into_iter().flatten().any(|name| pattern.matches(name))
    }

    fn add_of_player(&mut self, world: &World, id: i32, chunk: ChunkPos, matches: Vec<Match>) {
        let Some(dimension) = self.input.covering(world, id, chunk) else { return };
        // An item goes where its player goes, so only a search for players picks their chunks.
        if let (Kind::Player, Some(index), [_]) =
            (self.query.kind, self.input.dimension_of(world, id), &matches[..])
        {
            (self.listener.on_chunk)(index, chunk);
        }
        for found in matches {
            self.add(Match { dimension: dimension.clone(), ..found });
        }
    }
}
