//! What the program tells of its data: the arguments of the next launch, and its device arrays.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cuf_runner::cpu::POISON;

use super::actual::{Actual, Block, Descriptor, bytes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Note {
    /// The next argument of a launch.
    Pass,
    /// The same, for a value that lasts only as long as this call.
    PassCopy,
    /// The array that the next argument is an element of. With no data, the allocation that holds it.
    Within,
    /// A device array that has just come to exist.
    Fresh,
    /// A device array that has a value.
    Known,
}

/// An argument of a launch.
#[derive(Default)]
pub struct Passed {
    pub actual: Option<Actual>,
    pub reach: Reach,
    /// It holds a copied value.
    _copy: Option<Block>,
}

/// How far from an argument's address a kernel may go.
#[derive(Default, Clone)]
pub enum Reach {
    #[default]
    Itself,
    Array(Range<usize>),
    Unknown,
}

thread_local! {
    /// A stack, since an argument may call a function that launches a kernel.
    static PASSED: RefCell<Vec<Passed>> = const { RefCell::new(Vec::new()) };
    static WITHIN: RefCell<Option<Option<Range<usize>>>> = const { RefCell::new(None) };
}

/// Arrays by their starts, with their ends. One is forgotten only when another takes its place.
pub struct Spans<T>(BTreeMap<usize, (usize, T)>);

impl<T: Copy> Spans<T> {
    pub const fn new() -> Spans<T> {
        Spans(BTreeMap::new())
    }

    pub fn add(&mut self, span: Range<usize>, value: T) {
        while let Some((&start, _)) =
            self.0.range(..span.end).next_back().filter(|it| it.1.0 > span.start)
        {
            self.0.remove(&start);
        }
        if !span.is_empty() {
            self.0.insert(span.start, (span.end, value));
        }
    }

    pub fn at(&self, address: usize) -> Option<(Range<usize>, T)> {
        let (&start, &(end, value)) = self.0.range(..=address).next_back()?;
        (address < end).then_some((start..end, value))
    }
}

static ARRAYS: Mutex<Spans<()>> = Mutex::new(Spans::new());

fn arrays() -> MutexGuard<'static, Spans<()>> {
    ARRAYS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub unsafe extern "C" fn note(what: i64, data: *const Descriptor, lower: *const i64) {
    // SAFETY: the rewritten program passes a descriptor, and a bound for each dimension or none.
    let mut actual = unsafe { Actual::read(data) };
    for (index, dim) in actual.iter_mut().flat_map(|it| &mut it.dims).enumerate() {
        dim.lower = if lower.is_null() { 1 } else { unsafe { *lower.add(index) } };
    }
    match [Note::Pass, Note::PassCopy, Note::Within, Note::Fresh, Note::Known][what as usize] {
        Note::Within => WITHIN.set(Some(actual.filter(Actual::is_contiguous).map(|it| it.span()))),
        Note::Pass => {
            let reach = match WITHIN.take() {
                None => Reach::Itself,
                Some(array) => {
                    let found = array.or_else(|| array_at(actual.as_ref()?.base));
                    found.map_or(Reach::Unknown, Reach::Array)
                }
            };
            PASSED.with_borrow_mut(|it| it.push(Passed { actual, reach, _copy: None }));
        }
        Note::PassCopy => {
            let (_copy, actual) = actual.map(|it| it.pack()).unzip();
            PASSED.with_borrow_mut(|it| it.push(Passed { actual, reach: Reach::Itself, _copy }));
        }
        note => actual.into_iter().for_each(|it| add_array(it.span(), note == Note::Fresh)),
    }
}

/// The last `count` arguments that this thread has passed.
pub fn take_passed(count: usize) -> Vec<Passed> {
    PASSED.with_borrow_mut(|it| it.split_off(it.len() - count))
}

pub fn add_array(span: Range<usize>, is_fresh: bool) {
    if is_fresh {
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(&span);
        fill(bytes(span.start, span.len()), &POISON.to_le_bytes());
    }
    arrays().add(span, ());
}

/// The poison touches every page, and the faults of small ones take longer than most kernels.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(span: &Range<usize>) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, end) = (span.start.next_multiple_of(HUGE_PAGE), span.end - span.end % HUGE_PAGE);
    if start < end {
        // SAFETY: the advice changes no contents.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
    }
}

pub fn array_at(address: usize) -> Option<Range<usize>> {
    Some(arrays().at(address)?.0)
}

pub fn fill(memory: &mut [u8], pattern: &[u8]) {
    let first = pattern.len().min(memory.len());
    memory[..first].copy_from_slice(&pattern[..first]);
    cuf_runner::repeat(memory, first);
}
