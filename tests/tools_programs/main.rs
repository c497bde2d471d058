//! `cuf-run --program`, with gfortran, a BLAS and Open MPI.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const CUF_RUN: &str = env!("CARGO_BIN_EXE_cuf-run");

/// A copy of some programs, with a cache of its own.
struct Project {
    folder: TempDir,
    cache: TempDir,
}

impl Project {
    fn of(folder: &str) -> Project {
        let project = Project { folder: TempDir::new().unwrap(), cache: TempDir::new().unwrap() };
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools_programs/programs");
        for entry in fs::read_dir(source.join(folder)).unwrap().flatten() {
            if entry.path().is_file() {
                fs::copy(entry.path(), project.folder.path().join(entry.file_name())).unwrap();
            }
        }
        project
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(self.folder.path());
        command.env("CUF_CACHE_DIR", self.cache.path()).stdin(Stdio::null());
        command
    }

    fn program(&self, arguments: &str) -> Command {
        self.command(CUF_RUN, &format!("--program {arguments}"))
    }

    /// Checks the status, and gives standard output and standard error.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> (String, String) {
        texts(self.program(arguments).output().unwrap(), status)
    }

    /// The folders in the cache, whole or not.
    fn entries(&self) -> Vec<String> {
        let entries = fs::read_dir(self.cache.path().join("programs")).unwrap().flatten();
        let folders = entries.filter(|it| it.path().is_dir());
        folders.map(|it| it.file_name().into_string().unwrap()).collect()
    }
}

#[track_caller]
fn texts(output: Output, status: i32) -> (String, String) {
    let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(status), "{out}{error}");
    (out, error)
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[test]
fn the_host_language_has_its_meaning() {
    let (out, error) = Project::of(".").run("language.cuf", 0);
    assert_eq!(out.split_whitespace().collect::<Vec<_>>(), ["before", "device", "7", "passed"]);
    assert_eq!(error, "");
}

#[test]
fn nvfortrans_extensions_have_their_meaning() {
    assert_eq!(Project::of(".").run("extensions.cuf", 0), ("passed\n".into(), "".into()));
}

#[test]
fn a_module_is_not_taken_from_another_main_program() {
    let project = Project::of(".");
    let module = |value| format!("module chosen\ninteger :: n = {value}\nend\n");
    project.write("another.f90", &(module(1) + "program another\nend\n"));
    project.write("shared.f90", &module(2));
    project.write("p.cuf", "use chosen\nprint '(i0)', n\nend\n");
    assert_eq!(project.run("p.cuf", 0).0, "2\n");
}

#[test]
fn literals_in_latin_1_keep_their_bytes() {
    let project = Project::of(".");
    let text = b"! \xE7a\nprint 1, len('d\xE9j\xE0'), '\xB5m'\n1 format(i1, '\xB0', a)\nend\n";
    fs::write(project.folder.path().join("p.cuf"), text).unwrap();
    assert_eq!(project.program("p.cuf").output().unwrap().stdout, b"4\xB0\xB5m\n");
}

#[test]
fn the_runtime_answers_for_the_target() {
    assert_eq!(Project::of(".").run("runtime.cuf --arch sm_90", 0), ("passed\n".into(), "".into()));
}

#[test]
fn libraries_compute() {
    // The draws are those of cuRAND's own host generator.
    assert_eq!(Project::of(".").run("libraries.cuf", 0).0, " 0.145468 0.820181 0.434899\npassed\n");
}

#[test]
fn a_mistake_is_found_once_at_its_line() {
    let project = Project::of(".");
    assert_eq!(project.run("faults.cuf -- none", 0), ("40\n".into(), "".into()));
    for (mistake, line, parts) in [
        ("overrun", 10, ["out-of-bounds", "`a(41)`"]),
        ("forgotten", 10, ["uninitialised", "`a(1)`"]),
        ("race", 15, ["data-race", "in this launch"]),
        ("block", 40, ["failed-launch", "2000"]),
        ("copy", 36, ["out-of-bounds", "41 elements of `a_d`"]),
        ("fetch", 56, ["uninitialised-global", "copies device memory"]),
    ] {
        let (_, error) = project.run(&format!("faults.cuf --report r.json -- {mistake}"), 1);
        assert_holds(&error, &parts);
        assert_holds(&error, &[&format!("faults.cuf:{line}:")]);
        let report = fs::read(project.folder.path().join("r.json")).unwrap();
        let report: serde_json::Value = serde_json::from_slice(&report).unwrap();
        assert_eq!(report["findings"].as_array().unwrap().len(), 1, "{error}");
        assert_eq!(report["findings"][0]["line"], line);
    }
    project.run("faults.cuf --no-check -- race", 0);
    assert_holds(&project.run("faults.cuf -- part", 0).1, &["25% of what faults.cuf:56 copies"]);
}

#[test]
fn a_program_keeps_its_streams_and_its_end() {
    let project = Project::of(".");
    assert_holds(&project.run("faults.cuf -- stop", 7).1, &["ERROR STOP 7", "faults.cuf:42"]);
    let crash = project.program("faults.cuf -- crash").output().unwrap();
    assert_eq!(crash.status.signal(), Some(11));
    assert_holds(&String::from_utf8_lossy(&crash.stderr), &["SIGSEGV", "faults.cuf:43"]);
    assert_holds(&project.run("faults.cuf --timeout 0.5 -- endless", 1).1, &["timed out"]);

    let mut echo = project.program("faults.cuf -- echo");
    let mut echo = echo.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    echo.stdin.take().unwrap().write_all(b"123\n").unwrap();
    assert_eq!(texts(echo.wait_with_output().unwrap(), 0).0, "123\n");
}

#[test]
fn an_interrupt_leaves_nothing_behind() {
    let project = Project::of(".");
    let interrupt = |mut child: std::process::Child| {
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(2));
        assert!(project.entries().iter().all(|it| !it.starts_with("scratch")));
    };
    // The pipe closes once this compiler and its child are both gone.
    let fifo = project.folder.path().join("alive");
    Command::new("mkfifo").arg(&fifo).status().unwrap();
    project.write("slow", &format!("#!/bin/sh\nexec 3>'{}'\nsleep 600\n", fifo.display()));
    project.command("chmod", "+x slow").status().unwrap();
    let building = project.program("faults.cuf --fc ./slow").spawn().unwrap();
    let alive = fs::File::open(&fifo).unwrap();
    interrupt(building);
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
    assert_eq!(project.entries(), [""; 0]);

    let mut running =
        project.program("faults.cuf -- endless").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(running.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "40");
    interrupt(running);
    assert!(lines.next().is_none());
}

#[test]
fn sources_are_found_and_built_once() {
    let project = Project::of("modules");
    let (out, error) = project.run("main.cuf --link helper.c", 0);
    assert_eq!(out, "4 18 16 9 42\n");
    assert_holds(&error, &["`precision` is taken from a_single.f90", "double.f90"]);
    assert_eq!(
        project.run("main.cuf double.f90 --link helper.c", 0),
        ("8 30 16 9 42\n".into(), "".into())
    );

    let before = project.entries().len();
    project.write(
        "values.f",
        "      BLOCK DATA\n      COMMON /KEPT/ K\n      DATA K /5/\n      END\n",
    );
    assert_eq!(project.run("main.cuf --link helper.c", 0).0, "4 18 16 5 42\n");
    assert_eq!(project.entries().len(), before + 1);
    assert_eq!(fs::read_dir(project.folder.path()).unwrap().count(), 8);
    assert_holds(&project.run("main.cuf", 2).1, &["from_c", "--link"]);
}

#[test]
fn what_is_lacking_is_named_before_any_build() {
    let project = Project::of(".");
    for (source, named) in [
        ("module m\nend\n", "has no main program"),
        ("use absent\nend\n", "module `absent` is not in the workspace"),
        ("use nccl\nend\n", "`nccl` is not provided"),
        (
            "interface\nsubroutine s(a)\nreal a(:)\nend\nend interface\ncall s([1.0])\nend\n\
             subroutine s(a)\nreal a(*)\nend\n",
            "`a` has an assumed shape in only one",
        ),
        ("use cudafor\ni = cudaGraphLaunch(1, 2)\nend\n", "p.cuf:2:"),
        (
            "use cusolverDn\ntype(cusolverDnHandle) h\ni = cusolverDnCreate(h)\nend\n",
            "`cusolverDnCreate` is not provided",
        ),
        ("real, device :: a(2)\ncall k<<<1, 1>>>(a)\nend\n", "was not found"),
        ("implicit none\nx = 1\nend\n", "undeclared-name"),
    ] {
        project.write("p.cuf", source);
        assert_holds(&project.run("p.cuf", 2).1, &[named]);
    }
    let bare = project.program("faults.cuf").env("PATH", "/nowhere").output().unwrap();
    assert_holds(&texts(bare, 2).1, &["`gfortran` was not found", "apt install gfortran"]);
    assert_holds(&project.run("faults.cuf --capture other", 2).1, &["it launches shift, scale"]);
    assert_eq!(project.entries(), [""; 0]);
}

#[test]
fn a_captured_launch_replays_to_the_same_bytes() {
    let project = Project::of(".");
    let (_, error) = project.run("faults.cuf --capture scale:2 --out saved", 0);
    let replay =
        error.lines().find_map(|it| it.strip_prefix("  cuf-run ")).unwrap().replace('\'', "");
    assert_holds(&replay, &["by=0.2", "--lbound weights=0"]);
    texts(project.command(CUF_RUN, &format!("{replay} --out again")).output().unwrap(), 0);
    let read = |name| fs::read(project.folder.path().join(name)).unwrap();
    assert_eq!(read("again/a.npy"), read("saved/expected/a.npy"));
    assert_ne!(read("again/a.npy"), read("saved/a.npy"));

    project.write(
        "faults.cuf",
        &String::from_utf8(read("faults.cuf")).unwrap().replace("b(1, 2)", "b(2, 2)"),
    );
    assert_holds(&texts(project.command(CUF_RUN, &replay).output().unwrap(), 1).0, &["differs"]);
    assert_holds(&project.run("faults.cuf --capture scale:4", 2).1, &["the program made 3"]);
}

#[test]
fn ranks_pass_device_buffers_and_name_themselves() {
    let project = Project::of("mpi");
    let mpirun = |arguments: &[&str]| {
        let local = "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader \
            --mca oob_tcp_if_include lo -n 2";
        let mut command = project.command("mpirun", local);
        command.args([CUF_RUN, "--program", "ring.cuf"]).args(arguments).output().unwrap()
    };
    assert_eq!(texts(mpirun(&[]), 0).0, "836\n");
    let (_, error) = texts(mpirun(&["--", "overrun"]), 1);
    assert_holds(&error, &["rank 1: ", "`mine(9)`", "ring.cuf:16:"]);
    assert!(!error.contains("rank 0"));
}
