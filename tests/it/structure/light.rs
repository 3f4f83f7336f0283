//! Modded fronts: what the user says of them, and what the stored light does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use chunkpkt::{BlockId, ChunkPos, Dimension, Evidence, Input, LightSurvey, Solidity};
use fastnbt::Value;
use serde_json::json;

use super::{MARBLE, motor_column, world_of};
use crate::support::*;

/// A stone is carried into marble that lies in the dark. `sample` is in the next chunk.
fn facing_marble(sample: Column) -> Sandbox {
    world_of([motor_column([([8, 10, 8], 1), ([9, 10, 8], MARBLE)]), sample])
}

/// Marble with this sky and block light inside it, under air with that.
fn sample(x: i32, inside: [u8; 2], above: [u8; 2]) -> Column {
    let mut column = Column::new(x, 0);
    for (y, id, [sky_light, block_light]) in [(5, MARBLE, inside), (6, 0, above)] {
        *column.cell([5, y, 5]) = Cell { id, meta: 0, sky_light, block_light };
    }
    column
}

/// Adds marble that is brighter than all around it.
fn with_lamp(mut column: Column) -> Column {
    *column.cell([9, 9, 9]) = Cell { id: MARBLE, block_light: 15, ..Cell::default() };
    column
}

#[test]
fn light_inside_a_block_makes_it_soft() {
    let unlit = vec![("LightPopulated", Value::Byte(0))];
    let cases = [
        (sample(1, [14, 0], [15, 0]), Some("soft"), "moves"),
        (sample(1, [0, 0], [6, 0]), Some("solid"), "blocked"),
        (sample(1, [0, 0], [5, 5]), None, "unknown"),
        (sample(1, [0, 12], [0, 13]), Some("soft"), "moves"),
        // A lamp's own light says nothing.
        (with_lamp(sample(1, [0, 12], [0, 13])), None, "unknown"),
        (sample(1, [0, 15], [0, 14]), None, "unknown"),
        (sample(1, [0, 15], [15, 14]), Some("solid"), "blocked"),
        (Column { level_tags: unlit, ..sample(1, [0, 0], [15, 0]) }, None, "unknown"),
        (
            Column { layout: Layout::NotEnoughIds, ..sample(8, [9, 0], [15, 0]) },
            Some("soft"),
            "moves",
        ),
        (sample(9, [14, 0], [15, 0]), None, "unknown"),
    ];
    for (index, (column, likely, verdict)) in cases.into_iter().enumerate() {
        let sandbox = facing_marble(column);
        let attempt = &sandbox.json(0, "structure 8 9 8 --motor")["move"];
        assert_eq!(attempt["verdict"], "unknown");
        assert_eq!(attempt["unknown"][0]["likely"], json!(likely), "case {index}");
        assert_eq!(sandbox.json(0, "structure 8 9 8 --infer")["move"]["verdict"], verdict);
    }
}

#[test]
fn an_inference_is_called_one_and_shows_its_counts() {
    let sandbox = facing_marble(sample(1, [14, 0], [15, 0]));
    for options in ["--infer", "--infer --steps 2"] {
        let run = sandbox.run(&format!("structure 8 9 8 {options}"));
        run.says(", by inference:").says("inferred soft, with light inside 1 of 1 sample nearby");
    }
    sandbox
        .run("structure 8 9 8 --motor")
        .says("`--solid Demo:marble` or `--soft`, or go by the light");
}

#[test]
fn what_the_user_says_wins_over_the_light() {
    let sandbox = facing_marble(sample(1, [14, 0], [15, 0]));
    let cases = [
        ("--solid Demo:marble --infer", "blocked"),
        ("--solid Demo:marble --soft Demo:marblem0", "moves"),
        ("--solid Demo:marblem1", "unknown"),
        ("--soft 1201", "moves"),
    ];
    for (options, verdict) in cases {
        assert_eq!(
            sandbox.json(0, &format!("structure 8 9 8 {options}"))["move"]["verdict"],
            verdict
        );
    }
    sandbox.run("structure 8 9 8 --soft Demo:marbel").exits(2).says("Did you mean Demo:marble?");
    sandbox
        .run("structure 8 9 8 --soft 1201 --solid Demo:marble")
        .exits(2)
        .says("both solid and soft");
}

#[test]
fn a_damaged_chunk_in_the_sample_is_only_a_note() {
    let sandbox = facing_marble(sample(1, [14, 0], [15, 0]));
    sandbox.write("world/region/r.-1.0.mca", save::region([([-1, 0], noise(50))]));
    let report = sandbox.json(0, "structure 8 9 8 --infer");
    assert_eq!(finding(&report, "chunk-damaged")["level"], "note");
}

/// Each kind of block in a dimension, with the evidence around the first chunk that has it.
fn survey_every_block(dimension: &Dimension) -> BTreeMap<BlockId, Evidence> {
    let (mut reader, survey, mut found) =
        (dimension.reader(), LightSurvey::new(dimension), BTreeMap::new());
    for pos in dimension.chunks().collect::<Result<Vec<ChunkPos>, _>>().unwrap() {
        let chunk = reader.read(pos).unwrap().unwrap();
        let blocks = chunk.sections().flat_map(|(_, section)| section.blocks());
        let mut ids: Vec<_> =
            blocks.filter(|block| !block.is_air()).map(|block| block.id).collect();
        ids.dedup();
        let new: Vec<_> =
            BTreeSet::from_iter(ids).into_iter().filter(|id| !found.contains_key(id)).collect();
        found.extend(new.iter().copied().zip(survey.evidence(&new, pos)));
    }
    found
}

/// The figures of `docs/structures.md`; `--nocapture` shows them.
#[test]
#[ignore = "needs CHUNKPKT_CORPUS"]
fn the_light_is_right_about_most_vanilla_blocks() {
    let corpus = std::env::var("CHUNKPKT_CORPUS").expect("CHUNKPKT_CORPUS must name a folder");
    let worlds = ["bukkit-1.7.2", "forge-1.7.10", "neid-only", "neid-with-legacy"];
    let input = Input::open_all(worlds.map(|name| Path::new(&corpus).join(name))).unwrap();
    let mut tally = BTreeMap::<_, u32>::new();
    for dimension in input.dimensions() {
        let names = dimension.block_names();
        for (id, evidence) in survey_every_block(dimension) {
            let outcome = match (names.facts(id).map(|facts| facts.soft), evidence.likely()) {
                (None, None) => "modded, undecided",
                (None, Some(_)) => "modded, decided",
                (Some(_), None) => "undecided",
                (Some(true), Some(Solidity::Soft)) => "rightly soft",
                (Some(false), Some(Solidity::Solid)) => "rightly solid",
                (Some(false), Some(Solidity::Soft)) => "wrongly soft",
                (Some(true), Some(Solidity::Solid)) => "wrongly solid",
            };
            if outcome.starts_with("wrongly") {
                println!("{outcome}: {} in {}, {evidence:?}", names.label(id), dimension.name());
            }
            *tally.entry(outcome).or_default() += 1;
        }
    }
    println!("{} dimensions: {tally:#?}", input.dimensions().len());
    let count = |outcome| tally.get(outcome).copied().unwrap_or(0);
    let right = count("rightly soft") + count("rightly solid");
    assert!(right > 100 && right > 9 * (count("wrongly soft") + count("wrongly solid")));
}
