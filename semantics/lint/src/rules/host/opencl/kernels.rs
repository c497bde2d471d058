//! Which kernels a host's names stand for.
//!
//! The host's own strings and the files that it names come first, then the nearest folder that holds
//! any OpenCL. A kernel that is farther away shows that a name exists, but is not checked against.

use std::cell::RefCell;
use std::path::Path;

use cuf_base::workspace::{
    Db, File, Host, distance, embedded, host_kind, opencl_sources, project, text,
};
use cuf_c::host::{KernelSignature, kernel_signatures, words};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{KernelName, Program};

/// How many files are parsed to find one name that their text does not show.
pub(super) const MAX_PARSED: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Kernel<'db> {
    pub file: File,
    pub signature: &'db KernelSignature,
}

pub(super) struct Kernels<'db> {
    pub db: &'db dyn Db,
    pub host: File,
    /// Those in its strings, and those that it names.
    pub own: Vec<File>,
    pub nearby: Vec<File>,
    known: RefCell<FxHashMap<SmolStr, Vec<Kernel<'db>>>>,
}

/// The words of a source, to tell without parsing it whether it may define a kernel.
#[salsa::tracked]
fn vocabulary(db: &dyn Db, file: File) -> FxHashSet<SmolStr> {
    words(text(db, file)).map(SmolStr::from).collect()
}

impl<'db> Kernels<'db> {
    pub fn of(db: &'db dyn Db, host: File) -> Kernels<'db> {
        let (all, written) = (opencl_sources(db, project(db, host)), text(db, host));
        let is_python = host_kind(db, host) == Some(Host::PyOpenCl);
        let includes = if is_python { &[][..] } else { &cuf_c::preprocessed(db, host).includes };
        let included = includes.iter().filter_map(|it| it.file);
        let parts = [host].into_iter().chain(included.map(|it| db.file(it)));
        let mut own: Vec<File> = parts.flat_map(|it| embedded(db, it)).copied().collect();
        let is_in_name = |it: char| it.is_alphanumeric() || "_-.+".contains(it);
        let names: FxHashSet<&str> =
            written.split(|it| !is_in_name(it)).filter(|it| it.contains('.')).collect();
        let mut namesakes = FxHashMap::<&str, Vec<File>>::default();
        for &file in all.iter().filter(|it| it.host(db).is_none()) {
            if let Some(name) = file.path(db).file_name().and_then(|it| names.get(it.to_str()?)) {
                namesakes.entry(name).or_default().push(file);
            }
        }
        for files in namesakes.values() {
            let nearest = files.iter().map(|&it| distance(db, host, it).0).min();
            own.extend(files.iter().filter(|&&it| Some(distance(db, host, it).0) == nearest));
        }
        own.sort_by_key(|it| (it.path(db), it.id(db)));
        own.dedup();
        // Another host's strings are its own affair, unless they are all that there is beside this one.
        let under = |folder: &Path| {
            let is_near = |it: &&File| {
                it.path(db).starts_with(folder)
                    && (it.host(db).is_none() || it.path(db).parent() == host.path(db).parent())
            };
            Some(all.iter().filter(is_near).copied().collect::<Vec<_>>())
                .filter(|it| !it.is_empty())
        };
        let nearby = host.path(db).ancestors().skip(1).find_map(under).unwrap_or_default();
        Kernels { db, host, own, nearby, known: RefCell::default() }
    }

    pub fn defined_in(&self, file: File) -> impl Iterator<Item = Kernel<'db>> + use<'db> {
        kernel_signatures(self.db, file).iter().map(move |signature| Kernel { file, signature })
    }

    fn search(&self, files: &[File], name: &str) -> Vec<Kernel<'db>> {
        let find = |files: &mut dyn Iterator<Item = &File>| -> Vec<_> {
            let kernels = files.take(MAX_PARSED).flat_map(|&it| self.defined_in(it));
            kernels.filter(|it| it.signature.name == name).collect()
        };
        let shown = find(&mut files.iter().filter(|&&it| self.mentions(it, name)));
        // An include or a macro may supply it.
        if shown.is_empty() && files.len() <= MAX_PARSED { find(&mut files.iter()) } else { shown }
    }

    pub fn mentions(&self, file: File, word: &str) -> bool {
        vocabulary(self.db, file).contains(word)
    }

    /// Those that the host may mean.
    pub fn named(&self, name: &KernelName) -> Vec<Kernel<'db>> {
        let mut known = self.known.borrow_mut();
        let all = known.entry(name.text.clone()).or_insert_with(|| {
            let own = self.search(&self.own, &name.text);
            if own.is_empty() { self.search(&self.nearby, &name.text) } else { own }
        });
        all.iter().copied().filter(|it| self.is_in(name.program, it)).collect()
    }

    pub fn is_in(&self, program: Program, kernel: &Kernel<'_>) -> bool {
        let is_in_host = kernel.file.host(self.db) == Some(self.host);
        match program {
            Program::Unknown => true,
            Program::Literal { range, .. } => {
                is_in_host && range.contains_range(kernel.signature.span.range)
            }
            Program::Elsewhere => kernel.file.host(self.db).is_none(),
        }
    }

    /// Those of all the names, or none if one of them is not in sight.
    pub fn of_any(&self, names: &[KernelName]) -> Vec<Kernel<'db>> {
        let each = names.iter().map(|it| Some(self.named(it)).filter(|it| !it.is_empty()));
        each.collect::<Option<Vec<_>>>().unwrap_or_default().concat()
    }

    /// As [`Kernels::named`], or else those of that name in the whole project.
    pub fn anywhere(&self, name: &KernelName) -> Vec<Kernel<'db>> {
        let near = self.named(name);
        if !near.is_empty() || matches!(name.program, Program::Literal { .. }) {
            return near;
        }
        let all = opencl_sources(self.db, project(self.db, self.host)).iter().copied();
        self.search(
            &all.filter(|&it| text(self.db, it).contains(&*name.text)).collect::<Vec<_>>(),
            &name.text,
        )
    }
}
