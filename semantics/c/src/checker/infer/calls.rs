//! Calls of functions, builtins and blocks.

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token, ast, looks_like_macro};

use super::conversions::Purpose;
use super::overloads::{Candidate, Choice};
use crate::builtins::{Builtin, BuiltinKind, Side};
use crate::checker::generics::deduction::Failure;
use crate::checker::names::bindings::Entry;
use crate::checker::names::scopes::Resolved;
use crate::checker::names::undeclared::Usage;
use crate::checker::syntax::expands_pack;
use crate::checker::{Inferrer, Voice};
use crate::hir::*;
use crate::obstacles::Obstacle;
use crate::rules::{EXECUTION_SPACE, INVALID_OPERANDS, MISSING_CHEVRONS};
use crate::types::{Type, TypeId};

/// A call whose arguments have been checked.
pub(crate) struct Call<'c> {
    pub(crate) name: &'c str,
    /// Where the name stands.
    pub(crate) name_span: Span,
    pub(crate) arguments: Vec<ExprId>,
    pub(crate) span: Span,
    pub(crate) is_launch: bool,
}

impl<'t> Inferrer<'_, 't> {
    pub(super) fn call(&mut self, node: ast::Call<'t>) -> ExprId {
        let span = node.span();
        let Some(callee) = node.callee() else { return self.unknown([], span) };
        let nodes: Vec<_> = node.arguments().collect();
        if let Some(chevrons) = node.chevrons() {
            return self.launch(&callee, &chevrons.nodes().collect::<Vec<_>>(), &nodes, span);
        }
        let Some(resolved) =
            ast::Path::within_parentheses(callee).and_then(|path| self.resolve(&path))
        else {
            let callee = match ast::Member::cast(callee).and_then(|it| Some((it, it.name()?))) {
                Some((member, token)) => {
                    let (object, name) = (self.member_base(member, &token), token.text());
                    if self.has_method(self.ty(object), name) {
                        let methods = self.methods(self.ty(object), name).unwrap_or_default();
                        return self.written_method_call(
                            Some(object),
                            &methods,
                            &token,
                            member.template_arguments(),
                            &nodes,
                            span,
                        );
                    }
                    self.member_of(object, &token, callee.span())
                }
                None => self.expr(&callee),
            };
            return self.call_value(callee, &nodes, span);
        };
        let token = resolved.token;
        let name = token.text();
        let is_plain_name = ast::Path::cast(callee).is_some_and(|it| !it.is_qualified());
        let (functions, builtin) = match &resolved.entry {
            Some(Entry::Functions(all))
                if let Some(owner) = self.program.functions[all[0]].owner =>
            {
                let object = self.object_for(owner, span);
                return self.written_method_call(
                    object,
                    all,
                    &token,
                    resolved.template_arguments,
                    &nodes,
                    span,
                );
            }
            &Some(Entry::Symbol(symbol))
                if self.is_cpp
                    && !is_plain_name
                    && let Some(ty) = self.type_named_by(symbol)
                    && let Some(list) = node.list() =>
            {
                self.note(&token, symbol, Role::Read);
                let Some(only) = list.only() else { return self.initializer(ty.ty, &list, false) };
                let value = self.expr(&only);
                return self.cast_to(value, ty.ty, span);
            }
            Some(Entry::Functions(all)) => {
                let extends = all.iter().all(|&id| self.facts.function_traits[id].is_overloadable)
                    && !(self.is_cpp && is_plain_name && self.names().hides_builtin(name));
                (
                    all.to_vec(),
                    self.names()
                        .builtin(name)
                        .filter(|it| extends && it.kind == BuiltinKind::Function),
                )
            }
            Some(Entry::Symbol(Symbol::Builtin(builtin)))
                if builtin.kind == BuiltinKind::Function =>
            {
                (Vec::new(), Some(*builtin))
            }
            Some(Entry::Symbol(symbol @ Symbol::Builtin(builtin)))
                if builtin.kind == BuiltinKind::Generic =>
            {
                self.note(&token, *symbol, Role::Call);
                // These read their arguments one by one, as they are written.
                if name != "hipLaunchKernelGGL" && expands_pack(*node) {
                    let arguments = self.arguments(&nodes);
                    return self.unknown(arguments, span);
                }
                return self.generic_builtin(builtin, &nodes, callee.span(), span);
            }
            None if self.names().is_in_a_namespace(name)
                || self.templates.friends.get(name).is_some() =>
            {
                (Vec::new(), None)
            }
            None => return self.call_undeclared(&resolved, &nodes, span),

            Some(_) => {
                let value = self.named_value(resolved, callee.span());
                self.name_if_unknown(&callee, value);
                return self.call_value(value, &nodes, span);
            }
        };
        let arguments =
            match self.sole_taker_of_lists(&functions, node).filter(|_| builtin.is_none()) {
                Some(function) => self.arguments_for(function, &nodes),
                None => self.arguments(&nodes),
            };
        let functions = match self.is_cpp && is_plain_name {
            true => self.with_associated(name, functions, &arguments),
            false => Some(functions),
        };
        let Some(functions) = functions.filter(|all| !all.is_empty() || builtin.is_some()) else {
            return self.unknown(arguments, span);
        };
        let call = Call { name, name_span: token.span(), arguments, span, is_launch: false };
        match self.resolve_call(&resolved, &functions, builtin, &call) {
            Some(candidate) => self.finish_call(&candidate, call),
            None if self.takes_only_values(&functions) => {
                let arguments = self.passed_by_value(call.arguments);
                self.unknown(arguments, span)
            }
            None => self.unknown(call.arguments, span),
        }
    }

    /// Whether no function that device code may mean here can change an argument.
    fn takes_only_values(&self, functions: &[FunctionId]) -> bool {
        let mut parameters =
            functions.iter().flat_map(|&id| &self.program.functions[id].parameters);
        !self.is_cpp
            || (self.side() == Side::Device
                && parameters
                    .all(|&it| self.is_scalar_or_pointer(self.program.variables[it].ty.ty)))
    }

    pub(super) fn arguments(&mut self, nodes: &[Node<'t>]) -> Vec<ExprId> {
        let mut all = Vec::with_capacity(nodes.len());
        for node in nodes {
            if !self.expand_into(&mut all, *node, Self::expr) {
                all.push(self.expr(node));
            }
        }
        all
    }

    /// The one function that a call with a list in braces can mean, which gives that its type.
    fn sole_taker_of_lists(
        &mut self,
        functions: &[FunctionId],
        call: ast::Call<'t>,
    ) -> Option<Candidate> {
        let has_list = self.is_cpp && call.arguments().any(|it| it.kind() == Kind::InitList);
        if !has_list || self.side() != Side::Device || expands_pack(*call) {
            return None;
        }
        let mut takers = Vec::new();
        for &id in functions {
            if self.program.functions[id].genericity != Genericity::Plain {
                return None;
            }
            takers.extend(
                Some(self.function_candidate(id)).filter(|it| it.takes(call.arguments().count())),
            );
        }
        takers.pop().filter(|_| takers.is_empty())
    }

    fn arguments_for(&mut self, function: Candidate, nodes: &[Node<'t>]) -> Vec<ExprId> {
        let argument = |(position, node): (usize, &Node<'t>)| {
            let ty = function.signature.parameters.get(position).map(|&ty| match *self.kind(ty) {
                Type::Reference(to) => to.ty,
                _ => ty,
            });
            match ty.filter(|&it| node.kind() == Kind::InitList && !self.mentions_unknown(it)) {
                Some(ty) => self.initializer(ty, node, false),
                None => self.expr(node),
            }
        };
        nodes.iter().enumerate().map(argument).collect()
    }

    fn call_undeclared(
        &mut self,
        resolved: &Resolved<'t>,
        nodes: &[Node<'t>],
        span: Span,
    ) -> ExprId {
        let name = resolved.token.text();
        if let Some(call) = self.compiler_builtin(name, nodes, span) {
            return call;
        }
        self.undeclared(&resolved.token, Usage::Function);
        if let Some(arguments) = &resolved.template_arguments {
            self.instantiator().template_arguments(arguments);
        }
        // A macro's arguments need not be expressions, and it may declare them.
        let is_macro = looks_like_macro(name) || name.contains("offsetof");
        let arguments = if is_macro {
            let lone_names = nodes.iter().filter(|node| node.kind() == Kind::Path);
            let arguments = self.no_louder_than(Voice::Launches, |this| this.arguments(nodes));
            lone_names.for_each(|name| self.excuse_names(name));
            arguments
        } else {
            self.arguments(nodes)
        };
        // `Pop(x)` may be a macro that sets `x`.
        let may_change = is_macro || self.is_cpp || name.contains(char::is_uppercase);
        let arguments = if may_change { arguments } else { self.passed_by_value(arguments) };
        let expr = self.unknown(arguments, span);
        self.mentions.macro_uses.extend(is_macro.then_some(expr));
        self.blame(expr, Obstacle::Undeclared(name.into()))
    }

    fn call_value(&mut self, callee: ExprId, nodes: &[Node<'t>], span: Span) -> ExprId {
        let mut arguments = self.arguments(nodes);
        if let Some(call) = self.call_generic_lambda(callee, &arguments, span) {
            return call;
        }
        if self.has_method(self.ty(callee), "operator()") {
            return self.method_call(callee, "operator()", arguments, span);
        }
        let callee = self.value(callee);
        let ty = self.ty(callee);
        if let Type::Block(signature) = self.kind(ty).clone() {
            let candidate = Candidate {
                callee: Callee::Block(callee),
                required: signature.parameters.len(),
                signature,
                side: Side::Both,
            };
            let call = Call {
                name: "this block",
                name_span: self.span_of(callee),
                arguments,
                span,
                is_launch: false,
            };
            return match self.require_count(&[&candidate], &call) {
                true => self.finish_call(&candidate, call),
                false => self.unknown(call.arguments, span),
            };
        }
        // A header that we did not see may hide the variable behind a macro with arguments.
        let is_callable = self.ambient.is_open
            || self.is_vague(ty)
            || self
                .pointee(ty)
                .is_some_and(|it| matches!(self.kind(it.ty), Type::Function(_) | Type::Unknown));
        if !is_callable && !matches!(self.kind(ty), Type::Function(_)) {
            self.error(
                &INVALID_OPERANDS,
                self.span_of(callee),
                format!("{} is not a function", self.quote(ty)),
            );
        }
        arguments.insert(0, callee);
        self.unknown(arguments, span)
    }

    /// The table has `long` where the headers have `long long`.
    fn builtin_result(&self, builtin: &Builtin, result: TypeId, arguments: &[ExprId]) -> TypeId {
        let Some(scalar) = self.program.scalar(result).filter(|it| self.is_cpp && it.size() == 8)
        else {
            return result;
        };
        let is_twin = |&it: &ExprId| {
            self.pointee(self.ty(it)).map_or(self.ty(it), |to| to.ty) == scalar.twin().id()
        };
        let is_long_long =
            ["ll", "longlong", "64", "ballot"].iter().any(|it| builtin.name.contains(it));
        if is_long_long || arguments.iter().any(is_twin) { scalar.twin().id() } else { result }
    }

    /// The arguments as the parameters take them, with defaults.
    pub(super) fn convert_arguments(
        &mut self,
        candidate: &Candidate,
        call: &Call<'_>,
    ) -> Vec<ExprId> {
        if matches!(candidate.callee, Callee::Function(id) if self.takes_pack(id)) {
            return call.arguments.clone();
        }
        let purpose = if call.is_launch { Purpose::Launch } else { Purpose::Argument };
        let mut arguments: Vec<_> = (call.arguments.iter().enumerate())
            .map(|(index, &argument)| match candidate.signature.parameters.get(index) {
                Some(&ty) => self.convert(argument, ty, purpose(call.name, index)),
                None => self.promote_by_default(argument),
            })
            .collect();
        if let Callee::Function(id) = candidate.callee {
            self.instantiator().want(id);
            for parameter in
                self.program.functions[id].parameters.clone().into_iter().skip(arguments.len())
            {
                let default = self.program.variables[parameter].initializer;
                arguments.push(default.unwrap_or_else(|| self.unknown([], call.span)));
            }
        }
        arguments
    }

    pub(super) fn finish_call(&mut self, candidate: &Candidate, call: Call<'_>) -> ExprId {
        let arguments = self.convert_arguments(candidate, &call);
        let callee = candidate.callee;
        self.check_side(callee, candidate.side, &call);
        let mut result = match callee {
            // Its body may have decided it by now.
            Callee::Function(id) => self.program.functions[id].result,
            Callee::Builtin(builtin) => {
                self.builtin_result(builtin, candidate.signature.result, &call.arguments)
            }
            Callee::Block(_) => candidate.signature.result,
        };
        let kind = match callee {
            Callee::Function(id)
                if self.program.functions[id].genericity == Genericity::Template =>
            {
                result = if self.mentions_unknown(result) { TypeId::UNKNOWN } else { result };
                ExprKind::Unknown(arguments)
            }
            _ => ExprKind::Call { callee, arguments },
        };
        match *self.kind(result) {
            Type::Reference(referent) => self.new_place(kind, referent, call.span),
            _ => {
                let value = self.new_value(kind, result, call.span);
                let is_const = matches!(callee, Callee::Function(id) if self.facts.function_traits[id].has_const_result);
                self.facts.const_values.extend(is_const.then_some(value));
                value
            }
        }
    }

    /// Reports a call from the host to the device, or back, and a kernel called with no launch.
    pub(super) fn check_side(&mut self, callee: Callee, side: Side, call: &Call<'_>) {
        let (name, caller) = (call.name, self.side());
        let function = match callee {
            Callee::Function(id) if self.facts.function_traits[id].is_uncertain => return,
            Callee::Function(id) => Some(&self.program.functions[id]),
            _ => None,
        };
        // The library, or a header that we did not see, may have a function of that name too.
        let may_have_twin = self.ambient.is_open && function.is_none_or(|it| !it.is_defined())
            || caller == Side::Host
                && (self.ambient.uses_std
                    || call.arguments.iter().any(|&it| self.is_vague(self.ty(it))));
        let (needs, error) = match (caller, side) {
            _ if self.is_cpp
                && !self.body.is_unevaluated
                && function.is_some_and(|it| it.execution == Execution::Kernel) =>
            {
                let error = Diagnostic::new(
                    &MISSING_CHEVRONS,
                    call.name_span,
                    format!("`{name}` is a kernel, and must be launched"),
                );
                (Voice::Host, error.help(format!("write `{name}<<<grid, block>>>(...)`")))
            }
            (Side::Device, Side::Host) if !(may_have_twin && function.is_none()) => {
                let message = format!("`{name}` is a host function, which device code cannot call");
                let error = Diagnostic::new(&EXECUTION_SPACE, call.name_span, message);
                (
                    Voice::Full,
                    if function.is_some() {
                        error.help("declare it `__host__ __device__`")
                    } else {
                        error
                    },
                )
            }
            (Side::Host, Side::Device) if !may_have_twin || name.starts_with("__sync") => {
                let message = format!("`{name}` is a device function, which host code cannot call");
                (Voice::Host, Diagnostic::new(&EXECUTION_SPACE, call.name_span, message))
            }
            _ => return,
        };
        let error =
            function.iter().fold(error, |error, it| error.label(it.name.span, "declared here"));
        self.report(needs, error);
    }

    /// The call of a C++ `operator` function, if an operand is a struct and one is declared.
    pub(super) fn overloaded_operator(
        &mut self,
        operator: &Token<'t>,
        arguments: &[ExprId],
        span: Span,
    ) -> Option<ExprId> {
        if !self.is_cpp {
            return None;
        }
        self.named_operator(operator.text(), operator.kind(), arguments, operator.span(), span)
    }

    pub(super) fn named_operator(
        &mut self,
        text: &str,
        kind: Kind,
        arguments: &[ExprId],
        name_span: Span,
        span: Span,
    ) -> Option<ExprId> {
        let is_struct = |&it: &ExprId| {
            matches!(self.kind(self.ty(it)), Type::Record(_) | Type::Vector(..) | Type::Enum(_))
        };
        if !arguments.iter().any(is_struct) {
            return None;
        }
        let name = format!("operator{text}");
        let methods = self.methods(self.ty(arguments[0]), &name);
        let Some((mut functions, friends)) = methods.zip(self.friends(arguments, &name)) else {
            return Some(self.unknown(arguments, span));
        };
        let (written, mut arguments) = (arguments, arguments.to_vec());
        if !functions.is_empty() {
            arguments[0] = self.in_memory(arguments[0]);
        }
        let arguments = &arguments[..];
        functions.extend(friends);
        let mut is_hidden = false;
        // Argument-dependent lookup may find one in any namespace.
        for (_, entry) in self.bindings.in_namespaces(&name) {
            let Entry::Functions(all) = entry else {
                is_hidden = true;
                break;
            };
            functions.extend(all);
        }
        if is_hidden {
            return Some(self.unknown(arguments, span));
        }
        let operands: Vec<_> =
            arguments.iter().map(|&argument| self.operand_of(argument)).collect();
        let mut candidates = self.function_candidates(&functions, None, &operands);
        // The operator of the language itself may be meant, which no template that fails can hide.
        candidates.retain(|it| !matches!(it.callee, Callee::Function(id) if self.program.functions[id].genericity == Genericity::Template && self.instantiator().instance(id, &[], &operands) == Err(Failure::Mismatch)));
        let is_exact = |it: &&Candidate| {
            let fits = it.signature.parameters.iter().zip(&operands);
            fits.clone().any(|(&ty, &operand)| {
                self.program.scalar(operand.ty).is_none()
                    && (self.fit(operand, ty) <= super::conversions::Fit::MoreQualified
                        || self
                            .program
                            .path_to_base(operand.ty, self.referred(ty.unqualified()).ty)
                            .is_some())
            }) || fits.clone().any(|(&ty, &operand)| {
                self.mentions_unknown(ty)
                    || self.is_vague(operand.ty)
                    || matches!(self.kind(ty), Type::Enum(_))
            })
        };
        // A number does not become an enum.
        let is_valid = |it: &&Candidate| {
            let mut fits = it.signature.parameters.iter().zip(&operands);
            fits.all(|(&ty, &operand)| self.fit(operand, ty) != super::conversions::Fit::Lax)
        };
        let choice = self.choose(candidates.iter().filter(is_exact).filter(is_valid), &operands);
        // With a number beside a class that is one too, the language's own operator competes.
        let converts = |best: &Candidate| {
            best.signature
                .parameters
                .iter()
                .zip(&operands)
                .any(|(&ty, &it)| self.fit(it, ty) >= super::conversions::Fit::Constructed)
        };
        let are_numbers = || {
            operands.iter().all(|it| {
                self.program.scalar(it.ty).is_some() || self.number_conversion(it.ty).is_some()
            })
        };
        match choice {
            Choice::Best(best) if !kind.is_assignment() && converts(best) && are_numbers() => None,
            Choice::Best(best) => {
                let is_member = matches!(best.callee, Callee::Function(id) if self.program.functions[id].owner.is_some());
                let call = Call {
                    name: &name,
                    name_span,
                    arguments: if is_member { arguments } else { written }.to_vec(),
                    span,
                    is_launch: false,
                };
                Some(self.no_louder_than(Voice::Silent, |this| this.finish_call(best, call)))
            }
            Choice::None => None,
            _ => Some(self.unknown(arguments, span)),
        }
    }
}
