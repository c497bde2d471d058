//! Expressions: the dispatch, names and `sizeof`.

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, ast, looks_like_macro};

use crate::builtins::{BuiltinKind, Side};
use crate::checker::declare::specifiers::Site;
use crate::checker::names::bindings::Entry;
use crate::checker::names::scopes::Resolved;
use crate::checker::names::undeclared::Usage;

use crate::checker::{Context, Inferrer, Voice};
use crate::hir::*;
use crate::obstacles::Obstacle;
use crate::rules::{EXECUTION_SPACE, INVALID_OPERANDS, NOT_IN_OPENCL, OPAQUE_TYPE};
use crate::types::{Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    pub(crate) fn value_of(&mut self, node: &Node<'t>) -> ExprId {
        let expr = self.expr(node);
        self.value(expr)
    }

    /// A place or a value.
    pub(crate) fn expr(&mut self, node: &Node<'t>) -> ExprId {
        let expr = self.expr_by_kind(node);
        self.name_if_unknown(node, expr);
        self.note_host_form(node, expr);
        expr
    }

    fn expr_by_kind(&mut self, node: &Node<'t>) -> ExprId {
        use ast::Expr::*;
        let Some(expr) = ast::Expr::cast(*node) else {
            if node.kind() == Kind::TypeName {
                self.declarer().type_name(node);
            }
            let parts: Vec<_> = node.operands().map(|part| self.expr(&part)).collect();
            return self.unknown(parts, node.span());
        };
        match expr {
            Path(it) => self.path(&it),
            Literal(it) => self.literal(it),
            Strings(it) => self.strings(it),
            Paren(it) => {
                let inner = self.operand(it.inner(), &it);
                self.program.exprs[inner].is_parenthesized = true;
                inner
            }
            Binary(it) => self.binary_chain(it),
            Assign(it) => self.assignment(it),
            Conditional(it) => self.conditional(it),
            Sequence(it) => self.sequence(it),
            Prefix(it) | Postfix(it) => self.unary(it),
            Call(it) => self.call(it),
            Index(it) => self.index(it),
            Member(it) => self.member(it),
            Cast(it) => self.cast(it),
            CompoundLiteral(it) => self.compound_literal(it),
            Construct(it) => self.construct(it),
            Sizeof(it) if it.counts_pack() => self.pack_length(it),
            Sizeof(it) => self.size_of(it),
            Fold(it) => self.fold(it),
            Lambda(it) => self.lambda(it),
            New(it) => self.new_expression(it),
            BlockLiteral(it) => self.declarer().block_literal(it),
            StatementExpr(it) => self.statement_expression(it),
        }
    }

    /// A part of `whole` that a syntax error may have cost.
    pub(super) fn operand(&mut self, part: Option<Node<'t>>, whole: &Node<'t>) -> ExprId {
        match part {
            Some(part) => self.expr(&part),
            None => self.unknown([], whole.span()),
        }
    }

    fn sequence(&mut self, node: ast::Sequence<'t>) -> ExprId {
        let parts: Vec<_> = node.parts().map(|part| self.expr(&part)).collect();
        self.comma(&parts)
    }

    pub(super) fn comma(&mut self, parts: &[ExprId]) -> ExprId {
        parts[1..].iter().fold(parts[0], |first, &second| {
            let span = self.span_of(first).cover(self.span_of(second));
            if self.may_overload_comma([first, second]) {
                let unknown = self.unknown([first, second], span);
                return self.blame(unknown, Obstacle::Construct("an overloaded comma operator"));
            }
            let second = if self.is_cpp { second } else { self.value(second) };
            let Expr { ty, place, .. } = self.program.exprs[second];
            self.program.exprs.alloc(Expr {
                is_parenthesized: false,
                kind: ExprKind::Comma { first, second },
                ty,
                place,
                span,
            })
        })
    }

    fn may_overload_comma(&self, operands: [ExprId; 2]) -> bool {
        let is_class =
            |&it: &ExprId| matches!(self.kind(self.ty(it)), Type::Record(_) | Type::Enum(_));
        self.is_cpp
            && operands.iter().any(is_class)
            && (self.methods(self.ty(operands[0]), "operator,").is_none_or(|it| !it.is_empty())
                || !self.bindings.in_namespaces("operator,").is_empty())
    }

    fn path(&mut self, node: &Node<'t>) -> ExprId {
        match self.resolve(node) {
            Some(resolved) => self.named_value(resolved, node.span()),
            None => self.unknown([], node.span()),
        }
    }

    pub(super) fn named_value(&mut self, resolved: Resolved<'t>, span: Span) -> ExprId {
        let token = &resolved.token;
        let name = token.text();
        let explicit =
            resolved.template_arguments.map(|it| self.instantiator().template_arguments(&it));
        let symbol = match resolved.entry {
            Some(Entry::Symbol(symbol)) => symbol,
            Some(Entry::Functions(all)) => {
                self.want_named_kernel(&all, explicit.as_deref());
                Symbol::Function(all[0])
            }
            Some(Entry::Constant(ty, value)) => return self.integer(value, ty, span),
            Some(Entry::Opaque | Entry::Template(_) | Entry::Pack(_)) => {
                return self.unknown([], span);
            }
            None if matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                let function = self
                    .body
                    .named_function
                    .map(|id| self.program.functions[id].name.text.as_bytes());
                return self.string(function.unwrap_or_default().to_vec(), span);
            }
            None => {
                self.undeclared(token, Usage::Value);
                let expr = self.unknown([], span);
                self.mentions.macro_uses.extend(looks_like_macro(name).then_some(expr));
                return self.blame(expr, Obstacle::Undeclared(name.into()));
            }
        };
        self.note(token, symbol, Role::Read);
        match symbol {
            Symbol::Variable(id) => self.variable_use(id, span),
            Symbol::Enumerator(id) => match self.program.enumerators[id] {
                Enumerator { value: Some(value), ty, .. } => self.integer(value, ty, span),
                Enumerator { ty, .. } => self.new_value(ExprKind::Unknown(Vec::new()), ty, span),
            },
            Symbol::Field(record, index) => self.own_field(record, index, span),
            Symbol::Builtin(builtin) if let Some(value) = builtin.value() => {
                self.integer(value, TypeId::INT, span)
            }
            Symbol::Builtin(builtin) if builtin.kind == BuiltinKind::Variable => {
                let ty = builtin.shape().intern(&self.program.types);
                self.new_value(ExprKind::BuiltinVariable(builtin), ty, span)
            }
            Symbol::Function(id) if self.is_cpp => {
                self.new_value(ExprKind::Function(id), TypeId::UNKNOWN, span)
            }
            Symbol::Function(_)
                if self.ambient.pragmas.extensions.contains("__cl_clang_function_pointers") =>
            {
                self.unknown([], span)
            }
            _ if self.is_cpp => self.unknown([], span),
            // The text that we could not read may declare a variable that hides it.
            _ if self.body.has_gaps => self.unknown([], span),
            _ if self.type_named_by(symbol).is_some() => {
                self.refuse(&INVALID_OPERANDS, span, format!("`{name}` is a type, not a value"), [])
            }
            _ => self.refuse(
                &NOT_IN_OPENCL,
                span,
                format!("`{name}` is a function, which OpenCL C can only call"),
                [],
            ),
        }
    }

    /// `k<float, 64>` makes that kernel, to be launched through its address.
    fn want_named_kernel(&mut self, all: &[FunctionId], explicit: Option<&[TemplateArgument]>) {
        let (Some(explicit), false) = (explicit, self.body.is_unevaluated) else { return };
        for &id in all {
            if self.program.functions[id].execution == Execution::Kernel
                && let Ok(instance) = self.instantiator().instance(id, explicit, &[])
            {
                self.instantiator().want(instance);
            }
        }
    }

    pub(super) fn variable_use(&mut self, id: VariableId, span: Span) -> ExprId {
        if let Some(value) = self.uncaptured(id, span) {
            return value;
        }
        let variable = &self.program.variables[id];
        let mut ty = variable.ty;
        if self.is_captured(id) {
            ty.qualifiers.is_const = true;
            if matches!(self.kind(ty.ty), Type::Block(_)) {
                return self.refuse(
                    &OPAQUE_TYPE,
                    span,
                    "a block cannot refer to another block",
                    [],
                );
            }
        }
        let is_mutable_on_host = variable.storage == Storage::Host && !ty.qualifiers.is_const;
        if is_mutable_on_host
            && self.side() == Side::Device
            && !self.mentions_unknown(ty.ty)
            && !self.is_vague(ty.ty)
        {
            let message = format!(
                "`{}` is in the host's memory, which device code cannot reach",
                variable.name.text
            );
            let error = Diagnostic::new(&EXECUTION_SPACE, span, message)
                .label(variable.name.span, "declared here")
                .help("pass it as an argument, or declare it `__device__` or `__constant__`");
            self.report(Voice::Full, error);
        }
        self.new_place_through(ExprKind::Variable(id), ty, span)
    }

    /// Whether a block literal names a variable of the function around it.
    pub(super) fn is_captured(&self, id: VariableId) -> bool {
        let variable = &self.program.variables[id];
        self.body.is_block
            && variable.function != self.body.function
            && matches!(variable.storage, Storage::Automatic | Storage::Parameter)
    }

    /// The only side that the code being checked runs on, in HIP and CUDA.
    pub(super) fn side(&self) -> Side {
        let function = self.body.function.filter(|_| self.is_cpp && !self.body.is_unevaluated);
        match function.map(|id| self.program.functions[id].execution) {
            Some(Execution::Host) => Side::Host,
            Some(Execution::Kernel | Execution::Device) => Side::Device,
            _ => Side::Both,
        }
    }

    /// `sizeof`, `alignof` and `vec_step`.
    fn size_of(&mut self, node: ast::Sizeof<'t>) -> ExprId {
        let (span, keyword) = (node.span(), node.keyword());
        let mut own_align = None;
        let ty = match node.type_name() {
            Some(type_name) => {
                let specs = self.declarer().specifiers(&type_name, Site::TypeName);
                let ty = self.declarer().declarator(&type_name, &specs).ty.ty;
                own_align = specs.traits.align.filter(|_| self.innermost(ty) == specs.base.ty);
                ty
            }
            None if self.is_cpp && node.all_tokens().any(is_long_double) => {
                let size = self.new_value(ExprKind::Unknown(Vec::new()), TypeId::SIZE, span);
                return self.blame(size, Obstacle::Construct("the size of `long double`"));
            }
            None if let Some(ty) = node
                .operand()
                .and_then(ast::Path::within_parentheses)
                .and_then(|it| self.instantiator().member_type_at(&it)) =>
            {
                ty.ty
            }
            None => {
                let operand = self.unevaluated(|this| this.operand(node.operand(), &node));
                if let ExprKind::Variable(id) = self.program.exprs[operand].kind {
                    own_align = self.program.variables[id].align;
                }
                self.ty(operand)
            }
        };
        let ty = match *self.kind(ty) {
            Type::Reference(referent) => referent.ty,
            _ => ty,
        };
        let (value, result) = match (keyword, self.kind(ty)) {
            (Kind::VecStepKw, Type::Vector(_, lanes)) => {
                (Some(lanes.next_power_of_two().into()), TypeId::INT)
            }
            (Kind::VecStepKw, Type::Scalar(_) | Type::Enum(_) | Type::Void) => {
                (Some(1), TypeId::INT)
            }
            (Kind::VecStepKw, Type::Unknown) => (None, TypeId::INT),
            (Kind::VecStepKw, _) => {
                let message =
                    format!("`vec_step` takes a scalar or a vector, not {}", self.quote(ty));
                return self.refuse(&INVALID_OPERANDS, span, message, []);
            }
            _ if self.is_incomplete(ty) => {
                return self.refuse(
                    &INVALID_OPERANDS,
                    span,
                    format!("the size of {} is not known here", self.quote(ty)),
                    [],
                );
            }
            (Kind::SizeofKw, _) => {
                (self.program.layout(ty).map(|layout| layout.size), TypeId::SIZE)
            }
            _ => (
                self.program.layout(ty).map(|layout| layout.align.max(own_align.unwrap_or(1))),
                TypeId::SIZE,
            ),
        };
        let kind =
            value.map_or(ExprKind::Unknown(Vec::new()), |value| ExprKind::Integer(value.into()));
        let size = self.new_value(kind, result, span);
        match value {
            None if ty != TypeId::UNKNOWN => {
                self.blame(size, Obstacle::Layout(self.program.type_obstacle(ty).into()))
            }
            _ => size,
        }
    }
}

impl<Job> Context<'_, '_, Job> {
    pub(crate) fn unevaluated<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.body.is_unevaluated, true);
        let result = check(self);
        self.body.is_unevaluated = outer;
        result
    }
}

fn is_long_double(token: cuf_syntax::c::Token<'_>) -> bool {
    let text = token.text();
    let marks: &[char] = if text.starts_with("0x") || text.starts_with("0X") {
        &['p', 'P']
    } else {
        &['.', 'e', 'E']
    };
    token.kind() == Kind::Number && text.ends_with(['l', 'L']) && text.contains(marks)
}
