//! `mask`, `bytes`, `opaque`, `sky`, `length` and `[budgets]` in a registry file.

use serde_json::json;

use super::world;
use crate::support::*;

fn write_registry(sandbox: &Sandbox, extends: &str, keys: &str) {
    let keys = keys.replace("; ", "\n");
    sandbox
        .write("r.toml", format!("extends = \"{extends}\"\n[[handler]]\nname = \"x\"\n{keys}\n"));
}

#[test]
fn a_mask_names_the_sent_sections_that_have_the_array() {
    // Only a section with an id above 255 has an `Add` array.
    let mut column = stone(0, 0);
    column.set([0, 16, 0], 300, 0);
    let sandbox = Sandbox::with_world([column, stone(1, 0)]);
    write_registry(
        &sandbox,
        "chunkapi",
        r#"tag = "Add"; per = "section"; mask = true; max_bytes = 32770"#,
    );
    sandbox.run("encode world --registry r.toml --slices out").exits(0);
    let slice = sandbox.read("out/0.0.x.bin");
    assert_eq!((&slice[..3], slice.len()), (&[0, 0b10, 1][..], 2 + 2048));
    assert_eq!(sandbox.read("out/1.0.x.bin"), [0, 0]);

    let report = sandbox.json(0, "audit world --budget --registry r.toml");
    assert_eq!((codes(&report), &report["handlers"][5]["safe_budget"]), (vec![], &json!(32_770)));
    sandbox.run("encode world --registry r.toml -o out.bin").exits(0);
    sandbox.run("decode out.bin --registry r.toml --against world").exits(0);

    write_registry(
        &sandbox,
        "chunkapi",
        r#"tag = "Ad"; per = "section"; mask = true; max_bytes = 2"#,
    );
    assert_eq!(codes(&sandbox.json(0, "audit world --registry r.toml")), ["handler-unused"]);
}

#[test]
fn a_handler_with_bytes_has_a_length_and_no_content() {
    let sandbox = world(3, 100);
    for (per, sent, worst) in [("section", 300, 1600), ("chunk", 100, 100)] {
        write_registry(
            &sandbox,
            "chunkapi",
            &format!(r#"tag = "Mine"; per = "{per}"; max_bytes = 2000"#),
        );
        sandbox.run("encode world --registry r.toml -o real.bin").exits(0);
        write_registry(
            &sandbox,
            "chunkapi",
            &format!(r#"bytes = 100; per = "{per}"; max_bytes = 2000"#),
        );
        let report = sandbox.json(0, "audit world --budget --registry r.toml");
        let sizes = rows(&report["handlers"], ["peak_bytes", "safe_budget", "worst_case_bytes"]);
        assert_eq!(sizes[5], json!([sent, worst, worst]));

        sandbox.run("decode real.bin --registry r.toml --against world").exits(0);
        sandbox.run("golden write world --registry r.toml -o w.golden").exits(0);
        sandbox.run("golden check real.bin w.golden").exits(0);
        for (len, code) in [(sent, 0), (sent + 1, 1)] {
            sandbox.write("mine/0.0.x.bin", noise(len));
            sandbox.run("golden check mine w.golden").exits(code).says("x (length only)");
            sandbox.run("diff world mine --like w.golden").exits(code);
        }
    }
}

#[test]
fn an_opaque_handler_may_send_anything_within_its_budget() {
    let sandbox = world(1, 100);
    write_registry(&sandbox, "chunkapi", r#"tag = "Mine"; per = "chunk"; max_bytes = 100"#);
    sandbox.run("encode world --registry r.toml -o real.bin").exits(0);
    sandbox.write("mine/0.0.x.bin", noise(100));
    for (budget, code) in [(100, 0), (99, 1)] {
        write_registry(
            &sandbox,
            "chunkapi",
            &format!(r#"opaque = true; per = "chunk"; max_bytes = {budget}"#),
        );
        assert_eq!(codes(&sandbox.json(0, "audit world --registry r.toml")), [""; 0]);
        sandbox.run("golden write world --registry r.toml -o w.golden").exits(0);
        for command in [
            "decode real.bin --registry r.toml --against world",
            "golden check real.bin w.golden",
            "golden check mine w.golden",
            "diff world mine --like w.golden",
        ] {
            sandbox.run(command).exits(code);
        }
    }
}

#[test]
fn following_the_advice_of_an_overflow_clears_it() {
    let cases = [
        (16, r#"tag = "Mine"; per = "section"; max_bytes = 160"#),
        (1, r#"tag = "Mine"; per = "section"; max_bytes = 160; order = -1"#),
        (16, r#"bytes = 0; per = "chunk"; max_bytes = 0"#),
        (16, r#"tag = "Mine"; per = "chunk"; max_bytes = 10; [budgets]; block-lsb = 65537"#),
    ];
    for (sections, keys) in cases {
        let sandbox = world(sections, 10);
        write_registry(&sandbox, "foundation", keys);
        let report = sandbox.json((sections == 16).into(), "audit world --registry r.toml");
        let message = finding(&report, "buffer-overflow")["message"].as_str().unwrap();
        let advice = message.split("`[[handler]]` with").nth(1).unwrap();
        let settings = Vec::from_iter(advice.split('`').skip(1).step_by(2)).join("\n");
        let first = format!("[[handler]]\n{settings}\n[[handler]]");
        sandbox.write("r.toml", sandbox.read_text("r.toml").replacen("[[handler]]", &first, 1));
        let report = sandbox.json(0, "audit world --registry r.toml");
        assert!(!codes(&report).contains(&"buffer-overflow"), "{keys}: {settings}");
    }
}

#[test]
fn a_stored_array_of_another_length_is_an_error_wherever_chunks_are_encoded() {
    let sandbox = world(2, 100);
    for (per, detail) in [("section", "100 bytes in section 0"), ("chunk", "100 bytes")] {
        for (length, code) in [(100, 0), (50, 1), (101, 1)] {
            let keys =
                format!(r#"tag = "Mine"; per = "{per}"; length = {length}; max_bytes = 2000"#);
            write_registry(&sandbox, "chunkapi", &keys);
            for command in ["audit world", "encode world", "golden write world -o w.golden"] {
                let report = sandbox.json(code, &format!("{command} --registry r.toml"));
                if code == 1 {
                    assert_eq!(finding(&report, "handler-mismatch")["places"][0]["detail"], detail);
                }
            }
            assert!(sandbox.read_text("w.golden").starts_with("chunkpkt-golden 4\n"));
        }
    }
}

#[test]
fn a_received_slice_must_keep_to_its_length_and_to_the_sky() {
    let sandbox = world(2, 100);
    for (sent, expected, sky, detail) in [
        ("", "length = 100", "--sky", None),
        ("", "length = 200", "--sky", None),
        ("", "length = 50", "--sky", Some("x sent 200 bytes, in place of up to 2 whole arrays")),
        ("", "length = 150", "--sky", Some("up to 2 whole arrays of 150 bytes")),
        ("mask = true", "mask = true; length = 100", "--sky", None),
        ("mask = true", "mask = true; length = 200", "--sky", Some("a mask and 2 whole arrays")),
        ("mask = true; sky = true", "mask = true; sky = true", "--no-sky", None),
        ("mask = true", "mask = true; sky = true", "--no-sky", Some("202 bytes without a sky")),
    ] {
        let array = r#"tag = "Mine"; per = "section"; max_bytes = 4000"#;
        write_registry(&sandbox, "chunkapi", &format!("{array}; {sent}"));
        sandbox.run(&format!("encode world --registry r.toml {sky} -o sent.bin")).exits(0);
        write_registry(&sandbox, "chunkapi", &format!("{array}; {expected}"));
        let report = sandbox.json(detail.is_some().into(), "decode sent.bin --registry r.toml");
        if let Some(detail) = detail {
            assert_has(finding(&report, "handler-mismatch"), detail);
        }
    }
}

#[test]
fn golden_files_keep_these_keys_and_fail_on_a_changed_budget() {
    let sandbox = world(1, 10);
    let keys = r#"bytes = 4; mask = true; per = "section"; max_bytes = 66; [budgets]; biome = 320"#;
    write_registry(&sandbox, "foundation", keys);
    sandbox.run("golden write world --registry r.toml -o w.golden").exits(0);
    assert!(sandbox.read_text("w.golden").starts_with("chunkpkt-golden 3\n"));
    sandbox.run("golden write world --like w.golden -o again.golden").exits(0);
    assert_eq!(sandbox.read_text("again.golden"), sandbox.read_text("w.golden"));
    for (from, to, said) in [
        ("320", "256", "the budget of biome was 320, and is 256"),
        ("66", "70", "the budget of x was 66, and is 70"),
        ("true", "false", "x (-2 bytes)"),
    ] {
        write_registry(&sandbox, "foundation", &keys.replace(from, to));
        sandbox.run("golden check world w.golden --registry r.toml").exits(1).says(said);
    }
}

#[test]
fn keys_that_do_not_go_together_are_refused_with_their_line() {
    let sandbox = Sandbox::new();
    for (keys, message) in [
        (r#"bytes = 1; opaque = true; per = "chunk""#, ":2: the handler x needs exactly one of"),
        (r#"tag = "A"; mask = true; per = "chunk""#, ":2: the handler x has a mask of sections"),
        (r#"opaque = true; mask = true; per = "section""#, ":2: the handler x is opaque"),
        (r#"bytes = 1; length = 1; per = "chunk""#, ":2: the handler x sends no stored array"),
        (r#"tag = "A"; length = 0; per = "chunk""#, ":2: the handler x has a `length` of 0"),
        (r#"tag = "A"; length = 2000000; per = "section""#, ":2: the handler x would send more"),
        (r#"bytes = 2000000; per = "section""#, ":2: the handler x would send more than"),
        (r#"bytes = 1; per = "chunk"; [budgets]; bime = 1"#, ":8: there is no handler \"bime\""),
        (r#"bytes = 1; per = "chunk"; [budgets]; x = 1"#, ":8: x is your own handler"),
        (r#"bytes = 1; per = "chunk"; [budgets]; biome = 2147483647"#, ":8: a registry is limited"),
    ] {
        write_registry(&sandbox, "foundation", &format!("max_bytes = 9; {keys}"));
        sandbox.run("audit --budget --registry r.toml").exits(2).says(&format!("r.toml{message}"));
    }
}

#[test]
fn what_a_web_page_did_to_a_registry_file_is_named() {
    let sandbox = Sandbox::new();
    for (text, message) in [
        ("```toml\nextends = 'gtnh'\n```", ":1: this is the fence of a Markdown code block"),
        ("# Mine\nextends =\u{a0}'gtnh'", ":2: the line has a no-break space"),
        ("extends = “gtnh”", ":1: the line has curly quotes"),
        ("extend = 'gtnh' # “mine”", ":1: unknown field `extend`"),
    ] {
        sandbox.write("r.toml", text);
        sandbox.run("audit --budget --registry r.toml").exits(2).says(&format!("r.toml{message}"));
    }
}
