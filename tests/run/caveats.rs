//! A run says what it lacked, assumed and left unchecked, and it overwrites nothing of its own.

use serde_json::{Value, json};

use crate::SAXPY;
use crate::support::{Folder, items, text};

#[track_caller]
fn assert_notes(report: &Value, words: &str) {
    let whole = text(&report["text"]);
    assert!(items(&report["notes"]).iter().any(|it| text(it).contains(words)), "{whole}");
    assert!(whole.contains(words));
}

#[test]
fn the_checks_are_named() {
    let folder = Folder::with("k.cuf", SAXPY);
    let report = folder.clean_report("k.cuf --kernel saxpy --grid 1");
    assert!(items(&report["checked"]).contains(&json!("races")));
    assert!(text(&report["text"]).contains("unset variables, division by zero"));
    assert_eq!(report["unchecked"], json!([]));
    assert_eq!(report["notes"], json!([]));
    let report = folder.clean_report("k.cuf --kernel saxpy --no-check");
    assert_eq!(report["checked"], json!(["addresses"]));
    assert_notes(&report, "not checked, because of --no-check");
}

#[test]
fn missing_includes_and_modules_are_named() {
    let source = "#include \"config.h\"\n__global__ void k(int *r) { *r = 1; }";
    let folder = Folder::with("k.hip", source);
    assert_notes(
        &folder.clean_report("k.hip --block 1"),
        "the include `config.h` (k.hip:1) was not found",
    );
    assert_notes(&folder.clean_report("k.hip --block 1"), "wavefronts of 64 lanes");
    folder.write("k.cuf", SAXPY.replace("use cudafor", "use kinds, only: dp"));
    assert_notes(
        &folder.report("k.cuf --kernel saxpy"),
        "the module `kinds` (k.cuf:2) was not found",
    );
}

#[test]
fn assumed_bounds_are_named() {
    let source = "module m
        type field
          real, allocatable, device :: v(:)
        end type
        real, allocatable, device :: a(:)
        contains
        attributes(global) subroutine k(f, many, r)
          type(field) :: f, many(2)
          real :: r(3)
          r = [a(1), real(size(f%v)), real(size(many(2)%v))]
        end subroutine
    end module";
    let folder = Folder::with("k.cuf", source);
    let report = folder.clean_report("k.cuf --block 1 --arg a=10,11");
    assert_eq!(report["outputs"][0]["first"], json!([10.0, 1.0, 1.0]));
    assert_notes(&report, "the bounds of `a` are assumed to be (1:2)");
    assert_notes(&report, "nothing says how `many%v` is allocated");
    let report = folder.clean_report("k.cuf --block 1 --arg a=10,11 --lbound a=1");
    assert!(!text(&report["text"]).contains("assumed"));
}

#[test]
fn assumed_bounds_move_to_where_the_kernel_goes() {
    let source = "module m\nreal, device, allocatable :: u(:, :, :)\ncontains
        attributes(global) subroutine k()\nu(0, 0, 0) = 1\nend subroutine\nend module";
    let folder = Folder::with("k.cuf", source);
    let report = folder.clean_report("k.cuf --block 1 --arg u=zeros:9,9,9");
    assert_notes(&report, "the bounds of `u` are assumed to be (0:8,0:8,0:8)");
    let report = folder.report("k.cuf --block 1 --arg u=zeros:9,9,9 --lbound u=1,1,1");
    assert!(text(&report["findings"][0]["message"]).contains("writes `u(0,0,0)`"));
}

#[test]
fn a_declared_shape_sizes_the_grid() {
    let source = "attributes(global) subroutine k(a)
        real :: a(64, 32)
        a((blockIdx%x - 1) * blockDim%x + threadIdx%x, (blockIdx%y - 1) * blockDim%y + threadIdx%y) = 1
    end subroutine";
    let report = Folder::with("k.cuf", source).clean_report("k.cuf");
    assert_eq!((&report["grid"], &report["outputs"][0]["min"]), (&json!([4, 2, 1]), &json!(1.0)));
    assert_notes(&report, "the grid is chosen for a problem of size 64 x 32");
}

#[test]
fn no_input_is_replaced() {
    let folder = Folder::with("k.cuf", SAXPY);
    folder.save("y.npy", &[2], [1f32, 2.0]);
    folder.write("linked/keep", "");
    std::fs::hard_link(folder.path("y.npy"), folder.path("linked/y.npy")).unwrap();
    let cases = [
        ("--out .", "--out would replace the input"),
        ("--out linked", "--out would replace the input"),
        ("--save-inputs linked/..", "--save-inputs would replace the input"),
        ("--out new --save-inputs ./new/", "overwrite each other"),
    ];
    for (options, words) in cases {
        let message = folder.refusal(&format!("k.cuf --kernel saxpy --arg y=y.npy {options}"));
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(folder.load("y.npy").values(), [1.0, 2.0]);
    assert!(!folder.path("new").exists() && !folder.path("x.npy").exists());
    folder.clean_report("k.cuf --kernel saxpy --arg x=y.npy --out new --save-inputs old");
}

#[test]
fn the_rest_of_a_region_is_named() {
    let source = "subroutine s(a, b)\nreal :: a(8), b(8)\n!$acc kernels\na = 1\nb = a\n!$acc end kernels\nend";
    assert_notes(
        &Folder::with("k.f90", source).clean_report("k.f90 --line 3"),
        "--line 5 runs the next",
    );
}
