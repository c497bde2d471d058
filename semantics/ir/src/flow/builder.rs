//! Making a [`Procedure`] from statements, in source order.

use std::hash::Hash;

use cuf_syntax::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::*;

/// A point that jumps can lead to, before or after it is placed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

/// `Id` is the front end's name for a variable.
pub struct Builder<Id> {
    /// Until it is finished, successors are labels, and the last block is the one being filled.
    procedure: Procedure,
    variables: FxHashMap<Id, VariableId>,
    places: FxHashMap<(Option<VariableId>, smol_str::SmolStr), u32>,
    labels: Vec<Option<u32>>,
    open_loops: Vec<usize>,
    /// Who runs the statements at hand.
    pub side: Side,
}

impl<Id: Hash + Eq> Builder<Id> {
    pub fn new(span: Span, kind: Kind, side: Side) -> Builder<Id> {
        let procedure = Procedure {
            span,
            kind,
            variables: Vec::new(),
            places: Vec::new(),
            declared: Vec::new(),
            steps: Vec::new(),
            calls: Vec::new(),
            blocks: vec![Block { steps: 0..0, successors: SmallVec::new(), test: None }],
            loops: Vec::new(),
            takes_remainder: false,
        };
        let (variables, places, labels, open_loops) = Default::default();
        Builder { procedure, variables, places, labels, open_loops, side }
    }

    /// Makes room for what so many statements and names usually give.
    pub fn reserve(&mut self, statements: usize, names: usize) {
        let variables = (names / 4).min(200);
        self.variables.reserve(variables);
        self.procedure.variables.reserve(variables);
        self.procedure.steps.reserve(names);
        self.procedure.blocks.reserve(statements);
    }

    pub fn find(&self, id: &Id) -> Option<VariableId> {
        self.variables.get(id).copied()
    }

    pub fn add(&mut self, id: Id, variable: Variable) -> VariableId {
        let number = VariableId(self.procedure.variables.len() as u32);
        self.procedure.variables.push(variable);
        self.variables.insert(id, number);
        number
    }

    pub fn variable(&mut self, id: VariableId) -> &mut Variable {
        &mut self.procedure.variables[id.index()]
    }

    pub fn variables_mut(&mut self) -> &mut [Variable] {
        &mut self.procedure.variables
    }

    /// The value that a place has at the step that uses it, and whether the place is new.
    pub fn place(&mut self, place: Place) -> (Unknown, bool) {
        let (name, next) = (place.name.clone(), self.procedure.places.len() as u32);
        let number = *self.places.entry((place.variable, name.clone())).or_insert(next);
        self.procedure.places.extend((number == next).then_some(place));
        (Unknown { number, name }, number == next)
    }

    /// Gives a place its value on entry.
    pub fn declare(&mut self, place: u32, value: Term) {
        self.procedure.declared.push((place, value));
    }

    pub fn steps(&self) -> &[Step] {
        &self.procedure.steps
    }

    /// The steps from this one on.
    pub fn steps_mut(&mut self, first: usize) -> &mut [Step] {
        &mut self.procedure.steps[first..]
    }

    pub fn push(&mut self, step: Step) {
        self.procedure.steps.push(step);
    }

    /// An access by the code at hand. The host reaches the device's memory only by copying.
    pub fn access(&self, variable: VariableId, span: Span, is_sure: bool) -> Access {
        let is_copy = self.side == Side::Host && self.procedure[variable].memory == Memory::Device;
        let side = if is_copy { Side::Transfer } else { self.side };
        Access { variable, span, side, is_sure, call: None }
    }

    /// Code that cannot be followed: it may set all that it reaches and, on the host, wait.
    pub fn unknown_code(&mut self) {
        let on_device = self.side == Side::Device;
        self.push(Step::Clobber { on_device });
        if !on_device {
            self.push(Step::Wait);
        }
    }

    /// Something that we do not follow may read and change a variable.
    pub fn may_change(&mut self, variable: VariableId, span: Span) {
        self.push(Step::Write(Access {
            variable,
            span,
            side: Side::Unknown,
            is_sure: false,
            call: None,
        }));
    }

    /// Adds a call, with the worst that it may do.
    pub fn call(&mut self, mut call: Call) {
        let number = self.procedure.calls.len() as u32;
        self.push(Step::Call(number));
        let first = self.procedure.steps.len();
        call.assume_effects(number, self.side, &mut self.procedure.steps);
        call.effects = self.procedure.steps.len() - first;
        self.procedure.calls.push(call);
    }

    pub fn note_remainder(&mut self) {
        self.procedure.takes_remainder |= self.open_loops.is_empty();
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// The statements from here on are reached by jumps to `label`, and from above.
    pub fn enter(&mut self, label: Label) {
        if self.procedure.blocks.last().is_some_and(|it| it.steps.start < self.steps().len()) {
            self.jump([label]);
        }
        self.labels[label.0 as usize] = Some(self.procedure.blocks.len() as u32 - 1);
    }

    /// Goes to any of these. With none, the program ends here.
    pub fn jump(&mut self, targets: impl IntoIterator<Item = Label>) {
        self.end_block(targets.into_iter().map(|it| it.0).collect(), None);
    }

    /// Goes to any of these, or on.
    pub fn may_jump(&mut self, targets: impl IntoIterator<Item = Label>) {
        let next = self.label();
        self.jump(targets.into_iter().chain([next]));
        self.enter(next);
    }

    pub fn branch(&mut self, test: Test, passed: Label, failed: Label) {
        self.end_block(SmallVec::from_buf([passed.0, failed.0]), Some(test));
    }

    pub fn leave(&mut self, span: Span) {
        self.push(Step::Return(span));
        self.jump([]);
    }

    fn end_block(&mut self, successors: SmallVec<[u32; 2]>, test: Option<Test>) {
        let end = self.steps().len();
        let block = self.procedure.blocks.last_mut().expect("there is an entry");
        (block.steps.end, block.successors, block.test) = (end, successors, test);
        let next = Block { steps: end..end, successors: SmallVec::new(), test: None };
        self.procedure.blocks.push(next);
    }

    /// Gives the label of the loop's first step, which its back edge must jump to.
    pub fn begin_loop(&mut self, span: Span, trips: Option<i64>) -> Label {
        let (top, start) = (self.label(), self.steps().len());
        self.jump([top]);
        self.enter(top);
        self.open_loops.push(self.procedure.loops.len());
        self.procedure.loops.push(Loop {
            span,
            steps: start..start,
            trips,
            limits: SmallVec::new(),
        });
        top
    }

    /// Says what decides whether the innermost loop makes a trip.
    pub fn limit_loop(&mut self, limits: &[VariableId]) {
        let innermost = *self.open_loops.last().expect("a loop was begun");
        self.procedure.loops[innermost].limits.extend_from_slice(limits);
    }

    pub fn end_loop(&mut self) {
        let innermost = self.open_loops.pop().expect("a loop was begun");
        self.procedure.loops[innermost].steps.end = self.steps().len();
    }

    /// `end` is where the procedure returns if it runs to its end.
    pub fn finish(mut self, end: Span) -> Procedure {
        self.leave(end);
        // A label that was never placed leads to the empty block after the last return.
        let nowhere = self.procedure.blocks.len() as u32 - 1;
        for successor in self.procedure.blocks.iter_mut().flat_map(|it| &mut it.successors) {
            *successor = self.labels[*successor as usize].unwrap_or(nowhere);
        }
        self.procedure
    }
}
