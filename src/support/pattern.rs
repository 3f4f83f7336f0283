//! What people type to pick out names.

use super::words::{nearest, without_mod};

/// A glob that ignores case. A vanilla name matches with or without its `minecraft:`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pattern {
    text: String,
    glob: glob::Pattern,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}; `*` stands for any text, `?` for one character, and `[[]` for a bracket")]
pub(crate) struct PatternError(&'static str);

impl Pattern {
    pub fn new(text: &str) -> Result<Self, PatternError> {
        // In paths `**` means more than `*`, and may not stand within a word.
        let mut simple: Vec<char> = text.trim().to_lowercase().chars().collect();
        simple.dedup_by(|a, b| (*a, *b) == ('*', '*'));
        let glob = glob::Pattern::new(&String::from_iter(simple))
            .map_err(|error| PatternError(error.msg))?;
        Ok(Self { text: text.trim().into(), glob })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The id that it is, written as `54` or `#54`.
    pub fn number(&self) -> Option<i32> {
        self.text.trim_start_matches('#').parse().ok()
    }

    pub fn matches(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        // A real name may hold brackets.
        let fits = |name: &str| self.glob.matches(name) || name == self.glob.as_str();
        fits(&name) || name.strip_prefix("minecraft:").is_some_and(fits)
    }

    /// The name that it is most likely a misspelling of; `None` if it fits one of them as it is.
    pub fn suggestion<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
        if self.number().is_some() || names.clone().any(|name| self.matches(name)) {
            return None;
        }
        let typed = self.text.replace(['*', '?'], "");
        let by_part = |typed: &str, part: fn(&str) -> &str| {
            let near = nearest(typed, names.clone().map(part))?;
            let alike = names.clone().filter(|name| part(name) == near);
            alike.min_by_key(|name| (!name.starts_with("minecraft:"), *name))
        };
        let part = without_mod(&typed).to_lowercase();
        let holds_it = |name: &&str| part.len() > 2 && name.to_lowercase().contains(&part);
        match typed.strip_suffix(':') {
            Some(owner) => by_part(owner, |name| name.split(':').next().unwrap_or(name)),
            None => by_part(&typed, |name| name)
                .or_else(|| by_part(without_mod(&typed), without_mod))
                .or_else(|| names.clone().filter(holds_it).min_by_key(|name| (name.len(), *name))),
        }
    }
}

impl std::str::FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        Self::new(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_ignores_case_and_the_vanilla_prefix() {
        let matches = |pattern, name| Pattern::new(pattern).unwrap().matches(name);
        assert!(matches("Stone", "minecraft:stone") && matches("**ores", "GT_TileEntity_Ores"));
        assert!(matches("mod:tile[1]", "mod:tile[1]"));
        assert!(!matches("stone", "mod:stone") && !matches("stone", "minecraft:stonebrick"));
    }

    #[test]
    fn a_name_is_suggested_only_if_nothing_matches() {
        let names = ["minecraft:chest", "IronChest:BlockIronChest", "minecraft:stone"];
        let suggestion = |pattern| Pattern::new(pattern).unwrap().suggestion(names.into_iter());
        assert_eq!(suggestion("chets"), Some("minecraft:chest"));
        assert_eq!(suggestion("IronChets:*"), Some("IronChest:BlockIronChest"));
        assert_eq!([suggestion("stone"), suggestion("54"), suggestion("qqqqq")], [None; 3]);
    }
}
