//! The bounds of arrays as terms, from declarations and `allocate` statements.

use cuf_ir::flow::{Bounds, Place, Step, Term};
use smol_str::format_smolstr;

use super::arithmetic::{Arithmetic, extent_of};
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
        subscripts.map_or(Some(all.clone()), |it| self.section(body, it, all))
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

    pub(super) fn assign_bounds(&mut self, object: ExprId) -> Option<()> {
        let Expr::Apply { base, .. } = self.body.unit[object] else { return None };
        let (places, values) = (self.bounds_of(base)?, self.allocated_bounds(self.body, object)?);
        let pairs = places
            .into_iter()
            .zip(values)
            .flat_map(|(to, it)| [(to.lower, it.lower), (to.extent, it.extent)]);
        let assignments =
            pairs.filter_map(|(place, value)| Some((place.unknowns().first()?.number, value)));
        self.b.push(Step::Assign(assignments.collect()));
        Some(())
    }
}
