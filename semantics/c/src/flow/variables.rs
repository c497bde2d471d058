//! The variables that places stand for, and the buffers that pointers point to.

use cuf_ir::flow::{self, Home, Key, Memory, Traits, Variable};

use super::Lowering;
use crate::hir::{BinaryOp, Conversion, ExprId, ExprKind, Storage, VariableId};
use crate::types::{Space, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Itself,
    /// What it points to.
    Buffer,
}

impl Lowering<'_> {
    pub(super) fn variable(&mut self, id: VariableId, part: Part) -> flow::VariableId {
        if let Some(known) = self.b.find(&(id, part)) {
            return known;
        }
        let (program, variable) = (self.program, &self.program.variables[id]);
        let ty = &program.types[variable.ty.ty];
        let is_reference = matches!(ty, Type::Reference(_));
        let is_own = matches!(variable.storage, Storage::Automatic | Storage::Parameter);
        let position = self.function.parameters.iter().position(|&it| it == id);
        let home = match (variable.storage, position) {
            (_, Some(position)) if is_reference == (part == Part::Itself) => {
                Home::Dummy(position as u32)
            }
            (Storage::Automatic, _) if part == Part::Itself => Home::Local,
            (Storage::Managed, _) if part == Part::Itself => Home::Global(Key {
                file: super::ANY_FILE,
                item: 0,
                index: id.into_raw().into_u32(),
            }),
            _ => Home::Saved,
        };
        let mut element = variable.ty.ty;
        while let Type::Array(inner, _) = program.types[element] {
            element = inner;
        }
        let is_plain = matches!(program.types[element], Type::Pointer(_) | Type::Vector(..))
            || program.scalar(element).is_some()
            || program.dialect.is_opencl() && matches!(program.types[element], Type::Record(_));
        let is_array = element != variable.ty.ty || part == Part::Buffer;
        let is_elsewhere =
            variable.ty.qualifiers.is_volatile || variable.ty.qualifiers.space == Space::Local;
        let mut traits = Traits::empty();
        traits.set(Traits::ARRAY, is_array);
        traits.set(Traits::SHARED, !is_own);
        traits.set(Traits::HAS_DEFAULTS, !is_plain);
        traits.set(Traits::ALIASED, is_elsewhere || is_reference && position.is_none());
        let is_managed = variable.storage == Storage::Managed && part == Part::Itself;
        self.b.add(
            (id, part),
            Variable {
                name: variable.name.text.clone(),
                span: is_own.then_some(variable.name.span),
                home,
                memory: if is_managed { Memory::Managed } else { Memory::Host },
                traits,
                parent: None,
            },
        )
    }

    /// The variable or the buffer that holds a place.
    pub(super) fn holder(&mut self, mut place: ExprId) -> Option<flow::VariableId> {
        loop {
            place = match self.program.exprs[place].kind {
                ExprKind::Variable(id) => return Some(self.variable(id, Part::Itself)),
                ExprKind::Field { base, .. }
                | ExprKind::Swizzle { base, .. }
                | ExprKind::Lane { base, .. } => base,
                ExprKind::Deref(pointer) | ExprKind::Index { pointer, .. } => {
                    return self.pointee(pointer);
                }
                _ => return None,
            };
        }
    }

    /// The variable or the buffer that a pointer points into.
    pub(super) fn pointee(&mut self, mut pointer: ExprId) -> Option<flow::VariableId> {
        let program = self.program;
        loop {
            pointer = match program.exprs[pointer].kind {
                ExprKind::AddressOf(place)
                | ExprKind::Convert { conversion: Conversion::Decay, operand: place } => {
                    return self.holder(place);
                }
                ExprKind::Convert { conversion: Conversion::Pointer, operand }
                | ExprKind::Binary {
                    op: BinaryOp::PointerAdd | BinaryOp::PointerSubtract,
                    left: operand,
                    ..
                }
                | ExprKind::Load(operand) => operand,
                ExprKind::Variable(id) => {
                    return match program.types[program.exprs[pointer].ty] {
                        Type::Pointer(_) => Some(self.variable(id, Part::Buffer)),
                        Type::Array(..) => Some(self.variable(id, Part::Itself)),
                        _ => None,
                    };
                }
                _ => return None,
            };
        }
    }

    /// The variable that a place or a pointer starts from.
    pub(super) fn root(&self, mut id: ExprId) -> Option<VariableId> {
        loop {
            id = match self.program.exprs[id].kind {
                ExprKind::Variable(variable) => return Some(variable),
                ExprKind::Load(inner)
                | ExprKind::Deref(inner)
                | ExprKind::AddressOf(inner)
                | ExprKind::Index { pointer: inner, .. }
                | ExprKind::Field { base: inner, .. }
                | ExprKind::Swizzle { base: inner, .. }
                | ExprKind::Convert { operand: inner, .. }
                | ExprKind::Binary { op: BinaryOp::PointerAdd, left: inner, .. } => inner,
                _ => return None,
            };
        }
    }

    /// From here on, another name may stand for it.
    pub(super) fn escape(&mut self, variable: flow::VariableId, at: ExprId) {
        self.b.variable(variable).traits |= Traits::ALIASED;
        self.b.may_change(variable, self.program.exprs[at].span);
    }
}
