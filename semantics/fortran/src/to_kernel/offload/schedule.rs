//! Which loops of a region go to which threads, and which variables those share.
//!
//! A correct program gives the same result if a parallel loop runs in order. So tightly nested
//! parallel loops are spread over the whole grid; loops inside those go to the threads of a block
//! if [`super::gangs`] allows it; and all else runs in order, in one thread if need be.

use rustc_hash::{FxHashMap, FxHashSet};

use super::iterations::{Iterations, parts};
use super::regions::{Item, Nest, Region, acts, reductions};
use super::teams::asks_for_team;
use crate::hir::{DirectiveFamily, ExprId, StmtId};
use crate::sharing::{Reason, Sharing, SharingKind};
use crate::to_kernel::accumulation::reduction_operator;
use crate::to_kernel::captures::{Captures, Path, read_after, uses_in};
use crate::to_kernel::kernel_loop::{Outline, Work};
use crate::to_kernel::syntax::subexprs;
use crate::to_kernel::{Lowerer, Purpose, Result};
use crate::{Attrs, Type};

impl<'a> Lowerer<'a> {
    /// With `is_whole`, the item is all that a launch runs. Otherwise it is one parallel loop, and
    /// all that the code around it has is shared by its iterations.
    pub(in crate::to_kernel) fn schedule(
        &mut self,
        region: Region<'a>,
        item: Item<'a>,
        is_whole: bool,
    ) -> Result<Outline<'a>> {
        let (body, stmts) = (self.body, item.stmts());
        self.frame.region = Some(region);
        let mut captures = uses_in(body, &self.effects, region.family, &stmts).captures;
        let mut outline = Outline::new(stmts);
        if let Some(elements) = self.elementwise_assignment(item.stmt) {
            return Ok(Outline { captures, work: Work::Elements(elements), ..outline });
        }
        // One thread of one team is as good as many, and its numbers are known.
        let is_sequential = self.purpose == Purpose::Code && asks_for_team(body, &outline.stmts);
        let effects = &self.effects;
        let is_parallel = |nest: &Nest<'a>| {
            !is_sequential
                && (nest.is_asserted
                    || self.purpose == Purpose::Code
                        && Iterations::of(region, effects, nest.clone()).are_independent(effects))
        };
        let mut outermost = Vec::new();
        region.nests_in(item, &is_parallel, &mut outermost);
        if let (false, [nest]) = (is_whole, &outermost[..]) {
            let iterations = Iterations::of(region, effects, nest.clone());
            let whole = captures.iter().filter(|(path, it)| it.is_written && path.len() == 1);
            outline
                .private
                .extend(whole.filter(|it| iterations.has_copies_of(it.0[0])).map(|it| it.1.expr));
        }
        let mut listed = FxHashMap::default();
        self.add_reductions(region, item, &mut listed)?;
        self.share(region, item, &outermost, &listed, &mut captures);
        if !is_whole {
            // The look at the loop has judged its scalars, and knows what nvfortran infers.
            captures.values_mut().for_each(|it| it.is_shared &= it.is_atomic || !it.is_written);
        }

        let (spine, chain) = self.spine(region, item, &captures, &is_parallel, is_whole);
        for (operator, variable) in spine.into_iter().flat_map(|it| reductions(body.unit, it)) {
            if let Some(capture) = captures.get_mut(&parts(body, variable)) {
                capture.reduction = reduction_operator(operator).or(capture.reduction);
            }
        }
        let inner = match chain.last() {
            Some(nest) => region.nests_under(nest, &is_parallel),
            None => outermost,
        };
        let gangs = (self.purpose == Purpose::Code && !inner.is_empty())
            .then(|| self.plan_gangs(region, item, &chain, &captures, &is_parallel))
            .flatten();
        outline.loops = chain.into_iter().flat_map(|it| it.loops).collect();
        if let Some(gangs) = gangs {
            (self.frame.gangs, outline.work) = (gangs, Work::Gangs);
        }
        Ok(Outline { captures, ..outline })
    }

    /// The reductions that any clause in the item asks for.
    fn add_reductions(
        &self,
        region: Region<'a>,
        item: Item<'a>,
        found: &mut FxHashMap<Path, cuf_ir::BinaryOp>,
    ) -> Result<()> {
        for (operator, variable) in reductions(self.body.unit, item) {
            // nvfortran finds the operator that a clause leaves out.
            if operator.is_empty() {
                continue;
            }
            let Some(op) = reduction_operator(operator) else {
                return self.refuse(format!("a reduction with `{operator}`"));
            };
            let is_element = matches!(self.body.unit[variable], crate::hir::Expr::Apply { .. });
            if is_element && self.body.typed(variable).shape.is_scalar() {
                return self.refuse("a reduction into one element of an array");
            }
            found.insert(parts(self.body, variable), op);
        }
        region.children(item).try_for_each(|it| self.add_reductions(region, it, found))
    }

    /// Decides for each scalar that is written whether it is reduced, shared or each thread's own.
    fn share(
        &self,
        region: Region<'a>,
        item: Item<'a>,
        nests: &[Nest<'a>],
        listed: &FxHashMap<Path, cuf_ir::BinaryOp>,
        captures: &mut Captures,
    ) {
        let body = self.body;
        let opening = if item.directive.is_some() {
            Some(item.stmt)
        } else {
            body.unit.offload_around(item.stmt).map(|it| it.0)
        };
        let sharings = opening.zip(region.family).map(|(stmt, family)| body.sharings(stmt, family));
        let last = item.stmts().last().copied().unwrap_or(item.stmt);
        let is_omp = region.family == Some(DirectiveFamily::OpenMp);
        let mut lasting = FxHashSet::default();
        body.unit.walk_stmts(&item.stmts(), &mut |it| {
            let listed = body
                .unit
                .directive(it)
                .into_iter()
                .flat_map(|it| it.listed(crate::hir::ClauseTraits::LASTPRIVATE));
            lasting.extend(listed.filter_map(|it| body.root_symbol(it.1)));
        });
        let mut parallel = FxHashSet::default();
        nests
            .iter()
            .for_each(|it| body.unit.walk_stmts(&it.loops[..1], &mut |it| _ = parallel.insert(it)));
        for (path, capture) in captures {
            let typed = body.typed(capture.expr);
            if !typed.shape.is_scalar() || !(capture.is_written || capture.may_be_written) {
                continue;
            }
            let (root, sharing) =
                (body.symbol(path[0]), sharings.as_ref().and_then(|it| it.of(path[0])));
            let is_shared = |it: Sharing| it.kind == SharingKind::Shared;
            let is_mapped =
                sharing.is_some_and(|it| is_shared(it) && it.reason != Reason::Implicit);
            let is_aggregate = path.len() > 1 || matches!(typed.ty, Type::Derived { .. });
            let is_live = || {
                root.has(Attrs::DUMMY | Attrs::RESULT | Attrs::IN_COMMON)
                    || path[0].unit != body.id
                    || read_after(body, &self.effects, last, &[path]).is_some()
            };
            let is_in_nest = parallel.contains(&capture.stmt);
            // nvfortran copies back a scalar that the host goes on to read, as OpenMP does not.
            let is_result = || {
                self.purpose == Purpose::Code
                    && !(is_in_nest && capture.is_read)
                    && match sharing {
                        Some(it) if is_omp && !is_shared(it) => false,
                        _ if region.is("kernels")
                            && !is_in_nest
                            && (capture.is_read_first || !capture.is_read) =>
                        {
                            true
                        }
                        _ => is_live(),
                    }
            };
            let is_racy_sum = nests.iter().any(Nest::is_worksharing) && !listed.contains_key(path);
            if nests.is_empty() || is_racy_sum || capture.is_atomic {
                capture.reduction = None;
            }
            let is_carried = capture.is_read_first && !nests.is_empty();
            // An `atomic` on what each iteration first sets is for the lanes of one gang.
            let is_scratch = is_in_nest && capture.is_read && !capture.is_input && !is_omp;
            capture.is_shared = capture.is_atomic && !is_scratch
                || lasting.contains(&path[0])
                || !capture.is_counter
                    && (is_mapped
                        || is_aggregate && !is_in_nest
                        || capture.is_written && (is_carried || is_result()));
        }
    }

    /// The directives that apply to all the item's work, and the parallel loops among them.
    fn spine(
        &self,
        region: Region<'a>,
        mut item: Item<'a>,
        captures: &Captures,
        is_parallel: &dyn Fn(&Nest<'a>) -> bool,
        is_whole: bool,
    ) -> (Vec<Item<'a>>, Vec<Nest<'a>>) {
        let unit = self.body.unit;
        let only = |block: &[StmtId]| {
            let matters = |it: &Item<'a>| acts(unit, *it) && !self.may_repeat(it.stmt, captures);
            let mut rest = region.items(block).filter(matters);
            rest.next().filter(|_| rest.next().is_none())
        };
        let (mut spine, mut chain) = (Vec::new(), Vec::new());
        loop {
            spine.push(item);
            let next = match (region.nest(item).filter(is_parallel), item.directive) {
                (Some(mut nest), _) => {
                    let is_tight = |pair: &[StmtId]| {
                        let inner = unit.as_loop(pair[0]).and_then(|it| only(it.1));
                        inner.is_some_and(|it| it.stmt == pair[1])
                    };
                    let depth = 1 + nest.loops.windows(2).take_while(|it| is_tight(it)).count();
                    let goes_on = depth == nest.loops.len() && is_whole;
                    nest.loops.truncate(depth);
                    let next = only(nest.innermost_block(unit)).filter(|_| goes_on);
                    chain.push(nest);
                    next.filter(|&it| region.nest(it).is_some_and(|it| is_parallel(&it)))
                }
                (None, Some(it)) if it.is_offload() || region.replicates(item) => {
                    only(&it.region).filter(|_| it.associated_loop().is_none())
                }
                _ => None,
            };
            match next {
                Some(next) => item = next,
                None => return (spine, chain),
            }
        }
    }

    /// Whether every thread can run the statement for itself, while the others run the loops.
    fn may_repeat(&self, stmt: StmtId, captures: &Captures) -> bool {
        let body = self.body;
        let Some((target, value)) = self.own_assignment(stmt) else { return false };
        let capture_of = |expr: ExprId| captures.get(&parts(body, expr));
        let is_own = capture_of(target).is_none_or(|it| !it.is_shared && it.reduction.is_none());
        let is_changed = |expr| {
            let is_array = body.typed(expr).shape.is_array() && self.is_designator(expr);
            capture_of(expr).map_or(is_array && body.typed(expr).value.is_none(), |it| {
                (it.is_written || it.may_be_written)
                    && (is_array || it.is_shared || it.reduction.is_some())
            })
        };
        is_own && !subexprs(body, value).any(is_changed)
    }
}
