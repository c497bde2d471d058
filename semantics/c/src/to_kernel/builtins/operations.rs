//! Applies the operation that a builtin's row names: as a rule, to each lane by itself.

use cuf_ir::{CallContext, ImageType, Operation, Type};

use super::super::value_type;
use super::{Call, Lanes, Lowering, Shape};
use crate::types::{self, Scalar, TypeId};

impl Lowering<'_, '_> {
    pub(super) fn context(&self, argument: Option<Scalar>, result: Option<Scalar>) -> CallContext {
        let is_unsigned = |it: Scalar| !it.is_float() && !it.is_signed_integer();
        CallContext {
            result: result.map_or(Type::Void, value_type),
            has_unsigned_arguments: argument.is_some_and(is_unsigned),
            has_unsigned_result: result.is_some_and(is_unsigned),
            warp_size: self.module.warp_size as i64,
        }
    }

    pub(super) fn operation_call(
        &mut self,
        operation: Operation,
        call: &Call<'_>,
    ) -> Option<Lanes> {
        let (result, count) = match call.result {
            Shape::Numbers(scalar, count) => (Some(scalar), count),
            _ => (None, 1),
        };
        let argument = if operation.is_atomic() { result } else { self.scalar_of(call, 0) };
        let context = self.context(argument, result);
        if let Some(transfer) = operation.transfer() {
            return self.transfer(transfer, operation.mode(), call);
        }
        if let Some(image) = call.types.first().and_then(|&ty| self.image_type(ty)) {
            let mut lanes = self.b.expand_image(operation, context, image, &call.args)?;
            lanes.truncate(count);
            return Some(lanes);
        }
        if operation.mixes_lanes() {
            return self.b.expand_lanes(operation, context, &call.args);
        }
        if let Some(inputs) = operation.inputs_of_pair() {
            return self.with_outputs(operation, context, call, inputs);
        }
        let buffer = operation.needs_exchange_buffer().then(|| self.exchange_buffer());
        let lane = |position| {
            let args: Lanes = buffer.into_iter().chain(call.lane(position)).collect();
            let value = self.b.expand(operation, context, &args)?;
            Some(match self.b.ty(value) {
                _ if result.is_none() => value,
                Type::I1 => self.truth(value, call.result),
                _ => self.b.convert(value, context.result),
            })
        };
        (0..count).map(lane).collect()
    }

    /// None for an image that has several samples in a pixel.
    pub fn image_type(&self, ty: TypeId) -> Option<ImageType> {
        let types::Type::Image(image, access) = self.program.types[ty] else { return None };
        image.shape().map(|(axes, is_layered)| ImageType {
            axes,
            is_layered,
            is_read_write: access == types::Access::ReadWrite,
        })
    }

    /// Stores results through the arguments that follow the inputs.
    fn with_outputs(
        &mut self,
        operation: Operation,
        context: CallContext,
        call: &Call<'_>,
        inputs: usize,
    ) -> Option<Lanes> {
        let mut results = [Lanes::new(), Lanes::new()];
        for position in 0..call.args.first()?.len() {
            let pair =
                self.b.expand_pair(operation, context, call.lane(position).get(..inputs)?)?;
            results.iter_mut().zip(pair).for_each(|(lanes, value)| lanes.push(value));
        }
        for (position, lanes) in (inputs..call.args.len()).rev().zip(results.iter().rev()) {
            let place = self.place_at(call.scalar_arg(position)?, self.pointee(call, position)?);
            self.store(&place, lanes);
        }
        results.into_iter().next()
    }
}
