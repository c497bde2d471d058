//! Names that nothing declares: when that is certain, and what to say. Each is reported once in a unit.

use cuf_base::diagnostic::{Diagnostic, Edit, Fix, Severity};
use cuf_base::spelling::nearest;
use cuf_base::workspace::{
    Db, File, is_declared_beside, is_incomplete, is_numbered_by_host, is_supplied, options,
};
use cuf_syntax::ErrorKind;
use cuf_syntax::c::looks_like_macro;
use cuf_syntax::preprocess::Include;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::builtins::{self, BuiltinKind};
use crate::checker::Layer;
use crate::checker::names::bindings::{Class, Moment};
use crate::checker::names::undeclared::{Mention, MentionKind, Usage, Use};
use crate::rules::UNDECLARED_NAME;
use crate::types::Scalar;
use crate::unit::Unit;

/// Past this many names in one file, looking for near spellings would only cost time.
pub(crate) const MAX_SUGGESTIONS: usize = 100;

/// How the names in the headers of HIP, CUDA and their libraries start.
const RUNTIME_PREFIXES: &[&str] = &[
    "_", "hip", "cu", "roc", "nv", "amd", "make_", "atomic", "tex", "surf", "sk", "half", "wall_",
    "abort", "mem", "str", "alloca", "errno", "std",
];

/// Headers that declare functions, types and macros, but no variable that a kernel could use.
const SYSTEM_HEADERS: &[&str] = &[
    "assert",
    "complex",
    "ctype",
    "errno",
    "fcntl",
    "fenv",
    "float",
    "getopt",
    "inttypes",
    "limits",
    "malloc",
    "math",
    "math_constants",
    "math_functions",
    "memory",
    "mpi",
    "omp",
    "pthread",
    "signal",
    "stdarg",
    "stdbool",
    "stddef",
    "stdint",
    "stdio",
    "stdlib",
    "string",
    "strings",
    "time",
    "unistd",
    "windows",
    "vector_types",
    "vector_functions",
    "device_functions",
    "device_launch_parameters",
    "cooperative_groups",
    "mma",
];
const SYSTEM_PREFIXES: &[&str] = &[
    "hip/",
    "hip_runtime",
    "sys/",
    "thrust/",
    "cub/",
    "cuda/",
    "cuda.h",
    "cuda_runtime",
    "cuda_fp",
    "cuda_bf",
    "cuda_profiler",
    "cublas",
    "cufft",
    "curand",
    "cusolver",
    "cusparse",
    "cuComplex",
    "GL/",
    "boost/",
    "CL/",
    "linux/",
    "mach/",
];

/// Whether a header belongs to the compiler, the system or a library that keeps to its own names.
pub(crate) fn is_system_header(name: &str) -> bool {
    !name.contains('.')
        || name.strip_suffix(".h").is_some_and(|stem| SYSTEM_HEADERS.contains(&stem))
        || SYSTEM_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

struct Reporter<'a> {
    db: &'a dyn Db,
    file: File,
    unit: &'a Unit,
    is_cpp: bool,
    found: Vec<Diagnostic>,
    /// Names already reported, and names in text that we skipped.
    excused: FxHashSet<&'a str>,
    reported: usize,
    /// The OpenCL file uses a macro or a type that its host must supply.
    relies_on_host: bool,
    /// The diagnostics, by index, of names that such a host may supply too.
    doubtful: Vec<(usize, SmolStr)>,
    /// For each value with no near spelling, a function that uses it, and whether another does.
    users: FxHashMap<SmolStr, (u64, bool)>,
}

pub(crate) fn check(db: &dyn Db, file: File, unit: &Unit, layers: &[&Layer]) -> Vec<Diagnostic> {
    let mut mentions: Vec<_> = layers
        .iter()
        .flat_map(|&layer| layer.mentions.all.iter().map(move |it| (layer, it)))
        .collect();
    mentions.sort_by_key(|it| it.1.moment);
    let mut reporter = Reporter {
        db,
        file,
        unit,
        is_cpp: !unit.setting.dialect.is_opencl(),
        found: Vec::new(),
        excused: FxHashSet::default(),
        reported: 0,
        relies_on_host: is_incomplete(db, file)
            || unit.errors.iter().any(|it| it.kind == ErrorKind::ErrorDirective),
        doubtful: Vec::new(),
        users: FxHashMap::default(),
    };
    mentions.into_iter().for_each(|(layer, it)| reporter.mention(layer, it));
    reporter.excuse_host_names(layers);
    reporter.found
}

impl<'a> Reporter<'a> {
    fn mention(&mut self, layer: &Layer, Mention { name, moment, kind }: &'a Mention) {
        let function = match kind {
            MentionKind::Excuse => {
                self.excused.insert(name);
                return;
            }
            MentionKind::Quiet(function) => *function,
            MentionKind::Use(used) => used.function,
        };
        if let Some((first, is_shared)) = self.users.get_mut(name) {
            *is_shared |= *first != function;
        }
        if let MentionKind::Use(used) = kind
            && self.excused.insert(name)
            && !self.may_be_found_later(name, used)
            && (!used.is_open || self.is_lone(name) && self.is_slip_in_open_code(name, used))
        {
            self.reported += 1;
            self.report(name, used, self.suggestion(layer, name, used, *moment));
        }
    }

    /// A template's call may find a function through its arguments.
    fn may_be_found_later(&self, name: &str, used: &Use) -> bool {
        let last =
            self.unit.declarations.last().filter(|_| self.is_cpp && used.usage == Usage::Function);
        last.is_some_and(|it| !it.layer.bindings.in_namespaces(name).is_empty())
    }

    fn report(&mut self, name: &str, used: &Use, suggestion: Option<(SmolStr, bool)>) {
        let Use { span, usage, is_typed, function, is_slip, .. } = *used;
        let is_macro = looks_like_macro(name);
        let given = options(self.db, self.file).defines.iter().map(|it| it.0.as_str());
        let mut given = given.filter(|it| is_macro && it.len() > 4 && is_slip_for(name, it));
        let misspelt_option = given.next().filter(|_| !self.is_cpp).map(|it| (it.into(), false));
        let misspells_option = misspelt_option.is_some();
        let suggestion = suggestion.or(misspelt_option);
        // `BB` looks like a slip for `B`, and `Radians` for `radians`, until something is seen to give it.
        let is_given = (is_macro || !self.is_cpp && usage == Usage::Function)
            && (is_slip || suggestion.is_some())
            && is_supplied(self.db, self.file, name);
        let is_slip = is_slip && !is_given;
        if self.is_cpp && !is_macro && !is_certain_in_cpp(name, usage, suggestion.as_ref()) {
            return;
        }
        let what = if usage == Usage::Type { "the type " } else { "" };
        let setting = format!("`-D {name}=...`, or `defines` or `prelude` in cuf.toml");
        let may_be_supplied =
            is_macro || !self.is_cpp && (usage == Usage::Type || suggestion.is_none());
        let advice = match (&suggestion, may_be_supplied) {
            (Some((near, _)), true) => {
                format!("; did you mean `{near}`? If the host supplies it, give it with {setting}")
            }
            (Some((near, _)), false) => format!("; did you mean `{near}`?"),
            (None, true) => format!("; if the host supplies it, give it with {setting}"),
            (None, false) => String::new(),
        };
        let mut error = Diagnostic::new(
            &UNDECLARED_NAME,
            span,
            format!("{what}`{name}` is not declared{advice}"),
        );
        let is_capitalized = name.starts_with(|it: char| it.is_ascii_uppercase());
        let may_be_macro = (is_macro || is_capitalized && suggestion.is_none()) && !is_slip;
        if self.is_cpp && may_be_macro && !self.is_stray(name, used) {
            // The build, or a header of the system, may define it.
            error = error.severity(Severity::Hint);
        }
        if !self.is_cpp && is_numbered_by_host(self.db, self.file, name) {
            return self.found.push(error.severity(Severity::Hint));
        }
        // `pipe` is a keyword of a later version.
        if !self.is_cpp
            && name != "pipe"
            && (is_given || !(misspells_option || is_typo(name, suggestion.as_ref(), is_slip)))
            && !self.is_stray(name, used)
        {
            self.relies_on_host |= is_macro || (usage == Usage::Type && suggestion.is_none());
            if usage == Usage::Value && suggestion.is_none() {
                self.users.insert(name.into(), (function, false));
            }
            self.doubtful.push((self.found.len(), name.into()));
        }
        if let Some((near, _)) = suggestion.filter(|_| is_typed) {
            error =
                error.fix(Fix::suggested(format!("Change to `{near}`"), [Edit::new(span, near)]));
        }
        self.found.push(error);
    }

    /// An OpenCL host passes macros and glues files together. Where the file shows that, by such a
    /// name or by having no kernel, what it does not declare is something that we cannot see.
    fn excuse_host_names(&mut self, layers: &[&Layer]) {
        let programs = || layers.iter().map(|it| &it.program);
        let is_fragment =
            self.doubtful.len() > 1 && programs().all(|it| it.kernels().next().is_none());
        // A forgotten variable is declared in some other function, or used in one alone.
        let mut shared = self.users.iter().filter(|(_, (_, is_shared))| *is_shared);
        let variables = || programs().flat_map(|it| it.variables.values());
        let has_host_value = shared.any(|(name, _)| variables().all(|it| it.name.text != *name));
        let excuses_all = self.relies_on_host || is_fragment || has_host_value;
        for (index, name) in
            self.doubtful.iter().take(if excuses_all { usize::MAX } else { MAX_SUGGESTIONS })
        {
            if excuses_all || is_declared_beside(self.db, self.file, name) {
                self.found[*index].severity = Severity::Hint;
            }
        }
    }

    /// No header that we lack is likely to declare a slip that is typed once.
    fn is_lone(&mut self, name: &str) -> bool {
        self.reported += 1;
        self.reported <= MAX_SUGGESTIONS
            && self.unit.tokens().filter(|it| it.text() == name).nth(1).is_none()
    }

    fn is_slip_in_open_code(&self, name: &str, used: &Use) -> bool {
        used.is_slip && !looks_like_macro(name) || self.is_stray(name, used)
    }

    /// Whether a name is one edit from a variable, is typed once, and is in nothing else of the
    /// project that could declare it.
    fn is_stray(&self, name: &str, used: &Use) -> bool {
        // A header that is missing may have anything, unless a macro names it and it is here after all.
        let is_named = |it: &Include| it.name.contains('.') && !it.name.contains('(');
        let lacks_header = self.unit.setting.is_open
            && (self.is_cpp || self.unit.preprocessed.missing_includes().any(is_named));
        used.is_near_variable
            && !lacks_header
            && self.reported <= MAX_SUGGESTIONS
            // A script may give `-DN=4` to a kernel that has an `NX`.
            && (used.is_slip || !looks_like_macro(name))
            && self.unit.tokens().filter(|it| it.text() == name).nth(1).is_none()
            && !is_supplied(self.db, self.file, name)
    }

    /// The nearest spelling, and whether it is a builtin's.
    fn suggestion(
        &self,
        layer: &Layer,
        name: &str,
        used: &Use,
        moment: Moment,
    ) -> Option<(SmolStr, bool)> {
        // Qualcomm's driver has wider vectors, and hosts name types by their bits.
        let is_wide = ["32", "64"]
            .iter()
            .filter_map(|it| name.strip_suffix(it))
            .any(|it| Scalar::named(it).is_some());
        if self.reported > MAX_SUGGESTIONS || is_wide {
            return None;
        }
        let is_macro = looks_like_macro(name);

        let is_visible = |other: &&SmolStr| {
            std::iter::successors(Some(used.scope), |&it| layer.program.scopes[it].parent)
                .any(|scope| layer.bindings.find(scope, Class::Name, other, moment).is_some())
        };
        let mut declared: Vec<_> =
            near_spellings(name, layer.bindings.namespace_names()).filter(is_visible).collect();
        declared.sort_unstable();
        let macros =
            near_spellings(name, self.unit.preprocessed.definitions.iter().map(|it| &it.name));
        let own = used
            .near
            .iter()
            .chain(declared)
            .chain(macros)
            .filter(|other| looks_like_macro(other) == is_macro);
        // Hosts pass families of macros, such as TILE_X and TILE_Y, that are all one slip apart.
        let own = nearest(name, own).filter(|_| !is_macro || name.len() > 8);
        let dialect = self.unit.setting.dialect;
        let builtins = builtins::all(dialect).iter().filter(|builtin| {
            let wanted = match builtin.kind {
                BuiltinKind::Type => Usage::Type,
                BuiltinKind::Function | BuiltinKind::Generic => Usage::Function,
                BuiltinKind::Variable | BuiltinKind::Constant => Usage::Value,
            };
            wanted == used.usage && !is_macro && builtin.is_available(dialect)
        });
        let best = nearest(
            name,
            own.into_iter().chain(near_spellings(name, builtins.map(|it| &it.name))),
        )?;
        let is_close = best.eq_ignore_ascii_case(name) || strsim::osa_distance(name, best) <= 2;
        is_close.then(|| (best.clone(), Some(best) != own))
    }
}

/// Cheaply leaves out the names that are more than two slips away.
pub(crate) fn near_spellings<'n>(
    name: &str,
    names: impl Iterator<Item = &'n SmolStr>,
) -> impl Iterator<Item = &'n SmolStr> {
    let letters = |name: &str| name.bytes().fold(0u32, |set, it| set | 1 << (it & 31));
    let (length, own) = (name.len(), letters(name));
    names.filter(move |it| it.len().abs_diff(length) <= 2 && (letters(it) ^ own).count_ones() <= 4)
}

/// Whether a name is so near to a declared one that no host is likely to supply it.
fn is_typo(name: &str, suggestion: Option<&(SmolStr, bool)>, is_slip: bool) -> bool {
    let is_near = |(near, _): &(SmolStr, bool)| {
        name.len() > 6 && (is_slip_for(name, near) || name.eq_ignore_ascii_case(near))
    };
    suggestion.is_some_and(is_near) || (!looks_like_macro(name) && is_slip)
}

/// The headers that every HIP and CUDA file gets declare far more than our table holds.
fn is_certain_in_cpp(name: &str, usage: Usage, suggestion: Option<&(SmolStr, bool)>) -> bool {
    let has_prefix = RUNTIME_PREFIXES.iter().any(|prefix| {
        // `curand_init` and `hipSuccess`, but not `current` or `stride`.
        name.strip_prefix(prefix).is_some_and(|rest| {
            usage != Usage::Value
                || *prefix == "_"
                || rest.contains(|c: char| c.is_ascii_uppercase())
        })
    });
    match (usage, suggestion) {
        (Usage::Value, _) => !has_prefix,
        (_, Some((near, true))) => {
            name.eq_ignore_ascii_case(near)
                || (near.starts_with("__sync") && strsim::osa_distance(name, near) == 1)
        }
        (_, Some((near, false))) => {
            !has_prefix && near.len() > 5 && strsim::osa_distance(name, near) == 1
        }
        (_, None) => false,
    }
}

/// Whether one character is lost, added or swapped, or in a longer name one letter is another.
/// Hosts number the names that they generate, so an added digit does not count.
pub(crate) fn is_one_edit_from(typed: &str, meant: &str) -> bool {
    let digits = |name: &str| name.bytes().filter(u8::is_ascii_digit).count();
    let letters = |name: &str| name.bytes().map(u32::from).sum::<u32>();
    let is_replaced = typed.len() == meant.len() && letters(typed) != letters(meant);
    typed.len().abs_diff(meant.len()) <= 1
        && digits(typed) <= digits(meant) + usize::from(digits(meant) > 0)
        && !(is_replaced && (typed.len() < 4 || digits(typed) > 0))
        && strsim::osa_distance(typed, meant) == 1
}

/// Whether two letters are swapped or one is doubled, or one is lost or added inside a long name.
/// Families of names differ at their ends, or by one letter for another: `dx` and `dt`, `nx` and `n`.
pub(crate) fn is_slip_for(typed: &str, meant: &str) -> bool {
    let (typed, meant) = (typed.as_bytes(), meant.as_bytes());
    let at = typed.iter().zip(meant).take_while(|(a, b)| a == b).count();
    let is_inner = at > 0 && meant.len() > 3;
    match (&typed[at..], &meant[at..]) {
        ([a, b, rest @ ..], [c, d, tail @ ..]) if (a, b, rest) == (d, c, tail) => meant.len() > 2,
        ([extra, rest @ ..], tail) if rest == tail && extra.is_ascii_alphabetic() => {
            typed[..at].last() == Some(extra) || (is_inner && !tail.is_empty())
        }
        (rest @ [_, ..], [lost, tail @ ..]) => {
            rest == tail && lost.is_ascii_alphabetic() && is_inner
        }
        _ => false,
    }
}
