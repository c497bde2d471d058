//! What happens to a variable of a derived type without being written: default initialization,
//! finalization, and the defined assignment of its components.

use cuf_ir::Type;

use super::arguments::Actual;
use super::arrays::Owned;
use super::places::{Binding, Place};
use super::{Lowerer, Result, values::Scalar};
use crate::hir::Intent;
use crate::{ArrayForm, Attrs, Derived, Symbol, SymbolId, SymbolKind};

/// What a type, or any part of it that is no pointer, has.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    pub(super) has_defaults: bool,
    pub(super) has_allocatables: bool,
    pub(super) has_final: bool,
    pub(super) has_bound_assignment: bool,
}

impl<'a> Lowerer<'a> {
    fn derived(&self, ty: crate::Type) -> Option<(SymbolId, &'a Derived)> {
        let crate::Type::Derived { def, .. } = ty else { return None };
        Some((def, self.sema.symbol(def).as_derived()?))
    }

    /// The parent component, and then the type's own components.
    fn own_parts(&self, derived: &'a Derived) -> Vec<(SymbolId, &'a Symbol)> {
        let parts = derived.parent_component.iter().chain(&derived.components);
        parts.map(|&it| (it, self.sema.symbol(it))).collect()
    }

    pub(super) fn traits(&self, ty: crate::Type) -> Traits {
        let Some((def, derived)) = self.derived(ty) else { return Traits::default() };
        if let Some(&known) = self.traits.borrow().get(&def) {
            return known;
        }
        let mut traits = Traits {
            has_final: !derived.finals.is_empty(),
            has_bound_assignment: self.sema.member(def, crate::name!("assignment(=)")).is_some(),
            ..Traits::default()
        };
        // A type may hold itself through an allocatable.
        self.traits.borrow_mut().insert(def, traits);
        for (_, part) in self.own_parts(derived).iter().filter(|it| !it.1.has(Attrs::POINTER)) {
            let inner = self.traits(part.ty);
            traits.has_defaults |= inner.has_defaults || part.has(Attrs::INITIALIZED);
            traits.has_allocatables |= inner.has_allocatables || part.has(Attrs::ALLOCATABLE);
            traits.has_final |= inner.has_final;
            traits.has_bound_assignment |= inner.has_bound_assignment;
        }
        self.traits.borrow_mut().insert(def, traits);
        traits
    }

    /// Does what entry to its scope does to a variable.
    pub(super) fn begin_lifetime(&mut self, id: SymbolId) -> Result<()> {
        let (symbol, binding) = (self.sema.symbol(id), self.variable(id));
        let traits = self.traits(symbol.ty);
        let is_parameter = self.frame.parameters.contains_key(&id);
        if !is_parameter || symbol.has(Attrs::POINTER) {
            return if traits.has_final && !is_parameter { binding.map(drop) } else { Ok(()) };
        }
        let is_result = self.frame.result == Some(id);
        let is_allocatable = symbol.has(Attrs::ALLOCATABLE);
        // Only the caller knows the dynamic type of a polymorphic argument.
        let is_derived = matches!(symbol.ty, crate::Type::Derived { class: false, .. });
        if !(is_result || symbol.intent == Some(Intent::Out))
            || !(is_allocatable || is_derived)
            || symbol.array_form() == Some(ArrayForm::AssumedSize)
        {
            return Ok(());
        }
        self.b.span = self.sema.declaration(id);
        if self.frame.is_kernel {
            return if is_allocatable || traits.has_defaults || traits.has_final {
                self.refuse(format!(
                    "`{}`, which `intent(out)` would make every thread reset,",
                    symbol.name
                ))
            } else {
                Ok(())
            };
        }
        let binding = binding?;
        let present = if symbol.has(Attrs::OPTIONAL) {
            self.b.is_true(self.frame.parameters[&id])
        } else {
            self.b.boolean(true)
        };
        self.when(present, |this| match &binding {
            Binding::Direct(place) if is_result => this.initialize(place, symbol.ty),
            Binding::Direct(place) => this.reset(place, symbol.ty),
            _ => this.end_lifetime(&binding, symbol.ty, true),
        })
    }

    pub(super) fn initialize(&mut self, place: &Place, ty: crate::Type) -> Result<()> {
        let Some(value) = self.default_value(ty)? else { return Ok(()) };
        let value = self.constant(&value, &place.data, &[])?;
        self.fill(place, &value)
    }

    /// What `intent(out)` does. The host may have allocated the components, so none is freed.
    pub(super) fn reset(&mut self, place: &Place, ty: crate::Type) -> Result<()> {
        self.finalize(place, ty, false)?;
        self.initialize(place, ty)
    }

    /// Has the end of the scope finalize a variable, if there is anything to do.
    pub(super) fn own(&mut self, place: &Place, ty: crate::Type) {
        let traits = self.traits(ty);
        if traits.has_final || traits.has_allocatables {
            self.frame.heap.push(Owned::Object(Binding::Direct(place.clone()), ty));
        }
    }

    /// Finalizes a variable, and deallocates what it holds if `frees`.
    pub(super) fn end_lifetime(
        &mut self,
        binding: &Binding,
        ty: crate::Type,
        frees: bool,
    ) -> Result<()> {
        match binding {
            Binding::Direct(place) => self.finalize(place, ty, frees),
            Binding::Described(descriptor) => {
                let place = self.dereference(descriptor);
                let is_held = self.b.is_true(place.base);
                self.when(is_held, |this| {
                    this.finalize(&place, ty, frees)?;
                    if frees {
                        this.b.push(cuf_ir::Op::Free, Type::Void, &[place.base]);
                        this.disassociate(descriptor.at.base);
                    }
                    Ok(())
                })
            }
            Binding::Pointee(..) => Ok(()),
        }
    }

    /// The type's final subroutine, then its components, then its parent.
    pub(super) fn finalize(&mut self, place: &Place, ty: crate::Type, frees: bool) -> Result<()> {
        let has_work = |it: Traits| it.has_final || frees && it.has_allocatables;
        let Some((def, derived)) = self.derived(ty).filter(|_| has_work(self.traits(ty))) else {
            return Ok(());
        };
        if self.frame.expanding.contains(&def) {
            // The rest of such a list stays allocated, which only a final subroutine could tell.
            if !self.traits(ty).has_final {
                return Ok(());
            }
            let name = self.sema.symbol(def).name;
            return self.refuse(format!("the finalization of the recursive type `{name}`"));
        }
        let takes = |rank: usize, it: &Symbol| it.shape.rank().is_none_or(|it| it == rank);
        if let Some(subroutine) = self.fitting(&derived.finals, place.rank(), |rank, it| {
            it.first().is_some_and(|it| takes(rank, it))
        }) {
            self.call_unwritten(subroutine, vec![Actual::Variable(place.clone())])?;
        }
        let mut components = self.own_parts(derived);
        components.retain(|(id, it)| {
            Some(*id) != derived.parent_component
                && !it.has(Attrs::POINTER)
                && (has_work(self.traits(it.ty)) || frees && it.has(Attrs::ALLOCATABLE))
        });
        if !components.is_empty() {
            let extents = self.extents(place)?;
            self.frame.expanding.push(def);
            let result = self.for_each(&extents, |this, positions| {
                let element = this.element(place, positions)?;
                components.iter().try_for_each(|&(id, symbol)| {
                    let component = this.member(&element, id)?;
                    this.end_lifetime(&component, symbol.ty, frees)
                })
            });
            self.frame.expanding.pop();
            result?;
        }
        let Some(parent) = derived.parent_component else { return Ok(()) };
        let (start, data) = (self.b.zero(Type::I64), self.data_of_symbol(parent)?);
        let part = self.part(place.clone(), start, data);
        self.finalize(&part, self.sema.symbol(parent).ty, frees)
    }

    /// The subroutine whose dummies fit this rank, or else an elemental one that fits scalars.
    fn fitting(
        &self,
        subroutines: &[SymbolId],
        rank: usize,
        fits: impl Fn(usize, &[&Symbol]) -> bool,
    ) -> Option<SymbolId> {
        [false, true].into_iter().find_map(|is_elemental| {
            subroutines.iter().copied().find(|&id| {
                self.sema.interface(id).is_some_and(|it| {
                    let dummies = it.dummies.iter().flatten().map(|&it| self.sema.symbol(it));
                    it.is_elemental == is_elemental
                        && fits(if is_elemental { 0 } else { rank }, &Vec::from_iter(dummies))
                })
            })
        })
    }

    /// The procedure that the type binds to the assignment of two of its variables of this rank.
    fn bound_assignment(&self, ty: crate::Type, rank: usize) -> Option<SymbolId> {
        let (def, _) = self.derived(ty)?;
        let mut targets = Vec::new();
        for (ancestor, _) in self.sema.view().lineage(def) {
            let Some(generic) = self.sema.member(ancestor, crate::name!("assignment(=)")) else {
                break;
            };
            let SymbolKind::Generic { specifics } = &self.sema.symbol(generic).kind else {
                continue;
            };
            targets.extend(specifics.iter().filter_map(|&it| {
                match self.sema.symbol(self.sema.member(def, self.sema.symbol(it).name)?).kind {
                    SymbolKind::Binding { target, .. } => target,
                    _ => None,
                }
            }));
        }
        self.fitting(&targets, rank, |rank, dummies| {
            let takes = |it: &&Symbol| {
                it.shape.rank().is_none_or(|it| it == rank) && self.sema.is_compatible(it.ty, ty)
            };
            dummies.len() == 2 && dummies.iter().all(takes)
        })
    }

    /// The intrinsic assignment of one scalar to another, with no overlap.
    pub(super) fn assign_components(
        &mut self,
        to: &Place,
        value: &Scalar,
        ty: crate::Type,
    ) -> Result<()> {
        let derived = self.derived(ty).filter(|_| self.traits(ty).has_bound_assignment);
        let (Some((_, derived)), Scalar::Record(from)) = (derived, value) else {
            return self.store(to, value);
        };
        for (id, symbol) in self.own_parts(derived) {
            if symbol.has(Attrs::POINTER) || !self.traits(symbol.ty).has_bound_assignment {
                self.copy_member(to, from, id)?;
                continue;
            }
            let (Binding::Direct(to), Binding::Direct(from)) =
                (self.member(to, id)?, self.member(from, id)?)
            else {
                return self.refuse(format!("the assignment of `%{}`", symbol.name));
            };
            match self.bound_assignment(symbol.ty, to.rank()) {
                Some(subroutine) => {
                    let actuals = vec![Actual::Variable(to.clone()), Actual::Variable(from)];
                    if let Some(dummy) = self.first_dummy(subroutine) {
                        self.reset_polymorphic(dummy, &actuals[0], symbol.ty)?;
                    }
                    self.call_unwritten(subroutine, actuals)?;
                }
                None => {
                    let value = self.read(from)?;
                    self.fill_with(&to, &value, &None, |this, to, value| {
                        this.assign_components(to, value, symbol.ty)
                    })?;
                }
            }
        }
        Ok(())
    }

    fn first_dummy(&self, subroutine: SymbolId) -> Option<&'a Symbol> {
        Some(self.sema.symbol((*self.sema.interface(subroutine)?.dummies.first()?)?))
    }

    /// Resets the actual argument of a polymorphic dummy with `intent(out)`.
    pub(super) fn reset_polymorphic(
        &mut self,
        dummy: &Symbol,
        actual: &Actual<'a>,
        ty: crate::Type,
    ) -> Result<()> {
        if !dummy.ty.is_polymorphic() || dummy.intent != Some(Intent::Out) {
            return Ok(());
        }
        match actual {
            Actual::Variable(_) | Actual::Optional(_) if ty.is_polymorphic() => {
                self.refuse("a polymorphic argument for a polymorphic dummy with `intent(out)`")
            }
            Actual::Variable(place) => self.reset(place, ty),
            Actual::Optional(place) => {
                let present = self.b.is_true(place.base);
                self.when(present, |this| this.reset(place, ty))
            }
            Actual::Procedure(_) | Actual::Absent | Actual::Descriptor(_) | Actual::Value(_) => {
                Ok(())
            }
        }
    }
}
