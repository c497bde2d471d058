//! Turns the operations on images into calls of our library.

use cuf_ir::{
    Access, Function, FunctionId, ImageField, ImageOp, ImageType, Kernel, Local, Op, Predicate,
    Probe, Texel, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::LibraryFile;
use crate::passes::rewrite::{Pass, Rewriter, rewrite};

pub(crate) const LIBRARY: LibraryFile =
    LibraryFile { name: "images.cl", text: include_str!("library.cl") };
pub(crate) const FUNCTIONS: [&str; 3] = ["read_at_integers", "read_at_floats", "write"];

/// Gives each image argument the type of pixel that the kernel reads or writes.
pub(crate) fn note_texels(kernel: &mut Kernel, function: &Function) {
    for inst in function.insts().map(|value| &function[value]) {
        if let Op::Image(ImageOp::Read(_, texel) | ImageOp::Write(_, texel)) = inst.op
            && let Op::Param(index) = function[inst.args[0]].op
        {
            kernel.arguments[index as usize].data = texel.pixel();
        }
    }
}

/// `library` has the [`FUNCTIONS`].
pub(crate) fn call_library(function: &mut Function, library: [FunctionId; 3]) {
    rewrite(function, false, &mut Images { library, pixels: FxHashMap::default() });
}

struct Images {
    library: [FunctionId; 3],
    /// Where each read has left its result.
    pixels: FxHashMap<Value, Value>,
}

impl Pass for Images {
    fn rewrite(&mut self, r: &mut Rewriter<'_>, value: Value) -> Value {
        let inst = r.resolved(value);
        let Op::Image(op) = inst.op else { return r.keep_as(value, inst) };
        let (first, rest) = (inst.args[0], &inst.args[1..]);
        let mut flags = |flags: &[u8]| -> Vec<Value> {
            flags.iter().map(|&it| r.function.integer(Type::I32, it.into())).collect()
        };
        match op {
            ImageOp::Query(field) => load(r, Type::I32, first, field as i64),
            ImageOp::Channel(index) => load(r, inst.ty, self.pixels[&first], 4 * i64::from(index)),
            ImageOp::Read(ty, texel) => {
                let flags = flags(&[ty.axes, ty.is_layered.into(), (texel == Texel::Float).into()]);
                let pixel = r.function.add_local(Local {
                    name: "".into(),
                    size: 16,
                    align: 16,
                    span: inst.span,
                });
                let callee = self.library[usize::from(r.ty(rest[1]).is_float())];
                let is_defined = r.emit(
                    Op::Call(callee),
                    Type::I32,
                    &[&[pixel, first], &flags[..], rest].concat(),
                );
                check(r, is_defined, first, ty, &rest[1..], false);
                self.pixels.insert(value, pixel);
                value
            }
            ImageOp::Write(ty, texel) => {
                let mut args = flags(&[ty.is_read_write.into(), (texel == Texel::Float).into()]);
                args.insert(0, first);
                args.extend(rest.iter().map(|&it| r.bitcast(it, Type::I32)));
                let is_defined = r.emit(Op::Call(self.library[2]), Type::I32, &args);
                check(r, is_defined, first, ty, &rest[..3], true);
                value
            }
        }
    }
}

fn load(r: &mut Rewriter<'_>, ty: Type, base: Value, offset: i64) -> Value {
    let offset = r.function.integer(Type::I64, offset);
    let address = r.emit(Op::Offset, Type::Ptr, &[base, offset]);
    r.emit(Op::Load(Access::natural(ty)), ty, &[address])
}

fn check(
    r: &mut Rewriter<'_>,
    is_defined: Value,
    image: Value,
    ty: ImageType,
    at: &[Value],
    writes: bool,
) {
    if !r.function.probes.checks {
        return;
    }
    let zero = r.function.zero(Type::I32);
    let mut args = vec![r.compare(Predicate::Ne, is_defined, zero)];
    let fields = [ImageField::Width, ImageField::Height, ImageField::Depth];
    for axis in (0..usize::from(ty.axes)).chain(ty.is_layered.then_some(2)) {
        args.extend([at[axis], load(r, Type::I32, image, fields[axis] as i64)]);
    }
    let image = match r.function[image].op {
        Op::Param(index) => r.function.params[index as usize].name.clone(),
        _ => "image".into(),
    };
    r.emit(Op::Probe(Probe::Pixel { image, writes }.into()), Type::Void, &args);
}
