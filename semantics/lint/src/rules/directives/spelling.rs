//! Directives and clauses that do not exist.

use cuf_base::diagnostic::{Diagnostic, Edit, Fix, declare_rule};
use cuf_base::spelling::nearest;
use cuf_base::workspace::source;
use cuf_fortran::hir::{Anchor, Clause};
use cuf_fortran::rules::NONSTANDARD;

use super::At;

declare_rule! {
    /// ## What it does
    /// Finds an OpenACC or OpenMP directive or clause that does not exist, and gives the nearest
    /// spelling. In a file with no other such directive, a line that reads as a comment is left alone,
    /// unless `acc` or `mp` is set.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc paralel loop colapse(2)
    /// ```
    /// Use instead:
    /// ```fortran
    /// !$acc parallel loop collapse(2)
    /// ```
    pub UNKNOWN_DIRECTIVE: "unknown-directive", Error
}

pub(super) fn check(at: &At<'_>, found: &mut Vec<Diagnostic>) {
    let directive = at.directive;
    let written = Vec::from_iter(directive.words.iter().map(|it| it.as_str())).join(" ");
    let unknown = format!("{} has no directive `{written}`", directive.family.title());
    let Some(spec) = directive.spec else {
        let message = match &*written {
            "" => format!("a directive's name must follow `{}`", directive.family.sentinel()),
            "end" => "this `end` must name the directive that it closes".to_owned(),
            _ => unknown,
        };
        let mut fault = at.diagnostic(&UNKNOWN_DIRECTIVE, directive.at, message);
        let first = directive.words.first().map_or("", |it| it.as_str());
        if first.is_empty() || directive.family.table().clause(None, first.as_bytes()).is_some() {
            fault = fault.help("if this continues a directive, end the line above with `&`");
        }
        return found.push(fault);
    };
    let meant =
        if directive.is_end { format!("end {}", spec.end_name()) } else { spec.name.to_owned() };
    if directive.is_misspelt {
        found.push(respelt(at, directive.at, unknown, Some(&meant)));
    } else if spec.written != spec.name {
        let message = format!("`{written}` is PGI's old name for `{meant}`");
        found.push(at.diagnostic(&NONSTANDARD, directive.at, message));
    }
    found.extend(
        directive.clauses.iter().filter(|it| it.spec.is_none()).map(|it| unknown_clause(at, it)),
    );
}

fn unknown_clause(at: &At<'_>, clause: &Clause) -> Diagnostic {
    let allowed = at.directive.spec.into_iter().flat_map(|it| it.allowed(at.directive.is_end));
    let meant = nearest(clause.name.as_str(), allowed.flat_map(|it| &it.spec.names));
    let message = format!("{} has no clause `{}`", at.directive.family.title(), clause.name);
    respelt(at, clause.name_at, message, meant.copied())
}

fn respelt(at: &At<'_>, place: Anchor, message: String, meant: Option<&str>) -> Diagnostic {
    suggest(at, at.diagnostic(&UNKNOWN_DIRECTIVE, place, message), meant)
}

/// Offers `meant` in place of what the fault marks, in the same letter case.
pub(super) fn suggest(at: &At<'_>, mut fault: Diagnostic, meant: Option<&str>) -> Diagnostic {
    let Some(meant) = meant else { return fault };
    fault.message += &format!("; did you mean `{meant}`?");
    let written = source(at.sema.db, fault.span);
    let text =
        if written.contains(char::is_lowercase) { meant.to_owned() } else { meant.to_uppercase() };
    let edit = Edit::new(fault.span, text);
    fault.fix(Fix::suggested(format!("Change to `{meant}`"), [edit]))
}
