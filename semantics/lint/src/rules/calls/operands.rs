//! Questions about the arguments of calls, which several rules ask.

use cuf_base::workspace::{File, GpuMemory};
use cuf_fortran::hir::{CudaAttr, Decl, Expr, ExprId, Site, StmtKind, UnitId};
use cuf_fortran::{Attrs, Category, Kind, LibraryCall, Name, SymbolId, Type, UnitRef};

use crate::rules::fortran_language::context::Cx;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Difference {
    /// The same type, in another kind.
    Kind,
    /// A real for a complex of its kind, or the reverse.
    Parts,
    Type,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Memory {
    Host,
    Device,
}

impl<'a> Cx<'a> {
    pub(in crate::rules) fn file(&self) -> File {
        self.sema.db.file(self.id.file)
    }

    /// How `given` certainly differs from `wanted`, under any flags that the build may have.
    pub(super) fn difference(&self, wanted: Type, given: Type) -> Option<Difference> {
        if self.sema.is_compatible(wanted, given) {
            return None;
        }
        let widens = |narrow: Type, wide: Type| {
            wide.kind() == Some(Kind(8)) && self.sema.may_be_widened(self.file(), narrow)
        };
        let kinds_agree = wanted.kind().zip(given.kind()).is_some_and(|(a, b)| a.may_equal(b))
            || widens(wanted, given)
            || widens(given, wanted);
        match (wanted, given) {
            (Type::Real(_), Type::Complex(_)) | (Type::Complex(_), Type::Real(_)) => {
                Some(if kinds_agree { Difference::Parts } else { Difference::Kind })
            }
            _ if !wanted.same_category(given) || wanted.kind().is_none() => Some(Difference::Type),
            _ => (!kinds_agree).then_some(Difference::Kind),
        }
    }

    /// Where a variable is, if only one side can reach it.
    pub(super) fn memory(&self, expr: ExprId) -> Option<Memory> {
        let typed = self.typed(expr);
        if typed.category != Category::Variable || self.space().runs_on_device() {
            return None;
        }
        let may_be_mapped = |id: SymbolId| {
            let scope = self.sema.scope(id.unit);
            scope.has_offload_directives
                || scope.has_lost_declarations
                || self.symbol(id).has(Attrs::HALF_DECLARED | Attrs::CRAY_POINTEE)
        };
        match typed.cuda {
            Some(CudaAttr::Device | CudaAttr::Constant) => Some(Memory::Device),
            None | Some(CudaAttr::Pinned) => (!self.scope.has_offload_directives
                && self.sema.gpu_memory(self.file()) == GpuMemory::Separate
                && !self.parts(expr).any(may_be_mapped))
            .then_some(Memory::Host),
            Some(_) => None,
        }
    }

    /// Whether it is an array, or an element or a part of one.
    pub(super) fn is_in_array(&self, expr: ExprId) -> bool {
        !self.typed(expr).shape.is_scalar()
            || self.parts(expr).any(|it| !self.symbol(it).shape.is_scalar())
    }

    /// The named constant that a variable's declaration gives as its kind.
    pub(super) fn kind_name(&self, variable: SymbolId) -> Option<Name> {
        let unit = self.sema.unit(variable.unit);
        let StmtKind::Decl(decl) = &unit[self.symbol(variable).stmt?].kind else { return None };
        let Decl::Entities { ty, .. } = &**decl else { return None };
        Some(unit.last_name(ty.kind?)?.name)
    }

    pub(super) fn callee_site(&self, call: ExprId) -> Site {
        self.unit.last_name(call).map_or(call.into(), Site::from)
    }

    /// The value of a local variable that one statement alone sets, else the expression itself.
    pub(super) fn definition(&self, expr: ExprId) -> ExprId {
        let is_own = |id: SymbolId| id.unit == self.id && !self.symbol(id).has(Attrs::DUMMY);
        let Some((id, _)) = self.named(expr).filter(|it| is_own(it.0)) else { return expr };
        let mut values = self.unit.stmts.values().filter_map(|stmt| match stmt.kind {
            StmtKind::Assign { target, value } if self.last_symbol(target) == Some(id) => {
                Some(value)
            }
            _ => None,
        });
        match (values.next(), values.next()) {
            (Some(only), None) => only,
            _ => expr,
        }
    }

    /// The units in which a variable is likely to be set up: those of this program unit and of the
    /// module that declares it.
    pub(super) fn units_around(&self, variable: SymbolId) -> Vec<Cx<'a>> {
        let home = self.sema.scope(variable.unit);
        let mut pending = vec![self.scope.outermost, home.outermost];
        pending.dedup();
        if self.sema.unit(home.id).kind.is_procedure() {
            pending = vec![home.id];
        }
        let mut found = Vec::new();
        while let Some(unit) = pending.pop() {
            let body = self.sema.body(unit);
            pending.extend(body.unit.contained.iter().map(|&id: &UnitId| UnitRef { id, ..unit }));
            found.push(Cx(body));
        }
        found
    }

    /// In the order of the source.
    pub(super) fn library_calls(self) -> impl Iterator<Item = (ExprId, LibraryCall)> + use<'a> {
        let applied = self.0.unit.exprs.iter().filter(|(_, it)| matches!(it, Expr::Apply { .. }));
        applied.filter_map(move |(id, _)| Some((id, self.library_call(id)?)))
    }

    /// Whether two designators that end in the same variable may be the same element of it.
    pub(super) fn may_be_same_element(&self, own: ExprId, other: &Cx<'_>, theirs: ExprId) -> bool {
        let (Expr::Apply { args: a, .. }, Expr::Apply { args: b, .. }) =
            (&self.unit[own], &other.unit[theirs])
        else {
            return true;
        };
        a.iter().zip(b).all(|(a, b)| {
            let values = self.typed(a.value).as_integer().zip(other.typed(b.value).as_integer());
            values.is_none_or(|(a, b)| a == b)
        })
    }
}
