//! Writes the parts of the bundled modules that come from the table of contracts.
//!
//! The interfaces check little more than the number of arguments, since the real ones are generics
//! or waive much. The rules that read the contracts check the rest.

use std::fmt::Write;

use cuf_ir::library::{Access, Contract, Form, Library, Parameter};

const HANDLES: &str = include_str!("modules/mpi_handles.inc");

/// Replaces each line of the form `!+ part`.
pub(super) fn expand(source: &str) -> String {
    let line = |line: &str| line.trim().strip_prefix("!+ ").map_or_else(|| line.to_owned(), part);
    source.split_inclusive('\n').map(line).collect()
}

fn part(name: &str) -> String {
    let has_handle = |it: &Contract| it.name.ends_with("_v2") || !is_blas(it);
    match name {
        "handles" => HANDLES.to_owned(),
        "integer handles" => HANDLES.split_inclusive('\n').map(with_integer_type).collect(),
        "mpi functions" => block(Library::Mpi, Handles::Integers, |it| it.result.is_some()),
        "mpi subroutines" => block(Library::Mpi, Handles::Integers, |it| it.result.is_none()),
        "mpi_f08" => block(Library::Mpi, Handles::Types, |_| true),
        "openmp" => block(Library::OpenMp, Handles::Types, |_| true),
        "openacc" => block(Library::OpenAcc, Handles::Types, |_| true),
        "cuda runtime" => block(Library::CudaRuntime, Handles::Types, |_| true),
        "cufft" => block(Library::Cufft, Handles::Types, |_| true),
        "blas" => block(Library::Blas, Handles::Types, |_| true),
        "cublas with handles" => block(Library::Cublas, Handles::Types, has_handle),
        "cublas without handles" => block(Library::Cublas, Handles::Types, |it| !has_handle(it)),
        "cublas short names" => Library::Cublas.contracts().iter().filter_map(short_name).collect(),
        _ => unreachable!("no part `{name}`"),
    }
}

fn is_blas(routine: &Contract) -> bool {
    cuf_ir::library::contract(&routine.name["cublas".len()..].to_ascii_lowercase()).is_some()
}

fn short_name(it: &Contract) -> Option<String> {
    let short = it.name.strip_suffix("_v2")?;
    Some(format!("  !> {}\n  procedure({}) :: {short}\n", it.doc, it.name))
}

fn with_integer_type(line: &str) -> String {
    match line.strip_prefix("  type(").and_then(|it| it.split_once(')')) {
        Some((_, rest)) => format!("  integer{rest}"),
        None => line.to_owned(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Handles {
    Integers,
    Types,
}

fn block(library: Library, handles: Handles, is_wanted: impl Fn(&Contract) -> bool) -> String {
    let mut text = "  interface\n".to_owned();
    for contract in library.contracts().iter().filter(|it| is_wanted(it)) {
        write_body(&mut text, contract, handles).expect("a string takes any text");
    }
    text + "  end interface\n"
}

fn write_body(text: &mut String, contract: &Contract, handles: Handles) -> std::fmt::Result {
    let Contract { name, doc, parameters, library, .. } = contract;
    let listed = |keep: &dyn Fn(&Parameter) -> bool, separator| {
        let names: Vec<_> = parameters.iter().filter(|it| keep(it)).map(|it| &*it.name).collect();
        names.join(separator)
    };
    write!(text, "    !> {doc}")?;
    let is_set = |it: &Parameter| it.access == Access::Write && it.name != "ierror";
    if parameters.iter().any(is_set) {
        write!(text, " Sets `{}`.", listed(&is_set, "`, `"))?;
    }
    let prefix = if contract.runs_anywhere { "attributes(host, device) pure " } else { "" };
    let kind = match &contract.result {
        None => "subroutine".to_owned(),
        Some(Form::Text) => "character(len=256) function".to_owned(),
        Some(form) => format!("{} function", type_of(form, *library, handles)),
    };
    writeln!(text, "\n    {prefix}{kind} {name}({})", listed(&|_| true, ", "))?;
    let mut forms = parameters.iter().map(|it| &it.form).chain(&contract.result);
    if forms.any(|it| matches!(it, Form::Named(_))) {
        writeln!(text, "      import")?;
    }
    let waived = parameters
        .iter()
        .filter_map(|it| Some(format!("({}) {}", waivers(it, *library, handles)?, it.name)));
    let waived: Vec<_> = waived.collect();
    if !waived.is_empty() {
        writeln!(text, "      !dir$ ignore_tkr {}", waived.join(", "))?;
    }
    let mut groups: indexmap::IndexMap<String, Vec<&str>> = indexmap::IndexMap::new();
    for parameter in parameters {
        groups.entry(declaration(parameter, *library, handles)).or_default().push(&parameter.name);
    }
    for (declaration, names) in groups {
        writeln!(text, "      {declaration} :: {}", names.join(", "))?;
    }
    writeln!(text, "    end")
}

/// The others are written in C.
fn is_fortran(library: Library) -> bool {
    matches!(library, Library::Mpi | Library::Blas)
}

fn is_by_value(parameter: &Parameter, library: Library) -> bool {
    parameter.access == Access::Read && !is_fortran(library)
}

fn type_of(form: &Form, library: Library, handles: Handles) -> String {
    match form {
        Form::Integer if is_fortran(library) => "integer".into(),
        Form::Integer => "integer(4)".into(),
        Form::Size | Form::Stream => "integer(8)".into(),
        Form::Logical => "logical".into(),
        Form::Text => "character(len=*)".into(),
        Form::Real(kind) => format!("real({kind})"),
        Form::Complex(kind) => format!("complex({kind})"),
        Form::Any => "type(*)".into(),
        Form::Procedure => "external".into(),
        Form::Named(_) if handles == Handles::Integers => "integer".into(),
        Form::Named(name) => format!("type({name})"),
    }
}

fn declaration(parameter: &Parameter, library: Library, handles: Handles) -> String {
    let mut text = type_of(&parameter.form, library, handles);
    let is_integer = matches!(parameter.form, Form::Integer | Form::Size | Form::Stream);
    if parameter.is_array || handles == Handles::Integers && parameter.form.is_named("MPI_Status") {
        text += ", dimension(*)";
    } else if is_integer && is_by_value(parameter, library) {
        text += ", value";
    }
    if parameter.is_optional || handles == Handles::Types && parameter.name == "ierror" {
        text += ", optional";
    }
    text
}

fn waivers(parameter: &Parameter, library: Library, handles: Handles) -> Option<&'static str> {
    Some(match parameter.form {
        Form::Procedure | Form::Text => return None,
        _ if parameter.is_array && handles == Handles::Types && library == Library::Mpi => "krdc",
        _ if parameter.is_array || handles == Handles::Integers => "tkrdc",
        Form::Any => "tkrd",
        Form::Real(_) | Form::Complex(_) if library != Library::CudaRuntime => "tkrd",
        Form::Stream if parameter.access == Access::Read => "tk",
        Form::Named(_) => "d",
        _ if is_by_value(parameter, library) => "k",
        _ => "kd",
    })
}
