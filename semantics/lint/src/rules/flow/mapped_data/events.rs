//! What each step does to the two copies of each array.
//!
//! Steps stand in source order, so one pass knows the regions around each. A caller may have put any
//! dummy or global on the device, which makes a `copy` of it do nothing. So a fact is opened only
//! where it holds either way, and whatever is not understood closes the facts of its variables.

use cuf_fortran::hir::{
    Clause, ClauseTraits, Directive, DirectiveFamily, DoControl, ExprId, Intent, StmtId,
};
use cuf_fortran::{Body, Name, SymbolId};
use cuf_ir::flow::{
    Access, Allocation, Call, Callee, Home, Memory, Procedure, Set, Side, Step, Traits, VariableId,
};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    HostIsStale,
    DeviceIsStale,
    /// Queued work is writing the host's copy.
    IsArriving,
    IsBeingComputed,
}

const FACTS: [Fact; 4] =
    [Fact::HostIsStale, Fact::DeviceIsStale, Fact::IsArriving, Fact::IsBeingComputed];

impl Fact {
    pub fn item(self, variable: VariableId) -> usize {
        variable.index() * FACTS.len() + self as usize
    }

    pub fn is_queued(self) -> bool {
        matches!(self, Fact::IsArriving | Fact::IsBeingComputed)
    }
}

#[derive(Clone, Copy)]
pub enum Cause {
    Statement(Span),
    /// An item of a clause that copies too little.
    Clause(Span),
}

#[derive(Clone, Copy)]
pub enum Action {
    Open(Fact, VariableId, Cause),
    /// A better cause of a fact, if that is open.
    Note(Fact, VariableId, Cause),
    Close(Fact, VariableId),
    Check(Fact, VariableId, Span),
    CloseQueued,
    CloseShared,
}

pub struct Events {
    /// For each step.
    pub actions: Vec<Vec<Action>>,
    /// The items of queued work, and those of the variables that any call may reach.
    pub queued: Set,
    pub shared: Set,
}

impl Events {
    pub fn of(procedure: &Procedure, body: &Body<'_>, family: DirectiveFamily) -> Events {
        let mut pass = Pass::new(procedure, *body, family);
        let items = procedure.variables.len() * FACTS.len();
        let (mut queued, mut shared) = (Set::with_capacity(items), Set::with_capacity(items));
        for (variable, fact) in procedure.variable_ids().flat_map(|it| FACTS.map(|fact| (it, fact)))
        {
            queued.set(fact.item(variable), fact.is_queued());
            shared.set(fact.item(variable), procedure[variable].is(Traits::SHARED));
        }
        let actions = procedure.steps.iter().enumerate().map(|(at, step)| {
            pass.step(at, step);
            std::mem::take(&mut pass.actions)
        });
        Events { actions: actions.collect(), queued, shared }
    }

    pub fn items(&self) -> usize {
        self.queued.len()
    }
}

/// The variables of the graph that have no other name, by their symbols.
pub fn plain_variables(procedure: &Procedure, body: &Body<'_>) -> FxHashMap<SymbolId, VariableId> {
    let plain = procedure
        .variable_ids()
        .filter(|&it| procedure[it].parent.is_none() && !procedure[it].is(Traits::ALIASED));
    let symbol_of = |it: VariableId| match procedure[it].home {
        Home::Global(key) => Some(cuf_fortran::flow::symbol_of(key)),
        _ => body.lookup(Name::new(&procedure[it].name), &[]),
    };
    let known = plain.filter_map(|it| Some((symbol_of(it)?, it)));
    known.filter(|it| body.symbol(it.0).ty.kind().is_some()).collect()
}

struct Region<'a> {
    stmt: StmtId,
    directive: &'a Directive,
    /// What it keeps on the device, each with whether that was there before.
    kept: Vec<(VariableId, &'a Clause, ExprId, bool)>,
    private: Vec<VariableId>,
}

struct Pass<'a, 'p> {
    procedure: &'p Procedure,
    body: Body<'a>,
    family: DirectiveFamily,
    variables: FxHashMap<SymbolId, VariableId>,
    /// Those that are followed.
    symbols: FxHashMap<VariableId, SymbolId>,
    /// Of both families, outermost first.
    regions: Vec<Region<'a>>,
    /// What `enter data` or a declaration keeps on the device.
    lasting: FxHashSet<VariableId>,
    /// The results that a compute region copies only in. A data region often counts on a caller's.
    dropped: FxHashMap<VariableId, Span>,
    /// The queue of each variable's latest work, if that is a constant.
    queues: FxHashMap<VariableId, Option<i64>>,
    /// The steps of `do concurrent` loops, which may run on either side.
    concurrent: Set,
    /// The graph has a directive change all that it names, which we know better.
    current: Option<Span>,
    actions: Vec<Action>,
}

impl<'a, 'p> Pass<'a, 'p> {
    fn new(procedure: &'p Procedure, body: Body<'a>, family: DirectiveFamily) -> Pass<'a, 'p> {
        let mut variables = plain_variables(procedure, &body);
        for directive in body.unit.directives() {
            let is_conditional = !directive.is_offload() && directive.clause("if").is_some();
            for (clause, item) in directive.listed(ClauseTraits::MAPS | ClauseTraits::LOCATES) {
                if is_conditional || clause.gives_addresses() || clause.is("no_create") {
                    body.root_symbol(item).and_then(|it| variables.remove(&it));
                }
            }
        }
        let is_concurrent =
            |it: &StmtId| matches!(body.unit.as_loop(*it), Some((DoControl::Concurrent(_), _)));
        let headers: FxHashSet<_> = body
            .unit
            .stmts
            .iter()
            .map(|it| it.0)
            .filter(is_concurrent)
            .map(|it| body.span(it))
            .collect();
        let mut concurrent = Set::with_capacity(procedure.steps.len());
        procedure
            .loops
            .iter()
            .filter(|it| headers.contains(&it.span))
            .for_each(|it| concurrent.insert_range(it.steps.clone()));
        let declared = variables.iter().filter(|it| {
            procedure[*it.1].is(Traits::ARRAY) && body.is_declared_on_device(*it.0, family)
        });
        Pass {
            procedure,
            body,
            family,
            symbols: variables.iter().map(|(&symbol, &it)| (it, symbol)).collect(),
            lasting: declared.map(|it| *it.1).collect(),
            variables,
            regions: Vec::new(),
            dropped: FxHashMap::default(),
            queues: FxHashMap::default(),
            concurrent,
            current: None,
            actions: Vec::new(),
        }
    }

    fn step(&mut self, at: usize, step: &Step) {
        if matches!(step, Step::Write(it) if !it.is_sure && Some(it.span) == self.current) {
            return;
        }
        self.current = None;
        match *step {
            Step::Directive(number) => self.directive(cuf_fortran::flow::statement_of(number)),
            Step::RegionEnd(number) => self.leave(cuf_fortran::flow::statement_of(number)),
            Step::Read(it) | Step::Write(it) if self.symbols.contains_key(&it.variable) => {
                self.access(at, it, matches!(step, Step::Write(_)))
            }
            Step::Allocate { variable, how: Allocation::Fresh, .. }
            | Step::Free { variable, .. } => self.forget(variable),
            Step::Call(number) if self.compute().is_none() => {
                self.call(&self.procedure.calls[number as usize])
            }
            Step::Clobber { .. } if self.compute().is_none() => {
                self.actions.extend([Action::CloseShared, Action::CloseQueued])
            }
            Step::Return(_) => self.actions.extend(
                self.dropped.iter().map(|(&it, &span)| Action::Check(Fact::HostIsStale, it, span)),
            ),
            _ => {}
        }
    }

    fn forget(&mut self, variable: VariableId) {
        self.actions.extend(FACTS.map(|it| Action::Close(it, variable)));
    }

    fn compute(&self) -> Option<&'a Directive> {
        let mut around = self.regions.iter().map(|it| it.directive);
        around.find(|it| it.family == self.family && it.is_offload())
    }

    /// In such a region a name may stand for either copy.
    fn is_side_unclear(&self) -> bool {
        self.regions.iter().map(|it| it.directive).any(|it| {
            it.listed(ClauseTraits::DEVICE_ADDRESS).next().is_some()
                || it.is_offload()
                    && (it.family != self.family && self.compute().is_none()
                        || it.clause("if").is_some()
                        || it.clause("self").is_some()
                        || it.clause("device").is_some())
        })
    }

    fn call(&mut self, call: &Call) {
        if is_mpi(call) && !self.is_side_unclear() {
            return;
        }
        call.arguments.iter().for_each(|it| self.forget(it.variable));
        self.actions.push(Action::CloseQueued);
        self.actions.extend(
            (!matches!(call.callee, Callee::Library { .. })).then_some(Action::CloseShared),
        );
    }

    fn access(&mut self, at: usize, access: Access, is_write: bool) {
        let Access { variable, span, .. } = access;
        let call = access.call.map(|it| &self.procedure.calls[it as usize]);
        let is_plain =
            call.map_or(access.is_sure, |it| is_mpi(it) && (access.is_sure || !is_write));
        if self.is_side_unclear() || matches!(access.side, Side::Device | Side::Transfer) {
            return self.forget(variable);
        }
        match self.compute() {
            Some(_) if self.regions.iter().any(|it| it.private.contains(&variable)) => {}
            _ if !is_plain && !is_write && call.is_none() => {}
            Some(region) if is_plain => self.on_device(region, variable, span, is_write),
            _ if !is_plain || self.concurrent[at] => self.forget(variable),
            _ if is_write => {
                self.forget(variable);
                if self.has_two_copies(variable) {
                    self.actions.push(Action::Open(
                        Fact::DeviceIsStale,
                        variable,
                        Cause::Statement(span),
                    ));
                }
            }
            _ => self.actions.extend(
                [Fact::IsArriving, Fact::HostIsStale].map(|it| Action::Check(it, variable, span)),
            ),
        }
    }

    fn has_two_copies(&self, variable: VariableId) -> bool {
        self.procedure[variable].is(Traits::ARRAY)
            && self.procedure[variable].memory == Memory::Host
    }

    fn on_device(&mut self, region: &Directive, variable: VariableId, span: Span, is_write: bool) {
        let is_default = |it: &Region<'_>| {
            it.directive.clause("default").is_some_and(|it| it.arguments.has_word("present"))
        };
        if self.procedure[variable].memory == Memory::Managed && is_write {
            self.queue(region, Fact::IsArriving, variable);
        }
        if !self.has_two_copies(variable) {
            return;
        }
        if !self.is_kept(variable)
            && !self.lasting.contains(&variable)
            && !self.regions.iter().any(is_default)
        {
            return self.forget(variable);
        }
        if is_write {
            self.actions.push(Action::Close(Fact::DeviceIsStale, variable));
            self.actions.push(Action::Open(Fact::HostIsStale, variable, Cause::Statement(span)));
            self.queue(region, Fact::IsBeingComputed, variable);
        } else if !self.is_loop_bound(region, span) {
            self.actions.push(Action::Check(Fact::DeviceIsStale, variable, span));
        }
    }

    /// The host may compute those.
    fn is_loop_bound(&self, region: &Directive, span: Span) -> bool {
        let loops = region.region.iter().copied().chain(self.body.loop_nest(region));
        loops
            .filter(|&it| self.body.unit.as_loop(it).is_some())
            .any(|it| self.body.span(it).contains(span))
    }

    fn is_kept(&self, variable: VariableId) -> bool {
        self.regions.iter().any(|it| it.kept.iter().any(|it| it.0 == variable))
    }

    /// Opens the fact if the directive does not wait.
    fn queue(&mut self, directive: &Directive, fact: Fact, variable: VariableId) {
        let Some(clause) = directive.clause("async").or(directive.clause("nowait")) else { return };
        let queue = clause.arguments.value().map(|it| self.body.typed(it).as_integer());
        // `acc_async_sync` is negative.
        if queue.flatten().is_none_or(|it| it >= 0) {
            self.queues.insert(variable, queue.flatten());
            self.actions.push(Action::Open(
                fact,
                variable,
                Cause::Statement(self.body.span(clause.at)),
            ));
        }
    }

    fn listed(
        &self,
        directive: &'a Directive,
        traits: ClauseTraits,
    ) -> Vec<(VariableId, &'a Clause, ExprId)> {
        let variable = |item| self.variables.get(&self.body.root_symbol(item)?).copied();
        directive
            .listed(traits)
            .filter_map(|(clause, item)| Some((variable(item)?, clause, item)))
            .collect()
    }

    fn directive(&mut self, stmt: StmtId) {
        let Some(directive) = self.body.unit.directive(stmt) else { return };
        self.current = Some(self.body.span(stmt));
        let mut region = Region { stmt, directive, kept: Vec::new(), private: Vec::new() };
        if directive.family == self.family {
            self.wait(directive);
            let private = self.listed(
                directive,
                ClauseTraits::PRIVATE | ClauseTraits::FIRSTPRIVATE | ClauseTraits::REDUCES,
            );
            region.private = private.into_iter().map(|it| it.0).collect();
            match directive.name() {
                "update" | "target update" => self.update(directive),
                "exit data" | "target exit data" => self.exit_data(directive),
                "declare" => {}
                _ => region.kept = self.map(directive),
            }
        }
        if directive.region.is_empty() {
            self.lasting.extend(
                region.kept.iter().filter(|it| it.1.does(ClauseTraits::MAPS)).map(|it| it.0),
            );
        } else {
            self.regions.push(region);
        }
    }

    fn wait(&mut self, directive: &Directive) {
        let waited = if directive.has("wait") {
            Some(&directive.arguments)
        } else {
            directive.clause("wait").map(|it| &it.arguments)
        };
        let orders_tasks = self.family == DirectiveFamily::OpenMp
            && !directive.is_end
            && directive.clause("nowait").is_none();
        let Some(waited) = waited else {
            return self.actions.extend(orders_tasks.then_some(Action::CloseQueued));
        };
        let numbers: Option<Vec<_>> =
            waited.exprs().map(|it| self.body.typed(it).as_integer()).collect();
        match numbers.filter(|it| {
            !it.is_empty() && directive.clause("async").is_none() && directive.has("wait")
        }) {
            Some(numbers) => {
                let done =
                    self.queues.iter().filter(|it| it.1.is_none_or(|it| numbers.contains(&it)));
                self.actions.extend(done.flat_map(|(&it, _)| {
                    [Fact::IsArriving, Fact::IsBeingComputed].map(|fact| Action::Close(fact, it))
                }));
            }
            None => self.actions.push(Action::CloseQueued),
        }
    }

    fn update(&mut self, directive: &'a Directive) {
        for (variable, clause, item) in
            self.listed(directive, ClauseTraits::TO_HOST | ClauseTraits::TO_DEVICE)
        {
            if clause.does(ClauseTraits::TO_HOST) {
                self.copy_out(directive, variable, item);
            }
            self.actions.extend(
                [Fact::HostIsStale, Fact::DeviceIsStale].map(|it| Action::Close(it, variable)),
            );
        }
    }

    fn copy_out(&mut self, directive: &Directive, variable: VariableId, item: ExprId) {
        if !directive.is_offload()
            && directive.clause("async").is_none()
            && self.family == DirectiveFamily::OpenAcc
        {
            self.actions.push(Action::Check(Fact::IsBeingComputed, variable, self.body.span(item)));
        }
        self.actions.push(Action::Close(Fact::HostIsStale, variable));
        self.queue(directive, Fact::IsArriving, variable);
    }

    fn exit_data(&mut self, directive: &'a Directive) {
        for (variable, clause, item) in self.listed(directive, ClauseTraits::all()) {
            self.lasting.remove(&variable);
            self.actions.push(Action::Close(Fact::DeviceIsStale, variable));
            if clause.does(ClauseTraits::TO_HOST) {
                self.copy_out(directive, variable, item);
            }
        }
    }

    fn map(&mut self, directive: &'a Directive) -> Vec<(VariableId, &'a Clause, ExprId, bool)> {
        let listed = self.listed(directive, ClauseTraits::MAPS | ClauseTraits::LOCATES);
        let mut kept = Vec::new();
        for &(variable, clause, item) in &listed {
            let is_new = !self.is_kept(variable) && !self.lasting.contains(&variable);
            let copies_in =
                listed.iter().any(|it| it.0 == variable && it.1.does(ClauseTraits::TO_DEVICE))
                    || clause.arguments.has_word("zero");
            let data = &self.procedure[variable];
            let is_input = matches!(self.intent(variable), Some(Intent::In | Intent::InOut))
                && clause.does(ClauseTraits::TO_HOST);
            let is_ours = data.home == Home::Local && !data.is(Traits::SHARED);
            let cause = Cause::Clause(self.body.span(item));
            match () {
                _ if !clause.does(ClauseTraits::MAPS) || !self.has_two_copies(variable) => {}
                _ if copies_in
                    && (!self.is_kept(variable) || clause.arguments.has_word("always")) =>
                {
                    self.actions.push(Action::Close(Fact::DeviceIsStale, variable))
                }
                _ if is_new && (is_ours || is_input) => {
                    self.actions.push(Action::Open(Fact::DeviceIsStale, variable, cause))
                }
                _ if is_new => {
                    self.actions.push(Action::Note(Fact::DeviceIsStale, variable, cause))
                }
                _ => {}
            }
            self.dropped.remove(&variable);
            kept.push((variable, clause, item, !is_new));
        }
        kept
    }

    fn intent(&self, variable: VariableId) -> Option<Intent> {
        self.body.symbol(*self.symbols.get(&variable)?).intent
    }

    fn leave(&mut self, stmt: StmtId) {
        let Some(position) = self.regions.iter().rposition(|it| it.stmt == stmt) else { return };
        let Region { directive, kept, .. } = self.regions.remove(position);
        if directive.family != self.family {
            return;
        }
        if self.family == DirectiveFamily::OpenMp
            && !directive.is_offload()
            && self.compute().is_none()
        {
            self.actions.push(Action::CloseQueued);
        }
        for (variable, ..) in self.listed(directive, ClauseTraits::REDUCES) {
            self.forget(variable);
            if directive.is_offload() && !self.is_kept(variable) {
                self.queue(directive, Fact::IsArriving, variable);
            }
        }
        for &(variable, clause, item, was_there) in
            kept.iter().filter(|it| it.1.does(ClauseTraits::MAPS))
        {
            let copies_out =
                kept.iter().any(|it| it.0 == variable && it.1.does(ClauseTraits::TO_HOST));
            if copies_out && (!self.is_kept(variable) || clause.arguments.has_word("always")) {
                self.copy_out(directive, variable, item);
            }
            if !was_there {
                self.actions.push(Action::Close(Fact::DeviceIsStale, variable));
            }
            if !was_there && !copies_out {
                let span = self.body.span(item);
                self.actions.push(Action::Note(Fact::HostIsStale, variable, Cause::Clause(span)));
                if matches!(self.intent(variable), Some(Intent::Out | Intent::InOut))
                    && clause.does(ClauseTraits::TO_DEVICE)
                    && directive.is_offload()
                {
                    self.dropped.insert(variable, span);
                }
            }
        }
    }
}

/// Outside `host_data` it works on the host's copy, and waits for no queue.
fn is_mpi(call: &Call) -> bool {
    matches!(call.callee, Callee::Library { .. }) && call.name.starts_with("mpi_")
}
