//! What `data`, `save`, `volatile` and Cray pointer statements say of a unit's variables.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::unset;
use super::syntax::subexprs;
use super::values::real_from_bits;
use crate::hir::{
    AttrKind, BinaryOp, ConstructKind, DataValue, Decl, Expr, ExprId, Ident, LoopControl, StmtId,
    StmtKind, UnaryOp, Unit,
};
use crate::{ArrayForm, Attrs, Body, Const, Name, Symbol, SymbolId, SymbolKind, Type, Typed};

#[derive(Default)]
pub(super) struct UnitFacts {
    /// None where a `data` statement is too intricate.
    pub(super) data: FxHashMap<SymbolId, Option<Const>>,
    pub(super) cray_pointers: FxHashMap<SymbolId, SymbolId>,
    /// The members of each common block, in order.
    pub(super) common: Vec<(Option<Name>, Vec<SymbolId>)>,
    /// What a bare `save` saves.
    pub(super) saved: FxHashSet<SymbolId>,
    /// A `volatile` statement may name a variable of another scope. One in a `block` is taken to
    /// hold for the whole unit.
    pub(super) volatile: FxHashSet<Name>,
}

/// The variables of a `block`, or those of the unit outside its constructs.
pub(super) fn declared_in<'a>(
    body: Body<'a>,
    block: Option<&[StmtId]>,
) -> impl Iterator<Item = (SymbolId, &'a Symbol)> {
    body.symbols().filter(move |(_, symbol)| {
        symbol.kind == SymbolKind::Variable
            && match block {
                Some(stmts) => symbol.stmt.is_some_and(|it| stmts.contains(&it)),
                None => !symbol.has(Attrs::IN_CONSTRUCT),
            }
    })
}

/// The names that any declaration in the unit gives this attribute.
fn given(unit: &Unit, kind: AttrKind) -> impl Iterator<Item = Name> {
    let entities = unit.stmts.values().filter_map(move |stmt| match &stmt.kind {
        StmtKind::Decl(decl) => match &**decl {
            Decl::Attribute { attr, entities, .. } if attr.kind == kind => Some(entities),
            Decl::Entities { attrs, entities, .. } if kind == AttrKind::Automatic => {
                attrs.iter().any(|it| it.kind == kind).then_some(entities)
            }
            _ => None,
        },
        _ => None,
    });
    entities.flatten().map(|it| it.name.name)
}

impl UnitFacts {
    pub(super) fn of(body: Body<'_>) -> UnitFacts {
        let mut facts = UnitFacts::default();
        let symbol = |ident: Ident| body.resolution(ident.id).symbol();
        let hosts = std::iter::successors(Some(body.unit), |it| {
            Some(body.sema.unit(crate::UnitRef { id: it.host?, ..body.id }))
        });
        facts.volatile.extend(hosts.flat_map(|it| given(it, AttrKind::Volatile)));
        facts.save_all(body, None);
        for stmt in body.unit.stmts.values() {
            match &stmt.kind {
                StmtKind::Construct(it) if let ConstructKind::Block(stmts) = &it.kind => {
                    facts.save_all(body, Some(stmts))
                }
                StmtKind::Decl(it) if let Decl::CrayPointers(pairs) = &**it => facts
                    .cray_pointers
                    .extend(pairs.iter().filter_map(|it| symbol(it.1.name).zip(symbol(it.0)))),
                StmtKind::Decl(it) if let Decl::Common(blocks) = &**it => {
                    for block in blocks {
                        let (name, members) = (
                            block.name.map(|it| it.name),
                            block.objects.iter().filter_map(|it| symbol(it.name)),
                        );
                        match facts.common.iter_mut().find(|it| it.0 == name) {
                            Some(known) => known.1.extend(members),
                            None => facts.common.push((name, members.collect())),
                        }
                    }
                }
                StmtKind::Decl(it) if let Decl::Data(sets) = &**it => {
                    sets.iter().for_each(|it| facts.data_set(body, &it.objects, &it.values))
                }
                _ => {}
            }
        }
        facts
    }

    /// Applies the bare `save` of a block or of the unit, if it has one.
    fn save_all(&mut self, body: Body<'_>, block: Option<&[StmtId]>) {
        let is_bare_save = |(_, decl): (StmtId, &Decl)| {
            matches!(decl, Decl::Attribute { attr, entities, commons }
                if attr.kind == AttrKind::Save && entities.is_empty() && commons.is_empty())
        };
        if !body.unit.declarations(block.unwrap_or(&body.unit.specification)).any(is_bare_save) {
            return;
        }
        let automatic: FxHashSet<Name> = given(body.unit, AttrKind::Automatic).collect();
        let may_be_saved = |symbol: &Symbol| {
            !symbol.has(Attrs::DUMMY | Attrs::RESULT)
                && !automatic.contains(&symbol.name)
                && (symbol.shape.size().is_some()
                    || symbol.array_form() == Some(ArrayForm::Deferred))
        };
        self.saved.extend(declared_in(body, block).filter(|it| may_be_saved(it.1)).map(|it| it.0));
    }

    /// Whole variables, sections and elements get their values, but no components or substrings.
    fn data_set(&mut self, body: Body<'_>, objects: &[ExprId], values: &[DataValue]) {
        let mut values = values.iter().flat_map(|it| {
            let count = it.repeat.map_or(Some(1), |it| body.typed(it).as_integer());
            std::iter::repeat_n(
                count.map(|_| body.typed(it.value)),
                count.map_or(usize::MAX, |it| it.max(0) as usize),
            )
        });
        let mut in_step = true;
        for &object in objects {
            in_step =
                in_step && self.data_object(body, object, &mut Vec::new(), &mut values).is_some();
            if !in_step {
                let named = subexprs(body, object).filter_map(|it| body.root_symbol(it));
                let is_index = |it: &SymbolId| body.symbol(*it).has(Attrs::IN_CONSTRUCT);
                self.data.extend(named.filter(|it| !is_index(it)).map(|it| (it, None)));
            }
        }
    }

    fn data_object<'c>(
        &mut self,
        body: Body<'_>,
        object: ExprId,
        indices: &mut Indices,
        values: &mut impl Iterator<Item = Option<&'c Typed>>,
    ) -> Option<()> {
        if let Expr::ImpliedDo(implied) = &body.unit[object] {
            let LoopControl { variable, start, end, step } = implied.control;
            let name = body.unit.root_name(variable)?.name;
            let step = step.map_or(Some(1), |it| integer(body, it, indices))?;
            for index in steps(integer(body, start, indices)?, integer(body, end, indices)?, step)?
            {
                indices.push((name, index));
                implied
                    .items
                    .iter()
                    .try_for_each(|&it| self.data_object(body, it, indices, values))?;
                indices.pop();
            }
            return Some(());
        }
        let id = body.root_symbol(object)?;
        let symbol = body.symbol(id);
        let size =
            usize::try_from(symbol.shape.size()?).ok().filter(|&it| it <= Const::MAX_ELEMENTS)?;
        let positions = match &body.unit[object] {
            Expr::Name(_) => Vec::from_iter(0..size as i64),
            Expr::Apply { base, args }
                if matches!(body.unit[*base], Expr::Name(_))
                    && args.len() == symbol.dims().len() =>
            {
                let mut positions = vec![0];
                for (arg, dim) in args.iter().zip(symbol.dims()).rev() {
                    let (first, extent) = (dim.lower.value?, dim.extent()?);
                    let or = |it: Option<ExprId>, default| {
                        it.map_or(Some(default), |it| integer(body, it, indices))
                    };
                    let (lower, upper, stride) = match body.unit[arg.value] {
                        Expr::Range { lower, upper, stride } => (lower, upper, stride),
                        _ => (Some(arg.value), Some(arg.value), None),
                    };
                    let picked =
                        steps(or(lower, first)?, or(upper, dim.upper.value?)?, or(stride, 1)?)?;
                    let offsets = picked
                        .map(|it| it.checked_sub(first).filter(|it| (0..extent).contains(it)));
                    let offsets: Vec<i64> = offsets.collect::<Option<_>>()?;
                    positions = positions
                        .iter()
                        .flat_map(|outer| offsets.iter().map(move |it| outer * extent + it))
                        .collect();
                }
                positions
            }
            _ => return None,
        };
        let known =
            self.data.entry(id).or_insert_with(|| Some(Const::Array(vec![unset(); size].into())));
        let Some(Const::Array(elements)) = known else { return None };
        let elements = Arc::make_mut(elements);
        for position in positions {
            let typed = values.next()??;
            elements[position as usize] = match (typed.ty, symbol.ty) {
                (Type::Typeless, Type::Real(kind)) => {
                    Const::Real(real_from_bits(typed.as_integer()?, kind.0.into())?)
                }
                _ => typed.value.as_ref()?.convert(symbol.ty)?,
            };
        }
        Some(())
    }
}

/// Those of the implied loops around an object of `data`, outermost first.
type Indices = Vec<(Name, i64)>;

/// None for no values, which outer loops could repeat without bound, and for too many.
fn steps(first: i64, last: i64, step: i64) -> Option<impl Iterator<Item = i64>> {
    let count = last.checked_sub(first)?.checked_add(step)?.checked_div(step)?;
    (1..=Const::MAX_ELEMENTS as i64)
        .contains(&count)
        .then(|| (0..count).map(move |it| first + it * step))
}

fn integer(body: Body<'_>, expr: ExprId, indices: &Indices) -> Option<i64> {
    let of = |it| integer(body, it, indices);
    body.typed(expr).as_integer().or_else(|| match body.unit[expr] {
        Expr::Name(name) => Some(indices.iter().rfind(|it| it.0 == name.name)?.1),
        Expr::Paren(inner) => of(inner),
        Expr::Unary { op: UnaryOp::Minus, operand } => of(operand)?.checked_neg(),
        Expr::Binary { op: BinaryOp::Add, lhs, rhs } => of(lhs)?.checked_add(of(rhs)?),
        Expr::Binary { op: BinaryOp::Subtract, lhs, rhs } => of(lhs)?.checked_sub(of(rhs)?),
        Expr::Binary { op: BinaryOp::Multiply, lhs, rhs } => of(lhs)?.checked_mul(of(rhs)?),
        Expr::Binary { op: BinaryOp::Divide, lhs, rhs } => of(lhs)?.checked_div(of(rhs)?),
        _ => None,
    })
}
