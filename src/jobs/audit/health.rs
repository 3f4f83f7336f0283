//! What hurts a server in a chunk that reads well: its size, its tile entities, its unknown ids.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::chunk::{BlockId, BlockPos, IdSet};
use crate::finding::{Code, Finding, Findings, Places};
use crate::nbt::{Compound, weigh};
use crate::region::SECTOR_BYTES;
use crate::support::compress::gzipped_size;
use crate::support::words::{Grouped, count, excerpt, list};
use crate::world::{Dimension, Input, Site, Visit};

/// A tile entity's packet has a signed 16-bit length.
const MAX_TILE_BYTES: usize = 32_767;
/// gzip adds less than this to data of about that size, so smaller tile entities are not gzipped.
const GZIP_OVERHEAD_BYTES: usize = 64;
const WARN_SECTORS: usize = 230;
const UNSAVED_SECTORS: usize = 256;
/// Random bytes have millions of ids; past this many they fold into one finding.
const MAX_LISTED_IDS: usize = 4096;

/// What one chunk's check found.
#[derive(Default)]
pub(super) struct Symptoms {
    findings: Vec<Finding>,
    unknown: BTreeMap<UnknownId, (u64, BlockPos)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum UnknownId {
    Removed(BlockId),
    Unexplained(BlockId),
    Others,
}

/// Each world's id map, read by the first thread that needs it.
pub(super) struct IdMaps<'a>(FxHashMap<&'a Path, OnceLock<IdMap>>);

struct IdMap {
    registered: Option<IdSet>,
    /// Sorted.
    blocked: Vec<BlockId>,
    finding: Option<Finding>,
}

impl<'a> IdMaps<'a> {
    pub fn new(input: &'a Input) -> Self {
        Self(input.worlds().map(|world| (world.folder.path(), OnceLock::new())).collect())
    }

    fn of(&self, dimension: &Dimension) -> Option<&IdMap> {
        let world = dimension.world()?;
        Some(self.0.get(world.folder.path())?.get_or_init(|| {
            let mut level = world.level();
            level.blocked_ids.sort_unstable();
            IdMap {
                registered: level.registered_ids(),
                blocked: level.blocked_ids,
                finding: level.finding,
            }
        }))
    }

    pub fn report(&self, input: &Input, findings: &mut Findings) {
        findings.extend(
            input
                .worlds()
                .filter_map(|world| self.0.get(world.folder.path())?.get()?.finding.clone()),
        );
    }
}

impl Symptoms {
    pub fn check(visit: &Visit, id_maps: &IdMaps) -> Self {
        let mut symptoms = Self::default();
        symptoms.findings.extend(oversized_chunk(visit));
        if visit.chunk.tile_entities.largest_bytes + GZIP_OVERHEAD_BYTES > MAX_TILE_BYTES {
            symptoms
                .findings
                .extend(visit.chunk.tile_entities().filter_map(|tile| oversized_tile(visit, tile)));
        }
        if let Some(IdMap { registered: Some(registered), blocked, .. }) =
            id_maps.of(visit.dimension)
        {
            // A removed mod's stone comes in long runs of one id, so each run is booked once.
            let mut runs: Vec<(BlockId, u64, BlockPos)> = Vec::new();
            for (y, section) in visit.chunk.sections() {
                registered.find_unknown(section, |index, id| match runs.last_mut() {
                    Some((last, blocks, _)) if *last == id => *blocks += 1,
                    _ => runs.push((id, 1, visit.pos().block_at_cell(y, index))),
                });
            }
            for (id, blocks, first) in runs {
                let key = if blocked.binary_search(&id).is_ok() {
                    UnknownId::Removed(id)
                } else {
                    UnknownId::Unexplained(id)
                };
                bounded_entry(&mut symptoms.unknown, key).or_insert((0, first)).0 += blocks;
            }
        }
        symptoms
    }
}

fn bounded_entry<V>(
    map: &mut BTreeMap<UnknownId, V>,
    key: UnknownId,
) -> std::collections::btree_map::Entry<'_, UnknownId, V> {
    let has_room = map.len() < MAX_LISTED_IDS || map.contains_key(&key);
    map.entry(if has_room { key } else { UnknownId::Others })
}

fn oversized_chunk(visit: &Visit) -> Option<Finding> {
    // The game's own formula, which leaves a sector spare at an exact fit.
    let sectors = (visit.record.stored.len() + 5) / SECTOR_BYTES + 1;
    let message = match sectors {
        ..WARN_SECTORS => return None,
        WARN_SECTORS..UNSAVED_SECTORS => {
            "A chunk is close to 256 sectors (1 MiB compressed), where vanilla and Forge silently stop saving it \
             and players lose work. Move some of what is named here to another chunk."
        }
        _ => {
            "A chunk takes 256 sectors or more. Without Hodgepodge or Crucible the game silently stops saving it, \
             and players lose work. Move some of what is named here to another chunk."
        }
    };
    let heaviest = weigh(Compound::parse(visit.record.nbt).ok()?, visit.record.nbt.len(), 3);
    let tags = heaviest
        .iter()
        .take(3)
        .map(|row| format!("{} ({})", excerpt(&row.path), count(row.bytes, "byte")));
    let detail = format!(
        "{sectors} sectors, {}; heaviest tags: {}",
        count(visit.record.stored.len(), "byte"),
        list(tags)
    );
    Some(
        Finding::new(Code::ChunkOversized, message)
            .at(visit.dimension.place(Some(visit.pos())).with_detail(detail)),
    )
}

fn oversized_tile(visit: &Visit, tile: Compound) -> Option<Finding> {
    if tile.document_bytes() + GZIP_OVERHEAD_BYTES <= MAX_TILE_BYTES {
        return None;
    }
    let gzipped_bytes = gzipped_size(tile.document_parts());
    (gzipped_bytes > MAX_TILE_BYTES).then(|| {
        let message = "A tile entity is larger than 32,767 bytes gzipped, the most that its packet can hold. Without \
                       Hodgepodge, players nearby are kicked on every login. Its saved size is only an estimate of \
                       what its mod sends. Empty, split or remove it.";
        let id = excerpt(&tile.string("id").unwrap_or("(no id)".into()));
        let mut place = visit.dimension.place(Some(visit.pos()));
        place.block = BlockPos::of_tile(&tile);
        let detail = format!("{id}, {} bytes gzipped", Grouped(gzipped_bytes));
        Finding::new(Code::TileEntityOversized, message).at(place.with_detail(detail))
    })
}

/// Unregistered ids over all chunks: how many blocks, and in which chunks.
#[derive(Default)]
pub(super) struct HealthTally(BTreeMap<UnknownId, (u64, Places)>);

impl HealthTally {
    pub fn record(
        &mut self,
        dimension: &Dimension,
        site: &mut Site,
        symptoms: Symptoms,
        findings: &mut Findings,
    ) {
        symptoms.findings.iter().for_each(|finding| site.flags.insert(finding.code));
        findings.extend(symptoms.findings);
        for (key, (blocks, first)) in symptoms.unknown {
            site.flags.insert(Code::BlockUnregistered);
            let (total, places) = bounded_entry(&mut self.0, key).or_insert((0, findings.places()));
            *total += blocks;
            places.add(|| {
                dimension.place(Some(site.pos)).at_block(first).with_detail(count(blocks, "block"))
            });
        }
    }

    pub fn report(self, findings: &mut Findings) {
        let mut ids: Vec<_> = self.0.into_iter().collect();
        ids.sort_by_key(|(_, (blocks, _))| std::cmp::Reverse(*blocks));
        for (key, (blocks, places)) in ids {
            let blocks = count(blocks, "block");
            let subject = match key {
                UnknownId::Removed(id) => format!(
                    "Id {id} ({blocks}) belonged to a removed mod: level.dat lists it as blocked"
                ),
                UnknownId::Unexplained(id) => {
                    format!("Id {id} ({blocks}) is not in the id map of level.dat")
                }
                UnknownId::Others => {
                    format!("Further ids ({blocks}) are not in the id map of level.dat")
                }
            };
            let message = format!(
                "{subject}. The game treats it as air; put the mod back to keep those blocks."
            );
            findings.push(Finding::new(Code::BlockUnregistered, message).at_all(places));
        }
    }
}
