//! The packets before play.
//!
//! Their ids mean other things in play, and in each direction. They are told by their fields, which
//! must fill the frame exactly.

use super::event::plain_text;
use crate::payload::{DecodeError, Reader};

/// A DER-encoded RSA-1024 key has 162 bytes.
const MIN_KEY_BYTES: usize = 64;
const MAX_NAME_CHARS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Opening {
    /// From the client.
    Handshake { protocol: i32, is_ping: bool },
    /// From the client, with the player's name.
    Start(String),
    /// The server refuses the login, for this reason.
    Refusal(String),
    /// The server is in online mode.
    Encryption,
    /// With the player's name. Play follows.
    Success(String),
}

impl Opening {
    /// What a whole frame is, if it is one of these.
    pub fn of_frame(frame: &[u8]) -> Option<Self> {
        let mut input = Reader::new(frame, false);
        let id = input.var_int("").and_then(|_| input.var_int("")).ok()?;
        Self::read(id, &mut input).ok()
    }

    pub(super) fn read(id: i32, input: &mut Reader) -> Result<Self, DecodeError> {
        let opening = match id {
            0 if handshake(&mut input.ahead()).is_ok() => handshake(input)?,
            0 if refusal(&mut input.ahead()).is_ok() => refusal(input)?,
            0 => Self::Start(player(input)?),
            1 => encryption(input)?,
            2 => success(input)?,
            _ => return Err(input.invalid("it is not a login packet")),
        };
        input.finish().map(|()| opening)
    }
}

fn handshake(input: &mut Reader) -> Result<Opening, DecodeError> {
    let protocol = input.var_int("protocol")?;
    input.string("host")?;
    input.u16("port")?;
    match input.var_int("next state")? {
        next @ (1 | 2) => {
            input.finish().map(|()| Opening::Handshake { protocol, is_ping: next == 1 })
        }
        _ => Err(input.invalid("the next state is neither status nor login")),
    }
}

fn refusal(input: &mut Reader) -> Result<Opening, DecodeError> {
    let json = input.string("reason")?;
    // Three bytes and their length could be a keep-alive.
    if json.len() <= 3 || !json.starts_with(['{', '"', '[']) {
        return Err(input.invalid("the reason is not JSON"));
    }
    Ok(Opening::Refusal(plain_text(&json)))
}

fn encryption(input: &mut Reader) -> Result<Opening, DecodeError> {
    input.string("server id")?;
    let key_bytes = input.u16("key length")?.into();
    input.bytes(key_bytes, "public key")?;
    let token_bytes = input.u16("token length")?.into();
    input.bytes(token_bytes, "token")?;
    if key_bytes < MIN_KEY_BYTES {
        return Err(input.invalid("the key is too short"));
    }
    Ok(Opening::Encryption)
}

fn success(input: &mut Reader) -> Result<Opening, DecodeError> {
    let uuid = input.string("UUID")?;
    if uuid.len() < 32 || !uuid.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit()) {
        return Err(input.invalid("the UUID is not valid"));
    }
    player(input).map(Opening::Success)
}

fn player(input: &mut Reader) -> Result<String, DecodeError> {
    let name = input.string("player")?;
    if name.chars().count() > MAX_NAME_CHARS {
        return Err(input.invalid("the player's name is too long"));
    }
    Ok(name.into())
}
