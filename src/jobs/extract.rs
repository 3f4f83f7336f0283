//! A small world made of some chunks of a larger one.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use serde::Serialize;

use super::JobError;
use crate::chunk::{ChunkPos, RegionPos};
use crate::finding::{Finding, Findings};
use crate::nbt::{Compound, Splice};
use crate::region::RegionWriter;
use crate::support::Workers;
use crate::support::disk::create_folders_below;
use crate::world::{Dimension, DimensionKind, Input, Visit, World, read_document, scan};

#[derive(Debug, Serialize)]
pub struct Extracted {
    pub dimension: String,
    /// How many were copied, damaged ones included.
    pub chunks: usize,
    /// Whether a `level.dat` was written. Without one, modded blocks have no names.
    pub has_level: bool,
    /// What is wrong with the chunks, or with `level.dat`.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// Copies the selected chunks of `input` into `folder` as they are stored, and its `level.dat`
/// without the player. A damaged chunk is copied too, since it may be what a bug report is about.
pub fn extract(input: &Input, workers: &Workers, folder: &Path) -> Result<Extracted, JobError> {
    input.check_one_dimension()?;
    let dimension = input.main_dimension()?;
    let (mut findings, mut positions) = (Findings::new(workers), Vec::new());
    let visitor = || |_: &Visit| ();
    scan(input, workers, &mut findings, visitor, |scanned, _, _| positions.push(scanned.pos));
    positions.sort_by_key(|&pos| (RegionPos::of(pos), pos.slot()));
    positions.dedup();

    let inner = region_folder(dimension);
    create_folders_below(folder, &inner)?;
    let region_folder = folder.join(inner);
    for of_region in positions.chunk_by(|&a, &b| RegionPos::of(a) == RegionPos::of(b)) {
        let RegionPos { x, z } = RegionPos::of(of_region[0]);
        let file = File::create_new(region_folder.join(format!("r.{x}.{z}.mca")))?;
        copy_chunks(dimension, of_region, file)?;
    }
    let level = dimension.world().and_then(level_without_player);
    match &level {
        Some(level) => write_gzipped(&folder.join("level.dat"), level)?,
        None => findings.extend_once(dimension.world().and_then(World::level_finding)),
    }
    Ok(Extracted {
        dimension: dimension.name().into(),
        chunks: positions.len(),
        has_level: level.is_some(),
        findings: findings.finish(),
    })
}

/// Files that are in no dimension stay so, and are not taken for an overworld with its sky.
fn region_folder(dimension: &Dimension) -> PathBuf {
    match dimension.kind {
        DimensionKind::Loose => PathBuf::new(),
        DimensionKind::Overworld => "region".into(),
        DimensionKind::Numbered(id) => Path::new(&format!("DIM{id}")).join("region"),
        DimensionKind::Named => Path::new(&dimension.folder.parent().name()).join("region"),
    }
}

/// `positions` are all in one region.
fn copy_chunks(dimension: &Dimension, positions: &[ChunkPos], file: File) -> Result<(), JobError> {
    let (mut reader, mut writer) = (dimension.reader(), RegionWriter::new(BufWriter::new(file))?);
    for &pos in positions {
        let copied = reader.with_record(pos, |_, record| {
            Ok(writer.add(pos.slot(), record.entry.timestamp, record.compression, record.stored))
        });
        if let Ok(Some(written)) = copied {
            written?;
        } else if let Some((region, entry)) = reader.find(pos)? {
            writer.add_raw(pos.slot(), entry.timestamp, &region.raw_sectors(entry)?)?;
        }
    }
    writer.finish()?;
    Ok(())
}

/// `None` if the file is missing or cannot be read.
fn level_without_player(world: &World) -> Option<Vec<u8>> {
    let edited = read_document(&world.level_file(), |document| {
        let mut splice = Splice::new(document);
        if let Some(data) = Compound::parse(document)?.compound("Data") {
            splice.remove_entry(data, "Player");
        }
        Ok(splice.finish())
    });
    edited.ok()
}

fn write_gzipped(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut encoder = GzEncoder::new(File::create_new(path)?, flate2::Compression::default());
    encoder.write_all(bytes)?;
    encoder.try_finish()
}
