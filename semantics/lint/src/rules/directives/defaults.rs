//! Variables that `default(none)` leaves out.

use cuf_base::diagnostic::{Diagnostic, Edit, Fix, Severity, declare_rule};
use cuf_base::spelling::nearest;
use cuf_fortran::hir::{Clause, ConstructKind, ExprId, StmtId, StmtKind};
use cuf_fortran::{ArrayForm, Attrs, Reason, Resolution, Sharings, Symbol, SymbolId, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::At;

declare_rule! {
    /// ## What it does
    /// Finds a variable in an OpenACC or OpenMP region with `default(none)` that no clause lists.
    /// nvfortran lets a scalar pass in OpenACC. So one that is left out of a directive's lists is a
    /// warning, and those of a directive that has no list, or that leaves out several, are hints.
    ///
    /// ## Example
    /// ```fortran
    /// !$omp parallel do default(none) shared(a)
    /// do i = 1, n
    ///   a(i) = scale * a(i)
    /// ```
    /// Use instead:
    /// ```fortran
    /// !$omp parallel do default(none) shared(a, n, scale)
    /// ```
    pub UNLISTED_VARIABLE: "unlisted-variable", Error
}

pub(super) fn check(at: &At<'_>, found: &mut Vec<Diagnostic>) {
    let Some(default) = default_none(at) else { return };
    let is_understood = |it: &Clause| it.spec.is_some() && !it.arguments.is_malformed;
    let listed = at
        .directive
        .all_arguments()
        .flat_map(|it| &it.variables)
        .filter_map(|&it| at.unit.root_name(it));
    let undeclared: Vec<_> =
        listed.filter(|it| at.resolution(it.id) == Resolution::Undeclared).collect();
    let is_misspelt = |symbol: &Symbol| {
        undeclared.iter().any(|it| nearest(it.name.as_str(), [symbol.name.as_str()]).is_some())
    };
    if at.directive.stray.is_some() || !at.directive.clauses.iter().all(is_understood) {
        return;
    }
    let family = at.directive.family;
    let mut sharings: FxHashMap<StmtId, Sharings<'_>> = FxHashMap::default();
    let mut settled = FxHashSet::default();
    let (nest, known) = (at.loop_nest(at.directive), found.len());
    at.unit.walk_stmts(&at.directive.region, &mut |stmt| {
        // Compilers evaluate the bounds of a combined directive's loops before the region.
        if nest.contains(&stmt) {
            return;
        }
        let Some((region, _)) = at.unit.regions_around(stmt, family).next() else { return };
        if let StmtKind::Construct(it) = &at.unit[stmt].kind
            && let ConstructKind::Forall { header, .. } = &it.kind
        {
            settled.extend(header.controls.iter().filter_map(|it| at.root_symbol(it.variable)));
        }
        let sharings = sharings.entry(region).or_insert_with(|| at.sharings(region, family));
        at.unit[stmt].kind.for_each_expr(|root| {
            let is_unlisted = |id: SymbolId| {
                sharings.of(id).is_some_and(|it| {
                    it.directive == at.stmt
                        && matches!(it.reason, Reason::Default(_) | Reason::Implicit)
                })
            };
            while let Some((expr, id)) = at.find_read(root, |id, symbol| {
                !settled.contains(&id)
                    && is_unlisted(id)
                    && needs_clause(at, id, symbol)
                    && !is_misspelt(symbol)
            }) {
                settled.insert(id);
                found.push(unlisted(at, default, expr));
            }
        });
    });
    let is_scalar = |it: &&mut Diagnostic| it.severity == Severity::Warning;
    let scalars: Vec<_> = found[known..].iter_mut().filter(is_scalar).collect();
    if scalars.len() > 1 || at.directive.all_arguments().all(|it| it.variables.is_empty()) {
        scalars.into_iter().for_each(|it| it.severity = Severity::Hint);
    }
}

/// In OpenACC a data region may give the default of the compute regions in it.
fn default_none<'a>(at: &At<'a>) -> Option<&'a Clause> {
    let own = at.directive.clause("default");
    let clause = match at.is_openacc() {
        true if !at.directive.is_offload() => None,
        true => own.or_else(|| at.around().find_map(|it| it.directive.clause("default"))),
        false => own,
    };
    clause.filter(|it| it.arguments.has_word("none") && it.arguments.words.len() == 1)
}

fn needs_clause(at: &At<'_>, id: SymbolId, symbol: &Symbol) -> bool {
    let is_settled = match at.is_openacc() {
        true => symbol.cuda.is_some() || at.is_declared_on_device(id, at.directive.family),
        false => symbol.array_form() == Some(ArrayForm::AssumedSize) || at.is_threadprivate(id),
    };
    symbol.kind == SymbolKind::Variable
        && !is_settled
        && !symbol.has(Attrs::CRAY_POINTEE)
        && at.sema.bundled_module(id).is_none()
        && !at.sema.scope(id.unit).has_lost_declarations
}

fn unlisted(at: &At<'_>, default: &Clause, expr: ExprId) -> Diagnostic {
    let message =
        format!("{} must be listed in a clause, because of `default(none)`", at.quote(expr));
    let fault = at.diagnostic(&UNLISTED_VARIABLE, expr, message);
    let mut fault = fault.label(at.span(default.at), "the default");
    // nvfortran asks for a clause only for arrays.
    if at.is_openacc() && at.root_symbol(expr).is_some_and(|it| at.symbol(it).array.is_none()) {
        fault = fault.severity(Severity::Warning);
    }
    let clauses = if at.is_openacc() { ["copy", "private"] } else { ["shared", "private"] };
    let is_own = at.directive.clauses.iter().any(|it| it.at == default.at);
    if let Some(name) = at.unit.last_name(expr).filter(|_| is_own) {
        let mut end = at.span(default.at);
        end.range = rowan::TextRange::empty(end.range.end());
        for clause in clauses.map(|it| format!("{it}({})", at.spell(name))) {
            fault = fault.fix(Fix::suggested(
                format!("Add `{clause}`"),
                [Edit::new(end, format!(" {clause}"))],
            ));
        }
    }
    fault
}
