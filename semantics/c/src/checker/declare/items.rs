//! What stands at file scope, and what we skip.

use cuf_syntax::c::ast::TopLevel;
use cuf_syntax::c::{Kind, Node, Token, ast, looks_like_macro};

use super::classes::operator_name;
use super::specifiers::Site;
use crate::checker::names::bindings::{Class, Entry, FILE_SCOPE};
use crate::checker::names::undeclared::Usage;
use crate::checker::{Declarer, Voice};
use crate::hir::{Role, StmtKind, Symbol, VariableId};
use crate::rules::INVALID_DECLARATION;
use crate::types::{Type, TypeId};

impl<'t> Declarer<'_, 't> {
    pub(crate) fn items(&mut self, parent: &Node<'t>) {
        for item in parent.nodes() {
            self.item(&item);
        }
    }

    pub(crate) fn item(&mut self, node: &Node<'t>) {
        match TopLevel::cast(*node) {
            Some(TopLevel::Declaration(it)) => _ = self.declaration(it),
            Some(TopLevel::FunctionDefinition(it)) => _ = self.function_definition(&it),
            Some(TopLevel::Pragma(it)) => _ = self.pragma(it),
            Some(TopLevel::Namespace(it)) => self.namespace(it),
            Some(TopLevel::NamespaceAlias(it)) => self.namespace_alias(it),
            Some(TopLevel::Linkage(it)) => {
                let is_c = it.language().is_some_and(|it| it.text() == "\"C\"");
                let outer = std::mem::replace(&mut self.c_linkage, is_c);
                self.items(node);
                self.c_linkage = outer;
            }
            Some(TopLevel::Template(it)) => self.instantiator().template(it),
            Some(TopLevel::Using(it)) => self.using(it),
            Some(TopLevel::Alias(it)) => self.alias(it),
            Some(TopLevel::StaticAssert(it)) => self.static_assert(it),
            Some(TopLevel::Skipped(it)) => _ = self.skipped(it),
            None => {}
        }
    }

    /// Gives the variables that it declares.
    pub(crate) fn declaration(&mut self, node: ast::Declaration<'t>) -> Vec<VariableId> {
        self.unless_broken(&node, |this| {
            let site = if node.has_declarators() { Site::Declaration } else { Site::Alone };
            let specs = this.specifiers(&node, site);
            let mut variables = Vec::new();
            if site == Site::Alone {
                this.hide_anonymous_members(specs.base.ty);
            }
            for init in node.declarators() {
                let declared = this.declarator(&init, &specs);
                let span = node.span();
                if specs.storage_is(Kind::TypedefKw) {
                    this.typedef(&specs, declared, span);
                } else if declared.parameters.is_some() {
                    this.function(&specs, declared, span, None);
                } else {
                    variables.extend(this.variable(&specs, declared, init, node));
                }
            }
            variables
        })
    }

    /// The members of a union with no name are variables in C++, which we do not follow.
    fn hide_anonymous_members(&mut self, ty: TypeId) {
        if let Type::Record(id) = *self.kind(ty)
            && self.is_cpp
            && self.program.records[id].name.text.is_empty()
        {
            for field in self.program.records[id].fields.clone() {
                self.bind(field.name.text, Entry::Opaque);
            }
        }
    }

    fn namespace(&mut self, node: ast::Namespace<'t>) {
        let (outer, span) = (self.scope, node.span());
        // The members of an unnamed or inline namespace are as good as the enclosing scope's.
        let names = node.names().filter(|_| !node.is_inline());
        for token in names.filter_map(ast::Path::first) {
            let name = self.name(&token);
            let scope = match self.names().declared_here(&name.text) {
                Some(&Entry::Symbol(Symbol::Namespace(scope))) => {
                    self.program.scopes[scope].spans.push(span);
                    scope
                }
                _ => {
                    let scope = self.new_scope(span);
                    self.bind(name.text.clone(), Entry::Symbol(Symbol::Namespace(scope)));
                    self.program.scopes[scope].name = name;
                    self.bindings.of_mut(scope).is_namespace = true;
                    scope
                }
            };
            self.note(&token, Symbol::Namespace(scope), Role::Definition);
            self.scope = scope;
        }
        self.items(&node);
        self.scope = outer;
    }

    fn namespace_alias(&mut self, node: ast::NamespaceAlias<'t>) {
        let (Some(token), Some(path)) = (node.name(), node.target()) else { return };
        let entry = match self.resolve(&path).and_then(|it| it.entry) {
            Some(entry @ Entry::Symbol(Symbol::Namespace(_))) => entry,
            _ => Entry::Opaque,
        };
        self.bindings.insert(self.scope, Class::Name, token.text().into(), entry);
    }

    fn using(&mut self, node: ast::Using<'t>) {
        let Some(resolved) = node.path().and_then(|path| self.resolve(&path)) else {
            return;
        };
        let name = self.name(&resolved.token).text;
        if let Some(Entry::Symbol(symbol)) = resolved.entry {
            self.note(&resolved.token, symbol, Role::Read);
        }
        match resolved.entry {
            Some(Entry::Symbol(Symbol::Namespace(scope))) => {
                self.ambient.uses_std |= name == "std";
                self.ambient.is_open |= name != "std"
                    && (self.sources.is_stand_in)(self.program.scopes[scope].name.span.file);
                let used: Vec<_> = self.bindings.uses(scope).chain([scope]).collect();
                used.into_iter().for_each(|it| self.bindings.add_use(self.scope, it));
            }
            _ if node.is_of_namespace() => {
                self.ambient.uses_std |= name == "std";
                self.ambient.is_open |= name != "std";
            }
            Some(Entry::Symbol(Symbol::Builtin(_))) => {
                self.bindings.of_mut(self.scope).builtins.push(name)
            }
            Some(entry) if self.names().declared_here(&name).is_none() => self.bind(name, entry),
            _ => self.bind(name, Entry::Opaque),
        }
    }

    fn static_assert(&mut self, node: ast::StaticAssert<'t>) {
        let Some(first) = node.arguments().and_then(|it| it.operands().next()) else {
            return;
        };
        let condition = self.unless_broken(&node, |this| this.inferrer().value_of(&first));
        // In C++ it may speak of the host's types, or stand in a template that is never used.
        if !self.is_cpp && self.program.constant(condition).is_some_and(|value| !value.is_true()) {
            self.error(&INVALID_DECLARATION, first.span(), "this static assertion fails");
        }
    }

    /// Hides the names that skipped text seems to declare, and checks the bodies in it.
    pub(crate) fn skipped(&mut self, node: ast::Skipped<'t>) -> StmtKind {
        let tokens: Vec<_> = node.tokens().collect();
        let (mut variables, mut inner_names, mut depth) = (Vec::new(), Vec::new(), 0usize);
        let in_function = self.body.function.is_some();
        let is_loop =
            tokens.first().is_some_and(|it| matches!(it.kind(), Kind::ForKw | Kind::IfKw));
        for (index, token) in tokens.iter().enumerate() {
            match token.kind() {
                Kind::LParen | Kind::LBracket | Kind::LBrace => depth += 1,
                Kind::RParen | Kind::RBracket | Kind::RBrace => depth = depth.saturating_sub(1),
                Kind::StructKw if !in_function => {
                    self.instantiator().hide_specialized(&tokens[index + 1..])
                }
                Kind::OperatorKw if !in_function && self.body.owner.is_none() => {
                    let name = operator_name(tokens[index..].iter().map(|word| word.text()));
                    self.within(FILE_SCOPE, |this| this.bind(name, Entry::Opaque));
                }
                Kind::Ident => {
                    let name = self.name(token).text;
                    let entry = self.names().lookup(&name);
                    if self.is_cpp && seems_declared(&tokens, index) {
                        let is_parameter = !in_function
                            && tokens[index + 1].kind() != Kind::LParen
                            && entry.is_some();
                        if depth > 0 || is_loop || is_parameter {
                            inner_names.push(name.clone());
                        } else {
                            self.bind(name.clone(), Entry::Opaque);
                        }
                    }
                    let is_member = index > 0
                        && matches!(
                            tokens[index - 1].kind(),
                            Kind::Dot | Kind::Arrow | Kind::ColonColon
                        );
                    match entry {
                        Some(Entry::Symbol(symbol @ Symbol::Variable(id))) if !is_member => {
                            variables.push(id);
                            if !seems_declared(&tokens, index) && !inner_names.contains(&name) {
                                self.note(token, symbol, Role::Read);
                            }
                        }
                        None if !self.is_cpp && !is_member && looks_like_macro(&name) => {
                            self.undeclared(token, Usage::Value);
                        }
                        None => self.excuse(&name),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        let statements = self.scoped(node.span(), |this| {
            inner_names.into_iter().for_each(|name| this.bind(name, Entry::Opaque));
            let blocks = node.blocks();
            this.no_louder_than(Voice::Launches, |this| {
                blocks.map(|block| this.inferrer().statement(&block)).collect()
            })
        });
        StmtKind::Skipped { variables, statements }
    }

    pub(super) fn alias(&mut self, node: ast::Alias<'t>) {
        let (Some(token), Some(type_name)) = (node.name(), node.type_name()) else {
            return;
        };
        let ty = self.type_name(&type_name);
        self.define_typedef(&token, ty, node.span());
    }
}

/// Whether the identifier stands between what could be a type and what could follow a declarator.
fn seems_declared(tokens: &[Token<'_>], index: usize) -> bool {
    use Kind::*;
    let (Some(before), Some(after)) = (index.checked_sub(1), tokens.get(index + 1)) else {
        return false;
    };
    let before = tokens[before].kind();
    (before.is_specifier()
        || matches!(before, Ident | Greater | Star | Amp | AmpAmp | Ellipsis | NamespaceKw))
        && matches!(
            after.kind(),
            Eq | Semicolon | Comma | RParen | LParen | LBrace | LBracket | Colon | Less | Greater
        )
}
