//! The kernels of a file, and their PTX.

use cuf_base::workspace::{Db, File};
use cuf_ir::KernelInfo;
use cuf_syntax::{Span, TextRange};

use super::frontend::unit_of;
use super::{line_at, place_text};

#[derive(Debug, Clone)]
pub struct Kernel {
    pub name: String,
    /// Its name, or the directive of a kernel loop.
    pub head: TextRange,
    pub ordinal: Option<Ordinal>,
    extent: TextRange,
    info: KernelInfo,
}

/// Those that stand in the file itself.
pub fn kernels(db: &dyn Db, file: File) -> Vec<Kernel> {
    let mut found = Vec::new();
    for info in cuf_lint::kernels::in_file(db, unit_of(db, file))
        .iter()
        .filter(|it| it.name_span.file == file.id(db))
    {
        let extent = info.name_span.cover(info.span).range;
        found.push(Kernel {
            name: info.name.to_string(),
            head: info.name_span.range,
            ordinal: None,
            extent,
            info: info.clone(),
        });
    }
    // The instances of a template share a place.
    found.dedup_by_key(|it| it.head);
    for loops in found.chunk_by_mut(|a, b| a.procedure() == b.procedure()) {
        let count = loops.len();
        for (index, it) in loops.iter_mut().enumerate().filter(|(_, it)| it.info.is_loop) {
            it.ordinal = Some(Ordinal { index, count });
        }
    }
    found
}

/// The kernel on whose lines `range` starts.
pub fn at(db: &dyn Db, file: File, range: TextRange) -> Option<Kernel> {
    let line = line_at(db, file, range.start());
    kernels(db, file).into_iter().find(|it| it.holds_line(db, file, line))
}

/// Where a kernel loop stands among those of its procedure, which lines added above do not change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Ordinal {
    index: usize,
    count: usize,
}

/// The kernel of that name, or failing that on that line. The error lists those that exist.
///
/// A loop's name ends with its line, so an old one is found by its ordinal or its line.
pub fn find(
    db: &dyn Db,
    file: File,
    name: Option<&str>,
    line: Option<u32>,
    ordinal: Option<Ordinal>,
) -> Result<Kernel, String> {
    let parts = cuf_base::workspace::embedded(db, file).iter().copied().chain([file]);
    let kernels: Vec<Kernel> = parts.flat_map(|it| kernels(db, it)).collect();
    let procedure =
        name.and_then(|it| it.rsplit_once('_')).filter(|(_, line)| line.parse::<u32>().is_ok());
    let is_sibling = |it: &Kernel| {
        it.procedure()
            .zip(procedure)
            .is_some_and(|(own, (wanted, _))| own.eq_ignore_ascii_case(wanted))
    };
    let fit = |it: &&Kernel| {
        let is_named = name.is_some_and(|name| name.eq_ignore_ascii_case(&it.name));
        (
            is_named && !it.info.is_loop
                || is_sibling(it) && ordinal.is_some() && it.ordinal == ordinal,
            line.is_some_and(|line| it.holds_line(db, file, line)),
            is_named,
            is_sibling(it) && it.ordinal.is_some_and(|it| it.count == 1),
        )
    };
    let best = kernels.iter().rev().max_by_key(fit).filter(|it| fit(it) != Default::default());
    best.cloned().ok_or_else(|| {
        match kernels.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => "this file has no kernel".to_owned(),
            names => format!("there is no such kernel; this file has {names}"),
        }
    })
}

/// Refuses the settings for which there is no PTX.
pub fn require_nvidia(db: &dyn Db, file: File) -> Result<(), String> {
    let options = cuf_base::workspace::options(db, file);
    let advice = "cuf makes no AMD code, only PTX for NVIDIA's GPUs; give a target such as \
                  `--arch sm_80` to see that, or run the kernel on the CPU device";
    match options.warp_size {
        _ if options.target.is_amd() => {
            Err(format!("the target is {}, but {advice}", options.target.name))
        }
        Some(64) => {
            Err("PTX has warps of 32 lanes, and cuf makes no AMD code; give `--warp-size 32`"
                .into())
        }
        _ => Ok(()),
    }
}

/// The error has a line for each thing that keeps the kernel from compiling.
pub fn ptx(db: &dyn Db, file: File, kernel: &Kernel) -> Result<String, String> {
    let home = db.file(kernel.info.name_span.file);
    let file = if home.host(db).is_some() { home } else { file };
    require_nvidia(db, unit_of(db, file))?;
    let compiled = cuf_runner::compile::compile(
        db,
        unit_of(db, file),
        std::slice::from_ref(&kernel.info),
        &Default::default(),
    );
    compiled.map(|it| it.ptx).map_err(|faults| {
        let lines = faults
            .iter()
            .take(10)
            .map(|it| format!("\n{}: {}", place_text(db, it.span), it.message));
        format!("`{}` cannot be compiled:{}", kernel.name, lines.collect::<String>())
    })
}

/// Of the kernel whose name is at `name`, with the device procedures that it calls.
pub(super) fn static_shared_bytes(db: &dyn Db, name: Span) -> Option<u64> {
    let file = db.file(name.file);
    let info = kernels(db, file).into_iter().find(|it| it.head == name.range)?.info;
    let module = cuf_lint::kernels::lower(db, unit_of(db, file), &[info]);
    Some(
        module
            .globals
            .iter()
            .filter(|it| it.space == cuf_ir::Space::Shared)
            .map(|it| it.size())
            .sum(),
    )
}

impl Kernel {
    /// That of a loop.
    fn procedure(&self) -> Option<&str> {
        self.name.rsplit_once('_').filter(|_| self.info.is_loop).map(|(procedure, _)| procedure)
    }

    fn holds_line(&self, db: &dyn Db, file: File, line: u32) -> bool {
        (line_at(db, file, self.extent.start())..=line_at(db, file, self.extent.end()))
            .contains(&line)
    }
}
