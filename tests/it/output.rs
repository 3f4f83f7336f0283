//! What holds for every command's output: its files, its pipes and the text that it passes on.

use std::process::Stdio;

use crate::support::*;

/// The names at the top of the sandbox, hidden ones too.
fn entries(sandbox: &Sandbox) -> Vec<std::ffi::OsString> {
    let listed = sandbox.path("").read_dir().unwrap();
    let mut names: Vec<_> = listed.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    names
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

#[cfg(target_os = "linux")]
#[test]
fn many_threads_fit_in_a_gibibyte_of_address_space() {
    // Enough batches for every thread to start a heap, and then a chunk that needs much memory.
    let mut large = stone(0, 40);
    large.add_tile("Chest", [0, 0, 640], [("blob", save::bytes(vec![0; 100 << 20]))]);
    let small = (0..2048).map(|index| Column::new(index / 32 - 64, index % 32));
    let sandbox = Sandbox::with_world(small.chain([large]));
    for threads in [16, 64] {
        let line = format!("inspect world --threads {threads}");
        sandbox.run_under("ulimit -v 1048576", &line).exits(0).says("2,049");
    }
}

#[test]
fn a_printed_command_runs_for_a_world_whose_name_starts_with_a_dash() {
    let sandbox = Sandbox::with_fixtures();
    std::fs::rename(sandbox.path("fixtures/sick/world"), sandbox.path("-old")).unwrap();
    let run = sandbox.run("doctor --format json -- -old").exits(1);
    let report = serde_json::from_str(&run.stdout).unwrap();
    let command = finding(&report, "tile-entity-oversized")["command"].as_str().unwrap();
    assert!(command.starts_with("chunkpkt repair ./-old "), "{command}");
    sandbox.run(command.trim_start_matches("chunkpkt ")).exits(1).says("r.0.0.mca");
}

#[test]
fn doctor_takes_a_crash_report_as_a_path_and_finds_the_server_that_keeps_it() {
    let sandbox = Sandbox::with_fixtures();
    let (name, text) = files_below(&sandbox.path("fixtures/sick/crash-reports")).remove(0);
    let kept = format!("fixtures/sick/crash-reports/{name}");
    sandbox.write("copy.txt", text);
    for paths in [&kept, "fixtures/sick copy.txt", "fixtures/sick --crash copy.txt"] {
        let report = sandbox.json(1, &format!("doctor {paths}"));
        assert_eq!(report["crash"]["description"], "Ticking block entity", "{paths}");
        assert_eq!(codes(&report)[0], "crash-cause", "{paths}");
    }
    sandbox.run("doctor copy.txt").exits(2).says("name the world that crashed");
    sandbox.run(&format!("doctor copy.txt {kept}")).exits(2).says("only one crash report");
    sandbox.run("doctor fixtures/sick copy.txt --html copy.txt").exits(2).says("is an input");
}

#[test]
fn what_was_not_checked_exits_2_with_no_verdict_no_command_and_no_file() {
    let sandbox = Sandbox::with_fixtures();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files_below(&sandbox.path("fixtures/sick/world")) {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, &bytes).unwrap();
    }
    let mut zip = zip.finish().unwrap().into_inner();
    // Marks the Nether's region as encrypted. Its flags stand 38 bytes before its name in the list.
    let name = b"DIM-1/region/r.0.0.mca";
    let flags = zip.windows(name.len()).rposition(|bytes| bytes == name).unwrap() - 38;
    zip[flags] |= 1;
    sandbox.write("a.zip", zip);
    for command in ["audit", "doctor"] {
        let report = sandbox.json(2, &format!("{command} a.zip --html page --selection chunks"));
        assert_has(&report["verdict"], "there is no verdict");
        assert!(!report.to_string().contains("chunkpkt repair"), "{report}");
        assert_eq!(entries(&sandbox), ["a.zip", "fixtures"]);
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
    assert_eq!(sandbox.read_text("out.bin"), "old");
    assert_eq!(entries(&sandbox), ["fixtures", "out.bin"]);
}

/// Starts `encode -o out.bin` on this many full regions, and signals it once it has begun the file.
#[cfg(unix)]
fn signalled(launcher: &str, regions: i32, signal: &str) -> (Sandbox, Option<i32>) {
    let sandbox = Sandbox::new();
    let mut file = save::region([(
        [0, 0],
        random_column(&mut fastrand::Rng::with_seed(3), Layout::Vanilla).record(),
    )]);
    for slot in 1..1024 {
        file.copy_within(0..4, 4 * slot);
    }
    for x in 0..regions {
        sandbox.write(&format!("region/r.{x}.0.mca"), &file);
    }

    let mut launcher = launcher.split(' ');
    let mut child = std::process::Command::new(launcher.next().unwrap())
        .args(launcher)
        .args([env!("CARGO_BIN_EXE_chunkpkt"), "encode", "region", "-o", "out.bin"])
        .current_dir(sandbox.path(""))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while entries(&sandbox) == ["region"] && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -{signal} {}", child.id())])
        .status()
        .unwrap();
    (sandbox, child.wait().unwrap().code())
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_file() {
    // A script that starts the tests in the background makes them ignore INT, and only GNU's `env`
    // can undo that.
    let of_linux = cfg!(target_os = "linux").then_some(("env --default-signal=INT", "INT"));
    for (launcher, signal) in [("env", "TERM")].into_iter().chain(of_linux) {
        // It is far more work than the program can finish.
        let (sandbox, code) = signalled(launcher, 200, signal);
        assert_eq!(code, Some(130), "{signal}");
        assert_eq!(entries(&sandbox), ["region"]);
    }
}

#[cfg(unix)]
#[test]
fn nohup_protects_a_run_that_writes_a_file() {
    let (sandbox, code) = signalled("nohup", 1, "HUP");
    assert_eq!(code, Some(0));
    assert_eq!(entries(&sandbox), ["out.bin", "region"]);
}

#[cfg(target_os = "linux")]
#[test]
fn dev_stdout_carries_only_the_file_to_a_pipe_and_keeps_an_appended_log() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for line in ["encode world -o", "golden write world -o", "doctor world --html"] {
        sandbox.run(&format!("{line} file")).exits(0);
        let piped = sandbox.command(&format!("{line} /dev/stdout")).output().unwrap().stdout;
        assert!(piped == sandbox.read("file"), "{line}");
        for target in ["/dev/stdout >> log", "log >> log", "/dev/fd/3 3>> log"] {
            sandbox.write("log", "earlier\n");
            sandbox.run_under("true", &format!("{line} {target}")).exits(0);
            assert!(sandbox.read("log") == [b"earlier\n", &piped[..]].concat(), "{line} {target}");
        }
    }
}

#[test]
fn two_outputs_cannot_share_a_name() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox
        .run("audit world --html a --selection world/../a")
        .exits(2)
        .says("two outputs are both");
    sandbox.run("doctor world --html - --selection -").exits(2).says("only one file can go to");
    assert_eq!(entries(&sandbox), ["world"]);
}

#[cfg(unix)]
#[test]
fn a_read_only_file_and_a_dangling_link_stay_and_a_sound_link_is_written_through() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    let write_to = |name: &str| sandbox.run(&format!("golden write world -o {name}"));
    sandbox.write("kept", "old");
    std::fs::set_permissions(sandbox.path("kept"), PermissionsExt::from_mode(0o444)).unwrap();
    symlink("target", sandbox.path("link")).unwrap();
    write_to("kept").exits(2).says("kept is read-only");
    write_to("link").exits(2).says("link is a link to nothing");
    write_to("new/").exits(2).says("new/ names a folder");
    assert_eq!(entries(&sandbox), ["kept", "link", "world"]);
    assert_eq!(sandbox.read_text("kept"), "old");

    sandbox.write("target", "old");
    write_to("link").exits(0);
    assert!(sandbox.path("link").is_symlink() && sandbox.read_text("target") != "old");
}

#[test]
fn a_job_that_cannot_be_done_still_prints_json() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    for (line, cause) in [
        ("audit world --bogus", "unexpected argument '--bogus'"),
        ("doctor gone", "gone: "),
        ("find block stone world --dim 5", "no dimension 5"),
        ("golden check world gone.golden", "gone.golden"),
        ("encode world -o gone/out.bin", "cannot write gone/out.bin"),
        ("structure 0 0 0 --motor", "there is no motor"),
    ] {
        let report = sandbox.json(2, line);
        assert!(report["schema"] == 1 && report["findings"].is_array(), "{line}");
        assert_has(&report["error"], cause);
    }
    sandbox.write("x.mca", noise(9000));
    for command in ["audit", "doctor", "find tile '*'", "repair", "compare", "encode", "traffic"] {
        let report = sandbox.json(2, &format!("{command} x.mca"));
        assert_has(finding(&report, "chunk-damaged"), "other binary data");
    }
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
fn short_help_shows_the_options_for_packets_only_where_packets_are_the_job() {
    let sandbox = Sandbox::new();
    for command in ["doctor", "repair", "find", "inspect", "diff", "extract"] {
        let short = sandbox.run(&format!("{command} -h")).says("--dim").stdout;
        assert!(!short.contains("--sky") && !short.contains("--profile"), "{short}");
        sandbox.run(&format!("{command} --help")).says("--sky");
    }
    sandbox.run("audit -h").says("--sky").says("--profile");
}

#[test]
fn every_command_has_help_with_examples() {
    for command in [
        "",
        "audit",
        "doctor",
        "repair",
        "find",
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
        "undo",
        "latches",
        "extract",
        "completions",
    ] {
        Sandbox::new()
            .run(&format!("{command} --help"))
            .exits(0)
            .says(&format!("Examples: chunkpkt {command}"));
    }
}
