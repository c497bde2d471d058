//! The words that may come next in an OpenACC or OpenMP directive.

use cuf_fortran::hir::{
    ClauseSpec, ClauseTraits, DirectiveFamily, DirectiveSpec, Extent, Form, Standing,
};
use cuf_syntax::fortran::SyntaxKind::*;
use cuf_syntax::fortran::{SyntaxNode, SyntaxToken};

use super::directives::documentation;
use super::scope::FortranScope;
use crate::ide::Kind;
use crate::ide::completion::{Completion, CompletionKind, Rank};

#[derive(Debug, PartialEq)]
pub(super) enum InDirective {
    /// Outside parentheses. `words` may start a longer name; `clauses` came after them.
    Word { family: DirectiveFamily, words: Vec<String>, clauses: Vec<String> },
    /// At the start of an argument, after a colon or not.
    Argument { clause: &'static ClauseSpec, follows_colon: bool },
}

impl InDirective {
    /// `None` inside an expression.
    pub(super) fn at(
        family: DirectiveFamily,
        previous: &SyntaxToken,
        marker: &SyntaxToken,
    ) -> Option<InDirective> {
        let statement = marker.parent_ancestors().find(|it| it.kind() == DIRECTIVE_STMT)?;
        let keywords = |node: &SyntaxNode| -> Vec<String> {
            let tokens = node.children_with_tokens().filter_map(|it| it.into_token());
            tokens
                .filter(|it| it.kind() == KEYWORD && it != marker)
                .map(|it| it.text().to_owned())
                .collect()
        };
        let words = keywords(&statement);
        let Some(list) = marker.parent_ancestors().find(|it| it.kind() == CLAUSE_ARGS) else {
            let clauses =
                statement.children().filter(|it| it.kind() == CLAUSE).flat_map(|it| keywords(&it));
            return Some(InDirective::Word { family, words, clauses: clauses.collect() });
        };
        if previous.parent().as_ref() != Some(&list) {
            return None;
        }
        let directive = spec_of(family, &words);
        let clause = match list.parent().filter(|it| it.kind() == CLAUSE) {
            Some(clause) => {
                family.table().clause(directive, keywords(&clause).first()?.as_bytes())?
            }
            None => directive?.argument?,
        };
        let follows_colon = list.children_with_tokens().any(|it| it.kind() == COLON);
        Some(InDirective::Argument { clause, follows_colon })
    }
}

fn spec_of(family: DirectiveFamily, words: &[String]) -> Option<&'static DirectiveSpec> {
    family.table().directive(words.iter().map(String::as_str).skip_while(|&it| it == "end"))
}

/// The rest of each name that starts with what is typed, and the clauses that may still appear.
pub(super) fn words(
    scope: &FortranScope<'_>,
    family: DirectiveFamily,
    words: &[String],
    clauses: &[String],
) -> Vec<Completion> {
    let is_end = words.first().is_some_and(|it| it == "end");
    let typed: String =
        words.iter().chain(clauses).skip(usize::from(is_end)).map(|it| format!("{it} ")).collect();
    let is_open = |spec: &DirectiveSpec| {
        let mut directives = scope.body.iter().flat_map(|it| it.unit.directives());
        directives.any(|it| it.opening() == Some(spec) && it.partner.is_none())
    };
    let names = family.table().directives.iter().filter(|it| it.name == it.written);
    let names = names.filter(|it| {
        !is_end || matches!(it.extent, Extent::Block | Extent::Loop | Extent::Statement)
    });
    let mut found: Vec<_> = (names.rev())
        .filter_map(|spec| {
            let rest = if is_end { spec.end_name() } else { spec.name }.strip_prefix(&typed)?;
            let rank = if is_end && is_open(spec) { Rank::Expected } else { Rank::Keyword };
            Some(keyword(rest, rank, "directive", documentation(spec)))
        })
        .collect();
    if words.is_empty() {
        found.push(keyword("end", Rank::Keyword, "directive", "Closes a region.".to_owned()));
    }
    let Some(directive) = spec_of(family, words) else { return found };
    let since_device = clauses.rsplit(|it| it == "device_type").next().unwrap_or_default();
    let is_per_device = family == DirectiveFamily::OpenAcc && since_device.len() < clauses.len();
    let has = |name: &str| since_device.iter().any(|it| it == name);
    for allowed in directive.allowed(is_end).filter(|it| it.standing != Standing::Tolerated) {
        let (name, traits) = (allowed.spec.names[0], allowed.spec.traits);
        let is_excluded =
            directive.exclusive.iter().any(|it| it.contains(&name) && it.iter().any(|it| has(it)));
        let is_spent = traits.contains(ClauseTraits::ONCE) && has(name);
        if !is_excluded
            && !is_spent
            && (!is_per_device || traits.contains(ClauseTraits::PER_DEVICE))
        {
            found.push(keyword(name, Rank::Keyword, "clause", allowed.spec.doc.to_owned()));
        }
    }
    found
}

/// The modifiers, operators or keywords that may start an argument.
pub(super) fn argument_words(clause: &ClauseSpec, follows_colon: bool) -> Vec<Completion> {
    let is_value = matches!(clause.form, Form::Word | Form::Words | Form::Schedule);
    let words = clause.words.iter().filter(|_| is_value || !follows_colon);
    let rank =
        if is_value || clause.form == Form::Reduction { Rank::Expected } else { Rank::Keyword };
    let label = |word: &str| if is_value { word.to_owned() } else { format!("{word}:") };
    words.map(|it| keyword(&label(it), rank, clause.names[0], clause.doc.to_owned())).collect()
}

fn keyword(label: &str, rank: Rank, detail: &str, doc: String) -> Completion {
    let plain = Completion::name(label, Kind::Label, rank, detail);
    Completion { kind: CompletionKind::Keyword, doc: Some(doc), ..plain }
}
