//! `inspect --player`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::most_rows;
use crate::chunk::item_label;
use crate::cli::render::units::{self, plain_amount};
use crate::cli::render::{Columns, Csv, Page, Report};
use crate::cli::repair_command::command_for_player;
use crate::finding::{Finding, PlayerRequest};
use crate::jobs::belongings::HeldStack;
use crate::jobs::inspect::{BackupRow, PlayerInfo};
use crate::support::words::{Grouped, count, list};

/// A storage cell in their pocket can hold hundreds of stacks.
const SHOWN_STACKS: usize = 100;
/// Of those that a backup could give back.
const NAMED_STACKS: usize = 3;

#[derive(Serialize)]
pub struct PlayerReport {
    #[serde(flatten)]
    info: PlayerInfo,
    /// Prints the plan for giving their stacks back.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(skip)]
    has_backups: bool,
    #[serde(skip)]
    fold: bool,
}

impl PlayerReport {
    /// `path` and `backups` are as they were given.
    pub fn new(info: PlayerInfo, path: Option<&Path>, backups: &[PathBuf], fold: bool) -> Self {
        let lacks_stacks = info.history.iter().any(|row| row.lacking > 0);
        let command = lacks_stacks
            .then(|| command_for_player(path, &info.key, PlayerRequest::RestoreItems, backups));
        Self { info, command, has_backups: !backups.is_empty(), fold }
    }

    pub fn is_unreadable(&self) -> bool {
        self.info.dimension.is_none()
    }

    fn history(&self, page: &mut Page) {
        if self.info.history.is_empty() {
            page.gap();
            return page.line("No backup of this world was found.");
        }
        let played = |row: &BackupRow| {
            units::time(row.played.and_then(|ms| u32::try_from(ms / 1000).ok()).unwrap_or(0))
        };
        let columns = Columns::<BackupRow>::new()
            .table_only("backup", |row| row.backup.clone())
            .table_only("last played", played)
            .table_only(">lacking", |row| Grouped(row.lacking))
            .table_only(">left out", |row| Grouped(row.left_out.len()))
            .table_only("", |row| self.lacking_stacks(row));
        page.table(columns.table(&self.info.history));
    }

    fn lacking_stacks(&self, row: &BackupRow) -> String {
        if !row.has_player {
            return "it has no save of theirs that can be read".into();
        }
        let most = most_rows(self.fold, NAMED_STACKS);
        let named = row.stacks.iter().take(most).map(ToString::to_string);
        let hidden = row.stacks.len().saturating_sub(most);
        list(named.chain((hidden > 0).then(|| format!("and {hidden} more"))))
    }
}

fn stack_columns() -> Columns<'static, HeldStack> {
    Columns::<HeldStack>::new()
        .table_only(">items", |stack| match stack.items.known() {
            Some(items) => Grouped(items).to_string(),
            None => plain_amount(stack.items),
        })
        .table_only("item", |stack| item_label(&stack.name, stack.meta))
        .text("tag path", "path", |stack| stack.path.clone())
        .csv_only("name", |stack| stack.name.clone())
        .csv_only("meta", |stack| stack.meta)
        .csv_only("items", |stack| plain_amount(stack.items))
}

impl Report for PlayerReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let PlayerInfo { player, dimension, pos, stacks, .. } = &self.info;
        let Some(dimension) = dimension else { return };
        let at = pos.map_or("a position that is not a number".into(), |pos| pos.to_string());
        let held = count(stacks.len(), "stack");
        page.paragraph(format_args!("{player} is saved in {dimension} at {at}, and has {held}."));
        let most = most_rows(self.fold, SHOWN_STACKS);
        page.table_if_any(stack_columns().table(stacks.iter().take(most)));
        if let hidden @ 1.. = stacks.len().saturating_sub(most) {
            page.line(format_args!("And {} more; `--full` lists them.", Grouped(hidden)));
        }
        if self.has_backups {
            self.history(page);
        }
    }

    fn closing(&self, page: &mut Page, _: &[Finding]) {
        if let Some(command) = &self.command {
            page.gap();
            page.line("To see the plan for giving them back, which changes nothing yet:");
            page.line(format_args!("  {command}"));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        stack_columns().write_csv(csv, &self.info.stacks);
    }

    fn csv_aside(&self, page: &mut Page) {
        if self.has_backups {
            self.history(page);
        }
        self.closing(page, &[]);
    }
}
