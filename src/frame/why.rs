//! Why one cell is in a structure, or what keeps it out.

use serde::Serialize;

use super::blocks::block_at;
use super::rules::Step;
use super::{Member, Rule, Search, Side, Structure};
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
    /// For a member, the chain from the start to it. Otherwise one for each member that it touches.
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
        let cell = |pos| (pos, block_at(self.blocks, pos).unwrap_or(Block::AIR));
        let reasons = if structure.contains(pos) {
            let link = |pair: &[Member]| {
                Some(self.reason(
                    (pair[0].pos, pair[0].block),
                    pair[1].grab?.side,
                    (pair[1].pos, pair[1].block),
                ))
            };
            structure.chain(pos).windows(2).filter_map(link).collect()
        } else {
            let touching = Side::ALL.into_iter().filter(|side| structure.contains(side.of(pos)));
            touching
                .map(|side| self.reason(cell(side.of(pos)), side.opposite(), cell(pos)))
                .collect()
        };
        Why {
            pos,
            name: self.rules.names.label(cell(pos).1.id).into(),
            moves: structure.contains(pos) && !structure.is_static(pos),
            is_static: structure.is_static(pos),
            reasons,
        }
    }

    fn reason(
        &self,
        (from, holder): (BlockPos, Block),
        side: Side,
        (to, held): (BlockPos, Block),
    ) -> Reason {
        let (blocks, rules) = (self.blocks, self.rules);
        let grip = rules.grip(blocks, from, holder);
        let mut rule = None;
        let because = match rules.step(blocks, &grip, side, to, held) {
            _ if block_at(blocks, to).is_none() => "its chunk is absent or unreadable".into(),
            _ if rules.is_air(blocks, to, held) => "air never joins".into(),
            _ if self.is_moving(to, held) => "it is already moving".into(),
            _ if self.excluded.contains(&to) => {
                "it is excluded, as a motor is from its own structure".into()
            }
            Step::Sticks(held_by) => {
                rule = Some(held_by);
                match (held_by, grip.latches.and_then(|set| set.line_for(held))) {
                    (Rule::Frame, _) => "a frame sticks out on every side".into(),
                    (Rule::Motor, _) => "that is the motor's working face".into(),
                    (Rule::MultipartFrame, _) => "the multipart frame has no cover there".into(),
                    (Rule::Interaction, _) => "your own frame rule sticks out there".into(),
                    (Rule::Latch, Some(line)) if !rules.has_default_latches => {
                        format!("the latch on line {line} holds it")
                    }
                    (Rule::Latch, _) => "a default latch holds it".into(),
                }
            }
            Step::Closed(kind) => format!(
                "the {} side of the block to be grabbed {}",
                side.opposite(),
                closed(kind, "is a motor's working face")
            ),
            Step::Loose => {
                let own = match grip.frame {
                    Some((kind, _)) => {
                        format!("that side {}", closed(kind, "is not the motor's working face"))
                    }
                    None => "it is not a frame".into(),
                };
                match (
                    rules.latches.wildcard_for(holder).and_then(|set| set.line_for(held)),
                    grip.latches,
                ) {
                    (Some(hidden), Some(exact)) => format!(
                        "{own}, and the exact key on line {} hides the latch on line {hidden}",
                        exact.first_line
                    ),
                    _ if rules
                        .latches
                        .set_for(held)
                        .is_some_and(|set| set.line_for(holder).is_some()) =>
                    {
                        format!("{own}, and the latch between the two only holds the other way")
                    }
                    _ => format!("{own}, and no latch joins the two"),
                }
            }
        };
        let name = |block: Block| rules.names.label(block.id).into_owned();
        Reason { from, from_name: name(holder), side, to, to_name: name(held), rule, because }
    }
}

fn closed(kind: Rule, for_a_motor: &'static str) -> &'static str {
    match kind {
        Rule::Motor => for_a_motor,
        Rule::MultipartFrame => "has a cover",
        _ => "is not among those of your frame rule",
    }
}
