//! Names that nothing defines, but that are one slip away from a name that something does.

use cuf_base::diagnostic::{Edit, Fix, declare_rule};
use cuf_base::spelling::is_slip;
use cuf_base::workspace::options;
use cuf_fortran::externals::Header;
use cuf_fortran::hir::{Decl, Expr, Ident};
use cuf_fortran::{Attrs, Call, Name, Resolution, Spelling, SymbolId, SymbolKind};
use cuf_ir::library::contract;
use cuf_syntax::{Language, SourceForm};
use rustc_hash::FxHashSet;

use crate::rules::fortran_language::context::{Check, Cx, Sink};

declare_rule! {
    /// ## What it does
    /// Finds a procedure that is defined nowhere in the workspace, and a name with the prefix of MPI,
    /// OpenMP, OpenACC or a CUDA library that the library lacks, where one keystroke gives a name that
    /// exists. So does another order of a library name's letters or words. A procedure that another
    /// file names too is taken to be meant.
    ///
    /// ## Why is this bad?
    /// The link fails; or, without `implicit none`, a constant becomes a variable that is never set.
    ///
    /// ## Example
    /// ```fortran
    /// call MPI_Barrier(MPI_COMM_WROLD, ierror)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call MPI_Barrier(MPI_COMM_WORLD, ierror)
    /// ```
    pub MISSPELT_NAME: "misspelt-name", Warning
}

/// The bundled module that has the names with each prefix. Of cuBLAS only the constants count,
/// since many of its routines differ in one letter.
const LIBRARIES: [(&str, &str); 6] = [
    ("mpi_", "mpi"),
    ("omp_", "omp_lib"),
    ("acc_", "openacc"),
    ("cuda", "cudafor"),
    ("cublas_", "cublas"),
    ("cufft", "cufft"),
];

/// `ident` is called as an external, and the workspace has none of that name.
pub(super) fn check_procedure(
    cx: &Cx<'_>,
    ident: Ident,
    call: &Call,
    fits: impl Fn(&Header) -> bool,
) -> Check {
    let (sema, file) = (cx.sema, cx.file());
    let is_declared = cx.resolve(ident).is_some_and(|(_, it)| !it.has(Attrs::IMPLICIT_TYPE));
    let is_library = contract(ident.name.as_str()).is_some();
    if is_declared || is_library || cx.resolve(ident).is_some_and(|(id, _)| id.unit != cx.id) {
        return Ok(());
    }
    let takes_these = |id: SymbolId| match sema.interface(id) {
        Some(it) => {
            let required =
                it.dummies.iter().flatten().filter(|&&it| !cx.symbol(it).has(Attrs::OPTIONAL));
            (required.count()..=it.dummies.len()).contains(&call.args.len())
        }
        None => matches!(cx.symbol(id).kind, SymbolKind::Generic { .. }),
    };
    let defined = sema.procedures_near(file, ident.name).iter().find_map(|&name| {
        let external = || sema.headers(file, name).into_iter().find(|it| fits(it));
        let in_sight = cx.lookup(name, &[]).filter(|&it| takes_these(it));
        in_sight.or_else(|| Some(SymbolId::of_unit(external()?.unit)))
    });
    let generic = || {
        let mut visible = cx.visible_names(&[]).into_iter();
        visible.find(|&(name, id)| is_slip(ident.name.as_str(), name.as_str()) && takes_these(id))
    };
    match defined.or_else(|| Some(generic()?.1)).filter(|&it| it.unit != cx.id) {
        Some(meant)
            if !is_variant(ident.name, cx.symbol(meant).name)
                && !may_be_sibling(cx, ident.name, meant)
                && !may_be_lapack(ident.name.as_str(), cx.symbol(meant).name.as_str()) =>
        {
            report(cx, ident, meant, "is defined nowhere")
        }
        _ => in_library(cx, ident).map_or(Ok(()), |it| report(cx, ident, it, "is defined nowhere")),
    }
}

/// Families of routines differ in a letter for an axis or a precision.
fn is_variant(name: Name, other: Name) -> bool {
    let (a, b) = (name.as_str().as_bytes(), other.as_str().as_bytes());
    let mut differences = a.iter().zip(b).filter(|(a, b)| a != b);
    a.len() == b.len()
        && name.as_str().replace("is", "iz") != other.as_str().replace("is", "iz")
        && differences
            .all(|(a, b)| [&b"xyz"[..], b"sdczh"].iter().any(|it| it.contains(a) && it.contains(b)))
}

/// A project may hold `cfftf` of an old library and link its `cfftb`: six letters leave no room to
/// tell them further apart.
fn may_be_sibling(cx: &Cx<'_>, name: Name, meant: SymbolId) -> bool {
    let (db, name, other) = (cx.sema.db, name.as_str(), cx.symbol(meant).name.as_str());
    name.len() <= 6
        && name.len() == other.len()
        && !has_same_letters(name, other)
        && meant.unit.file != cx.id.file
        && options(db, db.file(meant.unit.file)).language == Language::Fortran(SourceForm::Fixed)
}

/// A project may hold `dgetrf` and link `dgetri`, but no two such names differ only in order.
fn may_be_lapack(name: &str, meant: &str) -> bool {
    (5..=6).contains(&name.len())
        && name.starts_with(['s', 'd', 'c', 'z'])
        && "ge gb gg gt sy sp sb st he hp hb po pp pb pt tr tp tb or un la"
            .split(' ')
            .any(|matrix| name[1..].starts_with(matrix))
        && !has_same_letters(name, meant)
}

/// Looks at the names that were taken on trust, for their prefix.
pub(super) fn check_library_names(cx: &Cx<'_>, sink: &mut Sink<'_>) {
    let used = cx.unit.declarations(&cx.unit.specification).flat_map(|(_, decl)| match decl {
        Decl::Use(it) => &it.items[..],
        _ => &[],
    });
    let named = cx
        .unit
        .exprs
        .values()
        .filter_map(|it| if let Expr::Name(it) = it { Some(*it) } else { None });
    let mut seen = FxHashSet::default();
    for ident in used.map(|it| it.remote).chain(named) {
        if cx.resolution(ident.id) == Resolution::Unknown
            && seen.insert(ident.name)
            && let Some(meant) = in_library(cx, ident)
        {
            sink.take(cx, ident, report(cx, ident, meant, "is not a name of its library"));
        }
    }
}

fn in_library(cx: &Cx<'_>, ident: Ident) -> Option<SymbolId> {
    let text = ident.name.as_str();
    let (_, module) = LIBRARIES.iter().find(|it| text.starts_with(it.0))?;
    let module = cx.sema.library_module(module)?;
    if cx.sema.scope(module).is_public(ident.name)
        || text.len() < "mpi_sum".len()
        || is_unlisted(text)
    {
        return None;
    }
    let near = cx.sema.exports(module).filter(|&(name, _)| {
        is_slip(text, name.as_str()) && !is_variant(ident.name, name)
            || is_shuffle(text, name.as_str())
    });
    near.min_by_key(|it| it.0.as_str()).map(|it| it.1)
}

/// As `MPI_WORLD_COMM` or `MPI_DOUBLE_PRESICION` is. Short names share their letters by chance.
fn is_shuffle(name: &str, meant: &str) -> bool {
    name.len() >= 12 && has_same_letters(name, meant)
}

fn has_same_letters(name: &str, meant: &str) -> bool {
    let sorted = |text: &str| {
        let mut letters = text.as_bytes().to_vec();
        letters.sort_unstable();
        letters
    };
    name.len() == meant.len() && sorted(name) == sorted(meant)
}

/// Real names that the bundled modules lack, each one slip away from a name that they have.
fn is_unlisted(name: &str) -> bool {
    const NAMES: &str = "mpi_comm mpi_op mpi_fint mpi_precv_init mpi_psend_init mpi_type_hindexed \
        mpi_type_hvector cudafuncattribute";
    NAMES.split(' ').any(|it| it == name)
}

fn report(cx: &Cx<'_>, ident: Ident, meant: SymbolId, fault: &str) -> Check {
    // With every module in sight, a name of a library can come from nowhere else.
    let is_certain = cx.sema.view().is_bundled(meant)
        && cx.resolution(ident.id) == Resolution::Unknown
        && cx.and_hosts().all(|it| !it.scope.is_open());
    if !is_certain && cx.sema.is_named_elsewhere(cx.file(), ident.name) {
        return Ok(());
    }
    let spelling: Spelling = cx.symbol(meant).spelling;
    let message = format!("`{}` {fault}; did you mean `{spelling}`?", cx.spell(ident));
    let fix = Fix::suggested(
        format!("Change to `{spelling}`"),
        [Edit::new(cx.span(ident), spelling.as_str())],
    );
    Err(cx.with_declaration(cx.diagnostic(&MISSPELT_NAME, ident, message).fix(fix), meant))
}
