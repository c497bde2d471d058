//! The checker's entry points: the declarations of one piece, one body, or a whole file.

use std::sync::Arc;

use cuf_syntax::FileId;
use cuf_syntax::c::{Node, Parse, ast};
use cuf_syntax::tree::NodeId;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::declare::pragmas::Pragmas;
use super::names::bindings::{Bindings, FILE_SCOPE, Moment};

use super::declare::{classes, functions, specifiers};
use super::generics::templates::Templates;
use super::infer::statements::Body;
use super::names::undeclared::Mentions;
use super::{Context, Declarer, Declaring, Voice};
use crate::dialect::Dialect;
use crate::hir::*;
use crate::layers::{Layered, Map, layered};

/// How many instances get bodies when a whole file is typed.
const MAX_INSTANCES: usize = 20_000;

/// All that a unit's checks depend on beside its code.
#[derive(Debug, Default, Hash)]
pub(crate) struct Setting {
    pub dialect: Dialect,
    /// Something that we cannot see may declare any name.
    pub is_open: bool,
    /// The extensions and features whose macros the user has removed.
    pub disabled: Vec<SmolStr>,
    /// The macros that `#pragma pack` names.
    pub pack_macros: Vec<SmolStr>,
}

impl Setting {
    pub fn disables(&self, feature: &str) -> bool {
        self.disabled.iter().any(|it| it == feature)
    }
}

/// What the checker reads.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'t> {
    pub setting: &'t Setting,
    /// The pieces so far, and then any trees of bodies.
    pub trees: &'t [&'t Parse],
    /// The file that holds an excerpt.
    pub home: &'t dyn Fn(FileId) -> FileId,
    /// Whether a file stands in for a library's header, of which it holds only a part.
    pub is_stand_in: &'t dyn Fn(FileId) -> bool,
}

/// A node, to be read again in another layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct NodeRef {
    tree: u32,
    index: NodeId,
}

/// Where a function's definition is.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BodyRef {
    pub piece: u32,
    /// Among the piece's deferred bodies.
    pub ordinal: u32,
}

/// What is in force at a place in the unit.
#[derive(Clone, Default)]
pub(crate) struct Ambient {
    pub(crate) pragmas: Arc<Pragmas>,
    /// Something that we cannot see may declare any name.
    pub(crate) is_open: bool,
    /// `using namespace std` has brought in functions that we do not list.
    pub(crate) uses_std: bool,
    /// Some vector type is the compiler's own, and no struct.
    pub(crate) has_vector_extensions: bool,
}

/// What it takes to type a body later.
#[derive(Clone)]
pub(crate) struct Deferred {
    pub(crate) body: BodyRef,
    /// Of the parameters.
    pub(crate) scope: ScopeId,
    pub(crate) ambient: Ambient,
    pub(crate) voice: Voice,
    pub(crate) moment: Moment,
}

/// What the checker knows of declarations beside what the program holds.
#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) function_traits: Map<FunctionId, functions::Traits>,
    pub(crate) typedef_traits: Map<TypedefId, specifiers::Traits>,
    /// Fields declared as `size_t` or its kin, whose size the host cannot know.
    pub(crate) size_like_fields: Map<(RecordId, u32), ()>,
    pub(crate) classes: Map<RecordId, classes::Class>,
    /// The variable that each field of a lambda's object stands for.
    pub(crate) captures: Map<Symbol, Symbol>,
    /// How many bytes each class takes at the start of one that derives from it.
    pub(crate) base_sizes: Map<RecordId, u64>,
    /// Parameters written as `T &&`.
    pub(crate) forwarding: Map<VariableId, ()>,
    /// Parameters that are packs, in templates as they are written.
    pub(crate) packs: Map<VariableId, ()>,
    /// The instances of lambdas with `auto` parameters, by key.
    pub(crate) lambda_instances: Map<u64, FunctionId>,
    /// The scope that declares each record and enum.
    pub(crate) homes: Map<Symbol, ScopeId>,
    /// `const` variables whose initializers are no constants.
    pub(crate) varying_constants: Map<VariableId, ()>,
    pub(crate) enum_scopes: Map<EnumId, ScopeId>,
    pub(crate) deferred: Map<FunctionId, Deferred>,
    /// How many things of each name each holder has.
    pub(crate) namesakes: Map<u64, u32>,
    /// The piece being declared, or the last one.
    pub(crate) piece: u32,
    /// The last piece that may change what the templates of earlier ones mean.
    pub(crate) last_extension: u32,
    /// The values of a `const` class type, whose `const` member functions are called.
    pub(crate) const_values: FxHashSet<ExprId>,
}

layered!(Facts {
    function_traits, typedef_traits, size_like_fields, classes, captures, base_sizes, forwarding, packs, lambda_instances, homes,
    varying_constants, enum_scopes, deferred, namesakes
} copies { piece, last_extension } ..Facts::default());

/// What has been checked, with all that it rests on.
#[derive(Default)]
pub(crate) struct Layer {
    pub program: Program,
    pub bindings: Bindings,
    pub mentions: Mentions,
    facts: Facts,
    templates: Templates,
    ambient: Ambient,
}

layered!(Layer { program, bindings, facts, templates } copies { ambient } ..Layer::default());

impl Layer {
    /// Whether a macro that we do not know stands for some of a function's parameters.
    pub(crate) fn has_unseen_names(&self, id: FunctionId) -> bool {
        self.facts.function_traits[id].has_unseen_names
    }

    /// Holds the file's scope, and nothing else.
    pub fn ground(setting: &Setting) -> Layer {
        let mut layer = Layer::default();
        (layer.program.dialect, layer.ambient.is_open) = (setting.dialect, setting.is_open);
        let name = Name {
            text: SmolStr::default(),
            span: cuf_syntax::Span::new(FileId(0), Default::default()),
        };
        layer.program.scopes.alloc(Scope {
            parent: None,
            name,
            spans: Vec::new(),
            symbols: Vec::new(),
        });
        layer.bindings.add_scope();
        layer.bindings.of_mut(FILE_SCOPE).is_namespace = true;
        layer.freeze(true);
        layer
    }

    /// Declares what the last of the trees holds. `deferred` lists the definitions whose bodies wait.
    pub fn declare(&self, sources: Sources<'_>, deferred: &[NodeId]) -> Layer {
        let mut layer = self.above();
        layer.declarer(sources, &mut Body::default(), deferred).declare_piece();
        layer.freeze(true);
        layer
    }

    /// Types the body of a function or an instance.
    pub fn infer<'t>(&self, sources: Sources<'t>, id: FunctionId, definition: Node<'t>) -> Layer {
        let mut layer = self.above();
        layer.program.exprs.reserve(definition.all_tokens().count());
        layer.declarer(sources, &mut Body::default(), &[]).define_later(id, definition);
        layer.freeze(false);
        layer
    }

    /// The declarations of one tree, with every body and the instances that they need.
    pub fn whole(sources: Sources<'_>, deferred: &[NodeId]) -> Program {
        let mut layer = Layer::ground(sources.setting);
        layer.declarer(sources, &mut Body::default(), deferred).declare_piece();
        let infer = |layer: &mut Layer, id| {
            if let Some(body) =
                layer.body_of(id).filter(|_| layer.program.functions[id].body.is_none())
            {
                let definition = sources.trees[0].node(deferred[body.ordinal as usize]);
                layer.declarer(sources, &mut Body::default(), &[]).define_later(id, definition);
            }
        };
        let is_written = |it: &Function| !matches!(it.genericity, Genericity::Instance { .. });
        let written = layer.program.functions.iter().filter(|it| is_written(it.1));
        written.map(|it| it.0).collect::<Vec<_>>().into_iter().for_each(|id| infer(&mut layer, id));
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        while let Some(&id) =
            layer.program.instances.get(next).filter(|_| seen.len() < MAX_INSTANCES)
        {
            next += 1;
            if seen.insert(id) {
                infer(&mut layer, id);
            }
        }
        layer.program
    }

    fn declarer<'c, 't>(
        &'c mut self,
        sources: Sources<'t>,
        body: &'c mut Body,
        waiting: &'c [NodeId],
    ) -> Declarer<'c, 't> {
        let Layer { program, bindings, mentions, facts, templates, ambient } = self;
        Context {
            sources,
            setting: sources.setting,
            is_cpp: !sources.setting.dialect.is_opencl(),
            program,
            bindings,
            mentions,
            facts,
            templates,
            ambient,
            body,
            scope: FILE_SCOPE,
            voice: Voice::Full,
            c_linkage: false,
            waiting,
            job: Declaring,
        }
    }

    /// Where the body is, if it is typed apart.
    pub fn body_of(&self, id: FunctionId) -> Option<BodyRef> {
        let written = match self.program.functions[id].genericity {
            Genericity::Instance { template, .. } => template,
            _ => id,
        };
        Some(self.facts.deferred.get(&written)?.body)
    }

    /// Whether another unit makes this instance.
    pub fn is_extern(&self, id: FunctionId) -> bool {
        self.templates.are_extern.get(&id) == Some(&true)
    }

    pub fn extern_instances(&self) -> impl Iterator<Item = &Function> {
        let ids = self.templates.are_extern.keys().filter(|&&it| self.is_extern(it));
        ids.map(|&it| &self.program.functions[it])
    }

    /// The last piece on which an instance's body depends, or [`Identity::LOCAL`].
    pub fn last_piece_of(&self, id: FunctionId) -> u32 {
        self.program.functions[id].identity.piece.max(self.facts.last_extension)
    }
}

impl<'t> Declarer<'_, 't> {
    fn declare_piece(&mut self) {
        let piece = self.sources.trees.len() - 1;
        self.facts.piece = piece as u32;
        self.items(&self.sources.trees[piece].view());
        self.waiting = &[];
        self.instantiator().finish_wanted();
    }

    pub(crate) fn body_now_or_later(
        &mut self,
        id: FunctionId,
        scope: ScopeId,
        definition: &Node<'t>,
    ) {
        let Some(block) = ast::Item::cast(*definition).and_then(ast::Item::body) else { return };
        let is_of_piece =
            || self.sources.trees.last().is_some_and(|&it| std::ptr::eq(it, definition.tree()));
        let Some(ordinal) =
            self.waiting.binary_search(&definition.id()).ok().filter(|_| is_of_piece())
        else {
            return self.function_body(id, scope, &block);
        };
        let body = BodyRef { piece: self.facts.piece, ordinal: ordinal as u32 };
        let (ambient, voice, moment) = (self.ambient.clone(), self.voice, self.bindings.pause());
        self.facts.deferred.insert(id, Deferred { body, scope, ambient, voice, moment });
        let function = &mut self.program.functions[id];
        // Where the body ends is not part of the declarations.
        (function.is_deferred, function.span) = (true, function.name.span);
    }

    fn define_later(&mut self, id: FunctionId, definition: Node<'t>) {
        let Some(block) = ast::Item::cast(definition).and_then(ast::Item::body) else { return };
        self.templates.count = 0;
        let outer = (self.ambient.clone(), self.voice, self.bindings.look_from(None));
        match self.facts.deferred.get(&id).cloned() {
            Some(Deferred { scope, ambient, voice, moment, .. }) => {
                (*self.ambient, self.voice) = (ambient, voice);
                self.bindings.look_from(Some(moment));
                self.function_body(id, scope, &block);
            }
            None => self.instantiator().instance_body(id, &block),
        }
        self.program.functions[id].span = definition.span();
        (*self.ambient, self.voice) = (outer.0, outer.1);
        self.bindings.look_from(outer.2);
    }
}

impl<'t, Job> Context<'_, 't, Job> {
    pub(crate) fn keep(&self, node: &Node<'t>) -> NodeRef {
        let tree = self.sources.trees.iter().rposition(|&it| std::ptr::eq(it, node.tree()));
        NodeRef {
            tree: tree.expect("the node is in a tree of the sources") as u32,
            index: node.id(),
        }
    }

    pub(crate) fn body_at(&self, item: NodeRef) -> Option<Node<'t>> {
        ast::Item::cast(self.node(item))?.body()
    }

    pub(crate) fn node(&self, kept: NodeRef) -> Node<'t> {
        self.sources.trees[kept.tree as usize].node(kept.index)
    }
}
