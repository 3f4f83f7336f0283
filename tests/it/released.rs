//! Files that earlier releases wrote from the demo world. Users have files like them, so none of
//! those in `tests/golden/released` may ever be written anew.

use crate::support::*;

fn with_released_files() -> Sandbox {
    let sandbox = Sandbox::with_fixtures();
    for (name, bytes) in files_below(&project("tests/golden/released")) {
        sandbox.write(&name, bytes);
    }
    sandbox
}

#[test]
fn its_golden_files_check_and_are_still_written_to_the_byte() {
    let sandbox = with_released_files();
    for name in PROFILES.into_iter().chain(["registry", "version-2", "version-3"]) {
        sandbox.run(&format!("golden check fixtures/demo {name}.golden")).exits(0);
        sandbox
            .run(&format!("golden write fixtures/demo --like {name}.golden -o new.golden"))
            .exits(0);
        assert_eq!(sandbox.read_text("new.golden"), sandbox.read_text(&format!("{name}.golden")));
    }
}

#[test]
fn its_streams_decode_to_the_demo_world() {
    let sandbox = with_released_files();
    for name in PROFILES {
        let report =
            sandbox.json(0, &format!("decode {name}.bin --profile auto --against fixtures/demo"));
        assert_eq!((&report["profile"], &report["against"]["equal"]), (&name.into(), &4.into()));
        let kinds = ["chunk", "bulk", "update", "block", "multi_block"];
        assert_eq!(kinds.map(|kind| &report["packets"][kind]), [1; 5]);
    }
}

#[test]
fn its_registry_file_means_what_it_meant() {
    let sandbox = with_released_files();
    sandbox.run("golden check fixtures/demo registry.golden --registry registry.toml").exits(0);
    sandbox.run("golden check fixtures/demo version-2.golden --registry version-2.toml").exits(0);
    sandbox.run("golden check fixtures/demo version-3.golden --registry version-3.toml").exits(0);
    let report =
        sandbox.json(0, "decode registry.bin --registry registry.toml --against fixtures/demo");
    assert_eq!(
        [&report["handlers"][6]["bytes"], &report["handlers"][7]["bytes"]],
        [5120 + 9216, 512]
    );
}

#[test]
fn its_slice_folder_checks_and_is_still_written_to_the_byte() {
    let sandbox = with_released_files();
    sandbox.run("golden check slices version-3.golden").exits(0).says("1 chunk of overworld");
    sandbox.run("diff fixtures/demo slices --like version-3.golden").exits(0);
    let options = "--registry version-3.toml --dim 0 --chunk -5,-5..-5,-5";
    sandbox.run(&format!("encode fixtures/demo {options} --slices new")).exits(0);
    assert!(files_below(&sandbox.path("new")) == files_below(&sandbox.path("slices")));
}
