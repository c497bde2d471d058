//! Addresses, loads, stores and atomics.

use cuf_ir::{Access, AtomicOp, BinaryOp, Scope, Space, Type, Value};

use super::arithmetic::number_type;
use super::function::{FunctionEmitter, memory_type, ptx};
use super::{dynamic_shared_declaration, selection};

/// The start of dynamic shared memory. No user's name has a `$`.
const DYNAMIC_SHARED: &str = "$dynamic_shared";

pub(super) fn space_name(space: Space) -> &'static str {
    match space {
        Space::Generic => "",
        Space::Global => ".global",
        Space::Shared => ".shared",
        Space::Constant => ".const",
        Space::Private => ".local",
        Space::Param => ".param",
    }
}

fn volatility(access: Access) -> &'static str {
    let is_shareable = matches!(access.space, Space::Generic | Space::Global | Space::Shared);
    if access.volatile && is_shareable { ".volatile" } else { "" }
}

impl FunctionEmitter<'_, '_> {
    pub fn space_cast(&mut self, value: Value, from: Space, to: Space) {
        let inst = &self.function[value];
        let (source, d) = (inst.args[0], self.operand(value));
        if selection::is_shared_argument(self.function, value) {
            self.shared.declarations.insert(dynamic_shared_declaration(DYNAMIC_SHARED, 16));
            let (offset, start) = (self.operand(source), self.temporary(Type::I32));
            ptx!(self, "mov.u32 {start}, {DYNAMIC_SHARED}");
            return ptx!(self, "add.s32 {d}, {start}, {offset}");
        }
        if from == to {
            let name = self.name_of(source);
            return ptx!(self, "mov.{} {d}, {name}", memory_type(inst.ty));
        }
        let a = self.register(source);
        match (from, to) {
            (Space::Shared, _) => {
                let wide = self.temporary(Type::I64);
                ptx!(self, "cvt.u64.u32 {wide}, {a}");
                ptx!(self, "cvta.shared.u64 {d}, {wide}");
            }
            (_, Space::Shared) => {
                let wide = self.temporary(Type::I64);
                ptx!(self, "cvta.to.shared.u64 {wide}, {a}");
                ptx!(self, "cvt.u32.u64 {d}, {wide}");
            }
            (Space::Generic, _) => ptx!(self, "cvta.to{}.u64 {d}, {a}", space_name(to)),
            _ => ptx!(self, "cvta{}.u64 {d}, {a}", space_name(from)),
        }
    }

    fn address(&mut self, access: Value) -> String {
        let address = selection::address(self.function, self.function[access].args[0]);
        let base = match address.is_name {
            true => self.name_of(address.base),
            false => self.register(address.base).to_string(),
        };
        if address.offset == 0 {
            format!("[{base}]")
        } else {
            format!("[{base}+{}]", address.offset)
        }
    }

    /// The `.v` modifier and the operand for one value or a vector of them.
    fn data(&mut self, values: impl ExactSizeIterator<Item = Value>) -> (String, String) {
        let count = values.len();
        let registers: Vec<String> = values.map(|value| self.register(value).to_string()).collect();
        match count {
            1 => (String::new(), registers.concat()),
            _ => (format!(".v{count}"), format!("{{{}}}", registers.join(", "))),
        }
    }

    pub fn load(&mut self, parts: &[Value], access: Access) {
        let address = self.address(parts[0]);
        let (vector, data) = self.data(parts.iter().copied());
        let (space, ty) = (space_name(access.space), memory_type(self.function.ty(parts[0])));
        let cache = if access.invariant && access.space == Space::Global { ".nc" } else { "" };
        ptx!(self, "ld{}{space}{cache}{vector}.{ty} {data}, {address}", volatility(access));
    }

    pub fn store(&mut self, parts: &[Value], access: Access) {
        let function = self.function;
        if access.space == Space::Constant {
            return self.refuse(&function[parts[0]], "a kernel cannot write to constant memory");
        }
        let address = self.address(parts[0]);
        let (vector, data) = self.data(parts.iter().map(|&part| function[part].args[1]));
        let (space, ty) =
            (space_name(access.space), memory_type(function.ty(function[parts[0]].args[1])));
        let copy = if access.is_copy { ".copy" } else { "" };
        ptx!(self, "st{}{copy}{space}{vector}.{ty} {address}, {data}", volatility(access));
    }

    pub fn atomic(&mut self, value: Value, op: AtomicOp, scope: Scope, space: Space) {
        use BinaryOp::*;
        let inst = &self.function[value];
        if space == Space::Constant {
            return self.refuse(inst, "a kernel cannot write to constant memory");
        }
        let scope = match scope {
            Scope::Block => ".cta",
            Scope::Device => "",
            Scope::System => ".sys",
        };
        if !scope.is_empty() {
            self.require(inst, "an atomic operation with a scope", 60, 50);
        }
        let bits = if inst.ty.bits() == 64 { "b64" } else { "b32" };
        let [signed, unsigned] = [true, false].map(|signed| number_type(inst.ty, signed));
        let (name, ty) = match op {
            AtomicOp::Apply(Add) => ("add", unsigned),
            AtomicOp::Apply(Min) => ("min", signed),
            AtomicOp::Apply(Max) => ("max", signed),
            AtomicOp::Apply(UMin) => ("min", unsigned),
            AtomicOp::Apply(UMax) => ("max", unsigned),
            AtomicOp::Apply(And) => ("and", bits),
            AtomicOp::Apply(Or) => ("or", bits),
            AtomicOp::Apply(Xor) => ("xor", bits),
            AtomicOp::Apply(_) => unreachable!("other operations have become loops"),
            AtomicOp::Exchange => ("exch", bits),
            AtomicOp::CompareExchange => ("cas", bits),
            AtomicOp::WrappingInc => ("inc", unsigned),
            AtomicOp::WrappingDec => ("dec", unsigned),
        };
        let address = self.address(value);
        let operands: Vec<String> =
            inst.args[1..].iter().map(|&arg| self.register(arg).to_string()).collect();
        let d = self.operand(value);
        ptx!(
            self,
            "atom{scope}{}.{name}.{ty} {d}, {address}, {}",
            space_name(space),
            operands.join(", ")
        );
    }

    pub fn fence(&mut self, scope: Scope) {
        let level = match scope {
            Scope::Block => "cta",
            Scope::Device => "gl",
            Scope::System => "sys",
        };
        ptx!(self, "membar.{level}");
    }
}
