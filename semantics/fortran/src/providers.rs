//! Finds the modules that could give a unit a name that it lacks.

use std::hash::BuildHasher;

use cuf_base::workspace::{Db, File, paths, project, text};
use cuf_syntax::lexical::for_each_word_in_fortran;
use memchr::memmem;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Body, Name, SymbolId, UnitRef, bundled, cycles, modules};

/// At most this many files are parsed for one name.
const MAX_FILES: usize = 8;

/// The modules that declare `name` and make it public, nearest first.
pub(super) fn modules_with(body: &Body, name: Name) -> Vec<UnitRef> {
    let (sema, db) = (body.sema, body.sema.db);
    let from = db.file(body.id.file);
    let word = hash(name.as_str().as_bytes());
    let mut files: Vec<File> = modules::module_files(db, project(db, from))
        .filter(|&file| file == from || declared_words(db, file).binary_search(&word).is_ok())
        .collect();
    files.sort_by_key(|file| paths::distance(from.path(db), file.path(db)));
    let declares = |&module: &UnitRef| {
        let scope = sema.scope(module);
        let module_name = sema.symbol(SymbolId::of_unit(module)).name;
        scope.frame.declared.contains_key(&name)
            && scope.is_public(name)
            && sema.module(from, module_name) == Some(module)
            && !cycles::depends_on(db, module, body.scope.outermost)
    };
    let candidates =
        files.into_iter().take(MAX_FILES).flat_map(|file| modules::modules_in(db, file));
    let own: Vec<UnitRef> = candidates.filter(declares).collect();
    if own.is_empty() { bundled_with(body, name).into_iter().collect() } else { own }
}

fn bundled_with(body: &Body, name: Name) -> Option<UnitRef> {
    let text = name.as_str();
    let by_prefix = bundled::MODULES
        .iter()
        .map(|it| it.name)
        .filter(|it| text.starts_with(it.trim_end_matches("dn")));
    let by_library = [("mpi_", "mpi"), ("omp_", "omp_lib"), ("acc_", "openacc")].into_iter();
    let by_prefix = by_library.filter(|it| text.starts_with(it.0)).map(|it| it.1).chain(by_prefix);
    let usual =
        ["iso_fortran_env", "iso_c_binding", "ieee_arithmetic", "cudafor", "cooperative_groups"];
    let mut modules = by_prefix
        .chain(usual)
        .filter_map(|it| modules::bundled_module(body.sema.db, Name::new(it)));
    modules.find(|&module| body.sema.scope(module).is_public(name))
}

fn hash(word: &[u8]) -> u32 {
    FxBuildHasher.hash_one(word) as u32
}

/// The hashes of the words that a module of the file may declare, found without parsing it:
/// those above `contains`, and those on lines that may open a procedure.
#[salsa::tracked(returns(deref))]
fn declared_words(db: &dyn Db, file: File) -> Vec<u32> {
    let text = text(db, file).as_bytes().to_ascii_lowercase();
    let mut headers: Vec<usize> = ["subroutine", "function"]
        .into_iter()
        .flat_map(|it| memmem::find_iter(&text, it))
        .collect();
    headers.sort_unstable();
    let mut headers = headers.into_iter().peekable();
    let (mut hashes, mut is_specification, mut start) = (FxHashSet::default(), false, 0);
    for end in memchr::memchr_iter(b'\n', &text).chain([text.len()]) {
        let (line_start, line) = (start, text[start..end].trim_ascii_start());
        start = end + 1;
        is_specification |=
            [&b"module "[..], b"end type", b"endtype"].iter().any(|it| line.starts_with(it));
        while headers.next_if(|&it| it < line_start).is_some() {}
        let header = headers.peek().filter(|&&it| it < end);
        if !is_specification && header.is_none() {
            continue;
        }
        let code = &line[..memchr::memchr(b'!', line).unwrap_or(line.len())];
        is_specification &= code.trim_ascii_end() != b"contains";
        if is_specification || header.is_some_and(|&it| it < end - line.len() + code.len()) {
            for_each_word_in_fortran(code, |word| _ = hashes.insert(hash(word)));
        }
    }
    let mut hashes = Vec::from_iter(hashes);
    hashes.sort_unstable();
    hashes
}
