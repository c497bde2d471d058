//! Describes the operands of a host's events, also where their types are not known.

use cuf_ir::flow::Term;
use cuf_syntax::Span;
use smol_str::{SmolStr, format_smolstr};

use super::Lowering;
use crate::hir::{BinaryOp, ExprId, ExprKind, Storage, Symbol, VariableId};
use crate::host::{self, Class, Datum, Form, Operand, Scope, Slot, Source};
use crate::obstacles::Obstacle;
use crate::types::{Length, Space, Type};

/// How many members, subscripts or offsets of one operand are looked through.
const MAX_STEPS: u32 = 16;

/// What a pointer or a handle is made from.
struct Base {
    source: Source,
    /// The source is what this call gives.
    call: Option<ExprId>,
    has_offset: bool,
}

impl From<Source> for Base {
    fn from(source: Source) -> Base {
        Base { source, call: None, has_offset: false }
    }
}

impl<'a> Lowering<'a> {
    /// Also gives the call whose result it is.
    pub(super) fn operand(&mut self, id: ExprId, is_typed: bool) -> (Operand, Option<ExprId>) {
        let (program, inner) = (self.program, self.bare(id));
        let (base, expr) = (self.base(id, MAX_STEPS), &program.exprs[id]);
        let mut operand = Operand::from(base.source);
        (operand.span, operand.has_offset) = (Some(expr.span), base.has_offset);
        let addressed = self.addressed(id);
        operand.addressed = addressed
            .filter(|&it| program.scalar(program.exprs[it].ty).is_none())
            .and_then(|it| self.slot(it));
        if !is_typed {
            return (operand, base.call);
        }
        let pointee = |id: ExprId| match program.types[program.exprs[id].ty] {
            Type::Pointer(to) => Some(to.ty),
            Type::Array(element, _) => Some(element),
            _ => None,
        };
        let is_pointer = pointee(id).is_some();
        operand.datum = self.datum(if is_pointer && pointee(inner).is_some() { inner } else { id });
        operand.is_cast = is_pointer && pointee(id) != pointee(inner);
        operand.pointee = match (addressed, pointee(inner)) {
            (Some(place), _) => Some(self.datum(place)),
            (_, Some(ty)) => Some(Datum::of(program, ty)),
            _ => self.element_of_vector(inner).or(is_pointer.then(Datum::default)),
        };
        if operand.pointee.is_some()
            && !matches!(operand.datum.class, Class::Buffer | Class::Sampler)
        {
            operand.datum.class = Class::Pointer;
        }
        if let Some(Form::Size(name)) = program.host.forms.get(&inner) {
            operand.size_of = name.clone();
        }
        operand.is_address = addressed.is_some();
        operand.allocated = addressed.and_then(pointee).map(|it| Datum::of(program, it));
        operand.terms = match addressed {
            Some(place) => self.integer(place).into_iter().collect(),
            None if is_pointer => self.elements(inner),
            None if operand.pointee.is_some() => Vec::new(),
            None => self.integer(id).into_iter().collect(),
        };
        (operand, base.call)
    }

    /// Its value before it is evaluated.
    fn integer(&mut self, id: ExprId) -> Option<Term> {
        let (program, ty) = (self.program, self.program.exprs[id].ty);
        match program.exprs[self.unconverted(id)].kind {
            ExprKind::Update { place, postfix: true, .. } => Some(self.term(place)),
            ExprKind::Update { place, value, .. } => Some(self.stepped(place, value)?.1),
            _ if self.is_integer(ty) || program.types[ty] == Type::Unknown => Some(self.term(id)),
            _ => None,
        }
    }

    pub(super) fn datum(&self, id: ExprId) -> Datum {
        let program = self.program;
        let place = if let ExprKind::Load(place) = program.exprs[id].kind { place } else { id };
        match self.written_type(place).or(self.is_length(id).then_some("size_t")) {
            Some(name) => Datum::named(name),
            None => Datum::of(program, program.exprs[id].ty),
        }
    }

    /// That of a variable or a member whose type we do not follow.
    fn written_type(&self, place: ExprId) -> Option<&'a str> {
        let program = self.program;
        let symbol = match program.exprs[place].kind {
            _ if program.types[program.exprs[place].ty] != Type::Unknown => return None,
            ExprKind::Variable(id) => Symbol::Variable(id),
            ExprKind::Field { base, index }
                if let Type::Record(record) = program.types[program.exprs[base].ty] =>
            {
                Symbol::Field(record, index)
            }
            _ => return None,
        };
        if let Obstacle::Type(name) = program.obstacles.of(symbol)? { Some(name) } else { None }
    }

    /// Its element type, if it is a container in the host's ordinary memory.
    fn container(&self, place: ExprId) -> Option<&'a str> {
        let (name, arguments) = self.written_type(self.bare(place))?.split_once('<')?;
        let arguments = arguments.strip_suffix('>')?;
        match name.trim_start_matches("const ").trim_start_matches("std::") {
            // A second argument is an allocator.
            "vector" | "thrust::host_vector" => (!arguments.contains(',')).then_some(arguments),
            "array" => Some(arguments.split_once(',')?.0),
            _ => None,
        }
    }

    /// Whether it is the `size()` of a container.
    pub(super) fn is_length(&self, id: ExprId) -> bool {
        matches!(self.decode_call(id), Some((call, &[object])) if call.name == ".size" && self.container(object).is_some())
    }

    fn element_of_vector(&self, pointer: ExprId) -> Option<Datum> {
        let (call, &[object]) = self.decode_call(pointer)? else { return None };
        (call.name == ".data").then(|| self.container(object).map(Datum::named))?
    }

    fn obstacle(&self, id: ExprId) -> Option<&'a Obstacle> {
        self.program.obstacles.exprs.get(&id)
    }

    /// Whether an expression with no type is one of the source, and no mere list of arguments.
    pub(super) fn is_written_as_such(&self, id: ExprId) -> bool {
        self.program.host.forms.contains_key(&id) || self.obstacle(id).is_some()
    }

    /// Without its conversions, casts and loads.
    pub(super) fn bare(&self, mut id: ExprId) -> ExprId {
        loop {
            id = match self.program.exprs[id].kind {
                _ if self.program.host.forms.contains_key(&id) => return id,
                ExprKind::Convert { operand, .. }
                | ExprKind::Load(operand)
                | ExprKind::Temporary(operand) => operand,
                ExprKind::Unknown(ref parts)
                    if let &[only] = &parts[..]
                        && matches!(self.obstacle(id), None | Some(Obstacle::Type(_))) =>
                {
                    only
                }
                _ => return id,
            };
        }
    }

    /// The operands of an operator on what has no type.
    pub(super) fn untyped(&self, id: ExprId, symbol: &str) -> Option<&'a [ExprId]> {
        match (&self.program.exprs[id].kind, self.obstacle(id)?) {
            (ExprKind::Unknown(parts), Obstacle::Operator(it)) if it == symbol => Some(parts),
            _ => None,
        }
    }

    /// The `x` of `&x`.
    pub(super) fn addressed(&self, id: ExprId) -> Option<ExprId> {
        let id = self.bare(id);
        match (&self.program.exprs[id].kind, self.untyped(id, "&")) {
            (&ExprKind::AddressOf(place), _) | (_, Some(&[place])) => Some(place),
            _ => None,
        }
    }

    fn subscripted(&self, id: ExprId) -> Option<(ExprId, ExprId)> {
        match (&self.program.exprs[id].kind, self.untyped(id, "[]")) {
            (&ExprKind::Index { pointer, index }, _) | (_, Some(&[pointer, index])) => {
                Some((pointer, index))
            }
            _ => None,
        }
    }

    fn base(&self, id: ExprId, steps: u32) -> Base {
        let (program, id) = (self.program, self.bare(id));
        let Some(steps) = steps.checked_sub(1) else { return Source::Unknown.into() };
        let moved = |pointer| Base { has_offset: true, ..self.base(pointer, steps) };
        if let Some(texts) = self.texts(id, steps) {
            return Source::Text(texts).into();
        }
        if let Some(place) = self.addressed(id) {
            return self.holder_of(place, steps);
        }
        if let Some((call, arguments)) = self.decode_call(id) {
            return match (host::unqualified(&call.name), arguments) {
                (".data", &[object]) if self.container(object).is_some() => self.object(object),
                (".c_str" | ".get" | "string" | "move" | "()", &[only]) => self.base(only, steps),
                _ => Base { call: Some(id), ..Source::Unknown.into() },
            };
        }
        match program.exprs[id].kind {
            ExprKind::Integer(0) => Source::Null.into(),
            // A handle that is picked through a pointer, as `*current` after `current = &kernel`.
            ExprKind::Deref(pointer)
                if self.is_kernel_handle(id)
                    && !self.slot(id).is_some_and(|it| self.has_stored(&it)) =>
            {
                self.base(pointer, steps)
            }
            ExprKind::Binary {
                op: BinaryOp::PointerAdd | BinaryOp::PointerSubtract, left, ..
            } => moved(left),
            _ if let Some(&[left, _]) = self.untyped(id, "+")
                && matches!(program.types[program.exprs[left].ty], Type::Pointer(_)) =>
            {
                moved(left)
            }
            _ if matches!(program.types[program.exprs[id].ty], Type::Array(..)) => {
                self.holder_of(id, steps)
            }
            _ if let Some(Obstacle::Unfollowed(name)) = self.obstacle(id)
                && host::runtime_name(host::unqualified(name)).is_some() =>
            {
                Source::Constant(host::unqualified(name).into()).into()
            }
            _ if program.scalar(program.exprs[id].ty).is_some() => Source::Unknown.into(),
            _ => self.slot(id).map_or(Source::Unknown, Source::Slot).into(),
        }
    }

    fn is_kernel_handle(&self, id: ExprId) -> bool {
        let program = self.program;
        matches!(program.types[program.exprs[id].ty], Type::Pointer(to)
            if matches!(program.types[to.ty], Type::Record(it) if program.records[it].name.text == "_cl_kernel"))
    }

    /// What a pointer to this place is made from.
    fn holder_of(&self, place: ExprId, steps: u32) -> Base {
        let program = self.program;
        let Some(steps) = steps.checked_sub(1) else { return Source::Unknown.into() };
        match program.exprs[place].kind {
            ExprKind::Variable(_) if program.types[program.exprs[place].ty] != Type::Unknown => {
                self.object(place)
            }
            ExprKind::Field { base, .. }
                if program.types[program.exprs[place].ty] != Type::Unknown =>
            {
                Base { has_offset: true, ..self.holder_of(base, steps) }
            }
            ExprKind::Deref(pointer) => self.base(pointer, steps),
            _ if let Some((pointer, index)) = self.subscripted(place) => {
                let is_pointer =
                    matches!(program.types[program.exprs[pointer].ty], Type::Pointer(_));
                let base = match self.container(pointer) {
                    Some(_) => self.object(pointer),
                    None if is_pointer => self.base(pointer, steps),
                    None => Source::Unknown.into(),
                };
                Base {
                    has_offset: base.has_offset || program.integer_constant(index) != Some(0),
                    ..base
                }
            }
            _ => Source::Unknown.into(),
        }
    }

    /// A variable or a container, if it is in the host's memory.
    fn object(&self, place: ExprId) -> Base {
        let (program, place) = (self.program, self.bare(place));
        let (name, is_on_host) = match program.exprs[place].kind {
            ExprKind::Variable(id) => {
                let variable = &program.variables[id];
                let is_own = match variable.storage {
                    Storage::Automatic | Storage::Parameter | Storage::Host => true,
                    Storage::Static => {
                        variable.function.is_some() && variable.ty.qualifiers.space == Space::Global
                    }
                    _ => false,
                };
                (&variable.name, is_own && !program.is_reference(variable.ty.ty))
            }
            ExprKind::Field { base, index }
                if let Type::Record(record) = program.types[program.exprs[base].ty] =>
            {
                (&program.records[record].fields[index as usize].name, false)
            }
            _ => return Source::Unknown.into(),
        };
        if !is_on_host && self.container(place).is_none() {
            return Source::Unknown.into();
        }
        let bytes = program.layout(program.exprs[place].ty).map(|it| it.size);
        Source::Object { name: name.text.clone(), span: name.span, bytes }.into()
    }

    /// The literals that a string may be, if it is one, or a table or a variable that holds them.
    fn texts(&self, id: ExprId, steps: u32) -> Option<Vec<(SmolStr, Span)>> {
        let (program, id, steps) = (self.program, self.bare(id), steps.checked_sub(1)?);
        let expr = &program.exprs[id];
        let each = |all: &[ExprId]| {
            all.iter().map(|&it| self.texts(it, steps)).collect::<Option<Vec<_>>>()
        };
        match expr.kind {
            ExprKind::String(ref bytes) => {
                Some(vec![(str::from_utf8(bytes).ok()?.into(), expr.span)])
            }
            ExprKind::Conditional { then, otherwise, .. } => {
                Some(each(&[then, otherwise])?.concat())
            }
            ExprKind::Variable(variable) => {
                let variable = &program.variables[variable];
                let value =
                    variable.initializer.filter(|_| variable.storage != Storage::Parameter)?;
                match (&program.types[variable.ty.ty], &program.exprs[value].kind) {
                    // An array with room to spare is there to be written.
                    (
                        &Type::Array(element, Length::Known(length)),
                        ExprKind::Aggregate(letters),
                    ) if program.layout(element)?.size == 1
                        && length == letters.len() as u64 + 1 =>
                    {
                        let letter = |it: &(u64, ExprId)| {
                            Some(char::from(u8::try_from(program.integer_constant(it.1)?).ok()?))
                        };
                        Some(vec![(
                            letters.iter().map(letter).collect::<Option<_>>()?,
                            program.exprs[value].span,
                        )])
                    }
                    (Type::Pointer(_) | Type::Unknown, _)
                        if variable.storage != Storage::Automatic =>
                    {
                        self.texts(value, steps)
                    }
                    _ => None,
                }
            }
            _ => {
                let (table, index) = self.subscripted(id)?;
                let ExprKind::Variable(table) = program.exprs[self.bare(table)].kind else {
                    return None;
                };
                let mut rows = Vec::new();
                program.exprs[program.variables[table].initializer?]
                    .kind
                    .for_each_operand(|it| rows.push(it));
                rows.retain(|&it| matches!(program.exprs[self.bare(it)].kind, ExprKind::String(_)));
                let rows = each(&rows).filter(|it| !it.is_empty())?.concat();
                let picked = program
                    .integer_constant(index)
                    .and_then(|it| rows.get(usize::try_from(it).ok()?));
                Some(picked.map_or_else(|| rows.clone(), |it| vec![it.clone()]))
            }
        }
    }

    pub(super) fn variable_slot(&self, id: VariableId) -> Slot {
        let variable = &self.program.variables[id];
        let (path, is_this) = (variable.name.text.clone(), variable.name.text == "this");
        let scope = match self.function.parameters.iter().position(|&it| it == id) {
            Some(position) if !is_this => Scope::Parameter(position as u32),
            None if variable.storage == Storage::Automatic => Scope::Local,
            _ => Scope::Shared,
        };
        let owner = self
            .function
            .owner
            .filter(|_| is_this)
            .map_or(0, |it| self.program.records[it].identity.key);
        Slot {
            root: (!is_this).then_some(variable.name.span),
            family: path.clone(),
            path,
            owner,
            scope,
        }
    }

    pub(super) fn slot(&self, id: ExprId) -> Option<Slot> {
        let (program, mut id, mut parts) = (self.program, self.bare(id), Vec::new());
        let root = loop {
            let has_member = parts.last().is_some_and(|it: &(SmolStr, _)| !it.0.starts_with('['));
            let (base, part, general) = match (&program.exprs[id].kind, self.obstacle(id)) {
                _ if parts.len() > MAX_STEPS as usize || program.host.forms.contains_key(&id) => {
                    return None;
                }
                (&ExprKind::Variable(id), _) => break self.variable_slot(id),
                (_, Some(Obstacle::Undeclared(name) | Obstacle::Unfollowed(name)))
                    if host::words(name).eq([name]) =>
                {
                    let (path, family) = (name.clone(), name.clone());
                    break Slot { root: None, path, family, owner: 0, scope: Scope::Shared };
                }
                (&ExprKind::Field { base, index }, _)
                    if let Type::Record(record) = program.types[program.exprs[base].ty] =>
                {
                    let name = &program.records[record].fields[index as usize].name.text;
                    let part =
                        if name.is_empty() { name.clone() } else { format_smolstr!(".{name}") };
                    (base, part.clone(), part)
                }
                (ExprKind::Unknown(base), Some(Obstacle::Member(name))) => {
                    (*base.first()?, format_smolstr!(".{name}"), format_smolstr!(".{name}"))
                }
                // `p->x` is `p.x`, and `*p` is `p[0]`.
                (&ExprKind::Deref(pointer), _) if has_member => (pointer, "".into(), "".into()),
                (&ExprKind::Deref(pointer), _) => (pointer, "[0]".into(), "[]".into()),
                (&ExprKind::AddressOf(place), _) if has_member => (place, "".into(), "".into()),
                _ => {
                    let (base, index) = self.subscripted(id)?;
                    let fixed = program.integer_constant(index).map(|it| format_smolstr!("[{it}]"));
                    (base, fixed.unwrap_or("[]".into()), "[]".into())
                }
            };
            parts.push((part, general));
            id = self.bare(base);
        };
        let path = [&*root.path].into_iter().chain(parts.iter().rev().map(|it| &*it.0)).collect();
        let family = [&*root.path].into_iter().chain(parts.iter().rev().map(|it| &*it.1)).collect();
        Some(Slot { path, family, ..root })
    }
}
