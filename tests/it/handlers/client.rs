//! What the game's own client can read, what handlers cost on the wire, and checks of nothing.

use fastrand::Rng;
use serde_json::json;

use super::{registry_file, world};
use crate::join::wire;
use crate::support::*;

/// A world of one chunk, whose sections each have an array `Mine` of their own length.
fn with_arrays(lengths: &[usize]) -> Sandbox {
    let section = |(y, &len): (usize, &usize)| {
        let plane = |len| save::bytes(vec![1; len]);
        save::compound([
            ("Y", fastnbt::Value::Byte(y as i8)),
            // Every third section is empty, and so only sent in updates.
            ("Blocks", save::bytes(vec![u8::from(y % 3 != 2); 4096])),
            ("Data", plane(2048)),
            ("BlockLight", plane(2048)),
            ("SkyLight", plane(2048)),
            ("Mine", plane(len)),
        ])
    };
    let sections = fastnbt::Value::List(lengths.iter().enumerate().map(section).collect());
    let sandbox =
        Sandbox::with_world([Column { level_tags: vec![("Sections", sections)], ..stone(0, 0) }]);
    sandbox.write("r.toml", registry_file("foundation", "Mine", "section", 100_000));
    sandbox
}

#[test]
fn audit_finds_the_worst_of_all_updates_and_decode_fails_on_just_that_packet() {
    let mut rng = Rng::with_seed(28);
    for _ in 0..20 {
        let lengths =
            Vec::from_iter((0..5).map(|_| rng.choice([0, 4062, 4063, 4090, 4200]).unwrap()));
        let dropped = |mask: usize| {
            let sent = (0..5).filter(|y| mask >> y & 1 == 1);
            34 + sent.map(|y| 10_240 + lengths[y] as i64 - 14_336).sum::<i64>()
        };
        let worst = (1..32).map(dropped).max().unwrap();
        let sandbox = with_arrays(&lengths);
        let report = sandbox.json((worst > 0).into(), "audit world --registry r.toml");
        if worst <= 0 {
            continue;
        }
        let overflow = finding(&report, "client-buffer-overflow");
        assert_has(&overflow["message"], "64 changes to one chunk in one tick");
        let detail = overflow["places"][0]["detail"].as_str().unwrap();
        assert!(detail.contains(&format!("loses {worst} byte")), "{lengths:?}: {detail}");
        assert!(detail.ends_with("extra is cut"), "{detail}");

        let mask = detail.split(' ').find(|word| word.starts_with("0x")).unwrap();
        sandbox.run(&format!("encode world --registry r.toml --update {mask} -o u.bin")).exits(1);
        let decoded = sandbox.run("decode u.bin --registry r.toml").exits(1).says(detail);
        decoded.says("Foundation's own reader would throw on 1 packet too large for its buffer.");
    }
}

#[test]
fn the_limit_of_s21_does_not_apply_to_s26() {
    let sandbox = with_arrays(&[6000]);
    for command in ["encode world --packet bulk -o sent.bin", "decode sent.bin", "traffic world"] {
        let report = sandbox.json(0, &format!("{command} --registry r.toml"));
        assert!(!codes(&report).contains(&"client-buffer-overflow"), "{command}");
    }
    sandbox.run("encode world --registry r.toml -o sent.bin").exits(1);
    sandbox.run("decode sent.bin --registry r.toml").exits(1).says("a full S21 with mask 0x0001");
}

#[test]
fn decode_says_that_foundation_cannot_read_sections_without_sky_light() {
    let sandbox = world(1, 1);
    for packets in ["--packet bulk", "--packet chunk", "--update 1"] {
        sandbox.run(&format!("encode world --no-sky {packets} -o sent.bin")).exits(0);
        let run = sandbox.run("decode sent.bin").exits(0).says("sent.bin, chunk 0,0");
        run.says("Foundation's own reader would throw on 1 packet without sky light.");
    }
    sandbox.run("decode sent.bin --allow skylight-asymmetry").exits(0).says("Every packet decodes");
    for harmless in ["--update 2 --profile foundation", "--profile vanilla"] {
        sandbox.run(&format!("encode world --no-sky {harmless} -o sent.bin")).exits(0);
        assert_eq!(codes(&sandbox.json(0, "decode sent.bin --profile auto")), [""; 0]);
    }
}

#[test]
fn noise_costs_its_size_on_the_wire_and_zeros_next_to_nothing() {
    let sandbox = world(1, 1500);
    sandbox.write("r.toml", registry_file("foundation", "Mine", "section", 24_000));
    for command in ["audit world --wire", "encode world --wire", "traffic world"] {
        let line = format!("{command} --registry r.toml");
        let handlers = &sandbox.json(0, &line)["handlers"];
        let cost = |index: usize| handlers[index]["deflated_bytes"].as_u64().unwrap();
        assert!(cost(1) < 50 && (1500..1520).contains(&cost(6)), "{handlers}");
        sandbox.run(&line).says("peak deflated share");
    }
    assert!(sandbox.json(0, "audit world --budget")["handlers"][0].get("deflated_bytes").is_none());
}

#[test]
fn a_comparison_of_nothing_never_passes() {
    let sandbox = Sandbox::new();
    sandbox.write("unload.bin", wire::chunk(0, 0, &[]));
    sandbox.run("diff unload.bin unload.bin").exits(2).says("nothing was compared");
    sandbox.write("r.0.0.mca", save::region([]));
    sandbox.run("diff r.0.0.mca r.0.0.mca").exits(2).says("nothing was compared");
    sandbox.run("golden write r.0.0.mca -o w.golden");
    sandbox.run("golden check r.0.0.mca w.golden").exits(2).says("nothing was checked");
}

#[test]
fn a_comparison_names_the_handlers_whose_values_it_skips() {
    let sandbox = world(1, 1);
    let registry = "extends = 'chunkapi'\n[[block_handler]]\nname = 'fluid'\nbytes = 4\n\
                    [[handler]]\nname = 'wind'\nbytes = 8\nper = 'chunk'\nmax_bytes = 8";
    sandbox.write("r.toml", registry);
    for (packets, name) in [("--block 1,1,1", "fluid"), ("", "wind")] {
        sandbox.run(&format!("encode world {packets} --registry r.toml -o sent.bin")).exits(0);
        for command in ["diff sent.bin sent.bin", "decode sent.bin --against world"] {
            let run = sandbox.run(&format!("{command} --registry r.toml")).exits(0);
            run.says(&format!("the values of {name}."));
        }
        let report = sandbox.json(0, "diff sent.bin sent.bin --registry r.toml");
        assert_eq!(report["skipped_values"], json!([name]));
    }
}

#[test]
fn region_files_in_the_current_folder_are_a_world() {
    let sandbox = Sandbox::new();
    sandbox.run("audit --budget --dim nether").exits(2).says("no world was given");
    sandbox.write("region.mca", save::region([([0, 0], stone(0, 0).record())]));
    assert_eq!(sandbox.json(0, "audit --budget")["chunks"], 1);
}

#[test]
fn inside_the_folder_of_a_dimension_that_one_takes_the_place_of_the_overworld() {
    let sandbox = Sandbox::with_world([stone(0, 0)]);
    sandbox.dimension("world/DIM-1", [stone(9, 9)]);
    let run_in = |folder, line| Run::of(sandbox.command(line).current_dir(sandbox.path(folder)));
    for folder in ["world/DIM-1", "world/DIM-1/region"] {
        run_in(folder, "structure 150 3 150").says("minecraft:stone");
        run_in(folder, "encode --chunk 9,9").exits(0).says("Encoded 1 chunk");
        run_in(folder, "encode --chunk 0,0 --dim 0").exits(0).says("Encoded 1 chunk");
        run_in(folder, "audit").exits(0).says("compared 2 chunks");
    }
    run_in("world/region", "encode --chunk 0,0").exits(0).says("Encoded 1 chunk");
}
