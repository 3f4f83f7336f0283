//! What `repair` prints.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::applying::undo_command;
use crate::cli::Console;
use crate::cli::render::{Columns, Csv, Page, Report, findings};
use crate::cli::repair_command::option_for;
use crate::finding::Finding;
use crate::jobs::repair::write::target_of;
use crate::jobs::repair::{Action, CheckedPlan, Deletion};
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
    /// The command that carries the plan out, unless this one has.
    pub apply: Option<String>,
    actions: Vec<Action>,
    files: Vec<PatchedFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deletes: Option<Deletion>,
    notes: Vec<String>,
    #[serde(skip)]
    is_zipped: bool,
    #[serde(skip)]
    shown_actions: usize,
}

#[derive(Serialize)]
struct PatchedFile {
    /// Below the world, with `/` between its steps.
    file: String,
    /// Whether the world has no such file yet.
    is_new: bool,
}

impl RepairReport {
    /// `dimension` is the one that was selected.
    pub fn new(
        plan: &CheckedPlan,
        input: &Input,
        dimension: Option<&str>,
        console: &Console,
    ) -> Self {
        let mut notes = Vec::from_iter(plan.deletion.iter().map(Deletion::to_string));
        notes.extend(plan.notes());
        for request in &plan.unmatched {
            notes.push(format!("`{}` found nothing to change.", option_for(request)));
        }
        if let Some(dimension) = dimension {
            notes.push(format!("Dimensions other than {dimension} were not checked."));
        }
        let files = plan.changes().iter().map(|change| PatchedFile {
            file: change.path.clone(),
            is_new: change.before.is_none(),
        });
        let world = target_of(input);
        Self {
            world: world.display().to_string(),
            output: None,
            undo: None,
            apply: None,
            actions: plan.actions().to_vec(),
            files: files.collect(),
            deletes: plan.deletion.clone(),
            notes,
            is_zipped: !world.is_dir(),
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
        for wording in actions.iter().map(Action::wording) {
            let seen = of_kind.entry(wording.name).or_default();
            *seen += 1;
            if *seen <= self.shown_actions {
                page.item("  - ", format_args!("{} {}", wording.what, wording.cost));
            }
        }
        for (name, seen) in of_kind.into_iter().filter(|&(_, seen)| seen > self.shown_actions) {
            let more = Grouped(seen - self.shown_actions);
            page.line(format_args!("  - And {more} more {name}; `--places all` lists them."));
        }
    }

    fn next_step(&self, page: &mut Page) {
        if let Some(undo) = &self.undo {
            page.line("To put the old files back, with the server stopped:");
            return page.line(format_args!("  {}", undo_command(Path::new(undo))));
        }
        let Some(command) = &self.apply else { return };
        if let Some(output) = &self.output {
            let unpacked = if self.is_zipped { "the unpacked " } else { "" };
            page.paragraph(format_args!(
                "With the server stopped and a backup at hand, copy what is in {output} over \
                 {unpacked}{}. A patch replaces whole files. So it is void once the server has run \
                 again, and two patches cannot be combined: the later would undo the earlier.",
                self.world
            ));
        }
        page.paragraph(match (self.is_zipped, &self.output) {
            (true, Some(_)) => return,
            (true, None) => "To get the files that change:",
            (false, Some(_)) => "If the world is on this machine, this is safer:",
            (false, None) => "To carry it out, with the server stopped:",
        });
        page.line(format_args!("  {command}"));
    }
}

impl Report for RepairReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        page.paragraph(self.opening());
        for actions in self.actions.chunk_by(|a, b| a.file() == b.file()) {
            page.heading(actions[0].file());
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
            .csv_only("action", |action| action.name())
            .csv_only("file", |action| action.file().to_owned())
            .chunk(|action| action.chunk())
            .csv_only("what", |action| action.what())
            .csv_only("cost", |action| action.cost())
            .csv_only("lost_blocks", |action| action.loses().blocks)
            .csv_only("lost_tile_entities", |action| action.loses().tile_entities)
            .csv_only("lost_entities", |action| action.loses().entities)
            .csv_only("lost_items", |action| action.loses().items)
            .write_csv(csv, &self.actions);
    }

    fn csv_aside(&self, page: &mut Page) {
        for note in &self.notes {
            page.paragraph(note);
        }
        self.next_step(page);
    }
}
