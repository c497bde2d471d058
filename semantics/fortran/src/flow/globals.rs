//! What the whole program does to a module's variable.
//!
//! Word scans settle most questions. Only the files that they leave in doubt are typed.

use cuf_base::workspace::{Db, File, Project, project, units_of};
use cuf_ir::flow::{Bounds, CallForm, Effects, Home, Key, Memory, Mode, Step, Traits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arithmetic::Arithmetic;
use super::variables::is_dim3;
use super::{Lowering, Workspace, hidden, procedure, symbol_of, vocabulary};
use crate::hir::{ClauseTraits, ConstructKind, Decl, ExprId, StmtKind, UnitId, UnitKind};
use crate::{Attrs, Name, Resolution, Sema, SymbolId, modules, queries};

/// A variable that more files than this name is not looked for in them.
const MAX_FILES: usize = 48;

/// Modules of one name stand in for each other, so a variable is known by its name and its module's.
type Global = (Name, Name);

fn global(sema: &Sema<'_>, id: SymbolId) -> Global {
    (sema.symbol(SymbolId::of_unit(id.unit)).name, sema.symbol(id).name)
}

pub fn is_never_allocated(db: &dyn Db, key: Key) -> bool {
    never(db, db.file(key.file), key, Effects::ALLOCATES.bits())
}

pub fn is_never_set(db: &dyn Db, key: Key) -> bool {
    never(db, db.file(key.file), key, (Effects::MAY_WRITE | Effects::DEVICE_WRITES).bits())
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(returns(copy))]
fn never(db: &dyn Db, home: File, key: Key, effects: u16) -> bool {
    let (sema, id, project) = (Sema::relative(db), symbol_of(key), project(db, home));
    let (effects, scope) = (Effects::from_bits_retain(effects), sema.scope(id.unit));
    // An id from before an edit may name nothing any more.
    let symbol = scope.symbols.get(id.position()).filter(|_| !id.is_local());
    let Some(symbol) = symbol.filter(|it| !it.has(Attrs::INITIALIZED | Attrs::BIND_C)) else {
        return false;
    };
    let is_allocation = effects == Effects::ALLOCATES;
    // Declarations that we do not see may give a value, but no memory.
    let may_have_value =
        || scope.has_lost_declarations || symbol.ty.kind().is_none() && !is_dim3(&sema, symbol.ty);
    if scope.exports.is_none() || !is_allocation && may_have_value() {
        return false;
    }
    let (module, name) = global(&sema, id);
    let may_see = |file: File| {
        let mut includers = units_of(db, file).iter().chain([&file]);
        includers.any(|&it| it == home || vocabulary::has_word(db, it, module))
            && !is_of_other_program(db, home, file, module)
    };
    if is_allocation && vocabulary::allocators(db, project, name).iter().any(|&it| may_see(it)) {
        return false;
    }
    let does = |file: File| {
        let uses = use_in_file(db, file, (module, name));
        uses.effects.intersects(effects) && !is_of_other_program(db, home, file, module)
            || uses.is_unclear
            || !is_allocation && hidden::mentions(db, file, symbol.name)
    };
    // A module that frees an array does not leave it to its users to allocate.
    let is_own = || is_allocation && use_in_file(db, home, (module, name)).is_freed;
    !does(home)
        && files_naming(&sema, id).is_some_and(|files| !files.into_iter().any(does))
        && (has_users_in_sight(&sema, id) || is_own())
}

/// The files that may name what a module declares, unless they are too many to look at.
pub fn files_naming(sema: &Sema<'_>, id: SymbolId) -> Option<Vec<File>> {
    let db = sema.db;
    let files =
        vocabulary::mentioners(db, project(db, db.file(id.unit.file)), sema.symbol(id).name);
    let mut seen = FxHashSet::default();
    let units = || {
        files
            .iter()
            .flat_map(|&it| units_of(db, it))
            .copied()
            .filter(|&it| seen.insert(it))
            .collect()
    };
    (files.len() <= MAX_FILES).then(units)
}

pub(super) fn has_users_in_sight(sema: &Sema<'_>, id: SymbolId) -> bool {
    !sema.scope(id.unit).is_public(sema.symbol(id).name)
        || has_program(sema.db, project(sema.db, sema.db.file(id.unit.file)))
}

/// Whether `file` has a module of this name for a program of its own, as `home` has for another.
pub(super) fn is_of_other_program(db: &dyn Db, home: File, file: File, module: Name) -> bool {
    let is_beside_program = |file: File| {
        let programs = vocabulary::mentioners(db, project(db, file), crate::name!("program"));
        programs
            .iter()
            .any(|&it| it.path(db).parent() == file.path(db).parent() && is_program(db, it))
    };
    let has_module = || {
        let units = queries::file_summary(db, file).values();
        let mut modules = units.filter(|it| it.unit.kind == UnitKind::Module);
        modules.any(|it| it.unit.name.is_some_and(|it| it.name == module))
    };
    file.path(db).parent() != home.path(db).parent()
        && modules::may_define_module(db, file, module)
        && has_module()
        && is_beside_program(home)
        && is_beside_program(file)
}

/// The files that may change a module's variable, if we see all that they do to it.
pub(super) fn writers(sema: &Sema<'_>, id: SymbolId) -> Option<Vec<File>> {
    let (db, (module, name)) = (sema.db, global(sema, id));
    let mut files = files_naming(sema, id).filter(|_| has_users_in_sight(sema, id))?;
    let is_unclear = |&it: &File| {
        use_in_file(db, it, (module, name)).is_unclear || hidden::mentions(db, it, name)
    };
    if files.iter().any(is_unclear) {
        return None;
    }
    files.retain(|&it| {
        !use_in_file(db, it, (module, name)).effects.is_empty()
            && !is_of_other_program(db, db.file(id.unit.file), it, module)
    });
    Some(files)
}

/// Whether no directive maps a module's array, and no call is given it.
pub fn is_never_mapped(db: &dyn Db, key: Key) -> bool {
    never_mapped(db, db.file(key.file), key)
}

#[salsa::tracked(returns(copy))]
fn never_mapped(db: &dyn Db, home: File, key: Key) -> bool {
    let (sema, id) = (Sema::relative(db), symbol_of(key));
    let scope = sema.scope(id.unit);
    let symbol = scope.symbols.get(id.position()).filter(|_| !id.is_local());
    let Some(name) = symbol
        .map(|it| it.name)
        .filter(|_| scope.exports.is_some() && !scope.has_lost_declarations)
    else {
        return false;
    };
    let may_map =
        |file: File| mapped_names(db, file).contains(&name) || hidden::mentions(db, file, name);
    if may_map(home) {
        return false;
    }
    files_naming(&sema, id).is_some_and(|files| !files.into_iter().any(may_map))
        && has_users_in_sight(&sema, id)
}

/// The names that a file maps, or that may be mapped under another name.
#[salsa::tracked]
fn mapped_names(db: &dyn Db, file: File) -> FxHashSet<Name> {
    let mut names = FxHashSet::default();
    for (_, unit) in queries::file_hir(db, file).units.iter() {
        let mut items = Vec::new();
        for stmt in unit.stmts.values() {
            match &stmt.kind {
                StmtKind::Directive(it) => {
                    let maps = it.clauses.iter().filter(|it| {
                        it.spec.is_none() || it.does(ClauseTraits::MAPS) || it.is("link")
                    });
                    for list in maps.map(|it| &it.arguments).chain([&it.arguments]) {
                        items.extend(&list.variables);
                        names.extend(list.unread.iter().map(|it| it.name));
                    }
                }
                StmtKind::Call { call, .. } => unit[*call].for_each_child(|it| items.push(it)),
                StmtKind::PointerAssign { value, .. } => items.push(*value),
                StmtKind::Construct(it) if matches!(it.kind, ConstructKind::Associate { .. }) => {
                    stmt.kind.for_each_expr(|it| items.push(it))
                }
                StmtKind::Decl(decl) => {
                    let Decl::Use(it) = &**decl else { continue };
                    names.extend(
                        it.items.iter().filter(|it| it.local.is_some()).map(|it| it.remote.name),
                    );
                }
                _ => {}
            }
        }
        names.extend(items.into_iter().filter_map(|it| Some(unit.root_name(it)?.name)));
    }
    names
}

/// Without one, the users of a module are out of sight.
#[salsa::tracked(returns(copy))]
fn has_program(db: &dyn Db, project: Project) -> bool {
    vocabulary::mentioners(db, project, crate::name!("program"))
        .iter()
        .any(|&file| is_program(db, file))
}

#[salsa::tracked(returns(copy))]
fn is_program(db: &dyn Db, file: File) -> bool {
    units_of(db, file) == [file]
        && queries::file_summary(db, file).values().any(|it| it.unit.kind == UnitKind::Program)
}

#[derive(Default, PartialEq)]
struct Uses {
    /// None is empty.
    effects: FxHashMap<Global, Effects>,
    freed: FxHashSet<Global>,
    /// The names that are renamed, are in `data` or `namelist` statements, or cannot be resolved.
    unclear: FxHashSet<Name>,
}

/// What a file does to one variable.
#[derive(Clone, Copy, PartialEq)]
struct Use {
    effects: Effects,
    is_freed: bool,
    is_unclear: bool,
}

/// Only the units that name it are typed, and those that they may give another name for it.
#[salsa::tracked(returns(copy))]
fn use_in_file(db: &dyn Db, file: File, variable: Global) -> Use {
    let mut all = Use { effects: Effects::empty(), is_freed: false, is_unclear: false };
    let (name, mut procedures) = (variable.1.as_str(), FxHashSet::default());
    for (id, unit) in queries::file_hir(db, file).units.iter() {
        if unit.host.is_some_and(|it| procedures.contains(&it))
            || unit.idents.values().any(|it| it.as_str().eq_ignore_ascii_case(name))
        {
            procedures.extend(unit.kind.is_procedure().then_some(id));
            let uses = uses_of_globals(db, file, id);
            all.effects |= uses.effects.get(&variable).copied().unwrap_or(Effects::empty());
            all.is_freed |= uses.freed.contains(&variable);
            all.is_unclear |= uses.unclear.contains(&variable.1);
        }
    }
    all
}

#[tracing::instrument(skip_all)]
#[salsa::tracked]
fn uses_of_globals(db: &dyn Db, file: File, id: UnitId) -> Uses {
    let (sema, mut uses) = (Sema::relative(db), Uses::default());
    let body = sema.body(sema.unit_ref(file, id));
    let unit = body.unit;
    for (ident, resolution) in body.occurrences() {
        if matches!(resolution, Resolution::Unknown | Resolution::Undeclared) {
            uses.unclear.insert(Name::new(unit.idents[ident].as_str()));
        }
    }
    for (_, decl) in unit.declarations(&unit.specification) {
        match decl {
            Decl::Use(it) if !unit.kind.is_procedure() => {
                let renamed = it.items.iter().filter(|it| it.local.is_some());
                uses.unclear.extend(renamed.map(|it| it.remote.name));
            }
            Decl::Namelist(groups) => {
                uses.unclear.extend(groups.iter().flat_map(|it| &it.objects).map(|it| it.name))
            }
            Decl::Data(sets) => {
                for &object in sets.iter().flat_map(|it| &it.objects) {
                    unit.walk_expr(object, |it| {
                        uses.unclear.extend(unit.root_name(it).map(|it| it.name));
                        true
                    });
                }
            }
            _ => {}
        }
    }
    let Some(mut graph) = procedure(body) else { return uses };
    let wanted = graph
        .variables_where(|it| matches!(it.home, Home::Global(_)) && it.memory == Memory::Device);
    graph.follow_calls(&Workspace { db, file }, |_, call| {
        let mut given = call.arguments.iter().filter(|it| it.mode == Mode::Unknown);
        call.form == CallForm::Launch && given.any(|it| wanted[it.variable.index()])
    });
    for (variable, mut effects) in graph.variables.iter().zip(graph.changes()) {
        effects.remove(Effects::COPIES);
        if variable.is(Traits::ALIASED) {
            effects.insert(Effects::MAY_WRITE);
        }
        if let Home::Global(key) = variable.home
            && !effects.is_empty()
        {
            *uses.effects.entry(global(&sema, symbol_of(key))).or_default() |= effects;
        }
    }
    for step in &graph.steps {
        if let Step::Free { variable, .. } = *step
            && let Home::Global(key) = graph[variable].home
        {
            uses.freed.insert(global(&sema, symbol_of(key)));
        }
    }
    uses
}

/// The bounds that a module's array gets.
#[derive(Debug, PartialEq)]
pub(super) struct Allocated {
    pub dimensions: Vec<Bounds>,
    /// For each unknown of the terms, the module variable that it is or is a part of.
    pub origins: Vec<Option<SymbolId>>,
}

/// `None` unless one statement alone allocates it.
pub(super) fn only_allocation<'db>(sema: &Sema<'db>, array: SymbolId) -> Option<&'db Allocated> {
    allocation(sema.db, sema.db.file(array.unit.file), super::key_of(array)).as_ref()
}

#[tracing::instrument(skip_all)]
#[salsa::tracked]
fn allocation(db: &dyn Db, home: File, key: Key) -> Option<Allocated> {
    let (sema, array) = (Sema::relative(db), symbol_of(key));
    let name =
        sema.scope(array.unit).symbols.get(array.position()).filter(|_| !array.is_local())?.name;
    let files = vocabulary::allocators(db, project(db, home), name);
    let mut found = Vec::new();
    for &file in files.iter().take(MAX_FILES).flat_map(|&it| units_of(db, it)) {
        for &(_, unit, object) in allocations_in(db, file).iter().filter(|it| it.0 == array) {
            let body = sema.body(sema.unit_ref(file, unit));
            let mut lowering = Lowering::new(body, false);
            let mut dimensions = lowering.allocated_bounds(body, object)?;
            let mut origins = Vec::new();
            let graph = lowering.b.finish(body.spans().header);
            for term in dimensions.iter_mut().flat_map(|it| [&mut it.lower, &mut it.extent]) {
                for place in term.unknowns() {
                    let place_of = &graph.places[place.number as usize];
                    let origin = match place_of.variable.map(|it| graph[it].home) {
                        Some(Home::Global(key)) if !place_of.name.contains('(') => {
                            Some(symbol_of(key))
                        }
                        _ => None,
                    };
                    origins.resize(origins.len().max(place.number as usize + 1), None);
                    origins[place.number as usize] =
                        origin.filter(|it| sema.scope(it.unit).exports.is_some());
                }
            }
            found.push(Allocated { dimensions, origins });
        }
    }
    found.dedup();
    found.pop().filter(|_| found.is_empty() && files.len() <= MAX_FILES)
}

/// The objects of a file's `allocate` statements. Few edits change them.
#[salsa::tracked(returns(deref))]
fn allocations_in(db: &dyn Db, file: File) -> Vec<(SymbolId, UnitId, ExprId)> {
    let (sema, mut found) = (Sema::relative(db), Vec::new());
    for (id, unit) in sema.hir(file).units.iter() {
        for stmt in unit.stmts.values() {
            let StmtKind::Allocate { objects, .. } = &stmt.kind else { continue };
            let body = sema.body(sema.unit_ref(file, id));
            found.extend(objects.iter().filter_map(|&it| Some((body.last_symbol(it)?, id, it))));
        }
    }
    found
}
