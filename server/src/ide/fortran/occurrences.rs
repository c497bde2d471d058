//! The names of one unit, with what each does.

use cuf_fortran::hir::{
    AttrKind, Bind, ConstructKind, Decl, DirectiveFamily, DoControl, Expr, ExprId, Ident, Intent,
    IoKind, Literal, Site, StmtId, StmtKind, index,
};
use cuf_fortran::{Attrs, Body, Call, Callee, Name, Resolution, SymbolId, SymbolKind};
use cuf_syntax::{Span, TextRange, TextSize};

use super::Fortran;
use crate::ide::frontend::{Frontend, Handle};
use crate::ide::index::{IndexBuilder, Origin};
use crate::ide::{Role, text_at};

pub(super) fn add(fortran: Fortran<'_>, body: &Body<'_>, index: &mut IndexBuilder<'_>) {
    let mut names = Names {
        body,
        roles: vec![Role::Mention; body.unit.idents.len()],
        callees: vec![None; body.unit.idents.len()],
    };
    let within = Some(Handle::Fortran(SymbolId::of_unit(body.id)));
    names.mark_expressions();
    for (site, call) in body.calls() {
        if let Some((callee, span)) = names.mark_call(site, call) {
            index.add_as(callee, span, Role::Call, Origin::Chosen, within);
        }
    }
    for (id, _) in body.unit.stmts.iter() {
        names.mark_statement(id, index);
    }
    names.mark(
        body.unit.signature.dummies.iter().flatten().chain(&body.unit.signature.result).copied(),
        Role::Declaration,
    );
    names.add_to(index, within);
    add_binding_label(body, index);
    add_aliases(fortran, body, index);
}

/// Tables that run parallel to the unit's names.
struct Names<'a, 'db> {
    body: &'a Body<'db>,
    roles: Vec<Role>,
    /// What a call through the name reaches.
    callees: Vec<Option<Handle>>,
}

impl Names<'_, '_> {
    fn mark(&mut self, idents: impl IntoIterator<Item = Ident>, role: Role) {
        idents.into_iter().for_each(|ident| self.roles[index(ident.id)] = role);
    }

    fn mark_written(&mut self, designators: impl IntoIterator<Item = ExprId>) {
        let unit = self.body.unit;
        self.mark(designators.into_iter().filter_map(|it| unit.last_name(it)), Role::Write);
    }

    fn mark_expressions(&mut self) {
        for expr in self.body.unit.exprs.values() {
            if let Expr::Name(name) | Expr::Component { name, .. } = *expr {
                self.mark([name], Role::Read);
            }
        }
    }

    /// For an operator or an assignment, gives the procedure and the place that stands for its name.
    fn mark_call(&mut self, site: Site, call: &Call) -> Option<(Handle, Span)> {
        let (body, sema) = (self.body, self.body.sema);
        let dummies = call
            .callee
            .procedure()
            .and_then(|it| sema.interface(it))
            .map_or(&[][..], |it| &it.dummies);
        let is_output = |dummy: &Option<SymbolId>| {
            dummy.is_some_and(|it| {
                matches!(sema.symbol(it).intent, Some(Intent::Out | Intent::InOut))
            })
        };
        let outputs = dummies.iter().zip(&call.args).filter(|(dummy, _)| is_output(dummy));
        self.mark_written(outputs.filter_map(|(_, actual)| *actual));

        let between =
            |left: ExprId, right: ExprId| operator_between(body, body.span(left), body.span(right));
        let name = match site {
            Site::Expr(expr) => match body.unit[expr] {
                Expr::Apply { base, .. } => body.unit.last_name(base)?,
                Expr::DefinedUnary { op, .. } | Expr::DefinedBinary { op, .. } => op,
                Expr::Binary { lhs, rhs, .. } => {
                    return Some((Handle::Fortran(call.callee.procedure()?), between(lhs, rhs)?));
                }
                _ => return None,
            },
            Site::Stmt(stmt) => match body.unit[stmt].kind {
                StmtKind::Assign { target, value } => {
                    return Some((
                        Handle::Fortran(call.callee.procedure()?),
                        between(target, value)?,
                    ));
                }
                _ => return None,
            },
            _ => return None,
        };
        self.mark(
            [name],
            if matches!(call.callee, Callee::Constructor(_)) { Role::Read } else { Role::Call },
        );
        self.callees[index(name.id)] = match call.callee {
            Callee::Procedure(id) => match sema.symbol(id).kind {
                SymbolKind::Binding { target: Some(target), .. }
                    if !sema.symbol(id).has(Attrs::DEFERRED) =>
                {
                    Some(Handle::Fortran(target))
                }
                _ => Some(Handle::Fortran(id)),
            },
            Callee::External(Some(id)) | Callee::Constructor(id) => Some(Handle::Fortran(id)),
            Callee::Intrinsic(name) => Some(Handle::Intrinsic(name)),
            Callee::External(None) => Some(external(body, name.name)),
            Callee::Unknown => None,
        };
        None
    }

    fn mark_statement(&mut self, id: StmtId, index: &mut IndexBuilder<'_>) {
        match &self.body.unit[id].kind {
            StmtKind::Assign { target, .. } | StmtKind::PointerAssign { target, .. } => {
                self.mark_written([*target])
            }
            StmtKind::Allocate { objects, .. }
            | StmtKind::Deallocate { objects, .. }
            | StmtKind::Nullify(objects)
            | StmtKind::Io { kind: IoKind::Read, items: objects, .. } => {
                self.mark_written(objects.iter().copied())
            }
            StmtKind::Call { call, .. } => self.mark_unresolved_call(*call),
            StmtKind::Construct(construct) => {
                if let ConstructKind::Do { control: DoControl::Counted(control), .. } =
                    &construct.kind
                {
                    self.mark_written([control.variable]);
                }
            }
            StmtKind::Directive(it) if it.family == DirectiveFamily::Compiler => {
                index.add_unparsed(self.body.span(id))
            }
            StmtKind::Decl(decl) => match &**decl {
                Decl::Attribute { attr, .. }
                    if matches!(attr.kind, AttrKind::Public | AttrKind::Private) => {}
                Decl::Entities { entities, .. } | Decl::Attribute { entities, .. } => {
                    self.mark(entities.iter().map(|it| it.name), Role::Declaration)
                }
                Decl::Bindings { bindings, .. } => {
                    for name in bindings.iter().filter(|it| it.target.is_none()).map(|it| it.name) {
                        self.add_implied_target(name, index);
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// A name that may come from an unseen module is most likely the project's external of that name.
    fn mark_unresolved_call(&mut self, call: ExprId) {
        let Expr::Apply { base, .. } = self.body.unit[call] else { return };
        let Expr::Name(name) = self.body.unit[base] else { return };
        self.mark([name], Role::Call);
        if self.body.resolution(name.id).symbol().is_none() {
            self.callees[index(name.id)].get_or_insert_with(|| external(self.body, name.name));
        }
    }

    /// `procedure :: name` names both a binding and its procedure.
    fn add_implied_target(&self, name: Ident, index: &mut IndexBuilder<'_>) {
        let body = self.body;
        let Some(resolved) = body.resolution(name.id).symbol() else { return };
        let other = match body.symbol(resolved).kind {
            SymbolKind::Binding { target, .. } => target,
            _ => body.scope.symbols().find(|(_, it)| it.ident == Some(name.id)).map(|(id, _)| id),
        };
        if let Some(other) = other.filter(|&it| body.symbol(it).name == name.name) {
            index.add(
                Handle::Fortran(other),
                name.name.as_str(),
                body.span(name),
                Role::Mention,
                None,
            );
        }
    }

    fn add_to(&self, builder: &mut IndexBuilder<'_>, within: Option<Handle>) {
        let body = self.body;
        for (ident, resolution) in body.occurrences() {
            let (span, written) = (body.span(ident), body.unit.idents[ident].as_str());
            let (mut role, callee) = (self.roles[index(ident)], self.callees[index(ident)]);
            let named = match resolution {
                Resolution::Symbol(id) => Some(Handle::Fortran(id)),
                Resolution::Intrinsic(name) => Some(Handle::Intrinsic(name)),
                Resolution::External(name) => Some(callee.unwrap_or_else(|| external(body, name))),
                Resolution::Unknown | Resolution::Undeclared => None,
            };
            let Some(mut handle) = named.or(callee) else { continue };
            if let Handle::Fortran(id) = handle {
                let symbol = body.symbol(id);
                let is_home = id.unit == body.id && symbol.ident == Some(ident);
                match &symbol.kind {
                    SymbolKind::Procedure(it) if is_home && it.is_interface_body => {
                        role = Role::Declaration
                    }
                    _ if is_home && matches!(role, Role::Mention | Role::Declaration) => {
                        role = Role::Definition
                    }
                    // `real :: f` gives a type to an external function.
                    SymbolKind::Variable if role == Role::Call => {
                        builder.add(
                            callee.unwrap_or(handle),
                            written,
                            body.sema.declaration(id),
                            Role::Declaration,
                            None,
                        );
                        handle = callee.unwrap_or(handle);
                    }
                    _ => {}
                }
                if !symbol.name.as_str().eq_ignore_ascii_case(written) {
                    builder.add_alias(handle, &written.to_ascii_lowercase());
                }
            }
            builder.add(handle, written, span, role, within);
            if let Some(callee) = callee.filter(|&it| it != handle) {
                builder.add_as(callee, span, role, Origin::Chosen, within);
            }
        }
    }
}

fn external(body: &Body<'_>, name: Name) -> Handle {
    let found = body.sema.external(body.sema.db.file(body.id.file), name);
    found
        .or_else(|| body.sema.library_external(name))
        .map_or(Handle::Undeclared(name), Handle::Fortran)
}

fn operator_between(body: &Body<'_>, left: Span, right: Span) -> Option<Span> {
    let is_ordered = left.file == right.file && left.range.end() < right.range.start();
    let gap = is_ordered
        .then(|| Span::new(left.file, TextRange::new(left.range.end(), right.range.start())))?;
    let text = text_at(body.sema.db, gap);
    let operator = text.split_whitespace().find(|&it| it != "&")?;
    let start = gap.range.start() + TextSize::new(text.find(operator)? as u32);
    Some(Span::new(gap.file, TextRange::at(start, TextSize::of(operator))))
}

/// The string in `bind(c, name="…")` names a C function.
fn add_binding_label(body: &Body<'_>, index: &mut IndexBuilder<'_>) {
    let Some(Bind { name: Some(expr) }) = body.unit.signature.bind else { return };
    let Expr::Literal(Literal::String { value, .. }) = &body.unit[expr] else { return };
    let quoted = body.span(expr);
    if text_at(body.sema.db, quoted).get(1..=value.len()) == Some(value)
        && body.unit.is_interface_body
    {
        let inner =
            TextRange::at(quoted.range.start() + TextSize::new(1), TextSize::of(value.as_str()));
        index.add_as(
            Handle::BindingLabel(SymbolId::of_unit(body.id)),
            Span::new(quoted.file, inner),
            Role::Mention,
            Origin::Typed,
            None,
        );
    }
}

/// A call of a generic or a binding may reach a procedure that its file never names.
fn add_aliases(fortran: Fortran<'_>, body: &Body<'_>, index: &mut IndexBuilder<'_>) {
    for (id, symbol) in body.scope.symbols() {
        if matches!(symbol.kind, SymbolKind::Generic { .. } | SymbolKind::Binding { .. }) {
            for procedure in fortran.implementations(Handle::Fortran(id)) {
                index.add_alias(procedure, symbol.name.as_str());
            }
        }
    }
}
