//! Calls of procedures, of intrinsics and of libraries.

use cuf_ir::flow::{
    self, Allocation, Argument, CallForm, Memory, Mode, Side, Step, Traits, Work, WorkKind,
};
use cuf_ir::library::{Access, Library, Timing};
use smol_str::SmolStr;

use super::{Lowering, key_of};
use crate::hir::{CudaAttr, Expr, ExprId, Intent, StmtId, UnitKind};
use crate::intrinsics::{self, Class, Demands, Origin};
use crate::{Attrs, Call, Callee, Category, Const, LibraryCall, Name, SymbolId, SymbolKind, name};

impl Lowering<'_> {
    /// `statement` is given for a `call`.
    pub(super) fn call(&mut self, id: ExprId, call: &Call, statement: Option<StmtId>) {
        let body = self.body;
        let declared = call.callee.procedure().map(|it| body.symbol(it));
        let args = || call.args.iter().flatten().copied();
        match (body.unit.last_name(id).map_or("", |it| it.name.as_str()), args().nth(1)) {
            // CUDA Fortran lets it give memory to an allocatable.
            ("c_f_pointer", Some(array)) => {
                self.allocate(array, Allocation::Maybe);
                self.escape(array);
            }
            // Only the lane that is read from needs a value.
            (name, _) if name.starts_with("__shfl") => {
                return args().for_each(|it| self.read_weakly(it));
            }
            _ => {}
        }
        match call.callee {
            Callee::Intrinsic(name) => return self.intrinsic(name, call),
            Callee::Constructor(_) => return args().for_each(|it| self.component_value(it)),
            _ if declared.is_some_and(|it| matches!(it.kind, SymbolKind::StatementFunction(_))) => {
                return args().for_each(|it| self.read(it));
            }
            _ => {}
        }
        let form = if statement.is_some() { CallForm::Statement } else { CallForm::Function };
        let mut made = self.begin_call(id, call, form);
        made.span = statement.map_or(made.span, |it| body.span(it));
        match body.library_call(id) {
            Some(library) => self.library_call(made, &library),
            None => {
                self.pass_arguments(id, call, &mut made);
                self.b.call(made);
            }
        }
    }

    /// A pointer component takes its value's address, and an allocatable one may get none.
    fn component_value(&mut self, value: ExprId) {
        let symbol = self.body.last_symbol(value).map(|it| self.body.symbol(it));
        match symbol {
            Some(it) if it.has(Attrs::TARGET) => self.escape(value),
            _ => self.read_weakly(value),
        }
    }

    pub(super) fn begin_call(&self, id: ExprId, call: &Call, form: CallForm) -> flow::Call {
        let body = self.body;
        let declared = call.callee.procedure();
        let name = match declared {
            Some(it) => body.symbol(it).name,
            None => body.unit.last_name(id).map_or(name!(""), |it| it.name),
        };
        let callee = match (call.callee, declared) {
            _ if call.is_faulty => flow::Callee::Unknown,
            (Callee::External(None), _) => flow::Callee::External,
            (_, Some(declared)) => self.callee(declared),
            _ => flow::Callee::Unknown,
        };
        let name = SmolStr::new_static(name.as_str());
        flow::Call { name, span: body.span(id), callee, arguments: Vec::new(), form, effects: 0 }
    }

    fn callee(&self, id: SymbolId) -> flow::Callee {
        let (sema, symbol) = (self.body.sema, self.body.symbol(id));
        if let Some(module) = sema.bundled_module(id) {
            let is_plain =
                ["iso_", "ieee_", "nvtx"].iter().any(|it| module.as_str().starts_with(it));
            let is_quick = is_plain || flow::returns_at_once(symbol.name.as_str());
            return flow::Callee::Library { waits: self.b.side != Side::Device && !is_quick };
        }
        let SymbolKind::Procedure(procedure) = &symbol.kind else { return flow::Callee::Unknown };
        // An internal procedure knows its host's variables by names that summaries do not give.
        let is_internal = || {
            let host = sema.scope(id.unit).host;
            host.is_some_and(|it| {
                it == self.body.id && self.body.unit.kind != UnitKind::Module
                    || sema.symbol(SymbolId::of_unit(it)).is_procedure()
                    || Some(it.id) == self.body.unit.host && sema.scope(it).exports.is_none()
            })
        };
        match () {
            _ if symbol.has(Attrs::DUMMY) || !id.is_unit() => flow::Callee::Unknown,
            _ if procedure.is_interface_body && procedure.binding_label.is_some() => {
                flow::Callee::Unknown
            }
            _ if procedure.is_interface_body => flow::Callee::External,
            _ if is_internal() => flow::Callee::Unknown,
            _ => flow::Callee::Defined(key_of(id)),
        }
    }

    pub(super) fn pass_arguments(&mut self, id: ExprId, call: &Call, made: &mut flow::Call) {
        let (body, sema) = (self.body, self.body.sema);
        let is_address = matches!(&*made.name, "c_loc" | "c_devloc" | "loc");
        if call.is_faulty || call.callee == Callee::Unknown {
            self.anything_to(id);
            return;
        }
        let interface = call.callee.procedure().and_then(|it| sema.interface(it));
        // No compiler holds a C function to the intents of its interface.
        let is_foreign =
            interface.is_some_and(|it| it.is_interface_body && it.binding_label.is_some());
        let is_pure = interface.is_some_and(|it| it.is_pure && it.result.is_some());
        let is_library = matches!(made.callee, flow::Callee::Library { .. });
        let dummies = interface.map_or(&[][..], |it| &it.dummies);
        for (position, actual) in call.args.iter().enumerate() {
            let Some(mut actual) = *actual else { continue };
            if let Expr::PassedBy { value: false, operand } = body.unit[actual] {
                actual = operand;
            }
            let dummy = dummies.get(position).copied().flatten().map(|it| sema.symbol(it));
            let mode = match dummy {
                _ if is_address => {
                    self.escape(actual);
                    continue;
                }
                Some(it) if it.has(Attrs::VALUE) => {
                    let is_used = made.form == CallForm::Launch || is_library;
                    if is_used {
                        self.read(actual)
                    } else {
                        self.read_weakly(actual)
                    }
                    continue;
                }
                Some(it) if it.has(Attrs::POINTER) => {
                    self.escape(actual);
                    continue;
                }
                _ if is_library && position == 0 && made.name.starts_with("atomic") => {
                    if made.name == "atomicexch" {
                        Mode::Writes(self.b.side)
                    } else {
                        Mode::Updates(self.b.side)
                    }
                }
                // Nor does any hold a procedure to the intent of what it takes the address of.
                _ if is_foreign || dummy.is_some_and(|it| it.has(Attrs::TARGET)) => Mode::Unknown,
                // Only the type of this argument matters.
                _ if is_library && made.name.starts_with("ieee_") && position == 0 && is_pure => {
                    continue;
                }
                Some(it) if it.intent == Some(Intent::In) || is_pure => Mode::In,
                _ => Mode::Unknown,
            };
            let is_allocatable = dummy.is_some_and(|it| it.has(Attrs::ALLOCATABLE));
            self.pass(made, position, actual, mode, is_allocatable);
        }
    }

    fn pass(
        &mut self,
        call: &mut flow::Call,
        position: usize,
        actual: ExprId,
        mode: Mode,
        is_allocatable: bool,
    ) {
        let body = self.body;
        let is_designator = body.call(actual).is_none() && body.typed(actual).value.is_none();
        let Some(variable) = self.variable_of(actual).filter(|_| is_designator) else {
            return self.read(actual);
        };
        self.read_subscripts(actual);
        self.mentioned.push(variable);
        let is_axis = self.b.variable(variable).parent.is_some()
            && self.b.variable(variable).is(Traits::STARTS_UNSET);
        if mode != Mode::In && (is_axis || self.axes_of(actual).next().is_some()) {
            self.may_change(actual);
        }
        let is_array = self.b.variable(variable).is(Traits::ARRAY);
        call.arguments.push(Argument {
            position: position as u32,
            variable,
            span: body.span(actual),
            mode,
            spelling: if is_array { self.spelling(actual) } else { 0 },
            is_whole: matches!(body.unit[actual], Expr::Name(_)),
            is_allocatable,
        });
    }

    fn library_call(&mut self, mut made: flow::Call, call: &LibraryCall) {
        let (body, contract) = (self.body, call.contract);
        let is_on_device = |it: &ExprId| {
            matches!(body.typed(*it).cuda, Some(CudaAttr::Device | CudaAttr::Managed))
        };
        let is_kernel = match contract.library {
            Library::Blas => {
                call.module == Some(name!("cublas")) && call.args.iter().flatten().any(is_on_device)
            }
            Library::Cublas | Library::Cufft => contract.timing == Timing::Queued,
            _ => false,
        };
        let is_copy = contract.library == Library::CudaRuntime;
        let (mut written, mut waits) =
            (Vec::new(), contract.timing == Timing::Waits && contract.library != Library::Mpi);
        // The host waits for a number that a kernel computes.
        waits |= is_kernel
            && contract.library != Library::Cufft
            && made.form == CallForm::Function
            && call.module != Some(name!("cublas_v2"));
        let is_nonzero =
            |it: ExprId| matches!(body.typed(it).value, Some(Const::Real(it)) if it != 0.0);
        let reads_result = contract.library != Library::Cufft
            && contract.position("beta").is_none_or(|at| call.args[at].is_some_and(is_nonzero));
        for (position, (parameter, actual)) in
            contract.parameters.iter().zip(&call.args).enumerate()
        {
            let Some(actual) = *actual else { continue };
            let Some(variable) = self.variable_of(actual).filter(|_| body.call(actual).is_none())
            else {
                self.read(actual);
                continue;
            };
            let memory = self.b.variable(variable).memory;
            let is_buffer = parameter.is_array || parameter.count.is_some();
            let side = match () {
                _ if is_kernel && matches!(memory, Memory::Device | Memory::Managed) => {
                    Side::Device
                }
                _ if is_copy && is_buffer => Side::Transfer,
                _ => self.b.access(variable, made.span, true).side,
            };
            let mode = match parameter.access {
                // How much of a buffer is used depends on counts and flags.
                Access::Read if is_buffer && side == Side::Host && memory == Memory::Host => {
                    Mode::In
                }
                Access::Read => Mode::Reads(side),
                Access::Write => Mode::Writes(side),
                Access::Update if side == Side::Device && reads_result => Mode::Updates(side),
                Access::Update if side == Side::Device => Mode::Writes(side),
                Access::Update | Access::Allocate | Access::Free | Access::Address => Mode::Unknown,
            };
            if let Mode::Writes(side) | Mode::Updates(side) = mode {
                waits |= is_kernel && side != Side::Device;
                written.extend((side != Side::Host).then_some(variable));
            }
            let allocates = matches!(parameter.access, Access::Allocate | Access::Free);
            self.pass(&mut made, position, actual, mode, allocates);
        }
        let ends = call.arg("dst").zip(call.arg("src")).filter(|_| is_copy);
        let is_queued = is_kernel || is_copy && contract.timing == Timing::Queued;
        // A copy from or to memory that is not pinned may wait for the work before it.
        let is_pageable = |it: ExprId| body.typed(it).cuda.is_none();
        let may_wait = ends.is_some_and(|(to, from)| is_pageable(to) || is_pageable(from));
        let span = made.span;
        made.callee =
            flow::Callee::Library { waits: self.b.side != Side::Device && (waits || may_wait) };
        if let Some((to, from)) = ends {
            let is_element =
                call.arg("count").is_some_and(|it| body.typed(it).as_integer() == Some(1));
            let element = if body.typed(to).cuda.is_some() { to } else { from };
            self.transfer(to, from, is_element.then_some((element, &[to, from])));
        }
        let kind = if is_kernel { WorkKind::Call(made.name.clone()) } else { WorkKind::Copy };
        self.b.call(made);
        if is_queued && !waits && self.b.side != Side::Device {
            self.b.push(Step::Start(Box::new(Work { span, kind, writes: written })));
        }
        if contract.name == "MPI_Abort" {
            self.b.jump([]);
        }
    }

    fn intrinsic(&mut self, name: Name, call: &Call) {
        let (body, intrinsic) = (self.body, intrinsics::lookup_declared(name));
        let args = || call.args.iter().flatten().copied();
        let first = args().next();
        match (name.as_str(), first) {
            ("allocated", Some(array)) => self.allocate(array, Allocation::Tested),
            ("loc" | "c_loc" | "c_devloc", Some(target)) => return self.escape(target),
            ("move_alloc", _) => return args().for_each(|it| self.anything_to(it)),
            ("exit" | "abort", _) => {
                args().for_each(|it| self.read(it));
                return self.b.jump([]);
            }
            ("merge", _) => return args().for_each(|it| self.read_weakly(it)),
            ("transfer", Some(source)) => return self.read_weakly(source),
            ("ieee_value", _) => return args().skip(1).for_each(|it| self.read(it)),
            ("mod" | "modulo" | "iand", _) => self.b.note_remainder(),
            // Those of `cudafor` run on the device, after what is running there.
            ("sum" | "maxval" | "minval", Some(array))
                if body.typed(array).cuda == Some(CudaAttr::Managed)
                    && self.b.side != Side::Device
                    && body.lookup(name!("cudasuccess"), &[]).is_some() =>
            {
                self.b.push(Step::Wait)
            }
            _ => {}
        }
        let class = intrinsic.map(|it| it.class);
        if let Some(Class::Inquiry | Class::TypeInquiry) = class {
            let asked = args().filter_map(|it| self.variable_of(it)).collect::<Vec<_>>();
            return self.mentioned.extend(asked);
        }
        let is_pure = matches!(class, Some(Class::Elemental | Class::Transformational));
        let is_documented =
            intrinsic.is_some_and(|it| matches!(it.origin, Origin::Standard | Origin::Cuda));
        let mut parameters = call.binding.iter().flat_map(|it| it.parameters());
        for actual in args() {
            let demands = parameters.next().map(|it| it.1.demands);
            let [is_set, is_updated] = [Demands::OUT, Demands::INOUT]
                .map(|it| demands.is_some_and(|all| all.contains(it)));
            let is_variable = body.typed(actual).category == Category::Variable;
            if is_updated && name.as_str().starts_with("atomic") && name != name!("atomicexch") {
                self.read(actual);
                self.write(actual, None);
            } else if is_set {
                self.read_subscripts(actual);
                self.write(actual, None);
            } else if is_variable
                && (is_updated || !is_pure && (demands.is_none() || !is_documented))
            {
                self.read_subscripts(actual);
                self.may_change(actual);
            } else {
                self.read(actual);
            }
        }
    }
}
