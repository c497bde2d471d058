//! What a module asks of the runtime.

use rustc_hash::FxHashMap;

use super::{Instruction, Operand, for_each_instruction};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Needs {
    pub heap: bool,
    pub printing: bool,
    pub recursion: bool,
    /// All blocks must be resident at once.
    pub whole_grid: bool,
}

impl Needs {
    /// A module that we cannot read may need anything.
    pub fn of(ptx: &str) -> Needs {
        let Ok(module) = super::parse(ptx) else {
            return Needs { heap: true, printing: true, recursion: true, whole_grid: false };
        };
        let mut calls: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for function in &module.functions {
            let callees = calls.entry(function.name).or_default();
            for_each_instruction(&function.body, &mut |it| callees.extend(callee(it)));
        }
        let is_called = |name| calls.values().any(|callees| callees.contains(&name));
        let (heap, printing) = (is_called("malloc"), is_called("vprintf"));
        let whole_grid = is_called(cuf_codegen::GRID_BARRIER);
        // Only functions that lead to a cycle never become leaves.
        loop {
            let is_leaf = |callees: &[&str]| !callees.iter().any(|it| calls.contains_key(it));
            let leaves = calls.iter().filter(|(_, callees)| is_leaf(callees));
            let leaves: Vec<&str> = leaves.map(|(&name, _)| name).collect();
            if leaves.is_empty() {
                return Needs { heap, printing, recursion: !calls.is_empty(), whole_grid };
            }
            leaves.iter().for_each(|name| _ = calls.remove(name));
        }
    }
}

fn callee<'a>(instruction: &Instruction<'a>) -> Option<&'a str> {
    instruction.operands.iter().find_map(|operand| match operand {
        Operand::Name(name) if instruction.opcode == "call" => Some(*name),
        _ => None,
    })
}
