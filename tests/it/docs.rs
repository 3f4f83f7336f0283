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

/// Runs one example: its command, and then the lines that it prints. A last line such as
/// `[exit 1]` gives its exit code, which is otherwise 0.
fn run_example(sandbox: &Sandbox, example: &str) -> Result<(), String> {
    let mut lines: Vec<_> = example.lines().collect();
    let command = lines.remove(0);
    let copy = command.strip_prefix("cp -R ").and_then(|rest| rest.split_once(' '));
    if let Some((from, to)) = copy {
        sandbox.copy_over(&sandbox.path(from), to);
        return Ok(());
    }
    let mut shown_code = 0;
    if let Some(rest) = lines.last().and_then(|line| line.strip_prefix("[exit ")) {
        shown_code = rest.trim_end_matches(']').parse().unwrap();
        lines.pop();
    }
    let arguments = command.strip_prefix("chunkpkt ").or(command.strip_prefix("cargo run -q -- "));
    let run = sandbox.run(arguments.ok_or(format!("`{command}` cannot be run here"))?);
    let real = run.stdout + &run.stderr;
    let (shown, printed) = (portable(&lines.join("\n")), portable(&real));
    if !matches(&Vec::from_iter(shown.lines()), &Vec::from_iter(printed.lines())) {
        return Err(format!("`{command}` prints:\n{real}"));
    }
    if run.code != shown_code {
        return Err(format!("`{command}` exits {}", run.code));
    }
    Ok(())
}

#[test]
fn every_console_example_shows_real_output_and_its_exit_code() {
    let mut examples = 0;
    let mut failures = Vec::new();
    for (name, text) in pages() {
        let sandbox = Sandbox::with_fixtures();
        for rest in text.split("```console").skip(1) {
            let block = rest.split("```").next().unwrap();
            for example in block.split("\n$ ").skip(1) {
                if let Err(failure) = run_example(&sandbox, example) {
                    failures.push(format!("{name}: {failure}"));
                }
                examples += 1;
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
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
