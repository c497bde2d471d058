//! Picks out the kernels that need no lowering, since no rule on kernels could fault them.

use cuf_base::workspace::{Db, File};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::hir::{
    Callee, Contents, Conversion, Expr, ExprId, ExprKind, FunctionId, Program, StmtKind, Symbol,
    VariableId,
};
use crate::types::{Length, Scalar, Space, Type, TypeId};
use crate::unit::{Body, read_unit, typed_bodies};

/// The parts of the table whose functions involve no other work-item.
const SOLITARY_SECTIONS: &[&str] = &[
    "Work-items",
    "Maths",
    "Integers",
    "Common functions",
    "Geometry",
    "Relations",
    "Conversions",
    "Images",
];

/// How much of a kernel, with all that it calls, could concern a rule.
#[derive(Clone, PartialEq)]
pub enum Reach {
    /// It only reads and writes images, and computes in single precision with variables of its own.
    Images,
    /// It also reads buffers or uses doubles. Only a launch, found by this name, could make that a bug.
    Reads(SmolStr),
    Anything,
}

/// A function that goes no further than [`Reach::Reads`].
struct Tame {
    callees: Vec<FunctionId>,
    reads: bool,
}

/// `item` is that of the kernel's key.
#[tracing::instrument(skip_all)]
#[salsa::tracked]
pub fn reach(db: &dyn Db, file: File, item: u32) -> Reach {
    let unit = read_unit(db, file);
    let kernel =
        typed_bodies(db, file).kernels.get(&item).filter(|_| unit.setting.dialect.is_opencl());
    let Some(kernel) = kernel else { return Reach::Anything };
    let (mut pending, mut seen, mut reads) = (vec![kernel.body(db)], FxHashSet::default(), false);
    while let Some(body) = pending.pop() {
        let own = body.typed.derive(body.function().identity.key, || Tame::of(&body));
        let Some(own) = &*own else { return Reach::Anything };
        reads |= own.reads;
        for &id in &own.callees {
            if seen.insert(body.typed.program().functions[id].identity.key) {
                let Some(it) = unit.definition(&body.typed, id) else { return Reach::Anything };
                pending.push(it.body(db));
            }
        }
    }
    if reads { Reach::Reads(kernel.head().name.text.clone()) } else { Reach::Images }
}

impl Tame {
    fn of(body: &Body) -> Option<Tame> {
        let (program, function) = (body.typed.program(), body.function());
        let is_open = |&it: &VariableId| is_out_of_sight(program, program.variables[it].ty.ty);
        if function.parameters.iter().any(is_open)
            || program.obstacles.of(Symbol::Function(body.id)).is_some()
        {
            return None;
        }
        let Contents { stmts, exprs } = Contents::of(program, function.body?);
        if stmts.iter().any(|&it| matches!(program.stmts[it].kind, StmtKind::Skipped { .. })) {
            return None;
        }
        let mut own = Tame { callees: Vec::new(), reads: false };
        for (id, parent) in exprs {
            let expr = &program.exprs[id];
            if is_out_of_sight(program, expr.ty) || !is_tame(program, expr, parent) {
                return None;
            }
            if let ExprKind::Call { callee: Callee::Function(id), .. } = expr.kind {
                own.callees.push(id);
            }
            own.reads |= is_buffer(program, expr.ty)
                || matches!(
                    program.types[expr.ty],
                    Type::Scalar(Scalar::Double) | Type::Vector(Scalar::Double, _)
                );
        }
        Some(own)
    }
}

fn is_tame(program: &Program, expr: &Expr, parent: Option<ExprId>) -> bool {
    let space = |id: ExprId| program.exprs[id].place.map(|it| it.space);
    match expr.kind {
        ExprKind::Unknown(_) | ExprKind::Lane { .. } | ExprKind::Statements { .. } => false,
        ExprKind::Block(_) | ExprKind::Function(_) => false,
        ExprKind::Assign { place, .. } | ExprKind::Update { place, .. } => {
            space(place) == Some(Space::Private)
        }
        ExprKind::Variable(id) => {
            program.obstacles.of(Symbol::Variable(id)).is_none()
                && expr.place.is_none_or(|it| !matches!(it.space, Space::Local | Space::Global))
        }
        ExprKind::Index { pointer, .. } => {
            is_buffer(program, program.exprs[pointer].ty) || is_in_bounds(program, expr)
        }
        // The rules know the size of a variable, but not that of a buffer.
        ExprKind::Convert { conversion: Conversion::Decay, operand } => {
            is_behind_pointer(program, operand) && is_buffer(program, expr.ty)
                || parent.is_some_and(|it| is_in_bounds(program, &program.exprs[it]))
        }
        ExprKind::AddressOf(place) => {
            space(place) != Some(Space::Constant) || is_behind_pointer(program, place)
        }
        ExprKind::Call { callee: Callee::Builtin(builtin), ref arguments } => {
            let has_buffer = arguments.iter().any(|&it| is_buffer(program, program.exprs[it].ty));
            match has_buffer {
                true => builtin.name.starts_with("vload"),
                false => SOLITARY_SECTIONS.contains(&builtin.section),
            }
        }
        ExprKind::Call { callee: Callee::Block(_), .. } => false,
        _ => true,
    }
}

/// Whether it is an element of an array, with a constant subscript that fits.
fn is_in_bounds(program: &Program, expr: &Expr) -> bool {
    if let ExprKind::Index { pointer, index } = expr.kind
        && let ExprKind::Convert { conversion: Conversion::Decay, operand } =
            program.exprs[pointer].kind
        && let Type::Array(_, Length::Known(length)) = program.types[program.exprs[operand].ty]
    {
        return program.integer_constant(index).is_some_and(|it| (0..length.into()).contains(&it));
    }
    false
}

/// Whether a place is a part of what a pointer's value leads to, and of no variable.
fn is_behind_pointer(program: &Program, mut id: ExprId) -> bool {
    loop {
        id = match program.exprs[id].kind {
            ExprKind::Field { base: inner, .. }
            | ExprKind::Deref(inner)
            | ExprKind::Index { pointer: inner, .. }
            | ExprKind::Convert { operand: inner, .. } => inner,
            ref kind => return matches!(kind, ExprKind::Load(_)),
        };
    }
}

fn is_buffer(program: &Program, ty: TypeId) -> bool {
    matches!(program.types[ty], Type::Pointer(to)
        if matches!(to.qualifiers.space, Space::Global | Space::Constant))
}

/// Whether a value of the type may lead to local memory, or to what we cannot tell.
fn is_out_of_sight(program: &Program, ty: TypeId) -> bool {
    match program.types[ty] {
        Type::Pointer(to) => matches!(to.qualifiers.space, Space::Local | Space::Generic),
        Type::Unknown | Type::Pipe(..) => true,
        _ => false,
    }
}
