//! `golden check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use super::report::{Cases, CheckReport};
use crate::capture::{SliceFolder, StreamOptions};
use crate::cli::Console;
use crate::cli::commands::NOTHING_READABLE;
use crate::cli::render::Report;
use crate::cli::shell::{option, quoted_path};
use crate::cli::source;
use crate::cli::stream::{self, InputKind};
use crate::cli::wire::WireArgs;
use crate::finding::Level;
use crate::jobs::golden::{Golden, GoldenCheck, MismatchKind};
use crate::payload::{FailingCases, Registry};

/// Check a world, a slice folder, a stream or a capture against a golden file
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt golden check build/slices tests/world.golden --format github
  chunkpkt golden check tests/world tests/world.golden --registry changed.toml

Exits with 1 if a chunk is changed, missing or new, or if the handlers, their order or their budgets
differ. The settings come from the golden file, unless --profile or --registry replaces them.")]
pub struct CheckArgs {
    /// A world or a part of one, a slice folder, a stream or a capture
    subject: PathBuf,
    /// The golden file
    file: PathBuf,
    /// Which recorded dimension the slices or packets are of
    ///
    /// By default it is the one that a stream ends in, or else the only one, or the overworld.
    #[arg(long, value_name = "ID|NAME", allow_negative_numbers = true)]
    dim: Option<String>,
    /// Which connection of a capture: its number, player or ADDRESS:PORT [default: the largest]
    #[arg(long, value_name = "N|NAME")]
    connection: Option<String>,
    #[command(flatten)]
    profile: WireArgs,
}

impl CheckArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let golden = Golden::from_file(&self.file)?;
        let kind = InputKind::of(&self.subject, false);
        ensure!(
            self.dim.is_none() || kind != InputKind::World,
            "--dim is for a slice folder or a stream; a world is checked in every dimension that \
             the golden file selects"
        );
        ensure!(
            self.connection.is_none() || kind == InputKind::Stream,
            "--connection is only for a capture"
        );
        let (mut dimension, mut handlers) = (None, Vec::new());
        let mut cases = if golden.has_cases { Cases::Checked } else { Cases::NotRecorded };
        let (check, registry) = match kind {
            InputKind::World => {
                let input = source::open(std::slice::from_ref(&self.subject), &golden.selection)?;
                let registry = self.profile.for_golden(&golden, |wire| wire.for_world(&input))?;
                (golden.check(input, &registry, &console.workers)?, registry)
            }
            InputKind::Stream => {
                let connection = self.connection.clone();
                let options = StreamOptions { connection, ..StreamOptions::default() };
                let stream = stream::open(&self.subject, &options)?;
                let registry = self.profile.for_golden(&golden, |wire| wire.for_stream(&stream))?;
                let replay = stream::replay_to_compare(&stream, &registry, &console.workers)?;
                let ends_in = replay.connection.dimension().map(|id| id.to_string());
                let name = golden.dimension_called(self.dim.as_deref().or(ends_in.as_deref()))?;
                (dimension, cases) = (Some(name), Cases::NotInStream);
                (golden.check_stream(&replay, name)?, registry.clone())
            }
            InputKind::Slices => {
                let folder = SliceFolder::open(&self.subject)?;
                if golden.has_cases && !folder.has_cases {
                    cases = Cases::NotInFolder;
                }
                // Nothing is encoded, so handlers that are written in Rust need not run.
                let registry = if self.profile.is_given() {
                    self.profile.without_input()?
                } else {
                    golden.registry.clone()
                };
                let name = golden.dimension_called(self.dim.as_deref())?;
                (dimension, handlers) = (Some(name), golden.checked_handlers(&folder));
                (golden.check_slices(&folder, &registry, name, &console.workers)?, registry)
            }
        };
        let GoldenCheck { chunks, handler_changes, mismatches, findings, is_unreadable } = check;
        let changed = mismatches.iter().filter(|it| it.status != MismatchKind::New);
        let failing_cases = FailingCases(changed.filter_map(|it| it.case).collect());
        let mut report = CheckReport {
            verdict: String::new(),
            cases,
            failing_cases: (cases == Cases::Checked).then_some(failing_cases),
            file: self.file.display().to_string(),
            profile: registry.profile().name(),
            chunks,
            dimension,
            handlers: handlers.iter().map(|(name, _)| name.as_str()).collect(),
            described_handlers: handlers.iter().map(|(name, how)| how.describe(name)).collect(),
            handler_changes,
            mismatches,
            accept: self.accept_command(&golden, &registry, kind),
            diff: self.diff_command(&registry, kind),
        };
        if is_unreadable {
            return console.give_up(&report, findings, NOTHING_READABLE);
        }
        if chunks == 0 && !report.differs() {
            let cause = "nothing was checked: the golden file records no chunk";
            return console.give_up(&report, findings, cause);
        }
        let findings = console.present(findings);
        let errors = findings.iter().filter(|it| it.level == Level::Error).count();
        report.verdict = report.verdict(errors);
        console.conclude(&report, findings)
    }

    /// The command that records the world anew, with the settings that this check used.
    fn accept_command(&self, golden: &Golden, registry: &Registry, kind: InputKind) -> String {
        let world =
            if kind == InputKind::World { quoted_path(&self.subject) } else { "WORLD".into() };
        let (file, selection) = (quoted_path(&self.file), &golden.selection);
        let mut command = format!("chunkpkt golden write {world} -o {file}");
        if registry.is_customised()
            || golden.has_cases
            || selection.dimension.is_some()
            || selection.has_sky.is_some()
            || selection.chunk_set().is_some()
        {
            command += &format!(" --like {file}");
        }
        if self.profile.registry.is_some() || !registry.is_customised() {
            command += &format!(" {}", self.profile.option_for(registry));
        }
        command
    }

    /// The command that shows the first wrong byte of a stream or a slice folder.
    fn diff_command(&self, registry: &Registry, kind: InputKind) -> Option<String> {
        if kind == InputKind::World {
            return None;
        }
        let (subject, file) = (quoted_path(&self.subject), quoted_path(&self.file));
        let mut words = vec![format!("chunkpkt diff WORLD {subject} --like {file}")];
        if self.profile.is_given() {
            words.push(self.profile.option_for(registry));
        }
        words.extend(self.dim.as_deref().map(|name| option("--dim", name)));
        words.extend(self.connection.as_deref().map(|it| option("--connection", it)));
        Some(words.join(" "))
    }
}
