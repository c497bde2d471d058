//! From typed Fortran to the kernel IR.
//!
//! What cannot be compiled is refused: the nearest enclosing value or statement becomes an opaque
//! instruction that carries the reason, and the code around it is lowered as usual. [`support`]
//! lists all that is implemented, and refuses the rest.

mod accumulation;
mod allocation;
mod arguments;
mod arrays;
mod assignment;
mod calls;
mod captures;
mod complex;
mod constructs;
mod device;
mod dispatch;
mod effects;
mod elemental;
mod entry;
mod expressions;
mod facts;
mod forall;
mod host_bounds;
mod intrinsics;
mod kernel_loop;
mod layout;
mod lifetime;
mod loops;
pub mod offload;
mod operations;
mod optional;
mod overlap;
mod places;
mod print;
mod procedures;
mod reductions;
mod statements;
mod support;
mod syntax;
mod text;
mod transformational;
mod values;
mod variables;

use std::cell::RefCell;
use std::fmt::Display;
use std::rc::Rc;

use cuf_base::workspace::{File, options};
use cuf_ir::{Builder, DataType, FunctionId, GlobalId, Kernel, KernelInfo, Module, Type, Value};
use cuf_syntax::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::entry::{kernels, lower, lower_item};
pub use self::host_bounds::host_bound_named;
use self::places::Binding;
use super::hir::{ExprId, Site, StmtId, UnitId};
use super::{Body, Sema, SymbolId, UnitRef};

/// What a module is lowered for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Code,
    /// The rules follow ordinary launches, whose arrays are contiguous and whose loops stay far
    /// from `huge`. A loop then has one exit, which lets them skip to its last trip.
    Analysis,
}

fn lower_with<'a>(
    sema: &'a Sema<'a>,
    file: File,
    kernels: &[KernelInfo],
    purpose: Purpose,
    probes: cuf_ir::Probes,
) -> Module {
    let body_of = |info: &KernelInfo| sema.body(sema.unit_ref(file, UnitId(info.key.item)));
    let Some(first) = kernels.first() else { return Module::default() };
    let mut lowerer = Lowerer {
        sema,
        purpose,
        body: body_of(first),
        b: Builder::new("", first.span, Type::Void),
        frame: Frame::default(),
        depth: 0,
        unrolled: 1,
        module: Module { probes, ..Module::default() },
        functions: FxHashMap::default(),
        pending: Vec::new(),
        globals: FxHashMap::default(),
        common_blocks: FxHashMap::default(),
        tables: FxHashMap::default(),
        facts: FxHashMap::default(),
        records: RefCell::default(),
        traits: RefCell::default(),
        defaults: RefCell::default(),
        effects: effects::Effects::default(),
    };
    for info in kernels {
        lowerer.kernel(info, body_of(info), options(sema.db, file).language);
    }
    while let Some(((id, procedures), function)) = lowerer.pending.pop() {
        let body = sema.body(id.unit);
        lowerer.begin(body, sema.symbol(id).name.as_str(), body.spans().whole);
        lowerer.frame.procedures = procedures;
        let result = body.procedure().map_or(Ok(()), |it| lowerer.procedure(it));
        lowerer.finish(function, result);
    }
    lowerer.module
}

/// Why something cannot be compiled.
#[derive(Clone)]
struct Refusal {
    span: Span,
    message: Rc<str>,
}

/// A procedure, with the procedure that each of its dummy procedures stands for.
type Instance = (SymbolId, Vec<(SymbolId, SymbolId)>);

type Result<T> = std::result::Result<T, Refusal>;

struct Lowerer<'a> {
    sema: &'a Sema<'a>,
    purpose: Purpose,
    /// The unit whose expressions are being read.
    body: Body<'a>,
    b: Builder,
    frame: Frame<'a>,
    /// How deep the current expression is.
    depth: usize,
    /// How many copies of the current code unrolling makes.
    unrolled: i64,

    module: Module,
    functions: FxHashMap<Instance, FunctionId>,
    /// The procedures that are called and not yet lowered.
    pending: Vec<(Instance, FunctionId)>,
    globals: FxHashMap<SymbolId, GlobalId>,
    /// The members of each block, as the first unit that uses it declares them.
    common_blocks: FxHashMap<Option<crate::Name>, Vec<SymbolId>>,
    tables: FxHashMap<(Vec<u8>, DataType), GlobalId>,
    facts: FxHashMap<UnitRef, facts::UnitFacts>,
    records: RefCell<FxHashMap<SymbolId, DataType>>,
    traits: RefCell<FxHashMap<SymbolId, lifetime::Traits>>,
    defaults: RefCell<FxHashMap<SymbolId, Option<crate::Const>>>,
    effects: effects::Effects,
}

/// The state of one function.
#[derive(Default)]
struct Frame<'a> {
    is_kernel: bool,
    parameters: FxHashMap<SymbolId, Value>,
    procedures: Vec<(SymbolId, SymbolId)>,
    result: Option<SymbolId>,
    variables: FxHashMap<SymbolId, Result<Binding>>,
    heap: Vec<arrays::Owned>,
    /// The bytes of dynamic shared memory that automatic arrays have taken.
    dynamic_shared: Option<Value>,
    labels: FxHashMap<u32, constructs::Target>,
    constructs: Vec<constructs::Open>,
    /// The statement functions that are being expanded, and the types that are being finalized.
    expanding: Vec<SymbolId>,
    /// In a kernel loop, what stands for the variables around it.
    captures: FxHashMap<captures::Path, Result<Option<Binding>>>,
    /// In a kernel loop, the loops that are spread, with who shares each index.
    mapped: FxHashMap<StmtId, SmallVec<[Option<loops::Spread>; 3]>>,
    /// In a kernel loop, the bounds that are arguments.
    host_bounds: Vec<(ExprId, Value)>,
    /// The code comes from a host procedure.
    is_outlined: bool,
    /// Unless that is a `!$cuf kernel do`.
    region: Option<offload::regions::Region<'a>>,
    gangs: offload::gangs::Gangs,
    /// The number of the team and of the thread, each with their count, where a region repeats.
    team: [Option<(Value, Value)>; 2],
    private: Vec<SymbolId>,
    /// In an `atomic` statement, its variable and the value that stands for it.
    assumed: Option<(ExprId, values::Scalar)>,
}

impl<'a> Lowerer<'a> {
    fn kernel(&mut self, info: &KernelInfo, body: Body<'a>, language: cuf_syntax::Language) {
        let function = self.module.declare_function(&info.name, info.span);
        self.begin(body, &info.name, info.span);
        (self.frame.is_kernel, self.b.span) = (true, info.name_span);
        let (mut arguments, mut loops) = (Vec::new(), Vec::new());
        self.frame.is_outlined = info.is_loop;
        let result = match (info.is_loop, body.procedure()) {
            (true, _) => (self.outline_of(info.key))
                .and_then(|it| self.outline(&it, &mut arguments))
                .map(|it| loops = it),
            (_, Some(procedure)) if procedure.result.is_none() => {
                let result = self.procedure(procedure);
                arguments = self.kernel_arguments(procedure);
                result
            }
            _ => self.refuse("a kernel that is no subroutine"),
        };
        let (name, span, launch_bounds) = (info.name.clone(), info.name_span, self.launch_bounds());
        self.module.kernels.push(Kernel {
            name,
            span,
            language,
            function,
            arguments,
            launch_bounds,
            loops,
        });
        self.finish(function, result);
    }

    fn begin(&mut self, body: Body<'a>, name: &str, span: Span) {
        (self.body, self.frame) = (body, Frame::default());
        self.b = Builder::new(name, span, Type::Void);
        self.b.probes = self.module.probes;
    }

    fn finish(&mut self, function: FunctionId, result: Result<()>) {
        if let Err(refusal) = result {
            self.opaque(&refusal, Type::Void, &[]);
        }
        let spare = Builder::new("", self.b.span, Type::Void);
        self.module.functions[function] = std::mem::replace(&mut self.b, spare).finish();
    }

    fn function(&mut self, instance: Instance) -> FunctionId {
        *self.functions.entry(instance).or_insert_with_key(|instance @ &(id, _)| {
            let function = self
                .module
                .declare_function(self.sema.symbol(id).name.as_str(), self.sema.declaration(id));
            self.pending.push((instance.clone(), function));
            function
        })
    }

    /// Gives the next instructions this span.
    fn at(&mut self, site: impl Into<Site>) {
        self.b.span = self.body.span(site);
    }

    fn refuse<T>(&self, what: impl Display) -> Result<T> {
        Err(Refusal {
            span: self.b.span,
            message: format!("{what} cannot be compiled to PTX").into(),
        })
    }

    /// Stands in for code that was refused, and that may read or write the variables in `exprs`.
    fn opaque(&mut self, refusal: &Refusal, ty: Type, exprs: &[ExprId]) -> Value {
        let body = self.body;
        let named = exprs
            .iter()
            .flat_map(|&it| syntax::subexprs(body, it))
            .filter_map(|it| body.last_symbol(it));
        let address = |id| match self.frame.variables.get(&id)?.as_ref().ok()? {
            Binding::Direct(place) | Binding::Pointee(place, _) => Some(place.base),
            Binding::Described(descriptor) => Some(descriptor.at.base),
        };
        let mut args: Vec<Value> = named.filter_map(address).collect();
        args.sort();
        args.dedup();
        self.b.span = refusal.span;
        self.b.opaque(&refusal.message, ty, &args)
    }

    /// Records a refusal that leaves the code around it fit to be lowered and analyzed.
    fn go_on_after(&mut self, result: Result<()>) {
        let span = self.b.span;
        if let (Err(refusal), Purpose::Code) = (result, self.purpose) {
            self.opaque(&refusal, Type::Void, &[]);
        }
        self.b.span = span;
    }

    /// Runs `body` with these names standing for other memory.
    fn with_bindings<T>(
        &mut self,
        bindings: Vec<(SymbolId, Binding)>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let variables = &mut self.frame.variables;
        let outer: Vec<_> =
            bindings.into_iter().map(|(id, it)| (id, variables.insert(id, Ok(it)))).collect();
        let result = body(self);
        for (id, binding) in outer.into_iter().rev() {
            match binding {
                Some(binding) => self.frame.variables.insert(id, binding),
                None => self.frame.variables.remove(&id),
            };
        }
        result
    }
}
