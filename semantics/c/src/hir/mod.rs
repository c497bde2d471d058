//! Declarations, typed bodies and resolved names: of a whole file, or of one [layer](crate::layers) of it.
//!
//! Every conversion and every read of memory is explicit. What is wrong or beyond the dialect is
//! an [`ExprKind::Unknown`] or a [`StmtKind::Skipped`].

mod body;
mod contents;

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use la_arena::Idx;
use smol_str::SmolStr;

pub use self::body::*;
pub(crate) use self::contents::Contents;
use super::builtins::Builtin;
use super::dialect::Dialect;
use super::layers::{Arena, Map, layered};
use super::obstacles::Obstacles;
use super::types::{Layout, Length, Qualified, Scalar, Type, TypeId, Types};

pub type FunctionId = Idx<Function>;
pub type VariableId = Idx<Variable>;
pub type RecordId = Idx<Record>;
pub type EnumId = Idx<Enum>;
pub type EnumeratorId = Idx<Enumerator>;
pub type TypedefId = Idx<Typedef>;
pub type LabelId = Idx<Name>;
pub type ScopeId = Idx<Scope>;
/// Of a class, a variable or an alias.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TemplateId(pub(crate) u32);

pub type ExprId = Idx<Expr>;
pub type StmtId = Idx<Stmt>;

#[derive(Debug, Default)]
pub struct Program {
    pub dialect: Dialect,
    pub types: Types,
    pub functions: Arena<Function>,
    pub variables: Arena<Variable>,
    pub records: Arena<Record>,
    pub enums: Arena<Enum>,
    pub enumerators: Arena<Enumerator>,
    pub typedefs: Arena<Typedef>,
    pub labels: Arena<Name>,
    /// An operand always comes before the expression that holds it.
    pub exprs: Arena<Expr>,
    pub stmts: Arena<Stmt>,
    /// The first is the file's.
    pub scopes: Arena<Scope>,
    /// Every name that resolves, declarations included. Template instances add none.
    pub occurrences: Vec<Occurrence>,
    pub obstacles: Obstacles,
    /// What each [`ExprKind::Unknown`] that is a call names, as it is written.
    pub unknown_callees: Map<ExprId, SmolStr>,
    pub(crate) host: crate::host::Notes,
    /// A pragma forbids fusing a product with a sum.
    pub forbids_fusion: bool,
    /// Some class does something when its objects end.
    pub(crate) has_destructors: bool,
    /// The instances that are called, launched or asked for.
    pub(crate) instances: Vec<FunctionId>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

layered!(Program {
    functions, variables, records, enums, enumerators, typedefs, labels, exprs, stmts, scopes,
    obstacles, unknown_callees, host
} copies { dialect, forbids_fusion, has_destructors } ..Program::default());

/// How a function or a type is known outside its layer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Identity {
    /// From its name, its owner and its template's arguments. No edit of a body changes it.
    pub key: u64,
    /// The last piece of the unit that it takes to name it, or [`Identity::LOCAL`].
    pub(crate) piece: u32,
}

impl Identity {
    /// It is declared in a body, or made of something that is.
    pub(crate) const LOCAL: u32 = u32::MAX;

    /// As a kernel's key holds it.
    pub fn item(self) -> u32 {
        self.key as u32
    }
}

/// A declared name and where the user typed it. It is empty for what has none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    pub text: SmolStr,
    pub span: Span,
}

/// A function with all its declarations. Places are those of the definition, if there is one.
#[derive(Debug, Clone)]
pub struct Function {
    pub identity: Identity,
    pub name: Name,
    pub span: Span,
    pub execution: Execution,
    pub result: TypeId,
    pub parameters: Vec<VariableId>,
    pub variadic: bool,
    pub body: Option<StmtId>,
    /// It has a body that is typed apart, so that only the layer of that body holds it.
    pub is_deferred: bool,
    /// Declared `extern "C"`.
    pub c_linkage: bool,
    pub is_noinline: bool,
    pub genericity: Genericity,
    /// The first argument of `__launch_bounds__`.
    pub max_threads: Option<u64>,
    /// The second argument of `__launch_bounds__`.
    pub min_blocks: Option<u64>,
    /// From `reqd_work_group_size`.
    pub required_block: Option<[u64; 3]>,
    /// The struct that it is a member of.
    pub owner: Option<RecordId>,
    /// The variable that is made where the caller wants the result: a constructor's object, or the
    /// one that every `return` names.
    pub named_result: Option<VariableId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Execution {
    Kernel,
    /// `__device__`, or any OpenCL function that is not a kernel.
    Device,
    Host,
    HostDevice,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Genericity {
    Plain,
    /// As written: what depends on its parameters has an unknown type. It cannot be compiled.
    Template,
    /// A copy of a template, checked with these arguments. It has variables of its own.
    Instance {
        template: FunctionId,
        arguments: Vec<TemplateArgument>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TemplateArgument {
    Type(Qualified),
    Value(i128),
    /// A value parameter, in a template as it is written.
    Parameter(VariableId),
    /// A template of classes or aliases, with what it declares as it is written.
    Template(TemplateId, Symbol),
    /// In a template as it is written, the `...` after the argument before it.
    Expansion,
    /// We cannot tell. No function's instance has this, a `Parameter` or an `Expansion`.
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: Name,
    /// The whole declaration.
    pub span: Span,
    /// Its qualifiers give the variable's own address space. An array parameter is a pointer.
    pub ty: Qualified,
    pub storage: Storage,
    /// Converted to the variable's type; a place, if that is a reference. A parameter's default.
    pub initializer: Option<ExprId>,
    pub is_restrict: bool,
    /// From an `aligned` attribute.
    pub align: Option<u64>,
    /// The function that declares it.
    pub function: Option<FunctionId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Parameter,
    /// One for each thread and call.
    Automatic,
    /// At program scope, `static`, or in the local or constant space.
    Static,
    /// Declared and not defined. In the local space, it is dynamic shared memory.
    Extern,
    /// `__managed__`.
    Managed,
    /// At file scope in HIP or CUDA, with no device attribute. A kernel can only use its value,
    /// if that is constant.
    Host,
    /// A template's value parameter. In an instance, its uses are literals.
    TemplateParameter,
}

#[derive(Debug, Clone)]
pub struct Record {
    /// The template that it comes from, and its arguments. It is open if they depend on parameters.
    pub instance: Option<(TemplateId, Vec<TemplateArgument>)>,
    /// Where a C++ class's members are declared.
    pub scope: Option<ScopeId>,
    pub identity: Identity,
    /// Its tag, or else the first typedef that names it.
    pub name: Name,
    pub span: Span,
    pub is_union: bool,
    pub is_defined: bool,
    /// It has bases or members that we skipped, so it may have any member.
    pub is_open: bool,
    /// An anonymous struct or union is a field with an empty name.
    pub fields: Vec<Field>,
    pub methods: Vec<FunctionId>,
    /// `None` if it is open or undefined, or has a field of unknown size.
    pub layout: Option<Layout>,
    /// In its fields too.
    pub has_bit_fields: bool,
    pub special: Special,
    /// What `this` points to in the fields' own initializers.
    pub object: Option<VariableId>,
}

/// What C++ does with the objects of a type, unasked.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Special {
    /// For an object with no initializer. What is written is the constructor's call.
    pub construct: Action<ExprId>,
    pub copy: Action<FunctionId>,
    pub assign: Action<FunctionId>,
    pub destroy: Action<FunctionId>,
    /// It or a member has constructors, which may keep the object's address.
    pub is_constructed: bool,
    /// Moving it, which we do not follow, differs from copying it.
    pub moves: bool,
    pub has_mutable: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Action<T> {
    /// Nothing, or a copy of the bytes.
    #[default]
    Trivial,
    /// What each member's type does.
    Memberwise,
    Written(T),
    /// The class declares it in a way that we do not follow.
    Unfollowed,
}

impl Special {
    /// Whether the objects are no more than their bytes.
    pub fn is_plain(self) -> bool {
        Special { has_mutable: false, ..self } == Special::default()
    }
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: Name,
    pub span: Span,
    pub ty: Qualified,
    /// In bytes; meaningful only if the record has a layout.
    pub offset: u64,
    pub bits: Option<Bits>,
    /// Its own initializer, for objects that give it none.
    pub default: Option<ExprId>,
    pub is_mutable: bool,
    /// It is a base class, and has no name.
    pub is_base: bool,
}

/// Which bits a bit-field takes, from the lowest of the byte at its offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bits {
    pub first: u8,
    pub width: u8,
}

impl Bits {
    /// How many bytes hold any of them.
    pub fn bytes(self) -> u64 {
        (self.first + self.width).div_ceil(8).into()
    }
}

#[derive(Debug, Clone)]
pub struct Enum {
    pub identity: Identity,
    pub name: Name,
    pub span: Span,
    pub underlying: Scalar,
    pub enumerators: Vec<EnumeratorId>,
}

#[derive(Debug, Clone)]
pub struct Enumerator {
    pub name: Name,
    pub ty: TypeId,
    pub value: Option<i128>,
}

/// A `typedef`, a `using` alias or a template's type parameter.
#[derive(Debug, Clone)]
pub struct Typedef {
    pub name: Name,
    pub span: Span,
    pub ty: Qualified,
}

/// What a name means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Symbol {
    Variable(VariableId),
    /// The overload that was chosen; the template, not its instance.
    Function(FunctionId),
    Typedef(TypedefId),
    Record(RecordId),
    Field(RecordId, u32),
    Enum(EnumId),
    Enumerator(EnumeratorId),
    Label(LabelId),
    Namespace(ScopeId),
    Builtin(&'static Builtin),
}

#[derive(Debug, Clone, Copy)]
pub struct Occurrence {
    pub span: Span,
    pub symbol: Symbol,
    pub role: Role,
    /// The function in whose body it stands.
    pub within: Option<FunctionId>,
    /// It stands in a block literal of that function.
    pub in_block: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Declaration,
    Definition,
    Read,
    Write,
    /// Called or launched.
    Call,
}

#[derive(Debug, Clone)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// A namespace's name; otherwise empty.
    pub name: Name,
    /// One span, or one for each block of a namespace. The file's scope has none.
    pub spans: Vec<Span>,
    /// In order of declaration.
    pub symbols: Vec<Symbol>,
}

impl Function {
    pub(crate) fn new(
        name: Name,
        execution: Execution,
        result: TypeId,
        parameters: Vec<VariableId>,
    ) -> Function {
        Function {
            identity: Identity::default(),
            span: name.span,
            name,
            execution,
            result,
            parameters,
            variadic: false,
            body: None,
            is_deferred: false,
            c_linkage: false,
            is_noinline: false,
            genericity: Genericity::Plain,
            max_threads: None,
            min_blocks: None,
            required_block: None,
            owner: None,
            named_result: None,
        }
    }

    pub fn is_defined(&self) -> bool {
        self.body.is_some() || self.is_deferred
    }
}

impl Program {
    /// The kernels that have a body: plain ones, templates and instances.
    pub fn kernels(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions.iter().filter(|(_, f)| f.execution == Execution::Kernel && f.is_defined())
    }

    /// An array does to each element what the element's type says.
    pub fn special(&self, mut ty: TypeId) -> Special {
        loop {
            match self.types[ty] {
                Type::Array(element, _) => ty = element,
                Type::Record(id) => return self.records[id].special,
                _ => return Special::default(),
            }
        }
    }

    pub fn has_bit_fields(&self, mut ty: TypeId) -> bool {
        while let Type::Array(element, _) = self.types[ty] {
            ty = element;
        }
        matches!(self.types[ty], Type::Record(id) if self.records[id].has_bit_fields)
    }

    /// The temporary that a place is, or is a part of.
    pub fn temporary_of(&self, mut place: ExprId) -> Option<ExprId> {
        loop {
            place = match self.exprs[place].kind {
                ExprKind::Temporary(_) => return Some(place),
                ExprKind::Field { base, index } => match self.types[self.exprs[base].ty] {
                    Type::Record(id)
                        if self.is_reference(self.records[id].fields[index as usize].ty.ty) =>
                    {
                        return None;
                    }
                    _ => base,
                },
                ExprKind::Index { pointer: inner, .. }
                | ExprKind::Convert { conversion: Conversion::Decay, operand: inner }
                | ExprKind::Swizzle { base: inner, .. }
                | ExprKind::Comma { second: inner, .. } => inner,
                _ => return None,
            };
        }
    }

    /// Whether it is a member function whose first parameter is its object.
    pub fn takes_object(&self, id: FunctionId) -> bool {
        self.functions[id]
            .parameters
            .first()
            .is_some_and(|&it| self.variables[it].name.text == "this")
    }

    /// Whether a type is made from one that we do not wholly know.
    pub fn mentions_unknown(&self, mut ty: TypeId) -> bool {
        loop {
            ty = match self.types[ty] {
                Type::Pointer(inner) | Type::Reference(inner) => inner.ty,
                Type::Array(_, Length::Unknown | Length::Parameter(_))
                | Type::Unknown
                | Type::Parameter(_) => return true,
                Type::Array(inner, _) | Type::Pipe(inner, _) => inner,
                Type::Record(id) => return self.records[id].is_open,
                _ => return false,
            };
        }
    }

    /// The fields that lead from a class to one of its bases.
    pub fn path_to_base(&self, derived: TypeId, base: TypeId) -> Option<Vec<(RecordId, u32)>> {
        let Type::Record(id) = self.types[derived] else { return None };
        let mut bases = self.records[id].fields.iter().zip(0..).take_while(|it| it.0.is_base);
        bases.find_map(|(field, index)| {
            let rest = if field.ty.ty == base {
                Vec::new()
            } else {
                self.path_to_base(field.ty.ty, base)?
            };
            Some([(id, index)].into_iter().chain(rest).collect())
        })
    }

    pub fn is_reference(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Reference(_))
    }

    /// The name at a symbol's definition, or else at its first declaration. A builtin has none.
    pub fn name(&self, symbol: Symbol) -> Option<&Name> {
        Some(match symbol {
            Symbol::Variable(id) => &self.variables[id].name,
            Symbol::Function(id) => &self.functions[id].name,
            Symbol::Typedef(id) => &self.typedefs[id].name,
            Symbol::Record(id) => &self.records[id].name,
            Symbol::Field(id, index) => &self.records[id].fields[index as usize].name,
            Symbol::Enum(id) => &self.enums[id].name,
            Symbol::Enumerator(id) => &self.enumerators[id].name,
            Symbol::Label(id) => &self.labels[id],
            Symbol::Namespace(id) => &self.scopes[id].name,
            Symbol::Builtin(_) => return None,
        })
    }
}
