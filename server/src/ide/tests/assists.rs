//! Edits on offer with no diagnostic's fix behind them. Each result must check clean.

use cuf_base::diagnostic::Severity;
use cuf_lint::check::check_file;
use cuf_syntax::TextRange;

use super::{at_cursor, edited};
use crate::ide::actions::actions;

/// The file after the action whose title starts so. Its first line may name it.
fn after(title: &str, fixture: &str) -> Option<String> {
    let text = at_cursor(fixture, |db, cursor| {
        let all = actions(db, cursor.file, TextRange::empty(cursor.offset));
        Some(edited(db, &all.iter().find(|it| it.fix.title.starts_with(title))?.fix.edits))
    })?;
    let name = fixture.lines().next().filter(|it| it.starts_with("!- /"));
    let mut faults =
        at_cursor(&(name.map_or(String::new(), |it| format!("{it}\n")) + &text), |db, cursor| {
            check_file(db, cursor.file)
        });
    faults.retain(|it| it.severity == Severity::Error);
    assert_eq!(faults, [], "{text}");
    Some(text)
}

#[track_caller]
fn adds(title: &str, fixture: &str, expected: &str) {
    let text = after(title, fixture).expect("an action");
    assert!(text.contains(expected), "{text}");
}

#[track_caller]
fn refuses(title: &str, fixture: &str) {
    assert_eq!(after(title, fixture), None);
}

#[test]
fn a_declaration_takes_its_type_from_the_uses() {
    let unit = |code: &str| {
        format!(
            "module m\ninteger, parameter :: wp = 8\ncontains\nsubroutine count_into(k)\ninteger(8) :: k\nend subroutine\n\
             subroutine s(a, n)\n  implicit none\n  integer :: n\n  real(wp) :: a(n)\n{code}\nend subroutine\nend module\n"
        )
    };
    for (code, declaration) in [
        ("do i$0 = 1, n\nend do", "integer :: i"),
        ("tot$0al = 0\ntotal = total + a(1)", "real(wp) :: total"),
        ("top$0 = 0\ntop = max(top, a(1))", "real(wp) :: top"),
        ("half$0 = 0.5_wp", "real(wp) :: half"),
        ("half$0 = 0.5d0", "double precision :: half"),
        ("ok$0 = n > 1", "logical :: ok"),
        ("copy$0 = 2 * a", "real(wp), allocatable :: copy(:)"),
        ("word$0 = 'a'\nword = 'longer'", "character(len=:), allocatable :: word"),
        ("call count_into(found$0)", "integer(8) :: found"),
        ("read (*, *, iostat=st$0atus) n", "integer :: status"),
    ] {
        adds("Declare", &unit(code), &format!("a(n)\n  {declaration}\n"));
    }
    refuses("Declare", &unit("print *, unknown$0"));
    refuses("Declare", &unit("table$0(1) = 2"));
    refuses("Declare", &unit("mixed$0 = 1\nmixed = 'a'"));
    refuses("Declare", &unit("#ifdef WIDE\nreal :: x\n#endif\nx$0 = 1"));
    adds(
        "Declare",
        "subroutine s(a, n)\nimplicit real*8 (a-h)\ndimension a(n)\nb$0 = a(1)\nend\n",
        "(a-h)\nreal*8 :: b\n",
    );
}

#[test]
fn implicit_none_comes_with_all_the_declarations() {
    let old = "!- /old.f\n      function f$0(a, n, g)\n      implicit double precision (a-h, o-z)\n      parameter (m = 3)\n      dimension a(n)\n      \
               common /c/ w(m)\n      external g, sub\n      sq(y) = y*y\n      do 10 i = 1, n\n   10 f = sq(a(i)) + g(x) + h(1) + sqrt(x)\n      call other(sub)\n      end\n";
    let text = after("Add `implicit none`", old).unwrap();
    let declared = |ty: &str| {
        let mut names: Vec<_> = text
            .lines()
            .filter_map(|it| it.strip_prefix(ty))
            .flat_map(|it| it.split(", "))
            .collect();
        names.sort_unstable();
        names.join(" ")
    };
    assert!(text.contains("g)\n      implicit none\n") && !text.contains("(a-h"), "{text}");
    assert_eq!(declared("      integer :: "), "i m n");
    assert_eq!(declared("      double precision :: "), "a f g h sq w x y");
    adds(
        "Add `implicit none`",
        "program p$0\nx = 1\ncall inner()\ncontains\nsubroutine inner()\nk = x\nend subroutine\nend program\n",
        "program p\nimplicit none\nreal :: x\nx = 1\ncall inner()\ncontains\nsubroutine inner()\ninteger :: k\nk = x\n",
    );
    for code in [
        "use nowhere\nx = 1",
        "#ifdef A\ny = 1\n#endif\nx = 1",
        "x = 1\n!$ n = 2",
        "include 'lost.h'\nx = 1",
        "implicit none",
    ] {
        refuses("Add `implicit none`", &format!("subroutine s$0\n{code}\nend\n"));
    }
    refuses("Add `implicit none`", "!- /a.F90\nsubroutine s$0\nprint *, NX\nend\n");
}

#[test]
fn only_lists_what_the_unit_and_its_procedures_take() {
    let module = "module m\ninteger, parameter :: wp = 8\nreal :: a, b, c, unused\ntype t\nreal :: unused\nend type\n\
                  interface operator(+)\nmodule procedure add\nend interface\ncontains\nreal function add(x, y)\ntype(t), intent(in) :: x, y\nadd = x%unused\nend function\nend module\n";
    let user = |code: &str| format!("{module}{code}\n");
    adds(
        "List the names",
        &user(
            "subroutine s\nuse m$0, d => c ! why\ntype(t) :: v\nv%unused = a + 1.0_wp + d\ncontains\nsubroutine inner\nb = v + v\nend subroutine\nend",
        ),
        "use m, only: d => c, t, a, wp, b, operator(+) ! why\n",
    );
    adds(
        "List the names",
        &user("module n\nuse m$0\nprivate\npublic :: b\nend module"),
        "use m, only: b, operator(+)\n",
    );
    for code in [
        "module n\nuse m$0\nend module",
        "subroutine s\nuse m$0\na = 1\n#ifdef X\nb = 1\n#endif\nend",
        "subroutine s\nuse m$0\na = 1\n!$ b = 1\nend",
        "subroutine s\nuse cudafor$0\nistat = cudaDeviceSynchronize()\nend",
        "subroutine s\nuse nowhere$0\na = 1\nend",
    ] {
        refuses("List the names", &user(code));
    }
    let names: Vec<_> = (0..30).map(|it| format!("value_{it}")).collect();
    let declarations: String = names.iter().map(|it| format!("      real {it}\n")).collect();
    let uses: String = names.iter().map(|it| format!("      {it} = 1\n")).collect();
    let fixed = format!(
        "!- /a.f\n      module m\n{declarations}      end module\n      use m$0\n{uses}      end\n"
    );
    assert!(after("List the names", &fixed).unwrap().lines().all(|it| it.len() <= 72));
}

#[test]
fn the_twin_is_the_copy_or_the_namesake() {
    let caller = |code: &str| {
        format!(
            "module m\ntype t\nreal :: u(9)\nreal, device, allocatable :: u_d(:)\nend type\ncontains\nattributes(global) subroutine k(x)\nreal :: x(*)\nend subroutine\n\
             subroutine s(g)\ntype(t) :: g\nreal :: a(9), b(9), c(9)\nreal, device :: a_d(9), there(9), c_d(0:8)\n{code}\nend subroutine\nend module\n"
        )
    };
    adds("Pass", &caller("call k<<<1, 9>>>(a$0)"), ">>>(a_d)");
    adds("Pass", &caller("there = b\nca$0ll k<<<1, 1>>>(b(2:))"), ">>>(there(2:))");
    adds("Pass", &caller("call k<<<1, 9>>>(g%u$0)"), ">>>(g%u_d)");
    refuses("Pass", &caller("call k<<<1, 9>>>(b$0)"));
    refuses("Pass", &caller("call k<<<1, 1>>>(c$0(2:))"));
}

#[test]
fn only_a_loop_that_keeps_its_result_becomes_a_kernel() {
    let unit = |code: &str| {
        format!(
            "subroutine s(a, h, w, n)\nuse cudafor\nreal, device :: a(n, n)\nreal :: h(n)\nreal, managed :: w(n)\n{code}\nend\n"
        )
    };
    let nest = |statement: &str| {
        unit(&format!("  d$0o j = 1, n\n  do i = 2, n\n{statement}\nend do\nend do"))
    };
    adds(
        "Run this loop",
        &nest("t = sqrt(a(i, j))\na(i, j) = t * t"),
        "  !$cuf kernel do(2) <<<*, *>>>\n  do j",
    );
    adds("Run this loop", &nest("total = total + a(i, j)"), "kernel do(2)");
    adds("Run this loop", &nest("a(i, j) = a(i - 1, j)"), "  !$cuf kernel do <<<*, *>>>\n  do j");
    adds("Run this loop", &unit("d$0o i = 1, n\nw(i) = i\nend do"), "end do\n");
    adds(
        "Run this loop",
        &unit("d$0o i = 1, n\nw(i) = i\nend do"),
        "if (cudaDeviceSynchronize() /= 0) error stop\n",
    );
    for statement in [
        "a(i, j) = h(i)",
        "a(i, j) = a(i, j + 1)",
        "print *, a(i, j)",
        "if (a(i, j) > 0) exit",
        "a(:, j) = 0",
        "t = i",
    ] {
        refuses("Run this loop", &nest(statement));
    }
    refuses("Run this loop", &unit("d$0o i = 1, n\nt = a(i, 1)\na(i, 2) = t\nend do\nprint *, t"));
    refuses("Run this loop", &unit("d$0o i = 1, n\na(i, 1) = 0\nend do\nprint *, i"));
    refuses("Run this loop", &unit("!$cuf kernel do\nd$0o i = 1, n\na(i, 1) = 0\nend do"));
}

#[test]
fn a_launch_covers_the_guards_or_asks_for_its_shape() {
    let kernel = |code: &str| {
        format!(
            "module m\n  integer, parameter :: wp = 8\ncontains\n  attributes(global) subroutine fi$0ll(a, nx, ny)\n    integer, value :: nx, ny\n    real(wp) :: a(0:nx, ny)\n{code}\n  end subroutine\nend module\n"
        )
    };
    let indices = "i = (blockIdx%x - 1) * blockDim%x + threadIdx%x - 1\nj = threadIdx%y + blockDim%y * (blockIdx%y - 1)\n";
    adds(
        "Write `launch_fill`",
        &kernel(&format!("{indices}if (i > nx .or. j > ny) return\na(i, j) = 0")),
        "  end subroutine

  subroutine launch_fill(a, nx, ny)
    use cudafor, only: dim3
    implicit none
    integer, value :: nx
    integer, value :: ny
    real(wp), device :: a(0:nx, ny)
    type(dim3) :: grid, block
    block = dim3(32, 8, 1)
    grid = dim3((nx + 1 + 31) / 32, (ny + 7) / 8, 1)
    call fill<<<grid, block>>>(a, nx, ny)
  end subroutine launch_fill
end module",
    );
    adds(
        "Write `launch_fill`",
        &kernel(&format!("{indices}a(i, j) = 0")),
        "launch_fill(grid, block, a, nx, ny)",
    );
    adds(
        "Write `launch_fill`",
        &kernel("real, shared :: s(*)\ns(1) = 0"),
        "<<<grid, block, shared_bytes>>>",
    );
    refuses("Write `launch_fill`", &kernel("#ifdef A\na = 0\n#endif"));
}

#[test]
fn names_and_values_that_live_elsewhere_are_left_alone() {
    let loose = "module m\nreal :: a\ndata z/2./\nend module\n";
    adds("List the names", &format!("{loose}use m$0\nprint *, a, z\nend\n"), "only: a, z\n");
    refuses("Declare", &format!("{loose}use m\nprint *, z$0\nend\n"));
    let user = format!("{loose}program p$0\nuse m\nprint *, z\nend\n");
    adds("Add `implicit none`", &user, "use m\nimplicit none\nprint");
    refuses("Add `implicit none`", "program p$0\nblock\ndimension w(2)\nw = 1\nend block\nend\n");
    refuses(
        "Run this loop",
        "real, device :: a(9)\nd$0o i = 1, 9\nt = a(i)\na(i) = t + 1\nend do\ncall show\ncontains\nsubroutine show\nprint *, t\nend subroutine\nend\n",
    );
    refuses(
        "Pass",
        "module m\ncontains\nattributes(global) subroutine k(x)\nreal :: x(*)\nend subroutine\nend module\n\
         use m\nreal :: a(9), b(9)\nreal, device :: w(9)\nw = a\nw = b\ncall k<<<1, 9>>>(a$0)\nend\n",
    );
}
