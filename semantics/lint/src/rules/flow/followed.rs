//! Which calls are worth a look at their callees. Each costs a query, and often the parse of a file.

use cuf_ir::flow::{
    Allocation, Argument, Call, CallForm, Callee, Callees, Kind, Memory, Mode, Procedure, Set,
    Step, Traits,
};

use super::{stale_copy, unset};

pub fn follow_what_matters(procedure: &mut Procedure, callees: &dyn Callees) {
    if !procedure.calls.iter().any(|it| matches!(it.callee, Callee::Defined(_) | Callee::External))
    {
        return;
    }
    let mut watched =
        procedure.variables_where(|it| matches!(it.memory, Memory::Managed | Memory::Pinned));
    if procedure.uses_device() {
        let twins = stale_copy::twins(procedure);
        watched.extend(twins.iter().flat_map(|it| [it.host.index(), it.device.index()]));
    }
    let is_program = procedure.kind == Kind::Program;
    let watches_shared = watched.ones().any(|it| procedure.variables[it].is(Traits::SHARED));
    let unset = given_unset(procedure, callees);
    procedure.follow_calls(callees, |number, call| {
        call.form == CallForm::Launch
            || unset[number]
            || call.arguments.iter().any(|it| watched[it.variable.index()])
            || (is_program || watches_shared) && callees.is_near(call)
            || watches_shared && callees.may_use_device(call)
    });
}

/// Follows the calls that end the program, and says whether there is any.
pub fn follow_stops(procedure: &mut Procedure, callees: &dyn Callees) -> bool {
    procedure.follow_calls(callees, |_, call| {
        call.form == CallForm::Statement && callees.summary(call).is_some_and(|it| it.never_returns)
    })
}

/// The calls that are given a variable which only calls can have set.
fn given_unset(procedure: &Procedure, callees: &dyn Callees) -> Set {
    let mut found = Set::with_capacity(procedure.calls.len());
    let (unset, renewed) = unset::suspects(procedure);
    let mut first_writes = vec![None; procedure.variables.len()];
    for step in &procedure.steps {
        if let Step::Write(it) = step {
            first_writes[it.variable.index()].get_or_insert(it.span);
        }
    }
    // Most unset arguments are outputs, so a far callee is looked at only for the device's data,
    // and for a scalar that it says it updates.
    let is_followable = |call: &Call| {
        let given = || call.arguments.iter().filter(|it| renewed[it.variable.index()]);
        let is_updated = |it: &Argument| {
            unset[it.variable.index()]
                && it.mode == Mode::Unknown
                && !procedure[it.variable].is(Traits::ARRAY)
                && first_writes[it.variable.index()] == Some(it.span)
                && callees.declares_update(call, it.position)
        };
        matches!(call.callee, Callee::Defined(_) | Callee::External)
            && given().next().is_some()
            && (given().any(|it| procedure[it.variable].memory == Memory::Device)
                || callees.is_beside(call)
                || given().any(is_updated))
    };
    let followable: Vec<bool> = procedure.calls.iter().map(is_followable).collect();
    if !followable.contains(&true) {
        return found;
    }
    let hits = procedure.track_strictly(unset, |facts, step| match *step {
        Step::Call(number) if followable[number as usize] => {
            let arguments = &procedure.calls[number as usize].arguments;
            arguments.iter().for_each(|it| facts.check(it.variable.index()))
        }
        Step::Write(it) if it.call.is_none_or(|it| !followable[it as usize]) => {
            facts.close(it.variable.index())
        }
        Step::Declare(variable) | Step::Allocate { variable, how: Allocation::Fresh, .. }
            if renewed[variable.index()] =>
        {
            facts.open(variable.index())
        }
        _ => {}
    });
    for hit in hits.iter().filter(|it| it.is_certain) {
        if let Step::Call(number) = procedure.steps[hit.step] {
            found.insert(number as usize);
        }
    }
    found
}
