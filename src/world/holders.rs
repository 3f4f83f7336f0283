//! Who holds items outside the chunks: players, and the files that mods keep in a world.

use std::collections::BTreeMap;
use std::io::Read;

use flate2::read::GzDecoder;

use super::{Input, Player, World, file_stem, read_document};
use crate::finding::{Code, Finding, Place};
use crate::nbt::{Compound, kind};
use crate::region::Damage;
use crate::store::StorePath;
use crate::store::sniff::GZIP_SIGNATURE;

/// Files with these endings are spare copies, such as Baubles' `NAME.baubback`.
const COPY_ENDINGS: [&str; 6] = ["back", "backup", "bak", "old", "_new", "tmp"];

/// A player with the files that mods keep for them.
pub(crate) struct PlayerHolder {
    /// `player Steve`.
    pub name: String,
    /// `None` if the files are named after someone whose name is not cached.
    pub player: Option<Player>,
    pub files: Vec<ItemFile>,
}

/// A file of a mod, which may be NBT and hold items.
pub(crate) struct ItemFile {
    pub file: StorePath,
    /// Its path below the world, with `/` between the steps.
    pub name: String,
    /// Whether its name shows it to be a snapshot or a spare copy, whose items nobody has.
    is_record: bool,
    is_beside_players: bool,
}

/// The root of an [`ItemFile`].
#[derive(Clone, Copy)]
pub(crate) enum FileItems<'a> {
    Held(Compound<'a>),
    /// A snapshot or a spare copy.
    Record(Compound<'a>),
}

impl World {
    /// Every player in the order of their files, and then those who only have other files.
    pub fn player_holders(&self, findings: &mut impl Extend<Finding>) -> Vec<PlayerHolder> {
        let mut files_by_stem = BTreeMap::<String, Vec<ItemFile>>::new();
        for file in self.files_beside_players() {
            let of_stem = files_by_stem.entry(file_stem(&file).to_lowercase()).or_default();
            of_stem.push(ItemFile::new(self, file));
        }
        let mut holders = Vec::new();
        for player in self.players(&self.level(), findings) {
            let stems = player.file_stems().map(str::to_lowercase);
            let files = stems.filter_map(|stem| files_by_stem.remove(&stem)).flatten().collect();
            let name = format!("player {}", player.label());
            holders.push(PlayerHolder { name, player: Some(player), files });
        }
        for files in files_by_stem.into_values() {
            let name = format!("player {}", file_stem(&files[0].file));
            holders.push(PlayerHolder { name, player: None, files });
        }
        holders
    }
}

impl Player {
    /// [`Player::other_files`], as files that may hold their items.
    pub fn item_files(&self, world: &World) -> Vec<ItemFile> {
        self.other_files(world).into_iter().map(|file| ItemFile::new(world, file)).collect()
    }
}

impl Input {
    /// The files of `world` that belong to no player, in the order of their paths. A world that
    /// lies inside it keeps its own files.
    pub(crate) fn item_files(&self, world: &World) -> Vec<ItemFile> {
        let own_folder = world.folder.path();
        let mut inner_worlds: Vec<_> = self.worlds().map(|other| other.folder.path()).collect();
        inner_worlds.retain(|folder| *folder != own_folder && folder.starts_with(own_folder));
        let players_folder = world.players_folder();
        let mut files = world.other_files();
        files.retain(|file| {
            file.path().parent() != Some(players_folder.path())
                && !inner_worlds.iter().any(|folder| file.path().starts_with(folder))
        });
        files.into_iter().map(|file| ItemFile::new(world, file)).collect()
    }
}

impl ItemFile {
    fn new(world: &World, file: StorePath) -> Self {
        let below = file.path().strip_prefix(world.folder.path()).unwrap_or(file.path());
        let name = Vec::from_iter(below.iter().map(|step| step.to_string_lossy())).join("/");
        let is_beside_players = file.path().parent() == Some(world.players_folder().path());
        Self { name, is_record: is_record(&file), is_beside_players, file }
    }

    /// What it is called as a holder of its own.
    pub fn holder_name(&self) -> String {
        format!("file {}", self.name)
    }

    /// What comes before the tag paths of its stacks: `Steve.baub:` for a file of a player's.
    pub fn path_prefix(&self) -> String {
        if self.is_beside_players { format!("{}:", self.file.name()) } else { String::new() }
    }

    /// The same in every save of the world, even for two files that are written in turn. `None`
    /// for a snapshot or a spare copy.
    pub fn lasting_name(&self) -> Option<String> {
        if self.is_record {
            return None;
        }
        Some(match self.name.strip_suffix("data2.dat") {
            Some(folder) if is_written_in_turn(&self.file) => format!("{folder}data1.dat"),
            _ => self.name.clone(),
        })
    }

    /// Lends its root to `use_items`, unless it is of some other format than NBT. The error is the
    /// finding for a file that could not be searched.
    pub fn read<T>(
        &self,
        use_items: impl FnOnce(FileItems) -> T,
    ) -> Result<Option<T>, Box<Finding>> {
        let read = || {
            // Mods keep all kinds of files in a world, and nearly only NBT beside the players.
            if !self.is_beside_players && !starts_as_nbt(&self.file)? {
                return Ok(None);
            }
            read_document(&self.file, |document| {
                let root = Compound::parse(document)?;
                // Such as a save from before players had UUIDs, which the game no longer reads.
                let is_player = root.get("Pos").is_some() && root.get("Inventory").is_some();
                let is_record = self.is_record || is_player;
                let items = if is_record { FileItems::Record(root) } else { FileItems::Held(root) };
                Ok(Some(use_items(items)))
            })
        };
        match read() {
            Ok(result) => Ok(result),
            Err(_) if self.is_record => Ok(None),
            Err(damage) => Err(Box::new(self.finding(damage))),
        }
    }

    fn finding(&self, damage: Damage) -> Finding {
        let message = "A mod's file cannot be read as NBT, so it was not searched for items.";
        let finding = if damage.is_unchecked() {
            Finding::not_checked()
        } else {
            Finding::new(Code::FilesSkipped, message)
        };
        finding.at(Place::in_file(self.file.path()).with_detail(damage))
    }
}

/// Whether it starts with a compound that has a short name, gzipped or not. Broken gzip may have
/// been NBT, so that counts too.
fn starts_as_nbt(file: &StorePath) -> Result<bool, Damage> {
    let head = file.open()?.read_up_to(0, 1024)?;
    let mut start = [0; 2];
    if head.starts_with(GZIP_SIGNATURE) {
        let is_inflated = GzDecoder::new(&head[..]).read_exact(&mut start).is_ok();
        return Ok(!is_inflated || start == [kind::COMPOUND, 0]);
    }
    Ok(head.starts_with(&[kind::COMPOUND, 0]))
}

fn is_record(file: &StorePath) -> bool {
    let name = file.name().to_lowercase();
    // OpenBlocks saves a player's inventory at each death (PlayerInventoryStore).
    let is_snapshot = name.starts_with("inventory-") && name.ends_with(".dat");
    // Hybrid servers keep a copy of `level.dat`, with the owner in it, in each dimension.
    let is_copy = name == "level.dat" || COPY_ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_snapshot || is_copy || name.ends_with(".schematic") || is_earlier_of_two(file)
}

/// EnderStorage and JABBA write `data1.dat` and `data2.dat` in turn, and then put a 0 or a 1 in
/// `lock.dat` to say which is the newer (EnderStorageManager, BSpaceStorageHandler).
fn is_written_in_turn(file: &StorePath) -> bool {
    matches!(&*file.name(), "data1.dat" | "data2.dat") && file.parent().join("lock.dat").is_file()
}

fn is_earlier_of_two(file: &StorePath) -> bool {
    if !is_written_in_turn(file) {
        return false;
    }
    let lock = file.parent().join("lock.dat").read(1024).unwrap_or_default();
    file.name() != if lock.first() == Some(&1) { "data2.dat" } else { "data1.dat" }
}
