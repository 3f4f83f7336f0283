//! `inspect` of a region file.

use serde::Serialize;

use crate::chunk::RegionPos;
use crate::cli::render::units::{self, or_blank};
use crate::cli::render::{Columns, Csv, Page, Report};
use crate::finding::Finding;
use crate::jobs::inspect::{RegionInfo, SlotInfo};
use crate::support::words::{Grouped, count, list};

/// Each shade with the most sectors that it stands for.
const SHADES: [(u32, &str); 4] = [(1, "░░"), (3, "▒▒"), (15, "▓▓"), (u32::MAX, "██")];
const LEGEND: &str = "Sectors of 4 KiB: ░░ 1   ▒▒ 2-3   ▓▓ 4-15   \
    ██ 16 or more   XX unreadable   · absent";

fn shade(slot: &SlotInfo) -> &'static str {
    match SHADES.iter().find(|(most, _)| slot.sectors <= *most) {
        Some((_, shade)) if slot.stored_bytes.is_some() => shade,
        _ => "XX",
    }
}

fn map(page: &mut Page, info: &RegionInfo) {
    let mut cells = [" ·"; 1024];
    for slot in &info.slots {
        cells[usize::from(slot.slot)] = shade(slot);
    }
    let origin =
        RegionPos::of(info.slots.iter().find_map(|slot| slot.chunk).unwrap_or_default()).chunk(0);
    page.gap();
    let labels: String =
        (0..4).map(|step| format!("{:16}", format!("x {}", origin.x + 8 * step))).collect();
    page.line(format_args!("{:9}{}", "", labels.trim_end()));
    for (z, line) in (0..).zip(cells.chunks(32)) {
        let label = if z % 4 == 0 { format!("z {}", origin.z + z) } else { String::new() };
        page.line(format_args!("{label:>8} {}", line.concat()));
    }
    page.gap();
    page.line(LEGEND);
}

impl Report for RegionInfo {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let (used, wasted) = (Grouped(self.used_sectors), Grouped(self.wasted_sectors));
        let padding = units::size(self.padding_bytes);
        let mut fields = vec![
            ("file", format!("{}, {}", self.file, units::size(self.size_bytes))),
            ("chunks", format!("{} of 1,024", Grouped(self.chunks))),
            ("sectors", format!("{used} used, {wasted} wasted; {padding} of padding")),
        ];
        let sizes = self.slots.iter().filter_map(|slot| Some((slot.stored_bytes?, slot)));
        if let Some((bytes, largest)) = sizes.rev().max_by_key(|&(bytes, _)| bytes) {
            let kinds = self.compression.iter();
            let kinds = kinds.map(|kind| format!("{} {}", Grouped(kind.count), kind.name));
            fields.push(("compression", list(kinds)));
            let place = match largest.chunk {
                Some(pos) => format!("chunk {pos}"),
                None => format!("slot {}", largest.slot),
            };
            fields.push(("largest", format!("{place}, {}", count(bytes, "byte"))));
        }
        let times = self.slots.iter().map(|slot| slot.timestamp).filter(|&time| time > 0);
        if let (Some(first), Some(last)) = (times.clone().min(), times.max()) {
            fields.push(("saved", format!("{} to {}", units::time(first), units::time(last))));
        }
        page.fields(fields);
        if !self.slots.is_empty() {
            map(page, self);
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        Columns::<SlotInfo>::new()
            .csv_only("slot", |slot| slot.slot)
            .chunk(|slot| slot.chunk)
            .csv_only("first_sector", |slot| slot.first_sector)
            .csv_only("sectors", |slot| slot.sectors)
            .csv_only("compression", |slot| or_blank(slot.compression))
            .csv_only("stored_bytes", |slot| or_blank(slot.stored_bytes))
            .csv_only("nbt_bytes", |slot| or_blank(slot.nbt_bytes))
            .csv_only("timestamp", |slot| slot.timestamp)
            .write_csv(csv, &self.slots);
    }
}
