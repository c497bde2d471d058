//! The host's Fortran compiler.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::{digest, process};

/// They come before the user's own flags. Most make gfortran as lenient as nvfortran.
const FLAGS: &str = "-O1 -gdwarf-4 -g1 -fPIC -w -Wfatal-errors -std=legacy -ffree-line-length-none -fallow-argument-mismatch \
    -fallow-invalid-boz -fno-range-check -fcray-pointer -fdec -fno-semantic-interposition -fmax-errors=10";

pub struct Compiler {
    path: PathBuf,
    name: String,
    flags: Vec<String>,
    /// It changes when the compiler, or the one behind a wrapper, is replaced.
    pub(super) identity: u64,
}

impl Compiler {
    /// `command` is the user's, with any flags.
    pub fn find(command: Option<&str>, program: &crate::Program) -> Result<Compiler> {
        let default = if program.uses_mpi { "mpif90" } else { "gfortran" };
        let words =
            shlex::split(command.unwrap_or(default)).context("a quote in --fc is not closed")?;
        let (name, own_flags) = words.split_first().context("--fc names no compiler")?;
        let Some(path) = on_path(name) else {
            let how = match name.contains("mpi") {
                true => {
                    "`apt install gfortran libopenmpi-dev`, `dnf install openmpi-devel` or `brew install open-mpi`"
                }
                false => "`apt install gfortran`, `dnf install gcc-gfortran` or `brew install gcc`",
            };
            bail!(
                "the compiler `{name}` was not found; a program's host code needs gfortran 10 or later.\n\
                 Install it with {how}, or name it with --fc"
            );
        };
        let mut flags: Vec<String> = FLAGS.split_whitespace().map(Into::into).collect();
        // Device arrays of the main program are static here, and may pass 2 GiB.
        if cfg!(all(target_arch = "x86_64", target_os = "linux")) {
            flags.push("-mcmodel=medium".into());
        }
        flags.extend_from_slice(own_flags);
        let stamp =
            |path: PathBuf| path.metadata().ok().map(|it| (path, it.len(), it.modified().ok()));
        let stamps = [Some(path.clone()), on_path("gfortran")].map(|it| stamp(it?));
        let wrapped = ["OMPI_FC", "MPICH_FC", "I_MPI_F90"].map(std::env::var_os);
        Ok(Compiler {
            identity: digest((stamps, wrapped, &flags)),
            path,
            name: name.clone(),
            flags,
        })
    }

    /// `words` follow the usual flags. Its own temporary files go in `folder`.
    pub(super) fn command(&self, folder: &Path, words: &[String]) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.flags).args(words).env("TMPDIR", folder);
        command
    }

    /// `task` completes "cannot ...".
    pub(super) fn run(&self, command: &mut Command, task: &str) -> Result<()> {
        let output = process::run_compiler(command)
            .with_context(|| format!("cannot start `{}`", self.name))?;
        let said =
            String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`{}` cannot {task}:\n{}", self.name, said.trim_end());
        Ok(())
    }
}

fn on_path(name: &str) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
    };
    let found = match name.contains('/') {
        true => Some(PathBuf::from(name)).filter(is_program),
        false => std::env::split_paths(&std::env::var_os("PATH")?)
            .map(|it| it.join(name))
            .find(is_program),
    };
    std::path::absolute(found?).ok()
}
