//! Block names as people and configs write them: `NAME` or `NAMEmMETA`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::chunk::{Block, BlockId, BlockNames};
use crate::support::words::{self, excerpt, without_mod};

/// A block, with one metadata value or any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct BlockPattern {
    pub id: BlockId,
    pub meta: Option<u32>,
}

impl BlockPattern {
    /// The exact pattern for `block`, then the wildcard.
    pub fn of(block: Block) -> [Self; 2] {
        [Some(block.meta.into()), None].map(|meta| Self { id: block.id, meta })
    }

    /// The value for `block` in `map`. The exact pattern wins over the wildcard.
    pub fn look_up<T>(map: &FxHashMap<Self, T>, block: Block) -> Option<&T> {
        Self::of(block).iter().find_map(|pattern| map.get(pattern))
    }
}

/// A world's block ids by name.
pub(super) struct NameLookup<'a>(FxHashMap<&'a str, BlockId>);

impl<'a> NameLookup<'a> {
    /// Of two ids with one name, the lower is kept.
    pub fn new(names: &'a BlockNames) -> Self {
        let mut by_name: Vec<_> = names.iter().map(|(id, name)| (name, id)).collect();
        by_name.sort_unstable_by(|a, b| b.cmp(a));
        Self(by_name.into_iter().collect())
    }

    pub fn id(&self, name: &str) -> Option<BlockId> {
        self.0.get(&*full_name(name)).copied()
    }

    /// Reads one half of a rule as the game does: a trailing `m<digits>` is the metadata.
    pub fn pattern(&self, text: &str) -> Option<BlockPattern> {
        let (name, meta) = split_meta(text);
        Some(BlockPattern { id: self.id(name)?, meta })
    }

    /// Reads what a user typed. Unlike the game, this also takes a numeric id, and a name that
    /// merely ends like metadata.
    pub fn typed_pattern(&self, text: &str) -> Result<BlockPattern, String> {
        let text = text.trim();
        if let Some(pattern) = self.pattern(text) {
            return Ok(pattern);
        }
        if let Some(id) = self.id(text) {
            return Ok(BlockPattern { id, meta: None });
        }
        let (number, meta) = split_meta(text);
        if let Ok(id) = number.trim_start_matches('#').parse() {
            return Ok(BlockPattern { id: BlockId(id), meta });
        }
        let text = excerpt(text);
        match self.suggestion(&text) {
            Some(suggestion) => Err(format!("this world has no block `{text}`. {suggestion}")),
            None => Err(format!("this world has no block `{text}`")),
        }
    }

    /// Why the game finds no block for this half of a rule, and what to write instead.
    pub fn why_no_match(&self, half: &str) -> String {
        let (name, meta) = split_meta(half);
        let shown = excerpt(half);
        if half.starts_with("mod:") {
            format!("`{shown}` does not stand for a mod's blocks here. Name each block.")
        } else if let Ok(number) = name.parse::<u32>() {
            let names = self.0.iter().filter(|(_, id)| id.0 == number).map(|(name, _)| *name);
            let name = names.min().unwrap_or("the block's name");
            format!("`{shown}` is a number, and only names work. Write {name}.")
        } else if let Some(meta) = meta
            && self.id(half).is_some()
        {
            format!(
                "the game reads `{shown}` as `{name}` with metadata {meta}. Add each metadata \
                 value that you mean, as in {shown}m0."
            )
        } else {
            let advice = self.suggestion(&shown).unwrap_or("Names are case-sensitive.".into());
            format!("this world has no block `{}`. {advice}", excerpt(name))
        }
    }

    /// `Did you mean ...?`, if any name is close.
    fn suggestion(&self, text: &str) -> Option<String> {
        let (name, meta) = split_meta(text);
        let near = words::nearest(without_mod(name), self.0.keys().map(|name| without_mod(name)))?;
        let typed = full_name(name);
        let alike = self.0.keys().filter(|known| without_mod(known) == near);
        let best = alike.min_by_key(|known| (strsim::osa_distance(&typed, known), **known))?;
        let meta = meta.map_or(String::new(), |meta| format!("m{meta}"));
        Some(format!("Did you mean {best}{meta}?"))
    }
}

/// Adds each of `wanted` that is not in `names` yet, with an id that no save can hold.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(super) fn assume_names(
    names: &mut BlockNames,
    wanted: impl IntoIterator<Item = impl AsRef<str>>,
) {
    let mut known: FxHashSet<String> = names.iter().map(|(_, name)| name.into()).collect();
    let mut last_id = names.iter().map(|(id, _)| id).fold(BlockId::MAX, BlockId::max);
    for name in wanted {
        let name = full_name(name.as_ref());
        if known.insert(name.clone()) {
            last_id.0 += 1;
            names.insert(last_id, &name);
        }
    }
}

/// A name without `:` is a vanilla one.
pub(super) fn full_name(name: &str) -> String {
    if name.contains(':') { name.to_owned() } else { format!("minecraft:{name}") }
}

/// `woolm14` is `wool` with metadata 14.
pub(super) fn split_meta(text: &str) -> (&str, Option<u32>) {
    if let Some((name, digits)) = text.rsplit_once('m')
        && !name.is_empty()
        && !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_digit())
    {
        return (name, Some(digits.parse().unwrap_or(u32::MAX)));
    }
    (text, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_final_m_with_digits_is_metadata() {
        assert_eq!(split_meta("woolm14"), ("wool", Some(14)));
        assert_eq!(split_meta("Mod:item2m3"), ("Mod:item2", Some(3)));
        for text in ["m14", "stem", "woolm1x"] {
            assert_eq!(split_meta(text), (text, None));
        }
    }
}
