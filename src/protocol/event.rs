//! The packets that carry no blocks, and tell about the connection: S01, S07, S35, S3F and S40.

use serde_json::Value;

use super::{Opening, TileDescription};
use crate::chunk::{BlockId, BlockNames};
use crate::payload::{DecodeError, Reader};
use crate::support::compress::Inflater;
use crate::support::words::excerpt;
use crate::world::Mod;

const FML_CHANNEL: &str = "FML|HS";
const HODGEPODGE_CHANNEL: &str = "hodgepodge";
/// From 2.7.7, on Hodgepodge's channel, this first byte starts a batch of tile entities.
const TILE_BATCH: u8 = 1;
/// Hodgepodge closes a batch at about 32,000 bytes, which is some 2,000 of them at most.
const MAX_BATCHED_TILES: usize = 1 << 16;
/// In the id map, this starts a block's name; items have another mark.
const BLOCK_MARK: char = '\u{1}';
/// Hodgepodge's escape in Forge's length, after which comes a VarInt.
const LENGTH_ESCAPE: usize = 0x7f_ffff;
/// FML spells the number of mods in at most two bytes, and that of ids in three.
const MAX_MODS: i32 = (1 << 14) - 1;
const MAX_IDS: i32 = (1 << 21) - 1;

#[derive(Debug)]
pub(crate) enum Event {
    Opening(Opening),
    /// S01. From 2.4.33, Hodgepodge appends a dimension that is wider than the game's byte.
    Join {
        dimension: i8,
        wide_dimension: Option<i32>,
    },
    /// S07, to this dimension.
    Respawn(i32),
    /// S35.
    Tile(TileDescription),
    /// S3F.
    Custom {
        channel: String,
        message: Message,
        /// Whether its length has Hodgepodge's escape.
        is_escaped: bool,
    },
    /// S40, for this reason.
    Disconnect(String),
}

/// What an S3F holds.
#[derive(Debug)]
pub(crate) enum Message {
    /// With the player's dimension.
    ServerHello(i32),
    ModList(Vec<Mod>),
    IdMap(BlockNames),
    Tiles(Vec<TileDescription>),
    Other,
}

impl Event {
    /// The tile entities that it describes.
    pub fn tiles(&self) -> &[TileDescription] {
        match self {
            Self::Tile(tile) => std::slice::from_ref(tile),
            Self::Custom { message: Message::Tiles(tiles), .. } => tiles,
            _ => &[],
        }
    }
}

pub(super) fn read_join(input: &mut Reader) -> Result<Event, DecodeError> {
    input.i32("entity")?;
    input.u8("game mode")?;
    let dimension = input.number("dimension", i8::from_be_bytes)?;
    input.u8("difficulty")?;
    input.u8("most players")?;
    input.string("level type")?;
    let wide_dimension =
        if input.remaining() == 4 { Some(input.i32("Hodgepodge's dimension")?) } else { None };
    Ok(Event::Join { dimension, wide_dimension })
}

pub(super) fn read_respawn(input: &mut Reader) -> Result<Event, DecodeError> {
    let dimension = input.i32("dimension")?;
    input.u8("difficulty")?;
    input.u8("game mode")?;
    input.string("level type")?;
    Ok(Event::Respawn(dimension))
}

pub(super) fn read_disconnect(input: &mut Reader) -> Result<Event, DecodeError> {
    Ok(Event::Disconnect(plain_text(&input.string("reason")?)))
}

pub(super) fn read_custom(
    input: &mut Reader,
    inflater: &mut Inflater,
) -> Result<Event, DecodeError> {
    let channel = excerpt(&input.string("channel")?);
    let mut len = read_forge_length(input)?;
    let is_escaped = len == LENGTH_ESCAPE;
    if is_escaped {
        let value = input.var_int("Hodgepodge's length")?;
        len = input.size(value, "the length")?;
    }

    let message = input.within(len, "the payload", false, |input| {
        let message = match input.ahead().u8("") {
            Ok(_) if channel == FML_CHANNEL => read_fml(input)?,
            Ok(TILE_BATCH) if channel == HODGEPODGE_CHANNEL => read_tile_batch(input, inflater)?,
            _ => Message::Other,
        };
        input.rest("payload");
        Ok(message)
    })?;
    Ok(Event::Custom { channel, message, is_escaped })
}

/// A u16. If its top bit is set, a third byte has the bits from 15 up.
pub(super) fn read_forge_length(input: &mut Reader) -> Result<usize, DecodeError> {
    let low = usize::from(input.u16("length")?);
    if low < 0x8000 {
        return Ok(low);
    }
    Ok(usize::from(input.u8("length, from bit 15")?) << 15 | low & 0x7fff)
}

/// The lists get one label as a whole, so they are read ahead.
fn read_fml(input: &mut Reader) -> Result<Message, DecodeError> {
    match input.u8("FML message")? {
        0 if input.u8("FML protocol")? > 1 => input.i32("dimension").map(Message::ServerHello),
        2 => read_mod_list(&mut input.ahead()),
        3 => read_id_map(&mut input.ahead()),
        _ => Ok(Message::Other),
    }
}

fn read_mod_list(input: &mut Reader) -> Result<Message, DecodeError> {
    let mods = (0..read_count(input, "the number of mods", MAX_MODS)?).map(|_| {
        Ok(Mod { id: input.string("mod id")?.into(), version: input.string("version")?.into() })
    });
    mods.collect::<Result<_, _>>().map(Message::ModList)
}

/// The substitutions that follow the ids are left alone: FML miscounts them.
fn read_id_map(input: &mut Reader) -> Result<Message, DecodeError> {
    let mut names = BlockNames::default();
    for _ in 0..read_count(input, "the number of ids", MAX_IDS)? {
        let (name, id) = (input.string("name")?, input.var_int("id")?);
        if let (Some(name), Ok(id)) = (name.strip_prefix(BLOCK_MARK), u32::try_from(id)) {
            names.insert(BlockId(id), name);
        }
    }
    Ok(Message::IdMap(names))
}

fn read_count(input: &mut Reader, label: &str, most: i32) -> Result<i32, DecodeError> {
    match input.var_int(label)? {
        count if (0..=most).contains(&count) => Ok(count),
        count => Err(input.invalid(format_args!("{label} is {count}"))),
    }
}

fn read_tile_batch(input: &mut Reader, inflater: &mut Inflater) -> Result<Message, DecodeError> {
    input.u8("Hodgepodge message")?;
    let mut tiles = Vec::new();
    while input.remaining() > 0 {
        if tiles.len() == MAX_BATCHED_TILES {
            return Err(input.invalid("the batch is past the limit of 65,536 tile entities"));
        }
        let start = input.offset();
        let value = input.i32("description length")?;
        let len = input.size(value, "a description's length")?;
        tiles.push(input.within(len, "a description", false, |input| {
            TileDescription::read(input, start, inflater)
        })?);
    }
    Ok(Message::Tiles(tiles))
}

/// The words of a chat component. Text that is not JSON is returned as it is.
pub(super) fn plain_text(json: &str) -> String {
    serde_json::from_str(json).map_or_else(|_| json.into(), |component| words_of(&component))
}

fn words_of(component: &Value) -> String {
    match component {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(words_of).collect(),
        Value::Object(_) => {
            // The translations are the client's, so the key stands with its arguments.
            let arguments = component["with"].as_array().into_iter().flatten();
            let arguments: String = arguments.map(|part| format!(" {}", words_of(part))).collect();
            let [text, key, extra] =
                ["text", "translate", "extra"].map(|name| words_of(&component[name]));
            [text, key, arguments, extra].concat()
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chat_component_becomes_its_words() {
        assert_eq!(plain_text(r#"{"text":"Timed ","extra":["out"]}"#), "Timed out");
        assert_eq!(plain_text(r#"{"translate":"kick","with":[3,"mods"]}"#), "kick 3 mods");
        assert_eq!(plain_text("not JSON"), "not JSON");
    }
}
