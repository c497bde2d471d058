//! Passes over a file's text, stopping only at directives and macro names.

use super::{
    Hidden, Preprocessor,
    directives::is_directive_name,
    lexer::{
        Kind, block_comment_end, is_fixed_continuation, is_name_part, line_end, name_end,
        skip_blanks, splice_end,
    },
};
use crate::{
    IncludeStyle, Language, Source, SourceForm,
    fortran::directives::DirectiveFamily,
    lanes::{self, Lanes},
};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Which Fortran comments are code in this configuration.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sentinels {
    pub(crate) cuda: bool,
    openacc: bool,
    openmp: bool,
    /// Whether the user has turned off OpenACC, and OpenMP.
    ignored: [bool; 2],
}

impl Sentinels {
    pub(crate) const ALL: Sentinels =
        Sentinels { cuda: true, openacc: true, openmp: true, ignored: [false; 2] };

    pub(crate) fn new(source: &Source<'_>) -> Sentinels {
        let defined = |name: &str| source.defines.iter().any(|(it, _)| it == name);
        Sentinels {
            cuda: defined("_CUDA"),
            openacc: defined("_OPENACC"),
            openmp: defined("_OPENMP"),
            ignored: DirectiveFamily::PARALLEL
                .map(|it| source.undefines.iter().any(|name| name == it.macro_name())),
        }
    }

    /// Whether this comment is a directive of a family that is turned off.
    pub(crate) fn ignores(self, comment: &[u8]) -> bool {
        self.ignored.get(DirectiveFamily::of(comment) as usize) == Some(&true)
    }

    /// The length of the sentinel that makes this comment a line of code: `!@cuf`, `!@acc`, `!$`.
    pub(crate) fn conditional(self, comment: &[u8]) -> Option<usize> {
        let length = match comment.get(1)? {
            b'@' if self.cuda && starts_with_word(&comment[2..], b"cuf") => 5,
            b'@' if self.openacc && starts_with_word(&comment[2..], b"acc") => 5,
            b'$' if self.openmp => 2,
            _ => return None,
        };
        comment
            .get(length)
            .is_none_or(|&it| !is_name_part(it) || it.is_ascii_digit())
            .then_some(length)
    }

    /// The length of the sentinel of a directive that we parse: `!$cuf`, `!$acc`, `!dir$` and so on.
    pub(crate) fn directive(comment: &[u8]) -> Option<usize> {
        let word = comment.get(1..5)?;
        [b"$cuf", b"$acc", b"$omp", b"dir$", b"pgi$"]
            .iter()
            .any(|it| word.eq_ignore_ascii_case(*it))
            .then_some(5)
    }
}

fn starts_with_word(text: &[u8], word: &[u8]) -> bool {
    text.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
}

impl Preprocessor<'_> {
    pub(super) fn scan(&mut self) {
        if self.frame.text.starts_with(BYTE_ORDER_MARK) {
            self.frame.position = BYTE_ORDER_MARK.len();
            self.hide(0, BYTE_ORDER_MARK.len(), Hidden::Blank);
        }
        match self.language {
            Language::Fortran(form) => self.scan_fortran(form),
            _ => self.scan_c(),
        }
        self.copy_to(self.frame.text.len());
        if let Some(open) = self.frame.conditionals.pop() {
            self.error(open.opening, "expected `#endif` for this conditional");
        }
    }

    fn scan_c(&mut self) {
        let text = self.frame.text.clone();
        let bytes = text.as_bytes();
        let mut lexer = self.lexer(&text, self.frame.position);
        let (mut at_line_start, mut expanding) = (true, true);
        let mut wrapper_end = 0..0;
        loop {
            if lexer.position == wrapper_end.start && !wrapper_end.is_empty() {
                self.hide(wrapper_end.start, wrapper_end.end, Hidden::Blank);
                lexer.position = wrapper_end.end;
            }
            let start = lexer.position;
            let Some(kind) = lexer.advance() else { return };
            let end = lexer.position;
            match kind {
                Kind::Newline => (at_line_start, expanding) = (true, true),
                Kind::Punctuation if at_line_start && bytes[start] == b'#' => {
                    if let Some(pragma) = self.directive(start) {
                        expanding = pragma.expands;
                    }
                    lexer.position = self.frame.position;
                }
                Kind::Name if expanding && self.macros.get(&text[start..end]).is_some() => {
                    lexer.position = self.expand_in_text(start);
                }
                // A host program may include a whole OpenCL file that is wrapped in a raw string.
                Kind::Quoted
                    if at_line_start
                        && self.language == Language::OpenCl
                        && bytes[start] == b'R' =>
                {
                    let opener = text[start..end].find('(').map_or(end - start, |it| it + 1);
                    self.hide(start, start + opener, Hidden::Blank);
                    lexer.position = start + opener;
                    if text[lexer.position..end].ends_with('"') {
                        wrapper_end =
                            end + 1 - opener..end + usize::from(bytes.get(end) == Some(&b';'));
                    }
                }
                Kind::Space | Kind::Quoted if !matches!(bytes[start], b' ' | b'\t') => {
                    self.hide_splices(start, end);
                }
                _ => {}
            }
            at_line_start &= matches!(kind, Kind::Newline | Kind::Space);
        }
    }

    fn hide_splices(&mut self, start: usize, end: usize) {
        let text = self.frame.text.clone();
        for offset in memchr::memchr_iter(b'\\', &text.as_bytes()[start..end]) {
            if let Some(next_line) = splice_end(text.as_bytes(), start + offset) {
                self.hide(start + offset, next_line, Hidden::Blank);
            }
        }
    }

    fn scan_fortran(&mut self, form: SourceForm) {
        let text = self.frame.text.clone();
        let bytes = text.as_bytes();
        let last_comment_end = memchr::memmem::find_iter(bytes, b"*/").last().unwrap_or(0);
        let (mut line, mut quote) = (self.frame.position, None);
        while line < bytes.len() {
            let first = skip_blanks(bytes, line);
            let Some(&byte) = bytes.get(first) else { return };
            let fixed = form == SourceForm::Fixed;
            let continues = fixed && is_fixed_continuation(&bytes[line..]);
            let comment = !continues
                && (byte == b'!' || fixed && first == line && matches!(byte, b'c' | b'C' | b'*'));
            let code = if comment {
                let rest = &bytes[first..];
                let sentinel = self.sentinels.conditional(rest).or(Sentinels::directive(rest));
                sentinel.map(|length| first + length)
            } else {
                (byte != b'\n').then_some(first + usize::from(continues))
            };
            if fixed && !continues && code.is_some() {
                quote = None;
            }
            let end = match code {
                None => line_end(bytes, first),
                Some(_) if self.is_directive(line, first) => {
                    self.directive(first);
                    self.frame.position
                }
                Some(code) if !continues && let Some(end) = self.include_line(first, code) => end,
                Some(code) => self.scan_fortran_line(&text, code, last_comment_end, &mut quote),
            };
            if !fixed && quote.is_some() && code.is_some() {
                quote = quote.filter(|_| bytes[..end].trim_ascii_end().ends_with(b"&"));
            }
            line = end + 1;
        }
    }

    /// Whether the line's first mark opens a directive. In column 6 it may be a continuation.
    pub(super) fn is_directive(&self, line: usize, first: usize) -> bool {
        let bytes = self.frame.text.as_bytes();
        if bytes.get(first) != Some(&b'#') {
            return false;
        }
        let name = skip_blanks(bytes, first + 1);
        self.language != Language::Fortran(SourceForm::Fixed)
            || !is_fixed_continuation(&bytes[line..])
            || is_directive_name(&self.frame.text[name..name_end(bytes, name)])
    }

    /// Expands the macros of one line and returns its end. `quote` is the string that is open.
    fn scan_fortran_line(
        &mut self,
        text: &str,
        mut position: usize,
        last_comment_end: usize,
        quote: &mut Option<u8>,
    ) -> usize {
        let bytes = text.as_bytes();
        loop {
            if let Some(open) = *quote {
                let Some(length) = memchr::memchr2(open, b'\n', &bytes[position..]) else {
                    return bytes.len();
                };
                position += length;
                if bytes[position] == b'\n' {
                    return position;
                }
                *quote = None;
                position += 1;
            }
            position = self.next_stop(bytes, position);
            let Some(&byte) = bytes.get(position) else { return bytes.len() };
            position = match byte {
                _ if is_name_part(byte) => {
                    let end = name_end(bytes, position);
                    match self.macros.get(&text[position..end]) {
                        Some(_) => self.expand_in_text(position),
                        None => end,
                    }
                }
                b'\n' => return position,
                b'!' => return line_end(bytes, position),
                b'"' | b'\'' => {
                    *quote = Some(byte);
                    position + 1
                }
                // `/*(` is a format's new record and unlimited repeat.
                b'/' if position < last_comment_end
                    && bytes[position + 1] == b'*'
                    && bytes[position + 2] != b'('
                    && let Some(end) = block_comment_end(bytes, position) =>
                {
                    self.hide(position, end, Hidden::Comment);
                    end
                }
                b'\\' if let Some(end) = splice_end(bytes, position) => {
                    self.hide(position, end, Hidden::Blank);
                    end
                }
                _ => position + 1,
            };
        }
    }

    /// The next place in a Fortran line at which a macro, or more than a name, may begin.
    fn next_stop(&self, bytes: &[u8], mut position: usize) -> usize {
        let mut follows_name = 0;
        loop {
            let lanes = Lanes::at(bytes, position);
            let parts = lanes.word_parts() | lanes.any_of(*b"$") | lanes.between(0x80, 0xff);
            let stops = lanes.any_of(*b"\n!\"'/\\");
            let before_stop = stops.wrapping_sub(1) & !stops;
            let mut names = lanes::ones(parts & !(parts << 1 | follows_name) & before_stop);
            let found = names.find(|it| self.macros.may_start_with(bytes[position + it]));
            if let Some(found) = found.or_else(|| lanes::ones(stops).next()) {
                return position + found;
            }
            (position, follows_name) = (position + lanes::WIDTH, parts >> (lanes::WIDTH - 1));
        }
    }

    /// Carries out `include 'name'` if it stands at `code`, and returns the end of the line.
    fn include_line(&mut self, first: usize, code: usize) -> Option<usize> {
        let keyword = skip_blanks(self.frame.text.as_bytes(), code);
        if !starts_with_word(&self.frame.text.as_bytes()[keyword..], b"include") {
            return None;
        }
        let text = self.frame.text.clone();
        let bytes = text.as_bytes();
        let end = line_end(bytes, keyword);
        let mut lexer = self.lexer(&text[..end], keyword + "include".len()).in_statement();
        let mut name = lexer.find(|token| !token.is_blank())?;
        if name.kind == Kind::Name && self.macros.get(&name.text).is_some() {
            name = self.expand_all(vec![name]).into_iter().find(|token| !token.is_blank())?;
        }
        let quote = name.text.chars().next().filter(|_| name.kind == Kind::Quoted)?;
        let path = name.text[1..].strip_suffix(quote)?;
        self.hide(first, end, Hidden::Directive);
        self.include(path.trim(), IncludeStyle::Quoted, name.site, false);
        Some(end)
    }
}
