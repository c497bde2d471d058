//! `allocate`, `deallocate` and `nullify`.

use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_fortran::hir::{Arg, Expr, ExprId, Intent, Length, Specifier, TypeSpec};
use cuf_fortran::{ArrayForm, Attrs, Category, Kind, Shape, Symbol, SymbolKind, Type};

use super::branches::expect_number;
use super::context::{Check, Cx, Wanted, ensure, fail, is_dynamic};
use super::statements::Nest;
use super::{definability, purity};

declare_rule! {
    /// ## What it does
    /// Finds an `allocate`, `deallocate` or `nullify` of something that is not allocatable or a
    /// pointer, bounds that do not match the rank, a type or source that the object cannot take,
    /// and wrong options.
    ///
    /// ## Example
    /// ```fortran
    /// real, allocatable :: a(:, :)
    /// allocate(a(n))
    /// ```
    /// Use instead:
    /// ```fortran
    /// allocate(a(n, m))
    /// ```
    pub BAD_ALLOCATION: "bad-allocation", Error
}

pub(super) fn check_allocate(
    cx: &Cx<'_>,
    spec: Option<&TypeSpec>,
    objects: &[ExprId],
    options: &[Specifier],
    nest: &Nest<'_>,
) -> Check {
    check_options(cx, "allocate", options, nest)?;
    let mut sources = options
        .iter()
        .filter(|it| it.keyword.is_some_and(|it| matches!(it.as_str(), "source" | "mold")));
    let source = sources.next();
    if let Some(extra) = if spec.is_some() { source } else { sources.next() } {
        fail!(cx, BAD_ALLOCATION, extra.at, "give only one of a type, `source=` and `mold=`");
    }
    // With bounds, a mold gives only its type.
    let is_mold = source.is_some_and(|it| it.keyword == Some(cuf_fortran::name!("mold")));
    let source = source.map(|it| it.value);
    if let Some(source) = source {
        let typed = cx.typed(source);
        let is_data = typed.ty != Type::Typeless
            && !matches!(typed.category, Category::Procedure | Category::Null);
        ensure!(
            cx,
            is_data,
            BAD_ALLOCATION,
            source,
            "the source of an allocation must be data with a type"
        );
        if !is_mold {
            purity::check_copy(cx, source, nest)?;
        }
    }
    if let Some(spec) = spec {
        ensure!(
            cx,
            spec.length != Some(Length::Deferred),
            BAD_ALLOCATION,
            spec.at,
            "give the length to allocate"
        );
        ensure!(
            cx,
            !cx.is_abstract(cx.type_of_spec(spec)),
            BAD_ALLOCATION,
            spec.at,
            "an abstract type cannot be allocated"
        );
    }
    for &written in objects {
        let (object, bounds, cobounds) = split_bounds(cx, written);
        let Some(symbol) = dynamic_object(cx, object, "allocated")? else { continue };
        definability::check_association(cx, object, nest)?;
        check_bounds(
            cx,
            written,
            symbol,
            bounds,
            source.filter(|_| !is_mold || bounds.is_empty()),
        )?;
        ensure!(
            cx,
            cobounds.len() == usize::from(symbol.corank),
            BAD_ALLOCATION,
            written,
            "`{}` has {} codimensions, but {} are given",
            symbol.spelling,
            symbol.corank,
            cobounds.len()
        );
        check_type(cx, written, symbol, spec, source)?;
    }
    Ok(())
}

pub(super) fn check_deallocate(
    cx: &Cx<'_>,
    objects: &[ExprId],
    options: &[Specifier],
    nest: &Nest<'_>,
) -> Check {
    check_options(cx, "deallocate", options, nest)?;
    for &written in objects {
        // nvfortran ignores subscripts here.
        let (object, ..) = split_bounds(cx, written);
        dynamic_object(cx, object, "deallocated")?;
        purity::check_release(cx, object, nest)?;
        // nvfortran builds the `deallocate` of an allocatable dummy with `intent(in)`.
        let is_built = cx
            .last(object)
            .is_some_and(|it| it.has(Attrs::ALLOCATABLE) && it.intent == Some(Intent::In));
        definability::check_association(cx, object, nest)
            .map_err(|it| if is_built { Box::new(it.severity(Severity::Warning)) } else { it })?;
    }
    Ok(())
}

pub(super) fn check_nullify(cx: &Cx<'_>, objects: &[ExprId], nest: &Nest<'_>) -> Check {
    for &object in objects {
        ensure!(
            cx,
            cx.last(object).is_none_or(|it| it.has(Attrs::POINTER)),
            BAD_ALLOCATION,
            object,
            "{} is not a pointer, so it cannot be nullified",
            cx.quote(object)
        );
        definability::check_association(cx, object, nest)?;
    }
    Ok(())
}

fn split_bounds<'a>(cx: &Cx<'a>, written: ExprId) -> (ExprId, &'a [Arg], &'a [Arg]) {
    let (object, cobounds) = match &cx.0.unit[written] {
        Expr::Coindex { base, args } => (*base, &**args),
        _ => (written, &[][..]),
    };
    match &cx.0.unit[object] {
        Expr::Apply { base, args } => (*base, args, cobounds),
        _ => (object, &[], cobounds),
    }
}

fn dynamic_object<'a>(
    cx: &Cx<'a>,
    object: ExprId,
    verb: &str,
) -> Result<Option<&'a Symbol>, Box<Diagnostic>> {
    let Some(id) = cx.last_symbol(object) else { return Ok(None) };
    let symbol = cx.symbol(id);
    let name = symbol.spelling;
    // A Cray pointee can be allocated in nvfortran, and `select rank` keeps its selector's attributes.
    let is_selected = matches!(symbol.kind, SymbolKind::Associate { selector } if cx.typed(selector).shape == Shape::AssumedRank);
    // A declaration that lacks `allocatable` has its own error.
    let is_reported =
        symbol.array_form() == Some(ArrayForm::AssumedShape) && !symbol.has(Attrs::DUMMY);
    if symbol.has(Attrs::CRAY_POINTEE)
        || is_reported
        || is_selected
        || symbol.has(Attrs::IMPLICIT_TYPE) && symbol.ty.is_unknown()
    {
        return Ok(None);
    }
    let is_data = matches!(
        symbol.kind,
        SymbolKind::Variable | SymbolKind::Component | SymbolKind::Associate { .. }
    );
    ensure!(
        cx,
        is_data,
        BAD_ALLOCATION,
        object,
        "`{name}` is {}, so it cannot be {verb}",
        symbol.noun()
    );
    if !is_dynamic(symbol) {
        let message =
            format!("`{name}` is neither allocatable nor a pointer, so it cannot be {verb}");
        return Err(cx.with_declaration(cx.diagnostic(&BAD_ALLOCATION, object, message), id));
    }
    ensure!(
        cx,
        !cx.is_coindexed(object),
        BAD_ALLOCATION,
        object,
        "data of another image cannot be {verb}"
    );
    Ok(Some(symbol))
}

fn check_bounds(
    cx: &Cx<'_>,
    written: ExprId,
    symbol: &Symbol,
    bounds: &[Arg],
    source: Option<ExprId>,
) -> Check {
    let name = symbol.spelling;
    ensure!(
        cx,
        symbol.shape != Shape::AssumedRank,
        BAD_ALLOCATION,
        written,
        "the rank of `{name}` is not known; use `select rank`"
    );
    let Some(rank) = symbol.shape.rank() else { return Ok(()) };
    let source_shape = source.map(|it| &cx.typed(it).shape);
    let mut extents = Vec::new();
    for bound in bounds {
        let (lower, upper) = match cx.unit[bound.value] {
            Expr::Range { lower: Some(lower), upper: Some(upper), stride: None } => {
                (Some(lower), upper)
            }
            Expr::Range { .. } | Expr::Star => fail!(
                cx,
                BAD_ALLOCATION,
                bound.value,
                "give the bounds to allocate, as `n` or `lower:upper`"
            ),
            _ => (None, bound.value),
        };
        // Fortran 2023 takes all bounds in one array.
        if bounds.len() == 1 && cx.typed(upper).shape.is_array() {
            return Ok(());
        }
        lower.into_iter().chain([upper]).try_for_each(|it| expect_number(cx, it, "a bound"))?;
        let lower = lower.map_or(Some(1), |it| cx.typed(it).as_integer());
        extents.push(
            lower
                .zip(cx.typed(upper).as_integer())
                .map(|(lower, upper)| upper.saturating_sub(lower).saturating_add(1).max(0)),
        );
    }
    if let Some(shape) = source_shape {
        let takes_shape = bounds.is_empty() && rank > 0;
        let fits = shape.rank().is_none_or(|it| it == rank || it == 0 && !takes_shape);
        ensure!(
            cx,
            fits,
            BAD_ALLOCATION,
            written,
            "`{name}` has rank {rank}, but its source has rank {}",
            shape.extents().len()
        );
        if bounds.is_empty() {
            return Ok(());
        }
    }
    ensure!(
        cx,
        bounds.len() == rank,
        BAD_ALLOCATION,
        written,
        "`{name}` has rank {rank}, but bounds are given for {} dimensions",
        bounds.len()
    );
    ensure!(
        cx,
        !source_shape.is_some_and(|it| it.conflicts_with(&Shape::from_extents(extents))),
        BAD_ALLOCATION,
        written,
        "these bounds do not give `{name}` the shape of its source"
    );
    Ok(())
}

fn check_type(
    cx: &Cx<'_>,
    written: ExprId,
    symbol: &Symbol,
    spec: Option<&TypeSpec>,
    source: Option<ExprId>,
) -> Check {
    let (name, declared) = (symbol.spelling, symbol.ty);
    let Some(given) = spec.map(|it| cx.type_of_spec(it)).or(source.map(|it| cx.typed(it).ty))
    else {
        let is_open = declared == Type::Unlimited
            || cx.is_abstract(declared)
            || symbol.length == Some(Length::Deferred);
        ensure!(
            cx,
            !is_open,
            BAD_ALLOCATION,
            written,
            "the type or length of `{name}` is not fixed; give it as `allocate(type :: {name})`, or with `source=` or `mold=`"
        );
        return Ok(());
    };
    let kind = |ty: Type| ty.kind().unwrap_or(Kind::UNKNOWN);
    ensure!(
        cx,
        cx.can_hold(declared, given) && kind(declared).may_equal(kind(given)),
        BAD_ALLOCATION,
        written,
        "`{name}` is {}, so it cannot be allocated as {}",
        cx.describe(declared),
        cx.describe(given)
    );
    if let (
        Type::Character { length: Some(fixed), .. },
        Type::Character { length: Some(length), .. },
        Some(_),
    ) = (declared, given, spec)
    {
        ensure!(
            cx,
            fixed == length,
            BAD_ALLOCATION,
            written,
            "`{name}` has length {fixed}, not {length}; declare it `character(:)`"
        );
    }
    Ok(())
}

fn check_options(cx: &Cx<'_>, statement: &str, options: &[Specifier], nest: &Nest<'_>) -> Check {
    for (position, option) in options.iter().enumerate() {
        let Some(keyword) = option.keyword else { continue };
        ensure!(
            cx,
            options[..position].iter().all(|it| it.keyword != option.keyword),
            BAD_ALLOCATION,
            option.at,
            "`{keyword}=` is given twice"
        );
        let (wanted, is_result) = match (keyword.as_str(), statement) {
            ("stat", _) => (Wanted::Integer, true),
            ("errmsg", _) => (Wanted::Character, true),
            ("pinned", "allocate") => (Wanted::Logical, true),
            ("stream", _) | ("align", "allocate") => (Wanted::Integer, false),
            ("source" | "mold", "allocate") => continue,
            _ => fail!(cx, BAD_ALLOCATION, option.at, "`{statement}` has no option `{keyword}=`"),
        };
        cx.expect_scalar(&BAD_ALLOCATION, option.value, wanted, "this option")?;
        if is_result {
            definability::check_value(cx, option.value, nest)?;
        }
    }
    Ok(())
}
