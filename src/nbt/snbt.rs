//! NBT as indented SNBT text.

use std::fmt::{self, Display, Formatter, Write};

use super::{Compound, Tag, decode_string};

/// Folded arrays show this many elements.
const FOLDED_ELEMENTS: usize = 16;

/// Displays a tag as SNBT.
#[derive(Clone, Copy, Debug)]
pub struct Snbt<'a> {
    root: Tag<'a>,
    /// Cut long arrays short. The text is then no longer valid SNBT.
    fold: bool,
}

impl Display for Snbt<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.tag(f, self.root, 0)
    }
}

/// Indented SNBT, with nothing left out.
impl Display for Compound<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Snbt::new(*self, false).fmt(f)
    }
}

impl<'t> Snbt<'t> {
    pub fn new(root: Compound<'t>, fold: bool) -> Self {
        Self { root: Tag::Compound(root), fold }
    }

    pub(super) fn of_tag(root: Tag<'t>) -> Self {
        Self { root, fold: true }
    }

    fn tag(&self, f: &mut Formatter, tag: Tag, depth: usize) -> fmt::Result {
        match tag {
            Tag::Byte(value) => write!(f, "{value}b"),
            Tag::Short(value) => write!(f, "{value}s"),
            Tag::Int(value) => write!(f, "{value}"),
            Tag::Long(value) => write!(f, "{value}L"),
            Tag::Float(value) => write!(f, "{value:?}f"),
            Tag::Double(value) => write!(f, "{value:?}d"),
            Tag::String(bytes) => quoted(f, &decode_string(bytes)),
            Tag::ByteArray(array) => self.array(f, 'B', array.iter().map(|&v| Tag::Byte(v as i8))),
            Tag::IntArray(array) => {
                self.array(f, 'I', array.iter().map(|&v| Tag::Int(i32::from_be_bytes(v))))
            }
            Tag::LongArray(array) => {
                self.array(f, 'L', array.iter().map(|&v| Tag::Long(i64::from_be_bytes(v))))
            }
            Tag::List(list) => self.items(f, ['[', ']'], list.iter().map(|tag| (None, tag)), depth),
            Tag::Compound(compound) => {
                let entries = compound.entries().map(|(name, tag)| (Some(name), tag));
                self.items(f, ['{', '}'], entries, depth)
            }
        }
    }

    /// Entries and nested values get a line each; a list of plain values stays on one.
    fn items<'a>(
        &self,
        f: &mut Formatter,
        [open, close]: [char; 2],
        items: impl Iterator<Item = (Option<&'a [u8]>, Tag<'a>)>,
        depth: usize,
    ) -> fmt::Result {
        f.write_char(open)?;
        let mut on_lines = false;
        for (index, (name, tag)) in items.enumerate() {
            on_lines = name.is_some() || matches!(tag, Tag::List(_) | Tag::Compound(_));
            if index > 0 {
                f.write_str(if on_lines { "," } else { ", " })?;
            }
            if on_lines {
                write!(f, "\n{:1$}", "", 2 * (depth + 1))?;
            }
            if let Some(name) = name {
                key(f, &decode_string(name))?;
            }
            self.tag(f, tag, depth + 1)?;
        }
        if on_lines {
            write!(f, "\n{:1$}", "", 2 * depth)?;
        }
        f.write_char(close)
    }

    fn array<'a>(
        &self,
        f: &mut Formatter,
        prefix: char,
        elements: impl ExactSizeIterator<Item = Tag<'a>>,
    ) -> fmt::Result {
        let len = elements.len();
        let shown = if self.fold && len > 2 * FOLDED_ELEMENTS { FOLDED_ELEMENTS } else { len };
        write!(f, "[{prefix};")?;
        for (index, element) in elements.take(shown).enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            self.tag(f, element, 0)?;
        }
        if shown < len {
            write!(f, ", ... {} more", len - shown)?;
        }
        f.write_char(']')
    }
}

fn key(f: &mut Formatter, name: &str) -> fmt::Result {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "_-.+".contains(c);
    if !name.is_empty() && name.chars().all(is_bare) {
        f.write_str(name)?
    } else {
        quoted(f, name)?
    }
    f.write_str(": ")
}

fn quoted(f: &mut Formatter, text: &str) -> fmt::Result {
    f.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' | '\\' => write!(f, "\\{c}")?,
            '\n' => f.write_str("\\n")?,
            c if c.is_control() => write!(f, "\\u{:04x}", u32::from(c))?,
            c => f.write_char(c)?,
        }
    }
    f.write_char('"')
}
