//! Launches, by chevrons or by `hipLaunchKernelGGL`.

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, ast};

use super::calls::Call;
use super::conversions::Fit;
use crate::checker::names::bindings::Entry;
use crate::checker::{Inferrer, Voice};
use crate::hir::*;
use crate::rules::{INVALID_LAUNCH, NOT_A_KERNEL};
use crate::types::{Scalar, Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    /// `configuration` holds the grid, the block, and perhaps the bytes and the stream.
    pub(super) fn launch(
        &mut self,
        callee: &Node<'t>,
        configuration: &[Node<'t>],
        nodes: &[Node<'t>],
        span: Span,
    ) -> ExprId {
        let dim3 = self.intern(Type::Vector(Scalar::UInt, 3));
        let wanted = [(dim3, "grid"), (dim3, "block"), (TypeId::SIZE, "count of shared bytes")];
        let settings: Vec<_> = (configuration.iter().enumerate())
            .map(|(index, node)| match wanted.get(index) {
                Some(&(ty, what)) => self.launch_setting(node, ty, what),
                None => self.value_of(node),
            })
            .collect();
        let arguments = self.arguments(nodes);
        let (kernel, arguments) = self.launched_kernel(callee, arguments, span);
        let [grid, block, ref rest @ ..] = settings[..] else {
            // A macro that we do not know may stand for all of them.
            if !settings.iter().any(|it| self.mentions.macro_uses.contains(it)) {
                self.launch_error(span, "a launch needs a grid and a block".to_owned());
            }
            return self.unknown(arguments, span);
        };
        if let Some(&extra) = rest.get(2) {
            self.launch_error(
                self.span_of(extra),
                "a launch takes a grid, a block, a count of bytes and a stream".to_owned(),
            );
        }
        let (shared_bytes, stream) = (rest.first().copied(), rest.get(1).copied());
        let launch = Launch { kernel, grid, block, shared_bytes, stream, arguments };
        self.new_value(ExprKind::Launch(Box::new(launch)), TypeId::VOID, span)
    }

    /// `hipLaunchKernelGGL(kernel, grid, block, bytes, stream, arguments...)`.
    pub(super) fn launch_by_macro(&mut self, nodes: &[Node<'t>], span: Span) -> ExprId {
        if matches!(nodes[0].kind(), Kind::Construct | Kind::Literal)
            || self.names_a_number(&nodes[0])
        {
            let message = "the first argument of `hipLaunchKernelGGL` must be the kernel";
            self.report(Voice::Launches, Diagnostic::new(&NOT_A_KERNEL, nodes[0].span(), message));
            let arguments = self.arguments(nodes);
            return self.unknown(arguments, span);
        }
        let split = nodes.len().min(5);
        self.launch(&nodes[0], &nodes[1..split], &nodes[split..], span)
    }

    /// Whether it names a variable that holds a number or a `dim3`.
    fn names_a_number(&self, node: &Node<'t>) -> bool {
        let name =
            ast::Path::cast(*node).filter(|it| !it.is_qualified()).and_then(ast::Path::first);
        matches!(name.and_then(|it| self.names().lookup(it.text())), Some(Entry::Symbol(Symbol::Variable(id)))
            if matches!(self.kind(self.program.variables[id].ty.ty), Type::Scalar(_) | Type::Vector(..)))
    }

    fn launch_error(&mut self, span: Span, message: String) {
        self.report(Voice::Launches, Diagnostic::new(&INVALID_LAUNCH, span, message));
    }

    fn launch_setting(&mut self, node: &Node<'t>, ty: TypeId, what: &str) -> ExprId {
        if node.kind() == Kind::InitList {
            return self.initializer(ty, node, ty != TypeId::SIZE);
        }
        let (expr, span) = (self.expr(node), node.span());
        let operand = self.operand_of(expr);
        match self.fit(operand, ty) {
            Fit::Vague if operand.ty == TypeId::UNKNOWN => return expr,
            Fit::Vague => {}
            fit if fit.is_viable() => return self.apply(expr, ty),
            _ => self.launch_error(
                span,
                format!("a launch's {what} cannot be {}", self.quote(operand.ty)),
            ),
        }
        self.unknown([expr], span)
    }

    fn launched_kernel(
        &mut self,
        callee: &Node<'t>,
        arguments: Vec<ExprId>,
        span: Span,
    ) -> (Option<FunctionId>, Vec<ExprId>) {
        let Some(resolved) =
            ast::Path::within_parentheses(*callee).and_then(|path| self.resolve(&path))
        else {
            self.expr(callee);
            return (None, arguments);
        };
        let Some(Entry::Functions(all)) = resolved.entry.clone() else {
            self.no_louder_than(Voice::Launches, |this| this.named_value(resolved, span));
            return (None, arguments);
        };
        let (name, name_span) = (resolved.token.text(), resolved.token.span());
        let may_be_kernel = |id: &FunctionId| {
            self.program.functions[*id].execution == Execution::Kernel
                || self.facts.function_traits[*id].is_uncertain
        };
        let kernels: Vec<_> = all.iter().copied().filter(may_be_kernel).collect();
        if kernels.is_empty() {
            self.note(&resolved.token, Symbol::Function(all[0]), Role::Call);
            let error = Diagnostic::new(
                &NOT_A_KERNEL,
                name_span,
                format!("`{name}` is not a kernel, so it cannot be launched"),
            )
            .label(self.program.functions[all[0]].name.span, "declared here, without `__global__`");
            self.report(Voice::Launches, error);
            return (None, arguments);
        }
        let call = Call { name, name_span, arguments, span, is_launch: true };
        match self.resolve_call(&resolved, &kernels, None, &call) {
            Some(candidate) if let Callee::Function(id) = candidate.callee => {
                (Some(id), self.convert_arguments(&candidate, &call))
            }
            _ => (None, call.arguments),
        }
    }
}
