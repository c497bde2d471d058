//! Fortran device code gives the same values on the CPU device as under gfortran, and its PTX
//! passes ptxas.

mod directives;
mod loops;
mod random;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

const X: &str = "0.75,-2.5,3.125,10.5,-0.5,1.5,0,6";
const K: &str = "3,-2,5,7,1,4,-7,0";

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

cases!(aliasing allocation arithmetic arrays control derived edges elemental lifetime optional procedures text);

fn here() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools_fortran_kernels")
}

/// `SEEDS=100..200` tries others than the few that always run.
fn seeds() -> std::ops::Range<u64> {
    let given = std::env::var("SEEDS").unwrap_or("0..2".into());
    let (first, end) = given.split_once("..").expect("a range");
    first.parse().unwrap()..end.parse().unwrap()
}

/// What the command prints.
fn run(folder: &Path, command: &mut Command) -> String {
    let output = command.current_dir(folder).output().expect("the tool is on the PATH");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?}\n{stdout}{stderr}");
    stdout.into_owned()
}

fn gfortran(folder: &Path, files: &[&Path], args: &[&str]) -> String {
    let flags = ["-w", "-ffree-line-length-none", "-fwrapv", "-o", "host"];
    run(folder, Command::new("gfortran").args(flags).args(files));
    run(folder, Command::new(folder.join("host")).args(args))
}

fn cuf_run(case: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuf-run"));
    command.arg(case).args("--isolated --device cpu --out .".split(' '));
    command
}

fn read_array<T: npyz::Deserialize>(path: &Path) -> Vec<T> {
    npyz::NpyFile::new(File::open(path).unwrap()).unwrap().into_vec().unwrap()
}

/// Runs a module `sample` both ways, and says where the values that it puts out differ.
fn differences(folder: &Path, case: &Path) -> Option<String> {
    let printed = gfortran(folder, &[case, &here().join("driver.f90")], &[X, K]);
    let expected: Vec<f64> = printed.split_whitespace().map(|it| it.parse().unwrap()).collect();
    assert!(expected.len() > 30);

    let inputs = [format!("--arg=x={X}"), format!("--arg=k={K}"), "--arg=out=zeros".to_owned()];
    run(folder, cuf_run(case).args("--kernel run --grid 1 --block 1".split(' ')).args(inputs));
    let out: Vec<f64> = read_array(&folder.join("out.npy"));
    let found = &out[1..=out[0] as usize];
    let is_single = |value: f64| {
        f64::from(value as f32) == value && (value.fract() != 0.0 || value.abs() > 1e10)
    };
    let agrees = |found: f64, expected: f64| {
        let tolerance = if is_single(expected) { 1e-6 } else { 1e-13 };
        found == expected
            || found.is_nan() && expected.is_nan()
            || expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs()
    };
    let pairs = found.iter().zip(&expected).enumerate();
    let wrong: Vec<_> = pairs.filter(|(_, it)| !agrees(*it.0, *it.1)).take(12).collect();
    (!wrong.is_empty() || found.len() != expected.len()).then(|| {
        let counts = (found.len(), expected.len());
        format!("{counts:?} values; (position, (found, expected)): {wrong:?}")
    })
}

fn check(name: &str) {
    let (case, folder) = (here().join(format!("cases/{name}.F90")), tempfile::tempdir().unwrap());
    let folder = folder.path();
    assert_eq!(differences(folder, &case), None);
    let mut compile = Command::new(env!("CARGO_BIN_EXE_cuf-ptx"));
    run(folder, compile.arg(&case).args(["--isolated", "-o", "case.ptx"]));
    run(folder, Command::new("ptxas").args(["--gpu-name", "sm_90", "-O0", "case.ptx"]));
}
