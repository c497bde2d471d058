//! `cuf-check` as a user runs it.

mod advice;
mod builds;
mod compile_commands;
mod fix_safety;
mod fixes;
mod formats;
mod formatter;
mod host_builds;
mod hostile_input;
mod hosts;
#[cfg(unix)]
mod links;
mod manual;
mod saved_files;
mod settings;
mod typing;
mod unchecked;
mod usage;
#[cfg(unix)]
mod writing;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

const CUF_CHECK: &str = env!("CARGO_BIN_EXE_cuf-check");

const TYPO: &str = "\
subroutine bump(first)
  implicit none
  integer :: first
  first = frist + 1
end subroutine
";

struct Project {
    folder: tempfile::TempDir,
}

#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(output: std::process::Output) -> Run {
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let status = output.status.code().unwrap_or_else(|| panic!("killed: {stderr}"));
        Run { status, stdout, stderr }
    }
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let project = Project { folder: tempfile::tempdir().unwrap() };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    #[cfg(unix)]
    fn link(&self, name: &str, target: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    fn run_in(&self, folder: &str, arguments: &str) -> Run {
        Run::of(self.command(arguments).current_dir(self.path(folder)).output().unwrap())
    }

    fn command(&self, arguments: &str) -> Command {
        self.command_for(CUF_CHECK, arguments)
    }

    fn command_for(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.folder);
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.run_with_input(arguments, "")
    }

    fn run_with_input(&self, arguments: &str, input: &str) -> Run {
        self.run_program(CUF_CHECK, arguments, input)
    }

    fn run_program(&self, program: &str, arguments: &str, input: &str) -> Run {
        let mut child = self.command_for(program, arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        Run::of(child.wait_with_output().unwrap())
    }

    /// The errors and warnings, each as `file:line:column code`.
    fn findings(&self, arguments: &str) -> Vec<String> {
        let run = self.run(&format!("--output-format json {arguments}"));
        assert!(run.status < 2, "{run:?}");
        let found: Vec<Value> = serde_json::from_str(&run.stdout).unwrap();
        let serious = found.iter().filter(|it| it["severity"] != "hint");
        serious
            .map(|it| {
                format!("{}:{}:{} {}", it["file"], it["line"], it["column"], it["code"])
                    .replace('"', "")
            })
            .collect()
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, words: &[&str]) {
        let run = self.run(arguments);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{run:?}");
        assert!(words.iter().all(|word| run.stderr.contains(word)), "{run:?}");
    }
}
