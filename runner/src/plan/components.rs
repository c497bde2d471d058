//! The allocatable and pointer components that a kernel uses. Each is an input of its own.

use anyhow::Result;
use cuf_ir::analysis::Kind;
use cuf_ir::flow::Selector;
use cuf_ir::{DataType, Dimension, descriptor};

use super::usage::nearest;
use super::{Subject, input};

#[derive(Debug, Clone)]
pub struct Component {
    /// As `grid%cells`.
    pub name: String,
    /// The input whose elements hold its descriptor, and where they do.
    pub parent: usize,
    pub offset: u64,
    pub data: DataType,
    pub rank: usize,
    /// If its parent is an array, the last counts that one's elements.
    pub dimensions: Vec<Dimension>,
    pub may_read: bool,
    pub may_write: bool,
}

pub fn find(subject: Subject<'_>) -> Result<Vec<Component>> {
    let mut found: Vec<Component> = Vec::new();
    let Some(usage) = subject.usage else { return Ok(found) };
    loop {
        let inputs = input::bind(Subject { components: &found, ..subject }, &Default::default())?;
        let mut level: Vec<Component> = Vec::new();
        for (memory, kind) in &usage.touched {
            let Some((parent, Some(pointers))) = nearest(&inputs, memory) else { continue };
            let (holder, field) =
                (&inputs[parent], pointers.first().copied().unwrap_or(memory.field));
            let (selectors, offset, data) = part_at(holder.data, field);
            let (DataType::Record(record), Some(rank)) = (data, descriptor::rank_of(data)) else {
                continue;
            };
            let is_it = |it: &Component| (it.parent, it.offset) == (parent, offset);
            let Some(element) = record.element.as_ref().filter(|_| !found.iter().any(is_it)) else {
                continue;
            };
            let Some(name) = spelled(holder.name, &selectors) else { continue };
            let position = level.iter().position(is_it).unwrap_or_else(|| {
                let dimensions =
                    vec![Dimension::default(); rank + usize::from(!holder.is_scalar())];
                let (data, may_read, may_write) = (element.clone(), false, false);
                level.push(Component {
                    name,
                    parent,
                    offset,
                    data,
                    rank,
                    dimensions,
                    may_read,
                    may_write,
                });
                level.len() - 1
            });
            level[position].may_read |=
                pointers.len() > 1 || !pointers.is_empty() && *kind != Kind::Write;
            level[position].may_write |= pointers.len() == 1 && *kind != Kind::Read;
        }
        if level.is_empty() {
            return Ok(found);
        }
        level.sort_by_key(|it| (it.parent, it.offset));
        drop(inputs);
        found.extend(level);
    }
}

/// `None` for what lies in an array.
fn spelled(name: &str, selectors: &[Selector]) -> Option<String> {
    selectors.iter().try_fold(name.to_owned(), |name, selector| match selector {
        Selector::Component(it) => Some(format!("{name}%{it}")),
        Selector::Element(_) => None,
    })
}

/// The number or the descriptor that covers an offset, the way to it, and where it starts.
pub fn part_at(mut data: &DataType, offset: u64) -> (Vec<Selector>, u64, &DataType) {
    let (mut selectors, mut start) = (Vec::new(), 0);
    loop {
        match data {
            DataType::Record(record) if descriptor::rank_of(data).is_none() => {
                let Some(field) = record.fields.iter().rfind(|it| start + it.offset <= offset)
                else {
                    break;
                };
                selectors.push(Selector::Component(field.name.clone()));
                (start, data) = (start + field.offset, &field.data);
            }
            DataType::Array(..) | DataType::Vector { .. } => {
                while let DataType::Array(element, _) | DataType::Vector { element, .. } = data {
                    data = element;
                }
                let position = (offset - start) / data.size().max(1);
                selectors.push(Selector::Element(position as usize));
                start += position * data.size();
            }
            _ => break,
        }
    }
    (selectors, start, data)
}
