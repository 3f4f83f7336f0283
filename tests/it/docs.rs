//! The README and the manual say what the binary does.

use chunkpkt::Code;

use crate::support::*;

fn pages() -> Vec<(String, String)> {
    let manual =
        files_below(&project("docs")).into_iter().filter(|(name, _)| name.ends_with(".md"));
    let readme = ("README.md".to_owned(), std::fs::read(project("README.md")).unwrap());
    manual.chain([readme]).map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())).collect()
}

/// A line of `...` stands for any number of lines.
fn matches(shown: &[&str], real: &[&str]) -> bool {
    match shown.split_first() {
        None => real.is_empty(),
        Some((&"...", rest)) => (0..=real.len()).any(|skipped| matches(rest, &real[skipped..])),
        Some((line, rest)) => real.first() == Some(line) && matches(rest, &real[1..]),
    }
}

#[test]
fn every_console_example_shows_real_output() {
    let mut examples = 0;
    for (name, text) in pages() {
        let sandbox = Sandbox::with_fixtures();
        for block in text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap())
        {
            for example in block.split("\n$ ").skip(1) {
                let lines: Vec<_> = example.lines().collect();
                let copy = lines[0].strip_prefix("cp -R ").and_then(|rest| rest.split_once("/. "));
                if let Some((from, to)) = copy {
                    sandbox.copy_over(&sandbox.path(from), to);
                    continue;
                }
                let arguments = lines[0]
                    .strip_prefix("chunkpkt ")
                    .or(lines[0].strip_prefix("cargo run -q -- "));
                let run = sandbox.run(arguments.unwrap_or_else(|| panic!("{name}: {}", lines[0])));
                let real = run.stdout + &run.stderr;
                assert!(
                    matches(&lines[1..], &real.lines().collect::<Vec<_>>()),
                    "{name}: `{}` prints:\n{real}",
                    lines[0]
                );
                examples += 1;
            }
        }
    }
    assert!(examples >= 15);
}

#[test]
fn every_finding_has_an_entry_with_its_level() {
    let text = std::fs::read_to_string(project("docs/findings.md")).unwrap();
    for code in Code::ALL {
        assert!(text.contains(&format!("| `{code}` | {}", code.level())), "{code}");
    }
}

#[test]
fn every_local_link_leads_to_a_file() {
    for (name, text) in pages() {
        let targets = text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.starts_with("https://")) {
            assert!(
                project(if name == "README.md" { "" } else { "docs" }).join(target).exists(),
                "{name}: {target}"
            );
        }
    }
}
