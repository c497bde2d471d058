//! From the tree to the HIR.

mod constructs;
mod declarations;
mod directives;
mod expressions;
mod regions;
mod reuse;
mod statements;
mod types;

use std::sync::Arc;

use cuf_syntax::Span;
use cuf_syntax::fortran::ast::{self, AstNode, Item};
use cuf_syntax::fortran::{
    Parse,
    SyntaxKind::{self, *},
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::{SmolStr, StrExt};

pub use self::reuse::{Earlier, Origin};
use super::Name;
use super::hir::*;

/// Also gives the origin of each unit.
pub fn lower<'t>(parse: &'t Parse, earlier: Option<Earlier<'t>>) -> (Hir, Vec<Origin>) {
    let missing =
        |tree: &'t Parse| tree.preprocessed.missing_includes().map(|it| (it.span, &it.name));
    // No node tells the name of a missing include.
    let earlier =
        earlier.filter(|it| missing(it.tree).map(|it| it.1).eq(missing(parse).map(|it| it.1)));
    let mut file = FileState { missing: missing(parse).collect(), earlier, ..FileState::default() };
    for item in ast::Group::file(parse).items() {
        match item {
            Item::Group(unit) => _ = file.unit(&unit, None, false),
            Item::Stmt(stmt) if stmt.kind() == MISSING_INCLUDE => file.headers.push(stmt),
            Item::Stmt(_) => {}
        }
    }
    file.hir.broken = file.hir.spans.iter().flat_map(|it| &it.broken).copied().collect();
    (file.hir, file.origins)
}

#[derive(Default)]
struct FileState<'t> {
    hir: Hir,
    origins: Vec<Origin>,
    earlier: Option<Earlier<'t>>,
    /// The names of the includes that were not found.
    missing: FxHashMap<Span, &'t SmolStr>,
    /// Missing includes outside any unit, which may define macros for the units below them.
    headers: Vec<ast::Stmt<'t>>,
}

impl<'t> FileState<'t> {
    fn unit(
        &mut self,
        group: &ast::Group<'t>,
        host: Option<UnitId>,
        is_interface_body: bool,
    ) -> UnitId {
        let kind = match group.kind() {
            MODULE => UnitKind::Module,
            SUBMODULE => UnitKind::Submodule,
            BLOCK_DATA => UnitKind::BlockData,
            SUBROUTINE => UnitKind::Subroutine,
            FUNCTION => UnitKind::Function,
            SEPARATE_PROCEDURE => UnitKind::SeparateProcedure,
            _ => UnitKind::Program,
        };
        let items: Vec<Item> = group.items().collect();
        let parts = GroupParts::of(&items);
        let whole = group.span();
        let header = match items.first() {
            Some(Item::Stmt(first)) => first.span(),
            _ => whole,
        };
        let b = UnitBuilder::new(kind, whole, header);
        let name = parts.opening.and_then(|it| it.syntax().tokens().find(|it| it.kind() == IDENT));
        let name = name.map(|it| it.text().to_ascii_lowercase_smolstr()).unwrap_or_default();
        let id = self.hir.reserve(host, &name, b.spans.clone());
        let position = self.origins.len();
        self.origins.push(Origin { node: group.syntax().id(), inner: 0 });
        if self.reuse(id, group, is_interface_body).is_some() {
            return id;
        }

        let mut lowering = Lowering {
            file: self,
            id,
            b,
            is_executing: false,
            has_directives: false,
            has_errors: false,
        };
        lowering.reserve(&parts);
        lowering.b.unit.host = host;
        lowering.b.unit.is_interface_body = is_interface_body;
        lowering.unit(&parts);
        let built = lowering.b;
        self.hir.fill(id, Arc::new(built.unit), built.spans);
        self.origins[position].inner = self.origins.len() - position - 1;
        id
    }
}

/// A group's items, cut at its opening statement, `contains` and `end`.
struct GroupParts<'i, 't> {
    opening: Option<&'i ast::Stmt<'t>>,
    body: &'i [Item<'t>],
    contained: &'i [Item<'t>],
    end: Option<&'i ast::Stmt<'t>>,
}

impl<'i, 't> GroupParts<'i, 't> {
    fn of(mut items: &'i [Item<'t>]) -> Self {
        let (mut opening, mut end) = (None, None);
        if let [Item::Stmt(first), rest @ ..] = items
            && first.kind().is_opening()
        {
            (opening, items) = (Some(first), rest);
        }
        if let [rest @ .., Item::Stmt(last)] = items
            && last.kind() == END_STMT
        {
            (end, items) = (Some(last), rest);
        }
        // A procedure shows where a `contains` is missing.
        let is_interface = opening.is_some_and(|it| it.kind() == INTERFACE_STMT);
        let contains = items
            .iter()
            .position(|it| it.kind() == CONTAINS_STMT || it.kind().is_unit() && !is_interface);
        let (body, contained) = items.split_at(contains.unwrap_or(items.len()));
        GroupParts { opening, body, contained, end }
    }
}

struct Lowering<'f, 't> {
    file: &'f mut FileState<'t>,
    id: UnitId,
    b: UnitBuilder,
    /// An executable statement has been lowered.
    is_executing: bool,
    has_directives: bool,
    /// It may have a statement that did not parse.
    has_errors: bool,
}

impl<'t> Lowering<'_, 't> {
    fn unit(&mut self, parts: &GroupParts<'_, 't>) {
        match parts.opening {
            Some(header) => self.header(header),
            // A fragment, or a procedure whose header did not parse.
            None => {
                let is_program = self.b.unit.kind == UnitKind::Program;
                let is_whole = is_program
                    && parts.end.is_some_and(|it| {
                        self.has_keyword(it, "program") || it.tokens(KEYWORD).count() == 1
                    });
                self.b.unit.has_lost_declarations = !is_whole;
            }
        }

        let runs =
            runs(parts.body, matches!(self.b.unit.kind, UnitKind::Module | UnitKind::Submodule));
        let mut blocks = vec![Block::default(); runs.len()];
        let mut specification = self.part(&runs, true, &mut blocks);
        let mut elsewhere = Vec::new();
        if self.b.unit.host.is_none() {
            elsewhere.extend(self.file.headers.iter().take(MAX_HEADERS).copied());
        }
        for item in parts.contained {
            if let Item::Stmt(stmt) = item
                && matches!(stmt.kind(), MISSING_INCLUDE | UNKNOWN_STMT | DIRECTIVE_STMT)
            {
                elsewhere.push(*stmt);
            }
        }
        specification.extend(elsewhere.iter().filter_map(|it| self.stmt(it)));
        self.b.end_specification(specification.into());

        self.b.unit.execution = self.part(&runs, false, &mut blocks).into();
        self.b.unit.has_lost_names |= self.b.unit.may_include_late_declarations();
        if runs.len() > 2 {
            self.b.unit.interleaved = blocks.concat().into();
        }
        if self.has_directives {
            regions::link(&mut self.b.unit);
        }
        self.b.unit.half_declared.sort_by_key(|name| name.as_str());
        self.b.unit.contained = self.subprograms(parts.contained, false);
        self.b.unit.end = self.end(parts.end);
    }

    /// Sizes the unit's arenas, so that they neither grow by copying nor keep room to spare.
    fn reserve(&mut self, parts: &GroupParts<'_, 't>) {
        let body = parts.body.iter().map(|item| match item {
            Item::Stmt(it) => it.syntax(),
            Item::Group(it) => it.syntax(),
        });
        let mut counts = [0_u32; ERROR as usize + 1];
        for node in parts.opening.into_iter().chain(parts.end).map(|it| it.syntax()).chain(body) {
            node.all_kinds().for_each(|kind| counts[kind as usize] += 1);
        }
        let count = |first: SyntaxKind, last: SyntaxKind| {
            counts[first as usize..=last as usize].iter().sum::<u32>() as usize
        };
        let (stmts, exprs) =
            (count(PROGRAM_STMT, UNKNOWN_STMT), count(MISSING_EXPR, PASSED_BY_EXPR));
        self.b.reserve(stmts, exprs, count(IDENT, IDENT));
        self.has_errors =
            count(ERROR, ERROR) > 0 || !parts.contained.is_empty() || !self.file.headers.is_empty();
    }

    /// Lowers the runs that declare, or those that do not, each into its place in `blocks`.
    fn part(&mut self, runs: &[Run<'_, 't>], declares: bool, blocks: &mut [Block]) -> Vec<StmtId> {
        let mut part = Vec::new();
        for (run, block) in runs.iter().zip(blocks).filter(|(run, _)| run.declares == declares) {
            *block = self.block(run.items);
            part.extend_from_slice(block);
        }
        part
    }

    fn subprograms(&mut self, items: &[Item<'t>], is_interface_body: bool) -> Box<[UnitId]> {
        let mut units = Vec::new();
        for item in items {
            if let Item::Group(group) = item
                && group.kind().is_unit()
            {
                let unit = self.file.unit(group, Some(self.id), is_interface_body);
                self.b.unit.has_lost_declarations |= self.file.hir.units[unit].name.is_none();
                units.push(unit);
            }
        }
        units.into()
    }

    fn header(&mut self, header: &ast::Stmt<'t>) {
        self.b.unit.has_lost_declarations |= self.note_error(header);
        self.b.unit.prefixes = header.prefixes().filter_map(|it| self.prefix(&it)).collect();
        let mut result_type = header.type_spec().map(|it| self.type_spec(&it));
        if let (Some(ty), Some(length)) = (&mut result_type, header.length()) {
            self.apply_length(ty, &length);
        }
        self.b.unit.result_type = result_type;
        self.b.unit.name = self.name(header);
        match header.kind() {
            SUBROUTINE_STMT | FUNCTION_STMT => self.b.unit.signature = self.signature(header),
            SUBMODULE_STMT => {
                let parents = header.name_list().map(|it| self.names(&it)).unwrap_or_default();
                self.b.unit.ancestor = parents.first().copied();
                self.b.unit.parent_submodule = parents.get(1).copied();
            }
            _ => {}
        }
    }

    fn prefix(&mut self, prefix: &ast::Prefix<'t>) -> Option<Prefix> {
        let args = prefix.arg_list().map(|it| self.exprs(&it)).unwrap_or_default();
        let kind = match self.keyword(prefix).as_str() {
            "elemental" => PrefixKind::Elemental,
            "impure" => PrefixKind::Impure,
            "module" => PrefixKind::Module,
            "non_recursive" => PrefixKind::NonRecursive,
            "pure" => PrefixKind::Pure,
            "recursive" => PrefixKind::Recursive,
            "simple" => PrefixKind::Simple,
            "host" => PrefixKind::Host,
            "device" => PrefixKind::Device,
            "global" => PrefixKind::Global,
            "grid_global" => PrefixKind::GridGlobal,
            "launch_bounds" => PrefixKind::LaunchBounds(args),
            "cluster_dims" => PrefixKind::ClusterDims(args),
            _ => return None,
        };
        Some(Prefix { kind, at: self.anchor(prefix) })
    }

    fn signature(&mut self, header: &ast::Stmt<'t>) -> Signature {
        let list = header.name_list().into_iter().flat_map(|it| it.syntax().tokens());
        let dummies = list
            .filter(|it| matches!(it.kind(), IDENT | STAR))
            .map(|it| (it.kind() == IDENT).then(|| self.ident(&it)))
            .collect();
        let result = header.result().and_then(|it| self.name(&it));
        let bind = header.attributes().next().map(|it| self.bind(&it));
        Signature { dummies, result, bind }
    }

    fn end(&mut self, end: Option<&ast::Stmt<'t>>) -> End {
        let Some(end) = end else { return End::default() };
        self.note_error(end);
        End {
            label: self.label(end),
            name: end.generic_specs().next().and_then(|it| self.generic_spec(&it)),
            at: Some(self.anchor(end)),
        }
    }

    /// Whether the statement has a syntax error.
    fn note_error(&mut self, stmt: &ast::Stmt<'t>) -> bool {
        let is_broken = self.has_errors && stmt.error().is_some();
        if is_broken {
            self.b.unit.has_broken_statements = true;
            self.b.spans.broken.push(stmt.span());
        }
        is_broken
    }

    /// Records what a statement that did not parse may have been meant to declare.
    fn note_loss(&mut self, stmt: &ast::Stmt<'t>) {
        let unread = || stmt.error().into_iter().flat_map(|it| it.syntax().tokens());
        let unit = &mut self.b.unit;
        match stmt.kind() {
            USE_STMT => unit.has_lost_names = true,
            TYPE_DECL_STMT => {
                unit.has_lost_names = true;
                let names = stmt.entities().filter_map(|it| it.name());
                let names = names.chain(unread().filter(|it| it.kind() == IDENT));
                unit.half_declared.extend(names.map(|it| Name::new(it.text())));
            }
            ASSOCIATE_STMT | SELECT_TYPE_STMT | SELECT_RANK_STMT => {
                unit.has_lost_names = true;
                let names = stmt.associations().filter_map(|it| it.name());
                unit.half_declared.extend(names.map(|it| Name::new(it.text())));
            }
            UNKNOWN_STMT => {
                let mut pairs = unread().zip(unread().skip(1));
                unit.has_lost_declarations |=
                    !self.is_executing || pairs.any(|(a, b)| a.text() == ":" && b.text() == ":");
            }
            kind => unit.has_lost_declarations |= kind.is_declaration(),
        }
    }

    fn note_extension(&mut self, extension: Extension, node: &impl AstNode<'t>) {
        let at = self.anchor(node);
        self.b.unit.extensions.push((at, extension));
    }

    fn anchor(&mut self, node: &impl AstNode<'t>) -> Anchor {
        self.b.anchor(node.span())
    }

    fn ident(&mut self, token: &ast::Token) -> Ident {
        self.b.ident(token.text(), token.span())
    }

    fn name(&mut self, node: &impl AstNode<'t>) -> Option<Ident> {
        node.name().map(|it| self.ident(&it))
    }

    fn names(&mut self, node: &impl AstNode<'t>) -> Box<[Ident]> {
        boxed(node.tokens(IDENT), |it| Some(self.ident(&it)))
    }

    fn label(&mut self, stmt: &ast::Stmt<'t>) -> Option<Label> {
        let label = stmt.syntax().leading_token().filter(|it| it.kind() == LABEL);
        label.map(|it| self.label_token(&it))
    }

    fn label_token(&mut self, token: &ast::Token) -> Label {
        let value = token.text().parse().unwrap_or(u32::MAX);
        Label { value, at: self.b.anchor(token.span()) }
    }

    fn lower_case(&self, token: &ast::Token) -> SmolStr {
        token.text().to_ascii_lowercase_smolstr()
    }

    /// The node's first keyword in lower case, or nothing.
    fn keyword(&self, node: &impl AstNode<'t>) -> SmolStr {
        node.token(KEYWORD).map(|it| self.lower_case(&it)).unwrap_or_default()
    }

    /// All of the node's keywords in lower case, with nothing between them.
    fn keywords(&self, node: &impl AstNode<'t>) -> SmolStr {
        let mut letters: SmallVec<[u8; 32]> = SmallVec::new();
        node.tokens(KEYWORD).for_each(|it| letters.extend_from_slice(it.text().as_bytes()));
        letters.make_ascii_lowercase();
        str::from_utf8(&letters).unwrap_or_default().into()
    }

    fn has_keyword(&self, node: &impl AstNode<'t>, keyword: &str) -> bool {
        node.tokens(KEYWORD).any(|it| it.text().eq_ignore_ascii_case(keyword))
    }
}

/// With one allocation, where `collect` would grow and then shrink. Few nodes give nothing.
fn boxed<N, T>(
    nodes: impl Iterator<Item = N> + Clone,
    mut lower: impl FnMut(N) -> Option<T>,
) -> Box<[T]> {
    let mut items = Vec::with_capacity(nodes.clone().count());
    for node in nodes {
        if let Some(item) = lower(node) {
            items.push(item);
        }
    }
    items.into()
}

/// How many missing includes above a unit are repeated in it.
const MAX_HEADERS: usize = 16;

/// Neighbouring items that belong to the specification part, or to the execution part.
struct Run<'i, 't> {
    items: &'i [Item<'t>],
    declares: bool,
}

/// There are two at most, unless a declaration comes late or after a statement function.
fn runs<'i, 't>(items: &'i [Item<'t>], is_module: bool) -> Vec<Run<'i, 't>> {
    let executable = items.iter().position(|it| it.kind().is_action() || it.kind().is_construct());
    let last = items[..executable.unwrap_or(items.len())].iter().rposition(|it| {
        it.kind().is_declaration()
            || matches!(it.kind(), IGNORE_TKR_STMT | MISSING_INCLUDE)
            || is_module && it.kind() == DATA_STMT
    });
    let (leading, rest) = items.split_at(last.map_or(0, |it| it + 1));
    let rest = rest.chunk_by(|a, b| a.kind().is_declaration() == b.kind().is_declaration());
    let rest = rest.map(|items| Run { items, declares: items[0].kind().is_declaration() });
    [Run { items: leading, declares: true }].into_iter().chain(rest).collect()
}
