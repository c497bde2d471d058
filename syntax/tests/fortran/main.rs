//! The Fortran parser, from outside.

mod directives;
mod formatting;
mod mangling;
mod recovery;

use std::sync::Arc;

use SourceForm::{Fixed, Free};
use cuf_syntax::fortran::{self, Parse, SyntaxKind, UnitKeyword};
use cuf_syntax::{
    ErrorKind, FileId, IncludeStyle, Includes, Language, Source, SourceForm, TextSize,
};
use expect_test::expect;

const VALID: [(&str, SourceForm); 3] = [
    (include_str!("valid/modern.cuf"), Free),
    (include_str!("valid/macros.F90"), Free),
    (include_str!("valid/legacy.f"), Fixed),
];

struct Header;

impl Includes for Header {
    fn open(&self, name: &str, _: IncludeStyle, _: FileId) -> Option<(FileId, Arc<str>)> {
        (name == "body.h").then(|| (FileId(1), "x = 1".into()))
    }
}

/// Parses, and checks that the text comes back.
fn parse(text: &str, form: SourceForm) -> Parse {
    let defines = vec![("_CUDA".to_owned(), "1".to_owned())];
    let source = Source::standalone(text, Language::Fortran(form));
    let parse = fortran::parse(&Source { defines, includes: &Header, ..source });
    assert_eq!(parse.root().to_string(), text);
    parse
}

#[test]
fn valid_files_parse_alike_however_they_are_saved() {
    for (text, form) in VALID {
        let clean = parse(text, form);
        assert_eq!(clean.errors, []);
        let saved = [
            text.replace('\n', "\r\n"),
            format!("\u{feff}{}", text.trim_end()),
            text.replace('\n', " \n"),
        ];
        for other in saved {
            assert_eq!(
                parse(&other, form).dump().replace(['\r', ' '], ""),
                clean.dump().replace(' ', "")
            );
        }
    }
}

#[test]
fn operators_bind_as_the_standard_says() {
    expect![[r#"
         (PROGRAM (ASSIGNMENT_STMT (NAME_REF x) = (BINARY_EXPR (BINARY_EXPR (BINARY_EXPR (UNARY_EXPR - (BINARY_EXPR (BINARY_EXPR (NAME_REF a) ** (BINARY_EXPR (NAME_REF b) ** (NAME_REF c))) * (NAME_REF d))) + (NAME_REF e)) .lt. (NAME_REF f)) .or. (BINARY_EXPR (UNARY_EXPR .not. (NAME_REF g)) .and. (NAME_REF h)))))
    "#]].assert_eq(&parse("x = -a**b**c * d + e .lt. f .or. .not. g .and. h", Free).dump());
}

#[test]
fn a_comma_makes_a_fixed_form_loop() {
    expect![[r#"
         (PROGRAM (ASSIGNMENT_STMT (NAME_REF DO1I) = (LITERAL 1.5)) (DO_CONSTRUCT (DO_STMT DO (LABEL_REF 1) (LOOP_CONTROL (NAME_REF I) = (LITERAL 1) , (LITERAL 5))) (CONTINUE_STMT 1 CONTINUE)))
    "#]].assert_eq(&parse("      DO 1 I = 1.5\n      DO1I=1,5\n    1 CONTINUE", Fixed).dump());
}

#[test]
fn fixed_form_lines_may_be_numbered_or_long() {
    let numbered = format!("{:72}MAIN0010\n{:72}MAIN0020\n", "      X = Y", "      END");
    assert!(parse(&numbered, Fixed).dump().contains("(NAME_REF Y)"));
    let name = "Y".repeat(80);
    assert!(parse(&format!("      X = {name}\n      END"), Fixed).dump().contains(&name));
}

#[test]
fn a_backslash_escapes_a_quote_only_if_it_must() {
    assert_eq!(parse(r"print *, '\', 'a'", Free).errors, []);
    assert_eq!(parse(r"print *, 'it\'s'", Free).errors, []);
}

#[test]
fn tokens_know_where_they_were_typed() {
    let text = "#define SET(v) v = zero\nSET(abc)\ninclude 'body.h'\nlo&\n&ng = 2";
    let parse = parse(text, Free);
    let tokens = parse.root().descendants_with_tokens().filter_map(|it| it.into_token());
    let names: Vec<String> = tokens
        .filter(|it| it.kind() == SyntaxKind::IDENT)
        .map(|it| {
            format!(
                "{} {:?} {:?}",
                parse.text(&it),
                parse.token_span(&it).file,
                parse.token_span(&it).range
            )
        })
        .collect();
    assert_eq!(
        names,
        [
            "abc FileId(0) 28..31",
            "zero FileId(0) 24..32",
            "x FileId(1) 0..1",
            "long FileId(0) 50..57"
        ]
    );
    assert_eq!(parse.tokens_at(FileId(0), TextSize::new(29)).len(), 1);
}

#[test]
fn deep_nesting_is_refused_and_long_chains_are_not() {
    let kinds = |text: String| {
        let thread = std::thread::Builder::new().stack_size(64 << 20);
        let errors = thread.spawn(move || parse(&text, Free).errors).unwrap().join().unwrap();
        errors.iter().map(|it| it.kind).collect::<Vec<_>>()
    };
    assert_eq!(kinds(format!("x = 1{}", " + a".repeat(20_000))), []);
    for nested in ["(", "[", "-", "f(", "a**", "a%"] {
        assert_eq!(kinds(format!("x = {}a", nested.repeat(5000))), [ErrorKind::LimitExceeded]);
    }
    assert_eq!(kinds("do\n".repeat(5000)), [ErrorKind::LimitExceeded]);
}

#[test]
fn the_scan_names_every_unit() {
    let text = "MODULE A\n! module no\nsubmodule (a:b) c\nreal function &\n & f()\nend function g";
    let mut units = fortran::Keywords::of(text).units(Free);
    units.sort_by(|a, b| a.1.cmp(&b.1));
    let expected =
        [(UnitKeyword::Module, "a"), (UnitKeyword::Submodule, "c"), (UnitKeyword::Procedure, "f")];
    assert_eq!(units, expected.map(|it| (it.0, it.1.into())));
}
