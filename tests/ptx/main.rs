//! Runs `cuf-ptx` on each of the [`cases`]. A debug build verifies the IR after every pass.

mod cases;

use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let trials = cases::files_in("tests/ptx").into_iter().map(|file| {
        let name = file.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().display().to_string();
        Trial::test(name, move || check(&file))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn check(file: &Path) -> Result<(), Failed> {
    let runs = cases::runs(file);
    assert!(!runs.is_empty(), "the case has no `run:`");
    for run in runs {
        let output = Command::new(env!("CARGO_BIN_EXE_cuf-ptx"))
            .arg("--isolated")
            .args(&run.options)
            .arg(file.file_name().unwrap())
            .current_dir(file.parent().unwrap())
            .output()?;
        let text = String::from_utf8([output.stdout, output.stderr].concat())?;
        let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let fail = |what: String| Err(format!("with {:?}, {what}:\n{text}", run.options).into());
        if output.status.code() != Some(run.status) {
            return fail(format!("the result is {}", output.status));
        }
        for (wanted, count) in &run.checks {
            let found = words.matches(wanted).count();
            if count.map_or(found == 0, |count| found != count) {
                return fail(format!("`{wanted}` occurs {found} times"));
            }
        }
    }
    Ok(())
}
