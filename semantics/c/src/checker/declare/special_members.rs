//! Which special members a class has, and so what making, copying and destroying its objects does.

use cuf_syntax::c::{Kind, Node, Token, ast};

use super::classes::operator_name;
use crate::checker::{Context, Declarer};
use crate::hir::{Action, FunctionId, RecordId, Special};
use crate::types::{Type, TypeId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    DefaultConstructor,
    Copy,
    Assign,
    /// A constructor or an assignment.
    Move,
    Destructor,
}

/// The head of a member, which we may have skipped.
pub(crate) struct Head<'t> {
    /// Those before any body.
    tokens: Vec<Token<'t>>,
    /// Where its parameters open, if it is a function.
    open: Option<usize>,
}

impl Head<'_> {
    fn kind(&self, index: usize) -> Kind {
        self.tokens.get(index).map_or(Kind::Eof, |it| it.kind())
    }

    pub(crate) fn has(&self, kind: Kind) -> bool {
        self.tokens.iter().any(|it| it.kind() == kind)
    }
}

impl<'t> Declarer<'_, 't> {
    pub(super) fn member_head(&self, id: RecordId, member: &Node<'t>) -> Head<'t> {
        use Kind::*;
        let tokens = member.all_tokens().take_while(|it| it.kind() != LBrace).collect();
        let mut head = Head { tokens, open: None };
        let (mut brackets, mut angles) = (0usize, 0usize);
        for index in 0..head.tokens.len() {
            let is_outside = brackets + angles == 0;
            match head.kind(index) {
                OperatorKw if is_outside => {
                    head.open = (index + 2..head.tokens.len()).find(|&at| head.kind(at) == LParen);
                    break;
                }
                Ident if is_outside && head.kind(index + 1) == LParen => {
                    let is_own = head.tokens[index].text() == self.program.records[id].name.text;
                    // A first word before a bracket is a macro, and `T (*f)()` is a pointer.
                    if (index > 0 || is_own) && head.kind(index + 2) != Star {
                        head.open = Some(index + 1);
                        break;
                    }
                }
                Eq if is_outside => break,
                LParen | LBracket => brackets += 1,
                RParen | RBracket => brackets = brackets.saturating_sub(1),
                Less if brackets == 0 => angles += 1,
                Greater if brackets == 0 => angles = angles.saturating_sub(1),
                _ => {}
            }
        }
        head
    }

    /// The name of the function that a member declares, if it declares one.
    pub(super) fn member_name(&self, head: &Head<'t>) -> Option<smol_str::SmolStr> {
        let before = &head.tokens[..head.open?];
        if let Some(start) = before.iter().position(|it| it.kind() == Kind::OperatorKw) {
            return Some(operator_name(before[start..].iter().map(|it| it.text())));
        }
        let start = before.len()
            - 1
            - usize::from(before.len() > 1 && before[before.len() - 2].kind() == Kind::Tilde);
        Some(before[start..].iter().map(|it| it.text()).collect())
    }

    pub(super) fn head_has_word(&self, head: &Head<'t>, word: &str) -> bool {
        head.tokens.iter().any(|it| it.text() == word)
    }

    /// The role that a member's spelling shows.
    pub(super) fn spelt_role(&self, id: RecordId, head: &Head<'t>) -> Option<Role> {
        use Kind::*;
        let (name, own) = (self.member_name(head)?, &self.program.records[id].name.text);
        let words = head.tokens[head.open? + 1..].iter();
        let mut words =
            words.filter(|it| !matches!(it.kind(), ConstKw | VolatileKw | StructKw | VoidKw));
        let (first, second) = (words.next()?, words.next().map_or(Eof, |it| it.kind()));
        let takes_own = first.text() == own;
        Some(match second {
            _ if name.starts_with('~') => Role::Destructor,
            _ if name != *own && name != "operator=" => return None,
            _ if first.kind() == RParen => Role::DefaultConstructor,
            // A template that forwards its argument may take the place of either.
            AmpAmp if takes_own || head.kind(0) == TemplateKw => Role::Move,
            Amp if takes_own && name == *own => Role::Copy,
            Amp if name == *own
                && head.kind(0) == TemplateKw
                && head.kind(head.open? + 1) != ConstKw =>
            {
                Role::Copy
            }
            Amp | Ident | RParen if takes_own && name != *own => Role::Assign,
            _ => return None,
        })
    }

    /// `followed` holds the definitions that have heads; `others`, the members that we do not follow.
    pub(crate) fn find_special_members(
        &mut self,
        id: RecordId,
        followed: &[(FunctionId, &Node<'t>)],
        others: &[&Node<'t>],
        has_defaults: bool,
    ) {
        let mut special = self.special_of_fields(id, has_defaults);
        let mut has_defaulted_move = false;
        let mut constructors = Vec::new();
        for &(function, node) in followed {
            let is_empty = ast::Item::cast(*node).is_some_and(|it| {
                it.member_initializers().next().is_none()
                    && it.body().is_some_and(|it| it.first_child().is_none())
            });
            let has_one_parameter = self.program.functions[function].parameters.len() == 1;
            // Of two that differ in `const`, each copy would choose its own.
            let written = |earlier| match earlier {
                Action::Written(_) | Action::Unfollowed => Action::Unfollowed,
                _ => Action::Written(function),
            };
            special.is_constructed |=
                self.program.functions[function].name.text == self.program.records[id].name.text;
            match self.role(id, function) {
                Some(Role::DefaultConstructor) if !is_empty => constructors.push(function),
                Some(Role::Copy) if has_one_parameter => special.copy = written(special.copy),
                Some(Role::Copy) => special.copy = Action::Unfollowed,
                Some(Role::Assign) => special.assign = written(special.assign),
                Some(Role::Destructor) if !is_empty => special.destroy = Action::Written(function),
                None if self.spelt_role(id, &self.member_head(id, node)) == Some(Role::Move) => {
                    special.moves = true;
                    self.facts.classes.or_default(id).moves.push(function);
                }
                _ => {}
            }
        }
        // A constructor that is a template may keep the object's address too.
        special.is_constructed |= self
            .has_constructors(self.program.types.intern(Type::Record(id)))
            && others.iter().any(|it| it.kind() == Kind::Template);
        if !constructors.is_empty() {
            let (ty, span) = (self.intern(Type::Record(id)), self.program.records[id].name.span);
            special.construct = Action::Written(self.inferrer().call_constructor(
                ty,
                &constructors,
                Vec::new(),
                span,
            ));
        }
        for member in others {
            let head = self.member_head(id, member);
            match self.spelt_role(id, &head) {
                _ if self.head_has_word(&head, "delete") => {}
                role if head.has(Kind::DefaultKw) => has_defaulted_move |= role == Some(Role::Move),
                Some(Role::DefaultConstructor) => special.construct = Action::Unfollowed,
                Some(Role::Copy) => special.copy = Action::Unfollowed,
                Some(Role::Assign) => special.assign = Action::Unfollowed,
                Some(Role::Destructor) => special.destroy = Action::Unfollowed,
                Some(Role::Move) => special.moves = true,
                // It may have a default for each of its parameters.
                None if head.has(Kind::Eq)
                    && self.member_name(&head).as_ref()
                        == Some(&self.program.records[id].name.text)
                    && self.may_be_default(id, followed, others) =>
                {
                    special.construct = Action::Unfollowed
                }
                None => {}
            }
        }
        let is_own = |action| matches!(action, Action::Written(_) | Action::Unfollowed);
        special.moves |= has_defaulted_move && (is_own(special.copy) || is_own(special.assign));
        for action in [special.copy, special.assign, special.destroy] {
            if let Action::Written(function) = action {
                self.instantiator().want(function);
            }
        }
        self.program.records[id].special = special;
        self.program.has_destructors |= special.destroy != Action::Trivial;
    }

    /// Whether no member is plainly the default constructor.
    fn may_be_default(
        &self,
        id: RecordId,
        followed: &[(FunctionId, &Node<'t>)],
        others: &[&Node<'t>],
    ) -> bool {
        let followed = followed.iter().map(|it| self.role(id, it.0));
        let others = others.iter().map(|it| self.spelt_role(id, &self.member_head(id, it)));
        !followed.chain(others).any(|it| it == Some(Role::DefaultConstructor))
    }

    /// What a class does if it writes no special member itself.
    fn special_of_fields(&self, id: RecordId, has_defaults: bool) -> Special {
        fn spread<T: PartialEq>(whole: &mut Action<T>, part: Action<T>) {
            if part != Action::Trivial {
                *whole = Action::Memberwise;
            }
        }
        let (record, mut whole) = (&self.program.records[id], Special::default());
        if has_defaults {
            whole.construct = Action::Memberwise;
        }
        for field in &record.fields {
            let part = self.program.special(field.ty.ty);
            whole.has_mutable |= part.has_mutable || field.is_mutable;
            // A union does nothing to its members.
            if !record.is_union {
                spread(&mut whole.construct, part.construct);
                spread(&mut whole.copy, part.copy);
                spread(&mut whole.assign, part.assign);
                spread(&mut whole.destroy, part.destroy);
                whole.is_constructed |= part.is_constructed;
                whole.moves |= part.moves;
            }
        }
        whole
    }
}

impl<Job> Context<'_, '_, Job> {
    /// The role that the types of a followed function show.
    pub(crate) fn role(&self, id: RecordId, function: FunctionId) -> Option<Role> {
        let (candidate, name) =
            (self.function_candidate(function), &self.program.functions[function].name.text);
        let is_own = |ty: &TypeId| match *self.kind(*ty) {
            Type::Reference(referent) => *self.kind(referent.ty) == Type::Record(id),
            ref kind => *kind == Type::Record(id),
        };
        let parameters = &candidate.signature.parameters;
        match name.as_str() {
            _ if name.starts_with('~') => Some(Role::Destructor),
            "operator=" => parameters.get(1).is_some_and(is_own).then_some(Role::Assign),
            _ if *name != self.program.records[id].name.text => None,
            _ if candidate.required == 0 => Some(Role::DefaultConstructor),
            _ => (candidate.required == 1 && is_own(&parameters[0])).then_some(Role::Copy),
        }
    }
}
