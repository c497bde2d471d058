//! The symbols and names that a unit's header and specification part declare.

use cuf_base::recycle::Recycled;
use cuf_base::workspace::{Db, File};

use super::finding::Finding;
use super::frame::{Exports, Frame};
use super::hir::UnitId;
use super::{Name, Sema, Space, Symbol, SymbolId, Type, UnitRef, infer, queries};

/// Made from summaries alone, so no edit of an executable statement changes it.
#[derive(Debug)]
pub struct Scope {
    pub id: UnitRef,
    /// The unit that contains it, or the parent of a submodule.
    pub host: Option<UnitRef>,
    /// The program unit that it is a part of.
    pub outermost: UnitRef,
    pub space: Space,
    pub is_bundled: bool,
    /// OpenACC or OpenMP directives in the unit may put its host data on the device.
    pub has_offload_directives: bool,
    /// An include is missing or a declaration is broken, so its symbols may lack attributes.
    pub has_lost_declarations: bool,
    pub(super) symbols: Vec<Symbol>,
    pub(super) entries: usize,
    pub(super) frame: Frame,
    pub(super) implicit: Implicit,
    pub(super) exports: Option<Exports>,
    pub(super) findings: Vec<Finding>,
}

impl Scope {
    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.symbols.iter().enumerate().map(|(position, symbol)| match position {
            1.. if position <= self.entries => (SymbolId::entry(self.id, position - 1), symbol),
            _ => (SymbolId::declared(self.id, position), symbol),
        })
    }

    /// Whether the unit declares or imports `name`, and its users see it.
    pub fn is_public(&self, name: Name) -> bool {
        self.exports.as_ref().is_some_and(|exports| exports.get(name).is_some())
    }

    /// Whether names may come from a module or an include that cannot be seen.
    pub fn is_open(&self) -> bool {
        self.frame.gaps.is_wide
    }
}

/// The implicit typing rules in force.
#[derive(Debug, Clone, Default)]
pub(super) struct Implicit {
    /// Later rules win. A letter with none has no implicit type.
    pub rules: Vec<(u8, u8, Type)>,
    pub requires_external: bool,
}

impl Implicit {
    pub fn type_of(&self, name: Name) -> Option<Type> {
        if self.rules.is_empty() {
            return None;
        }
        // `$` and `_` are typed as `z` is.
        let letter = name.as_str().bytes().next().filter(u8::is_ascii_lowercase).unwrap_or(b'z');
        let mut rules = self.rules.iter().rev();
        rules.find(|(first, last, _)| (first..=last).contains(&&letter)).map(|&(.., ty)| ty)
    }
}

pub(super) fn unit_scope(db: &dyn Db, file: File, unit: UnitId) -> &Scope {
    resident_scope(db, file, unit).as_deref().unwrap_or_else(|| recent_scope(db, file, unit))
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq)]
fn resident_scope(db: &dyn Db, file: File, unit: UnitId) -> Option<Box<Scope>> {
    queries::is_resident(db, file).then(|| infer::build_scope(&Sema::new(db), file, unit).into())
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 1024)]
fn recent_scope(db: &dyn Db, file: File, unit: UnitId) -> Recycled<Scope> {
    Recycled::new(infer::build_scope(&Sema::new(db), file, unit))
}
