//! Actual arguments against dummy arguments.

use smallvec::SmallVec;

use super::Checker;
use super::calls::{Request, Usage};
use super::misfit::{Misfit, Problem};
use crate::hir::*;
use crate::{
    ArrayForm, Attrs, Category, Ignore, Kind, Pass, Procedure, Symbol, SymbolId, SymbolKind, Type,
    Typed,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    /// Ranks must agree, since they choose the specific.
    Generic,
    Direct,
    /// The compiler does not see the callee.
    NoInterface,
}

pub(super) struct Matched {
    /// The actual argument of each dummy.
    pub args: Box<[Option<ExprId>]>,
    /// By CUDA attributes, for each argument as written.
    pub distances: SmallVec<[u8; 8]>,
    /// How many arguments fit only because of `IGNORE_TKR`.
    pub waivers: usize,
}

impl Checker<'_> {
    /// Checks what can choose a specific: count, keywords, type, kind, rank and placement.
    pub(super) fn match_arguments(
        &self,
        request: &Request,
        id: SymbolId,
        procedure: &Procedure,
        strictness: Strictness,
    ) -> Result<Matched, Misfit> {
        if procedure.result.is_some() != (request.usage == Usage::Function) {
            return Err(Misfit::Usage);
        }
        let args = self.pair_up(request, id, procedure)?;
        let mut distances: SmallVec<[(ExprId, u8); 8]> = SmallVec::new();
        let mut waivers = 0;
        let pairs = procedure.dummies.iter().zip(&args);
        for (position, (dummy, actual)) in pairs.enumerate() {
            let Some(actual) = *actual else { continue };
            let Some(dummy) = dummy.filter(|_| !matches!(self.unit[actual], Expr::Label(_))) else {
                let is_label = matches!(self.unit[actual], Expr::Label(_) | Expr::Missing);
                if is_label == dummy.is_none() {
                    continue;
                } else {
                    return Err(Misfit::Label(actual));
                }
            };
            let misfit = |problem| Misfit::Argument { position, actual, dummy, problem };
            let symbol = self.symbol(dummy);
            // The object is of the right type by its binding, whatever the dummy says.
            if Some(actual) != request.object {
                let fits = |ignore| self.fit(symbol, ignore, actual, procedure, strictness);
                fits(symbol.ignore).map_err(misfit)?;
                waivers += usize::from(!symbol.ignore.is_empty() && fits(Ignore::empty()).is_err());
            }
            let distance = self.distance(request, procedure, dummy, actual, strictness);
            distances.push((actual, distance.ok_or(misfit(Problem::Placement))?));
        }
        distances.sort_unstable();
        Ok(Matched { args, distances: distances.iter().map(|it| it.1).collect(), waivers })
    }

    fn pair_up(
        &self,
        request: &Request,
        id: SymbolId,
        procedure: &Procedure,
    ) -> Result<Box<[Option<ExprId>]>, Misfit> {
        let dummies = &procedure.dummies;
        if request.args.len() > dummies.len() && request.args[dummies.len()].keyword.is_none() {
            return Err(Misfit::TooMany(request.args[dummies.len()].value));
        }
        let position_of =
            |name| dummies.iter().position(|it| it.is_some_and(|it| self.symbol(it).name == name));
        let mut args: Box<[Option<ExprId>]> = vec![None; dummies.len()].into();
        if let SymbolKind::Binding { pass, .. } | SymbolKind::DeclaredProcedure { pass, .. } =
            self.symbol(id).kind
        {
            let position = match pass {
                Pass::None => None,
                Pass::First => Some(0),
                Pass::Named(name) => position_of(name),
            };
            position
                .and_then(|position| args.get_mut(position))
                .into_iter()
                .for_each(|slot| *slot = request.object);
        }
        let mut next = Some(0);
        for arg in request.args {
            let position = match (arg.keyword, next) {
                (Some(keyword), _) => {
                    next = None;
                    let position =
                        position_of(keyword.name).ok_or(Misfit::UnknownKeyword(keyword))?;
                    args[position].map_or(Ok(position), |_| Err(Misfit::Repeated(keyword)))?
                }
                (None, Some(first)) => {
                    let position = (first..args.len())
                        .find(|&it| args[it].is_none())
                        .ok_or(Misfit::TooMany(arg.value))?;
                    next = Some(position + 1);
                    position
                }
                (None, None) => return Err(Misfit::NeedsKeyword(arg.value)),
            };
            args[position] = Some(arg.value);
        }
        let is_required =
            |dummy: &Option<SymbolId>| dummy.is_none_or(|it| !self.symbol(it).has(Attrs::OPTIONAL));
        match dummies
            .iter()
            .zip(&args)
            .find(|(dummy, actual)| actual.is_none() && is_required(dummy))
        {
            Some((&missing, _)) => Err(Misfit::Missing(missing)),
            None => Ok(args),
        }
    }

    fn fit(
        &self,
        dummy: &Symbol,
        ignore: Ignore,
        expr: ExprId,
        procedure: &Procedure,
        strictness: Strictness,
    ) -> Result<(), Problem> {
        let actual = self.typed(expr);
        match (dummy.is_procedure(), actual.category) {
            (true, Category::Procedure) if strictness == Strictness::Generic => {
                return self.fit_procedure(dummy, expr);
            }
            (true, Category::Procedure | Category::Null | Category::Unknown) => return Ok(()),
            (true, _) => {
                let may_be_one = self
                    .whole_symbol(expr)
                    .is_some_and(|it| it.unit != self.id && self.may_be_function(it));
                return if may_be_one { Ok(()) } else { Err(Problem::NotProcedure) };
            }
            (false, Category::Procedure) => {
                // A dummy that is only passed on may be a procedure that nothing declares as one.
                let may_be_one = dummy.shape.is_scalar()
                    && dummy.has(Attrs::IMPLICIT_TYPE)
                    && dummy.intent.is_none();
                let takes_anything = ignore.contains(Ignore::TYPE) || dummy.ty == Type::Assumed;
                return if may_be_one || takes_anything { Ok(()) } else { Err(Problem::NotData) };
            }
            _ => {}
        }
        self.fit_type(dummy, ignore, actual, procedure)?;
        if ignore.contains(Ignore::RANK) || strictness == Strictness::NoInterface {
            return Ok(());
        }
        let (Some(wanted), Some(given)) = (dummy.shape.rank(), actual.shape.rank()) else {
            return Ok(());
        };
        let is_sequence = strictness == Strictness::Direct
            && matches!(dummy.array_form(), Some(ArrayForm::Explicit | ArrayForm::AssumedSize))
            && (given > 0 || self.starts_sequence(dummy, expr));
        let is_bare_null = actual.category == Category::Null && actual.ty.is_unknown();
        let is_c_string = wanted == 1
            && matches!(actual.ty, Type::Character { .. })
            && dummy.array_form() == Some(ArrayForm::AssumedSize)
            && procedure.binding_label.is_some();
        let fits =
            wanted == given || procedure.is_elemental || is_sequence || is_bare_null || is_c_string;
        if fits { Ok(()) } else { Err(Problem::Rank) }
    }

    /// Whether a scalar may stand for an array that starts there.
    fn starts_sequence(&self, dummy: &Symbol, expr: ExprId) -> bool {
        let is_element = self.parts(expr).any(|part| !self.symbol(part).shape.is_scalar());
        let ty = self.typed(expr).ty;
        is_element
            || matches!(ty, Type::Character { .. } | Type::Typeless | Type::Unknown)
            || dummy.ty == Type::Assumed
            || dummy.ignore.contains(Ignore::TYPE)
    }

    fn fit_type(
        &self,
        dummy: &Symbol,
        ignore: Ignore,
        actual: &Typed,
        procedure: &Procedure,
    ) -> Result<(), Problem> {
        if self.view().is_compatible(dummy.ty, actual.ty) {
            return Ok(());
        }
        if !dummy.ty.same_category(actual.ty) || dummy.ty.kind().is_none() {
            return if ignore.contains(Ignore::TYPE) { Ok(()) } else { Err(Problem::Type) };
        }
        // NVIDIA's modules have a specific for each integer kind that `-i8` can bring.
        let is_widened = self.kinds.integer == Kind(8)
            && matches!(dummy.ty, Type::Integer(_) | Type::Logical(_))
            && procedure.dummies.iter().flatten().any(|&it| self.view().is_bundled(it));
        if ignore.contains(Ignore::KIND) || is_widened { Ok(()) } else { Err(Problem::Kind) }
    }

    /// Dummy procedures tell specifics apart by whether they are functions, and of what type.
    fn fit_procedure(&self, dummy: &Symbol, actual: ExprId) -> Result<(), Problem> {
        let SymbolKind::DeclaredProcedure { interface: Some(wanted), .. } = dummy.kind else {
            return Ok(());
        };
        let difference =
            self.whole_symbol(actual).and_then(|given| self.result_difference(wanted, given));
        difference.map_or(Ok(()), |_| Err(Problem::Interface))
    }

    fn result_difference(&self, wanted: SymbolId, given: SymbolId) -> Option<String> {
        let (wanted, given) = (self.view().interface(wanted)?, self.view().interface(given)?);
        match (wanted.result.map(|it| self.symbol(it)), given.result.map(|it| self.symbol(it))) {
            (Some(_), None) => Some("it is a subroutine, not a function".into()),
            (None, Some(_)) => Some("it is a function, not a subroutine".into()),
            (Some(a), Some(b)) => self.data_difference(a, b).map(|it| format!("its result {it}")),
            (None, None) => None,
        }
    }

    /// The first way in which the procedure `given` certainly lacks the interface of `wanted`.
    pub(super) fn interface_difference(&self, wanted: SymbolId, given: SymbolId) -> Option<String> {
        if given.is_unit() && self.symbol(given).has(Attrs::ABSTRACT) {
            return Some("it is an abstract interface, with no body".into());
        }
        let certain = |id| self.view().interface(id).filter(|it| !it.is_uncertain);
        let (a, b) = (certain(wanted)?, certain(given)?);
        if let Some(difference) = self.result_difference(wanted, given) {
            return Some(difference);
        }
        if a.dummies.len() != b.dummies.len() {
            return Some(format!(
                "it takes {}, not {}",
                super::count(b.dummies.len(), "argument"),
                a.dummies.len()
            ));
        }
        a.dummies.iter().zip(&b.dummies).find_map(|(a, b)| {
            let (a, b) = (self.symbol((*a)?), self.symbol((*b)?));
            Some(format!("its `{}` {}", b.spelling, self.data_difference(a, b)?))
        })
    }

    fn data_difference(&self, wanted: &Symbol, given: &Symbol) -> Option<String> {
        let view = self.view();
        if !(wanted.ignore | given.ignore).is_empty() {
            return None;
        }
        if !view.is_compatible(wanted.ty, given.ty) && !view.is_compatible(given.ty, wanted.ty) {
            return Some(format!(
                "is {}, not {}",
                self.describe(given.ty),
                self.describe(wanted.ty)
            ));
        }
        let (wanted, given) =
            wanted.shape.rank().zip(given.shape.rank()).filter(|(a, b)| a != b)?;
        Some(format!("has rank {given}, not {wanted}"))
    }

    /// Checks what cannot choose a specific, such as intents.
    pub(super) fn check_association(
        &self,
        procedure: &Procedure,
        args: &[Option<ExprId>],
    ) -> Result<(), Misfit> {
        let mut common: Option<ExprId> = None;
        for (position, (dummy, actual)) in procedure.dummies.iter().zip(args).enumerate() {
            let (Some(dummy), Some(actual)) = (*dummy, *actual) else { continue };
            let misfit = |problem| Misfit::Argument { position, actual, dummy, problem };
            self.associate_argument(dummy, actual).map_err(misfit)?;
            let shape = &self.typed(actual).shape;
            if procedure.is_elemental && shape.is_array() {
                let first = *common.get_or_insert(actual);
                if self.typed(first).shape.conflicts_with(shape) {
                    return Err(misfit(Problem::NotConforming(first)));
                }
            }
        }
        Ok(())
    }

    fn associate_argument(&self, id: SymbolId, expr: ExprId) -> Result<(), Problem> {
        let (dummy, actual) = (self.symbol(id), self.typed(expr));
        let require = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
        if matches!(actual.category, Category::Unknown | Category::Null) {
            return Ok(());
        }
        if dummy.is_procedure() {
            let difference =
                self.whole_symbol(expr).and_then(|given| self.interface_difference(id, given));
            return require(difference.is_none(), Problem::Interface);
        }
        let is_changed =
            matches!(dummy.intent, Some(Intent::Out | Intent::InOut)) && !dummy.has(Attrs::VALUE);
        require(!is_changed || actual.category == Category::Variable, Problem::NotVariable)?;
        let is_assumed_size = self
            .whole_symbol(expr)
            .is_some_and(|it| self.symbol(it).array_form() == Some(ArrayForm::AssumedSize));
        let needs_shape =
            dummy.array_form() == Some(ArrayForm::AssumedShape) && dummy.ignore.is_empty();
        require(!(is_assumed_size && needs_shape), Problem::AssumedSize)?;
        require(!self.is_strided_for_device(dummy, expr), Problem::Strided)?;
        let may_lack_attrs = self.parts(expr).any(|it| self.may_lack_attributes(it));
        if !dummy.ignore.is_empty() || may_lack_attrs {
            return Ok(());
        }
        if dummy.has(Attrs::ALLOCATABLE) {
            require(self.is_whole(expr, Attrs::ALLOCATABLE), Problem::NotAllocatable)?;
        }
        if dummy.has(Attrs::POINTER) {
            let is_result =
                self.out.calls.get(expr.into()).is_some() && actual.category == Category::Variable;
            let is_pointer = self.is_whole(expr, Attrs::POINTER) || is_result;
            let takes_target = dummy.intent == Some(Intent::In) && self.may_be_target(expr);
            require(is_pointer || takes_target, Problem::NotPointer)?;
        }
        Ok(())
    }

    /// An assumed-shape device dummy has no stride for its first dimension.
    fn is_strided_for_device(&self, dummy: &Symbol, expr: ExprId) -> bool {
        let has_descriptor =
            matches!(dummy.array_form(), Some(ArrayForm::AssumedShape | ArrayForm::AssumedRank));
        if !has_descriptor
            || dummy.cuda != Some(CudaAttr::Device)
            || dummy.ignore.contains(Ignore::CONTIGUOUS)
        {
            return false;
        }
        let extents = self.typed(expr).shape.extents();
        match &self.unit[expr] {
            Expr::Component { base, .. } => self.typed(*base).ty.is_numeric(),
            Expr::Apply { args, .. } => match args.first().map(|arg| &self.unit[arg.value]) {
                Some(&Expr::Range { stride: Some(stride), .. }) => {
                    self.typed(stride).as_integer().is_some_and(|stride| stride != 1)
                        && extents.first().is_some_and(|&first| first > Some(1))
                        && !extents.contains(&Some(0))
                }
                _ => false,
            },
            _ => false,
        }
    }
}
