//! The rules that budgets and buffers must keep, and Foundation's two asymmetries.
//!
//! All of it is derived from the registry and the chunks at hand, so it holds with users' handlers.

use super::measure::Measure;
use super::usage::Usage;
use crate::finding::{Code, CodeSet, Finding, Findings, Level, Place, Places};
use crate::payload::Registry;
use crate::support::words::{Grouped, count};

/// Forge's S21 reader inflates at most this much for each masked section.
const CLIENT_SECTION_BYTES: usize = 14_336;
/// And this much more for a full packet.
const CLIENT_BIOME_BYTES: usize = 256;

/// The chunks at hand that broke a rule.
pub(crate) struct Overruns {
    over_budget: Vec<Places>,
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
    Some((end.saturating_sub(registry.budget_bytes()), name)).filter(|&(excess, _)| excess > 0)
}

/// Packets without sections are exempt: the client does not look at their payload.
fn client_excess(total_bytes: usize, sections: usize, full: bool) -> Option<usize> {
    let room = CLIENT_SECTION_BYTES * sections + if full { CLIENT_BIOME_BYTES } else { 0 };
    (sections > 0 && total_bytes > room).then(|| total_bytes - room)
}

fn sender_message(subject: &str, excess: usize) -> String {
    format!(
        "{subject} the sender's buffer by up to {}, and the server throws. The buffer is the sum of the budgets, \
         with nothing for the count and the lengths, and each handler claims its whole budget before it writes. \
         Raising the last handler's budget does not help: raise an earlier one's by that much.",
        count(excess, "byte")
    )
}

fn client_message(subject: &str, excess: usize) -> String {
    format!(
        "{subject} the receiver's buffer by up to {}. Forge's S21 reader inflates at most {} bytes a section, plus \
         {CLIENT_BIOME_BYTES} when full, and silently drops the rest. Send less, or patch that reader.",
        count(excess, "byte"),
        Grouped(CLIENT_SECTION_BYTES)
    )
}

impl Overruns {
    pub fn new(registry: &Registry, findings: &Findings) -> Self {
        let excess = || Excess { places: findings.places(), most_bytes: 0 };
        let over_budget = vec![findings.places(); registry.handlers().len()];
        Self { over_budget, sender: excess(), client: excess() }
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
        if !registry.profile().tight_buffers {
            return;
        }
        if let Some((excess, name)) = sender_excess(registry, &measure.lengths) {
            flags.insert(Code::BufferOverflow);
            self.sender.add(excess, || {
                place().with_detail(format_args!("{} over, at {name}", count(excess, "byte")))
            });
        }
        if let Some(excess) =
            client_excess(measure.total_bytes, measure.header.sections.len(), measure.header.full)
        {
            flags.insert(Code::ClientBufferOverflow);
            self.client.add(excess, || {
                place().with_detail(format_args!("{} dropped", count(excess, "byte")))
            });
        }
    }

    pub fn report(self, usage: &Usage, findings: &mut Findings) {
        for (handler, places) in
            usage.handlers.iter().zip(self.over_budget).filter(|(_, places)| !places.is_empty())
        {
            let message = format!(
                "The handler {} declares {} and wrote up to {}{}; the game would throw. The smallest safe budget is {}.",
                handler.name,
                count(handler.budget_bytes, "byte"),
                Grouped(handler.peak_bytes),
                handler.peak_chunk.as_ref().map_or(String::new(), |chunk| format!(" (at {chunk})")),
                Grouped(handler.safe_budget_bytes),
            );
            findings.push(Finding::new(Code::HandlerOverBudget, message).at_all(places));
        }
        if !self.sender.places.is_empty() {
            let message = sender_message("Chunks overrun", self.sender.most_bytes);
            findings.push(Finding::new(Code::BufferOverflow, message).at_all(self.sender.places));
        }
        if !self.client.places.is_empty() {
            let message = client_message("Chunks overrun", self.client.most_bytes);
            findings
                .push(Finding::new(Code::ClientBufferOverflow, message).at_all(self.client.places));
        }
    }

    /// Warns of the buffers that the worst case would overrun, though no chunk at hand did.
    pub fn report_worst_case(&self, registry: &Registry, findings: &mut Findings) {
        if !registry.profile().tight_buffers {
            return;
        }
        let lengths = |sections| {
            registry
                .handlers()
                .map(|handler| handler.worst_case_bytes(sections))
                .collect::<Vec<_>>()
        };
        let mut warn =
            |code, message| findings.push(Finding::new(code, message).with_level(Level::Warning));
        if self.sender.places.is_empty()
            && let Some((excess, _)) = sender_excess(registry, &lengths(16))
        {
            warn(Code::BufferOverflow, sender_message("The worst case would overrun", excess));
        }
        let total = |sections| {
            lengths(sections).into_iter().fold(registry.framing_bytes(), usize::saturating_add)
        };
        let worst =
            (1..=16).filter_map(|sections| client_excess(total(sections), sections, true)).max();
        if self.client.places.is_empty()
            && let Some(excess) = worst
        {
            warn(
                Code::ClientBufferOverflow,
                client_message("The worst case would overrun", excess),
            );
        }
    }
}

/// One warning for each dimension that sent sections without sky light.
pub(crate) fn report_skylight(registry: &Registry, usage: &Usage, findings: &mut Findings) {
    if !registry.profile().tight_buffers {
        return;
    }
    let skylight = usage.handlers.iter().find(|handler| handler.name == "skylight");
    let Some(skylight) = skylight else { return };
    for dimension in
        usage.dimensions.iter().filter(|dimension| !dimension.sky.has_sky && dimension.sections > 0)
    {
        let message = format!(
            "{} has no sky, so the skylight handler writes nothing for its {} in {}, and its {} bytes stay reserved. \
             Foundation's reader has no such check, and throws a NullPointerException on any of those sections: it \
             needs the same test as the writer.",
            dimension.name,
            count(dimension.sections, "section"),
            count(dimension.chunks, "chunk"),
            Grouped(skylight.budget_bytes),
        );
        let place = Place { dimension: Some(dimension.name.clone()), ..Place::default() };
        findings.push(Finding::new(Code::SkylightAsymmetry, message).at(place));
    }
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
        "block-msb reserves {} bytes for its mask and writes {mask_bytes}, so {unusable} can never be used; the {} \
         bytes of framing have no budget of their own, and live off those.",
        unusable + mask_bytes,
        registry.framing_bytes(),
    );
    if usage.chunks > 0 {
        let arrays = (used.bytes - mask_bytes as u64 * usage.chunks) / array_bytes;
        message += &format!(
            " Every chunk pays the {mask_bytes}; {} of {} also send an Add array.",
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
