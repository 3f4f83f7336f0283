//! Random edits in every pair of layouts, checked against chunks that the generator writes.

use fastnbt::{Value, nbt};
use fastrand::Rng;

use super::*;
use crate::payload::Profile;
use crate::world::{LevelDat, Mod};
use save::{Cell, Column, Layout};

#[path = "../../../../../fixtures/generator/save.rs"]
mod save;

const POS: ChunkPos = ChunkPos::new(-2, 3);
const LAYOUTS: [Layout; 3] = [Layout::Vanilla, Layout::NotEnoughIds, Layout::EndlessIds];

fn widths(layout: Layout) -> Widths {
    let id = match layout {
        Layout::Vanilla => "Forge",
        Layout::NotEnoughIds => "neid",
        Layout::EndlessIds => "endlessids",
    };
    Profile::of_mods(&[Mod { id: id.into(), version: "2.0".into() }]).widths
}

/// One of 4 x 48 x 4 cells, so that edits often meet what is there.
fn random_cell(rng: &mut Rng) -> BlockPos {
    POS.block(rng.u8(..4), rng.u8(..48), rng.u8(..4))
}

/// Its blocks are all opaque, and need no more bits than `needs` stores.
fn random_column(rng: &mut Rng, layout: Layout, needs: Layout) -> Column {
    let Widths { ids, metadata, .. } = widths(needs);
    let mut column = Column { layout, ..Column::new(POS.x, POS.z) };
    let (missing_section, mut ticks) = (rng.i32(..).rem_euclid(4), Vec::new());
    for _ in 0..60 {
        let BlockPos { x, y, z } = random_cell(rng);
        if y >> 4 != missing_section {
            let id = [1, rng.u32(200..1 << ids.bits())][rng.usize(..2)];
            let meta = rng.u32(..1 << metadata.bits()) as u16;
            let (block_light, sky_light) = (rng.u8(..16), rng.u8(..16));
            *column.cell([x, y, z]) = Cell { id, meta, block_light, sky_light };
            column.add_tile("Chest", [x, y, z], [("Serial", Value::Int(rng.i32(..)))]);
            ticks.push(nbt!({"i": id as i32, "x": x, "y": y, "z": z, "t": rng.i32(..)}));
        }
    }
    column.entities.push(save::entity("Cow", [-31.0, rng.f64(), 49.0]));
    column
        .level_tags
        .extend([("TileTicks", Value::List(ticks)), ("Aura", Value::Int(rng.i32(..)))]);
    column.section_tags.push(("Colours", save::bytes([rng.u8(..)])));
    column
}

/// A cell as the game reads it.
fn cell_of(column: &Column, pos: BlockPos) -> Cell {
    let (y, index) = pos.cell().unwrap();
    let sky_light = if pos.y >= column.height(pos.column()) { 15 } else { 0 };
    column.sections.get(&y).map_or(Cell { sky_light, ..Cell::default() }, |cells| cells[index])
}

fn objects(nbt: &[u8], list: &str, is_wanted: impl Fn(BlockPos) -> bool) -> Vec<Vec<u8>> {
    let all = level_of(nbt).unwrap().compounds(list);
    let wanted = all.filter(|&object| is_wanted(ChunkObject::at_block(object).pos()));
    wanted.map(|object| object.to_document()).collect()
}

/// Checks the cells, the heights and the layout, and that all other tags are those of `before`.
fn check(edited: &[u8], before: &Column, expected: impl Fn(BlockPos) -> Cell) {
    let parsed = parse_chunk(edited, None).unwrap();
    assert!(parsed.incomplete.is_none());
    let (chunk, mut heights) = (parsed.chunk, [0; 256]);
    for pos in BlockBox::new(POS.block(0, 0, 0), POS.block(5, 63, 5)).cells() {
        let Cell { id, meta, block_light, sky_light } = expected(pos);
        assert_eq!(chunk.block(pos), Block::new(id, meta), "{pos}");
        assert_eq!(chunk.block_light(pos).unwrap_or(0), block_light, "{pos}");
        assert!(chunk.sky_light(pos).is_none_or(|light| light == sky_light), "{pos}");
        if id != 0 {
            heights[pos.column()] = pos.y + 1;
        }
    }
    assert_eq!(chunk.height_map(), heights);
    let before_nbt = before.nbt();
    let old = parse_chunk(&before_nbt, None).unwrap().chunk;
    for (y, section) in old.sections() {
        assert_eq!(chunk.section(y).unwrap().array("Colours"), section.array("Colours"));
    }
    let other_tags = |nbt: &[u8]| {
        let (level, mut splice) = (level_of(nbt).unwrap(), Splice::new(nbt));
        for subject in ["Sections", "HeightMap", "TileEntities", "TileTicks"] {
            splice.remove_entry(level, subject);
        }
        splice.finish()
    };
    assert!(other_tags(edited) == other_tags(&before_nbt));
}

#[test]
fn cleared_cells_are_air_without_tile_entities_or_ticks_and_all_else_stays() {
    for seed in 0..12 {
        let (rng, layout) = (&mut Rng::with_seed(seed), LAYOUTS[seed as usize % 3]);
        let before = random_column(rng, layout, layout);
        let (nbt, area) = (before.nbt(), BlockBox::new(POS.block(0, 4, 1), POS.block(2, 44, 3)));
        let chunk = parse_chunk(&nbt, None).unwrap().chunk;
        let cells = matching_cells(&chunk, Some(area), |id| id != BlockId(1));
        let edit = clear_cells(&nbt, POS, &cells).unwrap().unwrap();
        check(&edit, &before, |pos| match cell_of(&before, pos) {
            cell if area.contains(pos) && cell.id != 1 => Cell { id: 0, meta: 0, ..cell },
            cell => cell,
        });
        for list in ["TileEntities", "TileTicks"] {
            let kept = objects(&nbt, list, |pos| !cells.contains(&pos));
            assert!(objects(&edit, list, |_| true) == kept);
        }
        assert!(clear_cells(&edit, POS, &cells).unwrap().is_none());
    }
}

#[test]
fn a_box_comes_from_any_layout_into_any_other_or_is_refused() {
    let (mut restored, mut refused) = (0, 0);
    for seed in 0..81 {
        let rng = &mut Rng::with_seed(seed as u64);
        let [world, theirs, needs] = [1, 3, 9].map(|step| seed / step % 3);
        // A world may still hold chunks from before its mod was installed.
        let stored_as = LAYOUTS[if seed < 54 { world } else { rng.usize(..=world) }];
        let before = random_column(rng, stored_as, stored_as);
        let backup = random_column(rng, LAYOUTS[theirs], LAYOUTS[needs.min(theirs)]);
        let area = BlockBox::new(BlockPos::new(-40, rng.i32(-9..20), 49), POS.block(2, 40, 3));
        let (nbt, their_nbt, widths) = (before.nbt(), backup.nbt(), widths(LAYOUTS[world]));
        let source =
            BoxSource { nbt: &their_nbt, renames: &Renames::default(), widths, has_sky: true };
        let is_too_wide = |pos| {
            let cell = cell_of(&backup, pos);
            cell.id >> widths.ids.bits() > 0 || u32::from(cell.meta) >> widths.metadata.bits() > 0
        };
        let outcome = restore_box(&nbt, POS, area, source);
        if let Some(first) = area.part_in(POS).unwrap().cells().find(|&pos| is_too_wide(pos)) {
            assert!(matches!(outcome, Err(CellError::TooWide { pos, .. }) if pos == first));
            refused += 1;
            continue;
        }
        let edit = outcome.unwrap().unwrap();
        check(&edit, &before, |pos| {
            cell_of(if area.contains(pos) { &backup } else { &before }, pos)
        });
        for list in ["TileEntities", "TileTicks"] {
            let outside = objects(&nbt, list, |pos| !area.contains(pos));
            let inside = objects(&their_nbt, list, |pos| area.contains(pos));
            assert!(objects(&edit, list, |_| true) == [outside, inside].concat());
        }
        assert!(parse_chunk(&edit, None).unwrap().chunk.layout() as usize <= world);
        assert!(restore_box(&edit, POS, area, source).unwrap().is_none(), "seed {seed}");
        restored += 1;
    }
    assert!(restored > 50 && refused > 10, "{restored} restored, {refused} refused");
}

#[test]
fn only_an_id_inside_the_box_must_have_the_same_name_in_both_maps() {
    let map = |block, item| {
        let level = save::with_items(save::level("", &[(block, 500)], &[], &[]), &[(item, 4200)]);
        LevelDat::parse(&save::nbt(&level)).unwrap()
    };
    let renames = Renames::between(&map("A:ore", "A:gem"), &map("B:ore", "B:gem"));
    let mut backup = Column::new(0, 0);
    backup.set([0, 0, 0], 1, 0);
    backup.set([1, 0, 0], 500, 0);
    backup.add_tile("Chest", [2, 0, 0], [("Items", Value::List(vec![save::stack(4200, 1, None)]))]);
    backup.level_tags.push(("TileTicks", nbt!([{"i": 500, "x": 3, "y": 0, "z": 0}])));
    let (nbt, theirs, widths) = (Column::new(0, 0).nbt(), backup.nbt(), widths(Layout::Vanilla));
    let source = BoxSource { nbt: &theirs, renames: &renames, widths, has_sky: false };
    let refused_ids = [0, 1, 2, 3].map(|x| BlockPos::new(x, 0, 0)).map(|cell| {
        match restore_box(&nbt, cell.chunk(), BlockBox::new(cell, cell), source) {
            Err(CellError::Renamed(renamed)) => Some(renamed.id),
            outcome => outcome.map(|_| None).unwrap(),
        }
    });
    assert_eq!(refused_ids, [None, Some(500), Some(4200), Some(500)]);
}

#[test]
fn vanilla_arrays_beside_the_wide_ones_are_cleared_too_and_modded_glass_does_not_shade() {
    let mut column = Column { layout: Layout::NotEnoughIds, ..Column::new(0, 0) };
    for (y, id) in [(0, 1), (1, 1), (2, 3000)] {
        column.set([0, y, 0], id, 0);
    }
    column.section_tags.push(("Blocks", save::bytes([1; CELLS])));
    column.level_tags.push(("HeightMap", Value::IntArray(fastnbt::IntArray::new(vec![2; 256]))));
    let (nbt, cell) = (column.nbt(), BlockPos::new(0, 1, 0));
    let edit = clear_cells(&nbt, cell.chunk(), &[cell].into()).unwrap().unwrap();
    let chunk = parse_chunk(&edit, None).unwrap().chunk;
    assert_eq!(chunk.section(0).unwrap().plane(Plane::Blocks).unwrap()[255..258], [1, 0, 1]);
    assert_eq!(chunk.height_map()[..2], [1, 2]);
}
