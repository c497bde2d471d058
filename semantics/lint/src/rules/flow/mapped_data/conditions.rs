//! Whether the run that leaves a copy out of date can be the one that reads it.

use cuf_ir::flow::Procedure;
use smol_str::SmolStr;

use super::actions::{Fact, Manner};

/// Parts of the names of flags that choose between the host's code and the device's.
const SWITCHES: [&str; 8] = ["gpu", "dev", "acc", "cuda", "offload", "host", "cpu", "target"];

/// The outcome of a test. Tests that are written alike are taken to agree, even across calls.
#[derive(Clone, PartialEq)]
pub struct Condition {
    question: u64,
    answer: bool,
    names: Vec<SmolStr>,
}

impl Condition {
    pub fn before(procedure: &Procedure, step: usize) -> impl Iterator<Item = Condition> {
        procedure.answers_before(step).map(|(test, answer)| {
            let names = test.variables.iter().map(|&it| procedure[it].name.to_ascii_lowercase());
            Condition { question: test.question, answer, names: names.map(SmolStr::new).collect() }
        })
    }

    pub fn may_choose_side(&self) -> bool {
        let is_switch = |name: &SmolStr| SWITCHES.iter().any(|it| name.contains(it));
        self.names.iter().any(|it| is_switch(it) && !it.contains("aware") && !it.contains("mpi"))
    }

    /// Whether it asks about a variable that none of the others do.
    pub fn is_apart_from(&self, others: &[Condition]) -> bool {
        self.names.iter().any(|name| others.iter().all(|it| !it.names.contains(name)))
    }

    pub fn contradicts(&self, other: &Condition) -> bool {
        self.question == other.question && self.answer != other.answer
    }

    fn may_exclude(&self, other: &Condition) -> bool {
        self.question == other.question || self.names.iter().any(|it| other.names.contains(it))
    }
}

/// Device code may stand under any test. Host code that does may be the version for a CPU.
pub fn can_meet(fact: Fact, opening: &Manner, check: &Manner) -> bool {
    let is_host_write = fact == Fact::DeviceIsStale;
    let (host, device) = if is_host_write { (opening, check) } else { (check, opening) };
    let mut of_host = host.conditions.iter().filter(|it| !device.conditions.contains(it));
    let of_device = || device.conditions.iter().filter(|it| !host.conditions.contains(it));
    of_host.all(|it| {
        (host.is_by_mpi || !is_host_write)
            && !it.may_choose_side()
            && !of_device().any(|other| it.may_exclude(other))
    })
}
