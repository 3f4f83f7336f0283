//! Comparing a chunk where a side is a slice folder, which has bytes and no blocks.

use std::borrow::Cow;

use super::comparer::{Outcome, SlicePair};
use super::sources::ChunkOfSide;
use super::{ChunkDiff, HandlerChange, Operand, Status};
use crate::capture::{ChunkFiles, WHOLE_PAYLOAD};
use crate::chunk::ChunkPos;
use crate::payload::{
    Case, ChunkHandler, EncodeError, MAX_PAYLOAD_BYTES, Payload, Registry, Request, SliceCheck,
};
use crate::support::FileError;
use crate::support::words::list;

/// The handlers that are compared when one side or both are slice folders.
#[derive(Clone, Debug)]
pub(super) struct SliceComparer<'a> {
    registry: &'a Registry,
    /// Those that every folder has: first the registry's, in its order.
    pub names: Vec<&'a str>,
    /// Those that only one of two folders has.
    pub left_out: Vec<&'a str>,
    pub has_cases: bool,
}

impl<'a> SliceComparer<'a> {
    /// `None` if there is no folder.
    pub fn new(
        registry: &'a Registry,
        operands: [Operand<'a>; 2],
    ) -> Result<Option<Self>, FileError> {
        let (mut folders, mut has_only_full_packets) = (Vec::new(), false);
        for operand in operands {
            match operand {
                Operand::Slices(folder) => {
                    folders.push(folder);
                    has_only_full_packets |= !folder.has_cases;
                }
                Operand::Stream(_) => has_only_full_packets = true,
                Operand::World(_) => {}
            }
        }
        let Some(last) = folders.last() else { return Ok(None) };
        let with_cases = folders.iter().find(|folder| folder.has_cases);
        if has_only_full_packets && let Some(folder) = with_cases {
            let cause = "it has a folder for each case, and the other side has only full packets; \
                         give its folder `full` or `full-no-sky`";
            return Err(FileError::new(folder.path(), None, cause));
        }
        let [first_names, last_names] = [folders[0], last].map(|folder| folder.handlers(registry));
        let mut names = Vec::from_iter(first_names.intersection(&last_names).copied());
        names.sort_by_key(|name| registry.index_of(name).unwrap_or(usize::MAX));
        let failed = |cause: String| Err(FileError::new(last.path(), None, cause));
        let mut unknown = names.clone();
        unknown.retain(|&name| name != WHOLE_PAYLOAD && registry.index_of(name).is_none());
        if folders.len() == 1 && !unknown.is_empty() {
            return failed(format!(
                "it has slices of {}, but the registry has only {}; give the registry file or the \
                 profile that has them",
                list(unknown),
                list(registry.handlers().map(ChunkHandler::name))
            ));
        }
        if names.is_empty() {
            return failed(format!(
                "the two folders have no handler in common: the first has {}, and this one {}",
                list(first_names),
                list(last_names)
            ));
        }
        let left_out = first_names.symmetric_difference(&last_names).copied().collect();
        Ok(Some(Self { registry, names, left_out, has_cases: with_cases.is_some() }))
    }

    /// What is compared of `name`, for a report.
    pub fn describe(&self, name: &str) -> String {
        match name {
            WHOLE_PAYLOAD => "whole payloads".into(),
            _ => self.check(name).describe(name),
        }
    }

    fn check(&self, name: &str) -> SliceCheck {
        self.registry.handler(name).map_or(SliceCheck::Content, SliceCheck::of)
    }

    /// `None` where neither side has the chunk.
    pub fn compare(
        &self,
        pos: ChunkPos,
        sides: [ChunkOfSide; 2],
    ) -> Result<Option<Outcome>, EncodeError> {
        let mut all: Option<Outcome> = None;
        for case in Case::all_or_none(self.has_cases) {
            let Some(outcome) = self.compare_case(pos, sides, case)? else { continue };
            // The first case is the full packet, which has every value that can be narrowed.
            let Some(all) = &mut all else {
                all = Some(outcome);
                continue;
            };
            for (sum, SlicePair { bytes: [a, b], differs }) in
                all.slices.iter_mut().zip(outcome.slices)
            {
                sum.bytes = [sum.bytes[0] + a, sum.bytes[1] + b];
                sum.differs |= differs;
            }
            all.differences.extend(outcome.differences);
        }
        Ok(all)
    }

    fn compare_case(
        &self,
        pos: ChunkPos,
        sides: [ChunkOfSide; 2],
        case: Option<Case>,
    ) -> Result<Option<Outcome>, EncodeError> {
        // At most one side is a world or a stream.
        let version = sides.iter().find_map(|side| side.version()).filter(|it| it.is_loaded);
        let mut payload = Payload::default();
        let mut sent = None;
        if let Some(version) = version {
            let request =
                case.map_or(Request::full(version.has_sky.unwrap_or(true)), Case::request);
            let outgoing = sent.insert(self.registry.prepare(version.chunk, request));
            self.registry.encode_into(outgoing, &mut payload, MAX_PAYLOAD_BYTES)?;
        }
        let files = sides.map(|side| match side {
            ChunkOfSide::Files(files) => files.iter().find(|it| it.case == case).map(Cow::Borrowed),
            ChunkOfSide::Saved(_) | ChunkOfSide::Received(_) if sent.is_some() => {
                Some(Cow::Owned(ChunkFiles::of_payload(&payload)))
            }
            _ => None,
        });
        let Some(status) = Status::of(&files) else { return Ok(None) };
        let files = files.map(Option::unwrap_or_default);
        let lengths = Vec::from_iter(payload.slices().map(<[u8]>::len));
        let slices = files.each_ref().map(|files| files.slices(self.registry, &lengths));
        let is_unsplit = slices.iter().flatten().any(|&(name, _)| name == WHOLE_PAYLOAD);

        let (mut diff, mut pairs) = (ChunkDiff { case, ..ChunkDiff::new(pos, status) }, Vec::new());
        for &name in &self.names {
            // A handler's bytes may be in its own file, and in the whole payload too.
            let versions = [0, 1].map(|side| -> Vec<&[u8]> {
                if name == WHOLE_PAYLOAD && is_unsplit {
                    return Vec::from_iter(files[side].payload());
                }
                slices[side].iter().filter(|slice| slice.0 == name).map(|slice| slice.1).collect()
            });
            let bytes = versions.each_ref().map(|all| all.first().map_or(0, |bytes| bytes.len()));
            let section_at = |offset| {
                let (handler, sent, version) =
                    (self.registry.handler(name)?, sent.as_ref()?, version?);
                version.section_at(sent, handler, offset, lengths[self.registry.index_of(name)?])
            };
            let has_no_file = files.iter().any(|files| files.lacking.iter().any(|it| it == name));
            let change = if has_no_file || status != Status::Changed {
                Some(HandlerChange { has_no_file, ..HandlerChange::of_lengths(name, bytes) })
            } else {
                let [old, new] = &versions;
                let mut both = old.iter().flat_map(|&a| new.iter().map(move |&b| [a, b]));
                both.find_map(|pair| {
                    HandlerChange::between(name, pair, self.check(name), section_at)
                })
            };
            pairs.push(SlicePair { bytes, differs: change.is_some() });
            diff.handlers.extend(change);
        }
        let differences = if diff.handlers.is_empty() { Vec::new() } else { vec![diff] };
        Ok(Some(Outcome { slices: pairs, narrowed_values: payload.losses().total(), differences }))
    }
}
