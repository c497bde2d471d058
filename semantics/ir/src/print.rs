//! The IR as text.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::{
    Access, Function, Inst, Local, Mode, Module, Op, Space, Storage, Terminator, Type, Value,
};

pub(crate) fn lower(word: impl fmt::Debug) -> String {
    format!("{word:?}").to_lowercase().replace('(', ".").replace(')', "")
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&lower(self))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, global) in self.globals.iter().enumerate() {
            write!(f, "{} @{}.{index}: {}, ", lower(global.space), global.name, global.data)?;
            match global.storage {
                Storage::Static(size) => writeln!(f, "{size} bytes")?,
                Storage::Descriptor => {
                    writeln!(f, "descriptor of rank {}", global.dimensions.len())?
                }
                Storage::Dynamic { .. } => writeln!(f, "dynamic")?,
            }
        }
        for (index, function) in self.functions.iter().enumerate() {
            if index > 0 || !self.globals.is_empty() {
                writeln!(f)?;
            }
            let is_kernel = self.kernels.iter().any(|kernel| kernel.function.index() == index);
            let kind = if is_kernel { "kernel" } else { "function" };
            write!(f, "{kind} {}", self.display(function))?;
        }
        Ok(())
    }
}

impl Module {
    /// A function that uses this module's variables and functions, as text.
    pub fn display<'a>(&'a self, function: &'a Function) -> impl fmt::Display {
        let mut numbers = vec![None; function.values.len()];
        let results = function.insts().filter(|&value| function.ty(value) != Type::Void);
        for (number, value) in results.enumerate() {
            numbers[value] = Some(number);
        }
        Printer { module: self, function, numbers }
    }
}

struct Printer<'a> {
    module: &'a Module,
    function: &'a Function,
    numbers: Vec<Option<usize>>,
}

impl fmt::Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = self.function;
        let params: Vec<_> =
            function.params.iter().map(|p| format!("%{}: {}", p.name, p.ty)).collect();
        write!(f, "{}({})", function.name, params.join(", "))?;
        if function.result != Type::Void {
            write!(f, " -> {}", function.result)?;
        }
        writeln!(f, " {{")?;
        let operands = function.insts().flat_map(|value| &function[value].args);
        let locals = operands
            .filter_map(|&it| if let Op::Local(id) = function[it].op { Some(id) } else { None });
        for id in locals.collect::<BTreeSet<_>>() {
            let Local { name, size, align, .. } = &function.locals[id];
            writeln!(f, "  local ${name}.{}: {size} bytes, align {align}", id.0)?;
        }
        for block in function.block_ids() {
            writeln!(f, "b{}:", block.0)?;
            for &value in &function[block].insts {
                let inst = &function[value];
                f.write_str("  ")?;
                if inst.ty != Type::Void {
                    write!(f, "{}: {} = ", self.operand(value), inst.ty)?;
                }
                let operands: Vec<String> = match inst.op {
                    Op::Phi => (function[block].predecessors.iter().zip(&inst.args))
                        .map(|(from, &arg)| format!("b{}: {}", from.0, self.operand(arg)))
                        .collect(),
                    Op::Element(_) => self.element_operands(value),
                    _ => {
                        (0..inst.args.len()).map(|position| self.argument(inst, position)).collect()
                    }
                };
                writeln!(
                    f,
                    "{}",
                    format!("{} {}", opcode(self.module, &inst.op, inst.mode), operands.join(", "))
                        .trim_end()
                )?;
            }
            match function[block].terminator {
                Terminator::Jump(target) => writeln!(f, "  jump b{}", target.0)?,
                Terminator::Branch { condition, then, otherwise } => writeln!(
                    f,
                    "  branch {}, b{}, b{}",
                    self.operand(condition),
                    then.0,
                    otherwise.0
                )?,
                Terminator::Return(Some(value)) => writeln!(f, "  return {}", self.operand(value))?,
                Terminator::Return(None) => writeln!(f, "  return")?,
                Terminator::Exit => writeln!(f, "  exit")?,
                Terminator::Trap => writeln!(f, "  trap")?,
            }
        }
        writeln!(f, "}}")
    }
}

impl Printer<'_> {
    fn operand(&self, value: Value) -> String {
        let function = self.function;
        match function[value].op {
            Op::Const(bits) => match (function.as_float(value), function.ty(value)) {
                (Some(float), Type::F32) => format!("{:?}", float as f32),
                (Some(float), _) => format!("{float:?}"),
                (None, _) => (bits as i64).to_string(),
            },
            Op::Undefined => "undefined".into(),
            Op::Param(index) => format!("%{}", function.params[index as usize].name),
            Op::Global(id) => format!("@{}.{}", self.module.globals[id].name, id.0),
            Op::Local(id) => format!("${}.{}", function.locals[id].name, id.0),
            _ => self.numbers[value].map_or("missing".into(), |number| format!("v{number}")),
        }
    }

    /// A constant shows its type unless the instruction implies it.
    fn argument(&self, inst: &Inst, position: usize) -> String {
        let (value, function) = (inst.args[position], self.function);
        let is_literal = |&it: &Value| matches!(function[it].op, Op::Const(_) | Op::Undefined);
        let others = inst.args.iter().filter(|it| !is_literal(it)).map(|&it| function.ty(it));
        let implied = implied_type(&inst.op, inst.ty, position, others);
        let (text, ty) = (self.operand(value), function.ty(value));
        let plain = if function.as_float(value).is_some() { Type::F32 } else { Type::I32 };
        if is_literal(&value) && ty != implied.unwrap_or(plain) {
            format!("{text}:{ty}")
        } else {
            text
        }
    }

    fn element_operands(&self, element: Value) -> Vec<String> {
        let inst = &self.function[element];
        let subscripts =
            self.function.subscripts(element).enumerate().map(|(number, subscript)| {
                let argument = |part: usize| self.argument(inst, 1 + 4 * number + part);
                let (index, lower) = (argument(0), argument(1));
                let mut text = format!("[{index} from {lower}");
                for (word, part, value) in
                    [("extent", 2, subscript.extent), ("stride", 3, subscript.stride)]
                {
                    if value.is_some() {
                        _ = write!(text, " {word} {}", argument(part));
                    }
                }
                text + "]"
            });
        [self.operand(self.function[element].args[0])].into_iter().chain(subscripts).collect()
    }
}

/// The type of a constant argument, where the instruction tells. `others` are the types of the
/// arguments that are no constants.
pub(crate) fn implied_type(
    op: &Op,
    result: Type,
    position: usize,
    mut others: impl Iterator<Item = Type>,
) -> Option<Type> {
    match (op, position) {
        (Op::Binary(op), 1) if op.is_shift() => None,
        (Op::Select, 0) => Some(Type::I1),
        (Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Select | Op::Phi, _)
        | (Op::Atomic(..), 1..) => Some(result),
        (Op::Offset, 1) => Some(Type::I64),
        (Op::Compare(_), _) => others.next(),
        (Op::Element(_), 1..) => others.find(|ty| ty.is_integer()),
        _ => None,
    }
}

pub(crate) fn opcode(module: &Module, op: &Op, mode: Mode) -> String {
    let memory = |name: &str, access: &Access| {
        let space = (access.space != Space::Generic).then(|| lower(access.space));
        let words = [
            Some(name),
            space.as_deref(),
            access.volatile.then_some("volatile"),
            access.invariant.then_some("invariant"),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(".")
    };
    let name = match op {
        Op::Special(special) => lower(special),
        Op::Unary(op) => lower(op),
        Op::Binary(op) => lower(op),
        Op::Math(math) => format!("math.{}", math.name()),
        Op::Convert { signed: true } => "convert".into(),
        Op::Convert { signed: false } => "convert.unsigned".into(),
        Op::Element(indexing) => format!("element.{}", indexing.element_size),
        Op::SpaceCast { from, to } => format!("{}.to.{}", lower(from), lower(to)),
        Op::Load(access) => memory("load", access),
        Op::Store(access) => memory("store", access),
        Op::Atomic(op, scope, _) => format!("atomic.{}.{}", lower(op), lower(scope)),
        Op::Barrier(barrier) if barrier.spans_grid => "barrier.grid".into(),
        Op::Barrier(barrier) => {
            let shared = if barrier.fences_shared { ".shared" } else { "" };
            let global = if barrier.fences_global { ".global" } else { "" };
            let vote = barrier.vote.map_or(String::new(), |vote| format!(".{}", lower(vote)));
            format!("barrier{shared}{global}{vote}")
        }
        Op::Call(callee) => format!("call {}", module.functions[*callee].name),
        Op::Print(format) => format!("print {format:?}"),
        Op::Require(message) => format!("require {message:?}"),
        Op::Probe(_) => "probe".into(),
        Op::Taint(_) => "taint".into(),
        Op::Opaque(message) => format!("opaque {message:?}"),
        other => lower(other),
    };
    match mode {
        Mode::Default => name,
        mode => format!("{name}.{}", lower(mode)),
    }
}
