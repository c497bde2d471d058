//! C++ classes: their bases, and the members that are no fields.
//!
//! They are followed so that kernels which use them can be compiled. Nothing is reported about them.

use cuf_syntax::c::{Kind, Node, ast};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::attributes::Attributes;
use super::functions::Traits;
use super::placement::Placement;
use super::records::Gathered;
use crate::checker::names::bindings::{self, Entry};
use crate::checker::names::scopes::Owner;
use crate::checker::{Context, Declarer, Voice};
use crate::hir::*;
use crate::obstacles::Obstacle;
use crate::types::{Qualified, Qualifiers, Space, Type};

/// How many direct and indirect bases a class may have.
const MAX_BASES: usize = 256;

/// A struct that may convert, construct or operate in ways of its own.
#[derive(Clone, Default)]
pub(crate) struct Class {
    /// The member functions of which we do not follow every overload. A constructor has the struct's name.
    pub(crate) hidden: FxHashSet<SmolStr>,
    /// The move constructor and assignment, which are never chosen.
    pub(crate) moves: Vec<FunctionId>,
    /// The friends that it defines, which only an argument of this type leads to; `None` if unread.
    pub(crate) friends: Vec<(SmolStr, Option<FunctionId>)>,
    pub(crate) dim3_fields: Vec<usize>,
    /// A class that derives from it leaves its padding alone.
    pub(crate) is_pod: bool,
    pub(crate) is_lambda: bool,
    /// A lambda with `auto` parameters, which is read again for each call's types.
    pub(crate) generic_lambda: Option<crate::checker::layer::NodeRef>,
    /// It is a template as that is written, or a member of one.
    pub(crate) is_dependent: bool,
    bases: usize,
}

impl<'t> Declarer<'_, 't> {
    pub(super) fn define_class(
        &mut self,
        id: RecordId,
        node: ast::Record<'t>,
        attributes: &Attributes,
    ) {
        let Some(members) = node.members() else { return };
        let scope = self.new_scope(members.span());
        self.program.records[id].scope = Some(scope);
        let (own, holder) =
            (self.program.records[id].name.text.clone(), self.program.records[id].identity);
        self.bindings.insert(scope, bindings::Class::Name, own, Entry::Symbol(Symbol::Record(id)));
        let head = self.templates.enter_body();
        let outer = (self.body.owner.replace(id), self.body.holder.replace(holder));
        let mut gathered = Gathered::default();
        self.bases(id, node, scope, &mut gathered.placements);
        self.within(scope, |this| {
            let mut others = Vec::new();
            for member in members.nodes() {
                this.class_member(id, member, &mut gathered, &mut others);
            }
            this.no_louder_than(Voice::Launches, |this| {
                this.finish_class(id, node, attributes, gathered, &others)
            });
        });
        (self.body.owner, self.body.holder) = outer;
        self.templates.leave_body(head);
    }

    fn bases(
        &mut self,
        id: RecordId,
        node: ast::Record<'t>,
        scope: ScopeId,
        placements: &mut Vec<Placement>,
    ) {
        for base in node.bases() {
            let ty = self.no_louder_than(Voice::Launches, |this| this.type_name(&base)).ty;
            let record = match *self.kind(ty) {
                Type::Record(base) if self.program.records[base].is_defined => Some(base),
                _ => None,
            };
            let count =
                1 + record.and_then(|it| self.facts.classes.get(&it)).map_or(0, |it| it.bases);
            let class = self.facts.classes.or_default(id);
            class.bases += count;
            let record = record.filter(|_| class.bases <= MAX_BASES && !node.has_virtual_base());
            if record.is_none() || self.mentions_unknown(ty) {
                let words = if node.has_virtual_base() {
                    "a virtual base class"
                } else {
                    "a base class that cuf does not follow"
                };
                self.program.records[id].is_open = true;
                self.blame_symbol(Symbol::Record(id), Obstacle::Construct(words));
            }
            let Some(record) = record else { continue };
            self.bindings.of_mut(scope).bases.extend(self.program.records[record].scope);
            let (span, name) = (base.span(), self.name_or_blank(None, base.span()));
            let field = Field {
                name,
                span,
                ty: ty.unqualified(),
                offset: 0,
                bits: None,
                default: None,
                is_mutable: false,
                is_base: true,
            };
            self.program.records[id].fields.push(field);
            placements.push(Placement::default());
        }
    }

    /// `others` gets the members that are no plain functions, but may act as special ones.
    fn class_member(
        &mut self,
        id: RecordId,
        member: Node<'t>,
        gathered: &mut Gathered<'t>,
        others: &mut Vec<Node<'t>>,
    ) {
        let inner = ast::Template::cast(member).and_then(ast::Template::item).unwrap_or(member);
        let is_friend = ast::Item::cast(inner).is_some_and(|it| it.has_keyword("friend"));
        match member.kind() {
            _ if is_friend && !inner.has(Kind::Block) => {}
            _ if let Some(it) = ast::Declaration::cast(member) => {
                self.unless_broken(&member, |this| this.fields(id, it, gathered))
            }
            Kind::FunctionDefinition => {
                let head = self.no_louder_than(Voice::Launches, |this| this.function_head(&member));
                let Some((function, scope)) = head else { return };
                if is_friend {
                    self.add_friend(
                        id,
                        self.program.functions[function].name.text.clone(),
                        Some(function),
                    );
                }
                if self.body.has_lazy_members {
                    self.instantiator().type_when_wanted(function, scope, &member);
                }
                gathered.functions.push((function, scope, member));
            }
            Kind::Template
                if inner.kind() != Kind::Skipped && !is_friend && self.body.function.is_none() =>
            {
                self.no_louder_than(Voice::Launches, |this| this.item(&member));
                others.extend(ast::Item::cast(inner).filter(|it| it.is_function()).map(|_| member));
            }
            Kind::Template | Kind::Skipped => {
                if member.kind() == Kind::Skipped && self.may_change_layout(id, &member) {
                    self.give_up_layout(id, &member);
                }
                self.hide_member(id, &member);
                others.push(member);
            }
            _ if let Some(using) = ast::Using::cast(member) => {
                // It may bring in constructors or overloads, which we do not follow.
                let name = member.all_tokens().filter(|it| it.kind() == Kind::Ident).last();
                let entry = using.path().and_then(|it| self.resolve(&it)).and_then(|it| it.entry);
                let name = match entry {
                    Some(Entry::Symbol(Symbol::Record(_))) => {
                        Some(self.program.records[id].name.text.clone())
                    }
                    Some(Entry::Symbol(_) | Entry::Template(_)) => None,
                    _ => name.map(|it| it.text().into()),
                };
                self.facts.classes.or_default(id).hidden.extend(name);
                self.item(&member);
            }
            _ => self.item(&member),
        }
    }

    /// Bodies see every member, so they come after all the heads.
    fn finish_class(
        &mut self,
        id: RecordId,
        node: ast::Record<'t>,
        attributes: &Attributes,
        gathered: Gathered<'t>,
        others: &[Node<'t>],
    ) {
        let Gathered { placements, defaults, functions } = gathered;
        let record = &self.program.records[id];
        let names = || record.methods.iter().map(|&it| &self.program.functions[it].name.text);
        let is_constructed = !defaults.is_empty()
            || names()
                .any(|it| *it == record.name.text || it == "operator=" || it.starts_with('~'));
        let is_pod_field = |it: &Field| match *self.kind(self.innermost(it.ty.ty)) {
            Type::Record(inner) => {
                !it.is_base && self.facts.classes.get(&inner).is_none_or(|it| it.is_pod)
            }
            _ => true,
        };
        let is_pod =
            !is_constructed && !node.limits_access() && record.fields.iter().all(is_pod_field);
        let is_class = is_constructed
            || record.instance.is_some()
            || self.facts.classes.contains_key(&id)
            || names().any(|it| it.starts_with("operator"))
            || node.members().is_some_and(|all| {
                all.nodes().any(|it| {
                    it.kind() == Kind::Template
                        || ast::Item::cast(it).is_some_and(|it| it.has_keyword("static"))
                })
            })
            || (self.sources.is_stand_in)(record.span.file);
        if is_class {
            let class = self.facts.classes.or_default(id);
            class.is_pod = is_pod;
            class.dim3_fields =
                defaults.iter().filter(|it| it.is_dim3).map(|it| it.index).collect();
        }
        self.lay_out(id, &placements, attributes);
        if !is_pod && !is_class {
            self.facts.base_sizes.insert(id, self.data_size(id));
        }
        let is_member = |it: &&(FunctionId, _, _)| self.program.functions[it.0].owner.is_some();
        let followed: Vec<_> = functions.iter().filter(is_member).map(|it| (it.0, &it.2)).collect();
        self.inferrer().field_defaults(id, &defaults);
        self.find_special_members(
            id,
            &followed,
            &others.iter().collect::<Vec<_>>(),
            !defaults.is_empty(),
        );
        if self.body.has_lazy_members {
            return;
        }
        others.iter().filter(|it| it.kind() == Kind::Skipped).for_each(|it| self.item(it));
        for &(function, scope, member) in &functions {
            ast::Item::cast(member)
                .and_then(ast::Item::body)
                .iter()
                .for_each(|block| self.function_body(function, scope, block));
        }
        self.instantiator().finish_member_templates(id);
    }

    /// Where its last field ends.
    fn data_size(&self, id: RecordId) -> u64 {
        let size = |it: &Field| self.program.layout(it.ty.ty).map_or(0, |it| it.size);
        let end = |it: &Field| it.offset + it.bits.map_or_else(|| size(it), |it| it.bytes());
        self.program.records[id].fields.iter().map(end).max().unwrap_or(0)
    }

    /// Whether a member that we skipped may be a field, or is virtual.
    fn may_change_layout(&self, id: RecordId, member: &Node<'t>) -> bool {
        let head = self.member_head(id, member);
        let takes_no_room = self.member_name(&head).is_some()
            || ["friend", "static", "template", "using", "typedef"]
                .iter()
                .any(|it| self.head_has_word(&head, it));
        !takes_no_room || self.head_has_word(&head, "virtual")
    }

    /// Those of an anonymous struct or union.
    pub(super) fn bind_fields(&mut self, id: RecordId) {
        for index in 0..self.program.records[id].fields.len() {
            let Field { ref name, ty, .. } = self.program.records[id].fields[index];
            match *self.kind(ty.ty) {
                Type::Record(inner) if name.text.is_empty() => self.bind_fields(inner),
                _ => self.bind(name.text.clone(), Entry::Symbol(Symbol::Field(id, index as u32))),
            }
        }
    }

    fn add_friend(&mut self, id: RecordId, name: SmolStr, function: Option<FunctionId>) {
        self.templates.friends.insert(name.clone(), ());
        self.facts.classes.or_default(id).friends.push((name, function));
    }

    /// Notes the functions that a member which we do not follow may declare.
    fn hide_member(&mut self, id: RecordId, member: &Node<'t>) {
        let head = self.member_head(id, member);
        // No valid call chooses a deleted function, and the special members are chosen apart.
        let is_chosen = !head.has(Kind::DefaultKw) && !self.head_has_word(&head, "delete");
        let name = self.member_name(&head).filter(|_| is_chosen);
        if self.head_has_word(&head, "friend") {
            let name = name.filter(|_| member.all_tokens().any(|it| it.kind() == Kind::LBrace));
            return name.into_iter().for_each(|name| self.add_friend(id, name, None));
        }
        self.facts.classes.or_default(id).hidden.extend(name.clone());
        match name {
            Some(name) if name != self.program.records[id].name.text => {
                self.bind(name, Entry::Opaque)
            }
            // Any name in it may be a member.
            None if is_chosen && self.body.has_lazy_members => {
                let names: Vec<_> = member
                    .all_tokens()
                    .filter(|it| {
                        it.kind() == Kind::Ident && self.names().lookup(it.text()).is_none()
                    })
                    .collect();
                names.into_iter().for_each(|it| self.bind(it.text().into(), Entry::Opaque));
            }
            _ => {}
        }
    }

    /// Adds a member function, or merges a definition outside the class with its declaration.
    pub(super) fn declare_member(
        &mut self,
        class: RecordId,
        function: Function,
        traits: Traits,
        is_outside: bool,
    ) -> FunctionId {
        let (name, record) = (function.name.text.clone(), &self.program.records[class]);
        let (scope, is_constructor) = (record.scope, record.name.text == name);
        let mut namesakes: SmallVec<[_; 2]> = record
            .methods
            .iter()
            .copied()
            .filter(|&it| self.program.functions[it].name.text == name)
            .collect();
        if is_outside {
            self.note_extension(self.program.records[class].identity);
            let earlier =
                namesakes.into_iter().find(|&it| self.is_same_function(it, &function, traits));
            let merged = earlier.filter(|&it| self.merge_function(it, &function, traits));
            return merged.unwrap_or_else(|| self.add_function(function, traits));
        }
        let id = self.add_function(function, traits);
        self.program.records[class].methods.push(id);
        if let Some(scope) = scope.filter(|&it| {
            !is_constructor && !matches!(self.bindings.get(it, &name), Some(Entry::Opaque))
        }) {
            namesakes.push(id);
            self.bindings.insert(scope, bindings::Class::Name, name, Entry::Functions(namesakes));
        }
        id
    }

    /// A definition outside the class does not repeat `static`.
    pub(super) fn is_static_member(&self, class: RecordId, function: &Function) -> bool {
        let record = &self.program.records[class];
        function.name.text != record.name.text
            && record.methods.iter().any(|&it| {
                let declared = &self.program.functions[it];
                declared.name.text == function.name.text
                    && declared.parameters.len() == function.parameters.len()
                    && !self.program.takes_object(it)
            })
    }

    /// Reads the rest of a head. If that names a class, it sees the class's members.
    pub(super) fn beside_its_class<T>(
        &mut self,
        item: &Node<'t>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let name = ast::Item::cast(*item).and_then(ast::Item::name).filter(|it| it.is_qualified());
        let occurrences = self.program.occurrences.len();
        let owner = name.and_then(|it| self.qualifier(&it));
        self.program.occurrences.truncate(occurrences);
        let Some((Owner::Class(Some(class)), _)) = owner else { return read(self) };
        let written = self.written_class(class);
        self.scoped(item.span(), |this| {
            this.bindings.of_mut(this.scope).bases.extend(this.program.records[written].scope);
            read(this)
        })
    }

    /// Gives a member function its object as a first parameter, or a constructor its result.
    pub(crate) fn adapt_member(
        &mut self,
        function: &mut Function,
        record: RecordId,
        is_const: bool,
    ) {
        let ty = self.intern(Type::Record(record));
        if function.name.text == self.program.records[record].name.text {
            return function.result = ty;
        }
        let qualifiers = Qualifiers { space: Space::Generic, is_const, is_volatile: false };
        let reference = self.intern(Type::Reference(Qualified { ty, qualifiers }));
        function
            .parameters
            .insert(0, self.new_object(reference, Storage::Parameter, function.name.span));
    }

    pub(super) fn member_body(
        &mut self,
        id: FunctionId,
        record: RecordId,
        block: &Node<'t>,
    ) -> StmtId {
        let function = &self.program.functions[id];
        if function.name.text == self.program.records[record].name.text {
            return self.inferrer().constructor_body(id, record, block);
        }
        self.body.object =
            function.parameters.first().copied().filter(|_| self.program.takes_object(id));
        self.inferrer().body_block(block)
    }
}

impl<Job> Context<'_, '_, Job> {
    pub(crate) fn is_dependent_class(&self, id: RecordId) -> bool {
        self.facts.classes.get(&id).is_some_and(|it| it.is_dependent)
    }
}

/// `operator+=`, from the words that start with `operator`.
pub(crate) fn operator_name<'t>(words: impl Iterator<Item = &'t str>) -> SmolStr {
    // The first parenthesis may be the operator itself.
    words
        .enumerate()
        .take_while(|&(index, word)| index < 2 || word != "(")
        .map(|(_, word)| word)
        .collect()
}
