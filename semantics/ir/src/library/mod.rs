//! The contracts of library procedures: their parameters, and what a call does to each.
//!
//! One row serves the bundled interface, the check of a call and the flow of data through it.
//! `table.rs` describes the notation.

mod blas;
mod table;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, StrExt, format_smolstr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Library {
    CudaRuntime,
    Mpi,
    OpenMp,
    OpenAcc,
    /// The BLAS under their plain names, which module `cublas` also runs on the device.
    Blas,
    Cublas,
    Cufft,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contract {
    pub name: SmolStr,
    pub library: Library,
    pub parameters: Vec<Parameter>,
    /// `None` for a subroutine.
    pub result: Option<Form>,
    pub timing: Timing,
    /// Device code may call it too.
    pub runs_anywhere: bool,
    /// In Markdown.
    pub doc: SmolStr,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parameter {
    pub name: SmolStr,
    pub form: Form,
    pub access: Access,
    pub is_array: bool,
    pub is_optional: bool,
    /// The parameter that says how much of this buffer is used. The CUDA runtime counts elements
    /// of a Fortran array, but bytes behind a C pointer.
    pub count: Option<usize>,
    /// The parameter that names the MPI datatype of this buffer.
    pub datatype: Option<usize>,
}

/// The type of a parameter or a result. Numbers are kinds: the bytes of a real, or of each part.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Form {
    Integer,
    /// An integer of 8 bytes.
    Size,
    Logical,
    Text,
    Real(u8),
    Complex(u8),
    /// A buffer, or a value of any type.
    Any,
    Procedure,
    Stream,
    /// A structure or an opaque handle, such as `cudaEvent` or `MPI_Request`.
    Named(SmolStr),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Set, in whole or in part, without being read.
    Write,
    /// May be read, and may be set.
    Update,
    /// Given new memory, which holds no values yet.
    Allocate,
    Free,
    /// Only its place in memory matters.
    Address,
}

/// When the accesses of a call happen, and how it orders other work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Timing {
    #[default]
    Immediate,
    /// Its buffers are accessed later: on its stream argument, else on a default or a handle's stream.
    Queued,
    /// Its buffers are in use until its request is waited for.
    Starts,
    /// It waits for, or may find finished, its stream, event or requests; with none, the device.
    Waits,
    /// Its event comes to stand for the work that is now in its stream.
    Records,
    /// Later work in its stream waits for its event.
    Orders,
}

impl Contract {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|it| it.name.eq_ignore_ascii_case(name))
    }

    pub fn stream(&self) -> Option<usize> {
        self.parameters.iter().position(|it| it.form == Form::Stream)
    }

    pub fn event(&self) -> Option<usize> {
        self.parameters.iter().position(|it| it.form.is_named("cudaEvent"))
    }

    /// The MPI request, or the array of them.
    pub fn request(&self) -> Option<usize> {
        self.parameters.iter().position(|it| it.form.is_named("MPI_Request"))
    }
}

impl Form {
    pub fn is_named(&self, wanted: &str) -> bool {
        matches!(self, Form::Named(name) if name == wanted)
    }
}

struct Table {
    rows: Vec<Contract>,
    by_name: FxHashMap<SmolStr, usize>,
}

impl Table {
    fn new(rows: Vec<Contract>) -> Table {
        let names =
            rows.iter().enumerate().map(|(at, it)| (it.name.to_ascii_lowercase_smolstr(), at));
        Table { by_name: names.collect(), rows }
    }
}

impl Library {
    /// In the order of its table.
    pub fn contracts(self) -> &'static [Contract] {
        &self.table().rows
    }

    /// The only library that could have `name`, which is in lower case.
    fn for_name(name: &str) -> Option<Library> {
        const PREFIXES: [(&str, Library); 6] = [
            ("cuda", Library::CudaRuntime),
            ("mpi_", Library::Mpi),
            ("omp_", Library::OpenMp),
            ("acc_", Library::OpenAcc),
            ("cublas", Library::Cublas),
            ("cufft", Library::Cufft),
        ];
        let by_prefix = PREFIXES.iter().find(|(prefix, _)| name.starts_with(prefix));
        let may_be_blas = name.len() <= 6 && name.starts_with(['s', 'd', 'c', 'z', 'i']);
        by_prefix.map(|it| it.1).or(may_be_blas.then_some(Library::Blas))
    }

    /// Each is read when it is first needed.
    fn table(self) -> &'static Table {
        macro_rules! table {
            ($library:ident, $file:literal $(, $more:expr)?) => {{
                static TABLE: LazyLock<Table> = LazyLock::new(|| {
                    let rows = table::read(Library::$library, include_str!($file)).into_iter();
                    Table::new(rows$(.chain($more))?.collect())
                });
                &TABLE
            }};
        }
        match self {
            Library::CudaRuntime => table!(CudaRuntime, "cuda_runtime.txt"),
            Library::Mpi => table!(Mpi, "mpi.txt"),
            Library::OpenMp => table!(OpenMp, "openmp.txt"),
            Library::OpenAcc => table!(OpenAcc, "openacc.txt"),
            Library::Blas => table!(Blas, "blas.txt"),
            Library::Cublas => table!(Cublas, "cublas.txt", blas::on_device()),
            Library::Cufft => table!(Cufft, "cufft.txt"),
        }
    }
}

/// The contract of a procedure under its Fortran name, which is in lower case.
pub fn contract(name: &str) -> Option<&'static Contract> {
    let table = Library::for_name(name)?.table();
    table.by_name.get(name).map(|&at| &table.rows[at])
}

/// The contract of a function of CUDA's or HIP's C libraries. Its parameters are in C's order, but
/// one that is not read is passed as a pointer to it, unless it is a buffer.
pub fn c_contract(name: &str) -> Option<&'static Contract> {
    let name = match name {
        "hipHostMalloc" => "cudaHostAlloc",
        "hipHostFree" => "cudaFreeHost",
        other => other,
    };
    let name = match name.strip_prefix("hip") {
        Some(rest) if rest.starts_with(char::is_uppercase) => format_smolstr!("cuda{rest}"),
        Some(rest) => format_smolstr!("cu{rest}"),
        None if name.starts_with("cu") => name.into(),
        None => return None,
    };
    let lower = name.to_ascii_lowercase_smolstr();
    let with_handle = lower.starts_with("cublas").then(|| contract(&format_smolstr!("{lower}_v2")));
    with_handle.flatten().or_else(|| contract(&lower))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_says_what_a_call_does() {
        let copy = c_contract("hipMemcpyAsync").unwrap();
        let (target, source) = (&copy.parameters[0], &copy.parameters[1]);
        assert_eq!((target.access, source.access), (Access::Write, Access::Read));
        assert_eq!((target.count, copy.stream(), copy.timing), (Some(2), Some(4), Timing::Queued));
        assert_eq!(contract("cudamemcopy"), None);
    }

    #[test]
    fn each_name_has_one_row_and_can_be_found() {
        use Library::*;
        for library in [CudaRuntime, Mpi, OpenMp, OpenAcc, Blas, Cublas, Cufft] {
            for row in library.contracts() {
                assert_eq!(contract(&row.name.to_lowercase()), Some(row));
                assert!(!row.doc.is_empty(), "{}", row.name);
            }
        }
    }
}
