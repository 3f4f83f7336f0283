//! Workflow commands, which GitHub Actions shows as annotations.

use std::fmt::{self, Display, Formatter};

use super::visible;
use crate::finding::{Finding, Level, Place};
use crate::jobs::JobError;
use crate::support::words::list;
use crate::support::{FileError, commonest};

pub struct Annotation {
    pub level: Level,
    pub title: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub message: String,
}

impl Annotation {
    /// One for each place that has a line to point at; otherwise one that lists the places.
    pub fn of_finding(finding: &Finding) -> Vec<Self> {
        let new = |places: &[Place], more: u64| {
            let mut lines = vec![finding.message.clone()];
            lines.extend(places.iter().map(|place| visible(&format!("at {place}")).into_owned()));
            if more > 0 {
                lines.push(format!("and {more} more"));
            }
            let first = places.first().cloned().unwrap_or_default();
            Self {
                level: finding.level,
                title: finding.code.to_string(),
                file: first.file,
                line: first.line,
                message: lines.join("\n"),
            }
        };
        match &finding.places[..] {
            [] => vec![new(&[], 0)],
            places if places.iter().all(|place| place.line.is_some()) => {
                places.chunks(1).map(|place| new(place, 0)).collect()
            }
            places => vec![new(places, finding.count - places.len() as u64)],
        }
    }

    pub fn of_error(error: &anyhow::Error, message: String) -> Self {
        let in_file: Option<&FileError> = match error.downcast_ref() {
            Some(JobError::File(error)) => Some(error),
            _ => error.downcast_ref(),
        };
        let file = in_file.map(|error| error.path.display().to_string());
        let line = in_file.and_then(|error| error.line);
        Self { level: Level::Error, title: "chunkpkt".into(), file, line, message }
    }
}

/// GitHub keeps ten annotations for a step, so the last of those stands for all the rest.
pub fn fold(mut annotations: Vec<Annotation>) -> Vec<Annotation> {
    const KEPT: usize = 10;
    if annotations.len() > KEPT {
        let rest = annotations.split_off(KEPT - 1);
        let titles = commonest(rest.iter().map(|annotation| &annotation.title));
        let kinds = list(titles.map(|(title, count)| format!("{count} {title}")));
        annotations.push(Annotation {
            level: rest.iter().map(|annotation| annotation.level).max().unwrap_or(Level::Note),
            title: "chunkpkt".into(),
            file: None,
            line: None,
            message: format!("And more, which the log has: {kinds}."),
        });
    }
    annotations
}

impl Display for Annotation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let command =
            if self.level == Level::Note { "notice".into() } else { self.level.to_string() };
        write!(f, "::{command} ")?;
        if let Some(file) = &self.file {
            write!(f, "file={},", property(file.strip_prefix("./").unwrap_or(file)))?;
        }
        if let Some(line) = self.line {
            write!(f, "line={line},")?;
        }
        write!(f, "title={}::{}", property(&self.title), data(&self.message))
    }
}

fn data(text: &str) -> String {
    visible(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
