//! Thread ids, barriers and the operations of a warp.

use cuf_base::workspace::PtxVersion;
use cuf_ir::{Barrier, BarrierVote, Shuffle, Special, Type, Value, WarpOp};

use super::function::{FunctionEmitter, Operand, memory_type, ptx, register_type};

/// The version that brought the warp operations with masks.
const MASKS: u32 = 60;

impl FunctionEmitter<'_, '_> {
    pub fn special(&mut self, value: Value, special: Special) {
        let (name, axis) = match special {
            Special::ThreadIdx(axis) => ("tid", Some(axis)),
            Special::BlockIdx(axis) => ("ctaid", Some(axis)),
            Special::BlockDim(axis) => ("ntid", Some(axis)),
            Special::GridDim(axis) => ("nctaid", Some(axis)),
            Special::Lane => ("laneid", None),
            Special::Clock => ("clock64", None),
        };
        let axis = axis.map_or("", |axis| [".x", ".y", ".z"][axis as usize]);
        let d = self.operand(value);
        ptx!(self, "mov.{} {d}, %{name}{axis}", memory_type(self.function.ty(value)));
    }

    pub fn barrier(&mut self, value: Value, barrier: Barrier) {
        if barrier.spans_grid {
            self.shared.declarations.insert(include_str!("grid_barrier.ptx").to_owned());
            ptx!(self, "bar.sync 0");
            ptx!(self, "call {}, ()", crate::GRID_BARRIER);
            return ptx!(self, "bar.sync 0");
        }
        let form = match barrier.vote {
            None => {
                let skipped = [
                    (barrier.fences_shared, ".skips_shared"),
                    (barrier.fences_global, ".skips_global"),
                ];
                let skipped =
                    skipped.into_iter().filter(|it| self.shared.module.probes.checks && !it.0);
                let skipped: String = skipped.map(|it| it.1).collect();
                return ptx!(self, "bar.sync{skipped} 0");
            }
            Some(BarrierVote::All) => "and.pred",
            Some(BarrierVote::Any) => "or.pred",
            Some(BarrierVote::Count) => "popc.u32",
        };
        let (predicate, d) = (self.register(self.function[value].args[0]), self.operand(value));
        ptx!(self, "bar.red.{form} {d}, 0, {predicate}");
    }

    pub fn warp(&mut self, value: Value, op: WarpOp) {
        let inst = &self.function[value];
        // Before masks, a warp always ran in step, so the older forms do the same.
        let has_masks = self.shared.target.ptx.is_none_or(|chosen| chosen >= PtxVersion(MASKS));
        let (sync, mask) = match inst.args.first() {
            Some(&mask) if has_masks => {
                self.require(inst, "a warp operation", 30, MASKS);
                (".sync", format!(", {}", self.operand(mask)))
            }
            _ => ("", String::new()),
        };
        let d = (inst.ty != Type::Void).then(|| self.operand(value));
        let Some(d) = d else {
            self.require(inst, "synchronising a warp", 30, MASKS);
            let mask = self.operand(inst.args[0]);
            return ptx!(self, "bar.warp.sync {mask}");
        };
        let Some(&operand) = inst.args.get(1) else {
            self.require(inst, "the mask of active lanes", 30, 62);
            return ptx!(self, "activemask.{} {d}", register_type(inst.ty));
        };
        let a = self.register(operand);
        match op {
            WarpOp::Shuffle(shuffle) => {
                let name = match shuffle {
                    Shuffle::Index => "idx",
                    Shuffle::Up => "up",
                    Shuffle::Down => "down",
                    Shuffle::Xor => "bfly",
                };
                let lane = self.operand(inst.args[2]);
                let limits = self.shuffle_limits(shuffle, inst.args[3]);
                ptx!(self, "shfl{sync}.{name}.b32 {d}, {a}, {lane}, {limits}{mask}");
            }
            WarpOp::All => ptx!(self, "vote{sync}.all.pred {d}, {a}{mask}"),
            WarpOp::Any => ptx!(self, "vote{sync}.any.pred {d}, {a}{mask}"),
            WarpOp::Ballot => {
                ptx!(self, "vote{sync}.ballot.{} {d}, {a}{mask}", register_type(inst.ty))
            }
            _ => {
                self.require(inst, "matching values across a warp", 70, MASKS);
                let name = if op == WarpOp::MatchAny { "any" } else { "all" };
                let ty = register_type(self.function.ty(operand));
                ptx!(self, "match.{name}.sync.{ty} {d}, {a}{mask}");
            }
        }
    }

    /// The mask of the lane bits that pick a segment, above the lane at which a shuffle stops.
    /// As nvcc does, it keeps the bits of too great a width, by which the CPU device knows one.
    fn shuffle_limits(&mut self, shuffle: Shuffle, width: Value) -> Operand {
        let size = self.shared.module.warp_size as i64;
        let clamp = if shuffle == Shuffle::Up { 0 } else { size - 1 };
        if let Some(width) = self.function.as_integer(width) {
            return Operand::Constant(Type::I32, ((size - width) << 8 | clamp) as u32 as u64);
        }
        let (width, limits) = (self.operand(width), self.temporary(Type::I32));
        ptx!(self, "mad.lo.s32 {limits}, {width}, -256, {}", size << 8 | clamp);
        limits
    }
}
