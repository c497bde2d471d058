//! Devices that a vendor's driver runs.
//!
//! A driver may hang as it starts, may crash on a faulty kernel, cannot stop an endless one, and
//! prints to standard output. So it is loaded only in a worker: this same program, started with [`WORKER_FLAG`].

mod cuda;
mod libcuda;
pub mod opencl;
mod opencl_images;

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::MAX_PRINTED_BYTES;
use crate::device::Kind;
use crate::launch::{Buffer, Launch, Schedule};

/// Its value is the file that takes the reply.
pub const WORKER_FLAG: &str = "worker";
/// A line on the worker's standard error, when the kernel starts and when it has ended.
const MARK: &[u8] = b"\x1fcuf";
/// On its standard output, after what the first run printed.
const END_OF_PRINTING: &str = "\x1fcuf: the first run ends\x1f";
/// For compiling and copying.
const SETUP_TIME: Duration = Duration::from_secs(300);

#[derive(Serialize, Deserialize)]
enum Task {
    List(Kind),
    Run(Box<Job>),
}

/// A device, as its driver knows it.
#[derive(Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub is_gpu: bool,
    /// A CUDA GPU's, such as 80.
    pub capability: Option<u32>,
    pub work_group: Option<WorkGroup>,
}

/// The largest that an OpenCL device runs.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct WorkGroup {
    pub threads: u64,
    pub extents: [u64; 3],
    pub local_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub code: Code,
    /// Among the devices of its kind.
    pub device: usize,
    pub launch: Launch,
    pub schedule: Schedule,
}

#[derive(Serialize, Deserialize)]
pub enum Code {
    Ptx { text: String, heap_limit: u64 },
    OpenCl { source: String, options: String, include_dirs: Vec<PathBuf> },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Devices(Vec<Description>),
    /// The seconds of each run, and the buffers, of which only those that may change have bytes.
    Done(Vec<f64>, Vec<Buffer>),
    /// With the compiler's log.
    BuildFailed(String),
    /// The kernel went wrong while it ran.
    Fault(String),
    TimedOut,
    Error(String),
}

/// There are none if no driver is installed.
pub fn devices(kind: Kind, patience: Duration) -> Result<Vec<Description>> {
    match delegate(&Task::List(kind), patience, patience)?.0 {
        Reply::Devices(devices) => Ok(devices),
        Reply::Error(message) => bail!(message),
        _ => bail!("the driver lists no devices"),
    }
}

/// What the first run printed.
pub struct Printed {
    pub text: String,
    pub is_cut: bool,
}

pub fn run(job: Job) -> Result<(Reply, Printed)> {
    let timeout = job.schedule.timeout;
    let (reply, mut bytes) = delegate(&Task::Run(job.into()), SETUP_TIME, timeout)?;
    let end = END_OF_PRINTING.as_bytes();
    let len = bytes.windows(end.len()).position(|it| it == end).unwrap_or(bytes.len());
    bytes.truncate(len.min(MAX_PRINTED_BYTES));
    let text = String::from_utf8_lossy(&bytes).into_owned();
    Ok((reply, Printed { text, is_cut: len > MAX_PRINTED_BYTES }))
}

/// Returns a worker's reply and the start of its standard output.
fn delegate(task: &Task, setup_time: Duration, run_time: Duration) -> Result<(Reply, Vec<u8>)> {
    // The worker keeps its own files beside the reply, since it may be killed.
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let reply_path = folder.path().join("reply");
    let mut worker = Command::new(std::env::current_exe()?)
        .arg(format!("--{WORKER_FLAG}"))
        .arg(&reply_path)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start a process for the driver")?;
    let pipes = worker.stdin.take().zip(worker.stdout.take()).zip(worker.stderr.take());
    let ((mut stdin, mut stdout), stderr) = pipes.context("the worker has no pipes")?;
    let printed = std::thread::spawn(move || {
        let mut bytes = Vec::new();
        (&mut stdout)
            .take((MAX_PRINTED_BYTES + END_OF_PRINTING.len()) as u64)
            .read_to_end(&mut bytes)?;
        std::io::copy(&mut stdout, &mut std::io::sink()).map(|_| bytes)
    });
    let (sender, lines) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        BufReader::new(stderr).split(b'\n').map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    let message = postcard::to_stdvec(task)?;
    stdin.write_all(&(message.len() as u64).to_le_bytes())?;
    stdin.write_all(&message)?;

    let (mut is_running, mut since, mut log) = (false, Instant::now(), Vec::new());
    let timed_out = loop {
        let limit = if is_running { run_time } else { setup_time };
        let left = limit.checked_sub(since.elapsed()).ok_or(RecvTimeoutError::Timeout);
        match left.and_then(|left| lines.recv_timeout(left)) {
            Ok(line) if line.ends_with(MARK) => (is_running, since) = (!is_running, Instant::now()),
            Ok(line) if log.len() < 20 => log.push(String::from_utf8_lossy(&line).into_owned()),
            Ok(_) => {}
            Err(RecvTimeoutError::Timeout) => break worker.kill().is_ok(),
            Err(RecvTimeoutError::Disconnected) => break false,
        }
    };
    let status = worker.wait()?;
    let printed = printed.join().ok().context("cannot read the kernel's output")??;
    let reply = match postcard::from_bytes(&std::fs::read(&reply_path).unwrap_or_default()) {
        Ok(reply) => reply,
        Err(_) if timed_out && is_running => Reply::TimedOut,
        Err(_) if timed_out => bail!("the driver did not answer in {} s", setup_time.as_secs()),
        Err(_) if is_running => Reply::Fault(format!("the driver crashed ({status})")),
        Err(_) => bail!("the driver crashed ({status})\n{}", log.join("\n")),
    };
    Ok((reply, printed))
}

/// The worker's side.
pub fn serve(reply_path: &Path) -> Result<()> {
    let mut len = [0; 8];
    std::io::stdin().read_exact(&mut len)?;
    let mut message = Vec::new();
    std::io::stdin().take(u64::from_le_bytes(len)).read_to_end(&mut message)?;
    let task = postcard::from_bytes(&message)?;
    drop(message);
    // The pipe closes when the parent is killed. A driver's exit handlers would wait for the kernel.
    std::thread::spawn(|| {
        let _ = std::io::stdin().read(&mut [0]);
        std::process::abort();
    });
    let result = match task {
        Task::List(Kind::Cuda) => cuda::gpus().map(Reply::Devices),
        Task::List(_) => Ok(Reply::Devices(opencl::devices())),
        Task::Run(job) => {
            let Job { code, device, mut launch, schedule } = *job;
            match code {
                Code::Ptx { text, heap_limit } => {
                    cuda::run(&text, heap_limit, device, &mut launch, schedule.repeat)
                }
                Code::OpenCl { source, options, include_dirs } => {
                    let scratch = reply_path.parent().context("the reply has no folder")?;
                    opencl::Source::new(source, options, &include_dirs, scratch).and_then(
                        |source| opencl::run(&source, device, &mut launch, schedule.repeat),
                    )
                }
            }
        }
    };
    let reply = result.unwrap_or_else(|error| Reply::Error(format!("{error:#}")));
    Ok(std::fs::write(reply_path, postcard::to_stdvec(&reply)?)?)
}

/// Launches until one fails, and returns the seconds of each or the fault. Meanwhile the time limit
/// counts, and a crash is the kernel's fault.
fn supervised(
    repeat: u32,
    mut launch: impl FnMut(u32) -> Result<Result<f64, String>>,
) -> Result<Result<Vec<f64>, String>> {
    let mark = || _ = std::io::stderr().write_all(&[MARK, b"\n"].concat());
    mark();
    let runs = (0..repeat).map(|run| {
        if run == 1 {
            end_printing()?;
        }
        launch(run)
    });
    let result = runs.collect();
    mark();
    result
}

fn end_printing() -> std::io::Result<()> {
    unsafe extern "C" {
        fn fflush(stream: *mut std::ffi::c_void) -> std::ffi::c_int;
    }
    // SAFETY: null stands for all of C's streams, where a driver's text may still wait.
    unsafe { fflush(std::ptr::null_mut()) };
    std::io::stdout().write_all(END_OF_PRINTING.as_bytes())?;
    std::io::stdout().flush()
}

fn done(seconds: Vec<f64>, launch: &mut Launch) -> Reply {
    let mut buffers = std::mem::take(&mut launch.buffers);
    buffers.iter_mut().filter(|it| !it.may_change).for_each(|it| it.contents.bytes.clear());
    Reply::Done(seconds, buffers)
}
