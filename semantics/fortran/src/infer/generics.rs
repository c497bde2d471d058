//! Chooses among the specifics of a generic.

use std::sync::Arc;

use cuf_base::diagnostic::Severity;
use smallvec::SmallVec;

use super::Checker;
use super::arguments::{Matched, Strictness};
use super::calls::{Request, Usage};
use super::misfit::Misfit;
use super::sieve::Table;
use crate::finding::{Finding, Place};
use crate::hir::ExprId;
use crate::rules::{AMBIGUOUS_GENERIC, NO_MATCHING_SPECIFIC, NONSTANDARD};
use crate::{
    Attrs, Call, Callee, Category, Choice, Kind, Name, Procedure, Shape, Space, SymbolId,
    SymbolKind, Type, Typed,
};

/// A failed generic lists this many of its specifics.
const MAX_LISTED: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Candidate {
    pub id: SymbolId,
    pub generic: SymbolId,
    /// A specific of an inner scope hides one of an outer scope that also fits.
    pub depth: usize,
}

#[derive(Default)]
pub(super) struct Candidates {
    pub list: Arc<Vec<Candidate>>,
    /// Of the large generics, each with the place in `list` of its first specific.
    pub tables: Vec<(usize, Arc<Table>)>,
    /// The innermost generic.
    pub generic: Option<SymbolId>,
    /// The type of the same name.
    pub derived: Option<SymbolId>,
    /// There may be specifics that cannot be seen.
    pub is_partial: bool,
}

pub(super) enum Outcome {
    Chosen { index: usize, matched: Matched, choice: Choice },
    Several { indices: Vec<usize> },
    NoneFits,
}

impl Checker<'_> {
    pub(super) fn generic_candidates(&self, name: Name) -> Candidates {
        let mut found =
            Candidates { is_partial: self.may_be_overloaded(name), ..Candidates::default() };
        for (depth, meaning) in self.env.meanings(name).enumerate() {
            found.is_partial |= meaning.is_partial();
            for &id in meaning.symbols() {
                let symbol = self.symbol(id);
                match &symbol.kind {
                    SymbolKind::Generic { specifics } => {
                        found.generic.get_or_insert(id);
                        found.is_partial |= symbol.has(Attrs::INCOMPLETE);
                        // The program's own specifics come before bundled ones.
                        let depth = 2 * depth + usize::from(self.view().is_bundled(id));
                        self.add_specifics(&mut found, id, specifics, depth);
                    }
                    SymbolKind::DerivedType(_) => found.derived = found.derived.or(Some(id)),
                    // The real library may have a generic of this name, which is then extended.
                    SymbolKind::Procedure(_)
                        if self.view().is_bundled(id)
                            && cuf_ir::library::contract(name.as_str()).is_some() =>
                    {
                        found.is_partial = true
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// Adds the generic bindings of this name that a type has or inherits.
    pub(super) fn add_bound_candidates(
        &self,
        found: &mut Candidates,
        def: SymbolId,
        name: Name,
        is_named: bool,
    ) {
        let view = self.view();
        found.is_partial |= view.may_lack_members(def);
        for (_, derived) in view.lineage(def) {
            let Some(&generic) = derived.by_name.get(&name) else { continue };
            let SymbolKind::Generic { specifics } = &self.symbol(generic).kind else { continue };
            if is_named {
                found.generic.get_or_insert(generic);
            }
            found.is_partial |= self.symbol(generic).has(Attrs::INCOMPLETE);
            let overriding =
                specifics.iter().filter_map(|&it| view.member(def, self.symbol(it).name));
            Arc::make_mut(&mut found.list).extend(overriding.map(|id| Candidate {
                id,
                generic,
                depth: 0,
            }));
        }
    }

    fn try_candidate(&self, request: &Request, id: SymbolId) -> Option<Result<Matched, Misfit>> {
        let procedure = self.view().interface(id).filter(|it| !it.is_uncertain)?;
        Some(self.match_arguments(request, id, procedure, Strictness::Generic))
    }

    pub(super) fn choose(&self, request: &Request, candidates: &Candidates) -> Outcome {
        let mut fitting: SmallVec<[(usize, Matched); 2]> = SmallVec::new();
        let mut unchecked = Vec::new();
        for index in self.sieve(request, candidates) {
            let candidate = &candidates.list[index];
            let is_repeat = |(other, _): &(usize, _)| {
                self.is_same_specific(candidates.list[*other].id, candidate.id)
            };
            match self.try_candidate(request, candidate.id) {
                Some(Ok(matched)) if !fitting.iter().any(is_repeat) => {
                    fitting.push((index, matched))
                }
                Some(_) => {}
                None => unchecked.push(index),
            }
        }
        if fitting.is_empty() {
            return if unchecked.is_empty() {
                Outcome::NoneFits
            } else {
                Outcome::Several { indices: unchecked }
            };
        }
        let procedure = |index: usize| self.view().interface(candidates.list[index].id);
        let is_certain = !request.args.iter().any(|arg| self.is_vague(arg.value));
        let mut choice = Choice::OnlyFit;
        let mut keep_least = |reason, key: &dyn Fn(usize, &Matched) -> SmallVec<[u8; 8]>| {
            let before = fitting.len();
            if before > 1 {
                let least = fitting.iter().map(|(index, matched)| key(*index, matched)).min();
                fitting.retain(|(index, matched)| Some(key(*index, matched)) == least);
                choice = if fitting.len() < before { reason } else { choice };
            }
        };
        let one = |key: usize| smallvec::smallvec![key.min(u8::MAX.into()) as u8];
        keep_least(Choice::SameSpace, &|index, _| {
            one(procedure(index).map_or(0, |it| self.space_distance(request, it)))
        });
        if is_certain {
            keep_least(Choice::OnlyFit, &|index, _| one(candidates.list[index].depth));
            keep_least(Choice::Nearest, &|_, matched| matched.distances.clone());
            keep_least(Choice::NotElemental, &|index, _| {
                one(procedure(index).is_some_and(|it| it.is_elemental).into())
            });
            keep_least(Choice::OnlyFit, &|_, matched| one(matched.waivers));
        }
        match fitting.pop() {
            Some((index, matched)) if fitting.is_empty() => {
                Outcome::Chosen { index, matched, choice }
            }
            last => Outcome::Several {
                indices: fitting.into_iter().chain(last).map(|it| it.0).collect(),
            },
        }
    }

    fn is_same_specific(&self, a: SymbolId, b: SymbolId) -> bool {
        a == b || self.symbol(a).name == self.symbol(b).name && a.unit.file != b.unit.file
    }

    /// Whether too little is known of an argument to tell specifics apart by it.
    pub(super) fn is_vague(&self, arg: ExprId) -> bool {
        let typed = self.typed(arg);
        typed.shape == Shape::Unknown || self.is_vague_type(typed.ty)
    }

    /// The values of a derived type's parameters are not tracked.
    fn is_vague_type(&self, ty: Type) -> bool {
        match ty {
            Type::Unknown => true,
            Type::Derived { def, .. } => {
                self.view().lineage(def).any(|(_, it)| !it.parameters.is_empty())
            }
            _ => ty.kind() == Some(Kind::UNKNOWN),
        }
    }

    fn space_distance(&self, request: &Request, callee: &Procedure) -> usize {
        let fits = match request.usage {
            Usage::Launch => callee.space.is_kernel(),
            _ if self.space == Space::HostDevice && callee.space == Space::HostDevice => return 0,
            _ if self.is_device_code() => callee.space.is_callable_from_device(),
            _ => matches!(callee.space, Space::Host | Space::HostDevice),
        };
        if fits { 1 } else { 2 }
    }

    /// Records the outcome, and reports a failure.
    pub(super) fn accept(
        &mut self,
        request: &Request,
        candidates: &Candidates,
        outcome: Outcome,
    ) -> Typed {
        let (result, is_faulty) = match outcome {
            Outcome::Chosen { index, matched, choice } => {
                let Candidate { id, generic, .. } = candidates.list[index];
                let is_certain = !candidates.is_partial
                    || !request.args.iter().any(|arg| self.is_vague(arg.value));
                if is_certain {
                    return self.finish_call(request, id, matched, Some(generic), choice);
                }
                (Typed::default(), false)
            }
            Outcome::Several { indices } => {
                let tied: Vec<_> = indices.iter().map(|&index| candidates.list[index]).collect();
                (self.common_result(&tied, candidates), self.report_ambiguity(request, &tied))
            }
            Outcome::NoneFits
                if let Some((id, matched)) = self.fit_namesake(request, candidates) =>
            {
                let message = format!(
                    "no specific of `{}` has these ranks; nvfortran calls the one of that name",
                    request.name
                );
                self.report(Finding::new(&NONSTANDARD, request.at, message).declared(id));
                return self.finish_call(request, id, matched, candidates.generic, Choice::Direct);
            }
            Outcome::NoneFits => (Typed::default(), self.report_failure(request, candidates)),
        };
        let call = Call::as_written(Callee::Unknown, request.args);
        self.out
            .calls
            .insert(request.site, Call { generic: candidates.generic, is_faulty, ..call });
        result
    }

    /// The specific that has the name of its generic, if a plain call of it would fit.
    fn fit_namesake(
        &self,
        request: &Request,
        candidates: &Candidates,
    ) -> Option<(SymbolId, Matched)> {
        let is_namesake = |it: &&Candidate| {
            self.symbol(it.id).name == self.symbol(it.generic).name
                && !self.view().is_bundled(it.id)
        };
        let id = candidates.list.iter().find(is_namesake).filter(|_| !candidates.is_partial)?.id;
        let procedure = self.view().interface(id)?;
        Some((id, self.match_arguments(request, id, procedure, Strictness::Direct).ok()?))
    }

    fn common_result(&self, tied: &[Candidate], candidates: &Candidates) -> Typed {
        let mut results = tied.iter().map(|candidate| {
            let procedure = self.view().interface(candidate.id).filter(|it| !it.is_elemental)?;
            Some(self.result_of(procedure, &[]))
        });
        let first = results.next().flatten().filter(|_| !candidates.is_partial);
        first.filter(|first| results.all(|it| it.as_ref() == Some(first))).unwrap_or_default()
    }

    /// Specifics of one generic that cannot be told apart are reported where it is declared.
    fn report_ambiguity(&self, request: &Request, tied: &[Candidate]) -> bool {
        let [first, second, ..] = *tied else { return false };
        let is_unclear =
            |arg: ExprId| self.is_vague(arg) || self.typed(arg).category == Category::Null;
        let is_doubtful = |it: &Candidate| {
            let dummies =
                self.view().interface(it.id).filter(|it| !it.is_uncertain).map(|it| &it.dummies);
            let is_unknown = |&id: &SymbolId| {
                let ty = self.symbol(id).ty;
                self.is_vague_type(ty)
            };
            self.view().is_bundled(it.id)
                || dummies.is_none_or(|it| it.iter().flatten().any(is_unknown))
        };
        if first.generic == second.generic
            || request.args.iter().any(|arg| is_unclear(arg.value))
            || tied.iter().any(is_doubtful)
        {
            return false;
        }
        let (a, b) = (self.symbol(first.id).spelling, self.symbol(second.id).spelling);
        let message = format!("this call of `{}` fits both `{a}` and `{b}`", request.name);
        self.report(
            Finding::new(&AMBIGUOUS_GENERIC, request.at, message)
                .declared(first.id)
                .declared(second.id),
        );
        true
    }

    fn report_failure(&self, request: &Request, candidates: &Candidates) -> bool {
        let is_contested = candidates.generic.is_some_and(|it| self.is_contested(it));
        if candidates.is_partial || is_contested || self.is_muted {
            return false;
        }
        let mut misfits: Vec<(SymbolId, Misfit)> = (candidates.list.iter())
            .filter_map(|it| Some((it.id, self.try_candidate(request, it.id)?.err()?)))
            .collect();
        if misfits.iter().any(|(id, misfit)| self.is_excused(*id, misfit)) {
            return false;
        }
        misfits.sort_by_key(|(_, misfit)| std::cmp::Reverse(misfit.progress()));
        let finding = match &misfits[..] {
            [] => return false,
            [(id, misfit)] => {
                Finding { severity: Severity::Error, ..self.word_misfit(request, *id, misfit) }
            }
            [(_, Misfit::Usage), ..] => self.word_usage(request),
            _ => {
                let types: Vec<_> =
                    request.args.iter().map(|arg| self.describe_actual(arg.value)).collect();
                let takes =
                    format!("no specific of `{}` takes ({})", request.name, types.join(", "));
                self.list_candidates(request, takes, &misfits)
            }
        };
        self.report(finding);
        true
    }

    /// `misfits` has the nearest first. Its fixes are offered, since it is the likely meaning.
    fn list_candidates(
        &self,
        request: &Request,
        takes: String,
        misfits: &[(SymbolId, Misfit)],
    ) -> Finding {
        let word = |(id, misfit): &(SymbolId, Misfit)| {
            let name = self.symbol(*id).spelling;
            (*id, self.word_misfit(&Request { name, ..*request }, *id, misfit))
        };
        let reasons: Vec<_> = misfits.iter().take(MAX_LISTED).map(word).collect();
        let mut listed: Vec<_> = reasons.iter().map(|(_, it)| it.message.clone()).collect();
        if misfits.len() > MAX_LISTED {
            listed.push(format!("and {} more", misfits.len() - MAX_LISTED));
        }
        let message = format!("{takes}: {}", listed.join("; "));
        let (help, remedies) = (reasons[0].1.help.clone(), reasons[0].1.remedies.clone());
        let finding =
            Finding { help, remedies, ..Finding::new(&NO_MATCHING_SPECIFIC, request.at, message) };
        reasons
            .into_iter()
            .fold(finding, |finding, (id, it)| finding.label(Place::Declaration(id), it.message))
    }

    fn describe_actual(&self, arg: ExprId) -> String {
        let typed = self.typed(arg);
        let ty = if typed.category == Category::Procedure {
            "procedure".into()
        } else {
            self.describe(typed.ty)
        };
        let place = typed.cuda.map(|it| format!("{} ", it.keyword())).unwrap_or_default();
        match typed.shape.extents().len() {
            0 => format!("{place}{ty}"),
            rank => format!("{place}{ty} of rank {rank}"),
        }
    }
}
