//! Declaring names, and resolving the paths that use them.

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token, ast};
use rowan::NodeOrToken;

use smol_str::SmolStr;

use super::bindings::{Class, Entry, FILE_SCOPE};
use crate::builtins::{self};
use crate::checker::{Context, Voice};
use crate::hir::{Name, Occurrence, RecordId, Role, Scope, ScopeId, Symbol};
use crate::rules::DUPLICATE_DECLARATION;
use crate::types::{Scalar, Type};

/// What a path names.
pub(crate) struct Resolved<'t> {
    /// `None` if nothing declares it.
    pub(crate) entry: Option<Entry>,
    /// Its last identifier.
    pub(crate) token: Token<'t>,
    pub(crate) template_arguments: Option<Node<'t>>,
}

impl<'t, Job> Context<'_, 't, Job> {
    pub(crate) fn new_scope(&mut self, span: Span) -> ScopeId {
        let name = self.name_or_blank(None, span);
        let spans = if self.templates.is_instantiating() { Vec::new() } else { vec![span] };
        let scope = Scope { parent: Some(self.scope), name, spans, symbols: Vec::new() };
        self.bindings.add_scope();
        self.program.scopes.alloc(scope)
    }

    pub(crate) fn within<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = check(self);
        self.scope = outer;
        result
    }

    pub(crate) fn scoped<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.new_scope(span);
        self.within(scope, check)
    }

    pub(crate) fn bind(&mut self, name: SmolStr, entry: Entry) {
        if let Entry::Symbol(symbol) = entry {
            self.program.scopes[self.scope].symbols.push(symbol);
        }
        self.bindings.insert(self.scope, Class::Name, name, entry);
    }

    /// Binds a name that must be new to this scope.
    pub(crate) fn define(&mut self, token: &Token<'t>, symbol: Symbol) {
        let name = self.name(token);
        self.require_new(&name);
        self.bind(name.text, Entry::Symbol(symbol));
        self.note(token, symbol, Role::Definition);
    }

    pub(crate) fn require_new(&mut self, name: &Name) {
        match self.names().declared_here(&name.text) {
            // In C++ a variable or a function may hide a struct of its name.
            Some(
                Entry::Opaque
                | Entry::Template(_)
                | Entry::Constant(..)
                | Entry::Pack(_)
                | Entry::Symbol(Symbol::Record(_) | Symbol::Enum(_)),
            ) => {}
            Some(&Entry::Symbol(earlier)) => self.redeclared(name, earlier, "is already declared"),
            Some(Entry::Functions(all)) => {
                self.redeclared(name, Symbol::Function(all[0]), "is already declared");
            }
            None => self.require_unreserved(name),
        }
    }

    /// OpenCL's own types live in the file's scope, and some are keywords.
    pub(crate) fn require_unreserved(&mut self, name: &Name) {
        let at_file_scope = self.program.scopes[self.scope].parent.is_none();
        let is_keyword = name.text == "half" || name.text.starts_with("image");
        if !self.is_cpp
            && (at_file_scope || is_keyword)
            && self
                .names()
                .builtin(&name.text)
                .is_some_and(|it| it.kind == builtins::BuiltinKind::Type)
        {
            self.error(
                &DUPLICATE_DECLARATION,
                name.span,
                format!("`{}` is a built-in type", name.text),
            );
        }
    }

    pub(crate) fn redeclared(&mut self, name: &Name, earlier: Symbol, problem: &str) {
        let mut error = Diagnostic::new(
            &DUPLICATE_DECLARATION,
            name.span,
            format!("`{}` {problem}", name.text),
        );
        if let Some(earlier) = self.program.name(earlier) {
            error = error.label(earlier.span, "declared here");
        }
        self.report(Voice::Full, error);
    }

    /// Records what a name means. One in a macro's body is recorded there, a pasted one at the call.
    pub(crate) fn note(&mut self, token: &Token<'t>, symbol: Symbol, role: Role) {
        let spelling = token.spelling();
        let span = spelling.unwrap_or_else(|| token.span());
        if !self.templates.is_instantiating() && self.templates.applied != Some((span, symbol)) {
            let symbol = self.facts.captures.get(&symbol).copied().unwrap_or(symbol);
            let (within, in_block) = (self.body.named_function, self.body.is_block);
            self.program.occurrences.push(Occurrence { span, symbol, role, within, in_block });
        }
    }

    /// Resolves a `Path` or a qualified `Name`, and records its qualifiers.
    pub(crate) fn resolve(&mut self, path: &Node<'t>) -> Option<Resolved<'t>> {
        let written = ast::Path::cast(*path)?;
        if !self.is_cpp || !(written.is_qualified() || written.has_arguments()) {
            let token = written.first()?;
            let entry = self.names().lookup(token.text());
            return Some(Resolved { entry, token, template_arguments: None });
        }
        let (owner, token) = self.qualifier(path)?;
        let name = token.text();
        let from_library =
            || self.names().builtin(name).map(|it| Entry::Symbol(Symbol::Builtin(it)));
        let entry = match owner {
            Owner::None => self.names().lookup(name),
            Owner::Scope(scope) if scope == FILE_SCOPE => {
                self.names().lookup_in(FILE_SCOPE, name).or_else(from_library)
            }
            Owner::Scope(scope) if self.program.scopes[scope].name.text == "std" => {
                self.names().lookup_in(scope, name).or_else(from_library).or(Some(Entry::Opaque))
            }
            Owner::Scope(scope) => self.names().lookup_in(scope, name).or(Some(Entry::Opaque)),
            Owner::Library => from_library().or(Some(Entry::Opaque)),
            Owner::Class(class) => {
                class.and_then(|it| self.required_member(it, name)).or(Some(Entry::Opaque))
            }
        };
        let list = path
            .last_child()
            .filter(|it| it.kind() == Kind::TemplateArguments && it.id() > token.id());
        if let Some(list) = list
            && let Some(template) = self.template_named(entry.as_ref())
        {
            let entry = Some(self.instantiator().apply_template(template, &token, &list));
            return Some(Resolved { entry, token, template_arguments: None });
        }
        Some(Resolved { entry, token, template_arguments: list })
    }

    /// What the part of a path before its last identifier names, and that identifier.
    pub(crate) fn qualifier(&mut self, path: &Node<'t>) -> Option<(Owner, Token<'t>)> {
        let mut owner = if path.first_token_kind() == Kind::ColonColon {
            Owner::Scope(FILE_SCOPE)
        } else {
            Owner::None
        };
        let (mut last, mut list) = (None, None);
        for element in path.elements() {
            match element {
                NodeOrToken::Node(node) if let Some(it) = ast::Typeof::cast(node) => {
                    let ty = self.declarer().type_of(it).ty;
                    owner = Owner::Class(if let Type::Record(id) = *self.kind(ty) {
                        Some(id)
                    } else {
                        None
                    });
                }
                NodeOrToken::Node(node) => list = Some(node),
                NodeOrToken::Token(token) => match token.kind() {
                    Kind::OperatorKw => return Some((owner, token)),
                    Kind::Ident => (last, list) = (Some(token), None),
                    Kind::ColonColon if let Some(name) = last.take() => {
                        owner = self.step_into(owner, &name, list)
                    }
                    _ => {}
                },
            }
        }
        Some((owner, last?))
    }

    fn step_into(&mut self, owner: Owner, token: &Token<'t>, list: Option<Node<'t>>) -> Owner {
        let name = token.text();
        let mut entry = match owner {
            // A variable hides no type before `::`.
            Owner::None => match self.names().lookup(name) {
                Some(Entry::Symbol(Symbol::Variable(_))) => {
                    self.names().lookup_tag(name).map(Entry::Symbol)
                }
                entry => entry,
            },
            Owner::Scope(scope) => self.names().lookup_in(scope, name),
            Owner::Class(Some(class)) => self.required_member(class, name),
            _ => None,
        };
        match (list, self.template_named(entry.as_ref())) {
            (Some(list), Some(template)) => {
                entry = Some(self.instantiator().apply_template(template, token, &list))
            }
            (Some(list), None) => _ = self.instantiator().template_arguments(&list),
            _ => {}
        }
        let Some(Entry::Symbol(symbol)) = entry else {
            return if entry.is_none() && name == "std" {
                Owner::Library
            } else {
                Owner::Class(None)
            };
        };
        self.note(token, symbol, Role::Read);
        if let Symbol::Namespace(scope) = symbol {
            return Owner::Scope(scope);
        }
        match self.type_named_by(symbol).map(|it| self.kind(it.ty)) {
            Some(&Type::Enum(id)) if let Some(&scope) = self.facts.enum_scopes.get(&id) => {
                Owner::Scope(scope)
            }
            Some(&Type::Record(id)) => Owner::Class(Some(id)),
            Some(Type::Scalar(Scalar::Half)) => Owner::Class(None),
            Some(Type::Scalar(_) | Type::Pointer(_)) => {
                self.templates.has_failed = true;
                Owner::Class(None)
            }
            _ => Owner::Class(None),
        }
    }

    /// A member that a class surely lacks makes a template's substitution fail.
    fn required_member(&mut self, class: RecordId, name: &str) -> Option<Entry> {
        let (entry, record) =
            (self.names().member_entry(class, name), &self.program.records[class]);
        self.templates.has_failed |= entry.is_none() && record.is_defined && !record.is_open;
        // What a template as it is written holds, a specialization may not.
        entry.filter(|_| !record.is_open || record.instance.is_none())
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Owner {
    None,
    Scope(ScopeId),
    /// `std`.
    Library,
    /// A class, or something that we cannot see into.
    Class(Option<RecordId>),
}
