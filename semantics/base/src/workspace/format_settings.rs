//! The `[format]` table of `cuf.toml`.

use std::num::{NonZeroU8, NonZeroU16};

use clap::{Args, ValueEnum};
use cuf_syntax::fortran::format::{Case, Style};
use serde::Deserialize;

/// Each field is both a flag of `cuf-fmt` and the key of that name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Style", about = None, long_about = None)]
pub struct FormatSettings {
    /// Blanks for each level [default: 2]
    #[arg(long, value_name = "N")]
    indent_width: Option<NonZeroU8>,
    /// Make no line longer than this [default: 132]
    #[arg(long, value_name = "N")]
    line_length: Option<NonZeroU16>,
    /// Letter case of keywords [default: preserve]
    #[arg(long, value_name = "CASE")]
    keyword_case: Option<KeywordCase>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
enum KeywordCase {
    Preserve,
    Lower,
    Upper,
}

impl FormatSettings {
    pub(super) fn overlay(&mut self, stronger: &FormatSettings) {
        self.indent_width = stronger.indent_width.or(self.indent_width);
        self.line_length = stronger.line_length.or(self.line_length);
        self.keyword_case = stronger.keyword_case.or(self.keyword_case);
    }

    pub(super) fn style(&self) -> Style {
        let default = Style::default();
        Style {
            indent_width: self.indent_width.map_or(default.indent_width, |it| it.get().into()),
            line_length: self.line_length.map_or(default.line_length, |it| it.get().into()),
            keyword_case: match self.keyword_case {
                Some(KeywordCase::Lower) => Some(Case::Lower),
                Some(KeywordCase::Upper) => Some(Case::Upper),
                Some(KeywordCase::Preserve) | None => None,
            },
        }
    }
}
