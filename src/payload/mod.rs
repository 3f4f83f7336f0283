//! Encoding chunks as payloads, and decoding them: handlers, the registry and the profiles.
//!
//! A *payload* is what the handlers write for one chunk.

mod blocks;
mod case;
mod declaration;
mod detect;
mod encoded;
pub(crate) mod envelope;
mod error;
mod framing;
mod handler;
mod handlers;
mod profile;
mod reader;
mod registry;
mod registry_file;
mod slice_check;
mod unmatched;

pub use blocks::{BlockChange, BlockHandler};
pub(crate) use case::{Case, FailingCases};
pub use declaration::{BlockDeclaration, Declaration};
pub use encoded::{Header, Payload, Request};
pub(crate) use envelope::MAX_PAYLOAD_BYTES;
pub use error::EncodeError;
pub(crate) use error::check_inflated;
pub use handler::{ChunkHandler, Outgoing, Scope};
pub(crate) use handlers::{BuiltInHandler, OpaqueBlockHandler, WrongLength};
pub use profile::Profile;
pub use reader::{DecodeError, DecodeErrorKind, Reader};
pub(crate) use reader::{Span, push_var_int};
pub use registry::{Registry, RegistryError};
pub(crate) use slice_check::SliceCheck;
pub(crate) use unmatched::{MAX_HANDLERS, UnmatchedHandlers};
