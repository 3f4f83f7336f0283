//! `.schematic` files, as MCEdit, WorldEdit and Schematica write them.
//!
//! A file is one NBT compound, usually gzipped. `Width`, `Height` and `Length` span x, y and z.
//! Each array has a value for each cell, with x changing fastest, then z, then y. `Blocks` and
//! `Data` hold the low 8 bits of the id and of the metadata; the other arrays are optional.
//!
//! | Array | Holds | Written by |
//! |---|---|---|
//! | `AddBlocks`, a nibble a cell | Bits 8 to 11 of the id | All three |
//! | `AddBlocks`, a byte a cell, or `Add` | Bits 8 to 15 | Schematica, with extended ids |
//! | `AddBlocks2`, a nibble a cell | Bits 12 to 15 | WorldEdit, with extended ids |
//! | `AddBlocks3` | Bits 16 to 23 | The same |
//! | `AddData` | Bits 8 to 15 of the metadata | The same |
//! | `SchematicaDataHigh` | The same | Schematica, with extended ids |
//!
//! WorldEdit keeps an even cell in the low nibble. MCEdit and Schematica keep it in the high one.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use rustc_hash::FxHashMap;

use super::names::NameLookup;
use super::{Overlay, Tile};
use crate::chunk::{Block, BlockId, BlockNames, BlockPos};
use crate::nbt::{Compound, Tag, decode_string};
use crate::store::sniff::{self, GZIP_SIGNATURE};
use crate::support::compress::{InflateError, Inflater, Wrapper};
use crate::support::words::{Grouped, count, excerpt};

/// A file may take this much for each cell that it is allowed, which is what every array together
/// takes, and [`SPARE_BYTES`] for its tile entities and the rest.
const BYTES_PER_CELL: usize = 6;
const SPARE_BYTES: usize = 64 << 20;
/// The compounds that give an id to each name: Schematica's, and the two of GTNH's WorldEdit.
const NAME_MAPS: [&str; 3] = ["SchematicaMapping", "BlockMapping", "BlockMappingE"];

/// A box of blocks that MCEdit, WorldEdit or Schematica saved, with its tile entities.
#[derive(Clone, Debug)]
pub struct Schematic {
    size: [u16; 3],
    /// With the file's own ids.
    blocks: Vec<Block>,
    /// By position within the box.
    tiles: FxHashMap<BlockPos, Tile>,
    /// Each id that a cell has, with the name that the file gives it, if any.
    palette: BTreeMap<BlockId, Option<String>>,
}

/// A schematic cannot be read or pasted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchematicError {
    /// The file is damaged, or is of another format. The text says how.
    #[error("{0}")]
    Unreadable(String),
    /// It has more cells than this limit, or is larger than any file with that many may be.
    #[error("the schematic is larger than the limit of {}", count(.0, "cell"))]
    TooLarge(usize),
    /// Neither the file nor the world has a name for this id.
    #[error(
        "neither the schematic nor the world has a name for block id {0}; paste it into the world \
         that it was saved from, or save it with Schematica, which keeps the names"
    )]
    UnnamedId(BlockId),
    /// The file names a block that the world does not have.
    #[error("this world has no block `{}`", excerpt(.0))]
    MissingBlock(String),
    /// Some of it would lie outside the world.
    #[error(
        "a schematic of {} with its lowest corner at {corner} would reach outside the world, which \
         spans y 0 to 255",
        size_text(*.size)
    )]
    OutsideWorld {
        /// Its size along x, y and z.
        size: [u16; 3],
        /// Where it was to be pasted.
        corner: BlockPos,
    },
}

impl Schematic {
    /// Reads a file, gzipped or not, of at most `max_cells` cells.
    pub fn read(source: impl Read, max_cells: usize) -> Result<Self, SchematicError> {
        let limit_bytes = max_cells.saturating_mul(BYTES_PER_CELL).saturating_add(SPARE_BYTES);
        let limit_bytes = limit_bytes.min(isize::MAX as usize);
        let (mut stored, mut inflater) = (Vec::new(), Inflater::default());
        source.take(limit_bytes as u64 + 1).read_to_end(&mut stored).map_err(unreadable)?;
        if stored.len() > limit_bytes {
            return Err(SchematicError::TooLarge(max_cells));
        }
        let document = if stored.starts_with(GZIP_SIGNATURE) {
            let inflated = inflater.inflate(Wrapper::Gzip, &stored, limit_bytes, || ());
            inflated.map_err(|error| match error {
                InflateError::TooLarge { .. } => SchematicError::TooLarge(max_cells),
                other => unreadable(other),
            })?
        } else {
            Cow::Borrowed(&stored[..])
        };
        let root = Compound::parse(&document).map_err(|error| {
            match sniff::recognise(&document[..document.len().min(512)]) {
                Some(format) => unreadable(format!("it is not a schematic, but {format}")),
                None => unreadable(format!("its NBT is damaged: {error}")),
            }
        })?;
        Self::from_nbt(root, max_cells)
    }

    /// Its size along x, y and z.
    pub fn size(&self) -> [u16; 3] {
        self.size
    }

    /// Sets every cell of the box whose lowest corner is `corner`, air included. A block goes by
    /// its name if the file has one, and else keeps its id. After an error, `world` is unchanged.
    pub fn paste(
        &self,
        world: &mut Overlay,
        corner: BlockPos,
        names: &BlockNames,
    ) -> Result<(), SchematicError> {
        let [width, height, length] = self.size.map(i32::from);
        let fits = corner.is_in_world()
            && corner.y + height <= 256
            && corner.x.checked_add(width - 1).is_some()
            && corner.z.checked_add(length - 1).is_some();
        if !fits {
            return Err(SchematicError::OutsideWorld { size: self.size, corner });
        }
        let world_ids = self.world_ids(names)?;
        let layer = |y| (0..length).flat_map(move |z| (0..width).map(move |x| (x, y, z)));
        for ((x, y, z), block) in (0..height).flat_map(layer).zip(&self.blocks) {
            let tile = self.tiles.get(&BlockPos::new(x, y, z)).cloned();
            let pos = BlockPos::new(corner.x + x, corner.y + y, corner.z + z);
            world.set(pos, Block { id: world_ids[&block.id], meta: block.meta }, tile);
        }
        Ok(())
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(super) fn cell_count(&self) -> usize {
        self.blocks.len()
    }

    /// The names that the file gives to its blocks.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(super) fn block_names(&self) -> impl Iterator<Item = &str> {
        self.palette.values().filter_map(Option::as_deref)
    }

    /// The world's id for each of the file's.
    fn world_ids(&self, names: &BlockNames) -> Result<FxHashMap<BlockId, BlockId>, SchematicError> {
        let lookup = NameLookup::new(names);
        let world_id = |id, name: &Option<String>| match name {
            Some(name) => lookup.id(name).ok_or_else(|| SchematicError::MissingBlock(name.clone())),
            None if names.name(id).is_some() => Ok(id),
            None => Err(SchematicError::UnnamedId(id)),
        };
        self.palette.iter().map(|(&id, name)| Ok((id, world_id(id, name)?))).collect()
    }

    fn from_nbt(root: Compound, max_cells: usize) -> Result<Self, SchematicError> {
        check_format(root)?;
        let size = [extent(root, "Width")?, extent(root, "Height")?, extent(root, "Length")?];
        let arrays = Arrays::new(root, size)?;
        if arrays.low_ids.len() > max_cells {
            return Err(SchematicError::TooLarge(max_cells));
        }
        let blocks = arrays.blocks()?;

        let (used, mut names) = (BTreeSet::from_iter(blocks.iter().map(|b| b.id)), names(root));
        let palette = used.into_iter().map(|id| (id, names.remove(&id))).collect();
        let tiles = root
            .compounds("TileEntities")
            .filter_map(|nbt| Some((BlockPos::of_tile(&nbt)?, Tile::from_nbt(nbt))));
        Ok(Self { size, blocks, tiles: tiles.collect(), palette })
    }
}

/// The arrays of a file whose `Blocks` has as many cells as its size says.
struct Arrays<'a> {
    root: Compound<'a>,
    size: [u16; 3],
    low_ids: &'a [u8],
    is_from_worldedit: bool,
}

impl<'a> Arrays<'a> {
    fn new(root: Compound<'a>, size: [u16; 3]) -> Result<Self, SchematicError> {
        let low_ids = root.byte_array("Blocks").ok_or_else(|| missing("Blocks"))?;
        if low_ids.len() as u64 != size.into_iter().map(u64::from).product::<u64>() {
            return Err(wrong_length("Blocks", low_ids, size));
        }
        let is_from_worldedit = root.get("WEOriginX").or(root.get("WEOffsetX")).is_some();
        Ok(Self { root, size, low_ids, is_from_worldedit })
    }

    fn blocks(&self) -> Result<Vec<Block>, SchematicError> {
        let low_metas = self.bytes("Data")?.ok_or_else(|| missing("Data"))?;
        let low = self.low_ids.iter().zip(low_metas);
        let mut blocks = Vec::from_iter(low.map(|(&id, &meta)| Block::new(id.into(), meta.into())));

        let second_byte = match self.root.byte_array("AddBlocks") {
            Some(array) if self.has_a_byte_for_each_cell(array) => Some(Cow::from(array)),
            Some(_) => self.nibbles("AddBlocks")?.map(Cow::from),
            None => self.bytes("Add")?.map(Cow::from),
        };
        let id_parts = [
            (second_byte, 8),
            (self.nibbles("AddBlocks2")?.map(Cow::from), 12),
            (self.bytes("AddBlocks3")?.map(Cow::from), 16),
        ];
        for (values, shift) in id_parts {
            for (block, &value) in blocks.iter_mut().zip(values.as_deref().unwrap_or_default()) {
                block.id.0 |= u32::from(value) << shift;
            }
        }
        let high_metas = self.bytes("AddData")?.or(self.bytes("SchematicaDataHigh")?);
        for (block, &value) in blocks.iter_mut().zip(high_metas.unwrap_or_default()) {
            block.meta |= u16::from(value) << 8;
        }
        Ok(blocks)
    }

    fn bytes(&self, name: &str) -> Result<Option<&'a [u8]>, SchematicError> {
        match self.root.byte_array(name) {
            Some(array) if array.len() != self.low_ids.len() => {
                Err(wrong_length(name, array, self.size))
            }
            array => Ok(array),
        }
    }

    /// Unpacks an array of nibbles into a byte for each cell.
    fn nibbles(&self, name: &str) -> Result<Option<Vec<u8>>, SchematicError> {
        let Some(array) = self.root.byte_array(name) else { return Ok(None) };
        let cells = self.low_ids.len();
        if !(cells.div_ceil(2)..=cells / 2 + 1).contains(&array.len()) {
            return Err(wrong_length(name, array, self.size));
        }
        let shifts = if self.is_from_worldedit { [0, 4] } else { [4, 0] };
        Ok(Some(array.iter().flat_map(|byte| shifts.map(|shift| byte >> shift & 15)).collect()))
    }

    /// Whether `array` cannot be nibbles. WorldEdit gives those a spare byte.
    fn has_a_byte_for_each_cell(&self, array: &[u8]) -> bool {
        let cells = self.low_ids.len();
        let as_nibbles = if self.is_from_worldedit { cells / 2 + 1 } else { cells.div_ceil(2) };
        array.len() == cells && cells > as_nibbles
    }
}

fn check_format(root: Compound) -> Result<(), SchematicError> {
    if ["Palette", "Schematic", "Regions"].iter().any(|name| root.compound(name).is_some()) {
        return Err(unreadable(
            "it is a Sponge schematic or a litematic, for newer versions of the game; only the \
             MCEdit format can be read",
        ));
    }
    match root.string("Materials") {
        Some(materials) if materials != "Alpha" => Err(unreadable(format!(
            "its `Materials` are `{}`, and only `Alpha` has the block ids of 1.7.10",
            excerpt(&materials)
        ))),
        _ => Ok(()),
    }
}

/// WorldEdit stores a size of up to 65,535 in a signed short.
fn extent(root: Compound, name: &str) -> Result<u16, SchematicError> {
    let extent = unsigned(root.get(name).ok_or_else(|| missing(name))?);
    match extent.map(u16::try_from) {
        Some(Ok(extent @ 1..)) => Ok(extent),
        _ => Err(unreadable(format!("its `{name}` is not a number from 1 to 65,535"))),
    }
}

fn names(root: Compound) -> FxHashMap<BlockId, String> {
    let maps = NAME_MAPS.iter().filter_map(|map| root.compound(map));
    maps.flat_map(|map| map.entries())
        .filter_map(|(name, id)| Some((BlockId(unsigned(id)?), decode_string(name).into())))
        .collect()
}

fn unsigned(tag: Tag) -> Option<u32> {
    match tag {
        Tag::Short(value) => Some(value.cast_unsigned().into()),
        other => other.integer()?.try_into().ok(),
    }
}

fn unreadable(cause: impl ToString) -> SchematicError {
    SchematicError::Unreadable(cause.to_string())
}

fn missing(tag: &str) -> SchematicError {
    unreadable(format!("it is not a schematic, since it has no `{tag}`"))
}

fn wrong_length(name: &str, array: &[u8], size: [u16; 3]) -> SchematicError {
    let (size, bytes) = (size_text(size), count(array.len(), "byte"));
    unreadable(format!("it gives its size as {size}, which does not fit the {bytes} of `{name}`"))
}

fn size_text(size: [u16; 3]) -> String {
    size.map(|extent| Grouped(extent).to_string()).join(" x ")
}
