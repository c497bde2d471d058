//! How deep each statement stands, with every branch of a conditional starting from the same place.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::fortran::{
    MAX_NESTING,
    SyntaxKind::{self, *},
    nesting::{Context, Parsed, group_opened_by},
};

#[derive(Clone, Copy)]
struct Group {
    kind: SyntaxKind,
    /// The number of the statement that opens it.
    first: usize,
    terminal: Option<u32>,
    has_contains: bool,
}

impl Group {
    fn expects_procedure(self) -> bool {
        self.kind == INTERFACE || self.kind.is_unit() && self.has_contains
    }
}

struct Conditional {
    before: Vec<Group>,
    /// What is open after the first branch that opens or closes anything.
    after: Option<Vec<Group>>,
}

#[derive(Default)]
pub(super) struct Levels {
    open: Vec<Group>,
    conditionals: Vec<Conditional>,
    /// The open units whose constructs do not pair up, by their first statements.
    doubted: FxHashSet<usize>,
    /// The statements whose level cannot be known.
    unknown: Vec<Range<usize>>,
}

impl Levels {
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn context(&self) -> Context {
        let group = self.open.last();
        Context::inside(
            group.map_or(SOURCE_FILE, |it| it.kind),
            group.is_none_or(|it| it.expects_procedure()),
        )
    }

    pub fn enter_conditional(&mut self) {
        self.conditionals.push(Conditional { before: self.open.clone(), after: None });
    }

    pub fn next_branch(&mut self) {
        let Some(conditional) = self.conditionals.last_mut() else { return };
        let left = std::mem::replace(&mut self.open, conditional.before.clone());
        let shape = |it: &Group| (it.first, it.has_contains);
        if !left.iter().map(shape).eq(self.open.iter().map(shape)) {
            conditional.after.get_or_insert(left);
        }
    }

    pub fn leave_conditional(&mut self) {
        self.next_branch();
        if let Some(after) = self.conditionals.pop().and_then(|it| it.after) {
            self.open = after;
        }
    }

    /// Takes in the statement with this number, and gives its level.
    pub fn place(&mut self, statement: &Parsed, number: usize) -> usize {
        let kind = statement.kind;
        if kind == END_STMT {
            self.end(statement.ends, number);
            return self.depth();
        }
        if kind == CONTAINS_STMT || kind.is_branch() {
            match self.open.last_mut() {
                Some(group) if group.kind.is_construct() == kind.is_branch() => {
                    group.has_contains |= kind == CONTAINS_STMT;
                }
                None if kind == CONTAINS_STMT => {}
                _ => self.doubt(),
            }
            return self.depth().saturating_sub(1);
        }
        let Some(group) = group_opened_by(kind) else {
            let level = self.depth();
            let label = statement.label;
            while self.open.pop_if(|it| label.is_some() && it.terminal == label).is_some() {}
            return if kind == CONTINUE_STMT { self.depth() } else { level };
        };
        // Conditionals of their own often give one procedure several headers.
        if group.is_unit() {
            self.open.pop_if(|it| it.kind.is_unit() && !it.has_contains);
        }
        let level = self.depth();
        if level < MAX_NESTING {
            let terminal = statement.terminal;
            self.open.push(Group { kind: group, first: number, terminal, has_contains: false });
        }
        level
    }

    fn end(&mut self, named: Option<SyntaxKind>, number: usize) {
        let unit = self.open.iter().rposition(|it| it.kind.is_unit());
        let closed = match named {
            Some(kind) if !kind.is_unit() => {
                self.open.iter().rposition(|it| it.kind == kind).filter(|&it| Some(it) > unit)
            }
            Some(kind) => self.open.iter().rposition(|it| it.kind == kind),
            None => unit,
        };
        // A main program needs no header.
        let ends_program = self.open.is_empty() && matches!(named, None | Some(PROGRAM));
        if closed.is_none_or(|it| it + 1 < self.depth()) && !ends_program {
            self.doubt();
        }
        self.close(closed.unwrap_or(self.depth()), number + 1);
    }

    fn close(&mut self, keep: usize, end: usize) {
        let doubted = self.open.drain(keep..).filter(|it| self.doubted.contains(&it.first));
        self.unknown.extend(doubted.map(|it| it.first..end));
    }

    fn doubt(&mut self) {
        match self.open.iter().rfind(|it| it.kind.is_unit()) {
            Some(unit) => _ = self.doubted.insert(unit.first),
            None => self.unknown.push(0..usize::MAX),
        }
    }

    /// Whether the level of each of `count` statements is known.
    pub fn finish(mut self, count: usize) -> Vec<bool> {
        if let Some(outermost) = self.open.first() {
            self.unknown.push(outermost.first..count);
        }
        self.unknown.sort_by_key(|it| it.start);
        let (mut known, mut done) = (vec![true; count], 0);
        for range in self.unknown {
            let end = range.end.clamp(done, count);
            known[range.start.clamp(done, end)..end].fill(false);
            done = end;
        }
        known
    }
}
