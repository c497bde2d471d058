//! Surveys each unit in every build that may give either name another meaning.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;

use cuf_base::workspace::{self, Database, File};
use cuf_syntax::{Language, Span, TextSize};
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::conditions::{self, Branch, Build, Choice};
use super::sandbox::{Original, Sandbox};
use super::survey::{Names, Survey, survey};
use super::unparsed::is_keyword_argument;
use crate::ide::search::spells;
use crate::ide::{code, range_of};

const MAX_BUILDS: usize = 512;
/// While more surveys than this wait, builds that agree are tried as one.
const MAX_APART: usize = 32;
const UNITS_PER_BATCH: usize = 128;

/// Some units, as one build reads them.
pub(super) struct Trial {
    pub build: Build,
    /// The files in which the build's answers were given.
    pub files: FxHashSet<File>,
    pub surveys: Vec<(File, Arc<Survey>)>,
}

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

pub(super) fn survey_all(
    db: &mut Database,
    units: &[File],
    names: &Names,
) -> Vec<(File, Arc<Survey>)> {
    let each = |db: &mut Database, &unit: &File| (unit, survey(db, unit, names.clone()).clone());
    let mut surveys = Vec::new();
    for batch in units.chunks(UNITS_PER_BATCH) {
        // Salsa drops old trees and bodies only while no query runs.
        salsa::Database::trigger_eviction(db);
        surveys.par_extend(batch.par_iter().map_with(db.clone(), each));
    }
    surveys
}

pub(super) fn explore(
    sandbox: &mut Sandbox<'_>,
    units: Vec<File>,
    names: &Names,
    focus: Focus,
) -> Result<Vec<Trial>, String> {
    let mut explorer = Explorer::new(&sandbox.db, names, focus);
    let mut pending = BTreeMap::from([(Build::new(), units)]);
    let mut trials = Vec::new();
    while let Some((build, units)) = next_build(&mut pending).or_else(|| explorer.missed_build()) {
        if trials.len() == MAX_BUILDS {
            return Err(format!(
                "`{}` stands under more than {MAX_BUILDS} different conditions",
                names.old
            ));
        }
        let trial = explorer.try_build(sandbox, build, &units);
        for (unit, survey) in &trial.surveys {
            for build in explorer.other_builds(sandbox, *unit, survey, &trial.build) {
                pending.entry(build).or_default().push(*unit);
            }
        }
        trials.push(trial);
    }
    sandbox.restore();
    Ok(trials)
}

/// A code with hundreds of switches would take minutes if each were tried alone.
fn next_build(pending: &mut BTreeMap<Build, Vec<File>>) -> Option<(Build, Vec<File>)> {
    let (mut build, mut units) = pending.pop_first()?;
    if pending.values().map(Vec::len).sum::<usize>() > MAX_APART {
        let mut seen: FxHashSet<File> = units.iter().copied().collect();
        pending.retain(|other, more| {
            let joins = agree(&build, other);
            if joins {
                build.extend(other.clone());
                units.extend(more.iter().filter(|&&it| seen.insert(it)));
            }
            !joins
        });
    }
    Some((build, units))
}

fn agree(a: &Build, b: &Build) -> bool {
    b.iter().all(|(test, answer)| a.get(test).is_none_or(|it| it == answer))
}

/// A branch that a unit reads: the unit, the file, the choice and the position in that.
type Turn = (File, File, usize, usize);

/// Why a conditional matters.
#[derive(Clone, Copy, PartialEq)]
enum Bearing {
    None,
    /// It may change what is in sight.
    Scope,
    Name,
}

struct Explorer<'a> {
    names: &'a Names,
    focus: Focus,
    /// The last names of the project's included files.
    headers: FxHashSet<OsString>,
    modules: FxHashSet<String>,
    /// Macros whose expansions may hold either name.
    macros: FxHashSet<String>,
    searched_for_macros: FxHashSet<File>,
    /// For each choice of a file that a unit holds, or imports.
    bearings: FxHashMap<(File, bool), Arc<[Bearing]>>,
    files: FxHashMap<File, FxHashSet<File>>,
    tried: FxHashSet<(File, Build)>,
    /// Those that were taken or asked for.
    visited: FxHashSet<Turn>,
    /// Those that were asked for and not yet taken, each with a build of its own.
    awaited: IndexMap<Turn, Build, FxBuildHasher>,
    surveyed: FxHashSet<(File, Build)>,
}

impl<'a> Explorer<'a> {
    fn new(db: &Database, names: &'a Names, focus: Focus) -> Explorer<'a> {
        let included = db.projects().iter().flat_map(|&it| workspace::included_files(db, it));
        let sema = cuf_fortran::Sema::new(db);
        let members = db.projects().iter().filter_map(|it| it.files(db).first());
        let modules = members.flat_map(|&file| sema.module_names(file));
        let is_own = |name: &&str| cuf_fortran::bundled::module(name).is_none();
        Explorer {
            names,
            focus,
            headers: included.filter_map(|it| Some(it.path(db).file_name()?.to_owned())).collect(),
            modules: modules.map(|it| it.as_str()).filter(is_own).map(str::to_owned).collect(),
            macros: FxHashSet::default(),
            searched_for_macros: FxHashSet::default(),
            bearings: FxHashMap::default(),
            files: FxHashMap::default(),
            tried: FxHashSet::default(),
            visited: FxHashSet::default(),
            awaited: IndexMap::default(),
            surveyed: FxHashSet::default(),
        }
    }

    /// The answers that were joined to a build may have kept it from the branch that it was for.
    fn missed_build(&mut self) -> Option<(Build, Vec<File>)> {
        self.awaited.retain(|turn, build| !self.surveyed.contains(&(turn.0, build.clone())));
        let build = self.awaited.first()?.1.clone();
        let turns = self.awaited.iter().filter(|it| *it.1 == build);
        let units: IndexSet<File, FxBuildHasher> = turns.map(|it| it.0.0).collect();
        Some((build, Vec::from_iter(units)))
    }

    /// The answers may bring in more files, which must get them too.
    #[tracing::instrument(skip_all, fields(answers = build.len(), units = units.len()))]
    fn try_build(&mut self, sandbox: &mut Sandbox<'_>, build: Build, units: &[File]) -> Trial {
        let mut files: FxHashSet<File> =
            units.iter().filter_map(|unit| self.files.get(unit)).flatten().copied().collect();
        self.surveyed.extend(units.iter().map(|&it| (it, build.clone())));
        loop {
            sandbox.stage(&build, &files, &[]);
            let surveys = survey_all(&mut sandbox.db, units, self.names);
            let known = files.len();
            for (unit, survey) in &surveys {
                let read = survey.files.iter().chain(&survey.imports);
                self.files.entry(*unit).or_default().extend(read.clone());
                files.extend(read);
            }
            if files.len() == known || build.is_empty() {
                return Trial { build, files, surveys };
            }
        }
    }

    /// A build for each branch that matters and that the unit has not yet taken.
    fn other_builds(
        &mut self,
        sandbox: &mut Sandbox<'_>,
        unit: File,
        survey: &Survey,
        current: &Build,
    ) -> Vec<Build> {
        self.find_macros(sandbox, &survey.files);
        let defines = workspace::options(&sandbox.db, unit).defines.clone();
        let own = survey.files.iter().map(|&file| (file, false));
        let mut wanted = Vec::new();
        for (file, is_imported) in own.chain(survey.imports.iter().map(|&file| (file, true))) {
            let (original, id) = (sandbox.original(file), file.id(&sandbox.db));
            let bearings = self.bearings(&original, file, id, is_imported);
            let is_skipped = |at: usize| {
                let at = TextSize::new(at as u32);
                survey.inactive.iter().any(|it| it.file == id && it.range.contains(at))
            };
            let is_read = |it: &Branch| !it.body.is_empty() && !is_skipped(it.body.start);
            let choices = original.conditions.choices.iter().zip(bearings.iter()).enumerate();
            for (number, (choice, &bearing)) in choices.filter(|(_, (_, it))| **it != Bearing::None)
            {
                let taken = match choice.sentinel {
                    _ if is_skipped(choice.range.start) => None,
                    Some(name) => {
                        let is_defined = || defines.iter().any(|(it, _)| it == name);
                        Some(usize::from(!current.get(name).copied().unwrap_or_else(is_defined)))
                    }
                    None => {
                        let mut branches = choice.branches.iter();
                        let is_read = branches.clone().position(is_read);
                        is_read.or_else(|| branches.position(|it| it.body.is_empty()))
                    }
                };
                for (position, branch) in choice.branches.iter().enumerate() {
                    let turn = (unit, file, number, position);
                    let is_new = self.visited.insert(turn);
                    // A file that is included twice may take two branches of one choice.
                    if taken == Some(position)
                        || !is_new && choice.sentinel.is_none() && is_read(branch)
                    {
                        self.awaited.swap_remove(&turn);
                    } else if let Some(needs) = branch.needs.as_ref().filter(|_| is_new) {
                        let bearing = if branch.body.is_empty() { Bearing::None } else { bearing };
                        let build: Build =
                            current.clone().into_iter().chain(needs.clone()).collect();
                        if bearing == Bearing::Name {
                            self.awaited.insert(turn, build.clone());
                        }
                        wanted.push((build, needs.clone(), bearing));
                    }
                }
            }
        }
        let mut builds = Vec::new();
        for (build, _, bearing) in &wanted {
            let mut build = build.clone();
            builds.push(build.clone());
            // A name under one condition may be declared under another. Many are joined anyway.
            if *bearing == Bearing::Name && wanted.len() <= MAX_APART {
                for (_, other, _) in wanted.iter().filter(|it| it.2 != Bearing::None) {
                    if agree(&build, other) {
                        build.extend(other.clone());
                    }
                }
                builds.push(build);
            }
        }
        builds.retain(|build| build != current && self.tried.insert((unit, build.clone())));
        builds
    }

    fn find_macros(&mut self, sandbox: &mut Sandbox<'_>, files: &[File]) {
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
            self.bearings.clear();
        }
    }

    fn has_name(&self, code: &str, language: Language) -> bool {
        [&self.names.old, &self.names.new].iter().any(|name| spells(code, name, language))
            || !self.macros.is_empty()
                && code::words(code, 0..code.len()).any(|it| self.macros.contains(&code[it]))
    }

    fn bearings(
        &mut self,
        original: &Original,
        file: File,
        id: cuf_syntax::FileId,
        is_imported: bool,
    ) -> Arc<[Bearing]> {
        if let Some(known) = self.bearings.get(&(file, is_imported)) {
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
        self.bearings.insert((file, is_imported), bearings.clone());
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
