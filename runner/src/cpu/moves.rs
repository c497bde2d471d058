//! Moves the data of a request between registers and memory that all lanes share.

use super::finding::Access;
use super::lanes::{LANES, Mask, lanes};
use super::memory::Window;
use super::registers::{Register, Registers, Value, Width};
use super::request::{Pattern, Request, Run};
use super::storage::Memory;
use super::transfer::Transfer;

/// With more runs than this, one lane at a time is quicker.
const MAX_COPIED_RUNS: u32 = 16;

#[inline(always)]
pub fn perform(registers: &mut Registers, request: &Request, memory: Memory) {
    let Request { transfer, pattern, .. } = *request;
    match transfer.manner.access {
        Access::Write => store(registers, request, memory, pattern),
        Access::Read if !is_one_step(request) => {
            for (skip, element) in transfer.placed_elements() {
                let (place, registers) = (Place { request, memory, skip }, &mut *registers);
                match width_to_copy(transfer, element) {
                    Width::Narrow => place.load::<u32>(registers.lanes_mut(element)),
                    Width::Wide => place.load::<u64>(registers.lanes_mut(element)),
                    Width::Bit => place.load_resized(registers, element),
                }
            }
        }
        _ if let Some(addend) = narrow_addend(request) => add(registers, request, memory, addend),
        _ => update(registers, request, memory),
    }
}

/// For some of the lanes of a request.
#[inline(always)]
pub fn store(registers: &Registers, request: &Request, memory: Memory, pattern: Pattern) {
    if is_one_step(request) {
        return store_in_one_step(registers, request, memory, pattern.mask);
    }
    for (skip, element) in request.transfer.placed_elements() {
        let place = Place { request, memory, skip };
        match width_to_copy(request.transfer, element) {
            Width::Narrow => place.store::<u32>(pattern, registers.lanes(element)),
            Width::Wide => place.store::<u64>(pattern, registers.lanes(element)),
            Width::Bit => place.store_resized(pattern.mask, registers, element),
        }
    }
}

/// Whether a lane's store would leave memory as it is.
pub fn changes_nothing(
    registers: &Registers,
    request: &Request,
    memory: Memory,
    lane: usize,
) -> bool {
    let bytes = request.transfer.element_bytes;
    request.transfer.placed_elements().all(|(skip, element)| {
        let old = memory.load(request.offsets[lane] as usize + skip, bytes);
        (old ^ registers.get(element, lane)) << (64 - 8 * bytes) == 0
    })
}

/// Other host threads must see it whole.
#[inline(always)]
fn is_one_step(request: &Request) -> bool {
    request.transfer.is_strong()
        && request.transfer.bytes() <= 8
        && matches!(request.target.window, Window::Global(_))
}

/// `Bit` if the register is larger than the element.
#[inline(always)]
fn width_to_copy(transfer: &Transfer, element: Register) -> Width {
    let is_filled = transfer.element_bytes == 4 << u32::from(element.is_wide());
    if is_filled { element.width } else { Width::Bit }
}

/// One element of each lane's access.
#[derive(Clone, Copy)]
struct Place<'a> {
    request: &'a Request<'a>,
    memory: Memory,
    skip: usize,
}

impl Place<'_> {
    #[inline(always)]
    fn of(self, lane: usize) -> usize {
        self.request.offsets[lane] as usize + self.skip
    }

    #[inline(always)]
    fn is_copied(self, pattern: Pattern) -> bool {
        pattern.starts != pattern.mask
            && pattern.starts.count_ones() <= MAX_COPIED_RUNS
            && (pattern.step == 0 || pattern.step == self.request.transfer.element_bytes)
    }

    #[inline(always)]
    fn load<T: Value>(self, into: &mut [T; LANES]) {
        let pattern = self.request.pattern;
        if self.is_copied(pattern) {
            for_each_run(
                pattern,
                #[inline(always)]
                |Run { lane, count }| match pattern.step == 0 {
                    true => {
                        let value = self.memory.read(self.of(lane));
                        for each in &mut into[lane..][..count] {
                            *each = value;
                        }
                    }
                    false => self.memory.read_all(self.of(lane), &mut into[lane..][..count]),
                },
            );
        } else if pattern.mask == Mask::MAX {
            (0..LANES).for_each(|lane| into[lane] = self.memory.read(self.of(lane)));
        } else {
            lanes(pattern.mask).for_each(|lane| into[lane] = self.memory.read(self.of(lane)));
        }
    }

    #[inline(always)]
    fn store<T: Value>(self, pattern: Pattern, from: &[T; LANES]) {
        if self.is_copied(pattern) {
            for_each_run(
                pattern,
                #[inline(always)]
                |Run { lane, count }| self.memory.write_all(self.of(lane), &from[lane..][..count]),
            );
        } else {
            lanes(pattern.mask)
                .for_each(|lane| self.memory.write_all(self.of(lane), &[from[lane]]));
        }
    }

    #[inline(never)]
    fn load_resized(self, registers: &mut Registers, element: Register) {
        let bytes = self.request.transfer.element_bytes;
        for lane in lanes(self.request.pattern.mask) {
            registers.set(element, lane, self.memory.load(self.of(lane), bytes));
        }
    }

    #[inline(never)]
    fn store_resized(self, mask: Mask, registers: &Registers, element: Register) {
        let bytes = self.request.transfer.element_bytes;
        lanes(mask)
            .for_each(|it| self.memory.store(self.of(it), bytes, registers.get(element, it)));
    }
}

/// The usual lengths get code of their own, which is a few vector moves.
#[inline(always)]
fn for_each_run(pattern: Pattern, mut work: impl FnMut(Run)) {
    if pattern.starts == 1 && pattern.mask == Mask::MAX {
        return work(Run { lane: 0, count: LANES });
    }
    for run in pattern.runs() {
        match run.count {
            32 => work(Run { count: 32, ..run }),
            16 => work(Run { count: 16, ..run }),
            8 => work(Run { count: 8, ..run }),
            _ => work(run),
        }
    }
}

#[inline(never)]
fn store_in_one_step(registers: &Registers, request: &Request, memory: Memory, mask: Mask) {
    let (transfer, bits) = (request.transfer, 8 * request.transfer.element_bytes);
    for lane in lanes(mask) {
        let elements = transfer.elements.iter().rev().map(|&it| registers.get(it, lane));
        let whole =
            elements.fold(0_u64, |all, it| all.unbounded_shl(bits) | it & u64::MAX >> (64 - bits));
        memory.update(request.offsets[lane] as usize, transfer.bytes(), |_| whole);
    }
}

/// An atomic operation, or a load in one step.
#[inline(never)]
fn update(registers: &mut Registers, request: &Request, memory: Memory) {
    let (transfer, is_one_step) = (request.transfer, is_one_step(request));
    let (bytes, bits) = (transfer.bytes(), 8 * transfer.element_bytes);
    for lane in lanes(request.pattern.mask) {
        let at = request.offsets[lane] as usize;
        let new = |old| transfer.update.as_ref().map_or(old, |it| it.of(old, registers, lane));
        let mut old = match is_one_step {
            true => memory.update(at, bytes, new),
            false => memory.replace(at, bytes, new),
        };
        for &element in &transfer.elements {
            registers.set(element, lane, old & u64::MAX >> (64 - bits));
            old = old.unbounded_shr(bits);
        }
    }
}

/// What an atomic sum of 32-bit integers adds to memory that no other host thread uses.
#[inline(always)]
fn narrow_addend(request: &Request) -> Option<Register> {
    let update = request.transfer.update.as_ref().filter(|it| it.adds)?;
    (request.transfer.element_bytes == 4 && !is_one_step(request)).then_some(update.operands[0])
}

#[inline(never)]
fn add(registers: &mut Registers, request: &Request, memory: Memory, addend: Register) {
    let addends = *registers.lanes::<u32>(addend);
    let results = registers.lanes_mut::<u32>(request.transfer.elements[0]);
    for lane in lanes(request.pattern.mask) {
        let at = request.offsets[lane] as usize;
        results[lane] = memory.read(at);
        memory.write_all(at, &[results[lane].wrapping_add(addends[lane])]);
    }
}
