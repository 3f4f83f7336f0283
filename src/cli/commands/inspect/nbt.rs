//! `inspect --nbt`. Each document is printed as it is read, so a region is never held whole.

use anyhow::{Result, anyhow};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use crate::chunk::ChunkPos;
use crate::cli::render::units::or_blank;
use crate::cli::render::{Csv, Page, Report, row};
use crate::finding::Finding;
use crate::jobs::inspect::{for_each_nbt, with_chunk_nbt};
use crate::nbt::{Compound, Snbt};
use crate::store::StorePath;
use crate::world::{Input, read_document, unreadable_level};

pub enum NbtSource<'a> {
    /// Files that are one document each.
    Files(Vec<StorePath>),
    Region(&'a Input),
    Chunks(&'a Input, &'a [ChunkPos]),
}

pub struct NbtReport<'a> {
    pub source: NbtSource<'a>,
    pub fold: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    name: String,
    chunk: Option<ChunkPos>,
    #[serde(serialize_with = "as_text")]
    snbt: Snbt<'a>,
}

fn as_text<S: Serializer>(snbt: &Snbt, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(snbt)
}

impl NbtReport<'_> {
    /// Reads everything once, so that the exit code is known before anything is printed.
    pub fn check(&self) -> Result<Vec<Finding>> {
        let mut documents = 0;
        let findings = self.read(|_| documents += 1)?;
        match findings.iter().flat_map(|finding| &finding.places).next() {
            Some(place) if documents == 0 => Err(anyhow!("{place}")),
            _ => Ok(findings),
        }
    }

    fn read(&self, mut each: impl FnMut(Document)) -> Result<Vec<Finding>> {
        let mut show = |name, chunk, root: Compound<'_>| {
            each(Document { name, chunk, snbt: Snbt::new(root, self.fold) })
        };
        match self.source {
            NbtSource::Region(input) => Ok(for_each_nbt(input, |slot, pos, root| {
                show(pos.map_or(format!("slot {slot}"), |pos| format!("chunk {pos}")), pos, root);
            })?),
            NbtSource::Chunks(input, chunks) => {
                for &pos in chunks {
                    with_chunk_nbt(input.main_dimension()?, pos, |root| {
                        show(format!("chunk {pos}"), Some(pos), root)
                    })?;
                }
                Ok(Vec::new())
            }
            NbtSource::Files(ref files) => {
                let mut findings = Vec::new();
                for file in files {
                    let parse = |nbt: &[u8]| {
                        Compound::parse(nbt).map(|root| show(file.to_string(), None, root))
                    };
                    if let Err(damage) = read_document(file, parse) {
                        findings.push(unreadable_level(file, &damage));
                    }
                }
                Ok(findings)
            }
        }
    }

    /// What could go wrong here, [`NbtReport::check`] has already reported.
    fn print(&self, each: impl FnMut(Document)) {
        drop(self.read(each));
    }
}

impl Serialize for NbtReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut documents, mut outcome) = (serializer.serialize_seq(None)?, Ok(()));
        self.print(|document| {
            if outcome.is_ok() {
                outcome = documents.serialize_element(&document);
            }
        });
        outcome.and_then(|()| documents.end())
    }
}

#[derive(Serialize)]
struct Json<'a> {
    chunks: usize,
    nbt: &'a NbtReport<'a>,
}

impl Report for NbtReport<'_> {
    fn json(&self) -> impl Serialize {
        let mut chunks = 0;
        self.print(|_| chunks += usize::from(!matches!(self.source, NbtSource::Files(_))));
        Json { chunks, nbt: self }
    }

    fn table(&self, page: &mut Page) {
        let is_alone = match &self.source {
            NbtSource::Files(files) => files.len() == 1,
            NbtSource::Region(_) => false,
            NbtSource::Chunks(_, chunks) => chunks.len() == 1,
        };
        self.print(|document| {
            if !is_alone {
                page.heading(format_args!("// {}", document.name));
            }
            page.lines(document.snbt);
        });
    }

    fn csv(&self, csv: &mut Csv, _: &[Finding]) {
        csv.table("name,chunk_x,chunk_z,snbt", []);
        self.print(|Document { name, chunk, snbt }| {
            let one_line = snbt.to_string().lines().map(str::trim_start).collect::<String>();
            let (x, z) = chunk.map(|pos| (pos.x, pos.z)).unzip();
            csv.row(row![name, or_blank(x), or_blank(z), one_line]);
        });
    }
}
