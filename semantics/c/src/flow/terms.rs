//! C's integer and `dim3` expressions as terms.

use cuf_base::workspace::source;
use cuf_ir::flow::{MAX_DEPTH, Operator, Place, Term, Traits, Unknown};

use super::Lowering;
use super::variables::Part;
use crate::Constant;
use crate::hir::{BinaryOp, Callee, Conversion, ExprId, ExprKind, StmtKind, Storage, VariableId};
use crate::types::{Length, Type, TypeId};

const AXES: [&str; 4] = ["x", "y", "z", "w"];
/// They change no argument and wait for nothing, though no header that declares them was read.
pub const PURE_FUNCTIONS: &[&str] =
    &["min", "max", "ceil", "ceilf", "floor", "abs", "fabs", "fmax"];

/// The arguments of the function whose result is being followed.
type Bindings<'a> = &'a [(VariableId, Term)];

impl Lowering<'_> {
    pub(super) fn term(&mut self, expr: ExprId) -> Term {
        self.term_in(expr, &[], MAX_DEPTH)
    }

    /// A grid or a block.
    pub(super) fn sizes(&mut self, expr: ExprId) -> [Term; 3] {
        let program = self.program;
        match program.exprs[expr].kind {
            ExprKind::Vector(ref lanes) if lanes.len() == 3 => {
                [0, 1, 2].map(|it| self.term(lanes[it]))
            }
            ExprKind::Load(place) | ExprKind::Temporary(place) => self.sizes(place),
            ExprKind::Variable(id) if self.definition(id).is_some_and(|it| it < expr) => {
                self.sizes(self.definition(id).expect("just tested"))
            }
            _ => [0, 1, 2].map(|axis| self.opaque(expr, &format!(".{}", AXES[axis]))),
        }
    }

    /// What an assignment gives to the places that it covers; nothing if we follow none of them.
    pub(super) fn assignments(
        &mut self,
        root: VariableId,
        path: &str,
        ty: TypeId,
        value: ExprId,
    ) -> Vec<(u32, Term)> {
        match self.program.types[ty] {
            _ if self.is_integer(ty) => vec![(self.place(root, path).number, self.term(value))],
            Type::Vector(scalar, 3) if !scalar.is_float() => {
                let places = [0, 1, 2]
                    .map(|axis| self.place(root, &format!("{path}.{}", AXES[axis])).number);
                places.into_iter().zip(self.sizes(value)).collect()
            }
            Type::Array(element, _) if self.is_integer(element) && self.recorder.is_some() => {
                let ExprKind::Aggregate(parts) = &self.program.exprs[value].kind else {
                    return Vec::new();
                };
                let given = |at: u64| parts.iter().take(3).find(|it| it.0 == at);
                let element = |at: u64| {
                    let value = given(at).map_or(Term::Const(0), |it| self.term(it.1));
                    (self.place(root, &format!("{path}[{at}]")).number, value)
                };
                (0..3).map(element).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The first elements of an array of integers, as far as a range of work-items needs them.
    pub(super) fn elements(&mut self, array: ExprId) -> Vec<Term> {
        let Some((root, path)) = self.path(array) else { return Vec::new() };
        let length = match self.program.types[self.program.exprs[array].ty] {
            Type::Array(element, Length::Known(length)) if self.is_integer(element) => length,
            _ => 0,
        };
        (0..length.min(3))
            .map(|at| Term::Unknown(self.place(root, &format!("{path}[{at}]"))))
            .collect()
    }

    /// The place that an update adds to or subtracts from, and what it then holds.
    pub(super) fn stepped(&mut self, place: ExprId, value: ExprId) -> Option<(u32, Term)> {
        let (operator, step) = match self.program.exprs[self.unconverted(value)].kind {
            ExprKind::Binary { op: BinaryOp::Add, right, .. } => (Operator::Add, right),
            ExprKind::Binary { op: BinaryOp::Subtract, right, .. } => (Operator::Subtract, right),
            _ => return None,
        };
        let are_integers =
            [place, step].iter().all(|&it| self.is_integer(self.program.exprs[it].ty));
        let (root, path) = are_integers.then(|| self.path(place))??;
        let before = self.place(root, &path);
        Some((before.number, Term::binary(operator, Term::Unknown(before), self.term(step))))
    }

    pub(super) fn is_integer(&self, ty: TypeId) -> bool {
        self.program.scalar(ty).is_some_and(|it| !it.is_float())
    }

    /// A variable, a member of one, or on the host a fixed element.
    pub(super) fn path(&self, expr: ExprId) -> Option<(VariableId, String)> {
        let program = self.program;
        let (base, member) = match program.exprs[expr].kind {
            ExprKind::Variable(id) => {
                return Some((id, program.variables[id].name.text.to_string()));
            }
            ExprKind::Swizzle { base, ref lanes } if lanes.len() == 1 => {
                (base, *AXES.get(lanes[0] as usize)?)
            }
            ExprKind::Index { pointer, index } => {
                let ExprKind::Convert { conversion: Conversion::Decay, operand } =
                    program.exprs[pointer].kind
                else {
                    return None;
                };
                let at = program.integer_constant(index).filter(|_| self.recorder.is_some())?;
                return self.path(operand).map(|(root, path)| (root, format!("{path}[{at}]")));
            }
            ExprKind::Field { base, index } => match program.types[program.exprs[base].ty] {
                Type::Record(id) => {
                    (base, &*program.records[id].fields.get(index as usize)?.name.text)
                }
                _ => return None,
            },
            _ => return None,
        };
        self.path(base).map(|(root, path)| (root, format!("{path}.{member}")))
    }

    pub(super) fn unconverted(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Convert { conversion: Conversion::Numeric, operand } =
            self.program.exprs[expr].kind
        {
            expr = operand;
        }
        expr
    }

    /// The value of a constant that is declared outside any function.
    fn definition(&self, id: VariableId) -> Option<ExprId> {
        let variable = &self.program.variables[id];
        let is_fixed = variable.ty.qualifiers.is_const
            && !matches!(variable.storage, Storage::Automatic | Storage::Parameter);
        variable.initializer.filter(|_| is_fixed)
    }

    fn place(&mut self, root: VariableId, path: &str) -> Unknown {
        let variable = self.variable(root, Part::Itself);
        let is_shared = self.b.variable(variable).is(Traits::SHARED | Traits::ALIASED);
        self.b
            .place(Place {
                name: path.into(),
                variable: Some(variable),
                is_shared,
                is_bound: false,
            })
            .0
    }

    fn opaque(&mut self, expr: ExprId, suffix: &str) -> Term {
        Term::Unknown(match self.path(expr) {
            Some((root, path)) => self.place(root, &(path + suffix)),
            None => {
                let words: Vec<&str> =
                    source(self.db, self.program.exprs[expr].span).split_whitespace().collect();
                let variable = self
                    .holder(expr)
                    .or_else(|| Some(self.variable(self.root(expr)?, Part::Itself)));
                let name = (words.join(" ") + suffix).into();
                self.b.place(Place { name, variable, is_shared: true, is_bound: false }).0
            }
        })
    }

    fn term_in(&mut self, expr: ExprId, bindings: Bindings<'_>, depth: u32) -> Term {
        let constant = self.program.integer_constant(expr).and_then(|it| i64::try_from(it).ok());
        let built = depth.checked_sub(1).and_then(|depth| self.build(expr, bindings, depth));
        match (built, constant) {
            (Some(term), Some(value)) if term.constant().is_some_and(|it| it != value) => {
                Term::Const(value)
            }
            (Some(term), _)
                if term.size() < 32 && (constant.is_none() || term.constant().is_some()) =>
            {
                term
            }
            (_, Some(value)) => Term::Const(value),
            _ => self.opaque(expr, ""),
        }
    }

    /// Real numbers are followed only where they are sure to be whole, or are rounded at once.
    fn build(&mut self, expr: ExprId, bindings: Bindings<'_>, depth: u32) -> Option<Term> {
        let program = self.program;
        let is_real = program.scalar(program.exprs[expr].ty).is_some_and(|it| it.is_float());
        if let Some(Constant::Float(value)) = program.constant(expr) {
            return (value.fract() == 0.0).then_some(Term::Const(value as i64));
        }
        let (operator, left, right) = match program.exprs[expr].kind {
            ExprKind::Convert { conversion: Conversion::Numeric, operand } => {
                let is_wide =
                    program.scalar(program.exprs[expr].ty).is_some_and(|it| it.size() >= 4);
                return is_wide.then(|| self.term_in(operand, bindings, depth));
            }
            ExprKind::Load(place) => return Some(self.term_in(place, bindings, depth)),
            ExprKind::Variable(id) => {
                return match bindings.iter().find(|it| it.0 == id) {
                    Some((_, term)) => Some(term.clone()),
                    None => Some(self.term_in(self.definition(id)?, &[], depth)),
                };
            }
            ExprKind::Swizzle { base, ref lanes } if lanes.len() == 1 && lanes[0] < 3 => {
                let base =
                    if let ExprKind::Load(place) = program.exprs[base].kind { place } else { base };
                return Some(self.sizes(base)[lanes[0] as usize].clone());
            }
            ExprKind::Binary { op, left, right } => match op {
                BinaryOp::Add => (Operator::Add, left, right),
                BinaryOp::Subtract => (Operator::Subtract, left, right),
                BinaryOp::Multiply => (Operator::Multiply, left, right),
                BinaryOp::Divide if !is_real => (Operator::Divide, left, right),
                BinaryOp::Remainder => (Operator::Remainder, left, right),
                BinaryOp::ShiftLeft
                    if program.integer_constant(left) == Some(1)
                        && program.integer_constant(right).is_none() =>
                {
                    let power = self.opaque(expr, "");
                    self.powers.push(power.clone());
                    return Some(power);
                }
                BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                    let count =
                        program.integer_constant(right).filter(|it| (0..32).contains(it))?;
                    let operator = if op == BinaryOp::ShiftLeft {
                        Operator::Multiply
                    } else {
                        Operator::Divide
                    };
                    return Some(Term::binary(
                        operator,
                        self.term_in(left, bindings, depth),
                        Term::Const(1 << count),
                    ));
                }
                _ => return None,
            },
            ExprKind::Call { callee: Callee::Function(id), ref arguments } => {
                let function = &program.functions[id];
                let StmtKind::Block(statements) = &program.stmts[function.body?].kind else {
                    return None;
                };
                let &[only] = &statements[..] else { return None };
                let StmtKind::Return(Some(result)) = program.stmts[only].kind else { return None };
                let pairs = function.parameters.iter().zip(arguments);
                let inner: Vec<_> =
                    pairs.map(|(&id, &it)| (id, self.term_in(it, bindings, depth / 2))).collect();
                let term = self.term_in(result, &inner, depth.min(MAX_DEPTH - 2));
                let given: Vec<&Unknown> = inner.iter().flat_map(|it| it.1.unknowns()).collect();
                return term.unknowns().iter().all(|it| given.contains(it)).then(|| term.clone());
            }
            ExprKind::Call { ref arguments, .. } | ExprKind::Unknown(ref arguments) => {
                match (self.callee_name(expr)?, &arguments[..]) {
                    ("min", &[left, right]) => (Operator::Min, left, right),
                    ("max", &[left, right]) => (Operator::Max, left, right),
                    ("ceil" | "ceilf", &[value]) => {
                        let value = self.unconverted(value);
                        match program.exprs[value].kind {
                            _ if self.is_integer(program.exprs[value].ty) => {
                                return self.build(value, bindings, depth);
                            }
                            ExprKind::Binary { op: BinaryOp::Divide, left, right } => {
                                (Operator::DivideUp, left, right)
                            }
                            _ => return None,
                        }
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Term::binary(
            operator,
            self.term_in(left, bindings, depth),
            self.term_in(right, bindings, depth),
        ))
    }
}
