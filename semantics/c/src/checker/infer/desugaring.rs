//! C++'s range-based `for` and structured bindings, as the plain statements that they stand for.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, ast};

use super::conversions::Purpose;
use crate::checker::{Inferrer, Voice};
use crate::hir::*;
use crate::obstacles::Obstacle;
use crate::types::{Length, Qualified, Space, Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    pub(super) fn range_for(&mut self, node: ast::RangeFor<'t>) -> StmtKind {
        let (span, mut statements) = (node.span(), Vec::new());
        let range = match node.range() {
            Some(list) if let Some(list) = ast::InitList::cast(list) => self.listed_range(list),
            Some(range) => self.expr(&range),
            None => self.unknown([], span),
        };
        let range = self.in_memory(range);
        let ty = self.reference_to_place(range);
        let range = self.hidden_variable(ty, range, &mut statements);
        let (first, last) = self.no_louder_than(Voice::Silent, |this| this.ends(range, span));
        let [position, end] = [first, last]
            .map(|it| self.hidden_variable(self.ty(it).unqualified(), it, &mut statements));
        let [at, tested, stepped, end] =
            [position, position, position, end].map(|it| self.variable_use(it, span));
        let (element, condition, step) =
            self.no_louder_than(Voice::Silent, |this| this.iterate(at, tested, stepped, end, span));
        let variables = node.declaration().map_or(Vec::new(), |it| {
            self.no_louder_than(Voice::Launches, |this| this.declarer().declaration(it))
        });
        let is_auto = node
            .declaration()
            .and_then(|it| ast::Item::cast(*it))
            .is_some_and(|it| it.has_keyword("auto"));
        for &id in &variables {
            let ty = self.program.variables[id].ty.ty;
            let value = self.no_louder_than(Voice::Silent, |this| {
                if is_auto {
                    this.declarer().deduce_from(id, element)
                } else {
                    this.convert(element, ty, Purpose::Initialization)
                }
            });
            self.program.variables[id].initializer = Some(value);
            self.facts.varying_constants.insert(id, ());
        }
        self.body.loops += 1;
        let parts = vec![
            self.new_statement(StmtKind::Declare(variables), span),
            self.branch(node.body(), span),
        ];
        self.body.loops -= 1;
        let body = self.new_statement(StmtKind::Block(parts), span);
        let whole = StmtKind::Loop {
            condition: Some(condition),
            step: Some(step),
            body,
            tests_last: false,
            unroll: None,
        };
        statements.push(self.new_statement(whole, span));
        StmtKind::Block(statements)
    }

    /// `{1, 2, 3}` as an array.
    fn listed_range(&mut self, list: ast::InitList<'t>) -> ExprId {
        let values: Vec<_> = list.items().map(|it| self.value_of(&it)).collect();
        match values
            .first()
            .map(|&it| self.ty(it))
            .filter(|&ty| values.iter().all(|&it| self.ty(it) == ty))
        {
            Some(element) => {
                let ty = self.intern(Type::Array(element, Length::Known(values.len() as u64)));
                self.new_value(ExprKind::Aggregate((0..).zip(values).collect()), ty, list.span())
            }
            None => self.unknown(values, list.span()),
        }
    }

    fn ends(&mut self, range: VariableId, span: Span) -> (ExprId, ExprId) {
        let [first, last] = [(); 2].map(|()| self.variable_use(range, span));
        if let Type::Array(_, Length::Known(length)) = *self.kind(self.ty(first)) {
            let (first, left, right) = (
                self.value(first),
                self.value(last),
                self.integer(length.into(), TypeId::LONG, span),
            );
            return (
                first,
                self.new_value(
                    ExprKind::Binary { op: BinaryOp::PointerAdd, left, right },
                    self.ty(left),
                    span,
                ),
            );
        }
        let [first, last] = [(first, "begin"), (last, "end")].map(|(range, name)| {
            let call = self.method_call(range, name, Vec::new(), span);
            let value = self.value(call);
            self.blame(
                value,
                Obstacle::Construct("a range with no `begin` and `end` that cuf follows"),
            )
        });
        (first, last)
    }

    /// `*at`, `tested != end` and `++stepped`.
    fn iterate(
        &mut self,
        at: ExprId,
        tested: ExprId,
        stepped: ExprId,
        end: ExprId,
        span: Span,
    ) -> (ExprId, ExprId, ExprId) {
        let ty = self.ty(at);
        if self.pointee(ty).is_none() {
            let differs = self
                .named_operator("!=", Kind::BangEq, &[tested, end], span, span)
                .unwrap_or_else(|| self.unknown([tested, end], span));
            return (
                self.method_call(at, "operator*", Vec::new(), span),
                self.condition(differs),
                self.method_call(stepped, "operator++", Vec::new(), span),
            );
        }
        let [pointer, left, right] = [at, tested, end].map(|it| self.value(it));
        let (current, one) =
            (self.new_value(ExprKind::Current, ty, span), self.integer(1, TypeId::INT, span));
        let value = self.new_value(
            ExprKind::Binary { op: BinaryOp::PointerAdd, left: current, right: one },
            ty,
            span,
        );
        (
            self.dereference(pointer, span),
            self.new_value(
                ExprKind::Binary { op: BinaryOp::NotEqual, left, right },
                TypeId::BOOL,
                span,
            ),
            self.new_value(ExprKind::Update { place: stepped, value, postfix: false }, ty, span),
        )
    }

    // const auto &[low, high] = range;
    pub(super) fn structured_bindings(&mut self, node: ast::Bindings<'t>) -> StmtKind {
        let (source, mut variables) = (self.operand(node.source(), &node), Vec::new());
        let (ty, span) = (self.ty(source), node.span());
        let (mut whole_type, value) = if node.is_reference() {
            let place = self.in_memory(source);
            (self.reference_to_place(place), place)
        } else if matches!(self.kind(ty), Type::Array(..)) {
            (ty.unqualified(), self.new_value(ExprKind::Load(source), ty, span))
        } else {
            (ty.unqualified(), self.value(source))
        };
        whole_type.qualifiers.is_const = node.is_const();
        let whole = self.implicit_variable(self.name_or_blank(None, span), whole_type, value);
        variables.push(whole);
        let names: Vec<_> = node.names().collect();
        for (token, index) in names.iter().zip(0..) {
            let base = self.variable_use(whole, token.span());
            let part = self.part_at(base, index, names.len(), token.span());
            let ty = self.reference_to_place(part);
            let id = self.implicit_variable(self.name(token), ty, part);
            self.define(token, Symbol::Variable(id));
            variables.push(id);
        }
        StmtKind::Declare(variables)
    }

    fn part_at(&mut self, base: ExprId, index: u32, count: usize, span: Span) -> ExprId {
        let qualifiers = self.program.exprs[base].place.unwrap_or_default();
        match *self.kind(self.ty(base)) {
            Type::Array(ty, Length::Known(length)) if length == count as u64 => {
                let (pointer, index) =
                    (self.value(base), self.integer(index.into(), TypeId::INT, span));
                self.new_place(
                    ExprKind::Index { pointer, index },
                    Qualified { ty, qualifiers },
                    span,
                )
            }
            Type::Vector(scalar, lanes) if usize::from(lanes) == count => self.new_place(
                ExprKind::Swizzle { base, lanes: [index as u8].into() },
                Qualified { ty: scalar.id(), qualifiers },
                span,
            ),
            // A class with a `get` of its own may give anything.
            Type::Record(id)
                if self.methods(self.ty(base), "get").is_some_and(|it| it.is_empty())
                    && self.program.records[id].fields.len() == count
                    && self.program.records[id]
                        .fields
                        .iter()
                        .all(|it| !it.name.text.is_empty()) =>
            {
                self.follow_fields(base, &[(id, index)], span)
            }
            _ => {
                let part = self.unknown([base], span);
                self.blame(
                    part,
                    Obstacle::Construct("a structured binding to a type that cuf does not follow"),
                )
            }
        }
    }

    fn hidden_variable(
        &mut self,
        ty: Qualified,
        value: ExprId,
        statements: &mut Vec<StmtId>,
    ) -> VariableId {
        let span = self.span_of(value);
        let id = self.implicit_variable(self.name_or_blank(None, span), ty, value);
        statements.push(self.new_statement(StmtKind::Declare(vec![id]), span));
        id
    }

    fn implicit_variable(&mut self, name: Name, mut ty: Qualified, value: ExprId) -> VariableId {
        ty.qualifiers.space = Space::Private;
        self.program.variables.alloc(Variable {
            span: name.span,
            name,
            ty,
            storage: Storage::Automatic,
            initializer: Some(value),
            is_restrict: false,
            align: None,
            function: self.body.function,
        })
    }
}
