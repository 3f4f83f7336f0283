//! The figures of `docs/performance.md`: `cargo bench -- [WORLD] [COPIES...] [--only NAME]`.
//!
//! Every figure is from a child process, as its `rusage` reports it. Each run of chunkpkt follows a
//! run of its floor, so that both see the machine in the same state, and the pair with the median
//! ratio is shown. The benchmark exits with 1 if a target is missed; the targets are for a modded
//! world of some size.

mod backups;
mod capture;
mod floor;
mod machine;
#[path = "../../fixtures/generator/save.rs"]
mod save;

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use wait4::Wait4;

const CHUNKPKT: &str = env!("CARGO_BIN_EXE_chunkpkt");
const RUNS: usize = 21;

#[derive(Clone, Copy, Default)]
struct Cost {
    cpu: f64,
    wall: f64,
    mib: f64,
}

struct Bench {
    scratch: tempfile::TempDir,
    profile: String,
    only: Option<String>,
    missed: bool,
}

fn main() -> ExitCode {
    let mut args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [flag, kind, path] = &args[..]
        && flag == "--floor"
    {
        println!("{}", floor::seconds(kind, Path::new(path)));
        return ExitCode::SUCCESS;
    }
    if let [flag, world, scratch] = &args[..]
        && flag == "--prepare"
    {
        println!("{}", prepare(Path::new(world), Path::new(scratch)));
        return ExitCode::SUCCESS;
    }
    if let [flag, folder] = &args[..]
        && let Some(write) = writer_of_inputs(flag)
    {
        write(Path::new(folder));
        return ExitCode::SUCCESS;
    }
    let only = args
        .iter()
        .position(|arg| arg == "--only")
        .map(|at| args.drain(at..at + 2).next_back().unwrap());
    let world = Path::new(args.first().map_or("fixtures/demo", String::as_str))
        .canonicalize()
        .expect("the world");
    let copies: Vec<usize> =
        args.iter().skip(1).map(|count| count.parse().expect("a number of copies")).collect();
    let scratch = tempfile::tempdir().unwrap();
    let (_, profile) = run(myself().arg("--prepare").args([&world, scratch.path()]));
    let mut bench = Bench { scratch, profile: profile.trim().into(), only, missed: false };

    println!("{:44}{:>9}{:>9}{:>9}", "", "CPU s", "wall s", "MiB");
    let sizes = if copies.is_empty() { vec![10] } else { copies };
    let servers: Vec<_> = sizes.iter().map(|&count| bench.server(&world, count)).collect();
    if bench.wants("audit") {
        let over_floor: Vec<_> =
            servers.iter().zip(&sizes).map(|(server, &count)| bench.audit(server, count)).collect();
        if let [first, .., last] = over_floor[..] {
            bench.target("CPU over the floor, most copies to fewest", last / first, 1.15);
        }
        bench.one_region();
    }
    if bench.wants("health") {
        bench.health(&servers[0]);
    }
    if bench.wants("items") {
        bench.items(&servers[0]);
    }
    if bench.wants("backups") {
        bench.doctor_with_backups(&world);
    }
    if bench.wants("restore") {
        bench.restore();
    }
    if bench.wants("prune") {
        bench.prune();
    }
    if bench.wants("fastanvil") {
        show(
            "fastanvil and fastnbt, one thread",
            median((0..3).map(|_| floor_cost("fastanvil", &servers[0]))),
        );
    }
    if bench.wants("encode") {
        bench.encode(&world);
    }
    if bench.wants("compare") {
        bench.compare(&world);
    }
    if bench.wants("capture") {
        bench.capture(&world);
    }
    if bench.wants("golden") {
        bench.golden(&servers[0]);
    }
    if bench.wants("structure") {
        bench.structure();
    }
    if bench.wants("machine") {
        bench.machine();
    }
    ExitCode::from(u8::from(bench.missed))
}

/// The inputs that only one measurement needs are written by a child with this flag.
fn writer_of_inputs(flag: &str) -> Option<fn(&Path)> {
    match flag {
        "--captures" => Some(capture::write),
        "--damaged-worlds" => Some(backups::write_damaged_worlds),
        "--large-world" => Some(backups::write_large_world),
        _ => None,
    }
}

impl Bench {
    fn wants(&self, name: &str) -> bool {
        self.only.as_deref().is_none_or(|only| only == name)
    }

    /// A folder with `count` copies of the world.
    fn server(&self, world: &Path, count: usize) -> PathBuf {
        let server = self.scratch.path().join(format!("x{count}"));
        std::fs::create_dir_all(&server).unwrap();
        for copy in 0..count {
            link(world, &server.join(format!("world{copy}")));
        }
        server
    }

    /// Returns its CPU time over the floor.
    fn audit(&mut self, server: &Path, count: usize) -> f64 {
        let profile = &self.profile;
        let [floor, audit] = paired(
            || floor_cost("inflate", server),
            || chunkpkt(&[&"audit", &server, &"--budget", &"--profile", profile]),
        );
        show(&format!("inflate floor, {count} copies"), floor);
        show(&format!("audit --budget --profile {profile}"), audit);
        // NotEnoughIds' arrays are twice as wide, and inflate faster than they can be copied.
        let most = if profile.starts_with("neid") { 1.9 } else { 1.5 };
        self.target("CPU over the floor", audit.cpu / floor.cpu, most);
        self.target("wall over CPU", audit.wall / audit.cpu, 0.6);
        self.target("peak MiB", audit.mib, 64.0);
        audit.cpu / floor.cpu
    }

    fn health(&mut self, server: &Path) {
        let jobs: [(&str, &[&dyn AsRef<OsStr>], f64); 4] = [
            ("doctor", &[&"doctor", &server], 1.45),
            ("find block chest", &[&"find", &"block", &"chest", &server], 1.3),
            ("find block '*'", &[&"find", &"block", &"*", &server], 2.5),
            ("diff of two equal worlds", &[&"diff", &server, &server], 1.4),
        ];
        for (name, args, most) in jobs {
            let [floor, job] = paired(|| floor_cost("inflate", server), || chunkpkt(args));
            show("inflate floor", floor);
            show(name, job);
            self.target("CPU over the floor", job.cpu / floor.cpu, most);
            self.target("peak MiB", job.mib, 64.0);
        }
        let [doctor, repair] =
            paired(|| chunkpkt(&[&"doctor", &server]), || chunkpkt(&[&"repair", &server]));
        show("repair, the plan", repair);
        self.target("CPU over doctor", repair.cpu / doctor.cpu, 1.1);
        self.target("peak MiB", repair.mib, 64.0);
    }

    fn items(&mut self, server: &Path) {
        let jobs: [(&str, &[&dyn AsRef<OsStr>]); 2] = [
            ("find item '*'", &[&"find", &"item", &"*", &server]),
            ("diff --items of two equal worlds", &[&"diff", &server, &server, &"--items"]),
        ];
        println!();
        for (name, args) in jobs {
            let job = median((0..3).map(|_| chunkpkt(args)));
            show(name, job);
            self.target("peak MiB", job.mib, 64.0);
        }
    }

    fn one_region(&mut self) {
        let file = self.scratch.path().join("full.mca");
        let audit = median((0..4 * RUNS + 1).map(|_| {
            chunkpkt(&[&"audit", &file, &"--budget", &"--sky", &"--profile", &self.profile])
        }));
        show("audit --budget, one full region", audit);
        self.target("wall over CPU", audit.wall / audit.cpu, 0.6);
    }

    fn encode(&mut self, world: &Path) {
        let (regions, out) = (world.join("region"), self.scratch.path().join("packets.bin"));
        let [floor, encode] = paired(
            || floor_cost("deflate", &regions),
            || chunkpkt(&[&"encode", &regions, &"-o", &out]),
        );
        show("inflate and deflate floor, the overworld", floor);
        show("encode -o", encode);
        self.target("CPU over the floor", encode.cpu / floor.cpu, 1.25);
    }

    fn compare(&self, world: &Path) {
        let cost = |args: &[&dyn AsRef<OsStr>]| median((0..3).map(|_| chunkpkt(args)));
        println!();
        show("audit, one copy", cost(&[&"audit", &world]));
        show("compare", cost(&[&"compare", &world]));
        show("compare --sample 200", cost(&[&"compare", &world, &"--sample=200"]));
    }

    fn golden(&mut self, server: &Path) {
        let file = self.scratch.path().join("world.golden");
        chunkpkt(&[&"golden", &"write", &server, &"-o", &file]);
        let [audit, check] = paired(
            || chunkpkt(&[&"audit", &server]),
            || chunkpkt(&[&"golden", &"check", &server, &file]),
        );
        show("audit", audit);
        show("golden check", check);
        self.target("CPU over audit", check.cpu / audit.cpu, 1.5);
    }

    fn structure(&mut self) {
        let folder = self.scratch.path();

        let resolve = |name: &str| {
            chunkpkt(&[&"structure", &"0", &"0", &"0", &"--world", &folder.join(name)])
        };
        let [tenth, whole] = paired(|| resolve("98304"), || resolve("983040"));
        show("structure, 98,304 frames", tenth);
        show("structure, 983,040 frames", whole);
        self.target("CPU over a tenth the size", whole.cpu / tenth.cpu, 15.0);
        self.target("peak MiB", whole.mib, 128.0);
    }

    fn target(&mut self, name: &str, value: f64, most: f64) {
        self.missed |= value > most;
        println!(
            "    {name}: {value:.2} (target {most}){}",
            if value > most { "  MISSED" } else { "" }
        );
    }
}

/// A child's peak memory counts its parent's too, so all that needs any runs in a child.
fn myself() -> Command {
    Command::new(std::env::current_exe().unwrap())
}

/// Writes the made-up inputs, and returns the profile to audit the world with.
fn prepare(world: &Path, scratch: &Path) -> &'static str {
    write_bodies(scratch);
    machine::write_world(scratch);
    // A full region file, of the chunks of the world's first dimension.
    let input = chunkpkt::Input::open(world).unwrap();
    let chunks: Vec<_> =
        input.dimensions()[0].files().flat_map(floor::deflated_chunks).take(1024).collect();
    let slots = (0..1024).map(|slot| [slot % 32, slot / 32]);
    save::write(
        &scratch.join("full.mca"),
        &save::region(slots.zip(chunks.iter().cycle().map(|data| save::record(2, data)))),
    );
    Some(chunkpkt::Profile::detect(&input).name())
        .filter(|&name| name != "vanilla")
        .unwrap_or("foundation")
}

/// Solid bodies of frames: 32 x 96 x 32, and 80 x 96 x 128.
fn write_bodies(folder: &Path) {
    for (width, depth) in [(2, 2), (5, 8)] {
        let world = folder.join((width * depth * 256 * 96).to_string());
        save::write_level(
            &world,
            &save::level("Body", &[("MCFrames:mcframes.frame", 500)], &[], &[]),
        );
        let chunks = (-1..=width).flat_map(|x| (-1..=depth).map(move |z| (x, z))).map(|(x, z)| {
            let mut chunk = save::Column::new(x, z);
            if (0..width).contains(&x) && (0..depth).contains(&z) {
                chunk.sections.extend(
                    (0..6).map(|y| (y, vec![save::Cell { id: 500, ..Default::default() }; 4096])),
                );
            }
            chunk
        });
        save::write_dimension(&world, chunks);
    }
}

fn chunkpkt(args: &[&dyn AsRef<OsStr>]) -> Cost {
    run(Command::new(CHUNKPKT).args(args.iter().map(|arg| arg.as_ref()))).0
}

/// The child reports the CPU time of its timed part, which leaves out reading the files.
fn floor_cost(kind: &str, path: &Path) -> Cost {
    let (cost, output) = run(myself().args(["--floor", kind]).arg(path));
    let cpu = output.trim().parse().unwrap();
    Cost { cpu, wall: cpu, mib: cost.mib }
}

fn run(command: &mut Command) -> (Cost, String) {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = String::new();
    child.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    let done = child.wait4().unwrap();
    assert!(matches!(done.status.code(), Some(0 | 1)), "{command:?} failed");
    let cpu = (done.rusage.utime + done.rusage.stime).as_secs_f64();
    (
        Cost {
            cpu,
            wall: start.elapsed().as_secs_f64(),
            mib: done.rusage.maxrss as f64 / f64::from(1 << 20),
        },
        output,
    )
}

/// On a shared machine the speed drifts, so the ratios are compared, not the times.
fn paired(first: impl Fn() -> Cost, second: impl Fn() -> Cost) -> [Cost; 2] {
    let ratio = |[first, second]: &[Cost; 2]| second.cpu / first.cpu;
    let mut runs: Vec<_> = (0..RUNS).map(|_| [first(), second()]).collect();
    runs.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    let fastest = |job: usize| runs.iter().map(|pair| pair[job].cpu).fold(f64::MAX, f64::min);
    println!(
        "\n{RUNS} pairs, with CPU ratios from {:.2} to {:.2}; {:.2} between the fastest runs",
        ratio(&runs[0]),
        ratio(&runs[RUNS - 1]),
        fastest(1) / fastest(0)
    );
    runs[RUNS / 2]
}

fn median(costs: impl Iterator<Item = Cost>) -> Cost {
    let mut costs: Vec<_> = costs.collect();
    costs.sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
    costs[costs.len() / 2]
}

fn show(name: &str, Cost { cpu, wall, mib }: Cost) {
    println!("{name:44}{cpu:9.3}{wall:9.3}{mib:9.1}");
}

fn link(original: &Path, link: &Path) {
    #[cfg(unix)]
    std::os::unix::fs::symlink(original, link).unwrap();
    #[cfg(windows)]
    std::os::windows::fs::symlink_dir(original, link).unwrap();
}
