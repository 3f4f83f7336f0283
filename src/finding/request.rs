//! What `repair` can do about a finding, and what it can be asked to do.

#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "mostly for the command line"))]

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

use uuid::Uuid;

use crate::chunk::{BlockPos, ChunkObject};
use crate::support::Pattern;

/// How `repair` mends the findings of one code. A place that carries a [`Request`] is mended by
/// that request in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mend {
    /// It cannot.
    None,
    /// Each place carries its request. A place without one is mended unasked as its chunk is edited.
    ByPlace,
    /// Unasked, and from the world's own data, which is always enough.
    Always,
    /// The chunk's slot, or each slot of the region file, gets the mend that loses least.
    Chunk,
    /// The region file is laid out rightly, whatever becomes of its chunks.
    RegionLayout,
    /// `level.dat` is mended from its own data, or else replaced.
    Level,
    /// The broken entries get their ids from another map, or else are given up.
    IdMap,
    /// A player's file is mended from its own data, or else replaced.
    PlayerFile,
    /// The file is replaced by a sound copy.
    OtherFile,
    /// From the backups, by [`Request::RestoreLost`].
    RestoreLost,
}

/// A change that `repair` makes only when it is asked to.
///
/// "The selected chunks" are those that the user names. In a finding, they are the chunks of the
/// places that carry the request.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Request {
    /// List the intact chunks whose slots are empty.
    RecoverUnlisted,
    /// Take from the backups the chunks, the players and the `level.dat` that the world has lost.
    RestoreLost,
    /// Take the id map from this `level.dat`.
    IdsFrom(PathBuf),
    RemoveBlock(BlockPos),
    /// All the blocks of the selected chunks or cells whose name fits.
    RemoveBlocks(Pattern),
    /// The item stack at this tag path of a block's tile entity.
    RemoveBlockItem(BlockPos, String),
    /// One entity. If chunks are selected, it is looked for only in those.
    RemoveEntity(EntityKey),
    /// The item stack at this tag path of an entity.
    RemoveEntityItem(EntityKey, String),
    /// In the file with this path below the world, the item stack at this tag path.
    RemoveFileItem(String, String),
    /// All the entities of the selected chunks whose id fits.
    RemoveMatchingEntities(Pattern),
    /// In the selected chunks.
    ClearPendingTicks,
    /// Take the selected chunks from the backups, whatever their state.
    RestoreChunks,
    /// Take the selected cells from the backups.
    RestoreCells,
    /// Have the game generate the selected chunks anew.
    DeleteChunks,
    /// For the player with this name or UUID.
    Player(String, PlayerRequest),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PlayerRequest {
    ToSpawn,
    MoveTo {
        dimension_id: i32,
        pos: BlockPos,
    },
    /// The item stack at this tag path.
    RemoveItem(String),
    ClearEffects,
    /// Give back the stacks that they had in a backup, and lack now.
    RestoreItems,
    /// Take their files from the backups.
    Restore,
}

/// What picks out one entity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EntityKey {
    /// Two entities may share a UUID. With a position, this is the one that is nearer to it.
    Uuid(Uuid, Option<[f64; 3]>),
    /// The nearest entity, if that is within a block.
    Near([f64; 3]),
}

impl Request {
    /// Requests with different scopes cannot share a command: it would remove each kind of entity
    /// from every chunk, and it can name only one player.
    pub fn scope(&self) -> &str {
        match self {
            Self::RemoveMatchingEntities(pattern) => pattern.text(),
            Self::Player(player, _) => player,
            _ => "",
        }
    }

    pub fn is_for_selected_chunks(&self) -> bool {
        matches!(
            self,
            Self::RemoveMatchingEntities(_)
                | Self::RemoveBlocks(_)
                | Self::ClearPendingTicks
                | Self::RestoreChunks
                | Self::RestoreCells
                | Self::DeleteChunks
        )
    }

    /// Whether it names something within one dimension.
    pub fn is_for_one_dimension(&self) -> bool {
        self.is_for_selected_chunks()
            || matches!(
                self,
                Self::RemoveBlock(_)
                    | Self::RemoveBlockItem(..)
                    | Self::RemoveEntity(_)
                    | Self::RemoveEntityItem(..)
            )
    }

    /// Whether it names no place and no player, so that any command can repeat it.
    pub fn is_for_whole_world(&self) -> bool {
        matches!(self, Self::RecoverUnlisted | Self::RestoreLost | Self::IdsFrom(_))
    }

    /// The block that it names.
    pub fn block(&self) -> Option<BlockPos> {
        match self {
            Self::RemoveBlock(pos) | Self::RemoveBlockItem(pos, _) => Some(*pos),
            _ => None,
        }
    }

    pub fn has_tag_path(&self) -> bool {
        matches!(
            self,
            Self::RemoveBlockItem(..)
                | Self::RemoveEntityItem(..)
                | Self::RemoveFileItem(..)
                | Self::Player(_, PlayerRequest::RemoveItem(_))
        )
    }

    /// All the entities with exactly this id.
    pub fn remove_entities_called(id: &str) -> Option<Self> {
        Pattern::new(&glob::Pattern::escape(id)).ok().map(Self::RemoveMatchingEntities)
    }
}

impl EntityKey {
    /// Its exact position, and its UUID if it has one, which stays true if the server runs again.
    pub fn of(entity: &ChunkObject) -> Self {
        match uuid_of(entity) {
            Some(uuid) if entity.is_finite() => Self::Uuid(uuid, Some(entity.exact)),
            Some(uuid) => Self::Uuid(uuid, None),
            None => Self::Near(entity.exact),
        }
    }

    /// How far `entity` is from what was asked for; `None` if it cannot be the one.
    pub fn distance_to(self, entity: &ChunkObject) -> Option<f64> {
        let [x, y, z] = entity.exact;
        let distance = |[at_x, at_y, at_z]: [f64; 3]| (x - at_x).hypot(y - at_y).hypot(z - at_z);
        match self {
            // An entity whose position is not a number is the farthest.
            Self::Uuid(uuid, near) if uuid_of(entity) == Some(uuid) => {
                Some(near.map_or(0.0, distance).min(f64::MAX))
            }
            Self::Near(near) if distance(near) <= 1.0 => Some(distance(near)),
            _ => None,
        }
    }
}

fn uuid_of(entity: &ChunkObject) -> Option<Uuid> {
    let half = |name| entity.nbt.integer(name).map(i64::cast_unsigned);
    Some(Uuid::from_u64_pair(half("UUIDMost")?, half("UUIDLeast")?))
}

/// With every digit of a position, so that it picks out the same entity when it is read back.
impl Display for EntityKey {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Uuid(uuid, near) => {
                uuid.fmt(f)?;
                near.map_or(Ok(()), |near| write!(f, "@{}", Self::Near(near)))
            }
            Self::Near([x, y, z]) => write!(f, "{x},{y},{z}"),
        }
    }
}
