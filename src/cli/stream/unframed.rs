//! `--body` and `--payload`.

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use crate::chunk::{ChunkPos, SectionMask};
use crate::cli::parse;
use crate::cli::wire::WireArgs;
use crate::payload::{Header, Profile, Registry, Request};
use crate::protocol::{PacketKind, Stage};
use crate::world::Input;

/// The options for bytes that have no framing to say what they are.
#[derive(Debug, Args)]
pub struct UnframedArgs {
    /// The bytes are one packet without its length and id: s21, s22, s23, s26 or s35
    #[arg(long, value_name = "PACKET", value_parser = body, conflicts_with = "payload")]
    body: Option<PacketKind>,
    /// The bytes are one full chunk's payload, with the sections in this mask
    ///
    /// The payload may be inflated or zlib data, and --chunk gives its position. `auto` takes the
    /// mask from that chunk of the world. In the vanilla profile, write MASK+ADD to give the mask
    /// of its Add arrays too.
    #[arg(long, value_name = "MASK|auto", value_parser = payload_masks)]
    payload: Option<PayloadMasks>,
}

#[derive(Clone, Copy, Debug)]
enum PayloadMasks {
    Given { sections: SectionMask, add_sections: SectionMask },
    OfTheSave,
}

fn body(text: &str) -> Result<PacketKind, String> {
    let kind = PacketKind::BODIES.into_iter().find(|it| it.to_string().eq_ignore_ascii_case(text));
    kind.ok_or("expected s21, s22, s23, s26 or s35".into())
}

fn payload_masks(text: &str) -> Result<PayloadMasks, String> {
    if text == "auto" {
        return Ok(PayloadMasks::OfTheSave);
    }
    let (sections, add) = text.split_once('+').unwrap_or((text, "0"));
    Ok(PayloadMasks::Given { sections: parse::mask(sections)?, add_sections: parse::mask(add)? })
}

impl UnframedArgs {
    pub fn is_given(&self) -> bool {
        self.body.is_some() || self.payload.is_some()
    }

    /// How to read the bytes. `chunks` are those that `--chunk` names one by one.
    pub fn stage(
        &self,
        chunks: &[ChunkPos],
        world: Option<&Input>,
        wire: &WireArgs,
    ) -> Result<Option<Stage>> {
        let Some(masks) = self.payload else { return Ok(self.body.map(Stage::Body)) };
        ensure!(chunks.len() < 2, "a payload is one chunk, so give --chunk only once");
        let (sections, add_sections) = match (masks, world, chunks) {
            (PayloadMasks::Given { sections, add_sections }, ..) => (sections, add_sections),
            (PayloadMasks::OfTheSave, Some(world), &[pos]) => saved_masks(world, pos, wire)?,
            (PayloadMasks::OfTheSave, ..) => {
                bail!("`--payload auto` takes the mask from a save: give a world and --chunk X,Z")
            }
        };
        let pos = chunks.first().copied().unwrap_or_default();
        Ok(Some(Stage::Payload(Header { pos, full: true, sections, add_sections, has_sky: true })))
    }

    /// The option that says the same in another command, if one was given.
    pub fn option(&self) -> Option<String> {
        match self.payload {
            None => self.body.map(body_option),
            Some(PayloadMasks::OfTheSave) => Some("--payload auto".into()),
            Some(PayloadMasks::Given { sections, add_sections }) => {
                Some(format!("--payload {sections}+{add_sections}"))
            }
        }
    }
}

pub(super) fn body_option(kind: PacketKind) -> String {
    format!("--body {}", kind.to_string().to_lowercase())
}

/// The sections that a server sends of a saved chunk, and those of them with an `Add` array.
fn saved_masks(
    world: &Input,
    pos: ChunkPos,
    wire: &WireArgs,
) -> Result<(SectionMask, SectionMask)> {
    let dimension = world.main_dimension()?;
    let chunk = dimension.reader().read(pos)?;
    let chunk = chunk.with_context(|| format!("{} has no chunk {pos}", dimension.name()))?;
    let header = |registry: Registry| *registry.prepare(&chunk, Request::full(true)).header();
    // Only vanilla has a use for the second mask, and the payload may turn out to be vanilla's.
    let in_vanilla = header(Registry::new(Profile::vanilla()));
    Ok((header(wire.for_world(world)?).sections, in_vanilla.add_sections))
}
