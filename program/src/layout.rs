//! Where the components of a derived type lie, for gfortran and for a kernel.
//!
//! The two differ only in descriptors, which are not alike, and in the addresses that they hold.

use cuf_base::workspace::GpuMemory;
use cuf_fortran::{Attrs, Name, Sema, Symbol, SymbolId, SymbolKind, Type};
use cuf_ir::descriptor;
use rustc_hash::FxHashMap;

/// The bytes of gfortran's descriptor, before and for each of its dimensions.
const HOST_DESCRIPTOR: (usize, usize) = (40, 24);

#[derive(Default)]
pub struct Layouts(FxHashMap<SymbolId, Record>);

#[derive(Default, Clone)]
pub struct Record {
    pub size: Pair,
    align: usize,
    /// Inherited ones first.
    pub fields: Vec<Field>,
    /// It holds a descriptor or an address, at any depth.
    pub differs: bool,
}

#[derive(Default, Clone, Copy)]
pub struct Pair {
    pub host: usize,
    pub device: usize,
}

#[derive(Clone)]
pub struct Field {
    pub name: Name,
    pub offset: Pair,
    pub element: Element,
    pub holds: Holds,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Bytes(usize),
    Record(SymbolId),
}

#[derive(Clone, Copy)]
pub enum Holds {
    Elements(usize),
    /// A descriptor of this rank, of data that a kernel may use.
    DeviceData(usize),
    /// A descriptor that means nothing to a kernel.
    HostData,
    /// The word inside a `c_ptr` or a `c_devptr`.
    Address,
}

impl Layouts {
    pub fn get(&self, def: SymbolId) -> &Record {
        &self.0[&def]
    }

    pub fn size(&self, element: Element) -> Pair {
        match element {
            Element::Bytes(bytes) => Pair { host: bytes, device: bytes },
            Element::Record(def) => self.get(def).size,
        }
    }

    /// The record, if its elements must be converted for a kernel.
    pub fn converted(&self, element: Element) -> Option<&Record> {
        let Element::Record(def) = element else { return None };
        Some(self.get(def)).filter(|record| record.differs)
    }

    pub fn add(&mut self, sema: &Sema, ty: Type) -> Element {
        let Type::Derived { def, .. } = ty else {
            return Element::Bytes(ty.size().unwrap_or(0) as usize);
        };
        if let std::collections::hash_map::Entry::Vacant(entry) = self.0.entry(def) {
            entry.insert(Record::default());
            let mut pointees = Vec::new();
            let record = self.lay_out(sema, def, &mut pointees);
            self.0.insert(def, record);
            // Only now, since a pointer may lead back to this type.
            for ty in pointees {
                self.add(sema, ty);
            }
        }
        Element::Record(def)
    }

    fn lay_out(&mut self, sema: &Sema, def: SymbolId, pointees: &mut Vec<Type>) -> Record {
        let mut record = Record { align: 1, ..Record::default() };
        let Some(derived) = sema.symbol(def).as_derived() else { return record };
        if let Some(parent) = derived.parent {
            self.add(sema, Type::Derived { def: parent, class: false });
            record = self.get(parent).clone();
        }
        let is_all_shared = sema.gpu_memory(sema.db.file(def.unit.file)) != GpuMemory::Separate;
        for &id in &derived.components {
            let symbol = sema.symbol(id);
            let (element, holds, size, align);
            if symbol.kind != SymbolKind::Component {
                (element, holds, align) = (Element::Bytes(8), Holds::Elements(1), 8);
                size = self.size(element);
            } else if symbol.has(Attrs::ALLOCATABLE | Attrs::POINTER) {
                let is_shared = symbol.cuda.is_some() || is_all_shared;
                holds = match is_shared && !symbol.ty.is_polymorphic() {
                    true => Holds::DeviceData(symbol.dims().len()),
                    false => Holds::HostData,
                };
                element = match symbol.ty {
                    Type::Derived { def, .. } => Element::Record(def),
                    ty => self.add(sema, ty),
                };
                pointees.push(symbol.ty);
                (size, align, record.differs) = (descriptor_size(symbol), 8, true);
            } else {
                element = self.add(sema, symbol.ty);
                let (count, each) = (symbol.shape.size().unwrap_or(0) as usize, self.size(element));
                let is_address =
                    sema.symbol(def).name.as_str() == "c_ptr" && sema.bundled_module(def).is_some();
                holds = if is_address { Holds::Address } else { Holds::Elements(count) };
                size = Pair { host: count * each.host, device: count * each.device };
                align = match element {
                    Element::Record(def) => self.get(def).align,
                    Element::Bytes(_) => symbol.ty.kind().map_or(1, |kind| kind.0.into()),
                };
                record.differs |= is_address || self.converted(element).is_some();
            }
            let offset = record.size.aligned(align);
            record.size =
                Pair { host: offset.host + size.host, device: offset.device + size.device };
            record.align = record.align.max(align);
            record.fields.push(Field { name: symbol.name, offset, element, holds });
        }
        record.size = record.size.aligned(record.align);
        record
    }
}

impl Pair {
    fn aligned(self, align: usize) -> Pair {
        let [host, device] = [self.host, self.device].map(|it| it.next_multiple_of(align.max(1)));
        Pair { host, device }
    }
}

fn descriptor_size(component: &Symbol) -> Pair {
    let rank = component.dims().len();
    let data = if rank == 0 { 8 } else { HOST_DESCRIPTOR.0 + HOST_DESCRIPTOR.1 * rank };
    // A class has the address of its type's table, and `class(*)` a length as well.
    let words =
        usize::from(component.ty.is_polymorphic()) + usize::from(component.ty == Type::Unlimited);
    Pair { host: data + 8 * words, device: descriptor::size(rank) as usize }
}
