//! The causes of a crash that lie in players' files: their place, their dimension, a potion's
//! effect on them, or what they ride.

use super::crash::describe_entity;
use super::crash_report::CrashReport;
use crate::chunk::{BlockPos, ChunkObject};
use crate::finding::{Code, EntityKey, Finding, Place, PlayerRequest, Request};
use crate::world::{Input, Player, PlayerDimensions, SavedPlace, World};

/// How far from the report's position a player may be saved. They walk on between two saves.
const PLAYER_RADIUS: f64 = 16.0;

fn players_of(world: &World) -> Vec<Player> {
    world.players(&world.level(), &mut Vec::new())
}

fn cause(player: &Player, message: String, request: PlayerRequest) -> Finding {
    let request = Request::Player(player.key().into(), request);
    let place = player.place().with_detail(player.label()).mended_by(request);
    Finding::new(Code::CrashCause, message).at(place)
}

/// For a report that names the player `name` at `pos`.
pub(super) fn named(
    world: &World,
    report: &CrashReport,
    name: &str,
    pos: BlockPos,
) -> Vec<Finding> {
    let named = format!(
        "The report names this player as what the game was {} when it crashed",
        report.activity()
    );
    let mut causes = Vec::new();
    for player in players_of(world).iter().filter(|player| player.is_called(name)) {
        let read = player.read(|root| {
            (ChunkObject::entity(root).exact, root.compounds("ActiveEffects").next().is_some())
        });
        let Ok(([x, _, z], has_effects)) = read else { continue };
        if report.trace.is_in_potion {
            if has_effects {
                let message = format!(
                    "{named}, in a potion's effect, and they are still saved with effects. \
                     Clearing those should end this crash."
                );
                causes.push(cause(player, message, PlayerRequest::ClearEffects));
            }
        } else if (x - f64::from(pos.x)).hypot(z - f64::from(pos.z)) <= PLAYER_RADIUS {
            let message = format!(
                "{named}, and they are still saved at that place. Moving them to the spawn point \
                 loses nothing. If it then crashes again, the cause is something that they carry."
            );
            causes.push(cause(player, message, PlayerRequest::ToSpawn));
        }
    }
    causes
}

/// For a report that says that the dimension `id` is not registered.
pub(super) fn in_unknown_dimension(world: &World, id: i32) -> Vec<Finding> {
    let message = format!(
        "The report says that no mod has registered dimension {id}, and this player is saved in \
         it. Put its mod back, or move them to the spawn point, which loses nothing."
    );
    let is_there =
        |player: &&Player| player.read(SavedPlace::of).is_ok_and(|at| at.dimension_id == id);
    let players = players_of(world);
    let there = players.iter().filter(is_there);
    there.map(|player| cause(player, message.clone(), PlayerRequest::ToSpawn)).collect()
}

/// The places of the mounts with this id that are within a block of `exact`. While an entity is
/// ridden, it is saved only in its rider's file.
pub(super) fn mounts(input: &Input, world: &World, id: &str, exact: [f64; 3]) -> Vec<Place> {
    let dimensions = PlayerDimensions::new(input);
    let mut places = Vec::new();
    for player in players_of(world) {
        let place = player.read(|root| {
            let index = dimensions.index_of(world, &SavedPlace::of(root))?;
            let mount = ChunkObject::entity(root).with_mounts().skip(1).find(|mount| {
                mount.id() == id && EntityKey::Near(exact).distance_to(mount).is_some()
            })?;
            let dimension = Some(input.dimensions()[index].name().into());
            let detail = format!("{}, ridden by {}", describe_entity(&mount), player.label());
            let place = Place { dimension, ..player.place() }.with_detail(detail);
            Some(place.mended_by(Request::RemoveEntity(EntityKey::of(&mount))))
        });
        // The scan has reported a file that cannot be read.
        places.extend(place.ok().flatten());
    }
    places
}
