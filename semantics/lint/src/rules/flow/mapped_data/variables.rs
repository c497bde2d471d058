//! The variables of a graph that directives can name, and those of them that are followed.

use cuf_fortran::hir::{ClauseTraits, ExprId};
use cuf_fortran::{Body, Name, SymbolId};
use cuf_ir::flow::{Home, Procedure, Set, Traits, Variable, VariableId};
use rustc_hash::FxHashMap;

pub struct Names {
    pub wholes: FxHashMap<SymbolId, VariableId>,
    pub symbols: FxHashMap<VariableId, SymbolId>,
    /// Allocatable components, by their owner.
    pub parts: FxHashMap<(VariableId, Name), VariableId>,
}

/// The `u` of `grid%u`.
pub fn part_name(part: &Variable) -> Name {
    Name::new(part.name.rsplit('%').next().unwrap_or_default())
}

impl Names {
    pub fn of(procedure: &Procedure, body: &Body<'_>) -> Names {
        let (wholes, symbols, parts) = Default::default();
        let mut names = Names { wholes, symbols, parts };
        for id in procedure.variable_ids() {
            let variable = &procedure[id];
            let symbol = match (variable.parent, variable.home) {
                (Some(owner), _) => {
                    names.parts.entry((owner, part_name(variable))).or_insert(id);
                    continue;
                }
                (_, Home::Global(key)) => Some(cuf_fortran::flow::symbol_of(key)),
                _ => body.lookup(Name::new(&variable.name), &[]),
            };
            names.wholes.extend(symbol.map(|it| (it, id)));
        }
        names.symbols = names.wholes.iter().map(|(&symbol, &id)| (id, symbol)).collect();
        names
    }

    /// What an item of a clause is, or is a section of. For other components, that is their owner.
    pub fn item(&self, body: &Body<'_>, item: ExprId) -> Option<VariableId> {
        let whole = *self.wholes.get(&body.root_symbol(item)?)?;
        let part = match body.unit.path(item)[..] {
            [_, name] => self.parts.get(&(whole, name)).copied(),
            _ => None,
        };
        Some(part.unwrap_or(whole))
    }

    /// Those of an intrinsic type that have no other name, and whose place no test decides.
    pub fn followed(&self, procedure: &Procedure, body: &Body<'_>) -> Set {
        let is_plain = |id: VariableId| !procedure[id].is(Traits::ALIASED);
        let wholes = self.wholes.iter().filter(|it| body.symbol(*it.0).ty.kind().is_some());
        let parts = self.parts.iter().filter(|&(&(owner, _), &id)| {
            is_plain(owner)
                && procedure[id].is(Traits::ARRAY)
                && !procedure[id].is(Traits::HAS_DEFAULTS)
        });
        let all = wholes.map(|it| *it.1).chain(parts.map(|it| *it.1));
        let mut followed = Set::with_capacity(procedure.variables.len());
        followed.extend(all.filter(|&it| is_plain(it)).map(VariableId::index));
        for directive in body.unit.directives() {
            let is_conditional = !directive.is_offload() && directive.clause("if").is_some();
            for (clause, item) in directive.listed(ClauseTraits::MAPS | ClauseTraits::LOCATES) {
                // Its region is the whole procedure.
                let is_implicit = directive.has("declare")
                    && clause.does(ClauseTraits::TO_HOST | ClauseTraits::TO_DEVICE);
                let is_unclear = clause.gives_addresses() || clause.is("no_create");
                if let Some(id) =
                    self.item(body, item).filter(|_| is_conditional || is_implicit || is_unclear)
                {
                    followed.remove(id.index());
                }
            }
        }
        followed
    }
}
