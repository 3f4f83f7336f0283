//! Unknown ids over a whole scan: how many blocks and items, where, and of which mod.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::unknown_ids::{UnknownId, UnknownIds};
use crate::chunk::BlockPos;
use crate::finding::{Code, Finding, Findings, Level, Place, Places};
use crate::jobs::renamed::Id;
use crate::support::words::{Grouped, count, excerpt, list};
use crate::world::IdKind;

/// A message names this many of a mod's blocks or items.
const MOST_NAMES: usize = 8;

#[derive(Default)]
pub(super) struct UnknownTotals(BTreeMap<UnknownId, Total>);

struct Total {
    number: u64,
    places: Places,
}

/// Unknown ids that one finding is about, each with what it calls the id, the commonest first.
type Group = Vec<(String, Total)>;

impl UnknownTotals {
    /// `place` gives the place of a finding with this code at a block.
    pub fn record(
        &mut self,
        unknown: UnknownIds,
        findings: &Findings,
        mut place: impl FnMut(Code, BlockPos) -> Place,
    ) {
        for (id, (number, first)) in unknown.0 {
            let new = Total { number: 0, places: findings.places() };
            let total = id.entry_in(&mut self.0).or_insert(new);
            total.number = total.number.saturating_add(number);
            let place = place(code_for(id.kind()), first);
            total.places.add(|| {
                let amount = count(number, &id.kind().to_string());
                match id.id() {
                    Some((IdKind::Item, id)) => {
                        place.with_detail(format_args!("{amount} of id {id}"))
                    }
                    _ => place.with_detail(amount),
                }
            });
        }
    }

    pub fn ids(&self) -> BTreeSet<Id> {
        self.0.keys().filter_map(|id| id.id()).collect()
    }

    /// `former_names` has the names that earlier id maps give to some of the ids.
    pub fn report(self, former_names: &BTreeMap<Id, String>, findings: &mut Findings) {
        let mut totals = Vec::from_iter(self.0);
        totals.sort_by_key(|(_, total)| Reverse(total.number));
        let mut by_mod = BTreeMap::<(IdKind, &str), Group>::new();
        let mut nameless_blocks = Vec::new();
        let mut nameless_items = Group::new();
        for (id, total) in totals {
            match (id.id().and_then(|id| former_names.get(&id)), id.kind()) {
                (Some(name), kind) => {
                    let mod_id = name.split_once(':').map_or(&**name, |(mod_id, _)| mod_id);
                    by_mod.entry((kind, mod_id)).or_default().push((excerpt(name), total));
                }
                (None, IdKind::Block) => nameless_blocks.push((id, total)),
                (None, IdKind::Item) => {
                    let label = id.id().map_or("further ids".into(), |(_, id)| format!("id {id}"));
                    nameless_items.push((label, total));
                }
            }
        }
        let mut by_mod = Vec::from_iter(by_mod);
        by_mod.sort_by_key(|(_, group)| Reverse(sum(group)));
        for ((kind, mod_id), group) in by_mod {
            let message = format!(
                "The id map of level.dat no longer has {} of the mod {}: {}. {}",
                count(sum(&group), &kind.to_string()),
                excerpt(mod_id),
                commonest(&group),
                consequence(kind)
            );
            push(Finding::new(code_for(kind), message).with_level(Level::Warning), group, findings);
        }
        for (id, total) in nameless_blocks {
            findings.push(nameless_block(id, total.number).at_all(total.places));
        }
        if !nameless_items.is_empty() {
            let message = format!(
                "The id map of level.dat lacks the ids of {}: {}. {}",
                count(sum(&nameless_items), "item"),
                commonest(&nameless_items),
                consequence(IdKind::Item)
            );
            push(
                Finding::new(Code::ItemUnregistered, message).harmless(),
                nameless_items,
                findings,
            );
        }
    }
}

fn code_for(kind: IdKind) -> Code {
    match kind {
        IdKind::Block => Code::BlockUnregistered,
        IdKind::Item => Code::ItemUnregistered,
    }
}

fn consequence(kind: IdKind) -> &'static str {
    match kind {
        IdKind::Block => "The game treats them as air; put the mod back to keep them.",
        IdKind::Item => {
            "The game deletes such items as it loads them; put the mod back to keep them."
        }
    }
}

fn sum(group: &Group) -> u64 {
    group.iter().fold(0, |sum, (_, total)| sum.saturating_add(total.number))
}

fn commonest(group: &Group) -> String {
    let first = group.iter().take(MOST_NAMES);
    let named = list(first.map(|(name, total)| format!("{} of {name}", Grouped(total.number))));
    match group.len().saturating_sub(MOST_NAMES) {
        0 => named,
        more => format!("{named}, and {}", count(more, "rarer kind")),
    }
}

/// The copies of `finding` fold into one that has the places of the whole group.
fn push(finding: Finding, group: Group, findings: &mut Findings) {
    findings.extend(group.into_iter().map(|(_, total)| finding.clone().at_all(total.places)));
}

fn nameless_block(id: UnknownId, blocks: u64) -> Finding {
    let blocks = count(blocks, "block");
    let subject = match id {
        UnknownId::Removed((_, id)) => {
            format!("Id {id} ({blocks}) belonged to a removed mod: level.dat lists it as blocked")
        }
        UnknownId::Unexplained((_, id)) => {
            format!("Id {id} ({blocks}) is not in the id map of level.dat")
        }
        UnknownId::Others(_) => {
            format!("Further ids ({blocks}) are not in the id map of level.dat")
        }
    };
    let message =
        format!("{subject}. The game treats it as air; put the mod back to keep those blocks.");
    Finding::new(Code::BlockUnregistered, message)
}
