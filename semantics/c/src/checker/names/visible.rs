//! What each name means at one place.

use super::bindings::{Bindings, Entry, FILE_SCOPE};
use crate::builtins::{self, Availability, Builtin};
use crate::checker::Setting;
use crate::hir::{Program, RecordId, ScopeId, Symbol};

#[derive(Clone, Copy)]
pub(crate) struct Names<'c> {
    pub program: &'c Program,
    pub bindings: &'c Bindings,
    pub setting: &'c Setting,
    pub scope: ScopeId,
}

impl<'c> Names<'c> {
    pub fn lookup(self, name: &str) -> Option<Entry> {
        let mut declared = None;
        for scope in self.enclosing_scopes() {
            match (&mut declared, self.lookup_in(scope, name)) {
                (_, None) => continue,
                (None, found) => declared = found,
                (Some(Entry::Functions(all)), Some(Entry::Functions(more))) => all.extend(more),
                _ => {}
            }
            // What `using namespace` brings in does not hide the overloads further out.
            if !matches!(declared, Some(Entry::Functions(_)))
                || self.bindings.of(scope).is_member_of_used
                || self.bindings.get(scope, name).is_some()
            {
                break;
            }
        }
        declared.or_else(|| self.builtin(name).map(|it| Entry::Symbol(Symbol::Builtin(it))))
    }

    /// Overloads from the namespaces that the scope uses join its own.
    pub fn lookup_in(self, scope: ScopeId, name: &str) -> Option<Entry> {
        let bases = &self.bindings.of(scope).bases;
        if !bases.is_empty() && self.bindings.get(scope, name).is_none() {
            return bases.iter().find_map(|&it| self.lookup_in(it, name));
        }
        let used = self.bindings.uses(scope).filter_map(|used| self.bindings.get(used, name));
        let mut entries = self.bindings.get(scope, name).into_iter().chain(used);
        let mut found = entries.next()?.clone();
        for entry in entries {
            match (&mut found, entry) {
                (Entry::Functions(all), Entry::Functions(more)) => all.extend(more.iter().copied()),
                (Entry::Functions(_), _) => return Some(Entry::Opaque),
                _ => {}
            }
        }
        Some(found)
    }

    pub fn lookup_tag(self, name: &str) -> Option<Symbol> {
        self.enclosing_scopes().find_map(|scope| self.bindings.tag(scope, name))
    }

    /// The builtin of that name, if this version and its features have it.
    pub fn builtin(self, name: &str) -> Option<&'static Builtin> {
        let builtin = builtins::find(self.program.dialect, name)?;
        builtin.availabilities().any(|it| self.is_enabled(it)).then_some(builtin)
    }

    pub fn is_enabled(self, availability: Availability) -> bool {
        availability.holds_in(self.program.dialect)
            && availability.extension.is_none_or(|name| !self.setting.disables(name))
    }

    pub fn declared_here(self, name: &str) -> Option<&'c Entry> {
        self.bindings.get(self.scope, name)
    }

    pub fn enclosing_scopes(self) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(self.scope), move |&scope| self.program.scopes[scope].parent)
    }

    pub fn member_entry(self, class: RecordId, name: &str) -> Option<Entry> {
        self.lookup_in(self.program.records[class].scope?, name)
    }

    /// Whether a namespace's own function hides the builtin of its name, which lives in the file's scope.
    pub fn hides_builtin(self, name: &str) -> bool {
        let is_brought = |scope| self.bindings.of(scope).builtins.iter().any(|it| it == name);
        let nearest = self
            .enclosing_scopes()
            .find(|&it| self.bindings.get(it, name).is_some() || is_brought(it));
        nearest.is_some_and(|it| it != FILE_SCOPE && !is_brought(it))
    }

    /// Whether some namespace has a function of this name, which an argument may lead to.
    pub fn is_in_a_namespace(self, name: &str) -> bool {
        self.bindings
            .in_namespaces(name)
            .iter()
            .any(|it| it.0 != FILE_SCOPE && matches!(it.1, Entry::Functions(_)))
    }
}
