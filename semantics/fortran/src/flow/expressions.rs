//! What evaluating an expression reads, and what assigning to a designator writes.

use std::hash::{Hash, Hasher};

use cuf_ir::flow::{Allocation, Comparison, Home, Label, Memory, Side, Step, Test, Traits};
use rustc_hash::FxHasher;

use super::Lowering;
use crate::hir::{BinaryOp, Expr, ExprId, Literal, UnaryOp, Unit};
use crate::{Category, Const, Type};

/// A condition with more nested `.and.`s and `.or.`s than this is one test from there on.
const MAX_SPLITS: u32 = 16;

impl Lowering<'_> {
    pub(super) fn read(&mut self, root: ExprId) {
        let body = self.body;
        body.unit.walk_expr(root, |id| {
            let typed = body.typed(id);
            match &body.unit[id] {
                Expr::Literal(_) => return false,
                _ if typed.value.is_some() => return false,
                Expr::Name(_) | Expr::Component { .. } | Expr::Coindex { .. } => {
                    self.read_designator(id)
                }
                Expr::Apply { .. } => match body.call(id) {
                    Some(call) => self.call(id, call, None),
                    None if typed.category == Category::Unknown
                        && self.variable_of(id).is_none() =>
                    {
                        self.anything_to(id);
                        self.b.unknown_code();
                    }
                    None => self.read_designator(id),
                },
                Expr::ImpliedDo(it) => {
                    self.start_count(it.control);
                    it.items.iter().for_each(|&it| self.read(it));
                }
                Expr::Binary { op: BinaryOp::And | BinaryOp::Or, .. }
                | Expr::Conditional { .. }
                    if !self.may_be_unused =>
                {
                    self.read_weakly(id)
                }
                _ => return true,
            }
            false
        });
    }

    /// For a value that may go unused.
    pub(super) fn read_weakly(&mut self, root: ExprId) {
        let outer = std::mem::replace(&mut self.may_be_unused, true);
        self.read(root);
        self.may_be_unused = outer;
    }

    fn read_designator(&mut self, id: ExprId) {
        let expr = &self.body.unit[id];
        if !matches!(expr, Expr::Name(_)) {
            self.read_subscripts(id);
        }
        // An inquiry such as `s%len` reads nothing.
        if matches!(expr, Expr::Component { .. })
            && self.body.typed(id).category != Category::Variable
        {
            return;
        }
        let Some(variable) = self.variable_of(id) else { return };
        self.mentioned.push(variable);
        // No rule or summary asks who reads a scalar that another scope keeps on the host.
        let read = self.b.variable(variable);
        if matches!(read.home, Home::Global(_) | Home::Saved)
            && read.memory == Memory::Host
            && !read.is(Traits::ARRAY | Traits::ALLOCATABLE)
            && !self.names_device
            && self.b.side != Side::Unknown
        {
            return;
        }
        for variable in self.axes_of(id).chain([variable]) {
            let access = self.b.access(variable, self.spans.of(id), !self.may_be_unused);
            self.b.push(Step::Read(access));
        }
    }

    /// What picks the part that a designator names.
    pub(super) fn read_subscripts(&mut self, mut id: ExprId) {
        let body = self.body;
        loop {
            id = match &body.unit[id] {
                Expr::Name(_) => return,
                Expr::Component { base, .. } => *base,
                Expr::Apply { base, args } | Expr::Coindex { base, args }
                    if body.call(id).is_none() =>
                {
                    args.iter().for_each(|it| self.read(it.value));
                    *base
                }
                _ => return self.read(id),
            }
        }
    }

    /// The subscripts must have been read.
    pub(super) fn write(&mut self, designator: ExprId, side: Option<Side>) {
        let Some(variable) = self.variable_of(designator) else { return };
        // The places of a `dim3` are those of the whole, so its write must come first.
        let part = self.b.variable(variable);
        let whole = part.parent.filter(|_| part.is(Traits::STARTS_UNSET));
        for variable in whole.into_iter().chain([variable]).chain(self.axes_of(designator)) {
            let mut access = self.b.access(variable, self.spans.of(designator), true);
            access.side = side.unwrap_or(access.side);
            self.b.push(Step::Write(access));
        }
    }

    pub(super) fn may_change(&mut self, designator: ExprId) {
        let Some(variable) = self.variable_of(designator) else { return };
        let whole = self.b.variable(variable).parent;
        for variable in whole.into_iter().chain([variable]).chain(self.axes_of(designator)) {
            self.b.may_change(variable, self.spans.of(designator));
        }
    }

    /// From here on, another name may stand for it.
    pub(super) fn escape(&mut self, designator: ExprId) {
        self.read_subscripts(designator);
        self.may_change(designator);
        for variable in self.variable_of(designator).into_iter().chain(self.axes_of(designator)) {
            self.b.variable(variable).traits |= Traits::ALIASED;
        }
    }

    pub(super) fn allocate(&mut self, designator: ExprId, how: Allocation) {
        if let Some(variable) = self.variable_of(designator)
            && (how == Allocation::Fresh || self.b.variable(variable).is(Traits::ALLOCATABLE))
        {
            self.b.push(Step::Allocate { variable, span: self.spans.of(designator), how });
        }
    }

    /// For code that we cannot read: it may set or allocate all that it names.
    pub(super) fn anything_to(&mut self, root: ExprId) {
        self.body.unit.walk_expr(root, |id| {
            if let Expr::Name(_) | Expr::Component { .. } = self.body.unit[id] {
                self.allocate(id, Allocation::Maybe);
                self.may_change(id);
            }
            true
        });
    }

    /// Goes to `passed` or to `failed`. Fortran may evaluate both sides of an `.and.`, but a value
    /// that cannot change the outcome does no harm.
    pub(super) fn test(&mut self, condition: ExprId, passed: Label, failed: Label) {
        self.split_test(condition, [passed, failed], MAX_SPLITS);
    }

    fn split_test(&mut self, id: ExprId, [passed, failed]: [Label; 2], splits: u32) {
        let body = self.body;
        if let Some(Const::Logical(value)) = body.typed(id).value {
            return self.b.jump([if value { passed } else { failed }]);
        }
        let is_plain = splits > 0 && body.call(id).is_none();
        match body.unit[id] {
            Expr::Paren(inner) if is_plain => self.split_test(inner, [passed, failed], splits - 1),
            Expr::Unary { op: UnaryOp::Not, operand } if is_plain => {
                self.split_test(operand, [failed, passed], splits - 1)
            }
            Expr::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), lhs, rhs } if is_plain => {
                let second = self.b.label();
                let targets = if op == BinaryOp::And { [second, failed] } else { [passed, second] };
                // The second may be the one that decides.
                let outer = std::mem::replace(&mut self.may_be_unused, true);
                self.split_test(lhs, targets, splits - 1);
                self.may_be_unused = outer;
                self.b.enter(second);
                self.split_test(rhs, [passed, failed], splits - 1);
            }
            _ => {
                self.mentioned.clear();
                self.read(id);
                let (question, answer) = self.question(id);
                let (variables, comparison) =
                    (self.mentioned.drain(..).collect(), self.comparison(id));
                self.b.branch(
                    Test { span: self.spans.of(id), question, answer, variables, comparison },
                    passed,
                    failed,
                );
            }
        }
    }

    fn comparison(&self, id: ExprId) -> Comparison {
        let body = self.body;
        let Expr::Binary { op, lhs, rhs } = body.unit[id] else { return Comparison::Other };
        match (op, &body.unit[lhs], body.typed(rhs).as_integer()) {
            _ if matches!(body.typed(lhs).ty, Type::Real(_)) => Comparison::Reals,
            (BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, ..) => Comparison::Order,
            (BinaryOp::Eq | BinaryOp::Ne, Expr::Name(_), Some(value)) => Comparison::Equal(value),
            _ => Comparison::Other,
        }
    }

    fn question(&self, id: ExprId) -> (u64, bool) {
        let Expr::Binary { op, lhs, rhs } = self.body.unit[id] else {
            return (self.spelling(id), true);
        };
        let (op, answer) = match op {
            BinaryOp::Ne => (BinaryOp::Eq, false),
            BinaryOp::Ge => (BinaryOp::Lt, false),
            BinaryOp::Le => (BinaryOp::Gt, false),
            other => (other, true),
        };
        let mut hasher = FxHasher::default();
        (op, self.spelling(lhs), self.spelling(rhs)).hash(&mut hasher);
        (hasher.finish(), answer)
    }

    pub(super) fn spelling(&self, root: ExprId) -> u64 {
        spelling(self.body.unit, root)
    }
}

/// Equal for expressions that are written alike.
pub fn spelling(unit: &Unit, root: ExprId) -> u64 {
    let mut hasher = FxHasher::default();
    unit.walk_expr(root, |id| {
        std::mem::discriminant(&unit[id]).hash(&mut hasher);
        match &unit[id] {
            Expr::Name(name) | Expr::Component { name, .. } => name.name.hash(&mut hasher),
            Expr::Binary { op, .. } => op.hash(&mut hasher),
            Expr::Unary { op, .. } => op.hash(&mut hasher),
            Expr::Range { lower, upper, .. } => {
                (lower.is_some(), upper.is_some()).hash(&mut hasher)
            }
            Expr::Literal(Literal::Integer { value, .. }) => value.hash(&mut hasher),
            Expr::Literal(Literal::Real { value, .. }) => value.to_bits().hash(&mut hasher),
            Expr::Literal(Literal::Logical { value, .. }) => value.hash(&mut hasher),
            Expr::Literal(Literal::String { value, .. }) => value.hash(&mut hasher),
            _ => {}
        }
        true
    });
    hasher.finish()
}
