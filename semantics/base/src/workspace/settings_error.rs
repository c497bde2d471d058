//! What is wrong with settings, and where.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuf_syntax::{TextRange, TextSize};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::spelling;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingsError {
    /// The file at fault, or `None` for the flags.
    pub file: Option<PathBuf>,
    pub place: Option<SettingsPlace>,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingsPlace {
    /// The file as it was read.
    pub text: Arc<str>,
    pub range: TextRange,
}

/// A table of a list, as the list's key and a number. `None` is the top level.
pub(super) type Layer = Option<(&'static str, usize)>;

/// A setting that parses and cannot be used.
#[derive(Debug, PartialEq)]
pub(super) struct Invalid {
    /// The keys that may hold it.
    pub keys: &'static [&'static str],
    pub message: String,
}

impl Invalid {
    pub fn new(keys: &'static [&'static str], message: impl Into<String>) -> Invalid {
        Invalid { keys, message: message.into() }
    }

    /// The value that the message names, or else the first under the keys.
    fn range_in(&self, text: &str, layer: Layer) -> Option<Range<usize>> {
        let top = DeTable::parse(text).ok()?.into_inner();
        let layer = layer.and_then(|(key, index)| top.get(key)?.get_ref().as_array()?.get(index));
        let table = layer.and_then(|it| it.get_ref().as_table()).unwrap_or(&top);
        let values: Vec<&Spanned<DeValue>> = (self.keys.iter())
            .filter_map(|&key| table.get(key))
            .flat_map(|it| it.get_ref().as_array().map_or(std::slice::from_ref(it), |it| it))
            .collect();
        let named = |spell: fn(&str) -> String| {
            let written = |value: &Spanned<DeValue>| text[value.span()].trim_matches(['"', '\'']);
            values.iter().find(|it| self.message.contains(&spell(written(it))))
        };
        let value = named(|it| format!("`{it}`")).or_else(|| named(|path| format!("{path} ")));
        value.or(values.first()).copied().or(layer).map(Spanned::span)
    }
}

impl SettingsError {
    pub(super) fn in_flags(invalid: Invalid) -> SettingsError {
        SettingsError { file: None, place: None, message: invalid.message }
    }

    pub(super) fn in_file(path: &Path, message: impl ToString) -> SettingsError {
        SettingsError { file: Some(path.to_owned()), place: None, message: message.to_string() }
    }

    pub(super) fn of_value(path: &Path, text: &str, layer: Layer, invalid: Invalid) -> Self {
        SettingsError::in_file(path, &invalid.message).at(text, invalid.range_in(text, layer))
    }

    /// toml's message, and for an unknown key or value the nearest of those that it lists.
    pub(super) fn of_toml(path: &Path, text: &str, error: &toml::de::Error) -> SettingsError {
        let message = error.message().trim_end();
        let mut quoted = message.split('`').skip(1).step_by(2);
        let unknown = quoted.next().filter(|_| message.starts_with("unknown "));
        let message = match unknown.and_then(|it| Some((it, spelling::nearest(it, quoted)?))) {
            Some((unknown, nearest)) => {
                format!("`{unknown}` is unknown; did you mean `{nearest}`?")
            }
            None => message.to_owned(),
        };
        SettingsError::in_file(path, message).at(text, error.span())
    }

    pub(super) fn of_json(path: &Path, text: &str, error: &serde_json::Error) -> SettingsError {
        let above = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let at = above.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let described = error.to_string();
        let message = described.rsplit_once(" at line ").map_or(&*described, |it| it.0);
        SettingsError::in_file(path, message).at(text, Some(at..at + 1))
    }

    fn at(self, text: &str, range: Option<Range<usize>>) -> SettingsError {
        let offset = |at: usize| TextSize::try_from(text.floor_char_boundary(at)).ok();
        let range = range.and_then(|it| Some(TextRange::new(offset(it.start)?, offset(it.end)?)));
        SettingsError {
            place: range.map(|range| SettingsPlace { text: text.into(), range }),
            ..self
        }
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}: ", file.display())?;
        }
        if let Some(SettingsPlace { text, range }) = &self.place {
            let lines = text[..range.start().into()].split('\n');
            let column = lines.clone().next_back().map_or(0, |it| it.chars().count()) + 1;
            write!(f, "line {}, column {column}: ", lines.count())?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for SettingsError {}
