//! Quick scans of files' words, which say where a question about the whole program need not look.

use std::hash::Hasher;
use std::sync::Arc;

use cuf_base::workspace::{Db, File, Project, landmarks_of, language_of, scan};
use cuf_syntax::lexical::{for_each_word_in_fortran, holds_word};
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::Name;

#[salsa::tracked(returns(copy))]
pub(super) fn has_word(db: &dyn Db, file: File, word: Name) -> bool {
    scan(db, file, |text| holds_word(text, &[word.as_str()]))
}

/// A Bloom filter of the words in lower case, whose bits for one word share a cell.
#[derive(Clone, PartialEq)]
struct Words(Arc<[u64]>);

impl Words {
    fn of(text: &str) -> Words {
        let mut cells = vec![0; (text.len() / 64).next_power_of_two().clamp(1 << 6, 1 << 15)];
        for_each_word_in_fortran(&text.as_bytes().to_ascii_lowercase(), |word| {
            // In fixed form a label or a mark of continuation may touch a name.
            if let Some(start) = word.iter().position(|it| !it.is_ascii_digit()) {
                let (cell, bits) = Words::place(&word[start..], cells.len());
                cells[cell] |= bits;
            }
        });
        Words(cells.into())
    }

    fn may_hold(&self, word: &str) -> bool {
        let (cell, bits) = Words::place(word.as_bytes(), self.0.len());
        self.0[cell] & bits == bits
    }

    fn place(word: &[u8], cells: usize) -> (usize, u64) {
        let mut hasher = FxHasher::default();
        hasher.write(word);
        let hash = hasher.finish();
        let bit = |shift: u32| 1 << (hash >> shift & 63);
        (hash as usize & (cells - 1), bit(16) | bit(22) | bit(28) | bit(34))
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[salsa::tracked]
fn words(db: &dyn Db, file: File) -> Words {
    scan(db, file, Words::of)
}

fn may_be_fortran(db: &dyn Db, file: File) -> bool {
    language_of(file.path(db)).is_none_or(|it| it.is_fortran())
}

/// The files that may have this name.
#[salsa::tracked(returns(deref))]
pub(super) fn mentioners(db: &dyn Db, project: Project, name: Name) -> Vec<File> {
    let files = project.groups(db).flat_map(|it| words_in_group(db, project, it));
    let word = name.as_str();
    files.filter(|it| it.1.may_hold(word)).map(|it| it.0).collect()
}

/// An edit revalidates only the files of its own group.
#[salsa::tracked(returns(deref))]
fn words_in_group(db: &dyn Db, project: Project, group: usize) -> Vec<(File, Words)> {
    let files = project.group(db, group).iter().copied().filter(|&it| may_be_fortran(db, it));
    files.map(|it| (it, words(db, it).clone())).collect()
}

pub(crate) fn scan_ahead(db: &dyn Db, file: File) {
    if may_allocate(db, file) {
        allocated_names(db, file);
    }
}

fn may_allocate(db: &dyn Db, file: File) -> bool {
    landmarks_of(db, file).may_allocate && may_be_fortran(db, file)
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
    let files = project.group(db, group).iter().copied().filter(|&it| may_allocate(db, it));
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
        let line = &before[memchr::memrchr(b'\n', before).map_or(0, |it| it + 1)..];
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
        let (mut depth, mut is_model) = (0, false);
        for piece in list.split_inclusive(|&it| !is_in_word(it)) {
            let (&mark, name) = piece.split_last().expect("pieces are not empty");
            if depth == 1 && !is_model && name.first().is_some_and(u8::is_ascii_alphabetic) {
                names.extend(str::from_utf8(name).map(Name::new));
            }
            // The array after `source=` or `mold=` is not the one that is allocated.
            is_model |= [&b"source"[..], b"mold"].iter().any(|it| name.eq_ignore_ascii_case(it));
            is_model &= mark != b',';
            depth += i32::from(mark == b'(') - i32::from(mark == b')');
            if depth == 0 {
                break;
            }
        }
    }
    let mut seen = FxHashSet::default();
    names.retain(|&it| seen.insert(it));
    names
}
