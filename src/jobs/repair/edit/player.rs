//! Changes to one player's tags.

use crate::chunk::{BlockPos, ChunkObject};
use crate::jobs::repair::action::{Change, Spot};
use crate::nbt::{Compound, Splice, Tag, kind};
use crate::world::{SavedPlace, StuckCause};

pub const FULL_HEALTH: i16 = 20;

/// One player's tags, while they are edited.
pub struct PlayerEdit<'s, 'n> {
    pub splice: &'s mut Splice<'n>,
    pub nbt: Compound<'n>,
    /// What the plan calls them.
    pub player: &'s str,
}

impl PlayerEdit<'_, '_> {
    /// Mends every number that is not finite, and moves them to `destination`. `spawn` is asked
    /// for a place if they need one and have none.
    pub fn mend_and_move(
        &mut self,
        mut destination: Option<Spot>,
        spawn: impl Fn() -> Option<Spot>,
    ) -> Vec<Change> {
        let player = || self.player.to_owned();
        let mut changes = Vec::new();
        let mut has_lost_mount = false;
        for cause in StuckCause::all_of(self.nbt) {
            match cause {
                StuckCause::Position(_) => destination = destination.or_else(&spawn),
                StuckCause::Rotation(angles) => {
                    let angles = angles.map(|angle| if angle.is_finite() { angle } else { 0.0 });
                    let stored = angles.map(f32::to_be_bytes);
                    self.splice.set_list(self.nbt, "Rotation", kind::FLOAT, &stored);
                    changes.push(Change::SetRotation { player: player() });
                }
                StuckCause::Health(_) => {
                    heal(self.splice, self.nbt);
                    changes.push(Change::SetHealth { player: player() });
                }
                StuckCause::MountPosition(_) => has_lost_mount = true,
            }
        }
        let entity = ChunkObject::entity(self.nbt);
        if let Some(to) = destination {
            let place = SavedPlace::of(self.nbt);
            let from = place.pos.map(|pos| Spot { dimension_id: place.dimension_id, pos });
            let BlockPos { x, y, z } = to.pos;
            let middle = [f64::from(x) + 0.5, f64::from(y), f64::from(z) + 0.5];
            // At login the game seats a player on their mount, wherever that is.
            for entity in entity.with_mounts() {
                put_at_rest(self.splice, entity.nbt, middle, to.dimension_id);
            }
            let has_mount = entity.with_mounts().count() > 1;
            changes.push(Change::MovePlayer { player: player(), from, to, has_mount });
        } else if has_lost_mount && entity.is_finite() {
            let dimension_id = SavedPlace::of(self.nbt).dimension_id;
            for mount in entity.with_mounts().skip(1) {
                put_at_rest(self.splice, mount.nbt, entity.exact, dimension_id);
            }
            changes.push(Change::MoveMount { player: player() });
        }
        changes
    }

    /// `None` if they have no effect.
    pub fn clear_effects(&mut self) -> Option<Change> {
        let effects = self.nbt.compounds("ActiveEffects").count();
        if effects == 0 {
            return None;
        }
        self.splice.remove_entry(self.nbt, "ActiveEffects");
        // Speed, strength and the like work through modifiers that are saved with the player. The
        // game takes one away only when its effect ends, so it would stay for good.
        for attribute in self.nbt.compounds("Attributes") {
            self.splice.retain(attribute, "Modifiers", |modifier| {
                !modifier.string("Name").is_some_and(|name| name.starts_with("potion."))
            });
        }
        Some(Change::ClearEffects { player: self.player.into(), effects })
    }
}

fn heal(splice: &mut Splice, player: Compound) {
    for name in ["HealF", "Health"] {
        match player.get(name) {
            Some(Tag::Float(_)) => {
                splice.set(player, name, kind::FLOAT, &f32::from(FULL_HEALTH).to_be_bytes());
            }
            Some(_) => splice.set(player, name, kind::SHORT, &FULL_HEALTH.to_be_bytes()),
            None => {}
        }
    }
    // The next damage would otherwise carry it over into their health.
    if matches!(player.get("AbsorptionAmount"), Some(Tag::Float(value)) if !value.is_finite()) {
        splice.set(player, "AbsorptionAmount", kind::FLOAT, &0f32.to_be_bytes());
    }
}

fn put_at_rest(splice: &mut Splice, entity: Compound, exact: [f64; 3], dimension_id: i32) {
    splice.set_list(entity, "Pos", kind::DOUBLE, &exact.map(f64::to_be_bytes));
    if entity.get("Motion").is_some() {
        splice.set_list(entity, "Motion", kind::DOUBLE, &[0f64.to_be_bytes(); 3]);
    }
    if entity.get("FallDistance").is_some() {
        splice.set(entity, "FallDistance", kind::FLOAT, &0f32.to_be_bytes());
    }
    if entity.int("Dimension").unwrap_or(0) != dimension_id {
        splice.set_int(entity, "Dimension", dimension_id);
        // Bukkit goes by these, and not by the number, if they are there.
        for name in ["WorldUUIDMost", "WorldUUIDLeast"] {
            splice.remove_entry(entity, name);
        }
    }
}
