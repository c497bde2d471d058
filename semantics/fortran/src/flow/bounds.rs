//! The bounds of arrays as terms, from declarations and `allocate` statements.

use cuf_ir::flow::{Bounds, Operator, Place, Step, Term};
use smol_str::format_smolstr;

use super::{Lowering, globals};
use crate::hir::{Expr, ExprId};
use crate::{ArrayForm, Attrs, Bound, SymbolId};

impl Lowering<'_> {
    /// Of a whole array or of a section.
    pub(super) fn bounds_of(&mut self, array: ExprId) -> Option<Vec<Bounds>> {
        let body = self.body;
        let (whole, subscripts) = match &body.unit[array] {
            Expr::Apply { base, args } if body.call(array).is_none() => (*base, Some(args)),
            _ => (array, None),
        };
        let (root, name) = self.path(body, whole)?;
        self.variable_of(whole)?;
        let all = self.declared_bounds(root, &name, body.last_symbol(whole)?)?;
        let Some(subscripts) = subscripts else { return Some(all) };
        let mut section = Vec::new();
        for (subscript, bounds) in subscripts.iter().zip(all) {
            let extent = match body.unit[subscript.value] {
                Expr::Range { lower: None, upper: None, stride: None } => bounds.extent,
                Expr::Range { lower, upper, stride: None } => {
                    let upper = upper.map_or_else(|| upper_of(&bounds), |it| self.term(it));
                    extent_of(&lower.map_or(bounds.lower, |it| self.term(it)), upper)
                }
                _ if body.typed(subscript.value).shape.is_scalar()
                    && !matches!(body.unit[subscript.value], Expr::Range { .. }) =>
                {
                    continue;
                }
                _ => return None,
            };
            section.push(Bounds { lower: Term::Const(1), extent });
        }
        (!section.is_empty()).then_some(section)
    }

    /// The places that hold the bounds of `array`, which is `root` or a component of it.
    pub(super) fn declared_bounds(
        &mut self,
        root: SymbolId,
        name: &str,
        array: SymbolId,
    ) -> Option<Vec<Bounds>> {
        let (body, symbol) = (self.body, self.body.symbol(array));
        let form = symbol
            .array_form()
            .filter(|it| !matches!(it, ArrayForm::AssumedSize | ArrayForm::AssumedRank))?;
        let is_in_module = array == root && array.unit != body.id && symbol.has(Attrs::ALLOCATABLE);
        let allocated = (is_in_module && self.follows_integers)
            .then(|| globals::only_allocation(body.sema, array))
            .flatten();
        let variable = match array == root {
            true => self.variable(root),
            false => self.component(root, array),
        };
        let is_shared = form == ArrayForm::Deferred
            && allocated.is_none()
            && (array != root || self.is_shared(root));
        let mut all = Vec::new();
        for (number, dim) in symbol.dims().iter().enumerate() {
            let [(lower, is_new), (extent, _)] = ["lbound", "size"].map(|inquiry| {
                let name = format_smolstr!("{inquiry}({name}, {})", number + 1);
                self.b.place(Place { name, variable, is_shared, is_bound: true })
            });
            let mut term = |it: Bound| match (it.value, it.expr) {
                (Some(value), _) => Some(Term::Const(value)),
                (_, Some(expr)) if array.unit == body.id && !array.is_local() => {
                    Some(self.term(expr))
                }
                _ => None,
            };
            let (first, count) =
                match allocated.and_then(|it| it.dimensions.get(number).map(|dim| (it, dim))) {
                    _ if !is_new => (None, None),
                    Some((allocation, bounds)) => {
                        let [first, count] =
                            [&bounds.lower, &bounds.extent].map(|it| self.import(allocation, it));
                        (first, count)
                    }
                    None => {
                        let (first, last) = (term(dim.lower), term(dim.upper));
                        let count =
                            first.as_ref().zip(last).map(|(first, last)| extent_of(first, last));
                        (first, count)
                    }
                };
            first.into_iter().for_each(|it| self.b.declare(lower.number, it));
            count.into_iter().for_each(|it| self.b.declare(extent.number, it));
            all.push(Bounds { lower: Term::Unknown(lower), extent: Term::Unknown(extent) });
        }
        Some(all)
    }

    /// A term of the procedure that allocates a module's array, if it rests on module data alone.
    fn import(&mut self, allocation: &globals::Allocated, term: &Term) -> Option<Term> {
        let origin = |number: u32| allocation.origins.get(number as usize).copied().flatten();
        term.unknowns().iter().all(|it| origin(it.number).is_some()).then(|| {
            term.substitute(&mut |it| {
                Term::Unknown(self.place(origin(it.number).expect("tested"), &it.name))
            })
        })
    }

    /// The bounds that an object of an `allocate` statement is given.
    pub(super) fn allocated_bounds(&mut self, object: ExprId) -> Option<Vec<Bounds>> {
        let body = self.body;
        let Expr::Apply { args, .. } = &body.unit[object] else { return None };
        let bounds = args.iter().map(|arg| {
            let (lower, upper) = match body.unit[arg.value] {
                Expr::Range { lower, upper, .. } => (self.term(lower?), self.term(upper?)),
                _ => (Term::Const(1), self.term(arg.value)),
            };
            Some(Bounds { extent: extent_of(&lower, upper), lower })
        });
        bounds.collect()
    }

    pub(super) fn assign_bounds(&mut self, object: ExprId) -> Option<()> {
        let Expr::Apply { base, .. } = self.body.unit[object] else { return None };
        let (places, values) = (self.bounds_of(base)?, self.allocated_bounds(object)?);
        let pairs = places
            .into_iter()
            .zip(values)
            .flat_map(|(to, it)| [(to.lower, it.lower), (to.extent, it.extent)]);
        let assignments =
            pairs.filter_map(|(place, value)| Some((place.unknowns().first()?.number, value)));
        self.b.push(Step::Assign(assignments.collect()));
        Some(())
    }

    /// The value of `size`, `lbound` or `ubound`.
    pub(super) fn inquiry(
        &mut self,
        name: &str,
        array: ExprId,
        dimension: Option<ExprId>,
    ) -> Option<Term> {
        let mut all = self.bounds_of(array)?;
        let Some(dimension) = dimension else {
            let extents = all.into_iter().map(|it| it.extent).filter(|_| name == "size");
            return extents.reduce(|all, it| Term::binary(Operator::Multiply, all, it));
        };
        let number =
            usize::try_from(self.body.typed(dimension).as_integer()?).ok()?.checked_sub(1)?;
        let bounds = (number < all.len()).then(|| all.swap_remove(number))?;
        Some(match name {
            "size" => bounds.extent,
            "lbound" => bounds.lower,
            _ => upper_of(&bounds),
        })
    }
}

fn extent_of(lower: &Term, upper: Term) -> Term {
    match lower.constant().and_then(|it| 1i64.checked_sub(it)) {
        Some(0) => upper,
        Some(more) => Term::binary(Operator::Add, upper, Term::Const(more)),
        None => Term::binary(
            Operator::Add,
            Term::binary(Operator::Subtract, upper, lower.clone()),
            Term::Const(1),
        ),
    }
}

fn upper_of(bounds: &Bounds) -> Term {
    let end = Term::binary(Operator::Add, bounds.lower.clone(), bounds.extent.clone());
    Term::binary(Operator::Subtract, end, Term::Const(1))
}
