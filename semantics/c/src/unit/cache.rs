//! Results that units share, known by digests of all that they were computed from.

use std::sync::{Arc, Mutex, OnceLock};

/// The last `N` values of one thing. Older ones are dropped, so that edits do not fill the memory.
pub(super) struct Versions<T, const N: usize>(Mutex<Vec<(u64, Arc<OnceLock<T>>)>>);

impl<T, const N: usize> Default for Versions<T, N> {
    fn default() -> Self {
        Versions(Mutex::default())
    }
}

impl<T: Clone, const N: usize> Versions<T, N> {
    pub fn get(&self, digest: u64, compute: impl FnOnce() -> T) -> T {
        self.cell(digest).get_or_init(compute).clone()
    }

    pub fn cell(&self, digest: u64) -> Arc<OnceLock<T>> {
        let mut all = self.0.lock().unwrap();
        let known = all.iter().position(|it| it.0 == digest).map(|at| all.remove(at).1);
        all.truncate(N - 1);
        all.insert(0, (digest, known.unwrap_or_default()));
        all[0].1.clone()
    }
}
