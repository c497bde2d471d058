//! Picks out the kernels that need no lowering, since no rule on kernels could fault them.

use cuf_base::workspace::{Db, File};
use rustc_hash::FxHashSet;

use crate::hir::{Callee, Contents, Expr, ExprKind, FunctionId, Program, StmtKind, Symbol};
use crate::types::{Scalar, Space, Type};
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

/// What a function calls, if it does no more than [`only_computes`] allows.
struct Calls(Option<Vec<FunctionId>>);

/// Whether an OpenCL kernel, with all that it calls, only reads and writes images and computes in
/// single precision with variables of its own. `item` is that of the kernel's key.
#[tracing::instrument(skip_all)]
#[salsa::tracked(returns(copy))]
pub fn only_computes(db: &dyn Db, file: File, item: u32) -> bool {
    let unit = read_unit(db, file);
    let kernel =
        typed_bodies(db, file).kernels.get(&item).filter(|_| unit.setting.dialect.is_opencl());
    let Some(kernel) = kernel else { return false };
    let (mut pending, mut seen) = (vec![kernel.body(db)], FxHashSet::default());
    while let Some(body) = pending.pop() {
        let calls = body.typed.derive(body.function().identity.key, || Calls(calls_of(&body)));
        let Some(callees) = &calls.0 else { return false };
        for &id in callees {
            if seen.insert(body.typed.program().functions[id].identity.key) {
                let Some(definition) = unit.definition(&body.typed, id) else { return false };
                pending.push(definition.body(db));
            }
        }
    }
    true
}

fn calls_of(body: &Body) -> Option<Vec<FunctionId>> {
    let (program, function) = (body.typed.program(), body.function());
    let mut parameters =
        function.parameters.iter().map(|&it| &program.types[program.variables[it].ty.ty]);
    if parameters.any(leaves_work_item) || program.obstacles.of(Symbol::Function(body.id)).is_some()
    {
        return None;
    }
    let Contents { stmts, exprs } = Contents::of(program, function.body?);
    let is_unread = |&it| matches!(program.stmts[it].kind, StmtKind::Skipped { .. });
    let exprs = || exprs.iter().map(|it| &program.exprs[it.0]);
    let callee = |it: &Expr| match it.kind {
        ExprKind::Call { callee: Callee::Function(id), .. } => Some(id),
        _ => None,
    };
    (!stmts.iter().any(is_unread) && exprs().all(|it| is_harmless(program, it)))
        .then(|| exprs().filter_map(callee).collect())
}

fn is_harmless(program: &Program, expr: &Expr) -> bool {
    let ty = &program.types[expr.ty];
    let is_double = matches!(ty, Type::Scalar(Scalar::Double) | Type::Vector(Scalar::Double, _));
    !is_double
        && !leaves_work_item(ty)
        && match expr.kind {
            ExprKind::Unknown(_) | ExprKind::Index { .. } | ExprKind::Lane { .. } => false,
            ExprKind::Block(_) | ExprKind::Function(_) | ExprKind::Statements { .. } => false,
            ExprKind::Variable(id) => {
                program.obstacles.of(Symbol::Variable(id)).is_none()
                    && expr.place.is_none_or(|it| !matches!(it.space, Space::Local | Space::Global))
            }
            ExprKind::Call { callee: Callee::Builtin(it), .. } => {
                SOLITARY_SECTIONS.contains(&it.section)
            }
            ExprKind::Call { callee: Callee::Block(_), .. } => false,
            _ => true,
        }
}

/// Whether a value of the type may lead to memory that others see.
fn leaves_work_item(ty: &Type) -> bool {
    match ty {
        Type::Pointer(to) => to.qualifiers.space != Space::Private,
        Type::Unknown | Type::Array(..) | Type::Pipe(..) => true,
        _ => false,
    }
}
