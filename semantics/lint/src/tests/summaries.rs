//! An edit in a body rechecks another file only if the procedure's summary changed.

use std::path::Path;

use cuf_base::fixture::Fixture;
use cuf_base::workspace::text;

use crate::check::check_file;

const PROJECT: &str = "
!- /solver.cuf
module solver
  use cudafor
contains
  recursive subroutine advance(u, n)
    real, managed :: u(64)
    !$cuf kernel do
    do i = 1, 64
      u(i) = 1.0
    end do
    ! last
  end subroutine
end module
!- /main.cuf
use solver
real, managed :: u(64)
call advance(u, 2)
print *, u(1)
end";

/// The codes of the caller's findings after an edit of its callee, and whether it was checked again.
fn after(old: &str, new: &str) -> (Vec<&'static str>, bool) {
    let mut fixture = Fixture::new(PROJECT);
    let [callee, caller] = ["/solver.cuf", "/main.cuf"].map(|it| fixture.file(it));
    assert_eq!(check_file(&fixture.db, caller).len(), 1);
    let edited = text(&fixture.db, callee).replace(old, new);
    fixture.db.set_overlay(Path::new("/solver.cuf"), Some(edited.into()));
    fixture.take_executed();
    let codes = check_file(&fixture.db, caller).iter().map(|it| it.rule.code).collect();
    let ran = fixture.take_executed();
    assert!(ran.iter().any(|it| it.0 == "flow_summary"));
    (codes, ran.iter().any(|it| it.0 == "flow_report" || it.0 == "check_unit"))
}

#[test]
fn an_edit_that_keeps_the_summary_spares_the_caller() {
    let found = after("u(i) = 1.0", "x = 2.0\n\n      u(i) = x * i");
    assert_eq!(found, (vec!["unsynchronized-managed-access"], false));
}

#[test]
fn a_new_wait_reaches_the_caller() {
    assert_eq!(after("! last", "istat = cudaDeviceSynchronize()"), (vec![], true));
}

#[test]
fn a_cycle_of_calls_counts_as_unknown() {
    assert_eq!(after("! last", "if (n > 0) call advance(u, n - 1)"), (vec![], true));
}
