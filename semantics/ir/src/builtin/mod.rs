//! What the builtin functions of all three languages do.
//!
//! A row of a front end's table names an [`Operation`], and [`Builder::expand`] turns that into
//! instructions. The name is that of a variant in one of this folder's lists or of a [`Math`]
//! function, in any case and with any underscores. Modifiers follow it, as in `convert.u.rz`:
//!
//! | Modifier | Meaning |
//! |---|---|
//! | `rn`, `rz`, `rd`, `ru`, or `rte`, `rtz`, `rtn`, `rtp` | The rounding; nothing is fused |
//! | `u` | The integers are unsigned, whatever their types say |
//! | `sat` | A conversion saturates |
//! | `block`, `system` | The scope of an atomic operation, a fence or a reduction |
//! | `sync` | The first argument is the mask of lanes, which otherwise are the active ones |
//! | `whole` | The lanes are all that the warp has |
//! | `add`, `sub`, `mul`, `min`, `max`, `and`, `or`, `xor` | How values are combined |
//! | `fast` | A length may overflow, and be less accurate |
//! | `from1` | Lanes count from 1 |

/// A list of operations, which are found by their variants' names.
macro_rules! operations {
    ($(#[$doc:meta])* $list:ident $body:tt) => {
        operations! { $(#[$doc])* pub(super) $list $body }
    };
    ($(#[$doc:meta])* $visibility:vis $list:ident { $($(#[$each:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[allow(clippy::enum_variant_names, reason = "the tables name a variant without its list")]
        $visibility enum $list {
            $($(#[$each])* $variant,)*
        }

        impl $list {
            pub(super) fn named(name: &str) -> Option<$list> {
                const ALL: &[(&str, $list)] = &[$((stringify!($variant), $list::$variant),)*];
                let letters = || name.bytes().filter(|&it| it != b'_').map(|it| it | 32);
                let found = ALL.iter().find(|it| it.0.bytes().map(|it| it | 32).eq(letters()));
                found.map(|it| it.1)
            }
        }
    };
}

mod amd;
mod bits;
mod conversions;
mod dpp;
mod floats;
mod images;
mod memory;
mod numbers;
mod reductions;
mod rows;
mod threads;
mod vectors;
mod work_items;

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

pub use self::memory::Transfer;
pub use self::rows::expand_names;
use crate::{BinaryOp, Builder, Math, Mode, Predicate, Rounding, Scope, Type, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Operation {
    kind: Kind,
    rounding: Option<Rounding>,
    scope: Scope,
    is_unsigned: bool,
    saturates: bool,
    has_mask: bool,
    is_whole: bool,
    is_fast: bool,
    combiner: Option<BinaryOp>,
    first_lane: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Math(Math),
    Float(floats::Float),
    Test(floats::Test),
    Pair(floats::Pair),
    Number(numbers::Number),
    Bits(bits::Bits),
    Conversion(conversions::Conversion),
    Atomic(threads::Atomic),
    Collective(threads::Collective),
    Reduction(reductions::Reduction),
    WorkItem(work_items::WorkItem),
    Vector(vectors::Vector),
    Service(memory::Service),
    Ordered(memory::Ordered),
    Transfer(Transfer),
    Image(images::Image),
    Amd(amd::Amd),
}

/// What the values of a call do not say.
#[derive(Debug, Clone, Copy)]
pub struct CallContext {
    pub result: Type,
    pub has_unsigned_arguments: bool,
    pub has_unsigned_result: bool,
    pub warp_size: i64,
}

impl Operation {
    pub fn parse(text: &str) -> Option<Operation> {
        let mut words = text.split('.');
        let name = words.next()?;
        let kind = (Math::from_name(name).map(Kind::Math))
            .or_else(|| numbers::Number::named(name).map(Kind::Number))
            .or_else(|| floats::Float::named(name).map(Kind::Float))
            .or_else(|| floats::Test::named(name).map(Kind::Test))
            .or_else(|| floats::Pair::named(name).map(Kind::Pair))
            .or_else(|| bits::Bits::named(name).map(Kind::Bits))
            .or_else(|| conversions::Conversion::named(name).map(Kind::Conversion))
            .or_else(|| threads::Atomic::named(name).map(Kind::Atomic))
            .or_else(|| threads::Collective::named(name).map(Kind::Collective))
            .or_else(|| reductions::Reduction::named(name).map(Kind::Reduction))
            .or_else(|| work_items::WorkItem::named(name).map(Kind::WorkItem))
            .or_else(|| vectors::Vector::named(name).map(Kind::Vector))
            .or_else(|| memory::Service::named(name).map(Kind::Service))
            .or_else(|| memory::Ordered::named(name).map(Kind::Ordered))
            .or_else(|| images::Image::named(name).map(Kind::Image))
            .or_else(|| amd::Amd::named(name).map(Kind::Amd))
            .or_else(|| Transfer::named(name).map(Kind::Transfer))?;
        let mut it = Operation {
            kind,
            rounding: None,
            scope: Scope::Device,
            is_unsigned: false,
            saturates: false,
            has_mask: false,
            is_whole: false,
            is_fast: false,
            combiner: None,
            first_lane: 0,
        };
        for word in words {
            match word.trim_start_matches('_') {
                "" => {}
                "u" => it.is_unsigned = true,
                "sat" => it.saturates = true,
                "block" => it.scope = Scope::Block,
                "system" => it.scope = Scope::System,
                "sync" => it.has_mask = true,
                "whole" => it.is_whole = true,
                "fast" => it.is_fast = true,
                "add" => it.combiner = Some(BinaryOp::Add),
                "sub" => it.combiner = Some(BinaryOp::Sub),
                "mul" => it.combiner = Some(BinaryOp::Mul),
                "min" => it.combiner = Some(BinaryOp::Min),
                "max" => it.combiner = Some(BinaryOp::Max),
                "and" => it.combiner = Some(BinaryOp::And),
                "or" => it.combiner = Some(BinaryOp::Or),
                "xor" => it.combiner = Some(BinaryOp::Xor),
                "from1" => it.first_lane = 1,
                other => it.rounding = Some(Rounding::from_suffix(other)?),
            }
        }
        Some(it)
    }

    /// Its first argument is an address, and the others have the type of what lies there.
    pub fn is_atomic(self) -> bool {
        matches!(self.kind, Kind::Atomic(_))
    }

    /// It involves other threads, or the thread's place among them.
    pub fn is_collective(self) -> bool {
        matches!(self.kind, Kind::Collective(_) | Kind::Reduction(_) | Kind::WorkItem(_))
            || matches!(self.kind, Kind::Amd(it) if it.involves_lanes())
    }

    /// It takes whole vectors, and goes to [`Builder::expand_lanes`].
    pub fn mixes_lanes(self) -> bool {
        matches!(self.kind, Kind::Vector(_))
    }

    /// Before its arguments goes the address of shared memory with 8 bytes for each thread.
    pub fn needs_exchange_buffer(self) -> bool {
        matches!(self.kind, Kind::Reduction(_)) && self.scope == Scope::Block
    }

    pub fn transfer(self) -> Option<Transfer> {
        if let Kind::Transfer(transfer) = self.kind { Some(transfer) } else { None }
    }

    pub fn mode(self) -> Mode {
        self.rounding.map_or(Mode::Default, Mode::Rounded)
    }

    /// How many arguments an operation with two results reads. Any further ones take its last
    /// results, and the first result is the call's value.
    pub fn inputs_of_pair(self) -> Option<usize> {
        match self.kind {
            Kind::Pair(floats::Pair::Remquo) => Some(2),
            Kind::Pair(_) => Some(1),
            Kind::Collective(threads::Collective::MatchAll) => Some(1 + usize::from(self.has_mask)),
            _ => None,
        }
    }
}

impl Rounding {
    /// As CUDA or OpenCL ends a name with it.
    fn from_suffix(suffix: &str) -> Option<Rounding> {
        match suffix {
            "rn" | "rte" => Some(Rounding::Nearest),
            "rz" | "rtz" => Some(Rounding::Zero),
            "rd" | "rtn" => Some(Rounding::Down),
            "ru" | "rtp" => Some(Rounding::Up),
            _ => None,
        }
    }
}

impl Builder {
    /// None if the operation does not take such arguments. Operands of several widths are widened.
    /// The caller converts the value, which is an `I1` for a test, to the type of its result.
    pub fn expand(&mut self, op: Operation, call: CallContext, args: &[Value]) -> Option<Value> {
        let mut it = Expansion { builder: self, operation: op, call };
        match op.kind {
            Kind::Math(function) => it.library_function(function, args),
            Kind::Float(function) => it.float_function(function, args),
            Kind::Test(test) => it.classification(test, args),
            Kind::Number(function) => it.number_function(function, args),
            Kind::Bits(function) => it.bit_function(function, args),
            Kind::Conversion(conversion) => it.conversion(conversion, args),
            Kind::Atomic(atomic) => it.atomic_function(atomic, args),
            Kind::Collective(function) => it.collective(function, args),
            Kind::Reduction(function) => it.reduction(function, args),
            Kind::WorkItem(function) => it.work_item(function, args),
            Kind::Amd(instruction) => it.amd_instruction(instruction, args),
            Kind::Service(service) => it.service(service, args),
            Kind::Ordered(function) => it.ordered_atomic(function, args),
            Kind::Pair(_) | Kind::Vector(_) | Kind::Transfer(_) | Kind::Image(_) => None,
        }
    }

    /// For the operations that [mix lanes](Operation::mixes_lanes).
    pub fn expand_lanes(
        &mut self,
        op: Operation,
        call: CallContext,
        args: &[Lanes],
    ) -> Option<Lanes> {
        let Kind::Vector(function) = op.kind else { return None };
        Expansion { builder: self, operation: op, call }.vector_function(function, args)
    }

    /// For an operation whose first argument is an image of this type.
    pub fn expand_image(
        &mut self,
        op: Operation,
        call: CallContext,
        image: crate::ImageType,
        args: &[Lanes],
    ) -> Option<Lanes> {
        let Kind::Image(function) = op.kind else { return None };
        Expansion { builder: self, operation: op, call }.image_function(function, image, args)
    }

    /// For the operations that have [`Operation::inputs_of_pair`].
    pub fn expand_pair(
        &mut self,
        op: Operation,
        call: CallContext,
        args: &[Value],
    ) -> Option<[Value; 2]> {
        let mut it = Expansion { builder: self, operation: op, call };
        if let Kind::Pair(pair) = op.kind {
            return it.two_results(pair, args);
        }
        let lanes = it.collective(threads::Collective::MatchAll, args)?;
        let all_match = it.is_true(lanes);
        Some([lanes, it.convert(all_match, Type::I32)])
    }

    /// A constant of any numeric type.
    pub fn number(&mut self, ty: Type, value: f64) -> Value {
        if !ty.is_float() {
            return self.integer(ty, value as i64);
        }
        let wide = self.float(Type::F64, value);
        self.convert(wide, ty)
    }

    /// The same bits as an integer.
    pub fn as_bits(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        match Type::integer(ty.size()) {
            Some(bits) if ty.is_float() => self.bitcast(value, bits),
            _ => value,
        }
    }

    pub fn top_bit(&mut self, value: Value) -> Value {
        let bits = self.as_bits(value);
        let zero = self.zero_like(bits);
        self.compare(Predicate::Lt, bits, zero)
    }
}

/// One value for a scalar, and several for a vector.
pub type Lanes = SmallVec<[Value; 4]>;
type Operands = SmallVec<[Value; 4]>;

/// One call that is being turned into instructions.
struct Expansion<'b> {
    builder: &'b mut Builder,
    operation: Operation,
    call: CallContext,
}

impl Deref for Expansion<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.builder
    }
}

impl DerefMut for Expansion<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        self.builder
    }
}

impl Expansion<'_> {
    fn is_signed(&self) -> bool {
        !(self.operation.is_unsigned || self.call.has_unsigned_arguments)
    }

    fn by_sign<T>(&self, signed: T, unsigned: T) -> T {
        if self.is_signed() { signed } else { unsigned }
    }

    fn mode(&self) -> Mode {
        self.operation.mode()
    }

    fn widest(&self, args: &[Value]) -> Option<Type> {
        args.iter().map(|&it| self.ty(it)).max().filter(|it| it.is_float() || it.is_integer())
    }

    /// The widest of the arguments' types, or the result's if that is a wider one of their sort.
    fn working_type(&self, args: &[Value]) -> Option<Type> {
        let (widest, result) = (self.widest(args)?, self.call.result);
        let is_alike = if widest.is_float() { result.is_float() } else { result.is_integer() };
        Some(if is_alike { widest.max(result) } else { widest })
    }

    fn all_as(&mut self, ty: Type, args: &[Value]) -> Operands {
        let widen = self
            .by_sign(Builder::convert as fn(&mut Builder, _, _) -> _, Builder::convert_unsigned);
        args.iter().map(|&it| widen(self.builder, it, ty)).collect()
    }

    /// The arguments in their working type, if that is a float.
    fn floats(&mut self, args: &[Value]) -> Option<Operands> {
        let ty = self.working_type(args).filter(|it| it.is_float())?;
        Some(self.all_as(ty, args))
    }

    fn like(&mut self, other: Value, constant: f64) -> Value {
        let ty = self.ty(other);
        self.number(ty, constant)
    }

    /// An operation with a constant on the right.
    fn with(&mut self, op: BinaryOp, value: Value, constant: f64) -> Value {
        let ty = if op.is_shift() { Type::I32 } else { self.ty(value) };
        let constant = self.number(ty, constant);
        self.binary(op, value, constant)
    }

    fn test_with(&mut self, predicate: Predicate, value: Value, constant: f64) -> Value {
        let constant = self.like(value, constant);
        self.compare(predicate, value, constant)
    }
}
