//! From a kernel in a file to its report.

mod on_cpu;
mod on_driver;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cuf_base::workspace::{self, Db, File};
use cuf_codegen::{Compiled, Entry};
use cuf_ir::{KernelInfo, Probes, WarpSize};
use cuf_syntax::Language;

use self::on_cpu::{find_non_finite, holds_non_finite, run_on_cpu};
use self::on_driver::run_on_driver;
use crate::compile::CompileOptions;
use crate::cpu::{self, Array};
use crate::data::without_padding;
use crate::device::{Device, Kind};
use crate::launch::{Buffer, Schedule};
use crate::options::LaunchOptions;
use crate::outputs;
use crate::plan::usage::Usage;
use crate::plan::{Host, Plan, Subject, components};
use crate::report::doubts::avoided_note;
use crate::report::expected::Expectation;
use crate::report::findings::Translator;
use crate::report::{Argument, Report, caveats, summary};
use crate::run_comment::commented_options;
use crate::trial::{self, Detective};

/// The trial runs together may take as long as the run itself, and at least this long.
const TRIAL_TIME: Duration = Duration::from_secs(2);
const PRINTED_TOO_MUCH_NOTE: &str = "the kernel printed more than 1 MiB, and the rest was dropped";

#[derive(Debug, Clone)]
pub struct Request {
    pub launch: LaunchOptions,
    pub device: Device,
    pub check: bool,
    pub optimize: bool,
    /// Of the CPU device.
    pub warp_size: WarpSize,
    /// Another compiler's module, whose entry has the kernel's own name.
    pub foreign_ptx: Option<PathBuf>,
    pub schedule: Schedule,
    /// In bytes, for all the arrays together.
    pub memory_limit: u64,
    /// The folders that take the results and the inputs.
    pub out: Option<PathBuf>,
    pub save_inputs: Option<PathBuf>,
}

/// An error means bad options or a failing device. What is wrong with the kernel is in the report.
pub fn run(db: &dyn Db, file: File, kernel: &KernelInfo, request: &Request) -> Result<Report> {
    let settings = workspace::options(db, file);
    let options = request.launch.or(commented_options(db, file, kernel)?.unwrap_or_default());
    let target = request.device.target.clone().or_else(|| Some(settings.gpu.clone()));
    let limits = request.device.limits(settings.gpu.limits, settings.language);
    let read = |path| std::fs::read_to_string(path).context("cannot read the PTX");
    let foreign_ptx = request.foreign_ptx.as_ref().map(read).transpose()?;
    let mut report = Report::new(&kernel.name, request.device.clone());
    report.notes.clone_from(&request.device.failures);
    report.is_fortran = settings.language.is_fortran();
    let kernels = std::slice::from_ref(kernel);
    let module =
        cuf_lint::kernels::lower_for(db, file, kernels, request.warp_size, Probes::default());
    // An OpenCL driver has headers of its own, and refuses a source that lacks one.
    if report.device.kind != Kind::OpenCl {
        report.notes.extend(caveats::missing_sources(db, file, &module));
    }

    report.notes.extend(caveats::from_hosts(db, file));
    report.notes.extend(caveats::rest_of_region(db, file, kernel));

    let is_ours = report.device.kind == Kind::Cpu && foreign_ptx.is_none();
    ensure!(
        is_ours || request.warp_size == WarpSize::Narrow,
        "waves of 64 lanes are for the CPU device and our own code; give --warp-size 32"
    );
    let trace = is_ours && options.trace.is_some();
    let probes = Probes { checks: is_ours && request.check, non_finite: false, trace };
    let Request { optimize, warp_size, .. } = *request;
    let compile = CompileOptions { target, lineinfo: true, optimize, probes, warp_size };
    let compiled = match crate::compile::compile(db, file, kernels, &compile) {
        Ok(compiled) => compiled,
        Err(_) if report.device.kind == Kind::OpenCl => signature_only(module.clone()),
        Err(findings) => return Ok(Report { findings, ..report }),
    };
    let heap_bytes = options.heap.map_or(cpu::DEFAULT_HEAP_BYTES, |it| u64::from(it) << 20);
    let (host, usage) = (Host { db, file, kernel }, Usage::of(&module));
    let subject = Subject {
        limits,
        usage: usage.as_ref(),
        host: Some(host),
        ..subject(&compiled, db, file)?
    };
    let (components, detective) = (components::find(subject)?, Detective::new(subject.usage));
    let plan =
        Plan::new(Subject { components: &components, ..subject }, &options, request.memory_limit)?;
    let checked = (probes == Probes::CHECKS).then_some(&compiled);
    let on_trial =
        cpu::Options { heap_bytes, timeout: request.schedule.timeout, ..Default::default() };
    let on_trial_for = cpu::Options { timeout: on_trial.timeout.max(TRIAL_TIME), ..on_trial };
    let (mut plan, avoided) = trial::tried_out(plan, &detective, checked, &compile, on_trial_for)?;
    let expectations = Expectation::all(&plan, &options.expectations)?;
    let traced = options.trace.as_ref().filter(|_| trace);
    let traced = traced.map(|it| it.in_launch(plan.shape, settings.language.is_fortran().into()));
    // Whoever keeps or compares the results wants all of them.
    let needs_all = request.out.is_some()
        || !expectations.is_empty()
        || trace
        || report.device.kind != Kind::Cpu;
    let most_blocks = plan.most_blocks.filter(|&it| !needs_all && it < plan.shape.blocks());
    report.notes.extend(most_blocks.map(|it| {
        format!(
            "the launch is long, so only {it} of its {} blocks ran, from both ends of the grid; --grid {} runs all",
            plan.shape.blocks(),
            crate::options::extents_text(plan.shape.grid)
        )
    }));
    let (check, traced) = (request.check, traced.transpose()?);
    let on_cpu = cpu::Options { most_blocks, check, counts: check, trace: traced, ..on_trial };
    outputs::prepare(db, &plan, request)?;
    (report.grid, report.block) = (plan.shape.grid, plan.shape.block);
    report.shared_bytes = plan.shape.shared_bytes;
    report.arguments = (0..plan.inputs.len()).map(|it| Argument::of(&plan, it)).collect();
    report.notes.extend(plan.launch_notes());
    report.notes.extend(avoided);
    report.notes.extend(caveats::assumptions(
        &plan,
        report.device.kind,
        compiled.warp_size,
        &settings.target,
    ));
    report.record_checks(request.check, probes.checks);
    if options.trace.is_some() && !trace {
        report.notes.push("nothing was traced: that takes --device cpu, and our own PTX".into());
    }

    let foreign =
        foreign_ptx.map(|ptx| Compiled { ptx, locations: Default::default(), ..compiled.clone() });
    plan.uses_source_names = foreign.is_some() || report.device.kind == Kind::OpenCl;
    let compiled = foreign.as_ref().unwrap_or(&compiled);
    let translator = Translator { db, file, compiled, plan: &plan, definition: kernel.span };
    let mut buffers = match report.device.kind {
        Kind::Cpu => {
            run_on_cpu(&translator, &detective, on_cpu, request.schedule.repeat, &mut report)?
        }
        _ => run_on_driver(&translator, request, &mut report)?,
    };
    if is_ours
        && plan.uses_warps()
        && let Some(wide) = with_wide_sub_groups(db, file, kernel, request, &report)
    {
        return wide;
    }
    let has_non_finite = probes.checks && holds_non_finite(&plan, &buffers, |it| it.may_change);
    for Buffer { contents, format, .. } in &mut buffers {
        contents.unlink();
        if let Some(format) = format {
            contents.bytes = format.pack(&contents.bytes);
        }
    }
    deliver(&plan, &buffers, request.out.as_deref(), &mut report)?;
    for expectation in &expectations {
        let Some(buffer) = buffer_of(&plan, &buffers, expectation.input) else { continue };
        let bytes = match buffer.may_change {
            true => Cow::from(&buffer.contents.bytes),
            false => plan.bytes(expectation.input)?.into(),
        };
        let (comparison, finding) =
            translator.compare(expectation, &bytes, options.tolerance.unwrap_or(0.0))?;
        report.comparisons.push(comparison);
        report.findings.extend(finding);
    }
    if has_non_finite {
        let probes = Probes { non_finite: true, ..Probes::default() };
        if let Ok(compiled) =
            crate::compile::compile(db, file, kernels, &CompileOptions { probes, ..compile })
        {
            find_non_finite(
                &Translator { compiled: &compiled, ..translator },
                on_cpu,
                &mut report,
            )?;
        }
    }
    Ok(report)
}

/// The width of OpenCL's sub-groups is a guess too. `None` unless the other one ends the findings.
fn with_wide_sub_groups(
    db: &dyn Db,
    file: File,
    kernel: &KernelInfo,
    request: &Request,
    narrow: &Report,
) -> Option<Result<Report>> {
    let (settings, first) = (workspace::options(db, file), narrow.findings.first()?);
    let is_guess = settings.language == Language::OpenCl && settings.warp_size.is_none();
    (is_guess && request.warp_size == WarpSize::Narrow).then_some(())?;
    let wide = Request { warp_size: WarpSize::Wide, ..request.clone() };
    let trial = Request { out: None, save_inputs: None, ..wide.clone() };
    let trial = run(db, file, kernel, &trial).ok().filter(|it| it.findings.is_empty())?;
    let writes_files = request.out.is_some() || request.save_inputs.is_some();
    let report = if writes_files { run(db, file, kernel, &wide) } else { Ok(trial) };
    Some(report.map(|mut report| {
        report.notes.push(avoided_note(db, first, "--warp-size 32"));
        report
    }))
}

pub(crate) fn subject<'a>(compiled: &'a Compiled, db: &dyn Db, file: File) -> Result<Subject<'a>> {
    Ok(Subject {
        entry: compiled.entries.first().context("cannot tell the kernel's arguments")?,
        variables: &compiled.variables,
        ptx: Some(compiled.ptx.as_str()).filter(|ptx| !ptx.is_empty()),
        limits: workspace::options(db, file).target.limits,
        components: &[],
        usage: None,
        host: None,
    })
}

/// For a kernel that we cannot compile, but that an OpenCL driver may.
fn signature_only(module: cuf_ir::Module) -> Compiled {
    let entry = |kernel: cuf_ir::Kernel| Entry {
        symbol: kernel.name.to_string(),
        may_read: vec![true; kernel.arguments.len()],
        may_write: kernel.arguments.iter().map(|argument| !argument.read_only).collect(),
        static_shared_bytes: 0,
        kernel,
    };
    Compiled { entries: module.kernels.into_iter().map(entry).collect(), ..Compiled::default() }
}

fn buffer_of<'a>(plan: &Plan, buffers: &'a [Buffer], input: usize) -> Option<&'a Buffer> {
    match plan.arrays().into_iter().find(|it| it.0 == input)?.1 {
        Array::Buffer(buffer) => buffers.get(buffer),
        _ => None,
    }
}

fn deliver(plan: &Plan, buffers: &[Buffer], out: Option<&Path>, report: &mut Report) -> Result<()> {
    for (index, array) in plan.arrays() {
        if let Array::Buffer(buffer) = array
            && let Some(Buffer { contents, may_change: true, .. }) = buffers.get(buffer)
            && let Some(form) = &plan.inputs[index].form
        {
            let (form, bytes) = without_padding(form, &contents.bytes);
            report.outputs.extend(summary::summarise(&plan.unique_name(index), &form, &bytes));
            out.map_or(Ok(()), |folder| outputs::save(plan, index, &contents.bytes, folder))?;
        }
    }
    Ok(())
}
