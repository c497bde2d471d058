//! Expressions. The HIR keeps the parentheses that were written, so few need adding.

use cuf_base::workspace::source;
use cuf_fortran::hir::{Arg, BinaryOp, Exponent, Expr, ExprId, Ident, Literal, LoopControl};
use cuf_fortran::{Kind, Type};

use super::Rewriter;

impl Rewriter<'_> {
    pub(super) fn expr(&mut self, id: ExprId) -> String {
        if let Some(view) = self.draft.views.remove(&id) {
            return view;
        }
        if let Some(call) = self.rewritten_call(id.into(), false) {
            return call;
        }
        let body = self.body;
        match &body.unit[id] {
            Expr::Literal(literal) => self.literal(id, literal),
            &Expr::Name(name) => self.name(name),
            &Expr::Component { base, name } => {
                if self.names_device_code(name) {
                    self.refuse(name, format!("`{}` cannot be used here on the host", name.name));
                }
                format!("{}%{}", self.expr(base), name.name)
            }
            Expr::Apply { base, args } => format!("{}({})", self.expr(*base), self.arguments(args)),
            &Expr::Range { lower, upper, stride } => {
                let [lower, upper] =
                    [lower, upper].map(|it| it.map(|it| self.expr(it)).unwrap_or_default());
                let stride = stride.map(|it| format!(":{}", self.expr(it))).unwrap_or_default();
                format!("{lower}:{upper}{stride}")
            }
            Expr::Star => "*".into(),
            Expr::Label(label) => format!("*{}", label.value),
            &Expr::Unary { op, operand } => format!("{}{}", op.symbol(), self.operand(operand)),
            &Expr::Binary { op, lhs, rhs } => self.binary(op, lhs, rhs),
            &Expr::DefinedUnary { op, operand } => {
                format!("{} {}", operator(op), self.operand(operand))
            }
            &Expr::DefinedBinary { op, lhs, rhs } => {
                format!("{} {} {}", self.expr(lhs), operator(op), self.expr(rhs))
            }
            &Expr::Paren(inner) => format!("({})", self.expr(inner)),
            &Expr::Complex { re, im } => {
                let parts = self.exprs(&[re, im]);
                let is_plain = |mut it: ExprId| {
                    if let Expr::Unary { operand, .. } = body.unit[it] {
                        it = operand;
                    }
                    matches!(body.unit[it], Expr::Literal(_))
                };
                // nvfortran takes any two numbers.
                match body.typed(id).ty.kind().and_then(Kind::get) {
                    Some(kind) if !(is_plain(re) && is_plain(im)) => {
                        format!("cmplx({parts}, {kind})")
                    }
                    _ => format!("({parts})"),
                }
            }
            Expr::Array { ty, items } => {
                let ty = ty
                    .as_ref()
                    .map(|it| self.bare_type_spec(it))
                    .or_else(|| self.common_type(items));
                format!("[{}{}]", ty.map(|it| it + " :: ").unwrap_or_default(), self.exprs(items))
            }
            Expr::ImpliedDo(it) if it.ty.is_none() => {
                format!("({}, {})", self.exprs(&it.items), self.loop_control(it.control, ", "))
            }
            &Expr::PassedBy { value, operand } => {
                format!("%{}({})", if value { "val" } else { "ref" }, self.expr(operand))
            }
            Expr::Coindex { .. } => self.refuse(id, "coarrays cannot be run"),
            _ => self.refuse(id, "this expression cannot be rewritten for gfortran"),
        }
    }

    pub(super) fn exprs(&mut self, ids: &[ExprId]) -> String {
        self.list(ids.iter().copied(), Self::expr)
    }

    pub(super) fn arguments(&mut self, args: &[Arg]) -> String {
        self.list(args, |this, arg| match arg.keyword {
            Some(keyword) => format!("{}={}", keyword.name, this.expr(arg.value)),
            None => this.expr(arg.value),
        })
    }

    /// A BOZ literal gives its bits to the type that is wanted, in more places than gfortran allows.
    pub(super) fn value_for(&mut self, id: ExprId, ty: Type) -> String {
        match (&self.body.unit[id], ty) {
            (Expr::Literal(Literal::Boz(bits)), Type::Real(Kind(kind @ 1..))) => {
                format!("real(z'{bits:x}', {kind})")
            }
            (Expr::Literal(Literal::Boz(bits)), Type::Integer(Kind(kind @ 1..))) => {
                format!("int(z'{bits:x}', {kind})")
            }
            (Expr::Array { ty: None, items }, _) if items.iter().any(|&it| self.is_boz(it)) => {
                format!("[{}]", self.list(items, |this, &it| this.value_for(it, ty)))
            }
            _ => self.expr(id),
        }
    }

    pub(super) fn is_boz(&self, id: ExprId) -> bool {
        matches!(self.body.unit[id], Expr::Literal(Literal::Boz(_)))
    }

    /// For the places where the standard allows a BOZ literal.
    pub(super) fn typeless(&mut self, id: ExprId) -> String {
        match self.body.unit[id] {
            Expr::Literal(Literal::Boz(bits)) => format!("z'{bits:x}'"),
            _ => self.expr(id),
        }
    }

    /// nvfortran takes an integer as true if it is odd.
    pub(super) fn condition(&mut self, id: ExprId) -> String {
        match self.body.typed(id).ty {
            Type::Integer(_) => format!("btest({}, 0)", self.expr(id)),
            _ => self.expr(id),
        }
    }

    pub(super) fn loop_control(&mut self, control: LoopControl, separator: &str) -> String {
        let counter = self.body.typed(control.variable).ty;
        let bound = |it| match (counter, self.body.typed(it).ty) {
            (Type::Integer(Kind(kind @ 1..)), Type::Real(_)) => {
                format!("int({}, {kind})", self.expr(it))
            }
            _ => self.expr(it),
        };
        let bounds: Vec<String> = control.exprs().skip(1).map(bound).collect();
        format!("{} = {}", self.expr(control.variable), bounds.join(separator))
    }

    /// What follows an operator may start with another, as in `a * -b`.
    fn operand(&mut self, id: ExprId) -> String {
        let text = self.expr(id);
        if text.starts_with(['+', '-']) || text.starts_with(".not.") {
            format!("({text})")
        } else {
            text
        }
    }

    fn binary(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> String {
        let types = [lhs, rhs].map(|it| self.body.typed(it).ty);
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        let mut text = self.value_for(lhs, types[1]);
        let right =
            if self.is_boz(rhs) { self.value_for(rhs, types[0]) } else { self.operand(rhs) };
        if is_equality && types.iter().all(|it| matches!(it, Type::Logical(_))) {
            let op = if op == BinaryOp::Eq { BinaryOp::Eqv } else { BinaryOp::Neqv };
            return format!("(({text}) {} ({right}))", op.symbol());
        }
        if is_equality && types.iter().all(|&it| self.is_address(it)) {
            return format!("transfer({text}, 0_8) {} transfer({right}, 0_8)", op.symbol());
        }
        text.extend([" ", op.symbol(), " ", &right]);
        text
    }

    /// Whether it is `c_ptr` or `c_devptr`.
    pub(super) fn is_address(&self, ty: Type) -> bool {
        matches!(ty, Type::Derived { def, .. }
            if self.sema.bundled_module(def).is_some_and(|it| it.as_str() == "iso_c_binding"))
    }

    /// nvfortran converts the numbers of a constructor to the first's type, and pads its strings to the longest.
    fn common_type(&self, items: &[ExprId]) -> Option<String> {
        let mut types = items.iter().map(|&it| self.body.typed(it).ty);
        let first = types.next()?;
        if first.is_numeric() && types.any(|it| it.is_numeric() && it != first) {
            return Some(self.sema.describe(first));
        }
        let length = |&it: &ExprId| match self.body.typed(it).ty {
            Type::Character { kind: Kind(1), length } => length,
            _ => None,
        };
        let lengths: Vec<u32> = items.iter().map(length).collect::<Option<_>>()?;
        Some(format!("character(len={})", lengths.iter().max()?))
    }

    fn literal(&mut self, id: ExprId, literal: &Literal) -> String {
        // As a number, since nvfortran finds a kind's name even where it is not imported.
        let mut kind_of = |kind: Option<ExprId>| {
            kind.map(|it| {
                self.body.typed(it).as_integer().map_or_else(|| self.expr(it), |it| it.to_string())
            })
        };
        let suffix = |kind: Option<String>| kind.map(|it| format!("_{it}")).unwrap_or_default();
        match *literal {
            Literal::Integer { value: Some(value), kind } => {
                let wide = || i32::try_from(value).is_err().then(|| "8".into());
                format!("{value}{}", suffix(kind_of(kind).or_else(wide)))
            }
            Literal::Real { value, exponent, kind } => {
                let kind = suffix(kind_of(kind));
                let is_wide = self.body.typed(id).ty.kind().is_some_and(|it| it.0 > 8);
                if is_wide || exponent == Exponent::Q || !value.is_finite() {
                    return self.wide_real(id, &kind);
                }
                let letter = if exponent == Exponent::D { "d" } else { "e" };
                format!("{value:e}").replace('e', letter) + &kind
            }
            Literal::Logical { value, kind } => format!(".{value}.{}", suffix(kind_of(kind))),
            Literal::String { ref value, kind } => {
                let prefix = kind_of(kind).map(|it| it + "_").unwrap_or_default();
                prefix + &quoted(&self.as_typed(value, self.body.span(id)))
            }
            Literal::Boz(bits) => {
                format!("int(z'{bits:x}', {})", if bits > u32::MAX.into() { 8 } else { 4 })
            }
            Literal::Hollerith(ref text) => format!("{}h{text}", text.len()),
            Literal::Integer { value: None, .. } => self.refuse(id, "this integer is too large"),
        }
    }

    /// The HIR holds only a double.
    fn wide_real(&mut self, id: ExprId, kind: &str) -> String {
        let written = source(self.sema.db, self.body.span(id));
        let digits = written.split('_').next().unwrap_or_default();
        match digits.replace(['d', 'D', 'q', 'Q'], "e").parse::<f64>() {
            Ok(_) => format!("{digits}{kind}"),
            Err(_) => self
                .refuse(id, "a literal of more than double precision must be written in one piece"),
        }
    }
}

pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn operator(name: Ident) -> &'static str {
    name.name.as_str().trim_start_matches("operator(").trim_end_matches(')')
}
