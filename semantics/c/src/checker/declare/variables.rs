//! Variables, and where each may live.

use cuf_syntax::c::{Kind, Node, ast};

use super::declarators::Declared;
use super::specifiers::Specs;
use crate::checker::infer::conversions::Purpose;
use crate::checker::names::bindings::Entry;
use crate::checker::{Declarer, Voice};
use crate::hir::{ExprId, Name, Role, Storage, Symbol, Variable, VariableId};
use crate::rules::{
    ADDRESS_SPACE, INVALID_ATTRIBUTE, INVALID_DECLARATION, INVALID_INITIALIZER, NOT_CONSTANT,
    OPAQUE_TYPE, UNAVAILABLE_FEATURE,
};
use crate::types::{Length, Opaque, Qualified, Space, Type, TypeId};

impl<'t> Declarer<'_, 't> {
    pub(super) fn variable(
        &mut self,
        specs: &Specs,
        declared: Declared<'t>,
        init: ast::InitDeclarator<'t>,
        declaration: ast::Declaration<'t>,
    ) -> Option<VariableId> {
        let span = declaration.span();
        let token = declared.token()?;
        let name = self.name(&token);
        let initializer = init.initializer();
        let errors = self.program.diagnostics.len();
        self.refuse_function_specifiers(specs, &declared);
        let mut ty = declared.ty;
        ty.qualifiers.is_const |= specs.storage_is(Kind::ConstexprKw);
        let storage = match self.is_cpp {
            true => self.place_in_cuda(specs, &declared, &mut ty),
            false => self.place_in_opencl(specs, &name, &mut ty, initializer.is_some()),
        };
        let is_sound = self.program.diagnostics.len() == errors;
        let id = self.program.variables.alloc(Variable {
            name,
            span,
            ty,
            storage: if storage == Storage::Extern && initializer.is_some() {
                Storage::Static
            } else {
                storage
            },
            initializer: None,
            is_restrict: declared.is_restrict,
            align: declared.attributes.align.max(specs.traits.align),
            function: self.body.function,
        });
        let is_member = declared.name.is_some_and(ast::Path::is_qualified);
        let voice = match storage {
            _ if !is_sound => Voice::Silent,
            Storage::Host => Voice::Launches,
            _ => Voice::Full,
        };
        let id = if is_member {
            id
        } else {
            self.no_louder_than(voice, |this| this.bind_variable(id, initializer.is_some()))
        };
        let role = if storage == Storage::Extern { Role::Declaration } else { Role::Definition };
        self.note(&token, Symbol::Variable(id), role);
        self.no_louder_than(voice, |this| {
            this.initialize_variable(id, specs, initializer.as_ref());
            this.check_initialized(id, initializer.is_some());
        });
        self.blame_attributes(Symbol::Variable(id), &declared.attributes);
        self.blame_type(Symbol::Variable(id), self.program.variables[id].ty.ty, &declaration);
        self.inferrer().note_construction(id, &declaration, initializer);
        Some(id)
    }

    /// At file scope, a later declaration completes an earlier one.
    fn bind_variable(&mut self, id: VariableId, is_initialized: bool) -> VariableId {
        let new = self.program.variables[id].clone();
        if let Some(&Entry::Symbol(Symbol::Variable(earlier))) =
            self.names().declared_here(&new.name.text)
        {
            let old = &self.program.variables[earlier];
            let is_tentative = !self.is_cpp
                && new.function.is_none()
                && !(is_initialized && old.initializer.is_some());
            if is_tentative || old.storage == Storage::Extern || new.storage == Storage::Extern {
                if !self.are_compatible(old.ty.ty, new.ty.ty) {
                    let problem = format!("was declared as {}", self.quote(old.ty.ty));
                    self.redeclared(&new.name, Symbol::Variable(earlier), &problem);
                }
                self.program.variables[id].storage = Storage::Extern;
                if new.storage != Storage::Extern
                    && self.program.variables[earlier].initializer.is_none()
                {
                    self.program.variables[earlier] = new;
                }
                return earlier;
            }
        }
        self.require_new(&new.name);
        self.bind(new.name.text, Entry::Symbol(Symbol::Variable(id)));
        id
    }

    pub(super) fn refuse_function_specifiers(&mut self, specs: &Specs, declared: &Declared<'t>) {
        self.refuse_kernel_attributes(&declared.attributes);
        if let Some(span) =
            specs.keyword(Kind::KernelKw).filter(|_| !self.is_cpp && !specs.has_macro)
        {
            self.error(&INVALID_ATTRIBUTE, span, "only a function can be a kernel");
        }
        if let Some(span) = declared.attributes.no_svm.filter(|_| self.before(200)) {
            self.error(&UNAVAILABLE_FEATURE, span, "`nosvm` needs OpenCL C 2.0");
        }
        if let Some((_, span)) = declared.attributes.unroll {
            self.error(&INVALID_ATTRIBUTE, span, "only a loop can be unrolled");
        }
    }

    fn place_in_cuda(
        &mut self,
        specs: &Specs,
        declared: &Declared<'t>,
        ty: &mut Qualified,
    ) -> Storage {
        let has = |kind| specs.storage_is(kind) || declared.attributes.execution.contains(&kind);
        let in_function = self.body.function.is_some();
        let (space, storage) = match () {
            _ if has(Kind::SharedKw) => (Space::Local, Storage::Static),
            _ if has(Kind::ConstantKw) => (Space::Constant, Storage::Static),
            _ if has(Kind::ManagedKw) => (Space::Global, Storage::Managed),
            _ if has(Kind::DeviceKw) => (Space::Global, Storage::Static),
            _ if !in_function => (Space::Global, Storage::Host),
            _ if has(Kind::StaticKw) => (Space::Global, Storage::Static),
            _ => (Space::Private, Storage::Automatic),
        };
        if specs.has_macro {
            ty.ty = TypeId::UNKNOWN;
        }
        let is_lasting = has(Kind::StaticKw) || has(Kind::ExternKw) || has(Kind::ConstexprKw);
        if in_function && space == Space::Constant && !is_lasting {
            self.error(
                &ADDRESS_SPACE,
                declared.span,
                "a `__constant__` variable belongs at file scope",
            );
        }
        ty.qualifiers.space = if storage == Storage::Host { Space::Generic } else { space };
        if has(Kind::ExternKw) && storage != Storage::Host { Storage::Extern } else { storage }
    }

    fn place_in_opencl(
        &mut self,
        specs: &Specs,
        name: &Name,
        ty: &mut Qualified,
        is_initialized: bool,
    ) -> Storage {
        let (is_extern, is_static) =
            (specs.storage_is(Kind::ExternKw), specs.storage_is(Kind::StaticKw));
        let is_lasting = self.body.function.is_none() || is_extern || is_static;
        let has_globals = self.has_feature("__opencl_c_program_scope_global_variables");
        let written = ty.qualifiers.space;
        let is_sampler = *self.kind(ty.ty) == Type::Opaque(Opaque::Sampler);
        let space = match written {
            Space::Unspecified if !is_lasting => Space::Private,
            Space::Unspecified if has_globals && !is_sampler => Space::Global,
            Space::Unspecified => Space::Constant,
            space => space,
        };
        let is_hidden = specs.has_macro || self.innermost(ty.ty) == TypeId::UNKNOWN;
        self.require_half(ty.ty, name.span, "a `half` variable");
        let problem = match space {
            _ if let Some(problem) =
                self.opaque_variable_problem(*ty, is_lasting, is_extern, is_initialized) =>
            {
                ty.ty = TypeId::UNKNOWN;
                Some((&OPAQUE_TYPE, problem))
            }
            _ if specs.attributes.has_numbered_space && ty.ty == TypeId::UNKNOWN && !is_lasting => {
                Some((
                    &ADDRESS_SPACE,
                    "a variable in a function cannot be in a numbered address space".to_owned(),
                ))
            }
            _ if is_hidden && written == Space::Unspecified => None,
            _ if is_static
                && self.body.function.is_some()
                && self.before(200)
                && !self
                    .ambient
                    .pragmas
                    .extensions
                    .contains("cl_clang_storage_class_specifiers") =>
            {
                Some((
                    &UNAVAILABLE_FEATURE,
                    "a `static` variable in a function needs OpenCL C 2.0".to_owned(),
                ))
            }
            _ if is_lasting => {
                let is_allowed = is_sampler
                    || written == Space::Constant
                    || (space == Space::Global && has_globals);
                let spaces =
                    if has_globals { "`__global` or `__constant`" } else { "`__constant`" };
                (!is_allowed).then(|| {
                    (
                        &ADDRESS_SPACE,
                        format!("`{}` outlives any one call, so it must be {spaces}", name.text),
                    )
                })
            }
            Space::Global | Space::Generic => Some((
                &ADDRESS_SPACE,
                format!("a variable in a function cannot be `{}`", space.name()),
            )),
            Space::Local | Space::Constant if !self.body.may_be_kernel => Some((
                &ADDRESS_SPACE,
                format!("only a kernel can declare a `{}` variable", space.name()),
            )),
            Space::Local | Space::Constant if self.body.outermost != Some(self.scope) => Some((
                &ADDRESS_SPACE,
                format!("a `{}` variable must stand in the kernel's outermost scope", space.name()),
            )),
            _ => None,
        };
        ty.qualifiers.space = space;
        if let Some((rule, message)) = problem {
            self.error(rule, name.span, message);
            if is_lasting && written == Space::Unspecified {
                ty.ty = TypeId::UNKNOWN;
            }
        }
        match space {
            _ if is_extern => Storage::Extern,
            Space::Private => Storage::Automatic,
            _ => Storage::Static,
        }
    }

    fn opaque_variable_problem(
        &self,
        ty: Qualified,
        is_lasting: bool,
        is_extern: bool,
        is_initialized: bool,
    ) -> Option<String> {
        let space = ty.qualifiers.space;
        let at_file_scope = self.body.function.is_none();
        let problem = match self.kind(ty.ty) {
            Type::Image(..) | Type::Pipe(..) => "can only be a parameter",
            Type::Block(_) if is_extern => "cannot be `extern`",
            Type::Block(_) if !is_initialized => "must be initialized",
            Type::Opaque(Opaque::Sampler) if matches!(space, Space::Local | Space::Global) => {
                "cannot be `__local` or `__global`"
            }
            Type::Opaque(Opaque::Sampler)
                if at_file_scope && space != Space::Constant && !ty.qualifiers.is_const =>
            {
                "at file scope must be `const` or `__constant`"
            }
            Type::Opaque(Opaque::Event | Opaque::ClkEvent | Opaque::ReserveId) if at_file_scope => {
                "cannot stand at file scope"
            }
            Type::Opaque(Opaque::Event)
                if is_lasting || !matches!(space, Space::Private | Space::Unspecified) =>
            {
                "must be private"
            }
            _ => return None,
        };
        Some(format!("a variable of type {} {problem}", self.quote(ty.ty)))
    }

    fn initialize_variable(
        &mut self,
        id: VariableId,
        specs: &Specs,
        initializer: Option<&Node<'t>>,
    ) {
        let Variable { ty, ref name, .. } = self.program.variables[id];
        let span = name.span;
        let is_dim3 = specs.traits.is_dim3 && ty.ty == specs.base.ty;
        let value = match initializer {
            None if is_dim3 && ty.qualifiers.space == Space::Private => {
                self.inferrer().dim3(&[], span)
            }
            None if self.is_cpp
                && ty.qualifiers.space != Space::Local
                && self.program.variables[id].storage != Storage::Extern
                && let Some(value) = self.inferrer().default_value(ty.ty, span) =>
            {
                value
            }
            None => return,
            Some(node) if specs.storage_is(Kind::AutoKw) => self.deduced_initializer(id, node),
            Some(node) => self.inferrer().initializer(ty.ty, node, is_dim3),
        };
        let given = self.ty(value);
        if matches!(self.kind(ty.ty), Type::Array(_, Length::Omitted)) {
            self.program.variables[id].ty.ty = given;
        }
        self.program.variables[id].initializer = Some(value);
        if ty.qualifiers.is_const && self.varies_at_run_time(value) {
            self.facts.varying_constants.insert(id, ());
        }
    }

    /// For `auto x`, `auto *x` and `auto &x`.
    fn deduced_initializer(&mut self, id: VariableId, node: &Node<'t>) -> ExprId {
        if !node.kind().is_expression() || node.kind() == Kind::InitList {
            return self.inferrer().initializer(TypeId::UNKNOWN, node, false);
        }
        let expr = self.inferrer().expr(node);
        self.deduce_from(id, expr)
    }

    pub(crate) fn deduce_from(&mut self, id: VariableId, expr: ExprId) -> ExprId {
        let declared = self.program.variables[id].ty.ty;
        let (value, ty) = if let Type::Reference(mut referent) = *self.kind(declared) {
            referent.ty = self.ty(expr);
            let had = self.program.exprs[expr].place.unwrap_or_default();
            referent.qualifiers.is_const |= had.is_const;
            referent.qualifiers.is_volatile |= had.is_volatile;
            let expr =
                if referent.ty == TypeId::UNKNOWN { expr } else { self.inferrer().in_memory(expr) };
            let ty = self.intern(Type::Reference(referent));
            (self.inferrer().convert(expr, ty, Purpose::Initialization), ty)
        } else {
            let mut value = self.inferrer().value(expr);
            // `const auto *p` adds to the qualifiers of what it points to.
            if let (Some(written), Some(mut pointee)) = (
                self.pointee(declared).filter(|it| it.ty == TypeId::UNKNOWN),
                self.pointee(self.ty(value)),
            ) {
                pointee.qualifiers.is_const |= written.qualifiers.is_const;
                pointee.qualifiers.is_volatile |= written.qualifiers.is_volatile;
                let ty = self.pointer_to(pointee);
                value = self.inferrer().apply(value, ty);
            }
            (value, self.ty(value))
        };
        self.program.variables[id].ty.ty = ty;
        value
    }

    fn check_initialized(&mut self, id: VariableId, is_initialized: bool) {
        let Variable { ty, storage, initializer, ref name, .. } = self.program.variables[id];
        let (span, space) = (name.span, ty.qualifiers.space);
        let local = if self.is_cpp { "__shared__" } else { "__local" };
        let is_array = matches!(self.kind(ty.ty), Type::Array(..));
        if storage != Storage::Extern
            && self.is_incomplete(ty.ty)
            && !(is_array && self.body.function.is_none())
        {
            let message = format!("the size of {} is not known here", self.quote(ty.ty));
            self.error(&INVALID_DECLARATION, span, message);
            self.program.variables[id].ty.ty = TypeId::UNKNOWN;
        } else if space == Space::Local
            && is_initialized
            && !(self.is_cpp && self.is_vague(self.innermost(ty.ty)))
        {
            self.error(
                &INVALID_INITIALIZER,
                span,
                format!("a `{local}` variable cannot have an initializer"),
            );
        } else if self.is_cpp || ty.ty == TypeId::UNKNOWN {
        } else if space == Space::Constant && !is_initialized && storage != Storage::Extern {
            self.error(&INVALID_INITIALIZER, span, "a `__constant` variable needs an initializer");
        } else if is_initialized
            && matches!(self.kind(ty.ty), Type::Atomic(_))
            && space != Space::Global
        {
            self.error(
                &INVALID_INITIALIZER,
                span,
                "only a `__global` atomic can have an initializer; use `atomic_init`",
            );
        } else if let Some(value) =
            initializer.filter(|&it| storage != Storage::Automatic && self.varies_at_run_time(it))
        {
            self.error(&NOT_CONSTANT, self.span_of(value), "this initializer must be a constant");
        }
    }
}
