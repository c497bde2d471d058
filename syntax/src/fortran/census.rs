//! Tells a program from an input deck that has the extension of one.

use super::{SyntaxKind::*, nesting::Parsed};

#[derive(Default)]
pub(super) struct Census {
    values: usize,
    /// Lines of no known kind that do not start as a value does.
    words: usize,
    pub(super) has_statement: bool,
}

impl Census {
    pub(super) fn add(&mut self, line: &Parsed) {
        match line.kind {
            UNKNOWN_STMT if line.is_value => self.values += 1,
            _ if line.failed => self.words += 1,
            // A deck may name its values.
            ASSIGNMENT_STMT => {}
            _ => self.has_statement = true,
        }
    }

    pub(super) fn is_data(&self) -> bool {
        !self.has_statement && self.values > self.words.max(2)
    }
}
