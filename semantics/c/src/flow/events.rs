//! Records the [events](crate::host) of a host function, each with a mark in its graph.

use cuf_ir::flow::{Memory, Step};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::Lowering;
use super::counts::Counts;
use crate::hir::{self, Callee, ExprId, ExprKind, VariableId};
use crate::host::{self, Action, Call, Event, Form, Operand, Slot, Source, WrittenCall};
use crate::types::{Type, TypeId};

/// The methods after which an object holds something else.
const CHANGING_METHODS: &[&str] = &[
    ".append",
    ".assign",
    ".clear",
    ".erase",
    ".insert",
    ".push_back",
    ".replace",
    ".reset",
    ".swap",
];

#[derive(Default)]
pub(super) struct Recorder {
    events: Vec<Event>,
    /// The event of each call.
    calls: FxHashMap<ExprId, usize>,
    /// Operands that are calls, which may not have their events yet.
    results: Vec<(usize, usize, ExprId)>,
    /// Operands that are integers.
    integers: Vec<(usize, usize, ExprId)>,
    /// What the runtime has allocated so far.
    allocated: FxHashSet<Slot>,
    stored: FxHashSet<Slot>,
    pub counts: Counts,
}

impl<'a> Lowering<'a> {
    pub(super) fn take_events(&mut self) -> Vec<Event> {
        let Some(Recorder { mut events, calls, results, integers, mut counts, .. }) =
            self.recorder.take()
        else {
            return Vec::new();
        };
        for (event, operand, call) in results {
            events[event].operands[operand].source =
                calls.get(&call).map_or(Source::Unknown, |&it| Source::Result(it));
        }
        if integers.is_empty() {
            return events;
        }
        counts.note_changes(self.b.steps());
        let units = self.units(&counts);
        for (event, operand, expr) in integers {
            events[event].operands[operand].measure = self.measure(expr, &counts, &units);
        }
        events
    }

    fn record(&mut self, span: Span, action: Action, operands: &[ExprId], is_typed: bool) -> usize {
        let described: Vec<_> = operands.iter().map(|&it| self.operand(it, is_typed)).collect();
        let recorder = self.recorder.as_mut().expect("only host code records");
        let number = recorder.events.len();
        for (position, ((operand, call), &expr)) in described.iter().zip(operands).enumerate() {
            recorder.results.extend(call.map(|it| (number, position, it)));
            recorder.integers.extend(operand.term().map(|_| (number, position, expr)));
        }
        self.push_event(span, action, described.into_iter().map(|it| it.0).collect())
    }

    fn push_event(&mut self, span: Span, action: Action, operands: Vec<Operand>) -> usize {
        let Recorder { events, stored, .. } =
            self.recorder.as_mut().expect("only host code records");
        if let Action::Store(slot) = &action {
            stored.insert(slot.clone());
        }
        events.push(Event { span, action, operands, is_reached: false, in_loop: None });
        self.b.push(Step::Mark(events.len() as u32 - 1));
        events.len() - 1
    }

    fn store_source(&mut self, slot: Slot, source: Source, span: Span) {
        self.push_event(span, Action::Store(slot), vec![Operand::from(source)]);
    }

    pub(super) fn has_stored(&self, slot: &Slot) -> bool {
        self.recorder.as_ref().is_some_and(|it| it.stored.contains(slot))
    }

    /// Whether a value of this type may be a pointer, a handle or a string.
    fn may_lead_somewhere(&self, ty: TypeId) -> bool {
        match self.program.types[ty] {
            Type::Reference(to) => self.may_lead_somewhere(to.ty),
            ref it => {
                matches!(it, Type::Pointer(_) | Type::Unknown | Type::Record(_) | Type::Array(..))
            }
        }
    }

    /// The value of an update is computed from what the place holds.
    pub(super) fn record_store(&mut self, place: ExprId, value: ExprId, is_update: bool) {
        let (Some(recorder), expr) = (&mut self.recorder, &self.program.exprs[place]) else {
            return;
        };
        if let ExprKind::Variable(id) = expr.kind {
            recorder.counts.assign(id, value);
        }
        let Some(slot) = self.may_lead_somewhere(expr.ty).then(|| self.slot(place)).flatten()
        else {
            return;
        };
        match self.program.types[expr.ty] {
            _ if !is_update => _ = self.record(expr.span, Action::Store(slot), &[value], false),
            Type::Pointer(_) => {
                let mut moved = Operand::from(Source::Slot(slot.clone()));
                moved.has_offset = true;
                self.push_event(expr.span, Action::Store(slot), vec![moved]);
            }
            _ => self.store_source(slot, Source::Unknown, expr.span),
        }
    }

    pub(super) fn record_declaration(&mut self, id: VariableId) {
        let (program, variable) = (self.program, &self.program.variables[id]);
        let (Some(recorder), Some(value)) = (&mut self.recorder, variable.initializer) else {
            return;
        };
        recorder.counts.assign(id, value);
        if !self.may_lead_somewhere(variable.ty.ty) {
            return;
        }
        let (slot, span) = (self.variable_slot(id), variable.name.span);
        let Some(written) = program.host.constructions.get(&id) else {
            self.record(span, Action::Store(slot), &[value], false);
            return;
        };
        let arguments = match &program.exprs[value].kind {
            ExprKind::Unknown(parts) if !self.is_written_as_such(value) => {
                parts.get(..written.arguments)
            }
            _ => variable.initializer.as_slice().get(..written.arguments),
        };
        let arguments = arguments.unwrap_or_default();
        self.recorder.iter_mut().for_each(|it| it.counts.construct(&written.name, arguments));
        if let ("string", &[text]) = (host::unqualified(&written.name), arguments) {
            self.record(span, Action::Store(slot), &[text], false);
            return;
        }
        let call = Action::Call(Call::written(written));
        let made = self.record(variable.span, call, arguments, host::is_of_interest(&written.name));
        self.store_source(slot, Source::Result(made), span);
    }

    /// For a variable that code which we cannot read names.
    pub(super) fn record_lost(&mut self, id: VariableId, span: Span) {
        if self.recorder.is_some() && self.may_lead_somewhere(self.program.variables[id].ty.ty) {
            self.store_source(self.variable_slot(id), Source::Unknown, span);
        }
    }

    /// Before code that may run without that above it, as a `catch` does.
    pub(super) fn record_gap(&mut self, span: Span) {
        if self.recorder.is_some() {
            self.push_event(span, Action::Gap, Vec::new());
        }
    }

    pub(super) fn record_return(&mut self, value: ExprId) {
        let expr = &self.program.exprs[value];
        if self.recorder.is_some() && self.may_lead_somewhere(expr.ty) {
            self.record(expr.span, Action::Return, &[value], false);
        }
    }

    pub(super) fn record_launch(&mut self, id: ExprId, launch: &hir::Launch) {
        if self.recorder.is_some() {
            let is_stream =
                |&it: &ExprId| matches!(&*self.datum(it).text, "hipStream_t" | "cudaStream_t");
            let stream =
                launch.shared_bytes.filter(is_stream).map(|it| self.program.exprs[it].span);
            let action = Action::Launch { misplaced_stream: stream };
            self.record(self.program.exprs[id].span, action, &launch.arguments, false);
        }
    }

    /// For a place that is read or written, if it lies in what the runtime has allocated.
    pub(super) fn record_touch(&mut self, mut place: ExprId) {
        let Some(recorder) = self.recorder.as_ref().filter(|it| !it.allocated.is_empty()) else {
            return;
        };
        let span = self.program.exprs[place].span;
        while let ExprKind::Field { base, .. } | ExprKind::Swizzle { base, .. } =
            self.program.exprs[place].kind
        {
            place = base;
        }
        if let ExprKind::Deref(pointer) | ExprKind::Index { pointer, .. } =
            self.program.exprs[place].kind
            && self.slot(pointer).is_some_and(|it| recorder.allocated.contains(&it))
        {
            self.record(span, Action::Touch, &[pointer], false);
        }
    }

    /// What an expression calls, and with what.
    pub(super) fn decode_call(&self, id: ExprId) -> Option<(Call, &'a [ExprId])> {
        let program = self.program;
        let named = |name| Call {
            name,
            definition: None,
            is_builtin: false,
            types: [].into(),
            element_bytes: None,
        };
        match (&program.exprs[id].kind, program.host.forms.get(&id)) {
            (ExprKind::Call { callee: Callee::Builtin(builtin), arguments }, _) => {
                Some((Call { is_builtin: true, ..named(builtin.name.clone()) }, arguments))
            }
            (&ExprKind::Call { callee: Callee::Function(id), ref arguments }, _) => {
                let function = &program.functions[id];
                let name = match &*function.name.text {
                    "operator()" => "()".into(),
                    name if program.takes_object(id) => format_smolstr!(".{name}"),
                    name => name.into(),
                };
                let definition = function.is_defined().then(|| function.identity.item());
                Some((Call { definition, ..named(name) }, arguments))
            }
            (ExprKind::Unknown(parts), Some(Form::Call(written))) => {
                let mut call = Call::written(written);
                let is_method = call.name.starts_with('.');
                let has_object = written.has_head
                    && (is_method || self.slot(parts[0]).is_some() || call.name == "()");
                if has_object && !is_method {
                    call.name = "()".into();
                }
                if let Type::Pointer(element) = program.types[program.exprs[id].ty] {
                    call.element_bytes = program.layout(element.ty).map(|it| it.size);
                }
                let first = usize::from(written.has_head);
                Some((call, parts.get(first - usize::from(has_object)..first + written.arguments)?))
            }
            _ => None,
        }
    }

    /// Before the arguments are evaluated.
    pub(super) fn record_call(&mut self, id: ExprId) -> Option<usize> {
        self.recorder.as_ref()?;
        self.record_arithmetic(id);
        let (call, arguments) = self.decode_call(id)?;
        let is_typed = host::is_of_interest(&call.name);
        let leads = |&it: &ExprId| self.may_lead_somewhere(self.program.exprs[it].ty);
        let is_plain = call.is_builtin && host::deallocator(&call.name).is_none()
            || call.name.contains("operator<<");
        if !is_typed && (is_plain || !arguments.iter().any(leads) && !leads(&id)) {
            return None;
        }
        self.recorder.as_mut()?.counts.construct(&call.name, arguments);
        let event =
            self.record(self.program.exprs[id].span, Action::Call(call), arguments, is_typed);
        self.recorder.as_mut()?.calls.insert(id, event);
        Some(event)
    }

    /// What a call may have stored through its arguments.
    pub(super) fn record_results(&mut self, id: ExprId, event: Option<usize>) {
        let (program, span) = (self.program, self.program.exprs[id].span);
        if self.recorder.is_some()
            && self.is_operator(id, "=")
            && let ExprKind::Unknown(parts) | ExprKind::Call { arguments: parts, .. } =
                &program.exprs[id].kind
            && let &[place, value] = &parts[..]
        {
            return self.record_store(place, value, false);
        }
        let Some((event, (call, arguments))) =
            event.and_then(|it| Some((it, self.decode_call(id)?)))
        else {
            return;
        };
        if let (".push_back" | ".emplace_back", &[list, value]) = (&*call.name, arguments)
            && let Some(list) = self.slot(list)
        {
            self.record(span, Action::Store(list.element("[]")), &[value], false);
        }
        let allocator = host::allocator(&call.name).filter(|it| it.sets_argument);
        let folded = call.name.to_ascii_lowercase();
        let is_unseen = call.definition.is_none();
        let takes_references = match program.exprs[id].kind {
            ExprKind::Unknown(_) => {
                !host::is_of_interest(&call.name)
                    && ["alloc", "swap", "create"].iter().any(|it| folded.contains(it))
            }
            _ => !call.name.starts_with('.') || !is_unseen,
        };
        for (position, &argument) in arguments.iter().enumerate() {
            let is_object = position == 0 && call.name.starts_with(['.', '(']);
            let is_changed = match program.exprs[argument].place {
                _ if is_object => CHANGING_METHODS.contains(&&*call.name),
                Some(qualifiers) => {
                    takes_references && !qualifiers.is_const && !self.binds_const(id, position)
                }
                None => false,
            };
            let (addressed, allocator) =
                (self.addressed(argument), allocator.filter(|_| position == 0));
            let is_read = host::reads_through(&call.name, position) || call.name == ".setArg";
            let slot = match addressed.or(is_changed.then_some(argument)) {
                Some(place) if !is_read && self.may_lead_somewhere(program.exprs[place].ty) => {
                    self.slot(place)
                }
                None if allocator.is_some() => self.slot(argument).map(|it| it.element("[0]")),
                _ => None,
            };
            let Some(slot) = slot else { continue };
            if allocator.is_some_and(|it| it.memory != Memory::Host) {
                self.recorder.iter_mut().for_each(|it| _ = it.allocated.insert(slot.clone()));
            }
            let source = match allocator {
                Some(_) => Source::Result(event),
                None => Source::Output {
                    event,
                    position: position as u32,
                    is_address: addressed.is_some(),
                },
            };
            self.store_source(slot, source, span);
        }
    }

    fn binds_const(&self, call: ExprId, position: usize) -> bool {
        let program = self.program;
        let ExprKind::Call { callee: Callee::Function(id), .. } = program.exprs[call].kind else {
            return false;
        };
        program.functions[id].parameters.get(position).is_some_and(|&it| {
            matches!(program.types[program.variables[it].ty.ty], Type::Reference(to) if to.qualifiers.is_const)
        })
    }
}

impl Call {
    fn written(call: &WrittenCall) -> Call {
        let (name, types) = (call.name.clone(), call.types.clone());
        Call { name, definition: None, is_builtin: false, types, element_bytes: None }
    }
}
