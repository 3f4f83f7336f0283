//! Workflow commands, which GitHub Actions shows as annotations.

use std::fmt::{self, Display, Formatter};

use super::visible;
use crate::finding::{Finding, Level, Place};
use crate::jobs::JobError;
use crate::support::FileError;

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
            lines.extend((more > 0).then(|| format!("and {more} more")));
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
        let (file, line) = (
            in_file.map(|error| error.path.display().to_string()),
            in_file.and_then(|error| error.line),
        );
        Self { level: Level::Error, title: "chunkpkt".into(), file, line, message }
    }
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
