//! Which function a call means, and what to say if none fits.

use cuf_base::diagnostic::Diagnostic;

use super::calls::Call;
use super::conversions::Operand;
use super::overloads::{Candidate, Choice};
use crate::builtins::{Builtin, Side};
use crate::checker::generics::deduction::Failure;
use crate::checker::names::scopes::Resolved;
use crate::checker::{Inferrer, Voice};
use crate::hir::*;
use crate::rules::{ARGUMENT_COUNT, NO_MATCHING_OVERLOAD, UNAVAILABLE_FEATURE};
use crate::types::{Space, Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    /// Chooses the function, records the use of its name, and reports if none fits.
    pub(super) fn resolve_call(
        &mut self,
        resolved: &Resolved<'t>,
        functions: &[FunctionId],
        builtin: Option<&'static Builtin>,
        call: &Call<'_>,
    ) -> Option<Candidate> {
        let explicit = resolved
            .template_arguments
            .as_ref()
            .map(|list| self.instantiator().template_arguments(list));
        let operands: Vec<_> =
            call.arguments.iter().map(|&argument| self.operand_of(argument)).collect();
        let own = self.function_candidates(functions, explicit.as_deref(), &operands);
        let builtins = builtin.map(|builtin| self.builtin_candidates(builtin));
        let all: Vec<_> = own.iter().chain(builtins.iter().flat_map(|all| all.iter())).collect();
        // In C++, what we did not see may hold further overloads.
        // So may what follows a template, for arguments that depend on its parameters.
        let is_dependent = self
            .body
            .function
            .is_some_and(|id| self.program.functions[id].genericity == Genericity::Template)
            && operands.iter().any(|it| self.mentions_unknown(it.ty));
        let is_closed = !self.is_cpp
            || !functions.iter().any(|&it| self.takes_pack(it))
                && (call.is_launch
                    || (!self.ambient.is_open
                        && !is_dependent
                        && !functions.iter().any(|&it| self.is_from_library(it))
                        && !operands.iter().any(|it| self.is_library_type(it.ty))
                        && builtin.is_none_or(|it| {
                            it.availability().side == Side::Device && it.section != "Memory"
                        })));
        let chosen = match (self.choose(all.iter().copied(), &operands), &all[..]) {
            (Choice::Best(best), _) => Some(best),
            _ if !is_closed || !self.require_count(&all, call) => None,
            (Choice::None, &[only]) => Some(only),
            (Choice::None, _) => {
                self.no_match(builtin, &operands, call);
                None
            }
            (Choice::Ambiguous(first, second), _) if !self.is_cpp => {
                let [given, first, second] = [
                    operands.iter().map(|it| it.ty).collect(),
                    first.signature.parameters.clone(),
                    second.signature.parameters.clone(),
                ]
                .map(|types| self.list_text(&types));
                let message = format!(
                    "this call of `{}` with {given} is ambiguous: it fits both {first} and {second}",
                    call.name
                );
                self.report(
                    Voice::Full,
                    Diagnostic::new(&NO_MATCHING_OVERLOAD, call.name_span, message)
                        .help("cast the arguments to one type"),
                );
                None
            }
            _ => None,
        };
        let symbol = match chosen
            .or(all.iter().copied().find(|it| it.takes(operands.len())))
            .or(all.first().copied())?
            .callee
        {
            Callee::Function(id) => Symbol::Function(self.as_written(id)),
            _ => Symbol::Builtin(builtin?),
        };
        self.note(&resolved.token, symbol, Role::Call);
        chosen.cloned()
    }

    /// A function, or the template that it is an instance of.
    pub(super) fn as_written(&self, id: FunctionId) -> FunctionId {
        match self.program.functions[id].genericity {
            Genericity::Instance { template, .. } => template,
            _ => id,
        }
    }

    /// A template stands for its instance, or for itself if we cannot tell which that is. One that
    /// cannot take these arguments is left out, unless nothing else is left to blame.
    pub(super) fn function_candidates(
        &mut self,
        functions: &[FunctionId],
        explicit: Option<&[TemplateArgument]>,
        operands: &[Operand],
    ) -> Vec<Candidate> {
        let is_template = |this: &Self, id: FunctionId| {
            this.program.functions[id].genericity == Genericity::Template
        };
        let only_templates =
            explicit.is_some() && functions.iter().any(|&id| is_template(self, id));
        let (mut candidates, mut failed) = (Vec::new(), Vec::new());
        for &id in functions {
            let candidate = self.function_candidate(id);
            if is_template(self, id) && candidate.takes(operands.len()) {
                match self.instantiator().instance(id, explicit.unwrap_or_default(), operands) {
                    Ok(instance) => candidates.push(self.function_candidate(instance)),
                    Err(Failure::Unsure) => candidates.push(candidate),
                    Err(Failure::Mismatch) => failed.push(candidate),
                }
            } else if is_template(self, id) || !only_templates {
                candidates.push(candidate);
            }
        }
        let has_builtin = || {
            functions.first().is_some_and(|&it| {
                self.names().builtin(&self.program.functions[it].name.text).is_some()
            })
        };
        if !failed.is_empty()
            && matches!(self.choose(&candidates, operands), Choice::None)
            && !has_builtin()
        {
            candidates.extend(failed);
        }
        candidates
    }

    fn is_library_type(&self, ty: TypeId) -> bool {
        matches!(*self.kind(self.pointee(ty).map_or(ty, |it| it.ty)), Type::Record(id) if (self.sources.is_stand_in)(self.program.records[id].span.file))
    }

    fn is_from_library(&self, id: FunctionId) -> bool {
        (self.sources.is_stand_in)(self.program.functions[id].name.span.file)
    }

    fn list_text(&self, types: &[TypeId]) -> String {
        format!(
            "({})",
            types.iter().map(|&ty| self.program.type_text(ty)).collect::<Vec<_>>().join(", ")
        )
    }

    /// Returns whether any candidate takes that many arguments.
    pub(super) fn require_count(&mut self, candidates: &[&Candidate], call: &Call<'_>) -> bool {
        let count = call.arguments.len();
        if candidates.iter().any(|candidate| candidate.takes(count)) {
            return true;
        }
        if call.arguments.iter().any(|it| self.mentions.macro_uses.contains(it))
            && candidates.iter().any(|it| it.required > count)
        {
            return false;
        }
        let mut counts: Vec<_> =
            candidates.iter().flat_map(|it| it.required..=it.signature.parameters.len()).collect();
        counts.sort_unstable();
        counts.dedup();
        let plural = if counts == [1] { "" } else { "s" };
        let counts = counts.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
        let message =
            format!("`{}` takes {counts} argument{plural}, but this gives {count}", call.name);
        let mut error = Diagnostic::new(&ARGUMENT_COUNT, call.name_span, message);
        if let [Candidate { callee: Callee::Function(id), .. }] = candidates {
            error = error.label(self.program.functions[*id].name.span, "declared here");
        }
        self.report(if call.is_launch { Voice::Launches } else { Voice::Full }, error);
        false
    }

    fn no_match(
        &mut self,
        builtin: Option<&'static Builtin>,
        operands: &[Operand],
        call: &Call<'_>,
    ) {
        let given = self.list_text(&operands.iter().map(|it| it.ty).collect::<Vec<_>>());
        let mut error = Diagnostic::new(
            &NO_MATCHING_OVERLOAD,
            call.name_span,
            format!("no form of `{}` takes {given}", call.name),
        );
        if let Some(builtin) = builtin {
            let later = builtin.overloads().iter().find(|overload| {
                overload.parameters.len() == operands.len()
                    && overload.parameters.iter().zip(operands).all(|(shape, &operand)| {
                        let ty = shape.intern(&self.program.types);
                        shape.pointee.is_none_or(|it| it.space != Space::Generic)
                            && self.fit(operand, ty).is_viable()
                    })
            });
            if let Some(needs) = later.and_then(|overload| overload.availability.requirement()) {
                error = Diagnostic::new(
                    &UNAVAILABLE_FEATURE,
                    call.name_span,
                    format!("`{}` with {given} needs {needs}", call.name),
                );
            } else if let Some((signature, _)) = builtin.signatures().next() {
                error = error.help(format!("its basic form is `{signature}`"));
            }
        }
        self.report(if call.is_launch { Voice::Launches } else { Voice::Full }, error);
    }
}
