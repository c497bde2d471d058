//! Finding a template's arguments by laying its patterns over the types that are given.

use crate::hir::{Program, TemplateArgument, TypedefId, VariableId};
use crate::types::{Length, Qualified, Qualifiers, Space, Type, TypeId};

/// A template's parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Type(TypedefId),
    Value(VariableId),
    Unnamed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    /// C++ would pass the template over.
    Mismatch,
    /// We know too little.
    Unsure,
}

pub(crate) struct Deduction<'a> {
    program: &'a Program,
    slots: &'a [Slot],
    /// How many of the first are written out, and so are not deduced.
    given: usize,
    pub(crate) found: Vec<Option<TemplateArgument>>,
}

impl<'a> Deduction<'a> {
    pub(crate) fn new(
        program: &'a Program,
        slots: &'a [Slot],
        given: &[TemplateArgument],
    ) -> Deduction<'a> {
        let found = (0..slots.len().max(given.len())).map(|it| given.get(it).copied()).collect();
        Deduction { program, slots, given: given.len(), found }
    }

    pub(crate) fn lists(
        &mut self,
        patterns: &[TemplateArgument],
        actuals: &[TemplateArgument],
    ) -> Result<(), Failure> {
        if let [fixed @ .., pattern, TemplateArgument::Expansion] = patterns {
            let rest = actuals.get(fixed.len()..).ok_or(Failure::Mismatch)?;
            self.lists(fixed, actuals)?;
            return self.pack(rest, |it, &actual| it.lists(&[*pattern], &[actual]));
        }
        if actuals.len() < patterns.len() {
            return Err(Failure::Mismatch);
        }
        patterns.iter().zip(actuals).try_for_each(|pair| match pair {
            (&TemplateArgument::Type(pattern), &TemplateArgument::Type(actual)) => {
                self.types(pattern, actual)
            }
            // As it is written, a parameter that is a template passes for a type.
            (&TemplateArgument::Type(pattern), &actual @ TemplateArgument::Template(..))
                if let Type::Parameter(id) = self.program.types[pattern.ty] =>
            {
                self.fill(Slot::Type(id), actual)
            }
            (&TemplateArgument::Parameter(id), &actual) => self.fill(Slot::Value(id), actual),
            (TemplateArgument::Value(_), _) if pair.0 != pair.1 => Err(Failure::Mismatch),
            _ => Ok(()),
        })
    }

    /// Finds an element of the last parameter, a pack, from each of `actuals`.
    pub(crate) fn pack<T>(
        &mut self,
        actuals: &[T],
        mut deduce: impl FnMut(&mut Self, &T) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Some(last) = self.slots.len().checked_sub(1).filter(|&it| it >= self.given) else {
            return Ok(());
        };
        let earlier = self.found.split_off(last);
        let mut elements = Vec::new();
        for actual in actuals {
            self.found.push(None);
            let outcome = deduce(self, actual);
            elements.extend(self.found.pop());
            if outcome.is_err() {
                self.found.push(None);
                return outcome;
            }
        }
        // The pattern may name the pack of a class around it, and not this one.
        let is_found = elements.iter().any(Option::is_some);
        let agrees = !is_found || earlier == [None] || earlier == elements;
        self.found.extend(if is_found { elements } else { earlier });
        if agrees { Ok(()) } else { Err(Failure::Mismatch) }
    }

    /// What names no parameter is left for the caller to compare.
    pub(crate) fn types(&mut self, pattern: Qualified, actual: Qualified) -> Result<(), Failure> {
        let program = self.program;
        match (&program.types[pattern.ty], &program.types[actual.ty]) {
            _ if !self.has_open_slot(pattern.ty) => Ok(()),
            (_, Type::Unknown) => Err(Failure::Unsure),
            (&Type::Parameter(id), _) => {
                let qualifiers = Qualifiers {
                    space: Space::Unspecified,
                    is_const: actual.qualifiers.is_const && !pattern.qualifiers.is_const,
                    is_volatile: actual.qualifiers.is_volatile && !pattern.qualifiers.is_volatile,
                };
                self.fill(
                    Slot::Type(id),
                    TemplateArgument::Type(Qualified { ty: actual.ty, qualifiers }),
                )
            }
            (&Type::Pointer(pattern), &Type::Pointer(actual))
            | (&Type::Reference(pattern), &Type::Reference(actual)) => self.types(pattern, actual),
            (&Type::Array(inner, wanted), &Type::Array(element, length)) => {
                match (wanted, length) {
                    (Length::Parameter(id), Length::Known(length)) => {
                        self.fill(Slot::Value(id), TemplateArgument::Value(length.into()))?
                    }
                    (Length::Parameter(_), _) => return Err(Failure::Unsure),
                    _ => {}
                }
                self.types(Qualified { ty: inner, ..pattern }, Qualified { ty: element, ..actual })
            }
            (&Type::Record(wanted), &Type::Record(id)) => {
                match (&program.records[wanted].instance, &program.records[id].instance) {
                    (Some((a, patterns)), Some((b, actuals))) if a == b => {
                        self.lists(patterns, actuals)
                    }
                    _ if program.records[id].is_open => Err(Failure::Unsure),
                    _ => {
                        let mut bases =
                            program.records[id].fields.iter().take_while(|it| it.is_base);
                        if bases.any(|base| self.types(pattern, base.ty).is_ok()) {
                            Ok(())
                        } else {
                            Err(Failure::Mismatch)
                        }
                    }
                }
            }
            _ if program.mentions_unknown(actual.ty) => Err(Failure::Unsure),
            _ => Err(Failure::Mismatch),
        }
    }

    fn has_open_slot(&self, ty: TypeId) -> bool {
        let is_open = |slot| self.slots.iter().skip(self.given).any(|&it| it == slot);
        match self.program.types[ty] {
            Type::Parameter(id) => is_open(Slot::Type(id)),
            Type::Pointer(to) | Type::Reference(to) => self.has_open_slot(to.ty),
            Type::Array(_, Length::Parameter(id)) if is_open(Slot::Value(id)) => true,
            Type::Array(element, _) => self.has_open_slot(element),
            Type::Record(id) if self.program.records[id].is_open => {
                self.program.records[id].instance.iter().flat_map(|it| &it.1).any(|it| match *it {
                    TemplateArgument::Type(ty) => self.has_open_slot(ty.ty),
                    TemplateArgument::Parameter(id) => is_open(Slot::Value(id)),
                    _ => false,
                })
            }
            _ => false,
        }
    }

    fn fill(&mut self, slot: Slot, argument: TemplateArgument) -> Result<(), Failure> {
        let Some(index) =
            self.slots.iter().position(|&it| it == slot).filter(|&it| it >= self.given)
        else {
            return Ok(());
        };
        let earlier = *self.found[index].get_or_insert(argument);
        let plain = |it| match it {
            TemplateArgument::Type(Qualified { ty, .. })
                if let Type::Scalar(scalar) = self.program.types[ty] =>
            {
                Some(scalar.plain())
            }
            _ => None,
        };
        // Not every header agrees on whether a type is `long` or `long long`.
        let agrees =
            earlier == argument || plain(earlier).is_some() && plain(earlier) == plain(argument);
        if agrees { Ok(()) } else { Err(Failure::Mismatch) }
    }
}

impl Program {
    pub(crate) fn is_known_argument(&self, argument: TemplateArgument) -> bool {
        match argument {
            TemplateArgument::Type(ty) => !self.mentions_unknown(ty.ty),
            TemplateArgument::Value(_) | TemplateArgument::Template(..) => true,
            TemplateArgument::Parameter(_)
            | TemplateArgument::Expansion
            | TemplateArgument::Unknown => false,
        }
    }

    /// How much of a type is written around a template's parameters.
    pub(crate) fn detail(&self, ty: TypeId) -> usize {
        const KNOWN: usize = 1 << 20;
        let of_argument = |it: &TemplateArgument| match *it {
            TemplateArgument::Type(ty) => self.detail(ty.ty),
            TemplateArgument::Value(_) => KNOWN,
            _ => 0,
        };
        match self.types[ty] {
            _ if !self.mentions_unknown(ty) => KNOWN,
            Type::Pointer(to) => 1 + usize::from(to.qualifiers.is_const) + self.detail(to.ty),
            Type::Array(element, _) => 1 + self.detail(element),
            Type::Record(id) => {
                1 + self.records[id]
                    .instance
                    .iter()
                    .flat_map(|it| &it.1)
                    .map(of_argument)
                    .sum::<usize>()
            }
            _ => 0,
        }
    }
}
