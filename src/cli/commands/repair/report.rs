//! What `repair` prints.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::cli::render::{Columns, Csv, Page, Report, findings};
use crate::cli::shell::quoted_path;
use crate::cli::{Console, mends};
use crate::finding::Finding;
use crate::jobs::repair::{Action, Options, PatchedFile, Repair, target_of};
use crate::support::words::{Grouped, count};
use crate::world::Input;

/// Actions of one kind on one file past which the table folds.
const SHOWN_ACTIONS: usize = 10;

#[derive(Serialize)]
pub struct RepairReport {
    /// The folder that the files belong in.
    world: String,
    /// The folder that they were written to, if any.
    pub output: Option<String>,
    /// The undo file, if the world was changed.
    pub undo: Option<String>,
    actions: Vec<Action>,
    files: Vec<PatchedFile>,
    notes: Vec<String>,
    #[serde(skip)]
    is_zipped: bool,
    #[serde(skip)]
    suggested_output: String,
    #[serde(skip)]
    shown_actions: usize,
}

impl RepairReport {
    pub fn new(repair: &Repair, input: &Input, options: &Options, console: &Console) -> Self {
        let mut notes = repair.notes.clone();
        for request in &repair.unmatched {
            notes.push(format!("`{}` found nothing to change.", mends::option_for(request)));
        }
        if let Some(dimension) = &options.selection.dimension {
            notes.push(format!("Dimensions other than {dimension} were not checked."));
        }
        let world = target_of(input);
        Self {
            world: world.display().to_string(),
            output: None,
            undo: None,
            actions: repair.actions.clone(),
            files: repair.files.clone(),
            notes,
            is_zipped: !world.is_dir(),
            suggested_output: quoted_path(&mends::patch_folder(input)),
            shown_actions: console.workers.most_places.max(SHOWN_ACTIONS),
        }
    }

    fn opening(&self) -> String {
        let actions = count(self.actions.len(), "action");
        let files = count(self.files.len(), "file");
        if self.actions.is_empty() {
            "There is nothing that this repair would change.".into()
        } else if self.undo.is_some() {
            format!("Changed {files} in {}, with {actions}.", self.world)
        } else if let Some(output) = &self.output {
            format!(
                "Wrote {files} to {output}, with {actions}, and read them back. The world is \
                 unchanged."
            )
        } else {
            format!("The plan has {actions} on {files}. Nothing was written.")
        }
    }

    fn actions_on_one_file(&self, page: &mut Page, actions: &[Action]) {
        let mut of_kind = BTreeMap::<_, usize>::new();
        for action in actions {
            let seen = of_kind.entry(action.kind).or_default();
            *seen += 1;
            if *seen <= self.shown_actions {
                page.item("  - ", format_args!("{} {}", action.what, action.cost));
            }
        }
        for (kind, seen) in of_kind.into_iter().filter(|&(_, seen)| seen > self.shown_actions) {
            let more = Grouped(seen - self.shown_actions);
            let name = kind.name();
            page.line(format_args!("  - And {more} more {name}; `--places all` lists them."));
        }
    }

    fn next_step(&self, page: &mut Page) {
        let world = &self.world;
        let patch = &self.suggested_output;
        match (&self.undo, &self.output) {
            (Some(undo), _) => {
                page.line("To put the old files back, with the server stopped:");
                page.line(format_args!("  chunkpkt undo {}", quoted_path(Path::new(undo))));
            }
            (None, Some(output)) => {
                let unpacked = if self.is_zipped { "the unpacked " } else { "" };
                page.paragraph(format_args!(
                    "With the server stopped and a backup at hand, copy what is in {output} over \
                     {unpacked}{world}. A patch replaces whole files, so it is void once the \
                     server has run again: it would undo all that was played since."
                ));
                if !self.is_zipped {
                    page.paragraph(
                        "If the world is on this machine, it is safer to run this command again \
                         with --apply in place of -o.",
                    );
                }
            }
            (None, None) if self.is_zipped => page.paragraph(format_args!(
                "To get the files that change, run this command again with `-o {patch}`."
            )),
            (None, None) => page.paragraph(format_args!(
                "To carry it out, stop the server and run this command again with `--apply`. For a \
                 world on another machine, `-o {patch}` writes the files that change."
            )),
        }
    }
}

impl Report for RepairReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        page.paragraph(self.opening());
        for actions in self.actions.chunk_by(|a, b| a.file == b.file) {
            page.heading(&actions[0].file);
            self.actions_on_one_file(page, actions);
        }
        if !self.notes.is_empty() {
            page.gap();
        }
        for note in &self.notes {
            page.paragraph(note);
        }
    }

    fn findings_heading(&self) -> Option<&'static str> {
        Some(if self.undo.is_some() { "What remains:" } else { "What would remain:" })
    }

    fn closing(&self, page: &mut Page, findings: &[Finding]) {
        let when = if self.actions.is_empty() {
            "As it is"
        } else if self.undo.is_some() {
            "Now"
        } else {
            "After the repair"
        };
        page.gap();
        page.line(format_args!("{when}: {}", findings::summary(findings).to_lowercase()));
        if !self.actions.is_empty() {
            page.gap();
            self.next_step(page);
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        Columns::<Action>::new()
            .csv_only("action", |action| action.kind.name())
            .csv_only("file", |action| action.file.clone())
            .chunk(|action| action.chunk)
            .csv_only("what", |action| action.what.clone())
            .csv_only("cost", |action| action.cost.clone())
            .write_csv(csv, &self.actions);
    }

    fn csv_aside(&self, page: &mut Page) {
        for note in &self.notes {
            page.paragraph(note);
        }
        if self.undo.is_some() {
            self.next_step(page);
        }
    }
}
