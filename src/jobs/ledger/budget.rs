//! The rules that budgets and buffers must keep, and Foundation's two asymmetries.
//!
//! All of it is derived from the registry and the scanned chunks, so it holds for users' handlers.

use super::client::ClientOverflow;
use super::measure::Measure;
use super::usage::Usage;
use crate::chunk::SectionMask;
use crate::finding::{Code, CodeSet, Finding, Findings, Level, Place, Places};
use crate::payload::{Header, Registry, WrongLength};
use crate::support::words::{Grouped, count};

/// Foundation puts an i32 length before each slice.
const LENGTH_BYTES: usize = 4;

/// The scanned chunks that broke a rule.
pub(crate) struct Overruns {
    /// For each handler.
    over_budget: Vec<Places>,
    wrong_length: Vec<Places>,
    sender: Excess,
    client: Excess,
}

struct Excess {
    places: Places,
    most_bytes: usize,
}

impl Excess {
    fn add(&mut self, bytes: usize, place: impl FnOnce() -> Place) {
        self.most_bytes = self.most_bytes.max(bytes);
        self.places.add(place);
    }
}

/// The sender throws when a slice's start plus its *declared* size passes the end of the buffer.
/// Returns by how much, and at which handler.
fn sender_excess<'r>(registry: &'r Registry, lengths: &[usize]) -> Option<(usize, &'r str)> {
    let ends = registry.slice_starts(lengths).zip(registry.handlers());
    let (end, name) = ends
        .map(|(start, handler)| (start.saturating_add(handler.max_bytes()), handler.name()))
        .max()?;
    let buffer_bytes = registry.budget_bytes();
    if end > buffer_bytes { Some((end - buffer_bytes, name)) } else { None }
}

/// Each handler's largest slice for a chunk with this many sections.
fn worst_case_lengths(registry: &Registry, sections: usize) -> Vec<usize> {
    registry.handlers().map(|handler| handler.worst_case_bytes(sections)).collect()
}

fn sender_message(registry: &Registry, subject: &str, excess: usize) -> String {
    format!(
        "{subject} the sender's buffer by up to {}, so the server would throw. That buffer is the \
         sum of the budgets, with no room for the count and the lengths, and each handler claims \
         its whole budget before it writes. A larger budget for the last handler therefore does \
         not help. {}",
        count(excess, "byte"),
        spare_handler_advice(registry, excess)
    )
}

/// A mod cannot change Foundation's budgets. It can add a budget that nothing uses.
fn spare_handler_advice(registry: &Registry, excess: usize) -> String {
    // Unless the advice covers the worst case too, following it only leaves a warning instead.
    let lengths = worst_case_lengths(registry, 16);
    let worst_excess = sender_excess(registry, &lengths).map_or(0, |(bytes, _)| bytes);
    let spare_bytes = excess.max(worst_excess).saturating_add(LENGTH_BYTES);

    // The spare handler claims its budget too, so it must start within the others' budgets.
    let mut starts = registry.handlers().zip(registry.slice_starts(&lengths));
    let (place, order) = match starts.find(|&(handler, _)| registry.is_added(handler)) {
        Some((first, start)) if start <= registry.budget_bytes() => (first.name(), first.order()),
        _ => ("Foundation's own", -1),
    };
    let order = if order == 0 { String::new() } else { format!("`order = {order}`, ") };
    let mut name = String::from("spare");
    while registry.has_handler(&name) {
        name.insert_str(0, "more-");
    }
    format!(
        "In the mod, register a handler before {place} that writes nothing and declares {}. In the \
         registry file, that is a first `[[handler]]` with `name = \"{name}\"`, {order}`bytes = 0`, \
         `per = \"chunk\"` and `max_bytes = {spare_bytes}`.",
        count(spare_bytes, "byte")
    )
}

fn client_message(registry: &Registry, subject: &str, excess: usize) -> String {
    let lead = format!("{subject} the receiver's buffer by up to {}", count(excess, "byte"));
    ClientOverflow::message(registry, lead)
}

impl Overruns {
    pub fn new(registry: &Registry, findings: &Findings) -> Self {
        let excess = || Excess { places: findings.places(), most_bytes: 0 };
        let per_handler = || vec![findings.places(); registry.handlers().len()];
        Self {
            over_budget: per_handler(),
            wrong_length: per_handler(),
            sender: excess(),
            client: excess(),
        }
    }

    pub fn record(
        &mut self,
        registry: &Registry,
        measure: &Measure,
        flags: &mut CodeSet,
        place: impl Fn() -> Place,
    ) {
        for ((handler, &len), places) in
            registry.handlers().zip(&measure.lengths).zip(&mut self.over_budget)
        {
            if len > handler.max_bytes() {
                flags.insert(Code::HandlerOverBudget);
                places.add(|| place().with_detail(count(len, "byte")));
            }
        }
        for &(index, WrongLength { section, bytes }) in &measure.wrong_lengths {
            flags.insert(Code::HandlerMismatch);
            self.wrong_length[index].add(|| {
                let section = section.map_or(String::new(), |y| format!(" in section {y}"));
                place().with_detail(format_args!("{}{section}", count(bytes, "byte")))
            });
        }
        if !registry.profile().tight_buffers {
            return;
        }
        if let Some((excess, name)) = sender_excess(registry, &measure.lengths) {
            flags.insert(Code::BufferOverflow);
            self.sender.add(excess, || {
                place().with_detail(format_args!("{} over, at {name}", count(excess, "byte")))
            });
        }
        if let Some(overflow) = &measure.client_overflow {
            flags.insert(Code::ClientBufferOverflow);
            self.client.add(overflow.dropped_bytes, || place().with_detail(overflow));
        }
    }

    pub fn report(self, registry: &Registry, usage: &Usage, findings: &mut Findings) {
        for (handler, places) in
            usage.handlers.iter().zip(self.over_budget).filter(|(_, places)| !places.is_empty())
        {
            let mut message = format!(
                "The handler {} declares {} and wrote up to {}{}; the game would throw.",
                handler.name,
                count(handler.budget_bytes, "byte"),
                Grouped(handler.peak_bytes),
                handler.peak_chunk.as_ref().map_or(String::new(), |chunk| format!(" (at {chunk})")),
            );
            // The lengths in a golden file do not tell the safe budget.
            if handler.safe_budget_bytes >= handler.peak_bytes {
                let safe = Grouped(handler.safe_budget_bytes);
                message += &format!(" The smallest safe budget is {safe}.");
            }
            findings.push(Finding::new(Code::HandlerOverBudget, message).at_all(places));
        }
        for (handler, places) in registry.handlers().zip(self.wrong_length) {
            if let Some(length) = handler.declaration().and_then(|declared| declared.length)
                && !places.is_empty()
            {
                let message = format!(
                    "The handler {} declares arrays of {}, and stored ones have another length. \
                     A reader that expects that length would lose its place in the slice.",
                    handler.name(),
                    count(length, "byte")
                );
                findings.push(Finding::new(Code::HandlerMismatch, message).at_all(places));
            }
        }
        if !self.sender.places.is_empty() {
            let message = sender_message(registry, "Chunks overrun", self.sender.most_bytes);
            findings.push(Finding::new(Code::BufferOverflow, message).at_all(self.sender.places));
        }
        if !self.client.places.is_empty() {
            let message = client_message(registry, "Packets overrun", self.client.most_bytes);
            findings
                .push(Finding::new(Code::ClientBufferOverflow, message).at_all(self.client.places));
        }
    }

    /// Warns of the buffers that the worst case would overrun, though no scanned chunk did.
    pub fn report_worst_case(&self, registry: &Registry, findings: &mut Findings) {
        if !registry.profile().tight_buffers {
            return;
        }
        let subject = "The worst case would overrun";
        let lengths = |sections| worst_case_lengths(registry, sections);
        let mut warn =
            |code, message| findings.push(Finding::new(code, message).with_level(Level::Warning));
        if self.sender.places.is_empty()
            && let Some((excess, _)) = sender_excess(registry, &lengths(16))
        {
            warn(Code::BufferOverflow, sender_message(registry, subject, excess));
        }
        let overflow = |sections: usize| {
            let sections_sent = SectionMask(u16::MAX >> (16 - sections));
            let header = Header { sections: sections_sent, ..Header::default() };
            ClientOverflow::of_update(registry, &header, &lengths(sections))
        };
        let worst = (1..=16).filter_map(overflow).map(|it| it.dropped_bytes).max();
        if self.client.places.is_empty()
            && let Some(excess) = worst
        {
            warn(Code::ClientBufferOverflow, client_message(registry, subject, excess));
        }
    }
}

/// What is wrong in every dimension without a sky.
pub(crate) const SKYLIGHT_ASYMMETRY: &str = "Without a sky, Foundation's skylight handler writes \
    nothing, though its budget stays reserved. Its reader still expects sky light, and throws a \
    NullPointerException on the first section. Give the reader the same test as the writer.";

pub(crate) fn has_skylight_asymmetry(registry: &Registry) -> bool {
    registry.profile().tight_buffers
        && registry.handlers().any(|handler| handler.name() == "skylight")
}

/// One warning for each dimension that sent sections without sky light.
pub(crate) fn report_skylight(registry: &Registry, usage: &Usage, findings: &mut Findings) {
    if !has_skylight_asymmetry(registry) {
        return;
    }
    for dimension in &usage.dimensions {
        if dimension.sky.has_sky || dimension.sections == 0 {
            continue;
        }
        let (sections, chunks) =
            (count(dimension.sections, "section"), count(dimension.chunks, "chunk"));
        let message = format!(
            "{} has no sky for its {sections} in {chunks}. {SKYLIGHT_ASYMMETRY}",
            dimension.name
        );
        let place = Place { dimension: Some(dimension.name.clone()), ..Place::default() };
        let place = place.with_detail(format_args!("{sections} in {chunks}"));
        findings.push(Finding::new(Code::SkylightAsymmetry, message).at(place));
    }
}

/// Only a note, since no dimension is known to be affected.
pub(crate) fn skylight_without_world(registry: &Registry) -> Option<Finding> {
    if !has_skylight_asymmetry(registry) {
        return None;
    }
    let message = format!("The Nether and the End have no sky. {SKYLIGHT_ASYMMETRY}");
    Some(Finding::new(Code::SkylightAsymmetry, message).with_level(Level::Note))
}

/// `zero_arrays` is how many of the `Add` arrays that were sent hold only zeros.
pub(crate) fn report_msb(
    registry: &Registry,
    usage: &Usage,
    zero_arrays: u64,
    findings: &mut Findings,
) {
    let Some((handler, used)) =
        registry.handlers().zip(&usage.handlers).find(|(handler, _)| handler.name() == "block-msb")
    else {
        return;
    };
    let unusable = used.budget_bytes - used.worst_case_bytes.min(used.budget_bytes);
    if unusable == 0 || !registry.profile().tight_buffers {
        return;
    }
    let mask_bytes = handler.worst_case_bytes(0);
    let array_bytes = (handler.worst_case_bytes(1) - mask_bytes).max(1) as u64;
    let mut message = format!(
        "block-msb reserves {} bytes for its mask and writes {mask_bytes}, so {unusable} can never \
         be used. The {} bytes of framing have no budget, and must fit in that unused room.",
        unusable + mask_bytes,
        registry.framing_bytes(),
    );
    if usage.chunks > 0 {
        let arrays = (used.bytes - mask_bytes as u64 * usage.chunks) / array_bytes;
        message += &format!(
            " Every chunk sends the mask; {} of {} also send an Add array.",
            Grouped(arrays),
            count(usage.sections, "section")
        );
    }
    if zero_arrays > 0 {
        message += &format!(
            " {} of those are all zeros, and waste {}.",
            Grouped(zero_arrays),
            count(zero_arrays * array_bytes, "byte")
        );
    }
    findings.push(Finding::new(Code::MsbAsymmetry, message));
}
