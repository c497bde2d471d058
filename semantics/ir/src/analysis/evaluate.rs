//! The values that one probed thread computes.
//!
//! Integers and addresses are exact, given the scenario. A real number, or a value read from
//! memory, is a token: a hash of how it came about, so that equal tokens mean equal values.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::{Dependence, Object, Scenario, Site, Subject, Thread};
use crate::fold::integer_binary;
use crate::{Axis, BinaryOp, Inst, Op, Predicate, Space, Special, Storage, Type, UnaryOp, Value};

/// Stands for a value that was lost when the probe left out part of the kernel.
pub const LOST: i64 = i64::MIN;

pub fn mix(left: i64, right: i64) -> i64 {
    let bits = (left as u64).rotate_left(23) ^ (right as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 31)).wrapping_add(0x632b_e59b).wrapping_mul(0xd6e8_feb8_6659_fd93);
    ((bits ^ (bits >> 32)) >> 1) as i64
}

/// Larger than any index of a probed thread. Two of them have the same order under every seed.
pub fn arbitrary(key: i64, seed: u64) -> i64 {
    let base = 70_000 + mix(key, 1) % 400_000;
    base * (1 + 2 * seed as i64) + mix(key, 2 + seed as i64) % 61
}

/// Far from all other objects.
fn address_of(key: i64) -> i64 {
    mix(key, 3) >> 14 << 12
}

pub fn dynamic_shared_address() -> i64 {
    address_of(-1)
}

pub struct Evaluator<'a> {
    subject: &'a Subject<'a>,
    scenario: &'a Scenario,
    thread: Thread,
    pub values: Vec<i64>,
    private: FxHashMap<i64, (i64, Type)>,
}

impl<'a> Evaluator<'a> {
    pub fn new(subject: &'a Subject<'a>, scenario: &'a Scenario) -> Evaluator<'a> {
        let leaf = |(index, inst): (usize, &Inst)| match inst.op {
            Op::Const(bits) if inst.ty.is_float() => mix(bits as i64, 4),
            Op::Const(bits) => bits as i64,
            Op::Global(id)
                if matches!(subject.module.globals[id].storage, Storage::Dynamic { .. }) =>
            {
                dynamic_shared_address()
            }
            Op::Param(_) if inst.ty != Type::Ptr => {
                match subject.dependences.input_of.get(&Value::new(index)) {
                    Some(&input) => scenario.input(input),
                    None => arbitrary(!(index as i64), scenario.seed),
                }
            }
            Op::Param(_) | Op::Global(_) | Op::Local(_) => address_of(index as i64),
            _ => LOST,
        };
        let values = subject.function.values.iter().enumerate().map(leaf).collect();
        let (thread, private) = Default::default();
        Evaluator { subject, scenario, thread, values, private }
    }

    pub fn start(&mut self, thread: Thread) {
        self.thread = thread;
        self.forget_private_memory();
    }

    pub fn forget_private_memory(&mut self) {
        self.private.clear();
    }

    /// A stand-in for a value that the probe did not compute.
    pub fn guess(&self, value: Value) -> i64 {
        let (dependence, ty) = (self.subject.dependence(value), self.subject.function.ty(value));
        if !ty.is_float() && !dependence.intersects(Dependence::DATA) {
            return LOST;
        }
        let mut key = value.0.into();
        for axis in Axis::ALL {
            if dependence.contains(Dependence::thread(axis)) {
                key = mix(key, self.thread.index[axis as usize].into());
            }
            if dependence.intersects(Dependence::block(axis) | Dependence::BLOCK_DATA) {
                key = mix(key, self.thread.block[axis as usize].into());
            }
        }
        if dependence.intersects(Dependence::THREAD_DATA) || ty.is_float() {
            self.token(key, ty)
        } else {
            LOST
        }
    }

    fn token(&self, key: i64, ty: Type) -> i64 {
        match ty {
            Type::Ptr => address_of(key),
            Type::I1 => mix(key, 5) & 1,
            Type::I32 | Type::I64 => arbitrary(key, self.scenario.seed),
            _ => mix(key, 6),
        }
    }

    fn block_key(&self) -> i64 {
        self.thread.block.iter().fold(7, |key, &index| mix(key, index.into()))
    }

    pub fn load(&self, site: &Site) -> i64 {
        let (address, ty) = (self.values[site.pointer], self.subject.function.ty(site.inst));
        if let Object::Local(_) = site.object {
            return match self.private.get(&address) {
                Some(&(value, stored)) if stored == ty => value,
                _ => self.guess(site.inst),
            };
        }
        if address == LOST {
            return self.guess(site.inst);
        }
        let dependence = self.subject.dependence(site.inst);
        if !dependence.intersects(Dependence::DATA)
            && let Some(&input) = self.subject.dependences.input_of.get(&site.inst)
        {
            return self.scenario.input(input);
        }
        match self.scenario.data {
            Some(value) if ty.is_integer() && !dependence.varies() => value,
            _ => self.contents(site.space, address, ty),
        }
    }

    /// What memory held before the kernel wrote it.
    pub fn contents(&self, space: Space, address: i64, ty: Type) -> i64 {
        let is_shared = space == Space::Shared;
        self.token(if is_shared { mix(address, self.block_key()) } else { address }, ty)
    }

    pub fn store_private(&mut self, site: &Site, value: Value) {
        match self.values[site.pointer] {
            LOST => self.forget_private_memory(),
            _ if self.subject.dependence(site.pointer).intersects(Dependence::DATA) => {
                self.forget_private_memory();
            }
            address => {
                self.private.insert(address, (self.values[value], self.subject.function.ty(value)));
            }
        }
    }

    /// The result of anything but a phi, a load or a store. `time` tells repeated effects apart.
    pub fn compute(&self, value: Value, time: i64) -> i64 {
        let inst = &self.subject.function[value];
        let args = &inst.args[..];
        let arg = |index: usize| self.values[args[index]];
        let occasion = |who: u32| mix(mix(self.block_key(), who.into()), mix(value.0.into(), time));
        match inst.op {
            Op::Special(special) => self.special(special),
            Op::Select if arg(0) == LOST => self.guess(value),
            Op::Select => arg(if arg(0) != 0 { 1 } else { 2 }),
            Op::Element(ref indexing) => self.element(value, indexing.element_size).unwrap_or(LOST),
            Op::Barrier(_) => self.token(occasion(0), inst.ty),
            Op::Warp(_) => self.token(occasion(self.scenario.warp(self.thread)), inst.ty),
            Op::Atomic(..) | Op::Allocate => {
                self.token(occasion(self.scenario.rank(self.thread)), inst.ty)
            }
            Op::Call(_) | Op::Opaque(_) | Op::Image(_) | Op::Print(_) => self.guess(value),
            _ if args.iter().any(|&arg| self.values[arg] == LOST) => self.guess(value),
            Op::Compare(predicate) => self.compare(value, predicate).into(),
            Op::Binary(_) if !inst.ty.is_float() => self.integer(value, inst).unwrap_or(LOST),
            Op::Offset => arg(0).wrapping_add(arg(1)),
            Op::Bitcast
                if self.subject.function.ty(inst.args[0]).is_float() == inst.ty.is_float() =>
            {
                arg(0)
            }
            _ if inst.ty.is_float() || self.subject.function.ty(inst.args[0]).is_float() => {
                let operation = match inst.op {
                    Op::Binary(op) => op as i64,
                    Op::Unary(UnaryOp::Neg) => 100,
                    _ => 200,
                };
                self.token(
                    inst.args.iter().fold(operation, |key, &it| mix(key, self.values[it])),
                    inst.ty,
                )
            }
            _ => self.integer(value, inst).unwrap_or(LOST),
        }
    }

    fn special(&self, special: Special) -> i64 {
        i64::from(match special {
            Special::ThreadIdx(axis) => self.thread.index[axis as usize],
            Special::BlockIdx(axis) => self.thread.block[axis as usize],
            Special::BlockDim(axis) => self.scenario.block[axis as usize],
            Special::GridDim(axis) => self.scenario.grid[axis as usize],
            Special::Lane => self.scenario.rank(self.thread) % self.scenario.warp_size,
            Special::Clock => return LOST,
        })
    }

    pub fn get(&self, value: Value) -> Option<i64> {
        Some(self.values[value]).filter(|&it| it != LOST)
    }

    fn element(&self, element: Value, element_size: u64) -> Option<i64> {
        let function = &self.subject.function;
        let mut address = self.get(function[element].args[0])?;
        let mut next = Some(element_size as i64);
        for subscript in function.subscripts(element) {
            let stride = subscript.stride.map_or(next, |it| self.get(it))?;
            let steps = self.get(subscript.index)?.wrapping_sub(self.get(subscript.lower)?);
            address = address.wrapping_add(steps.wrapping_mul(stride));
            next = subscript.extent.and_then(|it| self.get(it)).map(|it| it.wrapping_mul(stride));
        }
        Some(address)
    }

    fn compare(&self, value: Value, predicate: Predicate) -> bool {
        use Predicate::*;
        let function = &self.subject.function;
        let args = &function[value].args[..2];
        let (left, right, ty) = (self.values[args[0]], self.values[args[1]], function.ty(args[0]));
        let order =
            if ty.is_float() || self.subject.dependence(value).contains(Dependence::THREAD_DATA) {
                // Data can fall either way, but two comparisons of the same values agree.
                let outcome = (mix(left.min(right), left.max(right)) % 5).cmp(&2);
                match left.cmp(&right) {
                    Ordering::Equal => Ordering::Equal,
                    _ if ty == Type::I1 => left.cmp(&right),
                    Ordering::Less => outcome,
                    Ordering::Greater => outcome.reverse(),
                }
            } else if predicate.is_unsigned() {
                (left as u64).cmp(&(right as u64))
            } else {
                left.cmp(&right)
            };
        match predicate {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Lt | ULt => order.is_lt(),
            Le | ULe => order.is_le(),
            Gt | UGt => order.is_gt(),
            Ge | UGe => order.is_ge(),
        }
    }

    #[inline]
    fn integer(&self, value: Value, inst: &Inst) -> Option<i64> {
        use BinaryOp::*;
        let dependence = self.subject.dependence(value);
        // Products of made-up values would overflow where those of real ones do not.
        let is_made_up = !self.scenario.guessed(dependence).is_empty();
        let ty = if is_made_up && inst.ty == Type::I32 { Type::I64 } else { inst.ty };
        let left = self.values[inst.args[0]];
        let result = match inst.op {
            Op::Convert { signed: false } if left < 0 => {
                self.subject.function.ty(inst.args[0]).unsigned(left) as i64
            }
            Op::Convert { .. } => left,
            Op::Unary(UnaryOp::Neg) => left.wrapping_neg(),
            Op::Unary(UnaryOp::Not) => !left,
            Op::Unary(UnaryOp::Abs) => left.wrapping_abs(),
            Op::Unary(UnaryOp::PopCount) => inst.ty.unsigned(left).count_ones().into(),
            Op::Unary(UnaryOp::LeadingZeros) => {
                (inst.ty.unsigned(left).leading_zeros() + inst.ty.bits() - 64).into()
            }
            Op::Binary(op) => {
                let right = self.values[inst.args[1]];
                let made_up = |index: usize| {
                    !self.scenario.guessed(self.subject.dependence(inst.args[index])).is_empty()
                };
                match op {
                    Shl | Shr | UShr if !(0..64).contains(&right) => return None,
                    // The true quotient of two made-up sizes would be 0 or close to it.
                    Div | UDiv if left > 1 << 15 && right > 1 << 15 && made_up(0) && made_up(1) => {
                        if dependence.intersects(Dependence::THREAD | Dependence::BLOCK) {
                            return None;
                        }
                        arbitrary(mix(left, right), self.scenario.seed)
                    }
                    _ => integer_binary(op, ty, left, right)?,
                }
            }
            _ => return None,
        };
        Some(if is_made_up && dependence.contains(Dependence::THREAD_DATA) && ty != Type::I1 {
            result
        } else {
            ty.wrap(result)
        })
    }
}
