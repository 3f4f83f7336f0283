//! `--html`: one page that holds its own data, style and script, and needs no network.

mod chunks;
pub mod machine;
mod steps;
mod template;

use anyhow::Result;
use serde::Serialize;

use super::Console;
use super::output::Output;
use super::render::{findings, units};
use super::shell;
use crate::finding::Finding;
use crate::jobs::Usage;
use crate::jobs::doctor::Whereabouts;
use crate::jobs::ranking::Weight;
use crate::jobs::ranking::teleport::TeleportCheck;
use crate::support::Workers;
use crate::world::Input;
use chunks::Chunks;
use steps::Steps;
use template::Template;

const REPORT: Template = Template {
    markup: include_str!("page.html"),
    style: include_str!("page.css"),
    scripts: SCRIPTS,
};
/// `page.js` starts the page, so it comes last.
const SCRIPTS: &[&str] = &[
    include_str!("map.js"),
    include_str!("pointers.js"),
    include_str!("markers.js"),
    include_str!("dom.js"),
    include_str!("commands.js"),
    include_str!("data.js"),
    include_str!("measures.js"),
    include_str!("address.js"),
    include_str!("findings.js"),
    include_str!("steps.js"),
    include_str!("panel.js"),
    include_str!("ranking.js"),
    include_str!("budget.js"),
    include_str!("page.js"),
];

/// The places that a page holds of one finding, and of all together, unless more are asked for.
const MOST_PLACES: usize = 5_000;
const MOST_PLACES_IN_ALL: usize = 50_000;

/// A page, on its way to a file.
pub struct Html<'a> {
    file: Output,
    input: &'a Input,
    console: &'a Console,
    pub chunks: Chunks,
}

/// What a command puts on its page, besides the chunks.
pub struct PageText<'a> {
    pub subject: Subject<'a>,
    pub verdict: &'a str,
    /// A sentence on what was read.
    pub scope: String,
    /// The job's findings by the user's policy, in the order of the report, with all their places.
    pub unabridged: Vec<Finding>,
}

/// What only one command's page has.
#[derive(Serialize)]
#[serde(tag = "command", rename_all = "lowercase")]
pub enum Subject<'a> {
    Audit { usage: &'a Usage, skies: Vec<&'static str> },
    Doctor { players: &'a [Whereabouts], command_for_all: Option<&'a str> },
}

impl<'a> Subject<'a> {
    pub fn audit(usage: &'a Usage) -> Self {
        let skies = usage.dimensions.iter().map(|dimension| units::sky(dimension.sky)).collect();
        Self::Audit { usage, skies }
    }
}

/// `data.js` has the same fields.
#[derive(Serialize)]
struct Data<'a> {
    title: &'a str,
    verdict: &'a str,
    summary: &'a str,
    #[serde(flatten)]
    subject: Subject<'a>,
    steps: Option<Steps>,
    findings: &'a [Finding],
    /// How many of a finding's places are listed before the reader asks for more.
    listed_places: usize,
    dimensions: Vec<DimensionData<'a>>,
    chunks: &'a Chunks,
}

#[derive(Serialize)]
struct DimensionData<'a> {
    name: &'a str,
    /// The option that selects it, quoted for a shell.
    option: String,
    #[serde(flatten)]
    teleports: &'a TeleportCheck<'a>,
}

impl<'a> Html<'a> {
    /// The map can be coloured by each of `weights`.
    pub fn new(file: Output, input: &'a Input, console: &'a Console, weights: &[Weight]) -> Self {
        Self { file, input, console, chunks: Chunks::new(input.dimensions().len(), weights) }
    }

    /// Workers that keep more places than a terminal lists, so that a chunk can say what is wrong.
    pub fn workers(&self) -> Workers {
        let workers = &self.console.workers;
        workers.clone().with_places(workers.most_places.max(MOST_PLACES))
    }

    /// `listed` are the findings as the terminal shows them. `teleports` has one per dimension.
    pub fn commit(
        self,
        text: PageText,
        listed: &[Finding],
        ignored_note: Option<String>,
        teleports: &[TeleportCheck],
    ) -> Result<()> {
        let PageText { subject, verdict, scope, unabridged } = text;
        let mut findings = listed.to_vec();
        for (finding, whole) in findings.iter_mut().zip(unabridged) {
            finding.places = whole.places;
        }
        let summary = [Some(scope), Some(findings::summary(&findings)), ignored_note];
        let mut findings = findings::join_skylight(&findings);
        let listed_places = self.console.workers.most_places;
        let most = fair_share(&findings).max(listed_places);
        for finding in &mut findings {
            finding.places.truncate(most);
        }
        let name = self.input.worlds().next().and_then(|world| world.level().name.clone());
        let folder = self.input.paths().first().and_then(|path| path.file_name());
        let dimensions = self.input.dimensions().iter().zip(teleports);
        let data = Data {
            title: &name
                .unwrap_or_else(|| folder.unwrap_or("World".as_ref()).display().to_string()),
            verdict,
            summary: &Vec::from_iter(summary.into_iter().flatten()).join(" "),
            subject,
            steps: Steps::new(&findings, self.input),
            findings: &findings,
            listed_places,
            dimensions: dimensions
                .map(|(dimension, teleports)| DimensionData {
                    name: dimension.name(),
                    option: shell::option("--dim", dimension.name()),
                    teleports,
                })
                .collect(),
            chunks: &self.chunks,
        };
        REPORT.write(self.file, &data)
    }
}

/// How many places each finding may keep. The longest lists give way, so that a removed mod's
/// ores, which are in every chunk, do not crowd out the one chunk that crashes.
fn fair_share(findings: &[Finding]) -> usize {
    let kept = |most: usize| findings.iter().map(move |finding| finding.places.len().min(most));
    let mut most = MOST_PLACES;
    while kept(most).sum::<usize>() > MOST_PLACES_IN_ALL {
        most = most * 9 / 10;
    }
    most
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::{Code, Place};

    fn with_places(count: usize) -> Finding {
        let places = vec![Place::default(); count];
        Finding { places, ..Finding::new(Code::BlockUnregistered, "") }
    }

    #[test]
    fn only_the_longest_lists_of_places_give_way() {
        let mut findings = vec![with_places(MOST_PLACES); 10];
        assert_eq!(fair_share(&findings), MOST_PLACES);
        findings.extend(vec![with_places(MOST_PLACES); 10]);
        findings.push(with_places(2_000));
        assert!((2_000..=2_400).contains(&fair_share(&findings)));
    }
}
