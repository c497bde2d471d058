//! Calls of functions and of the runtime, and launches.

use cuf_ir::flow::{
    self, Allocation, Argument, Array, Bounds, CallForm, Element, KernelRef, Key, Launch, Memory,
    Mode, Operator, Place, Shape, Side, Step, Term, Traits, Transfer, Work, WorkKind,
};
use cuf_ir::library::{Access, Contract, Library, Timing, c_contract};
use cuf_syntax::c::looks_like_macro;
use smol_str::format_smolstr;

use super::variables::Part;
use super::{ANY_FILE, Lowering, terms};
use crate::hir::{self, Callee, ExprId, ExprKind, FunctionId, VariableId};
use crate::host;
use crate::obstacles::Obstacle;
use crate::types::Type;

/// A copy of more bytes than this is not of one element.
const MAX_ELEMENT_BYTES: i128 = 16;

impl<'a> Lowering<'a> {
    /// The name of what a call calls, also where we do not know that function.
    pub(super) fn callee_name(&self, id: ExprId) -> Option<&'a str> {
        let expr = &self.program.exprs[id];
        match expr.kind {
            ExprKind::Call { callee: Callee::Builtin(builtin), .. } => Some(&builtin.name),
            ExprKind::Call { callee: Callee::Function(id), .. } => {
                Some(&self.program.functions[id].name.text)
            }
            ExprKind::Unknown(ref arguments) => {
                let name = self.program.unknown_callees.get(&id)?.trim_start_matches("std::");
                // A macro around a call, as for checking its status, does nothing of its own.
                let wraps_call = looks_like_macro(name) && self.holds_call(arguments);
                (!wraps_call).then_some(name)
            }
            _ => None,
        }
    }

    fn holds_call(&self, roots: &[ExprId]) -> bool {
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            let kind = &self.program.exprs[id].kind;
            if matches!(kind, ExprKind::Call { .. })
                || self.program.unknown_callees.contains_key(&id)
            {
                return true;
            }
            kind.for_each_operand(|operand| pending.push(operand));
        }
        false
    }

    /// Whether it is this operator of a class, as `<<` on a stream.
    pub(super) fn is_operator(&self, id: ExprId, symbol: &str) -> bool {
        matches!(self.program.obstacles.exprs.get(&id), Some(Obstacle::Operator(it)) if it == symbol)
            || self.callee_name(id).and_then(|it| it.strip_prefix("operator")) == Some(symbol)
    }

    /// For the value that a shuffle or a broadcast is given, which only its source lane needs.
    fn offer(&mut self, value: ExprId) {
        let first = self.b.steps().len();
        self.evaluate(value);
        for step in self.b.steps_mut(first) {
            if let Step::Read(read) = step {
                read.is_sure = false;
            }
        }
    }

    pub(super) fn call(&mut self, id: ExprId, form: CallForm) {
        let event = self.record_call(id);
        self.call_effects(id, form);
        self.record_results(id, event);
    }

    fn call_effects(&mut self, id: ExprId, form: CallForm) {
        let (program, name) = (self.program, self.callee_name(id));
        let (callee, arguments) = match program.exprs[id].kind {
            ExprKind::Call { callee, ref arguments } => (Some(callee), &arguments[..]),
            ExprKind::Unknown(ref arguments) => (None, &arguments[..]),
            _ => return,
        };
        if let (None, &[stream, target]) = (callee, arguments)
            && self.is_operator(id, ">>")
            && let ExprKind::Load(place) = program.exprs[target].kind
        {
            self.unclear_operand(stream);
            return self.unclear_operand(place);
        }
        let mut call = self.begin_call(id, name.unwrap_or_default(), form);
        let contract = name.and_then(c_contract).filter(|it| it.library == Library::CudaRuntime);
        let only_reads = self.is_operator(id, "<<")
            || name.is_some_and(|it| terms::PURE_FUNCTIONS.contains(&it) || it.ends_with("assert"));
        let is_opencl = self.b.side == Side::Host && name.is_some_and(host::is_opencl_function);
        let only_reads = only_reads || name.is_some_and(host::only_reads);
        call.callee = match (callee, contract) {
            (Some(Callee::Function(id)), _) if program.functions[id].is_defined() => {
                self.callee(id)
            }
            (_, Some(contract)) => return self.runtime_call(call, contract, arguments),
            (Some(Callee::Builtin(it)), _) => flow::Callee::Library {
                waits: it.is_of_runtime() && !flow::returns_at_once(&it.name),
            },
            _ if only_reads || is_opencl || name.is_none() => {
                flow::Callee::Library { waits: false }
            }
            _ if name.is_some_and(flow::returns_at_once) => flow::Callee::Library { waits: false },
            _ => flow::Callee::Unknown,
        };
        if callee.is_none() && name.is_none() && !only_reads && !self.holds_call(arguments) {
            arguments.iter().for_each(|&it| self.unclear_operand(it));
            return;
        }
        for (position, &argument) in arguments.iter().enumerate() {
            let is_place = program.exprs[argument].place.is_some();
            let is_number = program.scalar(program.exprs[argument].ty).is_some();
            match callee {
                _ if is_place && is_opencl && is_number => self.load(argument),
                _ if is_opencl && host::reads_through(&call.name, position) => {
                    self.pass(&mut call, position, argument, Mode::In)
                }
                _ if is_place && only_reads => self.load(argument),
                None if name.is_none() && form == CallForm::Statement && !is_place => {
                    self.expression_statement(argument)
                }
                Some(Callee::Builtin(builtin))
                    if ["shfl", "group_shuffle", "broadcast"]
                        .iter()
                        .any(|it| builtin.name.contains(it)) =>
                {
                    self.offer(argument)
                }
                Some(Callee::Builtin(builtin))
                    if position == 0 && builtin.name.starts_with("atom") =>
                {
                    let name = builtin.name.to_ascii_lowercase();
                    let sets = ["exch", "xchg", "store", "init", "flag"]
                        .iter()
                        .any(|it| name.contains(it));
                    let mode = if sets { Mode::Unknown } else { Mode::Updates(self.b.side) };
                    self.pass(&mut call, position, argument, mode);
                }
                _ => {
                    let mode = if self.points_to_const(argument) && callee.is_some() {
                        Mode::In
                    } else {
                        Mode::Unknown
                    };
                    self.pass(&mut call, position, argument, mode)
                }
            }
        }
        // What a function returns may point into what it was given.
        if !matches!(call.callee, flow::Callee::Library { .. }) || name.is_none() {
            let may_keep = call.callee == flow::Callee::Unknown && self.b.side != Side::Host
                || program.exprs[id].place.is_some()
                || matches!(
                    program.types[program.exprs[id].ty],
                    Type::Pointer(_) | Type::Record(_)
                );
            for argument in call.arguments.iter().filter(|_| may_keep) {
                self.b.variable(argument.variable).traits |= Traits::ALIASED;
            }
        }
        self.b.call(call);
        if matches!(
            name,
            Some("exit" | "abort" | "__trap" | "__builtin_unreachable" | "__builtin_trap")
        ) {
            self.b.jump([]);
        }
    }

    /// A part of an expression that we could not type.
    fn unclear_operand(&mut self, id: ExprId) {
        match self.program.exprs[id].place {
            Some(_) => {
                self.locate(id);
                for variable in [self.holder(id), self.pointee(id)].into_iter().flatten() {
                    match self.b.variable(variable).is(Traits::ARRAY) {
                        true => self.escape(variable, id),
                        false => self.b.may_change(variable, self.program.exprs[id].span),
                    }
                }
            }
            None => self.evaluate(id),
        }
    }

    fn points_to_const(&self, id: ExprId) -> bool {
        matches!(self.program.types[self.program.exprs[id].ty], Type::Pointer(it) if it.qualifiers.is_const)
    }

    fn begin_call(&self, id: ExprId, name: &str, form: CallForm) -> flow::Call {
        let (span, callee) = (self.program.exprs[id].span, flow::Callee::Unknown);
        flow::Call { name: name.into(), span, callee, arguments: Vec::new(), form, effects: 0 }
    }

    fn callee(&self, id: FunctionId) -> flow::Callee {
        flow::Callee::Defined(Key {
            file: ANY_FILE,
            item: self.program.functions[id].identity.item(),
            index: 0,
        })
    }

    /// Gives the variable or the buffer that the callee can reach through the argument.
    fn pass(&mut self, call: &mut flow::Call, position: usize, id: ExprId, mode: Mode) {
        let expr = &self.program.exprs[id];
        let reached = match self.program.types[expr.ty] {
            // It may be bound to a reference, or be taken by value.
            _ if expr.place.is_some() => {
                self.locate(id);
                let is_typed = call.form == CallForm::Launch
                    || !matches!(call.callee, flow::Callee::Defined(_));
                match (self.holder(id), self.pointee(id)) {
                    (_, Some(buffer)) if is_typed && mode != Mode::Unknown => [Some(buffer), None],
                    (holder, buffer) => [holder, buffer.filter(|&it| Some(it) != holder)],
                }
            }
            Type::Pointer(_) => {
                let target = self.address(id);
                self.escape_behind(id);
                [target, None]
            }
            _ => return self.evaluate(id),
        };
        if let [Some(_), Some(buffer)] = reached {
            self.b.may_change(buffer, expr.span);
        }
        let (position, spelling) = (position as u32, self.spelling(id));
        let is_whole = self.is_variable(id);
        call.arguments.extend(reached[0].map(|variable| Argument {
            position,
            variable,
            span: expr.span,
            mode,
            spelling,
            is_whole,
            is_allocatable: false,
        }));
    }

    /// Whether an expression is no more than a variable's value.
    fn is_variable(&self, mut id: ExprId) -> bool {
        while let ExprKind::Convert { operand, .. } | ExprKind::Load(operand) =
            self.program.exprs[id].kind
        {
            id = operand;
        }
        matches!(self.program.exprs[id].kind, ExprKind::Variable(_))
    }

    /// The `p` of `&p` or of `(void **)&p`.
    pub(super) fn addressed_pointer(&self, mut id: ExprId) -> Option<VariableId> {
        let program = self.program;
        while let ExprKind::Convert { operand, .. } = program.exprs[id].kind {
            id = operand;
        }
        let ExprKind::AddressOf(place) = program.exprs[id].kind else { return None };
        let ExprKind::Variable(pointer) = program.exprs[place].kind else { return None };
        matches!(program.types[program.exprs[place].ty], Type::Pointer(_)).then_some(pointer)
    }

    fn runtime_call(&mut self, mut call: flow::Call, contract: &Contract, arguments: &[ExprId]) {
        let (program, mut written) = (self.program, Vec::new());
        for (position, &argument) in arguments.iter().enumerate() {
            let parameter = contract.parameters.get(position);
            let is_buffer = parameter.is_some_and(|it| it.is_array || it.count.is_some());
            let is_place = program.exprs[argument].place.is_some();
            let is_plain = !matches!(
                program.types[program.exprs[argument].ty],
                Type::Pointer(_) | Type::Array(..)
            );
            let mode = match (parameter.map(|it| it.access), self.addressed_pointer(argument)) {
                (Some(Access::Allocate), Some(pointer)) => {
                    self.allocate(
                        pointer,
                        contract,
                        arguments.get(position + 1).copied(),
                        call.span,
                    );
                    continue;
                }
                (Some(Access::Read), _) if is_place && is_plain && !is_buffer => {
                    self.load(argument);
                    continue;
                }
                (Some(Access::Read), _) if is_buffer && !is_plain => Mode::Reads(Side::Transfer),
                (Some(Access::Write), _) if is_buffer && !is_plain => Mode::Writes(Side::Transfer),
                (Some(Access::Free), _) => Mode::In,
                _ => Mode::Unknown,
            };
            self.pass(&mut call, position, argument, mode);
            if let Mode::Writes(_) = mode {
                written.extend(self.pointee(argument));
            }
        }
        call.arguments.retain(|it| it.mode != Mode::In);
        let argument = |name: &str| arguments.get(contract.position(name)?).copied();
        let mut may_wait = contract.timing == Timing::Waits;
        if let Some((to, from)) = argument("dst").zip(argument("src")) {
            let ends = [to, from].map(|it| self.pointee(it));
            may_wait |= ends
                .iter()
                .any(|it| it.is_none_or(|it| self.b.variable(it).memory == Memory::Host));
            let bytes = argument("count").and_then(|it| program.integer_constant(it));
            let is_element =
                bytes.is_some_and(|it| it <= MAX_ELEMENT_BYTES) && self.b.side == Side::Host;
            let element = is_element.then(|| self.element(to, from));
            let copy = Transfer { span: call.span, to: ends[0], from: ends[1], element };
            self.b.push(Step::Copy(Box::new(copy)));
        }
        let span = call.span;
        self.b.call(flow::Call { callee: flow::Callee::Library { waits: may_wait }, ..call });
        if contract.timing == Timing::Queued {
            self.b.push(Step::Start(Box::new(Work {
                span,
                kind: WorkKind::Copy,
                writes: written,
            })));
        }
    }

    fn element(&mut self, to: ExprId, from: ExprId) -> Element {
        let roots = [to, from].map(|it| self.root(it));
        let (mut pending, mut picked_by) = (vec![to, from], Vec::new());
        while let Some(id) = pending.pop() {
            match self.program.exprs[id].kind {
                ExprKind::Variable(it) if !roots.contains(&Some(it)) => {
                    picked_by.push(self.variable(it, Part::Itself))
                }
                ref kind => kind.for_each_operand(|operand| pending.push(operand)),
            }
        }
        let name = roots[0].map_or("".into(), |it| self.program.variables[it].name.text.clone());
        Element { name, picked_by, elements: None }
    }

    fn allocate(
        &mut self,
        pointer: VariableId,
        contract: &Contract,
        bytes: Option<ExprId>,
        span: cuf_syntax::Span,
    ) {
        let [itself, buffer] = [Part::Itself, Part::Buffer].map(|it| self.variable(pointer, it));
        self.b.may_change(itself, span);
        self.b.variable(buffer).memory = match &*contract.name {
            "cudaMallocManaged" => Memory::Managed,
            name if name.contains("Host") => Memory::Pinned,
            _ => Memory::Device,
        };
        if let Some(bytes) = bytes.filter(|_| !contract.name.contains("Pitch")) {
            let assignment = (self.bytes_of(buffer).number, self.term(bytes));
            self.b.push(Step::Assign(vec![assignment]));
        }
        self.b.push(Step::Allocate { variable: buffer, span, how: Allocation::Fresh });
    }

    fn bytes_of(&mut self, buffer: flow::VariableId) -> flow::Unknown {
        let variable = self.b.variable(buffer);
        let (name, is_shared) =
            (format_smolstr!("the bytes of {}", variable.name), variable.is(Traits::SHARED));
        self.b.place(Place { name, variable: Some(buffer), is_shared, is_bound: true }).0
    }

    pub(super) fn launch(&mut self, id: ExprId, launch: &hir::Launch) {
        let program = self.program;
        self.record_launch(id, launch);
        for size in
            [launch.grid, launch.block].into_iter().chain(launch.shared_bytes).chain(launch.stream)
        {
            if program.exprs[size].place.is_some() { self.load(size) } else { self.evaluate(size) }
        }
        let function = launch.kernel.map(|it| &program.functions[it]);
        let defined = launch.kernel.filter(|_| function.is_some_and(|it| it.is_defined()));
        let mut call =
            self.begin_call(id, function.map_or("", |it| &it.name.text), CallForm::Launch);
        call.callee = defined.map_or(flow::Callee::Unknown, |it| self.callee(it));
        let mut shape = Shape {
            grid: self.sizes(launch.grid),
            block: self.sizes(launch.block),
            bytes: launch.shared_bytes.map(|it| self.term(it)),
            arguments: Vec::new(),
            scalars: Vec::new(),
            arrays: Vec::new(),
        };
        for (position, &actual) in launch.arguments.iter().enumerate() {
            let mode = if self.points_to_const(actual) { Mode::In } else { Mode::Unknown };
            self.pass(&mut call, position, actual, mode);
            let Some(&parameter) = function.and_then(|it| it.parameters.get(position)) else {
                continue;
            };
            let (name, ty) = (
                program.variables[parameter].name.text.clone(),
                program.variables[parameter].ty.ty,
            );
            if self.is_integer(ty) {
                shape.arguments.push((name, self.term(actual)));
            } else if let Some(extent) = self.elements_of(actual, ty) {
                let dimensions = vec![Bounds { lower: Term::Const(0), extent }];
                shape.arrays.push(Array { name, is_global: false, dimensions });
            }
        }
        let demands = self.demands(id);
        let span_of = |expr: ExprId| program.exprs[expr].span;
        let key = defined.map(|it| program.functions[it].identity.item());
        self.b.push(Step::Launch(Box::new(Launch {
            span: call.span,
            kernel: KernelRef { file: ANY_FILE, name: call.name.clone(), key },
            shape,
            grid_span: span_of(launch.grid),
            block_span: span_of(launch.block),
            bytes_span: launch.shared_bytes.map(span_of),
            host: self.function.span,
            remainders: Default::default(),
            demands,
        })));
        self.b.call(call);
    }

    /// How many elements of a parameter's type a whole buffer holds.
    fn elements_of(&mut self, actual: ExprId, parameter: crate::types::TypeId) -> Option<Term> {
        let program = self.program;
        let Type::Pointer(element) = program.types[parameter] else { return None };
        self.is_variable(actual).then_some(())?;
        let buffer =
            self.pointee(actual).filter(|&it| self.b.variable(it).memory != Memory::Host)?;
        let size = Term::Const(program.layout(element.ty)?.size.try_into().ok()?);
        Some(Term::binary(Operator::Divide, Term::Unknown(self.bytes_of(buffer)), size))
    }
}
