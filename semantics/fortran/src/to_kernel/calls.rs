//! References to procedures that the program defines, and structure constructors.

use cuf_ir::{DataType, Type, Value};

use super::arguments::{Actual, Copied};
use super::arrays::{Array, Operand};
use super::dispatch::{body_of, builtin_name, definition, is_dispatched};
use super::places::{Binding, Descriptor, Place};
use super::{Lowerer, Result, values::Scalar};
use crate::hir::{Expr, ExprId, Intent, StmtId, StmtKind};
use crate::{Attrs, Call, Callee, Procedure, SymbolId, SymbolKind};

impl<'a> Lowerer<'a> {
    /// Gives a function's value. `expr` is none for a defined assignment.
    pub(super) fn call(
        &mut self,
        expr: Option<ExprId>,
        call: &'a Call,
    ) -> Result<Option<Operand<'a>>> {
        let id = match (call.callee, expr) {
            _ if call.is_faulty => return self.refuse("a call with faulty arguments"),
            (Callee::Intrinsic(name), Some(expr)) => return self.intrinsic(expr, name, call),
            (Callee::Constructor(def), Some(expr)) => {
                return self.structure(expr, def, call).map(Some);
            }
            (callee, _) => callee.procedure(),
        };
        let Some(id) = id else {
            let name = expr.and_then(|it| self.body.unit.root_name(it));
            return self.refuse(name.map_or("this call".into(), |it| {
                format!("the call of `{}`, whose definition cannot be seen,", it.name)
            }));
        };
        // `curand_device` has bodies, which are lowered like the user's.
        let builtin = self.sema.bundled_module(id).filter(|it| it.as_str() != "curand_device");
        if let (Some(expr), Some(module)) = (expr, builtin) {
            return self.device_builtin(expr, module, builtin_name(self.body, call, id), call);
        }
        if let SymbolKind::StatementFunction(stmt) = self.sema.symbol(id).kind {
            return self.statement_function(id, stmt, call).map(Some);
        }
        let Some(definition) =
            self.bound_procedure(id).or_else(|| definition(self.body, expr, call))
        else {
            return self.undefined_call(expr, id, call);
        };
        self.procedure_call(definition, &call.args, None)
    }

    fn undefined_call(
        &mut self,
        expr: Option<ExprId>,
        id: SymbolId,
        call: &Call,
    ) -> Result<Option<Operand<'a>>> {
        let symbol = self.sema.symbol(id);
        let why = if is_dispatched(self.body, expr, call) {
            "which depends on a dynamic type"
        } else if symbol.has(Attrs::DUMMY | Attrs::POINTER) {
            "a procedure pointer or one that the host passes"
        } else {
            return self.foreign_call(expr, id, call);
        };
        self.refuse(format!("the call of `{}`, {why},", symbol.name))
    }

    pub(super) fn defined_assignment(
        &mut self,
        call: &'a Call,
        mask: &Option<Operand<'a>>,
    ) -> Result<()> {
        match definition(self.body, None, call).filter(|_| !call.is_faulty) {
            Some(id) => self.procedure_call(id, &call.args, Some(mask)).map(drop),
            None => self.call(None, call).map(drop),
        }
    }

    /// Calls a final subroutine or the assignment of a component.
    pub(super) fn call_unwritten(&mut self, id: SymbolId, actuals: Vec<Actual<'a>>) -> Result<()> {
        let name = self.sema.symbol(id).name;
        let Some(id) = body_of(self.sema, id) else {
            return self.refuse(format!("the call of `{name}`, whose definition cannot be seen,"));
        };
        let (procedure, _) = self.signature(id, actuals.len())?;
        if !procedure.space.is_callable_from_device() {
            return self.refuse(format!("the implied call of `{name}`, which runs on the host,"));
        }
        self.apply_procedure(id, actuals, &None).map(drop)
    }

    fn signature(&self, id: SymbolId, count: usize) -> Result<(&'a Procedure, Vec<SymbolId>)> {
        let Some(procedure) = self.sema.interface(id).filter(|it| it.dummies.len() == count) else {
            return self.refuse(format!("this call of `{}`", self.sema.symbol(id).name));
        };
        if procedure.space.is_kernel() {
            return self.refuse("a launch from device code");
        }
        let dummies: Option<Vec<SymbolId>> = procedure.dummies.iter().copied().collect();
        dummies.map_or_else(|| self.refuse("an alternate return"), |it| Ok((procedure, it)))
    }

    /// A defined assignment has `assignment`, with the mask of the `where` around it.
    fn procedure_call(
        &mut self,
        id: SymbolId,
        args: &[Option<ExprId>],
        assignment: Option<&Option<Operand<'a>>>,
    ) -> Result<Option<Operand<'a>>> {
        let ((procedure, dummies), span) = (self.signature(id, args.len())?, self.b.span);
        let mask = assignment.unwrap_or(&None);
        let pairs = || dummies.iter().map(|&it| self.sema.symbol(it)).zip(args.iter().copied());
        let pairs: Vec<_> = pairs().collect();
        let written: Vec<ExprId> = pairs
            .iter()
            .filter(|it| it.0.intent != Some(Intent::In) && !it.0.has(Attrs::VALUE))
            .filter_map(|it| it.1)
            .collect();
        let mut actuals = Vec::new();
        for (position, &(dummy, arg)) in pairs.iter().enumerate() {
            let mut actual = self.actual(dummy, arg)?;
            // An expression, and the right side of an assignment, keep the value that they had.
            let is_changed = |arg| match &actual {
                Actual::Value(Operand::Array(_)) if procedure.is_elemental => {
                    written.iter().any(|&it| self.may_overlap(it, arg))
                }
                Actual::Variable(_) if assignment.is_some() && position == 1 => {
                    args[0].is_some_and(|it| self.may_share_memory(it, arg))
                }
                _ => false,
            };
            if let Some(arg) = arg.filter(|&it| is_changed(it)) {
                actual = self.copied(actual, &self.data_of(arg)?, mask)?;
            }
            actuals.push(actual);
        }
        self.b.span = span;
        for (&(dummy, arg), actual) in pairs.iter().zip(&actuals) {
            let Some(ty) = arg.map(|it| self.body.typed(it).ty) else { continue };
            match actual {
                Actual::Variable(place) if mask.is_some() && dummy.ty.is_polymorphic() => {
                    let extents = self.extents(place)?;
                    self.for_each(&extents, |this, at| {
                        let selected = if at.is_empty() { &None } else { mask };
                        this.masked(selected, at, |this| {
                            let element = Actual::Variable(this.element(place, at)?);
                            this.reset_polymorphic(dummy, &element, ty)
                        })
                    })?
                }
                _ => self.reset_polymorphic(dummy, actual, ty)?,
            }
        }
        self.apply_procedure(id, actuals, mask)
    }

    /// Calls the procedure once, or an elemental one for each element that the mask selects.
    fn apply_procedure(
        &mut self,
        id: SymbolId,
        mut actuals: Vec<Actual<'a>>,
        mask: &Option<Operand<'a>>,
    ) -> Result<Option<Operand<'a>>> {
        let ((procedure, dummies), span) = (self.signature(id, actuals.len())?, self.b.span);
        let extents = if procedure.is_elemental { self.shape_of(&actuals)? } else { Vec::new() };
        if extents.is_empty() {
            return self.invoke(id, procedure, &dummies, actuals);
        }
        for (actual, &dummy) in actuals.iter_mut().zip(&dummies) {
            *actual = self.steady(actual.clone(), self.sema.symbol(dummy))?;
        }
        let each = move |this: &mut Self, positions: &[Value]| {
            let elements = actuals.iter().map(|it| this.element_of(it, positions));
            let elements = elements.collect::<Result<_>>()?;
            this.b.span = span;
            this.invoke(id, procedure, &dummies, elements)
        };
        if procedure.result.is_none() {
            let call = |this: &mut Self, at: &[Value]| {
                this.masked(mask, at, |this| each(this, at).map(drop))
            };
            return self.for_each(&extents, call).map(|()| None);
        }
        Ok(Some(Operand::Array(Array::new(extents, move |this, positions| {
            match each(this, positions)? {
                Some(Operand::Scalar(value)) => Ok(value),
                _ => this.refuse("this elemental function"),
            }
        }))))
    }

    fn invoke(
        &mut self,
        id: SymbolId,
        procedure: &Procedure,
        dummies: &[SymbolId],
        actuals: Vec<Actual<'a>>,
    ) -> Result<Option<Operand<'a>>> {
        let (mut values, mut copies, mut procedures) = (Vec::new(), Vec::new(), Vec::new());
        for (&dummy, actual) in dummies.iter().zip(actuals) {
            if let Actual::Procedure(given) = actual {
                procedures.push((dummy, given));
            }
            values.push(self.pass(dummy, actual, &mut copies)?);
        }
        let (ty, in_memory) = self.result_convention(procedure)?;
        let result = match procedure.result.filter(|_| in_memory) {
            Some(result) => {
                let extents = self.result_extents(result, dummies, &values)?;
                Some(self.temporary(&self.data_of_symbol(result)?, &extents)?)
            }
            None => None,
        };
        values.extend(result.iter().map(|it| it.base));
        let function = self.function((id, procedures));
        let returned = self.b.call(function, ty, &values);
        for Copied { condition, original, copy } in copies {
            self.when(condition, |this| this.read(copy).and_then(|it| this.fill(&original, &it)))?;
        }
        match (result, procedure.result) {
            (Some(place), result) => {
                result.into_iter().for_each(|it| self.own(&place, self.sema.symbol(it).ty));
                self.read(place).map(Some)
            }
            (None, Some(result))
                if matches!(self.data_of_symbol(result)?, DataType::Logical(_)) =>
            {
                Ok(Some(self.b.is_true(returned).into()))
            }
            (None, result) => Ok(result.map(|_| returned.into())),
        }
    }

    /// The type that the function returns, and whether it takes the address of its result instead.
    pub(super) fn result_convention(&self, procedure: &Procedure) -> Result<(Type, bool)> {
        let Some(result) = procedure.result else { return Ok((Type::Void, false)) };
        let symbol = self.sema.symbol(result);
        if symbol.has(Attrs::ALLOCATABLE | Attrs::POINTER) {
            return self.refuse("a function with an allocatable or pointer result");
        }
        let scalar = self.data_of_symbol(result)?.scalar().filter(|_| symbol.array.is_none());
        Ok(scalar.map_or((Type::Void, true), |it| (it, false)))
    }

    /// Evaluates the bounds of a function's result, which may depend on its arguments.
    fn result_extents(
        &mut self,
        result: SymbolId,
        dummies: &[SymbolId],
        values: &[Value],
    ) -> Result<Vec<Value>> {
        if let Ok(bounds) = self.constant_bounds(result) {
            return Ok(bounds.iter().map(|it| self.int(it.1)).collect());
        }
        let parameters = dummies.iter().copied().zip(values.iter().copied()).collect();
        let caller =
            std::mem::replace(&mut self.frame, super::Frame { parameters, ..Default::default() });
        let axes = self.declared_axes(result);
        self.frame = caller;
        Ok(axes?.iter().filter_map(|it| it.extent).collect())
    }

    fn statement_function(
        &mut self,
        id: SymbolId,
        stmt: StmtId,
        call: &Call,
    ) -> Result<Operand<'a>> {
        let body = self.sema.body(id.unit);
        let StmtKind::Assign { target, value } = body.unit[stmt].kind else {
            return self.refuse("this call");
        };
        let Expr::Apply { args: dummies, .. } = &body.unit[target] else {
            return self.refuse("this call");
        };
        if self.frame.expanding.contains(&id) {
            return self.refuse("a statement function that refers to itself");
        }
        let mut bindings = Vec::new();
        for (dummy, arg) in dummies.iter().zip(&call.args) {
            let (Some(dummy), Some(arg)) = (body.last_symbol(dummy.value), *arg) else {
                return self.refuse("this call");
            };
            let value = self.scalar(arg)?;
            bindings
                .push((dummy, Binding::Direct(self.spill(&value, &self.data_of_symbol(dummy)?)?)));
        }
        self.frame.expanding.push(id);
        let value = self.with_bindings(bindings, |this| this.inside(id, |this| this.scalar(value)));
        self.frame.expanding.pop();
        self.convert(&value?, &self.data_of_symbol(id)?).map(Operand::Scalar)
    }

    fn structure(&mut self, expr: ExprId, def: SymbolId, call: &Call) -> Result<Operand<'a>> {
        let (ty, components) = (self.body.typed(expr).ty, self.sema.components(def));
        let result = self.temporary(&self.data_of(expr)?, &[])?;
        let DataType::Record(record) = &result.data else { return self.refuse("this constructor") };
        let written = match &self.body.unit[expr] {
            Expr::Apply { args, .. } => args.len(),
            _ => 0,
        };
        if call.args.len() != components.len() || call.args.iter().flatten().count() != written {
            return self.refuse("this constructor");
        }
        self.initialize(&result, ty)?;
        for ((field, id), arg) in record.fields.iter().zip(components).zip(&call.args) {
            let Some(arg) = *arg else { continue };
            let address = self.b.offset(result.base, field.offset);
            match self.component(Place::scalar(address, self.data_of_symbol(id)?), id)? {
                Binding::Direct(place) => {
                    self.operand_for(arg, &place.data).and_then(|it| self.fill(&place, &it))?
                }
                Binding::Described(Descriptor { at, rank, .. })
                    if self.sema.symbol(id).has(Attrs::POINTER) =>
                {
                    self.point(at.base, arg, rank)?
                }
                _ if self.body.typed(arg).category == crate::Category::Null => {}
                _ => return self.refuse("an allocatable component in a constructor"),
            }
        }
        Ok(Operand::Scalar(Scalar::Record(Box::new(result))))
    }
}
