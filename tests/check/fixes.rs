use std::fs;

use crate::{Project, TYPO};

const SIZES: &str = "module sizes\n  integer, parameter :: cells = 64\nend module\n";
const LACKS_USE: &str = "program report\n  implicit none\n  print *, cells\nend program\n";

#[test]
fn a_guess_needs_unsafe_fixes() {
    let project = Project::new(&[("a.cuf", TYPO)]);
    assert_eq!(project.run("--fix").status, 1);
    assert_eq!(fs::read_to_string(project.path("a.cuf")).unwrap(), TYPO);
    assert_eq!(project.run("--fix --unsafe-fixes").status, 0);
    assert_eq!(fs::read_to_string(project.path("a.cuf")).unwrap(), TYPO.replace("frist", "first"));
}

#[test]
fn diff_changes_no_file() {
    let project = Project::new(&[("sizes.f90", SIZES), ("a.f90", LACKS_USE)]);
    let run = project.run("--diff");
    assert!(run.status == 1 && run.stdout.contains("\n+  use sizes, only: cells\n"), "{run:?}");
    assert_eq!(fs::read_to_string(project.path("a.f90")).unwrap(), LACKS_USE);
}

#[test]
fn fixed_standard_input_goes_to_standard_output() {
    let run = Project::new(&[]).run_with_input("--fix --unsafe-fixes --stdin-filename a.cuf", TYPO);
    assert_eq!((run.status, run.stdout), (0, TYPO.replace("frist", "first")));
}

#[cfg(unix)]
#[test]
fn fix_keeps_every_other_byte_the_mode_and_a_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let saved = |text: &str| {
        [b"\xEF\xBB\xBF! caf\xE9\r\n", text.trim_end().replace('\n', "\r\n").as_bytes()].concat()
    };
    let project = Project::new(&[("sizes.f90", SIZES)]);
    project.write("stored.txt", saved(LACKS_USE));
    fs::set_permissions(project.path("stored.txt"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("stored.txt", project.path("a.f90")).unwrap();

    assert_eq!(project.run("--fix").status, 0);
    let fixed = LACKS_USE.replace("  implicit", "  use sizes, only: cells\n  implicit");
    assert_eq!(fs::read(project.path("stored.txt")).unwrap(), saved(&fixed));
    assert_eq!(
        fs::metadata(project.path("stored.txt")).unwrap().permissions().mode() & 0o777,
        0o750
    );
    assert!(project.path("a.f90").is_symlink());
}
