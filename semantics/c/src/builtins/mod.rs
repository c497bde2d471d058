//! The builtin functions, types, constants and macros of each dialect, as data.
//!
//! `table.rs` describes the format of the `.txt` files.

mod macros;
mod overloads;
mod table;

use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, OnceLock};

use smol_str::SmolStr;

pub use self::macros::predefined_macros;
pub use self::overloads::{Overload, Shape};
use self::table::{Pattern, Table};
use super::dialect::{Dialect, Version};

static OPENCL: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("opencl.txt")));
static CUDA: LazyLock<Table> =
    LazyLock::new(|| Table::parse(concat!(include_str!("cuda.txt"), include_str!("runtime.txt"))));

pub struct Builtin {
    pub name: SmolStr,
    /// The title of its part of the table, such as "Maths".
    pub section: &'static str,
    pub doc: &'static str,
    pub kind: BuiltinKind,
    /// What follows `=` in its row: a type or a value.
    binding: &'static str,
    /// What follows `>` in its row.
    operation: SmolStr,
    patterns: std::sync::Arc<[Pattern]>,
    overloads: OnceLock<Vec<Overload>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuiltinKind {
    Function,
    /// A function whose arguments no list of overloads can describe.
    Generic,
    Type,
    Variable,
    Constant,
}

/// When a builtin, or one of its overloads, exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Availability {
    pub since: Option<Version>,
    pub until: Option<Version>,
    /// The extension or feature that brings it, which is also the name of a macro.
    pub extension: Option<&'static str>,
    /// HIP or CUDA, if the other lacks it.
    pub only_in: Option<Dialect>,
    pub side: Side,
}

/// Where a function of HIP or CUDA can run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Side {
    #[default]
    Both,
    Device,
    Host,
}

/// Every builtin of the dialect's language, in whichever version.
pub fn all(dialect: Dialect) -> &'static [Builtin] {
    &table(dialect).builtins
}

/// The builtin of that name, even if this version lacks it.
pub fn find(dialect: Dialect, name: &str) -> Option<&'static Builtin> {
    let table = table(dialect);
    table.by_name.get(name).map(|&index| &table.builtins[index])
}

fn table(dialect: Dialect) -> &'static Table {
    if dialect.is_opencl() { &OPENCL } else { &CUDA }
}

impl Builtin {
    pub fn is_available(&self, dialect: Dialect) -> bool {
        self.availabilities().any(|availability| availability.holds_in(dialect))
    }

    /// Whether it is a function or a constant of HIP's or CUDA's runtime.
    pub fn is_of_runtime(&self) -> bool {
        self.section.ends_with(" runtime")
    }

    /// The availability of its most basic form.
    pub fn availability(&self) -> Availability {
        self.patterns[0].availability
    }

    pub(super) fn availabilities(&self) -> impl Iterator<Item = Availability> {
        self.patterns.iter().map(|pattern| pattern.availability)
    }

    /// Its forms as the specification gives them: `gentype fmax(gentype x, sgentype y)`.
    pub fn signatures(&self) -> impl Iterator<Item = (String, Availability)> {
        self.patterns.iter().map(|pattern| (overloads::text(self, pattern), pattern.availability))
    }

    /// Every form of a [`BuiltinKind::Function`], with concrete types.
    pub fn overloads(&self) -> &[Overload] {
        self.overloads.get_or_init(|| overloads::expand(self))
    }

    /// The type of a type name or a variable, or the one in a function's name.
    pub fn shape(&self) -> Shape {
        overloads::named_shape(self)
    }

    /// What a call does, or what a variable holds. What has none cannot be compiled.
    pub fn operation(&self) -> Option<cuf_ir::Operation> {
        cuf_ir::Operation::parse(if self.operation.is_empty() {
            &self.name
        } else {
            &self.operation
        })
    }

    /// The value of a [`BuiltinKind::Constant`].
    pub fn value(&self) -> Option<i128> {
        self.binding.parse().ok()
    }
}

impl Availability {
    pub fn holds_in(self, dialect: Dialect) -> bool {
        match dialect {
            Dialect::OpenCl(version) => {
                self.since.is_none_or(|since| since <= version)
                    && self.until.is_none_or(|until| version <= until)
            }
            _ => self.only_in.is_none_or(|only| only == dialect),
        }
    }

    /// What it needs, such as "OpenCL C 2.0 and `cl_khr_subgroups`"; `None` if it needs nothing.
    pub fn requirement(self) -> Option<String> {
        let versions = match (self.since, self.until) {
            (Some(since), Some(until)) => Some(format!("OpenCL C {since} to {until}")),
            (Some(since), None) => Some(format!("OpenCL C {since}")),
            (None, Some(until)) => Some(format!("OpenCL C {until} or earlier")),
            (None, None) => None,
        };
        let language =
            self.only_in.map(|only| if only == Dialect::Hip { "HIP" } else { "CUDA" }.to_owned());
        let extension = self.extension.map(|name| format!("`{name}`"));
        let parts: Vec<_> = [versions, language, extension].into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(" and "))
    }
}

impl std::fmt::Debug for Builtin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl PartialEq for Builtin {
    fn eq(&self, other: &Builtin) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Builtin {}

impl Hash for Builtin {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
