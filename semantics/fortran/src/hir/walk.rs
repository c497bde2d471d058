//! The direct children of statements and expressions, in source order.

use super::*;

const MAX_RECURSION: u32 = 16;

impl Expr {
    pub fn for_each_child(&self, mut f: impl FnMut(ExprId)) {
        match self {
            Expr::Missing | Expr::Literal(_) | Expr::Name(_) | Expr::Star | Expr::Label(_) => {}
            Expr::Component { base: operand, .. }
            | Expr::Unary { operand, .. }
            | Expr::DefinedUnary { operand, .. }
            | Expr::PassedBy { operand, .. }
            | Expr::Paren(operand) => f(*operand),
            Expr::Apply { base, args } | Expr::Coindex { base, args } => {
                f(*base);
                args.iter().for_each(|arg| f(arg.value));
            }
            Expr::Range { lower, upper, stride } => {
                [*lower, *upper, *stride].into_iter().flatten().for_each(f)
            }
            Expr::Binary { lhs, rhs, .. }
            | Expr::DefinedBinary { lhs, rhs, .. }
            | Expr::Complex { re: lhs, im: rhs } => {
                f(*lhs);
                f(*rhs);
            }
            Expr::Tuple(items) | Expr::Array { items, .. } => items.iter().copied().for_each(f),
            Expr::ImpliedDo(it) => it.items.iter().copied().chain(it.control.exprs()).for_each(f),
            Expr::Conditional { condition, then, otherwise } => {
                [*condition, *then, *otherwise].into_iter().for_each(f)
            }
        }
    }
}

impl LoopControl {
    pub fn exprs(self) -> impl Iterator<Item = ExprId> {
        [self.variable, self.start, self.end].into_iter().chain(self.step)
    }
}

impl Concurrent {
    fn for_each_expr(&self, f: &mut impl FnMut(ExprId)) {
        self.controls.iter().flat_map(|it| it.exprs()).chain(self.mask).for_each(&mut *f);
        for locality in &self.locality {
            match locality {
                Locality::Local(variables)
                | Locality::LocalInit(variables)
                | Locality::Shared(variables)
                | Locality::Reduce(Reduction { variables, .. }) => {
                    variables.iter().copied().for_each(&mut *f)
                }
                Locality::DefaultNone => {}
            }
        }
    }
}

impl StmtKind {
    /// The outermost expressions of an executable statement, without those of nested statements.
    pub fn for_each_expr(&self, mut f: impl FnMut(ExprId)) {
        let arguments = |it: &Chevrons| it.args.iter().map(|arg| arg.value).collect::<Vec<_>>();
        match self {
            StmtKind::Error
            | StmtKind::Decl(_)
            | StmtKind::Continue
            | StmtKind::Cycle(_)
            | StmtKind::Exit(_)
            | StmtKind::Goto(_)
            | StmtKind::Directive(_) => {}
            StmtKind::Construct(construct) => construct.kind.for_each_expr(f),
            StmtKind::Assign { target, value } | StmtKind::PointerAssign { target, value } => {
                f(*target);
                f(*value);
            }
            StmtKind::Call { call, launch } => {
                launch.as_deref().into_iter().flat_map(arguments).chain([*call]).for_each(f)
            }
            StmtKind::Allocate { objects, options, .. }
            | StmtKind::Deallocate { objects, options } => {
                objects.iter().copied().chain(values(options)).for_each(f)
            }
            StmtKind::Nullify(objects) => objects.iter().copied().for_each(f),
            StmtKind::Io { specifiers, items, .. } => {
                values(specifiers).chain(items.iter().copied()).for_each(f)
            }
            StmtKind::ImageControl { args, .. } => values(args).for_each(f),
            StmtKind::Return(value) | StmtKind::Pause(value) => value.iter().copied().for_each(f),
            StmtKind::Stop { code, quiet, .. } => code.iter().chain(quiet).copied().for_each(f),
            StmtKind::ComputedGoto { selector: value, .. }
            | StmtKind::AssignedGoto { variable: value, .. }
            | StmtKind::AssignLabel { variable: value, .. }
            | StmtKind::ArithmeticIf { value, .. } => f(*value),
            StmtKind::KernelDo(it) => {
                let reduced = it.reductions.iter().flat_map(|it| it.variables.iter().copied());
                let chevrons = it.chevrons.iter().flat_map(arguments);
                it.depth.into_iter().chain(chevrons).chain(reduced).for_each(f)
            }
        }
    }

    /// The blocks of executable statements that this one holds.
    pub fn for_each_block<'a>(&'a self, mut f: impl FnMut(&'a [StmtId])) {
        let kind = match self {
            StmtKind::KernelDo(it) => return f(it.body.as_slice()),
            StmtKind::Construct(construct) => &construct.kind,
            _ => return,
        };
        match kind {
            ConstructKind::If(arms)
            | ConstructKind::Where(arms)
            | ConstructKind::SelectRank { arms, .. } => arms.iter().for_each(|arm| f(&arm.body)),
            ConstructKind::SelectCase { arms, .. } => arms.iter().for_each(|arm| f(&arm.body)),
            ConstructKind::SelectType { arms, .. } => arms.iter().for_each(|arm| f(&arm.body)),
            ConstructKind::Do { body, .. }
            | ConstructKind::Forall { body, .. }
            | ConstructKind::Associate { body, .. }
            | ConstructKind::Block(body)
            | ConstructKind::Critical { body, .. }
            | ConstructKind::ChangeTeam { body, .. } => f(body),
        }
    }
}

impl ConstructKind {
    fn for_each_expr(&self, mut f: impl FnMut(ExprId)) {
        match self {
            ConstructKind::If(arms) | ConstructKind::Where(arms) => {
                arms.iter().filter_map(|arm| arm.guard).for_each(f)
            }
            ConstructKind::Do { control, .. } => match control {
                DoControl::Forever => {}
                DoControl::Counted(control) => control.exprs().for_each(f),
                DoControl::While(condition) => f(*condition),
                DoControl::Concurrent(header) => header.for_each_expr(&mut f),
            },
            ConstructKind::SelectCase { selector, arms } => {
                f(*selector);
                arms.iter().flat_map(|arm| &arm.guard).flatten().copied().for_each(f)
            }
            ConstructKind::SelectType { selector, .. } => f(selector.selector),
            ConstructKind::SelectRank { selector, arms } => {
                f(selector.selector);
                arms.iter().filter_map(|arm| arm.guard).for_each(f)
            }
            ConstructKind::Forall { header, .. } => header.for_each_expr(&mut f),
            ConstructKind::Associate { associations, .. } => {
                associations.iter().for_each(|it| f(it.selector))
            }
            ConstructKind::Block(_) => {}
            ConstructKind::Critical { options, .. } => values(options).for_each(f),
            ConstructKind::ChangeTeam { args, associations, .. } => {
                values(args).chain(associations.iter().map(|it| it.selector)).for_each(f)
            }
        }
    }
}

fn values(specifiers: &[Specifier]) -> impl Iterator<Item = ExprId> + '_ {
    specifiers.iter().map(|it| it.value)
}

impl Unit {
    /// Visits the statements of `block` and all that they hold, each before its children.
    pub fn walk_stmts(&self, block: &[StmtId], f: &mut impl FnMut(StmtId)) {
        for &id in block {
            f(id);
            self[id].kind.for_each_block(|inner| self.walk_stmts(inner, f));
        }
    }

    /// Visits `root` and what it holds, in source order; `f` returns whether to descend.
    pub fn walk_expr(&self, root: ExprId, mut f: impl FnMut(ExprId) -> bool) {
        self.walk_shallow_expr(root, &mut f, MAX_RECURSION);
    }

    fn walk_shallow_expr(&self, id: ExprId, f: &mut impl FnMut(ExprId) -> bool, levels: u32) {
        if levels == 0 {
            self.walk_deep_expr(id, f);
        } else if f(id) && !matches!(self[id], Expr::Name(_) | Expr::Literal(_)) {
            self[id].for_each_child(|child| self.walk_shallow_expr(child, f, levels - 1));
        }
    }

    /// A chain such as `a + b + c` leans left, and may be longer than any stack is deep.
    #[cold]
    fn walk_deep_expr(&self, root: ExprId, f: &mut dyn FnMut(ExprId) -> bool) {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if f(id) {
                let first = pending.len();
                self[id].for_each_child(|child| pending.push(child));
                pending[first..].reverse();
            }
        }
    }

    /// The name that a designator starts with: `a` in `a(i)%b(1:2)`.
    pub fn root_name(&self, mut id: ExprId) -> Option<Ident> {
        loop {
            match self[id] {
                Expr::Name(ident) => return Some(ident),
                Expr::Component { base, .. }
                | Expr::Apply { base, .. }
                | Expr::Coindex { base, .. } => id = base,
                _ => return None,
            }
        }
    }

    /// The last name of a designator: `b` in `a(i)%b(1:2)`.
    pub fn last_name(&self, mut id: ExprId) -> Option<Ident> {
        loop {
            match self[id] {
                Expr::Name(name) | Expr::Component { name, .. } => return Some(name),
                Expr::Apply { base, .. } | Expr::Coindex { base, .. } => id = base,
                _ => return None,
            }
        }
    }
}
