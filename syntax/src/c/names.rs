//! Which names are types, and guesses about names that nothing declares.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::parser::Parser;
use super::{Kind, Kind::*};

/// How far a guess may look ahead for the `>` that ends template arguments.
const MAX_LOOKAHEAD: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NameKind {
    Value,
    Type,
    /// An OpenCL vector, whose literals `(float4)(...)` bind tighter than a cast.
    VectorType,
    FunctionTemplate,
    TypeTemplate,
    Namespace,
}

impl NameKind {
    pub(super) fn is_type(self) -> bool {
        matches!(self, NameKind::Type | NameKind::VectorType | NameKind::TypeTemplate)
    }
}

/// Whether a name is in capitals.
pub fn looks_like_macro(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_uppercase())
        && !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// The names in scope. Members of namespaces count as the file's.
pub(super) struct Names<'a> {
    builtin: &'a dyn Fn(&str) -> Option<NameKind>,
    visible: FxHashMap<&'a str, NameKind>,
    /// What each declaration hid.
    hidden: Vec<(&'a str, Option<NameKind>)>,
}

impl<'a> Names<'a> {
    pub(super) fn new(builtin: &'a dyn Fn(&str) -> Option<NameKind>) -> Names<'a> {
        Names { builtin, visible: FxHashMap::default(), hidden: Vec::new() }
    }

    pub(super) fn get(&self, name: &str) -> Option<NameKind> {
        self.visible.get(name).copied().or_else(|| (self.builtin)(name))
    }

    pub(super) fn declare(&mut self, name: &'a str, kind: NameKind) {
        self.hidden.push((name, self.visible.insert(name, kind)));
    }

    /// Declares a name that outlives the scopes now open.
    pub(super) fn declare_for_good(&mut self, name: &'a str, kind: NameKind) {
        self.visible.insert(name, kind);
    }

    pub(super) fn declared(&self) -> Vec<(SmolStr, NameKind)> {
        self.visible.iter().map(|(&name, &kind)| (name.into(), kind)).collect()
    }

    pub(super) fn enter(&self) -> usize {
        self.hidden.len()
    }

    pub(super) fn leave(&mut self, scope: usize) {
        for (name, before) in self.hidden.drain(scope..).rev() {
            match before {
                Some(kind) => self.visible.insert(name, kind),
                None => self.visible.remove(name),
            };
        }
    }
}

impl Parser<'_> {
    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.names.enter();
        let result = parse(self);
        self.names.leave(scope);
        result
    }

    pub(super) fn starts_path(&self, index: usize) -> bool {
        match self.kind_at(index) {
            ColonColon => self.kind_at(index + 1) == Ident,
            kind => kind == Ident,
        }
    }

    /// What the path at `start` names, if we know, and the index after it.
    pub(super) fn peek_path(&self, start: usize) -> (Option<NameKind>, usize) {
        let mut index = start + usize::from(self.kind_at(start) == ColonColon);
        let (mut is_known, mut is_qualified) = (true, false);
        loop {
            let name = self.text_at(index);
            let kind = self.names.get(name).filter(|_| is_known);
            index = self.after_template_arguments(index + 1, kind).unwrap_or(index + 1);
            let next = index + 1 + usize::from(self.kind_at(index + 1) == TemplateKw);
            if self.kind_at(index) != ColonColon || self.kind_at(next) != Ident {
                // A function in another namespace may share its name with a class template in this one.
                let is_doubtful = is_qualified
                    && kind == Some(NameKind::FunctionTemplate)
                    && !matches!(self.kind_at(index), LParen | OpenChevrons);
                return (kind.filter(|_| !is_doubtful), index);
            }
            is_known &= kind == Some(NameKind::Namespace) || name == "std";
            (index, is_qualified) = (next, true);
        }
    }

    /// The index after the template arguments at `start`, if the name before them can have any.
    pub(super) fn after_template_arguments(
        &self,
        start: usize,
        name: Option<NameKind>,
    ) -> Option<usize> {
        let is_template = matches!(name, Some(NameKind::FunctionTemplate | NameKind::TypeTemplate));
        if !self.is_cpp || self.kind_at(start) != Less || !(is_template || name.is_none()) {
            return None;
        }
        let (mut index, mut depth) = (start, 0);
        for _ in 0..MAX_LOOKAHEAD {
            match self.kind_at(index) {
                Less => depth += 1,
                Greater if depth == 1 => {
                    let operand_follows = matches!(self.kind_at(index + 1), Number | Minus | Bang);
                    return (is_template || !operand_follows).then_some(index + 1);
                }
                Greater => depth -= 1,
                LParen | LBracket => index = self.after_brackets(index)? - 1,
                AmpAmp | PipePipe | Question if !is_template => return None,
                Semicolon | LBrace | RBrace | RParen | RBracket | Eof => return None,
                _ => {}
            }
            index += 1;
        }
        None
    }

    /// Whether a declaration, and no expression, starts at `index`.
    pub(super) fn starts_declaration(&self, index: usize) -> bool {
        if !self.starts_path(index) {
            return self.kind_at(index).is_specifier();
        }
        let (kind, after) = self.peek_path(index);
        let next = self.kind_at(after);
        match kind {
            Some(kind) if kind.is_type() && self.is_cpp => match next {
                LParen => matches!(self.kind_at(after + 1), Star | Amp),
                _ => !matches!(next, LBrace | Dot | Arrow | Eq | LBracket),
            },
            Some(kind) if kind.is_type() => {
                !next.is_assignment() && !matches!(next, Dot | LBracket)
            }
            Some(NameKind::Namespace) | None => self.declarator_follows(after),
            // `i` may be a struct's tag too, but then a keyword comes first.
            Some(_) => self.is_cpp && next == Ident && !self.token(after).starts_line,
        }
    }

    /// Whether what follows an unknown name shows it to be a type.
    fn declarator_follows(&self, start: usize) -> bool {
        let name = self.after_pointers(start);
        if name == start {
            // A macro that stands for a statement is often alone on its line.
            let continues = |index| {
                matches!(self.kind_at(index), Ident | Semicolon | Comma | LParen | Star)
                    || self.names.get(self.text_at(start)) != Some(NameKind::Value)
            };
            return match self.kind_at(start) {
                Ident => !self.token(start).starts_line || continues(start + 1),
                kind => kind.is_specifier(),
            };
        }
        self.kind_at(name) == Ident
            && matches!(
                self.kind_at(name + 1),
                Eq | Semicolon | Comma | LBracket | Colon | LParen | Ident
            )
    }

    /// The index after any `*`, `&` and qualifiers.
    pub(super) fn after_pointers(&self, start: usize) -> usize {
        let is_part = |kind: Kind| match kind {
            Amp | AmpAmp => self.is_cpp,
            _ => matches!(kind, Star | ConstKw | VolatileKw | RestrictKw | SpaceKw),
        };
        (start..).find(|&index| !is_part(self.kind_at(index))).unwrap_or(start)
    }

    /// Whether a type with no declared name starts at `index`, as in a cast or an argument.
    pub(super) fn starts_type_name(&self, index: usize) -> bool {
        if !self.starts_path(index) {
            let kind = self.kind_at(index);
            let constructs = self.is_cpp
                && (VoidKw..=UnsignedKw).contains(&kind)
                && self.constructor_follows(index + 1);
            return kind.is_specifier() && !constructs && !self.starts_member_of_decltype(index);
        }
        let (kind, after) = self.peek_path(index);
        match kind {
            Some(kind) => kind.is_type() && !(self.is_cpp && self.constructor_follows(after)),
            None => {
                let end = self.after_pointers(after);
                let next = self.kind_at(after);
                (end > after && matches!(self.kind_at(end), RParen | Comma | Greater | Ellipsis))
                    || next.is_specifier()
                    || (next == Ident && self.starts_type_name_after_macro(after))
            }
        }
    }

    // decltype(x)::value
    pub(super) fn starts_member_of_decltype(&self, index: usize) -> bool {
        self.kind_at(index) == TypeofKw
            && self.after_brackets(index + 1).is_some_and(|it| self.kind_at(it) == ColonColon)
    }

    /// In `(GLOBAL real *)p`, the second word and what follows it.
    fn starts_type_name_after_macro(&self, index: usize) -> bool {
        self.kind_at(self.after_pointers(index + 1)) == RParen
    }

    fn constructor_follows(&self, index: usize) -> bool {
        match self.kind_at(index) {
            LParen => {
                let inner = self.after_pointers(index + 1);
                inner == index + 1 || self.kind_at(inner) != RParen
            }
            kind => kind == LBrace,
        }
    }

    /// Whether the `(` here starts a cast or a compound literal.
    pub(super) fn at_cast(&self) -> bool {
        let first = self.position + 1;
        if self.starts_type_name(first) {
            return true;
        }
        if !self.starts_path(first) {
            return false;
        }
        let (kind, after) = self.peek_path(first);
        let operand = self.kind_at(after + 1);
        kind.is_none()
            && self.kind_at(after) == RParen
            && matches!(
                operand,
                Ident | Number | Character | String | LParen | LBrace | Tilde | Bang | SizeofKw
            )
    }
}
