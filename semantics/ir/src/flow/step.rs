//! What a procedure does, one effect at a time.

use cuf_syntax::Span;
use smol_str::SmolStr;

use super::{Key, Launch, Term, VariableId};

#[derive(Debug, Clone)]
pub enum Step {
    Read(Access),
    Write(Access),
    /// A variable comes to life, with no value.
    Declare(VariableId),
    Allocate {
        variable: VariableId,
        span: Span,
        how: Allocation,
    },
    Free {
        variable: VariableId,
        span: Span,
    },
    /// Gives places new values, all at once. The write or the allocation right after it, which
    /// would make them unknown, is the same event.
    Assign(Vec<(u32, Term)>),
    /// An index into [`Procedure::calls`](super::Procedure::calls). Its effects come next.
    Call(u32),
    /// Code that we do not see may change whatever is shared, or only what the device can reach.
    Clobber {
        on_device: bool,
    },
    /// The sizes of a launch. Its call comes next.
    Launch(Box<Launch>),
    /// A transfer between host and device. Its read and its write are steps of their own.
    Copy(Box<Transfer>),
    /// Starts work on the device, and does not wait for it.
    Start(Box<Work>),
    /// May wait for the device.
    Wait,
    Return(Span),
    /// An OpenACC or OpenMP directive, by its front end's number. Its effects come next.
    Directive(u32),
    /// The end of that directive's region.
    RegionEnd(u32),
    /// A point that the front end asks about, by its own number. Nothing happens there.
    Mark(u32),
}

#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub variable: VariableId,
    pub span: Span,
    pub side: Side,
    /// If not, it only may happen, or its value may go unused.
    pub is_sure: bool,
    /// The call that makes it.
    pub call: Option<u32>,
}

/// Who makes an access.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
    /// A copy to or from the device.
    Transfer,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Allocation {
    /// It has fresh memory with no values.
    Fresh,
    /// It may have been allocated, and been given values too.
    Maybe,
    /// The code asks whether it is allocated.
    Tested,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub name: SmolStr,
    pub span: Span,
    pub callee: Callee,
    /// One for each variable that is given by reference.
    pub arguments: Vec<Argument>,
    pub form: CallForm,
    /// How many of the steps after its own are its effects. The builder counts them.
    pub effects: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Callee {
    Defined(Key),
    /// The linker finds it by its name, and it may be in the workspace.
    External,
    /// It reaches only its arguments. `waits` says whether it may wait for the device.
    Library {
        waits: bool,
    },
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallForm {
    Function,
    Statement,
    Launch,
}

#[derive(Debug, Clone)]
pub struct Argument {
    /// Of the dummy, from 0.
    pub position: u32,
    pub variable: VariableId,
    pub span: Span,
    pub mode: Mode,
    /// Equal for arguments that are written alike.
    pub spelling: u64,
    /// It is just the variable's name.
    pub is_whole: bool,
    /// The callee may allocate or free it.
    pub is_allocatable: bool,
}

/// What an interface or a library's table says of an argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// It is not changed, and may be read.
    In,
    /// It may be changed.
    Unknown,
    Reads(Side),
    Writes(Side),
    Updates(Side),
}

#[derive(Debug, Clone)]
pub struct Transfer {
    pub span: Span,
    pub to: Option<VariableId>,
    pub from: Option<VariableId>,
    /// If it copies one element.
    pub element: Option<Element>,
}

#[derive(Debug, Clone)]
pub struct Element {
    pub name: SmolStr,
    pub picked_by: Vec<VariableId>,
    /// How many the array has, if that is fixed.
    pub elements: Option<i64>,
}

#[derive(Debug, Clone)]
pub struct Work {
    pub span: Span,
    pub kind: WorkKind,
    /// What it is sure to write, unless a guard keeps it from that.
    pub writes: Vec<VariableId>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum WorkKind {
    Kernel(SmolStr),
    Loop,
    Copy,
    /// What this procedure leaves running.
    Call(SmolStr),
}
