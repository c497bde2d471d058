//! The format of `printf`, against its arguments.

use cuf_base::diagnostic::{Diagnostic, declare_rule};

use super::Body;
use crate::hir::{Callee, ExprId, ExprKind};
use crate::types::{Scalar, Type};

declare_rule! {
    /// ## What it does
    /// Finds a `printf` in device code with too few arguments or too many, or with one whose type or
    /// size is not what its conversion reads.
    ///
    /// ## Example
    /// ```c
    /// printf("%d\n", sum);  // sum is a float
    /// ```
    /// Use instead:
    /// ```c
    /// printf("%f\n", sum);
    /// ```
    pub PRINTF_FORMAT: "printf-format", Warning
}

/// What one conversion, or a `*` in it, reads.
struct Slot<'a> {
    written: &'a str,
    letter: char,
    /// 1 for a scalar.
    lanes: u8,
    length: &'a str,
}

pub(super) fn check(body: &Body<'_>, found: &mut Vec<Diagnostic>) {
    for &(id, _) in &body.exprs {
        if let ExprKind::Call { callee: Callee::Builtin(callee), arguments } = &body.expr(id).kind
            && callee.name == "printf"
            && let Some((&format, arguments)) = arguments.split_first()
            && let ExprKind::String(text) = &body.expr(body.bare(format)).kind
            && let Some(slots) = slots(&String::from_utf8_lossy(text))
        {
            let mut report = |at: ExprId, message| {
                found.push(Diagnostic::new(&PRINTF_FORMAT, body.expr(at).span, message))
            };
            for (slot, &argument) in slots.iter().zip(arguments) {
                if let Some(wanted) = misfit(body, slot, argument) {
                    let given = body.program.type_text(body.expr(as_written(body, argument)).ty);
                    report(
                        argument,
                        format!("`%{}` reads {wanted}, but this is `{given}`", slot.written),
                    );
                }
            }
            if let Some(slot) = slots.get(arguments.len()) {
                report(format, format!("`%{}` has no argument", slot.written));
            } else if let Some(&extra) = arguments.get(slots.len()) {
                report(extra, "the format has no conversion for this argument".to_owned());
            }
        }
    }
}

/// `None` if the format has anything that is not understood.
fn slots(mut rest: &str) -> Option<Vec<Slot<'_>>> {
    let mut slots = Vec::new();
    while let Some((_, start)) = rest.split_once('%') {
        let flagged = start.trim_start_matches(|it| "-+ #0123456789.*".contains(it));
        let (lanes, sized) = match flagged.strip_prefix('v') {
            Some(count) => {
                let after = count.trim_start_matches(|it: char| it.is_ascii_digit());
                (count[..count.len() - after.len()].parse().ok()?, after)
            }
            None => (1, flagged),
        };
        let last = sized.trim_start_matches(|it| "hlLzjt".contains(it));
        let letter = last.chars().next().filter(|&it| "%diouxXcsfFeEgGaAp".contains(it))?;
        rest = &last[1..];
        let written = &start[..start.len() - rest.len()];
        let stars =
            written.matches('*').map(|_| Slot { written, letter: 'd', lanes: 1, length: "" });
        let own = Slot { written, letter, lanes, length: &sized[..sized.len() - last.len()] };
        slots.extend(stars.chain((letter != '%').then_some(own)));
    }
    Some(slots)
}

/// Before the promotions of a variadic argument, which add nothing to its place.
fn as_written(body: &Body<'_>, argument: ExprId) -> ExprId {
    match body.expr(argument).kind {
        ExprKind::Convert { operand, .. }
            if body.expr(operand).span == body.expr(argument).span =>
        {
            operand
        }
        _ => argument,
    }
}

/// What the slot reads, if the argument is something else.
fn misfit(body: &Body<'_>, slot: &Slot<'_>, argument: ExprId) -> Option<String> {
    let program = body.program;
    let (element, lanes) = match program.types[body.expr(argument).ty] {
        Type::Vector(element, lanes) => (Some(element), lanes),
        Type::Scalar(_) | Type::Enum(_) => (body.scalar(argument), 1),
        Type::Pointer(_) | Type::Array(..) => (None, 1),
        _ => return None,
    };
    let is_long = !matches!(slot.length, "" | "h" | "hh" | "hl");
    let is_integer =
        |size: fn(u64) -> bool| element.is_some_and(|it| !it.is_float() && size(it.size()));
    let (fits, wanted) = match slot.letter {
        _ if lanes != slot.lanes && slot.lanes > 1 => {
            return Some(format!("a vector of {} lanes", slot.lanes));
        }
        _ if lanes != slot.lanes => (false, "a scalar"),
        's' => (element.is_none(), "a string"),
        'p' => (element.is_none() || is_integer(|it| it == 8), "a pointer"),
        'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => {
            (element.is_some_and(Scalar::is_float), "a floating-point number")
        }
        _ if is_long => (element.is_none() || is_integer(|it| it == 8), "an integer of 64 bits"),
        _ => (is_integer(|it| it <= 4), "an integer of 32 bits"),
    };
    (!fits).then(|| wanted.to_owned())
}
