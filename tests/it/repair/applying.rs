//! `repair --apply` and `undo`. Failures at each step are tested beside the code.

use super::*;

const WORLD: &str = "fixtures/sick/world";
const APPLY: &str = "repair fixtures/sick/world --from fixtures/sick/backup --apply";

fn contents(sandbox: &Sandbox, world: &str) -> Vec<(String, Vec<u8>)> {
    let mut files = files_below(&sandbox.path(world));
    files.retain(|(name, _)| name != "session.lock");
    files
}

#[test]
fn the_printed_undo_command_puts_every_byte_back() {
    let sandbox = Sandbox::with_fixtures();
    let before = contents(&sandbox, WORLD);
    let report = sandbox.run(APPLY).exits(0).stdout;
    sandbox.run(&format!("doctor {WORLD}")).exits(0);
    sandbox.run(APPLY).exits(0).says("nothing that this repair would change");
    let command = report.lines().last().unwrap().trim().strip_prefix("chunkpkt ").unwrap();
    assert!(command.starts_with("undo fixtures/sick/world-undo-"), "{command}");
    sandbox.run(command).exits(0).says("Undid the repair of 4 files");
    assert!(before == contents(&sandbox, WORLD));
    sandbox.run(command).exits(0).says("already as it was");
}

#[test]
fn undo_rolls_back_play_only_by_force_and_that_can_be_undone_too() {
    let sandbox = Sandbox::new();
    sandbox.write(REGION, region_with(vec![stone(0, 0).record(), broken()], &[]));
    let before = contents(&sandbox, "world");
    sandbox.run("repair world --drop-lost --apply --undo undo.zip").exits(0);
    sandbox.dimension("world", [stone(0, 0), stone(1, 0)]);
    let played = contents(&sandbox, "world");
    sandbox.run("undo undo.zip").exits(2).says("region/r.0.0.mca");
    assert!(played == contents(&sandbox, "world"));
    let report = sandbox.json(0, "undo undo.zip world --force");
    assert!(before == contents(&sandbox, "world"));
    sandbox.run(&format!("undo {}", report["undo"].as_str().unwrap())).exits(0);
    assert!(played == contents(&sandbox, "world"));
}

#[test]
fn without_a_usable_undo_file_nothing_changes() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.write("mine.zip", "mine");
    let before = files_below(&sandbox.path(""));
    let cases = [
        ("mine.zip", "never overwritten"),
        ("fixtures/sick/world/undo.zip", "must lie outside"),
        ("missing/undo.zip", "missing"),
    ];
    for (undo, cause) in cases {
        sandbox.run(&format!("{APPLY} --undo {undo}")).exits(2).says(cause);
    }
    sandbox.run("undo mine.zip").exits(2).says("not an undo file");
    assert!(before == files_below(&sandbox.path("")));
}

#[test]
#[cfg(unix)]
fn links_and_modes_stay() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.write("disk/region/r.0.0.mca", []);
    sandbox.write("elsewhere.mca", region_with(vec![], &[stone(0, 0)]));
    let (link, file) = (sandbox.path("disk/region/r.0.0.mca"), sandbox.path("elsewhere.mca"));
    std::fs::remove_file(&link).unwrap();
    symlink(&file, &link).unwrap();
    symlink(sandbox.path("disk"), sandbox.path("world/DIM7")).unwrap();
    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o640)).unwrap();
    for (command, exit_of_doctor) in [("repair world --apply --undo u.zip", 0), ("undo u.zip", 1)] {
        sandbox.run(command).exits(0);
        sandbox.run("doctor world").exits(exit_of_doctor);
        assert!(link.is_symlink() && sandbox.path("world/DIM7").is_symlink());
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o640);
    }
}

/// `version-1.zip` was written by the first release with `--apply`. Never write it anew.
#[test]
fn an_undo_file_of_version_1_still_works() {
    let sandbox = Sandbox::new();
    sandbox.copy_over(&project("tests/golden/undo"), "undo");
    sandbox.run("undo undo/version-1.zip undo/after").exits(0);
    assert!(contents(&sandbox, "undo/after") == contents(&sandbox, "undo/before"));
}
