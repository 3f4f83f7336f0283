//! Matching the tile entities, entities and item stacks of one chunk or one player.

use std::collections::BTreeSet;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::matches::{Match, MatchList};
use super::query::{Kind, Query};
use super::totals::{Holder, Sum, Tally};
use crate::chunk::{BlockPos, ChunkObject, ItemId, PathStep, StoredItem};
use crate::nbt::Compound;
use crate::support::lock;
use crate::support::words::excerpt;
use crate::world::{ItemNames, LevelDat, Visit};

/// No modpack has more names, or longer ones; a damaged world might.
const MAX_REMEMBERED_NAMES: usize = 1 << 16;
const MAX_REMEMBERED_NAME_BYTES: usize = 256;

/// One thread's matcher, which remembers the names that it has tested.
pub(super) struct Matcher<'a> {
    query: &'a Query,
    fits_by_name: FxHashMap<String, bool>,
    /// Every name that any thread has tested.
    seen_names: &'a Mutex<BTreeSet<String>>,
}

/// A tile entity, an entity, a player or a file, while its stacks are counted.
pub(super) struct OpenHolder<'a> {
    name: &'a str,
    dimension: &'a str,
    pos: Option<BlockPos>,
    /// For a file that is a holder of its own, its path below the world.
    pub file: Option<&'a str>,
    pub sum: Sum,
}

impl<'a> OpenHolder<'a> {
    pub fn new(name: &'a str, dimension: &'a str, pos: Option<BlockPos>) -> Self {
        Self { name, dimension, pos, file: None, sum: Sum::default() }
    }

    pub fn close(self, tally: &mut Tally) {
        let Self { dimension, pos, sum, .. } = self;
        if sum.count > 0 {
            let holder = || Holder { holder: self.label(), dimension: dimension.into(), pos, sum };
            tally.add_holder(sum, holder);
        }
    }

    /// A file's path is kept whole, so that it can be copied.
    fn label(&self) -> String {
        if self.file.is_some() { self.name.into() } else { excerpt(self.name) }
    }
}

impl<'a> Matcher<'a> {
    pub fn new(query: &'a Query, seen_names: &'a Mutex<BTreeSet<String>>) -> Self {
        Self { query, fits_by_name: FxHashMap::default(), seen_names }
    }

    pub fn search_chunk(&mut self, visit: &Visit, tally: &mut Tally, list: &mut MatchList) {
        let (chunk, dimension) = (visit.chunk, visit.dimension.name());
        match self.query.kind {
            Kind::Tile => self.search_ids(chunk.tiles(), dimension, tally, list),
            Kind::Entity => self.search_ids(chunk.entities_with_mounts(), dimension, tally, list),
            _ => {
                let level = visit.dimension.level();
                for object in chunk.tiles().chain(chunk.listed_entities()) {
                    let (name, pos) = (&object.id(), object.finite_pos());
                    let mut holder = OpenHolder::new(name, dimension, pos);
                    self.search_stacks(object.nbt, "", &mut holder, &level, tally, list);
                    holder.close(tally);
                }
            }
        }
    }

    fn search_ids<'c>(
        &mut self,
        objects: impl Iterator<Item = ChunkObject<'c>>,
        dimension: &str,
        tally: &mut Tally,
        list: &mut MatchList,
    ) {
        for object in objects {
            let id = object.id();
            if self.fits(&id) {
                tally.add(&id, Sum::of(1));
                list.offer(|| Match {
                    name: id.into(),
                    ..Match::at(dimension, object.finite_pos())
                });
            }
        }
    }

    /// Counts the stacks at any depth of `nbt` for `holder`. Their paths start with `path_prefix`.
    pub fn search_stacks(
        &mut self,
        nbt: Compound,
        path_prefix: &str,
        holder: &mut OpenHolder,
        level: &LevelDat,
        tally: &mut Tally,
        list: &mut MatchList,
    ) {
        StoredItem::find_all(nbt, |item| {
            let (stack, name) = (item.stack, level.item_names().label(item.stack.id));
            let fits = match self.query.pattern.number() {
                Some(number) => stack.id == ItemId::Number(number),
                None => self.fits(&name),
            };
            if !fits || self.query.meta.is_some_and(|meta| stack.damage as u16 != meta) {
                return;
            }
            let Some(amount) = item.amount() else {
                tally.of_items.not_held += 1;
                return;
            };
            tally.add_stack(&name, stack.damage, amount);
            holder.sum.add(Sum::of_stack(amount));
            list.offer(|| Match {
                name: name.into(),
                meta: Some(stack.damage),
                items: Some(amount),
                holder: Some(holder_and_bags(holder.label(), item.path, level.item_names())),
                path: Some(format!("{path_prefix}{}", PathStep::tag_path(item.path))),
                file: holder.file.map(String::from),
                ..Match::at(holder.dimension, holder.pos)
            });
        });
    }

    fn fits(&mut self, name: &str) -> bool {
        if let Some(&fits) = self.fits_by_name.get(name) {
            return fits;
        }
        let fits = self.query.pattern.matches(name);
        if self.fits_by_name.len() < MAX_REMEMBERED_NAMES && name.len() <= MAX_REMEMBERED_NAME_BYTES
        {
            self.fits_by_name.insert(name.into(), fits);
            lock(self.seen_names).insert(name.into());
        }
        fits
    }
}

/// `Chest > Mod:bag`.
fn holder_and_bags(holder: String, path: &[PathStep], names: &ItemNames) -> String {
    let mut parts = vec![holder];
    for step in path {
        match step {
            PathStep::Stack(bag) => parts.push(excerpt(&names.label(bag.id))),
            PathStep::Tag(b"EnderItems") => parts.push("ender chest".into()),
            PathStep::Tag(_) | PathStep::Index(_) => {}
        }
    }
    parts.join(" > ")
}
