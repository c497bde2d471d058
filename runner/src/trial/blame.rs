//! Whether a fault is the kernel's, or may come of what we chose.

use cuf_ir::flow::Nature;

use super::Detective;
use super::suspects::{Kind, Roots, Suspect};
use crate::cpu::{Finding, Survey};
use crate::plan::{Plan, Purpose};
use crate::report::findings::Translator;

impl Detective<'_> {
    /// For each finding, the options that would replace the choices that it rests on. With none,
    /// it is the kernel's.
    pub fn excuses(
        &self,
        translator: &Translator,
        findings: &[Finding],
        survey: &Survey,
    ) -> Vec<Vec<String>> {
        let plan = translator.plan;
        let suspects: Vec<Suspect> =
            findings.iter().map(|it| self.suspect(translator, it, survey)).collect();
        let mut excuses: Vec<Vec<String>> =
            suspects.iter().map(|it| flags(plan, &guesses(plan, it), it)).collect();
        // A launch whose blocks come to an end is only long.
        for (excuse, finding) in excuses.iter_mut().zip(findings) {
            if matches!(finding.fault, crate::cpu::Fault::Timeout)
                && survey.blocks > 0
                && plan.options.grid.is_none()
            {
                *excuse = vec!["a larger --timeout, or --grid".into()];
            }
        }
        let place = |it: &Suspect| (it.span.file, translator.line(it.span));
        let is_probe = |at: usize| matches!(findings[at].fault, crate::cpu::Fault::Probe(_));
        let overruns: Vec<usize> =
            (0..suspects.len()).filter(|&it| suspects[it].kind == Kind::Bounds).collect();
        // A subscript says more than the access that it leads to.
        for &at in overruns.iter().filter(|&&it| !is_probe(it)) {
            let probes = overruns
                .iter()
                .filter(|&&it| is_probe(it) && place(&suspects[it]) == place(&suspects[at]));
            if let Some(&probe) = probes.max_by_key(|&&it| excuses[it].len()) {
                excuses[at] = excuses[probe].clone();
            }
        }
        // After an access that went astray, anything may follow.
        if let Some(first) =
            overruns.iter().map(|&it| excuses[it].clone()).find(|it| !it.is_empty())
        {
            let others = excuses
                .iter_mut()
                .zip(&suspects)
                .filter(|it| it.0.is_empty() && it.1.kind != Kind::Bounds);
            others.for_each(|it| it.0.clone_from(&first));
        }
        excuses
    }
}

pub fn is_excused(plan: &Plan, suspect: &Suspect) -> bool {
    !flags(plan, &guesses(plan, suspect), suspect).is_empty()
}

/// Whether it rests on more than arrays of reals, which other sizes would only draw again.
pub fn may_be_of_the_path(plan: &Plan, suspect: &Suspect) -> bool {
    let mut guesses = guesses(plan, suspect);
    guesses.contents.retain(|&it| !plan.is_real(it) || suspect.data.contents.contains(&it));
    !flags(plan, &guesses, suspect).is_empty()
}

/// Trials have found no values that end the fault. That makes it the kernel's only if it rests on
/// nothing but sizes, which the kernel and its arrays share.
fn guesses(plan: &Plan, suspect: &Suspect) -> Roots {
    let Suspect { data, limits, guards, .. } = suspect;
    let purpose = |it: &u32| plan.model.purposes[*it as usize];
    let is_size =
        |it: &u32| matches!(purpose(it), Purpose::Size(_) | Purpose::Block(_) | Purpose::Room);
    let is_integral = |&input: &usize| !plan.is_real(input);
    let mut all = data.clone();
    all.add(limits);
    all.add(guards);
    let mut found = Roots {
        quantities: all.quantities.iter().copied().filter(|it| !is_size(it)).collect(),
        ..Roots::default()
    };
    match suspect.kind {
        _ if suspect.is_doubtful => return all,
        Kind::Bounds => {
            // A subscript that is the same for all is wrong whenever its statement runs.
            found.contents = if data.varies { all.contents } else { data.contents.clone() };
            let bounds: Vec<u32> =
                suspect.overruns.iter().flat_map(|it| plan.open_in(&it.end())).collect();
            let is_before = !suspect.overruns.is_empty()
                && suspect.overruns.iter().all(|it| it.excess(plan).1 == 0);
            let is_block = |it: &u32| {
                matches!(purpose(it), Purpose::Block(_)) && (is_before || !bounds.is_empty())
            };
            found.quantities.retain(|it| !bounds.contains(it) && !is_harmless(plan, suspect, *it));
            found
                .quantities
                .extend(data.quantities.iter().filter(|it| !bounds.contains(it) && !is_block(it)));
            found.quantities.extend(
                limits
                    .quantities
                    .iter()
                    .filter(|it| !is_before && !bounds.contains(it) && !is_block(it)),
            );
            for overrun in &suspect.overruns {
                let passed =
                    if overrun.excess(plan).1 > 0 { overrun.end() } else { overrun.lower.clone() };
                found.quantities.extend(
                    plan.open_in(&passed).into_iter().filter(|it| !overrun.followed.contains(it)),
                );
            }
            found.quantities.retain(|&it| !suspect.is_indifferent_to(plan, it));
            let is_loose = !suspect.is_limited && !is_before;
            (found.has_block, found.has_grid) =
                (data.has_block && is_loose, data.has_grid && is_loose);
        }
        Kind::Race { .. } if suspect.is_confined && !suspect.is_steered() => {
            found.quantities.retain(|it| !data.quantities.contains(it));
        }
        Kind::Race { is_shared } => {
            found.contents.clone_from(&data.contents);
            if is_shared {
                found
                    .quantities
                    .retain(|it| data.quantities.contains(it) && !limits.quantities.contains(it));
            } else {
                found.contents.extend(all.contents.iter().copied().filter(is_integral));
                let is_stride = |it: &&u32| {
                    !limits.quantities.contains(it) && !matches!(purpose(it), Purpose::Block(_))
                };
                found.quantities.retain(|&it| !is_harmless(plan, suspect, it));
                found.quantities.extend(data.quantities.iter().filter(is_stride));
            }
        }
        Kind::Unset { is_shared } => {
            found.contents = if is_shared { data.contents.clone() } else { all.contents };
            found.has_block = is_shared && all.has_block;
        }
        Kind::Divergence => {
            found.contents = all.contents.iter().copied().filter(is_integral).collect();
            found.has_block = limits.has_block && !data.has_block && !guards.has_block;
        }
        Kind::Shape => {
            found = data.clone();
            found.add(limits);
        }
        Kind::Arithmetic => {
            // As in `n - i` for `i <= n`.
            let is_shared = |it: &u32| is_size(it) && limits.read.contains(it);
            found
                .quantities
                .retain(|it| data.quantities.contains(it) || limits.quantities.contains(it));
            found.quantities.extend(data.read.iter().filter(|it| !is_shared(it)));
            found.contents = [&data.contents[..], &limits.contents].concat();
            if !suspect.is_limited && suspect.finding.as_ref().is_some_and(|it| it.thread.block > 0)
            {
                found.has_grid = data.has_grid;
                found.quantities.extend(&data.quantities);
            }
        }
        Kind::Stop => found = Roots { has_block: data.has_block, has_grid: data.has_grid, ..all },
    }
    found
}

/// It has a value that the program gives it, and only decides whether the code runs.
fn is_harmless(plan: &Plan, suspect: &Suspect, quantity: u32) -> bool {
    let is_followed = suspect.data.quantities.contains(&quantity)
        || suspect.limits.quantities.contains(&quantity);
    !is_followed && matches!(plan.model.nature(quantity), Nature::Read | Nature::Likely(_))
}

fn flags(plan: &Plan, guesses: &Roots, suspect: &Suspect) -> Vec<String> {
    let contents = guesses.contents.iter().map(|&it| plan.flag_of(it));
    let launch = [(guesses.has_grid, "--grid"), (guesses.has_block, "--block")];
    let launch = launch.into_iter().filter(|it| it.0).map(|it| it.1.to_owned());
    let mut flags = Vec::new();
    for flag in
        guesses.quantities.iter().flat_map(|&it| plan.flags_for(it)).chain(contents).chain(launch)
    {
        if !flags.contains(&flag) {
            flags.push(flag);
        }
    }
    if flags.is_empty() && suspect.is_doubtful {
        let nulls = (0..plan.inputs.len())
            .any(|it| !plan.inputs[it].is_given && plan.has_null_pointers(it));
        flags.extend(nulls.then(|| "--program".into()));
        flags.extend(
            (plan.is_shared_chosen && plan.shape.shared_bytes > 0).then(|| "--shared".into()),
        );
        if plan.subject.usage.is_none() {
            flags.extend(
                (0..plan.inputs.len())
                    .filter(|&it| plan.provenance(it).is_chosen)
                    .map(|it| plan.flag_of(it)),
            );
        }
    }
    flags
}
