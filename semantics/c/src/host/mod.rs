//! What host code does with pointers, handles and the calls of a runtime.
//!
//! While a host function becomes a [flow graph](crate::flow), each store, call and launch that
//! concerns them leaves an [`Event`] and a mark in the graph. The graph then says which stores
//! reach each operand, what its integers are, and whether it has been freed. [`Host::origins`]
//! follows a value from there through the whole unit.

mod datum;
mod misspelt;
mod names;
mod order;
mod origins;
mod prototypes;
mod signatures;

use cuf_base::workspace::{Db, File, source};
use cuf_ir::flow::Term;
use cuf_syntax::Span;
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

pub use self::datum::{Class, Datum};
pub use self::misspelt::misspelt_names;
pub(crate) use self::misspelt::{Suspect, is_one_edit_from};
pub use self::names::*;
pub use self::origins::{At, Host, Origin, Origins};
pub use self::prototypes::{Prototype, PrototypeParameter, prototypes};
pub use self::signatures::{KernelParameter, KernelSignature, kernel_signatures};
use crate::hir::{ExprId, VariableId};
use crate::layers::{Map, layered};

/// Its spans are relative.
#[derive(Debug)]
pub struct Function {
    /// As [`Call::definition`] gives it.
    pub key: u32,
    pub span: Span,
    /// In source order. A call comes before those in its arguments.
    pub events: Vec<Event>,
}

#[derive(Debug)]
pub struct Event {
    pub span: Span,
    pub action: Action,
    pub operands: Vec<Operand>,
    pub is_reached: bool,
    /// The outermost loop around it.
    pub in_loop: Option<usize>,
}

#[derive(Debug)]
pub enum Action {
    /// Of its one operand.
    Store(Slot),
    Call(Call),
    Launch {
        /// It stands where the bytes of shared memory belong.
        misplaced_stream: Option<Span>,
    },
    Return,
    /// The host reads or writes what its operand points to.
    Touch,
    /// What follows may run without what came before.
    Gap,
}

#[derive(Debug)]
pub struct Call {
    /// As it is written, without template arguments. That of a method starts with a dot, and that
    /// of an object's call is `()`. The object is then the first operand.
    pub name: SmolStr,
    /// The function, if the unit defines it.
    pub definition: Option<u32>,
    /// It is the runtime's function, and nothing in sight has taken its name.
    pub is_builtin: bool,
    /// The template arguments of a kernel's functor, as they are written.
    pub types: Box<[SmolStr]>,
    /// What a `new` makes.
    pub element_bytes: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Operand {
    pub span: Option<Span>,
    pub source: Source,
    /// It may point past the start of its source.
    pub has_offset: bool,
    /// Its type, or that of the pointer inside its casts. Only the operands of a runtime have one.
    pub datum: Datum,
    pub pointee: Option<Datum>,
    pub is_cast: bool,
    /// It is written as `&place`.
    pub is_address: bool,
    /// If that place is a pointer, what that points to.
    pub allocated: Option<Datum>,
    /// That place, unless it holds a number.
    pub addressed: Option<Slot>,
    /// Its value, or else the first integers that it points to.
    pub terms: Vec<Term>,
    pub measure: Measure,
    /// It is the `sizeof` of this name.
    pub size_of: Option<SmolStr>,
    /// Where every path has freed it.
    pub freed_at: Option<Span>,
    /// The stores that reach it, by their events.
    stores: Vec<usize>,
    /// Some path to it has no such store.
    is_from_outside: bool,
}

#[derive(Debug, Clone, Default)]
pub enum Source {
    #[default]
    Unknown,
    Null,
    Slot(Slot),
    /// What the call of an event gives or allocates.
    Result(usize),
    /// What it leaves in an argument that it gets by address or by reference.
    Output {
        event: usize,
        position: u32,
        is_address: bool,
    },
    /// A variable, an array or a vector of the host's.
    Object {
        name: SmolStr,
        span: Span,
        bytes: Option<u64>,
    },
    /// Any of these literals.
    Text(Vec<(SmolStr, Span)>),
    /// A constant of the runtime.
    Constant(SmolStr),
}

/// What an integer that should count bytes is computed from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Measure {
    /// A `sizeof`, among other things.
    Bytes,
    /// Constants, and what the function elsewhere multiplies by a `sizeof`.
    Counts,
    #[default]
    Other,
}

/// A variable, or a part of what it holds or points to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Slot {
    /// The variable's declaration. `None` for `this`, and for a name that nothing declares.
    pub(crate) root: Option<Span>,
    /// As `grid.rows[2]`, or `grid.rows[]` if the subscript is not fixed.
    pub(crate) path: SmolStr,
    /// The same with no subscripts.
    pub(crate) family: SmolStr,
    /// The class of `this`.
    pub(crate) owner: u64,
    pub scope: Scope,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Local,
    Parameter(u32),
    /// Other functions know it too.
    Shared,
}

/// Equal for slots that may be one.
type Family = (Option<Span>, u64, SmolStr);

impl Slot {
    pub fn name(&self) -> &str {
        self.path.trim_start_matches("this.")
    }

    pub fn is_declared(&self) -> bool {
        self.root.is_some()
    }

    /// The name of its last member, or of its variable.
    pub fn last_name(&self) -> &str {
        self.family.rsplit('.').next().unwrap_or_default().trim_end_matches("[]")
    }

    pub(crate) fn element(self, subscript: &str) -> Slot {
        let (path, family) =
            (format_smolstr!("{}{subscript}", self.path), format_smolstr!("{}[]", self.family));
        Slot { path, family, ..self }
    }

    fn is_exact(&self) -> bool {
        !self.path.contains("[]")
    }

    fn is_whole(&self) -> bool {
        !self.path.contains(['.', '['])
    }

    fn family(&self) -> Family {
        (self.root, self.owner, self.family.clone())
    }

    /// For two of one family.
    fn may_be(&self, other: &Slot) -> bool {
        self.path == other.path || !self.is_exact() || !other.is_exact()
    }
}

impl Event {
    pub fn call(&self) -> Option<&Call> {
        if let Action::Call(call) = &self.action { Some(call) } else { None }
    }

    /// That of what it calls, or nothing.
    pub fn name(&self) -> &str {
        self.call().map_or("", |it| &it.name)
    }
}

impl From<Source> for Operand {
    fn from(source: Source) -> Operand {
        Operand { source, ..Operand::default() }
    }
}

impl Operand {
    pub fn slot(&self) -> Option<&Slot> {
        if let Source::Slot(slot) = &self.source { Some(slot) } else { None }
    }

    /// Whether two operands of one function read the same value from one slot.
    pub fn reads_as(&self, other: &Operand) -> bool {
        self.slot().is_some_and(Slot::is_exact)
            && self.slot() == other.slot()
            && self.stores == other.stores
    }

    /// Its value, if it is an integer.
    pub fn term(&self) -> Option<&Term> {
        self.terms.first().filter(|_| self.pointee.is_none())
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty())
}

/// The words of the branches that a unit skips, which another build reads.
#[salsa::tracked]
pub fn inactive_words(db: &dyn Db, file: File) -> FxHashSet<SmolStr> {
    let inactive = crate::preprocessed(db, file).inactive.iter();
    let own = inactive.filter(|it| !db.file(it.file).is_bundled(db));
    own.flat_map(|&it| words(source(db, it))).map(SmolStr::from).collect()
}

/// What the checker keeps of host code beside its typed form.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    pub forms: Map<ExprId, Form>,
    pub constructions: Map<VariableId, WrittenCall>,
    pub suspects: Vec<Suspect>,
}

layered!(Notes { forms, constructions } copies {} ..Notes::default());

#[derive(Debug, Clone)]
pub(crate) enum Form {
    /// A `sizeof`, with the name that it is taken of.
    Size(Option<SmolStr>),
    Call(WrittenCall),
}

/// A call or a construction that has no type.
#[derive(Debug, Clone)]
pub(crate) struct WrittenCall {
    pub name: SmolStr,
    pub arguments: usize,
    /// The object or the callee stands before them among its parts.
    pub has_head: bool,
    pub types: Box<[SmolStr]>,
}
