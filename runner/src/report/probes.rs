//! What the compiler's probes saw, in the words of the source.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace;
use cuf_codegen::ProbeSite;
use cuf_ir::{BinaryOp, CheckedSubscript, DataType, Probe, Type};
use cuf_syntax::Span;

use super::findings::Translator;
use crate::cpu::{Doubt, Observation};
use crate::data::Number;
use crate::{joined, rules};

const LONGEST_QUOTE: usize = 60;

impl Translator<'_> {
    pub fn site(&self, seen: &Observation) -> Option<&ProbeSite> {
        self.compiled.probes.get(seen.probe).filter(|it| it.types.len() == seen.values.len())
    }

    /// The source's text on one line, unless it is long.
    pub(super) fn quote(&self, span: Span) -> Option<String> {
        let text = workspace::text(self.db, self.db.file(span.file));
        let text = text.get(std::ops::Range::<usize>::from(span.range))?;
        let words =
            text.split_whitespace().filter(|&word| word != "&" || !self.language().is_fortran());
        Some(joined(words, " ")).filter(|it| (1..=LONGEST_QUOTE).contains(&it.len()))
    }

    /// As `a(3,4)` or `a[4][3]`, from subscripts that come fastest first.
    pub(super) fn subscripted(&self, name: &str, subscripts: &[i64]) -> String {
        match self.language().is_fortran() {
            _ if subscripts.is_empty() => name.into(),
            true => format!("{name}({})", joined(subscripts, ",")),
            false => format!("{name}[{}]", joined(subscripts.iter().rev(), "][")),
        }
    }

    pub(super) fn failed_probe(&self, thread: &str, seen: &Observation) -> Option<Diagnostic> {
        let site = self.site(seen)?;
        let values: Vec<i64> = integers(site, seen).collect();
        Some(match *site.probe {
            Probe::Subscripts { ref array, writes, ref subscripts } => {
                let verb = if writes { "writes" } else { "reads" };
                self.wrong_subscript(
                    &format!("{thread} {verb}"),
                    site.span,
                    array,
                    subscripts,
                    &values,
                )?
            }
            Probe::Pixel { ref image, writes } => {
                let texts =
                    site.types.iter().zip(&seen.values).map(|(&ty, &bits)| value_text(ty, bits));
                let texts: Vec<String> = texts.collect();
                let message = format!(
                    "{thread} {} pixel ({}) of `{image}`, which is out of bounds for {} pixels",
                    if writes { "writes" } else { "reads" },
                    joined(texts.iter().step_by(2), ", "),
                    joined(texts.iter().skip(1).step_by(2), " x "),
                );
                Diagnostic::new(&rules::OUT_OF_BOUNDS, site.span, message)
            }
            Probe::Extents { dimension, rank } => {
                let along = format!(" along dimension {}", dimension + 1);
                let message = format!(
                    "{thread} combines arrays of unequal length: {} and {} elements{}",
                    values[0],
                    values[1],
                    if rank > 1 { &along } else { "" }
                );
                Diagnostic::new(&rules::SHAPE_MISMATCH, site.span, message)
            }
            Probe::Overflow(op) => {
                let message = format!(
                    "signed overflow: {thread} computes {} {} {}, which does not fit in {} bits",
                    values[0],
                    symbol(op),
                    values[1],
                    site.types[0].bits()
                );
                Diagnostic::new(&rules::INTEGER_OVERFLOW, site.span, message).help(
                    match self.language().is_fortran() {
                        true => "a compiler may assume that this never happens; use a wider kind, or the comment `cuf: allow(integer-overflow)`",
                        false => "a compiler may assume that this never happens; use a wider type, or an unsigned one to wrap",
                    },
                )
            }
            _ => return None,
        })
    }

    fn wrong_subscript(
        &self,
        who: &str,
        span: Span,
        array: &str,
        subscripts: &[CheckedSubscript],
        values: &[i64],
    ) -> Option<Diagnostic> {
        let triples = values.as_chunks::<3>().0;
        let (position, &[index, lower, extent]) =
            triples.iter().enumerate().find(|&(at, it)| {
                subscripts[at].is_bounded && !(0..it[2]).contains(&it[0].wrapping_sub(it[1]))
            })?;
        let element = self.subscripted(array, &triples.iter().map(|it| it[0]).collect::<Vec<_>>());
        let (is_fortran, upper) = (self.language().is_fortran(), lower.wrapping_add(extent - 1));
        let place = subscripts[position].span;
        let dimension = match triples.len() {
            1 => "the array".into(),
            _ if is_fortran => format!("dimension {}", position + 1),
            rank => format!("dimension {}", rank - position),
        };
        let bounds = match is_fortran {
            true => format!("the bounds {lower}:{upper}"),
            false => format!("{extent} elements"),
        };
        let written = self.quote(place).filter(|it| *it != index.to_string());
        let written = written.map_or(String::new(), |it| {
            format!("`{it}` {} {index}, and ", if it.contains(':') { "reaches" } else { "is" })
        });
        let message =
            format!("{who} `{element}`, which is out of bounds: {written}{dimension} has {bounds}");
        Some(Diagnostic::new(&rules::OUT_OF_BOUNDS, span, message))
    }

    /// Of an unset value or a quotient, which came from `span` and went to `used`.
    pub(super) fn undefined_value(
        &self,
        thread: &str,
        doubt: &Doubt,
        span: Span,
        used: Span,
    ) -> Option<Diagnostic> {
        let unset = |span, what: String| {
            (
                &rules::UNINITIALISED_VARIABLE,
                span,
                format!("{thread} reads {what}, which is uninitialised"),
            )
        };
        let (rule, span, mut message) = match doubt {
            Doubt::Unset(element) => unset(
                span,
                self.quote(span).map_or_else(|| self.element(element), |it| format!("`{it}`")),
            ),
            Doubt::Probe(seen) => {
                let site = self.site(seen)?;
                match &*site.probe {
                    Probe::Unset(name, _) => {
                        let is_named =
                            |it: &String| it.to_lowercase().starts_with(&name.to_lowercase());
                        let written = self.quote(site.span).filter(is_named);
                        unset(site.span, format!("`{}`", written.as_deref().unwrap_or(name)))
                    }
                    &Probe::ZeroDivisor { is_signed } => {
                        let kind = if is_signed { DataType::Signed } else { DataType::Unsigned };
                        let dividend = number_text(&kind(site.types[0]), seen.values[0]);
                        let message = format!("{thread} divides the integer {dividend} by zero");
                        (&rules::DIVISION_BY_ZERO, site.span, message)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        if (used.file, self.line(used)) == (span.file, self.line(span)) {
            return Some(Diagnostic::new(rule, span, message));
        }
        message += &format!(", and the result is used at line {}", self.line(used));
        Some(Diagnostic::new(rule, span, message).label(used, "used here"))
    }
}

pub fn integers(site: &ProbeSite, seen: &Observation) -> impl Iterator<Item = i64> {
    site.types.iter().zip(&seen.values).map(|(ty, &bits)| ty.wrap(bits as i64))
}

pub(super) fn number_text(data: &DataType, bits: u64) -> String {
    Number::read(data, &bits.to_le_bytes()).text(data)
}

/// Of a value whose sign, if it is an integer, nothing says.
pub(super) fn value_text(ty: Type, bits: u64) -> String {
    number_text(&if ty.is_float() { DataType::Float(ty) } else { DataType::Signed(ty) }, bits)
}

pub(super) fn symbol(op: BinaryOp) -> char {
    match op {
        BinaryOp::Add => '+',
        BinaryOp::Sub => '-',
        BinaryOp::Mul => '*',
        _ => '/',
    }
}
