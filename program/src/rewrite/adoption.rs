//! `c_f_pointer` onto an allocatable device array, which nvfortran takes and gfortran does not.

use cuf_fortran::hir::{Expr, ExprId, StmtKind};
use cuf_fortran::{Attrs, SymbolId};

use super::{Rewriter, Set};

impl Rewriter<'_> {
    /// The allocatable to which this call gives memory that it does not own.
    pub(super) fn adopter(&self, call: ExprId) -> Option<(ExprId, SymbolId)> {
        let body = self.body;
        let callee = body.call(call)?.callee;
        let name = body.unit.last_name(call)?.name;
        let is_ours = callee.procedure().is_none_or(|it| self.sema.bundled_module(it).is_some());
        let Expr::Apply { args, .. } = &body.unit[call] else { return None };
        let array = args.get(1).filter(|_| is_ours && name.as_str() == "c_f_pointer")?.value;
        let id = body.last_symbol(array)?;
        body.symbol(id).has(Attrs::ALLOCATABLE).then_some((array, id))
    }

    pub(super) fn adopters(&self) -> Set<SymbolId> {
        let calls = self.body.unit.stmts.values().filter_map(|it| match it.kind {
            StmtKind::Call { call, .. } => Some(call),
            _ => None,
        });
        calls.filter_map(|it| Some(self.adopter(it)?.1)).collect()
    }

    /// gfortran would free a local's memory on return.
    pub(super) fn save_adopters(&mut self) {
        let has_other_life = Attrs::DUMMY | Attrs::SAVE | Attrs::RESULT | Attrs::IN_CONSTRUCT;
        for id in self.adopters() {
            let symbol = self.body.symbol(id);
            let is_local =
                id.unit == self.body.id && self.body.lookup(symbol.name, &[]) == Some(id);
            if is_local && self.body.unit.kind.is_procedure() && !symbol.has(has_other_life) {
                self.line(format!("save :: {}", symbol.name));
            }
        }
    }

    /// Associates a pointer, and then copies its descriptor over the array's.
    pub(super) fn adopt(&mut self, call: ExprId, array: ExprId, id: SymbolId) {
        let symbol = self.body.symbol(id);
        let (rank, ty) = (symbol.dims().len(), self.sema.describe(symbol.ty));
        if rank == 0 {
            self.refuse(array, "`c_f_pointer` cannot give memory to a scalar allocatable here");
        }
        let (colons, array_text) = (vec![":"; rank].join(","), self.expr(array));
        self.draft.views.insert(array, "cuf__view".into());
        let association = self.expr(call);
        self.use_runtime();
        for line in [
            "block",
            "use, intrinsic :: iso_c_binding, only: cuf__find => c_f_procpointer",
            "abstract interface",
            "subroutine cuf__copying(cuf__to, cuf__from, cuf__rank)",
            "import",
            &format!("{ty}, allocatable :: cuf__to({colons})"),
            &format!("{ty}, pointer :: cuf__from({colons})"),
            "integer(8), value :: cuf__rank",
            "end subroutine",
            "end interface",
            "procedure(cuf__copying), pointer :: cuf__copy",
            &format!("{ty}, pointer :: cuf__view({colons})"),
            &format!("call {association}"),
            "call cuf__find(cuf__descriptor_copier(), cuf__copy)",
            &format!("call cuf__copy({array_text}, cuf__view, {rank}_8)"),
            "end block",
        ] {
            self.line(line);
        }
    }
}
