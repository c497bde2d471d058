//! Reads of unset memory that do no harm.
//!
//! Working code copies halos whose corners were never set. Such a copy passes the poison on, so a
//! later use of it is still found.

use cuf_base::workspace::Db;
use cuf_fortran::hir::{CudaAttr, Expr, ExprId, StmtKind, UnitId};
use cuf_fortran::{Attrs, Body, Sema, SymbolId};
use cuf_syntax::Span;

use crate::kernel::Kernel;

/// Whether the read at `span` is the whole right side of an assignment to global memory.
pub fn is_only_copied(db: &dyn Db, kernel: &Kernel, span: Span) -> bool {
    let sema = Sema::new(db);
    let body = sema.body(sema.unit_ref(kernel.file, UnitId(kernel.info.key.item)));
    body.unit.stmts.values().any(|statement| match statement.kind {
        StmtKind::Assign { target, value } if body.span(value).contains(span) => {
            let is_element = matches!(body.unit[value], Expr::Apply { .. })
                && body.call(value).is_none()
                && body.span(value).range.start() == span.range.start();
            is_element
                && body.typed(target).ty == body.typed(value).ty
                && is_global(body, target, kernel)
        }
        _ => false,
    })
}

fn is_global(body: Body, target: ExprId, kernel: &Kernel) -> bool {
    let is_device = matches!(
        body.typed(target).cuda,
        Some(CudaAttr::Device | CudaAttr::Managed | CudaAttr::Unified)
    );
    // A kernel's own locals are device data too.
    let outlives = |root: SymbolId| {
        kernel.info.is_loop || body.symbol(root).has(Attrs::DUMMY) || root.unit != body.id
    };
    is_device && body.root_symbol(target).is_some_and(outlives)
}
