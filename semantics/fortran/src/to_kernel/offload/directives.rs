//! The directives inside a kernel: private variables, and regions that several threads repeat.

use cuf_ir::{Global, Space, Type, Value};

use super::phases::{Phase, phases};
use super::regions::{Item, Region, privatized};
use super::teams::asks_for_team;
use crate::hir::{ClauseTraits, Directive, ExprId};
use crate::intrinsics::Level;
use crate::sharing::SharingKind;
use crate::to_kernel::places::{Binding, Place};
use crate::to_kernel::{Lowerer, Result};
use crate::{Attrs, SymbolId};

const COUNTS: [(&str, Level); 3] =
    [("num_gangs", Level::Team), ("num_teams", Level::Team), ("num_threads", Level::Thread)];

impl<'a> Lowerer<'a> {
    pub(in crate::to_kernel) fn directive(
        &mut self,
        item: Item<'a>,
        directive: &'a Directive,
    ) -> Result<()> {
        let is_alone = self.frame.is_outlined && self.frame.mapped.is_empty();
        if directive.has("atomic") && !is_alone {
            return self.atomic_region(directive);
        }
        let is_partial = directive.clauses.iter().any(|it| {
            let is_component = |&it: &ExprId| self.body.parts(it).count() > 1;
            it.does(ClauseTraits::PRIVATE | ClauseTraits::FIRSTPRIVATE)
                && (!it.arguments.common_blocks.is_empty()
                    || it.arguments.variables.iter().any(is_component))
        });
        if is_partial {
            return self.refuse("a private component or common block");
        }
        let run = |this: &mut Self| {
            let bindings = this.private_copies(privatized(this.body, directive))?;
            this.with_private(bindings, |this| this.block(&directive.region));
            Ok(())
        };
        let Some(region) = self.frame.region else { return run(self) };
        let asked =
            |it: &&(&str, Level)| directive.clause(it.0).is_some() && !region.has_one(item, it.0);
        let asked: Vec<_> = COUNTS.iter().filter(asked).copied().collect();
        let Some(&(name, level)) = asked.first() else { return run(self) };
        let is_plain = region.replicates(item) && !region.cooperates(item);
        if !is_plain && !shows_count(region, item, directive) {
            return run(self);
        }
        let outer = self.frame.team;
        for &(name, level) in &asked {
            self.frame.team[level as usize] = Some((self.int(0), self.count_of(directive, name)));
        }
        let result = match is_plain {
            true => self.in_each_member(level, run),
            false => match phases(region, item, level) {
                Some(phases) => self.in_phases(directive, level, &phases),
                None => self
                    .refuse(format!("code whose result depends on `{name}`, beside shared work,")),
            },
        };
        self.frame.team = outer;
        result
    }

    /// How many gangs, teams or threads a clause asks for.
    fn count_of(&mut self, directive: &Directive, name: &str) -> Value {
        let values = directive.clause(name).map_or(&[][..], |it| &it.arguments.values);
        // OpenMP gives the least and the most, and OpenACC the dimensions.
        let skipped = if name == "num_gangs" { 0 } else { values.len().saturating_sub(1) };
        let one = self.int(1);
        values[skipped..].iter().fold(one, |product, it| {
            let factor = self.number_as(it.expr, Type::I32);
            self.mul(product, factor)
        })
    }

    fn in_each_member(
        &mut self,
        level: Level,
        run: impl Fn(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (first, count) = self.place_in_team(level)?;
        let result = self.for_each(&[count], |this, number| {
            this.frame.team[level as usize] = Some((number[0], count));
            run(this)
        });
        self.frame.team[level as usize] = Some((first, count));
        result
    }

    fn in_phases(&mut self, directive: &Directive, level: Level, phases: &[Phase]) -> Result<()> {
        phases.iter().try_for_each(|phase| {
            let run = |this: &mut Self| {
                let bindings = this.private_copies(privatized(this.body, directive))?;
                this.with_private(bindings, |this| this.block(&phase.stmts));
                Ok(())
            };
            if phase.is_shared { run(self) } else { self.in_each_member(level, run) }
        })
    }

    /// The number of this team or thread, and how many there are.
    pub(in crate::to_kernel) fn place_in_team(&mut self, level: Level) -> Result<(Value, Value)> {
        if self.frame.region.is_none() {
            return self.refuse("a question about teams or threads outside a region's own code");
        }
        Ok(self.frame.team[level as usize].unwrap_or((self.int(0), self.int(1))))
    }

    pub(in crate::to_kernel) fn with_private<T>(
        &mut self,
        bindings: Vec<(SymbolId, Binding)>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.frame.private.len();
        self.frame.private.extend(bindings.iter().map(|it| it.0));
        let result = self.with_bindings(bindings, body);
        self.frame.private.truncate(outer);
        result
    }

    /// Memory for names that `private` or `local` lists, and whether each starts as a copy.
    pub(in crate::to_kernel) fn private_copies(
        &mut self,
        names: impl IntoIterator<Item = (ExprId, bool)>,
    ) -> Result<Vec<(SymbolId, Binding)>> {
        let mut bindings = Vec::new();
        for (name, copies) in names {
            let Some(id) = self.body.last_symbol(name) else {
                return self.refuse("this private variable, whose declaration cannot be seen,");
            };
            let (symbol, original) = (self.sema.symbol(id), self.sema.canonical(id));
            let mut place = if copies
                || !self.frame.is_outlined
                || self.frame.variables.contains_key(&original)
            {
                match self.variable(original)? {
                    Binding::Direct(place) => place,
                    _ => return self.refuse("a private pointer"),
                }
            } else if symbol.has(Attrs::POINTER | Attrs::ALLOCATABLE) && symbol.array.is_some() {
                self.place(name)?
            } else {
                let mut place = Place::scalar(self.b.zero(Type::Ptr), self.data_of_symbol(id)?);
                (place.name, place.axes) =
                    (symbol.spelling.as_str().into(), self.declared_axes(id)?);
                place
            };
            let value = copies.then(|| self.read(place.clone())).transpose()?;
            let extents = self.extents(&place)?;
            place.base = match self.constant_bounds(id) {
                Ok(bounds) if self.frame.gangs.is_outside_lanes() && !self.is_plain_scalar(id) => {
                    let global = Global::fixed(
                        &place.name,
                        self.b.span,
                        Space::Shared,
                        place.data.clone(),
                        &bounds,
                    );
                    let global = self.module.add_global(global);
                    self.b.global(global)
                }
                _ => self.reserve(&place.name, &place.data, &extents)?,
            };
            place.axes.iter_mut().for_each(|it| it.stride = None);
            place.invariant = false;
            match value {
                Some(value) => self.fill(&place, &value)?,
                None => self.initialize(&place, symbol.ty)?,
            }
            bindings.push((id, Binding::Direct(place)));
        }
        Ok(bindings)
    }

    pub(super) fn is_plain_scalar(&self, id: SymbolId) -> bool {
        let symbol = self.sema.symbol(id);
        symbol.shape.is_scalar() && !matches!(symbol.ty, crate::Type::Derived { .. })
    }
}

/// Whether the program can tell that another number of gangs, teams or threads runs the region.
fn shows_count<'a>(region: Region<'a>, item: Item<'a>, directive: &Directive) -> bool {
    let mut updates = Vec::new();
    if region.replicates(item) {
        region.repeated_updates(item, &|_| true, &mut updates);
    }
    let is_kept = |(stmt, target)| {
        matches!(
            region.sharing_at(stmt, target),
            Some(SharingKind::Shared | SharingKind::Reduced(_))
        )
    };
    updates.into_iter().any(is_kept) || asks_for_team(region.body, &directive.region)
}
