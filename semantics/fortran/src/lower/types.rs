//! Types, attributes and entities.

use cuf_syntax::fortran::SyntaxKind::*;
use cuf_syntax::fortran::ast::{self, AstNode};

use super::{Lowering, boxed};
use crate::hir::*;

impl<'t> Lowering<'_, 't> {
    pub(super) fn type_spec(&mut self, node: &ast::TypeSpec<'t>) -> TypeSpec {
        let keywords = self.keywords(node);
        let class = keywords == "class";
        if let Some(inner) = node.inner() {
            let mut ty = self.type_spec(&inner);
            if let BaseType::Derived { class: is_class, .. } = &mut ty.base {
                *is_class = class;
            }
            self.b.spans.anchors[ty.at.0 as usize] = node.span();
            return ty;
        }
        let base = match keywords.as_str() {
            "integer" => BaseType::Integer,
            "real" => BaseType::Real,
            "doubleprecision" => BaseType::DoublePrecision,
            "complex" => BaseType::Complex,
            "doublecomplex" => BaseType::DoubleComplex,
            "logical" => BaseType::Logical,
            "character" => BaseType::Character,
            "byte" => BaseType::Byte,
            "class" if node.token(STAR).is_some() => BaseType::Unlimited,
            "type" if node.token(STAR).is_some() => BaseType::Assumed,
            _ => match self.name(node) {
                Some(name) => {
                    let parameters = self.arg_list(node.arg_list());
                    return self.plain_type(BaseType::Derived { name, parameters, class }, node);
                }
                None => BaseType::Unknown,
            },
        };
        let mut ty = self.plain_type(base, node);
        if let Some(length) = node.length() {
            self.apply_length(&mut ty, &length);
        }
        for (position, arg) in node.arg_list().iter().flat_map(ast::ArgList::args).enumerate() {
            let is_length = match arg.keyword() {
                Some(keyword) => self.lower_case(&keyword) == "len",
                None => position == 0 && ty.base == BaseType::Character,
            };
            if is_length {
                ty.length = arg.value().map(|it| self.length_value(&it));
            } else {
                ty.kind = Some(self.arg_value(&arg));
            }
        }
        ty
    }

    pub(super) fn plain_type(&mut self, base: BaseType, node: &impl AstNode<'t>) -> TypeSpec {
        TypeSpec { base, kind: None, bytes: None, length: None, at: self.anchor(node) }
    }

    /// `*8` is the length of a string, and the size of any other type.
    pub(super) fn apply_length(&mut self, ty: &mut TypeSpec, length: &ast::Length<'t>) {
        let Some(value) = length.value() else { return };
        if ty.base == BaseType::Character {
            ty.length = Some(self.length_value(&value));
        } else if let Some(digits) = value.token(INT_NUMBER) {
            ty.bytes = digits.text().parse().ok();
        } else {
            ty.base = BaseType::Unknown;
        }
    }

    fn length_value(&mut self, value: &ast::Expr<'t>) -> Length {
        match value.kind() {
            STAR_EXPR => Length::Assumed,
            RANGE_EXPR => Length::Deferred,
            _ => Length::Expr(self.expr(value)),
        }
    }

    pub(super) fn attributes(&mut self, stmt: &ast::Stmt<'t>) -> Box<[Attr]> {
        boxed(stmt.attributes(), |it| self.attribute(&it))
    }

    pub(super) fn attribute(&mut self, node: &ast::Attribute<'t>) -> Option<Attr> {
        let kind = match self.keywords(node).as_str() {
            "abstract" => AttrKind::Abstract,
            "allocatable" => AttrKind::Allocatable,
            "asynchronous" => AttrKind::Asynchronous,
            "automatic" => AttrKind::Automatic,
            "bindc" | "bindcname" => AttrKind::Bind(self.bind(node)),
            "codimension" => AttrKind::Codimension(self.cobounds(node.cobounds())),
            "contiguous" => AttrKind::Contiguous,
            "deferred" => AttrKind::Deferred,
            "dimension" | "virtual" => AttrKind::Dimension(self.bounds(node.bounds())),
            "extends" => AttrKind::Extends(self.name(node)?),
            "external" => AttrKind::External,
            "intentin" => AttrKind::Intent(Intent::In),
            "intentout" => AttrKind::Intent(Intent::Out),
            "intentinout" => AttrKind::Intent(Intent::InOut),
            "intrinsic" => AttrKind::Intrinsic,
            "kind" => AttrKind::Kind,
            "len" => AttrKind::Len,
            "non_overridable" => AttrKind::NonOverridable,
            "nopass" => AttrKind::NoPass,
            "optional" => AttrKind::Optional,
            "parameter" => AttrKind::Parameter,
            "pass" => AttrKind::Pass(self.name(node)),
            "pointer" => AttrKind::Pointer,
            "private" => AttrKind::Private,
            "protected" => AttrKind::Protected,
            "public" => AttrKind::Public,
            "save" | "static" => AttrKind::Save,
            "target" => AttrKind::Target,
            "value" => AttrKind::Value,
            "volatile" => AttrKind::Volatile,
            "device" => AttrKind::Cuda(CudaAttr::Device),
            "managed" => AttrKind::Cuda(CudaAttr::Managed),
            "unified" => AttrKind::Cuda(CudaAttr::Unified),
            "constant" => AttrKind::Cuda(CudaAttr::Constant),
            "shared" => AttrKind::Cuda(CudaAttr::Shared),
            "pinned" => AttrKind::Cuda(CudaAttr::Pinned),
            "texture" => AttrKind::Cuda(CudaAttr::Texture),
            _ => return None,
        };
        Some(Attr { kind, at: self.anchor(node) })
    }

    pub(super) fn bind(&mut self, node: &ast::Attribute<'t>) -> Bind {
        Bind { name: self.optional_operand(node) }
    }

    pub(super) fn entities(&mut self, stmt: &ast::Stmt<'t>) -> Box<[Entity]> {
        boxed(stmt.entities(), |it| self.entity(&it))
    }

    pub(super) fn entity(&mut self, node: &ast::Entity<'t>) -> Option<Entity> {
        let name = self.name(node)?;
        if node.syntax().nodes().next().is_none() {
            return Some(Entity { name, dims: None, codims: None, length: None, init: None });
        }
        Some(Entity {
            name,
            dims: self.bounds(node.bounds()),
            codims: self.cobounds(node.cobounds()),
            length: node.length().and_then(|it| it.value()).map(|it| self.length_value(&it)),
            init: node.initializer().map(|it| match it.value() {
                Some(target) if it.token(FAT_ARROW).is_some() => {
                    Initializer::Pointer(self.expr(&target))
                }
                Some(value) => Initializer::Value(self.expr(&value)),
                None => Initializer::Data(self.data_values(&it)),
            }),
        })
    }

    pub(super) fn data_values(&mut self, node: &ast::Initializer<'t>) -> Box<[DataValue]> {
        let lower = |value: ast::DataValue<'t>| match value.token(STAR) {
            Some(_) => {
                let [repeat, value] = self.operands(&value);
                DataValue { repeat: Some(repeat), value }
            }
            None => DataValue { repeat: None, value: self.operand(&value) },
        };
        node.data_values().map(lower).collect()
    }

    fn bounds(&mut self, list: Option<ast::ArgList<'t>>) -> Option<ArraySpec> {
        let list = list?;
        Some(if list.token(DOT2).is_some() {
            ArraySpec::AssumedRank
        } else {
            self.dimensions(&list)
        })
    }

    fn cobounds(&mut self, list: Option<ast::CoarraySpec<'t>>) -> Option<ArraySpec> {
        list.map(|it| self.dimensions(&it))
    }

    fn dimensions(&mut self, list: &impl AstNode<'t>) -> ArraySpec {
        let mut dimension = |bounds: ast::Expr<'t>| {
            let [lower, upper, _] = match bounds.kind() {
                RANGE_EXPR => bounds.range_parts(),
                _ => [None, Some(bounds), None],
            };
            let lower = lower.map(|it| self.expr(&it));
            let upper = match upper {
                None => Upper::Colon,
                Some(star) if star.kind() == STAR_EXPR => Upper::Star,
                Some(upper) => Upper::Expr(self.expr(&upper)),
            };
            DimSpec { lower, upper }
        };
        ArraySpec::Dims(boxed(list.exprs(), |it| Some(dimension(it))))
    }
}
