//! Specification statements, and the groups that declare something.

use cuf_syntax::Span;
use cuf_syntax::fortran::SyntaxKind::*;
use cuf_syntax::fortran::ast::{self, AstNode, Item};
use smallvec::SmallVec;

use super::{GroupParts, Lowering, boxed};
use crate::hir::*;

impl<'t> Lowering<'_, 't> {
    /// Most statements give one declaration. One that names nothing gives none.
    pub(super) fn declarations(&mut self, stmt: &ast::Stmt<'t>) -> SmallVec<[Decl; 1]> {
        match stmt.kind() {
            ATTRIBUTE_STMT => {
                stmt.attributes().filter_map(|it| self.attribute_stmt(stmt, &it)).collect()
            }
            RECORD_STMT => self.records(stmt).into(),
            _ => self.declaration(stmt).map_or_else(SmallVec::new, |it| SmallVec::from_buf([it])),
        }
    }

    fn declaration(&mut self, stmt: &ast::Stmt<'t>) -> Option<Decl> {
        Some(match stmt.kind() {
            TYPE_DECL_STMT => Decl::Entities {
                ty: self.type_spec(&stmt.type_spec()?),
                attrs: self.attributes(stmt),
                entities: self.entities(stmt),
            },
            USE_STMT => Decl::Use(self.use_stmt(stmt)?),
            IMPORT_STMT => {
                let kind = match self.keywords(stmt).as_str() {
                    "importonly" => ImportKind::Only,
                    "importnone" => ImportKind::None,
                    "importall" => ImportKind::All,
                    _ => ImportKind::Plain,
                };
                Decl::Import { kind, names: self.names(stmt) }
            }
            IMPLICIT_NONE_STMT => {
                let externals = self.has_keyword(stmt, "external");
                Decl::ImplicitNone {
                    types: !externals || self.has_keyword(stmt, "type"),
                    externals,
                }
            }
            IMPLICIT_STMT => Decl::Implicit(
                stmt.implicit_rules().filter_map(|it| self.implicit_rule(&it)).collect(),
            ),
            PROCEDURE_DECL_STMT => {
                let interface = match stmt.type_spec() {
                    Some(ty) => ProcedureInterface::Type(self.type_spec(&ty)),
                    None => {
                        self.name(stmt).map_or(ProcedureInterface::None, ProcedureInterface::Named)
                    }
                };
                Decl::Procedures {
                    interface,
                    attrs: self.attributes(stmt),
                    entities: self.entities(stmt),
                }
            }
            GENERIC_STMT => Decl::Generic {
                attrs: self.attributes(stmt),
                name: self.generic_spec(&stmt.generic_specs().next()?)?,
                specifics: self.names(stmt),
            },
            FINAL_STMT => Decl::Final(self.names(stmt)),
            SEQUENCE_STMT => Decl::Sequence,
            COMMON_STMT => {
                let blocks = self.slashed_groups(stmt).into_iter();
                Decl::Common(
                    blocks
                        .map(|(name, objects)| CommonBlock { name, objects: objects.into() })
                        .collect(),
                )
            }
            NAMELIST_STMT => {
                self.note_missing_commas(stmt);
                let group = |(name, objects): (Option<Ident>, Vec<Entity>)| {
                    Some(NamelistGroup {
                        name: name?,
                        objects: objects.iter().map(|it| it.name).collect(),
                    })
                };
                Decl::Namelist(self.slashed_groups(stmt).into_iter().filter_map(group).collect())
            }
            EQUIVALENCE_STMT => Decl::Equivalence(
                stmt.children::<ast::ArgList>().map(|it| self.exprs(&it)).collect(),
            ),
            DATA_STMT => {
                let set = |set: ast::DataSet<'t>| DataSet {
                    objects: self.exprs(&set),
                    values: set.initializer().map(|it| self.data_values(&it)).unwrap_or_default(),
                };
                Decl::Data(stmt.data_sets().map(set).collect())
            }
            CRAY_POINTER_STMT => {
                let entities = self.entities(stmt);
                Decl::CrayPointers(
                    entities.chunks_exact(2).map(|it| (it[0].name, it[1].clone())).collect(),
                )
            }
            ENTRY_STMT => Decl::Entry { name: self.name(stmt)?, signature: self.signature(stmt) },
            FORMAT_STMT => Decl::Format(stmt.token(RAW_TEXT)?.text().into()),
            IGNORE_TKR_STMT => Decl::IgnoreTkr(self.ignore_tkr(stmt)),
            MISSING_INCLUDE => {
                Decl::MissingInclude((*self.file.missing.get(&stmt.span())?).clone())
            }
            _ => return None,
        })
    }

    fn note_missing_commas(&mut self, namelist: &ast::Stmt<'t>) {
        let mut commas = namelist.tokens(PUNCTUATION).map(|it| it.span()).peekable();
        let mut follows_name = false;
        for child in namelist.syntax().nodes() {
            let Some(entity) = ast::Entity::cast(child) else {
                follows_name = false;
                continue;
            };
            let Span { file, range } = entity.span();
            let is_before = |it: &Span| it.file != file || it.range.start() <= range.start();
            let count = std::iter::from_fn(|| commas.next_if(is_before)).count();
            if std::mem::replace(&mut follows_name, true) && count == 0 && !range.is_empty() {
                self.note_extension(Extension::NamelistWithoutComma, &entity);
            }
        }
    }

    fn use_stmt(&mut self, stmt: &ast::Stmt<'t>) -> Option<Use> {
        let module = self.name(stmt)?;
        let item = |item: ast::UseItem<'t>| {
            let mut names = item.specs().map(|it| self.generic_spec(&it));
            let first = names.next()??;
            Some(match names.next() {
                Some(remote) => UseItem { local: Some(first), remote: remote? },
                None => UseItem { local: None, remote: first },
            })
        };
        let items = boxed(stmt.use_items(), item);
        let intrinsic = self.has_keyword(stmt, "intrinsic");
        let has_nature = intrinsic || self.has_keyword(stmt, "non_intrinsic");
        Some(Use {
            module,
            intrinsic: has_nature.then_some(intrinsic),
            only: self.has_keyword(stmt, "only"),
            items,
        })
    }

    fn implicit_rule(&mut self, rule: &ast::ImplicitRule<'t>) -> Option<ImplicitRule> {
        let range = |range: ast::LetterRange<'t>| {
            let mut letters = range.tokens(IDENT).map(|it| self.lower_case(&it).as_bytes()[0]);
            let first = letters.next()?;
            let last = letters.next().unwrap_or(first);
            (first.is_ascii_lowercase() && last.is_ascii_lowercase()).then_some((first, last))
        };
        let letters = rule.ranges().filter_map(range).collect();
        Some(ImplicitRule { ty: self.type_spec(&rule.type_spec()?), letters })
    }

    fn attribute_stmt(
        &mut self,
        stmt: &ast::Stmt<'t>,
        attribute: &ast::Attribute<'t>,
    ) -> Option<Decl> {
        let attr = self.attribute(attribute)?;
        let mut entities = self.entities(stmt).into_vec();
        entities.extend(
            stmt.generic_specs().filter_map(|it| self.generic_spec(&it)).map(Entity::named),
        );
        let commons: Box<[Ident]> = stmt.slashed_names().filter_map(|it| self.name(&it)).collect();
        // `private ::`, half typed, is no bare `private`.
        let lost_its_names = entities.is_empty() && commons.is_empty() && stmt.error().is_some();
        (!lost_its_names).then(|| Decl::Attribute { attr, entities: entities.into(), commons })
    }

    /// `/name/ a, b /other/ c`.
    fn slashed_groups(&mut self, stmt: &ast::Stmt<'t>) -> Vec<(Option<Ident>, Vec<Entity>)> {
        let mut groups: Vec<(Option<Ident>, Vec<Entity>)> = Vec::new();
        for child in stmt.syntax().nodes() {
            if let Some(name) = ast::SlashedName::cast(child) {
                groups.push((self.name(&name), Vec::new()));
            } else if let Some(entity) = ast::Entity::cast(child).and_then(|it| self.entity(&it)) {
                match groups.last_mut() {
                    Some(group) => group.1.push(entity),
                    None => groups.push((None, vec![entity])),
                }
            }
        }
        groups
    }

    fn records(&mut self, stmt: &ast::Stmt<'t>) -> Vec<Decl> {
        let groups = self.slashed_groups(stmt).into_iter();
        groups.map(|(name, entities)| self.record(name, entities.into(), stmt)).collect()
    }

    fn record(
        &mut self,
        structure: Option<Ident>,
        entities: Box<[Entity]>,
        stmt: &ast::Stmt<'t>,
    ) -> Decl {
        let derived = |name| BaseType::Derived { name, parameters: Box::default(), class: false };
        let ty = self.plain_type(structure.map_or(BaseType::Unknown, derived), stmt);
        Decl::Entities { ty, attrs: Box::default(), entities }
    }

    fn ignore_tkr(&mut self, stmt: &ast::Stmt<'t>) -> Box<[IgnoreTkr]> {
        let is_foreign = self.has_keyword(stmt, "no_arg_check")
            || stmt.token(SENTINEL).is_some_and(|it| self.lower_case(&it).ends_with("pragma"));
        let keyword = self.keyword(stmt);
        let short = keyword.strip_prefix("ignore_").filter(|&it| it != "tkr");
        if short.is_some() {
            self.note_extension(Extension::ShortIgnoreTkr, stmt);
        }
        let default = short.or(is_foreign.then_some("tkr")).map(Into::into);
        let item = |item: ast::IgnoreTkrItem<'t>| {
            let written = |list: ast::NameList<'t>| {
                list.name().map(|it| self.lower_case(&it)).unwrap_or_default()
            };
            let letters = item.letters().map(written).or_else(|| default.clone());
            IgnoreTkr { letters, name: self.name(&item), at: self.anchor(&item) }
        };
        let items: Box<[IgnoreTkr]> = stmt.ignore_tkr_items().map(item).collect();
        if items.is_empty() {
            Box::new([IgnoreTkr { letters: default, name: None, at: self.anchor(stmt) }])
        } else {
            items
        }
    }

    /// Adds an interface block, a derived type, an enumeration or a structure to a block.
    pub(super) fn declaring_group(
        &mut self,
        parts: &GroupParts<'_, 't>,
        opening: &ast::Stmt<'t>,
        block: &mut Vec<StmtId>,
    ) {
        // With no `end`, it may have taken the declarations that follow it.
        self.b.unit.has_lost_declarations |= self.note_error(opening) || parts.end.is_none();
        let decl = match opening.kind() {
            INTERFACE_STMT => Some(Decl::Interface(self.interface(parts, opening))),
            TYPE_STMT => self.derived_type(parts, opening).map(Decl::DerivedType),
            ENUM_STMT => {
                let mut enumerators = Vec::new();
                for stmt in statements(parts.body) {
                    self.b.unit.has_lost_declarations |= self.note_error(stmt);
                    enumerators.extend(self.entities(stmt));
                }
                Some(Decl::Enum(enumerators.into()))
            }
            _ => return self.structure(parts, opening, block),
        };
        block.extend(decl.map(|it| self.add_decl(it, opening)));
    }

    fn add_decl(&mut self, decl: Decl, stmt: &ast::Stmt<'t>) -> StmtId {
        self.add(StmtKind::Decl(decl.into()), stmt)
    }

    fn interface(&mut self, parts: &GroupParts<'_, 't>, opening: &ast::Stmt<'t>) -> Interface {
        let generic = opening.generic_specs().next().and_then(|it| self.generic_spec(&it));
        let mut procedures = Vec::new();
        for stmt in statements(parts.body) {
            self.b.unit.has_lost_declarations |=
                self.note_error(stmt) || stmt.kind() == MISSING_INCLUDE;
            if stmt.kind() == PROCEDURE_LIST_STMT {
                procedures.extend(self.names(stmt));
            }
        }
        Interface {
            is_abstract: self.has_keyword(opening, "abstract"),
            generic,
            bodies: self.subprograms(parts.body, true),
            procedures: procedures.into(),
            end: self.end(parts.end),
        }
    }

    fn derived_type(
        &mut self,
        parts: &GroupParts<'_, 't>,
        opening: &ast::Stmt<'t>,
    ) -> Option<DerivedType> {
        let is_member = |it: &&ast::Stmt| {
            it.kind().is_declaration() || matches!(it.kind(), UNKNOWN_STMT | MISSING_INCLUDE)
        };
        let name = self.name(opening)?;
        let attrs = self.attributes(opening);
        let parameters = opening.name_list().map(|it| self.names(&it)).unwrap_or_default();
        // A component that did not parse makes the type incomplete, and takes nothing from the unit.
        let losses = (self.b.unit.has_lost_declarations, self.b.unit.has_lost_names);
        let mut components = Vec::new();
        for stmt in statements(parts.body).filter(is_member) {
            self.push_stmt(stmt, &mut components);
        }
        (self.b.unit.has_lost_declarations, self.b.unit.has_lost_names) = losses;
        let binding = |stmt: &ast::Stmt<'t>| match stmt.kind() {
            PROCEDURE_DECL_STMT => Some(self.bindings(stmt)),
            _ => self.stmt(stmt),
        };
        let bindings = statements(parts.contained).filter(is_member).filter_map(binding).collect();
        Some(DerivedType {
            name,
            attrs,
            parameters,
            components: components.into(),
            bindings,
            end: self.end(parts.end),
        })
    }

    fn bindings(&mut self, stmt: &ast::Stmt<'t>) -> StmtId {
        self.b.unit.has_lost_declarations |= self.note_error(stmt);
        let interface = self.name(stmt);
        let attrs = self.attributes(stmt);
        let binding = |entity: ast::Entity<'t>| {
            let target = entity.initializer().and_then(|it| it.value());
            Some(Binding {
                name: self.name(&entity)?,
                target: target.and_then(|it| self.name(&it)),
            })
        };
        let bindings = stmt.entities().filter_map(binding).collect();
        self.add_decl(Decl::Bindings { interface, attrs, bindings }, stmt)
    }

    /// A structure is a derived type. Those inside it are declared in front of it.
    fn structure(
        &mut self,
        parts: &GroupParts<'_, 't>,
        opening: &ast::Stmt<'t>,
        block: &mut Vec<StmtId>,
    ) {
        let mut components = Vec::new();
        self.fields(parts.body, false, &mut components, block);
        let Some(name) = opening.slashed_names().next().and_then(|it| self.name(&it)) else {
            return;
        };
        let (attrs, parameters, bindings) = Default::default();
        let end = self.end(parts.end);
        let ty =
            DerivedType { name, attrs, parameters, components: components.into(), bindings, end };
        block.push(self.add_decl(Decl::DerivedType(ty), opening));
    }

    /// Fields that overlap in a union get no type, so that nothing relies on their layout.
    fn fields(
        &mut self,
        items: &[Item<'t>],
        overlap: bool,
        fields: &mut Vec<StmtId>,
        block: &mut Vec<StmtId>,
    ) {
        for item in items {
            match item {
                Item::Stmt(stmt) if stmt.kind() == ATTRIBUTE_STMT => block.extend(self.stmt(stmt)),
                Item::Stmt(stmt) if !overlap => fields.extend(self.stmt(stmt)),
                Item::Stmt(stmt) => fields.push(self.untyped_fields(stmt)),
                Item::Group(group) => {
                    let items: Vec<Item> = group.items().collect();
                    let parts = GroupParts::of(&items);
                    match parts.opening.filter(|it| it.kind() == STRUCTURE_STMT) {
                        Some(opening) => {
                            self.structure(&parts, opening, block);
                            fields.push(self.untyped_fields(opening));
                        }
                        None => self.fields(parts.body, true, fields, block),
                    }
                }
            }
        }
    }

    fn untyped_fields(&mut self, stmt: &ast::Stmt<'t>) -> StmtId {
        let entities = self.entities(stmt);
        let decl = self.record(None, entities, stmt);
        self.add_decl(decl, stmt)
    }
}

fn statements<'i, 't>(items: &'i [Item<'t>]) -> impl Iterator<Item = &'i ast::Stmt<'t>> {
    items.iter().filter_map(|item| match item {
        Item::Stmt(stmt) => Some(stmt),
        Item::Group(_) => None,
    })
}
