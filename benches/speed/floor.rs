//! What the same files cost without chunkpkt's own work, on one thread.

use std::fs::File;
use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use chunkpkt::{Input, Registry, Request};
use cpu_time::ProcessTime;
use libdeflater::{CompressionLvl, Compressor, Decompressor};

/// CPU seconds for `inflate`, for `deflate` (inflating chunks and deflating their payloads), or for
/// `fastanvil` (reading every chunk into a `fastnbt::Value`).
pub fn seconds(kind: &str, path: &Path) -> f64 {
    let input = Input::open(path).unwrap();
    let files = input.dimensions().iter().flat_map(|dimension| dimension.files());
    let spent: Duration = match kind {
        "fastanvil" => files.map(|file| timed(|| read_with_fastanvil(file))).sum(),
        "inflate" => inflate(files) + inflate_levels(&input),
        _ => inflate(files) + deflate(&input),
    };
    spent.as_secs_f64()
}

/// The zlib data of a healthy region file.
pub fn deflated_chunks(path: &Path) -> Vec<Vec<u8>> {
    let file = std::fs::read(path).unwrap();
    let word = |at: usize| u32::from_be_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    let starts = (0..file.len().min(4096) / 4)
        .map(|slot| (word(4 * slot) >> 8) * 4096)
        .filter(|&start| start > 0);
    starts.map(|start| file[start + 5..start + 4 + word(start)].to_vec()).collect()
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = ProcessTime::now();
    work();
    start.elapsed()
}

fn inflate<'a>(files: impl Iterator<Item = &'a Path>) -> Duration {
    let (mut decompressor, mut buffer) = (Decompressor::new(), vec![0; 16 << 20]);
    let mut inflate_all = |chunks: Vec<Vec<u8>>| {
        timed(|| {
            for data in &chunks {
                assert!(black_box(decompressor.zlib_decompress(data, &mut buffer)).is_ok());
            }
        })
    };
    files.map(|file| inflate_all(deflated_chunks(file))).sum()
}

/// Each world's `level.dat` once, since a scan needs its id map.
fn inflate_levels(input: &Input) -> Duration {
    let (mut decompressor, mut buffer) = (Decompressor::new(), vec![0; 16 << 20]);
    let mut spent = Duration::ZERO;
    for overworld in input.dimensions().iter().filter(|it| it.name().ends_with("overworld")) {
        let Some(world) = overworld.files().next().and_then(|file| file.ancestors().nth(2)) else {
            continue;
        };
        let Ok(level) = std::fs::read(world.join("level.dat")) else { continue };
        spent += timed(|| {
            assert!(black_box(decompressor.gzip_decompress(&level, &mut buffer)).is_ok());
        });
    }
    spent
}

fn deflate(input: &Input) -> Duration {
    let (dimension, registry) = (input.main_dimension().unwrap(), Registry::foundation());
    let (mut compressor, mut buffer) =
        (Compressor::new(CompressionLvl::default()), vec![0; 1 << 20]);
    let (mut reader, mut spent) = (dimension.reader(), Duration::ZERO);
    for file in dimension.files() {
        let name = file.file_name().unwrap().to_string_lossy();
        let [x, z] = [1, 2].map(|part| name.split('.').nth(part).unwrap().parse::<i32>().unwrap());
        for slot in 0..1024 {
            if let Some(chunk) = reader
                .read(chunkpkt::ChunkPos::new(32 * x + slot % 32, 32 * z + slot / 32))
                .unwrap()
            {
                let payload = registry.encode(&chunk, Request::full(dimension.sky().has_sky));
                spent += timed(|| {
                    assert!(
                        black_box(compressor.zlib_compress(payload.bytes(), &mut buffer)).is_ok()
                    )
                });
            }
        }
    }
    spent
}

fn read_with_fastanvil(file: &Path) {
    for chunk in fastanvil::Region::from_stream(File::open(file).unwrap()).unwrap().iter() {
        black_box(fastnbt::from_bytes::<fastnbt::Value>(&chunk.unwrap().data).ok());
    }
}
