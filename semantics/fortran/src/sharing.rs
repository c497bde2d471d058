//! Whether the threads of an OpenACC or OpenMP region share a variable.

use rustc_hash::FxHashMap;

use crate::hir::*;
use crate::{Attrs, Body, Name, SymbolId, SymbolKind, Type};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sharing {
    pub kind: SharingKind,
    /// The directive that decides it. Its threads are those that share or do not.
    pub directive: StmtId,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SharingKind {
    Shared,
    Private,
    FirstPrivate,
    LastPrivate,
    /// By this operator.
    Reduced(Name),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// The clause, by the place of its name, lists the variable or a part of it.
    Listed(Anchor),
    /// A `default` or `defaultmap` clause.
    Default(Anchor),
    LoopVariable,
    /// A `block` or a `do concurrent` in the region declares it.
    DeclaredInside,
    /// The specification's rule for what no clause lists.
    Implicit,
}

/// The regions of one family around a statement. Build it once for many variables.
pub struct Sharings<'a> {
    body: Body<'a>,
    /// Innermost first.
    levels: Vec<Level<'a>>,
}

struct Level<'a> {
    stmt: StmtId,
    directive: &'a Directive,
    decided: FxHashMap<SymbolId, (SharingKind, Reason)>,
}

impl<'a> Body<'a> {
    /// For a directive that has a region, this holds inside the region.
    pub fn sharings(&self, stmt: StmtId, family: DirectiveFamily) -> Sharings<'a> {
        let own =
            self.unit.directive(stmt).filter(|it| it.family == family && !it.region.is_empty());
        let around =
            own.map(|it| (stmt, it)).into_iter().chain(self.unit.regions_around(stmt, family));
        let levels = around.map(|(stmt, directive)| Level {
            stmt,
            directive,
            decided: self.decided_by(directive),
        });
        Sharings { body: *self, levels: levels.collect() }
    }

    /// How many loops a loop directive applies to. `None` if that is no known constant.
    pub fn loop_depth(&self, directive: &Directive) -> Option<usize> {
        let depths = directive.clauses.iter().map(|clause| match clause.name.as_str() {
            "collapse" | "ordered" => (clause.arguments.value())
                .map_or(Some(1), |it| self.typed(it).as_integer()?.try_into().ok()),
            "tile" | "sizes" => Some(clause.arguments.values.len()),
            _ => Some(1),
        });
        depths.chain([Some(1)]).try_fold(1, |deepest, depth| Some(depth?.max(deepest)))
    }

    /// The `do` constructs that a loop directive applies to, outermost first, as far as they exist.
    /// Other statements may stand between them. A `do concurrent` counts once for each index.
    pub fn loop_nest(&self, directive: &Directive) -> Vec<StmtId> {
        let (mut nest, mut left) = (Vec::new(), self.loop_depth(directive).unwrap_or(1));
        let mut next = directive.associated_loop();
        while let Some((stmt, (control, body))) =
            next.and_then(|it| Some((it, self.unit.as_loop(it)?)))
            && left > 0
        {
            nest.push(stmt);
            left = left.saturating_sub(control.indices().count().max(1));
            next = body.iter().copied().find(|&it| self.unit.as_loop(it).is_some());
        }
        nest
    }

    fn decided_by(&self, directive: &Directive) -> FxHashMap<SymbolId, (SharingKind, Reason)> {
        let mut decided = FxHashMap::default();
        let mut add_indices = |stmt: StmtId| {
            for index in self.unit.as_loop(stmt).into_iter().flat_map(|it| it.0.indices()) {
                decided.extend(
                    self.root_symbol(index)
                        .map(|it| (it, (SharingKind::Private, Reason::LoopVariable))),
                );
            }
        };
        if starts_threads(directive) {
            self.unit.walk_stmts(&directive.region, &mut add_indices);
            self.add_locals(directive, &mut decided);
        } else {
            self.loop_nest(directive).into_iter().for_each(add_indices);
        }
        // In `map(s) reduction(+: s)` the reduction counts, so the weakest come first.
        let ranked = [
            (
                ClauseTraits::MAPS | ClauseTraits::LOCATES | ClauseTraits::SHARED,
                SharingKind::Shared,
            ),
            (ClauseTraits::PRIVATE, SharingKind::Private),
            (ClauseTraits::LASTPRIVATE, SharingKind::LastPrivate),
            (ClauseTraits::FIRSTPRIVATE, SharingKind::FirstPrivate),
            (ClauseTraits::REDUCES, SharingKind::Private),
        ];
        for (traits, kind) in ranked {
            for clause in directive.clauses.iter().filter(|it| it.does(traits)) {
                let kind = clause.operator().map_or(kind, SharingKind::Reduced);
                for symbol in self.listed_symbols(&clause.arguments) {
                    let is_index =
                        decided.get(&symbol).is_some_and(|it| it.1 == Reason::LoopVariable);
                    if !(is_index && clause.does(ClauseTraits::MAPS | ClauseTraits::LOCATES)) {
                        decided.insert(symbol, (kind, Reason::Listed(clause.name_at)));
                    }
                }
            }
        }
        decided
    }

    fn add_locals(
        &self,
        directive: &Directive,
        decided: &mut FxHashMap<SymbolId, (SharingKind, Reason)>,
    ) {
        self.unit.walk_stmts(&directive.region, &mut |stmt| {
            let frame = self.inference.constructs.get(&stmt);
            for &id in frame.iter().flat_map(|it| it.declared.values()).flat_map(|it| it.symbols())
            {
                let symbol = self.symbol(id);
                if symbol.kind == SymbolKind::Variable
                    && !symbol.has(Attrs::SAVE | Attrs::INITIALIZED)
                {
                    decided.insert(id, (SharingKind::Private, Reason::DeclaredInside));
                }
            }
        });
    }

    /// The variables that a list names, whole, in part or by their common block.
    pub fn listed_symbols(&self, list: &ClauseArguments) -> Vec<SymbolId> {
        let named = list
            .variables
            .iter()
            .filter_map(|&it| self.resolution(self.unit.root_name(it)?.id).symbol());
        let common = list.common_blocks.iter().flat_map(|it| self.common_block(it.name)).flatten();
        named.chain(common).collect()
    }

    /// The members of a common block that this unit, a host or a module in sight declares.
    pub fn common_block(&self, name: Name) -> Option<Vec<SymbolId>> {
        let (mut pending, mut seen) = (vec![self.id], rustc_hash::FxHashSet::default());
        let mut members: Option<Vec<SymbolId>> = None;
        while let Some(id) = pending.pop() {
            let scope = self.sema.scope(id);
            if scope.is_bundled || !seen.insert(id) {
                continue;
            }
            pending.extend(scope.frame.used.iter().copied().chain(scope.host));
            let unit =
                &crate::queries::unit_summary(self.sema.db, self.sema.db.file(id.file), id.id).unit;
            for (_, decl) in unit.declarations(&unit.specification) {
                let Decl::Common(blocks) = decl else { continue };
                for block in blocks.iter().filter(|it| it.name.is_some_and(|it| it.name == name)) {
                    let meanings = block
                        .objects
                        .iter()
                        .filter_map(|it| scope.frame.declared.get(&it.name.name));
                    members.get_or_insert_default().extend(meanings.flat_map(|it| it.symbols()));
                }
            }
        }
        members
    }
}

impl Sharings<'_> {
    /// `None` outside any region that starts threads, and for what is no variable.
    pub fn of(&self, variable: SymbolId) -> Option<Sharing> {
        self.from(0, variable)
    }

    fn from(&self, depth: usize, variable: SymbolId) -> Option<Sharing> {
        let symbol = self.body.symbol(variable);
        if !matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Associate { .. }) {
            return None;
        }
        self.levels.iter().enumerate().skip(depth).find_map(|(depth, level)| {
            let is_data_region = level.directive.has("data") || level.directive.has("target data");
            let decided = level.decided.get(&variable).copied().filter(|_| !is_data_region);
            let (kind, reason) = decided.or_else(|| self.unlisted(depth, variable))?;
            Some(Sharing { kind, directive: level.stmt, reason })
        })
    }

    fn unlisted(&self, depth: usize, variable: SymbolId) -> Option<(SharingKind, Reason)> {
        let (directive, symbol) = (self.levels[depth].directive, self.body.symbol(variable));
        if !starts_threads(directive) {
            return None;
        }
        let is_scalar = symbol.shape.is_scalar()
            && symbol.cuda.is_none()
            && !symbol.has(Attrs::ALLOCATABLE | Attrs::POINTER)
            && !matches!(symbol.ty, Type::Derived { .. } | Type::Character { .. });
        let by_value = if is_scalar { SharingKind::FirstPrivate } else { SharingKind::Shared };
        if directive.family == DirectiveFamily::OpenAcc {
            let outer = self.levels[depth + 1..].iter().find_map(|it| it.decided.get(&variable));
            let is_copied = directive.has("kernels")
                || self.body.is_declared_on_device(variable, directive.family);
            let kind = if is_copied { SharingKind::Shared } else { by_value };
            return Some(outer.copied().unwrap_or((kind, Reason::Implicit)));
        }
        if let Some(clause) = directive.clause("default") {
            let kinds =
                [("private", SharingKind::Private), ("firstprivate", SharingKind::FirstPrivate)];
            let kind = kinds.into_iter().find(|it| clause.arguments.has_word(it.0));
            return Some((
                kind.map_or(SharingKind::Shared, |it| it.1),
                Reason::Default(clause.name_at),
            ));
        }
        if directive.has("parallel") || directive.has("teams") {
            return Some((SharingKind::Shared, Reason::Implicit));
        }
        if directive.has("target") {
            let maps_scalars = directive.clauses.iter().find(|it| {
                let words = &it.arguments;
                it.is("defaultmap")
                    && (words.words.len() == 1 || words.has_word("scalar") || words.has_word("all"))
                    && !words.has_word("firstprivate")
                    && !words.has_word("default")
            });
            return Some(match maps_scalars {
                Some(clause) if is_scalar => (SharingKind::Shared, Reason::Default(clause.name_at)),
                _ if self.body.is_declared_on_device(variable, directive.family) => {
                    (SharingKind::Shared, Reason::Implicit)
                }
                _ => (by_value, Reason::Implicit),
            });
        }
        // A task shares only what is shared around it.
        let is_global = variable.unit != self.body.id
            || symbol.has(Attrs::SAVE | Attrs::IN_COMMON | Attrs::INITIALIZED);
        let is_shared =
            self.from(depth + 1, variable).map_or(is_global, |it| it.kind == SharingKind::Shared);
        Some((
            if is_shared { SharingKind::Shared } else { SharingKind::FirstPrivate },
            Reason::Implicit,
        ))
    }
}

/// Whether it gives every variable in its region an attribute.
fn starts_threads(directive: &Directive) -> bool {
    directive.is_offload()
        || ["parallel", "teams", "task", "taskloop"].iter().any(|it| directive.has(it))
}

impl DoControl {
    /// Its variable, or those of a `do concurrent`.
    pub fn indices(&self) -> impl Iterator<Item = ExprId> {
        self.controls().iter().map(|it| it.variable)
    }

    pub fn controls(&self) -> &[LoopControl] {
        match self {
            DoControl::Counted(control) => std::slice::from_ref(control),
            DoControl::Concurrent(header) => &header.controls,
            DoControl::Forever | DoControl::While(_) => &[],
        }
    }
}
