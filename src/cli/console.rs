//! The terminal: progress, status, and the one path from a report to output and an exit code.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::env;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::args::{Format, Global, Policy};
use super::drafts::Drafts;
use super::hints;
use super::output::{Output, Quiet, is_stdout};
use super::render::github::{self, Annotation};
use super::render::{self, Csv, Page, Report};
use crate::finding::{Code, Finding, Level, MAX_FURTHER_PLACES};
use crate::jobs::JobError;
use crate::region::ChunkError;
use crate::support::Workers;
use crate::support::disk::resolve;
use crate::world::{Input, InputError};

/// A job that ends sooner shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(250);
const PROGRESS_STEPS: u64 = 1000;

pub struct Console {
    pub workers: Workers,
    pub drafts: Drafts,
    global: Global,
    bar: ProgressBar,
    /// Set when standard output carries a file, so that the report must go to standard error.
    stdout_is_taken: Cell<bool>,
    has_printed: Cell<bool>,
    outputs: RefCell<BTreeSet<PathBuf>>,
    /// Shown with an error that ends the job, which they may explain.
    early_findings: RefCell<Vec<Finding>>,
}

impl Console {
    pub fn new(global: Global) -> Self {
        let mut workers =
            global.threads.filter(|&threads| threads > 0).map(Workers::new).unwrap_or_default();
        if let Some(most) = threads_that_fit() {
            workers = workers.with_at_most(most);
        }
        if let Some(most) = global.places {
            workers = workers.with_places(most);
        }
        let bar = ProgressBar::with_draw_target(Some(PROGRESS_STEPS), ProgressDrawTarget::hidden());
        if !global.quiet && io::stderr().is_terminal() {
            bar.set_style(
                ProgressStyle::with_template("{bar:40} {percent}%, {eta} left")
                    .unwrap_or(ProgressStyle::default_bar()),
            );
            let (bar, start) = (bar.clone(), Instant::now());
            workers = workers.with_progress(move |done| {
                if bar.is_hidden() && start.elapsed() > PROGRESS_DELAY {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                bar.set_position((done * PROGRESS_STEPS as f64) as u64);
            });
        }
        Self {
            workers,
            drafts: Drafts::default(),
            global,
            bar,
            stdout_is_taken: Cell::new(false),
            has_printed: Cell::new(false),
            outputs: RefCell::default(),
            early_findings: RefCell::default(),
        }
    }

    pub fn policy(&self) -> &Policy {
        &self.global.policy
    }

    /// Starts an output file. It may not replace a file of `input`, `registry` or another output.
    pub fn create(
        &self,
        path: &Path,
        input: Option<&Input>,
        registry: Option<&Path>,
    ) -> Result<Output> {
        if is_stdout(path) {
            ensure!(!self.stdout_is_taken.replace(true), "only one file can go to standard output");
        } else {
            let is_new = self.outputs.borrow_mut().insert(resolve(path));
            let name = path.display();
            ensure!(is_new || path == Path::new("/dev/null"), "two outputs are both {name}");
        }
        let inputs = input.into_iter().flat_map(Input::sources);
        Output::create(path, &self.drafts, inputs.chain(registry))
    }

    /// [`Console::create`] for bytes that would garble a terminal.
    pub fn create_binary(
        &self,
        path: &Path,
        input: Option<&Input>,
        registry: Option<&Path>,
    ) -> Result<Output> {
        ensure!(
            !(is_stdout(path) && io::stdout().is_terminal()),
            "packets are binary: give -o a file, or redirect it"
        );
        self.create(path, input, registry)
    }

    /// Findings as the user sees them: by the policy, with as many places as were asked for, and
    /// with the commands that help.
    pub fn present(&self, findings: Vec<Finding>) -> Vec<Finding> {
        self.explain(self.policy().apply(findings))
    }

    fn explain(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        for finding in &mut findings {
            hints::add(finding);
            // A job that writes a page keeps more places. Its commands must be the same as without.
            let listed = finding.places.len().min(self.workers.most_places);
            let unlisted = finding.places.drain(listed..).filter(|place| place.request.is_some());
            finding.further_places.splice(..0, unlisted);
            finding.further_places.truncate(MAX_FURTHER_PLACES);
        }
        findings
    }

    /// Prints a report with its findings. The exit code does not depend on a closed pipe.
    pub fn finish(&self, report: &impl Report, findings: Vec<Finding>) -> Result<ExitCode> {
        self.conclude(report, self.present(findings))
    }

    /// [`Console::finish`] for findings that have been through [`Console::present`].
    pub fn conclude(&self, report: &impl Report, findings: Vec<Finding>) -> Result<ExitCode> {
        let status = if findings.iter().any(|finding| finding.code == Code::NotChecked) {
            super::FAILURE
        } else {
            let has_error = findings.iter().any(|finding| finding.level == Level::Error);
            u8::from(has_error || report.differs())
        };
        self.print(report, &findings).context("cannot write the report")?;
        Ok(ExitCode::from(status))
    }

    /// Ends a job that could read nothing. Its findings say why, and JSON is still an object.
    pub fn give_up(
        &self,
        report: &impl Report,
        mut findings: Vec<Finding>,
        cause: &str,
    ) -> Result<ExitCode> {
        findings
            .retain(|finding| finding.level > Level::Note || finding.code == Code::FilesSkipped);
        let findings = self.explain(findings);
        match self.global.format {
            Format::Json | Format::Github => self.print(report, &findings),
            _ => {
                self.on_stderr(|page| render::findings::table(page, &findings, self.global.places))
            }
        }
        .context("cannot write the report")?;
        Err(anyhow!("{cause}"))
    }

    pub fn status(&self, text: impl std::fmt::Display) {
        if !self.global.quiet {
            // There is nowhere to report that standard error cannot be written.
            let _ = self.on_stderr(|page| page.line(text));
        }
    }

    /// Keeps what is wrong with the world, in case the job ends in an error and so has no report.
    pub fn keep_findings_for_error(&self, findings: impl IntoIterator<Item = Finding>) {
        let errors = findings.into_iter().filter(|finding| finding.level == Level::Error);
        self.early_findings.borrow_mut().extend(errors);
    }

    pub fn error(&self, error: &anyhow::Error) {
        let input_error = match error.downcast_ref() {
            Some(JobError::Input(error)) => Some(error),
            _ => error.downcast_ref(),
        };
        let hint = if let Some(InputError::SeveralDimensions(_)) = input_error {
            "; choose one with --dim"
        } else {
            ""
        };
        let message = format!("{error:#}{hint}");
        let mut findings =
            if self.has_printed.get() { Vec::new() } else { self.early_findings.take() };
        if self.global.format == Format::Json && !self.has_printed.get() {
            let damage: Option<&ChunkError> = match error.downcast_ref() {
                Some(JobError::Chunk(error)) => Some(error),
                _ => error.downcast_ref(),
            };
            findings.extend(damage.map(|error| error.finding(None)));
            let (mut out, _) = self.report_target();
            let _ = render::json::write_failure(&mut out, &message, &self.present(findings));
        } else {
            let findings = self.present(findings);
            let _ = self.on_stderr(|page| render::findings::table(page, &findings, None));
        }
        let _ = self.on_stderr(|page| page.labelled(Level::Error, "error", &message));
        if self.global.format == Format::Github && !self.stdout_is_taken.get() {
            let _ = writeln!(io::stdout(), "{}", Annotation::of_error(error, message));
        }
    }

    fn print(&self, report: &impl Report, findings: &[Finding]) -> io::Result<()> {
        self.bar.finish_and_clear();
        self.has_printed.set(true);
        let (target, is_terminal) = self.report_target();
        let mut out = BufWriter::with_capacity(1 << 16, target);
        let written = match self.global.format {
            Format::Json => render::json::write(&mut out, &report.json(), findings),
            Format::Csv => {
                let mut csv = Csv::new(&mut out);
                report.csv(&mut csv, findings);
                csv.finish()
            }
            Format::Table | Format::Github => {
                self.print_table(&mut out, is_terminal, report, findings)
            }
        };
        match written.and_then(|()| out.flush()) {
            // Piping into `head` is no failure.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            outcome => outcome?,
        }
        if self.global.format == Format::Csv && !report.csv_has_findings() {
            self.on_stderr(|page| {
                report.csv_aside(page);
                render::findings::table(page, findings, self.global.places);
            })?;
        }
        Ok(())
    }

    fn print_table(
        &self,
        out: &mut impl Write,
        is_terminal: bool,
        report: &impl Report,
        findings: &[Finding],
    ) -> io::Result<()> {
        let for_github = self.global.format == Format::Github;
        let mut page = Page::new(out, self.uses_color(is_terminal), for_github);
        report.table(&mut page);
        if let Some(heading) = report.findings_heading()
            && !findings.is_empty()
        {
            page.heading(heading);
        }
        render::findings::table(&mut page, findings, self.global.places);
        report.closing(&mut page, findings);
        page.finish()?;
        if for_github {
            let of_findings = findings.iter().flat_map(Annotation::of_finding);
            for annotation in github::fold(of_findings.chain(report.annotations()).collect()) {
                writeln!(out, "{annotation}")?;
            }
        }
        Ok(())
    }

    /// Where a report goes, and whether that is a terminal.
    fn report_target(&self) -> (Box<dyn Write>, bool) {
        if self.stdout_is_taken.get() {
            (Box::new(io::stderr().lock()), io::stderr().is_terminal())
        } else {
            (Box::new(io::stdout().lock()), io::stdout().is_terminal())
        }
    }

    fn on_stderr(&self, write: impl FnOnce(&mut Page)) -> io::Result<()> {
        self.bar.finish_and_clear();
        let mut out = Quiet::new(io::stderr().lock());
        let color = self.uses_color(io::stderr().is_terminal());
        let mut page = Page::new(&mut out, color, self.global.format == Format::Github);
        write(&mut page);
        page.finish()
    }

    fn uses_color(&self, is_terminal: bool) -> bool {
        match self.global.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                let is_dumb = env::var_os("TERM").is_some_and(|term| term == "dumb");
                is_terminal
                    && !is_dumb
                    && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            }
        }
    }
}

/// How many threads fit under `ulimit -v`, if that is set. glibc reserves 64 MiB of address space
/// for each thread's heap, however little it uses. The threads get a quarter, and chunks the rest.
#[cfg(target_os = "linux")]
fn threads_that_fit() -> Option<usize> {
    use procfs::process::{LimitValue, Process};

    match Process::myself().ok()?.limits().ok()?.max_address_space.soft_limit {
        LimitValue::Value(bytes) => usize::try_from(bytes / 4 / (64 << 20)).ok(),
        LimitValue::Unlimited => None,
    }
}

#[cfg(not(target_os = "linux"))]
fn threads_that_fit() -> Option<usize> {
    None
}
