//! Types and declarations, as the user would write them.

use super::hir::{FunctionId, Genericity, Program, TemplateArgument};
use super::types::{Length, Qualified, Scalar, Signature, Space, Type, TypeId};

impl Program {
    pub fn type_text(&self, ty: TypeId) -> String {
        self.declaration_text(ty.unqualified(), "")
    }

    /// `name` declared with a type: `__global const float *name`.
    pub fn declaration_text(&self, ty: Qualified, name: &str) -> String {
        let qualifiers = self.qualifier_text(ty);
        let nested = |inner: Qualified, declarator: String| match self.types[inner.ty] {
            Type::Array(..) | Type::Function(_) => {
                self.declaration_text(inner, &format!("({declarator})"))
            }
            _ => self.declaration_text(inner, &declarator),
        };
        let base = match &self.types[ty.ty] {
            &Type::Pointer(to) => return nested(to, format!("*{qualifiers}{name}")),
            &Type::Reference(to) => return nested(to, format!("&{name}")),
            &Type::Array(element, length) => {
                let declarator = match length {
                    Length::Known(length) => format!("{name}[{length}]"),
                    _ => format!("{name}[]"),
                };
                return self.declaration_text(Qualified { ty: element, ..ty }, &declarator);
            }
            Type::Function(signature) => return self.call_text(signature, name),
            Type::Block(signature) => return self.call_text(signature, &format!("(^{name})")),
            Type::Unknown => "?".to_owned(),
            &Type::Parameter(id) => self.typedefs[id].name.text.to_string(),
            Type::Void => "void".to_owned(),
            &Type::Scalar(scalar) => self.scalar_text(scalar),
            Type::Vector(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            &Type::Record(id) if let Some((_, arguments)) = &self.records[id].instance => {
                format!("{}<{}>", self.records[id].name.text, self.arguments_text(arguments))
            }
            &Type::Record(id) => named(&self.records[id].name.text, "struct"),
            &Type::Enum(id) => named(&self.enums[id].name.text, "enum"),
            Type::Image(image, access) => format!("{} {}", access.name(), image.name()),
            &Type::Pipe(element, access) => {
                format!("{} pipe {}", access.name(), self.type_text(element))
            }
            Type::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            Type::Opaque(opaque) => opaque.name().to_owned(),
        };
        format!("{qualifiers}{base} {name}").trim_end().to_owned()
    }

    /// A function's head: `float scale(float x, int n)`.
    pub fn function_text(&self, id: FunctionId) -> String {
        let function = &self.functions[id];
        let parameters = function.parameters.iter().map(|&id| &self.variables[id]);
        let parameters = parameters.map(|p| self.declaration_text(p.ty, &p.name.text));
        let head = format!("{}({})", self.function_name(id), list(parameters, function.variadic));
        self.declaration_text(function.result.unqualified(), &head)
    }

    /// A function's name, with its arguments if it is a template's instance: `sum<float, 256>`.
    pub fn function_name(&self, id: FunctionId) -> String {
        let function = &self.functions[id];
        let Genericity::Instance { arguments, .. } = &function.genericity else {
            return function.name.text.to_string();
        };
        format!("{}<{}>", function.name.text, self.arguments_text(arguments))
    }

    fn arguments_text(&self, arguments: &[TemplateArgument]) -> String {
        let text = |argument: &TemplateArgument| match *argument {
            TemplateArgument::Type(ty) => self.declaration_text(ty, ""),
            TemplateArgument::Value(value) => value.to_string(),
            TemplateArgument::Parameter(id) => self.variables[id].name.text.to_string(),
            TemplateArgument::Template(_, symbol) => {
                self.name(symbol).map_or_else(String::new, |it| it.text.to_string())
            }
            TemplateArgument::Expansion => "...".to_owned(),
            TemplateArgument::Unknown => "?".to_owned(),
        };
        list(arguments.iter().map(text), false)
    }

    fn call_text(&self, signature: &Signature, name: &str) -> String {
        let parameters = signature.parameters.iter().map(|&ty| self.type_text(ty));
        let head = format!("{name}({})", list(parameters, signature.variadic));
        self.declaration_text(signature.result.unqualified(), &head)
    }

    fn scalar_text(&self, scalar: Scalar) -> String {
        match scalar.name().strip_prefix('u') {
            Some(signed) if !self.dialect.is_opencl() => format!("unsigned {signed}"),
            _ => scalar.name().to_owned(),
        }
    }

    fn qualifier_text(&self, ty: Qualified) -> String {
        let qualifiers = ty.qualifiers;
        let space = match (qualifiers.space, self.dialect.is_opencl()) {
            (Space::Global | Space::Local | Space::Constant, true) => qualifiers.space.name(),
            (Space::Global, false) => "__device__",
            (Space::Local, false) => "__shared__",
            (Space::Constant, false) => "__constant__",
            _ => "",
        };
        [
            (!space.is_empty(), space),
            (qualifiers.is_const, "const"),
            (qualifiers.is_volatile, "volatile"),
        ]
        .into_iter()
        .filter(|(present, _)| *present)
        .flat_map(|(_, word)| [word, " "])
        .collect()
    }
}

fn named(name: &str, keyword: &str) -> String {
    if name.is_empty() { format!("{keyword} {{...}}") } else { name.to_owned() }
}

fn list(items: impl Iterator<Item = String>, variadic: bool) -> String {
    items.chain(variadic.then(|| "...".to_owned())).collect::<Vec<_>>().join(", ")
}
