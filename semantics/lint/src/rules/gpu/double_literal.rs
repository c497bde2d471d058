use cuf_base::diagnostic::{Edit, Fix, declare_rule};
use cuf_base::workspace::{Db, File, absolute, options, source};
use cuf_fortran::hir::{Exponent, Expr, Literal};
use cuf_ir::{Op, Type, Value};
use cuf_syntax::c::Kind;
use cuf_syntax::{FileId, Span, TextRange};

use super::context::Context;
use super::kernel_checks::Check;

declare_rule! {
    /// ## What it does
    /// Finds double-precision literals that widen the arithmetic of a kernel whose data is all in
    /// single precision.
    ///
    /// ## Why is this bad?
    /// Many GPUs compute in double precision 32 or 64 times more slowly.
    ///
    /// ## Example
    /// ```c
    /// y[i] = 0.5 * x[i];
    /// ```
    /// Use instead:
    /// ```c
    /// y[i] = 0.5f * x[i];
    /// ```
    pub DOUBLE_PRECISION_LITERAL: "double-precision-literal", Hint
}

pub static CHECK: Check = Check {
    rules: &[&DOUBLE_PRECISION_LITERAL],
    explained_by: &[],
    run: |cx| {
        check(cx);
        false
    },
};

fn check(cx: &mut Context<'_>) {
    let (subject, function) = (cx.subject, &cx.subject.function);
    let moved = subject
        .sites
        .iter()
        .map(|site| function.ty(subject.stored_value(site).unwrap_or(site.inst)));
    if function.params.iter().map(|it| it.ty).chain(moved).any(|ty| ty == Type::F64) {
        return;
    }
    let is_widened = |&value: &Value| {
        matches!(function[value].op, Op::Convert { .. })
            && function.ty(function[value].args[0]) == Type::F32
    };
    for value in function.insts() {
        let inst = &function[value];
        if matches!(inst.op, Op::Binary(_))
            && inst.ty == Type::F64
            && inst.args.iter().any(|&arg| function.as_float(arg).is_some())
            && inst.args.iter().any(is_widened)
            && let Some((range, single)) =
                first_literal(cx.db, cx.file, inst.span.file, inst.span.range)
        {
            let place = Span::new(inst.span.file, *range);
            let literal = source(cx.db, place);
            let message =
                format!("`{literal}` makes this double precision, in a single-precision kernel");
            let edit = Edit::new(place, single);
            let diagnostic = cx
                .diagnostic(&DOUBLE_PRECISION_LITERAL, value, message)
                .help(format!("write `{single}`"));
            cx.diagnostics.push(diagnostic.fix(Fix::suggested("Make it single precision", [edit])));
        }
    }
}

/// The first double-precision literal in an expression that `unit` reaches, and how it is written in
/// single precision. Both ranges count in `within`, so that an edit elsewhere leaves the result equal.
#[salsa::tracked]
fn first_literal(
    db: &dyn Db,
    unit: File,
    within: FileId,
    range: TextRange,
) -> Option<(TextRange, String)> {
    let whole = absolute(db, Span::new(within, range));
    // A Fortran kernel may call into the module of another file.
    let other = Some(db.file(within)).filter(|_| options(db, unit).language.is_fortran());
    [unit].into_iter().chain(other).find_map(|file| {
        let all = literals(db, file);
        let (span, single) = all.get(all.partition_point(|it| order(it.0) < order(whole)))?;
        whole
            .contains(*span)
            .then(|| (span.range - whole.range.start() + range.start(), single.clone()))
    })
}

fn order(span: Span) -> impl Ord {
    (span.file, span.range.start())
}

/// Those that the user typed, in order.
#[salsa::tracked(returns(deref), lru = 4)]
fn literals(db: &dyn Db, file: File) -> Vec<(Span, String)> {
    let mut all = match options(db, file).language.is_fortran() {
        true => fortran_literals(db, file),
        false => {
            let numbers =
                cuf_c::tokens(db, file).filter(|it| it.kind() == Kind::Number && it.is_typed());
            let is_double =
                |text: &str| text.contains(['.', 'e', 'E']) && text.parse::<f64>().is_ok();
            let doubles = numbers.filter(|it| is_double(it.text()));
            doubles.map(|it| (absolute(db, it.span()), format!("{}f", it.text()))).collect()
        }
    };
    all.sort_by_key(|it| order(it.0));
    all
}

fn fortran_literals(db: &dyn Db, file: File) -> Vec<(Span, String)> {
    let (hir, mut all) = (cuf_fortran::file_hir(db, file), Vec::new());
    for (id, unit) in hir.units.iter() {
        for (expr, data) in unit.exprs.iter() {
            let &Expr::Literal(Literal::Real { value, exponent, kind }) = data else { continue };
            let span = hir.spans(id).of(expr);
            let single = match (kind, exponent) {
                (Some(_), _) => source(db, span).split('_').next().unwrap_or_default().to_owned(),
                (None, Exponent::D) => source(db, span).replace(['d', 'D'], "e"),
                _ => continue,
            };
            // The place of one that a macro makes holds the macro's name.
            all.extend((single.parse() == Ok(value)).then_some((span, single)));
        }
    }
    all
}
