//! Expands the families of a builtin's forms into concrete overloads.
//!
//! Beside ordinary types, a signature may use these words:
//!
//! | Word | Meaning |
//! |---|---|
//! | `gentype`, `sgentype`, `atomic_gentype` | the family's type, its element, an atomic of it |
//! | `igentype`, `ugentype`, `wgentype` | signed, unsigned and twice as wide integers like it |
//! | `intn`, `floatn`, ... | that scalar with the lanes of `gentype` |
//! | `gentypem`, `ugentypem` | with the second count of lanes |
//! | `named`, `snamed` | the type in the name, and its element |
//! | `image`, `icoord`, `fcoord`, `gradient` | an image, and the coordinates that go with it |

use super::table::Pattern;
use super::{Availability, Builtin, BuiltinKind};
use crate::dialect::Version;
use crate::types::{
    Access, Image, Opaque, Qualified, Qualifiers, Scalar, Space, Type, TypeId, Types,
};

#[derive(Debug)]
pub struct Overload {
    pub result: Shape,
    pub parameters: Vec<Shape>,
    pub variadic: bool,
    pub availability: Availability,
}

/// A type that belongs to no program: a simple type, or a pointer to one.
#[derive(Debug, Clone, PartialEq)]
pub struct Shape {
    pub base: Type,
    /// The qualifiers of what it points to, if it is a pointer.
    pub pointee: Option<Qualifiers>,
}

impl Shape {
    pub fn intern(&self, types: &Types) -> TypeId {
        let ty = types.intern(self.base.clone());
        self.pointee
            .map_or(ty, |qualifiers| types.intern(Type::Pointer(Qualified { ty, qualifiers })))
    }
}

/// One choice from each family.
#[derive(Clone, Copy)]
struct Choice {
    scalar: Scalar,
    lanes: u8,
    second_lanes: u8,
    space: Space,
    image: Option<(Image, Access)>,
}

const NO_CHOICE: Choice =
    Choice { scalar: Scalar::Int, lanes: 1, second_lanes: 1, space: Space::Generic, image: None };

pub(super) fn expand(builtin: &Builtin) -> Vec<Overload> {
    let mut overloads = Vec::new();
    let named = named_shape(builtin).base;
    for pattern in builtin.patterns.iter().filter(|_| builtin.kind == BuiltinKind::Function) {
        let (result, parameters) = pattern.signature.split_once('(').expect("it is a function");
        let parameters = parameters.trim_end_matches(')');
        for choice in choices(builtin, pattern.families) {
            let mut availability = pattern.availability;
            let needs_2_0 = (choice.space == Space::Generic && parameters.contains("space "))
                || matches!(choice.image, Some((_, Access::ReadWrite)));
            if needs_2_0 {
                availability.since = availability.since.max(Some(Version(200)));
            }
            if choice.image.is_some_and(|(image, _)| {
                image.name().contains("depth") && !image.name().contains("msaa")
            }) {
                availability.since = availability.since.max(Some(Version(120)));
                availability.extension.get_or_insert("cl_khr_depth_images");
            }
            let listed = parameters.split(", ").filter(|text| !matches!(*text, "" | "..."));
            overloads.push(Overload {
                result: shape(result, choice, &named),
                parameters: listed.map(|text| shape(text, choice, &named)).collect(),
                variadic: parameters.ends_with("..."),
                availability,
            });
        }
    }
    overloads
}

fn choices(builtin: &Builtin, families: &str) -> Vec<Choice> {
    use Space::*;
    let (mut scalars, mut lanes, mut second_lanes) = (Vec::new(), vec![1], vec![1]);
    let (mut spaces, mut images, mut accesses) = (vec![Generic], Vec::new(), Vec::new());
    for word in families.split_whitespace() {
        match word {
            "integers" => scalars.extend(&Scalar::ALL[1..9]),
            "signed" => scalars.extend(Scalar::ALL.into_iter().filter(|s| s.is_signed_integer())),
            "floats" => scalars.extend(&Scalar::ALL[9..]),
            "numbers" => scalars.extend(&Scalar::ALL[1..]),
            "n" => lanes = vec![1, 2, 3, 4, 8, 16],
            "v" => lanes = vec![2, 3, 4, 8, 16],
            "m" => second_lanes = vec![2, 4, 8, 16],
            "n=name" => lanes = vec![lanes_in_name(&builtin.name)],
            "readable" => spaces = vec![Global, Local, Private, Constant, Generic],
            "writable" => spaces = vec![Global, Local, Private, Generic],
            "shareable" => spaces = vec![Global, Local],
            _ if word.starts_with("n=") => {
                lanes = word[2..].split(',').flat_map(str::parse).collect()
            }
            _ => {
                scalars.extend(Scalar::named(word));
                images.extend(Image::named(word));
                accesses.extend(Access::named(word));
            }
        }
    }
    let images: Vec<_> = images
        .iter()
        .flat_map(|&image| accesses.iter().map(move |&access| (image, access)))
        .collect();
    let all = vary(vec![NO_CHOICE], &scalars, |choice, scalar| choice.scalar = scalar);
    let all = vary(all, &lanes, |choice, lanes| choice.lanes = lanes);
    let all = vary(all, &second_lanes, |choice, lanes| choice.second_lanes = lanes);
    let all = vary(all, &spaces, |choice, space| choice.space = space);
    vary(all, &images, |choice, image| choice.image = Some(image))
}

fn vary<T: Copy>(choices: Vec<Choice>, values: &[T], set: fn(&mut Choice, T)) -> Vec<Choice> {
    if values.is_empty() {
        return choices;
    }
    let with = |mut choice, value| {
        set(&mut choice, value);
        choice
    };
    choices
        .iter()
        .flat_map(|&choice| values.iter().map(move |&value| with(choice, value)))
        .collect()
}

/// A type, perhaps followed by a parameter's name.
fn shape(text: &str, choice: Choice, named: &Type) -> Shape {
    let mut qualifiers = Qualifiers { space: Space::Generic, ..Qualifiers::default() };
    for word in text.split([' ', '*']) {
        match word {
            "const" => qualifiers.is_const = true,
            "volatile" => qualifiers.is_volatile = true,
            "global" => qualifiers.space = Space::Global,
            "local" => qualifiers.space = Space::Local,
            "constant" => qualifiers.space = Space::Constant,
            "private" => qualifiers.space = Space::Private,
            "space" => qualifiers.space = choice.space,
            _ => {
                let base = family_type(word, choice, named).unwrap_or_else(|| plain_type(word));
                return Shape { base, pointee: text.contains('*').then_some(qualifiers) };
            }
        }
    }
    unreachable!("`{text}` names no type")
}

fn family_type(word: &str, choice: Choice, named: &Type) -> Option<Type> {
    let Choice { scalar, lanes, second_lanes, .. } = choice;
    let image_lanes = |with_layer: bool| {
        let name = choice.image?.0.name();
        let count = name.as_bytes()[5] - b'0' + u8::from(with_layer && name.contains("array"));
        Some(count.next_power_of_two())
    };
    Some(match word {
        "gentype" => vector(scalar, lanes),
        "sgentype" => Type::Scalar(scalar),
        "atomic_gentype" => Type::Atomic(scalar),
        "igentype" => vector(scalar.integer(true), lanes),
        "ugentype" => vector(scalar.integer(false), lanes),
        "wgentype" => vector(scalar.widened(), lanes),
        "gentypem" => vector(scalar, second_lanes),
        "ugentypem" => vector(scalar.integer(false), second_lanes),
        "named" => named.clone(),
        "snamed" => match *named {
            Type::Vector(scalar, _) => Type::Scalar(scalar),
            _ => named.clone(),
        },
        "image" => choice.image.map(|(image, access)| Type::Image(image, access))?,
        "icoord" => vector(Scalar::Int, image_lanes(true)?),
        "fcoord" => vector(Scalar::Float, image_lanes(true)?),
        "gradient" => vector(Scalar::Float, image_lanes(false)?),
        _ => vector(Scalar::named(word.strip_suffix('n')?)?, lanes),
    })
}

fn vector(scalar: Scalar, lanes: u8) -> Type {
    if lanes == 1 { Type::Scalar(scalar) } else { Type::Vector(scalar, lanes) }
}

/// `Unknown` if the word is no type.
fn plain_type(word: &str) -> Type {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    if let Some(scalar) = Scalar::named(&stem.replace("longlong", "long")) {
        return word[stem.len()..]
            .parse()
            .map_or(Type::Scalar(scalar), |n| Type::Vector(scalar, n));
    }
    match word {
        "void" => Type::Void,
        "size_t" => Type::Scalar(Scalar::ULong),
        "cl_mem_fence_flags" | "memory_order" | "memory_scope" => Type::Scalar(Scalar::UInt),
        "atomic_flag" => Type::Atomic(Scalar::Int),
        _ => (word.strip_prefix("atomic_").and_then(Scalar::named).map(Type::Atomic))
            .or_else(|| Image::named(word).map(|image| Type::Image(image, Access::ReadOnly)))
            .or_else(|| Opaque::ALL.into_iter().find(|o| o.name() == word).map(Type::Opaque))
            .unwrap_or(Type::Unknown),
    }
}

/// The word of a builtin's row that stands for `named`.
fn named_word(builtin: &Builtin) -> &str {
    let mut words = [builtin.binding, &builtin.name].into_iter().chain(builtin.name.split('_'));
    words.find(|word| plain_type(word) != Type::Unknown).unwrap_or_default()
}

pub(super) fn named_shape(builtin: &Builtin) -> Shape {
    Shape { base: plain_type(named_word(builtin)), pointee: None }
}

fn lanes_in_name(name: &str) -> u8 {
    name.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok()).unwrap_or(1)
}

/// A form as a declaration, with what the name fixes filled in.
pub(super) fn text(builtin: &Builtin, pattern: &Pattern) -> String {
    let named = named_word(builtin);
    let Some((result, parameters)) = pattern.signature.split_once('(') else {
        return match builtin.kind {
            BuiltinKind::Variable => format!("const {named} {}", builtin.name),
            _ if builtin.binding.is_empty() => builtin.name.to_string(),
            BuiltinKind::Constant => format!("{} = {}", builtin.name, builtin.binding),
            _ => format!("typedef {} {}", builtin.binding, builtin.name),
        };
    };
    let element = named.trim_end_matches(|c: char| c.is_ascii_digit());
    let fill =
        |text: &str| text.replace("snamed", element).replace("named", named).replace("space ", "");
    format!("{}{}({}", fill(result), builtin.name, fill(parameters))
}
