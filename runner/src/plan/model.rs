//! Each integer and each open bound of a launch, as a term over the program's quantities and ours.

use cuf_ir::analysis::Kind;
use cuf_ir::flow::{
    Answer, Aspect, Bounds, Context, Given, Nature, Operator, Question, Selector, Term,
};
use cuf_ir::{DataType, Formula};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::components::part_at;
use super::purpose::Purpose;
use super::usage::{Part, locate, memory_of};
use super::{Input, Role, Subject};
use crate::data::{Number, leaves, product};

/// An array of at most so many integers may be a list of sizes, as `n(3)` is.
const MAX_LISTED: u64 = 16;
/// Of a larger array or structure, the program is not asked for the values.
const MAX_ASKED: u64 = 1024;

#[derive(Clone, Default)]
pub struct Model {
    pub context: Context,
    /// One for each input.
    pub inputs: Vec<Modelled>,
    /// One for each quantity.
    pub purposes: Vec<Purpose>,
    /// The quantities that the options or the program's constants decide.
    pub fixed: FxHashMap<u32, i64>,
    /// Those that the launch rests on. The others were only met on the way.
    pub used: FxHashSet<u32>,
}

#[derive(Clone, Default)]
pub struct Modelled {
    /// By their offsets.
    pub slots: Vec<Slot>,
    /// The program's constants for other parts, with their offsets.
    pub numbers: Vec<(u64, Vec<f64>)>,
    /// Of an array with a descriptor, or an image.
    pub bounds: Vec<Bounds>,
    /// How many elements a buffer has whose declaration leaves that open.
    pub total: Option<Term>,
    pub source: Option<Span>,
}

/// An integer or a logical.
#[derive(Clone)]
pub struct Slot {
    pub offset: u64,
    pub name: String,
    pub term: Term,
    pub is_from_program: bool,
}

/// What the answer to a question fills in.
struct Wanted {
    input: usize,
    offset: u64,
    is_integer: bool,
    question: Question,
}

impl Model {
    pub fn questions(subject: Subject<'_>, inputs: &[Input]) -> Vec<Question> {
        wanted(subject, inputs).into_iter().map(|it| it.question).collect()
    }

    /// `context` answers the [questions](Model::questions), or has no answers.
    pub fn new(subject: Subject<'_>, inputs: &[Input], mut context: Context) -> Model {
        let answers =
            std::mem::take(&mut context.answers).into_iter().chain(std::iter::repeat_with(|| None));
        let mut model =
            Model { context, inputs: vec![Modelled::default(); inputs.len()], ..Model::default() };
        for (wanted, answer) in wanted(subject, inputs).into_iter().zip(answers) {
            model.take(&inputs[wanted.input], wanted, answer);
        }
        for (index, input) in inputs.iter().enumerate() {
            let (context, own) = (&mut model.context, &mut model.inputs[index]);
            let has_bounds = matches!(input.role, Role::Descriptor | Role::Image(_));
            if has_bounds && own.bounds.is_empty() {
                let bounds = (1..=input.rank()).map(|number| {
                    let mut add = |inquiry, nature| {
                        context.add(format!("{inquiry}({}, {number})", input.name), nature)
                    };
                    Bounds {
                        lower: add("lbound", Nature::Likely(Term::Const(1))),
                        extent: add("size", Nature::Unknown),
                    }
                });
                own.bounds = bounds.collect();
            } else if !has_bounds
                && own.total.is_none()
                && input.dimensions.iter().take(input.rank()).any(|it| it.extent.is_none())
            {
                own.total = Some(context.add(format!("size({})", input.name), Nature::Unknown));
            }
            for (bounds, dimension) in own.bounds.iter_mut().zip(input.dimensions) {
                if !input.defers_lower_bounds() {
                    bounds.lower =
                        Term::Const(dimension.lower.as_ref().and_then(Term::constant).unwrap_or(1));
                }
            }
        }
        model.drop_unrelated_grid();
        let Context { grid, block, bytes, .. } = &model.context;
        let terms = model.inputs.iter().flat_map(Modelled::terms);
        let terms = terms.chain(grid.iter().chain(block).flatten()).chain(bytes);
        model.used = terms.flat_map(|it| model.quantities_of(it)).collect();
        model
    }

    fn take(
        &mut self,
        input: &Input,
        Wanted { input: index, offset, is_integer, question }: Wanted,
        answer: Option<Answer>,
    ) {
        let (own, context) = (&mut self.inputs[index], &mut self.context);
        let (given, source) = answer.map_or((None, None), |it| (Some(it.given), it.source));
        let is_lost = |term: &Term| matches!(term, Term::Unknown(it) if context.quantities[it.number as usize].nature == Nature::Unknown);
        let (name, mut is_from_program) = (spelled(&question), true);
        let term = match given {
            Some(Given::Bounds(bounds)) if input.role == Role::Descriptor => {
                own.bounds = if bounds.len() == input.rank() { bounds } else { Vec::new() };
                None
            }
            Some(Given::Bounds(bounds)) => {
                own.total = bounds
                    .into_iter()
                    .map(|it| it.extent)
                    .reduce(|a, b| Term::binary(Operator::Multiply, a, b));
                None
            }
            Some(Given::Numbers(numbers)) if is_integer => {
                numbers.first().map(|&it| Term::Const(it as i64))
            }
            Some(Given::Numbers(numbers)) => {
                own.numbers.push((offset, numbers));
                None
            }
            Some(Given::Integer(term)) if !is_lost(&term) || !input.has_initial_value() => {
                Some(term)
            }
            _ if !is_integer || input.has_initial_value() && !input.is_given => return,
            _ => {
                is_from_program = false;
                Some(context.add(&name, Nature::Unknown))
            }
        };
        own.source = own.source.or(source);
        own.slots.extend(term.map(|term| Slot { offset, name, term, is_from_program }));
    }

    /// A grid that has nothing to do with the kernel's arguments says no more than a guess.
    fn drop_unrelated_grid(&mut self) {
        let related: Vec<u32> = self
            .inputs
            .iter()
            .flat_map(Modelled::terms)
            .flat_map(|it| self.quantities_of(it))
            .collect();
        let in_block: Vec<u32> =
            self.context.block.iter().flatten().flat_map(|it| self.quantities_of(it)).collect();
        let is_loose = |it: u32| {
            matches!(self.nature(it), Nature::Unknown | Nature::Read)
                && !related.contains(&it)
                && !in_block.contains(&it)
        };
        // With the arrays as they are, a smaller grid would only leave work undone.
        let own = self
            .context
            .grid
            .iter()
            .flatten()
            .flat_map(|it| self.quantities_of(it))
            .filter(|it| !related.contains(it));
        let constants: Vec<_> = own
            .filter_map(|it| {
                if let Nature::Constant(value) = *self.nature(it) {
                    Some((it, value))
                } else {
                    None
                }
            })
            .collect();
        let is_unrelated =
            self.context.grid.iter().flatten().flat_map(|it| self.quantities_of(it)).any(is_loose);
        self.fixed.extend(constants);
        if is_unrelated {
            self.context.grid = None;
        }
    }

    pub fn nature(&self, quantity: u32) -> &Nature {
        &self.context.quantities[quantity as usize].nature
    }

    /// With those that their likely values come from.
    pub fn quantities_of(&self, term: &Term) -> Vec<u32> {
        let mut found: Vec<u32> = Vec::new();
        let mut pending = term.unknowns();
        pending.reverse();
        while let Some(it) = pending.pop() {
            if !found.contains(&it.number) {
                found.push(it.number);
                if let Nature::Likely(term) = self.nature(it.number) {
                    pending.extend(term.unknowns());
                }
            }
        }
        found
    }

    /// `None` for data that is no integer of the model.
    pub fn term_of(&self, part: Part) -> Option<&Term> {
        match part {
            Part::Data(input, offset) => self.inputs[input]
                .slots
                .iter()
                .find(|it| Some(it.offset) == offset)
                .map(|it| &it.term),
            Part::Lower(input, dimension) => Some(&self.inputs[input].bounds.get(dimension)?.lower),
            Part::Extent(input, dimension) => {
                Some(&self.inputs[input].bounds.get(dimension)?.extent)
            }
        }
    }

    /// `None` if it reads anything but the model's integers.
    pub fn translate(&self, inputs: &[Input], formula: &Formula) -> Option<Term> {
        let term = |it: &cuf_ir::Input| self.term_of(locate(inputs, &memory_of(*it)?)?);
        formula
            .unknowns()
            .into_iter()
            .all(|it| term(it).is_some())
            .then(|| formula.substitute(&mut |it| term(it).expect("tested").clone()))
    }
}

impl Modelled {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let bounds = self.bounds.iter().flat_map(|it| [&it.lower, &it.extent]);
        self.slots.iter().map(|it| &it.term).chain(bounds).chain(&self.total)
    }
}

fn spelled(question: &Question) -> String {
    question.selectors.iter().fold(question.name.to_string(), |name, selector| match selector {
        Selector::Component(it) => format!("{name}%{it}"),
        Selector::Element(position) => format!("{name}({})", position + 1),
    })
}

fn wanted(subject: Subject<'_>, inputs: &[Input]) -> Vec<Wanted> {
    let touched = subject.usage.iter().flat_map(|it| &it.touched).filter(|it| it.1 != Kind::Write);
    let read: FxHashSet<Part> = touched.filter_map(|it| locate(inputs, &it.0)).collect();
    let mut all = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let mut root = input;
        while let Some(component) = root.component {
            root = &inputs[component.parent];
        }
        let mut ask = |offset, selectors, aspect, is_integer| {
            let question = Question {
                name: input.name.into(),
                is_global: root.variable.is_some(),
                selectors,
                aspect,
            };
            all.push(Wanted { input: index, offset, is_integer, question });
        };
        let count = input.constant_shape().map(|it| product(&it));
        let is_old_style = input.variable.is_none()
            && input.dimensions.last().is_some_and(|it| it.extent == Some(Term::Const(1)));
        match input.role {
            Role::Image(_) | Role::Shared | Role::Reduction(_) => continue,
            _ if input.is_sampler => continue,
            _ if count.is_none()
                && (input.role == Role::Descriptor
                    || input.dimensions.iter().any(|it| it.extent.is_none()))
                || is_old_style =>
            {
                ask(0, Vec::new(), Aspect::Bounds, false)
            }
            _ => {}
        }
        let (Some(count), Ok(leaves)) = (count, leaves(input.data)) else { continue };
        if input.may_write && !input.may_read
            || count.saturating_mul(leaves.len() as u64) > MAX_ASKED
        {
            continue;
        }
        let is_integer =
            |data: &DataType| matches!(data, DataType::Signed(_) | DataType::Unsigned(_));
        let is_list = count <= MAX_LISTED
            && is_integer(input.data)
            && !input.may_write
            && subject.usage.is_some()
            && !read.contains(&Part::Data(index, None));
        if !input.is_scalar() && !is_list {
            // Any contents show more of a kernel than the constant that a program starts from.
            if !input.may_write && root.variable.is_some() || is_integer(input.data) {
                ask(0, Vec::new(), Aspect::Numbers, false);
            }
            continue;
        }
        for element in 0..count {
            for leaf in leaves.iter().filter(|it| !it.is_unset) {
                let (mut selectors, start, data) = part_at(input.data, leaf.offset as u64);
                selectors.splice(
                    ..0,
                    is_list
                        .then_some(Selector::Element(element as usize))
                        .filter(|_| !input.is_scalar()),
                );
                let aspect = if is_integer(data) { Aspect::Integer } else { Aspect::Numbers };
                if start == leaf.offset as u64 {
                    ask(
                        element * input.data.size() + start,
                        selectors,
                        aspect,
                        is_integer(data) || matches!(data, DataType::Logical(_)),
                    );
                }
            }
        }
    }
    all
}

/// The integer that an input's bytes hold at an offset.
pub fn integer_at(input: &Input, bytes: &[u8], offset: u64) -> Option<i64> {
    let data = part_at(input.data, offset % input.data.size().max(1)).2;
    let bytes = bytes.get(offset as usize..(offset + data.size()) as usize)?;
    Some(Number::read(data, bytes).as_integer() as i64)
}
