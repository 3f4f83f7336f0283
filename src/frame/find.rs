//! Every motor and actuator of a save, each with its verdict.

use std::collections::BTreeMap;
use std::path::Path;

use super::rules::SpecialIds;
use super::{LatchConfig, Search, SearchError, Side, StickRules, Verdict, WorldBlocks};
use crate::chunk::{BlockId, BlockPos, Chunk};
use crate::finding::{Finding, Findings};
use crate::support::{FileError, Workers};
use crate::world::{Coverage, Dimension, Input, LevelDat, PerWorld, Visit, scan};

#[derive(Debug)]
pub(crate) struct FoundMotors {
    /// In the order of the scan.
    pub motors: Vec<FoundMotor>,
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

#[derive(Debug)]
pub(crate) struct FoundMotor {
    /// Its index in [`Input::dimensions`].
    pub dimension: usize,
    pub pos: BlockPos,
    /// The block's name.
    pub name: String,
    /// `None` if its orientation is broken.
    pub direction: Option<Side>,
    /// `None` if it cannot be worked out.
    pub verdict: Option<Verdict>,
    /// Why there is no verdict, or why the search gave up early.
    pub problem: Option<String>,
}

/// Scans `input` for motors and judges each. `config` replaces the one beside each world.
pub(crate) fn find_motors(
    input: &Input,
    workers: &Workers,
    config: Option<&Path>,
) -> Result<FoundMotors, FileError> {
    // A wrong path is refused before the scan, and even if there is no motor.
    LatchConfig::load(config, None)?;
    let mut findings = Findings::new(workers);
    for world in input.worlds() {
        findings.extend(world.level().missing_names());
    }
    if input.dimensions().iter().any(|dimension| dimension.world().is_none()) {
        findings.extend(LevelDat::default().missing_names());
    }

    let mut by_dimension = BTreeMap::<usize, Vec<_>>::new();
    let ids_by_world = PerWorld::new(input);
    let visitor = || {
        |visit: &Visit| {
            let read_ids = || SpecialIds::new(visit.dimension.level().block_names());
            motors_in(visit.chunk, ids_by_world.get_or_init(visit.dimension.world(), read_ids))
        }
    };
    let coverage = scan(input, workers, &mut findings, visitor, |scanned, cells, _| {
        for cell in cells.into_iter().flatten() {
            by_dimension.entry(scanned.dimension_index).or_default().push(cell);
        }
    });

    let mut motors = Vec::new();
    for (index, cells) in by_dimension {
        let dimension = &input.dimensions()[index];
        let config = LatchConfig::load(config, Some(dimension))?;
        let rules = StickRules::new(dimension.block_names(), &config);
        findings.extend_once(rules.findings().to_vec());
        let blocks = WorldBlocks::new(dimension);
        // One block past the move limit settles the verdict, however large the rest is.
        let enough = config.move_limit().clamp(0, Search::DEFAULT_MAX_BLOCKS as i64);
        let search = Search::new(&blocks, &rules).max_blocks(enough as usize);
        for (pos, id) in cells {
            let (verdict, problem) = judge(&search, pos, dimension, &mut findings);
            motors.push(FoundMotor {
                dimension: index,
                pos,
                name: rules.names().label(id).into(),
                direction: search.orientation(pos).ok().map(|(_, direction)| direction),
                verdict,
                problem,
            });
        }
    }
    Ok(FoundMotors { motors, findings: findings.finish(), coverage })
}

fn motors_in(chunk: &Chunk, ids: &SpecialIds) -> Vec<(BlockPos, BlockId)> {
    let cells = ids.of_motors().flat_map(|id| chunk.places_of(id).map(move |pos| (pos, id)));
    cells.filter(|&(pos, _)| ids.is_motor(chunk.block(pos))).collect()
}

/// The verdict, and what kept the search from its end.
fn judge(
    search: &Search,
    pos: BlockPos,
    dimension: &Dimension,
    findings: &mut Findings,
) -> (Option<Verdict>, Option<String>) {
    match search.motor(pos) {
        Ok(attempt) => {
            for mut finding in attempt.structure.findings() {
                for place in &mut finding.places {
                    place.dimension = Some(dimension.name().into());
                }
                findings.extend_once([finding]);
            }
            (Some(attempt.verdict), None)
        }
        Err(error @ SearchError::TooManyBlocks(most)) if most as i64 >= search.rules.move_limit => {
            (Some(Verdict::TooLarge), Some(error.to_string()))
        }
        Err(SearchError::NotAMotor { found, .. }) => (None, Some(found)),
        Err(error) => (None, Some(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_motor_is_listed_even_past_the_move_limit() {
        let input = Input::open("fixtures/demo").unwrap();
        let verdicts = |config| {
            let found = find_motors(&input, &Workers::default(), config).unwrap();
            assert!(found.motors.iter().all(|motor| motor.direction == Some(Side::East)));
            BTreeMap::from_iter(
                found.motors.iter().map(|motor| (motor.pos.x, motor.verdict.unwrap())),
            )
        };
        let expected = [(-13, Verdict::Idle), (-12, Verdict::Moves), (4, Verdict::Blocked)];
        assert_eq!(verdicts(None), expected.into());

        let folder = tempfile::tempdir().unwrap();
        let limit = "General {\nI:moveLimit=2\n}\n";
        std::fs::write(folder.path().join("ForgeRelocation.cfg"), limit).unwrap();
        let expected = [(-13, Verdict::Idle), (-12, Verdict::Moves), (4, Verdict::TooLarge)];
        assert_eq!(verdicts(Some(folder.path())), expected.into());
    }
}
