//! `golden write` and `golden check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde::Serialize;

use crate::cli::Console;
use crate::cli::render::github::Annotation;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Csv, Page, Report, row};
use crate::cli::source::{self, ChunkArgs};
use crate::cli::wire::WireArgs;
use crate::finding::{Finding, Level};
use crate::jobs::golden::{Change, Golden, Mismatch, Recording};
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
    chunks: ChunkArgs,
}

/// Check a world against a golden file, with the settings in that file
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt golden check tests/world tests/world.golden --format github
  chunkpkt golden check tests/world tests/world.golden --registry changed.toml

Exits 1 if a chunk is changed, missing or new. --profile and --registry replace the file's own.")]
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
            Some(like) if !self.profile.is_given() => like.registry,
            _ => self.profile.for_world(&input)?,
        };
        let mut output =
            console.create(&self.output, Some(&input), self.profile.registry.as_deref())?;
        let Recording { golden, findings, coverage } =
            Golden::record(&input, &registry, selection, &console.workers);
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
            recorded.registry.clone()
        };
        let Recording { golden: now, findings, coverage } =
            Golden::record(&input, &registry, recorded.selection.clone(), &console.workers);
        let report = CheckReport {
            file: self.file.display().to_string(),
            profile: registry.profile().name(),
            chunks: now.chunk_count(),
            mismatches: recorded.mismatches(&now),
            accept: self.accept_command(&now),
        };
        if coverage.is_unreadable() {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        console.finish(&report, findings)
    }

    /// The command that records the world as it is now, with the settings that this check used.
    fn accept_command(&self, now: &Golden) -> String {
        let quoted = |path: &Path| {
            shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
        };
        let mut command =
            format!("chunkpkt golden write {} -o {}", quoted(&self.path), quoted(&self.file));
        let selection = &now.selection;
        if now.has_own_handlers()
            || selection.dimension.is_some()
            || selection.has_sky.is_some()
            || !selection.chunks.is_empty()
        {
            command += &format!(" --like {}", quoted(&self.file));
        }
        match &self.profile.registry {
            Some(path) => command + &format!(" --registry {}", quoted(path)),
            None if now.has_own_handlers() => command,
            None => command + " --profile " + now.registry.profile().name(),
        }
    }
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
    mismatches: Vec<Mismatch>,
    accept: String,
}

const CHANGES: [(Change, &str); 3] =
    [(Change::Changed, "changed"), (Change::Missing, "missing"), (Change::New, "new")];

impl CheckReport {
    fn of_kind(&self, kind: Change) -> impl Iterator<Item = &Mismatch> {
        self.mismatches.iter().filter(move |mismatch| mismatch.status == kind)
    }
}

fn describe(mismatch: &Mismatch) -> String {
    let masks = mismatch.masks.map(|[old, new]| format!("mask {old} -> {new}"));
    format!(
        "{} chunk {}: {}",
        mismatch.dimension,
        mismatch.pos,
        list(mismatch.handlers.iter().map(ToString::to_string).chain(masks))
    )
}

impl Report for CheckReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn differs(&self) -> bool {
        !self.mismatches.is_empty()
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
        for (kind, word) in CHANGES {
            page.gap();
            self.of_kind(kind)
                .take(SHOWN_MISMATCHES)
                .for_each(|mismatch| page.item(&format!("{word:9}"), describe(mismatch)));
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
        let of_kind = |(kind, word)| {
            self.of_kind(kind).take(SHOWN_MISMATCHES).map(move |mismatch| Annotation {
                level: Level::Error,
                title: format!("{word} chunk"),
                file: Some(self.file.clone()),
                line: mismatch.line,
                message: format!("{}\nTo accept: {}", describe(mismatch), self.accept),
            })
        };
        CHANGES.into_iter().flat_map(of_kind).collect()
    }
}
