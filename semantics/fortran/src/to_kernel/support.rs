//! All that lowering accounts for. Whatever is not listed here is refused by name.
//!
//! Nothing in this file has a wildcard: a new field or variant does not compile until it is
//! listed, and a new attribute flag is refused.

use super::{Lowerer, Result};
use crate::hir::{
    AttrKind, ConstructKind, CudaAttr, Decl, DirectiveFamily, Expr, Initializer, Intent, IoKind,
    Literal, Locality, PrefixKind, StmtKind,
};
use crate::{ArrayForm, Attrs, Category, Derived, Procedure, Symbol, SymbolId};

/// What changes the code for a variable or a component.
const LOWERED: Attrs = Attrs::ALLOCATABLE
    .union(Attrs::CONTIGUOUS)
    .union(Attrs::CRAY_POINTEE)
    .union(Attrs::DUMMY)
    .union(Attrs::IN_COMMON)
    .union(Attrs::IN_CONSTRUCT)
    .union(Attrs::INITIALIZED)
    .union(Attrs::OPTIONAL)
    .union(Attrs::POINTER)
    .union(Attrs::RESULT)
    .union(Attrs::SAVE)
    .union(Attrs::TARGET)
    .union(Attrs::VALUE)
    .union(Attrs::VOLATILE);

/// What matters only to the checker, the linker or input and output. Every type is laid out as C
/// would.
const WITHOUT_EFFECT: Attrs = Attrs::ABSTRACT
    .union(Attrs::ASYNCHRONOUS)
    .union(Attrs::BIND_C)
    .union(Attrs::CRAY_POINTER)
    .union(Attrs::IMPLICIT_TYPE)
    .union(Attrs::IN_NAMELIST)
    .union(Attrs::PRIVATE)
    .union(Attrs::PROTECTED)
    .union(Attrs::SEQUENCE);

impl Lowerer<'_> {
    /// A variable or a component. The host takes care of the attributes in `waived`.
    pub(super) fn account_for_data(&self, id: SymbolId, waived: Attrs) -> Result<()> {
        let symbol = self.sema.symbol(id);
        let Symbol {
            name,
            attrs,
            corank,
            cuda,
            intent,
            init,
            // The layout reads these, and refuses the types that it lacks.
            ty: _,
            shape: _,
            array: _,
            length: _,
            value: _,
            // Each call reads this.
            ignore: _,
            kind: _,
            spelling: _,
            ident: _,
            stmt: _,
            alias_of: _,
        } = symbol;
        let refuse = |why: &str| self.refuse(format!("`{name}`, {why},"));
        let others = attrs.difference(LOWERED | WITHOUT_EFFECT | waived);
        if others.contains(Attrs::IN_EQUIVALENCE) {
            return refuse("which shares its storage through `equivalence`");
        }
        if let Some((attr, _)) = others.iter_names().next() {
            return refuse(&format!("which is `{}`", attr.to_ascii_lowercase()));
        }
        if *corank > 0 {
            return refuse("a coarray");
        }
        match symbol.array_form() {
            Some(ArrayForm::AssumedRank) => return refuse("an assumed-rank array"),
            Some(
                ArrayForm::Explicit
                | ArrayForm::AssumedSize
                | ArrayForm::AssumedShape
                | ArrayForm::Deferred,
            )
            | None => {}
        }
        match cuda {
            Some(CudaAttr::Shared) if symbol.has(Attrs::INITIALIZED) => {
                return refuse("which is `shared` and has an initial value");
            }
            Some(
                CudaAttr::Shared
                | CudaAttr::Constant
                | CudaAttr::Device
                | CudaAttr::Managed
                | CudaAttr::Unified
                | CudaAttr::Pinned
                | CudaAttr::Texture,
            )
            | None => {}
        }
        let (None | Some(Intent::In | Intent::Out | Intent::InOut)) = intent;
        let is_null = |it| self.sema.body(id.unit).typed(it).category == Category::Null;
        if symbol.has(Attrs::POINTER) && init.is_some_and(|it| !is_null(it)) {
            return refuse("a pointer with an initial target");
        }
        Ok(())
    }

    pub(super) fn account_for_type(&self, def: SymbolId) -> Result<()> {
        let symbol = self.sema.symbol(def);
        let refuse = |why: &str| self.refuse(format!("the type `{}`, {why},", symbol.name));
        let Some(Derived {
            parameters,
            is_incomplete: false,
            // The layout reads these.
            parent: _,
            parent_component: _,
            components: _,
            // `lifetime` calls the final subroutines and the bound assignments.
            finals: _,
            bindings: _,
            by_name: _,
        }) = symbol.as_derived()
        else {
            return refuse("whose members cannot all be seen");
        };
        if !parameters.is_empty() {
            return refuse("which has type parameters");
        }
        match symbol.attrs.difference(WITHOUT_EFFECT | Attrs::IN_CONSTRUCT).iter_names().next() {
            Some((attr, _)) => refuse(&format!("which is `{}`", attr.to_ascii_lowercase())),
            None => Ok(()),
        }
    }

    /// The procedure whose body is being lowered.
    pub(super) fn account_for_procedure(&self, procedure: &Procedure) -> Result<()> {
        let Procedure {
            // Each call reads these.
            dummies: _,
            result: _,
            space: _,
            is_pure: _,
            is_elemental: _,
            is_interface_body: _,
            binding_label: _,
            // Then declarations were lost, which the caller refuses.
            is_uncertain: _,
        } = procedure;
        self.body.unit.prefixes.iter().try_for_each(|prefix| match prefix.kind {
            PrefixKind::ClusterDims(_) => self.refuse("`cluster_dims`"),
            PrefixKind::LaunchBounds(_)
            | PrefixKind::Elemental
            | PrefixKind::Impure
            | PrefixKind::Module
            | PrefixKind::NonRecursive
            | PrefixKind::Pure
            | PrefixKind::Recursive
            | PrefixKind::Simple
            | PrefixKind::Host
            | PrefixKind::Device
            | PrefixKind::Global
            | PrefixKind::GridGlobal => Ok(()),
        })
    }

    pub(super) fn account_for_statement(&self, kind: &StmtKind) -> Result<()> {
        unsupported_statement(kind).map_or(Ok(()), |it| self.refuse(it))
    }

    pub(super) fn account_for_expression(&self, expr: &Expr) -> Result<()> {
        unsupported_expression(expr).map_or(Ok(()), |it| self.refuse(it))
    }
}

fn unsupported_statement(kind: &StmtKind) -> Option<String> {
    let what = match kind {
        StmtKind::Decl(decl) => unsupported_declaration(decl)?,
        StmtKind::Construct(construct) => unsupported_construct(&construct.kind)?,
        StmtKind::Directive(directive) => {
            let mut names = [
                "scan",
                "metadirective",
                "begin metadirective",
                "cancel",
                "reverse",
                "interchange",
                "dispatch",
            ]
            .into_iter();
            return match directive.family {
                DirectiveFamily::OpenMp | DirectiveFamily::OpenAcc if directive.is_misspelt => {
                    Some("a directive that is not known".to_owned())
                }
                DirectiveFamily::OpenMp | DirectiveFamily::OpenAcc => {
                    names.find(|it| directive.has(it)).map(|it| format!("the directive `{it}`"))
                }
                DirectiveFamily::Compiler => None,
            };
        }
        StmtKind::Io { kind: IoKind::Print | IoKind::Write, .. } => return None,
        StmtKind::Io { kind, .. } => {
            return Some(format!("the statement `{kind:?}`").to_ascii_lowercase());
        }
        StmtKind::ImageControl { keyword, .. } => {
            return Some(format!("the statement `{keyword}`"));
        }
        StmtKind::Error => "a statement with a syntax error",
        StmtKind::Call { launch: Some(_), .. } | StmtKind::KernelDo(_) => {
            "a launch from device code"
        }
        StmtKind::Return(Some(_)) => "an alternate return",
        StmtKind::Pause(_) => "the statement `pause`",
        StmtKind::AssignedGoto { .. } => "an assigned `go to`",
        StmtKind::AssignLabel { .. } => "the statement `assign`",
        StmtKind::Assign { .. }
        | StmtKind::PointerAssign { .. }
        | StmtKind::Call { launch: None, .. }
        | StmtKind::Allocate { .. }
        | StmtKind::Deallocate { .. }
        | StmtKind::Nullify(_)
        | StmtKind::Continue
        | StmtKind::Cycle(_)
        | StmtKind::Exit(_)
        | StmtKind::Return(None)
        | StmtKind::Stop { .. }
        | StmtKind::Goto(_)
        | StmtKind::ComputedGoto { .. }
        | StmtKind::ArithmeticIf { .. } => return None,
    };
    Some(what.to_owned())
}

fn unsupported_construct(kind: &ConstructKind) -> Option<&'static str> {
    match kind {
        ConstructKind::SelectType { .. } => Some("`select type`"),
        ConstructKind::SelectRank { .. } => Some("`select rank`"),
        ConstructKind::Critical { .. } => Some("`critical`"),
        ConstructKind::ChangeTeam { .. } => Some("`change team`"),
        ConstructKind::If(_)
        | ConstructKind::Do { .. }
        | ConstructKind::SelectCase { .. }
        | ConstructKind::Where(_)
        | ConstructKind::Forall { .. }
        | ConstructKind::Associate { .. }
        | ConstructKind::Block(_) => None,
    }
}

/// The variables that each iteration has of its own, and whether they start as copies.
pub(super) fn localized(locality: &[Locality]) -> impl Iterator<Item = (crate::hir::ExprId, bool)> {
    locality.iter().flat_map(|spec| {
        let (variables, copies) = match spec {
            Locality::Local(variables) => (&variables[..], false),
            Locality::LocalInit(variables) => (&variables[..], true),
            // Iterations run in order, or as those of a kernel loop, which finds its reductions.
            Locality::Shared(_) | Locality::Reduce(_) | Locality::DefaultNone => (&[][..], false),
        };
        variables.iter().map(move |&it| (it, copies))
    })
}

/// What a declaration says of data is judged where that is used.
fn unsupported_declaration(decl: &Decl) -> Option<&'static str> {
    match decl {
        Decl::MissingInclude(_) => return Some("an include that was not found"),
        Decl::Attribute { attr, .. } => reaches_lowering(&attr.kind),
        Decl::Entities { attrs, entities, .. } | Decl::Procedures { attrs, entities, .. } => {
            attrs.iter().for_each(|it| reaches_lowering(&it.kind));
            for init in entities.iter().flat_map(|it| &it.init) {
                // Each sets `Attrs::INITIALIZED`, which is refused unless the value is known.
                let (Initializer::Value(_) | Initializer::Pointer(_) | Initializer::Data(_)) = init;
            }
        }
        // `facts` reads these.
        Decl::Data(_) | Decl::CrayPointers(_) => {}
        // These are in the symbols. A call of an entry is refused.
        Decl::Use(_)
        | Decl::Import { .. }
        | Decl::ImplicitNone { .. }
        | Decl::Implicit(_)
        | Decl::DerivedType(_)
        | Decl::Sequence
        | Decl::Interface(_)
        | Decl::Enum(_)
        | Decl::Generic { .. }
        | Decl::Bindings { .. }
        | Decl::Final(_)
        | Decl::Common(_)
        | Decl::Equivalence(_)
        | Decl::Namelist(_)
        | Decl::Entry { .. }
        | Decl::Format(_)
        | Decl::IgnoreTkr(_) => {}
    }
    None
}

/// Says how each written attribute gets here, so that none is dropped on the way.
fn reaches_lowering(attr: &AttrKind) {
    match attr {
        // The symbol may not show these, so `facts` reads the statement too.
        AttrKind::Automatic | AttrKind::Save | AttrKind::Volatile => {}
        // As a flag, a field or the kind of the symbol.
        AttrKind::Abstract
        | AttrKind::Allocatable
        | AttrKind::Asynchronous
        | AttrKind::Bind(_)
        | AttrKind::Codimension(_)
        | AttrKind::Contiguous
        | AttrKind::Cuda(_)
        | AttrKind::Deferred
        | AttrKind::Dimension(_)
        | AttrKind::Extends(_)
        | AttrKind::External
        | AttrKind::Intent(_)
        | AttrKind::Intrinsic
        | AttrKind::Kind
        | AttrKind::Len
        | AttrKind::NonOverridable
        | AttrKind::NoPass
        | AttrKind::Optional
        | AttrKind::Parameter
        | AttrKind::Pass(_)
        | AttrKind::Pointer
        | AttrKind::Private
        | AttrKind::Protected
        | AttrKind::Public
        | AttrKind::Target
        | AttrKind::Value => {}
    }
}

fn unsupported_expression(expr: &Expr) -> Option<&'static str> {
    match expr {
        Expr::Missing => Some("an expression with a syntax error"),
        Expr::Literal(Literal::Hollerith(_)) => Some("a Hollerith constant"),
        Expr::Coindex { .. } => Some("a coindexed object"),
        Expr::Label(_) => Some("an alternate return"),
        Expr::PassedBy { value: true, .. } => Some("`%val` for a dummy argument without `value`"),
        Expr::Star | Expr::Tuple(_) | Expr::Range { .. } | Expr::ImpliedDo(_) => {
            Some("a list or a range in place of a value")
        }
        Expr::Literal(
            Literal::Integer { .. }
            | Literal::Real { .. }
            | Literal::Logical { .. }
            | Literal::String { .. }
            | Literal::Boz(_),
        )
        | Expr::Name(_)
        | Expr::Component { .. }
        | Expr::Apply { .. }
        | Expr::Unary { .. }
        | Expr::Binary { .. }
        | Expr::DefinedUnary { .. }
        | Expr::DefinedBinary { .. }
        | Expr::Paren(_)
        | Expr::Complex { .. }
        | Expr::Array { .. }
        | Expr::Conditional { .. }
        | Expr::PassedBy { value: false, .. } => None,
    }
}
