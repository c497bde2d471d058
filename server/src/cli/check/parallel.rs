//! Checks many files on many threads.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::Duration;

use cuf_base::diagnostic::Diagnostic;
use cuf_base::recycle;
use cuf_base::workspace::{self, Database, File};
use cuf_lint::check::{check_file, sort_and_deduplicate};
use indicatif::{ProgressBar, ProgressDrawTarget};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Database as _;

use super::schedule;

/// A shorter run is over before a progress bar could help.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// How much source is checked between two evictions, which bounds the memory of a run.
const BATCH_BYTES_PER_THREAD: usize = 1 << 20;

/// What the records of even an empty file cost, as a size of source.
const BYTES_PER_FILE: usize = 1 << 10;

/// How many times that a batch may hold, in order to finish the files that it has parsed.
const OVERRUN: usize = 4;

pub(super) struct Checker {
    pool: rayon::ThreadPool,
}

impl Checker {
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Checker, rayon::ThreadPoolBuildError> {
        Ok(Checker { pool: crate::threads::pool(threads).build()? })
    }

    /// What `work` gives for each item, in order.
    pub fn map<I: Copy + Sync, T: Send>(
        &self,
        db: &Database,
        items: &[I],
        work: impl Fn(&Database, I) -> T + Sync,
    ) -> Vec<T> {
        let db = db.clone();
        self.pool.install(|| {
            items.par_iter().with_max_len(16).map_with(db, |db, &it| work(db, it)).collect()
        })
    }

    pub fn check(&self, db: &mut Database, files: &[File]) -> Vec<Diagnostic> {
        let progress =
            ProgressBar::with_draw_target(Some(files.len() as u64), ProgressDrawTarget::hidden());
        let listed: FxHashSet<&File> = files.iter().collect();
        let is_fortran = |it: &File| {
            workspace::language_when_named(it.path(db)).is_none_or(|it| it.is_fortran())
        };
        let has_fortran = files.iter().any(is_fortran);
        for project in db.projects() {
            let members = project.files(db);
            self.map(db, members, |db, file| {
                let scans = || {
                    workspace::landmarks_of(db, file);
                    if has_fortran {
                        cuf_fortran::scan_ahead(db, file);
                    }
                };
                if listed.contains(&file) { scans() } else { workspace::skim(db, file, scans) }
            });
        }
        let order = schedule::includers_first(db, files);
        progress.set_length(order.len() as u64);
        let mut queue = Queue::new(&order);
        let mut checked = Vec::new();
        cuf_c::keep_last_unit_only(db);
        while !queue.pending.is_empty() {
            // Salsa drops old trees and bodies only while no query runs.
            db.trigger_eviction();
            queue.start_batch(db, BATCH_BYTES_PER_THREAD * self.pool.current_num_threads());
            let shared = Mutex::new((db.clone(), &mut queue));
            let batch = self.pool.broadcast(|_| {
                recycle::empty_bin();
                let (db, mut checked) = (&shared.lock().unwrap().0.clone(), Vec::new());
                let next = || shared.lock().unwrap().1.next(db);
                while let Some((index, file)) = next() {
                    checked.push((index, check_file(db, file)));
                    if progress.is_hidden() && progress.elapsed() > PROGRESS_DELAY {
                        progress.set_draw_target(ProgressDrawTarget::stderr());
                    }
                    progress.inc(1);
                }
                checked
            });
            checked.extend(batch.into_iter().flatten());
        }
        progress.finish_and_clear();
        checked.sort_by_key(|&(index, _)| index);
        checked.retain(|&(index, _)| listed.contains(&order[index]));
        let mut found = checked.into_iter().flat_map(|(_, found)| found).collect();
        sort_and_deduplicate(db, &mut found);
        found
    }
}

/// Hands out a batch of neighbours at a time, but first the files that were parsed for another's
/// sake, which would have to be parsed again after an eviction.
struct Queue<'a> {
    rest: std::slice::Iter<'a, File>,
    /// With the size of each. The largest is last and goes first, so that threads end together.
    batch: Vec<(usize, File)>,
    /// With the place of each among all.
    pending: FxHashMap<File, usize>,
    /// How much more the batch may take of what has been parsed.
    spare_bytes: usize,
    /// How much more it may keep of C before it is cut short.
    room: usize,
}

impl Queue<'_> {
    fn new(files: &[File]) -> Queue<'_> {
        let pending = files.iter().copied().zip(0..).collect();
        Queue { rest: files.iter(), batch: Vec::new(), pending, spare_bytes: 0, room: 0 }
    }

    fn start_batch(&mut self, db: &Database, limit: usize) {
        let mut bytes: usize = self.batch.iter().map(|&(size, _)| size).sum();
        while bytes < limit
            && let Some(&file) = self.rest.find(|it| self.pending.contains_key(it))
        {
            let size = self.size(db, file);
            self.batch.push((size, file));
            bytes += size;
        }
        self.batch.sort_by_key(|&(size, _)| size);
        self.spare_bytes = (OVERRUN - 1) * limit;
        self.room = self.spare_bytes;
        workspace::take_kept(db);
    }

    fn next(&mut self, db: &Database) -> Option<(usize, File)> {
        self.room = self.room.saturating_sub(workspace::take_kept(db));
        if self.room == 0 {
            return None;
        }
        while self.spare_bytes > 0
            && let Some(file) = workspace::take_parsed(db)
        {
            if let Some(index) = self.pending.remove(&file) {
                self.spare_bytes = self.spare_bytes.saturating_sub(self.size(db, file));
                return Some((index, file));
            }
        }
        std::iter::from_fn(|| self.batch.pop())
            .find_map(|(_, it)| Some((self.pending.remove(&it)?, it)))
    }

    fn size(&self, db: &Database, file: File) -> usize {
        let included = match workspace::options(db, file).language.is_fortran() {
            true => workspace::included_bytes(db, file),
            // A header goes after its includers, or it would check them all with no eviction.
            false if workspace::units_of(db, file) != [file] => return BYTES_PER_FILE,
            false => 0,
        };
        workspace::text(db, file).len() + included + BYTES_PER_FILE
    }
}
