//! For the analyses, each body is lowered once, and linked into the module of each kernel that reaches it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use cuf_base::workspace::{Db, File};
use cuf_ir::{Function, FunctionId, GlobalId, KernelInfo, Module, Op, WarpSize};
use rustc_hash::FxHashMap;

use super::function::Lowering;
use super::refusals::{no_body, refusal};
use super::{Unit, kernel_info};
use crate::unit::{Body, typed_bodies};
use crate::{digest, hir, new_hasher};

/// How many bodies one kernel may reach.
const MAX_PARTS: usize = 4000;

/// A kernel and all that it reaches. Its spans are relative.
pub struct Code {
    pub info: KernelInfo,
    /// Two kernels with one digest have one module.
    pub digest: u64,
    /// The kernel's comes first. Each has the part that each of its imports is, if there is one.
    parts: Vec<(Arc<Part>, Vec<Option<usize>>)>,
}

impl PartialEq for Code {
    fn eq(&self, other: &Code) -> bool {
        self.digest == other.digest
    }
}

/// One body, which is the module's first function.
struct Part {
    module: Module,
    imports: Vec<(FunctionId, hir::FunctionId)>,
    /// By which other parts know the same variables.
    global_keys: FxHashMap<GlobalId, u64>,
    digest: u64,
}

/// `item` is that of the kernel's key.
#[tracing::instrument(skip_all)]
#[salsa::tracked(lru = 128)]
pub fn kernel_code(db: &dyn Db, file: File, item: u32, warp_size: WarpSize) -> Option<Code> {
    let (unit, kernel) =
        (crate::read_unit(db, file), typed_bodies(db, file).kernels.get(&item)?.body(db));
    let (info, mut hasher) = (kernel_info(&kernel), new_hasher());
    let (mut reached, mut places, mut parts) = (vec![kernel], FxHashMap::default(), Vec::new());
    while let Some(body) = reached.get(parts.len()).cloned() {
        let as_kernel = parts.is_empty().then_some(&info);
        let key = digest((body.id, as_kernel.is_some(), warp_size));
        let part = body.typed.derive(key, || lower_body(&body, as_kernel, warp_size));
        let place = |&(_, id): &(_, hir::FunctionId)| {
            *places.entry(body.typed.program().functions[id].identity.key).or_insert_with(|| {
                let definition =
                    unit.definition(&body.typed, id).filter(|_| reached.len() < MAX_PARTS)?;
                reached.push(definition.body(db));
                Some(reached.len() - 1)
            })
        };
        let imports: Vec<_> = part.imports.iter().map(place).collect();
        (part.digest, &imports).hash(&mut hasher);
        parts.push((part, imports));
    }
    (info.key, info.span).hash(&mut hasher);
    Some(Code { info, digest: hasher.finish(), parts })
}

pub(crate) fn keep_last_unit_only(db: &mut dyn Db) {
    kernel_code::set_lru_capacity(db, 1);
}

#[tracing::instrument(skip_all, fields(name = %body.function().name.text))]
fn lower_body(body: &Body, as_kernel: Option<&KernelInfo>, warp_size: WarpSize) -> Part {
    let program = body.typed.program();
    let (mut unit, mut module) =
        (Unit::of(program, true), Module { warp_size, ..Module::default() });
    if let Some(info) = as_kernel {
        let kernel = Lowering::kernel(&mut unit, &mut module, body.id, info);
        module.kernels.push(kernel);
    } else {
        let function = body.function();
        unit.functions.insert(body.id, module.declare_function(&function.name.text, function.span));
        unit.pending.push(body.id);
    }
    unit.lower_pending(&mut module);
    module.functions.iter_mut().for_each(Function::compact);
    let key = |id: hir::VariableId| {
        let variable = &program.variables[id];
        let owner = variable.function.map(|it| program.functions[it].identity.key);
        // The instances of a variable template differ only in what they hold.
        let value = variable.initializer.and_then(|it| program.integer_constant(it));
        digest((
            owner,
            &variable.name.text,
            variable.name.span,
            program.type_text(variable.ty.ty),
            value,
        ))
    };
    let named = unit.globals.iter().filter_map(|(&id, &global)| Some((global?, key(id))));
    let global_keys: FxHashMap<_, _> = named.chain(unit.exchange.map(|it| (it, 0))).collect();
    let keys: Vec<_> =
        (0..module.globals.len()).map(|it| global_keys.get(&GlobalId::new(it))).collect();
    Part { digest: digest((&module, keys)), module, imports: unit.imports, global_keys }
}

impl Code {
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.parts.iter().flat_map(|it| &it.0.module.functions)
    }

    pub fn link(&self) -> Module {
        let first = &self.parts[0].0.module;
        let mut module = Module {
            kernels: first.kernels.clone(),
            warp_size: first.warp_size,
            ..Module::default()
        };
        let starts = self
            .parts
            .iter()
            .scan(0, |next, it| Some(std::mem::replace(next, *next + it.0.module.functions.len())));
        let (starts, mut named): (Vec<_>, _) = (starts.collect(), FxHashMap::default());
        for ((part, imports), start) in self.parts.iter().zip(&starts) {
            let global = |(index, global): (usize, &cuf_ir::Global)| match part
                .global_keys
                .get(&GlobalId::new(index))
            {
                Some(key) => *named.entry(key).or_insert_with(|| module.add_global(global.clone())),
                None => module.add_global(global.clone()),
            };
            let globals: Vec<_> = part.module.globals.iter().enumerate().map(global).collect();
            let mut calls: Vec<_> = (0..part.module.functions.len())
                .map(|it| Op::Call(FunctionId::new(start + it)))
                .collect();
            for (&(stub, _), place) in part.imports.iter().zip(imports) {
                calls[stub] = match place {
                    Some(place) => Op::Call(FunctionId::new(starts[*place])),
                    None => Op::Opaque(refusal(&no_body(&part.module.functions[stub].name)).into()),
                };
            }
            module.returns.extend(&part.module.returns);
            module
                .functions
                .extend(part.module.functions.iter().map(|it| it.relinked(&calls, &globals)));
        }
        module
    }
}
