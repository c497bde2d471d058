//! Using the objects of C++ classes: `this`, member functions, bases and conversion operators.

use cuf_syntax::Span;
use cuf_syntax::c::{Node, Token};

use super::calls::Call;
use super::conversions::Purpose;
use super::overloads::Choice;
use crate::checker::{Context, Inferrer, Voice};
use crate::hir::*;
use crate::types::{Type, TypeId};

impl<'t> Inferrer<'_, 't> {
    /// The object of the function being checked, which may be a lambda's.
    pub(super) fn own_object(&mut self, span: Span) -> ExprId {
        match self.body.object {
            Some(id) => {
                self.new_place_through(ExprKind::Variable(id), self.program.variables[id].ty, span)
            }
            None => self.unknown([], span),
        }
    }

    /// `*this`. In a lambda, it is that of the function around it.
    pub(super) fn written_this(&mut self, span: Span) -> ExprId {
        let object = self.own_object(span);
        match *self.kind(self.ty(object)) {
            Type::Record(id) if self.is_lambda(id) => match self.find_field(id, "this") {
                Some(path) => self.follow_fields(object, &path, span),
                None => self.unknown([], span),
            },
            _ => object,
        }
    }

    pub(super) fn is_lambda(&self, id: RecordId) -> bool {
        self.facts.classes.get(&id).is_some_and(|it| it.is_lambda)
    }

    /// `*this`, if it is of this class or of one derived from it.
    pub(super) fn object_for(&mut self, class: RecordId, span: Span) -> Option<ExprId> {
        let (object, wanted) = (self.written_this(span), self.intern(Type::Record(class)));
        let ty = self.ty(object);
        (ty == wanted || self.program.path_to_base(ty, wanted).is_some()).then_some(object)
    }

    /// A field that a member function names on its own.
    pub(super) fn own_field(&mut self, record: RecordId, index: u32, span: Span) -> ExprId {
        let base =
            if self.is_lambda(record) { self.own_object(span) } else { self.written_this(span) };
        let Field { ref name, ty, .. } = self.program.records[record].fields[index as usize];
        let path = match *self.kind(self.ty(base)) {
            Type::Record(own) => self.find_field(own, &name.text),
            _ => None,
        };
        let through_base = || {
            Some(
                [
                    self.program.path_to_base(
                        self.ty(base),
                        self.program.types.intern(Type::Record(record)),
                    )?,
                    vec![(record, index)],
                ]
                .concat(),
            )
        };
        match path.filter(|path| path.last() == Some(&(record, index))).or_else(through_base) {
            Some(path) => self.follow_fields(base, &path, span),
            None => self.new_place_through(ExprKind::Unknown(Vec::new()), ty, span),
        }
    }

    /// Whether `name` is a member function of this type, and one that we follow.
    pub(super) fn has_method(&self, ty: TypeId, name: &str) -> bool {
        self.methods(ty, name).is_some_and(|all| !all.is_empty())
    }

    pub(super) fn method_call(
        &mut self,
        object: ExprId,
        name: &str,
        mut arguments: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let methods = self.methods(self.ty(object), name).unwrap_or_default();
        arguments.insert(0, self.in_memory(object));
        self.call_best(&methods, None, arguments, span)
    }

    /// `list` holds the arguments of a template.
    pub(super) fn written_method_call(
        &mut self,
        object: Option<ExprId>,
        methods: &[FunctionId],
        token: &Token<'t>,
        list: Option<Node<'t>>,
        nodes: &[Node<'t>],
        span: Span,
    ) -> ExprId {
        let (explicit, mut arguments) =
            (list.map(|it| self.instantiator().template_arguments(&it)), self.arguments(nodes));
        let (on_objects, statics): (Vec<_>, Vec<_>) =
            methods.iter().partition(|&&it| self.program.takes_object(it));
        let takes = |all: &[FunctionId], count| {
            all.iter().any(|&it| self.function_candidate(it).takes(count))
        };
        let call = match (
            object,
            takes(&on_objects, arguments.len() + 1),
            takes(&statics, arguments.len()),
        ) {
            (Some(object), true, false) => {
                arguments.insert(0, self.in_memory(object));
                self.call_best(&on_objects, explicit.as_deref(), arguments, span)
            }
            (None, _, true) | (_, false, true) => {
                self.call_best(&statics, explicit.as_deref(), arguments, span)
            }
            _ => self.unknown(object.into_iter().chain(arguments).collect::<Vec<_>>(), span),
        };
        let chosen = match self.program.exprs[call].kind {
            ExprKind::Call { callee: Callee::Function(id), .. } => self.as_written(id),
            _ => methods[0],
        };
        self.note(token, Symbol::Function(chosen), Role::Call);
        // The object of a static function is evaluated all the same.
        let is_evaluated = |&it: &ExprId| {
            !self.program.takes_object(chosen)
                && !matches!(self.program.exprs[it].kind, ExprKind::Variable(_))
        };
        object.filter(is_evaluated).map_or(call, |it| self.comma(&[it, call]))
    }

    pub(super) fn call_best(
        &mut self,
        functions: &[FunctionId],
        explicit: Option<&[TemplateArgument]>,
        arguments: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let operands: Vec<_> =
            arguments.iter().map(|&argument| self.operand_of(argument)).collect();
        let candidates = self.function_candidates(functions, explicit, &operands);
        let Choice::Best(best) = self.choose(&candidates, &operands) else {
            return self.unknown(arguments, span);
        };
        let call = Call { name: "", name_span: span, arguments, span, is_launch: false };
        self.no_louder_than(Voice::Silent, |this| this.finish_call(best, call))
    }

    /// An object or a pointer as one of its base class, if `to` asks for that.
    pub(super) fn as_base(&mut self, expr: ExprId, to: TypeId) -> Option<ExprId> {
        let (from, span) = (self.ty(expr), self.span_of(expr));
        if let Some((derived, base)) = self.pointee(from).zip(self.pointee(to)) {
            let path = self.program.path_to_base(derived.ty, base.ty)?;
            let mut pointer = self.value(expr);
            // At the class's start, a null pointer stays null.
            if self.base_offset(derived.ty, base.ty) != Some(0) {
                let whole = self.dereference(pointer, span);
                let part = self.follow_fields(whole, &path, span);
                pointer = self.address_of(part, span);
            }
            return Some(self.converted(Conversion::Pointer, pointer, to));
        }
        let path = self.program.path_to_base(from, self.referred(to.unqualified()).ty)?;
        let whole = self.in_memory(expr);
        let part = self.follow_fields(whole, &path, span);
        Some(if self.program.is_reference(to) { part } else { self.value(part) })
    }

    /// Where the base starts, if either class derives from the other.
    pub(super) fn base_offset(&self, a: TypeId, b: TypeId) -> Option<u64> {
        let path = self.program.path_to_base(a, b).or_else(|| self.program.path_to_base(b, a))?;
        Some(
            path.iter()
                .map(|&(id, index)| self.program.records[id].fields[index as usize].offset)
                .sum(),
        )
    }

    /// Its own and those of its bases; `None` if we do not follow them all.
    fn conversion_operators(&self, ty: TypeId) -> Option<Vec<FunctionId>> {
        let Type::Record(id) = *self.kind(ty) else { return Some(Vec::new()) };
        let record = &self.program.records[id];
        let converts = |name: &str| {
            name.strip_prefix("operator").is_some_and(|rest| {
                rest.starts_with(|it: char| it.is_alphabetic() || " _:".contains(it))
            })
        };
        let mut hidden = self.facts.classes.get(&id).into_iter().flat_map(|it| &it.hidden);
        let mut found: Vec<_> = record
            .methods
            .iter()
            .copied()
            .filter(|&it| converts(&self.program.functions[it].name.text))
            .collect();
        if record.is_open
            || hidden.any(|it| converts(it))
            || found.iter().any(|&it| self.mentions_unknown(self.program.functions[it].result))
        {
            return None;
        }
        for base in record.fields.iter().take_while(|it| it.is_base) {
            found.extend(self.conversion_operators(base.ty.ty)?);
        }
        Some(found)
    }

    /// Whether a class may turn itself into another type.
    pub(super) fn may_convert_itself(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), Type::Unknown | Type::Parameter(_))
            || self.conversion_operators(ty).is_none_or(|it| !it.is_empty())
    }

    /// Whether we know every conversion that starts from a type.
    pub(super) fn is_closed_class(&self, ty: TypeId) -> bool {
        !matches!(self.kind(ty), Type::Unknown | Type::Parameter(_))
            && self.conversion_operators(ty).is_some()
    }

    /// The operator whose result fits best, if no other's fits as well.
    pub(super) fn conversion_operator(
        &self,
        from: TypeId,
        to: TypeId,
        is_explicit: bool,
    ) -> Option<FunctionId> {
        if !matches!(self.kind(from), Type::Record(_)) || from == to {
            return None;
        }
        let rank = |id: FunctionId| {
            let result = self.referred(self.program.functions[id].result.unqualified()).ty;
            let is_allowed =
                !self.facts.function_traits[id].is_explicit || is_explicit && result == to;
            let is_class = |ty| matches!(self.kind(ty), Type::Record(_));
            let fit = (is_allowed && (result == to || !is_class(result) && !is_class(to)))
                .then(|| self.fit(super::conversions::Operand::of(result), to))?;
            (fit <= super::conversions::Fit::Conversion).then_some((fit, result, id))
        };
        let ranked: Vec<_> =
            self.conversion_operators(from)?.into_iter().filter_map(rank).collect();
        let &(fit, result, best) = ranked.iter().min_by_key(|it| it.0)?;
        ranked.iter().all(|it| it.0 > fit || it.1 == result).then_some(best)
    }

    pub(super) fn converted_by_operator(
        &mut self,
        expr: ExprId,
        to: TypeId,
        is_explicit: bool,
    ) -> Option<ExprId> {
        let name = self.program.functions
            [self.conversion_operator(self.ty(expr), to, is_explicit)?]
        .name
        .text
        .clone();
        let call = self.method_call(expr, &name, Vec::new(), self.span_of(expr));
        Some(
            self.no_louder_than(Voice::Silent, |this| {
                this.convert(call, to, Purpose::Initialization)
            }),
        )
    }

    /// The one number or pointer that a class turns into, unasked.
    pub(super) fn number_conversion(&self, ty: TypeId) -> Option<TypeId> {
        let implicit = self
            .conversion_operators(ty)?
            .into_iter()
            .filter(|&it| !self.facts.function_traits[it].is_explicit);
        let mut results = implicit
            .map(|it| self.referred(self.program.functions[it].result.unqualified()).ty)
            .filter(|&it| self.is_scalar_or_pointer(it));
        let first = results.next()?;
        results.all(|it| it == first).then_some(first)
    }

    /// As an operand of one of the language's own operators.
    pub(crate) fn number_or_value(&mut self, expr: ExprId) -> ExprId {
        let number = self
            .number_conversion(self.ty(expr))
            .and_then(|ty| self.converted_by_operator(expr, ty, false));
        number.unwrap_or_else(|| self.value(expr))
    }
}

impl<Job> Context<'_, '_, Job> {
    /// The overloads of a member function; `None` if we do not follow them all.
    pub(crate) fn methods(&self, ty: TypeId, name: &str) -> Option<Vec<FunctionId>> {
        let Type::Record(id) = *self.kind(ty) else { return Some(Vec::new()) };
        let (record, class) = (&self.program.records[id], self.facts.classes.get(&id));
        if record.is_open || class.is_some_and(|class| class.hidden.contains(name)) {
            return None;
        }
        let is_named = |it: &FunctionId| {
            self.program.functions[*it].name.text == name
                && class.is_none_or(|class| !class.moves.contains(it))
        };
        let mut found: Vec<_> = record.methods.iter().copied().filter(is_named).collect();
        let is_inherited = name != record.name.text && name != "operator=";
        for base in record.fields.iter().take_while(|it| it.is_base) {
            if found.is_empty() && is_inherited {
                found = self.methods(base.ty.ty, name)?;
            }
        }
        Some(found)
    }

    /// Those that the classes of the arguments define; `None` if we do not follow them all.
    pub(crate) fn friends(&self, arguments: &[ExprId], name: &str) -> Option<Vec<FunctionId>> {
        let mut found = Vec::new();
        let types = arguments.iter().filter(|_| self.templates.friends.get(name).is_some());
        let mut pending: Vec<_> =
            types.map(|&it| self.pointee(self.ty(it)).map_or(self.ty(it), |to| to.ty)).collect();
        while let Some(ty) = pending.pop() {
            let Type::Record(id) = *self.kind(ty) else { continue };
            pending.extend(
                self.program.records[id]
                    .fields
                    .iter()
                    .take_while(|it| it.is_base)
                    .map(|it| it.ty.ty),
            );
            for friend in self
                .facts
                .classes
                .get(&id)
                .iter()
                .flat_map(|it| &it.friends)
                .filter(|it| it.0 == name)
            {
                found.push(friend.1?);
            }
        }
        found.sort_unstable();
        found.dedup();
        Some(found)
    }
}
