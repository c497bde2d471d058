//! Macro expansion, as C99 has it. A macro is disabled while its own replacement is rescanned.

use std::{
    cell::{Cell, RefCell},
    hash::{BuildHasher, DefaultHasher, Hash, Hasher},
    rc::Rc,
    sync::Arc,
};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smol_str::{SmolStr, ToSmolStr};

use super::{
    Hidden, MAX_EXPANDED_TOKENS, MAX_NESTING, MacroDefinition, Preprocessor,
    lexer::{Kind, Token, is_name_part, skip_blanks, trim},
};
use crate::{ErrorKind, Language, Span};

#[derive(Default)]
pub(super) struct Macro {
    /// An index into the definitions; none for a built-in macro such as `__LINE__`.
    pub(super) definition: Option<usize>,
    pub(super) replacement: Arc<Replacement>,
    disabled: Cell<bool>,
}

#[derive(Default)]
pub(super) struct Replacement {
    /// The number of parameters of a function-like macro.
    arity: Option<usize>,
    variadic: bool,
    body: Vec<Part>,
    /// Of the definition and its place.
    digest: u64,
}

enum Part {
    Token(Token),
    Parameter(usize),
    Stringized(usize),
    /// `##`, with no blanks around it.
    Paste,
    /// `__VA_OPT__`, over this many parts.
    Optional(usize),
}

impl Macro {
    pub(super) fn new(definition: &MacroDefinition, index: usize, tokens: &[Token]) -> Macro {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let parameter = |token: &Token| parameters.iter().position(|it| *it == token.text);
        let mut body: Vec<Part> = Vec::with_capacity(tokens.len());
        let (mut optional, mut depth) = (None, 0);
        let mut rest = tokens;
        while let [token, after @ ..] = rest {
            rest = after;
            let next = || trim(after).split_first();
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            if token.is("##") {
                while body.pop_if(|it| matches!(it, Part::Token(it) if it.is_blank())).is_some() {}
                body.push(Part::Paste);
                rest = trim(after);
            } else if token.is("#")
                && let Some((name, after)) = next()
                && let Some(index) = parameter(name)
            {
                body.push(Part::Stringized(index));
                rest = after;
            } else if token.is("__VA_OPT__")
                && let Some((_, after)) = next().filter(|it| it.0.is("("))
            {
                (optional, depth, rest) = (Some(body.len()), 0, after);
                body.push(Part::Optional(0));
            } else if let Some(start) = optional.take_if(|_| depth < 0) {
                body[start] = Part::Optional(body.len() - start - 1);
            } else if let Some(index) = parameter(token) {
                body.push(Part::Parameter(index));
            } else {
                let spelling = definition.span.map(|_| token.site);
                body.push(Part::Token(Token { typed: false, spelling, ..token.clone() }));
            }
        }
        let (arity, variadic) = (definition.parameters.as_ref().map(Vec::len), definition.variadic);
        let mut hasher = DefaultHasher::new();
        (&definition.name, definition.directive, parameters, arity, variadic, &definition.body)
            .hash(&mut hasher);
        Macro::of(index, Arc::new(Replacement { arity, variadic, body, digest: hasher.finish() }))
    }

    pub(super) fn of(definition: usize, replacement: Arc<Replacement>) -> Macro {
        Macro { definition: Some(definition), replacement, disabled: Cell::new(false) }
    }
}

pub(super) struct Macros {
    by_name: FxHashMap<SmolStr, Rc<Macro>>,
    /// For each first byte, a bit for each length that a macro's name has had.
    lengths: [u32; 256],
    /// By the hash of each name.
    pub(super) digests: FxHashMap<u64, u64>,
    /// The hashes of the names that the header being recorded has asked for.
    pub(super) lookups: RefCell<Option<FxHashSet<u64>>>,
}

impl Macros {
    pub(super) fn new(language: Language) -> Macros {
        let mut macros = Macros {
            by_name: FxHashMap::default(),
            lengths: [0; 256],
            digests: FxHashMap::default(),
            lookups: RefCell::default(),
        };
        for name in ["__LINE__", "__FILE__", "__DATE__", "__TIME__", "__TIMESTAMP__", "__COUNTER__"]
        {
            macros.insert(SmolStr::new_static(name), Macro::default());
        }
        if !language.is_fortran() {
            macros.insert(
                "_Pragma".into(),
                Macro {
                    replacement: Arc::new(Replacement { arity: Some(1), ..Replacement::default() }),
                    ..Macro::default()
                },
            );
        }
        macros
    }

    #[inline]
    pub(super) fn get(&self, name: &str) -> Option<&Rc<Macro>> {
        if let Some(lookups) = &mut *self.lookups.borrow_mut() {
            lookups.insert(FxBuildHasher.hash_one(name));
        }
        self.peek(name)
    }

    pub(super) fn note_lookups(&self, names: &FxHashSet<u64>) {
        self.lookups.borrow_mut().iter_mut().for_each(|it| it.extend(names));
    }

    /// As `get`, but no recording depends on it.
    #[inline]
    pub(super) fn peek(&self, name: &str) -> Option<&Rc<Macro>> {
        let lengths = self.lengths[usize::from(*name.as_bytes().first()?)];
        if lengths & (1 << (name.len() % 32)) == 0 { None } else { self.by_name.get(name) }
    }

    /// Whether a macro's name may start with this byte.
    #[inline]
    pub(super) fn may_start_with(&self, byte: u8) -> bool {
        self.lengths[usize::from(byte)] != 0
    }

    pub(super) fn insert(&mut self, name: SmolStr, definition: Macro) {
        if let Some(&first) = name.as_bytes().first() {
            self.lengths[usize::from(first)] |= 1 << (name.len() % 32);
            self.digests
                .insert(FxBuildHasher.hash_one(name.as_str()), definition.replacement.digest);
            self.by_name.insert(name, Rc::new(definition));
        }
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.by_name.remove(name);
        self.digests.remove(&FxBuildHasher.hash_one(name));
    }
}

/// The tokens that wait to be rescanned, the next one last.
struct Input {
    pending: Vec<Pending>,
    /// A call's arguments may go on in the file.
    reads_file: bool,
}

enum Pending {
    Token(Token),
    EndOf(Rc<Macro>),
}

impl Input {
    fn pop(&mut self) -> Option<Token> {
        loop {
            match self.pending.pop()? {
                Pending::Token(token) => return Some(token),
                Pending::EndOf(definition) => definition.disabled.set(false),
            }
        }
    }

    fn peek_past_blanks(&self) -> Option<&Token> {
        self.pending.iter().rev().find_map(|it| match it {
            Pending::Token(token) if !token.is_blank() => Some(token),
            _ => None,
        })
    }
}

impl Preprocessor<'_> {
    /// Expands the macro whose name is at `start` in the file, and returns where its call ends.
    pub(super) fn expand_in_text(&mut self, start: usize) -> usize {
        let text = self.frame.text.clone();
        let mut lexer = self.lexer(&text, start);
        let name = lexer.next().expect("a macro's name");
        self.frame.position = lexer.position;
        let site = name.site;
        let first_use = self.info.uses.len();
        let mut input = Input { pending: vec![Pending::Token(name)], reads_file: true };
        self.in_call = true;
        let tokens = self.rescan(&mut input);
        self.in_call = false;
        let end = self.frame.position;
        if self.gave_up || matches!(&tokens[..], [token] if token.typed && token.site == site) {
            return end;
        }
        self.hide(start, end, Hidden::MacroCall);
        let written = self.output.text.len();
        self.write(&tokens, site, text.as_bytes().get(end).copied());
        if let Some(call) = self.info.uses[first_use..].iter_mut().find(|it| it.name == site) {
            call.expansion = Some(self.output.text[written..].trim().into());
        }
        end
    }

    pub(super) fn expand_all(&mut self, mut tokens: Vec<Token>) -> Vec<Token> {
        if !tokens.iter().any(|it| self.macros.get(&it.text).is_some()) {
            return tokens;
        }
        if self.nesting >= MAX_NESTING {
            let message = format!("macro calls nest more than {MAX_NESTING} deep");
            self.give_up(ErrorKind::LimitExceeded, tokens[0].site, message);
            return Vec::new();
        }
        let pending = tokens.drain(..).rev().map(Pending::Token).collect();
        self.nesting += 1;
        let expanded = self.rescan(&mut Input { pending, reads_file: false });
        self.nesting -= 1;
        expanded
    }

    fn rescan(&mut self, input: &mut Input) -> Vec<Token> {
        let mut output: Vec<Token> = Vec::new();
        while let Some(mut token) = input.pop() {
            let expands = token.kind == Kind::Name
                && !token.painted
                && !self.gave_up
                && (input.reads_file || !follows_defined(&output));
            let Some(definition) = self.macros.get(&token.text).filter(|_| expands).cloned() else {
                output.push(token);
                continue;
            };
            token.painted = definition.disabled.get();
            if token.painted || !self.replace(&token, definition, input) {
                output.push(token);
            }
        }
        output
    }

    /// Puts the macro's replacement back in the input, unless the name is not a call.
    fn replace(&mut self, name: &Token, definition: Rc<Macro>, input: &mut Input) -> bool {
        let (mut site, mut arguments) = (name.site, Vec::new());
        if let Some(arity) = definition.replacement.arity {
            let Some(call) = self.arguments(name, arity, definition.replacement.variadic, input)
            else {
                return false;
            };
            (site, arguments) = call;
        }
        if name.typed {
            self.record_use(&definition, name.site, site);
        }
        let tokens = match definition.definition {
            Some(_) => self.substitute(&definition.replacement, &arguments, site),
            None => vec![self.built_in(&name.text, arguments, site)],
        };
        self.spend(1, site);
        definition.disabled.set(true);
        input.pending.push(Pending::EndOf(definition));
        input.pending.extend(tokens.into_iter().rev().map(Pending::Token));
        true
    }

    /// Reads a call's arguments, if they follow, and returns the whole call's span with them.
    fn arguments(
        &mut self,
        name: &Token,
        arity: usize,
        variadic: bool,
        input: &mut Input,
    ) -> Option<(Span, Vec<Vec<Token>>)> {
        let opens = match input.peek_past_blanks() {
            Some(token) => token.is("("),
            None => input.reads_file && self.parenthesis_follows(),
        };
        if !opens {
            return None;
        }
        let resume = self.frame.position;
        let (mut arguments, mut depth) = (vec![Vec::new()], 0usize);
        let close = loop {
            let token = input.pop().or_else(|| input.reads_file.then(|| self.read_token())?);
            let Some(mut token) = token.filter(|_| self.spend(1, name.site)) else {
                self.error(name.site, format!("expected `)` to end this call of `{}`", name.text));
                self.frame.position = resume;
                return None;
            };
            let takes_the_rest = variadic && arguments.len() == arity;
            match token.text.as_str() {
                ")" if depth == 1 => break token,
                ")" => depth -= 1,
                "(" if depth == 0 => {
                    depth = 1;
                    continue;
                }
                "(" => depth += 1,
                "," if depth == 1 && !takes_the_rest => {
                    arguments.push(Vec::new());
                    continue;
                }
                text => token.painted |= self.macros.get(text).is_some_and(|it| it.disabled.get()),
            }
            arguments.last_mut().expect("one argument at least").push(token);
        };
        let site = name.site.cover(close.site);
        let given = if arity == 0 && trim(&arguments[0]).is_empty() { 0 } else { arguments.len() };
        if given != arity && !(variadic && given + 1 == arity) {
            let plural = if arity == 1 { "" } else { "s" };
            let expected = format!("expected {arity} argument{plural}");
            self.error(site, format!("{expected} for the macro `{}`, found {given}", name.text));
        }
        arguments.resize(arity, Vec::new());
        Some((site, arguments))
    }

    fn parenthesis_follows(&self) -> bool {
        let mut lexer = self.lexer(&self.frame.text, self.frame.position).in_statement();
        let mut continued = !self.language.is_fortran();
        loop {
            let first = self.frame.text.as_bytes().get(lexer.position);
            continued |= first == Some(&b'&');
            match lexer.advance() {
                Some(Kind::Space | Kind::Glue) => {}
                Some(Kind::Newline) if continued => {}
                _ => return first == Some(&b'('),
            }
        }
    }

    /// The file's next token, after any directives.
    fn read_token(&mut self) -> Option<Token> {
        let text = self.frame.text.clone();
        let mut lexer = self.lexer(&text, self.frame.position).in_statement();
        let token = lexer.next()?;
        self.frame.position = lexer.position;
        if token.kind == Kind::Newline {
            let first = skip_blanks(text.as_bytes(), lexer.position);
            if self.is_directive(lexer.position, first) {
                self.directive(first);
            }
        }
        Some(token)
    }

    fn substitute(
        &mut self,
        definition: &Replacement,
        arguments: &[Vec<Token>],
        site: Span,
    ) -> Vec<Token> {
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut output: Vec<Token> = Vec::with_capacity(definition.body.len());
        // Where the left side of a `##` begins; it may be empty.
        let mut left = 0;
        let mut pasting = false;
        let mut parts = definition.body.iter().peekable();
        while let Some(part) = parts.next() {
            let start = output.len();
            match *part {
                Part::Paste => {
                    pasting = true;
                    continue;
                }
                Part::Optional(length) => {
                    if arguments.last().is_none_or(|it| trim(it).is_empty()) {
                        parts.by_ref().take(length).for_each(drop);
                    }
                    continue;
                }
                Part::Token(ref token) => output.push(Token { site, ..token.clone() }),
                Part::Stringized(index) => output.push(self.stringize(&arguments[index], site)),
                Part::Parameter(index) => {
                    let argument = trim(&arguments[index]);
                    let is_rest = definition.variadic && index + 1 == arguments.len();
                    if pasting && is_rest && output.last().is_some_and(|it| it.is(",")) {
                        // GNU's `, ## __VA_ARGS__` drops the comma when nothing follows it.
                        output.pop_if(|_| argument.is_empty());
                        pasting = false;
                    }
                    if pasting || matches!(parts.peek(), Some(Part::Paste)) {
                        output.extend_from_slice(argument);
                    } else {
                        let tokens = &mut expanded[index];
                        let tokens =
                            tokens.get_or_insert_with(|| self.expand_all(argument.to_vec()));
                        output.extend_from_slice(tokens);
                    }
                }
            }
            if !pasting {
                left = start;
            } else if left < start && start < output.len() {
                self.paste(&mut output, start, site);
            }
            pasting = false;
            let added = output.get(start.saturating_sub(1)..).unwrap_or_default();
            let cost = added.iter().map(|it| it.text.len() / 16).sum::<usize>();
            if !self.spend(cost + output.len().saturating_sub(start), site) {
                return Vec::new();
            }
        }
        output
    }

    /// Joins the token at `right` to the one before it.
    fn paste(&self, tokens: &mut Vec<Token>, right: usize, site: Span) {
        let text = format!("{}{}", tokens[right - 1].text, tokens[right].text);
        let pasted = self.lexer(&text, 0).map(|it| Token::generated(it.kind, it.text, site));
        tokens.splice(right - 1..=right, pasted);
    }

    fn stringize(&self, argument: &[Token], site: Span) -> Token {
        let mut text = String::from('"');
        for token in trim(argument) {
            match token.kind {
                Kind::Space | Kind::Newline if text.ends_with(' ') => {}
                Kind::Quoted if self.language.is_fortran() => {
                    text += &token.text.replace('"', "\"\"")
                }
                Kind::Quoted => text += &token.text.replace('\\', "\\\\").replace('"', "\\\""),
                _ => text += &token.text,
            }
        }
        Token::generated(Kind::Quoted, text + "\"", site)
    }

    fn built_in(&mut self, name: &str, arguments: Vec<Vec<Token>>, site: Span) -> Token {
        match name {
            "__LINE__" => Token::generated(Kind::Number, self.frame.line().to_smolstr(), site),
            "__COUNTER__" => {
                self.counter += 1;
                Token::generated(Kind::Number, (self.counter - 1).to_smolstr(), site)
            }
            "_Pragma" => {
                let operand = self.expand_all(arguments.concat());
                let quoted = trim(&operand).first().map_or("", |it| &it.text);
                let text = quoted.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
                let text = text.unwrap_or_default().replace("\\\"", "\"").replace("\\\\", "\\");
                Token::generated(Kind::Punctuation, format!("\n#pragma {text}\n"), site)
            }
            // A tree depends on neither the clock nor the file's path.
            "__DATE__" => Token::generated(Kind::Quoted, "\"??? ?? ????\"", site),
            "__TIME__" | "__TIMESTAMP__" => Token::generated(Kind::Quoted, "\"??:??:??\"", site),
            _ => Token::generated(Kind::Quoted, "\"<source>\"", site),
        }
    }

    /// Counts tokens against the limit, and says whether to go on.
    fn spend(&mut self, tokens: usize, site: Span) -> bool {
        match self.tokens_left.checked_sub(tokens) {
            Some(left) => self.tokens_left = left,
            None => {
                let message = format!("macros expand to more than {MAX_EXPANDED_TOKENS} tokens");
                self.give_up(ErrorKind::LimitExceeded, site, message);
            }
        }
        !self.gave_up
    }

    /// Writes an expansion. `next` is the file's byte after the call.
    fn write(&mut self, tokens: &[Token], site: Span, next: Option<u8>) {
        for token in tokens.iter().filter(|it| !it.text.is_empty()) {
            self.keep_apart(token.text.as_bytes()[0], site);
            if token.typed && token.text.len() == usize::from(token.site.range.len()) {
                self.output.copy(&token.text, token.site);
            } else {
                self.output.generate(&token.text, token.site, token.spelling);
            }
        }
        self.keep_apart(next.unwrap_or(b' '), site);
    }

    /// C's tokens must not run together. Fortran's may, as in traditional cpp.
    fn keep_apart(&mut self, next: u8, site: Span) {
        let Some(&last) = self.output.text.as_bytes().last() else { return };
        let is_word = |byte| is_name_part(byte) || byte == b'.';
        let is_operator = |byte| b"+-*/%<>=!&|^:#".contains(&byte);
        let joins = is_word(last) && is_word(next)
            || is_operator(last) && is_operator(next)
            || matches!((last, next), (b'e' | b'E' | b'p' | b'P', b'+' | b'-'));
        if joins && !self.language.is_fortran() {
            self.output.generate(" ", site, None);
        }
    }
}

/// Whether the next name is the operand of `defined`.
fn follows_defined(tokens: &[Token]) -> bool {
    let mut before = tokens.iter().rev().filter(|it| !it.is_blank()).peekable();
    before.next_if(|it| it.is("("));
    before.next().is_some_and(|it| it.text.eq_ignore_ascii_case("defined"))
}
