//! Module integers and grids that the whole program gives one value, as a launch sees them.

use cuf_base::workspace::{Db, File};
use cuf_ir::flow::{Home, Key, Launch, Procedure, Step, Term, Unknown};
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::variables::is_dim3;
use super::{Lowering, globals, key_of, procedure, symbol_of};
use crate::hir::{ExprId, StmtKind};
use crate::{Attrs, Body, Sema, SymbolId, Type};

/// So many variables may each be given in terms of the next.
const MAX_CHAIN: usize = 4;

/// A module's variable, with the path to a part of it, such as `%x`.
type Part = (SymbolId, SmolStr);

pub(super) fn apply(sema: &Sema<'_>, host: &Procedure, launches: &mut [Launch]) {
    let places = 0..host.places.len();
    let parts: FxHashMap<&str, Part> =
        places.filter_map(|it| Some((&*host.places[it].name, part_of(sema, host, it)?))).collect();
    let part = |it: &Unknown| parts.get(&*it.name);
    for launch in launches {
        let shape = &mut launch.shape;
        // This asks about the whole program, so the host must have nothing else to go by.
        let mut sizes =
            shape.grid.iter().chain(&shape.block).chain(shape.scalars.iter().map(|it| &it.1));
        if !sizes.any(|it| matches!(it, Term::Unknown(it) if part(it).is_some())) {
            continue;
        }
        let (mut unknowns, mut next) = (FxHashMap::<Part, Unknown>::default(), 0);
        for term in shape.terms_mut() {
            for it in term.unknowns() {
                next = next.max(it.number + 1);
                unknowns.extend(part(it).map(|part| (part.clone(), it.clone())));
            }
        }
        let mut unknown = |part: &Part| {
            let known = unknowns.entry(part.clone()).or_insert_with(|| {
                next += 1;
                Unknown {
                    number: next - 1,
                    name: format_smolstr!("{}{}", sema.symbol(part.0).name, part.1),
                }
            });
            Term::Unknown(known.clone())
        };
        for term in shape.terms_mut() {
            *term = term.substitute(&mut |it| match part(it)
                .and_then(|it| value_of(sema.db, it, MAX_CHAIN))
            {
                Some(value) => value.substitute(&mut unknown),
                None => Term::Unknown(it.clone()),
            });
        }
        let names = shape.grid.iter().flat_map(Term::unknowns).map(|it| it.name.clone());
        launch.remainders.shared.extend(names);
    }
}

fn part_of(sema: &Sema<'_>, graph: &Procedure, place: usize) -> Option<Part> {
    let place = &graph.places[place];
    let Home::Global(key) = graph[place.variable?].home else { return None };
    let path = place.name.find('%').map_or("", |at| &place.name[at..]);
    let is_designator = !place.name.contains('(');
    (is_designator && sema.scope(symbol_of(key).unit).exports.is_some())
        .then(|| (symbol_of(key), path.into()))
}

fn value_of(db: &dyn Db, part: &Part, links: usize) -> Option<Term<Part>> {
    let values = values(db, db.file(part.0.unit.file), key_of(part.0)).as_ref()?;
    let (value, links) = (values.get(&part.1)?, links.checked_sub(1)?);
    Some(value.substitute(&mut |it| value_of(db, it, links).unwrap_or(Term::Unknown(it.clone()))))
}

/// By the path of each part. `None` unless each gets one value, which rests on module data alone.
#[tracing::instrument(skip_all)]
#[salsa::tracked]
fn values(db: &dyn Db, _home: File, key: Key) -> Option<FxHashMap<SmolStr, Term<Part>>> {
    let (sema, id) = (Sema::relative(db), symbol_of(key));
    let scope = sema.scope(id.unit);
    // An id from before an edit may name nothing any more.
    let symbol = scope.symbols.get(id.position()).filter(|_| !id.is_local())?;
    let is_size = matches!(symbol.ty, Type::Integer(_)) || is_dim3(&sema, symbol.ty);
    if !is_size
        || !symbol.shape.is_scalar()
        || scope.has_lost_declarations
        || symbol.has(Attrs::BIND_C)
    {
        return None;
    }
    let mut found = FxHashMap::default();
    let mut add = |body: Body<'_>, name: &str, ty: Type, value: ExprId| {
        let mut lowering = Lowering::new(body, false);
        let assignments = lowering.assignments(id, name, ty, value);
        let graph = lowering.b.finish(body.spans().header);
        for (place, term) in assignments {
            let path = graph.places[place as usize].name.find('%');
            let path = SmolStr::new(path.map_or("", |at| &graph.places[place as usize].name[at..]));
            let part = |it: &Unknown| {
                part_of(&sema, &graph, it.number as usize).filter(|it| (it.0, &it.1) != (id, &path))
            };
            term.unknowns().into_iter().all(|it| part(it).is_some()).then_some(())?;
            let term = term.substitute(&mut |it| Term::Unknown(part(it).expect("tested")));
            found.insert(path, term.clone()).is_none_or(|other| other == term).then_some(())?;
        }
        Some(())
    };
    if let Some(init) = symbol.init {
        add(sema.body(id.unit), symbol.name.as_str(), symbol.ty, init)?;
    }
    for file in globals::writers(&sema, id)? {
        let mut writes = 0;
        for body in sema.bodies(file) {
            let Some(graph) = procedure(body) else { continue };
            let own = graph.variable_ids().find(|&it| graph[it].home == Home::Global(key));
            let is_write = |it: &&Step| matches!(it, Step::Write(it) if Some(it.variable) == own);
            let mut unexplained = graph.steps.iter().filter(is_write).count();
            writes += unexplained;
            for stmt in body.unit.stmts.values().filter(|_| own.is_some()) {
                let StmtKind::Assign { target, value } = stmt.kind else { continue };
                if body.root_symbol(target) == Some(id) {
                    let (_, name) = Lowering::new(body, false).path(body, target)?;
                    add(body, &name, body.typed(target).ty, value)?;
                    unexplained = unexplained.checked_sub(1)?;
                }
            }
            if unexplained > 0 || own.is_some_and(|it| graph[it].is(cuf_ir::flow::Traits::ALIASED))
            {
                return None;
            }
        }
        // It writes the variable of another module of this name, which may stand in for ours.
        if writes == 0 {
            return None;
        }
    }
    Some(found)
}
