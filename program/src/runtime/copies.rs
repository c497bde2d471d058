//! Copies of device memory that nothing has written.
//!
//! Working code copies halos whose corners were never set, on the device and to the host. Such a
//! copy passes the poison on, so a later use of it is still found, or shows as a NaN.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::Db;
use cuf_fortran::hir::{CudaAttr, Expr, ExprId, StmtKind, UnitId};
use cuf_fortran::{Attrs, Body, Sema, SymbolId};
use cuf_runner::cpu::POISON;
use cuf_syntax::Span;

use super::Runtime;
use super::actual::bytes;
use super::call::{Arguments, Failure};
use crate::kernel::Kernel;
use crate::rules;

pub fn check_assigned(runtime: &mut Runtime, args: &Arguments) -> Result<i64, Failure> {
    if let Ok(fetched) = args.get(0).map(|it| it.span()) {
        runtime.check_fetched([&*bytes(fetched.start, fetched.len())].into_iter());
    }
    Ok(0)
}

impl Runtime {
    /// Of the bytes that a copy from the device has left on the host.
    pub(super) fn check_fetched<'a>(&mut self, rows: impl Iterator<Item = &'a [u8]>) {
        if !self.options.check || self.errors.sticky != 0 {
            return;
        }
        let (mut all, mut unset) = (0, 0);
        for words in rows.map(|it| it.as_chunks().0) {
            all += words.len();
            unset += words.iter().filter(|&&it| u32::from_le_bytes(it) == POISON).count();
        }
        // Among many numbers, a few have these bits by chance.
        if unset == 0 || unset < all >> 20 {
            return;
        }
        if unset == all {
            let message = "this copies device memory that is uninitialised: nothing has been copied or written to it";
            let help = "a kernel may not have been launched, or may have written another array";
            self.find(&Diagnostic::new(&rules::UNSET_COPY, self.site, message).help(help));
        } else if self.said.insert(crate::digest(self.site)) {
            let (file, share) = (self.db.file(self.site.file), (100 * unset).div_ceil(all).min(99));
            let start =
                cuf_base::workspace::line_index(&self.db, file).line_col(self.site.range.start());
            self.note(&format!(
                "nothing has written {share}% of what {}:{} copies from the device, which is NaN or {POISON} here",
                file.path(&self.db).file_name().unwrap_or_default().display(),
                start.line + 1
            ));
        }
    }
}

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
