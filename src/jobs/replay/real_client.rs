//! What the game's own client cannot read, of the packets that the decoder here accepts.

use crate::chunk::ChunkPos;
use crate::finding::{Code, Finding};
use crate::jobs::ledger::{ClientOverflow, budget};
use crate::payload::{Payload, Registry};
use crate::protocol::Packet;

/// A finding without its place, and the parts of that place.
pub(super) struct Fault {
    pub finding: Finding,
    pub chunk: ChunkPos,
    pub detail: String,
}

/// At most one fault of each kind, so that the findings count packets.
pub(super) fn faults(registry: &Registry, packet: &Packet) -> Vec<Fault> {
    // The client does not look at the data of an unload.
    if packet.is_unload() {
        return Vec::new();
    }
    let first = |check: &dyn Fn(&Payload) -> Option<(Finding, String)>| {
        packet.payloads().iter().find_map(|payload| {
            let (finding, detail) = check(payload)?;
            Some(Fault { finding, chunk: payload.header().pos, detail })
        })
    };
    let mut faults = Vec::new();
    if let Packet::Chunk(_) = packet {
        faults.extend(first(&|payload| overflow(registry, payload)));
    }
    faults.extend(first(&|payload| missing_sky_light(registry, payload)));
    faults.extend(first(&|payload| mismatch(registry, payload)));
    faults
}

fn overflow(registry: &Registry, payload: &Payload) -> Option<(Finding, String)> {
    let lengths = Vec::from_iter(payload.slices().map(<[u8]>::len));
    let overflow = ClientOverflow::of_packet(registry, payload.header(), &lengths)?;
    let message = ClientOverflow::message(registry, "Packets overrun the receiver's buffer");
    Some((Finding::new(Code::ClientBufferOverflow, message), overflow.to_string()))
}

fn missing_sky_light(registry: &Registry, payload: &Payload) -> Option<(Finding, String)> {
    let sections = payload.header().sections;
    if !budget::has_skylight_asymmetry(registry) || sections.is_empty() {
        return None;
    }
    if !payload.slices().nth(registry.sky_handler()?)?.is_empty() {
        return None;
    }
    let message =
        format!("Packets have sections without sky light. {}", budget::SKYLIGHT_ASYMMETRY);
    Some((Finding::new(Code::SkylightAsymmetry, message), format!("mask {sections}")))
}

fn mismatch(registry: &Registry, payload: &Payload) -> Option<(Finding, String)> {
    // A handler that a packet lacks altogether has no place in the payload, and gets a note.
    let mut sent = registry.handlers().zip(&payload.slices).filter(|(_, range)| range.start > 0);
    let detail = sent.find_map(|(handler, range)| {
        let slice = &payload.bytes()[range.clone()];
        handler.declaration()?.check_slice(slice, payload.header(), payload.has_sky()).err()
    })?;
    let message = "A handler's slice is not as the registry file describes it. A client that reads \
                   it that way would throw, or put the data in the wrong place.";
    Some((Finding::new(Code::HandlerMismatch, message), detail))
}
