//! Declarations, typed bodies and resolved names: of a whole file, or of one [layer](crate::layers) of it.
//!
//! Every conversion and every read of memory is explicit. What is wrong or beyond the dialect is
//! an [`ExprKind::Unknown`] or a [`StmtKind::Skipped`].

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use la_arena::Idx;
use smol_str::SmolStr;

use super::builtins::Builtin;
use super::dialect::Dialect;
use super::layers::{Arena, Map, layered};
use super::obstacles::Obstacles;
use super::types::{Layout, Length, Qualified, Qualifiers, Scalar, Type, TypeId, Types};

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
    obstacles, unknown_callees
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
    /// We cannot tell. No function's instance has this or the last.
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
    /// `None` if it is open or undefined, or has a bit-field or a field of unknown size.
    pub layout: Option<Layout>,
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
    /// Its own initializer, for objects that give it none.
    pub default: Option<ExprId>,
    pub is_mutable: bool,
    /// It is a base class, and has no name.
    pub is_base: bool,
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

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    /// The qualifiers of the memory that it names, if it is a place (an lvalue) and not a value.
    pub place: Option<Qualifiers>,
    /// Without the parentheses around it.
    pub span: Span,
    pub is_parenthesized: bool,
}

/// Operands are values unless it says otherwise.
#[derive(Debug, Clone)]
pub enum ExprKind {
    /// Wrong, or beyond the dialect. It may change the places among its parts.
    Unknown(Vec<ExprId>),
    /// A literal, an enumerator or a `sizeof`. With a pointer or an opaque type, it is null.
    Integer(i128),
    Float(f64),
    /// A place that holds an array of `char`. The final zero is left out here.
    String(Box<[u8]>),
    /// A place. If the variable is a reference, it is the place referred to.
    Variable(VariableId),
    /// The name of a function, used other than to call it.
    Function(FunctionId),
    /// `threadIdx`, `blockIdx`, `blockDim` and `gridDim` (`uint3` values), and `warpSize`.
    BuiltinVariable(&'static Builtin),
    /// The value in a place. For a class, it is a copy made as the class says.
    Load(ExprId),
    /// The place that a pointer points to.
    Deref(ExprId),
    /// A pointer to a place.
    AddressOf(ExprId),
    /// The place `pointer[index]`. An array base has decayed. The index has any integer type.
    Index {
        pointer: ExprId,
        index: ExprId,
    },
    /// A place if the base is one. `p->f` is a field of a `Deref`.
    Field {
        base: ExprId,
        index: u32,
    },
    /// Lanes of a vector, a place if the base is one; a scalar if there is one lane.
    /// `v.hi` and `v.odd` of three lanes name a fourth, which is undefined.
    Swizzle {
        base: ExprId,
        lanes: Box<[u8]>,
    },
    /// `v[index]`, a place if the vector is one.
    Lane {
        base: ExprId,
        index: ExprId,
    },
    /// To the type of this expression.
    Convert {
        conversion: Conversion,
        operand: ExprId,
    },
    Unary {
        op: UnaryOp,
        operand: ExprId,
    },
    Binary {
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    },
    /// Stores in a place; its value is what was stored. In C++ it is that place, until it is read.
    Assign {
        place: ExprId,
        value: ExprId,
    },
    /// `place op= value`, `++` and `--`. The place is evaluated once. `value` computes what to
    /// store, from an [`ExprKind::Current`]. The result is that, or if `postfix` the old value.
    Update {
        place: ExprId,
        value: ExprId,
        postfix: bool,
    },
    /// What the place of the nearest enclosing `Update` holds.
    Current,
    /// The condition is a `bool`; or a vector, and then both sides are evaluated and each lane
    /// is chosen by the top bit of the condition's.
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Comma {
        first: ExprId,
        second: ExprId,
    },
    /// Arguments are converted to the parameters' types, with defaults filled in; one for a
    /// reference is a place. The call is a place if the function returns a reference.
    Call {
        callee: Callee,
        arguments: Vec<ExprId>,
    },
    /// The lanes of a vector in order, from scalars and vectors of its element type.
    Vector(Vec<ExprId>),
    /// An array, struct or union: values by element or field index, ascending. The rest is zero,
    /// and then as [`ExprKind::Members`] leaves it.
    Aggregate(Vec<(u64, ExprId)>),
    /// An object whose fields get these values, as in a constructor. The rest get their own
    /// initializers or default constructors, or stay unset.
    Members(Vec<(u64, ExprId)>),
    /// A fresh private place that holds a value: a compound literal, or what a reference binds to.
    Temporary(ExprId),
    /// An OpenCL block literal.
    Block(FunctionId),
    /// GNU's `({ ... })`: statements, then the value.
    Statements {
        statements: Vec<StmtId>,
        value: Option<ExprId>,
    },
    Launch(Box<Launch>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    /// Between arithmetic and enum types, or lane by lane. To `bool`, it is `!= 0`.
    Numeric,
    /// A scalar of the element type, to every lane.
    Splat,
    /// An array place, to a pointer to its first element.
    Decay,
    /// Between pointers, whose address spaces may differ.
    Pointer,
    /// To `bool`, it is a test against null.
    PointerToInteger,
    IntegerToPointer,
    /// The same bits: `as_float` and its kin. Three lanes count as four.
    Reinterpret,
    /// To `void`. The operand may be a place.
    Discard,
    /// An integer to a sampler, an event or a queue.
    Opaque,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Complement,
    /// Of a `bool`, giving a `bool`; or of a vector, giving -1 in each lane that is zero.
    Not,
}

/// Both operands have one type, but for the `Pointer` operations.
///
/// Comparing scalars or pointers gives a `bool` (which C then converts to `int`). Comparing
/// vectors gives signed integer lanes of the same width, -1 for true.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// OpenCL takes the count modulo the width.
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// Of two `bool`s, short-circuit; or of two vectors, lane by lane like a comparison.
    And,
    Or,
    /// A pointer and any integer, counted in elements.
    PointerAdd,
    PointerSubtract,
    /// Two pointers, giving a `long` count of elements.
    PointerDifference,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    /// Never a template, but its instance. A member function takes its object, as a reference,
    /// before its other parameters.
    Function(FunctionId),
    /// The types of the arguments and of the call tell which overload it is.
    Builtin(&'static Builtin),
    Block(ExprId),
}

/// A launch by chevrons or by `hipLaunchKernelGGL`.
#[derive(Debug, Clone)]
pub struct Launch {
    /// The kernel or its instance; its template, if the template's arguments are unknown.
    pub kernel: Option<FunctionId>,
    /// A `uint3`, unless its type is unknown. An integer `n` is the [`ExprKind::Vector`] of
    /// `n, 1, 1`, and so is `dim3(n)`.
    pub grid: ExprId,
    pub block: ExprId,
    pub shared_bytes: Option<ExprId>,
    pub stream: Option<ExprId>,
    pub arguments: Vec<ExprId>,
}

#[derive(Debug, Clone)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// Conditions are `bool` values.
#[derive(Debug, Clone)]
pub enum StmtKind {
    /// Wrong, or beyond the dialect. It names these variables and may change them, and it holds
    /// these statements, which may run any number of times.
    Skipped {
        variables: Vec<VariableId>,
        statements: Vec<StmtId>,
    },
    /// Also the empty statement, and a declaration of no variable.
    Block(Vec<StmtId>),
    /// Variables come to life, in order, with their initializers.
    Declare(Vec<VariableId>),
    /// A value or a place, thrown away.
    Expr(ExprId),
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
    },
    /// `while` and `for`, whose first clause is a statement before it in a block; `do` if
    /// `tests_last`. `unroll` is from `#pragma unroll` or `opencl_unroll_hint`; 0 means fully.
    Loop {
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
        tests_last: bool,
        unroll: Option<u32>,
    },
    /// `cases` are the `Case` statements that belong to it, wherever they stand in the body.
    Switch {
        value: ExprId,
        body: StmtId,
        cases: Vec<StmtId>,
    },
    /// Marks the place of a `case`, or with no value of `default`.
    Case(Option<i128>),
    /// Marks the place of a label.
    Label(LabelId),
    Goto(LabelId),
    Break,
    Continue,
    /// A place, if the function returns a reference.
    Return(Option<ExprId>),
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

impl ExprKind {
    /// Calls `visit` on each direct operand, in order of evaluation.
    pub fn for_each_operand(&self, mut visit: impl FnMut(ExprId)) {
        use ExprKind::*;
        match self {
            Integer(_) | Float(_) | String(_) | Variable(_) | Function(_) | BuiltinVariable(_)
            | Current | Block(_) => {}
            &(Load(operand)
            | Deref(operand)
            | AddressOf(operand)
            | Temporary(operand)
            | Field { base: operand, .. }
            | Swizzle { base: operand, .. }
            | Convert { operand, .. }
            | Unary { operand, .. }) => visit(operand),
            &(Index { pointer: first, index: second }
            | Lane { base: first, index: second }
            | Binary { left: first, right: second, .. }
            | Assign { place: first, value: second }
            | Update { place: first, value: second, .. }
            | Comma { first, second }) => [first, second].into_iter().for_each(visit),
            &Conditional { condition, then, otherwise } => {
                [condition, then, otherwise].into_iter().for_each(visit);
            }
            Call { callee, arguments } => {
                if let &Callee::Block(block) = callee {
                    visit(block);
                }
                arguments.iter().copied().for_each(visit);
            }
            Unknown(parts) | Vector(parts) => parts.iter().copied().for_each(visit),
            Aggregate(parts) | Members(parts) => parts.iter().for_each(|&(_, part)| visit(part)),
            Statements { value, .. } => value.iter().copied().for_each(visit),
            Launch(launch) => [launch.grid, launch.block]
                .into_iter()
                .chain(launch.shared_bytes)
                .chain(launch.stream)
                .chain(launch.arguments.iter().copied())
                .for_each(visit),
        }
    }
}
