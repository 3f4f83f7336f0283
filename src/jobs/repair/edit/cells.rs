//! Changing single cells of a chunk: turning them to air, or taking them from another save of it.
//!
//! The chunk's NBT is spliced, so every tag that is not the subject keeps its bytes.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use crate::chunk::{
    Block, BlockBox, BlockFacts, BlockId, BlockPos, CELLS, Chunk, ChunkObject, ChunkPos, Field,
    IDS, METADATA, Plane, Section, SectionMask, Storage, Widths,
};
use crate::jobs::renamed::{Renamed, Renames};
use crate::nbt::{Compound, Splice, kind};
use crate::region::{BadShape, Damage};
use crate::world::{IdKind, parse_chunk};

#[derive(Debug, thiserror::Error)]
pub enum CellError {
    #[error(transparent)]
    Unreadable(#[from] Damage),
    /// The id or the metadata of the other save's block needs more bits than the world stores.
    #[error(
        "the backup has the block {}:{} at {pos}, and this world has no mod that can store so high \
         an id or metadata; choose a box without it",
        block.id,
        block.meta
    )]
    TooWide { pos: BlockPos, block: Block },
    /// The box holds this block or item in the other save, and the two id maps disagree about it.
    #[error("the two id maps name {} {} differently", .0.kind, .0.id)]
    Renamed(Renamed),
}

/// Another save of a chunk, and what must be known of the world to take cells from it.
#[derive(Clone, Copy)]
pub struct BoxSource<'a> {
    pub nbt: &'a [u8],
    /// From the id map of the other save to that of the world.
    pub renames: &'a Renames,
    /// How the world stores blocks.
    pub widths: Widths,
    pub has_sky: bool,
}

/// The cells of `chunk` that hold a block, other than air, whose id `is_wanted`.
pub fn matching_cells(
    chunk: &Chunk,
    within: Option<BlockBox>,
    mut is_wanted: impl FnMut(BlockId) -> bool,
) -> BTreeSet<BlockPos> {
    let mut answers = BTreeMap::from([(BlockId::AIR, false)]);
    let mut cells = BTreeSet::new();
    for (y, section) in chunk.sections() {
        for (index, id) in section.ids().enumerate() {
            let pos = chunk.pos().block_at_cell(y, index);
            if within.is_none_or(|area| area.contains(pos))
                && *answers.entry(id).or_insert_with(|| is_wanted(id))
            {
                cells.insert(pos);
            }
        }
    }
    cells
}

/// Turns those of `cells` that lie in the chunk at `pos` to air, and removes their tile entities
/// and ticks. Light stays as it is. Returns the new NBT, or `None` if there is nothing to remove.
pub fn clear_cells(
    nbt: &[u8],
    pos: ChunkPos,
    cells: &BTreeSet<BlockPos>,
) -> Result<Option<Vec<u8>>, CellError> {
    let is_cleared = |cell: BlockPos| cell.chunk() == pos && cells.contains(&cell);
    let mut editor = Editor::new(nbt, pos)?;
    for &cell in cells.iter().filter(|&&cell| is_cleared(cell)) {
        if !editor.old.block(cell).is_air() {
            editor.set_block(cell, Block::AIR);
        }
    }
    Ok(editor.finish(is_cleared, Vec::new(), Vec::new()))
}

/// Gives the cells of `area` in the chunk at `pos` the blocks, light, tile entities and ticks that
/// they have in `source`. Returns the new NBT, or `None` if they have those already.
pub fn restore_box<'a>(
    nbt: &'a [u8],
    pos: ChunkPos,
    area: BlockBox,
    source: BoxSource<'a>,
) -> Result<Option<Vec<u8>>, CellError> {
    let Some(area) = area.part_in(pos) else { return Ok(None) };
    let theirs = parse_chunk(source.nbt, Some(pos))?.chunk;
    let their_level = level_of(source.nbt)?;
    let is_inside = |object: &Compound| area.contains(ChunkObject::at_block(*object).pos());
    let [tiles, ticks] = ["TileEntities", "TileTicks"]
        .map(|list| Vec::from_iter(their_level.compounds(list).filter(is_inside)));
    let blocks = area.cells().map(|cell| theirs.id_at(cell));
    let ticked = ticks.iter().filter_map(|&tick| ChunkObject::at_block(tick).block);
    if let Some(renamed) = first_renamed(source.renames, blocks.chain(ticked), &tiles) {
        return Err(CellError::Renamed(renamed.clone()));
    }

    let mut editor = Editor::new(nbt, pos)?;
    let lights = [Plane::BlockLight, Plane::SkyLight];
    let lights = if source.has_sky { &lights[..] } else { &lights[..1] };
    for cell in area.cells() {
        let block = theirs.block(cell);
        if block != editor.old.block(cell) {
            editor.make_section(cell, source);
            editor.make_room(cell, block, source.widths)?;
            editor.set_block(cell, block);
        }
        for &plane in lights {
            let level = light_at(&theirs, plane, cell);
            if level != light_at(&editor.old, plane, cell) {
                editor.make_section(cell, source);
                editor.edit_cell(cell, |section, index| section.set_cell(plane, index, level));
            }
        }
    }
    Ok(editor.finish(|cell| area.contains(cell), tiles, ticks))
}

fn first_renamed<'r>(
    renames: &'r Renames,
    blocks: impl Iterator<Item = BlockId>,
    tiles: &[Compound],
) -> Option<&'r Renamed> {
    let mut ids = BTreeSet::from_iter(blocks.map(|id| (IdKind::Block, id.0 as i32)));
    for &tile in tiles {
        renames.items_in(tile, &mut ids);
    }
    ids.iter().find_map(|id| renames.get(id))
}

fn level_of(nbt: &[u8]) -> Result<Compound<'_>, Damage> {
    Ok(Compound::parse(nbt)?.compound("Level").ok_or(BadShape::NoLevel)?)
}

/// Where there is no section, the game takes a cell to be dark unless it can see the sky.
fn light_at(chunk: &Chunk, plane: Plane, cell: BlockPos) -> u32 {
    match cell.cell().and_then(|(y, index)| Some((chunk.section(y)?, index))) {
        Some((section, index)) => section.cell(plane, index),
        None if plane == Plane::SkyLight && cell.y >= chunk.height(cell.column()) => 15,
        None => 0,
    }
}

/// Changes a copy of the chunk's model, and at the end splices what differs into its NBT.
struct Editor<'a> {
    nbt: &'a [u8],
    level: Compound<'a>,
    old: Chunk<'a>,
    new: Chunk<'a>,
    changed_sections: SectionMask,
    changed_columns: BTreeSet<usize>,
}

impl<'a> Editor<'a> {
    fn new(nbt: &'a [u8], pos: ChunkPos) -> Result<Self, Damage> {
        let old = parse_chunk(nbt, Some(pos))?.chunk;
        let (level, new) = (level_of(nbt)?, old.clone());
        Ok(Self {
            nbt,
            level,
            old,
            new,
            changed_sections: SectionMask::NONE,
            changed_columns: BTreeSet::new(),
        })
    }

    /// Calls `edit` with the section of a cell and its index there.
    fn edit_cell(&mut self, cell: BlockPos, mut edit: impl FnMut(&mut Section<'a>, usize)) {
        let Some((y, index)) = cell.cell() else { return };
        self.changed_sections.0 |= 1 << y;
        for (_, section) in self.new.sections_mut(SectionMask(1 << y)) {
            edit(section, index);
        }
    }

    /// Makes the section of `cell` if it is missing, full of air and with the light that the game
    /// took its cells to have.
    fn make_section(&mut self, cell: BlockPos, source: BoxSource) {
        let Some((y, _)) = cell.cell().filter(|&(y, _)| self.new.section(y).is_none()) else {
            return;
        };
        let mut section = Section::default();
        for (field, storage) in [(IDS, source.widths.ids), (METADATA, source.widths.metadata)] {
            match storage {
                Storage::Wide { .. } => section.set_cell(field.wide, 0, 0),
                Storage::Split { .. } => section.set_cell(field.parts[0].0, 0, 0),
            }
        }
        section.set_cell(Plane::BlockLight, 0, 0);
        for index in 0..CELLS {
            let sky = light_at(&self.old, Plane::SkyLight, self.old.pos().block_at_cell(y, index));
            section.set_cell(Plane::SkyLight, index, if source.has_sky { sky } else { 0 });
        }
        self.new.put_section(y, section);
    }

    /// Checks that the world can store `block`. Under NotEnoughIds, a section that still has the
    /// vanilla arrays gets the wide ones if the block needs them.
    fn make_room(&mut self, cell: BlockPos, block: Block, widths: Widths) -> Result<(), CellError> {
        let mut fits = true;
        for (field, value, storage, vanilla_bits) in
            [(IDS, block.id.0, widths.ids, 12), (METADATA, block.meta.into(), widths.metadata, 4)]
        {
            fits &= value >> storage.bits() == 0;
            if matches!(storage, Storage::Wide { .. }) && value >> vanilla_bits != 0 {
                self.edit_cell(cell, |section, _| {
                    if !section.has(field.wide) {
                        fits &= section.convert(&field, storage).count == 0;
                    }
                });
            }
        }
        if fits { Ok(()) } else { Err(CellError::TooWide { pos: cell, block }) }
    }

    fn set_block(&mut self, cell: BlockPos, block: Block) {
        self.changed_columns.insert(cell.column());
        self.edit_cell(cell, |section, index| {
            set_in_every_array(section, &IDS, index, block.id.0);
            set_in_every_array(section, &METADATA, index, block.meta.into());
        });
    }

    /// The tile entities and ticks of the cells for which `is_replaced` holds become these.
    fn finish(
        self,
        is_replaced: impl Fn(BlockPos) -> bool,
        tiles: Vec<Compound<'a>>,
        ticks: Vec<Compound<'a>>,
    ) -> Option<Vec<u8>> {
        let mut splice = Splice::new(self.nbt);
        if !self.changed_sections.is_empty() {
            splice.set_list(self.level, "Sections", kind::COMPOUND, &self.sections());
            self.follow_with_heights(&mut splice);
        }
        for (list, new) in [("TileEntities", tiles), ("TileTicks", ticks)] {
            replace_objects(&mut splice, self.level, list, &is_replaced, new);
        }
        let nbt = splice.finish();
        if nbt == self.nbt { None } else { Some(nbt) }
    }

    /// The elements of `Sections`. A new one goes before the first that lies above it.
    fn sections(&self) -> Vec<Vec<u8>> {
        let mut elements = Vec::new();
        for stored in self.level.compounds("Sections") {
            let y = stored.get("Y").map_or(0, |y| y.as_game_int() as u8);
            // Of two sections with one `Y` the game reads the last, and so does the model.
            let is_read = |old: &&Section| {
                old.nbt().is_some_and(|read| std::ptr::eq(read.body(), stored.body()))
            };
            let element = match (self.old.section(y).filter(is_read), self.new.section(y)) {
                (Some(old), Some(new)) => with_planes(stored, old, new),
                _ => stored.body().to_vec(),
            };
            elements.push((y, element));
        }
        for (y, new) in self.new.sections().filter(|&(y, _)| self.old.section(y).is_none()) {
            let only_y = [kind::BYTE, 0, 1, b'Y', y, kind::END];
            let element = with_planes(Compound::checked(&only_y), &Section::default(), new);
            let below = elements.iter().take_while(|(other, _)| *other < y).count();
            elements.insert(below, (y, element));
        }
        elements.into_iter().map(|(_, element)| element).collect()
    }

    /// Works out the height of each column in which a block changed. A modded block counts as
    /// opaque, unless it was there before and the stored height shows that it lets the sky through.
    fn follow_with_heights(&self, splice: &mut Splice) {
        let Some(stored) = self.level.int_array("HeightMap") else { return };
        let mut heights = Vec::from_iter(stored);
        for &column in &self.changed_columns {
            let shades = |&y: &u8| {
                let cell = self.old.pos().block(column as u8, y, (column >> 4) as u8);
                let id = self.new.id_at(cell);
                match BlockFacts::of(id) {
                    Some(facts) => facts.light_opacity > 0,
                    None => id != self.old.id_at(cell) || cell.y < self.old.height(column),
                }
            };
            heights[column] = (0..=255).rev().find(shades).map_or(0, |y| i32::from(y) + 1);
        }
        splice.set_int_array(self.level, "HeightMap", &heights);
    }
}

/// NotEnoughIds can store the vanilla arrays beside its wide one, for the day that it is removed.
/// They are kept in step, with 0 for a value that they cannot hold.
fn set_in_every_array(section: &mut Section, field: &Field, index: usize, value: u32) {
    if !section.has(field.wide) || value > u16::MAX.into() {
        return section.set_value(field, index, value);
    }
    section.set_cell(field.wide, index, value);
    let hidden = Vec::from_iter(field.parts.iter().filter(|&&(plane, _)| section.has(plane)));
    let bits: usize = hidden.iter().map(|(plane, _)| plane.bits()).sum();
    for &(plane, shift) in hidden {
        section.set_cell(plane, index, if value >> bits == 0 { value >> shift } else { 0 });
    }
}

/// The entries of the `stored` section, with the arrays that differ between `old` and `new`.
fn with_planes(stored: Compound, old: &Section, new: &Section) -> Vec<u8> {
    let mut splice = Splice::new(stored.body());
    for plane in Plane::all().filter(|&plane| old.plane(plane) != new.plane(plane)) {
        match new.plane(plane) {
            Some(bytes) => splice.set_byte_array(stored, plane.tag(), bytes),
            None => splice.remove_entry(stored, plane.tag()),
        }
    }
    splice.finish()
}

/// Puts `new` in place of the elements of `list` that are at replaced cells.
fn replace_objects<'a>(
    splice: &mut Splice,
    level: Compound<'a>,
    list: &str,
    is_replaced: impl Fn(BlockPos) -> bool,
    new: Vec<Compound<'a>>,
) {
    let wanted = BTreeSet::from_iter(new.iter().map(Compound::body));
    let (elements, removed): (Vec<_>, Vec<_>) = level.compounds(list).partition(|&old| {
        !is_replaced(ChunkObject::at_block(old).pos()) || wanted.contains(old.body())
    });
    let mut elements = Vec::from_iter(elements.iter().map(Compound::body));
    let kept = BTreeSet::from_iter(elements.iter().copied());
    let added = Vec::from_iter(new.iter().map(Compound::body).filter(|new| !kept.contains(new)));
    if !removed.is_empty() || !added.is_empty() {
        elements.extend(added);
        // The game writes an empty list as one of End tags.
        let element_kind = if elements.is_empty() { kind::END } else { kind::COMPOUND };
        splice.set_list(level, list, element_kind, &elements);
    }
}
