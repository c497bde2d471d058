//! The worker that builds and runs a program, and the process that outlives it.
//!
//! A program may end in any way, from `stop` to a fault of memory. Only another process can then
//! count its findings and remove its scratch folder.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::{Mutex, PoisonError};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, kill_process_group, setrlimit};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// The compilers that are running. Each leads a group, so that its own children end with it.
static COMPILERS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Runs the worker to its end, and passes on any signal that asks for that.
pub fn supervise(mut worker: Command) -> io::Result<ExitStatus> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let mut child = worker.spawn()?;
    let (pid, handle) = (Pid::from_child(&child), signals.handle());
    std::thread::spawn(move || {
        for signal in signals.forever() {
            _ = kill_process(pid, if signal == SIGINT { Signal::INT } else { Signal::TERM });
        }
    });
    let status = child.wait();
    handle.close();
    status
}

/// Ends this process as the worker ended.
pub fn exit_like(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        _ = emulate_default_handler(signal);
    }
    std::process::exit(status.code().or(status.signal().map(|it| 128 + it)).unwrap_or(2))
}

pub fn is_interrupt(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(SIGINT | SIGTERM))
}

/// Makes the worker take its compilers with it when it is told to stop, or loses its parent.
pub fn become_worker() -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let compilers = COMPILERS.lock().unwrap_or_else(PoisonError::into_inner);
            compilers.iter().for_each(|&pid| _ = kill_process_group(pid, Signal::KILL));
            _ = emulate_default_handler(signal);
        }
    });
    Ok(())
}

pub(crate) fn run_compiler(command: &mut Command) -> io::Result<Output> {
    let compilers = || COMPILERS.lock().unwrap_or_else(PoisonError::into_inner);
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut running = compilers();
    let child = command.spawn()?;
    let pid = Pid::from_child(&child);
    running.push(pid);
    drop(running);
    let output = child.wait_with_output();
    compilers().retain(|&it| it != pid);
    output
}

/// This process's number among those that `mpirun` or `srun` started.
pub fn mpi_rank() -> Option<u32> {
    first_number(&["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK"])
}

/// How many of those are on this machine.
pub(crate) fn local_ranks() -> Option<u32> {
    first_number(&["OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE"])
}

fn first_number(variables: &[&str]) -> Option<u32> {
    variables.iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}
