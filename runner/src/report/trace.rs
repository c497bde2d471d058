//! The lines that one thread ran, and the values that it assigned.

use anyhow::{Result, ensure};
use cuf_base::workspace;
use cuf_codegen::ProbeSite;
use cuf_ir::{DataType, Probe};
use cuf_syntax::Span;
use serde::Serialize;

use super::findings::Translator;
use super::probes::{integers, number_text};
use crate::cpu::{Observation, Thread};
use crate::joined;
use crate::launch::Shape;
use crate::options::{TracedThread, extents_text};

#[derive(Debug)]
pub struct Trace {
    /// As findings name it.
    pub thread: String,
    pub steps: Vec<Step>,
    /// The thread went on for longer than is recorded.
    pub is_cut: bool,
}

/// One visit to a line.
#[derive(Debug)]
pub struct Step {
    pub span: Span,
    pub values: Vec<Assigned>,
}

#[derive(Debug, Serialize)]
pub struct Assigned {
    /// With the values of its subscripts.
    pub name: String,
    pub value: String,
}

impl TracedThread {
    /// `first` is the language's first index.
    pub(crate) fn in_launch(&self, shape: Shape, first: u32) -> Result<Thread> {
        let (mut found, mut is_there) = (Thread { block: 0, thread: 0 }, true);
        for axis in (0..3).rev() {
            let (threads, blocks) = (shape.block[axis], shape.grid[axis]);
            let index = |it: &[u32]| it.get(axis).map_or(0, |it| it.wrapping_sub(first));
            let (thread, block) = match (index(&self.thread), &self.block) {
                (thread, Some(block)) => (thread, index(block)),
                (thread, None) => (thread % threads, thread / threads),
            };
            is_there &= thread < threads && block < blocks;
            if is_there {
                found.thread = found.thread * threads + thread;
                found.block = found.block.wrapping_mul(blocks).wrapping_add(block);
            }
        }
        ensure!(
            is_there,
            "--trace names no thread of this launch, whose grid is {} and whose block is {}; indices start at {first}",
            extents_text(shape.grid),
            extents_text(shape.block)
        );
        Ok(found)
    }
}

impl Translator<'_> {
    pub fn trace(&self, thread: Thread, watched: &[Observation], is_cut: bool) -> Trace {
        let mut steps: Vec<Step> = Vec::new();
        // The statements of the last step.
        let mut begun: Vec<Span> = Vec::new();
        for (seen, site) in watched.iter().filter_map(|it| Some((it, self.site(it)?))) {
            let (span, is_statement) = (site.span, *site.probe == Probe::Statement);
            let goes_on = steps.last().is_some_and(|step| {
                let is_same_line =
                    (step.span.file, self.line(step.span)) == (span.file, self.line(span));
                match is_statement {
                    true => is_same_line && !begun.contains(&span),
                    false => is_same_line || begun.last().is_some_and(|it| it.contains(span)),
                }
            });
            if !goes_on {
                steps.push(Step { span, values: Vec::new() });
                begun.clear();
            }
            begun.extend(is_statement.then_some(span));
            if let Some(step) = steps.last_mut() {
                step.values.extend(self.assigned(site, seen));
            }
        }
        Trace { thread: self.thread(thread), steps, is_cut }
    }

    fn assigned(&self, site: &ProbeSite, seen: &Observation) -> Option<Assigned> {
        let Probe::Assignment { data, subscripts } = &*site.probe else { return None };
        let mut stored = seen.values[subscripts.len()..].iter().copied();
        let value = value_of(data, &mut stored).unwrap_or_else(|| "…".into());
        let source = workspace::text(self.db, self.db.file(site.span.file));
        let (mut written, mut implied) = (Vec::new(), Vec::new());
        for (subscript, index) in subscripts.iter().zip(integers(site, seen)) {
            match subscript {
                Some(span) => written.push((span.range, index)),
                None => implied.push(index),
            }
        }
        written.sort_by_key(|(range, _)| range.start());
        let (mut name, mut done) = (String::new(), site.span.range.start());
        for (range, index) in written {
            // All that a macro makes has the place of its call.
            if range.start() > done {
                name += &format!("{}{index}", &source[done.into()..range.start().into()]);
                done = range.end();
            }
        }
        name += &source[done.into()..site.span.range.end().into()];
        name.retain(|it| !it.is_whitespace() && (it != '&' || !self.language().is_fortran()));
        Some(Assigned { name: self.subscripted(&name, &implied), value })
    }
}

/// None if there are too few numbers.
fn value_of(data: &DataType, numbers: &mut impl Iterator<Item = u64>) -> Option<String> {
    let mut several = |element: &DataType, count: u64| {
        let parts: Option<Vec<_>> = (0..count).map(|_| value_of(element, numbers)).collect();
        Some(joined(parts?, ", "))
    };
    Some(match data {
        DataType::Complex(part) => format!("({})", several(&DataType::Float(*part), 2)?),
        DataType::Vector { element, lanes, .. } => {
            format!("({})", several(element, (*lanes).into())?)
        }
        DataType::Array(element, count) => format!("[{}]", several(element, *count)?),
        DataType::Record(record) if record.is_union() => return None,
        DataType::Record(record) => {
            let fields = record.fields.iter();
            let fields =
                fields.map(|it| Some(format!("{}: {}", it.name, value_of(&it.data, numbers)?)));
            format!("{{{}}}", joined(fields.collect::<Option<Vec<_>>>()?, ", "))
        }
        DataType::Pointer => if numbers.next()? == 0 { "null" } else { "an address" }.into(),
        _ => number_text(data, numbers.next()?),
    })
}
