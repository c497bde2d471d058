//! Values for the scalars that were not given.

use anyhow::Result;
use cuf_ir::{BinaryOp, DataType, Formula};

use super::{Plan, Role};
use crate::data::{Leaf, Number, leaves, product};

/// What an integer is for, by its use in the declarations or else by its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The problem's extent along an axis.
    Size(usize),
    /// Perhaps a size, but too doubtful to choose a grid by.
    Other,
    FirstIndex,
    Constant(i128),
}

impl Plan<'_> {
    /// Sets each integer that alone decides an extent of an array that was given.
    pub(super) fn solve_extents(&mut self) {
        for array in 0..self.inputs.len() {
            let (given, dimensions) =
                (self.inputs[array].given_extents(), self.inputs[array].dimensions);
            let given = if dimensions.len() == 1 && !given.is_empty() {
                vec![product(&given)]
            } else {
                given
            };
            if given.len() != dimensions.len() {
                continue;
            }
            for (dimension, extent) in dimensions.iter().zip(given) {
                if let Some((index, value)) =
                    dimension.extent.as_ref().and_then(|it| self.solve(it, extent))
                {
                    // A value that its type cannot hold leaves the mismatch to be reported.
                    let _ = self.set_scalar(index, &value.to_string());
                }
            }
        }
    }

    /// The input, and its value, for which a rising formula gives `extent`.
    fn solve(&self, formula: &Formula, extent: u64) -> Option<(usize, i64)> {
        let unknown = formula.inputs().into_iter().find(|&it| self.value_of(it).is_none())?;
        let index = self.index_of(unknown).filter(|&index| self.inputs[index].is_integer())?;
        let at = |value| {
            formula.evaluate(&mut |&it| if it == unknown { Some(value) } else { self.value_of(it) })
        };
        let (mut low, mut high) = (0, extent as i64 + 1024);
        while low < high {
            let middle = low + (high - low) / 2;
            if at(middle)? < extent as i64 { low = middle + 1 } else { high = middle }
        }
        (at(low)? == extent as i64).then_some((index, low))
    }

    pub(super) fn set_scalar(&mut self, index: usize, text: &str) -> Result<()> {
        self.inputs[index].choose(text)?;
        self.inputs[index].settle(Vec::new())?;
        self.inputs[index].value = Some(self.bytes(index)?);
        Ok(())
    }

    pub(super) fn choose_scalars(&mut self) -> Result<()> {
        for index in 0..self.inputs.len() {
            let input = &self.inputs[index];
            if !input.is_scalar() || input.value.is_some() {
                continue;
            }
            if input.has_initial_value() {
                self.inputs[index].settle(Vec::new())?;
                self.inputs[index].value = Some(self.bytes(index)?);
                continue;
            }
            let parts = leaves(input.data)?;
            let words = parts.iter().map(|leaf| self.default_of(index, leaf).text(&leaf.data));
            let text = crate::joined(words, ",");
            let is_complex = matches!(input.data, DataType::Complex(_));
            self.set_scalar(index, &if is_complex { format!("({text})") } else { text })?;
        }
        Ok(())
    }

    fn default_of(&self, index: usize, leaf: &Leaf) -> Number {
        if leaf.is_unset {
            return Number::Integer(0);
        }
        let input = &self.inputs[index];
        let purpose = self.purpose(index, leaf);
        let largest = match leaf.data {
            DataType::Signed(ty) | DataType::Unsigned(ty) => (1 << (ty.bits() - 1)) - 1,
            _ => 1,
        };
        let is_float = matches!(leaf.data, DataType::Float(_));
        Number::Integer(match (input.role, purpose) {
            (Role::Reduction(BinaryOp::Min), _) if is_float => return Number::Float(f64::INFINITY),
            (Role::Reduction(BinaryOp::Max), _) if is_float => {
                return Number::Float(-f64::INFINITY);
            }
            (Role::Reduction(BinaryOp::Min), _) => largest,
            (Role::Reduction(BinaryOp::Max), _) => -largest - 1,
            (Role::Reduction(BinaryOp::And), _) if largest > 1 => -1,
            (Role::Reduction(BinaryOp::Mul | BinaryOp::And), _) => 1,
            _ if input.may_write && !input.may_read => 0,
            (Role::Reduction(_), _) => 0,
            _ if is_float => return Number::Float(0.5),
            (_, Purpose::Other) if input.may_write => 0,
            (_, Purpose::Size(axis)) => largest.min(self.size[axis.min(self.axes() - 1)].into()),
            (_, Purpose::Other) => largest.min(self.size[0].into()),
            (_, Purpose::FirstIndex) => self.is_fortran().into(),
            (_, Purpose::Constant(value)) => largest.min(value),
        })
    }

    pub(super) fn purpose(&self, index: usize, leaf: &Leaf) -> Purpose {
        let uses = |formula: &Option<Formula>| {
            formula.iter().flat_map(Formula::inputs).any(|input| {
                use cuf_ir::Input::{Argument, Global};
                let is_here = matches!(input, Argument { offset, .. } | Global { offset, .. } if offset as usize == leaf.offset);
                is_here && self.index_of(input) == Some(index)
            })
        };
        let arrays = || self.inputs.iter().map(|input| input.dimensions);
        if arrays().flatten().any(|dimension| uses(&dimension.lower)) {
            return Purpose::Constant(1);
        }
        let name = if leaf.field.is_empty() { self.inputs[index].name } else { leaf.field };
        let by_name = purpose_of_name(&name.to_ascii_lowercase());
        let by_loop = self.kernel().loops.iter().position(|it| uses(&it.trips));
        let by_array = arrays().find_map(|dimensions| {
            let dimension = dimensions.iter().position(|it| uses(&it.extent))?;
            Some(if dimensions.len() >= self.axes() { dimension } else { 0 })
        });
        match (by_loop, by_array, by_name) {
            (Some(_), None, Purpose::FirstIndex | Purpose::Constant(_)) => by_name,
            (Some(axis), ..) | (_, Some(axis), _) => Purpose::Size(axis),
            _ => by_name,
        }
    }
}

fn purpose_of_name(name: &str) -> Purpose {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let is = |names: &[&str]| names.contains(&name);
    match () {
        _ if has(&["offset"]) => Purpose::Constant(0),
        _ if has(&["start", "begin", "first", "min"]) || name.ends_with("lo") => {
            Purpose::FirstIndex
        }
        _ if is(&["is", "js", "ks", "i0", "j0", "k0"]) => Purpose::FirstIndex,
        _ if has(&["stride", "inc", "halo", "ghost", "radius", "flag", "mode"]) => {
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
