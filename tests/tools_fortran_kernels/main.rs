//! Fortran device code gives the same values on the CPU device as under gfortran, and its PTX
//! passes ptxas.

use std::fs::File;
use std::path::Path;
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

cases!(arithmetic arrays control derived elemental procedures);

fn check(name: &str) {
    let here = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools_fortran_kernels");
    let case = here.join(format!("cases/{name}.F90"));
    let folder = tempfile::tempdir().unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(folder.path()).output().expect("the tool is on the PATH");
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert!(output.status.success(), "{command:?}\n{stdout}{stderr}");
        stdout.into_owned()
    };

    run(Command::new("gfortran")
        .args(["-w", "-ffree-line-length-none", "-o", "host"])
        .arg(&case)
        .arg(here.join("driver.f90")));
    let printed = run(Command::new(folder.path().join("host")).args([X, K]));
    let expected: Vec<f64> = printed.split_whitespace().map(|it| it.parse().unwrap()).collect();
    assert!(expected.len() > 30);

    run(Command::new(env!("CARGO_BIN_EXE_cuf-run"))
        .arg(&case)
        .args("--isolated --kernel run --device cpu --grid 1 --block 1 --out .".split(' '))
        .args([format!("--arg=x={X}"), format!("--arg=k={K}"), "--arg=out=zeros".to_owned()]));
    let out = npyz::NpyFile::new(File::open(folder.path().join("out.npy")).unwrap()).unwrap();
    let out: Vec<f64> = out.into_vec().unwrap();
    let found = &out[1..=out[0] as usize];
    let is_single = |value: f64| f64::from(value as f32) == value && value.fract() != 0.0;
    let differs = |(_, (found, expected)): &(usize, (&f64, &f64))| {
        let tolerance = if is_single(**expected) { 1e-6 } else { 1e-13 };
        found.is_nan() || (*found - *expected).abs() > tolerance * expected.abs()
    };
    let wrong: Vec<_> = found.iter().zip(&expected).enumerate().filter(differs).collect();
    assert!(wrong.is_empty(), "(position, (found, expected)): {wrong:?}");
    assert_eq!(found.len(), expected.len());

    run(Command::new(env!("CARGO_BIN_EXE_cuf-ptx")).arg(&case).args([
        "--isolated",
        "-o",
        "case.ptx",
    ]));
    run(Command::new("ptxas").args(["--gpu-name", "sm_90", "-O0", "case.ptx"]));
}
