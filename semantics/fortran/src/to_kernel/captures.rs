//! How statements use the variables around them: what a loop needs to become a kernel.

use cuf_ir::BinaryOp;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::accumulation::{accumulation, kept_extreme};
use super::dispatch::{definition, lowering};
use super::effects::{Effects, declared_use};
use super::offload::regions::{header, items, privatized};
use super::offload::{asks_for_team, atomic_target};
use super::support::localized;
use super::syntax::{same, subexprs};
use crate::hir::{
    ConstructKind, Directive, DirectiveFamily, DoControl, Expr, ExprId, IoKind, StmtId, StmtKind,
};
use crate::intrinsics::{Demands, Inquiry, Lowering, Origin};
use crate::{ArrayForm, Attrs, Body, Call, Callee, Category, SymbolId, SymbolKind};

/// A variable and the components that follow it, as in `grid%cells`. Only the last is an array.
pub(super) type Path = SmallVec<[SymbolId; 2]>;

pub(super) struct Capture {
    /// Its first occurrence.
    pub(super) expr: ExprId,
    pub(super) stmt: StmtId,
    pub(super) first_read: Option<ExprId>,
    /// Some path through the nest reads the value that it had before.
    pub(super) is_input: bool,
    pub(super) is_written: bool,
    /// It is passed or pointed at where we cannot see what happens to it.
    pub(super) may_be_written: bool,
    pub(super) is_read: bool,
    /// It counts a `do` loop.
    pub(super) is_counter: bool,
    /// Its first use reads it.
    pub(super) is_read_first: bool,
    /// All its uses accumulate into it with this operation.
    pub(super) reduction: Option<BinaryOp>,
    /// An array whose declared bounds are captured too.
    pub(super) has_declared_bounds: bool,
    /// An `atomic` directive protects it.
    pub(super) is_atomic: bool,
    /// A host scalar of which all threads use one copy. The schedule decides that.
    pub(super) is_shared: bool,
}

pub(super) type Captures = IndexMap<Path, Capture, FxBuildHasher>;

/// A use of an array, or of a part of one.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) expr: ExprId,
    pub(super) stmt: StmtId,
    pub(super) how: Use,
    pub(super) is_atomic: bool,
}

pub(super) struct Uses {
    pub(super) captures: Captures,
    /// In the order in which they run.
    pub(super) accesses: Vec<Access>,
    /// All that may be assigned, private and inner variables too.
    pub(super) changed: FxHashSet<SymbolId>,
    /// The code gives memory a second name.
    pub(super) has_aliases: bool,
}

pub(super) fn uses(
    body: Body<'_>,
    effects: &Effects,
    stmts: impl IntoIterator<Item = StmtId>,
) -> Captures {
    uses_in(body, effects, None, &Vec::from_iter(stmts)).captures
}

pub(super) fn uses_without(
    body: Body<'_>,
    effects: &Effects,
    nest: StmtId,
    skipped: Vec<ExprId>,
) -> Captures {
    let mut walk = Walk { skipped, ..Walk::new(body, effects) };
    walk.block(&[nest]);
    walk.found
}

/// What the directives of `family` make private is left out.
pub(super) fn uses_in(
    body: Body<'_>,
    effects: &Effects,
    family: Option<DirectiveFamily>,
    stmts: &[StmtId],
) -> Uses {
    let mut walk = Walk { family, ..Walk::new(body, effects) };
    walk.block(stmts);
    let Walk { found: captures, accesses, changed, has_aliases, .. } = walk;
    Uses { captures, accesses, changed, has_aliases }
}

/// One of `scalars` that the code after `nest` reads before it assigns it.
pub(super) fn read_after<'p>(
    body: Body<'_>,
    effects: &Effects,
    nest: StmtId,
    scalars: &[&'p Path],
) -> Option<&'p Path> {
    let (mut onwards, mut repeated) = (Vec::new(), None);
    follow(body, &body.unit.execution, nest, &mut onwards, &mut repeated);
    [Some(onwards), repeated].into_iter().flatten().find_map(|stmts| {
        let mut walk = Walk::new(body, effects);
        for stmt in stmts {
            if scalars.iter().all(|&it| walk.found.contains_key(it)) {
                break;
            }
            walk.block(&[stmt]);
        }
        scalars.iter().copied().find(|&it| walk.found.get(it).is_some_and(|it| it.is_read_first))
    })
}

/// Gathers what runs after `nest`: up to the unit's end, and round the innermost loop around it.
/// Says whether the block holds the nest.
fn follow(
    body: Body<'_>,
    block: &[StmtId],
    nest: StmtId,
    onwards: &mut Vec<StmtId>,
    repeated: &mut Option<Vec<StmtId>>,
) -> bool {
    for (position, &id) in block.iter().enumerate() {
        let (kind, mut holds) = (&body.unit[id].kind, id == nest);
        kind.for_each_block(|it| holds = holds || follow(body, it, nest, onwards, repeated));
        if !holds {
            continue;
        }
        let is_loop =
            matches!(kind, StmtKind::Construct(it) if matches!(it.kind, ConstructKind::Do { .. }));
        if is_loop && id != nest {
            repeated.get_or_insert_with(|| [&onwards[..], &[id]].concat());
        }
        onwards.extend(&block[position + 1..]);
        return true;
    }
    false
}

/// The path that an expression spells, if it is no more than that.
pub(super) fn path(body: Body<'_>, expr: ExprId) -> Option<Path> {
    let (mut path, name) = match body.unit[expr] {
        Expr::Name(name) => (Path::new(), name),
        Expr::Component { base, name } if body.typed(base).shape.is_scalar() => {
            (path(body, base)?, name)
        }
        _ => return None,
    };
    path.push(body.resolution(name.id).symbol()?);
    Some(path)
}

/// As it is declared: `grid%cells`.
pub(super) fn spelled(body: Body<'_>, path: &[SymbolId]) -> String {
    path.iter().map(|&it| body.symbol(it).name.as_str()).collect::<Vec<_>>().join("%")
}

struct Walk<'a, 'e> {
    body: Body<'a>,
    effects: &'e Effects,
    family: Option<DirectiveFamily>,
    found: Captures,
    accesses: Vec<Access>,
    changed: FxHashSet<SymbolId>,
    has_aliases: bool,
    /// What the nest itself declares.
    inner: FxHashSet<SymbolId>,
    private: Vec<SymbolId>,
    current: Option<StmtId>,
    /// The variable of the `atomic` around this statement.
    atomic: Option<ExprId>,
    /// The scalars that are certainly assigned by now in this iteration.
    assigned: FxHashSet<Path>,
    /// Those that were at each jump so far, which may pass over later assignments.
    assigned_at_jumps: Option<FxHashSet<Path>>,
    jumps: usize,
    skipped: Vec<ExprId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Read,
    /// All of it is assigned.
    Write,
    /// It is assigned in part, or on some paths.
    Modify,
    /// It is read, and then assigned.
    Update,
    /// It may be read and written.
    Pass,
    Accumulate(BinaryOp),
    /// An associate name stands for it, which neither reads nor writes it.
    Name,
}

impl<'a, 'e> Walk<'a, 'e> {
    fn new(body: Body<'a>, effects: &'e Effects) -> Self {
        let (found, inner, assigned, accesses, changed, private) = Default::default();
        let (family, current, atomic, has_aliases, assigned_at_jumps, jumps) = Default::default();
        Walk {
            body,
            effects,
            family,
            found,
            accesses,
            changed,
            has_aliases,
            inner,
            private,
            current,
            atomic,
            assigned,
            assigned_at_jumps,
            jumps,
            skipped: Vec::new(),
        }
    }

    fn block(&mut self, stmts: &[StmtId]) {
        for item in items(self.body.unit, self.family, stmts) {
            self.current = Some(item.stmt);
            match item.directive {
                Some(directive) => self.directive(directive),
                None => self.stmt(item.stmt),
            }
        }
    }

    /// Comes to a place where a jump may land.
    fn join_jumps(&mut self) {
        if let Some(at_jumps) = &self.assigned_at_jumps {
            self.assigned.retain(|it| at_jumps.contains(it));
        }
    }

    fn stmt(&mut self, id: StmtId) {
        let body = self.body;
        let kind = &body.unit[id].kind;
        if body.unit[id].label.is_some() {
            self.join_jumps();
        }
        match kind {
            StmtKind::Goto(_)
            | StmtKind::ComputedGoto { .. }
            | StmtKind::ArithmeticIf { .. }
            | StmtKind::Exit(Some(_)) => {
                kind.for_each_expr(|it| self.expr(it, Use::Read));
                let at_jumps = self.assigned_at_jumps.get_or_insert_with(|| self.assigned.clone());
                at_jumps.retain(|it| self.assigned.contains(it));
                self.jumps += 1;
            }
            StmtKind::Assign { .. } if let Some(call) = body.call(id) => {
                for (arg, how) in self.arguments(None, call).into_iter().rev() {
                    self.expr(arg, how);
                }
            }
            &StmtKind::PointerAssign { target, value } => {
                self.has_aliases = true;
                self.expr(value, Use::Pass);
                self.expr(target, Use::Modify);
            }
            StmtKind::Allocate { objects, options, .. }
            | StmtKind::Deallocate { objects, options } => {
                objects.iter().for_each(|&it| self.expr(it, Use::Modify));
                for option in options {
                    let is_status = option.keyword == Some(crate::name!("stat"));
                    self.expr(option.value, if is_status { Use::Write } else { Use::Read });
                }
            }
            StmtKind::Nullify(objects) => objects.iter().for_each(|&it| self.expr(it, Use::Modify)),
            StmtKind::Io { kind, specifiers, items } => {
                specifiers.iter().for_each(|it| self.expr(it.value, Use::Pass));
                let how = if *kind == IoKind::Read { Use::Modify } else { Use::Read };
                items.iter().for_each(|&it| self.expr(it, how));
            }
            &StmtKind::Assign { target, value } => {
                match (self.is_scalar(target).then(|| accumulation(body, target, value))).flatten()
                {
                    Some((op, others)) => {
                        others.into_iter().for_each(|it| self.expr(it, Use::Read));
                        self.expr(target, Use::Accumulate(op));
                    }
                    None => {
                        self.expr(value, Use::Read);
                        self.expr(target, Use::Write);
                    }
                }
            }
            StmtKind::Construct(construct) => match kept_extreme(body, &construct.kind) {
                Some((op, target, value)) if self.is_scalar(target) => {
                    self.expr(value, Use::Read);
                    self.expr(target, Use::Accumulate(op));
                }
                _ => self.construct(id, &construct.kind),
            },
            _ => {
                kind.for_each_expr(|it| self.expr(it, Use::Read));
                kind.for_each_block(|block| self.block(block));
            }
        }
    }

    fn is_scalar(&self, expr: ExprId) -> bool {
        self.body.typed(expr).shape.is_scalar() && path(self.body, expr).is_some()
    }

    fn construct(&mut self, id: StmtId, construct: &ConstructKind) {
        let body = self.body;
        let kind = &body.unit[id].kind;
        let mut counter = None;
        match construct {
            ConstructKind::Do { control: DoControl::Counted(control), .. } => {
                counter = Some(control.variable)
            }
            ConstructKind::Do { control: DoControl::Concurrent(header), .. }
            | ConstructKind::Forall { header, .. } => {
                let indices = header.controls.iter().filter_map(|it| body.last_symbol(it.variable));
                self.inner.extend(indices.clone());
                self.changed.extend(indices);
            }
            ConstructKind::Associate { associations, .. } => {
                self.has_aliases = true;
                self.inner.extend(
                    associations.iter().filter_map(|it| body.resolution(it.name?.id).symbol()),
                );
            }
            ConstructKind::Block(stmts) => {
                self.inner.extend(
                    body.symbols()
                        .filter(|it| it.1.stmt.is_some_and(|it| stmts.contains(&it)))
                        .map(|it| it.0),
                );
            }
            _ => {}
        }
        // The uses of an associate name say what happens to its selector.
        let names = matches!(construct, ConstructKind::Associate { .. });
        let mut locals = Vec::new();
        if let Some(header) = header(body.unit, id) {
            let exprs = header.controls.iter().flat_map(|it| it.exprs()).chain(header.mask);
            exprs.for_each(|it| self.expr(it, Use::Read));
            locals.extend(localized(&header.locality));
        } else {
            kind.for_each_expr(|it| {
                if Some(it) != counter {
                    self.expr(it, if names { Use::Name } else { Use::Read });
                }
            });
        }
        if let Some(counter) = counter {
            self.count(counter);
        }
        let one_block_runs = match construct {
            ConstructKind::If(arms) => arms.iter().any(|it| it.guard.is_none()),
            ConstructKind::SelectCase { arms, .. } => arms.iter().any(|it| it.guard.is_none()),
            other => matches!(other, ConstructKind::Block(_) | ConstructKind::Associate { .. }),
        };
        let (before, jumps) = (self.assigned.clone(), self.jumps);
        let mut after: Option<FxHashSet<Path>> = None;
        kind.for_each_block(|block| {
            self.with_private(&locals, |this| this.block(block));
            let assigned = std::mem::replace(&mut self.assigned, before.clone());
            after.get_or_insert_with(|| assigned.clone()).retain(|it| assigned.contains(it));
        });
        self.assigned = after.filter(|_| one_block_runs).unwrap_or(before);
        // A jump from inside may lead to the construct's end.
        if self.jumps > jumps {
            self.join_jumps();
        }
    }

    fn count(&mut self, counter: ExprId) {
        self.expr(counter, Use::Write);
        if let Some(capture) = path(self.body, counter).and_then(|it| self.found.get_mut(&it)) {
            capture.is_counter = true;
        }
    }

    /// What a call does to each of its actual arguments.
    fn arguments(&self, expr: Option<ExprId>, call: &Call) -> Vec<(ExprId, Use)> {
        let sema = self.body.sema;
        let (callee, defined) = (call.callee.procedure(), definition(self.body, expr, call));
        let dummies = defined.or(callee).and_then(|it| sema.interface(it)).map(|it| &it.dummies);
        let lowering = lowering(self.body, call);
        let is_atomic = matches!(lowering, Some(Lowering::Scalar(it)) if it.is_atomic());
        let demands = |position: usize| {
            let parameter = call.binding.as_ref().and_then(|it| it.parameters().nth(position));
            parameter.map_or(Demands::empty(), |it| it.1.demands)
        };
        let is_cuda = |name| {
            crate::intrinsics::lookup_declared(name).is_some_and(|it| it.origin == Origin::Cuda)
        };
        let how = |position: usize| match (call.callee, dummies.and_then(|it| *it.get(position)?)) {
            (_, Some(dummy)) if defined.is_some() => self.effects.on(sema, dummy),
            (_, Some(dummy)) => {
                declared_use(sema, dummy).unwrap_or(if is_atomic { Use::Update } else { Use::Pass })
            }
            (Callee::Intrinsic(name), _) => match lowering {
                Some(Lowering::MoveBits) if demands(position).contains(Demands::INOUT) => {
                    Use::Update
                }
                // Only CUDA's functions with two results are certain to assign all of an argument.
                _ if demands(position).contains(Demands::OUT) && is_cuda(name) => Use::Write,
                _ if is_cuda(name) => Use::Read,
                Some(Lowering::Inquiry(Inquiry::Address)) => Use::Pass,
                _ if crate::intrinsics::lookup_declared(name)
                    .is_some_and(|it| it.is_subroutine()) =>
                {
                    Use::Pass
                }
                _ => Use::Read,
            },
            (Callee::Constructor(_), _) => Use::Read,
            _ if callee.is_some_and(|it| {
                matches!(sema.symbol(it).kind, SymbolKind::StatementFunction(_))
            }) =>
            {
                Use::Read
            }
            _ => Use::Pass,
        };
        let args = call.args.iter().enumerate();
        args.filter_map(|(position, &arg)| Some((arg?, how(position)))).collect()
    }

    /// Walks code in which these names stand for copies, or for new variables of their shape.
    fn with_private(&mut self, names: &[(ExprId, bool)], walk: impl FnOnce(&mut Self)) {
        let (body, outer) = (self.body, self.private.len());
        for &(name, copies) in names {
            match path(body, name).and_then(|it| self.simple_bounds(&it)) {
                _ if copies => self.expr(name, Use::Read),
                Some(bounds) => self.read_bounds(bounds),
                None if body.typed(name).shape.is_array() => self.expr(name, Use::Name),
                None => {}
            }
        }
        self.private.extend(names.iter().filter_map(|it| body.last_symbol(it.0)));
        walk(self);
        self.private.truncate(outer);
    }

    fn directive(&mut self, directive: &Directive) {
        if directive.associated_loop().is_none() || asks_for_team(self.body, &directive.region) {
            let counts = ["num_gangs", "num_teams", "num_threads"].map(|it| directive.clause(it));
            let values = counts.into_iter().flatten().flat_map(|it| &it.arguments.values);
            values.for_each(|it| self.expr(it.expr, Use::Read));
        }
        self.atomic = atomic_target(self.body, directive);
        self.with_private(&privatized(self.body, directive), |this| this.block(&directive.region));
        self.atomic = None;
    }

    fn note_access(&mut self, expr: ExprId, how: Use) {
        let body = self.body;
        let is_part =
            matches!(body.unit[expr], Expr::Name(_) | Expr::Component { .. } | Expr::Apply { .. });
        if let Some(stmt) = self.current.filter(|_| is_part)
            && (!body.typed(expr).shape.is_scalar() || path(body, expr).is_none())
            && let Some(root) = body.root_symbol(expr)
            && body.typed(expr).category == Category::Variable
            && !self.private.contains(&root)
            && !self.inner.contains(&root)
        {
            self.accesses.push(Access { expr, stmt, how, is_atomic: self.is_atomic(expr) });
        }
    }

    fn is_atomic(&self, expr: ExprId) -> bool {
        self.atomic.is_some_and(|it| {
            self.body.parts(it).eq(self.body.parts(expr)) || same(self.body, it, expr)
        })
    }

    fn expr(&mut self, expr: ExprId, how: Use) {
        let body = self.body;
        let (mut pending, mut bases) = (vec![(expr, how)], Vec::new());
        while let Some((expr, how)) = pending.pop() {
            if body.typed(expr).value.is_some() && body.typed(expr).category == Category::Constant
                || self.skipped.contains(&expr)
            {
                continue;
            }
            if bases.pop_if(|it| *it == expr).is_none() {
                self.note_access(expr, how);
            }
            if let Some(path) = path(body, expr) {
                self.record(path, expr, how);
                continue;
            }
            let known = pending.len();
            match (&body.unit[expr], body.call(expr)) {
                (Expr::ImpliedDo(implied), _) => {
                    let control = implied.control;
                    self.count(control.variable);
                    pending.extend(control.exprs().skip(1).map(|it| (it, Use::Read)));
                    pending.extend(implied.items.iter().map(|&it| (it, how)));
                }
                (_, Some(call)) => {
                    pending.extend(self.arguments(Some(expr), call));
                    self.statement_function(call.callee);
                }
                (&Expr::PassedBy { operand, .. }, None) => pending.push((operand, how)),
                (&(Expr::Apply { base, .. } | Expr::Component { base, .. }), None) => {
                    bases.push(base);
                    let is_indirect = |it| body.symbol(it).has(Attrs::ALLOCATABLE | Attrs::POINTER);
                    let whole = match (how, &body.unit[expr]) {
                        (Use::Read | Use::Name, _) => how,
                        (_, Expr::Component { name, .. })
                            if body.resolution(name.id).symbol().is_some_and(is_indirect) =>
                        {
                            Use::Pass
                        }
                        (Use::Pass | Use::Update, _) => how,
                        _ => Use::Modify,
                    };
                    body.unit[expr].for_each_child(|it| {
                        pending.push((it, if it == base { whole } else { Use::Read }))
                    });
                }
                (other, _) => other.for_each_child(|it| pending.push((it, Use::Read))),
            }
            pending[known..].reverse();
        }
    }

    /// A statement function reads the unit's variables too.
    fn statement_function(&mut self, callee: Callee) {
        let body = self.body;
        if let Some(id) = callee.procedure().filter(|it| it.unit == body.id)
            && let SymbolKind::StatementFunction(stmt) = body.symbol(id).kind
            && let StmtKind::Assign { target, value } = body.unit[stmt].kind
            && self.inner.insert(id)
        {
            let dummies: Vec<Path> =
                subexprs(body, target).filter_map(|it| path(body, it)).collect();
            let before = self.assigned.clone();
            self.assigned.extend(dummies);
            self.expr(value, Use::Read);
            self.assigned = before;
        }
    }

    fn record(&mut self, path: Path, expr: ExprId, how: Use) {
        let body = self.body;
        let root = body.symbol(path[0]);
        let is_variable = matches!(root.kind, SymbolKind::Variable | SymbolKind::Associate { .. });
        if let SymbolKind::Associate { selector } = root.kind
            && self.inner.contains(&path[0])
        {
            let how = match how {
                Use::Write if path.len() > 1 => Use::Modify,
                Use::Accumulate(_) if path.len() > 1 => Use::Update,
                _ => how,
            };
            if body.typed(selector).category == Category::Variable {
                self.expr(selector, how);
            }
            return;
        }
        if !matches!(how, Use::Read | Use::Name) {
            self.changed.insert(path[0]);
        }
        let Some(stmt) = self.current else { return };
        if !is_variable
            || self.private.contains(&path[0])
            || self.inner.contains(&path[0])
            || body.sema.bundled_module(path[0]).is_some()
        {
            return;
        }
        let is_new = !self.found.contains_key(&path);
        let is_assigned = (1..=path.len()).any(|it| self.assigned.contains(&path[..it]));
        let accumulates = if let Use::Accumulate(op) = how { Some(op) } else { None };
        let reads = matches!(how, Use::Read | Use::Update | Use::Accumulate(_));
        let bounds = self.simple_bounds(&path).filter(|_| is_new);
        let is_atomic = self.atomic.is_some_and(|it| body.root_symbol(it) == Some(path[0]))
            && (body.typed(expr).shape.is_array() || self.is_atomic(expr));
        let capture = self.found.entry(path.clone()).or_insert(Capture {
            expr,
            stmt,
            first_read: None,
            is_atomic: false,
            is_shared: false,
            is_input: false,
            is_written: false,
            may_be_written: false,
            is_read: false,
            is_counter: false,
            is_read_first: false,
            reduction: None,
            has_declared_bounds: bounds.is_some(),
        });
        if !(capture.is_read || capture.is_written) {
            (capture.is_read_first, capture.reduction) = (reads && !is_assigned, accumulates);
        }
        capture.is_input |= !matches!(how, Use::Write | Use::Name) && !is_assigned;
        capture.is_written |= !matches!(how, Use::Read | Use::Pass | Use::Name);
        capture.may_be_written |= how == Use::Pass || is_atomic;
        capture.is_atomic |= is_atomic;
        capture.first_read = capture.first_read.or(reads.then_some(expr));
        capture.is_read |= reads || how == Use::Pass;
        capture.reduction = capture.reduction.filter(|&it| Some(it) == accumulates);
        if how == Use::Write {
            self.assigned.insert(path);
        }
        bounds.into_iter().for_each(|it| self.read_bounds(it));
    }

    /// They have the values that they had on entry.
    fn read_bounds(&mut self, bounds: Vec<ExprId>) {
        let assigned = std::mem::take(&mut self.assigned);
        bounds.into_iter().for_each(|it| self.expr(it, Use::Read));
        self.assigned = assigned;
    }

    /// The expressions in an array's bounds, if the kernel can compute them from scalars.
    fn simple_bounds(&self, path: &Path) -> Option<Vec<ExprId>> {
        let body = self.body;
        let id = *path.last()?;
        let symbol = body.symbol(id);
        matches!(symbol.array_form()?, ArrayForm::Explicit | ArrayForm::AssumedSize)
            .then_some(())?;
        let bounds = symbol.dims().iter().flat_map(|it| [it.lower, it.upper]);
        let exprs: Vec<ExprId> =
            bounds.filter(|it| it.value.is_none()).filter_map(|it| it.expr).collect();
        let is_simple =
            |it| !matches!(body.unit[it], Expr::Apply { .. }) || body.typed(it).value.is_some();
        let computable = exprs.is_empty()
            || id.unit == body.id && exprs.iter().all(|&it| subexprs(body, it).all(is_simple));
        computable.then_some(exprs)
    }
}
