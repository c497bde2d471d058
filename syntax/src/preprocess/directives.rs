//! `#define`, `#include`, the conditionals and the rest.

use smol_str::{SmolStr, StrExt};

use super::{
    Conditional, Hidden, Include, MAX_INCLUDE_DEPTH, MAX_INCLUDED_BYTES, MacroDefinition,
    Preprocessor,
    expand::Macro,
    lexer::{Kind, Token, line_end, skip_blanks, spell, trim},
    recordings::Opened,
};
use crate::{ErrorKind, IncludeStyle, Span, TextSize};

/// A `#pragma` that is left for the parser.
pub(super) struct Pragma {
    pub(super) expands: bool,
}

struct Directive {
    start: usize,
    end: usize,
    /// `#` and the name.
    head: Span,
    name: SmolStr,
    operands: Vec<Token>,
}

pub(super) fn is_directive_name(name: &str) -> bool {
    ["if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "include", "error"]
        .contains(&name)
}

impl Preprocessor<'_> {
    /// Carries out the directive whose `#` is at `start`, and skips any lines that it disables.
    pub(super) fn directive(&mut self, start: usize) -> Option<Pragma> {
        let directive = self.read_directive(start);
        let Directive { head, ref operands, .. } = directive;
        let first = operands.first();
        if directive.name == "pragma" && !self.language.is_fortran() {
            if first.is_some_and(|it| it.is("once")) {
                self.once.insert(self.frame.file);
            } else if !self.in_call {
                self.frame.position = head.range.end().into();
                return Some(Pragma { expands: first.is_some_and(|it| it.is("unroll")) });
            }
        }
        self.hide(start, directive.end, Hidden::Directive);
        match directive.name.as_str() {
            "define" => self.define(operands, Some(head)),
            "undef" => {
                if let Some(name) = self.macro_name(operands, head) {
                    self.is_defined(name);
                    self.macros.remove(&name.text);
                    self.info.undefined.push(name.text.clone());
                }
            }
            "include" | "include_next" | "import" => self.include_directive(operands, head),
            "if" | "ifdef" | "ifndef" => {
                let taken = self.test(&directive);
                self.frame.conditionals.push(Conditional {
                    opening: head,
                    branch: head,
                    taken,
                    seen_else: false,
                });
                if !taken {
                    self.skip_branches();
                }
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                if !self.next_branch(&directive) {
                    self.skip_branches();
                }
            }
            "error" if self.may_lack_tested_macro() => self.looks_around += 1,
            "error" => {
                let span = operands.last().map_or(head, |last| head.cover(last.site));
                let message = format!("#error {}", spell(operands));
                self.report(ErrorKind::ErrorDirective, span, message.trim_end().to_owned());
            }
            "" | "pragma" | "warning" | "line" | "ident" | "sccs" | "assert" | "unassert" => {}
            name if name.starts_with(|it: char| it.is_ascii_digit()) => {}
            name => self.error(head, format!("expected a preprocessor directive, found `#{name}`")),
        }
        None
    }

    /// Whether a header that we cannot see may define a macro whose absence led to this branch.
    /// The system's headers keep to names that start with an underscore.
    fn may_lack_tested_macro(&self) -> bool {
        let Some(open) = self.frame.conditionals.last() else { return false };
        let is_recent = |span: &Span| {
            span.file == open.opening.file && span.range.start() >= open.opening.range.start()
        };
        let tested = self.info.tested.iter().rev().take_while(|(_, span)| is_recent(span));
        tested.filter(|(name, _)| self.macros.get(name).is_none()).any(|(name, _)| {
            let mut missing = self.info.missing_includes();
            missing.any(|it| it.style == IncludeStyle::Quoted || name.starts_with('_'))
        })
    }

    fn read_directive(&mut self, start: usize) -> Directive {
        let text = self.frame.text.clone();
        let mut lexer = self.lexer(&text, start + 1);
        let tokens = lexer.rest_of_line();
        let end = lexer.position;
        self.frame.position = end;
        let mut head = self.frame.span(start, start + 1);
        let (mut name, mut operands) = Default::default();
        if let [first, rest @ ..] = trim(&tokens) {
            head = head.cover(first.site);
            name = first.text.clone();
            operands = trim(rest).to_vec();
        }
        if self.language.is_fortran() {
            name = name.to_ascii_lowercase_smolstr();
        }
        Directive { start, end, head, name, operands }
    }

    fn macro_name<'t>(&mut self, operands: &'t [Token], head: Span) -> Option<&'t Token> {
        let name = operands.first().filter(|it| it.kind == Kind::Name);
        if name.is_none() {
            self.error(operands.first().map_or(head, |it| it.site), "expected a macro's name");
        }
        name
    }

    pub(super) fn is_defined(&mut self, name: &Token) -> bool {
        let Some(definition) = self.macros.get(&name.text).cloned() else { return false };
        if name.typed {
            self.record_use(&definition, name.site, name.site);
        }
        true
    }

    fn test(&mut self, directive: &Directive) -> bool {
        let Directive { head, ref name, ref operands, .. } = *directive;
        self.record_tested(operands);
        if name.ends_with("def") {
            let defined = self.macro_name(operands, head).is_some_and(|it| self.is_defined(it));
            return defined != name.ends_with("ndef");
        }
        self.condition(operands, head)
    }

    fn record_tested(&mut self, operands: &[Token]) {
        let names = operands
            .iter()
            .take_while(|it| !it.is("//") && !it.text.starts_with("__has_"))
            .filter(|it| it.kind == Kind::Name && !it.text.eq_ignore_ascii_case("defined"));
        self.info.tested.extend(names.map(|it| (it.text.clone(), it.site)));
    }

    /// Handles `#elif`, `#else` or `#endif`, and says whether the lines after it are active.
    fn next_branch(&mut self, directive: &Directive) -> bool {
        let Directive { head, ref name, .. } = *directive;
        let Some(mut conditional) = self.frame.conditionals.pop() else {
            self.error(head, format!("expected `#if` before this `#{name}`"));
            return true;
        };
        self.info.branches.push(conditional.branch.cover(head));
        conditional.branch = head;
        if name == "endif" {
            return true;
        }
        if conditional.seen_else {
            self.error(head, format!("expected `#endif` after `#else`, found `#{name}`"));
        }
        conditional.seen_else = name == "else";
        if conditional.taken && !conditional.seen_else {
            self.record_tested(&directive.operands);
        }
        let active = !conditional.taken && (conditional.seen_else || self.test(directive));
        conditional.taken |= active;
        self.frame.conditionals.push(conditional);
        active
    }

    /// Skips to the innermost conditional's active branch, or to its end.
    fn skip_branches(&mut self) {
        let mut start = self.frame.position;
        let mut depth = 0usize;
        while let Some((line, hash)) = self.find_directive() {
            let directive = self.read_directive(hash);
            match directive.name.as_str() {
                "if" | "ifdef" | "ifndef" => {
                    self.record_tested(&directive.operands);
                    depth += 1;
                }
                "endif" if depth > 0 => depth -= 1,
                "define" if self.language.is_fortran() => {
                    let name = directive.operands.first().map(|it| it.text.clone());
                    self.info.skipped_definitions.extend(name);
                }
                "elif" | "elifdef" | "elifndef" if depth > 0 => {
                    self.record_tested(&directive.operands);
                }
                "elif" | "elifdef" | "elifndef" | "else" | "endif" if depth == 0 => {
                    self.hide_inactive(start, line);
                    self.hide(directive.start, directive.end, Hidden::Directive);
                    if self.next_branch(&directive) {
                        return;
                    }
                    start = directive.end;
                }
                _ => {}
            }
        }
        self.frame.position = self.frame.text.len();
        self.hide_inactive(start, self.frame.position);
    }

    /// Hides the lines after the one that ends at `previous_end`.
    fn hide_inactive(&mut self, previous_end: usize, end: usize) {
        if previous_end + 1 < end {
            self.hide(previous_end + 1, end, Hidden::Inactive);
            self.info.inactive.push(self.frame.span(previous_end + 1, end));
        }
    }

    /// The start of the next line that is a directive, and its `#`.
    fn find_directive(&self) -> Option<(usize, usize)> {
        let text = &*self.frame.text;
        let mut position = self.frame.position;
        if self.language.is_fortran() {
            while position < text.len() {
                let first = skip_blanks(text.as_bytes(), position + 1);
                if self.is_directive(position + 1, first) {
                    return Some((position + 1, first));
                }
                position = line_end(text.as_bytes(), first);
            }
            return None;
        }
        let mut lexer = self.lexer(text, position);
        let mut line = None;
        loop {
            match (lexer.advance()?, line) {
                (Kind::Newline, _) => line = Some(lexer.position),
                (Kind::Space, _) => {}
                (_, Some(line)) if text.as_bytes()[position] == b'#' => {
                    return Some((line, position));
                }
                _ => line = None,
            }
            position = lexer.position;
        }
    }

    pub(super) fn predefine(&mut self, head: &str, body: &str) {
        let tokens: Vec<Token> = self.lexer(&format!("{head} {body}"), 0).collect();
        self.define(trim(&tokens), None);
    }

    /// `head` is none for a predefined macro.
    fn define(&mut self, operands: &[Token], head: Option<Span>) {
        let name = match head {
            Some(head) => self.macro_name(operands, head),
            None => operands.first(),
        };
        let Some(name) = name else { return };
        let (mut parameters, mut variadic, mut body) = (None, false, &operands[1..]);
        if body.first().is_some_and(|it| it.is("(")) {
            let Some(list) = parameter_list(&body[1..]) else {
                if head.is_some() {
                    self.error(body[0].site, "expected the names of parameters, and `)`");
                }
                return;
            };
            (parameters, variadic, body) = (Some(list.0), list.1, list.2);
        }
        let body = trim(body);
        let definition = MacroDefinition {
            name: name.text.clone(),
            span: head.map(|_| name.site),
            directive: head.map(|head| head.cover(operands[operands.len() - 1].site)),
            parameters,
            variadic,
            body: spell(body).into(),
        };
        let index = self.info.definitions.len();
        self.macros.insert(name.text.clone(), Macro::new(&definition, index, body));
        self.info.definitions.push(definition);
    }

    fn include_directive(&mut self, operands: &[Token], head: Span) {
        let span = match operands {
            [] => head,
            [first, ..] if first.kind == Kind::Quoted => first.site,
            [first, ..] => first.site.cover(operands[operands.len() - 1].site),
        };
        let name =
            header_name(operands).or_else(|| header_name(&self.expand_all(operands.to_vec())));
        match name {
            _ if self.in_call => self.error(head, "expected the end of the macro's arguments"),
            Some((name, style)) => self.include(&name, style, span, true),
            // A macro that the build defines may name the file.
            None if matches!(operands, [name, rest @ ..] if name.kind == Kind::Name
                && rest.first().is_none_or(|next| next.text == "(")) =>
            {
                self.include(&operands[0].text, IncludeStyle::Quoted, span, true);
            }
            None => self.error(span, "expected a file's name in quotes or angle brackets"),
        }
    }

    pub(super) fn include(
        &mut self,
        name: &str,
        style: IncludeStyle,
        span: Span,
        is_directive: bool,
    ) {
        if self.gave_up {
            return;
        }
        let found = self.includes.open(name, style, self.frame.file);
        self.opened.push(Opened {
            name: name.into(),
            style,
            from: self.frame.file,
            found: found.clone(),
        });
        self.info.includes.push(Include {
            name: name.into(),
            style,
            is_directive,
            span,
            file: found.as_ref().map(|it| it.0),
            expanded_offset: TextSize::of(&self.output.text),
        });
        let Some((file, text)) = found else {
            if self.language.is_fortran() {
                self.output.generate("\n#\n", span, None);
            } else if let Some((file, text)) = self.includes.stand_in(name) {
                self.read_file(file, text, span);
            }
            return;
        };
        if self.once.contains(&file) {
            return;
        }
        let frames = || self.outer.iter().chain([&self.frame]);
        let reentered = frames().any(|it| it.file == file);
        // Only a conditional can end a cycle, as an include guard does.
        let endless = reentered
            && frames().skip_while(|it| it.file != file).all(|it| it.conditionals.is_empty());
        self.looks_around += usize::from(reentered);
        let too_deep = self.outer.len() >= MAX_INCLUDE_DEPTH;
        // Opening a file has a cost, however short it is.
        let cost = text.len().max(256);
        if endless {
            self.report(ErrorKind::IncludeCycle, span, format!("`{name}` includes itself"));
        } else if too_deep && reentered {
            self.give_up(ErrorKind::IncludeCycle, span, format!("`{name}` includes itself"));
        } else if too_deep {
            let message = format!("includes nest more than {MAX_INCLUDE_DEPTH} deep");
            self.give_up(ErrorKind::LimitExceeded, span, message);
        } else if cost > self.bytes_left {
            let message = format!("the includes add up to over {} MiB", MAX_INCLUDED_BYTES >> 20);
            self.give_up(ErrorKind::LimitExceeded, span, message);
        } else {
            self.bytes_left -= cost;
            self.read_file(file, text, span);
        }
    }
}

/// The names after `(`, whether the last takes many arguments, and the tokens after `)`.
fn parameter_list(tokens: &[Token]) -> Option<(Vec<SmolStr>, bool, &[Token])> {
    let close = tokens.iter().position(|it| it.is(")"))?;
    let (mut names, mut variadic) = (Vec::new(), false);
    let list = trim(&tokens[..close]);
    for parameter in list.split(|it| it.is(",")).filter(|_| !list.is_empty()) {
        let parameter = trim(parameter);
        let dots = parameter.last().is_some_and(|it| it.is("..."));
        match trim(&parameter[..parameter.len() - usize::from(dots)]) {
            _ if variadic => return None,
            [] if dots => names.push(SmolStr::new_static("__VA_ARGS__")),
            [name] if name.kind == Kind::Name => names.push(name.text.clone()),
            _ => return None,
        }
        variadic = dots;
    }
    Some((names, variadic, &tokens[close + 1..]))
}

/// The file that `"name"` or `<name>` names.
pub(super) fn header_name(tokens: &[Token]) -> Option<(String, IncludeStyle)> {
    let text = spell(trim(tokens));
    let (closer, style) = match text.chars().next()? {
        quote @ ('"' | '\'') => (quote, IncludeStyle::Quoted),
        '<' => ('>', IncludeStyle::Angled),
        _ => return None,
    };
    Some((text[1..].split_once(closer)?.0.to_owned(), style))
}
