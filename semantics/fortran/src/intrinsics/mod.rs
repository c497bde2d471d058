//! The intrinsic procedures: one table, and the matching, typing and folding that read it.

mod fold;
mod fold_arrays;
mod fold_inquiries;
mod lowering;
mod matching;
mod results;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;

use smallvec::SmallVec;

pub use self::lowering::*;
use self::matching::Bound;
use self::table::{Accepts, Rank, ResultRule};
use super::{Category, DefaultKinds, Name, Type, Typed};

/// The intrinsic that `name` means where nothing declares it.
pub fn lookup(name: Name) -> Option<&'static Intrinsic> {
    lookup_declared(name).filter(|it| it.origin.is_global())
}

/// The intrinsic that `intrinsic :: name` means. The intrinsic modules declare theirs that way.
pub fn lookup_declared(name: Name) -> Option<&'static Intrinsic> {
    table::TABLE.get(&name)
}

/// Every intrinsic that needs no `use`.
pub fn all() -> impl Iterator<Item = &'static Intrinsic> {
    table::TABLE.values().filter(|it| it.origin.is_global())
}

/// The functions of [`Origin::Cuda`].
pub fn of_cuda() -> impl Iterator<Item = &'static Intrinsic> {
    table::TABLE.values().filter(|it| it.origin == Origin::Cuda)
}

/// Whether some compiler of CUDA Fortran has this kind of the intrinsic type.
pub fn is_supported_kind(ty: Type, kind: i64) -> bool {
    match ty {
        Type::Integer(_) => matches!(kind, 1 | 2 | 4 | 8 | 16),
        Type::Real(_) | Type::Complex(_) => matches!(kind, 2 | 3 | 4 | 8 | 10 | 16),
        Type::Logical(_) => matches!(kind, 1 | 2 | 4 | 8),
        Type::Character { .. } => matches!(kind, 1 | 2 | 4),
        _ => true,
    }
}

#[derive(Debug)]
pub struct Intrinsic {
    pub name: &'static str,
    /// `sqrt` for the specific name `dsqrt`; otherwise the same as `name`.
    pub generic: &'static str,
    pub doc: String,
    pub origin: Origin,
    pub class: Class,
    /// Whether device code may call it.
    pub device: bool,
    pub forms: Vec<Form>,
}

/// Rows are unique, so the name decides.
impl PartialEq for Intrinsic {
    fn eq(&self, other: &Intrinsic) -> bool {
        self.name == other.name
    }
}

impl Eq for Intrinsic {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Standard,
    /// A procedure of an intrinsic module.
    Module,
    /// An intrinsic of nvfortran alone. A program may well have its own procedure of this name.
    Extension,
    /// An external procedure of nvfortran's Unix library. The program's own procedure wins, and so
    /// does a declared type.
    Library,
    /// A function of CUDA's that a bundled module may supply. The program's own procedure wins.
    Cuda,
}

impl Origin {
    fn is_global(self) -> bool {
        !matches!(self, Origin::Module | Origin::Cuda)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Elemental,
    /// Depends on the types of its arguments alone, so it is always constant.
    TypeInquiry,
    /// Does not read the values of its arguments.
    Inquiry,
    Transformational,
    /// A function that is never constant.
    Runtime,
    PureSubroutine,
    Subroutine,
}

/// One way to call an intrinsic. It displays as `sum(array, dim, [mask])`.
#[derive(Debug)]
pub struct Form {
    name: &'static str,
    pub parameters: Vec<Parameter>,
    result: Option<ResultRule>,
    lowering: Option<Lowering>,
}

#[derive(Debug)]
pub struct Parameter {
    pub keyword: &'static str,
    pub optional: bool,
    /// Takes any number of arguments, like the `a3` of `max`.
    pub repeats: bool,
    pub demands: Demands,
    accepts: Accepts,
    rank: Rank,
}

bitflags::bitflags! {
    /// What an argument must be, beyond its type and rank.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct Demands: u32 {
        // These need the argument's declaration, so the rules check them.
        const OUT = 1 << 0;
        const INOUT = 1 << 1;
        const ALLOCATABLE = 1 << 2;
        const POINTER = 1 << 3;
        const POINTER_OR_ALLOCATABLE = 1 << 4;
        const TARGET = 1 << 5;
        /// An optional dummy argument.
        const OPTIONAL = 1 << 6;
        /// Not an assumed-size array, unless `dim` picks a dimension before the last.
        const SIZED = 1 << 7;
        const COARRAY = 1 << 8;
        /// A dimension of the coarray.
        const CODIMENSION = 1 << 9;
        /// A coarray or coindexed, of the atomic kind.
        const ATOM = 1 << 10;
        /// Not coindexed.
        const LOCAL = 1 << 11;

        // These are checked while matching.
        /// A dimension of the first argument.
        const DIM = 1 << 12;
        const KIND = 1 << 13;
        /// Has the shape of the first array argument, or is a scalar.
        const CONFORMS = 1 << 14;
        const SAME_RANK = 1 << 15;
        /// Takes no part in the shape of an elemental call.
        const APART = 1 << 16;
        /// Can be passed by keyword only.
        const NAMED = 1 << 17;
        const POSITIVE = 1 << 18;
        const NATURAL = 1 << 19;
        /// A position among the bits of the first argument.
        const BIT = 1 << 20;
        /// A count of bits of the first argument.
        const SHIFT = 1 << 21;
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Argument<'a> {
    pub keyword: Option<Name>,
    pub typed: &'a Typed,
    /// For a whole array, its lower bounds where they are constant; else empty.
    pub lower_bounds: &'a [Option<i64>],
}

#[derive(Debug)]
pub struct Resolved {
    /// The default for a subroutine.
    pub result: Typed,
    /// None if nothing is known of the call.
    pub binding: Option<Binding>,
}

/// The form that a call takes, and the parameter that each of its arguments is passed to.
#[derive(Debug, Clone)]
pub struct Binding {
    pub form: &'static Form,
    positions: SmallVec<[u8; 8]>,
}

impl PartialEq for Binding {
    fn eq(&self, other: &Binding) -> bool {
        std::ptr::eq(self.form, other.form) && self.positions == other.positions
    }
}

impl Binding {
    fn of(bound: &Bound<'_>) -> Binding {
        let position = |&given: &&Parameter| {
            bound.form.parameters.iter().position(|it| std::ptr::eq(it, given))
        };
        let positions = bound.parameters.iter().filter_map(position).map(|it| it as u8);
        Binding { form: bound.form, positions: positions.collect() }
    }

    /// For each argument as written, its parameter and that one's place in the form.
    pub fn parameters(&self) -> impl Iterator<Item = (usize, &'static Parameter)> + '_ {
        let form = self.form;
        self.positions.iter().map(move |&it| (usize::from(it), &form.parameters[usize::from(it)]))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The position of the argument at fault, if there is one.
    pub argument: Option<usize>,
    pub message: String,
}

impl Intrinsic {
    pub fn is_subroutine(&self) -> bool {
        matches!(self.class, Class::Subroutine | Class::PureSubroutine)
    }

    pub fn is_inquiry(&self) -> bool {
        matches!(self.class, Class::Inquiry | Class::TypeInquiry)
    }

    pub fn is_pure(&self) -> bool {
        self.class != Class::Subroutine && self.origin != Origin::Library
    }

    /// Matches `arguments` against each form, and types the call. Unknown types fit everything.
    pub fn resolve(
        &'static self,
        arguments: &[Argument<'_>],
        defaults: DefaultKinds,
    ) -> Result<Resolved, Mismatch> {
        let mut fitting =
            self.forms.iter().filter_map(|form| Bound::new(self, form, arguments).ok());
        let Some(bound) = fitting.next() else {
            return match self.origin {
                Origin::Standard | Origin::Module => Err(self.closest_mismatch(arguments)),
                // The call may be meant for a procedure of the program's own.
                Origin::Extension | Origin::Library | Origin::Cuda => {
                    Ok(Resolved { result: Typed::default(), binding: None })
                }
            };
        };
        let mut result = results::type_call(&bound, defaults)?;
        if arguments.iter().any(|it| it.typed.ty.is_unknown()) {
            for other in fitting.filter_map(|other| results::type_call(&other, defaults).ok()) {
                if other.ty != result.ty {
                    result.ty = Type::Unknown;
                }
                if other.shape != result.shape {
                    result.shape = Default::default();
                }
            }
        }
        if !self.is_subroutine() {
            result.value = fold::fold(&bound, &result);
            if let (Type::Character { length, .. }, Some(value)) = (&mut result.ty, &result.value) {
                *length = fold::common_length(value);
            }
            result.category = self.category(arguments, &result);
        }
        Ok(Resolved { result, binding: Some(Binding::of(&bound)) })
    }

    /// What a call of this form is in a kernel.
    pub fn lowering(&self, form: &Form) -> Option<Lowering> {
        let of_generic = || lookup_declared(Name::new(self.generic))?.forms[0].lowering;
        form.lowering.or_else(|| of_generic().filter(|_| self.generic != self.name))
    }

    fn closest_mismatch(&'static self, arguments: &[Argument<'_>]) -> Mismatch {
        let failures = self.forms.iter().filter_map(|form| Bound::new(self, form, arguments).err());
        let closest = failures.rev().max_by_key(|failure| failure.progress);
        closest.expect("every intrinsic has a form").describe(self, arguments)
    }

    fn category(&self, arguments: &[Argument<'_>], result: &Typed) -> Category {
        let categories = || arguments.iter().map(|it| it.typed.category);
        match self.class {
            _ if self.name == "null" => Category::Null,
            _ if result.value.is_some() => Category::Constant,
            Class::TypeInquiry => Category::Constant,
            Class::Runtime => Category::Value,
            _ if categories().all(|it| it == Category::Constant) => Category::Constant,
            Class::Inquiry if matches!(self.name, "allocated" | "associated" | "present") => {
                Category::Value
            }
            // The bounds may be constants that could not be computed.
            Class::Inquiry => Category::Unknown,
            _ if categories().all(|it| !matches!(it, Category::Variable | Category::Value)) => {
                Category::Unknown
            }
            // The mold of `transfer` may be a variable in a constant expression.
            _ if self.name == "transfer" && categories().next() == Some(Category::Constant) => {
                Category::Unknown
            }
            _ => Category::Value,
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.repeats, self.optional) {
            (true, _) => write!(f, "[{}...]", self.keyword),
            (_, true) => write!(f, "[{}]", self.keyword),
            _ => f.write_str(self.keyword),
        }
    }
}
