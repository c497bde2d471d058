//! Where a pointer, a handle or a string comes from, across the functions of a unit.

use cuf_base::workspace::{Db, File};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::order::read_slot;
use super::{Action, Event, Function, Operand, Scope, Slot, Source};

/// A value that takes more steps than this to follow may be anything.
const MAX_STEPS: usize = 256;

/// The host code of a unit.
pub struct Host<'db> {
    pub functions: Vec<&'db Function>,
    by_key: FxHashMap<u32, usize>,
    callers: FxHashMap<u32, Vec<At>>,
    /// The stores that other functions can see, by the last name of their slots.
    stores: FxHashMap<&'db str, Vec<(At, &'db Slot)>>,
}

/// An event, by the numbers of its function and of itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct At(pub usize, pub usize);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Origin<'db> {
    /// What a call gives or allocates.
    Call(At),
    Object {
        name: &'db str,
        span: Span,
        bytes: Option<u64>,
    },
    Text(&'db str, Span),
    Constant(&'db str),
}

#[derive(Debug, Default)]
pub struct Origins<'db> {
    /// Without null.
    pub known: Vec<Origin<'db>>,
    /// It may have others too.
    pub is_open: bool,
    pub has_offset: bool,
}

impl<'db> Origins<'db> {
    /// What `describe` says of each, if it knows them all.
    pub fn all<T>(&self, describe: impl FnMut(&Origin<'db>) -> Option<T>) -> Option<Vec<T>> {
        (!self.is_open && !self.known.is_empty())
            .then(|| self.known.iter().map(describe).collect())?
    }

    pub fn only(&self) -> Option<Origin<'db>> {
        if let (&[only], false) = (&self.known[..], self.is_open) { Some(only) } else { None }
    }
}

impl<'db> Host<'db> {
    pub fn of(db: &'db dyn Db, file: File) -> Host<'db> {
        let functions: Vec<_> = crate::flow::host_functions(db, file).collect();
        let by_key = functions.iter().enumerate().map(|(at, it)| (it.key, at)).collect();
        let (mut callers, mut stores) =
            (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (at, event) in events_of(&functions) {
            match &event.action {
                Action::Store(slot) if slot.scope != Scope::Local || !slot.is_whole() => {
                    stores.entry(slot.last_name()).or_default().push((at, slot))
                }
                Action::Call(call) if let Some(key) = call.definition => {
                    callers.entry(key).or_default().push(at)
                }
                _ => {}
            }
        }
        Host { functions, by_key, callers, stores }
    }

    /// Those that can be reached.
    pub fn events(&self) -> impl Iterator<Item = (At, &'db Event)> {
        events_of(&self.functions)
    }

    pub fn event(&self, at: At) -> &'db Event {
        &self.functions[at.0].events[at.1]
    }

    /// Of an operand of the event `at`.
    pub fn origins(&self, at: At, operand: &'db Operand) -> Origins<'db> {
        self.follow(at, operand, false, &|_| false)
    }

    /// As [`Host::origins`], for a handle or its address. It looks into no call that `is_source`, and
    /// takes the members of one name for one, since a program makes each of its handles once.
    pub fn origins_of_handle(
        &self,
        at: At,
        operand: &'db Operand,
        is_source: &dyn Fn(At) -> bool,
    ) -> Origins<'db> {
        self.follow(at, operand, true, is_source)
    }

    fn follow(
        &self,
        start: At,
        operand: &'db Operand,
        is_handle: bool,
        is_source: &dyn Fn(At) -> bool,
    ) -> Origins<'db> {
        let (mut found, mut seen) = (Origins::default(), FxHashSet::default());
        let mut pending = vec![(start.0, operand)];
        while let Some((function, operand)) = pending.pop() {
            if !seen.insert(std::ptr::from_ref(operand)) {
                continue;
            }
            if seen.len() + pending.len() > MAX_STEPS {
                return Origins { is_open: true, ..found };
            }
            found.has_offset |= operand.has_offset;
            let slot = if is_handle { read_slot(operand) } else { operand.slot() };
            let next = match (slot, &operand.source) {
                // Its stores are those of the place that it points to.
                (Some(_), _) if !is_handle && operand.addressed.is_some() => Vec::new(),
                (Some(slot), _) => self.values_of(function, operand, slot, is_handle, &mut found),
                (_, &Source::Result(event))
                    if let Some(key) =
                        self.event(At(function, event)).call().and_then(|it| it.definition)
                        && !is_source(At(function, event)) =>
                {
                    self.results_of(key)
                }
                (_, &Source::Output { event, position, is_address }) => {
                    let callee =
                        self.event(At(function, event)).call().and_then(|it| it.definition);
                    callee.map(|it| self.outputs_of(it, position, is_address)).unwrap_or_default()
                }
                (_, source) => {
                    found.add(function, source);
                    continue;
                }
            };
            found.is_open |= next.is_empty();
            pending.extend(next);
        }
        found
    }

    fn results_of(&self, key: u32) -> Vec<(usize, &'db Operand)> {
        let Some(&function) = self.by_key.get(&key) else { return Vec::new() };
        let events = self.functions[function].events.iter();
        let returns = events.filter(|it| it.is_reached && matches!(it.action, Action::Return));
        returns.map(|it| (function, &it.operands[0])).collect()
    }

    fn outputs_of(&self, key: u32, position: u32, is_address: bool) -> Vec<(usize, &'db Operand)> {
        let Some(&function) = self.by_key.get(&key) else { return Vec::new() };
        let is_output = |slot: &Slot| {
            let subscript = slot.path.find(['.', '[']).map_or("", |it| &slot.path[it..]);
            slot.scope == Scope::Parameter(position)
                && subscript == if is_address { "[0]" } else { "" }
        };
        let events = self.functions[function].events.iter();
        let stores = events.filter(|it| {
            it.is_reached && matches!(&it.action, Action::Store(slot) if is_output(slot))
        });
        stores.map(|it| (function, &it.operands[0])).collect()
    }

    fn values_of(
        &self,
        function: usize,
        operand: &'db Operand,
        slot: &Slot,
        is_handle: bool,
        found: &mut Origins<'db>,
    ) -> Vec<(usize, &'db Operand)> {
        let stored = |at: At| (at.0, &self.event(at).operands[0]);
        let mut values: Vec<_> =
            operand.stores.iter().map(|&it| stored(At(function, it))).collect();
        let before = values.len();
        match slot.scope {
            _ if !operand.is_from_outside => return values,
            Scope::Local if slot.is_whole() || !slot.family.contains('.') => return values,
            // Its caller is in another file, and most likely passes on what a function here has made.
            Scope::Parameter(_)
                if is_handle
                    && slot.is_whole()
                    && !self.callers.contains_key(&self.functions[function].key) =>
            {
                let stores = self.stores.get(slot.last_name()).into_iter().flatten();
                let is_output = |it: &&(At, &Slot)| {
                    it.0.0 != function
                        && it.1.is_whole()
                        && matches!(it.1.scope, Scope::Parameter(_))
                };
                values.extend(stores.filter(is_output).take(MAX_STEPS).map(|it| stored(it.0)));
            }
            Scope::Parameter(position) if slot.is_whole() => {
                for &at in self
                    .callers
                    .get(&self.functions[function].key)
                    .into_iter()
                    .flatten()
                    .take(MAX_STEPS)
                {
                    values.extend(
                        self.event(at).operands.get(position as usize).map(|it| (at.0, it)),
                    );
                }
            }
            scope => {
                let is_member = |it: &Slot| is_handle && it.family.contains('.');
                let is_it = |other: &Slot| match other.family() == slot.family() {
                    true => other.may_be(slot) && (scope == Scope::Shared || is_handle),
                    false => {
                        is_member(slot) && is_member(other) && (slot.owner == 0 || other.owner == 0)
                    }
                };
                let stores = self.stores.get(slot.last_name()).into_iter().flatten();
                values
                    .extend(stores.filter(|it| is_it(it.1)).take(MAX_STEPS).map(|it| stored(it.0)));
            }
        }
        found.is_open |= values.len() == before;
        values
    }
}

impl<'db> Origins<'db> {
    fn add(&mut self, function: usize, source: &'db Source) {
        match *source {
            Source::Null => {}
            Source::Unknown | Source::Slot(_) | Source::Output { .. } => self.is_open = true,
            Source::Result(event) => self.known.push(Origin::Call(At(function, event))),
            Source::Object { ref name, span, bytes } => {
                self.known.push(Origin::Object { name, span, bytes })
            }
            Source::Text(ref all) => {
                self.known.extend(all.iter().map(|it| Origin::Text(&it.0, it.1)))
            }
            Source::Constant(ref name) => self.known.push(Origin::Constant(name)),
        }
    }
}

fn events_of<'db>(functions: &[&'db Function]) -> impl Iterator<Item = (At, &'db Event)> {
    functions.iter().enumerate().flat_map(|(number, &function)| {
        let reached = function.events.iter().enumerate().filter(|it| it.1.is_reached);
        reached.map(move |(at, event)| (At(number, at), event))
    })
}
