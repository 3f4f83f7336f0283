//! What a player's save says about where they are, and whether they can play.

use std::fmt::{self, Display, Formatter};
use std::sync::OnceLock;

use uuid::Uuid;

use super::stored_uuid;
use crate::chunk::{BlockPos, ChunkObject, ChunkPos, RegionPos};
use crate::nbt::{Compound, Tag};
use crate::store::StorePath;
use crate::world::{Dimension, Input, World};

/// A number in a player's save that is not finite. The game loads it as it is, at every login.
#[derive(Clone, Copy, Debug)]
pub(crate) enum StuckCause {
    Position([f64; 3]),
    /// Of `Rotation`: the yaw and the pitch.
    Rotation([f32; 2]),
    Health(f32),
    /// Of what they ride, or of what that rides. They are seated on it at login.
    MountPosition([f64; 3]),
}

impl StuckCause {
    /// Empty for a player who can play.
    pub fn all_of(player: Compound) -> Vec<Self> {
        let mut causes = Vec::new();
        let entity = ChunkObject::entity(player);
        if !entity.is_finite() {
            causes.push(Self::Position(entity.exact));
        }
        let mut rotation = [0.0; 2];
        if let Some(Tag::List(angles)) = player.get("Rotation") {
            for (angle, tag) in rotation.iter_mut().zip(angles.iter()) {
                if let Tag::Float(value) = tag {
                    *angle = value;
                }
            }
        }
        if !rotation.iter().all(|angle| angle.is_finite()) {
            causes.push(Self::Rotation(rotation));
        }
        // 1.7.10 keeps the exact health in `HealF`, and later versions in `Health`.
        if let Some(Tag::Float(health)) = player.get("HealF").or(player.get("Health"))
            && !health.is_finite()
        {
            causes.push(Self::Health(health));
        }
        if let Some(mount) = entity.with_mounts().skip(1).find(|mount| !mount.is_finite()) {
            causes.push(Self::MountPosition(mount.exact));
        }
        causes
    }
}

impl Display for StuckCause {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Position([x, y, z]) => write!(f, "their position is {x:.1} {y:.1} {z:.1}"),
            Self::Rotation([yaw, pitch]) => write!(f, "their rotation is {yaw:.1} {pitch:.1}"),
            Self::Health(health) => write!(f, "their health is {health}"),
            Self::MountPosition([x, y, z]) => {
                write!(f, "their mount's position is {x:.1} {y:.1} {z:.1}")
            }
        }
    }
}

/// Where a player is saved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SavedPlace {
    pub dimension_id: i32,
    /// Bukkit goes by this and not by the number, which a plugin's world gets anew at each start.
    world_uuid: Option<Uuid>,
    /// `None` if it is not a number.
    pub pos: Option<BlockPos>,
}

impl SavedPlace {
    pub fn of(player: Compound) -> Self {
        Self {
            dimension_id: player.int("Dimension").unwrap_or(0),
            world_uuid: stored_uuid(player, "WorldUUID"),
            pos: ChunkObject::entity(player).finite_pos(),
        }
    }

    /// Where they come back after dying: the game's own bed in the overworld, and Forge's for each
    /// other dimension.
    pub fn beds_of(player: Compound) -> Vec<Self> {
        let bed = |nbt: Compound, dimension_id| {
            let pos = BlockPos::new(nbt.int("SpawnX")?, nbt.int("SpawnY")?, nbt.int("SpawnZ")?);
            Some(Self { dimension_id, world_uuid: None, pos: Some(pos) })
        };
        let others = player.compounds("Spawns").filter_map(|spawn| bed(spawn, spawn.int("Dim")?));
        bed(player, 0).into_iter().chain(others).collect()
    }

    pub fn chunk(&self) -> Option<ChunkPos> {
        self.pos.map(BlockPos::chunk)
    }
}

/// Tells which dimension of an input a player is saved in.
pub(crate) struct PlayerDimensions<'a> {
    input: &'a Input,
    /// Bukkit's id of each dimension of the input, read when a player first has one.
    uuids: OnceLock<Vec<Option<Uuid>>>,
}

impl<'a> PlayerDimensions<'a> {
    pub fn new(input: &'a Input) -> Self {
        Self { input, uuids: OnceLock::new() }
    }

    /// Whether a place of a player of `world` is in `dimension`.
    pub fn is_in(&self, world: &World, place: &SavedPlace, dimension: &Dimension) -> bool {
        let index = self.index_of(world, place);
        index.is_some_and(|index| std::ptr::eq(&self.input.dimensions()[index], dimension))
    }

    /// The index in [`Input::dimensions`] for a player of `world`.
    pub fn index_of(&self, world: &World, place: &SavedPlace) -> Option<usize> {
        let by_number = self.input.dimension_of(world, place.dimension_id);
        let Some(uuid) = place.world_uuid else { return by_number };
        let dimensions = self.input.dimensions();
        let uuids = self.uuids.get_or_init(|| dimensions.iter().map(bukkit_uuid).collect());
        // Copies of a world have the same id, so the one that is nearest to their save is theirs.
        let nearness = |&index: &usize| {
            let (theirs, other) = (world.folder.path(), dimensions[index].folder.path());
            let shared_steps = theirs.iter().zip(other).take_while(|(a, b)| a == b).count();
            (!dimensions[index].files.is_empty(), Some(index) == by_number, shared_steps)
        };
        let with_uuid = (0..dimensions.len()).filter(|&index| uuids[index] == Some(uuid));
        // If only some dimensions were selected, theirs may be among the others.
        let may_be_theirs = |&index: &usize| self.input.is_whole || uuids[index].is_none();
        with_uuid.max_by_key(nearness).or(by_number.filter(may_be_theirs))
    }

    /// What reports call their dimension, whether or not the input has it.
    pub fn name_of(&self, world: &World, place: &SavedPlace) -> String {
        match self.index_of(world, place) {
            Some(index) => self.input.dimensions()[index].name().into(),
            None => format!("dimension {}", place.dimension_id),
        }
    }

    /// The name of their dimension, if they are in a part of the world that the input covers.
    pub fn covering(&self, world: &World, place: &SavedPlace) -> Option<String> {
        if self.input.is_whole {
            return Some(self.name_of(world, place));
        }
        let dimension = &self.input.dimensions()[self.index_of(world, place)?];
        let chunk = place.chunk().unwrap_or_default();
        let is_covered = dimension.files.iter().any(|file| file.pos == Some(RegionPos::of(chunk)))
            && self.input.only.as_ref().is_none_or(|only| only.contains(&chunk));
        if is_covered { Some(dimension.name().into()) } else { None }
    }
}

/// Hybrid servers keep a `uid.dat` in each dimension's folder. Bukkit itself keeps that of
/// `world_nether/DIM-1` in `world_nether`, which has no overworld of its own.
fn bukkit_uuid(dimension: &Dimension) -> Option<Uuid> {
    let read = |folder: &StorePath| Uuid::from_slice(&folder.join("uid.dat").read(16).ok()?).ok();
    if dimension.is_loose() {
        return None;
    }
    read(&dimension.folder.parent()).or_else(|| {
        let world = &dimension.world()?.folder;
        let has_chunks = world.join("region").children().is_ok_and(|files| !files.is_empty());
        if has_chunks { None } else { read(world) }
    })
}

#[cfg(test)]
mod tests {
    use fastnbt::nbt;

    use super::*;

    #[test]
    fn each_number_that_is_not_finite_is_a_cause() {
        let causes = |player| {
            let document = fastnbt::to_bytes(&player).unwrap();
            let causes = StuckCause::all_of(Compound::parse(&document).unwrap());
            Vec::from_iter(causes.iter().map(StuckCause::to_string))
        };
        let (here, nowhere) = (nbt!([1.0, 2.0, 3.0]), nbt!([f64::NAN, 2.0, 3.0]));
        let sound = nbt!({"Pos": here, "Rotation": [1_f32, 2_f32], "Riding": {"Pos": here}});
        assert_eq!(causes(sound), [""; 0]);
        let stuck = nbt!({
            "Pos": nowhere, "Rotation": [0_f32, f32::INFINITY], "HealF": f32::NAN,
            "Riding": {"Pos": here, "Riding": {"Pos": nowhere}},
        });
        let expected = [
            "their position is NaN 2.0 3.0",
            "their rotation is 0.0 inf",
            "their health is NaN",
            "their mount's position is NaN 2.0 3.0",
        ];
        assert_eq!(causes(stuck), expected);
    }
}
