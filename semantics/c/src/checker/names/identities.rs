//! The keys by which functions and types are known in other layers, and in other includers.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use crate::checker::Context;
use crate::hir::{Execution, Function, Identity, Name, Record, RecordId, TemplateArgument};
use crate::types::{Qualified, Type, TypeId};
use crate::{digest, new_hasher};

impl<Job> Context<'_, '_, Job> {
    pub(crate) fn new_identity(&mut self, name: &str) -> Identity {
        let holder = self.body.holder.unwrap_or(Identity { key: 0, piece: self.facts.piece });
        let family = digest((holder.key, name));
        let count = self.facts.namesakes.or_default(family);
        *count += 1;
        Identity { key: digest((family, *count)), ..holder }
    }

    pub(crate) fn new_record(&mut self, name: Name, is_union: bool) -> RecordId {
        let identity = self.new_identity(&name.text);
        self.program.records.alloc(Record {
            identity,
            span: name.span,
            name,
            is_union,
            is_defined: false,
            is_open: false,
            fields: Vec::new(),
            methods: Vec::new(),
            instance: None,
            scope: None,
            layout: None,
            has_bit_fields: false,
            special: Default::default(),
            object: None,
        })
    }

    pub(crate) fn instance_identity(
        &self,
        template: Identity,
        arguments: &[TemplateArgument],
    ) -> Identity {
        let (mut hasher, mut piece) = (new_hasher(), template.piece);
        template.key.hash(&mut hasher);
        for argument in arguments {
            match *argument {
                TemplateArgument::Type(ty) => self.hash_type(ty, &mut hasher, &mut piece),
                TemplateArgument::Value(value) => value.hash(&mut hasher),
                TemplateArgument::Template(id, _) => {
                    let family = self.templates.identity_of(id);
                    family.key.hash(&mut hasher);
                    piece = piece.max(family.piece);
                }
                TemplateArgument::Parameter(_)
                | TemplateArgument::Expansion
                | TemplateArgument::Unknown => piece = Identity::LOCAL,
            }
        }
        Identity { key: hasher.finish(), piece }
    }

    fn hash_type(&self, ty: Qualified, hasher: &mut impl Hasher, piece: &mut u32) {
        let kind = self.kind(ty.ty);
        (ty.qualifiers, discriminant(kind)).hash(hasher);
        let identity = match *kind {
            Type::Record(id) => self.program.records[id].identity,
            Type::Enum(id) => self.program.enums[id].identity,
            Type::Pointer(to) | Type::Reference(to) => return self.hash_type(to, hasher, piece),
            Type::Array(element, length) => {
                length.hash(hasher);
                return self.hash_type(element.unqualified(), hasher, piece);
            }
            Type::Function(ref signature) => {
                let types = signature.parameters.iter().chain([&signature.result]);
                return types.for_each(|it| self.hash_type(it.unqualified(), hasher, piece));
            }
            _ => return kind.hash(hasher),
        };
        identity.key.hash(hasher);
        *piece = identity.piece.max(*piece);
    }

    /// Notes that what is being declared adds to something, which may be of an earlier piece.
    pub(crate) fn note_extension(&mut self, extended: Identity) {
        if !self.templates.is_instantiating()
            && self.body.function.is_none()
            && extended.piece < self.facts.piece
        {
            self.facts.last_extension = self.facts.piece;
        }
    }

    /// An earlier template can reach a later function through the types of its arguments.
    pub(crate) fn note_if_found_late(&mut self, function: &Function) {
        let leads_here = |mut ty: TypeId| loop {
            match *self.kind(ty) {
                Type::Pointer(to) | Type::Reference(to) => ty = to.ty,
                Type::Record(_) | Type::Enum(_) | Type::Vector(..) => return true,
                _ => return false,
            }
        };
        let mut types = function.parameters.iter().map(|&it| self.program.variables[it].ty.ty);
        let is_device = matches!(function.execution, Execution::Device | Execution::HostDevice);
        let is_found = self.templates.is_specialization() || is_device && types.any(leads_here);
        if is_found && !self.templates.is_instantiating() {
            self.note_extension(Identity::default());
        }
    }
}
