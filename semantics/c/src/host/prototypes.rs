//! The parameters of the runtime's functions, read from their rows among the builtins.

use smol_str::SmolStr;

use super::Class;
use crate::{Dialect, builtins};

pub struct Prototype {
    /// The whole declaration.
    pub text: String,
    pub parameters: Vec<PrototypeParameter>,
}

pub struct PrototypeParameter {
    pub name: SmolStr,
    /// The type that it points to, as it is written.
    pub pointee: Option<SmolStr>,
    /// A pointer, an integer, or unknown.
    pub class: Class,
    /// It takes the address of a pointer, which it sets.
    pub sets_pointer: bool,
    pub is_direction: bool,
    pub is_optional: bool,
}

/// One for each overload, and for each version of the runtime in which it differs.
pub fn prototypes(name: &str) -> Vec<Prototype> {
    let builtin = builtins::find(Dialect::Hip, name).filter(|it| it.is_of_runtime());
    let forms = builtin.into_iter().flat_map(|it| it.signatures());
    let read = |text: String| {
        let list = text.split_once('(')?.1.strip_suffix(')')?;
        let mut depth = 0;
        let is_between = |letter| {
            depth += i32::from(letter == '<') - i32::from(letter == '>');
            letter == ',' && depth == 0
        };
        let parameters =
            list.split(is_between).filter(|it| !it.is_empty()).map(parameter).collect();
        Some(Prototype { parameters, text })
    };
    forms.filter_map(|it| read(it.0)).collect()
}

fn parameter(text: &str) -> PrototypeParameter {
    let declaration = text.split(" = ").next().unwrap_or(text).trim().trim_start_matches("const ");
    let (ty, name) =
        declaration.split_at(declaration.rfind([' ', '*', '&']).map_or(0, |it| it + 1));
    let class = match ty.trim_end() {
        it if it.ends_with('*') => Class::Pointer,
        _ if name.ends_with(']') => Class::Pointer,
        "size_t" | "int" | "unsigned" => Class::Integer,
        it if it.ends_with("MemcpyKind") => Class::Integer,
        _ => Class::Unknown,
    };
    PrototypeParameter {
        name: name.into(),
        pointee: ty.strip_suffix(" *").map(SmolStr::from),
        class,
        sets_pointer: matches!(ty, "void **" | "T **")
            && name.to_ascii_lowercase().ends_with("ptr"),
        is_direction: ty.ends_with("MemcpyKind "),
        is_optional: text.contains(" = "),
    }
}

impl Prototype {
    pub fn required(&self) -> usize {
        self.parameters.iter().filter(|it| !it.is_optional).count()
    }

    pub fn takes(&self, count: usize) -> bool {
        (self.required()..=self.parameters.len()).contains(&count)
    }

    /// Of the first parameter that has one of these names.
    pub fn position(&self, names: &[&str]) -> Option<usize> {
        self.parameters.iter().position(|it| names.contains(&&*it.name))
    }
}
