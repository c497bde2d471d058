//! What the check of a call costs in the callee's file.

use std::path::Path;

use cuf_base::fixture::Fixture;
use cuf_base::workspace::{bundled_file, text};
use cuf_fortran::bundled;

use crate::check::check_file;

const PROJECT: &str = "
!- /scale.f90
subroutine scale(x, factor)
  real :: x, factor
  if (factor > 0) x = factor * x
end subroutine
!- /main.f90
x = 1
call scale(x, 2.0)
end";

fn times(fixture: &mut Fixture, queries: [&str; 2]) -> [usize; 2] {
    let ran = fixture.take_executed();
    queries.map(|query| ran.iter().filter(|it| it.0 == query).count())
}

fn edit(fixture: &mut Fixture, old: &str, new: &str) {
    let edited = text(&fixture.db, fixture.files[0]).replace(old, new);
    fixture.db.set_overlay(Path::new("/scale.f90"), Some(edited.into()));
}

#[test]
fn a_caller_needs_only_the_header_and_follows_only_its_changes() {
    let mut fixture = Fixture::new(PROJECT);
    let caller = fixture.files[1];
    assert_eq!(check_file(&fixture.db, caller), []);
    assert_eq!(times(&mut fixture, ["file_headers", "infer_unit"]), [1, 1]);

    edit(&mut fixture, "x = factor * x", "x = x / factor\n  print *, x");
    check_file(&fixture.db, caller);
    assert_eq!(times(&mut fixture, ["lint_unit", "check_unit"]), [0, 0]);

    edit(&mut fixture, "real ::", "real(8) ::");
    let codes: Vec<_> = check_file(&fixture.db, caller).iter().map(|it| it.rule.code).collect();
    assert_eq!(codes, ["external-mismatch"]);
}

#[test]
fn a_bundled_module_parses_and_resolves() {
    let fixture = Fixture::new(PROJECT);
    for module in &bundled::MODULES {
        let file = bundled_file(&fixture.db, module.file_name, module.text());
        let faults: Vec<_> =
            cuf_fortran::check(&fixture.db, file).into_iter().map(|it| it.message).collect();
        assert_eq!(faults, [""; 0], "{}", module.name);
    }
}
