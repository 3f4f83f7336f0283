//! Finding the player, and the file, that a user means.

use std::path::PathBuf;

use super::Player;
use crate::store::StorePath;
use crate::support::words::{count, list, nearest};
use crate::world::{Input, World};

/// Why a name or a UUID does not pick out one player.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlayerLookupError {
    /// No save has that name or UUID.
    #[error("this world has no player {wanted}; {}", others(nearest.as_deref(), known))]
    Unknown {
        /// What was asked for.
        wanted: String,
        /// The name that it may be a misspelling of.
        nearest: Option<String>,
        /// Every player's name, or their UUID.
        known: Vec<String>,
    },
    /// Several saves have it.
    #[error(
        "{wanted} has more than one save: {}; name one world, or give the UUID",
        list(files.iter().map(|file| file.display()))
    )]
    Several {
        /// What was asked for.
        wanted: String,
        /// The file of each save, which is named after its UUID.
        files: Vec<PathBuf>,
    },
}

fn others(nearest: Option<&str>, known: &[String]) -> String {
    match nearest {
        Some(name) => format!("did you mean {name}?"),
        None if known.is_empty() => "it has no player files".into(),
        None => {
            let examples = list(known.iter().take(3));
            format!("it has {}, such as {examples}", count(known.len(), "player"))
        }
    }
}

impl Input {
    /// The one player of any of its worlds who [`is_called`](Player::is_called) `wanted`.
    pub(crate) fn find_player(&self, wanted: &str) -> Result<(&World, Player), PlayerLookupError> {
        let (mut found, mut known) = (Vec::new(), Vec::new());
        for world in self.worlds() {
            for player in world.players(&world.level(), &mut Vec::new()) {
                known.push(player.key().to_owned());
                if player.is_called(wanted) {
                    found.push((world, player));
                }
            }
        }
        if found.len() > 1 {
            let files = found.iter().map(|(_, player)| player.file.path().into()).collect();
            return Err(PlayerLookupError::Several { wanted: wanted.into(), files });
        }
        found.pop().ok_or_else(|| {
            let nearest = nearest(wanted, known.iter().map(String::as_str)).map(String::from);
            PlayerLookupError::Unknown { wanted: wanted.into(), nearest, known }
        })
    }
}

/// Where a stack is that `find item` lists for a player.
pub(crate) struct ItemLocation<'p> {
    pub file: StorePath,
    /// Whether it is the player's own save. The holder is then `Data.Player` if the file is
    /// `level.dat`. Any other file is a mod's, gzipped or not, and its root is the holder.
    pub is_own_save: bool,
    /// From the holder to the stack.
    pub tag_path: &'p str,
}

impl World {
    /// Resolves a path as `find item` prints it for a player: `Inventory[0]`, or
    /// `Steve.baub:Inventory[0]` for a file that a mod keeps beside their save.
    ///
    /// Such a file may be named after someone whose name is not cached. It is then accepted for
    /// any player without a name, and with no `player` at all.
    pub fn locate_item<'p>(
        &self,
        player: Option<&Player>,
        path: &'p str,
    ) -> Option<ItemLocation<'p>> {
        // The names of tags can have colons too, so the part before one has to name a file.
        if let Some((file_name, tag_path)) = path.split_once(':') {
            let files = match player {
                Some(player) if player.name.is_some() => player.other_files(self),
                _ => self.files_beside_players(),
            };
            if let Some(file) = files.into_iter().find(|file| file.name() == file_name) {
                return Some(ItemLocation { file, is_own_save: false, tag_path });
            }
        }
        Some(ItemLocation { file: player?.file.clone(), is_own_save: true, tag_path: path })
    }
}
