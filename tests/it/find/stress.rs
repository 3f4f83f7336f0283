//! Very many matches, and output that ends early.

use crate::support::*;

/// A row of chunks, each with `drops` dropped diamonds, whose height is their number.
fn world_of_drops(chunks: i32, drops: i32) -> Sandbox {
    let chunk = |x: i32| {
        let drop = |n: i32| {
            save::dropped(save::stack(DIAMOND, 1, None), [f64::from(x * 16), n.into(), 0.0])
        };
        Column { entities: (0..drops).map(drop).collect(), ..Column::new(x, 0) }
    };
    modded_world((0..chunks).map(chunk))
}

#[test]
fn matches_that_do_not_fit_in_memory_are_listed_in_order_all_the_same() {
    let sandbox = world_of_drops(4, 6000);
    let expected =
        (0..4).flat_map(|x| (0..6000).map(move |y| format!("overworld,{},{y},0,", x * 16)));
    for what in ["entity item", "item diamond"] {
        let csv =
            sandbox.run(&format!("find {what} world --limit all --format csv")).exits(0).stdout;
        assert_eq!(csv.lines().count(), 1 + 24_000);
        assert!(
            csv.lines().skip(1).zip(expected.clone()).all(|(line, start)| line.starts_with(&start))
        );
    }
}

/// Holding these 300,000 matches at once would take more than 64 MiB.
#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_matches() {
    // Small stacks, and one record for every slot, keep this quick to make and to read.
    let stack = fastnbt::nbt!({"id": DIAMOND, "Count": 1_i8});
    let mut column = Column::new(0, 0);
    column.add_tile("Chest", [0, 0, 0], [("Items", fastnbt::Value::List(vec![stack; 10_000]))]);
    let (sandbox, record) = (modded_world([]), column.record());
    sandbox
        .write("world/region/r.0.0.mca", save::region((0..30).map(|x| ([x, 0], record.clone()))));
    for options in ["", "--limit 20000"] {
        let line = format!("find item diamond world --threads 1 --format csv {options}");
        sandbox.run_under("ulimit -d 49152", &line).says("Found 300,000");
    }
}

/// Listing all these blocks takes minutes, and the shell stops the command after 20 s of work.
#[cfg(target_os = "linux")]
#[test]
fn the_listing_stops_when_its_output_has_ended() {
    let mut solid = stone(0, 0);
    solid.sections = (0..16).map(|y| (y, solid.sections[&0].clone())).collect();
    let sandbox = Sandbox::with_world([solid]);
    for copy in 0..400 {
        sandbox.write(
            &format!("many/DIM{copy}/region/r.0.0.mca"),
            sandbox.read("world/region/r.0.0.mca"),
        );
    }
    for format in ["table", "json", "csv"] {
        let line = format!("find block stone many --limit all --format {format}");
        let full_disk = sandbox.run_under("ulimit -t 20", &format!("{line} > /dev/full"));
        full_disk.exits(2).says("cannot write the report");

        let script = format!("ulimit -t 20; exec \"$0\" {line}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_chunkpkt")]).current_dir(sandbox.path(""));
        let mut child = shell
            .stdout(std::process::Stdio::piped())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        assert_eq!(child.wait().unwrap().code(), Some(0), "{format}");
    }
}
