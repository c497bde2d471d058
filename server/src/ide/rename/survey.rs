//! What the old name and the new one mean in one unit, in the build that is staged.

use std::sync::Arc;

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::workspace::{self, Db, File};
use cuf_c::hir::Symbol;
use cuf_fortran::Type;
use cuf_syntax::{Language, Span};
use smol_str::SmolStr;

use super::{columns, fortran, unparsed};
use crate::ide::frontend::{Frontend, Handle, with_frontend};
use crate::ide::index::{Definition, Identity, Origin, index_for_rename, written};
use crate::ide::{code, range_of, sources, text_at};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Names {
    pub old: SmolStr,
    pub new: SmolStr,
}

#[derive(Debug, Default)]
pub(super) struct Survey {
    /// The unit and what it includes.
    pub files: Vec<File>,
    /// The files of the modules that it uses, directly or not, and what they include.
    pub imports: Vec<File>,
    /// In all those files.
    pub inactive: Vec<Span>,
    pub readings: Vec<Reading>,
    /// Every place in code that this build reads where the old name stands.
    pub live: Vec<Span>,
    /// Those that it does not read, each with what the name means in the code around it.
    pub dormant: Vec<(Span, Option<Identity>)>,
    pub doubts: Vec<(Span, Doubt)>,
    /// Things that must keep the same name as each other.
    pub ties: Vec<(Identity, Identity)>,
    pub pins: Vec<Pin>,
    /// Uses of a host's name that a later declaration of the same unit hides.
    pub hidden: Vec<Span>,
    pub errors: Vec<Diagnostic>,
    /// How many lines are too long once macros are expanded.
    pub overlong_lines: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Reading {
    pub span: Span,
    pub origin: Origin,
    pub is_old: bool,
    pub meaning: Definition,
    /// The procedure outside which it means nothing, but as a keyword.
    pub reach: Option<Span>,
    /// Its name with those of all that holds it, as `module::type::component`.
    pub path: Option<String>,
    pub ty: Option<Type>,
}

/// Why a place that spells the old name could not be resolved.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Doubt {
    /// It is a member of something whose type is unknown.
    Member,
    /// It is a keyword in a call whose procedure is unknown.
    Keyword,
    /// It may come from something that cannot be seen.
    Unseen,
    Undeclared,
    /// It is in a statement that is not understood, where the name means this.
    Of(Identity),
    /// It is in the body of a macro.
    InMacro {
        is_member: bool,
        is_used: bool,
    },
}

/// Something outside the sources knows a name.
#[derive(Debug)]
pub(super) struct Pin {
    pub span: Span,
    /// `None` for whatever is renamed at the span.
    pub identity: Option<Identity>,
    pub kind: PinKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum PinKind {
    Namelist,
    BindC,
    Pasted,
}

impl Names {
    /// Whether a word is the old name, if it is either.
    pub(super) fn which(&self, word: &str, language: Language) -> Option<bool> {
        let is =
            |name: &str| word == name || language.is_fortran() && word.eq_ignore_ascii_case(name);
        if is(&self.old) { Some(true) } else { is(&self.new).then_some(false) }
    }
}

impl Reading {
    pub(super) fn new(span: Span, origin: Origin, is_old: bool, meaning: Definition) -> Reading {
        Reading { span, origin, is_old, meaning, reach: None, path: None, ty: None }
    }
}

#[salsa::tracked(no_eq)]
pub(super) fn survey(db: &dyn Db, unit: File, names: Names) -> Arc<Survey> {
    Arc::new(with_frontend(db, unit, |frontend| {
        let (index, options) =
            (index_for_rename(db, unit, [&names.old, &names.new]), workspace::options(db, unit));
        let language = options.language;
        let mut survey = Survey {
            files: sources::with_includes(db, unit),
            inactive: index.inactive.clone(),
            ..Survey::default()
        };
        for it in index.occurrences.iter().filter(|it| it.origin != Origin::Chosen) {
            let meaning = index.target(it);
            let is_old = match it.origin {
                Origin::Typed => names.which(&written(db, it.span), language),
                _ => names.which(&meaning.spelling, language),
            };
            if let Some(is_old) = is_old.filter(|_| !db.file(it.span.file).is_bundled(db)) {
                survey.readings.push(Reading::new(it.span, it.origin, is_old, meaning.clone()));
            } else if it.origin == Origin::Pasted && meaning.spelling.contains(&*names.old) {
                let masked = code::masked(db, db.file(it.span.file));
                let words = code::words(masked, it.span.range.into());
                let spans = words.map(|word| Span::new(it.span.file, range_of(word)));
                let pieces = spans.filter(|&span| text_at(db, span) == names.old);
                survey.pins.extend(pieces.map(|span| Pin {
                    span,
                    identity: None,
                    kind: PinKind::Pasted,
                }));
            }
        }
        let mut unparsed = unparsed::Statements::default();
        if language.is_fortran() {
            unparsed = fortran::add_names(db, unit, frontend, &names, &mut survey);
        }
        unparsed::add(db, unit, frontend, &names, &unparsed, &mut survey);
        if language.is_fortran() {
            fortran::add_facts(db, unit, &mut survey);
            survey.overlong_lines = columns::overlong_expansions(db, unit, frontend.preprocessed());
        } else {
            add_c_reaches(db, unit, &mut survey);
        }
        survey.errors = cuf_lint::check::language_rules(db, unit);
        survey.errors.retain(|it| it.severity == Severity::Error);
        survey
    }))
}

pub(super) fn identity_of(frontend: &dyn Frontend, handle: Handle) -> Option<Identity> {
    frontend.define(handle).map(|it| it.identity)
}

fn add_c_reaches(db: &dyn Db, unit: File, survey: &mut Survey) {
    let program = cuf_c::program(db, unit);
    for reading in &mut survey.readings {
        if let Handle::C(Symbol::Variable(id)) = reading.meaning.handle {
            let variable = &program.variables[id];
            let function =
                variable.function.filter(|_| variable.storage != cuf_c::hir::Storage::Extern);
            reading.reach = function.map(|it| program.functions[it].span);
        }
    }
}
