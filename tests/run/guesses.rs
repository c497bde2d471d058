//! What we choose is never the user's fault, and hides none either.

use serde_json::{Value, json};

use crate::program_inputs::input;
use crate::support::{Folder, findings, text};

pub const INDEX: &str = "i = (blockIdx%x - 1) * blockDim%x + threadIdx%x";

fn kernel(dummies: &str, lines: &str) -> Folder {
    let lines = lines.replace("INDEX", INDEX);
    Folder::with("k.cuf", &format!("attributes(global) subroutine k({dummies})\n{lines}\nend"))
}

/// It writes something, and leaves no doubt.
#[track_caller]
pub fn works(folder: &Folder, line: &str) -> Value {
    let report = folder.clean_report(line);
    let notes = report["notes"].to_string();
    assert!(
        report["runs"] == 1 && !notes.contains("possible") && !notes.contains("wrote"),
        "{}",
        text(&report["text"])
    );
    report
}

#[test]
fn arrays_with_no_caller_get_what_the_accesses_need() {
    let source = "module m\nreal, device, allocatable :: u(:, :), v(:)\ncontains\nsubroutine s(n)
        !$cuf kernel do\ndo i = 1, n\nv(i) = u(i - 2, 1) + u(i + 1, 3)\nend do\nend subroutine\nend module";
    let report = works(&Folder::with("k.cuf", source), "k.cuf --arg n=10");
    assert_eq!(input(&report, "u")["bounds"], json!([[-1, 11], [1, 3]]));
    assert_eq!(input(&report, "v")["source"], "chosen; as large as the kernel needs");
}

#[test]
fn a_table_of_places_has_no_repeats_and_stays_in_bounds() {
    let lines = "integer, value :: n\ninteger :: to(n), sort(n)\nreal :: a(n), mass(3)\nINDEX
        if (i <= n) a(to(i)) = mass(sort(i))";
    let report = works(&kernel("n, to, sort, a, mass", lines), "k.cuf");
    assert_eq!(
        [&input(&report, "to")["value"], &input(&report, "sort")["value"]],
        ["indices", "indices%3"]
    );
}

#[test]
fn scalars_are_chosen_again() {
    let lines = "integer, value :: n, shift, row, which\nreal :: a(n), g(3, n)\nINDEX
        if (i <= n .and. which == 7) a(i + shift) = g(row, i)";
    let report = works(&kernel("n, shift, row, which, a, g", lines), "k.cuf");
    assert_eq!([&input(&report, "shift")["value"], &input(&report, "which")["value"]], ["0", "7"]);
}

#[test]
fn the_grid_is_chosen_again() {
    let columns = "real :: a(32, 40)\na(threadIdx%x, blockIdx%x) = 1";
    let report = works(&kernel("a", columns), "k.cuf");
    assert_eq!([&report["grid"][0], &report["block"][0]], [40, 32]);
    let pairs = "integer, value :: n\nreal :: a(n)\nINDEX\na(2 * i - 1:2 * i) = 1";
    assert_eq!(works(&kernel("n, a", pairs), "k.cuf --arg n=1024")["outputs"][0]["min"], 1.0);
}

#[test]
fn a_size_that_takes_long_is_made_smaller() {
    let source = "kernel void k(int n, global const float *a, global float *c) {
      int i = get_global_id(0);
      for (int j = 0; j < n * n; j++) c[i] += a[j % n];
    }";
    works(&Folder::with("k.cl", source), "k.cl --block 1 --timeout 600");
}

#[test]
fn a_fault_that_rests_on_a_guess_is_a_note_that_names_the_option() {
    let folder =
        kernel("a, to", "real :: a(4)\ninteger :: to(1)\na(to(1 + threadIdx%x / 2) - 100000) = 1");
    let report = folder.clean_report("k.cuf --block 1");
    let notes = report["notes"].to_string();
    assert!(
        notes.contains("possible out-of-bounds at k.cuf:4") && notes.contains("--arg to=FILE.npy"),
        "{notes}"
    );
    assert_eq!(findings(&folder.report("k.cuf --block 1 --arg to=5,")), [(4, "out-of-bounds")]);
    works(&folder, "k.cuf --block 1 --arg to=100002,");
}

#[test]
fn a_fault_for_any_input_is_a_finding() {
    let cases = [
        ("if (i <= n) a(i + 1) = 1", "out-of-bounds"),
        ("if (i <= n) a(i - 1) = 1", "out-of-bounds"),
        ("if (i <= n) a(i) = b(size(b) + 1)", "out-of-bounds"),
        ("if (i <= size(b)) b(i + 1) = 1", "out-of-bounds"),
        ("if (i < n) a(i) = a(i + 1)", "data-race"),
        ("if (i <= n) a(1) = a(1) + b(i)", "data-race"),
        ("if (i <= n) a(i) = unset", "uninitialised-variable"),
    ];
    for (line, code) in cases {
        let report =
            kernel("n, a, b", &format!("integer, value :: n\nreal :: a(n), b(:)\nINDEX\n{line}"))
                .report("k.cuf");
        assert_eq!(findings(&report), [(5, code)], "{}", text(&report["text"]));
    }
}

#[test]
fn no_smaller_problem_hides_a_missing_barrier() {
    let lines =
        "integer, value :: n\nreal :: a(n), s(64)\nreal, shared :: tile(64)\ns(threadIdx%x) = 0
        do j = 0, n - 64, 64
          tile(threadIdx%x) = a(j + threadIdx%x)
          call syncthreads()
          s(threadIdx%x) = s(threadIdx%x) + tile(65 - threadIdx%x)
          BARRIER
        end do";
    works(&kernel("n, a, s", &lines.replace("BARRIER", "call syncthreads()")), "k.cuf --arg n=256");
    let report = kernel("n, a, s", &lines.replace("BARRIER", "")).report("k.cuf");
    assert_eq!(findings(&report), [(9, "data-race")], "{}", text(&report["text"]));
}

#[test]
fn all_runs_each_kernel() {
    let folder = Folder::with("k.cuf", crate::SAXPY);
    let output = folder.cuf_run("--all .").output().unwrap();
    let reports = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let ran: Vec<Value> = reports
        .map(Result::unwrap)
        .map(|it| json!([it["kernel"], it["line"], it["runs"]]))
        .collect();
    assert_eq!(ran, [json!(["saxpy", 5, 1]), json!(["corner", 12, 1])]);
    assert!(output.status.success());
}

#[test]
fn a_kernel_for_one_row_of_work_items_gets_one() {
    let source = "kernel void k(global float *a, int width, local float *row) {
      int x = get_global_id(0), y = get_global_id(1);
      row[get_local_id(0)] = a[y * width + x];
      barrier(CLK_LOCAL_MEM_FENCE);
      a[y * width + x] = row[get_local_size(0) - 1 - get_local_id(0)];
    }";
    assert_eq!(works(&Folder::with("k.cl", source), "k.cl")["block"][1], 1);
}
