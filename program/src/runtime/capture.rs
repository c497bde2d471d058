//! Saves one launch, so that `cuf-run` can run it again without the program.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cuf_base::workspace::File;
use cuf_ir::{Formula, KernelInfo};
use cuf_runner::observed;

use super::actual::{Actual, bytes};
use super::staged::{Input, Staged};
use super::{Event, Runtime};
use crate::{Program, joined};

/// Which launch to save, and where.
pub struct Capture {
    kernels: Vec<KernelInfo>,
    /// From 1.
    number: u64,
    seen: u64,
    folder: PathBuf,
}

/// A launch that has been saved.
pub struct Captured {
    pub file: File,
    pub kernel: KernelInfo,
    pub number: u64,
    /// The flags that repeat it and compare its results, each with its value.
    pub options: Vec<(&'static str, String)>,
}

impl Capture {
    /// `wanted` is `KERNEL` or `KERNEL:N`.
    pub fn new(wanted: &str, folder: &Path, program: &Program) -> Result<Capture> {
        let (name, number) = wanted.split_once(':').unwrap_or((wanted, "1"));
        let number = number
            .parse()
            .ok()
            .filter(|&it| it > 0)
            .context("--capture takes KERNEL or KERNEL:N, with N from 1")?;
        let all = || program.kernels.iter().map(|it| &it.info);
        let kernels: Vec<KernelInfo> =
            all().filter(|it| it.name.eq_ignore_ascii_case(name)).cloned().collect();
        if kernels.is_empty() {
            let known = if program.kernels.is_empty() {
                "none".into()
            } else {
                joined(all().map(|it| &it.name), ", ")
            };
            bail!("the program launches no kernel `{name}`; it launches {known}");
        }
        // The program may change its folder, and each rank has a launch of that number.
        let mut folder = std::path::absolute(folder)?;
        folder.extend(crate::process::mpi_rank().map(|rank| format!("rank-{rank}")));
        Ok(Capture { kernels, number, seen: 0, folder })
    }
}

impl Runtime {
    /// None unless this is the launch to save.
    pub(super) fn capture_inputs(&mut self, staged: &Staged) -> Option<Captured> {
        let capture =
            self.options.capture.as_mut().filter(|it| it.kernels.contains(&staged.kernel.info))?;
        capture.seen += 1;
        let (number, folder) = (capture.number, capture.folder.clone());
        (capture.seen == number).then_some(())?;
        let options = self
            .save_inputs(staged, &folder)
            .unwrap_or_else(|it| self.refuse(format!("cannot capture this launch: {it:#}")));
        Some(Captured {
            file: staged.kernel.file,
            kernel: staged.kernel.info.clone(),
            number,
            options,
        })
    }

    fn save_inputs(&self, staged: &Staged, folder: &Path) -> Result<Vec<(&'static str, String)>> {
        if let Some((component, _)) = staged.staging.components.first() {
            bail!(
                "`{}` is reached through a pointer or a component, which --arg cannot give",
                component.name
            );
        }
        std::fs::create_dir_all(folder.join("expected"))
            .with_context(|| format!("cannot make {}", folder.display()))?;
        let mut options = vec![
            ("--grid", joined(staged.shape.grid, ",")),
            ("--block", joined(staged.shape.block, ",")),
        ];
        options.extend(
            (staged.shape.shared_bytes > 0)
                .then(|| ("--shared", staged.shape.shared_bytes.to_string())),
        );
        for (index, input) in staged.inputs.iter().enumerate() {
            let name = input.name;
            ensure!(
                staged.inputs[..index].iter().all(|it| it.name != name),
                "it uses two variables named `{name}`"
            );
            let (extents, data) = contents(staged, input)?;
            let path = folder.join(format!("{name}.npy"));
            let value =
                match observed::number_text(input.data, &data).filter(|_| extents.is_empty()) {
                    Some(text) => text,
                    None => observed::save(&path, input.data, &extents, &data)
                        .map(|()| path.display().to_string())?,
                };
            options.push(("--arg", format!("{name}={value}")));
            let is_fixed =
                input.dimensions.iter().any(|it| matches!(it.lower, Some(Formula::Const(_))));
            if let Some(placed) = input
                .placed
                .as_ref()
                .filter(|_| input.is_described && !is_fixed && !extents.is_empty())
            {
                options.push((
                    "--lbound",
                    format!("{name}={}", joined(placed.actual.dims.iter().map(|it| it.lower), ",")),
                ));
            }
        }
        let spans =
            || staged.inputs.iter().filter_map(|it| Some((it, it.placed.as_ref()?.actual.span())));
        for (index, (first, span)) in spans().enumerate() {
            let overlaps = |it: &(&Input, std::ops::Range<usize>)| {
                it.1.start < span.end
                    && span.start < it.1.end
                    && (first.may_write || it.0.may_write)
            };
            if let Some((second, _)) = spans().skip(index + 1).find(overlaps) {
                let note = format!(
                    "`{}` and `{}` overlap in the program, but not in a replay",
                    first.name, second.name
                );
                (self.options.report)(&self.db, Event::Note(&note));
            }
        }
        Ok(options)
    }

    pub(super) fn capture_results(&self, staged: &Staged, mut captured: Captured) {
        let Some(capture) = &self.options.capture else { return };
        for input in staged.inputs.iter().filter(|it| it.may_write) {
            let path = capture.folder.join(format!("expected/{}.npy", input.name));
            let saved = contents(staged, input)
                .and_then(|(extents, data)| observed::save(&path, input.data, &extents, &data));
            saved.unwrap_or_else(|it| self.refuse(format!("cannot capture this launch: {it:#}")));
            captured.options.push(("--expect", format!("{}={}", input.name, path.display())));
        }
        (self.options.report)(&self.db, Event::Captured(&captured));
    }

    pub(super) fn report_missed_capture(&mut self) {
        if let Some(Capture { kernels, number, seen, .. }) =
            self.options.capture.take().filter(|it| it.seen < it.number)
        {
            let message = format!(
                "launch {number} of `{}` was not captured: the program made {seen}",
                kernels[0].name
            );
            let refusal = cuf_base::diagnostic::Diagnostic::new(
                &crate::rules::CANNOT_RUN,
                kernels[0].name_span,
                message,
            );
            (self.options.report)(&self.db, Event::Refusal(&refusal));
        }
    }
}

/// The extents and the bytes that `--arg` must give.
fn contents(staged: &Staged, input: &Input) -> Result<(Vec<u64>, Vec<u8>)> {
    if input.is_value {
        return Ok((Vec::new(), bytes(input.image.0, input.image.1).to_vec()));
    }
    let name = input.name;
    let placed = input
        .placed
        .as_ref()
        .with_context(|| format!("`{name}` is absent or not allocated, which --arg cannot say"))?;
    let (_, mut extents) = staged.bounds(input, placed);
    let size = input.data.size() as usize;
    if input.is_described {
        let (_block, dense): (_, Actual) = placed.actual.pack();
        return Ok((extents, bytes(dense.base, dense.span().len()).to_vec()));
    }
    let reach = staged
        .staging
        .reach(placed)
        .with_context(|| format!("nothing says how large `{name}` is"))?;
    let count = if extents.is_empty() { 1 } else { (reach.end - placed.actual.base) / size.max(1) };
    if extents.iter().product::<u64>() != count as u64 {
        extents = vec![count as u64];
    }
    Ok((extents, bytes(placed.actual.base, count * size).to_vec()))
}
