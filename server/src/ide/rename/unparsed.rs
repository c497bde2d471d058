//! The names where there is no tree: compilers' directives, macros, run comments and code that is skipped.

use std::ops::Range;

use cuf_base::workspace::{self, Db, File};
use cuf_syntax::{Language, Span};
use rustc_hash::FxHashSet;

use super::conditions;
use super::survey::{Doubt, Names, Reading, Survey, identity_of};
use crate::ide::frontend::{Frontend, Handle};
use crate::ide::index::Origin;
use crate::ide::macros::Macros;
use crate::ide::{code, range_of, run_comment, text_at};

/// The Fortran statements in which a word that the HIR lacks needs a second look.
#[derive(Default)]
pub(super) struct Statements {
    /// In any other statement, such a word is a keyword.
    pub broken: Vec<Span>,
    /// The directives that the HIR has. It has none of those between units.
    pub directives: Vec<Span>,
}

/// Accounts for each word that spells either name and has no reading yet.
pub(super) fn add(
    db: &dyn Db,
    unit: File,
    frontend: &dyn Frontend,
    names: &Names,
    statements: &Statements,
    survey: &mut Survey,
) {
    let options = workspace::options(db, unit);
    let language = options.language;
    let read: FxHashSet<Span> = survey.readings.iter().map(|it| it.span).collect();
    let parsed: FxHashSet<Span> = survey.live.iter().copied().collect();
    let macros = Macros::new(db, frontend.preprocessed());
    let define = |handle| match handle {
        Handle::Macro(number) => Some(macros.define(number)),
        _ => frontend.define(handle),
    };
    for file in survey.files.clone() {
        let (text, masked) = (workspace::text(db, file), code::masked(db, file));
        for word in code::names(masked, 0..masked.len(), language) {
            let Some(is_old) = names.which(&masked[word.clone()], language) else { continue };
            let span = Span::new(file.id(db), range_of(word.clone()));
            let line = line_around(text, word.start, language);
            let is_off = conditions::sentinel(&text[line.clone()], language)
                .is_some_and(|(name, _)| !options.defines.iter().any(|(it, _)| it == name));
            let is_read = read.contains(&span) || parsed.contains(&span);
            let place = Place { frontend, language, text, masked, span, word, line };
            if !is_read && (is_off || survey.inactive.iter().any(|it| it.contains(span))) {
                let around = place.is_name().then(|| place.look_up()).flatten();
                let meant = macros.named(&masked[span.range]).or(around);
                let meant = meant.and_then(define).map(|it| it.identity);
                survey.dormant.extend(is_old.then_some((span, meant)));
                continue;
            }
            survey.live.extend(is_old.then_some(span));
            match if is_read { None } else { place.classify(&macros, statements) } {
                Some(Ok(handle)) => {
                    let meaning = define(handle);
                    survey
                        .readings
                        .extend(meaning.map(|it| Reading::new(span, Origin::Typed, is_old, it)));
                }
                Some(Err(doubt)) if is_old => survey.doubts.push((span, doubt)),
                _ => {}
            }
        }
    }
    for (span, handle) in run_comment::names(db, unit, frontend) {
        let is_old = names.which(text_at(db, span), language);
        if is_old == Some(true) && handle.is_none() {
            survey.doubts.push((span, Doubt::Undeclared));
        }
        let found = is_old.zip(handle.and_then(define));
        survey
            .readings
            .extend(found.map(|(is_old, it)| Reading::new(span, Origin::Typed, is_old, it)));
    }
}

/// With the lines that backslashes join to it.
fn line_around(text: &str, at: usize, language: Language) -> Range<usize> {
    let start_of = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
    let mut start = start_of(at);
    while start > 0 && text[..start - 1].trim_end_matches('\r').ends_with('\\') {
        start = start_of(start - 1);
    }
    let end = conditions::line_end(text, start, language);
    if end > at {
        start..end
    } else {
        start_of(at)..conditions::line_end(text, start_of(at), language)
    }
}

/// As `n` in `f(n=1)`.
pub(super) fn is_keyword_argument(masked: &str, word: Range<usize>) -> bool {
    let is_blank = |c: char| c.is_whitespace();
    let after = masked[word.end..].trim_start_matches(is_blank);
    let statement = masked[..word.start].rsplit(['\n', ';']).next().unwrap_or_default();
    after.starts_with('=')
        && !after.starts_with("==")
        && !after.starts_with("=>")
        && statement.trim_end().ends_with(['(', ',', '<', '['])
        && !code::open_lists(statement).is_empty()
}

struct Place<'a> {
    frontend: &'a dyn Frontend,
    language: Language,
    text: &'a str,
    masked: &'a str,
    span: Span,
    word: Range<usize>,
    line: Range<usize>,
}

impl Place<'_> {
    /// `None` for a word that names nothing.
    fn classify(
        &self,
        macros: &Macros<'_>,
        statements: &Statements,
    ) -> Option<Result<Handle, Doubt>> {
        let Statements { broken, directives } = statements;
        let preprocessed = self.frontend.preprocessed();
        let word = &self.masked[self.word.clone()];
        if let Some(name) =
            conditions::directive(self.text, self.masked, self.line.clone(), self.language)
        {
            match &self.text[name.clone()] {
                _ if name == self.word => return None,
                "define" => return self.in_macro_body().map(Err),
                "pragma"
                    if !self.language.is_fortran()
                        && self.masked[name.end..self.word.start]
                            .split_whitespace()
                            .nth(1)
                            .is_some() =>
                {
                    return macros.named(word).or_else(|| self.look_up()).map(Ok);
                }
                "include" | "error" | "warning" | "pragma" | "line" => return None,
                _ => return macros.named(word).map(Ok),
            }
        }
        if let Some(sentinel) = self.directive_sentinel() {
            let is_name = match &*sentinel {
                "$acc" | "$omp" if directives.iter().any(|it| it.contains(self.span)) => false,
                _ => self.is_name_in_directive(&sentinel),
            };
            return macros.named(word).map(Ok).or_else(|| is_name.then(|| self.resolve()));
        }
        if let Some(found) = macros.named(word).filter(|_| !self.language.is_fortran()) {
            // A function-like macro's name with no list is an ordinary word.
            if self.masked[self.word.end..].trim_start().starts_with('(') {
                return Some(Ok(found));
            }
        }
        let is_argument = preprocessed.uses.iter().any(|it| it.call.contains(self.span));
        let is_broken = broken.iter().any(|it| it.contains(self.span));
        match self.language {
            Language::Fortran(_) if is_keyword_argument(self.masked, self.word.clone()) => {
                (is_argument || is_broken).then_some(Err(Doubt::Keyword))
            }
            // A macro may drop its argument here and use it in another build.
            Language::Fortran(_) if is_argument && !self.frontend.is_keyword(word) => {
                Some(self.resolve())
            }
            Language::Fortran(_) if is_broken => Some(match self.resolve() {
                Ok(handle) => Err(Doubt::Of(identity_of(self.frontend, handle)?)),
                doubt => doubt,
            }),
            Language::Fortran(_) => None,
            _ if self.is_attribute() => None,
            _ if self.masked[..self.word.start].trim_end().ends_with("::") => {
                Some(Err(Doubt::Unseen))
            }
            _ => Some(self.resolve()),
        }
    }

    fn is_name(&self) -> bool {
        !(self.language.is_fortran() && is_keyword_argument(self.masked, self.word.clone()))
    }

    fn is_member(&self) -> bool {
        code::before_selector(&self.masked[..self.word.start], self.language).is_some()
    }

    fn look_up(&self) -> Option<Handle> {
        let mut names = code::last_designator(&self.masked[..self.word.end], self.language);
        *names.last_mut()? = &self.masked[self.word.clone()];
        self.frontend.scope_at(self.span).resolve(&names)
    }

    fn resolve(&self) -> Result<Handle, Doubt> {
        self.look_up().ok_or_else(|| if self.is_member() { Doubt::Member } else { Doubt::Unseen })
    }

    fn is_attribute(&self) -> bool {
        let lists =
            code::open_lists(code::last_statement(&self.masked[..self.word.start], self.language));
        matches!(&lists[..], [.., outer, _] if outer.head.ends_with("__attribute__"))
    }

    fn in_macro_body(&self) -> Option<Doubt> {
        let preprocessed = self.frontend.preprocessed();
        let word = &self.masked[self.word.clone()];
        let mut definitions = preprocessed.definitions.iter().enumerate();
        let (number, definition) =
            definitions.find(|(_, it)| it.directive.is_some_and(|it| it.contains(self.span)))?;
        let is_parameter = definition.parameters.iter().flatten().any(|it| it == word);
        let is_pasted = self.masked[..self.word.start].trim_end().ends_with('#')
            || self.masked[self.word.end..].trim_start().starts_with("##");
        let is_used =
            preprocessed.uses.iter().any(|it| it.definition == number && it.expansion.is_some());
        // Fortran that a macro gives is all parsed, so the word was no name there.
        let is_known = is_used && self.language.is_fortran() || self.frontend.is_keyword(word);
        (!is_parameter && !is_pasted && !is_known && self.is_name())
            .then(|| Doubt::InMacro { is_member: self.is_member(), is_used })
    }

    /// `$omp`, `dir$` and the like, in lower case.
    fn directive_sentinel(&self) -> Option<String> {
        let line = self.text[self.line.clone()].trim_start();
        let is_blanked = self.masked.as_bytes()[self.line.end - line.len()] == b' ';
        let sentinel =
            line.get(1..5).filter(|it| it.contains('$') && !it.contains([' ', '\t', '&']))?;
        (self.language.is_fortran() && is_blanked && line.starts_with(['!', 'c', 'C', '*']))
            .then(|| sentinel.to_ascii_lowercase())
    }

    fn is_name_in_directive(&self, sentinel: &str) -> bool {
        let before = self.masked[..self.word.start].rsplit('\n').next().unwrap_or_default();
        let lists = code::open_lists(before);
        let Some(list) = lists.last() else {
            // The compilers' own directives list names after their first word or after `::`.
            let is_listed = before.contains("::") || before.trim_end().ends_with(',');
            let is_second = before.split_whitespace().count() == 1
                && !before.trim().eq_ignore_ascii_case("attributes");
            let takes_names = ["align", "ignore_tkr", "prefetch", "inline"]
                .iter()
                .any(|it| before.to_ascii_lowercase().contains(it));
            return !["$omp", "$acc", "$cuf"].contains(&sentinel)
                && (is_listed || is_second && takes_names);
        };
        let clause = code::split_last_word(list.head).1.to_ascii_lowercase();
        let is_operator = matches!(&*clause, "reduce" | "reduction")
            && self.masked[self.word.end..].trim_start().starts_with(':');
        !is_operator && clause != "ignore_tkr" && self.is_name()
    }
}
