//! The instructions by which a compiler has its own conditions checked, and its values shown.

use super::block::Block;
use super::finding::{Doubt, Fault, Observation};
use super::lanes::{LANES, Mask, first_lane, lanes};
use super::program::{Pc, Probe, Purpose};
use super::registers::{Register, Registers};
use super::wave::Wave;

/// Of one thread.
const MAX_WATCHED: usize = 20_000;

impl Probe {
    fn observe(&self, registers: &Registers, lane: usize) -> Observation {
        let values = self.shown.iter().map(|&register| registers.get(register, lane));
        Observation { probe: self.number, values: values.collect() }
    }
}

impl Wave {
    /// For the lanes in which its condition fails.
    #[cold]
    pub fn probe(&mut self, block: &mut Block, pc: Pc, probe: &Probe, mask: Mask) {
        // An undefined value has a finding of its own, if it matters.
        let defined = mask & !self.undefined.lanes(probe.condition);
        match probe.purpose {
            Purpose::Check if defined == 0 => {}
            Purpose::Check => {
                self.report_probe(block, pc, probe, first_lane(defined));
                let spread = |register: &Register| {
                    let bits = lanes(defined).map(|lane| self.registers.get(*register, lane));
                    let values = bits
                        .map(|it| if register.is_wide() { it as i64 } else { (it as i32).into() });
                    values.fold([i64::MAX, i64::MIN], |[least, greatest], it| {
                        [least.min(it), greatest.max(it)]
                    })
                };
                if block.grid.options.trial.is_some() {
                    block.log.survey.add_spread(probe.number, probe.shown.iter().map(spread));
                }
            }
            Purpose::Undefined(register) => {
                let doubt = |registers: &_, lane| Doubt::Probe(probe.observe(registers, lane));
                self.doubt(block, pc, register, defined, doubt);
            }
            Purpose::NonFinite(register) => {
                self.report_probe(block, pc, probe, first_lane(mask));
                let doubt = |registers: &_, lane| Doubt::NonFinite(probe.observe(registers, lane));
                self.doubt(block, pc, register, mask, doubt);
            }
            Purpose::Watch => {
                let Some(thread) = block.grid.options.trace else { return };
                let lane = (thread.thread as usize).wrapping_sub(self.first);
                if thread.block != block.index || lane >= LANES || mask >> lane & 1 == 0 {
                    return;
                }
                block.log.trace_is_cut = block.log.trace.len() == MAX_WATCHED;
                if !block.log.trace_is_cut {
                    block.log.trace.push(probe.observe(&self.registers, lane));
                }
            }
        }
    }

    fn report_probe(&self, block: &mut Block, pc: Pc, probe: &Probe, lane: usize) {
        let fault = Fault::Probe(probe.observe(&self.registers, lane));
        block.report(pc, block.thread(self.first + lane), fault);
    }
}
