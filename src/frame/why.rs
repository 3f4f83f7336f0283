//! Why one cell is in a structure, or what keeps it out.

use serde::Serialize;

use super::blocks::block_at;
use super::rules::{Contact, Grip};
use super::{Rule, Search, Side, Structure};
use crate::chunk::{Block, BlockPos};

#[derive(Debug, Serialize)]
pub struct Why {
    #[serde(flatten)]
    pub pos: BlockPos,
    pub name: String,
    pub moves: bool,
    /// It is a member that stays behind.
    #[serde(rename = "static")]
    pub is_static: bool,
    /// For a member, the chain from the start to it; otherwise one for each member beside it.
    pub reasons: Vec<Reason>,
}

/// What happens between two neighbours.
#[derive(Debug, Serialize)]
pub struct Reason {
    pub from: BlockPos,
    pub from_name: String,
    /// The side of `from` that `to` is on.
    pub side: Side,
    pub to: BlockPos,
    pub to_name: String,
    /// The rule that held; `None` if none did.
    pub rule: Option<Rule>,
    pub because: String,
}

impl Search<'_> {
    pub(crate) fn explain(&self, structure: &Structure, asked: &[BlockPos]) -> Vec<Why> {
        asked.iter().map(|&pos| self.why(structure, pos)).collect()
    }

    fn why(&self, structure: &Structure, pos: BlockPos) -> Why {
        let mut reasons = Vec::new();
        if structure.contains(pos) {
            for member in structure.chain(pos) {
                reasons.extend(member.grab.map(|grab| self.reason(grab.side, member.pos)));
            }
        } else {
            for side in Side::ALL {
                if structure.contains(side.of(pos)) {
                    reasons.push(self.reason(side.opposite(), pos));
                }
            }
        }
        Why {
            pos,
            name: self.name_at(pos),
            moves: structure.contains(pos) && !structure.is_static(pos),
            is_static: structure.is_static(pos),
            reasons,
        }
    }

    /// What happens when the neighbour of `to` reaches for it on `side`.
    pub(crate) fn reason(&self, side: Side, to: BlockPos) -> Reason {
        let from = side.opposite().of(to);
        let (holder, held) = (self.block_or_air(from), self.block_or_air(to));
        let grip = self.rules.grip(self.blocks, from, holder);
        let mut rule = None;
        let because = if let Some(cause) = self.why_never_joins(to) {
            cause.into()
        } else {
            match self.rules.contact(self.blocks, &grip, side, to, held) {
                Contact::Sticks(held_by) => {
                    rule = Some(held_by);
                    self.why_held(held_by, grip.latch_line(held))
                }
                Contact::Closed(kind) => {
                    let state = closed_side(kind, "is a motor's working face");
                    format!("the {} side of the block to be grabbed {state}", side.opposite())
                }
                Contact::Loose => self.why_loose(&grip, holder, held),
            }
        };
        let (from_name, to_name) = (self.name_at(from), self.name_at(to));
        Reason { from, from_name, side, to, to_name, rule, because }
    }

    fn why_never_joins(&self, pos: BlockPos) -> Option<&'static str> {
        let Some(block) = block_at(self.blocks, pos) else {
            return Some("its chunk is absent or unreadable");
        };
        if self.rules.is_air(self.blocks, pos, block) {
            Some("air never joins")
        } else if self.is_moving(pos, block) {
            Some("it is already moving")
        } else if self.excluded.contains(&pos) {
            Some("it is excluded, as a motor is from its own structure")
        } else {
            None
        }
    }

    fn why_held(&self, rule: Rule, latch_line: Option<usize>) -> String {
        match (rule, latch_line) {
            (Rule::Frame, _) => "a frame sticks out on every side".into(),
            (Rule::Motor, _) => "that is the motor's working face".into(),
            (Rule::MultipartFrame, _) => "the multipart frame has no cover there".into(),
            (Rule::Interaction, _) => "your own frame rule sticks out there".into(),
            (Rule::Latch, Some(line)) if !self.rules.has_default_latches => {
                format!("the latch on line {line} holds it")
            }
            (Rule::Latch, _) => "a default latch holds it".into(),
        }
    }

    fn why_loose(&self, grip: &Grip, holder: Block, held: Block) -> String {
        let own = match grip.frame {
            Some((kind, _)) => {
                format!("that side {}", closed_side(kind, "is not the motor's working face"))
            }
            None => "it is not a frame".into(),
        };
        let latches = &self.rules.latches;
        let hidden_line = latches.wildcard_for(holder).and_then(|set| set.line_for(held));
        if let (Some(hidden), Some(exact)) = (hidden_line, grip.latches) {
            let exact = exact.first_line;
            format!("{own}, and the exact key on line {exact} hides the latch on line {hidden}")
        } else if latches.set_for(held).is_some_and(|set| set.line_for(holder).is_some()) {
            format!("{own}, and the latch between the two only holds the other way")
        } else {
            format!("{own}, and no latch joins the two")
        }
    }

    fn block_or_air(&self, pos: BlockPos) -> Block {
        block_at(self.blocks, pos).unwrap_or(Block::AIR)
    }

    fn name_at(&self, pos: BlockPos) -> String {
        self.rules.names.label(self.block_or_air(pos).id).into()
    }
}

fn closed_side(kind: Rule, for_a_motor: &'static str) -> &'static str {
    match kind {
        Rule::Motor => for_a_motor,
        Rule::MultipartFrame => "has a cover",
        _ => "is not among those of your frame rule",
    }
}
