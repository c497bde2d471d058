//! Lets the thread that made a large result be the one that frees it.
//!
//! Salsa evicts on one thread while all others wait, and an allocator is slow to take back memory
//! from a thread that does not own it.

use std::cell::OnceCell;
use std::ops::Deref;
use std::sync::{Arc, Mutex, Weak};

type Bin = Mutex<Vec<Box<dyn Send>>>;

thread_local! {
    static BIN: OnceCell<Arc<Bin>> = const { OnceCell::new() };
}

/// Frees what has come back to this thread. From the first call on, what it makes comes back.
pub fn empty_bin() {
    let returned =
        BIN.with(|bin| std::mem::take(&mut *bin.get_or_init(Arc::default).lock().unwrap()));
    drop(returned);
}

/// When dropped, it goes back to the thread that made it, if that one calls [`empty_bin`].
#[derive(Debug)]
pub struct Recycled<T: Send + 'static> {
    value: Option<Box<T>>,
    home: Weak<Bin>,
}

impl<T: Send> Recycled<T> {
    pub fn new(value: T) -> Recycled<T> {
        let home = BIN.with(|bin| bin.get().map(Arc::downgrade).unwrap_or_default());
        Recycled { value: Some(Box::new(value)), home }
    }
}

impl<T: Send> Deref for Recycled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("only a drop takes the value")
    }
}

impl<T: Send> Drop for Recycled<T> {
    fn drop(&mut self) {
        if let Some((bin, value)) = self.home.upgrade().zip(self.value.take()) {
            bin.lock().unwrap().push(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_waits_only_for_a_thread_that_empties_its_bin() {
        let shared = Arc::new(());
        drop(Recycled::new(shared.clone()));
        assert_eq!(Arc::strong_count(&shared), 1);
        empty_bin();
        let value = Recycled::new(shared.clone());
        std::thread::spawn(move || drop(value)).join().unwrap();
        assert_eq!(Arc::strong_count(&shared), 2);
        empty_bin();
        assert_eq!(Arc::strong_count(&shared), 1);
    }
}
