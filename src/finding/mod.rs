//! Findings: what every job reports, folded so that repeats cost nothing.

mod code;
mod request;
mod severity;

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::chunk::{BlockPos, ChunkPos};
use crate::support::Workers;
use crate::support::words::list;

pub use code::{Code, CodeSet};
pub(crate) use request::{EntityKey, Mend, PlayerRequest, Request};
pub use severity::{Effect, Level};

/// Something that a job noticed, with every repeat folded in.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct Finding {
    /// What kind it is.
    pub code: Code,
    /// How much it matters.
    pub level: Level,
    /// What it means and what to do. The wording is not stable.
    pub message: String,
    /// In how many places it was seen.
    pub count: u64,
    /// The first few of them.
    pub places: Vec<Place>,
    /// Places past those that are listed, kept so that one command can mend them too.
    #[serde(skip)]
    pub(crate) further_places: Vec<Place>,
    /// What it does to a server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) effect: Option<Effect>,
    /// Whether it strikes whoever comes into view of its chunk.
    #[serde(skip)]
    pub(crate) strikes_in_view: bool,
    /// The command that mends it, which only the command line can tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) command: Option<String>,
    /// The profile that would not have this finding.
    #[serde(skip)]
    pub(crate) fitting_profile: Option<&'static str>,
}

/// Where a finding was seen. Only what applies is set.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The dimension's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dimension: Option<String>,
    /// The file's path, for display.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in that file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chunk: Option<ChunkPos>,
    /// The block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<BlockPos>,
    /// What is particular to this place, such as the exact cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// What `repair` has to be asked for, to mend the finding at this place.
    #[serde(skip)]
    pub(crate) request: Option<Request>,
}

impl Finding {
    /// What it does to a server, if that is known and is anything.
    pub fn effect(&self) -> Option<Effect> {
        self.effect
    }

    /// For what could not be opened, and so may well be sound.
    pub(crate) fn not_checked() -> Self {
        let message = "A file or folder was not checked, because it cannot be opened here. That \
                       says nothing about the world. Mend the cause below, and run this again.";
        Self::new(Code::NotChecked, message)
    }

    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            level: code.level(),
            message: message.into(),
            count: 1,
            places: Vec::new(),
            further_places: Vec::new(),
            effect: code.harm().and_then(|harm| harm.effect),
            strikes_in_view: false,
            command: None,
            fitting_profile: None,
        }
    }

    pub(crate) fn at(self, place: Place) -> Self {
        Self { places: vec![place], ..self }
    }

    pub(crate) fn at_all(self, places: Places) -> Self {
        Self { count: places.count, places: places.first, ..self }
    }

    pub(crate) fn with_effect(self, effect: Effect) -> Self {
        Self { effect: Some(effect), ..self }
    }

    /// For what happens as soon as the chunk is loaded or sent.
    pub(crate) fn in_view(self, effect: Effect) -> Self {
        Self { strikes_in_view: true, ..self.with_effect(effect) }
    }

    /// Makes it a note, for what does no harm on this server.
    pub(crate) fn harmless(self) -> Self {
        Self { level: Level::Note, effect: None, strikes_in_view: false, ..self }
    }

    pub(crate) fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }
}

impl Place {
    pub(crate) fn in_file(path: &std::path::Path) -> Self {
        Self { file: Some(path.display().to_string()), ..Self::default() }
    }

    pub(crate) fn at_block(self, block: BlockPos) -> Self {
        Self { block: Some(block), ..self }
    }

    pub(crate) fn mended_by(self, request: Request) -> Self {
        Self { request: Some(request), ..self }
    }

    pub(crate) fn with_detail(self, detail: impl Display) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let file = self.file.as_ref().map(|file| match self.line {
            Some(line) => format!("{file}:{line}"),
            None => file.clone(),
        });
        let parts = [
            file.or_else(|| self.dimension.clone()),
            self.chunk.map(|chunk| format!("chunk {chunk}")),
            self.block.map(|block| format!("block {block}")),
        ];
        let place = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        match &self.detail {
            Some(detail) if place.is_empty() => f.write_str(detail),
            Some(detail) => write!(f, "{place}: {detail}"),
            None => f.write_str(&place),
        }
    }
}

/// Counts places for a finding whose message can only be written at the end.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub count: u64,
    first: Vec<Place>,
    most: usize,
}

impl Places {
    /// Keeps the first `most`.
    pub fn new(most: usize) -> Self {
        Self { count: 0, first: Vec::new(), most }
    }

    pub fn add(&mut self, place: impl FnOnce() -> Place) {
        self.count += 1;
        if self.first.len() < self.most {
            self.first.push(place());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

/// How many unlisted places one command is to mend. More would not fit a command line.
pub(crate) const MAX_FURTHER_PLACES: usize = 500;

/// Findings fold into one if all of this is equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct FoldingKey {
    code: Code,
    message: String,
    /// One `repair` command has one dimension, and one pattern or player.
    command_scope: Option<(Option<String>, String)>,
}

impl FoldingKey {
    fn of(finding: &Finding) -> Self {
        let mut command_scope = None;
        if let Some(Place { request: Some(request), dimension, .. }) = finding.places.first() {
            command_scope = Some((dimension.clone(), request.scope().to_owned()));
        }
        Self { code: finding.code, message: finding.message.clone(), command_scope }
    }
}

/// Collects findings, and folds repeats into the first.
#[derive(Clone, Debug)]
pub(crate) struct Findings {
    list: Vec<Finding>,
    index: FxHashMap<FoldingKey, usize>,
    seen: FxHashSet<(Code, String)>,
    most_places: usize,
}

impl Findings {
    /// Keeps as many places as `workers` says. A place is always kept, to say where to begin.
    pub fn new(workers: &Workers) -> Self {
        Self { most_places: workers.most_places.max(1), ..Self::unbounded() }
    }

    /// Keeps every place: for a job whose findings cannot outgrow what it holds anyway.
    pub fn unbounded() -> Self {
        Self {
            list: Vec::new(),
            index: FxHashMap::default(),
            seen: FxHashSet::default(),
            most_places: usize::MAX,
        }
    }

    /// No places yet, with the same bound.
    pub fn places(&self) -> Places {
        Places::new(self.most_places)
    }

    pub fn push(&mut self, finding: Finding) {
        let index = *self.index.entry(FoldingKey::of(&finding)).or_insert(self.list.len());
        let Some(known) = self.list.get_mut(index) else { return self.list.push(finding) };
        known.count += finding.count;
        for place in finding.places.into_iter().chain(finding.further_places) {
            if known.places.len() < self.most_places {
                known.places.push(place);
            } else if place.request.is_some() && known.further_places.len() < MAX_FURTHER_PLACES {
                known.further_places.push(place);
            }
        }
    }

    /// Leaves out repeats at the same place, for a job that reads a file or chunk more than once.
    pub fn extend_once(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            if self.seen.insert((finding.code, list(&finding.places))) {
                self.push(finding);
            }
        }
    }

    /// The findings, worst first.
    pub fn finish(mut self) -> Vec<Finding> {
        sort(&mut self.list);
        self.list
    }
}

impl Extend<Finding> for Findings {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        for finding in findings {
            self.push(finding);
        }
    }
}

/// Orders findings by level and code, and otherwise as they were seen.
pub fn sort(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| (Reverse(finding.level), finding.code as u8));
}
