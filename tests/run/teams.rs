//! OpenMP regions that ask how many teams or threads run them, beside work that those share.

use crate::support::Folder;

const SOURCE: &str = "subroutine combined(a)
  integer :: a(6), i
  !$omp target teams distribute parallel do num_teams(3) num_threads(4)
  do i = 1, 6
    a(i) = a(i) + 10 * omp_get_num_teams() + omp_get_num_threads()
  end do
end
subroutine phases(a)
  integer :: a(6), i
  !$omp target parallel num_threads(4)
  a(omp_get_thread_num() + 1) = omp_get_thread_num() + 1
  !$omp barrier
  !$omp do
  do i = 1, 6
    a(i) = 2 * a(i)
  end do
  if (omp_get_thread_num() == 3) a(6) = a(1) + omp_get_num_threads()
  !$omp end target parallel
end
subroutine scheduled(a)
  integer :: a(6), i
  !$omp target parallel do num_threads(2) schedule(static, 1)
  do i = 1, 6
    a(i) = omp_get_thread_num()
  end do
end
";

fn folder() -> Folder {
    Folder::with("teams.f90", &SOURCE.replace("(a)\n", "(a); use omp_lib\n"))
}

#[test]
fn counts_are_those_that_the_clauses_ask_for() {
    let folder = folder();
    for (line, expected) in [(3, [34; 6]), (10, [2, 4, 6, 8, 0, 6])] {
        folder.clean_report(&format!("teams.f90 --line {line} --arg a=0,0,0,0,0,0 --out ."));
        folder.save("expected.npy", &[6], expected);
        folder.load("a.npy").assert_close(&folder.load("expected.npy"), "a");
    }
}

#[test]
fn a_schedule_that_the_result_shows_is_refused() {
    let output = folder().cuf_run("teams.f90 --line 22").output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(said.contains("depends on `num_threads`"), "{said}");
}
