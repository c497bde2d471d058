//! The commonest access of all, which needs no offset for each lane: one number, of an array with no
//! history, where each chunk of lanes has neighbouring elements or reads the same one.

use super::block::Block;
use super::finding::Access;
use super::lanes::{CHUNK, LANES, Mask, first_lane, vectorised};
use super::memory::{self, Window};
use super::registers::{Registers, Value};
use super::storage::Memory;
use super::transfer::{AddressSpace, Transfer};
use super::wave::Wave;

trait Address: Value + Into<u64> + std::ops::BitOr<Output = Self> {
    fn minus(self, other: Self, bytes: u32) -> Self;
}

impl Address for u32 {
    #[inline(always)]
    fn minus(self, other: u32, bytes: u32) -> u32 {
        self.wrapping_sub(other).wrapping_sub(bytes)
    }
}

impl Address for u64 {
    #[inline(always)]
    fn minus(self, other: u64, bytes: u32) -> u64 {
        self.wrapping_sub(other).wrapping_sub(bytes.into())
    }
}

impl Wave {
    /// For a transfer that [is simple](Transfer::is_simple). `None` if it must take the long way.
    #[inline(always)]
    pub fn transfer_regular(
        &mut self,
        block: &mut Block,
        transfer: &Transfer,
        mask: Mask,
    ) -> Option<()> {
        let (grid, registers) = (block.grid, &mut self.registers);
        if transfer.space == AddressSpace::Shared {
            (!grid.options.check).then_some(())?;
            let address = registers.lanes::<u32>(transfer.base)[first_lane(mask)];
            let index = memory::shared_index_of(address.wrapping_add(transfer.offset as u32))?;
            let (bytes, shared) = (grid.shared.get(index)?.bytes, &mut block.shared[index]);
            let start = memory::generic_to_shared(Window::Shared(index).address());
            shared.is_used = true;
            let array =
                (start.wrapping_sub(transfer.offset as u32), bytes, shared.storage.memory());
            return by_width(registers, transfer, mask, array);
        }
        let address = registers.lanes::<u64>(transfer.base)[first_lane(mask)];
        let key = memory::key_of(address.wrapping_add_signed(transfer.offset));
        let index = key.checked_sub(1)? as usize;
        let global = grid.global(index).filter(|it| it.history.is_none())?;
        let start = Window::Global(index).address().wrapping_sub(transfer.offset as u64);
        by_width(registers, transfer, mask, (start, global.region.bytes, global.memory))?;
        if grid.finds_poison {
            let poisoned = vectorised(
                #[inline(always)]
                || self.poisoned(transfer),
            );
            (poisoned & mask == 0).then_some(())?;
        }
        if let Some(counters) = block.log.counters.get_mut(transfer.number)
            && transfer.space != AddressSpace::Unshared
        {
            counters.global_requests += u64::from(mask as u32 != 0) + u64::from(mask >> 32 != 0);
        }
        Some(())
    }
}

/// What a base register holds for an access at the start of an array, and the array's size and memory.
type Array<A> = (A, u32, Memory);

#[inline(always)]
fn by_width<A: Address>(
    registers: &mut Registers,
    transfer: &Transfer,
    mask: Mask,
    array: Array<A>,
) -> Option<()> {
    match transfer.element_bytes {
        4 => vectorised(
            #[inline(always)]
            move || by_chunks::<A, u32>(registers, transfer, mask, array),
        ),
        _ => vectorised(
            #[inline(always)]
            move || by_chunks::<A, u64>(registers, transfer, mask, array),
        ),
    }
}

/// On failure some chunks may have been moved, which does no harm.
#[inline(always)]
fn by_chunks<A: Address, T: Value>(
    registers: &mut Registers,
    transfer: &Transfer,
    mask: Mask,
    (start, bytes, memory): Array<A>,
) -> Option<()> {
    let (size, element, stores) =
        (size_of::<T>() as u32, transfer.elements[0], transfer.manner.access == Access::Write);
    for chunk in 0..LANES / CHUNK {
        let active = (mask >> (CHUNK * chunk)) as u16;
        if active == 0 {
            continue;
        }
        let addresses: &[A; CHUNK] = &registers.lanes(transfer.base).as_chunks().0[chunk];
        let offset: u64 = addresses[0].minus(start, 0).into();
        let room =
            u64::from(bytes).checked_sub(offset).filter(|_| offset.is_multiple_of(size.into()))?;
        (active == u16::MAX).then_some(())?;
        let repeats = addresses[0] == addresses[1];
        let is_regular = match repeats {
            true => !stores && room >= size.into() && has_step(addresses, 0),
            false => room >= u64::from(size) * CHUNK as u64 && has_step(addresses, size),
        };
        is_regular.then_some(())?;
        let data: &mut [T; CHUNK] = &mut registers.lanes_mut(element).as_chunks_mut().0[chunk];
        match (stores, repeats) {
            (true, _) => memory.write_all(offset as usize, data),
            (_, true) => *data = [memory.read(offset as usize); CHUNK],
            _ => memory.read_all(offset as usize, data),
        }
    }
    Some(())
}

#[inline(always)]
fn has_step<A: Address>(addresses: &[A; CHUNK], step: u32) -> bool {
    let (mut differs, mut lane) = (A::default(), 0);
    while lane < CHUNK {
        differs = differs | addresses[lane].minus(addresses[0], step * lane as u32);
        lane += 1;
    }
    differs == A::default()
}
