use crate::{Project, TYPO};

#[test]
fn the_status_tells_findings_from_bad_usage() {
    let project = Project::new(&[("a.cuf", TYPO), ("b.cuf", "end\n"), ("notes.txt", "")]);
    assert_eq!(project.run("b.cuf").status, 0);
    assert_eq!(project.run("").status, 1);
    assert_eq!(project.run("--exit-zero").status, 0);
    project.refuses("absent.cuf", &["absent.cuf"]);
    project.refuses("notes.txt", &["notes.txt", "--source-form"]);
    project.refuses("--frobnicate", &["--frobnicate"]);
    project.refuses("--select syntax-eror", &["syntax-eror", "`syntax-error`"]);
    project.refuses("--arch sm_81", &["sm_81", "sm_80"]);
    project.refuses("--arch sm_90 --cuda-version 11.0", &["sm_90", "7.8"]);
    project.refuses(
        "--arch sm_custom --cuda-custom-sm sm_111",
        &["--cuda-custom-sm", "--cuda-custom-ptx"],
    );
    project.refuses("--arch sm_custom --cuda-custom-sm gfx9 --cuda-custom-ptx 90", &["gfx9"]);
}

#[test]
fn selection_and_allow_comments_silence_findings() {
    let allowed = TYPO.replace("+ 1", "+ 1 ! cuf: allow(undeclared-name)");
    let project = Project::new(&[("a.cuf", TYPO), ("b.cuf", &allowed)]);
    assert_eq!(project.findings(""), ["a.cuf:4:11 undeclared-name"]);
    assert_eq!(project.findings("--select error"), ["a.cuf:4:11 undeclared-name"]);
    assert!(project.findings("--select syntax-error,warning").is_empty());
    assert!(project.findings("--ignore undeclared-name").is_empty());
}

#[test]
fn text_formats_show_a_hint_only_if_it_is_selected() {
    let project = Project::new(&[("a.cuf", "end ! cuf: allow(syntax-error)\n")]);
    assert_eq!(project.run("").stdout, "");
    assert!(project.run("--output-format json").stdout.contains("unused-allow"));
    let selected = project.run("--select hint");
    assert!(
        selected.status == 0 && selected.stdout.starts_with("hint[unused-allow]"),
        "{selected:?}"
    );
}

#[test]
fn standard_input_sees_the_workspace() {
    let project = Project::new(&[("m.f90", "module m\n  integer :: n\nend module\n")]);
    let run = project.run_with_input(
        "--output-format concise --stdin-filename new.f90",
        "use m, only: n, k\nend\n",
    );
    assert!(
        run.stdout.starts_with("new.f90:1:17: error") && run.stdout.lines().count() == 1,
        "{run:?}"
    );
}

#[test]
fn folders_are_walked_as_gitignore_and_exclude_say() {
    let project = Project::new(&[
        (".gitignore", "build/\n"),
        ("build/a.cuf", TYPO),
        ("old/b.cuf", TYPO),
        ("src/c_gen.CUF", TYPO),
        ("src/d.F90", TYPO),
    ]);
    assert_eq!(
        project.findings("--exclude old --exclude *_gen.*"),
        ["src/d.F90:4:11 undeclared-name"]
    );
    assert_eq!(project.findings("build"), ["build/a.cuf:4:11 undeclared-name"]);
}

#[test]
fn an_included_file_is_checked_in_its_context() {
    let outer =
        "subroutine s(n)\n  implicit none\n  integer :: n\n#include \"body.f90\"\nend subroutine\n";
    let project = Project::new(&[("src/outer.F90", outer), ("parts/body.f90", "n = 1\nn = m\n")]);
    for paths in ["", "parts", "src"] {
        assert_eq!(project.findings(paths), ["parts/body.f90:2:5 undeclared-name"]);
    }
}

#[test]
fn explains_rules_and_completes_flags() {
    let project = Project::new(&[]);
    assert!(project.run("--explain syntax-error").stdout.contains("## What it does"));
    assert!(project.run("--completions bash").stdout.contains("--output-format"));
}

#[test]
fn the_examples_are_clean() {
    let project = Project::new(&[]);
    let output =
        project.command("examples").current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "");
    assert!(output.status.success());
}
