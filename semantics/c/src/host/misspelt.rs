//! Slips in the names of a host's variables, and of the runtime's functions and constants.

use cuf_base::diagnostic::{Diagnostic, Edit, Fix};
use cuf_base::workspace::{Db, File};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::inactive_words;
use crate::checker::names::undeclared::MentionKind;
use crate::rules::UNDECLARED_NAME;
use crate::undeclared::{is_slip_for, near_spellings};
use crate::unit::{read_unit, typed_bodies};
use crate::{Dialect, builtins};

/// What the system's headers declare that could pass for a variable.
const SYSTEM_VALUES: &[&str] = &[
    "cout",
    "cerr",
    "clog",
    "cin",
    "wcout",
    "wcerr",
    "endl",
    "ends",
    "flush",
    "ws",
    "left",
    "right",
    "internal",
    "fixed",
    "scientific",
    "hex",
    "dec",
    "oct",
    "boolalpha",
    "showpoint",
    "ignore",
    "nothrow",
    "nullopt",
    "stdin",
    "stdout",
    "stderr",
    "errno",
    "optarg",
    "optind",
    "optopt",
    "opterr",
    "environ",
    "timezone",
    "daylight",
    "signgam",
    "npos",
    "y0",
    "y1",
    "yn",
    "j0",
    "j1",
    "jn",
    "index",
    "div",
    "remove",
    "rename",
    "read",
    "write",
    "close",
    "open",
    "link",
    "swap",
    "less",
    "plus",
    "tolower",
    "toupper",
    "isspace",
    "strcmp",
    "and",
    "or",
    "not",
    "xor",
    "linux",
    "unix",
    "I",
];

/// A name in host code that nothing in sight declares.
#[derive(Debug, Clone)]
pub(crate) struct Suspect {
    pub name: SmolStr,
    pub span: Span,
    /// One of its function that is spelt much like it.
    pub variable: Option<SmolStr>,
    pub is_typed: bool,
    /// Something that we cannot see may declare any name here.
    pub is_open: bool,
}

pub(crate) fn is_one_edit_from(name: &str, other: &str) -> bool {
    name.len() > 1
        && name.len().abs_diff(other.len()) <= 1
        && strsim::osa_distance(name, other) == 1
}

/// Their spans are relative.
pub fn misspelt_names(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let layers = &typed_bodies(db, file).layers;
    let suspects = layers.iter().flat_map(|it| &it.program().host.suspects);
    let mut known = FxHashMap::default();
    let mut meant: Vec<(&Suspect, &str)> = suspects
        .filter_map(|it| {
            let builtin = *known.entry(&it.name).or_insert_with(|| runtime_spelling(&it.name));
            Some((it, builtin.or_else(|| variable_spelling(it))?))
        })
        .collect();
    if meant.is_empty() {
        return Vec::new();
    }
    let unit = read_unit(db, file);
    let mentions = layers.iter().flat_map(|it| &it.layer.mentions.all);
    let skipped = mentions.filter(|it| matches!(it.kind, MentionKind::Excuse)).map(|it| &*it.name);
    let excused: FxHashSet<&str> =
        skipped.chain(inactive_words(db, file).iter().map(|it| &**it)).collect();
    let mut places: FxHashMap<&str, FxHashSet<Span>> =
        meant.iter().map(|it| (&*it.0.name, FxHashSet::default())).collect();
    for token in unit.tokens() {
        places.get_mut(token.text()).into_iter().for_each(|it| _ = it.insert(token.span()));
    }
    // No header that we lack is likely to declare a slip that is typed once.
    let is_lone = |it: &Suspect| places[&*it.name].len() == 1;
    let mut seen = FxHashSet::default();
    meant.retain(|(it, _)| {
        !excused.contains(&*it.name) && (!it.is_open || is_lone(it)) && seen.insert(&it.name)
    });
    let report = |(it, meant): (&Suspect, &str)| {
        let message = format!("`{}` is not declared; did you mean `{meant}`?", it.name);
        let fix = Fix::suggested(format!("Change to `{meant}`"), [Edit::new(it.span, meant)]);
        let mut error = Diagnostic::new(&UNDECLARED_NAME, it.span, message);
        error.fixes.extend(it.is_typed.then_some(fix));
        error
    };
    meant.into_iter().map(report).collect()
}

fn variable_spelling(suspect: &Suspect) -> Option<&str> {
    let meant = suspect.variable.as_deref().filter(|_| !SYSTEM_VALUES.contains(&&*suspect.name))?;
    (!suspect.is_open || is_slip_for(&suspect.name, meant)).then_some(meant)
}

fn runtime_spelling(name: &str) -> Option<&'static str> {
    let is_runtime = name.starts_with("hip") || name.starts_with("cuda");
    if !is_runtime
        || name.len() < 7
        || name.contains('_')
        || builtins::find(Dialect::Hip, name).is_some()
    {
        return None;
    }
    let all = builtins::all(Dialect::Hip).iter().filter(|it| it.is_of_runtime()).map(|it| &it.name);
    let folded = name.to_ascii_lowercase();
    let is_near = |it: &&SmolStr| {
        let other = it.to_ascii_lowercase();
        folded == other || cuf_base::spelling::is_slip(&folded, &other)
    };
    near_spellings(name, all).find(is_near).map(SmolStr::as_str)
}
