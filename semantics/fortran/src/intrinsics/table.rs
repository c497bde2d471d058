//! Reads the tables of intrinsics.
//!
//! A heading `[origin class device]` holds for the rows under it. A row is one form:
//!
//! ```text
//! name(keyword:types/rank?!demand, ...) -> type shape as generic is operation ; documentation
//! ```
//!
//! - `types` is a set of letters: `i`nteger, `r`eal, `z` complex, `l`ogical, `c`haracter,
//!   `d`erived, `t`eam, `p`rocedure, `*` any data, `a`nything. `=x` is the type and kind of the
//!   argument `x`, and `~x` its type.
//! - `rank` is a number, or `+` for any array. `?` marks an optional argument and `...` a repeated
//!   one. A `demand` is a flag of [`Demands`].
//! - `dim`, `kind`, `mask`, `stat` and `errmsg` alone have their usual meaning.
//! - The result's `type` is a letter with the default kind, a letter with a kind (`r8`), a letter
//!   with an argument's kind (`r=x`), an argument's type (`=x`), the `widest` of the arguments, or
//!   `?`. A `kind` argument overrides the kind. The `shape` is a [`ShapeRule`].
//! - `operation` is the form's [`Lowering`]. A specific name has its generic's.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Class, Demands, Form, Intrinsic, Lowering, Origin, Parameter};
use crate::{Kind, Name, Type};

const SOURCES: [&str; 4] = [
    include_str!("standard.txt"),
    include_str!("modules.txt"),
    include_str!("extensions.txt"),
    include_str!("cuda.txt"),
];

pub(super) static TABLE: LazyLock<FxHashMap<Name, Intrinsic>> = LazyLock::new(|| {
    let mut table = FxHashMap::default();
    let mut heading = (Origin::Standard, Class::Elemental, false);
    let lines = SOURCES.iter().flat_map(|source| source.lines());
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(words) = line.strip_prefix('[') {
            heading = parse_heading(words.trim_end_matches(']'));
            continue;
        }
        let (row, doc) = split(line, " ; ");
        let (row, operation) = split(row, " is ");
        let (row, generic) = split(row, " as ");
        let form = parse_form(row, operation);
        let (name, (origin, class, device)) = (form.name, heading);
        let generic = generic.unwrap_or(name);
        let intrinsic = table.entry(Name::new(name)).or_insert_with(|| {
            let doc = doc.map_or_else(|| format!("A specific name of `{generic}`."), str::to_owned);
            Intrinsic { name, generic, doc, origin, class, device, forms: Vec::new() }
        });
        intrinsic.forms.push(form);
    }
    table
});

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Accepts {
    Letters(&'static str),
    SameKind(&'static str),
    SameType(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Rank {
    Any,
    Array,
    Exactly(usize),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct ResultRule {
    pub(super) ty: TypeRule,
    pub(super) shape: ShapeRule,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum TypeRule {
    /// An unknown kind stands for the default.
    Fixed(Type),
    /// The kind of an argument, and an unknown length.
    KindOf(Type, &'static str),
    Like(&'static str),
    Widest,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum ShapeRule {
    /// That of the arguments of an elemental function; otherwise a scalar.
    Plain,
    Vector,
    Like(&'static str),
    /// One element for each dimension of the first argument; a scalar with `dim`.
    PerDimension,
    PerCodimension,
    /// The first argument's without `dim`; a scalar if there is no `dim`.
    Reduced,
    Product,
    Reshaped,
    Spread,
    Transferred,
    Transposed,
}

fn split(text: &'static str, separator: &str) -> (&'static str, Option<&'static str>) {
    text.split_once(separator).map_or((text, None), |(head, tail)| (head, Some(tail)))
}

fn parse_heading(heading: &'static str) -> (Origin, Class, bool) {
    let mut words = heading.split(' ');
    let origin = match words.next() {
        Some("standard") => Origin::Standard,
        Some("module") => Origin::Module,
        Some("extension") => Origin::Extension,
        Some("cuda") => Origin::Cuda,
        Some("library") => Origin::Library,
        _ => panic!("bad origin in [{heading}]"),
    };
    let class = match words.next() {
        Some("elemental") => Class::Elemental,
        Some("type-inquiry") => Class::TypeInquiry,
        Some("inquiry") => Class::Inquiry,
        Some("transformational") => Class::Transformational,
        Some("runtime") => Class::Runtime,
        Some("pure-subroutine") => Class::PureSubroutine,
        Some("subroutine") => Class::Subroutine,
        _ => panic!("bad class in [{heading}]"),
    };
    (origin, class, words.next() == Some("device"))
}

fn parse_form(row: &'static str, operation: Option<&'static str>) -> Form {
    let (call, result) = split(row, " -> ");
    let (name, parameters) =
        call.trim_end_matches(')').split_once('(').expect("a row has brackets");
    let parameters = parameters.split(", ").filter(|it| !it.is_empty()).map(parse_parameter);
    let lowering = operation.map(|it| Lowering::parse(it).expect("a known operation"));
    Form { name, parameters: parameters.collect(), result: result.map(parse_result), lowering }
}

fn parse_parameter(text: &'static str) -> Parameter {
    let text = match text {
        "dim" => "dim:i/0!dim",
        "dim?" => "dim:i/0?!dim",
        "kind?" => "kind:i/0?!kind",
        "mask" => "mask:l!conforms",
        "mask?" => "mask:l?!conforms",
        "stat" => "stat:i/0?!out!local",
        "errmsg" => "errmsg:c/0?!inout!local",
        _ => text,
    };
    let mut parts = text.split('!');
    let head = parts.next().unwrap_or(text);
    let demand = |word: &str| {
        Demands::from_name(&word.to_ascii_uppercase().replace('-', "_")).expect("a known demand")
    };
    let repeats = head.ends_with("...");
    let (keyword, types) =
        head.trim_end_matches(['?', '.']).split_once(':').expect("a parameter has types");
    let (types, rank) = split(types, "/");
    Parameter {
        keyword,
        optional: repeats || head.ends_with('?'),
        repeats,
        demands: parts.map(demand).collect(),
        accepts: match types.split_at(1) {
            ("=", other) => Accepts::SameKind(other),
            ("~", other) => Accepts::SameType(other),
            _ => Accepts::Letters(types),
        },
        rank: match rank {
            None => Rank::Any,
            Some("+") => Rank::Array,
            Some(rank) => Rank::Exactly(rank.parse().expect("a rank is a number")),
        },
    }
}

fn parse_result(text: &'static str) -> ResultRule {
    let (ty, shape) = split(text, " ");
    let of_letter = |letter, kind| match letter {
        "i" => Type::Integer(kind),
        "r" => Type::Real(kind),
        "z" => Type::Complex(kind),
        "l" => Type::Logical(kind),
        "c" => Type::Character { kind, length: Some(1) },
        "?" => Type::Unknown,
        _ => panic!("bad result type in `{text}`"),
    };
    let ty = match split(ty, "=") {
        ("widest", _) => TypeRule::Widest,
        ("", Some(argument)) => TypeRule::Like(argument),
        ("c", Some("default")) => TypeRule::Fixed(Type::character(None)),
        (letter, Some(argument)) => TypeRule::KindOf(of_letter(letter, Kind::UNKNOWN), argument),
        (_, None) => {
            TypeRule::Fixed(of_letter(&ty[..1], ty[1..].parse().map_or(Kind::UNKNOWN, Kind)))
        }
    };
    let shape = match shape {
        None => ShapeRule::Plain,
        Some("vector") => ShapeRule::Vector,
        Some("per-dimension") => ShapeRule::PerDimension,
        Some("per-codimension") => ShapeRule::PerCodimension,
        Some("reduced") => ShapeRule::Reduced,
        Some("product") => ShapeRule::Product,
        Some("reshaped") => ShapeRule::Reshaped,
        Some("spread") => ShapeRule::Spread,
        Some("transferred") => ShapeRule::Transferred,
        Some("transposed") => ShapeRule::Transposed,
        Some(like) => ShapeRule::Like(like.strip_prefix("like:").expect("a known shape")),
    };
    ResultRule { ty, shape }
}
