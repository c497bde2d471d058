//! Interfaces and generics.
//!
//! Without their attributes, a generic's host and device specifics would look alike. So each
//! specific that has to do with the device is split off, and called through a generic of its own.

use cuf_fortran::hir::{Attr, CudaAttr, Ident, Interface, UnitKind};
use cuf_fortran::{SymbolId, SymbolKind, UnitRef};

use super::Rewriter;
use super::declarations::without_access;
use crate::{digest, joined};

impl Rewriter<'_> {
    pub(super) fn interface(&mut self, interface: &Interface) {
        let own = self.body.id;
        let (mut plain, mut generic) = (Vec::new(), Vec::new());
        for unit in interface.bodies.iter().map(|&id| UnitRef { id, ..own }) {
            let id = SymbolId::of_unit(unit);
            if interface.generic.is_some() && !self.is_split_off(id) {
                self.keep_symbol(id);
                generic.extend(self.unit_if_kept(unit));
            } else {
                plain.extend(self.unit_if_kept(unit));
            }
        }
        if !plain.is_empty() {
            self.line(if interface.is_abstract { "abstract interface" } else { "interface" });
            self.draft.lines.extend(plain);
            self.line("end interface");
        }
        let Some(name) = interface.generic else { return };
        let listed = self.host_specifics(&interface.procedures);
        if !generic.is_empty() || !listed.is_empty() {
            self.line(format!("interface {}", name.name));
            self.draft.lines.extend(generic);
            if !listed.is_empty() {
                self.line(format!("procedure {listed}"));
            }
            self.line("end interface");
        }
        let bodies = interface.bodies.iter().filter_map(|&id| {
            let unit = UnitRef { id, ..own };
            Some((SymbolId::of_unit(unit), self.sema.unit(unit).name?))
        });
        let specifics: Vec<_> = bodies.chain(self.resolved(&interface.procedures)).collect();
        self.define_aliases(name, &specifics);
    }

    /// A `generic` statement, in a type or in a unit.
    pub(super) fn generic(&mut self, attrs: &[Attr], name: Ident, specifics: &[Ident]) {
        let resolved: Vec<_> = self.resolved(specifics).collect();
        let listed = self.host_specifics(specifics);
        let is_binding =
            |it: &(SymbolId, _)| matches!(self.sema.symbol(it.0).kind, SymbolKind::Binding { .. });
        if resolved.iter().any(is_binding) {
            if !listed.is_empty() {
                let attrs = self.attributes(without_access(attrs));
                self.line(format!("generic{attrs} :: {} => {listed}", name.name));
            }
            return;
        }
        if !listed.is_empty() {
            self.line(format!("interface {}", name.name));
            self.line(format!("procedure {listed}"));
            self.line("end interface");
            if let Some(access) = self.attributes(attrs).strip_prefix(", ") {
                self.line(format!("{access} :: {}", name.name));
            }
        }
        self.define_aliases(name, &resolved);
    }

    fn resolved(&self, names: &[Ident]) -> impl Iterator<Item = (SymbolId, Ident)> {
        names.iter().filter_map(|&it| Some((self.body.resolution(it.id).symbol()?, it)))
    }

    fn host_specifics(&mut self, names: &[Ident]) -> String {
        let stays = |it: &Ident| {
            self.body.resolution(it.id).symbol().is_none_or(|it| !self.is_split_off(it))
        };
        let kept: Vec<Ident> = names.iter().copied().filter(stays).collect();
        joined(kept.into_iter().map(|it| self.name(it)), ", ")
    }

    pub(super) fn is_split_off(&self, specific: SymbolId) -> bool {
        let dummies =
            self.sema.interface(specific).into_iter().flat_map(|it| it.dummies.iter().flatten());
        self.is_device_only(specific)
            || self.is_from_nvidia(specific)
            || self.library_label(specific).is_some()
            || dummies
                .map(|&it| self.sema.symbol(it).cuda)
                .any(|it| it.is_some_and(|it| it != CudaAttr::Pinned))
    }

    fn define_aliases(&mut self, generic: Ident, specifics: &[(SymbolId, Ident)]) {
        let own = self.body.id;
        for &(specific, local) in specifics {
            let is_this = |it: &&(SymbolId, SymbolId)| {
                it.1 == specific && it.0.unit == own && self.sema.symbol(it.0).name == generic.name
            };
            let Some(&(generic, _)) = self.aliases.iter().find(is_this) else { continue };
            let alias = self.alias_name(generic, specific);
            self.line(format!("interface {alias}"));
            self.line(format!("procedure {}", local.name));
            self.line("end interface");
            if self.body.unit.kind == UnitKind::Module {
                self.line(format!("public :: {alias}"));
            }
        }
    }

    /// The name by which the current unit calls a specific that was split off.
    pub(super) fn alias(&mut self, generic: SymbolId, specific: SymbolId) -> String {
        self.aliases.insert((generic, specific));
        self.keep_symbol(specific);
        let alias = self.alias_name(generic, specific);
        let mut hosts = std::iter::successors(Some(self.body.id), |&it| self.sema.scope(it).host);
        if !hosts.any(|it| it == generic.unit) {
            let module = self.require_module(generic.unit);
            self.draft.imports.insert(format!("use {module}, only: {alias}"));
        }
        alias
    }

    fn alias_name(&self, generic: SymbolId, specific: SymbolId) -> String {
        let name = |id| self.sema.symbol(id).name.as_str();
        let hash = digest((generic.unit.id, name(generic), specific.unit.id, name(specific)));
        format!("cuf__{:.40}_{hash:x}", name(specific))
    }
}
