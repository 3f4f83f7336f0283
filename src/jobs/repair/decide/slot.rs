//! What one slot of a region file will hold.
//!
//! A chunk that the game cannot load gets the first of these that is to be had: its own data,
//! mended; the newest sound copy; what can be read of it; nothing. The last two need the user's
//! leave.

use super::Need;
use crate::jobs::repair::options::Allowed;

/// All that the choice for one slot depends on.
#[derive(Clone, Copy, Debug, Default)]
pub struct SlotFacts {
    pub own: OwnData,
    /// The best copy of the slot's chunk elsewhere in the file.
    pub spare: Spare,
    /// The best copy in the backups.
    pub backup: Option<Save>,
    /// Whether a backup's copy was refused, because its ids mean something else here.
    pub has_refused_backup: bool,
    pub request: Option<SlotRequest>,
}

/// What the header lists for a slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OwnData {
    /// Nothing, and somebody may have meant that.
    #[default]
    Empty,
    /// Nothing, because that part of the header is damaged.
    Unlisted,
    /// Its chunk, which the game loads as it is or after a mend that loses nothing. A record that
    /// cannot be judged, such as one of a later format, counts as this too.
    Loadable,
    /// Its chunk, of which only a part can be read.
    Partial,
    Unreadable,
    /// Another chunk, of which this may be the best copy.
    Misplaced,
    /// A copy of another chunk, whose own slot has the same or a later save. Or an entry of another
    /// file's header, which leads to no chunk.
    Stray,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spare {
    #[default]
    None,
    Partial,
    Whole(Save),
}

/// When a copy of a chunk was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Save {
    /// For how many ticks players had been near it. This only grows, unless the chunk is
    /// generated anew.
    pub inhabited_ticks: i64,
    pub last_update: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotRequest {
    Delete,
    /// Take it from the backups, whatever its state.
    Restore,
    /// A backup shows that it is gone, or was generated anew.
    RestoreLost,
    /// List it again, if the slot is empty and the file still holds it.
    Relist,
}

#[derive(Clone, Debug)]
pub enum SlotMend {
    /// The slot keeps its own data, or stays empty.
    Keep,
    UseSpare,
    UseBackup,
    SalvageOwn,
    SalvageSpare,
    Relocate,
    DropStray,
    Drop,
    Delete,
    /// The damage stays.
    Unmended(Need),
}

impl SlotFacts {
    /// Of two that rank alike, the file's own wins.
    fn best_copy<K: Ord>(&self, rank: impl Fn(Save) -> K) -> Option<SlotMend> {
        match (self.spare, self.backup) {
            (Spare::Whole(spare), Some(backup)) if rank(backup) > rank(spare) => {
                Some(SlotMend::UseBackup)
            }
            (Spare::Whole(_), _) => Some(SlotMend::UseSpare),
            (_, Some(_)) => Some(SlotMend::UseBackup),
            (_, None) => None,
        }
    }
}

pub fn choose_mend(slot: &SlotFacts, allowed: Allowed) -> SlotMend {
    on_request(slot).unwrap_or_else(|| match slot.own {
        OwnData::Empty | OwnData::Loadable => SlotMend::Keep,
        _ => slot.best_copy(|save| save.last_update).unwrap_or_else(|| without_copy(slot, allowed)),
    })
}

fn on_request(slot: &SlotFacts) -> Option<SlotMend> {
    match (slot.request?, slot.own, slot.spare) {
        (SlotRequest::Delete, OwnData::Empty, _) => None,
        (SlotRequest::Delete, OwnData::Unlisted, Spare::None) => Some(SlotMend::Keep),
        (SlotRequest::Delete, ..) => Some(SlotMend::Delete),
        (SlotRequest::Restore, ..) => slot.backup.map(|_| SlotMend::UseBackup),
        // A chunk that was generated anew has the later save, so the inhabited time decides.
        (SlotRequest::RestoreLost, ..) => slot.backup.and(slot.best_copy(|save| save)),
        (SlotRequest::Relist, OwnData::Empty, Spare::Whole(_)) => Some(SlotMend::UseSpare),
        (SlotRequest::Relist, ..) => None,
    }
}

fn without_copy(slot: &SlotFacts, allowed: Allowed) -> SlotMend {
    let has_part = slot.own == OwnData::Partial || slot.spare == Spare::Partial;
    match slot.own {
        OwnData::Partial if allowed.salvage => SlotMend::SalvageOwn,
        _ if has_part && allowed.salvage => SlotMend::SalvageSpare,
        OwnData::Unlisted if !has_part => SlotMend::Keep,
        OwnData::Unlisted => SlotMend::Unmended(Need::Leave(Allowed::SALVAGE)),
        OwnData::Stray if !has_part => SlotMend::DropStray,
        OwnData::Misplaced if allowed.relocate => SlotMend::Relocate,
        _ if allowed.drop_lost => SlotMend::Drop,
        _ if slot.has_refused_backup => SlotMend::Unmended(Need::MatchingIds),
        _ if has_part => SlotMend::Unmended(Need::Leave(Allowed::SALVAGE)),
        OwnData::Misplaced => SlotMend::Unmended(Need::Leave(Allowed::RELOCATE)),
        _ => SlotMend::Unmended(Need::BackupOrLeave),
    }
}

#[cfg(test)]
mod tests {
    use super::OwnData::*;
    use super::*;

    const DROP: Allowed = Allowed { drop_lost: true, ..Allowed::NOTHING };

    fn saved(last_update: i64) -> Save {
        Save { inhabited_ticks: 0, last_update }
    }

    fn slot(own: OwnData, spare: Spare, backup: Option<Save>) -> SlotFacts {
        SlotFacts { own, spare, backup, ..SlotFacts::default() }
    }

    fn chosen(slot: SlotFacts, allowed: Allowed) -> String {
        match choose_mend(&slot, allowed) {
            SlotMend::Unmended(Need::Leave(Allowed::SALVAGE)) => "needs salvage".into(),
            SlotMend::Unmended(Need::Leave(Allowed::RELOCATE)) => "needs relocate".into(),
            SlotMend::Unmended(need) => format!("needs {need:?}"),
            mend => format!("{mend:?}"),
        }
    }

    #[test]
    fn damage_gets_the_mend_that_loses_least_of_those_that_are_allowed() {
        let (none, part, whole) = (Spare::None, Spare::Partial, Spare::Whole(saved(5)));
        let (nothing, everything) = (Allowed::NOTHING, Allowed::EVERYTHING);
        let cases = [
            (Loadable, whole, Some(9), everything, "Keep"),
            (Empty, whole, Some(9), everything, "Keep"),
            (Unreadable, whole, Some(9), nothing, "UseBackup"),
            (Unreadable, whole, Some(5), nothing, "UseSpare"),
            (Partial, part, Some(1), everything, "UseBackup"),
            (Partial, part, None, everything, "SalvageOwn"),
            (Partial, none, None, nothing, "needs salvage"),
            (Partial, none, None, DROP, "Drop"),
            (Unreadable, part, None, everything, "SalvageSpare"),
            (Unreadable, none, None, everything, "Drop"),
            (Unreadable, none, None, nothing, "needs BackupOrLeave"),
            (Unlisted, whole, None, nothing, "UseSpare"),
            (Unlisted, none, None, everything, "Keep"),
            (Unlisted, part, None, DROP, "needs salvage"),
            (Misplaced, whole, None, everything, "UseSpare"),
            (Misplaced, none, None, everything, "Relocate"),
            (Misplaced, none, None, nothing, "needs relocate"),
            (Stray, none, Some(1), nothing, "UseBackup"),
            (Stray, none, None, nothing, "DropStray"),
            (Stray, none, None, everything, "DropStray"),
            (Stray, part, None, nothing, "needs salvage"),
        ];
        for (own, spare, backup, allowed, expected) in cases {
            let slot = slot(own, spare, backup.map(saved));
            assert_eq!(chosen(slot, allowed), expected, "{slot:?} with {allowed:?}");
        }
    }

    #[test]
    fn a_request_comes_before_the_mends_of_damage() {
        let lived_in = Save { inhabited_ticks: 9000, last_update: 1 };
        let later = Spare::Whole(Save { inhabited_ticks: 9500, last_update: 2 });
        let generated_anew = Spare::Whole(saved(99));
        let cases = [
            (SlotRequest::Delete, Unreadable, later, Some(lived_in), "Delete"),
            (SlotRequest::Delete, Empty, later, None, "Keep"),
            (SlotRequest::Restore, Loadable, later, Some(lived_in), "UseBackup"),
            (SlotRequest::Restore, Loadable, later, None, "Keep"),
            (SlotRequest::RestoreLost, Loadable, generated_anew, Some(lived_in), "UseBackup"),
            (SlotRequest::RestoreLost, Empty, later, Some(lived_in), "UseSpare"),
            (SlotRequest::RestoreLost, Loadable, generated_anew, None, "Keep"),
            (SlotRequest::Relist, Empty, later, None, "UseSpare"),
            (SlotRequest::Relist, Empty, Spare::Partial, None, "Keep"),
            (SlotRequest::Relist, Loadable, later, None, "Keep"),
        ];
        for (request, own, spare, backup, expected) in cases {
            let slot = SlotFacts { request: Some(request), ..slot(own, spare, backup) };
            assert_eq!(chosen(slot, Allowed::NOTHING), expected, "{slot:?}");
        }
    }

    #[test]
    fn giving_up_is_not_advised_while_a_backup_was_refused_only_for_its_ids() {
        for own in [Unreadable, Partial, Misplaced] {
            let slot = SlotFacts { has_refused_backup: true, ..slot(own, Spare::None, None) };
            assert_eq!(chosen(slot, Allowed::NOTHING), "needs MatchingIds");
        }
    }
}
