//! `doctor --crash`: from a crash report to the one thing that it names.

use serde_json::{Value, json};

use crate::support::*;

fn location([x, y, z]: [i32; 3]) -> String {
    format!("World: ({x},{y},{z}), Chunk: (at 1,0,3 in 0,0; contains blocks 0,0,0 to 15,255,15)")
}

fn report(section: &str, details: &[String]) -> String {
    let mut text = format!(
        "---- Minecraft Crash Report ----\n// Oops.\n\nDescription: Ticking\n\n\
         -- {section} --\nDetails:\n"
    );
    for line in details {
        text += &format!("\t{line}\n");
    }
    text + &format!(
        "\n-- Affected level --\nDetails:\n\tLevel spawn location: {}\n\tLevel dimension: 0\n",
        location([0, 70, 0])
    )
}

fn ticking_tile(name: &str) -> String {
    let details = [
        format!("Name: {name} // mod.TileMachine"),
        format!("Block type: ID #{MACHINE} (tile.machine // mod.BlockMachine)"),
        format!("Block location: {}", location([1, 2, 3])),
    ];
    report("Block entity being ticked", &details)
}

fn ticking_entity(kind: &str, name: &str, exact: &str, block: [i32; 3]) -> String {
    let details = [
        format!("Entity Type: {kind} (some.Class)"),
        format!("Entity Name: {name}"),
        format!("Entity's Exact location: {exact}"),
        format!("Entity's Block location: {}", location(block)),
    ];
    report("Entity being ticked", &details)
}

fn with_machine() -> Column {
    let mut column = stone(0, 0);
    column.set([1, 2, 3], MACHINE, 0);
    column.add_tile("Machine", [1, 2, 3], []);
    column
}

/// Runs the command of `crash-cause`, puts its result in the world, and checks that the report then
/// points at nothing. Returns the finding.
#[track_caller]
fn follow_advice(sandbox: &Sandbox, report: &str) -> Value {
    sandbox.write("crash.txt", report);
    let cause = finding(&sandbox.json(1, "doctor world --crash crash.txt"), "crash-cause").clone();
    let command = cause["command"].as_str().unwrap().strip_prefix("chunkpkt ").unwrap();
    sandbox.run(&format!("{command} -o mended")).exits(0);
    sandbox.copy_over(&sandbox.path("mended"), "world");
    assert_eq!(codes(&sandbox.json(0, "doctor world --crash crash.txt")), ["crash-unexplained"]);
    cause
}

#[test]
fn a_tile_entity_is_found_in_whichever_dimension_has_it() {
    for name in ["Machine", "null"] {
        let sandbox = modded_world([stone(0, 0)]);
        sandbox.dimension("world/DIM7", [with_machine()]);
        let cause = follow_advice(&sandbox, &ticking_tile(name));
        assert_eq!(cause["places"][0]["dimension"], "DIM7");
        assert_eq!(sandbox.json(0, "find block stone world")["count"], 2 * 4096 - 1);
    }
}

#[test]
fn each_dimension_that_has_it_gets_a_command_of_its_own() {
    let sandbox = modded_world([with_machine()]);
    sandbox.dimension("world/DIM7", [with_machine()]);
    sandbox.write("crash.txt", ticking_tile("Machine"));
    let report = sandbox.json(1, "doctor world --crash crash.txt");
    assert_eq!(codes(&report), ["crash-cause"; 2]);
    assert_has(&report["findings"][1], "only one of them is the cause");
    assert_ne!(report["findings"][0]["command"], report["findings"][1]["command"]);
}

#[test]
fn only_the_nearest_entity_of_its_kind_goes_even_across_a_chunks_edge() {
    let herd = [("Cow", 14.0), ("Pig", 16.1), ("Cow", 15.9), ("Cow", 15.3)];
    let entities = herd.map(|(id, x)| save::entity(id, [x, 17.0, 4.5])).into();
    let sandbox = modded_world([Column { entities, ..stone(0, 0) }, stone(1, 0)]);
    sandbox.write("crash.txt", ticking_entity("Cow", "Cow", "16,50, 17,00, 4,50", [16, 17, 4]));
    let text = sandbox.read_text("crash.txt");
    assert_has(&follow_advice(&sandbox, &text), "Cow at 15.90");
    assert_eq!(sandbox.json(0, "find entity '*' world")["count"], 3);
}

#[test]
fn a_player_is_moved_to_spawn() {
    let sandbox = modded_world([stone(0, 0)]);
    save_player(&sandbox, &save::player(0, [500.5, 40.0, 500.5], vec![]));
    let report = ticking_entity("null", "Digger", "500.50, 40.00, 500.50", [500, 40, 500]);
    assert_has(&follow_advice(&sandbox, &report)["command"], "--player Digger --to-spawn");
}

#[test]
fn a_chunk_that_fails_to_load_is_mended() {
    let no_heights = Column { level_tags: vec![("HeightMap", save::text(""))], ..stone(0, 0) };
    let sandbox = modded_world([no_heights]);
    let details = [format!("Location: {}", location([1, 2, 3]))];
    let cause = follow_advice(&sandbox, &report("Requested block coordinates", &details));
    assert_has(&cause, "it has no HeightMap");
}

#[test]
fn a_report_that_points_at_nothing_says_why_and_has_no_command() {
    let sandbox = modded_world([with_machine()]);
    let cases = [
        (ticking_tile("Furnace"), "names the tile entity Furnace at 1 2 3, which is not there"),
        (report("Head", &[]), "has no position"),
    ];
    for (text, reason) in cases {
        sandbox.write("crash.txt", text);
        let result = sandbox.json(0, "doctor world --crash crash.txt");
        assert_has(finding(&result, "crash-unexplained"), reason);
        assert_eq!(result["findings"][0]["command"], json!(null));
    }
    sandbox.write("crash.txt", "level-name=world\n");
    sandbox.run("doctor world --crash crash.txt").exits(2).says("not a crash report");
}

#[test]
fn a_report_reads_the_same_as_people_save_it_and_as_a_path() {
    let sandbox = modded_world([with_machine()]);
    let pasted = ticking_tile("Machine").replace(' ', "\u{a0}");
    let in_code_page = Vec::from_iter(pasted.chars().map(|letter| letter as u8));
    for bytes in
        [as_people_save(&ticking_tile("Machine")), vec![pasted.into(), in_code_page]].concat()
    {
        sandbox.write("crash.txt", bytes);
        for line in ["doctor world crash.txt", "doctor crash.txt"] {
            let result = sandbox.json(1, line);
            let block = json!({"x": 1, "y": 2, "z": 3});
            let expected = json!({"description": "Ticking", "block": block, "suspect": null});
            assert_eq!((&result["crash"], codes(&result)), (&expected, vec!["crash-cause"]));
        }
    }
}

/// Puts an exception with these frames at the top of a report.
fn with_trace(report: &str, exception: &str, frames: &[&str]) -> String {
    let frames = String::from_iter(frames.iter().map(|frame| format!("\tat {frame}(A.java:1)\n")));
    report.replacen("\n\n-- ", &format!("\n\n{exception}\n{frames}\n-- "), 1)
}

#[test]
fn what_a_client_was_drawing_is_a_cause_too() {
    let reports = [
        ticking_tile("Machine").replace("Block entity being ticked", "Block Entity Details"),
        ticking_entity("Golem", "Golem", "4.50, 17.00, 4.50", [4, 17, 4])
            .replace("Entity being ticked", "Entity being rendered"),
    ];
    for report in reports {
        let entities = vec![save::entity("Golem", [4.5, 17.0, 4.5])];
        let sandbox = modded_world([Column { entities, ..with_machine() }]);
        let cause = follow_advice(&sandbox, &report.replace("Ticking", "Rendering"));
        assert_has(&cause, "what the game was drawing");
    }
}

#[test]
fn a_report_without_a_position_names_the_first_class_of_a_mod() {
    let sandbox = modded_world([stone(0, 0)]);
    let frames = ["java.util.HashMap.get", "demo.pipes.Network.update", "other.Hooks.run"];
    sandbox.write("crash.txt", with_trace(&report("Head", &[]), "java.lang.Error", &frames));
    assert_eq!(sandbox.json(0, "doctor world crash.txt")["crash"]["suspect"], "demo.pipes.Network");
    sandbox.run("doctor world crash.txt --format table").says("trace is demo.pipes.Network.");
}

#[test]
fn a_player_in_a_dimension_that_is_not_registered_is_moved_to_spawn() {
    let sandbox = modded_world([stone(0, 0)]);
    save_player(&sandbox, &save::player(-19, [4.5, 17.0, 4.5], vec![]));
    let exception = "java.lang.IllegalArgumentException: Could not get provider type for dimension \
                     -19, does not exist";
    let cause = follow_advice(&sandbox, &with_trace(&report("Head", &[]), exception, &[]));
    assert_has(&cause["command"], "--player Digger --to-spawn");
}

/// Saves Digger at 4 17 4, with one more tag.
fn save_player_with(sandbox: &Sandbox, name: &str, tag: fastnbt::Value) {
    let mut player = save::player(0, [4.5, 17.0, 4.5], vec![]);
    let fastnbt::Value::Compound(tags) = &mut player else { panic!("not a player") };
    tags.insert(name.into(), tag);
    save_player(sandbox, &player);
}

#[test]
fn a_players_mount_is_found_in_their_file() {
    let sandbox = modded_world([stone(0, 0)]);
    save_player_with(&sandbox, "Riding", save::entity("EntityHorse", [4.5, 16.0, 4.5]));
    let report = ticking_entity("EntityHorse", "Horse", "4.50, 16.00, 4.50", [4, 16, 4]);
    assert_has(&follow_advice(&sandbox, &report), "ridden by Digger");
}

#[test]
fn a_crash_in_a_potion_clears_the_players_effects_wherever_they_are() {
    let sandbox = modded_world([stone(0, 0)]);
    let effect = save::compound([("Id", fastnbt::Value::Byte(111))]);
    save_player_with(&sandbox, "ActiveEffects", fastnbt::Value::List(vec![effect]));
    let report = ticking_entity("null", "Digger", "900.50, 17.00, 4.50", [900, 17, 4]);
    let frames = ["net.minecraft.potion.PotionEffect.func_76455_a"];
    let cause = follow_advice(&sandbox, &with_trace(&report, "java.lang.Error", &frames));
    assert_has(&cause["command"], "--player Digger --clear-effects");
}
