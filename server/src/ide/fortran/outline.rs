//! The declarations and the blocks of a file, from what was written alone.

use cuf_fortran::hir::{
    Anchor, Arm, AttrKind, ConstructKind, Decl, End, Hir, Ident, PrefixKind, StmtId, StmtKind,
    Unit, UnitKind, UnitSpans,
};
use cuf_syntax::{Span, TextRange};

use crate::ide::Kind;
use crate::ide::outline::Item;
use crate::ide::structure::FoldKind;

pub(super) const KERNEL: &str = "kernel";
pub(super) const SUBROUTINE: &str = "subroutine";
pub(super) const DEVICE_SUBROUTINE: &str = "device subroutine";

pub(super) fn items(hir: &Hir) -> Vec<Item> {
    let mut items = Vec::new();
    for (id, unit) in hir.units.iter() {
        let mut outline = Outline { unit, spans: hir.spans(id), items: &mut items };
        outline.add_unit();
        let has_globals = !unit.kind.is_procedure() && unit.kind != UnitKind::Program;
        unit.specification
            .iter()
            .for_each(|&stmt| outline.add_statement(stmt, has_globals.then_some(Kind::Variable)));
    }
    items
}

struct Outline<'a> {
    unit: &'a Unit,
    spans: &'a UnitSpans,
    items: &'a mut Vec<Item>,
}

impl Outline<'_> {
    fn add(&mut self, name: Ident, kind: Kind, detail: &'static str, extent: Option<Span>) {
        let span = self.spans.of(name);
        self.items.push(Item::new(
            self.unit.spelling(name).as_str(),
            kind,
            detail,
            span,
            extent.unwrap_or(span),
        ));
    }

    fn add_unit(&mut self) {
        let has = |prefix: PrefixKind| self.unit.prefixes.iter().any(|it| it.kind == prefix);
        let (kind, detail) = match self.unit.kind {
            UnitKind::Program => (Kind::Program, "program"),
            UnitKind::Module => (Kind::Module, "module"),
            UnitKind::Submodule => (Kind::Module, "submodule"),
            UnitKind::BlockData => (Kind::Module, "block data"),
            _ if self.unit.is_interface_body => (Kind::Interface, "interface"),
            _ if has(PrefixKind::Global) || has(PrefixKind::GridGlobal) => {
                (Kind::Procedure, KERNEL)
            }
            UnitKind::Function if has(PrefixKind::Device) => (Kind::Procedure, "device function"),
            _ if has(PrefixKind::Device) => (Kind::Procedure, DEVICE_SUBROUTINE),
            UnitKind::Function => (Kind::Procedure, "function"),
            UnitKind::Subroutine => (Kind::Procedure, SUBROUTINE),
            UnitKind::SeparateProcedure => (Kind::Procedure, "module procedure"),
        };
        if let Some(name) = self.unit.name {
            self.add(name, kind, detail, Some(self.spans.whole));
        }
    }

    /// `data` is the kind that variables have here, if they are listed.
    fn add_statement(&mut self, id: StmtId, data: Option<Kind>) {
        let StmtKind::Decl(decl) = &self.unit[id].kind else { return };
        match (&**decl, data) {
            (
                Decl::Entities { attrs, entities, .. } | Decl::Procedures { attrs, entities, .. },
                Some(kind),
            ) => {
                let kind = if attrs.iter().any(|it| it.kind == AttrKind::Parameter) {
                    Kind::Constant
                } else {
                    kind
                };
                let memory = attrs.iter().find_map(|it| {
                    if let AttrKind::Cuda(memory) = it.kind { Some(memory.keyword()) } else { None }
                });
                entities
                    .iter()
                    .for_each(|it| self.add(it.name, kind, memory.unwrap_or_default(), None));
            }
            (Decl::Enum(entities), _) => {
                entities.iter().for_each(|it| self.add(it.name, Kind::Enumerator, "", None))
            }
            (Decl::Bindings { bindings, .. }, _) => {
                bindings.iter().for_each(|it| self.add(it.name, Kind::Method, "", None))
            }
            (Decl::Generic { name, .. }, _) => self.add(*name, Kind::Generic, "generic", None),
            (Decl::Interface(it), _) => {
                it.generic.into_iter().for_each(|name| {
                    self.add(name, Kind::Generic, "generic", Some(extent(self.spans, id, it.end)))
                });
            }
            (Decl::DerivedType(it), _) => {
                self.add(it.name, Kind::Struct, "type", Some(extent(self.spans, id, it.end)));
                it.components
                    .iter()
                    .chain(&it.bindings)
                    .for_each(|&member| self.add_statement(member, Some(Kind::Field)));
            }
            _ => {}
        }
    }
}

fn extent(spans: &UnitSpans, stmt: StmtId, end: End) -> Span {
    end.at.map_or(spans.of(stmt), |end| spans.of(stmt).cover(spans.of(end)))
}

pub(super) fn folds(hir: &Hir) -> Vec<(Span, FoldKind)> {
    let mut folds = Vec::new();
    for (id, unit) in hir.units.iter() {
        let spans = hir.spans(id);
        let mut blocks = vec![spans.whole];
        blocks.extend(super::directives::regions(unit, spans));
        let mut uses = Vec::new();
        for (id, stmt) in unit.stmts.iter() {
            match &stmt.kind {
                StmtKind::Decl(decl) => match &**decl {
                    Decl::Use(_) => uses.push(spans.of(id)),
                    Decl::DerivedType(it) => blocks.push(extent(spans, id, it.end)),
                    Decl::Interface(it) => blocks.push(extent(spans, id, it.end)),
                    _ => {}
                },
                StmtKind::Construct(it) if !it.is_single_statement => {
                    let end = it
                        .end
                        .at
                        .map(|at| spans.of(at))
                        .or_else(|| last_statement(unit, id).map(|last| spans.of(last)));
                    let arms: Vec<Span> =
                        arms(&it.kind).into_iter().map(|at| spans.of(at)).collect();
                    let is_first_arm = arms
                        .first()
                        .is_some_and(|arm| arm.range.start() == spans.of(id).range.start());
                    blocks.extend(end.filter(|_| !is_first_arm).map(|end| spans.of(id).cover(end)));
                    let marks: Vec<Span> = arms.into_iter().chain(end).collect();
                    blocks.extend(marks.windows(2).map(|it| {
                        it[0].cover(Span::new(it[1].file, TextRange::empty(it[1].range.start())))
                    }));
                }
                _ => {}
            }
        }
        folds.extend(blocks.into_iter().map(|span| (span, FoldKind::Code)));
        let own_uses = uses.into_iter().filter(|it| {
            unit.specification
                .last()
                .is_some_and(|&last| it.range.start() <= spans.of(last).range.start())
        });
        folds.extend(own_uses.reduce(Span::cover).map(|span| (span, FoldKind::Imports)));
    }
    folds
}

/// The statements that open a construct's branches.
fn arms(kind: &ConstructKind) -> Vec<Anchor> {
    fn openings<Guard>(arms: &[Arm<Guard>]) -> Vec<Anchor> {
        arms.iter().map(|arm| arm.at).collect()
    }
    match kind {
        ConstructKind::If(arms)
        | ConstructKind::Where(arms)
        | ConstructKind::SelectRank { arms, .. } => openings(arms),
        ConstructKind::SelectCase { arms, .. } => openings(arms),
        ConstructKind::SelectType { arms, .. } => openings(arms),
        _ => Vec::new(),
    }
}

/// The labelled statement that ends a loop, or all there is of an unfinished construct.
fn last_statement(unit: &Unit, construct: StmtId) -> Option<StmtId> {
    let mut last = None;
    unit.walk_stmts(&[construct], &mut |it| last = Some(it));
    last
}
