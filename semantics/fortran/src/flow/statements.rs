//! Statements and constructs as steps and blocks.

use cuf_ir::flow::{Allocation, Comparison, Label, Side, Step, Test, Traits};

use super::Lowering;
use crate::hir::{
    self, Arm, CaseValues, Concurrent, Construct, ConstructKind, Directive, DirectiveFamily,
    DoControl, Expr, ExprId, Ident, IoKind, LoopControl, Specifier, StmtId, StmtKind,
};
use crate::{Name, SymbolKind, Type};

/// Where `exit` and `cycle` lead from a construct.
pub(super) struct Exits {
    name: Option<Name>,
    end: Label,
    /// Only a loop has one.
    next_trip: Option<Label>,
}

impl Lowering<'_> {
    /// Only the labels that something jumps to start blocks.
    pub(super) fn find_labels(&mut self) {
        let unit = self.body.unit;
        let mut add = |it: &hir::Label| {
            self.labels.entry(it.value).or_insert_with(|| self.b.label());
        };
        for stmt in unit.stmts.values() {
            match &stmt.kind {
                StmtKind::Goto(label) | StmtKind::AssignLabel { label, .. } => add(label),
                StmtKind::ComputedGoto { labels, .. } => labels.iter().for_each(&mut add),
                StmtKind::ArithmeticIf { labels, .. } => labels.iter().for_each(&mut add),
                StmtKind::Io { .. } | StmtKind::Call { .. } => {
                    side_exits(unit, &stmt.kind).iter().for_each(&mut add)
                }
                _ => {}
            }
        }
    }

    pub(super) fn arrive(&mut self, label: Option<hir::Label>) {
        if let Some(&label) = label.and_then(|it| self.labels.get(&it.value)) {
            self.b.enter(label);
        }
    }

    fn targets(&self, labels: &[hir::Label]) -> Vec<Label> {
        labels.iter().filter_map(|it| self.labels.get(&it.value).copied()).collect()
    }

    pub(super) fn block(&mut self, block: &[StmtId]) {
        for &id in block {
            self.arrive(self.body.unit[id].label);
            self.hidden_code(Some(id));
            if self.marks_statements {
                self.b.push(Step::Mark(hir::index(id) as u32));
            }
            self.statement(id);
            for family in DirectiveFamily::PARALLEL {
                let around = self.body.unit.regions_around(id, family);
                for (region, _) in around.take_while(|it| it.1.region.last() == Some(&id)) {
                    self.b.push(Step::RegionEnd(hir::index(region) as u32));
                }
            }
        }
    }

    fn statement(&mut self, id: StmtId) {
        let body = self.body;
        let kind = &body.unit[id].kind;
        self.mentioned.clear();
        match kind {
            broken if body.is_broken(id) => self.unreadable(id, broken),
            StmtKind::Error => self.unreadable(id, kind),
            &StmtKind::Assign { target, value } => self.assignment(id, target, value),
            &StmtKind::PointerAssign { target, value } => {
                self.escape(value);
                self.allocate(target, Allocation::Fresh);
                self.may_change(target);
            }
            StmtKind::Call { call, launch } => match (body.call(*call), launch) {
                (Some(it), Some(chevrons)) => self.launch(id, *call, it, chevrons),
                (Some(it), None) => self.call(*call, it, Some(id)),
                (None, _) => self.unreadable(id, kind),
            },
            StmtKind::Construct(construct) => self.construct(id, construct),
            StmtKind::KernelDo(nest) => self.kernel_loop(id, nest),
            StmtKind::Allocate { objects, options, .. } => self.allocation(objects, options),
            StmtKind::Deallocate { objects, options } => {
                self.specifiers(options, |_| true);
                self.wait_for_memory(objects);
                for &object in objects {
                    self.read_subscripts(object);
                    if let Some(variable) = self.variable_of(object) {
                        self.b.push(Step::Free { variable, span: body.span(object) });
                    }
                }
            }
            StmtKind::Io { kind, specifiers, items } => self.io(*kind, specifiers, items),
            StmtKind::Directive(directive) => self.directive(id, directive),
            StmtKind::Cycle(name) | StmtKind::Exit(name) => {
                self.leave_construct(*name, matches!(kind, StmtKind::Exit(_)))
            }
            StmtKind::Return(_) => {
                kind.for_each_expr(|it| self.read(it));
                self.b.leave(body.span(id));
            }
            StmtKind::Stop { .. } => {
                kind.for_each_expr(|it| self.read(it));
                self.b.jump([]);
            }
            StmtKind::Goto(label) => self.b.jump(self.targets(&[*label])),
            StmtKind::ComputedGoto { labels, selector } => self.jump_by(*selector, labels),
            StmtKind::ArithmeticIf { value, labels } => {
                self.jump_by(*value, labels);
                self.b.jump([]);
            }
            StmtKind::AssignedGoto { .. } => self.b.jump(self.labels.values().copied()),
            StmtKind::Decl(_) | StmtKind::Continue => {}
            StmtKind::Nullify(_)
            | StmtKind::ImageControl { .. }
            | StmtKind::Pause(_)
            | StmtKind::AssignLabel { .. } => kind.for_each_expr(|it| self.anything_to(it)),
        }
        if !self.labels.is_empty() && !side_exits(body.unit, kind).is_empty() {
            self.b.may_jump(self.targets(&side_exits(body.unit, kind)));
        }
    }

    /// Goes to the label that a value picks, or on.
    fn jump_by(&mut self, value: ExprId, labels: &[hir::Label]) {
        self.read(value);
        let variables: smallvec::SmallVec<_> = self.mentioned.drain(..).collect();
        let (span, spelling) = (self.body.span(value), self.spelling(value));
        for (target, number) in self.targets(labels).into_iter().zip(1..) {
            let (next, variables, comparison) =
                (self.b.label(), variables.clone(), Comparison::Other);
            let test =
                Test { span, question: spelling ^ number, answer: true, variables, comparison };
            self.b.branch(test, target, next);
            self.b.enter(next);
        }
    }

    fn unreadable(&mut self, id: StmtId, kind: &StmtKind) {
        kind.for_each_expr(|it| self.anything_to(it));
        self.anything_in(self.body.span(id));
        self.b.unknown_code();
    }

    fn assignment(&mut self, id: StmtId, target: ExprId, value: ExprId) {
        let body = self.body;
        let root = body.unit.root_name(target).and_then(|it| body.resolution(it.id).symbol());
        if root.is_some_and(|it| matches!(body.symbol(it).kind, SymbolKind::StatementFunction(_))) {
            return;
        }
        if body.call(id).is_some() {
            self.b.push(Step::Wait);
            self.read_weakly(value);
            self.read_subscripts(target);
            self.allocate(target, Allocation::Maybe);
            return self.may_change(target);
        }
        let side = self.copy(target, value);
        self.read_subscripts(target);
        let (to, from) = (body.typed(target), body.typed(value));
        let is_whole = !matches!(body.unit[target], Expr::Apply { .. }) && self.is_followed(target);
        // A copy to the device has the shape that the array was allocated with.
        let keeps_bounds = self.follows_integers && to.cuda.is_some();
        if is_whole && !keeps_bounds && (to.shape.is_scalar() || !from.shape.is_scalar()) {
            self.allocate(target, Allocation::Maybe);
        }
        if self.follows_integers
            && to.shape.is_scalar()
            && let Some((root, name)) = self.path(body, target)
        {
            let assignments = self.assignments(root, &name, to.ty, value);
            if !assignments.is_empty() {
                self.b.push(Step::Assign(assignments));
            }
        }
        self.write(target, side);
    }

    /// A component of an element is not followed, and its owner is not what is allocated.
    fn is_followed(&mut self, designator: ExprId) -> bool {
        self.variable_of(designator).is_some_and(|it| {
            self.b.variable(it).parent.is_some() || self.body.parts(designator).count() == 1
        })
    }

    fn allocation(&mut self, objects: &[ExprId], options: &[Specifier]) {
        let is = |it: &Specifier, word: &str| it.keyword.is_some_and(|it| it.as_str() == word);
        for option in options {
            match () {
                _ if is(option, "source") => self.read_to_copy(option.value),
                _ if is(option, "stream") => self.read(option.value),
                _ if is(option, "mold") => {}
                _ => self.may_change(option.value),
            }
        }
        self.wait_for_memory(objects);
        for &object in objects {
            self.read_subscripts(object);
            if !self.is_followed(object) || self.body.last_symbol(object).is_none() {
                self.may_change(object);
                continue;
            }
            if self.follows_integers {
                self.assign_bounds(object);
            }
            self.allocate(object, Allocation::Fresh);
            let is_empty = matches!(&self.body.unit[object], Expr::Apply { args, .. }
                if args.iter().any(|it| self.body.typed(it.value).as_integer() == Some(0)));
            if is_empty || options.iter().any(|it| is(it, "source")) {
                self.may_change(object);
            }
        }
    }

    fn specifiers(&mut self, specifiers: &[Specifier], is_set: impl Fn(&Specifier) -> bool) {
        for specifier in specifiers {
            if is_set(specifier) {
                self.read_subscripts(specifier.value);
                self.may_change(specifier.value);
            } else {
                self.read(specifier.value);
            }
        }
    }

    fn io(&mut self, kind: IoKind, specifiers: &[Specifier], items: &[ExprId]) {
        let body = self.body;
        self.specifiers(specifiers, |it| match it.keyword.map_or("", Name::as_str) {
            "unit" => kind == IoKind::Write && !matches!(body.typed(it.value).ty, Type::Integer(_)),
            "file" | "fmt" | "rec" => false,
            "iostat" | "iomsg" | "size" | "newunit" | "id" => true,
            _ => kind == IoKind::Inquire,
        });
        for &item in items {
            match kind {
                IoKind::Read => self.input(item),
                IoKind::Inquire => {}
                _ => self.read(item),
            }
        }
    }

    fn input(&mut self, item: ExprId) {
        if let Expr::ImpliedDo(it) = &self.body.unit[item] {
            self.start_count(it.control);
            it.items.iter().for_each(|&it| self.input(it));
        } else {
            self.read_subscripts(item);
            self.write(item, None);
        }
    }

    /// A directive may move the arrays that it names. Scalars are set only by the code below it.
    fn directive(&mut self, id: StmtId, directive: &Directive) {
        self.b.push(Step::Directive(hir::index(id) as u32));
        let body = self.body;
        if directive.has("depobj")
            || directive.has("interop")
            || directive.clause("detach").is_some()
        {
            directive.all_arguments().flat_map(|it| it.exprs()).for_each(|it| self.anything_to(it));
        }
        if !directive.is_for_device() {
            return;
        }
        for &named in directive.all_arguments().flat_map(|it| &it.variables) {
            if let Some(variable) = self.variable_of(named)
                && self.b.variable(variable).is(Traits::ARRAY)
            {
                self.b.may_change(variable, body.span(id));
            }
        }
        if self.b.side != Side::Device {
            self.b.push(Step::Wait);
        }
    }

    fn leave_construct(&mut self, name: Option<Ident>, is_exit: bool) {
        let around = self.exits.iter().rev().find(|it| match name {
            Some(name) => it.name == Some(name.name),
            None => it.next_trip.is_some(),
        });
        self.b.jump(around.and_then(|it| if is_exit { Some(it.end) } else { it.next_trip }));
    }

    fn construct(&mut self, id: StmtId, construct: &Construct) {
        let (body, end) = (self.body, self.b.label());
        let next_trip = matches!(construct.kind, ConstructKind::Do { .. }).then(|| self.b.label());
        self.exits.push(Exits { name: construct.name.map(|it| it.name), end, next_trip });
        let kind = &body.unit[id].kind;
        match &construct.kind {
            ConstructKind::If(arms) => {
                for arm in arms {
                    let (passed, failed) = (self.b.label(), self.b.label());
                    arm.guard.into_iter().for_each(|it| self.test(it, passed, failed));
                    self.arm(passed, &arm.body, end);
                    self.b.enter(failed);
                }
            }
            ConstructKind::Do { control, body: block, .. } => {
                self.do_loop(id, control, block, construct.end.label)
            }
            ConstructKind::SelectCase { selector, arms } => self.cases(*selector, arms, end),
            ConstructKind::SelectType { selector, .. }
            | ConstructKind::SelectRank { selector, .. } => {
                self.escape(selector.selector);
                let mut arms = Vec::new();
                kind.for_each_block(|it| arms.push((self.b.label(), it)));
                self.b.jump(arms.iter().map(|it| it.0).chain([end]));
                arms.into_iter().for_each(|(label, block)| self.arm(label, block, end));
            }
            ConstructKind::Where(arms) => {
                for arm in arms {
                    arm.guard.into_iter().for_each(|it| self.read(it));
                    self.block(&arm.body);
                }
            }
            ConstructKind::Forall { header, body: block } => {
                self.start_counts(header);
                self.block(block);
            }
            ConstructKind::Associate { associations, body: block }
            | ConstructKind::ChangeTeam { associations, body: block, .. } => {
                // The selectors may change under their other names, at any time until the end.
                associations.iter().for_each(|it| self.escape(it.selector));
                self.block(block);
                associations.iter().for_each(|it| self.may_change(it.selector));
            }
            ConstructKind::Block(block) | ConstructKind::Critical { body: block, .. } => {
                self.block(block)
            }
        }
        self.exits.pop();
        self.b.enter(end);
        self.arrive(construct.end.label.filter(|_| next_trip.is_none()));
    }

    fn arm(&mut self, start: Label, block: &[StmtId], end: Label) {
        self.b.enter(start);
        self.block(block);
        self.b.jump([end]);
    }

    fn cases(&mut self, selector: ExprId, arms: &[Arm<CaseValues>], end: Label) {
        let body = self.body;
        self.read(selector);
        let variables: smallvec::SmallVec<_> = self.mentioned.drain(..).collect();
        let spelling = self.spelling(selector);
        let known = body.typed(selector).as_integer();
        for (arm, values) in arms.iter().filter_map(|it| Some((it, it.guard.as_deref()?))) {
            let (passed, failed) = (self.b.label(), self.b.label());
            let question =
                values.iter().fold(spelling, |all, &it| all.rotate_left(7) ^ self.spelling(it));
            let numbers: Option<Vec<_>> =
                values.iter().map(|&it| body.typed(it).as_integer()).collect();
            match known.zip(numbers) {
                Some((known, numbers)) => {
                    self.b.jump([if numbers.contains(&known) { passed } else { failed }])
                }
                None => {
                    let (span, variables) = (body.span(arm.at), variables.clone());
                    let comparison = Comparison::Other;
                    let test = Test { span, question, answer: true, variables, comparison };
                    self.b.branch(test, passed, failed);
                }
            }
            self.arm(passed, &arm.body, end);
            self.b.enter(failed);
        }
        arms.iter().filter(|it| it.guard.is_none()).for_each(|it| self.block(&it.body));
    }

    pub(super) fn start_count(&mut self, control: LoopControl) {
        control.exprs().skip(1).for_each(|it| self.read(it));
        self.write(control.variable, None);
    }

    fn start_counts(&mut self, header: &Concurrent) {
        header.controls.iter().for_each(|&it| self.start_count(it));
        header.mask.into_iter().for_each(|it| self.read(it));
    }

    /// A counted loop is taken to make a trip, since code that expects one is far the commoner.
    fn do_loop(
        &mut self,
        id: StmtId,
        control: &DoControl,
        block: &[StmtId],
        last: Option<hir::Label>,
    ) {
        let body = self.body;
        let Some(&Exits { end, next_trip: Some(next_trip), .. }) = self.exits.last() else {
            return;
        };
        let mut trips = None;
        let is_endless = match *control {
            DoControl::While(condition) => {
                body.typed(condition).value == Some(crate::Const::Logical(true))
            }
            _ => *control == DoControl::Forever,
        };
        if let DoControl::Counted(control) = control {
            control.exprs().skip(1).for_each(|it| self.read(it));
            let value = |expr| body.typed(expr).as_integer();
            trips = value(control.end).zip(value(control.start)).and_then(|(last, first)| {
                let step = control.step.map_or(Some(1), value)?;
                last.checked_sub(first)?.checked_add(step)?.checked_div(step)
            });
        }
        let leaves = |&it: &StmtId| {
            matches!(
                body.unit[it].kind,
                StmtKind::Return(_) | StmtKind::Stop { .. } | StmtKind::Goto(_)
            )
        };
        // The limits of an inner loop may grow from nothing, as in a triangle.
        let limits = std::mem::take(&mut self.mentioned);
        let is_inner = self.exits.iter().filter(|it| it.next_trip.is_some()).nth(1).is_some();
        let may_grow = is_inner
            && limits.iter().any(|&it| self.b.variable(it).home == cuf_ir::flow::Home::Local);
        if trips.is_some_and(|it| it <= 0) {
            self.b.jump([end]);
        } else if may_grow || block.last().is_some_and(leaves) && !is_endless {
            self.b.may_jump([end]);
        }
        let top = self.b.begin_loop(body.span(id), trips);
        self.b.limit_loop(&limits);
        match control {
            DoControl::Counted(control) => self.write(control.variable, None),
            DoControl::Concurrent(header) => self.start_counts(header),
            DoControl::While(condition) if !is_endless => {
                self.read(*condition);
                self.b.limit_loop(&self.mentioned);
                self.b.may_jump([end]);
            }
            DoControl::While(_) | DoControl::Forever => {}
        }
        self.block(block);
        self.arrive(last);
        self.b.enter(next_trip);
        match () {
            _ if trips == Some(1) => self.b.jump([end]),
            _ if is_endless => self.b.jump([top]),
            _ => self.b.jump([top, end]),
        }
        self.b.end_loop();
    }
}

/// The labels of `err=`, `end=` and `eor=`, and of alternate returns.
fn side_exits(unit: &hir::Unit, kind: &StmtKind) -> Vec<hir::Label> {
    let label = |id: ExprId| if let Expr::Label(it) = unit[id] { Some(it) } else { None };
    match kind {
        StmtKind::Io { specifiers, .. } => {
            let jumps = specifiers.iter().filter(|it| it.keyword != Some(crate::name!("fmt")));
            jumps.filter_map(|it| label(it.value)).collect()
        }
        StmtKind::Call { call, .. } => match &unit[*call] {
            Expr::Apply { args, .. } => args.iter().filter_map(|it| label(it.value)).collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
