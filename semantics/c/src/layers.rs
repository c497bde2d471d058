//! Tables that grow in layers, so that many bodies can each extend one set of declarations.
//!
//! A layer is frozen when it is finished, and is then shared by all that are put above it. An id
//! means something only in the layer that made it, and in those above.

use std::borrow::Borrow;
use std::hash::Hash;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::{iter, mem};

use la_arena::Idx;
use rustc_hash::FxHashMap;

pub(crate) trait Layered {
    /// An empty layer over this one, which is frozen.
    fn above(&self) -> Self;

    /// With `compacts`, it takes in the layers below that are not much larger, so that a long
    /// chain stays quick to read.
    fn freeze(&mut self, compacts: bool);
}

/// Names the fields that are layered, then those that are copied upwards. The rest start empty.
macro_rules! layered {
    ($name:ident { $($table:ident),* } copies { $($copied:ident),* } $(.. $rest:expr)?) => {
        impl $crate::layers::Layered for $name {
            fn above(&self) -> $name {
                $name { $($table: self.$table.above(),)* $($copied: Clone::clone(&self.$copied),)* $(..$rest)? }
            }

            fn freeze(&mut self, compacts: bool) {
                $(self.$table.freeze(compacts);)*
            }
        }
    };
}
pub(crate) use layered;

#[derive(Debug)]
pub struct Arena<T> {
    top: Slab<T>,
    /// The first id that this layer made, and the older ones that it changed.
    first_own: u32,
    changed: Vec<u32>,
}

#[derive(Debug)]
struct Slab<T> {
    start: u32,
    values: Vec<T>,
    changes: FxHashMap<u32, T>,
    below: Option<Arc<Slab<T>>>,
}

impl<T> Slab<T> {
    fn over(start: u32, below: Option<Arc<Slab<T>>>) -> Slab<T> {
        Slab { start, values: Vec::new(), changes: FxHashMap::default(), below }
    }

    fn size(&self) -> usize {
        self.values.len() + self.changes.len()
    }

    #[inline]
    fn get(&self, id: u32) -> &T {
        let mut slab = self;
        while id < slab.start {
            if let Some(changed) = slab.changes.get(&id) {
                return changed;
            }
            slab = slab.below.as_deref().expect("the lowest slab starts at zero");
        }
        &slab.values[(id - slab.start) as usize]
    }
}

impl<T> Default for Arena<T> {
    fn default() -> Arena<T> {
        Arena { top: Slab::over(0, None), first_own: 0, changed: Vec::new() }
    }
}

impl<T> Arena<T> {
    pub(crate) fn alloc(&mut self, value: T) -> Idx<T> {
        self.top.values.push(value);
        Idx::from_raw((self.end() - 1).into())
    }

    pub(crate) fn reserve(&mut self, count: usize) {
        self.top.values.reserve(count);
    }

    /// The number of values in all layers.
    pub fn end(&self) -> u32 {
        self.top.start + self.top.values.len() as u32
    }

    /// What this layer made or changed.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Idx<T>, &T)> {
        self.changed.iter().copied().chain(self.first_own..self.end()).map(|id| self.entry(id))
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.iter().map(|it| it.1)
    }

    /// What all layers hold.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = (Idx<T>, &T)> {
        (0..self.end()).map(|id| self.entry(id))
    }

    fn entry(&self, id: u32) -> (Idx<T>, &T) {
        (Idx::from_raw(id.into()), self.top.get(id))
    }
}

impl<T> Index<Idx<T>> for Arena<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Idx<T>) -> &T {
        self.top.get(id.into_raw().into_u32())
    }
}

impl<T: Clone> IndexMut<Idx<T>> for Arena<T> {
    fn index_mut(&mut self, id: Idx<T>) -> &mut T {
        let (id, Slab { start, values, changes, below }) =
            (id.into_raw().into_u32(), &mut self.top);
        match below.as_deref().filter(|_| id < *start) {
            None => &mut values[(id - *start) as usize],
            Some(below) => changes.entry(id).or_insert_with(|| {
                self.changed.push(id);
                below.get(id).clone()
            }),
        }
    }
}

impl<T: Clone> Layered for Arena<T> {
    fn above(&self) -> Arena<T> {
        debug_assert_eq!(self.top.size(), 0);
        let top = Slab::over(self.end(), self.top.below.clone());
        Arena { top, first_own: self.end(), changed: Vec::new() }
    }

    fn freeze(&mut self, compacts: bool) {
        if self.top.size() == 0 {
            return;
        }
        let empty = Slab::over(self.end(), None);
        let mut slab = mem::replace(&mut self.top, empty);
        while let Some(below) = slab.below.clone().filter(|it| compacts && it.size() < slab.size())
        {
            let (mut values, mut changes) = (below.values.clone(), below.changes.clone());
            for (id, value) in slab.changes {
                match id.checked_sub(below.start) {
                    Some(index) => values[index as usize] = value,
                    None => _ = changes.insert(id, value),
                }
            }
            values.extend(slab.values);
            slab = Slab { start: below.start, values, changes, below: below.below.clone() };
        }
        // Shrinking in place would keep up to half of the memory.
        if slab.values.capacity() > slab.values.len() + slab.values.len() / 8 {
            let mut exact = Vec::with_capacity(slab.values.len());
            exact.append(&mut slab.values);
            slab.values = exact;
        }
        self.top.below = Some(Arc::new(slab));
    }
}

#[derive(Debug)]
pub struct Map<K, V> {
    own: FxHashMap<K, V>,
    below: Option<Arc<Map<K, V>>>,
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Map<K, V> {
        Map { own: FxHashMap::default(), below: None }
    }
}

impl<K: Hash + Eq, V> Map<K, V> {
    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.layers().find_map(|it| it.get(key))
    }

    pub fn contains_key(&self, key: &K) -> bool {
        self.get(key).is_some()
    }

    pub(crate) fn insert(&mut self, key: K, value: V) {
        self.own.insert(key, value);
    }

    /// Leaves any value that the key has.
    pub(crate) fn insert_first(&mut self, key: K, value: V) {
        if !self.contains_key(&key) {
            self.own.insert(key, value);
        }
    }

    pub(crate) fn or_default(&mut self, key: K) -> &mut V
    where
        V: Clone + Default,
    {
        let below = self.below.as_deref();
        self.own
            .entry(key)
            .or_insert_with_key(|key| below.and_then(|it| it.get(key)).cloned().unwrap_or_default())
    }

    /// A key that several layers have comes once for each.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &K> {
        self.layers().flat_map(|it| it.keys())
    }

    fn layers(&self) -> impl Iterator<Item = &FxHashMap<K, V>> {
        iter::successors(Some(self), |it| it.below.as_deref()).map(|it| &it.own)
    }
}

impl<K: Hash + Eq, V> Index<K> for Map<K, V> {
    type Output = V;

    fn index(&self, key: K) -> &V {
        self.get(&key).expect("the key has a value")
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Layered for Map<K, V> {
    fn above(&self) -> Map<K, V> {
        debug_assert!(self.own.is_empty());
        Map { own: FxHashMap::default(), below: self.below.clone() }
    }

    fn freeze(&mut self, compacts: bool) {
        if self.own.is_empty() {
            return;
        }
        let mut top = mem::take(self);
        while let Some(below) =
            top.below.clone().filter(|it| compacts && it.own.len() < top.own.len())
        {
            for (key, value) in &below.own {
                top.own.entry(key.clone()).or_insert_with(|| value.clone());
            }
            top.below = below.below.clone();
        }
        self.below = Some(Arc::new(top));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_seen_only_above_its_layer() {
        for compacts in [false, true] {
            let mut base = Arena::default();
            let old = base.alloc('a');
            base.freeze(compacts);
            let (mut left, right) = (base.above(), base.above());
            left[old] = 'b';
            left.alloc('c');
            left.freeze(compacts);
            assert_eq!([base[old], right[old], left.above()[old]], ['a', 'a', 'b']);
            assert_eq!(left.values().collect::<String>(), "bc");
            assert_eq!(right.values().count(), 0);
        }
    }
}
