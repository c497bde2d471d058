//! Compares results with those that `--expect` gives.

use anyhow::{Context, Result, ensure};
use cuf_base::diagnostic::Diagnostic;
use cuf_ir::{DataType, Type};
use serde::Serialize;

use super::findings::Translator;
use crate::data::source::Source;
use crate::data::{Form, Leaf, Number, flattened, leaves};
use crate::options::Binding;
use crate::plan::{Input, Plan, Role};
use crate::{joined, rules};

const LISTED: usize = 5;

pub struct Expectation {
    pub input: usize,
    numbers: Vec<Number>,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub name: String,
    /// These two count numbers, of which a complex value or a structure has several.
    pub compared: usize,
    pub differing: usize,
    pub first: Vec<Difference>,
    /// Even if it is within the tolerance.
    pub largest: Option<Difference>,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub element: String,
    pub value: String,
    pub expected: String,
    pub by: String,
}

impl Expectation {
    /// The last binding of a name counts.
    pub fn all(plan: &Plan, bindings: &[Binding]) -> Result<Vec<Expectation>> {
        let mut all: Vec<Expectation> = Vec::new();
        for binding in bindings.iter().rev() {
            let input = plan.input_named(&binding.name)?;
            if all.iter().all(|it| it.input != input) {
                let numbers = read(plan, input, &binding.value);
                let numbers = numbers.with_context(|| format!("--expect {}", binding.name))?;
                all.insert(0, Expectation { input, numbers });
            }
        }
        Ok(all)
    }
}

fn read(plan: &Plan, input: usize, text: &str) -> Result<Vec<Number>> {
    let (input, is_fortran) =
        (&plan.inputs[input], plan.subject.entry.kernel.language.is_fortran());
    let own = input.form.as_ref().filter(|_| !matches!(input.role, Role::Value | Role::Shared));
    let own = own.context("a kernel gives nothing back through it")?;
    // A reference is often computed in another precision.
    let of_kind: Option<fn(Type) -> DataType> = match flattened(input.data).0 {
        _ if matches!(input.role, Role::Image(_)) => None,
        DataType::Float(_) => Some(DataType::Float),
        DataType::Complex(_) => Some(DataType::Complex),
        _ => None,
    };
    let (source, form) = parse(text, input, is_fortran).or_else(|error| {
        let mut others = of_kind.into_iter().flat_map(|it| [Type::F64, Type::F32].map(it));
        others.find_map(|data| Source::parse(text, &data, is_fortran).ok()).ok_or(error)
    })?;
    let form = form.unwrap_or_else(|| own.clone());
    let count = |form: &Form| leaves(&form.item).map(|it| it.len() as u64 * form.items());
    let is_skewed = is_fortran && form.shape.len() == own.shape.len() && form.shape != own.shape;
    ensure!(
        count(&form)? == count(own)? && !is_skewed,
        "it has the shape ({}), and the kernel's array has ({}){}",
        joined(&form.shape, ","),
        joined(&own.shape, ","),
        if input.is_given { "" } else { "; --arg gives the array's size" }
    );
    let bytes = source.bytes(&form, 0, is_fortran.into())?;
    Ok(numbers(&form.item, &leaves(&form.item)?, &bytes).collect())
}

fn parse(text: &str, input: &Input, is_fortran: bool) -> Result<(Source, Option<Form>)> {
    let (Role::Image(_), Some(own)) = (input.role, &input.form) else {
        return Source::parse(text, input.data, is_fortran);
    };
    let (source, form) = Source::parse_image(text, input.data)?;
    let stored = form.as_ref().filter(|_| source.path().is_some()).map_or(&own.item, |it| &it.item);
    let are_floats = [stored, &own.item].iter().all(|it| matches!(it, DataType::Float(_)));
    ensure!(
        are_floats || *stored == own.item,
        "it holds {stored}, and the image {}; --arg with a file like it gives the image that format",
        own.item
    );
    Ok((source, form))
}

/// What an input's bytes are made of.
fn item<'a>(input: &'a Input) -> &'a DataType {
    input
        .form
        .as_ref()
        .filter(|_| matches!(input.role, Role::Image(_)))
        .map_or(input.data, |it| &it.item)
}

fn numbers(item: &DataType, leaves: &[Leaf], bytes: &[u8]) -> impl Iterator<Item = Number> {
    let items = bytes.chunks_exact(item.size().max(1) as usize);
    items.flat_map(move |item| {
        leaves.iter().map(move |it| Number::read(&it.data, &item[it.offset..]))
    })
}

/// Zero for two NaNs, and infinite for one.
fn distance(value: Number, expected: Number) -> f64 {
    match (value, expected) {
        (Number::Integer(a), Number::Integer(b)) => a.abs_diff(b) as f64,
        _ => match [value, expected].map(Number::as_float) {
            [a, b] if a == b || a.is_nan() && b.is_nan() => 0.0,
            [a, b] if a.is_nan() || b.is_nan() => f64::INFINITY,
            [a, b] => (a - b).abs(),
        },
    }
}

impl Translator<'_> {
    /// `bytes` are what the kernel left.
    pub fn compare(
        &self,
        expectation: &Expectation,
        bytes: &[u8],
        tolerance: f64,
    ) -> Result<(Comparison, Option<Diagnostic>)> {
        let (input, expected) = (&self.plan.inputs[expectation.input], &expectation.numbers);
        let leaves = leaves(item(input))?;
        let finite_size = |it: Number| Some(it.as_float().abs()).filter(|it| it.is_finite());
        // Near zero the tolerance is absolute, but on the array's own scale if that is small.
        let floor = expected.iter().filter_map(|&it| finite_size(it)).fold(0.0, f64::max).min(1.0);
        let (mut differing, mut first) = (0, Vec::new());
        let mut largest: Option<(usize, Number, Number, f64)> = None;
        let pairs = numbers(item(input), &leaves, bytes).zip(expected);
        for (position, (value, &expected)) in pairs.enumerate() {
            let leaf = &leaves[position % leaves.len()];
            let mut rounded = [0; 8];
            expected.write(&leaf.data, &mut rounded);
            let expected = Number::read(&leaf.data, &rounded);
            let by = if leaf.is_unset { 0.0 } else { distance(value, expected) };
            let seen = (position, value, expected, by);
            if by > largest.map_or(0.0, |(.., most)| most) {
                largest = Some(seen);
            }
            let scale = finite_size(expected).filter(|_| matches!(value, Number::Float(_)));
            if by > tolerance * scale.map_or(0.0, |it| it.max(floor)) {
                differing += 1;
                first.extend((first.len() < LISTED).then_some(seen));
            }
        }
        let describe = |(position, value, expected, by): (usize, Number, Number, f64)| {
            let data = &leaves[position % leaves.len()].data;
            Difference {
                element: self.number_name(expectation.input, &leaves, position),
                value: value.text(data),
                expected: expected.text(data),
                by: if matches!(value, Number::Float(_)) {
                    format!("{by:.2e}")
                } else {
                    by.to_string()
                },
            }
        };
        let comparison = Comparison {
            name: input.name.into(),
            compared: expected.len(),
            differing,
            first: first.into_iter().map(describe).collect(),
            largest: largest.map(describe),
        };
        let kernel = &self.plan.subject.entry.kernel;
        let declared = kernel.arguments.get(expectation.input).map(|it| it.span);
        let declared = declared.or(input.variable.map(|it| it.global.span)).unwrap_or(kernel.span);
        let finding = comparison.first.first().zip(comparison.largest.as_ref()).map(|(first, most)| {
            let message = format!(
                "`{}` differs from what is expected in {differing} of {} numbers: first `{}` is {}, \
                 not {}; the largest difference is {}, at `{}`",
                input.name, comparison.compared, first.element, first.value, first.expected, most.by, most.element
            );
            Diagnostic::new(&rules::UNEXPECTED_RESULT, declared, message)
                .help("--tolerance allows for rounding, and --trace shows what a thread computes")
        });
        Ok((comparison, finding))
    }

    /// The element that holds one of an input's numbers, and the part of it.
    fn number_name(&self, input: usize, leaves: &[Leaf], position: usize) -> String {
        let input = &self.plan.inputs[input];
        let count = input.format().ok().flatten().map_or(leaves.len(), |it| it.channels.into());
        let (mut rest, part) = ((position / count) as u64, position % count);
        let subscripts = input.lower.iter().zip(&input.extents).map(|(lower, &extent)| {
            let index = rest % extent.max(1);
            rest /= extent.max(1);
            lower + index as i64
        });
        let element = self.subscripted(input.name, &subscripts.collect::<Vec<_>>());
        let dot = if self.language().is_fortran() { '%' } else { '.' };
        match input.data {
            DataType::Complex(_) => format!("{element}{dot}{}", ["re", "im"][part]),
            DataType::Vector { .. } => format!("{element}.s{part:x}"),
            DataType::Record(_) => format!("{element}{dot}{}", leaves[part].field),
            _ => element,
        }
    }
}
