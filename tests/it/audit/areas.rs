//! `--chunk X,Z..X,Z` and `--chunks FILE`.

use crate::support::*;

/// Three by three chunks around 0,0, in four regions.
fn square() -> Sandbox {
    Sandbox::with_world((-1..=1).flat_map(|x| (-1..=1).map(move |z| stone(x, z))))
}

#[test]
fn a_rectangle_of_any_size_takes_what_is_stored_and_only_a_named_chunk_can_be_absent() {
    let sandbox = square();
    for command in ["audit", "doctor", "encode", "compare", "inspect"] {
        for (area, chunks) in [("1,0..-1,-1", 6), ("0,-2000000000..2000000000,2000000000", 6)] {
            let report = sandbox.json(0, &format!("{command} world --chunk {area}"));
            assert_eq!(report["chunks"], chunks, "{command} {area}");
            assert!(!codes(&report).contains(&"chunk-absent"), "{command} {area}");
        }
    }
    let report = sandbox.json(0, "audit world --chunk 0,0..5,5 --chunk 0,0 --chunk 4,4");
    assert_eq!(report["chunks"], 4);
    assert_eq!(finding(&report, "chunk-absent")["count"], 1);
    sandbox.run("inspect world --chunk 5,5..6,6").exits(2).says("none of chunks 5,5..6,6");
    sandbox.run("audit world --chunk 0,0..1").exits(2).says("expected a chunk's X,Z");
}

#[test]
fn a_selection_file_lists_chunks_and_regions_or_all_but_those() {
    let sandbox = square();
    for (text, chunks) in [
        ("0;0\n-1;-1;-1;-1\n0;-1;9;-9\n", 5),
        ("\u{feff}0;0;;\r\n\r\n\"-1\";\"-1\";\"-1\";\"-1\"\r\n", 5),
        ("inverted\n0;0\n-1;-1;-1;-1\n", 4),
        ("inverted\n", 9),
        ("", 0),
    ] {
        sandbox.write("area.csv", text);
        let report = sandbox.json(0, "audit world --chunks area.csv");
        assert_eq!(report["chunks"], chunks, "{text:?}");
        assert!(!codes(&report).contains(&"chunk-absent"), "{text:?}");
    }
    sandbox.run("audit world --chunks area.csv --selection area.csv").exits(2).says("is an input");
    sandbox.write("area.csv", "0;0;1;1\n3,4\n");
    sandbox.run("audit world --chunks area.csv").exits(2).says("area.csv:2: `3,4` is not a line");
}
