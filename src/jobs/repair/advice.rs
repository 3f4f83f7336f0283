//! The repair that mends a finding, and loses nothing else.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::decide::Need;
use super::decide::ids::mend_ids;
use super::decide::region::{HeaderMend, decide_region};
use super::options::{Allowed, RepairOptions};
use super::recover::recover_dat;
use super::survey::copies::BackupCopies;
use super::survey::level::{source_for_damaged, source_for_reset};
use super::survey::region::RegionSurvey;
use super::survey::requests::DimensionRequests;
use crate::chunk::ChunkPos;
use crate::finding::{Code, Finding, Level, Mend, Place, Request};
use crate::jobs::backups::{Backups, agreeing_id_maps};
use crate::region::{RegionFile, SLOTS};
use crate::store::StorePath;
use crate::world::{ChunkSet, Dimension, Input, World};

/// Finding out what a place needs may mean reading its whole region file again.
const MOST_PLACES_EXAMINED: usize = 50;

/// How to mend one finding.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Remedy {
    /// What to give [`repair`](crate::repair()), with the same input. Look at what these allow, and
    /// at the plan, before applying it.
    pub options: RepairOptions,
    /// Whether it takes a backup, and none was given. Add one to the options.
    pub needs_backup: bool,
}

/// A remedy if there is one, and what stands in its way.
#[derive(Default)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) struct Advice {
    pub remedy: Option<Remedy>,
    /// The weightiest of what the finding's places lack.
    pub need: Option<Need>,
}

/// Works out the [`Remedy`] for each finding of one world. It surveys each file once, and writes
/// nothing.
pub struct Adviser<'a> {
    input: &'a Input,
    backups: &'a Backups,
    /// For each region file, what each chunk lacks; under `None`, what the whole file does.
    regions: BTreeMap<&'a Path, BTreeMap<Option<ChunkPos>, Need>>,
    /// What each `level.dat` lacks for the findings of one code.
    levels: BTreeMap<(PathBuf, &'static str), Option<Need>>,
}

impl<'a> Adviser<'a> {
    /// Give it the input and the backups that the findings came from.
    pub fn new(input: &'a Input, backups: &'a Backups) -> Self {
        Self { input, backups, regions: BTreeMap::new(), levels: BTreeMap::new() }
    }

    /// `None` if no repair mends this finding, or it needs none.
    pub fn remedy(&mut self, finding: &Finding) -> Option<Remedy> {
        self.advise(finding).remedy
    }

    pub(crate) fn advise(&mut self, finding: &Finding) -> Advice {
        let has_backups = !self.backups.paths().is_empty();
        let mend = finding.code.mend();
        // Chunks that were unlisted on purpose are no harm, but only the user knows whether they were.
        if finding.level == Level::Note && finding.code != Code::ChunksUnlisted {
            return Advice::default();
        }
        let mut remedy = Remedy::default();
        remedy.options.backups = self.backups.paths().to_vec();
        let (mut is_mendable, mut weightiest) = (false, None::<Need>);
        for (index, place) in finding.places.iter().chain(&finding.further_places).enumerate() {
            let need = match &place.request {
                Some(request) => {
                    add_request(&mut remedy.options, request, place);
                    None
                }
                None if index < MOST_PLACES_EXAMINED => self.need(finding, place),
                None => continue,
            };
            is_mendable |= match &need {
                None => true,
                Some(Need::Leave(allowed)) => {
                    remedy.options.allowed.add(*allowed);
                    true
                }
                Some(Need::Backup | Need::BackupOrLeave) if !has_backups => {
                    remedy.needs_backup = true;
                    true
                }
                // Giving something up is advised only once backups have been tried. That leave
                // applies to the whole world, so it comes with the mends that lose less.
                Some(Need::BackupOrLeave) => {
                    remedy.options.allowed = Allowed::EVERYTHING;
                    true
                }
                Some(Need::Backup | Need::MatchingIds | Need::Rename(_) | Need::Impossible) => {
                    false
                }
            };
            if need.as_ref().map(Need::weight) > weightiest.as_ref().map(Need::weight) {
                weightiest = need;
            }
        }
        // It would also drop the chunks whose copies can be used once the id map is mended.
        if remedy.options.allowed.drop_lost && matches!(weightiest, Some(Need::MatchingIds)) {
            is_mendable = false;
        }
        if mend == Mend::RestoreLost && finding.places.iter().any(|it| it.request.is_none()) {
            remedy.options.requests.push(Request::RestoreLost);
        }
        Advice { remedy: if is_mendable { Some(remedy) } else { None }, need: weightiest }
    }

    /// What a repair with the backups, and with no leave to lose anything, lacks at one place.
    fn need(&mut self, finding: &Finding, place: &Place) -> Option<Need> {
        let (input, backups) = (self.input, self.backups);
        let path = Path::new(place.file.as_deref().unwrap_or_default());
        // Worlds can lie inside one another, and the innermost one is listed last.
        let world = input.worlds().filter(|world| path.starts_with(world.folder.path())).last();
        let unless = |is_found: bool| if is_found { None } else { Some(Need::Backup) };
        match (finding.code.mend(), world) {
            (Mend::None, _) => Some(Need::Impossible),
            (Mend::ByPlace | Mend::Always, _) => None,
            (mend @ (Mend::Chunk | Mend::RegionLayout), _) => self.region_need(path, place, mend),
            (Mend::Level | Mend::IdMap, Some(world)) => self.level_need(world, finding.code),
            (Mend::RestoreLost, Some(world)) if finding.code == Code::LevelReset => {
                self.level_need(world, finding.code)
            }
            // What a backup shows to be lost is in that backup. A warning is only a suspicion.
            (Mend::RestoreLost, _) => unless(finding.level == Level::Error),
            (mend @ (Mend::PlayerFile | Mend::OtherFile), Some(world)) => {
                let file = world.folder.join(path.strip_prefix(world.folder.path()).ok()?);
                let level = world.readable_level();
                let mut copies = BackupCopies::new(backups.of(Some(world)), &level);
                let has_copy = match mend {
                    Mend::PlayerFile => has_sound_player(world, &file, &mut copies),
                    _ => copies.other_file(world, &file).is_some(),
                };
                if has_copy || copies.refusals.is_empty() {
                    unless(has_copy)
                } else {
                    Some(Need::MatchingIds)
                }
            }
            (Mend::Level | Mend::IdMap | Mend::PlayerFile | Mend::OtherFile, None) => {
                Some(Need::Impossible)
            }
        }
    }

    fn level_need(&mut self, world: &World, code: Code) -> Option<Need> {
        let dimensions = self.input.dimensions_of(Some(world));
        let backups = self.backups.of(Some(world));
        let find_out = || {
            let source = if code.mend() == Mend::IdMap {
                let level = world.level();
                if level.is_after_1_7 {
                    return Some(Need::Impossible);
                }
                let others = agreeing_id_maps(&level.ids, world, backups);
                let mend = mend_ids(&level.ids, others.map(|(_, it)| (String::new(), it.ids)));
                return if mend.unmended.is_empty() { None } else { Some(Need::BackupOrLeave) };
            } else if code.mend() == Mend::Level {
                source_for_damaged(world, dimensions, backups)
            } else {
                source_for_reset(world, dimensions, backups)
            };
            if source.is_some() { None } else { Some(Need::Backup) }
        };
        let key = (world.folder.path().to_owned(), code.name());
        self.levels.entry(key).or_insert_with(find_out).clone()
    }

    fn region_need(&mut self, path: &Path, place: &Place, mend: Mend) -> Option<Need> {
        let mut files = self
            .input
            .dimensions()
            .iter()
            .flat_map(|dimension| dimension.files.iter().map(move |file| (dimension, file)));
        // It may be a folder that cannot be read, or a link to nothing.
        let Some((dimension, file)) = files.find(|(_, file)| file.location.path() == path) else {
            return Some(Need::Impossible);
        };
        let backups = self.backups;
        let needs = self.regions.entry(file.location.path());
        let needs = needs.or_insert_with(|| needs_of(dimension, file, backups));
        let need = match (needs.get(&None), place.chunk) {
            (Some(of_file), _) => Some(of_file),
            (None, _) if mend == Mend::RegionLayout => None,
            (None, Some(_)) => needs.get(&place.chunk),
            // A new header can list a chunk that is partly readable only if that is salvaged now.
            (None, None) => needs.values().next(),
        };
        need.cloned()
    }
}

/// Decides for a file as a repair would that has the backups, and no other option.
fn needs_of(
    dimension: &Dimension,
    file: &RegionFile,
    backups: &Backups,
) -> BTreeMap<Option<ChunkPos>, Need> {
    let options = RepairOptions::default();
    let level = dimension.world().map(World::readable_level).unwrap_or_default();
    let copies = &mut BackupCopies::new(backups.of(dimension.world()), &level);
    let requests = DimensionRequests::none(dimension, &options);
    let Ok(Some(survey)) = RegionSurvey::of(file, false, &requests, copies) else {
        return BTreeMap::from([(None, Need::Impossible)]);
    };
    let decision = decide_region(&survey.facts, Allowed::NOTHING);
    if let HeaderMend::Unmended(need) = decision.header {
        return BTreeMap::from([(None, need)]);
    }
    let of_slots = (0..SLOTS).zip(&decision.slots);
    of_slots
        .filter_map(|(slot, it)| Some((Some(survey.contents.pos(slot)), it.need()?.clone())))
        .collect()
}

fn has_sound_player(world: &World, file: &StorePath, copies: &mut BackupCopies) -> bool {
    let players = world.players(&world.level(), &mut Vec::new());
    let player = players.iter().find(|player| player.file.path() == file.path());
    recover_dat(file).is_some() || player.is_some_and(|it| copies.damaged_player(it).is_some())
}

fn add_request(options: &mut RepairOptions, request: &Request, place: &Place) {
    if request.is_for_one_dimension() {
        options.dimension.clone_from(&place.dimension);
    }
    let names_an_entity =
        matches!(request, Request::RemoveEntity(_) | Request::RemoveEntityItem(..));
    if let Some(chunk) = place.chunk.filter(|_| request.is_for_selected_chunks() || names_an_entity)
    {
        options.chunks.get_or_insert_with(ChunkSet::default).named.insert(chunk);
    }
    // Two entities may go by one UUID or one position, and each needs a request of its own.
    if matches!(request, Request::RemoveEntity(_)) || !options.requests.contains(request) {
        options.requests.push(request.clone());
    }
}
