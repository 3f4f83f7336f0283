//! One changed block on the wire: the trait, the built-in fields, and the record that they form.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;

use super::reader::push_var_int;
use super::unmatched::{MAX_HANDLERS, check_handler_count};
use super::{BlockDeclaration, DecodeError, Reader, UnmatchedHandlers};
use crate::chunk::{Block, BlockId, BlockPos};

/// A block that changed, as S22 and S23 carry it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BlockChange {
    /// Where.
    #[serde(flatten)]
    pub pos: BlockPos,
    /// The new id.
    pub id: BlockId,
    /// The new metadata. In the game this is any `int`; what its field cannot hold wraps.
    pub meta: i32,
}

impl BlockChange {
    /// The block at `pos` becomes `block`.
    pub fn new(pos: BlockPos, block: Block) -> Self {
        Self { pos, id: block.id, meta: block.meta.into() }
    }

    /// The block that a chunk can hold of it.
    pub(crate) fn block(&self) -> Block {
        Block::new(self.id.0 & BlockId::MAX.0, self.meta as u16)
    }
}

/// Writes and reads one part of every changed block in S22 and S23.
pub trait BlockHandler: Send + Sync {
    /// Its name in errors, and on the wire where values are named.
    fn name(&self) -> &str;

    /// Appends its bytes to `out`.
    fn encode(&self, change: &BlockChange, out: &mut Vec<u8>);

    /// Reads exactly what [`BlockHandler::encode`] wrote: no length comes before it.
    fn decode(&self, input: &mut Reader, change: &mut BlockChange) -> Result<(), DecodeError>;

    /// Where it goes among the others; see [`ChunkHandler::order`](super::ChunkHandler::order).
    fn order(&self) -> i32 {
        0
    }

    /// What a registry file said of it. A handler that is written in Rust has none.
    fn declaration(&self) -> Option<&BlockDeclaration> {
        None
    }
}

/// A built-in block handler: a name, and the field that it writes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockField(pub &'static str, pub FieldFormat);

#[derive(Clone, Copy, Debug)]
pub(crate) enum FieldFormat {
    IdVarInt,
    IdShort,
    IdInt,
    MetaByte,
    MetaShort,
    /// A u16, `id << 4 | meta`.
    State,
    /// A u16, masked to 12 bits.
    Id12,
    /// A u8, masked to 4 bits.
    Meta4,
    /// No value: only the handler's name is sent. It has this place among the other handlers.
    Nothing {
        order: i32,
    },
}

impl BlockHandler for BlockField {
    fn name(&self) -> &str {
        self.0
    }

    fn order(&self) -> i32 {
        if let FieldFormat::Nothing { order } = self.1 { order } else { 0 }
    }

    fn encode(&self, change: &BlockChange, out: &mut Vec<u8>) {
        let (id, meta) = (change.id.0, change.meta);
        match self.1 {
            FieldFormat::IdVarInt => push_var_int(out, id as i32),
            FieldFormat::IdShort => out.extend((id as u16).to_be_bytes()),
            FieldFormat::IdInt => out.extend(id.to_be_bytes()),
            FieldFormat::MetaByte => out.push(meta as u8),
            FieldFormat::MetaShort => out.extend((meta as u16).to_be_bytes()),
            FieldFormat::State => out.extend(((id as u16) << 4 | meta as u16 & 15).to_be_bytes()),
            FieldFormat::Id12 => out.extend((id as u16 & 0xfff).to_be_bytes()),
            FieldFormat::Meta4 => out.push(meta as u8 & 15),
            FieldFormat::Nothing { .. } => {}
        }
    }

    fn decode(&self, input: &mut Reader, change: &mut BlockChange) -> Result<(), DecodeError> {
        match self.1 {
            FieldFormat::IdVarInt => change.id = BlockId(input.var_int("id")? as u32),
            FieldFormat::IdShort => change.id = BlockId(input.u16("id")?.into()),
            FieldFormat::IdInt => change.id = BlockId(input.i32("id")? as u32),
            FieldFormat::MetaByte => change.meta = input.u8("metadata")?.into(),
            FieldFormat::MetaShort => change.meta = input.u16("metadata")?.into(),
            FieldFormat::Id12 => change.id = BlockId((input.u16("id")? & 0xfff).into()),
            FieldFormat::Meta4 => change.meta = (input.u8("metadata")? & 15).into(),
            FieldFormat::Nothing { .. } => {}
            FieldFormat::State => {
                let state = input.u16("id << 4 | metadata")?;
                (change.id, change.meta) = (BlockId((state >> 4).into()), (state & 15).into());
            }
        }
        Ok(())
    }
}

/// The handlers of one kind of block packet.
#[derive(Clone)]
pub(crate) struct BlockRecord {
    pub handlers: Vec<Arc<dyn BlockHandler>>,
    /// Whether an i32 count comes first, and a VarInt-prefixed name before each value.
    pub named: bool,
}

impl BlockRecord {
    pub fn new(fields: &[BlockField], named: bool) -> Self {
        Self { handlers: fields.iter().map(|&field| Arc::new(field) as _).collect(), named }
    }

    pub fn encode(&self, change: &BlockChange, out: &mut Vec<u8>) {
        if self.named {
            out.extend((self.handlers.len() as i32).to_be_bytes());
        }
        for handler in &self.handlers {
            if self.named {
                push_var_int(out, handler.name().len() as i32);
                out.extend(handler.name().as_bytes());
            }
            handler.encode(change, out);
        }
    }

    /// A handler that the registry lacks is taken to have no value, and noted in `unmatched`.
    pub fn decode(
        &self,
        input: &mut Reader,
        pos: BlockPos,
        unmatched: &mut UnmatchedHandlers,
    ) -> Result<BlockChange, DecodeError> {
        let mut change = BlockChange { pos, ..BlockChange::default() };
        if self.named {
            self.decode_named(input, &mut change, unmatched)?;
        } else {
            for handler in &self.handlers {
                input.as_handler(handler.name(), |input| handler.decode(input, &mut change))?;
            }
        }
        Ok(change)
    }

    fn decode_named(
        &self,
        input: &mut Reader,
        change: &mut BlockChange,
        unmatched: &mut UnmatchedHandlers,
    ) -> Result<(), DecodeError> {
        let count = input.i32("handler count")?;
        let mut is_present = [false; MAX_HANDLERS];
        for _ in 0..check_handler_count(input, count)? {
            let name = read_name(&mut input.ahead())?;
            let index = self.handlers.iter().position(|handler| handler.name() == name);
            match index {
                Some(index) => is_present[index] = true,
                None => unmatched.note_unknown(&name),
            }
            input.as_handler(&name, |input| {
                read_name(input)?;
                index.map_or(Ok(()), |index| self.handlers[index].decode(input, change))
            })?;
        }
        for (handler, _) in self.handlers.iter().zip(is_present).filter(|(_, present)| !present) {
            unmatched.note_absent(handler.name());
        }
        Ok(())
    }
}

fn read_name<'a>(input: &mut Reader<'a>) -> Result<Cow<'a, str>, DecodeError> {
    let len = input.var_int("name length")?;
    input.name(len)
}
