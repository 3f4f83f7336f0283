//! The words for what was done to a chunk's or a file's own data, and for what that costs.

use crate::jobs::repair::recover::{Checksum, ChunkList, Fix, Fixes, Lost, RemovedTag, Salvage};
use crate::support::words::{Grouped, count, excerpt, list};

/// Phrases in the imperative, with commas between them: "write 1 string as Java does, work out its
/// height map anew".
pub fn fixes_done(fixes: &Fixes) -> String {
    list(fixes.done.iter().map(|&fix| match fix {
        Fix::StoreAgain => "store it again with the right length and compression type".into(),
        Fix::CompressWithGzip => "compress it with gzip".into(),
        Fix::RewriteStrings(number) => format!("write {} as Java does", count(number, "string")),
        Fix::RemoveTags(number) => {
            format!("remove {} that 1.7.10 cannot read", count(number, "tag"))
        }
        Fix::RemoveEmptySections => "remove the sections that hold nothing".into(),
        Fix::ResizeArray(tag) => format!("bring {tag} to its proper length"),
        Fix::RemoveBiomes => "leave its biomes for the game to work out".into(),
        Fix::SetPosition => "give it its position".into(),
        Fix::WorkOutHeights => "work out its height map anew".into(),
        Fix::WorkOutSkyLight => "work out its sky light anew".into(),
        Fix::WorkOutBlockLight { .. } => "work out its block light anew".into(),
    }))
}

/// What the fixes cost, in whole sentences.
pub fn fixes_cost(fixes: &Fixes) -> String {
    let tags = match &fixes.removed_tags[..] {
        [] => None,
        [first, _, _, _, ..] => Some(format!("Those tags are lost, such as {}.", tag(first))),
        tags => Some(format!("This is lost: {}.", list(tags.iter().map(tag)))),
    };
    let sentences = Vec::from_iter(tags.into_iter().chain(darkness(fixes)));
    if sentences.is_empty() { "Nothing is lost.".into() } else { sentences.join(" ") }
}

/// A noun phrase: "2 sections (Y 0, 1), 0 tile entities and 1 entity".
pub fn salvage_keeps(salvage: &Salvage) -> String {
    format!(
        "{} (Y {}), {} and {}",
        count(salvage.kept_sections.len(), "section"),
        list(salvage.kept_sections.iter()),
        count(salvage.kept_tile_entities, "tile entity"),
        count(salvage.kept_entities, "entity"),
    )
}

/// What a salvage does not keep, and how far the rest can be believed, in whole sentences.
pub fn salvage_cost(salvage: &Salvage) -> String {
    let tags = salvage.fixes.removed_tags.iter().map(|removed| format!("the tag {}", tag(removed)));
    let lost = Vec::from_iter(salvage.lost.iter().copied().map(lost_part).chain(tags));
    let mut sentences = Vec::new();
    if !lost.is_empty() {
        sentences.push(format!("Not kept: {}.", lost.join("; ")));
    }
    match salvage.checksum {
        Checksum::Failed => sentences.push(
            "Its data fails its checksum, so parts may be missing unnoticed, and some of what is \
             kept may be wrong."
                .into(),
        ),
        Checksum::Missing if salvage.lost.is_empty() => sentences
            .push("Its data ends before its checksum, so parts may be missing unnoticed.".into()),
        Checksum::Missing | Checksum::Right => {}
    }
    sentences.extend(darkness(&salvage.fixes));
    sentences.join(" ")
}

/// What stays dark where light had to be worked out, in a sentence.
fn darkness(fixes: &Fixes) -> Option<String> {
    let has_modded_blocks = fixes.done.iter().find_map(|fix| match fix {
        Fix::WorkOutBlockLight { has_modded_blocks } => Some(*has_modded_blocks),
        _ => None,
    });
    let unknown = match has_modded_blocks {
        Some(true) => "modded blocks or neighbouring chunks lit",
        Some(false) => "neighbouring chunks lit",
        None if fixes.done.contains(&Fix::WorkOutSkyLight) => {
            "the sky lit through modded blocks or from neighbouring chunks"
        }
        None => return None,
    };
    Some(format!("Places that only {unknown} may stay dark until a block near them changes."))
}

fn tag(removed: &RemovedTag) -> String {
    format!("{} ({})", excerpt(&removed.name), count(removed.size_bytes, "byte"))
}

fn lost_part(lost: Lost) -> String {
    let noun = |list| match list {
        ChunkList::Sections => "sections",
        ChunkList::TileEntities => "tile entities",
        ChunkList::Entities => "entities",
    };
    match lost {
        Lost::SectionOutsideWorld(y) => format!("the section whose Y is {y}"),
        Lost::RepeatedSection(y) => format!("any further section whose Y is {y}"),
        Lost::SectionWithoutIds(y) => format!("section {y}, which has no block ids"),
        Lost::GarbledSections => "sections whose height and blocks cannot be read".into(),
        Lost::Array { section, plane } => {
            format!("{} of section {section}, which is no array", plane.tag())
        }
        Lost::EndOfArray { section, plane, missing_bytes } => format!(
            "{} of the {} bytes of {} in section {section}, which become zeros",
            Grouped(missing_bytes),
            Grouped(plane.size_bytes()),
            plane.tag()
        ),
        Lost::WholeList(list) => format!("all its {}", noun(list)),
        Lost::RestOfList(list) => format!("the rest of its {}", noun(list)),
        Lost::LaterTags => "any tag stored after the damage".into(),
    }
}
