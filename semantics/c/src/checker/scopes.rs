//! Declaring names and looking them up.

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token};

use smol_str::SmolStr;

use super::bindings::{Class, Entry, FILE_SCOPE};
use super::{Checker, Voice};
use crate::builtins::{self, Availability, Builtin};
use crate::hir::{Name, Occurrence, Role, Scope, ScopeId, Symbol};
use crate::rules::DUPLICATE_DECLARATION;

/// What a path names.
pub(super) struct Resolved<'t> {
    /// `None` if nothing declares it.
    pub(super) entry: Option<Entry>,
    /// Its last identifier.
    pub(super) token: Token<'t>,
    pub(super) template_arguments: Option<Node<'t>>,
}

impl<'t> Checker<'t> {
    pub(super) fn new_scope(&mut self, span: Span) -> ScopeId {
        let name = self.name_or_blank(None, span);
        let spans = if self.templates.is_instantiating() { Vec::new() } else { vec![span] };
        let scope = Scope { parent: Some(self.scope), name, spans, symbols: Vec::new() };
        self.bindings.add_scope();
        self.program.scopes.alloc(scope)
    }

    pub(super) fn within<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = check(self);
        self.scope = outer;
        result
    }

    pub(super) fn scoped<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.new_scope(span);
        self.within(scope, check)
    }

    pub(super) fn enclosing_scopes(&self) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(self.scope), |&scope| self.program.scopes[scope].parent)
    }

    pub(super) fn bind(&mut self, name: SmolStr, entry: Entry) {
        if let Entry::Symbol(symbol) = entry {
            self.program.scopes[self.scope].symbols.push(symbol);
        }
        self.bindings.insert(self.scope, Class::Name, name, entry);
    }

    pub(super) fn declared_here(&self, name: &str) -> Option<&Entry> {
        self.bindings.get(self.scope, name)
    }

    /// Binds a name that must be new to this scope.
    pub(super) fn define(&mut self, token: &Token<'t>, symbol: Symbol) {
        let name = self.name(token);
        self.require_new(&name);
        self.bind(name.text, Entry::Symbol(symbol));
        self.note(token, symbol, Role::Definition);
    }

    pub(super) fn require_new(&mut self, name: &Name) {
        match self.declared_here(&name.text) {
            // In C++ a variable or a function may hide a struct of its name.
            Some(
                Entry::Opaque
                | Entry::Constant(..)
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
    pub(super) fn require_unreserved(&mut self, name: &Name) {
        let at_file_scope = self.program.scopes[self.scope].parent.is_none();
        let is_keyword = name.text == "half" || name.text.starts_with("image");
        if !self.is_cpp
            && (at_file_scope || is_keyword)
            && self.builtin(&name.text).is_some_and(|it| it.kind == builtins::BuiltinKind::Type)
        {
            self.error(
                &DUPLICATE_DECLARATION,
                name.span,
                format!("`{}` is a built-in type", name.text),
            );
        }
    }

    pub(super) fn redeclared(&mut self, name: &Name, earlier: Symbol, problem: &str) {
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
    pub(super) fn note(&mut self, token: &Token<'t>, symbol: Symbol, role: Role) {
        let spelling = token.spelling();
        let span = spelling.unwrap_or_else(|| token.span());
        if !self.templates.is_instantiating() {
            let (within, in_block) = (self.body.named_function, self.body.is_block);
            self.program.occurrences.push(Occurrence { span, symbol, role, within, in_block });
        }
    }

    pub(super) fn lookup(&self, name: &str) -> Option<Entry> {
        let mut declared = None;
        for scope in self.enclosing_scopes() {
            match (&mut declared, self.lookup_in(scope, name)) {
                (_, None) => continue,
                (None, found) => declared = found,
                (Some(Entry::Functions(all)), Some(Entry::Functions(more))) => all.extend(more),
                _ => {}
            }
            // What `using namespace` brings in does not hide the overloads further out.
            if !matches!(declared, Some(Entry::Functions(_)))
                || self.bindings.of(scope).is_member_of_used
                || self.bindings.get(scope, name).is_some()
            {
                break;
            }
        }
        declared.or_else(|| self.builtin(name).map(|it| Entry::Symbol(Symbol::Builtin(it))))
    }

    /// Overloads from the namespaces that the scope uses join its own.
    fn lookup_in(&self, scope: ScopeId, name: &str) -> Option<Entry> {
        let used = self.bindings.uses(scope).filter_map(|used| self.bindings.get(used, name));
        let mut entries = self.bindings.get(scope, name).into_iter().chain(used);
        let mut found = entries.next()?.clone();
        for entry in entries {
            match (&mut found, entry) {
                (Entry::Functions(all), Entry::Functions(more)) => all.extend(more.iter().copied()),
                (Entry::Functions(_), _) => return Some(Entry::Opaque),
                _ => {}
            }
        }
        Some(found)
    }

    pub(super) fn lookup_tag(&self, name: &str) -> Option<Symbol> {
        self.enclosing_scopes().find_map(|scope| self.bindings.tag(scope, name))
    }

    /// The builtin of that name, if this version and its features have it.
    pub(super) fn builtin(&self, name: &str) -> Option<&'static Builtin> {
        let builtin = builtins::find(self.program.dialect, name)?;
        builtin.availabilities().any(|it| self.is_enabled(it)).then_some(builtin)
    }

    pub(super) fn is_enabled(&self, availability: Availability) -> bool {
        availability.holds_in(self.program.dialect)
            && availability.extension.is_none_or(|name| !self.setting.disables(name))
    }

    /// Resolves a `Path` or a qualified `Name`, and records its qualifiers.
    pub(super) fn resolve(&mut self, path: &Node<'t>) -> Option<Resolved<'t>> {
        if !self.is_cpp || !(path.has(Kind::ColonColon) || path.has(Kind::TemplateArguments)) {
            let token = path.token(Kind::Ident)?;
            let entry = self.lookup(token.text());
            return Some(Resolved { entry, token, template_arguments: None });
        }
        let (owner, token) = self.qualifier(path)?;
        let name = token.text();
        let from_library = || self.builtin(name).map(|it| Entry::Symbol(Symbol::Builtin(it)));
        let entry = match owner {
            Owner::None => self.lookup(name),
            Owner::Scope(scope) if self.program.scopes[scope].parent.is_none() => {
                self.lookup_in(scope, name).or_else(from_library)
            }
            Owner::Scope(scope) => self.lookup_in(scope, name).or(Some(Entry::Opaque)),
            Owner::Library => from_library().or(Some(Entry::Opaque)),
            Owner::Class(_) => Some(Entry::Opaque),
        };
        let template_arguments = path.children_of(Kind::TemplateArguments).last();
        Some(Resolved { entry, token, template_arguments })
    }

    /// What the part of a path before its last identifier names, and that identifier.
    pub(super) fn qualifier(&mut self, path: &Node<'t>) -> Option<(Owner, Token<'t>)> {
        let mut owner = Owner::None;
        if path.first_token_kind() == Kind::ColonColon {
            owner = Owner::Scope(FILE_SCOPE);
        }
        let mut names: Vec<_> = path.tokens().filter(|token| token.kind() == Kind::Ident).collect();
        let last =
            if path.has(Kind::OperatorKw) { path.token(Kind::OperatorKw) } else { names.pop() }?;
        for token in names {
            let name = token.text();
            let entry = match owner {
                Owner::None => self.lookup(name),
                Owner::Scope(scope) => self.lookup_in(scope, name),
                _ => None,
            };
            let symbol = match entry {
                Some(Entry::Symbol(symbol)) => Some(symbol),
                _ => None,
            };
            owner = match symbol {
                Some(Symbol::Namespace(scope)) => Owner::Scope(scope),
                Some(Symbol::Enum(id)) if let Some(&scope) = self.facts.enum_scopes.get(&id) => {
                    Owner::Scope(scope)
                }
                None if name == "std" => Owner::Library,
                _ => Owner::Class(symbol),
            };
            if let Some(symbol) = symbol {
                self.note(&token, symbol, Role::Read);
            }
        }
        Some((owner, last))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Owner {
    None,
    Scope(ScopeId),
    /// `std`.
    Library,
    /// A class, or something that we cannot see into.
    Class(Option<Symbol>),
}
