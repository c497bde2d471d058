//! The last pass over declarations: it types their expressions, and reports what is wrong in them.

use super::Checker;
use crate::finding::Finding;
use crate::hir::*;
use crate::rules::{NOT_CONSTANT, UNDECLARED_NAME};
use crate::{Attrs, Callee, Resolution, SymbolId, SymbolKind, intrinsics, summary};

impl<'a> Checker<'a> {
    pub(super) fn check_decl(&mut self, stmt: StmtId, decl: &'a Decl) {
        match decl {
            Decl::Use(it) => self.check_use(it),
            Decl::Import { names, .. } => names.iter().for_each(|&name| self.imported_name(name)),
            Decl::Implicit(rules) => {
                for rule in rules {
                    self.type_spec(&rule.ty);
                }
            }
            Decl::Entities { ty, attrs, entities } => {
                self.type_spec(ty);
                self.check_entities(attrs, entities);
            }
            Decl::Procedures { interface, attrs, entities } => {
                match interface {
                    ProcedureInterface::None => {}
                    ProcedureInterface::Named(name) => self.procedure_name(*name),
                    ProcedureInterface::Type(ty) => _ = self.type_spec(ty),
                }
                self.check_entities(attrs, entities);
            }
            Decl::Attribute { attr, entities, .. } => {
                self.check_entities(std::slice::from_ref(attr), entities);
                for entity in entities {
                    self.check_listed_name(&attr.kind, entity.name);
                }
            }
            Decl::DerivedType(definition) => self.check_type(definition),
            Decl::Interface(interface) => {
                let ends = interface
                    .end
                    .name
                    .filter(|it| Some(it.name) == interface.generic.map(|it| it.name));
                interface.generic.into_iter().chain(ends).for_each(|name| self.generic_name(name));
                interface.procedures.iter().for_each(|&name| self.procedure_name(name));
            }
            Decl::Generic { name, specifics, .. } => {
                self.generic_name(*name);
                specifics.iter().for_each(|&name| self.procedure_name(name));
            }
            Decl::Enum(enumerators) => self.check_entities(&[], enumerators),
            Decl::Common(blocks) => {
                blocks.iter().for_each(|block| self.check_entities(&[], &block.objects));
            }
            Decl::Equivalence(sets) => {
                for &object in sets.iter().flatten() {
                    // Old programs give an array of any rank one subscript here.
                    self.muted(|this| this.visit(object));
                    self.unit
                        .root_name(object)
                        .into_iter()
                        .for_each(|root| self.variable_name(root));
                }
            }
            Decl::Namelist(groups) => {
                for group in groups {
                    self.mention(group.name);
                    group.objects.iter().for_each(|&object| self.variable_name(object));
                }
            }
            Decl::Data(sets) => {
                for set in sets {
                    self.exprs(&set.objects);
                    self.data_values(&set.values);
                }
            }
            Decl::CrayPointers(pairs) => {
                for (pointer, pointee) in pairs {
                    self.mention(*pointer);
                    self.check_entities(&[], std::slice::from_ref(pointee));
                }
            }
            Decl::Entry { name, signature } => {
                let position = summary::entries(self.unit).position(|(entry, ..)| entry == stmt);
                position
                    .into_iter()
                    .for_each(|nth| self.bind(*name, SymbolId::entry(self.id, nth)));
                self.check_signature(signature);
            }
            Decl::IgnoreTkr(items) => {
                items.iter().filter_map(|item| item.name).for_each(|name| self.mention(name));
            }
            Decl::ImplicitNone { .. }
            | Decl::Sequence
            | Decl::Bindings { .. }
            | Decl::Final(_)
            | Decl::Format(_)
            | Decl::MissingInclude(_) => {}
        }
    }

    fn check_entities(&mut self, attrs: &[Attr], entities: &[Entity]) {
        for attr in attrs {
            match &attr.kind {
                AttrKind::Dimension(spec) | AttrKind::Codimension(spec) => self.array_spec(spec),
                AttrKind::Bind(bind) => self.exprs(bind.name.as_slice()),
                _ => {}
            }
        }
        for entity in entities {
            self.mention(entity.name);
            self.array_spec(&entity.dims);
            self.array_spec(&entity.codims);
            entity.length.and_then(|length| self.length(length));
            let symbol = self.resolution(entity.name).symbol();
            match &entity.init {
                None => {}
                Some(Initializer::Value(value)) => self.initializer(symbol, entity.name, *value),
                Some(Initializer::Pointer(target)) => self.pointer_initializer(symbol, *target),
                Some(Initializer::Data(values)) => self.data_values(values),
            }
            symbol.into_iter().for_each(|id| self.mention_passed_dummy(id, attrs));
        }
    }

    fn array_spec(&mut self, spec: &Option<ArraySpec>) {
        let Some(ArraySpec::Dims(dims)) = spec else { return };
        for dim in dims {
            let upper = if let Upper::Expr(upper) = dim.upper { Some(upper) } else { None };
            for bound in dim.lower.into_iter().chain(upper) {
                self.data(bound);
                self.require_index(bound, "a bound");
            }
        }
    }

    fn data_values(&mut self, values: &[DataValue]) {
        for value in values {
            self.exprs(value.repeat.as_slice());
            self.expr(value.value);
        }
    }

    fn check_listed_name(&mut self, attr: &AttrKind, ident: Ident) {
        match attr {
            AttrKind::Public | AttrKind::Private
                if self.lookup(ident.name).is_none() && !ident.name.is_operator() =>
            {
                self.variable_name(ident);
            }
            AttrKind::Intrinsic if intrinsics::lookup_declared(ident.name).is_none() => {
                let message = format!("there is no intrinsic procedure `{}`", self.spelling(ident));
                self.report(Finding::new(&UNDECLARED_NAME, ident, message));
            }
            _ => {}
        }
    }

    fn generic_name(&mut self, ident: Ident) {
        if let Some(id) = self.own_generic(ident.name) {
            self.bind(ident, id);
        }
    }

    fn imported_name(&mut self, ident: Ident) {
        self.mention(ident);
        if self.lookup(ident.name).is_none() && !self.may_be_unseen(ident) {
            // The host may declare it implicitly, by using it.
            let host = self.env.scopes.get(1);
            if host.is_some_and(|host| host.implicit.type_of(ident.name).is_none()) {
                self.report_undeclared(ident);
            }
        }
    }

    /// Under `implicit none`, every variable and constant needs a type.
    pub(super) fn require_type(&mut self, id: SymbolId) {
        let symbol = self.symbol(id);
        let is_data = matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Parameter);
        let lacks_type = symbol.has(Attrs::IMPLICIT_TYPE) && symbol.ty.is_unknown();
        let Some(ident) = symbol.ident.filter(|_| is_data && lacks_type) else { return };
        // An internal procedure may call a dummy, which then needs no type.
        let may_be_called = self.may_be_function(id) && !self.unit.contained.is_empty();
        if self.has_lost_declarations
            || may_be_called
            || self.implicit.type_of(symbol.name).is_some()
        {
            return;
        }
        let name = symbol.spelling;
        let message = match symbol.attrs {
            attrs if attrs.contains(Attrs::DUMMY) => format!("dummy argument `{name}` has no type"),
            attrs if attrs.contains(Attrs::RESULT) => format!("the result `{name}` has no type"),
            _ => format!("`{name}` has no type"),
        };
        let help = "`implicit none` is in force, so declare its type";
        self.report(Finding::new(&UNDECLARED_NAME, ident, message).help(help));
    }

    /// Reports the first thing in `expr` that is certainly not constant.
    pub(super) fn require_constant(&self, expr: ExprId, what: &str) {
        if self.is_muted || self.typed(expr).value.is_some() {
            return;
        }
        let mut culprit = None;
        let mut indices = Vec::new();
        self.unit.walk_expr(expr, |id| match &self.unit[id] {
            _ if culprit.is_some() || self.typed(id).value.is_some() => false,
            &Expr::Binary { op: BinaryOp::Divide, lhs, rhs }
                if self.typed(lhs).as_integer().is_some()
                    && self.typed(rhs).as_integer() == Some(0) =>
            {
                self.report(Finding::new(&NOT_CONSTANT, id, format!("{what} divides by zero")));
                false
            }
            Expr::ImpliedDo(it) => {
                indices.extend(self.unit.root_name(it.control.variable).map(|it| it.name));
                true
            }
            Expr::Name(ident) => {
                let is_variable = |id| self.symbol(id).kind == SymbolKind::Variable;
                if self.resolution(*ident).symbol().is_some_and(is_variable)
                    && !indices.contains(&ident.name)
                {
                    culprit = Some((*ident, "a variable"));
                }
                false
            }
            // A type parameter of a variable may be constant.
            Expr::Component { .. } => self.typed(id).category == crate::Category::Variable,
            _ => match self.out.calls.get(id.into()).map(|call| call.callee) {
                None | Some(Callee::Constructor(_)) => true,
                Some(Callee::Intrinsic(name)) => intrinsics::lookup_declared(name)
                    .is_some_and(|it| it.class == intrinsics::Class::Elemental),
                Some(Callee::Procedure(callee)) if !self.view().is_bundled(callee) => {
                    culprit =
                        self.unit.last_name(id).map(|name| (name, "not an intrinsic function"));
                    false
                }
                Some(_) => false,
            },
        });
        let Some((ident, fault)) = culprit else { return };
        let message = format!("{what} must be constant, but `{}` is {fault}", self.spelling(ident));
        let finding = Finding::new(&NOT_CONSTANT, ident, message);
        self.report(match self.resolution(ident) {
            Resolution::Symbol(id) if !self.symbol(id).has(Attrs::IMPLICIT_TYPE) => {
                finding.declared(id)
            }
            _ => finding,
        });
    }
}
