//! Every motor and actuator of a save, each with its verdict.

use std::collections::BTreeMap;
use std::path::Path;

use super::finder::Finder;
use super::matches::Match;
use crate::chunk::BlockPos;
use crate::finding::Findings;
use crate::frame::{
    LatchConfig, Search, SearchError, SpecialIds, StickRules, Verdict, WorldBlocks,
};
use crate::support::FileError;
use crate::world::{Coverage, Dimension, LevelDat, PerWorld, Visit, scan};

impl Finder<'_, '_> {
    /// `config` replaces the one beside each world.
    pub(super) fn motors(&mut self, config: Option<&Path>) -> Result<Coverage, FileError> {
        // A wrong path is refused before the scan, and even if there is no motor.
        LatchConfig::load(config, None)?;
        let (input, findings) = (self.input, &mut self.findings);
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
                ids_by_world.get_or_init(visit.dimension.world(), read_ids).motors_in(visit.chunk)
            }
        };
        let coverage = scan(input, self.workers, findings, visitor, |scanned, cells, _| {
            for cell in cells.into_iter().flatten() {
                by_dimension.entry(scanned.dimension_index).or_default().push(cell);
            }
        });

        for (index, cells) in by_dimension {
            let dimension = &input.dimensions()[index];
            let config = LatchConfig::load(config, Some(dimension))?;
            let rules = StickRules::new(dimension.block_names(), &config);
            self.findings.extend_once(rules.findings().to_vec());
            let blocks = WorldBlocks::new(dimension);
            // One block past the move limit settles the verdict, however large the rest is.
            let enough = config.move_limit().clamp(0, Search::DEFAULT_MAX_BLOCKS as i64);
            let search = Search::new(&blocks, &rules).max_blocks(enough as usize);
            for (pos, id) in cells {
                let (verdict, problem) = judge(&search, pos, dimension, &mut self.findings);
                (self.listener.on_chunk)(index, pos.chunk());
                self.add(Match {
                    name: rules.names().label(id).into(),
                    direction: search.orientation(pos).ok().map(|(_, direction)| direction),
                    verdict,
                    problem,
                    ..Match::at(dimension.name(), Some(pos))
                });
            }
        }
        Ok(coverage)
    }
}

/// The verdict if it can be worked out; and why it cannot, or why the search gave up early.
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
    use std::ops::ControlFlow;

    use super::*;
    use crate::frame::Side;
    use crate::jobs::find::{Kind, Listener, MatchList, Query, search};
    use crate::support::Workers;
    use crate::world::Input;

    #[test]
    fn every_motor_is_listed_even_past_the_move_limit() {
        let input = Input::open("fixtures/demo").unwrap();
        let query = Query { kind: Kind::Motor, pattern: "*".parse().unwrap(), meta: None };
        let verdicts = |config| {
            let mut by_x = BTreeMap::new();
            let on_match = &mut |motor: Match| {
                assert_eq!(motor.direction, Some(Side::East));
                by_x.insert(motor.pos.unwrap().x, motor.verdict.unwrap());
                ControlFlow::Continue(())
            };
            let list = MatchList { wanted: usize::MAX, on_match };
            let listener = Listener { list, on_chunk: &mut |_, _| (), needs_totals: true };
            search(&input, &Workers::default(), &query, config, listener).unwrap();
            by_x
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
