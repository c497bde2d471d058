//! What stands at file scope, beside ordinary declarations.

use super::Kind::*;
use super::declarations::Context;
use super::names::NameKind;
use super::parser::Parser;

impl Parser<'_> {
    pub(super) fn items(&mut self, in_braces: bool) {
        while !(self.at(Eof) || in_braces && self.at(RBrace)) {
            self.nested(|p| p.item(Context::File));
        }
    }

    pub(super) fn item(&mut self, context: Context) {
        match self.current() {
            Semicolon => self.bump(),
            PragmaLine => _ = self.node(Pragma, Self::bump),
            InlineKw if self.nth(1) == NamespaceKw => self.namespace(),
            NamespaceKw => self.namespace(),
            ExternKw if self.is_cpp && self.nth(1) == String => self.linkage(context),
            ExternKw if self.nth(1) == TemplateKw => self.template(context),
            TemplateKw => self.template(context),
            UsingKw => self.using(),
            StaticAssertKw => self.static_assert(),
            _ => self.declaration(context),
        }
    }

    // namespace a::b { ... }
    fn namespace(&mut self) {
        let attempt = self.attempt();
        self.eat(InlineKw);
        self.bump();
        while self.at(Ident) {
            self.names.declare_for_good(self.text_at(self.position), NameKind::Namespace);
            self.node(Name, Self::bump);
            self.eat(ColonColon);
        }
        if self.eat(Eq) {
            self.path();
            self.expect(Semicolon);
            return self.conclude(attempt, NamespaceAlias);
        }
        self.braced_items();
        self.conclude(attempt, Namespace);
    }

    fn braced_items(&mut self) {
        self.expect(LBrace);
        if self.is_ok() {
            self.items(true);
            self.eat(RBrace);
        }
    }

    // extern "C" { ... }
    fn linkage(&mut self, context: Context) {
        self.node(Linkage, |p| {
            p.bump_to(p.position + 2);
            if p.at(LBrace) { p.braced_items() } else { p.nested(|p| p.item(context)) }
        });
    }

    // template <typename T, int N = 4> declaration
    fn template(&mut self, context: Context) {
        let attempt = self.attempt();
        self.eat(ExternKw);
        self.bump();
        self.scoped(|p| {
            if p.at(Less) {
                p.list(Greater, Self::template_parameter);
            }
            if p.is_ok() {
                let context = if context == Context::File { Context::Template } else { context };
                p.is_member_template = context == Context::Member;
                p.nested(|p| p.item(context));
                p.is_member_template = false;
            }
        });
        self.conclude(attempt, Template);
    }

    fn template_parameter(&mut self) {
        if self.at(TemplateKw) && self.nth(1) == Less {
            self.node(TemplateParameter, Self::template_template_parameter);
            return;
        }
        let name = 1 + usize::from(self.nth(1) == Ellipsis);
        let names_type = matches!(self.current(), TypenameKw | StructKw)
            && matches!(
                self.nth(name + usize::from(self.nth(name) == Ident)),
                Comma | Greater | Eq
            );
        if !names_type {
            return self.parameter();
        }
        self.node(TemplateParameter, |p| {
            p.bump();
            p.eat(Ellipsis);
            if p.at(Ident) {
                p.names.declare(p.text_at(p.position), NameKind::Type);
                p.node(Name, Self::bump);
            }
            if p.eat(Eq) {
                p.type_name();
            }
        });
    }

    // template <typename> class Op = Sum
    fn template_template_parameter(&mut self) {
        let end = self.after_template_arguments(self.position + 1, Some(NameKind::TypeTemplate));
        let Some(end) = end.filter(|&it| matches!(self.kind_at(it), TypenameKw | StructKw)) else {
            return self.expected("`class`");
        };
        self.bump_to(end + 1);
        if self.at(Ident) {
            self.names.declare(self.text_at(self.position), NameKind::TypeTemplate);
            self.node(Name, Self::bump);
        }
        if self.eat(Eq) {
            self.type_name();
        }
    }

    // using real = float;  using namespace a;  using a::b;
    pub(super) fn using(&mut self) {
        let in_template = self.position > 0 && self.kind_at(self.position - 1) == Greater;
        let attempt = self.attempt();
        self.bump();
        let is_alias = self.at(Ident) && self.nth(1) == Eq;
        if is_alias {
            let name = self.text_at(self.position);
            self.node(Name, Self::bump);
            self.bump();
            self.type_name();
            match in_template {
                true => self.names.declare_for_good(name, NameKind::TypeTemplate),
                false => self.names.declare(name, NameKind::Type),
            }
        } else {
            self.eat(NamespaceKw);
            self.eat(TypenameKw);
            self.path();
        }
        self.expect(Semicolon);
        self.conclude(attempt, if is_alias { Alias } else { Using });
    }

    pub(super) fn static_assert(&mut self) {
        let attempt = self.attempt();
        self.bump();
        self.arguments();
        self.expect(Semicolon);
        self.conclude(attempt, StaticAssert);
    }
}
