//! The settings in force for one file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use cuf_syntax::fortran::format::Style;
use cuf_syntax::{Language, SourceForm};
use smol_str::{SmolStr, StrExt};

use super::builds::{HostBuild, host_build, make_flags};
use super::host_files::{Host, host_kind, is_cuda, is_python, may_be_host};
use super::settings::macro_name;
use super::{ClStd, Db, File, GpuMemory, Settings, Target, project, text, units_of};
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::rules::Catalog;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    pub language: Language,
    /// The macros of the language and the user, as name and body, less those in `undefines`.
    pub defines: Vec<(String, String)>,
    /// A front end that predefines more macros leaves these out.
    pub undefines: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    pub prelude: Vec<PathBuf>,
    pub default_real_8: bool,
    pub default_integer_8: bool,
    pub cl_std: ClStd,
    pub gpu_memory: GpuMemory,
    pub target: Target,
    /// Whose limits hold: the target's, or with none given, for HIP the wider of it and AMD's.
    pub gpu: Target,
    /// The lanes of a warp or a sub-group. With no target given, HIP and OpenCL may have 32 or 64.
    pub warp_size: Option<u32>,
    pub selection: Selection,
    pub style: Style,
}

#[salsa::tracked]
pub fn options(db: &dyn Db, file: File) -> Options {
    // A header has the options of a file that includes it.
    if source_language(db, file).is_none()
        && let Some(&unit) = units_of(db, file).iter().find(|&&unit| unit != file)
    {
        return options(db, unit).clone();
    }
    let mut settings = settings_of(db, file);
    let by_name = language_when_named(file.path(db)).unwrap_or(Language::Fortran(SourceForm::Free));
    let built_as = stated_language(db, file);
    let language = match (built_as.unwrap_or(by_name), settings.source_form) {
        (Language::Fortran(_), Some(form)) => Language::Fortran(form.into()),
        (Language::Cuda, _) if built_as.is_none() && includes_only_hip(db, file) => Language::Hip,
        (Language::Hip, _) if built_as.is_none() && is_cuda(db, file) => Language::Cuda,
        (Language::Fortran(SourceForm::Fixed), None) => {
            Language::Fortran(super::source_form::form_by_habit(db, file))
        }
        (language, _) => language,
    };
    if language == Language::OpenCl {
        let HostBuild { defines, cl_std, prelude, .. } = host_build(db, file).clone();
        add_learned(&mut settings, &defines);
        settings.cl_std = settings.cl_std.or(cl_std);
        if settings.prelude.is_empty() {
            settings.prelude = prelude;
        }
    } else if let Some(flags) = make_flags(db, file) {
        add_learned(&mut settings, &flags.defines);
    }
    // Loading a project refuses a bad target; only a mix of overrides can fail here.
    let target = Target::from_settings(&settings).unwrap_or_default();
    let is_open = settings.arch.is_none() && matches!(language, Language::Hip | Language::OpenCl);
    let warp_size = match language {
        Language::Fortran(_) => Some(32),
        _ => settings.warp_size.or((!is_open).then_some(target.warp_size)),
    };
    let gpu = if is_open && language == Language::Hip { target.or_amd() } else { target.clone() };
    let mut defines = predefined(language, &target);
    if matches!(language, Language::Hip | Language::OpenCl) {
        defines.extend(
            target.amd_macros(warp_size.filter(|_| language == Language::Hip || target.is_amd())),
        );
    }
    defines.extend(settings.defines.iter().map(|define| {
        let (name, body) = define.split_once('=').unwrap_or((define, "1"));
        (name.to_owned(), body.to_owned())
    }));
    defines.retain(|(name, _)| {
        !settings.undefines.iter().any(|undefined| undefined == macro_name(name))
    });
    drop_unread_macros(db, file, language, &mut defines);
    let select = match settings.hides_hints && settings.select.is_empty() {
        true => [Severity::Error, Severity::Warning].map(|it| it.name().to_owned()).into(),
        false => settings.select,
    };
    Options {
        language,
        defines,
        undefines: settings.undefines,
        include_dirs: settings.include_dirs,
        prelude: settings.prelude,
        default_real_8: settings.default_real_8.unwrap_or(false),
        default_integer_8: settings.default_integer_8.unwrap_or(false),
        cl_std: settings.cl_std.unwrap_or_default(),
        gpu_memory: settings.gpu_memory.unwrap_or_default(),
        target,
        gpu,
        warp_size,
        style: settings.format.style(),
        selection: Selection { select, ignore: settings.ignore },
    }
}

fn add_learned(settings: &mut Settings, defines: &[String]) {
    let is_given = |it: &str| settings.defines.iter().any(|own| macro_name(own) == macro_name(it));
    // A user who gives a switch has chosen a build, to which the project's own may not belong.
    let has_switch = settings.defines.iter().any(|it| !it.contains('='));
    let is_switch = |it: &str| it.ends_with("=1") || !it.contains('=');
    let is_kept = |it: &&String| !(is_given(it) || has_switch && is_switch(it));
    let learned: Vec<String> = defines.iter().filter(is_kept).cloned().collect();
    settings.defines.splice(..0, learned);
}

/// Leaves out a configuration's macros that a file cannot read, so that its options are the same in
/// the next configuration and it is not checked again.
fn drop_unread_macros(
    db: &dyn Db,
    file: File,
    language: Language,
    defines: &mut Vec<(String, String)>,
) {
    let configuration = project(db, file).configuration(db);
    if !configuration.leaves_choice() || !language.is_fortran() {
        return;
    }
    let source = text(db, file).to_ascii_lowercase();
    let bodies: String = defines.iter().map(|it| it.1.as_str()).collect();
    if ["include", "define"].iter().any(|it| source.contains(it))
        || bodies.contains("##")
        || !settings_of(db, file).prelude.is_empty()
    {
        return;
    }
    // These three also switch comments into code.
    let is_read = |name: &str| {
        matches!(name, "_CUDA" | "_OPENACC" | "_OPENMP")
            || bodies.contains(name)
            || source.contains(&name.to_ascii_lowercase())
    };
    for name in configuration.chosen_macros().filter(|it| !is_read(it)) {
        defines.retain(|it| macro_name(&it.0) != name);
    }
}

/// Projects that were ported to HIP often keep the extension `.cu`. A header beside it may tell.
fn includes_only_hip(db: &dyn Db, file: File) -> bool {
    const MAX_FILES: usize = 32;
    let (mut files, mut next) = (vec![file], 0);
    while let Some(&file) = files.get(next) {
        let lines: Vec<_> =
            text(db, file).lines().filter(|it| it.starts_with("#include")).collect();
        let [hip, cub, cuda] =
            ["hip/hip_", "<hipcub/", "<cuda"].map(|name| lines.iter().any(|it| it.contains(name)));
        if hip || cub || cuda {
            return !cuda;
        }
        let beside =
            lines.iter().filter_map(|it| Some(file.path(db).parent()?.join(it.split('"').nth(1)?)));
        for header in beside.map(|it| db.file_at(&super::paths::normalize(&it))) {
            if files.len() < MAX_FILES && header.exists(db) && !files.contains(&header) {
                files.push(header);
            }
        }
        next += 1;
    }
    false
}

pub(super) fn settings_of(db: &dyn Db, file: File) -> Settings {
    project(db, file).configuration(db).settings_of(file.path(db))
}

fn predefined(language: Language, target: &Target) -> Vec<(String, String)> {
    let set = |name: &str| (name.to_owned(), "1".to_owned());
    match language {
        Language::Fortran(_) => vec![set("_CUDA")],
        Language::OpenCl => Vec::new(),
        Language::Hip => vec![set("__HIP__"), set("__HIPCC__"), set("__HIP_PLATFORM_AMD__")],
        Language::Cuda => {
            vec![
                set("__CUDACC__"),
                set("__NVCC__"),
                ("__CUDA_ARCH__".to_owned(), (target.sm * 10).to_string()),
            ]
        }
    }
}

/// The language of a source file by its settings or its kernels, or else by its extension.
pub fn source_language(db: &dyn Db, file: File) -> Option<Language> {
    stated_language(db, file).or_else(|| language_of(file.path(db)))
}

fn stated_language(db: &dyn Db, file: File) -> Option<Language> {
    if file.host(db).is_some() {
        return Some(Language::OpenCl);
    }
    let has_kernels = || may_be_host(file.path(db)) && host_kind(db, file) == Some(Host::Kernels);
    let by_settings = project(db, file).configuration(db).language_of(file.path(db));
    by_settings.or_else(|| has_kernels().then_some(Language::OpenCl))
}

/// Whether a file is ours only for its calls of OpenCL and the programs in its strings.
pub fn is_only_host(db: &dyn Db, file: File) -> bool {
    let is_stated = || project(db, file).configuration(db).language_of(file.path(db)).is_some();
    let path = file.path(db);
    file.host(db).is_none()
        && (is_python(path)
            || language_of(path).is_none_or(|it| it == Language::OpenCl)
                && host_kind(db, file) == Some(Host::OpenCl)
                && (language_of(path).is_some() || !is_stated()))
}

/// The language of a file that is checked without being named.
pub fn language_of(path: &Path) -> Option<Language> {
    let extension = extension(path);
    let language = match extension.as_str() {
        "cuf" | "f90" | "f95" | "f03" | "f08" => Language::Fortran(SourceForm::Free),
        "f" | "for" | "f77" | "ftn" => Language::Fortran(SourceForm::Fixed),
        "cl" | "ocl" | "opencl" | "clh" => Language::OpenCl,
        "hip" => Language::Hip,
        "cu" | "cuh" => Language::Cuda,
        _ => return None,
    };
    // As `Makefile.hip`, `make.defs.cu` and `main.cpp.OpenCL`, which name the toolchain that they are for.
    let stem = path.file_stem()?;
    let name = stem.as_encoded_bytes();
    let is_variant = name.eq_ignore_ascii_case(b"makefile")
        || name.starts_with(b"make.")
        || extension == "opencl" && may_be_host(Path::new(stem));
    (!is_variant).then_some(language)
}

/// The language of a file that the user names or opens, if nothing includes it.
pub fn language_when_named(path: &Path) -> Option<Language> {
    match extension(path).as_str() {
        "cpp" | "hpp" | "cc" | "cxx" | "hh" | "hxx" | "c" | "h" => Some(Language::Hip),
        "py" => Some(Language::OpenCl),
        "inc" | "fh" | "fi" | "fpp" | "f18" => Some(Language::Fortran(SourceForm::Free)),
        _ => language_of(path),
    }
}

pub(super) fn extension(path: &Path) -> SmolStr {
    path.extension().and_then(OsStr::to_str).unwrap_or_default().to_ascii_lowercase_smolstr()
}

/// Which diagnostics the user wants. An entry is a rule's code, a severity or `all`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    select: Vec<String>,
    ignore: Vec<String>,
}

impl Selection {
    pub(super) fn validate(entry: &str, rules: Catalog) -> Result<(), String> {
        let severities = [Severity::Error, Severity::Warning, Severity::Hint];
        if entry.eq_ignore_ascii_case("all")
            || severities.iter().any(|severity| severity.name() == entry)
        {
            return Ok(());
        }
        rules.find(entry).map(drop)
    }

    pub fn reports(&self, diagnostic: &Diagnostic) -> bool {
        self.reports_as(diagnostic.rule, diagnostic.severity)
    }

    pub fn reports_as(&self, rule: &Rule, severity: Severity) -> bool {
        (self.select.is_empty() || matches(&self.select, rule, severity))
            && !matches(&self.ignore, rule, severity)
    }

    /// Whether the user selected it, and did not merely leave it on.
    pub fn asks_for(&self, diagnostic: &Diagnostic) -> bool {
        matches(&self.select, diagnostic.rule, diagnostic.severity)
    }
}

fn matches(entries: &[String], rule: &Rule, severity: Severity) -> bool {
    let names = [rule.code, severity.name(), "all"];
    entries.iter().any(|entry| names.iter().any(|name| entry.eq_ignore_ascii_case(name)))
}
