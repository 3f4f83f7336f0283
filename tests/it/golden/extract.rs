//! `extract`, which makes the small worlds that golden files record.

use std::io::Read;

use fastnbt::Value;

use crate::support::*;

fn file_names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    files_below(&sandbox.path(folder)).into_iter().map(|(name, _)| name).collect()
}

fn level(sandbox: &Sandbox, world: &str) -> Value {
    let (stored, mut nbt) = (sandbox.read(&format!("{world}/level.dat")), Vec::new());
    flate2::read::GzDecoder::new(&stored[..]).read_to_end(&mut nbt).unwrap();
    fastnbt::from_bytes(&nbt).unwrap()
}

#[test]
fn the_chunks_keep_their_dimension_and_all_their_contents() {
    let sandbox = Sandbox::with_fixtures();
    for (dim, folder) in [("overworld", "region"), ("nether", "DIM-1/region")] {
        let chunks = format!("--dim {dim} --chunk -1,0..0,0");
        sandbox.run(&format!("extract fixtures/demo {chunks} -o {dim}")).exits(0).says("2 chunks");
        let mut expected =
            vec!["level.dat".into(), format!("{folder}/r.-1.0.mca"), format!("{folder}/r.0.0.mca")];
        expected.sort();
        assert_eq!(file_names(&sandbox, dim), expected);
        sandbox.run(&format!("diff fixtures/demo {dim} {chunks} --all")).exits(0).says("2 chunks");
        assert_eq!(sandbox.json(0, &format!("inspect {dim}"))["chunks"], 2);
    }
}

#[test]
fn level_dat_loses_its_player_and_nothing_else() {
    let sandbox = modded_world([stone(0, 0)]);
    let mut with_player = modded_level(&[]);
    let Value::Compound(root) = &mut with_player else { panic!() };
    let Some(Value::Compound(data)) = root.get_mut("Data") else { panic!() };
    data.insert("Player".into(), save::compound([("Score", Value::Int(7))]));
    save::write_level(&sandbox.path("world"), &with_player);
    save_player(&sandbox, &save::compound([]));
    sandbox.run("extract world --chunk 0,0 -o small").exits(0);
    assert_eq!(file_names(&sandbox, "small"), ["level.dat", "region/r.0.0.mca"]);
    assert_eq!(level(&sandbox, "small"), modded_level(&[]));
}

#[test]
fn records_are_copied_as_they_are_stored_even_if_damaged() {
    let gzipped = save::record(1, &save::gzip(&stone(0, 0).nbt()));
    for (record, code) in [(gzipped, 0), (save::record(2, &noise(300)), 1)] {
        let sandbox = Sandbox::with_record(record.clone());
        sandbox.run("extract r.0.0.mca --chunk 0,0 -o small").exits(code).says("no readable level");
        assert!(sandbox.read("small/r.0.0.mca")[8192..].starts_with(&record));
    }
}

#[test]
fn nothing_is_written_without_a_stored_chunk_or_over_anything() {
    let sandbox = modded_world([stone(0, 0)]);
    sandbox.run("extract world -o small").exits(2).says("--chunk");
    sandbox.run("extract world --chunk 9,9 -o small").exits(2).says("chunk-absent");
    assert!(!sandbox.path("small").exists());
    sandbox.run("extract world --chunk 0,0 -o world/small").exits(2).says("is an input");
    sandbox.write("small/notes.txt", "mine");
    sandbox.run("extract world --chunk 0,0 -o small").exits(2).says("not an empty folder");
}
