//! `cuf-fmt` as a user runs it.

use std::fs;

use crate::{Project, Run};

const UNTIDY: &str = "program p\nx=1\nend\n";
const TIDY: &str = "program p\n  x = 1\nend\n";

fn format(project: &Project, arguments: &str, input: &str) -> Run {
    project.run_program(env!("CARGO_BIN_EXE_cuf-fmt"), arguments, input)
}

fn text(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

#[test]
fn check_and_diff_change_nothing() {
    let project = Project::new(&[("a.f90", UNTIDY), ("b.cuf", TIDY)]);
    let run = format(&project, "--check", "");
    assert_eq!((run.status, &*run.stdout), (1, "Would reformat a.f90\n"));
    let run = format(&project, "--diff", "");
    assert!(run.status == 1 && run.stdout.contains("-x=1\n+  x = 1\n"), "{run:?}");
    assert_eq!(text(&project, "a.f90"), UNTIDY);
    assert_eq!(format(&project, "", "").stderr, "Reformatted 1 file, 1 already formatted.\n");
    assert_eq!(text(&project, "a.f90"), TIDY);
    assert_eq!(format(&project, "--check", "").status, 0);
}

#[test]
fn keeps_the_mark_the_line_ends_and_latin_1() {
    let project = Project::new(&[]);
    project.write("a.f90", b"\xEF\xBB\xBFprogram p\r\n\tx='\xE9'//y ! caf\xE9  \r\nend");
    assert_eq!(format(&project, "", "").status, 0);
    let expected = b"\xEF\xBB\xBFprogram p\r\n  x = '\xE9' // y ! caf\xE9\r\nend";
    assert_eq!(fs::read(project.path("a.f90")).unwrap(), expected);
}

#[test]
fn leaves_fixed_form_and_broken_files_and_says_why() {
    let files = [("a.f", "      x=1\n      end\n"), ("b.f90", "x=(1\nend\n"), ("k.cl", "int  x;")];
    let project = Project::new(&files);
    let run = format(&project, "", "");
    assert!(run.stderr.contains("b.f90: not formatted: line 1 has a syntax error"), "{run:?}");
    assert!(run.status == 1 && run.stderr.contains("1 left alone in fixed form"), "{run:?}");
    let run = format(&project, "a.f k.cl", "");
    assert!(run.status == 0 && run.stderr.contains("a.f: not formatted: this is fixed"), "{run:?}");
    assert!(files.iter().all(|(name, original)| text(&project, name) == *original));
}

#[test]
fn a_filter_always_gives_the_text_back() {
    let project = Project::new(&[("cuf.toml", "exclude = ['vendor']")]);
    for (name, input, output) in [
        ("a.f90", UNTIDY, TIDY),
        ("a.f90", TIDY, TIDY),
        ("a.f90", "x=(1", "x=(1"),
        ("vendor/a.f90", UNTIDY, UNTIDY),
    ] {
        assert_eq!(format(&project, &format!("--stdin-filename {name}"), input).stdout, output);
    }
}

#[test]
fn flags_beat_overrides_which_beat_the_table() {
    let settings = "[format]\nindent-width = 4\nkeyword-case = 'upper'\n\
                    [[overrides]]\nfiles = ['b.f90']\nformat.indent-width = 3\n";
    let project = Project::new(&[("cuf.toml", settings), ("a.f90", UNTIDY), ("b.f90", UNTIDY)]);
    format(&project, "", "");
    assert_eq!(text(&project, "a.f90"), "PROGRAM p\n    x = 1\nEND\n");
    assert_eq!(text(&project, "b.f90"), "PROGRAM p\n   x = 1\nEND\n");
    format(&project, "--indent-width 2 --keyword-case lower", "");
    assert_eq!(text(&project, "b.f90"), TIDY);
    project.write("cuf.toml", "[format]\nindent-width = 0\n");
    assert_eq!(format(&project, "", "").status, 2);
}
