//! Players: their files, what they carry, and what they meet on login.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Diagnosis, duplicates};
use crate::chunk::{BlockPos, ChunkPos};
use crate::finding::{Code, Effect, Finding, Findings, Place};
use crate::jobs::JobError;
use crate::jobs::checks::{CheckTotals, UnknownIds, check_player_items};
use crate::nbt::Compound;
use crate::support::words::{excerpt, list};
use crate::world::{
    Input, LevelDat, Player, PlayerDimensions, SavedPlace, ScannedChunk, StuckCause, World, spawn,
};

/// Where a player is saved.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Whereabouts {
    pub name: String,
    pub dimension_id: i32,
    /// `None` if no folder that was read has that number.
    pub dimension: Option<String>,
    #[serde(flatten)]
    pub pos: BlockPos,
    pub view_distance: u8,
}

/// The players of one world.
pub(super) struct SavedPlayers {
    entries: Vec<SavedPlayer>,
    /// About the files beside the world.
    findings: Vec<Finding>,
    view_distance: u8,
}

struct SavedPlayer {
    player: Player,
    /// `None` if their file cannot be read.
    saved_at: Option<SavedPlace>,
    unknown_items: UnknownIds,
    findings: Vec<Finding>,
}

impl SavedPlayers {
    pub fn read(world: &World, level: &LevelDat) -> Self {
        let mut findings = Vec::new();
        let players = world.players(level, &mut findings);
        let entries: Vec<_> =
            players.into_iter().map(|player| SavedPlayer::read(player, level)).collect();
        if let Err(error) = world.view_distance() {
            let message =
                "server.properties cannot be read, so the view distance is taken to be 10.";
            let place = Place::in_file(&error.path).with_detail(error.cause);
            findings.push(Finding::new(Code::ConfigIgnored, message).at(place).harmless());
        }
        Self { entries, findings, view_distance: world.view_distance_or_default() }
    }

    /// Adds what everyone holds, or the one who is `wanted`, to the totals of a scan.
    pub fn add_items(&self, wanted: Option<&str>, totals: &mut CheckTotals, findings: &Findings) {
        for entry in self.called(wanted) {
            totals.record_player(&entry.player, entry.unknown_items.clone(), findings);
        }
    }

    fn called(&self, wanted: Option<&str>) -> impl Iterator<Item = &SavedPlayer> {
        self.entries.iter().filter(move |entry| wanted.is_none_or(|it| entry.player.is_called(it)))
    }

    /// Adds everyone, or the one who is `wanted`, to a diagnosis and its findings.
    pub fn report(
        &self,
        (input, world): (&Input, &World),
        wanted: Option<&str>,
        harmful_chunks: &HarmfulChunks,
        diagnosis: &mut Diagnosis,
        findings: &mut Findings,
    ) {
        findings.extend_once(self.findings.iter().cloned());
        let dimensions = PlayerDimensions::new(input);
        let players = Vec::from_iter(self.entries.iter().map(|entry| &entry.player));
        for (saves, finding) in duplicates::check(&players) {
            if wanted.is_none_or(|wanted| saves.iter().any(|save| save.is_called(wanted))) {
                findings.push(finding);
            }
        }
        for entry in self.called(wanted) {
            findings.extend(entry.findings.iter().cloned());
            let Some(saved_at) = &entry.saved_at else { continue };
            diagnosis.players += 1;
            let Some(pos) = saved_at.pos else { continue };
            let index = match wanted {
                // The input has been narrowed to their dimension.
                Some(_) => input.dimensions().first().map(|_| 0),
                None => dimensions.index_of(world, saved_at),
            };
            let at = Whereabouts {
                name: entry.player.label().into(),
                dimension_id: saved_at.dimension_id,
                dimension: index.map(|index| input.dimensions()[index].name().into()),
                pos,
                view_distance: self.view_distance,
            };
            if let Some(index) = index
                && let Some(chunk) = harmful_chunks.worst_near(index, pos, at.view_distance)
            {
                findings.push(at_risk(&at, chunk));
            }
            diagnosis.whereabouts.push(at);
        }
    }
}

impl SavedPlayer {
    fn read(player: Player, level: &LevelDat) -> Self {
        let mut findings = Vec::new();
        let mut unknown_items = UnknownIds::default();
        let read = player.read(|root| {
            unknown_items = UnknownIds::of_player(root, level);
            check_player_items(&player, root, level, &mut findings);
            findings.extend(stuck(&player, root));
            SavedPlace::of(root)
        });
        if let Err(damage) = &read {
            findings.push(player.finding(damage));
        }
        Self { player, saved_at: read.ok(), unknown_items, findings }
    }
}

fn stuck(player: &Player, root: Compound) -> Option<Finding> {
    let causes = StuckCause::all_of(root);
    if causes.is_empty() {
        return None;
    }
    let message = "A player's position, rotation or health, or the position of what they ride, is \
                   not a finite number. The game loads that as it is, so logging in again does \
                   not help them.";
    let causes = list(causes.iter().map(|cause| excerpt(&cause.to_string())));
    let place = player.place().with_detail(format_args!("{}: {causes}", player.label()));
    Some(Finding::new(Code::PlayerStuck, message).at(place))
}

fn at_risk(at: &Whereabouts, HarmfulChunk { effect, code, pos }: HarmfulChunk) -> Finding {
    let result = if effect == Effect::Kick {
        "can kick them at every login"
    } else {
        "can crash the server when they log in"
    };
    let message =
        format!("A player is saved within view of a chunk that {result}. Mend that chunk first.");
    let place = Place { dimension: at.dimension.clone(), chunk: Some(pos), ..Place::default() };
    let detail = format!("{} at {} sees its {code}", at.name, at.pos);
    Finding::new(Code::PlayerAtRisk, message).with_effect(effect).at(place.with_detail(detail))
}

#[derive(Clone, Copy)]
struct HarmfulChunk {
    effect: Effect,
    code: Code,
    pos: ChunkPos,
}

/// The chunks that crash or kick, by the index of their dimension.
#[derive(Default)]
pub(super) struct HarmfulChunks(BTreeMap<(usize, ChunkPos), HarmfulChunk>);

impl HarmfulChunks {
    pub fn add(&mut self, scanned: &ScannedChunk) {
        if let Some((effect, code)) = scanned.hazard {
            self.0.insert(
                (scanned.dimension_index, scanned.pos),
                HarmfulChunk { effect, code, pos: scanned.pos },
            );
        }
    }

    pub fn crash_in_spawn(&self, input: &Input, world: &World, spawn: BlockPos) -> Option<Place> {
        let index = input.dimension_of(world, 0)?;
        let hazard = self
            .worst_near(index, spawn, spawn::LOADED_RADIUS_CHUNKS)
            .filter(|hazard| hazard.effect == Effect::Crash)?;
        Some(input.dimensions()[index].place(Some(hazard.pos)).with_detail(hazard.code))
    }

    fn worst_near(&self, dimension: usize, centre: BlockPos, radius: u8) -> Option<HarmfulChunk> {
        if self.0.is_empty() {
            return None;
        }
        let in_view =
            square(centre, radius).filter_map(|pos| self.0.get(&(dimension, pos)).copied());
        in_view.min_by_key(|hazard| hazard.effect)
    }
}

fn square(centre: BlockPos, radius: u8) -> impl Iterator<Item = ChunkPos> {
    let (ChunkPos { x, z }, radius) = (centre.chunk(), i32::from(radius));
    (x - radius..=x + radius)
        .flat_map(move |x| (z - radius..=z + radius).map(move |z| ChunkPos::new(x, z)))
}

/// Narrows `input` to the chunks that the player `wanted` sees on login.
///
/// With `is_their_dimension`, the only dimension is theirs, whatever its folder is called.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) fn focus_on(
    input: &mut Input,
    wanted: &str,
    is_their_dimension: bool,
) -> Result<(), JobError> {
    let (world, player) =
        input.find_player(wanted).map_err(|error| JobError::Refused(error.to_string()))?;
    let view_distance = world.view_distance_or_default();
    let (index, chunks) = match player.read(SavedPlace::of) {
        Ok(place @ SavedPlace { pos: Some(pos), .. }) => {
            let index = PlayerDimensions::new(input).index_of(world, &place);
            (index, square(pos, view_distance).collect())
        }
        _ => (None, Default::default()),
    };
    let is_given =
        is_their_dimension && matches!(input.dimensions(), [only] if only.id().is_none());
    input.select_area(if is_given { Some(0) } else { index }, chunks);
    Ok(())
}
