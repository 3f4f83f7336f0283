//! Values that a profile could not carry, and the profile that could.

use super::measure::Measure;
use crate::chunk::{Layout, Loss, Losses};
use crate::finding::{Code, CodeSet, Finding, Findings, Place, Places};
use crate::payload::Profile;
use crate::support::words::{Grouped, count};
use crate::world::Dimension;

const KINDS: [(Code, &str); 3] = [
    (Code::IdTruncated, "block id"),
    (Code::MetadataTruncated, "metadata value"),
    (Code::BiomeTruncated, "biome"),
];

pub(crate) struct LossTally {
    pub total: Losses,
    /// The widest layout among the chunks that lost something.
    layout: Layout,
    places: [Places; 3],
}

fn by_kind(losses: &Losses) -> [Loss; 3] {
    [losses.ids, losses.metadata, losses.biomes]
}

impl LossTally {
    pub fn new(findings: &Findings) -> Self {
        let places = std::array::from_fn(|_| findings.places());
        Self { total: Losses::default(), layout: Layout::default(), places }
    }

    pub fn record(&mut self, measure: &Measure, flags: &mut CodeSet, place: impl Fn() -> Place) {
        self.total.add(measure.losses);
        for ((loss, places), (code, noun)) in
            by_kind(&measure.losses).into_iter().zip(&mut self.places).zip(KINDS)
        {
            if loss.count > 0 {
                self.layout = self.layout.max(measure.layout);
                flags.insert(code);
                let detail = || format!("{}, up to {}", count(loss.count, noun), loss.largest);
                places.add(|| {
                    place().at_block(loss.first_block(measure.header.pos)).with_detail(detail())
                });
            }
        }
    }

    pub fn report(self, profile: &Profile, dimensions: &[Dimension], findings: &mut Findings) {
        if self.total.total() == 0 {
            return;
        }
        let losses = by_kind(&self.total);
        let carries_all = |other: &&&Profile| {
            other.layout >= self.layout
                && other.bits().iter().zip(losses).all(|(bits, loss)| loss.largest >> bits == 0)
        };
        let mods = dimensions.first().map(|first| first.level().mods.clone()).unwrap_or_default();
        let own = [Profile::of_save(dimensions, &mods)];
        let fitting = own.iter().chain(Profile::all()).find(carries_all).map(|other| other.name());
        let layout = self.layout;
        let saved_with = fitting.map_or(String::new(), |name| {
            format!("This world was saved with {layout}, which needs the {name} profile. ")
        });
        for (kind, places) in self.places.into_iter().enumerate() {
            if places.is_empty() {
                continue;
            }
            let ((code, noun), loss) = (KINDS[kind], losses[kind]);
            let message = format!(
                "{saved_with}The {} profile carries {noun}s up to {}, so it sent 0 for {} (the \
                 largest is {}).",
                profile.name(),
                Grouped((1u32 << profile.bits()[kind]) - 1),
                count(loss.count, noun),
                Grouped(loss.largest),
            );
            let finding = Finding::new(code, message).at_all(places);
            findings.push(Finding { fitting_profile: fitting, ..finding });
        }
    }
}
