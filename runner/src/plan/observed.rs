//! A plan that only describes a program's launch, for the words of its findings.

use super::{Input, Plan, Role, Subject, input};
use crate::cpu::{Array, Element};
use crate::launch::Shape;
use crate::observed::Seen;

impl<'a> Plan<'a> {
    pub fn observed(subject: Subject<'a>, shape: Shape, seen: &'a [Seen]) -> Plan<'a> {
        let mut inputs = input::bind(subject, &Default::default()).expect("no option is given");
        let components = seen[inputs.len()..].iter();
        inputs.extend(components.map(|it| Input::new(&it.name, Role::Buffer, &it.data, &[], true)));
        for (input, seen) in inputs.iter_mut().zip(seen) {
            input.observe(seen);
        }
        Plan { shape, seen, ..Plan::with_inputs(subject, inputs) }
    }

    /// The input that an element belongs to, and the byte at which that starts in its array.
    pub fn input_at(&self, element: &Element) -> Option<(usize, i64)> {
        if self.seen.is_empty() {
            return Some((self.arrays().into_iter().find(|it| it.1 == element.array)?.0, 0));
        }
        let starts = self.seen.iter().enumerate().filter_map(|(index, seen)| {
            let (buffer, start) = seen.buffer?;
            (element.array == Array::Buffer(buffer)).then_some((index, start))
        });
        // Arguments that overlap share a buffer.
        starts.min_by_key(|&(_, start)| (start > element.offset, start.abs_diff(element.offset)))
    }
}
