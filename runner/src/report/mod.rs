//! What a run tells the user.

pub(crate) mod caveats;
pub mod doubts;
pub(crate) mod expected;
pub(crate) mod findings;
pub(crate) mod non_finite;
mod preview;
pub(crate) mod probes;
pub(crate) mod summary;
mod text;
mod trace;

use cuf_base::diagnostic::Diagnostic;
use cuf_syntax::Span;
use serde::Serialize;

use self::expected::Comparison;
use self::non_finite::NonFinite;
pub use self::summary::Output;
use self::trace::Trace;
use crate::cpu::Counters;
use crate::device::Device;
use crate::plan::{Plan, Role};

/// It serialises as the JSON report, less what needs a span turned into a place.
#[derive(Debug, Serialize)]
pub struct Report {
    pub kernel: String,
    #[serde(flatten)]
    pub device: Device,
    /// The kernel alone; of several runs, the median.
    pub seconds: f64,
    /// How many runs came to their end.
    pub runs: usize,
    /// All zero if the kernel does not compile.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: Vec<Argument>,
    pub outputs: Vec<Output>,
    pub printed: String,
    pub notes: Vec<String>,
    /// Its arrays are shown with their bounds.
    #[serde(skip)]
    pub(crate) is_fortran: bool,
    /// The kinds of mistake that the run looked for, and those that it did not.
    pub checked: Vec<&'static str>,
    pub unchecked: Vec<&'static str>,
    /// One for each `--expect`.
    pub comparisons: Vec<Comparison>,
    #[serde(skip)]
    pub first_non_finite: Option<NonFinite>,
    #[serde(skip)]
    pub trace: Option<Trace>,
    #[serde(skip)]
    pub findings: Vec<Diagnostic>,
    /// For each line that accesses global or shared memory.
    #[serde(skip)]
    pub counters: Vec<(Span, Counters)>,
}

#[derive(Debug, Serialize)]
pub struct Argument {
    pub name: String,
    #[serde(rename = "type")]
    pub data: String,
    pub shape: Vec<u64>,
    pub value: String,
    /// An array's lower and upper bounds, fastest first.
    pub bounds: Vec<[i64; 2]>,
    /// Neither the options nor the program decide its value.
    pub chosen: bool,
    /// Where its value and its bounds come from.
    pub source: String,
    /// It belongs to a module or to the program, and is not passed.
    pub variable: bool,
}

impl Report {
    pub(crate) fn new(kernel: &str, device: Device) -> Report {
        Report {
            kernel: kernel.into(),
            device,
            seconds: 0.0,
            runs: 0,
            grid: [0; 3],
            block: [0; 3],
            shared_bytes: 0,
            arguments: Vec::new(),
            outputs: Vec::new(),
            printed: String::new(),
            notes: Vec::new(),
            is_fortran: false,
            checked: Vec::new(),
            unchecked: Vec::new(),
            comparisons: Vec::new(),
            first_non_finite: None,
            trace: None,
            findings: Vec::new(),
            counters: Vec::new(),
        }
    }

    pub(crate) fn record_times(&mut self, mut seconds: Vec<f64>) {
        seconds.sort_by(f64::total_cmp);
        self.runs = seconds.len();
        if let Some(last) = self.runs.checked_sub(1) {
            self.seconds = seconds[last / 2].midpoint(seconds[self.runs / 2]);
        }
    }
}

impl Argument {
    pub(crate) fn of(plan: &Plan, index: usize) -> Argument {
        let (input, provenance) = (&plan.inputs[index], plan.provenance(index));
        let form = input.form.as_ref();
        let bounds = input.lower.iter().zip(&input.extents);
        Argument {
            name: input.name.into(),
            data: form.map_or(input.data, |form| &form.item).to_string(),
            shape: form.map(|form| form.shape.clone()).unwrap_or_default(),
            value: match input.role {
                Role::Shared => format!("{} bytes of local memory", input.bytes()),
                _ => input.text.clone(),
            },
            bounds: bounds
                .map(|(&lower, &extent)| [lower, lower.saturating_add_unsigned(extent) - 1])
                .collect(),
            chosen: provenance.is_chosen,
            source: provenance.text,
            variable: input.variable.is_some(),
        }
    }
}
