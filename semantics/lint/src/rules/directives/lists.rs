//! The variables and procedures that directives list.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::spelling::nearest;
use cuf_fortran::hir::{Clause, ClauseTraits, Expr, ExprId, Form, StmtKind, Word};
use cuf_fortran::rules::UNDECLARED_NAME;
use cuf_fortran::{ArrayForm, Category, Name, Resolution, SymbolId, SymbolKind, Type};
use rustc_hash::FxHashMap;

use super::clauses::BAD_CLAUSE;
use super::spelling::suggest;
use super::{At, report, tolerated};
use crate::rules::fortran_language::context::{Check, ensure, fail, is_dynamic};
use crate::rules::fortran_language::loops::can_reduce;

const SHARING: ClauseTraits = ClauseTraits::PRIVATE
    .union(ClauseTraits::FIRSTPRIVATE)
    .union(ClauseTraits::LASTPRIVATE)
    .union(ClauseTraits::SHARED)
    .union(ClauseTraits::REDUCES);

/// What `declare` takes in a module.
const LASTING_CLAUSES: &[&str] = &["create", "copyin", "device_resident", "link"];

pub(super) fn check(at: &At<'_>, found: &mut Vec<Diagnostic>) {
    let directive = at.directive;
    for clause in
        directive.clauses.iter().filter(|it| it.spec.is_some_and(|it| it.form != Form::Procedures))
    {
        for &variable in &clause.arguments.variables {
            report(
                found,
                check_is_variable(at, variable).and_then(|()| check_listed(at, clause, variable)),
            );
        }
        report(found, tolerated(clause.is("present"), check_lasting(at, clause)));
    }
    for &block in directive.all_arguments().flat_map(|it| &it.common_blocks) {
        report(found, check_common_block(at, block));
    }
    for &item in &directive.arguments.variables {
        match directive.name() {
            "cache" => report(found, check_cached(at, item)),
            "routine" => report(found, check_routine(at, item)),
            _ => {}
        }
    }
    check_listed_once(at, SHARING, found);
    check_listed_once(at, ClauseTraits::DEVICE_ADDRESS, found);
}

fn check_is_variable(at: &At<'_>, item: ExprId) -> Check {
    let root = at.unit.root_name(item);
    let symbol = root.and_then(|it| at.resolve(it)).map(|it| it.1);
    let check = || {
        let is_data = symbol.is_none_or(|it| {
            matches!(it.kind, SymbolKind::Variable | SymbolKind::Associate { .. })
        });
        match symbol.filter(|_| !is_data) {
            Some(it) => fail!(
                at,
                BAD_CLAUSE,
                item,
                "`{}` is {}, and not a variable",
                it.spelling,
                it.noun()
            ),
            None if root.is_none() => {
                fail!(at, BAD_CLAUSE, item, "only variables can be listed here")
            }
            None => Ok(()),
        }
    };
    let is_pointer = symbol.is_some_and(|it| it.is_procedure() && is_dynamic(it));
    tolerated(
        is_pointer || root.is_some() && at.typed(item).category == Category::Constant,
        check(),
    )
}

fn check_listed(at: &At<'_>, clause: &Clause, item: ExprId) -> Check {
    let (name, ty) = (clause.name, at.typed(item).ty);
    if let Some(operator) = clause.operator() {
        // An OpenMP program may define reductions of its own types.
        let may_be_defined =
            !at.is_openacc() && matches!(ty, Type::Derived { .. } | Type::Character { .. });
        let check = || {
            ensure!(
                at,
                may_be_defined || can_reduce(operator.as_str(), ty) != Some(false),
                BAD_CLAUSE,
                item,
                "`{operator}` cannot reduce {}, which is {}",
                at.quote(item),
                at.describe(ty)
            );
            Ok(())
        };
        tolerated(matches!(ty, Type::Derived { .. }), check())?;
    }
    let Some(symbol) = at.whole(item) else { return Ok(()) };
    if clause.is("attach") || clause.is("detach") && at.is_openacc() {
        ensure!(
            at,
            is_dynamic(symbol),
            BAD_CLAUSE,
            item,
            "`{name}` needs a pointer or an allocatable, which {} is not",
            at.quote(item)
        );
    }
    let needs_size = clause.does(SHARING.difference(ClauseTraits::SHARED))
        || clause.does(ClauseTraits::MAPS) && at.directive.has("declare");
    ensure!(
        at,
        !needs_size || symbol.array_form() != Some(ArrayForm::AssumedSize),
        BAD_CLAUSE,
        item,
        "`{name}` needs the size of {}, whose last bound is `*`",
        at.quote(item)
    );
    Ok(())
}

fn check_lasting(at: &At<'_>, clause: &Clause) -> Check {
    ensure!(
        at,
        !(at.directive.has("declare") && at.is_module())
            || LASTING_CLAUSES.contains(&clause.name.as_str()),
        BAD_CLAUSE,
        clause.name_at,
        "in a module, `declare` takes only {}",
        super::either(LASTING_CLAUSES.iter().copied())
    );
    Ok(())
}

fn check_common_block(at: &At<'_>, block: Word) -> Check {
    let may_be_unseen =
        at.and_hosts().any(|it| it.scope.is_open() || it.scope.has_lost_declarations);
    ensure!(
        at,
        may_be_unseen || at.common_block(block.name).is_some(),
        UNDECLARED_NAME,
        block.at,
        "no common block `{}` is declared",
        block.name
    );
    Ok(())
}

fn check_cached(at: &At<'_>, item: ExprId) -> Check {
    check_is_variable(at, item)?;
    let Expr::Apply { args, .. } = &at.unit[item] else { return Ok(()) };
    let steps = |it: ExprId| matches!(at.unit[it], Expr::Range { stride: Some(it), .. } if at.typed(it).as_integer() != Some(1));
    match args.iter().find(|it| steps(it.value)) {
        Some(arg) => fail!(at, BAD_CLAUSE, arg.value, "`cache` takes no section with a stride"),
        None => Ok(()),
    }
}

/// An external procedure needs no other declaration, so a name is wrong only if nothing else has it.
fn check_routine(at: &At<'_>, item: ExprId) -> Check {
    let Expr::Name(name) = at.unit[item] else {
        fail!(at, BAD_CLAUSE, item, "`routine` takes the name of a procedure");
    };
    if let Some((_, symbol)) = at.resolve(name) {
        let is_data = symbol.kind == SymbolKind::Parameter
            || symbol.kind == SymbolKind::Variable
                && symbol.array.is_some()
                && symbol.alias_of.is_none();
        ensure!(
            at,
            !is_data,
            BAD_CLAUSE,
            item,
            "`{}` is {}, and not a procedure",
            symbol.spelling,
            symbol.noun()
        );
    }
    if at.resolution(name.id) != Resolution::Unknown || at.scope.is_open() {
        return Ok(());
    }
    let called = called_names(at);
    let procedures = at.visible_names(&[]).into_iter().filter(|it| at.symbol(it.1).is_procedure());
    let known = procedures.map(|it| it.0).chain(called.iter().copied());
    let meant = nearest(name.name.as_str(), known.map(Name::as_str));
    let is_stray =
        meant.is_some() && !called.contains(&name.name) && !at.may_come_from_elsewhere(name.name);
    if !is_stray {
        return Ok(());
    }
    let message = format!("no procedure `{}` is declared, defined or called", at.spell(name));
    Err(Box::new(suggest(at, at.diagnostic(&UNDECLARED_NAME, name, message), meant)))
}

fn called_names(at: &At<'_>) -> Vec<Name> {
    let units = at.unit.contained.iter().map(|&it| at.sibling(it)).chain([at.0]);
    let calls = units.flat_map(|body| {
        let statements = body.unit.stmts.values().filter_map(|it| match it.kind {
            StmtKind::Call { call, .. } => body.unit.last_name(call).map(|it| it.name),
            _ => None,
        });
        let external = body.occurrences().filter_map(|it| match it.1 {
            Resolution::External(name) => Some(name),
            _ => None,
        });
        statements.chain(external)
    });
    calls.collect()
}

/// No whole variable is in two clauses that have any of `traits`.
fn check_listed_once(at: &At<'_>, traits: ClauseTraits, found: &mut Vec<Diagnostic>) {
    let mut seen = FxHashMap::default();
    for (clause, item) in at.directive.listed(traits) {
        let Some((id, _)) = at.named(item) else { continue };
        let Some((other, first)) = seen.insert(id, (clause, item)) else { continue };
        let both = clause.traits() | other.traits();
        if both & SHARING != ClauseTraits::FIRSTPRIVATE | ClauseTraits::LASTPRIVATE {
            // nvfortran passes over a repetition, and reduces what is also shared or private.
            let is_built = clause.name == other.name && clause.operator() == other.operator()
                || both & SHARING == ClauseTraits::SHARED | ClauseTraits::REDUCES
                || both & SHARING == ClauseTraits::PRIVATE | ClauseTraits::REDUCES
                    && at.is_openacc();
            report(found, tolerated(is_built, listed_twice(at, item, other, first)));
        }
    }
}

fn listed_twice(at: &At<'_>, item: ExprId, other: &Clause, first: ExprId) -> Check {
    let message = format!("{} is listed in `{}` already", at.quote(item), other.name);
    Err(Box::new(at.diagnostic(&BAD_CLAUSE, item, message).label(at.span(first), "listed here")))
}

pub(super) fn check_declared_once(directives: &[At<'_>], found: &mut Vec<Diagnostic>) {
    let mut seen: FxHashMap<SymbolId, (&Clause, ExprId)> = FxHashMap::default();
    for at in directives.iter().filter(|it| it.directive.has("declare")) {
        for (clause, item) in at.directive.listed(ClauseTraits::all()) {
            if let Some((other, first)) =
                at.named(item).and_then(|it| seen.insert(it.0, (clause, item)))
            {
                report(
                    found,
                    tolerated(clause.name == other.name, listed_twice(at, item, other, first)),
                );
            }
        }
    }
}
