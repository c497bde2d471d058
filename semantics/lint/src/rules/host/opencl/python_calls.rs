//! What a pyopencl host does with its kernels.

use cuf_base::workspace::{Db, File, text};
use cuf_c::host::{Class, Datum};
use cuf_ir::flow::{MAX_DEPTH, Operator, Term, Unknown};
use cuf_syntax::{Span, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::python_names::{Expr, Module, parse};
use super::{Calls, Enqueue, Given, KernelName, Program, Setting, Value};

/// The attributes of a program that are no kernels, but for those that start with `get_` or `_`.
const OWN_ATTRIBUTES: &[&str] = &[
    "all_kernels",
    "binaries",
    "binary_sizes",
    "build",
    "compile",
    "context",
    "devices",
    "il",
    "int_ptr",
    "kernel_names",
    "num_devices",
    "num_kernels",
    "reference_count",
    "source",
    "set_specialization_constant",
    "scope_global_ctors_present",
    "scope_global_dtors_present",
];

/// numpy's names for OpenCL's scalars.
const DTYPES: [(&str, &str); 15] = [
    ("int8", "char"),
    ("uint8", "uchar"),
    ("int16", "short"),
    ("uint16", "ushort"),
    ("int32", "int"),
    ("uint32", "uint"),
    ("int64", "long"),
    ("uint64", "ulong"),
    ("intc", "int"),
    ("uintc", "uint"),
    ("float32", "float"),
    ("float64", "double"),
    ("single", "float"),
    ("double", "double"),
    ("float16", "half"),
];

/// numpy's functions that make an array in the host's memory.
const ARRAY_MAKERS: [&str; 9] =
    ["arange", "array", "empty", "empty_like", "full", "linspace", "ones", "zeros", "zeros_like"];

struct Reader<'t> {
    file: File,
    db: &'t dyn Db,
    module: Module<'t>,
    /// By the node that makes the kernel: the arguments that are set, or `None` if any may be.
    sets: FxHashMap<usize, Option<Vec<i64>>>,
    /// The kernels that are told the types of their scalars, and convert them. `None` is any.
    converting: FxHashSet<Option<usize>>,
    calls: Calls,
}

pub(super) fn read(db: &dyn Db, file: File) -> Calls {
    let text = text(db, file);
    let Some(tree) = parse(text) else { return Calls::default() };
    let (sets, converting, calls) = Default::default();
    let mut reader =
        Reader { file, db, module: Module::read(&tree, text), sets, converting, calls };
    let uses = std::mem::take(&mut reader.module.uses);
    reader.calls.names = uses.iter().filter_map(|&it| reader.kernel_name(it)).collect();
    uses.iter().for_each(|&it| _ = reader.note_types(it));
    uses.iter().for_each(|&it| _ = reader.note_set(it));
    uses.iter().for_each(|&it| _ = reader.note_launch(it));
    reader.calls
}

fn range_of(expr: Expr<'_>) -> TextRange {
    TextRange::new((expr.node.start_byte() as u32).into(), (expr.node.end_byte() as u32).into())
}

impl<'t> Reader<'t> {
    fn span(&self, expr: Expr<'t>) -> Span {
        Span::new(self.file.id(self.db), range_of(expr))
    }

    fn program(&self, mut expr: Expr<'t>) -> Option<Program> {
        for _ in 0..MAX_DEPTH {
            match self.module.call(self.module.value(expr)?)? {
                ("build", Some(object), _) => expr = object,
                ("Program", _, arguments) => {
                    let unseen = Program::Literal { range: TextRange::default(), is_whole: false };
                    let source = arguments.get(1).filter(|_| arguments.len() == 2);
                    return Some(
                        source.and_then(|&it| self.source(it, MAX_DEPTH / 2)).unwrap_or(unseen),
                    );
                }
                _ => return None,
            }
        }
        None
    }

    fn source(&self, expr: Expr<'t>, depth: u32) -> Option<Program> {
        let (expr, depth) = (self.module.value(expr)?, depth.checked_sub(1)?);
        let part = |it: Expr<'t>| match self.source(it, depth)? {
            Program::Literal { range, .. } => Some(Program::Literal { range, is_whole: false }),
            other => Some(other),
        };
        match expr.kind() {
            "string" | "concatenated_string" => {
                let written = self.module.text(expr);
                Some(Program::Literal {
                    range: range_of(expr),
                    is_whole: written.starts_with(['"', '\'', 'r'])
                        && !written.contains("#include"),
                })
            }
            "binary_operator" => {
                let is_sum = expr.field("operator").is_some_and(|it| it.kind() == "+");
                expr.field("right")
                    .filter(|_| is_sum)
                    .and_then(part)
                    .or_else(|| part(expr.field("left")?))
            }
            _ => match self.module.call(expr)? {
                ("read" | "read_text", ..) => Some(Program::Elsewhere),
                ("format" | "replace" | "strip", Some(object), _) => part(object),
                _ => None,
            },
        }
    }

    /// For `program.name` and `Kernel(program, "name")`.
    fn kernel_name(&self, expr: Expr<'t>) -> Option<KernelName> {
        let (program, name, text) = match self.module.call(expr) {
            Some(("Kernel", _, arguments)) => {
                let name =
                    self.module.value(*arguments.get(1)?).filter(|it| it.kind() == "string")?;
                let [_, content, _] = name.children()[..] else { return None };
                (arguments[0], name, self.module.text(content))
            }
            _ => {
                let name = expr.field("attribute")?;
                let text = self.module.text(name);
                let is_own = OWN_ATTRIBUTES.contains(&text)
                    || text.starts_with("get_") && text.ends_with("info");
                (
                    expr.field("object")?,
                    name,
                    Some(text).filter(|it| !is_own && !it.starts_with('_'))?,
                )
            }
        };
        let (program, span) = (self.program(program)?, self.span(name));
        let is_word = text.chars().all(|it| it.is_alphanumeric() || it == '_');
        is_word.then(|| KernelName {
            text: text.into(),
            span,
            is_guess: false,
            is_at_call: true,
            program,
        })
    }

    /// Also gives the node that makes it.
    fn kernel(&self, expr: Expr<'t>) -> Option<(KernelName, usize)> {
        let made = self.module.value(expr)?;
        Some((self.kernel_name(made)?, made.node.id()))
    }

    fn note_types(&mut self, call: Expr<'t>) -> Option<()> {
        let (method, object, _) = self.module.call(call)?;
        if matches!(method, "set_scalar_arg_dtypes" | "set_arg_types") {
            self.converting.insert(self.kernel(object?).map(|it| it.1));
        }
        Some(())
    }

    fn note_set(&mut self, call: Expr<'t>) -> Option<()> {
        let (method, object, arguments) = self.module.call(call)?;
        if !matches!(method, "set_arg" | "set_args") {
            // What is given a kernel may set its arguments.
            let given = arguments.iter().filter(|_| method != "enqueue_nd_range_kernel");
            let made: Vec<_> = given.filter_map(|&it| self.kernel(it)).collect();
            self.sets.extend(made.into_iter().map(|it| (it.1, None)));
            return None;
        }
        let (kernel, made) = self.kernel(object?)?;
        match (method, &arguments[..]) {
            ("set_arg", &[index, value])
                if let Some(index) = self.term(index, MAX_DEPTH).and_then(|it| it.constant()) =>
            {
                let setting = Setting {
                    span: self.span(call),
                    index,
                    value: self.value(value, true),
                    kernels: vec![kernel],
                };
                self.calls.settings.push(setting);
                self.sets
                    .entry(made)
                    .or_insert(Some(Vec::new()))
                    .iter_mut()
                    .for_each(|it| it.push(index));
            }
            _ => {
                self.sets.insert(made, None);
                if method == "set_args" {
                    self.give(call, (kernel, made), &arguments, [Vec::new(), Vec::new()]);
                }
            }
        }
        Some(())
    }

    fn note_launch(&mut self, call: Expr<'t>) -> Option<()> {
        let (function, _, arguments) = self.module.call(call)?;
        let is_enqueue = function == "enqueue_nd_range_kernel";
        let (kernel, made) =
            self.kernel(if is_enqueue { *arguments.get(1)? } else { call.field("function")? })?;
        let [_, global, local, given @ ..] = &arguments[usize::from(is_enqueue)..] else {
            return None;
        };
        let [global, local] =
            [(*global, 0), (*local, 3)].map(|it| self.sizes(it.0, it.1).unwrap_or_default());
        let is_scaled =
            self.module.keyword(call, "g_times_l").is_some_and(|it| it.kind() != "false");
        let scale = |(global, local): (Term, &Term)| {
            Term::binary(Operator::Multiply, global, local.clone())
        };
        let global =
            if is_scaled { global.into_iter().zip(&local).map(scale).collect() } else { global };
        if !is_enqueue {
            self.sets.insert(made, None);
            self.give(call, (kernel, made), given, [global, local]);
            return Some(());
        }
        let given = self.sets.get(&made).cloned().flatten().map_or(Given::Unknown, Given::Indices);
        let (kernels, span) = (vec![kernel], self.span(call));
        self.calls.launches.push(Enqueue {
            kernels,
            span,
            given,
            global,
            local,
            values: Vec::new(),
        });
        Some(())
    }

    /// For a call that gives all the arguments.
    fn give(
        &mut self,
        call: Expr<'t>,
        (kernel, made): (KernelName, usize),
        arguments: &[Expr<'t>],
        [global, local]: [Vec<Term>; 2],
    ) {
        let is_exact = [None, Some(made)].iter().all(|it| !self.converting.contains(it));
        let is_open = arguments.last().is_some_and(|it| it.kind() == "list_splat");
        let known = &arguments[..arguments.len() - usize::from(is_open)];
        let values: Vec<_> = (0..).zip(known.iter().map(|&it| self.value(it, is_exact))).collect();
        for ((index, value), &argument) in values.iter().cloned().zip(known) {
            self.calls.settings.push(Setting {
                kernels: vec![kernel.clone()],
                span: self.span(argument),
                index,
                value,
            });
        }
        let given = if is_open { Given::Unknown } else { Given::Count(known.len()) };
        self.calls.launches.push(Enqueue {
            kernels: vec![kernel],
            span: self.span(call),
            given,
            global,
            local,
            values,
        });
    }

    /// A number keeps its type only if `is_exact`.
    fn value(&self, expr: Expr<'t>, is_exact: bool) -> Value {
        let Some(expr) = self.module.value(expr) else { return Value::default() };
        let of_class = |class, text: &str| Value {
            datum: Datum { class, bytes: None, text: text.into() },
            ..Value::default()
        };
        let Some((function, object, arguments)) = self.module.call(expr) else {
            return match expr.kind() {
                "integer" | "float" if is_exact => Value { is_untyped: true, ..Value::default() },
                _ => Value::default(),
            };
        };
        let term = |at: usize| self.term(*arguments.get(at)?, MAX_DEPTH);
        let library =
            object.and_then(|it| self.module.text(it).rsplit('.').next()).unwrap_or_default();
        let is_numpy = matches!(library, "np" | "numpy");
        let scalar = match DTYPES.iter().find(|it| it.0 == function) {
            _ if library == "cltypes" => function.trim_start_matches("make_"),
            Some((_, name)) => name,
            None => "",
        };
        match function {
            "Buffer" => Value { term: term(2), ..of_class(Class::Buffer, "Buffer") },
            "Image" | "create_image" | "image_from_array" => of_class(Class::Buffer, "Image"),
            "LocalMemory" => Value { term: term(0), ..of_class(Class::Local, function) },
            "Sampler" => of_class(Class::Sampler, function),
            _ if is_numpy && ARRAY_MAKERS.contains(&function) => {
                Value { is_host_array: true, ..Value::default() }
            }
            _ if is_exact && !scalar.is_empty() => {
                let datum =
                    Datum { text: function.into(), ..Datum::named(&format!("cl_{scalar}")) };
                Value { bytes: datum.bytes, datum, term: term(0), ..Value::default() }
            }
            _ => Value::default(),
        }
    }

    /// Those that are not constants become unknowns, numbered from `first`.
    fn sizes(&self, expr: Expr<'t>, first: u32) -> Option<Vec<Term>> {
        let list = self
            .module
            .value(expr)
            .filter(|it| matches!(it.kind(), "tuple" | "list" | "expression_list"))?;
        let sizes = list.children();
        let size = |(it, number): (&Expr<'t>, u32)| {
            (it.kind() != "list_splat")
                .then(|| self.term(*it, MAX_DEPTH / 2).unwrap_or_else(|| self.unknown(*it, number)))
        };
        sizes.iter().zip(first..).map(size).collect::<Option<_>>().filter(|_| sizes.len() <= 3)
    }

    fn unknown(&self, expr: Expr<'t>, number: u32) -> Term {
        Term::Unknown(Unknown { number, name: self.module.text(expr).into() })
    }

    /// Only constants are followed.
    fn term(&self, expr: Expr<'t>, depth: u32) -> Option<Term> {
        let (expr, depth) = (self.module.value(expr)?, depth.checked_sub(1)?);
        if expr.kind() == "integer" {
            return self.module.text(expr).replace('_', "").parse().ok().map(Term::Const);
        }
        let operator =
            match expr.field("operator").filter(|_| expr.kind() == "binary_operator")?.kind() {
                "+" => Operator::Add,
                "-" => Operator::Subtract,
                "*" => Operator::Multiply,
                "//" => Operator::Divide,
                _ => return None,
            };
        Some(Term::binary(
            operator,
            self.term(expr.field("left")?, depth)?,
            self.term(expr.field("right")?, depth)?,
        ))
    }
}
