//! The effects of a call as steps: the worst that it may do, or what its callee's summary says.

use cuf_syntax::Span;
use rustc_hash::FxHashMap;

use super::*;

impl Call {
    /// `side` is that of the caller.
    pub(super) fn assume_effects(&self, number: u32, side: Side, steps: &mut Vec<Step>) {
        let is_launch = self.form == CallForm::Launch;
        let on_device = is_launch || side == Side::Device;
        let (is_library, waits) = match self.callee {
            Callee::Library { waits } => (true, waits),
            _ => (false, !on_device),
        };
        steps.extend(waits.then_some(Step::Wait));
        let unknown = if on_device { Side::Device } else { Side::Unknown };
        let access = |it: &Argument, side, is_sure| Access {
            variable: it.variable,
            span: it.span,
            side,
            is_sure,
            call: Some(number),
        };
        steps.extend(self.arguments.iter().filter_map(|it| match it.mode {
            Mode::In => Some(Step::Read(access(it, unknown, false))),
            Mode::Reads(side) | Mode::Updates(side) => Some(Step::Read(access(it, side, true))),
            Mode::Unknown | Mode::Writes(_) => None,
        }));
        steps.extend((!is_library).then_some(Step::Clobber { on_device }));
        for it in &self.arguments {
            if it.is_allocatable {
                let (variable, span) = (it.variable, it.span);
                steps.push(Step::Allocate { variable, span, how: Allocation::Maybe });
            }
            steps.extend(match it.mode {
                Mode::Unknown => Some(Step::Write(access(it, unknown, false))),
                Mode::Writes(side) | Mode::Updates(side) => {
                    Some(Step::Write(access(it, side, true)))
                }
                Mode::In | Mode::Reads(_) => None,
            });
        }
        steps.extend(is_launch.then(|| self.start(Vec::new())));
    }

    fn start(&self, writes: Vec<VariableId>) -> Step {
        let kind = match self.form {
            CallForm::Launch => WorkKind::Kernel(self.name.clone()),
            _ => WorkKind::Call(self.name.clone()),
        };
        Step::Start(Box::new(Work { span: self.span, kind, writes }))
    }
}

impl Procedure {
    /// Puts what each wanted callee does in place of what its call may do, and says whether there
    /// was any. `is_wanted` gets the index of the call too. Variables keep their ids; steps move.
    pub fn follow_calls(
        &mut self,
        callees: &dyn Callees,
        mut is_wanted: impl FnMut(usize, &Call) -> bool,
    ) -> bool {
        let summaries: Vec<Option<&Summary>> = (self.calls.iter().enumerate())
            .map(|(number, call)| {
                let has_code = matches!(call.callee, Callee::Defined(_) | Callee::External);
                (has_code && is_wanted(number, call)).then(|| callees.summary(call))?
            })
            .collect();
        if summaries.iter().all(Option::is_none) {
            return false;
        }
        let mut globals: FxHashMap<Key, VariableId> = FxHashMap::default();
        let mut parts = FxHashMap::<VariableId, Vec<VariableId>>::default();
        for id in self.variable_ids() {
            if let Home::Global(key) = self[id].home {
                globals.insert(key, id);
            }
            self[id].parent.into_iter().for_each(|it| parts.entry(it).or_default().push(id));
        }
        let old = std::mem::take(&mut self.steps);
        let (mut moved, mut skipped, mut dead_ends) =
            (Vec::with_capacity(old.len()), 0, Vec::new());
        for step in old {
            moved.push(self.steps.len());
            if skipped > 0 {
                skipped -= 1;
                continue;
            }
            let followed = match step {
                Step::Call(number) => summaries[number as usize].map(|it| (number, it)),
                _ => None,
            };
            self.steps.push(step);
            let Some((number, summary)) = followed else { continue };
            let (first, touched) = (self.steps.len(), self.bind(number, summary, &mut globals));
            self.add_effects(number, summary, &touched, &parts);
            let call = &mut self.calls[number as usize];
            skipped = std::mem::replace(&mut call.effects, self.steps.len() - first);
            let stops = summary.never_returns && call.form == CallForm::Statement;
            dead_ends.extend(stops.then_some(first - 1));
        }
        moved.push(self.steps.len());
        let ranges = self.blocks.iter_mut().map(|it| &mut it.steps);
        for range in ranges.chain(self.loops.iter_mut().map(|it| &mut it.steps)) {
            *range = moved[range.start]..moved[range.end];
        }
        for step in dead_ends {
            let block = self.block_of(step);
            self.blocks[block].successors.clear();
            self.blocks[block].test = None;
        }
        true
    }

    /// The callee's effects on this procedure's variables, to which its globals are added.
    fn bind(
        &mut self,
        number: u32,
        summary: &Summary,
        globals: &mut FxHashMap<Key, VariableId>,
    ) -> Vec<(VariableId, Span, Effects)> {
        let (call, mut touched) = (&self.calls[number as usize], Vec::new());
        for (root, effects) in &summary.effects {
            match *root {
                Root::Dummy(position) => {
                    for it in call.arguments.iter().filter(|it| it.position == position) {
                        let is_kept = it.mode == Mode::In;
                        let ruled_out = if is_kept { Effects::MAY_WRITE } else { Effects::empty() };
                        touched.push((it.variable, it.span, *effects - ruled_out));
                    }
                }
                Root::Global(ref variable @ Variable { home: Home::Global(key), .. }) => {
                    let id = *globals.entry(key).or_insert_with(|| {
                        self.variables.push(variable.clone());
                        VariableId(self.variables.len() as u32 - 1)
                    });
                    touched.push((id, call.span, *effects));
                }
                Root::Global(_) => {}
            }
        }
        touched
    }

    fn add_effects(
        &mut self,
        number: u32,
        summary: &Summary,
        touched: &[(VariableId, Span, Effects)],
        parts: &FxHashMap<VariableId, Vec<VariableId>>,
    ) {
        let (call, steps) = (&self.calls[number as usize], &mut self.steps);
        let is_launch = call.form == CallForm::Launch;
        let with = |effect: Effects, side: Side| {
            touched.iter().filter(move |it| it.2.contains(effect)).map(move |it| {
                let is_read = effect.intersects(Effects::HOST_READS | Effects::DEVICE_READS);
                let is_sure =
                    effect == Effects::DEVICE_WRITES || is_read && it.2.contains(Effects::SURELY);
                Access { variable: it.0, span: it.1, side, is_sure, call: Some(number) }
            })
        };
        steps.extend(with(Effects::HOST_READS | Effects::AT_ONCE, Side::Host).map(Step::Read));
        steps.extend(summary.waits.then_some(Step::Wait));
        if summary.waits {
            steps.extend(with(Effects::HOST_READS, Side::Host).map(Step::Read));
        }
        steps.extend(with(Effects::DEVICE_READS, Side::Device).map(Step::Read));
        for Access { variable, span, .. } in with(Effects::ALLOCATES, Side::Unknown) {
            let is_filled = touched.iter().any(|it| {
                it.0 == variable && it.2.intersects(Effects::MAY_WRITE | Effects::DEVICE_WRITES)
            });
            let how =
                if is_filled || summary.clobbers { Allocation::Maybe } else { Allocation::Fresh };
            steps.push(Step::Allocate { variable, span, how });
        }
        // The order within the callee is lost, so whatever may undo a write on the device comes last.
        steps.extend(with(Effects::DEVICE_WRITES, Side::Device).map(Step::Write));
        steps.extend(with(Effects::COPIES, Side::Transfer).filter(|_| !is_launch).map(Step::Read));
        for write in with(Effects::MAY_WRITE, Side::Unknown) {
            let parts = parts.get(&write.variable).into_iter().flatten();
            steps.extend(parts.map(|&variable| Step::Write(Access { variable, ..write })));
            steps.push(Step::Write(write));
        }
        let on_device = is_launch || self.kind == Kind::Kernel;
        steps.extend(summary.clobbers.then_some(Step::Clobber { on_device }));
        if is_launch || summary.launches {
            let running = if is_launch { Effects::DEVICE_WRITES } else { Effects::RUNNING };
            steps.push(call.start(with(running, Side::Device).map(|it| it.variable).collect()));
        }
    }
}
