//! The features' view of OpenCL C, HIP and CUDA C.

mod call_context;
mod completion;
mod completion_context;
mod describe;
mod marker;
mod scope;

use std::cell::OnceCell;

use cuf_base::workspace::{Db, File};
use cuf_c::builtins::BuiltinKind;
use cuf_c::hir::{self, Callee, Execution, ExprKind, Genericity, Program, Storage, Symbol};
use cuf_c::types::{Space, Type, TypeId};
use cuf_syntax::preprocess::Preprocessed;
use cuf_syntax::{FileId, Span, TextRange};
use rustc_hash::FxHashMap;

use super::frontend::{Description, Frontend, Handle, Scope};
use super::index::{Definition, IndexBuilder};
use super::inlay::Hint;
use super::outline::Item;
use super::signature::CHEVRON_PARAMETERS;
use super::structure::{self, FoldKind};
use super::{Kind, Role, Traits, code, range_of};

pub(super) struct C<'db> {
    db: &'db dyn Db,
    unit: File,
    /// Where each symbol is first declared, which all files that share a header agree on.
    first_declarations: OnceCell<FxHashMap<Symbol, Span>>,
}

impl<'db> C<'db> {
    pub(super) fn new(db: &'db dyn Db, unit: File) -> C<'db> {
        C { db, unit, first_declarations: OnceCell::new() }
    }

    fn program(&self) -> &'db Program {
        cuf_c::program(self.db, self.unit)
    }

    fn first_declaration(&self, symbol: Symbol) -> Option<Span> {
        let first = self.first_declarations.get_or_init(|| {
            let declarations =
                self.program().occurrences.iter().filter(|it| role(it.role).declares());
            declarations.rev().map(|it| (it.symbol, it.span)).collect()
        });
        first.get(&symbol).copied()
    }
}

impl Frontend for C<'_> {
    fn preprocessed(&self) -> &Preprocessed {
        &cuf_c::parse(self.db, self.unit).preprocessed
    }

    fn add_occurrences(&self, index: &mut IndexBuilder<'_>) {
        let program = self.program();
        for it in &program.occurrences {
            let within = it.within.map(|function| Handle::C(Symbol::Function(function)));
            index.add(
                Handle::C(it.symbol),
                name(program, it.symbol),
                it.span,
                role(it.role),
                within,
            );
        }
    }

    fn unused_locals(&self) -> Vec<Span> {
        super::index::index(self.db, self.unit).unused_locals()
    }

    fn define(&self, handle: Handle) -> Option<Definition> {
        let Handle::C(symbol) = handle else { return None };
        let program = self.program();
        let place = program.name(symbol).map(|it| it.span);
        let mut definition =
            Definition::new(handle, name(program, symbol), kind(program, symbol), place);
        definition.traits |= traits(program, symbol);
        definition.declaration = self.first_declaration(symbol).or(place);
        definition.identity.home = definition.declaration;
        if let Symbol::Function(id) = symbol {
            let function = &program.functions[id];
            definition.extent = Some(function.span);
            definition.definition = function.body.and(place);
            // Each OpenCL file is a program of its own.
            definition.link = (!program.dialect.is_opencl() && function.owner.is_none())
                .then(|| function.name.text.clone());
        }
        Some(definition)
    }

    fn scope_at(&self, place: Span) -> Box<dyn Scope + '_> {
        Box::new(scope::CScope::at(self.db, self.program(), self.preprocessed(), place))
    }

    fn is_keyword(&self, word: &str) -> bool {
        completion::is_keyword(self.program().dialect, word)
    }

    fn describe(&self, handle: Handle) -> Description {
        let Handle::C(symbol) = handle else { return Description::default() };
        let mut description = describe::describe(self.program(), symbol);
        description.statements.extend(self.first_declaration(symbol));
        description
    }

    fn type_of(&self, handle: Handle) -> Option<Handle> {
        let (Handle::C(symbol), program) = (handle, self.program()) else { return None };
        match program.types[innermost(program, type_of(program, symbol)?)] {
            Type::Record(id) => Some(Handle::C(Symbol::Record(id))),
            Type::Enum(id) => Some(Handle::C(Symbol::Enum(id))),
            _ => None,
        }
    }

    fn items(&self, file: FileId) -> Vec<Item> {
        let program = self.program();
        let declared = program.occurrences.iter().filter(|it| {
            it.span.file == file
                && role(it.role).declares()
                && it.within.is_none_or(|own| it.symbol == Symbol::Function(own))
        });
        let items = declared.filter_map(|it| {
            let (mut kind, is_home) =
                (kind(program, it.symbol), program.name(it.symbol)?.span == it.span);
            let (detail, extent) = match it.symbol {
                Symbol::Function(id) if is_home && program.functions[id].body.is_some() => {
                    (describe::noun(program.functions[id].execution), program.functions[id].span)
                }
                Symbol::Function(_) => {
                    kind = Kind::Interface;
                    ("declaration", it.span)
                }
                Symbol::Record(id) if is_home => ("", program.records[id].span),
                Symbol::Enum(id) if is_home => ("", program.enums[id].span),
                Symbol::Typedef(id) => ("typedef", program.typedefs[id].span),
                Symbol::Namespace(id) => {
                    (
                        "namespace",
                        program.scopes[id].spans.iter().copied().find(|span| {
                            span.range.end() > it.span.range.end() && span.file == file
                        })?,
                    )
                }
                Symbol::Variable(id)
                    if program.variables[id].function.is_some()
                        || kind == Kind::Argument
                        || kind == Kind::TypeParameter =>
                {
                    return None;
                }
                Symbol::Variable(_) | Symbol::Field(..) | Symbol::Enumerator(_) => ("", it.span),
                _ => return None,
            };
            Some(Item::new(name(program, it.symbol), kind, detail, it.span, extent))
        });
        items.collect()
    }

    fn hints(&self, visible: Span) -> Vec<Hint> {
        let program = self.program();
        let mut hints = Vec::new();
        for call in program.exprs.values().filter(|it| it.span.file == visible.file) {
            let mut name = |name: &str, argument: hir::ExprId| {
                hints.extend(Hint::parameter(
                    self.db,
                    name,
                    program.exprs[argument].span,
                    call.span,
                ))
            };
            let (function, arguments) = match &call.kind {
                ExprKind::Call { callee: Callee::Function(function), arguments } => {
                    (Some(*function), arguments)
                }
                ExprKind::Launch(launch) => {
                    let shape =
                        [Some(launch.grid), Some(launch.block), launch.shared_bytes, launch.stream];
                    shape.into_iter().zip(CHEVRON_PARAMETERS).for_each(|(given, (label, _))| {
                        given.into_iter().for_each(|it| name(label, it))
                    });
                    (launch.kernel, &launch.arguments)
                }
                _ => continue,
            };
            let parameters = function.iter().flat_map(|&it| &program.functions[it].parameters);
            parameters.zip(arguments).for_each(|(&parameter, &argument)| {
                name(&program.variables[parameter].name.text, argument)
            });
        }
        hints
    }

    fn folds(&self, file: File) -> Vec<(TextRange, FoldKind)> {
        let (mut open, mut folds) = (Vec::new(), Vec::new());
        for (at, brace) in code::masked(self.db, file).match_indices(['{', '}']) {
            if brace == "{" {
                open.push(at);
            } else {
                folds.extend(open.pop().map(|start| (range_of(start..at), FoldKind::Code)));
            }
        }
        folds
    }

    fn enclosing_ranges(&self, place: Span) -> Vec<TextRange> {
        structure::enclosing_ranges(cuf_c::parse(self.db, self.unit), place)
    }
}

fn role(role: hir::Role) -> Role {
    match role {
        hir::Role::Declaration => Role::Declaration,
        hir::Role::Definition => Role::Definition,
        hir::Role::Read => Role::Read,
        hir::Role::Write => Role::Write,
        hir::Role::Call => Role::Call,
    }
}

fn name(program: &Program, symbol: Symbol) -> &str {
    match symbol {
        Symbol::Builtin(builtin) => &builtin.name,
        _ => program.name(symbol).map_or("", |it| &it.text),
    }
}

fn kind(program: &Program, symbol: Symbol) -> Kind {
    match symbol {
        Symbol::Variable(id) => match program.variables[id].storage {
            Storage::Parameter => Kind::Argument,
            Storage::TemplateParameter => Kind::TypeParameter,
            _ => Kind::Variable,
        },
        Symbol::Function(id) if program.functions[id].owner.is_some() => Kind::Method,
        Symbol::Function(_) => Kind::Procedure,
        Symbol::Typedef(_) => Kind::Type,
        Symbol::Record(_) => Kind::Struct,
        Symbol::Field(..) => Kind::Field,
        Symbol::Enum(_) => Kind::Enum,
        Symbol::Enumerator(_) => Kind::Enumerator,
        Symbol::Label(_) => Kind::Label,
        Symbol::Namespace(_) => Kind::Module,
        Symbol::Builtin(builtin) => match builtin.kind {
            BuiltinKind::Function | BuiltinKind::Generic => Kind::Procedure,
            BuiltinKind::Type => Kind::Type,
            BuiltinKind::Variable => Kind::Variable,
            BuiltinKind::Constant => Kind::Constant,
        },
    }
}

fn traits(program: &Program, symbol: Symbol) -> Traits {
    match symbol {
        Symbol::Function(id) => match program.functions[id].execution {
            Execution::Kernel => Traits::DEVICE | Traits::KERNEL,
            Execution::Device | Execution::HostDevice => Traits::DEVICE,
            Execution::Host => Traits::empty(),
        },
        Symbol::Variable(id) => {
            let variable = &program.variables[id];
            let space = match program.types[variable.ty.ty] {
                Type::Pointer(to) if program.dialect.is_opencl() => to.qualifiers.space,
                _ => variable.ty.qualifiers.space,
            };
            let mut traits = match space {
                _ if variable.storage == Storage::Managed => Traits::DEVICE | Traits::MANAGED,
                Space::Local => Traits::DEVICE | Traits::SHARED,
                Space::Constant => Traits::DEVICE | Traits::READONLY,
                Space::Global => Traits::DEVICE,
                _ => Traits::empty(),
            };
            // Host code and templates hold much that we skip, and so cannot show that a name is unused.
            let function = variable.function.map(|it| &program.functions[it]);
            let is_seen_whole = function.is_some_and(|it| {
                it.body.is_some()
                    && it.execution != Execution::Host
                    && it.genericity == Genericity::Plain
            });
            traits.set(Traits::LOCAL, is_seen_whole);
            traits
                | if variable.ty.qualifiers.is_const { Traits::READONLY } else { Traits::empty() }
        }
        _ => Traits::empty(),
    }
}

/// The type of a variable or a field, of a function's result, or that a typedef names.
fn type_of(program: &Program, symbol: Symbol) -> Option<TypeId> {
    Some(match symbol {
        Symbol::Variable(id) => program.variables[id].ty.ty,
        Symbol::Field(record, field) => program.records[record].fields[field as usize].ty.ty,
        Symbol::Function(id) => program.functions[id].result,
        Symbol::Typedef(id) => program.typedefs[id].ty.ty,
        Symbol::Enumerator(id) => program.enumerators[id].ty,
        _ => return None,
    })
}

/// What is left without pointers, references and arrays.
fn innermost(program: &Program, mut ty: TypeId) -> TypeId {
    loop {
        ty = match program.types[ty] {
            Type::Pointer(to) | Type::Reference(to) => to.ty,
            Type::Array(element, _) => element,
            _ => return ty,
        };
    }
}
