//! Which data is on the device at the step at hand, apart from what the regions around it keep.

use cuf_ir::flow::{Home, Kind, Traits, VariableId};
use rustc_hash::FxHashSet;

use super::events::Pass;

#[derive(Default)]
pub struct Residence {
    /// The caller has put all dummies and globals there.
    pub is_assumed: bool,
    /// What a declaration keeps there.
    pub declared: FxHashSet<VariableId>,
    /// What an `enter data` has put there, or an `update` shows to be there.
    pub entered: FxHashSet<VariableId>,
    /// Those of them that are there on every path.
    pub certain: FxHashSet<VariableId>,
    /// What other code may have put there or taken away.
    pub unclear: FxHashSet<VariableId>,
    /// That may be any shared variable.
    pub has_lost_track: bool,
}

impl Residence {
    pub fn enter(&mut self, variable: VariableId, is_certain: bool) {
        self.entered.insert(variable);
        self.certain.extend(is_certain.then_some(variable));
    }

    pub fn lose(&mut self, variable: VariableId) {
        self.certain.remove(&variable);
        self.unclear.insert(variable);
    }
}

impl Pass<'_, '_> {
    /// Whether a region around the step keeps it on the device.
    pub(super) fn is_kept(&self, variable: VariableId) -> bool {
        self.regions.iter().any(|it| it.kept.iter().any(|it| it.variable == variable))
    }

    /// If so, a clause that maps it again copies nothing.
    pub(super) fn is_surely_there(&self, variable: VariableId) -> bool {
        let Residence { is_assumed, declared, certain, unclear, .. } = &self.residence;
        let is_callers = matches!(self.home(variable), Home::Dummy(_) | Home::Global(_));
        let is_surely_kept = self
            .regions
            .iter()
            .flat_map(|it| &it.kept)
            .any(|it| it.variable == variable && it.is_range);
        is_surely_kept
            || declared.contains(&variable)
            || certain.contains(&variable)
            || *is_assumed && is_callers && !unclear.contains(&variable)
    }

    pub(super) fn is_there(&self, variable: VariableId) -> bool {
        self.is_kept(variable)
            || self.residence.entered.contains(&variable)
            || self.is_surely_there(variable)
    }

    /// If so, the device's copy lasts only as long as the next region that maps it.
    pub(super) fn is_surely_absent(&self, variable: VariableId) -> bool {
        let owner = self[variable].parent.unwrap_or(variable);
        let is_ours = self.home(variable) == Home::Local || self.procedure.kind == Kind::Program;
        is_ours
            && !self.is_there(variable)
            && [variable, owner].iter().all(|it| !self.residence.unclear.contains(it))
            && (owner == variable || !self.is_there(owner))
            && !(self.residence.has_lost_track && self[owner].is(Traits::SHARED))
    }

    /// A component's is that of its owner.
    pub(super) fn home(&self, variable: VariableId) -> Home {
        self[self[variable].parent.unwrap_or(variable)].home
    }

    /// Whether it keeps something on the device that any callee may use.
    pub(super) fn keeps_shared_data(&self) -> bool {
        let mapped = self.regions.iter().flat_map(|it| &it.kept).filter(|it| it.maps());
        let lasting = self.residence.certain.iter().chain(&self.residence.declared).copied();
        let mut all = mapped.map(|it| it.variable).chain(lasting);
        all.any(|it| self[self[it].parent.unwrap_or(it)].is(Traits::SHARED))
    }
}
