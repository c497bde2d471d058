//! The build options and the names of kernel files in one host's strings.

use std::path::Path;

use cuf_syntax::Language;
use smol_str::{SmolStr, format_smolstr};

use crate::workspace::host_files::is_python;
use crate::workspace::strings::lexer::{self, Kind, Token, is_word_byte};
use crate::workspace::{Db, File, language_of, text};

/// The [`Flag::name`] of the language's version.
pub(super) const STANDARD: &str = "-cl-std";

/// Ends that of a macro whose name the host works out.
pub(super) const ANY_NAME: &str = "*";

#[derive(Debug, Default, PartialEq)]
pub(super) struct Recipe {
    pub flags: Vec<Flag>,
    /// In the order of the text.
    pub sources: Vec<SmolStr>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Flag {
    pub name: SmolStr,
    /// `None` if the host works it out.
    pub value: Option<SmolStr>,
    pub is_unconditional: bool,
}

#[salsa::tracked]
pub(super) fn recipe(db: &dyn Db, host: File) -> Recipe {
    Recipe::of(text(db, host), is_python(host.path(db)))
}

impl Recipe {
    fn of(text: &str, is_python: bool) -> Recipe {
        let (tokens, mut recipe) = (lexer::tokens(text, is_python), Recipe::default());
        let is_source =
            |it: &&str| language_of(Path::new(it)) == Some(Language::OpenCl) && !it.contains(' ');
        let mut conditions = Conditions { is_python, ..Conditions::default() };
        // Of several strings of options, only the first and those added to it make one build.
        let mut first_statement = None;
        for statement in tokens.split_inclusive(|it| ends_statement(it.kind, is_python)) {
            let is_certain = conditions.enter(text, statement);
            for (at, token) in statement.iter().enumerate() {
                if token.kind == Kind::Directive {
                    recipe.sources.extend(
                        token.text(text).split('"').nth(1).filter(is_source).map(SmolStr::from),
                    );
                }
                let Some(contents) = token.contents().map(|it| &text[it]) else { continue };
                recipe.sources.extend(Some(contents).filter(is_source).map(SmolStr::from));
                if !contents.trim_start().starts_with(['-', '%', '{']) {
                    continue;
                }
                let goes_on = !matches!(
                    statement.get(at + 1).map(|it| it.kind),
                    None | Some(Kind::End | Kind::Mark(b',' | b';' | b')' | b']' | b':'))
                );
                let next = statement[at + 1..].iter().take(3).find_map(Token::contents);
                let is_open = goes_on
                    && (next.is_none_or(|it| !text[it].starts_with(' '))
                        || statement.get(at + 1).is_some_and(|it| it.contents().is_none()));
                for (name, value, is_switch) in options(contents, is_open) {
                    let start = statement[0].range.start;
                    let is_of_first =
                        *first_statement.get_or_insert(start) == start || appends(text, statement);
                    let is_unconditional = is_certain && (is_of_first || !is_switch);
                    recipe.flags.push(Flag { name, value, is_unconditional });
                }
            }
        }
        recipe
    }
}

fn ends_statement(kind: Kind, is_python: bool) -> bool {
    match is_python {
        true => kind == Kind::End,
        false => matches!(kind, Kind::Mark(b';' | b'{' | b'}') | Kind::Directive),
    }
}

fn appends(text: &str, statement: &[Token]) -> bool {
    statement.windows(2).any(|it| {
        matches!(
            (it[0].text(text), it[1].text(text)),
            ("+", "=")
                | ("<", "<")
                | ("append" | "extend" | "strcat" | "push_back" | "emplace_back", "(")
        )
    })
}

/// Each option's name, its value if that is literal, and whether it is given none. With `is_open`,
/// more text may be joined to the last.
fn options(contents: &str, is_open: bool) -> Vec<(SmolStr, Option<SmolStr>, bool)> {
    let (mut words, mut found) = (contents.split_whitespace().peekable(), Vec::new());
    while let Some(word) = words.next() {
        let option = match word.strip_prefix("-D") {
            Some("") => words.next().unwrap_or_default(),
            Some(joined) => joined,
            None if word.starts_with(STANDARD) => word,
            None => continue,
        };
        let is_cut = is_open && words.peek().is_none() && !contents.ends_with(' ');
        let (name, value) = option.split_once('=').unwrap_or((option, "1"));
        let is_name_byte = |it| is_word_byte(it) || b"(),".contains(&it);
        if name == STANDARD || !name.is_empty() && name.bytes().all(is_name_byte) {
            let is_literal =
                !is_cut && !value.is_empty() && !value.contains(['%', '{', '$', '\\', '"', '\'']);
            found.push((name.into(), is_literal.then(|| value.into()), !option.contains('=')));
        } else {
            let stem = name.bytes().take_while(|&it| is_word_byte(it)).count();
            found.push((format_smolstr!("{}{ANY_NAME}", &name[..stem]), None, false));
        }
    }
    found
}

/// The branches that are open at a statement.
#[derive(Default)]
struct Conditions {
    is_python: bool,
    /// For each open block of C, whether it is a branch.
    blocks: Vec<bool>,
    directives: usize,
    /// The indentation of Python's outermost open branch.
    indent: Option<usize>,
}

impl Conditions {
    /// Says whether a statement runs whenever its function does.
    fn enter(&mut self, text: &str, statement: &[Token]) -> bool {
        const BRANCHES: [&str; 7] = ["if", "elif", "else", "switch", "case", "except", "?"];
        let branches = statement.iter().any(|it| BRANCHES.contains(&it.text(text)));
        let (first, last) = (&statement[0], &statement[statement.len() - 1]);
        if self.is_python && first.kind != Kind::End {
            let before = &text.as_bytes()[..first.range.start];
            let indent = before.iter().rev().take_while(|&&it| it != b'\n').count();
            self.indent = self.indent.filter(|&it| it < indent);
            // A script's body is no choice.
            if branches && statement.iter().all(|it| it.text(text) != "__name__") {
                self.indent.get_or_insert(indent);
            }
            return self.indent.is_none();
        }
        let is_certain = !branches && self.directives == 0 && self.blocks.last() != Some(&true);
        match last.kind {
            Kind::Mark(b'{') => self.blocks.push(branches || self.blocks.last() == Some(&true)),
            Kind::Mark(b'}') => _ = self.blocks.pop(),
            Kind::Directive => match last.text(text)[1..].trim_start() {
                // `#ifndef` is most often a header's guard.
                it if it.starts_with("ifndef")
                    && self.directives == 0
                    && self.blocks.is_empty() => {}
                it if it.starts_with("if") => self.directives += 1,
                it if it.starts_with("endif") => {
                    self.directives = self.directives.saturating_sub(1)
                }
                _ => {}
            },
            _ => {}
        }
        is_certain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn certain(text: &str, is_python: bool) -> String {
        let flags = Recipe::of(text, is_python).flags.into_iter().filter(|it| it.is_unconditional);
        Vec::from_iter(flags.filter_map(|it| Some(format!("{}={}", it.name, it.value?)))).join(" ")
    }

    #[test]
    fn only_what_every_build_gets_is_certain() {
        let host = r#"void f() { s = "-DA -D B=2 -DC=%d -DD=1" + n; if (x) { s += "-DE"; } else s += "-DF";
            s += x ? "-DG" : ""; s += " -cl-std=CL2.0"; build("-DH -DI=3"); puts("say -DJ"); }"#;
        assert_eq!(certain(host, false), "A=1 B=2 -cl-std=CL2.0 I=3");
        let host = "o = ['-DA=1', f'-DB={b}']\nif x:\n\n  o += ['-DC']\no.append('-DD')\n";
        assert_eq!(certain(host, true), "A=1 D=1");
    }
}
