use super::at_cursor;
use crate::ide::completion::complete;

fn labels(fixture: &str) -> Vec<String> {
    at_cursor(fixture, |db, cursor| complete(db, cursor).1.into_iter().map(|it| it.label).collect())
}

#[track_caller]
fn check(fixture: &str, present: &[&str], absent: &[&str]) {
    let labels = labels(fixture);
    let is_offered = |word: &str| labels.iter().any(|it| it.eq_ignore_ascii_case(word));
    let missing: Vec<_> = present.iter().filter(|it| !is_offered(it)).collect();
    let unwanted: Vec<_> = absent.iter().filter(|it| is_offered(it)).collect();
    assert!(
        missing.is_empty() && unwanted.is_empty(),
        "missing {missing:?}, unwanted {unwanted:?}"
    );
}

#[test]
fn components_follow_a_percent_sign() {
    let types = "type inner\nreal :: x, y\nend type\ntype outer\ntype(inner) :: cells(3)\nend type\ntype(outer) :: o\n";
    assert_eq!(labels(&format!("{types}o%cells(f(1, 2))%$0\nend")), ["x", "y"]);
    assert_eq!(
        labels(&format!(
            "{types}associate (c => o%cells(1))\nz = 1 + &\n  c % x$0\nend associate\nend"
        )),
        ["x", "y"]
    );
    assert_eq!(labels("attributes(global) subroutine k()\ni = threadIdx%$0\nend"), ["x", "y", "z"]);
}

#[test]
fn use_offers_modules_and_then_their_public_names() {
    let module =
        "!- /m.f90\nmodule physics\nreal :: g\nreal, private :: secret\nend module\n!- /main.f90\n";
    check(&format!("{module}use $0\nend"), &["physics", "cudafor", "iso_c_binding"], &["g"]);
    assert_eq!(labels(&format!("{module}use physics, only: $0\nend")), ["g"]);
}

const PROCEDURES: &str = "
module m
contains
  subroutine on_host(count, label)
  end subroutine
  attributes(device) subroutine on_device()
  end subroutine
  attributes(device) real function device_value()
  end function
";

#[test]
fn device_code_is_offered_only_what_it_can_call() {
    let kernel = |statement: &str| {
        format!(
            "{PROCEDURES}attributes(global) subroutine k(a)\n{statement}\nend subroutine\nend module"
        )
    };
    check(
        &kernel("call $0"),
        &["on_device", "syncthreads"],
        &["on_host", "device_value", "date_and_time", "a"],
    );
    check(
        &kernel("a = $0"),
        &["a", "device_value", "sqrt", "threadIdx", "atomicAdd"],
        &["on_device", "command_argument_count"],
    );
    let host = |statements: &str| {
        format!("{PROCEDURES}subroutine h()\n{statements}\nend subroutine\nend module")
    };
    check(&host("call $0"), &["on_host", "date_and_time"], &["on_device", "syncthreads"]);
    check(&host("!$cuf kernel do\ndo i = 1, 2\ncall $0\nend do"), &["on_device"], &["on_host"]);
}

#[test]
fn call_offers_the_externals_of_other_files() {
    let others = "!- /a.f90\nsubroutine solve\nend\nfunction norm()\nend\n!- /main.f90\n";
    check(&format!("{others}call $0\nend"), &["solve"], &["norm"]);
}

#[test]
fn keyword_arguments_that_are_still_free() {
    let call = |arguments: &str| {
        format!("{PROCEDURES}subroutine h()\ncall on_host({arguments}\nend subroutine\nend module")
    };
    check(&call("$0"), &["count=", "label="], &[]);
    check(&call("1, la$0)"), &["label="], &["count="]);
    check("x = sum(a, $0", &["dim=", "mask="], &["array="]);
}

#[test]
fn attributes_and_snippets() {
    check("real, $0\nend", &["device", "allocatable", "intent(in)"], &["shared", "sqrt"]);
    check("attributes(global) subroutine k()\nreal, sh$0\nend", &["shared"], &["pinned"]);
    check("attributes($0", &["global", "device"], &["real"]);
    check("module m\ncontains\n$0\nend module", &["kernel", "subroutine"], &[]);
    check("type cell\nend type\nreal :: x\ntype($0\nend", &["cell"], &["x"]);
}

#[test]
fn nothing_in_comments_strings_and_numbers() {
    for fixture in [
        "x = 1 ! s$0\nend",
        "print *, 'a$0'\nend",
        "x = 1e$0\nend",
        "//- /k.cl\n/* a$0 */",
        "//- /k.cl\nconstant float x = 1.$0",
    ] {
        assert_eq!(labels(fixture), [""; 0], "{fixture}");
    }
}

#[test]
fn fields_and_swizzles_in_c() {
    assert_eq!(
        labels("//- /k.cl\ntypedef struct { int a, b; } s;\nvoid f(s *p) { p[1].$0 }"),
        ["a", "b"]
    );
    assert_eq!(
        labels("//- /k.hip\nstruct s { int a; };\n__device__ void f(s *p) { if (p->$0"),
        ["a"]
    );
    check(
        "//- /k.cl\nvoid f(float2 v) { (v + v).$0 }",
        &["x", "y", "xy", "lo", "s1"],
        &["z", "s2"],
    );
    assert_eq!(labels("//- /k.cu\n__global__ void k() { int i = threadIdx.$0 }"), ["x", "y", "z"]);
}

#[test]
fn c_names_by_scope_side_and_version() {
    check(
        "//- /k.cl\n#define N 1\nvoid f(int a) { { int gone; } int b = $0; int later; }",
        &["a", "f", "N", "get_global_id"],
        &["gone", "later", "work_group_all"],
    );
    check("//- /k.cl\n// args: --cl-std CL2.0\nvoid f() { $0 }", &["work_group_all", "for"], &[]);
    let functions = "//- /k.hip\nvoid on_host() {}\n__device__ void on_device() {}\n";
    check(
        &format!("{functions}__global__ void k() {{ $0 }}"),
        &["on_device", "__syncthreads"],
        &["on_host"],
    );
    check(&format!("{functions}void h() {{ $0 }}"), &["on_host"], &["on_device", "__syncthreads"]);
}

#[test]
fn nothing_where_a_name_is_declared_or_a_line_is_finished() {
    let lines = [
        "integer :: i$0",
        "integer i$0",
        "real*8 s$0",
        "double precision d$0",
        "real :: a(3), s$0",
        "common /a/ s$0",
        "associate (s$0",
        "end do$0",
        "enddo$0",
        "end do $0",
        "END IF$0",
        "else$0",
        "if (x > 0) then$0",
        "if (x > 0) then $0",
        "implicit none$0",
        "contains\nsubroutine s(a, s$0",
        "contains\nfunction f(a) result(r$0",
    ];
    for line in lines {
        assert_eq!(labels(&format!("program p\nreal :: x\n{line}\nend")), [""; 0], "{line}");
    }
    for line in [
        "int i$0",
        "float4 *s$0",
        "int a = 1, s$0",
        "for (int i$0",
        "if (1) {} else$0",
        "#define S$0",
    ] {
        assert_eq!(labels(&format!("//- /k.cl\nvoid f() {{\n{line}\n}}")), [""; 0], "{line}");
    }
    check("real :: x\nreal :: y = $0\nend", &["x"], &[]);
    check("//- /k.cl\nvoid f(int a) { int b = a * $0 }", &["a"], &[]);
}

#[test]
fn a_directive_offers_variables_in_its_clauses_and_no_statements() {
    check("real :: x\n!$acc parallel &\n!$acc copy($0\nend", &["x"], &["subroutine"]);
    check("real :: x\n!$omp para$0\nend", &["parallel"], &["x", "subroutine"]);
    assert_eq!(labels("!- /a.f\n      real x\nc$cuf k$0\n      end"), ["kernel do"]);
}
