//! Paths as the identity of files.

use std::cmp::Ordering;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// An absolute path without `.` and `..`. Links keep the name that the user knows them by.
pub fn normalize(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut normal = PathBuf::new();
    for component in absolute.components() {
        if component != Component::ParentDir {
            normal.push(component);
            continue;
        }
        // The parent of a linked folder is the parent of its target.
        if normal.is_symlink()
            && let Ok(target) = dunce::canonicalize(&normal)
        {
            normal = target;
        }
        normal.pop();
    }
    normal
}

/// The path with every link followed. Its last parts need not exist, and a link may dangle.
pub fn resolve(path: &Path) -> PathBuf {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;
    let mut path = normalize(path);
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path = normalize(&path.join(target));
    }
    let resolved = path.ancestors().find_map(|above| {
        let rest = path.strip_prefix(above).ok()?;
        Some(dunce::canonicalize(above).ok()?.components().chain(rest.components()).collect())
    });
    resolved.unwrap_or(path)
}

/// Whether two paths name one file or folder, or would once it is created. Hard links do.
pub fn are_same(a: &Path, b: &Path) -> bool {
    // Opening a pipe would wait for ever.
    let are_files = a.is_file() && b.is_file();
    are_files && same_file::is_same_file(a, b).unwrap_or(false) || resolve(a) == resolve(b)
}

/// A normalized path that sorts as paths do, but far quicker, since it is not taken apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InOrder<'a>(&'a [u8]);

impl InOrder<'_> {
    pub fn new(path: &Path) -> InOrder<'_> {
        InOrder(path.as_os_str().as_encoded_bytes())
    }
}

impl Ord for InOrder<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let words = self.0.as_chunks::<8>().0.iter().zip(other.0.as_chunks::<8>().0);
        let equal = 8 * words.take_while(|(a, b)| a == b).count();
        let rank = |&it: &u8| if it == MAIN_SEPARATOR as u8 { 0 } else { it };
        self.0[equal..].iter().map(rank).cmp(other.0[equal..].iter().map(rank))
    }
}

impl PartialOrd for InOrder<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// How far `to` is from `from`: the steps up to their common folder, then the steps down. Less is nearer.
pub fn distance(from: &Path, to: &Path) -> (usize, usize) {
    let common = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    (from.components().count() - common, to.components().count() - common)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_order_is_that_of_paths() {
        let paths = ["/", "/project/a", "/project/a/b.f", "/project/a-b/c.f", "/project/a.f", "/q"];
        for (a, b) in paths.iter().flat_map(|a| paths.map(|b| (Path::new(a), Path::new(b)))) {
            assert_eq!(InOrder::new(a).cmp(&InOrder::new(b)), a.cmp(b), "{a:?} and {b:?}");
        }
    }
}
