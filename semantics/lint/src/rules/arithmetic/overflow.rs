use std::cell::OnceCell;

use cuf_base::diagnostic::Severity;
use cuf_base::rules::arithmetic::INTEGER_OVERFLOW;
use cuf_fortran::hir::{BinaryOp, ConstructKind, DoControl, Expr, ExprId, LoopControl, StmtKind};
use cuf_fortran::{Kind, SymbolId, Type};
use rustc_hash::FxHashMap;

use super::Conversion;
use crate::rules::fortran_language::context::{Check, Cx};

/// Deeper expressions are taken to be unknown.
const MAX_DEPTH: usize = 16;

/// The largest values that the integers of a unit reach.
pub(super) struct Ranges<'a> {
    cx: Cx<'a>,
    /// The counted loops around each name.
    loops: OnceCell<FxHashMap<ExprId, LoopControl>>,
}

impl<'a> Ranges<'a> {
    pub(super) fn new(cx: Cx<'a>) -> Ranges<'a> {
        Ranges { cx, loops: OnceCell::new() }
    }

    pub(super) fn check(&self, conversion: Conversion) -> Check {
        let (cx, value) = (&self.cx, conversion.value);
        let ty = cx.typed(value).ty;
        let factors = self.varying_factors(value, 0);
        if ty != Type::Integer(Kind(4))
            || factors.is_none()
            || !matches!(conversion.to, Type::Integer(Kind(8)) | Type::Real(_))
            || cx.sema.may_be_widened(cx.file(), ty)
        {
            return Ok(());
        }
        let to = cx.describe(conversion.to);
        let diagnostic = match self.largest(value, 0) {
            Some(largest) if largest > i32::MAX.into() => {
                let message = format!(
                    "this reaches {largest}, which overflows 4 bytes before it becomes {to}"
                );
                cx.diagnostic(&INTEGER_OVERFLOW, value, message)
            }
            None if factors > Some(1) && matches!(conversion.to, Type::Integer(_)) => {
                let message = format!(
                    "this is multiplied in 4 bytes, and may overflow before it becomes {to}"
                );
                cx.diagnostic(&INTEGER_OVERFLOW, value, message).severity(Severity::Hint)
            }
            _ => return Ok(()),
        };
        Err(Box::new(diagnostic.help("widen the first factor, as in `int(n, 8) * m`")))
    }

    /// The most factors that are no constants in any product, or `None` if it holds no product.
    fn varying_factors(&self, expr: ExprId, depth: usize) -> Option<usize> {
        let inner = |it| self.varying_factors(it, depth + 1);
        let factor = |it| inner(it).unwrap_or(self.cx.typed(it).value.is_none().into());
        match self.cx.unit[expr] {
            _ if depth > MAX_DEPTH => None,
            Expr::Paren(operand) => inner(operand),
            Expr::Binary { op: BinaryOp::Multiply, lhs, rhs } => Some(factor(lhs) + factor(rhs)),
            Expr::Binary { op: BinaryOp::Power, lhs, .. } => Some(2 * factor(lhs)),
            Expr::Binary { op: BinaryOp::Add | BinaryOp::Subtract, lhs, rhs } => {
                inner(lhs).max(inner(rhs))
            }
            _ => None,
        }
    }

    /// `None` unless it is known, and not negative.
    fn largest(&self, expr: ExprId, depth: usize) -> Option<i128> {
        let (cx, inner) = (&self.cx, |it| self.largest(it, depth + 1));
        let constant = |it| cx.typed(it).as_integer().map(i128::from);
        let largest = match cx.unit[expr] {
            _ if depth > MAX_DEPTH => None,
            Expr::Paren(operand) => inner(operand),
            Expr::Binary { op: BinaryOp::Multiply, lhs, rhs } => {
                inner(lhs)?.checked_mul(inner(rhs)?)
            }
            Expr::Binary { op: BinaryOp::Add, lhs, rhs } => inner(lhs)?.checked_add(inner(rhs)?),
            Expr::Binary { op: BinaryOp::Subtract, lhs, rhs } => {
                inner(lhs)?.checked_sub(constant(rhs)?)
            }
            Expr::Binary { op: BinaryOp::Power, lhs, rhs } => {
                inner(lhs)?.checked_pow(constant(rhs)?.try_into().ok()?)
            }
            Expr::Name(_) if constant(expr).is_none() => {
                let control = self.loops().get(&expr).filter(|it| it.step.is_none())?;
                constant(control.end)
            }
            _ => constant(expr),
        };
        largest.filter(|&it| it >= 0)
    }

    fn loops(&self) -> &FxHashMap<ExprId, LoopControl> {
        self.loops.get_or_init(|| {
            let mut found = FxHashMap::default();
            self.collect(&self.cx.unit.execution, &mut FxHashMap::default(), &mut found);
            found
        })
    }

    /// A loop with a branch around the product may never take it that far, so branches start afresh.
    fn collect(
        &self,
        block: &[cuf_fortran::hir::StmtId],
        open: &mut FxHashMap<SymbolId, LoopControl>,
        found: &mut FxHashMap<ExprId, LoopControl>,
    ) {
        let cx = &self.cx;
        for kind in block.iter().map(|&it| &cx.unit[it].kind) {
            if !open.is_empty() {
                kind.for_each_expr(|root| {
                    cx.unit.walk_expr(root, |expr| {
                        found.extend(
                            cx.named(expr).and_then(|(id, _)| Some((expr, *open.get(&id)?))),
                        );
                        true
                    });
                });
            }
            match kind {
                StmtKind::Construct(it)
                    if let ConstructKind::Do {
                        control: DoControl::Counted(control), body, ..
                    } = &it.kind
                        && let Some((index, _)) = cx.named(control.variable) =>
                {
                    open.insert(index, *control);
                    self.collect(body, open, found);
                    open.remove(&index);
                }
                StmtKind::Construct(it)
                    if let ConstructKind::Block(body) | ConstructKind::Associate { body, .. } =
                        &it.kind =>
                {
                    self.collect(body, open, found)
                }
                StmtKind::KernelDo(it) => self.collect(it.body.as_slice(), open, found),
                _ => kind.for_each_block(|it| self.collect(it, &mut FxHashMap::default(), found)),
            }
        }
    }
}
