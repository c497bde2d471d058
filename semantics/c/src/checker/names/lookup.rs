//! The functions that a call in C++ can mean, beside or instead of those that its name finds.

use super::bindings::{Entry, FILE_SCOPE};
use crate::checker::Context;
use crate::hir::{ExprId, FunctionId, ScopeId, Symbol};
use crate::types::Type;

impl<Job> Context<'_, '_, Job> {
    /// Adds the functions from the namespaces of the arguments' types. An instance sees no others
    /// that were declared after its template. `None` if one that we skipped may be meant.
    pub(crate) fn with_associated(
        &self,
        name: &str,
        mut functions: Vec<FunctionId>,
        arguments: &[ExprId],
    ) -> Option<Vec<FunctionId>> {
        let friends = self.friends(arguments, name)?;
        if let Some(horizon) = self.templates.horizon {
            let is_earlier = |id: &FunctionId| id.into_raw().into_u32() < horizon;
            if functions.iter().any(is_earlier) || self.names().builtin(name).is_some() {
                functions.retain(is_earlier);
            }
        }
        for namespace in arguments.iter().filter_map(|&it| self.namespace_of(it)) {
            match self.bindings.get(namespace, name) {
                Some(Entry::Functions(more)) => functions.extend(more),
                Some(Entry::Opaque) => return None,
                _ => {}
            }
        }
        functions.extend(friends);
        functions.sort_unstable();
        functions.dedup();
        Some(functions)
    }

    fn namespace_of(&self, argument: ExprId) -> Option<ScopeId> {
        let mut ty = self.ty(argument);
        let symbol = loop {
            match *self.kind(ty) {
                Type::Pointer(to) => ty = to.ty,
                Type::Array(element, _) => ty = element,
                Type::Record(id) => break Symbol::Record(id),
                Type::Enum(id) => break Symbol::Enum(id),
                Type::Vector(..) => return Some(FILE_SCOPE),
                _ => return None,
            }
        };
        let mut around = std::iter::successors(self.facts.homes.get(&symbol).copied(), |&it| {
            self.program.scopes[it].parent
        });
        around.find(|it| self.bindings.of(*it).is_namespace)
    }
}
