//! OpenACC and OpenMP in the editor.

use super::{at_cursor, check_places, whole};
use crate::ide::completion::complete;
use crate::ide::highlighting::{Class, tokens};
use crate::ide::hover::hover;
use crate::ide::structure::folds;

fn unit(lines: &str) -> String {
    format!(
        "subroutine s(a, n)\nimplicit none\ninteger :: n, i\nreal :: a(n), total, t\n{lines}\nend"
    )
}

#[track_caller]
fn offers(line: &str, present: &[&str], absent: &[&str]) {
    let labels: Vec<_> = at_cursor(&unit(line), |db, cursor| {
        complete(db, cursor).1.into_iter().map(|it| it.label).collect()
    });
    let is_offered = |word: &&&str| labels.iter().any(|it| it == **word);
    assert!(present.iter().all(|it| is_offered(&it)), "{line}: {labels:?}");
    assert_eq!(absent.iter().find(is_offered), None, "{line}");
}

fn hovered(lines: &str) -> String {
    at_cursor(&unit(lines), |db, cursor| hover(db, cursor).unwrap().1)
}

#[test]
fn completion_offers_what_the_tables_allow_there() {
    offers("!$acc $0", &["parallel loop", "enter data", "end"], &["target", "copyin", "total"]);
    offers("!$ACC ENTER $0", &["data"], &["copyin", "loop"]);
    offers("!$acc kernels $0", &["loop", "copyin", "async"], &["private", "total"]);
    offers(
        "!$acc parallel loop seq async &\n!$acc co$0",
        &["collapse", "copy"],
        &["gang", "async"],
    );
    offers("!$acc parallel device_type(nvidia) $0", &["num_gangs"], &["copy"]);
    offers(
        "!$omp target teams $0",
        &["distribute parallel do", "map", "num_teams"],
        &["copy", "schedule"],
    );
    offers("!$omp end $0", &["parallel", "target data"], &["barrier", "private"]);
    offers("!$omp end do $0", &["nowait"], &["private"]);
}

#[test]
fn completion_in_a_clause_follows_its_form() {
    offers("!$acc data copyin(a, $0", &["total", "readonly:"], &["sin"]);
    offers("!$acc loop reduction($0", &["+:", "max:"], &["total"]);
    offers("!$acc loop reduction(+: $0)", &["total"], &["max:"]);
    offers("!$acc parallel default($0)", &["none", "present"], &["total"]);
    offers("!$omp parallel if($0", &["n", "min"], &[]);
    offers("!$omp target map(to: a(1:$0", &["n"], &["tofrom:"]);
}

#[test]
fn hover_explains_directives_and_clauses() {
    assert!(hovered("!$acc data pcopy$0in(a)\n!$acc end data").contains("Nothing is copied back."));
    assert!(hovered("!$acc update se$0lf(a)").contains("from the device to the host"));
    let combined = hovered("!$omp target te$0ams\n!$omp end target teams");
    assert!(
        combined.contains("`target`: Runs") && combined.contains("`teams`: Starts"),
        "{combined}"
    );
}

#[test]
fn hover_says_how_a_variable_is_shared() {
    let cases = [
        (
            "acc parallel loop reduction(+:total)",
            "tot$0al = 1",
            "**Reduced by `+`** in the OpenACC `parallel loop` of line 5, by its `reduction` clause",
        ),
        (
            "acc parallel loop",
            "t$0 = 1",
            "**Firstprivate** in the OpenACC `parallel loop` of line 5, since no clause",
        ),
        ("acc kernels loop", "t$0 = 1", "**Shared**"),
        ("acc parallel loop", "a$0(i) = 1", "**Shared**"),
        (
            "acc parallel loop",
            "a(i$0) = 1",
            "**Private** in the OpenACC `parallel loop` of line 5, as a loop variable",
        ),
        ("omp parallel do", "t$0 = 1", "**Shared** in the OpenMP `parallel do`"),
        (
            "omp parallel do default(private)",
            "t$0 = 1",
            "**Private** in the OpenMP `parallel do` of line 5, by its `default`",
        ),
        (
            "omp target teams loop map(total) reduction(max:total)",
            "tot$0al = 1",
            "**Reduced by `max`**",
        ),
        ("omp simd lastprivate(t$0)", "t = 1", "**Lastprivate**"),
    ];
    for (directive, statement, expected) in cases {
        let found = hovered(&format!("!${directive}\ndo i = 1, n\n{statement}\nend do"));
        assert!(found.contains(expected), "{directive}: {found}");
    }
    assert!(!hovered("!$acc serial\n!$acc end serial\nt$0 = 1").contains("**"));
}

#[test]
fn the_words_of_a_directive_are_keywords_and_its_variables_are_not() {
    let fixture = unit(
        "!$acc parallel loop reduction(max: t) copy(a)\n!     ^^^^^^^^^^^^^ ^^^^^^^^^ ^^^     ^^^^",
    );
    check_places(&fixture, |db, cursor| {
        let keywords = tokens(db, cursor.file, whole(db, cursor))
            .into_iter()
            .filter(|it| it.class == Class::Keyword);
        keywords.map(|it| cuf_syntax::Span::new(cursor.file.id(db), it.range)).collect()
    });
}

#[test]
fn regions_fold() {
    let fixture = unit(
        "!$acc data copy(a)\n!$acc parallel loop\ndo i = 1, n\na(i) = 0\nend do\n!$acc end data",
    );
    let found = at_cursor(&fixture, |db, cursor| folds(db, cursor.file));
    let lines: Vec<_> = found.iter().map(|it| (it.first_line, it.last_line)).collect();
    assert_eq!(lines, [(0, 9), (4, 8), (5, 7), (6, 7)]);
}
