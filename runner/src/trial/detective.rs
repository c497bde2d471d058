//! From a fault to the choices that it rests on.

use cuf_ir::flow::{Operator, Term};
use cuf_ir::{Formula, Probe, Value};
use cuf_syntax::Span;

use super::code::{Detective, Focus};
use super::ranges::count_of;
use super::suspects::{Kind, Overrun, Roots, Suspect};
use crate::cpu::{Access, Array, Doubt, Element, Fault, Finding, Observation, Survey};
use crate::plan::usage::{Part, parts};
use crate::plan::{Plan, Role};
use crate::report::findings::Translator;

impl Detective<'_> {
    pub fn suspect(&self, translator: &Translator, finding: &Finding, survey: &Survey) -> Suspect {
        Suspect { finding: Some(finding.clone()), ..self.traced(translator, finding, survey) }
    }

    fn traced(&self, translator: &Translator, finding: &Finding, survey: &Survey) -> Suspect {
        let (plan, span) = (translator.plan, translator.span(finding.location));
        let traced = |kind, span, focus| {
            let mut suspect = Suspect::new(kind, span);
            self.trace(plan, &mut suspect, span, focus);
            suspect
        };
        let everywhere = |kind| Suspect {
            guards: self.conditions(plan),
            is_doubtful: self.usage.is_none(),
            ..Suspect::new(kind, span)
        };
        match &finding.fault {
            Fault::OutOfBounds(_, element) => {
                let mut suspect = traced(Kind::Bounds, span, Focus::Address);
                whole_array(plan, &mut suspect, element, survey);
                suspect.is_confined = self.addresses_at(span).is_some();
                suspect
            }
            Fault::Misaligned(..) => traced(Kind::Bounds, span, Focus::Address),
            Fault::InvalidAddress(..) | Fault::InvalidFree(_) => {
                let suspect = traced(Kind::Bounds, span, Focus::Address);
                let is_null = (0..plan.inputs.len())
                    .any(|it| !plan.inputs[it].is_given && plan.has_null_pointers(it));
                Suspect {
                    is_doubtful: suspect.is_doubtful || is_null,
                    excess: u32::MAX.into(),
                    ..suspect
                }
            }
            Fault::Race(access, element, rival, _) => {
                let mut suspect =
                    traced(Kind::Race { is_shared: element.is_shared }, span, Focus::Address);
                let other = translator.span(rival.location);
                self.trace(plan, &mut suspect, other, Focus::Address);
                let is_update = [*access, rival.access].contains(&Access::Read)
                    && translator.line(span) == translator.line(other);
                suspect.is_confined = is_update && self.is_crowded(plan, span, element);
                suspect
            }
            Fault::UninitialisedShared(element) | Fault::UninitialisedGlobal(element) => {
                let mut suspect =
                    traced(Kind::Unset { is_shared: element.is_shared }, span, Focus::Address);
                suspect.guards.add(&self.conditions(plan));
                suspect
            }
            Fault::Probe(seen) | Fault::Undefined(Doubt::Probe(seen), _)
                if let Some(site) = translator.site(seen) =>
            {
                match &*site.probe {
                    Probe::Subscripts { subscripts, .. } => {
                        let mut suspect = Suspect::new(Kind::Bounds, site.span);
                        for (subscript, spread) in
                            subscripts.iter().zip(spread_of(translator, seen, survey).as_chunks().0)
                        {
                            if subscript.is_bounded {
                                self.subscript(plan, &mut suspect, subscript.span, spread);
                            }
                        }
                        suspect
                    }
                    Probe::Pixel { image, .. } => {
                        let mut suspect = traced(Kind::Bounds, site.span, Focus::Operands);
                        let input = plan
                            .inputs
                            .iter()
                            .position(|it| it.name == image)
                            .filter(|_| site.types[0].is_integer());
                        let spreads = spread_of(translator, seen, survey);
                        for (bounds, &[[least, greatest], _]) in input
                            .iter()
                            .flat_map(|&it| &plan.model.inputs[it].bounds)
                            .zip(spreads.as_chunks().0)
                        {
                            let followed = [&suspect.data, &suspect.limits]
                                .iter()
                                .flat_map(|it| it.quantities.clone())
                                .collect();
                            suspect.overrun(
                                plan,
                                Overrun {
                                    lower: Term::Const(0),
                                    extent: bounds.extent.clone(),
                                    least,
                                    greatest,
                                    followed,
                                },
                            );
                        }
                        Suspect { is_doubtful: suspect.is_doubtful || input.is_none(), ..suspect }
                    }
                    Probe::Unset(..) if let Some(guards) = self.never_set(plan, site.span) => {
                        Suspect {
                            guards,
                            ..Suspect::new(Kind::Unset { is_shared: false }, site.span)
                        }
                    }
                    Probe::Unset(..) => {
                        Suspect { span: site.span, ..everywhere(Kind::Unset { is_shared: false }) }
                    }
                    Probe::Extents { .. } => Suspect {
                        shown: spread_of(translator, seen, survey).iter().map(|it| it[0]).collect(),
                        ..traced(Kind::Shape, site.span, Focus::Extents)
                    },
                    Probe::ZeroDivisor { .. } => {
                        traced(Kind::Arithmetic, site.span, Focus::Divisor)
                    }
                    _ => traced(Kind::Arithmetic, site.span, Focus::Integers),
                }
            }
            Fault::Undefined(Doubt::Shuffle(_), _) => {
                let mut suspect = traced(Kind::Divergence, span, Focus::Operands);
                suspect.limits.has_block |= plan.is_block_chosen
                    && !plan
                        .shape
                        .threads_per_block()
                        .is_multiple_of(translator.compiled.warp_size as u64);
                suspect
            }
            Fault::Probe(_) | Fault::Undefined(..) => everywhere(Kind::Unset { is_shared: false }),
            Fault::Deadlock(..) | Fault::SplitBarrier(..) | Fault::MissedBarrier(_) => {
                traced(Kind::Divergence, span, Focus::Operands)
            }
            Fault::Trap(_) => {
                let suspect = traced(Kind::Stop, span, Focus::Operands);
                if suspect.is_doubtful { everywhere(Kind::Stop) } else { suspect }
            }
            Fault::HeapTooSmall { .. } => {
                let mut suspect = traced(Kind::Stop, span, Focus::Operands);
                suspect.data.has_grid |= plan.is_grid_chosen;
                suspect
            }
            Fault::StackOverflow | Fault::Timeout => everywhere(Kind::Stop),
        }
    }

    /// Returns the open quantities that it found, but for those of guards.
    fn trace(&self, plan: &Plan, suspect: &mut Suspect, span: Span, focus: Focus) -> Vec<u32> {
        let Some(influence) = self.influence(span, focus) else {
            suspect.is_doubtful = true;
            suspect.data.add(&self.conditions(plan));
            suspect.data.add(
                &self.usage.map_or_else(Roots::default, |it| Roots::of(plan, &it.of_addresses)),
            );
            return Vec::new();
        };
        let [data, limits, guards] =
            [&influence.data, &influence.limits, &influence.guards].map(|it| Roots::of(plan, it));
        suspect.data.add(&data);
        suspect.limits.add(&limits);
        suspect.guards.add(&guards);
        suspect.is_limited &= influence.is_limited || !data.has_block && !data.has_grid;
        [data.quantities, limits.quantities].concat()
    }

    fn subscript(&self, plan: &Plan, suspect: &mut Suspect, span: Span, spread: &[[i64; 2]; 3]) {
        let &[[least, greatest], [lower, _], [extent, _]] = spread;
        if least >= lower && greatest < lower.saturating_add(extent) {
            return;
        }
        let followed = self.trace(plan, suspect, span, Focus::Subscript);
        suspect.shown.push(extent);
        let Some(code) = self.usage.map(|it| &it.code) else { return };
        let term = |value: Value| {
            let formula = Formula::of(&code.function, value)
                .and_then(|it| plan.model.translate(&plan.inputs, &it));
            let causes = code.causes(&[value]);
            let mut bounds =
                parts(&plan.inputs, &causes).filter(|it| !matches!(it, Part::Data(..)));
            formula.or_else(|| {
                plan.model.term_of(bounds.next().filter(|_| bounds.next().is_none())?).cloned()
            })
        };
        let all = || self.subscripts.get(&span).into_iter().flatten().map(|it| it.1);
        suspect.is_confined |= all().all(|it| count_of(code, it.index).is_some());
        let mut known = all().filter_map(|it| Some((term(it.lower)?, term(it.extent?)?)));
        let fits = |it: &(Term, Term)| {
            plan.value(&it.0) == Some(lower)
                && plan.value(&it.1).map(|it| it.max(0)) == Some(extent.max(0))
        };
        let (lower, extent) = known.find(fits).unwrap_or_else(|| {
            let bounds: Vec<Value> =
                all().flat_map(|it| it.extent.into_iter().chain([it.lower])).collect();
            suspect.data.add(&Roots::of(plan, &code.causes(&bounds)));
            (Term::Const(lower), Term::Const(extent))
        });
        suspect.overrun(plan, Overrun { lower, extent, least, greatest, followed });
    }
}

/// Of all the threads that failed a probe, or else of the one that is reported.
fn spread_of(translator: &Translator, seen: &Observation, survey: &Survey) -> Vec<[i64; 2]> {
    let own = || {
        translator
            .site(seen)
            .into_iter()
            .flat_map(|it| crate::report::probes::integers(it, seen))
            .map(|it| [it; 2])
            .collect()
    };
    survey.spreads.get(&seen.probe).cloned().unwrap_or_else(own)
}

/// An access that misses an array as a whole.
fn whole_array(plan: &Plan, suspect: &mut Suspect, element: &Element, survey: &Survey) {
    suspect.is_doubtful |= element.array == Array::DynamicShared
        && plan.is_shared_chosen
        && !plan.is_shared_declared();
    let Some((index, _)) = plan.input_at(element) else { return };
    let (input, own) = (&plan.inputs[index], &plan.model.inputs[index]);
    let declared =
        input.dimensions.iter().map(|it| plan.model.translate(&plan.inputs, it.extent.as_ref()?));
    let extents: Option<Vec<Term>> = match input.role {
        Role::Descriptor => Some(own.bounds.iter().map(|it| it.extent.clone()).collect()),
        _ => declared.collect(),
    };
    let product =
        extents.and_then(|it| it.into_iter().reduce(|a, b| Term::binary(Operator::Multiply, a, b)));
    let Some(extent) = own.total.clone().or(product) else { return };
    let size = input.data.size().max(1) as i64;
    let end = survey
        .reach
        .get(&element.array)
        .copied()
        .unwrap_or(0)
        .max(element.offset + i64::from(element.bytes));
    let followed = [&suspect.data.quantities[..], &suspect.limits.quantities].concat();
    let (least, greatest) = (element.offset.div_euclid(size), (end - 1).div_euclid(size));
    suspect.overrun(plan, Overrun { lower: Term::Const(0), extent, least, greatest, followed });
}
