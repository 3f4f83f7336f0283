//! The values that options take.

use crate::chunk::{BlockId, BlockPos, ChunkPos, SectionMask};
use crate::jobs::changes::Edit;

/// The numbers of a position as people paste it: `(12,64,-30)` from a crash report, `12.5 / 64 /
/// -29.3` from the debug screen, `x=12, y=64, z=-30` from a log.
pub fn numbers(text: &str) -> Option<Vec<f64>> {
    // A crash report goes on to say where the block is in its chunk.
    let text = text.split_once(", Chunk:").map_or(text, |(block, _)| block);
    let text = text.replace('\u{2212}', "-").replace(" =", "=").replace(" / ", ", ");
    // A German or French Java writes `12,50, 64,00, -29,30`.
    let spaced: Vec<_> = text.split(", ").collect();
    let text = match &spaced[..] {
        [_, _, ..] if spaced.iter().all(|part| part.matches(',').count() == 1) => {
            spaced.join(" ").replace(',', ".")
        }
        _ => text,
    };
    let words = text.split(|c: char| c.is_whitespace() || ",;/()[]{}".contains(c));
    let values = words.map(unlabelled).filter(|word| !word.is_empty()).skip_while(is_prose);
    values.map(|word| word.trim_end_matches(['d', 'D']).parse().ok()).collect()
}

/// `12` of `x=12`.
fn unlabelled(word: &str) -> &str {
    match word.split_once([':', '=']) {
        Some((label, value)) if label.chars().all(char::is_alphabetic) => value,
        _ => word,
    }
}

/// Whether it is a word of a label like `Entity's Exact location`. `NaN` and `O` are not.
fn is_prose(word: &&str) -> bool {
    word.len() > 1
        && word.chars().all(|c| c.is_alphabetic() || c == '\'')
        && word.parse::<f64>().is_err()
}

/// Exactly `N` block coordinates. A decimal stands for the block that it lies in.
fn blocks<const N: usize>(text: &str, form: &str) -> Result<[i32; N], String> {
    let block = |number: f64| {
        let fits = (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&number);
        if fits { Some(number.floor() as i32) } else { None }
    };
    let parsed: Option<Vec<_>> = numbers(text).and_then(|all| all.into_iter().map(block).collect());
    parsed
        .and_then(|blocks| blocks.try_into().ok())
        .ok_or_else(|| format!("expected {form}, in numbers"))
}

/// A block's `X,Z`. Of `X,Y,Z`, the height is ignored.
pub fn column(text: &str) -> Result<[i32; 2], String> {
    blocks(text, "").map(|[x, _, z]| [x, z]).or_else(|_| blocks(text, "X,Z"))
}

pub fn chunk(text: &str) -> Result<ChunkPos, String> {
    if numbers(text).is_some_and(|all| all.iter().any(|number| number.fract() != 0.0)) {
        return Err("chunk coordinates are whole numbers: block coordinates divided by 16".into());
    }
    blocks(text, "a chunk's X,Z").map(|[x, z]| ChunkPos::new(x, z))
}

pub fn block(text: &str) -> Result<BlockPos, String> {
    blocks(text, "X,Y,Z").map(|[x, y, z]| BlockPos::new(x, y, z))
}

/// A number, or `all`.
pub fn limit(text: &str) -> Result<usize, String> {
    if text == "all" {
        Ok(usize::MAX)
    } else {
        text.parse().map_err(|_| "expected a number, or `all`".into())
    }
}

/// `X,Y,Z[=ID[:META]]`.
pub fn edit(text: &str) -> Result<Edit, String> {
    let (pos, state) = match text.rsplit_once('=') {
        // The `=` of a pasted `z=4` gives no state.
        Some((pos, state)) if !pos.trim_end().ends_with(['z', 'Z']) => (pos, state),
        _ => return Ok(Edit { pos: block(text)?, state: None }),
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
