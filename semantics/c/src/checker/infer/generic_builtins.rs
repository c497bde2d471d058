//! The builtins that no list of overloads can describe: pipes, enqueueing, `as_T` and `to_global`.

use cuf_syntax::Span;
use cuf_syntax::c::Node;

use super::calls::Call;
use crate::builtins::Builtin;
use crate::checker::Inferrer;
use crate::hir::*;
use crate::rules::{ARGUMENT_COUNT, ARGUMENT_MISMATCH, INVALID_CAST};
use crate::types::{Access, Opaque, Qualified, Qualifiers, Scalar, Space, Type, TypeId};

/// What is wrong with a call.
enum Fault {
    /// Its index, and what it must be.
    Argument(usize, String),
    Count(&'static str),
    /// A message of its own, at these places, or else at the name.
    Other(Vec<Span>, String),
}

fn expect(is_right: bool, index: usize, what: &str) -> Result<(), Fault> {
    if is_right { Ok(()) } else { Err(Fault::Argument(index, what.to_owned())) }
}

impl<'t> Inferrer<'_, 't> {
    pub(super) fn generic_builtin(
        &mut self,
        builtin: &'static Builtin,
        nodes: &[Node<'t>],
        name_span: Span,
        span: Span,
    ) -> ExprId {
        let name = builtin.name.as_str();
        if name == "hipLaunchKernelGGL" && !nodes.is_empty() {
            return self.launch_by_macro(nodes, span);
        }
        let arguments: Vec<_> = nodes.iter().map(|node| self.value_of(node)).collect();
        if self.is_cpp {
            let call = Call { name, name_span, arguments, span, is_launch: false };
            self.check_side(Callee::Builtin(builtin), builtin.availability().side, &call);
            return self.new_value(
                ExprKind::Call { callee: Callee::Builtin(builtin), arguments: call.arguments },
                TypeId::UNKNOWN,
                span,
            );
        }
        let types: Vec<_> = arguments.iter().map(|&argument| self.ty(argument)).collect();
        if let (Some("as"), &[only]) = (name.split('_').next(), &arguments[..]) {
            let to = builtin.shape().intern(&self.program.types);
            return self.reinterpret(only, to, span);
        }
        let result = match name.split('_').next() {
            _ if types.iter().any(|&ty| self.mentions_unknown(ty)) => {
                return self.unknown(arguments, span);
            }
            Some("as") => Err(Fault::Count("1")),
            Some("to") => self.named_space_cast(name, &types),
            Some("enqueue") => self.enqueue_kernel(&arguments, &types),
            _ if name.starts_with("get_kernel") => self.kernel_query(name, &arguments, &types),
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
            Err(Fault::Other(places, message)) => {
                for &place in
                    if places.is_empty() { std::slice::from_ref(&name_span) } else { &places }
                {
                    self.error(&ARGUMENT_MISMATCH, place, message.as_str());
                }
                self.unknown(arguments, span)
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

    pub(super) fn reinterpret(&mut self, operand: ExprId, to: TypeId, span: Span) -> ExprId {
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

    fn named_space_cast(&mut self, name: &str, types: &[TypeId]) -> Result<TypeId, Fault> {
        let &[ty] = types else { return Err(Fault::Count("1")) };
        let pointee = self.pointee(ty).filter(|it| it.qualifiers.space != Space::Constant);
        let pointee = pointee
            .ok_or_else(|| Fault::Argument(0, "a pointer that is not `__constant`".to_owned()))?;
        let space = crate::checker::declare::specifiers::space_named(&name["to_".len()..])
            .unwrap_or_default();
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
    fn block_parameters(&self, arguments: &[ExprId], index: usize) -> Result<usize, Fault> {
        let block = &self.program.exprs[arguments[index]];
        let Type::Block(signature) = self.kind(block.ty) else {
            return Err(Fault::Argument(index, "a block".to_owned()));
        };
        let is_local = |&ty: &TypeId| {
            self.pointee(ty)
                .is_some_and(|it| it.ty == TypeId::VOID && it.qualifiers.space == Space::Local)
        };
        let span_of = |position: usize| match block.kind {
            ExprKind::Block(id) => {
                self.program.variables[self.program.functions[id].parameters[position]].span
            }
            _ => block.span,
        };
        let others = signature.parameters.iter().enumerate().filter(|(_, ty)| !is_local(ty));
        let mut places: Vec<_> = others.map(|(position, _)| span_of(position)).collect();
        places.dedup();
        match places.is_empty() {
            true => Ok(signature.parameters.len()),
            false => Err(Fault::Other(
                places,
                "an enqueued block can only take `local void *`".to_owned(),
            )),
        }
    }

    fn kernel_query(
        &mut self,
        name: &str,
        arguments: &[ExprId],
        types: &[TypeId],
    ) -> Result<TypeId, Fault> {
        let takes_range = name.ends_with("ndrange");
        if types.len() != 1 + usize::from(takes_range) {
            return Err(Fault::Count(if takes_range { "2" } else { "1" }));
        }
        expect(!takes_range || self.is_range(types[0]), 0, "`ndrange_t`")?;
        self.block_parameters(arguments, types.len() - 1)?;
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
        let has_events = types.len() > 4 && !matches!(self.kind(types[3]), Type::Block(_));
        if has_events && types.len() < 7 {
            return Err(Fault::Other(
                Vec::new(),
                "`enqueue_kernel` takes a block as its fourth or its seventh argument".to_owned(),
            ));
        }
        let block = if has_events { 6 } else { 3 };
        let sizes = self.block_parameters(arguments, block)?;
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
        if sizes != given {
            let message = format!(
                "each parameter of the block needs a size: it has {sizes}, but this gives {given}"
            );
            return Err(Fault::Other(Vec::new(), message));
        }
        let others = arguments[block + 1..].iter().filter(|&&size| !self.is_integer(self.ty(size)));
        let places: Vec<_> = others.map(|&size| self.span_of(size)).collect();
        match places.is_empty() {
            true => Ok(TypeId::INT),
            false => Err(Fault::Other(
                places,
                "the size of a block's local memory is an integer".to_owned(),
            )),
        }
    }
}
