//! What we choose, and the values that quantities then have.

use std::collections::BTreeMap;

use cuf_ir::flow::{Nature, Term};

use super::Plan;
use super::model::{Slot, integer_at};
use super::purpose::Purpose;
use crate::data::product;

/// A constant is not made smaller than about this.
const LEAST_SHRUNK: i64 = 32;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Choices {
    /// The extents of the problem along each axis.
    pub size: [u64; 3],
    /// How often the program's large constants are halved.
    pub halvings: u32,
    /// By quantity, in place of what its purpose gives it.
    pub values: BTreeMap<u32, i64>,
    /// By input, as `--arg` spells them. For a scalar, only of its reals.
    pub contents: BTreeMap<usize, String>,
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    pub shared_bytes: u32,
    /// The program's sizes are given up.
    pub is_apart: bool,
}

impl Plan<'_> {
    /// Where no trial can show how large a buffer must be, it gets an element for each thread.
    pub fn with_room(self) -> anyhow::Result<Self> {
        let threads = self.shape.blocks().saturating_mul(self.shape.threads_per_block());
        let totals = self.model.inputs.iter().flat_map(|it| &it.total);
        let open = totals.flat_map(|it| self.open_in(it));
        let rooms = open.filter(|&it| self.model.purposes[it as usize] == Purpose::Room);
        let mut choices = self.choices.clone();
        choices.values.extend(rooms.map(|it| (it, threads.try_into().unwrap_or(i64::MAX))));
        if choices == self.choices { Ok(self) } else { self.with(choices) }
    }

    pub fn value(&self, term: &Term) -> Option<i64> {
        self.value_if(term, None)
    }

    /// With one quantity moved.
    pub fn value_if(&self, term: &Term, moved: Option<(u32, i64)>) -> Option<i64> {
        term.evaluate(&mut |it| match moved {
            Some((quantity, value)) if quantity == it.number => Some(value),
            _ => self.quantity_if(it.number, moved),
        })
    }

    pub fn quantity(&self, quantity: u32) -> Option<i64> {
        self.quantity_if(quantity, None)
    }

    fn quantity_if(&self, quantity: u32, moved: Option<(u32, i64)>) -> Option<i64> {
        if let Some(&value) = self.model.fixed.get(&quantity).or(self.choices.values.get(&quantity))
        {
            return Some(value);
        }
        let size = |axis: usize| self.choices.size[axis.min(self.axes - 1)] as i64;
        Some(match (self.model.nature(quantity), self.model.purposes[quantity as usize]) {
            (&Nature::Constant(value), Purpose::Block(_)) => value,
            (&Nature::Constant(value), _) => self.shrunk(value),
            (Nature::Likely(term), purpose)
                if let Some(value) = self.value_if(term, moved)
                    && (value > 0 || !matches!(purpose, Purpose::Size(_) | Purpose::Room)) =>
            {
                value
            }
            (_, Purpose::Size(axis)) => size(axis),
            (_, Purpose::Other) => size(0),
            (_, Purpose::FirstIndex) => self.is_fortran().into(),
            (_, Purpose::Constant(value)) => value,
            (_, Purpose::Block(axis)) => self.usual_block[axis].into(),
            (_, Purpose::Room) => 1,
        })
    }

    /// It leaves what it did when divided by the block.
    fn shrunk(&self, value: i64) -> i64 {
        let extents = self.shape.block.into_iter().map(i64::from);
        let unit = extents.fold(LEAST_SHRUNK, |unit, it| {
            (1..=it).map(|n| n * unit).find(|n| n % it == 0).unwrap_or(unit)
        });
        if value < 2 * unit {
            value
        } else {
            value % unit + unit * ((value / unit) >> self.choices.halvings).max(1)
        }
    }

    /// Neither the options nor the program say that it has the value that it has here.
    pub fn is_open(&self, quantity: u32) -> bool {
        match *self.model.nature(quantity) {
            _ if self.model.fixed.contains_key(&quantity) => false,
            Nature::Constant(value) => self.quantity(quantity) != Some(value),
            _ => true,
        }
    }

    /// Those of a term that are open, and that its value rests on.
    pub fn open_in(&self, term: &Term) -> Vec<u32> {
        let mut open = Vec::new();
        for quantity in
            term.unknowns().into_iter().map(|it| it.number).filter(|&it| self.is_open(it))
        {
            let beneath = match self.model.nature(quantity) {
                Nature::Likely(term) if !self.choices.values.contains_key(&quantity) => {
                    self.open_in(term)
                }
                _ => Vec::new(),
            };
            for quantity in beneath.into_iter().chain([quantity]) {
                if !open.contains(&quantity) {
                    open.push(quantity);
                }
            }
        }
        open
    }

    /// The value nearest to its own at which a quantity makes a term pass a test that a far one does.
    pub fn solve(&self, term: &Term, quantity: u32, passes: impl Fn(i64) -> bool) -> Option<i64> {
        let start = self.quantity(quantity)?;
        let holds = |step: i64| {
            self.value_if(term, Some((quantity, start.saturating_add(step)))).is_some_and(&passes)
        };
        let mut far =
            (0..40).flat_map(|power| [1 << power, -(1 << power)]).find(|&it| holds(it))?;
        let mut near = 0;
        while (far - near).abs() > 1 {
            let middle = near + (far - near) / 2;
            if holds(middle) { far = middle } else { near = middle }
        }
        Some(start.saturating_add(far))
    }

    /// Fixes the quantities that give what the options say. Returns false if the program's terms
    /// cannot.
    pub(super) fn follow_options(&mut self) -> bool {
        let (mut equations, mut is_possible) = (Vec::new(), true);
        for (index, input) in self.inputs.iter().enumerate().filter(|it| it.1.is_given) {
            let own = &self.model.inputs[index];
            let bytes = (!own.slots.is_empty())
                .then(|| self.bytes(index).ok())
                .flatten()
                .unwrap_or_default();
            let value = |it: &Slot| {
                Some((it.term.clone(), integer_at(input, &bytes, it.offset)?, it.is_from_program))
            };
            equations.extend(own.slots.iter().filter_map(value));
        }
        for (input, own) in self.inputs.iter().zip(&self.model.inputs) {
            let lowers =
                own.bounds.iter().zip(&input.lower).filter(|_| input.has_given_lower_bounds);
            equations.extend(lowers.map(|(bounds, &lower)| (bounds.lower.clone(), lower, false)));
            let mut given = input.given_extents();
            if given.is_empty() || input.role == super::Role::Shared {
                continue;
            }
            let is_from_program = own.source.is_some();
            equations
                .extend(own.total.iter().map(|it| (it.clone(), product(&given) as i64, false)));
            equations.extend(
                own.bounds
                    .iter()
                    .zip(&given)
                    .map(|(it, &extent)| (it.extent.clone(), extent as i64, is_from_program)),
            );
            if input.dimensions.len() == 1 {
                given = vec![product(&given)];
            }
            for (dimension, &extent) in input
                .dimensions
                .iter()
                .zip(&given)
                .filter(|_| given.len() == input.dimensions.len())
            {
                let Some(formula) = &dimension.extent else { continue };
                let parts = self.parts_of(formula).into_iter();
                let holders: Vec<_> = parts
                    .filter_map(|it| {
                        if let super::usage::Part::Data(input, _) = it { Some(input) } else { None }
                    })
                    .collect();
                let is_from_program = holders.iter().any(|&it| {
                    !self.inputs[it].is_given
                        && self.model.inputs[it].slots.iter().any(|it| it.is_from_program)
                });
                equations.extend(
                    self.model
                        .translate(&self.inputs, formula)
                        .map(|it| (it, extent as i64, is_from_program)),
                );
            }
        }
        for (term, value, is_from_program) in equations {
            is_possible &= self.equate(&term, value) || !is_from_program;
        }
        is_possible
    }

    fn equate(&mut self, term: &Term, value: i64) -> bool {
        let mut free = self.model.quantities_of(term);
        free.retain(|it| !self.model.fixed.contains_key(it));
        let is_size =
            |it: u32| matches!(self.model.purposes[it as usize], Purpose::Size(_) | Purpose::Room);
        free.sort_by_key(|&it| (matches!(self.model.nature(it), Nature::Likely(_)), !is_size(it)));
        let now = self.value(term);
        let solved = free.iter().find_map(|&quantity| {
            let own = match term {
                Term::Unknown(it) if it.number == quantity => value,
                _ if now == Some(value) => self.quantity(quantity)?,
                _ => self.solve(term, quantity, |it| {
                    if now < Some(value) { it >= value } else { it <= value }
                })?,
            };
            (self.value_if(term, Some((quantity, own))) == Some(value)).then_some((quantity, own))
        });
        let Some(solved) = solved else { return now == Some(value) };
        self.model_mut().fixed.insert(solved.0, solved.1);
        let rest: Vec<_> =
            free.into_iter().filter_map(|it| Some((it, self.quantity(it)?))).collect();
        self.model_mut().fixed.extend(rest);
        true
    }
}
