//! Rules out most specifics of a large generic by the types of their dummies alone, so that a call
//! costs no more than the specifics that may fit.

use std::sync::Arc;

use cuf_base::workspace::{Db, File};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Checker;
use super::calls::Request;
use super::generics::{Candidate, Candidates};
use crate::{Category, Sema, SymbolId, SymbolKind, TypeKey};

/// Trying this many costs less than their table does.
const FEW_SPECIFICS: usize = 16;

/// For each position, the key that its type must have, if there is one.
type Keys = SmallVec<[Option<TypeKey>; 4]>;

/// The specifics of one generic, by their dummies.
#[derive(Default, PartialEq, Eq)]
pub(super) struct Table {
    candidates: Arc<Vec<Candidate>>,
    keys: Vec<Keys>,
    /// The places of those that want a key at a position, or that want none there.
    by_key: FxHashMap<(usize, Option<TypeKey>), Vec<usize>>,
}

impl Checker<'_> {
    pub(super) fn add_specifics(
        &self,
        found: &mut Candidates,
        generic: SymbolId,
        specifics: &[SymbolId],
        depth: usize,
    ) {
        let all = specifics.iter().map(|&id| Candidate { id, generic, depth });
        // No scope may need a subprogram's.
        if specifics.len() <= FEW_SPECIFICS || self.scope.is_none() || generic.is_local() {
            return Arc::make_mut(&mut found.list).extend(all);
        }
        let db = self.sema.db;
        let table = table(db, db.file(generic.unit.file), generic, depth);
        found.tables.push((found.list.len(), table.clone()));
        match found.list.is_empty() {
            true => found.list = table.candidates.clone(),
            false => Arc::make_mut(&mut found.list).extend(all),
        }
    }

    /// The places in the list of the candidates that may fit, in order.
    pub(super) fn sieve(&self, request: &Request, candidates: &Candidates) -> Vec<usize> {
        if candidates.tables.is_empty() || request.object.is_some() {
            return (0..candidates.list.len()).collect();
        }
        let positional = request.args.iter().take_while(|it| it.keyword.is_none());
        let given: Keys = (positional.map(|it| self.typed(it.value)))
            .map(|it| self.view().type_key(it.ty).filter(|_| it.category != Category::Procedure))
            .collect();
        let (mut kept, mut done) = (Vec::new(), 0);
        for (start, table) in &candidates.tables {
            kept.extend(done..*start);
            kept.extend(table.fitting(&given).into_iter().map(|it| start + it));
            done = start + table.keys.len();
        }
        kept.extend(done..candidates.list.len());
        kept
    }
}

impl Table {
    fn fitting(&self, given: &Keys) -> Vec<usize> {
        let places = |at, key| self.by_key.get(&(at, key)).map_or(&[][..], Vec::as_slice);
        let known = given.iter().enumerate().take(MAX_POSITIONS).filter(|(_, key)| key.is_some());
        let fewest = known
            .map(|(at, &key)| [places(at, key), places(at, None)])
            .min_by_key(|[exact, open]| exact.len() + open.len());
        let mut kept = fewest.map_or_else(|| (0..self.keys.len()).collect(), |it| it.concat());
        let clash =
            |(a, b): (&Option<TypeKey>, &Option<TypeKey>)| a.is_some() && b.is_some() && a != b;
        kept.retain(|&it| !self.keys[it].iter().zip(given).any(clash));
        kept.sort_unstable();
        kept
    }
}

/// Later dummies are compared, but not looked up.
const MAX_POSITIONS: usize = 4;

#[salsa::tracked]
fn table(db: &dyn Db, _file: File, generic: SymbolId, depth: usize) -> Arc<Table> {
    let sema = Sema::new(db);
    let SymbolKind::Generic { specifics } = &sema.symbol(generic).kind else {
        return Arc::default();
    };
    let keys_of = |&id: &SymbolId| match &sema.symbol(id).kind {
        SymbolKind::Procedure(it) if !it.is_uncertain => {
            it.dummies.iter().map(|&it| sema.view().dummy_key(sema.symbol(it?))).collect()
        }
        _ => Keys::new(),
    };
    let keys: Vec<Keys> = specifics.iter().map(keys_of).collect();
    let mut by_key: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (place, keys) in keys.iter().enumerate() {
        for at in 0..MAX_POSITIONS {
            by_key.entry((at, keys.get(at).copied().flatten())).or_default().push(place);
        }
    }
    let candidates = specifics.iter().map(|&id| Candidate { id, generic, depth }).collect();
    Arc::new(Table { candidates: Arc::new(candidates), keys, by_key })
}
