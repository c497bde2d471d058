//! The bounds of a `!$cuf kernel do` nest that the host must evaluate, once, before the launch.
//!
//! The kernel computes the others from its arguments, which shows a run how many trips there are.

use cuf_ir::{Argument, DataType, Passing, Type};
use smol_str::{SmolStr, format_smolstr};

use super::Lowerer;
use super::captures::{Captures, path};
use super::syntax::subexprs;
use crate::hir::{ExprId, KernelDo, LoopControl, StmtId};
use crate::{Body, Space};

/// Each bound of a loop, with the name that it has as an argument: `i%last`.
fn named_bounds(body: Body<'_>, control: LoopControl) -> impl Iterator<Item = (SmolStr, ExprId)> {
    let variable = body.unit.root_name(control.variable).map_or("", |it| it.name.as_str());
    let bounds = ["first", "last", "step"].into_iter().zip(control.exprs().skip(1));
    bounds.map(move |(part, bound)| (format_smolstr!("{variable}%{part}"), bound))
}

fn controls(body: Body<'_>, stmt: StmtId) -> &[LoopControl] {
    body.unit.as_loop(stmt).map_or(&[], |it| it.0.controls())
}

/// The bound that an argument of a kernel loop stands for, if it stands for one.
pub fn host_bound_named(body: Body<'_>, directive: &KernelDo, name: &str) -> Option<ExprId> {
    let mut found = None;
    body.unit.walk_stmts(directive.body.as_slice(), &mut |stmt| {
        let mut bounds = controls(body, stmt).iter().flat_map(|&it| named_bounds(body, it));
        found = found.or_else(|| Some(bounds.find(|it| it.0 == name)?.1));
    });
    found
}

/// Those that call a procedure, or read what the nest changes for all threads to see.
pub(super) fn host_bounds(
    body: Body<'_>,
    loops: &[StmtId],
    uses: &Captures,
) -> Vec<(SmolStr, ExprId)> {
    let written = |expr| uses.get(&path(body, expr)?).filter(|it| it.is_written);
    let is_common = |expr| {
        let typed = body.typed(expr);
        written(expr).is_some_and(|it| it.reduction.is_some() || it.is_read_first)
            || written(expr).is_some() && (typed.shape.is_array() || typed.cuda.is_some())
    };
    let is_private = |expr| {
        written(expr).is_some_and(|it| it.is_counter) || written(expr).is_some() && !is_common(expr)
    };
    let callee = |expr| body.call(expr)?.callee.procedure();
    let is_on_device = |expr| {
        let space = callee(expr).and_then(|it| body.sema.interface(it)).map(|it| it.space);
        space == Some(Space::Device) || body.typed(expr).cuda.is_some_and(|it| it.is_device_only())
    };
    let mut bounds: Vec<_> = (loops.iter().flat_map(|&it| controls(body, it)))
        .flat_map(|&it| named_bounds(body, it))
        .collect();
    bounds.retain(|&(_, bound)| {
        subexprs(body, bound).any(|it| callee(it).is_some() || is_common(it))
            && !subexprs(body, bound).any(|it| is_private(it) || is_on_device(it) && !is_common(it))
    });
    bounds
}

impl Lowerer<'_> {
    pub(super) fn pass_host_bounds(
        &mut self,
        bounds: &[(SmolStr, ExprId)],
        arguments: &mut Vec<Argument>,
    ) {
        for (name, bound) in bounds {
            self.at(*bound);
            let span = self.b.span;
            let value = self.b.add_param(name, Type::I64, span);
            self.frame.host_bounds.push((*bound, value));
            arguments.push(Argument {
                name: name.as_str().into(),
                span,
                data: DataType::Signed(Type::I64),
                passing: Passing::Value,
                dimensions: Vec::new(),
                read_only: false,
                write_only: false,
                no_alias: true,
            });
        }
    }
}
