use expect_test::{Expect, expect};

use super::{Grammar, Kind, MAX_NESTING, NameKind, Parse};
use crate::{ErrorKind, Language, Source};

fn parse(text: &str, language: Language) -> Parse {
    let grammar = Grammar { is_cpp: language != Language::OpenCl, has_pipes: true };
    let builtin = |name: &str| match name {
        "float4" if !grammar.is_cpp => Some(NameKind::VectorType),
        "dim3" => Some(NameKind::Type),
        _ => None,
    };
    let parse = super::parse(&Source::standalone(text, language), grammar, &builtin);
    assert_eq!(parse.root().text(), text);
    parse
}

/// Shows the statements of the last function, one on each line, and then the errors.
fn check_body(language: Language, text: &str, expected: Expect) {
    let parse = parse(text, language);
    let body = parse.root().last_child().and_then(|it| it.last_child()).expect("a function");
    let mut shown = String::new();
    for statement in body.children() {
        let kinds = statement.descendants().map(|node| node.kind());
        let kinds = kinds.filter(|kind| !matches!(kind, Kind::Path | Kind::Literal | Kind::Name));
        shown += &format!("{:?}\n", kinds.collect::<Vec<_>>());
    }
    shown.extend(parse.errors.iter().map(|error| format!("{}\n", error.message)));
    expected.assert_eq(&shown);
}

#[test]
fn tells_types_from_values() {
    let text =
        "typedef int t; void f(int a, int b) { t *p; a * b; (t)-a; (a)-b; { int t; t * a; } }";
    check_body(
        Language::OpenCl,
        text,
        expect![[r#"
        [Declaration, Specifiers, InitDeclarator, Declarator, Pointer]
        [ExprStmt, Binary]
        [ExprStmt, Cast, TypeName, Specifiers, Declarator, Prefix]
        [ExprStmt, Binary, Paren]
        [Block, Declaration, Specifiers, InitDeclarator, Declarator, ExprStmt, Binary]
    "#]],
    );
}

#[test]
fn guesses_at_unknown_types() {
    let text = "void f(int a) { T *p = 0; GLOBAL real *q; (T)a; (T *)p; UNROLL\nfor (;;) {} }";
    check_body(
        Language::OpenCl,
        text,
        expect![[r#"
        [Declaration, Specifiers, InitDeclarator, Declarator, Pointer]
        [Declaration, Specifiers, InitDeclarator, Declarator, Pointer]
        [ExprStmt, Cast, TypeName, Specifiers, Declarator]
        [ExprStmt, Cast, TypeName, Specifiers, Declarator, Pointer]
        [Skipped]
        [Loop, Block]
    "#]],
    );
}

#[test]
fn a_vector_literal_takes_postfix_operators() {
    let text = "void f(float4 v) { (float4)(1, 2, 3, 4).x; (float)(v).x; }";
    check_body(
        Language::OpenCl,
        text,
        expect![[r#"
        [ExprStmt, Member, Cast, TypeName, Specifiers, Declarator, Paren, Sequence]
        [ExprStmt, Cast, TypeName, Specifiers, Declarator, Member, Paren]
    "#]],
    );
}

#[test]
fn an_error_costs_one_statement() {
    let text = "void f(int a) {\n a = (1 + ;\n a = 2\n if (a { a++; }\n a--; }";
    check_body(
        Language::OpenCl,
        text,
        expect![[r#"
        [ExprStmt, Assign, Paren, Binary, Missing, Error]
        [ExprStmt, Assign, Error]
        [If, Condition, Error, Block, ExprStmt, Postfix]
        [ExprStmt, Postfix]
        expected an expression, found `;`
        expected `;`, found `if`
        expected `)`, found `{`
    "#]],
    );
}

#[test]
fn reads_launches_and_skips_other_cpp() {
    let text = "template <int N> __global__ void k(); void f(int n) { dim3 g(n >> 1); \
                k<2><<<g, n >> 2>>>(); k<1> << <1, 2 >> >(); auto l = [&] { k<3><<<1, 1>>>(); }; }";
    check_body(
        Language::Hip,
        text,
        expect![[r#"
        [Declaration, Specifiers, InitDeclarator, Declarator, Arguments, Binary]
        [ExprStmt, Call, TemplateArguments, Chevrons, Binary, Arguments]
        [ExprStmt, Call, TemplateArguments, Chevrons, Arguments]
        [Skipped, Block, ExprStmt, Call, TemplateArguments, Chevrons, Arguments]
    "#]],
    );
}

#[test]
fn refuses_deep_nesting_but_not_long_sums() {
    let run = || {
        let deep = format!("int a = {}1;", "(".repeat(MAX_NESTING + 1));
        assert_eq!(parse(&deep, Language::OpenCl).errors[0].kind, ErrorKind::LimitExceeded);
        let long = format!("int a = 1{};", " + 1".repeat(10 * MAX_NESTING));
        assert_eq!(parse(&long, Language::OpenCl).errors, []);
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn any_sequence_of_tokens_gives_a_lossless_tree() {
    let words: Vec<_> =
        "( ) [ ] { } ; , : :: < > <<< * & = . ? ^ 1 \"s\" a B float4 int struct enum \
                         if else for do while case typedef template using namespace operator \
                         __attribute__ __global__ kernel sizeof \n"
            .split(' ')
            .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3000 {
        let text: Vec<_> =
            (0..random.usize(1..30)).map(|_| words[random.usize(..words.len())]).collect();
        let prefix = ["", "__device__ void f() { ", "void f() { "][random.usize(..3)];
        for language in [Language::OpenCl, Language::Hip] {
            parse(&format!("{prefix}{}", text.join(" ")), language);
        }
    }
}
