//! What a running program calls: its launches, the CUDA runtime and NVIDIA's libraries.
//!
//! Device data is the program's own memory, and all work is done before its call returns.

mod actual;
mod blas;
mod blas_shapes;
mod call;
mod capture;
mod copies;
mod device;
mod fft;
mod geometry;
mod launch;
mod lu;
mod memory;
mod notes;
mod random;
mod staged;
mod staging;
mod streams;

use std::ffi::{CString, OsString, c_char, c_int};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::{Database, Db};
use cuf_syntax::Span;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use rustc_hash::{FxHashMap, FxHashSet};

use self::actual::{Actual, Block, Descriptor};
pub(crate) use self::blas::is_blas;
pub(crate) use self::call::{Argument, Call, MAX_ARGUMENTS, Returns, Routine};
pub use self::capture::{Capture, Captured};
pub(crate) use self::notes::Note;
use crate::{Action, Program, rules};

/// Fortran programs count on a large stack. Only what is touched costs memory.
const STACK_BYTES: usize = 1 << 30;
/// A kernel that runs out of time says where it was, and gets this long to do so.
const GRACE: Duration = Duration::from_millis(500);

pub struct Options {
    pub check: bool,
    pub timeout: Option<Duration>,
    pub capture: Option<Capture>,
    /// The program's name, then its arguments.
    pub arguments: Vec<OsString>,
    pub report: Reporter,
}

pub type Reporter = Arc<dyn Fn(&dyn Db, Event) + Send + Sync>;

pub enum Event<'a> {
    Finding(&'a Diagnostic),
    /// The program needs what cannot be done, and ends with status 2.
    Refusal(&'a Diagnostic),
    Note(&'a str),
    Captured(&'a Captured),
}

pub(crate) struct Runtime {
    db: Database,
    program: &'static Program,
    library: &'static Library,
    options: Options,
    deadline: Option<Instant>,
    /// The launch or the call that is being served.
    site: Span,
    /// Findings by place and rule, and notes by their text.
    said: FxHashSet<u64>,
    errors: device::Errors,
    device: device::State,
    streams: streams::Streams,
    kernels: Vec<launch::State>,
    /// What device procedures save, by its declaration.
    saved: FxHashMap<Span, Block>,
    allocations: FxHashMap<usize, Block>,
    /// The variables whose addresses the program has taken, with their types.
    addressed: notes::Spans<crate::layout::Element>,
    plans: fft::Plans,
    generators: random::Generators,
    /// The last result that did not fit in a word.
    result: Block,
}

static RUNTIME: OnceLock<Mutex<Runtime>> = OnceLock::new();

fn runtime() -> MutexGuard<'static, Runtime> {
    RUNTIME.get().expect("a program is loaded").lock().unwrap_or_else(PoisonError::into_inner)
}

/// As `table` in support.f90.
#[repr(C)]
struct Table {
    serve: unsafe extern "C" fn(i64, *const [*const Descriptor; MAX_ARGUMENTS]) -> i64,
    note: unsafe extern "C" fn(i64, *const Descriptor, *const i64),
}

unsafe extern "C" {
    fn atexit(hook: extern "C" fn()) -> c_int;
    fn feholdexcept(environment: *mut [u64; 8]) -> c_int;
    fn fesetenv(environment: *const [u64; 8]) -> c_int;
    fn signal(number: c_int, handler: usize) -> usize;
}

/// Loads the program and runs it. Returns its status, unless it ends the process itself.
pub fn run(db: Database, program: Program, path: &Path, mut options: Options) -> Result<i32> {
    // SAFETY: running the program is what the user asked for. MPI's plug-ins need its symbols.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) }
        .context("cannot load the program")?;
    let (library, program): (&Library, &Program) =
        (Box::leak(Box::new(library)), Box::leak(Box::new(program)));
    // SAFETY: these are the types that support.f90 and gfortran give them.
    let main = unsafe {
        library.get::<*mut Table>(b"cuf__table")?.write(Table { serve, note: notes::note });
        *library.get::<unsafe extern "C" fn(c_int, *const *const c_char) -> c_int>(b"main")?
    };
    let arguments =
        std::mem::take(&mut options.arguments).into_iter().map(|it| CString::new(it.into_vec()));
    let arguments: Vec<CString> = arguments.collect::<Result<_, _>>()?;
    if let Some(timeout) = options.timeout {
        watch_time(db.clone(), program.start, timeout, options.report.clone());
    }
    let runtime = Runtime {
        db,
        program,
        library,
        deadline: options.timeout.map(|it| Instant::now() + it),
        options,
        site: program.start,
        said: FxHashSet::default(),
        errors: device::Errors::default(),
        device: device::State::default(),
        streams: streams::Streams::default(),
        kernels: program.kernels.iter().map(|_| launch::State::default()).collect(),
        saved: FxHashMap::default(),
        allocations: FxHashMap::default(),
        addressed: notes::Spans::new(),
        plans: fft::Plans::default(),
        generators: random::Generators::default(),
        result: Block::new(256),
    };
    _ = RUNTIME.set(Mutex::new(runtime));
    // SAFETY: the hook is a plain function, and 0 is the default action, which Rust had replaced.
    unsafe {
        atexit(finish);
        signal(signal_hook::consts::SIGPIPE, 0);
    }
    let run = || {
        let pointers: Vec<_> =
            arguments.iter().map(|it| it.as_ptr()).chain([std::ptr::null()]).collect();
        // SAFETY: as a loader would call it.
        unsafe { main(arguments.len() as c_int, pointers.leak().as_ptr()) }
    };
    let status = std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run) {
            Ok(thread) => thread.join().unwrap_or(2),
            // The process's memory is capped.
            Err(_) => run(),
        }
    });
    Ok(status)
}

fn watch_time(db: Database, start: Span, timeout: Duration, report: Reporter) {
    std::thread::spawn(move || {
        std::thread::sleep(timeout + GRACE);
        let finding =
            Diagnostic::new(&rules::TIMEOUT, start, "the program timed out and was stopped")
                .help("if it is not endless, raise the time limit with --timeout");
        report(&db, Event::Finding(&finding));
        std::process::exit(1);
    });
}

extern "C" fn finish() {
    if let Some(mut runtime) = RUNTIME.get().and_then(|it| it.try_lock().ok()) {
        runtime.report_unread_error();
        runtime.report_missed_capture();
    }
}

unsafe extern "C" fn serve(
    site: i64,
    descriptors: *const [*const Descriptor; MAX_ARGUMENTS],
) -> i64 {
    // SAFETY: support.f90 passes this many descriptors.
    let actuals = unsafe { (*descriptors).map(|it| Actual::read(it)) };
    // A GPU's arithmetic neither raises the host's flags nor sets off its traps.
    let mut environment = [0; 8];
    // SAFETY: no system's `fenv_t` is larger.
    unsafe { feholdexcept(&mut environment) };
    let served = std::panic::catch_unwind(|| {
        let mut runtime = runtime();
        let site = &runtime.program.sites[&site];
        runtime.site = site.span;
        match &site.action {
            &Action::Launch(kernel) => {
                runtime.launch(kernel, &actuals);
                0
            }
            Action::Call(call) => runtime.call(call, actuals),
        }
    });
    // SAFETY: it was filled in above.
    unsafe { fesetenv(&environment) };
    served.unwrap_or_else(|_| std::process::exit(2))
}

impl Runtime {
    /// Once for each place and rule.
    fn find(&mut self, finding: &Diagnostic) {
        if self.said.insert(crate::digest((finding.span, finding.rule.code))) {
            (self.options.report)(&self.db, Event::Finding(finding));
        }
    }

    fn note(&mut self, text: &str) {
        if self.said.insert(crate::digest(text)) {
            (self.options.report)(&self.db, Event::Note(text));
        }
    }

    fn refuse(&self, message: impl Into<String>) -> ! {
        (self.options.report)(
            &self.db,
            Event::Refusal(&Diagnostic::new(&rules::CANNOT_RUN, self.site, message)),
        );
        std::process::exit(2)
    }

    /// Writes what a kernel printed, after what the program has written so far.
    fn print(&self, text: &str) {
        // SAFETY: this is gfortran's `call flush(unit)`.
        if let Ok(flush) =
            unsafe { self.library.get::<unsafe extern "C" fn(&i32)>(b"_gfortran_flush_i4") }
        {
            unsafe { flush(&6) };
        }
        let mut stdout = std::io::stdout().lock();
        _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
    }
}
