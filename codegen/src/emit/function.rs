//! One function's registers, head and instructions.

use std::fmt::{self, Write};

use cuf_base::diagnostic::Diagnostic;
use cuf_base::rules::common::CANNOT_COMPILE;
use cuf_ir::{
    Argument, CallSiteId, DataType, Function, FunctionId, Inst, Kernel, LocalId, Op, Passing,
    Space, Type, Value,
};
use cuf_syntax::Span;
use rustc_hash::FxHashMap;

use super::{ModuleEmitter, selection};
use crate::output::PrivateVariable;
use crate::refusals::{refuse, user_span};

/// The bytes of arguments that every target takes, and that any does.
const USUAL_ARGUMENT_BYTES: u64 = 4096;
const MAX_ARGUMENT_BYTES: u64 = 32764;
const MAX_PRIVATE_BYTES: u64 = 512 << 10;

/// The prefix and the type of each class of registers.
const CLASSES: [(&str, &str); 6] =
    [("p", "pred"), ("h", "b16"), ("r", "b32"), ("rd", "b64"), ("f", "f32"), ("fd", "f64")];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    Register { class: u8, number: u32 },
    Constant(Type, u64),
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Operand::Register { class, number } => {
                write!(f, "%{}{number}", CLASSES[usize::from(class)].0)
            }
            Operand::Constant(Type::F16, bits) => write!(f, "0x{bits:04X}"),
            Operand::Constant(Type::F32, bits) => write!(f, "0f{bits:08X}"),
            Operand::Constant(Type::F64, bits) => write!(f, "0d{bits:016X}"),
            Operand::Constant(_, bits) => write!(f, "{}", bits as i64),
        }
    }
}

fn class_of(ty: Type) -> usize {
    match ty {
        Type::Void | Type::I1 => 0,
        Type::F16 => 1,
        Type::I8 | Type::I16 | Type::I32 => 2,
        Type::I64 | Type::Ptr => 3,
        Type::F32 => 4,
        Type::F64 => 5,
    }
}

/// The type with which a register is moved.
pub(super) fn register_type(ty: Type) -> &'static str {
    CLASSES[class_of(ty)].1
}

/// The type with which a value is loaded and stored.
pub(super) fn memory_type(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "u8",
        Type::I16 => "u16",
        Type::Void | Type::I1 | Type::I32 => "u32",
        Type::I64 | Type::Ptr => "u64",
        Type::F16 | Type::F32 | Type::F64 => register_type(ty),
    }
}

/// Appends one instruction to a [`FunctionEmitter`].
macro_rules! ptx {
    ($emitter:expr, $($text:tt)*) => {{
        use std::fmt::Write;
        $emitter.body.push('\t');
        _ = write!($emitter.body, $($text)*);
        $emitter.body.push_str(";\n");
    }};
}
pub(super) use ptx;

pub(super) struct FunctionEmitter<'a, 'm> {
    pub shared: &'a mut ModuleEmitter<'m>,
    pub function: &'m Function,
    pub kernel: Option<&'m Kernel>,
    pub symbol: String,
    pub param_symbols: Vec<String>,
    pub needed: Vec<bool>,
    pub body: String,
    /// Of `.local` variables.
    pub declarations: String,
    private_bytes: u64,
    local_symbols: FxHashMap<LocalId, String>,
    registers: Vec<Option<Operand>>,
    register_counts: [u32; CLASSES.len()],
}

impl<'a, 'm> FunctionEmitter<'a, 'm> {
    /// The function's head and what stands between its braces.
    pub fn emit(
        shared: &'a mut ModuleEmitter<'m>,
        id: FunctionId,
        kernel: Option<&'m Kernel>,
    ) -> (String, String) {
        let function = &shared.module.functions[id];
        let symbol = shared.function_symbols[&id].clone();
        let params = function.params.iter();
        let param_symbols = params
            .map(|param| shared.symbols.fresh(&format!("{symbol}_param_{}", param.name)))
            .collect();
        shared.lines.start_function();
        let mut emitter = FunctionEmitter {
            shared,
            function,
            kernel,
            symbol,
            param_symbols,
            needed: selection::needed_values(function),
            body: String::new(),
            declarations: String::new(),
            private_bytes: 0,
            local_symbols: FxHashMap::default(),
            registers: vec![None; function.values.len()],
            register_counts: [0; CLASSES.len()],
        };
        let head = match kernel {
            Some(kernel) => emitter.entry_head(kernel),
            None => emitter.function_head(),
        };
        emitter.load_parameters();
        emitter.blocks();

        let mut text = String::new();
        for ((prefix, ty), count) in CLASSES.into_iter().zip(emitter.register_counts) {
            if count > 0 {
                _ = writeln!(text, "\t.reg .{ty} %{prefix}<{}>;", count + 1);
            }
        }
        _ = write!(text, "{}\n{}", emitter.declarations, emitter.body);
        (head, text)
    }

    fn entry_head(&mut self, kernel: &Kernel) -> String {
        let declare = |(argument, symbol): (&Argument, &String)| {
            let (size, align) = argument.layout();
            let ty = match (argument.space(), &argument.data) {
                (Some(Space::Param), _) => {
                    return format!("\n\t.param .align {align} .b8 {symbol}[{}]", size.max(1));
                }
                (None, DataType::Signed(ty)) => format!("s{}", ty.bits()),
                (None, &DataType::Float(ty)) => memory_type(ty).to_owned(),
                _ => format!("u{}", 8 * size),
            };
            format!("\n\t.param .{ty} {symbol}")
        };
        let params: Vec<String> =
            kernel.arguments.iter().zip(&self.param_symbols).map(declare).collect();
        let mut head = format!(".visible .entry {}({}\n)", self.symbol, params.join(","));

        let layouts = kernel.arguments.iter().map(Argument::layout);
        let bytes =
            layouts.fold(0u64, |end, (size, align)| end.next_multiple_of(align.into()) + size);
        if bytes > MAX_ARGUMENT_BYTES {
            let message = format!(
                "the arguments take {bytes} bytes, and a launch can pass {MAX_ARGUMENT_BYTES}"
            );
            self.shared.errors.push(Diagnostic::new(&CANNOT_COMPILE, kernel.span, message));
        } else if bytes > USUAL_ARGUMENT_BYTES {
            self.shared.require(
                kernel.span,
                &format!("passing {bytes} bytes of arguments"),
                70,
                81,
            );
        }

        let bounds = kernel.launch_bounds;
        match (bounds.required_block, bounds.max_threads) {
            (Some([x, y, z]), _) if x.min(y).min(z) > 0 => {
                _ = write!(head, "\n.reqntid {x}, {y}, {z}")
            }
            (_, Some(threads @ 1..)) => {
                _ = write!(head, "\n.maxntid {threads}, 1, 1");
                if let Some(blocks @ 1..) = bounds.min_blocks {
                    _ = write!(head, "\n.minnctapersm {blocks}");
                }
            }
            _ => {}
        }
        head
    }

    fn load_parameters(&mut self) {
        let function = self.function;
        self.mark(self.kernel.map_or(function.span, |kernel| kernel.span), None, false);
        for (position, inst) in function.values.iter().enumerate() {
            let (value, &Op::Param(index)) = (Value::new(position), &inst.op) else { continue };
            let argument = self.kernel.map(|kernel| &kernel.arguments[index as usize]);
            if !self.needed[value] || argument.and_then(Argument::space) == Some(Space::Param) {
                continue;
            }
            let is_offset = argument.is_some_and(|argument| argument.passing == Passing::Shared);
            let ty = if is_offset { Type::I32 } else { inst.ty };
            let register = self.load_param(ty, &self.param_symbols[index as usize].clone());
            self.registers[value] = Some(register);
        }
    }

    pub fn mark(&mut self, span: Span, site: Option<CallSiteId>, matters: bool) {
        if let Some(span) = user_span(self.shared.sources, self.function, span, site) {
            self.shared.lines.mark(self.shared.sources, &mut self.body, span, matters);
        }
    }

    pub fn require(&mut self, inst: &Inst, what: &str, sm: u32, version: u32) {
        self.shared.require(inst.span, what, sm, version);
    }

    pub fn refuse(&mut self, inst: &Inst, message: &str) {
        self.shared.errors.push(refuse(&CANNOT_COMPILE, self.function, inst, message));
    }

    pub fn temporary(&mut self, ty: Type) -> Operand {
        let class = class_of(ty);
        self.register_counts[class] += 1;
        Operand::Register { class: class as u8, number: self.register_counts[class] }
    }

    /// A value's register, or its bits if it is a constant.
    pub fn operand(&mut self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        match (&self.function[value].op, self.registers[value]) {
            (&Op::Const(bits), _) => Operand::Constant(ty, bits),
            (Op::Undefined, _) => Operand::Constant(ty, 0),
            (_, Some(register)) => register,
            (_, None) => {
                let register = self.temporary(ty);
                *self.registers[value].insert(register)
            }
        }
    }

    /// For the places where PTX takes no constant.
    pub fn register(&mut self, value: Value) -> Operand {
        let operand = self.operand(value);
        let Operand::Constant(ty, _) = operand else { return operand };
        let register = self.temporary(ty);
        ptx!(self, "mov.{} {register}, {operand}", register_type(ty));
        register
    }

    /// Lets `value` live in a register that already holds it and never changes.
    pub fn bind(&mut self, value: Value, register: Operand) {
        self.registers[value] = Some(register);
    }

    /// The symbol of a variable or of a by-value argument.
    pub fn name_of(&mut self, leaf: Value) -> String {
        match self.function[leaf].op {
            Op::Global(id) => self.shared.global_symbols[&id].clone(),
            Op::Param(index) => self.param_symbols[index as usize].clone(),
            Op::Local(id) => self.local_symbol(id),
            _ => unreachable!("only variables have names"),
        }
    }

    fn local_symbol(&mut self, id: LocalId) -> String {
        if let Some(symbol) = self.local_symbols.get(&id) {
            return symbol.clone();
        }
        let local = self.function.locals[id].clone();
        let name = if local.name.is_empty() { "temporary" } else { &local.name };
        let symbol = self.shared.symbols.fresh(&format!("{}_{name}", self.symbol));
        let (align, size) = (local.align.max(1), local.size.max(1));
        _ = writeln!(self.declarations, "\t.local .align {align} .b8 {symbol}[{size}];");
        let before = self.private_bytes;
        self.private_bytes += size;
        if before <= MAX_PRIVATE_BYTES && self.private_bytes > MAX_PRIVATE_BYTES {
            let message = format!(
                "`{name}` brings a thread's own memory to {} bytes, and a GPU has {MAX_PRIVATE_BYTES}",
                self.private_bytes
            );
            self.shared.errors.push(Diagnostic::new(&CANNOT_COMPILE, local.span, message));
        }
        self.shared.private_variables.push(PrivateVariable { symbol: symbol.clone(), local });
        self.local_symbols.insert(id, symbol.clone());
        symbol
    }

    pub fn instruction(&mut self, value: Value, vectors: &selection::Vectors) {
        let inst = &self.function[value];
        let (parts, place) = match vectors.get(&value) {
            Some((parts, place)) => (&parts[..], *place),
            None => (std::slice::from_ref(&value), value),
        };
        if !self.needed[value] || inst.op == Op::Phi || place != value || self.is_free(value) {
            return;
        }
        self.mark(
            inst.span,
            inst.call_site,
            !inst.op.is_pure() && !matches!(inst.op, Op::Probe(_)),
        );
        match inst.op {
            Op::Unary(op) => self.unary(value, op),
            Op::Binary(op) => self.binary(value, op),
            Op::Fma => self.fma(value),
            Op::Compare(predicate) => self.compare(value, predicate),
            Op::Select => self.select(value),
            Op::Convert { signed } => self.convert(value, signed),
            Op::Bitcast => self.bitcast(value),
            Op::SpaceCast { from, to } => self.space_cast(value, from, to),
            Op::Load(access) => self.load(parts, access),
            Op::Store(access) => self.store(parts, access),
            Op::Atomic(op, scope, space) => self.atomic(value, op, scope, space),
            Op::Special(special) => self.special(value, special),
            Op::Barrier(barrier) => self.barrier(value, barrier),
            Op::Fence(scope) => self.fence(scope),
            Op::Warp(op) => self.warp(value, op),
            Op::Call(callee) => self.call_function(value, callee),
            Op::Print(ref format) => self.print(value, format),
            Op::Probe(ref probe) | Op::Taint(ref probe) => self.probe(value, probe),
            Op::Allocate | Op::Free => self.call_heap(value),
            ref op => unreachable!("the passes leave no {op:?}"),
        }
    }

    /// Gives a cast that changes no bits its operand's register.
    fn is_free(&mut self, value: Value) -> bool {
        let inst = &self.function[value];
        let (Op::Bitcast | Op::Convert { .. }, &[source]) = (&inst.op, &inst.args[..]) else {
            return false;
        };
        let from = &self.function[source];
        let is_free = class_of(from.ty) == class_of(inst.ty)
            && inst.ty.bits() <= from.ty.bits()
            && from.op != Op::Phi;
        if is_free && let register @ Operand::Register { .. } = self.operand(source) {
            self.bind(value, register);
            return true;
        }
        false
    }
}
