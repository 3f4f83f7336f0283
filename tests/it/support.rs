//! Running the binary, and making worlds for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use chunkpkt::{Chunk, ChunkPos, Input};
use fastrand::Rng;
use serde_json::Value;
use tempfile::TempDir;

pub use crate::demo::save::{self, Cell, Column, Layout};

pub const PROFILES: [&str; 7] =
    ["foundation", "vanilla", "neid", "chunkapi", "endlessids", "neid1", "gtnh"];

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A scratch folder to run commands in.
pub struct Sandbox(TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a copy of the project's `fixtures`.
    pub fn with_fixtures() -> Self {
        let sandbox = Self::new();
        sandbox.copy_over(&project("fixtures"), "fixtures");
        sandbox
    }

    /// With these chunks as the overworld of `world`.
    pub fn with_world(columns: impl IntoIterator<Item = Column>) -> Self {
        let sandbox = Self::new();
        sandbox.dimension("world", columns);
        sandbox
    }

    /// With `r.0.0.mca`, which has `record` at 0,0 and a good chunk at 1,0.
    pub fn with_record(record: Vec<u8>) -> Self {
        let sandbox = Self::new();
        sandbox
            .write("r.0.0.mca", save::region([([1, 0], stone(1, 0).record()), ([0, 0], record)]));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        save::write(&self.path(name), bytes.as_ref());
    }

    /// Copies every file below `source` to the same place below `folder`.
    pub fn copy_over(&self, source: &Path, folder: &str) {
        for (name, bytes) in files_below(source) {
            let name = format!("{folder}/{name}");
            self.write(&name, bytes);
            // `repair --apply` takes a world that was saved just now for a running server's.
            let long_ago = UNIX_EPOCH + Duration::from_secs(1_400_000_000);
            let copy = fs::File::options().write(true).open(self.path(&name)).unwrap();
            copy.set_modified(long_ago).unwrap();
        }
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn dimension(&self, folder: &str, columns: impl IntoIterator<Item = Column>) {
        save::write_dimension(&self.path(folder), columns);
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chunkpkt"));
        command.args(split_words(line)).current_dir(self.0.path());
        command.env_remove("CHUNKPKT_WORLD").env_remove("CHUNKPKT_PROFILE");
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    /// Runs a command after a shell's `ulimit`.
    #[cfg(unix)]
    pub fn run_under(&self, limit: &str, line: &str) -> Run {
        let script = format!("{limit}; exec \"$0\" {line}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_chunkpkt")]).env_remove("CHUNKPKT_PROFILE");
        Run::of(shell.current_dir(self.0.path()))
    }

    /// The JSON of a command that must exit with `code`.
    #[track_caller]
    pub fn json(&self, code: i32, line: &str) -> Value {
        let run = self.run(&format!("{line} --format json")).exits(code);
        let mut report = serde_json::from_str(&run.stdout).unwrap();
        if cfg!(windows) {
            spell_as_on_unix(&mut report);
        }
        report
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Looks at both outputs, wherever their lines were wrapped.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{} {}", self.stdout, self.stderr)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let is_said = portable(&all).contains(&portable(text));
        assert!(is_said, "{text:?} is not in:\n{}{}", self.stdout, self.stderr);
        self
    }
}

/// The words of a command. On Windows a `\` is part of a path, and escapes nothing.
fn split_words(line: &str) -> Vec<String> {
    let line = if cfg!(windows) { line.replace('\\', "\0") } else { line.into() };
    shlex::split(&line).unwrap().iter().map(|word| word.replace('\0', "\\")).collect()
}

/// On Windows, `text` without what differs there: the separator of paths, and the quotes of commands.
pub fn portable(text: &str) -> String {
    if !cfg!(windows) {
        return text.into();
    }
    text.replace("\\\"", "").replace(['"', '\''], "").replace(r"\\", "/").replace('\\', "/")
}

/// Rewrites the paths and the commands in a report from Windows, so that one test fits all systems.
fn spell_as_on_unix(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(spell_as_on_unix),
        Value::Object(fields) => fields.values_mut().for_each(spell_as_on_unix),
        Value::String(text) if text.starts_with("chunkpkt ") => {
            let words = split_words(&text.replace('\\', "/")).into_iter().map(|word| {
                let is_plain =
                    word.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,:/".contains(c));
                if is_plain { word } else { shlex::try_quote(&word).unwrap().into() }
            });
            *text = Vec::from_iter(words).join(" ");
        }
        Value::String(text) => *text = text.replace('\\', "/"),
        _ => {}
    }
}

/// The first finding with this code.
#[track_caller]
pub fn finding<'a>(report: &'a Value, code: &str) -> &'a Value {
    let found =
        report["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {}", report["findings"]))
}

pub fn codes(report: &Value) -> Vec<&str> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["code"].as_str().unwrap())
        .collect()
}

#[track_caller]
pub fn assert_has(value: &Value, text: &str) {
    assert!(value.to_string().contains(text), "{text:?} is not in {value}");
}

/// Every file's path below `folder`, with `/` between its steps, and its bytes.
pub fn files_below(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_string_lossy();
        if path.is_dir() {
            files.extend(
                files_below(&path)
                    .into_iter()
                    .map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)),
            );
        } else {
            files.push((name.into(), fs::read(&path).unwrap()));
        }
    }
    files.sort();
    files
}

/// A chunk with one sunlit section of stone.
pub fn stone(x: i32, z: i32) -> Column {
    let mut column = Column::new(x, z);
    column.sections.insert(0, vec![Cell { id: 1, sky_light: 15, ..Cell::default() }; 4096]);
    column
}

/// A world with a sound `level.dat` whose id map has the block `Mod:machine` and the item
/// `Mod:bag`.
pub fn modded_world(columns: impl IntoIterator<Item = Column>) -> Sandbox {
    let sandbox = Sandbox::with_world(columns);
    save::write_level(&sandbox.path("world"), &modded_level(&[]));
    sandbox
}

pub const MACHINE: u32 = 700;
pub const BAG: i16 = 4100;
pub const DIAMOND: i16 = 264;

pub fn modded_level(mods: &[(&str, &str)]) -> fastnbt::Value {
    let level = save::level("Test", &[("Mod:machine", MACHINE)], mods, &[]);
    save::with_items(level, &[("Mod:bag", BAG.into()), ("minecraft:diamond", DIAMOND.into())])
}

pub const UUID: &str = "00000000-0000-3000-8000-00000000000a";

/// Saves the player `Digger` in `world`, with their name beside it.
pub fn save_player(sandbox: &Sandbox, player: &fastnbt::Value) {
    sandbox.write(&format!("world/playerdata/{UUID}.dat"), save::gzip(&save::nbt(player)));
    sandbox.write("usernamecache.json", format!("{{\"{UUID}\": \"Digger\"}}"));
}

/// Pending ticks for a block, at the foot of chunk 0,0.
pub fn ticks(block: i32, count: i32) -> (&'static str, fastnbt::Value) {
    let tick = |n: i32| {
        let tags = [("i", block), ("x", n % 16), ("y", n / 256), ("z", n / 16 % 16), ("t", 1)];
        save::compound(tags.map(|(name, value)| (name, fastnbt::Value::Int(value))))
    };
    ("TileTicks", fastnbt::Value::List((0..count).map(tick).collect()))
}

/// These fields of each object in a list.
pub fn rows<const N: usize>(list: &Value, fields: [&str; N]) -> Value {
    let row = |object: &Value| Value::from_iter(fields.map(|field| object[field].clone()));
    list.as_array().unwrap().iter().map(row).collect()
}

pub fn noise(len: usize) -> Vec<u8> {
    let mut rng = Rng::with_seed(1);
    (0..len).map(|_| rng.u8(..)).collect()
}

/// A chunk with empty, sparse and dense sections, and values of every width that its layout holds.
pub fn random_column(rng: &mut Rng, layout: Layout) -> Column {
    let (id_bits, meta_bits, biome_bits): (&[u32], &[u32], _) = match layout {
        Layout::Vanilla => (&[0, 8, 12], &[4], 8),
        Layout::NotEnoughIds => (&[0, 8, 12, 15, 16], &[4, 16], 8),
        Layout::EndlessIds => (&[0, 8, 12, 16, 24], &[4, 8, 16], 9),
    };
    let mut column = Column { layout, ..Column::new(rng.i32(-40..40), rng.i32(-40..40)) };
    column.biomes.fill_with(|| rng.u16(..1 << biome_bits));
    for y in 0..16 {
        if rng.u8(..4) == 0 {
            let (id_bits, meta_bits) =
                (rng.choice(id_bits).unwrap(), rng.choice(meta_bits).unwrap());
            let one_in = rng.choice([1, 3, 2000]).unwrap();
            let cell = |_| Cell {
                id: if rng.u32(..one_in) == 0 { rng.u32(..1 << id_bits) } else { 0 },
                meta: rng.u32(..1 << meta_bits) as u16,
                block_light: rng.u8(..16),
                sky_light: rng.u8(..16),
            };
            column.sections.insert(y, (0..4096).map(cell).collect());
        }
    }
    column
}

/// Saves a chunk, and reads it with the library.
pub fn load(column: &Column) -> Chunk<'static> {
    let sandbox = Sandbox::new();
    sandbox.write("region.mca", save::region([(column.pos, save::record(3, &column.nbt()))]));
    let input = Input::open(sandbox.path("region.mca")).unwrap();
    input.dimensions()[0]
        .reader()
        .read(ChunkPos::new(column.pos[0], column.pos[1]))
        .unwrap()
        .unwrap()
}

/// One text as people save it: with other line ends, marks, encodings and indentation.
pub fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |encode: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(encode).collect()
    };
    let spellings = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \t\n").replace("    ", "\t"),
        format!("\u{feff}{text}"),
        text.trim_end().into(),
    ];
    let legacy_comment = [text.as_bytes(), b"# caf\xe9\n"].concat();
    spellings
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), legacy_comment])
        .collect()
}
