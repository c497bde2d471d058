//! One call of a library: which routine it is, and its arguments.

use cuf_base::diagnostic::Diagnostic;

use super::actual::{Actual, bytes, write_real};
use super::{Runtime, blas, copies, device, fft, memory, random, streams};
use crate::layout::Element;
use crate::rules;

/// As in support.f90.
pub const MAX_ARGUMENTS: usize = 18;

/// What the source says of a call.
pub struct Call {
    pub name: &'static str,
    pub routine: Routine,
    /// It goes through the program's own interface to the C function, so counts are in bytes.
    pub is_c: bool,
    /// The kernel that an argument names.
    pub kernel: Option<usize>,
    /// The type of the first argument, if that is a structure.
    pub record: Option<Element>,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Default)]
pub struct Argument {
    /// Of a whole array whose size is certain.
    pub name: Option<&'static str>,
    /// Its value is the address of the data.
    pub is_address: bool,
    pub is_device: bool,
}

pub enum Routine {
    Plain(Handler, Returns),
    Blas(blas::Routine),
}

pub(super) type Handler = fn(&mut Runtime, &Arguments) -> Result<i64, Failure>;

#[derive(Clone, Copy)]
pub enum Returns {
    /// With the kind that it has unless an interface says otherwise.
    Integer(u8),
    Real(u8),
    Complex(u8),
    Text,
}

pub enum Failure {
    /// Of the CUDA runtime, which remembers it as its last error.
    Cuda(i64),
    /// Of another library.
    Status(i64),
    /// An argument is missing, or is not allocated.
    Absent,
    Overrun(String),
}

impl Routine {
    /// `name` is in lower case. cuBLAS has two forms of a name, told apart by their arguments.
    pub fn named(name: &str, arguments: usize) -> Option<Routine> {
        let returns = match name {
            "cudageterrorstring" | "cudageterrorname" => Returns::Text,
            "cudaforgetdefaultstream" | "get_thread_stream" | "get_array_stream" => {
                Returns::Integer(8)
            }
            _ => Returns::Integer(4),
        };
        let tables = [
            device::handler,
            streams::handler,
            memory::handler,
            fft::handler,
            random::handler,
            blas::handler,
        ];
        let name = name.strip_suffix("_v2").unwrap_or(name);
        match tables.iter().find_map(|table| table(name)) {
            Some(handler) => Some(Routine::Plain(handler, returns)),
            None => blas::Routine::named(name, arguments).map(Routine::Blas),
        }
    }

    pub fn returns(&self) -> Returns {
        match self {
            &Routine::Plain(_, returns) => returns,
            Routine::Blas(routine) => routine.returns(),
        }
    }

    /// What this machine lacks for it.
    pub fn unavailable(&self) -> Option<&'static str> {
        match self {
            Routine::Plain(..) => None,
            Routine::Blas(routine) => routine.unavailable(),
        }
    }
}

impl Call {
    pub fn set_default_stream() -> Call {
        Call::of_two("allocate", streams::set_default, None)
    }

    pub fn note_addressed(element: Element) -> Call {
        Call::of_two("c_devloc", memory::note_addressed, Some(element))
    }

    /// Is given the host's data that an assignment has copied from the device.
    pub fn check_fetched() -> Call {
        Call::of_two("=", copies::check_assigned, None)
    }

    fn of_two(name: &'static str, handler: Handler, record: Option<Element>) -> Call {
        let routine = Routine::Plain(handler, Returns::Integer(4));
        Call {
            name,
            routine,
            is_c: false,
            kernel: None,
            record,
            arguments: vec![Argument::default(); 2],
        }
    }
}

pub struct Arguments<'a> {
    pub call: &'a Call,
    actuals: &'a [Option<Actual>],
    /// How many of the call's arguments come before these.
    skipped: usize,
}

impl<'a> Arguments<'a> {
    pub fn len(&self) -> usize {
        self.call.arguments.len() - self.skipped
    }

    pub fn after(&self, count: usize) -> Arguments<'a> {
        Arguments { actuals: &self.actuals[count..], skipped: self.skipped + count, ..*self }
    }

    pub fn get(&self, index: usize) -> Result<&'a Actual, Failure> {
        self.actuals.get(index).and_then(Option::as_ref).ok_or(Failure::Absent)
    }

    pub fn integer(&self, index: usize) -> Result<i64, Failure> {
        Ok(self.get(index)?.integer(0))
    }

    pub fn count(&self, index: usize) -> Result<usize, Failure> {
        self.integer(index)?.try_into().map_err(|_| Failure::Absent)
    }

    /// Returns the status of success.
    pub fn set(&self, index: usize, value: i64) -> Result<i64, Failure> {
        self.get(index).map(|it| it.set_integer(value)).map(|()| 0)
    }

    pub fn is_address(&self, index: usize) -> bool {
        self.call.arguments.get(self.skipped + index).is_some_and(|it| it.is_address)
    }

    pub fn is_device(&self, index: usize) -> bool {
        self.call.arguments.get(self.skipped + index).is_some_and(|it| it.is_device)
    }

    /// Where the data is, of which the call uses this many bytes.
    pub fn address(&self, index: usize, used: usize) -> Result<usize, Failure> {
        let actual = self.get(index)?;
        if self.is_address(index) {
            return Some(actual.integer(0) as usize)
                .filter(|&it| it != 0 || used == 0)
                .ok_or(Failure::Absent);
        }
        match self.call.arguments[self.skipped + index].name {
            Some(name) if used > actual.span().len() => {
                let (call, count) = (self.call.name, actual.count());
                let used = used.div_ceil(actual.element_bytes.max(1));
                Err(Failure::Overrun(format!(
                    "`{call}` uses {used} elements of `{name}`, which is out of bounds for {count} elements"
                )))
            }
            _ => Ok(actual.base),
        }
    }
}

impl Runtime {
    pub(super) fn call(
        &mut self,
        call: &Call,
        mut actuals: [Option<Actual>; MAX_ARGUMENTS],
    ) -> i64 {
        let mut packed = Vec::new();
        for actual in actuals.iter_mut().flatten().filter(|it| !it.is_contiguous()) {
            let (block, copy) = actual.pack();
            packed.push((std::mem::replace(actual, copy.clone()), copy, block));
        }
        let arguments = Arguments { call, actuals: &actuals, skipped: 0 };
        let result = match &call.routine {
            Routine::Plain(handler, _) => handler(self, &arguments),
            Routine::Blas(routine) => routine.run(self, &arguments),
        };
        packed.iter().for_each(|(original, copy, _)| original.unpack(copy));
        match result {
            Ok(value) => value,
            Err(Failure::Status(status)) => status,
            Err(Failure::Cuda(error)) => self.errors.set(error),
            Err(failure) => {
                if let Failure::Overrun(message) = failure {
                    self.find(&Diagnostic::new(&rules::LIBRARY_OVERRUN, self.site, message));
                }
                self.invalid_value(call)
            }
        }
    }

    fn invalid_value(&mut self, call: &Call) -> i64 {
        let is = |prefix: &str| {
            call.name.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix))
        };
        match &call.routine {
            Routine::Blas(routine) if !routine.has_status() => {
                let message = format!(
                    "`{}` is given an array that is not allocated or too small, or a bad size",
                    call.name
                );
                self.find(&Diagnostic::new(&rules::LIBRARY_OVERRUN, self.site, message));
                self.complex_result([f64::NAN; 2])
            }
            _ if is("cublas") => blas::INVALID_VALUE,
            _ if is("cufft") => fft::INVALID_VALUE,
            _ if is("curand") => random::OUT_OF_RANGE,
            _ => self.errors.set(device::INVALID_VALUE),
        }
    }

    pub(super) fn complex_result(&self, [re, im]: [f64; 2]) -> i64 {
        write_real(self.result.address(), 8, re);
        write_real(self.result.address() + 8, 8, im);
        self.result.address() as i64
    }

    pub(super) fn text_result(&self, text: &str, call: &Call) -> i64 {
        let memory = bytes(self.result.address(), self.result.span().len());
        memory.fill(if call.is_c { 0 } else { b' ' });
        memory[..text.len()].copy_from_slice(text.as_bytes());
        self.result.address() as i64
    }
}
