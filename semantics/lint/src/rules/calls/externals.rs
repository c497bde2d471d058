//! A call with no explicit interface, against the definition that it is linked to.

use std::cell::OnceCell;

use cuf_base::diagnostic::Severity;
use cuf_base::diagnostic::{Diagnostic, Rule, declare_rule};
use cuf_base::rules::shared::ARGUMENT_COUNT;
use cuf_base::wording::count;
use cuf_base::workspace::options;
use cuf_fortran::externals::{Dummy, Header};
use cuf_fortran::hir::{CudaAttr, Expr, ExprId, Intent, Site, StmtKind};
use cuf_fortran::{ArrayForm, Attrs, Call, Category, Ignore, Name, Space, SymbolId, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::misspelt;
use super::operands::{Difference, Memory};
use crate::rules::fortran_language::context::{Check, Cx};
use crate::rules::is_selected;

declare_rule! {
    /// ## What it does
    /// Compares a call that has no explicit interface with the procedure's definition in the
    /// workspace: the type and kind of each argument and of the result, host against device data,
    /// and dummies that need an explicit interface. A wrong number of arguments is `argument-count`.
    ///
    /// Where a build may take any of several definitions, the call must fit none of them. A dummy
    /// that the procedure never uses fits anything. A mismatch that a file has three times or more is
    /// reported once, with a label at each call.
    ///
    /// ## Why is this bad?
    /// The compiler sees one file at a time, so the procedure reads the bits of one type as another.
    ///
    /// ## Example
    /// ```fortran
    /// ! subroutine scale(x, factor), with real(8) :: factor
    /// call scale(x, 2.0)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call scale(x, 2.0d0)
    /// ```
    pub EXTERNAL_MISMATCH: "external-mismatch", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds an array that is passed to an external procedure as one of another type. Old codes do
    /// that on purpose, to share work space or to see complex numbers as pairs of reals.
    pub WORK_ARRAY_TYPE: "work-array-type", Hint
}

/// A fault, before the cost of finding where the definition stands.
struct Fault {
    rule: &'static Rule,
    site: Site,
    message: String,
    dummy: Option<usize>,
    help: Option<&'static str>,
}

pub(super) struct Externals<'a> {
    cx: Cx<'a>,
    headers: FxHashMap<Name, Vec<&'a Header>>,
    /// What `call` statements call.
    subroutine_calls: OnceCell<FxHashSet<ExprId>>,
}

impl<'a> Externals<'a> {
    pub(super) fn new(cx: Cx<'a>) -> Externals<'a> {
        Externals { cx, headers: FxHashMap::default(), subroutine_calls: OnceCell::new() }
    }

    pub(super) fn check(&mut self, expr: ExprId, call: &Call) -> Check {
        let cx = self.cx;
        let Some(ident) = cx.unit.last_name(expr) else { return Ok(()) };
        let name = cx.resolve(ident).map_or(ident.name, |(_, it)| it.name);
        let is_first = !self.headers.contains_key(&name);
        let headers = self.headers.entry(name).or_insert_with(|| cx.sema.headers(cx.file(), name));
        let headers = headers.clone();
        let Some(&nearest) = headers.first() else {
            let fits = |it: &Header| it.dummies.len() == call.args.len();
            return if is_first {
                misspelt::check_procedure(&cx, ident, call, fits)
            } else {
                Ok(())
            };
        };
        let Some(fault) = self.compare(expr, call, nearest) else { return Ok(()) };
        let misfits = |it: &Header| {
            self.compare(expr, call, it)
                .is_some_and(|it| it.rule.severity <= fault.rule.severity.max(Severity::Warning))
        };
        let is_certain = headers.iter().all(|it| misfits(it))
            && cx.sema.rival_headers(cx.file(), nearest).into_iter().all(misfits);
        if is_certain { Err(Box::new(self.word(fault, nearest))) } else { Ok(()) }
    }

    fn word(&self, fault: Fault, header: &Header) -> Diagnostic {
        let (cx, procedure) = (&self.cx, SymbolId::of_unit(header.unit));
        let dummy = fault.dummy.and_then(|at| *cx.sema.interface(procedure)?.dummies.get(at)?);
        let diagnostic = cx.diagnostic(fault.rule, fault.site, fault.message);
        let severity = diagnostic.severity.max(Severity::Warning);
        let diagnostic = Diagnostic { help: fault.help.map(str::to_owned), ..diagnostic };
        *cx.with_declaration(diagnostic.severity(severity), dummy.unwrap_or(procedure))
    }

    fn is_subroutine_call(&self, expr: ExprId) -> bool {
        let all = || {
            let stmts = self.cx.unit.stmts.values();
            stmts.filter_map(|it| {
                if let StmtKind::Call { call, .. } = it.kind { Some(call) } else { None }
            })
        };
        self.subroutine_calls.get_or_init(|| all().collect()).contains(&expr)
    }

    fn compare(&self, expr: ExprId, call: &Call, header: &Header) -> Option<Fault> {
        let (cx, name) = (&self.cx, header.name);
        if header.is_uncertain || header.space.is_kernel() {
            return None;
        }
        let at_name = |rule, message| {
            Some(Fault { rule, site: cx.callee_site(expr), message, dummy: None, help: None })
        };
        if call.args.len() != header.dummies.len() {
            // A stub that takes nothing stands in for a procedure that this build never calls.
            if header.dummies.is_empty()
                && (header.has_other_forms || !cx.sema.is_used(header, None))
            {
                return None;
            }
            let (taken, given) = (count(header.dummies.len(), "argument"), call.args.len());
            return at_name(
                &ARGUMENT_COUNT,
                format!("`{name}` takes {taken}, but is given {given}"),
            );
        }
        match (&header.result, self.is_subroutine_call(expr)) {
            (None, false) => {
                return at_name(
                    &EXTERNAL_MISMATCH,
                    format!("`{name}` is a subroutine, not a function"),
                );
            }
            (Some(result), false) if cx.difference(result.ty, cx.typed(expr).ty).is_some() => {
                let (defined, taken) = (cx.describe(result.ty), cx.describe(cx.typed(expr).ty));
                let message = format!("`{name}` returns {defined}, but here it is {taken}");
                return at_name(&EXTERNAL_MISMATCH, message);
            }
            _ => {}
        }
        let pairs = header.dummies.iter().zip(&call.args).enumerate();
        let faults = pairs.filter_map(|(at, (dummy, actual))| {
            let (dummy, actual) = (dummy.as_ref()?, (*actual)?);
            let (rule, fault, help) = self.compare_argument(header, dummy, actual)?;
            let message = format!("`{}` of `{name}` {fault}", dummy.spelling);
            Some(Fault { rule, site: actual.into(), message, dummy: Some(at), help })
        });
        let selection = &options(cx.sema.db, cx.file()).selection;
        let faults = faults
            .filter(|it| is_selected(selection, it.rule) && cx.sema.is_used(header, it.dummy));
        faults.min_by_key(|it| it.rule.severity)
    }

    fn compare_argument(
        &self,
        header: &Header,
        dummy: &Dummy,
        actual: ExprId,
    ) -> Option<(&'static Rule, String, Option<&'static str>)> {
        let (cx, typed) = (&self.cx, self.cx.typed(actual));
        let is_data = !matches!(typed.category, Category::Procedure | Category::Null);
        if !is_data || matches!(cx.unit[actual], Expr::PassedBy { .. } | Expr::Label(_)) {
            return None;
        }
        if let Some(reason) = need_for_interface(dummy).filter(|_| header.space == Space::Host) {
            let help = "put the procedure in a module, or write an interface block for it";
            let fault = format!("is {reason}, so the call needs an explicit interface");
            return Some((&EXTERNAL_MISMATCH, fault, Some(help)));
        }
        if let Some(fault) = self.misplacement(header, dummy, actual) {
            return Some((&EXTERNAL_MISMATCH, fault.to_owned(), None));
        }
        if dummy.intent == Some(Intent::Out)
            && typed.value.is_some()
            && typed.category == Category::Constant
        {
            return Some((
                &EXTERNAL_MISMATCH,
                "has `intent(out)`, but this is a constant".to_owned(),
                None,
            ));
        }
        let difference = cx.difference(dummy.ty, typed.ty)?;
        let waiver = if difference == Difference::Kind { Ignore::KIND } else { Ignore::TYPE };
        if dummy.ignore.contains(waiver) {
            return None;
        }
        let is_storage = cx.is_in_array(actual) || dummy.form.is_some();
        let is_precision = difference == Difference::Kind
            && dummy.ty.same_category(typed.ty)
            && !matches!(typed.ty, Type::Character { .. });
        let rule = if is_storage && !is_precision { &WORK_ARRAY_TYPE } else { &EXTERNAL_MISMATCH };
        let fault = format!("is {}, but this is {}", cx.describe(dummy.ty), cx.describe(typed.ty));
        Some((rule, fault, None))
    }

    fn misplacement(&self, header: &Header, dummy: &Dummy, actual: ExprId) -> Option<&'static str> {
        if header.space != Space::Host || dummy.ignore.contains(Ignore::DEVICE) {
            return None;
        }
        match (dummy.cuda, self.cx.typed(actual).cuda) {
            (None, Some(_))
                if !header.has_offload_directives
                    && self.cx.memory(actual)? == Memory::Device
                    && !self.cx.sema.only_gives_to_mpi(header, dummy.spelling) =>
            {
                Some("is host data, but this is on the device")
            }
            (Some(CudaAttr::Device), _) if self.cx.memory(actual)? == Memory::Host => {
                Some("is device data, but this is on the host")
            }
            _ => None,
        }
    }
}

/// Such a dummy is passed in another way than a caller with no interface assumes.
fn need_for_interface(dummy: &Dummy) -> Option<&'static str> {
    match dummy.form {
        _ if dummy.attrs.contains(Attrs::ALLOCATABLE) => Some("allocatable"),
        _ if dummy.attrs.contains(Attrs::POINTER) => Some("a pointer"),
        _ if dummy.attrs.contains(Attrs::VALUE) => Some("passed by value"),
        Some(ArrayForm::AssumedShape | ArrayForm::AssumedRank) => Some("an assumed-shape array"),
        _ => None,
    }
}
