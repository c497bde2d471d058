//! Arithmetic that is done in a narrower type than its result is kept in, in any language.

use cuf_syntax::Span;

use crate::diagnostic::{Diagnostic, declare_rule};

declare_rule! {
    /// ## What it does
    /// Finds a division of integers whose result is used as a real, where the fraction that it drops
    /// is surely wanted: both are numbers with a remainder, or the quotient is 0.
    ///
    /// ## Example
    /// ```fortran
    /// hours = 1/60 * minutes
    /// ```
    /// Use instead:
    /// ```fortran
    /// hours = 1.0/60 * minutes
    /// ```
    pub INTEGER_DIVISION: "integer-division", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds a single-precision literal that is not exact, such as `0.15` in Fortran or `0.15f` in C,
    /// in double-precision arithmetic. It is reported once for each procedure, with a label at each
    /// such literal.
    ///
    /// It is a warning in device code, and a hint in host Fortran. A number such as `1e-10` is taken
    /// for a tolerance, whose digits do not matter.
    ///
    /// ## Why is this bad?
    /// `0.15` is 0.150000006, so the result has 7 correct digits in place of 16.
    ///
    /// ## Example
    /// ```fortran
    /// real(8) :: u(n)
    /// u(i) = 0.15 * u(i)
    /// ```
    /// Use instead:
    /// ```fortran
    /// u(i) = 0.15d0 * u(i)
    /// ```
    pub LOST_DIGITS: "lost-digits", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds a product of 4-byte integers that is widened only once it is computed, where constants
    /// and the bounds of loops make it overflow. If the sizes are not known, it is a hint.
    /// For what a launch makes overflow, see `index-overflow`.
    ///
    /// ## Example
    /// ```fortran
    /// integer, parameter :: n = 2048
    /// integer(8) :: offset
    /// do k = 1, n
    ///   offset = (k - 1) * n * n
    /// ```
    /// Use instead:
    /// ```fortran
    ///   offset = (k - 1) * int(n, 8) * n
    /// ```
    pub INTEGER_OVERFLOW: "integer-overflow", Warning
}

/// For a quotient that becomes a real, and whose dividend is written as a number.
pub fn integer_division(
    span: Span,
    dividend: i128,
    divisor: Option<i128>,
    is_divisor_written: bool,
) -> Option<Diagnostic> {
    let result = match divisor {
        Some(it)
            if dividend.checked_rem(it)? != 0 && (is_divisor_written || dividend / it == 0) =>
        {
            (dividend / it).to_string()
        }
        None if dividend.abs() == 1 => "0 for any divisor above 1".to_owned(),
        _ => return None,
    };
    let message = format!("this divides integers, so it is {result} before it becomes a real");
    Some(Diagnostic::new(&INTEGER_DIVISION, span, message).help("write one of them as a real"))
}

/// Whether single precision changes a number whose digits matter.
pub fn loses_digits(exact: f64) -> bool {
    let is_tolerance = !(1e-3..1e9).contains(&exact) && !format!("{exact:e}").contains('.');
    exact.is_finite() && f64::from(exact as f32) != exact && !is_tolerance
}

/// One diagnostic for the places and the exact values of a procedure's numbers.
pub fn lost_digits(numbers: &[(Span, f64)]) -> Option<Diagnostic> {
    const MAX_LABELS: usize = 20;
    let (&(span, exact), others) = numbers.split_first()?;
    let message = format!(
        "this is single precision, so double-precision arithmetic gets {:?} in place of {exact:?}",
        f64::from(exact as f32)
    );
    let others = others.iter().filter(|it| it.0 != span).take(MAX_LABELS);
    Some(others.fold(Diagnostic::new(&LOST_DIGITS, span, message), |all, it| {
        all.label(it.0, "so is this")
    }))
}
