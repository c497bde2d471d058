//! Resolves names and types expressions, one [layer](layer) at a time.
//!
//! [`Names`] tells what a name means, a [`Declarer`] builds declarations, an [`Inferrer`] types bodies,
//! and an [`Instantiator`] makes the instances of templates. C++ lets each of the last three need the others.
//!
//! A mistake is reported once and yields something unknown, which no later check objects to.

mod declare;
mod generics;

mod infer;
mod layer;
pub(crate) mod names;
mod obstacles;

mod syntax;

use std::cell::Cell;

use cuf_base::diagnostic::{Diagnostic, Rule};
use cuf_syntax::Span;
use cuf_syntax::tree::NodeId;

pub(crate) use self::declare::pragmas::pragma_words;
use self::generics::templates::Templates;
use self::infer::statements::Body;
use self::layer::{Ambient, Facts};
pub(crate) use self::layer::{Layer, Setting, Sources};
use self::names::bindings::Bindings;
use self::names::undeclared::Mentions;
use self::names::visible::Names;
use super::hir::*;
use super::types::{Qualified, Qualifiers, Space, Type, TypeId};

/// What every job reads and writes while a layer is made. Each job has methods of its own, and
/// hands work to another through the few that the other makes `pub(crate)`.
pub(crate) struct Context<'c, 't, Job> {
    sources: Sources<'t>,
    setting: &'t Setting,
    is_cpp: bool,
    program: &'c mut Program,
    bindings: &'c mut Bindings,
    mentions: &'c mut Mentions,
    facts: &'c mut Facts,
    templates: &'c mut Templates,
    ambient: &'c mut Ambient,
    body: &'c mut Body,
    scope: ScopeId,
    voice: Voice,
    /// Inside `extern "C"`.
    c_linkage: bool,
    /// The definitions in this piece whose bodies are typed apart.
    waiting: &'c [NodeId],
    job: Job,
}

/// Builds [declarations](declare) and their types.
pub(crate) type Declarer<'c, 't> = Context<'c, 't, Declaring>;
/// Types the [statements and expressions](infer) of a body.
pub(crate) type Inferrer<'c, 't> = Context<'c, 't, Inferring>;
/// Records [templates](generics), and makes their instances.
pub(crate) type Instantiator<'c, 't> = Context<'c, 't, Instantiating>;

pub(crate) struct Declaring;
pub(crate) struct Instantiating;

#[derive(Default)]
pub(crate) struct Inferring {
    /// Overloads are being ranked, where a class that cannot fit must not pass for unknown.
    is_choosing: Cell<bool>,
}

impl<'t, Job> Context<'_, 't, Job> {
    fn names(&self) -> Names<'_> {
        Names {
            program: self.program,
            bindings: self.bindings,
            setting: self.setting,
            scope: self.scope,
        }
    }

    fn declarer(&mut self) -> Declarer<'_, 't> {
        self.lend(Declaring)
    }

    fn inferrer(&mut self) -> Inferrer<'_, 't> {
        self.lend(Inferring::default())
    }

    fn instantiator(&mut self) -> Instantiator<'_, 't> {
        self.lend(Instantiating)
    }

    fn lend<Other>(&mut self, job: Other) -> Context<'_, 't, Other> {
        let Context { sources, setting, is_cpp, scope, voice, c_linkage, waiting, .. } = *self;
        let Context { program, bindings, mentions, facts, templates, ambient, body, .. } = self;
        Context {
            sources,
            setting,
            is_cpp,
            program,
            bindings,
            mentions,
            facts,
            templates,
            ambient,
            body,
            scope,
            voice,
            c_linkage,
            waiting,
            job,
        }
    }
}

/// Which diagnostics are kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Voice {
    /// After a syntax error, and in a template's instance.
    Silent,
    /// In skipped C++, where we do not know which side the code runs on.
    Launches,
    /// In host code, where only its use of device code is our business.
    Host,
    Full,
}

impl<Job> Context<'_, '_, Job> {
    fn error(&mut self, rule: &'static Rule, span: Span, message: impl Into<String>) {
        self.report(Voice::Full, Diagnostic::new(rule, span, message));
    }

    /// Keeps a diagnostic if the voice in force is at least `needs`.
    fn report(&mut self, needs: Voice, diagnostic: Diagnostic) {
        if self.voice >= needs {
            self.program.diagnostics.push(diagnostic);
        }
    }

    fn no_louder_than<T>(&mut self, voice: Voice, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.voice;
        self.voice = outer.min(voice);
        let result = check(self);
        self.voice = outer;
        result
    }

    fn since(&self, version: u16) -> bool {
        self.program.dialect.is_opencl_since(version)
    }

    /// Whether this is OpenCL C of an earlier version.
    fn before(&self, version: u16) -> bool {
        !self.is_cpp && !self.since(version)
    }

    fn has_generic_space(&self) -> bool {
        self.is_cpp || self.has_feature("__opencl_c_generic_address_space")
    }

    /// Whether a feature of OpenCL C 2.0 is there; in 3.0 each is optional.
    fn has_feature(&self, feature: &str) -> bool {
        self.since(200) && !self.setting.disables(feature)
    }

    fn kind(&self, ty: TypeId) -> &Type {
        &self.program.types[ty]
    }

    fn intern(&mut self, ty: Type) -> TypeId {
        self.program.types.intern(ty)
    }

    /// What a pointer points to when no address space is written.
    fn default_space(&self) -> Space {
        if self.has_generic_space() { Space::Generic } else { Space::Private }
    }

    fn pointer_to(&mut self, mut pointee: Qualified) -> TypeId {
        if pointee.qualifiers.space == Space::Unspecified || self.is_cpp {
            pointee.qualifiers.space = self.default_space();
        }
        self.intern(Type::Pointer(pointee))
    }

    fn reference_to(&mut self, mut referent: Qualified) -> TypeId {
        referent.qualifiers.space = Space::Generic;
        self.intern(Type::Reference(referent))
    }

    fn pointee(&self, ty: TypeId) -> Option<Qualified> {
        match *self.kind(ty) {
            Type::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// The type inside any arrays.
    fn innermost(&self, mut ty: TypeId) -> TypeId {
        while let Type::Array(element, _) = *self.kind(ty) {
            ty = element;
        }
        ty
    }

    /// Whether we know too little of a type to object to anything that is done with it.
    fn is_vague(&self, ty: TypeId) -> bool {
        match *self.kind(ty) {
            Type::Unknown | Type::Parameter(_) => true,
            Type::Record(id) => {
                self.program.records[id].is_open || self.facts.classes.contains_key(&id)
            }
            _ => false,
        }
    }

    fn mentions_unknown(&self, ty: TypeId) -> bool {
        self.program.mentions_unknown(ty)
    }

    fn ty(&self, expr: ExprId) -> TypeId {
        self.program.exprs[expr].ty
    }

    fn span_of(&self, expr: ExprId) -> Span {
        self.program.exprs[expr].span
    }

    /// A type in a message.
    fn quote(&self, ty: TypeId) -> String {
        format!("`{}`", self.program.type_text(ty))
    }

    fn new_value(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.program.exprs.alloc(Expr { kind, ty, place: None, span, is_parenthesized: false })
    }

    fn new_place(&mut self, kind: ExprKind, ty: Qualified, span: Span) -> ExprId {
        let space = match ty.qualifiers.space {
            _ if self.is_cpp => Space::Generic,
            Space::Unspecified => Space::Private,
            space => space,
        };
        let place = Some(Qualifiers { space, ..ty.qualifiers });
        self.program.exprs.alloc(Expr { kind, ty: ty.ty, place, span, is_parenthesized: false })
    }

    fn unknown(&mut self, parts: impl Into<Vec<ExprId>>, span: Span) -> ExprId {
        self.new_value(ExprKind::Unknown(parts.into()), TypeId::UNKNOWN, span)
    }

    /// Reports an error and gives what stands for the faulty expression.
    fn refuse(
        &mut self,
        rule: &'static Rule,
        span: Span,
        message: impl Into<String>,
        parts: impl Into<Vec<ExprId>>,
    ) -> ExprId {
        self.error(rule, span, message);
        self.unknown(parts, span)
    }
}
