//! The kernels in host code, and the parallel loops in those.

use smallvec::SmallVec;

use crate::hir::{
    ClauseTraits, Concurrent, Directive, DirectiveFamily, DoControl, Expr, ExprId, LoopControl,
    PrefixKind, StmtId, StmtKind, Unit,
};
use crate::to_kernel::syntax::{exprs_in, subexprs};
use crate::{Body, SymbolKind};

/// A statement, or a directive with its region.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub stmt: StmtId,
    pub directive: Option<&'a Directive>,
}

/// Leaves out `end`s, and the directives that a build for `family` does not read. Outside the
/// regions of either, only `atomic` counts.
pub fn items<'a>(
    unit: &'a Unit,
    family: Option<DirectiveFamily>,
    block: &[StmtId],
) -> impl Iterator<Item = Item<'a>> {
    let mut rest = block.iter();
    std::iter::from_fn(move || {
        loop {
            let &stmt = rest.next()?;
            let Some(directive) = unit.directive(stmt) else {
                return Some(Item { stmt, directive: None });
            };
            let is_read = family.map_or(directive.has("atomic"), |it| it == directive.family);
            if is_read && !directive.is_end {
                rest = rest.as_slice().get(directive.region.len()..).unwrap_or_default().iter();
                return Some(Item { stmt, directive: Some(directive) });
            }
        }
    })
}

impl<'a> Item<'a> {
    pub fn has(self, leaf: &str) -> bool {
        self.directive.is_some_and(|it| it.has(leaf))
    }

    /// As they stand in their block.
    pub fn stmts(self) -> Vec<StmtId> {
        [&[self.stmt][..], self.directive.map_or(&[][..], |it| &it.region)].concat()
    }

    pub fn blocks(self, unit: &'a Unit) -> SmallVec<[&'a [StmtId]; 2]> {
        let mut blocks = SmallVec::from_iter(self.directive.map(|it| &it.region[..]));
        unit[self.stmt].kind.for_each_block(|it| blocks.push(it));
        blocks
    }
}

/// What one launch runs.
pub struct Piece<'a> {
    /// Where the user sees it start.
    pub head: StmtId,
    pub item: Item<'a>,
    /// None for a `do concurrent` outside any region.
    pub opening: Option<(StmtId, &'a Directive)>,
}

/// Each statement of a `kernels` region is a kernel of its own.
pub fn pieces(unit: &Unit) -> Vec<Piece<'_>> {
    let mut found = Vec::new();
    let starts_one = |(stmt, _)| {
        unit.directive(stmt).is_some_and(Directive::is_offload) || header(unit, stmt).is_some()
    };
    let is_device = || {
        let prefixes = [PrefixKind::Global, PrefixKind::GridGlobal, PrefixKind::Device];
        prefixes.iter().any(|it| unit.has_prefix(it)) || is_routine(unit)
    };
    if unit.stmts.iter().any(starts_one) && !is_device() {
        add_pieces(unit, &Vec::from_iter(unit.statements()), &mut found);
    }
    found
}

/// Whether the unit asks for a device version of itself.
pub fn is_routine(unit: &Unit) -> bool {
    let names_itself = |directive: &Directive| {
        directive.all_arguments().all(|it| it.variables.is_empty())
            || unit.name.is_some_and(|it| directive.mentions(unit, it.name))
    };
    unit.kind.is_procedure() && unit.directives().any(|it| it.is_routine() && names_itself(it))
}

fn add_pieces<'a>(unit: &'a Unit, block: &[StmtId], found: &mut Vec<Piece<'a>>) {
    let is_kernel_loop = |&it: &StmtId| matches!(unit[it].kind, StmtKind::KernelDo(_));
    let mut skipped = 0;
    for &stmt in block {
        if skipped > 0 {
            skipped -= 1;
            continue;
        }
        let item = Item { stmt, directive: unit.directive(stmt) };
        match item.directive {
            Some(directive) if directive.is_offload() => {
                skipped = directive.region.len();
                let opening = Some((stmt, directive));
                if directive.has("kernels") && !directive.has("loop") {
                    let parts = items(unit, Some(directive.family), &directive.region);
                    let parts = parts.filter(|it| acts(unit, *it) && !is_kernel_loop(&it.stmt));
                    found.extend(parts.enumerate().map(|(nth, item)| Piece {
                        head: if nth == 0 { stmt } else { item.stmt },
                        item,
                        opening,
                    }));
                } else if directive.region.last().is_some_and(|it| !is_kernel_loop(it)) {
                    found.push(Piece { head: stmt, item, opening });
                }
            }
            None if header(unit, stmt).is_some() => {
                found.push(Piece { head: stmt, item, opening: None })
            }
            None if !is_kernel_loop(&stmt) => {
                unit[stmt].kind.for_each_block(|it| add_pieces(unit, it, found))
            }
            _ => {}
        }
    }
}

pub fn acts(unit: &Unit, item: Item<'_>) -> bool {
    item.directive.is_none_or(|it| !it.region.is_empty())
        && !matches!(unit[item.stmt].kind, StmtKind::Continue | StmtKind::Decl(_))
}

/// That of a `do concurrent`.
pub fn header(unit: &Unit, stmt: StmtId) -> Option<&Concurrent> {
    match unit.as_loop(stmt)?.0 {
        DoControl::Concurrent(header) => Some(header),
        _ => None,
    }
}

/// Device code in which loops may be parallel.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub body: Body<'a>,
    pub family: Option<DirectiveFamily>,
    pub opening: Option<&'a Directive>,
}

/// Loops whose iterations may run at once.
#[derive(Clone)]
pub struct Nest<'a> {
    pub item: Item<'a>,
    /// Outermost first.
    pub loops: Vec<StmtId>,
    /// The program says that they are independent. Otherwise the compiler must prove it.
    pub is_asserted: bool,
}

impl<'a> Region<'a> {
    pub fn of(body: Body<'a>, piece: &Piece<'a>) -> Region<'a> {
        let opening = piece.opening.map(|it| it.1);
        Region { body, family: opening.map(|it| it.family), opening }
    }

    /// The code around a parallel loop, which in a routine has no compute region.
    pub fn around(body: Body<'a>, item: Item<'a>) -> Region<'a> {
        let own = item.directive.filter(|it| it.is_offload());
        let opening = own.or(body.unit.offload_around(item.stmt).map(|it| it.1));
        Region { body, family: item.directive.or(opening).map(|it| it.family), opening }
    }

    pub fn is(self, leaf: &str) -> bool {
        self.opening.is_some_and(|it| it.has(leaf))
    }

    pub fn items(self, block: &[StmtId]) -> impl Iterator<Item = Item<'a>> {
        items(self.body.unit, self.family, block)
    }

    pub fn children(self, item: Item<'a>) -> impl Iterator<Item = Item<'a>> {
        item.blocks(self.body.unit).into_iter().flat_map(move |it| self.items(it))
    }

    /// The item's own directive and those around it, innermost first.
    pub fn directives_from(self, item: Item<'a>) -> impl Iterator<Item = &'a Directive> {
        let unit = self.body.unit;
        let around = self.family.into_iter().flat_map(move |it| unit.regions_around(item.stmt, it));
        let mut is_outside = false;
        let all = item.directive.into_iter().chain(around.map(|it| it.1));
        all.take_while(move |it| !std::mem::replace(&mut is_outside, it.is_offload()))
    }

    /// Whether a clause such as `num_gangs` around the item asks for just one.
    pub fn has_one(self, item: Item<'a>, count: &str) -> bool {
        let clause = self.directives_from(item).find_map(|it| it.clause(count));
        clause.is_some_and(|clause| {
            let mut values = clause.arguments.values.iter();
            values.all(|it| self.body.typed(it.expr).as_integer() == Some(1))
        })
    }

    /// None unless the item is a loop that may be parallel.
    pub fn nest(self, item: Item<'a>) -> Option<Nest<'a>> {
        let (body, unit) = (self.body, self.body.unit);
        let loops = item.directive.map_or_else(|| vec![item.stmt], |it| body.loop_nest(it));
        let (control, _) = unit.as_loop(*loops.first()?)?;
        // What could not be read may be any clause.
        let is_unread = |it: &Directive| {
            it.stray.is_some()
                || it.clauses.iter().any(|it| it.spec.is_none() || it.arguments.is_malformed)
        };
        if control.controls().is_empty()
            || self.is("serial")
            || self.directives_from(item).any(is_unread)
        {
            return None;
        }
        let is_concurrent = matches!(control, DoControl::Concurrent(_));
        let is_asserted = match item.directive {
            None => (is_concurrent || self.is("kernels")).then_some(is_concurrent)?,
            Some(it) if it.family == DirectiveFamily::OpenAcc => {
                self.is_acc_parallel(item, it).then_some(())?;
                let is_auto = it.clause("auto").is_some() || self.is("kernels");
                is_concurrent || !is_auto || it.clause("independent").is_some()
            }
            Some(it) => self.is_omp_parallel(item, it).then_some(true)?,
        };
        let nest = Nest { item, loops, is_asserted };
        let runs_once = |it: LoopControl| {
            let [first, last] = [it.start, it.end].map(|it| body.typed(it).as_integer());
            first.is_some() && first == last
        };
        let is_single = nest.controls(unit).all(runs_once);
        (!is_single).then_some(nest)
    }

    fn is_acc_parallel(self, item: Item<'a>, directive: &Directive) -> bool {
        let levels =
            [("gang", "num_gangs"), ("worker", "num_workers"), ("vector", "vector_length")];
        let named = || levels.iter().filter(|it| directive.clause(it.0).is_some());
        let has_threads = match named().next() {
            Some(_) => named().any(|it| !self.has_one(item, it.1)),
            None => !self.has_one(item, "num_gangs") || !self.has_one(item, "vector_length"),
        };
        let is_in_lane = self.directives_from(item).skip(1).any(|it| it.clause("vector").is_some());
        has_threads && !is_in_lane && directive.clause("seq").is_none()
    }

    fn is_omp_parallel(self, item: Item<'a>, directive: &Directive) -> bool {
        let is_ordered = directive.clauses.iter().any(|it| {
            it.is("ordered")
                || it.does(ClauseTraits::LASTPRIVATE)
                || it.arguments.has_word("inscan")
                || it.is("bind") && it.arguments.has_word("thread")
        });
        let has_team = self.directives_from(item).any(|it| it.has("parallel"))
            && !self.has_one(item, "num_threads")
            && !self.has_one(item, "thread_limit");
        let is_in_team = directive.has("do") && has_team
            || directive.has("loop")
            || directive.has("simd") && directive.clause("safelen").is_none();
        // A lock or a `critical` orders only the threads of one team.
        !is_ordered
            && !directive.has("taskloop")
            && (self.spans_gangs(item) || is_in_team && !self.excludes(&directive.region))
    }

    /// Whether a loop's iterations go to several gangs or teams, which no barrier joins.
    pub fn spans_gangs(self, item: Item<'a>) -> bool {
        let Some(directive) = item.directive else { return false };
        let mut outer = self.directives_from(item).skip(1);
        if directive.family == DirectiveFamily::OpenAcc {
            let is_free = ["worker", "vector"].iter().all(|it| directive.clause(it).is_none())
                && outer.all(|it| !it.has("loop") || it.clause("seq").is_some());
            return (directive.clause("gang").is_some() || is_free && self.opening.is_some())
                && !self.has_one(item, "num_gangs");
        }
        let binds_teams = directive.has("loop")
            && (directive.has("teams")
                || outer.next().is_some_and(|it| it.name().ends_with("teams")));
        (directive.has("distribute") || binds_teams) && !self.has_one(item, "num_teams")
    }

    /// Whether the code takes a lock, or has a part that threads enter one at a time.
    fn excludes(self, block: &[StmtId]) -> bool {
        let (unit, mut found) = (self.body.unit, false);
        unit.walk_stmts(block, &mut |stmt| {
            found |= match unit[stmt].kind {
                StmtKind::Directive(ref it) => it.has("critical") || it.has("ordered"),
                StmtKind::Call { call, .. } => unit.root_name(call).is_some_and(|it| {
                    matches!(it.name.as_str(), "omp_set_lock" | "omp_set_nest_lock")
                }),
                _ => false,
            }
        });
        found
    }

    /// The outermost loops in an item, or the item itself, that `is_wanted` takes.
    pub fn nests_in(
        self,
        item: Item<'a>,
        is_wanted: &dyn Fn(&Nest<'a>) -> bool,
        found: &mut Vec<Nest<'a>>,
    ) {
        match self.nest(item).filter(is_wanted) {
            Some(nest) => found.push(nest),
            None => self.children(item).for_each(|it| self.nests_in(it, is_wanted, found)),
        }
    }

    /// Those that are nested in a parallel loop.
    pub fn nests_under(
        self,
        nest: &Nest<'a>,
        is_wanted: &dyn Fn(&Nest<'a>) -> bool,
    ) -> Vec<Nest<'a>> {
        let mut found = Vec::new();
        let inside = self.items(nest.innermost_block(self.body.unit));
        inside.for_each(|it| self.nests_in(it, is_wanted, &mut found));
        found
    }
}

impl<'a> Nest<'a> {
    pub fn controls(&self, unit: &'a Unit) -> impl Iterator<Item = LoopControl> {
        self.loops.iter().filter_map(|&it| unit.as_loop(it)).flat_map(|it| it.0.controls()).copied()
    }

    pub fn innermost_block(&self, unit: &'a Unit) -> &'a [StmtId] {
        self.loops.last().and_then(|&it| unit.as_loop(it)).map_or(&[], |it| it.1)
    }

    /// OpenMP's `do` and `distribute`, for which no compiler infers a clause.
    pub fn is_worksharing(&self) -> bool {
        self.item.has("do") || self.item.has("distribute")
    }
}

/// The names that a directive makes private, and whether each starts as a copy.
pub fn privatized(body: Body<'_>, directive: &Directive) -> Vec<(ExprId, bool)> {
    let name_of = |expr| subexprs(body, expr).find(|&it| matches!(body.unit[it], Expr::Name(_)));
    let is_listed = |expr, traits| {
        directive.listed(traits).any(|it| body.root_symbol(it.1) == body.root_symbol(expr))
    };
    let listed = directive.listed(ClauseTraits::PRIVATE | ClauseTraits::FIRSTPRIVATE);
    let mut found: Vec<_> = listed
        .filter(|it| !is_listed(it.1, ClauseTraits::LASTPRIVATE))
        .filter_map(|(clause, it)| Some((name_of(it)?, clause.does(ClauseTraits::FIRSTPRIVATE))))
        .collect();
    let Some(default) = directive.clause("default").map(|it| &it.arguments) else { return found };
    let copies = default.has_word("firstprivate");
    if copies || default.has_word("private") {
        let mut seen = rustc_hash::FxHashSet::default();
        let is_unlisted = |&expr: &ExprId| {
            let id = body.last_symbol(expr).filter(|_| matches!(body.unit[expr], Expr::Name(_)));
            let is_outer = |it: &crate::Symbol| {
                it.kind == SymbolKind::Variable && !it.has(crate::Attrs::IN_CONSTRUCT)
            };
            id.is_some_and(|it| seen.insert(it) && is_outer(body.symbol(it)))
                && !is_listed(expr, ClauseTraits::all())
        };
        found.extend(exprs_in(body, &directive.region).filter(is_unlisted).map(|it| (it, copies)));
    }
    found
}

/// The operators and variables of an item's own reductions.
pub fn reductions<'a>(unit: &'a Unit, item: Item<'a>) -> Vec<(&'a str, ExprId)> {
    let listed = item.directive.into_iter().flat_map(|it| it.listed(ClauseTraits::REDUCES));
    let listed = listed.map(|(clause, it)| (clause.operator().map_or("", |it| it.as_str()), it));
    let stmt = item.directive.and_then(Directive::associated_loop).unwrap_or(item.stmt);
    let locality = header(unit, stmt).into_iter().flat_map(|it| &it.locality);
    let reduced = locality.filter_map(|it| match it {
        crate::hir::Locality::Reduce(it) => {
            Some(it.variables.iter().map(|&name| (&*it.operator, name)))
        }
        _ => None,
    });
    listed.chain(reduced.flatten()).collect()
}
