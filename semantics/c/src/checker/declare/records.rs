//! Structs, unions and enums.

use cuf_syntax::c::{Kind, Node, Token, ast};

use super::attributes::Attributes;
use super::placement::Placement;
use super::specifiers::Site;
use crate::checker::Declarer;
use crate::checker::infer::constructors::FieldDefault;
use crate::checker::names::bindings::{Class, Entry, FILE_SCOPE};
use crate::hir::{Enum, Enumerator, Field, FunctionId, Name, RecordId, Role, ScopeId, Symbol};
use crate::obstacles::Obstacle;
use crate::rules::{ADDRESS_SPACE, INVALID_DECLARATION, NOT_CONSTANT, NOT_IN_OPENCL, OPAQUE_TYPE};
use crate::types::{Opaque, Qualified, Scalar, Space, Type, TypeId};

/// What is gathered from a record's members.
#[derive(Default)]
pub(crate) struct Gathered<'t> {
    /// One for each field, and for each bit-field with no name.
    pub(crate) placements: Vec<Placement>,
    pub(crate) defaults: Vec<FieldDefault<'t>>,
    /// The member functions, each with the scope of its parameters.
    pub(crate) functions: Vec<(FunctionId, ScopeId, Node<'t>)>,
}

impl<'t> Declarer<'_, 't> {
    pub(super) fn record(&mut self, node: ast::Record<'t>, site: Site) -> TypeId {
        let (token, members) = (node.name(), node.members());
        let name = self.name_or_blank(token.as_ref(), node.span());
        let declares = members.is_some() || site == Site::Alone;
        // `struct pair<int> p;`, or a class that is not found by its tag.
        if !declares
            && self.is_cpp
            && (node.arguments().is_some() || self.names().lookup_tag(&name.text).is_none())
            && let Some(entry) = self.names().lookup(&name.text)
        {
            let entry = match (self.template_named(Some(&entry)), node.arguments(), &token) {
                (Some(template), Some(list), Some(token)) => {
                    self.instantiator().apply_template(template, token, &list)
                }
                _ => entry,
            };
            if let Entry::Symbol(symbol @ Symbol::Record(id)) = entry {
                self.note_tag(token.as_ref(), symbol, false, false);
                return self.intern(Type::Record(id));
            }
            if node.arguments().is_some() {
                return TypeId::UNKNOWN;
            }
        }
        let id = match self.find_tag(&name, declares) {
            Some(Symbol::Record(id))
                if members.is_none() || !self.program.records[id].is_defined =>
            {
                id
            }
            earlier => {
                if let Some(earlier) = earlier.filter(|_| !self.is_cpp) {
                    self.redeclared(&name, earlier, "is already defined");
                }
                let id = self.new_record(name.clone(), node.is_union());
                // A header that we did not see may define it, at file scope.
                let is_foreign = members.is_none() && (self.is_cpp || self.ambient.is_open);
                self.program.records[id].is_open = is_foreign;
                let scope = if is_foreign && !declares { FILE_SCOPE } else { self.scope };
                self.within(scope, |this| this.bind_tag(&name, Symbol::Record(id)));
                id
            }
        };
        self.note_tag(token.as_ref(), Symbol::Record(id), members.is_some(), declares);
        if members.is_some() {
            self.note_extension(self.program.records[id].identity);
            self.program.records[id].name = name;
            self.define_record(id, node);
        }
        self.intern(Type::Record(id))
    }

    pub(crate) fn define_record(&mut self, id: RecordId, node: ast::Record<'t>) {
        let Some(members) = node.members() else { return };
        // What a template as it is written holds depends on its parameters.
        let is_dependent = self.templates.is_declaring_class()
            || self.body.owner.is_some_and(|it| self.is_dependent_class(it));
        if is_dependent {
            self.facts.classes.or_default(id).is_dependent = true;
        }
        let record = &mut self.program.records[id];
        (record.span, record.is_open) = (node.span(), is_dependent);
        let mut attributes = Attributes::default();
        self.attributes_of(&node.syntax(), &mut attributes);
        self.blame_attributes(Symbol::Record(id), &attributes);
        if self.is_cpp {
            return self.define_class(id, node, &attributes);
        }
        let mut gathered = Gathered::default();
        for member in members.nodes() {
            match member.kind() {
                _ if let Some(it) = ast::Declaration::cast(member) => {
                    self.unless_broken(&member, |this| this.fields(id, it, &mut gathered))
                }
                Kind::FunctionDefinition | Kind::Skipped => {
                    self.give_up_layout(id, &member);
                    self.item(&member);
                }
                _ => self.item(&member),
            }
        }
        self.lay_out(id, &gathered.placements, &attributes);
    }

    pub(super) fn give_up_layout(&mut self, id: RecordId, member: &Node<'t>) {
        self.program.records[id].is_open = true;
        self.blame_symbol(Symbol::Record(id), self.skipped_construct(member));
    }

    fn find_tag(&self, name: &Name, declares: bool) -> Option<Symbol> {
        match declares {
            true => self.bindings.tag(self.scope, &name.text),
            false => self.names().lookup_tag(&name.text),
        }
    }

    fn bind_tag(&mut self, name: &Name, symbol: Symbol) {
        self.facts.homes.insert(symbol, self.scope);
        if name.text.is_empty() {
            return;
        }
        self.bindings.insert(self.scope, Class::Tag, name.text.clone(), Entry::Symbol(symbol));
        if self.is_cpp && self.names().declared_here(&name.text).is_none() {
            self.bind(name.text.clone(), Entry::Symbol(symbol));
        } else {
            self.program.scopes[self.scope].symbols.push(symbol);
        }
    }

    fn note_tag(
        &mut self,
        token: Option<&Token<'t>>,
        symbol: Symbol,
        defines: bool,
        declares: bool,
    ) {
        let role = match (defines, declares) {
            (true, _) => Role::Definition,
            (_, true) => Role::Declaration,
            _ => Role::Read,
        };
        if let Some(token) = token {
            self.note(token, symbol, role);
        }
    }

    pub(super) fn fields(
        &mut self,
        id: RecordId,
        node: ast::Declaration<'t>,
        gathered: &mut Gathered<'t>,
    ) {
        let Gathered { placements, defaults, functions } = gathered;
        let specs = self.specifiers(&node, Site::Declaration);
        let span = node.span();
        self.program.records[id].is_open |= node.error().is_some();
        if !node.has_declarators() {
            match *self.kind(specs.base.ty) {
                Type::Record(inner) if self.program.records[inner].name.text.is_empty() => {
                    let name = self.name_or_blank(None, span);
                    self.program.records[id].fields.push(Field {
                        name,
                        span,
                        ty: specs.base,
                        offset: 0,
                        bits: None,
                        default: None,
                        is_mutable: false,
                        is_base: false,
                    });
                    if self.is_cpp {
                        self.bind_fields(inner);
                    }
                    placements.push(Placement::default());
                }
                Type::Unknown => {
                    self.program.records[id].is_open = true;
                    self.blame_type(Symbol::Record(id), specs.base.ty, &node);
                }
                _ => {}
            }
        }
        for init in node.declarators() {
            let mut declared = self.declarator(&init, &specs);
            let token = declared.token();
            let name = self.name_or_blank(token.as_ref(), declared.span);
            if specs.storage_is(Kind::TypedefKw) {
                self.typedef(&specs, declared, span);
                continue;
            }
            if self.is_cpp && (declared.parameters.is_some() || specs.storage_is(Kind::StaticKw)) {
                match declared.parameters.as_ref().map(|it| it.scope) {
                    Some(scope) => functions.extend(
                        self.function(&specs, declared, span, None).map(|it| (it, scope, *node)),
                    ),
                    None => _ = self.variable(&specs, declared, init, node),
                }
                continue;
            }
            let (node_of_default, is_dim3) =
                (init.value(), specs.traits.is_dim3 && declared.ty.ty == specs.base.ty);
            if self.is_cpp && (node_of_default.is_some() || is_dim3) {
                let index = self.program.records[id].fields.len();
                defaults.push(FieldDefault { index, node: node_of_default, is_dim3 });
            }
            self.attributes_of(&init, &mut declared.attributes);
            self.blame_attributes(Symbol::Record(id), &declared.attributes);
            self.blame_type(Symbol::Record(id), declared.ty.ty, &node);
            let is_bit_field = init.is_bit_field();
            if is_bit_field
                && !self.is_cpp
                && !self.ambient.pragmas.extensions.contains("__cl_clang_bitfields")
            {
                self.error(&NOT_IN_OPENCL, name.span, "OpenCL C has no bit-fields");
            }
            let ty = self.field_type(declared.ty, &name);
            let width = is_bit_field.then(|| self.bit_width(id, init, ty.ty, &name)).flatten();
            if is_bit_field && token.is_none() {
                placements.push(Placement { width, padding: Some(ty.ty), ..Placement::default() });
                continue;
            }
            let fields = &self.program.records[id].fields;
            let index = fields.len() as u32;
            if let Some(earlier) =
                fields.iter().position(|it| it.name.text == name.text && token.is_some())
            {
                self.redeclared(&name, Symbol::Field(id, earlier as u32), "is already a member");
            }
            if specs.traits.is_size_like && self.innermost(ty.ty) == specs.base.ty {
                self.facts.size_like_fields.insert((id, index), ());
            }
            self.program.records[id].fields.push(Field {
                name,
                span,
                ty,
                offset: 0,
                bits: None,
                default: None,
                is_mutable: specs.is_mutable,
                is_base: false,
            });
            let inherited = specs.traits.align.filter(|_| self.pointee(ty.ty).is_none());
            let align = declared.attributes.align.max(inherited);
            placements.push(Placement {
                align,
                is_packed: declared.attributes.is_packed,
                width,
                padding: None,
            });
            if let Some(token) = token {
                self.note(&token, Symbol::Field(id, index), Role::Definition);
                if self.is_cpp {
                    self.bind(token.text().into(), Entry::Symbol(Symbol::Field(id, index)));
                }
            }
        }
    }

    fn bit_width(
        &mut self,
        id: RecordId,
        node: ast::InitDeclarator<'t>,
        ty: TypeId,
        name: &Name,
    ) -> Option<u8> {
        let value = node.width().map(|it| self.inferrer().value_of(&it));
        let most = self.program.scalar(ty).filter(|it| !it.is_float()).map(|it| 8 * it.size());
        let fits = |&it: &u8| (it > 0 || name.text.is_empty()) && Some(it.into()) <= most;
        let width = value.and_then(|it| self.program.integer_constant(it)?.try_into().ok());
        let width = width.filter(fits);
        if width.is_none() {
            self.blame_symbol(Symbol::Record(id), Obstacle::BitField(name.text.clone()));
        }
        width
    }

    fn field_type(&mut self, ty: Qualified, name: &Name) -> Qualified {
        let rule = match self.kind(ty.ty) {
            Type::Image(..)
            | Type::Pipe(..)
            | Type::Block(_)
            | Type::Opaque(Opaque::Sampler | Opaque::Event) => &OPAQUE_TYPE,
            Type::Function(_) => &INVALID_DECLARATION,
            Type::Array(..) | Type::Unknown if ty.qualifiers.space == Space::Unspecified => {
                return ty;
            }
            // A struct cannot hold itself, whatever we did not see.
            &Type::Record(id)
                if !self.program.records[id].is_defined && !self.is_incomplete(ty.ty) =>
            {
                return TypeId::UNKNOWN.unqualified();
            }
            _ if self.is_incomplete(ty.ty) => &INVALID_DECLARATION,
            _ if ty.qualifiers.space != Space::Unspecified => {
                self.error(
                    &ADDRESS_SPACE,
                    name.span,
                    "a member lives where its struct does, and has no address space",
                );
                return ty.ty.unqualified();
            }
            _ => return ty,
        };
        self.error(rule, name.span, format!("a member cannot be of type {}", self.quote(ty.ty)));
        TypeId::UNKNOWN.unqualified()
    }

    pub(super) fn enumeration(&mut self, node: ast::Enum<'t>) -> TypeId {
        let (token, list, span) = (node.name(), node.list(), node.span());
        let name = self.name_or_blank(token.as_ref(), span);
        let id = match self.find_tag(&name, list.is_some()) {
            Some(Symbol::Enum(id))
                if list.is_none() || self.program.enums[id].enumerators.is_empty() =>
            {
                id
            }
            earlier => {
                if let Some(earlier) = earlier {
                    self.redeclared(&name, earlier, "is already defined");
                }
                let empty = Enum {
                    identity: self.new_identity(&name.text),
                    name: name.clone(),
                    span,
                    underlying: Scalar::UInt,
                    enumerators: Vec::new(),
                };
                let id = self.program.enums.alloc(empty);
                self.bind_tag(&name, Symbol::Enum(id));
                id
            }
        };
        self.note_tag(token.as_ref(), Symbol::Enum(id), list.is_some(), false);
        let ty = self.intern(Type::Enum(id));
        let is_scoped = node.is_scoped();
        let written = node.base().map(|base| self.type_name(&base).ty);
        let fixed =
            written.or(is_scoped.then_some(TypeId::INT)).and_then(|ty| self.program.scalar(ty));
        let mut attributes = Attributes::default();
        self.attributes_of(&node, &mut attributes);
        let is_followed = fixed.is_some() == (written.is_some() || is_scoped)
            && attributes.unfollowed.is_none()
            && attributes.align.is_none();
        if !is_followed {
            self.bindings.insert(self.scope, Class::Tag, name.text.clone(), Entry::Opaque);
            if self.is_cpp && !name.text.is_empty() {
                self.bind(name.text, Entry::Opaque);
            }
        }
        let ty = if is_followed { ty } else { TypeId::UNKNOWN };
        if let Some(fixed) = fixed {
            self.program.enums[id].underlying = fixed;
        }
        let Some(list) = list else { return ty };
        let members = self.new_scope(list.span());
        self.facts.enum_scopes.insert(id, members);
        let (mut next, mut range) = (Some(0), (0, 0));
        // While the list is read, its enumerators must hold any value.
        self.program.enums[id].underlying = fixed.unwrap_or(Scalar::Long);
        for entry in list.all() {
            let Some(token) = entry.name() else { continue };
            let value = match entry.value() {
                Some(value) => self.within(members, |this| this.enumerator_value(&value)),
                None => next,
            };
            let value =
                value.map(|value| fixed.map_or(value, |ty| crate::constant::wrap(value, ty)));
            next = value.map(|value| value + 1);
            range = value.map_or(range, |value| (range.0.min(value), range.1.max(value)));
            let own_type =
                if self.is_cpp { ty } else { smallest_type((value.unwrap_or(0), 0), &[]).id() };
            let name = self.name(&token);
            let enumerator = self.program.enumerators.alloc(Enumerator {
                name: name.clone(),
                ty: own_type,
                value,
            });
            self.program.enums[id].enumerators.push(enumerator);
            let symbol = Symbol::Enumerator(enumerator);
            self.within(if is_scoped { members } else { self.scope }, |this| {
                this.define(&token, symbol)
            });
            self.bindings.insert(members, Class::Name, name.text, Entry::Symbol(symbol));
        }
        let usual: &[Scalar] = match self.is_cpp {
            _ if attributes.is_packed => {
                &[Scalar::UChar, Scalar::Char, Scalar::UShort, Scalar::Short]
            }
            true => &[],
            false => &[Scalar::UInt],
        };
        self.program.enums[id].underlying = fixed.unwrap_or(smallest_type(range, usual));
        ty
    }

    fn enumerator_value(&mut self, node: &Node<'t>) -> Option<i128> {
        let expr = self.inferrer().value_of(node);
        let value = self.program.integer_constant(expr);
        let is_float = self.program.scalar(self.ty(expr)).is_some_and(Scalar::is_float);
        if value.is_none() && (is_float || self.varies_at_run_time(expr)) {
            self.error(
                &NOT_CONSTANT,
                node.span(),
                "an enumerator's value must be an integer constant",
            );
        }
        value
    }
}

/// The first of `usual`, `int`, `uint`, `long` and `ulong` that holds both values.
fn smallest_type((low, high): (i128, i128), usual: &[Scalar]) -> Scalar {
    let holds =
        |&ty: &Scalar| [low, high].iter().all(|&value| crate::constant::wrap(value, ty) == value);
    usual
        .iter()
        .copied()
        .chain([Scalar::Int, Scalar::UInt, Scalar::Long])
        .find(holds)
        .unwrap_or(Scalar::ULong)
}
