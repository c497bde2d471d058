//! Declarations, less their CUDA attributes.

use cuf_fortran::hir::{
    ArraySpec, Attr, AttrKind, BaseType, Bind, DataValue, Decl, DerivedType, Entity, Ident,
    IgnoreTkr, ImportKind, Initializer, Intent, Length, ProcedureInterface, StmtId, StmtKind,
    TypeSpec, Upper,
};
use cuf_fortran::{ArrayForm, Ignore, Type};

use super::Rewriter;
use crate::joined;

impl Rewriter<'_> {
    pub(super) fn declaration(&mut self, id: StmtId, declaration: &Decl) {
        let is_bundled = self.body.scope.is_bundled;
        let text = match declaration {
            Decl::Use(it) => return self.use_statement(it),
            Decl::Interface(_) | Decl::Procedures { .. } if is_bundled => return,
            Decl::Interface(it) => return self.interface(it),
            Decl::Generic { attrs, name, specifics } => {
                return self.generic(attrs, *name, specifics);
            }
            Decl::DerivedType(it) => return self.derived_type(it),
            Decl::MissingInclude(name) => return self.missing_include(id, name),
            Decl::IgnoreTkr(items) => return self.ignore_tkr(items),
            Decl::Attribute { attr, entities, commons } => {
                return self.attribute_statement(attr, entities, commons);
            }
            Decl::Import { kind: ImportKind::None, .. } => return,
            Decl::Import { kind: ImportKind::All, .. } => "import".into(),
            Decl::Import { names, .. } => {
                let host = self.body.scope.outermost;
                let kept: Vec<Ident> =
                    names.iter().copied().filter(|&it| !self.must_drop(it, host)).collect();
                if kept.is_empty() && !names.is_empty() {
                    return;
                }
                format!("import {}", plain(&kept))
            }
            Decl::ImplicitNone { types: true, .. } => "implicit none".into(),
            Decl::ImplicitNone { .. } => return,
            Decl::Implicit(rules) => {
                let rules = self.list(rules, |this, rule| {
                    let range = |&(a, b): &(u8, u8)| format!("{}-{}", char::from(a), char::from(b));
                    format!(
                        "{} ({})",
                        this.type_spec(&rule.ty),
                        joined(rule.letters.iter().map(range), ",")
                    )
                });
                format!("implicit {rules}")
            }
            Decl::Entities { ty, attrs, entities } => {
                let (ty, attrs) = (self.type_spec(ty), self.attributes(attrs));
                // gfortran takes `/values/` only where there are no colons.
                let is_old =
                    entities.iter().any(|it| matches!(it.init, Some(Initializer::Data(_))));
                let colons = if is_old && attrs.is_empty() { "" } else { " ::" };
                format!("{ty}{attrs}{colons} {}", self.list(entities, Self::entity))
            }
            Decl::Procedures { interface, attrs, entities } => {
                let interface = match interface {
                    ProcedureInterface::None => String::new(),
                    &ProcedureInterface::Named(name) if self.names_device_code(name) => return,
                    &ProcedureInterface::Named(name) => self.name(name),
                    ProcedureInterface::Type(ty) => self.type_spec(ty),
                };
                let (attrs, entities) = (self.attributes(attrs), self.list(entities, Self::entity));
                format!("procedure({interface}){attrs} :: {entities}")
            }
            Decl::Bindings { interface, attrs, bindings } => {
                let kept: Vec<_> =
                    bindings.iter().filter(|it| !self.names_device_code(it.name)).collect();
                if kept.is_empty() {
                    return;
                }
                let bindings = self.list(kept, |this, binding| {
                    let symbol = this.body.resolution(binding.name.id).symbol();
                    let target = symbol.and_then(|it| this.sema.interface_symbol(it));
                    target.into_iter().for_each(|it| this.keep_symbol(it));
                    match binding.target {
                        Some(target) => format!("{} => {}", binding.name.name, this.name(target)),
                        None => binding.name.name.to_string(),
                    }
                });
                let interface =
                    interface.map(|it| format!("({})", self.name(it))).unwrap_or_default();
                format!(
                    "procedure{interface}{} :: {bindings}",
                    self.attributes(without_access(attrs))
                )
            }
            Decl::Final(names) => {
                let kept: Vec<Ident> =
                    names.iter().copied().filter(|&it| !self.names_device_code(it)).collect();
                if kept.is_empty() {
                    return;
                }
                format!("final :: {}", self.list(kept, Self::name))
            }
            Decl::Sequence => "sequence".into(),
            Decl::Enum(enumerators) => {
                self.line("enum, bind(c)");
                let enumerators = self.list(enumerators, Self::entity);
                self.line(format!("enumerator :: {enumerators}"));
                "end enum".into()
            }
            Decl::Common(blocks) => {
                let blocks = self.list(blocks, |this, block| {
                    let name = block.name.map_or("", |it| it.name.as_str());
                    format!("/{name}/ {}", this.list(&block.objects, Self::entity))
                });
                format!("common {blocks}")
            }
            Decl::Equivalence(sets) => {
                format!(
                    "equivalence {}",
                    self.list(sets, |this, set| format!("({})", this.exprs(set)))
                )
            }
            Decl::Namelist(groups) => {
                let groups =
                    groups.iter().map(|it| format!("/{}/ {}", it.name.name, plain(&it.objects)));
                format!("namelist {}", joined(groups, " "))
            }
            Decl::Data(sets) => {
                let sets = self.list(sets, |this, set| {
                    this.exprs(&set.objects) + &this.data_values(&set.values)
                });
                format!("data {sets}")
            }
            Decl::CrayPointers(pairs) => {
                let pairs = self.list(pairs, |this, (pointer, pointee)| {
                    format!("({}, {})", pointer.name, this.entity(pointee))
                });
                format!("pointer {pairs}")
            }
            Decl::Entry { name, signature } => {
                format!("entry {}{}", name.name, self.signature(signature))
            }
            Decl::Format(text) => format!("format {}", self.as_typed(text, self.span)),
        };
        self.line(text);
    }

    pub(super) fn names_device_code(&self, name: Ident) -> bool {
        self.body.resolution(name.id).symbol().is_some_and(|it| self.is_device_only(it))
    }

    fn attribute_statement(&mut self, attr: &Attr, entities: &[Entity], commons: &[Ident]) {
        let own = self.body.id;
        let is_list =
            matches!(attr.kind, AttrKind::Public | AttrKind::Private | AttrKind::Intrinsic);
        let mut kept: Vec<&Entity> = match attr.kind {
            AttrKind::Cuda(_) => entities.iter().filter(|it| it.dims.is_some()).collect(),
            AttrKind::External => {
                entities.iter().filter(|it| !self.names_device_code(it.name)).collect()
            }
            _ => entities.iter().filter(|it| !(is_list && self.must_drop(it.name, own))).collect(),
        };
        // nvfortran lets a name be given its access twice.
        if matches!(attr.kind, AttrKind::Public | AttrKind::Private) {
            kept.retain(|it| {
                !self.has_own_access(it.name) && self.draft.listed.insert(it.name.name)
            });
        }
        if kept.is_empty() && commons.is_empty() && !entities.is_empty() {
            return;
        }
        let mut items: Vec<String> = kept.into_iter().map(|it| self.entity(it)).collect();
        items.extend(commons.iter().map(|it| format!("/{}/", it.name)));
        let keyword = self.attribute(attr).unwrap_or("dimension".into());
        self.line(match items.join(", ") {
            items if items.is_empty() => keyword,
            items if attr.kind == AttrKind::Parameter => format!("parameter ({items})"),
            items => format!("{keyword} :: {items}"),
        });
    }

    /// Whether its own declaration says `public` or `private`.
    fn has_own_access(&self, name: Ident) -> bool {
        let body = self.body;
        let own = body.resolution(name.id).symbol().filter(|it| it.unit == body.id);
        let declarations = own.and_then(|it| body.symbol(it).stmt);
        body.unit.declarations(declarations.as_slice()).any(|(_, it)| match it {
            Decl::Entities { attrs, .. } | Decl::DerivedType(DerivedType { attrs, .. }) => {
                without_access(attrs).count() < attrs.len()
            }
            _ => false,
        })
    }

    fn derived_type(&mut self, ty: &DerivedType) {
        let mut header = format!("type{} :: {}", self.attributes(&ty.attrs), ty.name.name);
        if !ty.parameters.is_empty() {
            header += &format!("({})", plain(&ty.parameters));
        }
        self.line(header);
        ty.components.iter().for_each(|&it| self.statement(it));
        if !ty.bindings.is_empty() {
            self.line("contains");
        }
        // All bindings become public, since a call may name one in place of its generic.
        for &id in &ty.bindings {
            if !matches!(&self.body.unit[id].kind, StmtKind::Decl(it) if matches!(**it, Decl::Attribute { .. }))
            {
                self.statement(id);
            }
        }
        self.line("end type");
    }

    /// gfortran has this only for an interface's dummies. For other procedures, see `views`.
    fn ignore_tkr(&mut self, items: &[IgnoreTkr]) {
        let body = self.body;
        let dummies = body.procedure().into_iter().flat_map(|it| it.dummies.iter().flatten());
        for dummy in dummies.map(|&it| body.symbol(it)).filter(|_| body.unit.is_interface_body) {
            if items.iter().any(|item| item.name.is_none_or(|it| it.name == dummy.name))
                && dummy.ignore.intersects(Ignore::TYPE | Ignore::KIND | Ignore::RANK)
                && dummy.array_form().is_none_or(|it| it == ArrayForm::AssumedSize)
                && !dummy.has(cuf_fortran::Attrs::VALUE)
                && dummy.intent != Some(Intent::Out)
            {
                self.line(format!("!GCC$ ATTRIBUTES NO_ARG_CHECK :: {}", dummy.name));
            }
        }
    }

    pub(super) fn type_spec(&mut self, ty: &TypeSpec) -> String {
        let keyword = match &ty.base {
            BaseType::Integer => "integer",
            BaseType::Real => "real",
            BaseType::DoublePrecision => "double precision",
            BaseType::Complex => "complex",
            BaseType::DoubleComplex => "complex(8)",
            BaseType::Logical => "logical",
            BaseType::Character => "character",
            BaseType::Byte => "integer(1)",
            BaseType::Unlimited => "class(*)",
            BaseType::Assumed => "type(*)",
            BaseType::Derived { class, .. } => {
                return format!(
                    "{}({})",
                    if *class { "class" } else { "type" },
                    self.bare_type_spec(ty)
                );
            }
            BaseType::Unknown => {
                return self.refuse(ty.at, "this type cannot be rewritten for gfortran");
            }
        };
        let bytes = ty.bytes.map(|it| if ty.base == BaseType::Complex { it / 2 } else { it });
        let kind = ty.kind.and_then(|it| self.body.typed(it).as_integer()).or(bytes.map(i64::from));
        if matches!(ty.base, BaseType::Real | BaseType::Complex) && kind.is_some_and(|it| it < 4) {
            return self
                .refuse(ty.at, "gfortran has no half precision, so host code cannot hold it");
        }
        let mut parameters: Vec<String> = Vec::new();
        parameters.extend(ty.length.map(|it| format!("len={}", self.length(it))));
        let kind = ty.kind.map(|it| self.expr(it)).or(bytes.map(|it| it.to_string()));
        parameters.extend(kind.map(|it| format!("kind={it}")));
        if parameters.is_empty() {
            keyword.into()
        } else {
            format!("{keyword}({})", parameters.join(", "))
        }
    }

    /// As `allocate`, `type is` and an array constructor spell it.
    pub(super) fn bare_type_spec(&mut self, ty: &TypeSpec) -> String {
        match &ty.base {
            BaseType::Derived { name, parameters, .. } if parameters.is_empty() => self.name(*name),
            BaseType::Derived { name, parameters, .. } => {
                format!("{}({})", self.name(*name), self.arguments(parameters))
            }
            _ => self.type_spec(ty),
        }
    }

    fn length(&mut self, length: Length) -> String {
        match length {
            Length::Expr(expr) => self.expr(expr),
            Length::Assumed => "*".into(),
            Length::Deferred => ":".into(),
        }
    }

    pub(super) fn attributes<'t>(&mut self, attrs: impl IntoIterator<Item = &'t Attr>) -> String {
        attrs.into_iter().filter_map(|it| Some(format!(", {}", self.attribute(it)?))).collect()
    }

    fn attribute(&mut self, attr: &Attr) -> Option<String> {
        Some(String::from(match &attr.kind {
            AttrKind::Cuda(_) => return None,
            &AttrKind::Bind(bind) => return Some(self.bind(bind)),
            AttrKind::Codimension(_) => {
                return Some(self.refuse(attr.at, "coarrays cannot be run"));
            }
            AttrKind::Dimension(Some(dims)) => {
                return Some(format!("dimension({})", self.dimensions(dims)));
            }
            &AttrKind::Extends(parent) => return Some(format!("extends({})", self.name(parent))),
            AttrKind::Pass(Some(dummy)) => return Some(format!("pass({})", dummy.name)),
            AttrKind::Abstract => "abstract",
            AttrKind::Allocatable => "allocatable",
            AttrKind::Asynchronous => "asynchronous",
            AttrKind::Automatic => "automatic",
            AttrKind::Contiguous => "contiguous",
            AttrKind::Deferred => "deferred",
            AttrKind::Dimension(None) => "dimension",
            AttrKind::External => "external",
            AttrKind::Intent(Intent::In) => "intent(in)",
            AttrKind::Intent(Intent::Out) => "intent(out)",
            AttrKind::Intent(Intent::InOut) => "intent(inout)",
            AttrKind::Intrinsic => "intrinsic",
            AttrKind::Kind => "kind",
            AttrKind::Len => "len",
            AttrKind::NonOverridable => "non_overridable",
            AttrKind::NoPass => "nopass",
            AttrKind::Optional => "optional",
            AttrKind::Parameter => "parameter",
            AttrKind::Pass(None) => "pass",
            AttrKind::Pointer => "pointer",
            AttrKind::Private => "private",
            AttrKind::Protected => "protected",
            AttrKind::Public => "public",
            AttrKind::Save => "save",
            AttrKind::Target => "target",
            AttrKind::Value => "value",
            AttrKind::Volatile => "volatile",
        }))
    }

    pub(super) fn bind(&mut self, bind: Bind) -> String {
        bind.name.map_or("bind(c)".into(), |name| format!("bind(c, name={})", self.expr(name)))
    }

    fn entity(&mut self, entity: &Entity) -> String {
        let mut text = entity.name.name.to_string();
        if let Some(dims) = &entity.dims {
            text += &format!("({})", self.dimensions(dims));
        }
        if entity.codims.is_some() {
            self.refuse(entity.name, "coarrays cannot be run");
        }
        let ty = self
            .body
            .resolution(entity.name.id)
            .symbol()
            .map(|it| self.body.symbol(it).ty)
            .unwrap_or_default();
        if let Some(length) = entity.length {
            if !matches!(ty, Type::Character { .. } | Type::Unknown) {
                self.refuse(entity.name, "gfortran takes a size after a name only for a string");
            }
            text += &format!("*({})", self.length(length));
        }
        match &entity.init {
            None => text,
            &Some(Initializer::Value(value)) => format!("{text} = {}", self.value_for(value, ty)),
            &Some(Initializer::Pointer(target)) => format!("{text} => {}", self.expr(target)),
            Some(Initializer::Data(values)) => text + &self.data_values(values),
        }
    }

    fn dimensions(&mut self, dims: &ArraySpec) -> String {
        let ArraySpec::Dims(dims) = dims else { return "..".into() };
        self.list(dims, |this, dim| {
            let lower = dim.lower.map(|it| this.expr(it) + ":");
            match dim.upper {
                Upper::Expr(upper) => lower.unwrap_or_default() + &this.expr(upper),
                Upper::Star => lower.unwrap_or_default() + "*",
                Upper::Colon => lower.unwrap_or(":".into()),
            }
        })
    }

    fn data_values(&mut self, values: &[DataValue]) -> String {
        let values = self.list(values, |this, it| {
            it.repeat.map(|count| this.expr(count) + "*").unwrap_or_default()
                + &this.typeless(it.value)
        });
        format!(" / {values} /")
    }
}

pub(super) fn without_access(attrs: &[Attr]) -> impl Iterator<Item = &Attr> {
    attrs.iter().filter(|it| !matches!(it.kind, AttrKind::Private | AttrKind::Public))
}

fn plain(names: &[Ident]) -> String {
    joined(names.iter().map(|it| it.name), ", ")
}
