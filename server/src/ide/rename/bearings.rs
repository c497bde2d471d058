//! Which conditionals may change what either name means, so that their other branches need a look.

use std::ffi::OsString;
use std::sync::Arc;

use cuf_base::workspace::{self, Database, File};
use cuf_syntax::{Language, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::conditions::{self, Choice};
use super::sandbox::{Original, Sandbox};
use super::survey::Names;
use super::unparsed::is_keyword_argument;
use crate::ide::search::spells;
use crate::ide::{code, range_of};

/// What is known beforehand of the thing that is renamed.
#[derive(Clone, Copy, Default)]
pub(super) struct Focus {
    /// The procedure that it is local to.
    pub reach: Option<Span>,
    /// It may be a keyword in a call.
    pub is_argument: bool,
    /// What it means depends on the types of other things.
    pub is_member: bool,
}

/// Why a conditional matters.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bearing {
    None,
    /// It may change what is in sight.
    Scope,
    Name,
}

pub(super) struct Bearings<'a> {
    names: &'a Names,
    focus: Focus,
    /// The last names of the project's included files.
    headers: FxHashSet<OsString>,
    modules: FxHashSet<String>,
    /// Macros whose expansions may hold either name.
    macros: FxHashSet<String>,
    searched_for_macros: FxHashSet<File>,
    /// For each choice of a file that a unit holds, or imports.
    known: FxHashMap<(File, bool), Arc<[Bearing]>>,
}

impl<'a> Bearings<'a> {
    pub(super) fn new(db: &Database, names: &'a Names, focus: Focus) -> Bearings<'a> {
        let included = db.projects().iter().flat_map(|&it| workspace::included_files(db, it));
        let sema = cuf_fortran::Sema::new(db);
        let members = db.projects().iter().filter_map(|it| it.files(db).first());
        let modules = members.flat_map(|&file| sema.module_names(file));
        let is_own = |name: &&str| cuf_fortran::bundled::module(name).is_none();
        Bearings {
            names,
            focus,
            headers: included.filter_map(|it| Some(it.path(db).file_name()?.to_owned())).collect(),
            modules: modules.map(|it| it.as_str()).filter(is_own).map(str::to_owned).collect(),
            macros: FxHashSet::default(),
            searched_for_macros: FxHashSet::default(),
            known: FxHashMap::default(),
        }
    }

    pub(super) fn find_macros(&mut self, sandbox: &mut Sandbox<'_>, files: &[File]) {
        if files.iter().all(|file| self.searched_for_macros.contains(file)) {
            return;
        }
        self.searched_for_macros.extend(files);
        let originals: Vec<_> = files.iter().map(|&file| sandbox.original(file)).collect();
        let definitions: Vec<_> = originals.iter().flat_map(|it| definitions(it)).collect();
        loop {
            let gives_name = |(name, body, language): &&(&str, &str, Language)| {
                let is_piece = |piece: &str| {
                    let (before, after) = (
                        code::split_last_word(piece.trim_end()).1,
                        piece.split_whitespace().next(),
                    );
                    [Some(before), after]
                        .into_iter()
                        .flatten()
                        .any(|it| it.len() > 1 && self.names.old.contains(it))
                };
                !self.macros.contains(*name)
                    && (self.has_name(body, *language)
                        || body.contains("##") && body.split("##").any(is_piece))
            };
            let found: Vec<String> =
                definitions.iter().filter(gives_name).map(|it| it.0.to_owned()).collect();
            if found.is_empty() {
                return;
            }
            self.macros.extend(found);
            self.known.clear();
        }
    }

    fn has_name(&self, code: &str, language: Language) -> bool {
        [&self.names.old, &self.names.new].iter().any(|name| spells(code, name, language))
            || !self.macros.is_empty()
                && code::words(code, 0..code.len()).any(|it| self.macros.contains(&code[it]))
    }

    pub(super) fn of_file(
        &mut self,
        original: &Original,
        file: File,
        id: cuf_syntax::FileId,
        is_imported: bool,
    ) -> Arc<[Bearing]> {
        if let Some(known) = self.known.get(&(file, is_imported)) {
            return known.clone();
        }
        let of = |choice: &Choice| {
            if is_imported {
                self.bearing_on_users(original, choice)
            } else {
                self.bearing(original, id, choice)
            }
        };
        let bearings: Arc<[Bearing]> = original.conditions.choices.iter().map(of).collect();
        self.known.insert((file, is_imported), bearings.clone());
        bearings
    }

    fn bearing(&self, original: &Original, file: cuf_syntax::FileId, choice: &Choice) -> Bearing {
        let (code, language) = (&original.masked[choice.range.clone()], original.language);
        let is_beyond = self.focus.reach.is_some_and(|reach| {
            let is_apart = reach.range.intersect(range_of(choice.range.clone())).is_none();
            if reach.file == file { is_apart } else { !language.is_fortran() }
        });
        let has_word = |words: &[&str]| {
            code::words(code, 0..code.len())
                .any(|it| words.iter().any(|word| code[it.clone()].eq_ignore_ascii_case(word)))
        };
        let has_keyword = || {
            let is_old = |word: &std::ops::Range<usize>| {
                original.masked[word.clone()].eq_ignore_ascii_case(&self.names.old)
            };
            let mut words = code::words(&original.masked, choice.range.clone()).filter(is_old);
            self.focus.is_argument && words.any(|it| is_keyword_argument(&original.masked, it))
        };
        let may_retype = self.focus.is_member
            && has_word(&["type", "class", "typedef", "struct", "using", "namelist", "define"]);
        if self.has_name(code, language) && (!is_beyond || has_word(&["define"]) || has_keyword()) {
            Bearing::Name
        } else if may_retype
            || self.has_include(original, choice)
            || !is_beyond && (self.has_use(original, choice) || has_word(&["implicit"]))
        {
            Bearing::Scope
        } else {
            Bearing::None
        }
    }

    /// For the users of a module, only what it may export matters.
    fn bearing_on_users(&self, original: &Original, choice: &Choice) -> Bearing {
        let declares = |statement: &str| {
            let first = code::words(statement, 0..statement.len())
                .next()
                .map(|it| statement[it].to_ascii_lowercase());
            let list = statement.split_once("::").map(|(_, names)| names);
            let opens = [
                "use",
                "interface",
                "type",
                "subroutine",
                "function",
                "integer",
                "real",
                "logical",
            ];
            let names = list
                .or(first.filter(|it| opens.contains(&&**it)).map(|_| statement))
                .unwrap_or_default();
            let mut depth = 0;
            let outside = names.chars().map(|c| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                if depth > 0 { ' ' } else { c }
            });
            self.has_name(&outside.collect::<String>(), original.language)
        };
        let matters = self.focus.reach.is_none()
            && (original.masked[choice.range.clone()].lines().any(declares)
                || self.has_use(original, choice));
        if matters { Bearing::Scope } else { Bearing::None }
    }

    /// Whether it uses all of one of the project's modules.
    fn has_use(&self, original: &Original, choice: &Choice) -> bool {
        let mut statements = original.masked[choice.range.clone()].split(['\n', ';']);
        original.language.is_fortran()
            && statements.any(|statement| {
                let mut words = code::words(statement, 0..statement.len())
                    .map(|it| statement[it].to_ascii_lowercase());
                words.next().is_some_and(|it| it == "use")
                    && words
                        .find(|it| it != "non_intrinsic")
                        .is_some_and(|it| self.modules.contains(&it))
                    && (self.focus.is_member || words.next().is_none_or(|it| it != "only"))
            })
    }

    fn has_include(&self, original: &Original, choice: &Choice) -> bool {
        let lines = original.text[choice.range.clone()].lines();
        lines.filter(|line| line.contains("nclude") || line.contains("NCLUDE")).any(|line| {
            let name = line.split(['"', '\'', '<', '>']).nth(1).unwrap_or_default();
            std::path::Path::new(name).file_name().is_some_and(|it| self.headers.contains(it))
        })
    }
}

/// The name and the body of each `#define`, in any branch.
fn definitions(original: &Original) -> Vec<(&str, &str, Language)> {
    let Original { text, masked, language, .. } = original;
    let mut found = Vec::new();
    for at in memchr::memmem::find_iter(masked.as_bytes(), "define") {
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let end = conditions::line_end(text, start, *language);
        if conditions::directive(text, masked, start..end, *language)
            == Some(at..at + "define".len())
            && let Some(name) = code::words(masked, at + "define".len()..end).next()
        {
            let rest = &masked[name.end..end];
            let body =
                rest.strip_prefix('(').and_then(|it| it.split_once(')')).map_or(rest, |it| it.1);
            found.push((&masked[name], body, *language));
        }
    }
    found
}
