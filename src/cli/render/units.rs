//! Sizes, shares and times as people read them.

use std::fmt::Display;

use crate::chunk::Amount;
use crate::world::{Sky, SkyReason};

pub fn size(bytes: u64) -> String {
    for (unit, shift) in [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)] {
        if bytes >= 1 << shift {
            return format!("{:.1} {unit}", bytes as f64 / (1u64 << shift) as f64);
        }
    }
    format!("{bytes} B")
}

pub fn mean(total: u64, count: u64) -> u64 {
    (total + count / 2) / count.max(1)
}

/// Blank where there is no whole to be a part of.
pub fn percent(part: u64, whole: u64) -> String {
    if whole == 0 { String::new() } else { format!("{:.1}%", 100.0 * part as f64 / whole as f64) }
}

/// Solid up to `mean`, shaded up to `peak`, and a mark at the end if that passes `whole`.
pub fn bar(mean: u64, peak: u64, whole: u64) -> String {
    const CELLS: u64 = 10;
    let cells = |value: u64| self::mean(value * CELLS, whole).clamp(u64::from(value > 0), CELLS);
    let (solid, shaded) = (cells(mean), cells(peak.max(mean)) - cells(mean));
    let mut bar = String::new();
    for (mark, cells) in [("█", solid), ("░", shaded), ("·", CELLS - solid - shaded)] {
        bar += &mark.repeat(cells as usize);
    }
    if peak > whole {
        bar.pop();
        bar.push('!');
    }
    bar
}

pub fn time(seconds: u32) -> String {
    match jiff::Timestamp::from_second(seconds.into()) {
        Ok(time) if seconds > 0 => time.strftime("%Y-%m-%d %H:%M UTC").to_string(),
        _ => "no time".into(),
    }
}

/// The game runs 20 ticks a second.
pub fn game_time(ticks: u64) -> String {
    match ticks as f64 / 20.0 {
        seconds @ ..60.0 => format!("{seconds:.1} s"),
        seconds @ ..3600.0 => format!("{:.1} min", seconds / 60.0),
        seconds => format!("{:.1} h", seconds / 3600.0),
    }
}

pub fn sky(sky: Sky) -> &'static str {
    match (sky.reason, sky.has_sky) {
        (SkyReason::Vanilla, true) => "yes: the overworld",
        (SkyReason::Vanilla, false) => "no: the Nether or the End",
        (SkyReason::Inferred, true) => "yes: sky light is stored",
        (SkyReason::Inferred, false) => "no: stored sky light is all zero",
        (SkyReason::Given, true) => "yes: --sky",
        (SkyReason::Given, false) => "no: --no-sky",
        _ => "unknown: no sections to judge by",
    }
}

/// A stack's amount, with no commas between thousands.
pub fn plain_amount(amount: Amount) -> String {
    amount.known().map_or("unknown".into(), |items| items.to_string())
}

pub fn or_blank(value: Option<impl Display>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_times_take_the_largest_unit_that_fits() {
        assert_eq!([1023, 1024, 3 << 29].map(size), ["1023 B", "1.0 KiB", "1.5 GiB"]);
        assert_eq!([30, 1200, 108_000].map(game_time), ["1.5 s", "1.0 min", "1.5 h"]);
    }

    #[test]
    fn a_bar_shows_any_use_at_all_and_marks_an_overrun() {
        assert_eq!(bar(0, 0, 1000), "··········");
        assert_eq!(bar(1, 500, 1000), "█░░░░·····");
        assert_eq!(bar(300, 1001, 1000), "███░░░░░░!");
    }
}
