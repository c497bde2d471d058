//! Finding a kernel's launches in the whole project, without parsing files that have none.

use cuf_base::workspace::{Db, File, Project, absolute, hosts, options, project, text, units_of};
use cuf_fortran::Sema;
use cuf_fortran::hir::UnitId;
use cuf_ir::flow::{Context, KernelRef, Launch, Question, Shape};
use cuf_ir::{KernelInfo, KernelKey};
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, StrExt};

/// The launches of a file and of what it includes, in source order. Their spans are relative.
#[salsa::tracked(returns(deref))]
pub fn in_file(db: &dyn Db, file: File) -> Vec<Launch> {
    match options(db, file).language {
        cuf_syntax::Language::Fortran(_) => {
            let units = cuf_fortran::file_hir(db, file).units.iter();
            let hosts = units.filter(|it| cuf_fortran::flow::has_launch(it.1));
            hosts.flat_map(|it| in_unit(db, file, it.0)).cloned().collect()
        }
        cuf_syntax::Language::OpenCl => Vec::new(),
        _ => cuf_c::flow::launches(db, file),
    }
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(returns(deref))]
fn in_unit(db: &dyn Db, file: File, unit: UnitId) -> Vec<Launch> {
    let sema = Sema::relative(db);
    cuf_fortran::flow::launches(sema.body(sema.unit_ref(file, unit)))
}

/// The launches of the kernels of this name in `file`, those of its own file first.
pub fn of_kernel<'db>(db: &'db dyn Db, file: File, name: &str) -> Vec<&'db Launch> {
    let name = bare(name);
    let is_wanted = |launcher: File, it: &KernelRef| {
        it.name.eq_ignore_ascii_case(name)
            && (it.file == file.id(db) || is_declared_only(db, it, launcher, file))
    };
    launchers(db, file, file, name)
        .into_iter()
        .flat_map(|launcher| {
            in_file(db, launcher).iter().filter(move |it| is_wanted(launcher, &it.kernel))
        })
        .collect()
}

/// As [`of_kernel`], with the file of each. It does not depend on where the launches stand.
#[salsa::tracked(returns(deref))]
pub fn shapes_of(db: &dyn Db, file: File, item: u32, name: SmolStr) -> Vec<(File, Shape)> {
    if options(db, file).language == cuf_syntax::Language::OpenCl {
        return crate::rules::host::opencl::shapes_of(db, file, item, &name);
    }
    let (mut found, name) = (Vec::new(), bare(&name));
    let home = match options(db, file).language.is_fortran() {
        true => file,
        false => cuf_c::to_kernel::kernel(db, file, item).map_or(file, |it| db.file(it.span.file)),
    };
    for launcher in launchers(db, file, home, name) {
        let by_key = shapes(db, launcher);
        for (it, shape) in [Some(item), None].iter().filter_map(|key| by_key.get(key)).flatten() {
            let is_defined_here = it.file == file.id(db) && it.key.is_some();
            if is_defined_here || (it.name == name && is_declared_only(db, it, launcher, file)) {
                found.push((launcher, shape.clone()));
            }
        }
    }
    found
}

/// What the program gives a kernel, with an answer to each question.
pub fn context(db: &dyn Db, file: File, kernel: &KernelInfo, questions: &[Question]) -> Context {
    if options(db, file).language.is_fortran() {
        return cuf_fortran::flow::context(db, file, kernel.key, questions);
    }
    if options(db, file).language == cuf_syntax::Language::OpenCl {
        let mut shapes = shapes_of(db, file, kernel.key.item, kernel.name.clone()).iter();
        let known = shapes.find(|it| it.1.constant_block().is_some());
        let whole = |host: File| cuf_syntax::Span::new(host.id(db), Default::default());
        return known.map_or_else(Context::default, |it| {
            Context::of_shape(&it.1, &[], whole(it.0), questions)
        });
    }
    let launches = of_kernel(db, file, &kernel.name).into_iter();
    match launches.min_by_key(|it| it.shape.constant_block().is_none()) {
        Some(it) => Context::of_shape(&it.shape, &it.demands, absolute(db, it.span), questions),
        None => Context::default(),
    }
}

/// What the host gives a `!$cuf kernel do` loop, if the loop can be reached.
#[salsa::tracked(returns(deref))]
pub fn shape_of_loop(db: &dyn Db, file: File, key: KernelKey) -> Vec<(File, Shape)> {
    let own = loops_in_unit(db, file, UnitId(key.item)).iter().filter(|it| it.0 == key.part);
    own.map(|it| (file, it.1.clone())).collect()
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(returns(deref))]
fn loops_in_unit(db: &dyn Db, file: File, unit: UnitId) -> Vec<(u32, Shape)> {
    let sema = Sema::relative(db);
    cuf_fortran::flow::loop_shapes(sema.body(sema.unit_ref(file, unit)))
}

/// A kernel's name without its namespace and its template arguments.
fn bare(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name)
}

/// Whether a launch sees only a declaration, whose definition would be linked in from beside it.
fn is_declared_only(db: &dyn Db, kernel: &KernelRef, launcher: File, file: File) -> bool {
    kernel.key.is_none() && launcher.path(db).parent() == file.path(db).parent()
}

/// By [`KernelRef::key`].
#[salsa::tracked]
fn shapes(db: &dyn Db, file: File) -> FxHashMap<Option<u32>, Vec<(KernelRef, Shape)>> {
    let mut shapes: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for it in in_file(db, file) {
        shapes.entry(it.kernel.key).or_default().push((it.kernel.clone(), it.shape.clone()));
    }
    shapes
}

/// The units that may launch a kernel of `file` whose definition stands in `home`.
fn launchers(db: &dyn Db, file: File, home: File, name: &str) -> Vec<File> {
    // A unit that includes the definition launches its own copy.
    let mut seen: FxHashSet<File> = FxHashSet::from_iter([file]);
    if home != file {
        seen.extend(units_of(db, home));
    }
    let is_fortran = options(db, file).language.is_fortran();
    let may_link = |unit: &File| is_fortran || unit.path(db).parent() == file.path(db).parent();
    let name = name.to_ascii_lowercase_smolstr();
    let indexes = [false, true].into_iter().filter(|&of_hosts| !(of_hosts && is_fortran));
    let named = indexes.filter_map(|it| launchers_by_name(db, project(db, file), it).get(&name));
    let units = named.flatten().flat_map(|&it| units_of(db, it)).copied();
    [file].into_iter().chain(units.filter(|&unit| seen.insert(unit)).filter(may_link)).collect()
}

#[salsa::tracked]
fn launchers_by_name(
    db: &dyn Db,
    project: Project,
    of_hosts: bool,
) -> FxHashMap<SmolStr, Vec<File>> {
    let mut index: FxHashMap<SmolStr, Vec<File>> = FxHashMap::default();
    for &file in if of_hosts { hosts(db, project) } else { project.files(db) } {
        for name in launched_names(db, file) {
            index.entry(name.clone()).or_default().push(file);
        }
    }
    index
}

/// The words that the text launches, in lower case.
#[salsa::tracked(returns(deref))]
fn launched_names(db: &dyn Db, file: File) -> Vec<SmolStr> {
    const MACRO: &str = "hipLaunchKernelGGL";
    const REACH: usize = 256;
    let text: &str = text(db, file);
    let ends_word = |c: char| !c.is_alphanumeric() && c != '_';
    let before_chevrons = memmem::find_iter(text.as_bytes(), "<<<").filter_map(|at| {
        let before = &text[text.ceil_char_boundary(at.saturating_sub(REACH))..at];
        let before = before.trim_end_matches(|c: char| c.is_whitespace() || c == '&');
        let before = if before.ends_with('>') { before.rsplit_once('<')?.0 } else { before };
        before.trim_end().rsplit(ends_word).next()
    });
    let in_macros = memmem::find_iter(text.as_bytes(), MACRO).filter_map(|at| {
        let mut words = text[at + MACRO.len()..].split(ends_word);
        words.find(|&word| !word.is_empty() && word != "HIP_KERNEL_NAME")
    });
    let mut names: Vec<SmolStr> =
        before_chevrons.chain(in_macros).map(|it| it.to_ascii_lowercase_smolstr()).collect();
    names.sort_unstable();
    names.dedup();
    names
}
