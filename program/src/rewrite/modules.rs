//! `use` and `include`: the program's own modules, NVIDIA's, and those of the compiler.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace;
use cuf_fortran::hir::{StmtId, Use};
use cuf_fortran::{Name, SymbolId, UnitRef, bundled};

use super::Rewriter;

const NVIDIA_PREFIXES: &str =
    "cuda cublas cufft curand cusolver cusparse cutensor nvtx nccl nvshmem";
/// They matter only to device code.
const DEVICE_MODULES: [&str; 3] = ["cooperative_groups", "libm", "wmma"];

/// Whether a module or a name that the program does not define must be one of NVIDIA's.
pub(super) fn is_nvidias(name: &str) -> bool {
    NVIDIA_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
        || DEVICE_MODULES.contains(&name)
}

pub(super) fn own_module_name(name: Name) -> String {
    format!("{name}__")
}

impl Rewriter<'_> {
    pub(super) fn use_statement(&mut self, it: &Use) {
        let name = it.module.name;
        let found = self.body.resolution(it.module.id).symbol().map(|it| it.unit);
        let is_own = found.is_some_and(|it| !self.sema.scope(it).is_bundled);
        let is_ours = is_nvidias(name.as_str()) || name.as_str() == "iso_c_binding";
        let mut text = match found {
            Some(module) if is_own || is_ours => {
                self.note_rivals(name, module);
                format!("use {}", self.require_module(module))
            }
            None if DEVICE_MODULES.contains(&name.as_str()) => return,
            None if is_ours => return self.refuse_library(it.module),
            _ => {
                self.require_foreign(name.as_str(), format!("use {name}"));
                match it.intrinsic {
                    Some(true) => format!("use, intrinsic :: {name}"),
                    _ => format!("use {name}"),
                }
            }
        };
        let is_gone = |remote: cuf_fortran::hir::Ident, module| {
            self.must_drop(remote, module)
                || is_ours && !is_own && self.body.resolution(remote.id).symbol().is_none()
        };
        let items =
            it.items.iter().filter(|it| !found.is_some_and(|found| is_gone(it.remote, found)));
        let items: Vec<String> = items
            .map(|item| match item.local {
                Some(local) => format!("{} => {}", local.name, item.remote.name),
                None => item.remote.name.to_string(),
            })
            .collect();
        if it.only {
            text += ", only: ";
        } else if !items.is_empty() {
            text += ", ";
        }
        self.line(text + &items.join(", "));
    }

    /// Returns the module's name in the rewritten program.
    pub(super) fn require_module(&mut self, module: UnitRef) -> String {
        let name = self.module_name(module);
        // The support library has this one.
        if name != "cuf__iso_c_binding" {
            self.keep(module);
            self.needs.entry(self.body.scope.outermost).or_default().insert(module);
        }
        name
    }

    /// nvfortran lets a module share its name with what it holds, and with what its users declare.
    pub(super) fn module_name(&self, module: UnitRef) -> String {
        let name = self.sema.symbol(SymbolId::of_unit(module)).name;
        if self.sema.scope(module).is_bundled {
            format!("cuf__{name}")
        } else {
            own_module_name(name)
        }
    }

    pub(super) fn missing_include(&mut self, id: StmtId, name: &str) {
        let line = format!("include {}", super::expressions::quoted(name));
        if bundled::library(name).is_none() {
            self.refuse(id, format!("the include `{name}` was not found"));
            return self.advise("give its folder with -I");
        }
        self.require_foreign(name, line.clone());
        self.line(line);
    }

    fn require_foreign(&mut self, name: &str, line: String) {
        let library = bundled::library(name);
        let is = |other| library.is_some() && library == bundled::library(other);
        self.program.uses_mpi |= is("mpi");
        self.program.uses_gomp |= is("omp_lib") || is("openacc");
        let is_standard = name.starts_with("iso_") || name.starts_with("ieee_");
        if !is_standard && !self.program.foreign.iter().any(|it| it.0 == line) {
            self.program.foreign.push((line, self.span));
        }
    }

    /// A module that cannot be seen may be what passes a name or a kernel on.
    pub(super) fn explain_by_missing_module(&self, refusals: &mut Vec<Diagnostic>) {
        if refusals.is_empty() {
            return;
        }
        for (line, span) in &self.program.foreign {
            if let Some(name) =
                line.strip_prefix("use ").filter(|it| bundled::library(it).is_none())
            {
                let message = format!(
                    "the module `{name}` is not in the workspace, which may explain the other errors"
                );
                refusals.push(Diagnostic::new(&crate::rules::CANNOT_RUN, *span, message));
            }
        }
    }

    /// A build would name one of several files with this module, and we can only guess which.
    fn note_rivals(&mut self, name: Name, chosen: UnitRef) {
        let (db, file) = (self.sema.db, self.file());
        let modules = self.sema.nearest_modules(file, name);
        let mut rivals = modules.iter().map(|it| db.file(it.file)).filter(|it| !it.is_bundled(db));
        let home = db.file(chosen.file);
        let is_guess = self.is_surveying && !self.kept.contains(&chosen) && !home.is_bundled(db);
        if let Some(rival) = rivals.find(|&it| it != home).filter(|_| is_guess) {
            let root = workspace::project(db, file).root(db);
            let [home, rival] = [home, rival].map(|it| {
                let path = it.path(db);
                path.strip_prefix(root).unwrap_or(path).display()
            });
            self.program.notes.push(format!(
                "module `{name}` is taken from {home}, though {rival} has one too; to choose, name \
                 the file after the main program's"
            ));
        }
    }
}
