//! Parses Fortran files on one thread, and prints their syntax errors and the time taken.
//!
//! `parse [--dump] [-DNAME]... PATH...`; a path may be a folder. Includes are not followed.

use std::{
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

use cuf_syntax::{Language, Source, SourceForm, fortran};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let (options, paths): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|it| it.starts_with('-'));
    let macros = options.iter().filter_map(|it| it.strip_prefix("-D")).chain(["_CUDA"]);
    let defines: Vec<_> = macros.map(|name| (name.to_owned(), "1".to_owned())).collect();
    let (mut lines, mut errors, mut time) = (0, 0, Duration::ZERO);
    for entry in paths.iter().flat_map(ignore::Walk::new).flatten() {
        let path = entry.path();
        let (Some(form), Ok(bytes)) = (source_form(path), std::fs::read(path)) else { continue };
        let text = String::from_utf8_lossy(&bytes);
        let source = Source::standalone(&text, Language::Fortran(form));
        let start = Instant::now();
        let parse = fortran::parse(&Source { defines: defines.clone(), ..source });
        time += start.elapsed();
        assert!(parse.root().text() == *text, "{} does not come back", path.display());
        if options.iter().any(|it| it == "--dump") {
            print!("{}", parse.dump());
        }
        for error in &parse.errors {
            let line = text[..error.span.range.start().into()].split('\n').count();
            println!("{}:{line}: {}", path.display(), error.message);
        }
        lines += text.lines().count();
        errors += parse.errors.len();
    }
    eprintln!("{lines} lines, {errors} errors, {:.3} s", time.as_secs_f64());
    ExitCode::from(u8::from(errors > 0))
}

fn source_form(path: &Path) -> Option<SourceForm> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "cuf" | "f90" | "f95" | "f03" | "f08" => Some(SourceForm::Free),
        "f" | "for" | "f77" | "ftn" => Some(SourceForm::Fixed),
        _ => None,
    }
}
