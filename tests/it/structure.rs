//! The `structure` command.

use crate::demo::{BLOCKS, FRAME};
use crate::support::*;

#[test]
fn odd_starts_say_what_is_odd() {
    let sandbox = Sandbox::with_fixtures();
    let cases = [
        ("0 200 0", 0, "0 200 0 is air"),
        ("0 -1 0 --map", 0, "outside the world"),
        ("2147483647 9 -2147483648 --map", 0, "structure-incomplete"),
        ("4 71 4 --motor", 2, "the block there is MCFrames:mcframes.frame"),
        ("4 71 4 --max-blocks 5", 2, "limit of 5; --max-blocks raises it"),
        ("4 71 4 --frame wol", 2, "Did you mean minecraft:wool?"),
        ("4 71 4 --frame wool=left", 2, "`left` is not a side"),
    ];
    for (line, code, message) in cases {
        sandbox.run(&format!("structure {line} --world fixtures/demo")).exits(code).says(message);
    }
    std::fs::remove_file(sandbox.path("fixtures/demo/level.dat")).unwrap();
    sandbox
        .run("structure 4 71 4 --world fixtures/demo")
        .exits(0)
        .says("This world has no block names")
        .says("#500");
}

#[test]
fn exclusions_and_own_frames_change_the_structure() {
    let sandbox = Sandbox::with_fixtures();
    let count = |options: &str| {
        sandbox.json(0, &format!("structure 4 70 4 --motor --world fixtures/demo {options}"))["count"].clone()
    };
    assert_eq!(count("--exclude 5,72,4"), 11);
    // The fence is a frame of the user's, and takes the torch on top of it along.
    assert_eq!(
        sandbox.json(0, "structure 7 71 6 --world fixtures/demo --frame fence=up")["count"],
        2
    );
    // As a frame, the bed's head also grabs the torch in front of it.
    assert_eq!(count("--frame bed"), 14);
}

#[test]
fn a_structure_crosses_regions_and_says_where_it_could_not_look() {
    let framed = |x| {
        let mut column = Column::new(x, 0);
        (0..16).for_each(|x| column.set([x, 9, 5], FRAME, 0));
        column
    };
    let sandbox = Sandbox::with_world([-1, 0].map(framed));
    save::write_level(&sandbox.path("world"), &save::level("A", &BLOCKS, &[], &[]));
    let report = sandbox.json(0, "structure -3 9 5");
    assert_eq!(
        (&report["count"], &finding(&report, "structure-incomplete")["count"]),
        (&32.into(), &2.into())
    );
    sandbox.run("structure -16 9 5 --why 15,9,5").says("15 more steps");

    sandbox.write("world/region/r.0.0.mca", save::region([([0, 0], noise(50))]));
    let report = sandbox.json(1, "structure -3 9 5");
    assert_eq!(
        (&report["count"], codes(&report)),
        (&16.into(), vec!["chunk-damaged", "structure-incomplete"])
    );
}
