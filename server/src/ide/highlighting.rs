//! Classifies names for semantic highlighting, and marks what is dimmed.

use cuf_base::workspace::{self, Db, File};
use cuf_syntax::{TextRange, TextSize};

use super::frontend::with_frontend;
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
    let mut is_used = vec![false; index.definitions.len()];
    index
        .occurrences
        .iter()
        .filter(|it| !it.role.declares())
        .for_each(|it| is_used[it.target] = true);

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
        traits.set(Traits::UNUSED, traits.contains(Traits::LOCAL) && !is_used[occurrence.target]);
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
    let text = workspace::text(db, file);
    let skipped = index_of(db, file).inactive.iter().filter(|it| it.file == file.id(db));
    let trimmed =
        skipped.map(|it| TextRange::at(it.range.start(), TextSize::of(text[it.range].trim_end())));
    let names = tokens(db, file, TextRange::up_to(TextSize::of(&**text))).into_iter();
    let unused = names.filter(|it| it.traits.contains(Traits::UNUSED)).map(|it| it.range);
    (trimmed.filter(|it| !it.is_empty()).collect(), unused.collect())
}
