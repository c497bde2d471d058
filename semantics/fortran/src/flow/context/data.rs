//! Variables and their parts, apart from any expression that names them.

use smallvec::SmallVec;

use crate::hir::{Arg, Expr, ExprId};
use crate::{Body, Sema, Symbol, SymbolId};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Datum {
    pub root: SymbolId,
    pub parts: Parts,
}

pub(super) type Parts = SmallVec<[Part; 2]>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Component(SymbolId),
    /// From 0, in the order of memory.
    Element(usize),
    /// An element or a section whose subscripts are not constant.
    Somewhere,
}

/// How what a statement sets lies to what is asked for.
pub(super) enum Overlap<'a> {
    None,
    /// It sets all of it, which is these parts of its target.
    Covers(&'a [Part]),
    /// It may set some of it.
    Touches,
}

impl Datum {
    pub fn whole(root: SymbolId) -> Datum {
        Datum { root, parts: Parts::new() }
    }

    pub fn of(body: Body<'_>, expr: ExprId) -> Option<Datum> {
        let (base, part) = match &body.unit[expr] {
            Expr::Name(name) => return body.resolution(name.id).symbol().map(Datum::whole),
            &Expr::Component { base, name } => {
                (base, Some(Part::Component(body.resolution(name.id).symbol()?)))
            }
            Expr::Apply { base, args } if body.call(expr).is_none() => {
                let array = body.symbol(body.last_symbol(*base)?);
                let (position, is_whole) =
                    (position(body, array, args), is_whole(body, array, args));
                (*base, (!is_whole).then(|| position.map_or(Part::Somewhere, Part::Element)))
            }
            _ => return None,
        };
        Some(Datum::of(body, base)?.with(part.as_slice()))
    }

    pub fn with(mut self, parts: &[Part]) -> Datum {
        self.parts.extend_from_slice(parts);
        self
    }

    /// The variable or the innermost component.
    pub fn last(&self) -> SymbolId {
        let component = |it: &Part| if let Part::Component(id) = *it { Some(id) } else { None };
        self.parts.iter().rev().find_map(component).unwrap_or(self.root)
    }

    /// `self` is what is set. An element that we cannot tell stands for all of an array of structures.
    pub fn overlap<'a>(&self, wanted: &'a Datum) -> Overlap<'a> {
        let mut is_sure = self.parts.len() <= wanted.parts.len();
        for (position, pair) in self.parts.iter().zip(&wanted.parts).enumerate() {
            match pair {
                (Part::Somewhere, _) | (_, Part::Somewhere) => {
                    is_sure &= position + 1 < wanted.parts.len()
                }
                (set, wanted) if set != wanted => return Overlap::None,
                _ => {}
            }
        }
        match is_sure {
            _ if self.root != wanted.root => Overlap::None,
            true => Overlap::Covers(&wanted.parts[self.parts.len()..]),
            false => Overlap::Touches,
        }
    }

    pub fn name(&self, sema: &Sema<'_>) -> String {
        let mut owner = sema.symbol(self.root);
        let mut name = owner.name.as_str().to_owned();
        for &part in &self.parts {
            name += &match (part, owner.dims()) {
                (Part::Component(id), _) => {
                    owner = sema.symbol(id);
                    format!("%{}", owner.name)
                }
                (Part::Element(position), [only]) => {
                    format!("({})", only.lower.value.unwrap_or(1).saturating_add(position as i64))
                }
                _ => "(...)".into(),
            };
        }
        name
    }
}

/// As `n(:)` is, and `n(1:3)` of three.
fn is_whole(body: Body<'_>, array: &Symbol, subscripts: &[Arg]) -> bool {
    subscripts.iter().enumerate().all(|(number, subscript)| {
        let Expr::Range { lower, upper, stride: None } = body.unit[subscript.value] else {
            return false;
        };
        let dim = array.dims().get(number).filter(|it| it.extent().is_some());
        let declared =
            [dim.map(|it| it.lower.value.unwrap_or(1)), dim.and_then(|it| it.upper.value)];
        [lower, upper].into_iter().zip(declared).all(|(written, declared)| {
            written.is_none_or(|it| declared.is_some() && body.typed(it).as_integer() == declared)
        })
    })
}

fn position(body: Body<'_>, array: &Symbol, subscripts: &[Arg]) -> Option<usize> {
    let (mut position, mut stride) = (0i64, Some(1i64));
    for (subscript, dim) in subscripts.iter().zip(array.dims()) {
        let lower = dim.lower.value.or(dim.lower.expr.is_none().then_some(1))?;
        let steps = body.typed(subscript.value).as_integer()?.checked_sub(lower)?;
        position = position.checked_add(steps.checked_mul(stride?)?)?;
        stride = stride.zip(dim.extent()).and_then(|(stride, extent)| stride.checked_mul(extent));
    }
    position.try_into().ok()
}
