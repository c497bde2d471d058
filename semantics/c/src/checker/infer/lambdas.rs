//! A lambda is an object of a class of its own, with a field for each variable that it captures.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token, ast};

use crate::Constant;
use crate::checker::declare::attributes::Attributes;
use crate::checker::declare::declarators::Parameters;
use crate::checker::declare::functions::Traits;
use crate::checker::declare::placement::Placement;
use crate::checker::names::bindings::{Class, Entry};
use crate::checker::names::scopes::Resolved;
use crate::checker::{Inferrer, Voice};
use crate::hir::*;
use crate::types::{Qualified, Type, TypeId};

fn is_auto(parameter: ast::Parameter<'_>) -> bool {
    parameter.specifiers().is_some_and(|it| it.has(Kind::AutoKw))
}

struct Captured {
    name: Name,
    ty: Qualified,
    value: ExprId,
    /// What the name means outside.
    symbol: Option<Symbol>,
}

impl<'t> Inferrer<'_, 't> {
    pub(super) fn lambda(&mut self, node: ast::Lambda<'t>) -> ExprId {
        let span = node.span();
        let Some(block) = node.body() else { return self.unknown([], span) };
        let captured = self.no_louder_than(Voice::Silent, |this| this.captures(node, block));
        let id = self.new_record(Name { text: "lambda".into(), span }, false);
        let scope = self.new_scope(span);
        self.facts.classes.or_default(id).is_lambda = true;
        self.program.records[id].scope = Some(scope);
        let mut parts = Vec::new();
        for (Captured { name, ty, value, symbol }, index) in captured.into_iter().zip(0..) {
            self.bindings.insert(
                scope,
                Class::Name,
                name.text.clone(),
                Entry::Symbol(Symbol::Field(id, index)),
            );
            if let Some(symbol) = symbol {
                let outermost = self.facts.captures.get(&symbol).copied();
                self.facts.captures.insert(Symbol::Field(id, index), outermost.unwrap_or(symbol));
            }
            let field = Field {
                span: name.span,
                name,
                ty,
                offset: 0,
                bits: None,
                default: None,
                is_mutable: false,
                is_base: false,
            };
            self.program.records[id].fields.push(field);
            parts.push((index.into(), value));
        }
        self.declarer().lay_out(
            id,
            &vec![Placement::default(); parts.len()],
            &Attributes::default(),
        );
        self.declarer().find_special_members(id, &[], &[], false);
        self.no_louder_than(Voice::Launches, |this| {
            this.within(scope, |this| {
                let parameters = this.lambda_parameters(node);
                let operator = this.call_operator(id, node, &parameters);
                this.program.records[id].methods.push(operator);
                this.declarer().function_body(operator, parameters.scope, &block);
            })
        });
        if node.parameters().into_iter().flat_map(ast::Parameters::all).any(is_auto) {
            self.facts.classes.or_default(id).generic_lambda = Some(self.keep(&node));
        }
        let ty = self.intern(Type::Record(id));
        self.new_value(ExprKind::Members(parts), ty, span)
    }

    /// `None` if the callee is no lambda with `auto` parameters.
    pub(super) fn call_generic_lambda(
        &mut self,
        callee: ExprId,
        given: &[ExprId],
        span: Span,
    ) -> Option<ExprId> {
        let Type::Record(class) = *self.kind(self.ty(callee)) else { return None };
        let node = ast::Lambda::cast(self.node(self.facts.classes.get(&class)?.generic_lambda?))?;
        let Record { scope, identity, .. } = self.program.records[class];
        let (scope, mut arguments) = (scope?, given.to_vec());
        let instance = self.apart(identity, None, |this| {
            this.within(scope, |this| this.lambda_instance(class, node, &mut arguments))
        });
        arguments.insert(0, self.in_memory(callee));
        Some(match instance {
            Some(id) => self.call_best(&[id], None, arguments, span),
            None => self.unknown(arguments, span),
        })
    }

    /// Converts the arguments that decide a parameter's type.
    fn lambda_instance(
        &mut self,
        class: RecordId,
        node: ast::Lambda<'t>,
        arguments: &mut [ExprId],
    ) -> Option<FunctionId> {
        let is_known = |&it: &ExprId| !self.mentions_unknown(self.ty(it));
        let written = || node.parameters().into_iter().flat_map(ast::Parameters::all);
        if !arguments.iter().all(is_known) || written().any(|it| it.declares_pack()) {
            return None;
        }
        self.templates.spend().ok()?;
        let parameters = self.lambda_parameters(node);
        for ((&id, written), argument) in parameters.variables.iter().zip(written()).zip(arguments)
        {
            if is_auto(written) {
                *argument = self.declarer().deduce_from(id, *argument);
            }
        }
        let types = parameters
            .variables
            .iter()
            .map(|&it| TemplateArgument::Type(self.program.variables[it].ty));
        let identity = self
            .instance_identity(self.program.records[class].identity, &types.collect::<Vec<_>>());
        if let Some(&known) = self.facts.lambda_instances.get(&identity.key) {
            return Some(known);
        }
        let id = self.call_operator(class, node, &parameters);
        self.program.functions[id].identity = identity;
        self.facts.lambda_instances.insert(identity.key, id);
        self.declarer().function_body(id, parameters.scope, &node.body()?);
        Some(id)
    }

    fn lambda_parameters(&mut self, node: ast::Lambda<'t>) -> Parameters {
        match node.parameters() {
            Some(list) => self.declarer().parameters(list),
            None => self.declarer().no_parameters(node.span()),
        }
    }

    /// Declares it, without its body.
    fn call_operator(
        &mut self,
        class: RecordId,
        node: ast::Lambda<'t>,
        parameters: &Parameters,
    ) -> FunctionId {
        let span = node.span();
        let result = node
            .result()
            .map(|it| self.within(parameters.scope, |this| this.declarer().type_name(&it)).ty);
        let name = Name { text: "operator()".into(), span };
        let mut function = Function::new(
            name,
            Execution::HostDevice,
            result.unwrap_or(TypeId::UNKNOWN),
            parameters.variables.clone(),
        );
        function.owner = Some(class);
        self.declarer().adapt_member(&mut function, class, !node.is_mutable());
        let variables = function.parameters.clone();
        let traits = Traits {
            infers_result: result.is_none(),
            is_uncertain: true,
            is_defined: true,
            ..Traits::default()
        };
        let id = self.declarer().add_function(function, traits);
        variables.into_iter().for_each(|it| self.program.variables[it].function = Some(id));
        id
    }

    /// Those that it lists, and then whatever else its body names.
    fn captures(&mut self, node: ast::Lambda<'t>, block: Node<'t>) -> Vec<Captured> {
        let mut found: Vec<Captured> = Vec::new();
        for capture in node.captures() {
            let Some(token) = capture.name() else { continue };
            found.extend(match capture.initializer() {
                Some(value) => {
                    let value = self.expr(&value);
                    Some(self.captured(&token, value, capture.is_by_reference(), None))
                }
                None => self.capture_variable(&token, capture.is_by_reference()),
            });
        }
        let by_reference = node.captures().any(|it| it.name().is_none() && it.is_by_reference());
        let occurrences = self.program.occurrences.len();
        let parameters: Vec<_> = node
            .parameters()
            .into_iter()
            .flat_map(ast::Parameters::all)
            .filter_map(|it| it.declarator()?.name())
            .collect();
        let mut previous = Kind::Eof;
        for token in block.all_tokens() {
            let is_member = matches!(
                std::mem::replace(&mut previous, token.kind()),
                Kind::Dot | Kind::Arrow | Kind::ColonColon
            );
            let is_known = || {
                found.iter().any(|it| it.name.text == token.text())
                    || parameters.iter().any(|it| it.text() == token.text())
            };
            if token.kind() == Kind::Ident && !is_member && !is_known() {
                found.extend(self.capture_variable(&token, by_reference));
            }
        }
        self.program.occurrences.truncate(occurrences);
        let span = node.span();
        let this = self.written_this(span);
        // A copy that goes to a device must not hold the host's object.
        let names_member = |it: Token<'t>| match self.names().lookup(it.text()) {
            Some(Entry::Symbol(Symbol::Field(id, _))) => !self.is_lambda(id),
            Some(Entry::Functions(all)) => self.program.takes_object(all[0]),
            _ => it.kind() == Kind::ThisKw,
        };
        if self.ty(this) != TypeId::UNKNOWN && block.all_tokens().any(names_member) {
            let ty = self.reference_to_place(this);
            found.push(Captured {
                name: Name { text: "this".into(), span },
                ty,
                value: this,
                symbol: None,
            });
        }
        found
    }

    fn capture_variable(&mut self, token: &Token<'t>, by_reference: bool) -> Option<Captured> {
        let Entry::Symbol(symbol) = self.names().lookup(token.text())? else { return None };
        let is_captured = match symbol {
            Symbol::Variable(id) => self.is_automatic(id) && self.constant_of(id).is_none(),
            Symbol::Field(id, _) => self.is_lambda(id),
            _ => false,
        };
        if !is_captured {
            if let Symbol::Variable(_) = symbol {
                self.note(token, symbol, Role::Read);
            }
            return None;
        }
        let resolved = Resolved {
            entry: Some(Entry::Symbol(symbol)),
            token: *token,
            template_arguments: None,
        };
        let place = self.named_value(resolved, token.span());
        Some(self.captured(token, place, by_reference, Some(symbol)))
    }

    fn captured(
        &mut self,
        token: &Token<'t>,
        expr: ExprId,
        by_reference: bool,
        symbol: Option<Symbol>,
    ) -> Captured {
        let (name, ty) = (self.name(token), self.ty(expr));
        if by_reference {
            let value = self.in_memory(expr);
            return Captured { name, ty: self.reference_to_place(value), value, symbol };
        }
        let value = match self.kind(ty) {
            Type::Array(..) if symbol.is_some() => {
                self.new_value(ExprKind::Load(expr), ty, name.span)
            }
            _ => self.value(expr),
        };
        Captured { name, ty: self.ty(value).unqualified(), value, symbol }
    }

    pub(super) fn reference_to_place(&mut self, place: ExprId) -> Qualified {
        let Expr { ty, place, .. } = self.program.exprs[place];
        self.reference_to(Qualified { ty, qualifiers: place.unwrap_or_default() }).unqualified()
    }

    fn is_automatic(&self, id: VariableId) -> bool {
        matches!(self.program.variables[id].storage, Storage::Automatic | Storage::Parameter)
    }

    fn constant_of(&self, id: VariableId) -> Option<Constant> {
        self.program.constant(self.program.constant_initializer(id)?)
    }

    /// A variable of another function: a constant needs no capture, and nothing else can be reached.
    pub(super) fn uncaptured(&mut self, id: VariableId, span: Span) -> Option<ExprId> {
        let variable = &self.program.variables[id];
        let is_foreign = self.is_cpp
            && variable.function.is_some()
            && variable.function != self.body.function
            && self.body.object.is_some();
        if !is_foreign || !self.is_automatic(id) || self.body.is_unevaluated {
            return None;
        }
        let ty = variable.ty;
        Some(match self.constant_of(id) {
            Some(Constant::Integer(value)) => self.integer(value, ty.ty, span),
            Some(Constant::Float(value)) => self.new_value(ExprKind::Float(value), ty.ty, span),
            None => self.new_place_through(ExprKind::Unknown(Vec::new()), ty, span),
        })
    }
}
