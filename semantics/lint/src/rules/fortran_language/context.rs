//! What the checks of declarations and statements share.

use std::collections::BTreeSet;
use std::ops::Deref;

use cuf_base::diagnostic::{Diagnostic, Rule, Severity};
use cuf_fortran::hir::{Decl, Expr, ExprId, Ident, Site, StmtId, StmtKind, UnitKind};
use cuf_fortran::intrinsics::{self, Intrinsic};
use cuf_fortran::{
    Attrs, Body, Call, Callee, Category, Spelling, Symbol, SymbolId, SymbolKind, Type, UnitRef,
};
use cuf_syntax::{FileId, Span};

/// A check stops at its first fault, so that one mistake gives one diagnostic.
pub(crate) type Check = Result<(), Box<Diagnostic>>;

/// Ends the check with a diagnostic at `site`.
macro_rules! fail {
    ($cx:expr, $rule:expr, $site:expr, $($message:tt)+) => {
        return Err(Box::new($cx.diagnostic(&$rule, $site, format!($($message)+))))
    };
}

/// Ends the check with a diagnostic at `site` unless `condition` holds.
macro_rules! ensure {
    ($cx:expr, $condition:expr, $($diagnostic:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::rules::fortran_language::context::fail!($cx, $($diagnostic)+);
        }
    };
}
pub(crate) use {ensure, fail};

/// Collects faults, but none in a statement that already has an error.
pub(crate) struct Sink<'a> {
    diagnostics: &'a mut Vec<Diagnostic>,
    /// Where the errors of other rules start. It is filled at the first fault.
    earlier: Option<BTreeSet<(FileId, u32)>>,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(diagnostics: &'a mut Vec<Diagnostic>) -> Sink<'a> {
        Sink { diagnostics, earlier: None }
    }

    /// `place` is the statement, or the name, that was checked.
    pub(crate) fn take(&mut self, cx: &Cx<'_>, place: impl Into<Site>, check: Check) {
        let Err(diagnostic) = check else { return };
        let start = |span: Span| (span.file, u32::from(span.range.start()));
        let errors = self.diagnostics.iter().filter(|it| it.severity == Severity::Error);
        let earlier = self.earlier.get_or_insert_with(|| errors.map(|it| start(it.span)).collect());
        let is_taken = [cx.span(place), diagnostic.span].into_iter().any(|span| {
            earlier.range(start(span)..(span.file, span.range.end().into())).next().is_some()
        });
        if !is_taken {
            if diagnostic.severity == Severity::Error {
                earlier.insert(start(diagnostic.span));
            }
            self.diagnostics.push(*diagnostic);
        }
    }
}

/// The types that an operand of a statement may have.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Integer,
    Logical,
    Character,
}

#[derive(Clone, Copy)]
pub(crate) struct Cx<'a>(pub(crate) Body<'a>);

impl<'a> Deref for Cx<'a> {
    type Target = Body<'a>;

    fn deref(&self) -> &Body<'a> {
        &self.0
    }
}

impl<'a> Cx<'a> {
    pub(crate) fn diagnostic(
        &self,
        rule: &'static Rule,
        site: impl Into<Site>,
        message: String,
    ) -> Diagnostic {
        Diagnostic::new(rule, self.span(site), message)
    }

    /// Points a diagnostic at the declaration of `symbol` as well.
    pub(crate) fn with_declaration(&self, fault: Diagnostic, symbol: SymbolId) -> Box<Diagnostic> {
        if self.sema.bundled_module(symbol).is_some() {
            return Box::new(fault);
        }
        let label = format!("`{}` is declared here", self.symbol(symbol).spelling);
        Box::new(fault.label(self.sema.declaration(symbol), label))
    }

    /// The unit's name, or its header if it has none.
    pub(crate) fn unit_site(&self) -> Site {
        self.unit.name.map_or(Site::Header, Site::from)
    }

    pub(crate) fn spell(&self, ident: Ident) -> Spelling {
        self.unit.spelling(ident)
    }

    /// A designator's last name in backquotes, for messages.
    pub(crate) fn quote(&self, expr: ExprId) -> String {
        let name = self.unit.last_name(expr);
        name.map_or("this expression".to_owned(), |name| format!("`{}`", self.spell(name)))
    }

    pub(crate) fn describe(&self, ty: Type) -> String {
        self.sema.describe(ty)
    }

    pub(crate) fn resolve(&self, ident: Ident) -> Option<(SymbolId, &'a Symbol)> {
        let id = self.resolution(ident.id).symbol()?;
        Some((id, self.symbol(id)))
    }

    /// The symbol of an expression that is a name and nothing more.
    pub(crate) fn named(&self, expr: ExprId) -> Option<(SymbolId, &'a Symbol)> {
        let Expr::Name(ident) = self.unit[expr] else { return None };
        self.resolve(ident)
    }

    pub(crate) fn last(&self, expr: ExprId) -> Option<&'a Symbol> {
        self.last_symbol(expr).map(|id| self.symbol(id))
    }

    /// The symbol of a whole variable or a whole component, with no subscripts after it.
    pub(crate) fn whole(&self, expr: ExprId) -> Option<&'a Symbol> {
        self.last(expr).filter(|_| !matches!(self.unit[expr], Expr::Apply { .. }))
    }

    pub(crate) fn is_coindexed(&self, mut expr: ExprId) -> bool {
        loop {
            match self.unit[expr] {
                Expr::Coindex { .. } => return true,
                Expr::Apply { base, .. } | Expr::Component { base, .. } => expr = base,
                _ => return false,
            }
        }
    }

    /// Whether the expression is certainly no constant.
    pub(crate) fn varies(&self, expr: ExprId) -> bool {
        matches!(self.typed(expr).category, Category::Variable | Category::Value)
    }

    pub(crate) fn declaration(&self, stmt: StmtId) -> Option<&'a Decl> {
        match &self.0.unit[stmt].kind {
            StmtKind::Decl(decl) => Some(decl),
            _ => None,
        }
    }

    /// The entities that the unit declares, each with the place of its name.
    pub(crate) fn declared(&self) -> impl Iterator<Item = (SymbolId, Site, &'a Symbol)> + use<'a> {
        let own = self.0.symbols().filter(|(id, it)| !id.is_unit() && it.alias_of.is_none());
        own.filter_map(|(id, it)| Some((id, it.ident?.into(), it)))
    }

    /// This unit, its host, and so on outwards.
    pub(crate) fn and_hosts(&self) -> impl Iterator<Item = Cx<'a>> + use<'a> {
        std::iter::successors(Some(self.0), |body| body.host()).map(Cx)
    }

    pub(crate) fn is_module(&self) -> bool {
        matches!(self.unit.kind, UnitKind::Module | UnitKind::Submodule)
    }

    /// Whether this is a subprogram inside another, or inside a main program.
    pub(crate) fn is_internal(&self) -> bool {
        // A host whose header is lost may be a module.
        let host = self.unit.host.map(|id| self.sema.unit(UnitRef { id, ..self.id }));
        let host_kind =
            host.filter(|it| it.name.is_some() || !it.has_lost_declarations).map(|it| it.kind);
        !self.unit.is_interface_body
            && host_kind.is_some_and(|kind| !matches!(kind, UnitKind::Module | UnitKind::Submodule))
    }

    /// The dummy arguments of a procedure that has an explicit interface and no alternate return.
    pub(crate) fn dummies(&self, procedure: SymbolId) -> Option<Vec<&'a Symbol>> {
        let interface = self.sema.interface(procedure).filter(|it| !it.is_uncertain)?;
        interface.dummies.iter().map(|dummy| Some(self.symbol((*dummy)?))).collect()
    }

    /// Runs `check` on each call that the statement makes, without those of nested statements.
    pub(crate) fn each_call(
        &self,
        stmt: StmtId,
        mut check: impl FnMut(Site, &'a Call) -> Check,
    ) -> Check {
        if !self.has_calls(stmt) {
            return Ok(());
        }
        let mut visit = |site: Site| match self.call(site) {
            Some(call) if !call.is_faulty => check(site, call),
            _ => Ok(()),
        };
        let kind = &self.unit[stmt].kind;
        if matches!(kind, StmtKind::Assign { .. }) {
            visit(stmt.into())?;
        }
        let mut result = Ok(());
        kind.for_each_expr(|root| {
            self.unit.walk_expr(root, |expr| {
                if result.is_ok() && !matches!(self.unit[expr], Expr::Name(_) | Expr::Literal(_)) {
                    result = visit(expr.into());
                }
                result.is_ok()
            })
        });
        result
    }

    /// The first name in `root` whose symbol passes `test`, leaving out what inquiries ask about.
    pub(crate) fn find_read(
        &self,
        root: ExprId,
        mut test: impl FnMut(SymbolId, &'a Symbol) -> bool,
    ) -> Option<(ExprId, SymbolId)> {
        let mut found = None;
        // The index of an implied do belongs to its constructor.
        let mut indices = Vec::new();
        self.unit.walk_expr(root, |expr| {
            if let Expr::ImpliedDo(it) = &self.unit[expr] {
                indices.extend(self.named(it.control.variable).map(|(id, _)| id));
            }
            if found.is_none() {
                let read = self.named(expr).filter(|(id, _)| !indices.contains(id));
                found = read.filter(|&(id, it)| test(id, it)).map(|(id, _)| (expr, id));
            }
            found.is_none() && !self.is_inquiry(expr)
        });
        found
    }

    /// Whether the expression asks about an object without reading it, or may do so.
    pub(crate) fn is_inquiry(&self, expr: ExprId) -> bool {
        match self.unit[expr] {
            Expr::Apply { .. } => self.call(expr).is_some_and(|call| match call.callee {
                Callee::Unknown => true,
                _ => intrinsic_of(call).is_some_and(|it| it.is_inquiry()),
            }),
            Expr::Component { name, .. } => {
                self.resolve(name).is_none_or(|(_, it)| it.kind == SymbolKind::TypeParameter)
                    && !matches!(name.name.as_str(), "re" | "im")
            }
            _ => false,
        }
    }

    /// Checks that an operand of a statement is a scalar of the wanted type.
    pub(crate) fn expect_scalar(
        &self,
        rule: &'static Rule,
        expr: ExprId,
        wanted: Wanted,
        what: &str,
    ) -> Check {
        let typed = self.typed(expr);
        let (fits, word) = match wanted {
            Wanted::Integer => (matches!(typed.ty, Type::Integer(_)), "an integer"),
            Wanted::Logical => (matches!(typed.ty, Type::Logical(_)), "a logical"),
            Wanted::Character => (matches!(typed.ty, Type::Character { .. }), "a string"),
        };
        let is_open = matches!(typed.ty, Type::Unknown | Type::Typeless);
        ensure!(
            self,
            fits || is_open,
            rule,
            expr,
            "{what} must be {word}, but it is {}",
            self.describe(typed.ty)
        );
        ensure!(
            self,
            !typed.shape.is_array(),
            rule,
            expr,
            "{what} must be a scalar, but it is an array"
        );
        Ok(())
    }
}

pub(crate) fn intrinsic_of(call: &Call) -> Option<&'static Intrinsic> {
    match call.callee {
        Callee::Intrinsic(name) => intrinsics::lookup_declared(name),
        _ => None,
    }
}

/// Whether it is a pointer or allocatable.
pub(crate) fn is_dynamic(symbol: &Symbol) -> bool {
    symbol.has(Attrs::ALLOCATABLE | Attrs::POINTER)
}
