//! Calls and launches with no explicit interface.

use cuf_ir::library::contract;

use super::Checker;
use super::arguments::Strictness;
use super::calls::{Request, Usage};
use super::misfit::{Misfit, Problem};
use crate::finding::{Finding, Place};
use crate::frame::Meaning;
use crate::hir::{ExprId, Ident, Site};
use crate::intrinsics::Origin;
use crate::rules::{ARGUMENT_KEYWORD, UNDECLARED_NAME};
use crate::{
    Attrs, Call, Callee, Name, Pass, Resolution, Shape, Spelling, SymbolId, SymbolKind, Type,
    Typed, modules, name,
};

impl Checker<'_> {
    pub(super) fn call_undeclared(&mut self, request: &Request, ident: Ident) -> Typed {
        let is_function = request.usage == Usage::Function;
        if let Some(intrinsic) = self.intrinsic_for(request, ident) {
            self.resolve(ident, Resolution::Intrinsic(ident.name));
            return self.call_intrinsic(request, intrinsic);
        }
        let is_unseen = self.scope.is_none()
            || self.may_be_unseen(ident) && !self.is_mpi_external(request, ident);
        let ty = self.implicit.type_of(ident.name);
        // A module that cannot be seen hardly holds a kernel that the workspace has as an external.
        if is_unseen && (request.usage != Usage::Launch || self.external(request, ident).is_empty())
        {
            return self.call_unknown(request);
        }
        let needs_interface = self.implicit.requires_external
            || self.is_device_code()
                && !self.is_offloaded()
                && self.external(request, ident).is_empty();
        if is_function && ty.is_none() || needs_interface {
            self.report_undeclared(ident);
            return self.call_faulty(request, Callee::Unknown);
        }
        self.resolve(ident, Resolution::External(ident.name));
        let ty = if is_function { ty.unwrap_or_default() } else { Type::Unknown };
        self.call_external(request, ident, ty)
    }

    /// With the integer handles of `mpif.h` in sight, no unseen module can be `mpi_f08`.
    fn is_mpi_external(&mut self, request: &Request, ident: Ident) -> bool {
        request.usage == Usage::Subroutine
            && !self.implicit.requires_external
            && ident.name.as_str().starts_with("mpi_")
            && contract(ident.name.as_str()).is_some()
            && (self.lookup(name!("mpi_comm_world")).and_then(|it| self.principal(&it)))
                .is_some_and(|it| matches!(self.symbol(it).ty, Type::Integer(_)))
    }

    /// A declared procedure with no explicit interface.
    pub(super) fn call_implicit(&mut self, request: &Request, ident: Ident, id: SymbolId) -> Typed {
        let symbol = self.symbol(id);
        let is_named_only = !symbol.has(Attrs::EXTERNAL | Attrs::DUMMY | Attrs::POINTER);
        // A type declaration alone does not hide an intrinsic.
        if is_named_only && request.object.is_none() {
            if let Some(intrinsic) =
                self.intrinsic_for(request, ident).filter(|it| it.origin != Origin::Library)
            {
                return self.call_intrinsic(request, intrinsic);
            }
            if let Some(builtin) = self.env.builtin(ident.name) {
                let Site::Expr(call) = request.site else { return Typed::default() };
                return self.call_builtin(request, call, ident, builtin);
            }
        }
        let (ty, is_function) = (symbol.ty, request.usage == Usage::Function);
        let has_interface =
            matches!(symbol.kind, SymbolKind::DeclaredProcedure { interface: Some(_), .. });
        if symbol.has(Attrs::INCOMPLETE)
            || has_interface
            || matches!(symbol.kind, SymbolKind::Binding { .. })
        {
            let pass_on =
                matches!(symbol.kind, SymbolKind::DeclaredProcedure { pass: Pass::None, .. });
            let args = if pass_on { request.args } else { &[] };
            self.out.calls.insert(request.site, Call::as_written(Callee::Unknown, args));
            return Typed::default();
        }
        let ty = match (symbol.has(Attrs::IMPLICIT_TYPE), is_function) {
            (false, false) if !self.has_lost_declarations => {
                self.report_usage(request, Some(id));
                return self.call_faulty(request, Callee::Procedure(id));
            }
            (true, true) if id.unit == self.id && !self.has_lost_declarations => {
                let Some(ty) = self.implicit.type_of(ident.name) else {
                    let message = format!("function `{}` has no type", request.name);
                    self.report(
                        Finding::new(&UNDECLARED_NAME, Place::Declaration(id), message)
                            .label(ident, "called here"),
                    );
                    return self.call_faulty(request, Callee::Procedure(id));
                };
                ty
            }
            _ => ty,
        };
        if !symbol.has(Attrs::DUMMY | Attrs::POINTER) {
            let external = Ident { name: symbol.name, ..ident };
            return self.call_external(request, external, ty);
        }
        let is_faulty = self.reject_keywords(request);
        self.out.calls.insert(
            request.site,
            Call { is_faulty, ..Call::as_written(Callee::Procedure(id), request.args) },
        );
        Typed::value(ty, Shape::Scalar)
    }

    fn call_builtin(
        &mut self,
        request: &Request,
        call: ExprId,
        ident: Ident,
        builtin: Meaning,
    ) -> Typed {
        match self.principal(&builtin) {
            Some(id) if self.is_generic(id) => self.call_generic(request, ident, call),
            Some(id) if self.view().interface(id).is_some() => {
                self.call_specific(request, ident, id)
            }
            _ => self.call_unknown(request),
        }
    }

    fn external(&self, request: &Request, ident: Ident) -> modules::Definitions {
        let db = self.sema.db;
        let is_wanted = request.usage == Usage::Launch
            || self.is_device_code()
            || modules::is_local_or_kernel(db, self.file, ident.name);
        match is_wanted && self.scope.is_some() {
            true => modules::find_external(db, self.file, ident.name).clone(),
            false => modules::Definitions::new(),
        }
    }

    fn call_external(&mut self, request: &Request, ident: Ident, ty: Type) -> Typed {
        let found = self.external(request, ident);
        let definition = found.first().copied().map(SymbolId::of_unit);
        let is_faulty = self.reject_keywords(request)
            || match definition {
                Some(id) => found.len() == 1 && self.check_against_definition(request, id),
                None => request.usage == Usage::Launch && self.report_misspelt_kernel(ident),
            };
        let call = Call::as_written(Callee::External(definition), request.args);
        self.out.calls.insert(request.site, Call { is_faulty, ..call });
        Typed::value(ty, Shape::Scalar)
    }

    fn reject_keywords(&self, request: &Request) -> bool {
        let Some(keyword) = request.args.iter().find_map(|arg| arg.keyword) else { return false };
        let message =
            format!("`{}` has no explicit interface here, so it takes no keywords", request.name);
        let help = "put it in a module, or write an interface block for it";
        self.report(Finding::new(&ARGUMENT_KEYWORD, keyword, message).help(help));
        true
    }

    /// The compiler cannot check such a call. A launch is checked here for what the device would
    /// refuse; a rule of its own looks at the arguments of other calls.
    fn check_against_definition(&self, request: &Request, id: SymbolId) -> bool {
        let Some(procedure) = self.view().interface(id).filter(|it| !it.is_uncertain) else {
            return false;
        };
        if request.usage != Usage::Function
            && procedure.result.is_none()
            && self.check_chevrons(request, id, procedure)
        {
            return true;
        }
        if request.usage != Usage::Launch {
            return false;
        }
        let Err(misfit) = self.match_arguments(request, id, procedure, Strictness::NoInterface)
        else {
            return false;
        };
        let finding = self.word_misfit(request, id, &misfit);
        match misfit {
            Misfit::Argument { problem: Problem::Placement, .. }
            | Misfit::TooMany(_)
            | Misfit::Missing(_) => self.report(finding),
            Misfit::Argument { .. } if !self.is_excused(id, &misfit) => {
                self.report(finding.warning())
            }
            _ => return false,
        }
        true
    }

    /// A kernel that is nowhere may be in a file that was not given, unless one in sight is spelt alike.
    fn report_misspelt_kernel(&mut self, ident: Ident) -> bool {
        let near = self.spellings_near(ident, self.env.visible().into_iter());
        let is_kernel = |name: &Spelling| {
            let meaning = self.env.declared(Name::new(name.as_str())).next();
            let id = meaning.and_then(|it| self.principal(&it));
            id.and_then(|id| self.view().interface(id)).is_some_and(|it| it.space.is_kernel())
        };
        let is_slip = self.resolution(ident).symbol().is_none() && near.iter().any(is_kernel);
        if is_slip {
            self.report_undeclared(ident);
        }
        is_slip
    }
}
