//! `compare`.

use fastrand::Rng;
use serde_json::json;

use crate::support::*;

#[test]
fn each_profile_has_the_bytes_that_it_encodes_and_the_values_that_it_loses() {
    let mut wide = Column { layout: Layout::NotEnoughIds, ..stone(0, 0) };
    wide.set([0, 0, 0], 5000, 300);
    let sandbox = Sandbox::with_world([wide, stone(1, 0)]);
    let report = sandbox.json(0, "compare world");
    assert_eq!((&report["chunks"], &report["saved_by"]), (&json!(2), &json!("neid")));
    let profiles = report["profiles"].as_array().unwrap();
    for (name, lost) in [("foundation", 1), ("vanilla", 1), ("neid", 0), ("endlessids", 0)] {
        let row = profiles.iter().find(|row| row["name"] == name).unwrap();
        let encoded = sandbox.json(lost, &format!("encode world --profile {name}"));
        assert_eq!(row["payload_bytes"], encoded["payload_bytes"], "{name}");
        assert_eq!([&row["lost_ids"], &row["lost_metadata"]], [lost; 2], "{name}");
        assert_eq!([&row["deflated_chunks"], &row["deflated_error_bytes"]], [2, 0], "{name}");
    }
}

#[test]
fn a_sample_estimates_only_the_deflated_size_and_says_how_well() {
    let mut rng = Rng::with_seed(3);
    let speckled = |slot: i32| {
        let mut column = stone(slot % 16, slot / 16);
        for _ in 0..rng.usize(..600) {
            column.set([0; 3].map(|_| rng.i32(..16).rem_euclid(16)), rng.u32(1..200), 0);
        }
        column
    };
    let sandbox = Sandbox::with_world((0..200).map(speckled));
    let [whole, sampled] = ["", "--sample 60"]
        .map(|option| sandbox.json(0, &format!("compare world {option}"))["profiles"][0].take());
    let number = |row: &serde_json::Value, field: &str| row[field].as_u64().unwrap();
    assert_eq!(whole["payload_bytes"], sampled["payload_bytes"]);
    assert!((35..90).contains(&number(&sampled, "deflated_chunks")));
    let (truth, error) =
        (number(&whole, "deflated_bytes"), number(&sampled, "deflated_error_bytes"));
    assert!(truth.abs_diff(number(&sampled, "deflated_bytes")) <= error, "{sampled}");
    assert!((truth / 50..truth / 5).contains(&error), "{error} of {truth}");

    sandbox.run("compare world --sample 60").says("at 95% confidence");
    let all = sandbox.json(0, "compare world --sample 200");
    assert_eq!(all["profiles"][0], whole);
}

#[test]
fn exact_sizes_are_those_of_zlib() {
    let column = random_column(&mut Rng::with_seed(5), Layout::Vanilla);
    let registry = chunkpkt::Registry::foundation();
    let payload = registry.encode(&load(&column), chunkpkt::Request::full(true));
    let sandbox = Sandbox::with_world([column]);
    let [quick, exact] = ["", "--exact"].map(|option| {
        sandbox.json(0, &format!("compare world {option}"))["profiles"][0]["deflated_bytes"].take()
    });
    assert_eq!(exact, save::zlib(payload.bytes()).len());
    assert_ne!(quick, exact);
}
