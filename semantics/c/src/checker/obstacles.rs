//! Notes what made an expression, a statement or a declaration unknown, so that it can be refused by name.

use cuf_syntax::c::{Kind, Node, Token};
use smol_str::SmolStr;

use super::Context;
use super::declare::attributes::Attributes;
use crate::hir::{ExprId, ExprKind, StmtId, Symbol};
use crate::obstacles::Obstacle;
use crate::types::{Type, TypeId};

/// How many tokens of the source a message quotes.
const MAX_QUOTED_TOKENS: usize = 16;

impl<'t, Job> Context<'_, 't, Job> {
    /// Gives `expr` back. The first obstacle that is noted for it stays.
    pub(crate) fn blame(&mut self, expr: ExprId, obstacle: Obstacle) -> ExprId {
        self.program.obstacles.exprs.insert_first(expr, obstacle);
        expr
    }

    pub(crate) fn blame_symbol(&mut self, symbol: Symbol, obstacle: Obstacle) {
        self.program.obstacles.symbols.insert_first(symbol, obstacle);
    }

    pub(crate) fn blame_attributes(&mut self, symbol: Symbol, attributes: &Attributes) {
        if let Some(name) = &attributes.unfollowed {
            self.blame_symbol(symbol, Obstacle::Attribute(name.clone()));
        }
    }

    /// If `ty` is unknown, blames the `Specifiers` of `declaration`.
    pub(crate) fn blame_type(&mut self, symbol: Symbol, ty: TypeId, declaration: &Node<'t>) {
        let ty = self.innermost(ty);
        let inner = match *self.kind(ty) {
            Type::Reference(referent) => referent.ty,
            _ => ty,
        };
        if self.pointee(inner).is_some_and(|it| it.ty == TypeId::UNKNOWN)
            && let (Symbol::Variable(_), Some(specifiers)) = (symbol, declaration.specifiers())
        {
            self.blame_symbol(symbol, Obstacle::Pointee(self.words(specifiers.all_tokens())));
        } else if inner == TypeId::UNKNOWN
            && let Some(specifiers) = declaration.specifiers().filter(|it| !it.has(Kind::AutoKw))
        {
            let has = |kind| {
                let mut head = declaration.all_tokens().take_while(|it| it.kind() != Kind::Eq);
                head.any(|it| it.kind() == kind)
            };
            let name = self.words(specifiers.all_tokens());
            let is_pointer = has(Kind::Star) && !name.contains(['*', '<']);
            let obstacle = match has(Kind::AmpAmp) {
                true => Obstacle::Construct("an rvalue reference (`&&`)"),
                false if is_pointer => Obstacle::Type(format!("{name} *").into()),
                false => Obstacle::Type(name),
            };
            self.blame_symbol(symbol, obstacle);
        }
    }

    /// If the expression of `node` is unknown, says what kind of thing it was.
    pub(crate) fn name_if_unknown(&mut self, node: &Node<'t>, expr: ExprId) {
        let is_unknown = matches!(self.program.exprs[expr].kind, ExprKind::Unknown(_));
        if is_unknown
            && matches!(node.kind(), Kind::Call | Kind::Construct)
            && !super::syntax::expands_pack(*node)
            && let Some(callee) = node.first_child()
        {
            let name = self.words(callee.all_tokens().take_while(|it| it.kind() != Kind::Less));
            self.program.unknown_callees.insert(expr, name);
        }
        if !is_unknown || self.program.obstacles.exprs.contains_key(&expr) {
            return;
        }
        let has_type = self.ty(expr) != TypeId::UNKNOWN;
        let obstacle = match (node.kind(), node.first_child()) {
            (Kind::Path | Kind::Literal | Kind::Strings | Kind::Sizeof, _) => {
                Obstacle::Unfollowed(self.words(node.all_tokens()))
            }
            (Kind::Call, Some(callee)) => match callee.kind() {
                Kind::Member => Obstacle::Call(self.words(callee.token(Kind::Ident).into_iter())),
                _ => Obstacle::Call(self.words(callee.all_tokens())),
            },
            (Kind::Member, _) => Obstacle::Member(self.words(node.token(Kind::Ident).into_iter())),
            (Kind::Index, _) => Obstacle::Operator("[]".into()),
            (Kind::Conditional, _) => Obstacle::Operator("?:".into()),
            (Kind::Assign | Kind::Prefix | Kind::Postfix, _) => {
                Obstacle::Operator(self.words(node.tokens().take(1)))
            }
            (Kind::Cast | Kind::Construct | Kind::CompoundLiteral, Some(ty)) if !has_type => {
                Obstacle::Type(self.words(ty.all_tokens()))
            }
            (Kind::Expansion, _) => {
                Obstacle::Construct("a parameter pack that cuf cannot expand here")
            }
            (Kind::InitList, _) => Obstacle::Construct("a list in braces as an argument"),
            (Kind::TypeName, _) => Obstacle::Construct("a type as an argument"),
            (Kind::Missing, _) => Obstacle::Construct("an expression with a syntax error"),
            _ => return,
        };
        self.blame(expr, obstacle);
    }

    /// Says why `node` gave a skipped statement.
    pub(crate) fn name_skipped(&mut self, node: &Node<'t>, statement: StmtId) {
        let obstacle = match node.error().is_some() {
            true => Obstacle::Construct("a statement with a syntax error"),
            false => self.skipped_construct(node),
        };
        self.program.obstacles.stmts.insert(statement, obstacle);
    }

    pub(crate) fn skipped_construct(&self, node: &Node<'t>) -> Obstacle {
        use Kind::*;
        let tokens: Vec<_> = node.tokens().collect();
        let kind = |index: usize| tokens.get(index).map_or(Eof, |it| it.kind());
        let has = |wanted| tokens.iter().any(|it| it.kind() == wanted);
        let construct = |index: usize| {
            Some(match (kind(index), kind(index + 1), kind(index + 2)) {
                (AsmKw, ..) => "inline assembly",
                (ForKw, ..) if has(Colon) && !has(Question) => "a range-based `for`",
                (IfKw | WhileKw | SwitchKw, LParen, first) if first.is_specifier() => {
                    "a declaration in a condition"
                }
                (AutoKw, LBracket, _) | (AutoKw, Amp | AmpAmp, LBracket) => "a structured binding",
                (Eq | LParen | Comma | ReturnKw, LBracket, _) => "a lambda",
                (LBracket, ..) if index == 0 => "a lambda",
                (Dot | Arrow, Tilde, _) => "an explicit call of a destructor",
                (Dot | Arrow, Star, _) | (ColonColon, Star, _) => "a pointer to a member",
                (Dot | Arrow, TemplateKw, _) => "a member template",
                (Ellipsis, ..) => "a parameter pack",
                _ => return None,
            })
        };
        if let Some(words) = (0..tokens.len()).find_map(construct) {
            return Obstacle::Construct(words);
        }
        match tokens.iter().find(|it| matches!(it.kind(), ForeignKw | OperatorKw)) {
            Some(word) => Obstacle::Unfollowed(word.text().into()),
            None => Obstacle::Statement(
                self.words(tokens.into_iter().take_while(|it| it.kind() != Semicolon)),
            ),
        }
    }

    /// The first tokens as text, with the blanks that words need.
    pub(crate) fn words(&self, tokens: impl Iterator<Item = Token<'t>>) -> SmolStr {
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let mut text = String::new();
        for token in tokens.take(MAX_QUOTED_TOKENS) {
            let word = token.text();
            if text.ends_with(',') || text.ends_with(is_word) && word.starts_with(is_word) {
                text.push(' ');
            }
            text.extend(word.chars().filter(|it| !it.is_control()));
        }
        text.into()
    }
}
