//! How statements use the variables around them: what a `!$cuf kernel do` nest must be given.

use cuf_ir::BinaryOp;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::dispatch::{definition, lowering};
use super::effects::{Effects, declared_use};
use super::syntax::{same, subexprs};
use crate::hir::{self, ConstructKind, DoControl, Expr, ExprId, IoKind, StmtId, StmtKind};
use crate::intrinsics::{Demands, Inquiry, Lowering, Origin};
use crate::{ArrayForm, Attrs, Body, Call, Callee, Category, SymbolId, SymbolKind, Type};

/// A variable and the components that follow it, as in `grid%cells`. Only the last is an array.
pub(super) type Path = SmallVec<[SymbolId; 2]>;

pub(super) struct Capture {
    /// Its first occurrence.
    pub(super) expr: ExprId,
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
}

pub(super) type Captures = IndexMap<Path, Capture, FxBuildHasher>;

pub(super) fn uses(
    body: Body<'_>,
    effects: &Effects,
    stmts: impl IntoIterator<Item = StmtId>,
) -> Captures {
    let mut walk = Walk::new(body, effects);
    stmts.into_iter().for_each(|it| walk.stmt(it));
    walk.found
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
            walk.stmt(stmt);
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

/// The operation that a `reduce` clause or an intrinsic's name stands for.
pub(super) fn reduction_operator(name: &str) -> Option<BinaryOp> {
    Some(match name {
        "+" | "-" => BinaryOp::Add,
        "*" => BinaryOp::Mul,
        "max" => BinaryOp::Max,
        "min" => BinaryOp::Min,
        "iand" | ".and." => BinaryOp::And,
        "ior" | ".or." => BinaryOp::Or,
        "ieor" | ".neqv." => BinaryOp::Xor,
        _ => return None,
    })
}

struct Walk<'a, 'e> {
    body: Body<'a>,
    effects: &'e Effects,
    found: Captures,
    /// What the nest itself declares.
    inner: FxHashSet<SymbolId>,
    /// The scalars that are certainly assigned by now in this iteration.
    assigned: FxHashSet<Path>,
    /// Those that were at each jump so far, which may pass over later assignments.
    assigned_at_jumps: Option<FxHashSet<Path>>,
    jumps: usize,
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
        let (found, inner, assigned) = Default::default();
        Walk { body, effects, found, inner, assigned, assigned_at_jumps: None, jumps: 0 }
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
            &StmtKind::Assign { target, value } => match self.accumulation(target, value) {
                Some((op, others)) => {
                    others.into_iter().for_each(|it| self.expr(it, Use::Read));
                    self.expr(target, Use::Accumulate(op));
                }
                None => {
                    self.expr(value, Use::Read);
                    self.expr(target, Use::Write);
                }
            },
            StmtKind::Construct(construct) => self.construct(id, &construct.kind),
            _ => {
                kind.for_each_expr(|it| self.expr(it, Use::Read));
                kind.for_each_block(|block| block.iter().for_each(|&it| self.stmt(it)));
            }
        }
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
                self.inner
                    .extend(header.controls.iter().filter_map(|it| body.last_symbol(it.variable)));
            }
            ConstructKind::Associate { associations, .. } => {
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
        kind.for_each_expr(|it| {
            if Some(it) != counter {
                self.expr(it, if names { Use::Name } else { Use::Read });
            }
        });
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
            block.iter().for_each(|&it| self.stmt(it));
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

    /// The operation and the other operands, if `value` is like `target + x` or `max(target, x)`.
    fn accumulation(&self, target: ExprId, value: ExprId) -> Option<(BinaryOp, Vec<ExprId>)> {
        let body = self.body;
        path(body, target).filter(|_| {
            body.typed(target).shape.is_scalar()
                && !matches!(body.typed(target).ty, Type::Derived { .. })
        })?;
        let (mut op, mut others, mut found) = (None, Vec::new(), 0);
        let mut pending = vec![value];
        while let Some(expr) = pending.pop() {
            let mut joins =
                |name: &str| reduction_operator(name).is_some_and(|it| *op.get_or_insert(it) == it);
            match (&body.unit[expr], body.call(expr).map(|it| it.callee)) {
                _ if same(body, target, expr) => found += 1,
                (&Expr::Paren(inner), _) => pending.push(inner),
                (&Expr::Binary { op, lhs, rhs }, None) if joins(op.symbol()) => {
                    pending.push(lhs);
                    if op == hir::BinaryOp::Subtract { others.push(rhs) } else { pending.push(rhs) }
                }
                (Expr::Apply { args, .. }, Some(Callee::Intrinsic(name)))
                    if crate::intrinsics::lookup(name).is_some_and(|it| joins(it.generic)) =>
                {
                    pending.extend(args.iter().map(|it| it.value));
                }
                _ => others.push(expr),
            }
        }
        op.filter(|_| found == 1).map(|it| (it, others))
    }

    fn expr(&mut self, expr: ExprId, how: Use) {
        let body = self.body;
        let mut pending = vec![(expr, how)];
        while let Some((expr, how)) = pending.pop() {
            if body.typed(expr).value.is_some() && body.typed(expr).category == Category::Constant {
                continue;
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
        if !is_variable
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
        let capture = self.found.entry(path.clone()).or_insert(Capture {
            expr,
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
        capture.may_be_written |= how == Use::Pass;
        capture.is_read |= reads || how == Use::Pass;
        capture.reduction = capture.reduction.filter(|&it| Some(it) == accumulates);
        if how == Use::Write {
            self.assigned.insert(path);
        }
        let assigned = if bounds.is_some() { std::mem::take(&mut self.assigned) } else { return };
        bounds.into_iter().flatten().for_each(|it| self.expr(it, Use::Read));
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
