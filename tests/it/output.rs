//! What holds for every command's output: its files, its pipes and the text that it passes on.

use std::process::Stdio;

use crate::support::*;

#[cfg(target_os = "linux")]
fn hidden_files(sandbox: &Sandbox) -> usize {
    files_below(&sandbox.path("")).iter().filter(|(name, _)| name.starts_with(".chunkpkt")).count()
}

#[test]
fn output_is_the_same_for_any_number_of_threads() {
    let sandbox = Sandbox::with_fixtures();
    let lines = [
        "audit fixtures/demo --budget --top 9 --registry fixtures/heat.toml",
        "encode fixtures/demo --dim 0 --packet bulk -o -",
        "traffic fixtures/demo --to 90,9 -o -",
    ];
    for line in lines {
        let [one, many] = [1, 7].map(|threads| {
            sandbox.command(&format!("{line} --threads {threads}")).output().unwrap()
        });
        assert!(one == many && one.stdout.len() > 1000, "{line}");
    }
}

#[test]
fn nothing_of_a_world_or_any_input_is_written_to() {
    let sandbox = Sandbox::with_fixtures();
    std::fs::copy(sandbox.path("fixtures/demo/region/r.0.0.mca"), sandbox.path("copy")).unwrap();
    let before = files_below(&sandbox.path(""));
    for line in [
        "encode copy -o ./copy",
        "encode fixtures/demo --dim 0 -o fixtures/demo/DIM-1/region/r.0.0.mca",
        "encode fixtures/demo --dim 0 -o fixtures/demo/region/r.9.9.mca",
        "audit fixtures/demo --html fixtures/demo/level.dat",
        "golden write fixtures/demo --registry fixtures/heat.toml -o fixtures/heat.toml",
    ] {
        sandbox.run(line).exits(2).says("never written to");
    }
    sandbox.run("encode copy -o missing/out.bin").exits(2).says("cannot write missing/out.bin");
    assert!(before == files_below(&sandbox.path("")));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let sandbox = Sandbox::with_fixtures();
    let cases = [
        ("audit fixtures/demo --deny warnings", 1),
        ("inspect fixtures/demo/region/r.0.0.mca --nbt", 0),
        ("completions bash", 0),
    ];
    for (line, code) in
        cases.into_iter().chain([("encode fixtures/demo --dim 0 -o - --format csv", 0)])
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(sandbox.command(line).stdout(Stdio::from(writer))).exits(code);
        assert!(!run.stderr.to_lowercase().contains("pipe"), "{}", run.stderr);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_that_leaves_the_old_file() {
    let sandbox = Sandbox::with_fixtures();
    sandbox
        .run("encode fixtures/demo --dim 0 -o /dev/full")
        .exits(2)
        .says("cannot write /dev/full: No space left");
    Run::of(
        sandbox.command("audit fixtures/demo").stdout(std::fs::File::create("/dev/full").unwrap()),
    )
    .exits(2)
    .says("cannot write the report");

    sandbox.write("out.bin", "old");
    sandbox
        .run_under("ulimit -f 8", "encode fixtures/demo --dim 0 -o out.bin")
        .exits(2)
        .says("cannot write out.bin");
    assert_eq!((sandbox.read_text("out.bin"), hidden_files(&sandbox)), ("old".into(), 0));
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_file() {
    // Far more work than it can finish: 200 regions in which every slot holds a chunk of noise.
    let sandbox = Sandbox::new();
    let mut file = save::region([(
        [0, 0],
        random_column(&mut fastrand::Rng::with_seed(3), Layout::Vanilla).record(),
    )]);
    (1..1024).for_each(|slot| file.copy_within(0..4, 4 * slot));
    (0..200).for_each(|x| sandbox.write(&format!("region/r.{x}.0.mca"), &file));

    let mut child = sandbox.command("encode region -o out.bin").spawn().unwrap();
    let has_draft = || std::fs::read_dir(sandbox.path("")).unwrap().count() > 1;
    while !has_draft() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(!has_draft());
}

#[test]
fn text_from_a_world_stays_text() {
    let hostile = "=1+1\u{1b}[2J\u{9b}\u{202e}\n::error::x</script>";
    let mut column = stone(0, 0);
    column.add_tile(hostile, [0, 0, 0], [(hostile, save::bytes(noise(40_000)))]);
    let sandbox = Sandbox::with_world([column]);
    save::write_level(
        &sandbox.path("world"),
        &save::level(hostile, &[(hostile, 1)], &[(hostile, hostile)], &[]),
    );

    let lines = [
        "audit --html page.html",
        "inspect",
        "inspect --nbt",
        "inspect --chunk 0,0",
        "inspect --block 0,0,0",
        "structure 0 0 0 --map",
    ];
    for (line, format) in lines
        .into_iter()
        .flat_map(|line| ["table", "json", "csv", "github"].map(|format| (line, format)))
    {
        let run = sandbox.run(&format!("{line} --format {format}")).exits(0);
        let all = run.stdout + &run.stderr;
        assert!(!all.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{line} {format}");
        assert!(
            format != "github" || !all.lines().any(|line| line.trim_start().starts_with("::error")),
            "{line}"
        );
        assert!(format != "csv" || !all.contains(",=1+1") && !all.contains(",\"=1+1"), "{line}");
    }
    sandbox.run("inspect --block 0,0,0 --format csv").says(",'=1+1\\u001b[2J");
    assert_eq!(sandbox.json(0, "inspect --block 0,0,0")["name"], hostile);
    assert_eq!(sandbox.read_text("page.html").matches("</script>").count(), 2);
}

#[test]
fn colour_comes_only_when_asked_for_or_on_a_terminal() {
    let sandbox = Sandbox::new();
    assert!(!sandbox.run("audit --budget").stdout.contains('\u{1b}'));
    assert!(sandbox.run("audit --budget --color always").stdout.contains("\u{1b}[1m"));
}

#[test]
fn every_command_has_help_with_examples() {
    for command in [
        "",
        "audit",
        "encode",
        "decode",
        "structure",
        "inspect",
        "diff",
        "golden",
        "golden write",
        "golden check",
        "compare",
        "traffic",
        "completions",
    ] {
        Sandbox::new()
            .run(&format!("{command} --help"))
            .exits(0)
            .says(&format!("Examples: chunkpkt {command}"));
    }
}
