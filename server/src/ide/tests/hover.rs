use expect_test::{Expect, expect};

use super::at_cursor;
use crate::ide::hover::hover;

#[track_caller]
fn check(fixture: &str, expected: Expect) {
    expected.assert_eq(&at_cursor(fixture, |db, cursor| hover(db, cursor).unwrap().1 + "\n"));
}

#[test]
fn data_shows_its_declaration_comment_and_home() {
    check(
        "module m\ninteger, parameter :: n = 4\n!> The weights.\nreal(8), constant :: w$0(0:n, 2)\n!! In order.\nend module",
        expect![[r#"
        ```fortran
        real(8), constant :: w(0:n, 2)
        ```

        The weights.  
        In order.

        Lives in the device's constant memory.

        In module `m`.
    "#]],
    );
    check(
        "integer, parameter :: a = 4, b$0 = a * 8 !< Bytes.\nend",
        expect![[r#"
        ```fortran
        integer(4), parameter :: b = 32
        ```

        Bytes.
    "#]],
    );
    check(
        "//- /k.cl\nkernel void k() {\n  /// One tile.\n  local float t$0[16];\n}",
        expect![[r#"
        ```c
        __local float t[16]
        ```

        One tile.

        Lives in local memory, one copy for each work-group.
    "#]],
    );
}

#[test]
fn a_kernel_shows_its_shared_memory_and_launches() {
    check(
        "
module m
contains
  !> Reverses `a`.
  attributes(global) subroutine k$0(a, n)
    real, intent(inout) :: a(*)
    integer, value :: n
    real, shared :: tile(64)
    tile(threadIdx%x) = a(n)
  end subroutine
  subroutine host(a)
    real, device :: a(64)
    call k<<<1, 64>>>(a, 64)
  end subroutine
end module
",
        expect![[r#"
            ```fortran
            attributes(global) subroutine k(a, n)
              real(4), intent(inout) :: a(*)
              integer(4), value :: n
            ```

            Reverses \`a\`.

            A kernel: launched from the host, it runs on the device.

            In module `m`.

            Static shared memory: 256 bytes.

            Launched at `main.cuf:12`.
        "#]],
    );
    check(
        "//- /k.hip\n__global__ void k$0() { __shared__ int s[8]; s[0] = 1; }\nvoid f() { k<<<1, 8>>>(); }",
        expect![[r#"
        ```cpp
        __global__ void k()
        ```

        A kernel: launched from the host, it runs on the device.

        Static shared memory: 32 bytes.

        Launched at `k.hip:2`.
    "#]],
    );
}

#[test]
fn a_generic_call_says_which_specific_and_why() {
    check(
        "
module m
  interface fill
    module procedure reals, integers
  end interface
contains
  subroutine reals(a)
    call fi$0ll(1)
  end subroutine
  subroutine integers(i)
    integer :: i
  end subroutine
end module
",
        expect![[r#"
            ```fortran
            subroutine integers(i)
              integer(4) :: i
            ```

            Chosen for the generic `fill`: it is the only one of 2 whose arguments fit.

            Runs on the host.

            In module `m`.
        "#]],
    );
}

#[test]
fn builtins_show_their_forms_and_versions() {
    check(
        "x = sq$0rt(2.0)\nend",
        expect![[r#"
            ```fortran
            sqrt(x)
            ```

            The square root.

            Intrinsic elemental function. Runs on the host and on the device.

            [gfortran's manual](https://gcc.gnu.org/onlinedocs/gfortran/SQRT.html)
        "#]],
    );
    check(
        "//- /k.cl\n// args: --cl-std CL2.0\nkernel void k(global int *a) { *a = get_global_linear$0_id(); }",
        expect![[r#"
            ```c
            size_t get_global_linear_id()
            ```

            This work-item's index in the launch, over all dimensions.

            Builtin. Needs OpenCL C 2.0.

            [OpenCL C specification](https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_C.html#work-item-functions)
        "#]],
    );
}

#[test]
fn a_macro_shows_its_expansion() {
    check(
        "//- /k.cl\n#define N 4\n#define AT(i) a[(i) * N]\nint f(int *a) { return A$0T(2); }",
        expect![[r#"
        ```c
        #define AT(i) a[(i) * N]

        // Expands to
        a[(2) * 4]
        ```
    "#]],
    );
}

#[test]
fn source_text_stays_text() {
    check(
        "!> <img src=x> [a](command:b) *c* my_name\n!> # d\ncharacter(3), parameter :: s$0 = '```'\nend",
        expect![[r#"
        ````fortran
        character(len=3), parameter :: s = '```'
        ````

        \<img src=x\> \[a\](command:b) \*c\* my_name  
        \# d
    "#]],
    );
}
