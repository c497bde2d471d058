//! Accesses past the dynamic shared memory of a launch.

use super::evaluate::{Evaluator, dynamic_shared_address};
use super::probe::{Clock, Observer, Plan};
use super::{Atom, Dependence, Object, Scenario, Site, Subject, Thread};
use crate::flow::{Shape, Term, Unknown};

/// The bytes of dynamic shared memory that a launch gives, and the more that its threads use.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shortfall {
    pub given: i64,
    /// `None` if the launch gives no bytes, and we cannot tell how many are used.
    pub needed: Option<i64>,
    pub block: [u32; 3],
    /// The launch is not constant, and these numbers come from a typical size.
    pub is_example: bool,
}

fn is_dynamic(site: &Site) -> bool {
    site.object == Object::DynamicShared
}

/// Whether [`shared_shortfall`] can tell how many bytes a launch gives.
pub fn has_known_bytes(launch: &Shape) -> bool {
    let is_size =
        |it| launch.block.iter().any(|size| size.unknowns().into_iter().any(|own| own == it));
    launch.bytes.iter().flat_map(Term::unknowns).all(is_size)
}

pub fn shared_shortfall(subject: &Subject<'_>, launch: &Shape) -> Option<Shortfall> {
    let Some(bytes) = launch.bytes.as_ref().filter(|it| it.constant() != Some(0)) else {
        // The launch's arguments may keep the kernel from its shared arrays.
        let scenario = subject.scenarios([launch]).pop()?;
        let is_sure = |site: &Site| {
            let guard = subject.dependences.guards[site.block];
            is_dynamic(site) && !(guard.all - guard.varying).intersects(scenario.stated)
        };
        let is_used =
            subject.sites.iter().any(is_sure) || reach(subject, &scenario, is_dynamic) > 0;
        return is_used.then_some(Shortfall {
            given: 0,
            needed: None,
            block: scenario.block,
            is_example: false,
        });
    };
    let sizes: Vec<_> = launch.block.iter().flat_map(|term| term.unknowns()).collect();
    // An unknown may be the size of a block or of a warp, so the bytes must be too few for both.
    let [typical, small] = if launch.block[1].constant() == Some(1) { [64, 32] } else { [8, 16] };
    let example = shortfall_at(subject, launch, bytes, &sizes, typical)?;
    (sizes.is_empty() || shortfall_at(subject, launch, bytes, &sizes, small).is_some())
        .then_some(example)
}

/// The shortfall when each unknown of the block's sizes is `typical`.
fn shortfall_at(
    subject: &Subject<'_>,
    launch: &Shape,
    bytes: &Term,
    sizes: &[&Unknown],
    typical: i64,
) -> Option<Shortfall> {
    let value = |unknown: &_| sizes.contains(&unknown).then_some(typical);
    let given = bytes.evaluate(&mut |it| value(it))?;
    if !sizes.is_empty() && bytes.constant().is_some() {
        return None;
    }
    let scenario = Scenario::of_values(subject, launch, &value)?;
    let needed = reach(subject, &scenario, |site| {
        let guard = subject.dependences.guards[site.block];
        let address = subject.dependence(site.pointer);
        let is_global = address.intersects(Dependence::BLOCK);
        let limiting = if is_global { guard.all } else { guard.within_block & guard.varying };
        let counted = subject.flow.loops.around(site.block).map(|id| subject.dependences.exits[id]);
        let is_known = |it: Dependence| scenario.guessed(it).is_empty();
        let repeats = subject.byte_offset(site).is_none_or(|it| {
            it.terms()
                .flat_map(|term| term.0)
                .any(|atom| matches!(atom, Atom::Trips(_) | Atom::Other(_)))
        });
        is_dynamic(site)
            && is_known(address | limiting)
            && (!repeats || counted.into_iter().all(is_known))
    });
    let is_example = !sizes.is_empty();
    (needed > given).then_some(Shortfall {
        given,
        needed: Some(needed),
        block: scenario.block,
        is_example,
    })
}

/// How far into dynamic shared memory some accesses go.
fn reach(subject: &Subject<'_>, scenario: &Scenario, is_watched: impl Fn(&Site) -> bool) -> i64 {
    struct Reach<'a>(&'a [Site], i64);

    impl Observer for Reach<'_> {
        fn access(&mut self, _: Thread, site: usize, values: &Evaluator<'_>, _: Clock) {
            let offset = values.values[self.0[site].pointer].wrapping_sub(dynamic_shared_address());
            self.1 = self.1.max(offset.saturating_add(self.0[site].size.into()));
        }
    }

    let watched: Vec<bool> = subject.sites.iter().map(is_watched).collect();
    let mut reach = Reach(&subject.sites, 0);
    let threads = scenario.threads_of_first_block();
    Plan::new(subject, &watched, false).run(subject, scenario, &threads, &mut reach);
    reach.1
}
