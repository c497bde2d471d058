//! Completion of members, swizzles, names in scope, builtins and keywords.

use cuf_c::Dialect;
use cuf_c::builtins::{self, BuiltinKind, Side};
use cuf_c::hir::{Execution, Storage, Symbol};
use cuf_c::types::{Scalar, Type, TypeId};
use cuf_syntax::c::NameKind;

use super::completion_context::{Context, context};
use super::scope::CScope;
use super::{describe, innermost, kind, name, type_of};
use crate::ide::completion::{Completion, Rank};
use crate::ide::frontend::{Handle, Scope};
use crate::ide::{Kind, code};

const KEYWORDS: &str = "bool, break, case, char, const, continue, default, do, double, else, enum, extern, false, float, for, \
    goto, if, inline, int, long, return, short, signed, sizeof, static, struct, switch, true, typedef, union, unsigned, void, \
    volatile, while";
const OPENCL_KEYWORDS: &str = "__kernel, kernel, __global, global, __local, local, __constant, constant, __private, private, \
    __read_only, read_only, __write_only, write_only, read_write, restrict, half, __attribute__";
const CUDA_KEYWORDS: &str = "__global__, __device__, __host__, __shared__, __constant__, __managed__, __launch_bounds__, \
    __restrict__, __forceinline__, auto, class, constexpr, delete, namespace, new, nullptr, operator, private, public, \
    reinterpret_cast, static_cast, template, this, typename, using";

const SNIPPETS: &[(&str, &str, &str)] = &[
    ("for", "counted loop", "for (int ${1:i} = 0; $1 < ${2:n}; $1++) {\n\t$0\n}"),
    ("if", "if statement", "if (${1:condition}) {\n\t$0\n}"),
];
const OPENCL_SNIPPETS: &[(&str, &str, &str)] = &[(
    "kernel",
    "kernel over one dimension",
    "__kernel void ${1:name}(__global float *${2:a}, int ${3:n}) {\n\tint i = get_global_id(0);\n\tif (i < $3) {\n\t\t$0\n\t}\n}",
)];
const CUDA_SNIPPETS: &[(&str, &str, &str)] = &[
    (
        "kernel",
        "kernel over one dimension",
        "__global__ void ${1:name}(float *${2:a}, int ${3:n}) {\n\tint i = blockIdx.x * blockDim.x + threadIdx.x;\n\tif (i < $3) {\n\t\t$0\n\t}\n}",
    ),
    ("launch", "launch of a kernel", "${1:kernel}<<<(${2:n} + ${3:256} - 1) / $3, $3>>>($0);"),
];

fn keywords(dialect: Dialect) -> [&'static str; 2] {
    [KEYWORDS, if dialect.is_opencl() { OPENCL_KEYWORDS } else { CUDA_KEYWORDS }]
}

pub(super) fn is_keyword(dialect: Dialect, word: &str) -> bool {
    keywords(dialect).iter().flat_map(|list| list.split(',')).any(|it| it.trim() == word)
}

pub(super) fn complete(scope: &CScope<'_>, statement: &str) -> Vec<Completion> {
    let (program, dialect) = (scope.program, scope.program.dialect);
    let context = context(statement, !dialect.is_opencl(), &|name| name_kind(scope, name));
    match &context {
        Context::Nothing => return Vec::new(),
        Context::Member { names, gap } => return members(scope, names, *gap),
        Context::Qualified(name) => {
            let inner = match scope.lookup(name) {
                Some((Handle::C(Symbol::Namespace(id)), _)) => Some(id),
                Some((Handle::C(Symbol::Record(id)), _)) => program.records[id].scope,
                _ => None,
            };
            return inner
                .iter()
                .flat_map(|&it| &program.scopes[it].symbols)
                .map(|&it| symbol(scope, it, Rank::Project))
                .collect();
        }
        Context::Statement | Context::Name => {}
    }
    let execution = scope.execution();
    let mut found = Vec::new();
    for (depth, &id) in scope.scopes.iter().enumerate().rev() {
        let offered = program.scopes[id]
            .symbols
            .iter()
            .filter(|&&it| is_declared_above(scope, it) && is_usable(scope, it, execution));
        found.extend(
            offered
                .map(|&it| symbol(scope, it, if depth > 0 { Rank::Local } else { Rank::Project })),
        );
    }
    let builtins =
        builtins::all(dialect).iter().filter(|it| it.is_available(dialect)).map(Symbol::Builtin);
    found.extend(
        builtins
            .filter(|&it| is_usable(scope, it, execution))
            .map(|it| symbol(scope, it, Rank::Library)),
    );
    found.extend(keywords(dialect).into_iter().flat_map(Completion::keywords));
    if context == Context::Statement {
        found.extend(
            [SNIPPETS, if dialect.is_opencl() { OPENCL_SNIPPETS } else { CUDA_SNIPPETS }]
                .into_iter()
                .flat_map(Completion::snippets),
        );
    }
    found.retain(|it| !it.label.is_empty());
    found
}

pub(super) fn name_kind(scope: &CScope<'_>, word: &str) -> Option<NameKind> {
    Some(match scope.lookup(word) {
        Some((Handle::C(Symbol::Function(id)), _))
            if scope.program.functions[id].genericity == cuf_c::hir::Genericity::Template =>
        {
            NameKind::FunctionTemplate
        }
        Some((Handle::C(Symbol::Record(id)), _))
            if scope.program.records[id].instance.is_some() =>
        {
            NameKind::TypeTemplate
        }
        Some((Handle::C(Symbol::Typedef(_) | Symbol::Record(_) | Symbol::Enum(_)), _)) => {
            NameKind::Type
        }
        Some((Handle::C(Symbol::Namespace(_)), _)) => NameKind::Namespace,
        None if builtins::find(scope.program.dialect, word)?.kind == BuiltinKind::Type => {
            NameKind::Type
        }
        _ => NameKind::Value,
    })
}

fn is_declared_above(scope: &CScope<'_>, symbol: Symbol) -> bool {
    let Symbol::Variable(id) = symbol else { return true };
    let declared = scope.program.variables[id].name.span;
    declared.file != scope.place.file || declared.range.end() < scope.place.range.start()
}

/// `caller` is where the function around the cursor runs.
fn is_usable(scope: &CScope<'_>, symbol: Symbol, caller: Option<Execution>) -> bool {
    let Some(is_host) = caller.map(|it| it == Execution::Host) else { return true };
    match symbol {
        Symbol::Function(id) => match scope.program.functions[id].execution {
            Execution::HostDevice => true,
            Execution::Kernel => is_host || scope.program.dialect.is_opencl(),
            Execution::Device => !is_host,
            Execution::Host => is_host,
        },
        Symbol::Variable(id) => {
            let variable = &scope.program.variables[id];
            is_host || variable.storage != Storage::Host || variable.ty.qualifiers.is_const
        }
        Symbol::Builtin(builtin) => builtin
            .signatures()
            .any(|(_, it)| it.side != if is_host { Side::Device } else { Side::Host }),
        _ => true,
    }
}

/// The operand, which has these names, ends `gap` bytes before the word being typed.
fn members(scope: &CScope<'_>, names: &[String], gap: usize) -> Vec<Completion> {
    let (program, names) = (scope.program, names.iter().map(String::as_str).collect::<Vec<_>>());
    let builtin = || {
        builtins::find(program.dialect, names.last()?).filter(|it| it.kind == BuiltinKind::Variable)
    };
    let declared = || match scope.resolve(&names)? {
        Handle::C(symbol) => type_of(program, symbol),
        _ => None,
    };
    let ty = checked_type(scope, gap).or_else(declared).map(|ty| innermost(program, ty));
    match ty.map(|ty| program.types[ty].clone()).or_else(|| Some(builtin()?.shape().base)) {
        Some(Type::Vector(scalar, lanes)) => swizzles(program.dialect, scalar, lanes),
        _ => ty
            .into_iter()
            .flat_map(|ty| scope.members(ty))
            .map(|it| symbol(scope, it, Rank::Local))
            .collect(),
    }
}

/// The type that the checker gave the operand of the selector, which may be any expression.
fn checked_type(scope: &CScope<'_>, gap: usize) -> Option<TypeId> {
    let typed = &code::masked(scope.db, scope.db.file(scope.place.file))
        [..scope.place.range.start().into()];
    let end = code::split_last_word(typed).0.len().checked_sub(gap)?;
    let ending_at = |end: usize| {
        let exprs = scope.program.exprs.values();
        exprs
            .filter(move |it| {
                it.span.file == scope.place.file && usize::from(it.span.range.end()) == end
            })
            .map(|it| it.ty)
    };
    let is_known = |ty: &TypeId| scope.program.types[*ty] != Type::Unknown;
    // Parentheses make no expression of their own.
    let parenthesized =
        || ending_at(typed[..end].strip_suffix(')')?.trim_end().len()).rfind(is_known);
    ending_at(end).find(is_known).or_else(parenthesized)
}

fn swizzles(dialect: Dialect, scalar: Scalar, lanes: u8) -> Vec<Completion> {
    let field = |label: String, count: u8, rank| {
        let detail =
            if count == 1 { scalar.name().to_owned() } else { format!("{}{count}", scalar.name()) };
        Completion::name(label, Kind::Field, rank, detail)
    };
    let letters = &"xyzw"[..usize::from(if lanes > 4 { 0 } else { lanes })];
    let mut found: Vec<_> =
        letters.chars().map(|letter| field(letter.into(), 1, Rank::Expected)).collect();
    if dialect.is_opencl() {
        found.extend(
            (2..=letters.len())
                .map(|count| field(letters[..count].to_owned(), count as u8, Rank::Local)),
        );
        found.extend(
            ["lo", "hi", "even", "odd"]
                .map(|half| field(half.to_owned(), lanes.div_ceil(2), Rank::Local)),
        );
        found.extend((0..lanes).map(|lane| field(format!("s{lane:x}"), 1, Rank::Project)));
    }
    found
}

fn symbol(scope: &CScope<'_>, symbol: Symbol, rank: Rank) -> Completion {
    let program = scope.program;
    let doc =
        if let Symbol::Builtin(builtin) = symbol { Some(builtin.doc.to_owned()) } else { None };
    Completion {
        doc,
        ..Completion::name(
            name(program, symbol),
            kind(program, symbol),
            rank,
            describe::heading(program, symbol),
        )
    }
}
