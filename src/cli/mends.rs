//! The `repair` command for each finding that has one, made from the requests that `repair` takes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::shell::{quoted, quoted_path};
use crate::chunk::{BlockPos, ChunkPos};
use crate::finding::{Code, Finding, Level, Mend, Place, PlayerRequest, Request};
use crate::jobs::repair::{Adviser, NeededToMend};
use crate::support::disk::is_inside;
use crate::world::{Dimension, Input, World};

/// Stands in a command for a path that only the user knows.
pub const BACKUP: &str = "BACKUP";
/// Finding out what a place needs may mean reading its whole region file again.
const MOST_PLACES_EXAMINED: usize = 50;

/// The options of a repair that has left some findings, and has not been applied. The commands for
/// those findings repeat them.
#[derive(Default)]
pub struct EarlierOptions<'a> {
    pub backups: &'a [PathBuf],
    pub requests: &'a [Request],
}

/// Gives each finding the command that mends it.
pub fn advise(findings: &mut [Finding], input: &Input) {
    advise_after(findings, input, &EarlierOptions::default());
}

/// [`advise`] for what a repair has left. `input` is the world as that repair would leave it.
pub fn advise_after(findings: &mut [Finding], input: &Input, earlier: &EarlierOptions) {
    if findings.iter().any(|finding| finding.code == Code::NotChecked) {
        return;
    }
    let mut adviser = Adviser::new(input);
    let patch = patch_folder(input);
    for finding in findings {
        let mut command = RepairCommand::default();
        let is_mendable = command.add_mends(finding, &mut adviser, earlier);
        if let Some(sentence) = &command.explanation {
            finding.message += &format!(" {sentence}");
        }
        if is_mendable && let Some(first) = finding.places.first() {
            finding.command = command.to_words(input, first, &patch);
        }
    }
}

/// The one command for all that is mended without asking, if [`advise`] has found any such thing.
pub fn command_for_all(findings: &[Finding], input: &Input) -> Option<String> {
    let [path] = input.paths() else { return None };
    let command = whole_command(path, Vec::new(), &patch_folder(input));
    findings.iter().filter_map(|finding| finding.command.clone()).find(|own| *own == command)
}

#[derive(Default)]
struct RepairCommand {
    backups: Vec<PathBuf>,
    requests: Vec<Request>,
    chunks: BTreeSet<ChunkPos>,
    /// Why it has the options that it has, or why there is no command.
    explanation: Option<String>,
}

impl RepairCommand {
    /// Adds what each place of `finding` needs. Returns whether any of them can be mended.
    fn add_mends(
        &mut self,
        finding: &Finding,
        adviser: &mut Adviser,
        earlier: &EarlierOptions,
    ) -> bool {
        let mend = finding.code.harm().map_or(Mend::None, |harm| harm.mend);
        if mend == Mend::None
            || (finding.level == Level::Note && finding.code != Code::ChunksUnlisted)
        {
            return false;
        }
        self.backups = earlier.backups.to_vec();
        let mut has_edited = false;
        for request in earlier.requests {
            if request.is_for_one_dimension() || matches!(request, Request::Player(..)) {
                has_edited = true;
            } else {
                self.requests.push(request.clone());
            }
        }
        let mut is_mendable = false;
        for (index, place) in finding.places.iter().chain(&finding.further_places).enumerate() {
            let need = match (&place.request, mend) {
                // The tag path may count on a stack that the earlier repair has removed.
                (Some(request), _) if has_edited && request.has_tag_path() => return false,
                (Some(request), _) => NeededToMend::Request(request.clone()),
                (None, Mend::FromBackup) => NeededToMend::Backup,
                (None, _) if index < MOST_PLACES_EXAMINED => adviser.need(finding.code, place),
                (None, _) => continue,
            };
            is_mendable |= self.add(need, finding.code, place, earlier);
        }
        is_mendable
    }

    fn add(
        &mut self,
        need: NeededToMend,
        code: Code,
        place: &Place,
        earlier: &EarlierOptions,
    ) -> bool {
        match need {
            NeededToMend::Nothing => {}
            NeededToMend::Request(request) => {
                if let Request::Salvage = request {
                    let sentence = "Only a part can be read; if you have a backup, add --from.";
                    self.explanation.get_or_insert(sentence.into());
                }
                let names_an_entity =
                    matches!(request, Request::RemoveEntity(_) | Request::RemoveEntityItem(..));
                if request.is_for_selected_chunks() || names_an_entity {
                    self.chunks.extend(place.chunk);
                }
                self.requests.push(request);
            }
            NeededToMend::Backup => return self.add_backup(code, earlier),
            NeededToMend::Rename(sentence) => {
                self.explanation = Some(sentence);
                return false;
            }
            NeededToMend::Impossible => return false,
        }
        true
    }

    /// Giving something up is advised only once backups have been tried.
    fn add_backup(&mut self, code: Code, earlier: &EarlierOptions) -> bool {
        let giving_up = match code {
            Code::LevelDamaged | Code::PlayerDamaged | Code::FileDamaged => None,
            Code::IdMapBroken => Some("--drop-lost has Forge give out new ids"),
            _ => Some("--drop-lost has the game generate the terrain anew"),
        };
        if earlier.backups.is_empty() {
            self.backups = vec![BACKUP.into()];
            let lack = match code {
                Code::IdMapBroken => "No map in the world has those ids and agrees on all others. ",
                _ => "",
            };
            self.explanation =
                giving_up.map(|option| format!("{lack}If you have no backup, {option}."));
            return true;
        }
        let lack = "No backup has a copy that can be used";
        self.explanation =
            Some(giving_up.map_or(format!("{lack}."), |option| format!("{lack}; {option}.")));
        let has_tried = earlier.requests.iter().any(|request| matches!(request, Request::DropLost));
        if giving_up.is_none() || has_tried {
            return false;
        }
        self.requests.extend([Request::Salvage, Request::DropLost]);
        true
    }

    /// `first` is a place of the finding. All that carry a request share its dimension.
    fn to_words(&self, input: &Input, first: &Place, patch: &Path) -> Option<String> {
        let mut words = Vec::new();
        if let (Some(request), Some(name)) = (&first.request, &first.dimension) {
            // With several paths a name starts with its world's, and the command names that world.
            let name = if input.paths().len() > 1 { name.rsplit('/').next()? } else { name };
            let is_implied = if request.is_for_one_dimension() {
                name == "overworld"
            } else {
                input.dimensions().len() == 1 || !matches!(request, Request::RecoverUnlisted)
            };
            if !is_implied {
                words.push(format!("--dim {}", quoted(name)));
            }
        }
        words.extend(self.backups.iter().map(|path| format!("--from {}", quoted_path(path))));
        if let Some(Request::Player(name, _)) = &first.request {
            words.push(format!("--player {}", quoted(name)));
        }
        for request in &self.requests {
            // Two entities may go by one UUID or one position, and each needs its own option.
            let option = option_for(request);
            if matches!(request, Request::RemoveEntity(_)) || !words.contains(&option) {
                words.push(option);
            }
        }
        words.extend(self.chunks.iter().map(|pos| format!("--chunk {pos}")));
        Some(whole_command(path_for(input, first)?, words, patch))
    }
}

fn whole_command(path: &Path, options: Vec<String>, patch: &Path) -> String {
    let mut words = vec![format!("chunkpkt repair {}", quoted_path(path))];
    words.extend(options);
    words.push(format!("-o {}", quoted_path(patch)));
    words.join(" ")
}

/// A request as it is typed. One for a player needs `--player` too.
pub fn option_for(request: &Request) -> String {
    let block = |BlockPos { x, y, z }: &BlockPos| format!("{x},{y},{z}");
    match request {
        Request::Salvage => "--salvage".into(),
        Request::DropLost => "--drop-lost".into(),
        Request::Relocate => "--relocate".into(),
        Request::RecoverUnlisted => "--recover-unlisted".into(),
        Request::IdsFrom(file) => format!("--ids-from {}", quoted_path(file)),
        Request::RemoveBlock(pos) => format!("--remove-block {}", block(pos)),
        Request::RemoveBlockItem(pos, path) => {
            format!("--remove-block-item {} {}", block(pos), quoted(path))
        }
        Request::RemoveEntity(key) => format!("--remove-entity {key}"),
        Request::RemoveEntityItem(key, path) => {
            format!("--remove-entity-item {key} {}", quoted(path))
        }
        Request::RemoveMatchingEntities(pattern) => {
            format!("--remove-entities {}", quoted(pattern.text()))
        }
        Request::ClearPendingTicks => "--clear-ticks".into(),
        Request::RestoreChunks | Request::Player(_, PlayerRequest::Restore) => "--restore".into(),
        Request::DeleteChunks => "--delete".into(),
        Request::Player(_, PlayerRequest::ToSpawn) => "--to-spawn".into(),
        Request::Player(_, PlayerRequest::MoveTo { pos, .. }) => {
            format!("--move-to {}", block(pos))
        }
        Request::Player(_, PlayerRequest::RemoveItem(path)) => {
            format!("--remove-item {}", quoted(path))
        }
    }
}

/// A name for a patch that is not taken, and is outside every input.
pub fn patch_folder(input: &Input) -> PathBuf {
    let mut above = PathBuf::new();
    for _ in 0..8 {
        let names = (1..100).map(|n| if n == 1 { "patch".into() } else { format!("patch-{n}") });
        let free = names.map(|name: String| above.join(name)).find(|path| !path.exists());
        match free {
            Some(path) if !input.folders().any(|folder| is_inside(&path, folder)) => return path,
            _ => above.push(".."),
        }
    }
    "patch".into()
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
