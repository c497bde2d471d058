//! What the declarative directives of a unit say of its data and of procedures.

use cuf_base::workspace::{Db, File, options};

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
    /// `device_resident` leaves the variable no copy on the host.
    pub is_resident: bool,
}

impl Declared {
    pub fn is_routine(&self) -> bool {
        matches!(self.by, "routine" | "declare target")
    }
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
        let is_resident = directive.clause("device_resident").is_some();
        let declared = Declared {
            family: directive.family,
            by: directive.name(),
            name: None,
            level,
            is_resident,
        };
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

/// Whether the line is more likely a comment that starts like a directive.
pub(crate) fn is_prose(db: &dyn Db, file: File, directive: &Directive) -> bool {
    let strange =
        directive.clauses.iter().filter(|it| it.spec.is_none() && !it.arguments.has_parentheses);
    let is_odd = directive.spec.is_none()
        || strange.count()
            + usize::from(directive.is_misspelt)
            + usize::from(directive.stray.is_some())
            > 1;
    let is_built =
        || options(db, file).defines.iter().any(|it| it.0 == directive.family.macro_name());
    // `!$accuracy` has no sentinel at all.
    let is_word = !directive.is_spaced && (directive.spec.is_none() || directive.is_misspelt);
    is_word || is_odd && !is_built() && !written_families(db, file).contains(&directive.family)
}

/// Those of which the file has a directive with no unknown word.
#[salsa::tracked(returns(deref))]
fn written_families(db: &dyn Db, file: File) -> Vec<DirectiveFamily> {
    let units = &queries::file_hir(db, file).units;
    let is_sound = |it: &&Directive| {
        it.spec.is_some() && !it.is_misspelt && it.clauses.iter().all(|it| it.spec.is_some())
    };
    let has = |family: &DirectiveFamily| {
        units
            .iter()
            .flat_map(|it| it.1.directives())
            .filter(is_sound)
            .any(|it| it.family == *family)
    };
    DirectiveFamily::PARALLEL.into_iter().filter(has).collect()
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

    /// The directive that compiles this procedure for the device.
    pub fn own_routine(&self) -> Option<&'a Declared> {
        let own = self.unit.kind.is_procedure().then(|| SymbolId::of_unit(self.id))?;
        self.declarations_of(own).find(|it| it.is_routine())
    }

    /// Whether a procedure of this name is in the workspace, or may be in a library that is used.
    pub fn may_come_from_elsewhere(&self, name: Name) -> bool {
        let mut scopes =
            std::iter::successors(Some(self.scope), |it| Some(self.sema.scope(it.host?)));
        self.sema.external(self.sema.db.file(self.id.file), name).is_some()
            || crate::intrinsics::lookup(name).is_some()
            || scopes.any(|it| it.frame.gaps.may_supply(name))
    }

    pub fn is_prose(&self, directive: &Directive) -> bool {
        is_prose(self.sema.db, self.sema.db.file(self.id.file), directive)
    }

    pub fn is_threadprivate(&self, variable: SymbolId) -> bool {
        self.declarations_of(variable).any(|it| it.by == "threadprivate")
    }
}
