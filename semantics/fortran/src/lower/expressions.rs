//! Expressions and their lists.

use cuf_syntax::Span;
use cuf_syntax::fortran::SyntaxKind::*;
use cuf_syntax::fortran::ast::{self, AstNode};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{Lowering, boxed};
use crate::hir::*;

impl<'t> Lowering<'_, 't> {
    pub(super) fn expr(&mut self, node: &ast::Expr<'t>) -> ExprId {
        match (node.kind(), node.syntax().leading_token()) {
            (NAME_REF, Some(name)) => {
                let name = self.ident(&name);
                self.b.expr(Expr::Name(name), node.span())
            }
            (LITERAL, _) => match self.literal(node) {
                Some(literal) => self.b.expr(Expr::Literal(literal), node.span()),
                None => self.b.expr(Expr::Missing, node.span()),
            },
            (BINARY_EXPR, _) => self.chain(node),
            _ => self.compound(node),
        }
    }

    #[inline(never)]
    fn compound(&mut self, node: &ast::Expr<'t>) -> ExprId {
        let expr = match node.kind() {
            APPLY_EXPR => {
                let base = self.operand(node);
                Expr::Apply { base, args: self.arg_list(node.arg_list()) }
            }
            COINDEX_EXPR => {
                let base = self.operand(node);
                Expr::Coindex { base, args: self.arg_list(node.arg_list()) }
            }
            COMPONENT_EXPR => {
                let base = self.operand(node);
                // After a half-typed `a%`, the editor wants the type of `a`.
                let Some(name) = self.name(node) else { return base };
                Expr::Component { base, name }
            }
            RANGE_EXPR => {
                let [lower, upper, stride] =
                    node.range_parts().map(|it| it.map(|it| self.expr(&it)));
                Expr::Range { lower, upper, stride }
            }
            STAR_EXPR => Expr::Star,
            LABEL_REF => self.label_ref(node).map_or(Expr::Missing, Expr::Label),
            UNARY_EXPR => self.unary(node),
            PAREN_EXPR => Expr::Paren(self.operand(node)),
            COMPLEX_EXPR => {
                let [re, im] = self.operands(node);
                Expr::Complex { re, im }
            }
            TUPLE_EXPR => Expr::Tuple(self.exprs(node)),
            ARRAY_EXPR => {
                let ty = node.type_spec().map(|it| Box::new(self.type_spec(&it)));
                Expr::Array { ty, items: self.array_items(node) }
            }
            IMPLIED_DO => {
                let mut items = Vec::new();
                self.io_items(node, &mut items);
                let items = items.into();
                let ty = node.type_spec().map(|it| self.type_spec(&it));
                node.loop_control().map_or(Expr::Missing, |control| {
                    let control = self.loop_control(&control);
                    Expr::ImpliedDo(Box::new(ImpliedDo { items, ty, control }))
                })
            }
            CONDITIONAL_EXPR => {
                let [condition, then, otherwise] = self.operands(node);
                Expr::Conditional { condition, then, otherwise }
            }
            PASSED_BY_EXPR => {
                let operand = self.operand(node);
                match self.keyword(node).as_str() {
                    "loc" => Expr::Missing,
                    keyword => Expr::PassedBy { value: keyword == "val", operand },
                }
            }
            _ => Expr::Missing,
        };
        self.b.expr(expr, node.span())
    }

    pub(super) fn exprs(&mut self, node: &impl AstNode<'t>) -> Box<[ExprId]> {
        boxed(node.exprs(), |it| Some(self.expr(&it)))
    }

    /// The node's first expression.
    pub(super) fn operand(&mut self, node: &impl AstNode<'t>) -> ExprId {
        self.optional_operand(node).unwrap_or_else(|| self.b.expr(Expr::Missing, node.span()))
    }

    /// The node's first expressions; those that it lacks are missing ones.
    pub(super) fn operands<const N: usize>(&mut self, node: &impl AstNode<'t>) -> [ExprId; N] {
        let mut exprs = node.exprs();
        std::array::from_fn(|_| match exprs.next() {
            Some(expr) => self.expr(&expr),
            None => self.b.expr(Expr::Missing, node.span()),
        })
    }

    pub(super) fn optional_operand(&mut self, node: &impl AstNode<'t>) -> Option<ExprId> {
        node.exprs().next().map(|it| self.expr(&it))
    }

    pub(super) fn label_ref(&mut self, node: &ast::Expr<'t>) -> Option<Label> {
        node.token(INT_NUMBER).map(|it| self.label_token(&it))
    }

    pub(super) fn arg_list(&mut self, list: Option<ast::ArgList<'t>>) -> Box<[Arg]> {
        list.map(|it| self.args(it.args())).unwrap_or_default()
    }

    pub(super) fn args(&mut self, args: impl Iterator<Item = ast::Arg<'t>> + Clone) -> Box<[Arg]> {
        boxed(args, |arg| {
            let keyword = arg.keyword().map(|it| self.ident(&it));
            Some(Arg { keyword, value: self.arg_value(&arg) })
        })
    }

    pub(super) fn arg_value(&mut self, arg: &ast::Arg<'t>) -> ExprId {
        match arg.value() {
            Some(value) => self.expr(&value),
            None => self.b.expr(Expr::Missing, arg.span()),
        }
    }

    pub(super) fn loop_control(&mut self, node: &ast::LoopControl<'t>) -> LoopControl {
        let [variable, start, end] = self.operands(node);
        LoopControl { variable, start, end, step: node.exprs().nth(3).map(|it| self.expr(&it)) }
    }

    /// The extension `[1:n]` has no model, so such an item has no known type.
    fn array_items(&mut self, node: &ast::Expr<'t>) -> Box<[ExprId]> {
        let lower = |item: ast::Expr<'t>| match item.kind() {
            RANGE_EXPR => self.b.expr(Expr::Missing, item.span()),
            _ => self.expr(&item),
        };
        node.exprs().map(lower).collect()
    }

    fn unary(&mut self, node: &ast::Expr<'t>) -> Expr {
        let Some(operator) = node.token(OPERATOR) else { return Expr::Missing };
        let op = match self.operator_text(&operator).as_str() {
            "+" => UnaryOp::Plus,
            "-" => UnaryOp::Minus,
            ".not." => UnaryOp::Not,
            text => {
                let op = self.operator_name(text, operator.span());
                return Expr::DefinedUnary { op, operand: self.operand(node) };
            }
        };
        Expr::Unary { op, operand: self.operand(node) }
    }

    /// A chain such as `a + b + c` leans left and may be very long, so this is a loop.
    #[inline(never)]
    fn chain(&mut self, node: &ast::Expr<'t>) -> ExprId {
        let mut links: SmallVec<[_; 4]> = SmallVec::new();
        let mut left = *node;
        while left.kind() == BINARY_EXPR {
            let mut operands = left.exprs();
            let (Some(lhs), Some(rhs), Some(operator)) =
                (operands.next(), operands.next(), left.token(OPERATOR))
            else {
                return self.b.expr(Expr::Missing, node.span());
            };
            links.push((operator, rhs, left.span()));
            left = lhs;
        }
        let mut lhs = self.expr(&left);
        for (operator, rhs, span) in links.into_iter().rev() {
            let spelt_otherwise = || binary_operator(&self.operator_text(&operator));
            let expr = match binary_operator(operator.text()).or_else(spelt_otherwise) {
                Some(op) => Expr::Binary { op, lhs, rhs: self.expr(&rhs) },
                None => {
                    let op = self.operator_name(&self.operator_text(&operator), operator.span());
                    Expr::DefinedBinary { op, lhs, rhs: self.expr(&rhs) }
                }
            };
            lhs = self.b.expr(expr, span);
        }
        lhs
    }

    pub(super) fn operator_text(&self, operator: &ast::Token) -> SmolStr {
        let text = self.lower_case(operator);
        match text.bytes().all(|it| it.is_ascii_graphic()) {
            true => text,
            false => text.chars().filter(|it| !it.is_whitespace()).collect(),
        }
    }

    fn operator_name(&mut self, text: &str, span: Span) -> Ident {
        let symbol = binary_operator(text).map_or(text, |it| it.symbol());
        self.b.ident(&format!("operator({symbol})"), span)
    }

    pub(super) fn generic_spec(&mut self, spec: &ast::GenericSpec<'t>) -> Option<Ident> {
        if let Some(name) = self.name(spec) {
            return Some(name);
        }
        let span = spec.span();
        let mut keywords = spec.tokens(KEYWORD).map(|it| self.lower_case(&it));
        let text = match (keywords.next()?.as_str(), keywords.next()) {
            ("operator", _) => {
                let text = self.operator_text(&spec.token(OPERATOR)?);
                return Some(self.operator_name(&text, span));
            }
            ("assignment", _) => "assignment(=)".to_owned(),
            (direction, form) => format!("{direction}({})", form?),
        };
        Some(self.b.ident(&text, span))
    }

    #[inline(never)]
    fn literal(&mut self, node: &ast::Expr<'t>) -> Option<Literal> {
        let kind = self.optional_operand(node);
        let mut tokens = node.syntax().tokens();
        let token = tokens.find(|it| it.kind() != PUNCTUATION)?;
        let text = token.text();
        Some(match token.kind() {
            INT_NUMBER => Literal::Integer { value: text.parse().ok(), kind },
            REAL_NUMBER => {
                let exponent = match text.bytes().find(u8::is_ascii_alphabetic) {
                    Some(b'd' | b'D') => Exponent::D,
                    Some(b'q' | b'Q') => Exponent::Q,
                    _ => Exponent::E,
                };
                let value = match exponent {
                    Exponent::E => text.parse(),
                    _ => {
                        let as_e = |it: u8| if it.is_ascii_alphabetic() { b'e' } else { it };
                        let digits: SmallVec<[u8; 32]> = text.bytes().map(as_e).collect();
                        str::from_utf8(&digits).ok()?.parse()
                    }
                };
                Literal::Real { value: value.ok()?, exponent, kind }
            }
            LOGICAL => Literal::Logical { value: text.contains(['t', 'T']), kind },
            STRING => Literal::String { value: unquote(text), kind },
            BOZ => Literal::Boz(boz(text)?),
            _ => Literal::Hollerith(text.split_once(['h', 'H'])?.1.into()),
        })
    }
}

fn binary_operator(text: &str) -> Option<BinaryOp> {
    Some(match text {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "*" => BinaryOp::Multiply,
        "/" => BinaryOp::Divide,
        "**" => BinaryOp::Power,
        "//" => BinaryOp::Concat,
        "==" | ".eq." => BinaryOp::Eq,
        "/=" | ".ne." | "<>" => BinaryOp::Ne,
        "<" | ".lt." => BinaryOp::Lt,
        "<=" | ".le." => BinaryOp::Le,
        ">" | ".gt." => BinaryOp::Gt,
        ">=" | ".ge." => BinaryOp::Ge,
        ".and." => BinaryOp::And,
        ".or." => BinaryOp::Or,
        ".eqv." => BinaryOp::Eqv,
        ".neqv." | ".xor." => BinaryOp::Neqv,
        _ => return None,
    })
}

fn unquote(text: &str) -> SmolStr {
    let (quote, inner) = text.split_at(1);
    let inner = inner.strip_suffix(quote).unwrap_or(inner);
    if inner.as_bytes().contains(&quote.as_bytes()[0]) {
        inner.replace(&quote.repeat(2), quote).into()
    } else {
        inner.into()
    }
}

/// `z'ff'` or `'ff'z`.
fn boz(text: &str) -> Option<u64> {
    let mut parts = text.split(['\'', '"']);
    let (before, digits, after) = (parts.next()?, parts.next()?, parts.next()?);
    let radix = match if before.is_empty() { after } else { before } {
        "b" | "B" => 2,
        "o" | "O" => 8,
        _ => 16,
    };
    let push = |value: u64, digit: char| {
        Some(value.wrapping_mul(radix.into()) | u64::from(digit.to_digit(radix)?))
    };
    digits.chars().filter(|&it| it != ' ').try_fold(0, push)
}
