//! Adds `implicit none`, and declares all that had its type from its first letter.

use cuf_base::diagnostic::{Edit, Fix};
use cuf_base::edits::line_around;
use cuf_base::workspace::source;
use cuf_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::writing::{
    borrowed_type, code_off, differs_between_builds, file_of, insert_declarations,
    is_in_all_builds, opens_specification,
};
use super::{declarations, loose_module_names, with_inner};
use crate::build_flags::is_defined_by_build;
use crate::fixes::attributes::defined_names;
use crate::hir::{Decl, Expr, ExprId, Site, StmtKind, UnitKind};
use crate::inactive::{may_be_declared_elsewhere, words};
use crate::intrinsics::{self, Origin};
use crate::{Attrs, Body, Name, Resolution, Spelling, SymbolId, SymbolKind, flow};

/// Longer lists go into several statements, which need no continuation lines.
const MAX_LIST: usize = 44;

pub fn offer(body: &Body<'_>, place: Span) -> Option<Fix> {
    let db = body.sema.db;
    let old: Vec<_> = declarations(body)
        .filter(|it| matches!(it.1, Decl::Implicit(_)))
        .map(|it| body.span(it.0))
        .collect();
    let is_here = old.iter().chain([&body.span(Site::Header)]).any(|it| it.contains(place));
    let has_none = declarations(body).any(|it| matches!(it.1, Decl::ImplicitNone { .. }));
    if !is_here
        || has_none
        || body.scope.implicit.rules.is_empty()
        || differs_between_builds(body, body.spans().whole)
    {
        return None;
    }
    let mut edits = Vec::new();
    for &span in &old {
        let line = Span::new(span.file, line_around(db, span));
        let is_alone = source(db, line).trim() == source(db, span).trim();
        edits.push(Edit::new(Some(line).filter(|_| is_alone && is_in_all_builds(body, span))?, ""));
    }
    // An interface body does not take its host's rules.
    let mut heirs = FxHashSet::default();
    for inner in with_inner(body)? {
        let is_own = inner.id == body.id;
        if !is_own
            && (inner.unit.is_interface_body
                || inner.unit.host.is_none_or(|it| !heirs.contains(&it)))
        {
            continue;
        }
        heirs.insert(inner.id.id);
        let mut statements = Vec::from_iter(is_own.then(|| "implicit none".to_owned()));
        statements.extend(type_declarations(&inner)?);
        let precedes =
            |_, it: &Decl| opens_specification(it) && !(is_own && matches!(it, Decl::Implicit(_)));
        if !statements.is_empty() {
            edits.push(insert_declarations(&inner, precedes, &statements)?);
        }
        // A constant's type must be declared before its value.
        let mut early = declarations(&inner).skip_while(|it| opens_specification(it.1));
        if !is_own && early.any(|it| opens_specification(it.1)) {
            return None;
        }
    }
    Some(Fix::suggested("Add `implicit none` and the declarations", joined(edits)))
}

/// Makes one edit of an insertion and the deletion that starts at the same place.
fn joined(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|it| (it.span.range.start(), it.span.range.end()));
    edits.dedup_by(|next, edit| {
        let touches = edit.span.range.end() == next.span.range.start();
        if touches {
            (edit.span, edit.text) = (edit.span.cover(next.span), edit.text.clone() + &next.text);
        }
        touches
    });
    edits
}

/// `None` if a name may need a declaration that we cannot write, or may clash with one.
fn type_declarations(body: &Body<'_>) -> Option<Vec<String>> {
    let (db, unit) = (body.sema.db, body.unit);
    let mut hosts = std::iter::successors(Some(*body), Body::host);
    if hosts.any(|it| it.scope.is_open()) || flow::has_entry(*body) {
        return None;
    }
    let base_of = |expr: ExprId| match unit[expr] {
        Expr::Apply { base, .. } => {
            if let Expr::Name(it) = unit[base] {
                Some(it)
            } else {
                None
            }
        }
        _ => None,
    };
    let calls = unit.stmts.values().filter_map(|it| {
        if let StmtKind::Call { call, .. } = it.kind { base_of(call) } else { None }
    });
    let subroutines: FxHashSet<Name> = calls.map(|it| it.name).collect();
    let applied: Vec<_> = unit
        .exprs
        .iter()
        .filter_map(|it| base_of(it.0))
        .filter(|it| !subroutines.contains(&it.name))
        .collect();
    let mut wanted = IndexMap::<Name, Spelling>::new();
    for (id, symbol) in body.symbols().filter(|it| it.1.has(Attrs::IMPLICIT_TYPE)) {
        let is_typed = match symbol.kind {
            _ if symbol.has(Attrs::CRAY_POINTER | Attrs::CRAY_POINTEE) => return None,
            // Declared here, it would not reach a `block`, and internal procedures would share it.
            _ if symbol.has(Attrs::IN_CONSTRUCT)
                && (symbol.stmt.is_some_and(|it| matches!(unit[it].kind, StmtKind::Decl(_)))
                    || !unit.contained.is_empty()) =>
            {
                return None;
            }
            _ if subroutines.contains(&symbol.name) => false,
            SymbolKind::Variable => !is_hosts(body, id),
            SymbolKind::Parameter | SymbolKind::StatementFunction(_) => true,
            SymbolKind::DeclaredProcedure { interface: None, .. } => {
                applied.iter().any(|it| it.name == symbol.name)
            }
            _ => false,
        };
        // An index takes the type of its namesake outside its construct.
        let has_namesake = symbol.has(Attrs::IN_CONSTRUCT)
            && body.lookup(symbol.name, &[]).is_some_and(|it| it != id);
        if is_typed && !has_namesake {
            wanted.insert(symbol.name, symbol.spelling);
        }
    }
    for &name in &applied {
        match body.resolution(name.id) {
            Resolution::External(_) => _ = wanted.insert(name.name, unit.spelling(name)),
            Resolution::Intrinsic(it)
                if intrinsics::lookup_declared(it)?.origin == Origin::Library =>
            {
                return None;
            }
            _ => {}
        }
    }
    let may_be_supplied = |name: Name| {
        std::iter::successors(Some(*body), Body::host)
            .any(|it| it.scope.frame.gaps.may_supply(name))
    };
    let is_unclear = |it: &Expr| matches!(*it, Expr::Name(it) if matches!(body.resolution(it.id), Resolution::Unknown | Resolution::Undeclared) && !may_be_supplied(it.name));
    let loose = loose_module_names(body);
    let may_clash = |it: &Spelling| {
        loose.contains(&Name::new(it.as_str()))
            || may_be_declared_elsewhere(body, it.as_str())
            || is_defined_by_build(db, file_of(body), it.as_str())
            || may_be_macro(body, *it)
    };
    if unit.exprs.values().any(is_unclear) || wanted.values().any(may_clash) {
        return None;
    }
    let mut lists = IndexMap::<String, Vec<String>>::new();
    for (name, spelling) in wanted {
        let lists = lists.entry(implicit_type(body, name)?).or_default();
        match lists.last_mut().filter(|it| it.len() + name.as_str().len() < MAX_LIST) {
            Some(list) => *list += &format!(", {spelling}"),
            None => lists.push(spelling.to_string()),
        }
    }
    Some(
        lists
            .iter()
            .flat_map(|(ty, lists)| lists.iter().map(move |it| format!("{ty} :: {it}")))
            .collect(),
    )
}

/// Whether a procedure around the unit has a variable of this name, which the unit then shares.
fn is_hosts(body: &Body<'_>, id: SymbolId) -> bool {
    let name = body.symbol(id).name;
    let mut hosts = std::iter::successors(body.host(), Body::host)
        .filter(|it| it.unit.kind != UnitKind::Module);
    id.is_local()
        && !body.unit.is_interface_body
        && hosts.any(|it| it.inference.implicit.contains_key(&name))
}

/// A name in capitals that a preprocessed file only reads may come from `-D`.
fn may_be_macro(body: &Body<'_>, spelling: Spelling) -> bool {
    let (db, name) = (body.sema.db, Name::new(spelling.as_str()));
    let extension = file_of(body).path(db).extension().unwrap_or_default().to_string_lossy();
    (extension.contains(char::is_uppercase) || extension == "fpp")
        && !spelling.as_str().contains(char::is_lowercase)
        && body.lookup(name, &[]).is_none_or(|it| {
            !body.symbol(it).has(Attrs::DUMMY | Attrs::RESULT | Attrs::IN_COMMON)
                && body.symbol(it).kind == SymbolKind::Variable
        })
        && defined_names(body).all(|it| it.name != name)
}

/// The type that declares an implicitly typed variable as it is.
pub fn type_for(body: &Body<'_>, id: SymbolId) -> Option<String> {
    let symbol = body.symbol(id);
    let is_plain = !symbol.has(Attrs::CRAY_POINTER | Attrs::CRAY_POINTEE | Attrs::IN_CONSTRUCT);
    let is_certain = is_plain
        && !is_hosts(body, id)
        && !may_be_macro(body, symbol.spelling)
        && !body.scope.is_open();
    implicit_type(body, symbol.name).filter(|_| is_certain)
}

/// As the `implicit` statement for the name's first letter spells it.
fn implicit_type(body: &Body<'_>, name: Name) -> Option<String> {
    let letter = name.as_str().bytes().next().filter(u8::is_ascii_lowercase)?;
    let inherits = |it: &Body<'_>| !it.unit.is_interface_body;
    for owner in std::iter::successors(Some(*body), |it| it.host().filter(|_| inherits(it))) {
        let end =
            declarations(&owner).last().map_or(owner.span(Site::Header), |it| owner.span(it.0));
        let specification =
            Some(owner.span(Site::Header)).filter(|it| it.file == end.file).map(|it| it.cover(end));
        let mut off = code_off(&owner, specification.unwrap_or(owner.spans().whole)).into_iter();
        if off
            .any(|it| words(source(body.sema.db, it)).any(|it| it.eq_ignore_ascii_case("implicit")))
        {
            return None;
        }
        for (stmt, decl) in declarations(&owner) {
            let Decl::Implicit(rules) = decl else { continue };
            if let Some(rule) =
                rules.iter().find(|it| it.letters.iter().any(|it| (it.0..=it.1).contains(&letter)))
            {
                let is_fixed = is_in_all_builds(&owner, owner.span(stmt));
                return borrowed_type(body, &owner, &rule.ty).filter(|_| is_fixed);
            }
        }
    }
    Some(if (b'i'..=b'n').contains(&letter) { "integer" } else { "real" }.to_owned())
}
