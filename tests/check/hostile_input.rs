//! Bad input gets a clear diagnostic, and costs only its own file.

use crate::{Project, TYPO};

#[track_caller]
fn costs_one_file(name: &str, bytes: impl AsRef<[u8]>, code: &str) {
    let project = Project::new(&[("z.cuf", TYPO)]);
    project.write(name, bytes);
    let found = project.findings("");
    assert!(
        matches!(&found[..], [first, last] if first.ends_with(code) && last.starts_with("z.cuf:4")),
        "{found:?}"
    );
}

#[test]
fn files_that_are_not_text() {
    costs_one_file("a.cuf", b"\x7fELF\x02\x01\0\0", "unreadable-file");
    costs_one_file("a.cl", b"i\0n\0t\0", "unreadable-file");
    costs_one_file("a.cuf", "! old line ends\rx = = 1\rend\r", "unreadable-file");
    costs_one_file("a.f90", vec![b'\n'; 33 << 20], "limit-exceeded");
}

#[test]
fn deep_nesting() {
    let nested = |open: &str, close: &str| {
        [open.repeat(20_000), "1".to_owned(), close.repeat(20_000)].concat()
    };
    costs_one_file("a.f90", format!("x = {}\nend\n", nested("(", ")")), "limit-exceeded");
    costs_one_file("a.cl", format!("constant int x = {};\n", nested("(", ")")), "limit-exceeded");
    costs_one_file("a.F90", format!("#if {}\n#endif\nend\n", nested("(", ")")), "limit-exceeded");
}

#[test]
fn macros_that_double() {
    let doubling: String = (1..40).map(|n| format!("#define M{n} M{0} + M{0}\n", n - 1)).collect();
    costs_one_file(
        "a.cl",
        format!("#define M0 1\n{doubling}constant int x = M39;\n"),
        "limit-exceeded",
    );
}

#[test]
fn a_file_that_includes_itself() {
    costs_one_file("a.f90", "include 'a.f90'\nend\n", "include-cycle");
}

#[cfg(unix)]
#[test]
fn a_pipe_is_never_opened() {
    let project = Project::new(&[(
        "a.F90",
        "#include \"pipe.f90\"\n#include \"/dev/zero\"\n#include \".\"\nend\n",
    )]);
    assert!(
        std::process::Command::new("mkfifo")
            .arg(project.path("pipe.f90"))
            .status()
            .unwrap()
            .success()
    );
    assert!(project.findings("").is_empty());
    assert_eq!(project.findings("pipe.f90"), ["pipe.f90:1:1 unreadable-file"]);
}

#[test]
fn a_closed_pipe_keeps_the_status() {
    let project = Project::new(&[("a.cuf", TYPO)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status =
        project.command("").stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    assert_eq!(status.code(), Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_cap_on_address_space_is_kept() {
    let project = Project::new(&[("a.cuf", TYPO)]);
    let status = std::process::Command::new("sh")
        .args([
            "-c",
            "ulimit -v 600000 && exec \"$0\" --threads 8",
            env!("CARGO_BIN_EXE_cuf-check"),
        ])
        .current_dir(project.path(""))
        .output()
        .unwrap()
        .status;
    assert_eq!(status.code(), Some(1));
}
