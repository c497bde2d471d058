//! PTX names for things that the user named.

use rustc_hash::FxHashMap;

/// Names that `ptxas` or the runtime give a meaning.
const RESERVED: &[&str] =
    &["vprintf", "malloc", "free", "A7", "WARP_SZ", "function_name", "inlined_at"];

/// Each name that is taken, with the last number that was tried after it.
pub(super) struct Symbols(FxHashMap<String, u32>);

impl Default for Symbols {
    fn default() -> Symbols {
        Symbols(RESERVED.iter().map(|&name| (name.to_owned(), 1)).collect())
    }
}

impl Symbols {
    /// A valid name that is as close to `wanted` as can be, and new in the module.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let valid = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let mut stem: String = wanted.chars().map(valid).collect();
        if stem.len() < 2 && !stem.starts_with(char::is_alphabetic)
            || stem.starts_with(char::is_numeric)
        {
            stem.insert_str(0, "v_");
        }
        let mut name = stem.clone();
        while self.0.contains_key(&name) {
            let number = self.0.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_valid_and_distinct() {
        let mut symbols = Symbols::default();
        let wanted = ["a", "a", "a_2", "sum<float>", "_", "é", "free", "x$y"];
        let names = wanted.map(|name| symbols.fresh(name));
        assert_eq!(names, ["a", "a_2", "a_2_2", "sum_float_", "v__", "v___2", "free_2", "x_y"]);
    }
}
