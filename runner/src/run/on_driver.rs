//! The run itself, on a vendor's driver.

use anyhow::{Result, bail};
use cuf_base::diagnostic::Diagnostic;

use super::{PRINTED_TOO_MUCH_NOTE, Request};
use crate::device::Kind;
use crate::driver::{self, Code, Job, Reply};
use crate::launch::Buffer;
use crate::report::Report;
use crate::report::findings::{self, Translator};
use crate::rules;

pub fn run_on_driver(
    translator: &Translator,
    request: &Request,
    report: &mut Report,
) -> Result<Vec<Buffer>> {
    let Translator { db, file, plan, .. } = *translator;
    let kernel = &plan.subject.entry.kernel;
    let launch = plan.launch()?;
    let code = match report.device.kind {
        Kind::OpenCl => {
            if let Some(input) =
                plan.inputs.iter().find(|it| it.variable.is_some() && (it.is_given || it.may_write))
            {
                bail!(
                    "the OpenCL device cannot set or read the program's variable `{}`",
                    input.name
                );
            }
            driver::opencl::code(db, file)
        }
        _ => Code::Ptx { text: translator.compiled.ptx.clone(), heap_limit: request.memory_limit },
    };
    let job = Job { code, device: report.device.index, launch, schedule: request.schedule };
    let (reply, printed) = driver::run(job)?;
    report.printed = printed.text;
    report.notes.extend(printed.is_cut.then(|| PRINTED_TOO_MUCH_NOTE.into()));
    match reply {
        Reply::Done(seconds, buffers) => {
            report.record_times(seconds);
            return Ok(buffers);
        }
        Reply::BuildFailed(log) => {
            report.findings = driver::opencl::build_errors(db, file, kernel.span, &log)
        }
        Reply::Fault(_) | Reply::TimedOut if let Some(flags) = plan.steering_flags() => {
            let what = if let Reply::Fault(message) = &reply {
                format!("failed ({message})")
            } else {
                "timed out".into()
            };
            report.notes.push(format!("the kernel {what}, which may come of what was chosen; give {flags}, or try --device cpu"));
        }
        Reply::Fault(message) => report.findings.push(
            Diagnostic::new(
                &rules::DEVICE_FAULT,
                kernel.span,
                format!("the kernel failed: {message}"),
            )
            .help("--device cpu checks every access, and finds the line"),
        ),
        Reply::TimedOut => report.findings.push(findings::timeout(kernel.span, "")),
        Reply::Error(message) => bail!(message),
        Reply::Devices(_) => bail!("the driver ran nothing"),
    }
    Ok(Vec::new())
}
