//! `__attribute__((...))`, `__launch_bounds__` and their kin. What has one that we do not know
//! cannot be compiled.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, ast};

use super::accounted::is_harmless_attribute;
use super::specifiers::space_named;
use crate::checker::Declarer;
use crate::checker::names::undeclared::Usage;
use crate::rules::INVALID_ATTRIBUTE;
use crate::types::{Scalar, Space, Type, TypeId};

#[derive(Debug, Clone, Default)]
pub(crate) struct Attributes {
    pub(crate) align: Option<u64>,
    pub(crate) is_packed: bool,
    pub(crate) is_overloadable: bool,
    pub(crate) is_noinline: bool,
    pub(crate) no_svm: Option<Span>,
    pub(crate) space: Option<(Space, Span)>,
    /// It changes the type in a way that we do not follow.
    pub(crate) hides_type: bool,
    pub(crate) has_numbered_space: bool,
    vector: Option<(VectorSize, Span)>,
    pub(crate) max_threads: Option<u64>,
    pub(crate) min_blocks: Option<u64>,
    pub(crate) required_block: Option<[u64; 3]>,
    /// One that only a kernel may have.
    pub(crate) for_kernel: Option<(smol_str::SmolStr, Span)>,
    /// Its count, and where it stands.
    pub(crate) unroll: Option<(u32, Span)>,
    /// `__attribute__((global))` and its kin, as the keywords that they stand for.
    pub(crate) execution: Vec<Kind>,
    /// The first that we neither follow nor know to be harmless.
    pub(crate) unfollowed: Option<smol_str::SmolStr>,
}

impl Attributes {
    fn account_for(&mut self, name: &str) {
        if !is_harmless_attribute(name) {
            self.unfollowed.get_or_insert_with(|| name.into());
        }
    }
}

#[derive(Debug, Clone, Copy)]
enum VectorSize {
    Lanes(Option<u64>),
    Bytes(Option<u64>),
}

impl<'t> Declarer<'_, 't> {
    pub(super) fn attributes_of(&mut self, parent: &Node<'t>, attributes: &mut Attributes) {
        parent.attribute_lists().for_each(|list| self.attributes(list, attributes));
    }

    pub(crate) fn attributes(&mut self, list: ast::AttributeList<'t>, attributes: &mut Attributes) {
        // [[gnu::packed, deprecated("why")]]
        if list.is_in_brackets() {
            return self.named_attributes(&list, 2, attributes);
        }
        for node in list.all() {
            let Some(token) = node.name() else { continue };
            let (name, span) = (token.text().trim_matches('_'), node.span());
            let arguments: Vec<_> =
                node.arguments().into_iter().flat_map(ast::Arguments::all).collect();
            match name {
                "aligned" | "align" | "alignas" | "Alignas" => {
                    let align = arguments.first().map_or(Some(16), |it| self.alignment(it));
                    if align.is_none() {
                        attributes.hides_type = true;
                        attributes.unfollowed = Some(name.into());
                    }
                    attributes.align = attributes.align.max(align);
                }
                "packed" => attributes.is_packed = true,
                "overloadable" => attributes.is_overloadable = true,
                "noinline" => attributes.is_noinline = true,
                "ext_vector_type" => {
                    attributes.vector =
                        Some((VectorSize::Lanes(self.count(arguments.first())), span))
                }
                "vector_size" => {
                    attributes.vector =
                        Some((VectorSize::Bytes(self.count(arguments.first())), span))
                }
                "address_space"
                | "mode"
                | "opencl_global_device"
                | "opencl_global_host"
                | "matrix_type" => {
                    attributes.hides_type = true;
                    attributes.unfollowed = Some(name.into());
                    attributes.has_numbered_space |= name == "address_space";
                }
                "launch_bounds" => {
                    attributes.max_threads = self.count(arguments.first());
                    attributes.min_blocks = self.count(arguments.get(1));
                }
                "global" => attributes.execution.push(Kind::KernelKw),
                "device" => attributes.execution.push(Kind::DeviceKw),
                "host" => attributes.execution.push(Kind::HostKw),
                "shared" => attributes.execution.push(Kind::SharedKw),
                "constant" => attributes.execution.push(Kind::ConstantKw),
                "managed" => attributes.execution.push(Kind::ManagedKw),
                "declspec" => {
                    arguments.iter().for_each(|it| self.named_attributes(it, 0, attributes))
                }
                _ if self.is_cpp => attributes.account_for(name),
                _ => self.opencl_attribute(name, &arguments, span, attributes),
            }
        }
    }

    /// Goes by the names alone, which stand inside `depth` brackets.
    fn named_attributes(&self, list: &Node<'t>, depth: usize, attributes: &mut Attributes) {
        let tokens: Vec<_> = list.all_tokens().collect();
        let mut open = 0usize;
        for (index, token) in tokens.iter().enumerate() {
            let qualifies =
                || tokens.get(index + 1).is_some_and(|it| it.kind() == Kind::ColonColon);
            match token.kind() {
                Kind::LParen | Kind::LBracket => open += 1,
                Kind::RParen | Kind::RBracket => open = open.saturating_sub(1),
                Kind::Ident if open == depth && !qualifies() => {
                    match token.text().trim_matches('_') {
                        "packed" => attributes.is_packed = true,
                        "noinline" => attributes.is_noinline = true,
                        name => attributes.account_for(name),
                    }
                }
                _ => {}
            }
        }
    }

    fn opencl_attribute(
        &mut self,
        name: &str,
        arguments: &[Node<'t>],
        span: Span,
        attributes: &mut Attributes,
    ) {
        let takes = match name {
            "reqd_work_group_size" | "work_group_size_hint" => 3..=3,
            "intel_reqd_sub_group_size" | "vec_type_hint" => 1..=1,
            "opencl_unroll_hint" => 0..=1,
            "nosvm" => return attributes.no_svm = Some(span),
            _ => {
                let space = name.strip_prefix("opencl_").and_then(space_named);
                if space.is_none() {
                    attributes.account_for(name);
                }
                return attributes.space = space.zip(Some(span)).or(attributes.space);
            }
        };
        if !takes.contains(&arguments.len()) {
            let count = if *takes.end() == 3 { "three arguments" } else { "one argument" };
            return self.error(&INVALID_ATTRIBUTE, span, format!("`{name}` takes {count}"));
        }
        if name == "vec_type_hint" {
            self.check_type_hint(&arguments[0]);
        } else {
            let values: Option<Vec<_>> =
                arguments.iter().map(|it| self.natural_number(name, it)).collect();
            match values.as_deref() {
                None | Some([0, 0, 0]) => {}
                Some(values) if values.contains(&0) => {
                    self.error(
                        &INVALID_ATTRIBUTE,
                        span,
                        format!("`{name}` needs values above zero"),
                    );
                }
                Some(&[x, y, z]) if name == "reqd_work_group_size" => {
                    attributes.required_block = Some([x, y, z])
                }
                Some(_) => {}
            }
            if name == "opencl_unroll_hint" {
                let count = values.and_then(|values| values.first().copied()).unwrap_or(0);
                return attributes.unroll = Some((count as u32, span));
            }
        }
        attributes.for_kernel = Some((name.into(), span));
    }

    fn check_type_hint(&mut self, argument: &Node<'t>) {
        let ty = match argument.kind() {
            Kind::TypeName => self.type_name(argument).ty,
            Kind::Path
                if let Some(resolved) = self.resolve(argument).filter(|it| it.entry.is_none()) =>
            {
                // A hint alone does not show that the host supplies types.
                return self.undeclared(&resolved.token, Usage::Value);
            }
            _ => TypeId::VOID,
        };
        if ty == TypeId::BOOL
            || !matches!(self.kind(ty), Type::Scalar(_) | Type::Vector(..) | Type::Unknown)
        {
            self.error(
                &INVALID_ATTRIBUTE,
                argument.span(),
                "`vec_type_hint` takes a type of numbers",
            );
        }
    }

    fn natural_number(&mut self, attribute: &str, argument: &Node<'t>) -> Option<u64> {
        let expr = self.inferrer().value_of(argument);
        let value = self.program.integer_constant(expr);
        let number = value.and_then(|value| u32::try_from(value).ok());
        let is_float = self.program.scalar(self.ty(expr)).is_some_and(Scalar::is_float);
        if number.is_none() && (value.is_some() || is_float || self.varies_at_run_time(expr)) {
            let message = format!("`{attribute}` takes integer constants that are not negative");
            self.error(&INVALID_ATTRIBUTE, argument.span(), message);
        }
        number.map(u64::from)
    }

    fn count(&mut self, argument: Option<&Node<'t>>) -> Option<u64> {
        let expr = self.inferrer().value_of(argument?);
        self.program.integer_constant(expr)?.try_into().ok()
    }

    fn alignment(&mut self, argument: &Node<'t>) -> Option<u64> {
        if argument.kind() == Kind::TypeName {
            let ty = self.type_name(argument).ty;
            return self.program.layout(ty).map(|layout| layout.align);
        }
        self.count(Some(argument)).filter(|align| align.is_power_of_two())
    }

    pub(super) fn with_vector_attribute(
        &mut self,
        element: TypeId,
        attributes: &Attributes,
    ) -> TypeId {
        let Some((size, span)) = attributes.vector else { return element };
        let scalar = match *self.kind(element) {
            Type::Scalar(scalar) if scalar != Scalar::Bool => scalar,
            Type::Unknown | Type::Enum(_) => return TypeId::UNKNOWN,
            _ if self.is_cpp => return TypeId::UNKNOWN,
            _ => {
                self.error(
                    &INVALID_ATTRIBUTE,
                    span,
                    format!("a vector cannot hold {}", self.quote(element)),
                );
                return TypeId::UNKNOWN;
            }
        };
        let lanes = match size {
            VectorSize::Lanes(lanes) => lanes,
            VectorSize::Bytes(bytes) => bytes.map(|bytes| bytes / scalar.size()),
        };
        match lanes {
            // In HIP and CUDA such a vector is not the struct of the same name.
            Some(lanes @ (2 | 3 | 4 | 8 | 16)) if !self.is_cpp => {
                self.intern(Type::Vector(scalar, lanes as u8))
            }
            // Up to this size it is laid out as that struct is.
            Some(lanes @ (2 | 4 | 8 | 16))
                if self.program.dialect == crate::Dialect::Hip && lanes * scalar.size() <= 16 =>
            {
                self.ambient.has_vector_extensions = true;
                self.intern(Type::Vector(scalar.plain(), lanes as u8))
            }
            _ => TypeId::UNKNOWN,
        }
    }

    /// Reports attributes that only a kernel may have.
    pub(super) fn refuse_kernel_attributes(&mut self, attributes: &Attributes) {
        if let Some((name, span)) = &attributes.for_kernel {
            let message = format!("only a kernel can have the attribute `{name}`");
            self.error(&INVALID_ATTRIBUTE, *span, message);
        }
    }
}
