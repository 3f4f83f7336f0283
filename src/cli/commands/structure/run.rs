//! A machine's run, in words.

use super::answer::{Resolved, StructureReport};
use super::words::{by_inference, evidence_note, extent, is_inferred, short_list};
use crate::cli::render::Page;
use crate::frame::{Member, MotorRun, Part, Run, RunEvent, Verdict};
use crate::support::commonest;
use crate::support::words::{Grouped, count};

const TICKS_PER_SECOND: u64 = 20;

impl StructureReport<'_> {
    pub fn run_sentence(&self, run: &Run) -> String {
        let has_guessed = run.crushed.iter().any(|event| event.evidence.is_some());
        let inference = by_inference(has_guessed || is_inferred(&run.last));
        let next = Grouped(run.steps + 1);
        match run.end {
            Verdict::Moves => {
                let damage = match (run.crushed.len(), run.broken.len()) {
                    (0, 0) => "and destroys nothing".into(),
                    (crushed, 0) => format!("and destroys {}", count(crushed, "block")),
                    (0, broken) => format!("and breaks {}", count(broken, "block")),
                    (crushed, broken) => {
                        format!(
                            "breaks {}, and runs over {}",
                            count(broken, "block"),
                            Grouped(crushed)
                        )
                    }
                };
                format!("moves{inference}: it makes {}, {damage}", count(run.steps, "step"))
            }
            Verdict::Destroyed if run.last.verdict == Verdict::Destroyed => {
                format!("destroyed at step {next}{inference}: a block breaker breaks the motor")
            }
            Verdict::Destroyed => format!(
                "destroyed at step {next}{inference}: the motor whose turn it is was run over"
            ),
            end => format!("{end} at step {next}{inference}: {}", self.reason(&run.last)),
        }
    }

    /// What happened on the way, and what stopped it.
    pub fn run_lines(&self, page: &mut Page, run: &Run) {
        let line = |&RunEvent { step, pos, block, evidence }: &RunEvent| {
            let (step, name) = (Grouped(step), self.names.label(block.id));
            format!("step {step}: {name} at {pos}{}", evidence_note(evidence))
        };
        short_list(page, "Picked up", &run.picked_up, line);
        short_list(page, "Left behind", &run.left, line);
        short_list(page, "Destroyed", &run.crushed, line);
        let kinds = Vec::from_iter(commonest(run.broken.iter().map(|event| event.block.id)));
        short_list(page, "Broken", &kinds, |&(id, number)| {
            format!("{} {}", Grouped(number), self.names.label(id))
        });
        if let Some(note) = self.breaker_note() {
            page.item("  ", note);
        }
        if run.last.verdict != Verdict::Moves {
            self.refusal_lines(page, &run.last);
            self.front_lines(page, "That step would destroy", &run.last, &run.last.crushed);
        }
    }

    /// What the answer assumes about the machine's block breakers, if they matter to it.
    pub fn breaker_note(&self) -> Option<String> {
        match &self.found {
            Resolved::Move(attempt) if attempt.verdict != Verdict::Idle => {
                let is_breaker = |member: &Member| {
                    let part = self.rules.part(self.blocks, member.pos, member.block);
                    matches!(part, Some(Part::Breaker(_)))
                };
                let note =
                    "Its block breakers have not fired. They do in a run, such as `--steps 1`.";
                attempt.structure.members().iter().any(is_breaker).then(|| note.into())
            }
            Resolved::Run { run, .. } if !run.broken.is_empty() => {
                let mut note = "The breakers are assumed to fire before every step.".to_owned();
                let modded =
                    run.broken.iter().filter(|event| self.has_unknown_hardness(event.block));
                if let modded @ 1.. = modded.count() {
                    note += &format!(
                        " A save does not say how hard a modded block is, so they are also assumed \
                         to break the {} in front of them.",
                        count(modded, "modded block")
                    );
                }
                Some(note)
            }
            _ => None,
        }
    }
}

pub fn fields(run: &Run, dimension: &str) -> Vec<(&'static str, String)> {
    let (steps, time, ticks) =
        (count(run.steps, "move"), duration(run.ticks()), Grouped(run.ticks()));
    let made = match run.steps {
        0 => format!("no move in {dimension}"),
        _ => format!("{steps} in {dimension}, taking at least {time} ({ticks} ticks)"),
    };
    let mut fields = vec![("run", made)];
    fields.extend(run.motors.iter().map(motor_field));
    if run.last_step() > 1 {
        let last = extent(&run.last.structure, Some(run.last.rows));
        fields.extend(last.map(|text| ("last step", text)));
    }
    fields
}

fn motor_field(motor: &MotorRun) -> (&'static str, String) {
    let &MotorRun { start, end, direction, distance, is_push } = motor;
    let fate = match end {
        Some(end) if end == start => String::new(),
        Some(end) => format!(", and is carried to {end}"),
        None => ", and is destroyed".into(),
    };
    let distance = count(distance, "block");
    if is_push {
        ("push", format!("{start} is pushed {distance} {direction}{fate}"))
    } else {
        ("motor", format!("{start} moves its load {distance} {direction}{fate}"))
    }
}

fn duration(ticks: u64) -> String {
    match ticks / TICKS_PER_SECOND {
        ..60 => format!("{:.1} s", ticks as f64 / TICKS_PER_SECOND as f64),
        seconds => format!("{} min {} s", Grouped(seconds / 60), seconds % 60),
    }
}
