//! The command lines. Results go to standard output; progress and logs go to standard error.

pub mod check;
pub mod format;
pub mod ls;
#[cfg(unix)]
mod program;
pub mod ptx;
mod report;
mod rewrite;
pub mod run;
mod shared;
mod unsaved;

use std::io;
use std::process::ExitCode;

/// How a command ended, if it did its job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Clean = 0,
    Findings = 1,
    /// It has already said what went wrong.
    Failed = 2,
}

/// Runs a command on a stack deep enough for queries. An error or a panic gives status 2.
fn execute(command: impl FnOnce() -> anyhow::Result<Outcome> + Send) -> ExitCode {
    trace_if_asked();
    let result = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(crate::threads::stack_size())
            .spawn_scoped(scope, command)?;
        thread.join().unwrap_or_else(|_| Err(anyhow::anyhow!("this is a fault in cuf itself")))
    });
    let outcome = result.unwrap_or_else(|error| {
        match error.downcast_ref::<cuf_base::workspace::SettingsError>() {
            // It quotes a project's file, whose line ends could start commands in a CI log.
            Some(error) => log(format_args!("error: {}", report::printable(&error.to_string()))),
            None => log(format_args!("error: {error:#}")),
        }
        Outcome::Failed
    });
    ExitCode::from(outcome as u8)
}

/// Writes a result to standard output. A reader that has seen enough, such as `head`, is no error.
fn print(result: impl AsRef<[u8]>) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match io::Write::write_all(&mut stdout, result.as_ref())
        .and_then(|()| io::Write::flush(&mut stdout))
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Writes the user's own text to standard output: byte for byte, unless a terminal would obey it.
fn print_source(bytes: &[u8]) -> io::Result<()> {
    if io::IsTerminal::is_terminal(&io::stdout()) {
        return print(report::printable_lines(&String::from_utf8_lossy(bytes)));
    }
    print(bytes)
}

/// Writes a line to standard error, without any control character that its parts brought along.
fn log(line: impl std::fmt::Display) {
    log_styled(report::printable_lines(&line.to_string()));
}

/// For text that is printable but for our colours. Unlike `eprintln!`, it survives a closed pipe.
fn log_styled(line: impl std::fmt::Display) {
    let _ = io::Write::write_fmt(&mut io::stderr(), format_args!("{line}\n"));
}

/// `CUF_LOG=cuf=info` logs each query that runs, with its time.
fn trace_if_asked() {
    use tracing_subscriber::fmt::format::FmtSpan;
    use tracing_subscriber::prelude::*;

    let Ok(wanted) = std::env::var("CUF_LOG") else { return };
    match wanted.parse::<tracing_subscriber::filter::Targets>() {
        Ok(targets) => {
            let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr);
            let subscriber = tracing_subscriber::registry()
                .with(lines.with_span_events(FmtSpan::CLOSE))
                .with(targets);
            _ = tracing::subscriber::set_global_default(subscriber);
        }
        Err(error) => log(format_args!("warning: CUF_LOG is ignored: {error}")),
    }
}
