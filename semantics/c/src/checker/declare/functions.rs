//! Declarations and definitions of functions, and block literals.

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, ast};
use smallvec::smallvec;

use super::declarators::{Declared, Parameters};
use super::specifiers::{Site, Specs};
use crate::checker::infer::statements::Body;
use crate::checker::names::bindings::Entry;
use crate::checker::names::scopes::Owner;
use crate::checker::{Declarer, Voice};
use crate::hir::*;
use crate::rules::{INVALID_DECLARATION, INVALID_KERNEL};
use crate::types::{Type, TypeId};

/// What the checker keeps of a function beside the program.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Traits {
    pub(crate) is_overloadable: bool,
    /// A macro that we do not know may say where it runs.
    pub(crate) is_uncertain: bool,
    /// Its result is `auto`, or it is a block with none written.
    pub(crate) infers_result: bool,
    /// A constructor that makes no implicit conversion.
    pub(crate) is_explicit: bool,
    pub(crate) has_const_result: bool,
    pub(crate) is_defined: bool,
    /// It has parameters from a macro that we do not know, or members of a class that we skip.
    pub(crate) has_unseen_names: bool,
}

impl<'t> Declarer<'_, 't> {
    pub(super) fn function_definition(&mut self, node: &Node<'t>) -> Option<FunctionId> {
        let (id, scope) = self.function_head(node)?;
        self.body_now_or_later(id, scope, node);
        Some(id)
    }

    /// Declares the function that a definition or a declaration holds.
    /// Gives the scope of its parameters too.
    pub(crate) fn function_head(&mut self, node: &Node<'t>) -> Option<(FunctionId, ScopeId)> {
        self.unless_broken(node, |this| {
            let specs = this.specifiers(node, Site::Declaration);
            let is_host = this.is_cpp
                && ![Kind::KernelKw, Kind::DeviceKw].iter().any(|&it| specs.storage_is(it));
            let holder = node.child(Kind::InitDeclarator).unwrap_or(*node);
            let voice = if is_host { Voice::Host } else { Voice::Full };
            this.beside_its_class(node, |this| {
                let declared = this.no_louder_than(voice, |this| this.declarator(&holder, &specs));
                let scope = declared.parameters.as_ref()?.scope;
                let definition = Some(node).filter(|it| it.has(Kind::Block));
                Some((this.function(&specs, declared, node.span(), definition)?, scope))
            })
        })
    }

    pub(super) fn function(
        &mut self,
        specs: &Specs,
        declared: Declared<'t>,
        span: Span,
        definition: Option<&Node<'t>>,
    ) -> Option<FunctionId> {
        let name_node = declared.name?;
        let (owner, token) = self.qualifier(&name_node)?;
        let declarator = || name_node.parent().and_then(ast::Declarator::cast);
        let mut name = self.name(&token);
        if token.kind() == Kind::OperatorKw {
            let words = name_node.tokens().skip_while(|it| it.kind() != Kind::OperatorKw);
            name.text = words.map(|word| word.text().to_owned()).collect::<String>().into();
        }
        let is_destructor = name_node.has(Kind::Tilde) && token.kind() != Kind::OperatorKw;
        let conversion = name_node.conversion().map(|it| self.type_name(&it).ty);
        if let Some(ty) = conversion {
            name.text = format!("operator {}", self.program.type_text(ty)).into();
        }
        if is_destructor {
            name.text = format!("~{}", name.text).into();
        }
        let (Type::Function(signature), Some(parameters)) =
            (self.kind(declared.ty.ty).clone(), &declared.parameters)
        else {
            self.bind(name.text, Entry::Opaque);
            return None;
        };
        let attributes = &declared.attributes;
        let has = |kind| specs.storage_is(kind) || attributes.execution.contains(&kind);
        let is_explicit = has(Kind::KernelKw) || has(Kind::DeviceKw) || has(Kind::HostKw);
        let class = match owner {
            Owner::Class(class) => class,
            _ if specs.is_friend => None,
            _ => self.body.owner,
        };
        let is_member = class.is_some() || matches!(owner, Owner::Class(_) | Owner::Library);
        let execution = match () {
            _ if has(Kind::KernelKw) => Execution::Kernel,
            _ if !self.is_cpp => Execution::Device,
            // nvcc's `--expt-relaxed-constexpr` lets either side call a `constexpr` function.
            _ if has(Kind::ConstexprKw) || specs.has_macro => Execution::HostDevice,
            _ if has(Kind::DeviceKw) && has(Kind::HostKw) => Execution::HostDevice,
            _ if has(Kind::DeviceKw) => Execution::Device,
            _ => Execution::Host,
        };
        let mut function = Function {
            identity: Identity::default(),
            is_deferred: false,
            name,
            span,
            execution,
            result: if is_destructor {
                TypeId::VOID
            } else {
                conversion.unwrap_or(signature.result)
            },
            parameters: parameters.variables.clone(),
            variadic: parameters.variadic,
            body: None,
            c_linkage: self.c_linkage,
            is_noinline: attributes.is_noinline,
            genericity: if self.body.owner.is_some_and(|it| self.is_dependent_class(it)) {
                Genericity::Template
            } else {
                self.templates.genericity()
            },
            max_threads: attributes.max_threads,
            min_blocks: attributes.min_blocks,
            required_block: attributes.required_block,
            owner: class,
            named_result: None,
        };
        let traits = Traits {
            is_overloadable: self.is_cpp || attributes.is_overloadable,
            is_uncertain: specs.has_macro || (is_member && !is_explicit),
            infers_result: specs.storage_is(Kind::AutoKw)
                && function.result == TypeId::UNKNOWN
                && declarator().is_none_or(|it| it.trailing_result().is_none()),
            is_explicit: specs.is_explicit,
            has_const_result: specs.base.qualifiers.is_const
                && matches!(self.kind(function.result), Type::Record(_)),
            is_defined: definition.is_some(),
            has_unseen_names: parameters.has_macro || (is_member && class.is_none()),
        };
        self.check_function(&function, specs, &declared);
        let is_outside = matches!(owner, Owner::Class(_));
        if let Some(record) = class.filter(|&it| {
            !(has(Kind::StaticKw) || is_outside && self.is_static_member(it, &function))
        }) {
            self.adapt_member(
                &mut function,
                record,
                declarator().is_some_and(ast::Declarator::is_const),
            );
        }
        let id = match owner {
            _ if parameters.has_macro => {
                self.bind(function.name.text.clone(), Entry::Opaque);
                self.add_function(function, traits)
            }
            _ if self.templates.is_detached() => self.add_function(function, traits),
            _ if let Some(class) = class => {
                self.declare_member(class, function, traits, is_outside)
            }
            _ if is_member || specs.is_friend => self.add_function(function, traits),
            Owner::Scope(namespace) => {
                self.within(namespace, |this| this.declare_function(function, traits))
            }
            _ => self.within(self.templates.home().unwrap_or(self.scope), |this| {
                this.declare_function(function, traits)
            }),
        };
        self.blame_attributes(Symbol::Function(id), attributes);
        if let Some(obstacle) =
            self.ambient.pragmas.arithmetic_obstacle().filter(|_| definition.is_some())
        {
            self.blame_symbol(Symbol::Function(id), obstacle);
        }
        self.adopt_parameters(id, parameters);
        if let Some(&object) = self.program.functions[id].parameters.first() {
            self.program.variables[object].function = Some(id);
        }

        if let Owner::Scope(namespace) = owner {
            self.bindings.add_use(parameters.scope, namespace);
            self.bindings.of_mut(parameters.scope).is_member_of_used = true;
        }
        let role = if definition.is_some() { Role::Definition } else { Role::Declaration };
        // A destructor's name is a use of its class's.
        match class.filter(|_| is_destructor) {
            Some(class) => self.note(&token, Symbol::Record(class), Role::Read),
            None => self.note(&token, Symbol::Function(id), role),
        }
        Some(id)
    }

    pub(crate) fn add_function(&mut self, mut function: Function, traits: Traits) -> FunctionId {
        function.identity = match &function.genericity {
            Genericity::Instance { template, arguments } => {
                self.instance_identity(self.program.functions[*template].identity, arguments)
            }
            _ => self.new_identity(&function.name.text),
        };
        self.note_if_found_late(&function);
        let id = self.program.functions.alloc(function);
        self.facts.function_traits.insert(id, traits);
        id
    }

    pub(super) fn adopt_parameters(&mut self, id: FunctionId, parameters: &Parameters) {
        for &parameter in &parameters.variables {
            self.program.variables[parameter].function = Some(id);
        }
    }

    fn check_function(&mut self, function: &Function, specs: &Specs, declared: &Declared<'t>) {
        let name = &function.name;
        if function.variadic
            && !name.text.starts_with("__")
            && !(name.text == "printf" && self.since(120))
        {
            self.refuse_variadic(name.span);
        }
        if !self.is_cpp && name.text == "main" {
            self.error(
                &INVALID_DECLARATION,
                name.span,
                "in OpenCL C no function can be called `main`",
            );
        }
        if function.execution != Execution::Kernel {
            let is_kernel = matches!(self.names().declared_here(&name.text), Some(Entry::Functions(all))
                if self.program.functions[all[0]].execution == Execution::Kernel);
            if !specs.has_macro && !is_kernel {
                self.refuse_kernel_attributes(&declared.attributes);
            }
            return;
        }
        if function.result != TypeId::VOID && !self.is_vague(function.result) {
            let message =
                format!("a kernel must return `void`, not {}", self.quote(function.result));
            let error = Diagnostic::new(&INVALID_KERNEL, name.span, message)
                .help("write results through a pointer");
            self.report(Voice::Full, error);
        }
        if let Some(span) = specs.keyword(Kind::StaticKw).filter(|_| self.since(120)) {
            self.error(&INVALID_KERNEL, span, "a kernel cannot be `static`");
        }
        if let Some(span) = specs.keyword(Kind::DeviceKw).or(specs.keyword(Kind::HostKw)) {
            self.error(
                &INVALID_KERNEL,
                span,
                "a `__global__` function cannot be `__host__` or `__device__` too",
            );
        }
        if let Some(parameters) = declared.parameters.as_ref().filter(|_| !self.is_cpp) {
            self.check_kernel_parameters(parameters);
        }
    }

    /// Adds a function to the scope, or merges it with its earlier declaration.
    fn declare_function(&mut self, function: Function, traits: Traits) -> FunctionId {
        let name = function.name.clone();
        let mut overloads = match self.names().declared_here(&name.text) {
            Some(Entry::Functions(all)) => all.clone(),
            // Something that we skipped may be an overload.
            Some(Entry::Opaque) => return self.add_function(function, traits),
            _ => {
                self.require_new(&name);
                smallvec![]
            }
        };
        let same = overloads.iter().copied().find(|&earlier| {
            let may_overload =
                traits.is_overloadable || self.facts.function_traits[earlier].is_overloadable;
            !may_overload || self.is_same_function(earlier, &function, traits)
        });
        if let Some(earlier) = same
            && self.merge_function(earlier, &function, traits)
        {
            return earlier;
        }
        if let Some(&first) = overloads.first() {
            self.note_extension(self.program.functions[first].identity);
        }
        let id = self.add_function(function, traits);
        overloads.retain(|&mut other| Some(other) != same || self.is_cpp);
        overloads.push(id);
        self.program.scopes[self.scope].symbols.push(Symbol::Function(id));
        self.bind(name.text, Entry::Functions(overloads));
        id
    }

    pub(super) fn is_same_function(
        &self,
        earlier: FunctionId,
        new: &Function,
        traits: Traits,
    ) -> bool {
        let (old, old_traits) =
            (&self.program.functions[earlier], self.facts.function_traits[earlier]);
        let text = |id: &VariableId| self.program.type_text(self.program.variables[*id].ty.ty);
        let ty = |id: &VariableId| self.program.variables[*id].ty.ty;
        // Templates have parameters of their own, which can only be told apart by name.
        let same_parameters = match old.genericity {
            Genericity::Template => {
                old.parameters.iter().map(text).eq(new.parameters.iter().map(text))
            }
            _ => old.parameters.iter().map(ty).eq(new.parameters.iter().map(ty)),
        };
        // We merge types that C++ tells apart, so two definitions are taken for two functions.
        let are_two = self.is_cpp && old_traits.is_defined && traits.is_defined;
        let sides = [old.execution, new.execution];
        let are_for_each_side =
            sides.contains(&Execution::Host) && sides.contains(&Execution::Device);
        same_parameters && old.genericity == new.genericity && !are_two && !are_for_each_side
    }

    /// Returns false if the two cannot be one function.
    pub(super) fn merge_function(
        &mut self,
        earlier: FunctionId,
        new: &Function,
        traits: Traits,
    ) -> bool {
        let (old, old_traits) =
            (self.program.functions[earlier].clone(), self.facts.function_traits[earlier]);
        let variables = &self.program.variables;
        let agree = self.are_compatible(old.result, new.result)
            && old.parameters.len() == new.parameters.len()
            && (old.parameters.iter().zip(&new.parameters))
                .all(|(&a, &b)| self.are_compatible(variables[a].ty.ty, variables[b].ty.ty));
        if !agree || (old_traits.is_defined && traits.is_defined) {
            let problem = match agree {
                true => "is already defined".to_owned(),
                false => format!("was declared as `{}`", self.program.function_text(earlier)),
            };
            if !self.is_cpp {
                self.redeclared(&new.name, Symbol::Function(earlier), &problem);
            }
            return false;
        }
        for (&before, &after) in old.parameters.iter().zip(&new.parameters) {
            let variables = &mut self.program.variables;
            let default = variables[before].initializer.or(variables[after].initializer);
            (variables[before].initializer, variables[after].initializer) = (default, default);
        }
        if old.genericity == Genericity::Template {
            self.note_extension(old.identity);
        }
        let (kept, other) = if traits.is_defined { (new, &old) } else { (&old, new) };
        let is_plain = |it: &Function| {
            it.execution == if self.is_cpp { Execution::Host } else { Execution::Device }
        };
        self.program.functions[earlier] = Function {
            identity: old.identity,
            execution: if is_plain(kept) { other.execution } else { kept.execution },
            c_linkage: kept.c_linkage || other.c_linkage,
            is_noinline: kept.is_noinline || other.is_noinline,
            max_threads: kept.max_threads.or(other.max_threads),
            min_blocks: kept.min_blocks.or(other.min_blocks),
            required_block: kept.required_block.or(other.required_block),
            ..kept.clone()
        };
        self.facts.function_traits.insert(
            earlier,
            Traits {
                is_uncertain: traits.is_uncertain || old_traits.is_uncertain,
                is_defined: traits.is_defined || old_traits.is_defined,
                is_explicit: traits.is_explicit || old_traits.is_explicit,
                ..traits
            },
        );
        true
    }

    /// `scope` holds the parameters, and becomes the body's outermost scope.
    pub(crate) fn function_body(&mut self, id: FunctionId, scope: ScopeId, block: &Node<'t>) {
        let (function, traits) = (&self.program.functions[id], self.facts.function_traits[id]);
        let is_block = function.name.text.is_empty();
        let voice = match function.execution {
            _ if !self.is_cpp => Voice::Full,
            _ if traits.is_uncertain || function.owner.is_some() => Voice::Launches,
            Execution::Host => Voice::Host,
            _ => Voice::Full,
        };
        let body = Body {
            function: Some(id),
            holder: Some(Identity { piece: Identity::LOCAL, ..function.identity }),
            named_function: if is_block { self.body.named_function } else { Some(id) },
            outermost: Some(scope),
            may_be_kernel: function.execution == Execution::Kernel || traits.is_uncertain,
            is_block,
            ..Body::default()
        };
        let (owner, span) = (function.owner, block.span());
        for parameter in function.parameters.clone() {
            let Variable { ty, name: Name { span, .. }, .. } = self.program.variables[parameter];
            if self.is_incomplete(ty.ty) {
                self.error(
                    &INVALID_DECLARATION,
                    span,
                    format!("the size of {} is not known here", self.quote(ty.ty)),
                );
            }
        }
        self.program.scopes[scope].spans.iter_mut().for_each(|head| *head = head.cover(span));

        let outer = std::mem::replace(self.body, body);
        let templates = self.templates.enter_body();
        let was_open = self.ambient.is_open;
        self.ambient.is_open |= traits.has_unseen_names;
        let statement = self.no_louder_than(voice, |this| {
            this.within(scope, |this| match owner {
                Some(record) => this.member_body(id, record, block),
                None => this.inferrer().body_block(block),
            })
        });
        self.ambient.is_open = was_open;
        self.templates.leave_body(templates);
        let body = std::mem::replace(self.body, outer);
        let function = &mut self.program.functions[id];
        function.body = Some(statement);
        function.named_result = function.named_result.or(body.returned.flatten());
        if traits.infers_result {
            function.result = body.inferred_result.unwrap_or(TypeId::VOID);
        }
    }

    pub(crate) fn no_parameters(&mut self, span: Span) -> Parameters {
        Parameters {
            has_macro: false,
            scope: self.new_scope(span),
            variables: Vec::new(),
            size_like: Vec::new(),
            variadic: false,
        }
    }

    pub(crate) fn block_literal(&mut self, node: ast::BlockLiteral<'t>) -> ExprId {
        let span = node.span();
        let Some(block) = node.body() else { return self.unknown([], span) };
        let result = node.specifiers().map(|_| self.specifiers(&node, Site::TypeName).base.ty);
        let parameters = match node.parameters() {
            Some(list) => self.parameters(list),
            None => self.no_parameters(span),
        };
        let function = Function {
            variadic: parameters.variadic,
            ..Function::new(
                self.name_or_blank(None, span),
                Execution::Device,
                result.unwrap_or(TypeId::UNKNOWN),
                parameters.variables.clone(),
            )
        };
        let id = self.add_function(
            function,
            Traits { infers_result: result.is_none(), ..Traits::default() },
        );
        self.adopt_parameters(id, &parameters);
        self.function_body(id, parameters.scope, &block);
        let signature = self.signature(
            self.program.functions[id].result,
            &parameters.variables,
            parameters.variadic,
        );
        let ty = self.block_type(signature, span);
        self.new_value(ExprKind::Block(id), ty, span)
    }
}
