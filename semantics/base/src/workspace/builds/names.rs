//! Which names a file could give to a kernel that it is glued to, found without parsing it.

use cuf_syntax::Language;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::workspace::host_files::{Host, host_kind, is_python, may_build};
use crate::workspace::strings::lexer::{self, Kind, Token};
use crate::workspace::{Db, File, Project, extent_in_host, language_of, project, scan, skim, text};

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

    pub(super) fn has_kernels(&self) -> bool {
        self.used.contains("kernel") || self.used.contains("__kernel")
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
            // Statements for a function's body cannot be put before a file.
            Kind::Word if depth == 0 && matches!(written, "if" | "for" | "while") => {
                return Vocabulary::default();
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

/// Whether anything in the project could declare a name for a kernel: a host's string, a macro, or
/// what stands outside of functions in a header or in another source.
pub fn is_supplied(db: &dyn Db, file: File, name: &str) -> bool {
    let own = file.host(db).is_none().then_some(file);
    suppliers(db, project(db, file), name.into()).iter().any(|&it| Some(it) != own)
}

/// Whether a likely partner of an OpenCL source has a name: another string of its host, or a source
/// with no kernel in its folder.
pub fn is_declared_beside(db: &dyn Db, file: File, name: &str) -> bool {
    if let Some((host, own)) = file.host(db).zip(extent_in_host(db, file)) {
        let text = text(db, host);
        let tokens = lexer::tokens(text, is_python(host.path(db))).into_iter();
        let mut others = tokens.filter(|it| it.range.end <= own.start || own.end < it.range.start);
        return others.any(|it| {
            matches!(it.kind, Kind::String(_) | Kind::Directive)
                && words(&it.text(text).replace("\\n", " ")).any(|it| it == name)
        });
    }
    let is_partner = |&&it: &&File| {
        it != file
            && it.path(db).parent() == file.path(db).parent()
            && language_of(it.path(db)) == Some(Language::OpenCl)
    };
    let mut partners =
        project(db, file).files(db).iter().filter(is_partner).map(|&it| vocabulary(db, it));
    let name = SmolStr::from(name);
    partners.any(|it| it.declares(&name) && !it.has_kernels())
}

/// The options by which NVRTC takes a function with no attribute for the device's.
const DEVICE_BY_DEFAULT: [&str; 2] = ["--device-as-default-execution-space", "-default-device"];

pub fn makes_device_the_default(db: &dyn Db, file: File) -> bool {
    DEVICE_BY_DEFAULT.iter().any(|it| is_supplied(db, file, it))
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
    let (path, kind) = (file.path(db), host_kind(db, file));
    let is_header = path.extension().is_some_and(|it| it.as_encoded_bytes().starts_with(b"h"));
    let is_source =
        is_header || language_of(path).is_some() || kind.is_some_and(Host::is_device_source);
    let mut offers =
        Offers { names: FxHashSet::default(), is_builder: may_build(db, file), is_nested: false };
    skim(db, file, || scan(db, file, |text| offers.add(text, is_python(path), is_source)));
    offers.names
}

struct Offers {
    names: FxHashSet<SmolStr>,
    is_builder: bool,
    /// What is being read is itself a string.
    is_nested: bool,
}

impl Offers {
    /// Only the code of a source can reach a kernel, but the strings of any file can.
    fn add(&mut self, text: &str, is_python: bool, is_source: bool) {
        let tokens = lexer::tokens(text, is_python);
        if is_source {
            self.add_declared(text, &tokens, false);
        }
        for (at, token) in tokens.iter().enumerate() {
            if let Some(contents) = token.contents() {
                self.add_string(&text[contents]);
            } else if token.kind == Kind::Directive
                && is_source
                && let Some((_, definition)) = token.text(text).split_once("define")
            {
                self.names.extend(words(definition).next().map(SmolStr::from));
                self.add_declared(definition, &lexer::tokens(definition, false), true);
            } else if is_python && tokens.get(at + 1).is_some_and(|it| it.kind == Kind::Mark(b'='))
            {
                // As the keys of `dict(size=4)`.
                let is_key = at > 0 && matches!(tokens[at - 1].kind, Kind::Mark(b'(' | b','));
                self.names.extend((is_key && self.is_builder).then(|| token.text(text).into()));
            }
        }
    }

    /// The names that follow a type outside of braces, and enumerators. A macro may make parameters.
    fn add_declared(&mut self, text: &str, tokens: &[Token], is_macro: bool) {
        // For each open brace, whether it is that of an enumeration or a namespace.
        let (mut braces, mut parentheses, mut is_clear) = (Vec::new(), 0usize, false);
        for pair in tokens.windows(2) {
            let (before, written) = (pair[0].kind, pair[1].text(text));
            match pair[1].kind {
                Kind::Mark(b'{') => braces.push(std::mem::take(&mut is_clear)),
                Kind::Mark(b'}') => _ = braces.pop(),
                Kind::Mark(b'(') => parentheses += 1,
                Kind::Mark(b')') => parentheses = parentheses.saturating_sub(1),
                Kind::Mark(b';') => is_clear = false,
                Kind::Word => {
                    let opens = |word: &str| matches!(word, "enum" | "namespace" | "extern");
                    is_clear |= opens(written) || opens(pair[0].text(text));
                    let is_declared = match is_macro {
                        true => matches!(before, Kind::Word | Kind::Mark(b'*')),
                        false => parentheses == 0,
                    };
                    if is_declared && braces.iter().all(|&it| it) {
                        self.names.insert(written.into());
                    }
                }
                _ => {}
            }
        }
    }

    fn add_string(&mut self, contents: &str) {
        self.names.extend(DEVICE_BY_DEFAULT.contains(&contents).then(|| contents.into()));
        // A program would vouch for its own slips.
        if contents.contains("kernel")
            && contents.contains('{')
            && contents.contains('\n')
            && !self.is_nested
        {
            self.is_nested = true;
            self.add(contents, false, true);
            self.is_nested = false;
            return;
        }
        let has_options = contents.contains("-D");
        let contents = contents.replace("\\n", " ").replace("\\t", " ").replace("-D", " ");
        // Prose and data have every short word.
        let is_likely = |it: &&str| {
            self.is_builder || has_options || it.len() > 3 || contents.contains([';', '#'])
        };
        let likely: Vec<SmolStr> = words(&contents).filter(is_likely).map(SmolStr::from).collect();
        self.names.extend(likely);
    }
}
