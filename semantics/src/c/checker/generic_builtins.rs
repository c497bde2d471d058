//! The builtins that no list of overloads can describe: pipes, enqueueing, `as_T` and `to_global`.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, SyntaxNode};

use super::Checker;
use super::calls::Call;
use crate::c::builtins::{Builtin, Side};
use crate::c::hir::*;
use crate::c::types::{Access, Opaque, Qualified, Qualifiers, Scalar, Space, Type, TypeId};
use crate::rules::c::{ARGUMENT_COUNT, ARGUMENT_MISMATCH, INVALID_CAST};

/// What is wrong with a call: the index of an argument and what it must be, or a count.
enum Fault {
    Argument(usize, String),
    Count(&'static str),
}

fn expect(is_right: bool, index: usize, what: &str) -> Result<(), Fault> {
    if is_right { Ok(()) } else { Err(Fault::Argument(index, what.to_owned())) }
}

impl Checker<'_> {
    pub(super) fn generic_builtin(
        &mut self,
        builtin: &'static Builtin,
        nodes: &[SyntaxNode],
        name_span: Span,
        span: Span,
    ) -> ExprId {
        let name = builtin.name.as_str();
        if name == "hipLaunchKernelGGL" && !nodes.is_empty() {
            let split = nodes.len().min(5);
            return self.launch(&nodes[0], &nodes[1..split], &nodes[split..], span);
        }
        let arguments: Vec<_> = nodes.iter().map(|node| self.value_of(node)).collect();
        if self.is_cpp {
            let call = Call { name, name_span, arguments, span, is_launch: false };
            self.check_side(Callee::Builtin(builtin), Side::Host, &call);
            return self.new_value(
                ExprKind::Call { callee: Callee::Builtin(builtin), arguments: call.arguments },
                TypeId::UNKNOWN,
                span,
            );
        }
        let types: Vec<_> = arguments.iter().map(|&argument| self.ty(argument)).collect();
        if let (Some("as"), &[only]) = (name.split('_').next(), &arguments[..]) {
            let to = builtin.shape().intern(&mut self.program.types);
            return self.reinterpret(only, to, span);
        }
        let result = match name.split('_').next() {
            _ if types.iter().any(|&ty| self.mentions_unknown(ty)) => {
                return self.unknown(arguments, span);
            }
            Some("as") => Err(Fault::Count("1")),
            Some("to") => self.to_space(name, &types),
            Some("enqueue") => self.enqueue_kernel(&arguments, &types),
            _ if name.starts_with("get_kernel") => self.kernel_query(name, &types),
            _ => self.pipe_function(name, &types),
        };
        match result {
            Ok(ty) => self.new_value(
                ExprKind::Call { callee: Callee::Builtin(builtin), arguments },
                ty,
                span,
            ),
            Err(Fault::Count(counts)) => {
                let message =
                    format!("`{name}` takes {counts} arguments, but this gives {}", types.len());
                self.refuse(
                    &ARGUMENT_COUNT,
                    name_span,
                    message.replace("takes 1 arguments", "takes 1 argument"),
                    arguments,
                )
            }
            Err(Fault::Argument(index, what)) => {
                let message = format!(
                    "argument {} of `{name}` is {what}, but this is {}",
                    index + 1,
                    self.quote(types[index])
                );
                self.refuse(&ARGUMENT_MISMATCH, self.span_of(arguments[index]), message, arguments)
            }
        }
    }

    /// The few `__builtin_` functions that our own macros, and portable headers, rely on.
    pub(super) fn compiler_builtin(
        &mut self,
        name: &str,
        nodes: &[SyntaxNode],
        span: Span,
    ) -> Option<ExprId> {
        let (value, ty) = match (name.strip_prefix("__builtin_")?, nodes) {
            ("astype", [operand, ty]) if ty.kind() == Kind::TypeName => {
                let (operand, ty) = (self.value_of(operand), self.type_name(ty).ty);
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

    fn reinterpret(&mut self, operand: ExprId, to: TypeId, span: Span) -> ExprId {
        let from = self.ty(operand);
        let kind = match (self.program.layout(from), self.program.layout(to)) {
            (Some(a), Some(b)) if a.size == b.size => {
                ExprKind::Convert { conversion: Conversion::Reinterpret, operand }
            }
            (Some(a), Some(b)) => {
                let message = format!(
                    "{} has {} bytes, and cannot be read as the {} of {}",
                    self.quote(from),
                    a.size,
                    b.size,
                    self.quote(to)
                );
                self.error(&INVALID_CAST, span, message);
                ExprKind::Unknown(vec![operand])
            }
            _ => ExprKind::Unknown(vec![operand]),
        };
        self.new_value(kind, to, span)
    }

    fn to_space(&mut self, name: &str, types: &[TypeId]) -> Result<TypeId, Fault> {
        let &[ty] = types else { return Err(Fault::Count("1")) };
        let pointee = self.pointee(ty).filter(|it| it.qualifiers.space != Space::Constant);
        let pointee = pointee
            .ok_or_else(|| Fault::Argument(0, "a pointer that is not `__constant`".to_owned()))?;
        let space = super::specifiers::space_named(&name["to_".len()..]).unwrap_or_default();
        Ok(self.pointer_to(Qualified {
            qualifiers: Qualifiers { space, ..pointee.qualifiers },
            ..pointee
        }))
    }

    fn is_opaque(&self, ty: TypeId, opaque: Opaque) -> bool {
        *self.kind(ty) == Type::Opaque(opaque)
    }

    fn pipe_function(&mut self, name: &str, types: &[TypeId]) -> Result<TypeId, Fault> {
        let moves_packet = matches!(name, "read_pipe" | "write_pipe");
        let is_query = name.starts_with("get_");
        match types.len() {
            1 if is_query => {}
            _ if is_query => return Err(Fault::Count("1")),
            2 => {}
            4 if moves_packet => {}
            _ => return Err(Fault::Count(if moves_packet { "2 or 4" } else { "2" })),
        }
        let Type::Pipe(packet, access) = *self.kind(types[0]) else {
            return Err(Fault::Argument(0, "a pipe".to_owned()));
        };
        if is_query {
            return Ok(Scalar::UInt.id());
        }
        let needed = if name.contains("read") { Access::ReadOnly } else { Access::WriteOnly };
        expect(access == needed, 0, &format!("a `{}` pipe", needed.name()))?;
        if name.contains("reserve") {
            expect(self.is_integer(types[1]), 1, "an integer")?;
            return Ok(self.intern(Type::Opaque(Opaque::ReserveId)));
        }
        if !moves_packet || types.len() == 4 {
            expect(self.is_opaque(types[1], Opaque::ReserveId), 1, "`reserve_id_t`")?;
        }
        if !moves_packet {
            return Ok(TypeId::VOID);
        }
        let last = types.len() - 1;
        expect(last == 1 || self.is_integer(types[2]), 2, "an integer")?;
        let is_packet = self.pointee(types[last]).is_some_and(|it| it.ty == packet);
        expect(is_packet, last, &format!("a pointer to {}", self.quote(packet)))?;
        Ok(TypeId::INT)
    }

    /// How many `local void *` parameters the block at `index` has.
    fn block_parameters(&self, types: &[TypeId], index: usize) -> Result<usize, Fault> {
        let Type::Block(signature) = self.kind(types[index]) else {
            return Err(Fault::Argument(index, "a block".to_owned()));
        };
        let is_local = |&ty: &TypeId| {
            self.pointee(ty)
                .is_some_and(|it| it.ty == TypeId::VOID && it.qualifiers.space == Space::Local)
        };
        expect(
            signature.parameters.iter().all(is_local),
            index,
            "a block whose parameters are all `local void *`",
        )?;
        Ok(signature.parameters.len())
    }

    fn kernel_query(&mut self, name: &str, types: &[TypeId]) -> Result<TypeId, Fault> {
        let takes_range = name.ends_with("ndrange");
        if types.len() != 1 + usize::from(takes_range) {
            return Err(Fault::Count(if takes_range { "2" } else { "1" }));
        }
        expect(!takes_range || self.is_range(types[0]), 0, "`ndrange_t`")?;
        self.block_parameters(types, types.len() - 1)?;
        Ok(Scalar::UInt.id())
    }

    /// Clang takes any struct of that name.
    fn is_range(&self, ty: TypeId) -> bool {
        self.program.type_text(ty) == Opaque::NdRange.name()
    }

    fn enqueue_kernel(&mut self, arguments: &[ExprId], types: &[TypeId]) -> Result<TypeId, Fault> {
        if types.len() < 4 {
            return Err(Fault::Count("at least 4"));
        }
        expect(self.is_opaque(types[0], Opaque::Queue), 0, "`queue_t`")?;
        expect(self.is_integer(types[1]), 1, "`kernel_enqueue_flags_t`")?;
        expect(self.is_range(types[2]), 2, "`ndrange_t`")?;
        let has_events = types.len() >= 7 && !matches!(self.kind(types[3]), Type::Block(_));
        let block = if has_events { 6 } else { 3 };
        let sizes = self.block_parameters(types, block)?;
        if has_events {
            expect(self.is_integer(types[3]), 3, "an integer")?;
            for index in [4, 5] {
                let is_event = self
                    .pointee(types[index])
                    .is_some_and(|it| self.is_opaque(it.ty, Opaque::ClkEvent));
                expect(is_event || self.is_null(arguments[index]), index, "`clk_event_t *`")?;
            }
        }
        let given = types.len() - block - 1;
        expect(
            sizes == given,
            block,
            &format!("a block with one parameter for each of the {given} sizes after it"),
        )?;
        (block + 1..types.len()).try_for_each(|index| {
            expect(self.is_integer(types[index]), index, "a count of bytes")
        })?;
        Ok(TypeId::INT)
    }
}
