//! A file with what it includes, checked one piece and one body at a time.
//!
//! Each piece's declarations are a layer over those of the piece before. Each body is a layer over
//! its piece, and each template instance one over the code that first asked for it. Units that
//! reach a header by the same way share its layers.

mod bodies;
mod cache;
mod excerpts;
mod pieces;

use std::sync::{Arc, Mutex};

use cuf_base::recycle::Recycled;
use cuf_base::workspace::{Db, File, note_kept};
use cuf_syntax::SyntaxError;
use cuf_syntax::c::Token;
use cuf_syntax::preprocess::{Preprocessed, preprocess};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use self::bodies::{Body, Definition, Typed, typed_bodies};
use self::pieces::Piece;
pub(crate) use self::pieces::Summary;
use crate::checker::Setting;
use crate::hir::Genericity;
use crate::{digest, setting, with_dialect_source};

pub(crate) struct Unit {
    pub setting: Arc<Setting>,
    pub preprocessed: Preprocessed,
    pub errors: Vec<SyntaxError>,
    pieces: Vec<Arc<Piece>>,
    /// For each piece.
    pub declarations: Vec<Arc<Typed>>,
    /// The functions and templates that have bodies, by key, in order.
    written: IndexMap<u64, Definition, FxBuildHasher>,
    /// Keeps alive the instances that it has asked for.
    instances: Mutex<FxHashMap<(u64, u64), Arc<bodies::Instance>>>,
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 4, returns(deref))]
pub(crate) fn read_unit(db: &dyn Db, file: File) -> Recycled<Unit> {
    let expanded = with_dialect_source(db, file, preprocess);
    let (pieces, shared): (Vec<_>, Vec<_>) =
        pieces::cut(db, file, &expanded, crate::dialect(db, file)).into_iter().unzip();
    note_kept(db, expanded.text.len());
    let (preprocessed, mut errors) = (expanded.info, expanded.errors);
    errors.extend(pieces.iter().flat_map(|it| it.tree.errors.iter().cloned()));
    SyntaxError::keep_refusals(&mut errors);
    let setting = Arc::new(setting(db, file, &preprocessed, pieces.iter().map(|it| &it.summary)));
    let mut unit = Unit {
        setting,
        preprocessed,
        errors,
        pieces,
        declarations: Vec::new(),
        written: IndexMap::default(),
        instances: Mutex::default(),
    };
    for (piece, shared) in unit.pieces.iter().zip(shared) {
        let below = unit.declarations.last();
        let digest = digest((
            below.map_or_else(|| digest(&unit.setting), |it| it.digest),
            piece.summary.digest,
        ));
        let declare = || Typed::declarations(db, &unit.setting, below, piece, digest);
        unit.declarations.push(shared.declarations.get(digest, declare));
    }
    let mut written = IndexMap::default();
    for typed in &unit.declarations {
        let functions = typed.program().functions.iter();
        let defined = functions.filter(|(_, it)| {
            it.is_defined() && !matches!(it.genericity, Genericity::Instance { .. })
        });
        let mut defined: Vec<_> = defined.collect();
        defined.sort_by_key(|it| typed.layer.body_of(it.0).map(|it| it.ordinal));
        for (id, function) in defined {
            if let indexmap::map::Entry::Vacant(entry) = written.entry(function.identity.key)
                && let Some(definition) = unit.defined_in(typed, id)
            {
                entry.insert(definition);
            }
        }
    }
    Recycled::new(Unit { written, ..unit })
}

pub(crate) fn keep_last_unit_only(db: &mut dyn Db) {
    read_unit::set_lru_capacity(db, 1);
    pieces::keep_last_unit_only(db);
    bodies::keep_last_unit_only(db);
}

impl Unit {
    pub fn tokens(&self) -> impl Iterator<Item = Token<'_>> {
        self.pieces.iter().flat_map(|it| it.tree.view().all_tokens())
    }
}
