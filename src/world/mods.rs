//! The mods of a server, and the limits of the game that some of them change.

use serde::{Deserialize, Serialize};

/// An entry of the mod list, in `level.dat` or in Forge's handshake.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Mod {
    #[serde(rename(deserialize = "ModId"))]
    pub id: String,
    #[serde(rename(deserialize = "ModVersion"), default)]
    pub version: String,
}

impl Mod {
    /// The mod with this id, in any letter case.
    pub fn find<'a>(mods: &'a [Self], id: &str) -> Option<&'a Self> {
        mods.iter().find(|entry| entry.id.eq_ignore_ascii_case(id))
    }

    /// Compares the numbers that its version starts with, so that 2.10 is later than 2.4.
    pub fn is_at_least(&self, wanted: &[u32]) -> bool {
        let version = self.version.trim_start_matches(['v', 'V']);
        let numbers = version.split(['.', '-', '+']).map_while(|number| number.parse::<u32>().ok());
        numbers.ge(wanted.iter().copied())
    }
}

/// How a server differs from plain Forge, going by its mod list and their default settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ServerFeatures {
    /// Hodgepodge from 2.4.6 lifts the limits on a packet's length and on the NBT in it.
    pub lifts_packet_limits: bool,
    /// Hodgepodge from 2.4.23, and Crucible, save chunks of 256 sectors or more.
    pub saves_large_chunks: bool,
    /// Hodgepodge from 2.5.4 stops the server on any tile entity outside its chunk.
    pub rejects_tiles_outside_chunk: bool,
    /// Crucible moves a chunk whose own position disagrees with its slot to that slot.
    pub relocates_misplaced_chunks: bool,
}

impl ServerFeatures {
    pub fn of(mods: &[Mod]) -> Self {
        let hodgepodge = Mod::find(mods, "hodgepodge");
        let has_hodgepodge = |version: &[u32]| hodgepodge.is_some_and(|it| it.is_at_least(version));
        let is_crucible = Mod::find(mods, "crucible").is_some();
        Self {
            lifts_packet_limits: has_hodgepodge(&[2, 4, 6]),
            saves_large_chunks: has_hodgepodge(&[2, 4, 23]) || is_crucible,
            rejects_tiles_outside_chunk: has_hodgepodge(&[2, 5, 4]),
            relocates_misplaced_chunks: is_crucible,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Mod, ServerFeatures};

    fn features(id: &str, version: &str) -> ServerFeatures {
        ServerFeatures::of(&[Mod { id: id.into(), version: version.into() }])
    }

    #[test]
    fn each_feature_of_hodgepodge_begins_with_its_own_version() {
        assert_eq!(features("hodgepodge", "2.4.5"), ServerFeatures::default());
        assert!(features("hodgepodge", "2.4.6").lifts_packet_limits);
        assert!(!features("hodgepodge", "2.4.22").saves_large_chunks);
        assert!(features("hodgepodge", "v2.4.23-pre").saves_large_chunks);
        assert!(!features("hodgepodge", "2.5.3").rejects_tiles_outside_chunk);
        assert!(features("Hodgepodge", "2.10.0").rejects_tiles_outside_chunk);
    }

    #[test]
    fn crucible_saves_large_chunks_and_keeps_the_limits_of_packets() {
        let crucible = features("Crucible", "5.4");
        assert!(crucible.saves_large_chunks && crucible.relocates_misplaced_chunks);
        assert!(!crucible.lifts_packet_limits);
    }
}
