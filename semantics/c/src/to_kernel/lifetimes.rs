//! When objects are destroyed: variables as control leaves their scope, and temporaries at the end
//! of their full expression.

use cuf_ir::{Block, Type, Variable};
use rustc_hash::FxHashMap;

use super::function::Lowering;
use super::objects::Operation;
use super::place::Place;
use crate::hir::{Action, ExprId, ExprKind, LabelId};
use crate::types::TypeId;

#[derive(Default)]
pub(super) struct Lifetimes {
    /// The objects with destructors in the scopes now open, oldest first.
    variables: Vec<Place>,
    /// Each with the flag that says whether it was made, if that depends on a condition.
    temporaries: Vec<(Place, Option<Variable>)>,
    /// Those that live as long as the variable that is being declared.
    extended: Vec<ExprId>,
    /// How many conditions of the full expression decide whether the code being lowered runs.
    pub conditions: u32,
    /// Every flag, which must be clear when the function starts.
    flags: Vec<Variable>,
    /// How many variables live at each label that has been placed.
    labels: FxHashMap<LabelId, usize>,
    /// The jumps to each label that is still to come, and what lives at each.
    jumps: FxHashMap<LabelId, Vec<(Block, Vec<Place>)>>,
}

impl Lifetimes {
    pub fn has_placed(&self, label: LabelId) -> bool {
        self.labels.contains_key(&label)
    }
}

/// Where a `break` or a `continue` goes, and how many variables live there.
#[derive(Clone, Copy)]
pub(super) struct Target {
    block: Block,
    live: usize,
}

impl Lowering<'_, '_> {
    pub fn needs_destroying(&self, ty: TypeId) -> bool {
        self.program.special(ty).destroy != Action::Trivial
    }

    pub fn scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let live = self.lifetimes.variables.len();
        let result = lower(self);
        self.destroy_all_but(live);
        self.lifetimes.variables.truncate(live);
        result
    }

    pub fn destroy_all_but(&mut self, live: usize) {
        let ending = self.lifetimes.variables.get(live..).unwrap_or_default().to_vec();
        self.destroy_in_reverse(&ending);
    }

    fn destroy_in_reverse(&mut self, places: &[Place]) {
        places.iter().rev().for_each(|place| self.operate(Operation::Destroy, place, None));
    }

    pub fn destroy_after_scope(&mut self, place: &Place) {
        if self.needs_destroying(place.ty) {
            self.lifetimes.variables.push(place.clone());
        }
    }

    pub fn full_expression<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (live, conditions) =
            (self.lifetimes.temporaries.len(), std::mem::take(&mut self.lifetimes.conditions));
        let result = lower(self);
        for (place, flag) in self.lifetimes.temporaries.split_off(live).into_iter().rev() {
            let Some(flag) = flag else {
                self.operate(Operation::Destroy, &place, None);
                continue;
            };
            let ([made, end], was_made) = ([(); 2].map(|()| self.b.add_block()), self.b.get(flag));
            let was_made = self.b.is_true(was_made);
            self.b.branch(was_made, made, end);
            self.b.switch_to(made);
            self.set_flag(flag, false);
            self.operate(Operation::Destroy, &place, None);
            self.b.fall_into(end);
        }
        self.lifetimes.conditions = conditions;
        result
    }

    pub fn destroy_after_expression(&mut self, place: &Place) {
        if !self.needs_destroying(place.ty) {
            return;
        }
        let flag = (self.lifetimes.conditions > 0).then(|| self.b.variable(Type::I32));
        flag.into_iter().for_each(|flag| self.set_flag(flag, true));
        self.lifetimes.flags.extend(flag);
        self.lifetimes.temporaries.push((place.clone(), flag));
    }

    fn set_flag(&mut self, flag: Variable, is_set: bool) {
        let value = self.b.integer(Type::I32, is_set.into());
        self.b.set(flag, value);
    }

    /// Lowers a function's body behind a block that clears its flags.
    pub fn with_flags(&mut self, lower: impl FnOnce(&mut Self)) {
        if !self.unit.has_destructors {
            return lower(self);
        }
        let [start, body, end] = [(); 3].map(|()| self.b.add_block());
        self.b.fall_into(start);
        self.b.fall_into(body);
        lower(self);
        self.b.jump(end);
        self.b.switch_to(start);
        for flag in std::mem::take(&mut self.lifetimes.flags) {
            self.set_flag(flag, false);
        }
        self.b.switch_to(end);
    }

    /// Schedules the end of the object that the `Temporary` expression `id` has just made.
    pub fn end_temporary(&mut self, id: ExprId, place: &Place) {
        match self.lifetimes.extended.contains(&id) {
            true => self.destroy_after_scope(place),
            false => self.destroy_after_expression(place),
        }
    }

    /// Lowers a variable's initializer. A temporary that it binds a reference to lives as long as it.
    pub fn extending(&mut self, initializer: ExprId, lower: impl FnOnce(&mut Self)) {
        let (count, mut pending) = (self.lifetimes.extended.len(), vec![initializer]);
        while let Some(id) = pending.pop().filter(|_| self.unit.has_destructors) {
            match self.program.exprs[id].kind {
                ExprKind::Aggregate(ref parts) => pending.extend(parts.iter().map(|it| it.1)),
                ExprKind::Temporary(value) => {
                    self.lifetimes.extended.push(id);
                    pending.push(value);
                }
                _ => pending.extend(self.program.temporary_of(id)),
            }
        }
        self.full_expression(lower);
        self.lifetimes.extended.truncate(count);
    }

    /// Whether evaluating an expression may make an object that must be destroyed.
    pub fn makes_temporaries(&self, expr: ExprId) -> bool {
        self.unit.has_destructors
            && self.has_part(expr, |it| it.place.is_none() && self.needs_destroying(it.ty))
    }

    pub fn target(&self, block: Block) -> Target {
        Target { block, live: self.lifetimes.variables.len() }
    }

    pub fn leave_for(&mut self, target: Target) {
        self.destroy_all_but(target.live);
        self.b.jump(target.block);
    }

    pub fn go_to(&mut self, label: LabelId, block: Block) {
        match self.lifetimes.labels.get(&label) {
            Some(&live) => self.leave_for(Target { block, live }),
            None if self.lifetimes.variables.is_empty() => self.b.jump(block),
            None => {
                let way = self.b.add_block();
                self.b.jump(way);
                self.lifetimes
                    .jumps
                    .entry(label)
                    .or_default()
                    .push((way, self.lifetimes.variables.clone()));
            }
        }
    }

    pub fn place_label(&mut self, label: LabelId, block: Block) {
        // A label that is defined twice must not reopen its block.
        if self.lifetimes.has_placed(label) {
            return;
        }
        let live = self.lifetimes.variables.len();
        self.lifetimes.labels.insert(label, live);
        // No jump passes a variable's initialization, so all that lives here lived there.
        for (way, variables) in self.lifetimes.jumps.remove(&label).unwrap_or_default() {
            self.b.jump(block);
            self.b.switch_to(way);
            self.destroy_in_reverse(variables.get(live..).unwrap_or_default());
        }
        self.b.fall_into(block);
    }
}
