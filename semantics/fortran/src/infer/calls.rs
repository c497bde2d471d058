//! Procedure references and launches: what is called, and what the call gives.

use super::Checker;
use super::arguments::{Matched, Strictness};
use super::generics::{Candidates, Outcome};
use super::intrinsic_calls::fits_usage;
use crate::finding::Finding;
use crate::frame::Meaning;
use crate::hir::*;
use crate::intrinsics::{self, Origin};
use crate::rules::{ARGUMENT_COUNT, MISSING_CHEVRONS, MISUSED_NAME, NOT_A_KERNEL};
use crate::{
    Attrs, Call, Callee, Category, Choice, Procedure, Shape, Spelling, SymbolId, SymbolKind, Type,
    Typed,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Function,
    Subroutine,
    Launch,
}

/// A call whose arguments are typed.
#[derive(Clone, Copy)]
pub(super) struct Request<'r> {
    pub site: Site,
    /// The place of the callee's name.
    pub at: Site,
    pub name: Spelling,
    pub args: &'r [Arg],
    /// The `x` of `x%procedure`.
    pub object: Option<ExprId>,
    pub usage: Usage,
}

impl Checker<'_> {
    pub(super) fn call_statement(&mut self, call: ExprId, launch: Option<&Chevrons>) {
        let Expr::Apply { base, args } = &self.unit[call] else { return };
        launch.into_iter().for_each(|chevrons| self.arguments(&chevrons.args));
        self.arguments(args);
        let usage = if launch.is_some() { Usage::Launch } else { Usage::Subroutine };
        match self.unit[*base] {
            Expr::Name(ident) => {
                let meaning = self.lookup(ident.name);
                self.call_name(call, ident, meaning, args, usage);
            }
            Expr::Component { base: object, name } => {
                self.expr(*base);
                match self.resolution(name).symbol() {
                    Some(member) if !self.is_data(member) => {
                        self.call_member(call, object, name, member, args, usage);
                    }
                    Some(member) => self.report_misuse(name, member, "a subroutine"),
                    None => {}
                }
            }
            _ => self.visit(*base),
        }
        if self.out.calls.get(call.into()).is_none() {
            self.out.calls.insert(call.into(), Call::as_written(Callee::Unknown, args));
        }
    }

    fn request<'r>(&self, id: ExprId, name: Ident, args: &'r [Arg], usage: Usage) -> Request<'r> {
        Request {
            site: id.into(),
            at: name.into(),
            name: self.spelling(name),
            args,
            object: None,
            usage,
        }
    }

    pub(super) fn call_name(
        &mut self,
        id: ExprId,
        ident: Ident,
        meaning: Option<Meaning>,
        args: &[Arg],
        usage: Usage,
    ) -> Typed {
        let request = self.request(id, ident, args, usage);
        let Some(meaning) = meaning else { return self.call_undeclared(&request, ident) };
        let Some(principal) = self.principal(&meaning) else { return self.call_unknown(&request) };
        self.bind(ident, principal);
        let is_shadowed = self.view().is_bundled(principal);
        let is_generic =
            |&it: &SymbolId| self.is_generic(it) && (is_shadowed || !self.view().is_bundled(it));
        if meaning.symbols().iter().any(is_generic) {
            return self.call_generic(&request, ident, id);
        }
        let symbol = self.symbol(principal);
        match symbol.kind {
            SymbolKind::DerivedType(_)
                if meaning.is_partial() || self.may_be_overloaded(ident.name) =>
            {
                let (typed, fault) = self.try_construct(id, principal, args);
                if fault.is_some() { self.call_unknown(&request) } else { typed }
            }
            SymbolKind::DerivedType(_) if usage == Usage::Function => {
                self.construct(id, principal, args)
            }
            SymbolKind::Intrinsic => match intrinsics::lookup_declared(symbol.name) {
                Some(intrinsic) => self.call_intrinsic(&request, intrinsic),
                None => self.call_unknown(&request),
            },
            SymbolKind::StatementFunction(stmt) if usage == Usage::Function => {
                self.call_statement_function(&request, principal, stmt)
            }
            SymbolKind::Variable if symbol.has(Attrs::RESULT) && usage == Usage::Function => {
                self.call_unknown(&request)
            }
            SymbolKind::Variable if self.is_function_in_disguise(principal) => {
                self.call_implicit(&request, ident, principal)
            }
            SymbolKind::Procedure(_) | SymbolKind::DeclaredProcedure { .. }
                if !symbol.has(Attrs::ABSTRACT) =>
            {
                self.call_specific(&request, ident, principal)
            }
            _ => {
                let wanted = if usage == Usage::Function {
                    "an array or a function"
                } else {
                    "a subroutine"
                };
                self.report_misuse(ident, principal, wanted);
                self.call_faulty(&request, Callee::Unknown)
            }
        }
    }

    pub(super) fn call_member(
        &mut self,
        id: ExprId,
        object: ExprId,
        name: Ident,
        member: SymbolId,
        args: &[Arg],
        usage: Usage,
    ) -> Typed {
        let request = Request { object: Some(object), ..self.request(id, name, args, usage) };
        let (Type::Derived { def, .. }, true) = (self.typed(object).ty, self.is_generic(member))
        else {
            return self.call_specific(&request, name, member);
        };
        if self.scope.is_none() {
            return self.call_unknown(&request);
        }
        let mut candidates = Candidates::default();
        self.add_bound_candidates(&mut candidates, def, name.name, true);
        let outcome = self.choose(&request, &candidates);
        self.accept(&request, &candidates, outcome)
    }

    pub(super) fn call_generic(&mut self, request: &Request, ident: Ident, id: ExprId) -> Typed {
        let intrinsic = intrinsics::lookup(ident.name).filter(|it| fits_usage(it, request.usage));
        let fitting = |this: &Self| {
            let result = this.resolve_intrinsic(request, intrinsic?).ok()?;
            Some((intrinsic?, result))
        };
        let candidates = self.generic_candidates(ident.name);
        // A constant cannot call a specific, and a scope may not look into one.
        let outcome = if self.scope.is_some() {
            self.choose(request, &candidates)
        } else {
            Outcome::NoneFits
        };
        let choice = match &outcome {
            Outcome::NoneFits => Some(Choice::Fallback),
            _ if self.is_beaten_by_intrinsic(request, &candidates, &outcome) => {
                Some(Choice::IntrinsicOverHost)
            }
            _ => None,
        };
        let generic = candidates.generic;
        if let (Outcome::NoneFits, Some(def), Usage::Function) =
            (&outcome, candidates.derived, request.usage)
        {
            let (typed, fault) = self.try_construct(id, def, request.args);
            if fault.is_none() {
                if let Some(call) = self.out.calls.get_mut(request.site) {
                    (call.generic, call.choice) = (generic, Choice::Fallback);
                }
                return typed;
            }
        }
        if let Some((choice, (intrinsic, intrinsics::Resolved { result, binding }))) =
            choice.and_then(|it| Some((it, fitting(self)?)))
        {
            let call = Call::as_written(Callee::Intrinsic(ident.name), request.args);
            self.out.calls.insert(request.site, Call { generic, choice, binding, ..call });
            // A specific that cannot be seen would come first.
            let is_certain = !candidates.is_partial && intrinsic.origin != Origin::Library;
            return if is_certain || self.is_device_code() { result } else { Typed::default() };
        }
        let has_unknown = request.args.iter().any(|arg| self.is_vague(arg.value));
        let may_be_other = has_unknown && (intrinsic.is_some() || candidates.derived.is_some());
        match outcome {
            _ if self.scope.is_none() => self.call_unknown(request),
            Outcome::Chosen { .. } | Outcome::Several { .. } if may_be_other => {
                self.call_unknown(request)
            }
            // With only bundled specifics, the intrinsic is what the user meant.
            Outcome::NoneFits
                if let Some(intrinsic) = intrinsic
                    && generic.is_some_and(|it| self.view().is_bundled(it))
                    && request.args.iter().all(|arg| self.typed(arg.value).cuda.is_none()) =>
            {
                self.call_intrinsic(request, intrinsic)
            }
            outcome => self.accept(request, &candidates, outcome),
        }
    }

    /// In device code, a function that runs only on the host gives way to the intrinsic.
    fn is_beaten_by_intrinsic(
        &self,
        request: &Request,
        candidates: &Candidates,
        outcome: &Outcome,
    ) -> bool {
        let is_host_only = |index: usize| {
            let interface = self.view().interface(candidates.list[index].id);
            interface.is_some_and(|it| !it.space.is_callable_from_device())
        };
        self.is_device_code()
            && request.usage == Usage::Function
            && match outcome {
                Outcome::Chosen { index, .. } => is_host_only(*index),
                Outcome::Several { indices } => indices.iter().all(|&index| is_host_only(index)),
                Outcome::NoneFits => false,
            }
    }

    fn call_statement_function(&mut self, request: &Request, id: SymbolId, stmt: StmtId) -> Typed {
        let definition =
            (id.unit == self.id).then(|| self.unit.stmts.iter().nth(index(stmt))).flatten();
        if let Some((_, Stmt { kind: StmtKind::Assign { target, .. }, .. })) = definition
            && let Expr::Apply { args: dummies, .. } = &self.unit[*target]
            && dummies.len() != request.args.len()
        {
            let (wanted, given) = (super::count(dummies.len(), "argument"), request.args.len());
            let message = format!("`{}` takes {wanted}, but is given {given}", request.name);
            self.report(Finding::new(&ARGUMENT_COUNT, request.at, message).declared(id));
            return self.call_faulty(request, Callee::Procedure(id));
        }
        self.out.calls.insert(request.site, Call::as_written(Callee::Procedure(id), request.args));
        Typed::value(self.symbol(id).ty, Shape::Scalar)
    }

    pub(super) fn call_specific(&mut self, request: &Request, ident: Ident, id: SymbolId) -> Typed {
        if self.scope.is_none() {
            return self.call_unknown(request);
        }
        let Some(procedure) = self.view().interface(id) else {
            return self.call_implicit(request, ident, id);
        };
        let fit = self.match_arguments(request, id, procedure, Strictness::Direct);
        match fit {
            Ok(matched) => self.finish_call(request, id, matched, None, Choice::Direct),
            Err(misfit) => {
                let is_reported = self.report_misfit(request, id, &misfit);
                let result = self.result_of(procedure, &[]);
                let is_elemental = procedure.is_elemental;
                self.bind_keywords(request, id);
                let call = Call::as_written(Callee::Procedure(id), &[]);
                self.out.calls.insert(request.site, Call { is_faulty: true, ..call });
                if is_reported || is_elemental { Typed::default() } else { result }
            }
        }
    }

    /// Records a call whose arguments fit in type, kind and rank, and checks the rest.
    pub(super) fn finish_call(
        &mut self,
        request: &Request,
        id: SymbolId,
        matched: Matched,
        generic: Option<SymbolId>,
        choice: Choice,
    ) -> Typed {
        self.bind_keywords(request, id);
        let Some(procedure) = self.view().interface(id) else { return self.call_unknown(request) };
        let is_faulty = match self.check_association(procedure, &matched.args) {
            Err(misfit) => self.report_misfit(request, id, &misfit),
            Ok(()) => self.check_chevrons(request, id, procedure),
        };
        let result = self.result_of(procedure, &matched.args);
        let call = Call {
            callee: Callee::Procedure(id),
            generic,
            choice,
            args: matched.args,
            binding: None,
            is_faulty,
        };
        self.out.calls.insert(request.site, call);
        result
    }

    fn bind_keywords(&mut self, request: &Request, id: SymbolId) {
        for keyword in request.args.iter().filter_map(|arg| arg.keyword) {
            let mut dummies =
                self.view().interface(id).into_iter().flat_map(|it| it.dummies.iter().flatten());
            if let Some(dummy) = dummies.find(|&&it| self.symbol(it).name == keyword.name).copied()
            {
                self.bind(keyword, dummy);
            }
        }
    }

    pub(super) fn result_of(&self, procedure: &Procedure, args: &[Option<ExprId>]) -> Typed {
        let Some(result) = procedure.result.map(|id| self.symbol(id)) else {
            return Typed::default();
        };
        if result.is_procedure() {
            return Typed { category: Category::Procedure, ..Typed::default() };
        }
        let shapes = args
            .iter()
            .flatten()
            .map(|&arg| &self.typed(arg).shape)
            .filter(|_| procedure.is_elemental);
        let shape = shapes.fold(result.shape.clone(), |shape, other| shape.broadcast(other));
        let category =
            if result.has(Attrs::POINTER) { Category::Variable } else { Category::Value };
        Typed { category, cuda: result.cuda, ..Typed::value(result.ty, shape) }
    }

    /// Returns whether it reported a fault.
    pub(super) fn check_chevrons(
        &self,
        request: &Request,
        id: SymbolId,
        procedure: &Procedure,
    ) -> bool {
        let name = request.name;
        // The interface of a kernel written in CUDA C need not say that it is one.
        let is_foreign = procedure.is_interface_body && procedure.binding_label.is_some();
        let finding = match (request.usage == Usage::Launch, procedure.space.is_kernel()) {
            (true, false) if !is_foreign => Finding::new(
                &NOT_A_KERNEL,
                request.at,
                format!("`{name}` is not a kernel, so it takes no chevrons"),
            )
            .help("remove the chevrons, or give it `attributes(global)`"),
            (false, true) => Finding::new(
                &MISSING_CHEVRONS,
                request.at,
                format!("`{name}` is a kernel, so it needs chevrons"),
            )
            .help(format!("launch it as `call {name}<<<grid, block>>>(...)`")),
            _ => return false,
        };
        let is_certain = !procedure.is_uncertain && !self.is_contested(id);
        if is_certain {
            self.report(finding.declared(id));
        }
        is_certain
    }

    pub(super) fn report_usage(&self, request: &Request, id: Option<SymbolId>) {
        let finding = self.word_usage(request);
        self.report(id.into_iter().fold(finding, Finding::declared));
    }

    pub(super) fn word_usage(&self, request: &Request) -> Finding {
        let name = request.name;
        let (message, help) = match request.usage {
            Usage::Function => (
                format!("`{name}` is a subroutine, not a function"),
                format!("write `call {name}(...)`"),
            ),
            _ => (
                format!("`{name}` is a function, not a subroutine"),
                format!("use its result, as in `x = {name}(...)`"),
            ),
        };
        Finding::new(&MISUSED_NAME, request.at, message).help(help)
    }

    pub(super) fn call_unknown(&mut self, request: &Request) -> Typed {
        self.out.calls.insert(request.site, Call::as_written(Callee::Unknown, request.args));
        Typed::default()
    }

    pub(super) fn call_faulty(&mut self, request: &Request, callee: Callee) -> Typed {
        self.out.calls.insert(
            request.site,
            Call { is_faulty: true, ..Call::as_written(callee, request.args) },
        );
        Typed::default()
    }
}

impl Call {
    pub(super) fn as_written(callee: Callee, args: &[Arg]) -> Call {
        let args = args.iter().map(|arg| Some(arg.value)).collect();
        Call {
            callee,
            generic: None,
            choice: Choice::Direct,
            args,
            binding: None,
            is_faulty: false,
        }
    }
}
