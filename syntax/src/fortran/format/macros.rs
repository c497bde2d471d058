//! Where the preprocessor would notice a change of blanks or of case.

use rustc_hash::FxHashSet;

use super::lines::{Line, LineKind};
use crate::fortran::Parse;

pub(super) struct Macros<'p> {
    parse: &'p Parse,
    /// They may turn an argument into a string, blanks and all.
    with_arguments: FxHashSet<&'p str>,
    all: FxHashSet<&'p str>,
    /// A header that was not read may define more.
    pub are_incomplete: bool,
}

impl<'p> Macros<'p> {
    pub fn new(parse: &'p Parse, lines: &[Line<'_>]) -> Macros<'p> {
        let seen = &parse.preprocessed;
        let skipped = seen.skipped_definitions.iter().map(|it| it.as_str());
        let functions = seen.definitions.iter().filter(|it| it.parameters.is_some());
        let defined = seen.definitions.iter().map(|it| it.name.as_str());
        let headers = || seen.includes.iter().filter(|it| it.is_directive);
        let written = lines.iter().filter(|it| it.kind == LineKind::Include).count();
        Macros {
            parse,
            with_arguments: functions.map(|it| it.name.as_str()).chain(skipped.clone()).collect(),
            all: defined.chain(skipped).chain(seen.tested.iter().map(|it| it.0.as_str())).collect(),
            are_incomplete: headers().any(|it| it.file.is_none())
                || headers().filter(|it| it.span.file == parse.file).count() < written,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.all.contains(name)
    }

    /// Whether a name that stands before a parenthesis may be a macro.
    pub fn may_take_arguments(&self, name: &str) -> bool {
        self.with_arguments.contains(name)
            || self.are_incomplete && name.len() > 1 && !name.contains(char::is_lowercase)
    }

    /// A compiler measures a line once its macros are expanded. One that is too long may stay so.
    pub fn set_limits(&self, lines: &mut [Line<'_>], line_length: usize) {
        lines.iter_mut().for_each(|it| it.limit = line_length);
        for used in self.parse.preprocessed.uses.iter().filter(|it| it.call.file == self.parse.file)
        {
            let expanded = used.expansion.as_ref().map_or(0, |it| it.len());
            let growth = expanded.saturating_sub(used.call.range.len().into());
            let below = lines.partition_point(|it| it.start <= used.call.range.start().into());
            if let Some(line) = lines[..below].last_mut() {
                line.limit = line.limit.saturating_sub(growth);
            }
        }
        for line in lines.iter_mut().filter(|it| it.text.len() > it.limit) {
            line.limit = line.limit.max(line.text.chars().count());
        }
    }
}
