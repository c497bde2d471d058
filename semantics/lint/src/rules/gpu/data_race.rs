use cuf_base::diagnostic::{Diagnostic, Edit, Fix, Severity, declare_rule};
use cuf_base::workspace::source;
use cuf_ir::analysis::races::{self, Doubt, Race};
use cuf_ir::analysis::{Kind, Site};
use cuf_ir::{Op, Space, Value};
use cuf_syntax::Language;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Context, insert_above, line_of, part_of};
use super::kernel_checks::Check;

declare_rule! {
    /// ## What it does
    /// Finds a read of an element that another thread of the block writes, with no barrier between
    /// the two, also around a loop. It is a hint if the threads are of one warp and the code seems
    /// to rely on that, or if only certain data leads there.
    ///
    /// ## Why is this bad?
    /// The read gets the old value or the new, by chance.
    ///
    /// ## Example
    /// ```fortran
    /// s(t) = a(i)
    /// a(i) = s(blockDim%x + 1 - t)
    /// ```
    /// Use instead:
    /// ```fortran
    /// s(t) = a(i)
    /// call syncthreads()
    /// a(i) = s(blockDim%x + 1 - t)
    /// ```
    pub MISSING_BARRIER: "missing-barrier", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds threads that write different values to one element, and reads of global memory that
    /// another thread writes in the same launch. It is a hint if only certain data leads there.
    ///
    /// ## Why is this bad?
    /// The result depends on the order in which threads run. No barrier orders two blocks.
    ///
    /// ## Example
    /// ```fortran
    /// if (i > 1 .and. i <= n) a(i) = a(i - 1)
    /// ```
    /// Use instead:
    /// ```fortran
    /// if (i > 1 .and. i <= n) b(i) = a(i - 1)
    /// ```
    pub DATA_RACE: "data-race", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds threads that each read one element, change it and write it back. It is a hint if data
    /// picks the element, and may give each thread its own; counting into such bins is a warning.
    ///
    /// ## Why is this bad?
    /// Threads overwrite each other's updates, and most of the sum is lost.
    ///
    /// ## Example
    /// ```fortran
    /// if (i <= n) total = total + x(i)
    /// ```
    /// Use instead:
    /// ```fortran
    /// if (i <= n) old = atomicAdd(total, x(i))
    /// ```
    pub MISSING_ATOMIC: "missing-atomic", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds OpenCL barriers whose flags leave out the memory through which the work-items exchange
    /// data.
    ///
    /// ## Why is this bad?
    /// The work-items wait for each other, but may not see each other's writes.
    ///
    /// ## Example
    /// ```c
    /// scratch[l] = a[g];
    /// barrier(CLK_GLOBAL_MEM_FENCE);
    /// a[g] = scratch[0];
    /// ```
    /// Use instead:
    /// ```c
    /// scratch[l] = a[g];
    /// barrier(CLK_LOCAL_MEM_FENCE);
    /// a[g] = scratch[0];
    /// ```
    pub WRONG_FENCE: "wrong-fence", Warning
}

pub static CHECK: Check = Check {
    rules: &[&MISSING_BARRIER, &DATA_RACE, &MISSING_ATOMIC, &WRONG_FENCE],
    explained_by: &[&super::divergence::CHECK],
    run: |cx| {
        check(cx);
        false
    },
};

/// More lines than this for one array are most likely all one mistake.
const MAX_LINES_PER_ARRAY: usize = 3;

fn check(cx: &mut Context<'_>) {
    let sites = &cx.subject.sites;
    let mut races = races::find(cx.subject, &cx.scenarios);
    let is_two_writes = |race: &Race| sites[race.other.site].kind == Kind::Write;
    let accumulates =
        |race: &Race| cx.subject.accumulates(&sites[race.write.site], &sites[race.other.site]);
    let collides = |race: &Race| race.write.site == race.other.site && race.wrong_fence.is_none();
    // The cause comes before its consequences, which the same write then stands for.
    races.sort_by_key(|it| {
        (it.doubt.is_some(), !accumulates(it), !collides(it), is_two_writes(it), it.other.site)
    });

    let (mut explained, mut read_from) = (FxHashSet::default(), FxHashSet::default());
    let (mut lines, mut counts) = (FxHashSet::default(), FxHashMap::<_, usize>::default());
    let mut found = Vec::new();
    for race in &races {
        let (write, other) = (race.write.site, race.other.site);
        let is_consequence = explained.contains(&write)
            || (is_two_writes(race)
                && [write, other]
                    .iter()
                    .any(|it| read_from.contains(it) || explained.contains(it)));
        if is_consequence && race.wrong_fence.is_none() {
            continue;
        }
        if accumulates(race) || collides(race) { &mut explained } else { &mut read_from }
            .insert(write);
        let diagnostic = match race.wrong_fence {
            Some(barrier) => wrong_fence(cx, race, barrier),
            None => describe(cx, race),
        };
        let count = counts.entry((sites[write].object, sites[write].space)).or_default();
        if *count < MAX_LINES_PER_ARRAY && lines.insert(line_of(cx.db, diagnostic.span)) {
            *count += 1;
            found.push(with_doubt(diagnostic, race.doubt));
        }
    }
    for (write, read, addend) in cx.subject.scattered_sums() {
        let (name, threads) = (cx.subject.name(write), cx.threads());
        let message = format!(
            "{threads} whose data picks the same element of `{name}` lose each other's updates"
        );
        let counts = matches!(cx.subject.function[addend].op, Op::Const(_));
        let diagnostic = cx.diagnostic(&MISSING_ATOMIC, read.inst, message).help(atomic_help(cx));
        found.push(diagnostic.severity(if counts { Severity::Warning } else { Severity::Hint }));
    }
    cx.diagnostics.extend(found);
}

fn with_doubt(diagnostic: Diagnostic, doubt: Option<Doubt>) -> Diagnostic {
    let Some(doubt) = doubt else { return diagnostic };
    let condition = match doubt {
        Doubt::Data => "if the data leads both here",
        Doubt::Lockstep => {
            "unless their warp runs in lockstep, which GPUs since Volta do not promise"
        }
        Doubt::Deliberate => "which may be meant",
    };
    Diagnostic { message: format!("{}, {condition}", diagnostic.message), ..diagnostic }
        .severity(Severity::Hint)
}

/// The two threads, each with what it does.
fn actors(cx: &Context<'_>, race: &Race) -> [(String, &'static str); 2] {
    let spans_blocks = race.write.thread.block != race.other.thread.block;
    [&race.write, &race.other].map(|access| {
        let verb = match cx.subject.sites[access.site].kind {
            Kind::Read => "reads",
            Kind::Write => "writes",
            Kind::Atomic => "updates",
        };
        let is_second = cx.info.is_loop && std::ptr::eq(access, &race.write);
        let thread = cx.thread(&race.scenario, access.thread, spans_blocks);
        (if is_second { "another".to_owned() } else { thread }, verb)
    })
}

fn describe(cx: &Context<'_>, race: &Race) -> Diagnostic {
    let (write, other) = (&cx.subject.sites[race.write.site], &cx.subject.sites[race.other.site]);
    let [(writer, writes), (actor, acts)] = actors(cx, race);
    let element = cx.element(&race.scenario, other, &race.other.subscripts);
    let pair =
        if cx.info.is_loop { "two iterations".to_owned() } else { format!("{actor} and {writer}") };
    if write.kind == Kind::Atomic && other.kind == Kind::Atomic {
        let message =
            format!("{pair} both update {element}, but this is atomic only within a block");
        let help = "use the form that is atomic for the whole device";
        return cx.diagnostic(&MISSING_ATOMIC, other.inst, message).help(help);
    }
    if cx.subject.accumulates(write, other) {
        let message = format!("{pair} both update {element} here, and one update can be lost");
        return cx.diagnostic(&MISSING_ATOMIC, other.inst, message).help(atomic_help(cx));
    }
    if write.inst == other.inst {
        let message = format!("{pair} write different values to {element}");
        let help =
            format!("give each its own element, or let only one of the {} write", cx.threads());
        return cx.diagnostic(&DATA_RACE, other.inst, message).help(help);
    }
    let needs_barrier = write.space == Space::Shared && other.kind != Kind::Write;
    let rule = if needs_barrier { &MISSING_BARRIER } else { &DATA_RACE };
    let message = format!("{actor} {acts} {element} here while {writer} {writes} it");
    let diagnostic = cx
        .diagnostic(rule, other.inst, message)
        .label(cx.subject.span(write), format!("{writer} {writes} it here"));
    if !needs_barrier
        && (other.kind != Kind::Write || race.write.thread.block != race.other.thread.block)
    {
        return diagnostic.help(
            "no barrier orders different blocks: write to another array, or launch a second kernel",
        );
    }
    let barrier = cx.barrier().trim_end_matches(';');
    if cx.subject.meet_around_loop(write, other) {
        return diagnostic.help(format!(
            "they meet from one trip to the next: put `{barrier}` at the end of the loop"
        ));
    }
    let diagnostic = diagnostic.help(format!("put `{barrier}` between the two"));
    match barrier_between(cx, write, other) {
        Some(edit) => diagnostic.fix(Fix::suggested("Insert a barrier", [edit])),
        None => diagnostic,
    }
}

/// A barrier above the later access, if all threads pass there.
fn barrier_between(cx: &Context<'_>, write: &Site, other: &Site) -> Option<Edit> {
    let later = std::cmp::max_by_key(write, other, |site| cx.subject.span(site).range.start());
    let [first, second] = [write, other].map(|site| line_of(cx.db, cx.subject.span(site)));
    let is_direct =
        [write, other].iter().all(|site| cx.subject.function[site.inst].call_site.is_none());
    let is_clear = is_direct
        && first != second
        && write.space == Space::Shared
        && !cx.subject.guard(later).varies();
    insert_above(cx.db, cx.language(), cx.subject.span(later), cx.barrier()).filter(|_| is_clear)
}

fn wrong_fence(cx: &Context<'_>, race: &Race, barrier: Value) -> Diagnostic {
    let (write, other) = (&cx.subject.sites[race.write.site], &cx.subject.sites[race.other.site]);
    let [(writer, writes), (actor, acts)] = actors(cx, race);
    let element = cx.element(&race.scenario, other, &race.other.subscripts);
    let (memory, flag) = match write.space {
        Space::Shared => ("local", "CLK_LOCAL_MEM_FENCE"),
        _ => ("global", "CLK_GLOBAL_MEM_FENCE"),
    };
    let message = format!(
        "this barrier does not fence {memory} memory, where {actor} {acts} {element} and {writer} {writes} it"
    );
    let diagnostic = cx
        .diagnostic(&WRONG_FENCE, barrier, message)
        .label(cx.subject.span(write), format!("{writer} {writes} it here"))
        .label(cx.subject.span(other), format!("{actor} {acts} it here"))
        .help(format!("add `{flag}` to its flags"));
    let span = cx.subject.function[barrier].span;
    match source(cx.db, span).split_once("barrier(").filter(|it| it.1.starts_with(['C', '0', ' ']))
    {
        Some((before, _)) => {
            let at = before.len() + "barrier(".len();
            diagnostic.fix(Fix::suggested(
                format!("Add `{flag}`"),
                [Edit::new(part_of(span, at..at), format!("{flag} | "))],
            ))
        }
        None => diagnostic,
    }
}

fn atomic_help(cx: &Context<'_>) -> String {
    let example = if cx.language() == Language::OpenCl { "atomic_add" } else { "atomicAdd" };
    format!("use an atomic operation such as `{example}`, or a reduction")
}
