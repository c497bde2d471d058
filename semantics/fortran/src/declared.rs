//! What the declarative directives of a unit say of its data and of procedures.

use cuf_base::workspace::{Db, File};

use crate::hir::*;
use crate::{Body, Name, Sema, SymbolId, UnitRef, queries};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Declared {
    pub family: DirectiveFamily,
    /// The name of the directive.
    pub by: &'static str,
    /// A variable, a procedure or a member of a listed common block. `None` is the unit itself.
    pub name: Option<Name>,
    /// For a `routine`, the outermost loops that it may hold.
    pub level: Option<Parallelism>,
}

/// From the outermost to the innermost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parallelism {
    Gang,
    Worker,
    Vector,
    Seq,
}

impl Parallelism {
    pub fn of(clause: &Clause) -> Option<Parallelism> {
        use Parallelism::*;
        [Gang, Worker, Vector, Seq].into_iter().find(|it| clause.is(it.keyword()))
    }

    pub fn keyword(self) -> &'static str {
        ["gang", "worker", "vector", "seq"][self as usize]
    }
}

/// It holds no ids, so an edit of the unit's statements leaves other units alone.
#[salsa::tracked(returns(deref))]
fn declared_in(db: &dyn Db, file: File, id: UnitId) -> Vec<Declared> {
    let unit = queries::unit_body(db, file, id);
    let mut all = Vec::new();
    for directive in unit.directives().filter(|it| it.extent() == Some(Extent::Declaration)) {
        let level = directive.clauses.iter().find_map(Parallelism::of);
        let declared =
            Declared { family: directive.family, by: directive.name(), name: None, level };
        let before = all.len();
        for list in directive.all_arguments() {
            let named = list.variables.iter().filter_map(|&it| unit.root_name(it));
            let common = list.common_blocks.iter().flat_map(|it| members(unit, it.name));
            all.extend(named.chain(common).map(|it| Declared { name: Some(it.name), ..declared }));
        }
        if all.len() == before {
            all.push(declared);
        }
    }
    all
}

fn members(unit: &Unit, block: Name) -> impl Iterator<Item = Ident> {
    let blocks = unit.declarations(&unit.specification).flat_map(|(_, decl)| match decl {
        Decl::Common(blocks) => &blocks[..],
        _ => &[],
    });
    let named = blocks.filter(move |it| it.name.is_some_and(|it| it.name == block));
    named.flat_map(|it| &it.objects).map(|it| it.name)
}

impl<'a> Sema<'a> {
    pub fn declared_by_directives(&self, unit: UnitRef) -> &'a [Declared] {
        declared_in(self.db, self.db.file(unit.file), unit.id)
    }
}

impl<'a> Body<'a> {
    /// The directives that name `symbol` here, in a host, or where it is declared.
    pub fn declarations_of(
        &self,
        symbol: SymbolId,
    ) -> impl Iterator<Item = &'a Declared> + use<'a> {
        let (sema, name) = (self.sema, self.symbol(symbol).name);
        let outwards = |unit| std::iter::successors(Some(unit), move |&it| sema.scope(it).host);
        outwards(self.id).chain(outwards(symbol.unit)).flat_map(move |unit| {
            let is_own = symbol.is_unit() && unit == symbol.unit;
            let declared = sema.declared_by_directives(unit).iter();
            declared.filter(move |it| it.name.map_or(is_own, |it| it == name))
        })
    }

    /// Whether `!$acc declare` or `!$omp declare target` gives the variable a lasting device copy.
    pub fn is_declared_on_device(&self, variable: SymbolId, family: DirectiveFamily) -> bool {
        self.declarations_of(variable)
            .any(|it| it.family == family && matches!(it.by, "declare" | "declare target"))
    }

    pub fn is_threadprivate(&self, variable: SymbolId) -> bool {
        self.declarations_of(variable).any(|it| it.by == "threadprivate")
    }
}
