//! From a file's kernels to PTX.

use std::cell::RefCell;
use std::fmt::Write;
use std::path::Path;

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::rules::common::{CANNOT_COMPILE, ERROR_DIRECTIVE, SYNTAX_ERROR};
use cuf_base::workspace::{self, Db, File, Target};
use cuf_c::to_kernel::Unit;
use cuf_codegen::{Compiled, LibraryFile, Options, SourceLine, Sources};
use cuf_ir::{Function, FunctionId, KernelInfo, Module, Probes, WarpSize};
use cuf_lint::check::{check_file, language_rules, sort_and_deduplicate};
use cuf_lint::kernels;
use cuf_syntax::{FileId, Span};
use rustc_hash::FxHashMap;

#[derive(Debug, Clone)]
pub struct CompileOptions {
    /// In place of the target of the file's settings.
    pub target: Option<Target>,
    /// Emits `.loc` directives.
    pub lineinfo: bool,
    /// When false, only the passes that PTX cannot do without are run.
    pub optimize: bool,
    /// With other than the defaults of these two, only the CPU device can run the code.
    pub probes: Probes,
    pub warp_size: WarpSize,
}

impl Default for CompileOptions {
    fn default() -> CompileOptions {
        CompileOptions {
            target: None,
            lineinfo: false,
            optimize: true,
            probes: Probes::default(),
            warp_size: WarpSize::default(),
        }
    }
}

/// Compiles some of a file's [kernels](kernels::in_file) into one PTX module.
pub fn compile(
    db: &dyn Db,
    file: File,
    kernels: &[KernelInfo],
    options: &CompileOptions,
) -> Result<Compiled, Vec<Diagnostic>> {
    compile_observed(db, file, kernels, options, &|_, _, _| {})
}

/// The kernels' IR as the front end makes it, or as one of the [passes](cuf_codegen::PASSES) leaves it.
pub fn ir_text(
    db: &dyn Db,
    file: File,
    kernels: &[KernelInfo],
    options: &CompileOptions,
    after: Option<&str>,
) -> Result<String, Vec<Diagnostic>> {
    let text = RefCell::new(String::new());
    compile_observed(db, file, kernels, options, &|pass, module, function| {
        if after == Some(pass) && !db.file(function.span.file).is_bundled(db) {
            _ = write!(text.borrow_mut(), "{}", module.display(function));
        }
    })?;
    Ok(if after.is_some() {
        text.into_inner()
    } else {
        kernels::lower(db, file, kernels).to_string()
    })
}

fn compile_observed(
    db: &dyn Db,
    file: File,
    kernels: &[KernelInfo],
    options: &CompileOptions,
    observer: &dyn Fn(&str, &Module, &Function),
) -> Result<Compiled, Vec<Diagnostic>> {
    let target = options.target.as_ref().unwrap_or(&workspace::options(db, file).target);
    let module = kernels::lower_for(db, file, kernels, options.warp_size, options.probes);
    let errors = source_errors(db, file, &module);
    let compiled = if errors.is_empty() {
        let CompileOptions { lineinfo, optimize, .. } = *options;
        let sources = Workspace { db, library: RefCell::default() };
        cuf_codegen::generate(module, &sources, &Options { target, lineinfo, optimize, observer })
    } else {
        Err(errors)
    };
    compiled.map_err(|mut diagnostics| {
        sort_and_deduplicate(db, &mut diagnostics);
        diagnostics
    })
}

/// The errors that the checker finds in the module's functions. Those elsewhere in the file, such
/// as in host code, do not stop a kernel.
fn source_errors(db: &dyn Db, file: File, module: &Module) -> Vec<Diagnostic> {
    let stops = |it: &Diagnostic| {
        let is_inside = || module.functions.iter().any(|function| function.span.contains(it.span));
        it.rule == &ERROR_DIRECTIVE
            || (it.severity == Severity::Error || it.rule == &SYNTAX_ERROR) && is_inside()
    };
    if workspace::has_holes(db, file) {
        let message = "the host fills in parts of this kernel's text, so it cannot be compiled";
        let kernels = module.kernels.iter().map(|it| module.functions[it.function].span);
        return kernels.map(|it| Diagnostic::new(&CANNOT_COMPILE, it, message)).collect();
    }
    let mut units = units(db, file, module);
    // The front end alone is quicker; the full check knows what the user has silenced.
    units.retain(|&unit| language_rules(db, unit).iter().any(stops));
    let found = units.into_iter().flat_map(|unit| check_file(db, unit)).filter(stops);
    found.map(|it| it.severity(Severity::Error)).collect()
}

/// The translation units that the module's functions come from.
pub(crate) fn units(db: &dyn Db, file: File, module: &Module) -> Vec<File> {
    let is_fortran = workspace::options(db, file).language.is_fortran();
    let mut units = vec![file];
    for function in module.functions.iter().filter(|_| is_fortran) {
        let home = db.file(function.span.file);
        if !units.contains(&home) && !home.is_bundled(db) {
            units.extend(workspace::units_of(db, home).first());
        }
    }
    units.sort_by_key(|unit| unit.id(db));
    units.dedup();
    units
}

struct Workspace<'db> {
    db: &'db dyn Db,
    /// By file name. Each remembers what it has added to the module.
    library: RefCell<FxHashMap<&'static str, Unit<'db>>>,
}

impl Sources for Workspace<'_> {
    fn is_bundled(&self, file: FileId) -> bool {
        self.db.file(file).is_bundled(self.db)
    }

    fn path(&self, file: FileId) -> &Path {
        self.db.file(file).path(self.db)
    }

    fn line_at(&self, span: Span) -> SourceLine<'_> {
        let file = self.db.file(span.file);
        let index = workspace::line_index(self.db, file);
        let place = index.line_col(span.range.start());
        let text =
            index.line(place.line).map_or("", |range| &workspace::text(self.db, file)[range]);
        SourceLine { number: place.line + 1, column: place.col + 1, text }
    }

    fn lower_library_function(
        &self,
        module: &mut Module,
        file: LibraryFile,
        name: &str,
    ) -> Option<FunctionId> {
        let load = || Unit::new(self.db, workspace::bundled_file(self.db, file.name, file.text));
        self.library.borrow_mut().entry(file.name).or_insert_with(load).function_named(module, name)
    }
}
