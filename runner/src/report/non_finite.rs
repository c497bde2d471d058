//! Where the first NaN or infinity of a run's results was made.

use cuf_ir::{DataType, Op, Probe, UnaryOp};
use cuf_syntax::Span;
use serde::Serialize;

use super::findings::Translator;
use super::probes::{symbol, value_text};
use crate::cpu::{Doubt, Fault, Finding};
use crate::data::{Number, leaves};
use crate::joined;

#[derive(Debug, Serialize)]
pub struct NonFinite {
    #[serde(skip)]
    pub span: Span,
    pub thread: String,
    /// With its operands: `sqrt(-1.0)`.
    pub operation: String,
    pub value: String,
}

pub fn has_non_finite(item: &DataType, bytes: &[u8]) -> bool {
    let mut floats = leaves(item).unwrap_or_default();
    floats.retain(|leaf| matches!(leaf.data, DataType::Float(_)));
    let is_non_finite = |item: &[u8]| {
        floats.iter().any(|it| !Number::read(&it.data, &item[it.offset..]).as_float().is_finite())
    };
    !floats.is_empty() && bytes.chunks_exact(item.size() as usize).any(is_non_finite)
}

impl Translator<'_> {
    /// One that is seen to reach a result comes before one that may have been dropped. The latter
    /// explains nothing if the inputs had such values already.
    pub fn first_non_finite(
        &self,
        findings: &[Finding],
        inputs_are_finite: bool,
    ) -> Option<NonFinite> {
        let reaching = findings.iter().filter_map(|it| match &it.fault {
            Fault::Undefined(Doubt::NonFinite(seen), _) => Some((it.thread, seen)),
            _ => None,
        });
        let made = findings.iter().filter_map(|it| match &it.fault {
            Fault::Probe(seen) if inputs_are_finite => Some((it.thread, seen)),
            _ => None,
        });
        let (thread, seen) = reaching.chain(made).next()?;
        let site = self.site(seen)?;
        let Probe::NonFinite(op) = &*site.probe else { return None };
        let values = site.types.iter().zip(&seen.values);
        let mut values: Vec<String> = values.map(|(&ty, &bits)| value_text(ty, bits)).collect();
        let (value, operands) = (values.pop()?, joined(&values, ", "));
        let operation = match (op, &values[..]) {
            (&Op::Binary(op), [left, right]) => format!("{left} {} {right}", symbol(op)),
            (Op::Math(function), _) => format!("{}({operands})", function.name()),
            (Op::Unary(UnaryOp::Sqrt), _) => format!("sqrt({operands})"),
            (Op::Unary(UnaryOp::FastRsqrt), _) => format!("rsqrt({operands})"),
            (Op::Unary(UnaryOp::FastExp2), _) => format!("exp2({operands})"),
            (Op::Unary(_), _) => format!("log2({operands})"),
            (Op::Fma, _) => format!("fma({operands})"),
            _ => format!("{operands} in single precision"),
        };
        Some(NonFinite { span: site.span, thread: self.thread(thread), operation, value })
    }
}
