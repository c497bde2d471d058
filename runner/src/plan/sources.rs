//! Where each value of a launch comes from, in words.

use cuf_ir::DataType;
use cuf_ir::flow::{Nature, Term};
use cuf_syntax::Span;

use super::purpose::Purpose;
use super::usage::{Part, locate, memory_of, nearest};
use super::{Plan, Role};
use crate::joined;

/// A longer term says less than the names in it.
const LONGEST_TERM: usize = 40;

pub struct Provenance {
    pub is_chosen: bool,
    pub text: String,
}

impl Plan<'_> {
    pub fn provenance(&self, index: usize) -> Provenance {
        let (input, own) = (&self.inputs[index], &self.model.inputs[index]);
        let is_chosen = self.has_chosen_contents(index)
            || own.slots.iter().any(|it| !self.open_in(&it.term).is_empty());
        let place = own.source.and_then(|it| self.place(it));
        let of_values = match &own.slots[..] {
            _ if input.is_given => "given".into(),
            _ if input.source.is_none() => "its declaration".into(),
            [only] if own.numbers.is_empty() && input.is_scalar() => {
                self.explain(&[&only.term], place.clone())
            }
            [] if own.numbers.is_empty() => "chosen".into(),
            slots => {
                self.explain(&slots.iter().map(|it| &it.term).collect::<Vec<_>>(), place.clone())
            }
        };
        let lowers = own.bounds.iter().map(|it| &it.lower).filter(|_| own.source.is_some());
        let shape: Vec<&Term> =
            own.bounds.iter().map(|it| &it.extent).chain(&own.total).chain(lowers).collect();
        let is_fitted = |it: &u32| self.model.purposes[*it as usize] == Purpose::Room;
        let of_shape = match place {
            _ if shape.is_empty() || self.given[index].form.is_some() => None,
            Some(_) => Some(format!("bounds {}", self.explain(&shape, place))),
            None if shape.iter().flat_map(|it| self.open_in(it)).any(|it| is_fitted(&it)) => {
                Some("as large as the kernel needs".into())
            }
            None => None,
        };
        Provenance { is_chosen, text: joined([of_values].into_iter().chain(of_shape), "; ") }
    }

    /// Its contents, or its reals, are neither given nor the program's.
    pub fn has_chosen_contents(&self, index: usize) -> bool {
        let (input, own) = (&self.inputs[index], &self.model.inputs[index]);
        let parts = || {
            crate::data::leaves(input.data)
                .map_or(0, |it| it.iter().filter(|it| !it.is_unset).count())
        };
        let known = own.slots.len() + own.numbers.iter().map(|it| it.1.len()).sum::<usize>();
        !input.is_given
            && input.source.is_some()
            && (known == 0 || input.is_scalar() && known < parts())
    }

    fn explain(&self, terms: &[&Term], place: Option<String>) -> String {
        let mut open: Vec<u32> = terms.iter().flat_map(|it| self.open_in(it)).collect();
        open.sort_unstable();
        open.dedup();
        let Some(place) = place else {
            let is_derived = open.is_empty() && terms.iter().all(|it| it.constant().is_none());
            return if is_derived { "follows from the options" } else { "chosen" }.into();
        };
        let setting = |&it: &u32| {
            let (name, value) =
                (&self.model.context.quantities[it as usize].name, self.quantity(it)?);
            match self.model.nature(it) {
                Nature::Constant(real) => Some(format!("{name} = {value} in place of {real}")),
                Nature::Likely(_) if !self.choices.values.contains_key(&it) => None,
                _ => Some(format!("{name} = {value} chosen")),
            }
        };
        let mut settings: Vec<String> = open.iter().filter_map(setting).collect();
        settings.dedup();
        let formula = match terms {
            [only @ Term::Binary(..)] if !open.is_empty() => {
                Some(only.to_string()).filter(|it| it.len() <= LONGEST_TERM)
            }
            _ => None,
        };
        if open.iter().any(|&it| self.model.context.quantities[it as usize].name.is_empty()) {
            return format!("chosen, with the lower ones from {place}");
        }
        let with = if settings.is_empty() {
            String::new()
        } else {
            format!(", with {}", settings.join(", "))
        };
        format!("{}from {place}{with}", formula.map_or(String::new(), |it| it + " "))
    }

    fn place(&self, span: Span) -> Option<String> {
        Some(crate::place(self.subject.host?.db, span))
    }

    /// Where the grid and the block come from.
    pub fn launch_notes(&self) -> Vec<String> {
        let (mut notes, context) = (Vec::new(), &self.model.context);
        let has_block =
            !self.is_block_chosen && self.fixed_block().is_none() && context.block.is_some();
        let has_grid = has_block && !self.is_grid_chosen && self.options.grid.is_none();
        if let Some(place) = context.launch.filter(|_| has_block).and_then(|it| self.place(it)) {
            let terms: Vec<&Term> = context
                .block
                .iter()
                .chain(context.grid.iter().filter(|_| has_grid))
                .flatten()
                .collect();
            let what = if has_grid { "the grid and the block come" } else { "the block comes" };
            notes.push(format!(
                "{what} {}",
                self.explain(&terms[..], Some(format!("the launch at {place}")))
            ));
        }
        if self.is_block_chosen && self.is_one_block() && (0..3).any(|axis| self.reads_thread(axis))
        {
            notes.push("the block is chosen; --block gives the real one".into());
        }
        if self.is_grid_chosen && self.kernel().loops.is_empty() && !self.is_one_block() {
            notes.push(format!(
                "the grid is chosen for a problem of size {}; --grid gives the real one",
                joined(&self.problem()[..self.axes], " x ")
            ));
        }
        notes
    }

    /// Its declaration or the program's constants give its extents.
    pub fn has_fixed_shape(&self, index: usize) -> bool {
        let mut terms = self.model.inputs[index].terms().peekable();
        self.inputs[index].constant_shape().is_some()
            || terms.peek().is_some() && terms.all(|it| self.open_in(it).is_empty())
    }

    pub fn is_real(&self, index: usize) -> bool {
        let input = &self.inputs[index];
        matches!(crate::data::flattened(input.data).0, DataType::Float(_) | DataType::Complex(_))
    }

    pub fn has_chosen_lower_bounds(&self, index: usize) -> bool {
        let (input, own) = (&self.inputs[index], &self.model.inputs[index]);
        input.defers_lower_bounds()
            && !input.has_given_lower_bounds
            && own.source.is_none()
            && !own.bounds.is_empty()
    }

    /// The options that would set a quantity.
    pub fn flags_for(&self, quantity: u32) -> Vec<String> {
        let has = |term: &Term| self.open_in(term).contains(&quantity);
        let pairs = || self.inputs.iter().zip(&self.model.inputs).filter(|it| !it.0.is_given);
        let scalar = pairs().find(|it| it.1.slots.iter().any(|it| has(&it.term)));
        let sized = || {
            pairs().find(|it| it.1.bounds.iter().map(|it| &it.extent).chain(&it.1.total).any(has))
        };
        let lowered = || pairs().find(|it| it.1.bounds.iter().any(|it| has(&it.lower)));
        match scalar.or_else(sized).map(|it| it.0) {
            Some(input) => vec![flag_of(input)],
            None if let Some((input, _)) = lowered() => {
                vec![format!("--lbound {}=...", input.name)]
            }
            None => vec!["--grid".into(), "--block".into()],
        }
    }

    /// The options for what we chose that decides where the kernel goes, if anything does.
    pub fn steering_flags(&self) -> Option<String> {
        let steering = self.subject.usage?.steering(&self.inputs).into_iter();
        let mut flags: Vec<String> = steering
            .flat_map(|part| match (self.model.term_of(part), part) {
                (Some(term), _) => {
                    self.open_in(term).into_iter().flat_map(|it| self.flags_for(it)).collect()
                }
                (None, Part::Data(input, _)) if self.has_chosen_contents(input) => {
                    vec![self.flag_of(input)]
                }
                _ => Vec::new(),
            })
            .collect();
        flags.sort();
        flags.dedup();
        (!flags.is_empty()).then(|| flags.join(" "))
    }

    pub fn flag_of(&self, index: usize) -> String {
        flag_of(&self.inputs[index])
    }

    /// It has a pointer or a component that the kernel follows, and that we could not fill.
    pub fn has_null_pointers(&self, index: usize) -> bool {
        let Some(usage) = self.subject.usage else {
            return crate::data::leaves(self.inputs[index].data)
                .is_ok_and(|it| it.iter().any(|it| it.is_unset));
        };
        usage.touched.iter().any(|it| matches!(nearest(&self.inputs, &it.0), Some((input, Some([_, ..]))) if input == index))
    }

    /// Each dynamic shared array says how large it is.
    pub fn is_shared_declared(&self) -> bool {
        let dynamic = self
            .subject
            .variables
            .iter()
            .filter(|it| matches!(it.global.storage, cuf_ir::Storage::Dynamic { .. }));
        dynamic.flat_map(|it| &it.global.dimensions).all(|it| it.extent.is_some())
    }

    /// The parts of inputs that a formula reads.
    pub fn parts_of(&self, formula: &cuf_ir::Formula) -> Vec<Part> {
        formula
            .inputs()
            .into_iter()
            .filter_map(|it| locate(&self.inputs, &memory_of(it)?))
            .collect()
    }
}

fn flag_of(input: &super::Input) -> String {
    let is_number = input.is_scalar() || input.role == Role::Shared;
    format!("--arg {}={}", input.name, if is_number { "..." } else { "FILE.npy" })
}
