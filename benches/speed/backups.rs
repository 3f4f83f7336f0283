//! The jobs that read backups or change a world.

use std::fs::{self, File};
use std::path::Path;
use std::time::UNIX_EPOCH;

use super::save::{self, Cell, Column};
use super::{Bench, chunkpkt, median, myself, paired, run, show};

/// How many region files the two damaged worlds have.
const DAMAGED_REGIONS: [i32; 2] = [100, 1_000];
/// Deleting all but the last row of this many full regions deletes 500,960 chunks.
const PRUNED_REGIONS: i32 = 505;

impl Bench {
    pub fn doctor_with_backups(&mut self, world: &Path) {
        let backup = self.scratch.path().join("backup");
        copy_tree(world, &backup, |from, to| fs::copy(from, to).map(drop));
        let [doctor, with_backup] = paired(
            || chunkpkt(&[&"doctor", &world]),
            || chunkpkt(&[&"doctor", &world, &"--from", &backup]),
        );
        show("doctor, one copy", doctor);
        show("doctor --from an equal folder", with_backup);
        self.target("CPU over doctor", with_backup.cpu / doctor.cpu, 1.25);
        self.target("peak MiB", with_backup.mib, 64.0);

        let [few, many] = [5, 50].map(|count| {
            let folder = self.scratch.path().join(format!("backups{count}"));
            for index in 0..count {
                link_files(&backup, &folder.join(format!("day{index}")));
            }
            move || chunkpkt(&[&"doctor", &world, &"--from", &folder])
        });
        let [few, many] = paired(few, many);
        show("doctor --from 5 backups", few);
        show("doctor --from 50 backups", many);
        self.target("CPU over a tenth the backups", many.cpu / few.cpu, 10.0);
    }

    pub fn restore(&mut self) {
        let scratch = self.scratch.path();
        run(myself().arg("--damaged-worlds").arg(scratch));
        let [tenth, whole] = DAMAGED_REGIONS.map(|regions| {
            let folder = scratch.join(format!("damaged{regions}"));
            move || chunkpkt(&[&"repair", &folder.join("world"), &"--from", &folder.join("backup")])
        });
        let [tenth, whole] = paired(tenth, whole);
        show("repair --from, 100 damaged regions", tenth);
        show("repair --from, 1,000 damaged regions", whole);
        self.target("CPU over a tenth the size", whole.cpu / tenth.cpu, 12.0);
    }

    /// It needs about 3 GB of scratch space.
    pub fn prune(&mut self) {
        let original = self.scratch.path().join("unpruned");
        run(myself().arg("--large-world").arg(&original));
        let selection = format!("0,0..{},30", PRUNED_REGIONS * 32 - 1);
        let doctor = median((0..3).map(|_| chunkpkt(&[&"doctor", &original])));
        let delete = median((0..3).map(|_| {
            // A repair renames new files into place, so the linked originals stay as they are.
            let server = tempfile::tempdir_in(self.scratch.path()).unwrap();
            let world = server.path().join("world");
            link_files(&original, &world);
            let cost =
                chunkpkt(&[&"repair", &world, &"--delete", &"--chunk", &selection, &"--apply"]);
            let size = |world: &Path| fs::metadata(world.join("region/r.0.0.mca")).unwrap().len();
            assert!(size(&world) < size(&original) / 10, "nothing was deleted");
            cost
        }));
        println!();
        show("doctor, 517,120 small chunks", doctor);
        show("repair --delete --apply of 500,960", delete);
        self.target("CPU over doctor", delete.cpu / doctor.cpu, 4.0);
    }
}

/// Worlds with four chunks in each region, one of them unreadable, and a sound backup of each.
pub fn write_damaged_worlds(scratch: &Path) {
    for regions in DAMAGED_REGIONS {
        let folder = scratch.join(format!("damaged{regions}"));
        write_row_of_regions(&folder.join("backup"), regions, 4, stone);
        write_row_of_regions(&folder.join("world"), regions, 4, |pos @ [x, _]| {
            if x % 32 == 1 { save::record(2, b"damaged") } else { stone(pos) }
        });
    }
}

pub fn write_large_world(world: &Path) {
    write_row_of_regions(world, PRUNED_REGIONS, 1024, stone);
}

/// Fills the first `slots` of each region with the `record` for that chunk's position.
fn write_row_of_regions(world: &Path, regions: i32, slots: i32, record: fn([i32; 2]) -> Vec<u8>) {
    save::write_level(world, &save::level("Row", &[], &[], &[]));
    // `--apply` waits for a world that was saved in the last minute.
    let level = File::options().write(true).open(world.join("level.dat")).unwrap();
    level.set_modified(UNIX_EPOCH).unwrap();
    for region in 0..regions {
        let chunks = (0..slots).map(|slot| [region * 32 + slot % 32, slot / 32]);
        let file = world.join(format!("region/r.{region}.0.mca"));
        save::write(&file, &save::region(chunks.map(|pos| (pos, record(pos)))));
    }
}

fn stone([x, z]: [i32; 2]) -> Vec<u8> {
    let mut column = Column::new(x, z);
    column.sections.insert(0, vec![Cell { id: 1, ..Cell::default() }; 4096]);
    column.record()
}

/// Makes a copy of a folder that takes no space.
fn link_files(original: &Path, copy: &Path) {
    copy_tree(original, copy, |from, to| fs::hard_link(from, to));
}

fn copy_tree(original: &Path, copy: &Path, copy_file: fn(&Path, &Path) -> std::io::Result<()>) {
    fs::create_dir_all(copy).unwrap();
    for entry in fs::read_dir(original).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), copy.join(entry.file_name()));
        if from.is_dir() {
            copy_tree(&from, &to, copy_file);
        } else {
            copy_file(&from, &to).unwrap();
        }
    }
}
