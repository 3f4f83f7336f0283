//! A stream checked against the world that it should show.

use super::JobError;
use super::diff::{Diff, Mode, Operand, run};
use super::replay::Replay;
use crate::finding::{Code, Finding, Place, Places};
use crate::support::Workers;
use crate::world::Input;

/// Checks what a stream leaves on the client against the world that it should show.
pub fn verify(world: &Input, stream: &Replay, workers: &Workers) -> Result<Diff, JobError> {
    let only = Vec::from_iter(world.only.iter().flatten().copied());
    let mut diff = run(
        [Operand::World(world), Operand::Stream(stream)],
        stream.registry,
        workers,
        Mode::Verify,
        &only,
        workers.most_places,
    )?;
    let mut places = Places::new(workers.most_places);
    for chunk in &diff.differences {
        let place = Place {
            dimension: Some(chunk.dimension.clone()),
            chunk: Some(chunk.pos),
            ..Place::default()
        };
        places.add(|| {
            Place { block: chunk.cells.first().map(|cell| cell.pos), ..place }
                .with_detail(chunk.summary())
        });
    }
    places.count = diff.differing();
    if !places.is_empty() {
        let message = "The stream does not give the client the chunk that the world holds.";
        diff.findings.push(Finding::new(Code::RoundTripMismatch, message).at_all(places));
    }
    Ok(diff)
}
