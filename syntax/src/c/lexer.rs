//! Cuts preprocessed text into tokens. Each `>` is a token of its own, which the parser may join.

use memchr::{memchr, memmem};

use super::{Grammar, Kind, Kind::*};
use crate::{TextRange, text_range};

#[derive(Debug, Clone, Copy)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) range: TextRange,
    pub(super) starts_line: bool,
    /// For an opening bracket, the index of its closing one; 0 if it has none.
    pub(super) partner: u32,
}

/// The tokens, which end with `Eof`, and the trivia other than white space.
pub(super) fn lex(text: &str, grammar: Grammar) -> (Vec<Token>, Vec<(Kind, TextRange)>) {
    let bytes = text.as_bytes();
    let (mut tokens, mut trivia) = (Vec::<Token>::with_capacity(bytes.len() / 4), Vec::new());
    let (mut start, mut starts_line) = (0, true);
    while let Some(&byte) = bytes.get(start) {
        if byte.is_ascii_whitespace() || matches!(byte, 0 | 0x0b | 0x1a) {
            starts_line |= byte == b'\n';
            start += 1;
            continue;
        }
        let (kind, end) = measure(text, start, starts_line, grammar);
        let range = text_range(start, end);
        match kind {
            Comment => trivia.push((Comment, range)),
            PragmaLine if !is_read(&text[range], tokens.last()) => trivia.push((Directive, range)),
            _ => {
                tokens.push(Token { kind, range, starts_line, partner: 0 });
                starts_line = false;
            }
        }
        start = end;
    }
    let range = text_range(bytes.len(), bytes.len());
    tokens.push(Token { kind: Eof, range, starts_line: true, partner: 0 });
    pair_brackets(&mut tokens);
    (tokens, trivia)
}

/// Whether a text holds nothing but comments and white space.
pub fn is_blank(mut text: &str, grammar: Grammar) -> bool {
    loop {
        text = text.trim_ascii_start();
        if text.is_empty() {
            return true;
        }
        let (Comment, end) = measure(text, 0, true, grammar) else { return false };
        text = &text[end..];
    }
}

/// How a text ends.
#[derive(Debug, Clone, Copy)]
pub struct Nesting {
    /// How many more brackets it opens than it closes.
    pub depth: isize,
    /// If its last token can end a declaration.
    pub is_finished: bool,
}

pub fn nesting(text: &str, grammar: Grammar) -> Nesting {
    let (tokens, _) = lex(text, grammar);
    let step = |it: &Token| match it.kind {
        LParen | LBracket | LBrace => 1,
        RParen | RBracket | RBrace => -1,
        _ => 0,
    };
    let last = tokens.iter().rfind(|it| !matches!(it.kind, Eof | PragmaLine));
    Nesting {
        depth: tokens.iter().map(step).sum(),
        is_finished: last.is_none_or(|it| matches!(it.kind, Semicolon | RBrace)),
    }
}

/// Whether a pragma means something to the checker, and stands where a statement could.
fn is_read(pragma: &str, previous: Option<&Token>) -> bool {
    let rest = pragma.split_once("pragma").map_or("", |(_, rest)| rest);
    let mut words =
        rest.split(|c: char| !c.is_ascii_alphabetic() && c != '_').filter(|it| !it.is_empty());
    let is_known = match words.next().unwrap_or_default() {
        "OPENCL"
        | "STDC"
        | "unroll"
        | "nounroll"
        | "pack"
        | "fp_contract"
        | "ms_struct"
        | "scalar_storage_order"
        | "options" => true,
        "clang" => words.next() == Some("fp"),
        _ => false,
    };
    is_known
        && previous.is_none_or(|token| {
            matches!(
                token.kind,
                Semicolon | LBrace | RBrace | RParen | Colon | ElseKw | DoKw | PragmaLine
            )
        })
}

/// A `}` closes its `{` even if a `(` inside was left open, so that one slip stays local.
fn pair_brackets(tokens: &mut [Token]) {
    let mut open: Vec<usize> = Vec::new();
    for index in 0..tokens.len() {
        let opener = match tokens[index].kind {
            LParen | LBracket | LBrace => {
                open.push(index);
                continue;
            }
            RParen => LParen,
            RBracket => LBracket,
            RBrace => {
                while open.pop_if(|last| tokens[*last].kind != LBrace).is_some() {}
                LBrace
            }
            _ => continue,
        };
        if let Some(last) = open.pop_if(|last| tokens[*last].kind == opener) {
            tokens[last].partner = index as u32;
        }
    }
}

fn measure(text: &str, start: usize, starts_line: bool, grammar: Grammar) -> (Kind, usize) {
    let bytes = text.as_bytes();
    let rest = &bytes[start..];
    let line_end = || memchr(b'\n', rest).map_or(bytes.len(), |at| start + at);
    let (kind, length) = match rest {
        [b'/', b'/', ..] => return (Comment, line_end()),
        [b'/', b'*', body @ ..] => {
            memmem::find(body, b"*/").map_or((Stray, rest.len()), |at| (Comment, at + 4))
        }
        [b'#', ..] if starts_line => {
            // A comment on the line may run past its end.
            let end = line_end();
            let comment = memmem::find(&bytes[start..end], b"/*");
            return (PragmaLine, comment.map_or(end, |at| start + at));
        }
        [b'\'', b'\'', ..] => (Stray, 2),
        [b'"' | b'\'', ..] => return quoted(bytes, start),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Number, number_length(rest)),
        [first, ..] if is_name_part(*first) => return word(text, start, grammar),
        [b'<', b'<', b'<', ..] if grammar.is_cpp => (OpenChevrons, 3),
        [b'<', b'<', b'=', ..] => (ShlEq, 3),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b':', b':', ..] if grammar.is_cpp => (ColonColon, 2),
        [first, second, ..] if let Some(kind) = pair(*first, *second) => (kind, 2),
        _ => (single(rest[0]), 1),
    };
    (kind, start + length)
}

fn is_name_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn word(text: &str, start: usize, grammar: Grammar) -> (Kind, usize) {
    let bytes = text.as_bytes();
    let end = start + bytes[start..].iter().take_while(|&&byte| is_name_part(byte)).count();
    let word = &text[start..end];
    match (bytes.get(end), word) {
        (Some(b'"' | b'\''), "L" | "u" | "U" | "u8") => quoted(bytes, end),
        (Some(b'"'), "R" | "LR" | "uR" | "UR" | "u8R")
            if grammar.is_cpp
                && let Some(length) = raw_string_length(&text[end..]) =>
        {
            (String, end + length)
        }
        _ => (keyword(word, grammar).unwrap_or(Ident), end),
    }
}

fn raw_string_length(quoted: &str) -> Option<usize> {
    let open = quoted.bytes().take(18).position(|byte| byte == b'(')?;
    let closing = format!("){}\"", &quoted[1..open]);
    Some(quoted.find(&closing)? + closing.len())
}

pub(super) fn quoted(bytes: &[u8], start: usize) -> (Kind, usize) {
    let mut position = start + 1;
    while let Some(&byte) = bytes.get(position).filter(|&&byte| byte != b'\n') {
        if byte == bytes[start] {
            return (if byte == b'"' { String } else { Character }, position + 1);
        }
        position += if byte == b'\\' { 2 } else { 1 };
    }
    (Stray, position.min(bytes.len()))
}

fn number_length(rest: &[u8]) -> usize {
    let continues = |at: usize| match rest[at] {
        b'+' | b'-' => matches!(rest[at - 1], b'e' | b'E' | b'p' | b'P'),
        b'\'' => rest.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte == b'.' || is_name_part(byte),
    };
    (1..rest.len()).find(|&at| !continues(at)).unwrap_or(rest.len())
}

fn pair(first: u8, second: u8) -> Option<Kind> {
    Some(match &[first, second] {
        b"->" => Arrow,
        b"++" => PlusPlus,
        b"--" => MinusMinus,
        b"<<" => Shl,
        b"&&" => AmpAmp,
        b"||" => PipePipe,
        b"<=" => LessEq,
        b"==" => EqEq,
        b"!=" => BangEq,
        b"+=" => PlusEq,
        b"-=" => MinusEq,
        b"*=" => StarEq,
        b"/=" => SlashEq,
        b"%=" => PercentEq,
        b"&=" => AmpEq,
        b"|=" => PipeEq,
        b"^=" => CaretEq,
        _ => return None,
    })
}

fn single(byte: u8) -> Kind {
    match byte {
        b'(' => LParen,
        b')' => RParen,
        b'[' => LBracket,
        b']' => RBracket,
        b'{' => LBrace,
        b'}' => RBrace,
        b';' => Semicolon,
        b',' => Comma,
        b':' => Colon,
        b'?' => Question,
        b'.' => Dot,
        b'~' => Tilde,
        b'!' => Bang,
        b'+' => Plus,
        b'-' => Minus,
        b'*' => Star,
        b'/' => Slash,
        b'%' => Percent,
        b'&' => Amp,
        b'|' => Pipe,
        b'^' => Caret,
        b'<' => Less,
        b'>' => Greater,
        b'=' => Eq,
        _ => Stray,
    }
}

fn keyword(word: &str, grammar: Grammar) -> Option<Kind> {
    Some(match word {
        "if" => IfKw,
        "else" => ElseKw,
        "while" => WhileKw,
        "do" => DoKw,
        "for" => ForKw,
        "switch" => SwitchKw,
        "case" => CaseKw,
        "default" => DefaultKw,
        "break" => BreakKw,
        "continue" => ContinueKw,
        "return" => ReturnKw,
        "goto" => GotoKw,
        "asm" | "__asm" | "__asm__" => AsmKw,
        "sizeof" => SizeofKw,
        "_Alignof" | "__alignof" | "__alignof__" => AlignofKw,
        "true" => TrueKw,
        "false" => FalseKw,
        "_Static_assert" => StaticAssertKw,
        "void" => VoidKw,
        "bool" | "_Bool" => BoolKw,
        "char" => CharKw,
        "short" => ShortKw,
        "int" => IntKw,
        "long" => LongKw,
        "float" => FloatKw,
        "double" => DoubleKw,
        "signed" | "__signed" | "__signed__" => SignedKw,
        "unsigned" => UnsignedKw,
        "__auto_type" => AutoKw,
        "struct" => StructKw,
        "union" => UnionKw,
        "enum" => EnumKw,
        "typeof" | "__typeof" | "__typeof__" => TypeofKw,
        "const" | "__const" | "__const__" => ConstKw,
        "volatile" | "__volatile" | "__volatile__" => VolatileKw,
        "__restrict" | "__restrict__" => RestrictKw,
        "__attribute__" | "__attribute" => AttributeKw,
        "_Alignas" | "__declspec" => BareAttributeKw,
        "typedef" => TypedefKw,
        "extern" => ExternKw,
        "static" => StaticKw,
        "register" => RegisterKw,
        "inline" | "__inline" | "__inline__" | "_Noreturn" | "__extension__" => InlineKw,
        _ if grammar.is_cpp => return cpp_keyword(word),
        "auto" => RegisterKw,
        "restrict" => RestrictKw,
        "vec_step" => VecStepKw,
        "kernel" | "__kernel" => KernelKw,
        "global" | "__global" | "local" | "__local" | "constant" | "__constant" | "private"
        | "__private" | "generic" | "__generic" => SpaceKw,
        "read_only" | "__read_only" | "write_only" | "__write_only" | "read_write"
        | "__read_write" => AccessKw,
        "pipe" if grammar.has_pipes => PipeKw,
        "__block" => BlockKw,
        _ => return None,
    })
}

fn cpp_keyword(word: &str) -> Option<Kind> {
    Some(match word {
        "auto" => AutoKw,
        "class" => StructKw,
        "decltype" => TypeofKw,
        "alignof" => AlignofKw,
        "nullptr" => NullptrKw,
        "this" => ThisKw,
        "static_assert" => StaticAssertKw,
        "namespace" => NamespaceKw,
        "using" => UsingKw,
        "template" => TemplateKw,
        "typename" => TypenameKw,
        "operator" => OperatorKw,
        "constexpr" => ConstexprKw,
        "static_cast" | "reinterpret_cast" | "const_cast" => CastKw,
        "and" => AmpAmp,
        "or" => PipePipe,
        "not" => Bang,
        "xor" => Caret,
        "bitand" => Amp,
        "bitor" => Pipe,
        "compl" => Tilde,
        "not_eq" => BangEq,
        "__global__" => KernelKw,
        "__host__" => HostKw,
        "__device__" => DeviceKw,
        "__shared__" => SharedKw,
        "__constant__" => ConstantKw,
        "__managed__" => ManagedKw,
        "__forceinline__" | "__noinline__" | "__forceinline" | "__grid_constant__" | "explicit"
        | "mutable" | "friend" => InlineKw,
        "__launch_bounds__" | "__align__" | "alignas" | "__maxnreg__" | "__cluster_dims__" => {
            BareAttributeKw
        }
        "new" | "delete" | "try" | "catch" | "throw" | "virtual" | "public" | "private"
        | "protected" | "noexcept" | "dynamic_cast" | "typeid" | "thread_local" | "consteval"
        | "constinit" => ForeignKw,
        _ => return None,
    })
}
