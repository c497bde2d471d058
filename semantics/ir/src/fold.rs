//! Folding of constants and identities.

use super::{
    BinaryOp, Function, Inst, Math, Mode, Op, Predicate, Rounding, Special, Type, UnaryOp, Value,
};

/// An existing value or a constant that equals `inst`. Failing that, `inst` may be rewritten to a
/// simpler form; a constant operand goes to the right.
pub fn fold(function: &mut Function, inst: &mut Inst) -> Option<Value> {
    match inst.op {
        Op::Unary(op) => unary(function, inst, op),
        Op::Binary(op) => binary(function, inst, op),
        Op::Compare(predicate) => compare(function, inst, predicate),
        Op::Convert { signed } => convert(function, inst, signed),
        Op::Bitcast => bitcast(function, inst),
        Op::Math(math) => library_call(function, inst, math),
        Op::Taint(_) => (function.as_integer(inst.args[1]) == Some(1)).then(|| inst.args[0]),
        Op::Offset => (function.as_integer(inst.args[1]) == Some(0)).then(|| inst.args[0]),
        Op::Select => {
            let [condition, if_true, if_false] = inst.args[..] else { return None };
            let is_condition = inst.ty == Type::I1
                && (function.as_integer(if_true), function.as_integer(if_false))
                    == (Some(1), Some(0));
            match function.as_integer(condition) {
                Some(0) => Some(if_false),
                Some(_) => Some(if_true),
                None if is_condition => Some(condition),
                None => (if_true == if_false).then_some(if_true),
            }
        }
        _ => None,
    }
}

fn rounds_to_nearest(mode: Mode) -> bool {
    !matches!(mode, Mode::Rounded(Rounding::Zero | Rounding::Down | Rounding::Up))
}

fn round(value: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::Nearest => value.round_ties_even(),
        Rounding::Zero => value.trunc(),
        Rounding::Down => value.floor(),
        Rounding::Up => value.ceil(),
    }
}

fn unary(function: &mut Function, inst: &mut Inst, op: UnaryOp) -> Option<Value> {
    let (ty, operand) = (inst.ty, inst.args[0]);
    if let Some(value) = function.as_integer(operand) {
        let (bits, spare) = (ty.unsigned(value), 64 - ty.bits());
        let result = match op {
            UnaryOp::Neg => value.wrapping_neg(),
            UnaryOp::Not => !value,
            UnaryOp::Abs => value.wrapping_abs(),
            UnaryOp::PopCount => bits.count_ones().into(),
            UnaryOp::LeadingZeros => (bits.leading_zeros() - spare).into(),
            UnaryOp::BitReverse => (bits.reverse_bits() >> spare) as i64,
            _ => return None,
        };
        return Some(function.integer(ty, result));
    }
    if let Some(value) = function.as_float(operand) {
        let result = match op {
            UnaryOp::Neg => -value,
            UnaryOp::Abs => value.abs(),
            UnaryOp::Sqrt if rounds_to_nearest(inst.mode) && value >= 0.0 => value.sqrt(),
            UnaryOp::Round(rounding) => round(value, rounding),
            _ => return None,
        };
        return Some(function.float(ty, result));
    }
    let inner = &function[operand];
    match (op, &inner.op) {
        (UnaryOp::Neg | UnaryOp::Not, &Op::Unary(again)) if again == op => Some(inner.args[0]),
        (UnaryOp::Not, &Op::Compare(predicate)) => {
            inst.op = Op::Compare(predicate.negated(function.ty(inner.args[0])));
            inst.args = inner.args.clone();
            None
        }
        _ => None,
    }
}

/// `None` for a division by zero. The result is not yet wrapped to `ty`.
pub(super) fn integer_binary(op: BinaryOp, ty: Type, left: i64, right: i64) -> Option<i64> {
    let (unsigned_left, unsigned_right) = (ty.unsigned(left), ty.unsigned(right));
    let count = right as u32;
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div => left.checked_div(right)?,
        BinaryOp::Rem => left.checked_rem(right)?,
        BinaryOp::UDiv => unsigned_left.checked_div(unsigned_right)? as i64,
        BinaryOp::URem => unsigned_left.checked_rem(unsigned_right)? as i64,
        BinaryOp::Min => left.min(right),
        BinaryOp::Max => left.max(right),
        BinaryOp::UMin => unsigned_left.min(unsigned_right) as i64,
        BinaryOp::UMax => unsigned_left.max(unsigned_right) as i64,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left.unbounded_shl(count),
        BinaryOp::Shr => left.unbounded_shr(count),
        BinaryOp::UShr => unsigned_left.unbounded_shr(count) as i64,
        BinaryOp::MulHi => ((i128::from(left) * i128::from(right)) >> ty.bits()) as i64,
        BinaryOp::UMulHi => {
            ((u128::from(unsigned_left) * u128::from(unsigned_right)) >> ty.bits()) as i64
        }
        BinaryOp::CopySign => return None,
    })
}

fn binary(function: &mut Function, inst: &mut Inst, op: BinaryOp) -> Option<Value> {
    use BinaryOp::*;
    if op.is_commutative() && matches!(function[inst.args[0]].op, Op::Const(_)) {
        inst.args.swap(0, 1);
    }
    let (ty, left, right) = (inst.ty, inst.args[0], inst.args[1]);
    if ty.is_float() {
        let right = function.as_float(right)?;
        let Some(left) = function.as_float(left) else {
            return (matches!(op, Mul | Div) && right == 1.0).then_some(left);
        };
        // A double holds enough digits that rounding it again gives the right single.
        let result = match op {
            _ if !rounds_to_nearest(inst.mode) => return None,
            Add => left + right,
            Sub => left - right,
            Mul => left * right,
            Div => left / right,
            Min if left != right => left.min(right),
            Max if left != right => left.max(right),
            CopySign => return Some(function.float(ty, left.copysign(right))),
            _ => return None,
        };
        return Some(function.computed_float(ty, result));
    }
    let all_ones = ty.wrap(-1);
    match (op, function.as_integer(left), function.as_integer(right)) {
        (_, Some(left), Some(right)) => {
            integer_binary(op, ty, left, right).map(|result| function.integer(ty, result))
        }
        (Add | Sub | Or | Xor | Shl | Shr | UShr, _, Some(0)) => Some(left),
        (Mul | Div | UDiv, _, Some(1)) => Some(left),
        (Mul | And, _, Some(0)) => Some(right),
        (Rem | URem, _, Some(1)) | (Shl | Shr | UShr, Some(0), _) => Some(function.zero(ty)),
        (And, _, Some(mask)) if mask == all_ones => Some(left),
        (Or, _, Some(mask)) if mask == all_ones => Some(right),
        (Sub | Xor, ..) if left == right => Some(function.zero(ty)),
        (And | Or | Min | Max | UMin | UMax, ..) if left == right => Some(left),
        _ => None,
    }
}

fn compare(function: &mut Function, inst: &mut Inst, mut predicate: Predicate) -> Option<Value> {
    use Predicate::*;
    if matches!(function[inst.args[0]].op, Op::Const(_)) {
        inst.args.swap(0, 1);
        predicate = predicate.swapped();
        inst.op = Op::Compare(predicate);
    }
    let (left, right) = (inst.args[0], inst.args[1]);
    let ty = function.ty(left);
    let order = if ty.is_float() {
        function.as_float(left)?.partial_cmp(&function.as_float(right)?)
    } else if left == right {
        Some(std::cmp::Ordering::Equal)
    } else {
        let constant = function.as_integer(right)?;
        match function.as_integer(left) {
            Some(left) if predicate.is_unsigned() => {
                Some(ty.unsigned(left).cmp(&ty.unsigned(constant)))
            }
            Some(left) => Some(left.cmp(&constant)),
            None if constant == 0 && is_positive(function, left, 4) => {
                Some(std::cmp::Ordering::Greater)
            }
            None => return truth_test(function, inst, predicate, constant),
        }
    };
    let holds = match (predicate, order) {
        (_, None) => predicate == Ne || predicate.is_unsigned(),
        (Eq, Some(order)) => order.is_eq(),
        (Ne, Some(order)) => order.is_ne(),
        (Lt | ULt, Some(order)) => order.is_lt(),
        (Le | ULe, Some(order)) => order.is_le(),
        (Gt | UGt, Some(order)) => order.is_gt(),
        (Ge | UGe, Some(order)) => order.is_ge(),
    };
    Some(function.boolean(holds))
}

/// Undoes a round trip of a truth value through an integer.
fn truth_test(
    function: &mut Function,
    inst: &mut Inst,
    predicate: Predicate,
    constant: i64,
) -> Option<Value> {
    let mut truth = inst.args[0];
    if function[truth].op == (Op::Convert { signed: false }) {
        truth = function[truth].args[0];
    }
    match (function.ty(truth), predicate, constant) {
        (Type::I1, Predicate::Ne, 0) | (Type::I1, Predicate::Eq, 1) => Some(truth),
        (Type::I1, Predicate::Eq, 0) | (Type::I1, Predicate::Ne, 1) => {
            inst.op = Op::Unary(UnaryOp::Not);
            inst.args = [truth][..].into();
            unary(function, inst, UnaryOp::Not)
        }
        _ => None,
    }
}

/// Recognises the strides of loops over a block or a grid.
fn is_positive(function: &Function, value: Value, depth: u32) -> bool {
    let inst = &function[value];
    let all_positive =
        || depth > 0 && inst.args.iter().all(|&arg| is_positive(function, arg, depth - 1));
    match inst.op {
        Op::Const(bits) => inst.ty.is_integer() && bits as i64 > 0,
        Op::Special(Special::BlockDim(_) | Special::GridDim(_)) => true,
        Op::Binary(BinaryOp::Add | BinaryOp::Mul) => inst.mode == Mode::NoWrap && all_positive(),
        Op::Convert { .. } => inst.ty == Type::I64 && all_positive(),
        _ => false,
    }
}

fn convert(function: &mut Function, inst: &mut Inst, signed: bool) -> Option<Value> {
    let (operand, to) = (inst.args[0], inst.ty);
    let from = function.ty(operand);
    if from == to {
        return Some(operand);
    }
    let folds_to_float = to != Type::F16 && rounds_to_nearest(inst.mode);
    if let Some(value) = function.as_integer(operand) {
        let value: i128 = if signed { value.into() } else { from.unsigned(value).into() };
        return match to {
            Type::F32 if folds_to_float => Some(function.float(to, (value as f32).into())),
            Type::F64 if folds_to_float => Some(function.float(to, value as f64)),
            _ => to.is_integer().then(|| function.integer(to, value as i64)),
        };
    }
    if let Some(value) = function.as_float(operand) {
        if to == Type::F16 && rounds_to_nearest(inst.mode) {
            return Some(function.leaf(Op::Const(half::f16::from_f64(value).to_bits().into()), to));
        }
        if to.is_float() {
            return folds_to_float.then(|| function.float(to, value));
        }
        let rounding = if let Mode::Rounded(given) = inst.mode { given } else { Rounding::Zero };
        let low = if signed { -1i128 << (to.bits() - 1) } else { 0 };
        let whole = (round(value, rounding) as i128).clamp(low, low + (1 << to.bits()) - 1);
        return (!value.is_nan()).then(|| function.integer(to, whole as i64));
    }
    let Op::Convert { signed: inner_signed } = function[operand].op else { return None };
    let source = function[operand].args[0];
    let source_ty = function.ty(source);
    if source_ty.bits() >= from.bits() {
        return None;
    }
    // The inner conversion only widens.
    if source_ty == to && from.is_float() == to.is_float() {
        return Some(source);
    }
    let keeps_meaning = !inner_signed || signed || to.bits() < from.bits();
    if source_ty.is_integer() && from.is_integer() && to.is_integer() && keeps_meaning {
        inst.op = Op::Convert { signed: inner_signed };
        inst.args[0] = source;
    }
    None
}

fn bitcast(function: &mut Function, inst: &mut Inst) -> Option<Value> {
    let (mut operand, to) = (inst.args[0], inst.ty);
    if function[operand].op == Op::Bitcast {
        operand = function[operand].args[0];
        inst.args[0] = operand;
    }
    match function[operand].op {
        _ if function.ty(operand) == to => Some(operand),
        Op::Const(bits) if to.is_float() => {
            Some(function.leaf(Op::Const(to.unsigned(bits as i64)), to))
        }
        Op::Const(bits) => Some(function.integer(to, bits as i64)),
        Op::Undefined => Some(function.undefined(to)),
        _ => None,
    }
}

/// The calls that programs commonly make on constants, such as `atan(1.0)` and `pow(x, 2)`.
fn library_call(function: &mut Function, inst: &mut Inst, math: Math) -> Option<Value> {
    if math == Math::Pow && function.as_float(inst.args[1]) == Some(2.0) {
        inst.op = Op::Binary(BinaryOp::Mul);
        inst.args[1] = inst.args[0];
        return binary(function, inst, BinaryOp::Mul);
    }
    let x = function.as_float(inst.args[0])?;
    let result = match math {
        Math::Exp => x.exp(),
        Math::Exp2 => x.exp2(),
        Math::Log => x.ln(),
        Math::Log2 => x.log2(),
        Math::Log10 => x.log10(),
        Math::Sin => x.sin(),
        Math::Cos => x.cos(),
        Math::Tan => x.tan(),
        Math::Asin => x.asin(),
        Math::Acos => x.acos(),
        Math::Atan => x.atan(),
        Math::Cbrt => x.cbrt(),
        Math::Round => x.round(),
        Math::Pow => x.powf(function.as_float(inst.args[1])?),
        _ => return None,
    };
    Some(function.computed_float(inst.ty, result))
}

impl Function {
    /// The sign of a NaN that arithmetic makes depends on the host, and our output must not.
    fn computed_float(&mut self, ty: Type, value: f64) -> Value {
        self.float(ty, if value.is_nan() { f64::NAN } else { value })
    }
}
