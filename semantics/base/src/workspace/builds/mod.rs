//! How a project's hosts build its OpenCL, as far as their literals tell.

mod flags;
mod makefile;
mod names;

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use self::flags::{Flag, recipe};
pub(super) use self::makefile::make_flags;
use self::names::vocabulary;
pub use self::names::{is_declared_beside, is_supplied, makes_device_the_default};
use super::host_files::may_build;
use super::{ClStd, Db, File, Project, host_kind, is_only_host, paths, project};

/// In a folder with more hosts than this, none is likelier than another to build a kernel.
const MAX_HOSTS: usize = 64;

/// What the hosts of one OpenCL source do for it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HostBuild {
    /// The macros that every build gets with one value, as `-D` takes them.
    pub defines: Vec<String>,
    pub cl_std: Option<ClStd>,
    /// The sources that are glued on before it, and that it needs.
    pub prelude: Vec<PathBuf>,
    /// The hosts that all those come from.
    pub hosts: Vec<File>,
    /// The macros that some build gets, or whose values are worked out.
    pub other_macros: Vec<SmolStr>,
    /// A host works out the names of further macros.
    pub has_computed_names: bool,
    /// Some build asks for a later OpenCL C than 1.2.
    pub may_be_later: bool,
}

#[derive(Default, PartialEq)]
struct Builders {
    /// Those that call OpenCL, in order of path.
    callers: Vec<File>,
    /// By the last name of a kernel file that they name.
    by_source: FxHashMap<SmolStr, Vec<File>>,
    /// Those that may ask for a later OpenCL C than 1.2.
    later: Vec<File>,
    /// The [`Flag::name`]s of all.
    macros: FxHashSet<SmolStr>,
}

#[salsa::tracked]
fn builders(db: &dyn Db, project: Project) -> Builders {
    let mut builders = Builders::default();
    let mut all: Vec<File> = project.possible_hosts(db).to_vec();
    all.extend(project.files(db).iter().filter(|it| super::host_files::may_be_host(it.path(db))));
    all.sort_by_cached_key(|it| it.path(db));
    for host in all.into_iter().filter(|&it| may_build(db, it)) {
        builders.callers.extend(host_kind(db, host).map(|_| host));
        let flags = &recipe(db, host).flags;
        builders.later.extend(flags.iter().any(asks_for_later).then_some(host));
        builders.macros.extend(flags.iter().map(|it| it.name.clone()));
        for source in &recipe(db, host).sources {
            builders.by_source.entry(last_name(source).into()).or_default().push(host);
        }
    }
    builders.by_source.values_mut().for_each(Vec::dedup);
    builders
}

fn asks_for_later(flag: &Flag) -> bool {
    flag.name == flags::STANDARD && flag.value.as_ref().is_none_or(|it| !it.starts_with("CL1"))
}

/// Whether any host in the project gives some program a macro of this name.
pub fn is_passed(db: &dyn Db, file: File, name: &str) -> bool {
    builders(db, project(db, file)).macros.contains(name)
}

/// Whether any host in the project numbers macros as this one is, with `-D index%d`.
pub fn is_numbered_by_host(db: &dyn Db, file: File, name: &str) -> bool {
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    stem != name && is_passed(db, file, &format!("{stem}{}", flags::ANY_NAME))
}

fn last_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Those of `hosts`, which are in order, under the nearest folder above `path` that has any.
fn nearest<'a>(db: &dyn Db, hosts: &'a [File], path: &Path) -> &'a [File] {
    let under = |folder: &Path| {
        let after = &hosts[hosts.partition_point(|it| it.path(db) < folder)..];
        &after[..after.partition_point(|it| it.path(db).starts_with(folder))]
    };
    let found = path.ancestors().map(under).find(|it| !it.is_empty());
    found.filter(|it| it.len() <= MAX_HOSTS).unwrap_or_default()
}

/// The kernel file that a host means by a name: the nearest with that last name.
fn named_by(db: &dyn Db, host: File, name: &str) -> Option<File> {
    let namesakes =
        project(db, host).paths_by_name(db).get(std::ffi::OsStr::new(last_name(name)))?;
    let beside = paths::normalize(&host.path(db).parent()?.join(name));
    let distance = |it: &&PathBuf| (**it != beside, paths::distance(host.path(db), it));
    namesakes.iter().min_by_key(distance).map(|it| db.file_at(it))
}

#[salsa::tracked]
pub fn host_build(db: &dyn Db, file: File) -> HostBuild {
    let (mut build, path) = (HostBuild::default(), file.path(db));
    if file.is_bundled(db) || is_only_host(db, file) {
        return build;
    }
    let builders = builders(db, project(db, file));
    let names_it = |&host: &File| {
        let mut sources =
            recipe(db, host).sources.iter().filter(|it| path.ends_with(last_name(it)));
        sources.any(|it| named_by(db, host, it) == Some(file))
    };
    let naming = path.file_name().and_then(|it| builders.by_source.get(it.to_str()?));
    let mut hosts: Vec<File> = match file.host(db) {
        Some(host) => vec![host],
        None => nearest(db, naming.map_or(&[], |it| it), path)
            .iter()
            .copied()
            .filter(names_it)
            .collect(),
    };
    if let Some((host, prelude)) = hosts.iter().find_map(|&it| Some((it, glued(db, it, file)?))) {
        (build.prelude, build.hosts) = (prelude, vec![host]);
    }
    // A neighbour that does not name the file may as well build another.
    let near = nearest(db, &builders.callers, path);
    let is_sure = !hosts.is_empty() || near.len() == 1;
    if hosts.is_empty() {
        hosts = near.to_vec();
    }
    let flags: Vec<(File, &Flag)> = hosts
        .iter()
        .flat_map(|&host| recipe(db, host).flags.iter().map(move |it| (host, it)))
        .collect();
    let mut by_name: indexmap::IndexMap<&str, Vec<(File, &Flag)>> = indexmap::IndexMap::new();
    flags.iter().for_each(|&it| by_name.entry(&it.1.name).or_default().push(it));
    for (name, givers) in by_name {
        let (host, first) = givers[0];
        let agree = givers.iter().all(|it| it.1.value == first.value);
        let is_always = is_sure && agree && givers.iter().any(|it| it.1.is_unconditional);
        match (name, first.value.as_ref().filter(|_| is_always)) {
            (flags::STANDARD, Some(value)) => {
                build.cl_std = clap::ValueEnum::from_str(value, true).ok()
            }
            (_, Some(value)) => build.defines.push(format!("{name}={value}")),
            (flags::STANDARD, None) => continue,
            (_, None) if name.ends_with(flags::ANY_NAME) => {
                build.has_computed_names = true;
                continue;
            }
            (_, None) => {
                build.other_macros.push(name.into());
                continue;
            }
        }
        build.hosts.extend((!build.hosts.contains(&host)).then_some(host));
    }
    // Kernels often have a folder of their own, beside the code that builds them all.
    let outer = path.ancestors().take(3).last().unwrap_or(path);
    let above = nearest(db, &builders.callers, outer);
    build.may_be_later = builders.later.iter().any(|&it| {
        [&hosts, near, above].iter().any(|hosts| hosts.contains(&it))
            || recipe(db, it).sources.is_empty() && it.path(db).starts_with(outer)
    });
    build
}

/// Of the sources that a host names before `file`, those that declare what it lacks. A list of
/// programs that are built apart gives none.
fn glued(db: &dyn Db, host: File, file: File) -> Option<Vec<PathBuf>> {
    let mut seen = FxHashSet::default();
    let sources = recipe(db, host).sources.iter().filter_map(|it| named_by(db, host, it));
    let earlier: Vec<File> = sources
        .take_while(|&it| it != file)
        .filter(|&it| seen.insert(it))
        .take(MAX_HOSTS)
        .collect();
    // One that includes its needs is given nothing twice.
    let included = (!earlier.is_empty()).then(|| super::includes::all_included(db, file))?;
    let mut chosen: Vec<File> = included.iter().copied().chain([file]).collect();
    let own = chosen.len();
    for &source in
        earlier.iter().rev().filter(|&it| !included.contains(it) && !is_only_host(db, *it))
    {
        let (offer, all) = (vocabulary(db, source), || chosen.iter().map(|&it| vocabulary(db, it)));
        let is_lacking =
            |name| all().any(|it| it.used.contains(name)) && all().all(|it| !it.declares(name));
        let clashes = offer.defined.iter().any(|name| all().any(|it| it.defined.contains(name)));
        let is_built_apart = || {
            offer.has_kernels()
                && super::includes::all_included(db, source).iter().any(|it| included.contains(it))
        };
        if !clashes
            && offer.defined.iter().chain(&offer.macros).any(is_lacking)
            && !is_built_apart()
        {
            chosen.push(source);
        }
    }
    let prelude: Vec<_> = chosen[own..].iter().rev().map(|it| it.path(db).to_owned()).collect();
    (!prelude.is_empty()).then_some(prelude)
}
