//! Functions, their parameters, and calls to them.

use cuf_ir::{
    Argument, Block, Builder, DataType, Dimension, Formula, Function, Kernel, KernelInfo,
    LaunchBounds, Module, Passing, Type, Value,
};
use cuf_syntax::{Language, Span};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::lifetimes::{Lifetimes, Target};
use super::place::Place;
use super::{Lanes, Shape, Unit};
use crate::Dialect;
use crate::hir::{self, ExprId, ExprKind, LabelId, Program, StmtId, Storage, Symbol, VariableId};
use crate::types::{self, Qualified, Space, TypeId};

const TOO_MANY_INSTANCES: &str = "a file with this many instances of templates";

/// The state of lowering one function.
pub(super) struct Lowering<'a, 'p> {
    pub unit: &'a mut Unit<'p>,
    pub module: &'a mut Module,
    pub program: &'p Program,
    pub b: Builder,
    /// The address of each automatic variable.
    pub variables: FxHashMap<VariableId, Value>,
    pub labels: FxHashMap<LabelId, Block>,
    pub lifetimes: Lifetimes,
    pub cases: FxHashMap<StmtId, Block>,
    pub break_target: Option<Target>,
    pub continue_target: Option<Target>,
    /// What the place of the innermost compound assignment holds.
    pub current: Lanes,
    /// Its right operand, if that had to be evaluated before the place.
    pub early: Option<(ExprId, Lanes)>,
    pub depth: u32,
    /// The last statement that we could not read, in words.
    pub unread: Option<(String, Span)>,
    pub last_refusal: Option<String>,
    /// The variable that is made at `result_pointer`.
    pub named_result: Option<VariableId>,
    result: TypeId,
    result_pointer: Option<Value>,
}

impl<'a, 'p> Lowering<'a, 'p> {
    pub fn new(
        unit: &'a mut Unit<'p>,
        module: &'a mut Module,
        name: &str,
        span: Span,
        result: TypeId,
    ) -> Self {
        let shape = unit.shape(result);
        let returned = if shape.is_returned_in_memory() { Type::Void } else { shape.lanes().0 };
        let mut b = Builder::new(name, span, returned);
        b.probes = module.probes;
        let result_pointer =
            shape.is_returned_in_memory().then(|| b.add_param("result", Type::Ptr, span));
        Lowering {
            program: unit.program,
            unit,
            module,
            b,
            variables: FxHashMap::default(),
            labels: FxHashMap::default(),
            lifetimes: Lifetimes::default(),
            cases: FxHashMap::default(),
            break_target: None,
            continue_target: None,
            current: Lanes::new(),
            early: None,
            depth: 0,
            unread: None,
            last_refusal: None,
            named_result: None,
            result,
            result_pointer,
        }
    }

    pub fn device_function(
        unit: &'a mut Unit<'p>,
        module: &'a mut Module,
        id: hir::FunctionId,
    ) -> Function {
        let function = &unit.program.functions[id];
        let mut this =
            Lowering::new(unit, module, &function.name.text, function.span, function.result);
        this.b.no_inline = function.is_noinline;
        if let Some((variable, pointer)) = function.named_result.zip(this.result_pointer) {
            this.named_result = Some(variable);
            this.variables.insert(variable, pointer);
        }
        for &parameter in &function.parameters {
            let variable = &this.program.variables[parameter];
            let (ty, count) = this.unit.shape(variable.ty.ty).lanes();
            let lanes: Lanes = (0..count)
                .map(|_| this.b.add_param(&variable.name.text, ty, variable.name.span))
                .collect();
            this.receive(parameter, &lanes);
        }
        this.finish(id)
    }

    pub fn kernel(
        unit: &'a mut Unit<'p>,
        module: &'a mut Module,
        id: hir::FunctionId,
        info: &KernelInfo,
    ) -> Kernel {
        let program = unit.program;
        let function = &program.functions[id];
        let lowered = module.declare_function(&info.name, function.span);
        let mut this = Lowering::new(unit, module, &info.name, function.span, TypeId::VOID);
        let arguments = function.parameters.iter().map(|&it| this.kernel_argument(it)).collect();
        module.functions[lowered] = this.finish(id);
        let narrow = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
        let launch_bounds = LaunchBounds {
            max_threads: function.max_threads.map(narrow),
            min_blocks: function.min_blocks.map(narrow),
            required_block: function.required_block.map(|block| block.map(narrow)),
        };
        Kernel { arguments, launch_bounds, ..bare_kernel(program, info, lowered) }
    }

    /// One that lies past the limit on instances.
    pub fn lost_kernel(
        unit: &'a mut Unit<'p>,
        module: &'a mut Module,
        info: &KernelInfo,
    ) -> Kernel {
        let lowered = module.declare_function(&info.name, info.span);
        let mut this = Lowering::new(unit, module, &info.name, info.span, TypeId::VOID);
        this.unsupported(TOO_MANY_INSTANCES, Type::Void, &[]);
        module.functions[lowered] = this.b.finish();
        bare_kernel(unit.program, info, lowered)
    }

    fn finish(mut self, id: hir::FunctionId) -> Function {
        let function = &self.program.functions[id];
        self.b.span = function.name.span;
        self.account_for(Symbol::Function(id));
        if self.unit.links && function.is_deferred {
            // Its layer holds little else.
            self.b.reserve(self.program.exprs.iter().size_hint().0);
        }
        if let Some(body) = function.body {
            self.with_flags(|this| this.stmt(body));
            self.refuse_lost_labels();
        } else {
            self.unsupported(TOO_MANY_INSTANCES, Type::Void, &[]);
        }
        let end = function.span.range.end();
        let brace = cuf_syntax::TextRange::new(end.checked_sub(1.into()).unwrap_or(end), end);
        self.b.span = Span::new(function.span.file, brace);
        self.b.finish()
    }

    fn receive(&mut self, parameter: VariableId, lanes: &[Value]) {
        let variable = &self.program.variables[parameter];
        self.b.span = variable.name.span;
        if self.unit.shape(variable.ty.ty) == Shape::Object {
            self.account_for(Symbol::Variable(parameter));
            self.variables.insert(parameter, lanes[0]);
        } else {
            let place = self.storage(parameter);
            self.store(&place, lanes);
        }
    }

    fn kernel_argument(&mut self, parameter: VariableId) -> Argument {
        let variable = &self.program.variables[parameter];
        let (name, span, ty) = (&variable.name.text, variable.name.span, variable.ty.ty);
        self.b.span = span;
        let bytes = DataType::Unsigned(Type::I8);
        let mut argument = Argument {
            name: name.clone(),
            span,
            data: self.unit.data_type(ty).unwrap_or(DataType::Pointer),
            passing: Passing::Value,
            dimensions: Vec::new(),
            read_only: false,
            write_only: false,
            no_alias: variable.is_restrict,
        };
        let passed = argument.data.scalar();
        let param = self.b.add_param(name, passed.unwrap_or(Type::Ptr), span);
        match self.program.types[ty] {
            types::Type::Pointer(Qualified { ty, qualifiers })
            | types::Type::Reference(Qualified { ty, qualifiers }) => {
                let is_shared = qualifiers.space == Space::Local;
                argument.data = self.unit.data_type(ty).unwrap_or(bytes);
                argument.passing = if is_shared { Passing::Shared } else { Passing::Buffer };
                argument.dimensions =
                    vec![Dimension { lower: Some(Formula::Const(0)), extent: None }];
                argument.read_only = qualifiers.is_const || qualifiers.space == Space::Constant;
                argument.no_alias |= is_shared || qualifiers.space == Space::Constant;
            }
            types::Type::Image(_, access) if let Some(image) = self.image_type(ty) => {
                let dimension = Dimension { lower: Some(Formula::Const(0)), extent: None };
                (argument.data, argument.passing) =
                    (cuf_ir::Texel::Float.pixel(), Passing::Image(image));
                argument.dimensions = vec![dimension; image.rank()];
                argument.read_only = access == types::Access::ReadOnly;
            }
            types::Type::Image(..) => _ = self.unsupported("a multisampled image", Type::Void, &[]),
            types::Type::Opaque(types::Opaque::Sampler) => argument.passing = Passing::Sampler,
            types::Type::Pipe(..) => _ = self.unsupported("a pipe argument", Type::Void, &[]),
            _ if !self.account_for(Symbol::Variable(parameter)) => {}
            _ if self.program.layout(ty).is_none() => self.unknown_layout(ty),
            _ => {}
        }
        if passed.is_some() && self.unit.shape(ty) != Shape::Object {
            let place = self.storage(parameter);
            self.b.store(place.pointer, param);
        } else {
            self.variables.insert(parameter, param);
        }
        argument
    }

    pub fn lower_return(&mut self, value: Option<ExprId>, span: Span) {
        let returned = self.full_expression(|this| match (value, this.result_pointer) {
            _ if this.named_result.is_some() => None,
            (Some(value), Some(pointer)) if !this.is_plain(this.result) => {
                if this.is_own_variable(value) {
                    this.refuse_move(this.result);
                }
                this.construct(&this.place_at(pointer, this.result), value);
                None
            }
            _ => this.give_back(value, span),
        });
        self.b.span = span;
        self.module.returns.push(span);
        self.destroy_all_but(0);
        self.b.ret(returned);
    }

    /// Whether it is the value of a variable that ends with the call.
    fn is_own_variable(&self, value: ExprId) -> bool {
        let exprs = &self.program.exprs;
        matches!(exprs[value].kind, ExprKind::Load(place) if matches!(exprs[place].kind, ExprKind::Variable(id)
            if matches!(self.program.variables[id].storage, Storage::Automatic | Storage::Parameter)
                && !self.program.is_reference(self.program.variables[id].ty.ty)))
    }

    /// Stores a result that is returned in memory, and gives any other.
    fn give_back(&mut self, value: Option<ExprId>, span: Span) -> Option<Value> {
        let lanes = value.map(|value| self.argument(value, self.result));
        self.b.span = span;
        let result = self.b.result;
        match (lanes, self.result_pointer) {
            (Some(lanes), Some(pointer)) => {
                let place = self.place_at(pointer, self.result);
                self.store(&place, &lanes);
                None
            }
            (Some(lanes), None) => lanes.first().copied(),
            (None, _) => (result != Type::Void).then(|| self.b.undefined(result)),
        }
    }

    /// What stands for an expression where `ty` is wanted: its address, for a reference.
    pub fn argument(&mut self, expr: ExprId, ty: TypeId) -> Lanes {
        if let types::Type::Reference(_) = self.program.types[ty] {
            return smallvec![self.address(expr)];
        }
        let lanes = self.value(expr);
        if ty == TypeId::VOID { Lanes::new() } else { self.conform(lanes, ty) }
    }

    /// A function that returns a reference gives an address. An object is made at `into`, if given.
    pub fn call(
        &mut self,
        id: hir::FunctionId,
        arguments: &[ExprId],
        into: Option<&Place>,
        span: Span,
    ) -> Lanes {
        let function = &self.program.functions[id];
        let shape = self.unit.shape(function.result);
        let name = &function.name.text;
        let refusal = self.call_refusal(id).or_else(|| {
            (arguments.len() != function.parameters.len())
                .then(|| format!("a call to `{name}` with these arguments"))
        });
        if let Some(what) = refusal {
            return self.unsupported_expr(&what, function.result, arguments, span);
        }
        let result: Option<Place> = shape
            .is_returned_in_memory()
            .then(|| into.cloned().unwrap_or_else(|| self.temporary(function.result)));
        let mut order: Vec<_> = arguments.iter().zip(&function.parameters).collect();
        let is_right_first = is_assignment_operator(name);
        if is_right_first {
            order.reverse();
        }
        let evaluate = |(&argument, &parameter): (&ExprId, &VariableId)| {
            self.argument(argument, self.program.variables[parameter].ty.ty)
        };
        let mut values: Vec<_> = order.into_iter().map(evaluate).collect();
        if is_right_first {
            values.reverse();
        }
        let args: Vec<Value> =
            result.iter().map(|place| place.pointer).chain(values.into_iter().flatten()).collect();
        self.b.span = span;
        let callee = self.unit.function(self.module, id);
        let returned = if result.is_some() { Type::Void } else { shape.lanes().0 };
        let value = self.b.call(callee, returned, &args);
        match (result, shape) {
            (Some(place), Shape::Object) => smallvec![place.pointer],
            (Some(place), _) => self.load(&place),
            (None, Shape::Void) => Lanes::new(),
            (None, _) => smallvec![value],
        }
    }
}

/// C++17 evaluates the right operand of these before the left.
fn is_assignment_operator(name: &str) -> bool {
    let operator = name.strip_prefix("operator").and_then(|it| it.strip_suffix('='));
    matches!(operator, Some("" | "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<<" | ">>"))
}

fn bare_kernel(program: &Program, info: &KernelInfo, function: cuf_ir::FunctionId) -> Kernel {
    Kernel {
        name: info.name.clone(),
        span: info.name_span,
        language: match program.dialect {
            Dialect::OpenCl(_) => Language::OpenCl,
            Dialect::Hip => Language::Hip,
            Dialect::Cuda => Language::Cuda,
        },
        function,
        arguments: Vec::new(),
        launch_bounds: LaunchBounds::default(),
        loops: Vec::new(),
    }
}
