//! `schematic:FILE`.

use std::collections::{BTreeMap, HashMap};

use chunkpkt::{Block, BlockId, BlockNames, BlockPos, Blocks, Overlay, Schematic};
use fastnbt::Value;
use fastrand::Rng;
use serde_json::json;

use super::{cells, machine};
use crate::demo::{FRAME, MOTOR, MULTIPART};
use crate::support::*;

type Tags = BTreeMap<&'static str, Value>;

#[derive(Clone, Copy, Debug)]
enum Writer {
    McEdit,
    WorldEdit,
    /// With 24 bits of id and 16 of metadata, as in GTNH.
    WideWorldEdit,
    Schematica,
    /// With a byte for each cell in this array, and 16 bits of metadata, as in GTNH.
    WideSchematica(&'static str),
}

/// The tags of a file, as `writer` lays them out. `blocks` go by y, then z, then x.
fn tags(writer: Writer, [width, height, length]: [i16; 3], blocks: &[(u32, u16)]) -> Tags {
    let id_bytes = |shift| save::bytes(blocks.iter().map(|(id, _)| (id >> shift) as u8));
    let meta_bytes = |shift| save::bytes(blocks.iter().map(|(_, meta)| (meta >> shift) as u8));
    let nibbles = |shift, len, low_nibble_parity| {
        let mut packed = vec![0; len];
        for (cell, (id, _)) in blocks.iter().enumerate() {
            let nibble = (id >> shift) as u8 & 15;
            packed[cell / 2] |= if cell % 2 == low_nibble_parity { nibble } else { nibble << 4 };
        }
        save::bytes(packed)
    };
    let mut tags = Tags::from([
        ("Width", Value::Short(width)),
        ("Height", Value::Short(height)),
        ("Length", Value::Short(length)),
        ("Materials", save::text("Alpha")),
        ("Blocks", id_bytes(0)),
        ("Data", meta_bytes(0)),
    ]);
    let worldedit = |shift| nibbles(shift, blocks.len() / 2 + 1, 0);
    tags.extend(match writer {
        Writer::McEdit | Writer::Schematica => {
            vec![("AddBlocks", nibbles(8, blocks.len().div_ceil(2), 1))]
        }
        Writer::WorldEdit => vec![("WEOriginX", Value::Int(7)), ("AddBlocks", worldedit(8))],
        Writer::WideWorldEdit => vec![
            ("WEOffsetX", Value::Int(0)),
            ("AddBlocks", worldedit(8)),
            ("AddBlocks2", worldedit(12)),
            ("AddBlocks3", id_bytes(16)),
            ("AddData", meta_bytes(8)),
        ],
        Writer::WideSchematica(name) => {
            vec![(name, id_bytes(8)), ("SchematicaDataHigh", meta_bytes(8))]
        }
    });
    tags
}

fn document(tags: Tags) -> Vec<u8> {
    save::nbt(&save::compound(tags))
}

fn mapping(names: &[(&str, u32)]) -> Value {
    save::compound(names.iter().map(|&(name, id)| (name, Value::Short(id as i16))))
}

/// A motor that faces up and moves east, under a frame with a cover on top and stone above that.
fn lift([motor, multipart]: [u32; 2], writer: Writer) -> Tags {
    let tile = |y, name, value| {
        let place = [("x", 0), ("y", y), ("z", 0)].map(|(axis, at)| (axis, Value::Int(at)));
        save::compound(place.into_iter().chain([("id", save::text("tile")), (name, value)]))
    };
    let frame = save::compound([("id", save::text("rfmp_frame"))]);
    let cover = save::compound([("id", save::text("mcr_face")), ("shape", Value::Byte(17))]);
    let tiles =
        vec![tile(0, "orient", Value::Byte(1)), tile(1, "parts", Value::List(vec![frame, cover]))];
    let blocks = [motor, 0, multipart, 0, 1, 0].map(|id| (id, 0));
    let mut tags = tags(writer, [2, 3, 1], &blocks);
    tags.insert("TileEntities", Value::List(tiles));
    tags
}

fn named_lift() -> Tags {
    let mut tags = lift([2001, 2002], Writer::Schematica);
    let names =
        [("MCFrames:mcframes.motor", 2001), ("ForgeMultipart:block", 2002), ("Gone:unused", 9)];
    tags.insert("SchematicaMapping", mapping(&names));
    tags
}

/// An uncompressed file that needs no world.
pub fn sample() -> Vec<u8> {
    document(named_lift())
}

#[test]
fn every_writers_layout_is_pasted_cell_for_cell() {
    let writers = [
        (Writer::McEdit, 12, 4),
        (Writer::WorldEdit, 12, 4),
        (Writer::WideWorldEdit, 24, 16),
        (Writer::Schematica, 12, 8),
        (Writer::WideSchematica("Add"), 16, 16),
        (Writer::WideSchematica("AddBlocks"), 16, 16),
    ];
    for seed in 0..240 {
        let rng = &mut Rng::with_seed(seed);
        let (writer, id_bits, meta_bits) = writers[seed as usize % writers.len()];
        let size @ [width, height, length] = [rng.i16(1..5), rng.i16(1..4), rng.i16(2..4)];
        let random_block = |_| (rng.u32(256..1 << id_bits), rng.u32(..1 << meta_bits) as u16);
        let blocks = Vec::from_iter((0..width * height * length).map(random_block));
        let mut names = BlockNames::default();
        for &(id, _) in &blocks {
            names.insert(BlockId(id), &format!("Mod:block{id}"));
        }
        let mut file = document(tags(writer, size, &blocks));
        if rng.bool() {
            file = save::gzip(&file);
        }

        let air = HashMap::<BlockPos, Block>::new();
        let mut world = Overlay::new(&air);
        let schematic = Schematic::read(&file[..], blocks.len()).unwrap();
        schematic.paste(&mut world, BlockPos::new(-2, 70, 5), &names).unwrap();
        assert_eq!(world.touched().len(), blocks.len());
        for (cell, &(id, meta)) in (0..).zip(&blocks) {
            let [x, z, y] =
                [cell % width, cell / width % length, cell / width / length].map(i32::from);
            let pasted = world.block(BlockPos::new(x - 2, y + 70, z + 5));
            assert_eq!(pasted, Some(Block::new(id, meta)), "seed {seed}, {writer:?}");
        }
    }
}

#[test]
fn a_pasted_machine_keeps_its_facings_and_covers_and_its_air_clears_the_site() {
    let sandbox = machine([([4, 21, 3], 1), ([2, 21, 3], FRAME)]);
    let mut named_by_worldedit = lift([40_001, 40_002], Writer::WideWorldEdit);
    let names = [("MCFrames:mcframes.motor", 40_001), ("ForgeMultipart:block", 40_002)];
    named_by_worldedit.insert("BlockMapping", mapping(&names));
    for (tags, world, moved) in [
        (lift([MOTOR, MULTIPART], Writer::WorldEdit), "world", &[[2, 21, 3], [3, 21, 3]][..]),
        (named_lift(), "world", &[[2, 21, 3], [3, 21, 3]]),
        (named_lift(), "--empty", &[[3, 21, 3]]),
        (named_by_worldedit, "--empty", &[[3, 21, 3]]),
    ] {
        sandbox.write("plans/lift #2=b.schematic", save::gzip(&document(tags)));
        sandbox
            .write("plans/plan.txt", "x=3, y=20, z=3 = Schematic: \"lift #2=b.schematic\" # new\n");
        for edit in ["--plan plans/plan.txt", "--set '3,20,3=schematic:plans/lift #2=b.schematic'"]
        {
            let report = sandbox.json(0, &format!("structure 3 20 3 {world} --motor {edit}"));
            let mut blocks = cells(&report["blocks"]);
            blocks.sort_unstable();
            assert_eq!(json!(blocks), json!(moved));
            assert_eq!(
                [&report["move"]["direction"], &report["move"]["verdict"]],
                ["east", "moves"]
            );
        }
    }
}

#[test]
fn a_file_that_cannot_be_pasted_is_named_with_the_cause() {
    let with = |name, value| {
        let mut tags = named_lift();
        tags.insert(name, value);
        save::gzip(&document(tags))
    };
    let whole = save::gzip(&sample());
    let sandbox = machine([]);
    sandbox.write("plan.txt", "3,20,3 = schematic:a.schematic\n");
    for (file, message) in [
        (
            with("Width", Value::Short(-1)),
            "65,535 x 3 x 1, which does not fit the 6 bytes of `Blocks`",
        ),
        (with("Height", Value::Short(0)), "`Height` is not a number from 1"),
        (with("Data", save::bytes([0; 5])), "5 bytes of `Data`"),
        (with("AddBlocks", save::bytes([0; 2])), "2 bytes of `AddBlocks`"),
        (with("Materials", save::text("Pocket")), "only `Alpha`"),
        (with("Palette", mapping(&[])), "Sponge schematic"),
        (with("SchematicaMapping", mapping(&[])), "a name for block id 2001"),
        (with("SchematicaMapping", mapping(&[("Gone:pipe", 2001)])), "has no block `Gone:pipe`"),
        (whole[..whole.len() - 20].to_vec(), "cut off"),
        (sample()[..40].to_vec(), "its NBT is damaged"),
        (sandbox.read("world/level.dat"), "it has no `Width`"),
        (b"<html>Not found".to_vec(), "an HTML page"),
    ] {
        sandbox.write("a.schematic", file);
        let run = sandbox.run("structure 3 20 3 --plan plan.txt").exits(2);
        run.says("plan.txt:1: a.schematic: ").says(message);
    }

    sandbox.write("a.schematic", whole);
    for (options, message) in [
        ("--plan plan.txt --max-blocks 5", "limit of 5 cells; --max-blocks raises it"),
        ("--plan plan.txt --plan plan.txt --max-blocks 11", "fill 12 cells"),
        ("--set 0,254,0=schematic:a.schematic", "would reach outside the world"),
        ("--set 2147483647,9,0=schematic:a.schematic", "would reach outside the world"),
        ("--set 0,9,0..1,9,0=schematic:a.schematic", "only its lowest corner"),
        ("--set 0,9,0=schematic:b.schematic", "b.schematic: "),
        ("--plan a.schematic", "`--set X,Y,Z=schematic:a.schematic`"),
    ] {
        sandbox.run(&format!("structure 3 20 3 {options}")).exits(2).says(message);
    }
}
