//! Go to definition, declaration, type and implementation, and follow includes.

use cuf_base::workspace::{Database, Db, File, paths};
use cuf_syntax::{Span, TextRange};

use super::frontend::{Handle, unit_of, with_frontend};
use super::index::{Definition, index_of};
use super::search::{Family, in_order, indexes_mentioning};
use super::{Cursor, Kind, Role};

pub fn definition(db: &Database, cursor: Cursor) -> Vec<Span> {
    if let Some((_, file)) = includes(db, cursor.file)
        .into_iter()
        .find(|(range, _)| range.contains_inclusive(cursor.offset))
    {
        return vec![Span::new(file.id(db), TextRange::default())];
    }
    let kernels = cuf_lint::rules::host::opencl::kernels_at(db, cursor.file, cursor.offset);
    if !kernels.is_empty() {
        return kernels;
    }
    let index = index_of(db, cursor.file);
    let Some(occurrence) = index.at(db, cursor) else { return Vec::new() };
    let chosen = index.chosen(occurrence);
    // The specifics of a bundled generic say less than the generic does.
    let is_private = chosen.place().is_none_or(|place| db.file(place.file).is_bundled(db));
    let target = if is_private && index.target(occurrence).place().is_some() {
        index.target(occurrence)
    } else {
        chosen
    };
    let is_indirect = occurrence.role == Role::Call
        && !is_private
        && matches!(target.kind, Kind::Generic | Kind::Method);
    let implemented =
        if is_indirect { implementations_in(db, index.unit, target.handle) } else { Vec::new() };
    if implemented.is_empty() { places_of(db, target) } else { implemented }
}

pub fn declaration(db: &Database, cursor: Cursor) -> Vec<Span> {
    let index = index_of(db, cursor.file);
    index.at(db, cursor).and_then(|it| index.target(it).declaration).into_iter().collect()
}

pub fn type_definition(db: &Database, cursor: Cursor) -> Vec<Span> {
    let index = index_of(db, cursor.file);
    let place = index.at(db, cursor).and_then(|occurrence| {
        with_frontend(db, index.unit, |it| {
            it.define(it.type_of(index.chosen(occurrence).handle)?)?.place()
        })
    });
    place.into_iter().collect()
}

pub fn implementation(db: &Database, cursor: Cursor) -> Vec<Span> {
    let index = index_of(db, cursor.file);
    let Some(target) = index.at(db, cursor).map(|it| index.target(it)) else { return Vec::new() };
    match target.kind {
        Kind::Generic => implementations_in(db, index.unit, target.handle),
        Kind::Method | Kind::Struct if matches!(target.handle, Handle::Fortran(_)) => {
            let family = Family::of(db, index.unit, target);
            in_order(
                db,
                family
                    .definitions()
                    .flat_map(|(index, it)| implementations_in(db, index.unit, it.handle)),
            )
        }
        _ => places_of(db, target),
    }
}

/// The name in each include line of a file, with the file that it finds.
pub fn includes(db: &dyn Db, file: File) -> Vec<(TextRange, File)> {
    let mut found: Vec<_> = with_frontend(db, unit_of(db, file), |frontend| {
        let own = frontend.preprocessed().includes.iter().filter(|it| it.span.file == file.id(db));
        own.filter_map(|it| Some((it.span.range, db.file(it.file?)))).collect()
    });
    found.sort_by_key(|(range, _)| range.start());
    found.dedup();
    found
}

fn implementations_in(db: &Database, unit: File, handle: Handle) -> Vec<Span> {
    let found: Vec<_> = with_frontend(db, unit, |it| {
        it.implementations(handle).into_iter().filter_map(|handle| it.define(handle)).collect()
    });
    found.iter().flat_map(|it| places_of(db, it)).collect()
}

/// Where something is defined, or failing that declared.
fn places_of(db: &Database, target: &Definition) -> Vec<Span> {
    defined(db, target).iter().filter_map(Definition::place).collect()
}

/// The definitions that a declaration stands for; itself if it is one, or if none can be found.
pub(super) fn defined(db: &Database, target: &Definition) -> Vec<Definition> {
    // A Fortran external with no home has been looked for already.
    let is_elsewhere =
        target.definition.is_none() && (target.identity.home.is_some() || target.link.is_some());
    let Some(declaration) =
        target.declaration.filter(|it| is_elsewhere && !db.file(it.file).is_bundled(db))
    else {
        return vec![target.clone()];
    };
    let indexes = indexes_mentioning(db, target.link.as_ref().unwrap_or(&target.identity.name));
    let bodies =
        indexes.iter().flat_map(|index| &index.definitions).filter(|it| it.definition.is_some());
    let (own, linked): (Vec<_>, Vec<_>) = bodies
        .filter(|it| it.identity == target.identity || it.link.is_some() && it.link == target.link)
        .partition(|it| it.identity == target.identity);
    let mut found: Vec<_> =
        if own.is_empty() { linked } else { own }.into_iter().cloned().collect();
    let path_of = |span: Span| db.file(span.file).path(db);
    found.sort_by_key(|it| {
        it.definition.map(|place| {
            (paths::distance(path_of(declaration), path_of(place)), place.file, place.range.start())
        })
    });
    found.dedup_by_key(|it| it.definition);
    if found.is_empty() { vec![target.clone()] } else { found }
}
