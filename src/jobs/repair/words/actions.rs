//! The name of each action, what it does, and what that costs.

use serde::{Serialize, Serializer};

use super::recovery::{fixes_cost, fixes_done, salvage_cost, salvage_keeps};
use super::{TICKS_A_SECOND, only_if, sentences, some_of, span};
use crate::chunk::{Amount, BlockPos, ChunkPos};
use crate::finding::EntityKey;
use crate::jobs::repair::action::{
    Action, Change, ChunkReason, FileReason, Holder, IdEntry, LevelReplacement, Origin,
    PlayerReason, Relisted, Spot, Subject,
};
use crate::jobs::repair::edit::player::FULL_HEALTH;
use crate::jobs::repair::holdings::LostContents;
use crate::support::words::{Grouped, count, excerpt, list};

const FREE: &str = "Nothing is lost.";

/// All that is said about one action.
#[derive(Serialize)]
pub(crate) struct Wording {
    #[serde(rename = "action")]
    pub name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<BlockPos>,
    pub what: String,
    pub cost: String,
}

fn said(name: &'static str, what: impl Into<String>, cost: impl Into<String>) -> Wording {
    Wording { name, block: None, what: what.into(), cost: cost.into() }
}

impl Wording {
    fn at(self, block: BlockPos) -> Self {
        Self { block: Some(block), ..self }
    }
}

impl Action {
    /// Its kind, such as `restore-chunk`. `docs/repair.md` lists the kinds.
    pub fn name(&self) -> &'static str {
        self.wording().name
    }

    /// What it does, in a sentence. The wording is not stable.
    pub fn what(&self) -> String {
        self.wording().what
    }

    /// What is lost by it, in sentences. The wording is not stable.
    pub fn cost(&self) -> String {
        self.wording().cost
    }

    pub(crate) fn wording(&self) -> Wording {
        let loses = self.loses();
        let chunk = self.chunk().unwrap_or_default();
        let chunks = match &self.subject {
            Subject::Chunks(chunks) => &chunks[..],
            Subject::File(_) | Subject::Chunk(..) => &[],
        };
        let which_chunks = || some_of(chunks.iter().map(|(pos, _)| pos));
        let intact = count(chunks.len(), "intact chunk");
        // A copy can lack what the world has now, and have other things in its place.
        let lacks = only_if(loses != LostContents::NOTHING, format!("This takes away {loses}."));
        let lost = format!("Lost: {loses}.");
        match &self.change {
            Change::MendLevel(fixes) => said(
                "mend-file",
                format!("Mend level.dat from its own data: {}.", fixes_done(fixes)),
                fixes_cost(fixes),
            ),
            Change::ReplaceLevel(replacement) => said(
                "replace-level",
                format!("Replace level.dat with {}.", replacement.origin.name),
                sentences([level_cost(replacement), lacks, doubts(&replacement.origin)]),
            ),
            Change::ReplaceOldLevel => said(
                "replace-level",
                "Replace level.dat_old in the same way, since the game falls back on it.",
                "Nothing more is lost.",
            ),
            Change::AdvanceTime { by_ticks } => said(
                "mend-file",
                format!("Move the world's time on by {}, to its newest chunk's.", span(*by_ticks)),
                FREE,
            ),
            Change::GiveId { entry, source } => said(
                "mend-ids",
                format!("Give {} the id {}, as in {source}.", named(entry), entry.id),
                FREE,
            ),
            Change::UnblockId(entry) => said(
                "mend-ids",
                format!("Take the id {} of {} off the blocked ids.", entry.id, named(entry)),
                FREE,
            ),
            Change::RemoveId(entry) => said(
                "mend-ids",
                format!("Remove {}, whose id is {}, from the id map.", named(entry), entry.id),
                format!(
                    "Forge gives it a new id, so any {} that is stored in the world vanishes or \
                     turns into something else.",
                    excerpt(&entry.name)
                ),
            ),
            Change::ReplaceIds { source, shifted, unknown, has_other_seed } => said(
                "replace-ids",
                format!(
                    "Take the id map from {source}, which gives {} another id.",
                    count(shifted, "name")
                ),
                other_map_cost(unknown, *has_other_seed),
            ),

            Change::MendPlayerFile { player, fixes } => said(
                "mend-file",
                format!("Mend the file of {player} from its own data: {}.", fixes_done(fixes)),
                fixes_cost(fixes),
            ),
            Change::RestoreFile { origin, reason } => said(
                "restore-file",
                match reason {
                    FileReason::Damaged(damage) => {
                        format!("Restore it from {}, because {damage}.", origin.name)
                    }
                    FileReason::OfPlayer(player) => {
                        format!("Restore this file of {player} from {}.", origin.name)
                    }
                },
                sentences([
                    "What changed in it since that copy is lost.".into(),
                    lacks,
                    doubts(origin),
                ]),
            ),
            Change::RestorePlayer { player, origin, reason } => {
                let because = match reason {
                    PlayerReason::Asked => "",
                    PlayerReason::Unreadable => ", because their file cannot be read",
                    PlayerReason::Gone => ", because their file is gone",
                };
                let cost = "They are back where they were then, with what they had then; anything \
                            that they got since is lost.";
                said(
                    "restore-player",
                    format!("Restore the player {player} from {}{because}.", origin.name),
                    sentences([cost.into(), lacks, doubts(origin)]),
                )
            }
            Change::RestoreItems { player, origin, stacks } => {
                let (given, backup) = (count(stacks.len(), "stack"), &origin.name);
                let cost = "Nothing is lost. A thief, a grave or a chest may still hold the \
                            originals, which would then exist twice.";
                // Each stack's ids were translated, or else it was left out.
                let origin = Origin { has_unchecked_ids: false, ..origin.clone() };
                said(
                    "restore-items",
                    format!("Give {player} {given} from {backup}: {}.", list(stacks)),
                    sentences([cost.into(), doubts(&origin)]),
                )
            }
            Change::SetHealth { player } => said(
                "mend-player",
                format!("Set the health of {player}, which is not a number, to {FULL_HEALTH}."),
                FREE,
            ),
            Change::SetRotation { player } => said(
                "mend-player",
                format!("Set the rotation of {player}, which is not a number, to 0."),
                FREE,
            ),
            Change::MoveMount { player } => said(
                "mend-player",
                format!(
                    "Put the mount of {player}, whose position is not a number, where they are."
                ),
                FREE,
            ),
            Change::ClearEffects { player, effects } => said(
                "clear-effects",
                format!("Remove {} from {player}.", count(effects, "potion effect")),
                "They keep all that they carry.",
            ),
            Change::MovePlayer { player, from, to, has_mount } => {
                let spot = |Spot { dimension_id, pos }: &Spot| {
                    format!("{pos} in dimension {dimension_id}")
                };
                let mount = if *has_mount { ", with their mount," } else { "" };
                said(
                    "move-player",
                    format!("Move {player}{mount} to {}.", spot(to)),
                    match from {
                        Some(from) => {
                            format!("They keep all that they carry, and were at {}.", spot(from))
                        }
                        None => {
                            "They keep all that they carry; their position was not a number.".into()
                        }
                    },
                )
            }
            Change::RemoveItem { item, amount, holder, path } => {
                item_removal(item, *amount, holder, path, loses)
            }

            Change::PadFile { bytes, moved_entries, relisted } => {
                let padding = count(bytes, "byte");
                let what = [
                    only_if(
                        *bytes > 0,
                        format!("Pad the file with {padding} to a whole number of sectors."),
                    ),
                    only_if(
                        *moved_entries > 0,
                        format!(
                            "Keep what is left of {} inside the file, since the game would write \
                             past its end.",
                            count(moved_entries, "cut-off chunk")
                        ),
                    ),
                    only_if(
                        !chunks.is_empty(),
                        format!("List again {intact} whose entries were lost."),
                    ),
                ];
                let cost = relisting_cost(!chunks.is_empty(), relisted);
                said("pad-file", sentences(what), if cost.is_empty() { FREE.into() } else { cost })
            }
            Change::RebuildHeader(relisted) => said(
                "rebuild-header",
                match chunks {
                    [] => "Give the file a new header. It holds no intact chunk of its own.".into(),
                    _ => format!("Rebuild the header from the {intact} that the file still holds."),
                },
                sentences([
                    relisting_cost(true, relisted),
                    only_if(
                        relisted.has_lost_timestamps,
                        "The timestamps are lost too, so nothing shows whether other chunks are gone.",
                    ),
                ]),
            ),
            Change::EmptyFile(relisted) => said(
                "drop-chunk",
                "Leave only an empty header in the file, in which no chunk is intact.",
                sentences([
                    "The game generates all of its terrain anew.".into(),
                    relisting_cost(false, relisted),
                ]),
            ),
            Change::RelistChunks(relisted) => said(
                "relist-chunks",
                format!("List {intact} again ({}).", which_chunks()),
                relisting_cost(true, relisted),
            ),
            Change::SeparateSectors { moved_chunks } => said(
                "separate-sectors",
                format!(
                    "Copy {} to the end of the file, so that no two chunks share sectors.",
                    count(moved_chunks, "chunk")
                ),
                FREE,
            ),
            Change::DeleteChunks { discarded_unlisted } => said(
                "delete-chunks",
                format!(
                    "Delete {} ({}), and lay the file out anew to give the space back.",
                    count(chunks.len(), "chunk"),
                    which_chunks()
                ),
                sentences([
                    "All that was built there is lost: the game generates it anew.".into(),
                    lacks,
                    only_if(
                        *discarded_unlisted > 0,
                        format!(
                            "It also discards {}.",
                            count(discarded_unlisted, "unlisted chunk")
                        ),
                    ),
                ]),
            ),
            Change::DropStrays => said(
                "drop-stray",
                format!(
                    "Empty {} ({}) whose entries lead only to copies of other chunks, or are \
                     those of another file.",
                    count(chunks.len(), "slot"),
                    which_chunks()
                ),
                "No copy was found of any chunk that belongs there, so the game generates those \
                 anew.",
            ),

            Change::Recompress { storage } => said(
                "recompress",
                format!("Store chunk {chunk} as zlib; its compression was {storage}."),
                FREE,
            ),
            Change::MendChunk(fixes) => said(
                "mend-chunk",
                format!("Mend chunk {chunk} from its own data: {}.", fixes_done(fixes)),
                fixes_cost(fixes),
            ),
            Change::RestoreChunk { origin, reason, age_ticks } => {
                let source = origin.as_ref().map_or("a copy elsewhere in the file", |it| &it.name);
                let doubts = origin.as_ref().map(doubts).unwrap_or_default();
                said(
                    "restore-chunk",
                    format!("Restore chunk {chunk} from {source}{}.", because(reason)),
                    sentences([age(*age_ticks), lacks, doubts]),
                )
            }
            Change::SalvageChunk(salvage) => said(
                "salvage-chunk",
                format!(
                    "Salvage what can be read of chunk {chunk}. Kept: {}.",
                    salvage_keeps(salvage)
                ),
                salvage_cost(salvage),
            ),
            Change::RelocateChunk { from } => said(
                "relocate-chunk",
                format!(
                    "Move what the slot of chunk {chunk} holds from {from} to there, with its tile \
                     entities, entities and ticks."
                ),
                "Its terrain may not fit its neighbours', and positions that mods saved in their \
                 own tags stay as they are.",
            ),
            Change::DropChunk { reason, salvage, can_relocate } => {
                let kept = salvage.as_ref().map(salvage_keeps);
                said(
                    "drop-chunk",
                    format!("Drop chunk {chunk}{} and there is no sound copy.", because(reason)),
                    sentences([
                        "All of it is lost: the game generates it anew.".into(),
                        lacks,
                        kept.map(|kept| {
                            format!("Salvaging it would lose less. It would keep {kept}.")
                        })
                        .unwrap_or_default(),
                        only_if(*can_relocate, "Relocating what the slot holds would lose less."),
                    ]),
                )
            }
            Change::KeepOversized => said(
                "keep-oversized",
                format!("Keep chunk {chunk} at its size of 256 sectors or more."),
                "The server needs Hodgepodge or Crucible to load and save it.",
            ),
            Change::RestoreCells { cells, origin, age_ticks } => said(
                "restore-blocks",
                format!("Restore the blocks of {cells} from {}. Entities stay.", origin.name),
                sentences([age(*age_ticks), lacks, doubts(origin)]),
            ),
            Change::RemoveBlock { name, pos } => {
                said("remove-block", format!("Turn {} at {pos} to air.", excerpt(name)), lost)
                    .at(*pos)
            }
            Change::RemoveBlocks { kinds } => said(
                "remove-blocks",
                format!("In chunk {chunk}, turn to air: {}.", tally(kinds)),
                lost,
            ),
            Change::RemoveTileOutside { id, pos } => said(
                "remove-tile-entity",
                format!(
                    "Remove the tile entity {} at {pos}, which is outside the chunk.",
                    excerpt(id)
                ),
                lost,
            )
            .at(*pos),
            Change::RemoveEntity { id, exact } => said(
                "remove-entities",
                format!("Remove the {} at {}.", excerpt(id), EntityKey::Near(*exact)),
                lost,
            ),
            Change::RemoveEntities { kinds, are_nowhere } => {
                let why = if *are_nowhere { " whose position is not finite" } else { "" };
                let entities = count(loses.entities, "entity");
                said("remove-entities", format!("Remove {entities}{why}: {}.", tally(kinds)), lost)
            }
            Change::ClearTicks { ticks } => said(
                "clear-ticks",
                format!("Clear {}.", count(ticks, "pending tick")),
                "Fluids and redstone there stand still until something updates them.",
            ),
        }
    }
}

impl Serialize for Action {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            file: &'a str,
            chunk: Option<ChunkPos>,
            #[serde(flatten)]
            wording: Wording,
            loses: LostContents,
        }

        let (file, chunk, loses) = (self.file(), self.chunk(), self.loses());
        Fields { file, chunk, wording: self.wording(), loses }.serialize(serializer)
    }
}

/// `the block Demo:ore`.
fn named(entry: &IdEntry) -> String {
    format!("the {} {}", entry.kind, excerpt(&entry.name))
}

/// `600 XPOrb, 2 Cow`.
fn tally(kinds: &[(String, u64)]) -> String {
    list(kinds.iter().map(|(name, number)| format!("{} {}", Grouped(number), excerpt(name))))
}

/// What could not be checked about a copy.
fn doubts(origin: &Origin) -> String {
    sentences([
        only_if(
            origin.may_be_of_another_world,
            "Neither a seed nor terrain shows that this backup is of the same world.",
        ),
        only_if(
            origin.has_unchecked_ids,
            "Only one side has an id map, so its ids were not checked.",
        ),
    ])
}

/// How long before the world's last save a copy was made.
fn age(ticks: i64) -> String {
    if ticks < TICKS_A_SECOND {
        return "No later save is known, but anything that changed after this one is lost.".into();
    }
    format!(
        "The copy was saved {} of game time before the world's last save; what changed in it since \
         is lost.",
        span(ticks)
    )
}

/// A clause that ends a sentence.
fn because(reason: &ChunkReason) -> String {
    match reason {
        ChunkReason::Asked => String::new(),
        ChunkReason::Damaged(fault) => format!(", because it is damaged ({fault})"),
        ChunkReason::Misplaced(other) => format!(", because its slot holds chunk {other}"),
        ChunkReason::Gone => ", because the world has lost it".into(),
        ChunkReason::OnlyOlderCopy => ", because the file has only an older copy".into(),
        ChunkReason::GeneratedAnew => ", because it was generated anew or rolled back".into(),
    }
}

fn level_cost(replacement: &LevelReplacement) -> String {
    let LevelReplacement { time, has_owner, has_id_map, saved_since_reset, .. } = replacement;
    let saved_since = saved_since_reset.as_deref().unwrap_or_default();
    let seed = if saved_since_reset.is_some() { "seed, " } else { "" };
    sentences([
        format!(
            "The world's {seed}weather, spawn point and game rules go back to that save, made after \
             {} of play.",
            span(*time)
        ),
        only_if(*has_owner, "So do the inventory and the position of the world's owner."),
        only_if(
            *has_id_map,
            "The blocks and items of any mod that was added since get new ids, which can turn \
             those that are stored into others.",
        ),
        only_if(
            !saved_since.is_empty(),
            format!(
                "The game has saved {} since it made the new level.dat ({}). What is new in those \
                 may have the ids of the new map.",
                count(saved_since.len(), "chunk"),
                some_of(saved_since.iter().map(|(dimension, pos)| format!("{dimension} {pos}")))
            ),
        ),
    ])
}

fn other_map_cost(unknown: &[String], has_other_seed: bool) -> String {
    sentences([
        "What was placed or picked up while the present map was in use turns into whatever has its \
         id in that one."
            .into(),
        only_if(
            !unknown.is_empty(),
            format!(
                "Forge gives new ids to what that map lacks ({}), so what is stored of those is lost.",
                some_of(unknown.iter().map(|name| excerpt(name)))
            ),
        ),
        only_if(has_other_seed, "That file has another seed, so make sure that it is of this world."),
    ])
}

fn item_removal(
    item: &str,
    amount: Option<Amount>,
    holder: &Holder,
    path: &str,
    loses: LostContents,
) -> Wording {
    let item = excerpt(item);
    let (stack, cost) = match amount {
        Some(Amount::Known(amount)) => {
            (format!("{} {item}", Grouped(amount)), format!("Lost: {loses}."))
        }
        Some(Amount::Unknown) => (
            format!("a stack of {item}"),
            "It is lost, with all that it holds. Its save does not tell how many items it has."
                .into(),
        ),
        None => (format!("the record or label of {item}"), "Nobody holds these items.".into()),
    };
    let (from, block) = match holder {
        Holder::Player(player) => (excerpt(player), None),
        Holder::Object(id, pos) => (format!("the {} at {pos}", excerpt(id)), Some(*pos)),
        Holder::File => ("this file".into(), None),
    };
    let what = format!("Remove {stack} from {from}, at {}.", excerpt(path));
    Wording { block, ..said("remove-item", what, cost) }
}

/// `lists_any` says that chunks come back which the header did not list.
fn relisting_cost(lists_any: bool, relisted: &Relisted) -> String {
    let Relisted { stale, missing, partly_readable, .. } = relisted;
    let chunks =
        |all: &[ChunkPos]| format!("{} ({})", count(all.len(), "chunk"), some_of(all.iter()));
    sentences([
        only_if(lists_any, "Any chunk that was deleted on purpose is back."),
        only_if(
            !missing.is_empty(),
            format!(
                "No intact copy is left of {}, which the game generates anew.",
                chunks(missing)
            ),
        ),
        only_if(
            *partly_readable > 0,
            format!("Salvaging in this same repair would keep a part of {partly_readable}."),
        ),
        only_if(
            !stale.is_empty(),
            format!("Of {}, only a copy older than its timestamp is left.", chunks(stale)),
        ),
    ])
}
