//! Devices that a vendor's driver runs.
//!
//! A driver may crash on a faulty kernel, cannot stop an endless one, and prints to standard
//! output. So it runs in a worker: this same program, started with [`WORKER_FLAG`].

pub mod cuda;
pub mod opencl;

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::MAX_PRINTED_BYTES;
use crate::launch::{Buffer, Launch, Schedule};

/// Its value is the file that takes the reply.
pub const WORKER_FLAG: &str = "worker";
/// A line on the worker's standard error, when the kernel starts and when it has ended.
const MARK: &[u8] = b"\x1fcuf";
/// For compiling and copying.
const SETUP_TIME: Duration = Duration::from_secs(300);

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
    Ptx(String),
    OpenCl { source: String, options: String },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// The seconds of each run, and the buffers, of which only those that may change have bytes.
    Done(Vec<f64>, Vec<Buffer>),
    /// With the compiler's log.
    BuildFailed(String),
    /// The kernel went wrong while it ran.
    Fault(String),
    TimedOut,
    Error(String),
}

/// Returns the reply and what the kernel printed.
pub fn run(job: &Job) -> Result<(Reply, String)> {
    let reply = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    let mut worker = Command::new(std::env::current_exe()?)
        .arg(format!("--{WORKER_FLAG}"))
        .arg(reply.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start a process for the driver")?;
    let pipes = worker.stdin.take().zip(worker.stdout.take()).zip(worker.stderr.take());
    let ((mut stdin, mut stdout), stderr) = pipes.context("the worker has no pipes")?;
    let printed = std::thread::spawn(move || {
        let mut bytes = Vec::new();
        (&mut stdout).take(MAX_PRINTED_BYTES as u64).read_to_end(&mut bytes)?;
        std::io::copy(&mut stdout, &mut std::io::sink()).map(|_| bytes)
    });
    let (sender, lines) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        BufReader::new(stderr).split(b'\n').map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    let message = postcard::to_stdvec(job)?;
    stdin.write_all(&(message.len() as u64).to_le_bytes())?;
    stdin.write_all(&message)?;

    let (mut is_running, mut since, mut log) = (false, Instant::now(), Vec::new());
    let timed_out = loop {
        let limit = if is_running { job.schedule.timeout } else { SETUP_TIME };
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
    let reply = match postcard::from_bytes(&std::fs::read(reply.path())?) {
        Ok(reply) => reply,
        Err(_) if timed_out && is_running => Reply::TimedOut,
        Err(_) if timed_out => bail!("the driver did not answer in {} s", SETUP_TIME.as_secs()),
        Err(_) if is_running => Reply::Fault(format!("the driver crashed ({status})")),
        Err(_) => bail!("the driver crashed ({status})\n{}", log.join("\n")),
    };
    Ok((reply, String::from_utf8_lossy(&printed).into_owned()))
}

/// The worker's side.
pub fn serve(reply_path: &Path) -> Result<()> {
    let mut len = [0; 8];
    std::io::stdin().read_exact(&mut len)?;
    let mut message = Vec::new();
    std::io::stdin().take(u64::from_le_bytes(len)).read_to_end(&mut message)?;
    let Job { code, device, mut launch, schedule } = postcard::from_bytes(&message)?;
    drop(message);
    // The pipe closes when the parent is killed. A driver's exit handlers would wait for the kernel.
    std::thread::spawn(|| {
        let _ = std::io::stdin().read(&mut [0]);
        std::process::abort();
    });
    let result = match &code {
        Code::Ptx(ptx) => cuda::run(ptx, device, &mut launch, schedule.repeat),
        Code::OpenCl { source, options } => {
            opencl::run(source, options, device, &mut launch, schedule.repeat)
        }
    };
    let reply = result.unwrap_or_else(|error| Reply::Error(format!("{error:#}")));
    Ok(std::fs::write(reply_path, postcard::to_stdvec(&reply)?)?)
}

/// Runs `launches`, during which the time limit counts and a crash is the kernel's fault.
fn supervised<T>(launches: impl FnOnce() -> T) -> T {
    let mark = || _ = std::io::stderr().write_all(&[MARK, b"\n"].concat());
    mark();
    let result = launches();
    mark();
    result
}

fn done(seconds: Vec<f64>, launch: &mut Launch) -> Reply {
    let mut buffers = std::mem::take(&mut launch.buffers);
    buffers.iter_mut().filter(|it| !it.may_change).for_each(|it| it.contents.bytes.clear());
    Reply::Done(seconds, buffers)
}
