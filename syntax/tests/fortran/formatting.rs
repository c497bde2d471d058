//! The formatter: what it writes, and that it changes nothing else.

use std::ops::Range;

use cuf_syntax::fortran::format::{Case, Style, format};
use cuf_syntax::{Language, Source, fortran};
use expect_test::expect;

use crate::{Free, Header, VALID, parse};

const UNTIDY: &str = include_str!("format/untidy.cuf");

fn formatted_as(text: &str, style: Style) -> String {
    let mut result = text.to_owned();
    for change in format(text, &parse(text, Free), style).iter().rev() {
        result.replace_range(Range::<usize>::from(change.range), &change.text);
    }
    result
}

fn formatted(text: &str) -> String {
    let once = formatted_as(text, Style::default());
    assert_eq!(formatted_as(&once, Style::default()), once);
    once
}

/// The tree of each of several builds. Errors are left out, as they hold offsets.
fn meaning(text: &str) -> Vec<String> {
    let builds: [&[&str]; 3] = [&[], &["_CUDA", "_OPENMP"], &["_OPENACC", "A", "DOUBLE"]];
    let dump = |names: &&[&str]| {
        let defines = names.iter().map(|&it| (it.to_owned(), "1".to_owned())).collect();
        let source = Source::standalone(text, Language::Fortran(Free));
        let mut tree = fortran::parse(&Source { defines, includes: &Header, ..source });
        let errors = std::mem::take(&mut tree.errors).len();
        format!("{errors} errors\n{}", tree.dump())
    };
    builds.iter().map(dump).collect()
}

#[test]
fn lays_out_a_whole_file() {
    let result = formatted(UNTIDY);
    assert_eq!(meaning(&result), meaning(UNTIDY));
    expect_test::expect_file!["format/tidy.cuf"].assert_eq(&result);
    assert_eq!(formatted(&UNTIDY.replace('\n', "\r\n")), result.replace('\n', "\r\n"));
    assert_eq!(formatted(UNTIDY.trim_end()), result.trim_end());
}

#[test]
fn a_line_takes_the_best_layout_that_fits() {
    let text = "program p\ncall long_name(aa,bb,&\ncc,dd)\nx=a+b+c+d+e+f+g+h\ny=aaaaaaaaaa+bbbbbbbbbb\nend\n";
    let style = Style { line_length: 24, indent_width: 1, ..Style::default() };
    expect![[r#"
        program p
         call long_name(aa,bb,&
        cc,dd)
         x=a+b+c+d+e+f+g+h
         y=aaaaaaaaaa+bbbbbbbbbb
        end
    "#]]
    .assert_eq(&formatted_as(text, style));
    let hung = formatted_as("call f(a,&\nbbbbbbbbbbbbbbbbbbbb)", style);
    assert_eq!(hung, "call f(a, &\n  bbbbbbbbbbbbbbbbbbbb)");
}

#[test]
fn an_expansion_counts_toward_the_limit() {
    let text = "#define N (100000+200000)\nx=N+1\n";
    assert_eq!(formatted_as(text, Style { line_length: 20, ..Style::default() }), text);
    assert!(formatted(text).ends_with("x = N + 1\n"));
}

#[test]
fn attributes_stay_in_their_column_and_groups_stand_apart() {
    let text = "real(8),       intent(in)    :: a\ncharacter(3),  intent(inout) :: b\n\
                namelist/input/a,b\ncommon / one /x,y/two/z\ncommon // w\n";
    expect![[r#"
        real(8),      intent(in)    :: a
        character(3), intent(inout) :: b
        namelist /input/ a, b
        common /one/ x, y /two/ z
        common // w
    "#]]
    .assert_eq(&formatted(text));
}

#[test]
fn a_longer_sentinel_stays_one_word() {
    let text = "!$ompx own_directive\n!$accurate\nend\n";
    assert_eq!(formatted(text), text);
}

#[test]
fn keyword_case_spares_names_macros_and_strings() {
    let text =
        "#define DEVICE managed\nREAL, DEVICE :: IF\nIF (IF > 1 .AND. .TRUE.) CALL F('DO')\n";
    let lower = formatted_as(text, Style { keyword_case: Some(Case::Lower), ..Style::default() });
    expect![[r#"
        #define DEVICE managed
        real, DEVICE :: IF
        if (IF > 1 .and. .true.) call F('DO')
    "#]]
    .assert_eq(&lower);
}

#[test]
fn a_unit_whose_constructs_come_from_macros_keeps_its_indentation() {
    let text = "#define EACH(i) do i=1,n\nsubroutine s\n   EACH(i)\n      a(i)=0\n   end do\nend\nsubroutine t\nx=1\nend\n";
    assert_eq!(formatted(text), text.replace("a(i)=0", "a(i) = 0").replace("x=1", "  x = 1"));
}

#[test]
fn mangled_layouts_keep_their_meaning_and_settle_in_one_pass() {
    let mut random = fastrand::Rng::with_seed(1990);
    for _ in 0..150 {
        let original = [UNTIDY, VALID[0].0, VALID[1].0][random.usize(..3)];
        let text: String =
            original.split_inclusive('\n').map(|it| mangled(it, &mut random)).collect();
        let style = Style {
            indent_width: random.usize(1..9),
            line_length: random.usize(30..140),
            keyword_case: None,
        };
        let once = formatted_as(&text, style);
        for (old, new) in text.lines().zip(once.lines()) {
            assert_eq!(old.replace([' ', '\t'], ""), new.replace([' ', '\t'], ""));
            assert!(new.chars().count() <= old.chars().count().max(style.line_length), "{new}");
        }
        for (first, second) in once.lines().zip(formatted_as(&once, style).lines()) {
            assert_eq!(first, second, "{style:?}\n{text}");
        }
        for (old, new) in meaning(&text).iter().zip(meaning(&once)) {
            // Where the mangling broke a statement, what is left of it is raw text.
            assert!(!old.starts_with("0 ") || *old == new, "{old}\n{new}");
        }
    }
}

#[test]
fn broken_text_only_has_its_blanks_changed() {
    let mut random = fastrand::Rng::with_seed(2003);
    for _ in 0..300 {
        let mut text = UNTIDY.to_owned();
        for _ in 0..random.usize(1..12) {
            let at = text.floor_char_boundary(random.usize(..text.len()));
            text.insert_str(
                at,
                crate::mangling::PIECES[random.usize(..crate::mangling::PIECES.len())],
            );
        }
        let once = formatted_as(&text, Style::default());
        assert_eq!(once.replace([' ', '\t'], ""), text.replace([' ', '\t'], ""));
    }
}

/// Widens and narrows blanks, and adds some after commas.
fn mangled(line: &str, random: &mut fastrand::Rng) -> String {
    if line.starts_with('#') {
        return line.to_owned();
    }
    let mut result = ["", " ", "\t", "       "][random.usize(..4)].to_owned();
    for word in line.trim_start_matches(' ').split_inclusive([' ', ',']) {
        result += word;
        if !word.ends_with('\n') {
            result += ["", "", "", " ", "   "][random.usize(..5)];
        }
    }
    result
}
