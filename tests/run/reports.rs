//! What a run shows.

use expect_test::expect;
use serde_json::json;

use crate::SAXPY;
use crate::support::{Folder, findings, report_of, text};

#[test]
fn the_text_shows_inputs_outputs_printing_and_costs() {
    let source = "kernel void k(global float *a, int stride) {
        local int s[1024];
        int t = get_local_id(0);
        s[t * 32] = t;
        a[t * stride] = sqrt(s[t * 32] - 2.0f);
        if (t < 2) printf(\"thread %d\\033\\n\", t);
    }";
    let report =
        Folder::with("k.cl", source).clean_report("k.cl --block 32 --arg stride=2 --no-optimize");
    let (_, body) = text(&report["text"]).split_once("\n\n").unwrap();
    expect![[r#"
        Inputs
          a       float32[63]  zeros  (chosen; as large as the kernel needs)
          stride  int32        2      (given)

        Outputs
          a  float32[63]  min 0.0, max 5.3851647, 2 NaN
            NaN, 0.0, NaN, 0.0, 0.0, 0.0, 1.0, 0.0, ...

        Printed
          thread 0
          thread 1

        First NaN or infinity
          k.cl:5  thread 0 of block 0 computes sqrt(-2.0), which is NaN

        Costly accesses
          k.cl:4  31 bank conflicts in 1 shared requests
          k.cl:5  1 of 1 global requests are uncoalesced
          k.cl:5  31 bank conflicts in 1 shared requests
    "#]]
    .assert_eq(body);
}

#[test]
fn a_preview_is_bounded_and_by_rows() {
    let folder = Folder::with("k.cuf", SAXPY);
    let preview = |options| {
        folder.clean_report(&format!("k.cuf {options} --no-check"))["outputs"][0]["preview"].take()
    };
    let expected = json!({"shape": [3, 2], "values": [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]});
    assert_eq!(preview("--kernel corner --arg a=iota:2,3"), expected);
    assert_eq!(preview("--kernel corner --arg m=200 --arg n=2")["shape"], json!([2, 100]));
    assert_eq!(preview("--kernel saxpy --arg n=3000")["shape"], json!([1000]));
}

#[test]
fn unsaved_text_runs_and_its_errors_are_findings() {
    let folder =
        Folder::with("unsaved", &SAXPY.replace("x(i) +", "x(i) + (").replace('\n', "\r\n"));
    folder.write("k.cuf", SAXPY);
    let mut command = folder.cuf_run("--stdin-filename k.cuf --line 9");
    let report = report_of(
        command.stdin(std::fs::File::open(folder.path("unsaved")).unwrap()).output().unwrap(),
    );
    assert_eq!(findings(&report), [(10, "syntax-error")]);
    assert_eq!(report["outputs"], json!([]));
}

#[test]
fn without_checks_a_race_passes_but_an_overrun_does_not() {
    let folder =
        Folder::with("k.cl", "kernel void k(global int *a) { a[get_local_id(0) / 2] += 1; }");
    folder.clean_report("k.cl --block 8 --arg a=zeros:4 --no-check");
    assert_eq!(
        findings(&folder.report("k.cl --block 8 --arg a=zeros:3 --no-check")),
        [(1, "out-of-bounds")]
    );
}

#[test]
fn fortran_prints_in_the_order_of_blocks() {
    let source = "attributes(global) subroutine k()\nprint *, 'block', blockIdx%x\nend subroutine";
    let report = Folder::with("k.cuf", source).clean_report("k.cuf --grid 3 --block 1");
    let words: Vec<&str> = text(&report["printed"]).split_whitespace().collect();
    assert_eq!(words, ["block", "1", "block", "2", "block", "3"]);
}
