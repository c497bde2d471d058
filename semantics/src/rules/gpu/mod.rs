//! Rules.

pub static RULES: &[&crate::diagnostic::Rule] = &[];
