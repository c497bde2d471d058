//! Any installed OpenCL driver. It compiles the source itself.

use std::fmt::Write;
#[cfg(unix)]
use std::os::unix::fs::symlink as link;
#[cfg(windows)]
use std::os::windows::fs::symlink_dir as link;
use std::path::{Path, PathBuf};
use std::ptr;

use anyhow::{Context as _, Result};
use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::{self, Db, File};
use cuf_syntax::Span;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::opencl_images::{Picture, sampler};
use super::{Code, Description, Reply, WorkGroup};
use crate::launch::{Launch, Parameter};
use crate::rules::BUILD_FAILED;

/// A platform that has no device, or no loader at all, answers with an error.
fn all_devices() -> Vec<Device> {
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let ids =
        platforms.iter().flat_map(|it| it.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    ids.map(Device::new).collect()
}

pub(super) fn devices() -> Vec<Description> {
    let work_group = |device: Device| {
        let sizes = device.max_work_item_sizes().ok()?;
        Some(WorkGroup {
            threads: device.max_work_group_size().ok()? as u64,
            extents: [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u64)),
            local_bytes: device.local_mem_size().ok()?,
        })
    };
    let describe = |device: Device| Description {
        name: device.name().unwrap_or_default(),
        is_gpu: device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_GPU != 0),
        capability: None,
        work_group: work_group(device),
    };
    all_devices().into_iter().map(describe).collect()
}

/// The file as the driver compiles it. Macros and preludes are part of the text, because drivers
/// differ in how they split options.
pub fn code(db: &dyn Db, file: File) -> Code {
    let settings = workspace::options(db, file);
    let mut source = String::new();
    for (name, body) in &settings.defines {
        _ = writeln!(source, "#define {name} {}", body.replace('\n', " "));
    }
    for name in &settings.undefines {
        _ = writeln!(source, "#undef {name}");
    }
    for part in settings.prelude.iter().map(|path| db.file_at(path)).chain([file]) {
        let path = part.path(db).display().to_string().replace(['\\', '"', '\n'], "/");
        _ = writeln!(source, "#line 1 \"{path}\"\n{}", workspace::text(db, part));
    }
    let options = match settings.cl_std as u32 {
        // The option does not exist for the first version.
        100 => String::new(),
        version => format!("-cl-std=CL{}.{}", version / 100, version / 10 % 10),
    };
    let own_folder = file.path(db).parent().map(Path::to_owned);
    let include_dirs = own_folder.into_iter().chain(settings.include_dirs.clone()).collect();
    Code::OpenCl { source, options, include_dirs }
}

pub(super) struct Source {
    text: String,
    options: String,
    /// Each link that stands for an include folder, and that folder.
    aliases: Vec<[String; 2]>,
}

impl Source {
    /// The specification allows quotes around a folder, but drivers split their options at every
    /// blank. So such a folder gets a link with a plain name in `scratch`, where the worker moves.
    pub fn new(
        text: String,
        mut options: String,
        include_dirs: &[PathBuf],
        scratch: &Path,
    ) -> Result<Source> {
        let mut aliases = Vec::new();
        for folder in include_dirs {
            let mut name = folder.display().to_string();
            if name.contains(|c: char| c.is_whitespace() || "\"'".contains(c)) {
                let alias = format!("cuf-include-{}.d", aliases.len());
                if link(folder, scratch.join(&alias)).is_ok() {
                    aliases.push([alias.clone(), std::mem::replace(&mut name, alias)]);
                } else {
                    name = format!("\"{name}\"");
                }
            }
            _ = write!(options, " -I {name}");
        }
        if !aliases.is_empty() {
            std::env::set_current_dir(scratch).context("cannot enter a temporary folder")?;
        }
        Ok(Source { text, options, aliases })
    }

    fn with_real_folders(&self, log: String) -> String {
        self.aliases.iter().fold(log, |log, [alias, folder]| {
            log.replace(&format!("./{alias}"), alias).replace(alias, folder)
        })
    }
}

pub(super) fn run(
    source: &Source,
    index: usize,
    launch: &mut Launch,
    repeat: u32,
) -> Result<Reply> {
    let device = *all_devices().get(index).context("the OpenCL device has gone")?;
    let context = Context::from_device(&device).context("OpenCL cannot make a context")?;
    let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
        .context("OpenCL cannot make a queue")?;
    let mut program = Program::create_from_source(&context, &source.text)?;
    if let Err(error) = program.build(&[device.id()], &source.options) {
        let log = source.with_real_folders(program.get_build_log(device.id()).unwrap_or_default());
        return Ok(Reply::BuildFailed(if log.trim().is_empty() { error.to_string() } else { log }));
    }
    let kernel =
        Kernel::create(&program, &launch.entry).context("OpenCL cannot find the kernel")?;

    let (mut buffers, mut pictures, mut samplers) = (Vec::new(), Vec::new(), Vec::new());
    for buffer in &launch.buffers {
        pictures.push(buffer.format.map(|format| Picture::new(&context, format)).transpose()?);
        let len = if buffer.format.is_some() { 1 } else { buffer.contents.bytes.len().max(1) };
        // SAFETY: no host memory is lent.
        let buffer =
            unsafe { Buffer::<u8>::create(&context, CL_MEM_READ_WRITE, len, ptr::null_mut()) };
        buffers.push(buffer.with_context(|| format!("OpenCL cannot allocate {len} bytes"))?);
    }
    for (index, parameter) in (0..).zip(&launch.parameters) {
        // SAFETY: each pointer leads to as many bytes as its size says, and the driver copies them.
        let set = unsafe {
            match parameter {
                &Parameter::Shared(bytes) => kernel.set_arg_local_buffer(index, bytes as usize),
                Parameter::Value(image) if let [pointer] = image.pointers[..] => {
                    let picture = pictures[pointer.buffer].as_ref();
                    kernel.set_arg(
                        index,
                        &picture.map_or(buffers[pointer.buffer].get(), |it| it.image.get()),
                    )
                }
                Parameter::Value(image) if launch.samplers.contains(&(index as usize)) => {
                    samplers.push(sampler(&context, image.bytes[0].into())?);
                    kernel.set_arg(index, &samplers[samplers.len() - 1].get())
                }
                Parameter::Value(image) => {
                    let bytes = &image.bytes;
                    set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                        .map_err(ClError)
                }
            }
        };
        set.with_context(|| format!("OpenCL refuses argument {} of the kernel", index + 1))?;
    }

    let timed = super::supervised(repeat, |_| {
        for ((buffer, picture), host) in buffers.iter_mut().zip(&mut pictures).zip(&launch.buffers)
        {
            let bytes = &host.contents.bytes;
            if let Some(picture) = picture {
                picture.write(&queue, bytes)?;
            } else if !bytes.is_empty() {
                // SAFETY: the copy blocks.
                unsafe { queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, bytes, &[]) }?;
            }
        }
        Ok(enqueue(&queue, &kernel, launch)?.map_err(|error| error.to_string()))
    })?;
    let seconds = match timed {
        Ok(seconds) => seconds,
        Err(fault) => return Ok(Reply::Fault(fault)),
    };
    for ((buffer, picture), host) in buffers.iter().zip(&pictures).zip(&mut launch.buffers) {
        if let Some(picture) = picture.as_ref().filter(|_| host.may_change) {
            picture.read(&queue, &mut host.contents.bytes)?;
        } else if host.may_change && !host.contents.bytes.is_empty() {
            // SAFETY: the copy blocks.
            unsafe {
                queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut host.contents.bytes, &[])
            }?;
        }
    }
    Ok(super::done(seconds, launch))
}

/// Waits for the kernel, and returns its seconds or its fault.
fn enqueue(queue: &CommandQueue, kernel: &Kernel, launch: &Launch) -> Result<Result<f64, ClError>> {
    let local = launch.shape.block.map(|extent| extent as usize);
    let global = [0, 1, 2].map(|axis| local[axis] * launch.shape.grid[axis] as usize);
    let rank = global.iter().rposition(|&extent| extent > 1).unwrap_or(0) as u32 + 1;
    // SAFETY: both arrays hold three sizes, and every argument is set.
    let event = unsafe {
        queue.enqueue_nd_range_kernel(
            kernel.get(),
            rank,
            ptr::null(),
            global.as_ptr(),
            local.as_ptr(),
            &[],
        )
    };
    let event = event.context("OpenCL cannot launch the kernel")?;
    Ok(queue.finish().and_then(|()| event.wait()).and_then(|()| {
        let nanoseconds =
            event.profiling_command_end()?.saturating_sub(event.profiling_command_start()?);
        Ok(nanoseconds as f64 * 1e-9)
    }))
}

/// The errors of a build log at their lines, or the whole log at the kernel if it names no line.
pub fn build_errors(db: &dyn Db, file: File, kernel: Span, log: &str) -> Vec<Diagnostic> {
    let located =
        // The driver counts the lines of a string, which are not its host's.
        log.lines().filter(|_| file.host(db).is_none()).filter_map(parse_error).filter_map(|(path, line, column, message)| {
            let named = db.file_at(&workspace::paths::normalize(path.as_ref()));
            // A driver that ignores `#line` names a file of its own.
            let file = if workspace::text(db, named).is_empty() { file } else { named };
            let line = workspace::line_index(db, file).line(line.checked_sub(1)?)?;
            let text = &workspace::text(db, file)[line];
            let start = text.floor_char_boundary(column.saturating_sub(1));
            let word = text[start..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0);
            let [start, end] =
                [start, start + word].map(|at| line.start() + line_index::TextSize::new(at as u32));
            let span = Span::new(file.id(db), line_index::TextRange::new(start, end));
            Some(Diagnostic::new(&BUILD_FAILED, span, message))
        });
    let mut errors: Vec<Diagnostic> = located.collect();
    if errors.is_empty() {
        let message = format!("the OpenCL driver cannot compile this file\n{}", log.trim());
        errors.push(Diagnostic::new(&BUILD_FAILED, kernel, message));
    }
    errors
}

/// `PATH:LINE:COLUMN: error: MESSAGE` as clang writes it, or PoCL's `error: PATH:LINE:COLUMN: ...`.
fn parse_error(line: &str) -> Option<(&str, u32, usize, &str)> {
    let (place, message) = match line.strip_prefix("error: ") {
        Some(rest) => rest.split_once(": ")?,
        None => line.split_once(": error: ").or_else(|| line.split_once(": fatal error: "))?,
    };
    let place = place.split(" <Spelling=").next()?;
    let [column, line, path] = place.rsplitn(3, ':').collect::<Vec<_>>()[..] else { return None };
    Some((path, line.parse().ok()?, column.parse().ok()?, message))
}

#[cfg(test)]
mod tests {
    use super::parse_error;

    #[test]
    fn both_styles_of_log_are_read() {
        let expected = Some(("C:/a b.cl", 3, 14, "no `x`: y"));
        assert_eq!(parse_error("C:/a b.cl:3:14: error: no `x`: y"), expected);
        assert_eq!(parse_error("error: C:/a b.cl:3:14 <Spelling=k.h:1:2>: no `x`: y"), expected);
        assert_eq!(parse_error("warning: a.cl:1:1: unused"), None);
    }
}
