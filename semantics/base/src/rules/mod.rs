//! The rules that more than one front end reports.

pub mod arithmetic;
pub mod common;
pub mod shared;

use crate::diagnostic::Rule;
use crate::spelling;

/// Rules, under the headings of the manual.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Catalog(pub &'static [(&'static str, &'static [&'static Rule])]);

impl Catalog {
    pub fn rules(self) -> impl Iterator<Item = &'static Rule> {
        self.0.iter().flat_map(|(_, rules)| rules.iter().copied())
    }

    /// The rule of this code, or a message that suggests one.
    pub fn find(self, code: &str) -> Result<&'static Rule, String> {
        self.rules().find(|rule| rule.code == code).ok_or_else(|| {
            match spelling::nearest(code, self.rules().map(|rule| rule.code)) {
                Some(nearest) => format!("there is no rule `{code}`; did you mean `{nearest}`?"),
                None => format!("there is no rule `{code}`"),
            }
        })
    }
}
