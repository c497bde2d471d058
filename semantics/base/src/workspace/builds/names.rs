//! Which names a file could give to a kernel that it is glued to, found without parsing it.

use std::path::Path;

use cuf_syntax::Language;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::workspace::host_files::is_python;
use crate::workspace::strings::lexer::{self, Kind};
use crate::workspace::{Db, File, Project, language_of, project, scan, skim, text};

#[derive(Default, PartialEq)]
pub(super) struct Vocabulary {
    pub macros: FxHashSet<SmolStr>,
    /// The functions, types and constants outside of functions.
    pub defined: FxHashSet<SmolStr>,
    pub used: FxHashSet<SmolStr>,
}

impl Vocabulary {
    pub(super) fn declares(&self, name: &SmolStr) -> bool {
        self.macros.contains(name) || self.defined.contains(name)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    words.filter(|it| it.starts_with(|it: char| !it.is_ascii_digit()))
}

#[salsa::tracked]
pub(super) fn vocabulary(db: &dyn Db, file: File) -> Vocabulary {
    let text = unwrapped(text(db, file));
    let (tokens, mut found, mut depth) =
        (lexer::tokens(text, false), Vocabulary::default(), 0usize);
    for (at, token) in tokens.iter().enumerate() {
        let written = token.text(text);
        match token.kind {
            Kind::Mark(b'{' | b'(' | b'[') => depth += 1,
            Kind::Mark(b'}' | b')' | b']') => depth = depth.saturating_sub(1),
            Kind::Directive => {
                let mut words = words(written);
                if words.next() == Some("define") {
                    found.macros.extend(words.next().map(SmolStr::from));
                }
                found.used.extend(words.map(SmolStr::from));
            }
            Kind::Word => {
                let next = tokens.get(at + 1).map(|it| it.text(text));
                let is_declarator = depth == 0 && matches!(next, Some("(" | ";" | "=" | "[" | "{"));
                let is_keyword =
                    written.starts_with("__") || matches!(written, "struct" | "enum" | "union");
                let set =
                    if is_declarator && !is_keyword { &mut found.defined } else { &mut found.used };
                set.insert(written.into());
            }
            _ => {}
        }
    }
    // A macro's call outside of functions looks like a declarator.
    found.defined.retain(|it| !found.macros.contains(it));
    found
}

/// Without the raw string that lets a host include it.
fn unwrapped(text: &str) -> &str {
    let first = lexer::tokens(text, false).into_iter().next();
    first.and_then(|it| it.contents()).map_or(text, |it| &text[it])
}

/// Whether anything in the project could declare a name for an OpenCL source: a host's string, a
/// macro, or what stands outside of functions in a header or in another source.
pub fn is_supplied(db: &dyn Db, file: File, name: &str) -> bool {
    let own = file.host(db).is_none().then_some(file);
    suppliers(db, project(db, file), name.into()).iter().any(|&it| Some(it) != own)
}

/// Two are enough to tell whether there is any but a given one.
#[salsa::tracked(returns(deref))]
fn suppliers(db: &dyn Db, project: Project, name: SmolStr) -> Vec<File> {
    let is_c = |it: &&File| language_of(it.path(db)).is_none_or(|it| !it.is_fortran());
    let all = project.files(db).iter().filter(is_c).chain(project.possible_hosts(db));
    all.copied().filter(|&it| offers(db, it).contains(&name)).take(2).collect()
}

#[salsa::tracked]
fn offers(db: &dyn Db, file: File) -> FxHashSet<SmolStr> {
    let mut offered = FxHashSet::default();
    skim(db, file, || scan(db, file, |text| add_offers(file.path(db), text, &mut offered)));
    offered
}

fn add_offers(path: &Path, text: &str, offered: &mut FxHashSet<SmolStr>) {
    let (is_python, is_opencl) = (is_python(path), language_of(path) == Some(Language::OpenCl));
    let text = if is_opencl { unwrapped(text) } else { text };
    // For each open brace, whether it is that of an enumeration.
    let (mut braces, mut parentheses, mut is_enum) = (Vec::new(), 0usize, false);
    for token in lexer::tokens(text, is_python) {
        let written = token.text(text);
        match token.kind {
            Kind::Mark(b'{') => braces.push(std::mem::take(&mut is_enum)),
            Kind::Mark(b'}') => _ = braces.pop(),
            Kind::Mark(b'(') => parentheses += 1,
            Kind::Mark(b')') => parentheses = parentheses.saturating_sub(1),
            Kind::Mark(b';') => is_enum = false,
            Kind::Word if written == "enum" => is_enum = true,
            Kind::Word if !is_python && parentheses == 0 && braces.last().is_none_or(|&it| it) => {
                offered.insert(written.into());
            }
            Kind::Directive => offered.extend(words(written).map(SmolStr::from)),
            // Its own programs would vouch for their own slips.
            Kind::String(_) if !holds_statements(written) => {
                for word in words(written) {
                    // As in `-DN=4`.
                    offered.extend(
                        [word].into_iter().chain(word.strip_prefix('D')).map(SmolStr::from),
                    );
                }
            }
            Kind::String(_) if written.len() < text.len() => {
                let inside = &text[token.contents().unwrap_or_default()];
                add_offers(Path::new("part.cl"), inside, offered);
            }
            _ => {}
        }
    }
}

/// Whether a string is a program of many lines, and not a line that the host puts anywhere.
fn holds_statements(string: &str) -> bool {
    string.contains("kernel") && string.contains('{') && string.contains('\n')
}
