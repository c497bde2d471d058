//! Which commands of a build's log compile, and what their compilers do unasked.

use std::path::Path;

use super::words::{Command, program_name};

/// Each may have a version after it, as in `gfortran-13`, or a platform before it.
const COMPILERS: &str = "\
    nvfortran pgfortran pgf90 pgf95 pgf77 ftn gfortran flang amdflang hipfc ifort ifx f77 f90 f95 \
    xlf xlf90 xlf2003 xlcuf mpif77 mpif90 mpifort mpiifort mpiifx mpixlf h5fc h5pfc nvcc hipcc \
    clang clang++ amdclang++ nvc++ mpic++ mpicxx CC cpp fpp";

/// What runs the rest of its command line.
const LAUNCHERS: &str = "ccache sccache distcc env time nice libtool sh bash then do else if { +";

/// Where the compiler stands among the words of a command.
pub(super) fn position(words: &[String]) -> Option<usize> {
    let is_in = |list: &str, name: &str| list.split(' ').any(|it| it == name);
    let is_before = |it: &String| {
        is_in(LAUNCHERS, program_name(it)) || it.starts_with(['-', '[']) || it.contains('=')
    };
    let first = words.iter().position(|it| !is_before(it))?;
    let is_compiler = |word: &String| {
        let name = program_name(word).split('.').next().unwrap_or_default();
        !is_before(word) && name.split(['-', '_']).any(|part| is_in(COMPILERS, part))
    };
    if is_compiler(&words[first]) {
        return Some(first);
    }
    if matches!(program_name(&words[first]), "echo" | "printf") {
        return None;
    }
    // Behind a time stamp or an unknown wrapper, only the options tell.
    let step = words.iter().position(|it| it == "-c" || it == "-E")?;
    let is_telling = |it: &String| {
        it.len() > 2 && ["-D", "-I", "-O"].iter().any(|option| it.starts_with(option))
    };
    let known = words[..step].iter().position(is_compiler);
    known.or_else(|| words.iter().any(is_telling).then_some(first))
}

impl Command {
    fn has(&self, options: &[&str]) -> bool {
        self.words.iter().any(|it| options.contains(&it.split('=').next().unwrap_or(it)))
    }

    pub(super) fn only_lists_dependencies(&self) -> bool {
        self.has(&["-M", "-MM"]) && !self.has(&["-c"])
    }

    pub(super) fn only_preprocesses(&self) -> bool {
        self.runs("cpp") || self.runs("fpp") || self.has(&["-E", "-F"])
    }

    /// Fortran with a lower-case extension is preprocessed only on request.
    pub(super) fn preprocesses_fortran(&self, source: &Path) -> bool {
        let asks = |word: &String| {
            let is_option = word.starts_with('-') && !word.starts_with("-I");
            is_option && ["cpp", "fpp", "preprocess"].iter().any(|it| word.contains(it))
                || word.starts_with("-e")
                || word.ends_with("-cpp-input")
        };
        let extension = source.extension().unwrap_or_default();
        extension != extension.to_ascii_lowercase()
            || extension == "ftn"
            || self.only_preprocesses()
            || self.words.iter().any(asks)
    }

    /// Cray's wrapper adds options of its own.
    pub(super) fn may_compile_cuda_fortran(&self, source: &Path) -> bool {
        source.extension().is_some_and(|it| it.eq_ignore_ascii_case("cuf"))
            || self.has(&["-cuda", "-Mcuda", "-qcuda", "cuda"])
            || self.runs("ftn")
            || self.runs("xlcuf")
    }
}
