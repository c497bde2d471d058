//! Integer expressions over a launch's inputs, such as the extents of its arrays.

use super::{BinaryOp, Function, GlobalId, Op, Special, Type, Value, fold};

#[derive(Debug, Clone, PartialEq, Hash)]
pub enum Formula {
    Const(i64),
    Input(Input),
    Binary(BinaryOp, Box<Formula>, Box<Formula>),
}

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
                return Some(Formula::Binary(op, operand(0)?.into(), operand(1)?.into()));
            }
            Op::Unary(super::UnaryOp::Neg) => {
                let zero = Formula::Const(0).into();
                return Some(Formula::Binary(BinaryOp::Sub, zero, operand(0)?.into()));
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
        Some(Formula::Input(input))
    }

    pub fn evaluate(&self, input: &mut dyn FnMut(Input) -> Option<i64>) -> Option<i64> {
        match self {
            Formula::Const(value) => Some(*value),
            Formula::Input(name) => input(*name),
            Formula::Binary(op, left, right) => {
                fold::integer_binary(*op, Type::I64, left.evaluate(input)?, right.evaluate(input)?)
            }
        }
    }

    pub fn inputs(&self) -> Vec<Input> {
        match self {
            Formula::Const(_) => Vec::new(),
            Formula::Input(input) => vec![*input],
            Formula::Binary(_, left, right) => [left.inputs(), right.inputs()].concat(),
        }
    }
}
