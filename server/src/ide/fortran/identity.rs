//! Which symbols are one thing to the user, such as an interface body and the procedure it describes.

use cuf_base::workspace::{Db, File};
use cuf_fortran::hir::{CudaAttr, Decl, Intent, PrefixKind, StmtKind, Unit, UnitKind};
use cuf_fortran::{Attrs, Sema, Space, Symbol, SymbolId, SymbolKind, UnitRef};

use super::Fortran;
use super::unused::{has_locals, is_private_data};
use crate::ide::frontend::Handle;
use crate::ide::index::{Definition, Identity};
use crate::ide::{Kind, Traits};

/// No generic or binding of real code is extended more often; a cycle ends here.
const MAX_EXTENSIONS: usize = 64;

pub(super) fn define(fortran: Fortran<'_>, handle: Handle) -> Option<Definition> {
    let db = fortran.sema.db;
    match handle {
        Handle::Fortran(id) if id.unit.file == fortran.unit.id(db) => {
            Some(define_symbol(fortran, id))
        }
        Handle::Fortran(id) => Some(foreign_definition(db, db.file(id.unit.file), id).clone()),
        Handle::Intrinsic(name) | Handle::Undeclared(name) => {
            let mut definition = Definition::new(handle, name.as_str(), Kind::Procedure, None);
            definition.traits.set(Traits::LIBRARY, matches!(handle, Handle::Intrinsic(_)));
            Some(definition)
        }
        Handle::BindingLabel(id) => {
            let label = fortran.sema.interface(id)?.binding_label.as_deref()?;
            let declared =
                Definition::new(handle, label, Kind::Procedure, Some(fortran.sema.declaration(id)));
            let identity = Identity { name: label.into(), home: None };
            Some(Definition { identity, definition: None, link: Some(label.into()), ..declared })
        }
        Handle::C(_) | Handle::Macro(_) => None,
    }
}

/// Remembered, so that a keystroke does not need the bodies of all the files that its own file uses.
#[salsa::tracked]
fn foreign_definition(db: &dyn Db, file: File, id: SymbolId) -> Definition {
    define_symbol(Fortran::new(&Sema::new(db), file), id)
}

fn define_symbol(fortran: Fortran<'_>, seen: SymbolId) -> Definition {
    let (sema, symbol) = (fortran.sema, fortran.sema.symbol(seen));
    let id = if seen.is_unit() { seen } else { sema.canonical(seen) };
    let original = original(fortran, sema.canonical(seen));
    let mut definition = Definition::new(
        Handle::Fortran(seen),
        symbol.name.as_str(),
        kind(fortran, seen),
        Some(sema.declaration(id)),
    );
    definition.spelling = symbol.spelling.as_str().into();
    definition.traits = traits(fortran, seen);
    definition.identity.home = Some(sema.declaration(original));

    let body = if is_external(fortran, id) { original } else { id };
    if is_external(fortran, body)
        || is_separate_interface(fortran.hir_unit(body.unit)) && body.is_unit()
    {
        definition.definition = None;
        definition.link =
            sema.interface(id).and_then(|it| it.binding_label.as_deref()).map(Into::into);
        // Declarations of one unseen external belong together.
        if is_external(fortran, body)
            && definition.link.is_none()
            && !definition.traits.contains(Traits::LIBRARY)
        {
            definition.identity.home = None;
        }
    } else {
        definition.definition = Some(sema.declaration(body));
    }
    if body.is_unit() {
        definition.extent = Some(fortran.hir_of(body.unit).spans(body.unit.id).whole);
    }
    if id.is_unit() && !is_external(fortran, id) {
        definition.declaration = definition.identity.home;
    }
    definition
}

/// The symbol whose name all the others must repeat.
fn original(fortran: Fortran<'_>, id: SymbolId) -> SymbolId {
    let (sema, symbol) = (fortran.sema, fortran.sema.symbol(id));
    let file = sema.db.file(id.unit.file);
    let furthest = |step: &dyn Fn(SymbolId) -> Option<SymbolId>| {
        std::iter::successors(Some(id), |&it| step(it)).take(MAX_EXTENSIONS).last()
    };
    let found = match symbol.kind {
        _ if file.is_bundled(sema.db) => None,
        _ if is_external(fortran, id) => sema.external(file, symbol.name),
        SymbolKind::Variable if symbol.has(Attrs::DUMMY) => {
            let mut declared =
                sema.scope(sema.canonical(SymbolId::of_unit(id.unit)).unit).symbols();
            declared.find(|(_, it)| it.name == symbol.name).map(|(id, _)| id)
        }
        SymbolKind::Binding { .. } | SymbolKind::Generic { .. } => {
            furthest(&|it| extended(fortran, it))
        }
        _ => None,
    };
    found.unwrap_or(id)
}

/// The binding that one overrides, or the generic or the type whose name a generic shares.
fn extended(fortran: Fortran<'_>, id: SymbolId) -> Option<SymbolId> {
    let (sema, name) = (fortran.sema, fortran.sema.symbol(id).name);
    if let Some(owner) = fortran.owner_of(id) {
        return sema.member(sema.symbol(owner).as_derived()?.parent?, name);
    }
    if !matches!(sema.symbol(id).kind, SymbolKind::Generic { .. }) {
        return None;
    }
    let unit = fortran.hir_unit(id.unit);
    let uses = unit.specification.iter().filter_map(|&stmt| match &unit[stmt].kind {
        StmtKind::Decl(decl) => match &**decl {
            Decl::Use(it) if !it.only || it.items.iter().any(|item| item.remote.name == name) => {
                sema.module(sema.db.file(id.unit.file), it.module.name)
            }
            _ => None,
        },
        _ => None,
    });
    let used = uses
        .filter(|&module| !sema.scope(module).is_bundled)
        .flat_map(|module| sema.exports(module));
    let mut own_types = sema
        .scope(id.unit)
        .symbols()
        .filter(|(_, it)| it.name == name && it.as_derived().is_some());
    own_types.next().map(|(id, _)| id).or_else(|| {
        used.filter(|&(exported, it)| {
            exported == name && sema.symbol(it).name == name && sema.bundled_module(it).is_none()
        })
        .map(|(_, it)| it)
        .next()
    })
}

/// Whether this only declares a procedure that the linker will find.
fn is_external(fortran: Fortran<'_>, id: SymbolId) -> bool {
    let symbol = fortran.sema.symbol(id);
    if symbol.has(Attrs::DUMMY | Attrs::POINTER | Attrs::ABSTRACT) {
        return false;
    }
    match &symbol.kind {
        SymbolKind::Procedure(it) if it.is_interface_body => {
            let unit = fortran.hir_unit(id.unit);
            let host = unit.host.map(|host| fortran.hir_unit(UnitRef { id: host, ..id.unit }));
            !is_separate_interface(unit)
                && !host.is_some_and(|host| is_local_interface(host, id, symbol))
        }
        SymbolKind::DeclaredProcedure { .. } => true,
        _ => false,
    }
}

/// An abstract interface, or that of a dummy procedure.
fn is_local_interface(host: &Unit, id: SymbolId, symbol: &Symbol) -> bool {
    let is_abstract = host.specification.iter().any(|&stmt| match &host[stmt].kind {
        StmtKind::Decl(decl) => matches!(&**decl, Decl::Interface(it) if it.is_abstract && it.bodies.contains(&id.unit.id)),
        _ => false,
    });
    is_abstract || host.signature.dummies.iter().flatten().any(|it| it.name == symbol.name)
}

fn is_separate_interface(unit: &Unit) -> bool {
    unit.is_interface_body && unit.prefixes.iter().any(|it| it.kind == PrefixKind::Module)
}

pub(super) fn kind(fortran: Fortran<'_>, id: SymbolId) -> Kind {
    let symbol = fortran.sema.symbol(id);
    match symbol.kind {
        SymbolKind::Unit if fortran.hir_unit(id.unit).kind == UnitKind::Program => Kind::Program,
        SymbolKind::Unit => Kind::Module,
        SymbolKind::Variable if symbol.has(Attrs::DUMMY) => Kind::Argument,
        SymbolKind::Variable | SymbolKind::Associate { .. } | SymbolKind::Namelist => {
            Kind::Variable
        }
        SymbolKind::Parameter => Kind::Constant,
        SymbolKind::Procedure(_)
        | SymbolKind::DeclaredProcedure { .. }
        | SymbolKind::Intrinsic
        | SymbolKind::StatementFunction(_) => Kind::Procedure,
        SymbolKind::Generic { .. } => Kind::Generic,
        SymbolKind::DerivedType(_) => Kind::Struct,
        SymbolKind::Component => Kind::Field,
        SymbolKind::TypeParameter => Kind::TypeParameter,
        SymbolKind::Binding { .. } => Kind::Method,
        SymbolKind::ConstructName => Kind::Label,
    }
}

fn traits(fortran: Fortran<'_>, id: SymbolId) -> Traits {
    let (sema, symbol, unit) = (fortran.sema, fortran.sema.symbol(id), fortran.hir_unit(id.unit));
    // The scalars of device code are in registers; marking them would mark everything.
    let residence = if symbol.shape.is_array() { sema.residence(id) } else { symbol.cuda };
    let mut traits = match (residence, sema.interface(id).map(|it| it.space)) {
        (Some(CudaAttr::Shared), _) => Traits::DEVICE | Traits::SHARED,
        (Some(CudaAttr::Constant | CudaAttr::Texture), _) => Traits::DEVICE | Traits::READONLY,
        (Some(CudaAttr::Managed | CudaAttr::Unified), _) => Traits::DEVICE | Traits::MANAGED,
        (_, Some(Space::Global | Space::GridGlobal)) => Traits::DEVICE | Traits::KERNEL,
        (Some(CudaAttr::Device), _) | (_, Some(Space::Device | Space::HostDevice)) => {
            Traits::DEVICE
        }
        _ => Traits::empty(),
    };
    if symbol.kind == SymbolKind::Parameter || symbol.intent == Some(Intent::In) {
        traits |= Traits::READONLY;
    }
    traits.set(Traits::LOCAL, has_locals(unit) && is_private_data(symbol));
    traits.set(
        Traits::LIBRARY,
        sema.bundled_module(id).is_some() || symbol.kind == SymbolKind::Intrinsic,
    );
    traits
}
