//! The legend of semantic tokens, and their encoding.

use lsp_types::{
    SemanticToken, SemanticTokenModifier, SemanticTokenType, SemanticTokens, SemanticTokensLegend,
};

use super::positions::Lines;
use crate::ide::highlighting::{Class, Token};
use crate::ide::{Kind, Traits};

const TYPES: [&str; 16] = [
    "namespace",
    "function",
    "method",
    "interface",
    "struct",
    "type",
    "enum",
    "enumMember",
    "property",
    "variable",
    "parameter",
    "typeParameter",
    "label",
    "macro",
    "comment",
    "keyword",
];

const MODIFIERS: [(Traits, &str); 9] = [
    (Traits::DECLARATION, "declaration"),
    (Traits::READONLY, "readonly"),
    (Traits::LIBRARY, "defaultLibrary"),
    (Traits::DEVICE, "device"),
    (Traits::KERNEL, "kernel"),
    (Traits::SHARED, "shared"),
    (Traits::MANAGED, "managed"),
    (Traits::UNUSED, "unused"),
    (Traits::INACTIVE, "inactive"),
];

pub(super) fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TYPES.map(SemanticTokenType::new).into(),
        token_modifiers: MODIFIERS.map(|(_, name)| SemanticTokenModifier::new(name)).into(),
    }
}

/// `tokens` are in order, and each lies within a line.
pub(super) fn encode(lines: &Lines<'_>, tokens: &[Token]) -> SemanticTokens {
    let mut previous = lsp_types::Position::default();
    let encoded = tokens.iter().map(|token| {
        let start = lines.position(token.range.start());
        let last = std::mem::replace(&mut previous, start);
        let name = type_name(token.class);
        let modifiers =
            MODIFIERS.iter().enumerate().filter(|(_, (it, _))| token.traits.contains(*it));
        SemanticToken {
            delta_line: start.line - last.line,
            delta_start: start.character - if start.line == last.line { last.character } else { 0 },
            length: lines.encoding.measure(&lines.text[token.range]),
            token_type: TYPES.iter().position(|it| *it == name).expect("the legend has every type")
                as u32,
            token_modifiers_bitset: modifiers.map(|(bit, _)| 1 << bit).sum(),
        }
    });
    SemanticTokens { result_id: None, data: encoded.collect() }
}

fn type_name(class: Class) -> &'static str {
    let kind = match class {
        Class::Name(kind) => kind,
        Class::Keyword => return "keyword",
        Class::Inactive => return "comment",
    };
    match kind {
        Kind::Module | Kind::Program => "namespace",
        Kind::Procedure | Kind::Generic => "function",
        Kind::Method => "method",
        Kind::Interface => "interface",
        Kind::Struct => "struct",
        Kind::Type => "type",
        Kind::Enum => "enum",
        Kind::Enumerator => "enumMember",
        Kind::Field => "property",
        Kind::Variable | Kind::Constant => "variable",
        Kind::Argument => "parameter",
        Kind::TypeParameter => "typeParameter",
        Kind::Label => "label",
        Kind::Macro => "macro",
    }
}
