//! What only the command line can add to the library's messages: its own commands and flags.

use crate::finding::{Code, Finding};

pub fn add(finding: &mut Finding) {
    if let Some(profile) = finding.fitting_profile {
        finding.message = format!("Use `--profile {profile}`. {}", finding.message);
    }
    let hint = match finding.code {
        Code::ChunkUnsupported => "`inspect --nbt` shows what any region file holds.",
        Code::HandlerUnused => "`inspect --chunk X,Z --nbt` shows what is stored.",
        Code::HandlerUnknown => "A `--registry` file can add or disable handlers.",
        Code::PacketDamaged => {
            "`--explain` labels the bytes that could be read. If the sender has handlers of its \
             own, describe them in a `--registry` file."
        }
        _ => return,
    };
    finding.message = format!("{} {hint}", finding.message);
}
