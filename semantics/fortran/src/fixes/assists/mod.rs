//! Edits that the editor offers at a place, with or without a fault there.
//!
//! Each must hold in every build of the file, so each gives up on what it cannot see through.

mod coverage;
mod declare;
mod implicit_none;
mod kernel_loop;
mod launch;
mod only;
mod twin;
mod writing;

use cuf_base::diagnostic::Fix;
use cuf_base::workspace::{Db, File, options, units_of};
use cuf_syntax::{Language, Span};

use super::fit_columns;
use crate::hir::{Decl, StmtId, UnitId};
use crate::{Body, Name, Sema};

pub struct Assist {
    pub fix: Fix,
    /// The place of the fault that it mends.
    pub mends: Option<Span>,
}

pub fn assists(db: &dyn Db, file: File, place: Span) -> Vec<Assist> {
    let Language::Fortran(form) = options(db, file).language else { return Vec::new() };
    // What an included file means depends on each of its includers.
    if units_of(db, file) != [file] {
        return Vec::new();
    }
    let sema = Sema::new(db);
    let hir = sema.hir(file);
    let around = hir.units.iter().rfind(|it| hir.spans(it.0).whole.contains(place));
    let Some(body) = around.map(|it| sema.body(sema.unit_ref(file, it.0))).filter(is_sound) else {
        return Vec::new();
    };
    let plain = [implicit_none::offer, only::offer, kernel_loop::offer, launch::offer];
    let plain =
        plain.into_iter().filter_map(|it| it(&body, place)).map(|fix| Assist { fix, mends: None });
    let all =
        declare::offer(&body, place).into_iter().chain(twin::offers(&body, place)).chain(plain);
    let fitted = |it: Assist| {
        let edits = fit_columns(db, form, it.fix.edits)?;
        Some(Assist { fix: Fix { edits, ..it.fix }, ..it })
    };
    all.filter_map(fitted).collect()
}

/// Whether all of the unit was read.
fn is_sound(body: &Body<'_>) -> bool {
    let unit = body.unit;
    unit.end.at.is_some()
        && body.spans().broken.is_empty()
        && !unit.has_lost_declarations
        && !unit.has_lost_names
        && unit.interleaved.is_empty()
}

/// The unit and those inside it, hosts first. `None` unless all are sound.
fn with_inner<'a>(body: &Body<'a>) -> Option<Vec<Body<'a>>> {
    let hir = body.sema.hir(body.sema.db.file(body.id.file));
    let mut ids: rustc_hash::FxHashSet<UnitId> = [body.id.id].into_iter().collect();
    let mut bodies = vec![*body];
    for (id, unit) in hir.units.iter() {
        if unit.host.is_some_and(|it| ids.contains(&it)) {
            ids.insert(id);
            bodies.push(body.sibling(id));
        }
    }
    bodies.iter().all(is_sound).then_some(bodies)
}

fn declarations<'a>(body: &Body<'a>) -> impl Iterator<Item = (StmtId, &'a Decl)> + use<'a> {
    body.unit.declarations(&body.unit.specification)
}

/// The names that the modules in sight may declare implicitly, by `data` or `public` alone.
fn loose_module_names(body: &Body<'_>) -> rustc_hash::FxHashSet<Name> {
    let (sema, mut names) = (body.sema, rustc_hash::FxHashSet::default());
    let (mut pending, mut seen) = (vec![body.id], rustc_hash::FxHashSet::default());
    while let Some(id) = pending.pop() {
        let scope = sema.scope(id);
        if scope.is_bundled || !seen.insert(id) {
            continue;
        }
        pending.extend(scope.frame.used.iter().copied().chain(scope.host));
        if id != body.id && scope.exports.is_some() && !scope.implicit.rules.is_empty() {
            let named = sema.unit(id).idents.values().map(|it| Name::new(it.as_str()));
            names.extend(named.filter(|&it| scope.frame.get(it).is_none()));
        }
    }
    names
}
