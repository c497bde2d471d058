//! C++ tells `long` from `long long`, and `char` from `signed char`, which are one type each to us.
//! Where both a parameter and its argument show their spelling, overloads are chosen by it.

use super::Checker;
use super::specifiers::Specs;
use crate::hir::{Callee, Conversion, ExprId, ExprKind, Symbol};
use crate::layers::{Map, layered};
use crate::types::Type;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// `long` and `char`.
    Short,
    /// `long long` and `signed char`.
    Long,
}

impl Spelling {
    /// As glibc defines it.
    pub(super) fn of_builtin(name: &str) -> Option<Spelling> {
        match name {
            "int8_t" => Some(Spelling::Long),
            "int64_t" | "uint64_t" | "size_t" | "ssize_t" | "ptrdiff_t" | "intptr_t"
            | "uintptr_t" | "ulong" => Some(Spelling::Short),
            _ => None,
        }
    }
}

/// That of the number at the bottom of a type, under any pointers and arrays.
#[derive(Default)]
pub(super) struct Spellings {
    symbols: Map<Symbol, Spelling>,
    exprs: Map<ExprId, Option<Spelling>>,
}

layered!(Spellings { symbols, exprs } copies {});

impl Spellings {
    pub(super) fn declare(&mut self, symbol: Symbol, specs: &Specs) {
        if let Some(spelling) = specs.traits.spelling {
            self.symbols.insert(symbol, spelling);
        }
    }

    pub(super) fn cast(&mut self, expr: ExprId, specs: &Specs) {
        self.exprs.insert(expr, specs.traits.spelling);
    }

    pub(super) fn literal(&mut self, expr: ExprId, spelling: Spelling) {
        self.exprs.insert(expr, Some(spelling));
    }

    pub(super) fn of(&self, symbol: Symbol) -> Option<Spelling> {
        self.symbols.get(&symbol).copied()
    }
}

impl Checker<'_> {
    pub(super) fn spelling_of(&self, mut expr: ExprId) -> Option<Spelling> {
        loop {
            if let Some(&spelling) = self.facts.spellings.exprs.get(&expr) {
                return spelling;
            }
            expr = match self.program.exprs[expr].kind {
                ExprKind::Variable(id) => return self.facts.spellings.of(Symbol::Variable(id)),
                ExprKind::Call { callee: Callee::Function(id), .. } => {
                    return self.facts.spellings.of(Symbol::Function(id));
                }
                ExprKind::Field { base, index }
                    if let Type::Record(id) = *self.kind(self.ty(base)) =>
                {
                    return self.facts.spellings.of(Symbol::Field(id, index));
                }
                ExprKind::Load(inner)
                | ExprKind::Deref(inner)
                | ExprKind::AddressOf(inner)
                | ExprKind::Index { pointer: inner, .. }
                | ExprKind::Convert { conversion: Conversion::Decay, operand: inner } => inner,
                _ => return None,
            };
        }
    }
}
