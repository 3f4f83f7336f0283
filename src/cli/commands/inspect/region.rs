//! `inspect` of a region file.

use serde::Serialize;

use crate::chunk::RegionPos;
use crate::cli::render::units::{self, or_blank};
use crate::cli::render::{Csv, Page, Report, row};
use crate::finding::Finding;
use crate::jobs::inspect::{RegionInfo, SlotInfo};
use crate::support::words::{Grouped, count, list};

/// Each shade with the most sectors that it stands for.
const SHADES: [(u32, &str); 4] = [(1, "░░"), (3, "▒▒"), (15, "▓▓"), (u32::MAX, "██")];

fn shade(slot: &SlotInfo) -> &'static str {
    match SHADES.iter().find(|(most, _)| slot.sectors <= *most) {
        Some((_, shade)) if slot.stored_bytes.is_some() => shade,
        _ => "XX",
    }
}

fn map(page: &mut Page, info: &RegionInfo) {
    let mut cells = [" ·"; 1024];
    info.slots.iter().for_each(|slot| cells[usize::from(slot.slot)] = shade(slot));
    let origin =
        RegionPos::of(info.slots.iter().find_map(|slot| slot.chunk).unwrap_or_default()).chunk(0);
    page.gap();
    let labels: String =
        (0..4).map(|step| format!("{:16}", format!("x {}", origin.x + 8 * step))).collect();
    page.line(format_args!("{:9}{}", "", labels.trim_end()));
    for (z, line) in (0..).zip(cells.chunks(32)) {
        page.line(format_args!(
            "{:>8} {}",
            if z % 4 == 0 { format!("z {}", origin.z + z) } else { String::new() },
            line.concat()
        ));
    }
    page.gap();
    page.line(
        "Sectors of 4 KiB: ░░ 1   ▒▒ 2-3   ▓▓ 4-15   ██ 16 or more   XX unreadable   · absent",
    );
}

impl Report for RegionInfo {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let (used, wasted) = (Grouped(self.used_sectors), Grouped(self.wasted_sectors));
        let mut fields = vec![
            ("file", format!("{}, {}", self.file, units::size(self.size_bytes))),
            ("chunks", format!("{} of 1,024", Grouped(self.chunks))),
            (
                "sectors",
                format!(
                    "{used} used, {wasted} wasted; {} of padding",
                    units::size(self.padding_bytes)
                ),
            ),
        ];
        if let Some(largest) = self
            .slots
            .iter()
            .rev()
            .filter(|slot| slot.stored_bytes.is_some())
            .max_by_key(|slot| slot.stored_bytes)
        {
            let place = largest
                .chunk
                .map_or(format!("slot {}", largest.slot), |pos| format!("chunk {pos}"));
            fields.push((
                "compression",
                list(
                    self.compression
                        .iter()
                        .map(|kind| format!("{} {}", Grouped(kind.count), kind.name)),
                ),
            ));
            fields.push((
                "largest",
                format!("{place}, {}", count(largest.stored_bytes.unwrap_or(0), "byte")),
            ));
        }
        let times = self.slots.iter().map(|slot| slot.timestamp).filter(|&time| time > 0);
        fields.extend(times.clone().min().zip(times.max()).map(|(first, last)| {
            ("saved", format!("{} to {}", units::time(first), units::time(last)))
        }));
        page.fields(fields);
        if !self.slots.is_empty() {
            map(page, self);
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let rows = self.slots.iter().map(|s| {
            let [x, z] = [s.chunk.map(|pos| pos.x), s.chunk.map(|pos| pos.z)].map(or_blank);
            row![
                s.slot,
                x,
                z,
                s.first_sector,
                s.sectors,
                or_blank(s.compression),
                or_blank(s.stored_bytes),
                or_blank(s.nbt_bytes),
                s.timestamp
            ]
        });
        csv.table("slot,chunk_x,chunk_z,first_sector,sectors,compression,stored_bytes,nbt_bytes,timestamp", rows);
    }
}
