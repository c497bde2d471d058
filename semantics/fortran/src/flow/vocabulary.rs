//! Quick scans of files' words, which say where a question about the whole program need not look.

use std::hash::{Hash, Hasher};

use cuf_base::workspace::{Db, File, Project, language_of, scan};
use cuf_ir::flow::Set;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHasher};

use crate::Name;

/// A Bloom filter, in which letter case does not count.
#[derive(PartialEq)]
pub(super) struct Words(Set);

impl Words {
    pub(super) fn may_hold(&self, word: &str) -> bool {
        self.bits(word.bytes().fold(0, add_byte)).into_iter().all(|it| self.0[it])
    }

    fn bits(&self, word: u64) -> [usize; 3] {
        let mut hasher = FxHasher::default();
        word.hash(&mut hasher);
        [0, 21, 42].map(|shift| (hasher.finish() >> shift) as usize & (self.0.len() - 1))
    }
}

fn add_byte(hash: u64, byte: u8) -> u64 {
    hash.wrapping_mul(131).wrapping_add((byte | 0x20).into())
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[salsa::tracked]
pub(super) fn words(db: &dyn Db, file: File) -> Words {
    scan(db, file, |text| words_in(text.as_bytes()))
}

fn words_in(text: &[u8]) -> Words {
    let mut words =
        Words(Set::with_capacity(text.len().next_power_of_two().clamp(1 << 12, 1 << 21)));
    for word in text.split(|&it| !is_in_word(it)).filter(|it| !it.is_empty()) {
        let bits = words.bits(word.iter().copied().fold(0, add_byte));
        bits.into_iter().for_each(|it| words.0.insert(it));
    }
    words
}

fn may_be_fortran(db: &dyn Db, file: File) -> bool {
    language_of(file.path(db)).is_none_or(|it| it.is_fortran())
}

/// The files that may have this name.
#[salsa::tracked(returns(deref))]
pub(super) fn mentioners(db: &dyn Db, project: Project, name: Name) -> Vec<File> {
    project.groups(db).flat_map(|it| mentioners_in_group(db, project, it, name)).copied().collect()
}

/// An edit revalidates only the files of its own group.
#[salsa::tracked(returns(deref))]
fn mentioners_in_group(db: &dyn Db, project: Project, group: usize, name: Name) -> Vec<File> {
    let files = project.group(db, group).iter().copied().filter(|&it| may_be_fortran(db, it));
    files.filter(|&it| words(db, it).may_hold(name.as_str())).collect()
}

pub(crate) fn scan_ahead(db: &dyn Db, file: File) {
    if may_be_fortran(db, file) {
        allocated_names(db, file);
    }
}

/// The files that give this name to `allocate`, or to a routine or a macro that is called alike.
#[salsa::tracked(returns(deref))]
pub(super) fn allocators(db: &dyn Db, project: Project, name: Name) -> Vec<File> {
    allocator_index(db, project).get(&name).cloned().unwrap_or_default()
}

#[salsa::tracked]
fn allocator_index(db: &dyn Db, project: Project) -> FxHashMap<Name, Vec<File>> {
    let mut index: FxHashMap<Name, Vec<File>> = FxHashMap::default();
    for &(name, file) in project.groups(db).flat_map(|it| allocated_in_group(db, project, it)) {
        index.entry(name).or_default().push(file);
    }
    index
}

#[salsa::tracked(returns(deref))]
fn allocated_in_group(db: &dyn Db, project: Project, group: usize) -> Vec<(Name, File)> {
    let files = project.group(db, group).iter().copied().filter(|&it| may_be_fortran(db, it));
    files.flat_map(|file| allocated_names(db, file).iter().map(move |&it| (it, file))).collect()
}

#[salsa::tracked(returns(deref))]
fn allocated_names(db: &dyn Db, file: File) -> Vec<Name> {
    scan(db, file, allocated_in)
}

fn allocated_in(text: &str) -> Vec<Name> {
    /// Few statements are longer.
    const REACH: usize = 4096;
    let (bytes, mut names) = (text.as_bytes(), Vec::new());
    for at in ["lloc", "LLOC"].into_iter().flat_map(|it| memmem::find_iter(bytes, it)) {
        let before = &bytes[at.saturating_sub(REACH)..at];
        let line = before.rsplit(|&it| it == b'\n').next().unwrap_or_default();
        let start = at - line.iter().rev().take_while(|&&it| is_in_word(it)).count();
        let after = &bytes[at..bytes.len().min(at + REACH)];
        let end = at + after.iter().take_while(|&&it| is_in_word(it)).count();
        let word = text[start..end].to_ascii_lowercase();
        let is_comment = line.windows(2).any(|it| it[0] == b'!' && !b"$@".contains(&it[1]));
        let list = after[end - at..].trim_ascii_start();
        if is_comment || word.contains("dealloc") || word == "allocated" || !list.starts_with(b"(")
        {
            continue;
        }
        let mut depth = 0;
        for piece in list.split_inclusive(|&it| !is_in_word(it)) {
            let (&mark, name) = piece.split_last().expect("pieces are not empty");
            if depth == 1 && name.first().is_some_and(u8::is_ascii_alphabetic) {
                names.extend(str::from_utf8(name).map(Name::new));
            }
            depth += i32::from(mark == b'(') - i32::from(mark == b')');
            if depth == 0 {
                break;
            }
        }
    }
    names.sort_by_cached_key(|it| it.as_str());
    names.dedup();
    names
}
