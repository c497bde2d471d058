//! Where the values in registers go.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Decoder;
use super::operands::{Symbol, literal_bits};
use crate::cpu::program::{Flow, Spread};
use crate::cpu::registers::{Register, Width};
use crate::cpu::transfer::Use;
use crate::ptx::{Instruction, Operand, Statement};

/// What one function does with each register.
#[derive(Default)]
pub struct Uses<'a> {
    read: FxHashSet<&'a str>,
    tested: FxHashSet<&'a str>,
    /// It tests what an exchange or a compare-and-swap gives.
    pub takes_lock: bool,
}

impl<'a> Uses<'a> {
    pub fn of(body: &'a [Statement<'a>]) -> Uses<'a> {
        let (mut uses, mut pending) = (Uses::default(), Vec::new());
        let mut made_of: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        let needed = needed_registers(body);
        crate::ptx::for_each_instruction(body, &mut |instruction| {
            let (result, sources) = (split(instruction).0, own_sources(instruction));
            let mut results = result.into_iter().flat_map(names);
            if !has_effect(instruction) && !results.any(|name| needed.contains(name)) {
                return;
            }
            uses.read.extend(sources.iter().flat_map(names));
            let values =
                sources.iter().filter(|it| !matches!(it, Operand::Address(_))).flat_map(names);
            // What goes to a call or to a local variable may be tested out of our sight.
            let tests = ["setp", "set", "brx", "call"].contains(&instruction.opcode)
                || ["cas", "param", "local"].iter().any(|modifier| instruction.has(modifier));
            if tests {
                pending.extend(values);
            } else if instruction.opcode != "atom" {
                for name in result.into_iter().flat_map(names) {
                    made_of.entry(name).or_default().extend(values.clone());
                }
            }
        });
        while let Some(name) = pending.pop() {
            if uses.tested.insert(name) {
                pending.extend(made_of.remove(name).unwrap_or_default());
            }
        }
        crate::ptx::for_each_instruction(body, &mut |it| {
            let swaps = it.opcode == "atom" && (it.has("cas") || it.has("exch"));
            uses.takes_lock |= swaps && uses.of_result(it) == Use::Tested;
        });
        uses
    }

    pub fn of_result(&self, instruction: &Instruction) -> Use {
        let results = || split(instruction).0.into_iter().flat_map(names);
        if results().any(|name| self.tested.contains(name)) {
            Use::Tested
        } else if results().any(|name| self.read.contains(name)) {
            Use::Data
        } else {
            Use::None
        }
    }
}

impl<'a> Decoder<'a> {
    /// Shuffles and the accesses to memory look after their own operands.
    pub fn flow_of(&mut self, instruction: &'a Instruction<'a>) -> Option<Box<Flow>> {
        let (result, sources) = (split(instruction).0?, own_sources(instruction));
        let spread = match instruction.opcode {
            "shfl" => return None,
            "selp" => Spread::Select,
            "and" | "mul" | "mad" | "fma" => Spread::AbsorbedBy(0),
            "or" if instruction.has("pred") => Spread::AbsorbedBy(1),
            _ => Spread::All,
        };
        let mut flow = Flow { results: SmallVec::new(), sources: SmallVec::new(), spread };
        for name in names(result) {
            flow.results.extend(self.declared_register(name));
        }
        if !["ld", "ldu", "atom", "call", "vote", "match", "redux", "bar", "barrier"]
            .contains(&instruction.opcode)
        {
            for source in sources {
                let names = names(source);
                if names.is_empty() {
                    let ty = instruction.types().next();
                    let literal =
                        ty.and_then(|ty| Some((literal_bits(source, ty)?, Width::of(ty))));
                    flow.sources.push(literal.map(|(bits, width)| self.constant(bits, width)));
                }
                flow.sources.extend(names.into_iter().map(|name| self.declared_register(name)));
            }
        }
        Some(flow.into())
    }

    fn declared_register(&mut self, name: &'a str) -> Option<Register> {
        match self.lookup(name) {
            Ok(Symbol::Register(register)) => Some(register),
            _ => None,
        }
    }
}

/// Those that more than a probe depends on.
fn needed_registers<'a>(body: &'a [Statement<'a>]) -> FxHashSet<&'a str> {
    let (mut needed, mut pending) = (FxHashSet::default(), Vec::new());
    let mut made_of: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    crate::ptx::for_each_instruction(body, &mut |instruction| {
        let sources = own_sources(instruction).iter().chain(&instruction.guard).flat_map(names);
        if has_effect(instruction) {
            return pending.extend(sources);
        }
        for name in split(instruction).0.into_iter().flat_map(names) {
            made_of.entry(name).or_default().extend(sources.clone());
        }
    });
    while let Some(name) = pending.pop() {
        if needed.insert(name) {
            pending.extend(made_of.remove(name).unwrap_or_default());
        }
    }
    needed
}

fn has_effect(instruction: &Instruction) -> bool {
    split(instruction).0.is_none() || ["atom", "call"].contains(&instruction.opcode)
}

/// What the kernel would read if it had no probes.
fn own_sources<'a, 'b>(instruction: &'b Instruction<'a>) -> &'b [Operand<'a>] {
    let sources = split(instruction).1;
    match instruction.opcode {
        "probe" | "watch" => &[],
        "taint" => &sources[..sources.len().min(1)],
        _ => sources,
    }
}

/// The operand that an instruction writes, and those that it reads.
pub fn split<'a, 'b>(
    instruction: &'b Instruction<'a>,
) -> (Option<&'b Operand<'a>>, &'b [Operand<'a>]) {
    let has_result = match instruction.opcode {
        "probe" | "watch" => false,
        "st" | "red" | "bra" | "brx" | "nanosleep" | "prefetch" | "prefetchu" => false,
        "bar" | "barrier" => instruction.has("red"),
        "call" => matches!(instruction.operands.first(), Some(Operand::List(_))),
        _ => true,
    };
    match instruction.operands.split_first() {
        Some((result, sources)) if has_result => (Some(result), sources),
        _ => (None, &instruction.operands),
    }
}

pub fn names<'a>(operand: &Operand<'a>) -> SmallVec<[&'a str; 2]> {
    match operand {
        Operand::Name(name) | Operand::Offset(name, _) | Operand::Not(name) => {
            SmallVec::from_elem(*name, 1)
        }
        &Operand::Pair(first, second) => [first, second].into(),
        Operand::Address(inner) => names(inner),
        Operand::List(parts) => parts.iter().flat_map(names).collect(),
        _ => SmallVec::new(),
    }
}
