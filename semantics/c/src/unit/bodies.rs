//! The typed body of each function and template instance.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use cuf_base::workspace::{Db, File, note_kept};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::cache::Versions;
use super::pieces::Piece;
use super::{Unit, read_unit};
use crate::checker::{Layer, Setting, Sources};
use crate::hir::{Execution, Function, FunctionId, Genericity, Identity, Program};
use crate::{digest, rules};

/// How many instances of host functions and kernels are followed in one unit.
const MAX_INSTANCES: usize = 4000;

/// The size of source that takes as much memory as a typed expression and its code.
const BYTES_PER_EXPR: usize = 8;

/// A checked layer, with what has been worked out from it.
pub(crate) struct Typed {
    pub layer: Layer,
    pub findings: rules::Findings,
    /// Of all that it was computed from.
    pub digest: u64,
    setting: Arc<Setting>,
    /// The pieces whose declarations it holds. Their bodies may be out of date.
    pieces: Arc<[Arc<Piece>]>,
    /// The written bodies that rest on it, by key.
    bodies: Mutex<FxHashMap<u64, Versions<Body, 2>>>,
    /// Likewise the instances, with their digests. Each lasts as long as a unit that uses it, since
    /// the includers of a header may ask for any number.
    instances: Mutex<FxHashMap<u64, (u64, Weak<Instance>)>>,
    derived: Mutex<FxHashMap<(std::any::TypeId, u64), Arc<dyn Any + Send + Sync>>>,
}

/// A function, in a layer that holds its body.
#[derive(Clone)]
pub(crate) struct Body {
    pub typed: Arc<Typed>,
    pub id: FunctionId,
}

/// All that it takes to type one body.
#[derive(Clone)]
pub(crate) struct Definition {
    /// Where its head is.
    head: Body,
    /// `None` if that layer has the body too.
    apart: Option<Apart>,
    digest: u64,
}

#[derive(Clone)]
struct Apart {
    piece: Arc<Piece>,
    ordinal: usize,
    /// Shared by all for whom the body means the same.
    result: Arc<OnceLock<Body>>,
}

impl PartialEq for Definition {
    fn eq(&self, other: &Definition) -> bool {
        self.digest == other.digest
    }
}

impl Typed {
    #[tracing::instrument(skip_all)]
    pub(super) fn declarations(
        db: &dyn Db,
        setting: &Arc<Setting>,
        below: Option<&Arc<Typed>>,
        piece: &Arc<Piece>,
        digest: u64,
    ) -> Arc<Typed> {
        let pieces: Arc<[_]> =
            below.iter().flat_map(|it| it.pieces.iter()).chain([piece]).cloned().collect();
        let layer = with_sources(db, setting, &pieces, |sources| match below {
            Some(below) => below.layer.declare(sources, &piece.summary.deferred),
            None => Layer::ground(setting).declare(sources, &piece.summary.deferred),
        });
        Typed::new(db, layer, setting, pieces, digest)
    }

    fn new(
        db: &dyn Db,
        layer: Layer,
        setting: &Arc<Setting>,
        pieces: Arc<[Arc<Piece>]>,
        digest: u64,
    ) -> Arc<Typed> {
        note_kept(db, BYTES_PER_EXPR * layer.program.exprs.iter().size_hint().0);
        let (findings, setting) = (rules::Findings::of(&layer.program), setting.clone());
        Arc::new(Typed {
            layer,
            findings,
            digest,
            setting,
            pieces,
            bodies: Mutex::default(),
            instances: Mutex::default(),
            derived: Mutex::default(),
        })
    }

    pub fn program(&self) -> &Program {
        &self.layer.program
    }

    /// Computes something of this layer alone, once for each `key`.
    pub fn derive<T: Any + Send + Sync>(&self, key: u64, compute: impl FnOnce() -> T) -> Arc<T> {
        let key = (std::any::TypeId::of::<T>(), key);
        let known = self.derived.lock().unwrap().get(&key).cloned();
        let value = known.unwrap_or_else(|| {
            let value = Arc::new(compute());
            self.derived.lock().unwrap().entry(key).or_insert(value).clone()
        });
        value.downcast().expect("the key holds the type")
    }
}

fn with_sources<T>(
    db: &dyn Db,
    setting: &Setting,
    pieces: &[Arc<Piece>],
    check: impl FnOnce(Sources<'_>) -> T,
) -> T {
    let trees: Vec<_> = pieces.iter().map(|it| &it.tree).collect();
    check(Sources {
        setting,
        trees: &trees,
        home: &|id| db.file(id).id(db),
        is_stand_in: &|id| db.file(id).is_bundled(db),
    })
}

impl Body {
    pub fn function(&self) -> &Function {
        &self.typed.program().functions[self.id]
    }
}

impl Definition {
    pub fn head(&self) -> &Function {
        self.head.function()
    }

    pub fn body(&self, db: &dyn Db) -> Body {
        let Some(apart) = &self.apart else { return self.head.clone() };
        apart.result.get_or_init(|| self.infer(db, apart)).clone()
    }

    #[tracing::instrument(skip_all, fields(name = %self.head().name.text))]
    fn infer(&self, db: &dyn Db, Apart { piece, ordinal, .. }: &Apart) -> Body {
        let Body { typed: below, id } = &self.head;
        let node = piece.tree.node(piece.summary.deferred[*ordinal]);
        // The declarations may rest on an older reading of the piece, and a lambda is found again by its tree.
        let pieces = match below.pieces.iter().any(|it| Arc::ptr_eq(it, piece)) {
            true => below.pieces.clone(),
            false => below.pieces.iter().chain([piece]).cloned().collect(),
        };
        let layer =
            with_sources(db, &below.setting, &pieces, |it| below.layer.infer(it, *id, node));
        Body { typed: Typed::new(db, layer, &below.setting, pieces, self.digest), id: *id }
    }

    fn may_launch(&self) -> bool {
        self.head().execution == Execution::Host
            || self.apart.as_ref().is_none_or(|it| it.piece.summary.bodies[it.ordinal].has_launch)
    }
}

impl Unit {
    /// The definition of a function that `user` knows.
    pub fn definition(&self, user: &Arc<Typed>, id: FunctionId) -> Option<Definition> {
        let function = &user.program().functions[id];
        let is_written = !matches!(function.genericity, Genericity::Instance { .. });
        let written = self.written.get(&function.identity.key).filter(|_| is_written);
        written.cloned().or_else(|| {
            let mut definition = self.defined_in(user, id)?;
            // Each user types such a body for itself, but the first stands for all, so that it is lowered once.
            let keeper = self.declarations.get(user.layer.last_piece_of(id) as usize);
            if let Some(keeper) =
                keeper.filter(|it| definition.apart.is_none() && !Arc::ptr_eq(it, user))
            {
                let first = self.instance_cell(keeper, function.identity.key, keeper.digest);
                definition.head = first.get_or_init(|| definition.head.clone()).clone();
            }
            Some(definition)
        })
    }

    pub(super) fn defined_in(&self, user: &Arc<Typed>, id: FunctionId) -> Option<Definition> {
        let (head, function) = (Body { typed: user.clone(), id }, &user.program().functions[id]);
        let key = function.identity.key;
        let Some(place) = user.layer.body_of(id) else {
            return function.body.map(|_| Definition {
                head,
                apart: None,
                digest: digest((user.digest, key)),
            });
        };
        let (index, ordinal) = (place.piece as usize, place.ordinal as usize);
        // A shared layer may stand on the later pieces of another unit.
        let piece = self
            .pieces
            .get(index)
            .filter(|it| it.summary.digest == user.pieces[index].summary.digest)?;
        // The lowest layer that decides what the body means.
        let keeper = match (&function.genericity, user.layer.last_piece_of(id)) {
            (Genericity::Instance { .. }, Identity::LOCAL) => user,
            (Genericity::Instance { .. }, last) => {
                self.declarations.get(index.max(last as usize))?
            }
            _ => user,
        };
        let digest = digest((keeper.digest, key, piece.summary.bodies[ordinal].digest));
        let result = match function.genericity {
            Genericity::Instance { .. } => self.instance_cell(keeper, key, digest),
            _ => keeper.bodies.lock().unwrap().entry(key).or_default().cell(digest),
        };
        Some(Definition {
            head,
            apart: Some(Apart { piece: piece.clone(), ordinal, result }),
            digest,
        })
    }

    fn instance_cell(&self, keeper: &Typed, key: u64, digest: u64) -> Arc<OnceLock<Body>> {
        let mut shared = keeper.instances.lock().unwrap();
        let known = shared.get(&key).filter(|it| it.0 == digest).and_then(|it| it.1.upgrade());
        let cell = known.unwrap_or_default();
        shared.insert(key, (digest, Arc::downgrade(&cell)));
        self.instances.lock().unwrap().insert((key, digest), cell.clone());
        cell
    }
}

/// An edit elsewhere leaves it equal, so that [`infer_body`] does not run again.
#[salsa::tracked(lru = 1024)]
fn definition(db: &dyn Db, file: File, key: u64) -> Option<Definition> {
    read_unit(db, file).written.get(&key).cloned()
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 1024)]
fn infer_body(db: &dyn Db, file: File, key: u64) -> Option<Body> {
    Some(definition(db, file, key).as_ref()?.body(db))
}

pub(crate) struct Bodies {
    /// The declarations, the written bodies, and the instances that may launch kernels.
    pub layers: Vec<Arc<Typed>>,
    /// Those that can be compiled, by their keys' items.
    pub kernels: IndexMap<u32, Definition, FxBuildHasher>,
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 4)]
pub(crate) fn typed_bodies(db: &dyn Db, file: File) -> Bodies {
    let unit = read_unit(db, file);
    let found = Bodies { layers: Vec::new(), kernels: IndexMap::default() };
    let mut walk = Walk { db, unit, found, seen: FxHashSet::default(), followed: 0 };
    for (&key, definition) in &unit.written {
        walk.note_kernel(definition);
        if definition.apart.is_none() {
            continue;
        }
        // A header's bodies belong to no one includer.
        let body = match db.file(definition.head().name.span.file) == file {
            true => infer_body(db, file, key).clone(),
            false => Some(definition.body(db)),
        };
        body.into_iter().for_each(|it| walk.add(it.typed));
    }
    unit.declarations.iter().for_each(|it| walk.add(it.clone()));
    walk.found
}

pub(super) fn keep_last_unit_only(db: &mut dyn Db) {
    definition::set_lru_capacity(db, 1);
    infer_body::set_lru_capacity(db, 1);
    typed_bodies::set_lru_capacity(db, 1);
}

struct Walk<'db> {
    db: &'db dyn Db,
    unit: &'db Unit,
    found: Bodies,
    seen: FxHashSet<u64>,
    followed: usize,
}

impl Walk<'_> {
    fn note_kernel(&mut self, definition: &Definition) {
        let head = definition.head();
        if head.execution == Execution::Kernel && head.genericity != Genericity::Template {
            self.found.kernels.entry(head.identity.item()).or_insert_with(|| definition.clone());
        }
    }

    fn add(&mut self, typed: Arc<Typed>) {
        self.found.layers.push(typed.clone());
        for &id in &typed.program().instances {
            let function = &typed.program().functions[id];
            let is_new = self.followed < MAX_INSTANCES
                && (function.execution == Execution::Kernel || !typed.layer.is_extern(id))
                && self.seen.insert(function.identity.key);
            let Some(definition) = is_new.then(|| self.unit.defined_in(&typed, id)).flatten()
            else {
                continue;
            };
            self.note_kernel(&definition);
            let is_followed = definition.apart.is_some() && definition.may_launch();
            self.followed +=
                usize::from(is_followed || definition.head().execution == Execution::Kernel);
            if is_followed {
                self.add(definition.body(self.db).typed);
            }
        }
    }
}

/// Typed by the first unit that asks for it.
pub(super) type Instance = OnceLock<Body>;
