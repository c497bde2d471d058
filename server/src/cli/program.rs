//! `cuf-run --program`.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::{self, Database, Db, File, Settings, paths};
use cuf_program::build::{self, Build, Compiler};
use cuf_program::runtime::{self, Capture, Captured, Event};
use cuf_program::{Directives, Program, process};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde_json::{Value, json};

use super::report::{self, Place};
use super::shared::SharedArgs;
use super::{Outcome, log, log_styled};

/// In the scratch folder, the worker's findings and its refusals: a line of JSON for each.
const FINDINGS: &str = "findings";
const REFUSALS: &str = "refusals";

/// Builds and runs a whole CUDA Fortran program with no GPU: gfortran compiles the host code, and
/// the kernels run on the CPU with every access checked.
#[derive(Debug, Parser)]
#[command(name = "cuf-run", version, args_override_self = true)]
#[command(override_usage = "cuf-run --program [OPTIONS] <FILE>... [-- <ARGUMENT>...]")]
struct Args {
    #[arg(long, hide = true)]
    program: bool,
    /// The file of the main program, then any that must win over others of the workspace
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The program's own arguments
    #[arg(value_name = "ARGUMENT", last = true)]
    arguments: Vec<OsString>,
    /// The host compiler, with any flags [default: gfortran, or mpif90 if the program uses MPI]
    #[arg(long, value_name = "COMMAND")]
    fc: Option<String>,
    /// Pass a C file, a library or a flag to the linker
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    link: Vec<String>,
    /// Save the Nth launch of a kernel, and print the command that replays it
    #[arg(long, value_name = "KERNEL[:N]")]
    capture: Option<String>,
    /// The folder for the captured launch
    #[arg(long, value_name = "DIR", default_value = "capture", requires = "capture")]
    out: PathBuf,
    /// Check only addresses, for speed
    #[arg(long)]
    no_check: bool,
    /// Stop the program after this long [default: no limit]
    #[arg(long, value_name = "SECONDS", value_parser = super::run::seconds)]
    timeout: Option<Duration>,
    /// Also write the findings to this file, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// A program's kernels always run on the CPU device
    #[arg(long, hide = true, value_parser = ["auto", "cpu"])]
    device: Option<String>,
    /// This process is the worker, and has this scratch folder
    #[arg(long, hide = true)]
    scratch: Option<PathBuf>,
    #[command(flatten)]
    shared: SharedArgs,
}

pub(super) fn main() -> ExitCode {
    let mut args = Args::parse();
    super::execute(move || match args.scratch.take() {
        Some(scratch) => work(args, scratch),
        None => supervise(&args),
    })
}

fn supervise(args: &Args) -> Result<Outcome> {
    if let Some(report) = &args.report {
        let is_source = workspace::language_when_named(report).is_some();
        ensure!(!is_source, "--report would replace the source {}", report.display());
    }
    let scratch = build::scratch_folder().context("cannot make a folder to build in")?;
    let mut worker = Command::new(std::env::current_exe()?);
    worker.arg("--scratch").arg(scratch.path()).args(std::env::args_os().skip(1));
    let status = process::supervise(worker).context("cannot start the program's process")?;
    let [findings, refusals] = [FINDINGS, REFUSALS].map(|name| {
        let text = fs::read_to_string(scratch.path().join(name)).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect::<Vec<Value>>()
    });
    drop(scratch);
    if let Some(mut path) = args.report.clone() {
        path.as_mut_os_string()
            .extend(process::mpi_rank().map(|it| OsString::from(format!(".{it}"))));
        let report = json!({ "device": "cpu", "findings": ([&refusals[..], &findings].concat()) });
        fs::write(&path, report::json_text(&report))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    match () {
        _ if process::is_interrupt(status) => process::exit_like(status),
        _ if !refusals.is_empty() => Ok(Outcome::Failed),
        _ if !findings.is_empty() => Ok(Outcome::Findings),
        _ => process::exit_like(status),
    }
}

fn work(mut args: Args, scratch: PathBuf) -> Result<Outcome> {
    process::become_worker()?;
    let has_flag = |flag| args.fc.iter().flat_map(|it| it.split_whitespace()).any(|it| it == flag);
    let directives = Directives { openmp: has_flag("-fopenmp"), openacc: has_flag("-fopenacc") };
    args.shared.settings.defines.extend(directives.openmp.then(|| "_OPENMP=201511".into()));
    let (db, files) = open(&mut args)?;
    let teller = Teller {
        scratch: scratch.clone(),
        rank: process::mpi_rank(),
        shared: shared_words(&args.shared),
    };
    // Places are told from this folder, even if the program leaves it.
    report::relative_path(&db, files[0]);
    let refuse = |refusals: Vec<Diagnostic>| {
        refusals.iter().for_each(|it| teller.tell(&db, Event::Refusal(it)));
        Ok(Outcome::Failed)
    };

    let program = match cuf_program::rewrite(&db, &files, directives, !args.no_check) {
        Ok(program) => program,
        Err(refusals) => return refuse(refusals),
    };
    let compiler = Compiler::find(args.fc.as_deref(), &program)?;
    let capture =
        args.capture.as_ref().map(|it| Capture::new(it, &args.out, &program)).transpose()?;
    program
        .notes
        .iter()
        .filter(|_| teller.is_first())
        .for_each(|it| teller.tell(&db, Event::Note(it)));
    let bar = progress_bar(&program);
    let progress = |path: &Path, is_new: bool| {
        if is_new && bar.is_hidden() && teller.is_first() {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.set_message(
            report::printable(&path.file_name().unwrap_or_default().to_string_lossy()).to_string(),
        );
        bar.inc(1);
    };
    let build = Build {
        program: &program,
        compiler: &compiler,
        link: &args.link,
        scratch: &scratch,
        progress: &progress,
    };
    let missing = build.missing_modules();
    if !missing.is_empty() {
        return refuse(missing);
    }
    let library = build.run();
    bar.finish_and_clear();

    let options = runtime::Options {
        check: !args.no_check,
        timeout: args.timeout,
        capture,
        arguments: [args.files[0].with_extension("").into()]
            .into_iter()
            .chain(args.arguments)
            .collect(),
        report: Arc::new(move |db, event| teller.tell(db, event)),
    };
    std::process::exit(runtime::run(db, program, &library?, options)?)
}

fn progress_bar(program: &Program) -> ProgressBar {
    let style = ProgressStyle::with_template("compiling {bar:30} {pos}/{len} {msg}");
    ProgressBar::with_draw_target(Some(program.source_count() as u64), ProgressDrawTarget::hidden())
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// The named files in order, in a workspace that lacks any file which they stand in for.
fn open(args: &mut Args) -> Result<(Database, Vec<File>)> {
    // A program is often run from the folder of its inputs, which is then no workspace for it.
    let (main, here) = (paths::normalize(&args.files[0]), std::env::current_dir()?);
    let is_outside =
        !args.shared.isolated && !main.starts_with(here) && workspace::find_root(&main).is_none();
    let beside = main.parent().filter(|_| is_outside).map(Path::to_owned);
    let wanted: Vec<PathBuf> = beside.into_iter().chain(args.files.iter().cloned()).collect();
    let load = |shared: &SharedArgs| {
        let (db, _) = shared.open_all(&wanted)?;
        let files: Vec<File> =
            args.files.iter().map(|it| db.file_at(&paths::normalize(it))).collect();
        for (path, &file) in args.files.iter().zip(&files) {
            ensure!(!path.is_dir(), "{} is a folder, not a source file", path.display());
            ensure!(
                workspace::options(&db, file).language.is_fortran(),
                "{} is not Fortran; a program is CUDA Fortran, and C files join it through --link",
                path.display()
            );
        }
        Ok((db, files))
    };
    let (db, files) = load(&args.shared)?;
    let shadowed =
        if files.len() > 1 { cuf_program::shadowed_files(&db, &files) } else { Vec::new() };
    if shadowed.is_empty() {
        return Ok((db, files));
    }
    args.shared
        .settings
        .exclude
        .extend(shadowed.iter().map(|it| it.to_string_lossy().into_owned()));
    load(&args.shared)
}

/// The flags that a replay needs, to read the kernel as this run did.
fn shared_words(shared: &SharedArgs) -> Vec<String> {
    let Settings { defines, undefines, include_dirs, exclude, .. } = &shared.settings;
    let settings = &shared.settings;
    let mut words: Vec<String> = defines.iter().map(|it| format!("-D{it}")).collect();
    words.extend(undefines.iter().map(|it| format!("-U{it}")));
    words.extend(include_dirs.iter().map(|it| format!("-I{}", it.display())));
    words.extend(exclude.iter().map(|it| format!("--exclude={it}")));
    let name = |value: Option<clap::builder::PossibleValue>| Some(value?.get_name().to_owned());
    let valued = [
        ("arch", settings.arch.clone()),
        ("cuda-version", settings.cuda_version.clone()),
        ("cuda-custom-sm", settings.cuda_custom_sm.clone()),
        ("cuda-custom-ptx", settings.cuda_custom_ptx.map(|it| it.to_string())),
        ("source-form", settings.source_form.and_then(|it| name(it.to_possible_value()))),
        ("gpu-memory", settings.gpu_memory.and_then(|it| name(it.to_possible_value()))),
    ];
    words.extend(
        valued.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?))),
    );
    let switches = [
        ("--default-real-8", settings.default_real_8),
        ("--default-integer-8", settings.default_integer_8),
    ];
    words.extend(switches.into_iter().filter(|it| it.1 == Some(true)).map(|it| it.0.into()));
    words
}

/// Writes what happens to standard error, and keeps the findings for the supervising process.
struct Teller {
    scratch: PathBuf,
    rank: Option<u32>,
    shared: Vec<String>,
}

impl Teller {
    /// What every rank would say, only one does.
    fn is_first(&self) -> bool {
        self.rank.is_none_or(|it| it == 0)
    }

    fn tell(&self, db: &dyn Db, event: Event) {
        match event {
            Event::Finding(finding) => self.diagnostic(db, finding, FINDINGS),
            Event::Refusal(refusal) => self.diagnostic(db, refusal, REFUSALS),
            Event::Note(note) => log(format_args!("note: {}{note}", self.prefix())),
            Event::Captured(captured) => self.replay(db, captured),
        }
    }

    fn prefix(&self) -> String {
        self.rank.map(|it| format!("rank {it}: ")).unwrap_or_default()
    }

    fn diagnostic(&self, db: &dyn Db, diagnostic: &Diagnostic, file: &str) {
        let diagnostic =
            Diagnostic { message: self.prefix() + &diagnostic.message, ..diagnostic.clone() };
        // In one write, so that the ranks' texts do not mix.
        let text = report::full(db, &diagnostic, report::wants_colour(&std::io::stderr())) + "\n";
        _ = std::io::stderr().write_all(text.as_bytes());
        let line = report::json(db, &diagnostic).to_string() + "\n";
        let opened = OpenOptions::new().create(true).append(true).open(self.scratch.join(file));
        if let Err(error) = opened.and_then(|mut it| it.write_all(line.as_bytes())) {
            log(format_args!("error: cannot record the finding: {error}"));
            std::process::exit(2);
        }
    }

    fn replay(&self, db: &dyn Db, Captured { file, kernel, number, options }: &Captured) {
        let launch: Vec<String> =
            options.iter().flat_map(|(flag, value)| [flag.to_string(), value.clone()]).collect();
        let is_unique = cuf_lint::kernels::select(db, *file, Some(&kernel.name), None)
            .is_ok_and(|it| it.len() == 1);
        let choice = match is_unique {
            true => ["--kernel".into(), kernel.name.to_string()],
            false => ["--line".into(), Place::of(db, kernel.name_span).line.to_string()],
        };
        let start =
            ["cuf-run".into(), report::relative_path(db, *file), "--device".into(), "cpu".into()];
        let quoted = |words: &[String]| {
            shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
        };
        log_styled(report::printable_lines(&format!(
            "note: {}launch {number} of `{}` is saved. This replays it, and compares the results:\n  {}\n\
             note: for \"Run kernel\" to do the same, put this above the kernel:\n  ! cuf: run {}",
            self.prefix(),
            kernel.name,
            quoted(&[&start[..], &choice, &self.shared, &launch].concat()),
            quoted(&launch),
        )));
    }
}
