//! From a file to its kernels, whatever its language.

use std::borrow::Cow;

use cuf_base::workspace::{Database, Db, File, embedded, line_index, options, text, units_of};
use cuf_ir::{KernelInfo, KernelKey, Module, WarpSize};
use cuf_syntax::{Language, Span};

/// The kernels of a file, and of those that it includes, in source order.
pub fn in_file(db: &dyn Db, file: File) -> Vec<KernelInfo> {
    if options(db, file).language.is_fortran() {
        cuf_fortran::to_kernel::kernels(db, file)
    } else {
        cuf_c::to_kernel::kernels(db, file).to_vec()
    }
}

/// Lowers some of a file's [kernels](in_file) into one module, in the order given. This never fails: what
/// cannot be compiled becomes [`Op::Opaque`](cuf_ir::Op::Opaque).
pub fn lower(db: &dyn Db, file: File, kernels: &[KernelInfo]) -> Module {
    lower_for(db, file, kernels, warp_size(db, file).unwrap_or_default(), cuf_ir::Probes::default())
}

/// As [`lower`], with what only the CPU device can run. Fortran's warps are always narrow.
pub fn lower_for(
    db: &dyn Db,
    file: File,
    kernels: &[KernelInfo],
    warp_size: WarpSize,
    probes: cuf_ir::Probes,
) -> Module {
    if options(db, file).language.is_fortran() {
        cuf_fortran::to_kernel::lower(db, file, kernels, probes)
    } else {
        cuf_c::to_kernel::lower(db, file, kernels, warp_size, probes)
    }
}

/// The kernel that follows this one in the same OpenACC `kernels` region.
pub fn next_in_region(db: &dyn Db, file: File, kernel: &KernelInfo) -> Option<KernelInfo> {
    let sema = kernel.is_offloaded.then(|| cuf_fortran::Sema::new(db))?;
    let unit = sema.unit(sema.unit_ref(file, cuf_fortran::hir::UnitId(kernel.key.item)));
    let next = cuf_fortran::to_kernel::offload::next_in_region(unit, kernel.key)?;
    in_file(db, file).into_iter().find(|it| it.key == next)
}

/// Without the offloaded loops, if there are kernels that every build puts on a GPU.
pub fn cuda_first(mut kernels: Vec<KernelInfo>) -> Vec<KernelInfo> {
    if kernels.iter().any(|it| !it.is_offloaded) {
        kernels.retain(|it| !it.is_offloaded);
    }
    kernels
}

/// The width of the file's warps, where its language or its settings fix one.
pub fn warp_size(db: &dyn Db, file: File) -> Option<WarpSize> {
    options(db, file).warp_size.map(|it| if it > 32 { WarpSize::Wide } else { WarpSize::Narrow })
}

/// The file that has the kernel which `--kernel` or `--line` picks: a program in one of the
/// strings of `file`, or else `file` itself.
pub fn source_of(
    db: &dyn Db,
    file: File,
    name: Option<&str>,
    line: Option<u32>,
) -> Result<File, String> {
    let programs = embedded(db, file);
    let sources = programs.iter().copied().chain([file]);
    let has_kernel = |&it: &File| !programs.is_empty() && select(db, it, name, line).is_ok();
    match Vec::from_iter(sources.filter(has_kernel))[..] {
        [only] => Ok(only),
        [] if programs.len() < 2 => Ok(programs.first().copied().unwrap_or(file)),
        _ => {
            let kernels = programs.iter().flat_map(|&it| in_file(db, it));
            let known = Vec::from_iter(kernels.map(|it| describe(db, &it))).join(", ");
            Err(format!("choose a kernel of one program with --kernel or --line: {known}"))
        }
    }
}

/// The first includer of a C file that lacks names by itself, or else the file.
pub fn unit_of(db: &dyn Db, file: File) -> File {
    let mut includers = units_of(db, file).iter().copied().filter(|&it| it != file).peekable();
    let is_part = includers.peek().is_some()
        && !options(db, file).language.is_fortran()
        && cuf_c::lacks_names(db, file);
    let has_its_kernel = |&it: &File| in_file(db, it).iter().any(|it| it.span.file == file.id(db));
    includers.filter(|_| is_part).find(has_its_kernel).unwrap_or(file)
}

fn describe(db: &dyn Db, kernel: &KernelInfo) -> String {
    let Span { file, range } = kernel.name_span;
    let line = line_index(db, db.file(file)).line_col(range.start()).line + 1;
    format!("{} (line {line})", kernel.name)
}

/// One kernel with what it calls, for the analyses. Its spans are relative.
pub(crate) fn module_of(
    db: &dyn Db,
    file: File,
    key: KernelKey,
    warp_size: WarpSize,
) -> Option<(&KernelInfo, Cow<'_, Module>)> {
    if options(db, file).language.is_fortran() {
        let (info, module) = kernel_ir(db, file, key).as_ref()?;
        return Some((info, Cow::Borrowed(module)));
    }
    // Linked anew each time: one file may have a thousand instances, and a query would keep them all.
    let code = cuf_c::to_kernel::kernel_code(db, file, key.item, warp_size).as_ref()?;
    Some((&code.info, Cow::Owned(code.link())))
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 16)]
fn kernel_ir(db: &dyn Db, file: File, key: KernelKey) -> Option<(KernelInfo, Module)> {
    cuf_fortran::to_kernel::lower_item(db, file, key)
}

/// `k(float *, int)`, by which [`select`] tells overloads apart.
fn with_parameters(db: &dyn Db, file: File, kernel: &KernelInfo) -> String {
    let is_c = !options(db, file).language.is_fortran();
    let list = is_c.then(|| cuf_c::to_kernel::parameter_list(db, file, kernel.key.item));
    format!("{}{}", kernel.name, list.flatten().unwrap_or_default())
}

/// Makes the instance `k<float, 64>` if the file does not, by naming it after the file's text in
/// memory. Gives the name by which [`select`] finds it.
pub fn instantiate(db: &mut Database, file: File, name: &str) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || "_<>,:*&- ".contains(it);
    let is_cpp = matches!(options(db, file).language, Language::Hip | Language::Cuda);
    if !is_cpp
        || !name.ends_with('>')
        || !name.chars().all(is_plain)
        || select(db, file, Some(name), None).is_ok()
    {
        return name.to_owned();
    }
    let (before, path) = (in_file(db, file), file.path(db).to_owned());
    let extended =
        format!("{}\n\nstatic void __cuf_instance() {{ (void){name}; }}\n", text(db, file));
    db.set_overlay(&path, Some(extended.into()));
    let mut added =
        in_file(db, file).into_iter().filter(|it| before.iter().all(|old| old.key != it.key));
    added.next().map_or_else(|| name.to_owned(), |it| it.name.to_string())
}

/// The kernels that `--kernel` or `--line` picks, or else all. If there is none, the error says
/// which there are. A template's name picks all its instances.
pub fn select(
    db: &dyn Db,
    file: File,
    name: Option<&str>,
    line: Option<u32>,
) -> Result<Vec<KernelInfo>, String> {
    select_in(db, file, file, name, line)
}

/// As [`select`], of a file's kernels as the [unit](unit_of) has them.
pub fn select_in(
    db: &dyn Db,
    unit: File,
    file: File,
    name: Option<&str>,
    line: Option<u32>,
) -> Result<Vec<KernelInfo>, String> {
    let mut all = in_file(db, unit);
    all.retain(|it| unit == file || it.span.file == file.id(db));
    let line_of = |file, offset| line_index(db, db.file(file)).line_col(offset).line + 1;
    let ignores_case = options(db, file).language.is_fortran();
    let has_name = |kernel: &KernelInfo, name: &str| {
        let is_spelt = |it: &str| {
            it.split_whitespace()
                .flat_map(str::chars)
                .eq(name.split_whitespace().flat_map(str::chars))
        };
        is_spelt(&kernel.name)
            || name.ends_with(')') && is_spelt(&with_parameters(db, unit, kernel))
            || ignores_case && kernel.name.eq_ignore_ascii_case(name)
            || kernel.name.split_once('<').is_some_and(|(template, _)| template == name)
    };
    let covers = |kernel: &KernelInfo, line: u32| {
        let Span { file: home, range } = kernel.span.cover(kernel.name_span);
        home == file.id(db)
            && (line_of(home, range.start())..=line_of(home, range.end())).contains(&line)
    };
    let is_picked = |kernel: &&KernelInfo| {
        name.is_none_or(|name| has_name(kernel, name))
            && line.is_none_or(|line| covers(kernel, line))
    };
    let picked: Vec<KernelInfo> = all.iter().filter(is_picked).cloned().collect();
    if !picked.is_empty() {
        return Ok(picked);
    }
    let path = file.path(db).file_name().unwrap_or_default().display();
    let wanted = match (name, line) {
        _ if all.is_empty() => return Err(format!("{path} has no kernel")),
        (Some(name), _) => format!("`{name}`"),
        (None, line) => format!("at line {}", line.unwrap_or_default()),
    };
    let known: Vec<String> = all.iter().map(|it| describe(db, it)).collect();
    Err(format!("{path} has no kernel {wanted}; it has {}", known.join(", ")))
}
