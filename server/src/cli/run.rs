//! The `cuf-run` command.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::Parser;
use cuf_base::workspace::{self, Database, Db, File};
use cuf_runner::device::{self, Choice};
use cuf_runner::launch::Schedule;
use cuf_runner::{LaunchOptions, Report, Request};
use cuf_syntax::Language;
use serde_json::{Value, json};

use super::report::{self, Place};
use super::shared::{SharedArgs, read_stdin};
use super::{Outcome, print};

/// Runs one kernel with no host program: on a GPU, or on the CPU with every access checked.
#[derive(Debug, Parser)]
#[command(name = "cuf-run", version, args_override_self = true)]
struct Args {
    /// The source file
    #[arg(required_unless_present_any = ["stdin_filename", "list_devices", "worker"])]
    file: Option<PathBuf>,
    /// With --all, more files or folders
    #[arg(requires = "all")]
    more: Vec<PathBuf>,
    /// Run every kernel and kernel loop in the files or folders; JSON has a line for each
    #[arg(long, conflicts_with_all = ["kernel", "line", "stdin_filename", "out", "save_inputs", "ptx"])]
    all: bool,
    /// Read the source from standard input, as if it were this file
    #[arg(long, value_name = "NAME", conflicts_with = "file")]
    stdin_filename: Option<PathBuf>,
    /// Standard input is a JSON object of paths and their unsaved texts, the named file's among them
    #[arg(long, hide = true, requires = "stdin_filename")]
    stdin_unsaved: bool,
    /// Build and run a whole CUDA Fortran program instead; `--program --help` has its options
    #[arg(long)]
    program: bool,
    /// The kernel to run, if the file has several
    #[arg(long, value_name = "NAME", conflicts_with = "line")]
    kernel: Option<String>,
    /// Run the kernel or `!$cuf kernel do` loop at this line
    #[arg(long, value_name = "N")]
    line: Option<u32>,
    /// auto, cpu, cuda or opencl; cuda:N and opencl:N pick one of several
    #[arg(long, default_value = "auto")]
    device: Choice,
    /// Show the devices of this machine
    #[arg(long)]
    list_devices: bool,
    /// Write each array that the kernel may change to DIR/NAME.npy
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write every input, as the kernel gets it, to DIR/NAME.npy
    #[arg(long, value_name = "DIR")]
    save_inputs: Option<PathBuf>,
    /// The CPU device checks only addresses, for speed
    #[arg(long)]
    no_check: bool,
    /// Run only the passes that PTX cannot do without
    #[arg(long)]
    no_optimize: bool,
    /// Run another compiler's PTX for this kernel, in place of ours
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
    /// Run this often on the same inputs, and give the median time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Stop the kernel after this long
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
    /// Refuse a launch whose arrays need more
    #[arg(long, value_name = "MIB", default_value_t = 2048)]
    max_memory: u32,
    #[arg(long, value_enum, default_value = "text")]
    output_format: Format,
    #[arg(long = cuf_runner::WORKER_FLAG, hide = true, exclusive = true)]
    worker: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    shared_options: SharedArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number")
}

pub fn main() -> ExitCode {
    #[cfg(unix)]
    if std::env::args_os().take_while(|it| it != "--").any(|it| it == "--program") {
        return super::program::main();
    }
    let args = Args::parse();
    super::execute(move || match &args.worker {
        Some(reply) => cuf_runner::serve(reply).map(|()| Outcome::Clean),
        None if args.program => bail!("--program needs Linux or macOS; on Windows, use WSL"),
        None if args.list_devices => list_devices(&args),
        None if args.all => run_all(&args),
        None => run(&args),
    })
}

fn list_devices(args: &Args) -> anyhow::Result<Outcome> {
    let (devices, failures) = device::list(args.timeout);
    failures.iter().for_each(|failure| eprintln!("note: {}", report::printable(failure)));
    let line = |it: &device::Device| {
        format!("{:10}{}\n", format!("{}:{}", it.kind, it.index), report::printable(&it.name))
    };
    print(match args.output_format {
        Format::Text => devices.iter().map(line).collect(),
        Format::Json => report::json_text(&json!(devices)),
    })?;
    Ok(Outcome::Clean)
}

fn run(args: &Args) -> anyhow::Result<Outcome> {
    let is_piped = args.stdin_filename.is_some();
    let path = args.stdin_filename.clone().or(args.file.clone()).context("no file is given")?;
    let (mut db, file) = if args.stdin_unsaved {
        super::unsaved::open(&args.shared_options, &path)?
    } else {
        args.shared_options.open(&path, is_piped.then(read_stdin).transpose()?.as_deref())?
    };
    let file = cuf_lint::kernels::source_of(&db, file, args.kernel.as_deref(), args.line)
        .map_err(anyhow::Error::msg)?;
    let request = request(args, &mut db, file)?;
    let (home, file) = (file, cuf_lint::kernels::unit_of(&db, file));
    let name = args.kernel.as_ref().map(|it| cuf_lint::kernels::instantiate(&mut db, file, it));
    let kernels = cuf_lint::kernels::select_in(&db, file, home, name.as_deref(), args.line);
    let kernels = kernels.map(cuf_lint::kernels::cuda_first);
    let kernel = match kernels.as_deref() {
        Ok([kernel]) => kernel,
        Ok(kernels) => {
            let is_overloaded = |name| kernels.iter().filter(|it| it.name == name).count() > 1;
            let describe = |kernel: &cuf_ir::KernelInfo| match is_overloaded(kernel.name.clone()) {
                true => format!("{} (line {})", kernel.name, super::ptx::line_of(&db, kernel)),
                false => kernel.name.to_string(),
            };
            let names: Vec<String> = kernels.iter().map(describe).collect();
            bail!("choose one kernel with --kernel or --line: {}", names.join(", "))
        }
        Err(message) => return super::ptx::no_kernel(&db, file, message.clone()),
    };
    show(&db, args, &cuf_runner::run(&db, file, kernel, &request)?, None)
}

/// A kernel that cannot be launched does not stop the others.
fn run_all(args: &Args) -> anyhow::Result<Outcome> {
    let paths: Vec<PathBuf> = args.file.iter().chain(&args.more).cloned().collect();
    let ((mut db, mut files), mut worst) = (args.shared_options.open_all(&paths)?, None);
    files.retain(|&it| {
        workspace::units_of(&db, it).contains(&it)
            && !cuf_lint::kernels::in_file(&db, it).is_empty()
    });
    for file in files {
        let request = request(args, &mut db, file)?;
        for kernel in cuf_lint::kernels::cuda_first(cuf_lint::kernels::in_file(&db, file)) {
            let place = Place::of(&db, kernel.name_span);
            let outcome = match cuf_runner::run(&db, file, &kernel, &request) {
                Ok(report) => show(&db, args, &report, Some(&place))?,
                Err(error) => {
                    super::log(format_args!("error: {}:{}: {error:#}", place.file, place.line));
                    Outcome::Failed
                }
            };
            worst = worst.max(Some(outcome));
        }
        if matches!(workspace::options(&db, file).language, Language::Hip | Language::Cuda) {
            args.shared_options.load(&mut db, &paths)?;
        }
    }
    worst.context("there is no kernel to run")
}

/// Picks the device, and reads the file again as that device's compiler would.
fn request(args: &Args, db: &mut Database, file: File) -> anyhow::Result<Request> {
    let workspace::Options { language, warp_size, .. } = *workspace::options(db, file);
    let choice = match args.device {
        device::Choice::Auto if warp_size == Some(64) => {
            device::Choice::Of(device::Kind::Cpu, None)
        }
        choice => choice,
    };
    let device = device::choose(choice, language, args.timeout)?;
    let is_ours = device.kind == device::Kind::Cpu && args.ptx.is_none();
    if is_ours && language == Language::Hip && warp_size.is_none() {
        // As on AMD's compute GPUs. The source may ask the preprocessor for the width.
        let mut options = args.shared_options.clone();
        options.settings.warp_size = Some(64);
        let path = file.path(db).to_owned();
        options.load(db, &[path])?;
    }
    let warp_size =
        cuf_lint::kernels::warp_size(db, file).filter(|_| device.kind != device::Kind::OpenCl);
    if let Some(target) = device.target.as_ref().filter(|_| language == Language::Cuda) {
        // The settings' own target may be another, and a -D still has the last word.
        let mut options = args.shared_options.clone();
        options.settings.defines.insert(0, format!("__CUDA_ARCH__={}", 10 * target.sm));
        let path = file.path(db).to_owned();
        options.load(db, &[path])?;
    }
    Ok(Request {
        launch: args.launch.clone(),
        device,
        check: !args.no_check,
        optimize: !args.no_optimize,
        warp_size: warp_size.unwrap_or_default(),
        foreign_ptx: args.ptx.clone(),
        schedule: Schedule { repeat: args.repeat, timeout: args.timeout },
        memory_limit: u64::from(args.max_memory) << 20,
        out: args.out.clone(),
        save_inputs: args.save_inputs.clone(),
    })
}

/// `place` tells one report from the others.
fn show(
    db: &dyn Db,
    args: &Args,
    report: &Report,
    place: Option<&Place>,
) -> anyhow::Result<Outcome> {
    print(match args.output_format {
        Format::Text => {
            let text = as_text(db, report, report::wants_colour(&std::io::stdout()));
            match place {
                Some(it) => format!("{}:{}: {text}\n", report::printable(&it.file), it.line),
                None => text,
            }
        }
        Format::Json => {
            let mut value = as_json(db, report);
            if let Some(it) = place {
                (value["file"], value["line"]) = (it.file.clone().into(), it.line.into());
            }
            report::json_line(&value)
        }
    })?;
    Ok(if report.findings.is_empty() { Outcome::Clean } else { Outcome::Findings })
}

fn as_text(db: &dyn Db, report: &Report, colour: bool) -> String {
    let text = report.text(|span| {
        let Place { file, line, .. } = Place::of(db, span);
        format!("{file}:{line}")
    });
    let text = report::printable_lines(&text);
    report.findings.iter().fold(text, |text, it| text + "\n" + &report::full(db, it, colour))
}

fn as_json(db: &dyn Db, report: &Report) -> Value {
    let placed = |span, mut value: Value| {
        let Place { file, line, .. } = Place::of(db, span);
        (value["file"], value["line"]) = (file.into(), line.into());
        value
    };
    let counters = report.counters.iter().map(|&(span, counters)| placed(span, json!(counters)));
    let mut value = json!(report);
    value["findings"] = report.findings.iter().map(|finding| report::json(db, finding)).collect();
    value["counters"] = counters.collect();
    value["first_non_finite"] =
        report.first_non_finite.as_ref().map(|it| placed(it.span, json!(it))).into();
    if let Some(trace) = &report.trace {
        let steps = trace.steps.iter().map(|it| placed(it.span, json!({"values": it.values})));
        let steps: Vec<Value> = steps.collect();
        value["trace"] = json!({"thread": trace.thread, "steps": steps, "cut": trace.is_cut});
    }
    value["text"] = as_text(db, report, false).into();
    value
}
