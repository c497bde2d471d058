//! What an edit makes run again, and how modules hang together.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cuf_base::fixture::Fixture;
use cuf_base::workspace::{Database, ProjectSpec, STACK_SIZE, Settings, text};

use super::problems;
use crate::check::check_file;

const PROJECT: &str = "
!- /grid.cuf
module grid
  integer, parameter :: n = 4
contains
  subroutine clear(a)
    real :: a(n)
    a = 0
  end subroutine
  subroutine fill(a)
    real :: a(n)
    a = 1
  end subroutine
end module
!- /main.cuf
use grid
real :: a(4)
call clear(a)
call fill(a)
end";

/// The queries that checking both files runs after an edit of `grid.cuf`.
fn run_after(old: &str, new: &str) -> (Fixture, Vec<String>) {
    let mut fixture = Fixture::new(PROJECT);
    let check_all = |it: &Fixture| it.files.iter().for_each(|&file| drop(check_file(&it.db, file)));
    check_all(&fixture);
    let edited = text(&fixture.db, fixture.files[0]).replace(old, new);
    fixture.db.set_overlay(Path::new("/grid.cuf"), Some(edited.into()));
    fixture.take_executed();
    check_all(&fixture);
    let names = fixture.take_executed().into_iter().map(|(name, _)| name).collect();
    (fixture, names)
}

#[test]
fn an_edit_in_a_body_types_that_body_again_and_rechecks_no_other_file() {
    let (_, ran) = run_after("a = 0", "a = sqrt(2.0)\n\n    a(1) = 0");
    let times = |query: &str| ran.iter().filter(|name| *name == query).count();
    assert_eq!(["lowered", "check_unit", "infer_unit", "resident_scope"].map(times), [1, 1, 1, 0]);
}

#[test]
fn a_keystroke_revalidates_no_more_for_a_longer_chain_of_modules_on_disk() {
    let validations = |modules: usize| {
        let folder = tempfile::tempdir().unwrap();
        for n in 0..modules {
            let used = n.checked_sub(1).map(|it| format!("use m{it}\n")).unwrap_or_default();
            let module = format!("module m{n}\n{used}real :: x{n} = 0\nend\n");
            std::fs::write(folder.path().join(format!("m{n}.f90")), module).unwrap();
        }
        let count = Arc::new(AtomicUsize::new(0));
        let counted = count.clone();
        let mut db = Database::observed(move |event| {
            let is_deep = matches!(event.kind, salsa::EventKind::DidValidateMemoizedValue { .. });
            counted.fetch_add(is_deep.into(), Ordering::Relaxed);
        });
        db.load_project(ProjectSpec::new(folder.path().into(), Settings::default())).unwrap();
        for digit in 1..=2 {
            count.store(0, Ordering::Relaxed);
            let text = format!("use m{}\nx0 = {digit}\nend\n", modules - 1);
            let file = db.set_overlay(&folder.path().join("main.f90"), Some(text.into()));
            assert_eq!(check_file(&db, file), []);
        }
        count.load(Ordering::Relaxed)
    };
    assert_eq!(validations(30), validations(3));
}

#[test]
fn an_edit_of_a_declaration_reaches_its_users() {
    let (fixture, _) = run_after("real :: a(n)\n    a = 0", "integer :: a(n)\n    a = 0");
    let codes: Vec<_> =
        problems(&fixture, fixture.files[1]).iter().map(|it| it.rule.code).collect();
    assert_eq!(codes, ["argument-mismatch"]);
}

#[test]
fn removing_units_leaves_no_stale_ids() {
    let (fixture, _) = run_after(
        &PROJECT[PROJECT.find("contains").unwrap()..PROJECT.find("end module").unwrap()],
        "",
    );
    assert_eq!(problems(&fixture, fixture.files[1]), []);
}

#[test]
fn checking_a_file_parses_only_what_it_needs() {
    let fixture = Fixture::new(&format!(
        "{PROJECT}\n!- /other.f90\nmodule other\nend\n!- /user.f90\nuse other\ncall s\nend\n!- /s.f90\nsubroutine s\nend"
    ));
    assert_eq!(check_file(&fixture.db, fixture.file("/user.f90")), []);
    assert_eq!(fixture.take_executed().iter().filter(|(name, _)| name == "lowered").count(), 3);
}

fn ring(size: usize, is_closed: bool) -> Fixture {
    let module = |n: usize| {
        let next = if n + 1 < size || is_closed {
            format!("use m{}", (n + 1) % size)
        } else {
            String::new()
        };
        format!("!- /m{n}.f90\nmodule m{n}\n{next}\nimplicit none\ninteger :: v{n}\nend module\n")
    };
    let user = format!("!- /main.f90\nuse m0\nimplicit none\nv{} = 1\nend", size - 1);
    Fixture::new(&((0..size).map(module).collect::<String>() + &user))
}

/// Each thread takes every fourth file, so they meet in the middle of the ring.
fn check_in_parallel(fixture: &Fixture) -> Vec<&'static str> {
    std::thread::scope(|scope| {
        let spawn = |first| {
            let (db, files) = (fixture.db.clone(), &fixture.files);
            let work = move || {
                let found =
                    files.iter().skip(first).step_by(4).flat_map(|&file| check_file(&db, file));
                found.map(|it| it.rule.code).collect::<Vec<_>>()
            };
            std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).unwrap()
        };
        let threads: Vec<_> = (0..4).map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn a_name_comes_through_a_long_chain_of_modules() {
    assert_eq!(check_in_parallel(&ring(1000, false)), [""; 0]);
}

#[test]
fn threads_that_meet_in_a_cycle_report_each_use_once() {
    for size in [1, 2, 3, 40] {
        assert_eq!(check_in_parallel(&ring(size, true)), vec!["module-cycle"; size]);
    }
}

#[test]
fn breaking_a_cycle_clears_it() {
    let mut fixture = ring(3, true);
    assert_eq!(check_in_parallel(&fixture).len(), 3);
    fixture.db.set_overlay(Path::new("/m2.f90"), Some("module m2\ninteger :: v2\nend".into()));
    assert_eq!(check_in_parallel(&fixture), [""; 0]);
}
