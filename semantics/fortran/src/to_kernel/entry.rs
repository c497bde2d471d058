//! The kernels and kernel loops of a file.

use cuf_base::workspace::{Db, File, line_index};
use cuf_ir::{KernelInfo, KernelKey, Module};
use la_arena::RawIdx;

use super::kernel_loop::Outline;
use super::offload::regions::{Item, Region, pieces};
use super::{Lowerer, Purpose, Result};
use crate::Sema;
use crate::hir::{PrefixKind, Site, StmtId, StmtKind, Unit, UnitId, UnitSpans, index};

const ONE_NEST: u32 = 1 << 31;

pub fn kernels(db: &dyn Db, file: File) -> Vec<KernelInfo> {
    let hir = crate::file_hir(db, file);
    let mut all: Vec<_> =
        hir.units.iter().flat_map(|(id, unit)| of_unit(id, unit, hir.spans(id))).collect();
    let mut seen = rustc_hash::FxHashMap::default();
    for kernel in all.iter_mut().filter(|it| it.is_loop) {
        let place = kernel.name_span;
        let line = line_index(db, db.file(place.file)).line_col(place.range.start()).line + 1;
        // Several may share a line, or come from one that is included twice.
        let earlier =
            seen.entry((kernel.name.clone(), line)).and_modify(|it| *it += 1).or_insert(0);
        kernel.name = format!("{}_{}{line}", kernel.name, "0".repeat(*earlier)).into();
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
    let (unit, spans) = (sema.unit(id), sema.spans(id));
    let info = match stmt_of(key) {
        Some((stmt, false)) => {
            let stmts = Item { stmt, directive: unit.directive(stmt) }.stmts();
            KernelInfo { key, ..outlined(id.id, unit, spans, stmt, &stmts) }
        }
        _ => of_unit(id.id, unit, spans).find(|it| it.key == key)?,
    };
    let kernels = std::slice::from_ref(&info);
    let module = super::lower_with(&sema, file, kernels, Purpose::Analysis, Default::default());
    Some((info, module))
}

fn of_unit(id: UnitId, unit: &Unit, spans: &UnitSpans) -> impl Iterator<Item = KernelInfo> {
    let is_kernel =
        unit.has_prefix(&PrefixKind::Global) || unit.has_prefix(&PrefixKind::GridGlobal);
    let own = unit.name.filter(|_| is_kernel && !unit.is_interface_body).map(|name| KernelInfo {
        name: name.name.as_str().into(),
        is_loop: false,
        is_offloaded: false,
        name_span: spans.of(name),
        span: spans.whole,
        key: KernelKey::of(id.0),
    });
    let kernel_loops = unit.stmts.iter().filter_map(move |(stmt, data)| {
        let StmtKind::KernelDo(directive) = &data.kind else { return None };
        let stmts: Vec<_> = [stmt].into_iter().chain(directive.body).collect();
        Some(KernelInfo { is_offloaded: false, ..outlined(id, unit, spans, stmt, &stmts) })
    });
    let offloaded = pieces(unit).into_iter().map(|piece| {
        let end = piece.item.directive.and_then(|it| it.partner);
        let stmts: Vec<_> = piece.item.stmts().into_iter().chain(end).collect();
        outlined(id, unit, spans, piece.head, &stmts)
    });
    let mut loops: Vec<_> = kernel_loops.chain(offloaded).collect();
    loops.sort_by_key(|it| (it.name_span.file, it.name_span.range.start()));
    own.into_iter().chain(loops)
}

/// The kernel of some statements, which the user sees start at `head`.
fn outlined(
    id: UnitId,
    unit: &Unit,
    spans: &UnitSpans,
    head: StmtId,
    stmts: &[StmtId],
) -> KernelInfo {
    let name_span = spans.of(head);
    KernelInfo {
        name: unit.name.map_or("main", |it| it.name.as_str()).into(),
        is_loop: true,
        is_offloaded: true,
        name_span,
        span: name_span.cover(spans.of(last_site(unit, stmts[stmts.len() - 1]))),
        key: key_of_stmt(id, stmts[0]),
    }
}

pub(super) fn key_of_stmt(unit: UnitId, stmt: StmtId) -> KernelKey {
    KernelKey { item: unit.0, part: index(stmt) as u32 }
}

/// One parallel loop of a kernel, which only the analyses take by itself.
pub(super) fn key_of_nest(unit: UnitId, stmt: StmtId) -> KernelKey {
    KernelKey { item: unit.0, part: index(stmt) as u32 | ONE_NEST }
}

/// The first statement of outlined code, and whether that is a whole kernel.
fn stmt_of(key: KernelKey) -> Option<(StmtId, bool)> {
    let stmt = StmtId::from_raw(RawIdx::from_u32(key.part & !ONE_NEST));
    (key != KernelKey::of(key.item)).then_some((stmt, key.part & ONE_NEST == 0))
}

impl<'a> Lowerer<'a> {
    pub(super) fn outline_of(&mut self, key: KernelKey) -> Result<Outline<'a>> {
        let (body, Some((stmt, is_whole))) = (self.body, stmt_of(key)) else {
            return self.refuse("this kernel");
        };
        if let StmtKind::KernelDo(directive) = &body.unit[stmt].kind {
            return self.kernel_do(directive);
        }
        let item = Item { stmt, directive: body.unit.directive(stmt) };
        self.schedule(Region::around(body, item), item, is_whole)
    }
}

/// Where a statement or a construct ends.
fn last_site(unit: &Unit, stmt: StmtId) -> Site {
    let StmtKind::Construct(construct) = &unit[stmt].kind else { return stmt.into() };
    let mut last = None;
    unit[stmt].kind.for_each_block(|it| last = it.last().copied());
    construct.end.at.map(Site::from).or_else(|| Some(last_site(unit, last?))).unwrap_or(stmt.into())
}
