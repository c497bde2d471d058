//! What other units can know of a unit. It holds no positions and no executable statements.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Name;
use super::hir::*;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct UnitSummary {
    /// The header and the specification part, with the ids that they have in the whole unit.
    pub unit: Arc<Unit>,
    /// The interface bodies of the specification part, and the contained subprograms.
    pub children: Children,
    /// Scalars that the body calls, which makes them procedures.
    pub called: Vec<Name>,
    pub statement_functions: Vec<(Name, StmtId)>,
    /// OpenACC or OpenMP may put its host data on the device.
    pub has_offload_directives: bool,
}

/// In the order of the source.
pub(super) type Children = IndexMap<UnitId, Child, FxBuildHasher>;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Child {
    pub id: UnitId,
    pub name: Name,
    /// It is a separate module procedure, or the interface of one.
    pub is_separate: bool,
    pub is_abstract: bool,
    pub entries: Vec<Name>,
}

impl Child {
    pub fn new(id: UnitId, unit: &Unit) -> Option<Child> {
        let is_separate =
            unit.kind == UnitKind::SeparateProcedure || unit.has_prefix(&PrefixKind::Module);
        let entries = entries(unit).map(|(_, name, _)| name.name).collect();
        Some(Child { id, name: unit.name?.name, is_separate, is_abstract: false, entries })
    }
}

impl UnitSummary {
    pub fn new(hir: &Hir, unit: &Arc<Unit>) -> UnitSummary {
        let bodies = unit.declarations(&unit.specification).flat_map(|(_, decl)| match decl {
            Decl::Interface(it) => it.bodies.iter().map(|&id| (id, it.is_abstract)).collect(),
            _ => Vec::new(),
        });
        let children = bodies
            .chain(unit.contained.iter().map(|&id| (id, false)))
            .filter_map(|(id, is_abstract)| {
                Some((id, Child { is_abstract, ..Child::new(id, &hir.units[id])? }))
            })
            .collect();
        let scalars = scalars(unit, &unit.specification);
        let statement_functions = statement_functions(unit)
            .filter(|(name, _)| scalars.contains(&name.name))
            .map(|(name, stmt)| (name.name, stmt))
            .collect();
        let is_whole = unit.execution.is_empty()
            && (unit.is_interface_body || unit.kind == UnitKind::Module)
            || entries(unit).next().is_some();
        UnitSummary {
            unit: if is_whole { unit.clone() } else { Arc::new(without_body(unit)) },
            children,
            called: called(unit, scalars),
            statement_functions,
            has_offload_directives: unit.directives().any(Directive::is_for_device),
        }
    }
}

fn without_body(unit: &Unit) -> Unit {
    Unit {
        prefixes: unit.prefixes.clone(),
        signature: unit.signature.clone(),
        result_type: unit.result_type.clone(),
        specification: unit.specification.clone(),
        execution: Block::default(),
        interleaved: Block::default(),
        half_declared: unit.half_declared.clone(),
        has_broken_statements: false,
        extensions: Vec::new(),
        enclosing: Box::default(),
        contained: unit.contained.clone(),
        end: End::default(),
        stmts: unit.stmts.values().take(unit.specification_stmts as usize).cloned().collect(),
        exprs: unit.exprs.values().take(unit.specification_exprs as usize).cloned().collect(),
        idents: unit.idents.values().take(unit.specification_idents as usize).copied().collect(),
        ..*unit
    }
}

pub(super) fn entries(unit: &Unit) -> impl Iterator<Item = (StmtId, Ident, &Signature)> {
    let all = unit.declarations(&unit.specification).chain(unit.declarations(&unit.execution));
    all.filter_map(|(id, decl)| match decl {
        Decl::Entry { name, signature } => Some((id, *name, signature)),
        _ => None,
    })
}

/// The dummies, and the names that `stmts` give a type, less those that they give dimensions.
fn scalars(unit: &Unit, stmts: &[StmtId]) -> FxHashSet<Name> {
    let signatures = entries(unit).map(|(.., it)| it).chain([&unit.signature]);
    let room = unit.specification_idents as usize / 2;
    let mut scalars = FxHashSet::with_capacity_and_hasher(room, FxBuildHasher);
    scalars.extend(signatures.flat_map(|it| &it.dummies).flatten().map(|dummy| dummy.name));
    let mut arrays = Vec::new();
    for (_, decl) in unit.declarations(stmts) {
        match decl {
            Decl::Entities { attrs, entities, .. } => {
                let has_dims = attrs.iter().any(|it| matches!(it.kind, AttrKind::Dimension(_)));
                for entity in entities {
                    if has_dims || entity.dims.is_some() {
                        arrays.push(entity);
                    } else {
                        scalars.insert(entity.name.name);
                    }
                }
            }
            Decl::Attribute { entities, .. } => {
                arrays.extend(entities.iter().filter(|it| it.dims.is_some()));
            }
            _ => {}
        }
    }
    for array in arrays {
        scalars.remove(&array.name.name);
    }
    scalars
}

/// Those of `scalars` that stand before arguments and are never assigned to.
fn called(unit: &Unit, mut scalars: FxHashSet<Name>) -> Vec<Name> {
    let mut evaluated = Vec::new();
    for value in unit.directives().flat_map(Directive::all_arguments).flat_map(|it| &it.values) {
        unit.walk_expr(value.expr, |it| {
            evaluated.push(&unit[it]);
            true
        });
    }
    let mut called = Vec::new();
    unit.code_exprs().chain(evaluated).for_each(|expr| {
        if let Expr::Apply { base, args } = expr
            && let Expr::Name(Ident { name, .. }) = unit[*base]
            && scalars.contains(&name)
            && !args.iter().any(|arg| is_range(unit, arg))
        {
            scalars.remove(&name);
            called.push(name);
        }
    });
    if !called.is_empty() {
        let assigned = unit.stmts.values().filter_map(|stmt| match stmt.kind {
            StmtKind::Assign { target, .. } => Some(unit.root_name(target)?.name),
            _ => None,
        });
        let assigned: FxHashSet<Name> = assigned.collect();
        called.retain(|it| !assigned.contains(it));
    }
    called.sort_by_key(|name| name.as_str());
    called
}

pub(super) fn is_range(unit: &Unit, arg: &Arg) -> bool {
    matches!(unit[arg.value], Expr::Range { .. })
}

/// The leading assignments of the form `f(x, y) = ...`. Each is a statement function unless `f` is an array.
pub(super) fn statement_functions(unit: &Unit) -> impl Iterator<Item = (Ident, StmtId)> {
    let is_statement = |&id: &StmtId| {
        !matches!(unit[id].kind, StmtKind::Decl(_) | StmtKind::Directive(_) | StmtKind::Error)
    };
    unit.statements().filter(is_statement).map_while(|id| {
        let StmtKind::Assign { target, .. } = unit[id].kind else { return None };
        let Expr::Apply { base, args } = &unit[target] else { return None };
        let Expr::Name(name) = unit[*base] else { return None };
        args.iter().all(|arg| matches!(unit[arg.value], Expr::Name(_))).then_some((name, id))
    })
}
