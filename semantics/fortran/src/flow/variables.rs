//! The variables that designators stand for.

use cuf_base::workspace::GpuMemory;
use cuf_ir::flow::{Home, Memory, Traits, Variable, VariableId};
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

use super::{Lowering, has_entry, key_of};
use crate::hir::{AttrKind, CudaAttr, Decl, Expr, ExprId, Intent, StmtKind};
use crate::{Attrs, Body, Sema, Symbol, SymbolId, SymbolKind, Type};

pub(super) const AXES: [&str; 3] = ["x", "y", "z"];

/// What of a variable is followed by itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Whole,
    /// Of a local `dim3`.
    Axis(usize),
    /// One that is allocatable, or is in the device's memory.
    Component(SymbolId),
}

/// The locals that have a value on entry, though their declarations do not say so.
#[derive(Default)]
pub(super) struct Saved {
    is_all: bool,
    in_data: FxHashSet<SymbolId>,
}

impl Saved {
    pub(super) fn of(body: Body<'_>) -> Saved {
        let unit = body.unit;
        let is_all = unit.has_lost_declarations || unit.has_lost_names || has_entry(body);
        let mut saved = Saved { is_all, ..Saved::default() };
        for stmt in unit.stmts.values() {
            let StmtKind::Decl(decl) = &stmt.kind else { continue };
            match &**decl {
                Decl::Attribute { attr, entities, commons } => {
                    saved.is_all |=
                        attr.kind == AttrKind::Save && entities.is_empty() && commons.is_empty()
                }
                Decl::Data(sets) => {
                    for &object in sets.iter().flat_map(|it| &it.objects) {
                        unit.walk_expr(object, |it| {
                            saved.in_data.extend(body.root_symbol(it));
                            true
                        });
                    }
                }
                _ => {}
            }
        }
        saved
    }

    pub(super) fn holds(&self, id: SymbolId, symbol: &Symbol) -> bool {
        self.is_all || symbol.has(Attrs::INITIALIZED) || self.in_data.contains(&id)
    }
}

impl Lowering<'_> {
    /// The variable or the component that a designator is, or is an element or a part of.
    pub(super) fn variable_of(&mut self, designator: ExprId) -> Option<VariableId> {
        let body = &self.body;
        let mut name = designator;
        if let Expr::Apply { base, .. } = body.unit[name] {
            name = base;
        }
        if let Expr::Name(name) = body.unit[name] {
            return self.variable(body.resolution(name.id).symbol()?);
        }
        self.component_of(designator)
    }

    #[inline(never)]
    fn component_of(&mut self, designator: ExprId) -> Option<VariableId> {
        let body = self.body;
        let root = body.root_symbol(designator)?;
        let (parent, last) = (self.variable(root)?, body.last_symbol(designator)?);
        let component = body.symbol(last);
        if self.is_split(root) {
            let axis = AXES.iter().position(|&it| it == component.name.as_str())?;
            return self.b.find(&(root, Part::Axis(axis)));
        }
        // The elements of an array of structures each have a component of their own.
        let mut owners = body.parts(designator).skip(1).map(|it| body.symbol(it));
        let is_own = last != root
            && (component.has(Attrs::ALLOCATABLE) || component.cuda.is_some())
            && owners.all(|it| it.shape.is_scalar());
        if !is_own {
            return Some(parent);
        }
        let key = (root, Part::Component(last));
        self.b.find(&key).or_else(|| {
            let is_nested = body.parts(designator).count() > 2;
            let mut traits = shape_traits(component) | Traits::SHARED;
            let is_aliased = self.b.variable(parent).is(Traits::ALIASED)
                || component.has(Attrs::POINTER)
                || is_nested;
            traits.set(Traits::ALIASED, is_aliased);
            let is_fresh = !is_aliased && self.b.variable(parent).home == Home::Local;
            traits.set(Traits::STARTS_UNALLOCATED, is_fresh && component.has(Attrs::ALLOCATABLE));
            let variable = Variable {
                name: format_smolstr!("{}%{}", body.symbol(root).spelling, component.spelling),
                span: None,
                home: Home::Saved,
                memory: self.memory_of(component, body.typed(designator).cuda),
                traits,
                parent: Some(parent),
            };
            Some(self.b.add(key, variable))
        })
    }

    pub(super) fn component(&self, root: SymbolId, component: SymbolId) -> Option<VariableId> {
        self.b.find(&(root, Part::Component(component)))
    }

    #[inline]
    pub(super) fn variable(&mut self, id: SymbolId) -> Option<VariableId> {
        if id.unit != self.body.id || id.is_local() {
            return self.b.find(&(id, Part::Whole)).or_else(|| self.add_variable(id));
        }
        if self.own_variables[id.position()].is_none() {
            self.own_variables[id.position()] = self.add_variable(id);
        }
        self.own_variables[id.position()]
    }

    #[inline(never)]
    fn add_variable(&mut self, id: SymbolId) -> Option<VariableId> {
        let symbol = self.body.symbol(id);
        let variable = match symbol.kind {
            SymbolKind::Variable => self.describe(id, symbol),
            SymbolKind::Associate { .. } => Variable {
                name: SmolStr::new_static(symbol.spelling.as_str()),
                span: None,
                home: Home::Saved,
                memory: Memory::Host,
                traits: Traits::ALIASED | Traits::SHARED,
                parent: None,
            },
            _ => return None,
        };
        let is_split = self.is_dim3(symbol.ty)
            && symbol.shape.is_scalar()
            && variable.home == Home::Local
            && !variable.is(Traits::ALIASED);
        let axis = is_split.then(|| variable.clone());
        let whole = self.b.add((id, Part::Whole), variable);
        for (number, axis) in axis.iter().cycle().take(AXES.len()).enumerate() {
            let name = format_smolstr!("{}%{}", axis.name, AXES[number]);
            let traits = (axis.traits - Traits::HAS_DEFAULTS) | Traits::STARTS_UNSET;
            let axis = Variable { name, traits, parent: Some(whole), ..axis.clone() };
            self.b.add((id, Part::Axis(number)), axis);
        }
        Some(whole)
    }

    fn is_split(&self, id: SymbolId) -> bool {
        self.b.find(&(id, Part::Axis(0))).is_some()
    }

    /// The axes of a designator that is a whole local `dim3`.
    pub(super) fn axes_of(&self, designator: ExprId) -> impl Iterator<Item = VariableId> + use<> {
        let body = self.body;
        let first = match body.unit[designator] {
            Expr::Name(name) if matches!(body.typed(designator).ty, Type::Derived { .. }) => {
                body.resolution(name.id).symbol().and_then(|it| self.b.find(&(it, Part::Axis(0))))
            }
            _ => None,
        };
        first.into_iter().flat_map(|it| (it.0..it.0 + AXES.len() as u32).map(VariableId))
    }

    fn describe(&self, id: SymbolId, symbol: &Symbol) -> Variable {
        const OTHER_NAMES: Attrs = Attrs::POINTER
            .union(Attrs::IN_COMMON)
            .union(Attrs::IN_EQUIVALENCE)
            .union(Attrs::IN_NAMELIST)
            .union(Attrs::CRAY_POINTER)
            .union(Attrs::CRAY_POINTEE)
            .union(Attrs::VOLATILE)
            .union(Attrs::BIND_C)
            .union(Attrs::HALF_DECLARED);
        let body = self.body;
        let is_own = id.unit == body.id;
        let position = || body.procedure()?.dummies.iter().position(|&it| it == Some(id));
        let is_saved = self.saved.holds(id, symbol) || symbol.has(Attrs::SAVE | Attrs::IN_COMMON);
        let home = match () {
            _ if body.sema.view().is_bundled(id) => Home::Saved,
            _ if !is_own => Home::Global(key_of(id)),
            _ if symbol.has(Attrs::DUMMY) => {
                position().map_or(Home::Saved, |it| Home::Dummy(it as u32))
            }
            _ if is_saved => Home::Saved,
            _ => Home::Local,
        };
        let is_aliased = symbol.has(OTHER_NAMES)
            || symbol.corank > 0
            || symbol.cuda == Some(CudaAttr::Shared)
            || !is_own && symbol.has(Attrs::TARGET);
        let is_shared = !is_own
            || symbol.has(Attrs::IN_COMMON | Attrs::TARGET | Attrs::POINTER)
            || self.inner_names.contains(&symbol.name);
        let is_out = symbol.intent == Some(Intent::Out) && !is_saved;
        let is_fresh = home == Home::Local || is_out || !is_own && self.starts_empty(id, symbol);
        let is_bare = is_own && is_fresh && !self.is_dim3(symbol.ty) && self.is_bare(symbol.ty, 0);
        // An array dummy may be set in part on purpose.
        let starts_unset = is_fresh
            && (symbol.ty.kind().is_some() || is_bare)
            && (is_own || symbol.cuda.is_some_and(CudaAttr::is_device_only))
            && !symbol.has(Attrs::ALLOCATABLE)
            && (symbol.shape.is_scalar() || symbol.shape.is_array() && !is_out);
        let mut traits = shape_traits(symbol);
        if is_bare {
            traits = (traits - Traits::HAS_DEFAULTS) | Traits::STRUCTURE;
        }
        traits.set(Traits::ALIASED, is_aliased);
        traits.set(Traits::SHARED, is_shared);
        traits.set(Traits::STARTS_UNSET, starts_unset);
        traits.set(Traits::STARTS_UNALLOCATED, is_fresh && symbol.has(Attrs::ALLOCATABLE));
        traits.set(Traits::OUTPUT, is_own && (is_out || symbol.has(Attrs::RESULT)));
        Variable {
            name: SmolStr::new_static(symbol.spelling.as_str()),
            span: symbol.ident.filter(|_| is_own).map(|it| body.span(it)),
            home,
            memory: self.memory_of(symbol, symbol.cuda),
            traits,
            parent: None,
        }
    }

    /// Whether it is a structure of plain data, no part of which has a value to start with.
    fn is_bare(&self, ty: Type, depth: usize) -> bool {
        const MAX_DEPTH: usize = 2;
        let Type::Derived { def, .. } = ty else { return false };
        let Some(derived) = self.body.symbol(def).as_derived() else { return false };
        let is_plain = |it: &Symbol| {
            !it.has(Attrs::INITIALIZED | Attrs::POINTER | Attrs::ALLOCATABLE)
                && it.cuda.is_none()
                && (it.ty.kind().is_some() || depth < MAX_DEPTH && self.is_bare(it.ty, depth + 1))
        };
        derived.parent.is_none()
            && !derived.is_incomplete
            && derived.bindings.is_empty()
            && !derived.components.is_empty()
            && derived.components.iter().all(|&it| is_plain(self.body.symbol(it)))
    }

    /// Whether it is a module's array or device variable that has nothing when the program starts.
    fn starts_empty(&self, id: SymbolId, symbol: &Symbol) -> bool {
        let sema = self.body.sema;
        let has_data = || {
            let unit = sema.unit(id.unit);
            unit.declarations(&unit.specification).any(|it| matches!(it.1, Decl::Data(_)))
        };
        (symbol.has(Attrs::ALLOCATABLE) || symbol.cuda.is_some() && !has_data())
            && !symbol.has(Attrs::INITIALIZED)
            && sema.scope(id.unit).exports.is_some()
    }

    fn memory_of(&self, symbol: &Symbol, declared: Option<CudaAttr>) -> Memory {
        match (declared, self.memory) {
            (Some(CudaAttr::Managed | CudaAttr::Unified), _) => Memory::Managed,
            (Some(CudaAttr::Pinned), _) => Memory::Pinned,
            (Some(_), _) => Memory::Device,
            (None, GpuMemory::Unified) if symbol.shape.is_array() => Memory::Managed,
            (None, GpuMemory::Managed) if symbol.has(Attrs::ALLOCATABLE | Attrs::POINTER) => {
                Memory::Managed
            }
            _ => Memory::Host,
        }
    }

    pub(super) fn is_dim3(&self, ty: Type) -> bool {
        is_dim3(self.body.sema, ty)
    }
}

pub(super) fn is_dim3(sema: &Sema<'_>, ty: Type) -> bool {
    matches!(ty, Type::Derived { def, .. } if sema.symbol(def).name == crate::name!("dim3"))
}

fn shape_traits(symbol: &Symbol) -> Traits {
    let mut traits = Traits::empty();
    traits.set(Traits::ARRAY, !symbol.shape.is_scalar());
    traits.set(Traits::ALLOCATABLE, symbol.has(Attrs::ALLOCATABLE));
    // A string is often allocated with no characters, to be added to.
    let may_be_empty =
        symbol.has(Attrs::ALLOCATABLE) && matches!(symbol.ty, Type::Character { .. });
    traits.set(Traits::HAS_DEFAULTS, symbol.ty.kind().is_none() || may_be_empty);
    traits
}
