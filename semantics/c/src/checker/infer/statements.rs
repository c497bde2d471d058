//! Statements.

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token, ast};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::conversions::Purpose;
use crate::checker::declare::attributes::Attributes;
use crate::checker::names::bindings::Entry;
use crate::checker::{Inferrer, Voice};
use crate::constant::wrap;
use crate::hir::*;
use crate::obstacles::Obstacle;
use crate::rules::{INVALID_ATTRIBUTE, INVALID_CONTROL_FLOW, INVALID_OPERANDS, NOT_CONSTANT};
use crate::types::{Scalar, TypeId};

/// The state of the function being checked.
#[derive(Default)]
pub(crate) struct Body {
    pub(crate) function: Option<FunctionId>,
    /// What holds the names declared here: a function or a class.
    pub(crate) holder: Option<Identity>,
    /// The same, or the function around a block literal.
    pub(crate) named_function: Option<FunctionId>,
    /// The struct whose members are being declared.
    pub(crate) owner: Option<RecordId>,
    /// That struct is an instance, whose members get bodies only when they are used.
    pub(crate) has_lazy_members: bool,
    /// What `this` points to.
    pub(crate) object: Option<VariableId>,
    pub(crate) outermost: Option<ScopeId>,
    pub(crate) may_be_kernel: bool,
    pub(crate) is_block: bool,
    /// Inside `sizeof`.
    pub(crate) is_unevaluated: bool,
    pub(crate) inferred_result: Option<TypeId>,
    /// After the first `return`, the variable that all of them name, if there is one.
    pub(crate) returned: Option<Option<VariableId>>,
    /// Each label, and whether it has been placed.
    pub(crate) labels: FxHashMap<SmolStr, (LabelId, bool)>,
    pub(crate) loops: usize,
    pub(crate) switches: Vec<Switch>,
    /// It holds text that we could not read, which may place any label.
    pub(crate) has_gaps: bool,
}

pub(crate) struct Switch {
    ty: Option<Scalar>,
    cases: Vec<StmtId>,
    seen: FxHashMap<Option<i128>, Span>,
}

impl<'t> Inferrer<'_, 't> {
    /// A function's body, in the scope of its parameters.
    pub(crate) fn body_block(&mut self, block: &Node<'t>) -> StmtId {
        let statements = self.statements(block);
        let labels = std::mem::take(&mut self.body.labels);
        let missing =
            labels.into_values().filter(|&(_, is_placed)| !is_placed && !self.body.has_gaps);
        for (label, _) in missing.collect::<Vec<_>>() {
            let Name { text, span } = self.program.labels[label].clone();
            self.error(&INVALID_CONTROL_FLOW, span, format!("this function has no label `{text}`"));
        }
        self.new_statement(StmtKind::Block(statements), block.span())
    }

    fn statements(&mut self, block: &Node<'t>) -> Vec<StmtId> {
        let mut statements = Vec::new();
        for node in block.nodes() {
            let statement = self.statement(&node);
            let stmts = &self.program.stmts;
            match &stmts[statement].kind {
                // What is declared after a label lives to the end of the block.
                StmtKind::Block(parts)
                    if node.kind() == Kind::Prefixed
                        && parts
                            .last()
                            .is_some_and(|&it| matches!(stmts[it].kind, StmtKind::Declare(_))) =>
                {
                    statements.extend(parts)
                }
                _ => statements.push(statement),
            }
        }
        statements
    }

    pub(super) fn new_statement(&mut self, kind: StmtKind, span: Span) -> StmtId {
        self.program.stmts.alloc(Stmt { kind, span })
    }

    pub(crate) fn statement(&mut self, node: &Node<'t>) -> StmtId {
        let span = node.span();
        let is_broken = node.error().is_some();
        self.body.has_gaps |= is_broken || node.kind() == Kind::Skipped;
        let kind = match ast::Stmt::cast(*node) {
            Some(ast::Stmt::Block(_)) => {
                StmtKind::Block(self.scoped(span, |this| this.statements(node)))
            }
            Some(ast::Stmt::Declaration(it)) => StmtKind::Declare(self.declarer().declaration(it)),
            Some(ast::Stmt::If(it)) => {
                self.after_init(it.init(), span, |this, declared| this.if_statement(it, declared))
            }
            Some(ast::Stmt::Loop(it)) => self.scoped(span, |this| this.loop_statement(it)),
            Some(ast::Stmt::RangeFor(it)) => self.scoped(span, |this| this.range_for(it)),
            Some(ast::Stmt::Switch(it)) => {
                self.after_init(it.init(), span, |this, declared| this.switch(it, declared))
            }
            Some(ast::Stmt::Bindings(it)) => self.structured_bindings(it),
            Some(ast::Stmt::Prefixed(it)) => self.prefixed(it),
            Some(ast::Stmt::Skipped(it) | ast::Stmt::Asm(it)) => self.declarer().skipped(it),
            Some(ast::Stmt::Return(it)) => {
                self.unless_broken(node, |this| this.return_statement(it))
            }
            Some(ast::Stmt::Goto(it)) => it
                .label()
                .map_or(StmtKind::Block(Vec::new()), |it| StmtKind::Goto(self.label(&it, false))),
            Some(ast::Stmt::Break(it) | ast::Stmt::Continue(it)) => {
                self.unless_broken(node, |this| this.jump(it))
            }
            Some(ast::Stmt::ExprStmt(it)) => {
                self.unless_broken(node, |this| this.expression_statement(it))
            }
            None => {
                self.declarer().item(node);
                StmtKind::Block(Vec::new())
            }
        };
        let mut statement = self.new_statement(kind, span);
        if is_broken {
            let variables = self.variables_changed_in(node);
            statement = self
                .new_statement(StmtKind::Skipped { variables, statements: vec![statement] }, span);
        }
        if let StmtKind::Skipped { .. } = self.program.stmts[statement].kind {
            self.name_skipped(node, statement);
        }
        statement
    }

    /// The variables that a broken statement may change: not the scalars that it plainly only reads.
    fn variables_changed_in(&self, node: &Node<'t>) -> Vec<VariableId> {
        let tokens: Vec<_> = node.all_tokens().collect();
        let kind = |index: usize| tokens.get(index).map_or(Kind::Eof, |it| it.kind());
        let steps = |kind| matches!(kind, Kind::PlusPlus | Kind::MinusMinus);
        let variable = |index: usize| {
            let name = (kind(index) == Kind::Ident).then(|| tokens[index].text())?;
            let Entry::Symbol(Symbol::Variable(id)) = self.names().lookup(name)? else {
                return None;
            };
            let (before, after) = (kind(index.wrapping_sub(1)), kind(index + 1));
            let is_read = self.is_scalar_or_pointer(self.program.variables[id].ty.ty)
                && !(after.is_assignment() || steps(after) || steps(before) || before == Kind::Amp);
            (!is_read).then_some(id)
        };
        let mut variables: Vec<_> = (0..tokens.len()).filter_map(variable).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    fn expression_statement(&mut self, node: ast::ExprStmt<'t>) -> StmtKind {
        let Some(value) = node.value() else { return StmtKind::Block(Vec::new()) };
        let expr = self.expr(&value);
        self.require_half_access(expr, "reading");
        StmtKind::Expr(expr)
    }

    fn jump(&mut self, node: ast::Jump<'t>) -> StmtKind {
        let message = match node.kind() {
            Kind::Break if self.body.loops + self.body.switches.len() > 0 => {
                return StmtKind::Break;
            }
            Kind::Break => "`break` is outside any loop or `switch`",
            _ if self.body.loops > 0 => return StmtKind::Continue,
            _ => "`continue` is outside any loop",
        };
        self.error(&INVALID_CONTROL_FLOW, node.span(), message);
        StmtKind::Skipped { variables: Vec::new(), statements: Vec::new() }
    }

    fn return_statement(&mut self, node: ast::Return<'t>) -> StmtKind {
        let (span, operand) = (node.span(), node.value());
        let function =
            self.body.function.filter(|_| self.voice != Voice::Launches || !self.body.has_gaps);
        let infers = function.is_some_and(|id| self.facts.function_traits[id].infers_result);
        let result = match function {
            Some(_) if infers => self.body.inferred_result,
            Some(id) => Some(self.program.functions[id].result),
            None => Some(TypeId::UNKNOWN),
        };
        let value = match (operand, result) {
            (None, None) => None,
            (Some(operand), None) => Some(self.value_of(&operand)),
            (None, Some(result)) => {
                if result != TypeId::VOID && !self.is_vague(result) {
                    self.error(
                        &INVALID_CONTROL_FLOW,
                        span,
                        format!("this function must return {}", self.quote(result)),
                    );
                }
                None
            }
            (Some(operand), Some(TypeId::VOID)) => {
                let value = self.value_of(&operand);
                if self.ty(value) != TypeId::VOID && !self.is_vague(self.ty(value)) {
                    self.error(
                        &INVALID_CONTROL_FLOW,
                        operand.span(),
                        "a `void` function cannot return a value",
                    );
                }
                let statements = vec![
                    self.new_statement(StmtKind::Expr(value), span),
                    self.new_statement(StmtKind::Return(None), span),
                ];
                return StmtKind::Block(statements);
            }
            (Some(operand), Some(result)) if operand.kind() == Kind::InitList => {
                Some(self.initializer(result, &operand, false))
            }
            (Some(operand), Some(result)) => {
                let value = self.expr(&operand);
                Some(self.convert(value, result, Purpose::Return))
            }
        };
        if infers {
            self.body
                .inferred_result
                .get_or_insert(value.map_or(TypeId::VOID, |it| self.program.exprs[it].ty));
        }
        self.note_returned(value);
        StmtKind::Return(value)
    }

    fn label(&mut self, token: &Token<'t>, places: bool) -> LabelId {
        let name = self.name(token);
        let labels = &mut self.program.labels;
        let entry = self
            .body
            .labels
            .entry(name.text.clone())
            .or_insert_with(|| (labels.alloc(name.clone()), false));
        let (id, was_placed) = *entry;
        entry.1 |= places;
        if places && was_placed {
            self.redeclared(&name, Symbol::Label(id), "is already a label");
        } else if places {
            self.program.labels[id] = name;
        }
        self.note(token, Symbol::Label(id), if places { Role::Definition } else { Role::Read });
        id
    }

    /// The expression in a `Condition` or a `Step`.
    fn clause(
        &mut self,
        statement: &Node<'t>,
        operand: Option<Node<'t>>,
        finish: fn(&mut Self, ExprId) -> ExprId,
    ) -> Option<ExprId> {
        let operand = operand?;
        Some(self.unless_broken(statement, |this| {
            let expr = this.expr(&operand);
            finish(this, expr)
        }))
    }

    /// With no condition of its own, a statement tests the variable that it has `declared`.
    fn required_condition(
        &mut self,
        statement: &Node<'t>,
        condition: Option<Node<'t>>,
        declared: Option<VariableId>,
        finish: fn(&mut Self, ExprId) -> ExprId,
    ) -> ExprId {
        match (self.clause(statement, condition, finish), declared) {
            (Some(condition), _) => condition,
            (None, Some(id)) => {
                let place = self.variable_use(id, self.program.variables[id].name.span);
                finish(self, place)
            }
            (None, None) => self.unknown([], statement.span()),
        }
    }

    fn after_init(
        &mut self,
        init: Option<Node<'t>>,
        span: Span,
        check: impl FnOnce(&mut Self, Option<VariableId>) -> StmtKind,
    ) -> StmtKind {
        let Some(init) = init else {
            return check(self, None);
        };
        self.scoped(span, |this| {
            let first = this.statement(&init);
            let declared = match &this.program.stmts[first].kind {
                StmtKind::Declare(all) => all.last().copied(),
                _ => None,
            };
            let rest = check(this, declared);
            StmtKind::Block(vec![first, this.new_statement(rest, span)])
        })
    }

    /// A statement that another governs, which has a scope of its own.
    pub(super) fn branch(&mut self, node: Option<Node<'t>>, parent: Span) -> StmtId {
        match node {
            Some(node)
                if matches!(node.kind(), Kind::Declaration | Kind::Bindings | Kind::Skipped) =>
            {
                let statement = self.scoped(node.span(), |this| this.statement(&node));
                self.new_statement(StmtKind::Block(vec![statement]), node.span())
            }
            Some(node) => self.statement(&node),
            None => self.new_statement(StmtKind::Block(Vec::new()), parent),
        }
    }

    fn if_statement(&mut self, node: ast::If<'t>, declared: Option<VariableId>) -> StmtKind {
        let (condition, span) = (
            self.required_condition(&node, node.condition(), declared, Self::condition),
            node.span(),
        );
        let (then, otherwise) = (node.then(), node.otherwise());
        if node.is_constexpr()
            && self.templates.is_instantiating()
            && let Some(value) = self.program.constant(condition)
        {
            return StmtKind::Block(vec![
                self.branch(if value.is_true() { then } else { otherwise }, span),
            ]);
        }
        let then = self.branch(then, span);
        StmtKind::If {
            condition,
            then,
            otherwise: otherwise.map(|node| self.branch(Some(node), span)),
        }
    }

    fn loop_statement(&mut self, whole: ast::Loop<'t>) -> StmtKind {
        let (node, tests_last, body) = (&whole.syntax(), whole.tests_last(), whole.body());
        let span = node.span();
        let first = whole
            .first_clause()
            .map(|first| self.unless_broken(node, |this| this.statement(&first)));
        let condition = self.clause(node, whole.condition(), Self::condition);
        let step = self.clause(node, whole.step(), |_, step| step);
        self.body.loops += 1;
        let body = self.branch(body, span);
        self.body.loops -= 1;
        let whole = StmtKind::Loop { condition, step, body, tests_last, unroll: None };
        match first {
            Some(first) => StmtKind::Block(vec![first, self.new_statement(whole, span)]),
            None => whole,
        }
    }

    fn switch(&mut self, node: ast::Switch<'t>, declared: Option<VariableId>) -> StmtKind {
        let value = self.required_condition(&node, node.condition(), declared, |this, expr| {
            let value = this.number_or_value(expr);
            let (ty, span) = (this.ty(value), this.span_of(value));
            match this.program.scalar(ty) {
                Some(scalar) if !scalar.is_float() => this.numeric(value, scalar.promoted().id()),
                _ if this.is_vague(ty) => this.unknown([value], span),
                _ => this.refuse(
                    &INVALID_OPERANDS,
                    span,
                    format!("`switch` needs an integer, not {}", this.quote(ty)),
                    [value],
                ),
            }
        });
        let ty = self.program.scalar(self.ty(value));
        self.body.switches.push(Switch { ty, cases: Vec::new(), seen: FxHashMap::default() });
        let body = self.branch(node.body(), node.span());
        let cases = self.body.switches.pop().map(|switch| switch.cases).unwrap_or_default();
        StmtKind::Switch { value, body, cases }
    }

    fn prefixed(&mut self, node: ast::Prefixed<'t>) -> StmtKind {
        let (mut statements, mut unroll, mut attributes) =
            (Vec::new(), None, Attributes::default());
        for part in node.parts() {
            let span = part.span();
            match part.kind() {
                _ if let Some(it) = ast::Pragma::cast(part) => {
                    unroll = self.declarer().pragma(it).or(unroll)
                }
                _ if let Some(it) = ast::AttributeList::cast(part) => {
                    self.declarer().attributes(it, &mut attributes)
                }
                _ if let Some(it) = ast::Case::cast(part) => {
                    statements.push(self.unless_broken(&node, |this| this.case(it)))
                }
                _ if let Some(it) = ast::Label::cast(part) => {
                    let label = it.name().map(|token| StmtKind::Label(self.label(&token, true)));
                    statements.extend(label.map(|label| self.new_statement(label, span)));
                }
                Kind::Error => {}
                kind => {
                    let statement = self.statement(&part);
                    match attributes.unroll {
                        _ if matches!(kind, Kind::Loop | Kind::RangeFor) => {
                            self.set_unroll(statement, attributes.unroll.map(|it| it.0).or(unroll))
                        }
                        Some((_, span)) => {
                            self.error(&INVALID_ATTRIBUTE, span, "only a loop can be unrolled")
                        }
                        None => {}
                    }
                    statements.push(statement);
                }
            }
        }
        if let Some(name) = attributes.unfollowed.or(attributes.is_packed.then(|| "packed".into()))
        {
            let refusal = StmtKind::Skipped { variables: Vec::new(), statements: Vec::new() };
            statements.insert(0, self.new_statement(refusal, node.span()));
            self.program.obstacles.stmts.insert(statements[0], Obstacle::Attribute(name));
        }
        StmtKind::Block(statements)
    }

    fn set_unroll(&mut self, statement: StmtId, count: Option<u32>) {
        match &mut self.program.stmts[statement].kind {
            StmtKind::Loop { unroll, .. } => *unroll = count,
            StmtKind::Block(parts) if let Some(&last) = parts.last() => {
                self.set_unroll(last, count)
            }
            _ => {}
        }
    }

    fn case(&mut self, node: ast::Case<'t>) -> StmtId {
        let span = node.span();
        let exprs: Vec<_> = node.values().map(|operand| self.value_of(&operand)).collect();
        let value = match exprs[..] {
            [] => Some(None),
            [expr] => self.program.integer_constant(expr).map(Some),
            _ => None,
        };
        let unreadable = StmtKind::Skipped { variables: Vec::new(), statements: Vec::new() };
        let Some(switch) = self.body.switches.last() else {
            self.error(&INVALID_CONTROL_FLOW, span, "this label is outside any `switch`");
            return self.new_statement(unreadable, span);
        };
        let Some(value) =
            value.map(|value| value.map(|value| switch.ty.map_or(value, |ty| wrap(value, ty))))
        else {
            let is_float = self.program.scalar(self.ty(exprs[0])).is_some_and(Scalar::is_float);
            if is_float || self.varies_at_run_time(exprs[0]) {
                self.error(&NOT_CONSTANT, span, "a `case` needs an integer constant");
            }
            let statement = self.new_statement(unreadable, span);
            let what = if exprs.len() > 1 {
                "a range of `case` values"
            } else {
                "a `case` whose value is not known"
            };
            self.program.obstacles.stmts.insert(statement, Obstacle::Construct(what));
            return statement;
        };
        let statement = self.new_statement(StmtKind::Case(value), span);
        let switch = self.body.switches.last_mut().expect("it was found above");
        switch.cases.push(statement);
        if let Some(earlier) = switch.seen.insert(value, span) {
            let error = Diagnostic::new(
                &INVALID_CONTROL_FLOW,
                span,
                "this `switch` already has this label",
            );
            self.report(Voice::Full, error.label(earlier, "it is here"));
        }
        statement
    }

    // ({ int t = a; t * t; })
    pub(super) fn statement_expression(&mut self, node: ast::StatementExpr<'t>) -> ExprId {
        let span = node.span();
        let Some(block) = node.body() else { return self.unknown([], span) };
        let mut statements = self.scoped(span, |this| this.statements(&block));
        let value = match statements.last().map(|&last| &self.program.stmts[last].kind) {
            Some(&StmtKind::Expr(last)) => {
                statements.pop();
                Some(self.value(last))
            }
            Some(StmtKind::Skipped { .. }) => Some(self.unknown([], span)),
            _ => None,
        };
        let ty = value.map_or(TypeId::VOID, |value| self.ty(value));
        self.new_value(ExprKind::Statements { statements, value }, ty, span)
    }
}
