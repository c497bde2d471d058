//! What the flow graph says of a function's events: their values, the stores that reach them, and
//! what has been freed.

use cuf_ir::flow::{Procedure, Set, Step};
use rustc_hash::FxHashMap;

use super::{Action, Event, Family, Function, Scope, Slot, Source, deallocator, runtime_name};

/// A slot with more stores than this in one function may hold anything.
const MAX_STORES: usize = 64;

impl Function {
    /// Each event has the [`Step::Mark`] of its index.
    pub(crate) fn new(key: u32, mut events: Vec<Event>, procedure: &Procedure) -> Function {
        let mut terms: Vec<Vec<_>> = (events.iter_mut())
            .map(|it| it.operands.iter_mut().flat_map(|it| &mut it.terms).collect())
            .collect();
        if terms.iter().any(|it| !it.is_empty()) {
            procedure.resolve_at_marks(&mut terms);
        }
        find_stores(&mut events, procedure);
        find_freed(&mut events, procedure);
        let mut end = 0;
        for (number, it) in procedure.loops.iter().enumerate() {
            for step in
                procedure.steps.get(it.steps.start.max(end)..it.steps.end).unwrap_or_default()
            {
                if let Step::Mark(event) = *step {
                    events[event as usize].in_loop = Some(number);
                }
            }
            end = end.max(it.steps.end);
        }
        Function { key, span: procedure.span, events }
    }
}

fn mark_at(procedure: &Procedure, step: usize) -> usize {
    match procedure.steps[step] {
        Step::Mark(number) => number as usize,
        _ => unreachable!("only marks ask"),
    }
}

fn stored(event: &Event) -> Option<&Slot> {
    if let Action::Store(slot) = &event.action { Some(slot) } else { None }
}

fn rivals_of<'a>(families: &'a FxHashMap<Family, Vec<usize>>, slot: &Slot) -> &'a [usize] {
    families.get(&slot.family()).map_or(&[], |it| it)
}

/// Items are the stores, and after them for each stored slot the value that it had on entry.
fn find_stores(events: &mut [Event], procedure: &Procedure) {
    let (mut stores, mut families) = (Vec::new(), FxHashMap::<_, Vec<usize>>::default());
    for (number, slot) in events.iter().enumerate().filter_map(|(at, it)| Some((at, stored(it)?))) {
        families.entry(slot.family()).or_default().push(stores.len());
        stores.push((number, slot));
    }
    let rivals = |slot: &Slot| rivals_of(&families, slot);
    let is_followed = |slot: &Slot| rivals(slot).len() <= MAX_STORES;
    let entry_of = |slot: &Slot| {
        let first = rivals(slot).iter().find(|&&it| stores[it].1 == slot && slot.is_exact());
        first.map(|it| stores.len() + it)
    };
    let mut on_entry = Set::with_capacity(2 * stores.len());
    on_entry.insert_range(stores.len()..);
    let mut reached = Set::with_capacity(events.len());
    let hits = procedure.track(on_entry, |facts, step| {
        let Step::Mark(number) = *step else { return };
        let event = &events[number as usize];
        reached.insert(number as usize);
        for slot in event.operands.iter().flat_map(read_slot).filter(|it| is_followed(it)) {
            rivals(slot).iter().copied().chain(entry_of(slot)).for_each(|it| facts.check(it));
        }
        let Some(slot) = stored(event).filter(|it| is_followed(it)) else { return };
        for &rival in rivals(slot) {
            if stores[rival].0 == number as usize {
                facts.open(rival);
            } else if slot.is_exact() && stores[rival].1 == slot {
                facts.close(rival);
            }
        }
        entry_of(slot).into_iter().for_each(|it| facts.close(it));
    });
    let mut open = FxHashMap::<usize, Vec<usize>>::default();
    hits.iter().for_each(|it| open.entry(mark_at(procedure, it.step)).or_default().push(it.item));
    let mut found = Vec::new();
    for (number, event) in events.iter().enumerate() {
        let open = open.get(&number).map_or(&[][..], |it| it);
        found.extend(event.operands.iter().map(|operand| {
            let slot = read_slot(operand).filter(|it| is_followed(it))?;
            let reaches = |it: &&usize| open.contains(it) && stores[**it].1.may_be(slot);
            let reaching = rivals(slot).iter().filter(reaches).map(|&it| stores[it].0).collect();
            Some((reaching, entry_of(slot).is_none_or(|it| open.contains(&it))))
        }));
    }
    let mut found = found.into_iter();
    for (number, event) in events.iter_mut().enumerate() {
        event.is_reached = reached[number];
        for (operand, found) in event.operands.iter_mut().zip(&mut found) {
            match found {
                Some(found) => (operand.stores, operand.is_from_outside) = found,
                None if read_slot(operand).is_some() => {
                    (operand.source, operand.addressed) = (Source::Unknown, None)
                }
                None => {}
            }
        }
    }
}

/// The slot whose stores matter to an operand.
pub(super) fn read_slot(operand: &super::Operand) -> Option<&Slot> {
    operand.addressed.as_ref().or(operand.slot())
}

fn freed(event: &Event) -> Option<&Slot> {
    deallocator(event.name())?;
    event.operands.first().filter(|it| !it.has_offset)?.slot().filter(|it| it.is_exact())
}

fn find_freed(events: &mut [Event], procedure: &Procedure) {
    let mut items = FxHashMap::<Slot, usize>::default();
    for slot in events.iter().filter_map(freed) {
        let next = items.len();
        items.entry(slot.clone()).or_insert(next);
    }
    if items.is_empty() {
        return;
    }
    let (mut shared, mut by_root) =
        (Set::with_capacity(items.len()), FxHashMap::<_, Vec<_>>::default());
    // Code that we cannot read may be a lambda, which any later call can run.
    let has_gaps = events.iter().any(|it| matches!(it.action, Action::Gap));
    for (slot, &item) in &items {
        shared.set(item, has_gaps || slot.scope == Scope::Shared || !slot.is_whole());
        by_root.entry(slot.root).or_default().push((slot, item));
    }
    let hits =
        procedure.track_strictly(Set::with_capacity(items.len()), |facts, step| match *step {
            Step::Clobber { on_device: false } => facts.close_each(&shared),
            Step::Mark(number) => {
                let event = &events[number as usize];
                let given = event.operands.iter().filter_map(|it| items.get(it.slot()?)).copied();
                match &event.action {
                    Action::Store(stored) => {
                        for &(slot, item) in by_root.get(&stored.root).into_iter().flatten() {
                            if slot.family.starts_with(&*stored.family)
                                && (stored.is_whole() || slot.may_be(stored))
                            {
                                facts.close(item);
                            }
                        }
                    }
                    // What we do not see may be a macro that allocates it again.
                    Action::Call(call)
                        if runtime_name(&call.name).is_none() && freed(event).is_none() =>
                    {
                        given.for_each(|it| facts.close(it))
                    }
                    Action::Gap => facts.close_all(),
                    Action::Return => {}
                    _ => given.for_each(|it| facts.require(it)),
                }
                freed(event).into_iter().for_each(|it| facts.open(items[it]));
            }
            _ => {}
        });
    for hit in hits.iter().filter(|it| it.is_certain) {
        let is_it = |slot: Option<&Slot>| slot.is_some_and(|it| items.get(it) == Some(&hit.item));
        let (above, below) = events.split_at_mut(mark_at(procedure, hit.step));
        let free = above.iter().rev().find(|it| is_it(freed(it))).map(|it| it.span);
        // A macro that checks a call's status may spell the call twice.
        let free = free.filter(|&it| it != below[0].span);
        below[0]
            .operands
            .iter_mut()
            .filter(|it| is_it(it.slot()))
            .for_each(|it| it.freed_at = free);
    }
}
