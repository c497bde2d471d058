//! Surveys each unit in every build that may give either name another meaning.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuf_base::workspace::{self, Database, File};
use cuf_syntax::TextSize;
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::bearings::{Bearing, Bearings, Focus};
use super::conditions::{Branch, Build};
use super::sandbox::Sandbox;
use super::survey::{Names, Survey, survey};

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

struct Explorer<'a> {
    names: &'a Names,
    bearings: Bearings<'a>,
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
        Explorer {
            names,
            bearings: Bearings::new(db, names, focus),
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
        self.bearings.find_macros(sandbox, &survey.files);
        let defines = workspace::options(&sandbox.db, unit).defines.clone();
        let own = survey.files.iter().map(|&file| (file, false));
        let mut wanted = Vec::new();
        for (file, is_imported) in own.chain(survey.imports.iter().map(|&file| (file, true))) {
            let (original, id) = (sandbox.original(file), file.id(&sandbox.db));
            let bearings = self.bearings.of_file(&original, file, id, is_imported);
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
}
