//! From the rewritten sources to a shared library.

mod cache;
mod compiler;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, ensure};
use cuf_base::diagnostic::Diagnostic;

use self::cache::Cache;
pub use self::cache::scratch_folder;
pub use self::compiler::Compiler;
use crate::{Program, digest, rules};

const SOURCE: &str = "unit.f90";
const OBJECT: &str = "unit.o";
const LIBRARY: &str = "program.so";

pub struct Build<'a> {
    pub program: &'a Program,
    pub compiler: &'a Compiler,
    /// The user's flags, files and libraries for the linker.
    pub link: &'a [String],
    pub scratch: &'a Path,
    /// Is told of each file as it is done, and whether it had to be compiled.
    pub progress: &'a (dyn Fn(&Path, bool) + Sync),
}

struct Object {
    folder: PathBuf,
    key: u64,
    /// Of its module files. A change that leaves them alone needs no other file compiled.
    interface: u64,
}

struct Schedule {
    objects: Vec<OnceLock<Object>>,
    /// For each source, how many of those that it needs are not built yet.
    waiting: Vec<AtomicUsize>,
    failure: Mutex<Option<anyhow::Error>>,
}

impl Program {
    pub fn source_count(&self) -> usize {
        self.sources.len()
    }

    pub(crate) fn all_needs(&self, source: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![source]);
        while let Some(next) = pending.pop() {
            pending.extend(self.sources[next].needs.iter().filter(|&&it| found.insert(it)));
        }
        found
    }
}

impl Build<'_> {
    /// The modules and includes that neither the workspace nor the compiler has.
    pub fn missing_modules(&self) -> Vec<Diagnostic> {
        let sources = self.program.sources.iter();
        let flags: BTreeSet<&String> = sources.flat_map(|it| &it.flags).collect();
        let flags: Vec<String> =
            flags.into_iter().filter(|it| it.starts_with("-I")).cloned().collect();
        let is_found = |line: &String| {
            let probe = |folder: &Path| {
                fs::write(folder.join(SOURCE), format!("use iso_c_binding\n{line}\nend\n"))?;
                let mut command = self.compiler.command(folder, &flags);
                self.compiler.run(command.arg("-fsyntax-only").arg(folder.join(SOURCE)), "find it")
            };
            Cache::around(self.scratch)
                .entry(digest((self.compiler.identity, &flags, line)), SOURCE, probe)
                .is_ok()
        };
        let missing = self.program.foreign.iter().filter(|it| !is_found(&it.0));
        let describe = |(line, span): &(String, _)| {
            let (keyword, name) = line.split_once(' ').unwrap_or_default();
            let kind = if keyword == "use" { "module" } else { keyword };
            let message = format!(
                "the {kind} `{}` is not in the workspace, and the compiler does not have it",
                name.trim_matches('\'')
            );
            Diagnostic::new(&rules::CANNOT_RUN, *span, message)
                .help("name its source after the main program's, or give the folder of a library's with -I")
        };
        missing.map(describe).collect()
    }

    /// Returns the library's path.
    pub fn run(&self) -> Result<PathBuf> {
        for flag in self.link {
            let is_cuda = Path::new(flag).extension().is_some_and(|it| it == "cu");
            ensure!(
                !is_cuda,
                "{flag} is CUDA C, which cannot join a program; --link takes C files and libraries"
            );
        }
        let (cache, sources) = (Cache::around(self.scratch), &self.program.sources);
        let _lock = cache.lock(digest(sources.iter().map(|it| &it.path).collect::<Vec<_>>()));
        let schedule = Schedule {
            objects: sources.iter().map(|_| OnceLock::new()).collect(),
            waiting: sources.iter().map(|it| it.needs.len().into()).collect(),
            failure: Mutex::new(None),
        };
        rayon::scope(|scope| self.compile_onwards(0, &schedule, scope));
        if let Ok(Some(failure)) = schedule.failure.into_inner() {
            return Err(failure);
        }
        let objects: Option<Vec<Object>> =
            schedule.objects.into_iter().map(OnceLock::into_inner).collect();
        self.link(&objects.context("the program's modules use each other in a cycle")?)
    }

    fn compile_onwards<'s>(
        &'s self,
        index: usize,
        schedule: &'s Schedule,
        scope: &rayon::Scope<'s>,
    ) {
        if schedule.failure.lock().is_ok_and(|it| it.is_some()) {
            return;
        }
        match self.compile(index, schedule) {
            Ok(object) => _ = schedule.objects[index].set(object),
            Err(error) => {
                if let Ok(mut failure) = schedule.failure.lock() {
                    failure.get_or_insert(error);
                }
                return;
            }
        }
        for (user, source) in self.program.sources.iter().enumerate() {
            if source.needs.contains(&index) && schedule.waiting[user].fetch_sub(1, AcqRel) == 1 {
                scope.spawn(move |scope| self.compile_onwards(user, schedule, scope));
            }
        }
    }

    fn compile(&self, index: usize, schedule: &Schedule) -> Result<Object> {
        let source = &self.program.sources[index];
        let needs: Vec<&Object> = self
            .program
            .all_needs(index)
            .iter()
            .filter_map(|&it| schedule.objects[it].get())
            .collect();
        let interfaces: BTreeSet<u64> = needs.iter().map(|it| it.interface).collect();
        let key = digest((
            self.compiler.identity,
            &source.flags,
            &source.text,
            interfaces,
            self.library_modules(index),
        ));
        let mut is_new = false;
        let folder = Cache::around(self.scratch).entry(key, OBJECT, |folder| {
            is_new = true;
            fs::write(folder.join(SOURCE), source.bytes())?;
            // Ours come first: a project's folders may hold another compiler's files of these names.
            let modules = needs.iter().map(|it| format!("-I{}", it.folder.display()));
            let words: Vec<String> = modules.chain(source.flags.iter().cloned()).collect();
            let mut command = self.compiler.command(folder, &words);
            command.current_dir(folder).args(["-c", SOURCE, "-o", OBJECT]);
            self.compiler
                .run(&mut command, &format!("compile the host code of {}", source.path.display()))
        })?;
        (self.progress)(&source.path, is_new);
        let files = fs::read_dir(&folder)?.flatten().map(|it| it.path());
        let modules: BTreeSet<PathBuf> = files
            .filter(|it| it.extension().is_some_and(|it| it == "mod" || it == "smod"))
            .collect();
        let contents: Vec<Vec<u8>> = modules.iter().map(fs::read).collect::<Result<_, _>>()?;
        Ok(Object { interface: digest(contents), folder, key })
    }

    /// When each module file of a library in the include folders last changed.
    fn library_modules(&self, index: usize) -> Vec<Option<std::time::SystemTime>> {
        let folders =
            self.program.sources[index].flags.iter().filter_map(|it| it.strip_prefix("-I"));
        let names = || self.program.foreign.iter().filter_map(|it| it.0.strip_prefix("use "));
        let files = folders.flat_map(|folder| {
            names().map(move |name| Path::new(folder).join(format!("{name}.mod")))
        });
        files.map(|it| it.metadata().and_then(|it| it.modified()).ok()).collect()
    }

    fn link(&self, objects: &[Object]) -> Result<PathBuf> {
        let mut words: Vec<String> =
            objects.iter().map(|it| it.folder.join(OBJECT).display().to_string()).collect();
        words.extend_from_slice(self.link);
        for folder in
            self.link.iter().filter_map(|it| std::path::absolute(it.strip_prefix("-L")?).ok())
        {
            words.extend([
                "-Xlinker".into(),
                "-rpath".into(),
                "-Xlinker".into(),
                folder.display().to_string(),
            ]);
        }
        let has_openmp =
            self.program.sources.iter().any(|it| it.flags.iter().any(|it| it == "-fopenmp"));
        words.extend((self.program.uses_gomp || has_openmp).then(|| "-lgomp".into()));
        if self.program.links_blas && self.link.is_empty() {
            words.push("-lblas".into());
        }
        if cfg!(target_os = "linux") {
            // As in an executable, nothing may be undefined, and the program's own names come first.
            words.push("-Wl,-z,defs,-Bsymbolic".into());
        }
        let cache = Cache::around(self.scratch);
        let make = |folder: &Path| {
            cache.remove_old_entries();
            let mut command = self.compiler.command(folder, &words);
            let task = "link the program (C files and libraries join through --link)";
            self.compiler.run(command.args(["-shared", "-o"]).arg(folder.join(LIBRARY)), task)
        };
        let keys: Vec<u64> = objects.iter().map(|it| it.key).collect();
        let key = digest((self.compiler.identity, keys, &words[objects.len()..]));
        // We cannot know every header and library that the user's flags lead to.
        let folder = if self.link.is_empty() {
            cache.entry(key, LIBRARY, make)?
        } else {
            let folder = cache.draft(key)?;
            make(&folder).map(|()| folder)?
        };
        Ok(folder.join(LIBRARY))
    }
}
