//! Constructs.

use cuf_ir::{BinaryOp, Block, DataType, Predicate, Type, UnaryOp, Value};

use super::arrays::Operand;
use super::places::Binding;
use super::{Lowerer, Result, values::Scalar};
use crate::hir::{
    self, Arm, Association, Construct, ConstructKind, Expr, ExprId, StmtId, StmtKind,
};
use crate::{Name, SymbolId};

/// A construct that is being lowered.
pub(super) struct Open {
    pub(super) stmt: StmtId,
    pub(super) name: Option<Name>,
    /// In a loop, the target of `cycle` and how many pieces of heap memory outlive it.
    pub(super) next: Option<(Block, usize)>,
    pub(super) exit: Block,
    /// How many pieces of heap memory outlive it.
    pub(super) heap: usize,
}

/// A labelled statement.
pub(super) struct Target {
    pub(super) block: Block,
    /// The innermost construct around it that must be entered from its top.
    pub(super) within: Option<StmtId>,
    pub(super) is_placed: bool,
}

impl<'a> Lowerer<'a> {
    pub(super) fn find_labels(&mut self, stmts: &[StmtId], within: Option<StmtId>) {
        let unit = self.body.unit;
        for &id in stmts {
            self.add_label(unit[id].label, within);
            if let StmtKind::Construct(construct) = &unit[id].kind {
                let is_if = matches!(construct.kind, ConstructKind::If(_));
                let inner = if is_if { within } else { Some(id) };
                self.add_label(construct.end.label, inner);
                unit[id].kind.for_each_block(|it| self.find_labels(it, inner));
            }
        }
    }

    pub(super) fn add_label(&mut self, label: Option<hir::Label>, within: Option<StmtId>) {
        if let Some(label) = label {
            self.frame.labels.insert(
                label.value,
                Target { block: self.b.add_block(), within, is_placed: false },
            );
        }
    }

    pub(super) fn construct(&mut self, id: StmtId, construct: &'a Construct) -> Result<()> {
        let exit = self.b.add_block();
        let name = construct.name.map(|it| it.name);
        self.frame.constructs.push(Open {
            stmt: id,
            name,
            next: None,
            exit,
            heap: self.frame.heap.len(),
        });
        let result = self.scoped(|this| {
            let result = this.construct_body(id, construct);
            this.define_label(construct.end.label);
            result
        });
        self.frame.constructs.pop();
        self.b.fall_into(exit);
        result
    }

    fn construct_body(&mut self, id: StmtId, construct: &'a Construct) -> Result<()> {
        match &construct.kind {
            ConstructKind::If(arms) => {
                self.choice(arms.iter().map(|it| (it.guard, &it.body[..])), Self::condition)
            }
            ConstructKind::SelectCase { selector, arms } => {
                let selector = match self.data_of(*selector) {
                    _ if matches!(self.body.typed(*selector).ty, crate::Type::Character { .. }) => {
                        self.scalar(*selector)?
                    }
                    Ok(DataType::Logical(_)) => self.condition(*selector).into(),
                    _ => self.index(*selector).into(),
                };
                let (cases, default): (Vec<_>, Vec<_>) = arms
                    .iter()
                    .map(|it| (it.guard.as_deref(), &it.body[..]))
                    .partition(|it| it.0.is_some());
                self.choice(cases.into_iter().chain(default), |this, values| {
                    this.matches_case(&selector, values)
                });
            }
            ConstructKind::Do { control, body, .. } => {
                let mut iteration = |this: &mut Self| {
                    let (next, kept) = (this.b.add_block(), this.frame.heap.len());
                    this.frame
                        .constructs
                        .last_mut()
                        .into_iter()
                        .for_each(|it| it.next = Some((next, kept)));
                    this.block(body);
                    this.define_label(construct.end.label);
                    this.b.fall_into(next);
                    this.at(id);
                    Ok(())
                };
                return self.do_loop(id, control, &mut iteration);
            }
            ConstructKind::Forall { header, body } => {
                return self.forall(id, header, body);
            }
            ConstructKind::Where(arms) => return self.masked_assignments(arms, None),
            ConstructKind::Associate { associations, body } => {
                let bindings =
                    associations.iter().map(|it| self.association(it)).collect::<Result<_>>()?;
                self.with_bindings(bindings, |this| this.block(body));
            }
            ConstructKind::Block(body) => {
                self.declare_variables(Some(body));
                self.block(body);
            }
            _ => return self.refuse("this construct"),
        }
        Ok(())
    }

    /// Runs the first block whose test holds, or that has none.
    fn choice<Test>(
        &mut self,
        arms: impl Iterator<Item = (Option<Test>, &'a [StmtId])>,
        holds: impl Fn(&mut Self, Test) -> Value,
    ) {
        let end = self.b.add_block();
        for (test, body) in arms {
            let otherwise = self.b.add_block();
            if let Some(test) = test {
                let condition = holds(self, test);
                self.b.continue_if(condition, otherwise);
            }
            self.block(body);
            self.b.jump(end);
            self.b.switch_to(otherwise);
        }
        self.b.fall_into(end);
    }

    fn matches_case(&mut self, selector: &Scalar, values: &[ExprId]) -> Value {
        let compare = |this: &mut Self, predicate, value: Option<ExprId>| match (value, selector) {
            (Some(value), &Scalar::Number(selector)) => {
                let value = this.number_as(value, this.b.ty(selector));
                this.b.compare(predicate, selector, value)
            }
            (Some(value), Scalar::Record(text)) => {
                let difference = this.place(value).and_then(|it| this.compare_text(text, &it));
                let difference = difference.unwrap_or_else(|it| this.opaque(&it, Type::I32, &[]));
                this.test_with(predicate, difference, 0.0)
            }
            _ => this.b.boolean(true),
        };
        let mut any = self.b.boolean(false);
        for &value in values {
            let matches = match self.body.unit[value] {
                Expr::Range { lower, upper, .. } => {
                    let (above, below) =
                        (compare(self, Predicate::Ge, lower), compare(self, Predicate::Le, upper));
                    self.b.binary(BinaryOp::And, above, below)
                }
                _ => compare(self, Predicate::Eq, Some(value)),
            };
            any = self.b.binary(BinaryOp::Or, any, matches);
        }
        any
    }

    /// `where`, within the elements that an outer mask selects.
    fn masked_assignments(
        &mut self,
        arms: &[Arm<Option<ExprId>>],
        mut pending: Option<Operand<'a>>,
    ) -> Result<()> {
        let body = self.body;
        let flag = DataType::Logical(Type::I8);
        for arm in arms {
            let mut control = pending.clone();
            if let Some(guard) = arm.guard {
                let mut mask = self.operand(guard)?;
                let is_read_in_step = |&id: &StmtId| match body.unit[id].kind {
                    StmtKind::Assign { target, value } if body.call(id).is_none() => {
                        !self.may_overlap(target, guard)
                            && !self.may_overlap(target, value)
                            && !self.traits(body.typed(target).ty).has_bound_assignment
                            && !self.has_impure_call(value)
                    }
                    _ => false,
                };
                if arms.len() > 1
                    || arm.body.len() > 1
                    || pending.is_some()
                    || !arm.body.iter().all(is_read_in_step)
                {
                    let stored = self.temporary(&flag, mask.extents())?;
                    let no = self.b.boolean(false);
                    if pending.is_some() {
                        self.fill(&stored, &no.into())?;
                    }
                    self.fill_where(&stored, &mask, &pending)?;
                    mask = self.read(stored)?;
                }
                let rest = [mask.clone()].into_iter().chain(pending).collect();
                pending = Some(self.elementwise(rest, |this, masks| {
                    let taken = this.truth(&masks[0])?;
                    let left = this.b.unary(UnaryOp::Not, taken).into();
                    masks.get(1).map_or(Ok(left), |outer| {
                        this.binary(hir::BinaryOp::Neqv, outer, &masks[0])
                    })
                })?);
                control = Some(mask);
            }
            for &id in &arm.body {
                self.at(id);
                match &body.unit[id].kind {
                    &StmtKind::Assign { target, value } => {
                        self.assignment(id, target, value, &control)?
                    }
                    StmtKind::Construct(inner) if let ConstructKind::Where(arms) = &inner.kind => {
                        self.masked_assignments(arms, control.clone())?
                    }
                    _ => return self.refuse("this statement in `where`"),
                }
            }
        }
        Ok(())
    }

    fn association(&mut self, association: &Association) -> Result<(SymbolId, Binding)> {
        let Some(name) = association.name else { return self.refuse("this association") };
        let selector = association.selector;
        let place = match self.thread_index(selector) {
            Some(index) => self.spill(&index.into(), &DataType::Signed(Type::I32))?,
            None => self.place(selector)?,
        };
        let place = if place.has_vector_subscript() {
            let value = self.read(place.clone())?;
            self.materialize(&value, &place.data)?
        } else {
            self.rebased(&place)?
        };
        Ok((self.symbol_of(name)?, Binding::Direct(place)))
    }
}
