//! The options that say which chunks to read and how to encode them, and what they lead to.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use tempfile::TempPath;

use super::output::Drafts;
use super::parse;
use crate::capture::Stream;
use crate::chunk::ChunkPos;
use crate::payload::{Profile, Registry};
use crate::support::words::list;
use crate::world::{Input, Selection, find_world};

const AUTO: &str = "auto";

fn profile_names() -> impl Iterator<Item = &'static str> {
    Profile::all().iter().map(|profile| profile.name()).chain([AUTO])
}

#[derive(Debug, Args)]
pub struct WireArgs {
    /// The wire format; `auto` is the one that saved the world [default: CHUNKPKT_PROFILE, else foundation]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(profile_names()))]
    profile: Option<String>,
    /// A TOML file with a profile and your own handlers
    #[arg(long, value_name = "FILE")]
    pub registry: Option<PathBuf>,
}

impl WireArgs {
    pub fn is_given(&self) -> bool {
        self.profile.is_some() || self.registry.is_some()
    }

    pub fn for_world(&self, input: &Input) -> Result<Registry> {
        self.resolve(|| Ok(Profile::detect(input)))
    }

    pub fn for_stream(&self, stream: &Stream) -> Result<Registry> {
        self.resolve(|| Ok(stream.detect_profile()?))
    }

    /// With nothing to look at, `auto` is the default profile.
    pub fn without_input(&self) -> Result<Registry> {
        self.resolve(|| Ok(Registry::foundation().profile()))
    }

    fn resolve(&self, detect: impl FnOnce() -> Result<&'static Profile>) -> Result<Registry> {
        if let Some(path) = &self.registry {
            let registry = Registry::from_file(path)?;
            let extends = registry.profile().name();
            if let Some(other) =
                self.profile.as_deref().filter(|&name| name != extends && name != AUTO)
            {
                bail!("{} extends {extends}, but --profile says {other}", path.display());
            }
            return Ok(registry);
        }
        let from_env = || env::var_os("CHUNKPKT_PROFILE").filter(|name| !name.is_empty());
        match self.profile.clone().or_else(|| Some(from_env()?.to_string_lossy().into())).as_deref()
        {
            None => Ok(Registry::foundation()),
            Some(AUTO) => detect().map(Registry::new),
            Some(name) => Profile::named(name).map(Registry::new).with_context(|| {
                format!("CHUNKPKT_PROFILE is {name:?}; the profiles are {}", list(profile_names()))
            }),
        }
    }
}

#[derive(Debug, Args)]
pub struct DimensionArgs {
    /// Only this dimension: 0, -1, nether, DIM7 or a folder's name
    #[arg(long, value_name = "ID|NAME", allow_negative_numbers = true)]
    pub dim: Option<String>,
    /// Send sky light, whatever the dimension
    #[arg(long, overrides_with = "no_sky")]
    sky: bool,
    /// Send no sky light
    #[arg(long)]
    no_sky: bool,
}

impl DimensionArgs {
    pub fn has_sky(&self) -> Option<bool> {
        (self.sky || self.no_sky).then_some(self.sky)
    }

    pub fn selection(&self, chunks: &[ChunkPos]) -> Selection {
        Selection { dimension: self.dim.clone(), has_sky: self.has_sky(), chunks: chunks.to_vec() }
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<Input> {
        open(paths, &self.selection(&[]))
    }
}

#[derive(Debug, Args)]
pub struct ChunkArgs {
    #[command(flatten)]
    pub dimension: DimensionArgs,
    /// Only this chunk, of the overworld unless --dim says otherwise; repeatable
    #[arg(long = "chunk", value_name = "X,Z", value_parser = parse::chunk, allow_hyphen_values = true)]
    pub chunks: Vec<ChunkPos>,
}

impl ChunkArgs {
    pub fn selection(&self) -> Selection {
        self.dimension.selection(&self.chunks)
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<Input> {
        open(paths, &self.selection())
    }
}

/// Opens `paths`, or without any the default world.
pub fn open(paths: &[PathBuf], selection: &Selection) -> Result<Input> {
    let mut input = match paths {
        [] => Input::open(default_world().context(
            "no world was given, and there is none at or above this folder, in ./world or in CHUNKPKT_WORLD",
        )?),
        paths => Input::open_all(paths),
    }?;
    selection.apply(&mut input)?;
    Ok(input)
}

pub fn default_world() -> Option<PathBuf> {
    let from_env = env::var_os("CHUNKPKT_WORLD").filter(|path| !path.is_empty());
    from_env.map(PathBuf::from).or_else(|| find_world(Path::new(".")))
}

/// A stream that can be read more than once. One from a pipe is first copied to a temporary file.
pub struct StreamFile {
    pub stream: Stream,
    _copy: Option<TempPath>,
}

impl StreamFile {
    pub fn open(path: &Path, has_sky: Option<bool>, drafts: &Drafts) -> Result<Self> {
        let mut source: Box<dyn io::Read> = match path.metadata() {
            _ if path == Path::new("-") => Box::new(io::stdin()),
            Ok(metadata) if metadata.is_file() => {
                return Ok(Self { stream: Stream::new(path, has_sky), _copy: None });
            }
            _ => {
                ensure!(
                    !path.is_dir(),
                    "{} is a folder, not a packet stream; `encode -o` makes one",
                    path.display()
                );
                Box::new(File::open(path).with_context(|| path.display().to_string())?)
            }
        };
        let spooled = drafts
            .create(&env::temp_dir())
            .and_then(|(mut file, copy)| io::copy(&mut source, &mut file).map(|_| copy));
        let copy = spooled
            .with_context(|| format!("{}: cannot copy it to a temporary file", path.display()))?;
        Ok(Self {
            stream: Stream { path: copy.to_path_buf(), ..Stream::new(path, has_sky) },
            _copy: Some(copy),
        })
    }
}

/// Whether `path` is a packet stream, and not something that holds regions.
pub fn is_stream(path: &Path) -> bool {
    if path == Path::new("-") {
        return true;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if path.is_dir() || name == "level.dat" || name.ends_with(".mca") || name.ends_with(".mcr") {
        return false;
    }
    // A frame's length is never 0, and the top byte of a region's first offset nearly always is.
    let mut first = [1];
    !(path.is_file()
        && File::open(path)
            .and_then(|mut file| io::Read::read_exact(&mut file, &mut first))
            .is_ok()
        && first == [0])
}
