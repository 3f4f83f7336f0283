//! `traffic`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use serde::Serialize;

use crate::cli::output::Output;
use crate::cli::render::{Csv, Page, Report, Table, row, units};
use crate::cli::source::DimensionArgs;
use crate::cli::wire::WireArgs;
use crate::cli::{Console, parse};
use crate::finding::Finding;
use crate::jobs::traffic::{Area, Phase, Traffic, Trip, traffic};
use crate::support::words::Grouped;
use crate::world::{Dimension, World};

/// Show the packets that a joining or travelling player receives
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  chunkpkt traffic world                                     Joining at the spawn point
  chunkpkt traffic world --at -300,950 --view-distance 8
  chunkpkt traffic world --to 500,0 --speed 10.9 -o fly.bin  Flying there, and the stream")]
pub struct TrafficArgs {
    /// A world, a dimension or a region file [default: as for `audit`]
    path: Option<PathBuf>,
    /// The block where the player joins [default: the spawn point]
    #[arg(long, value_name = "X,Z", value_parser = parse::column, allow_hyphen_values = true)]
    at: Option<[i32; 2]>,
    /// The block that the player then travels to, in a straight line
    #[arg(long, value_name = "X,Z", value_parser = parse::column, allow_hyphen_values = true)]
    to: Option<[i32; 2]>,
    /// Blocks a second: walking is 4.3, sprinting 5.6 and flying 10.9
    #[arg(long, value_name = "N", value_parser = parse::speed, default_value_t = 4.317)]
    speed: f64,
    /// The server's view distance, 3 to 20 [default: that of server.properties beside the world,
    /// else 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(3..=20))]
    view_distance: Option<u8>,
    /// Also send the chunks that the server would first decorate or light, as they are stored
    #[arg(long)]
    include_unfinished: bool,
    /// Write the packets to this file; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    profile: WireArgs,
    #[command(flatten)]
    dimension: DimensionArgs,
}

impl TrafficArgs {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let input = self.dimension.open(self.path.as_slice())?;
        let (dimension, registry) = (input.main_dimension()?, self.profile.for_world(&input)?);
        let level = dimension.level();
        let spawn = level.spawn.map(|spawn| [spawn.x, spawn.z]);
        let (view_distance, view_origin) = self.view_distance(dimension)?;
        let trip = Trip {
            at: self.at.or(spawn).unwrap_or_default(),
            to: self.to,
            view_distance,
            blocks_per_second: self.speed,
            include_unfinished: self.include_unfinished,
        };
        let origin = match (self.at, spawn) {
            (Some(_), _) => "",
            (None, Some(_)) => " (the spawn point)",
            (None, None) => " (no spawn point is known; see --at)",
        };
        let mut output = self
            .output
            .as_deref()
            .map(|path| console.create_binary(path, Some(&input), self.profile.registry.as_deref()))
            .transpose()?;
        let mut nowhere = io::sink();
        let out: &mut dyn io::Write =
            if let Some(output) = &mut output { output } else { &mut nowhere };
        let mut traffic = traffic(dimension, &registry, &console.workers, trip, spawn, out)?;

        let findings = std::mem::take(&mut traffic.findings)
            .into_iter()
            .chain(level.finding.clone())
            .chain(input.findings())
            .collect();
        let report = TrafficReport {
            profile: registry.profile().name(),
            trip,
            traffic,
            origin,
            view_origin,
        };
        if report.total(|area| area.unreadable) > 0
            && report.total(|area| area.ready + area.unfinished) == 0
        {
            return console.give_up(&report, findings, super::NOTHING_READABLE);
        }
        output.map(Output::commit).transpose()?;
        console.finish(&report, findings)
    }

    /// The view distance, and a remark if it is the server's own.
    fn view_distance(&self, dimension: &Dimension) -> Result<(u8, &'static str)> {
        if let Some(given) = self.view_distance {
            return Ok((given, ""));
        }
        let own = dimension.world().map(World::view_distance).transpose();
        let own = own.context("the server's view distance is unknown; give --view-distance")?;
        Ok(match own.flatten() {
            Some(own) => (own, " (from server.properties)"),
            None => (World::DEFAULT_VIEW_DISTANCE, ""),
        })
    }
}

#[derive(Serialize)]
struct TrafficReport {
    profile: &'static str,
    #[serde(flatten)]
    trip: Trip,
    #[serde(flatten)]
    traffic: Traffic,
    #[serde(skip)]
    origin: &'static str,
    #[serde(skip)]
    view_origin: &'static str,
}

impl TrafficReport {
    fn phases(&self) -> impl Iterator<Item = (&'static str, &Phase)> {
        [("join", &self.traffic.join)]
            .into_iter()
            .chain(self.traffic.travel.as_ref().map(|travel| ("travel", travel)))
    }

    /// The sum over the join and the travel.
    fn total(&self, of: fn(&Area) -> u64) -> u64 {
        self.phases().map(|(_, phase)| of(&phase.area)).sum()
    }

    fn areas(&self) -> impl Iterator<Item = (&'static str, &Area)> {
        self.phases()
            .map(|(name, phase)| (name, &phase.area))
            .chain(self.traffic.spawn_chunks.as_ref().map(|area| ("spawn chunks", area)))
            .chain(self.traffic.kept_spawn_chunks.as_ref().map(|area| ("kept loaded", area)))
    }
}

impl Report for TrafficReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let (
            Trip { at: [x, z], to, view_distance, blocks_per_second, include_unfinished },
            traffic,
        ) = (self.trip, &self.traffic);
        let travel = to.map(|[x, z]| {
            ("travels to", format!("{x},{z} at {blocks_per_second} blocks a second"))
        });
        let settings = [
            ("view distance", format!("{view_distance}{}", self.view_origin)),
            ("profile", self.profile.into()),
            ("sky", units::sky(traffic.sky).into()),
        ];
        page.fields(
            [("joins at", format!("{x},{z} in {}{}", traffic.dimension, self.origin))]
                .into_iter()
                .chain(travel)
                .chain(settings),
        );

        let rows = self.phases().map(|(name, p)| {
            let mut cells = row![name, Grouped(p.loaded), Grouped(p.unloaded), Grouped(p.packets)];
            cells.extend([p.payload_bytes, p.wire_bytes, p.peak_bytes_per_second].map(units::size));
            cells.push(format!("{:.2} s", p.seconds));
            cells
        });
        page.table(Table::new(
            &[
                "received",
                ">loaded",
                ">unloaded",
                ">packets",
                ">payload",
                ">on the wire",
                ">peak a second",
                ">time",
            ],
            rows,
        ));

        let with_size = |chunks: u64, bytes| {
            if chunks > 0 {
                format!("{} ({})", Grouped(chunks), units::size(bytes))
            } else {
                "0".into()
            }
        };
        let rows = self.areas().map(|(name, a)| {
            let (ready, unfinished) = (
                with_size(a.ready, a.ready_payload_bytes),
                with_size(a.unfinished, a.unfinished_payload_bytes),
            );
            row![
                name,
                Grouped(a.chunks),
                ready,
                unfinished,
                Grouped(a.absent),
                Grouped(a.unreadable)
            ]
        });
        page.table(Table::new(
            &["area", ">chunks", ">ready", ">unfinished", ">not generated", ">unreadable"],
            rows,
        ));
        if !include_unfinished && self.total(|area| area.unfinished) > 0 {
            page.paragraph(
                "The server would first generate, decorate or light the chunks that are not ready, \
                 so their packets are not counted. --include-unfinished sends those that are \
                 stored.",
            );
        } else if self.total(|area| area.absent) > 0 {
            page.paragraph("The server would first generate the missing chunks; their packets are not counted.");
        }
        if let Some([x, z]) = traffic.nearest_stored {
            page.paragraph(format_args!(
                "No chunk in view is stored. For the nearest one, use `--at {x},{z}`."
            ));
        }
        if !traffic.heaviest.is_empty() {
            let rows =
                traffic.heaviest.iter().map(|chunk| row![chunk.pos, Grouped(chunk.payload_bytes)]);
            page.table(Table::new(&["heaviest chunks", ">payload"], rows));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        let sent = |p: &Phase| {
            row![
                p.loaded,
                p.unloaded,
                p.packets,
                p.payload_bytes,
                p.wire_bytes,
                p.peak_bytes_per_second,
                p.seconds
            ]
        };
        let sent = self
            .phases()
            .map(|(_, phase)| sent(phase))
            .chain(std::iter::repeat(vec![String::new(); 7]));
        let rows = self.areas().zip(sent).map(|((name, a), sent)| {
            [row![name, a.chunks, a.ready, a.unfinished, a.absent, a.unreadable], sent].concat()
        });
        csv.table("area,chunks,ready,unfinished,absent,unreadable,loaded,unloaded,packets,payload_bytes,wire_bytes,peak_bytes_per_second,seconds", rows);
    }
}
