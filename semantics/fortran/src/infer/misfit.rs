//! Why a call does not fit a procedure, and the words for it.

use super::calls::{Request, Usage};
use super::operators::describe_conflict;
use super::{Checker, count};
use crate::finding::{Finding, Place, Remedy};
use crate::hir::{CudaAttr, ExprId, Ident, Intent};
use crate::rules::{
    ARGUMENT_COUNT, ARGUMENT_KEYWORD, ARGUMENT_MISMATCH, DEVICE_ARGUMENT, HOST_ARGUMENT,
};
use crate::{ArrayForm, Attrs, Category, Kind, SymbolId, Type};

#[derive(Debug, Clone, Copy)]
pub(super) enum Misfit {
    /// A function is called as a subroutine, or the reverse.
    Usage,
    TooMany(ExprId),
    Missing(Option<SymbolId>),
    UnknownKeyword(Ident),
    Repeated(Ident),
    NeedsKeyword(ExprId),
    /// Only one of the actual and the dummy is an alternate return.
    Label(ExprId),
    Argument {
        position: usize,
        actual: ExprId,
        dummy: SymbolId,
        problem: Problem,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Problem {
    Type,
    Kind,
    Rank,
    Placement,
    NotProcedure,
    NotData,
    Interface,
    NotVariable,
    NotAllocatable,
    NotPointer,
    AssumedSize,
    Strided,
    /// In an elemental call, with this earlier argument.
    NotConforming(ExprId),
}

impl Misfit {
    /// How near the call came to fitting.
    pub fn progress(&self) -> usize {
        match *self {
            Misfit::Usage => 0,
            Misfit::Argument { position, problem: Problem::Type, .. } => 2 + 2 * position,
            Misfit::Argument { position, .. } => 3 + 2 * position,
            _ => 1,
        }
    }
}

impl Checker<'_> {
    pub(super) fn is_excused(&self, id: SymbolId, misfit: &Misfit) -> bool {
        match *misfit {
            // NVIDIA's own modules may name their dummies otherwise than the bundled ones do.
            Misfit::UnknownKeyword(_) => self.view().is_bundled(id),
            Misfit::Argument { actual, dummy, problem: Problem::Kind, .. } => {
                self.may_be_widened(self.typed(actual).ty)
                    || self.may_be_widened(self.symbol(dummy).ty)
            }
            // A macro of the build often chooses between `mpi` and `mpi_f08`, in each file.
            Misfit::Argument { actual, dummy, problem: Problem::Type, .. }
                if !self.view().is_bundled(id) =>
            {
                match (self.typed(actual).ty, self.symbol(dummy).ty) {
                    (Type::Derived { def, .. }, Type::Integer(_))
                    | (Type::Integer(_), Type::Derived { def, .. }) => {
                        self.view().is_bundled(def)
                            && self.symbol(def).name.as_str().starts_with("mpi_")
                    }
                    _ => false,
                }
            }
            _ => false,
        }
    }

    pub(super) fn may_be_widened(&self, ty: Type) -> bool {
        self.sema.may_be_widened(self.file, ty)
    }

    /// Returns whether the fault is certain, and so was reported.
    pub(super) fn report_misfit(&self, request: &Request, id: SymbolId, misfit: &Misfit) -> bool {
        let is_uncertain = self.view().interface(id).is_none_or(|it| it.is_uncertain);
        if self.is_muted || is_uncertain || self.is_excused(id, misfit) || self.is_contested(id) {
            return false;
        }
        self.report(self.word_misfit(request, id, misfit));
        true
    }

    pub(super) fn word_misfit(&self, request: &Request, id: SymbolId, misfit: &Misfit) -> Finding {
        let name = request.name;
        let dummies = self.view().interface(id).map_or(&[][..], |it| &it.dummies);
        let finding = match *misfit {
            Misfit::Usage => self.word_usage(request),
            Misfit::TooMany(extra) => {
                let taken = request.args.iter().take_while(|arg| arg.value != extra).count();
                let is_optional = |&it: &SymbolId| self.symbol(it).has(Attrs::OPTIONAL);
                let bound = if dummies.iter().flatten().any(is_optional) { "at most " } else { "" };
                let (taken, given) = (count(taken, "argument"), request.args.len());
                Finding::new(
                    &ARGUMENT_COUNT,
                    extra,
                    format!("`{name}` takes {bound}{taken}, but is given {given}"),
                )
            }
            Misfit::Missing(dummy) => {
                let missing = dummy.map_or("*", |it| self.symbol(it).spelling.as_str());
                let given = count(request.args.len(), "argument");
                let message = format!("`{name}` is given {given}, and lacks one for `{missing}`");
                Finding::new(&ARGUMENT_COUNT, request.at, message)
            }
            Misfit::UnknownKeyword(keyword) => {
                let message = format!("`{name}` has no argument `{}`", self.spelling(keyword));
                let names = dummies.iter().flatten().map(|&it| self.symbol(it).spelling);
                Finding::new(&ARGUMENT_KEYWORD, keyword, message).respell(keyword, names)
            }
            Misfit::Repeated(keyword) => {
                let message =
                    format!("argument `{}` of `{name}` is given twice", self.spelling(keyword));
                Finding::new(&ARGUMENT_KEYWORD, keyword, message)
            }
            Misfit::NeedsKeyword(arg) => Finding::new(
                &ARGUMENT_KEYWORD,
                arg,
                "this argument needs a keyword, since one before it has",
            ),
            Misfit::Label(arg) => {
                let message =
                    format!("a label goes with a `*` dummy of `{name}`, and nothing else does");
                Finding::new(&ARGUMENT_MISMATCH, arg, message)
            }
            Misfit::Argument { actual, dummy, problem: Problem::Placement, .. } => {
                return self.word_placement(request, actual, dummy);
            }
            Misfit::Argument { actual, dummy, problem, .. } => {
                return self.word_problem(request, actual, dummy, problem).declared(dummy);
            }
        };
        finding.declared(id)
    }

    fn word_problem(
        &self,
        request: &Request,
        expr: ExprId,
        id: SymbolId,
        problem: Problem,
    ) -> Finding {
        let (dummy, actual) = (self.symbol(id), self.typed(expr));
        let rank = |rank: Option<usize>| match rank {
            Some(0) => "a scalar".to_owned(),
            _ => format!("an array of rank {}", rank.unwrap_or_default()),
        };
        let fault = match problem {
            Problem::Type | Problem::Kind => {
                format!("is {}, but this is {}", self.describe(dummy.ty), self.describe(actual.ty))
            }
            Problem::Rank => format!(
                "is {}, but this is {}",
                rank(dummy.shape.rank()),
                rank(actual.shape.rank())
            ),
            Problem::Placement => "is in other memory".to_owned(),
            Problem::NotProcedure => "is a procedure, but this is data".to_owned(),
            Problem::NotData => "is data, but this is a procedure".to_owned(),
            Problem::Interface => {
                let difference =
                    self.whole_symbol(expr).and_then(|given| self.interface_difference(id, given));
                format!("cannot be this procedure: {}", difference.unwrap_or_default())
            }
            Problem::NotVariable => {
                let intent = if dummy.intent == Some(Intent::Out) { "out" } else { "inout" };
                format!("has `intent({intent})`, so it needs a variable")
            }
            Problem::NotAllocatable => {
                "is allocatable, so it needs an allocatable variable".to_owned()
            }
            Problem::NotPointer => "is a pointer, so it needs a pointer".to_owned(),
            Problem::AssumedSize => {
                "takes its shape from the argument, but an assumed-size array has none".to_owned()
            }
            Problem::Strided => {
                "is an assumed-shape device array, so its first dimension needs a stride of 1"
                    .to_owned()
            }
            Problem::NotConforming(first) => {
                let (earlier, this) = describe_conflict(&self.typed(first).shape, &actual.shape);
                format!(
                    "must conform with an earlier argument, which has {earlier}; this has {this}"
                )
            }
        };
        let message = format!("`{}` of `{}` {fault}", dummy.spelling, request.name);
        let finding = Finding::new(&ARGUMENT_MISMATCH, expr, message);
        let is_sequence =
            matches!(dummy.array_form(), Some(ArrayForm::Explicit | ArrayForm::AssumedSize));
        // nvfortran only warns of these, and they work if the callee is careful.
        let is_tolerated = match (problem, actual.category) {
            (Problem::Rank, Category::Variable) => is_sequence && actual.shape.is_scalar(),
            (Problem::NotVariable, Category::Value) => dummy.intent == Some(Intent::InOut),
            _ => false,
        };
        match (dummy.ty, actual.ty) {
            _ if is_tolerated && request.usage != Usage::Launch   => finding.warning(),
            (Type::Real(Kind(8)), Type::Real(Kind(4))) if problem == Problem::Kind => finding.help(
                "convert it, or write a literal as `1.0d0`; if the build passes `-r8`, set `default-real-8`",
            ),
            (_, _) if problem == Problem::Kind && dummy.ty.is_numeric() => {
                let (ty, kind) = (dummy.ty.with_kind(Kind::UNKNOWN), dummy.ty.kind().map_or(0, |it| it.0));
                let function = match dummy.ty {
                    Type::Integer(_) => "int".to_owned(),
                    Type::Complex(_) => "cmplx".to_owned(),
                    _ => ty.to_string(),
                };
                finding.help(format!("declare it with that kind, or convert it with `{function}(..., kind={kind})`"))
            }
            _ => finding,
        }
    }

    fn word_placement(&self, request: &Request, expr: ExprId, id: SymbolId) -> Finding {
        let (dummy, actual) = (self.symbol(id), self.typed(expr));
        let (name, callee) = (dummy.spelling, request.name);
        let variable = self.parts(expr).next().filter(|_| actual.category == Category::Variable);
        let this =
            variable.map_or("this".to_owned(), |it| format!("`{}`", self.symbol(it).spelling));
        let wanted = self
            .view()
            .residence(id)
            .filter(|&it| it != CudaAttr::Pinned)
            .map_or("host", CudaAttr::keyword);
        let mut finding = match actual.cuda.filter(|&it| it != CudaAttr::Pinned) {
            Some(attr) => {
                let message = format!(
                    "{this} is {} data, but `{name}` of `{callee}` needs {wanted} data",
                    attr.keyword()
                );
                Finding::new(&DEVICE_ARGUMENT, expr, message)
                    .help(format!("copy it to a {wanted} variable first"))
            }
            None if self.is_left_on_host(expr) && actual.shape.is_array() => {
                let message = format!(
                    "{this} is not in this region's list of device data, but `{name}` of `{callee}` needs {wanted} data"
                );
                let finding = Finding::new(&HOST_ARGUMENT, expr, message);
                return finding.help("add it to `use_device`, or to `use_device_addr`");
            }
            None if request.usage == Usage::Launch
                && dummy.shape.is_scalar()
                && dummy.cuda.is_none() =>
            {
                let message = format!(
                    "{this} is on the host, but kernel `{callee}` takes `{name}` by reference"
                );
                Finding::new(&HOST_ARGUMENT, expr, message)
                    .help(format!("give `{name}` the `value` attribute, or pass a device variable"))
                    .remedy(Remedy::AddAttribute { symbol: id, attribute: "value" })
            }
            None => {
                let message = format!(
                    "{this} is on the host, but `{name}` of `{callee}` needs {wanted} data"
                );
                Finding::new(&HOST_ARGUMENT, expr, message).help(format!(
                    "pass a `{wanted}` copy; if the build passes `-gpu=mem:managed` or `mem:unified`, set `gpu-memory`"
                ))
            }
        };
        if let Some(variable) = variable {
            finding = finding.declared(variable);
            if actual.cuda.is_none() && actual.shape.is_array() {
                finding = finding.remedy(Remedy::Configure(variable));
            }
            if self.symbol(variable).cuda.is_none() && actual.cuda.is_none() {
                finding =
                    finding.remedy(Remedy::AddAttribute { symbol: variable, attribute: wanted });
            }
        }
        finding.label(Place::Declaration(id), format!("`{name}` is declared here"))
    }
}
