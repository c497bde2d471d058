//! Declares one variable, with the type that its uses call for.

use cuf_base::diagnostic::Fix;
use cuf_base::workspace::source;
use cuf_syntax::Span;

use super::writing::{
    borrowed_type, code_off, file_of, insert_declarations, is_in_all_builds, opens_specification,
    typed_text,
};
use super::{Assist, implicit_none, loose_module_names, with_inner};
use crate::build_flags::is_defined_by_build;
use crate::hir::{Decl, DoControl, Exponent, Expr, ExprId, Ident, Literal, StmtKind, index};
use crate::inactive::{may_be_declared_elsewhere, words};
use crate::{Attrs, Body, Name, Resolution, SymbolId, SymbolKind, Type};

pub fn offer(body: &Body<'_>, place: Span) -> Option<Assist> {
    let mut names = body.unit.exprs.values().filter_map(|it| match *it {
        Expr::Name(name) => Some(name),
        _ => None,
    });
    let ident = names.find(|&it| body.span(it).contains(place))?;
    let spelling = typed_text(body, ident).map(|_| body.unit.spelling(ident).as_str())?;
    let resolution = body.resolution(ident.id);
    let (ty, shape) = match resolution.symbol().map(|it| (it, body.symbol(it))) {
        None if resolution == Resolution::Undeclared => guess(body, ident)?,
        Some((id, symbol))
            if id.unit == body.id
                && symbol.kind == SymbolKind::Variable
                && symbol.has(Attrs::IMPLICIT_TYPE) =>
        {
            match symbol.ty.is_unknown() {
                true => guess(body, ident).filter(|it| it.1.is_empty())?,
                false => (implicit_none::type_for(body, id)?, String::new()),
            }
        }
        _ => return None,
    };
    let db = body.sema.db;
    let mut off =
        code_off(body, body.spans().whole).into_iter().flat_map(|it| words(source(db, it)));
    if off.any(|it| it.eq_ignore_ascii_case(spelling))
        || may_be_declared_elsewhere(body, spelling)
        || is_defined_by_build(db, file_of(body), spelling)
        || with_inner(body).is_none()
        || loose_module_names(body).contains(&ident.name)
    {
        return None;
    }
    let is_needed_early = body.unit.idents.iter().any(|(id, it)| {
        index(id) < body.unit.specification_idents as usize && Name::new(it.as_str()) == ident.name
    });
    // The type may name a constant of the unit itself.
    let is_named = |name: Name| words(&ty).any(|it| Name::new(it) == name);
    let needed = body
        .scope
        .symbols()
        .filter(|it| is_named(it.1.name))
        .filter_map(|it| it.1.stmt)
        .max_by_key(|&it| index(it));
    let precedes = |stmt, decl: &Decl| {
        opens_specification(decl)
            || Some(stmt) == needed
            || !is_needed_early
                && matches!(decl, Decl::Entities { .. })
                && is_in_all_builds(body, body.span(stmt))
    };
    let statement = format!("{ty} :: {spelling}{shape}");
    let edit = insert_declarations(body, precedes, std::slice::from_ref(&statement))?;
    let mends = (resolution == Resolution::Undeclared).then(|| body.span(ident));
    Some(Assist { fix: Fix::suggested(format!("Declare `{statement}`"), [edit]), mends })
}

/// What a use shows of the variable's type.
enum Clue {
    Value(ExprId),
    Dummy(SymbolId),
    Integer,
}

/// The type with its attributes, and the shape that follows the name.
fn guess(body: &Body<'_>, ident: Ident) -> Option<(String, String)> {
    let unit = body.unit;
    let is_it = |expr: ExprId| matches!(unit[expr], Expr::Name(it) if it.name == ident.name);
    let rank_of = |expr: ExprId| match &unit[expr] {
        Expr::Apply { base, args } if is_it(*base) => Some(args.len()),
        _ => None,
    };
    let (mut clues, mut rank, mut is_on_device) = (Vec::new(), 0, body.space().runs_on_device());
    for stmt in unit.stmts.values() {
        match &stmt.kind {
            &StmtKind::Assign { target, value } if is_it(target) || rank_of(target).is_some() => {
                add_operands(body, value, ident.name, &mut clues)?;
                rank =
                    rank.max(body.typed(value).shape.rank().filter(|_| is_it(target)).unwrap_or(0));
            }
            StmtKind::Allocate { objects, .. } => {
                rank = rank.max(objects.iter().find_map(|&it| rank_of(it)).unwrap_or(0))
            }
            StmtKind::KernelDo(_) | StmtKind::Call { launch: Some(_), .. } => is_on_device = true,
            &StmtKind::PointerAssign { target, value } if is_it(target) || is_it(value) => {
                return None;
            }
            _ => {}
        }
        if let StmtKind::Allocate { options, .. }
        | StmtKind::Deallocate { options, .. }
        | StmtKind::Io { specifiers: options, .. } = &stmt.kind
        {
            let is_number = |name: Name| matches!(name.as_str(), "stat" | "iostat" | "newunit");
            clues.extend(
                options
                    .iter()
                    .filter(|it| is_it(it.value) && it.keyword.is_some_and(is_number))
                    .map(|_| Clue::Integer),
            );
        }
    }
    for (id, _) in unit.stmts.iter() {
        if let Some((DoControl::Counted(control), _)) =
            unit.as_loop(id).filter(|it| it.0.indices().any(is_it))
        {
            clues.extend([Clue::Integer, Clue::Value(control.end)]);
        } else if unit.as_loop(id).is_some_and(|it| it.0.indices().any(is_it)) {
            clues.push(Clue::Integer);
        }
    }
    let mut passed = Vec::new();
    for (_, call) in body.calls() {
        let dummies =
            call.callee.procedure().and_then(|it| body.sema.interface(it)).map(|it| &it.dummies);
        let pairs = call.args.iter().zip(dummies.into_iter().flatten());
        passed.extend(pairs.filter(|it| it.0.is_some_and(is_it)).filter_map(|it| *it.1));
    }
    passed.sort_by_key(|it| (it.unit.file, it.unit.id, it.index));
    let is_plain = |&it: &SymbolId| {
        let dummy = body.symbol(it);
        dummy.cuda.is_none() && !dummy.has(Attrs::POINTER) && dummy.shape.rank() == Some(rank)
    };
    let has_parts = unit.exprs.iter().any(|(id, it)| {
        matches!(*it, Expr::Component { base, .. } if is_it(base))
            || rank_of(id).is_some_and(|it| it != rank)
    });
    if has_parts || !passed.iter().all(is_plain) || rank > 0 && is_on_device {
        return None;
    }
    // A dummy allows only its own type, and a counter only an integer.
    if !passed.is_empty() {
        clues = passed.into_iter().map(Clue::Dummy).collect();
    } else if clues.iter().any(|it| matches!(it, Clue::Integer)) {
        clues.retain(|it| matches!(type_of(body, it), Type::Integer(_)));
    }
    let ty = widest(body, &clues)?;
    let is_text = matches!(ty, Type::Character { .. });
    let name = match ty {
        Type::Character { .. } if rank > 0 || body.space().runs_on_device() => return None,
        Type::Character { .. } if clues.iter().any(|it| matches!(it, Clue::Dummy(_))) => {
            return None;
        }
        Type::Character { kind, .. } => (kind.0 <= 1).then(|| "character(len=:)".to_owned())?,
        _ => spelled(body, ty, &clues)?,
    };
    let shape = if rank > 0 { format!("({})", vec![":"; rank].join(", ")) } else { String::new() };
    Some((if rank > 0 || is_text { name + ", allocatable" } else { name }, shape))
}

/// The parts of a value that decide its type, apart from the variable itself.
fn add_operands(body: &Body<'_>, value: ExprId, name: Name, clues: &mut Vec<Clue>) -> Option<()> {
    let (unit, mut is_known) = (body.unit, true);
    unit.walk_expr(value, |it| match unit[it] {
        _ if !body.typed(it).ty.is_unknown() => {
            clues.push(Clue::Value(it));
            false
        }
        _ if unit.root_name(it).is_some_and(|it| it.name == name) => false,
        Expr::Paren(_) | Expr::Unary { .. } => true,
        Expr::Binary { op, .. } if !op.is_comparison() => true,
        Expr::Apply { base, ref args } if matches!(unit[base], Expr::Name(it) if matches!(it.name.as_str(), "max" | "min")) => {
            let known = args.iter().filter(|it| !body.typed(it.value).ty.is_unknown());
            clues.extend(known.map(|it| Clue::Value(it.value)));
            false
        }
        _ => {
            is_known = false;
            false
        }
    });
    is_known.then_some(())
}

fn type_of(body: &Body<'_>, clue: &Clue) -> Type {
    match *clue {
        Clue::Value(it) => body.typed(it).ty,
        Clue::Dummy(it) => body.symbol(it).ty,
        Clue::Integer => Type::Integer(body.sema.default_kinds(file_of(body)).integer),
    }
}

/// The type that holds every value.
fn widest(body: &Body<'_>, clues: &[Clue]) -> Option<Type> {
    let level = |ty: Type| match ty {
        Type::Integer(_) => 0,
        Type::Real(_) => 1,
        _ => 2,
    };
    let mut types = clues.iter().map(|it| type_of(body, it));
    let first = types.next()?;
    types.try_fold(first, |a, b| match (a.kind(), b.kind()) {
        (Some(of_a), Some(of_b)) if a.same_category(b) || a.is_numeric() && b.is_numeric() => {
            let wider = std::cmp::max_by_key(a, b, |&it| level(it));
            let is_mixed = (level(a) == 0) != (level(b) == 0);
            Some(if is_mixed { wider } else { wider.with_kind(of_a.wider(of_b)) })
        }
        _ => (a == b).then_some(a),
    })
}

/// A kind is named as the code around it does, since another build may give it another value.
fn spelled(body: &Body<'_>, ty: Type, clues: &[Clue]) -> Option<String> {
    if let Type::Derived { def, class } = ty {
        let name = body.symbol(def);
        return (!class && body.lookup(name.name, &[]) == Some(def))
            .then(|| format!("type({})", name.spelling));
    }
    let keyword = ty.to_string().split('(').next()?.to_owned();
    let mut found = None;
    for clue in clues {
        match *clue {
            Clue::Dummy(id) => found = found.or_else(|| declared_type(body, id, ty)),
            Clue::Value(root) => body.unit.walk_expr(root, |it| {
                let is_alike = body.typed(it).ty == ty;
                found = found.take().or_else(|| match body.unit[it] {
                    Expr::Literal(
                        Literal::Real { kind: Some(kind), .. }
                        | Literal::Integer { kind: Some(kind), .. },
                    ) if is_alike => {
                        let name = body.unit.root_name(kind).map(|it| body.unit.spelling(it));
                        Some(format!("{keyword}({})", name?))
                    }
                    _ => declared_type(body, body.last_symbol(it).filter(|_| is_alike)?, ty),
                });
                is_alike
            }),
            Clue::Integer => {}
        }
    }
    let defaults = body.sema.default_kinds(file_of(body));
    let default = match ty {
        Type::Integer(_) => defaults.integer,
        Type::Logical(_) => defaults.logical,
        _ => defaults.real,
    };
    let is_double = |it: &Clue| matches!(*it, Clue::Value(it) if matches!(body.unit[it], Expr::Literal(Literal::Real { exponent: Exponent::D, .. })));
    found.or_else(|| match ty.kind()? {
        kind if kind == default => Some(keyword),
        _ if matches!(ty, Type::Real(_)) && clues.iter().all(is_double) => {
            Some("double precision".to_owned())
        }
        kind => kind.get().map(|_| ty.to_string()),
    })
}

fn declared_type(body: &Body<'_>, id: SymbolId, ty: Type) -> Option<String> {
    let symbol = body.symbol(id);
    let stmt = symbol.stmt.filter(|_| symbol.ty == ty && !symbol.has(Attrs::IN_CONSTRUCT))?;
    let owner = body.sema.body(id.unit);
    let StmtKind::Decl(decl) = &owner.unit[stmt].kind else { return None };
    let Decl::Entities { ty, .. } = &**decl else { return None };
    borrowed_type(body, &owner, ty)
}
