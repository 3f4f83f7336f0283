//! Looking in a world for what a crash report names. The report does not say in which dimension it
//! was, so each is looked at.

use std::collections::BTreeSet;

use super::crash_report::{CrashReport, Subject};
use super::{Diagnosis, crash_players, order};
use crate::chunk::{BlockId, BlockPos, ChunkObject};
use crate::finding::{Code, Effect, EntityKey, Finding, Findings, Place, Request};
use crate::jobs::checks;
use crate::support::words::{count, excerpt};
use crate::world::{Dimension, Input, Visit};

/// Looks in every dimension of `input` for what `report` names, and adds the answer to its
/// diagnosis: [`Code::CrashCause`] or [`Code::CrashUnexplained`].
pub fn explain_crash(diagnosis: &mut Diagnosis, input: &Input, report: &CrashReport) {
    let mut findings = Findings::unbounded();
    // The overworld is always registered, unless a mod is at fault.
    let unknown_dimension = report.trace.unknown_dimension.filter(|&id| id != 0);
    let answers = match (unknown_dimension, report.block.zip(report.subject.as_ref())) {
        (Some(id), _) => look_for_dimension(input, report, id),
        (None, Some((pos, subject))) => look_for(input, report, pos, subject),
        (None, None) => vec![unexplained(
            report,
            "The crash report has no position, so it points at nothing in the world. Most crashes \
             are faults of a mod or its config.",
        )],
    };
    for mut answer in answers {
        if let Some(class) = &report.suspect {
            answer.message +=
                &format!(" The first class of a mod in the stack trace is {}.", excerpt(class));
        }
        findings.push(answer);
    }
    diagnosis.findings.extend(findings.finish());
    order(&mut diagnosis.findings);
}

fn look_for_dimension(input: &Input, report: &CrashReport, id: i32) -> Vec<Finding> {
    let in_world = |world| crash_players::in_unknown_dimension(world, id);
    let causes = Vec::from_iter(input.worlds().flat_map(in_world));
    if !causes.is_empty() {
        return causes;
    }
    let message = format!(
        "The crash report says that no mod has registered dimension {id}. No player is saved in \
         it, so a portal or a mod's config may lead there."
    );
    vec![unexplained(report, &message)]
}

fn look_for(input: &Input, report: &CrashReport, pos: BlockPos, subject: &Subject) -> Vec<Finding> {
    let mut causes = Vec::new();
    for world in input.worlds() {
        let of_players = match subject {
            Subject::Entity { id: None, name: Some(name), .. } => {
                crash_players::named(world, report, name, pos)
            }
            Subject::Entity { id: Some(id), exact, .. } => {
                let mounts = crash_players::mounts(input, world, id, exact_or_middle(*exact, pos));
                mounts.into_iter().map(|place| removal(report, place)).collect()
            }
            _ => Vec::new(),
        };
        causes.extend(of_players.into_iter().map(|cause| (Some(world), cause)));
    }
    for dimension in input.dimensions() {
        let cause = in_dimension(dimension, report, pos, subject);
        causes.extend(cause.map(|cause| (dimension.world(), cause)));
    }
    if causes.is_empty() {
        let is_players_potion =
            report.trace.is_in_potion && matches!(subject, Subject::Entity { id: None, .. });
        let message = if is_players_potion {
            format!(
                "The crash report names {}, in a potion's effect. No such player is saved with \
                 effects, so it has worn off, or it came after the last save.",
                describe(subject)
            )
        } else {
            format!(
                "The crash report names {} at {pos}, which is not there in the {} read. It is gone \
                 by now or was never saved, or the report is of another world.",
                describe(subject),
                count(input.dimensions().len(), "dimension")
            )
        };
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

/// For a place whose request removes what the report names.
fn removal(report: &CrashReport, place: Place) -> Finding {
    let message = format!(
        "The report names this as what the game was {} when it crashed. Removing it should end \
         this crash; the fault itself is in a mod.",
        report.activity()
    );
    Finding::new(Code::CrashCause, message).at(place)
}

fn exact_or_middle(exact: Option<[f64; 3]>, block: BlockPos) -> [f64; 3] {
    exact.unwrap_or([f64::from(block.x) + 0.5, f64::from(block.y), f64::from(block.z) + 0.5])
}

fn unexplained(report: &CrashReport, message: &str) -> Finding {
    let place = Place::in_file(&report.path).with_detail(&report.description);
    Finding::new(Code::CrashUnexplained, message).at(place)
}

fn describe(subject: &Subject) -> String {
    match subject {
        Subject::TileEntity { id: Some(id), .. } => format!("the tile entity {}", excerpt(id)),
        Subject::TileEntity { block: Some(id), .. } | Subject::Block(Some(id)) => {
            format!("a block with id {id}")
        }
        Subject::TileEntity { .. } | Subject::Block(None) => "a block of no stated kind".into(),
        Subject::Entity { id: Some(id), .. } => format!("the entity {}", excerpt(id)),
        Subject::Entity { name: Some(name), .. } => excerpt(name),
        Subject::Entity { .. } => "an entity of no stated kind".into(),
        Subject::Chunk => "a chunk that fails to load".into(),
    }
}

fn in_dimension(
    dimension: &Dimension,
    report: &CrashReport,
    pos: BlockPos,
    subject: &Subject,
) -> Option<Finding> {
    let place = match subject {
        Subject::TileEntity { id, block } => block_place(dimension, pos, |visit| {
            let tile = visit.chunk.tiles().filter(|tile| tile.pos() == pos).last()?;
            let fits = match id {
                Some(id) => tile.id() == **id,
                None => *block == Some(visit.chunk.id_at(pos)),
            };
            fits.then(|| format!(", with the tile entity {}", excerpt(&tile.id())))
        }),
        Subject::Block(block) => block_place(dimension, pos, |visit| {
            (*block == Some(visit.chunk.id_at(pos))).then(String::new)
        }),
        Subject::Entity { id, exact, .. } => {
            entity(dimension, pos, id.as_deref()?, exact_or_middle(*exact, pos))
        }
        Subject::Chunk => return unloadable_chunk(dimension, pos),
    };
    Some(removal(report, place?))
}

/// `identify` says whether the subject is at `pos`, and what to add to the block's name if it is.
fn block_place(
    dimension: &Dimension,
    pos: BlockPos,
    identify: impl Fn(&Visit) -> Option<String>,
) -> Option<Place> {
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
    Some(place.mended_by(Request::RemoveBlock(pos)))
}

/// The nearest with this id, within a block. One further away could as well be another of its kind.
fn entity(dimension: &Dimension, pos: BlockPos, id: &str, exact: [f64; 3]) -> Option<Place> {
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
    Some(place)
}

pub(super) fn describe_entity(entity: &ChunkObject) -> String {
    let [x, y, z] = entity.exact;
    format!("{} at {x:.2} {y:.2} {z:.2}", excerpt(&entity.id()))
}

fn entity_place(visit: &Visit, entity: &ChunkObject) -> Place {
    let place = visit.dimension.place(Some(visit.pos())).at_block(entity.pos());
    place
        .with_detail(describe_entity(entity))
        .mended_by(Request::RemoveEntity(EntityKey::of(entity)))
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
