//! The rules that every language reports.

use cuf_syntax::preprocess::Preprocessed;
use cuf_syntax::{ErrorKind, SyntaxError};

use crate::diagnostic::{Diagnostic, Rule, declare_rule};

pub static RULES: &[&Rule] = &[
    &SYNTAX_ERROR,
    &MISSING_INCLUDE,
    &INCLUDE_CYCLE,
    &ERROR_DIRECTIVE,
    &LIMIT_EXCEEDED,
    &UNREADABLE_FILE,
    &NOT_SOURCE,
    &CANNOT_COMPILE,
    &TARGET_TOO_OLD,
    &UNUSED_ALLOW,
    &INTERNAL_ERROR,
];

/// What the preprocessor and a parser found wrong.
pub fn syntax_diagnostics(errors: &[SyntaxError], preprocessed: &Preprocessed) -> Vec<Diagnostic> {
    let errors = errors.iter().map(|error| {
        let rule = match error.kind {
            ErrorKind::Syntax => &SYNTAX_ERROR,
            ErrorKind::ErrorDirective => &ERROR_DIRECTIVE,
            ErrorKind::IncludeCycle => &INCLUDE_CYCLE,
            ErrorKind::LimitExceeded => &LIMIT_EXCEEDED,
            ErrorKind::NotSource => &NOT_SOURCE,
        };
        Diagnostic::new(rule, error.span, &error.message)
    });
    let missing = preprocessed.missing_includes().map(|include| {
        let message = format!(
            "`{}` was not found, so names that it may declare are not checked",
            include.name
        );
        Diagnostic::new(&MISSING_INCLUDE, include.span, message)
            .help("give its folder with `-I`, or with `include-dirs` in `cuf.toml`")
    });
    errors.chain(missing).collect()
}

declare_rule! {
    /// ## What it does
    /// Finds text that the preprocessor or the parser cannot read, and says what was expected there.
    ///
    /// ## Example
    /// ```fortran
    /// call scale<<<blocks, 256(x)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call scale<<<blocks, 256>>>(x)
    /// ```
    pub SYNTAX_ERROR: "syntax-error", Error
}

declare_rule! {
    /// ## What it does
    /// Notes an included file that cannot be found. Names that it might declare are not checked.
    ///
    /// Give its folder with `-I`, or with `include-dirs` in `cuf.toml`.
    pub MISSING_INCLUDE: "missing-include", Hint
}

declare_rule! {
    /// ## What it does
    /// Finds a file that includes itself without end, directly or through others.
    ///
    /// Remove one of the includes, or guard the file with `#ifndef`.
    pub INCLUDE_CYCLE: "include-cycle", Error
}

declare_rule! {
    /// ## What it does
    /// Reports an `#error` line that the preprocessor reaches.
    ///
    /// Most often a macro that the build defines is not set here. Give it with `-D`, or with
    /// `defines` in `cuf.toml`. Until then it is a hint in Fortran, if a build file sets a macro that
    /// decides on the line.
    pub ERROR_DIRECTIVE: "error-directive", Error
}

declare_rule! {
    /// ## What it does
    /// Reports input past a limit on file size, nesting, include depth or macro expansion.
    ///
    /// The limits are far above what real code needs, and `docs/limits.md` lists them. Split the
    /// file or the construct, or leave the file out with `--exclude`.
    pub LIMIT_EXCEEDED: "limit-exceeded", Error
}

declare_rule! {
    /// ## What it does
    /// Reports a source file that cannot be read, or that does not hold text.
    ///
    /// Save it as UTF-8, or leave it out with `--exclude`.
    pub UNREADABLE_FILE: "unreadable-file", Error
}

declare_rule! {
    /// ## What it does
    /// Notes a file with a Fortran extension that holds numbers and no statement, as an input deck
    /// does. It is not checked.
    pub NOT_SOURCE: "not-source", Hint
}

declare_rule! {
    /// ## What it does
    /// Finds a `cuf: allow(code)` comment that names no rule, or that silences nothing.
    ///
    /// ## Example
    /// ```fortran
    /// n = 1  ! cuf: allow(host-argument)
    /// ```
    /// Use instead:
    /// ```fortran
    /// n = 1
    /// ```
    pub UNUSED_ALLOW: "unused-allow", Hint
}

declare_rule! {
    /// ## What it does
    /// Reports a fault in cuf itself. The file goes unchecked, other files are still checked, and
    /// the exit status is 2.
    pub INTERNAL_ERROR: "internal-error", Error
}

declare_rule! {
    /// ## What it does
    /// Reports a construct that `cuf-ptx` and `cuf-run` cannot turn into PTX, such as an OpenCL image
    /// or a call to a function that has no body. The source may well be valid, and `cuf-check` never
    /// reports it. `docs/ptx.md` lists what is left out.
    pub CANNOT_COMPILE: "cannot-compile", Error
}

declare_rule! {
    /// ## What it does
    /// Reports an operation that the chosen GPU or PTX version lacks, when a kernel is compiled.
    ///
    /// Choose a later `--arch` or `--cuda-version`.
    pub TARGET_TOO_OLD: "target-too-old", Error
}
