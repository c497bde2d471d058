//! Files, folders and globs that settings name.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};
use rustc_hash::FxHashMap;

use super::paths;

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// Collects patterns, each with a number that its matches give.
#[derive(Default)]
pub(super) struct PatternsBuilder {
    literals: FxHashMap<PathBuf, Vec<usize>>,
    globs: FxHashMap<PathBuf, (Vec<Glob>, Vec<usize>)>,
}

impl PatternsBuilder {
    /// The patterns start at `folder`. A glob with no `/` matches at any depth.
    pub fn add(&mut self, folder: &Path, patterns: &[String], number: usize) -> Result<(), String> {
        for pattern in patterns {
            self.literals.entry(paths::normalize(&folder.join(pattern))).or_default().push(number);
            let Some(first) = pattern.find(GLOB_CHARACTERS) else { continue };
            let trimmed = pattern.trim_end_matches('/');
            let (fixed, rest) =
                trimmed.split_at(trimmed[..first].rfind('/').map_or(0, |it| it + 1));
            let depth = if trimmed.contains('/') { "" } else { "**/" };
            let glob = GlobBuilder::new(&format!("{depth}{rest}")).literal_separator(true).build();
            let glob =
                glob.map_err(|it| format!("`{pattern}` is not a valid glob: {}", it.kind()))?;
            let (globs, numbers) =
                self.globs.entry(paths::normalize(&folder.join(fixed))).or_default();
            globs.push(glob);
            numbers.push(number);
        }
        Ok(())
    }

    pub fn build(self) -> Result<Patterns, String> {
        let globs = self.globs.into_iter().map(|(folder, (globs, numbers))| {
            Ok((folder, (GlobSet::new(globs).map_err(|error| error.to_string())?, numbers)))
        });
        Ok(Patterns { literals: self.literals, globs: globs.collect::<Result<_, String>>()? })
    }
}

/// Each is filed under the folder where it starts, so a path meets only those above it.
#[derive(Debug, Default)]
pub(super) struct Patterns {
    literals: FxHashMap<PathBuf, Vec<usize>>,
    globs: FxHashMap<PathBuf, (GlobSet, Vec<usize>)>,
}

impl Patterns {
    /// The numbers of those that match the path or a folder above it, in order.
    pub fn matching(&self, path: &Path) -> Vec<usize> {
        let mut found = Vec::new();
        let is_empty = self.literals.is_empty() && self.globs.is_empty();
        for above in path.ancestors().take_while(|_| !is_empty) {
            found.extend(self.literals.get(above).into_iter().flatten());
            if let Some((globs, numbers)) = self.globs.get(above)
                && let Ok(rest) = path.strip_prefix(above)
            {
                let parts = rest.ancestors().filter(|it| !it.as_os_str().is_empty());
                found.extend(parts.flat_map(|it| globs.matches(it)).map(|index| numbers[index]));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
