//! Looking in a world for what a crash report names. The report does not say in which dimension it
//! was, so each is looked at.

use std::collections::BTreeSet;

use super::crash_report::{CrashReport, Suspect};
use super::{Diagnosis, order};
use crate::chunk::{BlockId, BlockPos, ChunkObject};
use crate::finding::{Code, Effect, EntityKey, Finding, Findings, Place, PlayerRequest, Request};
use crate::jobs::checks;
use crate::support::words::{count, excerpt};
use crate::world::{Dimension, Input, Visit, World};

/// How far from the report's position a player may be saved. They walk on between two saves.
const PLAYER_RADIUS: f64 = 16.0;

const REMOVAL: &str = "The report names this as what the game was updating when it crashed. \
                       Removing it should end this crash; the fault itself is in a mod.";

/// Looks in every dimension of `input` for what `report` names, and adds the answer to its
/// diagnosis: [`Code::CrashCause`] or [`Code::CrashUnexplained`].
pub fn explain_crash(diagnosis: &mut Diagnosis, input: &Input, report: &CrashReport) {
    let mut findings = Findings::unbounded();
    match report.block.zip(report.suspect.as_ref()) {
        Some((pos, suspect)) => findings.extend(look_for(input, report, pos, suspect)),
        None => findings.push(unexplained(
            report,
            "The crash report has no position, so it points at nothing in the world. Most crashes \
             are faults of a mod or its config: the first lines of the stack trace name it.",
        )),
    }
    diagnosis.findings.extend(findings.finish());
    order(&mut diagnosis.findings);
}

fn look_for(input: &Input, report: &CrashReport, pos: BlockPos, suspect: &Suspect) -> Vec<Finding> {
    let mut causes = Vec::new();
    if let Suspect::Entity { id: None, name: Some(name), .. } = suspect {
        for world in input.worlds() {
            causes.extend(player(world, name, pos).map(|cause| (Some(world), cause)));
        }
    }
    for dimension in input.dimensions() {
        causes
            .extend(in_dimension(dimension, pos, suspect).map(|cause| (dimension.world(), cause)));
    }
    if causes.is_empty() {
        let message = format!(
            "The crash report names {} at {pos}, which is not there in the {} read. It is gone by \
             now or was never saved, or the report is of another world.",
            describe(suspect),
            count(input.dimensions().len(), "dimension")
        );
        return vec![unexplained(report, &message)];
    }
    let is_ambiguous = causes.len() > 1;
    let mut findings = Vec::new();
    for (world, mut cause) in causes {
        if is_ambiguous {
            cause.message += " The report does not tell its dimension, and several have this \
                              there: only one of them is the cause.";
        }
        if report.is_clients {
            cause.message += " The report is a client's, so it was a player's game that crashed.";
        }
        let seeds = report.seed.zip(world.and_then(|world| world.level().seed));
        if seeds.is_some_and(|(reported, own)| reported != own) {
            cause.message +=
                " The report's seed is not this world's: check that it is of this one.";
        }
        findings.push(cause);
    }
    findings
}

fn unexplained(report: &CrashReport, message: &str) -> Finding {
    let place = Place::in_file(&report.path).with_detail(&report.description);
    Finding::new(Code::CrashUnexplained, message).at(place)
}

fn describe(suspect: &Suspect) -> String {
    match suspect {
        Suspect::TileEntity { id: Some(id), .. } => format!("the tile entity {}", excerpt(id)),
        Suspect::TileEntity { block: Some(id), .. } | Suspect::Block(Some(id)) => {
            format!("a block with id {id}")
        }
        Suspect::TileEntity { .. } | Suspect::Block(None) => "a block of no stated kind".into(),
        Suspect::Entity { id: Some(id), .. } => format!("the entity {}", excerpt(id)),
        Suspect::Entity { name: Some(name), .. } => excerpt(name),
        Suspect::Entity { .. } => "an entity of no stated kind".into(),
        Suspect::Chunk => "a chunk that fails to load".into(),
    }
}

fn in_dimension(dimension: &Dimension, pos: BlockPos, suspect: &Suspect) -> Option<Finding> {
    match suspect {
        Suspect::TileEntity { id, block } => block_cause(dimension, pos, |visit| {
            let tile = visit.chunk.tiles().filter(|tile| tile.pos() == pos).last()?;
            let fits = match id {
                Some(id) => tile.id() == **id,
                None => *block == Some(visit.chunk.id_at(pos)),
            };
            fits.then(|| format!(", with the tile entity {}", excerpt(&tile.id())))
        }),
        Suspect::Block(block) => block_cause(dimension, pos, |visit| {
            (*block == Some(visit.chunk.id_at(pos))).then(String::new)
        }),
        Suspect::Entity { id, exact, .. } => {
            let middle = [f64::from(pos.x) + 0.5, f64::from(pos.y), f64::from(pos.z) + 0.5];
            entity(dimension, pos, id.as_deref()?, exact.unwrap_or(middle))
        }
        Suspect::Chunk => unloadable_chunk(dimension, pos),
    }
}

/// `identify` says whether the suspect is at `pos`, and what to add to the block's name if it is.
fn block_cause(
    dimension: &Dimension,
    pos: BlockPos,
    identify: impl Fn(&Visit) -> Option<String>,
) -> Option<Finding> {
    let describe_block = |visit: &Visit| {
        let id = visit.chunk.id_at(pos);
        if id == BlockId::AIR {
            return None;
        }
        let addition = identify(visit)?;
        Some(excerpt(&dimension.level().block_names().label(id)) + &addition)
    };
    // The scan has reported a chunk that cannot be read.
    let Ok(Some(Some(detail))) =
        dimension.reader().visit(pos.chunk(), &mut Vec::new(), describe_block)
    else {
        return None;
    };
    let place = dimension.place(Some(pos.chunk())).at_block(pos).with_detail(detail);
    Some(Finding::new(Code::CrashCause, REMOVAL).at(place.mended_by(Request::RemoveBlock(pos))))
}

/// The nearest with this id, within a block. One further away could as well be another of its kind.
fn entity(dimension: &Dimension, pos: BlockPos, id: &str, exact: [f64; 3]) -> Option<Finding> {
    let mut chunks = BTreeSet::new();
    for (dx, dz) in [(-2, -2), (-2, 2), (2, -2), (2, 2)] {
        chunks.insert(BlockPos::new(pos.x.saturating_add(dx), 0, pos.z.saturating_add(dz)).chunk());
    }
    let mut candidates = Vec::new();
    let mut reader = dimension.reader();
    for chunk in chunks {
        // The scan has reported a chunk that cannot be read.
        let _ = reader.visit(chunk, &mut Vec::new(), |visit| {
            for entity in visit.chunk.entities_with_mounts().filter(|entity| entity.id() == id) {
                if let Some(distance) = EntityKey::Near(exact).distance_to(&entity) {
                    candidates.push((distance, entity_place(visit, &entity)));
                }
            }
        });
    }
    let (_, place) = candidates.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Finding::new(Code::CrashCause, REMOVAL).at(place))
}

fn entity_place(visit: &Visit, entity: &ChunkObject) -> Place {
    let [x, y, z] = entity.exact;
    let detail = format!("{} at {x:.2} {y:.2} {z:.2}", excerpt(&entity.id()));
    let place = visit.dimension.place(Some(visit.pos())).at_block(entity.pos());
    place.with_detail(detail).mended_by(Request::RemoveEntity(EntityKey::of(entity)))
}

fn unloadable_chunk(dimension: &Dimension, pos: BlockPos) -> Option<Finding> {
    let mut of_reading = Vec::new();
    // An error is among the findings.
    let of_checks = dimension.reader().visit(pos.chunk(), &mut of_reading, checks::chunk_findings);
    let mut findings = of_reading.into_iter().chain(of_checks.into_iter().flatten().flatten());
    let crash = findings.find(|finding| finding.effect == Some(Effect::Crash))?;
    let message = format!("The report names a chunk that failed to load. {}", crash.message);
    Some(Finding::new(Code::CrashCause, message).at(crash.places.into_iter().next()?))
}

fn player(world: &World, name: &str, pos: BlockPos) -> Option<Finding> {
    let players = world.players(&world.level(), &mut Vec::new());
    let player = players.iter().find(|player| player.is_called(name))?;
    let saved = player.read(|root| ChunkObject::entity(root).exact).ok()?;
    let [x, _, z] = saved;
    if (x - f64::from(pos.x)).hypot(z - f64::from(pos.z)) > PLAYER_RADIUS {
        return None;
    }
    let message = "The report names this player as what the game was updating when it crashed, and \
                   they are still saved at that place. Moving them to the spawn point loses \
                   nothing. If it then crashes again, the cause is something that they carry.";
    let request = Request::Player(player.key().into(), PlayerRequest::ToSpawn);
    let place = player.place().with_detail(player.label()).mended_by(request);
    Some(Finding::new(Code::CrashCause, message).at(place))
}
