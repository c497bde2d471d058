//! Runs the passes over the kernels and what they still call, and brings in the maths library.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::rules::common::CANNOT_COMPILE;
use cuf_base::workspace::Target;
use cuf_ir::{
    BinaryOp, Function, FunctionId, Math, Mode, Module, Op, Rounding, Space, Type, Value,
    inline_calls,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::passes::{Footprint, Pipeline, add_probes, fold_constant_loads};
use crate::refusals::refuse;
use crate::{LibraryFile, Sources, images, maths};

/// A library function is inlined into a caller if its copies there add no more instructions than
/// this, or if it is tiny.
const MAX_INLINED_COPIES: usize = 2_500;
const TINY: usize = 30;

/// Each kernel names a function that is ready for the emitter, as does each call in those.
pub(crate) struct Linked {
    pub module: Module,
    /// One for each kernel.
    pub footprints: Vec<Footprint>,
}

pub(crate) fn link(
    sources: &dyn Sources,
    module: Module,
    target: &Target,
    optimize: bool,
    observer: &dyn Fn(&str, &Module, &Function),
) -> Result<Linked, Vec<Diagnostic>> {
    let mut linker = Linker {
        sources,
        module,
        target,
        optimize,
        observer,
        compiled: FxHashMap::default(),
        finished: FxHashSet::default(),
        errors: Vec::new(),
    };
    linker.place_tables(0);
    let mut footprints = Vec::new();
    for index in 0..linker.module.kernels.len() {
        let source = linker.module.kernels[index].function;
        let id = linker.reserve(source);
        footprints.push(linker.compile(source, id, Some(index)));
        linker.module.kernels[index].function = id;
    }
    let Linker { module, errors, .. } = linker;
    if errors.is_empty() { Ok(Linked { module, footprints }) } else { Err(errors) }
}

struct Linker<'a> {
    sources: &'a dyn Sources,
    /// Holds the front ends' functions unchanged, and their compiled forms after them.
    module: Module,
    target: &'a Target,
    optimize: bool,
    observer: &'a dyn Fn(&str, &Module, &Function),
    compiled: FxHashMap<FunctionId, FunctionId>,
    finished: FxHashSet<FunctionId>,
    errors: Vec<Diagnostic>,
}

impl Linker<'_> {
    fn is_library(&self, function: &Function) -> bool {
        self.sources.is_bundled(function.span.file)
    }

    /// Constant memory is small, and slow when threads read different places, so tables that the
    /// host cannot set go to global memory if they are ours or do not fit.
    fn place_tables(&mut self, first: usize) {
        let constants = self.module.globals.iter().filter(|global| global.space == Space::Constant);
        let needed: u64 = constants.map(|it| it.size() + u64::from(it.align)).sum();
        for global in self.module.globals[first..].iter_mut().filter(|global| global.immutable) {
            let is_ours = global.name.is_empty() || self.sources.is_bundled(global.span.file);
            if is_ours || needed > self.target.limits.constant_bytes {
                global.space = Space::Global;
            }
        }
    }

    /// An id for the compiled form of `source`, with its signature.
    fn reserve(&mut self, source: FunctionId) -> FunctionId {
        let Function { name, span, params, result, .. } = &self.module.functions[source];
        let mut stub = Function::new(name, *span);
        (stub.params, stub.result) = (params.clone(), *result);
        self.module.functions.push(stub);
        FunctionId::new(self.module.functions.len() - 1)
    }

    fn callee(&mut self, source: FunctionId) -> FunctionId {
        if let Some(&id) = self.compiled.get(&source) {
            return id;
        }
        let id = self.reserve(source);
        self.compiled.insert(source, id);
        self.compile(source, id, None);
        id
    }

    fn pipeline(&self, kernel: Option<usize>) -> Pipeline<'_> {
        Pipeline {
            module: &self.module,
            kernel: kernel.map(|index| &self.module.kernels[index]),
            sm: self.target.sm,
            optimize: self.optimize,
            passes: &crate::PASSES,
            observer: self.observer,
        }
    }

    fn compile(&mut self, source: FunctionId, id: FunctionId, kernel: Option<usize>) -> Footprint {
        let functions = &self.module.functions;
        let mut function =
            inline_calls(&self.module, source, &|callee| !functions[callee].no_inline);
        if self.report_refusals(&function) {
            return Footprint::default();
        }
        if function.insts().any(|value| matches!(function[value].op, Op::Image(_))) {
            function = self.link_images(function, id, kernel);
        }
        if self.is_library(&function) {
            forbid_fusion(&mut function);
        } else {
            add_probes(&mut function, self.module.probes, &|it| self.sources.is_bundled(it.file));
        }
        let footprint = self.pipeline(kernel).lower(&mut function);

        let mut library_calls: FxHashMap<FunctionId, usize> = FxHashMap::default();
        for value in function.insts().collect::<Vec<Value>>() {
            let callee = match function[value].op {
                Op::Call(source) => self.callee(source),
                Op::Math(math) => {
                    let Some(callee) = self.library_function(&function, value, math) else {
                        continue;
                    };
                    *library_calls.entry(callee).or_default() += 1;
                    callee
                }
                _ => continue,
            };
            function[value].op = Op::Call(callee);
        }
        library_calls.retain(|&callee, count| {
            let size = self.module.functions[callee].inst_count();
            self.finished.contains(&callee)
                && !self.module.functions[callee].no_inline
                && (size <= TINY || (*count - 1) * size <= MAX_INLINED_COPIES)
        });
        if !library_calls.is_empty() {
            self.module.functions[id] = function;
            function =
                inline_calls(&self.module, id, &|callee| library_calls.contains_key(&callee));
        }
        self.pipeline(kernel).finish(&mut function);
        self.module.functions[id] = function;
        self.finished.insert(id);
        footprint
    }

    /// The library is inlined at once, since it takes the images that the kernel was passed.
    fn link_images(
        &mut self,
        mut function: Function,
        id: FunctionId,
        kernel: Option<usize>,
    ) -> Function {
        if let Some(index) = kernel {
            images::note_texels(&mut self.module.kernels[index], &function);
        }
        // Only what a constant sampler needs is inlined.
        fold_constant_loads(&self.module, &mut function);
        let library = images::FUNCTIONS
            .map(|name| self.lower_from(images::LIBRARY, name).expect("the library has it"));
        images::call_library(&mut function, library);
        self.module.functions[id] = function;
        inline_calls(&self.module, id, &|callee| self.is_library(&self.module.functions[callee]))
    }

    fn lower_from(&mut self, file: LibraryFile, name: &str) -> Option<FunctionId> {
        let (first_table, probes) =
            (self.module.globals.len(), std::mem::take(&mut self.module.probes));
        let function = self.sources.lower_library_function(&mut self.module, file, name);
        self.module.probes = probes;
        self.place_tables(first_table);
        function
    }

    fn report_refusals(&mut self, function: &Function) -> bool {
        let count = self.errors.len();
        for inst in function.insts().map(|value| &function[value]) {
            let message = match &inst.op {
                Op::Opaque(message) => message.to_string(),
                &Op::Call(id) if !function.matches_call(inst, &self.module.functions[id]) => {
                    let name = &self.module.functions[id].name;
                    format!("this call does not match the definition of `{name}`")
                }
                _ => continue,
            };
            // One cause, such as a variable of an unknown type, is reported once.
            if !self.errors[count..].iter().any(|it| it.message == message || it.span == inst.span)
            {
                self.errors.push(refuse(&CANNOT_COMPILE, function, inst, message));
            }
        }
        self.errors.len() > count
    }

    fn library_function(
        &mut self,
        caller: &Function,
        call: Value,
        math: Math,
    ) -> Option<FunctionId> {
        let inst = &caller[call];
        let ty = inst.args.iter().map(|&arg| caller.ty(arg)).max().unwrap_or(Type::F64);
        let source = self.lower_from(maths::source(math, ty), &format!("{}_{ty}", math.name()));
        let source = source.filter(|&id| caller.matches_call(inst, &self.module.functions[id]));
        if source.is_none() {
            let message = format!("the maths library has no `{}` for these arguments", math.name());
            self.errors.push(refuse(&CANNOT_COMPILE, caller, inst, message));
        }
        source.map(|source| self.callee(source))
    }
}

/// The library's error terms depend on each operation being rounded.
fn forbid_fusion(function: &mut Function) {
    for inst in &mut function.values {
        let may_fuse = matches!(inst.op, Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul));
        if may_fuse && inst.ty.is_float() && inst.mode == Mode::Default {
            inst.mode = Mode::Rounded(Rounding::Nearest);
        }
    }
}
