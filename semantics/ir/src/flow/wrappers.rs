//! The launches that a procedure makes with its callers' arrays.

use smol_str::SmolStr;

use super::{Call, CallForm, Callees, Home, Key, Procedure, Step, Traits};

/// A summary lists no more than this.
const MAX_WRAPPED: usize = 8;

/// A launch that a call is sure to make.
#[derive(Debug, Clone, PartialEq)]
pub struct Wrapped {
    pub kernel: Key,
    pub name: SmolStr,
    /// The positions of the call's arrays, each with its position among the kernel's.
    pub positions: Vec<(u32, u32)>,
}

impl Call {
    /// Itself if it is a launch, or else those that its callee makes.
    pub fn wrapped_launches(&self, callees: &dyn Callees) -> Vec<Wrapped> {
        if self.form == CallForm::Launch {
            let positions = self.arguments.iter().map(|it| (it.position, it.position)).collect();
            let name = self.name.clone();
            return Vec::from_iter(callees.definition(self).map(|kernel| Wrapped {
                kernel,
                name,
                positions,
            }));
        }
        let summary = callees.may_use_device(self).then(|| callees.summary(self)).flatten();
        summary.map(|it| it.wrapped.clone()).unwrap_or_default()
    }
}

impl Procedure {
    /// Those that every run makes with two or more of its dummies.
    pub(super) fn wrapped_launches(&self, callees: &dyn Callees) -> Vec<Wrapped> {
        let mut found = Vec::new();
        for (at, step) in self.steps.iter().enumerate() {
            let Step::Call(number) = *step else { continue };
            let call = &self.calls[number as usize];
            let dummy_at = |position: u32| {
                let given = call.arguments.iter().find(|it| it.position == position)?;
                let variable = &self[given.variable];
                let Home::Dummy(dummy) = variable.home else { return None };
                (given.is_whole && variable.is(Traits::ARRAY) && !variable.is(Traits::ALIASED))
                    .then_some(dummy)
            };
            let dummies = call.arguments.iter().filter_map(|it| dummy_at(it.position));
            if dummies.count() < 2 || call.form != CallForm::Launch && !callees.is_near(call) {
                continue;
            }
            for launch in call.wrapped_launches(callees) {
                let positions: Vec<_> = launch
                    .positions
                    .iter()
                    .filter_map(|it| Some((dummy_at(it.0)?, it.1)))
                    .collect();
                if positions.len() >= 2 && found.len() < MAX_WRAPPED && self.is_unguarded(at) {
                    found.push(Wrapped { positions, ..launch });
                }
            }
        }
        found
    }
}
