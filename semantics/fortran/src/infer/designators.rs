//! Names, components, elements, sections and substrings.

use smallvec::SmallVec;

use super::calls::Usage;
use super::{Checker, count};
use crate::finding::Finding;
use crate::frame::Meaning;
use crate::hir::*;
use crate::rules::{MISUSED_NAME, SHAPE_MISMATCH, SUBSCRIPT_COUNT, UNKNOWN_COMPONENT};
use crate::summary::is_range;
use crate::{Attrs, Category, Const, Resolution, Shape, SymbolId, SymbolKind, Type, Typed};

impl Checker<'_> {
    pub(super) fn name(&mut self, ident: Ident) -> Typed {
        if let Some(&(_, value)) = self.bound.iter().rev().find(|(name, _)| *name == ident.name) {
            let declared = self.variable(ident).map(|id| self.symbol(id).ty);
            let ty = declared.filter(|ty| matches!(ty, Type::Integer(_)));
            return Typed::constant(
                ty.unwrap_or(Type::Integer(self.kinds.integer)),
                Some(Const::Integer(value)),
            );
        }
        let Some(id) = self.variable(ident) else { return Typed::default() };
        let typed = self.symbol_value(id);
        let is_data = matches!(typed.category, Category::Variable | Category::Constant);
        if is_data && self.sees_only_scopes() && self.declared(ident.name) == Some(Meaning::One(id))
        {
            self.named.insert(ident.name, (id, typed.clone()));
        }
        typed
    }

    /// Types a name as it was typed before, if it must mean the same. Most expressions end here.
    #[inline]
    pub(super) fn repeat_name(&mut self, expr: ExprId, ident: Ident) -> bool {
        let Some((id, typed)) = self.named.get(&ident.name).filter(|_| self.sees_only_scopes())
        else {
            return false;
        };
        self.out.idents[index(ident.id)] = Resolution::Symbol(*id);
        self.out.exprs[index(expr)] = typed.clone();
        true
    }

    #[inline]
    fn sees_only_scopes(&self) -> bool {
        self.env.frames.is_empty() && self.bound.is_empty() && self.current_type.is_none()
    }

    pub(super) fn symbol_value(&self, id: SymbolId) -> Typed {
        let symbol = self.symbol(id);
        let data = |category| Typed { category, ..Typed::value(symbol.ty, symbol.shape.clone()) };
        match symbol.kind {
            _ if symbol.has(Attrs::HALF_DECLARED) => Typed::default(),
            SymbolKind::Variable | SymbolKind::Component => {
                Typed { cuda: self.view().residence(id), ..data(Category::Variable) }
            }
            SymbolKind::Associate { selector } => {
                let category = match self.typed(selector).category {
                    Category::Constant => Category::Value,
                    other => other,
                };
                Typed { cuda: symbol.cuda, ..data(category) }
            }
            SymbolKind::Parameter => {
                Typed { value: symbol.value.clone(), ..data(Category::Constant) }
            }
            SymbolKind::TypeParameter => data(Category::Unknown),
            SymbolKind::Generic { .. } => Typed::default(),
            SymbolKind::Binding { .. } => {
                Typed { category: Category::Procedure, ..Typed::default() }
            }
            _ if symbol.is_procedure() => {
                Typed { category: Category::Procedure, ..Typed::default() }
            }
            _ => Typed::default(),
        }
    }

    pub(super) fn component(&mut self, base: ExprId, name: Ident) -> Typed {
        let parent = self.data(base).clone();
        let def = match parent.ty {
            Type::Derived { def, .. } => def,
            Type::Unknown => return Typed::default(),
            _ => return self.intrinsic_part(parent, name),
        };
        let Some(id) = self.member(def, name) else { return Typed::default() };
        let mut part = self.symbol_value(id);
        if self.symbol(id).kind != SymbolKind::Component {
            return part;
        }
        if !self.symbol(id).has(Attrs::POINTER) {
            part.category = parent.category;
        }
        part.cuda = part.cuda.or(parent.cuda);
        if let Some(Const::Structure(values)) = &parent.value {
            let position = self.view().components(def).iter().position(|&it| it == id);
            part.value = position.and_then(|position| values.get(position).cloned());
        }
        if !parent.shape.is_scalar() {
            part.shape = if part.shape.is_scalar() { parent.shape } else { Shape::Unknown };
        }
        part
    }

    /// `z%re`, `z%im`, `x%kind` and `s%len`.
    fn intrinsic_part(&self, parent: Typed, name: Ident) -> Typed {
        let integer = Type::Integer(self.kinds.integer);
        let inquiry = |value: Option<i64>| match value {
            Some(value) => Typed::constant(integer, Some(Const::Integer(value))),
            None => Typed { category: Category::Unknown, ..Typed::value(integer, Shape::Scalar) },
        };
        match (name.name.as_str(), parent.ty, parent.ty.kind()) {
            (part @ ("re" | "im"), Type::Complex(kind), _) => {
                let value = match parent.value {
                    Some(Const::Complex(re, im)) => {
                        Some(Const::Real(if part == "re" { re } else { im }))
                    }
                    _ => None,
                };
                Typed { ty: Type::Real(kind), value, ..parent }
            }
            ("kind", _, Some(kind)) => inquiry(kind.get().map(i64::from)),
            ("len", Type::Character { length, .. }, _) => inquiry(length.map(i64::from)),
            _ => {
                let message = format!(
                    "{} has no component `{}`",
                    self.describe(parent.ty),
                    self.spelling(name)
                );
                self.report(Finding::new(&UNKNOWN_COMPONENT, name, message));
                Typed::default()
            }
        }
    }

    pub(super) fn is_applied(&self, expr: &Expr, ident: Ident) -> bool {
        matches!(expr, Expr::Apply { base, .. } if self.unit[*base] == Expr::Name(ident))
    }

    pub(super) fn apply(&mut self, id: ExprId, base: ExprId, args: &[Arg]) -> Typed {
        self.arguments(args);
        let is_substring = matches!(args, [only] if is_range(self.unit, only));
        match self.unit[base] {
            Expr::Name(ident)
                if self.named.get(&ident.name).is_some_and(|it| it.1.shape.is_array())
                    && self.repeat_name(base, ident) => {}
            Expr::Name(ident) => {
                let meaning = self.lookup(ident.name);
                let symbol = meaning.as_ref().and_then(|it| self.principal(it));
                symbol.into_iter().for_each(|id| self.complete(id));
                let is_data = symbol.map_or(is_substring && meaning.is_none(), |id| {
                    self.is_data(id) && (is_substring || !self.is_function_in_disguise(id))
                });
                if !is_data {
                    return self.call_name(id, ident, meaning, args, Usage::Function);
                }
                self.expr(base);
            }
            Expr::Component { base: object, name } => {
                self.expr(base);
                match self.resolution(name).symbol() {
                    Some(member) if !self.is_data(member) => {
                        return self.call_member(id, object, name, member, args, Usage::Function);
                    }
                    Some(member) => return self.subscript_component(base, object, member, args),
                    None => {}
                }
            }
            // The parameters of a type, then its components.
            Expr::Apply { base: name, args: ref parameters }
                if let Some(def) = self.as_type(name) =>
            {
                self.type_parameters(Some(def), parameters);
                return self.construct(id, def, args);
            }
            _ => self.visit(base),
        }
        let whole = self.typed(base).clone();
        self.subscript(base, whole, args)
    }

    fn as_type(&mut self, expr: ExprId) -> Option<SymbolId> {
        let Expr::Name(ident) = self.unit[expr] else { return None };
        let id = self.lookup(ident.name).and_then(|it| self.principal(&it))?;
        self.symbol(id).as_derived()?;
        self.bind(ident, id);
        Some(id)
    }

    pub(super) fn is_data(&self, id: SymbolId) -> bool {
        matches!(
            self.symbol(id).kind,
            SymbolKind::Variable
                | SymbolKind::Parameter
                | SymbolKind::Associate { .. }
                | SymbolKind::Component
                | SymbolKind::TypeParameter
        )
    }

    /// A typed scalar of a host or of a `block`, which only this reference shows to be a function.
    pub(super) fn is_function_in_disguise(&self, id: SymbolId) -> bool {
        let symbol = self.symbol(id);
        let is_recursion = symbol.has(Attrs::RESULT) && symbol.alias_of.is_some();
        symbol.shape.is_scalar()
            && (is_recursion || (id.unit != self.id || id.is_local()) && self.may_be_function(id))
    }

    fn subscript_component(
        &mut self,
        base: ExprId,
        object: ExprId,
        member: SymbolId,
        args: &[Arg],
    ) -> Typed {
        let shape = self.symbol(member).shape.clone();
        let whole = Typed { shape, ..self.typed(base).clone() };
        let mut part = self.subscript(base, whole, args);
        let outer = &self.typed(object).shape;
        if outer.is_array() && part.shape.is_array() {
            let message = "only one part of a designator may be an array";
            self.report(Finding::new(&SHAPE_MISMATCH, base, message));
        }
        if !outer.is_scalar() {
            part.shape = if part.shape.is_scalar() { outer.clone() } else { Shape::Unknown };
        }
        part
    }

    fn subscript(&mut self, base: ExprId, whole: Typed, args: &[Arg]) -> Typed {
        // After subscripts, parentheses can only hold a substring.
        let is_subscripted = matches!(self.unit[base], Expr::Apply { .. });
        let is_scalar = whole.shape.is_scalar() || is_subscripted;
        let unknown = |whole| Typed { shape: Shape::Unknown, value: None, ..whole };
        match (args, whole.ty) {
            ([only], Type::Character { .. } | Type::Unknown)
                if is_scalar && is_range(self.unit, only) =>
            {
                return self.substring(whole, only.value);
            }
            _ if whole.ty.is_unknown() && !whole.shape.is_array() => return Typed::default(),
            _ if is_scalar => {
                self.report_not_an_array(base);
                return Typed::default();
            }
            _ if !whole.shape.is_array() => return unknown(whole),
            _ => {}
        }
        let rank = whole.shape.extents().len();
        let is_index = |arg: &Arg| {
            let typed = self.typed(arg.value);
            matches!((arg.keyword, typed.ty, &typed.shape), (None, Type::Integer(_), Shape::Scalar))
        };
        if whole.category == Category::Variable && args.len() == rank && args.iter().all(is_index) {
            return Typed { shape: Shape::Scalar, value: None, ..whole };
        }
        let symbol = self.parts(base).next();
        if args.len() != rank || args.iter().any(|arg| arg.keyword.is_some()) {
            // In `allocate`, one array may give all the bounds.
            let is_vector = matches!(args, [only] if self.holds_array(only.value));
            if let Some(symbol) = symbol.filter(|&id| !is_vector && !self.is_contested(id)) {
                let (name, given) = (self.symbol(symbol).spelling, count(args.len(), "subscript"));
                let message = match args.len() == rank {
                    true => format!("`{name}` is an array, and its subscripts have no keywords"),
                    false => format!("`{name}` has rank {rank}, but is given {given}"),
                };
                self.report(Finding::new(&SUBSCRIPT_COUNT, base, message).declared(symbol));
            }
            return unknown(whole);
        }
        let dims = symbol.map_or(&[][..], |id| self.symbol(id).dims());
        let bounds =
            |n: usize| dims.get(n).map_or((None, None), |it| (it.lower.value, it.upper.value));
        let mut extents = SmallVec::<[Option<i64>; 4]>::new();
        let mut is_known = true;
        let mut category = whole.category;
        for (n, arg) in args.iter().enumerate() {
            if let Some(triplet) = self.triplet(arg.value, bounds(n)) {
                extents.push(triplet.map(|(.., length)| length));
                continue;
            }
            self.require_index(arg.value, "a subscript");
            let subscript = self.typed(arg.value);
            match subscript.shape.extents() {
                [] => is_known &= subscript.shape.is_scalar(),
                [extent] => extents.push(*extent),
                _ => {
                    let message = "a subscript must be a scalar or have rank 1";
                    self.report(Finding::new(&SHAPE_MISMATCH, arg.value, message));
                    is_known = false;
                }
            }
            if category == Category::Constant && subscript.category != Category::Constant {
                category = Category::Value;
            }
        }
        let shape = if is_known { Shape::from_extents(extents) } else { Shape::Unknown };
        let value = whole
            .value
            .as_ref()
            .and_then(|all| self.pick_elements(all, &whole.shape, args, bounds, &shape));
        Typed { shape, category, value, ..whole }
    }

    fn holds_array(&self, subscript: ExprId) -> bool {
        let mut found = self.typed(subscript).shape.is_array();
        if let range @ Expr::Range { .. } = &self.unit[subscript] {
            range.for_each_child(|bound| found |= self.typed(bound).shape.is_array());
        }
        found
    }

    fn report_not_an_array(&self, base: ExprId) {
        let Some(ident) = self.unit.last_name(base) else { return };
        let Some(id) = self.resolution(ident).symbol() else { return };
        if !self.may_lack_attributes(id) && !self.is_contested(id) {
            let name = self.spelling(ident);
            let message = match self.unit[base] {
                Expr::Apply { .. } => format!("`{name}` has its subscripts already"),
                _ => format!("`{name}` is a scalar, not an array or a function"),
            };
            self.report(Finding::new(&MISUSED_NAME, base, message).declared(id));
        }
    }

    /// `None` unless `id` is a range; then its start, stride and length if they are constant.
    fn triplet(
        &self,
        id: ExprId,
        bounds: (Option<i64>, Option<i64>),
    ) -> Option<Option<(i64, i64, i64)>> {
        let Expr::Range { lower, upper, stride } = self.unit[id] else { return None };
        let value = |part: Option<ExprId>, default| {
            part.inspect(|&it| self.require_index(it, "a subscript"));
            part.map_or(default, |it| self.typed(it).as_integer())
        };
        let (start, end, stride) =
            (value(lower, bounds.0), value(upper, bounds.1), value(stride, Some(1)));
        Some((|| Some((start?, stride?, trip_count(start?, end?, stride?)?)))())
    }

    /// The elements that constant subscripts pick from a constant array.
    fn pick_elements(
        &self,
        all: &Const,
        whole: &Shape,
        args: &[Arg],
        bounds: impl Fn(usize) -> (Option<i64>, Option<i64>),
        result: &Shape,
    ) -> Option<Const> {
        result.size().filter(|&size| size <= Const::MAX_ELEMENTS as i64 && size > 0)?;
        let (mut offsets, mut step) = (vec![0], 1);
        for (n, (arg, extent)) in args.iter().zip(whole.extents()).enumerate() {
            let picked: Vec<i64> = match self.unit[arg.value] {
                Expr::Range { .. } => {
                    let (start, stride, length) = self.triplet(arg.value, bounds(n))??;
                    (0..length).map(|i| start + i * stride).collect()
                }
                _ => {
                    let elements = self.typed(arg.value).value.as_ref()?.elements();
                    elements.iter().map(Const::as_integer).collect::<Option<_>>()?
                }
            };
            let (lower, extent) = (bounds(n).0?, (*extent)?);
            let mut next = Vec::new();
            for subscript in picked {
                let position =
                    subscript.checked_sub(lower).filter(|it| (0..extent).contains(it))?;
                next.extend(offsets.iter().map(|offset| offset + position * step));
            }
            (offsets, step) = (next, step * extent);
        }
        let mut elements =
            offsets.iter().map(|&offset| all.elements().get(offset as usize).cloned());
        if result.is_scalar() {
            elements.next()?
        } else {
            elements.collect::<Option<_>>().map(Const::Array)
        }
    }

    fn substring(&self, whole: Typed, range: ExprId) -> Typed {
        let Type::Character { kind, length } = whole.ty else {
            return Typed { value: None, ..whole };
        };
        let triplet = self.triplet(range, (Some(1), length.map(i64::from))).flatten();
        let value = match (&whole.value, triplet) {
            (Some(Const::Character(text)), Some((start, 1, length))) if text.is_ascii() => {
                let start = usize::try_from(start).ok().and_then(|start| start.checked_sub(1));
                let part = start.and_then(|start| text.get(start..)?.get(..length as usize));
                part.map(|part| Const::Character(part.into()))
            }
            _ => None,
        };
        let length = triplet.and_then(|(.., length)| u32::try_from(length).ok());
        Typed { ty: Type::Character { kind, length }, value, ..whole }
    }
}

pub(super) fn trip_count(start: i64, end: i64, step: i64) -> Option<i64> {
    Some(end.checked_sub(start)?.checked_add(step)?.checked_div(step)?.max(0))
}
