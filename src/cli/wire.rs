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
