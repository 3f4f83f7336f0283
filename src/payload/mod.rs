//! Model to payload and back: handlers, the registry and the profiles.
//!
//! A *payload* is what the handlers write for one chunk.

mod blocks;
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

pub use blocks::{BlockChange, BlockHandler};
pub use encoded::{Header, Payload, Request};
pub(crate) use envelope::MAX_INFLATED_BYTES as MAX_PAYLOAD_BYTES;
pub use error::EncodeError;
pub(crate) use error::check_inflated;
pub use handler::{ChunkHandler, Outgoing, Scope};
pub use profile::Profile;
pub use reader::{DecodeError, DecodeErrorKind, Reader};
pub(crate) use reader::{Span, push_var_int};
pub use registry::{Registry, RegistryError};
pub(crate) use registry_file::HandlerSpec;
