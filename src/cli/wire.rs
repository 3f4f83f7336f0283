//! The options that say how chunks are encoded.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::capture::Stream;
use crate::payload::{Profile, Registry};
use crate::support::words::list;
use crate::world::Input;

const AUTO: &str = "auto";
const DEFAULT: &str = "foundation";

fn profile_names() -> impl Iterator<Item = &'static str> {
    Profile::all().iter().map(|profile| profile.name()).chain([AUTO])
}

#[derive(Debug, Args)]
pub struct WireArgs {
    /// The wire format; `auto` is the one that saved the world, or fits the stream [default:
    /// CHUNKPKT_PROFILE, else foundation; auto for a capture]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(profile_names()))]
    profile: Option<String>,
    /// A TOML file with a profile and your own handlers
    #[arg(long, value_name = "FILE")]
    pub registry: Option<PathBuf>,
    #[command(flatten)]
    deflate: DeflateArgs,
}

#[derive(Debug, Args)]
pub struct DeflateArgs {
    /// Deflate with zlib itself, which is slower, so that packets and their sizes are the game's to
    /// the byte
    #[arg(long)]
    exact: bool,
}

impl DeflateArgs {
    pub fn apply(&self, mut registry: Registry) -> Registry {
        registry.set_exact_deflate(self.exact);
        registry
    }
}

impl WireArgs {
    pub fn is_given(&self) -> bool {
        self.profile.is_some() || self.registry.is_some()
    }

    pub fn for_world(&self, input: &Input) -> Result<Registry> {
        self.resolve(DEFAULT, || Profile::detect(input))
    }

    /// A capture is of someone else's server, and one from a pipe cannot be tried again.
    pub fn for_stream(&self, stream: &Stream) -> Result<Registry> {
        let default = if stream.capture.is_some() { AUTO } else { DEFAULT };
        self.resolve(default, || stream.detect_profile())
    }

    /// With nothing to look at, `auto` is the default profile.
    pub fn without_input(&self) -> Result<Registry> {
        self.resolve(DEFAULT, || Registry::foundation().profile())
    }

    fn resolve(
        &self,
        default: &str,
        detect: impl FnOnce() -> &'static Profile,
    ) -> Result<Registry> {
        self.choose(default, detect).map(|registry| self.deflate.apply(registry))
    }

    fn choose(&self, default: &str, detect: impl FnOnce() -> &'static Profile) -> Result<Registry> {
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
        let given = self.profile.clone().or_else(|| Some(from_env()?.to_string_lossy().into()));
        match given.as_deref().unwrap_or(default) {
            AUTO => Ok(Registry::new(detect())),
            name => Profile::named(name).map(Registry::new).with_context(|| {
                format!("CHUNKPKT_PROFILE is {name:?}; the profiles are {}", list(profile_names()))
            }),
        }
    }
}
