//! A draft as a patch.

use std::path::Path;

use cuf_base::workspace::paths;

use super::draft::Draft;

pub(in crate::cli) fn unified(path: &Path, draft: &Draft) -> Vec<u8> {
    // To `patch`, a carriage return alone ends no line.
    let [old, new] = [&draft.original, &draft.fixed]
        .map(|bytes| bytes.split_inclusive(|&it| it == b'\n').collect::<Vec<_>>());
    let diff = similar::TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
    let name = header_name(path);
    let mut patch = format!("--- {name}\n+++ {name}\n").into_bytes();
    // Only a hunk writes bytes that are not UTF-8 as they are.
    for hunk in diff.unified_diff().iter_hunks() {
        hunk.to_writer(&mut patch).expect("a Vec takes every write");
    }
    patch
}

/// The path from the current folder, written as git writes it. Neither tool patches through a link.
fn header_name(path: &Path) -> String {
    let target = paths::resolve(path);
    let relative = pathdiff::diff_paths(&target, paths::resolve(Path::new("."))).unwrap_or(target);
    let parts: Vec<_> = relative.iter().map(|it| it.as_encoded_bytes()).collect();
    let bytes = parts.join(&b'/');
    let is_special = |it: char| it.is_control() || matches!(it, '"' | '\\');
    match str::from_utf8(&bytes) {
        Ok(name) if !name.contains(is_special) && name.trim() == name && !name.contains("  ") => {
            format!("{name}{}", if name.contains(' ') { "\t" } else { "" })
        }
        _ => {
            let escape = |&byte: &u8| match char::from(byte) {
                plain if byte.is_ascii() && !is_special(plain) => plain.to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
        }
    }
}
