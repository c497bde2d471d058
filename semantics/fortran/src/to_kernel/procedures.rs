//! Kernels and device procedures: their parameters, variables and bodies.

use cuf_ir::{Argument, DataType, Dimension, Formula, Input, LaunchBounds, Passing, Type};

use super::facts::declared_in;
use super::places::{Binding, Place};
use super::variables::Convention;
use super::{Lowerer, Result};
use crate::hir::{Intent, PrefixKind, StmtId};
use crate::{ArrayForm, Attrs, Procedure, SymbolId};

impl<'a> Lowerer<'a> {
    /// Lowers the current unit into the builder.
    pub(super) fn procedure(&mut self, procedure: &Procedure) -> Result<()> {
        let body = self.body;
        for &dummy in procedure.dummies.iter().flatten() {
            let (symbol, data) = (self.sema.symbol(dummy), self.data_of_symbol(dummy).ok());
            let by_value = data
                .filter(|it| Convention::of(symbol, it) == Convention::Value)
                .and_then(|it| it.scalar());
            let parameter = self.b.add_param(
                symbol.name.as_str(),
                by_value.unwrap_or(Type::Ptr),
                self.sema.declaration(dummy),
            );
            self.frame.parameters.insert(dummy, parameter);
        }
        let (ty, in_memory) = self.result_convention(procedure)?;
        (self.b.result, self.frame.result) = (ty, procedure.result);
        if let Some(result) = procedure.result.filter(|_| in_memory) {
            let parameter = self.b.add_param(
                self.sema.symbol(result).name.as_str(),
                Type::Ptr,
                self.sema.declaration(result),
            );
            self.frame.parameters.insert(result, parameter);
        }
        if body.unit.has_lost_declarations {
            return self.refuse("a procedure with a syntax error");
        }
        self.go_on_after(self.account_for_procedure(procedure));
        self.declare_variables(None);
        let stmts: Vec<StmtId> = body.unit.statements().collect();
        self.find_labels(&stmts, None);
        self.add_label(body.unit.end.label, None);
        self.block(&stmts);
        if let Some(end) = body.unit.end.at {
            self.at(end);
        }
        self.define_label(body.unit.end.label);
        self.leave()
    }

    /// Gives memory to the variables of a `block`, or of the whole unit, on entry to it. One that
    /// cannot have any is refused only where it is used, unless its mere existence has effects.
    pub(super) fn declare_variables(&mut self, block: Option<&[StmtId]>) {
        let mut variables: Vec<_> = declared_in(self.body, block).collect();
        // Assumed-size shared arrays start where the automatic ones end.
        variables
            .sort_by_key(|(_, it)| (it.array_form() == Some(ArrayForm::AssumedSize), it.ident));
        for (id, _) in variables {
            let result = self.begin_lifetime(id);
            self.go_on_after(result);
        }
    }

    pub(super) fn kernel_arguments(&mut self, procedure: &Procedure) -> Vec<Argument> {
        let dummies = procedure.dummies.iter().flatten().enumerate();
        dummies.map(|(index, &id)| self.kernel_argument(index, id)).collect()
    }

    fn kernel_argument(&mut self, index: usize, id: SymbolId) -> Argument {
        let symbol = self.sema.symbol(id);
        let data = self.data_of_symbol(id).unwrap_or(DataType::Unsigned(Type::I8));
        let passing = match Convention::of(symbol, &data) {
            _ if self.data_of_symbol(id).is_err() => Passing::Buffer,
            Convention::Descriptor => Passing::Descriptor,
            Convention::Address
                if !symbol.has(Attrs::VALUE)
                    || symbol.array.is_some()
                    || data.scalar().is_some() =>
            {
                Passing::Buffer
            }
            _ => Passing::Value,
        };
        let dimensions = match self.frame.variables.get(&id) {
            Some(Ok(Binding::Direct(place))) => self.argument_dimensions(place, passing, index),
            _ => vec![Dimension::default(); symbol.dims().len()],
        };
        Argument {
            name: symbol.name.as_str().into(),
            span: self.sema.declaration(id),
            data,
            passing,
            dimensions,
            read_only: symbol.intent == Some(Intent::In),
            write_only: symbol.intent == Some(Intent::Out)
                && !symbol.has(Attrs::POINTER)
                && !matches!(self.data_of_symbol(id), Ok(DataType::Record(_))),
            no_alias: !symbol.has(Attrs::TARGET | Attrs::POINTER | Attrs::VOLATILE),
        }
    }

    /// What a descriptor itself supplies is left for the launch to choose.
    pub(super) fn argument_dimensions(
        &self,
        place: &Place,
        passing: Passing,
        index: usize,
    ) -> Vec<Dimension> {
        let is_own = |it: &Formula| matches!(it, &Formula::Unknown(Input::Argument { index: from, .. }) if from == index);
        let mut dimensions = self.dimensions(&place.axes);
        for dimension in dimensions.iter_mut().filter(|_| passing == Passing::Descriptor) {
            dimension.lower.take_if(|it| is_own(it));
            dimension.extent = None;
        }
        dimensions
    }

    pub(super) fn launch_bounds(&self) -> LaunchBounds {
        let mut bounds = LaunchBounds::default();
        for prefix in &self.body.unit.prefixes {
            if let PrefixKind::LaunchBounds(args) = &prefix.kind {
                let value = |index: usize| {
                    u32::try_from(self.body.typed(*args.get(index)?).as_integer()?).ok()
                };
                (bounds.max_threads, bounds.min_blocks) = (value(0), value(1));
            }
        }
        bounds
    }
}
