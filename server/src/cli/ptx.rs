//! The `cuf-ptx` command.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, bail};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::workspace::{self, Db, File, Inputs, paths};
use cuf_codegen::PASSES;
use cuf_ir::KernelInfo;
use cuf_lint::check::check_file;
use cuf_runner::compile::CompileOptions;

use super::shared::SharedArgs;
use super::{Outcome, log, log_styled, print, print_source, report};

/// Compiles CUDA Fortran, OpenCL C, HIP and CUDA C kernels to PTX, with no CUDA toolkit.
#[derive(Debug, Parser)]
#[command(name = "cuf-ptx", version)]
struct Args {
    /// The source file
    file: PathBuf,
    /// Compile only this kernel [default: every kernel]
    #[arg(long, value_name = "NAME", conflicts_with = "line")]
    kernel: Option<String>,
    /// Compile only the kernel, kernel loop or offloaded region at this line
    #[arg(long, value_name = "N")]
    line: Option<u32>,
    /// Only list the kernels, each as its line, its kind and its name
    #[arg(long)]
    list: bool,
    /// Write here, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value = "ptx")]
    emit: Emit,
    /// With `--emit ir`, show the IR as this pass leaves it
    #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(PASSES))]
    after: Option<String>,
    /// Add `.loc` directives, which profilers and sanitizers read
    #[arg(long)]
    lineinfo: bool,
    /// Run only the passes that PTX cannot do without
    #[arg(long)]
    no_optimize: bool,
    /// Also assemble with the `ptxas` on the PATH, and report registers and spills
    #[arg(long, value_name = "FILE")]
    cubin: Option<PathBuf>,
    #[command(flatten)]
    shared: SharedArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    Ptx,
    Ir,
}

pub fn main() -> ExitCode {
    let args = Args::parse();
    super::execute(move || run(&args))
}

fn run(args: &Args) -> anyhow::Result<Outcome> {
    match args.emit {
        Emit::Ptx if args.after.is_some() => bail!("--after needs --emit ir"),
        Emit::Ir if args.cubin.is_some() => bail!("--cubin needs --emit ptx"),
        _ => {}
    }
    let (mut db, file) = args.shared.open(&args.file, None)?;
    let home = cuf_lint::kernels::source_of(&db, file, args.kernel.as_deref(), args.line)
        .map_err(anyhow::Error::msg)?;
    let file = cuf_lint::kernels::unit_of(&db, home);
    let name = args.kernel.as_ref().map(|it| cuf_lint::kernels::instantiate(&mut db, file, it));
    let kernels = match cuf_lint::kernels::select_in(&db, file, home, name.as_deref(), args.line) {
        Ok(kernels) => kernels,
        Err(message) => return no_kernel(&db, file, message),
    };
    if args.list {
        print(kernels.iter().map(|kernel| listing(&db, kernel)).collect::<String>())?;
        return Ok(Outcome::Clean);
    }
    if matches!(args.emit, Emit::Ptx) {
        crate::ide::kernels::require_nvidia(&db, file).map_err(anyhow::Error::msg)?;
    }
    let options = CompileOptions {
        warp_size: cuf_lint::kernels::warp_size(&db, file).unwrap_or_default(),
        lineinfo: args.lineinfo,
        optimize: !args.no_optimize,
        ..Default::default()
    };
    let emit = |kernels: &[KernelInfo]| match args.emit {
        Emit::Ptx => cuf_runner::compile::compile(&db, file, kernels, &options).map(|it| it.ptx),
        Emit::Ir => {
            cuf_runner::compile::ir_text(&db, file, kernels, &options, args.after.as_deref())
        }
    };
    let text = emit(&kernels).or_else(|faults| {
        // A loop that the build may leave on the host does not stop the file's CUDA kernels.
        if kernels.iter().all(|it| it.is_offloaded == kernels[0].is_offloaded) {
            return Err(faults);
        }
        let (kept, left): (Vec<_>, Vec<_>) = (kernels.iter().cloned())
            .partition(|it| !it.is_offloaded || emit(std::slice::from_ref(it)).is_ok());
        for line in left.iter().map(|it| line_of(&db, it)) {
            eprintln!("note: the loop at line {line} is left out; --line {line} says why");
        }
        emit(&kept)
    });
    let text = match text {
        Ok(text) => text,
        Err(diagnostics) => return Ok(show(&db, &diagnostics)),
    };
    refuse_overwriting(&db, args)?;
    match &args.output {
        Some(path) => std::fs::write(path, &text)
            .with_context(|| format!("cannot write {}", path.display()))?,
        None => print_source(text.as_bytes())?,
    }
    match &args.cubin {
        Some(cubin) => assemble(&text, &workspace::options(&db, file).target.name, cubin),
        None => Ok(Outcome::Clean),
    }
}

fn refuse_overwriting(db: &dyn Db, args: &Args) -> anyhow::Result<()> {
    let inputs = Inputs::of(db);
    for output in args.output.iter().chain(&args.cubin) {
        if let Some(input) = inputs.replaced_by(output) {
            bail!("writing {} would replace the input {}", output.display(), input.display());
        }
    }
    if let (Some(ptx), Some(cubin)) = (&args.output, &args.cubin)
        && paths::are_same(ptx, cubin)
        && ptx.metadata().ok().is_none_or(|it| it.is_file())
    {
        bail!("--output and --cubin name the same file");
    }
    Ok(())
}

pub(super) fn line_of(db: &dyn Db, kernel: &KernelInfo) -> u32 {
    let span = kernel.name_span;
    workspace::line_index(db, db.file(span.file)).line_col(span.range.start()).line + 1
}

fn listing(db: &dyn Db, kernel: &KernelInfo) -> String {
    let line = line_of(db, kernel);
    format!(
        "{line}\t{}\t{}\n",
        match (kernel.is_offloaded, kernel.is_loop) {
            (true, _) => "region",
            (_, true) => "loop",
            _ => "kernel",
        },
        report::printable(&kernel.name)
    )
}

/// A file that has no kernel at all may have lost it to an error, which is then the better answer.
pub(super) fn no_kernel(db: &dyn Db, file: File, message: String) -> anyhow::Result<Outcome> {
    let mut errors = if cuf_lint::kernels::in_file(db, file).is_empty() {
        check_file(db, file)
    } else {
        Vec::new()
    };
    errors.retain(|it| it.severity == Severity::Error);
    if errors.is_empty() {
        bail!(message);
    }
    Ok(show(db, &errors))
}

fn show(db: &dyn Db, diagnostics: &[Diagnostic]) -> Outcome {
    let colour = report::wants_colour(&std::io::stderr());
    diagnostics.iter().for_each(|diagnostic| log_styled(report::full(db, diagnostic, colour)));
    Outcome::Findings
}

fn assemble(ptx: &str, gpu: &str, cubin: &Path) -> anyhow::Result<Outcome> {
    let mut source = tempfile::Builder::new().suffix(".ptx").tempfile()?;
    source.write_all(ptx.as_bytes())?;
    let output = Command::new("ptxas")
        .args(["--verbose", "--gpu-name", gpu, "--output-file"])
        .args([&std::path::absolute(cubin)?, source.path()])
        .output()
        .context("--cubin needs `ptxas` on the PATH; `pip install nvidia-cuda-nvcc` has one")?;
    let said = [output.stdout, output.stderr].concat();
    let said = String::from_utf8_lossy(&said);
    if !output.status.success() {
        bail!("ptxas failed for {gpu}:\n{}", said.trim_end());
    }
    log(said.trim_end());
    Ok(Outcome::Clean)
}
