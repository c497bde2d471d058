//! The table of what each name means in each scope.
//!
//! A body is typed after all the declarations of its file, so a namespace remembers when each name
//! came, and the body looks no further than its horizon.

use la_arena::Idx;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::hir::{FunctionId, ScopeId, Symbol, TemplateId};
use crate::layers::{Arena, Map, layered};
use crate::types::TypeId;

pub(crate) const FILE_SCOPE: ScopeId = Idx::from_raw(la_arena::RawIdx::from_u32(0));

/// A place in the order of a unit's declarations.
pub(crate) type Moment = u32;

#[derive(Debug, Clone)]
pub(crate) enum Entry {
    Symbol(Symbol),
    Functions(SmallVec<[FunctionId; 2]>),
    /// A template's value parameter, in an instance.
    Constant(TypeId, i128),
    /// Of a class, a variable or an alias, with no arguments.
    Template(TemplateId),
    /// What a parameter pack stands for, in an instance.
    Pack(std::sync::Arc<[Entry]>),
    /// Declared by something that we skipped.
    Opaque,
}

/// C keeps the tags of structs and enums apart from other names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Name,
    Tag,
}

#[derive(Default)]
pub(crate) struct Bindings {
    /// In step with the program's scopes.
    scopes: Arena<Local>,
    /// What namespaces have held under each name, in order.
    histories: Map<SmolStr, SmallVec<[Binding; 1]>>,
    now: Moment,
    horizon: Option<Moment>,
}

layered!(Bindings { scopes, histories } copies { now, horizon });

#[derive(Clone, Default)]
pub(crate) struct Local {
    /// Then its names are in the histories.
    pub is_namespace: bool,
    /// It belongs to a function that is defined outside the namespace that it uses.
    pub is_member_of_used: bool,
    /// Those that `using` has brought here.
    pub builtins: Vec<SmolStr>,
    /// The scopes of classes, whose names its own hide.
    pub bases: Vec<ScopeId>,
    /// By [`Class`].
    names: [FxHashMap<SmolStr, Entry>; 2],
    /// Namespaces whose names are visible here.
    uses: Vec<(Moment, ScopeId)>,
}

#[derive(Clone)]
struct Binding {
    scope: ScopeId,
    class: Class,
    since: Moment,
    entry: Entry,
}

impl Bindings {
    pub fn add_scope(&mut self) {
        self.scopes.alloc(Local::default());
    }

    pub fn of(&self, scope: ScopeId) -> &Local {
        &self.scopes[Idx::from_raw(scope.into_raw())]
    }

    pub fn of_mut(&mut self, scope: ScopeId) -> &mut Local {
        &mut self.scopes[Idx::from_raw(scope.into_raw())]
    }

    /// Where the text being read stands.
    pub fn moment(&self) -> Moment {
        self.horizon.unwrap_or(self.now)
    }

    /// A moment of its own, between all that has come and all that will.
    pub fn pause(&mut self) -> Moment {
        self.now += 2;
        self.now - 1
    }

    /// Gives the horizon that there was.
    pub fn look_from(&mut self, horizon: Option<Moment>) -> Option<Moment> {
        std::mem::replace(&mut self.horizon, horizon)
    }

    pub fn insert(&mut self, scope: ScopeId, class: Class, name: SmolStr, entry: Entry) {
        if !self.of(scope).is_namespace {
            self.of_mut(scope).names[class as usize].insert(name, entry);
            return;
        }
        let (since, history) = (self.moment(), self.histories.or_default(name));
        let at = history.partition_point(|it| it.since <= since);
        match history[..at]
            .last_mut()
            .filter(|it| (it.scope, it.class, it.since) == (scope, class, since))
        {
            Some(last) => last.entry = entry,
            None => history.insert(at, Binding { scope, class, since, entry }),
        }
    }

    pub fn get(&self, scope: ScopeId, name: &str) -> Option<&Entry> {
        self.find(scope, Class::Name, name, self.moment())
    }

    pub fn tag(&self, scope: ScopeId, name: &str) -> Option<Symbol> {
        match self.find(scope, Class::Tag, name, self.moment())? {
            &Entry::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    pub fn find(&self, scope: ScopeId, class: Class, name: &str, at: Moment) -> Option<&Entry> {
        let local = self.of(scope);
        if !local.is_namespace {
            return local.names[class as usize].get(name);
        }
        let mut history = self.histories.get(name)?.iter();
        let binding =
            history.rfind(|it| (it.scope, it.class) == (scope, class) && it.since <= at)?;
        Some(&binding.entry)
    }

    /// What each namespace that has the name means by it.
    pub fn in_namespaces(&self, name: &str) -> SmallVec<[(ScopeId, &Entry); 2]> {
        let mut found = SmallVec::<[(ScopeId, &Entry); 2]>::new();
        for it in self.histories.get(name).into_iter().flatten().rev() {
            let is_visible = it.class == Class::Name && it.since <= self.moment();
            if is_visible && found.iter().all(|other| other.0 != it.scope) {
                found.insert(0, (it.scope, &it.entry));
            }
        }
        found
    }

    /// Of a scope that is no namespace.
    pub fn local_names(&self, scope: ScopeId) -> impl Iterator<Item = &SmolStr> {
        self.of(scope).names[Class::Name as usize].keys()
    }

    /// All that any namespace has ever held.
    pub fn namespace_names(&self) -> impl Iterator<Item = &SmolStr> {
        self.histories.keys()
    }

    pub fn uses(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        self.of(scope).uses.iter().filter(|it| it.0 <= self.moment()).map(|it| it.1)
    }

    pub fn add_use(&mut self, scope: ScopeId, used: ScopeId) {
        if self.uses(scope).all(|it| it != used) {
            let since = if self.of(scope).is_namespace { self.moment() } else { 0 };
            self.of_mut(scope).uses.push((since, used));
        }
    }
}
