//! `golden write` and `golden check`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use serde::Serialize;

use crate::cli::Console;
use crate::cli::render::github::Annotation;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Csv, Page, Report, row};
use crate::cli::source::{self, SelectionArgs};
use crate::cli::wire::WireArgs;
use crate::finding::{Finding, Level};
use crate::jobs::golden::{Golden, GoldenCheck, Mismatch, MismatchKind, Recording, RegistryChange};
use crate::payload::Registry;
use crate::support::words::{Grouped, count, list};

/// Mismatches of one kind past which the table and the annotations fold.
const SHOWN_MISMATCHES: usize = 20;

/// Record every chunk's payload in a text file, and check it in CI
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt golden write tests/world -o tests/world.golden
  chunkpkt golden check tests/world tests/world.golden")]
pub struct GoldenArgs {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    Write(WriteArgs),
    Check(CheckArgs),
}

/// Record a world in a golden file
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt golden write tests/world -o tests/world.golden --registry handlers.toml
  chunkpkt golden write tests/world -o tests/world.golden --like tests/world.golden")]
struct WriteArgs {
    /// A world, a dimension or a region file
    path: PathBuf,
    /// The golden file; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Take every setting from this golden file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["dim", "sky", "no_sky", "chunks"])]
    like: Option<PathBuf>,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    chunks: SelectionArgs,
}

/// Check a world against a golden file, with the settings in that file
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt golden check tests/world tests/world.golden --format github
  chunkpkt golden check tests/world tests/world.golden --registry changed.toml

Exits 1 if a chunk is changed, missing or new, or if the handlers or their order differ.
--profile and --registry replace the file's own.")]
struct CheckArgs {
    /// A world, a dimension or a region file
    path: PathBuf,
    /// The golden file
    file: PathBuf,
    #[command(flatten)]
    profile: WireArgs,
}

impl GoldenArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        match self.action {
            Action::Write(args) => args.run(console),
            Action::Check(args) => args.run(console),
        }
    }
}

impl WriteArgs {
    fn run(self, console: &Console) -> Result<ExitCode> {
        let like = self.like.as_deref().map(Golden::from_file).transpose()?;
        let selection =
            like.as_ref().map_or_else(|| self.chunks.selection(), |like| like.selection.clone());
        let input = source::open(&[self.path], &selection)?;
        let registry = match like {
            Some(like) if !self.profile.is_given() => recorded_registry(&like)?,
            _ => self.profile.for_world(&input)?,
        };
        let mut output =
            console.create(&self.output, Some(&input), self.profile.registry.as_deref())?;
        let Recording { mut golden, findings, coverage } =
            Golden::record(&input, &registry, &console.workers);
        golden.selection = selection;
        let report = WriteReport {
            file: self.output.display().to_string(),
            profile: registry.profile().name(),
            chunks: golden.chunk_count(),
        };
        if coverage.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        golden.write(&mut output)?;
        output.commit()?;
        console.finish(&report, findings)
    }
}

impl CheckArgs {
    fn run(self, console: &Console) -> Result<ExitCode> {
        let recorded = Golden::from_file(&self.file)?;
        let input = source::open(std::slice::from_ref(&self.path), &recorded.selection)?;
        let registry = if self.profile.is_given() {
            self.profile.for_world(&input)?
        } else {
            recorded_registry(&recorded)?
        };
        let GoldenCheck { chunks, handler_changes, mismatches, findings, coverage } =
            recorded.check(input, &registry, &console.workers)?;
        let report = CheckReport {
            file: self.file.display().to_string(),
            profile: registry.profile().name(),
            chunks,
            handler_changes,
            mismatches,
            accept: self.accept_command(&recorded, &registry),
        };
        if coverage.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        console.finish(&report, findings)
    }

    /// The command that records the world as it is now, with the settings that this check used.
    fn accept_command(&self, recorded: &Golden, registry: &Registry) -> String {
        let quoted = |path: &Path| {
            shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
        };
        let mut command =
            format!("chunkpkt golden write {} -o {}", quoted(&self.path), quoted(&self.file));
        let selection = &recorded.selection;
        if registry.is_customised()
            || selection.dimension.is_some()
            || selection.has_sky.is_some()
            || selection.chunk_set().is_some()
        {
            command += &format!(" --like {}", quoted(&self.file));
        }
        match &self.profile.registry {
            Some(path) => command + &format!(" --registry {}", quoted(path)),
            None if registry.is_customised() => command,
            None => command + " --profile " + registry.profile().name(),
        }
    }
}

fn recorded_registry(golden: &Golden) -> Result<Registry> {
    if let Some(name) = golden.rust_handler() {
        bail!(
            "the golden file's handler {name} is written in Rust, so only its own program can run \
             it; use `Golden::check` there, or give --registry"
        );
    }
    Ok(golden.registry.clone())
}

#[derive(Serialize)]
struct WriteReport {
    file: String,
    profile: &'static str,
    chunks: usize,
}

impl Report for WriteReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        page.line(format_args!(
            "Recorded {} with the {} profile in {}.",
            count(self.chunks, "chunk"),
            self.profile,
            self.file
        ));
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        csv.table("file,profile,chunks", [row![self.file, self.profile, self.chunks]]);
    }
}

#[derive(Serialize)]
struct CheckReport {
    file: String,
    profile: &'static str,
    chunks: usize,
    handler_changes: Vec<RegistryChange>,
    mismatches: Vec<Mismatch>,
    accept: String,
}

const CHANGES: [(MismatchKind, &str); 3] = [
    (MismatchKind::Changed, "changed"),
    (MismatchKind::Missing, "missing"),
    (MismatchKind::New, "new"),
];

impl CheckReport {
    fn of_kind(&self, kind: MismatchKind) -> impl Iterator<Item = &Mismatch> {
        self.mismatches.iter().filter(move |mismatch| mismatch.status == kind)
    }
}

impl Report for CheckReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn differs(&self) -> bool {
        !self.mismatches.is_empty() || !self.handler_changes.is_empty()
    }

    fn table(&self, page: &mut Page) {
        if !self.differs() {
            return page.line(format_args!(
                "{} matches: {} with the {} profile.",
                self.file,
                count(self.chunks, "chunk"),
                self.profile
            ));
        }
        let counts =
            CHANGES.map(|(kind, word)| format!("{} {word}", Grouped(self.of_kind(kind).count())));
        page.line(format_args!("{} does not match: {}.", self.file, list(counts)));
        page.gap();
        self.handler_changes.iter().for_each(|change| page.item("handlers ", change));
        for (kind, word) in CHANGES {
            page.gap();
            self.of_kind(kind)
                .take(SHOWN_MISMATCHES)
                .for_each(|mismatch| page.item(&format!("{word:9}"), mismatch));
            if let hidden @ 1.. = self.of_kind(kind).skip(SHOWN_MISMATCHES).count() {
                page.line(format_args!(
                    "{word:9}and {} more; `--format json` lists them all",
                    Grouped(hidden)
                ));
            }
        }
    }

    fn closing(&self, page: &mut Page, _: &[Finding]) {
        if self.differs() {
            page.gap();
            page.line("If the change is meant, accept it with:");
            page.line(format_args!("  {}", self.accept));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        csv.table("status,dimension,chunk_x,chunk_z,line,handler,change", []);
        for change in &self.handler_changes {
            csv.row(row!["handlers", "", "", "", "", change, ""]);
        }
        for (kind, word) in CHANGES {
            for mismatch in self.of_kind(kind) {
                let changes =
                    mismatch.handlers.iter().map(|handler| (&*handler.name, handler.change));
                for (name, change) in changes.chain(mismatch.masks.map(|_| ("(mask)", 0))) {
                    csv.row(row![
                        word,
                        mismatch.dimension,
                        mismatch.pos.x,
                        mismatch.pos.z,
                        or_blank(mismatch.line),
                        name,
                        change
                    ]);
                }
            }
        }
    }

    fn annotations(&self) -> Vec<Annotation> {
        let annotation = |title: String, line, what: &dyn Display| Annotation {
            level: Level::Error,
            title,
            file: Some(self.file.clone()),
            line,
            message: format!("{what}\nTo accept: {}", self.accept),
        };
        let of_kind = |(kind, word)| {
            let shown = self.of_kind(kind).take(SHOWN_MISMATCHES);
            shown.map(move |mismatch| annotation(format!("{word} chunk"), mismatch.line, mismatch))
        };
        let of_handlers = self
            .handler_changes
            .iter()
            .map(|change| annotation("changed handlers".into(), None, change));
        of_handlers.chain(CHANGES.into_iter().flat_map(of_kind)).collect()
    }
}
