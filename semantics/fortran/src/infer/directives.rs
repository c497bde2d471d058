//! The names and expressions in directives.

use super::Checker;
use crate::hir::*;

impl Checker<'_> {
    pub(super) fn directive(&mut self, stmt: StmtId, directive: &Directive) {
        self.muted(|this| {
            this.clause_arguments(&directive.arguments, directive.spec.and_then(|it| it.argument));
            for clause in &directive.clauses {
                this.clause_arguments(&clause.arguments, clause.spec);
            }
        });
        let opening = directive.partner.filter(|_| directive.is_end).unwrap_or(stmt);
        let Some(opening) = self.unit.directive(opening) else { return };
        if opening.has("host_data") || opening.has("target data") {
            if directive.is_end {
                self.use_device.pop();
            } else {
                let listed = opening.listed(ClauseTraits::DEVICE_ADDRESS);
                self.use_device
                    .push(listed.filter_map(|it| Some(self.unit.root_name(it.1)?.name)).collect());
            }
        }
    }

    fn clause_arguments(&mut self, arguments: &ClauseArguments, spec: Option<&ClauseSpec>) {
        arguments.unread.iter().for_each(|&it| self.mention(it));
        for expr in arguments.exprs() {
            match self.unit[expr] {
                Expr::Name(name) if spec.is_some_and(|it| it.form == Form::Procedures) => {
                    self.mention(name)
                }
                _ => self.visit(expr),
            }
        }
    }
}
