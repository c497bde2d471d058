//! Symbols as declarations and sentences.

use cuf_c::builtins::{Builtin, Side};
use cuf_c::hir::{Execution, Program, Storage, Symbol, Variable};
use cuf_c::types::{Space, Type};
use cuf_c::{Constant, Dialect};
use cuf_syntax::{Span, TextRange};

use super::name;
use crate::ide::frontend::Description;
use crate::ide::manuals;

const MAX_LINES: usize = 40;

pub(super) fn describe(program: &Program, symbol: Symbol) -> Description {
    let mut code = heading(program, symbol);
    let (fact, statement) = match symbol {
        Symbol::Builtin(builtin) => return describe_builtin(program.dialect, builtin),
        Symbol::Function(id) => (
            Some(where_it_runs(program.functions[id].execution).to_owned()),
            first_line(program.functions[id].span),
        ),
        Symbol::Variable(id) => {
            (where_it_lives(program, &program.variables[id]), program.variables[id].span)
        }
        Symbol::Field(record, field) => (None, program.records[record].fields[field as usize].span),
        Symbol::Typedef(id) => (None, first_line(program.typedefs[id].span)),
        Symbol::Record(id) => {
            let record = &program.records[id];
            let fields = record
                .fields
                .iter()
                .take(MAX_LINES)
                .map(|it| format!("  {};\n", program.declaration_text(it.ty, &it.name.text)));
            code = format!("{code} {{\n{}}}", fields.collect::<String>());
            (
                record.layout.map(|it| format!("{} bytes, aligned to {}.", it.size, it.align)),
                first_line(record.span),
            )
        }
        _ => return Description { code, ..Description::default() },
    };
    // A parameter shares its line, and so its comment, with the function.
    let is_parameter = matches!(symbol, Symbol::Variable(id) if program.variables[id].storage == Storage::Parameter);
    Description {
        code,
        facts: fact.into_iter().collect(),
        statements: if is_parameter { Vec::new() } else { vec![statement] },
    }
}

/// The start of a definition, so that a comment after its end is not taken for its own.
pub(super) fn first_line(span: Span) -> Span {
    Span::new(span.file, TextRange::empty(span.range.start()))
}

/// A symbol's declaration, on one line.
pub(super) fn heading(program: &Program, symbol: Symbol) -> String {
    let name = name(program, symbol);
    match symbol {
        Symbol::Variable(id) => {
            let declaration = program.declaration_text(program.variables[id].ty, name);
            match program.constant_initializer(id).and_then(|it| program.constant(it)) {
                Some(Constant::Integer(value)) => format!("{declaration} = {value}"),
                Some(Constant::Float(value)) => format!("{declaration} = {value:?}"),
                None => declaration,
            }
        }
        Symbol::Function(id) => {
            let qualifier = match (program.functions[id].execution, program.dialect.is_opencl()) {
                (Execution::Kernel, true) => "__kernel ",
                (Execution::Kernel, false) => "__global__ ",
                (Execution::Device, false) => "__device__ ",
                (Execution::HostDevice, false) => "__host__ __device__ ",
                _ => "",
            };
            format!("{qualifier}{}", program.function_text(id))
        }
        Symbol::Field(record, field) => {
            program.declaration_text(program.records[record].fields[field as usize].ty, name)
        }
        Symbol::Typedef(id) if program.types[program.typedefs[id].ty.ty] == Type::Unknown => {
            format!("typename {name}")
        }
        Symbol::Typedef(id) => {
            format!("typedef {}", program.declaration_text(program.typedefs[id].ty, name))
        }
        Symbol::Record(id) => {
            format!("{} {name}", if program.records[id].is_union { "union" } else { "struct" })
        }
        Symbol::Enum(_) => format!("enum {name}"),
        Symbol::Enumerator(id) => program.enumerators[id]
            .value
            .map_or_else(|| name.to_owned(), |value| format!("{name} = {value}")),
        Symbol::Label(_) => format!("{name}:"),
        Symbol::Namespace(_) => format!("namespace {name}"),
        Symbol::Builtin(builtin) => {
            builtin.signatures().next().map(|(text, _)| text).unwrap_or_default()
        }
    }
}

pub(super) fn noun(execution: Execution) -> &'static str {
    match execution {
        Execution::Kernel => "kernel",
        Execution::Device | Execution::HostDevice => "device function",
        Execution::Host => "function",
    }
}

fn describe_builtin(dialect: Dialect, builtin: &Builtin) -> Description {
    let is_available = builtin.is_available(dialect);
    let forms = builtin.signatures().filter(|(_, it)| !is_available || it.holds_in(dialect));
    let availability = builtin.availability();
    let needs = match availability.requirement() {
        Some(requirement) => format!("Builtin. Needs {requirement}."),
        None if dialect.is_opencl() => "Builtin since OpenCL C 1.0.".to_owned(),
        None => "Builtin of HIP and CUDA.".to_owned(),
    };
    let side = match availability.side {
        Side::Device => Some("For device code only.".to_owned()),
        Side::Host => Some("For host code only.".to_owned()),
        Side::Both => None,
    };
    Description {
        code: forms.take(MAX_LINES).map(|(text, _)| text).collect::<Vec<_>>().join("\n"),
        facts: [builtin.doc.to_owned(), needs]
            .into_iter()
            .chain(side)
            .chain(manuals::of_builtin(dialect, builtin))
            .collect(),
        statements: Vec::new(),
    }
}

fn where_it_runs(execution: Execution) -> &'static str {
    match execution {
        Execution::Kernel => "A kernel: launched from the host, it runs on the device.",
        Execution::Device => "Runs on the device.",
        Execution::Host => "Runs on the host.",
        Execution::HostDevice => "Runs on the host and on the device.",
    }
}

fn where_it_lives(program: &Program, variable: &Variable) -> Option<String> {
    let is_opencl = program.dialect.is_opencl();
    let memory = |space: Space| match space {
        Space::Global if is_opencl => Some("global memory on the device"),
        Space::Global => Some("device memory"),
        Space::Local if is_opencl => Some("local memory, one copy for each work-group"),
        Space::Local => Some("shared memory, one copy for each block"),
        Space::Constant => Some("the device's constant memory"),
        _ => None,
    };
    if let Type::Pointer(to) = program.types[variable.ty.ty]
        && let Some(memory) = memory(to.qualifiers.space)
    {
        return Some(format!("Points into {memory}."));
    }
    let home = match (variable.storage, variable.function.map(|it| program.functions[it].execution))
    {
        (Storage::Managed, _) => "managed memory, which both the host and the device reach",
        (Storage::Host, _) | (_, Some(Execution::Host)) => "host memory",
        (Storage::TemplateParameter, _) | (_, Some(Execution::HostDevice)) => return None,
        _ => memory(variable.ty.qualifiers.space)
            .unwrap_or("private memory on the device, one copy for each thread"),
    };
    Some(format!("Lives in {home}."))
}
