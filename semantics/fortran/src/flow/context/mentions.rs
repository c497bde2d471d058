//! The symbols that a kernel's code depends on.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::callers::callee;
use crate::hir::{Expr, ExprId, Site, StmtId, StmtKind};
use crate::{Body, SymbolId, SymbolKind};

pub(super) type Mentioned = IndexSet<SymbolId, FxBuildHasher>;

/// Those that it names itself come first. `region` is the statement of a kernel loop.
pub(super) fn of_kernel(body: Body<'_>, region: Option<StmtId>) -> Mentioned {
    let (sema, mut found) = (body.sema, Mentioned::default());
    match region.map(|it| (it, &body.unit[it].kind)) {
        Some((region, kind)) => {
            let own = [region];
            let stmts = if let StmtKind::Directive(it) = kind { &it.region[..] } else { &own };
            body.unit.walk_stmts(stmts, &mut |it| {
                body.unit[it].kind.for_each_expr(|it| add_expr(body, it, &mut found))
            });
        }
        None => drop(found.insert(SymbolId::of_unit(body.id))),
    }
    let mut next = 0;
    while let Some(&id) = found.get_index(next) {
        next += 1;
        if sema.view().is_bundled(id) {
            continue;
        }
        let symbol = sema.symbol(id);
        match &symbol.kind {
            SymbolKind::Procedure(_) if id.is_unit() => {
                let body = sema.body(id.unit);
                found.extend(body.occurrences().filter_map(|it| it.1.symbol()));
                let calls = body.calls().filter_map(|(site, _)| match site {
                    Site::Expr(it) => callee(body, it),
                    _ => None,
                });
                found.extend(calls.map(SymbolId::of_unit));
            }
            SymbolKind::DerivedType(it) => found.extend(it.components.iter().chain(&it.parent)),
            kind => {
                let bounds = symbol.dims().iter().flat_map(|it| [it.lower.expr, it.upper.expr]);
                let init = symbol.init.filter(|_| *kind == SymbolKind::Parameter);
                for expr in bounds.flatten().chain(init) {
                    add_expr(sema.body(id.unit), expr, &mut found);
                }
                if let crate::Type::Derived { def, .. } = symbol.ty {
                    found.insert(def);
                }
            }
        }
    }
    found
}

fn add_expr(body: Body<'_>, root: ExprId, found: &mut Mentioned) {
    body.unit.walk_expr(root, |it| {
        if let Expr::Name(name) = body.unit[it] {
            found.extend(body.resolution(name.id).symbol());
        }
        found.extend(callee(body, it).map(SymbolId::of_unit));
        true
    });
}
