//! Interned names. Fortran ignores letter case, so a name and its spelling are kept apart.

use std::cell::RefCell;
use std::fmt;
use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::sync::LazyLock;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use smol_str::StrExt;

/// One more than a place in [`TEXTS`].
type Key = NonZeroU32;

/// Reading it takes no lock.
static TEXTS: boxcar::Vec<&'static str> = boxcar::Vec::new();
static KNOWN: LazyLock<DashMap<&'static str, (Spelling, Name), FxBuildHasher>> =
    LazyLock::new(DashMap::default);

const RECENT_NAMES: usize = 1 << 12;

thread_local! {
    /// By their hash. Most names repeat, and these need neither a lock nor a look at their text.
    static RECENT: RefCell<Vec<Option<(Packed, Spelling, Name)>>> =
        RefCell::new(vec![None; RECENT_NAMES]);
}

/// All of a short text: its length, and its start, middle and end, which may overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Packed(usize, u64, u64, u64);

impl Packed {
    #[inline]
    fn new(text: &[u8]) -> Option<Packed> {
        let (length, middle) = (text.len(), text.len() / 2);
        let long = |at: usize| text[at..].first_chunk().copied().map(u64::from_ne_bytes);
        let short = |at: usize| text[at..].first_chunk().map(|&it| u32::from_ne_bytes(it).into());
        Some(match length {
            1..4 => Packed(length, text[0].into(), text[middle].into(), text[length - 1].into()),
            4..8 => Packed(length, short(0)?, 0, short(length - 4)?),
            8..=24 => Packed(length, long(0)?, long(middle - 4)?, long(length - 8)?),
            _ => return None,
        })
    }
}

fn intern(text: &str) -> (Spelling, Name) {
    if let Some(known) = KNOWN.get(text) {
        return *known;
    }
    let has_capitals = text.bytes().any(|byte| byte.is_ascii_uppercase());
    let name = has_capitals.then(|| intern(&text.to_ascii_lowercase_smolstr()).1);
    let text: &'static str = Box::leak(text.into());
    *KNOWN.entry(text).or_insert_with(|| {
        let key = Key::MIN.saturating_add(TEXTS.push(text) as u32);
        (Spelling(key), name.unwrap_or(Name(key)))
    })
}

/// A name in lower case. Generic specifications are names too: `operator(+)`, `operator(.dot.)`,
/// `assignment(=)`, `read(formatted)`. Relational operators use their symbols: `operator(==)`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(Key);

impl Name {
    pub fn new(text: &str) -> Name {
        Spelling::new(text).1
    }

    pub fn as_str(self) -> &'static str {
        Spelling::from(self).as_str()
    }

    /// Whether this is a generic specification such as `operator(+)`.
    pub fn is_operator(self) -> bool {
        self.as_str().ends_with(')')
    }
}

/// A [`Name`] for a literal, interned once.
#[macro_export]
macro_rules! name {
    ($text:literal) => {{
        static NAME: std::sync::LazyLock<$crate::Name> =
            std::sync::LazyLock::new(|| $crate::Name::new($text));
        *NAME
    }};
}

/// A name as the user wrote it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spelling(Key);

impl Spelling {
    pub fn new(text: &str) -> (Spelling, Name) {
        let Some(packed) = Packed::new(text.as_bytes()) else { return intern(text) };
        RECENT.with_borrow_mut(|recent| {
            let slot = &mut recent[FxBuildHasher.hash_one(packed) as usize % RECENT_NAMES];
            if let Some((known, spelling, name)) = *slot
                && known == packed
            {
                return (spelling, name);
            }
            let (spelling, name) = intern(text);
            *slot = Some((packed, spelling, name));
            (spelling, name)
        })
    }

    pub fn as_str(self) -> &'static str {
        TEXTS[self.0.get() as usize - 1]
    }
}

impl From<Name> for Spelling {
    fn from(name: Name) -> Spelling {
        Spelling(name.0)
    }
}

macro_rules! format_as_text {
    ($($format:ident for $ty:ty),*) => {$(
        impl fmt::$format for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.as_str())
            }
        }
    )*};
}
format_as_text!(Debug for Name, Display for Name, Debug for Spelling, Display for Spelling);

impl AsRef<str> for Spelling {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_one_place_stay_apart() {
        for length in 1..30 {
            let plain = "a".repeat(length);
            for at in 0..length {
                let with = |letter| format!("{}{letter}{}", &plain[..at], &plain[at + 1..]);
                assert_eq!(Name::new(&plain).as_str(), plain);
                assert_eq!(Name::new(&with('b')).as_str(), with('b'));
                assert_eq!(Name::new(&with('A')), Name::new(&plain));
                assert_eq!(Spelling::new(&with('A')).0.as_str(), with('A'));
            }
        }
    }
}
