//! What the rest of a file does that may make a suspicious launch right.

use cuf_base::workspace::{Db, File, options};
use cuf_fortran::hir::{Expr, ExprId, Unit};
use cuf_syntax::c::Kind;

/// Whether the file's code names the routine that raises a kernel's limit on shared memory.
pub fn sets_kernel_attributes(db: &dyn Db, file: File) -> bool {
    const ROUTINES: [&str; 3] =
        ["cudaFuncSetAttribute", "hipFuncSetAttribute", "cuFuncSetAttribute"];
    let is_routine = |name: &str| ROUTINES.iter().any(|it| it.eq_ignore_ascii_case(name));
    if options(db, file).language.is_fortran() {
        return fortran_units(db, file)
            .flat_map(|it| it.idents.values())
            .any(|it| is_routine(it.as_str()));
    }
    cuf_c::tokens(db, file).any(|it| it.kind() == Kind::Ident && is_routine(it.text()))
}

/// Whether the file's code takes a remainder of a variable of this name.
pub fn takes_remainder_of(db: &dyn Db, file: File, name: &str) -> bool {
    if !options(db, file).language.is_fortran() {
        let mut follows_name = false;
        return cuf_c::tokens(db, file).any(|it| {
            std::mem::replace(&mut follows_name, it.text() == name) && it.kind() == Kind::Percent
        });
    }
    fortran_units(db, file).any(|unit| {
        let is_named = |id: ExprId, names: &[&str]| matches!(unit[id], Expr::Name(it) if names.iter().any(|name| name.eq_ignore_ascii_case(it.name.as_str())));
        unit.exprs.values().any(|expr| {
            matches!(expr, Expr::Apply { base, args } if is_named(*base, &["mod", "modulo"]) && args.first().is_some_and(|it| is_named(it.value, &[name])))
        })
    })
}

fn fortran_units(db: &dyn Db, file: File) -> impl Iterator<Item = &Unit> {
    cuf_fortran::file_hir(db, file).units.iter().map(|(_, unit)| &**unit)
}
