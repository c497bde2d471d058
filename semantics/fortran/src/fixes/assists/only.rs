//! Lists under `only` the names that a unit takes from a module.

use cuf_base::diagnostic::{Edit, Fix};
use cuf_base::workspace::{options, source};
use cuf_syntax::{Span, lexical};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::writing::{code_off, file_of, has_other_macros, typed_text, wrapped};
use super::{declarations, loose_module_names, with_inner};
use crate::fixes::lines::{before, branches_around, is_behind_sentinel, sentinel_at};
use crate::frame::Exports;
use crate::hir::{AttrKind, Decl, PrefixKind, StmtId, UnitKind, Use};
use crate::inactive::{lines_off, words};
use crate::{Body, Name, Sema, Spelling, SymbolId, SymbolKind, UnitRef, modules};

/// Intrinsic functions that declarations are written with.
const TYPE_WORDS: [&str; 6] = ["real", "logical", "kind", "len", "size", "selected_real_kind"];

pub fn offer(body: &Body<'_>, place: Span) -> Option<Fix> {
    let (sema, db) = (body.sema, body.sema.db);
    let uses = || {
        declarations(body)
            .filter_map(|(stmt, it)| if let Decl::Use(it) = it { Some((stmt, it)) } else { None })
    };
    let (stmt, own) = uses().find(|it| !it.1.only && body.span(it.0).contains(place))?;
    let module = sema.scope(body.resolution(own.module.id).symbol()?.unit);
    let exports = module.exports.as_ref()?;
    // Our copies of libraries lack names, and their generics stand in for intrinsics unseen.
    let is_library =
        |it: SymbolId| sema.bundled_module(it).is_some_and(|it| !it.as_str().starts_with("iso_"));
    let is_whole = !exports.gaps.is_wide
        && exports.gaps.libraries.is_empty()
        && exports.gaps.rivals.is_empty()
        && !exports.symbols().any(|it| is_library(it.1))
        && !modules::has_namesake(db, file_of(body), own.module.name);
    let bodies = with_inner(body)?;
    let is_alone = uses().all(|it| it.0 == stmt || it.1.module.name != own.module.name);
    if !is_whole
        || !is_alone
        || passes_names_on(body, &bodies)
        || has_other_macros(body, body.spans().whole)
    {
        return None;
    }
    let renames = own.items.iter().filter_map(|it| {
        Some(format!("{} => {}", body.unit.spelling(it.local?), body.unit.spelling(it.remote)))
    });
    let items: Vec<_> = renames.chain(taken(body, &bodies, stmt, own, exports)?).collect();
    let (span, name) = (body.span(stmt), body.span(own.module));
    let head = source(db, span).get(..name.range.end().checked_sub(span.range.start())?.into())?;
    typed_text(body, stmt).filter(|_| !items.is_empty())?;
    let text =
        wrapped(body, before(db, span).len(), &format!("{head}, only: {}", items.join(", ")));
    // A continuation line would need the sentinel too.
    (!is_behind_sentinel(db, span) || !text.contains('\n')).then(|| {
        Fix::suggested(
            format!("List the names from `{}` under `only`", body.unit.spelling(own.module)),
            [Edit::new(span, text)],
        )
    })
}

/// Whether other program units see what this one uses.
fn passes_names_on(body: &Body<'_>, bodies: &[Body<'_>]) -> bool {
    let is_private = |it: &Decl| matches!(it, Decl::Attribute { attr, entities, .. } if attr.kind == AttrKind::Private && entities.is_empty());
    match body.unit.kind {
        UnitKind::Module => {
            !declarations(body).any(|it| is_private(it.1))
                || bodies.iter().any(|it| it.unit.has_prefix(&PrefixKind::Module))
        }
        kind => kind == UnitKind::Submodule,
    }
}

/// In the order of their first uses. `None` if builds may differ in them.
fn taken(
    body: &Body<'_>,
    bodies: &[Body<'_>],
    stmt: StmtId,
    own: &Use,
    exports: &Exports,
) -> Option<Vec<String>> {
    let (db, file, statement) = (body.sema.db, file_of(body), body.span(stmt));
    let export = |name: Name| {
        exports.get(name).filter(|_| own.items.iter().all(|it| it.remote.name != name))
    };
    let shared = branches_around(db, file, statement);
    let is_with_statement = |span: Span| {
        sentinel_at(db, span).is_none_or(|it| Some(it) == sentinel_at(db, statement))
            && branches_around(db, file, span).iter().all(|it| shared.contains(it))
    };
    // Each name, and whether every build with this statement needs it.
    let mut names = IndexMap::<Name, (Spelling, bool)>::new();
    let mut unresolved = FxHashSet::default();
    for inner in bodies {
        let in_uses: Vec<_> = declarations(inner)
            .filter(|it| matches!(it.1, Decl::Use(_)))
            .map(|it| inner.span(it.0))
            .collect();
        for (ident, resolution) in inner.occurrences() {
            let (spelling, span) = (inner.unit.idents[ident], inner.span(ident));
            let (name, symbol) = (Name::new(spelling.as_str()), resolution.symbol());
            let Some(meaning) =
                export(name).filter(|_| !in_uses.iter().any(|it| it.contains(span)))
            else {
                let is_implicit = symbol.is_none_or(|it| it.is_local() && it.unit == inner.id);
                unresolved.extend(is_implicit.then_some(name));
                continue;
            };
            // A generic that the unit extends is the module's too.
            let is_generic = meaning
                .symbols()
                .iter()
                .any(|&it| matches!(body.symbol(it).kind, SymbolKind::Generic { .. }));
            if is_generic || symbol.is_none_or(|it| meaning.symbols().contains(&it)) {
                let entry = names.entry(name).or_insert((spelling, false));
                entry.1 = entry.1 || is_with_statement(span);
            }
        }
    }
    for word in code_off(body, body.spans().whole).into_iter().flat_map(|it| words(source(db, it)))
    {
        let name = Name::new(word);
        if name.as_str() == "include" || export(name).is_some() && !names.contains_key(&name) {
            return None;
        }
        unresolved.extend(body.lookup(name, &[]).is_none().then_some(name));
    }
    let off = names_declared_off(body.sema, body.resolution(own.module.id).symbol()?.unit)?;
    if names.values().any(|it| !it.1)
        || !unresolved.is_disjoint(&off)
        || !unresolved.is_disjoint(&loose_module_names(body))
    {
        return None;
    }
    // Operators, assignment and input are used with no name.
    let mut unnamed: Vec<_> = exports
        .symbols()
        .map(|it| it.0)
        .filter(|it| it.as_str().contains('(') && !names.contains_key(it) && export(*it).is_some())
        .collect();
    unnamed.sort_by_key(|it| it.as_str());
    let named = names
        .iter()
        .map(|(name, it)| if name.as_str().contains('(') { name.as_str() } else { it.0.as_str() });
    Some(named.chain(unnamed.iter().map(|it| it.as_str())).map(str::to_owned).collect())
}

/// The names that a module, or one that it passes on, may have in another build. `None` if any may.
fn names_declared_off(sema: &Sema<'_>, module: UnitRef) -> Option<FxHashSet<Name>> {
    let (db, mut names) = (sema.db, FxHashSet::default());
    let (mut pending, mut seen) = (vec![module], FxHashSet::default());
    while let Some(id) = pending.pop() {
        if sema.scope(id).is_bundled || !seen.insert(id) {
            continue;
        }
        pending.extend(sema.scope(id).frame.imports.iter().map(|it| it.module));
        let (file, unit) = (db.file(id.file), sema.unit(id));
        let procedures: Vec<_> =
            unit.contained.iter().map(|&it| sema.hir(file).spans(it).whole).collect();
        let off = lines_off(db, file)
            .iter()
            .filter(|&&it| !procedures.iter().any(|whole| whole.contains(it)));
        let lines = off.flat_map(|&it| lexical::lines(source(db, it), options(db, file).language));
        for line in lines.filter(|it| !it.is_preprocessor) {
            let found: Vec<_> = words(line.code()).map(Name::new).collect();
            let has = |word: &str| found.iter().any(|it| it.as_str() == word);
            if has("use") && !has("only") || has("operator") || has("assignment") {
                return None;
            }
            names.extend(found.into_iter().filter(|it| !TYPE_WORDS.contains(&it.as_str())));
        }
    }
    Some(names)
}
