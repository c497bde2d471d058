//! Renames a symbol in every build of the program, or says why that would change one.
//!
//! A copy of the workspace is analysed once for each preprocessor branch that bears on either name.
//! Whatever shares a piece of text in any of those builds is one family. The edits are then made in
//! the copy, and every build must read both names as it did before.

mod bearings;
mod builds;
mod columns;
mod conditions;
mod family;
mod fortran;
mod outside;
mod sandbox;
mod survey;
mod unparsed;
mod verify;

use cuf_base::diagnostic::Edit;
use cuf_base::workspace::{self, Database, Db, File};
use cuf_syntax::{Span, TextRange};

use self::bearings::Focus;
use self::builds::Trial;
use self::family::Family;
use self::sandbox::Sandbox;
use self::survey::Names;
use super::frontend::{Handle, with_frontend};
use super::index::{Origin, index_of, written};
use super::search::{file_spells, in_order, units_where};
use super::{Cursor, Kind, Traits, code, place_text, range_of, run_comment};

const MAX_FORTRAN_NAME: usize = 63;
const MAX_LISTED: usize = 6;

/// The name that a rename at the cursor would change.
pub fn prepare(db: &Database, cursor: Cursor) -> Result<TextRange, String> {
    Ok(name_at(db, cursor)?.range)
}

pub fn rename(real: &Database, cursor: Cursor, new: &str) -> Result<Vec<Edit>, String> {
    let seed = name_at(real, cursor)?;
    let names = Names { old: written(real, seed).into(), new: new.into() };
    require_valid(real, index_of(real, cursor.file).unit, new)?;
    let mut sandbox = Sandbox::new(real, cursor.file);
    let file = match cursor.file.host(real) {
        Some(host) => {
            require_unknown_to_host(real, host, cursor, &names.old)?;
            // It stands alone there, under a name that makes it OpenCL.
            let path = host.path(real).with_added_extension("cl");
            sandbox.db.set_overlay(&path, Some(workspace::text(real, cursor.file).clone()))
        }
        None => sandbox.db.file_at(cursor.file.path(real)),
    };
    let seed = Span::new(file.id(&sandbox.db), seed.range);
    let trials = explore(&mut sandbox, seed, &names)?;
    let edits = plan(&mut sandbox, &trials, seed, &names)?;
    let mut moved = Vec::new();
    for edits in edits.chunk_by(|a, b| a.span.file == b.span.file) {
        let copy = sandbox.db.file(edits[0].span.file);
        let file = if copy == file { cursor.file } else { real.file_at(copy.path(&sandbox.db)) };
        require_known_columns(real, file, workspace::text(&sandbox.db, copy), edits)?;
        moved.extend(
            edits.iter().map(|it| Edit::new(Span::new(file.id(real), it.span.range), &*it.text)),
        );
    }
    if moved.iter().any(|it| !workspace::suits_host(real, it.span, &it.text)) {
        return Err(format!("`{}` is cut in two by the host's quotes", names.old));
    }
    Ok(moved)
}

/// A host names a kernel in a string, and may glue a program's other names to more text.
fn require_unknown_to_host(
    db: &Database,
    host: File,
    cursor: Cursor,
    name: &str,
) -> Result<(), String> {
    let index = index_of(db, cursor.file);
    if index.at(db, cursor).is_some_and(|it| index.target(it).traits.contains(Traits::LOCAL)) {
        return Ok(());
    }
    let (text, own) = (workspace::text(db, host), workspace::extent_in_host(db, cursor.file));
    let is_outside =
        |it: &std::ops::Range<usize>| own.as_ref().is_none_or(|own| !own.contains(&it.start));
    match code::words(text, 0..text.len()).filter(is_outside).find(|it| text[it.clone()] == *name) {
        Some(word) => {
            let place = place_text(db, Span::new(host.id(db), range_of(word)));
            Err(format!("the host has `{name}` too, at {place}, and would not follow"))
        }
        None => Ok(()),
    }
}

fn name_at(db: &Database, cursor: Cursor) -> Result<Span, String> {
    let index = index_of(db, cursor.file);
    let Some(occurrence) = index.at(db, cursor) else {
        return unanalysed_name_at(db, cursor)
            .ok_or("there is no name here that cuf can follow".into());
    };
    let (target, name) = (index.target(occurrence), written(db, occurrence.span));
    if occurrence.origin != Origin::Typed || !name.bytes().all(code::is_name_byte) {
        return Err("an operator cannot be renamed".to_owned());
    }
    let is_foreign = target.traits.contains(Traits::LIBRARY) || target.place().is_none();
    if is_foreign && name.eq_ignore_ascii_case(&target.identity.name) && !occurrence.is_guess {
        return Err(format!("`{name}` is not declared in this project"));
    }
    Ok(occurrence.span)
}

/// A word that only another build reads, or one in a run comment.
fn unanalysed_name_at(db: &Database, cursor: Cursor) -> Option<Span> {
    let (index, at) = (index_of(db, cursor.file), usize::from(cursor.offset));
    let commented = with_frontend(db, index.unit, |it| run_comment::names(db, index.unit, it));
    if let Some(&(span, _)) = commented.iter().find(|(span, _)| span.contains(cursor.span(db))) {
        return Some(span);
    }
    let (text, masked) = (workspace::text(db, cursor.file), code::masked(db, cursor.file));
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let is_skipped = index.inactive.iter().any(|it| it.contains(cursor.span(db)))
        || conditions::sentinel(&text[start..], workspace::options(db, cursor.file).language)
            .is_some();
    let word = code::words(masked, start..masked.len()).find(|it| it.end >= at)?;
    (is_skipped && word.start <= at).then(|| Span::new(cursor.file.id(db), range_of(word)))
}

fn require_valid(db: &dyn Db, unit: File, new: &str) -> Result<(), String> {
    let language = workspace::options(db, unit).language;
    let starts_well =
        new.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' && !language.is_fortran());
    let is_allowed = if language.is_fortran() {
        new.len() <= MAX_FORTRAN_NAME
    } else {
        !with_frontend(db, unit, |it| it.is_keyword(new))
    };
    if starts_well && is_allowed && new.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_') {
        Ok(())
    } else {
        Err(format!("`{new}` is not a valid name"))
    }
}

/// Surveys no more of the workspace than the name can reach.
fn explore(sandbox: &mut Sandbox<'_>, seed: Span, names: &Names) -> Result<Vec<Trial>, String> {
    let own = workspace::units_of(&sandbox.db, sandbox.db.file(seed.file)).to_vec();
    let surveys = builds::survey_all(&mut sandbox.db, &own, names);
    let db = &sandbox.db;
    let here: Vec<_> =
        surveys.iter().flat_map(|(_, it)| &it.readings).filter(|it| it.span == seed).collect();
    let is_fortran = workspace::options(db, db.file(seed.file)).language.is_fortran();
    let focus = Focus {
        reach: here.first().and_then(|it| it.reach),
        is_argument: is_fortran && here.iter().any(|it| it.meaning.kind == Kind::Argument),
        is_member: here.is_empty() || here.iter().any(|it| family::is_member(it)),
    };
    if focus.reach.is_some() {
        let may_name_argument = |db: &dyn Db, file| {
            let masked = code::masked(db, file);
            let is_old =
                |it: &std::ops::Range<usize>| masked[it.clone()].eq_ignore_ascii_case(&names.old);
            ["extends", "submodule", "pass"].iter().any(|it| file_spells(db, file, it))
                || code::words(masked, 0..masked.len())
                    .filter(is_old)
                    .any(|it| unparsed::is_keyword_argument(masked, it))
        };
        let mut units = own.clone();
        if focus.is_argument {
            let is_caller = |db: &dyn Db, file| {
                file_spells(db, file, &names.old) && may_name_argument(db, file)
            };
            units.extend(units_where(db, is_caller).into_iter().filter(|it| {
                !own.contains(it) && workspace::options(db, *it).language.is_fortran()
            }));
        }
        let trials = builds::explore(sandbox, units.clone(), names, focus)?;
        let (db, family) = (&sandbox.db, Family::of(&sandbox.db, &trials, seed));
        let is_covered = |it: Span| {
            workspace::units_of(db, db.file(it.file)).iter().all(|unit| units.contains(unit))
        };
        let is_near = |it: &Span| {
            focus.reach.is_some_and(|reach| {
                reach.file == it.file && reach.range.intersect(it.range).is_some()
            })
        };
        if family.reaches().is_some_and(|all| all.iter().all(is_near))
            && !family.any(|it| !is_covered(it.span))
        {
            return Ok(trials);
        }
    }
    let is_fortran_only = is_fortran
        && !here.is_empty()
        && here.iter().all(|it| matches!(it.meaning.handle, Handle::Fortran(_)));
    let db = &sandbox.db;
    let mut units = units_where(db, |db, file| {
        file_spells(db, file, &names.old)
            || file_spells(db, file, &names.new)
            || focus.is_member && is_fortran && file_spells(db, file, "namelist")
    });
    units.retain(|&it| {
        !own.contains(&it) && (!is_fortran_only || workspace::options(db, it).language.is_fortran())
    });
    builds::explore(sandbox, [own, units].concat(), names, Focus { reach: None, ..focus })
}

/// The edits, in order and in the sandbox's files.
fn plan(
    sandbox: &mut Sandbox<'_>,
    trials: &[Trial],
    seed: Span,
    names: &Names,
) -> Result<Vec<Edit>, String> {
    let Names { old, new } = names;
    let family = Family::of(&sandbox.db, trials, seed);
    if family.readings.is_empty() {
        return Err("there is no name here that cuf can follow".to_owned());
    }
    let ignores_case = !family.any(|it| {
        matches!(it.meaning.handle, Handle::C(_) | Handle::Macro(_) | Handle::BindingLabel(_))
    });
    let is_same = old == new || ignores_case && old.eq_ignore_ascii_case(new);
    let db = &sandbox.db;
    if !is_same {
        family.require_editable(db, old)?;
    }
    let spans = family.places(db, old, |span| is_in_some_build(db, span))?;
    if !is_same {
        require_free(db, &family, trials, new)?;
        outside::require_unknown_elsewhere(db, &family, old, &spans)?;
    }
    let text_for = |span| {
        if ignores_case && !is_same {
            in_case_of(&written(db, span), old, new)
        } else {
            new.to_string()
        }
    };
    let plain: Vec<Edit> =
        spans.iter().flat_map(|&span| replace(db, span, text_for(span))).collect();
    let mut edits = Vec::new();
    for in_file in plain.chunk_by(|a, b| a.span.file == b.span.file) {
        let original = sandbox.original(sandbox.db.file(in_file[0].span.file));
        edits.extend(columns::fit(&original, in_file).map_err(|(limit, spans)| {
            format!("the new name would push {} past column {limit}", places(&sandbox.db, spans))
        })?);
    }
    if !is_same {
        verify::require_same_program(sandbox, trials, &family, names, &edits)?;
    }
    Ok(edits)
}

/// False under `#if 0`.
fn is_in_some_build(db: &dyn Db, span: Span) -> bool {
    let at = usize::from(span.range.start());
    !dead_ranges(db, db.file(span.file)).iter().any(|it| it.contains(&at))
}

#[salsa::tracked(returns(deref))]
fn dead_ranges(db: &dyn Db, file: File) -> Vec<std::ops::Range<usize>> {
    let language = workspace::options(db, file).language;
    let conditions =
        conditions::Conditions::of(workspace::text(db, file), code::masked(db, file), language);
    let branches = conditions.choices.into_iter().flat_map(|it| it.branches);
    branches.filter(|it| it.needs.is_none()).map(|it| it.body).collect()
}

/// Program units share one space of names, and a builtin would compete with a function.
fn require_free(
    db: &Database,
    family: &Family<'_>,
    trials: &[Trial],
    new: &str,
) -> Result<(), String> {
    let is_global = |it: &survey::Reading| it.path.as_ref().is_some_and(|it| !it.contains("::"));
    let is_linked =
        |it: &survey::Reading| it.meaning.link.is_some() && it.meaning.kind == Kind::Procedure;
    let all = trials.iter().flat_map(|it| &it.surveys).flat_map(|(_, it)| &it.readings);
    let (has_global, has_linked) = (family.any(is_global), family.any(is_linked));
    let rivals =
        all.filter(|it| !it.is_old && (has_global && is_global(it) || has_linked && is_linked(it)));
    let rivals: Vec<Span> = rivals.filter_map(|it| it.meaning.place()).collect();
    if !rivals.is_empty() {
        return Err(format!("the project already has a `{new}`, at {}", places(db, rivals)));
    }
    // Nothing may have the name of a module or a program that holds it or that it uses.
    let is_unit = |it: &survey::Reading| {
        matches!(it.meaning.handle, Handle::Fortran(_))
            && matches!(it.meaning.kind, Kind::Module | Kind::Program)
    };
    for (_, survey) in trials.iter().flat_map(|it| &it.surveys) {
        let mut named = survey.readings.iter().filter(|it| !family::is_member(it));
        let Some(ours) = named.clone().find(|it| family.contains(it)) else { continue };
        if let Some(rival) = named.find(|it| !it.is_old && (is_unit(it) || is_unit(ours))) {
            let at = places(db, [rival.span]);
            return Err(format!("`{new}` already means something else at {at}"));
        }
    }
    let is_builtin = |it: &survey::Reading| {
        let file = db.file(it.span.file);
        !workspace::options(db, file).language.is_fortran()
            && it.reach.is_none()
            && !family::is_member(it)
            && cuf_c::builtins::find(cuf_c::dialect(db, file), new).is_some()
    };
    if family.any(is_builtin) {
        Err(format!("`{new}` is already the name of a builtin"))
    } else {
        Ok(())
    }
}

/// A name that a continuation splits gets the new one in its first piece, and keeps its lines.
fn replace(db: &dyn Db, span: Span, mut text: String) -> Vec<Edit> {
    let file = db.file(span.file);
    if !super::text_at(db, span).contains('\n') {
        return vec![Edit::new(span, text)];
    }
    let (masked, start) = (
        &code::masked(db, file).as_bytes()[span.range.start().into()..span.range.end().into()],
        usize::from(span.range.start()),
    );
    let mut at = start;
    let pieces = masked
        .chunk_by(|&a, &b| code::is_name_byte(a) == code::is_name_byte(b))
        .filter_map(|piece| {
            at += piece.len();
            code::is_name_byte(piece[0])
                .then(|| Span::new(span.file, range_of(at - piece.len()..at)))
        });
    pieces.map(|piece| Edit::new(piece, std::mem::take(&mut text))).collect()
}

/// The editor must count the columns of the edits as we do.
fn require_known_columns(
    db: &Database,
    file: File,
    analysed: &str,
    edits: &[Edit],
) -> Result<(), String> {
    let name = file.path(db).file_name().unwrap_or_default().display();
    if **workspace::text(db, file) != *analysed {
        return Err(format!("{name} has just changed on disk; try again"));
    }
    let is_shifted = |it: &&Edit| {
        let line = analysed[..it.span.range.start().into()].rsplit('\n').next();
        file.overlay(db).is_none()
            && line.is_some_and(|it| it.contains(char::REPLACEMENT_CHARACTER))
    };
    let shifted: Vec<Span> =
        edits.iter().filter(is_shifted).map(|it| Span::new(file.id(db), it.span.range)).collect();
    if shifted.is_empty() {
        return Ok(());
    }
    Err(format!(
        "{name} is not UTF-8, so the editor may count the columns of {} differently; open it in its own encoding first",
        places(db, shifted)
    ))
}

/// Where the old name was in other letters than at the cursor, the new one follows its case.
fn in_case_of(model: &str, at_cursor: &str, new: &str) -> String {
    match (model.contains(char::is_uppercase), model.contains(char::is_lowercase)) {
        _ if model == at_cursor => new.to_owned(),
        (true, false) => new.to_ascii_uppercase(),
        (false, true) => new.to_ascii_lowercase(),
        _ => new.to_owned(),
    }
}

/// As `a.f90:3, b.f90:7 and 2 more`.
fn places(db: &dyn Db, spans: impl IntoIterator<Item = Span>) -> String {
    let mut all: Vec<String> =
        in_order(db, spans).into_iter().map(|it| place_text(db, it)).collect();
    all.dedup();
    first_few(all)
}

fn first_few(mut all: Vec<String>) -> String {
    let rest = all.split_off(all.len().min(MAX_LISTED));
    if rest.is_empty() {
        all.join(", ")
    } else {
        format!("{} and {} more", all.join(", "), rest.len())
    }
}
