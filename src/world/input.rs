//! The chunks that a job works on.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::discover::{Discovery, Group};
use super::sweep::{Skipped, Sweep};
use super::{ChunkSet, Dimension, DimensionKind, InputError, LevelDat, Sky, SkyReason, World};
use crate::chunk::ChunkPos;
use crate::finding::Finding;
use crate::region::ChunkError;
use crate::store::{PathKind, Recent, Replacements, StorePath, ZipCache, identify_sharing};

/// What inputs keep in memory. Many that share one take no more than a single input may.
#[derive(Default)]
pub(crate) struct InputCaches {
    zips: ZipCache,
    levels: Arc<Recent<LevelDat>>,
}

impl InputCaches {
    /// What `path` is, and where to read it.
    pub fn identify(&self, path: &Path) -> Result<(StorePath, PathKind), InputError> {
        identify_sharing(path, &self.zips)
            .map_err(|cause| InputError::Io { path: path.to_owned(), cause })
    }
}

/// Region files, grouped by dimension. Opening one lists files, and reads no chunk.
#[derive(Debug)]
pub struct Input {
    dimensions: Vec<Dimension>,
    pub(crate) only: Option<ChunkSet>,
    /// Those of them whose absence is a finding.
    pub(crate) required: BTreeSet<ChunkPos>,
    /// Folders that cannot be read, or are in another format.
    pub(crate) errors: Vec<ChunkError>,
    skipped: Vec<Skipped>,
    /// As they were given.
    paths: Vec<PathBuf>,
    /// As it was given to [`Input::select_dimension`].
    selected_dimension: Option<String>,
    /// Whether it holds whole worlds, from which nothing has been selected.
    pub(crate) is_whole: bool,
    /// The name of the dimension that is the main one in place of the overworld.
    preferred_dimension: Option<String>,
    /// Also those whose dimensions were not selected, or that have none.
    worlds: Vec<Arc<World>>,
    recent_levels: Arc<Recent<LevelDat>>,
}

impl Input {
    /// Opens a region file, a folder of them, a dimension, a world, its `level.dat`, or a folder
    /// that holds worlds; or a zip of any of those, which is read in place.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::open_all([path])
    }

    /// Opens several paths as one input. A file that is named twice is read once.
    pub fn open_all(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, InputError> {
        Self::open_viewed(
            paths.into_iter().map(|path| path.as_ref().to_owned()).collect(),
            |location| location,
        )
    }

    /// The same input as it would be with some files replaced, and with the same selection.
    pub(crate) fn reopen_with(&self, replacements: Replacements) -> Result<Self, InputError> {
        let replacements = Arc::new(replacements);
        self.with_same_selection(Self::open_viewed(self.paths.clone(), |location| {
            location.overlaid(&replacements)
        })?)
    }

    fn open_viewed(
        paths: Vec<PathBuf>,
        view: impl Fn(StorePath) -> StorePath,
    ) -> Result<Self, InputError> {
        let caches = InputCaches::default();
        let mut discovery = Discovery::default();
        for path in &paths {
            let (location, kind) = caches.identify(path)?;
            discovery.add(path, (view(location), kind))?;
        }
        Self::new(paths, discovery, &caches)
    }

    /// Opens `path`, which `caches` has identified.
    pub(crate) fn open_identified(
        path: &Path,
        identified: (StorePath, PathKind),
        caches: &InputCaches,
    ) -> Result<Self, InputError> {
        let mut discovery = Discovery::default();
        discovery.add(path, identified)?;
        Self::new(vec![path.to_owned()], discovery, caches)
    }

    fn new(
        paths: Vec<PathBuf>,
        discovery: Discovery,
        caches: &InputCaches,
    ) -> Result<Self, InputError> {
        let Sweep { skipped, errors, .. } = sweep(&discovery)?;
        let mut input = Self {
            dimensions: Vec::new(),
            only: None,
            required: BTreeSet::new(),
            errors: [discovery.errors, errors].concat(),
            skipped,
            paths,
            selected_dimension: None,
            is_whole: !discovery.worlds.is_empty(),
            preferred_dimension: None,
            worlds: Vec::new(),
            recent_levels: Arc::clone(&caches.levels),
        };
        for folder in discovery.worlds {
            input.world_at(folder);
        }
        let large_chunk_lock = Arc::default();
        for Group { name, kind, world, folder, files } in merged(discovery.groups) {
            let world = world.map(|path| input.world_at(path));
            let (sky, index, large_chunk_lock) =
                (OnceLock::new(), OnceLock::new(), Arc::clone(&large_chunk_lock));
            input.dimensions.push(Dimension {
                name,
                kind,
                world,
                folder,
                files,
                sky,
                index,
                large_chunk_lock,
            });
        }
        input.make_names_unique();
        Ok(input)
    }

    /// Lists the files anew and forgets what was read of them, but keeps what was selected.
    pub(crate) fn refresh(&mut self) -> Result<(), InputError> {
        *self = self.with_same_selection(Self::open_all(&self.paths)?)?;
        Ok(())
    }

    fn with_same_selection(&self, mut fresh: Self) -> Result<Self, InputError> {
        fresh.preferred_dimension.clone_from(&self.preferred_dimension);
        if let Some(wanted) = &self.selected_dimension {
            fresh.select_dimension(wanted)?;
        }
        if let Some(chunks) = self.only.clone() {
            fresh.select_chunk_set(chunks);
        }
        let sky = self.dimensions.first().and_then(|dimension| dimension.sky.get());
        if let Some(Sky { has_sky, reason: SkyReason::Given }) = sky {
            fresh.set_sky(*has_sky);
        }
        Ok(fresh)
    }

    /// The dimensions, world by world, each world's overworld first.
    pub fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    /// The only dimension, or else the only overworld.
    pub fn main_dimension(&self) -> Result<&Dimension, InputError> {
        let is_preferred = |d: &&Dimension| Some(&d.name) == self.preferred_dimension.as_ref();
        if let Some(preferred) = self.dimensions.iter().find(is_preferred) {
            return Ok(preferred);
        }
        let overworlds: Vec<_> =
            self.dimensions.iter().filter(|d| d.kind == DimensionKind::Overworld).collect();
        match (&self.dimensions[..], &overworlds[..]) {
            ([only], _) | (_, &[only]) => Ok(only),
            ([], _) => Err(InputError::Empty(match self.errors.first() {
                Some(error) => error.to_string(),
                None => "the world has no region folder".into(),
            })),
            _ => Err(InputError::SeveralDimensions(self.names())),
        }
    }

    /// If `folder` is in the folder of a dimension other than the overworld, makes that the main
    /// one. The others stay in the input.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn prefer_dimension_around(&mut self, folder: &Path) {
        let folder = StorePath::on_disk(folder).resolved();
        let holds_folder = |d: &&Dimension| {
            d.kind != DimensionKind::Overworld
                && !d.is_loose()
                && folder.starts_with(d.folder.parent().resolved())
        };
        self.preferred_dimension =
            self.dimensions.iter().find(holds_folder).map(|d| d.name.clone());
    }

    /// Keeps only the dimension with this id (`-1`), usual name (`nether`) or folder name.
    ///
    /// Files that lie outside any dimension are taken to be of the one that is asked for.
    pub fn select_dimension(&mut self, wanted: &str) -> Result<(), InputError> {
        self.selected_dimension = Some(wanted.into());
        let kind = DimensionKind::of_request(wanted);
        let by_name = |d: &Dimension| d.name.eq_ignore_ascii_case(wanted);
        let by_kind = |d: &Dimension| kind != DimensionKind::Named && d.kind == kind;
        let by_folder =
            |d: &Dimension| !d.is_loose() && d.folder.parent().name().eq_ignore_ascii_case(wanted);
        let by_world = |d: &Dimension| {
            d.world().is_some_and(|world| world.name().eq_ignore_ascii_case(wanted))
        };
        let by_default = |d: &Dimension| kind != DimensionKind::Named && d.is_loose();
        let rules: [&dyn Fn(&Dimension) -> bool; 5] =
            [&by_kind, &by_name, &by_folder, &by_world, &by_default];
        let rule = rules.into_iter().find(|rule| self.dimensions.iter().any(rule));
        let is_unreadable = |error: &ChunkError| DimensionKind::of_path(error.file()) == Some(kind);
        match rule {
            Some(rule) => self.keep(rule),
            // It is there, and its findings will say why it cannot be read.
            None if self.errors.iter().any(is_unreadable) => {
                self.dimensions.clear();
                self.errors.retain(is_unreadable);
            }
            None => {
                let available = self.names();
                return Err(InputError::NoSuchDimension { wanted: wanted.into(), available });
            }
        }
        for dimension in self.dimensions.iter_mut().filter(|d| d.is_loose()) {
            dimension.sky = kind.vanilla_sky().map(OnceLock::from).unwrap_or_default();
        }
        Ok(())
    }

    /// Keeps only these chunks, in every dimension.
    pub fn select_chunks(&mut self, chunks: impl IntoIterator<Item = ChunkPos>) {
        self.select_chunk_set(chunks.into_iter().collect());
    }

    pub(crate) fn select_chunk_set(&mut self, chunks: ChunkSet) {
        self.is_whole = false;
        self.required = chunks.named.clone();
        self.only = Some(chunks);
    }

    /// Keeps only the dimension at `index`, and in it whatever is stored of these chunks.
    pub(crate) fn select_area(&mut self, index: Option<usize>, chunks: BTreeSet<ChunkPos>) {
        let name = index.map(|index| self.dimensions[index].name.clone());
        self.keep(|dimension| Some(&dimension.name) == name.as_ref());
        self.only = Some(chunks.into_iter().collect());
        self.skipped.clear();
    }

    /// Overrides whether every dimension has a sky.
    pub fn set_sky(&mut self, has_sky: bool) {
        for dimension in &mut self.dimensions {
            dimension.sky = Sky { has_sky, reason: SkyReason::Given }.into();
        }
    }

    /// Keeps only the main dimension; or all the files, if none of them is in any dimension.
    pub(crate) fn select_main_dimension(&mut self) -> Result<(), InputError> {
        if !self.dimensions.iter().all(Dimension::is_loose) {
            let name = self.main_dimension()?.name.clone();
            self.keep(|dimension| dimension.name == name);
        }
        Ok(())
    }

    pub(crate) fn worlds(&self) -> impl Iterator<Item = &World> {
        self.worlds.iter().map(|world| &**world)
    }

    /// The dimensions of `world`. `None` stands for the files that are in no world.
    pub(crate) fn dimensions_of<'a>(
        &'a self,
        world: Option<&'a World>,
    ) -> impl Iterator<Item = &'a Dimension> {
        let folder_of = |world: Option<&'a World>| world.map(|world| world.folder.path());
        self.dimensions.iter().filter(move |d| folder_of(d.world()) == folder_of(world))
    }

    /// A dimension of `world` that has no files, and lies where `model` does in its own world.
    pub(crate) fn empty_dimension_like(
        &self,
        model: &Dimension,
        world: &World,
    ) -> Option<Dimension> {
        let world = self.worlds.iter().find(|own| own.folder.path() == world.folder.path())?;
        let inner = model.folder.path().strip_prefix(model.world()?.folder.path()).ok()?;
        let steps = Vec::from_iter(inner.parent()?.iter().map(|step| step.to_string_lossy()));
        let mut name = if steps.is_empty() { "overworld".into() } else { steps.join("/") };
        if self.worlds.len() > 1 {
            name = format!("{}/{name}", world.name());
        }
        Some(Dimension {
            name,
            kind: model.kind,
            world: Some(Arc::clone(world)),
            folder: world.folder.join(inner),
            files: Vec::new(),
            sky: model.sky().into(),
            index: OnceLock::new(),
            large_chunk_lock: Arc::default(),
        })
    }

    /// The index of the dimension that the players of `world` know as `id`.
    pub(crate) fn dimension_of(&self, world: &World, id: i32) -> Option<usize> {
        let own_path = world.folder.path().to_string_lossy();
        // Bukkit keeps the Nether and the End in worlds of their own.
        let is_same_world = |other: &World| {
            let path = other.folder.path().to_string_lossy();
            matches!(path.strip_prefix(&*own_path), Some("" | "_nether" | "_the_end"))
        };
        let is_it = |d: &Dimension| d.id() == Some(id) && d.world().is_some_and(is_same_world);
        let with_chunks = self.dimensions.iter().position(|d| is_it(d) && !d.files.is_empty());
        with_chunks.or_else(|| self.dimensions.iter().position(is_it))
    }

    /// What is wrong with the folders themselves, and the files that were left alone.
    pub(crate) fn findings(&self) -> impl Iterator<Item = Finding> {
        let errors = self.errors.iter().map(|error| error.finding(None));
        errors.chain(self.skipped.iter().map(Skipped::finding))
    }

    /// As they were given.
    pub(crate) fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The paths that were given, and the folders of their worlds and dimensions, which links may
    /// have put elsewhere.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &Path> {
        let worlds = self.worlds().map(|world| world.folder.path());
        let regions = self.dimensions.iter().filter(|d| !d.is_loose()).map(|d| d.folder.path());
        self.paths.iter().map(PathBuf::as_path).chain(worlds).chain(regions)
    }

    /// The paths and selection files that were given, and every file that they led to.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Path> {
        let given = self.paths.iter().map(PathBuf::as_path);
        let selections = self.only.iter().flat_map(ChunkSet::files);
        given.chain(selections).chain(self.dimensions.iter().flat_map(Dimension::files))
    }

    /// Fails unless one stream can hold all the chunks.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn check_one_dimension(&self) -> Result<(), InputError> {
        let stored: Vec<_> =
            self.dimensions.iter().filter(|dimension| !dimension.files.is_empty()).collect();
        let alike = |pair: &[&Dimension]| {
            pair.iter().all(|d| d.is_loose()) && pair[0].sky().has_sky == pair[1].sky().has_sky
        };
        if stored.windows(2).all(alike) {
            Ok(())
        } else {
            Err(InputError::SeveralDimensions(self.names()))
        }
    }

    /// Drops the other dimensions, and what is wrong only with those.
    fn keep(&mut self, rule: impl Fn(&Dimension) -> bool) {
        self.is_whole = false;
        self.dimensions.retain(rule);
        let is_kept = |path: &Path| {
            DimensionKind::of_path(path)
                .is_none_or(|kind| self.dimensions.iter().any(|kept| kept.kind == kind))
        };
        self.errors.retain(|error| is_kept(error.file()));
        self.skipped.retain(|skipped| is_kept(&skipped.folder));
    }

    fn names(&self) -> Vec<String> {
        self.dimensions.iter().map(|dimension| dimension.name.clone()).collect()
    }

    fn world_at(&mut self, folder: StorePath) -> Arc<World> {
        let known =
            self.worlds.iter().rev().find(|world| world.folder.path() == folder.path()).cloned();
        known.unwrap_or_else(|| {
            let world = Arc::new(World::new(folder, &self.recent_levels));
            self.worlds.push(Arc::clone(&world));
            world
        })
    }

    fn make_names_unique(&mut self) {
        let mut uses = HashMap::<String, usize>::new();
        for name in self.names() {
            *uses.entry(name).or_default() += 1;
        }
        if uses.values().all(|&count| count == 1) {
            return;
        }
        uses.clear();
        for dimension in &mut self.dimensions {
            if let Some(world) = &dimension.world
                && !dimension.is_loose()
            {
                dimension.name = format!("{}/{}", world.name(), dimension.name);
            }
            let count = uses.entry(dimension.name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                dimension.name = format!("{}#{count}", dimension.name);
            }
        }
    }
}

/// Sweeps the folders that were given. One that holds nothing to read, or to report, is an error.
fn sweep(discovery: &Discovery) -> Result<Sweep, InputError> {
    let mut taken = FxHashMap::<PathBuf, FxHashSet<String>>::default();
    for group in &discovery.groups {
        let names = group.files.iter().map(|file| file.location.name());
        taken.entry(group.folder.resolved()).or_default().extend(names);
    }
    let mut sweep = Sweep::default();
    for (folder, has_world) in &discovery.folders {
        let (errors, skipped) = (sweep.errors.len(), sweep.skipped.len());
        sweep.add(folder, |folder, name| {
            taken.get(folder).is_some_and(|names| names.contains(name))
        });
        if !has_world && sweep.errors.len() == errors {
            let hint = match (sweep.skipped.get(skipped), sweep.zip) {
                (Some(skipped), _) => format!("left alone: {}", skipped.place()),
                (None, Some(zip)) => format!("a zip is read when it is named: {}", zip.display()),
                (None, None) => return Err(InputError::NoWorld(folder.path().to_owned())),
            };
            return Err(InputError::Empty(format!("{folder}: no world in this folder; {hint}")));
        }
    }
    Ok(sweep)
}

/// One group per dimension, ordered by world as given, and then by kind and name.
fn merged(groups: Vec<Group>) -> Vec<Group> {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut merged: Vec<(usize, Group)> = Vec::new();
    let (mut by_folder, mut worlds) = (HashMap::new(), HashMap::new());
    for group in groups {
        let key = (
            absolute(group.folder.path()),
            (group.kind == DimensionKind::Loose).then(|| group.name.clone()),
        );
        let index = *by_folder.entry(key).or_insert(merged.len());
        match merged.get_mut(index) {
            Some((_, known)) => known.files.extend(group.files),
            None => {
                let world = group.world.as_ref().map(|world| world.path().to_owned());
                merged.push((*worlds.entry(world).or_insert(index), group));
            }
        }
    }
    for (_, Group { files, .. }) in &mut merged {
        files.sort_by_cached_key(|file| (file.pos, file.location.name()));
        files.dedup_by(|a, b| a.location.name() == b.location.name());
    }
    merged.sort_by_key(|(world, group)| (*world, group.kind));
    merged.into_iter().map(|(_, group)| group).collect()
}
