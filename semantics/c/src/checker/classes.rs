//! The member functions and operators that a C++ struct defines in place.
//!
//! They are followed so that kernels which use them can be compiled. Nothing is reported about them.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::bindings::Entry;
use super::calls::Call;
use super::constructors::FieldDefault;
use super::overloads::Choice;
use super::{Checker, Voice};
use crate::hir::*;
use crate::types::{Qualified, Qualifiers, Space, Type, TypeId};

/// A struct that may convert, construct or operate in ways of its own.
#[derive(Clone, Default)]
pub(super) struct Class {
    /// The member functions of which we do not follow every overload. A constructor has the struct's name.
    pub(super) hidden: FxHashSet<SmolStr>,
    /// The move constructor and assignment, which are never chosen.
    pub(super) moves: Vec<FunctionId>,
    /// The friends that it defines, which only an argument of this type leads to.
    friends: FxHashSet<SmolStr>,
    pub(super) dim3_fields: Vec<usize>,
}

impl<'t> Checker<'t> {
    /// Their bodies see every member, so they come after all the heads.
    pub(super) fn member_functions(
        &mut self,
        id: RecordId,
        members: &[Node<'t>],
        defaults: &[FieldDefault<'t>],
    ) {
        self.bind_fields(id);
        let outer = self.body.owner.replace(id);
        let (plain, others): (Vec<&Node<'t>>, Vec<_>) = members.iter().partition(|member| {
            member.kind() == Kind::FunctionDefinition
                && member.child(Kind::Specifiers).is_some_and(|it| !it.has(Kind::StaticKw))
        });
        others.iter().for_each(|member| self.hide_member(id, member));
        let heads: Vec<_> = plain
            .into_iter()
            .filter_map(|member| Some((self.function_head(member)?, member)))
            .collect();
        let record = &self.program.records[id];
        let mut names =
            record.methods.iter().map(|&method| &self.program.functions[method].name.text);
        if !defaults.is_empty()
            || names.any(|name| *name == record.name.text || name.starts_with("operator"))
        {
            let class = self.facts.classes.or_default(id);
            class.dim3_fields =
                defaults.iter().filter(|it| it.is_dim3).map(|it| it.index).collect();
        }
        let followed: Vec<_> =
            heads.iter().map(|&((function, _), member)| (function, member)).collect();
        self.find_special_members(id, &followed, &others, !defaults.is_empty());
        // Declarations have been read with the fields.
        others
            .into_iter()
            .filter(|it| it.kind() != Kind::Declaration)
            .for_each(|member| self.item(member));
        self.field_defaults(id, defaults);
        for ((function, scope), member) in heads {
            member
                .child(Kind::Block)
                .iter()
                .for_each(|block| self.function_body(function, scope, block));
        }
        self.body.owner = outer;
    }

    /// Those of anonymous structs and unions too.
    pub(super) fn bind_fields(&mut self, id: RecordId) {
        for index in 0..self.program.records[id].fields.len() {
            let Field { ref name, ty, .. } = self.program.records[id].fields[index];
            match *self.kind(ty.ty) {
                Type::Record(inner) if name.text.is_empty() => self.bind_fields(inner),
                _ => self.bind(name.text.clone(), Entry::Symbol(Symbol::Field(id, index as u32))),
            }
        }
    }

    /// Notes the functions that a member which we do not follow may declare.
    fn hide_member(&mut self, id: RecordId, member: &Node<'t>) {
        let head = self.member_head(id, member);
        // No valid call chooses a deleted function, and the special members are chosen apart.
        let is_chosen = !head.has(Kind::DefaultKw) && !self.head_has_word(&head, "delete");
        let name = self.member_name(&head).filter(|_| is_chosen);
        let is_friend = self.head_has_word(&head, "friend");
        let class = self.facts.classes.or_default(id);
        if is_friend {
            return class
                .friends
                .extend(name.filter(|_| member.all_tokens().any(|it| it.kind() == Kind::LBrace)));
        }
        class.hidden.extend(name.clone());
        if let Some(name) = name.filter(|it| *it != self.program.records[id].name.text) {
            self.bind(name, Entry::Opaque);
        }
    }

    /// Whether the class of an argument defines a friend of this name.
    pub(super) fn has_friend(&self, arguments: &[ExprId], name: &str) -> bool {
        arguments.iter().any(|&it| {
            let ty = self.pointee(self.ty(it)).map_or(self.ty(it), |to| to.ty);
            matches!(*self.kind(ty), Type::Record(id) if self.facts.classes.get(&id).is_some_and(|it| it.friends.contains(name)))
        })
    }

    /// Gives a member function its object as a first parameter, or a constructor its result.
    pub(super) fn adapt_member(
        &mut self,
        function: &mut Function,
        record: RecordId,
        is_const: bool,
    ) {
        let ty = self.intern(Type::Record(record));
        if function.name.text == self.program.records[record].name.text {
            return function.result = ty;
        }
        let qualifiers = Qualifiers { space: Space::Generic, is_const, is_volatile: false };
        let reference = self.intern(Type::Reference(Qualified { ty, qualifiers }));
        function
            .parameters
            .insert(0, self.new_object(reference, Storage::Parameter, function.name.span));
    }

    pub(super) fn member_body(
        &mut self,
        id: FunctionId,
        record: RecordId,
        block: &Node<'t>,
    ) -> StmtId {
        let function = &self.program.functions[id];
        if function.name.text == self.program.records[record].name.text {
            return self.constructor_body(id, record, block);
        }
        self.body.object = function
            .parameters
            .first()
            .copied()
            .filter(|&it| self.program.variables[it].name.text == "this");
        self.body_block(block)
    }

    /// `*this`.
    pub(super) fn own_object(&mut self, span: Span) -> ExprId {
        match self.body.object {
            Some(id) => {
                self.new_place_through(ExprKind::Variable(id), self.program.variables[id].ty, span)
            }
            None => self.unknown([], span),
        }
    }

    /// A field that a member function names on its own.
    pub(super) fn own_field(&mut self, record: RecordId, index: u32, span: Span) -> ExprId {
        let base = self.own_object(span);
        let Field { ref name, ty, .. } = self.program.records[record].fields[index as usize];
        let path = match *self.kind(self.ty(base)) {
            Type::Record(own) => self.find_field(own, &name.text),
            _ => None,
        };
        match path.filter(|path| path.last() == Some(&(record, index))) {
            Some(path) => self.follow_fields(base, &path, span),
            None => self.new_place_through(ExprKind::Unknown(Vec::new()), ty, span),
        }
    }

    /// `*this`, if it has a member function of that name.
    pub(super) fn object_with_method(&mut self, name: &str, span: Span) -> Option<ExprId> {
        self.body.object?;
        let object = self.own_object(span);
        self.has_method(self.ty(object), name).then_some(object)
    }

    /// The overloads of a member function; `None` if we do not follow them all.
    pub(super) fn methods(&self, ty: TypeId, name: &str) -> Option<Vec<FunctionId>> {
        let Type::Record(id) = *self.kind(ty) else { return Some(Vec::new()) };
        let record = &self.program.records[id];
        let class = self.facts.classes.get(&id);
        let is_hidden = record.is_open || class.is_some_and(|class| class.hidden.contains(name));
        let named = record
            .methods
            .iter()
            .copied()
            .filter(|&method| self.program.functions[method].name.text == name)
            .filter(|method| class.is_none_or(|class| !class.moves.contains(method)));
        (!is_hidden).then(|| named.collect())
    }

    /// Whether `name` is a member function of this type, and one that we follow.
    pub(super) fn has_method(&self, ty: TypeId, name: &str) -> bool {
        self.methods(ty, name).is_some_and(|all| !all.is_empty())
    }

    pub(super) fn method_call(
        &mut self,
        object: ExprId,
        name: &str,
        token: Option<&Token<'t>>,
        mut arguments: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let methods = self.methods(self.ty(object), name).unwrap_or_default();
        arguments.insert(0, self.in_memory(object));
        let call = self.call_best(&methods, arguments, span);
        let chosen = match self.program.exprs[call].kind {
            ExprKind::Call { callee: Callee::Function(id), .. } => Some(id),
            _ => methods.first().copied(),
        };
        if let Some((token, id)) = token.zip(chosen) {
            self.note(token, Symbol::Function(id), Role::Call);
        }
        call
    }

    pub(super) fn call_best(
        &mut self,
        functions: &[FunctionId],
        arguments: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let operands: Vec<_> =
            arguments.iter().map(|&argument| self.operand_of(argument)).collect();
        let candidates: Vec<_> = functions.iter().map(|&id| self.function_candidate(id)).collect();
        let Choice::Best(best) = self.choose(&candidates, &operands) else {
            return self.unknown(arguments, span);
        };
        let call = Call { name: "", name_span: span, arguments, span, is_launch: false };
        self.no_louder_than(Voice::Silent, |this| this.finish_call(best, call))
    }

    /// Whether a class may turn itself into another type.
    pub(super) fn may_convert_itself(&self, ty: TypeId) -> bool {
        let Type::Record(id) = *self.kind(ty) else { return ty == TypeId::UNKNOWN };
        let record = &self.program.records[id];
        let followed = record.methods.iter().map(|&it| &self.program.functions[it].name.text);
        let mut names =
            followed.chain(self.facts.classes.get(&id).into_iter().flat_map(|it| &it.hidden));
        let converts = |name: &SmolStr| {
            name.strip_prefix("operator").is_some_and(|rest| {
                rest.starts_with(|it: char| it.is_alphabetic() || it == '_' || it == ':')
            })
        };
        record.is_open || names.any(converts)
    }
}

/// `operator+=`, from the words that start with `operator`.
pub(super) fn operator_name<'t>(words: impl Iterator<Item = &'t str>) -> SmolStr {
    // The first parenthesis may be the operator itself.
    words
        .enumerate()
        .take_while(|&(index, word)| index < 2 || word != "(")
        .map(|(_, word)| word)
        .collect()
}
