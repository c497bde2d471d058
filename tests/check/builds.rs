//! Settings from a build's log, and several configurations.

use std::fs;

use crate::Project;

const PRECISION: &str = "\
subroutine s
  implicit none
#ifdef GPU
  on_gpu = 1
#else
  on_cpu = 1
#endif
  everywhere = 1
end subroutine
";

const TWO: &str = "\
[[configurations]]
name = 'gpu'
defines = ['GPU']

[[configurations]]
name = 'cpu'
exclude = ['*.cuf']
";

fn learned(project: &Project, log: &str) -> String {
    project.write("make.log", log);
    let run = project.run("--init --build-log make.log");
    assert_eq!(run.status, 0, "{run:?}");
    let settings = fs::read_to_string(project.path("cuf.toml")).unwrap();
    settings.lines().filter(|it| !it.starts_with('#')).map(|it| format!("{it}\n")).collect()
}

#[test]
fn a_log_from_another_machine_gives_flags_and_built_files() {
    let files = ["src/a.F90", "src/old.F", "src/unused.f90", "lib/a.F90", "inc/x.h", "k.cpp"];
    let project = Project::new(&files.map(|it| (it, "")));
    let log = "make[1]: Entering directory '/scratch/u/code/src'\r\n\
               echo nvfortran -c unused.f90\r\n\
               ccache /opt/bin/nvfortran -cuda -r8 -DGPU '-DNAME=\"a;b\"' \\\r\n  -I../inc -I /opt/mpi -c a.F90 -o a.o\r\n\
               [2/9] mpif90 -Mfree -DGPU -c old.F gone.f90 2>&1 | tee log\r\n\
               make[1]: Leaving directory '/scratch/u/code/src'\r\n\
               (cd lib && OMPI_FC=x ftn -DGPU -c a.F90); touch never\r\n\
               hipcc -DGPU -c k.cpp\r\n";
    expect_test::expect![[r#"


        built = ["k.cpp", "lib", "src/a.F90", "src/old.F"]

        [[overrides]]
        files = ["k.cpp", "lib", "src/a.F90", "src/old.F"]
        defines = ["GPU"]

        [[overrides]]
        files = ["k.cpp"]
        language = "hip"

        [[overrides]]
        files = ["src/a.F90"]
        defines = ['NAME="a;b"']
        include-dirs = ["inc"]
        default-real-8 = true

        [[overrides]]
        files = ["src/old.F"]
        undefines = ["_CUDA"]
        source-form = "free"
    "#]]
    .assert_eq(&learned(&project, log));
    assert!(!project.path("never").exists());
    assert_eq!(project.run("").status, 0);
}

const NEEDS_A: &str = "#ifndef A\n#error no A\n#endif\nend\n";

#[test]
fn a_compile_line_is_found_however_the_log_dresses_it() {
    let lines = [
        "\x1b[32mnvfortran -DA -c src/a.F90\x1b[0m",
        "nvfortran -DA -DV=`git describe` $(nf-config --fflags) 2>err.log -c src/a.F90",
        "libtool --tag FC --mode compile mpif90 -DA -c `test -f a || echo ./`src/a.F90",
        "2026-01-01T10:00:00Z [ 50%] scorep mpif90 -DA -c src/a.F90",
        "sh -c 'cd src && own-wrapper -DA -c a.F90'",
        "if ftn -DA -c src/a.F90; then true; fi",
        "nvfortran -DA -c src/*.F90",
        "xlf90 -WF,-DB,-DA -c src/a.F90",
        "gfortran -MM src/a.F90 > deps\ngfortran -DA -c src/a.F90\nrm -f src/a.F90",
        "cd /opt/other && nvfortran -cuda -c a.F90\nnvfortran -DA -c src/a.F90",
        "make[1]: Entering directory '/p/lib'\nmake[1]: Entering directory '/p/src'\n\
         make[1]: Leaving directory '/p/lib'\nnvfortran -DA -c a.F90",
    ];
    for log in lines {
        let project = Project::new(&[("src/a.F90", NEEDS_A), ("lib/a.F90", "end\n")]);
        learned(&project, log);
        assert_eq!(project.findings(""), [""; 0], "{log}");
    }
}

#[test]
fn a_preprocessing_step_joins_the_step_that_compiles() {
    let project = Project::new(&[("src/a.F", NEEDS_A)]);
    let log = "cpp -P -DA src/a.F > a.f90\nftn -s real64 -hacc -c a.f90\n";
    expect_test::expect![[r#"

        defines = ["A", "_OPENACC=201711"]
        source-form = "free"
        default-real-8 = true

        built = ["."]
    "#]]
    .assert_eq(&learned(&project, log));
}

#[test]
fn flags_reach_only_what_the_build_gives_them_to() {
    let project = Project::new(&[
        ("app/a.F90", "#ifdef _CUDA\n#error not a CUDA build\n#endif\ninteger i(MPI)\nend\n"),
        ("app/plain.f90", "subroutine s\nuse MPI\nend\n"),
        ("tool/t.F90", "integer MPI\nend\n"),
        ("hip/k.cu", "__global__ void k() {}\n"),
        ("hip/Makefile", "all: k\n"),
    ]);
    learned(&project, "gfortran -DMPI -c app/a.F90 app/plain.f90\nhipcc -c hip/k.cu\n");
    assert_eq!(project.findings(""), [""; 0]);
}

#[test]
fn a_program_that_the_log_leaves_out_may_have_other_macros() {
    let library = "module m\n#ifndef HEAT\ninteger cold\n#endif\ncontains\n\
                   subroutine step(u &\n#ifdef HEAT\n, t &\n#endif\n)\nend subroutine\n\
                   subroutine fixed(u)\nend subroutine\nend module\n";
    let project = Project::new(&[
        ("lib/m.F90", library),
        ("heat/main.F90", "use m\ncall step(1.)\nend\n"),
        ("cold/main.F90", "use m, only: step, fixed, cold\ncall step(1.)\ncall fixed()\nend\n"),
    ]);
    learned(&project, "nvfortran -DHEAT -c lib/m.F90 heat/main.F90\n");
    let found = project.run("--output-format concise").stdout;
    let places = Vec::from_iter(found.lines().map(|it| &it[..15]));
    assert_eq!(places, ["cold/main.F90:3", "heat/main.F90:2"]);
}

#[test]
fn a_file_that_is_built_twice_is_named() {
    let log = "ftn -DSINGLE -c a.F90 -o s.o\nftn -c a.F90 -o d.o\n";
    let project = Project::new(&[("a.F90", ""), ("make.log", log)]);
    let run = project.run("--init --build-log make.log");
    assert!(run.stderr.contains("compiled again with other flags"), "{run:?}");
}

#[test]
fn no_configuration_is_broken_or_accused_for_another() {
    let settings = "[[configurations]]\nname = 'a'\n\
                    [[configurations]]\nname = 'b'\nexclude = ['m.f90']\ndefines = ['nx=64']\n";
    let main =
        "program p\nimplicit none\nprint *, nx\nprint *, nx ! cuf: allow(undeclared-name)\nend\n";
    let module = "module m\ninteger, parameter :: nx = 1\nend\n";
    let project = Project::new(&[("cuf.toml", settings), ("p.f90", main), ("m.f90", module)]);
    assert_eq!(project.run("--diff").stdout, "");
    assert_eq!(project.findings("--select unused-allow"), [""; 0]);
}

#[test]
fn a_pasted_name_may_be_a_configurations_macro() {
    let settings = "defines = ['X=C(A,B)', 'C(x,y)=x##y']\n\
                    [[configurations]]\nname = 'a'\n[[configurations]]\nname = 'b'\ndefines = ['AB']\n";
    let project =
        Project::new(&[("cuf.toml", settings), ("a.F90", "#if X\n#error\n#endif\nend\n")]);
    assert_eq!(project.findings("").len(), 1);
}

#[test]
fn a_built_module_beats_a_nearer_one() {
    let module = |name| format!("module fft\n  integer :: {name}\nend module\n");
    let project = Project::new(&[
        ("app/main.f90", "program p\n  use fft, only: plan\nend\n"),
        ("app/plain.f90", &module("nothing")),
        ("gpu/fft.f90", &module("plan")),
    ]);
    assert_eq!(project.findings("").len(), 1);
    learned(&project, "gfortran-13 -c gpu/fft.f90\ngfortran-13 -o p app/main.f90 fft.o\n");
    assert_eq!(project.findings(""), [""; 0]);
}

#[test]
fn each_configuration_may_build_its_own_module() {
    let settings = "[[configurations]]\nname = 'cpu'\nbuilt = ['app', 'cpu']\n\
                    [[configurations]]\nname = 'gpu'\nbuilt = ['app', 'gpu']\n";
    let project = Project::new(&[
        ("cuf.toml", settings),
        ("app/main.f90", "program p\n  use fft, only: plan\nend\n"),
        ("cpu/fft.f90", "module fft\nend module\n"),
        ("gpu/fft.f90", "module fft\n  integer :: plan\nend module\n"),
    ]);
    let found = project.run("--output-format concise").stdout;
    assert!(found.lines().count() == 1 && found.contains("(in cpu)"), "{found}");
}

#[test]
fn a_log_with_no_compile_line_writes_nothing() {
    let project = Project::new(&[("a.f90", ""), ("make.log", "make: 'all' is up to date.\n")]);
    project.refuses("--init --build-log make.log", &["make -n -B"]);
    assert!(!project.path("cuf.toml").exists());
}

#[test]
fn each_finding_says_in_which_configurations_it_holds() {
    let project = Project::new(&[("cuf.toml", TWO), ("a.F90", PRECISION), ("k.cuf", crate::TYPO)]);
    let run = project.run("--output-format concise");
    let endings = run.stdout.lines().map(|it| (&it[..7], it.rsplit_once(" (").unwrap().1));
    let expected = [
        ("a.F90:4", "in gpu)"),
        ("a.F90:6", "in cpu)"),
        ("a.F90:8", "in gpu, cpu)"),
        ("k.cuf:4", "in gpu)"),
    ];
    assert_eq!(Vec::from_iter(endings), expected);
    assert!(!run.stderr.contains("inactive"), "{run:?}");
    assert_eq!(project.findings("--configuration cpu").len(), 2);
    project.refuses("--configuration gup", &["`gup`", "gpu, cpu"]);
}

#[test]
fn a_file_that_only_a_later_configuration_has_is_checked() {
    let settings = "[[configurations]]\nname = 'cpu'\nexclude = ['k.cuf']\n[[configurations]]\nname = 'gpu'\n\
                    [[overrides]]\nfiles = ['a.F90']\nconfiguration = 'gpu'\ndefines = ['GPU']\n";
    let project =
        Project::new(&[("cuf.toml", settings), ("a.F90", PRECISION), ("k.cuf", crate::TYPO)]);
    assert_eq!(project.findings("").len(), 4);
}

#[test]
fn a_file_that_no_configuration_changes_is_checked_once() {
    let project = Project::new(&[("cuf.toml", TWO), ("a.F90", PRECISION), ("b.f90", crate::TYPO)]);
    let output = project.command("").env("CUF_LOG", "cuf=info").output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    let runs = |name| {
        log.lines().filter(|it| it.contains(name) && it.contains("lint_unit: cuf_lint")).count()
    };
    assert_eq!([runs("a.F90"), runs("b.f90")], [2, 1]);
}
