//! The `extern "C"` functions of a project's HIP and CUDA files, as another language sees them.

use cuf_base::workspace::{Db, File, Project, absolute, project, source_language, text};
use cuf_syntax::{Language, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::hir::{Genericity, Program};
use super::unit::read_unit;

use super::types::{Scalar, Type, TypeId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Export {
    pub name: SmolStr,
    /// The name, in the definition if there is one.
    pub span: Span,
    pub is_defined: bool,
    pub result: Passed,
    pub parameters: Vec<Passed>,
    pub variadic: bool,
}

/// A parameter or a result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passed {
    /// Its declaration.
    pub text: String,
    pub span: Span,
    /// It is a pointer or a reference to `data`.
    pub by_address: bool,
    pub data: Data,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Data {
    Unknown,
    Void,
    Pointer,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Struct,
}

/// The functions that `name` may be linked to from `from`: its definitions, or else its declarations.
pub fn find<'db>(db: &'db dyn Db, from: File, name: &str) -> Vec<&'db Export> {
    let files = files_by_name(db, project(db, from)).get(name).into_iter().flatten();
    let mut found: Vec<_> = files.filter_map(|&file| exports(db, file).get(name)).collect();
    if found.iter().any(|export| export.is_defined) {
        found.retain(|export| export.is_defined);
    }
    found
}

/// Narrows the files to parse.
#[salsa::tracked]
fn files_by_name(db: &dyn Db, project: Project) -> FxHashMap<SmolStr, Vec<File>> {
    let is_cpp =
        |file: &&File| matches!(source_language(db, **file), Some(Language::Hip | Language::Cuda));
    let mut files: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for &file in project.files(db).iter().filter(is_cpp) {
        for name in names_before_parentheses(db, file) {
            files.entry(name.clone()).or_default().push(file);
        }
    }
    files
}

#[salsa::tracked]
fn names_before_parentheses(db: &dyn Db, file: File) -> FxHashSet<SmolStr> {
    let last_word = |part: &'_ str| {
        part.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().map(SmolStr::from)
    };
    text(db, file).split('(').filter_map(last_word).collect()
}

#[salsa::tracked]
fn exports(db: &dyn Db, file: File) -> FxHashMap<SmolStr, Export> {
    let Some(program) = read_unit(db, file).declarations.last().map(|it| it.program()) else {
        return FxHashMap::default();
    };
    let functions = program
        .functions
        .all()
        .filter(|(_, it)| it.c_linkage && it.genericity == Genericity::Plain && it.owner.is_none());
    let mut exports = FxHashMap::<SmolStr, Export>::default();
    for (_, function) in functions {
        let parameters = function.parameters.iter().map(|&id| &program.variables[id]);
        let mut export = Export {
            name: function.name.text.clone(),
            span: function.name.span,
            is_defined: function.is_defined(),
            result: passed(
                program,
                function.result,
                program.type_text(function.result),
                function.name.span,
            ),
            parameters: parameters
                .map(|it| {
                    passed(
                        program,
                        it.ty.ty,
                        program.declaration_text(it.ty, &it.name.text),
                        it.span,
                    )
                })
                .collect(),
            variadic: function.variadic,
        };
        let parts = export.parameters.iter_mut().chain([&mut export.result]);
        parts
            .map(|it| &mut it.span)
            .chain([&mut export.span])
            .for_each(|it| *it = absolute(db, *it));
        if exports.get(&export.name).is_none_or(|earlier| !earlier.is_defined) {
            exports.insert(export.name.clone(), export);
        }
    }
    exports
}

fn passed(program: &Program, ty: TypeId, text: String, span: Span) -> Passed {
    let (by_address, mut ty) = match program.types[ty] {
        Type::Pointer(to) | Type::Reference(to) => (true, to.ty),
        _ => (false, ty),
    };
    while let Type::Array(element, _) = program.types[ty] {
        ty = element;
    }
    let data = match program.types[ty] {
        _ if let Some(scalar) = program.scalar(ty) => Data::Scalar(scalar),
        Type::Void => Data::Void,
        Type::Pointer(_) => Data::Pointer,
        Type::Vector(scalar, lanes) => Data::Vector(scalar, lanes),
        Type::Record(id) if program.records[id].is_defined => Data::Struct,
        _ => Data::Unknown,
    };
    Passed { text, span, by_address, data }
}
