//! The `cuf: run` comment of a kernel in the workspace.

use std::time::Duration;

use anyhow::{Context, Result};
use cuf_base::workspace::{self, Db, File};
use cuf_ir::{KernelInfo, Probes};
use line_index::TextSize;

use crate::compile::CompileOptions;
use crate::options::LaunchOptions;
use crate::plan::usage::Usage;
use crate::plan::{Host, Plan, Subject, components};
use crate::run::subject;
use crate::trial::{Detective, tried_out};
use crate::{comment, cpu};

/// An editor waits for the answer.
const TRIAL_TIME: Duration = Duration::from_millis(200);

/// The comment that would keep the launch that we choose for the kernel at a line (from 1), and
/// where it goes. There is none for a kernel that has one, or that does not compile.
pub fn run_comment(db: &dyn Db, file: File, line: u32) -> Option<(TextSize, String)> {
    let line = workspace::line_index(db, file).line(line.checked_sub(1)?)?;
    let is_here = |it: &&KernelInfo| {
        it.span.file == file.id(db)
            && it.span.range.intersect(line).is_some_and(|it| !it.is_empty())
    };
    let kernels = cuf_lint::kernels::in_file(db, file);
    let kernel = kernels.iter().find(is_here)?;
    if !matches!(commented_options(db, file, kernel), Ok(None)) {
        return None;
    }
    let compile = CompileOptions { probes: Probes::CHECKS, lineinfo: true, ..Default::default() };
    let compiled =
        crate::compile::compile(db, file, std::slice::from_ref(kernel), &compile).ok()?;
    let module = cuf_lint::kernels::lower(db, file, std::slice::from_ref(kernel));
    let (host, usage) = (Some(Host { db, file, kernel }), Usage::of(&module));
    let subject = Subject { usage: usage.as_ref(), host, ..subject(&compiled, db, file).ok()? };
    let components = components::find(subject).ok()?;
    let plan = Plan::new(
        Subject { components: &components, ..subject },
        &LaunchOptions::default(),
        u64::MAX,
    )
    .ok()?;
    let on_trial = cpu::Options { timeout: TRIAL_TIME, ..Default::default() };
    let (plan, _) =
        tried_out(plan, &Detective::new(subject.usage), Some(&compiled), &compile, on_trial)
            .ok()?;
    let above = text_above(db, kernel);
    let rest = &workspace::text(db, file)[above.len()..];
    let indent = &rest[..rest.len() - rest.trim_start_matches([' ', '\t']).len()];
    let language = workspace::options(db, file).language;
    Some((TextSize::of(above), comment::write(&plan.options(), indent, language)))
}

/// The text before the line on which the kernel starts.
fn text_above<'a>(db: &'a dyn Db, kernel: &KernelInfo) -> &'a str {
    let before =
        &workspace::text(db, db.file(kernel.span.file))[..kernel.span.range.start().into()];
    &before[..before.rfind('\n').map_or(0, |newline| newline + 1)]
}

pub(crate) fn commented_options(
    db: &dyn Db,
    file: File,
    kernel: &KernelInfo,
) -> Result<Option<LaunchOptions>> {
    let mut options = comment::read(text_above(db, kernel), workspace::options(db, file).language)
        .with_context(|| format!("the `cuf: run` comment above `{}` is wrong", kernel.name))?;
    if let Some((options, folder)) =
        options.as_mut().zip(db.file(kernel.span.file).path(db).parent())
    {
        options.resolve_files_in(folder);
    }
    Ok(options)
}
