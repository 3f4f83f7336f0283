//! `audit --html`: one page that holds its own data, style and script, and needs no network.

use std::collections::HashMap;
use std::io::{self, Write};

use serde::Serialize;

use super::render::units;
use crate::finding::{Code, Finding};
use crate::jobs::Usage;
use crate::jobs::ranking::ChunkRecord;
use crate::world::Input;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 2] = [include_str!("map.js"), include_str!("page.js")];

/// What the page shows of every chunk.
pub struct Map {
    title: String,
    /// Per dimension, seven numbers for each chunk: x, z, its index in `shapes`, stored bytes, tile
    /// entities, surface height, and a bit for each code in `codes` that concerns it.
    chunks: Vec<Vec<i64>>,
    /// Each different list of handlers' bytes. Most chunks share theirs with many others.
    shapes: HashMap<Vec<usize>, usize>,
    codes: Vec<Code>,
}

#[derive(Serialize)]
struct Data<'a> {
    title: &'a str,
    usage: &'a Usage,
    skies: Vec<&'static str>,
    findings: &'a [Finding],
    codes: &'a [Code],
    shapes: Vec<&'a [usize]>,
    chunks: &'a [Vec<i64>],
}

impl Map {
    pub fn new(input: &Input) -> Self {
        let title = input
            .worlds()
            .next()
            .and_then(|world| world.level().name)
            .unwrap_or("Region files".into());
        Self {
            title,
            chunks: vec![Vec::new(); input.dimensions().len()],
            shapes: HashMap::new(),
            codes: Vec::new(),
        }
    }

    pub fn add(&mut self, record: &ChunkRecord, codes: impl Iterator<Item = Code>) {
        let mut flags = 0;
        for code in codes {
            if !self.codes.contains(&code) {
                self.codes.push(code);
            }
            flags |= self.codes.iter().position(|&known| known == code).map_or(0, |bit| 1 << bit);
        }
        let next = self.shapes.len();
        let shape = *self.shapes.entry(record.lengths.clone()).or_insert(next);
        let (site, counts) = (
            record.site,
            [shape, record.site.stored_bytes, record.load.unwrap_or_default().tile_entities]
                .map(|count| count as i64),
        );
        self.chunks[site.dimension].extend([
            site.pos.x.into(),
            site.pos.z.into(),
            counts[0],
            counts[1],
            counts[2],
            record.teleport().y.unwrap_or(-1).into(),
            flags,
        ]);
    }

    pub fn write(
        &self,
        out: &mut impl Write,
        usage: &Usage,
        findings: &[Finding],
    ) -> io::Result<()> {
        let mut shapes = vec![&[][..]; self.shapes.len()];
        self.shapes.iter().for_each(|(lengths, &index)| shapes[index] = lengths);
        let skies = usage.dimensions.iter().map(|dimension| units::sky(dimension.sky)).collect();
        let data = Data {
            title: &self.title,
            usage,
            skies,
            findings,
            codes: &self.codes,
            shapes,
            chunks: &self.chunks,
        };
        // With no `<` in it, nothing from a world can end the element or start another. The script
        // only ever puts it on the page as text.
        let data = serde_json::to_string(&data)?.replace('<', "\\u003c").replace('>', "\\u003e");
        let page = PAGE.replace("{{style}}", STYLE).replace("{{script}}", &SCRIPTS.concat());
        out.write_all(page.replacen("{{data}}", &data, 1).as_bytes())
    }
}
