//! The file of `--html`. `tests/browser/machine.py` tests the page itself.

use super::schematics;
use crate::support::*;

#[test]
fn the_page_changes_nothing_in_the_report() {
    let sandbox = Sandbox::with_fixtures();
    for options in ["", "--motor", "--steps 3 --set 8,71,5=air --why 6,72,6"] {
        let line = format!("structure 4 70 4 fixtures/demo {options}");
        assert_eq!(sandbox.json(0, &format!("{line} --html page.html")), sandbox.json(0, &line));
        assert!(sandbox.read_text("page.html").contains("minecraft:"));
    }
}

#[test]
fn the_page_replaces_no_file_that_was_read() {
    let sandbox = Sandbox::new();
    sandbox.write("plans/plan.txt", "0,9,0 = schematic:a.schematic\n");
    sandbox.write("plans/a.schematic", schematics::sample());
    sandbox.write("rules.txt", "bed -> bed\n");
    for file in ["plans/plan.txt", "./plans/a.schematic", "rules.txt"] {
        let before = sandbox.read(file);
        let line = "structure 0 9 0 --empty --plan plans/plan.txt --config rules.txt --html";
        sandbox.run(&format!("{line} {file}")).exits(2).says("is an input");
        assert_eq!(sandbox.read(file), before);
    }
}
