//! What to offer in each [`Context`].

use cuf_base::workspace::{self, Db, File};
use cuf_fortran::hir::Form;
use cuf_fortran::intrinsics;
use cuf_fortran::{Attrs, Name, Space, SymbolId, SymbolKind, Type};
use cuf_syntax::Language;
use cuf_syntax::fortran::{ExternalSubroutine, scan_external_subroutines};

use super::completion_context::{Context, Wanted};
use super::directive_completion::{self, InDirective};
use super::outline::{DEVICE_SUBROUTINE, KERNEL, SUBROUTINE};
use super::scope::FortranScope;
use super::{describe, identity, signatures};
use crate::ide::Kind;
use crate::ide::code;
use crate::ide::completion::{Completion, Rank};
use crate::ide::frontend::{Handle, Scope};

const TYPES: &str =
    "character, class, complex, double precision, integer, logical, procedure, real, type";
const STATEMENTS: &str = "allocate, associate, attributes, block, call, case, close, common, contains, continue, cycle, data, \
    deallocate, do, do concurrent, do while, else, else if, elemental, end, end do, end if, equivalence, error stop, exit, \
    external, forall, function, goto, if, implicit none, import, include, interface, intrinsic, module, module procedure, \
    namelist, nullify, open, print, private, program, public, pure, read, recursive, return, select case, select type, stop, \
    submodule, subroutine, use, where, write";
const ATTRIBUTES: &str = "allocatable, asynchronous, contiguous, dimension, external, intent(in), intent(inout), intent(out), \
    optional, parameter, pointer, private, protected, public, save, target, value, volatile";
const HOST_MEMORY: &str = "constant, device, managed, pinned, texture, unified";
const DEVICE_MEMORY: &str = "device, shared";
const OTHER_WORDS: &str = "and, or, not, eq, ne, lt, le, gt, ge, eqv, neqv, true, false, then, only, result, default, to, go, \
    enddo, endif, elseif, bind, extends, global, host, kernel, kernels, parallel, loop, present, reduction, collapse, copy, \
    copyin, copyout, create, delete, update, enter, gang, vector, worker, seq, routine, wait, async, map, simd, \
    defined, define";

const SNIPPETS: &[(&str, &str, &str)] = &[
    ("do", "counted loop", "do ${1:i} = ${2:1}, ${3:n}\n\t$0\nend do"),
    ("if", "if construct", "if (${1:condition}) then\n\t$0\nend if"),
    (
        "select",
        "select case",
        "select case (${1:value})\ncase (${2:1})\n\t$0\ncase default\nend select",
    ),
    ("module", "module", "module ${1:name}\n\timplicit none\ncontains\n\t$0\nend module $1"),
    (
        "program",
        "main program",
        "program ${1:main}\n\tuse cudafor\n\timplicit none\n\t$0\nend program $1",
    ),
    ("subroutine", "subroutine", "subroutine ${1:name}($2)\n\t$0\nend subroutine $1"),
    ("function", "function", "function ${1:name}($2) result(${3:r})\n\t$0\nend function $1"),
    (
        "kernel",
        "kernel over one dimension",
        "attributes(global) subroutine ${1:name}(${2:a}, ${3:n})\n\tinteger, value :: $3\n\treal :: $2($3)\n\tinteger :: i\n\
         \ti = (blockIdx%x - 1) * blockDim%x + threadIdx%x\n\tif (i <= $3) then\n\t\t$0\n\tend if\nend subroutine $1",
    ),
];
const HOST_SNIPPETS: &[(&str, &str, &str)] = &[
    ("launch", "launch of a kernel", "call ${1:kernel}<<<(${2:n} + ${3:256} - 1) / $3, $3>>>($0)"),
    (
        "kerneldo",
        "loop that runs as a kernel",
        "!\\$cuf kernel do <<<*, *>>>\ndo ${1:i} = ${2:1}, ${3:n}\n\t$0\nend do",
    ),
];
const DEVICE_SNIPPETS: &[(&str, &str, &str)] = &[(
    "index",
    "this thread's index in the grid",
    "${1:i} = (blockIdx%${2:x} - 1) * blockDim%$2 + threadIdx%$2",
)];

pub(super) fn is_keyword(word: &str) -> bool {
    let lists = [TYPES, STATEMENTS, ATTRIBUTES, HOST_MEMORY, DEVICE_MEMORY, OTHER_WORDS];
    lists
        .iter()
        .flat_map(|list| list.split([',', ' ', '(', ')']))
        .any(|it| it.eq_ignore_ascii_case(word))
}

pub(super) fn complete(scope: &FortranScope<'_>, statement: &str) -> Vec<Completion> {
    match Context::at_end_of(statement, first_line(scope, statement).unwrap_or_default()) {
        Context::Nothing => Vec::new(),
        Context::Statement => at_start(scope),
        Context::ThenOrStatement => Completion::keywords("then").chain(at_start(scope)).collect(),
        Context::Keywords(list) => Completion::keywords(list).collect(),
        Context::Attribute => attributes(scope),
        Context::Entity => untyped_dummies(scope),
        Context::Module => modules(scope),
        Context::Export { module, takes_only } => exports(scope, &module, takes_only),
        Context::Member(base) => members(scope, &base),
        Context::Argument { callee, positional, keywords } => {
            let free = argument_keywords(scope, &callee, positional, &keywords);
            names(scope, Wanted::Value).into_iter().chain(free).collect()
        }
        Context::Name(wanted) => names(scope, wanted),
        Context::Directive(InDirective::Word { family, words, clauses }) => {
            directive_completion::words(scope, family, &words, &clauses)
        }
        Context::Directive(InDirective::Argument { clause, follows_colon }) => {
            let wanted = match clause.form {
                Form::None | Form::Word | Form::Words => None,
                Form::Reduction => follows_colon.then_some(Wanted::Variable),
                Form::Variables | Form::Stepped => Some(Wanted::Variable),
                Form::Procedures => Some(Wanted::Anything),
                _ => Some(Wanted::Value),
            };
            let words = directive_completion::argument_words(clause, follows_colon);
            words.into_iter().chain(wanted.into_iter().flat_map(|it| names(scope, it))).collect()
        }
    }
}

/// As it was typed: the mask has blanks in place of a sentinel.
fn first_line<'db>(scope: &FortranScope<'db>, statement: &str) -> Option<&'db str> {
    let db = scope.fortran.sema.db;
    let file = db.file(scope.place.file);
    let typed = &code::masked(db, file)[..scope.place.range.start().into()];
    let start = code::split_last_word(typed).0.len().checked_sub(statement.len())?;
    workspace::text(db, file).get(start..)?.lines().next()
}

fn at_start(scope: &FortranScope<'_>) -> Vec<Completion> {
    let special = if scope.is_device_code() { DEVICE_SNIPPETS } else { HOST_SNIPPETS };
    let words = Completion::keywords(TYPES).chain(Completion::keywords(STATEMENTS));
    words
        .chain(Completion::snippets(SNIPPETS))
        .chain(Completion::snippets(special))
        .chain(names(scope, Wanted::Variable))
        .collect()
}

fn attributes(scope: &FortranScope<'_>) -> Vec<Completion> {
    let memory = if scope.is_device_code() { DEVICE_MEMORY } else { HOST_MEMORY };
    Completion::keywords(ATTRIBUTES).chain(Completion::keywords(memory)).collect()
}

fn untyped_dummies(scope: &FortranScope<'_>) -> Vec<Completion> {
    let symbols = scope.body.iter().flat_map(|body| body.scope.symbols());
    let untyped = symbols.filter(|(_, it)| {
        it.has(Attrs::DUMMY) && (it.has(Attrs::IMPLICIT_TYPE) || it.ty.is_unknown())
    });
    untyped
        .map(|(_, it)| Completion::name(it.spelling.as_str(), Kind::Argument, Rank::Expected, ""))
        .collect()
}

fn modules(scope: &FortranScope<'_>) -> Vec<Completion> {
    let names = scope.fortran.sema.module_names(scope.fortran.unit).into_iter();
    names.map(|name| Completion::name(name.as_str(), Kind::Module, Rank::Project, "")).collect()
}

fn exports(scope: &FortranScope<'_>, module: &str, takes_only: bool) -> Vec<Completion> {
    let (sema, file) = (scope.fortran.sema, scope.fortran.unit);
    let exports = sema.module(file, Name::new(module)).into_iter().flat_map(|it| sema.exports(it));
    let names =
        exports.filter(|(name, _)| !name.is_operator()).map(|(name, id)| symbol(scope, name, id));
    let only = Completion::keywords("only:")
        .filter(|_| takes_only)
        .map(|it| Completion { rank: Rank::Expected, ..it });
    names.chain(only).collect()
}

/// Those of the dummies that have no argument yet.
fn argument_keywords(
    scope: &FortranScope<'_>,
    callee: &[String],
    positional: usize,
    given: &[String],
) -> Vec<Completion> {
    let signatures =
        signatures::of_call(scope, &callee.iter().map(String::as_str).collect::<Vec<_>>());
    let dummies = signatures.iter().flat_map(|it| it.parameters.iter().skip(positional));
    dummies
        .filter(|it| !it.name.is_empty() && !given.contains(&it.name.to_ascii_lowercase()))
        .map(|it| {
            let detail = it.doc.as_deref().and_then(|doc| doc.lines().next()).unwrap_or_default();
            Completion::name(format!("{}=", it.name), Kind::Argument, Rank::Expected, detail)
        })
        .collect()
}

fn members(scope: &FortranScope<'_>, base: &[String]) -> Vec<Completion> {
    let sema = scope.fortran.sema;
    let base: Vec<&str> = base.iter().map(String::as_str).collect();
    let Some(Handle::Fortran(id)) = scope.resolve(&base) else { return Vec::new() };
    if matches!(sema.symbol(id).ty, Type::Complex(_)) {
        return ["re", "im"]
            .map(|part| Completion::name(part, Kind::Field, Rank::Local, "real"))
            .into();
    }
    let outermost = scope.body.map(|body| body.scope.outermost);
    let is_visible = |&it: &SymbolId| {
        !sema.symbol(it).has(Attrs::PRIVATE) || Some(sema.scope(it.unit).outermost) == outermost
    };
    let members = scope.fortran.derived_type_of(id).into_iter().flat_map(|def| sema.members(def));
    let offered = members
        .filter(is_visible)
        .filter(|&it| !sema.symbol(it).name.is_operator() && is_callable_here(scope, it));
    offered
        .map(|it| {
            let completion = symbol(scope, sema.symbol(it).name, it);
            let is_data =
                matches!(sema.symbol(it).kind, SymbolKind::Component | SymbolKind::TypeParameter);
            Completion::name(
                completion.label,
                if is_data { Kind::Field } else { Kind::Method },
                Rank::Local,
                completion.detail,
            )
        })
        .collect()
}

fn names(scope: &FortranScope<'_>, wanted: Wanted) -> Vec<Completion> {
    let Some(body) = scope.body else { return Vec::new() };
    let visible = body.visible_names(&scope.constructs).into_iter();
    let offered = visible.filter(|&(name, id)| {
        !name.is_operator()
            && fits(scope, id, wanted)
            && (wanted == Wanted::Anything || is_callable_here(scope, id))
    });
    let mut found: Vec<_> = offered.map(|(name, id)| symbol(scope, name, id)).collect();
    if wanted == Wanted::Subroutine {
        found.extend(external_subroutines(scope));
        found.extend(subroutines_of_mpif(scope));
    }
    let is_device_code = scope.is_device_code();
    let intrinsics = intrinsics::all().filter(|it| {
        wanted == if it.is_subroutine() { Wanted::Subroutine } else { Wanted::Value }
            && (it.device || !is_device_code)
    });
    found.extend(intrinsics.map(|it| {
        let detail = it.forms.first().map(ToString::to_string).unwrap_or_default();
        Completion {
            doc: Some(it.doc.clone()),
            ..Completion::name(it.name, Kind::Procedure, Rank::Library, detail)
        }
    }));
    found
}

/// Those of the whole project, since a call needs no interface.
fn external_subroutines(scope: &FortranScope<'_>) -> Vec<Completion> {
    let (db, unit) = (scope.fortran.sema.db, scope.fortran.unit);
    let is_device_code = scope.is_device_code();
    let files = workspace::project(db, unit).files(db).iter();
    let all = files.flat_map(|&file| scanned_subroutines(db, file));
    all.filter(|it| is_device_code == (it.is_device && !it.is_kernel))
        .map(|it| {
            let detail = match (it.is_kernel, it.is_device) {
                (true, _) => KERNEL,
                (_, true) => DEVICE_SUBROUTINE,
                _ => SUBROUTINE,
            };
            let detail = format!("external {detail}");
            Completion::name(it.name.as_str(), Kind::Procedure, Rank::Library, detail)
        })
        .collect()
}

/// `mpif.h` declares the constants of MPI, and leaves its subroutines as externals.
fn subroutines_of_mpif(scope: &FortranScope<'_>) -> Vec<Completion> {
    let sema = scope.fortran.sema;
    let sees = |name| scope.body.and_then(|it| it.lookup(Name::new(name), &scope.constructs));
    let is_included = sees("mpi_comm_world").is_some() && sees("mpi_init").is_none();
    let module = (is_included && !scope.is_device_code()).then(|| sema.library_module("mpi"));
    let names = module.flatten().into_iter().flat_map(|it| sema.exports(it));
    let subroutines = names.filter(|&(_, id)| fits(scope, id, Wanted::Subroutine));
    subroutines.map(|(name, id)| symbol(scope, name, id)).collect()
}

#[salsa::tracked(returns(deref))]
fn scanned_subroutines(db: &dyn Db, file: File) -> Vec<ExternalSubroutine> {
    match workspace::options(db, file).language {
        Language::Fortran(form) => scan_external_subroutines(workspace::text(db, file), form),
        _ => Vec::new(),
    }
}

fn fits(scope: &FortranScope<'_>, id: SymbolId, wanted: Wanted) -> bool {
    let (sema, symbol) = (scope.fortran.sema, scope.fortran.sema.symbol(id));
    match &symbol.kind {
        SymbolKind::Unit | SymbolKind::ConstructName => false,
        _ if wanted == Wanted::Anything => true,
        SymbolKind::Generic { specifics } => {
            let is_constructor = wanted == Wanted::Type
                && sema
                    .scope(id.unit)
                    .symbols()
                    .any(|(_, it)| it.name == symbol.name && it.as_derived().is_some());
            let is_specific =
                |&it: &SymbolId| !matches!(sema.symbol(it).kind, SymbolKind::Generic { .. });
            is_constructor
                || specifics.iter().filter(|it| is_specific(it)).any(|&it| fits(scope, it, wanted))
        }
        SymbolKind::DerivedType(_) => matches!(wanted, Wanted::Type | Wanted::Value),
        _ if symbol.is_procedure() => {
            let is_function = sema.interface(id).map(|it| it.result.is_some());
            wanted == Wanted::Procedure
                || wanted == Wanted::Subroutine && is_function != Some(true)
                || wanted == Wanted::Value && is_function != Some(false)
        }
        SymbolKind::Parameter => wanted == Wanted::Value,
        // `call object%binding` starts with a variable.
        _ if wanted == Wanted::Subroutine => scope.fortran.derived_type_of(id).is_some_and(|def| {
            sema.members(def).into_iter().any(|it| {
                sema.symbol(it).kind != SymbolKind::Component
                    || scope.fortran.derived_type_of(it).is_some()
            })
        }),
        _ => matches!(wanted, Wanted::Value | Wanted::Variable),
    }
}

/// True of all that is not a procedure.
fn is_callable_here(scope: &FortranScope<'_>, id: SymbolId) -> bool {
    let sema = scope.fortran.sema;
    let runs_here = |id: SymbolId| match sema.interface(id).map(|it| it.space) {
        Some(space) if scope.is_device_code() => space.is_callable_from_device(),
        Some(space) => space != Space::Device,
        None => {
            !scope.is_device_code()
                || !matches!(sema.symbol(id).kind, SymbolKind::DeclaredProcedure { .. })
        }
    };
    match &sema.symbol(id).kind {
        SymbolKind::Generic { specifics } => specifics.iter().copied().any(runs_here),
        _ => runs_here(id),
    }
}

fn symbol(scope: &FortranScope<'_>, name: Name, id: SymbolId) -> Completion {
    let (fortran, symbol) = (scope.fortran, scope.fortran.sema.symbol(id));
    let rank = match scope.body {
        Some(body) if body.id == id.unit => Rank::Local,
        _ if fortran.sema.bundled_module(id).is_some() => Rank::Library,
        _ => Rank::Project,
    };
    let label = if name == symbol.name { symbol.spelling.as_str() } else { name.as_str() };
    Completion::name(label, identity::kind(fortran, id), rank, describe::heading(fortran, id))
}
