//! Which clauses a directive has, and the form of their arguments.

use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_base::spelling::nearest;
use cuf_fortran::hir::{
    Anchor, Clause, ClauseArguments, ClauseSpec, ClauseTraits, Expr, ExprId, Form, Standing,
};

use super::spelling::suggest;
use super::{At, either, report, tolerated};
use crate::rules::fortran_language::context::{Check, ensure, fail};

declare_rule! {
    /// ## What it does
    /// Finds a clause that its OpenACC or OpenMP directive does not take, that appears twice or with
    /// one that excludes it, or whose arguments are wrong: a missing list, an operator that cannot
    /// reduce the variable, a variable that is both private and shared. Also finds a directive that
    /// lacks the clause that it needs.
    ///
    /// ## Example
    /// ```fortran
    /// !$acc kernels private(t)
    /// ```
    /// Use instead:
    /// ```fortran
    /// !$acc kernels loop private(t)
    /// ```
    pub BAD_CLAUSE: "bad-clause", Error
}

/// The words that a clause may have on one directive only, or not on it.
const WORDS_NOT_TAKEN: &[(&str, &str, &[&str])] = &[
    ("declare", "create", &["zero"]),
    ("declare", "copyout", &["zero"]),
    ("exit data", "copyout", &["zero"]),
    ("target enter data", "map", &["from", "release", "delete"]),
    ("target exit data", "map", &["to", "alloc"]),
    ("target data", "map", &["release", "delete"]),
    ("target", "map", &["release", "delete"]),
];

/// A gang has this many dimensions at most.
const GANG_DIMENSIONS: i64 = 3;

pub(super) fn check(at: &At<'_>, found: &mut Vec<Diagnostic>) {
    let directive = at.directive;
    if let Some(stray) = directive.stray {
        return found.push(at.diagnostic(&BAD_CLAUSE, stray, "expected a clause".to_owned()));
    }
    // An unknown first word may be a part of the name, as in `parallel for`.
    if directive.clauses.iter().take(2).any(|it| it.spec.is_none() && !it.arguments.has_parentheses)
    {
        return;
    }
    report(found, check_own_arguments(at));
    // The first clause of each kind: all of them, and those since the last `device_type`.
    let (mut earlier, mut in_group): (Vec<&Clause>, Vec<&Clause>) = (Vec::new(), Vec::new());
    let mut is_per_device = false;
    for clause in &directive.clauses {
        let Some(spec) = clause.spec else { continue };
        let rivals =
            if spec.traits.contains(ClauseTraits::PER_DEVICE) { &in_group } else { &earlier };
        let check = check_standing(at, clause, spec, is_per_device)
            .and_then(|()| check_rivals(at, clause, spec, rivals))
            .and_then(|()| check_arguments(at, spec, &clause.arguments, clause.at))
            .and_then(|()| check_particular(at, clause));
        report(found, check);
        if clause.is("device_type") && spec.traits.contains(ClauseTraits::PER_DEVICE) {
            (is_per_device, in_group) = (true, Vec::new());
        }
        for seen in [&mut earlier, &mut in_group] {
            if seen.iter().all(|it| it.name != clause.name) {
                seen.push(clause);
            }
        }
    }
    report(found, check_required(at));
}

fn check_own_arguments(at: &At<'_>) -> Check {
    let directive = at.directive;
    match directive.spec.and_then(|it| it.argument) {
        Some(spec) => check_arguments(at, spec, &directive.arguments, directive.at),
        None if directive.arguments.has_parentheses => {
            fail!(
                at,
                BAD_CLAUSE,
                directive.at,
                "`{}` takes no arguments of its own",
                directive.name()
            )
        }
        None => Ok(()),
    }
}

fn check_standing(at: &At<'_>, clause: &Clause, spec: &ClauseSpec, is_per_device: bool) -> Check {
    let (directive, name) = (at.directive, clause.name);
    let mut allowed = directive.spec.into_iter().flat_map(|it| it.allowed(directive.is_end));
    let standing = allowed.find(|it| it.spec == spec).map(|it| it.standing);
    let end = if directive.is_end { "end " } else { "" };
    let belongs = || {
        let holds = standing.is_some_and(|it| it != Standing::Tolerated);
        ensure!(
            at,
            holds,
            BAD_CLAUSE,
            clause.name_at,
            "`{end}{}` takes no `{name}` clause",
            directive.name()
        );
        Ok(())
    };
    tolerated(standing.is_some(), belongs())?;
    ensure!(
        at,
        !is_per_device || spec.traits.contains(ClauseTraits::PER_DEVICE),
        BAD_CLAUSE,
        clause.name_at,
        "`{name}` cannot depend on the device, so it must come before `device_type`"
    );
    Ok(())
}

fn check_rivals(at: &At<'_>, clause: &Clause, spec: &ClauseSpec, earlier: &[&Clause]) -> Check {
    let name = clause.name.as_str();
    let sets =
        at.directive.spec.into_iter().flat_map(|it| &it.exclusive).filter(|it| it.contains(&name));
    for other in earlier {
        let message = match other.name.as_str() {
            same if same == name && spec.traits.contains(ClauseTraits::ONCE) => {
                format!("`{name}` can appear only once here")
            }
            rival if rival != name && sets.clone().any(|it| it.contains(&rival)) => {
                format!("`{name}` cannot go with `{rival}`")
            }
            _ => continue,
        };
        let fault = at.diagnostic(&BAD_CLAUSE, clause.name_at, message);
        let is_built =
            [name, other.name.as_str()].iter().all(|it| ["seq", "independent"].contains(it));
        return tolerated(
            is_built,
            Err(Box::new(fault.label(at.span(other.name_at), "the other clause"))),
        );
    }
    Ok(())
}

fn check_required(at: &At<'_>) -> Check {
    let Some(spec) = at.directive.opening() else { return Ok(()) };
    let required: Vec<_> =
        spec.clauses.iter().filter(|it| it.standing == Standing::Required).collect();
    let may_do =
        |clause: &Clause| clause.spec.is_none_or(|own| required.iter().any(|it| it.spec == own));
    ensure!(
        at,
        required.is_empty() || at.directive.clauses.iter().any(may_do),
        BAD_CLAUSE,
        at.directive.at,
        "`{}` needs a clause: {}",
        spec.name,
        either(required.iter().map(|it| it.spec.names[0]))
    );
    Ok(())
}

fn check_arguments(
    at: &At<'_>,
    spec: &ClauseSpec,
    arguments: &ClauseArguments,
    place: Anchor,
) -> Check {
    let (words, values) = (arguments.words.len(), arguments.values.len());
    let listed = arguments.variables.len() + arguments.common_blocks.len();
    let only_values = listed == 0 && values > 0;
    let (fits, wanted) = match spec.form {
        Form::None => (false, "no arguments"),
        Form::Condition => (only_values && values == 1, "one condition in parentheses"),
        Form::Integer => (only_values && values == 1, "one integer in parentheses"),
        Form::Constant => (only_values && values == 1, "one constant in parentheses"),
        Form::Integers => (only_values, "integers in parentheses"),
        Form::Variables | Form::Stepped => (listed > 0, "a list of variables in parentheses"),
        Form::Reduction => {
            (listed > 0 && words > 0, "an operator and variables, as in `(+: total)`")
        }
        Form::Procedures => (listed > 0, "names in parentheses"),
        Form::Word => (words == 1, "one word in parentheses"),
        Form::Words => (words > 0, "words in parentheses"),
        Form::Schedule => {
            (words > 0 && values <= 1, "a kind, and then perhaps the size of a chunk")
        }
        Form::Unread | Form::Nested => (true, "arguments in parentheses"),
    };
    let fits = match arguments.has_parentheses {
        true => fits && !arguments.is_malformed,
        false => spec.form == Form::None || spec.traits.contains(ClauseTraits::OPTIONAL),
    };
    let name = if place == at.directive.at { at.directive.name() } else { spec.names[0] };
    if !fits {
        let fault = at.diagnostic(&BAD_CLAUSE, place, format!("`{name}` takes {wanted}"));
        // Published code that nvfortran builds leaves the operator out.
        let lacks_operator = at.is_openacc()
            && spec.form == Form::Reduction
            && listed > 0
            && !arguments.is_malformed;
        return Err(Box::new(if lacks_operator {
            fault.severity(Severity::Warning)
        } else {
            fault
        }));
    }
    let is_open = spec.traits.contains(ClauseTraits::OPEN);
    if let Some(word) =
        arguments.words.iter().find(|it| !is_open && !spec.words.contains(&it.name.as_str()))
    {
        let meant = nearest(word.name.as_str(), spec.words.iter().copied());
        let mut fault =
            at.diagnostic(&BAD_CLAUSE, word.at, format!("`{name}` takes no `{}`", word.name));
        if meant.is_none() && !spec.words.is_empty() {
            fault = fault.help(format!("it takes {}", either(spec.words.iter().copied())));
        }
        return Err(Box::new(suggest(at, fault, meant)));
    }
    match arguments.value().filter(|_| spec.form == Form::Constant) {
        Some(value) => check_constant(at, value, name, i64::MAX),
        None => Ok(()),
    }
}

fn check_constant(at: &At<'_>, value: ExprId, name: &str, most: i64) -> Check {
    let fits =
        at.typed(value).as_integer().map_or(!at.varies(value), |it| (1..=most).contains(&it));
    let range = if most == i64::MAX { "above 0".to_owned() } else { format!("from 1 to {most}") };
    ensure!(
        at,
        fits || at.typed(value).ty.is_unknown(),
        BAD_CLAUSE,
        value,
        "`{name}` takes a constant {range}"
    );
    Ok(())
}

/// What holds for one clause alone.
fn check_particular(at: &At<'_>, clause: &Clause) -> Check {
    let (name, arguments) = (clause.name.as_str(), &clause.arguments);
    let rows = WORDS_NOT_TAKEN.iter().filter(|it| at.directive.has(it.0) && it.1 == name);
    for (directive, _, words) in rows {
        if let Some(word) = arguments.words.iter().find(|it| words.contains(&it.name.as_str())) {
            fail!(at, BAD_CLAUSE, word.at, "`{name}` takes no `{}` on `{directive}`", word.name);
        }
    }
    let count = |label: &str| {
        arguments
            .values
            .iter()
            .filter(|it| it.label.map_or("num", |it| it.as_str()) == label)
            .count()
    };
    match name {
        "gang" => {
            if let Some(label) = ["num", "dim", "static"].into_iter().find(|it| count(it) > 1) {
                fail!(at, BAD_CLAUSE, clause.at, "`gang` takes only one `{label}` argument");
            }
            let takes_number = count("dim") == 0 && !at.directive.has("routine");
            ensure!(
                at,
                count("num") == 0 || takes_number,
                BAD_CLAUSE,
                clause.at,
                "`gang` takes no number of gangs here"
            );
            arguments
                .labelled("dim")
                .map_or(Ok(()), |it| check_constant(at, it, "dim", GANG_DIMENSIONS))
        }
        "num_gangs" if count("num") as i64 > GANG_DIMENSIONS => {
            fail!(at, BAD_CLAUSE, clause.at, "`num_gangs` takes {GANG_DIMENSIONS} numbers at most")
        }
        "tile" => (arguments.exprs().filter(|&it| at.unit[it] != Expr::Star))
            .try_for_each(|it| check_constant(at, it, name, i64::MAX)),
        _ => Ok(()),
    }
}
