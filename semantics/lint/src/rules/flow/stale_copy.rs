use cuf_base::diagnostic::{Diagnostic, Severity, declare_rule};
use cuf_ir::flow::{
    Access, Comparison, Memory, Procedure, Set, Side, Step, Traits, Variable, VariableId,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::StrExt;

use super::{Check, Context, name_of};

declare_rule! {
    /// ## What it does
    /// Finds host arrays that are read after a kernel has changed their twins on the device, with no
    /// copy back. Two arrays are twins if one is copied to the other, or if they are named like `a`
    /// and `a_d`. An array whose twin is copied to some other array is taken to be only an input.
    ///
    /// It is a hint where the host seems to want the old values: it computes with them before the
    /// copy back, as a reference does, or reads them on one trip only, ahead of that trip's kernel.
    ///
    /// ## Why is this bad?
    /// The host prints, saves or tests the values from before the kernel.
    ///
    /// ## Example
    /// ```fortran
    /// a_d = a
    /// call double<<<blocks, 256>>>(a_d, n)
    /// print *, a(n)
    /// ```
    /// Use instead:
    /// ```fortran
    /// a_d = a
    /// call double<<<blocks, 256>>>(a_d, n)
    /// a = a_d
    /// print *, a(n)
    /// ```
    pub STALE_HOST_COPY: "stale-host-copy", Warning
}

pub static CHECK: Check = Check { rules: &[&STALE_HOST_COPY], run: check };

const MAX_WRITES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Twins {
    pub device: VariableId,
    pub host: VariableId,
}

/// Sorted.
pub fn twins(procedure: &Procedure) -> Vec<Twins> {
    let is_array = |it: &Variable| it.is(Traits::ARRAY) && !it.is(Traits::ALIASED);
    let on_device =
        |it: VariableId| is_array(&procedure[it]) && procedure[it].memory == Memory::Device;
    let on_host =
        |it: VariableId| is_array(&procedure[it]) && procedure[it].memory != Memory::Device;
    let (mut inputs, mut outputs, mut is_fetched) = (Vec::new(), Vec::new(), FxHashSet::default());
    for step in &procedure.steps {
        let Step::Copy(copy) = step else { continue };
        is_fetched.extend(
            copy.from.filter(|_| copy.to.is_none_or(|it| procedure[it].memory != Memory::Device)),
        );
        match (copy.to, copy.from) {
            (Some(device), Some(host)) if on_device(device) && on_host(host) => {
                inputs.push(Twins { device, host })
            }
            (Some(host), Some(device)) if on_device(device) && on_host(host) => {
                outputs.push(Twins { device, host })
            }
            _ => {}
        }
    }
    if procedure.variable_ids().any(on_device) {
        let name = |it: VariableId| procedure[it].name.to_ascii_lowercase_smolstr();
        let hosts: FxHashMap<_, _> = procedure
            .variable_ids()
            .filter(|&it| on_host(it))
            .map(|it| (stem(&name(it), "h").to_owned(), it))
            .collect();
        for device in procedure.variable_ids().filter(|&it| on_device(it)) {
            inputs.extend(hosts.get(stem(&name(device), "d")).map(|&host| Twins { device, host }));
        }
    }
    // An array that is sent to several places, or that takes the results of several, is a buffer.
    inputs.retain(|it| !is_fetched.contains(&it.device));
    let mut all = [inputs, outputs].concat();
    all.sort_unstable();
    all.dedup();
    let mut counts = FxHashMap::<VariableId, usize>::default();
    all.iter()
        .flat_map(|it| [it.host, it.device])
        .for_each(|it| *counts.entry(it).or_default() += 1);
    all.retain(|it| counts[&it.host] == 1 && counts[&it.device] == 1);
    all
}

/// A name without the mark of its side, as `a` of `a_d`, `d_a` or `a_dev`.
fn stem<'a>(name: &'a str, letter: &str) -> &'a str {
    let marks = if letter == "d" { ["d", "dev", "gpu"] } else { ["h", "host", "cpu"] };
    let without = |mark| {
        name.strip_suffix(mark)
            .and_then(|it| it.strip_suffix('_'))
            .or_else(|| name.strip_prefix(mark)?.strip_prefix('_'))
    };
    marks.into_iter().find_map(without).unwrap_or(name)
}

fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    let procedure = cx.procedure;
    let twins = if cx.uses_device { twins(procedure) } else { return };
    let pair_of: FxHashMap<VariableId, usize> = twins
        .iter()
        .enumerate()
        .flat_map(|(pair, it)| [(it.host, pair), (it.device, pair)])
        .collect();
    let is_change = |it: &Access| {
        it.side == Side::Device && it.is_sure && procedure[it.variable].memory == Memory::Device
    };
    let changes = procedure.steps.iter().enumerate().filter_map(|(at, step)| match step {
        Step::Write(it) if is_change(it) => Some((at, *it, *pair_of.get(&it.variable)?)),
        _ => None,
    });
    let changes: Vec<(usize, Access, usize)> = changes.take(MAX_WRITES).collect();
    if changes.is_empty() {
        return;
    }
    let none = Set::with_capacity(changes.len());
    let (mut of_pair, mut shared) = (vec![none.clone(); twins.len()], none.clone());
    for (item, &(_, _, pair)) in changes.iter().enumerate() {
        of_pair[pair].insert(item);
        // Unseen code that reaches the host's array may bring it up to date.
        shared.set(item, procedure[twins[pair].host].is(Traits::SHARED));
    }
    let hits = procedure.track(none, |facts, step| {
        let (Step::Read(access) | Step::Write(access)) = step else {
            if let Step::Clobber { on_device: false } = step {
                facts.close_each(&shared);
            }
            return;
        };
        let Some(&pair) = pair_of.get(&access.variable) else { return };
        let (is_host, is_read) =
            (access.variable == twins[pair].host, matches!(step, Step::Read(_)));
        let is_given_both = || {
            cx.call_of(access)
                .is_some_and(|it| it.arguments.iter().any(|it| it.variable == twins[pair].device))
        };
        match changes.binary_search_by_key(&facts.step(), |it| it.0) {
            Ok(item) => facts.open(item),
            _ if is_host && is_read && (access.side == Side::Transfer || is_given_both()) => {}
            _ if is_host && is_read => of_pair[pair].ones().for_each(|it| facts.require(it)),
            _ if is_host || access.side == Side::Transfer && !is_read => {
                facts.close_each(&of_pair[pair])
            }
            _ => {}
        }
    });
    let mut is_done = Set::with_capacity(twins.len());
    for hit in hits.iter().filter(|it| it.is_certain && !is_done.put(changes[it.item].2)) {
        let (Step::Read(read), (_, write, pair)) = (&procedure.steps[hit.step], changes[hit.item])
        else {
            continue;
        };
        let [host, device] = [twins[pair].host, twins[pair].device].map(|it| &procedure[it].name);
        let writer = cx
            .call_of(&write)
            .map_or("a kernel loop".to_owned(), |it| format!("`{}`", name_of(it)));
        let message = format!(
            "`{host}` is stale here: {writer} has changed `{device}`, and nothing has copied it back"
        );
        let (change, _, _) = changes[hit.item];
        let next_change = changes.iter().find(|it| it.2 == pair && it.0 > hit.step);
        let until = next_change.map_or(procedure.steps.len(), |it| it.0);
        let is_meant = is_reference(procedure, twins[pair], hit.step..until)
            || change > hit.step && is_on_one_trip(procedure, hit.step);
        let diagnostic = Diagnostic::new(&STALE_HOST_COPY, read.span, message)
            .severity(if is_meant { Severity::Hint } else { Severity::Warning })
            .label(write.span, format!("`{device}` is changed here"))
            .help(format!("copy `{device}` to `{host}` first"));
        let written = procedure.above(hit.step, |it| match it {
            Step::Write(it) if it.variable == read.variable && it.is_sure => Some(it.span),
            _ => None,
        });
        found.push(
            written.into_iter().fold(diagnostic, |all, it| {
                all.label(it, format!("`{host}` was last written here"))
            }),
        );
    }
}

/// Whether the read at the start of these steps goes into an assignment, and they then copy back.
fn is_reference(procedure: &Procedure, twins: Twins, steps: std::ops::Range<usize>) -> bool {
    let [Step::Read(read), rest @ ..] = &procedure.steps[steps] else { return false };
    let is_assigned = matches!(rest.iter().find(|it| !matches!(it, Step::Read(_))),
        Some(Step::Write(it)) if it.call.is_none() && it.span.range.start() < read.span.range.start());
    let ends = (Some(twins.device), Some(twins.host));
    is_assigned && rest.iter().any(|it| matches!(it, Step::Copy(it) if (it.from, it.to) == ends))
}

fn is_on_one_trip(procedure: &Procedure, step: usize) -> bool {
    let counters = procedure.loops.iter().filter(|it| it.steps.contains(&step));
    let counters: Vec<_> = counters
        .filter_map(|it| match procedure.steps.get(it.steps.start)? {
            Step::Write(counter) => Some(counter.variable),
            _ => None,
        })
        .collect();
    procedure.answers_before(step).any(|(test, answer)| {
        answer
            && matches!(test.comparison, Comparison::Equal(0 | 1))
            && test.variables.iter().any(|it| counters.contains(it))
    })
}
