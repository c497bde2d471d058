//! Integer expressions over a launch's inputs, such as the extents of its arrays.

use super::flow::{Operator, Term};
use super::{Function, GlobalId, Op, Special, Type, Value};

pub type Formula = Term<Input>;

/// A signed integer that a launch supplies. An offset counts bytes into the variable's
/// descriptor if it has one, and else into its data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    Argument {
        index: usize,
        offset: u64,
        ty: Type,
    },
    Global {
        global: GlobalId,
        offset: u64,
        ty: Type,
    },
    /// A dimension of the block or the grid.
    Special(Special),
}

const MAX_NODES: u32 = 256;

impl Formula {
    /// What `value` is at the start of a kernel, if a formula can say it.
    pub fn of(function: &Function, value: Value) -> Option<Formula> {
        Formula::within(function, value, &mut { MAX_NODES })
    }

    fn within(function: &Function, value: Value, budget: &mut u32) -> Option<Formula> {
        *budget = budget.checked_sub(1)?;
        let inst = &function[value];
        let ty = Some(inst.ty).filter(|ty| ty.is_integer())?;
        let mut operand = |index: usize| Formula::within(function, inst.args[index], budget);
        let input = match inst.op {
            Op::Const(bits) => return Some(Formula::Const(bits as i64)),
            Op::Convert { .. } => return operand(0),
            Op::Binary(op) => {
                return Some(Formula::binary(op.into(), operand(0)?, operand(1)?));
            }
            Op::Unary(super::UnaryOp::Neg) => {
                return Some(Formula::binary(Operator::Subtract, Formula::Const(0), operand(0)?));
            }
            Op::Param(index) => Input::Argument { index: index as usize, offset: 0, ty },
            Op::Special(special @ (Special::BlockDim(_) | Special::GridDim(_))) => {
                Input::Special(special)
            }
            Op::Load(_) => {
                let (base, offset) = function.constant_offset(inst.args[0]);
                let offset = offset.try_into().ok()?;
                match function[base].op {
                    Op::Param(index) => Input::Argument { index: index as usize, offset, ty },
                    Op::Global(global) => Input::Global { global, offset, ty },
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Formula::Unknown(input))
    }

    pub fn inputs(&self) -> Vec<Input> {
        self.unknowns().into_iter().copied().collect()
    }
}
