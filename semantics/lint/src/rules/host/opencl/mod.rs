//! An OpenCL host against the kernels that it names.
//!
//! `c_calls.rs` and `python_calls.rs` say what a host does with its kernels, in the types below.

mod arguments;
mod c_calls;
mod kernels;
mod names;
mod python_calls;
mod python_names;
mod ranges;
mod shapes;

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::{Db, File, Host, absolute, host_kind, units_of};
use cuf_c::host::Datum;
use cuf_ir::flow::Term;
use cuf_syntax::{Span, TextRange, TextSize};
use smol_str::SmolStr;

pub use self::arguments::{KERNEL_ARGUMENT, UNSET_KERNEL_ARGUMENT};
use self::kernels::Kernels;
pub use self::names::{UNKNOWN_KERNEL, UNSEEN_KERNEL};
pub use self::ranges::{WORK_GROUP_SIZE, check_size_arrays};
pub(crate) use self::shapes::shapes_of;

/// Its spans may be relative.
#[derive(Default, PartialEq)]
struct Calls {
    /// Each place that asks a program for a kernel.
    names: Vec<KernelName>,
    settings: Vec<Setting>,
    launches: Vec<Enqueue>,
    /// The calls whose kernel or index we cannot tell.
    lost: Vec<Span>,
}

#[derive(Clone, PartialEq)]
struct KernelName {
    text: SmolStr,
    span: Span,
    /// It is given to a function that only seems to make a kernel.
    is_guess: bool,
    /// It is written in the call itself, so nothing else reads it.
    is_at_call: bool,
    program: Program,
}

/// Where the source of a kernel's program is.
#[derive(Clone, Copy, PartialEq)]
enum Program {
    Unknown,
    /// In this string of the host. `is_whole` unless more is put in it or around it.
    Literal {
        range: TextRange,
        is_whole: bool,
    },
    /// In a file.
    Elsewhere,
}

/// One argument that is given to one of these kernels.
#[derive(PartialEq)]
struct Setting {
    kernels: Vec<KernelName>,
    span: Span,
    index: i64,
    value: Value,
}

#[derive(Clone, Default, PartialEq)]
struct Value {
    datum: Datum,
    /// The size that the call states, or else that of its type.
    bytes: Option<u64>,
    /// It is a size with no data, or a null buffer.
    is_null: bool,
    /// It is the handle of a buffer, where the address of one is wanted.
    lacks_address: bool,
    /// It is a number of Python's own, which has no size.
    is_untyped: bool,
    /// It is a numpy array, whose bytes would be passed by value.
    is_host_array: bool,
    /// An integer's value, or the bytes of a buffer or of local memory.
    term: Option<Term>,
}

#[derive(PartialEq)]
struct Enqueue {
    kernels: Vec<KernelName>,
    span: Span,
    given: Given,
    /// Each is empty if it is not known.
    global: Vec<Term>,
    local: Vec<Term>,
    /// The arguments whose values it is sure to have.
    values: Vec<(i64, Value)>,
}

#[derive(PartialEq)]
enum Given {
    Unknown,
    /// These may have been set, and no other.
    Indices(Vec<i64>),
    /// The same, but a wrapper may have set the first or the last ones.
    Inner(Vec<i64>),
    /// The call gives this many, which must be all.
    Count(usize),
}

#[tracing::instrument(skip_all)]
#[salsa::tracked]
fn calls(db: &dyn Db, host: File) -> Calls {
    match host_kind(db, host) {
        Some(Host::PyOpenCl) => python_calls::read(db, host),
        _ => c_calls::read(db, host),
    }
}

pub(super) fn check(db: &dyn Db, host: File, found: &mut Vec<Diagnostic>) {
    let calls = calls(db, host);
    if *calls == Calls::default() {
        return;
    }
    let kernels = Kernels::of(db, host);
    names::check(&kernels, calls, found);
    arguments::check(&kernels, calls, found);
    found.extend(calls.launches.iter().filter_map(|it| ranges::check(&kernels, it)));
}

/// The kernels that the name at a place in a host stands for.
pub fn kernels_at(db: &dyn Db, file: File, offset: TextSize) -> Vec<Span> {
    let is_there = |it: &&KernelName| {
        let span = absolute(db, it.span);
        span.file == file.id(db) && span.range.contains_inclusive(offset)
    };
    let units = units_of(db, file).iter().filter(|&&it| host_kind(db, it).is_some());
    let mut named =
        units.filter_map(|&unit| Some((unit, calls(db, unit).names.iter().find(is_there)?)));
    let Some((unit, name)) = named.next() else { return Vec::new() };
    Kernels::of(db, unit).anywhere(name).iter().map(|it| it.signature.span).collect()
}
