//! `ignore_tkr` on a procedure with a body, which gfortran lacks. The call gets a pointer of the
//! dummy's type to the actual's memory.

use cuf_fortran::hir::ExprId;
use cuf_fortran::{ArrayForm, Attrs, Symbol};

use super::Rewriter;

impl<'a> Rewriter<'a> {
    pub(super) fn call_statement(&mut self, call: ExprId) {
        if let Some((array, id)) = self.adopter(call) {
            return self.adopt(call, array, id);
        }
        let views = self.mismatched_arguments(call);
        if !views.is_empty() {
            self.use_runtime();
            self.line("block");
            self.line("use, intrinsic :: iso_c_binding, only: cuf__point => c_f_pointer");
        }
        for (number, (_, dummy)) in views.iter().enumerate() {
            self.line(format!("{}, pointer, contiguous :: cuf__view_{number}(:)", dummy.ty));
        }
        for (number, &(actual, _)) in views.iter().enumerate() {
            let (view, text) = (format!("cuf__view_{number}"), self.expr(actual));
            self.line(format!("call cuf__point(cuf__pointer(loc({text})), {view}, [1])"));
            self.draft.views.insert(actual, view);
        }
        let text = self.rewritten_call(call.into(), true).unwrap_or_else(|| self.expr(call));
        self.line(format!("call {text}"));
        if !views.is_empty() {
            self.line("end block");
        }
    }

    /// Only those that are certainly contiguous. gfortran refuses the others.
    fn mismatched_arguments(&self, call: ExprId) -> Vec<(ExprId, &'a Symbol)> {
        let (sema, body) = (self.sema, self.body);
        let Some(call) = body.call(call) else { return Vec::new() };
        let callee = call.callee.procedure().filter(|&it| sema.bundled_module(it).is_none());
        let procedure = callee.and_then(|it| sema.interface(it)).filter(|it| !it.is_interface_body);
        let dummies = procedure.into_iter().flat_map(|it| &it.dummies);
        let mismatched = |(&actual, &dummy): (&Option<ExprId>, &Option<_>)| {
            let (actual, dummy) = (actual?, sema.symbol(dummy?));
            let (typed, variable) = (body.typed(actual), body.symbol(body.last_symbol(actual)?));
            let is_dense = typed.shape.is_scalar()
                || self.without_subscripts(actual) == actual
                    && (variable.has(Attrs::ALLOCATABLE | Attrs::CONTIGUOUS)
                        || has_own_bounds(variable));
            let differs = typed.ty != dummy.ty || variable.array.is_none();
            let is_waived =
                !dummy.ignore.is_empty() && dummy.ty.is_numeric() && has_own_bounds(dummy);
            (is_waived && differs && is_dense && !variable.has(Attrs::OPTIONAL))
                .then_some((actual, dummy))
        };
        call.args.iter().zip(dummies).filter_map(mismatched).collect()
    }
}

fn has_own_bounds(array: &Symbol) -> bool {
    matches!(array.array_form(), Some(ArrayForm::Explicit | ArrayForm::AssumedSize))
}
