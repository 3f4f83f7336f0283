//! Where to teleport, and whether it is safe to arrive there.
//!
//! A player who arrives loads every chunk within the server's view distance, so one harmful chunk
//! makes its whole surroundings unsafe.

#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "mostly for the command line"))]

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::chunk::{ChunkPos, RegionPos};
use crate::finding::{Code, Finding};
use crate::jobs::checks;
use crate::support::Workers;
use crate::world::{Dimension, Input, ScannedChunk, Visit, World};

/// The game may replace such a chunk when it loads it, and `repair` can then no longer save it.
const LOST_WHEN_LOADED: [Code; 4] =
    [Code::ChunkDamaged, Code::ChunkUnsupported, Code::ChunkUnloadable, Code::ChunkMisplaced];

/// The Nether's ceiling of bedrock ends below this height.
const NETHER_ROOF: i32 = 128;

/// A place to go to, in block coordinates.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Teleport {
    pub x: i32,
    /// `None` where there is no ground.
    pub y: Option<i32>,
    pub z: i32,
    /// The nearest harmful chunk within view of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harmful_chunk: Option<ChunkPos>,
    /// Whether it lies above the Nether's ceiling.
    #[serde(skip)]
    pub is_on_roof: bool,
}

/// The game's command, or why there is none. `~` keeps the player's own height.
impl Display for Teleport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match (self.harmful_chunk, self.y) {
            (Some(chunk), _) => write!(f, "not safe: chunk {chunk} is in view"),
            (None, Some(y)) => write!(f, "/tp {} {y} {}", self.x, self.z),
            (None, None) => write!(f, "/tp {} ~ {}", self.x, self.z),
        }
    }
}

/// Knows which chunks of one dimension crash the server, kick a player or are lost when they load.
#[derive(Serialize)]
pub struct TeleportCheck<'a> {
    #[serde(skip)]
    dimension: &'a Dimension,
    view_distance: i32,
    /// The height from which a player is on top of the dimension, with no way down.
    roof: Option<i32>,
    harmful: BTreeSet<ChunkPos>,
}

impl<'a> TeleportCheck<'a> {
    pub fn new(dimension: &'a Dimension) -> Self {
        let view_distance = dimension
            .world()
            .map_or(World::DEFAULT_VIEW_DISTANCE, World::view_distance_or_default)
            .into();
        let roof = (dimension.id() == Some(-1)).then_some(NETHER_ROOF);
        Self { dimension, view_distance, roof, harmful: BTreeSet::new() }
    }

    /// Takes in a chunk of a scan that ran `doctor`'s checks.
    pub fn add(&mut self, scanned: &ScannedChunk) {
        let is_lost = scanned.flags.iter().any(|code| LOST_WHEN_LOADED.contains(&code));
        if is_lost || scanned.hazard.is_some() {
            self.harmful.insert(scanned.pos);
        }
    }

    /// Takes in the chunks that a finding names, such as the cause of a crash.
    pub fn add_places(&mut self, finding: &Finding) {
        for place in &finding.places {
            if place.dimension.as_deref() == Some(self.dimension.name()) {
                self.harmful.extend(place.chunk);
            }
        }
    }

    /// Reads and checks the chunks within view of `destinations`. If every chunk of `scanned` was
    /// given to [`TeleportCheck::add`], only those outside its selection are read.
    pub fn check_around(
        &mut self,
        destinations: impl IntoIterator<Item = ChunkPos>,
        scanned: Option<&Input>,
        workers: &Workers,
    ) {
        let mut in_view = match scanned {
            Some(Input { only: None, .. }) => return,
            _ => widened(destinations, self.view_distance),
        };
        if let Some(only) = scanned.and_then(|input| input.only.as_ref()) {
            in_view.retain(|pos| !only.contains(pos));
        }
        let mut by_region = BTreeMap::<_, Vec<_>>::new();
        for pos in in_view {
            by_region.entry(RegionPos::of(pos)).or_default().push(pos);
        }
        let dimension = self.dimension;
        let make_worker = || {
            let mut reader = dimension.reader();
            move |mut chunks: Vec<ChunkPos>| {
                chunks.retain(|&pos| {
                    let mut findings = Vec::new();
                    let checked = reader.visit(pos, &mut findings, hazards_of);
                    findings.extend(checked.into_iter().flatten().flatten());
                    findings.iter().any(is_harmful)
                });
                chunks
            }
        };
        let Ok(()) = workers.run(by_region.into_values(), make_worker, |harmful| {
            self.harmful.extend(harmful);
            Ok::<_, Infallible>(())
        });
    }

    pub fn teleport(&self, x: i32, y: Option<i32>, z: i32) -> Teleport {
        let (at, reach) = (ChunkPos::new(x >> 4, z >> 4), self.view_distance);
        let distance = |pos: &ChunkPos| pos.distance_to(at);
        let in_view = (at.x - reach..=at.x + reach).flat_map(|x| {
            self.harmful.range(ChunkPos::new(x, at.z - reach)..=ChunkPos::new(x, at.z + reach))
        });
        let is_on_roof = y.zip(self.roof).is_some_and(|(y, roof)| y >= roof);
        Teleport { x, y, z, harmful_chunk: in_view.copied().min_by_key(distance), is_on_roof }
    }
}

/// What `doctor` would find in a chunk that makes it unsafe to come near.
pub fn hazards_of(visit: &Visit) -> Vec<Finding> {
    let mut findings = checks::chunk_findings(visit);
    findings.retain(is_harmful);
    findings
}

fn is_harmful(finding: &Finding) -> bool {
    finding.strikes_in_view || LOST_WHEN_LOADED.contains(&finding.code)
}

/// `chunks`, and all that lie within `reach` of one. It widens one axis at a time, which is faster.
fn widened(chunks: impl IntoIterator<Item = ChunkPos>, reach: i32) -> BTreeSet<ChunkPos> {
    let around = |middle: i32| middle.saturating_sub(reach)..=middle.saturating_add(reach);
    let mut rows = BTreeSet::new();
    for pos in chunks {
        rows.extend(around(pos.x).map(|x| ChunkPos::new(x, pos.z)));
    }
    let mut squares = BTreeSet::new();
    for pos in rows {
        squares.extend(around(pos.z).map(|z| ChunkPos::new(pos.x, z)));
    }
    squares
}
