//! What an access does with its element, and how it picks it.

use smallvec::SmallVec;

use super::evaluate::Evaluator;
use super::{Atom, Dependence, Kind, Site, Subject};
use crate::{BinaryOp, Op, Space, Special, Value};

impl Subject<'_> {
    /// Whether `write` stores a function of what `read` found at the same place.
    pub fn accumulates(&self, write: &Site, read: &Site) -> bool {
        let Some(stored) = self.stored_value(write).filter(|_| read.kind == Kind::Read) else {
            return false;
        };
        self.ingredients(stored).contains(&read.inst)
            && self.same_value(write.pointer, read.pointer)
    }

    /// The nearest values that a value is computed from, down to loads.
    fn ingredients(&self, value: Value) -> SmallVec<[Value; 32]> {
        const MAX_OPERATIONS: usize = 48;
        let mut values: SmallVec<[Value; 32]> = SmallVec::from_slice(&[value]);
        for index in 0..MAX_OPERATIONS {
            let Some(&value) = values.get(index) else { break };
            if !matches!(self.function[value].op, Op::Load(_)) {
                values.extend(self.function[value].args.iter().copied());
            }
        }
        values
    }

    fn reads_memory(&self, value: Value) -> bool {
        let is_load = |&it: &Value| {
            matches!(self.function[it].op, Op::Load(_)) && self.dependence(it).varies()
        };
        self.ingredients(value).iter().any(is_load)
    }

    /// Whether only each thread's data picks the element, so that it may be any.
    pub(super) fn is_scattered(&self, site: &Site) -> bool {
        let is_thread = |atom: &Atom| match *atom {
            Atom::Special(special) => matches!(special, Special::ThreadIdx(_) | Special::Lane),
            Atom::Other(value) => {
                let dependence = self.dependence(value);
                dependence.varies() && !dependence.contains(Dependence::THREAD_DATA)
            }
            Atom::Trips(_) | Atom::Input(_) => false,
        };
        let address = self.dependence(site.pointer);
        address.contains(Dependence::THREAD_DATA)
            && !(address | self.guard(site)).contains(Dependence::OPAQUE)
            && self.reads_memory(site.pointer)
            && !self.dependence(site.root).varies()
            && self
                .byte_offset(site)
                .is_some_and(|it| !it.terms().flat_map(|term| term.0).any(is_thread))
    }

    /// The sums into scattered elements, with the reads that they add to.
    pub fn scattered_sums(&self) -> impl Iterator<Item = (&Site, &Site, Value)> {
        self.sites.iter().filter_map(move |write| {
            let sum = &self.function[self.stored_value(write)?];
            if !matches!(write.space, Space::Shared | Space::Global)
                || sum.op != Op::Binary(BinaryOp::Add)
                || self.kernel.loops.is_empty()
                    && self.dependences.guards[write.block].exact.varies()
                || !self.is_scattered(write)
            {
                return None;
            }
            let is_old_value =
                |site: &&Site| sum.args.contains(&site.inst) && self.accumulates(write, site);
            let read = self.sites.iter().find(is_old_value)?;
            Some((write, read, sum.args[usize::from(sum.args[0] == read.inst)]))
        })
    }

    /// The subscripts that the user wrote for an access, in the order of the source.
    pub(super) fn subscripts(&self, site: &Site, values: &Evaluator<'_>) -> SmallVec<[i64; 3]> {
        let name = |element: Value| match &self.function[element].op {
            Op::Element(indexing) if !indexing.subscript_spans.is_empty() => Some(&indexing.name),
            _ => None,
        };
        let span = self.span(site);
        let written = site.elements.iter().take_while(|&&element| {
            name(element).is_some() && span.contains(self.function[element].span)
        });
        let count = written.count().min(if self.is_fortran() { 1 } else { usize::MAX });
        let subscripts =
            site.elements[..count].iter().rev().flat_map(|&it| self.function.subscripts(it));
        subscripts.map(|subscript| values.values[subscript.index]).collect()
    }
}
