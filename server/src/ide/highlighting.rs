//! Classifies names for semantic highlighting, and marks what is dimmed.

use cuf_base::workspace::{self, Db, File};
use cuf_syntax::preprocess::Preprocessed;
use cuf_syntax::{Span, TextRange, TextSize};
use rustc_hash::FxHashSet;

use super::code::is_name_byte;
use super::frontend::{unit_of, with_frontend};
use super::index::{Origin, index_of};
use super::{Kind, Traits};

/// It lies within one line.
#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub range: TextRange,
    pub class: Class,
    pub traits: Traits,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Name(Kind),
    /// A word of a directive.
    Keyword,
    /// A line that the preprocessor skips.
    Inactive,
}

/// The tokens that touch `visible`, in order and with no overlap.
pub fn tokens(db: &dyn Db, file: File, visible: TextRange) -> Vec<Token> {
    let (index, text) = (index_of(db, file), workspace::text(db, file));
    let unused: FxHashSet<Span> =
        with_frontend(db, index.unit, |it| it.unused_locals()).into_iter().collect();
    let mut tokens = Vec::new();
    for region in index.inactive.iter().filter(|it| it.file == file.id(db)) {
        tokens.extend(workspace::line_index(db, file).lines(region.range).map(|line| {
            let range = TextRange::at(line.start(), TextSize::of(text[line].trim_end()));
            Token { range, class: Class::Inactive, traits: Traits::INACTIVE }
        }));
    }
    let occurrences = index.in_file(file.id(db));
    for occurrence in occurrences
        .iter()
        .filter(|it| it.origin == Origin::Typed && !text[it.span.range].contains('\n'))
    {
        let target = index.target(occurrence);
        let mut traits =
            target.traits | index.chosen(occurrence).traits & (Traits::DEVICE | Traits::KERNEL);
        traits.set(Traits::DECLARATION, occurrence.role.declares());
        traits.set(Traits::UNUSED, unused.contains(&occurrence.span));
        tokens.push(Token {
            range: occurrence.span.range,
            class: Class::Name(target.kind),
            traits,
        });
    }
    let keywords = with_frontend(db, index.unit, |it| it.keywords()).into_iter();
    let keywords = keywords.filter(|it| it.file == file.id(db) && !text[it.range].contains('\n'));
    tokens.extend(keywords.map(|it| Token {
        range: it.range,
        class: Class::Keyword,
        traits: Traits::empty(),
    }));
    tokens.retain(|it| !it.range.is_empty() && it.range.intersect(visible).is_some());
    tokens.sort_by_key(|it| it.range.start());
    tokens.dedup_by(|later, earlier| later.range.start() < earlier.range.end());
    tokens
}

/// The skipped branches, and then the declarations of the names that nothing uses.
pub fn dimmed(db: &dyn Db, file: File) -> (Vec<TextRange>, Vec<TextRange>) {
    let (text, unit, id) = (workspace::text(db, file), unit_of(db, file), file.id(db));
    let (skipped, unused) = with_frontend(db, unit, |frontend| {
        let Preprocessed { includes, inactive, .. } = frontend.preprocessed();
        // What one inclusion skips, another may read.
        let is_included = includes.iter().any(|it| it.file == Some(id));
        let skipped = if is_included { &index_of(db, file).inactive } else { inactive };
        (skipped.clone(), frontend.unused_locals())
    });
    let own = |spans: Vec<Span>| spans.into_iter().filter(|it| it.file == id).map(|it| it.range);
    let trimmed =
        own(skipped).map(|it| TextRange::at(it.start(), TextSize::of(text[it].trim_end())));
    // A name that a macro makes has the span of the call.
    let mut unused: Vec<_> = own(unused).filter(|&it| text[it].bytes().all(is_name_byte)).collect();
    unused.sort_by_key(|it| it.start());
    unused.dedup();
    (trimmed.filter(|it| !it.is_empty()).collect(), unused)
}
