//! A rename holds in every build, and for everyone who knows the name.

use super::{at_cursor, edited};
use crate::ide::rename::rename;

/// In `fixture`, `@@` stands for the old name where it must change, and `??` where it must stay.
#[track_caller]
fn check(fixture: &str, old: &str, new: &str) {
    let before = fixture.replace("@@", old).replace("??", old);
    let changed =
        fixture.split("!- /").flat_map(|it| it.split("//- /")).filter(|it| it.contains("@@"));
    let texts =
        changed.map(|it| if fixture.contains("- /") { it.split_once('\n').unwrap().1 } else { it });
    let expected =
        texts.collect::<String>().replace("$0", "").replace("@@", new).replace("??", old);
    assert_eq!(renamed(&before, new), Ok(expected));
}

fn renamed(fixture: &str, new: &str) -> Result<String, String> {
    at_cursor(fixture, |db, at| rename(db, at, new).map(|edits| edited(db, &edits)))
}

#[track_caller]
fn refused(fixture: &str, new: &str, reason: &str) {
    let error = renamed(fixture, new).unwrap_err();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn lines_behind_sentinels_are_renamed() {
    check(
        "integer :: $0@@\n!$ @@ = 4 + &\n!$& @@\n!@acc @@ = 2\n!@cuf @@ = 3\n! ?? = 5\nend",
        "n",
        "threads",
    );
    check("!- /a.f\n      integer $0@@\nc$    @@ = 4\nC     ??\n      end", "n", "threads");
    check("!$ integer :: @@\n!$ $0@@ = 1\nend", "n", "threads");
}

#[test]
fn many_switches_are_tried_together() {
    let branches = |text: &str| {
        let one = |it| format!("#if defined(A{it})\n@@ = {it}\n#elif B{it} > 1\n@@ = 0\n#endif\n");
        (0..600).map(one).collect::<String>() + text
    };
    check(&format!("implicit none\ninteger :: $0@@\n{}", branches("end")), "n", "count");
    let clash = branches("#ifdef LAST\nblock\nreal :: total\n@@ = 1\nend block\n#endif\nend");
    refused(&format!("integer :: $0n\n{}", clash.replace("@@", "n")), "total", "already means");
}

#[test]
fn directives_tell_names_from_their_own_words() {
    check(
        "real :: $0@@(3)\n!$acc parallel loop ?? copy(@@) &\n!$acc& present(@@(1:2))\ndo i = 1, 3\nend do\nend",
        "vector",
        "v",
    );
    check("real :: $0@@\n!$omp parallel reduction(??: @@)\n!$omp end parallel\nend", "max", "top");
    check(
        "integer :: $0@@\n!$omp do schedule(??, @@)\ndo i = 1, 3\nend do\nend",
        "static",
        "chunk",
    );
    check("common /??/ @@\n!$omp threadprivate(/??/)\n$0@@ = 1\nend", "a", "b");
    check(
        "real :: $0@@(8)\n!dir$ attributes align : 64 :: @@\n!dir$ assume_aligned @@:64\nend",
        "a",
        "b",
    );
}

#[test]
fn every_includer_follows_its_include() {
    check(
        "!- /b.inc\n@@ = @@ + 1\n!- /p.f90\nsubroutine a\ninteger :: $0@@\ninclude 'b.inc'\nend\n\
         !- /q.f90\ninteger :: @@\ninclude 'b.inc'\nprint *, @@\nend\n",
        "cnt",
        "total",
    );
}

#[test]
fn skipped_branches_are_read_as_their_builds_read_them() {
    let module = "!- /m.f90\nmodule m\ninteger :: $0@@\nend\n";
    check(
        &format!("{module}!- /p.F90\n#ifdef LONG\nuse m\nprint *, @@\n#endif\nend\n"),
        "n",
        "steps",
    );
    check(
        &format!(
            "{module}!- /p.F90\n#if A > 1\nuse m\n#endif\n#if defined(B) && !defined(C)\nprint *, @@\n#endif\nend\n"
        ),
        "n",
        "nmax",
    );
    check(
        "module m\nreal :: $0@@\ncontains\n#ifdef X\nsubroutine s(??)\n?? = 1\nend subroutine\n#else\nsubroutine s\n@@ = 1\nend subroutine\n#endif\nend",
        "a",
        "b",
    );
    check(
        "#ifdef X\nreal :: @@\n#elif Y\ncomplex :: @@\n#else\ninteger :: $0@@\n#endif\n@@ = 1\nend",
        "a",
        "b",
    );
    check(
        "//- /k.cl\n#ifdef D\ntypedef double @@;\n#else\ntypedef float $0@@;\n#endif\nvoid f(@@ a) {\n#if N\n{ int ??; ?? = 1; }\n#endif\n}",
        "real",
        "number",
    );
}

#[test]
fn whatever_a_build_may_use_in_its_place_is_renamed_too() {
    check(
        "!- /a.f90\nmodule a\nreal :: $0@@\nend\n!- /b.f90\nmodule b\nreal :: @@\nend\n\
         !- /c.F90\nmodule c\n#ifdef B\nuse b\n#else\nuse a\n#endif\nend\n!- /p.f90\nuse c\n@@ = 1\nend\n",
        "x",
        "y",
    );
    check(
        "!- /cpu.f90\nmodule m\nreal :: $0@@\nend\n!- /gpu.f90\nmodule m\nreal :: @@\nend\n!- /p.f90\nuse m\n@@ = 1\nend\n",
        "x",
        "y",
    );
}

#[test]
fn a_capture_in_any_build_is_refused() {
    refused(
        "module m\ninteger :: $0n\ncontains\n#ifdef LONG\nsubroutine s\ninteger :: nmax\nn = nmax\nend subroutine\n#endif\nend",
        "nmax",
        "at main.cuf:7 (in a build with LONG)",
    );
    refused("integer :: $0n\n!$ integer :: m\nend", "m", "already");
    refused(
        "//- /k.cl\n#ifdef X\n#define b 1\n#endif\nint f(int $0a) { return a; }",
        "b",
        "in a build with X",
    );
}

#[test]
fn overriding_procedures_keep_equal_argument_names() {
    check(
        "module m\ntype a\ncontains\nprocedure, pass(@@) :: f\nend type\ntype, extends(a) :: b\ncontains\nprocedure :: f => g\nend type\ncontains\n\
         subroutine f($0@@)\nclass(a) :: @@\nend subroutine\nsubroutine g(@@)\nclass(b) :: @@\nend subroutine\nend",
        "self",
        "this",
    );
}

#[test]
fn macros_and_their_arguments() {
    check("#define ONE 1.0_@@\ninteger, parameter :: $0@@ = 8\nx = ONE\nend", "dp", "wp");
    check("#define CHECK(c)\nreal :: $0@@\nCHECK(@@ > 0)\nend", "a", "b");
    check("//- /k.cl\n#define UNUSED @@[0]\nconstant int $0@@[1] = {0};", "table", "t");
    check(
        "//- /k.cl\n#define $0@@ 1\n#if @@ && defined(X)\nconstant int a = @@;\n#endif\n#undef @@",
        "N",
        "COUNT",
    );
    refused(
        "//- /k.cl\n#define TWO(n) int n, n##_b\nvoid f() { TWO($0a); a_b = 1; }",
        "c",
        "k.cl:2",
    );
}

#[test]
fn run_comments_follow() {
    check(
        "module m\ncontains\n! cuf: run --arg @@=4 --arg a=?? --arg=@@=5\nattributes(global) subroutine k(a, $0@@)\nend subroutine\nend",
        "n",
        "m2",
    );
    check(
        "//- /k.cl\n// cuf: run --arg $0@@=4\nkernel void k(int @@) {}\n// cuf: run --arg ??=4\nkernel void j(int ??) {}",
        "n",
        "size",
    );
}

#[test]
fn names_that_others_know_are_refused() {
    refused("integer :: $0n\nnamelist /in/ n\nend", "m", "namelist at main.cuf:2");
    refused("integer :: n\nnamelist /$0in/ n\nend", "m", "namelist");
    refused(
        "!- /m.f90\nmodule m\ntype t\nreal :: $0x\nend type\nend\n!- /p.f90\nuse m\ntype(t) :: v\nnamelist /in/ v\nend",
        "y",
        "namelist at p.f90:3",
    );
    refused("interface\nsubroutine $0hello() bind(c)\nend\nend interface\nend", "hi", "linker");
    refused("subroutine $0hello() bind(c)\nend", "hi", "name=\"hello\"");
    refused("module m\nreal, bind(c) :: $0x\nend", "y", "linker");
    refused("external $0dgemm\ncall dgemm\nend", "mul", "defined outside this project");
    refused(
        "!- /a.f90\nsubroutine $0solve\nend\n//- /b.cu\nextern \"C\" void solve_();",
        "go",
        "b.cu:1",
    );
    refused(
        "//- /a.cu\nextern \"C\" void $0go() {}\n!- /b.f90\ninterface\nsubroutine go() bind(c)\nend\nend interface\nend",
        "run",
        "b.f90:2",
    );
    refused(
        "//- /k.cl\nkernel void $0scale() {}\n//- /h.cu\nvoid f() { create(\"scale\"); }",
        "twice",
        "h.cu:1",
    );
    check(
        "interface\nsubroutine $0@@() bind(c, name='??')\nend\nend interface\ncall @@\nend",
        "hello",
        "hi",
    );
}

#[test]
fn what_cannot_be_resolved_is_refused_with_its_place() {
    refused(
        "use unseen\ntype t\nreal :: $0x\nend type\nv%x = 1\nend",
        "y",
        "cannot tell whether `x` means the same thing at main.cuf:5",
    );
}

#[test]
fn implicit_types_follow_the_rules_in_force() {
    refused("implicit real*8 (a-c)\n$0a = 1\nend", "x", "first letter");
    refused("!- /a.f90\nreal function $0f()\nend\n!- /b.f90\nx = f()\nend", "k", "first letter");
    check("implicit real (a-z)\n$0@@ = 1\nend", "i", "x");
}

#[test]
fn columns_are_kept() {
    let card = |code: &str, number: u32| format!("      {code:66}ABC{number:05}\n");
    let cards = |name: &str| {
        card(&format!("INTEGER {name}"), 1) + &card(&format!("{name} = 1"), 2) + &card("END", 3)
    };
    for new in ["NMAX", "NSTEPSMAX"] {
        assert_eq!(
            renamed(
                &format!("!- /a.f\n{}", cards("NSTEPS").replacen("NSTEPS", "$0NSTEPS", 1)),
                new
            ),
            Ok(cards(new))
        );
    }
    let sum = ["n"; 40].join("+");
    refused(&format!("integer :: $0n\nprint *, {sum}\nend"), "nmax", "main.cuf:2 past column 132");
    refused(&format!("#define SUM {sum}\ninteger :: $0n\nprint *, SUM\nend"), "nmax", "too long");
    assert_eq!(
        renamed("integer :: $0steps\nst&\n&eps = 1\nend", "n").unwrap(),
        "integer :: n\nn&\n& = 1\nend"
    );
}

#[test]
fn a_declaration_hides_its_hosts_name_above_it_too() {
    let fixture = "module m\ntype t\nend type\ninteger, parameter :: n = 1\ncontains\n\
        subroutine s\ntype(t) :: v\nreal :: w(n)\nreal :: $0x\nend subroutine\nend";
    refused(fixture, "t", "main.cuf:7");
    refused(fixture, "n", "main.cuf:8");
}

#[test]
fn nothing_takes_the_name_of_its_module() {
    refused("module m\ncontains\nsubroutine $0s\nend subroutine\nend", "m", "main.cuf:1");
    refused("module $0m\nreal :: x\nend", "x", "main.cuf:2");
}

#[test]
fn a_module_does_not_take_a_name_that_it_imports() {
    let kinds = "!- /kinds.f90\nmodule kinds\ninteger, parameter :: wp = 8\nend\n";
    refused(&format!("{kinds}!- /m.f90\nmodule $0m\nuse kinds, only: wp\nend"), "wp", "m.f90:2");
}
