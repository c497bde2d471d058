//! `--init`: a starting `cuf.toml` from a build's log, or with the macros that the project tests.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, bail};
use cuf_base::workspace::{self, Database, File, ProjectSpec, SETTINGS_FILE};
use cuf_syntax::preprocess::preprocess;

use super::count;
use super::parallel::Checker;
use crate::cli::log;
use crate::cli::shared::SharedArgs;

const HEAD: &str = "\
# Settings for cuf. None is required. The keys are the long options of `cuf-check --help`.

# The sources test these macros and do not define them. Uncomment those that your build defines.
defines = [
";

const UNSEEN: &str =
    "    # The kernels use these, and nothing in sight declares them. Each needs its value.\n";

const TAIL: &str = r#"]

# include-dirs = ["include"]
# exclude = ["external"]
# arch = "sm_80"

# [[overrides]]
# files = ["kernels/*.cl"]
# defines = ["BLOCK_SIZE=16"]
# prelude = ["kernels/common.cl"]
"#;

pub(super) fn write_settings(
    shared: &SharedArgs,
    build_log: Option<&Path>,
    checker: &Checker,
) -> anyhow::Result<()> {
    if Path::new(SETTINGS_FILE).exists() {
        bail!("{SETTINGS_FILE} exists already");
    }
    let (settings, contents) = match build_log {
        Some(path) => from_log(shared, path)?,
        None => from_sources(shared, checker)?,
    };
    std::fs::File::create_new(SETTINGS_FILE)
        .and_then(|mut file| file.write_all(settings.as_bytes()))
        .with_context(|| format!("cannot write {SETTINGS_FILE}"))?;
    log(format_args!("Wrote {SETTINGS_FILE}, which lists {contents}."));
    Ok(())
}

/// This and the next give the settings, and a few words on what they hold.
fn from_log(shared: &SharedArgs, path: &Path) -> anyhow::Result<(String, String)> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    // The new file makes this folder the root.
    let mut db = Database::default();
    let here = workspace::paths::normalize(Path::new("."));
    let project = db.load_project(ProjectSpec::new(here, shared.settings.clone()))?;
    let text = anstream::adapter::strip_str(&workspace::decode(&bytes)).to_string();
    let learned = workspace::learn_settings(&db, project, &text);
    let notes = [
        (&learned.strangers, "not found or not told apart here"),
        (&learned.repeated, "compiled again with other flags, which a configuration could hold"),
        (&learned.nested, "left to a cuf.toml in a subfolder"),
    ];
    for (files, what) in notes.iter().filter(|it| !it.0.is_empty()) {
        let number = count(files.len(), "source");
        log(format_args!("note: {what}: {number} of the log, such as {}", files[0]));
    }
    if learned.built == 0 {
        bail!(
            "{} compiles no file of this folder; save the output of `make -n -B -w`, or of a clean \
             build with `VERBOSE=1`",
            path.display()
        );
    }
    let settings = format!("# Settings for cuf, from a build's log.\n\n{}", learned.settings);
    Ok((settings, format!("the flags of {}", count(learned.built, "file"))))
}

fn from_sources(shared: &SharedArgs, checker: &Checker) -> anyhow::Result<(String, String)> {
    let here = [".".into()];
    let (mut db, mut files) = shared.open_all(&here)?;
    files.extend(super::hosts::under(&db, checker, &here, &files));
    let mut in_c = files.clone();
    in_c.retain(|&it| !workspace::options(&db, it).language.is_fortran());
    checker.check(&mut db, &in_c);
    let mut users: BTreeMap<String, usize> = BTreeMap::new();
    for name in checker.map(&db, &in_c, unseen_macros).into_iter().flatten() {
        *users.entry(name).or_default() += 1;
    }
    files.retain(|&it| !workspace::is_only_host(&db, it));
    let mut testers: BTreeMap<String, usize> = BTreeMap::new();
    for name in checker.map(&db, &files, open_macros).into_iter().flatten() {
        *testers.entry(name).or_default() += 1;
    }
    testers.retain(|name, _| !users.contains_key(name));
    let mut by_use: Vec<_> = testers.into_iter().collect();
    by_use.sort_by_key(|&(_, files)| std::cmp::Reverse(files));
    let lines = by_use
        .iter()
        .map(|(name, files)| format!("    # \"{name}\",  # in {}\n", count(*files, "file")));
    let mut unseen: String = users
        .iter()
        .map(|(name, files)| format!("    # \"{name}=\",  # in {}\n", count(*files, "file")))
        .collect();
    if !unseen.is_empty() {
        unseen.insert_str(0, UNSEEN);
    }
    let settings = [HEAD, &lines.collect::<String>(), &unseen, TAIL].concat();
    Ok((settings, count(by_use.len() + users.len(), "macro")))
}

/// The names that a file's kernels use, that nothing declares, and that look like a build's macros.
fn unseen_macros(db: &Database, file: File) -> Vec<String> {
    let unchecked = cuf_lint::check::unchecked(db, file);
    let is_given = |name: &str| {
        cuf_syntax::c::looks_like_macro(name)
            || workspace::host_build(db, file).other_macros.iter().any(|it| it == name)
    };
    unchecked.names().filter(|it| is_given(it)).map(str::to_owned).collect()
}

/// The macros that a file tests and leaves to the build. Include guards are not among them.
fn open_macros(db: &Database, file: File) -> BTreeSet<String> {
    let info = workspace::with_source(db, file, |source| preprocess(&source).info);
    let defined: BTreeSet<&str> =
        info.definitions.iter().map(|definition| definition.name.as_str()).collect();
    let predefined = &workspace::options(db, file).defines;
    let is_open =
        |name: &&str| !defined.contains(name) && predefined.iter().all(|(other, _)| other != name);
    info.tested.iter().map(|(name, _)| name.as_str()).filter(is_open).map(str::to_owned).collect()
}
