//! A chunk's 256 biomes, at index `z * 16 + x`.

use std::borrow::Cow;

use super::Loss;

/// What the game holds before it has chosen biomes.
static UNSET: [u8; 256] = [0xff; 256];

#[derive(Clone, Debug, Default)]
pub(crate) struct Biomes<'a> {
    /// `Biomes`: 256 bytes.
    pub bytes: Option<Cow<'a, [u8]>>,
    /// `Biomes16v2`: 256 little-endian u16. Wins over `bytes`.
    pub wide: Option<Cow<'a, [u8]>>,
}

impl Biomes<'_> {
    pub const TAG: &'static str = "Biomes";
    pub const WIDE_TAG: &'static str = "Biomes16v2";

    pub fn get(&self, column: usize) -> u16 {
        match &self.wide {
            Some(wide) => u16::from_le_bytes([wide[2 * column], wide[2 * column + 1]]),
            None => self.bytes_or_unset()[column].into(),
        }
    }

    pub fn bytes_or_unset(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or(&UNSET)
    }

    /// Leaves only the array of the given width, with 0 for each biome that does not fit.
    pub fn convert(&mut self, to_wide: bool) -> Loss {
        let mut loss = Loss::default();
        if to_wide && self.wide.is_none() {
            let widen = |bytes: Cow<[u8]>| bytes.iter().flat_map(|&biome| [biome, 0]).collect();
            self.wide = Some(self.bytes.take().map_or_else(|| vec![0xff; 512], widen).into());
        } else if !to_wide && self.wide.is_some() {
            let narrow = |column| {
                let biome = self.get(column);
                u8::try_from(biome).unwrap_or_else(|_| {
                    loss.add(Loss { count: 1, largest: biome.into(), first_cell: column });
                    0
                })
            };
            self.bytes = Some((0..256).map(narrow).collect::<Vec<_>>().into());
            self.wide = None;
        }
        loss
    }

    pub fn borrowed(&self) -> Biomes<'_> {
        Biomes {
            bytes: self.bytes.as_deref().map(Cow::from),
            wide: self.wide.as_deref().map(Cow::from),
        }
    }

    pub fn into_owned(self) -> Biomes<'static> {
        let own = |bytes: Cow<[u8]>| Cow::Owned(bytes.into_owned());
        Biomes { bytes: self.bytes.map(own), wide: self.wide.map(own) }
    }
}
