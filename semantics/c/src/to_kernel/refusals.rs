//! What cannot be compiled becomes an opaque instruction that names it.

use cuf_ir::{Type, Value};
use cuf_syntax::Span;

use super::Lanes;
use super::function::Lowering;
use crate::hir::{Execution, ExprId, ExprKind, FunctionId, Symbol};
use crate::obstacles::Obstacle;
use crate::types::{Qualifiers, TypeId};

pub(super) fn refusal(what: &str) -> String {
    format!("{what} cannot be compiled to PTX")
}

pub(super) fn no_body(name: &str) -> String {
    format!("a call to `{name}`, which has no body here,")
}

impl Lowering<'_, '_> {
    /// Marks a construct that cannot be compiled. `what` names it.
    pub fn unsupported(&mut self, what: &str, ty: Type, args: &[Value]) -> Value {
        self.last_refusal = Some(what.to_owned());
        self.b.opaque(&refusal(what), ty, args)
    }

    /// As [`Lowering::unsupported`], after evaluating the parts so that the rules see them.
    pub fn unsupported_expr(
        &mut self,
        what: &str,
        ty: TypeId,
        parts: &[ExprId],
        span: Span,
    ) -> Lanes {
        let mut args = Vec::new();
        for &part in parts {
            let expr = &self.program.exprs[part];
            let is_constant =
                |it: &Qualifiers| it.is_const && self.program.scalar(expr.ty).is_some();
            match expr.place.filter(|it| !is_constant(it)) {
                Some(_) => args.push(self.place(part).pointer),
                None => args.extend(self.value(part)),
            }
        }
        self.b.span = span;
        self.unsupported_lanes(what, ty, &args)
    }

    pub fn unsupported_lanes(&mut self, what: &str, ty: TypeId, args: &[Value]) -> Lanes {
        let (lane, count) = self.unit.shape(ty).lanes();
        let mut lanes: Lanes =
            (0..count.max(1)).map(|_| self.unsupported(what, lane, args)).collect();
        lanes.truncate(count);
        lanes
    }

    /// Refuses an expression by its first cause, giving lanes of `ty`.
    pub fn unknown_expr(&mut self, id: ExprId, ty: TypeId) -> Lanes {
        let (what, span) = self.program.expr_obstacle(id);
        match self.program.exprs[id].kind {
            ExprKind::Unknown(ref parts) => self.unsupported_expr(&what, ty, parts, span),
            _ => self.unsupported_expr(&what, ty, &[], span),
        }
    }

    pub fn unknown_layout(&mut self, ty: TypeId) {
        self.unsupported(&self.type_refusal(ty), Type::Void, &[]);
    }

    /// A type with no name is blamed on the last refusal, so that one cause is reported once.
    fn type_refusal(&self, ty: TypeId) -> String {
        let last = self.last_refusal.clone().filter(|_| ty == TypeId::UNKNOWN);
        last.unwrap_or_else(|| self.program.type_obstacle(ty))
    }

    /// Refuses a variable or a function that is declared with something that we do not follow.
    /// Returns whether it is sound.
    pub fn account_for(&mut self, symbol: Symbol) -> bool {
        match self.program.obstacles.of(symbol) {
            None => {}
            Some(pointee @ Obstacle::Pointee(_)) => self.last_refusal = Some(pointee.text()),
            Some(obstacle) => {
                self.unsupported(&obstacle.text(), Type::Void, &[]);
                return false;
            }
        }
        true
    }

    /// Why a function cannot be called at all.
    pub fn call_refusal(&self, id: FunctionId) -> Option<String> {
        let function = &self.program.functions[id];
        let name = &function.name.text;
        match function.execution {
            _ if function.body.is_none() && !self.unit.links => Some(no_body(name)),
            Execution::Host => Some(format!("a call to the host function `{name}`")),
            _ if function.variadic => Some(format!("a call to `{name}`, which takes `...`,")),
            _ => None,
        }
    }

    /// `lanes` if they have the form of `ty`, as they do unless the code has errors.
    pub fn conform(&mut self, lanes: Lanes, ty: TypeId) -> Lanes {
        let (lane, count) = self.unit.shape(ty).lanes();
        if lanes.len() == count && lanes.iter().all(|&value| self.b.ty(value) == lane) {
            return lanes;
        }
        self.unsupported_lanes(&self.type_refusal(TypeId::UNKNOWN), ty, &lanes)
    }
}
