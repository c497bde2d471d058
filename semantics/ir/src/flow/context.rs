//! What a whole program gives one launch, so that a run can repeat it.

use cuf_syntax::Span;
use smol_str::SmolStr;

use super::{Bounds, Demand, Shape, Term, Unknown};

/// The number of an [`Unknown`] in its terms is an index into `quantities`.
#[derive(Debug, Clone, Default)]
pub struct Context {
    /// Where the program launches the kernel, if it does and the kernel is no loop.
    pub launch: Option<Span>,
    pub grid: Option<[Term; 3]>,
    pub block: Option<[Term; 3]>,
    pub bytes: Option<Term>,
    /// One for each [`Question`].
    pub answers: Vec<Option<Answer>>,
    pub quantities: Vec<Quantity>,
    pub demands: Vec<Demand>,
}

/// About an argument or a module variable, by the kernel's name for it, or about a part of one.
#[derive(Debug, Clone)]
pub struct Question {
    pub name: SmolStr,
    pub is_global: bool,
    pub selectors: Vec<Selector>,
    pub aspect: Aspect,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Selector {
    Component(SmolStr),
    /// From 0, in the order of memory.
    Element(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aspect {
    Integer,
    /// Of any type and shape, if they are constant.
    Numbers,
    Bounds,
}

#[derive(Debug, Clone)]
pub struct Answer {
    pub given: Given,
    /// The statement or declaration that it comes from.
    pub source: Option<Span>,
}

#[derive(Debug, Clone)]
pub enum Given {
    Integer(Term),
    /// A complex number is two, and a logical 0 or 1.
    Numbers(Vec<f64>),
    Bounds(Vec<Bounds>),
}

/// An integer of the program from which others follow.
#[derive(Debug, Clone)]
pub struct Quantity {
    pub name: SmolStr,
    pub nature: Nature,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Nature {
    /// The kernel's code does not hold it, so a run may make it smaller.
    Constant(i64),
    /// The program reads it, from a file or its command line.
    Read,
    /// One of the values that it takes, in terms of earlier quantities.
    Likely(Term),
    Unknown,
}

impl Context {
    pub fn add(&mut self, name: impl Into<SmolStr>, nature: Nature) -> Term {
        let (number, name) = (self.quantities.len() as u32, name.into());
        self.quantities.push(Quantity { name: name.clone(), nature });
        Term::Unknown(Unknown { number, name })
    }

    /// The value that a term has in the program, if constants decide it.
    pub fn value_of(&self, term: &Term) -> Option<i64> {
        term.evaluate(&mut |it| match self.quantities[it.number as usize].nature {
            Nature::Constant(value) => Some(value),
            _ => None,
        })
    }

    /// What a launch's own procedure knows. `span` is where it stands, or is empty for a whole file.
    pub fn of_shape(
        shape: &Shape,
        demands: &[Demand],
        span: Span,
        questions: &[Question],
    ) -> Context {
        let (mut context, mut shape) = (Context::default(), shape.clone());
        let mut known = rustc_hash::FxHashMap::default();
        let mut demands = demands.to_vec();
        for term in shape.terms_mut().chain(demands.iter_mut().flat_map(Demand::terms_mut)) {
            *term = term.substitute(&mut |it| {
                let add = || context.add(it.name.clone(), Nature::Unknown);
                known.entry(it.number).or_insert_with(add).clone()
            });
        }
        let answer = |question: &Question| {
            let mut integers = shape.arguments.iter().chain(&shape.scalars);
            let given = match question.aspect {
                _ if !question.selectors.is_empty() => return None,
                Aspect::Integer => {
                    Given::Integer(integers.find(|it| it.0 == question.name)?.1.clone())
                }
                Aspect::Bounds => {
                    let array = shape.arrays.iter().find(|it| it.name == question.name)?;
                    Given::Bounds(array.dimensions.clone())
                }
                Aspect::Numbers => return None,
            };
            Some(Answer { given, source: Some(span) })
        };
        context.answers = questions.iter().map(answer).collect();
        let (grid, block) = (Some(shape.grid), Some(shape.block));
        Context { launch: Some(span), grid, block, bytes: shape.bytes, demands, ..context }
    }
}
