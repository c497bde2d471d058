//! Fortran as plain data: what was written, with no tree and no positions.
//!
//! Every scoping unit owns its arenas, and its spans live beside it in a [`UnitSpans`]. An edit
//! therefore leaves all other units equal. Nothing here is resolved: `a(i)` is an [`Expr::Apply`]
//! whether `a` is an array or a function, and a statement function is an assignment.

mod decl;
mod directive;
mod expr;
mod stmt;
mod walk;

use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::Arc;

use cuf_syntax::Span;
use indexmap::IndexMap;
use la_arena::{Arena, Idx};
use rustc_hash::FxBuildHasher;

pub use self::decl::*;
pub use self::directive::*;
pub use self::expr::*;
pub use self::stmt::*;
use super::{Name, Spelling};

pub type StmtId = Idx<Stmt>;
pub type ExprId = Idx<Expr>;
pub type IdentId = Idx<Spelling>;
pub type Block = Box<[StmtId]>;

/// All scoping units of a file, nested ones included. A host comes before what it contains.
#[derive(Debug, Default, PartialEq)]
pub struct Hir {
    pub units: Units,
    /// One for each unit, in the same order.
    pub spans: Vec<UnitSpans>,
    /// The statements with a syntax error. They are lowered as far as they go, for the editor.
    pub broken: Vec<Span>,
}

impl Hir {
    pub fn spans(&self, unit: UnitId) -> &UnitSpans {
        &self.spans[self.units.position(unit).expect("the file has this unit")]
    }

    /// Makes room for a unit, so that it comes before what it contains.
    pub fn reserve(&mut self, host: Option<UnitId>, name: &str, spans: UnitSpans) -> UnitId {
        let mut id = UnitId(FxBuildHasher.hash_one((host, name)) as u32);
        if self.units.get(id).is_some() {
            // A namesake is told apart by its place.
            id = UnitId(FxBuildHasher.hash_one((id, self.spans.len())) as u32);
        }
        while self.units.get(id).is_some() {
            id.0 = id.0.wrapping_add(1);
        }
        self.units.0.insert(id, Arc::default());
        self.spans.push(spans);
        id
    }

    /// Puts a unit in the room that was made for it, or else last.
    pub fn fill(&mut self, id: UnitId, unit: Arc<Unit>, spans: UnitSpans) {
        let position = self.units.0.insert_full(id, unit).0;
        match self.spans.get_mut(position) {
            Some(room) => *room = spans,
            None => self.spans.push(spans),
        }
    }
}

/// Made of the names of a unit and its hosts, so that a new unit above it does not change it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(pub u32);

#[derive(Debug, Default, PartialEq)]
pub struct Units(IndexMap<UnitId, Arc<Unit>, FxBuildHasher>);

impl Units {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (UnitId, &Arc<Unit>)> + Clone {
        self.0.iter().map(|(&id, unit)| (id, unit))
    }

    pub fn get(&self, id: UnitId) -> Option<&Arc<Unit>> {
        self.0.get(&id)
    }

    pub(crate) fn at(&self, position: usize) -> Option<(UnitId, &Arc<Unit>)> {
        self.0.get_index(position).map(|(&id, unit)| (id, unit))
    }

    fn position(&self, id: UnitId) -> Option<usize> {
        self.0.get_index_of(&id)
    }
}

impl Index<UnitId> for Units {
    type Output = Arc<Unit>;

    fn index(&self, id: UnitId) -> &Arc<Unit> {
        &self.0[&id]
    }
}

/// The position of an id in its arena, for tables that run parallel to it.
#[inline]
pub fn index<T>(id: Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}

/// One occurrence of a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ident {
    pub name: Name,
    pub id: IdentId,
}

/// The place of something that is neither a statement, an expression nor a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Anchor(pub u32);

/// A statement label, where it is defined or where it is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label {
    pub value: u32,
    pub at: Anchor,
}

/// Anything in a unit that has a span.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Site {
    /// The statement that opens the unit.
    Header,
    Stmt(StmtId),
    Expr(ExprId),
    Ident(IdentId),
    Anchor(Anchor),
}

macro_rules! into_site {
    ($($ty:ty => $site:expr),*) => {$(
        impl From<$ty> for Site {
            fn from(place: $ty) -> Site {
                $site(place)
            }
        }
    )*};
}
into_site!(
    StmtId => Site::Stmt,
    ExprId => Site::Expr,
    IdentId => Site::Ident,
    Anchor => Site::Anchor,
    Ident => |ident: Ident| Site::Ident(ident.id),
    Label => |label: Label| Site::Anchor(label.at)
);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum UnitKind {
    #[default]
    Program,
    Module,
    Submodule,
    BlockData,
    Subroutine,
    Function,
    /// `module procedure name`, whose interface is declared elsewhere.
    SeparateProcedure,
}

impl UnitKind {
    pub fn is_procedure(self) -> bool {
        matches!(self, UnitKind::Subroutine | UnitKind::Function | UnitKind::SeparateProcedure)
    }
}

/// A program unit, a subprogram or an interface body.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Unit {
    pub kind: UnitKind,
    pub name: Option<Ident>,
    pub host: Option<UnitId>,
    pub is_interface_body: bool,
    pub prefixes: Box<[Prefix]>,
    pub signature: Signature,
    /// The type in front of `function`.
    pub result_type: Option<TypeSpec>,
    /// `submodule (ancestor:parent)`.
    pub ancestor: Option<Ident>,
    pub parent_submodule: Option<Ident>,
    /// The declarations, late ones too, and what else stands before the last that is not late.
    pub specification: Block,
    /// The remaining statements before `contains`.
    pub execution: Block,
    /// Both of them as they were written, if a declaration follows an executable statement.
    pub interleaved: Block,
    /// How many statements, expressions and names the header and `specification` allocated. They
    /// come first in their arenas.
    pub specification_stmts: u32,
    pub specification_exprs: u32,
    pub specification_idents: u32,
    /// The subprograms after `contains`.
    pub contained: Box<[UnitId]>,
    pub end: End,
    /// Declarations may be missing: an include was not found, or the header or a statement that
    /// may have been a declaration did not parse.
    pub has_lost_declarations: bool,
    /// A `use`, a type declaration or an association did not parse. Names may be missing, but what another
    /// statement gives a type has all its attributes.
    pub has_lost_names: bool,
    /// The names that such statements would declare, sorted by their text.
    pub half_declared: Vec<Name>,
    pub has_broken_statements: bool,
    pub extensions: Vec<(Anchor, Extension)>,
    /// For each statement, the innermost OpenACC and OpenMP regions around it. Empty if it has none.
    pub(crate) enclosing: Box<[[Option<StmtId>; 2]]>,
    pub stmts: Arena<Stmt>,
    pub exprs: Arena<Expr>,
    pub idents: Arena<Spelling>,
}

/// No literal is NaN. This lets two `Arc`s of one unit be equal without a look inside.
impl Eq for Unit {}

/// A spelling that only nvfortran reads, and that leaves no other trace in the HIR.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extension {
    /// `ignore_tr` for `ignore_tkr (tr)`.
    ShortIgnoreTkr,
    NamelistWithoutComma,
}

/// What follows the name in a `subroutine`, `function` or `entry` statement.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Signature {
    /// `None` is the `*` of an alternate return.
    pub dummies: Box<[Option<Ident>]>,
    pub result: Option<Ident>,
    pub bind: Option<Bind>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Prefix {
    pub kind: PrefixKind,
    pub at: Anchor,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PrefixKind {
    Elemental,
    Impure,
    Module,
    NonRecursive,
    Pure,
    Recursive,
    Simple,
    /// Each word in `attributes(...)` is a prefix of its own.
    Host,
    Device,
    Global,
    GridGlobal,
    LaunchBounds(Box<[ExprId]>),
    ClusterDims(Box<[ExprId]>),
}

/// The statement that closes a unit or a construct.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct End {
    pub label: Option<Label>,
    pub name: Option<Ident>,
    /// `None` if the statement is missing, or if a labelled statement ends a `do`.
    pub at: Option<Anchor>,
}

impl Index<StmtId> for Unit {
    type Output = Stmt;

    fn index(&self, id: StmtId) -> &Stmt {
        &self.stmts[id]
    }
}

impl Index<ExprId> for Unit {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id]
    }
}

impl Unit {
    pub fn spelling(&self, ident: Ident) -> Spelling {
        self.idents[ident.id]
    }

    /// Whether only what may be statement functions stands above a missing include.
    pub(crate) fn may_include_late_declarations(&self) -> bool {
        let may_define = |kind: &&StmtKind| matches!(**kind, StmtKind::Assign { target, .. } if matches!(self[target], Expr::Apply { .. }));
        let next = self.execution.iter().map(|&it| &self[it].kind).find(|it| !may_define(it));
        matches!(next, Some(StmtKind::Decl(it)) if matches!(**it, Decl::MissingInclude(_)))
    }

    pub fn is_half_declared(&self, name: Name) -> bool {
        !self.half_declared.is_empty()
            && self.half_declared.binary_search_by_key(&name.as_str(), |it| it.as_str()).is_ok()
    }

    pub fn has_prefix(&self, kind: &PrefixKind) -> bool {
        self.prefixes.iter().any(|prefix| prefix.kind == *kind)
    }

    /// The declarations among `stmts`.
    pub fn declarations<'a>(
        &'a self,
        stmts: &'a [StmtId],
    ) -> impl Iterator<Item = (StmtId, &'a Decl)> {
        stmts.iter().filter_map(|&id| match &self[id].kind {
            StmtKind::Decl(decl) => Some((id, &**decl)),
            _ => None,
        })
    }

    /// The unit's outermost statements, in order.
    pub fn statements(&self) -> impl Iterator<Item = StmtId> + '_ {
        let parts: [&[StmtId]; 2] = match self.interleaved.is_empty() {
            true => [&self.specification, &self.execution],
            false => [&self.interleaved, &[]],
        };
        parts.into_iter().flatten().copied()
    }
}

/// Where the parts of one unit stand. The vectors run parallel to the unit's arenas.
#[derive(Debug, Clone, PartialEq)]
pub struct UnitSpans {
    pub whole: Span,
    pub header: Span,
    /// For a construct, its opening statement alone.
    pub stmts: Vec<Span>,
    pub exprs: Vec<Span>,
    pub idents: Vec<Span>,
    pub anchors: Vec<Span>,
    /// Its own statements that have a syntax error.
    pub broken: Vec<Span>,
}

impl UnitSpans {
    pub(crate) fn map(&self, map: impl Fn(Span) -> Span) -> UnitSpans {
        let [stmts, exprs, idents, anchors, broken] =
            [&self.stmts, &self.exprs, &self.idents, &self.anchors, &self.broken]
                .map(|spans| spans.iter().copied().map(&map).collect());
        UnitSpans {
            whole: map(self.whole),
            header: map(self.header),
            stmts,
            exprs,
            idents,
            anchors,
            broken,
        }
    }

    pub fn of(&self, site: impl Into<Site>) -> Span {
        match site.into() {
            Site::Header => self.header,
            Site::Stmt(id) => self.stmts[index(id)],
            Site::Expr(id) => self.exprs[index(id)],
            Site::Ident(id) => self.idents[index(id)],
            Site::Anchor(anchor) => self.anchors[anchor.0 as usize],
        }
    }
}

/// Fills a unit and its spans in step.
pub struct UnitBuilder {
    pub unit: Unit,
    pub spans: UnitSpans,
}

impl UnitBuilder {
    pub fn new(kind: UnitKind, whole: Span, header: Span) -> UnitBuilder {
        let (stmts, exprs, idents, anchors, broken) = Default::default();
        UnitBuilder {
            unit: Unit { kind, ..Unit::default() },
            spans: UnitSpans { whole, header, stmts, exprs, idents, anchors, broken },
        }
    }

    /// Nothing may be allocated yet.
    pub fn reserve(&mut self, stmts: usize, exprs: usize, idents: usize) {
        self.unit.stmts = Arena::with_capacity(stmts);
        self.unit.exprs = Arena::with_capacity(exprs);
        self.unit.idents = Arena::with_capacity(idents);
        self.spans.stmts.reserve_exact(stmts);
        self.spans.exprs.reserve_exact(exprs);
        self.spans.idents.reserve_exact(idents);
    }

    #[inline]
    pub fn stmt(&mut self, stmt: Stmt, span: Span) -> StmtId {
        self.spans.stmts.push(span);
        self.unit.stmts.alloc(stmt)
    }

    #[inline(always)]
    pub fn expr(&mut self, expr: Expr, span: Span) -> ExprId {
        self.spans.exprs.push(span);
        self.unit.exprs.alloc(expr)
    }

    #[inline]
    pub fn ident(&mut self, text: &str, span: Span) -> Ident {
        let (spelling, name) = Spelling::new(text);
        self.spans.idents.push(span);
        Ident { name, id: self.unit.idents.alloc(spelling) }
    }

    pub fn anchor(&mut self, span: Span) -> Anchor {
        self.spans.anchors.push(span);
        Anchor(self.spans.anchors.len() as u32 - 1)
    }

    /// Closes the specification part. Nothing of the execution part may be allocated yet.
    pub fn end_specification(&mut self, specification: Block) {
        self.unit.specification = specification;
        self.unit.specification_stmts = self.unit.stmts.len() as u32;
        self.unit.specification_exprs = self.unit.exprs.len() as u32;
        self.unit.specification_idents = self.unit.idents.len() as u32;
    }
}
