//! A run of many steps, against one search of the same machine.

use std::hint::black_box;
use std::path::Path;

use chunkpkt::{BlockPos, Input, LatchConfig, Search, StickRules, WorldBlocks};
use cpu_time::ProcessTime;

use super::{Bench, Cost, chunkpkt, paired, save, show};

const STEPS: usize = 1000;
const FRAME: u32 = 500;
const MOTOR: u32 = 501;
const RAIL_LENGTH: i32 = 1024;
const MOTOR_AT: [i32; 3] = [-1, 63, 4];

impl Bench {
    pub fn machine(&mut self) {
        let world = self.scratch.path().join("machine");
        let [x, y, z] = MOTOR_AT;
        let (position, steps) = (format!("{x},{y},{z}"), STEPS.to_string());
        let [one, all] = paired(
            || chunkpkt(&[&"structure", &position, &"--world", &world, &"--motor"]),
            || chunkpkt(&[&"structure", &position, &"--world", &world, &"--steps", &steps]),
        );
        show("structure --motor, 2,048 frames", one);
        show("structure --steps 1000", all);
        self.target("peak MiB over one search", all.mib - one.mib, 8.0);

        // A process spends most of one search on starting and reading, so the target is held
        // without those.
        let input = Input::open(&world).unwrap();
        let dimension = input.main_dimension().unwrap();
        let rules = StickRules::new(dimension.block_names(), &LatchConfig::default());
        let blocks = WorldBlocks::new(dimension);
        let (search, motor) = (Search::new(&blocks, &rules), BlockPos::new(x, y, z));
        let one_search =
            || assert_eq!(black_box(search.motor(motor)).unwrap().structure.members().len(), 2048);
        let [searches, run] = paired(
            || cost_of(|| (0..STEPS).for_each(|_| one_search())),
            || cost_of(|| assert_eq!(search.run(motor, &[], STEPS).unwrap().steps, STEPS)),
        );
        show("1,000 searches, chunks loaded", searches);
        show("a run of 1,000 steps, chunks loaded", run);
        self.target("CPU over one search", STEPS as f64 * run.cpu / searches.cpu, 1500.0);
    }
}

fn cost_of(job: impl FnOnce()) -> Cost {
    let start = ProcessTime::now();
    job();
    let cpu = start.elapsed().as_secs_f64();
    Cost { cpu, wall: cpu, mib: 0.0 }
}

/// A rail of 1,024 x 1 x 2 frames with a motor under its east end, and room for it to move on.
pub fn write_world(scratch: &Path) {
    let world = scratch.join("machine");
    let blocks = [("MCFrames:mcframes.frame", FRAME), ("MCFrames:mcframes.motor", MOTOR)];
    save::write_level(&world, &save::level("Rail", &blocks, &[], &[]));
    let [_, y, z] = MOTOR_AT;
    let chunks = (-RAIL_LENGTH / 16 - 1..=RAIL_LENGTH / 16).map(|chunk_x| {
        let mut chunk = save::Column::new(chunk_x, 0);
        for x in (16 * chunk_x..16 * chunk_x + 16).filter(|x| (-RAIL_LENGTH..0).contains(x)) {
            chunk.set([x, y + 1, z], FRAME, 0);
            chunk.set([x, y + 1, z + 1], FRAME, 0);
        }
        if chunk_x == -1 {
            chunk.set(MOTOR_AT, MOTOR, 0);
            chunk.add_tile("motor", MOTOR_AT, [("orient", fastnbt::Value::Byte(1))]);
        }
        chunk
    });
    save::write_dimension(&world, chunks);
}
