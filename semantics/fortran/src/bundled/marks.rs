//! What the procedures of the device modules are, as marks on the lines that declare them.
//!
//! `! is word` gives each procedure that the line declares a [`Lowering`]. In
//! `! __f*_* is *.*`, the stars of the word stand for those of the pattern, in order.

use std::sync::LazyLock;

use cuf_ir::Operation;
use rustc_hash::FxHashMap;

use crate::Name;
use crate::intrinsics::{self, Lowering};

/// The modules whose procedures device code can call although they have no bodies.
const MARKED: [&str; 5] = ["cudadevice", "cooperative_groups", "libm", "omp_lib", "wmma"];

static MARKS: LazyLock<FxHashMap<String, Lowering>> = LazyLock::new(|| {
    let mut table = FxHashMap::default();
    let modules = MARKED.into_iter().filter_map(super::module);
    for (code, mark) in
        modules.flat_map(|it| it.source.lines()).filter_map(|it| it.split_once(" !"))
    {
        let Some((pattern, word)) = mark.split_once(" is ").filter(|_| !code.trim().is_empty())
        else {
            continue;
        };
        for name in declared_names(code).map(str::to_ascii_lowercase) {
            let word = substituted(pattern.trim(), word, &name).expect("the name fits the pattern");
            table.insert(name, Lowering::parse(&word).expect("a known operation"));
        }
    }
    table
});

/// Those of a generic's or a procedure's first line, or of a list.
fn declared_names(code: &str) -> impl Iterator<Item = &str> {
    let heads = [":: ", "interface ", "function ", "subroutine "];
    let list = heads.into_iter().find_map(|it| Some(code.split_once(it)?.1)).unwrap_or(code);
    let list = list.split('(').next().unwrap_or(list);
    list.split([',', '&']).map(str::trim).filter(|it| !it.is_empty())
}

fn substituted(pattern: &str, word: &str, name: &str) -> Option<String> {
    let mut literals = pattern.split('*').rev();
    let (mut rest, mut stars) = (name.strip_suffix(literals.next()?)?, Vec::new());
    let mut literals = literals.peekable();
    while let Some(literal) = literals.next() {
        let (before, star) = match literals.peek() {
            Some(_) => rest.rsplit_once(literal)?,
            None => ("", rest.strip_prefix(literal)?),
        };
        stars.push(star);
        rest = before;
    }
    Some(word.split('*').flat_map(|it| [it, stars.pop().unwrap_or_default()]).collect())
}

/// `name` is that of a procedure or a generic of a bundled module.
pub(crate) fn lowering(name: Name) -> Option<Lowering> {
    MARKS.get(name.as_str()).copied()
}

/// The function of numbers that has this name in CUDA C or in its device library.
pub(crate) fn linked_operation(label: &str) -> Option<Operation> {
    let marked = |name: &str| MARKS.get(name).copied();
    let of_row = |name: &str| {
        let row = intrinsics::of_cuda().find(|it| it.name == name)?;
        row.lowering(&row.forms[0])
    };
    // `libm` leaves `sin` to Fortran, and declares only `sinf`.
    let named = |name: &str| marked(name).or_else(|| of_row(name)).or(marked(&format!("{name}f")));
    let found = match label.strip_prefix("__nv_") {
        Some(name) => match name.strip_prefix("fast_") {
            Some(name) => marked(&format!("__{name}")),
            None => named(name).or_else(|| named(&format!("__{name}"))),
        },
        None => named(label),
    };
    match found? {
        Lowering::Scalar(it) if !it.is_atomic() && !it.is_collective() => Some(it),
        _ => None,
    }
}
