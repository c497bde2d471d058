//! Constructors: choosing one, its body, and the initializers that fields have of their own.

use cuf_syntax::Span;
use cuf_syntax::c::{Node, ast};

use super::conversions::Fit;
use super::statements::Body;
use crate::checker::declare::special_members::Role as SpecialRole;
use crate::checker::{Context, Inferrer};
use crate::hir::*;
use crate::obstacles::Obstacle;
use crate::types::{Space, Type, TypeId};

/// How an object's arguments are written, which decides the constructors that count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Parentheses,
    Braces,
    /// An implicit conversion.
    Conversion,
}

/// The initializer in a field's declaration. A `dim3` has one even if none is written.
pub(crate) struct FieldDefault<'t> {
    pub(crate) index: usize,
    pub(crate) node: Option<Node<'t>>,
    pub(crate) is_dim3: bool,
}

impl<'t> Inferrer<'_, 't> {
    /// `T(arguments)`, for a type that has constructors.
    pub(super) fn construct_object(
        &mut self,
        ty: TypeId,
        arguments: Vec<ExprId>,
        form: Form,
        span: Span,
    ) -> ExprId {
        let Type::Record(id) = *self.kind(ty) else { return self.unknown(arguments, span) };
        let name = self.program.records[id].name.text.clone();
        let constructors = match arguments[..] {
            [] => return self.new_value(ExprKind::Aggregate(Vec::new()), ty, span),
            [only] if self.ty(only) == ty => return self.value(only),
            [only] if let Some(base) = self.as_base(only, ty) => return base,
            _ => self.methods(ty, &name),
        };
        let refusal = match constructors {
            None => "a constructor of a class that cuf does not follow in full",
            // It may take a `std::initializer_list`, which braces prefer to all else.
            Some(all)
                if form == Form::Braces && all.iter().any(|&it| self.takes_one_unknown(it)) =>
            {
                "a list in braces for a constructor whose parameter cuf does not follow"
            }
            Some(mut all) => {
                let first = self.operand_of(arguments[0]);
                all.retain(|&it| match form {
                    _ if arguments.len() == 1 && self.role(id, it) == Some(SpecialRole::Copy) => {
                        false
                    }
                    // One conversion by a constructor cannot rest on another.
                    Form::Conversion => {
                        let parameter =
                            self.function_candidate(it).signature.parameters.first().copied();
                        !self.facts.function_traits[it].is_explicit
                            && parameter.is_some_and(|ty| {
                                self.fit(first, ty) != Fit::Constructed
                                    && !self.is_other_class(ty, first.ty)
                            })
                    }
                    _ => true,
                });
                return self.call_constructor(ty, &all, arguments, span);
            }
        };
        let made = self.new_value(ExprKind::Unknown(arguments), ty, span);
        if self.program.records[id].is_open {
            made
        } else {
            self.blame(made, Obstacle::Construct(refusal))
        }
    }

    /// Whether a parameter takes a class that is not the argument's.
    fn is_other_class(&self, parameter: TypeId, argument: TypeId) -> bool {
        let ty = self.referred(parameter.unqualified()).ty;
        ty != argument && self.has_constructors(ty)
    }

    fn takes_one_unknown(&self, constructor: FunctionId) -> bool {
        let candidate = self.function_candidate(constructor);
        let first = candidate.signature.parameters.first();
        candidate.required <= 1
            && first.is_some_and(|&ty| self.referred(ty.unqualified()).ty == TypeId::UNKNOWN)
    }

    pub(crate) fn call_constructor(
        &mut self,
        ty: TypeId,
        constructors: &[FunctionId],
        arguments: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let made = self.call_best(constructors, None, arguments, span);
        self.program.exprs[made].ty = ty;
        made
    }

    /// What an object with no initializer starts as, if C++ gives it anything.
    pub(crate) fn default_value(&mut self, ty: TypeId, span: Span) -> Option<ExprId> {
        let kind = match (self.program.special(ty).construct, self.kind(ty)) {
            (Action::Trivial, _) => return None,
            (Action::Memberwise, _) | (_, Type::Array(..)) => ExprKind::Members(Vec::new()),
            _ => ExprKind::Aggregate(Vec::new()),
        };
        Some(self.new_value(kind, ty, span))
    }

    /// They are checked once, and see every member.
    pub(crate) fn field_defaults(&mut self, id: RecordId, defaults: &[FieldDefault<'t>]) {
        if defaults.is_empty() {
            return;
        }
        let (ty, span) = (self.intern(Type::Record(id)), self.program.records[id].span);
        let outer = std::mem::take(self.body);
        let object = self.new_object(ty, Storage::Automatic, span);
        *self.body = Body { object: Some(object), holder: outer.holder, ..Body::default() };
        self.program.records[id].object = Some(object);
        for FieldDefault { index, node, is_dim3 } in defaults {
            let ty = self.program.records[id].fields[*index].ty.ty;
            let value = match node {
                Some(node) => self.initializer(ty, node, *is_dim3),
                None => self.dim3(&[], span),
            };
            self.program.records[id].fields[*index].default = Some(value);
        }
        *self.body = outer;
    }

    /// A constructor declares its object as its named result, and then runs what is written.
    pub(crate) fn constructor_body(
        &mut self,
        id: FunctionId,
        record: RecordId,
        block: &Node<'t>,
    ) -> StmtId {
        let (ty, span) = (self.program.functions[id].result, block.span());
        let object = self.new_object(ty, Storage::Automatic, span);
        self.body.object = Some(object);
        self.program.functions[id].named_result = Some(object);
        let written: Vec<_> = block
            .parent()
            .and_then(ast::Item::cast)
            .into_iter()
            .flat_map(ast::Item::member_initializers)
            .collect();
        let value = self.member_initializers(record, ty, &written, span);
        self.program.variables[object].initializer = Some(value);
        let statements =
            vec![self.new_statement(StmtKind::Declare(vec![object]), span), self.body_block(block)];
        self.new_statement(StmtKind::Block(statements), span)
    }

    fn member_initializers(
        &mut self,
        record: RecordId,
        ty: TypeId,
        written: &[ast::MemberInitializer<'t>],
        span: Span,
    ) -> ExprId {
        let mut given = Vec::new();
        for (name, list) in written.iter().filter_map(|it| it.member().zip(it.value())) {
            let Some(token) = name.first() else { continue };
            let Some(path) = self.find_field(record, token.text()) else {
                let named = self.instantiator().type_at(&name).map_or(TypeId::UNKNOWN, |it| it.ty);
                if named == ty {
                    return self.initializer(ty, &list, false);
                }
                if let Some(path) = self.program.path_to_base(ty, named) {
                    given.push((path, self.initializer(named, &list, false)));
                    continue;
                }
                let unknown = self.new_value(ExprKind::Unknown(Vec::new()), ty, span);
                return self.blame(unknown, Obstacle::Unfollowed(token.text().into()));
            };
            let (owner, index) = path[path.len() - 1];
            self.note(&token, Symbol::Field(owner, index), Role::Write);
            let field = &self.program.records[owner].fields[index as usize];
            let (field_type, is_dim3) = (
                field.ty.ty,
                self.facts
                    .classes
                    .get(&owner)
                    .is_some_and(|it| it.dim3_fields.contains(&(index as usize))),
            );
            given.push((path, self.initializer(field_type, &list, is_dim3)));
        }
        // They run in the order of the fields.
        given.sort_by(|a, b| a.0.iter().map(|it| it.1).cmp(b.0.iter().map(|it| it.1)));
        self.nest_members(ty, &given, 0, span)
    }

    /// Puts the values that lead through an anonymous struct or union together.
    fn nest_members(
        &mut self,
        ty: TypeId,
        given: &[(Vec<(RecordId, u32)>, ExprId)],
        depth: usize,
        span: Span,
    ) -> ExprId {
        let mut parts = Vec::new();
        for group in given.chunk_by(|a, b| a.0[depth] == b.0[depth]) {
            let (path, value) = &group[0];
            let (record, index) = path[depth];
            let value = match path.len() == depth + 1 {
                true => *value,
                false => self.nest_members(
                    self.program.records[record].fields[index as usize].ty.ty,
                    group,
                    depth + 1,
                    span,
                ),
            };
            parts.push((index.into(), value));
        }
        self.new_value(ExprKind::Members(parts), ty, span)
    }

    /// Notes what a `return` gives, to find the variable that can be made in the caller's place.
    pub(super) fn note_returned(&mut self, value: Option<ExprId>) {
        let exprs = &self.program.exprs;
        let named = match value.map(|it| &exprs[it].kind) {
            Some(&ExprKind::Load(place)) if let ExprKind::Variable(id) = exprs[place].kind => {
                Some(id)
            }
            _ => None,
        };
        let named = named.filter(|&id| {
            let variable = &self.program.variables[id];
            variable.storage == Storage::Automatic
                && !variable.ty.qualifiers.is_volatile
                && Some(id) != self.body.object
                && !self.program.special(variable.ty.ty).is_plain()
                && self.body.outermost.is_some_and(|it| {
                    self.program.scopes[it].symbols.contains(&Symbol::Variable(id))
                })
        });
        let agrees = self.body.returned.is_none_or(|earlier| earlier == named);
        self.body.returned = Some(named.filter(|_| agrees));
    }
}

impl<Job> Context<'_, '_, Job> {
    /// Whether objects of this type are made by constructors.
    pub(crate) fn has_constructors(&self, ty: TypeId) -> bool {
        matches!(*self.kind(ty), Type::Record(id) if self.facts.classes.contains_key(&id)
            && self.methods(ty, &self.program.records[id].name.text).is_none_or(|all| !all.is_empty()))
    }

    pub(crate) fn new_object(&mut self, ty: TypeId, storage: Storage, span: Span) -> VariableId {
        let span = Span::new(span.file, cuf_syntax::TextRange::empty(span.range.start()));
        self.program.variables.alloc(Variable {
            name: Name { text: "this".into(), span },
            span,
            ty: ty.in_space(Space::Private),
            storage,
            initializer: None,
            is_restrict: false,
            align: None,
            function: self.body.function,
        })
    }
}
