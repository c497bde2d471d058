//! NVIDIA's `ptxas` must accept all the PTX that our tests, benchmarks and examples give.

mod builtins;
#[path = "../ptx/cases.rs"]
mod cases;

use std::path::Path;
use std::process::Command;

const TARGETS: [&str; 3] = ["sm_75", "sm_90", "sm_120"];

/// Compiles and assembles, and gives what `ptxas` said.
fn assemble(file: &Path, options: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let cubin = folder.path().join("k.cubin");
    let output = Command::new(env!("CARGO_BIN_EXE_cuf-ptx"))
        .arg("--isolated")
        .args(options)
        .arg("--cubin")
        .args([&cubin, file])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{} with {options:?}:\n{said}", file.display());
    assert!(std::fs::read(cubin).unwrap().starts_with(b"\x7fELF"));
    said
}

fn assemble_for_each_target(file: &Path, options: &[&str]) {
    for target in TARGETS {
        assemble(file, &[options, &["--arch", target]].concat());
    }
}

#[test]
fn the_cases_of_cuf_ptx() {
    for file in cases::files_in("tests/ptx") {
        let mut runs = cases::runs(&file);
        runs.retain(|run| run.status == 0);
        let has_refusals = runs.len() < cases::runs(&file).len();
        if !has_refusals {
            assemble_for_each_target(&file, &[]);
            continue;
        }
        for run in runs.iter().filter(|run| !run.options.iter().any(|it| it == "--arch")) {
            let options: Vec<&str> = run.options.iter().map(String::as_str).collect();
            assemble_for_each_target(&file, &options);
        }
    }
}

#[test]
fn the_kernels_that_are_run() {
    for file in cases::files_in("tests/kernels") {
        assemble_for_each_target(&file, &[]);
        assemble(&file, &["--no-optimize", "--lineinfo"]);
    }
}

#[test]
fn the_kernels_of_the_benchmark() {
    for file in cases::files_in("bench/kernels") {
        assemble_for_each_target(&file, &[]);
    }
}

#[test]
fn registers_and_spills_are_reported_for_a_custom_target() {
    let file = &cases::files_in("bench/kernels")[0];
    let custom = ["--arch=sm_custom", "--cuda-custom-sm=sm_90a", "--cuda-custom-ptx=84"];
    let said = assemble(file, &custom);
    assert!(["sm_90a", "registers", "spill stores"].iter().all(|it| said.contains(it)), "{said}");
}
