//! Where each field of a record goes, by the Itanium ABI that both vendors follow.

use super::attributes::Attributes;
use crate::checker::Declarer;
use crate::hir::{Bits, Field, RecordId, Symbol};
use crate::obstacles::Obstacle;
use crate::types::{Layout, Length, Type, TypeId};

/// What decides where a field goes, beside its type.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    pub(super) align: Option<u64>,
    pub(super) is_packed: bool,
    /// Of a bit-field.
    pub(super) width: Option<u8>,
    /// The type of a bit-field with no name, which is no field.
    pub(super) padding: Option<TypeId>,
}

/// The first bit, from `free` on, at which a bit-field lies within one unit of its type's size.
fn first_bit(free: u64, width: u8, size: u64) -> u64 {
    let fits = width > 0 && free % (8 * size) + u64::from(width) <= 8 * size;
    if fits { free } else { free.next_multiple_of(8 * size) }
}

impl Declarer<'_, '_> {
    pub(crate) fn lay_out(
        &mut self,
        id: RecordId,
        placements: &[Placement],
        attributes: &Attributes,
    ) {
        self.program.records[id].is_defined = true;
        let limit = match self.ambient.pragmas.packing() {
            Ok(limit) => limit,
            Err(obstacle) => return self.blame_symbol(Symbol::Record(id), obstacle),
        };
        let record = &self.program.records[id];
        if record.is_open || self.program.obstacles.of(Symbol::Record(id)).is_some() {
            return;
        }
        let mut whole = Layout { size: 0, align: attributes.align.unwrap_or(1) };
        let (mut offsets, mut all_bits, mut free_bit) = (Vec::new(), Vec::new(), 0);
        let mut fields = record.fields.iter();
        for placement in placements {
            let field = placement.padding.is_none().then(|| fields.next()).flatten();
            if let Some(width) = placement.width
                && let Some(ty) = placement.padding.or(field.map(|it| it.ty.ty))
                && let Some(Layout { size, .. }) = self.program.layout(ty)
            {
                let is_packed = attributes.is_packed || placement.is_packed || limit < 8;
                if is_packed
                    || placement.align.is_some()
                    || record.fields.iter().any(|it| it.is_base)
                {
                    let what = "a bit-field that is packed, aligned or in a derived class";
                    return self.blame_symbol(Symbol::Record(id), Obstacle::Construct(what));
                }
                let first = if record.is_union { 0 } else { first_bit(free_bit, width, size) };
                free_bit = first + u64::from(width);
                whole.size = whole.size.max(free_bit.div_ceil(8));
                if field.is_some() {
                    whole.align = whole.align.max(size);
                    offsets.push(first / 8);
                    all_bits.push(Some(Bits { first: (first % 8) as u8, width }));
                }
                continue;
            }
            let Some(field) = field else { return };
            let layout = match *self.kind(field.ty.ty) {
                Type::Array(element, Length::Omitted) => {
                    self.program.layout(element).map(|it| Layout { size: 0, ..it })
                }
                _ => self.program.layout(field.ty.ty),
            };
            let Some(layout) = layout.filter(|it| it.size < 1 << 48) else { return };
            let natural =
                if attributes.is_packed || placement.is_packed { 1 } else { layout.align };
            let align = natural.max(placement.align.unwrap_or(1)).min(limit);
            let size = if field.is_base { self.size_as_base(field.ty.ty) } else { layout.size };
            let offset = if record.is_union || field.is_base && size == 0 {
                0
            } else {
                whole.size.next_multiple_of(align)
            };
            // Copying a base would overwrite a field in its padding, and two objects of one class cannot share an address.
            let clashes = |(earlier, &start): (&Field, &u64)| {
                earlier.is_base
                    && match self.size_as_base(earlier.ty.ty) {
                        0 => {
                            offset == start
                                && (field.ty.ty == earlier.ty.ty
                                    || self
                                        .program
                                        .path_to_base(field.ty.ty, earlier.ty.ty)
                                        .is_some())
                        }
                        _ => {
                            size > 0
                                && self
                                    .program
                                    .layout(earlier.ty.ty)
                                    .is_some_and(|it| offset < start + it.size)
                        }
                    }
            };
            if record.fields.iter().zip(&offsets).take_while(|it| it.0.is_base).any(clashes) {
                return self.blame_symbol(
                    Symbol::Record(id),
                    Obstacle::Construct("a member that overlaps a base class"),
                );
            }
            whole = Layout { size: whole.size.max(offset + size), align: whole.align.max(align) };
            offsets.push(offset);
            all_bits.push(None);
            free_bit = whole.size.saturating_mul(8);
        }
        let has_bit_fields = all_bits.iter().any(Option::is_some)
            || record.fields.iter().any(|it| self.program.has_bit_fields(it.ty.ty));
        let is_pod = self.facts.classes.get(&id).is_none_or(|it| it.is_pod);
        if self.is_cpp {
            self.facts.base_sizes.insert(
                id,
                if is_pod { whole.size.next_multiple_of(whole.align) } else { whole.size },
            );
        }
        whole.size = whole.size.max(self.is_cpp.into());
        let record = &mut self.program.records[id];
        for (field, place) in record.fields.iter_mut().zip(offsets.into_iter().zip(all_bits)) {
            (field.offset, field.bits) = place;
        }
        record.has_bit_fields = has_bit_fields;
        record.layout = Some(Layout { size: whole.size.next_multiple_of(whole.align), ..whole });
    }

    fn size_as_base(&self, ty: TypeId) -> u64 {
        match *self.kind(ty) {
            Type::Record(id) => self.facts.base_sizes.get(&id).copied().unwrap_or(0),
            _ => 0,
        }
    }
}
