//! The eight kinds of chunk packet that a test of a handler covers.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use super::Request;
use crate::chunk::SectionMask;
use crate::support::words::list;

/// One way to send a chunk. Cases sort as [`Case::ALL`] lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Case {
    has_no_sky: bool,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Full,
    EvenSections,
    OddSections,
    Unload,
}

impl Case {
    pub const ALL: [Self; 8] = [
        Self { has_no_sky: false, kind: Kind::Full },
        Self { has_no_sky: false, kind: Kind::EvenSections },
        Self { has_no_sky: false, kind: Kind::OddSections },
        Self { has_no_sky: false, kind: Kind::Unload },
        Self { has_no_sky: true, kind: Kind::Full },
        Self { has_no_sky: true, kind: Kind::EvenSections },
        Self { has_no_sky: true, kind: Kind::OddSections },
        Self { has_no_sky: true, kind: Kind::Unload },
    ];

    /// What is compared of a chunk: every case, or else once the full packet, which has no case.
    pub fn all_or_none(has_cases: bool) -> Vec<Option<Self>> {
        if has_cases { Self::ALL.map(Some).into() } else { vec![None] }
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|case| case.name() == name)
    }

    /// The name of its folder, and its name in golden files and reports.
    pub fn name(self) -> &'static str {
        let (with_sky, without_sky) = match self.kind {
            Kind::Full => ("full", "full-no-sky"),
            Kind::EvenSections => ("update-5555", "update-5555-no-sky"),
            Kind::OddSections => ("update-aaaa", "update-aaaa-no-sky"),
            Kind::Unload => ("unload", "unload-no-sky"),
        };
        if self.has_no_sky { without_sky } else { with_sky }
    }

    pub fn request(self) -> Request {
        let has_sky = !self.has_no_sky;
        match self.kind {
            Kind::Full => Request::full(has_sky),
            Kind::EvenSections => Request::update(SectionMask(0x5555), has_sky),
            Kind::OddSections => Request::update(SectionMask(0xaaaa), has_sky),
            Kind::Unload => Request { has_sky, ..Request::unload() },
        }
    }
}

impl Display for Case {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Case {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The cases in which any chunk fails a check.
#[derive(Debug, Default)]
pub(crate) struct FailingCases(pub BTreeSet<Case>);

impl FailingCases {
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What sets them apart from the other cases, such as "only without a sky".
    fn in_common(&self) -> Option<String> {
        let first = self.0.first()?;
        let only = |kinds: &[Kind]| self.0.iter().all(|case| kinds.contains(&case.kind));
        let mut shared = Vec::new();
        if only(&[Kind::Full]) {
            shared.push("only in full packets");
        } else if only(&[Kind::Unload]) {
            shared.push("only in unloads");
        } else if only(&[Kind::EvenSections, Kind::OddSections]) {
            shared.push("only in updates");
        } else if only(&[Kind::EvenSections, Kind::OddSections, Kind::Unload]) {
            shared.push("only where the mask leaves sections out");
        } else if only(&[Kind::Full, Kind::Unload]) {
            shared.push("only where sendUpdates is true");
        }
        if self.0.iter().all(|case| case.has_no_sky == first.has_no_sky) {
            shared.push(if first.has_no_sky { "only without a sky" } else { "only with a sky" });
        }
        if shared.is_empty() { None } else { Some(shared.join(", and ")) }
    }
}

/// A sentence, for when any case fails.
impl Display for FailingCases {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.in_common() {
            Some(shared) => write!(f, "It fails {shared}: {}.", list(&self.0)),
            None if self.0.len() == Case::ALL.len() => f.write_str("It fails in every case."),
            None => write!(f, "It fails in these cases: {}.", list(&self.0)),
        }
    }
}

impl Serialize for FailingCases {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("FailingCases", 2)?;
        fields.serialize_field("failing_cases", &self.0)?;
        fields.serialize_field("in_common", &self.in_common())?;
        fields.end()
    }
}
