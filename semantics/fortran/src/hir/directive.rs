//! Directives of OpenACC, OpenMP and compilers.
//!
//! A directive is a statement among its neighbours, and owns none of them: a walk over the blocks
//! meets every statement once. [`Directive::region`] names those that it applies to. OpenACC and
//! OpenMP nest apart, since code often has both on one loop and a build reads one.

use std::ops::Range;

pub use cuf_syntax::fortran::directives::{
    ClauseSpec, ClauseTraits, DirectiveFamily, DirectiveSpec, DirectiveTraits, Extent, Form,
    Standing,
};

use super::{
    Anchor, Block, ConstructKind, DoControl, Expr, ExprId, Ident, StmtId, StmtKind, Unit, index,
};
use crate::Name;

#[derive(Debug, Clone, PartialEq)]
pub struct Directive {
    pub family: DirectiveFamily,
    /// Its row in the table. For a misspelt name, that of the nearest.
    pub spec: Option<&'static DirectiveSpec>,
    pub is_misspelt: bool,
    /// `spec` is then what it closes.
    pub is_end: bool,
    /// The words of its name as written: `end`, `parallel` and `do`, even with no blanks between.
    pub words: Box<[Name]>,
    /// Covers those words, or the sentinel if there are none.
    pub at: Anchor,
    /// A blank follows the sentinel.
    pub is_spaced: bool,
    /// Those of the name itself, as in `routine(f)` or `wait(1)`.
    pub arguments: ClauseArguments,
    pub clauses: Box<[Clause]>,
    /// The first text that is no clause.
    pub stray: Option<Anchor>,
    /// The following statements of its own block that it applies to, without its `end`. For a loop
    /// directive, any directives in between and then the loop. Empty if the loop or `end` is missing.
    pub region: Block,
    /// Its `end`, or the directive that this `end` closes.
    pub partner: Option<StmtId>,
    /// What it takes up in the unit's arena.
    pub exprs: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Clause {
    /// The usual name: `copy` for `pcopy`.
    pub name: Name,
    pub spec: Option<&'static ClauseSpec>,
    pub arguments: ClauseArguments,
    pub at: Anchor,
    pub name_at: Anchor,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ClauseArguments {
    /// Modifiers and keywords: the `+` of a reduction, `readonly`, `tofrom`, the `none` of `default`.
    pub words: Box<[Word]>,
    /// The designators in a list of data, or the names in a list of procedures.
    pub variables: Box<[ExprId]>,
    pub common_blocks: Box<[Word]>,
    /// Conditions, counts and queues, which the directive evaluates.
    pub values: Box<[Value]>,
    /// The names in what is not read as expressions.
    pub unread: Box<[Ident]>,
    pub has_parentheses: bool,
    pub is_malformed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Word {
    pub name: Name,
    pub at: Anchor,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Value {
    /// The `dim` of `gang(dim: 2)`.
    pub label: Option<Name>,
    pub expr: ExprId,
}

impl ClauseArguments {
    pub fn has_word(&self, word: &str) -> bool {
        self.words.iter().any(|it| it.name.as_str() == word)
    }

    pub fn value(&self) -> Option<ExprId> {
        self.values.first().map(|it| it.expr)
    }

    pub fn labelled(&self, label: &str) -> Option<ExprId> {
        self.values
            .iter()
            .find(|it| it.label.is_some_and(|it| it.as_str() == label))
            .map(|it| it.expr)
    }

    pub fn exprs(&self) -> impl Iterator<Item = ExprId> {
        self.variables.iter().copied().chain(self.values.iter().map(|it| it.expr))
    }
}

impl Clause {
    pub fn is(&self, name: &str) -> bool {
        self.name.as_str() == name
    }

    /// Those of its row, with the directions that the type of a `map` gives.
    pub fn traits(&self) -> ClauseTraits {
        let mut traits = self.spec.map_or(ClauseTraits::empty(), |it| it.traits);
        if self.is("map") {
            let has_any = |words: &[&str]| words.iter().any(|it| self.arguments.has_word(it));
            let moves = !has_any(&["alloc", "storage", "release", "delete"]);
            traits.set(ClauseTraits::TO_DEVICE, moves && !has_any(&["from"]));
            traits.set(ClauseTraits::TO_HOST, moves && !has_any(&["to"]));
        }
        traits
    }

    /// Whether it has any of `traits`.
    pub fn does(&self, traits: ClauseTraits) -> bool {
        self.traits().intersects(traits)
    }

    /// Whether it says that its variables are on the device as they stand.
    pub fn gives_addresses(&self) -> bool {
        ["deviceptr", "is_device_ptr", "has_device_addr"].contains(&self.name.as_str())
    }

    /// The operator of a reduction: `+`, `max`, `.and.`.
    pub fn operator(&self) -> Option<Name> {
        self.arguments.words.last().filter(|_| self.does(ClauseTraits::REDUCES)).map(|it| it.name)
    }
}

impl Directive {
    /// `parallel loop`, `enter data`. Empty if it is not known.
    pub fn name(&self) -> &'static str {
        self.spec.map_or("", |it| it.name)
    }

    /// Whether it is this directive or combines it with others, and is no `end`. So `parallel loop`
    /// has `parallel` and `loop`, but `target data` has only `target data`.
    pub fn has(&self, leaf: &str) -> bool {
        self.opening().is_some_and(|it| it.leaves.contains(&leaf))
    }

    /// Its row, unless it is an `end`.
    pub fn opening(&self) -> Option<&'static DirectiveSpec> {
        self.spec.filter(|_| !self.is_end)
    }

    pub fn extent(&self) -> Option<Extent> {
        // `ordered depend(…)` has no region.
        let stands_alone = self.has("ordered")
            && self.clauses.iter().any(|it| it.is("depend") || it.is("doacross"));
        self.opening().map(|it| if stands_alone { Extent::Alone } else { it.extent })
    }

    /// The first clause of this name.
    pub fn clause(&self, name: &str) -> Option<&Clause> {
        self.clauses.iter().find(|it| it.is(name))
    }

    /// Its own arguments, then those of each clause.
    pub fn all_arguments(&self) -> impl Iterator<Item = &ClauseArguments> {
        [&self.arguments].into_iter().chain(self.clauses.iter().map(|it| &it.arguments))
    }

    /// The variables of the clauses that have any of `traits`.
    pub fn listed(&self, traits: ClauseTraits) -> impl Iterator<Item = (&Clause, ExprId)> {
        let clauses = self.clauses.iter().filter(move |it| it.does(traits));
        clauses.flat_map(|clause| clause.arguments.variables.iter().map(move |&it| (clause, it)))
    }

    /// Whether its region runs on a device.
    pub fn is_offload(&self) -> bool {
        self.opening().is_some_and(|it| it.traits.contains(DirectiveTraits::OFFLOAD))
    }

    /// Whether it concerns a device at all.
    pub fn is_for_device(&self) -> bool {
        match self.family {
            DirectiveFamily::OpenAcc => true,
            DirectiveFamily::OpenMp => self.words.iter().any(|it| it.as_str() == "target"),
            DirectiveFamily::Compiler => false,
        }
    }

    /// `routine` or `declare target`, which ask for a device version of a procedure.
    pub fn is_routine(&self) -> bool {
        self.has("routine") || self.has("declare target")
    }

    /// Whether one of its lists has this name, or a part of it.
    pub fn mentions(&self, unit: &Unit, name: Name) -> bool {
        let mut listed = self.all_arguments().flat_map(|it| &it.variables);
        listed.any(|&it| unit.root_name(it).is_some_and(|it| it.name == name))
    }

    /// The `do` construct of a loop directive.
    pub fn associated_loop(&self) -> Option<StmtId> {
        self.region.last().copied().filter(|_| self.extent() == Some(Extent::Loop))
    }
}

impl Unit {
    pub fn directive(&self, stmt: StmtId) -> Option<&Directive> {
        match &self[stmt].kind {
            StmtKind::Directive(it) => Some(it),
            _ => None,
        }
    }

    /// Its directives, at any depth.
    pub fn directives(&self) -> impl Iterator<Item = &Directive> {
        self.directive_stmts().map(|it| it.1)
    }

    pub fn directive_stmts(&self) -> impl Iterator<Item = (StmtId, &Directive)> {
        self.stmts.iter().filter_map(|(id, _)| Some((id, self.directive(id)?)))
    }

    /// The directives of one family whose regions hold `stmt`, innermost first.
    pub fn regions_around(
        &self,
        stmt: StmtId,
        family: DirectiveFamily,
    ) -> impl Iterator<Item = (StmtId, &Directive)> {
        let outer = move |&it: &StmtId| *self.enclosing.get(index(it))?.get(family as usize)?;
        std::iter::successors(outer(&stmt), outer).filter_map(|it| Some((it, self.directive(it)?)))
    }

    /// The compute region of either family that holds `stmt`.
    pub fn offload_around(&self, stmt: StmtId) -> Option<(StmtId, &Directive)> {
        self.enclosing.first()?;
        let mut around =
            DirectiveFamily::PARALLEL.into_iter().flat_map(|it| self.regions_around(stmt, it));
        around.find(|it| it.1.is_offload())
    }

    /// Whether a `use_device` list around `stmt` makes the designator stand for a device copy.
    pub fn has_device_address(
        &self,
        stmt: StmtId,
        designator: ExprId,
        families: &[DirectiveFamily],
    ) -> bool {
        let around = families.iter().flat_map(|&it| self.regions_around(stmt, it));
        let mut listed = around.flat_map(|it| it.1.listed(ClauseTraits::DEVICE_ADDRESS));
        listed.any(|(_, it)| self.path(designator).starts_with(&self.path(it)))
    }

    /// Whether a clause says that the name holds a device address.
    pub fn lists_as_address(&self, name: Name) -> bool {
        let mut listed = self.directives().flat_map(|it| it.listed(ClauseTraits::LOCATES));
        listed.any(|(clause, it)| {
            clause.gives_addresses() && self.root_name(it).is_some_and(|it| it.name == name)
        })
    }

    /// The names along a designator: `a` and `b` for `a(i)%b(1:2)`.
    pub fn path(&self, mut id: ExprId) -> smallvec::SmallVec<[Name; 2]> {
        let mut path = smallvec::SmallVec::new();
        loop {
            match self[id] {
                Expr::Component { base, name } => {
                    path.insert(0, name.name);
                    id = base;
                }
                Expr::Apply { base, .. } | Expr::Coindex { base, .. } => id = base,
                Expr::Name(name) => {
                    path.insert(0, name.name);
                    return path;
                }
                _ => return path,
            }
        }
    }

    /// The control and the body of a `do` construct.
    pub fn as_loop(&self, stmt: StmtId) -> Option<(&DoControl, &[StmtId])> {
        let StmtKind::Construct(construct) = &self[stmt].kind else { return None };
        match &construct.kind {
            ConstructKind::Do { control, body, .. } => Some((control, body)),
            _ => None,
        }
    }

    /// All its expressions but those of directives, which a compiler may never read.
    pub fn code_exprs(&self) -> impl Iterator<Item = &Expr> {
        let (mut start, end) = (0, self.exprs.len()..self.exprs.len());
        let skipped = self.directives().map(|it| it.exprs.clone()).chain([end]);
        let kept = skipped.map(move |it| std::mem::replace(&mut start, it.end)..it.start);
        kept.flatten().map(|it| &self.exprs[ExprId::from_raw((it as u32).into())])
    }
}
