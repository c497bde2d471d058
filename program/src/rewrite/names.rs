//! What a name brings into the program, and which names the host's compiler never sees.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::File;
use cuf_fortran::hir::{Decl, Ident, PrefixKind, UnitKind};
use cuf_fortran::{
    ArrayForm, Attrs, Name, Resolution, Space, SymbolId, SymbolKind, UnitRef, bundled,
};

use super::modules::is_nvidias;
use super::{Rewriter, Set};
use crate::{rules, sources};

impl Rewriter<'_> {
    /// A name that the code refers to.
    pub(super) fn name(&mut self, ident: Ident) -> String {
        let spelling = self.body.unit.spelling(ident);
        match self.body.resolution(ident.id) {
            Resolution::Symbol(id) => {
                let symbol = self.sema.symbol(id);
                let is_constant =
                    matches!(symbol.kind, SymbolKind::Parameter | SymbolKind::DerivedType(_));
                if self.is_from_nvidia(id) && !is_constant || self.is_device_only(id) {
                    self.refuse(ident, format!("`{spelling}` cannot be used here on the host"));
                }
                self.keep_symbol(id);
            }
            Resolution::External(name) => self.keep_external(name),
            Resolution::Unknown if is_nvidias(ident.name.as_str()) => self.refuse_library(ident),
            _ => {}
        }
        ident.name.to_string()
    }

    pub(super) fn refuse_library(&mut self, ident: Ident) {
        let name = self.body.unit.spelling(ident);
        self.refuse(ident, format!("`{name}` is not provided by cuf-run --program"));
    }

    pub(super) fn keep(&mut self, unit: UnitRef) {
        if !self.is_surveying || !self.kept.insert(unit) {
            return;
        }
        let (sema, hir) = (self.sema, self.sema.unit(unit));
        if let Some(host) = sema.scope(unit).host.or(hir.host.map(|id| UnitRef { id, ..unit })) {
            self.keep(host);
        }
        let mut has_separate = false;
        for (_, declaration) in hir.declarations(&hir.specification) {
            let Decl::Interface(interface) = declaration else { continue };
            for body in interface.bodies.iter().map(|&id| UnitRef { id, ..unit }) {
                let is_named = |it: &Ident| sema.unit(body).name.is_some_and(|n| n.name == it.name);
                let is_separate = sema.unit(body).has_prefix(&PrefixKind::Module);
                has_separate |= is_separate;
                if hir.signature.dummies.iter().flatten().any(is_named)
                    || is_separate && !self.is_device_only(SymbolId::of_unit(body))
                {
                    self.keep(body);
                }
            }
        }
        if has_separate && hir.kind == UnitKind::Module {
            sources::submodules(sema, unit).into_iter().for_each(|it| self.keep(it));
        }
        // No name leads to these: a separate procedure's body, and what C may call.
        for inner in hir.contained.iter().map(|&id| UnitRef { id, ..unit }) {
            let body = sema.unit(inner);
            let is_root = body.kind == UnitKind::SeparateProcedure
                || body.has_prefix(&PrefixKind::Module)
                || body.signature.bind.is_some();
            if is_root && !self.is_device_only(SymbolId::of_unit(inner)) {
                self.keep(inner);
            }
        }
    }

    /// What the named files hold that only a linker would find.
    pub(super) fn keep_unreferenced(&mut self, named: &[File]) {
        for &file in named {
            for (id, unit) in self.sema.hir(file).units.iter() {
                let id = self.sema.unit_ref(file, id);
                let is_for_c = unit.signature.bind.is_some()
                    && !unit.is_interface_body
                    && !self.is_device_only(SymbolId::of_unit(id));
                if is_for_c || unit.kind == UnitKind::BlockData {
                    self.keep(id);
                }
            }
        }
    }

    /// Keeps the `block data` that gives values to a common block of the program.
    pub(super) fn keep_block_data(&mut self) {
        let sema = self.sema;
        let commons = |id: UnitRef| {
            let unit = sema.unit(id);
            let blocks = unit.declarations(&unit.specification).flat_map(|(_, it)| match it {
                Decl::Common(blocks) => &blocks[..],
                _ => &[],
            });
            blocks.filter_map(|block| Some(block.name?.name))
        };
        let used: Set<Name> = self.kept.iter().flat_map(|&it| commons(it)).collect();
        let users = self.kept.iter().filter(|&&it| commons(it).next().is_some());
        for file in users.map(|it| sema.db.file(it.file)).collect::<Set<File>>() {
            let own = sema.hir(file).units.iter().filter(|it| it.1.kind == UnitKind::BlockData);
            let own = own.map(|(id, _)| sema.unit_ref(file, id));
            for unit in own.chain(sources::block_data_beside(sema, file)) {
                if commons(unit).any(|name| used.contains(&name)) {
                    self.keep(unit);
                }
            }
        }
    }

    pub(super) fn keep_symbol(&mut self, id: SymbolId) {
        let symbol = self.sema.symbol(id);
        if !symbol.is_procedure() || self.is_device_only(id) {
            return;
        }
        if self.sema.bundled_module(id).is_some() {
            return;
        }
        let is_external = match &symbol.kind {
            SymbolKind::Procedure(procedure) => {
                self.keep(id.unit);
                procedure.is_interface_body
                    && !self.sema.unit(id.unit).has_prefix(&PrefixKind::Module)
            }
            other => matches!(other, SymbolKind::DeclaredProcedure { .. }),
        };
        if is_external && !symbol.has(Attrs::DUMMY | Attrs::POINTER | Attrs::ABSTRACT) {
            self.keep_external(symbol.name);
            self.require_same_passing(id);
        }
    }

    /// nvfortran passes an assumed-shape array as its address too, so it forgives an interface that
    /// differs from the procedure in this. gfortran would pass a descriptor for the data.
    fn require_same_passing(&mut self, declared: SymbolId) {
        let sema = self.sema;
        let defined = sema.external(self.file(), sema.symbol(declared).name);
        let dummies = |id: Option<SymbolId>| {
            let procedure = id.and_then(|it| sema.interface(it));
            procedure.into_iter().flat_map(|it| it.dummies.iter().flatten().copied())
        };
        let has_descriptor = |id| {
            let form = sema.symbol(id).array_form();
            form.is_some_and(|it| !matches!(it, ArrayForm::Explicit | ArrayForm::AssumedSize))
        };
        let mut pairs = dummies(Some(declared)).zip(dummies(defined));
        if let Some((ours, theirs)) = pairs.find(|it| has_descriptor(it.0) != has_descriptor(it.1))
        {
            let message = format!(
                "`{}` has an assumed shape in only one of this interface and its procedure",
                sema.symbol(ours).spelling
            );
            let refusal = Diagnostic::new(&rules::CANNOT_RUN, sema.declaration(ours), message)
                .label(sema.declaration(theirs), "the procedure declares it here")
                .help("declare it alike in both");
            self.refusals.push(refusal);
        }
    }

    pub(super) fn keep_external(&mut self, name: Name) {
        match self.sema.external(self.file(), name) {
            Some(id) if self.is_device_only(id) => {}
            Some(id) => self.keep(id.unit),
            None => {
                let supplies =
                    |it| bundled::library(it).is_some_and(|it| it.may_supply(name.as_str()));
                self.program.uses_mpi |= supplies("mpi");
                self.program.uses_gomp |=
                    ["omp_", "acc_"].iter().any(|it| name.as_str().starts_with(it));
                self.program.links_blas |= crate::runtime::is_blas(name.as_str());
            }
        }
    }

    pub(super) fn is_device_only(&self, id: SymbolId) -> bool {
        let is_code = matches!(
            self.sema.symbol(id).kind,
            SymbolKind::Procedure(_)
                | SymbolKind::Binding { .. }
                | SymbolKind::DeclaredProcedure { .. }
        );
        let interface = self.sema.interface(id).filter(|_| is_code);
        interface.is_some_and(|it| !matches!(it.space, Space::Host | Space::HostDevice))
    }

    pub(super) fn is_from_nvidia(&self, id: SymbolId) -> bool {
        self.sema.bundled_module(id).is_some_and(|module| {
            let name = self.sema.symbol(id).name.as_str();
            // libgomp knows no device, so the runtime answers for OpenACC's and OpenMP's.
            let is_served = matches!(module.as_str(), "openacc" | "omp_lib")
                && crate::runtime::Routine::named(name, 0).is_some();
            is_nvidias(module.as_str()) || name == "c_devloc" || is_served
        })
    }

    /// Whether the rewritten program lacks this, so that no list may name it.
    pub(super) fn is_left_out(&self, id: SymbolId) -> bool {
        let symbol = self.sema.symbol(id);
        if self.sema.bundled_module(id).is_some() {
            let is_constant =
                matches!(symbol.kind, SymbolKind::Parameter | SymbolKind::DerivedType(_));
            let is_c =
                self.sema.bundled_module(id).is_some_and(|it| it.as_str() == "iso_c_binding");
            return self.is_from_nvidia(id) && !is_constant || is_c && symbol.name.is_operator();
        }
        match &symbol.kind {
            SymbolKind::Procedure(_) => !self.kept.contains(&id.unit),
            SymbolKind::Generic { specifics } => {
                !symbol.has(Attrs::INCOMPLETE) && specifics.iter().all(|&it| self.is_split_off(it))
            }
            _ => self.is_device_only(id),
        }
    }

    /// Whether a name in a list of `use`, `public` or the like must go. `module` is where the name
    /// is looked for, in case it has several meanings there.
    pub(super) fn must_drop(&self, ident: Ident, module: UnitRef) -> bool {
        match self.body.resolution(ident.id) {
            Resolution::Symbol(id) if self.is_left_out(id) => !self.has_meaning(module, ident.name),
            Resolution::Symbol(_) => false,
            _ => is_nvidias(ident.name.as_str()),
        }
    }

    /// Whether any of the generics, or a type, of this name is left in a module.
    fn has_meaning(&self, module: UnitRef, name: Name) -> bool {
        let mut own = self.sema.scope(module).symbols().skip(1);
        let is_generic_or_type =
            |kind: &_| matches!(kind, SymbolKind::Generic { .. } | SymbolKind::DerivedType(_));
        if own.any(|(id, it)| {
            it.name == name && is_generic_or_type(&it.kind) && !self.is_left_out(id)
        }) {
            return true;
        }
        let (unit, file) = (self.sema.unit(module), self.sema.db.file(module.file));
        unit.declarations(&unit.specification).any(|(_, declaration)| {
            let Decl::Use(it) = declaration else { return false };
            let item = it.items.iter().find(|it| it.local.unwrap_or(it.remote).name == name);
            let remote = item.map(|it| it.remote.name).or((!it.only).then_some(name));
            remote.zip(self.sema.module(file, it.module.name)).is_some_and(|(remote, used)| {
                self.sema.scope(used).is_public(remote) && self.has_meaning(used, remote)
            })
        })
    }
}
