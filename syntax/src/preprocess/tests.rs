use std::sync::Arc;

use super::{Expanded, preprocess};
use crate::{ErrorKind, FileId, IncludeStyle, Includes, Language, Source, SourceForm};

const FREE: Language = Language::Fortran(SourceForm::Free);

struct Headers(&'static [(&'static str, &'static str)]);

impl Includes for Headers {
    fn open(&self, name: &str, _: IncludeStyle, _: FileId) -> Option<(FileId, Arc<str>)> {
        let index = self.0.iter().position(|it| it.0 == name)?;
        Some((FileId(index as u32 + 1), self.0[index].1.into()))
    }
}

fn run(language: Language, text: &str) -> Expanded {
    let includes = &Headers(&[
        ("guarded.h", "#ifndef G\n#define G\n#include \"guarded.h\"\nguarded\n#endif"),
        ("once.h", "#pragma once\nonce"),
        ("cycle.h", "#include \"cycle.h\"\n#include \"cycle.h\""),
        ("deep.h", "#if 1\n#include \"deep.h\"\n#include \"deep.h\"\n#endif"),
    ]);
    preprocess(&Source { includes, ..Source::standalone(text, language) })
}

#[track_caller]
fn check(language: Language, text: &str, expected: &str) {
    let expanded = run(language, text);
    assert_eq!(expanded.errors, []);
    assert_eq!(expanded.text.split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

fn error_kinds(text: &str) -> Vec<ErrorKind> {
    run(Language::OpenCl, text).errors.iter().map(|it| it.kind).collect()
}

#[test]
fn rescans_as_c99_does() {
    let c = Language::OpenCl;
    check(c, "#define a a b\n#define b a\na", "a a");
    check(c, "#define f(x) x*g\n#define g(x) f(x)\nf(2)(9)", "2*9*g");
    check(c, "#define f(x) [x]\n#define g f\ng\n(g(1)) f;", "[[1]] f;");
    check(c, "#define m -\n#define e\n-m -e-", "- - - -");
}

#[test]
fn pastes_and_stringizes() {
    let c = Language::OpenCl;
    check(c, "#define c(a,b,d) a ## b ## d\nc(x,,z) c(,,) c(,1,2) c(<,<,=)", "xz 12 <<=");
    check(
        c,
        "#define s(x) #x\n#define t(x) s(x)\n#define N 4\ns(N  \"\\n\") t(N)",
        r#""N \"\\n\"" "4""#,
    );
    check(c, "#define p(f, ...) q(f, ##__VA_ARGS__)\np(1) p(1,2,3)", "q(1) q(1,2,3)");
    check(c, "#define p(f, ...) q(f __VA_OPT__(,) __VA_ARGS__)\np(1) p(1,2)", "q(1 ) q(1 , 2)");
}

#[test]
fn evaluates_conditions() {
    let c = Language::OpenCl;
    check(c, "#define A 2\n#if A*3 == 6 && !defined B && -1 > 0u\ny\n#else\nn\n#endif", "y");
    check(c, "#if 0\n/*\n#endif\n*/\n#if 1\n#endif\n#elif __has_include(<once.h>)\ny\n#endif", "y");
    check(c, "#define f(x) x\nf(\n#ifdef f\n1\n#else\n2\n#endif\n)", "1");
}

#[test]
fn passes_pragmas_on() {
    let text = "#define N 4\n#pragma unroll N\n#pragma OPENCL N\n_Pragma(\"unroll\") x";
    check(Language::OpenCl, text, "#pragma unroll 4 #pragma OPENCL N #pragma unroll x");
}

#[test]
fn includes_guarded_files_once() {
    let text = "#include \"guarded.h\"\n#include <once.h>\n#include <once.h>\n#include <absent.h>";
    check(Language::OpenCl, text, "guarded once");
    assert_eq!(run(Language::OpenCl, text).info.missing_includes().count(), 1);
}

#[test]
fn unwraps_a_raw_string_around_opencl() {
    let text = "R\"(\n#define N 4\nN\n)\"\nR\"x(N)x\";";
    check(Language::OpenCl, text, "4 4");
}

#[test]
fn refuses_endless_input() {
    assert_eq!(error_kinds("#include \"cycle.h\""), [ErrorKind::IncludeCycle; 2]);
    assert_eq!(error_kinds("#include \"deep.h\""), [ErrorKind::IncludeCycle]);
    let bomb =
        format!("#define d(x) x##x\n#define e(x) d(x)\n{}a{}", "e(".repeat(60), ")".repeat(60));
    assert_eq!(error_kinds(&bomb), [ErrorKind::LimitExceeded]);
}

#[test]
fn follows_fortran_habits() {
    check(FREE, "#define N 4\nx = 'N' // N ! it's N\ny = N", "x = 'N' // 4 ! it's N y = 4");
    check(FREE, "  #DEFINE J(a,b) a/**/b\ncall J(x, & ! c\n  & y)", "call xy");
    check(FREE, "x = 1 + &\n#ifdef A\n 2\n#else\n 3\n#endif", "x = 1 + & 3");
    check(FREE, "include 'guarded.h' ! c\ninclude \"absent.h\"", "guarded #");
}

/// Headers by name, whose ids count from one.
struct Recorded(Vec<(&'static str, std::sync::Arc<str>, Option<super::Recordings>)>);

impl crate::Includes for Recorded {
    fn open(
        &self,
        name: &str,
        _: crate::IncludeStyle,
        _: crate::FileId,
    ) -> Option<(crate::FileId, std::sync::Arc<str>)> {
        let index = self.0.iter().position(|it| it.0 == name)?;
        Some((crate::FileId(index as u32 + 1), self.0[index].1.clone()))
    }

    fn recordings(&self, file: crate::FileId) -> Option<&super::Recordings> {
        self.0[file.0 as usize - 1].2.as_ref()
    }
}

#[test]
fn a_replayed_header_gives_what_reading_it_does() {
    let texts = [
        ("a", "#pragma once\n#define TWICE(x) x x\nTWICE(N)\n#ifdef B\nb\n#endif\n#undef M\n"),
        ("b", "#ifndef B\n#define B\n#include \"a\"\nCAT(N, 1) M __COUNTER__\n#endif\n"),
        ("c", "#include \"a\"\n#include \"lost\"\n#define M TWICE(m)\nCAT(N, 1)\n"),
    ];
    let lines = [
        "#include \"a\"",
        "#include \"b\"",
        "#include \"c\"",
        "#define N 1",
        "#define N1 2",
        "#undef N",
        "#define CAT(a, b) a##b",
        "M TWICE(z)",
    ];
    let headers = |records: bool| {
        Recorded(
            texts.map(|(name, text)| (name, text.into(), records.then(Default::default))).into(),
        )
    };
    let (plain, recorded, mut random) =
        (headers(false), headers(true), fastrand::Rng::with_seed(1));
    for _ in 0..300 {
        let text: String =
            (0..6).map(|_| format!("{}\n", lines[random.usize(..lines.len())])).collect();
        let read = |includes: &Recorded| {
            let source = crate::Source {
                includes,
                ..crate::Source::standalone(&text, crate::Language::Hip)
            };
            format!("{:?}", super::preprocess(&source))
        };
        assert_eq!(read(&recorded), read(&plain), "{text}");
    }
}
