//! "Did you mean …?"

/// The candidate that `name` is most likely a slip for, if any is close. Letter case costs nothing.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let folded = name.to_ascii_lowercase();
    let limit = (name.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| {
            candidate.as_ref() != name && candidate.as_ref().len().abs_diff(name.len()) <= limit
        })
        .map(|candidate| {
            (strsim::osa_distance(&folded, &candidate.as_ref().to_ascii_lowercase()), candidate)
        })
        .filter(|(distance, _)| *distance <= limit && *distance < name.len())
        .min_by(|(a, first), (b, second)| {
            a.cmp(b).then_with(|| first.as_ref().cmp(second.as_ref()))
        })
        .map(|(_, candidate)| candidate)
}

/// Whether two names in lower case differ by one keystroke, and not as the names of one family do:
/// in a digit, in the first letter, or as `get` does from `set`.
pub fn is_slip(name: &str, meant: &str) -> bool {
    let (a, b) = (name.as_bytes(), meant.as_bytes());
    if a.len().abs_diff(b.len()) > 1 || a.first() != b.first() || b.len() < 4 {
        return false;
    }
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let ending = a[same..].iter().rev().zip(b[same..].iter().rev()).take_while(|(a, b)| a == b);
    let ending = ending.count();
    let is_accessor = a[a.len() - ending..].starts_with(b"et");
    match (&a[same..a.len() - ending], &b[same..b.len() - ending]) {
        ([b'g'], [b's']) | ([b's'], [b'g']) if is_accessor => false,
        ([x], [y]) => !x.is_ascii_digit() && !y.is_ascii_digit(),
        ([x], []) | ([], [x]) => !x.is_ascii_digit(),
        ([w, x], [y, z]) => w == z && x == y,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_only_close_names() {
        assert_eq!(nearest("frist", ["last", "first"]), Some("first"));
        assert_eq!(nearest("treadidx", ["blockIdx", "threadIdx"]), Some("threadIdx"));
        assert_eq!(nearest("total", ["first"]), None);
        assert_eq!(nearest("i", ["j"]), None);
    }
}
