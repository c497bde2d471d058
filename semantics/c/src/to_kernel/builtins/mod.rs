//! Calls to the builtin functions of OpenCL C, HIP and CUDA C.

mod memory;
mod operations;
mod printf;

use cuf_ir::{Type, Value};
use smallvec::SmallVec;

use super::function::Lowering;
use super::{Lanes, Shape};
use crate::builtins::Builtin;
use crate::hir::{ExprId, ExprKind};
use crate::types::{self, Scalar, TypeId};

/// A call whose arguments have been evaluated.
struct Call<'c> {
    arguments: &'c [ExprId],
    args: SmallVec<[Lanes; 3]>,
    types: SmallVec<[TypeId; 3]>,
    result: Shape,
}

impl Call<'_> {
    fn scalar_arg(&self, position: usize) -> Option<Value> {
        self.args.get(position)?.first().copied()
    }

    /// One lane of each argument; a scalar stands for all the lanes of a vector.
    fn lane(&self, position: usize) -> Lanes {
        self.args.iter().filter_map(|arg| arg.get(position).or(arg.first()).copied()).collect()
    }
}

impl Lowering<'_, '_> {
    pub fn builtin_call(&mut self, id: ExprId, builtin: &Builtin, arguments: &[ExprId]) -> Lanes {
        let exprs = &self.program.exprs;
        let expr = &exprs[id];
        let is_unknown = |&it: &ExprId| {
            exprs[it].ty == TypeId::UNKNOWN || matches!(exprs[it].kind, ExprKind::Unknown(_))
        };
        if is_unknown(&id) || arguments.iter().any(is_unknown) {
            // The rules know by its name that an image function leaves memory alone.
            let (what, span) = match arguments.iter().find(|it| is_unknown(it)) {
                Some(&cause) if !builtin.section.to_lowercase().contains("image") => {
                    self.program.expr_obstacle(cause)
                }
                _ => (refusal(builtin), expr.span),
            };
            return self.unsupported_expr(&what, expr.ty, arguments, span);
        }
        let call = Call {
            arguments,
            args: arguments.iter().map(|&argument| self.value(argument)).collect(),
            types: arguments.iter().map(|&argument| exprs[argument].ty).collect(),
            result: self.unit.shape(expr.ty),
        };
        self.b.span = expr.span;
        match builtin.operation().and_then(|operation| self.operation_call(operation, &call)) {
            Some(_) if call.result == Shape::Void => Lanes::new(),
            Some(lanes) => lanes,
            None => self.unsupported_lanes(&refusal(builtin), expr.ty, &call.args.concat()),
        }
    }

    /// A variable with three lanes is its operation for each dimension.
    pub fn builtin_variable(&mut self, builtin: &Builtin, ty: TypeId) -> Lanes {
        let (Some(operation), Shape::Numbers(scalar, count)) =
            (builtin.operation(), self.unit.shape(ty))
        else {
            return Lanes::new();
        };
        let context = self.context(None, Some(scalar));
        let lane = |axis: usize| {
            let axis = [self.b.integer(Type::I32, axis as i64)];
            self.b.expand(operation, context, &axis[..usize::from(count > 1)])
        };
        (0..count).filter_map(lane).collect()
    }

    /// The element type of a numeric argument.
    fn scalar_of(&self, call: &Call<'_>, position: usize) -> Option<Scalar> {
        match self.unit.shape(*call.types.get(position)?) {
            Shape::Numbers(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    fn pointee(&self, call: &Call<'_>, position: usize) -> Option<TypeId> {
        match self.program.types[*call.types.get(position)?] {
            types::Type::Pointer(pointee) => Some(pointee.ty),
            _ => None,
        }
    }
}

fn refusal(builtin: &Builtin) -> String {
    let name = &builtin.name;
    let section = builtin.section.to_lowercase();
    match ["image", "pipe", "enqueu"].map(|word| section.contains(word)) {
        [true, ..] => format!("the image function `{name}`"),
        [_, true, _] => format!("the pipe function `{name}`"),
        [.., true] => format!("`{name}`, which belongs to device-side enqueue,"),
        _ => format!("this call to `{name}`"),
    }
}
