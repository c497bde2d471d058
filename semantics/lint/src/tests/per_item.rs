//! An edit in one procedure runs the queries of no other, and moves their findings along.

use cuf_base::fixture::Fixture;
use cuf_base::workspace::{source, text};

use crate::check::check_file;

const FORTRAN: &str = "
module kernels
  real, device :: table(64)
contains
  attributes(global) subroutine first(a)
    real :: a(64)
    a(threadIdx%x) = table(1)
  end subroutine
  attributes(global) subroutine second(a)
    real :: a(64)
    real, shared :: s(64)
    s(threadIdx%x) = a(threadIdx%x) * table(2)
    a(threadIdx%x) = s(65 - threadIdx%x)
  end subroutine
  subroutine host(a)
    real, device :: a(64)
    call first<<<1, 64>>>(a)
    call second<<<1, 64>>>(a)
    print *, a(1)
  end subroutine
end module
subroutine other(n)
  implicit none
  integer :: n
  n = nosuch
end subroutine
";

const PER_ITEM: [&str; 5] =
    ["infer_unit", "lint_unit", "flow_report", "kernel_ir", "kernel_report"];

/// How often each of `queries` runs after an edit that mends nothing.
fn runs_after<const N: usize>(
    fixture: &str,
    old: &str,
    new: &str,
    queries: [&str; N],
) -> [usize; N] {
    let mut fixture = Fixture::new(fixture);
    let file = fixture.files[0];
    let findings = |fixture: &Fixture| {
        let found = check_file(&fixture.db, file).into_iter();
        found.map(|it| (it.rule.code, source(&fixture.db, it.span).to_owned())).collect::<Vec<_>>()
    };
    let before = findings(&fixture);
    assert!(before.iter().any(|it| it.0 == "missing-barrier"), "{before:?}");
    let (path, edited) =
        (file.path(&fixture.db).to_owned(), text(&fixture.db, file).replacen(old, new, 1));
    fixture.db.set_overlay(&path, Some(edited.into()));
    fixture.take_executed();
    assert_eq!(findings(&fixture), before);
    let ran = fixture.take_executed();
    queries.map(|query| ran.iter().filter(|it| it.0 == query).count())
}

#[test]
fn an_edit_in_a_fortran_kernel_reruns_no_other() {
    assert_eq!(runs_after(FORTRAN, "= table(1)", "= table(1) + &\n 1.0", PER_ITEM), [1; 5]);
}

#[test]
fn a_new_fortran_procedure_above_reruns_no_kernel() {
    let ran =
        runs_after(FORTRAN, "module kernels", "subroutine new\nend\nmodule kernels", PER_ITEM);
    assert_eq!([ran[0], ran[3], ran[4]], [1, 0, 0]);
}

const HIP: &str = "
template <typename T> __device__ T twice(T x) { return x + x; }
__device__ int here() { return threadIdx.x; }
__global__ void first(float *a) {
  a[here()] = twice(1.0f);
}
__global__ void second(float *a) {
  __shared__ float s[64];
  s[here()] = twice(a[here()]);
  a[here()] = s[63 - here()];
}
template <int N> __global__ void third(float *a) { a[here()] = N; }
void host(float *a) {
  first<<<1, 64>>>(a);
  second<<<1, 64>>>(a);
  third<2><<<1, 64>>>(a);
}
";

fn c_runs_after(old: &str, new: &str) -> [usize; 3] {
    runs_after(
        &format!("//- /k.hip{HIP}"),
        old,
        new,
        ["infer_body", "first_report", "kernel_report"],
    )
}

#[test]
fn an_edit_in_a_c_kernel_reruns_no_other() {
    assert_eq!(c_runs_after("twice(1.0f);", "twice(2.0f) +\n 1;"), [1; 3]);
    assert_eq!(c_runs_after("= N;", "=\n N + 1;"), [1; 3]);
}

#[test]
fn an_edit_in_a_c_template_reruns_only_the_kernels_that_reach_it() {
    assert_eq!(c_runs_after("x + x", "x * x"), [1, 2, 2]);
}

#[test]
fn a_new_c_function_above_reruns_no_kernel() {
    assert_eq!(
        c_runs_after("__global__ void first", "void added() {}\n__global__ void first")[1..],
        [0, 0]
    );
}

#[test]
fn includers_share_the_bodies_and_instances_of_a_header() {
    let unit = "#include \"k.h\"\nvoid run(float *a) { third<7><<<1, 64>>>(a); }\n";
    let fixture = Fixture::new(&format!("//- /a.hip\n{unit}//- /b.hip\n// b\n{unit}//- /k.h{HIP}"));
    let [a, b] = [0, 1].map(|it| {
        cuf_c::layers(&fixture.db, fixture.files[it]).map(std::ptr::from_ref).collect::<Vec<_>>()
    });
    // Only its own declarations, and the body of `run`.
    assert_eq!(b.iter().filter(|it| !a.contains(it)).count(), 2);
    assert_eq!(check_file(&fixture.db, fixture.files[0]).len(), 1);
    fixture.take_executed();
    assert_eq!(check_file(&fixture.db, fixture.files[1]).len(), 1);
    assert!(fixture.take_executed().iter().all(|it| it.0 != "first_report"));
}

#[test]
fn options_of_a_host_excuse_only_what_they_supply() {
    let kernel = "float first(float *p) { return *p; }\nkernel void k(global float *a) { a[get_global_id(0)] = first(a) * rows * other; }\n";
    let errors = |options: &str| {
        let fixture = Fixture::new(&format!(
            "//- /k.cl\n{kernel}//- /host.c\nchar *options = \"{options}\", *path = \"k.cl\";\n"
        ));
        let found = check_file(&fixture.db, fixture.files[0]).into_iter();
        let errors = found.filter(|it| it.severity == cuf_base::diagnostic::Severity::Error);
        errors.map(|it| source(&fixture.db, it.span).to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(errors(""), ["a", "rows", "other"]);
    assert_eq!(errors("-cl-std=CL2.0 -D rows=%d"), ["other"]);
}
