//! What a host in C or C++ does with its kernels, read from its events.

use cuf_base::workspace::{Db, File};
use cuf_c::host::{
    Action, At, Class, Datum, Event, Host, Operand, Origin, Scope, Source, inactive_words,
    is_functor, is_opencl_function, may_set_argument, unqualified,
};
use cuf_ir::flow::Term;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::super::memory::{extent, span_of};
use super::{Calls, Enqueue, Given, KernelName, Program, Setting, Value};

/// What tells one kernel object from another.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Object {
    Made(At),
    /// A wrapper may give the same one each time that it is asked for this name.
    Named(SmolStr),
}

#[derive(Default)]
struct Handle {
    objects: Vec<Object>,
    names: Vec<KernelName>,
    /// Those of a functor's arguments.
    types: Vec<Datum>,
}

/// A call that sets an argument.
struct Set {
    at: At,
    index: Option<i64>,
    value: Value,
}

struct Reader<'db> {
    db: &'db dyn Db,
    file: File,
    host: Host<'db>,
    /// What each call that makes a kernel names, and whether it can name no other.
    makers: FxHashMap<At, (Vec<KernelName>, bool)>,
    sets: FxHashMap<Object, Vec<Set>>,
    /// The functions that set an argument for their callers.
    wrappers: FxHashSet<u32>,
    /// Code that we do not see is given these.
    escaped: FxHashSet<Object>,
    /// Some argument is set on a kernel that we cannot tell.
    has_lost_set: bool,
    calls: Calls,
}

pub(super) fn read(db: &dyn Db, file: File) -> Calls {
    let host = Host::of(db, file);
    let is_opencl =
        |name: &str| is_opencl_function(name) || name.starts_with("cl::") || name == ".setArg";
    if !host.events().any(|it| is_opencl(it.1.name())) {
        return Calls::default();
    }
    let (makers, sets, escaped, calls) = Default::default();
    let mut calls_by_callee = FxHashMap::<u32, bool>::default();
    for (key, event) in host.events().filter_map(|it| Some((it.1.call()?.definition?, it.1))) {
        *calls_by_callee.entry(key).or_insert(true) &= setting_of(event).is_some();
    }
    let wrappers = calls_by_callee.into_iter().filter(|it| it.1).map(|it| it.0).collect();
    let mut reader =
        Reader { db, file, host, makers, sets, wrappers, escaped, has_lost_set: false, calls };
    let events: Vec<_> = reader.host.events().collect();
    events.iter().for_each(|&(at, event)| reader.note_maker(at, event));
    events.iter().for_each(|&(at, event)| reader.note_set(at, event));
    events.iter().for_each(|&(at, event)| _ = reader.note_launch(at, event));
    reader.calls
}

/// The kernel, the index and what gives the value, if a call sets an argument.
fn setting_of(event: &Event) -> Option<&[Operand]> {
    match (event.name(), &event.operands[..]) {
        ("clSetKernelArg", all @ [_, _, _, _]) | ("clSetKernelArgSVMPointer", all @ [_, _, _]) => {
            Some(all)
        }
        (".setArg", all @ ([_, _, _] | [_, _, _, _])) => Some(all),
        (name, all @ [.., kernel, index, size, data])
            if may_set_argument(name)
                && kernel.datum.class == Class::Pointer
                && [index, size].iter().all(|it| it.datum.class == Class::Integer)
                && (data.is_address || matches!(data.source, Source::Null)) =>
        {
            Some(&all[all.len() - 4..])
        }
        _ => None,
    }
}

impl<'db> Reader<'db> {
    fn note_maker(&mut self, at: At, event: &'db Event) {
        let name = event.name();
        let is_sure = matches!(
            (name, event.operands.len()),
            ("clCreateKernel" | "cl::Kernel", _) | ("Kernel", 2)
        ) || is_functor(name);
        let operands = match is_sure {
            true => event.operands.get(1..2).unwrap_or_default(),
            false if name.to_ascii_lowercase().ends_with("kernel") && !is_opencl_function(name) => {
                &event.operands
            }
            false => return,
        };
        let named = operands.iter().map(|operand| {
            let origins = self.host.origins(at, operand);
            let name = |origin: &Origin<'_>| {
                let Origin::Text(text, span) = *origin else { return None };
                let (is_at_call, program) = (event.span.contains(span), Program::Unknown);
                let is_word =
                    !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || it == '_');
                is_word.then(|| KernelName {
                    text: text.into(),
                    span,
                    is_guess: !is_sure,
                    is_at_call,
                    program,
                })
            };
            (origins.known.iter().filter_map(name).collect::<Vec<_>>(), origins.all(name).is_some())
        });
        if let Ok([only]) =
            <[_; 1]>::try_from(named.filter(|it| !it.0.is_empty()).collect::<Vec<_>>())
        {
            self.calls.names.extend(only.0.iter().cloned());
            self.makers.insert(at, only);
        }
    }

    fn handle(&self, at: At, operand: &'db Operand) -> Option<Handle> {
        let (mut handle, mut pending) = (Handle::default(), vec![(at, operand)]);
        while let Some((at, operand)) = pending.pop() {
            let origins =
                self.host.origins_of_handle(at, operand, &|it| self.makers.contains_key(&it));
            for made in
                origins.all(|it| if let Origin::Call(at) = *it { Some(at) } else { None })?
            {
                let event = self.host.event(made);
                handle.types = event
                    .call()?
                    .types
                    .iter()
                    .map(|it| Datum::named(it))
                    .chain(handle.types)
                    .collect();
                match (self.makers.get(&made), &event.operands[..]) {
                    (Some((names, true)), _) => {
                        let object = |it: &KernelName| {
                            if it.is_guess {
                                Object::Named(it.text.clone())
                            } else {
                                Object::Made(made)
                            }
                        };
                        handle.objects.extend(names.iter().map(object));
                        handle.names.extend(names.iter().cloned());
                    }
                    (None, [kernel])
                        if is_functor(event.name())
                            && pending.len() + handle.types.len() < 256
                            && made != at =>
                    {
                        pending.push((made, kernel))
                    }
                    // An empty object, which is assigned later.
                    (None, []) if unqualified(event.name()) == "Kernel" => {}
                    _ => return None,
                }
            }
        }
        handle.objects.dedup();
        (!handle.names.is_empty()).then_some(handle)
    }

    fn note_set(&mut self, at: At, event: &'db Event) {
        let Some(operands) = setting_of(event) else { return self.note_escapes(at, event) };
        // The calls of a wrapper stand for the one in it.
        if self.wrappers.contains(&self.host.functions[at.0].key) {
            return;
        }
        let Some(handle) = self.handle(at, &operands[0]) else {
            self.has_lost_set = true;
            return self.calls.lost.push(event.span);
        };
        let value = match &operands[2..] {
            [size, data] => self.sized_value(at, size, data),
            [value] if event.name() == ".setArg" => self.value(at, value),
            _ => Value::default(),
        };
        let index = operands[1].term().and_then(Term::constant);
        self.calls.lost.extend(index.is_none().then_some(event.span));
        for object in handle.objects {
            self.sets.entry(object).or_default().push(Set { at, index, value: value.clone() });
        }
        let setting = |index| Setting { kernels: handle.names, span: event.span, index, value };
        self.calls.settings.extend(index.map(setting));
    }

    fn note_escapes(&mut self, at: At, event: &'db Event) {
        let is_seen = |name: &str| {
            is_opencl_function(name) && name != "clSetKernelArgMemPointerINTEL"
                || [".enqueue", ".getInfo", ".getWorkGroupInfo", ".getSubGroupInfo"]
                    .iter()
                    .any(|it| name.starts_with(it))
        };
        let Action::Call(call) = &event.action else { return };
        if call.definition.is_none() && !is_seen(&call.name) {
            let handles: Vec<_> =
                event.operands.iter().filter_map(|it| self.handle(at, it)).collect();
            self.escaped.extend(handles.into_iter().flat_map(|it| it.objects));
        }
    }

    /// For `clSetKernelArg(kernel, index, size, data)`.
    fn sized_value(&self, at: At, size: &'db Operand, data: &'db Operand) -> Value {
        let bytes = size.term().and_then(Term::constant).and_then(|it| it.try_into().ok());
        if matches!(data.source, Source::Null) {
            return Value { bytes, is_null: true, term: size.term().cloned(), ..Value::default() };
        }
        if data.datum.class == Class::Buffer {
            return Value { lacks_address: true, ..Value::default() };
        }
        // A pointer to bytes says nothing of what they hold.
        let is_whole = |it: &Datum| data.is_address && (it.bytes != Some(1) || !data.has_offset);
        let datum = data
            .pointee
            .clone()
            .filter(|it| is_whole(it) || it.class == Class::Buffer)
            .unwrap_or_default();
        let term = match datum.class {
            Class::Integer if datum.bytes == bytes => data.terms.first().cloned(),
            Class::Buffer => self.bytes_of_buffer(at, data),
            _ => None,
        };
        Value { datum, bytes, term, ..Value::default() }
    }

    /// For an argument of the C++ bindings.
    fn value(&self, at: At, operand: &'db Operand) -> Value {
        let (datum, bytes) = (operand.datum.clone(), operand.datum.bytes);
        match datum.class {
            Class::Unknown | Class::Local
                if let Some(Origin::Call(made)) = self.host.origins(at, operand).only()
                    && let (event, true) = (self.host.event(made), made.0 == at.0)
                    && matches!(event.name(), "cl::Local" | "cl::__local") =>
            {
                let term = event.operands.first().and_then(Operand::term).cloned();
                Value { datum: Datum::named("cl::LocalSpaceArg"), term, ..Value::default() }
            }
            // It is shared virtual memory, or null.
            Class::Pointer => Value::default(),
            Class::Buffer => {
                Value { datum, bytes, term: self.bytes_of_buffer(at, operand), ..Value::default() }
            }
            _ => Value { datum, bytes, term: operand.term().cloned(), ..Value::default() },
        }
    }

    fn bytes_of_buffer(&self, at: At, buffer: &'db Operand) -> Option<Term> {
        let origin = self.host.origins_of_handle(at, buffer, &|_| false).only()?;
        matches!(origin, Origin::Call(_)).then(|| Some(extent(&self.host, at, origin)?.bytes))?
    }

    /// The sizes of a `cl::NDRange`.
    fn range(&self, at: At, operand: &'db Operand) -> Vec<Term> {
        let sizes = match (operand.datum.class, self.host.origins(at, operand).only()) {
            (Class::Integer, _) => std::slice::from_ref(operand),
            (_, Some(Origin::Call(made)))
                if made.0 == at.0 && unqualified(self.host.event(made).name()) == "NDRange" =>
            {
                &self.host.event(made).operands
            }
            _ => &[],
        };
        // One argument of a type that we do not know may be another range.
        let size = |it: &Operand| {
            it.term().filter(|_| sizes.len() > 1 || it.datum.class == Class::Integer).cloned()
        };
        sizes.iter().map(size).collect::<Option<_>>().unwrap_or_default()
    }

    fn note_launch(&mut self, at: At, event: &'db Event) -> Option<()> {
        let (kernel, [global, local]) = match (event.name(), &event.operands[..]) {
            ("clEnqueueNDRangeKernel", [_, kernel, rank, _, global, local, ..]) => {
                let rank =
                    rank.term().and_then(Term::constant).and_then(|it| usize::try_from(it).ok());
                let sizes = |it: &Operand| {
                    Some(it.terms.get(..rank.filter(|_| it.pointee.is_some())?)?.to_vec())
                };
                (kernel, [global, local].map(|it| sizes(it).unwrap_or_default()))
            }
            (".enqueueNDRangeKernel", [_, kernel, _, global, rest @ ..]) => (
                kernel,
                [Some(global), rest.first()]
                    .map(|it| it.map(|it| self.range(at, it)).unwrap_or_default()),
            ),
            ("clEnqueueTask" | ".enqueueTask", [_, kernel, ..]) => {
                (kernel, [(); 2].map(|()| vec![Term::Const(1)]))
            }
            ("()", [functor, ranges, arguments @ ..]) => {
                return self.note_functor_call(at, event, functor, ranges, arguments);
            }
            _ => return None,
        };
        let Some(handle) = self.handle(at, kernel) else {
            self.calls.lost.push(event.span);
            return None;
        };
        let sets: Vec<_> =
            handle.objects.iter().filter_map(|it| self.sets.get(it)).flatten().collect();
        let given = self.given(at, kernel, &handle, &sets);
        let is_alone = |set: &Set| {
            sets.iter().all(|it| it.index.is_some() && (it.index != set.index || it.at == set.at))
        };
        let sure = sets.iter().take(256).filter(|it| it.at.0 == at.0 && it.at < at && is_alone(it));
        let as_given = |it: &Value| {
            if it.is_null {
                Value { datum: Datum::named("cl::LocalSpaceArg"), ..it.clone() }
            } else {
                it.clone()
            }
        };
        let values = sure.filter_map(|it| Some((it.index?, as_given(&it.value)))).collect();
        self.calls.launches.push(Enqueue {
            kernels: handle.names,
            span: event.span,
            given,
            global,
            local,
            values,
        });
        Some(())
    }

    fn given(&self, at: At, kernel: &Operand, handle: &Handle, sets: &[&Set]) -> Given {
        let is_own = |it: &Object| matches!(it, Object::Made(made) if made.0 == at.0);
        let is_local = handle.objects.iter().all(is_own);
        let in_loop = self.host.event(at).in_loop;
        let is_later = |it: &Set| {
            is_local
                && it.at.0 == at.0
                && it.at > at
                && (in_loop.is_none() || in_loop != self.host.event(it.at).in_loop)
        };
        let indices: Option<Vec<_>> =
            sets.iter().filter(|it| !is_later(it)).map(|it| it.index).collect();
        let is_hidden = |name: &str| inactive_words(self.db, self.file).contains(name);
        let may_be_hidden = (is_hidden("clSetKernelArg") || is_hidden("setArg"))
            && kernel.slot().is_none_or(|it| is_hidden(it.last_name()));
        let is_private = is_local && kernel.slot().is_some_and(|it| it.scope == Scope::Local);
        match indices {
            _ if self.has_lost_set || may_be_hidden || sets.is_empty() && !is_private => {
                Given::Unknown
            }
            _ if handle.objects.iter().any(|it| self.escaped.contains(it)) => Given::Unknown,
            Some(indices) if handle.names.iter().any(|it| it.is_guess) => Given::Inner(indices),
            indices => indices.map_or(Given::Unknown, Given::Indices),
        }
    }

    /// For `functor(cl::EnqueueArgs(queue, global, local), arguments...)`.
    fn note_functor_call(
        &mut self,
        at: At,
        event: &'db Event,
        functor: &'db Operand,
        ranges: &'db Operand,
        arguments: &'db [Operand],
    ) -> Option<()> {
        let handle = self.handle(at, functor).filter(|it| !it.types.is_empty())?;
        // The last may be where the status goes.
        let arguments =
            arguments.get(..handle.types.len()).filter(|it| it.len() + 1 >= arguments.len())?;
        let mut values = Vec::new();
        for ((datum, operand), index) in handle.types.iter().zip(arguments).zip(0..) {
            let given = self.value(at, operand);
            let term = given.term.filter(|_| given.datum.class == datum.class);
            let value =
                Value { datum: datum.clone(), bytes: datum.bytes, term, ..Value::default() };
            values.push((index, value.clone()));
            self.calls.settings.push(Setting {
                kernels: handle.names.clone(),
                span: span_of(operand, event),
                index,
                value,
            });
        }
        let mut sizes = match self.host.origins(at, ranges).only() {
            Some(Origin::Call(made))
                if made.0 == at.0 && unqualified(self.host.event(made).name()) == "EnqueueArgs" =>
            {
                self.host.event(made).operands.iter().map(|it| self.range(made, it)).collect()
            }
            _ => Vec::new(),
        };
        // The global and the local range come last, after a queue, events and an offset.
        let [local, global] = [(); 2].map(|()| sizes.pop().unwrap_or_default());
        let local = if global.is_empty() { Vec::new() } else { local };
        let given = Given::Count(handle.types.len());
        self.calls.launches.push(Enqueue {
            kernels: handle.names,
            span: event.span,
            given,
            global,
            local,
            values,
        });
        Some(())
    }
}
