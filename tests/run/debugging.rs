//! `--expect`, the first NaN or infinity, and `--trace`.

use serde_json::{Value, json};

use crate::SAXPY;
use crate::support::{Folder, findings, items, text};

const RUN: &str = "k.cuf --kernel saxpy --arg n=4 --arg a=2 --arg x=1,2,3,4 --arg y=0";

#[test]
fn a_difference_is_shown_with_its_place_and_size() {
    let folder = Folder::with("k.cuf", SAXPY);
    folder.save("right.npy", &[4], [2.0_f64, 4.0, 6.0, 8.0]);
    let report = folder.clean_report(&format!("{RUN} --expect y=right.npy"));
    assert!(text(&report["text"]).contains("y  all 4 numbers agree"));

    folder.save("wrong.npy", &[4], [2.0_f32, 4.001, 6.0, 8.5]);
    let report = folder.report(&format!("{RUN} --expect y=wrong.npy"));
    assert_eq!(findings(&report), [(8, "unexpected-result")]);
    let comparison = &report["comparisons"][0];
    assert_eq!(comparison["differing"], 2);
    assert_eq!(comparison["first"][0]["element"], "y(2)");
    let largest = json!({"element": "y(4)", "value": "8.0", "expected": "8.5", "by": "5.00e-1"});
    assert_eq!(comparison["largest"], largest);

    let report = folder.report(&format!("{RUN} --expect y=wrong.npy --tolerance 1e-3"));
    assert_eq!(report["comparisons"][0]["differing"], 1);
    folder.clean_report(&format!("{RUN} --expect y=wrong.npy --tolerance 0.1"));
    assert_eq!(
        findings(&folder.report(&format!("{RUN} --expect y=2,4,nan,8 --tolerance 9"))).len(),
        1
    );
}

#[test]
fn a_tolerance_follows_the_scale_of_small_numbers() {
    let folder = Folder::with("k.cuf", SAXPY);
    let run = format!("{RUN} --arg a=1e-20 --tolerance 1e-3");
    folder.clean_report(&format!("{run} --expect y=1e-20,2e-20,3e-20,4e-20"));
    assert_eq!(
        findings(&folder.report(&format!("{run} --expect y=1e-20,2e-20,3e-20,5e-20"))).len(),
        1
    );
}

#[test]
fn an_expectation_must_fit_its_array() {
    let folder = Folder::with("k.cuf", SAXPY);
    assert!(folder.refusal(&format!("{RUN} --expect y=1,2,3")).contains("has the shape (3)"));
    assert!(folder.refusal(&format!("{RUN} --expect n=4")).contains("gives nothing back"));
    assert!(folder.refusal(&format!("{RUN} --expect z=4")).contains("no argument `z`"));
}

#[test]
fn the_first_nan_is_the_one_that_reaches_the_results() {
    let source = "kernel void k(global const float *x, global float *y) {
        int i = get_global_id(0);
        float dropped = fmin(1 / x[i], 5.0f);
        float root = sqrt(2.5f - x[i]);
        y[i] = exp(root) + dropped;
    }";
    let folder = Folder::with("k.cl", source);
    let report = folder.clean_report("k.cl --grid 2 --block 2 --arg x=0,1,2,3");
    let first = json!({
        "file": "k.cl", "line": 4, "thread": "thread 1 of block 1", "operation": "sqrt(-0.5)", "value": "NaN"
    });
    assert_eq!(report["first_non_finite"], first);
    assert!(text(&report["text"]).contains("k.cl:4  thread 1 of block 1 computes sqrt(-0.5)"));

    let report = folder.clean_report("k.cl --grid 1 --block 2 --arg x=0,1");
    assert_eq!(report["first_non_finite"], Value::Null);
    let report = folder.clean_report("k.cl --grid 1 --block 2 --arg x=0,nan");
    assert_eq!(report["first_non_finite"], Value::Null);
    assert!(text(&report["text"]).contains("comes from an input"));
    let report = folder.clean_report("k.cl --grid 1 --block 2 --arg x=1,-1e4");
    assert_eq!(report["first_non_finite"]["line"], 5);
    assert_eq!(report["first_non_finite"]["value"], "inf");
}

#[test]
fn an_unchecked_run_gives_the_same_numbers_and_still_checks_addresses() {
    let source = "kernel void k(global const int *x, global int *y, int by) {
        local int s[128];
        int t = get_local_id(0);
        s[t] = x[t + by] + x[t / 16];
        barrier(CLK_LOCAL_MEM_FENCE);
        y[t] = s[t / 32] * s[(t + 16) % 128] - s[t ^ 1];
    }";
    let folder = Folder::with("k.cl", source);
    let run = "k.cl --grid 1 --block 128 --arg x=iota:128 --arg y=zeros:128";
    folder.clean_report(&format!("{run} --arg by=0 --out checked"));
    folder.clean_report(&format!("{run} --arg by=0 --no-check --expect y=checked/y.npy"));
    for by in [1, -1] {
        let report = folder.report(&format!("{run} --arg by={by} --no-check"));
        assert_eq!(findings(&report), [(4, "out-of-bounds")]);
    }
}

/// Each step as its line, and what it assigned.
fn steps(report: &Value) -> Vec<String> {
    let step = |step: &Value| {
        let values = items(&step["values"]).iter();
        let values = values.map(|it| format!(" {}={}", text(&it["name"]), text(&it["value"])));
        format!("{}{}", step["line"], values.collect::<String>())
    };
    items(&report["trace"]["steps"]).iter().map(step).collect()
}

#[test]
fn a_fortran_thread_is_traced_through_loops_and_calls() {
    let source = "module m
    contains
      attributes(device) real function twice(x)
        twice = 2 * x
      end function
      attributes(global) subroutine k(a, z)
        real :: a(2, 8)
        complex :: z(8)
        j = (blockIdx%x - 1) * 4 + threadIdx%x
        do i = 1, 2
          if (i == 2) cycle
          a(i, j) = twice(real(j))
        end do
        z(j) = (1, -1)
        a(:, j) = 0
      end subroutine
    end module";
    let folder = Folder::with("k.cuf", source);
    let report = folder.clean_report("k.cuf --grid 2 --block 4 --trace 6");
    assert_eq!(report["trace"]["thread"], "thread 2 of block 2");
    let expected = [
        "9 j=6",
        "10 i=1",
        "11",
        "12",
        "4 twice=12.0",
        "12 a(1,6)=12.0",
        "10 i=2",
        "11",
        "10 i=3",
        "14 z(6)=(1.0, -1.0)",
        "15 a(1,6)=0.0 a(2,6)=0.0",
    ];
    assert_eq!(steps(&report), expected);
    assert_eq!(
        steps(&folder.clean_report("k.cuf --grid 2 --block 4 --trace 2@2 --no-check")),
        expected
    );
    assert!(folder.refusal("k.cuf --grid 2 --block 4 --trace 0").contains("indices start at 1"));
    assert!(folder.refusal("k.cuf --grid 2 --block 4 --trace 1,2").contains("no thread"));
}

#[test]
fn a_c_thread_is_traced_until_it_is_stopped() {
    let source = "kernel void k(global float2 *v, int n) {
        uint i = get_global_id(1), big = -1;
        for (int j = 0; j < n; j++)
            v[i + 1].y += 0.5f;
        v[i + 1] = (float2)(1, 2);
    }";
    let folder = Folder::with("k.cl", source);
    let run = "k.cl --grid 1 --block 1,2 --arg v=zeros:6 --trace 0,1";
    let report = folder.clean_report(&format!("{run} --arg n=1"));
    let expected = ["2 i=1 big=4294967295", "3 j=0", "4 v[2].y=0.5", "3 j=1", "5 v[2]=(1.0, 2.0)"];
    assert_eq!(steps(&report), expected);
    assert_eq!(folder.clean_report(&format!("{run} --arg n=6000"))["trace"]["cut"], true);
}
