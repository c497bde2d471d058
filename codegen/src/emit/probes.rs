//! Probes, as the instructions that only the CPU device has.

use std::sync::Arc;

use cuf_ir::{Op, Probe, Value};

use super::function::{FunctionEmitter, ptx, register_type};
use crate::output::ProbeSite;
use crate::refusals::user_span;

impl FunctionEmitter<'_, '_> {
    pub fn probe(&mut self, value: Value, probe: &Arc<Probe>) {
        let (function, inst) = (self.function, &self.function[value]);
        let is_taint = matches!(inst.op, Op::Taint(_));
        let tested = &inst.args[usize::from(is_taint)..];
        if !is_taint && function.as_integer(tested[0]) == Some(1) {
            return;
        }
        let span = user_span(self.shared.sources, function, inst.span, inst.call_site);
        let types = tested[1..].iter().map(|&it| function.ty(it)).collect();
        let number = self.shared.probes.len();
        self.shared.probes.push(ProbeSite {
            probe: probe.clone(),
            span: span.unwrap_or(inst.span),
            types,
        });
        let operands: Vec<String> = tested.iter().map(|&it| self.operand(it).to_string()).collect();
        let operands = operands.join(", ");
        match **probe {
            Probe::Statement | Probe::Assignment { .. } => ptx!(self, "watch {number}, {operands}"),
            _ if is_taint => {
                let kind = if matches!(**probe, Probe::NonFinite(_)) { ".nonfinite" } else { "" };
                let (d, a) = (self.operand(value), self.operand(inst.args[0]));
                ptx!(self, "taint{kind}.{} {d}, {a}, {number}, {operands}", register_type(inst.ty));
            }
            _ => ptx!(self, "probe {number}, {operands}"),
        }
    }
}
