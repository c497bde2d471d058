//! From the program's arguments to a kernel's parameters and buffers.
//!
//! Arrays are lent as they are. Only a section for a contiguous dummy, and a derived type whose
//! descriptors differ on the device, are copied in and out.

use std::ops::Range;

use cuf_ir::{DataType, Type, descriptor};
use cuf_runner::cpu::{self, Borrowed};
use cuf_runner::observed::Seen;
use rustc_hash::FxHashMap;

use super::actual::{Actual, Block, Descriptor, bytes, copy, update, write_integer};
use super::notes::{Passed, Reach, Spans, array_at};
use crate::layout::{Element, Holds, Layouts, Record};

/// What an array of unknown size is taken to hold.
const UNKNOWN_BYTES: usize = u32::MAX as usize;

pub struct Staging<'a> {
    layouts: &'a Layouts,
    addressed: &'a Spans<Element>,
    blocks: Vec<Block>,
    windows: Vec<Window>,
    /// How many of the first windows must each be a buffer of its own.
    fixed: usize,
    links: Vec<Link>,
    /// Originals, and the copies that the kernel may change.
    copies: Vec<(Actual, Actual, Element)>,
    /// The converted records, by their first address and their number.
    converted: FxHashMap<(usize, usize), Actual>,
    /// The arrays that components lead to, for findings to name.
    pub components: Vec<(Seen, Placed)>,
}

struct Window {
    span: Range<usize>,
    may_change: bool,
}

/// The device's address for `target` goes at the host's address `at`.
struct Link {
    at: usize,
    target: usize,
    window: usize,
}

/// Data as the kernel will see it.
#[derive(Clone)]
pub struct Placed {
    pub actual: Actual,
    window: usize,
}

/// The buffers of a launch.
pub struct Linked {
    pub buffers: Vec<Borrowed>,
    of_window: Vec<usize>,
    /// What each link was given.
    addresses: Vec<u64>,
}

impl Linked {
    /// The buffer that holds it, and where it starts there.
    pub fn find(&self, placed: &Placed) -> (usize, i64) {
        let buffer = self.of_window[placed.window];
        (buffer, placed.actual.base.wrapping_sub(self.buffers[buffer].start.addr()) as i64)
    }
}

impl<'a> Staging<'a> {
    /// The first `fixed` buffers are given by [`Staging::fix`].
    pub fn new(layouts: &'a Layouts, addressed: &'a Spans<Element>, fixed: usize) -> Staging<'a> {
        let windows = (0..fixed).map(|_| Window { span: 0..0, may_change: false }).collect();
        let (blocks, links, copies, converted, components) = Default::default();
        Staging { layouts, addressed, blocks, windows, fixed, links, copies, converted, components }
    }

    pub fn fix(&mut self, buffer: usize, span: Range<usize>, may_change: bool) {
        self.windows[buffer] = Window { span, may_change };
    }

    /// Zeroed memory that lasts for the launch.
    pub fn block(&mut self, len: usize) -> usize {
        self.blocks.push(Block::new(len));
        self.blocks[self.blocks.len() - 1].address()
    }

    /// All the addresses that the kernel may use through it.
    pub fn reach(&self, placed: &Placed) -> Option<Range<usize>> {
        Some(self.windows[placed.window].span.clone()).filter(|it| it.len() != UNKNOWN_BYTES)
    }

    /// None for absent data. An error says what the kernel cannot be given.
    pub fn place(
        &mut self,
        name: &str,
        passed: &Passed,
        element: Element,
        must_be_dense: bool,
        may_change: bool,
    ) -> Result<Option<Placed>, String> {
        let Some(mut actual) = passed.actual.clone() else { return Ok(None) };
        let mut span = match &passed.reach {
            Reach::Itself => actual.span(),
            Reach::Array(span) => span.start.min(actual.base)..span.end.max(actual.span().end),
            Reach::Unknown => actual.base..actual.base + UNKNOWN_BYTES,
        };
        if let Some(record) = self.layouts.converted(element) {
            if span != actual.span() {
                return Err(format!(
                    "`{name}` holds pointers or allocatables, so it must be passed whole or as a section"
                ));
            }
            actual = self.convert(name, &actual, element, record)?;
            span = actual.span();
        } else if must_be_dense && !actual.is_contiguous() {
            let (block, dense) = actual.pack();
            self.blocks.push(block);
            self.copies.extend(may_change.then(|| (actual, dense.clone(), element)));
            (span, actual) = (dense.span(), dense);
        }
        if let Some(last) = actual
            .dims
            .last_mut()
            .filter(|it| it.extent <= 1 && !matches!(passed.reach, Reach::Itself))
        {
            last.extent = (span.end - actual.base) / last.stride.unsigned_abs().max(1);
        }
        self.windows.push(Window { span, may_change });
        Ok(Some(Placed { actual, window: self.windows.len() - 1 }))
    }

    pub fn write_address(&mut self, at: usize, placed: &Placed) {
        self.links.push(Link { at, target: placed.actual.base, window: placed.window });
    }

    pub fn write_descriptor(&mut self, at: usize, placed: &Placed) {
        self.write_address(at, placed);
        for (index, dim) in placed.actual.dims.iter().enumerate() {
            let fields = [
                (descriptor::lower(index), dim.lower),
                (descriptor::extent(index), dim.extent as i64),
                (descriptor::stride(index), dim.stride as i64),
            ];
            fields
                .into_iter()
                .for_each(|(offset, value)| write_integer(at + offset as usize, 8, value));
        }
    }

    /// A scalar that is passed by value.
    pub fn write_value(
        &mut self,
        name: &str,
        at: usize,
        actual: &Actual,
        element: Element,
    ) -> Result<(), String> {
        let size = self.layouts.size(element);
        match self.layouts.converted(element) {
            Some(record) => self.convert_record(name, actual.base, at, record)?,
            None => copy(at, actual.base, size.device.min(actual.element_bytes)),
        }
        Ok(())
    }

    fn convert(
        &mut self,
        name: &str,
        actual: &Actual,
        element: Element,
        record: &Record,
    ) -> Result<Actual, String> {
        // A polymorphic scalar may be of a longer type.
        if actual.element_bytes != record.size.host
            && !(actual.dims.is_empty() && actual.element_bytes > record.size.host)
        {
            return Err(format!(
                "gfortran lays out the type of `{name}` in a way that cannot be passed to a kernel"
            ));
        }
        let key = (actual.base, actual.count() * record.size.host);
        if let Some(known) = self.converted.get(&key) {
            return Ok(actual.dense_at(known.base, record.size.device));
        }
        let dense =
            actual.dense_at(self.block(actual.count() * record.size.device), record.size.device);
        self.converted.insert(key, dense.clone());
        for (from, to) in actual.addresses().zip(dense.addresses()) {
            self.convert_record(name, from, to, record)?;
        }
        self.copies.push((actual.clone(), dense.clone(), element));
        Ok(dense)
    }

    fn convert_record(
        &mut self,
        name: &str,
        host: usize,
        device: usize,
        record: &Record,
    ) -> Result<(), String> {
        for field in &record.fields {
            let (from, to, size) = (
                host + field.offset.host,
                device + field.offset.device,
                self.layouts.size(field.element),
            );
            match (field.holds, self.layouts.converted(field.element)) {
                (Holds::HostData, _) => {}
                (Holds::Address, _) => self.convert_address(name, from, to)?,
                (Holds::Elements(count), None) => copy(to, from, count * size.host),
                (Holds::Elements(count), Some(inner)) => {
                    let name = format!("{name}%{}", field.name);
                    (0..count).try_for_each(|it| {
                        self.convert_record(
                            &name,
                            from + it * size.host,
                            to + it * size.device,
                            inner,
                        )
                    })?;
                }
                (Holds::DeviceData(rank), _) => {
                    let name = format!("{name}%{}", field.name);
                    let mut passed = Passed::default();
                    passed.actual = component(from, rank, size.host);
                    if let Some(placed) = self.place(&name, &passed, field.element, false, true)? {
                        self.write_descriptor(to, &placed);
                        self.add_component(name, size.device, placed);
                    }
                }
            }
        }
        Ok(())
    }

    /// An address that leads to no device data stays as it is, and is wild for the kernel.
    fn convert_address(&mut self, name: &str, host: usize, device: usize) -> Result<(), String> {
        copy(device, host, 8);
        let target = word(host) as usize;
        let found =
            self.addressed.at(target).or_else(|| Some((array_at(target)?, Element::Bytes(1))));
        let Some((span, element)) = found else { return Ok(()) };
        let (size, mut passed) = (self.layouts.size(element), Passed::default());
        passed.actual = Actual::scalar(span.start, size.host)
            .map(|it| it.repeated(span.len() / size.host.max(1)));
        if let Some(placed) = self.place(name, &passed, element, false, true)? {
            let (offset, each) = (target - span.start, size.host.max(1));
            let target = placed.actual.base + offset / each * size.device + offset % each;
            self.links.push(Link { at: device, target, window: placed.window });
            self.add_component(name.trim_end_matches("%cptr").into(), size.device, placed);
        }
        Ok(())
    }

    fn add_component(&mut self, name: String, element_bytes: usize, placed: Placed) {
        let data = DataType::Array(DataType::Unsigned(Type::I8).into(), element_bytes as u64);
        self.components.push((Seen::named(name, data), placed));
    }

    /// The host's address for one that the kernel has stored. None for one of the launch's own copies.
    fn on_host(&self, address: u64, linked: &Linked) -> Option<u64> {
        let mut offsets = linked
            .buffers
            .iter()
            .enumerate()
            .map(|(index, it)| (it, address.wrapping_sub(cpu::address_of(index))));
        let Some((buffer, offset)) = offsets.find(|(it, offset)| *offset < it.bytes as u64) else {
            return Some(address);
        };
        let host = buffer.start.addr() + offset as usize;
        self.blocks.iter().all(|it| !it.span().contains(&host)).then_some(host as u64)
    }

    /// Arguments that overlap share a buffer, so that races between them are seen.
    pub fn link(&self) -> Linked {
        let (fixed, free) = self.windows.split_at(self.fixed);
        let mut merged: Vec<(Range<usize>, bool)> =
            fixed.iter().map(|it| (it.span.clone(), it.may_change)).collect();
        let mut of_window: Vec<usize> = (0..self.windows.len()).collect();
        let mut order: Vec<usize> = (0..free.len()).collect();
        order.sort_by_key(|&it| free[it].span.start);
        let mut open: Option<usize> = None;
        for index in order {
            let Window { span, may_change } = &free[index];
            let is_sized = span.len() != UNKNOWN_BYTES;
            let holds = |it: &Window| {
                it.span.contains(&span.start) && (span.end <= it.span.end || !is_sized)
            };
            let buffer = if let Some(buffer) = fixed.iter().position(holds) {
                buffer
            } else if let Some(buffer) =
                open.filter(|&it| is_sized && !span.is_empty() && span.start < merged[it].0.end)
            {
                merged[buffer].0.end = span.end.max(merged[buffer].0.end);
                buffer
            } else {
                merged.push((span.clone(), false));
                open = if is_sized && !span.is_empty() { Some(merged.len() - 1) } else { open };
                merged.len() - 1
            };
            merged[buffer].1 |= may_change;
            of_window[self.fixed + index] = buffer;
        }
        let write = |link: &Link| {
            let buffer = of_window[link.window];
            let address = cpu::address_of(buffer)
                .wrapping_add(link.target.wrapping_sub(merged[buffer].0.start) as u64);
            write_integer(link.at, 8, address as i64);
            address
        };
        let addresses = self.links.iter().map(write).collect();
        let lend = |(span, may_change): (Range<usize>, bool)| Borrowed {
            start: std::ptr::with_exposed_provenance_mut(span.start),
            bytes: span.len(),
            may_change,
            is_unset: false,
        };
        Linked { buffers: merged.into_iter().map(lend).collect(), of_window, addresses }
    }

    /// Copies the results back.
    pub fn finish(&self, linked: &Linked) -> Result<(), String> {
        let given: FxHashMap<usize, u64> = match self.converted.is_empty() {
            true => FxHashMap::default(),
            false => {
                self.links.iter().map(|it| it.at).zip(linked.addresses.iter().copied()).collect()
            }
        };
        for (original, copy, element) in &self.copies {
            match self.layouts.converted(*element) {
                None => original.unpack(copy),
                Some(record) => {
                    let mut pairs = original.addresses().zip(copy.addresses());
                    pairs.try_for_each(|(host, device)| {
                        self.restore_record(host, device, record, linked, &given)
                    })?;
                }
            }
        }
        Ok(())
    }

    fn restore_record(
        &self,
        host: usize,
        device: usize,
        record: &Record,
        linked: &Linked,
        given: &FxHashMap<usize, u64>,
    ) -> Result<(), String> {
        for field in &record.fields {
            let (to, from, size) = (
                host + field.offset.host,
                device + field.offset.device,
                self.layouts.size(field.element),
            );
            match (field.holds, self.layouts.converted(field.element)) {
                (Holds::Elements(count), None) => update(to, from, count * size.host),
                (Holds::Elements(count), Some(inner)) => {
                    (0..count).try_for_each(|it| {
                        self.restore_record(
                            to + it * size.host,
                            from + it * size.device,
                            inner,
                            linked,
                            given,
                        )
                    })?;
                }
                (Holds::Address, _)
                    if given.get(&from).copied().unwrap_or(word(to)) == word(from) => {}
                (Holds::Address, _) if let Some(address) = self.on_host(word(from), linked) => {
                    write_integer(to, 8, address as i64)
                }
                (Holds::HostData | Holds::DeviceData(_), _)
                    if given.get(&from).copied().unwrap_or(0) == word(from) => {}
                _ => {
                    return Err(format!(
                        "the kernel changes where the component `{}` points, which the host cannot follow",
                        field.name
                    ));
                }
            }
        }
        Ok(())
    }
}

fn word(address: usize) -> u64 {
    u64::from_le_bytes(bytes(address, 8).try_into().expect("eight bytes"))
}

/// The data of an allocatable or pointer component. A pointer that was never set may hold anything.
fn component(address: usize, rank: usize, element_bytes: usize) -> Option<Actual> {
    if rank == 0 {
        return Actual::scalar(word(address) as usize, element_bytes);
    }
    // SAFETY: the record's layout says that a descriptor of this rank is here.
    let descriptor = unsafe { &*std::ptr::with_exposed_provenance::<Descriptor>(address) };
    descriptor.describes(rank, element_bytes).then(|| unsafe { Actual::read(descriptor) })?
}
