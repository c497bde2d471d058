//! Variables that outlive a call, and their initial bytes.

use cuf_ir::{DataType, Dimension, Formula, Global, GlobalId, Op, Space, Type, Value};

use super::bit_fields::mask;
use super::function::Lowering;
use super::{Shape, memory_type};
use crate::hir::{Action, ExprId, ExprKind, Storage, Symbol, VariableId};
use crate::types::{self, Length, Scalar, TypeId};

/// Only the start of a larger variable can be given a value.
const MAX_INITIALIZER_BYTES: u64 = 64 << 20;

impl Lowering<'_, '_> {
    /// A constant private array needs no copy in each thread.
    pub fn table(&mut self, id: VariableId) -> Option<GlobalId> {
        let ty = self.program.variables[id].ty.ty;
        let is_array =
            matches!(self.program.types[ty], types::Type::Array(..)) && self.is_plain(ty);
        self.program.constant_initializer(id).filter(|_| is_array).and_then(|_| self.global(id))
    }

    pub fn static_address(&mut self, id: VariableId) -> Value {
        if let Some(global) = self.global(id) {
            return self.b.global(global);
        }
        let variable = &self.program.variables[id];
        let why = match variable.storage {
            Storage::Host => "lives on the host",
            Storage::Extern => "is not defined here",
            _ if self.program.layout(variable.ty.ty).is_none() => {
                let what = self.program.symbol_obstacle(Symbol::Variable(id), variable.ty.ty);
                return self.unsupported(&what, Type::Ptr, &[]);
            }
            _ => "is static and starts with an address or a computed value",
        };
        self.unsupported(
            &format!("a use of `{}`, which {why},", variable.name.text),
            Type::Ptr,
            &[],
        )
    }

    fn global(&mut self, id: VariableId) -> Option<GlobalId> {
        if let Some(&known) = self.unit.globals.get(&id) {
            return known;
        }
        self.unit.globals.insert(id, None);
        let global = self.describe(id).map(|global| self.module.add_global(global));
        self.unit.globals.insert(id, global);
        global
    }

    fn describe(&mut self, id: VariableId) -> Option<Global> {
        let variable = &self.program.variables[id];
        let immutable = self.program.constant_initializer(id).is_some();
        let space = match variable.ty.qualifiers.space {
            types::Space::Local => Space::Shared,
            types::Space::Constant => Space::Constant,
            _ if variable.storage == Storage::Host && !immutable => return None,
            _ if variable.storage == Storage::Automatic => Space::Constant,
            _ => Space::Global,
        };
        let is_dynamic = variable.storage == Storage::Extern;
        let (mut element, mut bounds) = (variable.ty.ty, Vec::new());
        while let types::Type::Array(inner, length) = self.program.types[element] {
            let length = match length {
                Length::Known(length) => i64::try_from(length).ok()?,
                _ => (is_dynamic && bounds.is_empty()).then_some(0)?,
            };
            bounds.insert(0, (0, length));
            element = inner;
        }
        let data = self.unit.data_type(element)?;
        let mut global =
            Global::fixed(&variable.name.text, variable.name.span, space, data, &bounds);
        global.align = global.align.max(variable.align.unwrap_or(1).min(1 << 16) as u32);
        global.immutable = immutable && space != Space::Shared;
        if is_dynamic {
            (space == Space::Shared).then_some(())?;
            global.storage = cuf_ir::Storage::Dynamic { offset: Some(Formula::Const(0)) };
            if let Some(Dimension { extent, .. }) = global.dimensions.last_mut() {
                *extent = None;
            }
        }
        if let Some(initializer) = variable.initializer {
            let mut scratch =
                Lowering::new(self.unit, self.module, "", variable.span, TypeId::VOID);
            scratch.depth = self.depth;
            let bytes = global.initializer.insert(Vec::new());
            scratch.write_constant(bytes, 0, variable.ty.ty, initializer)?;
        }
        Some(global)
    }

    fn write_constant(
        &mut self,
        bytes: &mut Vec<u8>,
        at: u64,
        ty: TypeId,
        id: ExprId,
    ) -> Option<()> {
        let mut write = |at: u64, new: &[u8]| {
            let end =
                Some(at + new.len() as u64).filter(|&end| end <= MAX_INITIALIZER_BYTES)? as usize;
            bytes.resize(bytes.len().max(end), 0);
            bytes[at as usize..end].copy_from_slice(new);
            Some(())
        };
        match (&self.program.exprs[id].kind, self.unit.shape(ty)) {
            (ExprKind::Aggregate(parts) | ExprKind::Members(parts), Shape::Object) => {
                self.write_parts(bytes, at, ty, parts)
            }
            (ExprKind::Load(_), _) if self.program.special(ty).copy != Action::Trivial => None,
            (ExprKind::String(text), Shape::Object) => {
                write(at, &text[..text.len().min(self.program.layout(ty)?.size as usize)])
            }
            (&ExprKind::Load(inner) | &ExprKind::Temporary(inner), Shape::Object) => {
                self.write_constant(bytes, at, ty, inner)
            }
            (&ExprKind::Variable(other), Shape::Object) => {
                let initializer = self.program.constant_initializer(other)?;
                self.nested(|this| this.write_constant(bytes, at, ty, initializer))?
            }
            (_, Shape::Numbers(scalar, _)) => {
                let lanes = match self.known_value(id) {
                    Some(value) => [value][..].into(),
                    None => self.value(id),
                };
                self.conform(lanes, ty).into_iter().enumerate().try_for_each(|(position, lane)| {
                    let lane = self.b.convert(lane, memory_type(scalar));
                    let Op::Const(bits) = self.b[lane].op else { return None };
                    write(
                        at + position as u64 * scalar.size(),
                        &bits.to_le_bytes()[..scalar.size() as usize],
                    )
                })
            }
            _ if self.program.is_reference(ty) => None,
            (_, Shape::Pointer) => {
                let pointer = self.pointer(id);
                (self.b.as_integer(pointer) == Some(0)).then_some(())
            }
            _ => None,
        }
    }

    /// `at` is where the whole starts.
    fn write_part(
        &mut self,
        bytes: &mut Vec<u8>,
        at: u64,
        (whole, index): (TypeId, u64),
        value: ExprId,
    ) -> Option<()> {
        let (offset, ty) = self.part_of(whole, index)?;
        let Some(bits) = self.bits_of(whole, index) else {
            return self.write_constant(bytes, at + offset, ty, value);
        };
        let placed = (self.program.integer_constant(value)? as u64) << bits.first & mask(bits);
        let end = Some(at + offset + bits.bytes()).filter(|&it| it <= MAX_INITIALIZER_BYTES)?;
        bytes.resize(bytes.len().max(end as usize), 0);
        let own = &mut bytes[(at + offset) as usize..end as usize];
        own.iter_mut().zip(placed.to_le_bytes()).for_each(|(byte, new)| *byte |= new);
        Some(())
    }

    /// The parts with no value get their own initializers, or stay zero.
    fn write_parts(
        &mut self,
        bytes: &mut Vec<u8>,
        at: u64,
        ty: TypeId,
        given: &[(u64, ExprId)],
    ) -> Option<()> {
        for &(index, part) in given {
            self.write_part(bytes, at, (ty, index), part)?;
        }
        let record = match (self.program.special(ty).construct, &self.program.types[ty]) {
            (Action::Trivial, _) => return Some(()),
            (_, types::Type::Array(..)) => None,
            (Action::Memberwise, &types::Type::Record(id)) => Some(&self.program.records[id]),
            _ => return None,
        };
        if record.is_some_and(|it| it.is_union) && !given.is_empty() {
            return Some(());
        }
        self.program.layout(ty).filter(|it| it.size <= MAX_INITIALIZER_BYTES)?;
        for index in (0..self.part_count(ty)?)
            .filter(|index| given.binary_search_by_key(index, |it| it.0).is_err())
        {
            let (offset, part) = self.part_of(ty, index)?;
            match record.and_then(|it| it.fields[index as usize].default) {
                Some(default) => self.write_part(bytes, at, (ty, index), default)?,
                None => self.nested(|this| this.write_parts(bytes, at + offset, part, &[]))??,
            }
        }
        Some(())
    }

    pub fn string(&mut self, text: &[u8]) -> Value {
        let (byte, bounds) = (super::scalar_data(Scalar::Char), [(0, text.len() as i64 + 1)]);
        let literal = Global::fixed("", self.b.span, Space::Global, byte, &bounds);
        let id = self.module.add_global(Global {
            initializer: Some(text.to_vec()),
            immutable: true,
            ..literal
        });
        self.b.global(id)
    }

    /// A shared array with 8 bytes for each thread of the largest block.
    pub fn exchange_buffer(&mut self) -> Value {
        let id = *self.unit.exchange.get_or_insert_with(|| {
            let word = DataType::Unsigned(Type::I64);
            let buffer =
                Global::fixed("work_group_values", self.b.span, Space::Shared, word, &[(0, 1024)]);
            self.module.add_global(buffer)
        });
        self.b.global(id)
    }
}
