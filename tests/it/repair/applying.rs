//! `repair --apply` and `undo`. Failures at each step are tested beside the code.

use std::env;
use std::path::Path;
use std::process::Command;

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
    assert!(portable(command).starts_with("undo fixtures/sick/world-undo-"), "{command}");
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

#[test]
fn a_world_whose_region_is_open_in_another_process_is_left_alone() {
    let sandbox = Sandbox::with_fixtures();
    let undo = sandbox.json(0, APPLY)["undo"].as_str().unwrap().to_owned();
    sandbox.dimension(&format!("{WORLD}/DIM7"), [stone(0, 0)]);
    let before = files_below(&sandbox.path(""));
    let game = std::fs::File::open(sandbox.path(WORLD).join("DIM7/region/r.0.0.mca")).unwrap();
    let delete = format!("repair {WORLD}/region/r.0.0.mca --chunk 0,0 --delete --apply");
    let holder = match cfg!(windows) {
        true => "another program has".into(),
        false => format!("(process {}) has", std::process::id()),
    };
    for command in [&delete, &format!("undo {undo}")] {
        sandbox.run(command).exits(2).says(&holder).says("r.0.0.mca open");
    }
    assert!(before == files_below(&sandbox.path("")));
    drop(game);
    sandbox.run(&delete).exits(0);
}

#[test]
fn undo_in_a_copy_of_the_server_folder_asks_which_world_is_meant() {
    for undo in ["fixtures/sick/undo.zip", "fixtures/sick/undone/undo.zip"] {
        let sandbox = Sandbox::with_fixtures();
        let before = contents(&sandbox, WORLD);
        sandbox.write("fixtures/sick/undone/notes.txt", "");
        sandbox.run(&format!("{APPLY} --undo {undo}")).exits(0);
        let repaired = contents(&sandbox, WORLD);
        sandbox.copy_over(&sandbox.path("fixtures/sick"), "test copy");
        let copied = undo.replace("fixtures/sick", "test copy");
        let refusal = sandbox.run(&format!("undo '{copied}'")).exits(2).stderr;
        let command = refusal.split('`').nth(1).unwrap();
        sandbox.run(command.strip_prefix("chunkpkt ").unwrap()).exits(0);
        assert!(before == contents(&sandbox, "test copy/world"));
        assert!(repaired == contents(&sandbox, WORLD));
    }
}

#[test]
fn undo_leaves_a_folder_alone_that_no_longer_holds_the_world() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.run(&format!("{APPLY} --undo undo.zip")).exits(0);
    std::fs::remove_dir_all(sandbox.path(WORLD)).unwrap();
    sandbox.write(&format!("{WORLD}/notes.txt"), "mine");
    sandbox.run("undo undo.zip --force").exits(2).says("does not hold the world");
    assert_eq!(files_below(&sandbox.path(WORLD)).len(), 1);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let sandbox = Sandbox::with_fixtures();
    let region = sandbox.path(WORLD).join("region/r.0.0.mca");
    let mut permissions = region.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(region, permissions).unwrap();
    let before = files_below(&sandbox.path(""));
    sandbox.run(APPLY).exits(2).says("r.0.0.mca is read-only");
    assert!(before == files_below(&sandbox.path("")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_disk_that_fills_up_under_the_undo_file_gives_one_plain_error() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    let large = region_with(vec![stone(0, 0).record(), save::record(3, &noise(300_000))], &[]);
    sandbox.write(REGION, large);
    let before = files_below(&sandbox.path(""));
    let run = sandbox.run_under("ulimit -f 100", "repair world --chunk 1,0 --delete --apply");
    let run = run.exits(2).says("cannot write the undo file");
    assert!(run.stderr.starts_with("error: "), "{}", run.stderr);
    assert!(before == files_below(&sandbox.path("")));
}

/// `strace` kills the program as it makes its first call of some kind, then its second, and so on.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn a_run_that_is_killed_at_any_system_call_is_finished_and_undone_by_the_printed_commands() {
    let cows = [1.0, 1.5].map(|x| save::entity("Cow", [x, 20.0, 1.0]));
    let start = Sandbox::with_world([Column { entities: cows.to_vec(), ..stone(0, 0) }]);
    start.write("world/DIM7/region/r.0.0.mca", region_with(vec![], &[stone(0, 0)]));
    save::write_level(&start.path("world"), &level_of(1, 1000));
    let before = contents(&start, "world");
    // If it is run on its own result, this takes the other cow too.
    let command = "repair world --remove-entity 1,20,1 --apply";
    let killed_at = |call: &str, number: usize| {
        let sandbox = Sandbox::new();
        sandbox.copy_over(&start.path("world"), "world");
        let mut strace = Command::new("strace");
        strace.args(["-f", "-o", "/dev/null", "-e", &format!("trace=?{call}")]);
        strace.args(["-e", &format!("inject=?{call}:signal=KILL:when={number}")]);
        strace.arg(env!("CARGO_BIN_EXE_chunkpkt")).args(command.split(' '));
        let output = strace.current_dir(sandbox.path("")).output().unwrap();
        // Once the report is printed, the user has no reason to run the command again.
        output.stdout.is_empty().then_some(sandbox)
    };
    let cows_in =
        |sandbox: &Sandbox| sandbox.json(0, "find entity Cow world --dim 0")["count"].clone();
    let assert_as_at_first = |sandbox: &Sandbox| {
        assert!(before == contents(sandbox, "world"));
        let names = sandbox.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        assert!(Vec::from_iter(names).iter().all(|name| name.as_encoded_bytes()[0] != b'.'));
    };
    let mut half_done = 0;
    for call in ["mkdir", "mkdirat", "write", "fsync", "rename", "renameat", "unlink", "unlinkat"] {
        for number in 1.. {
            let Some(sandbox) = killed_at(call, number) else { break };
            half_done += usize::from(
                !before.iter().all(|(name, old)| sandbox.read(&format!("world/{name}")) == *old),
            );
            let report = sandbox.run(command).exits(0).stdout;
            assert_eq!(cows_in(&sandbox), 1, "{call} {number}");
            let undo = report.lines().last().unwrap().trim().strip_prefix("chunkpkt ").unwrap();
            sandbox.run(undo).exits(0);
            assert_as_at_first(&sandbox);

            let sandbox = killed_at(call, number).unwrap();
            let mut names = files_below(&sandbox.path("")).into_iter().map(|(name, _)| name);
            if let Some(undo_file) = names.find(|name| name.starts_with("world-undo-")) {
                sandbox.run(&format!("undo {undo_file}")).exits(0);
                assert_as_at_first(&sandbox);
            }
        }
    }
    assert!(half_done >= 3, "{half_done}");
}

/// Has `shell` run each command that a repair prints, in worlds with awkward names.
fn paste_the_printed_commands(shell: impl Fn(&Sandbox, &str) -> Command) {
    let programs = Path::new(env!("CARGO_BIN_EXE_chunkpkt")).parent().unwrap().to_owned();
    let path = env::join_paths(
        [programs].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())),
    )
    .unwrap();
    for name in ["saves/New World", "-Tom's [old], (1) & ^2;", "a$b `c %OS% $(d)"] {
        let sandbox = Sandbox::new();
        sandbox.dimension(name, [stone(-1, 0), stone(0, 0)]);
        let before = contents(&sandbox, name);
        let mut plan = sandbox.command("repair --chunk -1,0 --delete");
        let mut report = Run::of(plan.args(["--", name])).exits(0).stdout;
        for is_as_before in [false, true] {
            let command = report.lines().map(str::trim).find(|line| line.starts_with("chunkpkt "));
            let mut shell = shell(&sandbox, command.unwrap());
            report =
                Run::of(shell.env("PATH", &path).current_dir(sandbox.path(""))).exits(0).stdout;
            assert_eq!(contents(&sandbox, name) == before, is_as_before, "{report}");
            assert!(!report.contains(r"\\?\"), "{report}");
        }
    }
}

#[test]
#[cfg(unix)]
fn the_printed_commands_paste_into_sh() {
    paste_the_printed_commands(|_, line| {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]);
        shell
    });
}

#[test]
#[cfg(windows)]
fn the_printed_commands_paste_into_cmd() {
    use std::os::windows::process::CommandExt;

    paste_the_printed_commands(|_, line| {
        let mut shell = Command::new("cmd");
        shell.arg("/c").raw_arg(line);
        shell
    });
}

#[test]
#[cfg(windows)]
fn the_printed_commands_paste_into_powershell() {
    paste_the_printed_commands(|sandbox, line| {
        sandbox.write("pasted.ps1", format!("{line}\nexit $LASTEXITCODE"));
        let mut shell = Command::new("powershell");
        shell.args(["-NoProfile", "-ExecutionPolicy", "Bypass", "-File", "pasted.ps1"]);
        shell
    });
}

/// `version-1.zip` was written by the first release with `--apply`. Never write it anew.
#[test]
fn an_undo_file_of_version_1_still_works() {
    let sandbox = Sandbox::new();
    sandbox.copy_over(&project("tests/golden/undo"), "undo");
    sandbox.run("undo undo/version-1.zip undo/after").exits(0);
    assert!(contents(&sandbox, "undo/after") == contents(&sandbox, "undo/before"));
}
