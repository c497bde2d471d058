//! Values of ours, moved to the nearest that the program's own tests let through.

use cuf_ir::flow::{Demand, Term};

use super::{Plan, Purpose};

/// How far from its own a value is looked for.
const REACH: i64 = 4096;

impl Plan<'_> {
    /// A demand that no one value can meet is passed over.
    pub(super) fn meet_demands(&mut self) {
        let model = self.model.clone();
        for demand in &model.context.demands {
            if self.meets(demand, None) {
                continue;
            }
            let met: Vec<&Demand> =
                model.context.demands.iter().filter(|it| self.meets(it, None)).collect();
            let unknowns = demand.unknowns().into_iter().cloned().map(Term::Unknown);
            let mut open: Vec<u32> = unknowns.flat_map(|it| self.open_in(&it)).collect();
            // What matters least to the run gives way first.
            open.sort_by_key(|&it| match model.purposes[it as usize] {
                _ if !model.used.contains(&it) => 0,
                Purpose::Room => 1,
                Purpose::Size(_) => 3,
                Purpose::Block(_) => 4,
                _ => 2,
            });
            open.dedup();
            let moved = open.into_iter().find_map(|quantity| {
                let now = self.quantity(quantity)?;
                let near = (1..=REACH).flat_map(|it| [it, -it]).map(|it| now.saturating_add(it));
                near.filter(|&it| it > 0 || now <= 1).map(|it| (quantity, it)).find(|&moved| {
                    [demand].iter().chain(&met).all(|it| self.meets(it, Some(moved)))
                })
            });
            self.choices.values.extend(moved);
        }
    }

    fn meets(&self, demand: &Demand, moved: Option<(u32, i64)>) -> bool {
        demand.is_met(&|it| self.value_if(it, moved))
    }
}
