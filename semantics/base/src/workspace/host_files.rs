//! Which of a project's C, C++ and Python files have to do with GPUs. The others cost one scan.

use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use cuf_syntax::Language;

use super::file_options::extension;
use super::strings::lexer::{self, Kind, Token};
use super::strings::{Programs, embedded, starts_kernel};
use super::{Db, File, Project, language_of, project, scan, skim, source_language};

/// What a file holds, where its extension does not tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Host {
    Hip,
    Cuda,
    /// C or C++ that calls OpenCL, or has its programs in strings.
    OpenCl,
    /// Python that does.
    PyOpenCl,
    /// OpenCL C itself.
    Kernels,
}

impl Host {
    /// Whether the file's own code is compiled for a GPU.
    pub fn is_device_source(self) -> bool {
        matches!(self, Host::Hip | Host::Cuda | Host::Kernels)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Survey {
    kind: Option<Host>,
    /// It has kernels, and nothing that tells HIP from CUDA.
    is_either: bool,
    /// It has kernels that a walk does not check, unless a source includes it.
    has_unread_kernels: bool,
    /// It names a file of kernels, or a version of their language.
    tells_of_builds: bool,
}

const HIP_CALLS: &[&str] = &["hipMalloc", "hipMemcpy", "hipLaunchKernel", "hipFree"];
const CUDA_CALLS: &[&str] = &["cudaMalloc", "cudaMemcpy", "cudaFree"];
const OPENCL_CALLS: &[&str] =
    &["clCreateKernel", "clSetKernelArg", "clEnqueueNDRange", "clCreateProgram", "clBuildProgram"];
const OPENCL_CLASSES: &[&str] = &["Kernel", "KernelFunctor", "make_kernel", "Program"];

const SIGNS_OF_BUILDS: &[&str] = &[".cl\"", ".cl'", ".opencl\"", ".ocl\"", ".clh\"", "-cl-std="];

/// A file with none of these is not read further.
static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let others =
        ["__global__", "hip/hip_", "cl::", "pyopencl", "__kernel", "kernel void", "KERNEL void"];
    let all = HIP_CALLS.iter().chain(OPENCL_CALLS).chain(SIGNS_OF_BUILDS).chain(&others);
    // Only this kind of match gets the search that looks at many bytes at once.
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(all)
        .expect("the words are few")
});

pub(super) fn may_be_host(path: &Path) -> bool {
    const EXTENSIONS: [&str; 9] = ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "py"];
    path.extension().is_some_and(|own| EXTENSIONS.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

pub(super) fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("py"))
}

pub fn host_kind(db: &dyn Db, file: File) -> Option<Host> {
    // One that a plain compiler builds has its kernels, if any, in branches that it does not take.
    let is_plain = || project(db, file).configuration(db).builds_for_host_alone(file.path(db));
    survey(db, file).kind.filter(|it| !(matches!(it, Host::Hip | Host::Cuda) && is_plain()))
}

/// Whether plain C++ with kernels is CUDA, by its own text or else by that of its project.
pub(super) fn is_cuda(db: &dyn Db, file: File) -> bool {
    host_kind(db, file) == Some(Host::Cuda)
        || survey(db, file).is_either && has_only_cuda(db, project(db, file))
}

#[salsa::tracked(returns(copy))]
fn has_only_cuda(db: &dyn Db, project: Project) -> bool {
    let is_hip = |it: File| {
        language_of(it.path(db)) == Some(Language::Hip)
            || host_kind(db, it) == Some(Host::Hip) && !survey(db, it).is_either
    };
    hosts(db, project).iter().any(|&it| host_kind(db, it) == Some(Host::Cuda))
        && !all_sources(db, project).any(is_hip)
}

/// Whether a file has kernels that are not checked unless it is named, or included by a source.
pub fn has_unread_kernels(db: &dyn Db, file: File) -> bool {
    survey(db, file).has_unread_kernels
}

/// Whether a file may tell how OpenCL sources are built.
pub(super) fn may_build(db: &dyn Db, file: File) -> bool {
    let Survey { kind, tells_of_builds, .. } = survey(db, file);
    tells_of_builds || matches!(kind, Some(Host::OpenCl | Host::PyOpenCl))
}

/// The files of a project that are sources by what they hold, in order of path.
#[salsa::tracked(returns(deref))]
pub fn hosts(db: &dyn Db, project: Project) -> Vec<File> {
    project.possible_hosts(db).iter().copied().filter(|&it| host_kind(db, it).is_some()).collect()
}

/// Those, and the ones that are sources by their names.
pub fn all_sources(db: &dyn Db, project: Project) -> impl Iterator<Item = File> {
    project.files(db).iter().chain(hosts(db, project)).copied()
}

/// A project's OpenCL C, in files and in strings.
#[salsa::tracked(returns(deref))]
pub fn opencl_sources(db: &dyn Db, project: Project) -> Vec<File> {
    let mut sources = Vec::new();
    for file in all_sources(db, project) {
        match source_language(db, file) {
            Some(Language::Fortran(_)) => continue,
            Some(Language::OpenCl) => sources.push(file),
            _ => {}
        }
        sources.extend(embedded(db, file));
    }
    sources
}

#[salsa::tracked(returns(copy))]
fn survey(db: &dyn Db, file: File) -> Survey {
    let (path, mut survey) = (file.path(db), Survey::default());
    if file.host(db).is_some() || file.is_bundled(db) {
        return survey;
    }
    if language_of(path) == Some(Language::OpenCl) {
        survey.kind = scan(db, file, is_wrapped).then_some(Host::OpenCl);
    } else if may_be_host(path) {
        skim(db, file, || survey = scan(db, file, |text| Survey::of(path, text)));
    }
    survey
}

/// Whether a `.cl` file is a string for a host to include. The preprocessor unwraps raw ones itself.
fn is_wrapped(text: &str) -> bool {
    /// The first kernel or directive is this near to the start of any other file.
    const HEAD: usize = 4096;
    let head = &text[..text.floor_char_boundary(HEAD)];
    let start = lexer::tokens(head, false);
    let words: Vec<&str> = start.iter().take(8).map(|it| it.text(head)).collect();
    let is_quoted = words.first().is_some_and(|it| it.starts_with('"'));
    let is_call = words.get(1) == Some(&"(") && !words[0].starts_with('_');
    let is_variable =
        words.contains(&"=") && words.iter().any(|it| matches!(*it, "char" | "string"));
    if !(is_quoted || is_call || is_variable) {
        return false;
    }
    let tokens = lexer::tokens(text, false);
    let programs = Programs::of(text, &tokens, false);
    let is_outside = |it: &&Token| !programs.ranges().any(|range| range.contains(&it.range.end));
    programs.ranges().next().is_some()
        && tokens.iter().filter(is_outside).all(|it| it.kind != Kind::Mark(b'{'))
}

impl Survey {
    fn of(path: &Path, text: &str) -> Survey {
        if !SIGNS.is_match(text) {
            return Survey::default();
        }
        let is_python = is_python(path);
        let tokens = lexer::tokens(text, is_python);
        let programs = Programs::of(text, &tokens, is_python);
        let has_programs = programs.ranges().next().is_some();
        let of_kind =
            |kind| tokens.iter().filter(move |it| it.kind == kind).map(|it| it.text(text));
        let has_word = |starts: &[&str]| {
            of_kind(Kind::Word).any(|word| starts.iter().any(|it| word.starts_with(it)))
        };
        let includes = |part: &str| {
            of_kind(Kind::Directive).any(|it| it.contains("include") && it.contains(part))
        };
        let uses_classes = || {
            let names = tokens.windows(4).filter(|it| it[0].text(text) == "cl");
            names.map(|it| it[3].text(text)).any(|it| OPENCL_CLASSES.contains(&it))
        };
        let extension = extension(path);
        let has_kernels = !is_python && has_word(&["__global__"]);
        let has_opencl_c = !has_programs
            && !programs.has_fragments
            && !is_python
            && (0..tokens.len()).any(|at| starts_kernel(text, &tokens[at..]));
        // A C program that names HIP's functions without its headers loads them itself.
        let names_hip = includes("hip/hip_") || extension != "c" && has_word(HIP_CALLS);
        let kind = match () {
            _ if is_python => (has_programs || has_word(&["pyopencl"])).then_some(Host::PyOpenCl),
            // A `.h` file may be of any language, and is checked through what includes it.
            _ if extension == "h" => has_programs.then_some(Host::OpenCl),
            _ if names_hip => Some(Host::Hip),
            _ if has_kernels && (includes("<cuda") || has_word(CUDA_CALLS)) => Some(Host::Cuda),
            _ if has_kernels => Some(Host::Hip),
            _ if has_opencl_c && !includes("<") && !text.contains("[[") && !text.contains("::") => {
                Some(Host::Kernels)
            }
            _ if has_programs => Some(Host::OpenCl),
            _ if extension.starts_with('h') => None,
            _ => (has_word(OPENCL_CALLS) || uses_classes()).then_some(Host::OpenCl),
        };
        let is_unread =
            kind.is_none_or(|it| !it.is_device_source()) && (has_kernels || has_opencl_c);
        let tells_of_builds = SIGNS_OF_BUILDS.iter().any(|it| text.contains(it));
        Survey {
            kind,
            is_either: kind == Some(Host::Hip) && !names_hip,
            has_unread_kernels: is_unread || programs.has_fragments,
            tells_of_builds,
        }
    }
}
