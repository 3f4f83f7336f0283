//! What only the command line can add to the library's messages: its own commands and flags.

use crate::finding::{Code, Finding};
use crate::payload::Profile;

pub fn add(finding: &mut Finding) {
    finding.message = with_flags(&finding.message);
    let hint = match finding.code {
        Code::ChunkUnsupported => "`inspect --nbt` shows what any region file holds.",
        Code::HandlerUnused => "`inspect --chunk X,Z --nbt` shows what is stored.",
        Code::HandlerUnknown => "`--registry` adds handlers, and takes them away.",
        Code::PacketDamaged => {
            "`--explain` labels its bytes as far as they make sense, and `--registry` names a \
             sender's own handlers."
        }
        Code::RoundTripMismatch => "For a stream, `diff WORLD STREAM` shows the blocks.",
        _ => return,
    };
    finding.message = format!("{} {hint}", finding.message);
}

/// The library says `use the neid profile`; here that is a flag.
pub fn with_flags(message: &str) -> String {
    Profile::all().iter().map(|profile| profile.name()).fold(message.into(), |message, name| {
        message.replace(&format!("use the {name} profile"), &format!("use `--profile {name}`"))
    })
}
