//! The CPU device's findings and counters, in the words and at the lines of the source.

use std::collections::BTreeMap;

use cuf_base::diagnostic::{Diagnostic, Rule};
use cuf_base::workspace::{self, Db, File};
use cuf_codegen::Compiled;
use cuf_ir::{Global, Probe, Storage};
use cuf_syntax::{Language, Span};

use crate::cpu::{
    self, Access, Array, Counters, Doubt, Element, Fault, Finding, Hazard, Rival, ShuffleFault,
    Thread,
};
use crate::plan::Plan;
use crate::ptx::Location;
use crate::{joined, rules};

#[derive(Clone, Copy)]
pub struct Translator<'a> {
    pub db: &'a dyn Db,
    pub file: File,
    pub compiled: &'a Compiled,
    pub plan: &'a Plan<'a>,
    /// The kernel's whole definition.
    pub definition: Span,
}

/// An array as the source declares it.
struct Declared<'a> {
    name: &'a str,
    element_bytes: u64,
    /// Lower bounds and extents, fastest first.
    bounds: Vec<(i64, u64)>,
    /// Where it starts in the device's array.
    start: i64,
    advice: Option<String>,
}

impl Translator<'_> {
    /// One diagnostic of each kind for a line.
    pub fn diagnostics(&self, findings: &[Finding]) -> Vec<Diagnostic> {
        let mut by_line: BTreeMap<_, (Diagnostic, Vec<&str>)> = BTreeMap::new();
        // A probe knows more of a subscript than the access that follows it does.
        let is_probe = |it: &&Finding| matches!(it.fault, Fault::Probe(_));
        for finding in
            findings.iter().filter(is_probe).chain(findings.iter().filter(|it| !is_probe(it)))
        {
            let Some(diagnostic) = self.shown(finding) else { continue };
            let key = (diagnostic.span.file, self.line(diagnostic.span), diagnostic.rule.code);
            let (kept, arrays) = by_line.entry(key).or_insert((diagnostic, Vec::new()));
            if let Some((array, element)) = self.overrun(&finding.fault)
                && !arrays.iter().any(|it| it.eq_ignore_ascii_case(array))
            {
                if !arrays.is_empty() {
                    kept.message += &format!("; so is {element}");
                }
                arrays.push(array);
            }
        }
        // A read that comes too early is one mistake, though it also finds nothing written.
        // So is a subscript that strays to where another thread works, or where none has.
        let has =
            |&(file, line, _): &_, rule: &Rule| by_line.contains_key(&(file, line, rule.code));
        let is_unset = |code| {
            [
                &rules::UNINITIALISED_SHARED,
                &rules::UNINITIALISED_GLOBAL,
                &rules::UNINITIALISED_VARIABLE,
            ]
            .iter()
            .any(|it| it.code == code)
        };
        let kept = by_line.iter().filter(|&(key, _)| match key.2 {
            code if is_unset(code) => {
                !has(key, &rules::DATA_RACE) && !has(key, &rules::OUT_OF_BOUNDS)
            }
            code if code == rules::DATA_RACE.code => !has(key, &rules::OUT_OF_BOUNDS),
            code if code == rules::OUT_OF_BOUNDS.code => !has(key, &rules::SHAPE_MISMATCH),
            _ => true,
        });
        kept.map(|(_, (diagnostic, _))| diagnostic.clone()).collect()
    }

    fn shown(&self, finding: &Finding) -> Option<Diagnostic> {
        self.diagnostic(finding)
            .filter(|it| !cuf_lint::check::is_allowed_in_run(self.db, self.language(), it))
    }

    pub fn is_reported(&self, finding: &Finding) -> bool {
        self.shown(finding).is_some()
    }

    /// The name of the array that a fault overruns, and the element.
    fn overrun(&self, fault: &Fault) -> Option<(&str, String)> {
        match fault {
            Fault::OutOfBounds(_, element) => {
                Some((self.declared(element).name, self.element(element)))
            }
            Fault::Probe(seen) => {
                let site = self.site(seen)?;
                let Probe::Subscripts { array, .. } = &*site.probe else { return None };
                let indices: Vec<i64> = super::probes::integers(site, seen).step_by(3).collect();
                Some((array, format!("`{}`", self.subscripted(array, &indices))))
            }
            _ => None,
        }
    }

    pub fn counters(&self, counters: &BTreeMap<Location, Counters>) -> Vec<(Span, Counters)> {
        let mut by_line = BTreeMap::new();
        for (&location, &counted) in counters {
            let span = self.span(location);
            by_line.entry((span.file, self.line(span))).or_insert((span, Counters::default())).1 +=
                counted;
        }
        by_line.into_values().collect()
    }

    fn diagnostic(&self, finding: &Finding) -> Option<Diagnostic> {
        let (span, thread) = (self.span(finding.location), self.thread(finding.thread));
        let new = |rule: &'static Rule, message: String| Diagnostic::new(rule, span, message);
        let barrier = if self.language().is_fortran() { "call syncthreads()" } else { "a barrier" };
        Some(match &finding.fault {
            Fault::OutOfBounds(access, element) => {
                let array = self.declared(element);
                let count = (i64::from(element.array_bytes) - array.start).max(0) as u64
                    / array.element_bytes;
                let message = format!(
                    "{thread} {} {}, which is out of bounds for {count} elements",
                    verb(*access),
                    self.element(element)
                );
                Diagnostic { help: array.advice, ..new(&rules::OUT_OF_BOUNDS, message) }
            }
            Fault::Misaligned(access, element) => new(
                &rules::INVALID_ADDRESS,
                format!(
                    "{thread} {} {} bytes at byte {} of `{}`, which is misaligned",
                    verb(*access),
                    element.bytes,
                    element.offset,
                    self.declared(element).name
                ),
            ),
            &Fault::InvalidAddress(access, address) => {
                let message =
                    format!("{thread} {} address {address:#x}, which is in no array", verb(access));
                new(&rules::INVALID_ADDRESS, message)
            }
            Fault::InvalidFree(address) => new(
                &rules::INVALID_ADDRESS,
                format!("{thread} frees address {address:#x}, which is not allocated"),
            ),
            Fault::UninitialisedShared(element) => new(
                &rules::UNINITIALISED_SHARED,
                format!(
                    "{thread} reads {} in shared memory, which is uninitialised",
                    self.element(element)
                ),
            ),
            Fault::UninitialisedGlobal(element) => {
                let name = self.declared(element).name;
                let mut arguments = self.plan.subject.entry.kernel.arguments.iter();
                let reason = match arguments.any(|it| it.name == name && it.write_only) {
                    true => "it is `intent(out)`, and the kernel has not written it",
                    false => "nothing has been copied or written to it",
                };
                let element = self.element(element);
                new(
                    &rules::UNINITIALISED_GLOBAL,
                    format!("{thread} reads {element}, which is uninitialised: {reason}"),
                )
            }
            Fault::Probe(seen) => self.failed_probe(&thread, seen)?,
            &Fault::HeapTooSmall { needed, limit } => {
                let [needed, limit] = [needed, limit].map(|bytes| bytes.div_ceil(1 << 20));
                let message = format!(
                    "the threads that a GPU runs at once take up to {needed} MiB of the device's heap, which has {limit} MiB"
                );
                new(&rules::HEAP_EXHAUSTED, message).help(
                    "give arrays a constant size, or raise cudaLimitMallocHeapSize on the host and say so with --heap",
                )
            }
            Fault::Race(access, element, rival, hazard) => {
                let this =
                    Rival { access: *access, location: finding.location, thread: finding.thread };
                let is_near = this.thread.block == rival.thread.block;
                let race = self.race(element, this, *rival);
                let Hazard::WrongFence(barrier) = *hazard else {
                    return Some(race.help(race_help(*hazard, is_near, barrier)));
                };
                let (memory, flag) =
                    if element.is_shared { ("local", "LOCAL") } else { ("global", "GLOBAL") };
                let message = format!(
                    "this barrier does not order {memory} memory, so there is a {}",
                    race.message
                );
                Diagnostic::new(&rules::WRONG_FENCE, self.span(barrier), message)
                    .label(race.span, "this access is not ordered")
                    .help(format!("add CLK_{flag}_MEM_FENCE to its flags"))
            }
            &Fault::Undefined(Doubt::Shuffle(fault), used) => {
                let (problem, help) =
                    shuffle_problem(fault, self.language(), self.compiled.warp_size as u32);
                let used = self.span(used);
                let message = format!(
                    "undefined shuffle: {thread} {problem}, and the result is used at line {}",
                    self.line(used)
                );
                new(&rules::UNDEFINED_SHUFFLE, message).label(used, "used here").help(help)
            }
            Fault::Undefined(doubt, used) => {
                self.undefined_value(&thread, doubt, span, self.span(*used))?
            }
            &Fault::Deadlock(other, location) => {
                let (other, there) = (self.thread(other), self.span(location));
                let message = format!(
                    "divergent barrier: {thread} here and {other} at line {} wait for each other",
                    self.line(there)
                );
                new(&rules::DIVERGENT_BARRIER, message)
                    .label(there, format!("{other} waits here"))
                    .help("the mask must name only the lanes that come here")
            }
            &Fault::SplitBarrier(other, location) => {
                let (other, there) = (self.thread(other), self.span(location));
                let message = format!(
                    "divergent barrier: {thread} waits here, and {other} at line {}",
                    self.line(there)
                );
                new(&rules::DIVERGENT_BARRIER, message).label(there, format!("{other} waits here"))
            }
            Fault::MissedBarrier(_) if self.may_have_returned(span) => return None,
            &Fault::MissedBarrier(other) => new(
                &rules::DIVERGENT_BARRIER,
                format!(
                    "divergent barrier: {thread} waits here, but {} never comes",
                    self.thread(other)
                ),
            )
            .help("every thread of a block must reach the same barriers"),
            Fault::Trap(Some(text)) => {
                new(&rules::TRAP, format!("{thread} fails the assertion `{text}`"))
            }
            Fault::Trap(None) => {
                new(&rules::TRAP, format!("{thread} traps, which aborts the launch"))
            }
            Fault::StackOverflow => {
                new(&rules::TRAP, format!("{thread} overflows its stack of calls"))
            }
            Fault::Timeout => timeout(span, &format!("; {thread} was here")),
        })
    }

    /// It stands at the read, or at the later of two writes.
    fn race(&self, element: &Element, a: Rival, b: Rival) -> Diagnostic {
        let rank = |it: &Rival| (it.access == Access::Read, self.span(it.location).range.start());
        let (here, there) = if rank(&b) > rank(&a) { (b, a) } else { (a, b) };
        let [span, other_span] = [here, there].map(|it| self.span(it.location));
        let other = self.thread(there.thread);
        let message = format!(
            "race in {} memory: {} {} {} at line {}, and {other} {} it at line {}",
            if element.is_shared { "shared" } else { "global" },
            self.thread(here.thread),
            verb(here.access),
            self.element(element),
            self.line(span),
            verb(there.access),
            self.line(other_span),
        );
        let label = format!("{other} {} it here", verb(there.access));
        Diagnostic::new(&rules::DATA_RACE, span, message).label(other_span, label)
    }

    /// CUDA's barriers do not wait for threads that have returned, and working code relies on it.
    /// PTX does not tell a `return` from a branch around the barrier, so the source must.
    fn may_have_returned(&self, barrier: Span) -> bool {
        let text =
            &workspace::text(self.db, self.db.file(self.definition.file))[self.definition.range];
        let code = text.lines().flat_map(|line| match self.language().is_fortran() {
            true => line.split('!').next(),
            false => line.split("//").next(),
        });
        let mut words =
            code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let has_return =
            words.any(|word| ["return", "stop"].iter().any(|it| word.eq_ignore_ascii_case(it)));
        let is_flagged = |diagnostic: &Diagnostic| {
            diagnostic.rule.code == rules::DIVERGENT_BARRIER.code
                && diagnostic.severity != cuf_base::diagnostic::Severity::Hint
                && self.line(diagnostic.span) == self.line(barrier)
        };
        self.language() != Language::OpenCl
            && has_return
            && !cuf_lint::check::check_file(self.db, self.file).iter().any(is_flagged)
    }

    pub(super) fn language(&self) -> Language {
        self.plan.subject.entry.kernel.language
    }

    pub fn span(&self, Location { file, line, column }: Location) -> Span {
        let span = self.compiled.locations.get(&cuf_codegen::Location { file, line, column });
        span.copied().unwrap_or(self.plan.subject.entry.kernel.span)
    }

    pub fn line(&self, span: Span) -> u32 {
        workspace::line_index(self.db, self.db.file(span.file)).line_col(span.range.start()).line
            + 1
    }

    pub(super) fn thread(&self, thread: Thread) -> String {
        let (shape, first) = (self.plan.shape, u32::from(self.language().is_fortran()));
        let place = |index, extents: [u32; 3]| {
            let coordinates = cpu::coordinates(index, extents).map(|it| it + first);
            match extents.iter().rposition(|&extent| extent > 1) {
                None | Some(0) => coordinates[0].to_string(),
                Some(last) => format!("({})", joined(&coordinates[..=last], ",")),
            }
        };
        format!(
            "thread {} of block {}",
            place(thread.thread, shape.block),
            place(thread.block, shape.grid)
        )
    }

    /// As `a(3,4)` or `a[3][2]`. What lies outside the array shows in the slowest subscript, unless
    /// it is one short of a lower bound.
    pub(super) fn element(&self, element: &Element) -> String {
        let array = self.declared(element);
        let mut rest = (element.offset - array.start).div_euclid(array.element_bytes as i64);
        let (mut subscripts, is_before) = (Vec::new(), rest < 0);
        for (dimension, &(lower, extent)) in array.bounds.iter().enumerate() {
            let extent = extent.max(1) as i64;
            let index = match rest.rem_euclid(extent) {
                _ if dimension + 1 == array.bounds.len() => rest,
                index if is_before && index == extent - 1 && extent > 2 => -1,
                index => index,
            };
            subscripts.push(lower + index);
            rest = (rest - index) / extent;
        }
        format!("`{}`", self.subscripted(array.name, &subscripts))
    }

    fn declared(&self, element: &Element) -> Declared<'_> {
        let plan = self.plan;
        if let Some((index, start)) = plan.input_at(element) {
            let input = &plan.inputs[index];
            let bounds = input.lower.iter().copied().zip(input.extents.iter().copied()).collect();
            return Declared {
                name: input.name,
                element_bytes: input.data.size().max(1),
                bounds,
                start,
                advice: None,
            };
        }
        let start_of = |global: &Global| match &global.storage {
            Storage::Dynamic { offset } => Some(plan.evaluate(offset.as_ref()).unwrap_or(0)),
            _ => None,
        };
        let variables = self.compiled.variables.iter();
        let symbol = if let Array::Symbol(symbol) = &element.array { symbol.as_str() } else { "" };
        let variable = match element.array {
            Array::DynamicShared => variables
                .filter(|it| {
                    start_of(&it.global).is_some_and(|start| start <= element.offset.max(0))
                })
                .max_by_key(|it| start_of(&it.global)),
            _ => variables.into_iter().find(|variable| variable.symbol == symbol),
        };
        let first = i64::from(self.language().is_fortran());
        let Some(global) = variable.map(|variable| &variable.global) else {
            let local = self.compiled.private_variables.iter().find(|it| it.symbol == symbol);
            let name = local.map(|it| it.local.name.as_str()).filter(|name| !name.is_empty());
            let (name, element_bytes) = (
                name.unwrap_or(if element.array == Array::Heap {
                    "allocation"
                } else {
                    "temporary"
                }),
                element.bytes.into(),
            );
            return Declared {
                name,
                element_bytes,
                bounds: vec![(first, 0)],
                start: 0,
                advice: None,
            };
        };
        let bounds = global.dimensions.iter().map(|dimension| {
            let [lower, extent] =
                [&dimension.lower, &dimension.extent].map(|it| plan.evaluate(it.as_ref()));
            (lower.unwrap_or(first), extent.unwrap_or(0) as u64)
        });
        Declared {
            name: &global.name,
            element_bytes: global.data.size().max(1),
            bounds: bounds.collect(),
            start: start_of(global).unwrap_or(0),
            advice: start_of(global).map(|_| {
                format!(
                    "the launch has {} bytes of dynamic shared memory; --shared sets that",
                    element.array_bytes
                )
            }),
        }
    }
}

fn race_help(hazard: Hazard, is_one_block: bool, barrier: &str) -> String {
    let remedy = match is_one_block {
        true => format!("put {barrier} between them"),
        false => "no barrier orders two blocks: use two kernels".into(),
    };
    match hazard {
        Hazard::Nothing | Hazard::WrongFence(_) => format!("{remedy}, or use an atomic operation"),
        Hazard::OneAtomic => format!("an atomic operation is safe only against others; {remedy}"),
        Hazard::Volatile => format!("`volatile` orders nothing; {remedy}, or a fence and then a flag"),
        Hazard::NarrowAtomic => "this operation is atomic only within a block; drop its `_block`".into(),
        Hazard::NarrowFence => {
            "a block's fence does not reach other blocks: use the device's fence and then a flag, or two kernels".into()
        }
        Hazard::SameWarp => format!("shuffles and votes order no memory; {remedy}, or synchronise the warp"),
    }
}

/// What the thread does, and what would help.
fn shuffle_problem(fault: ShuffleFault, language: Language, size: u32) -> (String, &'static str) {
    let width_help = match language {
        Language::Hip | Language::OpenCl if size == 32 => {
            "this run has 32 lanes, so the results are not those of a GPU with 64; try --warp-size 64"
        }
        _ => "a width must be a power of two, and no more than the lanes of a warp",
    };
    let lane_help = "let every lane take part with a neutral value, or drop what such lanes give";
    // Fortran counts lanes from 1.
    let number = |lane: u8| lane + u8::from(language.is_fortran());
    match fault {
        ShuffleFault::Inactive(lane) => {
            (format!("reads lane {}, which is not active", number(lane)), lane_help)
        }
        ShuffleFault::Unnamed(lane) => (
            format!("gives a mask that leaves out lane {}", number(lane)),
            "the mask must name both the lane that reads and the lane that is read",
        ),
        ShuffleFault::Width(width) => {
            (format!("gives a width of {width} in a warp of {size}"), width_help)
        }
        ShuffleFault::Distance(by) => {
            (format!("gives a distance of {by} in a warp of {size}"), width_help)
        }
    }
}

pub fn timeout(span: Span, detail: &str) -> Diagnostic {
    let message = format!("the kernel timed out and was stopped{detail}");
    Diagnostic::new(&rules::TIMEOUT, span, message)
        .help("if it is not endless, raise the time limit with --timeout")
}

fn verb(access: Access) -> &'static str {
    match access {
        Access::Read => "reads",
        Access::Write => "writes",
        Access::Atomic => "atomically updates",
    }
}
