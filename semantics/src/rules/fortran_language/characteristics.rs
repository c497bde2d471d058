//! Compares two procedures that must have the same interface.

use super::context::Cx;
use crate::fortran::{Attrs, Kind, Symbol, SymbolId, Type};

/// The first way in which `new` differs from `model`. The argument at `passed` may differ in type.
pub(super) fn difference(
    cx: &Cx<'_>,
    new: SymbolId,
    model: SymbolId,
    passed: Option<usize>,
) -> Option<String> {
    let (ours, theirs) = (cx.dummies(new)?, cx.dummies(model)?);
    match (cx.sema.interface(new)?.result, cx.sema.interface(model)?.result) {
        (Some(_), None) => return Some("it must be a subroutine".to_owned()),
        (None, Some(_)) => return Some("it must be a function".to_owned()),
        (Some(ours), Some(theirs)) => {
            if let Some(aspect) = differing_aspect(cx, cx.symbol(ours), cx.symbol(theirs), false) {
                return Some(format!("its result must have the same {aspect}"));
            }
        }
        (None, None) => {}
    }
    if ours.len() != theirs.len() {
        return Some(format!("it must have {} arguments, not {}", theirs.len(), ours.len()));
    }
    ours.iter().zip(theirs).enumerate().find_map(|(position, (ours, theirs))| {
        if ours.name != theirs.name {
            return Some(format!(
                "its argument `{}` must be named `{}`",
                ours.spelling, theirs.spelling
            ));
        }
        let aspect = differing_aspect(cx, ours, theirs, passed == Some(position))?;
        Some(format!("its argument `{}` must have the same {aspect}", ours.spelling))
    })
}

fn differing_aspect(cx: &Cx<'_>, a: &Symbol, b: &Symbol, is_passed: bool) -> Option<&'static str> {
    if a.is_procedure() || b.is_procedure() {
        return None;
    }
    let kind = |ty: Type| ty.kind().unwrap_or(Kind::UNKNOWN);
    let same_type = a.ty.is_unknown()
        || b.ty.is_unknown()
        || cx.can_hold(a.ty, b.ty)
            && cx.can_hold(b.ty, a.ty)
            && kind(a.ty).may_equal(kind(b.ty))
            && a.ty.is_polymorphic() == b.ty.is_polymorphic();
    let attrs = Attrs::ALLOCATABLE | Attrs::POINTER | Attrs::OPTIONAL | Attrs::VALUE;
    Some(match () {
        _ if !same_type && !is_passed => "type",
        _ if a.shape.rank().zip(b.shape.rank()).is_some_and(|(a, b)| a != b) => "rank",
        _ if a.attrs & attrs != b.attrs & attrs => "attributes",
        _ if a.array_form() != b.array_form() => "kind of bounds",
        _ if a.intent != b.intent => "intent",
        _ => return None,
    })
}
