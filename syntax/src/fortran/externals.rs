//! Finds a file's external subroutines from the look of its lines, far faster than a parse.

use smol_str::SmolStr;

use super::scan::{leading_name, skip_gaps, strip_word};
use crate::{SourceForm, preprocess::is_fixed_continuation};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExternalSubroutine {
    /// As it was written.
    pub name: SmolStr,
    pub is_kernel: bool,
    pub is_device: bool,
}

/// The subroutines that no unit and no interface holds, in every branch of every conditional.
pub fn scan_external_subroutines(text: &str, form: SourceForm) -> Vec<ExternalSubroutine> {
    let mut found = Vec::new();
    // How many interface blocks are open, and how many `contains` parts.
    let (mut interfaces, mut hosts) = (0_usize, 0_usize);
    // The next `end` of a unit closes a host if no statement of another unit has come.
    let mut in_unit = false;
    let mut follows_contains = false;
    let mut is_continued = false;
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        let whole = &text[std::mem::replace(&mut start, end + 1)..end];
        let line = whole.trim_ascii();
        let is_fixed = form == SourceForm::Fixed;
        if matches!(line.as_bytes().first(), None | Some(b'!' | b'#'))
            || is_fixed
                && (whole.starts_with(['c', 'C', '*']) || is_fixed_continuation(whole.as_bytes()))
            || std::mem::replace(&mut is_continued, !is_fixed && line.ends_with('&'))
        {
            continue;
        }
        let line = line.trim_start_matches(|it: char| it.is_ascii_digit()).trim_ascii_start();
        let is_over = |rest: &str| rest.is_empty() || rest.starts_with(['!', ';']);
        let is_keyword = |rest: &str, word| {
            strip_word(rest, word).is_some_and(|after| {
                is_over(after)
                    || after.starts_with(char::is_alphabetic)
                        && (is_fixed || after.len() + word.len() < rest.len())
            })
        };
        if let Some(rest) = strip_word(line, "end") {
            let units = ["subroutine", "function", "procedure", "module", "submodule", "program"];
            if is_keyword(rest, "interface") {
                interfaces = interfaces.saturating_sub(1);
            } else if interfaces > 0 {
                continue;
            } else if is_keyword(rest, "type") && std::mem::take(&mut follows_contains) {
                (hosts, in_unit) = (hosts.saturating_sub(1), true);
            } else if is_over(rest) || units.into_iter().any(|it| is_keyword(rest, it)) {
                hosts = hosts.saturating_sub((!std::mem::take(&mut in_unit)).into());
                follows_contains = false;
            }
        } else if is_keyword(strip_word(line, "abstract").unwrap_or(line), "interface") {
            interfaces += 1;
        } else if interfaces > 0 {
            continue;
        } else if strip_word(line, "contains").is_some_and(is_over) {
            (hosts, in_unit, follows_contains) = (hosts + 1, false, true);
        } else {
            // The types of a contained procedure have a `contains` of their own, or none.
            follows_contains &= strip_word(line, "type").is_none();
            if hosts == 0 {
                let offset = line.as_ptr().addr() - text.as_ptr().addr();
                found.extend(header(&text[offset..], form));
            }
            in_unit = true;
        }
    }
    found
}

/// The start of the first line that is plainly executable and in no conditional. In a file of one
/// procedure, all its declarations come before that.
pub fn end_of_declarations(text: &str, form: SourceForm) -> Option<usize> {
    let (mut depth, mut is_continued, mut start) = (0_usize, false, 0);
    for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
        let at = std::mem::replace(&mut start, end + 1);
        let whole = &text[at..end];
        let is_fixed = form == SourceForm::Fixed;
        if is_fixed && whole.starts_with(['c', 'C', '*']) {
            continue;
        }
        let line = whole.trim_ascii();
        if let Some(directive) = line.strip_prefix('#').map(str::trim_ascii_start) {
            depth += usize::from(directive.starts_with("if"));
            depth = depth.saturating_sub(directive.starts_with("endif").into());
        } else if !line.is_empty() && !line.starts_with('!') {
            let continues = std::mem::replace(&mut is_continued, !is_fixed && line.contains('&'))
                || is_fixed && is_fixed_continuation(whole.as_bytes());
            let is_action = |word: &str| word.eq_ignore_ascii_case(leading_name(line));
            if depth == 0 && !continues && ["if", "call", "do"].into_iter().any(is_action) {
                return Some(at);
            }
        }
    }
    None
}

/// The subroutine whose header `rest` starts with.
fn header(mut rest: &str, form: SourceForm) -> Option<ExternalSubroutine> {
    let (mut is_kernel, mut is_device) = (false, false);
    loop {
        let word = leading_name(rest);
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        if is("subroutine") {
            let name = leading_name(&rest[skip_gaps(rest, word.len(), form)..]);
            return (!name.is_empty()).then(|| ExternalSubroutine {
                name: name.into(),
                is_kernel,
                is_device,
            });
        }
        let mut length = word.len();
        if is("attributes") || is("launch_bounds") || is("cluster_dims") {
            length = rest.find(')')? + 1;
            let list = rest[..length].to_ascii_lowercase();
            is_kernel |= list.contains("global");
            is_device |= list.contains("device");
        } else if !["pure", "impure", "elemental", "recursive", "non_recursive"].into_iter().any(is)
        {
            return None;
        }
        rest = &rest[skip_gaps(rest, length, form)..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str, form: SourceForm) -> Vec<String> {
        let mark = |it: &ExternalSubroutine| match (it.is_kernel, it.is_device) {
            (true, _) => "!",
            (_, true) => "?",
            _ => "",
        };
        let found = scan_external_subroutines(text, form);
        found.iter().map(|it| format!("{}{}", it.name, mark(it))).collect()
    }

    #[test]
    fn leaves_out_what_a_unit_or_an_interface_holds() {
        let text = "module m
  type t
  contains
    procedure :: p
  end type
  interface g
    subroutine declared
    end
  end interface g
contains
  subroutine p(x)
    type u
    end type
    interface = 1
  contains
    subroutine inner
    end subroutine
  end subroutine
  subroutine q
  end
end
#ifdef A
RECURSIVE SUBROUTINE One(a)
#else
subroutine other
#endif
  print *, 'subroutine quoted'
  endpoint = &
    end
contains
  subroutine inner
  end subroutine
end
attributes(global) subroutine &
  k
end subroutine
attributes(device) pure subroutine d
end";
        assert_eq!(names(text, SourceForm::Free), ["One", "other", "k!", "d?"]);
    }

    #[test]
    fn reads_fixed_form() {
        let text =
            "C     subroutine no\r\n      SUBROUTINE A\r\n   10 END\r\n\tsubroutine b\r\n\tend";
        assert_eq!(names(text, SourceForm::Fixed), ["A", "b"]);
    }
}
