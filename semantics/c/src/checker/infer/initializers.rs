//! Initializer lists, with designators and omitted braces.

use std::collections::{BTreeMap, VecDeque};

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, ast};

use super::constructors::Form;
use super::conversions::Purpose;
use crate::checker::Inferrer;
use crate::hir::*;
use crate::rules::{INVALID_INITIALIZER, TYPE_MISMATCH};
use crate::types::{Length, Scalar, Type, TypeId};

/// What has been given for an object so far.
#[derive(Default)]
struct Slot {
    whole: Option<ExprId>,
    parts: BTreeMap<u64, Slot>,
}

struct Element<'t> {
    designators: VecDeque<Designator<'t>>,
    node: Node<'t>,
    /// An expression is checked once, though several members may look at it.
    checked: Option<ExprId>,
}

enum Designator<'t> {
    Written(ast::Designator<'t>),
    /// A step through an anonymous struct.
    Field(u32),
}

/// The elements of one list that are still to be placed.
struct Cursor<'t> {
    elements: VecDeque<Element<'t>>,
    /// Those that fit nowhere that we know of.
    lost: Vec<ExprId>,
}

impl<'t> Inferrer<'_, 't> {
    /// The value that an expression, a braced list or C++ arguments give to an object.
    /// An array of no stated length gets the length that was given.
    pub(crate) fn initializer(&mut self, ty: TypeId, node: &Node<'t>, is_dim3: bool) -> ExprId {
        let span = node.span();
        let is_list = matches!(node.kind(), Kind::Arguments | Kind::InitList);
        if !is_list {
            let expr = self.expr(node);
            return self.initial_value(ty, expr);
        }
        if let Some(list) = ast::InitList::cast(*node).filter(|_| !is_dim3) {
            return self.braced(ty, list);
        }
        let arguments = self.arguments(&node.nodes().collect::<Vec<_>>());
        match arguments[..] {
            _ if is_dim3 => self.dim3(&arguments, span),
            _ if self.has_constructors(ty) => {
                self.construct_object(ty, arguments, Form::Parentheses, span)
            }
            [only] if let Some(value) = self.converted_by_operator(only, ty, true) => value,
            [only] => self.initial_value(ty, only),
            [] if !self.mentions_unknown(ty) => self.zero(ty, span),
            _ => self.new_value(ExprKind::Unknown(arguments), ty, span),
        }
    }

    fn initial_value(&mut self, ty: TypeId, expr: ExprId) -> ExprId {
        let span = self.span_of(expr);
        let Type::Array(element, length) = *self.kind(ty) else {
            return self.convert(expr, ty, Purpose::Initialization);
        };
        match &self.program.exprs[expr].kind {
            ExprKind::String(bytes)
                if matches!(
                    self.kind(element),
                    Type::Scalar(Scalar::Char | Scalar::SChar | Scalar::UChar)
                ) =>
            {
                let length = match length {
                    Length::Known(length) => length,
                    _ => bytes.len() as u64 + 1,
                };
                let scalar = self.program.scalar(element).unwrap_or(Scalar::Char);
                let values: Vec<_> =
                    bytes.iter().map(|&byte| crate::constant::wrap(byte.into(), scalar)).collect();
                let parts = (0..length)
                    .zip(values)
                    .map(|(index, value)| (index, self.integer(value, element, span)))
                    .collect();
                let ty = self.intern(Type::Array(element, Length::Known(length)));
                self.new_value(ExprKind::Aggregate(parts), ty, span)
            }
            _ if self.ty(expr) == TypeId::UNKNOWN || self.is_vague(element) => {
                self.unknown([expr], span)
            }
            ExprKind::Temporary(value) if self.are_compatible(self.ty(expr), ty) => *value,
            _ => self.refuse(
                &TYPE_MISMATCH,
                span,
                "an array is initialized with a list in braces",
                [expr],
            ),
        }
    }

    fn zero(&mut self, ty: TypeId, span: Span) -> ExprId {
        let kind = match *self.kind(ty) {
            Type::Scalar(scalar) if scalar.is_float() => ExprKind::Float(0.0),
            Type::Vector(scalar, _) => {
                let lane = self.zero(scalar.id(), span);
                ExprKind::Convert { conversion: Conversion::Splat, operand: lane }
            }
            Type::Array(..) | Type::Record(_) => ExprKind::Aggregate(Vec::new()),
            _ => ExprKind::Integer(0),
        };
        self.new_value(kind, ty, span)
    }

    fn braced(&mut self, ty: TypeId, list: ast::InitList<'t>) -> ExprId {
        let span = list.span();
        if self.has_constructors(ty) {
            let arguments = self.arguments(&list.items().collect::<Vec<_>>());
            return self.construct_object(ty, arguments, Form::Braces, span);
        }
        if let Type::Reference(referent) = *self.kind(ty)
            && !list.items().map(|it| it.kind() == Kind::InitList).eq([false])
        {
            let value = self.braced(referent.ty, list);
            return self.new_place(ExprKind::Temporary(value), referent, span);
        }
        let mut cursor = Cursor { elements: VecDeque::new(), lost: Vec::new() };
        for node in list.items() {
            let plain = |checked| Element { designators: VecDeque::new(), node, checked };
            if let Some(it) = ast::Designated::cast(node) {
                let designators = it.designators().map(Designator::Written).collect();
                cursor.elements.extend(it.value().map(|node| Element {
                    designators,
                    node,
                    checked: None,
                }));
            } else if node.kind() == Kind::Expansion {
                cursor.elements.extend(self.arguments(&[node]).into_iter().map(Some).map(plain));
            } else {
                cursor.elements.push_back(plain(None));
            }
        }
        if let Some(whole) = self.whole_from_one(ty, &mut cursor) {
            return whole;
        }
        let mut slot = Slot::default();
        let is_text = cursor.elements.len() == 1
            && cursor.elements[0].node.kind() == Kind::Strings
            && matches!(*self.kind(ty), Type::Array(element, _) if self.program.scalar(element).is_some());
        match self.kind(ty) {
            _ if self.is_vague(ty) && !self.is_aggregate(ty) => self.abandon(&mut cursor),
            _ if cursor.elements.is_empty() => return self.finish_slot(ty, slot, span),
            Type::Vector(..) if !self.is_cpp => {
                let parts = list.items().map(|part| self.value_of(&part)).collect();
                return self.vector_literal(ty, parts, span);
            }
            _ if self.is_aggregate(ty) && !is_text => {
                self.fill_members(ty, &mut slot, &mut cursor, true)
            }
            _ => self.fill(ty, &mut slot, &mut cursor),
        }
        if let Some(excess) =
            cursor.elements.front().filter(|_| self.is_cpp && !self.mentions_unknown(ty))
        {
            let message = format!("{} has no room for this value", self.quote(ty));
            self.error(&INVALID_INITIALIZER, excess.node.span(), message);
        }
        let is_whole = cursor.lost.is_empty() && (self.is_aggregate(ty) || !self.is_vague(ty));
        self.abandon(&mut cursor);
        let value = self.finish_slot(ty, slot, span);
        if is_whole {
            return value;
        }
        let ty = match *self.kind(ty) {
            Type::Array(element, Length::Omitted) => {
                self.intern(Type::Array(element, Length::Unknown))
            }
            _ => ty,
        };
        cursor.lost.push(value);
        self.new_value(ExprKind::Unknown(cursor.lost), ty, span)
    }

    /// In C++, `T{x}` copies an `x` of that type. HIP's vectors put one number in every lane.
    fn whole_from_one(&mut self, ty: TypeId, cursor: &mut Cursor<'t>) -> Option<ExprId> {
        let may_copy = self.is_cpp && matches!(self.kind(ty), Type::Record(_) | Type::Vector(..));
        let [only] = cursor.elements.make_contiguous() else { return None };
        if !may_copy || !only.designators.is_empty() || only.node.kind() == Kind::InitList {
            return None;
        }
        let expr = *only.checked.insert(self.expr(&only.node));
        match *self.kind(ty) {
            _ if self.ty(expr) == ty => Some(self.value(expr)),
            _ if self.program.path_to_base(self.ty(expr), ty).is_some() => {
                Some(self.apply(expr, ty))
            }
            Type::Vector(scalar, _)
                if self.program.dialect == crate::Dialect::Hip
                    && self.program.scalar(self.ty(expr)).is_some() =>
            {
                // The compiler's own vectors, which we hold alike, leave the other lanes zero.
                if self.ambient.has_vector_extensions
                    && self.program.constant(expr).is_none_or(crate::Constant::is_true)
                {
                    return Some(self.new_value(
                        ExprKind::Unknown(vec![expr]),
                        ty,
                        self.span_of(expr),
                    ));
                }
                let lane = self.apply(expr, scalar.id());
                Some(self.converted(Conversion::Splat, lane, ty))
            }
            _ => None,
        }
    }

    /// Checks the remaining elements, without placing them.
    fn abandon(&mut self, cursor: &mut Cursor<'t>) {
        while let Some(element) = cursor.elements.pop_front() {
            cursor.lost.push(element.checked.unwrap_or_else(|| self.expr(&element.node)));
        }
    }

    fn is_aggregate(&self, ty: TypeId) -> bool {
        match self.kind(ty) {
            Type::Array(..) => true,
            &Type::Record(id) => !self.program.records[id].is_open && !self.has_constructors(ty),
            kind => self.is_cpp && matches!(kind, Type::Vector(..)),
        }
    }

    fn member_type(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match *self.kind(ty) {
            Type::Array(_, Length::Known(length)) if index >= length => None,
            Type::Array(element, _) => Some(element),
            Type::Vector(scalar, lanes) => (index < lanes.into()).then_some(scalar.id()),
            Type::Record(id) => Some(self.program.records[id].fields.get(index as usize)?.ty.ty),
            _ => None,
        }
    }

    /// Fills the members of an aggregate. Without braces of its own, it leaves any later
    /// designator to the list around it.
    fn fill_members(
        &mut self,
        ty: TypeId,
        slot: &mut Slot,
        cursor: &mut Cursor<'t>,
        is_braced: bool,
    ) {
        let is_union =
            matches!(*self.kind(ty), Type::Record(id) if self.program.records[id].is_union);
        let (mut index, mut is_first) = (0, true);
        while let Some(element) = cursor.elements.front_mut() {
            if !element.designators.is_empty() {
                if !is_braced && !is_first {
                    return;
                }
                match self.designated_index(ty, element) {
                    Some(designated) => index = designated,
                    None => return self.abandon(cursor),
                }
            } else if is_union && !is_first {
                return;
            }
            let (Some(member), before) = (self.member_type(ty, index), cursor.elements.len())
            else {
                return;
            };
            if is_union {
                slot.parts.retain(|&other, _| other == index);
            }
            self.fill(member, slot.parts.entry(index).or_default(), cursor);
            if cursor.elements.len() == before {
                return self.abandon(cursor);
            }
            (index, is_first) = (index + 1, false);
        }
    }

    fn fill(&mut self, ty: TypeId, slot: &mut Slot, cursor: &mut Cursor<'t>) {
        let Some(element) = cursor.elements.front_mut() else { return };
        if !element.designators.is_empty() {
            return self.fill_members(ty, slot, cursor, false);
        }
        let value = if let Some(list) = ast::InitList::cast(element.node) {
            self.braced(ty, list)
        } else {
            let expr = *element.checked.get_or_insert_with(|| self.expr(&element.node));
            let given = self.ty(expr);
            let is_text = matches!(self.program.exprs[expr].kind, ExprKind::String(_))
                && matches!(*self.kind(ty), Type::Array(element, _) if self.program.scalar(element).is_some());
            // Either may be a struct that takes one element or many.
            if (given != ty || ty == TypeId::UNKNOWN)
                && ((self.mentions_unknown(ty) && self.is_vague(ty) && cursor.elements.len() > 1)
                    || (self.is_aggregate(ty) && self.may_convert_itself(given)))
            {
                return self.abandon(cursor);
            }
            let is_whole = is_text || (given == ty && !matches!(self.kind(ty), Type::Array(..)));
            if self.is_aggregate(ty) && !is_whole {
                return self.fill_members(ty, slot, cursor, false);
            }
            self.initial_value(ty, expr)
        };
        cursor.elements.pop_front();
        *slot = Slot { whole: Some(value), parts: BTreeMap::new() };
    }

    fn designated_index(&mut self, ty: TypeId, element: &mut Element<'t>) -> Option<u64> {
        let node = match element.designators.pop_front()? {
            Designator::Field(index) => return Some(index.into()),
            Designator::Written(node) => node,
        };
        let span = node.span();
        let problem = match (self.kind(ty), node.field()) {
            (&Type::Record(record), Some(token)) => {
                let Some(path) = self.find_field(record, token.text()) else {
                    self.unknown_member(record, &token);
                    return None;
                };
                let (owner, index) = path[path.len() - 1];
                self.note(&token, Symbol::Field(owner, index), Role::Write);
                path[1..]
                    .iter()
                    .rev()
                    .for_each(|step| element.designators.push_front(Designator::Field(step.1)));
                return Some(path[0].1.into());
            }
            (Type::Array(..), None) => {
                let values: Vec<_> = node.indices().map(|index| self.value_of(&index)).collect();
                let index = self
                    .program
                    .integer_constant(*values.first()?)
                    .filter(|_| values.len() == 1)?;
                match u64::try_from(index)
                    .ok()
                    .filter(|&index| index < 1 << 48 && self.member_type(ty, index).is_some())
                {
                    Some(index) => return Some(index),
                    None => format!("{} has no element {index}", self.quote(ty)),
                }
            }
            _ if self.may_overload(ty) => return None,
            _ => format!("this designator does not fit {}", self.quote(ty)),
        };
        self.error(&INVALID_INITIALIZER, span, problem);
        None
    }

    fn finish_slot(&mut self, mut ty: TypeId, slot: Slot, span: Span) -> ExprId {
        match slot.whole {
            Some(whole) if slot.parts.is_empty() => return whole,
            Some(whole) => return self.new_value(ExprKind::Unknown(vec![whole]), ty, span),
            None if !self.is_aggregate(ty) => return self.zero(ty, span),
            None => {}
        }
        if let Type::Array(element, Length::Omitted) = *self.kind(ty) {
            let length = slot.parts.last_key_value().map_or(0, |(&last, _)| last + 1);
            ty = self.intern(Type::Array(element, Length::Known(length)));
        }
        let mut parts: Vec<_> = (slot.parts.into_iter())
            .map(|(index, part)| {
                (
                    index,
                    self.finish_slot(
                        self.member_type(ty, index).unwrap_or(TypeId::UNKNOWN),
                        part,
                        span,
                    ),
                )
            })
            .collect();
        let Type::Vector(scalar, lanes) = *self.kind(ty) else {
            return self.new_value(ExprKind::Aggregate(parts), ty, span);
        };
        parts.resize_with(lanes.into(), || (0, self.zero(scalar.id(), span)));
        self.new_value(ExprKind::Vector(parts.into_iter().map(|part| part.1).collect()), ty, span)
    }
}
