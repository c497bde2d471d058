//! Clang's own builtins, which are no part of any specification.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node};

use super::conversions::Purpose;
use crate::builtins::Side;
use crate::checker::Inferrer;
use crate::hir::{Action, Callee, ExprId, ExprKind};
use crate::rules::{ARGUMENT_COUNT, ARGUMENT_MISMATCH};
use crate::types::{Scalar, Space, Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    /// The few `__builtin_` functions that our own macros, and portable headers, rely on.
    pub(super) fn compiler_builtin(
        &mut self,
        name: &str,
        nodes: &[Node<'t>],
        span: Span,
    ) -> Option<ExprId> {
        if let Some(operation) = name.strip_prefix("__opencl_atomic_") {
            return Some(self.atomic_builtin(name, operation, nodes, span));
        }
        if let Some(call) = self.gnu_atomic(name, nodes, span) {
            return Some(call);
        }
        if let Some(holds) = self.type_trait(name, nodes) {
            return Some(self.integer(holds.into(), TypeId::BOOL, span));
        }
        let (value, ty) = match (name.strip_prefix("__builtin_")?, nodes) {
            ("astype", [operand, ty]) if ty.kind() == Kind::TypeName => {
                let (operand, ty) = (self.value_of(operand), self.declarer().type_name(ty).ty);
                return Some(self.reinterpret(operand, ty, span));
            }
            ("expect", [value, _]) => return Some(self.value_of(value)),
            ("inff" | "huge_valf", _) => (f64::INFINITY, Scalar::Float),
            ("inf" | "huge_val", _) => (f64::INFINITY, Scalar::Double),
            ("nanf", _) => (f64::NAN, Scalar::Float),
            ("nan", _) => (f64::NAN, Scalar::Double),
            _ => return None,
        };
        Some(self.new_value(ExprKind::Float(value), ty.id(), span))
    }

    /// A relaxed load, store or addition on the device, as the atomic function that does the same.
    fn gnu_atomic(&mut self, name: &str, nodes: &[Node<'t>], span: Span) -> Option<ExprId> {
        let (function, count) =
            match name.strip_prefix("__atomic_").filter(|_| self.side() == Side::Device)? {
                "load_n" => ("atomicOr", 2),
                "store_n" | "exchange_n" => ("atomicExch", 3),
                "fetch_add" => ("atomicAdd", 3),
                _ => return None,
            };
        let builtin = self.names().builtin(function).filter(|_| nodes.len() == count)?;
        let mut arguments: Vec<_> = nodes.iter().map(|it| self.value_of(it)).collect();
        let is_relaxed = self.program.integer_constant(arguments[count - 1]) == Some(0);
        let ty = self.pointee(self.ty(arguments[0])).map_or(TypeId::UNKNOWN, |it| it.ty);
        if !is_relaxed
            || !self.program.scalar(ty).is_some_and(|it| !it.is_float() && it.size() >= 4)
        {
            return Some(self.unknown(arguments, span));
        }
        let (pointer, value) = (
            self.pointer_to(ty.unqualified()),
            if count == 2 { self.integer(0, ty, span) } else { arguments[1] },
        );
        arguments = vec![
            self.apply(arguments[0], pointer),
            self.convert(value, ty, Purpose::Argument(name, 1)),
        ];
        Some(self.new_value(
            ExprKind::Call { callee: Callee::Builtin(builtin), arguments },
            ty,
            span,
        ))
    }

    /// What a standard library cannot work out by itself.
    fn type_trait(&mut self, name: &str, nodes: &[Node<'t>]) -> Option<bool> {
        let name = name.strip_prefix("__is_").filter(|_| {
            self.templates.is_instantiating() && nodes.iter().all(|it| it.kind() == Kind::TypeName)
        })?;
        let types: Vec<_> = nodes.iter().map(|it| self.declarer().type_name(it).ty).collect();
        Some(match (name, &types[..]) {
            _ if types.iter().any(|&it| self.mentions_unknown(it)) => return None,
            ("class", &[ty]) => {
                matches!(*self.kind(ty), Type::Vector(..))
                    || matches!(*self.kind(ty), Type::Record(id) if !self.program.records[id].is_union)
            }
            ("enum", &[ty]) => matches!(self.kind(ty), Type::Enum(_)),
            ("base_of", &[base, ty]) => {
                base == ty && matches!(self.kind(ty), Type::Record(_))
                    || self.program.path_to_base(ty, base).is_some()
            }
            ("trivially_copyable", &[ty]) => {
                let special = self.program.special(ty);
                !special.moves
                    && [special.copy, special.assign, special.destroy] == [Action::Trivial; 3]
            }
            _ => return None,
        })
    }

    /// What the libraries of several drivers define the atomic functions with.
    fn atomic_builtin(
        &mut self,
        name: &str,
        operation: &str,
        nodes: &[Node<'t>],
        span: Span,
    ) -> ExprId {
        let mut arguments: Vec<_> = nodes.iter().map(|node| self.value_of(node)).collect();
        let compares = operation.starts_with("compare");
        let count = match operation {
            "init" => 2,
            "load" => 3,
            _ if compares => 6,
            _ => 4,
        };
        if arguments.len() != count {
            let message =
                format!("`{name}` takes {count} arguments, but this gives {}", arguments.len());
            return self.refuse(&ARGUMENT_COUNT, span, message, arguments);
        }
        let scalar = match self.atomic_object(operation, self.ty(arguments[0])) {
            Ok(scalar) => scalar,
            Err(_) if self.mentions_unknown(self.ty(arguments[0])) => {
                return self.unknown(arguments, span);
            }
            Err(needs) => {
                let message = format!("argument 1 of `{name}` must point to {needs}");
                return self.refuse(
                    &ARGUMENT_MISMATCH,
                    self.span_of(arguments[0]),
                    message,
                    arguments,
                );
            }
        };
        let (parameters, result) = match operation {
            "load" => (vec![], scalar.id()),
            "init" | "store" => (vec![scalar.id()], TypeId::VOID),
            _ if compares => {
                (vec![self.pointer_to(scalar.id().unqualified()), scalar.id()], TypeId::BOOL)
            }
            _ => (vec![scalar.id()], scalar.id()),
        };
        for (index, argument) in arguments.iter_mut().enumerate().skip(1) {
            let ty = parameters.get(index - 1).copied().unwrap_or(TypeId::INT);
            *argument = self.convert(*argument, ty, Purpose::Argument(name, index));
        }
        let scope = arguments[count - 1];
        if operation != "init"
            && self.program.integer_constant(scope).is_some_and(|it| !(1..=4).contains(&it))
        {
            self.error(
                &ARGUMENT_MISMATCH,
                self.span_of(scope),
                "this is no scope for an atomic operation",
            );
        }
        self.new_value(ExprKind::Unknown(arguments), result, span)
    }

    /// The type of the object, or else what the pointer should point to.
    fn atomic_object(&self, operation: &str, pointer: TypeId) -> Result<Scalar, &'static str> {
        let object = self.pointee(pointer).ok_or("an atomic object")?;
        let Type::Atomic(scalar) = *self.kind(object.ty) else { return Err("an atomic object") };
        match operation {
            _ if object.qualifiers.space == Space::Constant => {
                Err("an object that is not `__constant`")
            }
            _ if object.qualifiers.is_const && operation != "load" => {
                Err("an object that is not `const`")
            }
            "fetch_and" | "fetch_or" | "fetch_xor" if scalar.is_float() => Err("an atomic integer"),
            _ => Ok(scalar),
        }
    }
}
