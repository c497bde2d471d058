//! Choosing again never hides a fault in silence.

use serde_json::Value;

use crate::guesses::{INDEX, works};
use crate::program_inputs::input;
use crate::support::{Folder, findings, items, text};

/// The lines stand at line 8 of a kernel that gets an element for each thread, of any number.
fn launched(data: &str, lines: &str) -> Folder {
    let source = format!(
        "module m\ncontains\nattributes(global) subroutine k(a, b, n)\ninteger, value :: n
        {data} :: a(n), b(n), own(5); {data}, shared :: s(256)
        character(4) :: word\n{INDEX}; l = threadIdx%x\n{lines}\nend subroutine\nend module
        use m\n{data}, device, allocatable :: a(:), b(:)\nread *, n\nallocate(a(n), b(n))
        call k<<<(n + 255) / 256, 256>>>(a, b, n)\nend"
    );
    Folder::with("k.cuf", &source)
}

fn has_note(report: &Value, start: &str) -> bool {
    items(&report["notes"]).iter().any(|it| text(it).starts_with(start))
}

#[test]
fn a_fault_of_any_full_block_is_a_finding() {
    let tile = "s(l) = 1; call syncthreads(); if (i < n) b(i) = s(l + 1)";
    let word = "word = 'abcd'; j = mod(i, 5) + 1; if (i <= n) a(i) = ichar(word(j:j))";
    let count = "if (i <= n) b(mod(a(i), 4) + 1) = b(mod(a(i), 4) + 1) + 1";
    let pack = "own(1:4) = pack([1, 2, 3, 4], [1, 2, 3, 4] > 2); if (i <= n) a(i) = own(1)";
    let sum = "if (i > n) return; do j = 1, 3; m = m + a(i); end do; if (a(i) > 2) b(i) = m";
    let cases = [
        (tile, "out-of-bounds", ("l + 1", "257 - l")),
        (word, "out-of-bounds", ("i, 5", "i, 4")),
        ("if (i > n) return; if (a(i) > 2) b(i) = a(n + 1)", "out-of-bounds", ("n + 1", "n")),
        ("if (i <= n) a(i) = mod(i * 1103515245, n)", "integer-overflow", ("245", "245_8")),
        ("if (i <= n) a(i) = b(i) / (i - 1)", "division-by-zero", ("i - 1", "i + 1")),
        ("if (i <= n) a(i) = b(i) / (n - i)", "division-by-zero", ("n - i", "n - i + 1")),
        (count, "data-race", ("mod(a(i), 4) + 1", "i")),
        (pack, "shape-mismatch", ("1:4", "1:2")),
        (sum, "uninitialised-variable", ("return;", "return; m = 0;")),
    ];
    for (lines, code, (wrong, right)) in cases {
        let report = launched("integer", lines).report("k.cuf");
        assert_eq!(findings(&report), [(8, code)], "{lines}\n{}", text(&report["text"]));
        let twin = works(&launched("integer", &lines.replace(wrong, right)), "k.cuf");
        assert!(!has_note(&twin, "chose again"), "{}", text(&twin["text"]));
    }
}

#[test]
fn reals_are_not_drawn_again_to_steer_round_a_fault() {
    let upwind = "if (i > n) return; if (a(i) > 0) b(i) = a(i + 1)";
    let cases = [
        ("if (i > n) return; if (a(i) > 0.5) t = 1; b(i) = t", "uninitialised-variable", "t = 0;"),
        (upwind, "out-of-bounds", "if (i == n) return;"),
    ];
    for (lines, code, mend) in cases {
        let report = launched("real", lines).clean_report("k.cuf");
        assert!(has_note(&report, &format!("possible {code} at k.cuf:8")), "{}", report["notes"]);
        assert_eq!(input(&report, "a")["value"], "random");
        works(&launched("real", &format!("{mend} {lines}")), "k.cuf");
    }
}

#[test]
fn a_fault_that_was_avoided_is_told_with_the_option_that_shows_it() {
    let cases = [
        ("if (i <= n) b(a(i)) = i", "data-race", "--arg a=random"),
        ("if (i > n) return; own(:n) = a(i); b(i) = own(1)", "out-of-bounds", "--arg n=1019"),
    ];
    for (lines, code, option) in cases {
        let folder = launched("integer", lines);
        let report = folder.clean_report("k.cuf");
        let note = format!("chose again to avoid {code} at k.cuf:8: with {option}, ");
        assert!(has_note(&report, &note), "{}", text(&report["text"]));
        assert_eq!(findings(&folder.report(&format!("k.cuf {option}"))), [(8, code)]);
    }
}

#[test]
fn the_width_of_sub_groups_is_chosen_again() {
    let source = "__attribute__((reqd_work_group_size(64, 1, 1))) kernel void k(global float *a, global float *o) {
      float sum = sub_group_reduce_add(a[get_global_id(0)]);
      if (get_sub_group_local_id() == 0) o[get_group_id(0)] = sum;
    }";
    let folder = Folder::with("k.cl", source);
    let report = folder.clean_report("k.cl --cl-std CL2.0 --grid 1 --arg a=iota:64 --out out");
    assert!(has_note(&report, "chose again to avoid data-race at k.cl:3: with --warp-size 32"));
    assert_eq!(folder.load("out/o.npy").values()[0], 2016.0);
    let report = folder.report("k.cl --cl-std CL2.0 --warp-size 32");
    assert_eq!(findings(&report), [(3, "data-race")]);
}

#[test]
fn a_race_is_not_traded_for_a_doubt() {
    let source = "attributes(global) subroutine k(a, n)\ninteger, value :: n\nreal :: a(n)
      real, shared :: s(*)\ni = threadIdx%x\ns(i) = a(i)\nBARRIER\na(i) = s(n - i + 1)\nend";
    let with = |barrier| Folder::with("k.cuf", &source.replace("BARRIER", barrier));
    assert_eq!(findings(&with("").report("k.cuf")), [(8, "data-race")]);
    works(&with("call syncthreads()"), "k.cuf");
}

#[test]
fn an_overflow_that_a_smaller_problem_lacks_is_no_finding() {
    let lines = "if (i > n) return; m = 1; do j = 1, i; m = m * j; end do; a(i) = m";
    let report = launched("integer", lines).clean_report("k.cuf");
    assert!(has_note(&report, "chose again to avoid integer-overflow"), "{}", report["notes"]);
}

#[test]
fn a_real_that_picks_a_scheme_is_chosen_again() {
    let source = "module m\nreal, constant :: scheme\ncontains
      attributes(device) subroutine slopes(d)\nreal, intent(out) :: d(2, 4)\nreal :: x(4)
      if (scheme == 1) x = 1\nd(1, :) = x\nd(2, :) = 0\nend subroutine
      attributes(global) subroutine k(a)\nreal :: a(32), d(2, 4)
      call slopes(d)\na(threadIdx%x) = sum(d)\nend subroutine\nend module";
    assert_eq!(input(&works(&Folder::with("k.cuf", source), "k.cuf"), "scheme")["value"], "1.0");
}
