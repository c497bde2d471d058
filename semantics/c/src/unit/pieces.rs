//! A unit is cut where includes start and end, so that each header is parsed apart from its includer.
//! Long OpenCL is also cut between kernels, so that a keystroke parses only a few.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use cuf_base::workspace::{Db, File};
use cuf_syntax::c::{self as syntax, Kind, NameKind, Nesting, Node, Parse};
use cuf_syntax::preprocess::Expanded;
use cuf_syntax::tree::NodeId;
use cuf_syntax::{FileId, TextRange, TextSize};
use rowan::NodeOrToken;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::cache::Versions;
use super::{Typed, excerpts};
use crate::checker::pragma_words;
use crate::layers::{Layered, Map};
use crate::{Dialect, builtin_name_kind, digest, grammar, new_hasher};

/// A run of OpenCL that is longer than this is cut after about one kernel in [`KERNELS_PER_PIECE`].
const LONG_RUN: usize = 1 << 15;
const KERNELS_PER_PIECE: u64 = 4;

/// Whole declarations, with relative spans.
pub(crate) struct Piece {
    pub tree: Parse,
    pub summary: Summary,
    /// What the parser knows after it.
    names: Map<SmolStr, NameKind>,
    names_digest: u64,
    /// The digest of its absolute places, if it holds some and so cannot move.
    anchor: Option<u64>,
}

/// What the rest of the unit can see of a piece.
#[derive(Default)]
pub(crate) struct Summary {
    /// Of all but the deferred bodies. It holds no absolute position.
    pub digest: u64,
    /// The definitions whose bodies nothing else needs.
    pub deferred: Vec<NodeId>,
    /// For each of those.
    pub bodies: Vec<BodySummary>,
    /// The words of each `#pragma pack`.
    pub pack_words: Vec<SmolStr>,
}

pub(crate) struct BodySummary {
    pub digest: u64,
    pub has_launch: bool,
}

/// What is known of the `_ordinal`th part of a file.
#[derive(Default)]
pub(super) struct Shared {
    nestings: Versions<Nesting, 4>,
    pieces: Versions<Arc<Piece>, 4>,
    pub declarations: Versions<Arc<Typed>, 4>,
}

#[salsa::tracked(no_eq, lru = 128)]
fn shared(_db: &dyn Db, _file: FileId, _ordinal: u32) -> Shared {
    Shared::default()
}

/// The same for a unit's own text, which only its next edit will want.
#[salsa::tracked(no_eq, lru = 128)]
fn own(_db: &dyn Db, _file: FileId, _ordinal: u32) -> Shared {
    Shared::default()
}

pub(super) fn keep_last_unit_only(db: &mut dyn Db) {
    own::set_lru_capacity(db, 1);
}

pub(super) fn cut<'db>(
    db: &'db dyn Db,
    unit: File,
    expanded: &Expanded,
    dialect: Dialect,
) -> Vec<(Arc<Piece>, &'db Shared)> {
    let grammar = grammar(dialect);
    let mut runs =
        expanded.runs().filter(|&it| !syntax::is_blank(&expanded.text[it], grammar)).peekable();
    let (mut pieces, mut ordinals) = (Vec::<(Arc<Piece>, _)>::new(), FxHashMap::default());
    let (mut open, mut depth) = (None::<TextRange>, 0);
    let mut next_shared = |file| {
        let ordinal = *ordinals.entry(file).and_modify(|it| *it += 1).or_default();
        if file == unit.id(db) { own(db, file, ordinal) } else { shared(db, file, ordinal) }
    };
    let mut add = |range, shared: &'db Shared| {
        let piece = shared.piece(db, expanded, range, dialect, pieces.last().map(|it| &*it.0));
        pieces.push((piece, shared));
    };
    while let Some(mut run) = runs.next() {
        let file = expanded.file_of(run);
        if dialect.is_opencl() && open.is_none() {
            for end in kernel_cuts(&expanded.text, run) {
                add(TextRange::new(run.start(), end), next_shared(file));
                run = TextRange::new(end, run.end());
            }
        }
        let (shared, text) = (next_shared(file), &expanded.text[run]);
        let range = open.take().map_or(run, |it| it.cover(run));
        if runs.peek().is_some() {
            let nesting = shared
                .nestings
                .get(digest((text, grammar.is_cpp)), || syntax::nesting(text, grammar));
            depth += nesting.depth;
            // An include may stand inside a declaration.
            if depth != 0 || !nesting.is_finished {
                open = Some(range);
                continue;
            }
        }
        add(range, shared);
    }
    pieces
}

/// A kernel's head alone decides whether a cut follows it, so that edits move few cuts. C++ is not
/// cut, since a template's user must see a definition that comes later in its file.
fn kernel_cuts(text: &str, run: TextRange) -> Vec<TextSize> {
    let text = &text[run];
    if text.len() <= LONG_RUN {
        return Vec::new();
    }
    let mut ends = syntax::definition_ends(text);
    ends.pop();
    ends.retain(|&(head, end)| {
        matches!(head.split_whitespace().next(), Some("kernel" | "__kernel"))
            && text[..end.into()].trim_end().ends_with('}')
            && digest(head).is_multiple_of(KERNELS_PER_PIECE)
    });
    ends.into_iter().map(|it| run.start() + it.1).collect()
}

impl Shared {
    fn piece(
        &self,
        db: &dyn Db,
        text: &Expanded,
        part: TextRange,
        dialect: Dialect,
        before: Option<&Piece>,
    ) -> Arc<Piece> {
        let mut hasher = new_hasher();
        (dialect, before.map(|it| it.names_digest), &text.text[part]).hash(&mut hasher);
        excerpts::hash_places(db, text, part, &mut hasher);
        let parse = || Arc::new(parse_piece(db, text, part, dialect, before));
        let piece = self.pieces.get(hasher.finish(), parse);
        match piece.anchor.map(|was| (was, anchor(text, part))) {
            Some((was, now)) if was != now => {
                self.pieces.get(digest((hasher.finish(), now)), parse)
            }
            _ => piece,
        }
    }
}

fn anchor(text: &Expanded, part: TextRange) -> u64 {
    let mut hasher = new_hasher();
    text.origins(part).for_each(|it| it.hash(&mut hasher));
    hasher.finish()
}

#[tracing::instrument(skip_all)]
fn parse_piece(
    db: &dyn Db,
    text: &Expanded,
    part: TextRange,
    dialect: Dialect,
    before: Option<&Piece>,
) -> Piece {
    let mut names = before.map_or_else(Map::default, |it| it.names.above());
    let outer = |name: &str| names.get(name).copied().or_else(|| builtin_name_kind(dialect, name));
    let (mut tree, declared) = syntax::parse_expanded(text.part(part), grammar(dialect), &outer);
    // A node that spans several excerpts stays absolute. Nothing reads the root's span.
    let (mut relative, mut is_anchored) = (excerpts::relative(db), !tree.errors.is_empty());
    let mut is_root = true;
    tree.map_spans(|span| {
        let moved = relative(span);
        is_anchored |= !std::mem::take(&mut is_root) && moved == span;
        moved
    });
    let own = declared.iter().fold(0u64, |sum, it| sum.wrapping_add(digest(it)));
    declared.into_iter().for_each(|(name, kind)| names.insert(name, kind));
    names.freeze(true);
    Piece {
        summary: Summary::of(&tree),
        anchor: is_anchored.then(|| anchor(text, part)),
        tree,
        names,
        names_digest: digest((own, before.map(|it| it.names_digest))),
    }
}

impl Summary {
    pub fn of(tree: &Parse) -> Summary {
        let (mut summary, mut hasher) = (Summary::default(), new_hasher());
        summary.add_items(tree.view(), &mut hasher);
        Summary { digest: hasher.finish(), ..summary }
    }

    fn add_items(&mut self, parent: Node<'_>, hasher: &mut impl Hasher) {
        parent.kind().hash(hasher);
        for element in parent.elements() {
            match element {
                NodeOrToken::Node(node)
                    if matches!(node.kind(), Kind::Namespace | Kind::Linkage | Kind::Template) =>
                {
                    self.add_items(node, hasher);
                }
                NodeOrToken::Node(node) if can_wait(node) => {
                    self.deferred.push(node.id());
                    let has_launch = node.all_tokens().any(|it| match it.kind() {
                        Kind::Ident => it.text() == "hipLaunchKernelGGL",
                        kind => kind == Kind::OpenChevrons,
                    });
                    self.bodies.push(BodySummary { digest: digest(node), has_launch });
                    node.elements()
                        .filter(|it| it.as_node().is_none_or(|it| it.kind() != Kind::Block))
                        .for_each(|it| hash_element(it, hasher));
                    Kind::Block.hash(hasher);
                }
                NodeOrToken::Node(node) => {
                    let packs = pragmas(node).filter(|it| it.get(1) == Some(&"pack"));
                    self.pack_words.extend(packs.flatten().map(SmolStr::from));
                    node.hash(hasher);
                }
                NodeOrToken::Token(token) => token.hash(hasher),
            }
        }
        Kind::Eof.hash(hasher);
    }
}

fn hash_element(element: NodeOrToken<Node<'_>, syntax::Token<'_>>, hasher: &mut impl Hasher) {
    match element {
        NodeOrToken::Node(node) => node.hash(hasher),
        NodeOrToken::Token(token) => token.hash(hasher),
    }
}

fn pragmas(node: Node<'_>) -> impl Iterator<Item = Vec<&str>> {
    node.all_tokens().filter(|it| it.kind() == Kind::PragmaLine).map(|it| pragma_words(it.text()))
}

/// Whether it defines a function whose body no other declaration can depend on: by its value, by
/// its type, or by a pragma that outlasts it. Members are typed with their classes.
fn can_wait(node: Node<'_>) -> bool {
    let is_needed = |it: Node<'_>| it.has(Kind::ConstexprKw) || it.has(Kind::AutoKw);
    let mut head = node
        .nodes()
        .filter(|it| it.kind() == Kind::Declarator)
        .filter_map(|it| it.child(Kind::Name));
    node.kind() == Kind::FunctionDefinition
        && node.has(Kind::Block)
        && !node.child(Kind::Specifiers).is_some_and(is_needed)
        && !is_formula(node)
        && !head.any(|name| name.has(Kind::ColonColon))
        && pragmas(node).all(|words| matches!(words.get(1), Some(&("unroll" | "nounroll"))))
}

/// Whether it gives an integer that one short expression computes, as launches round up their grids.
fn is_formula(node: Node<'_>) -> bool {
    const MAX_TOKENS: usize = 40;
    let (Some(specifiers), Some(block)) = (node.child(Kind::Specifiers), node.child(Kind::Block))
    else {
        return false;
    };
    let is_for_device = specifiers.has(Kind::DeviceKw) && !specifiers.has(Kind::HostKw);
    block.nodes().map(Node::kind).eq([Kind::Return])
        && !is_for_device
        && ![Kind::VoidKw, Kind::FloatKw, Kind::DoubleKw].iter().any(|&it| specifiers.has(it))
        && block.all_tokens().nth(MAX_TOKENS).is_none()
}
