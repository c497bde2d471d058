//! Reads what the printer writes, for tests that start from IR.
//!
//! The text holds no spans, alignments, alias classes or kernel signatures. So accesses are aligned
//! naturally, and a kernel's pointers are buffers that may overlap. `;` starts a comment line.

mod body;
mod opcodes;

use cuf_syntax::{FileId, Language, Span, TextRange};

use self::opcodes::{SPACES, TYPES};
use crate::print::lower;
use crate::*;

type Result<T> = std::result::Result<T, String>;

/// The functions are [verified](verify).
pub fn parse(text: &str) -> Result<Module> {
    let mut lines = text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with(';'));
    let (mut module, mut bodies) = (Module::default(), Vec::new());
    while let Some(line) = lines.next() {
        let declared = match line.split_once(' ') {
            Some((kind @ ("kernel" | "function"), head)) => {
                bodies.push(lines.by_ref().take_while(|&it| it != "}").collect::<Vec<_>>());
                declare_function(&mut module, head, kind == "kernel")
            }
            _ => global(line).map(|it| _ = module.add_global(it)),
        };
        declared.ok_or_else(|| format!("cannot read `{line}`"))?;
    }
    for (index, lines) in bodies.iter().enumerate() {
        let function = body::parse(&module, module.functions[index].clone(), lines)?;
        verify(&module, &function)?;
        module.functions[index] = function;
    }
    Ok(module)
}

fn nowhere() -> Span {
    Span::new(FileId(0), TextRange::default())
}

fn ty(word: &str) -> Option<Type> {
    TYPES.into_iter().find(|it| it.to_string() == word.trim())
}

/// `shared @tile.0: float32, 1024 bytes`.
fn global(line: &str) -> Option<Global> {
    let (space, rest) = line.split_once(" @")?;
    let space = SPACES.into_iter().find(|&it| lower(it) == space)?;
    let (name, rest) = rest.split_once(": ")?;
    let (data, storage) = rest.rsplit_once(", ")?;
    let kinds = [
        DataType::Signed,
        DataType::Unsigned,
        DataType::Logical,
        DataType::Float,
        DataType::Complex,
    ];
    let data = kinds
        .iter()
        .flat_map(|kind| TYPES.map(kind))
        .find(|it| it.to_string() == data && is_consistent(it))?;
    let storage = match storage {
        "dynamic" => Storage::Dynamic { offset: None },
        bytes => Storage::Static(bytes.strip_suffix(" bytes")?.parse().ok()?),
    };
    Some(Global { storage, ..Global::fixed(name.rsplit_once('.')?.0, nowhere(), space, data, &[]) })
}

/// `float32` is also how a float of type `i32` would print.
fn is_consistent(data: &DataType) -> bool {
    !matches!(data, DataType::Float(ty) | DataType::Complex(ty) if !ty.is_float())
}

/// `scale(%a: ptr, %n: i32) -> f32 {`.
fn declare_function(module: &mut Module, head: &str, is_kernel: bool) -> Option<()> {
    let (name, rest) = head.strip_suffix(" {")?.split_once('(')?;
    let (params, result) = rest.split_once(')')?;
    let id = module.declare_function(name, nowhere());
    let function = &mut module.functions[id];
    if let Some(result) = result.strip_prefix(" -> ") {
        function.result = ty(result)?;
    }
    for param in params.split(", ").filter(|it| !it.is_empty()) {
        let (name, written) = param.strip_prefix('%')?.split_once(": ")?;
        function.params.push(Param { name: name.into(), ty: ty(written)?, span: nowhere() });
    }
    let arguments = function.params.iter().map(argument).collect();
    module.kernels.extend(is_kernel.then(|| Kernel {
        name: name.into(),
        span: nowhere(),
        language: Language::Cuda,
        function: id,
        arguments,
        launch_bounds: LaunchBounds::default(),
        loops: Vec::new(),
    }));
    Some(())
}

fn argument(param: &Param) -> Argument {
    let (data, passing, dimensions) = match param.ty {
        Type::Ptr => (DataType::Unsigned(Type::I8), Passing::Buffer, vec![Dimension::default()]),
        ty if ty.is_float() => (DataType::Float(ty), Passing::Value, Vec::new()),
        ty => (DataType::Signed(ty), Passing::Value, Vec::new()),
    };
    let name = param.name.clone();
    Argument {
        name,
        span: nowhere(),
        data,
        passing,
        dimensions,
        write_only: false,
        read_only: false,
        no_alias: false,
    }
}
