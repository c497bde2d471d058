//! The count of a library call, against its buffer.

use cuf_base::diagnostic::{Severity, declare_rule};
use cuf_fortran::hir::{BinaryOp, Expr, ExprId, Literal, StmtKind};
use cuf_fortran::{ArrayForm, Attrs, Callee, LibraryCall, Name, SymbolId};
use cuf_ir::library::{Access, Library};

use super::mpi_datatypes::{is_sentinel, predefined};
use crate::rules::fortran_language::context::{Check, Cx};

declare_rule! {
    /// ## What it does
    /// Finds a count that is in bytes where the CUDA runtime or MPI counts elements, and a constant
    /// count that is larger than its buffer. CUDA Fortran counts bytes only for `c_ptr` and `c_devptr`.
    ///
    /// A count that is multiplied by a plain number, equal to the size of an element, is only a hint
    /// where that number could be an extent or a number of rows.
    ///
    /// ## Example
    /// ```fortran
    /// istat = cudaMemcpy(a, a_d, n * 4)
    /// ```
    /// Use instead:
    /// ```fortran
    /// istat = cudaMemcpy(a, a_d, n)
    /// ```
    pub WRONG_COUNT: "wrong-count", Warning
}

pub(super) fn check(cx: &Cx<'_>, call: &LibraryCall) -> Check {
    let contract = call.contract;
    let counted = || {
        let pairs = contract.parameters.iter().zip(&call.args);
        pairs.filter_map(|(it, &arg)| Some((it, arg?, call.args[it.count?]?)))
    };
    let is_runtime = contract.library == Library::CudaRuntime;
    // One C pointer makes the whole call count bytes.
    if is_runtime
        && (call.module.is_none() || counted().any(|it| cx.typed(it.1).ty.kind().is_none()))
    {
        return Ok(());
    }
    let mut guess = Ok(());
    for (parameter, buffer, count) in counted() {
        let ty = cx.typed(buffer).ty;
        let counts_elements = match parameter.datatype.and_then(|at| call.args[at]) {
            Some(datatype) => {
                predefined(cx, datatype).is_some_and(|it| it.1 == ty) && !is_sentinel(cx, buffer)
            }
            None => is_runtime || parameter.form.is_named("MPI_Request"),
        };
        let Some(size) = ty.size().filter(|_| counts_elements) else { continue };
        let (name, routine) = (cx.quote(buffer), &contract.name);
        let in_bytes = || {
            let message = format!("this counts bytes, but `{routine}` counts elements of {name}");
            cx.diagnostic(&WRONG_COUNT, count, message)
                .help(format!("do not multiply by the {size} bytes of an element"))
        };
        match (size > 1).then(|| byte_evidence(cx, count, buffer, size as i64)).flatten() {
            Some(Evidence::Certain) => return Err(Box::new(in_bytes())),
            Some(Evidence::Likely) if is_runtime => return Err(Box::new(in_bytes())),
            Some(Evidence::Guess) if is_runtime => {
                let message = format!(
                    "if {size} is the size of an element of {name}, this counts bytes, not elements"
                );
                guess = Err(Box::new(
                    cx.diagnostic(&WRONG_COUNT, count, message).severity(Severity::Hint),
                ));
            }
            _ => {}
        }
        // A receive may name more than will come.
        let is_limit = parameter.access == Access::Write && contract.position("source").is_some();
        if let Some((given, room)) = cx.typed(count).as_integer().zip(room(cx, buffer))
            && given > room
            && !is_limit
        {
            let message =
                format!("`{routine}` is given a count of {given}, but {name} has room for {room}");
            let diagnostic = cx.diagnostic(&WRONG_COUNT, count, message);
            return Err(Box::new(if given == room * size as i64 {
                in_bytes()
            } else {
                diagnostic
            }));
        }
    }
    guess
}

/// The elements of the variable that a buffer lies in, if nothing is known to follow them.
fn room(cx: &Cx<'_>, buffer: ExprId) -> Option<i64> {
    let mut parts = cx.parts(buffer);
    let variable = cx.symbol(parts.next()?);
    let may_run_on = Attrs::IN_COMMON
        | Attrs::IN_EQUIVALENCE
        | Attrs::DUMMY
        | Attrs::CRAY_POINTEE
        | Attrs::POINTER;
    let is_own = parts.next().is_none() && !variable.has(may_run_on) && variable.alias_of.is_none();
    variable.shape.size().filter(|_| is_own && variable.kind == cuf_fortran::SymbolKind::Variable)
}

enum Evidence {
    /// It is `sizeof`, or the whole array times the size of an element.
    Certain,
    /// It has a factor for each dimension of the whole array, and then the size of an element.
    Likely,
    Guess,
}

fn byte_evidence(cx: &Cx<'_>, count: ExprId, buffer: ExprId, size: i64) -> Option<Evidence> {
    let product = Product::of(cx, cx.definition(count));
    if product.has_sizeof || product.has_kind {
        return Some(Evidence::Certain);
    }
    let variable = cx.last_symbol(buffer)?;
    if cx.kind_name(variable).is_some_and(|it| product.named_constants.contains(&(it, size))) {
        return Some(Evidence::Certain);
    }
    if !product.literals.contains(&size) {
        return None;
    }
    let shapes = shapes(cx, variable);
    let is_whole = |shape: &Product| {
        shape.names == product.names && shape.constant.checked_mul(size) == Some(product.constant)
    };
    if product.has_size && product.constant == size || shapes.iter().any(is_whole) {
        return Some(Evidence::Certain);
    }
    let is_constant = product.names.is_empty() && !product.has_size;
    if is_constant && room(cx, buffer).is_some()
        || shapes.iter().any(|it| it.literals.iter().any(|it| it % size == 0))
    {
        return None;
    }
    // With a factor for each dimension, none is left that the number could be the extent of.
    let is_spare = product.constant == size
        && cx.symbol(variable).dims().len() == product.names.len()
        && cx.whole(buffer).is_some();
    // In `8 * n` of a larger array, the number more likely counts what each of `n` things has.
    let is_last = matches!(cx.unit[cx.definition(count)], Expr::Binary { rhs, .. }
        if cx.typed(rhs).as_integer() == Some(size));
    let is_likely = is_spare && (shapes.is_empty() || is_last);
    Some(if is_likely { Evidence::Likely } else { Evidence::Guess })
}

/// Whether `count` is the number of elements of `buffer`.
pub(super) fn is_whole_size(cx: &Cx<'_>, count: ExprId, buffer: ExprId) -> bool {
    let product = Product::of(cx, cx.definition(count));
    let is_whole =
        |shape: &Product| shape.names == product.names && shape.constant == product.constant;
    product.has_size && product.constant == 1 && product.names.is_empty()
        || !product.has_size
            && cx.last_symbol(buffer).is_some_and(|it| shapes(cx, it).iter().any(is_whole))
}

/// The number of elements of a variable, as declared or as each `allocate` in reach gives it.
fn shapes(cx: &Cx<'_>, variable: SymbolId) -> Vec<Product> {
    let symbol = cx.symbol(variable);
    if matches!(symbol.array_form(), None | Some(ArrayForm::Explicit)) {
        let home = Cx(cx.sema.body(variable.unit));
        let mut product = Product::one();
        for dim in symbol.dims() {
            product.multiply_extent(&home, dim.lower.expr, dim.upper.expr);
        }
        return vec![product];
    }
    let mut found = Vec::new();
    for cx in cx.units_around(variable) {
        for stmt in cx.unit.stmts.values() {
            let StmtKind::Allocate { objects, .. } = &stmt.kind else { continue };
            for &object in objects.iter().filter(|&&it| cx.last_symbol(it) == Some(variable)) {
                let Expr::Apply { args, .. } = &cx.unit[object] else { continue };
                let mut product = Product::one();
                for arg in args {
                    match cx.unit[arg.value] {
                        Expr::Range { lower, upper, .. } => {
                            product.multiply_extent(&cx, lower, upper)
                        }
                        _ => product.multiply(&cx, cx.definition(arg.value)),
                    }
                }
                found.push(product);
            }
        }
    }
    found
}

/// An integer expression as its factors.
struct Product {
    constant: i64,
    /// Those of the constant factors that are written as numbers.
    literals: Vec<i64>,
    named_constants: Vec<(Name, i64)>,
    /// The factors that vary, in order of their text; `None` is one that is more than a name.
    names: Vec<Option<Name>>,
    has_size: bool,
    has_sizeof: bool,
    has_kind: bool,
}

impl Product {
    fn one() -> Product {
        let (literals, named_constants, names) = Default::default();
        Product {
            constant: 1,
            literals,
            named_constants,
            names,
            has_size: false,
            has_sizeof: false,
            has_kind: false,
        }
    }

    fn of(cx: &Cx<'_>, expr: ExprId) -> Product {
        let mut product = Product::one();
        product.multiply(cx, expr);
        product
    }

    fn multiply_extent(&mut self, cx: &Cx<'_>, lower: Option<ExprId>, upper: Option<ExprId>) {
        let value = |it: Option<ExprId>| cx.typed(it?).as_integer();
        match (lower.map_or(Some(1), |it| value(Some(it))), upper) {
            (Some(1), Some(upper)) => self.multiply(cx, upper),
            (Some(lower), _) if let Some(upper) = value(upper) => {
                self.constant =
                    self.constant.saturating_mul(upper.saturating_sub(lower).saturating_add(1));
            }
            _ => self.names.insert(0, None),
        }
    }

    fn multiply(&mut self, cx: &Cx<'_>, root: ExprId) {
        let mut pending = vec![root];
        while let Some(expr) = pending.pop() {
            let call = cx.call(expr);
            let callee = call.and_then(|it| match it.callee {
                Callee::Intrinsic(name) => Some(name.as_str()),
                callee => Some(cx.symbol(callee.procedure()?).name.as_str()),
            });
            let first = call.and_then(|it| *it.args.first()?);
            match (&cx.unit[expr], callee) {
                (&Expr::Binary { op: BinaryOp::Multiply, lhs, rhs }, _) => {
                    pending.extend([lhs, rhs])
                }
                (&Expr::Paren(inner), _) => pending.push(inner),
                (_, Some("int" | "int8")) => pending.extend(first),
                (_, Some("sizeof" | "c_sizeof")) => self.has_sizeof = true,
                (&Expr::Binary { op: BinaryOp::Divide, rhs, .. }, _)
                    if cx.typed(rhs).as_integer() == Some(8) && mentions_storage_size(cx, expr) =>
                {
                    self.has_sizeof = true;
                }
                (_, Some("size")) if call.is_some_and(|it| it.args.len() == 1) => {
                    self.has_size = true
                }
                (written, _) if let Some(value) = cx.typed(expr).as_integer() => {
                    self.constant = self.constant.saturating_mul(value);
                    self.has_kind |= callee == Some("kind");
                    if let Expr::Name(name) = written {
                        self.named_constants.push((name.name, value));
                    }
                    self.literals.extend(
                        matches!(written, Expr::Literal(Literal::Integer { .. })).then_some(value),
                    );
                }
                (Expr::Name(name) | Expr::Component { name, .. }, _) => {
                    self.names.push(Some(name.name))
                }
                _ => self.names.push(None),
            }
        }
        self.names.sort_by_key(|it| it.map(Name::as_str));
    }
}

fn mentions_storage_size(cx: &Cx<'_>, root: ExprId) -> bool {
    let mut found = false;
    cx.unit.walk_expr(root, |expr| {
        found |= cx
            .call(expr)
            .is_some_and(|it| it.callee == Callee::Intrinsic(cuf_fortran::name!("storage_size")));
        !found
    });
    found
}
