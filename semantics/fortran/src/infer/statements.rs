//! Executable statements.

use super::Checker;
use crate::hir::*;

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, stmts: &'a [StmtId]) {
        let outer = self.statement;
        for &stmt in stmts {
            self.statement = Some(stmt);
            let insertions = self.out.calls.insertions();
            self.statement(stmt);
            self.out.calls.finish_statement(stmt, insertions);
        }
        self.statement = outer;
    }

    fn statement(&mut self, stmt: StmtId) {
        let kind = &self.unit[stmt].kind;
        match kind {
            StmtKind::Decl(decl) => self.check_decl(stmt, decl),
            StmtKind::Construct(construct) => self.construct_statement(stmt, construct),
            StmtKind::Assign { target, value } => self.assign(stmt, *target, *value),
            StmtKind::PointerAssign { target, value } => self.pointer_assign(*target, *value),
            StmtKind::Call { call, launch } => self.call_statement(*call, launch.as_deref()),
            StmtKind::Cycle(Some(name)) | StmtKind::Exit(Some(name)) => self.construct_name(*name),
            StmtKind::Allocate { ty, .. } => {
                ty.iter().for_each(|ty| _ = self.type_spec(ty));
                kind.for_each_expr(|expr| self.visit(expr));
            }
            StmtKind::KernelDo(kernel) => {
                kind.for_each_expr(|expr| self.visit(expr));
                let outer = (std::mem::replace(&mut self.in_loop_kernel, true), self.env.builtins);
                self.env.show_device_builtins(self.sema);
                self.block(kernel.body.as_slice());
                (self.in_loop_kernel, self.env.builtins) = outer;
            }
            StmtKind::Directive(directive) => self.directive(directive),
            _ => kind.for_each_expr(|expr| self.visit(expr)),
        }
    }
}
