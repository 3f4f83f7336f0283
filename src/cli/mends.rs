//! Giving each finding the `repair` command for its remedy, and saying what else it would take.

use std::path::Path;

use super::repair_command::{BACKUP, RepairCommand, given_sky};
use crate::finding::{Code, Finding, Mend, Place, Request};
use crate::jobs::backups::Backups;
use crate::jobs::repair::{Advice, Adviser, Need, Remedy, RepairOptions};
use crate::world::{Dimension, Input, World};

/// A repair that has left some findings.
#[derive(Clone, Copy)]
pub struct EarlierRepair<'a> {
    pub options: &'a RepairOptions,
    pub is_applied: bool,
}

/// Gives each finding the command that prints the plan for mending it.
pub fn advise(findings: &mut [Finding], input: &Input, backups: &Backups) {
    let options = &RepairOptions::default();
    advise_after(findings, input, backups, EarlierRepair { options, is_applied: true });
}

/// [`advise`] for what a repair has left. `input` is the world as that repair would leave it.
pub fn advise_after(
    findings: &mut [Finding],
    input: &Input,
    backups: &Backups,
    earlier: EarlierRepair,
) {
    if findings.iter().any(|finding| finding.code == Code::NotChecked) {
        return;
    }
    let mut adviser = Adviser::new(input, backups);
    for finding in findings {
        let Advice { mut remedy, mut need } = adviser.advise(finding);
        let restores_lost = |options: &RepairOptions| options.has(&Request::RestoreLost);
        if remedy
            .take_if(|it| restores_lost(&it.options) && restores_lost(earlier.options))
            .is_some()
        {
            need = Some(Need::Backup);
        }
        let has_backups = !backups.paths().is_empty();
        if let Some(sentence) = need.and_then(|need| explanation(&need, finding, has_backups)) {
            finding.message += &format!(" {sentence}");
        }
        if let Some(options) = remedy.and_then(|remedy| options_after(remedy, earlier))
            && let Some(first) = finding.places.first()
        {
            finding.command = command(&options, input, first);
        }
    }
}

/// The one command for all that is mended without asking, if [`advise`] has found any such thing.
pub fn command_for_all(findings: &[Finding], input: &Input, backups: &Backups) -> Option<String> {
    let [path] = input.paths() else { return None };
    let options = &RepairOptions { backups: backups.paths().to_vec(), ..RepairOptions::default() };
    let command =
        RepairCommand { path: Some(path), dimension: None, has_sky: given_sky(input), options };
    let command = command.to_string();
    findings.iter().filter_map(|finding| finding.command.clone()).find(|own| *own == command)
}

/// Why the command has the options that it has, or why there is none.
fn explanation(need: &Need, finding: &Finding, has_backups: bool) -> Option<String> {
    let no_copy = "No backup has a copy that can be used";
    let is_id_map = finding.code.mend() == Mend::IdMap;
    let giving_up = if is_id_map {
        "--drop-lost has Forge give out new ids"
    } else {
        "--drop-lost has the game generate the terrain anew"
    };
    Some(match need {
        Need::BackupOrLeave if has_backups => format!("{no_copy}; {giving_up}."),
        Need::Leave(_) | Need::Backup if has_backups => format!("{no_copy}."),
        Need::Leave(allowed) if allowed.salvage => {
            "Only a part can be read; if you have a backup, add --from.".into()
        }
        Need::Leave(_) => "If you have a backup, --from loses less than --relocate.".into(),
        Need::BackupOrLeave if is_id_map => format!(
            "No map in the world has those ids and agrees on all others. If you have no backup, \
             {giving_up}."
        ),
        Need::BackupOrLeave => format!("If you have no backup, {giving_up}."),
        Need::MatchingIds => "A backup has a copy, but its id map is not this world's. If the \
                              world's map is the wrong one, mend that first."
            .into(),
        Need::Rename(wrong_name) => wrong_name.to_string(),
        Need::Backup | Need::Impossible => return None,
    })
}

/// The options of a remedy. If the earlier repair is only a plan, they repeat what that allows and
/// asks of the whole world, since the finding is one of the world as that plan would leave it.
fn options_after(remedy: Remedy, earlier: EarlierRepair) -> Option<RepairOptions> {
    let Remedy { mut options, needs_backup } = remedy;
    if needs_backup {
        options.backups.push(BACKUP.into());
    }
    if earlier.is_applied {
        return Some(options);
    }
    options.allowed.add(earlier.options.allowed);
    for request in &earlier.options.requests {
        if !request.is_for_whole_world() {
            // A tag path may count on a stack that the earlier repair has removed.
            if options.requests.iter().any(Request::has_tag_path) {
                return None;
            }
        } else if !options.has(request) {
            options.requests.insert(0, request.clone());
        }
    }
    Some(options)
}

/// `first` is a place of the finding. All that carry a request share its dimension.
fn command(options: &RepairOptions, input: &Input, first: &Place) -> Option<String> {
    let mut dimension = None;
    if let (Some(request), Some(name)) = (&first.request, &first.dimension) {
        // With several paths a name starts with its world's, and the command names that world.
        let name = if input.paths().len() > 1 { name.rsplit('/').next()? } else { name };
        let is_implied = if request.is_for_one_dimension() {
            name == "overworld"
        } else {
            input.dimensions().len() == 1 || *request != Request::RecoverUnlisted
        };
        dimension = if is_implied { None } else { Some(name) };
    }
    let (path, has_sky) = (Some(path_for(input, first)?), given_sky(input));
    Some(RepairCommand { path, dimension, has_sky, options }.to_string())
}

/// The path to repair for a place: the only one given, or its world's folder, or its file.
fn path_for<'a>(input: &'a Input, place: &'a Place) -> Option<&'a Path> {
    let needs_one_world = matches!(place.request, Some(Request::IdsFrom(_) | Request::Player(..)));
    if let [only] = input.paths()
        && !(needs_one_world && input.worlds().count() > 1)
    {
        return Some(only);
    }
    let mut dimensions = input.dimensions().iter();
    let dimension =
        dimensions.find(|dimension| Some(dimension.name()) == place.dimension.as_deref());
    let file = place.file.as_deref().map(Path::new);
    let holds_file =
        |world: &&World| file.is_some_and(|file| file.starts_with(world.folder.path()));
    let world = dimension.and_then(Dimension::world).or_else(|| input.worlds().find(holds_file));
    world.map(|world| world.folder.path()).or(file)
}
