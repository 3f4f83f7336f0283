//! The values that options take.

use std::str::FromStr;

use super::args::Denied;
use crate::chunk::{BlockId, BlockPos, ChunkPos, SectionMask};
use crate::finding::Code;
use crate::jobs::changes::Edit;
use crate::support::words::list;

fn numbers<T: FromStr, const N: usize>(text: &str, form: &str) -> Result<[T; N], String> {
    let parsed: Option<Vec<T>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    parsed
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| format!("expected {form}, in whole numbers"))
}

/// Block `X,Z`.
pub fn column(text: &str) -> Result<[i32; 2], String> {
    numbers(text, "X,Z")
}

pub fn chunk(text: &str) -> Result<ChunkPos, String> {
    column(text).map(|[x, z]| ChunkPos::new(x, z))
}

pub fn block(text: &str) -> Result<BlockPos, String> {
    numbers(text, "X,Y,Z").map(|[x, y, z]| BlockPos::new(x, y, z))
}

/// `X,Y,Z[=ID[:META]]`.
pub fn edit(text: &str) -> Result<Edit, String> {
    let Some((pos, state)) = text.split_once('=') else {
        return Ok(Edit { pos: block(text)?, state: None });
    };
    let (id, meta) = state.split_once(':').unwrap_or((state, "0"));
    let state = id.trim().parse().ok().map(BlockId).zip(meta.trim().parse().ok());
    Ok(Edit {
        pos: block(pos)?,
        state: Some(state.ok_or("expected ID:META after `=`, in whole numbers")?),
    })
}

pub fn mask(text: &str) -> Result<SectionMask, String> {
    let text = text.to_lowercase();
    let prefixed = [("0x", 16), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((&text, 10));
    u16::from_str_radix(digits, radix)
        .map(SectionMask)
        .map_err(|_| "expected 16 bits, such as 0x80a9; bit 0 is the lowest section".into())
}

pub fn speed(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|speed| (0.1..=1000.0).contains(speed))
        .ok_or("expected blocks a second, from 0.1 to 1000".into())
}

pub fn code(text: &str) -> Result<Code, String> {
    Code::ALL
        .iter()
        .copied()
        .find(|code| code.name() == text)
        .ok_or_else(|| format!("the codes are {}", list(Code::ALL)))
}

pub fn denied(text: &str) -> Result<Denied, String> {
    if text == "warnings" { Ok(Denied::Warnings) } else { code(text).map(Denied::Code) }
}
