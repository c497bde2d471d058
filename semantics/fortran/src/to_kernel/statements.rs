//! Blocks, jumps, and the statements that hold no other.

use cuf_ir::{Predicate, Type, UnaryOp, Value};

use super::captures::uses;
use super::offload::regions::{Item, items};
use super::places::Binding;
use super::{Lowerer, Result};
use crate::SymbolKind;
use crate::hir::{Expr, Ident, Label, StmtId, StmtKind};

impl<'a> Lowerer<'a> {
    pub(super) fn block(&mut self, stmts: &[StmtId]) {
        let (unit, family) = (self.body.unit, self.frame.region.and_then(|it| it.family));
        // Only a kernel of one thread has nothing to exclude.
        let is_alone = self.frame.is_outlined && self.frame.mapped.is_empty();
        let excludes = |&&it: &&StmtId| {
            unit.directive(it)
                .is_some_and(|it| it.has("critical") && family.is_none_or(|own| own == it.family))
        };
        if let Some(&critical) = stmts.iter().find(excludes).filter(|_| !is_alone) {
            self.at(critical);
            self.go_on_after(self.refuse("`critical`, other than in a loop of one team,"));
        }
        for item in items(unit, family, stmts) {
            let id = item.stmt;
            self.at(id);
            self.define_label(self.body.unit[id].label);
            let run = |this: &mut Self| this.scoped(|this| this.statement(item));
            let result =
                if self.frame.gangs.concerns(id) { self.in_gang(id, run) } else { run(self) };
            if let Err(refusal) = result {
                // The analyses lose sight of each variable that is given here.
                let used = uses(self.body, &self.effects, item.stmts()).into_values();
                let exprs: Vec<_> = used
                    .filter(|it| it.is_written || it.may_be_written)
                    .map(|it| it.expr)
                    .collect();
                self.opaque(&refusal, Type::Void, &exprs);
            }
        }
    }

    /// An assignment changes only its target, so the rest stays in sight of the analyses.
    fn broken_statement(&mut self, kind: &StmtKind) -> Result<()> {
        let refused = self.refuse("a statement with a syntax error");
        let (&StmtKind::Assign { mut target, .. }, Err(refusal)) = (kind, &refused) else {
            return refused;
        };
        while let Expr::Apply { base, .. } | Expr::Component { base, .. } = self.body.unit[target] {
            target = base;
        }
        self.opaque(refusal, cuf_ir::Type::Void, &[target]);
        Ok(())
    }

    fn statement(&mut self, item: Item<'a>) -> Result<()> {
        let (body, id) = (self.body, item.stmt);
        self.account_for_statement(&body.unit[id].kind)?;
        if !matches!(body.unit[id].kind, StmtKind::Decl(_) | StmtKind::Directive(_)) {
            self.b.trace_statement();
        }
        match &body.unit[id].kind {
            broken if body.is_broken(id) => self.broken_statement(broken)?,
            StmtKind::Decl(_) | StmtKind::Continue => {}
            StmtKind::Directive(directive) => self.directive(item, directive)?,
            StmtKind::Assign { .. } if self.defines_statement_function(id) => {}
            &StmtKind::Assign { target, value } => self.assignment(id, target, value, &None)?,
            &StmtKind::PointerAssign { target, value } => self.pointer_assign(target, value)?,
            StmtKind::Construct(construct) => self.construct(id, construct)?,
            &StmtKind::Call { call, launch: None } if let Some(resolved) = body.call(call) => {
                self.at(call);
                self.call(Some(call), resolved)?;
            }
            StmtKind::Io { specifiers, items, .. } => self.print(specifiers, items)?,
            StmtKind::Allocate { ty, objects, options } => {
                self.allocate(ty.is_some(), objects, options)?
            }
            StmtKind::Deallocate { objects, options } => self.deallocate(objects, options)?,
            StmtKind::Nullify(objects) => self.nullify(objects)?,
            StmtKind::Return(None) if !self.frame.is_outlined => {
                self.module.returns.push(self.b.span);
                self.leave()?
            }
            StmtKind::Return(None) => return self.refuse("`return` in a kernel loop"),
            StmtKind::Stop { error: false, .. } => self.b.exit(),
            StmtKind::Stop { error: true, .. } => self.b.trap(),
            &StmtKind::Cycle(name) => self.leave_construct(name, true)?,
            &StmtKind::Exit(name) => self.leave_construct(name, false)?,
            &StmtKind::Goto(label) => self.jump(label)?,
            StmtKind::ComputedGoto { labels, selector } => {
                let selector = self.index(*selector);
                for (index, &label) in labels.iter().enumerate() {
                    self.jump_unless(Predicate::Ne, selector, index as f64 + 1.0, label)?;
                }
            }
            &StmtKind::ArithmeticIf { value, labels: [negative, zero, positive] } => {
                let value = self.scalar(value).and_then(|it| self.number(&it))?;
                self.jump_unless(Predicate::Ge, value, 0.0, negative)?;
                self.jump_unless(Predicate::Ne, value, 0.0, zero)?;
                self.jump(positive)?;
            }
            _ => return self.refuse("this statement"),
        }
        Ok(())
    }

    fn defines_statement_function(&self, id: StmtId) -> bool {
        let StmtKind::Assign { target, .. } = self.body.unit[id].kind else { return false };
        let symbol =
            self.body.unit.root_name(target).and_then(|it| self.body.resolution(it.id).symbol());
        symbol.is_some_and(|it| self.sema.symbol(it).kind == SymbolKind::StatementFunction(id))
    }

    pub(super) fn define_label(&mut self, label: Option<Label>) {
        if let Some(target) = label.and_then(|it| self.frame.labels.get_mut(&it.value))
            && !std::mem::replace(&mut target.is_placed, true)
        {
            self.b.fall_into(target.block);
        }
    }

    /// Ends the scopes that lie between here and the label.
    fn jump(&mut self, label: Label) -> Result<()> {
        let open = &self.frame.constructs;
        let found = self.frame.labels.get(&label.value).and_then(|target| {
            let depth = |id| open.iter().position(|it| it.stmt == id).map(|it| it + 1);
            Some((target.block, target.within.map_or(Some(0), depth)?))
        });
        let Some((block, depth)) = found else {
            return self.refuse("a jump into a construct or out of a kernel");
        };
        if let Some(kept) = open.get(depth).map(|it| it.heap) {
            self.release(kept);
        }
        self.b.jump(block);
        Ok(())
    }

    fn jump_unless(
        &mut self,
        predicate: Predicate,
        value: Value,
        constant: f64,
        label: Label,
    ) -> Result<()> {
        let stays = self.test_with(predicate, value, constant);
        let leaves = self.b.unary(UnaryOp::Not, stays);
        self.when(leaves, |this| this.jump(label))
    }

    fn leave_construct(&mut self, name: Option<Ident>, cycles: bool) -> Result<()> {
        let mut open = self.frame.constructs.iter().rev();
        let construct =
            open.find(|it| name.map_or(it.next.is_some(), |name| it.name == Some(name.name)));
        let Some((construct, Some((target, kept)))) =
            construct.map(|it| (it, if cycles { it.next } else { Some((it.exit, it.heap)) }))
        else {
            return self.refuse("a jump out of a kernel");
        };
        let inside = self.frame.constructs.iter().skip_while(|it| it.stmt != construct.stmt);
        if inside.skip(cycles.into()).any(|it| self.frame.mapped.contains_key(&it.stmt)) {
            return self.refuse("a jump out of a loop that is spread over threads");
        }
        self.release(kept);
        self.b.jump(target);
        Ok(())
    }

    /// Returns from the procedure.
    pub(super) fn leave(&mut self) -> Result<()> {
        let (ty, span) = (self.b.result, self.b.span);
        let value = match self
            .frame
            .result
            .filter(|_| ty != Type::Void)
            .map(|it| self.variable(it))
            .transpose()?
        {
            Some(Binding::Direct(place)) => Some(self.b.load(ty, place.base)),
            _ => None,
        };
        self.b.span = span;
        self.release(0);
        self.b.ret(value);
        Ok(())
    }
}
