//! The locals that are only declared. Each keystroke asks, so this needs no index of the file.

use cuf_base::workspace::{File, source};
use cuf_fortran::hir::{Decl, DirectiveFamily, IdentId, StmtKind, Unit, UnitKind, index};
use cuf_fortran::{Attrs, Body, Sema, Symbol, SymbolId, SymbolKind, inactive};
use cuf_syntax::Span;
use cuf_syntax::lexical::holds_word;
use rustc_hash::FxHashSet;

/// Each place that declares one.
pub(super) fn declarations<'db>(sema: &'db Sema<'db>, unit: File) -> Vec<Span> {
    let bodies: Vec<Body<'_>> = sema.bodies(unit).filter(|it| has_locals(it.unit)).collect();
    let (mut used, mut declared) = (FxHashSet::default(), Vec::new());
    for body in &bodies {
        let declares = declaring_names(body);
        for (ident, resolution) in body.occurrences() {
            match resolution.symbol().filter(|it| it.unit.file == body.id.file) {
                Some(id) if id.unit == body.id && declares[index(ident)] => {
                    declared.push((body, id, ident))
                }
                Some(id) => _ = used.insert(id),
                None => {}
            }
        }
    }
    declared.retain(|(body, id, _)| !used.contains(id) && is_private_data(body.symbol(*id)));
    let may_be_used = |body: &Body<'_>, id: SymbolId| {
        let word = [body.symbol(id).name.as_str()];
        unparsed_code(body, unit).any(|it| holds_word(source(sema.db, it), &word))
    };
    let unused = declared.into_iter().filter(|&(body, id, _)| !may_be_used(body, id));
    unused.map(|(body, _, ident)| body.span(ident)).collect()
}

pub(super) fn has_locals(unit: &Unit) -> bool {
    (unit.kind.is_procedure() || unit.kind == UnitKind::Program) && !unit.is_interface_body
}

pub(super) fn is_private_data(symbol: &Symbol) -> bool {
    matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Parameter)
        && !symbol.has(Attrs::RESULT | Attrs::IN_COMMON | Attrs::IN_EQUIVALENCE)
}

/// For each name of the unit, whether it stands in a declaration of itself.
fn declaring_names(body: &Body<'_>) -> Vec<bool> {
    let mut declares = vec![false; body.unit.idents.len()];
    let mut mark = |ident: IdentId| declares[index(ident)] = true;
    body.unit.signature.dummies.iter().flatten().for_each(|it| mark(it.id));
    for stmt in body.unit.stmts.values() {
        if let StmtKind::Decl(decl) = &stmt.kind
            && let Decl::Entities { entities, .. } | Decl::Attribute { entities, .. } = &**decl
        {
            entities.iter().for_each(|it| mark(it.name.id));
        }
    }
    declares
}

/// What another build or a vendor's compiler reads of the unit.
fn unparsed_code<'a>(body: &'a Body<'_>, unit: File) -> impl Iterator<Item = Span> + 'a {
    let whole = body.spans().whole;
    let off = inactive::lines_off(body.sema.db, unit).iter().copied();
    let directives = body.unit.directive_stmts();
    let for_compiler = directives.filter(|it| it.1.family == DirectiveFamily::Compiler);
    off.filter(move |&it| it.file != whole.file || whole.contains(it))
        .chain(for_compiler.map(|it| body.span(it.0)))
}
