//! The options that say how chunks are encoded.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;

use super::shell::quoted_path;
use crate::capture::Stream;
use crate::jobs::Golden;
use crate::payload::{Profile, Registry};
use crate::protocol::Stage;
use crate::support::words::list;
use crate::world::Input;

const AUTO: &str = "auto";
const DEFAULT: &str = "foundation";

fn profile_names() -> impl Iterator<Item = &'static str> {
    Profile::all().iter().map(|profile| profile.name()).chain([AUTO])
}

#[derive(Debug, Args)]
pub struct WireArgs {
    /// The wire format [default: CHUNKPKT_PROFILE, else foundation]
    ///
    /// `auto` picks the format of the server that saved the world, or the one that fits the
    /// packets. It is the default for a capture, --body and a packet that is cut off.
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
    /// Compress exactly as the game does, which is slower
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

    /// Captures, bodies and cut-off pastes come from a real server, whose profile the user may not know.
    pub fn for_stream(&self, stream: &Stream) -> Result<Registry> {
        let is_body = matches!(stream.unframed, Some(Stage::Body(_)));
        let is_paste = is_body || stream.cut_off_packet(0).is_some();
        let default = if stream.capture.is_some() || is_paste { AUTO } else { DEFAULT };
        self.resolve(default, || stream.detect_profile())
    }

    /// The registry that a golden file was recorded with, unless these options give another.
    pub fn for_golden(
        &self,
        golden: &Golden,
        given: impl FnOnce(&Self) -> Result<Registry>,
    ) -> Result<Registry> {
        if self.is_given() {
            return given(self);
        }
        if let Some(name) = golden.rust_handler() {
            bail!(
                "the golden file's handler {name} is written in Rust, so only its own program can \
                 run it; use `Golden::check` there, or give --registry"
            );
        }
        Ok(golden.registry.clone())
    }

    /// The option that gives `registry` again in another command.
    pub fn option_for(&self, registry: &Registry) -> String {
        match &self.registry {
            Some(path) => format!("--registry {}", quoted_path(path)),
            None => format!("--profile {}", registry.profile().name()),
        }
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
        if let Some(path) = &self.registry {
            let registry = Registry::from_file(path)?;
            let extends = registry.profile().name();
            if let Some(other) =
                self.profile.as_deref().filter(|&name| name != extends && name != AUTO)
            {
                bail!("{} extends {extends}, but --profile says {other}", path.display());
            }
            return Ok(self.deflate.apply(registry));
        }
        let from_env = || env::var_os("CHUNKPKT_PROFILE").filter(|name| !name.is_empty());
        let given = self.profile.clone().or_else(|| Some(from_env()?.to_string_lossy().into()));
        let profile = match given.as_deref().unwrap_or(default) {
            AUTO => detect(),
            name => Profile::named(name).with_context(|| {
                format!("CHUNKPKT_PROFILE is {name:?}; the profiles are {}", list(profile_names()))
            })?,
        };
        Ok(self.deflate.apply(Registry::new(profile)))
    }
}
