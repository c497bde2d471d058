//! Choosing among the functions of one name.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::conversions::{Fit, Operand};
use crate::builtins::{Builtin, Overload, Side};
use crate::checker::{Context, Inferrer};
use crate::digest;
use crate::hir::{Callee, Execution, FunctionId, Genericity, VariableId};
use crate::types::{Scalar, Signature, TypeId};

#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) callee: Callee,
    pub(crate) signature: Signature,
    /// How many parameters have no default.
    pub(crate) required: usize,
    pub(crate) side: Side,
}

pub(crate) enum Choice<'c> {
    Best(&'c Candidate),
    /// Two that fit equally well.
    Ambiguous(&'c Candidate, &'c Candidate),
    /// Several may fit, for all we know of the arguments.
    Vague,
    None,
}

impl Candidate {
    pub(crate) fn takes(&self, count: usize) -> bool {
        count >= self.required
            && (count <= self.signature.parameters.len() || self.signature.variadic)
    }
}

type Fits = SmallVec<[Fit; 8]>;

impl Inferrer<'_, '_> {
    /// The overloads that this version has.
    pub(super) fn builtin_candidates(&self, builtin: &'static Builtin) -> Rc<[Candidate]> {
        type Known = FxHashMap<(&'static Builtin, u64), Rc<[Candidate]>>;
        thread_local!(static KNOWN: RefCell<Known> = RefCell::default());
        let types = &self.program.types;
        let candidate = |overload: &Overload| Candidate {
            callee: Callee::Builtin(builtin),
            required: overload.parameters.len(),
            signature: Signature {
                result: overload.result.intern(types),
                parameters: overload.parameters.iter().map(|shape| shape.intern(types)).collect(),
                variadic: overload.variadic,
            },
            side: overload.availability.side,
        };
        let enabled =
            || builtin.overloads().iter().filter(|it| self.names().is_enabled(it.availability));
        let key = (builtin, digest((self.setting.dialect, &self.setting.disabled)));
        KNOWN.with_borrow_mut(|known| {
            known.entry(key).or_insert_with(|| enabled().map(candidate).collect()).clone()
        })
    }

    pub(super) fn choose<'c>(
        &self,
        candidates: impl IntoIterator<Item = &'c Candidate>,
        operands: &[Operand],
    ) -> Choice<'c> {
        let candidates: SmallVec<[_; 8]> =
            candidates.into_iter().filter(|it| it.takes(operands.len())).collect();
        // Nothing beats a builtin that takes just these types, and most have hundreds of forms.
        let is_exact =
            |it: &&&Candidate| it.signature.parameters.iter().eq(operands.iter().map(|it| &it.ty));
        if !self.is_cpp
            && candidates.first().is_some_and(|it| matches!(it.callee, Callee::Builtin(_)))
            && let Some(exact) = candidates.iter().find(is_exact)
        {
            return Choice::Best(exact);
        }
        self.job.is_choosing.set(candidates.len() > 1);
        let choice = self.rank(&candidates, operands);
        if !self.job.is_choosing.replace(false) || !matches!(choice, Choice::None) {
            choice
        } else {
            self.rank(&candidates, operands)
        }
    }

    fn rank<'c>(&self, candidates: &[&'c Candidate], operands: &[Operand]) -> Choice<'c> {
        let mut viable: Vec<(&Candidate, Fits)> = Vec::new();
        for &candidate in candidates {
            let fits = operands.iter().enumerate().map(|(index, &operand)| {
                let fit = candidate
                    .signature
                    .parameters
                    .get(index)
                    .map_or(Fit::Lax, |&ty| self.fit(operand, ty));

                fit.is_viable().then_some(fit)
            });
            viable.extend(fits.collect::<Option<Fits>>().map(|fits| (candidate, fits)));
        }
        // One that this side can call beats any that it cannot.
        let side = self.side();
        let is_callable = |candidate: &Candidate| {
            side == Side::Both || candidate.side == Side::Both || candidate.side == side
        };
        if viable.iter().any(|(candidate, _)| is_callable(candidate)) {
            viable.retain(|(candidate, _)| is_callable(candidate));
        }
        if viable.iter().any(|(_, fits)| !fits.contains(&Fit::Dubious)) {
            viable.retain(|(_, fits)| !fits.contains(&Fit::Dubious));
        }
        let Some(mut best) = viable.first() else { return Choice::None };
        if viable.len() > 1 && viable.iter().any(|(_, fits)| fits.contains(&Fit::Vague)) {
            let having = |is_vague: bool| {
                let group = viable.iter().filter(|it| it.1.contains(&Fit::Vague) == is_vague);
                group.map(|it| it.0).collect::<Vec<_>>()
            };
            let (vague, choice) = (having(true), self.rank(&having(false), operands));
            return match choice {
                Choice::Best(best)
                    if vague.iter().all(|it| self.surely_beats(best, it, operands)) =>
                {
                    choice
                }
                _ => Choice::Vague,
            };
        }
        if self.is_cpp
            && let Some(double) = self.double_for_integers(&viable, operands)
        {
            return Choice::Best(double);
        }
        for other in &viable[1..] {
            if self.is_better(other, best) {
                best = other;
            }
        }
        match viable
            .iter()
            .find(|other| !std::ptr::eq(*other, best) && !self.is_better(best, other))
        {
            None => Choice::Best(best.0),
            Some(_)
                if self.is_cpp
                    && let Some(promoted) = self.promoted_choice(&viable, operands) =>
            {
                Choice::Best(promoted)
            }
            Some(rival) => Choice::Ambiguous(best.0, rival.0),
        }
    }

    /// Whether `best` wins however well the arguments fit a rival that we know too little of.
    fn surely_beats(&self, best: &Candidate, rival: &Candidate, operands: &[Operand]) -> bool {
        let wins_at = |(index, operand): (usize, &Operand)| {
            let Some(&own) = best.signature.parameters.get(index) else { return false };
            let is_reference = self.program.is_reference(own);
            let theirs = rival.signature.parameters.get(index).copied().unwrap_or(TypeId::VOID);
            let is_array = operand.place.is_some_and(|it| it.ty != operand.ty);
            match self.fit(*operand, own) {
                // The rival's parameter may be `T &&`.
                Fit::Exact if is_reference && operand.place.is_none() => theirs != TypeId::UNKNOWN,
                // It may be `T (&)[N]`.
                Fit::Exact => {
                    !is_array || self.standing(best) < 2 || !self.program.is_reference(theirs)
                }
                Fit::MoreQualified if is_reference && !self.mentions_unknown(theirs) => {
                    self.fit(*operand, theirs) >= Fit::MoreQualified
                }
                _ => false,
            }
        };
        operands.iter().enumerate().all(wins_at)
    }

    /// Between equal fits, the lower wins.
    fn standing(&self, candidate: &Candidate) -> u8 {
        match candidate.callee {
            Callee::Function(id) if self.program.functions[id].genericity == Genericity::Plain => 0,
            Callee::Builtin(_) => 1,
            _ => 2,
        }
    }

    fn is_better(&self, (a, first): &(&Candidate, Fits), (b, second): &(&Candidate, Fits)) -> bool {
        let is_reference = |it: &Candidate, index: usize| {
            it.signature.parameters.get(index).is_some_and(|&ty| self.program.is_reference(ty))
        };
        // The `const` that a reference adds counts only against another reference.
        let rank = |fit: Fit, own: &Candidate, other: &Candidate, index| match fit {
            Fit::MoreQualified if is_reference(own, index) && !is_reference(other, index) => {
                Fit::Exact
            }
            _ => fit,
        };
        let mut is_ahead = false;
        for (index, (&first, &second)) in first.iter().zip(second).enumerate() {
            let (first, second) = (rank(first, a, b, index), rank(second, b, a, index));
            if first > second {
                return false;
            }
            is_ahead |= first < second;
        }
        is_ahead
            || self.standing(a) < self.standing(b)
            || self.is_more_specialized(a.callee, b.callee)
    }

    /// In `fmax(x, 1)` the integer counts as a `double`, though it fits a `float` as well.
    fn double_for_integers<'c>(
        &self,
        viable: &[(&'c Candidate, Fits)],
        operands: &[Operand],
    ) -> Option<&'c Candidate> {
        let double = Scalar::Double.id();
        let is_real = |ty: &TypeId| self.program.scalar(*ty).is_some_and(Scalar::is_float);
        // CUDA and HIP add `pow(float, int)`.
        let is_promoted = |it: &Candidate| match it.callee {
            Callee::Builtin(builtin) => {
                it.signature.parameters.first().is_some_and(is_real)
                    && builtin.section == "Maths"
                    && !(builtin.name == "pow"
                        && operands[0].ty == Scalar::Float.id()
                        && operands[1].ty == TypeId::INT)
            }
            _ => false,
        };
        if !viable.iter().all(|it| is_promoted(it.0)) {
            return None;
        }
        let takes_integer = |it: &&Candidate| {
            it.signature
                .parameters
                .iter()
                .zip(operands)
                .any(|(&ty, given)| ty == double && self.is_integer(given.ty))
        };
        viable.iter().map(|it| it.0).find(takes_integer)
    }

    /// C++'s maths takes mixed arguments, and computes in their common type; integers count as
    /// `double` where only floats are taken.
    fn promoted_choice<'c>(
        &self,
        viable: &[(&'c Candidate, Fits)],
        operands: &[Operand],
    ) -> Option<&'c Candidate> {
        let scalars: Vec<_> =
            operands.iter().map(|it| self.program.scalar(it.ty)).collect::<Option<_>>()?;
        let common = scalars.iter().map(|it| it.plain()).max()?.promoted();
        let all_of = |ty: TypeId| {
            let mut builtins =
                viable.iter().map(|it| it.0).filter(|it| matches!(it.callee, Callee::Builtin(_)));
            builtins.find(|it| it.signature.parameters[0] == ty)
        };
        all_of(common.id()).or_else(|| all_of(Scalar::Double.id()))
    }
}

impl<Job> Context<'_, '_, Job> {
    pub(crate) fn function_candidate(&self, id: FunctionId) -> Candidate {
        let function = &self.program.functions[id];
        let declared = match function.genericity {
            Genericity::Instance { template, .. } => &self.program.functions[template],
            _ => function,
        };
        let has_default = |&&id: &&VariableId| self.program.variables[id].initializer.is_some();
        Candidate {
            callee: Callee::Function(id),
            signature: self.signature(
                function.result,
                &function.parameters,
                function.variadic || self.takes_pack(id),
            ),
            required: match declared
                .parameters
                .last()
                .filter(|it| self.facts.packs.contains_key(it))
            {
                Some(_) if !self.takes_pack(id) => function.parameters.len(),
                pack => declared
                    .parameters
                    .iter()
                    .take_while(|it| Some(*it) != pack && !has_default(it))
                    .count(),
            },
            side: match function.execution {
                Execution::Host => Side::Host,
                Execution::Device if self.is_cpp => Side::Device,
                _ => Side::Both,
            },
        }
    }
}
