//! OpenCL programs in a host's strings and stringifying macros.
//!
//! Each is a [`File`] of its own, with the host's path, lines and byte offsets, and blanks for all
//! else. So whatever works on a `.cl` file works on it, and [`in_host`] has only a file to swap.

mod expressions;
pub mod lexer;
#[cfg(test)]
mod tests;
mod unquote;

use std::ops::Range;
use std::sync::Arc;

use cuf_syntax::{Span, TextRange, TextSize};

use self::expressions::expressions;
pub(super) use self::expressions::starts_kernel;
use self::lexer::{Kind, Token};
use self::unquote::{Unquoted, unquote};
use super::host_files::{Host, host_kind, is_python};
use super::{Db, File, text};

/// Each program takes its host's size. Those past this sum are left out.
const MAX_BYTES: usize = 64 << 20;

/// Metal has `kernel void` too, but none of these.
const SIGNS_OF_OPENCL: [&str; 5] = ["__kernel", "global ", "global\t", "get_global_", "get_local_"];

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Programs {
    whole: Vec<Unquoted>,
    /// There are more, which the host puts together in several steps.
    pub has_fragments: bool,
}

impl Programs {
    pub(super) fn of(host: &str, tokens: &[Token], is_python: bool) -> Programs {
        let (mut programs, replaced) = (Programs::default(), replaced_marks(host, tokens));
        for expression in expressions(host, tokens, is_python) {
            let has =
                |word: &str| expression.pieces.iter().any(|it| host[it.range()].contains(word));
            if !has("kernel") || !has("void") {
                continue;
            }
            let mut program = unquote(host, &expression);
            let tokens = lexer::tokens(&program.text, false);
            if !defines_kernel(&program.text, &tokens) {
                continue;
            }
            let count = |mark| tokens.iter().filter(|it| it.kind == Kind::Mark(mark)).count();
            program.has_holes |=
                count(b'@') > 0 || replaced.iter().any(|it| program.text.contains(it));
            // One that is being typed is seldom balanced, and must not come and go.
            let stands_alone = !expression.is_appended
                && (expression.pieces.len() == 1 || program.text.contains("#else"))
                && tokens
                    .iter()
                    .rfind(|it| it.kind != Kind::Directive)
                    .is_some_and(|it| it.kind == Kind::Mark(b'}'));
            let is_whole = count(b'}') > 0 && (stands_alone || count(b'{') == count(b'}'));
            if is_whole && (programs.whole.len() + 1) * host.len() <= MAX_BYTES {
                programs.whole.push(program);
            } else {
                programs.has_fragments |= count(b'{') > 0 || expression.is_appended;
            }
        }
        programs
    }

    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.whole.iter().map(|it| it.start..it.start + it.text.len())
    }
}

/// What the host replaces in its texts, as `<<SIZE>>`. A mere name reads as a macro.
fn replaced_marks<'a>(host: &'a str, tokens: &[Token]) -> Vec<&'a str> {
    const MAX_MARKS: usize = 64;
    let calls = tokens.windows(5).filter(|it| {
        it[1].kind == Kind::Mark(b'(') && it[0].text(host).to_ascii_lowercase().contains("replace")
    });
    let marks = calls.filter_map(|it| Some(host[it.iter().find_map(Token::contents)?].trim()));
    let is_mark = |it: &&str| it.len() > 2 && !it.bytes().all(lexer::is_word_byte);
    marks.filter(is_mark).take(MAX_MARKS).collect()
}

fn defines_kernel(text: &str, tokens: &[Token]) -> bool {
    let starts =
        |at: &usize| tokens[*at].text(text) != "KERNEL" && starts_kernel(text, &tokens[*at..]);
    // A sentence that quotes a kernel has words before it.
    let starts_item =
        |at: usize| at < 2 || tokens[at - 2..at].iter().any(|it| it.kind != Kind::Word);
    (0..tokens.len()).filter(starts).any(starts_item)
        && SIGNS_OF_OPENCL.iter().any(|it| text.contains(it))
        && !tokens.windows(2).any(|it| it.iter().all(|it| it.kind == Kind::Mark(b'[')))
}

#[salsa::tracked]
fn programs(db: &dyn Db, host: File) -> Programs {
    let (text, is_python) = (text(db, host), is_python(host.path(db)));
    Programs::of(text, &lexer::tokens(text, is_python), is_python)
}

/// The programs in a file's strings, in order.
#[salsa::tracked(returns(deref))]
pub fn embedded(db: &dyn Db, host: File) -> Vec<File> {
    if host_kind(db, host).is_none_or(|it| it == Host::Kernels) {
        return Vec::new();
    }
    (0..programs(db, host).whole.len()).map(|it| db.registry().intern_part(db, host, it)).collect()
}

/// The program that holds an offset of its host.
pub fn embedded_at(db: &dyn Db, host: File, offset: TextSize) -> Option<File> {
    let files = Some(embedded(db, host)).filter(|it| !it.is_empty())?;
    let holds = |it: Range<usize>| it.start < offset.into() && usize::from(offset) <= it.end;
    Some(files[programs(db, host).ranges().position(holds)?])
}

fn program_of(db: &dyn Db, file: File) -> Option<&Unquoted> {
    let (host, number) = file.part_of(db)?;
    programs(db, host).whole.get(number)
}

/// Whether the host fills in parts of an embedded program, which read as unknown names.
pub fn has_holes(db: &dyn Db, file: File) -> bool {
    program_of(db, file).is_some_and(|it| it.has_holes)
}

/// Whether the host joins more text to an embedded program, or fills in parts of it.
pub fn is_incomplete(db: &dyn Db, file: File) -> bool {
    program_of(db, file).is_some_and(|it| it.has_holes || it.is_appended)
}

/// The part of its host that an embedded program takes.
pub fn extent_in_host(db: &dyn Db, file: File) -> Option<Range<usize>> {
    program_of(db, file).map(|it| it.start..it.start + it.text.len())
}

pub(super) fn text_in_place(db: &dyn Db, host: File, file: File) -> Arc<str> {
    let host = text(db, host);
    let blanks = |range: Range<usize>| {
        host.as_bytes()[range].iter().map(|&it| if it == b'\n' { '\n' } else { ' ' })
    };
    let Some(Unquoted { start, text, .. }) = program_of(db, file) else { return Arc::default() };
    let all = blanks(0..*start).chain(text.chars()).chain(blanks(start + text.len()..host.len()));
    all.collect::<String>().into()
}

/// The same place in the host, for an absolute span of an embedded program. Any other stays.
pub fn in_host(db: &dyn Db, span: Span) -> Span {
    let Some(host) = db.file(span.file).host(db) else { return span };
    let fit = |it: TextSize| TextSize::new(text(db, host).floor_char_boundary(it.into()) as u32);
    Span::new(host.id(db), TextRange::new(fit(span.range.start()), fit(span.range.end())))
}

/// Whether writing `new` over an absolute span means in a host's string what it means in OpenCL.
pub fn suits_host(db: &dyn Db, span: Span, new: &str) -> bool {
    db.file(span.file).host(db).is_none()
        || !new.contains(['\n', '\\', '"', '\'', '%', '{', '}'])
            && super::source(db, span) == super::source(db, in_host(db, span))
}
