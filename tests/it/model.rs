//! The chunk model, and NBT.

use chunkpkt::{Block, BlockFacts, BlockId, BlockPos, Chunk, ChunkPos, Compound, EditError, Plane};
use fastnbt::Value;
use fastrand::Rng;

use crate::support::*;

const LAYOUTS: [Layout; 3] = [Layout::Vanilla, Layout::NotEnoughIds, Layout::EndlessIds];

fn position(y: u8, index: usize) -> BlockPos {
    BlockPos::new(
        index as i32 & 15,
        i32::from(y) * 16 + (index >> 8) as i32,
        index as i32 >> 4 & 15,
    )
}

#[track_caller]
fn assert_holds(chunk: &Chunk, column: &Column) {
    assert!(chunk.sections().map(|(y, _)| y).eq(column.sections.keys().copied()));
    for (&y, cells) in &column.sections {
        for (index, cell) in cells.iter().enumerate() {
            let pos = position(y, index);
            assert_eq!(chunk.block(pos), Block::new(cell.id, cell.meta), "{pos}");
            assert_eq!(
                (chunk.block_light(pos), chunk.sky_light(pos)),
                (Some(cell.block_light), Some(cell.sky_light))
            );
        }
        let (section, non_air) =
            (chunk.section(y).unwrap(), cells.iter().filter(|cell| cell.id != 0).count());
        assert_eq!((section.non_air_count(), section.is_empty()), (non_air, non_air == 0));
    }
    assert!(
        (0..256).map(|index| chunk.biome(position(0, index))).eq(column.biomes.iter().copied())
    );
}

#[test]
fn every_layout_reads_and_edits_cell_for_cell() {
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let mut column = random_column(&mut rng, LAYOUTS[seed as usize % 3]);
        let mut chunk = load(&column);
        assert_holds(&chunk, &column);
        for _ in 0..200 {
            let pos = [rng.i32(-99..99), rng.i32(0..256), rng.i32(-99..99)];
            let (id, meta) =
                (1 + (rng.u32(..0xff_fffe) >> rng.u32(..24)), rng.u16(..) >> rng.u32(..16));
            column.set(pos, id, meta);
            chunk.set_block(BlockPos::new(pos[0], pos[1], pos[2]), Block::new(id, meta)).unwrap();
        }
        assert_holds(&chunk, &column);
    }
}

#[test]
fn counts_and_heights_follow_the_blocks() {
    let mut chunk = load(&stone(0, 0));
    let mut set = |y, id| chunk.set_block(BlockPos::new(1, y, 0), Block::new(id, 0)).unwrap();
    // Grass ticks, glass lets light through, and id 256 has a low byte of 0.
    for (y, id) in [(15, 2), (14, 0), (40, 256), (50, 20), (200, 0)] {
        set(y, id);
    }
    let counts = |y| {
        chunk.section(y).map(|section| {
            (section.non_air_count(), section.random_tick_count(), section.is_empty())
        })
    };
    assert_eq!([0, 2, 12].map(counts), [Some((4095, 1, false)), Some((1, 0, false)), None]);
    assert_eq!(chunk.height_map()[..3], [16, 41, 16]);
}

#[test]
fn what_a_chunk_cannot_hold_is_refused() {
    let mut chunk = Chunk::new(ChunkPos::new(0, 0));
    assert_eq!(
        chunk.set_block(BlockPos::new(0, 256, 0), Block::new(1, 0)),
        Err(EditError::OutsideWorld(256))
    );
    assert_eq!(
        chunk.set_block(BlockPos::new(0, 0, 0), Block::new(1 << 24, 0)),
        Err(EditError::IdTooLarge(BlockId(1 << 24)))
    );
    assert!(chunk.set_array("Biomes", vec![0; 255]).is_err());
    assert_eq!(
        (chunk.block(BlockPos::new(0, -1, 0)), chunk.biome(BlockPos::default())),
        (Block::AIR, 255)
    );
}

#[test]
fn wide_planes_win_over_the_vanilla_ones_beside_them() {
    let mut column = Column { layout: Layout::NotEnoughIds, ..stone(0, 0) };
    column.section_tags =
        vec![("Blocks", save::bytes([9; 4096])), ("Data", save::bytes([0x77; 2048]))];
    let chunk = load(&column);
    assert_eq!(chunk.block(BlockPos::default()), Block::new(1, 0));
    assert_eq!(chunk.section(0).unwrap().plane(Plane::Blocks), Some(&[9; 4096][..]));
}

#[test]
fn vanilla_facts_are_found_on_both_sides_of_the_gap_in_ids() {
    let name = |id| BlockFacts::of(BlockId(id)).map(|facts| facts.name);
    assert_eq!(
        [164, 165, 170, 175, 176].map(name),
        [
            Some("minecraft:dark_oak_stairs"),
            None,
            Some("minecraft:hay_block"),
            Some("minecraft:double_plant"),
            None
        ]
    );
}

#[test]
fn the_structural_pass_makes_any_nbt_safe_for_fastnbt() {
    let nested = |depth: usize| {
        [&b"\x0a\0\0"[..], &b"\x0a\0\x01a".repeat(depth), &vec![0; depth + 1]].concat()
    };
    let deserialize = |depth| Compound::parse(&nested(depth)).unwrap().deserialize::<Value>();
    assert!(deserialize(128).is_ok());
    for depth in [129, 512] {
        assert!(deserialize(depth).unwrap_err().to_string().contains("limit of 128"));
    }
    assert!(Compound::parse(&nested(513)).unwrap_err().to_string().contains("limit of 512"));
    // The game reads a list of End tags and one of negative length, and fastnbt would not.
    let empty = save::compound([("a", Value::List(Vec::new()))]);
    for list in [b"\x0a\0\0\x09\0\x01a\0\0\0\0\x01\0", b"\x0a\0\0\x09\0\x01a\x01\xff\xff\xff\xff\0"]
    {
        assert_eq!(Compound::parse(list).unwrap().deserialize::<Value>().unwrap(), empty);
    }

    let odd = b"\x0a\0\0\x08\0\x01s\0\x04\xed\xa0\xbdx\x09\0\x01l\x63\0\0\0\0\0";
    let expected = save::compound([("s", save::text("\u{fffd}x")), ("l", Value::List(Vec::new()))]);
    assert_eq!(Compound::parse(odd).unwrap().deserialize::<Value>().unwrap(), expected);
}

#[test]
fn tile_entities_and_entities_read_as_they_were_written() {
    let mut column = stone(-1, 2);
    column.add_tile("Sign", [-3, 4, 40], [("Text1", save::text("héllo 世界 😀"))]);
    column.entities.push(save::compound([("id", save::text("Pig"))]));
    let chunk = load(&column);
    let tile = chunk.tile_entity(BlockPos::new(-3, 4, 40)).unwrap();
    assert_eq!(tile.string("Text1").unwrap(), "héllo 世界 😀");
    assert_eq!(tile.deserialize::<Value>().unwrap(), column.tile_entities[0]);
    assert!(chunk.entities().map(|entity| entity.string("id").unwrap()).eq(["Pig"]));
}
