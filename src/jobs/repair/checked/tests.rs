//! Mends that are made to misbehave get no plan.

use std::sync::Arc;

use super::*;
use crate::chunk::{BlockPos, ChunkPos, remove_stacks};
use crate::finding::Code;
use crate::jobs::doctor::doctor;
use crate::jobs::repair::action::Change;
use crate::jobs::repair::draft::patch::Patch;
use crate::jobs::repair::edit::cells::clear_cells;
use crate::jobs::repair::edit::entities::remove_entities;
use crate::jobs::repair::error::Difference;
use crate::jobs::repair::holdings::LostContents;
use crate::nbt::{Splice, kind};
use crate::region::{Compression, RecordReader, Region, RegionWriter};
use crate::support::compress::Deflater;
use crate::world::parse_chunk;

/// In the sick world, it has a pile of experience orbs.
const PILE: ChunkPos = ChunkPos::new(1, 1);
const SOUND: ChunkPos = ChunkPos::new(0, 0);
const ONE_ENTITY: LostContents = LostContents { entities: 1, ..LostContents::NOTHING };
/// The check does not look at what an action says that it does.
const ANY_CHANGE: Change = Change::KeepOversized;

/// Gives a chunk's new NBT, or `None` to leave its slot empty.
type Mend = fn(&[u8]) -> Option<Vec<u8>>;

/// Checks what `draft` has put in a patch for the sick world.
fn checked(draft: impl FnOnce(&Input, &mut Patch)) -> Result<(), (Option<ChunkPos>, Difference)> {
    let (input, workers) = (Input::open("fixtures/sick/world").unwrap(), Workers::new(1));
    let (folder, target) = (tempfile::tempdir().unwrap(), target_of(&input));
    let mut patch = Patch::new(folder.path(), &target);
    draft(&input, &mut patch);
    let Patch { files, actions, remarks, .. } = patch;
    let (unmatched, refusals) = (Vec::new(), Vec::new());
    let plan = DraftPlan { folder, files, actions, remarks, unmatched, refusals };
    match plan.check(&input, Backups::default(), doctor(&input, &workers), &workers) {
        Ok(_) => Ok(()),
        Err(RepairError::FailedCheck(found)) => Err((found.chunk, found.difference)),
        Err(other) => panic!("{other}"),
    }
}

/// Checks a region file in which `mends` were made, and one action on [`PILE`] that `loses` that.
fn checked_region(
    mends: &[(ChunkPos, Mend)],
    loses: LostContents,
) -> Result<(), (Option<ChunkPos>, Difference)> {
    checked(|input, patch| {
        let file = &input.main_dimension().unwrap().files[0];
        let region = Region::open(file).unwrap();
        let write = |out: &mut _| {
            let mut writer = RegionWriter::after_copy_of(file.location.open()?.into_reader(), out)?;
            for &entry in &region.entries {
                let Some((_, mend)) = mends.iter().find(|(pos, _)| pos.slot() == entry.slot) else {
                    writer.list(entry);
                    continue;
                };
                let mut records = RecordReader::new(Arc::default());
                if let Some(nbt) = records.read(&region, entry, |it| Ok(mend(it.nbt))).unwrap() {
                    writer.add(entry.slot, 0, Compression::Zlib, Deflater::default().zlib(&nbt))?;
                }
            }
            writer.finish().map(drop)
        };
        patch
            .write(&file.location, write, vec![Action::on_chunk(PILE, ANY_CHANGE, loses)])
            .unwrap();
    })
}

fn without_entities<const N: usize>(nbt: &[u8]) -> Option<Vec<u8>> {
    let (chunk, mut splice) = (parse_chunk(nbt, None).unwrap().chunk, Splice::new(nbt));
    remove_entities(&chunk, &mut splice, |at, _| at < N);
    Some(splice.finish())
}

fn without_a_block(nbt: &[u8]) -> Option<Vec<u8>> {
    let pos = parse_chunk(nbt, None).unwrap().chunk.pos();
    let cell: BlockPos = pos.block(3, 1, 3);
    Some(clear_cells(nbt, pos, &[cell].into()).unwrap().unwrap())
}

fn without_heights(nbt: &[u8]) -> Option<Vec<u8>> {
    let (chunk, mut splice) = (parse_chunk(nbt, None).unwrap().chunk, Splice::new(nbt));
    splice.remove_entry(chunk.nbt().unwrap(), "HeightMap");
    Some(splice.finish())
}

#[test]
fn a_mend_that_does_what_it_says_passes() {
    assert_eq!(checked_region(&[(PILE, without_entities::<1>)], ONE_ENTITY), Ok(()));
}

#[test]
fn a_mend_must_not_touch_or_drop_another_chunk() {
    for other in [without_a_block, |_: &[u8]| None] {
        let mends = [(PILE, without_entities::<1> as Mend), (SOUND, other)];
        assert_eq!(checked_region(&mends, ONE_ENTITY), Err((Some(SOUND), Difference::Change)));
    }
}

#[test]
fn a_mend_must_lose_just_what_it_announces() {
    let nothing = LostContents::NOTHING;
    let cases: [(Mend, _); 3] = [
        (without_entities::<2>, LostContents { entities: 2, ..nothing }),
        (without_entities::<0>, nothing),
        (without_a_block, LostContents { blocks: 1, ..nothing }),
    ];
    for (mend, gone) in cases {
        let expected = Difference::Loss { gone, announced: ONE_ENTITY };
        assert_eq!(checked_region(&[(PILE, mend)], ONE_ENTITY), Err((Some(PILE), expected)));
    }
}

#[test]
fn a_mend_must_not_leave_a_chunk_unloadable() {
    let cases: [(Mend, _); 2] = [
        (without_heights, Code::ChunkUnloadable),
        (|nbt| Some(nbt[..nbt.len() / 2].to_vec()), Code::ChunkDamaged),
    ];
    for (mend, code) in cases {
        let outcome = checked_region(&[(PILE, mend)], LostContents::NOTHING);
        assert_eq!(outcome, Err((Some(PILE), Difference::NewError(code))));
    }
}

#[test]
fn a_player_must_not_lose_a_stack_or_get_stuck_unannounced() {
    let with_player = |edit: for<'n> fn(&mut Splice<'n>, crate::nbt::Compound<'n>)| {
        checked(|input, patch| {
            let world = input.worlds().next().unwrap();
            let players = world.players(&world.level(), &mut Vec::new());
            let player = players.iter().find(|player| player.read(|_| ()).is_ok()).unwrap();
            let edited = patch.edit_nbt(&player.file, |splice, root, _| {
                edit(splice, root);
                Some(vec![Action::on_file(ANY_CHANGE, LostContents::NOTHING)])
            });
            assert!(edited.unwrap());
        })
    };
    assert_eq!(with_player(|splice, root| splice.set_int(root, "XpLevel", 9)), Ok(()));
    let robbed = with_player(|splice, root| remove_stacks(splice, root, &["Inventory[0]"]));
    assert!(matches!(robbed, Err((None, Difference::Loss { gone, .. })) if gone.items > 0));
    let stuck =
        with_player(|splice, root| splice.set(root, "HealF", kind::FLOAT, &f32::NAN.to_be_bytes()));
    assert_eq!(stuck, Err((None, Difference::NewError(Code::PlayerStuck))));
}

#[test]
fn a_file_must_not_change_without_an_action() {
    let outcome = checked(|input, patch| {
        let file = input.worlds().next().unwrap().folder.join("forcedchunks.dat");
        patch.write(&file, |_| Ok(()), Vec::new()).unwrap();
    });
    assert_eq!(outcome, Err((None, Difference::Change)));
}
