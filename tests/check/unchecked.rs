//! The summary says what a check could not see.

use expect_test::expect;

use super::Project;

const KERNEL: &str = "kernel void k(global float *a) { a[get_global_id(0)] = 1; }\n";

fn last_line(project: &Project, arguments: &str) -> String {
    project.run(arguments).stderr.lines().last().unwrap_or_default().to_owned()
}

#[test]
fn counts_each_kind_and_names_the_setting() {
    let project = Project::new(&[
        ("module.f90", "subroutine s(h)\nuse Halos\nuse halos\nh = dxii\nend\n"),
        ("include.cl", &format!("#include \"ide_only.h\"\n{KERNEL}")),
        (
            "gpu.F90",
            "subroutine t()\n#ifdef USE_GPU\nnot Fortran\n\nnor this\n#endif\n#if 0\nold\n#endif\nend\n",
        ),
        ("unused.hip", "template <class T> __global__ void k(T *a) { a[0] = SCALE; }\n"),
        ("kernels.h", "__global__ void k(float *a) { a[0] = nosuch; }\n"),
        ("host.cpp", "int main() {}\n"),
        ("k.fypp", "module k\nend module\n"),
    ]);
    let run = project.run("");
    assert_eq!((run.status, run.stdout.as_str()), (0, ""));
    expect![[r#"
        note: 1 missing module (halos): add a module's source to the workspace, or link to its folder, to check the names that come from it
        note: 1 missing include (ide_only.h): give its folder with `-I`, or `include-dirs` in cuf.toml, to check the names that it may declare
        note: 1 unknown name (SCALE): give the build's macros with `-D`, or `defines` or `prelude` in cuf.toml
        note: 2 inactive lines (USE_GPU): set the build's macros with `-D` and `-U`, or `defines` in cuf.toml
        note: 1 incompletely analyzed kernel (k): `--select kernel-not-analyzed` says why
        note: 2 skipped files (k.fypp, kernels.h): name a `.h` or `.fpp` file on the command line; check what a template or a host generates; set the macro that guards an include
        Checked 4 files: no findings. Unchecked: 1 missing module, 1 missing include, 1 unknown name, 2 inactive lines, 1 incompletely analyzed kernel, 2 skipped files.
    "#]].assert_eq(&run.stderr);
    assert!(last_line(&project, "--output-format sarif").contains("1 missing module"));
    assert!(last_line(&project, "--select error").contains("1 missing module"));
}

#[test]
fn a_whole_check_has_no_caveat() {
    let project = Project::new(&[("k.cl", KERNEL)]);
    assert_eq!(project.run("").stderr, "Checked 1 file: no problems.\n");
    assert_eq!(project.run("--output-format json").stderr, "");
}

#[test]
fn says_when_nothing_was_read() {
    let project = Project::new(&[("notes.txt", ""), ("old/k.cl", KERNEL)]);
    for arguments in ["--exclude old", "--exclude old --output-format json"] {
        assert!(last_line(&project, arguments).contains("no source file was found"));
    }
}

#[test]
fn a_line_that_any_includer_checks_is_not_inactive() {
    let header = "#ifndef GUARD\n#define GUARD\n#ifdef WIDE\ntypedef long T;\n#else\ntypedef int T;\n#endif\n#endif\n";
    let twice = "#include \"t.h\"\n#include \"t.h\"\n";
    let project = Project::new(&[
        ("t.h", header),
        ("a.cl", twice),
        ("b.cl", &format!("#define WIDE\n{twice}")),
    ]);
    assert_eq!(
        last_line(&project, "a.cl"),
        "Checked 1 file: no findings. Unchecked: 1 inactive line."
    );
    assert_eq!(last_line(&project, ""), "Checked 2 files: no problems.");
}

#[test]
fn a_source_that_only_an_inactive_line_includes_is_skipped() {
    let project = Project::new(&[
        ("a.cl", "#ifdef MORE\n#include \"more.cl\"\n#endif\n"),
        ("more.cl", KERNEL),
    ]);
    assert!(last_line(&project, "").ends_with("1 inactive line, 1 skipped file."));
    assert_eq!(last_line(&project, "-DMORE"), "Checked 2 files: no problems.");
}
