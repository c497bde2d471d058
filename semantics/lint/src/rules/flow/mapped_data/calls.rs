//! What a call does to the two copies: what its callee's summary says, or anything.

use cuf_fortran::flow::{may_have_device_version, may_offload, symbol_of};
use cuf_fortran::hir::UnitId;
use cuf_fortran::{Name, UnitRef};
use cuf_ir::flow::{Call, CallForm, Callee, Home, Kind, Root, Traits, Variable, VariableId};
use cuf_syntax::Span;
use smol_str::format_smolstr;

use super::actions::{Action, Cause, FACTS, Fault, Manner};
use super::events::Pass;
use super::summary::{Effects, Summary, Use, mapping_summary};
use super::variables::part_name;

/// How far a pass looks into calls. Each look may cost the parse of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reach {
    depth: u8,
    calls: Calls,
    /// The procedure itself runs on the device.
    pub is_routine: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Calls {
    /// Those that may meet data which this procedure has put on the device or changed there.
    Suspect,
    /// Those that are cheap, or are given its dummies.
    Near,
    All,
}

impl Reach {
    /// For the procedure that is being checked.
    pub const OWN: Reach = Reach { depth: 2, calls: Calls::Suspect, is_routine: false };
    /// For the callees of a main program that keeps data on the device.
    const PROGRAM: Reach = Reach { depth: 6, calls: Calls::All, is_routine: false };
}

impl<'a> Pass<'a, '_> {
    pub(super) fn call(&mut self, call: &Call) {
        let (is_library, on_device) =
            (matches!(call.callee, Callee::Library { .. }), self.is_device_code());
        if is_mpi(call) || is_library && on_device {
            return;
        }
        if !is_library && self.is_for_files(call) {
            self.is_in_library = true;
            return call
                .arguments
                .iter()
                .filter(|_| !is_output(call))
                .for_each(|it| self.forget(it.variable));
        }
        if let Some((callee, summary)) = self.summary(call) {
            return self.follow(call, callee, summary);
        }
        if on_device {
            // A `routine` may set the globals that the device has.
            return self.actions.push(Action::CloseShared);
        }
        for argument in &call.arguments {
            self.pass_on(argument.variable);
            if !is_library || call.name.starts_with("acc_") || call.name.starts_with("omp_") {
                self.residence.lose(argument.variable);
            }
        }
        self.actions.push(Action::CloseQueued);
        if !is_library {
            self.lose_track();
        }
    }

    /// Whether it is a procedure of HDF5 or NetCDF, and not the project's wrapper of one.
    fn is_for_files(&self, call: &Call) -> bool {
        let is_hdf5 = call.name.starts_with("h5") && call.name.ends_with("_f");
        (is_hdf5
            || ["nf90_", "nf_", "nf90mpi_", "nfmpi_"].iter().any(|it| call.name.starts_with(it)))
            && self.callee(call).is_none()
    }

    /// The graph does not say which internal procedure a call is of.
    fn callee(&self, call: &Call) -> Option<UnitRef> {
        if call.callee != Callee::Unknown {
            let key = self.callees.definition(call)?;
            return Some(UnitRef { file: key.file, id: UnitId(key.item) });
        }
        let (body, sema) = (self.body, self.body.sema);
        let id = body.lookup(Name::new(&call.name), &[]).filter(|it| it.is_unit())?;
        let host = sema.scope(id.unit).host.filter(|_| id.unit.file == body.id.file)?;
        let is_internal = host == body.id || Some(host.id) == body.unit.host;
        (is_internal && !sema.interface(id)?.is_interface_body).then_some(id.unit)
    }

    /// The callee, and the reach of its summary, if it is worth that.
    fn wanted(&self, call: &Call) -> Option<(UnitRef, Reach)> {
        let (db, Reach { depth, calls, .. }) = (self.body.sema.db, self.reach);
        let near = Reach {
            depth: depth.checked_sub(1)?,
            calls: Calls::Near,
            is_routine: self.is_device_code(),
        };
        let owner = |it: VariableId| self[it].parent.unwrap_or(it);
        let is_given = |is_wanted: &dyn Fn(VariableId) -> bool| {
            call.arguments.iter().any(|it| is_wanted(it.variable))
        };
        let is_beside = call.callee == Callee::Unknown || self.callees.is_beside(call);
        let is_program = self.procedure.kind == Kind::Program;
        let is_kept_for_callees = || {
            self.keeps_shared_data()
                || is_given(&|it| {
                    self.is_there(it) || self.is_structure(it) && !self.residence.entered.is_empty()
                })
        };
        let is_suspect = match calls {
            Calls::All => return Some((self.callee(call)?, Reach { calls, ..near })),
            Calls::Near => is_given(&|it| {
                matches!(self.home(it), Home::Dummy(_)) && self[it].is(Traits::ARRAY)
            }),
            Calls::Suspect if is_program && is_kept_for_callees() => {
                return Some((
                    self.callee(call)?,
                    Reach { is_routine: near.is_routine, ..Reach::PROGRAM },
                ));
            }
            Calls::Suspect => self.changed.iter().any(|&it| {
                self[owner(it)].is(Traits::SHARED)
                    || is_given(&|given| given == it || given == owner(it))
            }),
        };
        let may_drive = calls == Calls::Suspect
            && (is_program
                || is_given(&|it| {
                    self[it].is(Traits::ARRAY) && self.home(it) == Home::Local && self.is_there(it)
                }));
        let callee = (is_suspect || is_beside || may_drive).then(|| self.callee(call))??;
        match may_offload(db, db.file(callee.file), self.family) {
            true => Some((callee, near)),
            false => is_suspect.then_some((callee, Reach { depth: 0, ..near })),
        }
    }

    fn summary(&self, call: &Call) -> Option<(UnitRef, &'a Summary)> {
        if call.form == CallForm::Launch || self.is_side_unclear() {
            return None;
        }
        let (db, (callee, reach)) = (self.body.sema.db, self.wanted(call)?);
        let file = db.file(callee.file);
        let summary = mapping_summary(db, file, callee.id, self.family, reach).as_ref()?;
        let may_be_mapped = |root: &Root| match *root {
            Root::Global(_) => true,
            Root::Dummy(position) => (call.arguments.iter().filter(|it| it.position == position))
                .any(|it| self.has_two_copies(it.variable) || self.is_structure(it.variable)),
        };
        let accuses = |it: &Use| {
            (!it.unknown.checks.is_empty() || !it.unknown.opens.is_empty())
                && may_be_mapped(&it.root)
        };
        let is_replaced = !summary.has_directives
            && summary.uses.iter().any(accuses)
            && may_have_device_version(db, db.file(self.body.id.file), file, Name::new(&call.name));
        (!is_replaced).then_some((callee, summary))
    }

    /// This procedure's variables for those of the callee.
    fn bind<'s>(&mut self, call: &Call, summary: &'s Summary) -> Vec<(VariableId, Span, &'s Use)> {
        let mut bound = Vec::new();
        for used in &summary.uses {
            let whole = match &used.root {
                Root::Global(variable) => self.global(variable).map(|it| (it, call.span)),
                Root::Dummy(position) => {
                    let given = call.arguments.iter().find(|it| it.position == *position);
                    given
                        .filter(|it| it.is_whole || used.part.is_none())
                        .map(|it| (it.variable, it.span))
                }
            };
            if let Some((whole, span)) = whole {
                bound.push((
                    used.part.as_ref().map_or(whole, |it| self.part(whole, it)),
                    span,
                    used,
                ));
            }
        }
        bound
    }

    fn follow(&mut self, call: &Call, callee: UnitRef, summary: &Summary) {
        self.skipped = call.effects;
        self.events.depends_on_residence |= summary.uses.iter().any(|it| it.resident.is_some());
        let (on_device, mut bound) = (self.is_device_code(), Vec::new());
        let mut unclear = Vec::from_iter(call.arguments.iter().map(|it| it.variable));
        let mut is_clear = Vec::new();
        for (variable, span, used) in self.bind(call, summary) {
            if on_device && self.is_private(variable) {
                is_clear.push(variable);
            } else if used.touches_parts
                || on_device && !self.uses_lasting_copy(variable) && !self.is_structure(variable)
            {
                unclear.push(variable);
                is_clear.retain(|it| *it != variable);
                self.actions.push(Action::CloseParts(variable));
            } else {
                is_clear.push(variable);
                let is_there = on_device || self.is_surely_there(variable);
                let effects = used.resident.as_ref().filter(|_| is_there).unwrap_or(&used.unknown);
                bound.extend(
                    self.events
                        .followed
                        .contains(variable.index())
                        .then_some((variable, span, effects)),
                );
            }
        }
        for &(variable, span, effects) in &bound {
            self.check_on_entry(variable, span, effects);
            if let Some((fact, within)) = effects.fault {
                self.events.faults.push(Fault {
                    step: self.at,
                    fact,
                    variable,
                    span,
                    within,
                    callee,
                });
            }
        }
        unclear.into_iter().filter(|it| !is_clear.contains(it)).for_each(|it| self.forget(it));
        self.wait_for(&summary.waited);
        self.actions.extend(summary.closes_queued.then_some(Action::CloseQueued));
        if summary.closes_shared {
            self.lose_track();
        }
        bound
            .iter()
            .for_each(|&(variable, span, effects)| self.open_on_return(variable, span, effects));
        // These come last, since a variable that is bound twice may be updated under either name.
        for &(variable, _, effects) in &bound {
            let is_open = |fact| {
                self.actions.iter().any(
                    |it| matches!(*it, Action::Open(open, of, _) if open == fact && of == variable),
                )
            };
            let is_closed = |fact| effects.opens.iter().all(|it| it.0 != fact) || !is_open(fact);
            let closed: Vec<_> = FACTS
                .into_iter()
                .filter(|&it| effects.closes[it as usize] && is_closed(it))
                .collect();
            self.actions.extend(closed.into_iter().map(|it| Action::Close(it, variable)));
        }
    }

    fn check_on_entry(&mut self, variable: VariableId, span: Span, effects: &Effects) {
        let queue = self.events.queues.get(&variable).copied().flatten();
        for (fact, manner) in &effects.checks {
            let is_waited =
                queue.map_or(!manner.waited.is_empty(), |it| manner.waited.contains(&it));
            if !(fact.is_queued() && is_waited) {
                self.act(Action::Check(*fact, variable, span), manner);
            }
        }
        self.events.host_uses.extend(effects.is_read_by_host.then_some((self.at, variable)));
    }

    fn open_on_return(&mut self, variable: VariableId, span: Span, effects: &Effects) {
        let is_absent = self.is_surely_absent(variable);
        if effects.is_mapped {
            self.events.mapped.grow_and_insert(variable.index());
        }
        for (fact, manner) in effects.opens.iter().filter(|it| is_absent || !it.1.needs_absence) {
            if fact.is_queued() {
                self.events.queues.insert(variable, effects.queue);
                self.extents.remove(&variable);
            }
            let cause =
                if manner.needs_absence { Cause::Clause(span) } else { Cause::Statement(span) };
            if fact.is_queued() || self.has_two_copies(variable) {
                self.act(Action::Open(*fact, variable, cause), manner);
            }
        }
        match effects.stays {
            Some(true) => self.residence.enter(variable, self.procedure.is_unguarded(self.at)),
            Some(false) => {
                self.residence.entered.remove(&variable);
                self.residence.lose(variable);
            }
            None => {}
        }
    }

    pub(super) fn act(&mut self, action: Action, manner: &Manner) {
        self.events.within.insert((self.at, self.actions.len()), manner.clone());
        self.actions.push(action);
    }

    fn add(&mut self, variable: Variable, is_followed: bool) -> VariableId {
        let id = VariableId(self.events.variables.len() as u32);
        self.events.followed.extend(is_followed.then_some(id.index()));
        self.events.variables.push(variable);
        id
    }

    /// A callee's global, which may be a local of this procedure or one that it does not name.
    fn global(&mut self, variable: &Variable) -> Option<VariableId> {
        let Home::Global(key) = variable.home else { return None };
        let symbol = symbol_of(key);
        if let Some(&known) = self.globals.get(&key).or(self.names.wholes.get(&symbol)) {
            return Some(known);
        }
        let id = self.add(variable.clone(), !variable.is(Traits::HAS_DEFAULTS | Traits::ALIASED));
        self.globals.insert(key, id);
        if self.body.is_declared_on_device(symbol, self.family) {
            self.declare(id);
        }
        Some(id)
    }

    /// A callee's component, of one of this procedure's structures.
    fn part(&mut self, owner: VariableId, part: &Variable) -> VariableId {
        let key = (owner, part_name(part));
        if let Some(&known) = self.names.parts.get(&key) {
            return known;
        }
        let name = format_smolstr!("{}%{}", self[owner].name, key.1.as_str());
        let is_followed =
            !self[owner].is(Traits::ALIASED) && !part.is(Traits::ALIASED | Traits::HAS_DEFAULTS);
        let id = self.add(Variable { name, parent: Some(owner), ..part.clone() }, is_followed);
        self.names.parts.insert(key, id);
        id
    }
}

/// Whether it is one of HDF5's or NetCDF's procedures that only read the data that they are given.
pub fn is_output(call: &Call) -> bool {
    const NAMES: [&str; 6] = [
        "h5dwrite_f",
        "h5ltmake_dataset",
        "nf90_put_var",
        "nf_put_var",
        "nf90mpi_put_var",
        "nfmpi_put_var",
    ];
    !matches!(call.callee, Callee::Defined(_)) && NAMES.iter().any(|it| call.name.starts_with(it))
}

/// Outside `host_data` it works on the host's copy, and waits for no queue.
pub fn is_mpi(call: &Call) -> bool {
    matches!(call.callee, Callee::Library { .. }) && call.name.starts_with("mpi_")
}
