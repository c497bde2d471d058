//! The kernels and kernel loops of a file.

use cuf_base::workspace::{Db, File, line_index};
use cuf_ir::{KernelInfo, KernelKey, Module};

use super::Purpose;
use crate::Sema;
use crate::hir::{PrefixKind, Site, StmtId, StmtKind, Unit, UnitId, UnitSpans, index};

pub fn kernels(db: &dyn Db, file: File) -> Vec<KernelInfo> {
    let hir = crate::file_hir(db, file);
    let mut all: Vec<_> =
        hir.units.iter().flat_map(|(id, unit)| of_unit(id, unit, hir.spans(id))).collect();
    for kernel in all.iter_mut().filter(|it| it.is_loop) {
        let place = kernel.name_span;
        let line = line_index(db, db.file(place.file)).line_col(place.range.start()).line + 1;
        kernel.name = format!("{}_{line}", kernel.name).into();
    }
    all
}

pub fn lower(db: &dyn Db, file: File, kernels: &[KernelInfo], probes: cuf_ir::Probes) -> Module {
    super::lower_with(&Sema::new(db), file, kernels, Purpose::Code, probes)
}

/// One kernel, with relative spans. A kernel loop has just the name of its procedure.
pub fn lower_item(db: &dyn Db, file: File, key: KernelKey) -> Option<(KernelInfo, Module)> {
    let sema = Sema::relative(db);
    let id = sema.unit_ref(file, UnitId(key.item));
    let info = of_unit(id.id, sema.unit(id), sema.spans(id)).find(|it| it.key == key)?;
    let module = super::lower_with(
        &sema,
        file,
        std::slice::from_ref(&info),
        Purpose::Analysis,
        Default::default(),
    );
    Some((info, module))
}

fn of_unit(id: UnitId, unit: &Unit, spans: &UnitSpans) -> impl Iterator<Item = KernelInfo> {
    let is_kernel =
        unit.has_prefix(&PrefixKind::Global) || unit.has_prefix(&PrefixKind::GridGlobal);
    let own = unit.name.filter(|_| is_kernel && !unit.is_interface_body).map(|name| KernelInfo {
        name: name.name.as_str().into(),
        is_loop: false,
        name_span: spans.of(name),
        span: spans.whole,
        key: KernelKey::of(id.0),
    });
    let loops = unit.stmts.iter().filter_map(move |(stmt, data)| {
        let StmtKind::KernelDo(directive) = &data.kind else { return None };
        let name_span = spans.of(stmt);
        Some(KernelInfo {
            name: unit.name.map_or("main", |it| it.name.as_str()).into(),
            is_loop: true,
            name_span,
            span: directive
                .body
                .map_or(name_span, |it| name_span.cover(spans.of(last_site(unit, it)))),
            key: KernelKey { item: id.0, part: index(stmt) as u32 },
        })
    });
    own.into_iter().chain(loops)
}

/// Where a statement or a construct ends.
fn last_site(unit: &Unit, stmt: StmtId) -> Site {
    let StmtKind::Construct(construct) = &unit[stmt].kind else { return stmt.into() };
    let mut last = None;
    unit[stmt].kind.for_each_block(|it| last = it.last().copied());
    construct.end.at.map(Site::from).or_else(|| Some(last_site(unit, last?))).unwrap_or(stmt.into())
}
