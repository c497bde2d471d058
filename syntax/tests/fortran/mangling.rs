//! Whatever is done to a file, parsing ends and the text comes back.

use crate::{VALID, parse};

pub(crate) const PIECES: &[&str] = &[
    "\n",
    "&",
    "&\n",
    "'",
    "\"",
    "(",
    ")",
    "[",
    "/*",
    "*/",
    "!",
    ";",
    "\t",
    "\r",
    "\\\n",
    "é",
    "\0",
    "\n#if 0\n",
    "\n#endif\n",
    "\n#include \"absent.h\"\n",
    "\ninclude 'body.h'\n",
    "\n!$cuf ",
    "\n!@cuf ",
    "\nend\n",
    "\ncontains\n",
    "\n     &",
    ",9h",
    "<<<",
    "%",
    ".",
    "::",
    "JOIN(",
];

#[test]
fn mangled_files_come_back() {
    let mut random = fastrand::Rng::with_seed(2018);
    for _ in 0..1500 {
        let mut text = VALID[random.usize(..VALID.len())].0.to_owned();
        for _ in 0..random.usize(1..12) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..40));
            let other = VALID[random.usize(..VALID.len())].0;
            match random.u8(..10) {
                0 => text.truncate(start),
                1 => text.insert_str(start, &other[random.usize(..other.len())..]),
                2..5 => text.replace_range(start..end, ""),
                _ => text.insert_str(start, PIECES[random.usize(..PIECES.len())]),
            }
        }
        for form in [crate::Free, crate::Fixed] {
            let parse = parse(&text, form);
            for error in parse.errors.iter().filter(|it| it.span.file == parse.file) {
                assert!(
                    text.get(std::ops::Range::<usize>::from(error.span.range)).is_some(),
                    "{text:?}"
                );
            }
            cuf_syntax::fortran::Keywords::of(&text).units(form);
        }
    }
}
