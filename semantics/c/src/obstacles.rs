//! Why something cannot be compiled, in words that name it.

use cuf_syntax::Span;
use cuf_syntax::c::looks_like_macro;

use smol_str::SmolStr;

use super::hir::{Callee, ExprId, ExprKind, Program, StmtId, Symbol};
use super::layers::{Map, layered};
use super::types::{Type, TypeId};

/// How many operands deep the cause of an unknown expression is looked for.
const MAX_SEARCH: usize = 64;

#[derive(Debug, Default)]
pub struct Obstacles {
    pub(crate) exprs: Map<ExprId, Obstacle>,
    pub(crate) stmts: Map<StmtId, Obstacle>,
    /// Of variables, functions and records.
    pub(crate) symbols: Map<Symbol, Obstacle>,
}

layered!(Obstacles { exprs, stmts, symbols } copies {});

#[derive(Debug, Clone)]
pub(crate) enum Obstacle {
    Undeclared(SmolStr),
    /// A name or a word of C++ beyond the dialect.
    Unfollowed(SmolStr),
    /// In plain words.
    Construct(&'static str),
    /// Why a type has no size, in words.
    Layout(SmolStr),
    Attribute(SmolStr),
    Pragma(SmolStr),
    BitField(SmolStr),
    /// As it is written.
    Type(SmolStr),
    /// What a variable points to, which matters only once that is reached.
    Pointee(SmolStr),
    /// By its first words.
    Statement(SmolStr),
    Call(SmolStr),
    Member(SmolStr),
    Operator(SmolStr),
}

impl Obstacles {
    pub(crate) fn of(&self, symbol: Symbol) -> Option<&Obstacle> {
        self.symbols.get(&symbol)
    }
}

impl Obstacle {
    /// The subject of "cannot be compiled".
    pub(crate) fn text(&self) -> String {
        match self {
            Obstacle::Undeclared(name) if looks_like_macro(name) => {
                format!("`{name}`, which is not declared (give it with `-D {name}=...`),")
            }
            Obstacle::Undeclared(name) => format!("`{name}`, which is not declared,"),
            Obstacle::Unfollowed(name) => format!("`{name}`, which cuf does not follow,"),
            Obstacle::Construct(words) => (*words).to_owned(),
            Obstacle::Layout(words) => words.to_string(),
            Obstacle::Attribute(name) => format!("the attribute `{name}`"),
            Obstacle::Pragma(words) => format!("`#pragma {words}`"),
            Obstacle::BitField(name) if name.is_empty() => "an unnamed bit-field".to_owned(),
            Obstacle::BitField(name) => format!("the bit-field `{name}`"),
            Obstacle::Type(text) | Obstacle::Pointee(text) => {
                format!("the type `{text}`, which cuf does not follow,")
            }
            Obstacle::Statement(start) => format!("what starts with `{start}`"),
            Obstacle::Call(name) => {
                format!("the call of `{name}`, for which cuf can choose no function,")
            }
            Obstacle::Member(name) => format!("the member `{name}`"),
            Obstacle::Operator(text) => format!("the operator `{text}`"),
        }
    }

    /// Whether an unknown operand would explain it.
    fn may_be_secondary(&self) -> bool {
        matches!(self, Obstacle::Call(_) | Obstacle::Member(_) | Obstacle::Operator(_))
    }
}

impl Program {
    /// The first cause of an unknown expression, and its place.
    pub(crate) fn expr_obstacle(&self, mut id: ExprId) -> (String, Span) {
        for _ in 0..MAX_SEARCH {
            let own = self.obstacles.exprs.get(&id);
            match self.unknown_operand(id).filter(|_| own.is_none_or(Obstacle::may_be_secondary)) {
                Some(operand) => id = operand,
                None => break,
            }
        }
        (self.own_obstacle(id), self.exprs[id].span)
    }

    fn unknown_operand(&self, id: ExprId) -> Option<ExprId> {
        // `auto` has the type of its initializer.
        if let ExprKind::Variable(variable) = self.exprs[id].kind {
            let is_named = self.obstacles.of(Symbol::Variable(variable)).is_some();
            return self.variables[variable]
                .initializer
                .filter(|&it| !is_named && self.exprs[it].ty == TypeId::UNKNOWN);
        }
        let mut first = None;
        self.exprs[id].kind.for_each_operand(|operand| {
            let expr = &self.exprs[operand];
            let is_unknown = matches!(expr.kind, ExprKind::Unknown(_) | ExprKind::Function(_))
                || self.is_unfollowed(expr.ty);
            first = first.or(is_unknown.then_some(operand));
        });
        first
    }

    fn is_unfollowed(&self, ty: TypeId) -> bool {
        match self.types[ty] {
            Type::Record(id) => self.records[id].is_open,
            Type::Pointer(to) => to.ty == TypeId::UNKNOWN,
            _ => ty == TypeId::UNKNOWN,
        }
    }

    fn own_obstacle(&self, id: ExprId) -> String {
        let expr = &self.exprs[id];
        let quote = |&it: &ExprId| format!("`{}`", self.type_text(self.exprs[it].ty));
        match (self.obstacles.exprs.get(&id), &expr.kind) {
            (
                Some(own @ (Obstacle::Operator(_) | Obstacle::Member(_))),
                ExprKind::Unknown(parts),
            ) if !parts.is_empty() => {
                let types: Vec<_> = parts.iter().map(quote).collect();
                format!("{} of {}", own.text(), types.join(" and "))
            }
            (Some(own), _) => own.text(),
            (_, ExprKind::Function(_)) => "a function pointer".to_owned(),
            (_, &ExprKind::Variable(variable)) => {
                self.symbol_obstacle(Symbol::Variable(variable), expr.ty)
            }
            (_, &ExprKind::Call { callee: Callee::Function(function), .. }) => {
                format!(
                    "the result of `{}`, whose type cuf does not follow,",
                    self.functions[function].name.text
                )
            }
            (_, ExprKind::Call { callee: Callee::Builtin(builtin), .. }) => {
                format!("this call to `{}`", builtin.name)
            }
            (_, ExprKind::Unknown(parts))
                if expr.ty != TypeId::UNKNOWN && !self.is_unfollowed(expr.ty) =>
            {
                match &parts[..] {
                    [only] => format!("the conversion from {} to {}", quote(only), quote(&id)),
                    _ => format!("this way to initialize {}", quote(&id)),
                }
            }
            (_, ExprKind::Unknown(parts))
                if let [only] = &parts[..]
                    && expr.ty == TypeId::UNKNOWN =>
            {
                format!("the conversion from {} to a type that cuf does not follow", quote(only))
            }
            _ => self.type_obstacle(expr.ty),
        }
    }

    /// What stands in the way of a symbol, or else of its type.
    pub(crate) fn symbol_obstacle(&self, symbol: Symbol, ty: TypeId) -> String {
        self.obstacles.of(symbol).map_or_else(|| self.type_obstacle(ty), Obstacle::text)
    }

    /// Why a type has no layout.
    pub(crate) fn type_obstacle(&self, ty: TypeId) -> String {
        let text = self.type_text(ty);
        match self.types[ty] {
            Type::Unknown => "a value of a type that cuf does not follow".to_owned(),
            Type::Array(element, _) if self.layout(element).is_none() => {
                self.type_obstacle(element)
            }
            Type::Array(..) if self.layout(ty).is_none() => {
                format!("the array `{text}`, whose length is not known,")
            }
            Type::Record(id) if let Some(obstacle) = self.obstacles.of(Symbol::Record(id)) => {
                format!("{} in `{text}`", obstacle.text())
            }
            Type::Record(id)
                if let Some(field) =
                    self.records[id].fields.iter().find(|it| self.layout(it.ty.ty).is_none()) =>
            {
                self.type_obstacle(field.ty.ty)
            }
            _ => format!("the type `{text}`, whose layout is not known,"),
        }
    }
}
