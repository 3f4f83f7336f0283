//! What a player holds, and what each backup could give back to them.

use serde::Serialize;
use uuid::Uuid;

use crate::chunk::BlockPos;
use crate::finding::{Code, Finding};
use crate::jobs::JobError;
use crate::jobs::backups::Backups;
use crate::jobs::belongings::{Belongings, HeldStack, LackingStack, LeftOutStack};
use crate::jobs::find::coordinates_or_nulls;
use crate::world::{Input, PlayerDimensions, SavedPlace};

#[derive(Default, Serialize)]
pub struct PlayerInfo {
    pub player: String,
    pub uuid: Option<Uuid>,
    /// `None` if their save cannot be read.
    pub dimension: Option<String>,
    #[serde(flatten, serialize_with = "coordinates_or_nulls")]
    pub pos: Option<BlockPos>,
    pub stacks: Vec<HeldStack>,
    /// A row for each backup, newest first.
    pub history: Vec<BackupRow>,
    /// What a command gives to name them.
    #[serde(skip)]
    pub key: String,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct BackupRow {
    pub backup: String,
    /// When its world was last saved, in milliseconds since 1970; `None` if it does not say.
    pub played: Option<i64>,
    /// Whether it has a save of theirs that can be read.
    pub has_player: bool,
    /// How many stacks it could give back.
    pub lacking: usize,
    pub stacks: Vec<LackingStack>,
    pub left_out: Vec<LeftOutStack>,
}

pub fn inspect_player(
    input: &Input,
    wanted: &str,
    backups: &Backups,
) -> Result<PlayerInfo, JobError> {
    let (world, player) =
        input.find_player(wanted).map_err(|error| JobError::Refused(error.to_string()))?;
    let mut info = PlayerInfo {
        player: player.label().into(),
        uuid: player.uuid,
        key: player.key().into(),
        findings: Vec::from_iter(world.level_finding()),
        ..PlayerInfo::default()
    };
    for unused in backups.unused() {
        let finding = Finding::new(Code::BackupUnused, "A backup was not used.");
        info.findings.push(finding.at(unused.place()));
    }
    let belongings = match Belongings::read(world, &player, &mut info.findings) {
        Ok(belongings) => belongings,
        Err(finding) => {
            info.findings.push(*finding);
            return Ok(info);
        }
    };
    if let Ok(place) = player.read(SavedPlace::of) {
        info.dimension = Some(PlayerDimensions::new(input).name_of(world, &place));
        info.pos = place.pos;
    }
    let level = world.readable_level();
    info.stacks = belongings.stacks(&level);
    for backup in backups.of(Some(world)) {
        let restoration = belongings.lacking_from(backup, &level);
        let has_player = restoration.is_some();
        let restoration = restoration.unwrap_or_default();
        info.history.push(BackupRow {
            backup: backup.name(),
            played: Some(backup.save.last_played).filter(|&time| time > 0),
            has_player,
            lacking: restoration.given.len(),
            stacks: restoration.given.into_iter().map(|given| given.stack).collect(),
            left_out: restoration.left_out,
        });
    }
    Ok(info)
}
