//! Signature help, inlay hints, highlighting and actions.

use cuf_base::diagnostic::Edit;
use cuf_lint::check::check_file;
use cuf_syntax::{Span, TextRange};
use expect_test::expect;

use super::{at_cursor, edited, whole};
use crate::ide::highlighting::{Class, tokens};
use crate::ide::{Traits, actions, inlay, signature, text_at};

/// The active signature, with its active parameter in angle quotes.
fn active_signature(fixture: &str) -> String {
    let mut help = at_cursor(fixture, |db, cursor| signature::help(db, cursor).unwrap());
    let signature = help.signatures.remove(help.active);
    let mut label = signature.label;
    if let Some(range) = signature.active.map(|it| signature.parameters[it].range.clone()) {
        label.replace_range(range.clone(), &format!("‹{}›", &label[range]));
    }
    label
}

#[test]
fn signature_help_in_fortran() {
    let module = "module m\ntype t\ncontains\nprocedure :: go\nend type\ncontains\nsubroutine go(self, speed)\nclass(t) :: self\nend subroutine\n\
        attributes(global) subroutine k(a, n)\ninteger, optional :: n\nend subroutine\nsubroutine h(o, v)\ntype(t) :: o\nreal :: v(2, 2)\n";
    let after = |statement: &str| {
        active_signature(&format!("{module}{statement}\nend subroutine\nend module"))
    };
    assert_eq!(after("call k<<<1, $0"), "k<<<grid, ‹block›, bytes, stream>>>");
    assert_eq!(after("call k<<<1, 2>>>(v(1, $0"), "k(‹a›, [n])");
    assert_eq!(after("call k<<<1, 2>>>(n=$0)"), "k(a, ‹[n]›)");
    assert_eq!(after("call o%go( & ! a, b\n $0"), "go(‹speed›)");
    assert_eq!(after("x = atan2(1.0, $0"), "atan2(y, ‹x›)");
}

#[test]
fn signature_help_in_c() {
    assert_eq!(
        active_signature("//- /k.cl\nint f(int a, float *b) { return f(1, $0"),
        "int f(int a, ‹float *b›)"
    );
    assert_eq!(
        active_signature("//- /k.cl\nvoid f() { get_global_id($0) }"),
        "size_t get_global_id(‹uint dimension›)"
    );
    let kernel =
        "//- /k.hip\ntemplate <int N> __global__ void k(int n) {}\nvoid f() { k<4><<<1, 2, ";
    assert_eq!(active_signature(&format!("{kernel}0>>>($0 }}")), "void k(‹int n›)");
    assert!(
        active_signature(&format!("{kernel}$0 }}")).ends_with("<<<grid, block, ‹bytes›, stream>>>")
    );
}

fn with_hints(fixture: &str) -> String {
    at_cursor(fixture, |db, cursor| {
        let hints = inlay::hints(db, cursor.file, whole(db, cursor)).into_iter();
        let edits: Vec<_> = hints
            .map(|it| {
                Edit::new(
                    Span::new(cursor.file.id(db), TextRange::empty(it.offset)),
                    format!("‹{}›", it.label),
                )
            })
            .collect();
        edited(db, &edits)
    })
}

#[test]
fn inlay_hints_name_arguments_chevrons_and_copies() {
    let fortran = "module m
contains
  attributes(global) subroutine k(a, n)
    real :: a(4)
    integer, value :: n
    a(1) = n
  end subroutine
  subroutine host(a, h)
    real, device :: a(4)
    real :: h(4)
    a = h
    call k<<<1, 4>>>(a, 4)
    h(1) = 2 * a(1)
    h(2) = size(a)
  end subroutine
end module
";
    expect![[r#"
        module m
        contains
          attributes(global) subroutine k(a, n)
            real :: a(4)
            integer, value :: n
            a(1) = n
          end subroutine
          subroutine host(a, h)
            real, device :: a(4)
            real :: h(4)
            a = h‹copies host → device›
            call k<<<‹grid:›1, ‹block:›4>>>(a, ‹n:›4)
            h(1) = 2 * a(1)‹copies device → host›
            h(2) = size(a)
          end subroutine
        end module
    "#]]
    .assert_eq(&with_hints(fortran));
    expect![[r#"
        __global__ void k(int n) {}
        void f(int n) { k<<<‹grid:›1, ‹block:›2>>>(n); k<<<‹grid:›1, ‹block:›2>>>(‹n:›3); }
    "#]].assert_eq(&with_hints("//- /k.hip\n__global__ void k(int n) {}\nvoid f(int n) { k<<<1, 2>>>(n); k<<<1, 2>>>(3); }\n"));
}

fn marked_tokens(fixture: &str) -> String {
    at_cursor(fixture, |db, cursor| {
        let shown = Traits::DEVICE | Traits::KERNEL | Traits::SHARED | Traits::UNUSED;
        let marked = tokens(db, cursor.file, whole(db, cursor))
            .into_iter()
            .filter(|it| it.traits.intersects(shown) || it.class == Class::Inactive);
        let lines = marked.map(|it| {
            let names: Vec<_> = (it.traits & shown).iter_names().map(|(name, _)| name).collect();
            format!(
                "{}: {:?} {names:?}\n",
                text_at(db, Span::new(cursor.file.id(db), it.range)),
                it.class
            )
        });
        lines.collect()
    })
}

#[test]
fn tokens_set_apart_the_device_and_what_is_idle() {
    let fortran = "attributes(global) subroutine k(a)\nreal :: a(4), idle\nreal, shared :: s(4)\n#if 0\nskipped\n#endif\na = s\nend";
    expect![[r#"
        k: Name(Procedure) ["DEVICE", "KERNEL"]
        a: Name(Argument) ["DEVICE"]
        a: Name(Argument) ["DEVICE"]
        idle: Name(Variable) ["UNUSED"]
        s: Name(Variable) ["DEVICE", "SHARED"]
        skipped: Inactive []
        a: Name(Argument) ["DEVICE"]
        s: Name(Variable) ["DEVICE", "SHARED"]
    "#]]
    .assert_eq(&marked_tokens(fortran));
    expect![[r#"
        k: Name(Procedure) ["DEVICE", "KERNEL"]
        a: Name(Argument) ["DEVICE"]
        idle: Name(Argument) ["UNUSED"]
        a: Name(Argument) ["DEVICE"]
    "#]]
    .assert_eq(&marked_tokens("//- /k.cl\nkernel void k(global int *a, int idle) { *a = 1; }"));
}

#[test]
fn each_offered_edit_removes_its_diagnostic() {
    let fixtures = [
        "!- /a.cuf\nprogram p\n  implicit none\n  real :: total = 0\n  total = 1 + &\n    tot$0l\nend\n",
        "!- /a.f\n      IMPLICIT NONE\n      REAL TOTAL\n      TOTAL = 0\n      TOTAL = 1 +\n     &  TOT$0L\n      END\n",
        "//- /a.cl\nint f(int total) {\n  return 1 +\n    tot$0l;\n}\n",
    ];
    for fixture in fixtures {
        let results = at_cursor(fixture, |db, cursor| {
            let actions = actions::actions(db, cursor.file, TextRange::empty(cursor.offset));
            let fixes = actions.iter().filter(|it| matches!(it.purpose, actions::Purpose::Fix(_)));
            fixes.map(|it| edited(db, &it.fix.edits)).collect::<Vec<_>>()
        });
        assert_eq!(results.len(), 2, "the spelling and the allow comment");
        for text in results {
            let repaired = format!("{}\n{text}", fixture.lines().next().unwrap());
            assert_eq!(
                at_cursor(&repaired, |db, cursor| check_file(db, cursor.file)),
                [],
                "{repaired}"
            );
        }
    }
}
