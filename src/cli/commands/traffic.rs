//! `traffic`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use serde::Serialize;

use crate::cli::output::Output;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Columns, Csv, Page, Report, Table, row, units, usage};
use crate::cli::shell;
use crate::cli::source::DimensionArgs;
use crate::cli::wire::WireArgs;
use crate::cli::{Console, parse};
use crate::finding::Finding;
use crate::jobs::HandlerUsage;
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
    /// A world, a dimension or a region file [default: the world in or above this folder]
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
    /// The server's view distance, 3 to 20 [default: from server.properties, else 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(3..=20))]
    view_distance: Option<u8>,
    /// Also send chunks that the server would first have to decorate or light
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
        let registry_file = self.profile.registry.as_deref();
        let create = |path| console.create_binary(path, Some(&input), registry_file);
        let mut output = self.output.as_deref().map(create).transpose()?;
        let mut nowhere = io::sink();
        let out: &mut dyn io::Write =
            if let Some(output) = &mut output { output } else { &mut nowhere };
        let mut traffic = traffic(dimension, &registry, &console.workers, trip, spawn, out)?;

        let mut findings = std::mem::take(&mut traffic.findings);
        findings.extend(level.finding.clone());
        findings.extend(input.findings());
        let profile = registry.profile().name();
        let handlers = traffic.usage.handlers.clone();
        let report = TrafficReport { profile, trip, traffic, handlers, origin, view_origin };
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
    handlers: Vec<HandlerUsage>,
    #[serde(skip)]
    origin: &'static str,
    #[serde(skip)]
    view_origin: &'static str,
}

impl TrafficReport {
    fn phases(&self) -> Vec<AreaRow<'_>> {
        let Traffic { join, travel, .. } = &self.traffic;
        let mut rows = vec![AreaRow { name: "join", area: &join.area, phase: Some(join) }];
        if let Some(travel) = travel {
            rows.push(AreaRow { name: "travel", area: &travel.area, phase: Some(travel) });
        }
        rows
    }

    /// The sum over the join and the travel.
    fn total(&self, of: fn(&Area) -> u64) -> u64 {
        self.phases().iter().map(|row| of(row.area)).sum()
    }

    fn areas(&self) -> Vec<AreaRow<'_>> {
        let Traffic { spawn_chunks, kept_spawn_chunks, .. } = &self.traffic;
        let mut rows = self.phases();
        for (name, area) in [("spawn chunks", spawn_chunks), ("kept loaded", kept_spawn_chunks)] {
            if let Some(area) = area {
                rows.push(AreaRow { name, area, phase: None });
            }
        }
        rows
    }
}

impl Report for TrafficReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        let Trip { at: [x, z], to, view_distance, blocks_per_second, include_unfinished } =
            self.trip;
        let traffic = &self.traffic;
        let mut fields =
            vec![("joins at", format!("{x},{z} in {}{}", traffic.dimension, self.origin))];
        if let Some([x, z]) = to {
            fields.push(("travels to", format!("{x},{z} at {blocks_per_second} blocks a second")));
        }
        fields.push(("view distance", format!("{view_distance}{}", self.view_origin)));
        fields.push(("profile", self.profile.into()));
        fields.push(("sky", units::sky(traffic.sky).into()));
        page.fields(fields);

        let names = Columns::<AreaRow>::new().table_only("received", |row| row.name);
        page.table(with_phase_columns(names).table(self.phases()));
        page.table(area_columns().table(self.areas()));
        if !include_unfinished && self.total(|area| area.unfinished) > 0 {
            page.paragraph(
                "The server would first generate, decorate or light the chunks that are not ready, \
                 so their packets are not counted. --include-unfinished sends those that are \
                 stored.",
            );
        } else if self.total(|area| area.absent) > 0 {
            page.paragraph(
                "The server would first generate the missing chunks; their packets are not \
                 counted.",
            );
        }
        if let Some([x, z]) = traffic.nearest_stored {
            let at = shell::option("--at", &format!("{x},{z}"));
            page.paragraph(format_args!(
                "No chunk in view is stored. For the nearest one, use `{at}`."
            ));
        }
        if !traffic.heaviest.is_empty() {
            usage::handlers(page, &traffic.usage);
            let rows =
                traffic.heaviest.iter().map(|chunk| row![chunk.pos, Grouped(chunk.payload_bytes)]);
            page.table(Table::new(&["heaviest chunks", ">payload"], rows));
        }
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        with_phase_columns(area_columns()).write_csv(csv, self.areas());
    }
}

/// A set of chunks, with what was sent of them if they are those of the join or of the travel.
struct AreaRow<'a> {
    name: &'static str,
    area: &'a Area,
    phase: Option<&'a Phase>,
}

fn area_columns<'a>() -> Columns<'a, AreaRow<'a>> {
    let with_size = |chunks: u64, bytes| match chunks {
        0 => "0".into(),
        _ => format!("{} ({})", Grouped(chunks), units::size(bytes)),
    };
    Columns::<AreaRow>::new()
        .text("area", "area", |row| row.name)
        .number("chunks", "chunks", |row| row.area.chunks)
        .table_only(">ready", move |row| with_size(row.area.ready, row.area.ready_payload_bytes))
        .csv_only("ready", |row| row.area.ready)
        .table_only(">unfinished", move |row| {
            with_size(row.area.unfinished, row.area.unfinished_payload_bytes)
        })
        .csv_only("unfinished", |row| row.area.unfinished)
        .number("not generated", "absent", |row| row.area.absent)
        .number("unreadable", "unreadable", |row| row.area.unreadable)
}

fn with_phase_columns<'a>(columns: Columns<'a, AreaRow<'a>>) -> Columns<'a, AreaRow<'a>> {
    let cell = |of: fn(&Phase) -> u64| move |row: &AreaRow| or_blank(row.phase.map(of));
    let size =
        |of: fn(&Phase) -> u64| move |row: &AreaRow| or_blank(row.phase.map(of).map(units::size));
    columns
        .number("loaded", "loaded", cell(|phase| phase.loaded))
        .number("unloaded", "unloaded", cell(|phase| phase.unloaded))
        .number("packets", "packets", cell(|phase| phase.packets))
        .table_only(">payload", size(|phase| phase.payload_bytes))
        .csv_only("payload_bytes", cell(|phase| phase.payload_bytes))
        .table_only(">on the wire", size(|phase| phase.wire_bytes))
        .csv_only("wire_bytes", cell(|phase| phase.wire_bytes))
        .table_only(">peak a second", size(|phase| phase.peak_bytes_per_second))
        .csv_only("peak_bytes_per_second", cell(|phase| phase.peak_bytes_per_second))
        .table_only(">time", |row| or_blank(row.phase.map(|it| format!("{:.2} s", it.seconds))))
        .csv_only("seconds", |row| or_blank(row.phase.map(|phase| phase.seconds)))
}
