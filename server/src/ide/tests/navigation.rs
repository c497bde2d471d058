use expect_test::expect;

use super::{at_cursor, check_places};
use crate::ide::navigation::{declaration, definition, implementation, type_definition};
use crate::ide::{Cursor, Role, calls, place_text, references, text_at};

#[track_caller]
fn check_references(fixture: &str) {
    check_places(fixture, |db, cursor| references::references(db, cursor, true));
}

#[test]
fn definition_crosses_files_and_ignores_case() {
    check_places(
        "
!- /tables.cuf
module tables
  real, constant :: weights(9)
  !                 ^^^^^^^
end module
!- /main.cuf
program main
  use tables, only: w => weights
  W$0 = 0.0
end program
",
        definition,
    );
}

#[test]
fn a_launch_leads_to_its_kernel_with_or_without_an_interface() {
    let kernel = "
!- /kernel.cuf
attributes(global) subroutine scale(a)
  !                           ^^^^^
  real :: a(*)
end subroutine
!- /main.cuf
program main
";
    let interface = "interface\nattributes(global) subroutine scale(a)\nreal :: a(*)\nend subroutine\nend interface";
    for declarations in ["", "use unseen", "external scale", interface] {
        let main = format!("{declarations}\nreal, device :: a(4)\ncall sca$0le<<<1, 4>>>(a)\nend");
        check_places(&format!("{kernel}{main}"), definition);
    }
}

const GENERIC: &str = "
module m
  interface fill
    module procedure on_host, on_device
  end interface
contains
  subroutine on_host(a)
    real :: a(:)
  end subroutine
  subroutine on_device(a)
    !        ^^^^^^^^^
    real, device :: a(:)
  end subroutine
  subroutine caller(d)
    real, device :: d(4)
    call fi$0ll(d)
  end subroutine
end module
";

#[test]
fn a_generic_call_leads_to_the_chosen_specific() {
    check_places(GENERIC, definition);
    at_cursor(GENERIC, |db, cursor| {
        let names = |spans: Vec<_>| spans.into_iter().map(|it| text_at(db, it)).collect::<Vec<_>>();
        assert_eq!(names(declaration(db, cursor)), ["fill"]);
        assert_eq!(names(implementation(db, cursor)), ["on_host", "on_device"]);
    });
}

#[test]
fn a_bind_c_interface_leads_to_its_c_function() {
    check_places(
        "
//- /launch.hip
extern \"C\" void launch_c(int n) {}
//              ^^^^^^^^
!- /main.f90
program main
  interface
    subroutine launch(n) bind(c, name='launch_c')
      integer, value :: n
    end subroutine
  end interface
  call laun$0ch(1)
end
",
        definition,
    );
}

#[test]
fn a_separate_procedure_leads_to_its_submodule() {
    check_places(
        "
!- /m.f90
module m
  interface
    module subroutine work(n)
      integer :: n
    end subroutine
  end interface
contains
  subroutine caller()
    call wo$0rk(1)
  end subroutine
end module
!- /s.f90
submodule (m) s
contains
  module procedure work
    !              ^^^^
  end procedure
end submodule
",
        definition,
    );
}

#[test]
fn a_deferred_binding_is_implemented_by_its_overriders() {
    check_places(
        "
!- /a.f90
module shapes
  type, abstract :: shape
  contains
    procedure(measure), deferred :: ar$0ea
  end type
  abstract interface
    real function measure(self)
      import shape
      class(shape) :: self
    end function
  end interface
end module
!- /b.f90
module squares
  use shapes
  type, extends(shape) :: square
  contains
    procedure :: area => square_area
  end type
contains
  real function square_area(self)
    !           ^^^^^^^^^^^
    class(square) :: self
    square_area = 1
  end function
end module
",
        implementation,
    );
}

#[test]
fn type_definition_sees_through_arrays_and_pointers() {
    check_places(
        "type cell\n  !  ^^^^\nreal x\nend type\ntype(cell) :: c(3)\nc$0(1)%x = 0\nend",
        type_definition,
    );
    check_places(
        "//- /k.cl\nstruct cell { int x; };\n//     ^^^^\nkernel void k(global struct cell *c) { c$0->x = 0; }",
        type_definition,
    );
}

#[test]
fn a_c_prototype_leads_to_the_definition_in_another_file() {
    let fixture = "
//- /api.cuh
void step(int n);
//- /api.cu
#include \"api.cuh\"
void step(int n) {}
//   ^^^^
//- /main.cu
#include \"api.cuh\"
int main() { st$0ep(1); }
";
    check_places(fixture, definition);
    assert_eq!(at_cursor(fixture, |db, at| place_text(db, declaration(db, at)[0])), "api.cuh:1");
}

#[test]
fn macros_and_their_arguments_lead_somewhere() {
    check_places(
        "//- /k.cl\n#define TWICE(x) (2 * x)\n//      ^^^^^\nint f(int n) { return TW$0ICE(n); }",
        definition,
    );
    check_places(
        "//- /k.cl\n#define TWICE(x) (2 * x)\nint f(int n) { return TWICE(n$0); }\n//        ^",
        definition,
    );
    check_places(
        "#define AT(i) a(i)\ninteger :: a(3), j\n!                ^\nAT(j$0) = 1\nend",
        definition,
    );
}

#[test]
fn an_included_file_is_seen_from_its_includer() {
    check_places(
        "
!- /body.f90
  tot$0al = total + 1
!- /main.f90
subroutine count(total)
  integer :: total
  !          ^^^^^
  include 'body.f90'
end subroutine
",
        definition,
    );
}

#[test]
fn bundled_names_lead_into_their_module() {
    let target = at_cursor("use cudafor\ni = cudaDevice$0Synchronize()\nend", |db, at| {
        text_at(db, definition(db, at)[0]).to_owned()
    });
    assert_eq!(target, "cudaDeviceSynchronize");
}

#[test]
fn references_follow_renames_through_other_modules() {
    check_references(
        "
!- /a.f90
module a
  integer, parameter :: d$0p = 8
  !                     ^^
end module
!- /b.f90
module b
  use a, only: wp => dp
  !            ^^    ^^
end module
!- /c.f90
subroutine c
  use b
  print *, 1.0_wp
  !            ^^
end subroutine
!- /d.f90
subroutine d(dp)
end subroutine
",
    );
}

#[test]
fn references_in_c_respect_scopes_and_headers() {
    check_references(
        "
//- /common.h
struct p { float ma$0ss; };
//               ^^^^
//- /a.cl
#include \"common.h\"
float a(struct p it, float mass) { return it.mass + mass; }
//                                           ^^^^
//- /b.cl
#include \"common.h\"
float b(struct p *it) { return it->mass; }
//                                 ^^^^
",
    );
}

#[test]
fn a_header_that_is_read_twice_keeps_its_scopes() {
    check_references(
        "
//- /a.h
#ifndef A
#define A
int f(int n) { return n; }
#endif
//- /a.cl
#include \"a.h\"
#include \"a.h\"
constant int n$0 = 1;
//           ^
",
    );
}

#[test]
fn highlights_tell_reads_from_writes() {
    let roles = |fixture| {
        at_cursor(fixture, |db, at| {
            references::highlights(db, at).into_iter().map(|(_, role)| role).collect::<Vec<_>>()
        })
    };
    let expected = [Role::Definition, Role::Write, Role::Read];
    assert_eq!(roles("integer :: n$0\nn = n + 1\nend"), expected);
    assert_eq!(roles("//- /k.cl\nvoid f() { int n$0; n = n + 1; }"), expected);
}

#[test]
fn launches_are_calls() {
    let fortran = "
module m
contains
  attributes(device) real function twice(x)
    twice = 2 * x
  end function
  attributes(global) subroutine k$0(a)
    real :: a(*)
    a(1) = twice(sqrt(a(1))) + twice(a(2))
  end subroutine
  subroutine host(a)
    real, device :: a(2)
    call k<<<1, 1>>>(a)
  end subroutine
end module
";
    let hip = "//- /k.hip
__device__ float twice(float x) { return 2 * x; }
__global__ void k$0(float *a) { a[0] = twice(sqrtf(a[0])) + twice(a[1]); }
void host(float *a) { k<<<1, 1>>>(a); }
";
    for fixture in [fortran, hip] {
        let shown = at_cursor(fixture, |db, cursor| {
            let item = calls::prepare(db, cursor).remove(0);
            let cursor = Cursor { offset: item.span.range.start(), ..cursor };
            let list = |calls: Vec<calls::Calls>| {
                calls
                    .iter()
                    .map(|it| format!("{} x{}", it.item.name, it.sites.len()))
                    .collect::<Vec<_>>()
            };
            format!(
                "{:?} -> {} -> {:?}",
                list(calls::incoming(db, cursor)),
                item.name,
                list(calls::outgoing(db, cursor))
            )
        });
        expect![[r#"["host x1"] -> k -> ["twice x2"]"#]].assert_eq(&shown);
    }
}
