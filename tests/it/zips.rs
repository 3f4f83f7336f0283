//! A zip is read in place, as the folder that it would unpack to.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::support::*;

type Members = Vec<(String, Vec<u8>)>;

fn writer(members: Members, options: SimpleFileOptions) -> ZipWriter<Cursor<Vec<u8>>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(name, options).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip
}

fn zipped(members: Members) -> Vec<u8> {
    writer(members, SimpleFileOptions::default()).finish().unwrap().into_inner()
}

fn stored() -> SimpleFileOptions {
    SimpleFileOptions::default().compression_method(CompressionMethod::Stored)
}

/// With two chunks in the overworld of `world`, and one in its Nether.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_world([stone(0, 0), stone(32, 0)]);
    sandbox.dimension("world/DIM-1", [stone(0, 0)]);
    save::write_level(&sandbox.path("world"), &save::level("A", &[], &[], &[]));
    sandbox
}

fn members(sandbox: &Sandbox, folder: &str, prefix: &str) -> Members {
    let files = files_below(&sandbox.path(folder)).into_iter();
    files.map(|(name, bytes)| (format!("{prefix}{name}"), bytes)).collect()
}

#[test]
fn a_zip_is_its_world_however_a_tool_wrote_it() {
    let sandbox = sandbox();
    let world = |prefix| members(&sandbox, "world", prefix);
    let backslashes =
        world("world/").into_iter().map(|(name, bytes)| (name.replace('/', "\\"), bytes));
    let sidecars =
        ["__MACOSX/backups/region/._r.0.0.mca", "backups/region/._r.0.0.mca", ".DS_Store"]
            .map(|name| (name.to_owned(), noise(4096)));
    let mut zip64 = writer(world("world/"), stored().large_file(true));
    zip64.set_raw_zip64_extensible_data_sector(Box::default());
    let zip64 = zip64.finish().unwrap().into_inner();
    assert!(zip64.windows(4).any(|bytes| bytes == b"PK\x06\x06"));
    let cases = [
        ("flat.zip", zipped(world(""))),
        ("nested.zip", zipped(world("backups/2014/srv/saves/Мой мир/"))),
        ("stored.zip", writer(world("world/"), stored()).finish().unwrap().into_inner()),
        ("zip64.zip", zip64),
        ("windows.ZIP", zipped(backslashes.collect())),
        ("macos.zip", zipped([world("backups/"), sidecars.into()].concat())),
        ("download", zipped(vec![("inner.zip".into(), zipped(world("world/")))])),
    ];
    let expected = sandbox.json(0, "audit world --budget");
    for (name, bytes) in cases {
        sandbox.write(name, bytes);
        assert_eq!(sandbox.json(0, &format!("audit {name} --budget")), expected, "{name}");
    }
}

#[test]
fn a_zipped_world_in_a_server_folder_uses_the_files_beside_it() {
    let sandbox = Sandbox::with_fixtures();
    let cases = [
        ("sick/world", "doctor PATH --player Builder", "player"),
        ("demo", "structure 4 70 4 --motor --world PATH", "config"),
    ];
    for (world, line, field) in cases {
        let answer = |path: String| {
            let run = sandbox.run(&format!("{} --format json", line.replace("PATH", &path)));
            serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()[field].clone()
        };
        let folder = format!("fixtures/{world}");
        let expected = answer(folder.clone());
        assert!(!expected.is_null(), "{line}");
        for prefix in ["", "world/"] {
            sandbox.write(&format!("{folder}.zip"), zipped(members(&sandbox, &folder, prefix)));
            assert_eq!(answer(format!("{folder}.zip")), expected, "{line}");
        }
    }
}

#[test]
fn every_command_answers_for_a_zip_as_for_its_folder() {
    let sandbox = Sandbox::with_fixtures();
    sandbox.write("all.zip", zipped(members(&sandbox, "fixtures", "")));
    let lines = [
        (1, "audit @/sick --budget"),
        (1, "doctor @/sick --top 3"),
        (0, "doctor @/sick --player Builder"),
        (1, "find item '*' @/sick"),
        (0, "find motor @/demo"),
        (0, "repair @/sick/world --from @/sick/backup --allow player-damaged"),
        (1, "diff @/sick/backup @/sick/world --all"),
        (1, "inspect @/sick"),
        (0, "inspect @/sick/world/level.dat_old"),
        (0, "inspect @/demo --block 4,70,4"),
        (0, "compare @/sick/backup"),
        (0, "traffic @/sick/backup"),
        (0, "encode @/demo --dim -1 -o out.bin"),
        (0, "decode out.bin --against @/demo/DIM-1"),
        (0, "golden write @/demo -o out.golden"),
        (0, "golden check @/demo out.golden"),
        (0, "structure 4 70 4 --motor --world @/demo"),
    ];
    for (code, line) in lines {
        let [folder, zip] = ["fixtures", "all.zip"]
            .map(|top| sandbox.json(code, &line.replace('@', top)).to_string().replace(top, "@"));
        // A world in a zip cannot be changed in place.
        assert_eq!(folder.replace("--apply", "-o patch"), zip, "{line}");
    }
}

#[test]
fn a_path_goes_on_into_a_zip_and_into_a_zip_in_that() {
    let sandbox = sandbox();
    sandbox.write("a.zip", zipped(members(&sandbox, "world", "world/")));
    sandbox.write("b.zip", zipped(vec![("a.zip".into(), sandbox.read("a.zip"))]));
    sandbox.write("c.zip", zipped(vec![("b.zip".into(), sandbox.read("b.zip"))]));
    sandbox.write("DIM-1.zip", zipped(members(&sandbox, "world/DIM-1", "")));
    for (path, same_as) in [
        ("a.zip/world/level.dat", "world"),
        ("a.zip/world/DIM-1", "world/DIM-1"),
        ("DIM-1.zip", "world/DIM-1"),
        ("b.zip/a.zip/world/region/r.1.0.mca", "world/region/r.1.0.mca"),
    ] {
        let [zip, folder] = [path, same_as].map(|path| sandbox.json(0, &format!("audit {path}")));
        assert_eq!(zip, folder, "{path}");
    }
    for (path, cause) in [
        ("a.zip/nether", "the zip has no such member"),
        ("c.zip", "zips nest deeper than the limit of 2"),
        ("c.zip/b.zip/a.zip/world", "zips nest deeper than the limit of 2"),
        ("world/level.dat/region", "not a directory"),
    ] {
        sandbox.run(&format!("audit {path}")).exits(2).says(&format!("{path}: {cause}"));
    }
}

#[test]
fn a_zip_that_is_read_is_never_written_over() {
    let sandbox = sandbox();
    let zip = zipped(members(&sandbox, "world", "world/"));
    sandbox.write("a.zip", &zip);
    for line in ["audit a.zip --html a.zip", "golden write a.zip/world -o ./a.zip"] {
        sandbox.run(line).exits(2).says("a.zip is an input");
    }
    assert!(sandbox.read("a.zip") == zip);
}

#[test]
fn a_damaged_zip_and_other_archives_are_named_as_what_they_are() {
    let sandbox = sandbox();
    let zip = zipped(members(&sandbox, "world", ""));
    let tar = [&b"world/"[..], &[0; 251], b"ustar", &[0; 9978]].concat();
    let cases = [
        ("cut.zip", zip[..zip.len() - 30].to_vec(), "a zip that is damaged or cut short"),
        ("zeros.zip", vec![0; 9000], "a zip that is damaged or cut short"),
        ("a.tar.gz", save::gzip(&tar), "a tar archive; only zips are read in place"),
        ("tar.zip", tar, "a tar archive"),
        ("a.7z", [&b"7z\xbc\xaf\x27\x1c"[..], &noise(99)].concat(), "a 7z archive"),
    ];
    for (name, bytes, what) in cases {
        sandbox.write(name, bytes);
        for line in ["audit @", "doctor @/world", "inspect @", "diff world @"] {
            sandbox.run(&line.replace('@', name)).exits(2).says(name).says(what);
        }
    }
}

#[test]
fn a_member_that_is_damaged_or_too_large_costs_no_other() {
    let sandbox = sandbox();
    let zip = writer(members(&sandbox, "world", ""), stored()).finish().unwrap().into_inner();
    let name = b"region/r.1.0.mca";
    let is_name = |bytes: &[u8]| bytes == name;
    let data = zip.windows(name.len()).position(is_name).unwrap() + name.len();
    // In the list at the end of a zip, a member's size stands 22 bytes before its name.
    let size = zip.windows(name.len()).rposition(is_name).unwrap() - 22;
    let cases = [
        (data + 5000, 1, 1, "chunk-damaged", "checksum"),
        (size, 256 << 20, 1, "chunk-damaged", "its size is not the one that the zip lists"),
        (size, (256 << 20) + 1, 2, "not-checked", "the limit of 256 MiB for a member of a zip"),
    ];
    for (at, value, exit_code, code, cause) in cases {
        let mut zip = zip.clone();
        zip[at..][..4].copy_from_slice(&u32::to_le_bytes(value));
        sandbox.write("a.zip", zip);
        let report = sandbox.json(exit_code, "audit a.zip");
        assert_eq!(report["chunks"], 2);
        assert_has(finding(&report, code), "r.1.0.mca");
        assert_has(finding(&report, code), cause);
    }
}

#[test]
fn a_dimension_that_a_zip_holds_only_as_a_link_is_reported() {
    let sandbox = sandbox();
    let mut zip = writer(members(&sandbox, "world", "world/"), stored());
    zip.add_symlink("world/DIM7", "/disk/twilight", stored()).unwrap();
    zip.add_symlink("server.jar", "forge.jar", stored()).unwrap();
    sandbox.write("a.zip", zip.finish().unwrap().into_inner());
    let report = sandbox.json(1, "audit a.zip");
    let damage = finding(&report, "chunk-damaged");
    assert_eq!([&report["chunks"], &damage["count"]], [3, 1]);
    assert_has(damage, "DIM7");
    assert_has(damage, "links in a zip are not followed");
}

#[cfg(target_os = "linux")]
#[test]
fn a_zip_larger_than_the_memory_is_read() {
    let region = |x: i32| {
        let records = (0..30).map(|z| ([0, z], Column::new(32 * x, z).record()));
        let mut file = save::region(records);
        file.resize(4 << 20, 0);
        (format!("region/r.{x}.0.mca"), file)
    };
    let sandbox = Sandbox::new();
    sandbox.write("a.zip", zipped((0..40).map(region).collect()));
    sandbox.run_under("ulimit -d 80000", "audit a.zip --threads 2").exits(0).says("1,200 chunks");
}
