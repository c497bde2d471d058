//! Types expressions.

use super::Checker;
use crate::finding::Finding;
use crate::hir::*;
use crate::rules::{SHAPE_MISMATCH, TYPE_MISMATCH};
use crate::{Attrs, Category, Const, Kind, Shape, SymbolId, SymbolKind, Type, Typed};

impl Checker<'_> {
    pub(super) fn expr(&mut self, id: ExprId) -> &Typed {
        match self.unit[id] {
            Expr::Name(ident) if self.repeat_name(id, ident) => self.typed(id),
            _ => self.infer(id),
        }
    }

    #[inline(never)]
    fn infer(&mut self, id: ExprId) -> &Typed {
        let unit = self.unit;
        let typed = match &unit[id] {
            Expr::Missing | Expr::Star | Expr::Label(_) => Typed::default(),
            Expr::Literal(literal) => self.literal(literal),
            Expr::Name(ident) => self.name(*ident),
            Expr::Component { base, name } => self.component(*base, *name),
            Expr::Apply { base, args } => self.apply(id, *base, args),
            Expr::Coindex { base, args } => {
                self.arguments(args);
                self.expr(*base).clone()
            }
            Expr::Range { lower, upper, stride } => {
                [*lower, *upper, *stride].into_iter().flatten().for_each(|it| self.visit_data(it));
                Typed::default()
            }
            Expr::Unary { op, operand } => self.unary(id, *op, *operand),
            Expr::Binary { .. } | Expr::DefinedBinary { .. } => self.chain(id),
            Expr::DefinedUnary { op, operand } => {
                self.data(*operand);
                self.defined_operation(id, *op, &[*operand])
            }
            Expr::Paren(inner) => as_value(self.data(*inner).clone()),
            Expr::Complex { re, im } => self.complex(*re, *im),
            Expr::Tuple(items) => {
                self.exprs(items);
                Typed::default()
            }
            Expr::Array { ty, items } => self.array(ty.as_deref(), items),
            Expr::ImpliedDo(it) => self.implied_do(it),
            Expr::Conditional { condition, then, otherwise } => {
                self.condition(*condition);
                self.exprs(&[*then, *otherwise]);
                let (then, otherwise) = (self.typed(*then), self.typed(*otherwise));
                let ty = if then.ty == otherwise.ty { then.ty } else { Type::Unknown };
                Typed {
                    ty,
                    shape: then.shape.rank().map_or(Shape::Unknown, Shape::of_rank),
                    ..Typed::default()
                }
            }
            // The callee's dummy says nothing of such an argument.
            Expr::PassedBy { operand, .. } => {
                self.expr(*operand);
                Typed::default()
            }
        };
        self.set_type(id, typed)
    }

    pub(super) fn set_type(&mut self, id: ExprId, typed: Typed) -> &Typed {
        let slot = &mut self.out.exprs[index(id)];
        *slot = typed;
        slot
    }

    pub(super) fn visit(&mut self, id: ExprId) {
        self.expr(id);
    }

    pub(super) fn visit_data(&mut self, id: ExprId) {
        self.data(id);
    }

    pub(super) fn exprs(&mut self, ids: &[ExprId]) {
        for &id in ids {
            self.expr(id);
        }
    }

    pub(super) fn arguments(&mut self, args: &[Arg]) {
        for arg in args {
            self.expr(arg.value);
        }
    }

    /// Types an expression that must be data, and so cannot name a procedure or a type.
    pub(super) fn data(&mut self, id: ExprId) -> &Typed {
        if self.expr(id).ty.is_unknown() {
            self.require_data(id);
        }
        self.typed(id)
    }

    #[inline(never)]
    fn require_data(&mut self, id: ExprId) {
        if let Expr::Name(ident) | Expr::Component { name: ident, .. } = self.unit[id]
            && let Some(symbol) = self.resolution(ident).symbol()
            && !matches!(
                self.symbol(symbol).kind,
                SymbolKind::Variable
                    | SymbolKind::Parameter
                    | SymbolKind::Associate { .. }
                    | SymbolKind::Component
                    | SymbolKind::TypeParameter
            )
        {
            // nvfortran calls a function that needs no arguments even with no parentheses.
            let interface = self.view().interface(symbol);
            let passed = usize::from(matches!(self.unit[id], Expr::Component { .. }));
            let is_called = match interface {
                Some(it) => it.result.is_some() && it.dummies.len() <= passed,
                None => self.is_typed_external(symbol),
            };
            if !is_called {
                self.report_misuse(ident, symbol, "data");
            }
        }
    }

    /// As `logical, external :: f`, whose arguments nothing tells.
    fn is_typed_external(&self, id: SymbolId) -> bool {
        let symbol = self.symbol(id);
        matches!(symbol.kind, SymbolKind::DeclaredProcedure { interface: None, .. })
            && !symbol.ty.is_unknown()
            && !symbol.has(Attrs::IMPLICIT_TYPE | Attrs::POINTER | Attrs::DUMMY)
    }

    fn literal(&mut self, literal: &Literal) -> Typed {
        let defaults = self.kinds;
        let (ty, value, kind) = match *literal {
            Literal::Integer { value, kind } => {
                let fits = value.is_some_and(|value| value <= 1 << 31);
                let ty = Type::Integer(if fits { defaults.integer } else { Kind(8) });
                (ty, value.map(Const::Integer), kind)
            }
            Literal::Real { value, exponent, kind } => {
                let ty = Type::Real(match exponent {
                    Exponent::E => defaults.real,
                    Exponent::D => Kind(8),
                    Exponent::Q => Kind(16),
                });
                (ty, Some(Const::Real(value)), kind)
            }
            Literal::Logical { value, kind } => {
                (Type::Logical(defaults.logical), Some(Const::Logical(value)), kind)
            }
            Literal::String { ref value, kind } => {
                // A backslash may be an escape, and a character outside ASCII is several bytes.
                let is_plain = value.is_ascii() && !value.contains('\\');
                let ty = Type::character(is_plain.then_some(value.len() as u32));
                (ty, is_plain.then(|| Const::Character(value.as_str().into())), kind)
            }
            Literal::Boz(bits) => (Type::Typeless, Some(Const::Integer(bits as i64)), None),
            Literal::Hollerith(_) => (Type::Typeless, None, None),
        };
        let ty = kind.map_or(ty, |kind| ty.with_kind(self.literal_kind(ty, kind)));
        let value = match value {
            Some(real @ Const::Real(_)) => real.convert(ty),
            other => other,
        };
        Typed::constant(ty, value)
    }

    fn complex(&mut self, re: ExprId, im: ExprId) -> Typed {
        self.data(re);
        self.data(im);
        let (re, im) = (self.typed(re), self.typed(im));
        let kind = match (re.ty, im.ty) {
            (Type::Real(a), Type::Real(b)) => a.wider(b),
            (Type::Real(kind), Type::Integer(_)) | (Type::Integer(_), Type::Real(kind)) => kind,
            (Type::Integer(_), Type::Integer(_)) => self.kinds.real,
            _ => Kind::UNKNOWN,
        };
        let part = |typed: &Typed| match typed.value.as_ref()?.convert(Type::Real(kind))? {
            Const::Real(value) => Some(value),
            _ => None,
        };
        let value = part(re).zip(part(im)).map(|(re, im)| Const::Complex(re, im));
        Typed { category: joint_category([re, im]), ..Typed::constant(Type::Complex(kind), value) }
    }

    /// A condition of `if` or `do while`. nvfortran also takes an integer.
    pub(super) fn condition(&mut self, id: ExprId) {
        if self.mask(id) {
            self.require_scalar(id, "a condition");
        }
    }

    pub(super) fn mask(&mut self, id: ExprId) -> bool {
        let ty = self.data(id).ty;
        let fits =
            matches!(ty, Type::Logical(_) | Type::Integer(_) | Type::Unknown | Type::Typeless);
        if !fits {
            let message = format!("a condition must be logical, but this is {}", self.describe(ty));
            self.report(Finding::new(&TYPE_MISMATCH, id, message));
        }
        fits
    }

    /// Types an expression, and tells whether it is a scalar integer, as `what` must be.
    pub(super) fn scalar_integer(&mut self, id: ExprId, what: &str) -> bool {
        let ty = self.data(id).ty;
        if matches!(ty, Type::Integer(_) | Type::Unknown | Type::Typeless) {
            return self.require_scalar(id, what);
        }
        let message = format!("{what} must be an integer, but this is {}", self.describe(ty));
        self.report(Finding::new(&TYPE_MISMATCH, id, message));
        false
    }

    /// A subscript or a bound. nvfortran truncates a real, and reads a logical as an integer.
    pub(super) fn require_index(&self, id: ExprId, what: &str) {
        let ty = self.typed(id).ty;
        if !matches!(ty, Type::Integer(_) | Type::Unknown | Type::Typeless) {
            let message = format!("{what} must be an integer, but this is {}", self.describe(ty));
            let finding = Finding::new(&TYPE_MISMATCH, id, message);
            self.report(if matches!(ty, Type::Real(_)) { finding.warning() } else { finding });
        }
    }

    pub(super) fn require_scalar(&self, id: ExprId, what: &str) -> bool {
        let is_array = self.typed(id).shape.is_array();
        if is_array {
            let message =
                format!("{what} must be a scalar, but this is {}", self.describe_expr(id));
            let finding = Finding::new(&SHAPE_MISMATCH, id, message);
            let is_mask = matches!(self.typed(id).ty, Type::Logical(_));
            self.report(if is_mask {
                finding.help("reduce it with `any` or `all`")
            } else {
                finding
            });
        }
        !is_array
    }
}

/// The value of a designator, which is no longer the variable itself.
pub(super) fn as_value(typed: Typed) -> Typed {
    let category =
        if typed.category == Category::Variable { Category::Value } else { typed.category };
    Typed { category, cuda: None, ..typed }
}

/// The category of a value that is computed from `operands`.
pub(super) fn joint_category<'a>(operands: impl IntoIterator<Item = &'a Typed>) -> Category {
    let is_constant = |typed: &Typed| matches!(typed.category, Category::Constant | Category::Null);
    if operands.into_iter().all(is_constant) { Category::Constant } else { Category::Value }
}
