//! Recursion in OpenCL C.

use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::hir::{FunctionId, Program, Role, Symbol};

declare_rule! {
    /// ## What it does
    /// Finds an OpenCL function that calls itself, directly or through others.
    ///
    /// ## Why is this bad?
    /// OpenCL C has no recursion. Some compilers let it through, and others fail or crash.
    ///
    /// ## Example
    /// ```c
    /// uint steps(uint k) { return k <= 1 ? 0 : 1 + steps(k / 2); }
    /// ```
    /// Use instead:
    /// ```c
    /// uint steps(uint k) { uint n = 0; for (; k > 1; k /= 2) ++n; return n; }
    /// ```
    pub RECURSION: "recursion", Warning
}

pub(super) struct Call {
    /// The key and the name of the caller, then of the callee.
    ends: [(u64, SmolStr); 2],
    span: Span,
}

pub(super) fn calls(program: &Program) -> Vec<Call> {
    let end = |id: FunctionId| {
        (program.functions[id].identity.key, program.functions[id].name.text.clone())
    };
    // A kernel may enqueue itself from a block.
    let calls = program.occurrences.iter().filter(|it| it.role == Role::Call && !it.in_block);
    calls
        .filter_map(|it| match it.symbol {
            Symbol::Function(callee) => {
                Some(Call { ends: [it.within?, callee].map(end), span: it.span })
            }
            _ => None,
        })
        .collect()
}

/// Reports the call that closes each cycle, walking from each function in order of definition.
pub(super) fn check<'a>(all: impl Iterator<Item = &'a Call>, found: &mut Vec<Diagnostic>) {
    let mut calls: FxHashMap<u64, Vec<(u64, &Call)>> = FxHashMap::default();
    let mut callers = Vec::new();
    for call in all {
        calls.entry(call.ends[0].0).or_default().push((call.ends[1].0, call));
        callers.push(call.ends[0].0);
    }
    let mut active = FxHashSet::default();
    for root in callers {
        let Some(first) = calls.remove(&root) else { continue };
        active.insert(root);
        let mut path = vec![(root, first.into_iter())];
        while let Some((caller, rest)) = path.last_mut() {
            let Some((callee, call)) = rest.next() else {
                active.remove(caller);
                path.pop();
                continue;
            };
            if active.contains(&callee) {
                let [(_, from), (_, to)] = &call.ends;
                let cycle = match *caller == callee {
                    true => format!("`{to}` calls itself"),
                    false => format!("`{from}` calls `{to}`, which leads back to it"),
                };
                found.push(Diagnostic::new(
                    &RECURSION,
                    call.span,
                    format!("{cycle}, and OpenCL C has no recursion"),
                ));
            } else if let Some(next) = calls.remove(&callee) {
                active.insert(callee);
                path.push((callee, next.into_iter()));
            }
        }
    }
}
