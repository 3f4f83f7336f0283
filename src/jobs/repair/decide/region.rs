//! What becomes of one region file: a mend for each slot, and one for its header.

use super::Need;
use super::slot::{OwnData, SlotFacts, SlotMend, Spare, choose_mend};
use crate::jobs::repair::action::WrongName;
use crate::jobs::repair::options::Allowed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderState {
    /// It lists chunks, or the file has none. A file that is not there yet counts as this too.
    Present,
    /// It is zeroed, cut off or overwritten, in a file that is still known to be a region.
    Lost,
    /// The file has a region's name and place in a world, and holds something else.
    OtherData,
}

pub struct RegionFacts {
    pub header: HeaderState,
    pub wrong_name: Option<WrongName>,
    /// By slot.
    pub slots: Vec<SlotFacts>,
}

pub struct RegionDecision {
    /// By slot.
    pub slots: Vec<SlotMend>,
    pub header: HeaderMend,
    /// Whether the new file has only the listed chunks, and not every byte of the old one.
    pub is_laid_out_anew: bool,
}

#[derive(Clone, Debug)]
pub enum HeaderMend {
    Keep,
    Rebuild,
    /// Nothing but an empty header is left of the file.
    Empty,
    /// The file stays just as it is.
    Unmended(Need),
}

pub fn decide_region(facts: &RegionFacts, allowed: Allowed) -> RegionDecision {
    let mut slots = Vec::from_iter(facts.slots.iter().map(|slot| choose_mend(slot, allowed)));
    if let Some(name) = &facts.wrong_name {
        let is_relocated = allowed.relocate && facts.header == HeaderState::Present;
        let is_renamed = !name.is_proper_name_taken && !is_relocated;
        for (mend, slot) in slots.iter_mut().zip(&facts.slots) {
            // These chunks are sound, so they are never given up.
            let is_left = match slot.own {
                OwnData::Empty | OwnData::Loadable => false,
                _ if is_renamed => true,
                own => {
                    own == OwnData::Misplaced
                        && matches!(mend, SlotMend::Drop | SlotMend::Unmended(_))
                }
            };
            if is_left && !matches!(mend, SlotMend::Delete) {
                *mend = SlotMend::Unmended(Need::Rename(name.clone()));
            }
        }
    }

    let deletes = slots.iter().any(|mend| matches!(mend, SlotMend::Delete));
    let drops = slots.iter().any(|mend| matches!(mend, SlotMend::Drop | SlotMend::DropStray));
    // Data behind a header that lists nothing reads as a lost header. So when the last chunk is
    // dropped, the intact chunks in the file are listed, and if it has none its data goes too.
    if drops && !deletes && !lists_any(facts, &slots) {
        for (mend, slot) in slots.iter_mut().zip(&facts.slots) {
            if let Spare::Whole(_) = slot.spare {
                *mend = SlotMend::UseSpare;
            }
        }
    }
    let is_empty = !lists_any(facts, &slots);
    let header = match facts.header {
        HeaderState::Present => HeaderMend::Keep,
        _ if !is_empty || deletes => HeaderMend::Rebuild,
        HeaderState::Lost if allowed.drop_lost && facts.wrong_name.is_none() => HeaderMend::Empty,
        _ => HeaderMend::Unmended(need_of_file(facts, &slots)),
    };
    let is_laid_out_anew = deletes || is_empty || facts.header == HeaderState::OtherData;
    RegionDecision { slots, header, is_laid_out_anew }
}

fn lists_any(facts: &RegionFacts, mends: &[SlotMend]) -> bool {
    mends.iter().zip(&facts.slots).any(|(mend, slot)| match mend {
        SlotMend::Keep | SlotMend::Unmended(_) => {
            !matches!(slot.own, OwnData::Empty | OwnData::Unlisted)
        }
        SlotMend::DropStray | SlotMend::Drop | SlotMend::Delete => false,
        SlotMend::UseSpare
        | SlotMend::UseBackup
        | SlotMend::SalvageOwn
        | SlotMend::SalvageSpare
        | SlotMend::Relocate => true,
    })
}

/// What it takes to mend a file that has no header, and no chunk to list in a new one.
fn need_of_file(facts: &RegionFacts, mends: &[SlotMend]) -> Need {
    if let Some(name) = &facts.wrong_name {
        Need::Rename(name.clone())
    } else if facts.slots.iter().any(|slot| slot.has_refused_backup) {
        Need::MatchingIds
    } else if let Some(need) = mends.iter().find_map(SlotMend::need) {
        need.clone()
    } else if facts.header == HeaderState::OtherData {
        Need::Backup
    } else {
        Need::BackupOrLeave
    }
}

impl SlotMend {
    pub fn need(&self) -> Option<&Need> {
        if let Self::Unmended(need) = self { Some(need) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::super::slot::Save;
    use super::*;

    fn slot(own: OwnData) -> SlotFacts {
        SlotFacts { own, ..SlotFacts::default() }
    }

    /// The mends of the slots and of the header, each without its details.
    fn decided(header: HeaderState, name_is_taken: Option<bool>, slots: &[SlotFacts]) -> String {
        let wrong_name = name_is_taken.map(|is_proper_name_taken| WrongName {
            file: "r.0.0.mca".into(),
            proper_name: "r.1.0.mca".into(),
            is_proper_name_taken,
        });
        let facts = RegionFacts { header, wrong_name, slots: slots.to_vec() };
        let decision = decide_region(&facts, Allowed { drop_lost: true, ..Allowed::NOTHING });
        let mut parts = Vec::from_iter(decision.slots.iter().map(|mend| format!("{mend:?}")));
        parts.push(format!("header {:?}", decision.header));
        Vec::from_iter(parts.iter().filter_map(|part| part.split('(').next())).join(", ")
    }

    #[test]
    fn a_file_is_emptied_only_if_it_is_a_region_that_holds_nothing_sound() {
        use HeaderState::{Lost, OtherData, Present};
        let unlisted = slot(OwnData::Unlisted);
        let in_backup = SlotFacts { backup: Some(Save::default()), ..unlisted };
        let deleted = SlotFacts { spare: Spare::Whole(Save::default()), ..slot(OwnData::Empty) };
        let cases = [
            (Lost, None, vec![unlisted], "Keep, header Empty"),
            (OtherData, None, vec![unlisted], "Keep, header Unmended"),
            (OtherData, None, vec![in_backup], "UseBackup, header Rebuild"),
            (Lost, Some(false), vec![in_backup], "Unmended, header Unmended"),
            (Lost, Some(true), vec![in_backup], "UseBackup, header Rebuild"),
            (Present, Some(false), vec![slot(OwnData::Unreadable)], "Unmended, header Keep"),
            (Present, Some(true), vec![slot(OwnData::Misplaced)], "Unmended, header Keep"),
            (Present, Some(true), vec![slot(OwnData::Stray)], "DropStray, header Keep"),
            (
                Present,
                None,
                vec![slot(OwnData::Unreadable), deleted],
                "Drop, UseSpare, header Keep",
            ),
        ];
        for (header, name_is_taken, slots, expected) in cases {
            assert_eq!(decided(header, name_is_taken, &slots), expected, "{header:?} {slots:?}");
        }
    }
}
