//! A chunk that is near or past the size that the game saves.

use crate::finding::{Code, Finding};
use crate::nbt::{Compound, weigh};
use crate::region::sectors_for;
use crate::support::words::{count, excerpt, list};
use crate::world::{LevelDat, Visit};

const WARN_SECTORS: usize = 230;
const UNSAVED_SECTORS: usize = 256;

pub(super) fn check(visit: &Visit, level: &LevelDat, findings: &mut Vec<Finding>) {
    let (nbt, stored_bytes) = (visit.record.nbt, visit.record.stored.len());
    let sectors = sectors_for(stored_bytes);
    if sectors < WARN_SECTORS {
        return;
    }
    let finding = |message| Finding::new(Code::ChunkOversized, message);
    let finding = if level.features.saves_large_chunks {
        finding(
            "A chunk is near or past 256 sectors (1 MiB compressed), where the game silently stops \
             saving it. This server has Crucible, or a Hodgepodge that saves such chunks, though \
             not on other Bukkit hybrids.",
        )
        .harmless()
    } else if sectors < UNSAVED_SECTORS {
        finding(
            "A chunk is close to 256 sectors (1 MiB compressed), where vanilla and Forge silently \
             stop saving it and players lose work. Move some of what is named here to another \
             chunk.",
        )
    } else {
        finding(
            "A chunk takes 256 sectors or more. Without Hodgepodge 2.4.23 or later, or Crucible, \
             the game silently stops saving it, and players lose work. Move some of what is named \
             here to another chunk.",
        )
    };
    let heaviest = Compound::parse(nbt).map(|root| weigh(root, nbt.len(), 3)).unwrap_or_default();
    let tags = heaviest
        .iter()
        .take(3)
        .map(|row| format!("{} ({})", excerpt(&row.path), count(row.bytes, "byte")));
    let detail = format!(
        "{sectors} sectors, {}; heaviest tags: {}",
        count(stored_bytes, "byte"),
        list(tags)
    );
    findings.push(finding.at(visit.dimension.place(Some(visit.pos())).with_detail(detail)));
}
