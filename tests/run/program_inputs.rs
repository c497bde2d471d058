//! With no options, a run takes its inputs from the program.

use serde_json::{Value, json};

use crate::support::{Folder, findings, items, text};

#[track_caller]
pub fn input<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = items(&report["arguments"]).iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no `{name}` in {}", text(&report["text"])))
}

fn integer(report: &Value, name: &str) -> i64 {
    text(&input(report, name)["value"]).parse().unwrap()
}

const SOLVER: &str = "module solver
  use settings
  real, device, allocatable :: u(:, :), v(:, :)
  real, constant :: weights(3)
  integer, constant :: ny_d
contains
  attributes(global) subroutine smooth(nx, rate)
    integer, value :: nx
    real, value :: rate
    i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
    j = (blockIdx%y - 1) * blockDim%y + threadIdx%y
    if (i > nx .or. j > ny_d) return
    v(i, j) = rate * (weights(1) * u(i - 1, j) + weights(3) * u(i + 1, j) + u(i, j + 1))
  end subroutine
  subroutine step(n, dt)
    integer :: n(2)
    type(dim3) :: grid, block
    block = dim3(32, 4, 1)
    grid = dim3((n(1) + 31) / 32, ceiling(real(n(2)) / block%y), 1)
    call smooth<<<grid, block>>>(n(1), 2 * dt)
  end subroutine
end module";

const MAIN: &str = "module settings
  use cudafor
  integer :: cells(2)
contains
  subroutine read_settings()
    read *, nx, ny
    cells = [nx, ny]
  end subroutine
end module
subroutine make(a, n, halo)
  real, device, allocatable :: a(:, :)
  integer :: n(2), halo
  allocate(a(1 - halo:n(1) + halo, 1 - halo:n(2) + halo))
end subroutine
program main
  use solver
  interface
    subroutine make(a, n, halo)
      real, device, allocatable :: a(:, :)
      integer :: n(2), halo
    end subroutine
  end interface
  call read_settings()
  call make(u, cells, 1)
  call make(v, cells, 0)
  weights = [0.25, 0.5, 0.125]
  ny_d = cells(2)
  call step(cells, 0.125)
end program";

fn solver(main: &str, kernel: &str) -> Folder {
    let folder = Folder::with("solver.cuf", kernel);
    folder.write("main.cuf", main);
    folder
}

#[test]
fn sizes_that_are_read_keep_their_relations() {
    let report = solver(MAIN, SOLVER).clean_report("solver.cuf");
    let (nx, ny) = (integer(&report, "nx"), integer(&report, "ny_d"));
    assert_eq!(input(&report, "u")["bounds"], json!([[0, nx + 1], [0, ny + 1]]));
    assert_eq!(input(&report, "v")["bounds"], json!([[1, nx], [1, ny]]));
    assert_eq!(report["block"], json!([32, 4, 1]));
    assert_eq!(report["grid"], json!([(nx + 31) / 32, (ny + 3) / 4, 1]));
    assert_eq!(input(&report, "rate")["value"], "0.25");
    assert_eq!(input(&report, "weights")["value"], "0.25,0.5,0.125");
    assert_eq!(input(&report, "weights")["source"], "from main.cuf:26");
    assert!(text(&input(&report, "u")["source"]).contains("bounds from main.cuf:13, with "));
    assert!(text(&report["text"]).contains(&format!("float32(0:{},0:{})", nx + 1, ny + 1)));
}

#[test]
fn a_section_that_is_the_whole_array_sets_it() {
    let main = MAIN.replace("cells = [nx, ny]", "cells(1:2) = [70, 3]");
    assert_eq!(solver(&main, SOLVER).clean_report("solver.cuf")["grid"], json!([3, 1, 1]));
}

#[test]
fn what_is_given_moves_all_that_follows_from_it() {
    let folder = solver(MAIN, SOLVER);
    let report = folder.clean_report("solver.cuf --arg nx=70 --arg ny_d=3");
    assert_eq!(input(&report, "u")["bounds"], json!([[0, 71], [0, 4]]));
    assert_eq!(report["grid"], json!([3, 1, 1]));
    let report = folder.clean_report("solver.cuf --arg u=ones:12,7");
    assert_eq!([integer(&report, "nx"), integer(&report, "ny_d")], [10, 5]);
}

#[test]
fn a_fault_for_the_programs_shapes_is_a_finding() {
    let faults =
        [("u(i + 1, j)", "u(i + 2, j)"), ("u(i - 1, j)", "u(i - 2, j)"), ("i > nx .or. ", "")];
    for (right, wrong) in faults {
        let report = solver(MAIN, &SOLVER.replace(right, wrong)).report("solver.cuf");
        assert_eq!(findings(&report), [(13, "out-of-bounds")], "{}", text(&report["text"]));
    }
}

#[test]
fn constants_are_kept_or_else_shrink_with_their_remainders() {
    let with = |sizes: &str| {
        solver(&MAIN.replace("read *, nx, ny", sizes), SOLVER).clean_report("solver.cuf")
    };
    let report = with("parameter (nx = 100, ny = 6)");
    assert_eq!((integer(&report, "nx"), &report["grid"]), (100, &json!([4, 2, 1])));
    assert_eq!(input(&report, "nx")["chosen"], false);
    let report = with("nx = 200000007; ny = 2");
    assert!(integer(&report, "nx") < 1 << 22 && integer(&report, "nx") % 32 == 7);
    assert!(text(&input(&report, "nx")["source"]).contains("in place of 200000007"));
}

#[test]
fn a_loop_takes_the_caller_that_leads_to_it() {
    let source = "module m
    contains
      subroutine edge(side, n, p)
        integer :: side, n
        real, device :: p(0:, 0:)
        select case (side)
        case (2)
          !$cuf kernel do
          do i = 0, ubound(p, 1)
            p(i, n + 1) = p(i, n)
          end do
        end select
      end subroutine
    end module
    use m
    real, device :: a(0:41, 0:7)
    call edge(1, 40, a)
    call edge(2, 6, a)
    end";
    let report = Folder::with("k.cuf", source).clean_report("k.cuf");
    assert_eq!(
        (integer(&report, "n"), &input(&report, "p")["bounds"]),
        (6, &json!([[0, 41], [0, 7]]))
    );
    assert!(report["notes"].to_string().contains("untouched: it wrote 12% of `p`"));
}

#[test]
fn components_are_filled() {
    let source = "module m
      type patch
        integer :: n
        real, allocatable, managed :: u(:), v(:)
      contains
        procedure :: init
      end type
    contains
      subroutine init(self, n)
        class(patch) :: self
        self%n = n
        allocate(self%u(0:n + 1), self%v(n))
      end subroutine
      attributes(global) subroutine one(p)
        type(patch) :: p
        if (threadIdx%x <= p%n) p%v(threadIdx%x) = p%u(threadIdx%x + 1) + lbound(p%u, 1)
      end subroutine
      attributes(global) subroutine many(p)
        type(patch) :: p(3)
        p(blockIdx%x)%v(threadIdx%x) = blockIdx%x
      end subroutine
    end module
    use m
    type(patch), managed :: whole
    call whole%init(20)
    call one<<<1, 32>>>(whole)
    end";
    let folder = Folder::with("k.cuf", source);
    let report = folder.clean_report("k.cuf --kernel one --out out");
    assert_eq!(input(&report, "p%u")["bounds"], json!([[0, 21]]));
    assert_eq!(folder.load("out/p%v.npy").shape, [20]);
    folder.clean_report("k.cuf --kernel many --grid 3 --block 2 --out out");
    assert_eq!(folder.load("out/p%v.npy").values(), [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
    folder.write("k.cuf", source.replace("threadIdx%x + 1", "threadIdx%x + 2"));
    assert_eq!(findings(&folder.report("k.cuf --kernel one")), [(16, "out-of-bounds")]);
}

#[test]
fn procedures_that_call_each_other_come_to_an_end() {
    let source = "module m
      real, device, pointer :: a(:), b(:), t(:)
    contains
      recursive subroutine ping(n)
        call pong(n)
        n = n + 1
        t => a; a => b; b => t
        !$cuf kernel do
        do i = 1, n
          a(i) = b(i)
        end do
      end subroutine
      recursive subroutine pong(n)
        n = n * n
        call ping(n)
      end subroutine
    end module";
    assert_eq!(Folder::with("k.cuf", source).clean_report("k.cuf")["runs"], 1);
}

#[test]
fn bounds_are_followed_through_inquiries_with_a_kind() {
    let source = "real, device, allocatable :: a(:)\ninteger(8) :: first\nallocate(a(-7:40))
      first = lbound(a, dim=1, kind=8)\nlast = size(a, kind=8) - 8
      !$cuf kernel do\ndo i = first, last\na(i) = 1\nend do\nend";
    let report = Folder::with("k.cuf", source).clean_report("k.cuf");
    assert_eq!([integer(&report, "first"), integer(&report, "last")], [-7, 40]);
}

#[test]
fn a_callers_constant_picks_one_of_a_list_of_sizes() {
    let source = "subroutine sweep(axis, n, a)\ninteger :: axis, n(2)\nreal, device :: a(*)
      last = n(axis) - 2\n!$cuf kernel do\ndo i = 1, last\na(i) = 1\nend do\nend
      real, device :: a(9)\ninteger :: n(2)\nn = [40, 11]\ncall sweep(2, n, a)\nend";
    assert_eq!(integer(&Folder::with("k.cuf", source).clean_report("k.cuf"), "last"), 9);
}
