//! Following the values of integers to the launches that use them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::term::MAX_TERM_SIZE;
use super::{
    Allocation, Comparison, Launch, Place, Procedure, Set, Step, Term, Test, Unknown, VariableId,
};

/// By place. One that is absent has the value that it had on entry.
type Values = FxHashMap<u32, Term>;

impl Procedure {
    /// The launches that can be reached, with the values that their places hold there.
    pub fn launches(&self) -> Vec<Launch> {
        if !self.steps.iter().any(|it| matches!(it, Step::Launch(_))) {
            return Vec::new();
        }
        let (mut wanted, mut resolved) = (Vec::new(), Vec::new());
        for step in &self.steps {
            if let Step::Launch(launch) = step {
                wanted.extend(launch.clone().terms_mut().flat_map(|it| places_in(it)));
            }
        }
        self.follow_values(wanted, true, |step, values| {
            if let Step::Launch(it) = step {
                resolved.push(with_values(Launch::clone(it), values));
            }
        });
        let shared: FxHashSet<_> =
            self.places.iter().filter(|it| it.is_shared).map(|it| &it.name).collect();
        for launch in &mut resolved {
            let names = launch.shape.grid.iter().flat_map(Term::unknowns).map(|it| &it.name);
            let shared = names.filter(|it| shared.contains(it)).cloned().collect();
            launch.remainders = super::Remainders { is_taken_here: self.takes_remainder, shared };
        }
        resolved
    }

    /// Puts in each mark's terms the values that their places hold there. Equal unknowns are then
    /// equal values, also in the terms of two marks.
    pub fn resolve_at_marks(&self, terms: &mut [Vec<&mut Term>]) {
        let wanted = terms.iter().flatten().flat_map(|it| places_in(it)).collect();
        self.follow_values(wanted, false, |step, values| {
            if let Step::Mark(number) = *step {
                terms[number as usize].iter_mut().for_each(|it| **it = value_of(values, it));
            }
        });
    }

    /// Shows `visit` each launch and mark that can be reached, with the values of the `wanted` places.
    fn follow_values(
        &self,
        wanted: Vec<u32>,
        tests_may_guard: bool,
        mut visit: impl FnMut(&Step, &Values),
    ) {
        let mut follower = Follower::new(self, wanted);
        let mut entries: Vec<Option<Values>> = vec![None; self.blocks.len()];
        let mut first = Values::default();
        for (place, term) in &self.declared {
            let value = value_of(&first, term);
            follower.set(&mut first, *place, value);
        }
        entries[0] = Some(first);
        let cycle_ends = self.cycle_ends();
        for (number, block) in self.blocks.iter().enumerate() {
            let (mut values, changed) = match (entries[number].take(), cycle_ends[number]) {
                (Some(values), end) => {
                    (values, block.steps.start..end.unwrap_or(block.steps.start))
                }
                (None, Some(_)) => (Values::default(), 0..self.steps.len()),
                (None, None) => continue,
            };
            follower.forget_changes(&mut values, &self.steps[changed]);
            for at in block.steps.clone() {
                let is_described = at > 0 && matches!(self.steps[at - 1], Step::Assign(_));
                match &self.steps[at] {
                    Step::Assign(assignments) => follower.assign(&mut values, assignments),
                    Step::Write(_) | Step::Allocate { .. } if is_described => {}
                    step @ (Step::Launch(_) | Step::Mark(_)) => visit(step, &values),
                    step => follower.forget_changes(&mut values, std::slice::from_ref(step)),
                }
            }
            let outcome = block.test.as_ref().and_then(|it| follower.outcome(&values, it));
            if let Some(test) = block.test.as_ref().filter(|_| tests_may_guard && outcome.is_none())
            {
                follower.forget_tested(&mut values, &test.variables);
            }
            let taken = outcome.map(|passes| block.successors[usize::from(!passes)] as usize);
            for next in self.onwards(number).filter(|&it| taken.is_none_or(|taken| taken == it)) {
                match &mut entries[next] {
                    Some(other) => follower.join(other, &values),
                    unseen => *unseen = Some(values.clone()),
                }
            }
        }
    }

    /// For each block that a back edge leads to, the end of the steps that can run before it does.
    fn cycle_ends(&self) -> Vec<Option<usize>> {
        let mut ends = vec![None; self.blocks.len()];
        for (number, block) in self.blocks.iter().enumerate() {
            for &top in block.successors.iter().filter(|&&it| it as usize <= number) {
                ends[top as usize] = Some(block.steps.end);
            }
        }
        ends
    }
}

fn places_in(term: &Term) -> Vec<u32> {
    term.unknowns().iter().map(|it| it.number).collect()
}

fn value_of(values: &Values, term: &Term) -> Term {
    term.substitute(&mut |it| values.get(&it.number).cloned().unwrap_or(Term::Unknown(it.clone())))
}

fn with_values(mut launch: Launch, values: &Values) -> Launch {
    // Numbered afresh, so that an edit elsewhere in the procedure leaves the shape equal.
    let mut numbers = FxHashMap::default();
    for term in launch.terms_mut() {
        *term = value_of(values, term).substitute(&mut |unknown| {
            let next = numbers.len() as u32;
            let number = *numbers.entry(unknown.number).or_insert(next);
            Term::Unknown(Unknown { number, name: unknown.name.clone() })
        });
    }
    launch
}

struct Follower<'a> {
    places: &'a [Place],
    /// The places that the wanted ones depend on.
    needed: Set,
    places_of: FxHashMap<VariableId, Vec<u32>>,
    next_number: u32,
}

impl<'a> Follower<'a> {
    fn new(procedure: &'a Procedure, mut pending: Vec<u32>) -> Follower<'a> {
        let mut sources = FxHashMap::<u32, Vec<&Term>>::default();
        let mut assignments = vec![&procedure.declared];
        for step in &procedure.steps {
            if let Step::Assign(it) = step {
                assignments.push(it);
            }
        }
        for (place, term) in assignments.into_iter().flatten() {
            sources.entry(*place).or_default().push(term);
        }
        let places = &procedure.places[..];
        let mut needed = Set::with_capacity(places.len());
        let mut places_of = FxHashMap::<_, Vec<u32>>::default();
        while let Some(place) = pending.pop() {
            if !needed.put(place as usize) {
                let terms = sources.get(&place).into_iter().flatten();
                pending.extend(terms.flat_map(|it| it.unknowns()).map(|it| it.number));
                if let Some(variable) = places[place as usize].variable {
                    places_of.entry(variable).or_default().push(place);
                }
            }
        }
        Follower { places, needed, places_of, next_number: places.len() as u32 }
    }

    fn set(&mut self, values: &mut Values, place: u32, value: Term) {
        if value.size() > MAX_TERM_SIZE {
            self.forget(values, place);
        } else if self.needed[place as usize] {
            values.insert(place, value);
        }
    }

    fn forget(&mut self, values: &mut Values, place: u32) {
        if self.needed[place as usize] {
            self.next_number += 1;
            let name = self.places[place as usize].name.clone();
            values.insert(place, Term::Unknown(Unknown { number: self.next_number, name }));
        }
    }

    fn assign(&mut self, values: &mut Values, assignments: &[(u32, Term)]) {
        let new: Vec<Term> = assignments.iter().map(|it| value_of(values, &it.1)).collect();
        for (&(place, _), value) in assignments.iter().zip(new) {
            self.set(values, place, value);
        }
    }

    fn places(&self, variable: VariableId, is_bound: bool) -> impl Iterator<Item = u32> {
        let places = self.places_of.get(&variable).into_iter().flatten().copied();
        places.filter(move |&it| self.places[it as usize].is_bound == is_bound)
    }

    fn forget_changes(&mut self, values: &mut Values, steps: &[Step]) {
        let (mut changed, mut is_described) = (FxHashSet::default(), false);
        for step in steps {
            match *step {
                Step::Assign(ref assignments) => changed.extend(assignments.iter().map(|it| it.0)),
                Step::Write(_) if is_described => {}
                Step::Write(super::Access { variable, .. }) | Step::Declare(variable) => {
                    changed.extend(self.places(variable, false))
                }
                Step::Allocate { variable, how: Allocation::Fresh | Allocation::Maybe, .. } => {
                    changed.extend(self.places(variable, true))
                }
                Step::Clobber { on_device: false } => {
                    // One that has no value yet need only keep its name, which later uses share.
                    let assigned = values.iter().filter(|it| !matches!(it.1, Term::Unknown(_)));
                    let places = assigned.map(|it| *it.0);
                    changed.extend(places.filter(|&it| self.places[it as usize].is_shared));
                }
                _ => {}
            }
            is_described = matches!(step, Step::Assign(_));
        }
        changed.into_iter().for_each(|place| self.forget(values, place));
    }

    /// Whether a test passes, if the values decide that.
    fn outcome(&self, values: &Values, test: &Test) -> Option<bool> {
        let (Comparison::Equal(other), &[variable]) = (test.comparison, &test.variables[..]) else {
            return None;
        };
        let value = values.get(&self.places(variable, false).next()?)?.constant()?;
        Some((value == other) == test.answer)
    }

    /// A test may keep a constant that is too large from the launch.
    fn forget_tested(&mut self, values: &mut Values, tested: &[VariableId]) {
        let is_constant = |it: &u32| values.get(it).is_some_and(|it| it.constant().is_some());
        let places = tested.iter().flat_map(|&it| self.places(it, false)).filter(is_constant);
        places.collect::<Vec<_>>().into_iter().for_each(|it| self.forget(values, it));
    }

    fn join(&mut self, values: &mut Values, other: &Values) {
        let places = values.keys().chain(other.keys()).copied();
        let differing: FxHashSet<u32> =
            places.filter(|it| values.get(it) != other.get(it)).collect();
        differing.into_iter().for_each(|place| self.forget(values, place));
    }
}
