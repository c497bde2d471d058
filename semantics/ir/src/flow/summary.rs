//! What a procedure does, as its callers see it. It holds no positions.

use bitflags::bitflags;

use super::*;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Summary {
    /// Sorted by dummy, then by name.
    pub effects: Vec<(Root, Effects)>,
    /// It may change shared variables that `effects` does not list.
    pub clobbers: bool,
    pub launches: bool,
    pub waits: bool,
    pub never_returns: bool,
    pub wrapped: Vec<Wrapped>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Root {
    Dummy(u32),
    /// Its home is [`Home::Global`].
    Global(Variable),
}

bitflags! {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
    pub struct Effects: u16 {
        /// The host reads the value that it has on entry.
        const HOST_READS = 1 << 0;
        const DEVICE_READS = 1 << 1;
        /// No flag can turn such a read off.
        const SURELY = 1 << 2;
        /// The host reads it before it waits for the device.
        const AT_ONCE = 1 << 3;
        /// It may be copied between host and device.
        const COPIES = 1 << 4;
        /// In any way but that of `DEVICE_WRITES`.
        const MAY_WRITE = 1 << 5;
        const DEVICE_WRITES = 1 << 6;
        /// Work that writes it is left running.
        const RUNNING = 1 << 7;
        const ALLOCATES = 1 << 8;
    }
}

/// The rest of the program.
pub trait Callees {
    fn definition(&self, call: &Call) -> Option<Key>;
    /// `None` if the callee's code cannot be seen, or is a part of a cycle of calls.
    fn summary(&self, call: &Call) -> Option<&Summary>;
    /// Whether the callee is in the same file, so that its summary is cheap.
    fn is_beside(&self, call: &Call) -> bool;
    /// Whether the callee's header says that it reads and changes this argument.
    fn declares_update(&self, _call: &Call, _position: u32) -> bool {
        false
    }
    /// Whether the callee may name the device's data, whatever its caller does.
    fn may_use_device(&self, call: &Call) -> bool;
    /// Whether its summary is cheap, or is likely to tell of the device.
    fn is_near(&self, call: &Call) -> bool;
}

impl Procedure {
    /// `with_globals` lists the arrays and device data of other scopes that it uses. Without them
    /// it is said to clobber, and only calls that are given its dummies are followed.
    pub fn summarize(mut self, callees: &dyn Callees, with_globals: bool) -> Summary {
        let wrapped = self.wrapped_launches(callees);
        let dummies = self.variables_where(|it| matches!(it.home, Home::Dummy(_)));
        let is_given_dummy = |it: &Call| it.arguments.iter().any(|it| dummies[it.variable.index()]);
        self.follow_calls(callees, |_, it| {
            (with_globals || is_given_dummy(it)) && callees.is_near(it)
        });

        let is_listed = |it: &Variable| match it.home {
            Home::Dummy(_) => true,
            Home::Global(_) => with_globals && (it.is(Traits::ARRAY) || it.memory != Memory::Host),
            Home::Local | Home::Saved => false,
        };
        let mut effects = self.changes();
        self.add_reads(&mut effects, self.variables_where(is_listed));
        // A procedure that asks whether an array is allocated copes if it is not.
        for step in &self.steps {
            if let Step::Allocate { variable, how: Allocation::Tested, .. } = step {
                effects[variable.index()] |= Effects::ALLOCATES | Effects::MAY_WRITE;
            }
        }
        let mut summary = Summary { clobbers: !with_globals, wrapped, ..Summary::default() };
        // Its callers share such a variable, but under no name that `effects` could give.
        summary.clobbers |= self.kind == Kind::Host
            && self.variables.iter().zip(&effects).any(|(it, effects)| {
                (it.home, it.parent) == (Home::Saved, None)
                    && it.is(Traits::SHARED)
                    && effects.intersects(Effects::MAY_WRITE | Effects::DEVICE_WRITES)
            });
        for step in &self.steps {
            summary.clobbers |= matches!(step, Step::Clobber { .. });
            summary.launches |= matches!(step, Step::Start(_));
            summary.waits |= matches!(step, Step::Wait) && self.kind != Kind::Kernel;
        }
        let mut has_parts = Set::with_capacity(self.variables.len());
        for id in self.variable_ids() {
            if let Some(parent) = self[id].parent.filter(|_| !effects[id.index()].is_empty()) {
                effects[parent.index()] |= Effects::MAY_WRITE;
                has_parts.insert(parent.index());
            }
        }
        for (id, (variable, mut effects)) in self.variables.iter().zip(effects).enumerate() {
            if variable.is(Traits::ALIASED) {
                effects = effects
                    & (Effects::DEVICE_WRITES | Effects::RUNNING | Effects::ALLOCATES)
                    | Effects::MAY_WRITE;
            }
            if summary.clobbers
                && matches!(variable.home, Home::Dummy(_))
                && variable.is(Traits::SHARED)
                && self.kind != Kind::Kernel
            {
                effects |= Effects::MAY_WRITE;
                effects.set(Effects::ALLOCATES, variable.is(Traits::ALLOCATABLE));
            }
            match variable.home {
                _ if effects.is_empty() => {}
                Home::Dummy(position) => summary.effects.push((Root::Dummy(position), effects)),
                Home::Global(_) if is_listed(variable) || has_parts[id] => {
                    summary.effects.push((Root::Global(variable.clone()), effects))
                }
                _ => {}
            }
        }
        summary.effects.retain(|it| with_globals || matches!(it.0, Root::Dummy(_)));
        summary.effects.sort_by_cached_key(|it| match &it.0 {
            Root::Dummy(position) => (*position, Default::default()),
            Root::Global(variable) => (u32::MAX, variable.name.clone()),
        });
        summary.never_returns = self.reached_returns().is_empty();
        summary
    }

    /// For each variable, how the steps may change it.
    pub fn changes(&self) -> Vec<Effects> {
        let mut effects = vec![Effects::empty(); self.variables.len()];
        for step in &self.steps {
            let (variable, effect) = match *step {
                Step::Write(it) if it.side == Side::Device && it.is_sure => {
                    (it.variable, Effects::DEVICE_WRITES)
                }
                Step::Write(it) => (it.variable, Effects::MAY_WRITE),
                Step::Read(it) if matches!(it.side, Side::Transfer | Side::Unknown) => {
                    (it.variable, Effects::COPIES)
                }
                Step::Allocate { variable, how: Allocation::Fresh | Allocation::Maybe, .. } => {
                    (variable, Effects::ALLOCATES)
                }
                _ => continue,
            };
            effects[variable.index()] |= effect;
        }
        effects
    }

    fn add_reads(&self, effects: &mut [Effects], listed: Set) {
        /// Telling whether a read is guarded walks the blocks above it.
        const MAX_JUDGED: usize = 256;
        let none = Set::with_capacity(listed.len());
        let reads = self.first_reads(listed, &none).into_iter().filter(|it| it.is_certain);
        for (count, hit) in reads.enumerate() {
            let Step::Read(read) = self.steps[hit.step] else { continue };
            let effects = &mut effects[hit.item];
            *effects |= match read.side {
                Side::Host => Effects::HOST_READS,
                Side::Device => Effects::DEVICE_READS,
                Side::Transfer | Side::Unknown => continue,
            };
            if read.is_sure && !effects.contains(Effects::SURELY) && count < MAX_JUDGED {
                effects.set(Effects::SURELY, self.is_hardly_guarded(hit.step, read.side));
            }
        }
        if !self.uses_device() {
            let is_wait = |it: &Step| matches!(it, Step::Wait);
            if !self.steps.iter().any(is_wait) {
                let read = effects.iter_mut().filter(|it| it.contains(Effects::HOST_READS));
                read.for_each(|it| *it |= Effects::AT_ONCE);
            }
            return;
        }
        let all = self.variables_where(|_| true);
        let before_wait = self.track(all, |facts, step| match step {
            Step::Wait => facts.close_all(),
            Step::Read(it) if it.side == Side::Host && it.is_sure => {
                facts.check(it.variable.index())
            }
            _ => {}
        });
        for hit in before_wait.iter().filter(|it| it.is_certain) {
            effects[hit.item]
                .set(Effects::AT_ONCE, effects[hit.item].contains(Effects::HOST_READS));
        }
        for (_, variable, step) in self.unfinished() {
            if let Step::Return(_) = self.steps[step] {
                effects[variable.index()] |= Effects::RUNNING;
            }
        }
    }

    /// Device code tests each thread's index, and any code may test a size. Another test of inputs
    /// alone may be that of a flag.
    pub fn is_hardly_guarded(&self, step: usize, side: Side) -> bool {
        let is_input = |it: &VariableId| match self[*it].home {
            Home::Local => false,
            // As a C parameter that is passed by value is.
            Home::Saved => !self[*it].is(Traits::SHARED),
            Home::Dummy(_) | Home::Global(_) => true,
        };
        let is_limit = |it: &VariableId| self.loops.iter().any(|all| all.limits.contains(it));
        self.tests_before(step).all(|test| match test.comparison {
            Comparison::Order if side == Side::Device => true,
            Comparison::Order | Comparison::Equal(0) if test.variables.iter().any(is_limit) => true,
            _ => side == Side::Device && !test.variables.iter().all(is_input),
        })
    }

    fn reached_returns(&self) -> Vec<Hit> {
        let mut open = Set::with_capacity(1);
        open.insert(0);
        self.track(open, |facts, step| {
            if let Step::Return(_) = step {
                facts.check(0)
            }
        })
    }

    /// Work that is still writing a variable at a step: a return, or an access by the host.
    /// A wait on any path counts, since its test may be the one under which the work was started.
    pub fn unfinished(&self) -> Vec<(&Work, VariableId, usize)> {
        const MAX_ITEMS: usize = 1024;
        let mut items: Vec<(usize, &Work, VariableId)> = Vec::new();
        for (at, step) in self.steps.iter().enumerate() {
            if let Step::Start(work) = step {
                let is_seen = |it: &&VariableId| {
                    self[**it].memory != Memory::Device
                        && (self[**it].memory == Memory::Managed || work.kind != WorkKind::Loop)
                };
                items.extend(work.writes.iter().filter(is_seen).map(|&it| (at, &**work, it)));
            }
        }
        items.truncate(MAX_ITEMS);
        if items.is_empty() {
            return Vec::new();
        }
        let mut of_variable = vec![Vec::new(); self.variables.len()];
        (0..items.len()).for_each(|item| of_variable[items[item].2.index()].push(item));
        let hits = self.track(Set::with_capacity(items.len()), |facts, step| match step {
            Step::Start(_) => {
                let (at, first) = (facts.step(), items.partition_point(|it| it.0 < facts.step()));
                (first..items.len())
                    .take_while(|&it| items[it].0 == at)
                    .for_each(|it| facts.open(it));
            }
            Step::Wait => facts.close_all(),
            Step::Read(it) | Step::Write(it) if it.side == Side::Host => {
                of_variable[it.variable.index()].iter().for_each(|&item| facts.require(item))
            }
            Step::Return(_) => (0..items.len()).for_each(|item| facts.check(item)),
            _ => {}
        });
        let certain = hits.into_iter().filter(|it| it.is_certain);
        certain.map(|hit| (items[hit.item].1, items[hit.item].2, hit.step)).collect()
    }
}
