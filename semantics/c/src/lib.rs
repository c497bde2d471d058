//! OpenCL C, HIP and CUDA C.

pub mod builtins;
mod checker;
mod constant;
mod dialect;
mod display;
pub mod exports;
pub mod flow;
pub mod hir;
pub mod host;
pub mod layers;
mod layout;
mod library;
mod obstacles;
pub mod rules;
pub mod to_kernel;
pub mod types;
mod undeclared;
mod unit;
mod unseen;

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use cuf_base::diagnostic::Diagnostic;
use cuf_base::rules::common::syntax_diagnostics;
use cuf_base::workspace::{Db, File, options, text, with_source};
use cuf_syntax::c::{Grammar, NameKind, Parse, Token};
use cuf_syntax::preprocess::{Preprocessed, Recordings};
use cuf_syntax::{ErrorKind, FileId, IncludeStyle, Includes, Language, Source};
use foldhash::quality::FixedState;
use smol_str::SmolStr;

use self::builtins::BuiltinKind;
use self::checker::names::undeclared::MentionKind;
use self::checker::{Layer, Setting, Sources};
pub use self::constant::Constant;
pub use self::dialect::{Dialect, Version};
use self::hir::Program;
use self::undeclared::is_system_header;
use self::unit::{Summary, read_unit, typed_bodies};

/// What a compiler would say of a file and of what it includes.
pub fn check(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let (unit, mut found) = (read_unit(db, file), Vec::new());
    // After an `#error`, all else but a slip most likely follows from the same missing macro.
    let is_whole = unit.errors.iter().all(|error| error.kind == ErrorKind::Syntax);
    let is_readable = |it: &cuf_syntax::SyntaxError| {
        matches!(it.kind, ErrorKind::Syntax | ErrorKind::ErrorDirective)
    };
    if is_whole || unit.setting.dialect.is_opencl() && unit.errors.iter().all(is_readable) {
        let typed = &typed_bodies(db, file).layers;
        found.extend(typed.iter().flat_map(|it| &it.program().diagnostics).cloned());
        found.extend(undeclared::check(
            db,
            file,
            unit,
            &typed.iter().map(|it| &it.layer).collect::<Vec<_>>(),
        ));
        found.extend(rules::check(db, typed.iter().map(|it| &it.findings), &unit.preprocessed));
        found = found.into_iter().map(|it| it.absolute(db)).collect();
        found.retain(|it| is_whole || *it.rule == rules::UNDECLARED_NAME);
    }
    let mut includes = unit.preprocessed.includes.clone();
    includes.retain(|it| unit.setting.dialect.is_opencl() || !is_system_header(&it.name));
    found.extend(syntax_diagnostics(
        &unit.errors,
        &Preprocessed { includes, ..Preprocessed::default() },
    ));
    unseen::excuse(db, file, unit, &mut found);
    found
}

/// For a run that edits nothing. The last unit stays since the next may share its instances.
pub fn keep_last_unit_only(db: &mut dyn Db) {
    unit::keep_last_unit_only(db);
    flow::keep_last_unit_only(db);
    to_kernel::keep_last_unit_only(db);
}

/// Whether a file, read by itself, uses a name that it does not declare.
pub fn lacks_names(db: &dyn Db, file: File) -> bool {
    let mut mentions = typed_bodies(db, file).layers.iter().flat_map(|it| &it.layer.mentions.all);
    mentions.any(|it| matches!(it.kind, MentionKind::Use(_)))
}

pub fn preprocessed(db: &dyn Db, file: File) -> &Preprocessed {
    &read_unit(db, file).preprocessed
}

/// The tokens of a file and of what it includes. Their spans are relative.
pub fn tokens(db: &dyn Db, file: File) -> impl Iterator<Item = Token<'_>> {
    read_unit(db, file).tokens()
}

/// The layers of a file's declarations and written bodies, and of the instances that may launch
/// kernels. Their spans are relative, and each lists only what it adds.
pub fn layers(db: &dyn Db, file: File) -> impl Iterator<Item = &Program> {
    typed_bodies(db, file).layers.iter().map(|it| it.program())
}

/// One tree of a file and of what it includes, for an editor's features and for compiling.
#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 4)]
pub fn parse(db: &dyn Db, file: File) -> Parse {
    let dialect = dialect(db, file);
    with_dialect_source(db, file, |source| {
        cuf_syntax::c::parse(source, grammar(dialect), &|name| builtin_name_kind(dialect, name))
    })
}

/// That tree as one layer, with every body. Its spans are absolute. No check needs it.
#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 4)]
pub fn program(db: &dyn Db, file: File) -> Program {
    let tree = parse(db, file);
    let summary = Summary::of(tree);
    let setting = &setting(db, file, &tree.preprocessed, [&summary].into_iter());
    Layer::whole(
        Sources {
            setting,
            trees: &[tree],
            home: &|id| id,
            is_stand_in: &|id| db.file(id).is_bundled(db),
        },
        &summary.deferred,
    )
}

fn with_dialect_source<T>(db: &dyn Db, file: File, read: impl FnOnce(&Source<'_>) -> T) -> T {
    let undefined = &options(db, file).undefines;
    with_source(db, file, |mut source| {
        let mut defines = builtins::predefined_macros(dialect(db, file));
        defines.retain(|(name, _)| !undefined.contains(name));
        defines.append(&mut source.defines);
        source.defines = defines;
        read(&Source {
            includes: &Recorded {
                db,
                inner: source.includes,
                is_cpp: !dialect(db, file).is_opencl(),
            },
            ..source
        })
    })
}

struct Recorded<'a> {
    db: &'a dyn Db,
    inner: &'a dyn Includes,
    is_cpp: bool,
}

impl Includes for Recorded<'_> {
    fn open(&self, name: &str, style: IncludeStyle, from: FileId) -> Option<(FileId, Arc<str>)> {
        self.inner.open(name, style, from)
    }

    fn stand_in(&self, name: &str) -> Option<(FileId, Arc<str>)> {
        let file = library::stand_in(self.db, name).filter(|_| self.is_cpp)?;
        Some((file.id(self.db), text(self.db, file).clone()))
    }

    fn recordings(&self, file: FileId) -> Option<&Recordings> {
        Some(recordings(self.db, self.db.file(file)))
    }
}

/// Each recording checks that it still holds.
#[salsa::tracked(no_eq, lru = 128)]
fn recordings(_db: &dyn Db, _file: File) -> Recordings {
    Recordings::default()
}

fn setting<'s>(
    db: &dyn Db,
    file: File,
    preprocessed: &Preprocessed,
    summaries: impl Iterator<Item = &'s Summary>,
) -> Setting {
    let dialect = dialect(db, file);
    let extension = file.path(db).extension().unwrap_or_default().to_ascii_lowercase();
    // A header's includer may declare anything.
    let is_header = extension.to_string_lossy().contains('h') && extension != "hip";
    let mut missing = preprocessed.missing_includes();
    let is_open = match dialect {
        Dialect::OpenCl(_) => missing.next().is_some(),
        _ => is_header || missing.any(|include| !is_system_header(&include.name)),
    };
    let given = options(db, file).undefines.iter().map(SmolStr::from);
    let undefined = preprocessed.undefined.iter().cloned().chain(given);
    let disabled =
        undefined.filter(|it| it.starts_with("cl_") || it.starts_with("__opencl")).collect();
    let is_macro = |word: &&SmolStr| preprocessed.definitions.iter().any(|it| it.name == **word);
    let pack_macros = summaries.flat_map(|it| &it.pack_words).filter(is_macro).cloned().collect();
    Setting { dialect, is_open, disabled, pack_macros }
}

fn grammar(dialect: Dialect) -> Grammar {
    Grammar { is_cpp: !dialect.is_opencl(), has_pipes: dialect.is_opencl_since(200) }
}

fn new_hasher() -> impl Hasher {
    FixedState::default().build_hasher()
}

fn digest(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn builtin_name_kind(dialect: Dialect, name: &str) -> Option<NameKind> {
    let builtin = builtins::find(dialect, name)?;
    let is_vector = dialect.is_opencl() && name.ends_with(|c: char| c.is_ascii_digit());
    match builtin.kind {
        BuiltinKind::Type if !builtin.is_available(dialect) => None,
        BuiltinKind::Type if is_vector => Some(NameKind::VectorType),
        BuiltinKind::Type => Some(NameKind::Type),
        _ => Some(NameKind::Value),
    }
}

pub fn dialect(db: &dyn Db, file: File) -> Dialect {
    let options = options(db, file);
    match options.language {
        Language::Hip => Dialect::Hip,
        Language::Cuda => Dialect::Cuda,
        _ => Dialect::OpenCl(Version(options.cl_std as u16)),
    }
}
