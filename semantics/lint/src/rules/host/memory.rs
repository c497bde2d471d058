//! In which memory a host's pointer lies, and how large that is.

use std::cell::OnceCell;

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::{Db, File, GpuMemory, options, source};
use cuf_c::host::{
    At, Event, Host, Measure, Operand, Origin, Prototype, Slot, allocator, runtime_name,
};
use cuf_ir::flow::{Memory, Operator, Term};
use cuf_syntax::Span;
use rustc_hash::FxHashMap;

use super::runtime_calls::prototype_of;

/// How many copies of one pointer are looked at.
const MAX_COPIES: usize = 8;

/// Parts of the names by which a program lets the device reach the host's ordinary memory.
const SHARING_NAMES: [&str; 4] = ["HostRegister", "ageableMemory", "MemAdvise", "MemPrefetch"];

/// The memory of the source and of the target, by the words in a function's or a constant's name.
const DIRECTIONS: [(&str, &str, [Memory; 2]); 4] = [
    ("HostToDevice", "HtoD", [Memory::Host, Memory::Device]),
    ("DeviceToHost", "DtoH", [Memory::Device, Memory::Host]),
    ("DeviceToDevice", "DtoD", [Memory::Device, Memory::Device]),
    ("HostToHost", "HtoH", [Memory::Host, Memory::Host]),
];

pub struct Context<'db> {
    db: &'db dyn Db,
    file: File,
    pub host: Host<'db>,
    is_shared: OnceCell<bool>,
    /// By their function and their end on the host.
    copies: OnceCell<FxHashMap<(usize, &'db Slot), Vec<HostCopy<'db>>>>,
}

/// A copy between the host and the device, in either direction.
struct HostCopy<'db> {
    at: At,
    host: &'db Operand,
    device: &'db Operand,
}

/// Where memory comes from.
pub struct Allocation {
    pub memory: Memory,
    span: Span,
    /// How it comes to be there.
    verb: &'static str,
}

/// The size of an allocation.
pub struct Extent {
    pub bytes: Term,
    /// It is a count times the size of an element.
    pub is_scaled: bool,
    pub span: Span,
}

impl Allocation {
    pub fn label(&self, diagnostic: Diagnostic) -> Diagnostic {
        let side = if self.memory == Memory::Device { "device" } else { "host" };
        diagnostic.label(self.span, format!("{} on the {side} here", self.verb))
    }
}

impl<'db> Context<'db> {
    pub fn new(db: &'db dyn Db, file: File, host: Host<'db>) -> Context<'db> {
        Context { db, file, host, is_shared: OnceCell::new(), copies: OnceCell::new() }
    }

    /// One of its allocations, if all are in the same memory.
    pub fn allocation(&self, at: At, operand: &'db Operand) -> Option<Allocation> {
        let all = self.host.origins(at, operand).all(|origin| match *origin {
            Origin::Object { span, .. } => {
                Some(Allocation { memory: Memory::Host, span, verb: "declared" })
            }
            Origin::Call(at) => {
                let event = self.host.event(at);
                // A functor with no members is never read.
                let is_empty =
                    event.name() == "new" && event.call()?.element_bytes.is_none_or(|it| it <= 1);
                let memory = allocator(event.name()).filter(|_| !is_empty)?.memory;
                Some(Allocation { memory, span: event.span, verb: "allocated" })
            }
            _ => None,
        })?;
        all.iter().all(|it| it.memory == all[0].memory).then(|| all.into_iter().next())?
    }

    /// The same, if the device cannot reach it.
    pub fn host_allocation(&self, at: At, operand: &'db Operand) -> Option<Allocation> {
        self.allocation(at, operand).filter(|it| it.memory == Memory::Host && !self.shares_memory())
    }

    /// For a pointer whose allocation is not in sight: a copy of its function that has it as its end
    /// on the host, and whose end on the device the launch does not get.
    pub fn copied_from_host(
        &self,
        at: At,
        launch: &'db Event,
        operand: &'db Operand,
    ) -> Option<Allocation> {
        let copies =
            self.copies.get_or_init(|| self.find_copies()).get(&(at.0, operand.slot()?))?;
        let is_passed_over = |it: &&HostCopy<'db>| {
            operand.reads_as(it.host)
                && !launch.operands.iter().any(|other| other.slot() == it.device.slot())
                && self.allocation(it.at, it.device).is_some_and(|it| it.memory == Memory::Device)
        };
        let copy = copies.iter().take(MAX_COPIES).find(is_passed_over)?;
        let is_for_host = |it: &Origin<'_>| match *it {
            Origin::Call(at) => {
                allocator(self.host.event(at).name()).is_none_or(|it| it.memory == Memory::Host)
            }
            _ => true,
        };
        (self.host.origins(at, operand).known.iter().all(is_for_host) && !self.shares_memory())
            .then(|| Allocation {
                memory: Memory::Host,
                span: self.host.event(copy.at).span,
                verb: "taken to be",
            })
    }

    fn find_copies(&self) -> FxHashMap<(usize, &'db Slot), Vec<HostCopy<'db>>> {
        let mut copies = FxHashMap::<_, Vec<_>>::default();
        let read = |(at, event): (At, &'db Event)| {
            let (prototype, _, [from, to]) = direction(&self.host, at, event)?;
            let [source, target] =
                ["src", "dst"].map(|it| event.operands.get(prototype.position(&[it])?));
            let (host, device) =
                if from == Memory::Host { source.zip(target) } else { target.zip(source) }?;
            (from != to).then_some(((at.0, host.slot()?), HostCopy { at, host, device }))
        };
        self.host
            .events()
            .filter_map(read)
            .for_each(|(key, copy)| copies.entry(key).or_default().push(copy));
        copies
    }

    fn shares_memory(&self) -> bool {
        *self.is_shared.get_or_init(|| {
            let mut before = "";
            options(self.db, self.file).gpu_memory == GpuMemory::Unified
                || cuf_c::tokens(self.db, self.file).any(|token| {
                    let pair = (std::mem::replace(&mut before, token.text()), token.text());
                    pair == ("operator", "new")
                        || SHARING_NAMES.iter().any(|it| pair.1.contains(it))
                })
        })
    }

    /// A pointer as a message names it.
    pub fn quote(&self, operand: &Operand) -> String {
        let named = operand.slot().map(Slot::name).filter(|it| !it.contains("[]"));
        named
            .or_else(|| self.written(operand))
            .map_or("this pointer".to_owned(), |it| format!("`{it}`"))
    }

    /// Its text, if that is short.
    pub fn written(&self, operand: &Operand) -> Option<&'db str> {
        const MAX_QUOTED: usize = 40;
        Some(source(self.db, operand.span?))
            .filter(|it| it.len() <= MAX_QUOTED && !it.contains(['\n', ',']))
    }
}

/// For a copy: its form, the name that states its direction, and where its source and target should be.
pub fn direction<'db>(
    host: &Host<'db>,
    at: At,
    event: &'db Event,
) -> Option<(Prototype, &'db str, [Memory; 2])> {
    runtime_name(event.name()).filter(|it| it.starts_with("Memcpy"))?;
    let prototype = prototype_of(event)?;
    let kind = prototype.parameters.iter().position(|it| it.is_direction);
    let stated =
        match kind.and_then(|it| event.operands.get(it)).map(|it| host.origins(at, it).only()) {
            Some(Some(Origin::Constant(name))) => name,
            Some(_) => return None,
            None => event.name(),
        };
    let (.., sides) =
        DIRECTIONS.iter().find(|it| stated.contains(it.0) || stated.contains(it.1))?;
    Some((prototype, stated, *sides))
}

/// The size of what `origin` allocates, in terms that hold in the function of `at`.
pub fn extent(host: &Host<'_>, at: At, origin: Origin<'_>) -> Option<Extent> {
    let made = match origin {
        Origin::Object { span, bytes, .. } => {
            return Some(Extent {
                bytes: Term::Const(bytes?.try_into().ok()?),
                is_scaled: true,
                span,
            });
        }
        Origin::Call(made) => made,
        _ => return None,
    };
    let event = host.event(made);
    let size = event.operands.get(allocator(event.name())?.size?)?;
    let count = size.term().filter(|it| made.0 == at.0 || it.constant().is_some())?.clone();
    Some(match event.name() {
        "new[]" => {
            let element = Term::Const(event.call()?.element_bytes?.try_into().ok()?);
            let bytes = Term::binary(Operator::Multiply, count, element);
            Extent { bytes, is_scaled: true, span: event.span }
        }
        _ => Extent { bytes: count, is_scaled: size.measure == Measure::Bytes, span: event.span },
    })
}

pub fn span_of(operand: &Operand, event: &Event) -> Span {
    operand.span.unwrap_or(event.span)
}
