//! What each quantity is for, by its place in bounds, loops and grids, or else by its name.

use cuf_ir::flow::{Nature, Operator, Rounding, Term};

use super::model::Model;
use super::{Input, Role, Subject};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The problem's extent along an axis.
    Size(usize),
    /// Perhaps a size, but too doubtful to choose a grid by.
    Other,
    FirstIndex,
    Constant(i64),
    /// The block's extent along an axis.
    Block(usize),
    /// It only says how large arrays are, so a trial finds how large it must be.
    Room,
}

impl Model {
    pub fn find_purposes(&mut self, subject: Subject<'_>, inputs: &[Input], axes: usize) {
        let mut found: Vec<Option<Purpose>> = vec![None; self.context.quantities.len()];
        let translated = |formula: &Option<_>| self.translate(inputs, formula.as_ref()?);
        let declared = || inputs.iter().flat_map(|it| it.dimensions);
        let own_bounds = || self.inputs.iter().flat_map(|it| &it.bounds);
        let lowers: Vec<Term> = declared()
            .filter_map(|it| translated(&it.lower))
            .chain(own_bounds().map(|it| it.lower.clone()))
            .collect();
        let trips: Vec<Option<Term>> =
            subject.entry.kernel.loops.iter().map(|it| translated(&it.trips)).collect();
        let mut extents: Vec<(usize, Term)> = Vec::new();
        for (input, own) in inputs.iter().zip(&self.inputs) {
            let axis = |dimension| if input.dimensions.len() >= axes { dimension } else { 0 };
            let declared = input.dimensions.iter().map(|it| translated(&it.extent));
            extents.extend(declared.enumerate().filter_map(|it| Some((axis(it.0), it.1?))));
            extents
                .extend(own.bounds.iter().enumerate().map(|it| (axis(it.0), it.1.extent.clone())));
            extents.extend(own.total.iter().map(|it| (0, it.clone())));
        }
        let by_name = self.purposes_by_name(inputs);
        let mut give = |term: &Term, purpose: &dyn Fn(u32) -> Option<Purpose>| {
            for quantity in self.quantities_of(term) {
                found[quantity as usize] = found[quantity as usize].or_else(|| purpose(quantity));
            }
        };
        let (grid, block) =
            (self.context.grid.iter().flatten(), self.context.block.iter().flatten());
        block.clone().enumerate().for_each(|(axis, it)| give(it, &|_| Some(Purpose::Block(axis))));
        let all = self.inputs.iter().flat_map(|it| it.terms()).chain(trips.iter().flatten());
        let likely = self
            .context
            .quantities
            .iter()
            .filter_map(|it| if let Nature::Likely(it) = &it.nature { Some(it) } else { None });
        all.chain(extents.iter().map(|it| &it.1))
            .chain(likely)
            .flat_map(divisors)
            .for_each(|it| give(it, &|_| Some(Purpose::Constant(1))));
        lowers.iter().for_each(|it| give(it, &|_| Some(Purpose::Constant(1))));

        let is_in_extent =
            |quantity| extents.iter().any(|it| self.quantities_of(&it.1).contains(&quantity));
        let by_slope = |term: &Term, quantity, axis| match self.slope(term, quantity) {
            ..0 => Some(Purpose::FirstIndex),
            0 => None,
            _ => Some(Purpose::Size(axis)),
        };
        for (axis, term) in trips.iter().enumerate().filter_map(|it| Some((it.0, it.1.as_ref()?))) {
            give(term, &|quantity| match by_name[quantity as usize] {
                named @ (Purpose::FirstIndex | Purpose::Constant(_))
                    if !is_in_extent(quantity) && term.unknowns().len() > 1 =>
                {
                    Some(named)
                }
                _ => by_slope(term, quantity, axis),
            });
        }
        grid.enumerate().for_each(|(axis, term)| give(term, &|it| by_slope(term, it, axis)));

        // Sizes that the kernel's code never looks at.
        let steering =
            subject.usage.filter(|_| subject.ptx.is_some()).map(|it| it.steering(inputs));
        let seen = steering.iter().flatten().filter_map(|&it| self.term_of(it));
        let images = inputs
            .iter()
            .zip(&self.inputs)
            .filter(|it| matches!(it.0.role, Role::Image(_) | Role::Shared));
        let slots = self.inputs.iter().flat_map(|it| &it.slots).map(|it| &it.term);
        let seen: Vec<u32> = seen
            .chain(slots)
            .chain(images.flat_map(|it| it.1.terms()))
            .flat_map(|it| self.quantities_of(it))
            .collect();
        for (axis, term) in &extents {
            give(term, &|it| match by_slope(term, it, *axis) {
                Some(Purpose::Size(_)) if steering.is_some() && !seen.contains(&it) => {
                    Some(Purpose::Room)
                }
                _ if matches!(by_name[it as usize], Purpose::Constant(1..))
                    && term.unknowns().len() > 1 =>
                {
                    None
                }
                other => other,
            });
        }
        let shared = inputs.iter().zip(&self.inputs).filter(|it| it.0.role == Role::Shared);
        for total in shared.filter_map(|it| it.1.total.as_ref()) {
            total
                .unknowns()
                .into_iter()
                .for_each(|it| found[it.number as usize] = Some(Purpose::Room));
        }
        self.purposes =
            found.into_iter().zip(by_name).map(|(found, named)| found.unwrap_or(named)).collect();
    }

    /// The program's name for a quantity counts first, and then the kernel's.
    fn purposes_by_name(&self, inputs: &[Input]) -> Vec<Purpose> {
        let mut purposes: Vec<_> =
            self.context.quantities.iter().map(|it| purpose_of_name(&it.name)).collect();
        for (input, own) in inputs.iter().zip(&self.inputs) {
            for slot in &own.slots {
                let Term::Unknown(it) = &slot.term else { continue };
                let data =
                    super::components::part_at(input.data, slot.offset % input.data.size().max(1))
                        .2;
                let purpose = &mut purposes[it.number as usize];
                *purpose = match (*purpose, purpose_of_name(&slot.name)) {
                    _ if matches!(data, cuf_ir::DataType::Logical(_)) => Purpose::Constant(1),
                    (Purpose::Other, Purpose::Other) if input.may_write => Purpose::Constant(0),
                    (Purpose::Other, named) | (named, _) => named,
                };
            }
        }
        purposes
    }

    /// The sign of a term's change as one quantity grows.
    fn slope(&self, term: &Term, quantity: u32) -> i64 {
        fn at(model: &Model, term: &Term, moved: (u32, i64)) -> Option<i64> {
            term.evaluate(&mut |it| match model.nature(it.number) {
                _ if it.number == moved.0 => Some(moved.1),
                Nature::Likely(term) => at(model, term, moved),
                &Nature::Constant(value) => Some(value),
                _ => Some(1024),
            })
        }
        let [low, high] = [2, 1 << 16].map(|value| at(self, term, (quantity, value)));
        high.zip(low).map_or(0, |(high, low)| high.cmp(&low) as i64)
    }

    /// The counts that the program's grid rounds up to whole blocks, with their divisors.
    pub fn rounded_up(&self, axis: usize) -> Option<(Term, Term)> {
        let mut term = &self.context.grid.as_ref()?[axis];
        while let Term::Unknown(it) = term
            && let Nature::Likely(likely) = self.nature(it.number)
        {
            term = likely;
        }
        match term.rounding()? {
            Rounding::Up { count, divisor } => Some((count, divisor)),
            Rounding::Down { .. } => None,
        }
    }
}

fn divisors(term: &Term) -> Vec<&Term> {
    let Term::Binary(operator, operands) = term else { return Vec::new() };
    let divides = matches!(operator, Operator::Divide | Operator::DivideUp | Operator::Remainder);
    operands.iter().flat_map(divisors).chain(divides.then_some(&operands[1])).collect()
}

fn purpose_of_name(name: &str) -> Purpose {
    let name = name.rsplit('%').next().unwrap_or(name).to_ascii_lowercase();
    let name = name.split('(').next().unwrap_or_default().trim_end_matches("_d");
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let is = |names: &[&str]| names.contains(&name);
    match () {
        _ if has(&["offset", "rank"]) || name.ends_with("off") => Purpose::Constant(0),
        _ if has(&["start", "begin", "first", "min"]) || name.ends_with("lo") => {
            Purpose::FirstIndex
        }
        _ if is(&["is", "js", "ks", "i0", "j0", "k0"]) => Purpose::FirstIndex,
        _ if has(&["stride", "inc", "halo", "ghost", "radius", "flag", "mode", "proc"]) => {
            Purpose::Constant(1)
        }
        _ if has(&["iter", "step", "rep", "pass"]) => Purpose::Constant(2),
        _ if has(&["height", "rows"]) || is(&["ny", "nj", "h", "jmax"]) => Purpose::Size(1),
        _ if has(&["depth"]) || is(&["nz", "nk", "kmax"]) => Purpose::Size(2),
        _ if has(&["size", "len", "count", "width", "cols", "dim"]) => Purpose::Size(0),
        _ if name.starts_with('n') || is(&["m", "w", "imax"]) => Purpose::Size(0),
        _ => Purpose::Other,
    }
}
