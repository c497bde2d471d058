//! The features' view of Fortran.

mod completion;
mod completion_context;
mod describe;
mod directive_completion;
mod directives;
mod hints;
mod identity;
mod occurrences;
mod open_calls;
mod outline;
mod scope;
mod signatures;
mod unused;

use cuf_base::workspace::File;
use cuf_fortran::hir::Hir;
use cuf_fortran::{Attrs, Name, Sema, SymbolId, SymbolKind, Type, UnitRef};
use cuf_syntax::preprocess::Preprocessed;
use cuf_syntax::{FileId, Span, TextRange};

use super::frontend::{Description, Frontend, Handle, Scope};
use super::index::{Definition, IndexBuilder};
use super::inlay::Hint;
use super::outline::Item;
use super::structure::{self, FoldKind};

#[derive(Clone, Copy)]
pub(super) struct Fortran<'db> {
    sema: &'db Sema<'db>,
    unit: File,
}

impl<'db> Fortran<'db> {
    pub(super) fn new(sema: &'db Sema<'db>, unit: File) -> Fortran<'db> {
        Fortran { sema, unit }
    }

    fn hir_of(self, unit: UnitRef) -> &'db Hir {
        self.sema.hir(self.sema.db.file(unit.file))
    }

    fn hir_unit(self, unit: UnitRef) -> &'db cuf_fortran::hir::Unit {
        &self.hir_of(unit).units[unit.id]
    }

    /// The derived type of a variable, a component or a function's result.
    fn derived_type_of(self, id: SymbolId) -> Option<SymbolId> {
        match self.sema.symbol(self.sema.interface_symbol(id).unwrap_or(id)).ty {
            Type::Derived { def, .. } => Some(def),
            _ => None,
        }
    }

    /// The derived type that declares a component or a binding.
    fn owner_of(self, member: SymbolId) -> Option<SymbolId> {
        let has_member = |it: &cuf_fortran::Derived| {
            [&it.components, &it.bindings, &it.parameters].iter().any(|list| list.contains(&member))
        };
        let mut symbols = self.sema.scope(member.unit).symbols();
        symbols.find(|(_, it)| it.as_derived().is_some_and(has_member)).map(|(id, _)| id)
    }
}

impl Frontend for Fortran<'_> {
    fn preprocessed(&self) -> &Preprocessed {
        cuf_fortran::preprocessed(self.sema.db, self.unit)
    }

    fn add_occurrences(&self, index: &mut IndexBuilder<'_>) {
        self.sema.bodies(self.unit).for_each(|body| occurrences::add(*self, &body, index));
    }

    fn unused_locals(&self) -> Vec<Span> {
        unused::declarations(self.sema, self.unit)
    }

    fn define(&self, handle: Handle) -> Option<Definition> {
        identity::define(*self, handle)
    }

    fn may_be_named(&self, handle: Handle, name: &str) -> bool {
        !matches!(handle, Handle::Fortran(id) if self.sema.symbol(id).name != Name::new(name))
    }

    fn scope_at(&self, place: Span) -> Box<dyn Scope + '_> {
        Box::new(scope::FortranScope::at(*self, place))
    }

    fn is_keyword(&self, word: &str) -> bool {
        completion::is_keyword(word)
    }

    fn describe(&self, handle: Handle) -> Description {
        describe::describe(*self, handle)
    }

    fn explain_choice(&self, place: Span) -> Option<String> {
        describe::explain_choice(*self, place)
    }

    fn explain_keyword(&self, place: Span) -> Option<(Span, String)> {
        directives::explain(*self, place)
    }

    fn facts_at(&self, handle: Handle, place: Span) -> Vec<String> {
        let Handle::Fortran(variable) = handle else { return Vec::new() };
        directives::sharing(*self, variable, place)
    }

    fn keywords(&self) -> Vec<Span> {
        directives::keywords(*self)
    }

    fn type_of(&self, handle: Handle) -> Option<Handle> {
        let Handle::Fortran(id) = handle else { return None };
        self.sema
            .symbol(id)
            .as_derived()
            .map(|_| id)
            .or_else(|| self.derived_type_of(id))
            .map(Handle::Fortran)
    }

    fn implementations(&self, handle: Handle) -> Vec<Handle> {
        let Handle::Fortran(id) = handle else { return Vec::new() };
        let procedure_of = |id: SymbolId| match self.sema.symbol(id) {
            symbol if symbol.has(Attrs::DEFERRED) => None,
            cuf_fortran::Symbol { kind: SymbolKind::Binding { target, .. }, .. } => *target,
            _ => Some(id),
        };
        let found: Vec<SymbolId> = match &self.sema.symbol(id).kind {
            SymbolKind::Generic { specifics } => {
                specifics.iter().copied().filter_map(procedure_of).collect()
            }
            SymbolKind::Binding { .. } => procedure_of(id).into_iter().collect(),
            SymbolKind::DerivedType(_) => {
                let symbols = self.sema.bodies(self.unit).flat_map(|body| body.scope.symbols());
                symbols
                    .filter(|(_, it)| it.as_derived().is_some_and(|it| it.parent == Some(id)))
                    .map(|(id, _)| id)
                    .collect()
            }
            _ => Vec::new(),
        };
        found.into_iter().map(Handle::Fortran).collect()
    }

    fn items(&self, _: FileId) -> Vec<Item> {
        outline::items(self.sema.hir(self.unit))
    }

    fn hints(&self, visible: Span) -> Vec<Hint> {
        hints::hints(*self, visible)
    }

    fn folds(&self, file: File) -> Vec<(TextRange, FoldKind)> {
        let folds = outline::folds(self.sema.hir(self.unit)).into_iter();
        folds
            .filter(|(span, _)| span.file == file.id(self.sema.db))
            .map(|(span, kind)| (span.range, kind))
            .collect()
    }

    fn enclosing_ranges(&self, place: Span) -> Vec<TextRange> {
        structure::enclosing_ranges(cuf_fortran::parse(self.sema.db, self.unit), place)
    }
}
