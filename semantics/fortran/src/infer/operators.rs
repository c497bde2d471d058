//! Intrinsic and defined operations.

use smallvec::SmallVec;

use super::calls::{Request, Usage};
use super::expr::{as_value, joint_category};
use super::generics::Outcome;
use super::{Checker, fold};
use crate::finding::Finding;
use crate::hir::*;
use crate::rules::{SHAPE_MISMATCH, TYPE_MISMATCH};
use crate::{Name, Shape, Type, Typed};

/// What the program's own interfaces make of an operation or an assignment.
pub(super) enum Overload {
    Applies(Typed),
    /// One that cannot be seen may apply.
    Unknown,
    None,
}

impl Checker<'_> {
    /// A sum of many terms leans left, so walk down that side in a loop.
    pub(super) fn chain(&mut self, root: ExprId) -> Typed {
        let mut spine = SmallVec::<[ExprId; 8]>::new();
        let mut leftmost = root;
        while let Expr::Binary { lhs, .. } | Expr::DefinedBinary { lhs, .. } = self.unit[leftmost] {
            spine.push(std::mem::replace(&mut leftmost, lhs));
        }
        self.data(leftmost);
        for id in spine.into_iter().rev() {
            let typed = match self.unit[id] {
                Expr::Binary { op, lhs, rhs } => {
                    self.data(rhs);
                    self.binary(id, op, lhs, rhs)
                }
                Expr::DefinedBinary { op, lhs, rhs } => {
                    self.data(rhs);
                    self.defined_operation(id, op, &[lhs, rhs])
                }
                _ => continue,
            };
            if id == root {
                return typed;
            }
            self.set_type(id, typed);
        }
        Typed::default()
    }

    pub(super) fn unary(&mut self, id: ExprId, op: UnaryOp, operand: ExprId) -> Typed {
        let typed = self.data(operand).clone();
        let fits = match typed.ty {
            Type::Unknown => return Typed::default(),
            // nvfortran treats logicals and integers alike.
            Type::Integer(_) | Type::Logical(_) | Type::Typeless => true,
            Type::Real(_) | Type::Complex(_) => op != UnaryOp::Not,
            _ => false,
        };
        let is_standard = fits && (op == UnaryOp::Not) == matches!(typed.ty, Type::Logical(_));
        if !is_standard || self.is_transfer(&[operand]) {
            match self.overload(id.into(), operator(op.symbol()), &[operand]) {
                Overload::Applies(result) => return result,
                Overload::Unknown if !is_standard => return Typed::default(),
                _ if fits => {}
                _ => return self.report_operands(id, op.symbol(), &[operand]),
            }
        }
        let value = typed.value.as_ref().and_then(|value| fold::unary(op, value));
        Typed { value, ..as_value(typed) }
    }

    fn binary(&mut self, id: ExprId, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Typed {
        let (a, b) = (self.typed(lhs), self.typed(rhs));
        if a.ty.is_unknown() || b.ty.is_unknown() {
            return Typed::default();
        }
        let standard = operation_type(op, a.ty, b.ty);
        let is_conformable = !a.shape.conflicts_with(&b.shape);
        let working = standard.or_else(|| self.extended_type(op, lhs, rhs));
        if standard.is_none() || !is_conformable || self.is_transfer(&[lhs, rhs]) {
            match self.overload(id.into(), operator(op.symbol()), &[lhs, rhs]) {
                Overload::Applies(result) => return result,
                Overload::Unknown if standard.is_none() || !is_conformable => {
                    return Typed::default();
                }
                _ if !is_conformable && working.is_some() => {
                    return self.report_shapes(id, lhs, rhs);
                }
                _ => {}
            }
        }
        let Some(working) = working else {
            return self.report_operands(id, op.symbol(), &[lhs, rhs]);
        };
        let (a, b) = (self.typed(lhs), self.typed(rhs));
        let values = a.value.as_ref().zip(b.value.as_ref());
        Typed {
            ty: if op.is_comparison() { Type::Logical(self.kinds.logical) } else { working },
            shape: a.shape.broadcast(&b.shape),
            category: joint_category([a, b]),
            cuda: None,
            value: values.and_then(|(a, b)| fold::binary(op, a, b, working)),
        }
    }

    /// nvfortran lets integers and logicals stand for each other, and `x * (a > b)` is an idiom.
    fn extended_type(&self, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Option<Type> {
        let as_number = |id: ExprId, other: ExprId| match (self.typed(id).ty, self.typed(other).ty)
        {
            (Type::Logical(kind), Type::Integer(_) | Type::Logical(_)) => Type::Integer(kind),
            (Type::Logical(kind), _) if matches!(self.unit[id], Expr::Paren(_)) => {
                Type::Integer(kind)
            }
            (Type::Typeless, Type::Typeless) => Type::Integer(self.kinds.integer),
            (Type::Typeless, other) => other,
            (ty, _) => ty,
        };
        match (as_number(lhs, rhs), as_number(rhs, lhs)) {
            (Type::Integer(a), Type::Integer(b)) if op.is_logical() => {
                Some(Type::Integer(a.wider(b)))
            }
            (a, b) => operation_type(op, a, b),
        }
    }

    /// Whether host code works on device data here, which an overload may take over.
    pub(super) fn is_transfer(&self, operands: &[ExprId]) -> bool {
        let is_on_device =
            |&id: &ExprId| self.typed(id).cuda.is_some_and(|it| it != CudaAttr::Pinned);
        !self.is_device_code() && operands.iter().any(is_on_device)
    }

    pub(super) fn defined_operation(
        &mut self,
        id: ExprId,
        op: Ident,
        operands: &[ExprId],
    ) -> Typed {
        let overload = self.overload(id.into(), op.name, operands);
        match self.out.calls.get(id.into()).and_then(|call| call.generic) {
            Some(generic) => self.bind(op, generic),
            None => self.mention(op),
        }
        let symbol = op.name.as_str().trim_start_matches("operator(").trim_end_matches(')');
        // nvfortran has these as abbreviations.
        let is_builtin = matches!(symbol, ".xor." | ".x." | ".a." | ".o." | ".n.");
        match overload {
            Overload::Applies(result) => result,
            Overload::None
                if !is_builtin && operands.iter().all(|&it| !self.typed(it).ty.is_unknown()) =>
            {
                self.report_operands(id, symbol, operands)
            }
            _ => Typed::default(),
        }
    }

    pub(super) fn overload(&mut self, site: Site, name: Name, operands: &[ExprId]) -> Overload {
        if self.scope.is_none() {
            return Overload::Unknown;
        }
        let args: SmallVec<[Arg; 2]> =
            operands.iter().map(|&value| Arg { keyword: None, value }).collect();
        let usage = if matches!(site, Site::Stmt(_)) { Usage::Subroutine } else { Usage::Function };
        let request =
            Request { site, at: site, name: name.into(), args: &args, object: None, usage };
        let mut candidates = self.generic_candidates(name);
        for &operand in operands {
            if let Type::Derived { def, .. } = self.typed(operand).ty {
                candidates.is_partial |= self.view().is_bundled(def);
                self.add_bound_candidates(&mut candidates, def, name, false);
            }
        }
        match self.choose(&request, &candidates) {
            Outcome::NoneFits if candidates.is_partial => Overload::Unknown,
            Outcome::NoneFits => Overload::None,
            outcome => Overload::Applies(self.accept(&request, &candidates, outcome)),
        }
    }

    fn report_operands(&self, id: ExprId, symbol: &str, operands: &[ExprId]) -> Typed {
        let types: Vec<_> = operands.iter().map(|&it| self.describe_expr(it)).collect();
        let message = format!("`{symbol}` is not defined for {}", types.join(" and "));
        let finding = Finding::new(&TYPE_MISMATCH, id, message);
        let is_text = |&it: &ExprId| matches!(self.typed(it).ty, Type::Character { .. });
        self.report(match symbol {
            "+" if operands.iter().all(is_text) => finding.help("join strings with `//`"),
            _ => finding,
        });
        Typed::default()
    }

    fn report_shapes(&self, id: ExprId, lhs: ExprId, rhs: ExprId) -> Typed {
        let (a, b) = (&self.typed(lhs).shape, &self.typed(rhs).shape);
        let (a, b) = describe_conflict(a, b);
        self.report(Finding::new(
            &SHAPE_MISMATCH,
            id,
            format!("the operands do not conform: one has {a}, the other {b}"),
        ));
        Typed::default()
    }
}

/// The words for the first way in which two shapes differ.
pub(super) fn describe_conflict(a: &Shape, b: &Shape) -> (String, String) {
    let (a, b) = (a.extents(), b.extents());
    let mut pairs = a.iter().zip(b).enumerate().filter(|_| a.len() == b.len());
    match pairs.find_map(|(n, (a, b))| a.zip(*b).filter(|(a, b)| a != b).map(|it| (n, it))) {
        Some((_, (x, y))) if a.len() == 1 => (format!("{x} elements"), format!("{y}")),
        Some((n, (x, y))) => (format!("extent {x} in dimension {}", n + 1), format!("{y}")),
        None => (format!("rank {}", a.len()), format!("rank {}", b.len())),
    }
}

fn operator(symbol: &str) -> Name {
    Name::new(&format!("operator({symbol})"))
}

/// The type in which the standard does an intrinsic operation.
fn operation_type(op: BinaryOp, a: Type, b: Type) -> Option<Type> {
    use Type::{Character, Complex, Integer, Logical, Real};
    let is_ordering = op.is_comparison() && !matches!(op, BinaryOp::Eq | BinaryOp::Ne);
    match (a, b) {
        (Logical(a), Logical(b)) if op.is_logical() => Some(Logical(a.wider(b))),
        (Character { kind, length: a }, Character { kind: other, length: b })
            if kind.may_equal(other) =>
        {
            let length = a.zip(b).and_then(|(a, b)| a.checked_add(b));
            (op == BinaryOp::Concat || op.is_comparison()).then_some(Character { kind, length })
        }
        _ if !op.is_arithmetic() && !op.is_comparison() => None,
        (Complex(_), _) | (_, Complex(_)) if is_ordering => None,
        (Integer(a), Integer(b)) => Some(Integer(a.wider(b))),
        (Integer(_), other @ (Real(_) | Complex(_)))
        | (other @ (Real(_) | Complex(_)), Integer(_)) => Some(other),
        (Real(a), Real(b)) => Some(Real(a.wider(b))),
        (Real(a) | Complex(a), Real(b) | Complex(b)) => Some(Complex(a.wider(b))),
        _ => None,
    }
}
