//! The backups that a repair may take chunks from, and why it refuses some.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::region::is_loadable;
use crate::chunk::{ChunkPos, Counter};
use crate::finding::{Code, Finding, Findings, Place};
use crate::jobs::renamed::{Id, Renames};
use crate::nbt::Compound;
use crate::region::{HeaderEntry, Region};
use crate::support::words::list;
use crate::world::{ChunkReader, Dimension, DimensionKind, Input, LevelDat, Visit, World};

/// One backup of one world.
pub(super) struct Backup<'a> {
    input: &'a Input,
    pub world: Option<&'a World>,
    renames: Renames,
    /// Whether both it and the world have an id map.
    is_compared: bool,
}

/// A sound copy of a chunk.
#[derive(Clone)]
pub(super) struct Offer {
    pub region: Arc<Region>,
    pub entry: HeaderEntry,
    pub last_update: i64,
    /// Where it is from, in words.
    pub origin: String,
    /// What could not be checked, as a sentence with a space before it.
    pub caveat: &'static str,
}

impl<'a> Backup<'a> {
    /// `level` is the world's, as it will be after the repair.
    pub fn new(input: &'a Input, ours: Option<&World>, level: &LevelDat) -> Self {
        let world = counterpart(input, ours);
        let theirs = world.map(World::read_level).unwrap_or_default();
        let is_compared = theirs.has_id_map == level.has_id_map;
        Self { input, world, renames: Renames::between(&theirs, level), is_compared }
    }

    pub fn name(&self) -> String {
        list(self.input.paths().iter().map(|path| path.display()))
    }

    /// Its version of `ours`. Files in no dimension stand for the overworld, or for the only one.
    pub fn dimension(&self, ours: &Dimension, is_only: bool) -> Option<&'a Dimension> {
        let all = self.input.dimensions();
        let in_world = |theirs: &&Dimension| match (theirs.world(), self.world) {
            (Some(theirs), Some(world)) => theirs.folder.path() == world.folder.path(),
            _ => true,
        };
        let is_same = |theirs: &&Dimension| {
            theirs.kind == ours.kind
                && (ours.kind != DimensionKind::Named
                    || theirs.folder.parent().name() == ours.folder.parent().name())
        };
        match all {
            [loose] if loose.is_loose() && (is_only || ours.kind == DimensionKind::Overworld) => {
                Some(loose)
            }
            _ if ours.is_loose() => self.input.main_dimension().ok(),
            _ => all.iter().filter(in_world).find(is_same),
        }
    }

    /// Its copy of a chunk, unless that is unsound, or has ids that mean something else there.
    pub fn offer(
        &self,
        reader: &mut ChunkReader,
        ours: &Dimension,
        pos: ChunkPos,
        findings: &mut Findings,
    ) -> Option<Offer> {
        let judge = |visit: &Visit| {
            let is_sound = visit.own_pos() == pos && is_loadable(visit.parsed, &visit.record, ours);
            let renamed = self.renames.stored_in(visit.chunk, &mut Counter::default());
            is_sound.then_some((visit.chunk.last_update, renamed))
        };
        // The backup's own damage is not the world's.
        let (last_update, renamed) = reader.visit(pos, &mut Vec::new(), judge).ok()???;
        if !self.accepts(&renamed, ours.place(Some(pos)), findings) {
            return None;
        }
        let (region, entry) = reader.find(pos).ok()??;
        let caveat = if self.is_compared {
            ""
        } else {
            " Only one side has an id map, so its ids were not checked."
        };
        Some(Offer { region, entry, last_update, origin: self.name(), caveat })
    }

    pub fn accepts_player(&self, root: Compound, place: Place, findings: &mut Findings) -> bool {
        let mut renamed = BTreeSet::new();
        self.renames.items_in(root, &mut renamed);
        self.accepts(&renamed, place, findings)
    }

    fn accepts(&self, renamed: &BTreeSet<Id>, place: Place, findings: &mut Findings) -> bool {
        let Some(first) = renamed.first().and_then(|id| self.renames.get(id)) else { return true };
        let message = "A backup's copy was refused: its id map names what it holds differently, so it would come \
                       back as other blocks or items.";
        let detail = first.describe([&self.name(), "the world"]);
        findings.push(Finding::new(Code::IdMapDiffers, message).at(place.with_detail(detail)));
        false
    }
}

/// The world of `backup` that stands for `ours`: the one of its name, or else the only one.
pub(super) fn counterpart<'a>(backup: &'a Input, ours: Option<&World>) -> Option<&'a World> {
    let namesake =
        backup.worlds().find(|theirs| ours.is_some_and(|ours| ours.name() == theirs.name()));
    namesake.or_else(|| match Vec::from_iter(backup.worlds())[..] {
        [only] => Some(only),
        _ => backup.main_dimension().ok()?.world(),
    })
}
