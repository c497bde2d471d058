//! What only Fortran's own rules say about a name: namelists, `bind(c)`, overriding, implicit types.

use cuf_base::workspace::{Db, File};
use cuf_fortran::hir::{Attr, AttrKind, Bind, Decl, Expr, Ident, IdentId, StmtKind, UnitKind};
use cuf_fortran::{Attrs, Body, Callee, Name, Resolution, Sema, SymbolId, SymbolKind, Type};
use cuf_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Doubt, Names, Pin, PinKind, Reading, Survey, identity_of};
use super::unparsed::Statements;
use crate::ide::frontend::{Frontend, Handle};
use crate::ide::index::Origin;
use crate::ide::sources;

/// Accounts for every name of the HIR that spells the old one.
pub(super) fn add_names(
    db: &dyn Db,
    unit: File,
    frontend: &dyn Frontend,
    names: &Names,
    survey: &mut Survey,
) -> Statements {
    let sema = Sema::new(db);
    let (old, new) = (Name::new(&names.old), Name::new(&names.new));
    let mut types = FxHashMap::default();
    let resolved: FxHashSet<Span> = survey.readings.iter().map(|it| it.span).collect();
    let mut directives = Vec::new();
    for body in sema.bodies(unit) {
        directives.extend(body.unit.directive_stmts().map(|it| body.span(it.0)));
        let mut walk = Walk { body, frontend, old, new, survey, doubts: FxHashMap::default() };
        walk.expressions(&mut types);
        walk.declarations();
        walk.overriding();
        walk.hidden();
        walk.unresolved(&resolved);
    }
    survey.readings.iter_mut().for_each(|it| it.ty = types.get(&it.span).copied());
    Statements { broken: sema.hir(unit).broken.clone(), directives }
}

struct Walk<'a, 'db> {
    body: Body<'db>,
    frontend: &'a dyn Frontend,
    old: Name,
    new: Name,
    survey: &'a mut Survey,
    /// For a name that stays unresolved; `None` if it cannot be anything that is renamed.
    doubts: FxHashMap<IdentId, Option<Doubt>>,
}

impl Walk<'_, '_> {
    fn expressions(&mut self, function_types: &mut FxHashMap<Span, Type>) {
        let body = self.body;
        for (id, expr) in body.unit.exprs.iter() {
            match expr {
                Expr::Component { base, name } => {
                    let is_known = body.typed(*base).ty.is_numeric();
                    self.doubts.insert(name.id, (!is_known).then_some(Doubt::Member));
                }
                Expr::Apply { base, args } => {
                    let is_open = body.call(id).is_none_or(|it| it.callee == Callee::Unknown)
                        && self.may_be_ours(*base);
                    for keyword in args.iter().filter_map(|it| it.keyword) {
                        self.doubts.insert(keyword.id, is_open.then_some(Doubt::Keyword));
                    }
                    // An external function that nothing declares is typed by the caller's rules.
                    if let Expr::Name(name) = body.unit[*base]
                        && [self.old, self.new].contains(&name.name)
                    {
                        function_types.insert(body.span(name), body.typed(id).ty);
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether a procedure that is called may be one of the project's.
    fn may_be_ours(&self, called: cuf_fortran::hir::ExprId) -> bool {
        let Some(name) = self.body.unit.last_name(called) else { return false };
        match self.body.resolution(name.id) {
            Resolution::Symbol(id) => self.body.sema.bundled_module(id).is_none(),
            _ => matches!(self.body.unit[called], Expr::Component { .. }),
        }
    }

    fn declarations(&mut self) {
        let body = self.body;
        let is_unnamed = |it: &Attr| it.kind == AttrKind::Bind(Bind { name: None });
        let has_label =
            !body.symbol(SymbolId::of_unit(body.id)).has(Attrs::ABSTRACT | Attrs::DUMMY);
        if has_label && body.unit.signature.bind == Some(Bind { name: None }) {
            self.pin(body.unit.name, PinKind::BindC);
        }
        for stmt in body.unit.stmts.values() {
            let StmtKind::Decl(decl) = &stmt.kind else { continue };
            match &**decl {
                Decl::Namelist(groups) => {
                    for group in groups {
                        self.pin(
                            group.objects.iter().copied().chain([group.name]),
                            PinKind::Namelist,
                        );
                        group.objects.iter().for_each(|&object| self.pin_components(object));
                    }
                }
                Decl::Entities { attrs, entities, .. }
                | Decl::Procedures { attrs, entities, .. } => {
                    if attrs.iter().any(is_unnamed) {
                        self.pin(entities.iter().map(|it| it.name), PinKind::BindC);
                    }
                    for (name, entity) in passed(attrs).zip(entities) {
                        self.add_passed(name, entity.name);
                    }
                }
                Decl::Attribute { attr, entities, commons } => {
                    self.ignore(commons.iter().copied());
                    if is_unnamed(attr) {
                        self.pin(entities.iter().map(|it| it.name), PinKind::BindC);
                    }
                }
                Decl::Entry { name, signature } if signature.bind == Some(Bind { name: None }) => {
                    self.pin([*name], PinKind::BindC);
                }
                Decl::Bindings { attrs, bindings, .. } => {
                    for (name, binding) in
                        passed(attrs).flat_map(|it| bindings.iter().map(move |b| (it, b)))
                    {
                        self.add_passed(name, binding.name);
                    }
                }
                Decl::Common(blocks) => self.ignore(blocks.iter().filter_map(|it| it.name)),
                Decl::Use(it) if body.resolution(it.module.id).symbol().is_none() => {
                    let items =
                        it.items.iter().flat_map(|it| it.local.into_iter().chain([it.remote]));
                    self.ignore(items.chain([it.module]));
                }
                _ => {}
            }
        }
    }

    fn ignore(&mut self, names: impl IntoIterator<Item = Ident>) {
        self.doubts.extend(names.into_iter().map(|it| (it.id, None)));
    }

    fn pin(&mut self, names: impl IntoIterator<Item = Ident>, kind: PinKind) {
        let spans = names.into_iter().filter(|it| it.name == self.old).map(|it| self.body.span(it));
        self.survey.pins.extend(spans.map(|span| Pin { span, identity: None, kind }));
    }

    /// Input names the components of a namelist's objects too.
    fn pin_components(&mut self, object: Ident) {
        let sema = self.body.sema;
        let mut pending = Vec::from_iter(self.body.resolution(object.id).symbol());
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            let Type::Derived { def, .. } = sema.symbol(id).ty else { continue };
            for component in sema.components(def).into_iter().filter(|&it| seen.insert(it)) {
                pending.push(component);
                if sema.symbol(component).name == self.old
                    && let identity @ Some(_) =
                        identity_of(self.frontend, Handle::Fortran(component))
                {
                    let span = self.body.span(object);
                    self.survey.pins.push(Pin { span, identity, kind: PinKind::Namelist });
                }
            }
        }
    }

    /// `pass(name)` names a dummy argument of the bound procedure.
    fn add_passed(&mut self, name: Ident, bound: Ident) {
        let body = self.body;
        self.ignore([name]);
        let symbols = body.scope.symbols().filter(|(_, it)| it.ident == Some(bound.id));
        let dummies = symbols.flat_map(|(id, _)| self.dummies(id));
        let meaning = dummies
            .filter(|&it| {
                body.symbol(it).name == name.name && [self.old, self.new].contains(&name.name)
            })
            .find_map(|it| self.frontend.define(Handle::Fortran(it)));
        let reading = |it| Reading::new(body.span(name), Origin::Typed, name.name == self.old, it);
        self.survey.readings.extend(meaning.map(reading));
    }

    /// A binding's dummy arguments have the names of those of the binding that it overrides.
    fn overriding(&mut self) {
        let (body, sema) = (self.body, self.body.sema);
        for derived in body.scope.symbols().filter_map(|(_, it)| it.as_derived()) {
            for &binding in &derived.bindings {
                let overridden =
                    derived.parent.and_then(|it| sema.member(it, sema.symbol(binding).name));
                let named = |id| {
                    let dummy = self
                        .dummies(id)
                        .into_iter()
                        .find(|&it| sema.symbol(it).name == self.old)?;
                    identity_of(self.frontend, Handle::Fortran(dummy))
                };
                let tie = overridden.and_then(named).zip(named(binding));
                self.survey.ties.extend(tie);
            }
        }
    }

    /// Declarations are resolved in order, but each hides its host's name in the whole unit.
    fn hidden(&mut self) {
        let body = self.body;
        for (ident, resolution) in body.occurrences().take(body.unit.specification_idents as usize)
        {
            let Some(id) = resolution.symbol().filter(|it| it.unit != body.id) else { continue };
            let name = body.symbol(id).name;
            if [self.old, self.new].contains(&name)
                && body.host().is_some_and(|host| host.lookup(name, &[]) == Some(id))
                && body.lookup(name, &[]).is_some_and(|it| it.unit == body.id)
            {
                self.survey.hidden.push(body.span(ident));
            }
        }
    }

    fn dummies(&self, procedure: SymbolId) -> Vec<SymbolId> {
        let interface = self.body.sema.interface(procedure);
        interface.into_iter().flat_map(|it| it.dummies.iter().flatten().copied()).collect()
    }

    fn unresolved(&mut self, resolved: &FxHashSet<Span>) {
        let body = self.body;
        for (ident, resolution) in body.occurrences() {
            let (span, spelling) = (body.span(ident), body.unit.idents[ident].as_str());
            if !spelling.eq_ignore_ascii_case(self.old.as_str()) {
                continue;
            }
            self.survey.live.push(span);
            if resolved.contains(&span) {
                continue;
            }
            let doubt = self.doubts.remove(&ident).unwrap_or_else(|| {
                if self.is_specifier(span) {
                    return None;
                }
                let in_sight = self.frontend.scope_at(span).lookup(spelling);
                Some(match in_sight.and_then(|(it, _)| identity_of(self.frontend, it)) {
                    Some(identity) => Doubt::Of(identity),
                    None if resolution == Resolution::Undeclared => Doubt::Undeclared,
                    None => Doubt::Unseen,
                })
            });
            self.survey.doubts.extend(doubt.map(|it| (span, it)));
        }
    }

    /// As `stat` in `allocate(a, stat=i)`.
    fn is_specifier(&self, span: Span) -> bool {
        let db = self.body.sema.db;
        let masked = crate::ide::code::masked(db, db.file(span.file));
        super::unparsed::is_keyword_argument(masked, span.range.into())
    }
}

fn passed(attrs: &[Attr]) -> impl Iterator<Item = Ident> {
    attrs.iter().filter_map(|it| match it.kind {
        AttrKind::Pass(name) => name,
        _ => None,
    })
}

/// Adds the reach, path and type of each reading, and the files that the unit's modules come from.
pub(super) fn add_facts(db: &dyn Db, unit: File, survey: &mut Survey) {
    let sema = Sema::new(db);
    for reading in &mut survey.readings {
        let Handle::Fortran(id) = reading.meaning.handle else { continue };
        let symbol = sema.symbol(id);
        if symbol.has(Attrs::IMPLICIT_TYPE) && reading.ty.is_none() {
            reading.ty = Some(symbol.ty);
        }
        if id.unit.file != unit.id(db) {
            continue;
        }
        let body = sema.body(id.unit);
        let is_inner = matches!(
            symbol.kind,
            SymbolKind::Variable
                | SymbolKind::Parameter
                | SymbolKind::Associate { .. }
                | SymbolKind::ConstructName
                | SymbolKind::StatementFunction(_)
        );
        let is_own = Some(sema.declaration(id)) == reading.meaning.identity.home;
        let is_closed = !matches!(body.unit.kind, UnitKind::Module | UnitKind::Submodule);
        let is_renamed = !symbol.name.as_str().eq_ignore_ascii_case(&reading.meaning.identity.name);
        if is_inner && is_closed && symbol.alias_of.is_none() && !is_renamed {
            reading.reach = Some(body.spans().whole);
        }
        if is_own && (reading.reach.is_none() || symbol.has(Attrs::DUMMY)) {
            reading.path = Some(path(body, id));
        }
    }
    for used in sources::imported_by(db, unit) {
        survey.imports.extend(sources::with_includes(db, used));
        survey.inactive.extend(sources::inactive_in(db, used));
    }
}

fn path(body: Body<'_>, id: SymbolId) -> String {
    let symbol = body.symbol(id);
    let is_member =
        |it: &cuf_fortran::Derived| it.components.contains(&id) || it.bindings.contains(&id);
    let owner = body.scope.symbols().find(|(_, it)| it.as_derived().is_some_and(is_member));
    // An entry stands beside its subprogram, not in it.
    let is_beside = id.is_unit() || matches!(symbol.kind, SymbolKind::Procedure(_));
    let units = std::iter::successors(Some(body), Body::host).skip(is_beside.into());
    let mut names = vec![symbol.name.as_str()];
    names.extend(owner.map(|(_, it)| it.name.as_str()));
    names.extend(units.map(|it| it.unit.name.map_or("", |name| name.name.as_str())));
    names.reverse();
    names.join("::")
}

pub(super) fn has_main_program(db: &dyn Db, file: File) -> bool {
    cuf_fortran::file_hir(db, file).units.iter().any(|(_, it)| it.kind == UnitKind::Program)
}
